"""Data services, as Python's HTTP client sees them."""

import base64
import csv
import http.client
import io
import json
import os
import re
import xml.etree.ElementTree as xml
from decimal import Decimal

from harness import main
from servers import MariaDB, Postgres
from services import API_TOKEN, Publishing, token_of, tokens

ITEMS = """
CREATE TABLE items (id INTEGER PRIMARY KEY, kind VARCHAR(40), price DECIMAL(10,2), day DATE);
INSERT INTO items VALUES (1, 'a', 1.50, '2031-01-02'), (2, NULL, 1.50, NULL), (3, 'b,"c', NULL, '2031-01-02'),
  (4, 'a', 20.25, '2030-05-06'), (5, '', 0.10, NULL), (6, NULL, NULL, '2032-01-01'), (7, 'it''s', 3, '2030-05-06');
"""
TEXTS = ['<a b="c">&amp; ]]>', "one\r\ntwo\t", "", None, "=1+1", "\x01", "ü,\"😀\""]
ODD = 'a "<b>", c.eq'


class Services(Publishing):
    def test_a_context_of_another_technology_is_planned_for_once(self):
        self.execute("lite.db", ITEMS)
        postgres = Postgres.shared().database()
        postgres.execute(ITEMS)
        self.init(shop="sqlite:lite.db")
        self.millrace("connect", "shop", postgres.url, "--context", "live")
        self.publish("items", "SELECT id, kind FROM shop.items")
        self.listen(tokens("items"), "--context", "live")
        backends = "SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()"
        seen = set()
        for number, kind in postgres.query("SELECT id, kind FROM items"):
            self.assertEqual(json.loads(self.ask("items", {"id": number}))["rows"], [{"id": number, "kind": kind}])
            seen.update(postgres.query(f"{backends} AND application_name <> ''"))
        self.assertEqual(len(seen), 1)
        self.stop()

    def test_filters_and_pages_on_each_technology(self):
        self.execute("lite.db", ITEMS)
        postgres, maria = Postgres.shared().database(), MariaDB.shared().database()
        postgres.execute(ITEMS)
        maria.execute(ITEMS)
        self.init(lite="sqlite:lite.db", pg=postgres.url, maria=maria.url)
        for name in ("lite", "pg", "maria"):
            self.publish(name, f"SELECT * FROM {name}.items", service_rows=2)
        self.publish("mixed", "SELECT l.id, p.kind, m.price, l.day FROM lite.items l JOIN pg.items p USING (id) "
                     "JOIN maria.items m USING (id)", service_rows=2)
        self.publish("stored", "SELECT * FROM pg.items", strategy="batch", service_rows=2)
        pairs = "SELECT kind, day, count(*) AS n FROM {}.items GROUP BY 1, 2"
        for name in ("lite", "pg", "maria"):
            self.publish(f"{name}_pairs", pairs.format(name), service_rows=1)
        self.publish("bag", "SELECT price FROM lite.items", service_rows=2)
        self.millrace("run", "stored")
        self.listen(tokens("lite", "pg", "maria", "mixed", "stored", "bag", "lite_pairs", "pg_pairs", "maria_pairs"))
        for arguments, sql in [
            ({"id": 4}, "WHERE id = 4"),
            ({"kind": "a' OR ''='"}, "WHERE false"),
            ({"kind.in": '"b,""c",,it\'s'}, "WHERE kind IN ('b,\"c', '', 'it''s') ORDER BY id"),
            ({"id.notin": "1,2", "price.ge": "0.105"}, "WHERE id > 2 AND price >= 0.105 ORDER BY id"),
            ({"kind.null": "false", "day.lt": "2031-01-02"}, "WHERE kind IS NOT NULL AND day < '2031-01-02' ORDER BY id"),
            ({"kind.like": "%t_s", "kind.ne": "A"}, "WHERE kind LIKE '%t_s'"),
            ({"_order": "price.desc,kind"}, "ORDER BY price DESC, kind, id"),
            ({"_order": "day,id.desc", "_offset": 1}, "ORDER BY day, id DESC OFFSET 1"),
            ({"_order": "kind,day.desc", "_nulls_low": "true", "_limit": 1},
             "ORDER BY kind NULLS FIRST, day DESC NULLS LAST, id"),
        ]:
            expected = postgres.query(f"SELECT id, price FROM items {sql}")
            for name in ("lite", "pg", "maria", "mixed", "stored"):
                with self.subTest(name=name, sql=sql):
                    self.assertEqual(self.rows(name, {"_columns": "id,price", **arguments}), expected)
        self.assertEqual(self.rows("bag"), postgres.query("SELECT price FROM items ORDER BY 1"))

        # A key of two columns, with ties and NULLs in both.
        for arguments, order in [
            ({}, "kind, day"),
            ({"_order": "day.desc"}, "day DESC, kind"),
            ({"_order": "day", "_nulls_low": "true", "n.gt": 0}, "day NULLS FIRST, kind NULLS FIRST"),
        ]:
            expected = postgres.query(f'SELECT kind COLLATE "C" AS kind, day::text FROM items GROUP BY 1, 2 ORDER BY {order}')
            for name in ("lite", "pg", "maria"):
                self.assertEqual(self.rows(f"{name}_pairs", {"_columns": "kind,day", **arguments}), expected, (name, order))

        # A page starts after a row, and not at a count.
        first = self.page("pg")
        postgres.execute("DELETE FROM items WHERE id = 1")
        self.assertEqual(self.page(first["next"], token=token_of("pg"))["rows"][0]["id"], 3)
        for arguments, saying in [
            ("kinds=a", "Did you mean “kind”"), ("id=x", "integer"), ("id.like=1", "not text"), ("_limit=3", "1 to 2"),
            ("_order=id;drop", "no column"), ("_after=AAAA", "first page"), ("kind=%ff", "UTF-8"), ("kind=%00", "UTF-8"),
            ("kind.in=%22a", "quotes"), ("id.in=" + "1," * 900 + "1", "900"), ("_offset=-1", "_offset"), ("id", "NAME"),
        ]:
            self.assertIn(saying, self.page("pg", arguments, status=400)["error"])
        self.stop()

    def test_pages_follow_the_index_of_a_text_key(self):
        words = [f"{start}{n}" for n, start in enumerate(["a", "B", "é", "Z", " c", "it''s", "_"] * 300)]
        values = ", ".join(f"('{word}', {n % 2}, {n})" for n, word in enumerate(words))
        postgres, maria = Postgres.shared().database(), MariaDB.shared().database()
        for database, text in (postgres, 'varchar(20) COLLATE "und-x-icu"'), (maria, "varchar(20) CHARSET latin1"):
            database.execute(f"""CREATE TABLE one (word {text} PRIMARY KEY, side integer, n integer);
                CREATE TABLE two (word {text}, side integer, n integer, PRIMARY KEY (side, word));
                CREATE TABLE ties (word {text} NOT NULL, n integer);
                INSERT INTO one VALUES {values}; INSERT INTO two SELECT * FROM one;
                INSERT INTO ties VALUES ('a', 1), ('A', 2), ('b', 3), ('B', 4), ('a ', 5)""")
        postgres.execute("ANALYZE")
        maria.execute("CREATE TABLE ids (id uuid PRIMARY KEY); INSERT INTO ids SELECT uuid() FROM one LIMIT 30;"
                      "INSERT INTO ids SELECT concat(left(md5(n), 12), '4abc8', right(md5(n), 15)) FROM one LIMIT 30")
        self.init(pg=postgres.url, maria=maria.url)
        for name in ("pg", "maria"):
            self.millrace("set", f"{name}.ties", "key", "word")
            for table in ("one", "two", "ties"):
                self.publish(f"{name}_{table}", f"SELECT * FROM {name}.{table} WHERE n <> 7", service_rows=100)
        self.publish("ids", "SELECT * FROM maria.ids", service_rows=7)
        self.listen(tokens("ids", *(f"{name}_{table}" for name in ("pg", "maria") for table in ("one", "two", "ties"))))
        self.assertEqual(self.rows("ids"), maria.query("SELECT id FROM ids ORDER BY id"))

        def count_reads():
            counts = maria.query("SHOW GLOBAL STATUS WHERE variable_name IN ('Handler_read_next', 'Handler_read_rnd_next')")
            return sum(int(count) for _, count in counts)

        for name, database in ("pg", postgres), ("maria", maria):
            for table, key in ("one", "word"), ("two", "side, word"):
                expected = database.query(f"SELECT word, side, n FROM {table} WHERE n <> 7 ORDER BY {key}")
                before = count_reads()
                self.assertEqual(self.rows(f"{name}_{table}"), expected)
                self.assertLess(count_reads() - before, 3 * len(words))
                # What a request itself compares or orders is still bytewise.
                self.assertEqual(self.rows(f"{name}_{table}", {"word.lt": "a", "_offset": 3}), [r for r in expected if r[0] < "a"][3:])
                self.assertEqual(self.rows(f"{name}_{table}", {"_order": "word", "n.lt": 200}), sorted(r for r in expected if r[2] < 200))
            # A key that is only declared may have ties under the collation.
            self.assertEqual(self.rows(f"{name}_ties", {"_limit": 1}), sorted(database.query("SELECT * FROM ties")))
        self.stop()

    def test_pages_hold_each_row_once_under_any_collation(self):
        words = ["a", "A", "a\t", "B", "\\x", "c\\", "D", "é"]
        values = ", ".join(f"('{word}', {n})" for n, word in enumerate(words))
        postgres, maria = Postgres.shared().database(), MariaDB.shared().database()
        postgres.execute(f"""CREATE COLLATION ci (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
            CREATE TABLE t0 (word text COLLATE ci NOT NULL, n integer); CREATE UNIQUE INDEX ON t0 (word COLLATE "C");
            INSERT INTO t0 VALUES {values}""")
        tables = {"pg.t0": postgres}
        for n, text in enumerate(["varchar(9) COLLATE utf8mb4_general_ci", "char(9) COLLATE utf8mb4_bin", "char(9) COLLATE latin1_nopad_bin"]):
            escaped = values.replace("\\", "\\\\")
            maria.execute(f"CREATE TABLE t{n} (word {text} PRIMARY KEY, n integer); INSERT IGNORE INTO t{n} VALUES {escaped}")
            tables[f"maria.t{n}"] = maria
        self.init(pg=postgres.url, maria=maria.url)
        names = {table: table.replace(".", "_") for table in tables}
        for table, name in names.items():
            self.publish(name, f"SELECT * FROM {table}", service_rows=1)
        self.listen(tokens(*names.values()))
        for table, name in names.items():
            pages = [self.page(name)]
            while pages[-1]["more"] and len(pages) <= len(words):
                pages.append(self.page(pages[-1]["next"], token=token_of(name)))
            rows = [tuple(row.values()) for page in pages for row in page["rows"]]
            self.assertCountEqual(rows, tables[table].query(f"SELECT * FROM {table[-2:]}"), table)
        self.stop()

    def test_formats(self):
        name = ODD.replace('"', '""')
        values = ", ".join(f"({i}, {'NULL' if t is None else chr(39) + t + chr(39)})" for i, t in enumerate(TEXTS))
        self.init_shop(f'CREATE TABLE t (id INTEGER PRIMARY KEY, "{name}" TEXT); INSERT INTO t VALUES {values}')
        self.publish("t", "SELECT * FROM shop.t")
        self.publish("few", "SELECT * FROM shop.t", service_rows=3)
        self.listen(tokens("t", "few"))
        self.assertEqual([row[ODD] for row in self.page("t")["rows"]], TEXTS)
        self.assertEqual(self.rows("t", {f"{ODD}.eq": TEXTS[1]}), [(1, TEXTS[1])])

        cells = [row[1] for row in xml.fromstring(self.ask("t", Accept="application/xml")).iter("row")]
        self.assertEqual({cell.get("column") for cell in cells}, {ODD})
        self.assertEqual([None if c.get("null") else base64.b64decode(c.text).decode() if c.get("encoding")
                          else c.text or "" for c in cells], TEXTS)
        text = self.ask("t.csv")
        self.assertEqual([row[1] for row in csv.reader(io.StringIO(text, newline=""))], [ODD] + [t or "" for t in TEXTS])
        self.assertIn('\n2,""\r\n3,\r\n', text)
        self.assertIn("\"'=1+1\"", self.ask("t.csv", "_spreadsheet=true"))

        self.assertEqual(xml.fromstring(self.ask("few.xml")).find("end").get("more"), "true")
        self.assertIn("more than the 3 rows", self.ask("few.csv", status=422))
        self.ask("few.csv", {"_limit": 3, f"{ODD}.ne": "\r\nX: y>"})
        self.assertRegex(self.headers["Link"], r'^</v1/data/few\.csv\?[\w%&=.-]+>; rel="next"$')

        described = self.page("t/openapi.json")
        self.assertEqual(list(described["components"]["schemas"]["Row"]["properties"]), ["id", ODD])
        self.assertEqual(list(described["paths"]["/v1/data/t"]), ["get"])
        self.assertIn("id.in", [each["name"] for each in described["paths"]["/v1/data/t"]["get"]["parameters"]])
        self.stop()

    def test_tokens_and_design_changes(self):
        self.init_shop()
        for name in ("a", "b", "bare", "admin", "twin", "twin2"):
            self.publish(name, "SELECT id FROM shop.orders")
        self.listen({**tokens("a", "b", "later", "twin"), "MILLRACE_SERVICE_TOKEN_ADMIN": API_TOKEN,
                     "MILLRACE_SERVICE_TOKEN_TWIN2": token_of("twin"),
                     "MILLRACE_SERVICE_TOKEN_B": f"{token_of('b')} {token_of('new')}"})
        self.ask("b")
        self.ask("b", token=token_of("new"))
        for path in ("a", "a.csv", "a/columns", "a/openapi.json", "bare", "admin", "later", "", "/v1/status", "/v1/data"):
            for token in ("", token_of("b"), token_of("a")[:-1]):
                self.ask(path, token=token, status=401)
        for name, token in [("a", API_TOKEN), ("admin", API_TOKEN), ("twin", None)]:
            self.ask(name, token=token, status=401)
        self.ask("a/other", status=404)
        self.ask("a", method="DELETE", status=405)

        self.map("a", "SELECT id, customer FROM shop.orders WHERE id = 2")
        self.millrace("set", "b", "service", "later")
        self.wait_until(lambda: self.ask("later", status=None) == 200)
        self.assertEqual(self.rows("a"), [(2, "Bo")])
        self.ask("b", status=401)
        log = self.stop()
        for saying in ("MILLRACE_SERVICE_TOKEN_BARE", "also controls the agent", "“twin2” has the same token"):
            self.assertEqual(log.count(saying), 1, log)
        self.millrace("set", "b", "service", "a")
        self.millrace("set", "bare", "service", "a/b")
        problems = self.millrace("check", status=1).stdout
        self.assertIn("also published as “a”", problems)
        self.assertIn("small ASCII letters", problems)

    def test_writes(self):
        self.init_shop()
        sql = "SELECT id, customer, total FROM shop.orders WHERE total < 20"
        self.publish("w", sql, write_through="true", service_writes="true")
        self.publish("half", sql, write_through="true")
        self.listen(tokens("w", "half"))
        self.ask("w", method="POST", body='{"customer": "x\'); --", "total": 0.30}', status=201)
        self.ask("w", "id=1", method="PATCH", body={"customer": None})
        self.ask("w", "id=3", method="DELETE")
        for status, arguments, method, body in [
            (400, "", "DELETE", None), (400, "id.gt=0", "DELETE", None), (400, "id=1&total.gt=50", "DELETE", None),
            (404, "id=2", "DELETE", None), (404, "id=1&customer=Ada", "PATCH", {"total": 1}),
            (409, "", "POST", {"id": 1, "total": 1}), (422, "id=1", "PATCH", {"total": 50}),
            (422, "id=1", "PATCH", {"total": 1.234}), (400, "", "POST", "{"), (400, "", "POST", [1]),
            (400, "", "POST", {"total": {"id": 1}}), (400, "", "POST", {"other": 1}), (400, "", "POST", None),
            (413, "", "POST", " " * 1_100_000),
        ]:
            self.ask("w", arguments, method=method, body=body, status=status)
        self.ask("w", method="POST", body={"total": 1}, token="", status=401)
        self.ask("half", "id=1", method="DELETE", status=405)
        self.assertEqual(self.query("shop.db", "SELECT * FROM orders"),
                         [(1, None, 10.5), (2, "Bo", 20.25), (4, "x'); --", 0.3)])
        self.assertEqual(list(self.page("w/openapi.json")["paths"]["/v1/data/w"]), ["get", "post", "patch", "delete"])
        self.stop()

    def test_writes_to_servers_quote_nothing_hidden(self):
        databases = {"pg": Postgres.shared().database(), "maria": MariaDB.shared().database()}
        for database in databases.values():
            database.execute("""
                CREATE TABLE t (id integer PRIMARY KEY, name varchar(9), n integer CHECK (n >= 0),
                                pin varchar(9) DEFAULT 'hush', UNIQUE (name, pin));
                INSERT INTO t (id, name, n) VALUES (1, 'a', 1), (2, 'b', 2), (99, 'hush', 3)""")
        self.init(**{name: database.url for name, database in databases.items()})
        for name in databases:
            self.publish(name, f"SELECT id, name, n FROM {name}.t WHERE id < 9", write_through="true", service_writes="true")
        self.publish("odd", "SELECT id FROM pg.t WHERE CAST(pin AS integer) > 0")
        self.listen(tokens("odd", *databases))
        for name, database in databases.items():
            for status, body in (409, {"n": -1}), (409, {"name": "b"}), (422, {"n": 2**40}):
                said = self.ask(name, "id=1", method="PATCH", body=body, status=status)
                self.assertIn(f"“{name}”", said)
                self.assertNotIn("hush", said)
            self.assertIn("“n”", self.ask(name, "id=1", method="PATCH", body={"n": "x"}, status=422))
            self.ask(name, {"name.like": "h\\"}, status=400)
            self.ask(name, {"name.like": "h\\\\"})
            self.ask(name, method="POST", body={"id": 3, "name": "é'"}, status=201)
            self.ask(name, "id=1&name=A", method="DELETE", status=404)
            self.ask(name, "id=99", method="DELETE", status=404)
            self.ask(name, "id=1", method="PATCH", body={"name": "A"})
            self.ask(name, "id=2", method="DELETE")
            self.assertEqual(database.query("SELECT id, name, n FROM t ORDER BY id"),
                             [(1, "A", 1), (3, "é'", None), (99, "hush", 3)])
        for _ in range(30):
            self.assertNotIn("hush", self.ask("odd", status=500))
        lines = [line for line in self.stop().splitlines() if "Service “odd”" in line]
        self.assertIn("hush", lines[0])
        self.assertLess(len(lines), 15)
        self.assertEqual(sum(int((re.search(r"(\d+) requests failed", line) or [0, 1])[1]) for line in lines), 30)

    def test_slow_and_failing_sources(self):
        postgres = Postgres.shared().database()
        postgres.execute("""
            CREATE TABLE t AS SELECT g AS id, repeat('x', 100) AS pad FROM generate_series(1, 30000) g;
            ALTER TABLE t ADD PRIMARY KEY (id);
            CREATE TABLE locked (id integer PRIMARY KEY)""")
        self.init(pg=postgres.url)
        self.publish("slow", "SELECT * FROM pg.locked", service_requests=1, service_timeout="10m")
        self.publish("brief", "SELECT * FROM pg.locked", service_timeout="200ms", write_through="true",
                     service_writes="true")
        self.publish("long", "SELECT id, pad, 1 / (id - 29000) AS q FROM pg.t", service_rows=50000)
        postgres.execute("ANALYZE")
        self.listen(tokens("slow", "brief", "long"))

        def count(condition):
            return postgres.query(f"SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND {condition}")[0][0]

        holder = postgres.connect()
        self.addCleanup(holder.close)
        holder.cursor().execute("BEGIN; LOCK locked")
        client = self.send("slow")
        self.wait_until(lambda: count("wait_event_type = 'Lock'") == 1)
        self.assertEqual(len(self.page("long", "id.lt=20000")["rows"]), 19999)
        self.assertEqual(self.headers["Transfer-Encoding"], "chunked")
        self.ask("slow", status=429)
        self.assertIn("“pg”", self.page("brief", status=504)["error"])
        self.assertIn("“pg”", self.page("brief", method="POST", body={"id": 1}, status=504)["error"])
        client.close()
        self.wait_until(lambda: count("wait_event_type = 'Lock'") == 0)

        for ending in ("json", "xml", "csv"):
            with self.assertRaises(http.client.IncompleteRead) as caught:
                self.ask(f"long.{ending}")
            self.assertIn(b"INCOMPLETE", caught.exception.partial[-300:])
        client = self.send("long", "id.lt=28000")
        client.getresponse().read(10)
        client.close()

        self.send("slow")
        self.wait_until(lambda: count("wait_event_type = 'Lock'") == 1)
        self.stop()
        self.wait_until(lambda: count("wait_event_type = 'Lock'") == 0)

    def test_stale_replies(self):
        self.init_shop()
        self.publish("o", "SELECT count(*) AS n FROM shop.orders", service_max_age="1h")
        self.listen(tokens("o"))
        self.assertEqual(self.page("o"), {"rows": [{"n": 3}], "count": 1, "more": False, "next": None})
        self.execute("shop.db", "DELETE FROM orders")
        stale = self.page("o")
        self.assertEqual((stale["rows"], stale["as_of"]), ([{"n": 3}], self.headers["Millrace-As-Of"]))
        self.assertEqual(xml.fromstring(self.ask("o.xml")).get("as-of"), stale["as_of"])
        self.assertEqual(self.rows("o", "_fresh=true"), [(0,)])
        self.assertNotIn("Millrace-As-Of", self.headers)
        self.stop()

    def test_connections_and_a_missing_source(self):
        self.init_shop()
        self.publish("o", "SELECT * FROM shop.orders")
        self.listen(tokens("o"))
        self.assertEqual(self.rows("o", "id=1"), [(1, "Ada", Decimal("10.50"))])
        for _ in range(200):
            self.ask("o", "id=1")
        self.assertLess(len(os.listdir(f"/proc/{self.agent.pid}/fd")), 100)
        client = self.send("o")
        client.getresponse().read()
        client.request("GET", "/v1/data/o")
        self.assertEqual(client.getresponse().status, 401, "a connection is kept, but its token is not")
        (self.folder / "shop.db").rename(self.folder / "away.db")
        self.assertIn("“shop”", json.loads(self.ask("o", status=503))["error"])
        (self.folder / "away.db").rename(self.folder / "shop.db")
        self.assertEqual(len(self.rows("o")), 3)
        self.stop()


if __name__ == "__main__":
    main()
