"""`millrace query`: its results, parameters and formats, and how it fails and stops."""

import contextlib
import csv
import io
import json
import signal
import sqlite3
from decimal import Decimal

from harness import TIMEOUT, Case, main
from servers import MariaDB, Postgres, free_port

NUMBERS = """
CREATE TABLE n (id INTEGER PRIMARY KEY, word TEXT);
WITH RECURSIVE c(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM c WHERE i < {})
INSERT INTO n SELECT i, 'number ' || i FROM c;
"""


class Queries(Case):
    def rows(self, sql, *options):
        return [tuple(row.values()) for row in self.json("query", sql, *options)]


class Local(Queries):
    def test_a_database_and_a_file(self):
        self.init_shop()
        self.write("in/people.csv", "name,town\nAda,York\nBo,\"Bath, Spa\"\n")
        self.millrace("connect", "files", "file:in")
        self.millrace("reverse", "files")
        sql = """SELECT town, sum(total) AS spent FROM shop.orders o
                 JOIN files.people p ON p.name = o.customer GROUP BY town ORDER BY spent DESC"""
        before = self.read_tree(".")
        self.assertEqual(self.rows(sql), [("Bath, Spa", Decimal("20.25")), ("York", Decimal("10.60"))])
        printed = 'town,spent\n"Bath, Spa",20.25\nYork,10.60\n'
        self.assertEqual(self.millrace("query", "-", "--format", "csv", input=sql).stdout, printed)
        after = self.read_tree(".")
        del after["w.millrace-history-usage"]
        self.assertEqual(after, before)
        self.write("q.sql", sql + ";\n")
        self.assertIn("Bath, Spa  20.25", self.millrace("query", "--sql-file", "q.sql").stdout)
        self.assertEqual(self.rows("SELECT id FROM shop.orders WHERE false"), [])

        parts = self.json("query", sql, "--explain")
        self.assertEqual({part["connection"] for part in parts}, {"shop", "files", None})
        self.assertEqual(parts[-1]["actual"], 2)
        self.assertEqual({part["actual"] for part in self.json("query", sql, "--dry-run")}, {None})

        self.write("in/people.csv", "name,town\n")
        (self.folder / "shop.db").unlink()
        self.assertEqual(self.fails("query", sql, saying="“shop”").stdout, "")

    def test_parameters(self):
        self.init_shop()
        sql = "SELECT id FROM shop.orders WHERE total > :least AND customer = :who AND ':x' <> '' ORDER BY id"
        self.assertEqual(self.rows(sql, "--param", "least=0.05", "--param", "who=Ada"), [(1,), (3,)])
        self.assertEqual(self.rows(sql, "--param", "least=1", "--param", "who=Ada"), [(1,)])
        self.assertEqual(self.rows(sql, "--param", "least=0", "--param", "who=x' OR 'a'='a"), [])
        self.assertEqual(self.rows("SELECT :a AS a, :b AS b, :c AS c", "--param", "a=07", "--param", "b:integer=07",
                                   "--param", "c"), [("07", 7, None)])
        self.fails("query", sql, "--param", "least=1", saying="“who” has no value")
        self.fails("query", sql, "--param", "least=many", "--param", "who=Bo", saying="Parameter “least”")
        self.fails("query", "SELECT 1", "--param", "id=1", saying="no parameter “id”")
        said = self.fails("query", "SELECT :a,\n :a || nme FROM shop.orders", "--param", "a=1", saying="Line 2").stderr
        line, marks = said.splitlines()[-2:]
        self.assertEqual(line[marks.index("^") :][:3], "nme")

    def test_parameters_that_count_rows(self):
        self.init_shop(NUMBERS.format(9))
        sql = "SELECT id, -- the first\n :word AS w FROM shop.n WHERE id <> :n ORDER BY id LIMIT :n OFFSET\n:skip"
        for n, skip, ids in ("n=2", "skip=1", [3, 4]), ("n=0", "skip=0", []), ("n=3", "skip", [1, 2, 4]):
            for options in (), ("--max-age", "1h"):
                self.assertEqual(self.rows(sql, "--param", n, "--param", skip, "--param", "word=x", *options),
                                 [(i, "x") for i in ids])
        sql = "SELECT count(*) FROM (SELECT id FROM shop.n FETCH FIRST :n ROWS ONLY) t"
        self.assertEqual(self.rows(sql, "--param", "n=4"), [(4,)])
        self.assertEqual(self.rows(sql, "--param", "n"), [(9,)])
        for value in "n=-1", "n=1.5", "n=1; DROP TABLE n", "n:text=1":
            self.fails("query", sql, "--param", value, saying="“n”")

    def test_one_signal_ends_a_query_whose_reader_has_stalled(self):
        self.init_shop(NUMBERS.format(40000))
        runner = self.start("query", "SELECT * FROM shop.n", "--format", "csv")
        self.assertEqual(runner.stdout.readline(), "id,word\n")
        runner.send_signal(signal.SIGINT)
        self.assertEqual(runner.wait(TIMEOUT), 1)

    def test_only_a_select(self):
        self.init_shop()
        for sql in ("DELETE FROM shop.orders", "SELECT 1; DROP TABLE orders", "SELECT * INTO x FROM shop.orders",
                    "WITH d AS (DELETE FROM shop.orders RETURNING id) SELECT * FROM d"):
            self.millrace("query", sql, status=1)
        self.assertEqual(self.query("shop.db", "SELECT count(*) FROM orders"), [(3,)])
        self.fails("query", saying="Give one SELECT", status=2)

    def test_a_late_failure_never_looks_whole(self):
        self.init_shop("PRAGMA journal_mode = WAL;" + NUMBERS.format(40000))
        sql = "SELECT id, 1 / (id - :bad) AS x FROM shop.n"
        for form in ("table", "csv", "json"):
            self.assertEqual(self.fails("query", sql, "--param", "bad=900", "--format", form, saying="zero").stdout, "")
            out = self.fails("query", sql, "--param", "bad=39000", "--format", form, saying="zero").stdout
            self.assertIn("INCOMPLETE", out.splitlines()[-1])
            if form == "json":
                self.assertRaises(ValueError, json.loads, out)
            if form == "csv":
                self.assertRaises(csv.Error, list, csv.reader(io.StringIO(out), strict=True))

    def test_a_slow_reader_does_not_block_the_writers_of_a_file(self):
        self.init_shop(NUMBERS.format(100000))
        runner = self.start("query", "SELECT * FROM shop.n", "--format", "csv")
        self.assertEqual(runner.stdout.readline(), "id,word\n")
        with contextlib.closing(sqlite3.connect(self.folder / "shop.db", timeout=0)) as db:
            db.executescript("DELETE FROM n")
        self.assertEqual(len(runner.stdout.readlines()), 100000)
        self.assertEqual(runner.wait(TIMEOUT), 0)

    def test_drift_and_wider_files(self):
        self.init_shop()
        self.write("in/sizes.csv", "size\n1\n")
        self.millrace("connect", "files", "file:in")
        self.millrace("reverse", "files")
        self.write("in/sizes.csv", "size\n1\n2.5\n")
        self.assertEqual(self.rows("SELECT sum(size) FROM files.sizes"), [(Decimal("3.5"),)])
        self.execute("shop.db", "ALTER TABLE orders RENAME total TO totals")
        self.fails("query", "SELECT total FROM shop.orders", saying="no longer has the column “total”")
        self.map("ids", "SELECT id FROM shop.orders")
        self.load("ids")
        self.map("ids", "SELECT id, id + 1 AS next FROM shop.orders")
        self.fails("query", "SELECT next FROM dw.ids", saying="First run the mapping that fills it")

    def test_too_large_when_written_out(self):
        self.init()
        doubled = "".join(f", d{n + 1} AS (SELECT a.i FROM d{n} a JOIN d{n} b USING (i))" for n in range(30))
        self.fails("query", f"WITH d0 AS (SELECT 1 AS i){doubled} TABLE d30", saying="written out")

    def test_time_limit_in_the_embedded_engine(self):
        self.init()
        sql = "WITH RECURSIVE c(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM c) SELECT max(i) FROM c"
        self.fails("query", sql, "--timeout", "100ms", saying="time limit of 100 ms in embedded SQLite")


