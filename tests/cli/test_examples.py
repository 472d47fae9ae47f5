"""Whole sessions: Chinook, the jaffle shop and the demo."""

import subprocess
from decimal import Decimal

from harness import MILLRACE, ROOT, TIMEOUT, Case, main

REVENUE = """
SELECT g.Name AS genre, i.BillingCountry AS country, sum(l.UnitPrice * l.Quantity) AS revenue
FROM shop.InvoiceLine l JOIN shop.Invoice i ON i.InvoiceId = l.InvoiceId
JOIN shop.Track t ON t.TrackId = l.TrackId JOIN shop.Genre g ON g.GenreId = t.GenreId
GROUP BY 1, 2"""

CUSTOMERS = """
WITH ordered AS (
  SELECT user_id, min(order_date) AS first_order, max(order_date) AS latest_order, count(*) AS orders
  FROM jaffle.raw_orders GROUP BY user_id
), paid AS (
  SELECT o.user_id, sum(p.amount) / 100.0 AS lifetime_value
  FROM jaffle.raw_payments p JOIN jaffle.raw_orders o ON o.id = p.order_id GROUP BY o.user_id
)
SELECT c.id, first_order, latest_order, orders, lifetime_value
FROM jaffle.raw_customers c
LEFT JOIN ordered ON ordered.user_id = c.id LEFT JOIN paid ON paid.user_id = c.id"""


def in_cents(rows):
    return sorted((*row[:-1], round(row[-1] * 100)) for row in rows)


class Examples(Case):
    def test_chinook_revenue(self):
        self.init_chinook()
        self.map("revenue", REVENUE)
        self.assertIn("InvoiceLine", self.millrace("plan", "revenue").stdout)
        self.millrace("run", "revenue")
        self.millrace("verify", "revenue")
        self.millrace("export", "design/")

        rows = self.query("dw.db", "SELECT genre, country, revenue FROM revenue")
        self.assertEqual(sum(Decimal(str(row[2])) for row in rows), Decimal("2328.60"))
        direct = self.query("chinook.db", REVENUE.replace("shop.", ""))
        self.assertEqual(in_cents(rows), in_cents(direct))

    def test_jaffle_customers(self):
        self.init(jaffle=f"file:{self.public_data('jaffle')}")
        self.map("customers", CUSTOMERS, "--key", "id")
        self.assertEqual(self.load("customers"), (100, 0, 0))
        figures = "SELECT count(*), count(*) - count(orders), sum(lifetime_value) FROM customers"
        self.assertEqual(self.query("dw.db", figures), [(100, 38, 1672)])
        first = self.query("dw.db", "SELECT * FROM customers WHERE id = 1")
        self.assertEqual(first, [(1, "2018-01-01", "2018-02-10", 2, 33)])

    def demo(self):
        command = [ROOT / "data/examples/shop/demo.sh", MILLRACE, "demo"]
        return subprocess.run(
            command, cwd=self.folder, capture_output=True, text=True, timeout=TIMEOUT, check=False
        )

    def test_demo(self):
        for _ in range(2):
            result = self.demo()
            self.assertEqual(result.returncode, 0, result.stderr)
            self.write("demo/notes.txt", "mine")
        self.assertIn("Try next", result.stdout)

        direct = """SELECT p.category, sum(l.quantity * p.price) FROM order_lines l
        JOIN orders o ON o.id = l.order_id JOIN products p ON p.id = l.product_id
        WHERE o.status = 'shipped' GROUP BY 1"""
        loaded = self.query("demo/dw.db", "SELECT category, sum(revenue) FROM revenue GROUP BY 1")
        self.assertEqual(in_cents(loaded), in_cents(self.query("demo/shop.db", direct)))

    def test_demo_keeps_a_folder_that_it_did_not_make(self):
        self.write("demo/dw.db", "mine")
        self.assertEqual(self.demo().returncode, 1)
        self.assertEqual(self.read_tree("demo"), {"dw.db": b"mine"})


if __name__ == "__main__":
    main()
