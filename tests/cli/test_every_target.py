"""The classic ways of losing data in a load, each tried on every kind of target."""

import contextlib
from decimal import Decimal

from capturing import Capturing
from harness import main
from servers import MariaDB, Postgres

WIDE = "70123456789.000000000000000321"


class Databases:
    def held(self, sql):
        return sorted(self.target.query(sql), key=repr)

    def test_a_null_in_a_merged_key_and_a_key_that_repeats(self):
        self.connect(None, self.kind, "CREATE TABLE t (a TEXT, b TEXT, v INT); INSERT INTO t VALUES ('north', NULL, 5)")
        self.map("m", "SELECT * FROM shop.t", "--key", "a,b", "--module", "merge")
        self.load("m")
        self.source.execute("UPDATE t SET v = 6")
        self.assertEqual((self.load("m"), self.load("m")), ((0, 1, 0), (0, 0, 0)))
        self.source.execute("INSERT INTO t VALUES ('9', 'x', 1), ('9', 'x', 2)")
        self.fails("run", "m", saying="'9'")
        self.assertEqual(self.held("SELECT * FROM m"), [("north", None, 6)])
        self.map("m", "SELECT DISTINCT ON (a, b) * FROM shop.t ORDER BY a, b, v DESC", "--key", "a,b", "--module", "merge")
        self.load("m")
        self.assertEqual(self.held("SELECT * FROM m"), [("9", "x", 2), ("north", None, 6)])

    def test_a_refresh_that_breaks_a_constraint_changes_nothing(self):
        rows = "WITH RECURSIVE r (n) AS (SELECT 4 UNION ALL SELECT n + 1 FROM r WHERE n < 5000)"
        self.connect(None, self.kind, "CREATE TABLE t (id INTEGER PRIMARY KEY, v INT); INSERT INTO t VALUES (1, 1), (2, 2), (3, 3)")
        self.target.execute("CREATE TABLE m (id bigint PRIMARY KEY, v bigint NOT NULL, UNIQUE (v))")
        self.map("m", "SELECT * FROM shop.t")
        self.load("m", "--adopt")
        self.target.execute("CREATE VIEW big AS SELECT * FROM m WHERE v > 2")
        self.source.execute(f"{rows} INSERT INTO t SELECT n, nullif(n, 5000) FROM r")
        self.fails("run", "m", "--full", saying="v")
        # A second unique index must not make the new row stand in for the one that it clashes with.
        self.source.execute("DELETE FROM t WHERE id > 4; UPDATE t SET v = 1 WHERE id = 4")
        self.fails("run", "m", "--full", saying="m")
        self.assertEqual(self.held("SELECT * FROM m"), [(1, 1), (2, 2), (3, 3)])
        self.source.execute("UPDATE t SET v = 4 WHERE id = 4")
        self.load("m", "--full")
        self.assertEqual(self.held("SELECT id FROM big"), [(3,), (4,)])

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
        self.fails("run", "m", saying="shpo.db")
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
        self.assertEqual(self.held("SELECT id FROM seen"), [(2,)])
        self.assertEqual(self.held(self.listing), before)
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
        self.assertEqual([column[0] for column in cursor.description], ["order", "mass [kg]", '6" pipe', "it's"])
        self.assertEqual(Decimal(cursor.fetchall()[0][1]), Decimal(WIDE[:-1] + "2"))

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
