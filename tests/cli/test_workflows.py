"""Workflows: making them, their order, failures, and resuming them."""

import contextlib
import signal
import sqlite3

from harness import Case, main
from servers import MariaDB, Postgres

ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n"
# It ends only once the table gate has a row.
GATED = ENDLESS.replace("FROM n)", "FROM n WHERE NOT EXISTS (SELECT 1 FROM gate))")


class WorkflowCase(Case):
    def setUp(self):
        super().setUp()
        self.execute("shop.db", "CREATE TABLE t (id INTEGER PRIMARY KEY, n INTEGER);"
                     "INSERT INTO t VALUES (1, 10), (2, 20), (3, 30)")
        self.execute("log.db", "CREATE TABLE log (what TEXT); CREATE TABLE gate (open)")
        self.init(shop="sqlite:shop.db", log="sqlite:log.db")
        self.millrace("workflow", "w")

    def step(self, name, *options, of="w"):
        self.millrace("step", of, name, *options)

    def sql(self, name, text, *options, of="w"):
        self.step(name, "--connection", "log", "--sql", text, *options, of=of)

    def note(self, name, *options, of="w", into="log"):
        """A step that leaves its name. With another table, it fails until that is made."""
        self.sql(name, f"INSERT INTO {into} VALUES ('{name}')", *options, of=of)

    def notes(self):
        return [what for (what,) in self.query("log.db", "SELECT what FROM log ORDER BY rowid")]

    def outcomes(self, *arguments, **options):
        return [(s["step"], s["status"]) for s in self.json("run", "w", *arguments, **options)]

    def recorded(self):
        runs = self.json("runs", "w")
        steps = self.json("runs", "--id", str(runs[0]["id"]))["steps"] if runs else []
        return [(s["step"], s["status"]) for s in steps]


class Design(WorkflowCase):
    def test_generated_from_dependencies(self):
        self.map("base", "SELECT id, n FROM shop.t")
        self.map("big", "SELECT id, n FROM dw.base WHERE n > 10")
        self.map("small", "SELECT id, n FROM dw.base WHERE n <= 10")
        self.map("all_of", "SELECT n FROM dw.big UNION ALL SELECT n FROM dw.small")
        self.millrace("set", "big", "strategy", "realtime")
        self.millrace("set", "small", "group", "g")
        self.millrace("workflow", "w", "--all")
        self.millrace("set", "w.big", "retries", "2")
        self.millrace("workflow", "w", "--all")
        plan = [(s["stage"], s["work"], s["settings"]) for s in self.json("plan", "w")]
        self.assertEqual(plan, [("1", "mapping base", None), ("2", "mapping big", "retries 2"),
                                ("2", "group g", None), ("3", "mapping all_of", None)])
        self.millrace("check", "w")
        self.millrace("run", "w", "--dry-run")
        self.assertFalse((self.folder / "dw.db").exists())
        self.assertEqual({status for _, status in self.outcomes()}, {"done"})
        self.assertCountEqual(self.query("dw.db", "SELECT n FROM all_of"), self.query("shop.db", "SELECT n FROM t"))
        (run,) = self.json("runs", "w")
        self.assertEqual((run["strategy"], run["inserted"]), ("workflow", 9))

    def test_renames_are_followed_and_exported(self):
        self.map("m", "SELECT id FROM shop.t")
        self.millrace("variable", "v", "1", "--type", "integer")
        self.step("load", "--mapping", "m", "--when", "var('v') < 2")
        self.step("count", "--variable", "v", "--value", "var('v') + 1")
        self.note("last")
        for old, new in (("m", "m2"), ("v", "v2"), ("w.load", "fill"), ("connection:log", "log2")):
            self.millrace("rename", old, new)
        self.fails("remove", "m2", saying="used by “w”")
        self.fails("remove", "v2", saying="used by “w”")
        self.fails("rename", "m2", "w", saying="There is a workflow “w” already")
        self.fails("map", "W", "--into", "dw.x", "--sql", "SELECT 1 AS x", saying="There is a workflow")
        self.millrace("remove", "w.count")
        self.assertEqual([(s["step"], s["work"], s["after"], s["settings"]) for s in self.json("show", "w")["steps"]],
                         [("fill", "mapping m2", None, "when var('v2') < 2"), ("last", "sql log2", "fill", None)])
        self.millrace("export", "one")
        self.millrace("remove", "w")
        self.millrace("import", "one")
        self.millrace("export", "two")
        self.assertIn("workflow-layouts/w.xml", self.read_tree("one"))
        self.assertEqual(self.read_tree("one"), self.read_tree("two"))
        self.assertEqual(self.outcomes(), [("fill", "done"), ("last", "done")])

    def test_cycles(self):
        self.note("a")
        self.note("b")
        self.fails("set", "w.a", "after", "b", saying="“a” → “b” → “a”")
        self.fails("step", "w", "c", "--workflow", "w", saying="“w” → “w”")
        self.note("any", "--catches", "*")
        self.fails("set", "w.b", "after", "a,any", saying="is in a cycle")
        self.millrace("export", "x")
        text = (self.folder / "x/workflows/w.xml").read_text()
        self.write("x/workflows/w.xml", text.replace('name="a"', 'name="a" after="b"'))
        self.fails("-r", "x", "run", "w", saying="“a” → “b” → “a”")
        self.assertIn("cycle", self.millrace("-r", "x", "check", status=1).stdout)
        self.assertEqual(self.notes(), [])

    def test_bad_steps_are_refused(self):
        for options, saying in (
            (["--mapping", "none"], "no mapping “none”"),
            (["--group", "none"], "load group “none”"),
            (["--connection", "log"], "no “sql”"),
            (["--connection", "log", "--sql", "DELETE FROM log; COMMIT"], "transaction"),
            (["--fail", "x", "--when", "1 + 1"], "“when”"),
            (["--fail", "x", "--when", "nope"], "Its “when”: There is no column “nope”"),
            (["--fail", "x", "--after", "none"], "no step “none”"),
            (["--fail", "x", "--retries", "101"], "from 0 to 100"),
            (["--fail", "x", "--timeout", "soon"], "soon"),
            (["--fail", "x", "--resolves"], "exception steps"),
        ):
            with self.subTest(options):
                self.fails("step", "w", "s", *options, saying=saying)
        self.fails("step", "w", "a/b", "--fail", "x", saying="cannot be named")
        self.fails("step", "w", "s", saying="Say what the new step", status=2)
        self.fails("run", "w", "other", saying="runs by itself", status=2)
        self.fails("run", "w", "--resume", saying="nothing to resume")
        self.assertEqual(self.json("show", "w")["steps"], [])


