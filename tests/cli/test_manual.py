"""The manual's commands work as printed. Pages that need a server are in test_manual_servers.py, or with their broker's tests."""

import contextlib
import json
import sqlite3
import urllib.request
from xml.etree import ElementTree

from harness import MILLRACE, ROOT, Case, main
from manual import Page, blocks, follow
from receivers import Webhook
from servers import free_port

SHOP = """
CREATE TABLE stores (id INTEGER PRIMARY KEY, region TEXT);
CREATE TABLE orders (id INTEGER PRIMARY KEY, customer TEXT, store INTEGER, region TEXT, day DATE, total DECIMAL(10,2));
INSERT INTO stores VALUES (1, 'north'), (2, 'south');
INSERT INTO orders VALUES (1, 'Ada', 1, 'north', '2031-01-01', 60.5), (2, 'Bo', 2, 'south', '2031-01-01', 20),
  (3, 'Ada', 1, 'north', '2030-01-01', 1), (7, 'Cy', 2, 'south', '2031-01-02', 200);
"""
BY_REGION = "SELECT s.region, sum(o.total) AS total FROM shop.orders o JOIN shop.stores s ON s.id = o.store GROUP BY 1"


class Manual(Case):
    def init_sales(self):
        self.init_shop(SHOP)
        self.map("sales", "SELECT id, total FROM shop.orders")

    def add(self, name, url):
        self.millrace("connect", name, url)
        self.millrace("reverse", name)

    def rows(self, sql):
        return self.query("dw.db", sql)

    def await_rows(self, sql, rows, database="dw.db"):
        def reached():
            with contextlib.suppress(sqlite3.OperationalError):
                return (self.folder / database).exists() and self.query(database, sql) == rows

        self.wait_until(reached)

    def sell(self, number):
        """A running load is to bring a new order into sales."""
        self.execute("shop.db", f"INSERT INTO orders (id, total) VALUES ({number}, 1)")
        self.await_rows("SELECT max(id) FROM sales", [(number,)])

    def await_agent(self, port):
        def answers():
            with contextlib.suppress(OSError):
                direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
                return direct.open(f"http://127.0.0.1:{port}/healthz").read()

        self.wait_until(answers)


class Starting(Manual):
    def test_readme(self):
        self.execute("shop.db", """
            CREATE TABLE customers (id INTEGER PRIMARY KEY, country TEXT);
            CREATE TABLE orders (id INTEGER PRIMARY KEY, customer_id INTEGER, total INTEGER);
            INSERT INTO customers VALUES (1, 'NO'); INSERT INTO orders VALUES (1, 1, 5), (2, 1, 6)""")
        page = Page(self, "../README.md")
        runner = page.start("--strategy realtime")
        self.execute("shop.db", "INSERT INTO orders VALUES (3, 1, 100)")
        self.await_rows("SELECT * FROM revenue", [("NO", 111)])
        self.stop(runner)
        self.assertRegex(page.through("query").stdout, r"NO +111")
        page.finish()
        self.assertIn("mappings/revenue.xml", self.read_tree("design"))

    def test_tutorial(self):
        follow(self, "tutorial.md")

    def test_concepts(self):
        self.init_shop(SHOP + "CREATE TABLE events (id INTEGER PRIMARY KEY); INSERT INTO events VALUES (1), (2)")
        for name, channel in (("retail", "retail"), ("online", "web")):
            self.millrace("map", name, "--into", "dw.channels", "--sql", f"SELECT id, '{channel}' AS channel FROM shop.orders")
        page = Page(self, "concepts.md", {"/srv/dw.db": self.folder / "production.db"})
        page.up_to("run --all")
        self.map("sales", "SELECT id FROM shop.orders WHERE day >= var('since')")
        self.execute("shop.db", "INSERT INTO orders (id, day) VALUES (8, '2024-06-01')")
        page.through("run --all")
        self.assertEqual(self.query("production.db", "SELECT channel, count(*) FROM channels GROUP BY 1"), [("retail", 5), ("web", 5)])
        self.assertEqual(self.query("production.db", "SELECT count(*) FROM sales"), [(4,)])
        page.finish()
        self.assertEqual(self.load("events"), (2, 0, 0))
        self.execute("shop.db", "INSERT INTO events VALUES (0), (3)")
        self.assertEqual(self.load("events"), (1, 0, 0))
        self.millrace("variable", "region", "north")
        self.execute("dw.db", "CREATE TABLE load_log (region, n)")
        self.load("sales")
        self.assertEqual(self.rows("SELECT * FROM load_log"), [("north", 5)])

    def test_strategies(self):
        self.init_sales()
        self.map("dim_customer", "SELECT DISTINCT customer FROM shop.orders")
        self.map("fact_sales", "SELECT id, customer FROM shop.orders")
        page = Page(self, "strategies.md", {"--every 5s": "--every 50ms"})
        for number, command in enumerate(("--every", "--strategy realtime"), 10):
            runner = page.start(command)
            self.sell(number)
            self.stop(runner)
        page.through("run night")
        self.assertEqual(self.rows("SELECT count(*) FROM fact_sales JOIN dim_customer USING (customer)"), [(4,)])
        self.assertIn("realtime", page.through("advise").stdout)
        page.finish()
        self.assertEqual([job["job"] for job in self.json("schedule")], ["sales"])


