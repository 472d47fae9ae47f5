"""The tutorial's commands print what it says, and the manual's module works."""

import re
import shutil

from harness import Case, main
from manual import blocks, follow


def until_idle(text):
    return re.sub(r"^(millrace run \w+( --strategy realtime)?)( &)?( +#.*)?$", r"\1 --until-idle", text, flags=re.M)


class Manual(Case):
    def test_readme(self):
        self.execute("shop.db", """
            CREATE TABLE customers (id INTEGER PRIMARY KEY, country TEXT);
            CREATE TABLE orders (id INTEGER PRIMARY KEY, customer_id INTEGER, total INTEGER);
            INSERT INTO customers VALUES (1, 'NO'); INSERT INTO orders VALUES (1, 1, 5), (2, 1, 6)""")
        follow(self, "../README.md", amend=lambda text: until_idle(text) if text.startswith("millrace") else "")
        self.assertEqual(self.query("dw.db", "SELECT * FROM revenue"), [("NO", 11)])

    def test_live_warehouse(self):
        self.init_shop("""
            CREATE TABLE orders (id INTEGER PRIMARY KEY, ordered_on DATE, amount INTEGER);
            WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1200)
            INSERT INTO orders SELECT i, date('now', CASE WHEN i > 7 THEN '-400 days' ELSE '-1 day' END), i FROM n""")
        follow(self, "live-warehouse.md", amend=lambda text: until_idle(text).replace("'1 month'", "'36 months'"))
        self.assertEqual(self.query("dw.db", "SELECT count(*), sum(is_deleted) FROM sales"), [(7, 0)])

    def test_workflows(self):
        self.init_shop()
        self.map("sales", "SELECT * FROM shop.orders")
        self.execute("dw.db", "CREATE TABLE loads (day); CREATE TABLE locks (id); INSERT INTO loads VALUES (NULL)")
        self.millrace("variable", "day", "2031-01-01", "--type", "date")
        follow(self, "workflows.md", amend=lambda text: re.sub(".*--resume.*", "", text))
        self.assertEqual(self.query("dw.db", "SELECT day FROM loads"), [("2031-01-01",)])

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
