"""What was true of a source when it was reversed stops being true: the rows stay right, or it is an error."""

import random
from collections import Counter

from harness import Case, main
from servers import MariaDB, Postgres
from services import Publishing, tokens

COLUMNS = "id INT NOT NULL, k INT NOT NULL, v INT NOT NULL, s VARCHAR(4) NOT NULL"
QUERIES = [
    "SELECT k, count(v) AS c, sum(v) AS t FROM shop.b GROUP BY k",
    "SELECT k, v FROM shop.b INTERSECT SELECT k, v FROM shop.b WHERE k > 0",
    "SELECT id FROM shop.a WHERE k NOT IN (SELECT v FROM shop.b)",
]
LOOKUP = "SELECT a.id, (SELECT b.v FROM shop.b WHERE b.id = a.k) AS v FROM shop.a"


class Premises:
    """A subclass gives `source`, with a url, execute() and query()."""

    def setUp(self):
        super().setUp()
        self.source = self.make_source()
        dice = random.Random(1)
        for table in "ab":
            rows = ", ".join(f"({i}, {dice.randint(1, 5)}, {dice.randint(1, 3)}, 'a')" for i in range(1, 9))
            self.source.execute(f"CREATE TABLE {table} ({COLUMNS}, PRIMARY KEY (id)); INSERT INTO {table} VALUES {rows}")
        self.init(shop=self.source.url)

    def remake(self, columns, rows):
        self.source.execute(
            f"CREATE TABLE n ({columns}); INSERT INTO n SELECT * FROM b; INSERT INTO n VALUES {rows};"
            "DROP TABLE b; ALTER TABLE n RENAME TO b"
        )

    def assert_answers(self, sql):
        wanted = Counter(self.source.query(sql.replace("shop.", "")))
        self.assertEqual(Counter(tuple(row.values()) for row in self.json("query", sql)), wanted, sql)
        return wanted

    def test_nulls_and_longer_text(self):
        queries = [*QUERIES, "SELECT id, s FROM shop.b"]
        for n, sql in enumerate(queries):
            self.map(f"m{n}", sql, "--strategy", "batch" if n % 2 else "micro")
        self.millrace("run", "--all")
        looser = COLUMNS.replace("v INT NOT NULL", "v INT").replace("(4)", "(9)")
        self.remake(f"{looser}, PRIMARY KEY (id)", "(20, 1, NULL, 'abcdefgh'), (21, 7, NULL, 'b')")
        wanted = [self.assert_answers(sql) for sql in queries]
        self.millrace("run", "--all")
        for n, rows in enumerate(wanted):
            self.assertEqual(Counter(self.query("dw.db", f"SELECT * FROM m{n}")), rows, queries[n])

    def test_a_kept_connection_sees_a_change_at_once(self):
        self.publish("counts", "SELECT count(v) AS c FROM shop.b")
        self.publish("found", LOOKUP)
        self.listen(tokens("counts", "found"))
        for _ in range(3):
            self.assertEqual((self.rows("counts"), len(self.rows("found"))), ([(8,)], 8))
        self.remake(COLUMNS.replace("v INT NOT NULL", "v INT"), "(1, 1, NULL, 'b')")
        self.assertEqual(self.rows("counts"), [(8,)])
        self.assertGreaterEqual(self.ask("found", status=None), 500)
        self.assertIn("no longer has the key id", self.stop())

    def test_a_null_in_the_key_of_a_table_that_a_wider_design_loaded(self):
        self.write("in/t.csv", "k\n1\n2\n")
        for name, url in dict(files="file:in", dw=self.source.url).items():
            self.millrace("connect", name, url)
        self.millrace("reverse", "files")
        self.map("copy", "SELECT k FROM files.t", "--key", "k")
        count = "SELECT count(k) AS n, count(*) AS total FROM dw.copy"
        absent = "SELECT count(*) AS n FROM shop.a WHERE id NOT IN (SELECT k FROM dw.copy)"
        self.map("counted", count, "--strategy", "mini")
        self.map("absent", absent)
        self.millrace("export", "design")
        for text, counted, n_absent in ("k\n1\n2\n", (2, 2), 6), ("k\n1\n\n2\n", (2, 3), 0):
            self.write("in/t.csv", text)
            for name in "copy", "counted", "absent":
                self.millrace("-r", "design", "run", name)
            self.assertEqual(self.source.query("SELECT * FROM counted, absent"), [(*counted, n_absent)])
            self.assertEqual(self.json("-r", "design", "query", absent), [dict(n=n_absent)])
        self.assertNotIn("in full", self.millrace("run", "counted").stderr)
        self.millrace("diff", "design")

    def test_integers_that_became_text(self):
        self.remake(COLUMNS.replace("v INT", "v VARCHAR(9)"), "(20, 1, '10', 'a')")
        self.fails("query", "SELECT k FROM shop.b WHERE v > 2", saying="millrace reverse shop")

    def test_key_that_grew(self):
        self.remake(f"{COLUMNS}, PRIMARY KEY (id, v)", "(1, 1, 9, 'b'), (2, 1, 9, 'b')")
        self.fails("query", LOOKUP, saying="no longer has the key id")
        self.assert_answers(QUERIES[0])
        self.millrace("reverse", "shop")
        self.fails("query", LOOKUP, saying="more than one row")


