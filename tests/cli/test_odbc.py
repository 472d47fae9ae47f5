"""ODBC as source and target, through the drivers for PostgreSQL and SQLite."""

import contextlib
import datetime
import glob
import os
import signal
import socket
import sqlite3
import subprocess
import unittest
from decimal import Decimal
from unittest import mock

import harness
from servers import MariaDB, Postgres, free_port

LONG = "é😀x" * 40000
UTC = datetime.timezone.utc


def find_library(name):
    found = glob.glob(f"/usr/lib/*/odbc/{name}")
    if not found:
        raise unittest.SkipTest(f"the ODBC driver {name} is not installed")
    return found[0]


class SQLiteFile:
    def __init__(self, path):
        self.path = path

    def connect(self):
        return sqlite3.connect(self.path, isolation_level=None)

    def execute(self, script):
        with contextlib.closing(self.connect()) as db:
            db.executescript(script)

    def query(self, sql):
        with contextlib.closing(self.connect()) as db:
            return db.execute(sql).fetchall()


class Common:
    """`db` is the database behind the connection `far`; `shop` and `dw` are SQLite files."""

    def setUp(self):
        super().setUp()
        # The machine's own odbcinst.ini may have a driver leave a log for each process.
        self.enterContext(mock.patch.dict(os.environ, ODBCSYSINI=str(self.folder)))
        self.db, self.url = self.open_database()
        self.init_shop()
        self.millrace("connect", "far", self.url)

    def reverse(self, script, *pattern):
        self.db.execute(script)
        self.millrace("reverse", "far", *pattern)

    def send(self, name, sql, *options):
        self.millrace("map", name, "--into", f"far.{name}", "--sql", sql, *options)

    def add_source(self, script):
        self.execute("shop.db", script)
        self.millrace("reverse", "shop")

    def assertHolds(self, sql, rows):
        self.assertCountEqual(self.db.query(sql), rows)

    def test_catalog(self):
        self.reverse(
            """CREATE TABLE a_b (x integer NOT NULL, y integer NOT NULL, z numeric(10,2), PRIMARY KEY (y, x));
            CREATE TABLE axb (other text);
            CREATE TABLE line (x integer, y integer, FOREIGN KEY (y, x) REFERENCES a_b (y, x));
            CREATE VIEW few AS SELECT x FROM a_b"""
        )
        shown = self.millrace("show", "far.a_b").stdout
        self.assertRegex(shown, r"key +(y,x|x,y)")
        self.assertIn("decimal(10,2)", shown)
        self.assertNotIn("other", shown)
        self.millrace("export", "design")
        self.assertRegex(b"".join(self.read_tree("design").values()), rb'<reference .*"y,x".*"far.a_b"')
        self.assertIn("view", self.millrace("show", "far.few").stdout)
        self.millrace("journals")

    def test_values_there_and_back(self):
        rows = [
            (1, LONG, os.urandom(70000), 0.1 + 0.2, "70123456789.000000000000000321", 2**63 - 1,
             "0007-06-21", "2031-03-09 02:30:00.123456", 1),
            (2, "", b"", -1e300, "-0.000000000000000001", -(2**63), "9999-12-31", "2031-01-01 00:00:00", 0),
            (3, "X'41' ", b"\0", 5e-324, "0.000000000000000000", 0, None, None, None),
            (4, *[None] * 8),
        ]  # fmt: skip
        rows += [(n, "é" * (n % 700), b"b" * (n % 600), *[None] * 6) for n in range(5, 2600, 3)]
        self.execute(
            "shop.db",
            '''CREATE TABLE v (id INTEGER PRIMARY KEY, "6"" it's é?" TEXT, b BLOB, f REAL,
            d DECIMAL_TEXT(38,18), i INTEGER, day DATE, at TIMESTAMP, ok BOOLEAN)''',
        )
        with contextlib.closing(sqlite3.connect(self.folder / "shop.db")) as db, db:
            db.executemany("INSERT INTO v VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)
        self.millrace("reverse", "shop")
        self.send("v", "SELECT * FROM shop.v")
        self.assertEqual(self.load("v"), (len(rows), 0, 0))
        self.assertHolds('''SELECT "6"" it's é?", f FROM v WHERE id = 1''', [(LONG, 0.1 + 0.2)])
        self.map("back", "SELECT * FROM far.v")
        self.load("back")
        self.assertEqual(self.query("dw.db", "SELECT * FROM back ORDER BY id"), rows)
        self.assertEqual(self.load("v"), (0, 0, 0))

    def test_placement(self):
        self.reverse(
            """CREATE TABLE item (id integer PRIMARY KEY, name text, kind integer);
            CREATE TABLE kind (id integer PRIMARY KEY, title text);
            INSERT INTO item VALUES (1, 'ab', 1), (2, 'AB', 1), (3, 'ab', 2), (4, 'ab', NULL), (5, 'ab', 2);
            INSERT INTO kind VALUES (1, 'one'), (2, 'two')"""
        )
        self.map(
            "m",
            """SELECT upper(k.title) AS title, count(*) AS n, sum(o.total) AS total
            FROM far.item i LEFT JOIN far.kind k ON k.id = i.kind JOIN shop.orders o ON o.id = i.id - 2
            GROUP BY 1""",
        )
        self.load("m")
        self.assertCountEqual(self.query("dw.db", "SELECT * FROM m"), [("TWO", 2, 10.6), (None, 1, 20.25)])
        self.assertIn('LEFT OUTER JOIN "kind"', self.millrace("plan", "m").stdout)
        self.millrace("verify", "m")
        self.map("f", "SELECT id FROM far.item WHERE id < 5 AND name = 'ab'")
        plan = self.millrace("plan", "f").stdout
        self.assertRegex(plan, r'FROM "item" t1\s+WHERE \(?t1."id" < 5\)?;')
        self.assertIn("runs in dw rather than in far", plan)
        self.assertCountEqual(self.json("preview", "f"), [{"id": 1}, {"id": 3}, {"id": 4}])
        self.millrace("profile", "far.item")

    def test_queries_and_granted_aggregates(self):
        rows = ", ".join(f"({i}, {i % 3 or 'NULL'}, '{'aAb'[i % 3]}', {i % 7 or 'NULL'})" for i in range(60))
        self.reverse(f"CREATE TABLE t (id integer PRIMARY KEY, k integer, word varchar(5), n integer); INSERT INTO t VALUES {rows}")

        def crossed(sql):
            found = [tuple(row.values()) for row in self.json("query", sql)]
            self.assertCountEqual(found, self.db.query(sql.replace("far.", "")), sql)
            return sum(part["actual"] for part in self.json("query", sql, "--explain") if part["connection"] == "far")

        by_number = "SELECT k, count(*), sum(n), max(id) FROM far.t WHERE id >= 10 GROUP BY k"
        by_word = "SELECT word, count(n) FROM far.t GROUP BY word HAVING min(id) > 0"
        self.assertEqual((crossed(by_number), crossed(by_word)), (50, 60))
        self.millrace("set", "far", "grant", "aggregates")
        self.assertEqual((crossed(by_number), crossed(by_word)), (3, 60))
        self.assertEqual(crossed("SELECT count(*), sum(n) FROM far.t WHERE id < 0"), 1)
        crossed("SELECT 7 AS x FROM (SELECT count(*) FROM far.t) c")
        crossed("SELECT count(DISTINCT n) AS a, sum(n + 1) AS b FROM far.t")
        crossed("SELECT count(*) FROM (SELECT DISTINCT k FROM far.t) d JOIN far.t u ON u.id = d.k")
        self.millrace("set", "far", "grant", "aggregates, text-groups")
        self.assertEqual(crossed(by_word), 3)
        self.millrace("set", "far", "grant", "everything")
        self.fails("query", by_word, saying="grants “everything”")

    def test_native_sql_and_variables(self):
        self.reverse(
            """CREATE TABLE t (id integer PRIMARY KEY, day date);
            INSERT INTO t VALUES (1, '2031-01-01'), (2, '2031-02-01'), (3, '2031-02-02'), (4, '2031-03-01')"""
        )
        self.millrace("export", "design")
        self.write("design/variables/most.xml", '<variable name="most" type="integer"/>')
        self.write(
            "design/mappings/m.xml",
            """<mapping name="m"><source name="t" datastore="far.t"/>
            <filter name="f" input="t">id &lt;= var('most') AND day > date '2031-01-31'</filter>
            <native name="n" connection="far"><sql>SELECT id, '?' || id FROM t; -- it's</sql>
            <column name="number">integer</column><column name="code">text</column></native>
            <join name="j" left="f" right="n">t.id = n.number</join>
            <target name="m" input="j" datastore="dw.m"><column name="code">code</column></target></mapping>""",
        )
        self.millrace("import", "design")
        self.assertRegex(self.millrace("plan", "m").stdout, r'WHERE \(?t1."id" <= :var_most')
        self.load("m", "--set", "most=3")
        self.assertCountEqual(self.query("dw.db", "SELECT code FROM m"), [("?2",), ("?3",)])

    def test_following_a_source(self):
        self.reverse(
            """CREATE TABLE t (id integer PRIMARY KEY, v text, at timestamp);
            CREATE TABLE bag (v text); INSERT INTO bag VALUES ('a'), ('a')"""
        )
        self.millrace("set", "far.t", "stamp", "at")
        self.millrace("set", "far.t", "trust", "stamp")
        sql = "SELECT t.id, t.v, t.at FROM {0}t t LEFT JOIN {0}bag b ON b.v = t.v"
        self.map("m", sql.format("far."))
        self.assertIn("neither a log nor triggers", self.millrace("plan", "m", "--strategy", "realtime").stdout)
        self.assertIn("as under the strategy mini", self.millrace("run", "m", "--strategy", "micro").stderr)
        self.load("m", "--strategy", "mini")
        for change, quiet in [
            ("INSERT INTO t VALUES (1, 'a', '2031-01-01 08:00:00.5'), (2, 'b', '2031-01-01 08:00:00.5')", False),
            ("INSERT INTO t VALUES (3, 'c', '2031-01-01 08:00:00.5'), (4, 'a', NULL)", True),
            ("UPDATE t SET v = 'a', at = '2031-01-02 00:00:00' WHERE id = 2; DELETE FROM t WHERE id = 1", True),
            ("INSERT INTO t VALUES (5, 'late', '2030-01-01 00:00:00'); INSERT INTO bag VALUES ('a')", True),
        ]:
            self.db.execute(change)
            result = self.millrace("run", "m", "--strategy", "mini")
            self.assertEqual("syncing in full" not in result.stderr, quiet, change)
            self.assertCountEqual(
                self.query("dw.db", "SELECT id, v FROM m"), [row[:2] for row in self.db.query(sql.format(""))]
            )

    def test_modules_write_only_what_differs(self):
        for module, options in [("sync", []), ("merge", ["--option", "flag=gone"]), ("append", [])]:
            self.send(module, "SELECT id, customer FROM shop.orders", "--module", module, *options)
            self.assertEqual(self.load(module), (3, 0, 0))
            self.db.execute(f"""ALTER TABLE "{module}" ADD note text; UPDATE "{module}" SET note = 'mine'""")
        self.execute(
            "shop.db",
            """UPDATE orders SET customer = NULL WHERE id = 1; DELETE FROM orders WHERE id = 2;
            INSERT INTO orders VALUES (4, 'Cy', 1)""",
        )
        self.assertEqual(self.load("sync", "--dry-run"), (1, 1, 1))
        self.millrace("verify", "sync", status=1)
        self.assertEqual(self.load("sync"), (1, 1, 1))
        self.assertEqual(self.load("merge", "--strategy", "mini"), (1, 1, 1))
        self.assertEqual(self.load("append"), (1, 0, 0))
        self.millrace("verify", "sync")
        self.assertHolds("SELECT * FROM sync", [(1, None, "mine"), (3, "Ada", "mine"), (4, "Cy", None)])
        self.assertHolds('SELECT id, customer, note FROM "merge" WHERE gone', [(2, "Bo", "mine")])
        self.assertHolds("SELECT id, customer FROM append", [(1, "Ada"), (2, "Bo"), (3, "Ada"), (4, "Cy")])

    def test_null_keys_and_bags(self):
        self.add_source(
            """CREATE TABLE s (region TEXT, shop TEXT, n INTEGER);
            INSERT INTO s VALUES ('north', NULL, 5), (NULL, NULL, 5), ('south', 'a', 5)"""
        )
        self.send("keyed", "SELECT * FROM shop.s", "--key", "region,shop")
        self.send("bag", "SELECT n FROM shop.s")
        self.millrace("run", "keyed", "bag")
        self.db.execute("ALTER TABLE bag ADD note text; UPDATE bag SET note = 'mine'")
        self.execute("shop.db", "UPDATE s SET n = 6 WHERE region = 'north'")
        self.assertEqual(self.load("keyed"), (0, 1, 0))
        self.assertEqual(self.load("bag"), (1, 0, 1))
        self.assertHolds("SELECT * FROM keyed", [("north", None, 6), (None, None, 5), ("south", "a", 5)])
        self.assertHolds("SELECT * FROM bag", [(5, "mine"), (5, "mine"), (6, None)])
        self.execute("shop.db", "INSERT INTO s VALUES ('north', NULL, 7)")
        self.fails("run", "keyed", saying="'north'")
        self.db.execute("DROP TABLE keyed")
        self.fails("run", "keyed", saying="('north', NULL)")

    def test_odd_names(self):
        self.write("in/f.csv", 'order,mass [kg],"6"" pipe",it\'s\n1,2,3,4\n')
        self.millrace("connect", "files", "file:in")
        self.millrace("reverse", "files")
        self.send("t", "SELECT * FROM files.f", "--key", "order")
        self.assertEqual([self.load("t"), self.load("t")], [(1, 0, 0), (0, 0, 0)])
        cursor = self.enterContext(contextlib.closing(self.db.connect())).cursor()
        cursor.execute("SELECT * FROM t")
        self.assertEqual([column[0] for column in cursor.description], ["order", "mass [kg]", '6" pipe', "it's"])

    def test_duplicate_key_is_named(self):
        self.send("t", "SELECT 9 AS k, id FROM shop.orders", "--key", "k")
        self.fails("run", "t", saying="(k) = (9)")

    def test_texts_that_the_database_takes_for_the_same(self):
        self.add_source("CREATE TABLE s (k TEXT, n INTEGER); INSERT INTO s VALUES ('ab', 1), ('AB', 1), ('Ab', 1)")
        self.db.execute(
            f"""{self.make_caseless} CREATE TABLE loose (k {self.caseless}, n integer, note text);
            INSERT INTO loose VALUES ('ab', 1, 'mine'), ('AB', 1, 'mine'), ('Ab', 1, 'mine');
            CREATE TABLE tight (k {self.caseless} NOT NULL PRIMARY KEY, n integer)"""
        )
        self.send("loose", "SELECT * FROM shop.s", "--key", "k")
        self.send("tight", "SELECT * FROM shop.s", "--key", "k")
        self.fails("run", "tight", "--adopt", saying="letter case")
        self.assertHolds("SELECT * FROM tight", [])
        self.execute("shop.db", "DELETE FROM s WHERE k = 'ab'; UPDATE s SET n = 2 WHERE k = 'AB'")
        self.assertEqual(self.load("loose", "--adopt"), (0, 1, 1))
        self.assertHolds("SELECT * FROM loose", [("AB", 2, "mine"), ("Ab", 1, "mine")])

    def test_ownership(self):
        self.db.execute("CREATE TABLE t (id integer PRIMARY KEY, customer text); INSERT INTO t VALUES (9, 'x')")
        self.send("t", "SELECT id, customer FROM shop.orders")
        self.fails("run", "t", saying="--adopt")
        self.assertHolds("SELECT id FROM t", [(9,)])
        self.assertEqual(self.load("t", "--adopt"), (3, 0, 1))
        self.assertEqual(self.load("t"), (0, 0, 0))
        self.millrace("map", "other", "--into", "far.t", "--sql", "SELECT id, customer FROM shop.orders")
        self.fails("run", "other", saying="owned by the mapping “t”")
        self.millrace("remove", "other")
        self.send("t", "SELECT id, customer, total FROM shop.orders")
        self.fails("run", "t", saying="lacks the column “total”")
        self.db.execute("DROP TABLE t; CREATE TABLE t (theirs text); INSERT INTO t VALUES ('x')")
        self.fails("run", "t", saying="--adopt")

    def test_a_table_made_anew_is_not_owned(self):
        self.send("t", "SELECT id, customer FROM shop.orders")
        for options in ([], ["--adopt"]):
            self.load("t", *options)
            self.db.execute(
                """DROP TABLE t; CREATE TABLE t (id integer PRIMARY KEY, customer text);
                INSERT INTO t VALUES (9, 'theirs')"""
            )
            self.fails("run", "t", saying="--adopt")
            self.assertHolds("SELECT * FROM t", [(9, "theirs")])

    def test_nor_is_one_that_takes_no_index(self):
        """An unknown product gets no index on text."""
        self.send("t", "SELECT DISTINCT customer FROM shop.orders")
        self.load("t")
        self.db.execute("DELETE FROM t WHERE customer = 'Bo'")
        self.assertEqual(self.load("t"), (1, 0, 0))
        self.execute("shop.db", "UPDATE orders SET customer = 'Cy'")
        self.assertEqual([self.load("t"), self.load("t")], [(1, 0, 2), (0, 0, 0)])
        self.db.execute("DROP TABLE t; CREATE TABLE t (customer text); INSERT INTO t VALUES ('theirs')")
        self.fails("run", "t", saying="--adopt")
        self.assertEqual([self.load("t", "--adopt"), self.load("t")], [(1, 0, 1), (0, 0, 0)])

    def test_scopes_share_a_table(self):
        for name in ("Ada", "Bo"):
            sql = f"SELECT id, customer FROM shop.orders WHERE customer = '{name}'"
            self.millrace("map", name, "--into", "far.t", "--sql", sql)
            self.millrace("set", name, "scope", f"customer = '{name}'")
            self.millrace("set", name, "group", "both")
        self.assertEqual([r["inserted"] for r in self.json("run", "Ada", "Bo", "--dry-run")], [2, 1])
        self.assertEqual(self.list_tables(), [])
        self.millrace("run", "Ada", "Bo")
        self.execute("shop.db", "DELETE FROM orders WHERE id = 1")
        self.millrace("run", "Ada", "Bo")
        self.assertHolds("SELECT * FROM t", [(2, "Bo"), (3, "Ada")])

    def test_source_and_target_in_one_database(self):
        self.reverse("CREATE TABLE s (id integer PRIMARY KEY); INSERT INTO s VALUES (1), (2)")
        self.send("t", "SELECT id FROM far.s WHERE id > 1")
        self.assertEqual(self.load("t"), (1, 0, 0))
        self.millrace("verify", "t")

    def test_failed_load_changes_nothing(self):
        self.db.execute(
            """CREATE TABLE t (id integer PRIMARY KEY, total numeric(10,2) CHECK (total < 20));
            INSERT INTO t VALUES (9, 1)"""
        )
        self.send("t", "SELECT id, total FROM shop.orders")
        self.fails("run", "t", "--adopt", saying="Cannot write to “far.t”")
        self.assertHolds("SELECT id FROM t", [(9,)])

    def test_writers_exclude_each_other(self):
        self.send("t", "SELECT id FROM shop.orders")
        self.load("t")
        with contextlib.closing(self.db.connect()) as other:
            other.cursor().execute("BEGIN")
            other.cursor().execute("UPDATE mr_lock SET turn = 1 - turn")
            self.fails("run", "t", saying="another load", env={"MILLRACE_LOCK_WAIT": "0.1"})


class ThroughSQLite(Common, harness.Case):
    make_caseless, caseless = "", "text COLLATE NOCASE"

    def open_database(self):
        path = self.folder / "far.db"
        path.touch()
        return SQLiteFile(path), f"odbc:Driver={find_library('libsqlite3odbc.so')};Database={path}"

    def list_tables(self):
        return self.db.query("SELECT name FROM sqlite_schema")

    def test_no_number_is_given_twice(self):
        self.send("t", "SELECT id FROM shop.orders", "--option", "surrogate=n")
        self.fails("run", "t", saying="a number twice")
        self.millrace("set", "t", "module", "merge")
        self.load("t")
        self.execute("shop.db", "UPDATE orders SET id = 4 WHERE id = 3")
        self.load("t")
        self.assertHolds("SELECT n FROM t WHERE id = 4", [(4,)])

    def test_data_source_name(self):
        self.db.execute("CREATE TABLE t (v TEXT); INSERT INTO t VALUES ('ab' || char(0) || 'cd')")
        self.write("odbc.ini", f"[old shop]\nDriver={find_library('libsqlite3odbc.so')}\nDatabase={self.db.path}\n")
        self.millrace("connect", "named", "odbc:old shop")
        self.millrace("reverse", "named")
        self.assertEqual(self.json("preview", "named.t"), [{"v": "ab\0cd"}])
        self.write("odbc.ini", "")
        self.fails("reverse", "named", saying="odbcinst -q -s")

    def test_a_database_in_utf_16(self):
        self.execute("wide.db", "PRAGMA encoding = 'UTF-16le'; CREATE TABLE t (v TEXT); INSERT INTO t VALUES ('b'), ('ā')")
        self.millrace("connect", "wide", "sqlite:wide.db")
        self.fails("reverse", "wide", saying="UTF-16le")
        self.millrace("connect", "wide", f"odbc:Driver={find_library('libsqlite3odbc.so')};Database={self.folder}/wide.db")
        self.millrace("reverse", "wide")
        self.assertEqual(self.json("query", "SELECT max(v) AS v FROM wide.t"), [{"v": "ā"}])

    def test_missing_source_is_not_made(self):
        self.db.path.unlink()
        self.fails("reverse", "far", saying="Cannot connect to “far”")
        self.assertFalse(self.db.path.exists())

    def test_value_of_another_type(self):
        self.reverse("CREATE TABLE t (qty INTEGER); INSERT INTO t VALUES (4), ('many')")
        self.map("m", "SELECT qty FROM far.t")
        self.assertIn("many", self.fails("run", "m", saying="qty").stderr)


class OnPostgres(Common):
    make_caseless, caseless = "CREATE EXTENSION citext;", "citext"

    def open_database(self):
        db = Postgres.shared().database()
        place = f"Server=127.0.0.1;Port={db.server.port};Database={db.name};Uid=postgres"
        return db, f"odbc:Driver={self.find_driver()};{place}"

    def list_tables(self):
        return self.db.query("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")


class ThroughAnUnknownDriver(OnPostgres, harness.Case):
    """Under another name, the driver gets only what ODBC itself provides for."""

    # These do not depend on what is known of a driver.
    test_duplicate_key_is_named = test_ownership = test_placement = test_scopes_share_a_table = None
    test_source_and_target_in_one_database = test_modules_write_only_what_differs = None
    test_following_a_source = None

    def find_driver(self):
        (self.folder / "other.so").symlink_to(find_library("psqlodbcw.so"))
        return f"{self.folder}/other.so;BoolsAsChar=0"

    def test_value_that_is_not_kept(self):
        self.send("t", "SELECT id, 1e-20 / id AS d FROM shop.orders")
        self.fails("run", "t", saying="“d” of “far.t” does not keep")


class ThroughPostgres(OnPostgres, harness.Case):
    def find_driver(self):
        return find_library("psqlodbcw.so")

    def wait_for_query(self, condition):
        sql = f"SELECT pid FROM pg_stat_activity WHERE datname = '{self.db.name}' AND {condition}"
        self.wait_until(lambda: self.db.query(sql))
        return self.db.query(sql)[0][0]

    def test_its_own_types_and_schemas(self):
        self.reverse(
            """CREATE SCHEMA "sa les"; CREATE TABLE "sa les".t (id int PRIMARY KEY, at timestamptz, t time,
              u uuid, j json, n numeric, f float8, c char(4), a int[], long varchar);
            INSERT INTO "sa les".t VALUES (1, '2031-03-09 02:30:00.123456+05:30', '08:00:00.25',
              'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', '{"a":  1}', 0.12345678901234567890123, '-Infinity',
              'ab', '{1,2}', repeat('x', 9000))""",
            "sa les.*",
        )
        self.millrace("map", "m", "--into", "far.sa les.copy", "--sql", 'SELECT * FROM far."sa les.t"')
        self.load("m", env={"TZ": "America/Denver"})
        self.assertHolds(
            'SELECT at, t, u::text, j::text, n, f, c, a, length(long) FROM "sa les".copy',
            [(datetime.datetime(2031, 3, 8, 21, 0, 0, 123456, UTC), datetime.time(8, 0, 0, 250000),
              "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11", '{"a":  1}', Decimal("0.12345678901234567890123"),
              float("-inf"), "ab", "{1,2}", 9000)],
        )  # fmt: skip
        self.db.execute("""UPDATE "sa les".t SET at = 'infinity'""")
        self.fails("run", "m", saying="infinity")

    def test_value_that_is_rounded(self):
        self.db.execute("CREATE TABLE t (id int PRIMARY KEY, at timestamp(0))")
        self.send("t", "SELECT id, timestamp '2031-01-01 08:00:00.25' AS at FROM shop.orders WHERE id = 1")
        self.fails("run", "t", "--adopt", saying="'2031-01-01 08:00:00.25' became '2031-01-01 08:00:00'")
        self.assertHolds("SELECT * FROM t", [])

    def test_password(self):
        secret = "tr0ut@/x};y"
        url = f"odbc:Driver={self.find_driver()};Server=127.0.0.1;Port={free_port()};Uid=u;PWD=${{SECRET}}"
        self.millrace("connect", "down", url, env={"SECRET": secret})
        result = self.fails("reverse", "down", saying="Cannot connect to “down”", env={"SECRET": secret})
        self.assertNotIn("tr0ut", result.stdout + result.stderr)

    def test_another_computer_must_prove_who_it_is(self):
        # The resolver takes this for 127.0.0.1, and Millrace for the name of another computer.
        place = f"Servername=127.1;Port={self.db.server.port};Database={self.db.name};Username=postgres"
        self.db.execute("CREATE TABLE t (id int)")
        self.millrace("connect", "remote", f"odbc:Driver={self.find_driver()};{place}")
        self.fails("reverse", "remote", saying="another value for SSLmode")
        self.millrace("connect", "remote", "odbc:far")
        section = f"[far];Driver={self.find_driver()};{place};".replace(";", "\n")
        env = {"ODBCINI": str(self.folder / "odbc.ini")}
        self.write("odbc.ini", section)
        self.fails("reverse", "remote", env=env, saying="did not prove who it is")
        self.write("odbc.ini", section + "SSLmode=disable\n")
        self.millrace("reverse", "remote", env=env)

    def test_getting_away_from_a_frozen_server(self):
        self.reverse("CREATE VIEW slow AS SELECT 1 AS n WHERE pg_sleep(100) IS NULL")
        process = self.start("query", "SELECT n FROM far.slow")
        backend = self.wait_for_query("wait_event = 'PgSleep'")
        os.kill(backend, signal.SIGSTOP)
        self.addCleanup(os.kill, backend, signal.SIGCONT)
        process.send_signal(signal.SIGINT)
        self.assertIn("Stopped", process.communicate(timeout=30)[1])

        with socket.create_server(("127.0.0.1", 0)) as silent:
            place = f"Server=127.0.0.1;Port={silent.getsockname()[1]};Uid=u"
            self.millrace("connect", "far", f"odbc:Driver={self.find_driver()};{place}")
            process = self.start("reverse", "far")
            silent.settimeout(30)
            with contextlib.closing(silent.accept()[0]):
                process.send_signal(signal.SIGINT)
                self.assertIn("Stopped", process.communicate(timeout=30)[1])

    def test_stopping_and_losing_a_read(self):
        self.reverse(
            """CREATE VIEW slow AS SELECT n FROM generate_series(1, 9000) AS n
            WHERE n < 8000 OR pg_sleep(100) IS NULL"""
        )
        self.map("m", "SELECT n FROM far.slow")
        for stop in ("interrupt", "cut"):
            process = self.start("run", "m")
            pid = self.wait_for_query("wait_event = 'PgSleep'")
            if stop == "interrupt":
                process.send_signal(signal.SIGINT)
            else:
                self.db.query(f"SELECT pg_terminate_backend({pid})")
            self.assertNotEqual(process.wait(30), 0)
            self.assertFalse((self.folder / "dw.db").exists())

    def test_stopping_a_query_ends_it_in_the_server(self):
        self.reverse("CREATE VIEW slow AS SELECT n FROM generate_series(1, 9000) n WHERE n < 8000 OR pg_sleep(900) IS NULL")
        process = self.start("query", "SELECT n FROM far.slow", stdout=subprocess.DEVNULL)
        pid = self.wait_for_query("wait_event = 'PgSleep'")
        process.send_signal(signal.SIGINT)
        process.wait(30)
        self.wait_until(lambda: not self.db.query(f"SELECT FROM pg_stat_activity WHERE pid = {pid}"))

    def test_kill_before_the_mark(self):
        self.db.execute(
            """CREATE FUNCTION nap() RETURNS event_trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(900); END';
            CREATE EVENT TRIGGER nap ON ddl_command_start WHEN TAG IN ('CREATE INDEX') EXECUTE FUNCTION nap()"""
        )
        for name in "kept", "replaced":
            self.send(name, "SELECT id, customer FROM shop.orders")
            process = self.start("run", name, env={"MILLRACE_LOCK_WAIT": "900"})
            pid = self.wait_for_query("wait_event = 'PgSleep'")
            process.kill()
            self.db.query(f"SELECT pg_terminate_backend({pid}, 60000)")
        self.db.execute(
            """DROP EVENT TRIGGER nap; DROP TABLE replaced;
            CREATE TABLE replaced (id bigint PRIMARY KEY, customer text); INSERT INTO replaced VALUES (9, 'theirs')"""
        )
        self.fails("run", "replaced", saying="--adopt")
        self.assertEqual(self.load("kept"), (0, 0, 0))
        self.assertHolds("SELECT tablename FROM pg_indexes WHERE indexname LIKE 'mr_mark%'", [("kept",)])

    def test_a_read_that_breaks_off_deletes_nothing(self):
        self.reverse(
            """CREATE TABLE last AS SELECT 0 AS id; CREATE VIEW t AS SELECT id FROM generate_series(1, 9000) id
            WHERE CASE WHEN id = (TABLE last) THEN pg_terminate_backend(pg_backend_pid()) ELSE true END"""
        )
        self.map("m", "SELECT id FROM far.t", "--key", "id")
        self.load("m", "--strategy", "mini")
        self.db.execute("UPDATE last SET id = 8000")
        for strategy in "mini", "batch":
            self.millrace("run", "m", "--strategy", strategy, status=1)
        self.assertEqual(self.query("dw.db", "SELECT count(*) FROM m"), [(9000,)])

    def test_kill_in_mid_load(self):
        self.send("t", "SELECT id, customer FROM shop.orders")
        self.load("t")
        self.execute("shop.db", "DELETE FROM orders WHERE id = 1; UPDATE orders SET customer = 'Cy'")
        with contextlib.closing(self.db.connect()) as other:
            other.cursor().execute("BEGIN; SELECT * FROM t WHERE id = 3 FOR UPDATE")
            process = self.start("run", "t")
            self.wait_for_query("wait_event_type = 'Lock'")
            process.kill()
            process.wait()
        self.assertHolds("SELECT * FROM t", [(1, "Ada"), (2, "Bo"), (3, "Ada")])
        self.assertEqual(self.load("t"), (0, 2, 1))
        self.assertHolds("SELECT * FROM t", [(2, "Cy"), (3, "Cy")])


class ThroughMariaDB(harness.Case):
    def test_a_database_is_no_pattern(self):
        driver, server = find_library("libmaodbc.so"), MariaDB.shared()
        server.database("a_b").execute("CREATE TABLE own (i int)")
        server.database("axb").execute("CREATE TABLE other (i int)")
        self.init(far=f"odbc:Driver={driver};Server=127.0.0.1;Port={server.port};Database=a_b;Uid=root")
        self.assertEqual([row["datastore"] for row in self.json("reverse", "far")], ["far.own"])


if __name__ == "__main__":
    harness.main()
