"""The optimiser's choices, by the real statistics of real sources. PostgreSQL holds all the tables
too, and gives the expected rows."""

import csv
import io
import re

import harness
from servers import MariaDB, Postgres

ROWS = 6000
# Text that would end a literal or pass for a parameter.
ODD = ["it''s", "a\\b", ":mr_keys_1", ":mr_keys_2::text", "é?%s", "$1"]


def facts(name, numbers):
    return f"""
    CREATE TABLE {name} (id integer PRIMARY KEY, shop integer NOT NULL, code varchar(30), amount decimal(8,2));
    INSERT INTO {name} SELECT seq, seq % 300, 'c' || (seq % 500), seq % 17 * 0.25 FROM {numbers};
    CREATE INDEX {name}_shop ON {name} (shop);
    {"".join(f"UPDATE {name} SET code = '{code}' WHERE id = {i + 1};" for i, code in enumerate(ODD))}"""


SHOPS = "CREATE TABLE shop (id integer PRIMARY KEY, region integer, code text); INSERT INTO shop VALUES " + ", ".join(
    f"({i}, {i % 30}, '{ODD[i] if i < len(ODD) else f'c{i}'}')" for i in range(300)
)
SERIES = f"generate_series(1, {ROWS}) seq"
NUMBERS = f"(WITH RECURSIVE n (seq) AS (SELECT 1 UNION ALL SELECT seq + 1 FROM n WHERE seq < {ROWS}) SELECT * FROM n)"
FACTS = ["pg.sale", "maria.refund", "lite.visit"]


