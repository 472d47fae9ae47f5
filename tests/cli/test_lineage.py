"""Lineage, held against what loads really do; the static site; OpenLineage events."""

import json
import re
import shutil
import signal
import urllib.parse
from collections import Counter
from html.parser import HTMLParser

from harness import Case, main
from receivers import Webhook

SOURCE = """
CREATE TABLE a (id INTEGER PRIMARY KEY, g INTEGER, x INTEGER, y INTEGER, z INTEGER, idle INTEGER);
CREATE TABLE b (id INTEGER PRIMARY KEY, v INTEGER, w INTEGER);
INSERT INTO a VALUES (1,1,5,2,9,0), (2,1,3,8,1,0), (3,2,7,4,6,0), (4,3,1,9,2,0), (5,2,4,4,4,0), (6,9,2,1,3,0);
INSERT INTO b VALUES (1,4,2), (2,6,3), (3,1,7), (4,9,5);
"""
SELECTS = {
    "plain": "SELECT id, x + y AS s, CASE WHEN z > 3 THEN x END AS c FROM s.a",
    "joined": "SELECT a.x, b.v FROM s.a LEFT JOIN s.b ON a.g = b.id WHERE a.y > 2",
    "grouped": "SELECT g, count(*) AS n, sum(x) FILTER (WHERE y > 3) AS t FROM s.a GROUP BY g HAVING max(z) > 2",
    "windowed": "SELECT id, y, sum(x) OVER (PARTITION BY g ORDER BY z) AS r FROM s.a",
    "scalar": "SELECT id, y, (SELECT max(v) FROM s.b WHERE b.w > a.z) AS m FROM s.a",
    "semi": "SELECT x FROM s.a WHERE NOT EXISTS (SELECT 1 FROM s.b WHERE b.w = a.z)",
    "stacked": "SELECT x, y FROM s.a UNION ALL SELECT v, 0 FROM s.b",
    "less": "SELECT x FROM s.a EXCEPT SELECT v FROM s.b",
    "top": "SELECT x FROM s.a ORDER BY y, id LIMIT 2",
    "first": "SELECT DISTINCT ON (g) x FROM s.a ORDER BY g, z",
    "rounds": """WITH RECURSIVE r (n, p, q, t) AS (SELECT 0, x, y, z FROM s.a UNION ALL
                 SELECT n + 1, q, t, p FROM r WHERE n < 2) SELECT n, p FROM r""",
    "varied": "SELECT id, x * var('most') AS scaled FROM s.a",
    "ruled": "SELECT id, x FROM s.a",
    "chained": "SELECT p.s * 2 AS twice, c.m FROM dw.plain p JOIN dw.scalar c ON p.id = c.id",
}
REUSED = """<mapping name="twice"><input name="i"><column name="x">integer</column><column name="y">integer</column></input>
<filter name="f" input="i">y > 3</filter><output name="o" input="f"><column name="d">2 * x</column></output></mapping>"""
DRAWN = """<mapping name="drawn"><source name="a" datastore="s.a"/><source name="b" datastore="s.b"/>
<reuse name="r" mapping="twice"><from input="a"/></reuse>
<target name="t1" input="r" datastore="dw.reused"><column name="d">d</column></target>
<split name="sp" input="a"><branch name="big">z > 4</branch><branch name="rest"/></split>
<target name="t2" input="sp.rest" datastore="dw.split"><column name="x">x</column></target>
<pivot name="p" input="a"><on>g</on><value>sum(x)</value><column name="one">1</column></pivot>
<target name="t3" input="p" datastore="dw.pivot"><column name="one">one</column></target>
<unpivot name="u" input="a"><column name="x">x</column><column name="y">y</column></unpivot>
<target name="t4" input="u" datastore="dw.unpivot"><column name="name">name</column><column name="value">value</column></target>
<lookup name="l" input="a" table="b" multiple="first"><condition>b.w > a.z</condition><order>b.v</order></lookup>
<target name="t5" input="l" datastore="dw.lookup"><column name="x">a.x</column><column name="found">b.id</column></target>
<native name="n" connection="s"><sql>SELECT sum(w * w) FROM b</sql><column name="total">integer</column></native>
<target name="t6" input="n" datastore="dw.native"><column name="total">total</column></target></mapping>"""
TARGETS = [*SELECTS, "reused", "split", "pivot", "unpivot", "lookup", "native"]