class Files(Manual):
    def test_files(self):
        self.write("exports/orders.csv", "id;day\n1;01/02/2024\n")
        self.write("exports/sales_1.csv", "sku,n\na,1\n")
        self.write("exports/sales_2.csv", "n,sku\n2,b\n")
        self.init()
        follow(self, "files.md")
        self.assertEqual(self.json("query", "SELECT day + 1 AS day FROM files.orders"), [{"day": "2024-02-02"}])
        self.assertEqual(self.json("query", "SELECT sum(n) AS n FROM files.sales"), [{"n": 3}])

    def test_xml_and_json(self):
        ipo, ubl = self.public_data("xml/ipo/ipo1"), self.public_data("xml/ubl")
        self.init_shop(SHOP + "CREATE TABLE lines (id INTEGER PRIMARY KEY, order_id INTEGER, sku TEXT, qty INTEGER);"
                       "INSERT INTO lines VALUES (1, 1, 'a', 2), (2, 1, 'b', 3)")
        self.millrace("connect", "out", "file:out")
        (self.folder / "files").symlink_to(ipo)
        schema = next(ubl.rglob("UBL-Invoice-2.2.xsd"))
        page = Page(self, "xml-json.md", {"UBL-Invoice-2.2.xsd": schema})
        page.through("map sold")
        items = [node for file in ipo.glob("ipo_*.xml") for node in ElementTree.parse(file).iterfind(".//{*}item")]
        self.assertEqual(self.load("sold"), (len(items), 0, 0))

        invoice = next(file for file in sorted(ubl.rglob("*.xml")) if "Invoice" in file.name)
        (self.folder / "files").unlink()
        (self.folder / "files").mkdir()
        (self.folder / "files/invoice.xml").symlink_to(invoice)
        self.assertIn("/Invoice/InvoiceLine/Item", page.through("--paths").stdout)
        page.finish()
        names = [node.text for node in ElementTree.parse(invoice).iterfind("{*}InvoiceLine/{*}Item/{*}Name")]
        self.assertEqual([row["n"] for row in self.json("query", "SELECT Item_Name AS n FROM files.inv_InvoiceLine")], names)
        self.load("nested")
        first = ElementTree.parse(self.folder / "out/orders.xml").find("order[@id='1']")
        self.assertEqual([node.text for node in (first.find("customer"), *first.iterfind("lines/line/sku"))], ["Ada", "a", "b"])


