"""Mapping tests, check in SARIF, and the pipelines of the examples."""

import json
import os
import re
import subprocess
import textwrap
from xml.etree import ElementTree

from harness import MILLRACE, ROOT, Case, main
from manual import blocks

SPEND = "SELECT customer, sum(total) AS spent FROM shop.orders WHERE total >= var('least') GROUP BY customer"
MANUAL = next(text for kind, text in blocks("testing.md") if kind == "xml")
STORED = "batch, mini, micro, realtime"


def rows(element, columns, *lines, datastore=None):
    where = f' datastore="{datastore}"' if datastore else ""
    return f'<{element}{where} columns="{columns}">{"".join(f"<row>{line}</row>" for line in lines)}</{element}>'


def orders(element, *lines, columns="id,customer"):
    return rows(element, columns, *lines, datastore="shop.orders")


class Design(Case):
    def init_spend(self):
        self.init_shop()
        self.millrace("set", "variable:least", "type", "integer")
        self.millrace("set", "least", "value", "0")
        self.map("spend", SPEND)
        self.millrace("export", "design")
        self.write("design/tests/spend_test.xml", MANUAL)

    def add(self, mapping, body):
        self.write("design/tests/t.xml", f'<test name="t" mapping="{mapping}">{body}</test>')

    def passes(self, strategies=STORED):
        events = {"OPENLINEAGE__TRANSPORT__LOG_FILE_PATH": "events.json"}
        results = self.json("-r", "design", "test", env=events)
        self.assertEqual({(r["status"], r["strategies"]) for r in results}, {("passed", strategies)})

    def edit(self, name, old, new):
        text = (self.folder / name).read_text()
        self.assertIn(old, text)
        self.write(name, text.replace(old, new))


