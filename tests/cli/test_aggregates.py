"""Queries that are answered from stored aggregates, beside the plain query on the source."""

import csv
import io
import os
import random
import shutil
import stat
import time
from decimal import Decimal

from harness import Case, main
from servers import MariaDB, Postgres

ROUNDS = int(os.environ.get("MILLRACE_TEST_ROUNDS", "1"))
SEED = int(os.environ.get("MILLRACE_TEST_SEED", "9"))
TABLES = """
CREATE TABLE store (id integer PRIMARY KEY, region varchar(10), size integer NOT NULL);
CREATE TABLE sale (id integer PRIMARY KEY, store integer, day date, kind varchar(10), qty integer,
                   price decimal(8,2), weight double precision);
INSERT INTO store VALUES (1, 'north', 5), (2, 'north', 7), (3, 'south', 5), (4, NULL, 1);
"""
KINDS = "SELECT kind, count(*) AS n, sum(qty) AS qty FROM shop.sale GROUP BY kind"
TOTAL = "SELECT sum(qty), count(*) FROM shop.sale"


def sales(rng, start, count):
    def maybe(value):
        return "NULL" if rng.random() < 0.12 else value

    rows = (
        f"""({n}, {maybe(rng.randint(1, 5))},
        {maybe(f"'{rng.randint(2030, 2031)}-{rng.randint(1, 12):02}-{rng.choice([1, 15, 28]):02}'")},
        {maybe(repr(rng.choice("abc")))}, {maybe(rng.randint(-3, 9))}, {maybe(rng.randint(1, 9999) / 100)}, {n / 7})"""
        for n in range(start, start + count)
    )
    return f"INSERT INTO sale VALUES {', '.join(rows)};"


def plain(rows):
    def cell(value):
        try:
            return f"{Decimal(str(value)):.8f}"
        except ArithmeticError:
            return "" if value is None else str(value)

    return sorted([cell(value) for value in row] for row in rows)


class Navigating(Case):
    def begin(self, url="sqlite:shop.db", database=None):
        self.database = database
        self.change(TABLES + sales(random.Random(SEED), 1, 200))
        self.init(shop=url)

    def change(self, script):
        self.database.execute(script) if self.database else self.execute("shop.db", script)

    def aggregate(self, name, sql, strategy="micro", **properties):
        self.map(name, sql, "--strategy", strategy)
        for key, value in properties.items():
            self.millrace("set", name, key.replace("_", "-"), value)
        self.millrace("run", name)

    def ask(self, sql, *options):
        result = self.millrace("query", "--format", "csv", sql, *options)
        return plain(row or [""] for row in list(csv.reader(io.StringIO(result.stdout)))[1:]), result.stderr

    def expected(self, sql):
        sql = sql.replace("shop.", "")
        return plain(self.database.query(sql) if self.database else self.query("shop.db", sql))

    def check(self, sql, saying, *options):
        """Asserts the plain query's rows, and what is said of the aggregates."""
        self.assertIn(saying, self.millrace("query", "--dry-run", sql, *options).stdout, sql)
        self.assertEqual(self.ask(sql, *options)[0], self.expected(sql), sql)

    def check_currency(self, capture, changes):
        self.aggregate("kinds", KINDS, capture=capture)
        self.change("UPDATE store SET size = size + 1")
        self.check(TOTAL, "“kinds” is used, and is current")
        for change in changes:
            self.change(change)
            self.check(TOTAL, "“kinds” is not used")
            self.millrace("run", "kinds")
            self.check(TOTAL, "“kinds” is used, and is current")


