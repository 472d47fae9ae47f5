"""Reviewing a change of design: `diff`, git's drivers, a linked folder, and bad exports."""

import html.parser
import os
import re
import shutil
import subprocess

from harness import Case, main
from manual import Page

SHOP = """
CREATE TABLE Track (id INTEGER PRIMARY KEY, genre TEXT, name TEXT);
CREATE TABLE Line (id INTEGER PRIMARY KEY, track INTEGER, price DECIMAL(10,2), n INTEGER);
INSERT INTO Track VALUES (1, 'rock', 'a'), (2, 'jazz', 'b'), (3, 'folk', 'c');
INSERT INTO Line VALUES (1, 1, 1.5, 2), (2, 2, 2, 1), (3, 9, 4, 1), (4, 3, 8, 0);
"""
REVENUE = """SELECT t.genre, sum(l.price * l.n) AS revenue, count(*) AS lines
FROM shop.Line l JOIN shop.Track t ON l.track = t.id GROUP BY t.genre"""
FILE = "mappings/revenue.xml"


class Design(Case):
    """revenue feeds top. The design is in the repository, and exported to `design`."""

    def setUp(self):
        super().setUp()
        self.init_shop(SHOP)
        self.map("revenue", REVENUE)
        self.map("top", "SELECT genre, revenue * 2 AS twice, lines FROM dw.revenue")
        self.millrace("export", "design")
        kinds = re.findall(r'^  <(\w+) name="(\w+)"', self.read(FILE), re.M)
        self.named = dict(kinds)

    def read(self, name):
        return (self.folder / "design" / name).read_text()

    def edit(self, name, old, new):
        self.assertIn(old, self.read(name))
        self.write(f"design/{name}", self.read(name).replace(old, new, 1))

    def set(self, part, *arguments):
        kind, _, item = part.partition(".")
        self.millrace("set", f"revenue.{self.named[kind]}{item and '.'}{item}", *arguments)

    def diff(self, *arguments):
        return self.json("diff", *(arguments or ["design"]), status=1)

    def sentences(self):
        return [f"{o['name']}: {d['sentence']}" for o in self.diff()["objects"] for d in o["details"]]


