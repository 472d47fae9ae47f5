"""From an empty window to a loaded table, by pointer and by keyboard alone; and the canvas."""

import re

import ui_harness
from desktop import button, xdotool

SHOP = """
CREATE TABLE customers (id INTEGER PRIMARY KEY, city TEXT);
CREATE TABLE orders (
  id INTEGER PRIMARY KEY, customer_id INTEGER REFERENCES customers (id), total DECIMAL(10,2));
INSERT INTO customers VALUES (1, 'Oslo'), (2, 'Rome'), (3, 'Oslo');
INSERT INTO orders VALUES (1, 1, 10.50), (2, 2, 20.25), (3, 3, 0.25);
"""
SALES = "SELECT city, sum(total) FROM orders JOIN customers c ON c.id = customer_id GROUP BY city"


class Canvas(ui_harness.Case):
    def begin(self):
        """An empty window, and a database that Millrace has not heard of."""
        self.execute("shop.db", SHOP)
        self.ui = self.designer()
        self.ui.find("push button", re.compile("New Repository"))
        return self.ui

    def name_mapping(self):
        self.ui.answer(("text", "Name"), "sales")
        self.canvas = self.ui.find("panel", "Canvas")

    def node(self, name):
        return self.ui.find("panel", name, self.canvas)

    def part(self, name):
        """AT-SPI gives sizes unzoomed, so this is a point near the corner, which is right."""
        x, y, _, _ = self.ui.box(self.ui.find(None, name, self.canvas))
        return x + 4, y + 4

    def spot(self, x, y):
        left, top, _, _ = self.ui.box(self.canvas)
        return left + x, top + y

    def wait_linked(self, port, description):
        found = lambda: self.ui.find(None, port, self.canvas).description == description
        self.ui.wait(found, f"{port}: {description}")

    def wait_focused(self, name):
        part = self.ui.find(None, name, self.canvas)
        self.ui.wait(lambda: self.ui.has_state(part, "focused"), name)

    def design(self):
        self.millrace("export", "design")
        return self.read_tree("design")

    def check_preview(self):
        grid = self.ui.find(None, "Rows")
        for cell in "Oslo", "10.75", "Rome", "20.25":
            self.ui.find(None, cell, grid)
        self.assertFalse((self.folder / "dw.db").exists())

    def check_run(self):
        self.ui.find(None, re.compile("^2 inserted in"))
        rows = self.query("dw.db", "SELECT city, total FROM sales")
        self.assertCountEqual(rows, self.query("shop.db", SALES))

    def test_pointer(self):
        ui = self.begin()
        ui.click(button("New Repository"))
        ui.choose_file(self.folder / "w")
        ui.click(button("Connect…"))
        ui.answer((None, "Database File"), "shop.db")
        ui.find(None, re.compile("^orders"))
        ui.click(button("Select _?All"))
        self.assertEqual(ui.list_unnamed(), [])
        ui.click(button("Read In"))
        ui.find("list item", "shop.orders")

        ui.click(button("^New Mapping$"))
        self.name_mapping()
        for name, y in ("orders", 50), ("customers", 250):
            ui.drag(("list item", "shop." + name), self.spot(60, y))
            self.node(name)
        ui.drag(self.part("orders.customer_id"), self.part("customers.id"))
        self.wait_linked("Input “right” of join", "Linked from customers")
        self.assertEqual(ui.list_unnamed(), [])
        ui.click(("list item", "Add Aggregate"))
        self.wait_linked("Input of aggregate", "Linked from join")
        for column in "customers.city", "orders.total":
            ui.drag(self.part(column), self.part("aggregate"))
            ui.find(None, "aggregate." + column.split(".")[1])

        ui.click(("list item", "Add Target"))
        ui.find("label", re.compile("among your sources"))
        ui.click(button("New Connection"))
        ui.find(None, "Database File")
        self.assertEqual(ui.list_unnamed(), [])
        ui.answer((None, "Database File"), "dw.db")
        ui.click(button("^_?Add( Add)?$"))
        self.wait_linked("Input of sales", "Linked from aggregate")
        self.check_preview()
        ui.click(button("^Run$"))
        self.check_run()

        for view in "SQL", "How", "Runs":
            ui.click(("page tab", view))
            ui.wait(lambda: ui.has_state(("page tab", view), "selected"), view)
        self.assertEqual(ui.list_unnamed(), [])

    def test_keyboard(self):
        ui = self.begin()
        ui.key("ctrl+shift+n")
        ui.choose_file(self.folder / "w")
        ui.find("label", "Start With Your Data")
        ui.key("ctrl+shift+i")
        ui.answer((None, "Database File"), "shop.db")
        ui.find(None, re.compile("^orders"))
        ui.key("alt+a")
        ui.wait(lambda: ui.has_state(button("Read In"), "sensitive"), "ticked tables")
        ui.key("alt+r")
        ui.find("list item", "shop.orders")

        ui.key("ctrl+n")
        self.name_mapping()
        ui.wait(lambda: ui.has_state(self.canvas, "focused"), "the focus on the canvas")
        for name in "orders", "customers":
            ui.key("ctrl+b")
            ui.answer((None, "Search by name"), name)
            self.node(name)
        ui.key("ctrl+a", "ctrl+j")
        self.wait_focused("join")
        ui.find("label", "orders.customer_id = customers.id", self.canvas)
        ui.key("ctrl+g")
        self.wait_focused("aggregate")
        ui.key("shift+Tab", "shift+Tab", "Down", "Down")
        self.wait_focused("customers.city")
        ui.key("Return", "Tab", "Tab", "Return")
        ui.find(None, "aggregate.city")
        ui.key(*["Left"] * 6, *["Down"] * 3)
        self.wait_focused("orders.total")
        ui.key("Return", "shift+Tab", "Return")
        ui.find(None, "aggregate.total")

        ui.key("ctrl+t")
        ui.find(None, "Add a Target")
        ui.key("alt+n")
        ui.answer((None, "Database File"), "dw.db")
        ui.key("Return")
        self.wait_linked("Input of sales", "Linked from aggregate")
        self.check_preview()
        ui.key("F5")
        self.check_run()

    def test_rearranging(self):
        self.init_shop(SHOP)
        self.map("sales", "SELECT id, total FROM shop.orders")
        self.ui = self.designer("w.millrace", "sales")
        self.canvas = self.ui.find("panel", "Canvas")
        ui = self.ui
        before = self.design()
        (x0, y0), (x1, _) = self.part("Output of orders"), self.part("Input of sales")
        self.assertEqual(self.design(), before)

        ui.drag(self.spot(8, 8), (x1 + 30, y0))
        for name in "orders", "sales":
            ui.wait(lambda: ui.has_state(self.node(name), "selected"), name)
        ui.drag((x0 - 60, y0), (x0 - 60, y0 + 60))
        ui.wait(lambda: self.part("Input of sales")[1] > y0 + 40)
        ui.key("ctrl+z")
        ui.wait(lambda: self.design() == before, "one step to undo the move")

        ui.drag(("list item", "Add Filter"), ((x0 + x1) // 2, y0))
        self.wait_linked("Input of sales", "Linked from filter")
        self.assertRegex(self.node("filter").description, "It is empty")
        ui.key("ctrl+c", "ctrl+v")
        self.wait_linked("Input of filter_2", "Not linked")
        ui.key("Delete")
        ui.wait_gone("panel", "filter_2")
        ui.click("Fit to Window")
        ui.click(self.part("filter"))
        ui.key("Delete")
        self.wait_linked("Input of sales", "Linked from orders")

        ui.click(self.part("Input of sales"))
        ui.key("Delete")
        self.wait_linked("Output of orders", "Not linked")
        ui.drag(self.part("Output of orders"), self.part("Input of sales"))
        self.wait_linked("Output of orders", "Linked to sales")

        ui.hover(self.spot(8, 8))
        x, y = self.part("orders")
        xdotool("click", 4)
        ui.wait(lambda: self.part("orders")[1] > y, "the wheel to pan")
        xdotool("keydown", "ctrl", "click", 5, "keyup", "ctrl")
        ui.wait(lambda: self.part("orders")[0] < x, "the wheel to zoom")
        ui.click("Links")
        ui.find("list item", re.compile("orders to sales"))


if __name__ == "__main__":
    ui_harness.main()
