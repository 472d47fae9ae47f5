"""Audit columns, procedures, queried variables, drift, balances, control totals and ratings."""

import contextlib
import os
import random
import signal
import sqlite3
import threading
import time
from decimal import Decimal

from harness import Case, main
from servers import MariaDB, Postgres

ORDERS = "SELECT id, customer, total FROM shop.orders"
RESYNC = "syncing in full"
KILLS = int(os.environ.get("MILLRACE_KILLS", 8))


class OnEveryDatabase:
    """The source is SQLite, and the target is what `server` says."""

    server = None

    def setUp(self):
        super().setUp()
        self.init_shop()
        self.dw = self.server and self.server.shared().database()
        if self.dw:
            self.millrace("connect", "dw", self.dw.url)

    def rows(self, sql):
        return self.dw.query(sql) if self.dw else self.query("dw.db", sql)

    def change(self, script):
        return self.dw.execute(script) if self.dw else self.execute("dw.db", script)

    def test_audit_columns_change_only_with_their_rows(self):
        for name, module, strategy in (("a", "sync", "batch"), ("b", "sync", "micro"), ("c", "scd2", "mini")):
            self.map(name, ORDERS, "--module", module)
            self.millrace("set", name, "audit", "true")
            self.millrace("set", name, "strategy", strategy)
        self.millrace("run", "--all")
        self.execute("shop.db", "UPDATE orders SET total = 7 WHERE id = 2")
        self.millrace("run", "--all")
        for report in self.json("run", "--all", "--full"):
            self.assertEqual((report["inserted"], report["updated"], report["deleted"]), (0, 0, 0))
        for name in "abc":
            _, second, first = (run["id"] for run in self.json("runs", name))
            current = "WHERE is_current" if name == "c" else ""
            rows = self.rows(f"SELECT audit_run, audit_source, audit_time FROM {name} {current} ORDER BY id")
            self.assertEqual([row[:2] for row in rows], [(run, "shop.orders") for run in (first, second, first)])
            self.assertEqual(rows[0][2], rows[2][2])
            self.assertLess(rows[0][2], rows[1][2])
            self.millrace("verify", name)

    def test_procedures_share_the_transaction(self):
        self.change("CREATE TABLE notes (what VARCHAR(60), n INTEGER NOT NULL)")
        self.millrace("variable", "who", "O'Hara; --")
        self.map("o", ORDERS)
        self.millrace("set", "o", "strategy", "micro")
        self.millrace("set", "o", "before", "INSERT INTO notes SELECT var('who'), count(*) FROM o")
        self.millrace("set", "o", "after", "INSERT INTO notes SELECT 'after', nullif(count(*), 5) FROM o")
        self.millrace("rename", "variable:who", "author")
        self.assertIn(":var_author", self.millrace("plan", "o").stdout)
        self.millrace("run", "o", "--dry-run")
        self.millrace("run", "o")
        self.millrace("run", "o")
        self.execute("shop.db", "INSERT INTO orders VALUES (4, 'Cy', 1)")
        self.assertNotIn(RESYNC, self.millrace("run", "o", "--set", "author=Bo").stderr)
        notes = sorted([("O'Hara; --", 0), ("after", 3), ("Bo", 3), ("after", 4)])
        self.assertEqual(sorted(self.rows("SELECT * FROM notes")), notes)

        self.execute("shop.db", "INSERT INTO orders VALUES (5, 'Di', 1)")
        self.fails("run", "o", saying="procedure after the load")
        self.assertEqual(sorted(self.rows("SELECT * FROM notes")), notes)
        self.assertEqual(self.rows("SELECT count(*) FROM o"), [(4,)])

    def test_procedures_with_definitions(self):
        self.map("o", ORDERS)
        self.millrace("set", "o", "strategy", "micro")
        self.millrace("set", "o", "before", "DROP TABLE IF EXISTS summary")
        self.millrace("set", "o", "after", "CREATE TABLE summary AS SELECT count(*) AS n FROM o")
        for expected in (3, 2):
            self.millrace("run", "o")
            self.assertEqual(self.rows("SELECT n FROM summary"), [(expected,)])
            self.execute("shop.db", "DELETE FROM orders WHERE id = 1")

    def test_a_watermark_from_the_target(self):
        self.millrace("variable", "last", "1", "--type", "integer")
        self.fails("variable", "last", "--query", "SELECT max(id) FROM dw.o", saying="millrace: Line 1 of the query")
        self.map("o", ORDERS + " WHERE id > var('last')", "--module", "append")
        self.millrace("variable", "last", "--query", "SELECT max(id) FROM dw.o")
        self.assertEqual(self.load("o"), (2, 0, 0))
        self.execute("shop.db", "INSERT INTO orders VALUES (4, 'Cy', 1)")
        self.assertEqual([row["id"] for row in self.json("preview", "o")], [4])
        (report,) = self.json("run", "o")
        self.assertEqual((report["read"], report["inserted"]), (1, 1))
        self.assertEqual(self.load("o", "--set", "last=0"), (1, 0, 0))

    def test_totals_and_ratings(self):
        self.execute("shop.db", "INSERT INTO orders VALUES (4, NULL, 1), (5, 'Bo', -3)")
        self.map("o", ORDERS)
        self.millrace("rule", "dw.o", "paid", "total > 0")
        self.millrace("run", "o")
        self.millrace("control", "c", "dw.o", "--against", "shop.orders", "--totals", "count(*), sum(total)")
        found = [(row["target"], row["against"], row["result"]) for row in self.json("reconcile", status=1)]
        self.assertEqual(found, [(4, 5, "different"), (Decimal("31.85"), Decimal("28.85"), "different")])
        self.millrace("set", "c", "against-where", "total > 0")
        self.millrace("set", "c", "by", "customer")
        self.millrace("reconcile")
        (rating,) = self.json("quality")
        self.assertEqual((rating["integrity"], rating["completeness"]), (80, Decimal("91.6")))


