"""Query and flag capture find every change on a server, and fetch little else."""

from capturing import Capturing
from harness import main
from servers import MariaDB, Postgres

ROWS = 4000
# What a change to one row may bring along: the other rows of its range.
RANGE = 128


def shop(kind):
    stamp = "timestamp" if kind is Postgres else "datetime(6)"
    rows = ", ".join(f"({n}, 'k{n}', {n}, '2031-04-02 08:00:00', 'N')" for n in range(ROWS))
    return f"""
        CREATE TABLE item (id int PRIMARY KEY, code varchar(20), qty int, stamp {stamp} NULL, dirty char(1));
        INSERT INTO item VALUES {rows}"""


class Pairing:
    strategy, capture = "mini", "query"

    def begin(self, **properties):
        self.connect(*self.kinds, shop(self.kinds[0]))
        for name, value in properties.items():
            self.millrace("set", "shop.item", name.replace("_", "-"), value)
        self.follow("items", "SELECT id, code, qty FROM shop.item")
        self.sync()

    def tables(self):
        schema = "'public', 'millrace'" if self.kinds[0] is Postgres else "database()"
        return self.source.query(f"SELECT table_name FROM information_schema.tables WHERE table_schema IN ({schema})")

    def test_checksums_find_what_the_stamp_misses(self):
        self.begin(stamp="stamp")
        self.assertEqual(self.step("UPDATE item SET dirty = 'Y'"), 0)
        late = self.session()
        late.execute("BEGIN")
        late.execute("INSERT INTO item VALUES (5000, 'late', 1, '2031-04-02 08:00:01', NULL)")
        self.assertEqual(self.step("UPDATE item SET qty = -1, stamp = '2031-04-02 08:00:05' WHERE id IN (10, 900)"), 2)
        late.execute("COMMIT")
        read = self.step("""
            INSERT INTO item VALUES (5001, 'tie', 1, '2031-04-02 08:00:05', NULL), (-5, 'none', 1, NULL, NULL);
            UPDATE item SET code = 'K7 ' WHERE id = 7; DELETE FROM item WHERE id = 3000;
            UPDATE item SET qty = 0, stamp = '2031-04-02 09:00:00' WHERE id = 8""")
        self.assertLess(read, 3 * RANGE)
        self.assertEqual(self.sync(), 0)
        self.step("TRUNCATE item", "INSERT INTO item VALUES (1, NULL, NULL, '2030-01-01', NULL)")
        self.assertEqual(self.tables(), [("item",)])

    def test_other_keys_and_none(self):
        self.connect(*self.kinds, shop(self.kinds[0]) + """;
            CREATE TABLE coded (code varchar(20), n int, qty int, PRIMARY KEY (code, n));
            INSERT INTO coded SELECT code, 1, qty FROM item;
            CREATE TABLE loose (a text, b text); INSERT INTO loose VALUES ('a', 'bc'), ('x', NULL), ('x', NULL);
            CREATE VIEW few AS SELECT qty % 7 AS rest FROM item WHERE id < 50""")
        self.follow("codes", "SELECT code, n, qty FROM shop.coded")
        self.follow("pairs", "SELECT a, b FROM shop.loose")
        self.follow("rests", "SELECT rest, count(*) AS n FROM shop.few GROUP BY rest")
        self.sync()
        read = self.step("""
            UPDATE coded SET code = 'K1' WHERE code = 'k1'; UPDATE coded SET qty = NULL WHERE code = 'k2';
            UPDATE loose SET a = 'ab', b = 'c' WHERE a = 'a'; INSERT INTO loose VALUES ('x', NULL), ('x', '');
            DELETE FROM item WHERE id = 3""")
        self.assertLess(read, 2 * RANGE)
        self.assertEqual(self.sync(), 0)

    def check_late_commit(self, **properties):
        self.begin(**properties)
        insert = "INSERT INTO item (dirty, id, stamp) VALUES ('Y', "
        late = self.session()
        late.execute("BEGIN")
        late.execute(insert + "-1, '2031-04-03 08:00:00')")
        self.step(insert + "-2, '2031-04-03 08:00:05')")
        late.execute("COMMIT")
        self.sync()
        # More rows share the stamp than a batch holds.
        ties = "INSERT INTO item (dirty, id, stamp) SELECT 'Y', -10 - id, '2031-04-03 08:00:05' FROM item WHERE id >= 0"
        self.step(insert + "-3, '2031-04-03 08:00:05');" + insert + "-4, NULL);" + ties)

    def test_a_late_commit_and_equal_or_missing_stamps(self):
        self.check_late_commit(stamp="stamp")

    def test_the_same_under_a_trusted_stamp(self):
        self.check_late_commit(stamp="stamp", trust="stamp")

    def test_the_same_under_flags(self):
        self.capture = "flag"
        self.check_late_commit(flag="dirty", flag_clear="N")

    def test_a_trusted_stamp(self):
        self.begin(stamp="stamp", trust="stamp")
        self.step("UPDATE item SET qty = 0, stamp = '2031-04-02 09:00:00.5' WHERE id = 8")
        read = self.step("INSERT INTO item VALUES (5000, 'late', 1, '2030-01-01', NULL); DELETE FROM item WHERE id = 2")
        self.assertEqual(read, 2)

    def test_flags(self):
        self.capture = "flag"
        self.begin(flag="dirty", flag_clear="N")
        flagged = "SELECT id FROM item WHERE dirty <> 'N'"
        self.assertEqual(self.step("UPDATE item SET qty = -1, dirty = 'Y' WHERE id % 400 = 0"), 10)
        self.assertEqual(self.source.query(flagged), [])

        # A row that is being written keeps its flag, and nobody waits for it.
        self.source.execute("UPDATE item SET qty = -2, dirty = 'Y' WHERE id IN (1, 2); DELETE FROM item WHERE id = 900")
        writer = self.session()
        writer.execute("BEGIN")
        writer.execute("UPDATE item SET qty = -3 WHERE id = 2")
        self.sync()
        writer.execute("COMMIT")
        self.assertEqual(self.source.query(flagged), [(2,)])
        self.assertEqual(self.sync(), 1)
        self.assertEqual(self.tables(), [("item",)])