class Running(WorkflowCase):
    def test_conditions_and_variables(self):
        self.millrace("variable", "top", "--type", "integer", "--query", "SELECT max(n) FROM shop.t")
        self.millrace("variable", "word", "x")
        self.step("refresh", "--variable", "top")
        self.step("change", "--connection", "shop", "--sql", "DELETE FROM t")
        self.step("quote", "--variable", "word", "--value", "'it''s; ' || var('top')")
        self.sql("high", "INSERT INTO log VALUES (var('word'))", "--when", "var('top') > 25")
        self.note("low", "--beside", "high", "--when", "var('top') <= 25")
        self.note("end")
        self.millrace("run", "w")
        self.assertEqual(self.notes(), ["it's; 30", "end"])
        self.millrace("run", "w", "--set", "TOP=5")
        self.assertEqual(self.notes()[2:], ["low", "end"])
        self.millrace("run", "w")
        self.assertEqual(self.notes()[4:], ["end"], "NULL is neither high nor low")

    def test_retries_back_off(self):
        self.note("a", "--retries", "2", "--back-off", "10ms", into="missing")
        result = self.fails("run", "w", saying="Workflow “w” failed at step “a”")
        self.assertRegex(result.stderr, r"(?s)again in 10 ms.*again in 20 ms")
        self.assertEqual(self.recorded(), [("a", "retried"), ("a", "retried"), ("a", "failed")])

    def test_time_out_and_other_branches(self):
        self.step("slow", "--connection", "shop", "--sql", ENDLESS, "--timeout", "100ms")
        self.note("next")
        self.note("aside", "--after", "")
        self.fails("run", "w", saying="time-out of 100ms")
        self.assertCountEqual(self.recorded(), [("slow", "failed"), ("aside", "done"), ("next", "not run")])
        self.millrace("set", "w.slow", "failure", "continue")
        self.assertEqual(dict(self.outcomes()), dict(slow="ignored", next="done", aside="done"))

    def test_exception_steps(self):
        self.millrace("variable", "why", "")
        self.step("a", "--fail", "first")
        self.step("b", "--fail", "second")
        self.note("c")
        self.sql("mend", "INSERT INTO log VALUES (var('why'))", "--catches", "a,b", "--error-into", "why", "--resolves")
        self.note("mended", "--after", "mend")
        self.note("alarm", "--catches", "*")
        self.millrace("run", "w")
        self.assertEqual([n for n in self.notes() if n != "c"], ["first", "mended", "second", "mended"])
        self.assertIn("c", self.notes())

        self.execute("log.db", "DELETE FROM log")
        self.millrace("set", "w.mend", "resolves", "false")
        self.fails("run", "w", saying="failed at step “a”. first")
        self.assertEqual(self.notes(), ["first", "mended", "alarm"])

        self.execute("log.db", "DELETE FROM log")
        for step in "ab":
            self.step(step, "--when", "false")
        self.millrace("run", "w")
        self.assertEqual(self.notes(), ["c"])

    def test_actions_keep_their_key(self):
        self.millrace("variable", "why", "")
        self.write("tell.sh", 'echo "$MILLRACE_IDEMPOTENCY_KEY" >> calls; test -e open')
        self.millrace("action", "tell", "command", "--command", "sh tell.sh")
        self.millrace("action", "keep", "sql", "--connection", "log", "--sql", "INSERT INTO log VALUES (:error)")
        self.millrace("action", "again", "workflow", "--workflow", "w")
        self.fails("step", "w", "s", "--action", "again", saying="runs a workflow")
        self.step("call", "--action", "tell", "--retries", "1", "--back-off", "1ms")
        self.step("alarm", "--action", "keep", "--parameters", "var('why') AS error", "--catches", "*", "--error-into", "why")
        self.fails("run", "w", saying="Action “tell” failed")
        self.write("open", "")
        self.millrace("run", "w", "--resume")
        self.millrace("run", "w")
        keys = (self.folder / "calls").read_text().split()
        self.assertEqual([key == keys[0] for key in keys], [True, True, True, False])
        (note,) = self.notes()
        self.assertIn("The step “call” failed", note)
        self.assertNotIn("tell", note)

    def test_resume_within_a_nested_workflow(self):
        self.millrace("variable", "v", "0", "--type", "integer")
        self.millrace("workflow", "inner")
        self.note("one", of="inner")
        self.sql("two", "INSERT INTO log VALUES ('half'); INSERT INTO late VALUES (var('v'))", of="inner")
        self.step("add", "--variable", "v", "--value", "var('v') + 1")
        self.step("sub", "--workflow", "inner")
        self.note("end")
        self.fails("run", "w", "--set", "v=6", saying="no table “late”")
        self.fails("run", "w", "--resume", saying="no table “late”")
        self.execute("log.db", "CREATE TABLE late (v)")
        self.assertEqual(self.outcomes("--resume"), [("add", "kept"), ("sub/one", "kept"), ("sub", "done"), ("sub/two", "done"), ("end", "done")])
        self.assertEqual(self.notes(), ["one", "half", "end"])
        self.assertEqual(self.query("log.db", "SELECT v FROM late"), [(7,)])
        self.fails("run", "w", "--resume", saying="nothing to resume")

    def start_gated(self, *arguments):
        self.execute("shop.db", "CREATE TABLE gate (open)")
        self.note("a")
        self.step("wait", "--connection", "shop", "--sql", GATED)
        self.note("b")
        process = self.start(*arguments)
        self.wait_until(lambda: ("wait", "running") in self.recorded())
        return process

    def test_resume_after_a_kill(self):
        process = self.start_gated("run", "w")
        self.fails("run", "w", saying="running already")
        process.kill()
        process.wait()
        self.assertEqual(self.recorded(), [("a", "done"), ("wait", "stopped")])
        # As if the kill had come between the commit of the step and its record.
        self.execute("w.millrace-history", "DELETE FROM step")
        self.execute("shop.db", "INSERT INTO gate VALUES (1)")
        self.assertEqual(self.outcomes("--resume"), [("a", "done"), ("wait", "done"), ("b", "done")])
        self.assertEqual(self.notes(), ["a", "b"])
        self.millrace("run", "w")
        self.assertEqual(self.notes(), ["a", "b", "a", "b"])

    def test_parallel_steps_and_a_signal(self):
        self.sql("also", GATED)
        self.step("wait", "--connection", "shop", "--sql", ENDLESS, "--beside", "also")
        self.note("alarm", "--catches", "*")
        process = self.start("run", "w")
        self.wait_until(lambda: self.recorded() == [("also", "running"), ("wait", "running")])
        process.send_signal(signal.SIGTERM)
        self.assertNotEqual(process.wait(), 0)
        self.assertEqual(self.recorded(), [("also", "stopped"), ("wait", "stopped")])
        self.assertEqual(self.notes(), [])

    def test_agent_runs_it_and_resumes_it(self):
        self.fails("schedule", "w", "--cron", "61 * * * *", saying="61")
        (job,) = self.json("schedule", "w", "--every", "1h")
        self.assertEqual(job["strategy"], "workflow")
        agent = self.start_gated("agent")
        agent.terminate()
        agent.communicate()
        self.execute("shop.db", "INSERT INTO gate VALUES (1)")
        agent = self.start("agent")
        self.wait_until(lambda: ("b", "done") in self.recorded())
        agent.terminate()
        agent.communicate()
        self.assertEqual(self.notes(), ["a", "b"])
        self.assertIn(("a", "kept"), self.recorded())