class OnSqlite(OnEveryDatabase, Case):
    pass


class OnPostgres(OnEveryDatabase, Case):
    server = Postgres


class OnMariaDB(OnEveryDatabase, Case):
    server = MariaDB


class Settings(Case):
    def setUp(self):
        super().setUp()
        self.init_shop()
        self.map("o", ORDERS)

    def test_bad_procedures(self):
        for text, cause in (("SELECT 1; commit", "transaction"), ("SELECT var('nobody')", "nobody")):
            self.millrace("set", "o", "after", text)
            self.assertIn(cause, self.millrace("check", status=1).stdout)
            self.fails("run", "o", saying=cause)
        self.assertFalse((self.folder / "dw.db").exists())

    def test_a_procedure_that_empties_its_target_loses_nothing(self):
        self.millrace("set", "o", "strategy", "micro")
        self.millrace("set", "o", "before", 'DELETE FROM "o"')
        self.millrace("run", "o")
        self.execute("shop.db", "INSERT INTO orders VALUES (4, 'Cy', 1)")
        self.assertEqual(self.load("o"), (4, 0, 0))

    def test_kills_leave_rows_audit_and_procedure_in_step(self):
        self.execute("shop.db", "PRAGMA journal_mode = WAL")
        self.execute("dw.db", "CREATE TABLE tally (n, total); INSERT INTO tally VALUES (0, 0)")
        self.millrace("set", "o", "strategy", "realtime")
        self.millrace("set", "o", "audit", "true")
        self.millrace("set", "o", "after", "UPDATE tally SET (n, total) = (SELECT count(*), sum(total) FROM o)")
        self.millrace("run", "o", "--until-idle")
        chance = random.Random(2)
        for _ in range(KILLS):
            runner = self.start("run", "o")
            for _ in range(chance.randint(1, 12)):
                self.execute("shop.db", f"REPLACE INTO orders VALUES ({chance.randint(1, 40)}, 'x', {chance.randint(1, 9)})")
                time.sleep(chance.random() / 200)
            runner.kill()
            runner.wait()
            counted = self.query("dw.db", "SELECT count(audit_run), sum(total) FROM o")
            self.assertEqual(self.query("dw.db", "SELECT * FROM tally"), counted)
        self.millrace("run", "o", "--until-idle")
        self.millrace("verify", "o")

    def test_export(self):
        self.millrace("set", "o", "after", "SELECT 1;\nSELECT '<&>'")
        self.millrace("control", "c", "dw.o", "--against", "shop.orders")
        self.millrace("rename", "shop.orders", "bought")
        self.millrace("run", "o")
        self.millrace("export", "design")
        self.assertIn(b"<after>SELECT 1;\n", self.read_tree("design")["mappings/o.xml"])
        self.millrace("-r", "design", "reconcile")
        self.assertEqual(self.json("-r", "design", "quality")[0]["rating"], 100)

    def test_an_audited_file(self):
        self.millrace("connect", "out", "file:out")
        self.millrace("map", "f", "--into", "out.f", "--sql", ORDERS)
        self.millrace("set", "f", "audit", "true")
        self.millrace("run", "f")
        written = self.read_tree("out")["f.csv"]
        self.assertEqual(written.count(b",shop.orders"), 3)
        self.assertEqual(self.load("f"), (0, 0, 0))
        self.assertEqual(self.read_tree("out")["f.csv"], written)

    def test_a_changed_variable_brings_one_full_sync(self):
        self.millrace("variable", "top", "--type", "decimal(10,2)", "--query", "SELECT max(total) FROM shop.orders")
        self.map("o", ORDERS + " WHERE total < var('top')")
        self.millrace("set", "o", "strategy", "realtime")
        self.millrace("run", "o", "--until-idle")
        self.execute("shop.db", "INSERT INTO orders VALUES (4, 'Cy', 1)")
        self.assertNotIn(RESYNC, self.millrace("run", "o", "--until-idle").stderr)
        runner = self.start("run", "o")
        self.execute("shop.db", "INSERT INTO orders VALUES (5, 'Cy', 2)")
        self.wait_until(lambda: self.query("dw.db", "SELECT count(*) FROM o") == [(4,)])
        self.execute("shop.db", "INSERT INTO orders VALUES (6, 'Cy', 99)")
        self.wait_until(lambda: self.query("dw.db", "SELECT count(*) FROM o") == [(5,)])
        runner.send_signal(signal.SIGTERM)
        self.assertEqual(runner.communicate()[1].count(RESYNC), 1)
        self.millrace("verify", "o")

    def test_bad_queries(self):
        self.fails("variable", "v", "--query", "SELECT nothing FROM shop.orders", saying="nothing")
        self.millrace("variable", "v", "--type", "integer", "--query", "SELECT id FROM shop.orders")
        self.map("o", ORDERS + " WHERE id > var('v')")
        self.fails("run", "o", saying="more than one value")
        self.millrace("variable", "v", "--query", "SELECT max(total) FROM shop.orders")
        self.fails("run", "o", saying="20.25")
        self.millrace("variable", "v", "--query", "SELECT var('v') + 1")
        self.fails("run", "o", saying="circle")

    def test_bad_controls(self):
        declare = ("control", "c", "dw.o", "--against", "shop.orders")
        self.fails(*declare, "--totals", "sum(price)", saying="price")
        self.fails(*declare, "--totals", "id", saying="aggregates")
        self.fails(*declare, "--against-totals", "count(*), max(id)", saying="number of totals")
        self.fails(*declare, "--against-totals", "max(customer)", saying="Cast")
        self.fails("reconcile", saying="no control")
        self.millrace(*declare, "--totals", "(count(*) + 1) * 2, (max(id)), count(*) FILTER (WHERE id > 1)")
        self.fails("reconcile", saying="not been loaded")


