"""The query page, usage, and publishing, through the window."""

import re

import ui_harness
from desktop import button

SALES = """
CREATE TABLE sales (id INTEGER PRIMARY KEY, region TEXT, amount INTEGER);
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 12000)
INSERT INTO sales SELECT i, 'r' || (i % 3), i % 7 FROM n;
"""
TOTALS = "SELECT region, sum(amount) AS total FROM shop.sales GROUP BY 1"
ENDLESS = "SELECT max(a.id + b.id + c.id) FROM shop.sales a, shop.sales b, shop.sales c"


class Query(ui_harness.Case):
    def open(self):
        self.ui = self.designer("w.millrace")
        self.ui.click(("push button", "Query"))
        self.editor = self.ui.find("text", "SELECT statement")
        return self.ui

    def ask(self, sql):
        self.ui.fill(self.editor, sql)
        self.ui.key("ctrl+Return")

    def test_ask_export_save_and_publish(self):
        self.init_shop(SALES)
        ui = self.open()
        self.ask(ENDLESS)
        ui.click(button("Stop"))
        ui.find("label", "The query was stopped.")

        export = ui.find("push button", "Export")
        self.ask("SELECT id, region FROM shop.sales")
        ui.find("label", re.compile("^Only the first 10,?000 rows"))
        ui.click(export)
        ui.click(("label", "CSV…"))
        ui.choose_file(self.folder / "all.csv")
        self.wait_until((self.folder / "all.csv").exists)
        rows = [",".join(map(str, row)) for row in self.query("shop.db", "SELECT id, region FROM sales")]
        self.assertEqual((self.folder / "all.csv").read_text().split(), ["id,region", *rows])

        self.ask("SELECT region, sum(amount) AS total FROM shop.sales WHERE id > :n GROUP BY 1")
        ui.find("label", re.compile("“n” has no value"))
        ui.type("11000")
        ui.key("Return")
        expected = self.query("shop.db", "SELECT region, sum(amount) FROM sales WHERE id > 11000 GROUP BY 1")
        ui.find(None, str(expected[0][1]))
        ui.click(("label", "Chart"))
        ui.find(None, "Bar chart of total by region")
        self.assertEqual(ui.list_unnamed(), [])
        ui.click(("label", "Explanation"))
        ui.find("label", re.compile("Actual rows: 3,"))

        ui.click(button("Save as Mapping"))
        ui.answer(("text", "Name"), "late")
        saved = self.json("query", "SELECT * FROM dw.late ORDER BY 1")
        self.assertEqual([(row["region"], int(row["total"])) for row in saved], expected)
        ui.click(("page tab", "How"))
        ui.fill(("text", "Published as"), "late")
        ui.key("Return")
        ui.find("label", re.compile("/v1/data/late$"))

    def test_changes_and_aggregates(self):
        self.init_shop(SALES)
        self.map("small", "SELECT * FROM shop.sales WHERE id < 5", "--strategy", "virtual")
        self.millrace("set", "small", "write-through", "true")
        for _ in range(2):
            self.millrace("query", TOTALS)
        ui = self.open()
        self.ask("DELETE FROM small WHERE id > 1")
        ui.find(None, "Delete 3 rows?")
        self.assertEqual(self.query("shop.db", "SELECT count(*) FROM sales"), [(12000,)])
        ui.click(button("Delete"))
        ui.find("label", "Deleted 3 rows from “shop.sales”.")
        self.assertEqual(self.query("shop.db", "SELECT id FROM sales WHERE id < 6"), [(1,), (5,)])

        self.ask("UPDATE small SET region = :to")
        ui.click(("check box", "Parameter to is NULL"))
        ui.key("ctrl+Return")
        ui.click(button("Update"))
        ui.find("label", "Updated 1 row of “shop.sales”.")
        self.assertEqual(self.query("shop.db", "SELECT id FROM sales WHERE region IS NULL"), [(1,)])

        ui.click(button("Usage"))
        ui.find("label", re.compile("^2 runs"))
        ui.click(button("Advise"))
        ui.click(button("Create…"))
        ui.click(button("^_?Create$"))
        ui.find(None, re.compile("4 inserted in"))
        self.execute("shop.db", "UPDATE sales SET amount = 9")
        ui.key("ctrl+shift+k")
        ui.click(("push button", "Allowed Age"))
        ui.click(("label", "Up to 1 hour old"))
        self.ask(TOTALS)
        ui.find("label", re.compile("^4 rows in .*by_region"))
        ui.find("label", re.compile("as of"))


if __name__ == "__main__":
    ui_harness.main()
