"""The tutorial's commands print what it says, and the manual's module works."""

import shutil

from harness import Case, main
from manual import blocks, follow


class Manual(Case):
    def test_tutorial(self):
        if shutil.which("sqlite3") is None:
            self.skipTest("the sqlite3 shell is absent")
        follow(self, "tutorial.md")

    def test_example_module(self):
        self.init_shop()
        self.write("m.xml", next(text for kind, text in blocks("modules.md") if kind == "xml"))
        self.millrace("module", "replace", "--file", "m.xml")
        self.map("o", "SELECT * FROM shop.orders", "--module", "replace", "--option", "least=2")
        self.assertEqual(self.load("o"), (3, 0, 0))
        self.assertEqual(self.load("o"), (3, 0, 3))
        self.execute("shop.db", "DELETE FROM orders WHERE id > 1")
        self.fails("run", "o", saying="only 1 rows")
        self.assertEqual(self.query("dw.db", "SELECT count(*) FROM o"), [(3,)])


if __name__ == "__main__":
    main()
