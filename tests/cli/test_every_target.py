"""The classic ways of losing data in a load, each tried on every kind of target and of capture."""

import contextlib
import random
import subprocess
from datetime import datetime
from decimal import Decimal

from capturing import Capturing
from dimensions import moment
from harness import TIMEOUT, main
from servers import MariaDB, Postgres

WIDE = "70123456789.000000000000000321"
ODD = ["order", "mass [kg]", '6" pipe', "it's"]
# The second way syncs through its replicas, and then follows changes.
WAYS = "batch", "micro"


class Databases:
    def held(self, sql):
        return sorted(self.target.query(sql), key=repr)

    def map_each_way(self, sql, *options):
        for way in WAYS:
            self.map(way, sql, "--strategy", way, *options)

    def assert_each_holds(self, rows, columns="*"):
        for way in WAYS:
            self.assertEqual(self.held(f"SELECT {columns} FROM {way}"), rows, way)

    def load_each(self, *options):
        return {(row["inserted"], row["updated"], row["deleted"]) for row in self.json("run", *WAYS, *options)}

    def test_a_null_in_a_merged_key_and_a_key_that_repeats(self):
        self.connect(None, self.kind, "CREATE TABLE t (a TEXT, b TEXT, v INT); INSERT INTO t VALUES ('north', NULL, 5)")
        self.map_each_way("SELECT * FROM shop.t", "--key", "a,b", "--module", "merge")
        self.load_each()
        self.source.execute("UPDATE t SET v = 6")
        self.assertEqual((self.load_each(), self.load_each()), ({(0, 1, 0)}, {(0, 0, 0)}))
        self.source.execute("INSERT INTO t VALUES ('9', 'x', 1), ('9', 'x', 2), ('9', 'X', 3), ('9', 'x ', 4)")
        for way in WAYS:
            self.fails("run", way, saying="'9'")
        self.assert_each_holds([("north", None, 6)])
        for way in WAYS:
            self.millrace("set", way, "order", "v DESC")
        self.load_each()
        self.assert_each_holds([("9", "X", 3), ("9", "x ", 4), ("9", "x", 2), ("north", None, 6)])

    def test_repeats_that_a_rule_rejects_break_no_key(self):
        self.connect(None, self.kind, """
            CREATE TABLE t AS WITH RECURSIVE r (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < 5000)
            SELECT 1 AS id UNION ALL SELECT n FROM r""")
        self.map("m", "SELECT * FROM shop.t", "--key", "id")
        self.millrace("rule", "dw.m", "once", "unique (id)")
        self.assertEqual(self.load("m"), (4999, 0, 0))
        self.source.execute("UPDATE t SET id = 2 WHERE rowid = 1")
        self.assertEqual(self.load("m"), (1, 0, 1))
        self.assertEqual([(r["original"], r["copies"]) for r in self.json("rejects", "m")], [('{"id": 2}', 2)])

    def test_a_refresh_that_breaks_a_constraint_changes_nothing(self):
        rows = "WITH RECURSIVE r (n) AS (SELECT 4 UNION ALL SELECT n + 1 FROM r WHERE n < 5000)"
        self.connect(None, self.kind, "CREATE TABLE t (id INTEGER PRIMARY KEY, v INT); INSERT INTO t VALUES (1, 1), (2, 2), (3, 3)")
        for way in WAYS:
            self.target.execute(f"""CREATE TABLE {way} (id bigint PRIMARY KEY, v bigint NOT NULL, UNIQUE (v));
                                    CREATE VIEW big_{way} AS SELECT * FROM {way} WHERE v > 2""")
        self.map_each_way("SELECT * FROM shop.t")
        self.load_each("--adopt")
        old = [(1, 1), (2, 2), (3, 3)]
        self.source.execute(f"{rows} INSERT INTO t SELECT n, nullif(n, 5000) FROM r")
        for way in WAYS:
            runner = self.start("run", way, "--full")
            self.wait_until(lambda: self.assert_each_holds(old) or runner.poll() is not None)
            self.assertEqual(runner.returncode, 1)
            self.assertRegex(runner.stderr.read(), r"(?is)\bv\b.*null|null.*\bv\b")
        # A second unique index must not make the new row stand in for the one that it clashes with.
        self.source.execute("DELETE FROM t WHERE id > 4; UPDATE t SET v = 1 WHERE id = 4")
        for way, *options in ("batch", "--full"), ("micro",):
            self.fails("run", way, *options, saying=way)
        self.assert_each_holds(old)
        self.source.execute("UPDATE t SET v = 4 WHERE id = 4")
        self.load_each("--full")
        for way in WAYS:
            self.assertEqual(self.held(f"SELECT id FROM big_{way}"), [(3,), (4,)])

    def test_a_delete_closes_a_version_once_and_never_backwards(self):
        self.connect(None, self.kind, """CREATE TABLE t (id INTEGER PRIMARY KEY, changed TIMESTAMP);
                                         INSERT INTO t VALUES (4, '2999-01-01 14:00:00')""")
        self.map_each_way("SELECT * FROM shop.t", "--module", "scd2", "--option", "time=changed")
        self.load_each()
        self.source.execute("DELETE FROM t")
        self.assertEqual([self.load_each() for _ in range(3)], [{(0, 0, 1)}, {(0, 0, 0)}, {(0, 0, 0)}])
        for way in WAYS:
            ((begin, end, current),) = self.held(f"SELECT valid_from, valid_to, is_current FROM {way}")
            self.assertTrue(datetime(2999, 1, 1, 14) == moment(begin) <= moment(end) and not current)

    def test_empty_text_null_and_nul_through_a_file(self):
        rows = [(1, ""), (2, None), (3, "NULL"), (4, "\\N")]
        self.connect(None, self.kind, r"""CREATE TABLE t (id INTEGER PRIMARY KEY, v TEXT);
                                          INSERT INTO t VALUES (1, ''), (2, NULL), (3, 'NULL'), (4, '\N')""")
        self.millrace("connect", "files", "file:out")
        self.millrace("map", "out", "--into", "files.t", "--sql", "SELECT * FROM shop.t")
        self.map_each_way("SELECT * FROM files.t")
        self.millrace("run", "--all")
        self.assert_each_holds(rows)
        self.map_each_way("SELECT * FROM shop.t")
        self.load_each()
        self.source.execute("INSERT INTO t VALUES (9, 'ab' || char(0) || 'cd')")
        for way in WAYS:
            if self.kind is Postgres:
                self.assertRegex(self.fails("run", way, saying="“v”").stderr, "id = 9")
            else:
                self.load(way)
        self.assert_each_holds(rows + [(9, "ab\0cd")] * (self.kind is not Postgres))

    def test_a_source_that_breaks_off_or_is_missing_deletes_nothing(self):
        self.connect(Postgres, self.kind, """
            CREATE TABLE last AS SELECT 0 AS id;
            CREATE VIEW t AS SELECT id FROM generate_series(1, 5000) id
              WHERE CASE WHEN id = (TABLE last) THEN pg_terminate_backend(pg_backend_pid()) ELSE true END""")
        self.map("m", "SELECT * FROM shop.t", "--key", "id")
        self.load("m", "--strategy", "mini")
        self.source.execute("UPDATE last SET id = 4000")
        for strategy in "mini", "batch":
            self.fails("run", "m", "--strategy", strategy, saying="terminating connection")
        self.source.execute("UPDATE last SET id = 0")
        self.assertEqual(self.load("m", "--strategy", "mini"), (0, 0, 0))
        self.millrace("connect", "shop", "sqlite:shpo.db")
        for strategy in "batch", "micro":
            self.fails("run", "m", "--strategy", strategy, saying="shpo.db")
        self.assertFalse((self.folder / "shpo.db").exists())
        self.assertEqual(self.held("SELECT count(*) FROM m"), [(5000,)])

    def test_a_grant_an_index_and_a_trigger_survive_a_refresh(self):
        self.connect(None, self.kind, "CREATE TABLE t (id INTEGER PRIMARY KEY, v INT); INSERT INTO t VALUES (1, 1)")
        self.map("m", "SELECT * FROM shop.t")
        self.load("m")
        self.target.execute(f"CREATE TABLE seen (id int); CREATE INDEX by_v ON m (v); {self.additions}")
        before = self.held(self.listing)
        self.source.execute("UPDATE t SET id = 2")
        self.assertEqual(self.load("m", "--full"), (1, 0, 1))
        self.source.execute("UPDATE t SET id = 3")
        self.assertEqual(self.load("m", "--full", "--strategy", "micro"), (1, 0, 1))
        self.assertEqual(self.held("SELECT id FROM seen"), [(2,), (3,)])
        self.assertLessEqual(set(before), set(self.held(self.listing)))
        self.assertIn(("by_v",), before)

    def test_deletes_wait_for_an_unreadable_row(self):
        self.connect(None, self.kind, "CREATE TABLE t (id INT)")
        self.write("in/f.csv", "id,v\na,1\nb,2\nc,3\n")
        self.millrace("connect", "files", "file:in")
        self.millrace("reverse", "files", "--bad-rows", "reject")
        self.map("m", "SELECT * FROM files.f", "--key", "id")
        self.load("m", "--strategy", "mini")
        self.write("in/f.csv", "id,v\na,5\nb,x\nd,4\n")
        for strategy in "mini", "batch", "mini":
            self.assertIn("deleting them: 2", self.millrace("run", "m", "--strategy", strategy).stderr)
            self.assertEqual(self.held("SELECT * FROM m"), [("a", 5), ("b", 2), ("c", 3), ("d", 4)])
        self.millrace("rejects", "m", "--discard")
        self.assertEqual(self.load("m", "--strategy", "mini"), (0, 0, 2))

    def test_odd_names_and_a_wide_decimal_from_a_file(self):
        self.connect(None, self.kind, "CREATE TABLE t (id INT)")
        self.write("in/f.csv", f'order,mass [kg],"6"" pipe",it\'s\n1,{WIDE},a,b\n')
        self.millrace("connect", "files", "file:in")
        self.millrace("reverse", "files")
        self.map("m", "SELECT * FROM files.f", "--key", "order")
        self.load("m")
        self.write("in/f.csv", f'order,mass [kg],"6"" pipe",it\'s\n1,{WIDE[:-1]}2,a,b\n')
        self.assertEqual(self.load("m"), (0, 1, 0))
        cursor = self.enterContext(contextlib.closing(self.target.connect())).cursor()
        cursor.execute("SELECT * FROM m")
        self.assertEqual([column[0] for column in cursor.description], ODD)
        self.assertEqual(Decimal(cursor.fetchall()[0][1]), Decimal(WIDE[:-1] + "2"))

    def test_the_longest_name_on_both_sides_of_a_join(self):
        name = "é" * 31 + "a"
        self.connect(None, self.kind, f"CREATE TABLE t (id INTEGER PRIMARY KEY, {name} INT); INSERT INTO t VALUES (1, 5)")
        self.map_each_way(f"SELECT a.{name} AS x, b.{name} AS y FROM shop.t a LEFT JOIN shop.t b ON a.id = b.id + 1")
        self.load_each()
        self.source.execute("INSERT INTO t VALUES (2, 6)")
        self.load_each()
        self.assert_each_holds([(5, None), (6, 5)])

    def test_a_float_that_is_not_finite_is_kept_or_refused(self):
        self.connect(Postgres, self.kind, "CREATE TABLE t (id int PRIMARY KEY, f float8); INSERT INTO t VALUES (1, 1)")
        self.map("m", "SELECT * FROM shop.t")
        self.load("m")
        for word in "NaN", "-Infinity":
            before = self.held("SELECT f FROM m")
            self.source.execute(f"UPDATE t SET f = '{word}'")
            if word in self.holds:
                self.load("m")
                self.assertEqual(repr(self.held("SELECT f FROM m")), repr([(float(word),)]))
            else:
                self.fails("run", "m", saying=word)
                self.assertEqual(self.held("SELECT f FROM m"), before)