class Report(Design):
    def test_join(self):
        self.set("join", "type", "left")
        text = self.millrace("diff", "design", "w.millrace", status=1).stdout
        self.assertIn("revenue: the join to Track is now a left join", text)
        self.assertRegex(text, r"\n +\+ .*LEFT JOIN")
        self.assertIn(f"~ join {self.named['join']} ← l, t", text)
        affected = [(a["target"], a["rows"], a["downstream"]) for a in self.diff()["affected"]]
        self.assertEqual(affected, [("dw.revenue", True, False), ("dw.top", True, True)])

    def test_one_expression_is_one_line_and_reaches_its_columns(self):
        before = self.read_tree("design")
        self.set("aggregate.revenue", "expression", "sum(l.price * (l.n + 1))")
        affected = [(a["target"], a["columns"], a["rows"]) for a in self.diff()["affected"]]
        self.assertEqual(affected, [("dw.revenue", ["revenue"], False), ("dw.top", ["twice"], False)])
        self.millrace("export", "design")
        after = self.read_tree("design")
        self.assertEqual(after.keys(), before.keys())
        pairs = [p for f in before for p in zip(before[f].splitlines(), after[f].splitlines(), strict=True)]
        self.assertEqual(sum(a != b for a, b in pairs), 1)

    def test_moving_a_node_is_no_change(self):
        self.write("design/layouts/revenue.xml", '<layout mapping="revenue"><place component="l" x="7" y="7"/></layout>')
        self.assertEqual(self.millrace("diff", "design").stdout, "")

    def test_renames_hide_what_only_follows_them(self):
        self.millrace("rename", "revenue.l", "sold")
        self.millrace("rename", "mapping:top", "best")
        self.millrace("rename", "shop.Track", "Song")
        self.assertEqual(self.sentences(), [
            "shop.Song: the datastore is renamed from “shop.Track”",
            "best: the mapping is renamed from “top”",
            "revenue: the source “l” is renamed to “sold”",
        ])
        self.assertEqual(self.diff()["affected"], [])

    def test_other_kinds(self):
        self.millrace("variable", "low", "1", "--type", "integer")
        self.millrace("export", "design")
        self.millrace("variable", "low", "2")
        self.millrace("connect", "dw", "sqlite:test.db", "--context", "test")
        self.millrace("set", "shop.Line.n", "type", "float")
        self.millrace("set", "mapping:top", "strategy", "micro")
        self.millrace("rule", "dw.top", "some", "lines > 0")
        self.assertLessEqual({
            "test: the context is new",
            "dw: the URL for the context “test” is new",
            "low: the value has changed",
            "shop.Line: the type of the column “n” is now float, and was integer",
            "top: “Strategy” is now micro, and was batch",
            "dw.top: the rule “some” is new",
        }, set(self.sentences()))

    def test_a_broken_mapping_downstream(self):
        self.map("revenue", REVENUE.replace(", count(*) AS lines", ""))
        errors = {m["name"]: m["error"] for m in self.diff()["mappings"]}
        self.assertIsNone(errors["revenue"])
        self.assertIn("lines", errors["top"])
        affected = [(a["target"], a["columns"], a["rows"]) for a in self.diff()["affected"]]
        self.assertEqual(affected, [("dw.revenue", ["lines"], False), ("dw.top", ["lines"], False)])

    def test_a_virtual_mapping_changes_the_plans_that_read_it(self):
        self.millrace("set", "mapping:revenue", "strategy", "virtual")
        self.millrace("set", "mapping:top", "strategy", "micro")
        self.millrace("export", "design")
        self.set("join", "type", "left")
        reloads = {m["name"]: m["reload"] for m in self.diff()["mappings"]}
        self.assertEqual(reloads, {"revenue": "virtual", "top": "full"})

    def test_reload_is_what_the_run_then_does(self):
        self.millrace("variable", "low", "0", "--type", "integer")
        self.map("big", "SELECT id, n FROM shop.Line WHERE n > var('low')")
        self.millrace("set", "mapping:big", "strategy", "micro")
        self.load("big")
        for change, reload in [
            (["set", "mapping:big", "description", "Big lines"], "none"),
            (["variable", "low", "1"], "full"),
            (["map", "big", "--into", "dw.big", "--sql", "SELECT id, n FROM shop.Line"], "full"),
            (["rename", "mapping:big", "large"], "none"),
        ]:
            self.millrace("export", "design")
            self.millrace(*change)
            (effect,) = self.diff()["mappings"]
            (report,) = self.json("run", effect["name"])
            self.assertEqual((effect["reload"], report["read"] > 0), (reload, reload == "full"), change)

    def test_data_is_what_the_run_then_does(self):
        changed = REVENUE.replace("JOIN", "LEFT JOIN").replace("GROUP", "WHERE l.n > 0 GROUP")
        self.map("revenue", changed.replace("l.price * l.n", "l.price"))
        data, downstream = self.diff("design", "--data")["data"]
        self.assertFalse((self.folder / "dw.db").exists())
        self.assertIn(["before", "rock", "3.00", "1"], data["sample"])
        self.assertIn(["after", "rock", "1.50", "1"], data["sample"])
        self.millrace("-r", "design", "run", "--all")
        self.assertEqual((data["added"], data["changed"], data["removed"]), (1, 1, 1))
        self.assertEqual(self.load("revenue"), (1, 1, 1))
        self.assertEqual(self.load("top"), (downstream["added"], downstream["changed"], downstream["removed"]))
        self.assertIn(["after", "rock", "3.00", "1"], downstream["sample"])

    def test_data_goes_through_new_columns_and_rules(self):
        self.millrace("run", "--all")
        self.map("revenue", REVENUE.replace("count(*)", "max(l.n) AS most, count(*)"))
        self.millrace("rule", "dw.revenue", "earns", "revenue > 0")
        self.map("top", "SELECT genre, revenue * most AS twice, lines FROM dw.revenue")
        foreseen = [(d["added"], d["changed"], d["removed"], d["stale"]) for d in self.diff("design", "--data")["data"]]
        self.assertEqual(foreseen[1], (0, 1, 1, []))
        self.load("revenue")
        self.assertEqual(self.load("top"), (0, 1, 1))

    def test_data_names_what_it_cannot_foresee(self):
        self.millrace("set", "revenue", "module", "merge")
        self.millrace("run", "--all")
        self.millrace("export", "design")
        self.map("revenue", REVENUE.replace("l.price * l.n", "l.price"))
        self.assertEqual([d["stale"] for d in self.diff("design", "--data")["data"]], [[], ["dw.revenue"]])
        self.assertIn("“dw.revenue” is read as it is stored", self.millrace("diff", "--data", status=1).stdout)

    def test_a_time_zone_reaches_batches(self):
        self.millrace("set", "context:default", "timezone", "Asia/Tokyo")
        self.assertEqual([a["target"] for a in self.diff()["affected"]], ["dw.revenue", "dw.top"])

    def test_names_stay_text(self):
        name = "<script>*x*|[a](b)`&\"@all"
        self.map("odd", "SELECT id FROM shop.Line")
        self.millrace("rename", "mapping:odd", name)
        self.millrace("rename", "revenue.l", name)
        self.set("aggregate.lines", "expression", "count('</pre>\n```\n<script>')")
        page = self.millrace("diff", "design", "--data", "--format", "html", status=1).stdout
        tags, texts = set(), []
        parser = html.parser.HTMLParser()
        parser.handle_starttag = lambda tag, attributes: tags.update([tag, *dict(attributes)])
        parser.handle_data = texts.append
        parser.feed(page)
        self.assertEqual(tags & {"svg", "script", "link", "src", "href"}, {"svg"})
        self.assertIn(name, texts)
        text = self.millrace("diff", "design", "--format", "markdown", status=1).stdout
        prose = re.sub(r"^ *(`{3,})diff\n.*?^ *\1\n", "", text, flags=re.M | re.S)
        self.assertIn("```mermaid", prose)
        for markup in ["<script", "*x*", "[a](b)", "@all", "</pre>"]:
            self.assertNotIn(markup, prose)

    def test_bad_exports(self):
        self.millrace("set", "mapping:top", "strategy", "micro")
        repository = (self.folder / "w.millrace").read_bytes()
        for name, old, new, saying in [
            (FILE, '  <source name="l"', '<<<<<<< HEAD\n  <source name="l"', "line 3: A merge left"),
            (FILE, "shop.Track", "shop.Gone", "line 4: “t” names the datastore “shop.Gone”"),
            (FILE, 'left="l"', 'left="x"', f"line 5: “{self.named['join']}” names the component “x”"),
            (FILE, '"dw.revenue"', '"dw.revenue" module="no"', "line 11: “revenue” names the module “no”"),
            (FILE, '<source name="t"', '<sauce name="t"', "line 4: The element <sauce>"),
            ("millrace.xml", '<millrace version="1"', '<millrace version="99"', "line 2: A newer"),
        ]:
            good = self.read(name)
            self.edit(name, old, new)
            for command in ["import", "diff", "sync"]:
                self.fails(command, "design", saying=f"design/{name}, {saying}")
            self.write(f"design/{name}", good)
        self.assertEqual((self.folder / "w.millrace").read_bytes(), repository)


