"""Living with a design: what users change after the first load, and what they are then told."""

import shlex
from datetime import datetime

from dimensions import Warehouse, on_servers
from harness import Case, main

STAR = """
CREATE TABLE customer (id INTEGER PRIMARY KEY, tier TEXT, changed DATE);
CREATE TABLE sale (n INTEGER PRIMARY KEY, customer INTEGER);
INSERT INTO customer VALUES (1, 'a', '2020-01-01');
"""


class FirstVersions(Warehouse):
    def test_they_reach_back_however_they_were_loaded(self):
        self.prepare(STAR)
        self.dimension("d", "SELECT * FROM shop.customer", time="changed")
        self.load("d")
        self.change("UPDATE customer SET tier = 'b', changed = '2021-01-01'")
        self.load("d")

        def beginnings():
            self.load("d", "--strategy", "micro")
            return {key: [each[1].year for each in versions] for key, versions in self.history("d", "tier").items()}

        self.millrace("infer", "d", "--from", "shop.sale", "--key", "customer")
        self.change("INSERT INTO sale VALUES (1, 2)")
        self.load("d", "--strategy", "micro")
        self.change("INSERT INTO customer VALUES (2, 'c', '2022-01-01'), (3, 'c', '2022-01-01')")
        found = beginnings()
        self.assertEqual((found[1][:2], found[2], found[3]), ([1900, 2021], [1900], [1900]))
        for year, strategy in (1850, "micro"), (1800, "batch"):
            self.millrace("set", "d", "option.since", f"{year}-01-01")
            self.load("d", "--strategy", strategy)
            self.assertEqual({each[0][1] for each in self.history("d", "tier").values()}, {datetime(year, 1, 1)})

    def test_an_older_row_takes_the_place_of_the_first(self):
        self.prepare("CREATE TABLE log (id INTEGER, tier TEXT, day DATE, PRIMARY KEY (id, day));"
                     "INSERT INTO log VALUES (1, 'b', '2020-01-01'), (2, 'b', '2020-01-01'), (2, 'c', '2021-01-01'),"
                     "  (3, 'b', '2020-01-01')")
        for name in "early", "late":
            self.dimension(name, "SELECT * FROM shop.log", time="day", since="1900-01-01")
        self.load("early", "--strategy", "micro")
        self.change("INSERT INTO log VALUES (1, 'a', '2019-01-01'), (2, 'a', '2019-01-01'), (3, 'b', '2019-01-01')")
        for name in "early", "late":
            self.load(name, "--strategy", "micro")
            self.assertEqual(self.load(name), (0, 0, 0))
            self.assertEqual(
                {key: [(v[1].year, *v[3]) for v in versions] for key, versions in self.history(name, "tier").items()},
                {1: [(1900, "a"), (2020, "b")], 2: [(1900, "a"), (2020, "b"), (2021, "c")], 3: [(1900, "b")]},
            )


on_servers(FirstVersions, globals())