class Loading(Manual):
    def test_capture(self):
        self.init_shop("""CREATE TABLE orders (id INTEGER PRIMARY KEY, total INTEGER, updated_at TIMESTAMP, changed TEXT);
            INSERT INTO orders VALUES (1, 5, '2031-01-01 00:00:00', 'N')""")
        self.map("sales", "SELECT id, total FROM shop.orders")
        page = Page(self, "capture.md")
        self.assertRegex(page.through("millrace journals").stdout, r"orders.*sales")
        page.through("trust stamp")
        self.load("sales", "--strategy", "mini")
        self.execute("shop.db", "UPDATE orders SET total = 6, updated_at = '2031-01-02 00:00:00'")
        self.assertEqual(self.load("sales", "--strategy", "mini"), (0, 1, 0))
        page.through("capture flag")
        self.load("sales")
        self.execute("shop.db", "UPDATE orders SET total = 7, changed = 'Y'")
        self.assertEqual(self.load("sales"), (0, 1, 0))
        self.assertEqual(self.query("shop.db", "SELECT changed FROM orders"), [("N",)])
        self.millrace("set", "sales", "capture", "")
        page.through("--start")
        self.assertEqual(self.query("shop.db", "SELECT DISTINCT tbl_name FROM sqlite_master WHERE type = 'trigger' AND tbl_name = 'orders'"), [("orders",)])
        page.finish()
        self.assertEqual(self.query("shop.db", "SELECT name FROM sqlite_master"), [("orders",)])

    def test_live_warehouse(self):
        self.init_shop("""
            CREATE TABLE orders (id INTEGER PRIMARY KEY, ordered_on DATE, amount INTEGER);
            WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1200)
            INSERT INTO orders SELECT i, date('now', CASE WHEN i > 7 THEN '-400 days' ELSE '-1 day' END), i FROM n""")
        page = Page(self, "live-warehouse.md", {"'1 month'": "'36 months'"})
        runner = page.start("run sales")
        self.await_rows("SELECT count(*) FROM sales", [(1200,)])
        page.through("turn")
        self.stop(runner)
        runner = page.start("run sales")
        self.await_rows("SELECT count(*) FROM sales_now", [(1200,)])
        self.stop(runner)
        runner = page.start("run sales")
        page.finish()
        self.await_rows("SELECT count(*), sum(is_deleted) FROM sales", [(7, 0)])
        self.stop(runner)

    def test_auditing(self):
        (self.folder / "data").symlink_to(ROOT / "data")
        page = Page(self, "auditing.md", {"$PWD/build/app/millrace": MILLRACE})
        report = page.through("reconcile").stdout
        for control in ("lines", "live"):
            self.assertRegex(report, rf"(?m)^{control} .*equal")
        self.assertIn("fact_sales", page.finish().stdout)

    def test_example_module(self):
        self.init_shop()
        self.write("replace.xml", next(text for kind, text in blocks("modules.md") if kind == "xml"))
        self.map("sales", "SELECT * FROM shop.orders")
        self.assertIn("DELETE FROM", follow(self, "modules.md").stdout)
        self.fails("run", "sales", saying="only 3 rows")
        self.millrace("set", "sales", "option.least", "2")
        self.assertEqual(self.load("sales"), (3, 0, 0))
        self.assertEqual(self.load("sales"), (3, 0, 3))
        self.execute("shop.db", "DELETE FROM orders WHERE id > 1")
        self.fails("run", "sales", saying="only 1 rows")
        self.assertEqual(self.rows("SELECT count(*) FROM sales"), [(3,)])


class Querying(Manual):
    def init_regions(self, north=""):
        self.init_shop(SHOP)
        self.write("files/regions.csv", f"region,name,manager\nnorth,North,{north}\nsouth,South,Di\n")
        self.add("files", "file:files")
        self.millrace("set", "files.regions", "key", "region")

    def test_queries(self):
        self.init_regions(north="Cy")
        self.write("report.sql", BY_REGION + " ORDER BY 1")
        page = Page(self, "queries.md")
        self.assertRegex(page.through("r.name").stdout, r"North +61.50")
        self.assertIn("Cy", page.through(":id").stdout)
        self.assertIn("61.50", page.through("who=Ada").stdout)
        page.finish()
        self.assertEqual((self.folder / "report.csv").read_text(), "region,total\nnorth,61.50\nsouth,220.00\n")
        self.assertEqual(self.query("shop.db", "SELECT total FROM orders"), [(65.5,), (20,), (6,), (200,)])

    def test_optimiser(self):
        self.init_shop(SHOP + """WITH RECURSIVE n(i) AS (SELECT 10 UNION ALL SELECT i + 1 FROM n WHERE i < 5000)
            INSERT INTO orders (id, store, total) SELECT i, i % 50, 1 FROM n; ANALYZE""")
        self.execute("erp.db", "CREATE TABLE stores (id INTEGER PRIMARY KEY, region TEXT); INSERT INTO stores VALUES (1, 'north')")
        self.add("erp", "sqlite:erp.db")
        self.millrace("connect", "legacy", "odbc:LEGACY")
        self.write("report.sql", BY_REGION.replace("shop.stores", "erp.stores"))
        page = Page(self, "optimiser.md")
        chosen, plain = page.through("--explain").stdout, page.through("--without").stdout
        self.assertGreater(chosen.count("GROUP BY") + chosen.count(" IN "), plain.count("GROUP BY") + plain.count(" IN "))
        page.finish()
        self.assertIn("text-groups", self.millrace("show", "legacy").stdout)
        self.assertEqual(self.json("query", "--sql-file", "report.sql"), [{"region": "north", "total": 160.5}])

    def test_aggregates(self):
        self.init_shop(SHOP + """ALTER TABLE orders ADD kind TEXT;
            WITH RECURSIVE n(i) AS (SELECT 10 UNION ALL SELECT i + 1 FROM n WHERE i < 2000)
            INSERT INTO orders SELECT i, 'Bo', 2, 'south', '2031-01-01', 1, 'k' || (i % 2) FROM n""")
        self.write("report.sql", BY_REGION)
        page = Page(self, "aggregates.md")
        self.assertIn("“daily” is used", page.through("--explain").stdout)
        self.execute("shop.db", "UPDATE orders SET total = 0 WHERE id = 3")
        self.assertRegex(page.through("--max-age").stdout, r"north +61.50")
        page.up_to("usage")
        for _ in range(2):
            self.millrace("query", "SELECT kind, region, sum(total) FROM shop.orders GROUP BY 1, 2")
        self.assertIn("by_kind_region", page.through("--advise").stdout)
        page.finish()
        self.assertCountEqual(self.rows("SELECT kind, region FROM by_kind_region"), self.query("shop.db", "SELECT DISTINCT kind, region FROM orders"))

    def test_data_services(self):
        self.init_regions()
        self.map("open_orders", """SELECT o.id, o.region, o.total AS amount, r.manager
            FROM shop.orders o JOIN files.regions r USING (region)""", "--strategy", "virtual")
        port = free_port()
        page = Page(self, "data-services.md", {"8470": port}, no_proxy="127.0.0.1")
        agent = page.start("agent")
        self.await_agent(port)
        shown = next(text for kind, text in blocks("data-services.md") if kind == "json")
        self.assertEqual(page.finish().stdout, shown)
        self.stop(agent)