class Generated(Navigating):
    JOIN = "shop.sale s JOIN shop.store t ON t.id = s.store"
    HELD = """count(*) AS n, count(s.qty) AS nq, sum(s.qty) AS q, sum(s.price) AS p, count(s.price) AS np,
              min(s.price) AS low, max(s.qty) AS high"""
    CALLS = """count(*); count(s.qty); sum(s.qty); sum(s.price); avg(s.qty); avg(s.price); min(s.price);
        max(s.qty); count(DISTINCT s.kind); max(s.kind); count(s.kind); sum(s.store); avg(DISTINCT s.store);
        sum(s.qty) FILTER (WHERE s.kind = 'a'); count(*) FILTER (WHERE s.store > 2)""".split(";")
    GROUPS = """s.kind; s.store; upper(s.kind); extract(year FROM s.day); extract(quarter FROM s.day);
        CAST(date_trunc('year', s.day) AS date); coalesce(s.store, 0) % 2""".split(";")
    FILTERS = """s.kind = 'a'; s.kind IS NULL; s.kind <> 'b' OR s.store = 1; s.store BETWEEN 2 AND 3;
        s.day >= '2031-04-01'; s.day < '2030-07-01'; s.kind = 'none'; extract(month FROM s.day) IN (2, 3);
        EXISTS (SELECT 1 FROM shop.store u WHERE u.id = s.store AND u.size = 5)""".split(";")

    def generate(self, rng):
        source = rng.choice(["shop.sale s", self.JOIN, self.JOIN.replace("JOIN", "LEFT JOIN")])
        joined = "JOIN" in source
        groups = rng.sample(self.GROUPS + ["t.region", "t.size"] * joined, rng.randint(0, 2))
        calls = rng.sample(self.CALLS + ["sum(t.size)", "min(t.region)", "count(t.id)"] * joined, 3)
        filters = rng.sample(self.FILTERS + ["t.region = 'north'"] * joined, rng.randint(0, 2))
        return (
            f"SELECT {', '.join(f'{item} AS c{i}' for i, item in enumerate(groups + calls))} FROM {source}"
            + (f" WHERE ({') AND ('.join(filters)})" if filters else "")
            + (f" GROUP BY {', '.join(groups)}" if groups else "")
            + rng.choice(["", "", " HAVING count(*) > 3"])
        )

    def test_random_queries_give_the_plain_rows(self):
        database = Postgres.shared().database()
        self.begin(database.url, database)
        month = "CAST(date_trunc('month', s.day) AS date)"
        sql = f"SELECT s.kind, s.store, {month} AS month, {self.HELD} FROM shop.sale s GROUP BY 1, 2, 3"
        self.aggregate("months", sql, capture="trigger")
        rng = random.Random(SEED)
        for turn in range(3 * ROUNDS):
            queries = [self.generate(rng) for _ in range(6)]
            for sql in queries:
                self.assertEqual(self.ask(sql), (self.expected(sql), ""), sql)
            self.assertEqual(self.ask(queries[0], "--live")[0], self.expected(queries[0]))
            answered = sum(shape["answered"] for shape in self.json("usage", "--limit", "0"))
            self.assertEqual(answered, 6 * (turn + 1), queries)
            self.change(sales(rng, 1000 + 20 * turn, 20) + f"DELETE FROM sale WHERE id % 9 = {turn % 9}")
            self.assertEqual(self.ask(queries[1])[0], self.expected(queries[1]))
            self.millrace("run", "months")