class Size(Case):
    def test_seven_mappings_take_under_a_thousand_lines(self):
        columns = ", ".join(f"c{i} TEXT" for i in range(8))
        table = "CREATE TABLE t{} (id INTEGER PRIMARY KEY, parent INTEGER, {});"
        self.init_shop("".join(table.format(i, columns) for i in range(8)))
        for i in range(7):
            self.map(f"m{i}", f"""SELECT a.*, upper(b.c0) AS label FROM shop.t{i} a
                JOIN shop.t{i + 1} b ON a.parent = b.id WHERE a.c1 <> ''""")
        self.millrace("export", "design")
        files = self.read_tree("design")
        self.assertEqual(sum(name.startswith("mappings/") for name in files), 7)
        self.assertLess(sum(text.count(b"\n") for text in files.values()), 1000)


class Git(Design):
    def setUp(self):
        if shutil.which("git") is None:
            self.skipTest("git is absent")
        super().setUp()
        self.git("init", "-q", "-b", "main")
        self.millrace("git", "setup", "design")
        self.commit()

    def git(self, *arguments, status=0):
        result = subprocess.run(
            ["git", "-c", "user.name=Test", "-c", "user.email=test@example.org", *arguments],
            cwd=self.folder, capture_output=True, encoding="utf-8",
            env={**os.environ, "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"},
        )
        self.assertEqual(result.returncode, status, result.stdout + result.stderr)
        return result.stdout + result.stderr

    def commit(self):
        self.git("add", "design")
        self.git("commit", "-qm", "change")

    def merge(self, ours, theirs, status=0):
        """Each side is a function that changes the repository or the folder."""
        for branch, change in [("theirs", theirs), ("ours", ours)]:
            self.git("checkout", "-qfB", branch, "main")
            self.millrace("import", "design")
            before = self.read_tree("design")
            change()
            if self.read_tree("design") == before:
                self.millrace("export", "design")
            self.commit()
        return self.git("merge", "--no-edit", "theirs", status=status)

    def test_the_manual(self):
        """The commands of four pages, on a design with the names that they use."""
        self.execute("shop.db", "CREATE TABLE orders (id INTEGER PRIMARY KEY, status TEXT); INSERT INTO orders VALUES (1, 'new')")
        self.millrace("reverse", "shop")
        self.millrace("variable", "since", "0", "--type", "integer")
        self.millrace("connect", "dw", "sqlite:production.db", "--context", "production")
        sales = ["map", "sales", "--into", "dw.fact_sales", "--sql"]
        self.millrace(*sales, "SELECT * FROM shop.orders WHERE id > var('since')")
        self.millrace("set", "sales", "strategy", "micro")
        self.millrace("schedule", "sales", "--every", "100ms")
        self.millrace("release", "sales")
        self.millrace("export", "design")
        self.git("checkout", "-qb", "work")
        self.commit()
        page = Page(self, "lineage.md")
        self.assertIn("shop.Line.price", page.through("--upstream").stdout)
        self.assertIn("dw.fact_sales.status", page.through("--downstream").stdout)
        self.assertIn("dw.fact_sales", page.through("variable:since").stdout)
        page.finish()
        self.assertIn("Shop warehouse", (self.folder / "site/index.html").read_text())

        page = Page(self, "testing.md")
        page.through("--accept")
        self.millrace("export", "design")
        page.finish()
        self.assertIn("revenue_test", (self.folder / "tests.xml").read_text())

        self.millrace(*sales, "SELECT id, upper(status) AS status FROM shop.orders")
        page = Page(self, "reviewing.md")
        for _ in range(3):
            page.through("diff", status=1)
        self.assertIn("```mermaid", (self.folder / "review.md").read_text())
        page.through("git setup")
        self.millrace("export", "design")
        page.through("sync design/")
        self.millrace("set", "sales", "description", "All sales")
        page.finish()
        self.assertIn("All sales", (self.folder / "design/mappings/sales.xml").read_text())

        page = Page(self, "repository.md")
        page.through("release sales")
        self.assertEqual(self.query("dw.db", "SELECT status FROM fact_sales"), [("NEW",)])
        agent = page.start(" agent ")
        self.assertEqual(self.query("production.db", "SELECT status FROM fact_sales"), [("NEW",)])
        self.execute("shop.db", "UPDATE orders SET status = 'paid'")
        self.wait_until(lambda: self.query("production.db", "SELECT status FROM fact_sales") == [("PAID",)])
        self.assertIn("upper", page.through("diff", status=1).stdout)
        page.finish()
        self.wait_until(lambda: self.query("production.db", "SELECT status FROM fact_sales") == [("paid",)])
        self.stop(agent)

    def test_revisions_and_the_diff_driver(self):
        self.set("join", "type", "left")
        self.millrace("export", "design")
        sentence = "revenue: the join to Track is now a left join"
        self.assertIn(sentence, self.git("diff"))
        self.commit()
        for versions in [["HEAD~", "HEAD"], ["HEAD~:design", "design"], ["HEAD~", "design"], ["HEAD~"]]:
            self.assertIn(sentence, self.millrace("diff", *versions, status=1).stdout)
        self.millrace("diff", "HEAD", "design")
        self.fails("diff", "nowhere", "design", saying="“nowhere” is no repository or export")
        self.fails("diff", "--", "--output=x", "design", saying="No revision")

    def test_different_columns_and_properties_merge(self):
        def ours():
            self.map("revenue", REVENUE.replace(" AS lines", " AS lines, min(l.n) AS least"))
            self.set("join", "type", "left")
            self.millrace("rename", "revenue.l", "sold")

        def theirs():
            self.map("revenue", REVENUE.replace(" AS lines", " AS lines, max(l.n) AS most"))
            self.set("join", "condition", "l.track = t.id AND t.id < 3")

        self.merge(ours, theirs)
        self.load("-r", "design", "revenue")
        self.assertCountEqual(
            self.query("dw.db", "SELECT genre, lines, least, most FROM revenue"),
            self.query("shop.db", """SELECT genre, count(*), min(n), max(n) FROM Line
                LEFT JOIN Track t ON track = t.id AND t.id < 3 GROUP BY genre"""),
        )

    def test_layouts_merge(self):
        def place(*places):
            lines = "".join(f'  <place component="{c}" x="{x}" y="{y}"/>\n' for c, x, y in places)
            return lambda: self.write("design/layouts/revenue.xml", f'<layout mapping="revenue">\n{lines}</layout>\n')

        place(("l", 0, 0), ("t", 0, 0), ("target", 0, 0))()
        self.commit()
        said = self.merge(place(("l", 1, 0), ("t", 0, 0), ("target", 3, 0)), place(("l", 0, 0), ("t", 2, 0), ("target", 0, 4)))
        self.assertEqual(re.findall(r'x="(.)" y="(.)"', self.read("layouts/revenue.xml")), [("1", "0"), ("2", "0"), ("3", "0")])
        self.assertIn("the place of “target” was changed on both sides", said)

    def test_real_conflicts_are_marked(self):
        def expression(text):
            return lambda: self.set("aggregate.lines", "expression", text)

        def rename(name):
            return lambda: self.millrace("rename", "revenue.l", name)

        def remove():
            self.map("revenue", REVENUE.replace(", count(*) AS lines", ""))

        def use():
            self.set("target.revenue", "expression", "revenue + 0 * lines")

        for ours, theirs, saying in [
            (expression("count(l.n)"), expression("count(l.id)"), "“lines” of the aggregate"),
            (remove, expression("count(l.id)"), "changed on one side and removed on the other"),
            (rename("a"), rename("b"), "One side renamed “l”"),
            (remove, use, "do not fit together"),
        ]:
            self.assertIn(saying, self.merge(ours, theirs, status=1))
            self.fails("import", "design", saying="conflict markers")
            self.git("merge", "--abort")


