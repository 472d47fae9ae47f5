"""What a database cannot evaluate is evaluated elsewhere. PostgreSQL gives the expected rows."""

import harness
from servers import MariaDB, Postgres

TABLES = """
CREATE TABLE item (id int PRIMARY KEY, name text, kind int);
CREATE TABLE kind (id int PRIMARY KEY, code text);
INSERT INTO item VALUES (1, 'red bolt', 1), (2, 'Big nut', 1), (3, 'red BOLT', 2), (4, NULL, NULL);
INSERT INTO kind VALUES (1, 'Red Bolt'), (2, 'Big Nut');
"""
CHANGES = [
    "INSERT INTO item VALUES (5, 'big nut', 2), (6, 'red bolt', 1); UPDATE item SET name = 'odd' WHERE id = 2",
    "DELETE FROM item WHERE id = 1; UPDATE kind SET code = 'Odd' WHERE id = 2",
]

# MariaDB has nothing like initcap.
FOLLOWED = {
    "by_row": "SELECT id, initcap(name) AS title FROM {0}item WHERE id > 1 AND initcap(name) <> 'Odd'",
    "counted": "SELECT count(*) AS n FROM {0}item WHERE initcap(name) = 'Red Bolt'",
    "grouped": "SELECT initcap(name) AS title, count(*) AS n, max(initcap(name || 'x')) AS m FROM {0}item GROUP BY 1",
    "after": "SELECT kind, initcap(min(name)) AS title FROM {0}item GROUP BY kind",
    "joined": "SELECT i.id, k.id AS k FROM {0}item i LEFT JOIN {0}kind k ON k.code = initcap(i.name)",
    "paired": "SELECT i.id, k.id AS k FROM {0}item i JOIN {0}kind k ON initcap(i.name || k.code) < 'Odd'",
}
RECOMPUTED = {
    "ranked": "SELECT id, count(*) OVER (PARTITION BY initcap(name)) AS n FROM {0}item",
    "recursive": """WITH RECURSIVE r (id, v) AS (SELECT id, name FROM {0}item
        UNION ALL SELECT id + 3, initcap(v) FROM r WHERE id < 4) SELECT * FROM r""",
}
QUERIES = FOLLOWED | RECOMPUTED


class Placement(harness.Case):
    def setUp(self):
        super().setUp()
        self.reference = Postgres.shared().database()
        self.maria = MariaDB.shared().database()
        self.reference.execute(TABLES)

    def map_all(self, into):
        for name, sql in QUERIES.items():
            self.millrace("map", name, "--into", f"{into}.{name}", "--sql", sql.format("shop."))

    def assertLoaded(self, query, quote='"'):
        for name, sql in QUERIES.items():
            rows = query(f"SELECT * FROM {quote}{name}{quote}")
            self.assertCountEqual(rows, self.reference.query(sql.format("")), name)

    def test_from_a_source_that_cannot(self):
        self.maria.execute(TABLES)
        self.init(shop=self.maria.url)
        self.map_all("dw")
        self.millrace("run", "--all")
        self.assertLoaded(lambda sql: self.query("dw.db", sql))
        plan = self.millrace("plan", "by_row").stdout
        self.assertRegex(plan, "runs in dw rather than in shop, as MariaDB .* “initcap”")
        self.assertRegex(plan, r'"id" > 1\)?;')
        self.assertEqual(self.json("preview", "counted"), [{"n": 2}])

    def test_within_a_database_that_cannot(self):
        self.maria.execute(TABLES)
        self.init(shop=self.maria.url)
        self.map_all("shop")
        for change in ["SELECT 1", CHANGES[0]]:
            self.maria.execute(change)
            self.reference.execute(change)
            self.millrace("run", "--all")
            self.assertLoaded(self.maria.query, "`")
        self.assertIn("runs in embedded SQLite rather than in shop", self.millrace("plan", "joined").stdout)
        self.millrace("verify", "joined")
        self.millrace("profile", "shop.item")

    def test_following_into_a_target_that_cannot(self):
        self.init_shop(TABLES)
        self.millrace("connect", "far", self.maria.url)
        self.map_all("far")
        self.millrace("run", "--all", "--strategy", "micro")
        for change in CHANGES:
            self.execute("shop.db", change)
            self.reference.execute(change)
            self.assertNotIn("syncing in full", self.millrace("run", "--all", "--strategy", "micro").stderr)
            self.assertLoaded(self.maria.query, "`")
        for name in QUERIES:
            plan = self.millrace("plan", name, "--strategy", "micro").stdout
            said = "changed rows are computed in embedded" if name in FOLLOWED else "whole result, as MariaDB"
            self.assertIn(said, plan, name)

    def test_servers_and_files(self):
        self.maria.execute(TABLES)
        self.write("in/price.csv", "title,price\nRed Bolt,2.50\nBig Nut,4.00\n")
        (self.folder / "out").mkdir()
        self.init(shop=self.maria.url, pg=self.reference.url, files="file:in")
        self.millrace("connect", "out", "file:out")
        sql = """SELECT i.id, k.code, p.price FROM shop.item i JOIN pg.kind k ON k.id = i.kind
            JOIN files.price p ON p.title = initcap(i.name) ORDER BY i.id DESC"""
        for into in ("out", "shop", "pg"):
            self.millrace("map", f"to_{into}", "--into", f"{into}.sold", "--sql", sql)
            self.assertEqual(self.load(f"to_{into}"), (3, 0, 0))
            self.millrace("verify", f"to_{into}")
        self.assertEqual(
            (self.folder / "out/sold.csv").read_text().splitlines(),
            ["id,code,price", "3,Big Nut,2.50", "2,Red Bolt,4.00", "1,Red Bolt,2.50"],
        )
        for db in (self.maria, self.reference):
            self.assertCountEqual(db.query("SELECT id, price FROM sold"), [(1, 2.5), (2, 4), (3, 2.5)])


if __name__ == "__main__":
    harness.main()