class Matching(Navigating):
    def test_what_can_be_answered(self):
        self.begin()
        self.aggregate("big", """SELECT t.region, s.kind, count(*) AS n, sum(s.qty) AS q, sum(s.weight) AS w,
            count(DISTINCT s.day) AS days FROM shop.sale s JOIN shop.store t ON t.id = s.store
            WHERE t.size >= 5 AND s.kind IN ('a', 'b') GROUP BY 1, 2""")
        tables = "FROM shop.store x, shop.sale y WHERE y.store = x.id AND 5 <= x.size AND"
        for sql, saying in [
            (f"SELECT region, sum(qty) {tables} kind = 'a' GROUP BY 1", "is used"),
            (f"SELECT count(*), sum(qty) {tables} kind = 'a' AND region = 'none'", "is used"),
            (f"SELECT region, kind, count(DISTINCT day), sum(weight) {tables} kind = 'b' GROUP BY 1, 2", "is used"),
            (f"SELECT region, count(DISTINCT day) {tables} kind = 'b' GROUP BY 1", "is used"),
            (f"SELECT count(DISTINCT day) {tables} kind = 'a'", "count(DISTINCT …) cannot"),
            (f"SELECT sum(weight) {tables} kind = 'a'", "sum(…) cannot"),
            (f"SELECT avg(qty) {tables} kind = 'a'", "avg(…) cannot"),
            (f"SELECT count(*) {tables} kind <= 'b'", "filters out rows"),
            (f"SELECT count(*) {tables} kind = 'a' AND size > 5", "not grouped by “size”"),
            (f"SELECT count(*) {tables.replace('y.store', 'y.qty')} kind = 'a'", "in another way"),
            ("SELECT count(*) FROM shop.sale WHERE kind = 'a'", "it reads “shop.store”"),
        ]:
            self.check(sql, saying)

    def test_a_join_that_the_query_lacks(self):
        self.begin()
        sql = "SELECT t.region, s.kind, count(*) AS n, sum(s.qty) AS q FROM shop.sale s LEFT JOIN shop.store t ON {} GROUP BY 1, 2"
        for condition, saying in [
            ("t.size = s.store", "it reads “shop.store”"),
            ("t.id = s.store WHERE t.size > 1", "it reads “shop.store”"),
            ("t.id = t.size", "it reads “shop.store”"),
            ("t.id = s.store AND t.size > 1", "“wide” is used"),
        ]:
            self.aggregate("wide", sql.format(condition))
            self.check(TOTAL, saying)
        self.check(KINDS, "“wide” is used")
        self.aggregate("kinds", KINDS)
        self.check(TOTAL, "“kinds” is used")

    def test_virtual_mappings_parameters_and_empty_input(self):
        self.begin()
        self.aggregate("kinds", KINDS)
        self.aggregate("total", "SELECT count(*) AS n, max(qty) AS top FROM shop.sale")
        self.map("sold", "SELECT kind AS sort, qty FROM shop.sale", "--strategy", "virtual")
        sql = "SELECT sum(qty) FROM dw.sold WHERE sort = :sort"
        self.assertIn("“kinds” is used", self.millrace("query", sql, "--param", "sort=a", "--explain").stdout)
        self.assertEqual(self.ask(sql, "--param", "sort=a")[0], self.expected("SELECT sum(qty) FROM sale WHERE kind = 'a'"))
        self.change("DELETE FROM sale")
        self.millrace("run", "--all")
        self.check(TOTAL, "“kinds” is used")
        self.check("SELECT count(*), max(qty) FROM shop.sale", "“total” is used")
        self.check("SELECT t.id, max(qty) FROM shop.sale, shop.store t GROUP BY 1", "only one total")

    def test_tables_that_hold_other_rows(self):
        self.begin()
        self.aggregate("kinds", KINDS + " HAVING count(*) > 30")
        self.check(TOTAL, "only some of its groups")
        self.map("kinds", KINDS)
        self.check(TOTAL, "no load of it")
        self.millrace("run", "kinds")
        self.map("kinds", KINDS.replace("sum(qty)", "sum(qty + 1)"))
        self.millrace("run", "kinds")
        self.map("kinds", KINDS)
        self.check(TOTAL, "its design or its variables have changed", "--max-age", "1h")
        for name, value, saying in ("module", "merge", "keeps rows"), ("scope", "kind = 'a'", "“scope”"):
            self.millrace("set", "kinds", name, value)
            self.check(TOTAL, saying)
            self.millrace("set", "kinds", name, "")
        self.millrace("rule", "dw.kinds", "many", "n > 30")
        self.check(TOTAL, "may reject rows")

    def test_variables(self):
        self.begin()
        self.millrace("variable", "least", "2", "--type", "integer")
        self.aggregate("kinds", KINDS.replace("GROUP", "WHERE qty > var('least') GROUP"))
        sql = TOTAL + " WHERE qty > var('least')"
        self.assertIn("is used", self.millrace("query", "--dry-run", sql).stdout)
        self.assertEqual(self.ask(sql, "--set", "least=5")[0], self.expected(TOTAL + " WHERE qty > 5"))


class Currency(Navigating):
    UPDATE = "UPDATE sale SET qty = 100 WHERE id = 7"

    def test_sqlite(self):
        self.begin()
        self.check_currency("trigger", [self.UPDATE])
        (trigger,), *_ = self.query("shop.db", "SELECT name FROM sqlite_schema WHERE sql LIKE '%AFTER DELETE ON%sale%'")
        self.change(f'DROP TRIGGER "{trigger}"; DELETE FROM sale WHERE id < 9')
        self.check(TOTAL, "were lost")
        self.millrace("run", "kinds")
        self.execute("dw.db", "UPDATE kinds SET qty = 0")
        self.check(TOTAL, "something else has changed its table", "--max-age", "1h")

    def test_postgresql_triggers(self):
        database = Postgres.shared().database()
        self.begin(database.url, database)
        self.millrace("connect", "dw", database.server.database().url)
        self.check_currency("trigger", [self.UPDATE, "TRUNCATE sale"])

    def test_postgresql_log(self):
        database = Postgres.shared().database()
        self.begin(database.url, database)
        self.check_currency("log", [self.UPDATE, "TRUNCATE sale"])

    def test_mariadb(self):
        for capture in "trigger", "log":
            with self.subTest(capture):
                self.setUp()
                database = MariaDB.shared().database()
                self.begin(database.url, database)
                if capture == "log":
                    self.millrace("connect", "dw", database.server.database().url)
                self.check_currency(capture, [self.UPDATE, "TRUNCATE sale"])

    def test_files(self):
        self.write("in/sale.csv", "kind,qty\na,1\nb,2\n")
        self.init(shop="file:in")
        self.aggregate("kinds", KINDS, "mini")
        self.assertIn("is current", self.millrace("query", "--dry-run", TOTAL).stdout)
        self.write("in/sale.csv", "kind,qty\na,1\nb,5\n")
        self.assertEqual(self.ask(TOTAL), (plain([(6, 2)]), ""))