class PostgresToSQLite(Pairing, Capturing):
    kinds = Postgres, None


class MariaDBToPostgres(Pairing, Capturing):
    kinds = MariaDB, Postgres


class FilesToPostgres(Capturing):
    strategy = "mini"

    def test_flags_stamps_and_files(self):
        self.connect(None, Postgres, """
            CREATE TABLE a (id INTEGER PRIMARY KEY, qty INTEGER, dirty INTEGER); INSERT INTO a VALUES (1, 1, 0), (2, 2, 0);
            CREATE TABLE b (id TEXT PRIMARY KEY, qty INTEGER, stamp INTEGER) WITHOUT ROWID; INSERT INTO b VALUES ('x', 1, 5), ('y', 2, 6)""")
        self.write("in/c.csv", "id,qty\n1,1\n2,2\n")
        self.millrace("connect", "files", "file:in")
        self.millrace("reverse", "files")
        for setting in ["shop.a flag dirty", "shop.b stamp stamp", "shop.b trust stamp"]:
            self.millrace("set", *setting.split())
        self.capture = "flag"
        self.follow("total", """SELECT sum(qty) AS qty FROM (
            SELECT qty FROM shop.a UNION ALL SELECT qty FROM shop.b UNION ALL SELECT qty FROM files.c) AS parts""")
        self.millrace("run", "total")
        self.source.execute("""
            UPDATE a SET qty = 10, dirty = 1 WHERE id = 1; DELETE FROM a WHERE id = 2; INSERT INTO a VALUES (3, 200, 0);
            DELETE FROM b WHERE id = 'x'; INSERT INTO b VALUES ('late', 3000, 1)""")
        self.write("in/c.csv", "id,qty\n1,40000\n")
        self.assertEqual(self.millrace("run", "total").stderr, "")
        self.assertEqual(self.target.query("TABLE total"), [(43212,)])


if __name__ == "__main__":
    main()