class Lineage(Case):
    def draw(self, **mappings):
        self.millrace("export", "design")
        for name, text in mappings.items():
            self.write(f"design/mappings/{name}.xml", text)
        self.millrace("import", "design")

    def build(self):
        self.execute("s.db", SOURCE)
        self.init(s="sqlite:s.db")
        self.millrace("variable", "most", "0", "--type", "integer", "--query", "SELECT max(w) FROM s.b")
        for name, sql in SELECTS.items():
            self.map(name, sql)
        self.millrace("rule", "dw.ruled", "known", "x IN (SELECT v FROM s.b)")
        self.draw(twice=REUSED, drawn=DRAWN)

    def load_afresh(self):
        for path in self.folder.glob("dw.db*"):
            path.unlink()
        self.millrace("run", "--all")
        return {
            table: [
                dict(zip(names, row))
                for names in [[column[1] for column in self.query("dw.db", f'PRAGMA table_info("{table}")')]]
                for row in self.query("dw.db", f'SELECT * FROM "{table}"')
            ]
            for table in TARGETS
        }

    def sources(self, name, *options):
        steps = self.json("lineage", name, "--upstream", *options)
        return {(step["source"], step["source_column"], step["use"]) for step in steps}

    def test_a_changed_column_changes_only_what_lineage_names(self):
        self.build()
        before = self.load_afresh()
        shutil.copy(self.folder / "s.db", self.folder / "kept.db")
        moved = set()
        for table, column in [("a", c) for c in "id g x y z idle".split()] + [("b", c) for c in ("id", "v", "w")]:
            shutil.copy(self.folder / "kept.db", self.folder / "s.db")
            value = "id + 100" if column == "id" else f"({column} * 7 + id * 3) % 11"
            self.execute("s.db", f"UPDATE {table} SET {column} = {value}")
            after = self.load_afresh()
            steps = self.json("lineage", f"s.{table}.{column}", "--downstream")
            named = {(step["target"], step["target_column"]) for step in steps}
            self.assertEqual(not named, column == "idle")
            for target in TARGETS:
                spared = [name for name in before[target][0] if (f"dw.{target}", name) not in named]
                old, new = (Counter(tuple(row[n] for n in spared) for row in rows[target]) for rows in (before, after))
                if (f"dw.{target}", None) not in named:
                    self.assertEqual(old, new, f"{table}.{column} changed {target}")
                if before[target] != after[target]:
                    moved.add(target)
        self.assertEqual(moved, set(TARGETS))

        # Naming everything would pass the above, so some answers are also given in full.
        self.assertEqual(
            self.sources("dw.plain.c"), {("s.a", "x", "compute"), ("s.a", "z", "condition"), ("s.a", None, "rows")}
        )
        self.assertEqual(self.sources("dw.lookup.x"), {("s.a", "x", "copy"), ("s.a", None, "rows")})
        self.assertEqual(self.sources("dw.rounds.p", "--direct"), {("s.a", c, "copy") for c in "xyz"})
        self.assertEqual(self.sources("dw.grouped.n", "--direct"), {("s.a", None, "aggregate")})
        self.assertEqual(self.sources("dw.less.x", "--direct"), {("s.a", "x", "copy")})
        self.assertEqual(self.sources("dw.reused.d", "--direct"), {("s.a", "x", "compute")})
        self.assertIn(("s.b", "w", "aggregate"), self.sources("dw.varied.scaled", "--direct"))
        self.assertIn(("s.b", "v", "rule"), self.sources("dw.ruled.id"))
        self.assertIn("opaque", self.millrace("lineage", "dw.native.total").stdout)
        self.assertEqual(
            self.millrace("lineage", "DW.Chained.TWICE", "--upstream", "--direct").stdout,
            "Upstream\n"
            "  dw.chained.twice = p.s * 2\n"
            "  └─ dw.plain.s = x + y  [compute · chained]\n"
            "     ├─ s.a.x  [compute · plain]\n"
            "     └─ s.a.y  [compute · plain]\n",
        )
        tables = self.sources("dw.chained", "--depth", "1")
        self.assertEqual({source for source, _, _ in tables}, {"dw.plain", "dw.scalar"})

    def test_cycles_faults_and_wrong_names(self):
        self.init_shop()
        self.map("p", "SELECT id FROM shop.orders")
        self.map("q", "SELECT id FROM dw.p")
        self.map("p", "SELECT id + 1 AS id FROM dw.q")
        self.assertEqual(len(self.json("lineage", "dw.p.id", "--upstream", "--direct")), 2)
        self.assertIn("↻", self.millrace("lineage", "dw.p").stdout)
        self.draw(
            half="""<mapping name="half"><source name="o" datastore="shop.orders"/><join name="j" left="o"/>
            <target name="t" input="j" datastore="dw.half"><column name="id">o.id</column>
            <column name="x">nothing</column></target></mapping>"""
        )
        result = self.millrace("lineage", "shop.orders.id")
        self.assertIn("dw.half.id", result.stdout)
        self.assertIn("“half” has errors", result.stderr)
        self.millrace("docs", "site")
        self.map("kept", "SELECT id, customer FROM shop.orders", "--module", "scd2")
        self.assertIn(("shop.orders", "customer", "history"), self.sources("dw.kept.*"))
        self.fails("lineage", "shop.orders.totl", saying="Did you mean “total”?")
        self.fails("lineage", "shop.order.total", saying="Did you mean “shop.orders”?")
        self.fails("lineage", "variable:none", saying="There is no variable")


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.ids, self.links, self.text = Counter(), set(), [], ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags[tag] += 1
        self.ids |= {value for name, value in attributes if name == "id"}
        self.links += [value for name, value in attributes if name in ("href", "src")]

    def handle_data(self, data):
        self.text += data


