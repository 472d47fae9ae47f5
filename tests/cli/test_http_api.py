"""The agent's HTTP API, as Python's client and `millrace status --agent` see it."""

import contextlib
import http.client
import json
import socket

from harness import TIMEOUT, Case, main
from receivers import certify

TOKEN = "0123456789-abcdefghij"
ENV = {"MILLRACE_API_TOKEN": TOKEN}
NAME = 'o "1"/&'


class Api(Case):
    def setUp(self):
        super().setUp()
        self.init_shop()
        self.millrace("map", NAME, "--into", "dw.o", "--sql", "SELECT * FROM shop.orders")
        self.millrace("set", NAME, "strategy", "realtime")

    def listen(self, *options):
        self.agent = self.start("agent", "--listen", "0", *options, env=ENV)
        self.url = self.agent.stderr.readline().split()[-1]
        self.assertRegex(self.url, r"^https?://127\.0\.0\.1:\d+$")
        self.port = int(self.url.rsplit(":", 1)[1])

    def stop(self):
        self.agent.terminate()
        log = self.agent.communicate(timeout=TIMEOUT)[1]
        self.assertEqual(self.agent.returncode, 0, log)
        self.assertNotRegex(log, f"CRITICAL|WARNING|{TOKEN}")

    def ask(self, path, method="GET", token=TOKEN, body=None):
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port, TIMEOUT)) as client:
            client.request(method, path, body, {"Authorization": f"Bearer {token}"} if token else {})
            answer = client.getresponse()
            return answer.status, answer.read().decode()

    def await_job(self, **wanted):
        def reached():
            jobs = json.loads(self.ask("/v1/status")[1]).get("jobs")
            return jobs and wanted.items() <= jobs[0].items()

        self.wait_until(reached)

    def connect(self, sent):
        client = self.enterContext(socket.create_connection(("127.0.0.1", self.port), TIMEOUT))
        with contextlib.suppress(ConnectionError):
            client.sendall(sent)
        return client

    def hear(self, client):
        with contextlib.suppress(ConnectionError):
            return client.recv(12)
        return b""

    def test_calls(self):
        self.listen()
        self.await_job(name=NAME, state="idle", inserted=3)
        self.assertEqual(self.ask("/healthz", token=None), (200, "ok\n"))
        for path in ("/v1/status", "/metrics", "/v1/runs", "/v1/runs/1", "/v1/stop?job=o", "/other"):
            for token in (None, TOKEN[:-1], TOKEN + "x"):
                self.assertEqual(self.ask(path, token=token)[0], 401)
        self.assertIn('millrace_job_rows_inserted_total{name="o \\"1\\"/&"} 3\n', self.ask("/metrics")[1])

        self.millrace("status", "--agent", self.url, "--stop", NAME, env=ENV)
        self.await_job(state="stopped")
        remote, local = self.json("status", "--agent", self.url, env=ENV), self.json("status")
        self.assertEqual({**remote[0], "lag": 0}, {**local[0], "lag": 0})
        runs = json.loads(self.ask("/v1/runs")[1])["runs"]
        self.assertEqual([run["inserted"] for run in runs], [run["inserted"] for run in self.json("runs")])
        self.assertTrue(any(step["sql"] for step in json.loads(self.ask("/v1/runs/1")[1])["steps"]))
        self.execute("shop.db", "DELETE FROM orders WHERE id = 1")
        self.millrace("status", "--agent", self.url, "--start", NAME, env=ENV)
        self.await_job(deleted=1)
        self.fails("status", "--agent", self.url, "--stop", "none", saying="“none”", env=ENV)
        self.fails("status", "--agent", self.url, saying="missing or wrong", env={"MILLRACE_API_TOKEN": "x"})
        self.stop()

    def test_bad_requests(self):
        self.listen()
        self.await_job(state="idle")
        idle = [self.connect(b"GET /healthz HTTP/1.1\r\nHost") for _ in range(70)]
        self.assertEqual(self.ask("/healthz")[0], 200)
        self.assertIn(self.hear(idle[0]), (b"", b"HTTP/1.1 400"))
        for path, method, status in (
            ("/other", "GET", 404),
            ("/v1/runs/999", "GET", 404),
            ("/v1/runs/x", "GET", 400),
            ("/v1/runs?limit=-1", "GET", 400),
            ("/v1/runs?mapping=%ff", "GET", 200),
            ("/v1/stop?job=%ff", "POST", 400),
            ("/v1/stop", "POST", 400),
            ("/v1/stop?job=o", "GET", 405),
        ):
            self.assertEqual(self.ask(path, method)[0], status, path)
        self.assertEqual(self.ask("/v1/stop?job=o", "POST", body=b"x" * 2_000_000)[0], 413)
        for sent in (b"\xff\x00 nonsense\r\n\r\n", b"GET /%zz HTTP/9\r\n\r\n", b"GET / HTTP/1.1\r\nA: " + b"a" * 300_000):
            self.assertRegex(self.hear(self.connect(sent)), rb"^(HTTP/1\.. [45]..)?$")
        self.execute("shop.db", "DELETE FROM orders WHERE id = 1")
        self.await_job(deleted=1)
        self.assertIn(self.hear(idle[-1]), (b"", b"HTTP/1.1 400"))
        self.connect(b"GET /")
        self.stop()

    def test_token_and_tls(self):
        self.fails("agent", "--listen", "0", saying="needs a token", env={"MILLRACE_API_TOKEN": "short"})
        self.fails("agent", "--listen", "0.0.0.0:0", saying="needs TLS", env=ENV)
        self.fails("agent", "--listen", "99999", saying="Give a port", status=2, env=ENV)
        certify(self.folder)
        self.listen("--certificate", "cert.pem", "--key", "key.pem")
        self.agent.stderr.readline()
        self.fails("agent", "--listen", str(self.port), saying="Cannot listen", env=ENV)
        self.fails("status", "--agent", self.url, saying="certificate", env=ENV)
        self.assertNotIn(b"HTTP", self.hear(self.connect(b"GET /healthz HTTP/1.0\r\n\r\n")))
        (job,) = self.json("status", "--agent", self.url, "--certificate", "cert.pem", env=ENV)
        self.assertEqual(job["job"], NAME)
        self.stop()


if __name__ == "__main__":
    main()