class Servers(Queries):
    """The view `slow` of each server sleeps for minutes."""

    def setUp(self):
        super().setUp()
        self.pg, self.my = Postgres.shared().database(), MariaDB.shared().database()
        self.pg.execute("""
            CREATE TABLE a (id int PRIMARY KEY, v int); INSERT INTO a VALUES (1, 10), (2, 20);
            CREATE TABLE b (id int PRIMARY KEY, v int); INSERT INTO b VALUES (1, 10), (2, 20);
            CREATE VIEW slow AS SELECT 1 AS id FROM pg_sleep(300);
            CREATE FUNCTION scribble() RETURNS int LANGUAGE sql AS 'DELETE FROM a; SELECT 1';
            CREATE VIEW writer AS SELECT scribble() AS id""")
        self.my.execute("""
            CREATE TABLE a (id int PRIMARY KEY, v int); INSERT INTO a VALUES (1, 1), (2, 2);
            CREATE VIEW slow AS SELECT id + sleep(300) AS id FROM a;
            CREATE FUNCTION scribble() RETURNS int DETERMINISTIC BEGIN DELETE FROM a; RETURN 1; END;
            CREATE VIEW writer AS SELECT id FROM a""")
        self.init(pg=self.pg.url, my=self.my.url)

    def sleepers(self):
        (first,) = self.pg.query("SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'")
        (second,) = self.my.query("SELECT count(*) FROM information_schema.processlist WHERE state = 'User sleep'")
        return first + second

    def test_sources_work_at_once_and_stop(self):
        sql = "SELECT id FROM pg.slow UNION ALL SELECT id FROM my.slow"
        for stop in (lambda runner: runner.send_signal(signal.SIGINT), lambda runner: runner.stdout.close()):
            runner = self.start("query", sql)
            self.wait_until(lambda: self.sleepers() == (1, 1))
            stop(runner)
            self.assertEqual(runner.wait(TIMEOUT), 1)
            self.wait_until(lambda: self.sleepers() == (0, 0))

        for slow, quick in (("pg", "my"), ("my", "pg")):
            sql = f"SELECT id FROM {slow}.slow UNION ALL SELECT id FROM {quick}.a"
            result = self.fails("query", sql, "--timeout", "500ms", saying="time limit")
            self.assertIn(f"“{slow}”", result.stderr)
            self.assertEqual(result.stdout, "")
            self.wait_until(lambda: self.sleepers() == (0, 0))

    def test_one_source_that_fails_stops_the_others(self):
        sql = "SELECT id FROM my.slow UNION ALL SELECT 1 / (v - 20) FROM pg.a"
        self.fails("query", sql, saying="Connection “pg”")
        self.wait_until(lambda: self.sleepers() == (0, 0))
        self.millrace("connect", "pg", f"postgresql://nobody@127.0.0.1:{free_port()}/gone", "--context", "down")
        self.fails("query", sql, "--context", "down", saying="“pg”")

    def test_nothing_is_written(self):
        self.my.execute("CREATE OR REPLACE VIEW writer AS SELECT scribble() AS id")
        for name, database in (("pg", self.pg), ("my", self.my)):
            self.fails("query", f"SELECT * FROM {name}.writer", saying="read-only")
            self.millrace("query", f"SELECT * FROM {name}.writer UNION ALL SELECT id FROM pg.b "
                          "UNION ALL SELECT id FROM my.a", status=1)
            self.assertEqual(database.query("SELECT count(*) FROM a"), [(2,)])

    def test_one_snapshot_for_each_connection(self):
        self.pg.execute("CREATE VIEW gated AS SELECT a.* FROM a, pg_advisory_xact_lock_shared(7)")
        self.millrace("reverse", "pg")
        sql = "SELECT v FROM pg.gated UNION ALL SELECT v FROM my.a UNION ALL SELECT v FROM pg.b ORDER BY 1"
        with contextlib.closing(self.pg.connect()) as gate:
            gate.cursor().execute("SELECT pg_advisory_lock(7)")
            runner = self.start("query", sql, "--format", "csv")
            self.wait_until(lambda: self.pg.query("SELECT FROM pg_locks WHERE NOT granted"))
            self.pg.execute("UPDATE a SET v = 0; UPDATE b SET v = 0")
        self.assertEqual(runner.communicate(timeout=TIMEOUT)[0].split(), "v 1 2 10 10 20 20".split())


if __name__ == "__main__":
    main()
