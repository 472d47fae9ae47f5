"""MariaDB as a source and as a target. The server's own client is the witness."""

import contextlib
import shutil
import signal
import subprocess
import unittest
from decimal import Decimal

from harness import main
from server_target import ServerTarget
from servers import MariaDB, free_port

# The column, a value, and how Millrace prints it.
TYPES = [
    ("tinyint unsigned", "201", 201),
    ("mediumint unsigned", "9000001", 9000001),
    ("bigint unsigned", "18446744073709551614", 18446744073709551614),
    ("bigint", "-9223372036854775808", -9223372036854775808),
    ("int(5) zerofill", "42", 42),
    ("boolean", "true", True),
    ("bit(1)", "1", True),
    ("bit(64)", "18446744073709551615", 18446744073709551615),
    ("year", "2031", 2031),
    ("decimal(38,18)", "70123456789.000000000000000321", Decimal("70123456789.000000000000000321")),
    ("decimal(65,30)", "123456789012345.5", Decimal("123456789012345.5")),
    ("float", "16777216", 16777216),
    ("double", "0.30000000000000004", Decimal("0.30000000000000004")),
    ("date", "'0007-06-21'", "0007-06-21"),
    ("time(3)", "'10:00:00.5'", "10:00:00.5"),
    ("datetime(6)", "'2031-03-09 02:30:00.123456'", "2031-03-09 02:30:00.123456"),
    ("timestamp(6) NULL", "'2031-03-09 02:30:00.123456'", "2031-03-08 21:00:00.123456+00:00"),
    ("varchar(9) CHARACTER SET latin1", "'é€ '", "é€ "),
    ("text CHARACTER SET utf16", "'a\\0\\t\\\\N😀'", "a\0\t\\N😀"),
    ("enum('x', 'it''s')", "'it''s'", "it's"),
    ("set('p', 'q')", "'q,p'", "p,q"),
    ("uuid", "'123E4567-E89B-12D3-A456-426614174000'", "123e4567-e89b-12d3-a456-426614174000"),
    ("inet6", "'0::1'", "::1"),
    ("binary(3)", "x'00ff5c'", "\\x00ff5c"),
    ("point", "POINT(0, 0)", "\\x0000000001010000" + "0" * 34),
    ("json", """'{"a":  1}'""", None),
]


def setUpModule():
    MariaDB.instance = MariaDB(default_time_zone="+05:30", innodb_flush_log_at_trx_commit=2)


class MariaCase(ServerTarget):
    server_class, quote = MariaDB, "`"

    def init_source(self, script):
        self.source = self.server.database()
        self.source.execute(script)
        self.init(shop=self.source.url)
        self.millrace("connect", "dw", self.dw.url)

    def tables(self):
        return [name for (name,) in self.dw.query("SHOW TABLES") if not name.startswith("mr_")]

    def user(self, name, rights, password=""):
        self.dw.execute(f"CREATE USER {name}@'127.0.0.1' IDENTIFIED BY '{password}'")
        self.dw.execute(f"GRANT {rights} TO {name}@'127.0.0.1'")