class Drift(Case):
    def setUp(self):
        super().setUp()
        self.init_shop()
        self.map("whole", "SELECT * FROM shop.orders")
        self.map("ids", "SELECT id FROM shop.orders")
        self.millrace("set", "whole", "strategy", "micro")
        self.millrace("run", "--all")

    def test_ignore(self):
        self.execute("shop.db", "ALTER TABLE orders ADD note TEXT")
        self.assertRegex(self.millrace("check").stdout, "new column “note”. That affects no mapping")
        self.millrace("run", "--all")
        self.execute("shop.db", "ALTER TABLE orders DROP customer")
        self.assertIn("“customer” is gone. That affects “whole”.", self.millrace("check", status=1).stdout)
        self.millrace("run", "ids")

    def test_stop(self):
        self.millrace("set", "shop", "drift", "stop")
        self.millrace("run", "--all")
        self.execute("shop.db", "ALTER TABLE orders ADD note TEXT; DELETE FROM orders WHERE id = 1")
        self.assertIn("affects “ids”, “whole”", self.millrace("check", status=1).stdout)
        self.fails("run", "ids", saying="new column “note”")
        self.assertEqual(self.query("dw.db", "SELECT count(*) FROM ids"), [(3,)])
        self.millrace("reverse", "shop")
        self.assertEqual(self.load("ids"), (0, 0, 1))

    def test_follow_while_running(self):
        self.millrace("set", "shop.orders", "drift", "follow")
        self.execute("shop.db", "ALTER TABLE orders DROP customer")
        self.assertIn("affects “whole”. The next run follows", self.millrace("check").stdout)
        runner = self.start("run", "whole", "ids", "--strategy", "realtime")
        for script in ("", "ALTER TABLE orders ADD note TEXT DEFAULT 'n'", "ALTER TABLE orders ADD n INTEGER"):
            self.execute("shop.db", script)
            expected = self.query("shop.db", "SELECT * FROM orders")
            self.wait_until(lambda: self.query("dw.db", "SELECT * FROM whole") == expected)
        runner.send_signal(signal.SIGTERM)
        self.assertEqual(runner.wait(), 0)
        self.assertEqual(self.json("check"), [])

    def test_follow_cannot_mend_an_expression(self):
        self.millrace("set", "shop", "drift", "follow")
        self.map("names", "SELECT id, upper(customer) AS name FROM shop.orders")
        self.execute("shop.db", "ALTER TABLE orders DROP customer")
        self.fails("run", "names", saying="customer")
        self.assertIn("customer", self.millrace("show", "shop.orders").stdout)

    def test_a_file_and_a_server(self):
        source = Postgres.shared().database()
        source.execute("CREATE TABLE t (id integer PRIMARY KEY, v integer); INSERT INTO t VALUES (1, 2)")
        self.write("in/f.csv", "id,v\n1,2\n")
        for name, url in (("pg", source.url), ("files", "file:in")):
            self.millrace("connect", name, url)
            self.millrace("reverse", name)
            self.millrace("set", name, "drift", "follow")
            self.millrace("replicate", name, "--into", "dw")
        self.assertEqual(self.json("check"), [])
        self.millrace("run", "--all")
        source.execute("ALTER TABLE t ALTER v TYPE numeric(5,1); UPDATE t SET v = 2.5")
        self.write("in/f.csv", "id,v,w\n1,2,3\n")
        self.assertIn("“v” is now decimal(5,1). That affects “t”", self.millrace("check").stdout)
        self.millrace("run", "--all")
        self.assertEqual(self.query("dw.db", "SELECT t.v, f.w FROM t, f"), [(2.5, 3)])


