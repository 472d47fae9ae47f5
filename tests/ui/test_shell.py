"""The window around the editors: welcome page, navigator, tabs, problems, contexts and undo."""

import re
import subprocess

from harness import MILLRACE, ROOT
from ui_harness import Case, main

EXAMPLE = "home/.local/share/millrace/example/shop.millrace"


def row(name):
    return ("list item", name)


class Shell(Case):
    def shop(self):
        self.init_shop()
        self.map("big", "SELECT id, total FROM shop.orders WHERE total > 1")

    def shown(self, path):
        return self.millrace("show", path).stdout

    def answer(self, ui, text):
        ui.fill(("text", "Name"), text)
        ui.key("Return")
        ui.wait_gone("text", "Name")

    def choose(self, ui, path, button):
        """Answers a file chooser."""
        ui.find("push button", re.compile("Cancel"))
        ui.key("ctrl+l", "ctrl+a")
        ui.type(str(path))
        ui.wait(lambda: ui.has_state(("push button", button), "sensitive"))
        ui.click(("push button", button))

    def test_example_is_the_demo_and_is_remembered(self):
        ui = self.designer()
        ui.click(("push button", re.compile("Example")))
        ui.find(*row("dw.revenue"))
        ui.key("ctrl+q")
        self.assertEqual(ui.process.wait(30), 0)

        demo = [ROOT / "data/examples/shop/demo.sh", MILLRACE, "demo"]
        subprocess.run(demo, cwd=self.folder, capture_output=True, check=True)
        self.millrace("-r", "demo/shop.millrace", "export", "typed")
        self.millrace("-r", EXAMPLE, "export", "built-in")
        self.assertEqual(self.read_tree("built-in"), self.read_tree("typed"))
        self.millrace("-r", EXAMPLE, "verify", "revenue")

        ui = self.designer()
        ui.click(("label", "shop.millrace"))
        ui.find(*row("dw.revenue"))

    def test_new_repository(self):
        ui = self.designer()
        ui.click(("push button", re.compile("New Repository")))
        self.choose(ui, self.folder / "first", "Create")
        ui.find("label", "Start With Your Data")
        self.millrace("-r", "first.millrace", "connect", "<b>&", "sqlite:late.db")
        ui.find("label", "<b>&")

    def test_rename_duplicate_remove_and_undo(self):
        self.shop()
        ui = self.designer("w.millrace")
        ui.find(*row("big"))
        ui.key("ctrl+k")
        ui.type("BIG")
        ui.wait_gone(*row("shop.orders"))
        ui.key("Escape")
        ui.click(row("big"))
        ui.key("ctrl+d")
        self.answer(ui, "twin")
        ui.click(row("dw.twin"))

        ui.key("F2")
        ui.fill(("text", "Name"), "big")
        ui.find("label", re.compile("“dw.big”"))
        self.answer(ui, "pair")
        ui.find(*row("dw.pair"))
        self.assertEqual(self.load("twin"), (2, 0, 0))
        self.assertIn("dw.pair", self.shown("twin"))

        ui.click(row("shop.orders"))
        ui.key("Delete")
        ui.find("label", re.compile("mapping “big”\nmapping “twin”"))
        ui.click(("push button", re.compile("Remove Anyway")))
        ui.wait_gone(*row("shop.orders"))
        ui.click(("push button", re.compile(r"errors: 2")))
        ui.find("list item", re.compile("twin.*shop.orders"))
        ui.key("ctrl+k", "ctrl+z")
        ui.find("label", "No problems")

        self.execute("shop.db", "ALTER TABLE orders DROP COLUMN total")
        ui.key("F7")
        ui.click(("list item", re.compile("^big.*total")))
        ui.wait(lambda: ui.has_state(row("big"), "selected"))

    def test_variable_in_a_new_context(self):
        self.shop()
        ui = self.designer("w.millrace")
        ui.click(("push button", "New Variable"))
        self.answer(ui, "least")
        ui.click("Context")
        ui.click(("menu item", "Manage Contexts…"))
        ui.click(("push button", "New Context"))
        self.answer(ui, "test")
        ui.find("push button", "Remove “test”")
        ui.fill(("text", "Time zone"), "Mars/Olympus")
        ui.key("Return")
        ui.find("label", re.compile("Mars/Olympus"))
        ui.fill(("text", "Time zone"), "Europe/Oslo")
        ui.key("Escape")
        ui.wait_gone("push button", "New Context")
        self.assertIn("Europe/Oslo", self.shown("context:test"))

        # What is half typed when the window closes is kept.
        ui.fill(("text", "Value in “test”"), "4711")
        ui.key("ctrl+q")
        self.assertEqual(ui.process.wait(30), 0)
        self.assertIn("4711", self.shown("least"))

    def test_export_and_import(self):
        self.shop()
        (self.folder / "design").mkdir()
        ui = self.designer("w.millrace")
        ui.find(*row("big"))
        ui.key("ctrl+shift+e")
        self.choose(ui, self.folder / "design", "Export")
        ui.find("label", re.compile("^Exported"))
        self.millrace("remove", "mapping:big")
        ui.wait_gone(*row("big"))
        ui.click("Main Menu")
        ui.click(("menu item", "Import…"))
        self.choose(ui, self.folder / "design", "Import")
        ui.find(*row("big"))

        ui = self.designer("design")
        ui.find("label", re.compile("read-only"))
        self.assertFalse(ui.has_state(("push button", "New Mapping"), "sensitive"))

    def test_unreadable_repositories(self):
        self.init()
        self.execute("w.millrace", "PRAGMA user_version = 999")
        self.write("torn.millrace", "no database" * 100)
        for name, saying in ("w.millrace", "newer"), ("torn.millrace", "torn.millrace"):
            self.designer(name).find("label", re.compile(saying))


if __name__ == "__main__":
    main()