class InSQLite(Databases, Capturing):
    kind, holds = None, ["-Infinity"]
    additions = "CREATE TRIGGER see AFTER INSERT ON m BEGIN INSERT INTO seen VALUES (NEW.id); END"
    listing = "SELECT name FROM sqlite_schema WHERE tbl_name = 'm'"


class InPostgres(Databases, Capturing):
    kind, holds = Postgres, ["NaN", "-Infinity"]
    additions = """CREATE ROLE report; GRANT SELECT ON m TO report;
        CREATE FUNCTION see() RETURNS trigger LANGUAGE plpgsql
          AS 'BEGIN INSERT INTO public.seen VALUES (NEW.id); RETURN NULL; END';
        CREATE TRIGGER see AFTER INSERT ON m FOR EACH ROW EXECUTE FUNCTION see()"""
    listing = """SELECT indexname FROM pg_indexes WHERE tablename = 'm'
        UNION SELECT 'granted' WHERE has_table_privilege('report', 'm', 'SELECT')"""


class InMariaDB(Databases, Capturing):
    kind, holds = MariaDB, []
    additions = """CREATE ROLE report; GRANT SELECT ON m TO report;
        CREATE TRIGGER see AFTER INSERT ON m FOR EACH ROW INSERT INTO seen VALUES (NEW.id)"""
    listing = """SELECT index_name FROM information_schema.statistics WHERE table_schema = database() AND table_name = 'm'
        UNION SELECT grantee FROM information_schema.table_privileges WHERE table_schema = database()"""


