"""What the tests of capture from PostgreSQL's log share."""

import contextlib
from collections import Counter

from following import Compared
from servers import Postgres


class LogFollowing(Compared):
    """`shop` and `dw` are two databases of one server, which also answers the queries."""

    prefix = "shop."

    def setUp(self):
        super().setUp()
        self.server = Postgres.shared()
        self.shop, self.dw = self.server.database(), self.server.database()

    def begin(self, script, url=None):
        self.shop.execute(script)
        self.millrace("init", "w.millrace")
        self.millrace("connect", "dw", self.dw.url)
        self.millrace("connect", "shop", url or self.shop.url)
        self.millrace("reverse", "shop")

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

    def wait_until_current(self):
        self.wait_until(lambda: all(map(self.is_current, self.queries)))

    def sync(self, *names, resync=None):
        return self.cycle(*names, resync=resync or None)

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

    def is_version(self, least):
        return int(self.shop.query("SHOW server_version_num")[0][0]) >= least * 10000

    def wait_until_streaming(self, count=1):
        self.wait_until(lambda: len(self.slots(where="temporary")) >= count)