class Balance(Case):
    def balance(self, *arguments):
        names = ("captured", "applied", "filtered", "rejected", "multiplied")
        reports = self.json("run", "--balance", *arguments)
        recorded = self.json("runs", "--balance", "--limit", str(len(reports)))
        found = [{r["mapping"]: tuple(r[n] for n in names) for r in each} for each in (reports, recorded)]
        self.assertEqual(*found)
        return found[0]

    def test_rows_of_each_fate(self):
        self.init_shop()
        self.map("kept", ORDERS + " WHERE customer <> 'Bo'")
        self.millrace("rule", "dw.kept", "paid", "total > 1")
        self.map("sums", "SELECT customer, sum(total) AS total FROM shop.orders GROUP BY 1")
        self.map("pairs", "SELECT a.id, b.id AS other FROM shop.orders a CROSS JOIN shop.orders b")
        self.map("copy", ORDERS)
        for name in ("kept", "sums", "pairs"):
            self.millrace("set", name, "group", "g")
        micro = ("--all", "--strategy", "micro")
        self.assertEqual(
            self.balance(*micro),
            dict(kept=(3, 1, 1, 1, 0), sums=(3, 2, 1, 0, 0), pairs=(3, 9, 0, 0, 6), copy=(3, 3, 0, 0, 0)),
        )
        self.execute(
            "shop.db",
            """INSERT INTO orders VALUES (4, 'Bo', 5), (5, 'Cy', 0), (6, 'Cy', 6);
            UPDATE orders SET total = 11 WHERE id = 1; DELETE FROM orders WHERE id = 2""",
        )
        self.assertEqual(
            self.balance(*micro),
            dict(kept=(5, 2, 2, 1, 0), sums=(5, 3, 2, 0, 0), pairs=(5, 26, 0, 0, 21), copy=(5, 5, 0, 0, 0)),
        )
        self.execute("shop.db", "DELETE FROM orders WHERE id = 6; UPDATE orders SET total = 2 WHERE id = 4")
        self.assertEqual(self.balance("copy"), dict(copy=(5, 2, 3, 0, 0)))


