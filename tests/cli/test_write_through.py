"""INSERT, UPDATE and DELETE on virtual mappings. A twin table takes the plain statement."""

import contextlib

from harness import Case, main
from servers import MariaDB, Postgres

SCHEMA = """
CREATE TABLE customers (id BIGINT PRIMARY KEY, name VARCHAR(20));
INSERT INTO customers VALUES (1, 'Ada'), (2, 'Bo');
CREATE TABLE orders (id {serial}, customer BIGINT, region VARCHAR(5), total DECIMAL(10,2),
                     due DATE, note VARCHAR(30) DEFAULT 'none');
INSERT INTO orders (customer, region, total) VALUES
  (1, 'north', 10.50), (1, 'south', 20.25), (2, 'north', 3.00), (2, 'east', 4.00);
CREATE TABLE twin AS SELECT * FROM orders;
CREATE TABLE codes (code VARCHAR(9) PRIMARY KEY, n BIGINT);
INSERT INTO codes VALUES ('a', 1), ('é', 2);
"""
OPEN = """SELECT o.id, o.customer, o.region, o.total AS amount, o.total * 2 AS doubled, o.due,
                 o.note, c.name, r.manager
            FROM shop.orders o JOIN shop.customers c ON c.id = o.customer
            JOIN files.regions r ON r.region = o.region
           WHERE o.total < 100"""
SHOWN = "region IN ('north', 'south')"


class Scenes:
    def setUp(self):
        super().setUp()
        self.write("files/regions.csv", "region,manager\nnorth,Cy\nsouth,Di\n")
        self.init(shop=self.create(), files="file:files")
        self.virtual("open", OPEN)

    def virtual(self, name, sql):
        self.map(name, sql)
        self.millrace("set", name, "strategy", "virtual")
        self.millrace("set", name, "write-through", "true")

    def change(self, sql, *options):
        (counts,) = self.json("query", sql, *options)
        return counts["inserted"], counts["updated"], counts["deleted"]

    def assert_like_twin(self, plain=None):
        if plain:
            self.run_plain(plain)
        self.assertEqual(*(self.rows(f"SELECT * FROM {t} ORDER BY id") for t in ("orders", "twin")))

    def refused(self, sql, saying):
        self.fails("query", sql, saying=saying)
        self.assert_like_twin()

    def test_a_rule_is_a_filter(self):
        self.virtual("plain", "SELECT id, customer, region, total FROM shop.orders")
        self.millrace("rule", "dw.plain", "small", "total < 1000")
        self.refused("UPDATE plain SET total = 1000 WHERE id = 1", "would not show")

    def test_changes(self):
        sql = "UPDATE open SET amount = amount + :more, due = '2031-04-02' WHERE manager = :who"
        self.assertEqual(self.change(sql, "--param", "more=1.25", "--param", "who=Cy"), (0, 2, 0))
        self.assert_like_twin(
            "UPDATE twin SET total = total + 1.25, due = '2031-04-02' WHERE region = 'north'"
        )
        self.assertEqual(
            self.change("UPDATE dw.open o SET note = :n, due = NULL;", "--param", "n=a'; --"), (0, 3, 0)
        )
        self.assert_like_twin(f"UPDATE twin SET note = 'a''; --', due = NULL WHERE {SHOWN}")
        sql = "INSERT INTO open (customer, region, amount) VALUES (1, 'south', :a), (2, 'north', 7)"
        self.assertEqual(self.change(sql, "--param", "a=5.10"), (2, 0, 0))
        self.assert_like_twin(
            "INSERT INTO twin VALUES (5, 1, 'south', 5.10, NULL, 'none'),"
            " (6, 2, 'north', 7, NULL, 'none')"
        )
        self.assertEqual(self.change("DELETE FROM open", "--dry-run"), (0, 0, 5))
        self.assertEqual(self.change("DELETE FROM open WHERE id = 4"), (0, 0, 0))
        sql = "DELETE FROM open USING shop.customers c WHERE c.id = customer AND c.name = 'Bo'"
        self.assertEqual(self.change(sql), (0, 0, 2))
        self.assert_like_twin(f"DELETE FROM twin WHERE customer = 2 AND {SHOWN}")

        self.virtual("coded", "SELECT code, n FROM shop.codes")
        self.assertEqual(self.change("UPDATE coded SET code = 'b', n = 5 WHERE n = 2"), (0, 1, 0))
        self.assertEqual(self.change("INSERT INTO coded VALUES ('c', NULL)"), (1, 0, 0))
        self.assertEqual(
            self.rows("SELECT * FROM codes ORDER BY code"), [("a", 1), ("b", 5), ("c", None)]
        )

    def test_all_or_nothing(self):
        self.refused("UPDATE open SET amount = amount * 5", "would not show the row with id = 2")
        self.refused("UPDATE open SET region = 'east' WHERE id = 1", "would not show")
        self.refused(
            "INSERT INTO open (customer, region, amount) VALUES (1, 'north', 1), (9, 'north', 1)",
            "would not show",
        )
        self.refused("UPDATE open SET amount = amount / 2", "total")
        self.refused("UPDATE open SET due = 'soon'", "soon")
        self.refused("INSERT INTO open (id, customer, region) VALUES (4, 1, 'north')", "key")


