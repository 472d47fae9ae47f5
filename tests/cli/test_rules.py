"""Rules, rejects and cross-references, in SQLite files and CSV files."""

import itertools
import json

from harness import Case, main
from manual import follow

SHOP = """
CREATE TABLE shops (id INTEGER PRIMARY KEY, name TEXT);
CREATE TABLE sales (id INTEGER PRIMARY KEY, shop INTEGER, qty INTEGER);
INSERT INTO shops VALUES (1, 'Oslo');
INSERT INTO sales VALUES (1, 1, 5), (2, 1, -3), (3, 2, 4), (4, NULL, NULL);
"""


class Rules(Case):
    def setUp(self):
        super().setUp()
        self.init_shop(SHOP)
        self.map("sales", "SELECT * FROM shop.sales")
        self.map("shops", "SELECT * FROM shop.shops")
        self.millrace("rule", "dw.sales", "positive", "qty > 0")
        self.millrace("rule", "dw.sales", "known", "shop references dw.shops")

    def ids(self):
        return [id for (id,) in self.query("dw.db", "SELECT id FROM sales ORDER BY id")]

    def rejects(self, *options):
        found = self.json("rejects", "sales", *options)
        return sorted((json.loads(reject["original"])["id"], reject["rule"]) for reject in found)

    def test_looking_without_loading(self):
        self.assertEqual(self.rejects(), [])
        self.load("shops")
        (report,) = self.json("run", "sales", "--dry-run")
        self.assertEqual([report[n] for n in ("inserted", "rejected")], [2, 2])
        self.assertEqual([row["id"] for row in self.json("preview", "sales")], [1, 4])
        found = self.json("preview", "sales", "--rejects")
        self.assertEqual(sorted(reject["rule"] for reject in found), ["known", "positive"])
        self.assertIn("positive: not met: qty > 0", self.millrace("plan", "sales").stdout)
        self.assertEqual(self.rejects(), [])

    def test_order_history_and_filters(self):
        self.assertEqual([r["mapping"] for r in self.json("run", "--all")], ["shops", "sales"])
        (run,) = self.json("runs", "sales")
        self.assertEqual(run["rejected"], 2)
        self.load("sales")
        self.assertEqual(self.rejects("--run", str(run["id"])), [(2, "positive"), (3, "known")])
        self.assertEqual(self.rejects("--rule", "known"), [(3, "known")])
        self.assertEqual(self.rejects("--match", "-3"), [(2, "positive")])
        (one,) = self.json("rejects", "dw.sales", "--rule", "known")
        self.assertEqual(self.rejects("--id", one["id"]), [(3, "known")])

    def test_discarding(self):
        self.json("run", "--all")
        self.millrace("rejects", "sales", "--rule", "positive", "--discard")
        self.millrace("rule", "dw.sales", "positive", "--rename", "some")
        for strategy in ("batch", "micro"):
            self.load("sales", "--strategy", strategy)
            self.assertEqual(self.rejects(), [(3, "known")])
            self.assertEqual(self.rejects("--discarded"), [(2, "some")])
        self.execute("shop.db", "UPDATE sales SET qty = -4 WHERE id = 2")
        self.load("sales", "--strategy", "micro")
        self.assertEqual(self.rejects(), [(2, "some"), (3, "known")])
        self.assertEqual(self.json("rejects", "sales", "--discard"), [{"discarded": 2}])
        self.assertEqual(self.json("rejects", "sales", "--restore"), [{"restored": 2}])

    def test_limit(self):
        self.json("run", "--all")
        self.execute("shop.db", "INSERT INTO sales VALUES (5, 1, 0), (6, 1, 1)")
        for limit, strategy in (("2", "batch"), ("49.9%", "micro")):
            self.millrace("set", "dw.sales", "reject-limit", limit)
            self.fails("run", "sales", "--strategy", strategy, saying="would have 3 rejects")
            self.assertEqual((self.ids(), len(self.rejects())), ([1, 4], 2))
        self.millrace("set", "dw.sales", "reject-limit", "50%")
        self.assertEqual(self.load("sales"), (1, 0, 0))
        self.fails("set", "dw.sales", "reject-limit", "few", saying="no reject limit")

    def test_bad_rules(self):
        for condition, saying in {
            "qty > 'many'": "many",
            "qty": "true or false",
            "qyt > 0": "Did you mean “qty”",
            "qty >": "ends too early",
            "true), (false": "Syntax error",
            "sum(qty) > 0": "about one row",
            "fits(qty, 'tall')": "not a type",
            "shop references dw.shop": "Did you mean “dw.shops”",
            "(id, shop) references dw.shops": "do not match",
            "unique (nothing)": "no column",
        }.items():
            self.fails("rule", "dw.sales", "bad", condition, saying=saying)
        self.fails("rule", "dw.sales", "a,b", "true", saying="comma")
        self.fails("rule", "dw.sales", "positive", saying="--remove", status=2)
        self.json("run", "--all")
        self.map("sales", "SELECT id, shop, qty::text AS qty FROM shop.sales")
        for command in ("run", "check"):
            result = self.millrace(command, "sales", status=1)
            self.assertIn("Rule “positive” of “dw.sales”", result.stdout + result.stderr)
        self.assertEqual(self.ids(), [1, 4])

    def test_renaming_and_export(self):
        self.millrace("variable", "most", "9", "--type", "integer")
        nested = "EXISTS (SELECT 1 FROM dw.shops WHERE id = shop AND sales.id < var('most'))"
        self.millrace("rule", "dw.sales", "nested", nested)
        self.fails("remove", "variable:most", saying="dw.sales")
        self.fails("remove", "dw.sales.qty", saying="dw.sales")
        for old, new in (("most", "top"), ("dw.shops.id", "no"), ("dw.sales.shop", "name"),
                         ("dw.shops", "all shops"), ("dw.sales", "facts"), ("dw", "wh")):
            self.millrace("rename", old, new)
        self.millrace("rule", "wh.facts", "positive", "--remove")
        expected = [
            'name references wh."all shops"',
            "EXISTS (SELECT 1 FROM wh.\"all shops\" WHERE no = facts.name AND facts.id < var('top'))",
        ]
        self.millrace("export", "out")
        for source in ("w.millrace", "out"):
            rules = self.json("-r", source, "rule", "wh.facts")
            self.assertEqual([rule["condition"] for rule in rules], expected)
        self.json("run", "--all")
        self.assertEqual(self.ids(), [1, 2])

    def test_table_as_it_stands(self):
        self.millrace("rule", "shop.sales", "known", "shop IN (SELECT nullif(id, 7) FROM shop.shops)")
        self.execute("shop.db", "INSERT INTO shops VALUES (7, 'Nowhere')")
        (found,) = self.json("rule", "shop.sales", "--check", status=1)
        self.assertEqual(json.loads(found["original"]), {"id": 3, "shop": 2, "qty": 4})
        self.json("run", "--all")
        self.assertEqual(self.json("rule", "dw.sales", "--check"), [])

    def test_file_target(self):
        (self.folder / "out").mkdir()
        self.millrace("connect", "out", "file:out")
        self.millrace("map", "f", "--into", "out.f", "--sql", "SELECT id, qty FROM shop.sales ORDER BY id DESC")
        self.millrace("rule", "out.f", "positive", "qty > 0")
        for change, text in (("", "4,\n3,4\n1,5\n"), ("UPDATE sales SET qty = -qty", "4,\n2,3\n")):
            self.execute("shop.db", change)
            self.load("f")
            self.assertEqual((self.folder / "out/f.csv").read_text(), "id,qty\n" + text)
        self.assertEqual([reject["copies"] for reject in self.json("rejects", "f")], [1, 1])

    def test_history_and_unknown_member(self):
        options = ("--module", "scd2", "--key", "id", "--option", "unknown=?")
        self.map("dim", "SELECT * FROM shop.sales", *options)
        self.millrace("rule", "dw.dim", "some", "qty IS NOT NULL")
        for strategy in ("batch", "micro"):
            self.load("dim", "--strategy", strategy)
            self.assertEqual(self.query("dw.db", "SELECT id FROM dim ORDER BY id"), [(None,), (1,), (2,), (3,)])
            self.assertEqual(len(self.json("rejects", "dim")), 1)


