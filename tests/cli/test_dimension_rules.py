"""The finer rules of dimensions, their bad input, and the manual's examples."""

import csv
from datetime import datetime

from dimensions import Warehouse
from harness import main
from manual import follow

SHOP = """
CREATE TABLE customer (id INTEGER PRIMARY KEY, tier TEXT, changed TIMESTAMP);
CREATE TABLE sale (n INTEGER PRIMARY KEY, customer INTEGER, sold DATE);
INSERT INTO customer VALUES (1, 'a', '2020-01-01 00:00:00');
"""
ALL = "SELECT * FROM shop.customer"
FACT = """<mapping name="fact" strategy="micro">
  <source name="sale" datastore="shop.sale"/>
  <source name="d" datastore="dw.d"/>
  <lookup name="then" input="sale" table="d"><condition>d.id = customer</condition><at>sold</at></lookup>
  <target name="out" input="then" datastore="dw.fact">
    <column name="n">n</column><column name="tier">d.tier</column>
  </target>
</mapping>"""


class Rules(Warehouse):
    def setUp(self):
        super().setUp()
        self.prepare(SHOP)

    def test_a_delete_closes_once_and_never_backwards(self):
        self.change("UPDATE customer SET changed = '2999-01-01 14:00:00'")
        self.dimension("d", ALL, time="changed")
        self.load("d")
        self.change("DELETE FROM customer")
        self.assertEqual([self.load("d") for _ in range(3)], [(0, 0, 1), (0, 0, 0), (0, 0, 0)])
        self.change("INSERT INTO customer VALUES (1, 'a', '2020-01-01 00:00:00')")
        self.assertEqual(self.load("d"), (1, 0, 0))
        first, second = self.history("d", "tier")[1]
        self.assertEqual((first[1], second[1]), (datetime(2999, 1, 1, 14), first[2]))

    def test_rules_meet_versions(self):
        self.dimension("d", ALL)
        self.map("f", "SELECT * FROM shop.sale")
        self.fails("rule", "dw.f", "known", "customer references dw.d", saying="two keys")
        self.fails("rule", "dw.d", "open", "valid_to IS NULL", saying="valid_to")
        self.millrace("rule", "dw.f", "known", "customer references dw.d (id)")
        self.millrace("rule", "dw.d", "single", "unique (id)")
        self.load("d")
        self.change("UPDATE customer SET tier = 'b'; INSERT INTO sale VALUES (1, 1, NULL), (2, 2, NULL)")
        self.millrace("run", "--all")
        self.assertEqual(self.ask("SELECT n FROM f"), [(1,)])
        self.millrace("rule", "dw.d", "--check")

    def test_adopting_loses_no_history(self):
        self.dimension("d", ALL)
        self.load("d")
        self.millrace("remove", "mapping:d")
        self.millrace("map", "other", "--into", "dw.d", "--sql", ALL)
        self.fails("run", "other", "--adopt", saying="old versions")

    def test_options_follow_a_renamed_column(self):
        self.dimension("d", ALL, time="changed", overwrite="tier")
        self.millrace("rename", "dw.d.changed", "at")
        self.millrace("rename", "dw.d.tier", "grade")
        self.assertEqual(self.load("d"), (1, 0, 0))

    def test_inferred_members_outlast_a_new_query(self):
        self.change("INSERT INTO sale VALUES (7, 9, NULL)")
        for name, module in ("d", "scd2"), ("e", "sync"):
            self.dimension(name, ALL, module)
            for key in "customer", "n":
                self.millrace("infer", name, "--from", "shop.sale", "--key", key)
            self.assertEqual(self.load(name), (3, 0, 0))
            for _ in range(2):
                self.map(name, ALL + " WHERE id > 0")
                self.assertEqual(self.load(name), (0, 0, 0))

    def test_the_clock_is_behind_the_history(self):
        self.change("UPDATE customer SET changed = '2999-01-01 00:00:00'")
        self.dimension("d", ALL, time="changed")
        self.load("d")
        self.millrace("set", "d", "option.time", "")
        for tier in "bc":
            self.change(f"UPDATE customer SET tier = '{tier}'")
            self.assertEqual(self.load("d"), (1, 1, 0))
        self.assert_unbroken(self.history("d", "tier")[1])

    def test_a_member_is_completed_in_place(self):
        self.change("INSERT INTO sale VALUES (1, 7, '2019-01-01')")
        self.dimension("d", "SELECT id, tier FROM shop.customer")
        self.dimension("s", "SELECT id, tier FROM shop.customer", "sync", surrogate="number", unknown="?")
        for name in "ds":
            self.millrace("infer", name, "--from", "shop.sale", "--key", "customer")
        self.millrace("run", "--all", "--strategy", "micro")
        early = (2, datetime(1900, 1, 1), None)
        self.assertEqual(self.history("d", "tier, is_inferred")[7], [(*early, (None, 1))])
        self.change("INSERT INTO customer VALUES (7, 'new', NULL)")
        self.millrace("run", "--all", "--strategy", "micro")
        self.assertEqual(self.history("d", "tier, is_inferred")[7], [(*early, ("new", 0))])
        self.assertEqual(
            self.ask("SELECT number, id, tier FROM s ORDER BY 1"), [(-1, None, "?"), (1, 1, "a"), (2, 7, "new")]
        )
        for script in ("DELETE FROM customer WHERE id = 7", "INSERT INTO customer VALUES (7, 'back', NULL)"):
            self.change(script)
            self.load("d", "--strategy", "micro")
        self.assertEqual([version[3] for version in self.history("d", "tier")[7]], [("new",), (None,), ("back",)])

    def test_a_shared_sequence_never_repeats(self):
        for name, module in (("a", "sync"), ("b", "merge"), ("c", "append")):
            self.dimension(name, ALL, module, surrogate="number", sequence="party's $1")
        self.millrace("run", "--all")
        self.change("UPDATE customer SET id = 2")
        self.millrace("run", "--all", "--full")
        numbers = self.ask("SELECT number FROM a UNION ALL SELECT number FROM b UNION ALL SELECT number FROM c")
        self.assertEqual(sorted(numbers), [(2,), (3,), (4,), (5,), (6,)])

    def test_a_lookup_as_of_a_time(self):
        self.dimension("d", ALL, time="changed")
        self.millrace("export", "design")
        self.write("design/mappings/fact.xml", FACT)
        self.millrace("import", "design")
        self.change("INSERT INTO sale VALUES (1, 1, '2019-12-31'), (2, 1, '2020-01-31'), (3, 1, '2020-02-01')")
        self.millrace("run", "--all")
        self.change("UPDATE customer SET tier = 'b', changed = '2020-02-01 00:00:00'")
        self.assertEqual(self.millrace("run", "--all").stderr, "")
        expected = [(1, None), (2, "a"), (3, "b")]
        self.assertEqual(self.ask("SELECT * FROM fact ORDER BY n"), expected)
        self.map("again", self.millrace("show", "fact", "--sql").stdout)
        self.load("again")
        self.assertEqual(self.ask("SELECT * FROM again ORDER BY n"), expected)
        self.millrace("set", "fact.then", "at", "n")
        self.assertIn("a date or a timestamp", self.millrace("run", "fact", status=1).stderr)

    def test_history_in_a_file(self):
        self.write("out/other.csv", "a\n1\n")
        self.millrace("connect", "out", "file:out")
        self.millrace("map", "d", "--into", "out.d", "--sql", ALL, "--module", "scd2", "--option", "time=changed")
        self.load("d")
        self.change("UPDATE customer SET tier = 'b', changed = '2020-02-01 00:00:00'")
        self.assertEqual([self.load("d"), self.load("d")], [(1, 1, 0), (0, 0, 0)])
        rows = list(csv.DictReader((self.folder / "out/d.csv").read_text().splitlines()))
        self.assertEqual([(row["version_key"], row["tier"]) for row in rows], [("1", "a"), ("2", "b")])
        self.assertEqual(rows[0]["valid_to"], rows[1]["valid_from"])

    def test_bad_rows_leave_the_target_alone(self):
        self.change("CREATE TABLE log AS SELECT id, tier, '2020-01-01' AS day FROM customer")
        self.millrace("reverse", "shop")
        self.dimension("d", "SELECT id, tier, day::date FROM shop.log", time="day")
        for strategy in ("batch", "micro"):
            self.load("d", "--strategy", strategy)
            before = self.ask("SELECT * FROM d")
            for rows, saying in (
                ("(1, 'b', '2020-01-01')", "same key and time: 1, "),
                ("(2, 'b', '2021-01-01'), (2, 'c', '2021-01-01')", "same key and time: 2, "),
                ("(3, 'b', NULL)", "the key 3 has NULL in “day”"),
            ):
                self.change(f"INSERT INTO log VALUES (9, 'fine', '2022-01-01'), {rows}")
                self.fails("run", "d", "--strategy", strategy, saying=saying)
                self.assertEqual(self.ask("SELECT * FROM d"), before)
                self.change("DELETE FROM log WHERE rowid > 1")

    def test_a_file_that_was_cut_off_closes_nothing(self):
        self.write("in/c.csv", "id,tier\n" + "".join(f"{n},a\n" for n in range(1000)))
        self.millrace("connect", "files", "file:in")
        self.millrace("reverse", "files")
        self.dimension("d", "SELECT * FROM files.c")
        self.load("d")
        self.write("in/c.csv", "id,tier\n" + "".join(f"{n},b\n" for n in range(400)))
        self.fails("run", "d", saying="600 of the 1000 rows")

    def test_bad_designs(self):
        for n, (sql, options, saying) in enumerate(
            (
                (ALL, dict(time="chnged"), "Did you mean “changed”"),
                (ALL, dict(time="tier"), "of the type text"),
                (ALL, dict(overwrite="tier, id"), "names “id”"),
                (ALL, dict(inferred="tier"), "must be true or false"),
                (ALL, dict(since="the start"), "Give a date"),
                (ALL, dict(module="sync", unknown="?"), "needs a key and a surrogate key"),
                ("SELECT id, changed AS valid_from FROM shop.customer", {}, "Do not map it"),
                ("SELECT 1 AS id, t AS tier FROM generate_series(1, 2) t", {}, "Two rows for"),
            )
        ):
            with self.subTest(saying):
                self.dimension(f"d{n}", sql, **options)
                self.fails("run", f"d{n}", saying=saying)
        self.dimension("m", ALL, "merge")
        self.fails("infer", "m", "--from", "shop.sale", "--key", "customer", saying="Use sync or scd2")
        self.fails("infer", "d0", "--from", "shop.sale", "--key", "n,customer", saying="one column", status=2)
        for first, last, saying in (("2020-02-30", "2021-01-01", "not a date"), ("2021-01-01", "2020-01-01", "makes 0")):
            self.fails("calendar", "c", "--into", "dw.c", "--from", first, "--to", last, saying=saying, status=2)

    def test_a_module_of_the_user_keeps_columns(self):
        source = self.millrace("show", "module:sync").stdout.replace('name="sync"', 'name="mine"')
        columns = """<column name="loud" type="text" value="upper(tier)"/>
            <column name="first" type="text" value="tier" update="false"/><lua>"""
        self.write("m.xml", source.replace("<lua>", columns, 1))
        self.millrace("module", "mine", "--file", "m.xml")
        self.dimension("d", ALL, "mine")
        self.map("reader", "SELECT loud, first FROM dw.d")
        self.millrace("run", "--all")
        self.change("UPDATE customer SET tier = 'b'")
        self.millrace("run", "--all")
        self.assertEqual(self.ask("SELECT * FROM reader"), [("B", "a")])


class Manual(Warehouse):
    def test_the_examples_print_what_they_say(self):
        follow(self, "dimensions.md")


if __name__ == "__main__":
    main()
