"""Trino without a cluster: the SQL that is planned for it, and its protocol against a stand-in.

tests/cluster has the tests against real nodes.
"""

import base64
import http.server
import json
import signal
import threading

from harness import Case, main
from receivers import certify

COLUMNS = [("id", "bigint"), ("name", "varchar"), ("total", "decimal(10,2)")]
ROWS = [[1, "Ada", "10.50"], [2, "", "0.10"], [3, None, None]]


def page(columns=(), rows=(), **more):
    listed = [{"name": n, "type": t, "typeSignature": {"rawType": t}} for n, t in columns]
    return {"id": "q1", "stats": {"state": "RUNNING"}, "columns": listed, "data": rows or None, **more}


def failure(name, kind="USER_ERROR", message="It went wrong"):
    return page(error={"message": message, "errorName": name, "errorType": kind})


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *arguments):
        pass

    def answer(self):
        sql = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        self.server.requests.append((self.command, self.path, self.headers, sql))
        status, headers, body = self.server.answer(self.command, sql)
        self.send_response(status)
        for name, value in ({"Content-Length": len(body)} | headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)
        self.close_connection = "Content-Length" in headers

    do_GET = do_POST = do_DELETE = answer


class Coordinator(http.server.ThreadingHTTPServer):
    """It has the table `orders`. Other statements get `answers` in turn: a page, which links to the
    next if there is one, or a status, headers and a body. The last answer repeats if it links on."""

    def __init__(self, case, tls=None):
        super().__init__(("127.0.0.1", 0), Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.address = f"127.0.0.1:{self.server_port}"
        self.link = f"{'https' if tls else 'http'}://{self.address}/next"
        self.requests, self.answers = [], []
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        case.addCleanup(self.server_close)
        case.addCleanup(self.shutdown)

    def handle_error(self, *arguments):
        pass

    def answer(self, method, sql):
        if method == "DELETE":
            return 204, {}, b""
        if "column_name" in sql:
            given = page([("c", "varchar")] * 5, [[n, t, "YES", None, i] for i, (n, t) in enumerate(COLUMNS, 9)][::-1])
        elif "table_comments" in sql:
            given = page([("c", "varchar")] * 2, [["BASE TABLE", ""], ["", None]])
        elif sql.startswith("SHOW STATS"):
            given = page([("c", "varchar")] * 7, [[None, None, None, None, 3.0, None, None]])
        elif "table_type" in sql:
            given = page([("c", "varchar")] * 3, [["s", "orders", "BASE TABLE"]])
        else:
            given = self.answers.pop(0) if len(self.answers) > 1 else self.answers[0]
            if isinstance(given, tuple):
                return given
            if given is not self.answers[0]:
                given = {"nextUri": f"{self.link}/{len(self.answers)}"} | given
        return 200, {}, json.dumps(given).encode()

    def statements(self):
        return [r for r in self.requests if r[0] == "POST" and r[3].startswith(("SELECT", "WITH")) and "information_schema" not in r[3]]


class WithStandIn(Case):
    def connect(self, options="", user="me", tls=None, **more):
        self.trino = Coordinator(self, tls)
        self.millrace("init", "w.millrace")
        self.millrace("connect", "dw", "sqlite:dw.db")
        self.millrace("connect", "lake", f"trino://{user}@{self.trino.address}/c/s{options}")
        self.millrace("reverse", "lake", **more)


class Protocol(WithStandIn):
    def copy(self, *answers):
        self.trino.answers[:] = answers
        self.map("copy", "SELECT * FROM lake.orders")

    def assert_copied(self):
        self.assertEqual(self.load("copy"), (3, 0, 0))
        self.assertEqual(self.query("dw.db", "SELECT * FROM copy"), [(1, "Ada", 10.5), (2, "", 0.1), (3, None, None)])

    def test_follows_pages_through_each_prescribed_retry(self):
        self.connect()
        self.copy(
            (503, {}, b""),
            page(),
            (502, {}, b"<html>"),
            page(COLUMNS, ROWS[:1]),
            (504, {}, b""),
            (429, {"Retry-After": "0"}, b""),
            (200, {}, b""),
            (200, {"Content-Length": 500}, b'{"id": "q1", "data": [[7, '),
            page(COLUMNS),
            page(COLUMNS, ROWS[1:]),
        )
        self.assert_copied()
        self.assertEqual(len(self.trino.statements()), 2)
        paths = [path for method, path, _, _ in self.trino.requests if method == "GET"]
        self.assertEqual(paths, ["/next/8"] * 2 + ["/next/6"] * 5 + ["/next/1"])

    def test_failures_are_named_and_load_nothing(self):
        self.connect("?retry=1")
        self.copy(page(COLUMNS, ROWS))
        self.assert_copied()
        for answer, saying in [
            (failure("EXCEEDED_LOCAL_MEMORY_LIMIT", "INSUFFICIENT_RESOURCES"), "more memory"),
            (failure("REMOTE_HOST_GONE", "INTERNAL_ERROR"), "A node of the cluster was lost"),
            (failure("PERMISSION_DENIED"), "It went wrong (query q1)"),
            ((404, {}, b"Query not found"), "as after a restart"),
            ((500, {}, b"Broken\nat io.trino"), "HTTP 500: Broken."),
            ((429, {"Retry-After": "3600"}, b""), "stays busy"),
            ((429, {"Retry-After": "Fri, 31 Dec 2100 23:59:59 GMT"}, b""), "stays busy"),
            ((302, {"Location": self.trino.link}, b""), "HTTP 302"),
            ((200, {}, b"{}"), "not Trino’s protocol"),
            (page(COLUMNS, [[1, "short"]]), "not Trino’s protocol"),
            (page(COLUMNS, [[1, "x", "0.123"]]), "does not fit"),
        ]:
            with self.subTest(saying):
                self.trino.answers[:] = [page(COLUMNS, ROWS[:1]), answer]
                self.fails("run", "copy", saying=saying)
                self.assertEqual(self.query("dw.db", "SELECT count(*) FROM copy"), [(3,)])

    def test_a_signal_cancels_the_query(self):
        self.connect()
        self.copy(page(nextUri=self.trino.link))
        runner = self.start("run", "copy")
        self.wait_until(lambda: self.trino.requests[-1][0] == "GET")
        runner.send_signal(signal.SIGINT)
        runner.communicate()
        self.assertIn(("DELETE", "/next"), [request[:2] for request in self.trino.requests])

    def test_the_session_is_sent_and_kept(self):
        self.connect("?session.query_max_run_time=1%20h&session.spill_enabled=true")
        state = {"X-Trino-Set-Session": "a=b%2Cc", "X-Trino-Clear-Session": "spill_enabled"}
        self.copy((200, state, json.dumps(page(COLUMNS, ROWS[:1])).encode()))
        self.map("twice", "SELECT id, name, total FROM lake.orders WHERE gcd(id, 6) > 0 UNION ALL SELECT * FROM lake.orders")
        self.load("twice")
        first, second = (headers for _, _, headers, _ in self.trino.statements())
        sent = [first[f"X-Trino-{name}"] for name in ("User", "Catalog", "Schema", "Time-Zone")]
        self.assertEqual(sent, ["me", "c", "s", "UTC"])
        self.assertCountEqual(first["X-Trino-Session"].split(","), ["query_max_run_time=1%20h", "spill_enabled=true"])
        self.assertCountEqual(second["X-Trino-Session"].split(","), ["query_max_run_time=1%20h", "a=b%2Cc"])


class Credentials(WithStandIn):
    SECRET = {"env": {"SECRET": "tr0ut@/x"}}

    def test_a_password_goes_over_tls_to_a_known_server_only(self):
        self.connect("?ca=cert.pem", "me:${SECRET}", certify(self.folder), **self.SECRET)
        basic = "Basic " + base64.b64encode(b"me:tr0ut@/x").decode()
        self.assertEqual({headers["Authorization"] for _, _, headers, _ in self.trino.requests}, {basic})

        other = Coordinator(self)
        for answer, saying in [
            (page(nextUri=other.link), "another address"),
            (page(nextUri=self.trino.link.replace("https", "http")), "another address"),
            ((401, {}, basic.encode()), "does not accept"),
            ((500, {}, basic.encode()), "HTTP 500"),
            (failure("GENERIC_INTERNAL_ERROR", message="No tr0ut@/x here"), "No … here"),
        ]:
            self.trino.answers[:] = [answer]
            said = self.fails("preview", "lake.orders", saying=saying, **self.SECRET).stderr
            self.assertNotRegex(said, f"tr0ut|{basic[6:14]}")

        self.trino.requests.clear()
        self.millrace("connect", "lake", f"trino://me:${{SECRET}}@{self.trino.address}/c/s")
        self.fails("preview", "lake.orders", saying="ca=FILE", **self.SECRET)
        self.millrace("connect", "lake", f"trino://me:${{SECRET}}@{other.address}/c/s?tls=0")
        self.fails("preview", "lake.orders", saying="never sent unencrypted", **self.SECRET)
        self.assertEqual(self.trino.requests + other.requests, [])

    def test_a_token(self):
        self.connect("?ca=cert.pem&auth=token", "me:${SECRET}", certify(self.folder), **self.SECRET)
        self.assertEqual(self.trino.requests[0][2]["Authorization"], "Bearer tr0ut@/x")

    def test_bad_urls(self):
        self.connect()
        for rest, saying in [("/c", "catalog/schema"), ("/c/s?stage=x", "“stage” is unknown"), ("/c/s%0A", "ASCII")]:
            self.millrace("connect", "lake", f"trino://{self.trino.address}{rest}")
            self.fails("reverse", "lake", saying=saying)


class Plans(WithStandIn):
    def setUp(self):
        super().setUp()
        self.connect()
        self.millrace("connect", "dw", f"trino://me@{self.trino.address}/marts/sales")

    def plan(self, sql, *options):
        self.map("m", sql, *options)
        return " ".join(self.millrace("plan", "m").stdout.split())

    def test_catalogs_of_one_cluster_meet_in_one_statement(self):
        plan = self.plan("SELECT name, sum(total) AS total FROM lake.orders GROUP BY 1")
        self.assertRegex(plan, r'CREATE TABLE "marts"."sales"."m" COMMENT :\w+ AS SELECT [^;]* FROM "c"."s"."orders"')
        self.assertEqual(plan.count('MERGE INTO "marts"."sales"."m"'), 1)
        self.assertNotRegex(plan, "Fetch|INSERT INTO|DELETE FROM|mr_copies")

    def test_each_module_writes_in_one_guarded_statement(self):
        for module, part in {"merge": "WHEN MATCHED THEN UPDATE", "append": "ON FALSE", "scd2": '"is_current" = FALSE'}.items():
            plan = self.plan("SELECT * FROM lake.orders", "--key", "id", "--module", module)
            self.assertRegex(plan, r"""MERGE INTO [^;]*"m\$refs"[^;]*fail\('mr_conflict'\)[^;]*""" + part)
            self.assertEqual(plan.count("MERGE INTO"), 1)
            self.assertNotIn("INSERT INTO", plan)

    def test_partitioning(self):
        self.map("m", """SELECT id, name AS "Name, ""short\"\"", date '2031-01-01' + id AS day FROM lake.orders""")
        self.millrace("set", "dw.m", "partitioning", 'MONTH(day), bucket(id, 8), "name, ""short"""')
        wanted = """ARRAY['month("day")', 'bucket("id", 8)', '"name, ""short\"\""']"""
        self.assertIn(wanted, self.millrace("plan", "m").stdout)
        for wrong, saying in {"hour(day)": "of the type date", "dya": "not mapped", "bucket(id)": "bucket(C, N)", "id)": "List"}.items():
            self.millrace("set", "dw.m", "partitioning", wrong)
            self.fails("plan", "m", saying=saying)

    def test_what_a_cluster_cannot_do_is_refused(self):
        self.map("m", "SELECT * FROM lake.orders", "--key", "id")
        self.fails("plan", "m", "--strategy", "realtime", saying="a second or more")
        self.millrace("set", "m", "option.surrogate", "n")
        self.fails("plan", "m", saying="the option “surrogate”")

    def test_changes_go_through_an_outbox(self):
        self.execute("shop.db", "CREATE TABLE t (id INTEGER PRIMARY KEY, n INTEGER)")
        self.millrace("connect", "shop", "sqlite:shop.db")
        self.millrace("reverse", "shop")
        self.map("m", "SELECT n, count(*) AS c FROM shop.t GROUP BY n", "--module", "scd2")
        plan = " ".join(self.millrace("plan", "m", "--strategy", "micro").stdout.split())
        self.assertRegex(plan, "CREATE TRIGGER.*Number the cycle.*mr_pending.*MERGE INTO")
        self.assertIn("about ten statements", plan)

    def test_a_source_that_only_grows_is_filtered_in_the_cluster(self):
        self.millrace("set", "lake.orders", "stamp", "id")
        self.millrace("set", "lake.orders", "trust", "append-only")
        self.map("m", "SELECT id, name FROM lake.orders", "--module", "append")
        self.assertIn('"id" >= :mr_1', self.millrace("plan", "m", "--strategy", "mini").stdout)
        self.assertNotIn(">= :mr_1", self.millrace("plan", "m").stdout)

    def test_another_users_rows_are_fetched(self):
        self.millrace("connect", "dw", f"trino://you@{self.trino.address}/marts/sales")
        self.assertIn("Fetch rows", self.plan("SELECT * FROM lake.orders"))

    def test_what_would_differ_is_rewritten(self):
        plan = self.plan(
            """SELECT id + 1 AS id, greatest(id, 2) AS most, name LIKE 'a\\_%' AS alike, (id > 2) IS TRUE AS large
            FROM lake.orders ORDER BY name LIMIT 5 OFFSET 2""",
            *("--key", "id"),
        )
        for part in ["+ BIGINT '1'", "array_sort(", "LIKE 'a\\_%' ESCAPE '\\'", ", FALSE)", "OFFSET 2 LIMIT 5", "mr_copies"]:
            self.assertIn(part, plan)

    def test_what_analysts_write_stays_in_the_cluster(self):
        plan = self.plan(
            r"""SELECT to_char(name::date + id * interval '1 day', 'Mon YYYY') AS month, sum(total::float) AS total,
              round(stddev(sqrt(total::float))::numeric, 2) AS spread, percentile_cont(0.5) WITHIN GROUP (ORDER BY id) AS median
            FROM lake.orders WHERE initcap(name::json ->> 'city') ~* '^\w+ york$' GROUP BY 1"""
        )
        self.assertNotIn("Fetch rows", plan)

    def test_what_cannot_be_runs_elsewhere(self):
        self.assertIn("“gcd” on integer", self.plan("SELECT gcd(id, 6) AS common FROM lake.orders"))
        self.assertIn("“sin” on float", self.plan("SELECT sin(id) AS wave FROM lake.orders"))
        recursion = """WITH RECURSIVE r AS (SELECT id FROM lake.orders UNION ALL SELECT id + 1 FROM r WHERE id < 99)
            SELECT * FROM r"""
        self.assertIn("Trino cannot run a recursion", self.plan(recursion))


if __name__ == "__main__":
    main()