class Running(Design):
    def test_it_needs_no_connection_and_leaves_nothing(self):
        self.init_spend()
        for shop, dw in ("postgresql://${UNSET_HOST}/x", "mariadb://${UNSET_HOST}/y"), ("file:${UNSET}", "file:out"):
            self.write("design/connections/shop.xml", f'<connection name="shop"><url>{shop}</url></connection>')
            self.write("design/connections/dw.xml", f'<connection name="dw"><url>{dw}</url></connection>')
            before = sorted(self.folder.rglob("*"))
            self.passes()
            self.assertEqual(sorted(self.folder.rglob("*")), before)

    def test_failure_junit_and_accepting(self):
        self.init_spend()
        self.edit("design/tests/spend_test.xml", "4, 'Bo', 5", "4, '&lt;b>]]&gt;', 5")
        self.write("t.xml", "a longer report of an earlier run\n" * 500)
        out = self.millrace("-r", "design", "test", "--junit", "t.xml", status=1).stdout
        self.assertIn(f"under {STORED}, in step 1, “Bo returns”", out)
        self.assertRegex(out, r"missing +'Bo', 25.25\n +extra +'<b>]]>', 5.00\n +extra +'Bo', 20.25")
        suite = ElementTree.parse(self.folder / "t.xml").find("testsuite")
        self.assertEqual((suite.get("tests"), suite.get("failures")), ("1", "1"))
        self.assertIn("'<b>]]>'", suite.find("testcase/failure").text)
        self.millrace("import", "design")
        self.millrace("test", "spend", "--accept")
        self.millrace("test", "spend_test")
        self.assertIn("<row>'Ada', 10.5</row>", self.millrace("show", "spend_test").stdout)

    def test_a_fault_of_some_strategies_is_laid_at_their_door(self):
        self.init_spend()
        fault = '<step name="Fault" pass="changes"><sql><![CDATA[UPDATE <%= target.table %> SET spent = 0]]></sql></step>'
        self.write("design/modules/sync.xml", self.millrace("show", "module:sync").stdout.replace("</module>", fault + "</module>"))
        self.assertIn("fails under mini, micro, realtime, in step 1", self.millrace("-r", "design", "test", status=1).stdout)

    def test_modules_and_formats_that_build_aside(self):
        self.write("in/people.csv", "id;born\n1;31/01/1990\n2;\n")
        self.init(files="file:in")
        self.millrace("connect", "out", "file:out")
        self.map("flipped", "SELECT * FROM files.people", "--module", "flip")
        self.map("grown", "SELECT * FROM files.people", "--module", "append", "--key", "id")
        self.millrace("map", "filed", "--into", "out.people", "--sql", "SELECT * FROM files.people")
        self.millrace("export", "design")
        for mapping in "flipped", "grown", "filed":
            step = rows("insert", "id", "3", datastore="files.people") + rows("expect", "id,born", "1, '1990-01-31'", "3, NULL")
            self.add(mapping, rows("given", "id,born", "1, '1990-01-31'", datastore="files.people") + f"<step>{step}</step>")
            self.passes()

    def test_it_follows_renames_and_fits_the_schema(self):
        self.init_spend()
        self.millrace("import", "design")
        for old, new in ("shop.orders.total", "a b"), ("dw.spend.spent", "paid"), ("least", "low"), ("spend", "s2"), ("shop", "s"):
            self.millrace("rename", old, new)
        self.millrace("export", "design")
        self.passes()
        self.fails("remove", "s2", saying="spend_test")
        command = ["xmllint", "--noout", "--schema", ROOT / "data/millrace.xsd", "design/tests/spend_test.xml"]
        subprocess.run(command, cwd=self.folder, check=True, capture_output=True)

    def test_bags_and_odd_text(self):
        self.init_shop()
        self.map("names", "SELECT customer FROM shop.orders")
        self.millrace("export", "design")
        texts = ["''", "NULL", "'NULL'", "'it''s, so'", r"E'a\n\\b'", r"'c\n'", "'x'", "'x'"]
        given = orders("given", *(f"{i}, {text}" for i, text in enumerate(texts)))
        for wrong in texts[:-1], ["NULL", *texts[1:]], [*texts, "'x'"]:
            self.add("names", given + rows("expect", "customer", *wrong))
            self.millrace("-r", "design", "test", status=1)
        self.add("names", given + rows("expect", "customer", *texts))
        self.passes()
        self.millrace("import", "design")
        self.assertEqual(re.findall("<row>(.*)</row>", self.millrace("show", "t").stdout)[len(texts) :], texts)

    def test_history_and_rejects(self):
        self.init_shop()
        self.map("kept", "SELECT id, customer FROM shop.orders", "--module", "merge")
        self.map("versions", "SELECT id, customer FROM shop.orders", "--module", "scd2")
        self.map("ruled", "SELECT id, total FROM shop.orders")
        self.millrace("rule", "dw.ruled", "positive", "total > 0")
        self.millrace("export", "design")
        start = orders("given", "1, 'a'", "2, 'b'") + '<step clock="2031-05-06">'
        start += orders("update", "1, 'c'") + orders("delete", "2", columns="id")
        self.add("kept", start + rows("expect", "id,customer", "1, 'c'", "2, 'b'") + "</step>")
        self.passes()
        ended = ["'a', '2031-05-06 00:00'", "'b', '2031-05-06 00:00'", "'c', NULL"]
        self.add("versions", start + rows("expect", "customer,valid_to", *ended) + "</step>")
        self.passes()
        self.add(
            "ruled",
            orders("given", "1, 2", "2, -1.50", columns="id,total")
            + rows("expect", "id", "1")
            + rows("rejects", "rule,id,total", "'positive', 2, -1.5")
            + f'<step>{orders("update", "2, 3", columns="id,total")}{rows("expect", "id", "1", "2")}<rejects/></step>',
        )
        self.passes()

    def test_virtual_and_reusable(self):
        self.init_shop()
        self.map("live", "SELECT id, upper(customer) AS name FROM shop.orders")
        self.millrace("set", "live", "strategy", "virtual")
        self.map("over", "SELECT name || '!' AS cry FROM dw.live")
        self.millrace("export", "design")
        self.add("live", orders("given", "1, 'a'") + f"""<step>{orders("update", "1, 'b'")}{rows("expect", "name", "'B'")}</step>""")
        self.passes(STORED + ", virtual")
        for given in orders("given", "1, 'a'"), rows("given", "id,name", "1, 'A'", datastore="dw.live"):
            self.add("over", given + rows("expect", "cry", "'A!'"))
            self.passes()
        self.write(
            "design/mappings/twice.xml",
            '<mapping name="twice"><input name="i"><column name="x">integer</column></input>'
            '<output name="o" input="i"><column name="d">2 * x</column></output></mapping>',
        )
        step = f'<step><insert input="i" columns="x"><row>4</row></insert>{rows("expect", "d", "8", "8")}</step>'
        self.add("twice", '<given input="i" columns="x"><row>4</row></given>' + step)
        self.passes(STORED + ", virtual")
        self.millrace("import", "design")
        for old, new in ("twice.i.x", "y"), ("twice.i", "j"), ("twice.o.d", "e"):
            self.millrace("rename", old, new)
        self.millrace("test")

    def test_bad_tests(self):
        self.init_spend()
        for body, saying in [
            (orders("given", "1, 'a"), "t.xml, line 1"),
            (orders("given", "1"), "one value for each"),
            (orders("insert", "1, 'a'"), "out of place"),
            (orders("given", "1, 'a'"), "expects nothing"),
            (orders("given", "'x', 'a'") + "<expect/>", "Row 1: Column “id”"),
            (orders("given", "1", columns="idd") + "<expect/>", "Did you mean “id”?"),
            (orders("given", "'a'", columns="customer") + "<expect/>", "in the key"),
            (orders("given", "1, 'a'", "1, 'b'") + "<expect/>", "Row 2"),
            (f'<step>{orders("delete", "9", columns="id")}<expect/></step>', "no such row"),
            (orders("expect"), "not a target"),
            (rows("expect", "spnt"), "Did you mean “spent”?"),
            ('<step clock="soon"><expect/></step>', "“soon”"),
        ]:
            self.add("spend", body)
            result = self.millrace("-r", "design", "test", "t", status=1)
            self.assertIn(saying, result.stdout + result.stderr)

    def test_from_a_preview(self):
        self.init_shop(
            """CREATE TABLE c (id INTEGER PRIMARY KEY, name TEXT, email TEXT);
            CREATE TABLE o (id INTEGER PRIMARY KEY, c INTEGER, n INTEGER);
            WITH RECURSIVE r (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM r WHERE i < 300)
            INSERT INTO c SELECT i, 'n' || i, 'private' FROM r;
            INSERT INTO o SELECT id, 301 - id, id FROM c"""
        )
        for name, sql in {
            "joined": "SELECT name, sum(n) AS n FROM shop.o JOIN shop.c ON o.c = c.id WHERE n > 100 GROUP BY name",
            "summed": "SELECT name, t FROM shop.c JOIN (SELECT c, sum(n) AS t FROM shop.o GROUP BY c) s ON s.c = c.id",
            "semi": "SELECT name FROM shop.c WHERE EXISTS (SELECT 1 FROM shop.o WHERE o.c = c.id)",
        }.items():
            self.map(name, sql)
            self.millrace("test", "--from", name, "--rows", "3")
            text = self.millrace("show", f"{name}_test").stdout
            self.assertNotIn("private", text)
            expected = [row.text for row in ElementTree.fromstring(text).findall("expect/row")]
            self.assertEqual(len(expected), 3, text)
            for found, n in re.findall(r"'n(\d+)', (\d+)", "\n".join(expected)):
                self.assertEqual(int(found) + int(n), 301)
        (self.folder / "shop.db").unlink()
        self.assertEqual(len(self.json("test")), 3)