class Upkeep(Case):
    def setUp(self):
        super().setUp()
        self.init_shop()
        self.map("a", "SELECT * FROM shop.orders")

    def test_options_go_with_their_module(self):
        for setting in ("module", "merge"), ("option.flag", "gone"), ("option.surrogate", "n"), ("module", "sync"):
            self.millrace("set", "a", *setting)
        self.load("a")
        columns = {name for (name,) in self.query("dw.db", "SELECT name FROM pragma_table_info('a')")}
        self.assertEqual(columns, {"id", "customer", "total", "n"})

    def test_a_renamed_column_comes_with_the_command_that_follows_it(self):
        self.load("a")
        self.execute("shop.db", "ALTER TABLE orders RENAME customer TO \"the buyer\"; ALTER TABLE orders ADD note")
        message = self.millrace("run", "a", status=1).stderr
        self.millrace(*shlex.split(message.split("run “millrace ")[1].split("”")[0]))
        self.assertEqual(self.load("a"), (0, 0, 0))

    def test_reverse_names_the_mappings_that_it_breaks(self):
        self.map("b", "SELECT id FROM shop.orders")
        self.execute("shop.db", "ALTER TABLE orders DROP customer")
        message = self.millrace("reverse", "shop").stderr
        self.assertIn("Mapping “a”", message)
        self.assertNotIn("Mapping “b”", message)

    def test_a_workflow_follows_its_mappings_into_a_group(self):
        self.map("early", "SELECT id FROM shop.orders")
        self.map("b", "SELECT a.id FROM dw.a JOIN dw.early USING (id)")
        self.millrace("workflow", "w", "--all")
        self.millrace("step", "w", "last", "--connection", "dw", "--sql", "CREATE TABLE copy AS SELECT * FROM b")
        for name in "ab":
            self.millrace("set", name, "group", "g")
        self.millrace("set", "g", "strategy", "micro")
        self.assertIn("millrace workflow w g", self.millrace("check").stdout)
        steps = self.json("workflow", "w", "g", "early")
        self.assertEqual({each["step"]: each["after"] or "" for each in steps}, {"early": "", "g": "early", "last": "g"})
        self.assertNotIn("warning", self.millrace("check").stdout)
        self.millrace("run", "w")
        self.assertEqual(self.query("dw.db", "SELECT count(*) FROM copy"), [(3,)])

    def test_a_group_is_removed_whole(self):
        self.map("b", "SELECT id FROM dw.a")
        for name in "ab":
            self.millrace("set", name, "group", "g")
        self.millrace("set", "g", "strategy", "micro")
        self.millrace("run", "g")
        self.assertEqual({each["mapping"] for each in self.json("runs", "g")}, {"a", "b"})
        self.fails("remove", "g", saying="group:g")
        self.millrace("remove", "group:g")
        self.assertEqual([each for each in self.json("list") if each["kind"] == "mapping"], [])
        for database in "shop.db", "dw.db":
            self.assertEqual(self.query(database, "SELECT name FROM sqlite_schema WHERE type = 'trigger'"), [])

    def test_removing_waits_for_the_agent_to_let_go(self):
        self.millrace("set", "a", "strategy", "realtime")
        self.millrace("run", "a", "--until-idle")
        agent = self.start("agent")
        self.execute("shop.db", "DELETE FROM orders WHERE id = 1")
        self.wait_until(lambda: self.query("dw.db", "SELECT count(*) FROM a") == [(2,)])
        self.millrace("remove", "a")
        self.execute("shop.db", "DELETE FROM orders")
        self.stop(agent)
        self.assertEqual(self.json("journals"), [])
        self.assertEqual(self.query("dw.db", "SELECT count(*) FROM a"), [(2,)])

    def test_a_step_borrows_its_load_from_the_agent(self):
        def wait_for(count):
            self.wait_until(lambda: self.query("dw.db", "SELECT count(*) FROM a") == [(count,)])

        self.millrace("set", "a", "strategy", "micro")
        self.millrace("schedule", "a", "--every", "50s")
        self.millrace("workflow", "night", "a")
        self.millrace("run", "night")
        self.execute("shop.db", "DELETE FROM orders WHERE id = 1")
        agent = self.start("agent")
        wait_for(2)
        self.execute("shop.db", "DELETE FROM orders WHERE id = 2")
        self.millrace("run", "night")
        self.assertEqual(self.query("dw.db", "SELECT count(*) FROM a"), [(1,)])
        self.stop(agent)

        self.millrace("schedule", "a", "--off")
        self.millrace("set", "a", "strategy", "realtime")
        agent = self.start("agent")
        for count in 2, 3:
            self.execute("shop.db", f"INSERT INTO orders (id) VALUES ({10 + count})")
            wait_for(count)
            self.millrace("run", "night")
        self.stop(agent)

    def test_a_table_that_only_answered_queries_goes_with_its_mapping(self):
        sql = "SELECT id, count(*) AS n FROM shop.orders GROUP BY id"
        self.execute("dw.db", "CREATE TABLE adopted (id INTEGER, n INTEGER); CREATE TABLE alien (id INTEGER, n INTEGER)")
        names = ["cache", "merged", "read", "adopted", "alien", "unloaded"]
        for name in names:
            self.map(name, sql, "--module", "merge" if name == "merged" else "sync", "--strategy", "micro")
            self.millrace("set", name, "answers", "only")
        self.map("reader", "SELECT * FROM dw.read")
        self.millrace("run", *names[:4], "--adopt")
        told = {name for name in names if "not dropped" in self.millrace("remove", name).stderr}
        tables = {name for (name,) in self.query("dw.db", "SELECT name FROM sqlite_schema")}
        self.assertEqual((tables & set(names), told), ({"merged", "read", "adopted", "alien"}, {"alien"}))

    def test_a_name_that_passes_between_mappings_of_one_table(self):
        def add(name, side):
            sql = f"SELECT id, '{side}' AS side FROM shop.orders"
            self.millrace("map", name, "--into", "dw.both", "--sql", sql, "--strategy", "micro")
            self.millrace("set", name, "scope", f"side = '{side}'")

        def run(*arguments):
            told = self.millrace(*arguments).stderr
            self.assertEqual(self.query("dw.db", "SELECT side, count(*) FROM both GROUP BY 1"), [("x", 3), ("y", 3)])
            return told

        add("web", "x")
        self.millrace("run", "web")
        self.millrace("rename", "web", "old")
        add("web", "y")
        self.assertEqual([run("run", name) for name in ("web", "old", "web", "old")][2:], ["", ""])
        # A release knows nothing of the mapping that took its name.
        self.millrace("release", "old")
        run("-r", "releases/old.release", "run")
        for names in ("web", "spare"), ("old", "web"), ("spare", "old"):
            self.millrace("rename", *names)
        for name in "web", "old", "web":
            run("run", name)

    def test_a_subscription_is_not_abandoned_in_silence(self):
        self.millrace("set", "a", "strategy", "micro")
        self.millrace("export", "design")
        self.millrace("rename", "a", "b")
        self.assertNotIn("no longer loads", self.millrace("import", "design").stderr)
        told = self.millrace("map", "a", "--into", "dw.other", "--sql", "SELECT id FROM shop.orders").stderr
        self.assertIn("no longer loads “a”", told)
        self.assertIn("no longer loads “other”", self.millrace("import", "design").stderr)

    def test_the_fewest_rows_of_a_flip_do_not_bind_a_chunk(self):
        self.map("f", "SELECT id, DATE '2031-01-01' + id * 10 AS day FROM shop.orders", "--module", "flip")
        for setting in ("option.least", "2"), ("dated-by", "day"), ("since", "2031-01-15"):
            self.millrace("set", "f", *setting)
        self.assertEqual(self.load("f"), (2, 0, 0))
        self.millrace("backfill", "f", "--from", "2031-01-01")
        self.assertEqual(self.query("dw.db", "SELECT count(*) FROM f"), [(3,)])

    def test_a_mistyped_context_starts_no_run(self):
        self.fails("run", "--all", "--context", "prod", saying="no context “prod”")
        self.assertEqual(self.json("runs"), [])


if __name__ == "__main__":
    main()
