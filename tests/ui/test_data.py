"""Connections, datastores, runs and replication, through the window."""

import re

import ui_harness


class Data(ui_harness.Case):
    def test_datastore_page(self):
        self.write("in/p.csv", "id,price\n1,1.50\n2,NA\n")
        self.init(files="file:in")
        ui = self.designer("w.millrace")
        ui.key("ctrl+f")
        ui.type("files.p\n")
        ui.find(None, "price\ntext")
        ui.fill("Missing value", "NA\n")
        ui.find(None, re.compile("^price\ndecimal"))
        ui.find(None, "NULL")
        ui.click("Columns")
        ui.click("id is in the key")
        self.wait_until(lambda: self.json("show", "files.p").get("key") == "id")
        ui.click("Profile")
        ui.find(None, "1 to 2")

    def test_run_asks_before_it_adopts(self):
        self.init_shop()
        self.execute("dw.db", "CREATE TABLE ids (id INTEGER); INSERT INTO ids VALUES (9)")
        self.map("ids", "SELECT id, customer FROM shop.orders")
        ui = self.designer("w.millrace", "ids")
        ui.find(None, "Bo")
        ui.key("F5")
        take_over = ui.find("push button", re.compile("Take Over"))
        self.assertEqual(self.query("dw.db", "SELECT id FROM ids"), [(9,)])
        ui.click(take_over)
        ui.find(None, re.compile("^3 inserted, 1 deleted in"))
        self.assertEqual(self.query("dw.db", "SELECT id FROM ids ORDER BY 1"), [(1,), (2,), (3,)])
        ui.click("Runs")
        self.millrace("run", "ids")
        ui.find(None, re.compile("^No changes\n"))


if __name__ == "__main__":
    ui_harness.main()
