"""What the tests of capture from PostgreSQL's log share."""

import contextlib
import signal
from collections import Counter

from harness import Case
from servers import Postgres

RESYNC = "syncing in full"


class LogFollowing(Case):
    """`shop` and `dw` are two databases of one server. Each mapping made with follow() is compared
    with its own query, as the source answers it."""

    def setUp(self):
        super().setUp()
        self.server = Postgres.shared()
        self.shop, self.dw = self.server.database(), self.server.database()
        self.queries = {}

    def begin(self, script, url=None):
        self.shop.execute(script)
        self.millrace("init", "w.millrace")
        self.millrace("connect", "dw", self.dw.url)
        self.millrace("connect", "shop", url or self.shop.url)
        self.millrace("reverse", "shop")

    def follow(self, name, sql, *options, strategy="micro"):
        self.map(name, sql, *options)
        self.millrace("set", name, "strategy", strategy)
        self.queries[name] = sql.replace("shop.", "")

    def replicate(self, *tables, strategy="micro"):
        self.millrace("replicate", "shop", "--into", "dw")
        self.millrace("set", "shop_to_dw", "strategy", strategy)
        self.queries.update({table: f'SELECT * FROM "{table}"' for table in tables})

    def compare(self, name):
        """The rows that the target holds, and those that it should, as text."""
        return (
            Counter(self.dw.query(f'SELECT r::text FROM "{name}" r')),
            Counter(self.shop.query(f"SELECT r::text FROM ({self.queries[name]}) r")),
        )

    def assert_current(self, *names):
        for name in names or self.queries:
            self.assertEqual(*self.compare(name), name)

    def wait_until_current(self):
        self.wait_until(lambda: all(a == b for a, b in map(self.compare, self.queries)))

    def sync(self, *names, resync=None):
        """Runs one cycle. `resync` is the reason that must be given for a full sync."""
        result = self.millrace("run", *(names or ["--all"]))
        if resync:
            self.assertRegex(result.stderr, f"{RESYNC}, as .*{resync}")
        else:
            self.assertNotIn(RESYNC, result.stderr)
        self.assert_current(*names)
        return result

    def step(self, *scripts, resync=None):
        for script in scripts:
            with self.subTest(script):
                self.shop.execute(script)
                self.sync(resync=resync)

    def open_transaction(self, script, database=None):
        """A cursor that has run `script`, and has yet to be told COMMIT."""
        cursor = self.enterContext(contextlib.closing((database or self.shop).connect())).cursor()
        cursor.execute("BEGIN; " + script)
        return cursor

    def slots(self, columns="slot_name", where="NOT temporary"):
        return self.shop.query(
            f"SELECT {columns} FROM pg_replication_slots WHERE database = current_database() AND {where}"
        )

    def wait_until_streaming(self, count=1):
        self.wait_until(lambda: len(self.slots(where="temporary")) >= count)

    def stop(self, runner):
        runner.send_signal(signal.SIGTERM)
        stdout, stderr = runner.communicate()
        self.assertEqual(runner.returncode, 0, stderr)
        return stderr
