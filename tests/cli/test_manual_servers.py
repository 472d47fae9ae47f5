"""The pages of the manual that need PostgreSQL, MariaDB or an ODBC driver, with only the rights that they name."""

import contextlib
import os
from unittest import mock

from harness import Case, main
from manual import Page, blocks
from servers import MariaDB, Postgres
from test_odbc import find_library

ORDERS = """CREATE SCHEMA sales; CREATE TABLE sales.orders (id int PRIMARY KEY, customer text, total int);
INSERT INTO sales.orders VALUES (1, 'Ada', 5), (2, 'Ada', 6), (3, 'Bo', 7); CREATE TABLE other (id int)"""


class OnPostgres(Case):
    @classmethod
    def setUpClass(cls):
        cls.server = Postgres.shared()
        cls.server.database().execute("CREATE ROLE etl LOGIN REPLICATION")
        cls.address = f"127.0.0.1:{cls.server.port}"

    def open_shop(self):
        shop = self.server.database()
        shop.execute(ORDERS + "; GRANT USAGE ON SCHEMA sales TO etl; GRANT SELECT ON sales.orders, other TO etl")
        self.init()
        return shop

    def await_rows(self, database, sql, rows):
        def reached():
            with contextlib.suppress(self.server.client().ProgrammingError):
                return database.query(sql) == rows

        self.wait_until(reached)

    def test_connections(self):
        shop, production = self.open_shop(), self.server.database()
        production.execute(ORDERS + "; DELETE FROM sales.orders WHERE id = 1; GRANT ALL ON SCHEMA sales TO etl; GRANT SELECT ON sales.orders TO etl")
        instead = {"localhost/shop": f"{self.address}/{shop.name}", "db.example.org/shop": f"{self.address}/{production.name}"}
        self.enterContext(mock.patch.dict(os.environ, SHOP_PASSWORD="p@ss/word"))
        Page(self, "connections.md", instead).finish()
        count = "query", "SELECT count(*) AS n FROM shop.sales.orders"
        self.assertEqual((self.json(*count), self.json(*count, "--context", "production")), ([{"n": 3}], [{"n": 2}]))
        self.assertNotIn("other", self.millrace("list").stdout)

    def test_postgresql(self):
        shop, dw = self.open_shop(), self.server.database()
        dw.execute(f"GRANT CREATE ON DATABASE {dw.name} TO etl")
        page = Page(self, "postgresql.md", {"localhost/shop": f"{self.address}/{shop.name}", "localhost/dw": f"{self.address}/{dw.name}"})
        page.through("run totals")
        totals = "SELECT * FROM mart.totals ORDER BY 1"
        self.assertEqual(dw.query(totals), [("Ada", 11), ("Bo", 7)])
        self.assertIn("journals --script", page.through("check").stdout)
        shop.execute(page.finish().stdout)
        self.millrace("run", "totals", "--until-idle")
        shop.execute("DELETE FROM sales.orders WHERE id = 1")
        self.millrace("run", "totals", "--until-idle")
        self.assertEqual(dw.query(totals), [("Ada", 6), ("Bo", 7)])
        self.assertEqual(shop.query(f"SELECT count(*) FROM pg_replication_slots WHERE database = '{shop.name}' AND NOT temporary"), [(1,)])

    def test_check_wants_no_log_for_what_a_group_fills_itself(self):
        self.init_shop()
        dw = self.server.database()
        dw.execute(f"CREATE ROLE loader LOGIN; ALTER DATABASE {dw.name} OWNER TO loader")
        self.millrace("connect", "dw", f"postgresql://loader@{self.address}/{dw.name}")
        self.map("a", "SELECT * FROM shop.orders", "--strategy", "micro")
        self.map("b", "SELECT * FROM dw.a", "--strategy", "micro")
        self.load("a")
        self.assertIn("REPLICATION", self.millrace("check").stdout)
        for name in "ab":
            self.millrace("set", name, "group", "star")
        self.assertNotIn("REPLICATION", self.millrace("check").stdout)

    def test_replication(self):
        self.init_shop()
        self.millrace("connect", "staging", "sqlite:staging.db")
        page = Page(self, "replication.md", {"--every 1m": "--every 50ms"})
        runner = page.start("run --all")
        self.execute("shop.db", "UPDATE orders SET total = 1")
        self.wait_until(lambda: self.start("query", "--format", "csv", "SELECT sum(revenue) FROM dw.revenue").communicate()[0].endswith("3.00\n"))
        self.stop(runner)

        old, new = self.server.database(), self.server.database()
        old.execute("CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1)")
        self.millrace("connect", "old", old.url)
        self.millrace("connect", "new", new.url)
        self.millrace("reverse", "old")
        self.millrace("replicate", "old", "--into", "new")
        self.millrace("set", "old_to_new", "strategy", "realtime")
        self.millrace("run", "old_to_new", "--until-idle")
        runner = page.start("--adopt")
        self.await_rows(old, "SELECT count(*) > 0 FROM millrace.mr_owner", [(True,)])
        old.execute("INSERT INTO t VALUES (2)")
        self.await_rows(new, "SELECT count(*) FROM t", [(2,)])
        new.execute("INSERT INTO t VALUES (3)")
        self.await_rows(old, "SELECT count(*) FROM t", [(3,)])
        self.stop(runner)

    def test_odbc(self):
        """PostgreSQL's driver stands in for the products that the page names."""
        shop, driver = self.open_shop(), find_library("psqlodbcw.so")
        self.write("odbc.ini", f"[ERP]\nDriver={driver}\nServername=127.0.0.1\nPort={self.server.port}\nDatabase={shop.name}\n")
        variables = dict(ODBCSYSINI=str(self.folder), ERP_PASSWORD="a;b", CRM_PASSWORD="c}d")
        self.enterContext(mock.patch.dict(os.environ, variables))
        there = f"{driver}}};Server=127.0.0.1;Port={self.server.port};Database={shop.name}"
        Page(self, "odbc.md", {"ODBC Driver 18 for SQL Server};Server=db1;Database=crm": there}).finish()
        self.millrace("reverse", "erp", "sales.*")
        joined = "SELECT sum(e.total) AS n FROM erp.sales.orders e JOIN crm.sales.orders c USING (id)"
        self.assertEqual(self.json("query", joined), [{"n": 18}])


