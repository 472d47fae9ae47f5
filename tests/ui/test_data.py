"""Connections, datastores, runs and replication, through the window."""

import re

import ui_harness


class Data(ui_harness.Case):
    def test_datastore_page(self):
        self.write("in/p.csv", "id,price\n1,1.50\n2,NA\n")
        self.init(files="file:in")
        ui = self.designer("w.millrace")
        ui.key("ctrl+f")
        ui.type("files.p")
        ui.key("Return")
        ui.find(None, "price\ntext")
        ui.fill("Missing value", "NA")
        ui.key("Return")
        ui.find(None, re.compile("^price\ndecimal"))
        ui.find(None, "NULL")
        self.assertEqual(ui.list_unnamed(), [])
        self.assertEqual(ui.find("text", re.compile("Missing")).name, "Missing value")
        ui.click(("label", "Columns"))
        ui.click("id is in the key")
        self.wait_until(lambda: self.json("show", "files.p").get("key") == "id")
        ui.click(("label", "Profile"))
        ui.find(None, "1 to 2")

    def test_a_long_value_has_a_tooltip(self):
        note = " ".join(["long"] * 20)
        self.write("in/p.csv", f"id,note\n1,{note}\n")
        self.init(files="file:in")
        ui = self.designer("w.millrace")
        ui.key("ctrl+f")
        ui.type("files.p")
        ui.key("Return")
        ui.hover(ui.find(None, note))
        ui.find("label", note, within=ui.find(None, "GtkTooltipWindow"))

    def test_dropped_files_are_read_and_joined(self):
        self.write("in/raw_orders.csv", "id,day\n1,2024-01-31\n")
        self.write("in/<b>&.csv", "id,order_id,<i>\n7,1,paid\n")
        self.init()
        ui = self.designer("w.millrace")
        ui.find("list item", "dw")
        with ui.dropping(*(self.folder / "in").iterdir()):
            ui.find("list item", "in.<b>&")
        ui.key("ctrl+n")
        ui.answer(("text", "Name"), "paid")
        for name in "raw_orders", "<b>":
            ui.key("ctrl+b")
            ui.answer((None, "Search by name"), name)
        ui.key("ctrl+a", "ctrl+j")
        ui.find("label", re.compile(r"^raw_orders\.id = .*\.order_id$"))
        ui.find(None, "2024-01-31")

    def test_run_asks_before_it_adopts(self):
        self.init_shop()
        self.execute("dw.db", "CREATE TABLE ids (id INTEGER); INSERT INTO ids VALUES (9)")
        self.map("ids", "SELECT id, customer FROM shop.orders")
        ui = self.designer("w.millrace", "ids")
        ui.find(None, "Bo")
        ui.key("F5")
        ui.find(None, "Take Over the Target?")
        self.assertEqual(self.query("dw.db", "SELECT id FROM ids"), [(9,)])
        ui.key("Tab", "Return")
        ui.find(None, re.compile("^3 inserted, 1 deleted in"))
        self.assertEqual(self.query("dw.db", "SELECT id FROM ids ORDER BY 1"), [(1,), (2,), (3,)])
        ui.key("Escape")
        ui.click(("label", "Runs"))
        self.millrace("run", "ids")
        ui.find(None, re.compile("^No changes\n"))

    def test_connect_and_replicate(self):
        self.init_shop()
        self.millrace("remove", "dw")
        ui = self.designer("w.millrace")
        ui.click(("push button", re.compile("Replicate Tables")))
        ui.click(("push button", "Add Connection…"))
        ui.find(None, "Database File")
        ui.type("copy.db")
        ui.key("Return")
        ui.wait_gone(None, "Database File")
        ui.click(("push button", re.compile("Select All")))
        ui.click(("push button", re.compile("Make Mappings")))
        ui.click(("push button", re.compile("Run Now")))
        ui.find(None, re.compile("3 inserted in"))
        self.assertEqual(self.query("copy.db", "SELECT count(*) FROM orders"), [(3,)])


if __name__ == "__main__":
    ui_harness.main()