class Captures:
    """Each way of capture. The targets differ, so that each meets them all."""

    def begin(self, script, **queries):
        self.strategy = "mini" if self.capture == "query" else "micro"
        self.connect(*self.kinds, script)
        for name, sql in queries.items():
            self.map(name, sql, "--strategy", self.strategy)
            self.millrace("set", name, "group", "all")
            self.queries[name] = sql.replace(self.prefix, "")
        if queries:
            self.millrace("set", "all", "capture", self.capture)

    def quote(self, name):
        mark = "`" if self.kinds[0] is MariaDB else '"'
        return mark + name.replace(mark, mark * 2) + mark

    def test_the_result_never_drifts(self):
        kind, body = self.kinds[0], random.Random(1).randbytes(50_000).hex()
        self.begin(
            f"""CREATE TABLE t (id int PRIMARY KEY, g varchar(5), v int, boss int);
                CREATE TABLE parcel (id int PRIMARY KEY, t int, FOREIGN KEY (t) REFERENCES t (id) ON DELETE CASCADE);
                CREATE TABLE doc (id int PRIMARY KEY, hits int, body {"mediumtext" if kind is MariaDB else "text"});
                INSERT INTO t VALUES (1, NULL, 4, NULL), (2, NULL, 6, 1)""",
            sums="SELECT g, sum(v) AS s, max(v) AS m FROM shop.t GROUP BY g",
            big="SELECT g, sum(v) AS s FROM shop.t GROUP BY g HAVING sum(v) > 10",
            sent="SELECT t.id, p.id AS p FROM shop.t LEFT JOIN shop.parcel p ON p.t = t.id",
            pairs="SELECT count(*) AS n FROM shop.t a JOIN shop.t b ON a.boss = b.id JOIN shop.parcel p ON p.t = b.id",
            parcels="SELECT id FROM shop.parcel",
            docs="SELECT id, hits, body FROM shop.doc",
        )
        early = self.session()
        early.execute("BEGIN")
        early.execute("INSERT INTO t VALUES (9, 'open', 1, NULL)")
        runner = self.start("run", "--all")
        # Some ways wait for the writer, and others start without its row.
        with contextlib.suppress(subprocess.TimeoutExpired):
            runner.wait(0.25)
        early.execute("COMMIT")
        self.assertEqual(runner.wait(TIMEOUT), 0, runner.stderr.read())
        self.step(
            f"""UPDATE t SET v = 1 WHERE v = 6; INSERT INTO t VALUES (3, 'k', 7, NULL);
                INSERT INTO doc VALUES (7, 0, '{body}'); UPDATE doc SET hits = 1""",
            "INSERT INTO t VALUES (4, 'k', 8, NULL); INSERT INTO parcel VALUES (1, 1), (3, 3); UPDATE doc SET hits = 2",
            f"""{"" if kind else "PRAGMA foreign_keys = ON;"} DELETE FROM t WHERE id = 3; DELETE FROM parcel WHERE id = 1;
                UPDATE doc SET id = 70; BEGIN; INSERT INTO t VALUES (5, 'x', 1, 5), (6, 'x', 1, 5);
                INSERT INTO parcel VALUES (2, 5); COMMIT""",
        )
        # These may cost a full sync.
        self.source.execute(f"""
            INSERT INTO doc VALUES (1, 1, 'a'); {"TRUNCATE" if kind else "DELETE FROM"} doc; INSERT INTO doc VALUES (2, 2, 'b');
            INSERT INTO t VALUES (20, 'a', 1, 2); ALTER TABLE t ADD x int {"AFTER id" if kind is MariaDB else ""};
            INSERT INTO t (id, x, g, v, boss) VALUES (21, 99, 'a', 3, 5)""")
        self.millrace("run", "--all")
        self.assert_current()
        self.step("UPDATE doc SET hits = 3")

    def test_names_and_values(self):
        """Names that Millrace makes of these tables' would be the same if they were only cut."""
        kind = self.kinds[0]
        tables = [("é" * 31 if kind is not MariaDB else "é" + "t" * 62) + end for end in "ab"]
        wide, wall, instant = {
            None: ("DECIMAL_TEXT(38,18)", "TIMESTAMP", "TIMESTAMPTZ"),
            Postgres: ("numeric(38,18)", "timestamp", "timestamptz"),
            MariaDB: ("decimal(38,18)", "datetime(6)", "timestamp(6) NULL"),
        }[kind]
        names = [self.quote(name) for name in ODD]
        columns = ", ".join(map(" ".join, zip(names, ["varchar(9)", wide, wall, instant])))
        self.begin("".join(f"CREATE TABLE {self.quote(t)} ({columns}, PRIMARY KEY ({names[0]}));" for t in tables))
        if kind is Postgres:
            self.source.execute(f"ALTER DATABASE {self.source.name} SET timezone = 'Asia/Kolkata'")
        elif kind:
            self.source.execute("SET GLOBAL time_zone = '+05:30'")
            self.addCleanup(self.source.execute, "SET GLOBAL time_zone = DEFAULT")
        self.follow("m", " UNION ALL ".join(f'SELECT * FROM shop."{table}"' for table in tables))
        time = "2031-03-09 02:30:00.123456"
        for n, table in enumerate(tables):
            self.source.execute(f"INSERT INTO {self.quote(table)} VALUES ('{n}', '{WIDE}', '{time}', '{time}{'' if kind else '+05:30'}')")
            self.assertNotIn("in full", self.millrace("run", "m", env=dict(TZ="America/Denver")).stderr)
        cursor = self.enterContext(contextlib.closing(self.target.connect())).cursor()
        cursor.execute("SELECT * FROM m")
        self.assertEqual([column[0] for column in cursor.description], ODD)
        self.assertCountEqual(
            [(key, Decimal(number), moment(a), moment(b)) for key, number, a, b in cursor.fetchall()],
            [(key, Decimal(WIDE), moment(time), moment(time + "+05:30")) for key in "01"],
        )


