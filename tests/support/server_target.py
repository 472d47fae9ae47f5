"""What the tests of servers as targets share."""

from collections import Counter

from following import RESYNC, Compared


class ServerTarget(Compared):
    """`dw` is a database of `server_class`, and `shop` a SQLite file, which answers the queries."""

    server_class, quote = None, '"'

    def setUp(self):
        super().setUp()
        self.server = self.server_class.shared()
        self.dw = self.server.database()

    def prepare(self, script):
        self.init_shop(script)
        self.millrace("connect", "dw", self.dw.url)

    def sync(self, script="", *options, resync=False):
        self.execute("shop.db", script)
        result = self.millrace("run", "--all", *options)
        self.assertEqual(RESYNC in result.stderr, resync, result.stderr)
        for name, sql in self.queries.items():
            expected = self.query("shop.db", sql.replace("shop.", ""))
            found = self.dw.query(f"SELECT * FROM {self.quote}{name}{self.quote}")
            self.assertEqual(Counter(row[: len(expected[0])] for row in found), Counter(expected), name)
