"""Follows the tutorial in docs/designer.md through the window, and saves its pictures.

Usage: /usr/bin/python3 tests/ui/pictures.py FOLDER
"""

import contextlib
import re
import sqlite3
import subprocess
import sys
import tempfile
from pathlib import Path

import desktop
from desktop import ROOT, Designer, button, xdotool

WIDTH, HEIGHT = 1560, 900
BORDER = 5  # which GTK draws around a window where there is no compositor

QUERY = (
    "SELECT name, sum(quantity * price) AS revenue FROM shop.order_lines JOIN shop.products ON id = product_id "
    "WHERE quantity >= :least GROUP BY 1 ORDER BY 2 DESC"
)
ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT max(i) FROM n"
OPERATIONS = [
    ("map", "best", "--into", "dw.best", "--sql", "SELECT * FROM dw.revenue WHERE revenue > 1000"),
    ("map", "stock", "--into", "dw.stock", "--sql", "SELECT id, name FROM shop.products"),
    ("map", "prices", "--into", "dw.prices", "--sql", "SELECT id, price FROM shop.products"),
    ("workflow", "nightly", "revenue", "best", "stock"),
    ("step", "nightly", "count", "--connection", "dw", "--sql", ENDLESS),
    ("set", "nightly.count", "timeout", "2s"),
    ("step", "nightly", "clear", "--connection", "dw", "--sql", "DELETE FROM best", "--catches", "count"),
    ("schedule", "nightly", "--every", "1d"),
    ("schedule", "stock", "--every", "3s"),
    ("set", "prices", "strategy", "realtime"),
]
OFFERS = ("map", "offers", "--into", "dw.offers", "--sql")
REVIEW = [
    (*OFFERS, "SELECT id, name, category, price * 0.9 AS sale FROM shop.products"),
    ("map", "flyer", "--into", "dw.flyer", "--sql", "SELECT id, name, round(sale) AS price FROM dw.offers"),
    ("export", "design"),
    (*OFFERS, "SELECT id, name, price * 0.8 AS sale, price * 0.2 AS margin FROM shop.products WHERE price > 10"),
]


