"""The commands of the manual's pages on Trino and Iceberg work as printed."""

from harness import main
from lake import OnCluster
from manual import Page

DW = "trino://etl@trino.example:8080/lake/dw?staging=/mnt/staging"


class Manual(OnCluster):
    def test_trino(self):
        self.init_shop("CREATE TABLE orders (id INTEGER PRIMARY KEY, customer TEXT, total INTEGER)")
        self.map("revenue", "SELECT customer, sum(total) AS total FROM shop.orders GROUP BY 1")
        shop = self.cluster.schema("archive")
        shop.create("CREATE TABLE {}.orders AS SELECT * FROM (VALUES (1, 'Ada', 5), (2, 'Ada', 6)) t (id, customer, total)")
        page = Page(self, "trino.md", {DW: self.dw.url, "trino://etl@trino.example:8080/lake/shop": shop.bare_url})
        self.assertNotIn("Fetch rows", page.through("plan").stdout)
        page.finish()
        self.assertEqual([(who, int(total)) for who, total in self.dw.query("SELECT * FROM {}.revenue")], [("Ada", 11)])

    def test_iceberg(self):
        self.init_shop("""CREATE TABLE lines (order_id INTEGER, line INTEGER, sold_on DATE, PRIMARY KEY (order_id, line));
            INSERT INTO lines VALUES (1, 1, '2031-01-31'), (1, 2, '2031-02-01')""")
        self.write("sales.sql", "SELECT * FROM shop.lines")
        runner = Page(self, "iceberg.md", {DW: self.dw.url}).start("--every")
        self.wait_until(lambda: runner.poll() is not None or any(run["inserted"] for run in self.json("runs")))
        self.stop(runner)
        self.assertEqual(self.dw.query('SELECT record_count FROM {}."sales$partitions"'), [(1,), (1,)])


if __name__ == "__main__":
    main()
