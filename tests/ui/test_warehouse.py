"""Rules, rejects, warehouse patterns and quality, through the window."""

import csv
import os
import re
import socket
from pathlib import Path

import ui_harness
from desktop import button

SHOP = """
CREATE TABLE shops (id INTEGER PRIMARY KEY, city TEXT, phone TEXT, changed DATE);
CREATE TABLE sales (id INTEGER PRIMARY KEY, shop INTEGER, qty INTEGER, note TEXT, day DATE);
INSERT INTO shops VALUES (1, 'Oslo', '111', '2020-01-01');
INSERT INTO sales VALUES (1, 1, 5, NULL, '2020-01-05'), (2, 1, -3, '<b>&', '2020-02-05'),
  (3, 2, 4, 'early', '2020-03-05'), (4, 1, -1, 'return', '2020-04-05');
"""


class Warehouse(ui_harness.Case):
    def setUp(self):
        super().setUp()
        self.init_shop(SHOP)
        self.map("sales", "SELECT * FROM shop.sales")

    def open(self, ui, name):
        ui.key("ctrl+k", "ctrl+a")
        ui.type(name)
        ui.key("Return")

    def look(self, ui, name):
        if folder := os.environ.get("MILLRACE_UI_SHOTS"):
            ui.screenshot(Path(folder) / f"warehouse-{name}.png")

    def scroll(self, ui, steps):
        """Turns the wheel over the margin of the side pane."""
        ui.click((1070, 500), button=5, count=steps)

    def xml(self, path):
        self.millrace("export", "out")
        return (self.folder / "out" / path).read_text()

    def test_rules_and_rejects(self):
        self.millrace("set", "sales", "audit", "true")
        ui = self.designer("w.millrace", "sales")
        self.open(ui, "dw.sales")
        ui.click(("label", "Rules"))
        ui.click(button("Add Rule"))
        ui.click(("label", "Pick a Check"))
        ui.click(("label", "Is at least"))
        self.look(ui, "pick")
        ui.find("list item", re.compile("^qty"))
        self.assertEqual(ui.find_all("list item", re.compile("^audit_")), [])
        ui.click(("list item", re.compile("^qty")))
        ui.type("nought")
        ui.click(button("Save"))
        ui.find("label", re.compile("nought"))
        self.look(ui, "rule")
        ui.fill(("text", "Condition"), "qty >= 0 ")
        ui.click(button("Save"))
        ui.find(None, "Remove “qty_least”")

        ui.key("ctrl+w")
        ui.key("F5")
        ui.click(("label", re.compile("^2 inserted, 2 rejected")))
        ui.click(button("Show the Rejects of “dw.sales”"))
        ui.click("<b>&")
        self.look(ui, "rejects")
        self.assertEqual(ui.list_unnamed(), [])
        ui.click(button("Export"))
        ui.choose_file(self.folder / "r.csv")
        ui.find(None, "Exported 2 rows")
        rows = csv.DictReader((self.folder / "r.csv").read_text("utf-8-sig").splitlines())
        self.assertEqual([row["rule"] for row in rows], ["qty_least"] * 2)
        ui.click("<b>&")
        ui.click(button("Discard Selected"))
        ui.find("label", "1 row")
        [waiting] = self.json("rejects", "sales")
        self.assertIn("return", str(waiting["original"]))
        ui.click(("label", "Discarded"))
        ui.click(button("Restore All"))
        ui.find("label", "No reject is discarded.")
        self.assertEqual(len(self.json("rejects", "sales")), 2)

        self.execute("dw.db", "UPDATE sales SET qty = -9 WHERE id = 1")
        ui.click(("label", "Rules"))
        ui.click(button("Check the Table"))
        ui.find(None, "-9")
        self.look(ui, "check")
        ui.click("Remove “qty_least”")
        self.wait_until(lambda: self.json("rule", "dw.sales") == [])

    def test_cross_reference(self):
        self.load("sales")
        ui = self.designer("w.millrace")
        ui.click("New")
        ui.click(("menu item", "Cross-Reference…"))
        ui.box(button("Create"))
        self.look(ui, "new-xref")
        ui.click(button("Create"))
        ui.click("code of a new row")
        ui.type("it's\t7")
        ui.key("Return")
        ui.click("id of row 1")
        ui.key("End", "1")
        ui.wait(lambda: ui.text("id of row 1") == "71", "the digit")
        ui.key("ctrl+z", "ctrl+z", "0")
        ui.wait(lambda: ui.text("id of row 1") == "70", "only the typing to be undone")
        ui.fill("id of row 1", "seven")
        ui.key("Return")
        ui.find("label", re.compile("column “id”.*seven"))
        ui.fill("id of row 1", "8\t")
        self.wait_until(lambda: self.query("dw.db", "SELECT * FROM codes") == [("it's", 8)])
        ui.fill("code of a new row", "it's\t9")
        ui.key("Return")
        ui.find("label", re.compile("that key already"))
        self.look(ui, "xref")
        ui.fill("Search the Rows", "x'")
        ui.find("label", "0 rows")
        ui.fill("Search the Rows", "T'")
        ui.click("Remove Row 1")
        self.assertEqual(self.query("dw.db", "SELECT * FROM codes"), [("it's", 8)])
        ui.click(("push button", re.compile("^_?Remove( Remove)?$")))
        self.wait_until(lambda: self.query("dw.db", "SELECT * FROM codes") == [])

    def test_history_by_column(self):
        self.map("shops", "SELECT * FROM shop.shops", "--module", "scd2")
        ui = self.designer("w.millrace", "shops")
        ui.click(("label", re.compile("^Target · ")))
        ui.find(None, re.compile("^valid_from"))
        self.look(ui, "target")
        self.scroll(ui, 9)
        self.look(ui, "scd2")
        ui.click(("list item", re.compile("^phone"), ui.find("list", "Overwrite, without history")))
        ui.click(("push button", "Valid from"))
        ui.click(("list item", re.compile("^changed"), ui.find("list", "Valid from")))
        self.wait_until(lambda: 'name="time">changed<' in self.xml("mappings/shops.xml"))
        self.scroll(ui, 60)
        ui.click(("label", "Early facts"))
        self.scroll(ui, 9)
        self.look(ui, "sections")
        self.load("shops")
        self.execute("shop.db", "UPDATE shops SET city = 'Bodø', phone = '2', changed = '2021-01-01'")
        self.load("shops")
        self.assertEqual(
            self.query("dw.db", "SELECT city, phone, substr(valid_from, 1, 10) FROM shops ORDER BY 3"),
            [("Oslo", "2", "2020-01-01"), ("Bodø", "2", "2021-01-01")],
        )
        ui.click(("label", "Rejects and audit"))
        ui.fill(("text", "Reject limit"), "7\t")
        self.wait_until(lambda: self.json("show", "dw.shops").get("reject-limit") == "7")
        self.scroll(ui, 20)
        ui.click(button("Infer Members"))
        ui.click(("push button", "Table of facts"))
        ui.click(("label", "shop.sales", ui.find(None, "GtkPopoverContent")))
        ui.click(("push button", "Its column that holds “id”"))
        ui.click(("label", "shop", ui.find(None, "GtkPopoverContent")))
        self.look(ui, "infer")
        ui.click(button("Add to Mapping"))
        ui.wait_gone(None, "Table of facts")
        self.load("shops")
        self.assertEqual(self.query("dw.db", "SELECT id FROM shops WHERE is_inferred"), [(2,)])

    def test_backfill_turn_and_calendar(self):
        self.millrace("set", "sales", "dated-by", "day")
        self.millrace("set", "sales", "since", "2020-04-01")
        self.load("sales")
        ui = self.designer("w.millrace", "sales")
        ui.click("Other Ways to Run")
        ui.click(("menu item", "Backfill…"))
        ui.box(button("Load"))
        ui.type("2020-02-01")
        ui.key("Return")
        ui.find("label", "Loaded up to 2020-04-01: 2 inserted")
        self.look(ui, "backfill")
        ui.click(button("Close"))
        self.assertEqual(self.query("dw.db", "SELECT id FROM sales ORDER BY 1"), [(2,), (3,), (4,)])

        self.map("live", "SELECT id, city FROM shop.shops", "--module", "flip", "--option", "every=never")
        self.load("live")
        self.execute("shop.db", "UPDATE shops SET city = 'Bodø'")
        self.load("live")
        self.assertEqual(self.query("dw.db", "SELECT city FROM live"), [("Oslo",)])
        ui.find("list item", re.compile("^live"))
        ui.click(("label", "live"))
        ui.click("Other Ways to Run")
        ui.click(("menu item", "Turn Now"))
        self.wait_until(lambda: self.query("dw.db", "SELECT city FROM live") == [("Bodø",)])

        ui.click("New")
        ui.click(("menu item", "Date Dimension…"))
        ui.fill(("text", "First day"), "2024-01-01")
        self.look(ui, "calendar")
        ui.fill(("text", "Last day"), "2024-12-31")
        ui.key("Return")
        ui.wait_gone(None, "Last day")
        self.load("dates")
        self.assertEqual(self.query("dw.db", "SELECT count(*) FROM dates"), [(366,)])

    def test_ratings_controls_and_queries(self):
        self.load("sales")
        self.millrace("quality")
        self.millrace("rule", "dw.sales", "positive", "qty > 0")
        self.load("sales")
        self.millrace("control", "all_in", "dw.sales", "--against", "shop.sales")
        self.millrace("variable", "latest", "2000-01-01", "--type", "date")
        ui = self.designer("w.millrace", "sales")
        ui.click(("label", "Runs"))
        ui.find("label", re.compile(r"6 captured = 2 applied \+ 2 filtered \+ 2 rejected"))
        ui.find("push button", re.compile("Show the Rejects"))
        ui.click(("label", "Quality"))
        ui.click(button("Rate Now"))
        # Half of the rows pass, and 9 of their 10 values are there; before, 19 of 20.
        for text in "50%", "90%", "70%", "Down by 27.5 points":
            ui.find("label", text)
        self.look(ui, "quality")

        self.open(ui, "all_in")
        ui.click(button("Reconcile"))
        ui.find("label", "Different")
        self.look(ui, "control")
        ui.fill(("text", "Its condition"), "qty > 0")
        ui.key("Return")
        ui.click(button("Reconcile"))
        ui.find("label", "Equal")

        self.open(ui, "latest")
        ui.fill("SELECT statement", "SELECT max(day) FROM shop.sales ")
        ui.click(button("Try"))
        ui.find("label", "It gives 2020-04-05")
        self.look(ui, "variable")
        ui.key("ctrl+w")
        self.wait_until(lambda: "max(day)" in self.json("show", "latest").get("query", ""))

    def test_look_up_history_and_search_a_long_list(self):
        self.map("dim_shop", "SELECT id AS shop_id, city FROM shop.shops", "--module", "scd2")
        self.map("facts", "SELECT id, shop AS shop_id FROM shop.sales")
        self.map("seen", "SELECT id FROM dw.facts")
        self.execute("shop.db", "".join(f"CREATE TABLE x{i} (n INTEGER);" for i in range(8)))
        self.millrace("reverse", "shop")
        ui = self.designer("w.millrace", "seen")
        ui.drag(("list item", "dw.dim_shop"), ("label", "Source · dw.facts"))
        ui.click(("label", "Look Up in It"))
        self.wait_until(lambda: "facts.shop_id = dim_shop.shop_id" in self.xml("mappings/seen.xml"))

        ui.click("New")
        ui.click(("menu item", "Control Totals…"))
        ui.answer("Name", "all_in")
        ui.key("ctrl+w", "F8")
        ui.click(("list item", re.compile("^all_in: ")))
        ui.click(("push button", "Target"))
        ui.box(("label", "dw.dim_shop", ui.find(None, "GtkPopoverContent")))
        ui.type("acts\r")
        self.wait_until(lambda: "dw.facts" in self.xml("controls/all_in.xml"))

    def test_a_target_in_a_cluster(self):
        silent = self.enterContext(socket.socket())
        silent.bind(("127.0.0.1", 0))
        self.millrace("connect", "dw", f"trino://etl@127.0.0.1:{silent.getsockname()[1]}/lake/dw")
        ui = self.designer("w.millrace", "sales")
        ui.click(("page tab", "How"))
        ui.find("label", re.compile("^Refused for “dw.sales”"))
        ui.click("Other Ways to Run")
        ui.click(("menu item", "Compact Target"))
        ui.find("label", re.compile("^Cannot compact “dw.sales”"))


if __name__ == "__main__":
    ui_harness.main()
