"""Loads that go wrong only past a certain size."""

from harness import Case, main

ORDERS = """
CREATE TABLE orders (id INTEGER PRIMARY KEY, customer INTEGER, price DECIMAL(10,2), note TEXT);
WITH n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 30000)
INSERT INTO orders SELECT i, 2 * i, 1.25, printf('%100d', i) FROM n;
"""


class Scale(Case):
    def test_an_update_of_every_page_outgrows_the_journal_in_memory(self):
        self.init_shop(ORDERS)
        self.map("copy", "SELECT * FROM shop.orders")
        self.load("copy")
        self.execute("shop.db", "UPDATE orders SET price = 2.5 WHERE id % 20 = 0")
        self.assertEqual(self.load("copy"), (0, 1500, 0))

    def test_an_anti_join_indexes_the_table_that_it_searches(self):
        self.init_shop(ORDERS)
        self.map(
            "odd",
            """SELECT a.id FROM shop.orders a
               WHERE NOT EXISTS (SELECT 1 FROM shop.orders b WHERE b.customer = a.id)""",
        )
        self.assertIn('"mr_each" CROSS JOIN', self.millrace("plan", "odd").stdout)
        self.load("odd")
        self.assertEqual(self.query("dw.db", "SELECT count(*), min(id % 2) FROM odd"), [(15000, 1)])

    def test_only_the_tables_that_changed_get_work_tables(self):
        tables = "abc"
        self.init_shop("".join(f"CREATE TABLE {t} (id INTEGER PRIMARY KEY, n INTEGER);" for t in tables))
        self.execute("shop.db", "".join(f"INSERT INTO {t} VALUES (1, 0), (2, 0);" for t in tables))
        self.millrace("replicate", "shop", "--into", "dw")
        for strategy in ("batch", "micro"):
            self.millrace("run", "--all", "--strategy", strategy)
            for changed in "bc":
                self.execute("shop.db", f"UPDATE {changed} SET n = n + 1 WHERE id = 1")
                reports = self.json("run", "--all", "--strategy", strategy)
                self.assertEqual([r["mapping"] for r in reports if r["updated"]], [changed])
                (history,) = self.folder.glob("*-history")
                users = """SELECT DISTINCT mapping FROM run JOIN step ON run = id
                           WHERE id > (SELECT max(id) - 3 FROM run) AND step.name LIKE 'Update%'"""
                self.assertEqual(self.query(history.name, users), [(changed,)])
            for table in tables:
                rows = f"SELECT * FROM {table}"
                self.assertEqual(self.query("dw.db", rows), self.query("shop.db", rows))


if __name__ == "__main__":
    main()