class Operating(Manual):
    def test_workflows(self):
        self.init_sales()
        self.execute("dw.db", "CREATE TABLE locks (id); INSERT INTO locks VALUES (1)")
        self.millrace("variable", "day", "2031-01-01", "--type", "date")
        page = Page(self, "workflows.md")
        self.assertIn("loads", page.through("run nightly", status=1).stderr)
        self.assertEqual(self.rows("SELECT * FROM locks"), [])
        self.execute("dw.db", "CREATE TABLE loads (day); INSERT INTO loads VALUES (NULL)")
        page.finish()
        self.assertEqual(self.rows("SELECT day FROM loads"), [("2031-01-01",)])

    def test_agent(self):
        self.init_sales()
        self.execute("erp.db", "CREATE TABLE parts (id INTEGER PRIMARY KEY)")
        self.add("erp", "sqlite:erp.db")
        self.map("stock", "SELECT * FROM shop.stores")
        self.millrace("workflow", "nightly", "stock")
        port = free_port()
        page = Page(self, "agent.md", {"8470": port}, no_proxy="127.0.0.1")
        agent = page.start("agent &")
        self.sell(10)
        self.assertRegex(page.through("status").stdout, r"(?m)^sales .*realtime")
        self.stop(agent)
        agent = page.start("--listen")
        self.sell(11)
        self.await_agent(port)
        self.assertIn("sales", page.through("--agent").stdout)
        self.assertCountEqual([job["name"] for job in json.loads(page.finish().stdout)["jobs"]], ["nightly", "sales", "stock"])
        self.stop(agent)
        self.assertIn("18:00-08:00", self.millrace("show", "erp").stdout)

    def test_alerts(self):
        self.init_shop("CREATE TABLE loans (account INTEGER, owed DECIMAL(10,2)); INSERT INTO loans VALUES (7, 10000), (7, 250.5), (8, 1)")
        self.map("loans", "SELECT * FROM shop.loans")
        self.load("loans")
        hook = Webhook(self).open()
        page = Page(self, "alerts.md", {"https://ops.example": hook.url}, OPS_TOKEN="token")
        agent = page.start("millrace agent")
        self.wait_until(lambda: len(hook.received) == 2)
        self.stop(agent)
        tried, raised = hook.received
        self.assertEqual(tried.body["parameters"], {"mapping": "sales", "error": "test"})
        self.assertEqual(raised.headers["Authorization"], "Bearer token")
        shown = json.loads(next(text for kind, text in blocks("alerts.md") if kind == "json"))
        self.assertEqual(raised.body | {"id": "", "time": ""}, shown | {"id": "", "time": ""})


if __name__ == "__main__":
    main()
