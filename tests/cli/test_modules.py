"""What sync, merge and append do to tables and files, under every kind of key."""

import csv
import gzip
import io

from harness import Case, main

# A type, and four values of it as SQL. The third row leaves, and the fourth arrives.
KEYS = {
    "integer": ("INTEGER", "1", "2", "3", "9007199254740993"),
    "nullable": ("INTEGER", "NULL", "0", "3", "4"),
    "text": ("TEXT", "'ab'", "'AB'", "'ab '", "''"),
    "digits": ("TEXT", "'1'", "'01'", "'1.0'", "NULL"),
    "decimal": ("DECIMAL(10,2)", "1.1", "1", "-0.01", "99999999.99"),
    "float": ("REAL", "0.1", "1e300", "-2.5", "0.30000000000000004"),
    "bytes": ("BLOB", "x'00'", "x''", "x'0001'", "x'ff'"),
    "date": ("DATE", "'2031-01-01'", "'0007-06-21'", "'2031-01-03'", "NULL"),
    "timestamp": ("TIMESTAMP", *(f"'2031-01-01 08:00:0{s}'" for s in ("0", "0.5", "1", "2"))),
}
BEFORE = {(0, "same"), (1, "old"), (2, "gone")}
# The options of map; the counts of the second run; the rows after it, as (which key, value...).
MODULES = {
    "sync": ([], (1, 1, 1), {(0, "same"), (1, "new"), (3, "come")}),
    "merge": (["--module", "merge"], (1, 1, 0), {(0, "same"), (1, "new"), (2, "gone"), (3, "come")}),
    "flag": (
        ["--module", "merge", "--option", "flag=left"],
        (1, 1, 1),
        {(0, "same", 0), (1, "new", 0), (2, "gone", 1), (3, "come", 0)},
    ),
    "append": (["--module", "append"], (1, 0, 0), BEFORE | {(3, "come")}),
}
ORDERS = "SELECT id, customer FROM shop.orders"