class Link(Design):
    def sync(self, *arguments, status=0):
        return [(r["name"], r["change"], r["in"]) for r in self.json("sync", *arguments, status=status)]

    def test_both_ways(self):
        self.assertEqual(self.sync("design"), [])
        self.set("aggregate.lines", "expression", "count(l.n)")
        self.edit(FILE, "l.price * l.n", "l.n * l.price")
        self.millrace("remove", "mapping:top")
        expected = [("revenue", "changed", "repository"), ("dw.top", "removed", "folder"),
                    ("revenue", "changed", "folder"), ("top", "removed", "folder")]
        self.assertEqual(self.sync("--dry-run"), expected)
        self.assertEqual(self.sync(), expected)
        self.assertRegex(self.read(FILE), r"l\.n \* l\.price.*\n.*count\(l\.n\)")
        self.millrace("diff")
        self.assertEqual(self.sync(), [])

        shutil.rmtree(self.folder / "design")
        self.fails("sync", saying="is not an export")
        self.assertIn(("revenue", "added", "folder"), self.sync("design"))
        self.millrace("sync", "--unlink")
        self.fails("sync", saying="not linked")

    def test_the_first_sync_starts_from_the_export(self):
        self.set("aggregate.lines", "expression", "count(l.n)")
        self.millrace("remove", "mapping:top")
        self.edit("datastores/shop.Line.xml", "<datastore ", '<datastore stamp="n" ')
        expected = [("shop.Line", "changed", "repository"), ("dw.top", "removed", "folder"),
                    ("revenue", "changed", "folder"), ("top", "removed", "folder")]
        self.assertEqual(self.sync("design"), expected)
        self.millrace("diff")

        # The folder is then known by its last sync, so going back to the exported text is an edit.
        self.sync("other")
        self.set("aggregate.lines", "expression", "count(*)")
        self.assertEqual(self.sync("design"), [("revenue", "changed", "folder")])

    def test_the_first_sync_keeps_a_real_conflict(self):
        self.set("aggregate.revenue", "expression", "sum(l.price)")
        self.edit(FILE, "l.price * l.n", "l.n * l.price")
        self.assertIn(("revenue", "conflict", "both"), self.sync("design", status=1))

    def test_a_repository_that_is_made_anew_removes_nothing(self):
        exported = self.read_tree("design")
        for _ in ("exported", "linked"):
            (self.folder / "w.millrace").unlink()
            self.millrace("init", "w.millrace")
            self.assertIn(("revenue", "added", "repository"), self.sync("design"))
            self.assertEqual(self.read_tree("design"), exported)

    def test_an_edit_follows_a_rename(self):
        self.sync("design")
        self.millrace("rename", "mapping:revenue", "takings")
        self.millrace("rename", "shop.Line", "shop.Sale")
        self.edit(FILE, "l.price * l.n", "l.n * l.price")
        self.edit("datastores/shop.Line.xml", "<datastore ", '<datastore stamp="n" ')
        self.sync()
        self.assertEqual([row["name"] for row in self.json("list", "mappings")], ["takings", "top"])
        self.assertIn("l.n * l.price", self.read("mappings/takings.xml"))
        self.assertIn('stamp="n"', self.read("datastores/shop.Sale.xml"))
        self.millrace("diff")
        self.assertEqual(self.sync(), [])

    def test_a_rename_does_not_undo_a_removal(self):
        self.sync("design")
        self.millrace("rename", "mapping:top", "best")
        (self.folder / "design/mappings/top.xml").unlink()
        for _ in range(2):
            self.assertEqual(self.sync(status=1), [("best", "conflict", "both")])
        self.assertIn(("best", "removed", "repository"), self.sync("--keep", "folder"))

    def test_export_and_import_lose_no_edit(self):
        self.sync("design")
        self.edit(FILE, "l.price * l.n", "l.n * l.price")
        self.fails("export", "design", saying="would undo changes")
        self.millrace("import", "design")
        self.set("aggregate.revenue", "expression", "sum(l.price * l.n)")
        self.assertEqual(self.sync(), [("revenue", "changed", "folder")])
        self.millrace("set", "top", "description", "soon gone")
        self.millrace("export", "design/")
        self.millrace("set", "top", "description", "")
        self.assertEqual(self.sync(), [("top", "changed", "folder")])

    def test_a_node_that_both_moved_is_told(self):
        def place(x):
            self.write("design/layouts/revenue.xml", f'<layout mapping="revenue"><place component="l" x="{x}" y="0"/></layout>')

        self.sync("design")
        place(1)
        shutil.copytree(self.folder / "design", self.folder / "other")
        self.millrace("import", "other")
        place(2)
        self.assertIn(("revenue", "moved", "folder"), self.sync())
        self.assertIn('x="1"', self.read("layouts/revenue.xml"))

    def test_conflicts_stay_until_settled(self):
        self.sync("design")
        self.set("aggregate.lines", "expression", "count(l.n)")
        self.set("join", "description", "Sold tracks")
        self.edit(FILE, "count(*)", "count(l.id)")
        self.millrace("set", "mapping:top", "strategy", "micro")
        self.edit("mappings/top.xml", 'name="top"', 'name="top" strategy="mini"')
        self.millrace("variable", "low", "1")
        files = self.read_tree("design/mappings")
        conflicts = [("revenue", "conflict", "both"), ("top", "conflict", "both")]
        self.assertEqual(self.sync(status=1), [("low", "added", "folder"), *conflicts])
        self.assertEqual(self.sync(status=1), conflicts)
        self.assertEqual(self.read_tree("design/mappings"), files)
        self.assertEqual(self.sync("--keep", "folder", "--only", "revenue", status=1)[-1], conflicts[1])
        self.sync("--keep", "repository")
        self.assertRegex(self.read(FILE), r"(?s)Sold tracks.*count\(l\.id\)")
        self.assertIn('strategy="micro"', self.read("mappings/top.xml"))
        self.millrace("diff")

    def test_using_what_the_other_side_removed(self):
        self.sync("design")
        self.millrace("remove", "mapping:top")
        self.write("design/workflows/w.xml", '<workflow name="w"><step name="s" kind="mapping" mapping="top"/></workflow>')
        self.assertIn(("w", "conflict", "both"), self.sync(status=1))
        self.millrace("-r", "design", "list")
        self.sync("--keep", "folder")
        self.millrace("show", "mapping:top")
        self.millrace("diff")


if __name__ == "__main__":
    main()
