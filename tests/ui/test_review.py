"""Comparisons, the linked folder, lineage, tests and releases, through the window."""

import os
import re
import subprocess
from pathlib import Path

import ui_harness
from desktop import button

SHOP = """
CREATE TABLE sales (id INTEGER PRIMARY KEY, qty INTEGER, price INTEGER, note TEXT);
INSERT INTO sales VALUES (1, 2, 10, '<b>&'), (2, 3, 20, NULL);
"""
FILE = "design/mappings/sales.xml"


class Review(ui_harness.Case):
    def setUp(self):
        super().setUp()
        self.init_shop(SHOP)
        self.sales("qty * price AS total, note")
        self.map("top", "SELECT id, total * 2 AS twice FROM dw.sales")

    def sales(self, columns, rest=""):
        self.map("sales", f"SELECT id, {columns} FROM shop.sales {rest}")

    def menu(self, ui, label):
        ui.click("Main Menu")
        ui.click(("label", label))

    def look(self, ui, name):
        if folder := os.environ.get("MILLRACE_UI_SHOTS"):
            ui.screenshot(Path(folder) / f"review-{name}.png")

    def read(self, name):
        return (self.folder / name).read_text()

    def edit(self, old, new):
        self.assertIn(old, self.read(FILE))
        self.write(FILE, self.read(FILE).replace(old, new))

    def test_changes_and_the_linked_folder(self):
        self.millrace("export", "an-earlier-export")
        self.millrace("export", "design")
        for command in "init -q", "add design", "-c user.name=t -c user.email=t@example.org commit -qm first":
            subprocess.run(["git", *command.split()], cwd=self.folder, check=True)
        self.sales("qty * price * 7 AS total, qty")
        self.millrace("export", "design")
        self.sales("qty * price * 7 AS total, qty", "WHERE qty > 2")
        ui = self.designer("w.millrace")
        self.menu(ui, "Review Changes")
        after = ui.find("panel", "After")
        self.assertRegex(ui.find("panel", "where_qty", after).description, "^Added")
        self.assertNotIn("Added", ui.find(None, "sales_2.qty", after).description)

        ui.click(button("Version before"))
        ui.click(("label", re.compile(" first$")))
        ui.find("list item", re.compile(r"column.*note"))
        ui.find("list item", re.compile(r"^dw\.top: .*downstream"))
        before, after = ui.find("panel", "Before"), ui.find("panel", "After")
        self.look(ui, "changes")
        for canvas, column, mark in (before, "note", "Removed"), (after, "qty", "Added"), (after, "total", "Changed"):
            self.assertIn(mark, ui.find(None, f"sales_2.{column}", canvas).description)
        ui.click(button("Save Report"))
        ui.choose_file(self.folder / "report.md")
        ui.find(None, re.compile("^Saved the report"))
        self.assertIn("```mermaid", self.read("report.md"))

        # Both sides have changed since the export, which is a conflict when the link is first made.
        self.edit("* 7", "* 6")
        window = ui.box(ui.app[0])
        ui.click(("page tab", "Linked Folder"))
        ui.box(button("Link a Folder"))
        self.assertEqual(ui.box(ui.app[0]), window)
        ui.click(button("Link a Folder"))
        ui.choose_file(self.folder / "design")
        keep = ui.find(*button("Keep the Repository’s: sales"))
        self.assertNotIn("where_qty", self.read(FILE))
        ui.find("label", re.compile('^<filter name="where_qty"'))
        self.look(ui, "link")
        ui.click(keep)
        ui.find("label", re.compile("are in step"))
        self.assertIn("where_qty", self.read(FILE))
        self.edit("* 7", "* 8")
        self.wait_until(lambda: "* 8" in self.millrace("show", "mapping:sales").stdout)
        ui.key("ctrl+z")
        self.wait_until(lambda: "* 7" in self.read(FILE))

    def test_lineage_tests_and_releases(self):
        self.millrace("release", "sales")
        self.millrace("variable", "least", "1")
        ui = self.designer("w.millrace", "sales")
        ui.click(button("Make Test"))
        ui.answer((None, "Name (optional)"), "first")
        ui.find("label", re.compile("^Passed under"))
        given = ("text", "Given: shop.sales")
        ui.fill(given, "id, qty, price, note\r1, 5, 10, '<b>&'\r2, 3, 20, NULL")
        ui.key("ctrl+Return")
        ui.find("label", "Rows missing: 1. Extra rows: 1.")
        self.look(ui, "test")
        ui.click(button("Accept Results"))
        ui.find("label", re.compile("^Passed under"))
        self.assertRegex(ui.text(("text", re.compile("^Expected"))), r"1, +50, +'<b>&'")

        ui.click(button("Add Step"))
        ui.click((252, 500), button=5, count=20)
        ui.fill(("text", "Name"), "later\t2031-04-02 08:00\t")
        ui.fill(("text", "least"), "7\t")
        ui.click(button("Accept Results"))
        ui.find("label", re.compile("^Passed under"))
        self.millrace("export", "design")
        self.assertRegex(self.read("design/tests/first.xml"), '(?s)"least">7<.*name="later" clock="2031-04-02 08:00"')

        ui.click(button("Open Mapping"))
        x, y, _, _ = ui.box((None, "sales_2.total"))
        ui.click((x + 6, y + 6), button=3)
        ui.click(("label", "Show Lineage"))
        ui.find(*button(r"shop\.sales\.price"))
        ui.find(*button(r"dw\.top\.twice"))
        self.look(ui, "lineage")
        ui.click(button("^top"))
        ui.find(None, "top.twice")

        self.sales("qty + price AS total, note")
        self.menu(ui, "Run Tests")
        ui.find("label", "0 passed, 1 failed.")
        self.look(ui, "tests")
        ui.click(("page tab", "Releases"))
        ui.click(button("New Release"))
        ui.click(button("Freeze"))
        ui.click(button("Roll Back…: sales@1"))
        ui.click(button("Switch"))
        ui.find("label", "Release 1 (current)")
        self.look(ui, "releases")
        self.assertEqual([entry["status"] for entry in self.json("releases")], ["current", "kept"])
        ui.click(button("Compare: sales@1"))
        ui.find("label", re.compile(r"^Objects that differ: 1\."))
        self.assertEqual(ui.list_unnamed(), [])

        (self.folder / "site").mkdir()
        self.menu(ui, "Write Documentation…")
        ui.choose_file(self.folder / "site")
        ui.find(None, re.compile("^Wrote the documentation"))
        self.assertIn("dw.top", self.read("site/index.html"))


if __name__ == "__main__":
    ui_harness.main()