class Tutorial:
    def __init__(self, ui, folder):
        self.ui, self.folder = ui, folder

    def picture(self, name):
        xdotool("mousemove", WIDTH + 30, HEIGHT + 30)
        self.ui.wait_gone(None, re.compile("^Reading…"))
        cut = f"pamcut {BORDER} {BORDER} {WIDTH - 2 * BORDER} {HEIGHT - 2 * BORDER}"
        self.ui.screenshot(self.folder / f"{name}.png", cut)

    def part(self, name):
        """AT-SPI gives sizes unzoomed, so this is a point near the corner, which is right."""
        x, y, _, _ = self.ui.box(self.ui.find(None, name, self.ui.find("panel", "Canvas")))
        return x + 6, y + 6

    def add_data(self, shop):
        ui = self.ui
        ui.click(button("New Repository"))
        ui.choose_file(shop / "sales")
        ui.click(button("Add Files"))
        ui.choose_file(shop / "shop.db")
        ui.find("list item", "shop.products")
        ui.wait_gone("label", re.compile("^Read in"))
        self.picture("start")

    def join(self):
        ui = self.ui
        ui.key("ctrl+n")
        ui.answer(("text", "Name"), "revenue")
        x, y, width, height = ui.box(("panel", "Canvas"))
        ui.drag((x + width // 2, y + height), (x + width // 2, y + height - 85))
        for name, y in ("order_lines", 200), ("products", 385):
            ui.drag(("list item", "shop." + name), (480, y))
            self.part(name)
        ui.drag(self.part("order_lines.product_id"), self.part("products.id"))
        ui.find(None, "First 100 rows")
        self.picture("join")

    def summarise(self):
        ui = self.ui
        ui.click(("list item", "Add Aggregate"))
        self.part("aggregate")
        for name in "category", "name":
            ui.drag(self.part("products." + name), self.part("aggregate"))
            self.part("aggregate." + name)
        ui.click(button("Add Summary"))
        ui.click(("list item", "order_lines.quantity", ui.find("list", "Add Summary")))
        self.part("aggregate.sum_quantity")
        ui.click(button("Write a Summary"))
        ui.fill(("text", "Expression"), "sum(quantity * price)")
        ui.fill(("text", "Column name"), "revenue")
        ui.key("Return")
        self.part("aggregate.revenue")

    def load(self):
        ui = self.ui
        ui.click(("list item", "Add Target"))
        ui.click(button("New Connection…"))
        ui.answer((None, "Database File"), "dw.db")
        ui.key("Return")
        self.part("Input of revenue")
        ui.click("Arrange")
        ui.key("F5")
        ui.find(None, re.compile("inserted in"))
        ui.double_click(self.part("aggregate.revenue"))
        ui.find("text", "Expression")
        self.picture("designer")

    def look_inside(self):
        ui = self.ui
        ui.click("Main Menu")
        ui.click(("label", "Style"))
        ui.click(("label", "Dark"))
        ui.click(("page tab", "How"))
        ui.find("text", "Create the target")
        self.picture("how")

    def ask(self):
        """The picture of docs/queries.md."""
        ui = self.ui
        ui.click(("push button", "Query"))
        ui.fill(("text", "SELECT statement"), QUERY)
        ui.key("Escape")
        ui.fill(("text", "Parameter least"), "2")
        ui.key("Return")
        ui.find("label", re.compile("rows in"))
        ui.click(("label", "Chart"))
        self.picture("query")
        ui.key("ctrl+w")

    def fill_in_server(self):
        """Nothing is connected to."""
        ui = self.ui
        ui.key("ctrl+shift+i")
        ui.find(None, "Database File")
        ui.type("postgresql://etl:secret@db.example.org:5432/erp")
        ui.click(("text", "Name"))
        x, y, width, height = ui.box(("filler", "Add Connection"))
        xdotool("mousemove", WIDTH + 30, HEIGHT + 30)
        ui.screenshot(self.folder / "connection.png", f"pamcut {x} {y} {width} {height}")
        ui.key("Escape")
        ui.wait_gone("filler", "Add Connection")

    def review(self, shop):
        """The pictures of docs/designer-review.md."""
        ui, runner = self.ui, Path(desktop.DESIGNER).with_name("millrace")
        for command in REVIEW:
            subprocess.run([runner, *command], cwd=shop, check=True, capture_output=True)
        ui.click("Main Menu")
        ui.click(("label", "Review Changes"))
        ui.find("list item", re.compile("margin"))
        self.picture("changes")
        ui.key("ctrl+k")
        ui.type("dw.offers")
        ui.key("Return")
        ui.click(("page tab", "Lineage"))
        ui.click(("push button", "Column"))
        ui.click(("label", "sale"))
        ui.find(*button("products.price"))
        self.picture("lineage-view")

    def operate(self, shop):
        """The pictures of docs/designer-operations.md."""
        ui, runner = self.ui, Path(desktop.DESIGNER).with_name("millrace")
        for command in OPERATIONS:
            subprocess.run([runner, *command], cwd=shop, check=True, capture_output=True)
        ui.click(("list item", "nightly"))
        ui.click("Zoom to Fit")
        with subprocess.Popen([runner, "agent"], cwd=shop, stdout=subprocess.DEVNULL) as agent:
            try:
                ui.click(ui.find("label", re.compile("^Failed"), ui.find(None, "Step count")))
                self.picture("workflow")
                ui.click(("push button", "Agent"))
                ui.click(("label", re.compile("^Failing")))
                ui.find("text", "SQL of the Step")
                self.picture("agent")
            finally:
                agent.terminate()


def main(folder):
    desktop.SCREEN = f"{WIDTH + 60}x{HEIGHT + 60}x24"
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as home:
        shop, state = Path(home, "shop"), Path(home, ".local/state/millrace")
        shop.mkdir()
        state.mkdir(parents=True)
        (state / "designer.ini").write_text(f"[designer]\nwidth={WIDTH}\nheight={HEIGHT}\n")
        with contextlib.closing(sqlite3.connect(shop / "shop.db")) as db:
            db.executescript((ROOT / "data/examples/shop/shop.sql").read_text())
        with Designer(cwd=shop, home=home) as ui:
            tutorial = Tutorial(ui, folder)
            tutorial.add_data(shop)
            tutorial.fill_in_server()
            tutorial.join()
            tutorial.summarise()
            tutorial.load()
            tutorial.look_inside()
            tutorial.ask()
            tutorial.operate(shop)
            tutorial.review(shop)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