class Site(Case):
    def test_odd_names_stay_text_and_every_link_leads_somewhere(self):
        odd = "<blink>&'x"
        self.init_shop(f'CREATE TABLE "../{odd}" ("{odd}" TEXT, "é" TEXT, "è" TEXT);')
        self.millrace("connect", "pg", "postgresql://etl:${SECRET}@127.0.0.1:1/db")
        self.millrace("variable", "salt", "pepper")
        (table,) = [name for name in re.findall(r"shop\.\S+", self.millrace("list").stdout) if "blink" in name]
        quoted = '"' + table[len("shop.") :].replace('"', '""') + '"'
        for i, name in enumerate([odd, "é", "è", "x" * 100 + "1", "x" * 100 + "2"]):
            self.millrace("map", name, "--into", f"dw.t{i}", "--sql", f"SELECT *, '</pre><blink>' || var('salt') AS s FROM shop.{quoted}")
        self.millrace("workflow", "night", "--all")
        self.millrace("set", "dw.t0", "description", "</script><blink>")
        self.millrace("docs", "site", "--title", odd, env={"SECRET": "hunter2"})

        files = self.read_tree("site")
        pages = {name: Page(text.decode()) for name, text in files.items() if name.endswith(".html")}
        self.assertEqual(len({name.lower() for name in pages if name.startswith("mappings/")}), 5)
        for name, page in pages.items():
            self.assertRegex(name, r"^([a-z]+/)?\w[a-z0-9_.~-]*$")
            self.assertEqual((page.tags["blink"], page.tags["script"]), (0, 1))
            self.assertIn(odd, page.text)
            for link in page.links:
                path, anchor = urllib.parse.urldefrag(urllib.parse.urljoin(name, link))
                self.assertIn(path, files)
                self.assertTrue(not anchor or anchor in pages[path].ids, link)
        self.assertNotRegex(b"".join(files.values()), b"hunter2|pepper")
        self.millrace("export", "design")
        self.millrace("-r", "design", "docs", "again", "--title", odd)
        self.assertEqual(self.read_tree("again"), files)

    def test_only_its_own_files_are_touched(self):
        self.init_shop()
        self.write("mine/index.html", "mine")
        self.fails("docs", "mine", saying="no site that Millrace wrote")
        self.fails("docs", "shop.db", saying="no site that Millrace wrote")
        self.assertEqual(self.read_tree("mine"), {"index.html": b"mine"})

        self.map("old", "SELECT id FROM shop.orders")
        self.millrace("docs", "site")
        self.write("site/mappings/new.html", "notes")
        with open(self.folder / "site/.millrace-docs", "a") as listed:
            listed.write("../mine/index.html\n")
        self.millrace("rename", "mapping:old", "other")
        self.millrace("docs", "site")
        self.assertEqual(set(self.read_tree("site/mappings")), {"new.html", "other.html"})
        self.assertEqual(self.read_tree("mine"), {"index.html": b"mine"})
        self.millrace("rename", "mapping:other", "new")
        self.fails("docs", "site", saying="is in the way")
        self.assertEqual(self.read_tree("site/mappings")["new.html"], b"notes")