class Source(MariaCase):
    def test_every_type(self):
        names = [f"c{n}" for n in range(len(TYPES))]
        columns = ", ".join(f"{name} {kind}" for name, (kind, _, _) in zip(names, TYPES))
        values = ", ".join(value for _, value, _ in TYPES)
        self.init_source(
            f"CREATE TABLE t (id int PRIMARY KEY, {columns}); INSERT INTO t (id) VALUES (0);"
            f"INSERT INTO t SELECT seq, {values} FROM seq_1_to_40"
        )
        self.map("own", "SELECT * FROM shop.t")
        self.map("like", "SELECT * FROM shop.t")
        self.dw.execute(f"CREATE TABLE `like` LIKE {self.source.name}.t")
        row = self.json("preview", "own", env={"TZ": "America/Denver"})[1]
        for name, (kind, _, shown) in list(zip(names, TYPES))[:-1]:
            self.assertEqual(row[name], shown, kind)
        for name in ("own", "like"):
            self.assertEqual(self.load(name, "--adopt"), (41, 0, 0))
            self.assertEqual(self.load(name), (0, 0, 0))
        self.source.execute(f"DELETE FROM t WHERE id = 0; UPDATE t SET id = 0 WHERE id = 1")
        for name in ("own", "like"):
            self.assertEqual(self.load(name), (0, 1, 1))
            self.millrace("verify", name)
        self.assertEqual(self.dw.query("SELECT * FROM `like`"), self.source.query("SELECT * FROM t"))

    def test_catalog_as_a_user_who_can_only_read(self):
        self.init_source(
            "CREATE TABLE parent (code char(2) NOT NULL UNIQUE, doc json COMMENT 'As sent') COMMENT 'Of all';"
            "CREATE TABLE child (a int, b int, code char(2) REFERENCES parent (code), n tinyint(1), t time,"
            " PRIMARY KEY (b, a)); INSERT INTO child VALUES (1, 1, NULL, 7, '100:00:00');"
            "CREATE VIEW some AS SELECT a FROM child"
        )
        self.user("reader", f"SELECT ON {self.source.name}.*")
        self.millrace("connect", "seen", self.source.url.replace("root", "reader").replace("mariadb", "mysql"))
        found = {row["datastore"]: row["key"] for row in self.json("reverse", "seen")}
        self.assertEqual({k: v or None for k, v in found.items()}, {"seen.parent": "code", "seen.child": "b,a", "seen.some": None})
        self.millrace("export", "out")
        design = b"".join(text for name, text in self.read_tree("out").items() if "seen" in name).decode()
        for part in ('type="json"', "As sent", "Of all", 'datastore="seen.parent"', 'view="true"'):
            self.assertIn(part, design)
        self.map("wide", "SELECT n, t FROM seen.child")
        self.assertEqual(self.json("preview", "wide"), [{"n": 7, "t": "100:00:00"}])
        self.millrace("map", "back", "--into", "seen.back", "--sql", "SELECT a FROM shop.child")
        self.fails("run", "back", saying="lacks a right: CREATE")

    def test_a_collation_that_changed_is_noticed(self):
        self.init_source("CREATE TABLE t (s varchar(5) COLLATE utf8mb4_nopad_bin); INSERT INTO t VALUES ('a'), ('A')")
        self.map("kinds", "SELECT DISTINCT s FROM shop.t")
        self.source.execute("ALTER TABLE t MODIFY s varchar(5) COLLATE utf8mb4_general_ci")
        self.fails("run", "kinds", saying="millrace reverse shop")
        self.millrace("reverse", "shop")
        self.assertEqual(self.load("kinds"), (2, 0, 0))

    def test_recursion(self):
        self.init_source("CREATE TABLE t (n tinyint, s varchar(1)); INSERT INTO t VALUES (1, 'a')")
        self.map(
            "grown",
            "WITH RECURSIVE r (n, s) AS (SELECT n, s FROM shop.t UNION ALL SELECT n * 1000, s || 'b' FROM r"
            " WHERE length(s) < 5) SELECT max(n) AS n, max(s) AS s FROM r",
        )
        self.assertEqual(self.json("preview", "grown"), [{"n": 10**12, "s": "abbbb"}])
        self.fails("run", "grown", env={"MILLRACE_RECURSION_ROWS": "2"}, saying="may never end")

    def test_zero_dates(self):
        self.init_source("CREATE TABLE t (id int PRIMARY KEY, d date NOT NULL); INSERT INTO t VALUES (1, '2031-01-15')")
        self.map("years", "SELECT id, extract(year FROM d) AS y FROM shop.t")
        for date in ("0000-00-00", "2031-00-15"):
            self.source.execute(f"REPLACE INTO t VALUES (2, '{date}')")
            self.assertIn("id = '2'", self.fails("run", "years", saying=date).stderr)
        self.assertEqual(self.tables(), [])
        self.millrace("set", "shop.t.d", "type", "text")
        self.map("dates", "SELECT nullif(d, '2031-00-15')::date AS d FROM shop.t")
        self.assertEqual(self.json("preview", "dates"), [{"d": "2031-01-15"}, {"d": None}])

    def test_collations_and_unsigned_numbers_change_no_meaning(self):
        self.init_source(
            "CREATE TABLE t (s varchar(5) CHARACTER SET latin1, u varchar(5), n int unsigned, b bigint unsigned);"
            "INSERT INTO t VALUES ('ab', 'AB', 1, 1), ('AB', 'ab ', 2, 2), ('ab ', 'ab', 3, 3)"
        )
        self.map(
            "pairs",
            "SELECT x.s, x.n * -1 + -5 AS n, y.b * -1 AS b, -y.n - 1 AS m FROM shop.t x JOIN shop.t y ON x.s = y.u",
            "--key",
            "s",
        )
        self.load("pairs")
        self.assertCountEqual(
            self.dw.query("SELECT * FROM pairs"), [("ab", -6, -3, -4), ("AB", -7, -1, -2), ("ab ", -8, -2, -3)]
        )