class Age(Navigating):
    def test_stale_data_needs_leave_and_is_labelled(self):
        self.begin()
        self.aggregate("kinds", KINDS, "batch")
        before = self.expected(TOTAL)
        self.change("DELETE FROM sale WHERE id < 50")
        self.check(TOTAL, "loaded by a batch")
        self.check(TOTAL, "is not used", "--max-age", "1ms")
        self.millrace("set", "kinds", "max-age", "1h")
        rows, said = self.ask(TOTAL)
        self.assertEqual(rows, before)
        self.assertRegex(said, r"from “kinds”, with data as of \d{4}-\d\d-\d\d \d\d:")
        self.check(TOTAL, "is not used", "--max-age", "0")
        self.execute("dw.db", "DROP TABLE kinds")
        self.assertEqual(self.ask(TOTAL), (self.expected(TOTAL), ""))

    def test_a_table_that_others_have_changed(self):
        renew = "DROP TABLE kinds; CREATE TABLE kinds (kind varchar(10), n bigint, qty bigint)"
        for server in None, Postgres, MariaDB:
            for strategy, module, change in [
                ("batch", "sync", "UPDATE kinds SET qty = 0 WHERE kind = 'a'"),
                ("batch", "flip", renew),
                ("micro", "sync", "TRUNCATE kinds" if server is MariaDB else renew),
            ]:
                with self.subTest(server=server, strategy=strategy, module=module):
                    self.setUp()
                    self.begin()
                    target = server and server.shared().database()
                    if target:
                        self.millrace("connect", "dw", target.url)
                    self.aggregate("kinds", KINDS, strategy, module=module, max_age="1h")
                    self.change("DELETE FROM sale WHERE id < 9")
                    self.millrace("run", "kinds")
                    self.check(TOTAL, "“kinds” is used, as of")
                    target.execute(change) if target else self.execute("dw.db", change)
                    self.check(TOTAL, "something else has changed its table")

    def test_a_large_batch_that_others_have_changed(self):
        self.begin()
        self.change("""WITH RECURSIVE c (n) AS (SELECT 1000 UNION ALL SELECT n + 1 FROM c WHERE n < 3000)
            INSERT INTO sale (id, kind, qty) SELECT n, n, 1 FROM c""")
        self.aggregate("kinds", KINDS, "batch")
        self.check(TOTAL, "“kinds” is used, as of", "--max-age", "1h")
        self.execute("dw.db", "UPDATE kinds SET qty = 0 WHERE kind = '2999'")
        self.check(TOTAL + " WHERE kind <> 'a'", "something else has changed its table", "--max-age", "1h")

    def test_history_and_live_rows(self):
        self.begin()
        sql = "SELECT day, kind, count(*) AS n, sum(qty) AS q, count(qty) AS nq FROM shop.sale"
        self.aggregate("days", sql + " WHERE kind <> 'c' GROUP BY 1, 2", "batch", live_from="day", max_age="1h")
        ((last,),) = self.query("dw.db", "SELECT max(day) FROM days")
        self.change(f"""INSERT INTO sale (id, day, kind, qty) VALUES (900, '{last}', 'a', 1000),
            (901, '2032-01-01', 'z', 2000), (902, NULL, 'a', 4000), (903, '2030-01-01', 'c', 8000)""")
        for sql in TOTAL, "SELECT kind, avg(qty), max(day) FROM shop.sale GROUP BY kind":
            self.check(sql, "lie beyond “days” are read from the sources")
        # The history really is the stored one.
        whole = self.expected(TOTAL)
        self.change("DELETE FROM sale WHERE kind = 'a' AND day < '2031-01-01'")
        self.assertEqual(self.ask(TOTAL)[0], whole)

    def test_result_cache(self):
        self.begin()
        sql, options = "SELECT * FROM shop.sale WHERE id < :id", ("--max-age", "1h", "--param")
        first, said = self.ask(sql, *options, "id=30")
        self.assertEqual(said, "")
        shutil.copy(self.folder / "shop.db", self.folder / "other.db")
        self.change("DELETE FROM sale")
        rows, said = self.ask(sql, *options, "id=30")
        self.assertEqual(rows, first)
        self.assertIn("from the result cache, with data as of", said)
        self.assertEqual(self.ask(sql, *options, "id=31"), ([], ""))
        self.assertEqual(self.ask(sql, "--param", "id=30"), ([], ""))
        self.millrace("connect", "shop", "sqlite:other.db", "--context", "test")
        self.assertEqual(self.ask(sql, *options, "id=31", "--context", "test")[1], "")
        folder = self.folder / "w.millrace-history-results"
        for path in folder, *folder.iterdir():
            self.assertEqual(stat.S_IMODE(path.stat().st_mode) & 0o77, 0)
        for path in folder.iterdir():
            path.write_bytes(path.read_bytes()[:-9])
        self.assertEqual(self.ask(sql, *options, "id=30"), ([], ""))
        self.change(sales(random.Random(1), 1, 1))
        time.sleep(0.002)
        self.assertEqual(len(self.ask(sql, "--max-age", "1ms", "--param", "id=30")[0]), 1)