class Events(Case):
    TO_FILE = {"OPENLINEAGE__TRANSPORT__LOG_FILE_PATH": "events.json"}

    def setUp(self):
        super().setUp()
        self.init_shop()
        self.map("sums", "SELECT customer, sum(total) AS total FROM shop.orders WHERE id > 0 GROUP BY customer")

    def events(self):
        path = self.folder / "events.json"
        lines = path.read_text().splitlines(keepends=True) if path.exists() else []
        return [json.loads(line) for line in lines if line.endswith("\n")]

    def test_a_run_is_told_to_a_server(self):
        server = Webhook(self).open()
        env = {"OPENLINEAGE_URL": server.url, "OPENLINEAGE_API_KEY": "k3y", "OPENLINEAGE_NAMESPACE": "etl"}
        self.millrace("run", "sums", "--dry-run", env=env)
        self.millrace("run", "sums", env=env)
        self.millrace("run", "sums", env={**env, "OPENLINEAGE_DISABLED": "true"})
        self.assertEqual(
            [(r.path, r.headers["Authorization"], r.body["eventType"]) for r in server.received],
            [("/api/v1/lineage", "Bearer k3y", kind) for kind in ("START", "COMPLETE")],
        )
        start, end = (request.body for request in server.received)
        self.assertEqual(start["run"]["runId"], end["run"]["runId"])
        self.assertEqual((end["job"]["namespace"], end["job"]["name"]), ("etl", "sums"))
        self.assertIn("GROUP BY", end["job"]["facets"]["sql"]["query"])
        (source,), (target,) = end["inputs"], end["outputs"]
        self.assertEqual((source["namespace"], source["name"]), (f"sqlite://{self.folder.resolve()}/shop.db", "orders"))
        self.assertEqual([f["name"] for f in source["facets"]["schema"]["fields"]], ["id", "customer", "total"])
        self.assertEqual(target["outputFacets"]["outputStatistics"]["rowCount"], 2)

        def uses(fields):
            return [(f["field"], t["type"], t["subtype"]) for f in fields for t in f["transformations"]]

        lineage = target["facets"]["columnLineage"]
        self.assertEqual(uses(lineage["fields"]["total"]["inputFields"]), [("total", "DIRECT", "AGGREGATION")])
        self.assertEqual(uses(lineage["dataset"]), [("customer", "INDIRECT", "GROUP_BY"), ("id", "INDIRECT", "FILTER")])

    def test_a_failure_names_its_datasets_without_secrets(self):
        closed = Webhook(self).url.removeprefix("http://")
        for url, space, name in [
            (f"postgresql://someone:${{SECRET}}@{closed}/shop?sslmode=disable", f"postgres://{closed}", "shop.public.orders"),
            (f"mariadb://someone:${{SECRET}}@{closed}/shop", f"mysql://{closed}", "shop.orders"),
            ("file:absent", "file", f"{self.folder.resolve()}/absent/orders"),
        ]:
            if "driver" in self.start("connect", "shop", url).communicate()[1]:
                continue
            self.millrace("run", "sums", status=1, env={**self.TO_FILE, "SECRET": "hunter2"})
            event = self.events()[-1]
            self.assertEqual(event["eventType"], "FAIL")
            self.assertIn("failed", event["run"]["facets"]["errorMessage"]["message"])
            self.assertEqual((event["inputs"][0]["namespace"], event["inputs"][0]["name"]), (space, name))
        self.assertNotIn("hunter2", json.dumps(self.events()))

    def test_a_load_outlasts_any_endpoint(self):
        closed, refusing, silent = Webhook(self), Webhook(self).open(), Webhook(self).open()
        refusing.status, silent.status = 500, None
        settings = [{"OPENLINEAGE_URL": server.url} for server in (closed, refusing, silent)]
        settings += [{"OPENLINEAGE__TRANSPORT__LOG_FILE_PATH": "no/folder"}, {"OPENLINEAGE__TRANSPORT__TYPE": "kafka"}]
        for env in settings:
            self.assertEqual(self.millrace("run", "sums", env=env).stderr.count("are not delivered"), 1, env)
        self.assertEqual(len(silent.received), 1)

    def test_a_real_time_load_is_one_run(self):
        process = self.start("run", "sums", "--strategy", "realtime", env=self.TO_FILE)
        self.wait_until(self.events)
        self.wait_until(lambda: self.start("verify", "sums").wait() == 0)
        process.send_signal(signal.SIGTERM)
        self.assertEqual(process.wait(), 0)
        events = self.events()
        self.assertEqual([event["eventType"] for event in events], ["START", "RUNNING", "COMPLETE"])
        self.assertEqual(len({event["run"]["runId"] for event in events}), 1)
        self.assertEqual(events[-1]["job"]["facets"]["jobType"]["processingType"], "STREAMING")
        self.assertEqual(events[-1]["run"]["facets"]["millrace_run"]["inserted"], 2)


if __name__ == "__main__":
    main()