class Target(MariaCase):
    def test_text_keys_and_odd_names(self):
        long = "x" * 5000
        self.prepare('CREATE TABLE t ("it\'s" TEXT NOT NULL PRIMARY KEY, "6"" `pipe` :x" INTEGER)')
        self.follow("copy", "SELECT * FROM shop.t")
        self.follow("sums", 'SELECT "it\'s" || \'!\' AS "order", sum("6"" `pipe` :x") AS n FROM shop.t GROUP BY 1')
        self.sync(f"INSERT INTO t VALUES ('ab', 1), ('AB', 2), ('ab ', 3), ('{long}a', 4), ('{long}b', 5)")
        self.sync(f"""DELETE FROM t WHERE "it's" IN ('AB', '{long}b'); REPLACE INTO t VALUES ('ab ', 6), ('{long}c', 7)""")
        self.sync("REPLACE INTO t VALUES ('AB', 8), ('ab', 9)", "--strategy", "batch")

    def test_an_adopted_table_changes_no_value(self):
        self.prepare("CREATE TABLE t (id INTEGER PRIMARY KEY); INSERT INTO t VALUES (1)")
        cases = [
            ("tinyint unsigned", "-1"),
            ("float", "0.1::float"),
            ("double(5,1)", "0.25::float"),
            ("datetime", "timestamp '2031-01-01 00:00:00.5'"),
            ("timestamp NULL", "timestamptz '2040-01-01 00:00:00+00'"),
            ("char(5)", "'a '"),
            ("enum('a')", "'A'"),
            ("set('a', 'b')", "'b,a'"),
            ("year", "31"),
            ("binary(4)", "'\\x01'::bytea"),
            ("text CHARACTER SET latin1", "'日本'"),
            ("int AUTO_INCREMENT UNIQUE", "NULL::bigint"),
        ]
        for n, (kind, value) in enumerate(cases):
            with self.subTest(kind):
                self.dw.execute(f"CREATE TABLE t{n} (id int PRIMARY KEY, v {kind})")
                self.map(f"t{n}", f"SELECT id, {value} AS v FROM shop.t")
                self.assertRegex(self.millrace("run", f"t{n}", "--adopt", status=1).stderr, r"\.v |'v'|`v`|latin1")
                self.assertEqual(self.dw.query(f"SELECT * FROM t{n}"), [])
        self.dw.execute("CREATE TABLE old (id int) ENGINE = MyISAM")
        self.map("old", "SELECT id FROM shop.t")
        self.fails("run", "old", "--adopt", saying="ENGINE = InnoDB")
        self.map("huge", "SELECT id, 'Infinity'::float AS v FROM shop.t")
        self.fails("run", "huge", saying="Infinity")

    def test_adopted_keys_that_ignore_case(self):
        self.prepare("CREATE TABLE t (k TEXT NOT NULL PRIMARY KEY, v INTEGER)")
        self.dw.execute(
            "CREATE TABLE keyed (k varchar(5) CHARACTER SET latin1 PRIMARY KEY, v int);"
            "CREATE TABLE bag (k varchar(5)); INSERT INTO bag VALUES ('AB'), ('ab'), ('ab')"
        )
        self.follow("keyed", "SELECT k, v FROM shop.t")
        self.follow("bag", "SELECT k || '' AS k FROM shop.t")
        self.sync("INSERT INTO t VALUES ('ab', 1), ('é', 2)", "--adopt")
        self.sync("UPDATE t SET k = 'AB' WHERE k = 'ab'")
        self.map("onward", "SELECT v FROM dw.keyed WHERE k = 'ab'")
        self.assertEqual(self.json("preview", "onward"), [])
        self.execute("shop.db", "INSERT INTO t VALUES ('ab', 3)")
        self.fails("run", "keyed", saying="same key")
        self.assertCountEqual(self.dw.query("SELECT * FROM keyed"), [("AB", 1), ("é", 2)])

    def test_a_changed_design_keeps_what_users_built(self):
        self.prepare("CREATE TABLE t (id INTEGER PRIMARY KEY, g INTEGER, s TEXT); INSERT INTO t VALUES (1, 1, 'a'), (2, 1, 'b')")
        self.follow("x", "SELECT id, g FROM shop.t")
        self.sync()
        self.dw.execute("ALTER TABLE x MODIFY g bigint COMMENT 'Mine', ADD INDEX mine (g); CREATE VIEW v AS SELECT g FROM x")
        before = self.dw.query("SHOW CREATE TABLE x"), self.dw.query("SELECT * FROM mr_owner")
        self.follow("x", "SELECT id, g::text AS g, s FROM shop.t")
        self.map("fresh", "SELECT id FROM shop.t")
        self.assertEqual(self.load("x", "--dry-run"), (0, 2, 0))
        self.assertEqual(self.load("fresh", "--dry-run"), (2, 0, 0))
        self.millrace("remove", "fresh")
        self.assertEqual((self.dw.query("SHOW CREATE TABLE x"), self.dw.query("SELECT * FROM mr_owner")), before)
        self.assertCountEqual(self.tables(), ["x", "v"])
        for sql, key in (
            ("SELECT id, g + 0.5 AS g, s FROM shop.t", "id"),
            ("SELECT id, g + 0.5 AS g, s FROM shop.t", "s,id"),
            ("SELECT max(id) AS id, g, min(s) AS s FROM shop.t GROUP BY g", "g"),
            ("SELECT id, g, s, id + 5 AS n FROM shop.t", "n"),
        ):
            self.follow("x", sql, "--key", key)
            self.sync(resync=True)
            self.sync("UPDATE t SET s = s || 'x'")
        ((_, definition),) = self.dw.query("SHOW CREATE TABLE x")
        for part in ("COMMENT 'Mine'", "KEY `mine`", "UNIQUE KEY `mr_key` (`n`)"):
            self.assertIn(part, definition)
        self.assertEqual(self.dw.query("SELECT * FROM v"), [(1,), (1,)])

    def test_changes_by_others_are_healed(self):
        self.prepare("CREATE TABLE t (id INTEGER PRIMARY KEY, v INTEGER); INSERT INTO t VALUES (1, 1), (2, 2)")
        self.follow("copy", "SELECT id, v FROM shop.t")
        self.sync()
        self.dw.execute("ALTER TABLE copy ADD note text, ADD UNIQUE (v); UPDATE copy SET note = 'mine'")
        self.sync("UPDATE t SET v = 3 - v")
        for edit in ("UPDATE copy SET v = v + 9", "DELETE FROM copy WHERE id = 2", "TRUNCATE copy", "DROP TABLE copy"):
            self.dw.execute(edit)
            self.sync(resync=True)

    def test_a_full_sync_that_fails_or_is_killed_leaves_the_old_rows(self):
        self.prepare("CREATE TABLE t (id INTEGER PRIMARY KEY, v INTEGER); INSERT INTO t VALUES (1, 1), (2, 1)")
        self.follow("a_copy", "SELECT id, v + 0 AS v FROM shop.t")
        self.follow("b_sums", "SELECT v, count(*) AS n FROM shop.t GROUP BY v")
        for name in self.queries:
            self.millrace("set", name, "group", "both")
        self.sync()
        rows = lambda: [self.dw.query(f"SELECT * FROM {name}") for name in self.queries]
        before = rows()
        self.execute("shop.db", "INSERT INTO t VALUES (3, 1), (4, 9)")
        self.dw.execute("ALTER TABLE b_sums ADD CONSTRAINT small CHECK (v < 9)")
        self.fails("run", "--all", "--full", saying="small")
        self.assertEqual(rows(), before)
        self.dw.execute("ALTER TABLE b_sums DROP CONSTRAINT small")
        with contextlib.closing(self.dw.connect()) as holder:
            holder.cursor().execute("BEGIN")
            holder.cursor().execute("SELECT * FROM b_sums FOR UPDATE")
            runner = self.start("run", "--all", "--full")
            waits = "SELECT 1 FROM information_schema.PROCESSLIST WHERE STATE = 'Sending data' AND INFO LIKE '%UPDATE%b_sums%'"
            self.wait_until(lambda: self.dw.query(waits) or self.assertIsNone(runner.poll()))
            self.assertEqual(rows(), before)
            runner.send_signal(signal.SIGKILL)
            runner.wait()
        self.assertEqual(rows(), before)
        self.sync()
        self.sync("DELETE FROM t WHERE id = 1")

    def kill_first_load(self, visible):
        with contextlib.closing(self.dw.connect()) as holder:
            holder.cursor().execute("DO GET_LOCK('gate', 0)")
            runner = self.start("run", "copy")
            self.wait_until(lambda: self.dw.query("SELECT 1 FROM information_schema.PROCESSLIST WHERE STATE = 'User lock'"))
            self.assertEqual(self.tables(), visible)
            runner.kill()
            runner.wait()
        self.assertEqual(self.tables(), visible)

    def init_gated(self):
        self.init_source("CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1); CREATE VIEW slow AS SELECT id FROM t WHERE GET_LOCK('gate', 60)")
        self.map("copy", "SELECT id AS copy FROM shop.slow")

    def test_a_first_load_appears_all_at_once(self):
        self.init_gated()
        self.kill_first_load([])
        [(stage,)] = self.dw.query("SHOW TABLES LIKE 'mr_new%'")
        self.assertEqual(self.load("copy"), (1, 0, 0))
        # This is what a kill between the commit and the renaming leaves.
        self.dw.execute(f"""RENAME TABLE copy TO {stage}; INSERT INTO mr_renaming VALUES ('"copy"')""")
        self.assertEqual(self.load("copy"), (0, 0, 0))
        self.assertEqual(self.dw.query("SELECT * FROM copy"), [(1,)])
        self.assertEqual(self.dw.query("SHOW TABLES LIKE 'mr_new%'") + self.dw.query("SELECT * FROM mr_renaming"), [])

    def test_so_does_one_with_a_procedure(self):
        self.init_gated()
        self.dw.execute("CREATE TABLE log (n int); CREATE PROCEDURE note() INSERT INTO log SELECT count(*) FROM copy")
        self.millrace("set", "copy", "after", "CALL note(); SIGNAL SQLSTATE '45000'")
        self.fails("run", "copy", saying="Unhandled")
        self.assertEqual(self.dw.query("SHOW TABLES LIKE '%copy%'"), [])
        self.millrace("set", "copy", "after", "CALL note()")
        self.kill_first_load(["log"])
        self.assertEqual([self.load("copy"), self.load("copy")], [(1, 0, 0), (0, 0, 0)])
        self.assertEqual(self.dw.query("SELECT * FROM copy, log"), [(1, 1), (1, 1)])

    def test_so_does_a_partition_with_its_view(self):
        self.init_gated()
        self.millrace("set", "copy", "key", "copy")
        self.millrace("set", "copy", "module", "partition")
        self.kill_first_load([])
        self.load("copy")
        self.assertEqual(self.dw.query("SELECT * FROM copy_now"), [(1,)])

    def test_a_first_load_with_a_procedure_follows_changes(self):
        self.prepare("CREATE TABLE t (id INTEGER PRIMARY KEY, v TEXT); INSERT INTO t VALUES (1, 'a'), (2, 'a')")
        self.follow("bag", "SELECT v FROM shop.t")
        self.millrace("set", "bag", "after", "DO (SELECT count(*) FROM bag)")
        self.sync()
        self.sync("DELETE FROM t WHERE id = 1")
        self.dw.execute("DELETE FROM bag")
        self.sync(resync=True)

    def test_a_killed_first_load_under_a_view_does_not_pass_for_an_empty_table(self):
        self.init_gated()
        self.dw.execute("CREATE TABLE copy (copy int); CREATE VIEW mr_over AS SELECT * FROM copy; DROP TABLE copy")
        self.millrace("set", "copy", "after", "DO (SELECT count(*) FROM mr_over)")
        self.millrace("connect", "out", "sqlite:out.db")
        self.millrace("map", "onward", "--into", "out.onward", "--sql", "SELECT copy FROM dw.copy")
        self.kill_first_load(["copy"])
        self.fails("run", "onward", saying="has not been loaded")
        self.source.execute("DELETE FROM t")
        self.assertEqual(self.load("copy"), (0, 0, 0))
        self.assertEqual(self.load("onward"), (0, 0, 0))

    def test_a_full_sync_keeps_the_triggers_of_the_first_load(self):
        self.prepare("CREATE TABLE t (id INTEGER PRIMARY KEY); INSERT INTO t VALUES (1)")
        self.follow("copy", "SELECT id FROM shop.t")
        self.sync()
        before = self.dw.query("SHOW TRIGGERS")
        self.millrace("run", "copy", "--full")
        self.assertEqual((len(before), self.dw.query("SHOW TRIGGERS")), (3, before))

    def test_a_load_that_loses_a_deadlock_starts_again(self):
        self.prepare("CREATE TABLE t (id INTEGER PRIMARY KEY, v INTEGER); INSERT INTO t VALUES (1, 1), (2, 2)")
        for name in "first", "second":
            self.follow(name, "SELECT id, v FROM shop.t")
            self.millrace("set", name, "group", "both")
        self.sync()
        self.execute("shop.db", "UPDATE t SET v = v + 10")
        self.dw.execute("CREATE TABLE ballast (n int PRIMARY KEY)")
        status = lambda name: int(self.dw.query(f"SHOW GLOBAL STATUS LIKE 'Innodb_{name}'")[0][1])
        deadlocks = status("deadlocks")
        with contextlib.closing(self.dw.connect()) as rival:
            cursor = rival.cursor()
            # The server gives up the transaction that has written less.
            cursor.execute("BEGIN")
            cursor.execute("INSERT INTO ballast SELECT seq FROM seq_1_to_2000")
            cursor.execute("SELECT * FROM second FOR UPDATE")
            runner = self.start("run", "both")
            self.wait_until(lambda: status("row_lock_current_waits") or self.assertIsNone(runner.poll()))
            cursor.execute("SELECT v FROM first ORDER BY id FOR UPDATE")
            self.assertEqual(cursor.fetchall(), ((1,), (2,)))
            cursor.execute("COMMIT")
        said = runner.communicate()[1]
        self.assertEqual((runner.returncode, status("deadlocks")), (0, deadlocks + 1), said)
        self.assertIn("Starting the cycle again", said)
        self.assertEqual(self.dw.query("SELECT a.v, b.v FROM first a JOIN second b USING (id) ORDER BY id"), [(11, 11), (12, 12)])
        self.sync("DELETE FROM t WHERE id = 1")

    def test_a_target_can_be_written_after_its_loader_is_dropped(self):
        self.prepare("CREATE TABLE t (id INTEGER PRIMARY KEY); INSERT INTO t VALUES (1)")
        self.dw.execute("CREATE USER loader; GRANT ALL ON *.* TO loader WITH GRANT OPTION")
        self.millrace("connect", "dw", self.dw.url.replace("root", "loader"))
        self.follow("copy", "SELECT id FROM shop.t")
        self.sync()
        self.dw.execute("DROP USER loader; INSERT INTO copy VALUES (2)")
        self.millrace("connect", "dw", self.dw.url)
        self.sync(resync=True)

    def test_a_batch_removes_rows_of_nulls_from_a_bag(self):
        self.prepare("CREATE TABLE t (d DECIMAL(4,1), s TEXT); INSERT INTO t VALUES (NULL, NULL), (NULL, NULL), (1.5, 'a')")
        self.follow("numbers", "SELECT d FROM shop.t")
        self.follow("both", "SELECT d, s FROM shop.t")
        self.sync("", "--strategy", "batch")
        self.sync("DELETE FROM t WHERE rowid <> 2", "--strategy", "batch")

    def test_many_texts_in_a_row(self):
        self.prepare(f"CREATE TABLE t ({', '.join(f'c{n} TEXT' for n in range(100))}); INSERT INTO t (c0) VALUES ('a')")
        self.follow("wide", "SELECT * FROM shop.t")
        self.sync()
        self.sync("UPDATE t SET c99 = 'z'")
        self.sync("UPDATE t SET c98 = 'y'", "--strategy", "batch")

    def test_merge_and_append(self):
        self.prepare("CREATE TABLE t (a INTEGER NOT NULL, b TEXT, v INTEGER); INSERT INTO t VALUES (1, NULL, 1), (2, 'x', 2)")
        self.map("kept", "SELECT * FROM shop.t", "--key", "a,b", "--module", "merge", "--option", "flag=gone")
        self.map("log", "SELECT * FROM shop.t", "--module", "append")
        self.millrace("run", "--all", "--strategy", "micro")
        self.execute("shop.db", "UPDATE t SET v = 5 WHERE a = 1; DELETE FROM t WHERE a = 2")
        self.millrace("run", "--all", "--strategy", "micro")
        self.assertCountEqual(self.dw.query("SELECT * FROM kept"), [(1, None, 5, 0), (2, "x", 2, 1)])
        self.assertCountEqual(self.dw.query("SELECT * FROM log"), [(1, None, 1), (2, "x", 2), (1, None, 5)])

    def rows_read(self, counter="Rows_read"):
        others = "SELECT 1 FROM information_schema.PROCESSLIST WHERE DB = DATABASE() AND ID <> CONNECTION_ID()"
        self.wait_until(lambda: not self.dw.query(others))
        return sum(int(count) for _, count in self.dw.query(f"SHOW GLOBAL STATUS LIKE '{counter}'"))

    def test_first_rows_are_read_from_an_index(self):
        self.prepare(
            "CREATE TABLE t (id INTEGER PRIMARY KEY, town TEXT, code TEXT, n INTEGER);"
            "WITH RECURSIVE s (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM s WHERE i < 4000)"
            # The towns with few rows have the same start as each other.
            "INSERT INTO t SELECT i, iif(i > 40, nullif('t' || (i % 2), 't0'), printf('%.120c', 'x') || (i % 2)),"
            " 'c' || (i * 37 % 4001), i * 53 % 977 FROM s"
        )
        self.millrace("set", "shop.t.code", "type", "varchar(255)")
        numbered = "SELECT id, row_number() OVER (PARTITION BY town ORDER BY n DESC NULLS FIRST, id) AS place FROM shop.t"
        self.follow("top", "SELECT id, n FROM shop.t ORDER BY n DESC NULLS FIRST, id LIMIT 100 OFFSET 5")
        self.follow("by_text", "SELECT id FROM shop.t WHERE n > 9 ORDER BY code NULLS LAST, id LIMIT 20")
        self.follow("each", f"SELECT * FROM ({numbered}) AS t WHERE place <= 17")
        self.follow("most", "SELECT town, max(n) AS n, min(code) AS code FROM shop.t GROUP BY town")
        self.sync()
        self.execute("shop.db", "UPDATE t SET n = 2000, code = 'a' || id WHERE id IN (7, 100, 101); DELETE FROM t WHERE id = 553")
        for name in self.queries:
            before = self.rows_read()
            self.millrace("run", name)
            self.assertLess(self.rows_read() - before, 2000, name)
        self.sync()

    def test_cost_follows_the_change(self):
        self.prepare(
            "CREATE TABLE orders (id INTEGER PRIMARY KEY, code TEXT, kind INTEGER, n INTEGER);"
            "CREATE TABLE codes (code TEXT PRIMARY KEY, town TEXT);"
            "WITH RECURSIVE s (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM s WHERE i < 4000)"
            "INSERT INTO orders SELECT i, nullif('c' || (i / 2), 'c7'), nullif(i % 3, 0), i FROM s;"
            "INSERT INTO codes SELECT DISTINCT code, 't' || code FROM orders WHERE code IS NOT NULL"
        )
        joined = "FROM shop.orders o LEFT JOIN shop.codes c ON c.code = o.code"
        self.follow("copy", "SELECT id, code FROM shop.orders")
        self.follow("bag", f"SELECT o.kind, c.town {joined}")
        self.follow("towns", f"SELECT c.town, sum(o.n) AS n {joined} GROUP BY c.town")
        self.follow("kinds", "SELECT kind, max(n) AS n, count(DISTINCT code) AS codes FROM shop.orders GROUP BY kind")
        self.follow("top", "SELECT id, n FROM shop.orders ORDER BY n DESC NULLS FIRST, id LIMIT 3")
        self.follow("lone", "SELECT id FROM shop.orders o WHERE NOT EXISTS (SELECT 1 FROM shop.codes c WHERE c.code = o.code)")
        self.sync()
        self.execute(
            "shop.db",
            "DELETE FROM orders WHERE id IN (1, 3998, 4000); UPDATE orders SET code = NULL WHERE id = 30;"
            "UPDATE codes SET town = NULL WHERE code = 'c50'; INSERT INTO orders VALUES (0, 'c9', NULL, 5)",
        )
        for name in self.queries:
            before = self.rows_read()
            self.millrace("run", name)
            self.assertLess(self.rows_read() - before, 500, name)
        self.sync()

    def test_a_batch_joins_texts_without_trying_all_pairs(self):
        self.prepare(
            "CREATE TABLE t AS WITH RECURSIVE s (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM s WHERE i < 500)"
            "SELECT i, 'c' || i AS code FROM s"
        )
        self.write("in/f.csv", "code\n" + "".join(f"c{2 * n}\n" for n in range(500)))
        self.millrace("connect", "files", "file:in")
        self.millrace("reverse", "files")
        self.map("rest", "SELECT i FROM shop.t WHERE NOT EXISTS (SELECT 1 FROM files.f WHERE f.code = t.code)")
        before = self.rows_read("Handler_read_rnd_next")
        self.assertEqual(self.load("rest"), (250, 0, 0))
        self.assertLess(self.rows_read("Handler_read_rnd_next") - before, 20000)

    def test_a_source_in_the_same_database_is_not_locked(self):
        self.dw.execute("CREATE TABLE t (id int PRIMARY KEY, k int); INSERT INTO t VALUES (1, 1), (2, 1)")
        self.init(shop=self.dw.url)
        self.millrace("connect", "dw", self.dw.url)
        self.map("sums", "SELECT k, count(*) AS n FROM shop.t GROUP BY k")
        with contextlib.closing(self.dw.connect()) as writer:
            writer.cursor().execute("BEGIN")
            writer.cursor().execute("UPDATE t SET k = 2")
            self.assertEqual(self.load("sums"), (1, 0, 0))
            self.assertEqual(self.load("sums"), (0, 0, 0))
            writer.commit()
        self.assertEqual(self.load("sums"), (1, 0, 1))

    def test_a_server_that_takes_no_load_data(self):
        self.init_source("CREATE TABLE t AS SELECT seq AS id, REPEAT('x\\\\', 100) AS s FROM seq_1_to_2000")
        self.map("copy", "SELECT * FROM shop.t")
        self.dw.execute("SET GLOBAL local_infile = 0")
        self.addCleanup(self.dw.execute, "SET GLOBAL local_infile = 1")
        self.load("copy")
        self.assertEqual(self.dw.query("SELECT * FROM copy"), self.source.query("SELECT * FROM t"))