class OnMariaDB(Case):
    def test_mariadb(self):
        server = MariaDB.shared()
        shop, archive = server.database("shop"), server.database("archive")
        archive.execute("CREATE TABLE orders (id int PRIMARY KEY); INSERT INTO orders VALUES (9)")
        shop.execute("""CREATE TABLE orders (id int PRIMARY KEY, shipped date); SET sql_mode = '';
            INSERT INTO orders VALUES (1, '0000-00-00'), (2, '2031-01-01');
            CREATE USER etl IDENTIFIED BY 'p@ss/word'; GRANT SELECT ON shop.* TO etl; GRANT SELECT ON archive.* TO etl""")
        self.init()
        self.enterContext(mock.patch.dict(os.environ, SHOP_PASSWORD="p@ss/word"))
        Page(self, "mariadb.md", {"db.example.org": f"127.0.0.1:{server.port}"}).finish()
        self.assertEqual(self.json("query", "SELECT * FROM shop.archive.orders"), [{"id": 9}])
        self.load("orders")
        self.assertEqual(self.query("dw.db", "SELECT * FROM orders"), [(1, None), (2, "2031-01-01")])

        shop.execute("GRANT INSERT, UPDATE, DELETE, CREATE, DROP, TRIGGER ON shop.* TO etl; SET GLOBAL log_bin_trust_function_creators = ON")
        shop.execute(next(text for kind, text in blocks("mariadb.md") if kind == "sql").rstrip(";\n"))
        self.millrace("set", "orders", "capture", "trigger")
        self.load("orders", "--strategy", "micro")
        shop.execute("DELETE FROM orders WHERE id = 2")
        self.assertEqual(self.load("orders", "--strategy", "micro"), (0, 0, 1))


if __name__ == "__main__":
    main()
