"""What the tests of following changes share."""

import contextlib
import sqlite3
from collections import Counter

from harness import Case

RESYNC = "syncing in full"


class Compared(Case):
    """Each mapping made with follow() is compared with its own query, less `prefix`. A subclass gives
    compare(name): the rows that the target holds, and those that it should."""

    strategy, prefix = "micro", ""

    def setUp(self):
        super().setUp()
        self.queries = {}

    def follow(self, name, sql, *options, strategy=None):
        self.map(name, sql, *options)
        self.millrace("set", name, "strategy", strategy or self.strategy)
        self.queries[name] = sql.replace(self.prefix, "")

    def is_current(self, name):
        held, wanted = self.compare(name)
        return held == wanted

    def assert_current(self, *names):
        for name in names or self.queries:
            self.assertEqual(*self.compare(name), name)

    def cycle(self, *names, resync=None, options=()):
        """Runs one cycle and compares. `resync` is the reason that must be given for a full sync."""
        result = self.millrace("--format", "csv", "run", *(names or ["--all"]), *options)
        if resync is not None:
            self.assertRegex(result.stderr, f"{RESYNC}, as .*{resync}")
        else:
            self.assertNotIn(RESYNC, result.stderr)
        self.assert_current(*names)
        return result


class Following(Compared):
    """`shop` and `dw` are SQLite files."""

    def change(self, script):
        self.execute("shop.db", script)

    def compare(self, name):
        with contextlib.closing(sqlite3.connect(self.folder / "dw.db")) as db:
            db.execute("ATTACH ? AS shop", [str(self.folder / "shop.db")])
            sql = self.queries[name].replace("dw.", "main.")
            return Counter(db.execute(f'SELECT * FROM main."{name}"')), Counter(db.execute(sql))

    def sync(self, *names, resync=None, options=()):
        result = self.cycle(*names, resync=resync or None, options=options)
        if not resync:
            self.assertEqual(result.stderr, "")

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