class SQLite(Scenes, Case):
    def create(self):
        self.execute("shop.db", SCHEMA.format(serial="INTEGER PRIMARY KEY"))
        return "sqlite:shop.db"

    def run_plain(self, sql):
        self.execute("shop.db", sql)

    def rows(self, sql):
        return self.query("shop.db", sql)

    def test_ambiguous(self):
        self.refused("UPDATE open SET doubled = 1", "“doubled” is computed")
        self.refused("UPDATE open SET name = 'x'", "“one” side")
        self.refused("UPDATE open SET nmae = 'x'", "has no column")
        self.refused("UPDATE open SET note = 'x', note = 'y'", "two values")
        self.refused("UPDATE open SET note = r.manager FROM files.regions r", "more than once")
        self.refused("INSERT INTO open (note) VALUES ('x', 'y')", "differ in number")
        self.refused("DELETE FROM open; DELETE FROM open", "end of the one statement")
        self.refused("DELETE FROM open WHERE", "an expression")
        self.refused("DELETE FROM open WHERE true) OR (true", "rror")
        self.refused("DELETE FROM open WHERE false UNION SELECT 4", "rror")
        self.refused("DELETE FROM shop.orders", "not virtual")
        self.execute("shop.db", "CREATE TABLE loose (id); INSERT INTO loose VALUES (1), (1), (2)")
        self.millrace("reverse", "shop")
        both = "SELECT o.id, c.id AS cid FROM shop.orders o JOIN shop.customers c ON c.id = o.id"
        for i, (sql, saying) in enumerate(
            [
                ("SELECT region, count(*) AS n FROM shop.orders GROUP BY 1", "aggregate"),
                ("SELECT DISTINCT id FROM shop.orders", "distinct"),
                ("SELECT id FROM shop.orders UNION SELECT id FROM shop.customers", "set component"),
                ("SELECT id FROM shop.orders ORDER BY id LIMIT 1", "limit"),
                ("SELECT id FROM shop.loose", "has no key"),
                ("SELECT note FROM shop.orders", "does not show “id”"),
                ("SELECT region FROM files.regions", "“file:” connection"),
                (both, "both “shop.orders” and “shop.customers”"),
                ("SELECT id FROM shop.orders WHERE id IN (SELECT customer FROM shop.orders)", "once"),
            ]
        ):
            with self.subTest(sql):
                self.virtual(f"m{i}", sql)
                self.refused(f"DELETE FROM m{i}", saying)
        self.millrace("set", "open", "write-through", "false")
        self.refused("DELETE FROM open", "read-only")

    def test_row_shown_twice(self):
        self.write("files/tags.csv", "region,tag\nnorth,a\nnorth,b\nsouth,a\n")
        self.millrace("reverse", "files")
        self.millrace("set", "files.tags", "key", "region, tag")
        self.virtual("noted", "SELECT o.id, note, tag FROM shop.orders o JOIN files.tags t USING (region)")
        self.refused("UPDATE noted SET note = 'x' WHERE tag = 'b'", "more than once")
        self.assertEqual(self.change("UPDATE noted SET note = 'x' WHERE id = 2"), (0, 1, 0))

    def test_more_than_the_cache_holds(self):
        self.run_plain(
            """WITH RECURSIVE s(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM s WHERE i < 900)
               INSERT INTO orders (customer, region, total, note)
               SELECT 1, 'north', 1, printf('%.90000c', 'x') FROM s"""
        )
        self.assertEqual(self.change("UPDATE open SET note = upper(note)"), (0, 903, 0))

    def test_nested(self):
        self.virtual("cheap", "SELECT id AS number, amount FROM dw.open WHERE amount < 15")
        self.refused("UPDATE cheap SET amount = 15", "would not show")
        self.assertEqual(self.change("UPDATE cheap SET amount = number"), (0, 2, 0))
        self.assert_like_twin("UPDATE twin SET total = id WHERE id IN (1, 3)")


