"""The retail example, against SQLite running the plain queries."""

import signal
import subprocess

from harness import MILLRACE, ROOT, TIMEOUT, Case, main

SOLD = """SELECT order_id, line, round(quantity * price * 100) FROM order_lines WHERE quantity > 0
ORDER BY 1, 2"""
CITIES = """SELECT order_id, line, CASE WHEN customer_id IS NULL THEN 'Unknown'
  WHEN customer_id % 10 = 1 AND sold_on >= '2031-03-08' THEN 'Harbour'
  WHEN customer_id % 25 THEN 'Town ' || (1 + customer_id % 6) END
FROM order_lines WHERE quantity > 0 ORDER BY 1, 2"""


class Retail(Case):
    def assert_loaded(self, count):
        sold = self.query("retail.db", SOLD)
        self.assertEqual(len(sold), count)
        for table in ("live_sales", "fact_sales"):
            loaded = f"SELECT order_id, line, round(amount * 100) FROM {table} ORDER BY 1, 2"
            self.assertEqual(self.query("dw.db", loaded), sold)
        cities = """SELECT order_id, line, city FROM fact_sales
        JOIN dim_customer ON version_key = customer_key ORDER BY 1, 2"""
        self.assertEqual(self.query("dw.db", cities), self.query("retail.db", CITIES))

    def test_the_two_targets_reconcile(self):
        command = [ROOT / "data/examples/retail/demo.sh", MILLRACE, "demo"]
        result = subprocess.run(
            command, cwd=self.folder, capture_output=True, text=True, timeout=TIMEOUT, check=False
        )
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
        self.assertNotIn("syncing in full", result.stderr)
        self.folder /= "demo"
        self.assert_loaded(2988)
        last, second, _ = self.json("quality", "fact_sales", "--history")
        self.assertEqual(last["rejected"], 12)
        self.assertGreater(second["rejected"], 12)

        runner = self.start("run", "live_sales")
        self.execute("retail.db", "UPDATE order_lines SET quantity = 1 WHERE quantity = 0")
        self.wait_until(lambda: self.query("dw.db", "SELECT count(*) FROM live_sales") == [(3000,)])
        self.assertIn("cannot be judged yet", self.millrace("reconcile", "--wait", "1ms", status=1).stderr)
        self.millrace("reconcile", "--load", "--wait", "1m")
        runner.send_signal(signal.SIGTERM)
        self.assertEqual(runner.wait(), 0)
        self.assert_loaded(3000)


if __name__ == "__main__":
    main()