class Servers(Case):
    def try_server(self, server, sleep):
        database = server.database()
        database.execute("CREATE TABLE log (what text, n integer)")
        self.init(db=database.url)
        self.millrace("variable", "word", "it's")
        self.millrace("workflow", "w")
        for name in "abc":
            self.millrace("step", "w", name, "--connection", "db", "--after", "", "--sql", "INSERT INTO log VALUES (var('word'), 1)")
        self.millrace("step", "w", "slow", "--connection", "db", "--timeout", "300ms", "--sql",
                      f"INSERT INTO log VALUES ('undone', 2); SELECT {sleep}(600)")
        self.fails("run", "w", saying="time-out")
        self.execute("w.millrace-history", "DELETE FROM step")
        self.millrace("step", "w", "slow", "--timeout", "", "--sql", "INSERT INTO log VALUES ('end', 3)")
        self.millrace("run", "w", "--resume")
        self.assertEqual(database.query("SELECT * FROM log ORDER BY n"), [("it's", 1)] * 3 + [("end", 3)])
        self.millrace("run", "w")
        self.assertEqual(database.query("SELECT count(*) FROM log"), [(8,)])

    def test_postgresql(self):
        self.try_server(Postgres.shared(), "pg_sleep")

    def test_mariadb(self):
        self.try_server(MariaDB.shared(), "sleep")