class FromPostgres(Captures):
    def test_a_float_that_is_not_finite(self):
        self.begin("CREATE TABLE t (id int PRIMARY KEY, f float8)", m="SELECT * FROM shop.t")
        self.sync()
        held = []
        for word in "-Infinity", "NaN":
            self.source.execute(f"INSERT INTO t VALUES ({len(word)}, '{word}')")
            if word in {None: InSQLite, Postgres: InPostgres, MariaDB: InMariaDB}[self.kinds[1]].holds:
                self.load("m")
                held.append((float(word),))
            else:
                self.fails("run", "m", saying=word)
                self.source.execute(f"DELETE FROM t WHERE f = '{word}'")
            self.assertEqual(repr(self.target.query("SELECT f FROM m ORDER BY id DESC")), repr(held))


class FromMariaDB(Captures):
    def test_unsigned_numbers_and_zero_dates(self):
        self.begin(
            "CREATE TABLE t (id int PRIMARY KEY, a tinyint unsigned, b mediumint unsigned, c bigint unsigned, d date)",
            m="SELECT * FROM shop.t",
        )
        self.sync()
        for date in "0000-00-00", "2031-00-15":
            self.source.execute(f"REPLACE INTO t VALUES (1, 201, 9000001, 18446744073709551614, '{date}')")
            self.fails("run", "m", saying=date)
        self.source.execute("UPDATE t SET d = '0007-06-21'")
        self.load("m")
        self.assertEqual(
            [list(map(str, row)) for row in self.target.query("SELECT * FROM m")],
            [["1", "201", "9000001", "18446744073709551614", "0007-06-21"]],
        )
        self.target.execute("CREATE TABLE narrow (id bigint PRIMARY KEY, c bigint)")
        self.follow("narrow", "SELECT id, c FROM shop.t WHERE id > 1")
        self.load("narrow", "--adopt")
        self.source.execute("UPDATE t SET id = 2")
        self.fails("run", "narrow", saying="18446744073709551614")
        self.assertEqual(self.target.query("SELECT * FROM narrow"), [])