class OnServer(Scenes):
    def create(self):
        self.database = self.server.shared().database()
        self.database.execute(SCHEMA.format(serial=self.serial))
        return self.database.url

    def run_plain(self, sql):
        self.database.execute(sql)

    def rows(self, sql):
        return self.database.query(sql)

    def test_no_lost_update(self):
        """Another writer moves a row out of view, and raises one, while the change waits."""
        with contextlib.closing(self.database.connect()) as other:
            cursor = other.cursor()
            cursor.execute("BEGIN")
            for table in "orders", "twin":
                cursor.execute(f"UPDATE {table} SET total = total + 10 WHERE id = 1")
                cursor.execute(f"UPDATE {table} SET region = 'east' WHERE id = 2")
            process = self.start("query", "UPDATE open SET amount = amount + 1")
            self.wait_until(lambda: process.poll() is not None or self.rows(self.waiting))
            cursor.execute("COMMIT")
        self.assertEqual(process.wait(), 0, process.stderr.read())
        self.assert_like_twin(f"UPDATE twin SET total = total + 1 WHERE {SHOWN}")
        self.refused("UPDATE open SET note = repeat('x', 31)", "note")


class OnPostgres(OnServer, Case):
    server, serial = Postgres, "BIGSERIAL PRIMARY KEY"
    waiting = "SELECT 1 FROM pg_locks WHERE NOT granted"

    def test_a_dry_run_takes_no_numbers(self):
        self.run_plain(
            """CREATE TABLE numbered (id int GENERATED ALWAYS AS IDENTITY (START 7 INCREMENT 2) PRIMARY KEY,
              "No." serial UNIQUE, v int)"""
        )
        self.millrace("reverse", "shop")
        self.virtual("few", "SELECT id, v FROM shop.numbered WHERE id < 14")
        sql = "INSERT INTO few (v) VALUES (1), (2)"
        for options in ["--dry-run"], [], ["--dry-run"], []:
            self.assertEqual(self.change(sql, *options), (2, 0, 0))
        self.assertEqual(self.rows('SELECT id, "No." FROM numbered ORDER BY 1'), [(7, 1), (9, 2), (11, 3), (13, 4)])
        self.fails("query", sql, "--dry-run", saying="would not show the row with id = 1")
        self.fails("query", "INSERT INTO few VALUES (1, 1)", "--dry-run", saying="GENERATED ALWAYS")

    def test_types(self):
        self.run_plain(
            """CREATE TYPE mood AS ENUM ('good', 'bad');
            CREATE TABLE kinds (id uuid PRIMARY KEY DEFAULT gen_random_uuid(), n numeric, f real,
              b boolean, y bytea, t timestamptz, j jsonb, m mood, s smallint, a int[])"""
        )
        self.millrace("reverse", "shop")
        self.virtual("k", "SELECT * FROM shop.kinds WHERE n > 0")
        values = """(n, f, b, y, t, j, m, s, a) VALUES (1.0000000000000000000001, 0.5, true,
                    '\\x00ff', '2031-04-02 08:00+02', '{"a": 1}', 'bad', 3, '{1,2}')"""
        self.assertEqual(self.change(f"INSERT INTO k {values}"), (1, 0, 0))
        self.fails("query", "UPDATE k SET s = 40000", saying="out of range")
        self.assertEqual(self.change("UPDATE k SET b = true, m = m"), (0, 1, 0))
        self.run_plain(f"INSERT INTO kinds {values}")
        ours, plain = self.rows("SELECT (to_jsonb(kinds) - 'id')::text FROM kinds")
        self.assertEqual(ours, plain)


class OnMariaDB(OnServer, Case):
    server, serial = MariaDB, "BIGINT AUTO_INCREMENT PRIMARY KEY"
    waiting = "SELECT 1 FROM information_schema.processlist WHERE info LIKE 'SELECT%FOR UPDATE'"

    def test_table_without_transactions(self):
        self.run_plain("ALTER TABLE orders ENGINE = MyISAM")
        self.refused("DELETE FROM open", "no transactions")


if __name__ == "__main__":
    main()