class OnSQLite(Premises, Publishing):
    def make_source(self):
        class Source:
            url = "sqlite:shop.db"
            execute = staticmethod(lambda script: self.execute("shop.db", script))
            query = staticmethod(lambda sql: self.query("shop.db", sql))

        return Source

    def test_collation(self):
        self.remake(COLUMNS.replace("(4)", "(4) COLLATE NOCASE"), "(20, 1, 1, 'A')")
        self.assertEqual(self.json("query", "SELECT count(*) AS n FROM shop.b WHERE s = 'A'"), [{"n": 1}])

    def test_null_in_what_was_a_key(self):
        sql = "SELECT id FROM shop.a WHERE id NOT IN (SELECT id FROM shop.b)"
        self.map("m", sql)
        self.source.execute("DELETE FROM b WHERE id = 1")
        self.remake(COLUMNS.replace("id INT NOT NULL", "id INT"), "(NULL, 1, 1, 'a')")
        self.millrace("reverse", "shop")
        self.assertEqual(self.load("m"), (0, 0, 0))

    def test_null_in_a_column_declared_required(self):
        self.remake(COLUMNS.replace("v INT NOT NULL", "v INT"), "(20, 7, NULL, 'a')")
        self.millrace("set", "shop.b.v", "required", "true")
        self.millrace("reverse", "shop")
        self.assert_answers(QUERIES[1])


class OnFiles(Case):
    COUNT = "SELECT k, count(v) AS n FROM {} GROUP BY k"

    def setUp(self):
        super().setUp()
        self.write("in/t.csv", "k,v\n1,1\n1,2\n")
        self.init(files="file:in")
        self.write("in/t.csv", "k,v\n1,1\n1,2\n1,\n")

    def test_stored_count_of_rows(self):
        self.map("m", "SELECT k, count(*) AS n FROM files.t GROUP BY k", "--strategy", "micro")
        self.millrace("run", "m")
        self.assertEqual(self.json("query", self.COUNT.format("files.t")), [{"k": 1, "n": 2}])

    def test_an_adopted_table_whose_key_admits_nulls_costs_no_full_sync(self):
        self.write("in/t.csv", "k,v\n1,1\n")
        self.execute("dw.db", "CREATE TABLE copy (k INTEGER, v INTEGER)")
        self.map("copy", "SELECT k, v FROM files.t", "--key", "k", "--strategy", "mini")
        self.map("m", "SELECT count(k) AS n FROM dw.copy", "--strategy", "micro")
        self.millrace("run", "--all", "--adopt")
        self.millrace("journals", "--start", "m")
        runner = self.start("run", "--all", "--every", "10ms")
        for rows in "1,1\n2,2\n", "1,1\n2,2\n3,3\n":
            self.write("next", "k,v\n" + rows)
            (self.folder / "next").rename(self.folder / "in/t.csv")
            self.wait_until(lambda: self.query("dw.db", "SELECT n FROM m") == [(rows.count(","),)])
        self.assertNotIn("in full", self.stop(runner) + self.millrace("run", "--all").stderr)

    def test_table_loaded_by_a_wider_design(self):
        self.map("copy", "SELECT k, v FROM files.t")
        self.map("m", self.COUNT.format("dw.copy"), "--strategy", "micro")
        self.millrace("export", "design")
        for name in "copy", "m":
            self.millrace("-r", "design", "run", name)
        self.assertEqual(self.query("dw.db", "SELECT * FROM m"), [(1, 2)])


class OnServer(Premises):
    def make_source(self):
        return self.server.shared().database()

    def test_a_context_of_another_technology_leaves_the_design_alone(self):
        self.execute("test.db", f"CREATE TABLE b ({COLUMNS}, PRIMARY KEY (id)); INSERT INTO b VALUES (1, 2, 3, 'abc')")
        for name, url in dict(shop="sqlite:test.db", dw="sqlite:test-dw.db").items():
            self.millrace("connect", name, url, "--context", "test")
        self.map("m", "SELECT * FROM shop.b", "--strategy", "mini")
        self.millrace("export", "design")
        for _ in range(2):
            for context in "test", "default":
                self.assertNotIn("in full", self.millrace("run", "m", "--context", context).stderr)
                self.millrace("diff", "design")
        self.assertEqual(self.query("test-dw.db", "SELECT * FROM m"), [(1, 2, 3, "abc")])

    def test_fractions_in_a_table_that_a_wider_design_loaded(self):
        self.write("in/t.csv", "v\n1\n")
        for name, url in dict(files="file:in", dw=self.source.url).items():
            self.millrace("connect", name, url)
        self.millrace("reverse", "files")
        self.map("copy", "SELECT v FROM files.t")
        self.map("total", "SELECT sum(v) AS v, max(v) / 2 AS half FROM dw.copy")
        self.millrace("export", "design")
        for value, half in ("1", 0), ("1.25", 0.625):
            self.write("in/t.csv", f"v\n{value}\n")
            for name in "copy", "total":
                self.millrace("-r", "design", "run", name)
            self.assertEqual(self.source.query("SELECT * FROM total"), [(float(value), half)])

    def test_integers_that_became_fractions(self):
        self.remake(COLUMNS.replace("v INT", "v DECIMAL(9, 2)"), "(20, 1, 0.75, 'a')")
        self.fails("query", QUERIES[0], saying="millrace reverse shop")


class OnPostgres(OnServer, Publishing):
    server = Postgres


class OnMariaDB(OnServer, Publishing):
    server = MariaDB


if __name__ == "__main__":
    main()