for cases, source, targets in (
    (Captures, None, dict(query=MariaDB, trigger=Postgres)),
    (FromPostgres, Postgres, dict(query=Postgres, trigger=MariaDB, log=None)),
    (FromMariaDB, MariaDB, dict(query=None, trigger=MariaDB, log=Postgres)),
):
    for capture, target in targets.items():
        name = f"{capture.title()}Of{source.__name__ if source else 'SQLite'}"
        globals()[name] = type(name, (cases, Capturing), dict(kinds=(source, target), capture=capture))


class Snapshots(Capturing):
    def test_a_table_that_is_truncated_during_a_load_does_not_look_empty(self):
        self.connect(Postgres, None, """
            CREATE VIEW gate AS SELECT 0 AS id FROM pg_advisory_xact_lock_shared(1);
            CREATE TABLE t AS SELECT 1 AS id""")
        self.follow("a", "SELECT id FROM shop.gate", group="both")
        self.follow("b", "SELECT id FROM shop.t", group="both")
        keeper, writer = self.session(), self.session()
        keeper.execute("SELECT pg_advisory_lock(1)")
        runner = self.start("run", "both", "--strategy", "batch")
        self.wait_until(lambda: self.source.query("SELECT FROM pg_locks WHERE NOT granted"))
        with contextlib.suppress(writer.connection.OperationalError):
            writer.execute("SET lock_timeout = 50; TRUNCATE t; INSERT INTO t VALUES (1)")
        keeper.execute("SELECT pg_advisory_unlock(1)")
        self.assertEqual(runner.wait(TIMEOUT), 0)
        self.assert_current("b")

    def test_a_read_of_mariadb_that_breaks_off_deletes_nothing(self):
        self.connect(MariaDB, None, """
            CREATE TABLE base AS SELECT seq AS id, REPEAT('x', 50) AS v FROM seq_1_to_5000;
            CREATE VIEW t AS SELECT * FROM base WHERE id <> 4000 OR GET_LOCK('gate', 60 + id)""")
        self.map("m", "SELECT * FROM shop.t", "--key", "id")
        self.load("m", "--strategy", "mini")
        keeper = self.session()
        keeper.execute("DO GET_LOCK('gate', 60)")
        waiting = "SELECT id FROM information_schema.processlist WHERE state = 'User lock'"
        for strategy in "mini", "batch":
            runner = self.start("run", "m", "--strategy", strategy)
            self.wait_until(lambda: self.source.query(waiting))
            keeper.execute(f"KILL {self.source.query(waiting)[0][0]}")
            self.assertEqual(runner.wait(TIMEOUT), 1)
            self.assertEqual(self.target.query("SELECT count(*) FROM m"), [(5000,)])


class InFiles(Capturing):
    def test_values_come_back_or_are_refused(self):
        self.connect(Postgres, None, f"CREATE TABLE t (d numeric(38,18), f float8); INSERT INTO t VALUES ({WIDE}, 'NaN')")
        self.millrace("connect", "files", "file:out")
        for extension in "csv", "json", "xml", "xlsx":
            for column, value in ("d", WIDE), ("f", "NaN"):
                with self.subTest(extension=extension, column=column):
                    name = f"{column}_{extension}"
                    self.millrace("map", name, "--into", f"files.{name}", "--sql", f"SELECT {column} FROM shop.t")
                    self.millrace("set", f"files.{name}", "resource", f"{name}.{extension}")
                    self.load(name)
                    read = self.millrace("--format", "csv", "preview", f"files.{name}").stdout
                    self.assertEqual(read.split(), [column, value])


if __name__ == "__main__":
    main()
