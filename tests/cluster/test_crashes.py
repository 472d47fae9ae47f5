"""Runners are killed, statements come late and nodes are lost, and each change counts once."""

import http.server
import os
import threading
import time
import urllib.request

from harness import TIMEOUT, main
from lake import SPENT, Following
from trino import SMALL_JVM, Cluster, QueryError

KILLS = int(os.environ.get("MILLRACE_CLUSTER_KILLS", 11))


class Handler(http.server.BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def answer(self):
        sql = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if sql and not self.server.admit(sql.decode()):
            return
        headers = {name: value for name, value in self.headers.items() if name.startswith("X-Trino")}
        request = urllib.request.Request(self.server.url + self.path, sql or None, headers, method=self.command)
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as answer:
            body = answer.read().replace(self.server.url.encode(), self.server.own.encode())
        self.send_response(answer.status)
        self.send_header("Content-Length", len(body))
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST = do_DELETE = answer


class Gate(http.server.ThreadingHTTPServer):
    """It stands before the coordinator, and passes on the statements that `admit` does."""

    def __init__(self, case):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url, self.own = case.cluster.url, f"http://127.0.0.1:{self.server_port}"
        self.admit = lambda sql: True
        threading.Thread(target=self.serve_forever, daemon=True).start()
        case.addCleanup(self.server_close)
        case.addCleanup(self.shutdown)
        case.millrace("connect", "dw", case.dw.url.replace(self.url.removeprefix("http://"), self.own.removeprefix("http://")))

    def handle_error(self, *arguments):
        pass


class Runners(Following):
    def setUp(self):
        super().setUp()
        self.start_following("--module", "scd2")
        self.gate = Gate(self)
        self.versions, self.result = 0, set()
        self.note_result()

    def note_result(self):
        """Each row that is new in a result must make one version."""
        result = set(self.query("shop.db", SPENT.format("")))
        self.versions += len(result - self.result)
        self.result = result

    def change(self):
        super().change()
        self.note_result()

    def assert_once(self):
        self.assert_current("WHERE is_current")
        self.assertEqual(self.dw.query("SELECT count(*), max(version_key) FROM {}.spent"), [(self.versions,) * 2])

    def kill_at(self, is_last):
        """Kills a runner as it sends a statement, which is given and has not run."""
        held, ready = [], threading.Event()

        def admit(sql):
            if not is_last(sql):
                return True
            ready.wait()
            held.append(sql)
            runner.kill()
            return False

        self.gate.admit = admit
        runner = self.start("run", "spent")
        ready.set()
        runner.communicate(timeout=TIMEOUT)
        self.gate.admit = lambda sql: True
        return held[0] if held else None

    def test_a_kill_at_each_statement(self):
        for number in range(KILLS):
            self.change()
            count = iter(range(999))
            self.kill_at(lambda sql: next(count) == number * 5 % 11)
            self.assertNotIn("comparing all", self.millrace("run", "spent").stderr)
            self.assert_once()

    def test_the_statement_of_a_killed_runner_comes_late(self):
        self.change()
        late = self.kill_at(lambda sql: sql.startswith("MERGE"))
        self.change()
        self.load("spent")
        with self.assertRaisesRegex(QueryError, "mr_conflict"):
            self.cluster.query(late)
        self.assert_once()

    def test_it_commits_between_the_comparison_and_the_statement_of_the_next(self):
        self.change()
        late = [self.kill_at(lambda sql: sql.startswith("MERGE"))]
        self.gate.admit = lambda sql: not (late and sql.startswith("MERGE")) or self.cluster.query(late.pop())
        self.change()
        self.load("spent")
        self.assertEqual(late, [])
        self.assert_once()

    def test_two_runners_with_outboxes_of_their_own(self):
        self.millrace("connect", "dw", self.dw.url, "--context", "other")
        self.millrace("connect", "shop", "sqlite:shop.db", "--context", "other")
        for _ in range(2):
            self.change()
            for runner in [self.start("run", "spent", *context) for context in ((), ("--context", "other"))]:
                self.assertEqual(runner.wait(TIMEOUT), 0, runner.stderr.read())
            self.assert_once()

    def test_a_memory_limit(self):
        self.millrace("connect", "dw", self.dw.url + "&session.query_max_memory_per_node=1kB")
        self.change()
        self.fails("run", "spent", saying="more memory")
        self.assertEqual(self.count_snapshots("spent"), 1)
        self.millrace("connect", "dw", self.dw.url)
        self.load("spent")
        self.assert_once()


class Nodes(Following):
    @classmethod
    def setUpClass(cls):
        cls.own = Cluster(SMALL_JVM, private=True)

    def setUp(self):
        super().setUp()
        self.cluster = self.own
        self.dw = self.own.schema()

    def test_a_worker_is_lost_and_the_coordinator_restarts(self):
        self.dw.create(*(f"{verb} SELECT n FROM UNNEST(sequence({i}, 3000, 4)) AS t (n)" for i, verb in
                         enumerate(["CREATE TABLE {}.n AS"] + ["INSERT INTO {}.n"] * 3)))  # fmt: skip
        self.init(lake=self.dw.bare_url)
        self.millrace("connect", "dw", self.dw.bare_url)
        quick = "SELECT n, n AS total FROM lake.n"
        slow = "SELECT a.n, sum((a.n + b.n * c.n) % 7) AS total FROM lake.n a, lake.n b, lake.n c GROUP BY 1"
        self.map("t", f"{quick} WHERE n < 10", "--key", "n")
        self.load("t")
        self.map("t", slow, "--key", "n")
        busy = """SELECT 1 FROM system.runtime.tasks JOIN system.runtime.queries q USING (query_id)
          WHERE node_id = 'n1' AND q.state = 'RUNNING' AND running_splits > 0 AND starts_with(query, 'CREATE TABLE')"""
        for node in (1, 0):
            runner = self.start("run", "t")
            while not self.cluster.query(busy):
                self.assertIsNone(runner.poll())
                time.sleep(0.5)
            self.cluster.restart(node)
            self.assertRegex(runner.communicate(timeout=TIMEOUT)[1], "[Rr]un it again")
            self.assertEqual(runner.returncode, 1)
            self.assertEqual(self.dw.query("SELECT count(*), sum(total) FROM {}.t"), [(10, 45)])
        self.map("t", quick, "--key", "n")
        self.assertEqual(self.load("t"), (2991, 0, 0))


if __name__ == "__main__":
    main()