class Advice(Case):
    """The history is rewritten to known times, so that no figure depends on the machine."""

    def setUp(self):
        super().setUp()
        self.execute("shop.db", "CREATE TABLE t (id INTEGER PRIMARY KEY); INSERT INTO t VALUES (1);"
                     "CREATE VIEW v AS SELECT id FROM t")
        self.init(shop="sqlite:shop.db")
        self.map("m", "SELECT id FROM shop.t")

    def past(self, *runs, mapping="m"):
        """Each run is a strategy, seconds and changes, and they are a minute apart."""
        self.millrace("run", mapping)
        with contextlib.closing(sqlite3.connect(self.folder / "w.millrace-history")) as db, db:
            db.execute("DELETE FROM run")
            db.executemany(
                "INSERT INTO run (mapping, status, strategy, started, duration, read, updated, captured)"
                " VALUES (?, 'done', ?, ?, ?, 1000000, ?, ?)",
                [(mapping, s, i * 60_000_000, int(t * 1e6), n, n) for i, (s, t, n) in enumerate(runs)])

    def best(self, *arguments):
        rows = [r for r in self.json("advise", *arguments) if r["recommended"]]
        return [(r["strategy"], r["every"], r["evidence"]) for r in rows]

    def test_says_what_it_lacks(self):
        self.assertIn("no freshness goal", self.millrace("advise").stdout)
        self.past(("batch", 10, 0), ("batch", 10, 60))
        self.assertIn("not enough evidence", self.millrace("advise", "m", "--goal", "1h").stdout)
        self.assertEqual(self.best("--goal", "1h"), [])
        self.fails("advise", "--goal", "soon", saying="soon", status=2)
        self.fails("advise", "none", saying="no mapping “none”")

    def test_goal_decides(self):
        self.past(*[("batch", 10, 60)] * 4)
        self.assertEqual(self.best("--goal", "2d"), [("batch", 86400, "measured")])
        self.assertEqual(self.best("--goal", "1m"), [("micro", 45, "estimated")])
        self.assertEqual(self.best("--goal", "500ms"), [("realtime", None, "estimated")])
        self.assertEqual(self.best("--goal", "1ms"), [])
        self.millrace("set", "m", "freshness", "1m")
        self.millrace("advise", "--apply")
        shown = self.json("show", "m")
        self.assertEqual((shown["strategy"], shown["every"]), ("micro", "45s"))

    def test_measured_costs_and_rate(self):
        # A cycle takes 1 s, and 1 ms for each change. The first of them loads all.
        changes = (10000, 20000, 30000)
        self.past(*[("batch", 10, 20000)] * 3, ("micro", 99, 10**6), *[("micro", 1 + n / 1000, n) for n in changes])
        rows = {r["strategy"]: r for r in self.json("advise", "--goal", "10m")}
        self.assertAlmostEqual(float(rows["micro"]["rate"]), 20000 / 60, 3)
        self.assertAlmostEqual(float(rows["micro"]["cycle"]), 1 + float(rows["micro"]["every"]) / 3, 2)
        self.assertEqual(self.best("--goal", "10m"), [("batch", 480, "measured")])
        self.assertEqual(self.best("--goal", "10s"), [("micro", 5, "measured")])

    def test_only_what_the_sources_allow(self):
        self.map("viewed", "SELECT id FROM shop.v")
        self.past(*[("batch", 10, 60)] * 4, mapping="viewed")
        self.assertEqual(self.best("viewed", "--goal", "1m"), [("batch", 45, "measured")])
        self.assertIn("triggers", self.millrace("advise", "viewed", "--goal", "1m").stdout)


if __name__ == "__main__":
    main()