class Connections(MariaCase):
    def test_passwords(self):
        self.user("trout", f"SELECT ON {self.dw.name}.*", "tr0ut@/x")
        self.dw.execute("CREATE TABLE t (id int)")
        self.init()
        url = self.dw.url.replace("root", "trout")
        self.millrace("connect", "db", url.replace("trout", "trout:${PW}"))
        self.millrace("reverse", "db", env={"PW": "tr0ut@/x"})
        refused = self.fails("reverse", "db", env={"PW": "tr0ut@/y"}, saying="refused the login")
        self.millrace("connect", "db", f"mariadb://trout:${{PW}}@127.0.0.1:{free_port()}/x")
        down = self.fails("reverse", "db", env={"PW": "tr0ut@/x"}, saying="Cannot reach the server")
        self.assertNotIn("tr0ut", refused.stderr + down.stderr)
        self.write(".my.cnf", "[client]\npassword = tr0ut@/x\n")
        self.millrace("connect", "db", url)
        self.millrace("reverse", "db", env={"HOME": str(self.folder)})
        self.millrace("connect", "db", url + "?defaults-file=.my.cnf")
        self.millrace("reverse", "db")
        for wrong, message in (("?sslmode=require", "unknown option"), ("x", "")):
            self.millrace("connect", "db", self.dw.url + wrong)
            self.fails("reverse", "db", saying=message or "Unknown database")

    def test_the_socket_of_the_url_wins_over_an_option_file(self):
        self.dw.execute("CREATE TABLE t (id int)")
        self.init()
        self.write("my.cnf", f"[client-server]\nsocket = {self.folder}/other\n")
        for host in "", "localhost":
            url = f"mariadb://root@{host}/{self.dw.name}?defaults-file=my.cnf"
            self.millrace("connect", "db", f"{url}&socket={self.dw.server.folder}/socket")
            self.assertIn("db.t", self.millrace("reverse", "db").stdout)
        self.millrace("connect", "db", url)
        self.fails("reverse", "db", saying="/other")

    @unittest.skipUnless(shutil.which("openssl"), "openssl is not installed")
    def test_another_computer_must_prove_who_it_is(self):
        def reverse(options="", host="127.1", saying=None, **env):
            """The resolver takes that host for 127.0.0.1, and Millrace for another computer's name."""
            self.millrace("connect", "db", self.dw.url.replace("127.0.0.1", host) + options)
            if saying:
                self.fails("reverse", "db", env=env, saying=saying)
            else:
                self.millrace("reverse", "db", env=env)

        server = self.dw.server
        self.dw.execute("CREATE TABLE t (id int)")
        self.init()
        reverse(saying="ssl=false if you trust")
        reverse("?ssl=true", saying="did not prove who it is")
        reverse("?ssl=true", "127.0.0.1", saying="offers no TLS")
        reverse("?ssl=false")

        request = "openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=127.1"
        subprocess.run(f"{request} -keyout key -out crt".split(), cwd=server.folder, check=True, capture_output=True)
        authority = str(server.folder / "crt")
        server.stop()
        server.settings.update(ssl_cert=authority, ssl_key=server.folder / "key")
        server.start()
        reverse(saying="self-signed certificate")
        reverse(SSL_CERT_FILE=authority)
        reverse(f"?ssl-ca={authority}")
        reverse("?ssl-verify-server-cert=false")
        reverse(host="127.0.1", saying="did not prove who it is", SSL_CERT_FILE=authority)


if __name__ == "__main__":
    main()