class Page(Case):
    def test_examples(self):
        follow(self, "rules.md")


class Files(Case):
    def prepare(self, text):
        self.write("in/a-1.csv", text)
        self.init()
        self.millrace("connect", "f", "file:in")
        self.millrace("reverse", "f", "a-*.csv", "--as", "a", "--bad-rows", "reject")

    def rejects(self):
        return [(r["file"], r["line"], r["reason"]) for r in self.json("rejects", "a")]

    def test_ragged_lines(self):
        self.prepare("a,b\n1,2\n3\n4,5,6\n7,8\n")
        self.map("a", "SELECT * FROM f.a")
        (report,) = self.json("run", "a")
        self.assertEqual([report[n] for n in ("read", "inserted", "rejected")], [4, 2, 2])
        expected = [("a-1.csv", 3, "1 field instead of 2"), ("a-1.csv", 4, "3 fields instead of 2")]
        self.assertEqual(self.rejects(), expected)
        self.millrace("rejects", "a", "--discard")
        self.millrace("verify", "a")
        self.millrace("set", "f.a", "bad-rows", "fail")
        self.fails("run", "a", saying="line 3")

    def test_a_bad_value_is_counted(self):
        self.prepare("id,qty\n1,4\n")
        self.map("a", "SELECT * FROM f.a WHERE qty < 9")
        self.write("in/a-1.csv", "id,qty\n1,4\n2,many\n3,9\n")
        (report,) = self.json("run", "a")
        self.assertEqual([report[n] for n in ("read", "inserted", "rejected")], [3, 1, 1])
        self.assertEqual(self.query("dw.db", "SELECT * FROM a"), [(1, 4)])

    def test_mending_files(self):
        self.prepare("id,qty\n1,4\n")
        self.map("a", "SELECT id FROM f.a")
        bad = "qty does not read as integer"
        for strategy in ("batch", "mini"):
            self.write("in/a-1.csv", "id,qty\n1,4\n2,many\n")
            self.write("in/a-2.csv", b"id,qty\n3,1\x00\n4,1\n")
            if strategy == "mini":
                self.fails("run", "a", "--strategy", strategy, saying="may only have become unreadable")
            self.load("a", "--strategy", strategy, "--allow-deletes")
            self.assertEqual(self.rejects(), [("a-1.csv", 3, bad), ("a-2.csv", 2, bad)])
            self.millrace("rejects", "a", "--match", "many", "--discard")
            self.write("in/a-1.csv", "id,qty\n0,0\n1,4\n2,many\n")
            self.load("a", "--strategy", strategy)
            self.assertEqual(self.rejects(), [("a-2.csv", 2, bad)])
            self.assertEqual([r["line"] for r in self.json("rejects", "a", "--discarded")], [4])
            self.write("in/a-1.csv", "id,qty\n0,0\n1,4\n2,7\n")
            (self.folder / "in/a-2.csv").unlink()
            self.assertEqual(self.load("a", "--strategy", strategy), (1, 0, 1))
            self.assertEqual(self.query("dw.db", "SELECT * FROM mr_rejects_a"), [])

    def test_an_unreadable_row_is_no_delete(self):
        good, bad = "id,qty\n1,1\n2,2\n3,3\n", "id,qty\n1,1\n2,2,\n3,3\n"
        self.prepare(good)
        self.millrace("set", "f.a", "key", "id")
        self.millrace("connect", "out", "file:out")
        loads = dict(sync=(), scd2=(), flip=(), merge=("--option", "flag=gone"))
        for name, options in loads.items():
            self.map(name, "SELECT * FROM f.a", "--module", name, *options)
        self.millrace("map", "file", "--into", "out.a", "--sql", "SELECT * FROM f.a")
        for text, deleted in (good, 0), (bad, 0), (bad, 0), (good, 0), (good[:-4], 1):
            self.write("in/a-1.csv", text)
            self.assertEqual([report["deleted"] for report in self.json("run", "--all")], [deleted] * 5)

        self.write("in/a-1.csv", good)
        self.load("sync")
        self.start("run", "sync", "--strategy", "realtime")
        for text, rows in (
            ("id,qty\n1,5\n2,x\n3,3\n", [(1, 5), (2, 2), (3, 3)]),
            ("id,qty\n1,6\n2,7\n3,x\n", [(1, 6), (2, 7), (3, 3)]),
            ("id,qty\n1,6\n2,7\n", [(1, 6), (2, 7)]),
        ):
            self.write("in/next", text)
            (self.folder / "in/next").rename(self.folder / "in/a-1.csv")
            self.wait_until(lambda rows=rows: self.query("dw.db", "SELECT * FROM sync") == rows)

    def test_what_lacks_an_unreadable_row_says_so(self):
        self.prepare("id,qty\n1,1\n2,2\n")
        self.millrace("set", "f.a", "key", "id")
        self.map("a", "SELECT * FROM f.a")
        self.map("total", "SELECT 1 AS id, sum(qty) AS qty FROM f.a", "--key", "id")
        self.millrace("run", "--all")
        self.write("in/a-1.csv", "id,qty\n1,1\n2,x\n")
        self.assertIn("a-1.csv”, line 3", self.millrace("query", "SELECT sum(qty) FROM f.a").stderr)
        self.assertIn("a-1.csv”, line 3", self.millrace("preview", "total").stderr)
        for name, extra in ("a", 1), ("total", 0):
            self.assertIn("any total in it: 1", self.millrace("run", name).stderr)
            found = [(row["target"], row["missing"], row["extra"]) for row in self.json("verify", name, status=1)]
            self.assertEqual(found, [(f"dw.{name}", 0, extra), (f"dw.{name} (unreadable)", 1, 0)])
        self.write("in/a-1.csv", "id,qty\n1,1\n2,5\n")
        for name in "a", "total":
            self.load(name)
            self.assertEqual(self.millrace("verify", name).stderr, "")

    def test_retention(self):
        self.prepare("id,day\n1,1990-01-01\n2,2990-01-01\n-3,2990-01-01\n")
        self.map("a", "SELECT * FROM f.a")
        self.millrace("set", "a", "dated-by", "day")
        self.millrace("set", "a", "retention", "30 days")
        self.millrace("rule", "dw.a", "positive", "id > 0")
        self.assertEqual(self.load("a"), (1, 0, 0))
        self.assertEqual(len(self.rejects()), 1)

    def test_plain_conditions_in_passing(self):
        """Those that Millrace evaluates itself mean what they do in a database, NULLs included."""
        rows = list(itertools.product((None, 1, 2, 3), (None, "a", "B", "ab"), (None, 1.5, 2.25)))
        lines = (",".join("" if v is None else str(v) for v in (i, *row)) for i, row in enumerate(rows))
        self.prepare("id,n,s,d\n" + "\n".join(lines))
        self.map("all", "SELECT * FROM f.a")
        self.map("a", "SELECT * FROM f.a")
        self.load("all")
        for condition in (
            "n BETWEEN 2 AND id", "NOT (n < 2 OR s >= 'a')", "n NOT IN (1, NULL)", "s IN ('a', 'B') AND d > 1.5",
            "d <= 2 OR s IS NULL", "n <> 2 AND NOT s = 'ab'", "length(s) = n OR d * 2 = 3",
        ):
            self.millrace("rule", "dw.a", "r", condition)
            self.load("a")
            expected = self.query("dw.db", f'SELECT id FROM "all" WHERE ({condition}) IS NOT FALSE ORDER BY id')
            self.assertEqual(self.query("dw.db", "SELECT id FROM a ORDER BY id"), expected, condition)

    def test_many_rows_in_passing(self):
        """More rows than a batch holds, and more rejects than stay in memory."""
        rows = [(i, i * 7 % 13, f"note {i}") for i in range(40000)]
        self.prepare("id,n,note\n" + "".join("%d,%d,%s\n" % row for row in rows))
        self.millrace("xref", "dw.known", "--columns", "n integer")
        for n in range(4):
            self.millrace("xref", "dw.known", f"n={n}")
        self.map("a", "SELECT * FROM f.a")
        self.millrace("rule", "dw.a", "known", "n references dw.known")
        self.millrace("rule", "dw.a", "late", "id >= 9000 AND note NOT LIKE '%7'")
        self.assertIn("in passing", self.millrace("plan", "a").stdout)
        passing = [row for row in rows if row[1] < 4 and row[0] >= 9000 and row[0] % 10 != 7]
        for inserted in (len(passing), 0):
            self.assertEqual(self.load("a"), (inserted, 0, 0))
            self.assertEqual(self.query("dw.db", "SELECT * FROM a ORDER BY id"), passing)
            kept = self.query("dw.db", "SELECT count(*), sum(copies), max(run) FROM mr_rejects_a")
            self.assertEqual(kept, [(len(rows) - len(passing),) * 2 + (1,)])


if __name__ == "__main__":
    main()