class Optimiser(harness.Case):
    @classmethod
    def setUpClass(cls):
        cls.pg, cls.maria = Postgres.shared().database(), MariaDB.shared().database()
        cls.pg.execute("".join(facts(name, SERIES) for name in ("sale", "refund", "visit")) + SHOPS + "; ANALYZE")
        cls.maria.execute(
            "SET sql_mode = 'ANSI,NO_BACKSLASH_ESCAPES';" + facts("refund", f"seq_1_to_{ROWS}") + "ANALYZE TABLE refund"
        )

    def setUp(self):
        super().setUp()
        self.execute("lite.db", facts("visit", NUMBERS) + "ANALYZE")
        self.execute("local.db", SHOPS)
        self.init(pg=self.pg.url, maria=self.maria.url, lite="sqlite:lite.db", local="sqlite:local.db")

    def expected(self, sql):
        rows = self.pg.query(re.sub(r"\b(pg|maria|lite|local|files)\.", "", sql))
        return [["" if value is None else str(value) for value in row] for row in rows]

    def explain(self, sql, *options):
        """Checks the rows. Gives what --explain says, and the rows that came from each connection."""
        output = self.millrace("--format", "csv", "query", sql, *options).stdout
        self.assertCountEqual(list(csv.reader(io.StringIO(output)))[1:], self.expected(sql))
        text = self.millrace("query", "--explain", sql, *options).stdout
        crossed = {}
        for name, rows in re.findall(r"^-- \d+\. (\w+).*\n.*Actual rows: (\d+)", text, re.M):
            crossed[name] = crossed.get(name, 0) + int(rows)
        return text, crossed

    def test_keys_drive_the_large_side(self):
        for table in FACTS:
            with self.subTest(table):
                source = table.split(".")[0]
                sql = f"SELECT s.id, f.id FROM local.shop s LEFT JOIN {table} f ON f.shop = s.id WHERE s.region = 7"
                self.millrace("set", source, "key-batch", "4")
                text, crossed = self.explain(sql)
                self.assertIn("Keys sent: 10. Statements: 3.", text)
                self.assertEqual(crossed[source], 200)
                self.assertEqual(self.explain(sql, "--without", "keys")[1][source], ROWS)

    def test_keys_stay_text(self):
        for table in FACTS:
            with self.subTest(table):
                _, crossed = self.explain(
                    f"SELECT id, code FROM {table} WHERE code IN (SELECT code FROM local.shop WHERE id < 6)"
                )
                self.assertEqual(crossed[table.split(".")[0]], len(ODD))

    def test_keys_of_other_types(self):
        """Also a mean, which is put together from sums and counts."""
        columns = {
            "price": ("decimal(8,2)", lambda n: f"{n % 50}.25"),
            "day": ("date", lambda n: f"'2031-01-{n % 28 + 1:02}'"),
            "seen": ("{timestamp}", lambda n: f"'2031-01-02 03:04:{n % 60:02}.5'"),
            "tag": ("uuid", lambda n: f"'a0000000-0000-4000-8000-{n % 40:012}'"),
        }
        definition = ", ".join(f"{name} {kind}" for name, (kind, _) in columns.items())

        def script(table, count, timestamp="timestamp"):
            rows = (", ".join([str(n * n), *(spell(n) for _, spell in columns.values())]) for n in range(count))
            create = f"CREATE TABLE {table} (n integer, {definition.format(timestamp=timestamp)})"
            return f"{create}; INSERT INTO {table} VALUES ({'), ('.join(rows)});"

        self.pg.execute(script("event", 1000) + script("wanted", 2) + "ANALYZE event")
        self.maria.execute(script("event", 1000, "datetime(6)") + "ANALYZE TABLE event")
        self.execute("lite.db", script("event", 1000))
        self.execute("local.db", script("wanted", 2))
        for source in "pg", "maria", "lite", "local":
            self.millrace("reverse", source)
        for source in "pg", "maria", "lite":
            arms = (
                f"SELECT w.n, count(*), round(avg(e.n), 8) FROM local.wanted w"
                f" JOIN {source}.event e ON e.{name} = w.{name} GROUP BY w.n"
                for name in columns
            )
            text, crossed = self.explain(" UNION ALL ".join(arms))
            self.assertEqual(crossed[source], 2 * len(columns), text)

    def test_a_key_that_the_source_cannot_hold(self):
        self.execute("local.db", "UPDATE shop SET code = 'c1' || char(0) || 'x' WHERE id = 0")
        sql = "SELECT f.id FROM local.shop s JOIN pg.sale f ON f.code = s.code WHERE s.id < 2"
        self.assertEqual(self.json("query", sql), [{"id": 2}])

    def test_a_small_side_that_proves_large(self):
        sql = "SELECT f.id FROM local.shop s JOIN pg.sale f ON f.shop = s.id WHERE s.code LIKE 'c%'"
        self.millrace("set", "pg", "key-batch", "20")
        self.assertIn(":mr_keys_1", self.millrace("query", "--explain", "--dry-run", sql).stdout)
        self.assertEqual(self.explain(sql)[1]["pg"], ROWS)

    def test_two_facts_are_stitched(self):
        sql = """SELECT s.region, sum(a.amount), count(b.id), min(b.code) FROM local.shop s
                 JOIN pg.sale a ON a.shop = s.id LEFT JOIN maria.refund b ON b.shop = s.id
                 WHERE s.region IN (1, 2) GROUP BY s.region"""
        text, crossed = self.explain(sql)
        self.assertIn("stitching", text)
        self.assertEqual((crossed["pg"], crossed["maria"]), (20, 20))
        self.assertEqual(self.explain(sql, "--without", "stitching")[1]["maria"], 400)

    def test_filters_joins_and_limits_are_sent(self):
        sql = """SELECT a.id, s.region FROM pg.sale a JOIN maria.refund b ON b.id = a.id
                 JOIN pg.shop s ON s.id = a.shop WHERE b.id BETWEEN 10 AND 19"""
        self.assertEqual(self.explain(sql, "--without", "keys")[1], {"pg": 10, "maria": 10, "embedded": 10})
        self.assertEqual(self.explain(sql, "--without", "keys,reorder")[1]["pg"], 310)
        self.assertEqual(self.explain(sql, "--without", "keys,implied")[1]["pg"], ROWS)
        top = "SELECT a.id, b.code FROM pg.sale a LEFT JOIN maria.refund b ON b.id = a.shop ORDER BY a.id DESC LIMIT 3"
        self.assertEqual(self.explain(top)[1], {"pg": 3, "maria": 2, "embedded": 3})

    def test_a_connection_withholds_work(self):
        sql = "SELECT shop, count(*) FROM pg.sale WHERE shop < 3 AND upper(code) <> 'C1' GROUP BY shop"
        self.assertEqual(self.explain(sql)[1], {"pg": 3})
        self.millrace("set", "pg", "withhold", "aggregates, upper")
        text, crossed = self.explain(sql)
        self.assertEqual(crossed["pg"], 60)
        self.assertNotRegex(text.split("embedded SQLite")[0].lower(), "upper|group by")
        self.millrace("set", "pg", "withhold", "all")
        self.assertEqual(self.explain(sql)[1]["pg"], ROWS)
        self.millrace("set", "pg", "withhold", "agregates")
        self.fails("query", sql, saying="withholds “agregates”")

    def test_rows_that_the_join_drops_overflow_nothing(self):
        huge = "CASE WHEN a.shop = 0 THEN 9000000000000000000 ELSE a.id END"
        for fact in FACTS:
            for term in huge, f"{huge} * 2":
                sql = f"SELECT s.region, sum({term}) AS t FROM {fact} a JOIN local.shop s ON s.id + 1 = a.shop GROUP BY 1"
                self.assertIn("grouping", self.millrace("query", "--dry-run", sql).stdout)
                self.explain(sql)
        self.fails("query", sql.replace("s.id + 1", "s.id"), saying="out of range")
        sql = f"SELECT s.region, sum({huge}) AS t FROM pg.sale a JOIN local.shop s ON s.id + 1 = a.shop GROUP BY 1"
        self.map("totals", sql)
        self.assertIn("without early grouping", self.millrace("run", "totals").stderr)
        self.assertCountEqual(self.query("dw.db", "SELECT * FROM totals"), [(int(r), int(t)) for r, t in self.expected(sql)])

    def test_estimates(self):
        self.write("in/shop.csv", "id,name\n" + "".join(f"{1000 + i},shop {i:05}\n" for i in range(2000)))
        self.millrace("connect", "files", "file:in")
        self.millrace("reverse", "files")
        cases = [(f"{table} WHERE {test}", rows) for table in FACTS for test, rows in [("shop = 5", 20), ("id > 5400", 600)]]
        for source, rows in cases + [("files.shop", 2000)]:
            text = self.millrace("query", "--explain", "--dry-run", f"SELECT * FROM {source}").stdout
            estimate = int(re.search(r"Estimated rows: (\d+)", text)[1])
            self.assertTrue(rows / 2.5 <= estimate <= rows * 2.5, f"{source}: {estimate}")

    def test_estimate_of_a_star_of_files(self):
        self.write("in/sale.csv", "shop,item\n" + "".join(f"{100 + i % 300},{10 + i % 40}\n" for i in range(ROWS)))
        self.write("in/shop.csv", "id,region\n" + "".join(f"{100 + i},{i % 5}\n" for i in range(300)))
        self.write("in/item.csv", "id,price\n" + "".join(f"{10 + i},{i % 7}\n" for i in range(40)))
        self.millrace("connect", "files", "file:in")
        self.millrace("reverse", "files")
        text = self.millrace("query", "--explain", "--dry-run", """SELECT region, price FROM files.sale a
            JOIN files.shop s ON s.id = a.shop JOIN files.item i ON i.id = a.item""").stdout
        estimate = int(re.findall(r"Estimated rows: (\d+)", text)[-1])
        self.assertTrue(ROWS / 2.5 <= estimate <= ROWS * 2.5, estimate)

    def test_a_stored_mapping_reads_fewer_rows(self):
        sql = """SELECT s.region, sum(a.amount) AS amount FROM local.shop s JOIN pg.sale a ON a.shop = s.id
                 WHERE s.region < 3 AND s.id < 60 GROUP BY s.region"""
        self.map("totals", sql)
        self.assertRegex(self.millrace("plan", "totals").stdout, r'IN \(:mr_keys_1.*\s+GROUP BY "a"."shop"')
        self.assertEqual(self.json("run", "totals")[0]["read"], 12)
        self.millrace("verify", "totals")
        self.assertCountEqual(
            self.query("dw.db", "SELECT * FROM totals"), [(int(r), float(a)) for r, a in self.expected(sql)]
        )
        self.millrace("set", "pg", "withhold", "keys, aggregates")
        self.assertEqual(self.json("run", "totals")[0]["read"], ROWS // 5 + 6)


if __name__ == "__main__":
    harness.main()