class Reconciling(Case):
    def setUp(self):
        super().setUp()
        self.init_shop()
        self.execute("shop.db", "PRAGMA journal_mode = WAL")
        for name, strategy in (("live", "realtime"), ("slow", "micro")):
            self.map(name, ORDERS)
            self.millrace("set", name, "strategy", strategy)
        self.millrace("run", "--all", "--until-idle")
        totals = ("--totals", "count(*), sum(total)", "--by", "customer")
        self.millrace("control", "both", "dw.slow", "--against", "dw.live", *totals)
        self.millrace("control", "source", "dw.slow", "--against", "shop.orders", *totals)

    def results(self, *arguments, **options):
        return {(row["group"], row["result"]) for row in self.json("reconcile", *arguments, **options)}

    def test_waiting_changes_are_no_difference(self):
        self.execute("shop.db", "INSERT INTO orders VALUES (4, 'Cy', 1)")
        self.millrace("run", "live", "--until-idle")
        self.assertEqual(self.results("--wait", "1ms", "--allow-pending"), {("'Cy'", "pending")})
        self.fails("reconcile", "--wait", "1ms", saying="“slow” has changes waiting")
        self.assertEqual(self.results("--load"), {(None, "equal")})
        self.execute("dw.db", "DELETE FROM slow WHERE id = 2")
        self.assertEqual(self.results(status=1), {("'Bo'", "different")})

    def test_a_difference_shows_among_writes_in_flight(self):
        stop = threading.Event()

        def write():
            chance = random.Random(1)
            with contextlib.closing(sqlite3.connect(self.folder / "shop.db", 60, isolation_level=None)) as db:
                while not stop.wait(0.005):
                    db.execute("INSERT INTO orders VALUES (NULL, 'Cy', ?)", [chance.randint(1, 9)])

        writer = threading.Thread(target=write)
        writer.start()
        self.addCleanup(writer.join)
        self.addCleanup(stop.set)
        self.assertNotIn("different", {result for _, result in self.results("source", "--load", "--allow-pending")})
        self.map("slow", ORDERS + " WHERE id <> 2")
        found = self.results("source", "--load", "--allow-pending", status=1)
        self.assertEqual({group for group, result in found if result == "different"}, {"'Bo'"})


class ReconcilingFromALog(Case):
    def test_a_running_reader_catches_up(self):
        source = Postgres.shared().database()
        source.execute("CREATE TABLE t (id integer PRIMARY KEY); INSERT INTO t VALUES (1)")
        self.init(pg=source.url)
        for name, strategy in (("live", "realtime"), ("slow", "micro")):
            self.map(name, "SELECT id FROM pg.t")
            self.millrace("set", name, "strategy", strategy)
            self.millrace("set", name, "capture", "log")
        self.millrace("run", "--all", "--until-idle")
        self.millrace("control", "c", "dw.slow", "--against", "dw.live")
        self.start("run", "live")
        source.execute("INSERT INTO t VALUES (2)")
        self.wait_until(lambda: self.query("dw.db", "SELECT count(*) FROM live") == [(2,)])
        self.assertEqual(self.json("reconcile", "--wait", "1ms", status=1)[0]["result"], "pending")
        (total,) = self.json("reconcile", "--load", "--wait", "1m")
        self.assertEqual(total["target"], 2)


class Ratings(Case):
    def test_each_run_is_rated_and_few_are_counted(self):
        self.init_shop(
            """CREATE TABLE t (id INTEGER PRIMARY KEY, v INTEGER);
            INSERT INTO t WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 100)
            SELECT i, i FROM n"""
        )
        self.map("t", "SELECT id, v FROM shop.t")
        self.millrace("rule", "dw.t", "positive", "v > 0")
        self.millrace("set", "t", "strategy", "micro")
        self.fails("set", "t", "freshness", "soon", saying="soon")
        self.millrace("set", "t", "freshness", "1d")
        for script in ("", "UPDATE t SET v = NULL WHERE id = 1", "UPDATE t SET v = nullif(id, id) WHERE id <= 10"):
            self.execute("shop.db", script)
            self.millrace("run", "t")
        past = self.json("quality", "t", "--history")
        self.assertEqual([r["completeness"] for r in past], [95, 100, 100])
        self.assertEqual([r["efficiency"] for r in past], [100, 100, 100])
        self.assertEqual([r["trend"] for r in past], [Decimal("-1.6"), 0, None])

        self.execute("shop.db", "UPDATE t SET v = -1 WHERE id > 75")
        self.millrace("run", "t")
        self.millrace("set", "t", "freshness", "10ms")
        time.sleep(0.02)
        (now,) = self.json("quality")
        self.assertEqual((now["rows"], now["rejected"], now["integrity"]), (75, 25, 75))
        self.assertAlmostEqual(now["efficiency"], 1 / now["age"], delta=1)


if __name__ == "__main__":
    main()
