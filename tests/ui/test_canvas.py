"""Drawing mappings on the canvas, by pointer and by keyboard alone."""

import re
import xml.etree.ElementTree as ElementTree

import ui_harness

SHOP = """
CREATE TABLE customers (id INTEGER PRIMARY KEY, city TEXT);
CREATE TABLE orders (
  id INTEGER PRIMARY KEY, customer_id INTEGER REFERENCES customers (id), total DECIMAL(10,2));
INSERT INTO customers VALUES (1, 'Oslo'), (2, 'Rome'), (3, 'Oslo');
INSERT INTO orders VALUES (1, 1, 10.50), (2, 2, 20.25), (3, 3, 0.25);
"""
SALES = "SELECT city, sum(total) FROM orders JOIN customers c ON c.id = customer_id GROUP BY city"


class Canvas(ui_harness.Case):
    def open(self, sql=None):
        """Opens the mapping “sales”, drawn from @sql or empty."""
        self.init_shop(SHOP)
        if sql:
            self.map("sales", sql)
        else:
            self.millrace("export", "design")
            self.write("design/mappings/sales.xml", '<mapping name="sales"/>\n')
            self.millrace("import", "design")
        self.ui = self.designer("w.millrace", "sales")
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

    def components(self):
        mapping = ElementTree.fromstring(self.design()["mappings/sales.xml"])
        return {component.get("name"): component for component in mapping}

    def choose_source(self, name):
        self.ui.find(None, "Search by name")
        self.ui.type(name)
        self.ui.key("Return")
        self.ui.wait_gone(None, "Search by name")
        self.node(name)

    def add_target_and_check(self):
        self.ui.key("ctrl+t")
        self.ui.find(None, "Add a Target")
        self.ui.key("Return")
        self.wait_linked("Input of sales", "Linked from aggregate")
        self.millrace("run", "sales")
        rows = self.query("dw.db", "SELECT city, total FROM sales")
        self.assertCountEqual(rows, self.query("shop.db", SALES))

    def test_pointer(self):
        self.open()
        ui = self.ui
        ui.click("Show Properties")
        for name, y in ("orders", 50), ("customers", 270):
            ui.drag(("list item", "Add Source"), self.spot(60, y))
            self.choose_source(name)
        ui.drag(self.part("orders.customer_id"), self.part("customers.id"))
        self.wait_linked("Input “right” of join", "Linked from customers")
        ui.click(("list item", "Add Aggregate"))
        self.wait_linked("Input of aggregate", "Linked from join")
        ui.click("Fit to Window")
        for column in "customers.city", "orders.total":
            ui.drag(self.part(column), self.part("aggregate"))
            ui.find(None, "aggregate." + column.split(".")[1])
        self.add_target_and_check()

    def test_keyboard(self):
        self.open()
        ui = self.ui
        ui.wait(lambda: ui.has_state(self.canvas, "focused") or ui.key("F6"), "the canvas")
        for name in "orders", "customers":
            ui.key("ctrl+b")
            self.choose_source(name)
        ui.key("ctrl+a", "ctrl+j")
        self.wait_focused("join")
        self.assertEqual(self.components()["join"].text, "orders.customer_id = customers.id")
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
        self.add_target_and_check()

    def test_rearranging(self):
        self.open("SELECT id, total FROM shop.orders")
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
        ui.click(("toggle button", "Links") if ui.find_all("toggle button", "Links") else "Links")
        ui.find("list item", re.compile("orders to sales"))


if __name__ == "__main__":
    ui_harness.main()