class Usage(Navigating):
    def test_shapes_hold_no_values(self):
        self.begin()
        for values in "'hush1', 'hush2'", "$q$hush3$q$", "E'\\'hush4'":
            self.ask(f"SELECT sum(qty * 77001) FROM shop.sale /* hush5 */ WHERE kind IN ({values}) OR kind = :k", "--param", "k=hush6")
        self.millrace("query", "SELECT 1 / (id - id) FROM shop.store", status=1)
        shapes = {shape["sources"]: shape for shape in self.json("usage")}
        self.assertEqual(shapes["shop.sale"]["shape"], "SELECT sum(qty * ?) FROM shop.sale WHERE kind IN (?) OR kind = :k")
        self.assertEqual((shapes["shop.sale"]["runs"], shapes["shop.sale"]["rows"]), (3, 3))
        self.assertEqual(shapes["shop.store"]["failed"], 1)
        self.assertNotRegex((self.folder / "w.millrace-history-usage").read_text(), r"hush|\b77001\b")

    def test_the_record_is_bounded_and_fails_no_query(self):
        self.begin()
        record = self.folder / "w.millrace-history-usage"
        record.write_bytes(b"\xff" * (4 << 20))
        self.ask(TOTAL)
        self.assertLess(record.stat().st_size, 1000)
        self.assertEqual(len(self.json("usage")), 1)
        self.millrace("usage", "--clear")
        record.mkdir()
        self.assertEqual(self.ask(TOTAL), (self.expected(TOTAL), ""))

    def test_advice(self):
        self.begin()
        source = "FROM shop.sale s JOIN shop.store t ON t.id = s.store"
        queries = [f"SELECT region, avg(price) {source} WHERE kind = '{kind}' GROUP BY 1" for kind in "ab"]
        queries += [f"SELECT max(qty) {source}"] + ["SELECT id, count(*) FROM shop.sale GROUP BY id"] * 2
        for sql in queries:
            self.ask(sql)
        (advice,) = self.json("usage", "--advise")
        self.assertEqual((advice["action"], advice["name"], advice["runs"]), ("create", "by_kind_region", 3))
        self.assertEqual([(advice["source_rows"],)], self.query("shop.db", f"SELECT count(*) {source}".replace("shop.", "")))
        self.assertGreater(advice["gain"], 0)
        self.fails("usage", "--accept", "other", saying="no advice")
        self.millrace("usage", "--accept", "by_kind_region", "--into", "dw")
        self.millrace("run", "by_kind_region")
        self.assertEqual(len(self.json("journals")), 2)
        for sql in queries[:3]:
            self.check(sql, "“by_kind_region” is used, and is current")
        self.assertIn("USING", str(self.query("dw.db", "EXPLAIN QUERY PLAN SELECT * FROM by_kind_region WHERE kind = 'a'")))
        self.assertEqual(self.json("usage", "--advise"), [])

        self.millrace("usage", "--clear")
        self.ask("SELECT id FROM shop.store")
        record = self.folder / "w.millrace-history-usage"
        record.write_text(record.read_text() * 20)
        self.assertEqual([advice["action"] for advice in self.json("usage", "--advise")], ["drop"])
        self.assertEqual(self.millrace("usage", "--accept", "by_kind_region").stderr, "")
        self.assertEqual(self.json("journals"), [])
        self.assertEqual(self.query("dw.db", "SELECT name FROM sqlite_schema WHERE name = 'by_kind_region'"), [])
        self.assertNotIn("by_kind_region", self.millrace("list").stdout)


if __name__ == "__main__":
    main()
