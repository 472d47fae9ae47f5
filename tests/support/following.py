"""What the tests of trigger capture share."""

import contextlib
import sqlite3
from collections import Counter

from harness import Case

RESYNC = "syncing in full"


class Following(Case):
    """Each mapping made with follow() is compared with its own query, as SQLite answers it."""

    def setUp(self):
        super().setUp()
        self.queries = {}

    def follow(self, name, sql, *options, strategy="micro"):
        self.map(name, sql, *options)
        self.millrace("set", name, "strategy", strategy)
        self.queries[name] = sql

    def change(self, script):
        self.execute("shop.db", script)

    def compare(self, name):
        """The rows that the target holds, and those that it should."""
        with contextlib.closing(sqlite3.connect(self.folder / "dw.db")) as db:
            db.execute("ATTACH ? AS shop", [str(self.folder / "shop.db")])
            sql = self.queries[name].replace("dw.", "main.")
            return Counter(db.execute(f'SELECT * FROM main."{name}"')), Counter(db.execute(sql))

    def assert_current(self, *names):
        for name in names or self.queries:
            self.assertEqual(*self.compare(name), name)

    def sync(self, *names, resync=False, options=()):
        """Runs one cycle. `resync` is the reason that must be given for a full sync."""
        result = self.millrace("run", *(names or ["--all"]), *options)
        if resync:
            self.assertRegex(result.stderr, f"{RESYNC}, as .*{resync}")
        else:
            self.assertEqual(result.stderr, "")
        self.assert_current(*names)

    def step(self, *scripts):
        """Follows each change without a full sync."""
        for script in scripts:
            with self.subTest(script):
                self.change(script)
                self.sync()

    def schema(self, database="shop.db"):
        return self.query(database, "SELECT type, name, sql FROM sqlite_schema ORDER BY name")

    def entries(self, table):
        """The entries of a journal, less the one that marks the slowest position."""
        return self.query("shop.db", f'SELECT count(*) - 1 FROM "mr_journal_{table}"')[0][0]
