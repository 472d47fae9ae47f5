"""The designer's query page, with the cluster as its engine."""

import random
import re

import ui_harness
from harness import main
from lake import SCHEMA, SPENT, OnCluster, change


class Designer(OnCluster, ui_harness.Case):
    def test_engine(self):
        self.init_shop(SCHEMA + change(random.Random(7), 40))
        self.map("customers", "SELECT * FROM shop.customers")
        self.load("customers")
        ui = self.designer("w.millrace")
        ui.click(("push button", "Query"))
        ui.click(("combo box", "Engine"))
        ui.key("Down", "Return")
        sql = SPENT.replace("{0}customers", "dw.customers").format("shop.")
        ui.fill(ui.find("text", "SELECT statement"), sql.replace("\n", ""))
        ui.key("ctrl+Return")
        for _, _, total in self.query("shop.db", SPENT.format("")):
            ui.find(None, str(total))
        ui.click(("label", "Explanation"))
        ui.find(None, re.compile(r"^3\. dw"))
        self.assertEqual(ui.find_all(None, re.compile("embedded SQLite", re.I)), [])
        self.assert_tidy("customers")


if __name__ == "__main__":
    main()
