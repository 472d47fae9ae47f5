"""The same design gives the same rows on Trino as on SQLite, with only the context changed."""

import re
from collections import Counter
from decimal import Decimal

from harness import ROOT, main
from lake import OnCluster
from test_chinook import CHANGE, QUERIES


def as_bag(rows):
    """SQLite holds a decimal as a float, of which 15 digits count, and Trino prints six places."""

    def plain(value):
        if isinstance(value, (Decimal, float)):
            return float(f"{value:.15g}")
        return re.sub(r"(\.000000)?( UTC|\+00(:00)?)?$", "", value) if isinstance(value, str) else value

    return Counter(tuple(map(plain, row)) for row in rows)


class Examples(OnCluster):
    def spread(self, source):
        """Gives the context cluster a copy of the source, in another catalog than the target."""
        self.copy = self.cluster.schema("archive")
        self.millrace("connect", "dw", "sqlite:dw.db")
        self.millrace("connect", "dw", self.dw.url, "--context", "cluster")
        self.millrace("connect", source, self.copy.bare_url, "--context", "cluster")
        self.copier = ("-r", "copier/copier.millrace")
        (self.folder / "copier").mkdir()
        self.millrace("init", self.copier[1])
        self.millrace(*self.copier, "connect", "lake", self.copy.url)
        self.millrace(*self.copier, "connect", source, f"sqlite:../{self.database}")
        self.millrace(*self.copier, "reverse", source)
        self.millrace(*self.copier, "replicate", source, "--into", "lake")

    def compare(self, names):
        self.millrace(*self.copier, "run", "--all", "--strategy", "batch")
        for name in names:
            with self.subTest(name):
                self.assertEqual(self.load(name, "--context", "cluster"), self.load(name))
                # The two runs have other numbers and times.
                found = self.query("dw.db", f"SELECT name FROM pragma_table_info('{name}')")
                columns = ", ".join(f'"{c}"' for (c,) in found if c not in ("audit_run", "audit_time"))
                self.assertEqual(
                    as_bag(self.dw.query(f'SELECT {columns} FROM {{}}."{name}"')),
                    as_bag(self.query("dw.db", f'SELECT {columns} FROM "{name}"')),
                )

    def test_chinook(self):
        self.database = "chinook.db"
        self.init_chinook()
        self.spread("shop")
        for name, query in QUERIES.items():
            self.map(name, query[0] if isinstance(query, tuple) else query)
            plan = self.millrace("plan", name, "--context", "cluster").stdout
            self.assertEqual("Fetch rows" in plan, name == "chain", plan)
        self.compare(QUERIES)
        self.assert_both_nodes_worked()
        self.execute("chinook.db", CHANGE)
        self.compare(["copy", "bag", "null_groups", "windows"])

    def assert_both_nodes_worked(self):
        nodes = self.cluster.query(
            f"""SELECT DISTINCT node_id FROM system.runtime.tasks JOIN system.runtime.queries USING (query_id)
            WHERE source = 'millrace' AND processed_input_rows > 0
              AND starts_with(query, 'CREATE TABLE "iceberg"."{self.dw.name.partition(".")[2]}"')"""
        )
        self.assertCountEqual(nodes, [("n0",), ("n1",)])

    def test_retail(self):
        example = ROOT / "data/examples/retail"
        self.database = "retail.db"
        self.execute("retail.db", (example / "retail.sql").read_text())
        self.init(retail="sqlite:retail.db")
        self.spread("retail")
        keys = {"live_sales": "order_id,line", "dim_shop": "shop_id", "dim_product": "product_id"}
        keys |= {"dim_customer": "customer_id", "fact_sales": "order_id,line"}
        versions = ("--module", "scd2", "--option", "time=changed", "--option", "unknown=Unknown")
        for name, key in keys.items():
            self.map(name, (example / f"mappings/{name}.sql").read_text(), "--key", key, *(versions if name == "dim_customer" else ()))
        for name in ("live_sales", "fact_sales"):
            self.millrace("rule", f"dw.{name}", "sold", "quantity > 0")
        self.millrace("rule", "dw.fact_sales", "known_product", "(product_id) references dw.dim_product")
        self.millrace("set", "fact_sales", "audit", "true")
        for wave in (1, 2):
            self.execute("retail.db", (example / "sales.sql").read_text().replace("@wave", str(wave)))
            self.compare(keys)
        self.assert_both_nodes_worked()


if __name__ == "__main__":
    main()