class Modules(Case):
    def counts(self):
        reports = self.json("run", "--all")
        return {r["mapping"]: (r["inserted"], r["updated"], r["deleted"]) for r in reports}

    def check_keys(self, module):
        options, counts, rows = MODULES[module]
        self.init_shop(
            "".join(
                f"""CREATE TABLE "{name}" (k {kind}, part TEXT, v TEXT); INSERT INTO "{name}" VALUES
                ({a}, NULL, 'same'), ({b}, 'x', 'old'), ({c}, NULL, 'gone');"""
                for name, (kind, a, b, c, _) in KEYS.items()
            )
        )
        for name in KEYS:
            self.map(name, f'SELECT k, v FROM shop."{name}"', "--key", "k", *options)
        self.map("pair", "SELECT k, part, v FROM shop.nullable", "--key", "part,k", *options)
        self.assertEqual(set(self.counts().values()), {(3, 0, 0)})
        for name, (*_, new) in KEYS.items():
            self.execute(
                "shop.db",
                f"""UPDATE "{name}" SET v = 'new' WHERE v = 'old'; DELETE FROM "{name}"
                WHERE v = 'gone'; INSERT INTO "{name}" VALUES ({new}, NULL, 'come')""",
            )
        self.assertEqual(self.counts(), dict.fromkeys([*KEYS, "pair"], counts))
        for name, (_, *values) in KEYS.items():
            (keys,) = self.query("shop.db", "SELECT " + ", ".join(values))
            expected = [(keys[index], *rest) for index, *rest in rows]
            self.assertCountEqual(self.query("dw.db", f'SELECT * FROM "{name}"'), expected, name)
        before = (self.folder / "dw.db").read_bytes()
        self.assertEqual(set(self.counts().values()), {(0, 0, 0)})
        self.assertEqual((self.folder / "dw.db").read_bytes(), before)
        self.millrace("verify", "pair")

    def test_sync(self):
        self.check_keys("sync")

    def test_merge(self):
        self.check_keys("merge")

    def test_merge_with_a_flag(self):
        self.check_keys("flag")

    def test_append(self):
        self.check_keys("append")

    def test_flagged_row_returns_and_flag_is_read_downstream(self):
        self.init_shop()
        self.map("o", ORDERS, *MODULES["flag"][0])
        self.map("live", 'SELECT id FROM dw.o WHERE NOT "left"')
        self.counts()
        self.execute("shop.db", "DELETE FROM orders WHERE id = 2")
        self.assertEqual(self.counts(), {"o": (0, 0, 1), "live": (0, 0, 1)})
        self.millrace("reverse", "dw")
        self.execute("shop.db", "INSERT INTO orders VALUES (2, 'Bo', 1)")
        self.assertEqual(self.counts(), {"o": (0, 1, 0), "live": (1, 0, 0)})

    def test_kept_rows_do_not_stop_a_new_column(self):
        self.init_shop()
        self.map("o", ORDERS, "--module", "merge")
        self.load("o")
        self.execute("shop.db", "DELETE FROM orders WHERE id = 2")
        self.map("o", "SELECT id, customer, id * 2 AS twice FROM shop.orders", "--module", "merge")
        self.assertEqual(self.load("o"), (0, 2, 0))
        self.map("lacking", "SELECT id FROM dw.o WHERE twice IS NULL")
        self.load("lacking")
        self.assertEqual(self.query("dw.db", "SELECT * FROM lacking"), [(2,)])

    def test_copy_that_hides_a_built_in_module_can_be_removed(self):
        self.init_shop()
        for name in ("merge", "mine"):
            self.millrace("module", name, "--copy", "merge")
            self.map(f"by_{name}", ORDERS, "--module", name)
        self.fails("remove", "module:mine", saying="by_mine")
        self.millrace("remove", "module:merge")
        self.assertEqual(self.load("by_merge"), (3, 0, 0))

    def test_without_a_key(self):
        self.init_shop("CREATE TABLE t (v TEXT); INSERT INTO t VALUES ('a'), ('a'), ('a'), (NULL)")
        self.map("mirror", "SELECT v FROM shop.t")
        self.map("log", "SELECT v FROM shop.t", "--module", "append")
        self.assertEqual(self.counts(), {"mirror": (4, 0, 0), "log": (4, 0, 0)})
        self.execute("shop.db", "DELETE FROM t WHERE rowid < 3; INSERT INTO t VALUES (NULL), (NULL)")
        self.assertEqual(self.counts(), {"mirror": (2, 0, 2), "log": (2, 0, 0)})
        self.assertEqual(self.counts(), {"mirror": (0, 0, 0), "log": (0, 0, 0)})
        self.assertCountEqual(self.query("dw.db", "SELECT * FROM mirror"), [("a",)] + [(None,)] * 3)
        self.millrace("set", "log", "module", "merge")
        self.fails("run", "log", saying="it has no key")

    def test_duplicate_keys(self):
        self.init_shop("CREATE TABLE t (k INT, p TEXT, v TEXT); INSERT INTO t VALUES (1, 'a', 'w')")
        for module in ("sync", "merge", "append"):
            for row, named in (("9, 'x'", "k = 9, p = 'x'"), ("NULL, 'x'", "k = NULL, p = 'x'")):
                with self.subTest(module, row=row):
                    (self.folder / "dw.db").unlink(missing_ok=True)
                    double = f"INSERT INTO t VALUES ({row}, 'x'), ({row}, 'y')"
                    self.map("t", "SELECT * FROM shop.t", "--key", "k,p", "--module", module)
                    self.execute("shop.db", double)
                    self.fails("run", "t", saying=named)
                    self.execute("shop.db", "DELETE FROM t WHERE p = 'x'")
                    self.assertEqual(self.load("t"), (1, 0, 0))
                    self.execute("shop.db", double)
                    self.fails("run", "t", saying=named)
                    self.assertEqual(self.query("dw.db", "SELECT * FROM t"), [(1, "a", "w")])
                    self.execute("shop.db", "DELETE FROM t WHERE p = 'x'")

    def test_duplicate_of_a_required_key(self):
        self.init_shop("CREATE TABLE t (k INT NOT NULL, c TEXT NOT NULL, v TEXT)")
        self.execute("shop.db", "INSERT INTO t VALUES (9, 'q', 'x'), (9, 'q', 'y')")
        for key, named in (("k", "k = 9"), ("c", "c = 'q'"), ("k,c", "k = 9, c = 'q'")):
            self.map("t", "SELECT * FROM shop.t", "--key", key)
            self.assertIn("order", self.fails("run", "t", saying=named).stderr)
        self.millrace("set", "t", "order", "v DESC")
        self.assertEqual(self.load("t"), (1, 0, 0))
        self.execute("shop.db", "INSERT INTO t VALUES (9, 'q', 'z')")
        self.assertEqual(self.load("t"), (0, 1, 0))
        self.assertEqual(self.query("dw.db", "SELECT v FROM t"), [("z",)])

    def test_unknown_modules_and_options_are_refused_at_once(self):
        self.init_shop()
        command = ["map", "o", "--into", "dw.o", "--sql", ORDERS]
        self.fails(*command, "--module", "merg", saying="merge")
        self.fails(*command, "--module", "merge", "--option", "flg=x", saying="flag")
        self.millrace(*command)
        self.fails("set", "o", "module", "full", saying="capture")
        self.fails("set", "o", "option.flag", "x", saying="flag")
        self.fails("set", "o", "load", "nothing", saying="nothing")
        self.assertEqual(self.load("o"), (3, 0, 0))

    def test_changed_copy_of_a_module(self):
        self.init_shop()
        audit = """<option name="note" default="none">What to log.</option>
          <step name="Log"><sql><![CDATA[CREATE TABLE IF NOT EXISTS audit (note, n);
          INSERT INTO audit SELECT <%= literal(option.note) %>, count(*) FROM <%= target.table %>
          ]]></sql></step></module>"""
        source = self.millrace("show", "module:sync").stdout
        self.write("m.xml", source.replace('"sync"', '"audited"').replace("</module>", audit))
        self.millrace("module", "audited", "--file", "m.xml")
        self.map("o", ORDERS, "--module", "audited", "--option", "note=it's")
        self.assertEqual(self.load("o"), (3, 0, 0))
        self.assertEqual(self.query("dw.db", "SELECT * FROM audit"), [("it's", 3)])


