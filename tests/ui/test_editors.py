"""The side pane, SQL in and out, the "how" page and the module page."""

import contextlib
import re
import sqlite3

import ui_harness


class Editors(ui_harness.Case):
    def setUp(self):
        super().setUp()
        with contextlib.closing(sqlite3.connect(self.folder / "shop.db")) as db:
            db.executescript(
                """CREATE TABLE sale (id INTEGER PRIMARY KEY, city TEXT, amount INTEGER);
                INSERT INTO sale VALUES (1, 'Oslo', 5), (2, 'Oslo', 7), (3, 'Rome', 1);"""
            )
        self.millrace("init", "p.millrace")
        self.millrace("connect", "shop", "sqlite:shop.db")
        self.millrace("connect", "dw", "sqlite:dw.db")
        self.millrace("reverse", "shop")
        sql = "select city, count(*) as n from shop.sale group by city"
        self.millrace("map", "m", "--into", "dw.m", "--sql", sql)
        self.app = self.designer("p.millrace", "m")

    def wait_saved(self, text, name="m"):
        self.app.wait(lambda: text in self.millrace("show", name).stdout, text)

    def test_summary_is_picked_and_typed(self):
        app = self.app
        app.click(("label", "by_city"))
        app.click(("label", "count(*)"))
        app.fill(("text", "Expression"), "sum(city)")
        app.find("label", re.compile("Function “sum” does not take.*"))
        app.fill(("text", "Expression"), "max(amount)")
        self.wait_saved("max(amount)")

        app.click(("push button", "Add Summary"))
        app.box(("list", "Add Summary"))
        app.type("amou")
        app.key("Return")
        app.click(("list item", "sum_amount"))
        app.click(("push button", "Move Up"))
        app.fill(("text", "Name"), "totals")
        app.key("Return")
        self.wait_saved("totals")
        rows = self.millrace("--format", "csv", "preview", "m", "--at", "totals").stdout.split()
        self.assertCountEqual(rows, ["city,sum_amount,n", "Oslo,12,7", "Rome,1,1"])

        app.fill(("text", "Name"), "typed")
        app.key("F5")
        app.find(None, re.compile("2 inserted in"))
        self.assertIn("typed", self.millrace("show", "m").stdout)

    def test_select_is_drawn_and_redrawn(self):
        app = self.app
        app.key("ctrl+alt+n")
        app.fill(("text", "Mapping name"), "big")
        app.fill(("text", "SELECT statement"), "select nope from shop.sale;")
        app.find("label", re.compile(".*line 1 of the SQL.*nope.*"))
        app.fill(("text", "SELECT statement"), "select id from shop.sale;")
        app.click(("push button", "New Connection…"))
        app.answer((None, "Database File"), "sqlite:mart.db")
        app.click(("push button", "Draw Mapping"))
        app.wait_gone("push button", "Draw Mapping")
        app.click(("page tab", "SQL"))
        app.fill(("text", "SELECT statement"), "select id from shop.sale where amount > 6;")
        app.key("ctrl+w", "ctrl+w")
        app.wait_gone("page tab", "SQL")
        app.click(("list item", "big"))
        app.click(("page tab", "SQL"))
        app.find("label", re.compile("^A draft"))
        app.key("F5")
        app.find("label", re.compile("^Nothing was run"))
        app.click(("push button", "Apply"))
        self.wait_saved("amount > 6", "big")
        self.millrace("run", "big")
        self.assertEqual(self.query("mart.db", "SELECT id FROM big"), [(2,)])

    def test_plan_and_module(self):
        app = self.app
        app.click(("page tab", "How"))
        self.assertIn("CREATE TABLE", app.text(("text", "Create the target")))
        app.click((None, "Micro-batch"))
        self.wait_saved("micro")
        app.click(("push button", "Open Module"))
        app.click(("push button", "Copy to Repository"))
        app.fill(("text", "Module source"), '<module name="sync" kind="integrate">')
        app.key("Return")
        app.type("<stpe/></module>")
        app.find("label", re.compile(".*line 2: Unknown element.*"))


if __name__ == "__main__":
    ui_harness.main()
