"""Conditions fire their actions once for each row, values stay data, and nothing is lost."""

import json
import sqlite3
import sys
import urllib.parse
from decimal import Decimal

from harness import TIMEOUT, Case, main
from receivers import MailServer, Webhook, certify
from servers import MariaDB, Postgres

BIG = "SELECT id, customer, total FROM shop.orders WHERE total > 15"
ODD = "a'; \"b\" $(c) ${HOME} {id} é\r\nX-More: 1\r\n.\r\n/../?&#@\\"


class Alerts(Case):
    def setUp(self):
        super().setUp()
        self.init_shop()

    def hook(self, *options, path=""):
        server = Webhook(self)
        self.millrace("action", "page", "webhook", "--url", server.url + path, *options)
        return server

    def change(self, sql):
        self.execute("shop.db", sql)

    def test_fires_when_a_row_becomes_true(self):
        server = self.hook("--token", "${T}").open()
        self.millrace("condition", "big", "--query", BIG, "--action", "page", "--cleared", "page")
        self.assertEqual(len(self.json("alerts", "--dry-run", status=1)), 1)
        for total, status in (("total", 1), (30, 1), (1, 0), (40, 1)):
            self.change(f"UPDATE orders SET total = {total} WHERE id = 2")
            self.millrace("alerts", status=status, env={"T": "s3cret-token"})
        calls = [(call.body["event"], call.body["parameters"]["total"]) for call in server.received]
        self.assertEqual(calls, [("raised", Decimal("20.25")), ("cleared", Decimal("20.25")), ("raised", 40)])
        self.assertEqual(len({call.headers["Idempotency-Key"] for call in server.received}), 3)
        self.assertEqual(server.received[0].headers["Authorization"], "Bearer s3cret-token")
        self.assertNotIn(b"s3cret", b"".join(self.read_tree(".").values()))

        (self.folder / "shop.db").rename(self.folder / "away.db")
        self.fails("alerts", saying="Condition “big”")
        self.assertEqual(len(self.json("deliveries")), 3)

    def test_a_renamed_condition_keeps_its_rows_and_a_copy_does_not(self):
        server = self.hook().open()
        self.millrace("condition", "big", "--query", BIG, "--action", "page", "--cleared", "page")
        self.millrace("alerts", status=1)
        self.millrace("rename", "big", "large")
        self.millrace("condition", "copy", "--query", BIG, "--action", "page")
        self.millrace("alerts", "large", "copy", status=1)
        self.change("DELETE FROM orders")
        self.millrace("alerts")
        calls = [(call.body["condition"], call.body["event"]) for call in server.received]
        self.assertEqual(calls, [("big", "raised"), ("copy", "raised"), ("large", "cleared")])

    def test_conditions_on_runs(self):
        self.map("o", "SELECT id, 10 / (id - 4) AS n FROM shop.orders")
        self.millrace("set", "o", "freshness", "1h")
        for name in ("failed", "late", "rejects"):
            self.millrace("condition", name, "--when", name)
        self.millrace("run", "o")
        self.assertEqual(self.json("alerts"), [])
        self.millrace("rule", "dw.o", "small", "id < 3")
        self.millrace("run", "o")
        self.change("INSERT INTO orders VALUES (4, 'Cy', 1)")
        self.millrace("run", "o", status=1)
        self.millrace("set", "o", "freshness", "1ms")
        self.millrace("condition", "runs", "--query", "SELECT count(*) AS n FROM millrace.runs WHERE age < 3600")
        rows = {row["condition"]: row["row"] for row in self.json("alerts", status=1)}
        self.assertIn("runs --id 3", rows["failed"])
        self.assertIn("goal = 0.001", rows["late"])
        self.assertEqual((rows["rejects"], rows["runs"]), ("mapping = o, rejected = 1", "n = 3"))

    def test_webhook_values_stay_data(self):
        body = '{"text": "Hello {who}", "total": {total}, "who": {who}}'
        server = self.hook("--parameters", "who=customer,total", "--body", body, path="/c/{who}?q={who}").open()
        with sqlite3.connect(self.folder / "shop.db") as db:
            db.execute("UPDATE orders SET customer = ?", [ODD])
        self.millrace("invoke", "page", "--query", BIG)
        (call,) = server.received
        self.assertEqual(call.path, "/c/{0}?q={0}".format(urllib.parse.quote(ODD, safe="")))
        self.assertEqual(call.body, {"text": f"Hello {ODD}", "total": Decimal("20.25"), "who": ODD})
        self.assertNotIn("X-More", call.headers)
        self.fails("invoke", "page", "customer=..", "total=1", saying="another path")
        self.fails("invoke", "page", "total=1", saying="no column or parameter “customer”")

        other = Webhook(self).open()
        server.status, server.location = 307, other.url
        self.fails("invoke", "page", "customer=a", "total=1", saying="redirects", env={"http_proxy": other.url})
        self.assertEqual(other.received, [])

    def test_failures_are_kept_in_order(self):
        server = self.hook("--timeout", "500ms")
        self.millrace("condition", "big", "--query", BIG, "--action", "page", "--cleared", "page")
        self.fails("alerts", saying="Cannot reach “127.0.0.1”")
        self.change("DELETE FROM orders")
        server.open().status = None
        self.fails("alerts", saying="timed out")
        self.millrace("set", "page", "timeout", "1m")
        self.millrace("rename", "page", "call")
        server.status = 500
        self.fails("alerts", saying="status 500")
        self.fails("invoke", "call", saying="Delivery 3 is kept")
        self.millrace("deliveries", "--drop", "3")
        server.status = 204
        self.millrace("deliveries", "--retry")
        *tries, last = [(call.body["event"], call.body["id"]) for call in server.received if call.body["condition"]]
        cleared, raised = self.json("deliveries")
        self.assertEqual((set(tries), last), ({("raised", raised["key"])}, ("cleared", cleared["key"])))
        self.assertEqual((raised["attempts"], raised["status"]), (4, "delivered"))

    def test_agent_delivers_across_a_kill(self):
        server = self.hook("--back-off", "100ms")
        self.map("o", "SELECT * FROM shop.orders")
        self.millrace("set", "o", "strategy", "realtime")
        self.millrace("condition", "big", "--query", BIG, "--action", "page", "--every", "1s")
        agent = self.start("agent")
        self.assertTrue(any("Cannot reach" in line for line in agent.stderr))
        self.change("INSERT INTO orders VALUES (4, 'Cy', 1)")
        self.wait_until(lambda: sum(job["inserted"] for job in self.json("status")) == 4)
        server.status = None
        server.open()
        self.wait_until(lambda: server.received)
        agent.kill()
        agent.wait()
        server.status = 200
        agent = self.start("agent")
        self.assertTrue(any("is done" in line for line in agent.stderr))
        agent.terminate()
        self.assertEqual(agent.wait(TIMEOUT), 0)
        (delivery,) = self.json("deliveries")
        self.assertEqual([call.headers["Idempotency-Key"] for call in server.received], [delivery["key"]] * 2)

    def test_agent_tells_of_a_failure_at_once(self):
        server = self.hook().open()
        self.map("o", "SELECT 10 / total AS n FROM shop.orders")
        self.millrace("set", "o", "strategy", "realtime")
        self.millrace("condition", "c", "--when", "failed", "--every", "1d", "--action", "page", "--cleared", "page")
        agent = self.start("agent")
        agent.stderr.readline()
        self.change("UPDATE orders SET total = 0")
        self.wait_until(lambda: server.received)
        self.change("UPDATE orders SET total = 1")
        self.wait_until(lambda: len(server.received) == 2)
        self.assertEqual([call.body["event"] for call in server.received], ["raised", "cleared"])
        self.assertNotIn("by zero", str(server.received[0].body))
        self.millrace("condition", "d", "--query", "SELECT id, error, detail FROM millrace.runs WHERE status = 'failed'")
        self.assertRegex(self.millrace("alerts", "d", "--dry-run", status=1).stdout, "runs --id.*by zero")

    def test_command(self):
        self.write("note.py", "import json, sys; json.dump([sys.argv[1:], json.load(sys.stdin)], open('out', 'w'))")
        self.millrace("action", "note", "command", "--command", f"{sys.executable} note.py {{a}} 'is {{a}}'")
        self.millrace("invoke", "note", f"a={ODD}")
        arguments, call = json.loads((self.folder / "out").read_bytes())
        self.assertEqual((arguments, call["parameters"]), ([ODD, f"is {ODD}"], {"a": ODD}))
        self.fails("invoke", "note", "a=--help", saying="taken for an option")
        self.millrace("set", "note", "command", "sh -c 'echo bad ${P} >&2; exit 3'")
        self.fails("invoke", "note", saying="status 3. bad …", env={"P": "s3cret"})
        self.millrace("action", "note", "command", "--command", "sleep 600", "--timeout", "50ms")
        self.fails("invoke", "note", saying="timed out")

    def test_email(self):
        server = MailServer(self, certify(self.folder)).open()
        server.password = "s3cret"
        options = "--from", "etl@mill.test", "--to", "ops@mill.test, {to}", "--subject", "On {a}", "--body", "{a}"
        self.millrace("action", "mail", "email", "--url", server.url, "--password", "${P}", *options)
        self.millrace("invoke", "mail", f"a={ODD}", "to=bo@mill.test", env={"P": "s3cret"})
        (mail,) = server.received
        self.assertEqual(mail.to, ["ops@mill.test", "bo@mill.test"])
        self.assertEqual(mail.message["Subject"], "On " + ODD.replace("\r\n", "  "))
        self.assertEqual(mail.message.get_content(), ODD)
        self.assertIn(self.json("deliveries")[0]["key"], mail.message["Message-ID"])
        self.assertIsNone(mail.message["X-More"])
        self.fails("invoke", "mail", "a=1", "to=bo@mill.test,cy@mill.test", saying="not one address")
        refusal = self.fails("invoke", "mail", "a=1", "to=bo@mill.test", saying="code 535", env={"P": "wrong"})
        self.assertNotIn("AUTH", refusal.stderr)

        server.mechanism = "LOGIN"
        self.millrace("set", "mail", "certificate", "cert.pem")
        self.millrace("invoke", "mail", "a=1", "to=bo@mill.test", env={"P": "s3cret"})
        self.assertEqual([mail.secure for mail in server.received], [False, True])

    def test_tls_checks_authority_and_name(self):
        folders = [self.folder / name for name in ("right", "other")]
        for folder in folders:
            folder.mkdir()
        right, other = certify(folders[0]), certify(folders[1], "DNS:mill.test")
        mail = "email", "--from", "etl@mill.test", "--to", "ops@mill.test", "--password", "${P}"
        for name, make, options in (
            ("starttls", lambda tls: MailServer(self, tls), mail),
            ("smtps", lambda tls: MailServer(self, tls).secure(), mail),
            ("https", lambda tls: Webhook(self, tls).secure(), ("webhook", "--token", "${P}")),
        ):
            server, misnamed = make(right).open(), make(other).open()
            server.password = misnamed.password = "s3cret"
            self.millrace("action", name, *options, "--url", server.url, "--certificate", "right/cert.pem")
            self.millrace("invoke", name, env={"P": "s3cret"})
            self.millrace("set", name, "certificate", "other/cert.pem")
            self.fails("invoke", name, saying="TLS certificate", env={"P": "s3cret"})
            self.millrace("set", name, "url", misnamed.url)
            self.fails("invoke", name, saying="TLS certificate", env={"P": "s3cret"})
            self.assertEqual((len(server.received), misnamed.received), (1, []), name)

    def test_mail_to_another_host_needs_tls(self):
        plain, unknown = MailServer(self).open(), MailServer(self, certify(self.folder)).open()
        self.millrace("action", "mail", "email", "--url", "${U}", "--from", "etl@mill.test", "--to", "ops@mill.test")
        # This spelling reaches the servers here, but counts as another host.
        url, unknown_url = (server.url.replace("127.0.0.1", "[::ffff:127.0.0.1]") for server in (plain, unknown))
        self.fails("invoke", "mail", saying="offers no TLS", env={"U": url})
        self.fails("invoke", "mail", saying="TLS certificate", env={"U": unknown_url})
        self.fails("invoke", "mail", saying="takes only", env={"U": url + "?tls=on"})
        self.millrace("invoke", "mail", env={"U": url + "?tls=off"})
        self.millrace("set", "mail", "password", "${P}")
        self.fails("invoke", "mail", saying="unencrypted", env={"U": url + "?tls=off", "P": "s3cret"})
        self.assertEqual((len(plain.received), unknown.received), (1, []))

    def check_sql(self, url, execute, query):
        execute("CREATE TABLE note (id int, who text, total decimal(10,2))")
        self.millrace("connect", "crm", url)
        sql = "INSERT INTO note VALUES (:id, :customer, :total)"
        self.millrace("action", "note", "sql", "--connection", "crm", "--sql", sql)
        with sqlite3.connect(self.folder / "shop.db") as db:
            db.execute("UPDATE orders SET customer = ?", [ODD])
        self.millrace("invoke", "note", "--query", BIG)
        # As after a kill between its commit and the note of that.
        self.execute("w.millrace-agent/alerts", "UPDATE delivery SET delivered = NULL WHERE number = (SELECT max(number) FROM delivery)")
        self.assertIn("is done", self.millrace("deliveries", "--retry").stderr)
        self.assertEqual(query("SELECT * FROM note"), [(2, ODD, 20.25)])

    def test_sql_acts_once(self):
        self.check_sql("sqlite:crm.db", lambda sql: self.execute("crm.db", sql), lambda sql: self.query("crm.db", sql))
        for server in (Postgres, MariaDB):
            database = server.shared().database()
            self.check_sql(database.url, database.execute, database.query)

    def test_workflow(self):
        self.millrace("variable", "id", "0", "--type", "integer")
        self.map("o", "SELECT id FROM shop.orders WHERE id = var('id')")
        self.millrace("workflow", "reload", "o")
        self.millrace("action", "again", "workflow", "--workflow", "reload")
        self.millrace("invoke", "again", "--query", BIG)
        self.assertEqual(self.query("dw.db", "SELECT id FROM o"), [(2,)])

    def test_design(self):
        url = Webhook(self).url
        self.millrace("action", "page", "webhook", "--url", url + "/{id}")
        self.millrace("condition", "big", "--query", BIG, "--action", "page")
        for arguments, saying in (
            (("set", "page", "token", "s3cret"), "never stored"),
            (("set", "page", "url", url.replace("//", "//me:s3cret@")), "secret"),
            (("set", "page", "url", url + "/?api_key=s3cret"), "secret"),
            (("set", "page", "url", url + "{id}/"), "cannot choose the host"),
            (("set", "page", "certificate", "{id}.pem"), "cannot choose"),
            (("action", "a", "command", "--command", "{id} x"), "cannot choose the program"),
            (("action", "a", "command", "--command", "sh -c 'echo {id}'"), "run as code"),
            (("action", "a", "email", "--url", "${MAIL}"), "lacks the property “from”"),
            (("condition", "c", "--query", "SELECT idd FROM shop.orders"), "idd"),
            (("condition", "c", "--query", "SELECT 1 AS n", "--action", "page"), "parameter “id”"),
            (("remove", "page"), "big"),
        ):
            self.assertNotIn("s3cret", self.fails(*arguments, saying=saying).stderr)
        self.millrace("rename", "page", "call")
        self.millrace("export", "design")
        self.assertIn(b'action="call"', self.read_tree("design")["conditions/big.xml"])
        self.millrace("-r", "design", "check")
        self.millrace("set", "big", "key", "nothing")
        self.assertIn("nothing", self.millrace("check", status=1).stdout)


if __name__ == "__main__":
    main()
