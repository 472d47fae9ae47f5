"""Runs that last, their journals, and the other ways to run, through the window."""

import re

import ui_harness

TOTALS = "SELECT customer, count(*) AS n FROM shop.orders GROUP BY customer"


def pick_way(ui, item):
    ui.click("Other Ways to Run")
    ui.click(("menu item", item))


class Monitor(ui_harness.Case):
    def wait_rows(self, sql, rows):
        self.wait_until(lambda: self.query("dw.db", sql) == rows)

    def has_capture(self):
        return self.query("shop.db", "SELECT name FROM sqlite_schema") != [("orders",)]

    def test_virtual(self):
        self.init_shop()
        self.map("totals", TOTALS, "--strategy", "micro")
        self.millrace("run", "totals")
        ui = self.designer("w.millrace", "totals")
        ui.click(("page tab", "How"))
        ui.click((None, "Virtual"))
        ui.find("label", re.compile("totals is virtual"))
        self.wait_until(lambda: not self.has_capture())

    def test_real_time(self):
        self.init_shop()
        self.map("totals", TOTALS)
        ui = self.designer("w.millrace", "totals")
        ui.click(("page tab", "How"))
        ui.click((None, "Real-time"))
        ui.find("label", re.compile("by_customer: changes are added"))
        ui.click(("page tab", "Live"))
        ui.key("F5")
        ui.find("label", "Live: 2 inserted")
        self.execute("shop.db", "INSERT INTO orders VALUES (4, 'Cy', 1)")
        ui.find("label", "Live: 3 inserted")
        self.assertEqual(self.query("dw.db", "SELECT n FROM totals WHERE customer = 'Cy'"), [(1,)])

        self.map("totals", TOTALS + " HAVING count(*) > 1")
        ui.click(("push button", "Restart With Edits"))
        self.wait_rows("SELECT * FROM totals", [("Ada", 2)])
        ui.find("label", "Live: 2 deleted")
        ui.key("shift+F5")
        ui.find("label", "Stopped: 2 deleted")

        self.execute("shop.db", "UPDATE orders SET customer = 'Di' WHERE id = 4")
        ui.click(("push button", "Journals"))
        ui.find("label", "shop.orders")
        ui.find("label", re.compile("^Backlog [1-9]"))
        ui.click(("push button", "Remove Journal…"))
        ui.find(None, "Remove the Journal?")
        ui.key("Tab", "Return")
        self.wait_until(lambda: not self.has_capture())
        ui.click(("push button", "Start Capture…"))
        ui.find(None, "Start Capture?")
        ui.key("Return")
        ui.find("label", re.compile("^Up to date"))

    def test_removal_stops_and_unsubscribes(self):
        self.init_shop()
        self.map("totals", TOTALS)
        self.millrace("set", "totals", "strategy", "realtime")
        ui = self.designer("w.millrace", "totals")
        ui.key("F5")
        ui.find("label", "Live: 2 inserted")
        self.assertTrue(self.has_capture())
        ui.click(("list item", "totals"))
        ui.key("Delete")
        self.wait_until(lambda: not self.has_capture())

    def test_rehearsal(self):
        self.init_shop()
        self.map("totals", TOTALS)
        ui = self.designer("w.millrace", "totals")
        pick_way(ui, "Rehearse the Strategies")
        ui.find("label", re.compile("Real-time: the right rows"))
        self.assertFalse(self.has_capture() or (self.folder / "dw.db").exists())

    def test_module_option_and_remedy(self):
        self.init_shop()
        self.map("copy", "SELECT id, customer FROM shop.orders", "--module", "merge")
        ui = self.designer("w.millrace", "copy")
        ui.click(("page tab", "How"))
        ui.fill("Deleted flag", "gone")
        ui.key("Return")
        self.wait_until(lambda: "gone" in self.millrace("plan", "copy").stdout)
        self.execute("shop.db", "ALTER TABLE orders DROP customer")
        ui.key("F5")
        ui.click(("push button", "Read the Tables of “shop”…"))
        ui.find(None, "orders (read in)")

    def test_replicate_a_hundred(self):
        table = "CREATE TABLE t{0} (id INTEGER PRIMARY KEY); INSERT INTO t{0} VALUES ({0});"
        self.init_shop(f"BEGIN; {''.join(map(table.format, range(100)))} COMMIT")
        ui = self.designer("w.millrace")
        ui.click(("push button", re.compile("Replicate Tables")))
        ui.find("label", "0 of 100 chosen")
        ui.click(("push button", re.compile("Select All")))
        ui.click(("push button", re.compile("Make Mappings")))
        ui.click(("push button", re.compile("Run Now")))
        ui.find(None, re.compile("100 inserted in"))
        self.assertEqual(self.query("dw.db", "SELECT id FROM t99"), [(99,)])

    def test_repeat_adopts_once(self):
        self.init_shop()
        self.execute("dw.db", "CREATE TABLE ids (id INTEGER); INSERT INTO ids VALUES (9)")
        self.map("ids", "SELECT id FROM shop.orders")
        ui = self.designer("w.millrace", "ids")
        pick_way(ui, "Repeat Every…")
        ui.fill("Interval", "200ms")
        ui.key("Return")
        ui.find(None, "Take Over the Target?")
        ui.key("Tab", "Return")
        ui.find("label", re.compile("^Every 200 ms"))
        self.execute("shop.db", "DELETE FROM orders WHERE id > 1")
        self.wait_rows("SELECT id FROM ids", [(1,)])

    def test_dry_run_verify_deletes_and_widening(self):
        self.write("in/p.csv", "id,price\n" + "".join(f"{i},1\n" for i in range(1000)))
        self.init(files="file:in")
        self.map("prices", "SELECT * FROM files.p")
        self.millrace("run", "prices")
        self.write("in/p.csv", "id,price\n1,1\n")
        ui = self.designer("w.millrace", "prices")
        pick_way(ui, "Verify the Targets")
        verdict = re.compile("has 999 rows too many")
        ui.click(("label", verdict))
        ui.key("Escape")
        ui.wait_gone("label", verdict)
        pick_way(ui, "Dry Run")
        ui.find("label", "Dry run: 999 deleted")
        ui.key("Escape")

        self.write("in/p.csv", "id,price\n1,1.25\n")
        ui.key("F5")
        ui.find(None, "Delete Most of the Rows?")
        self.assertEqual(self.query("dw.db", "SELECT count(*) FROM prices"), [(1000,)])
        ui.key("Tab", "Return")
        self.wait_rows("SELECT * FROM prices", [(1, 1.25)])
        self.wait_until(lambda: "decimal" in self.millrace("show", "files.p").stdout)


if __name__ == "__main__":
    ui_harness.main()
