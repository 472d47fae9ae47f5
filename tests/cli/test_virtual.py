"""Mappings that store nothing, and those that read them."""

from decimal import Decimal

from following import Following
from harness import main

SPENT = "SELECT customer, count(*) AS n FROM shop.orders GROUP BY customer"


class Virtual(Following):
    def setUp(self):
        super().setUp()
        self.init_shop()

    def virtual(self, name, sql, *options):
        self.map(name, sql, "--strategy", "virtual", *options)

    def rows(self, sql, *options):
        return sorted(tuple(row.values()) for row in self.json("query", sql, *options))

    def test_nested_with_filters_pushed_down(self):
        self.virtual("v0", "SELECT id, customer, total FROM shop.orders")
        for n in range(1, 21):
            self.virtual(f"v{n}", f"SELECT id, customer, total + 1 AS total FROM dw.v{n - 1}")
        sql, key = "SELECT customer, total FROM dw.v20 WHERE id = :id", ("--param", "id=2")
        self.assertEqual(self.rows(sql, *key), [("Bo", Decimal("40.25"))])
        (part,) = self.json("query", sql, *key, "--explain")
        self.assertEqual((part["connection"], part["actual"]), ("shop", 1))
        self.assertEqual(self.rows("SELECT a.id, b.id AS other FROM dw.v1 a JOIN dw.v1 b ON a.customer = b.customer"
                                   " AND a.id < b.id"), [(1, 3)])
        self.assertFalse((self.folder / "dw.db").exists())

    def test_a_declared_key_is_checked_unless_a_join_proves_it(self):
        sql = f"""SELECT s.customer, o.id, o.total FROM ({SPENT}) s
                  LEFT JOIN (SELECT customer, id, sum(total) AS total FROM shop.orders GROUP BY 1, 2) o USING (customer)"""
        self.virtual("proved", sql, "--key", "customer,id")
        self.assertEqual(self.rows("SELECT id FROM dw.proved"), self.rows("SELECT id FROM shop.orders"))
        self.assertNotIn("Two rows", self.millrace("query", "--dry-run", "SELECT * FROM dw.proved").stdout)
        self.virtual("wrong", sql, "--key", "customer")
        self.fails("query", "SELECT * FROM dw.wrong", saying="Two rows")
        self.virtual("paired", "SELECT a.id FROM shop.orders a JOIN shop.orders b USING (customer)", "--key", "id")
        self.fails("query", "SELECT * FROM dw.paired", saying="Two rows")

    def test_circles_are_named(self):
        self.virtual("a", "SELECT id FROM shop.orders")
        self.virtual("b", "SELECT id FROM dw.a")
        self.fails("map", "a", "--into", "dw.a", "--sql", "SELECT id FROM dw.b", saying="“a” → “b” → “a”")
        self.millrace("export", "out")
        path = next((self.folder / "out").glob("mappings/a.xml"))
        path.write_text(path.read_text().replace("shop.orders", "dw.b"))
        self.fails("-r", "out", "query", "SELECT * FROM dw.b", saying="“b” → “a” → “b”")
        self.assertIn("circle", self.millrace("-r", "out", "check", status=1).stdout)

    def test_rules_filter(self):
        self.virtual("names", "SELECT DISTINCT customer FROM shop.orders WHERE total > 20")
        self.virtual("big", "SELECT id, customer, total FROM shop.orders")
        self.millrace("rule", "dw.big", "large", "total > 1")
        self.assertEqual(self.rows("SELECT id FROM dw.big"), [(1,), (2,)])
        self.millrace("rule", "dw.big", "known", "customer IN (SELECT customer FROM dw.names)")
        self.assertEqual(self.rows("SELECT count(*) FROM dw.big"), [(1,)])

    def test_stored_mappings_read_through_it(self):
        self.virtual("spent", SPENT)
        for strategy in ("batch", "mini", "micro", "realtime"):
            self.follow(strategy, "SELECT customer, n FROM dw.spent WHERE n > 1", strategy=strategy)
            self.queries[strategy] = SPENT + " HAVING n > 1"
        for script in ("", "INSERT INTO orders VALUES (4, 'Bo', 1)", "DELETE FROM orders WHERE id = 1"):
            self.change(script)
            self.sync(options=["--until-idle"])
        self.virtual("spent", SPENT.replace("count(*)", "count(*) * 2"))
        self.millrace("run", "micro")
        self.assertEqual(sorted(self.query("dw.db", "SELECT * FROM micro")), [("Ada", 2), ("Bo", 4)])
        self.assertEqual(self.query("dw.db", "SELECT name FROM sqlite_schema WHERE name = 'spent'"), [])

    def test_order_of_runs_goes_through_it(self):
        self.map("z_copy", "SELECT id FROM shop.orders")
        self.virtual("middle", "SELECT id FROM dw.z_copy")
        self.map("a_last", "SELECT id FROM dw.middle")
        self.fails("query", "SELECT * FROM dw.middle", saying="has not been loaded")
        self.assertEqual([run["mapping"] for run in self.json("run", "--all")], ["z_copy", "a_last"])

    def test_switching(self):
        self.follow("spent", SPENT)
        self.sync()
        self.millrace("set", "spent", "strategy", "virtual")
        self.assertEqual(self.json("journals"), [])
        self.change("INSERT INTO orders VALUES (4, 'Cy', 1)")
        self.assertEqual(self.rows("SELECT * FROM dw.spent"), [("Ada", 2), ("Bo", 1), ("Cy", 1)])
        self.assertEqual(sorted(self.query("dw.db", "SELECT * FROM spent")), [("Ada", 2), ("Bo", 1)])
        self.millrace("set", "spent", "strategy", "micro")
        self.assertEqual(self.load("spent"), (1, 0, 0))
        self.step("DELETE FROM orders WHERE id = 2")

    def test_history_cannot_be_virtual(self):
        self.map("past", "SELECT id, customer FROM shop.orders", "--module", "scd2")
        self.fails("set", "past", "strategy", "virtual", saying="only a stored table has values")
        self.fails("map", "new", "--into", "dw.new", "--sql", "SELECT id FROM shop.orders", "--module", "scd2",
                   "--strategy", "virtual", saying="only a stored table has values")

    def test_shared_target(self):
        for name, who in (("first", "Ada"), ("second", "Bo")):
            self.millrace("map", name, "--into", "dw.both", "--strategy", "virtual", "--sql",
                          f"SELECT id, customer FROM shop.orders WHERE customer = '{who}'")
            self.millrace("set", name, "scope", f"customer = '{who}'")
        self.assertEqual(self.rows("SELECT id FROM dw.both"), [(1,), (2,), (3,)])
        self.millrace("set", "first", "strategy", "batch")
        self.fails("query", "SELECT id FROM dw.both", saying="virtual, or none")

    def test_other_commands(self):
        self.virtual("spent", SPENT)
        self.map("copy", "SELECT * FROM dw.spent")
        self.assertIn("nothing to load", self.millrace("run", "spent").stderr)
        self.assertIn("GROUP BY", self.millrace("plan", "spent").stdout)
        self.assertIn("CREATE TRIGGER", self.millrace("plan", "spent", "--strategy", "micro").stdout)
        self.assertEqual(self.json("verify", "spent"), [dict(target="dw.spent", rows=2, missing=0, extra=0)])
        self.assertEqual(len(self.json("preview", "dw.spent")), 2)
        self.millrace("check")
        self.millrace("profile", "dw.spent")
        self.assertFalse((self.folder / "dw.db").exists())
        self.millrace("verify", "copy", "--strategies")
        self.millrace("advise")
        for command in (("schedule", "spent", "--every", "5m"), ("run", "spent", "--strategy", "batch"),
                        ("advise", "spent")):
            self.fails(*command, saying="is virtual")
        self.fails("run", "copy", "--strategy", "virtual", saying="cannot be virtual", status=2)


if __name__ == "__main__":
    main()
