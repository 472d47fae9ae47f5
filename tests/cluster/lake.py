"""What the tests on the cluster share."""

import random

from harness import Case
from trino import Cluster

SCHEMA = """CREATE TABLE customers (id INTEGER PRIMARY KEY, region VARCHAR(9));
CREATE TABLE orders (id INTEGER PRIMARY KEY, customer INTEGER, n INTEGER, stamp INTEGER);
INSERT INTO customers VALUES (0, 'north'), (1, 'south'), (2, NULL), (3, 'north');"""
SPENT = """SELECT c.region, count(*) AS orders, sum(o.n) AS n
  FROM {0}orders o JOIN {0}customers c ON c.id = o.customer GROUP BY c.region"""


def change(chance, count):
    """Statements that change the tables of SCHEMA, and so the result of SPENT."""
    regions = ["'north'", "'east'", "'west'", "NULL"]
    statements = [f"UPDATE customers SET region = {chance.choice(regions)} WHERE id = {chance.randrange(4)}"]
    for i in range(count):
        key = chance.randrange(16)
        statements.append(f"DELETE FROM orders WHERE id = {key}")
        if i % 3 != 1:
            statements.append(f"INSERT INTO orders VALUES ({key}, {chance.randrange(5)}, {chance.randrange(999)}, {i})")
    return ";\n".join(statements)


class OnCluster(Case):
    """`self.dw` is a new schema of Iceberg, which `init` makes the connection dw."""

    def setUp(self):
        super().setUp()
        self.cluster = Cluster.shared()
        self.dw = self.cluster.schema()

    def init(self, **connections):
        super().init(**connections)
        self.millrace("connect", "dw", self.dw.url)

    def count_snapshots(self, table):
        return self.dw.query(f'SELECT count(*) FROM {{}}."{table}$snapshots"')[0][0]

    def assert_tidy(self, *tables):
        """The schema has just these, and nothing is left staged."""
        self.assertCountEqual(self.dw.query("SHOW TABLES FROM {}"), [(name,) for name in tables])
        self.assertEqual(list(self.dw.staging.iterdir()), [])


class Following(OnCluster):
    def start_following(self, *options, **properties):
        """Loads the mapping spent from SQLite, under micro."""
        self.chance = random.Random(7)
        self.init_shop(SCHEMA + change(self.chance, 12))
        self.map("spent", SPENT.format("shop."), *options)
        self.millrace("set", "spent", "strategy", "micro")
        for name, value in properties.items():
            self.millrace("set", "dw.spent", name, value)
        self.load("spent")

    def change(self):
        self.execute("shop.db", change(self.chance, 6))

    def advance(self):
        self.change()
        return self.millrace("run", "spent").stderr

    def assert_current(self, where=""):
        found = self.dw.query(f"SELECT region, orders, n FROM {{}}.spent {where}")
        self.assertCountEqual(found, self.query("shop.db", SPENT.format("")))
