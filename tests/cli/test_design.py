"""The commands that change and show a design."""

from decimal import Decimal

from harness import Case, main

TOTALS = "SELECT customer, sum(total) AS total FROM shop.orders GROUP BY customer"


class Design(Case):
    def setUp(self):
        super().setUp()
        self.init_shop()

    def names(self, kind, *options):
        return [row["name"] for row in self.json("list", kind, *options)]

    def test_reverse_again(self):
        self.millrace("set", "shop.orders", "key", "id,customer")
        self.execute("shop.db", "ALTER TABLE orders ADD note TEXT; CREATE TABLE parts (code TEXT)")
        rows = {r["datastore"]: (r["state"], r["columns"]) for r in self.json("reverse", "shop")}
        self.assertEqual(rows, {"shop.orders": ("changed", 4), "shop.parts": ("added", 1)})
        self.assertEqual(self.json("show", "shop.orders")["key"], "id,customer")

    def test_reverse_a_glob(self):
        self.write("in/day-1.csv", "id\n1\n")
        self.write("in/day-2.csv", "id\n2\n")
        self.millrace("connect", "files", "file:in")
        self.millrace("reverse", "files", "day-*.csv", "--as", "days")
        self.map("m", "SELECT id FROM files.days")
        self.assertEqual(self.json("preview", "m"), [{"id": 1}, {"id": 2}])
        self.fails("reverse", "files", "night-*", saying="night-*")

    def test_missing_source(self):
        self.millrace("connect", "typo", "sqlite:shpo.db")
        self.fails("reverse", "typo", saying="shpo.db")
        self.assertFalse((self.folder / "shpo.db").exists())

    def test_show(self):
        columns = self.json("show", "shop.orders")["columns"]
        self.assertEqual(
            [(c["column"], c["type"], c["key"]) for c in columns],
            [("id", "integer", True), ("customer", "text", False), ("total", "decimal(10,2)", False)],
        )
        self.assertIn("sqlite:shop.db", self.millrace("show", "shop").stdout)
        self.fails("show", "shop.ordrs", saying="shop.orders")

    def test_show_as_sql_maps_back(self):
        self.map("a", TOTALS)
        self.assertIn("aggregate", {row["kind"] for row in self.json("show", "a")["components"]})
        sql = self.millrace("show", "a", "--sql").stdout
        self.millrace("map", "b", "--into", "dw.b", "--sql-file", "-", input=sql)
        totals = {row["customer"]: row["total"] for row in self.json("preview", "b")}
        self.assertEqual(totals, {"Ada": Decimal("10.60"), "Bo": Decimal("20.25")})

    def test_map_refuses_mistakes(self):
        head = ["map", "m", "--into", "dw.m"]
        self.fails(*head, "--sql", "SELECT totl FROM shop.orders", saying="“total”")
        self.fails(*head, "--sql", TOTALS, "--module", "marge", saying="marge")
        self.fails(*head, "--sql-file", "absent.sql", saying="absent.sql")
        self.assertEqual(self.names("mappings"), [])

    def test_preview_at_a_component(self):
        self.map("m", TOTALS)
        source = next(r for r in self.json("show", "m")["components"] if r["kind"] == "source")
        self.assertEqual(len(self.json("preview", "m", "--at", source["component"])), 3)
        self.assertFalse((self.folder / "dw.db").exists())

    def test_reusable(self):
        self.millrace("map", "big", "--reusable", "--sql", "SELECT * FROM shop.orders WHERE total > 1")
        self.map("m", "SELECT count(*) AS n FROM big")
        self.assertEqual([row["mapping"] for row in self.json("run", "--all")], ["m"])
        self.assertEqual(self.query("dw.db", "SELECT n FROM m"), [(2,)])

    def test_rename_and_remove(self):
        self.map("m", TOTALS)
        self.millrace("rename", "shop", "store")
        self.millrace("rename", "m", "totals")
        self.assertEqual(self.json("list", "mappings")[0]["detail"], "dw.m ← store.orders")
        self.fails("remove", "store.orders", saying="totals")
        self.millrace("remove", "totals")
        self.millrace("remove", "store.orders")
        self.assertEqual(self.names("datastores"), [])

    def test_check(self):
        self.map("m", TOTALS)
        self.assertEqual(self.json("check"), [])
        self.execute("shop.db", "ALTER TABLE orders DROP COLUMN total")
        self.assertIn("total", self.millrace("check", "m", status=1).stdout)
        self.assertEqual(self.json("check", status=1)[0]["severity"], "error")

    def test_plan(self):
        self.map("m", TOTALS)
        self.assertIn("GROUP BY", self.millrace("plan", "m").stdout)
        self.assertIn("sync", {step["module"] for step in self.json("plan", "m")})
        self.assertFalse((self.folder / "dw.db").exists())

    def test_own_module(self):
        self.assertLessEqual({"append", "full", "merge", "sync"}, set(self.names("modules")))
        self.millrace("module", "mine", "--copy", "sync")
        step = "<step name='Mark'><sql>CREATE TABLE IF NOT EXISTS mark (a)</sql></step></module>"
        self.write("mine.xml", self.millrace("show", "mine").stdout.replace("</module>", step))
        self.millrace("module", "mine", "--file", "mine.xml")
        self.map("m", TOTALS, "--module", "mine")
        self.assertEqual(self.load("m"), (2, 0, 0))
        self.assertEqual(self.query("dw.db", "SELECT count(*) FROM mark"), [(0,)])

        self.write("bad.xml", "<module name='x' kind='integrate'>\n<stpe/></module>")
        self.fails("module", "mine", "--file", "bad.xml", saying="line 2")
        self.assertIn("Mark", self.millrace("show", "module:mine").stdout)
        self.assertNotIn("Mark", self.millrace("show", "sync").stdout)

    def test_import_keeps_edits_that_were_never_exported(self):
        self.map("o", "SELECT id FROM shop.orders")
        self.millrace("export", "design")
        path = self.folder / "design/mappings/o.xml"
        for old, new in (("<mapping ", "<mapping   strategy='mini' "), ("mini", "micro")):
            path.write_text(path.read_text().replace(old, new))
            self.assertNotIn("never exported", self.millrace("import", "design").stderr)
        self.map("o", "SELECT id, total FROM shop.orders")
        self.map("draft", "SELECT customer FROM shop.orders")
        before = self.millrace("diff", "design", "w.millrace", status=1).stdout

        self.write("w.millrace-replaced", "in the way")
        self.fails("import", "design", saying="Cannot keep")
        (self.folder / "w.millrace-replaced").unlink()
        said = self.millrace("import", "design").stderr
        self.millrace("diff", "design", "w.millrace")
        (kept,) = self.folder.glob("w.millrace-replaced/*")
        self.assertIn(kept.name, said)
        self.millrace("import", str(kept))
        self.assertEqual(self.millrace("diff", "design", "w.millrace", status=1).stdout, before)

    def test_export_and_import(self):
        self.map("m", TOTALS)
        self.millrace("export", "design")
        self.millrace("init", "other.millrace")
        changes = self.json("-r", "other.millrace", "import", "design")
        self.assertIn({"kind": "mapping", "name": "m", "change": "added"}, changes)
        self.millrace("-r", "other.millrace", "export", "again")
        self.assertEqual(self.read_tree("again"), self.read_tree("design"))

    def test_running_from_an_export(self):
        self.map("m", TOTALS)
        self.millrace("export", "design")
        before = self.read_tree("design")
        self.assertEqual(self.load("m", "-r", "design"), (2, 0, 0))
        self.assertEqual(self.query("dw.db", "SELECT count(*) FROM m"), [(2,)])
        self.fails("-r", "design", "remove", "m", saying="design")
        self.assertEqual(self.read_tree("design"), before)


if __name__ == "__main__":
    main()
