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

    def test_a_search_without_an_index_is_of_each_key_once(self):
        self.init_shop(ORDERS + "UPDATE orders SET customer = nullif(id % 900, 7);")
        search = "EXISTS (SELECT 1 FROM {0}orders b WHERE b.customer = a.id AND b.customer > 3 AND a.id <> 50)"
        for name, condition in ("found", search), ("missed", f"a.id < 2000 AND NOT {search}"):
            self.map(name, f"SELECT a.id FROM shop.orders a WHERE {condition.format('shop.')}")
            self.assertIn('GROUP BY "b"."customer"', self.millrace("plan", name).stdout)
            self.load(name)
        self.execute("shop.db", "CREATE INDEX by_customer ON orders (customer)")
        self.assertNotIn('GROUP BY "b"."customer"', self.millrace("plan", "found").stdout)
        for name, condition in ("found", search), ("missed", f"a.id < 2000 AND NOT {search}"):
            expected = self.query("shop.db", f"SELECT a.id FROM orders a WHERE {condition.format('')}")
            self.assertCountEqual(self.query("dw.db", f"SELECT id FROM {name}"), expected)

    def test_counts_of_partitions_sort_only_the_keys(self):
        self.write("in/parts.csv", "id,code,price\n1,a,1.5\n2,A,1.50\n3,a,\n4,,2\n5,,\n6,a,1.5\n")
        self.init(files="file:in")
        counts = ", ".join(f"count(*) OVER (PARTITION BY {key}) AS n{i}" for i, key in enumerate(["id", "code", "code, price"]))
        self.map("counted", f"SELECT id, {counts} FROM files.parts")
        self.assertNotIn("count(*) OVER", self.millrace("plan", "counted").stdout)
        self.load("counted")
        self.assertEqual(
            self.query("dw.db", "SELECT * FROM counted ORDER BY id"),
            [(1, 1, 3, 2), (2, 1, 1, 1), (3, 1, 3, 1), (4, 1, 2, 1), (5, 1, 2, 1), (6, 1, 3, 2)],
        )

    def test_a_file_refuses_a_key_again_wherever_it_came_first(self):
        self.init_shop("CREATE TABLE t (id INTEGER PRIMARY KEY, k INTEGER); INSERT INTO t (k) VALUES (1), (2), (3), (9), (5), (10), (20), (0);")
        self.millrace("connect", "out", "file:out")
        self.millrace("map", "keys", "--into", "out.keys", "--sql", "SELECT k, id FROM shop.t", "--key", "k")
        for key in 1, 2, 3, 5, 10, 20:
            self.execute("shop.db", f"UPDATE t SET k = {key} WHERE id = 8")
            self.fails("run", "keys", saying=f"(k) = ({key})")
        self.execute("shop.db", "UPDATE t SET k = 4 WHERE id = 8")
        self.assertEqual(self.load("keys"), (8, 0, 0))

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
