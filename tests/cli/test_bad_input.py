"""Bad input exits 1, names the place and the cause, and leaves the target as it was."""

import gzip
import re
import shlex
import sqlite3

from harness import Case, main

LIMITS = {"MILLRACE_LOCK_WAIT": "0", "MILLRACE_RECURSION_ROWS": "1000"}
GOOD = "id,qty\n1,4\n2,5\n"


class BadInput(Case):
    def refused(self, *words):
        before = self.query("dw.db", "SELECT * FROM t")
        message = self.millrace("run", "t", status=1, env=LIMITS).stderr
        for word in words:
            self.assertIn(word, message)
        self.assertLessEqual(message.count("Mapping “t”"), 1, message)
        self.assertEqual(self.query("dw.db", "SELECT * FROM t"), before)

    def load_shop(self, sql="SELECT * FROM shop.orders"):
        self.init_shop()
        self.map("t", sql)
        self.load("t")

    def test_files(self):
        self.write("in/t.csv", GOOD)
        self.init(files="file:in")
        self.map("t", "SELECT * FROM files.t", "--key", "id")
        self.load("t")
        cases = [
            ("", "empty"),
            ("id\n1\n", "qty"),
            ("id,qty\n1,2\n3\n4,5,6\n", "line 3"),
            ('id,qty\n1,"2\n3,4\n', "line 2", "quote"),
            ("id,qty\n1,4\n2,many\n", "line 3", "qty", "many"),
            (b"id,qty\n1,\xff\n", "line 2"),
        ]
        for content, *words in cases:
            with self.subTest(content):
                self.write("in/t.csv", content)
                self.refused("t.csv", *words)
        self.write("in/t.csv", "id,qty\n7,1\n7,2\n")
        self.refused("id = 7")
        (self.folder / "in/t.csv").unlink()
        self.refused("t.csv")
        self.millrace("set", "files.t", "resource", "t_*.csv.gz")
        self.refused("t_*.csv.gz")
        self.write("in/t_1.csv.gz", gzip.compress(GOOD.encode())[:-6])
        self.refused("t_1.csv.gz")

    def test_the_remedy_for_a_new_file_works_as_printed(self):
        self.init()
        self.millrace("connect", "files", "file:in")
        for name, content, value in (
            ("a list", b"n\nGr\xf6\xdfe\n", "Größe"),
            ("disks", 'n\n"5 inch\n', '"5 inch'),
            ("prices", "n\n1\n2\n3\nn/a\n", 1),
        ):
            self.write(f"in/{name}.csv", content)
            said = self.start("reverse", "files", name).communicate()[1]
            self.millrace(*shlex.split(re.search(r"“millrace (set .*?)”", said)[1]))
            self.millrace("reverse", "files", name)
            self.assertEqual(self.json("preview", f"files.{name}")[0], {"n": value})

    def test_a_file_that_was_not_read_in_is_no_source(self):
        self.write("in/open.csv", 'n\n"5 inch\n')
        self.write("in/t.csv", GOOD)
        self.init()
        self.millrace("connect", "files", "file:in")
        self.fails("reverse", "files", saying="quote none")
        self.fails("query", "SELECT count(*) FROM files.open", saying="has no columns")
        self.assertEqual([row["mapping"] for row in self.json("replicate", "files", "--into", "dw")], ["t"])

    def test_drift(self):
        self.load_shop()
        self.execute("shop.db", "ALTER TABLE orders DROP COLUMN total")
        self.refused("shop.orders", "total")
        self.assertIn("total", self.millrace("check", status=1).stdout)
        self.execute("shop.db", "DROP TABLE orders")
        self.refused("orders")
        self.write("shop.db", "")
        self.refused("shop.db", "empty")
        self.write("shop.db", "not a database, though long enough to look like the start of one" * 9)
        self.refused("shop.db")
        (self.folder / "shop.db").unlink()
        self.refused("shop.db")
        self.assertFalse((self.folder / "shop.db").exists())

    def test_value_of_another_type(self):
        self.load_shop("SELECT customer, sum(total) AS total FROM shop.orders GROUP BY 1")
        self.execute("shop.db", "UPDATE orders SET total = 'many' WHERE id = 2")
        self.refused("total", "many")

    def test_failing_expression_shows_the_value(self):
        self.load_shop("SELECT id FROM shop.orders")
        for expression, value in (
            ("customer::integer", "Ada"),
            ("to_date(customer, 'YYYY')", "Ada"),
            ("total / (id - 2)", "20.25"),
            ("77 / (id - 2)", "77"),
            ("77 % (id - 2)", "77"),
            ("id * 9223372036854775807", "1.8446744073709552e+19"),
            ("sqrt(id - 8)", "-7"),
            ("ln(id - 8)", "-7"),
        ):
            with self.subTest(expression):
                self.map("t", f"SELECT id, {expression} AS v FROM shop.orders")
                self.refused(value)

    def test_endless_recursion(self):
        self.load_shop("SELECT id FROM shop.orders")
        self.map(
            "t",
            """WITH RECURSIVE n AS (SELECT 1 AS id UNION ALL SELECT id + 1 FROM n)
            SELECT max(id) AS id FROM n""",
        )
        self.refused("recursion")

    def test_locked_target(self):
        self.load_shop()
        db = sqlite3.connect(self.folder / "dw.db")
        self.addCleanup(db.close)
        db.execute("BEGIN IMMEDIATE")
        self.refused("dw.db", "locked")

    def test_damaged_export(self):
        self.load_shop()
        self.millrace("export", "design")
        whole = (self.folder / "design/mappings/t.xml").read_text()
        doctype = whole.replace("<mapping ", '<!DOCTYPE mapping [<!ENTITY e "x">]><mapping ')
        for text in (whole[:-20], doctype, whole.replace("<source", "<sorce")):
            self.write("design/mappings/t.xml", text)
            self.fails("-r", "design", "run", "t", saying="t.xml")


if __name__ == "__main__":
    main()