class Pipelines(Design):
    def place(self, *arguments):
        log = json.loads(self.millrace(*arguments, "check", "--offline", "--format", "sarif", status=1).stdout)
        self.assertEqual(log["version"], "2.1.0")
        result = log["runs"][0]["results"][0]
        place = result["locations"][0]["physicalLocation"]
        lines = (self.folder / place["artifactLocation"]["uri"]).read_text().splitlines()
        return result["message"]["text"], lines[place["region"]["startLine"] - 1]

    def test_sarif(self):
        self.init_spend()
        self.edit("design/mappings/spend.xml", "sum(total)", 'sum("[a](b)")')
        message, line = self.place("-r", "design")
        self.assertIn(r"\[a\](b)", message)
        self.assertIn('sum("[a](b)")', line)
        self.edit("design/mappings/spend.xml", "</mapping>", "<odd/>\n</mapping>")
        self.assertEqual(self.place("-r", "design")[1], "<odd/>")

    def test_offline_finds_what_two_sound_branches_add_up_to(self):
        self.init_spend()
        self.millrace("condition", "big", "--query", "SELECT total FROM shop.orders")
        self.millrace("variable", "top", "--query", "SELECT max(total) FROM shop.orders", "--type", "decimal")
        self.millrace("action", "hook", "webhook", "--url", "https://example.org/${UNSET}")
        self.millrace("connect", "shop", "sqlite:${UNSET}")
        self.millrace("check", "--offline")
        self.millrace("map", "rival", "--into", "dw.spend", "--sql", SPEND)
        self.millrace("export", "design", "--force")
        self.edit("design/mappings/spend.xml", "<mapping ", '<mapping every="1h" cron="0 1 * * *" ')
        self.edit("design/conditions/big.xml", "SELECT total", "SELECT gone")
        result = self.millrace("-r", "design", "check", "--offline", status=1)
        for words in "also loads", "both an interval and a cron line", "gone":
            self.assertIn(words, result.stdout + result.stderr)

    def shell(self, script, **variables):
        env = {**os.environ, **variables, "PATH": os.path.dirname(MILLRACE) + os.pathsep + os.environ["PATH"]}
        return subprocess.run(["sh", "-ec", script], cwd=self.folder, env=env, capture_output=True, text=True, check=False)

    def test_examples(self):
        self.init_spend()
        self.assertEqual(self.shell("rm *.db *.millrace; git init -q; git add .; git -c user.name=t -c user.email=t@example.org commit -qm t").returncode, 0)
        github, gitlab = ((ROOT / f"data/examples/ci/{name}.yml").read_text() for name in ("github", "gitlab"))
        _install, *steps = (textwrap.dedent(step) for step in re.findall(r"run: \|\n((?: {10}.*\n)+)", github))
        lines = re.findall(r"^    - (.*)", gitlab.split("  script:")[1].split("  artifacts:")[0], re.M)
        variables = {"BASE": "HEAD", "CI_MERGE_REQUEST_DIFF_BASE_SHA": "HEAD", "GITHUB_STEP_SUMMARY": "summary.md"}
        for old, new, status in ("sum(total)", "sum(total + 0)", 0), ("+ 0", "+ 1", 1):
            self.edit("design/mappings/spend.xml", old, new)
            for script in "".join(steps), "\n".join(lines):
                result = self.shell("rm -f review.md tests.xml\n" + script, **variables)
                self.assertEqual(result.returncode, status, result.stderr)
                self.assertIn("spend", (self.folder / "review.md").read_text())
                self.assertEqual(len(ElementTree.parse(self.folder / "tests.xml").findall(".//failure")), status)


if __name__ == "__main__":
    main()
