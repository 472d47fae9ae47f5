"""Where rows come from: files, several databases, the target's own file, and other mappings."""

import gzip
import sqlite3

from harness import SHOP, Case, main

ORDERS = "SELECT id, customer, total FROM shop.orders"


class Sources(Case):
    def rows(self, table, database="dw.db"):
        return sorted(self.query(database, f"SELECT * FROM {table}"), key=str)

    def test_glob_joined_with_two_databases(self):
        self.write("in/paid_1.csv", "order,amount\n1,4.50\n")
        self.write("in/paid_2.csv.gz", gzip.compress(b"amount;order\n6.00;1\n1.25;2\n"))
        self.execute("crm.db", "CREATE TABLE c (name, city); INSERT INTO c VALUES ('Ada', 'Oslo')")
        self.init_shop()
        self.millrace("connect", "crm", "sqlite:crm.db")
        self.millrace("connect", "files", "file:in")
        self.millrace("reverse", "crm")
        self.millrace("reverse", "files", "paid_*", "--as", "paid")
        self.map(
            "r",
            """SELECT c.city, sum(p.amount) AS paid FROM files.paid p JOIN shop.orders o
            ON o.id = p."order" LEFT JOIN crm.c ON c.name = o.customer GROUP BY 1""",
        )
        self.load("r")
        self.write("in/paid_3.csv", "order,amount\n3,0.10\n")
        self.assertEqual(self.load("r"), (0, 1, 0))
        self.assertEqual(self.rows("r"), [("Oslo", 10.6), (None, 1.25)])

    def test_subqueries_over_columns_that_come_to_hold_nulls(self):
        tables = "CREATE TABLE a (x INT {0}, y INT {0}); CREATE TABLE b (x INT {0}, y INT {0});"
        queries = [
            "SELECT x, y FROM shop.a WHERE x NOT IN (SELECT x FROM shop.b)",
            "SELECT x, y FROM shop.a WHERE (x, y) NOT IN (SELECT x, y FROM shop.b)",
            "SELECT y, x IN (SELECT x FROM shop.b) AS found FROM shop.a",
            "SELECT y, (SELECT count(*) FROM shop.b WHERE a.x = b.x OR a.y = b.y) AS n FROM shop.a",
        ]
        self.write("in/a.csv", "x,y\n1,1\n")
        self.write("in/b.csv", "x,y\n2,2\n")
        self.execute("shop.db", tables.format("NOT NULL"))
        self.init(shop="sqlite:shop.db", files="file:in")
        for n, sql in enumerate(queries):
            for source in "shop", "files":
                self.map(f"{source}{n}", sql.replace("shop", source))
        self.assertNotIn("IS NOT 0", self.millrace("plan", "shop1").stdout)
        self.write("in/a.csv", "x,y\n1,1\n,2\n3,3\n")
        self.write("in/b.csv", "x,y\n2,2\n,3\n")
        rows = "INSERT INTO a VALUES (1, 1), (NULL, 2), (3, 3); INSERT INTO b VALUES (2, 2), (NULL, 3)"
        self.execute("shop.db", f"DROP TABLE a; DROP TABLE b; {tables.format('')} {rows}")
        self.millrace("reverse", "shop")
        self.millrace("run", "--all")
        for n, sql in enumerate(queries):
            for source in "shop", "files":
                held = self.query("dw.db", f"SELECT * FROM {source}{n}")
                self.assertCountEqual(held, self.query("shop.db", sql.replace("shop.", "")), sql)

    def test_widening(self):
        self.write("in/t.csv", "id,v,day\n1,5,2031-01-01\n")
        self.init(files="file:in")
        self.map("t", "SELECT * FROM files.t", "--key", "id")
        self.map("u", "SELECT id, v FROM dw.t")
        self.millrace("run", "--all")
        self.millrace("export", "design")
        design = self.read_tree("design")
        self.write("in/t.csv", "id,v,day\n1,5.25,2031-01-01 08:00\n2,,\n")
        for repository in ("design", "design", "w.millrace"):
            self.assertIn("widening", self.millrace("-r", repository, "run", "--all").stderr)
            self.assertEqual(self.rows("t"), [(1, 5.25, "2031-01-01 08:00:00"), (2, None, None)])
            self.assertEqual(self.rows("u"), [(1, 5.25), (2, None)])
        self.assertEqual(self.read_tree("design"), design)
        self.assertNotIn("widening", self.millrace("run", "--all").stderr)

    def test_required_that_the_user_set_is_kept(self):
        self.write("in/t.csv", "id,v\n1,5\n")
        self.init(files="file:in")
        self.millrace("set", "files.t.id", "required", "true")
        self.millrace("set", "files.t.v", "required", "false")
        self.assertEqual(self.json("reverse", "files")[0]["state"], "unchanged")
        self.map("t", "SELECT * FROM files.t")
        self.write("in/t.csv", "id,v\n,5\n")
        self.fails("run", "t", saying="line 2")

    def test_mass_deletes(self):
        def export(count):
            self.write("in/t.csv", "id,v\n" + "".join(f"{i},x\n" for i in range(count)))

        export(2000)
        self.init(files="file:in")
        self.map("keyed", "SELECT * FROM files.t", "--key", "id")
        self.map("bag", "SELECT * FROM files.t")
        self.millrace("run", "--all")
        export(1000)
        self.millrace("run", "--all")
        export(499)
        self.map("keyed", "SELECT v || id AS id FROM files.t", "--key", "id")
        self.fails("run", "bag", saying="501 of the 1000")
        self.fails("run", "keyed", saying="--allow-deletes")
        self.assertEqual(self.load("bag", "--allow-deletes"), (0, 0, 501))

    def test_source_and_target_in_one_file(self):
        self.init_shop()
        self.millrace("connect", "alias", "sqlite:./shop.db")
        for name, connection in (("a", "shop"), ("b", "alias")):
            self.millrace("map", name, "--into", f"{connection}.{name}", "--sql", ORDERS)
            self.assertEqual(self.load(name), (3, 0, 0))
        self.execute("shop.db", "UPDATE orders SET total = 1 WHERE id = 1")
        for name in "ab":
            self.assertEqual(self.load(name), (0, 1, 0))
            self.assertEqual(self.rows(name, "shop.db"), self.rows("orders", "shop.db"))
        self.assertEqual(self.query("shop.db", "PRAGMA journal_mode"), [("delete",)])

    def test_one_table_under_two_names_has_one_owner(self):
        self.init_shop()
        self.millrace("connect", "alias", "sqlite:./dw.db")
        self.map("o", ORDERS)
        self.load("o")
        self.millrace("map", "p", "--into", "alias.O", "--sql", ORDERS + " WHERE false")
        self.fails("run", "p", saying="owned by")

    def test_mapping_reads_its_own_target(self):
        self.init_shop()
        self.map("o", "SELECT id, 1 AS seen FROM shop.orders")
        self.load("o")
        sql = "SELECT s.id, coalesce(o.seen, 0) + 1 AS seen FROM shop.orders s LEFT JOIN dw.o USING (id)"
        self.map("o", sql)
        self.execute("shop.db", "UPDATE orders SET id = 4 WHERE id = 3")
        self.assertEqual(self.load("o"), (1, 2, 1))
        self.assertEqual(self.rows("o"), [(1, 2), (2, 2), (4, 1)])

    def test_variables(self):
        self.init_shop()
        self.millrace("variable", "who", "Ada")
        self.millrace("set", "variable:least", "type", "decimal(10,2)")
        self.map("o", "SELECT id FROM shop.orders WHERE customer = var('who') AND total > var('least')")
        self.fails("run", "o", saying="--set least=")
        self.fails("run", "o", "--set", "least=many", saying="many")
        self.fails("run", "o", "--set", "lest=1", saying="least")
        self.assertEqual(self.load("o", "--set", "least=0"), (2, 0, 0))
        self.assertEqual(self.load("o", "--set", "least=0", "--set", "who=' OR ''='"), (0, 0, 2))

    def test_contexts_and_time_zones(self):
        self.init_shop("CREATE TABLE t (at TEXT); INSERT INTO t VALUES ('2031-03-09 02:30:00Z')")
        self.millrace("connect", "dw", "sqlite:west.db", "--context", "west")
        self.millrace("set", "context:west", "timezone", "America/Denver")
        self.map("d", "SELECT at::timestamptz::timestamp AS wall FROM shop.t")
        self.load("d", env={"TZ": "Asia/Tokyo"})
        self.load("d", "--context", "west")
        self.assertEqual(self.rows("d"), [("2031-03-09 02:30:00",)])
        self.assertEqual(self.rows("d", "west.db"), [("2031-03-08 19:30:00",)])
        self.fails("run", "d", "--context", "wets", saying="west")

    def test_failure_stops_only_what_depends_on_it(self):
        self.init_shop()
        self.map("z", "SELECT id, 6 / (id - 3) AS v FROM shop.orders")
        self.map("a", "SELECT * FROM dw.z")
        self.map("m", ORDERS)
        self.fails("run", "--all", saying="“a” was not run")
        self.assertEqual(len(self.rows("m")), 3)

    def test_source_that_was_never_loaded(self):
        self.init_shop()
        self.map("z", ORDERS)
        self.map("a", "SELECT * FROM dw.z")
        self.fails("run", "a", saying="“dw.z” has not been loaded")
        self.fails("run", "a", "--dry-run", saying="“dw.z” has not been loaded")
        self.map("b", "SELECT * FROM dw.a")
        self.assertEqual(self.load("--all", "--dry-run"), (3, 0, 0))
        self.fails("run", "--all", "--dry-run", saying="b: not counted", status=0)
        self.assertFalse((self.folder / "dw.db").exists())

    def test_quotients_stay_inexact(self):
        self.init_shop()
        self.map("z", "SELECT id, total / 7 AS q FROM shop.orders")
        self.map("a", "SELECT id, q * 1.17 AS v FROM dw.z")
        self.map(
            "u",
            """SELECT sum(v) + 1000 AS v FROM
            (SELECT total::numeric AS v FROM shop.orders UNION ALL SELECT q FROM dw.z) t""",
        )
        self.millrace("run", "--all", "--strategy", "micro")
        self.millrace("reverse", "dw")
        self.execute("shop.db", "UPDATE orders SET total = 7000000 WHERE id = 1")
        self.millrace("run", "--all", "--strategy", "micro")
        self.execute("shop.db", "UPDATE orders SET total = 10.5 WHERE id = 1")
        self.millrace("run", "--all", "--strategy", "micro")
        self.assertEqual(self.query("dw.db", "SELECT v FROM a WHERE id = 2"), [(3.38464285714285,)])
        self.assertEqual(self.query("dw.db", "SELECT v FROM u"), [(1035.25714285714,)])

    def test_setting_a_group(self):
        self.init_shop(SHOP + "CREATE TABLE other (id INTEGER PRIMARY KEY)")
        self.millrace("replicate", "shop", "--into", "dw")
        for group, strategy in (("shop_to_dw", "micro"), ("group:SHOP_to_dw", "mini")):
            self.millrace("set", group, "strategy", strategy)
            for name in ("orders", "other"):
                self.assertRegex(self.millrace("show", name).stdout, f"strategy.* {strategy}")
        self.fails("set", "shop_to_wd", "strategy", "mini", saying="Nothing is named")

    def test_new_columns_in_a_strict_table(self):
        self.init_shop()
        self.execute("dw.db", "CREATE TABLE m (id INTEGER PRIMARY KEY) STRICT")
        self.map(
            "m",
            """SELECT id, total, total::numeric(30,2) AS wide, id > 1 AS later,
            date '2024-01-01' AS day FROM shop.orders""",
        )
        self.assertEqual(self.load("m", "--adopt"), (3, 0, 0))
        self.assertEqual(self.load("m"), (0, 0, 0))
        self.millrace("verify", "m")
        self.assertEqual(
            self.query("dw.db", "SELECT * FROM m WHERE id = 2"),
            [(2, 20.25, "20.25", 1, "2024-01-01")],
        )

    def test_group_commits_together(self):
        self.init_shop()
        self.map("z", ORDERS)
        self.map("a", "SELECT id, 6 / (id - 4) AS v FROM dw.z")
        for name in "az":
            self.millrace("set", name, "group", "night")
        self.millrace("run", "night")
        self.execute("shop.db", "INSERT INTO orders VALUES (4, 'Di', 1)")
        self.fails("run", "night", saying="zero")
        self.assertEqual(len(self.rows("z")), 3)
        self.assertEqual(self.rows("a"), [(1, -2), (2, -3), (3, -6)])

    def test_replicate_chinook(self):
        self.init_chinook()
        self.millrace("replicate", "shop", "--into", "dw")
        self.millrace("run", "--all")
        for (table,) in self.query("chinook.db", "SELECT name FROM sqlite_schema WHERE type = 'table'"):
            self.assertEqual(self.rows(table), self.rows(table, "chinook.db"), table)

    def test_odd_names(self):
        names = ["order", "mass [kg]", '6" pipe', "it's", "é%s$1", "mr_count", "rowid", "{row}", "a.b"]
        header = ",".join('"' + name.replace('"', '""') + '"' for name in names)
        self.write("in put/my 'select'.csv", f"{header}\n1,2,3,4,5,6,7,8,9\n2,2,3,4,5,6,7,8,9\n")
        self.init(**{"fi les": "file:in put"})
        sql = '''SELECT * FROM "fi les"."my 'select'"'''
        for name, options in (("grö ße", ["--key", "it's,order"]), ("t", []), ("c", ["--key", "order"])):
            self.map(name, sql, *options)
        self.millrace("run", "--all")
        self.write("in put/my 'select'.csv", f"{header}\n1,0,3,4,5,6,7,8,9\n")
        self.millrace("export", "design")
        self.millrace("-r", "design", "run", "--all")
        for name in ("grö ße", "t", "c"):
            self.assertEqual(self.rows(f'"{name}"'), [(1, 0, 3, 4, 5, 6, 7, 8, 9)])
            columns = self.query("dw.db", f"SELECT name FROM pragma_table_info('{name}')")
            self.assertEqual([column for (column,) in columns], names)

    def test_slow_query_does_not_lock_writers_out(self):
        self.init_shop(
            """CREATE TABLE t (id INTEGER PRIMARY KEY); WITH RECURSIVE n(i) AS
            (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 5000) INSERT INTO t SELECT i FROM n"""
        )
        self.map("slow", "SELECT max(a.id * b.id % c.id) AS n FROM shop.t a, shop.t b, shop.t c")
        process = self.start("run", "slow")
        self.wait_until(lambda: list(self.folder.glob("dw.db*")))
        db = sqlite3.connect(self.folder / "shop.db", timeout=20, isolation_level=None)
        self.addCleanup(db.close)
        for _ in range(100):
            db.execute("INSERT INTO t VALUES (NULL)")
        self.assertIsNone(process.poll())


if __name__ == "__main__":
    main()