class FileTargets(Case):
    def setUp(self):
        super().setUp()
        self.init_shop()
        self.millrace("connect", "out", "file:out")

    def rows(self, name):
        data = (self.folder / "out" / name).read_bytes()
        text = (gzip.decompress(data) if name.endswith(".gz") else data).decode()
        reader = csv.reader(io.StringIO(text), delimiter="\t" if ".tsv" in name else ",")
        return ["|".join(row) for row in reader]

    def test_each_module_and_format(self):
        after = {
            "sync": ("a.csv", ["id|customer", "1|Cy, Jr", "3|Ada", "4|Di"]),
            "merge": ("b.tsv", ["id|customer", "1|Cy, Jr", "2|Bo", "3|Ada", "4|Di"]),
            "append": ("c.csv.gz", ["id|customer", "1|Ada", "2|Bo", "3|Ada", "4|Di"]),
            "flag": (
                "d.tsv.gz",
                ["id|customer|left", "1|Cy, Jr|false", "2|Bo|true", "3|Ada|false", "4|Di|false"],
            ),
        }
        for name, (file, _) in after.items():
            self.millrace("map", name, "--into", f"out.{name}", "--sql", ORDERS, *MODULES[name][0])
            self.millrace("set", f"out.{name}", "resource", file)
            self.assertEqual(self.load(name), (3, 0, 0))
        self.execute(
            "shop.db",
            """UPDATE orders SET customer = 'Cy, Jr' WHERE id = 1; DELETE FROM orders WHERE id = 2;
            INSERT INTO orders VALUES (4, 'Di', 1)""",
        )
        for name, (file, rows) in after.items():
            self.assertEqual(self.load(name), MODULES[name][1])
            self.assertEqual(self.rows(file), rows)
            written = (self.folder / "out" / file).stat()
            self.assertEqual(self.load(name), (0, 0, 0))
            self.assertEqual((self.folder / "out" / file).stat().st_mtime_ns, written.st_mtime_ns)
            self.millrace("verify", name)

    def test_order_is_kept(self):
        command = ["map", "o", "--into", "out.o", "--sql"]
        self.millrace(*command, "SELECT id, total FROM shop.orders ORDER BY total DESC")
        self.load("o")
        self.execute("shop.db", "INSERT INTO orders VALUES (4, 'Di', 15)")
        self.load("o")
        rows = ["2|20.25", "4|15.00", "1|10.50", "3|0.10"]
        self.assertEqual(self.rows("o.csv")[1:], rows)
        self.millrace(*command, "SELECT id, total FROM shop.orders ORDER BY total")
        self.load("o")
        self.assertEqual(self.rows("o.csv")[1:], rows[::-1])

    def test_key_changes(self):
        command = ["map", "o", "--into", "out.o", "--sql"]
        self.millrace(*command, ORDERS)
        self.load("o")
        self.millrace(*command, "SELECT max(id) AS id, customer FROM shop.orders GROUP BY 2")
        self.load("o")
        self.assertCountEqual(self.rows("o.csv")[1:], ["3|Ada", "2|Bo"])

    def test_empty_and_null_come_back(self):
        rows = [(1, ""), (2, None), (3, "NULL"), (4, "\\N"), (5, 'a\n"b"')]
        self.execute(
            "shop.db",
            """DELETE FROM orders; INSERT INTO orders (id, customer) VALUES (1, ''), (2, NULL),
            (3, 'NULL'), (4, '\\N'), (5, 'a\n"b"')""",
        )
        self.millrace("map", "there", "--into", "out.o", "--sql", ORDERS)
        self.map("back", "SELECT * FROM out.o")
        self.millrace("run", "--all")
        self.assertEqual(self.query("dw.db", "SELECT * FROM back ORDER BY id"), rows)

    def test_foreign_file_needs_adopting(self):
        self.write("out/o.csv", "id,customer,note\n1,Old,mine\n7,Gone,x\n")
        self.millrace("map", "o", "--into", "out.o", "--sql", ORDERS)
        self.fails("run", "o", saying="--adopt")
        self.assertEqual(self.load("o", "--adopt"), (2, 1, 1))
        self.assertEqual(self.rows("o.csv"), ["id|customer|note", "1|Ada|mine", "2|Bo|", "3|Ada|"])

    def test_dry_run_creates_nothing(self):
        self.millrace("map", "f", "--into", "out.o", "--sql", ORDERS)
        self.map("t", ORDERS)
        before = set(self.folder.rglob("*"))
        self.assertEqual(self.load("f", "--dry-run"), (3, 0, 0))
        self.assertEqual(self.load("t", "--dry-run"), (3, 0, 0))
        self.assertEqual(set(self.folder.rglob("*")), before)
        self.millrace("run", "--all")
        self.execute("shop.db", "DELETE FROM orders WHERE id = 1")
        before = self.read_tree(".")
        self.assertEqual(self.load("f", "--dry-run"), (0, 0, 1))
        self.assertEqual(self.load("t", "--dry-run"), (0, 0, 1))
        self.assertEqual(self.read_tree("."), before)


if __name__ == "__main__":
    main()
