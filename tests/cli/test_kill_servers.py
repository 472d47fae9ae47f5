"""Runners and servers are killed while orders are written, and nothing is lost, doubled or torn.

MILLRACE_KILLS sets the kills of the runner in each pairing. MILLRACE_ALL_PAIRINGS=1 tries every
source, target and capture module instead of a sample.
"""

import concurrent.futures
import contextlib
import itertools
import os
import random
import signal
import sqlite3
import threading
import time

from capturing import Capturing
from following import RESYNC
from harness import TIMEOUT, main
from servers import MariaDB, Postgres

KILLS = int(os.environ.get("MILLRACE_KILLS", 6))
WRITERS = 2

# The source and the target (None: SQLite), the capture module and the strategy.
PAIRINGS = [
    (Postgres, None, "trigger", "realtime"),
    (Postgres, Postgres, "trigger", "micro"),
    (MariaDB, Postgres, "query", "mini"),
    (MariaDB, None, "log", "realtime"),
    (MariaDB, Postgres, "trigger", "realtime"),
    (Postgres, MariaDB, "trigger", "micro"),
]
if os.environ.get("MILLRACE_ALL_PAIRINGS"):
    WAYS = [("query", "mini"), *itertools.product(["trigger", "log"], ["micro", "realtime"])]
    PAIRINGS = [
        (source, target, *way)
        for source, target, way in itertools.product([Postgres, MariaDB, None], [None, Postgres, MariaDB], WAYS)
        if source or (target and way[0] != "log")
    ]

SHOP = """
CREATE TABLE orders (id int PRIMARY KEY, customer int, items int, total int, version int);
CREATE TABLE line (order_id int, n int, amount int, PRIMARY KEY (order_id, n));
CREATE TABLE payment (amount int)
"""
QUERIES = {
    "orders": "SELECT id, customer, items, total FROM shop.orders",
    "line": "SELECT order_id, n, amount FROM shop.line",
    "paid": "SELECT sum(amount) AS amount FROM shop.payment",
    "totals": """SELECT customer, count(*) AS items, sum(amount) AS total, max(amount) AS top
                 FROM shop.orders JOIN shop.line ON order_id = id GROUP BY customer""",
}
# All are equal in every state that the source commits. One statement sees one state of the target.
SUMS = """
SELECT (SELECT sum(total) FROM orders), (SELECT sum(amount) FROM line), (SELECT sum(total) FROM totals),
  (SELECT coalesce(sum(amount), 0) FROM paid)
"""


def write_order(cursor, chance, writer, stop):
    """Adds, replaces or cancels an order. The first writer commits late, after the other has."""
    order = chance.randrange(100) * WRITERS + writer
    amounts = [chance.randrange(100) for _ in range(chance.randrange(5))]
    cursor.execute("BEGIN IMMEDIATE" if isinstance(cursor, sqlite3.Cursor) else "BEGIN")
    cursor.execute(f"SELECT coalesce(sum(total), 0) FROM orders WHERE id = {order}")
    cursor.execute(f"INSERT INTO payment VALUES ({sum(amounts) - cursor.fetchone()[0]})")
    cursor.execute(f"DELETE FROM orders WHERE id = {order}")
    cursor.execute(f"DELETE FROM line WHERE order_id = {order}")
    if amounts:
        row = order, chance.randrange(7), len(amounts), sum(amounts), time.monotonic_ns() // 10**7 % 10**9
        cursor.execute(f"INSERT INTO orders VALUES {row}")
        cursor.execute("INSERT INTO line VALUES " + ", ".join(str((order, *line)) for line in enumerate(amounts)))
    stop.wait(chance.uniform(0, 0.08) if writer == 0 else 0.005)
    cursor.execute("COMMIT")
    # SQLite has one writer, and no line in which others could wait.
    if isinstance(cursor, sqlite3.Cursor):
        stop.wait(0.1)


class Kill(Capturing):
    def persist(self, database, work, stop):
        """Repeats `work` with a cursor, and connects again whenever the server is gone."""
        client = database.server.client() if database.server else sqlite3
        while not stop.is_set():
            try:
                with contextlib.closing(database.connect()) as connection:
                    cursor = connection.cursor()
                    if isinstance(database.server, MariaDB):
                        cursor.execute("SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED")
                    while not stop.is_set():
                        work(cursor)
            except client.Error:
                if not self.disturbed:
                    raise
                stop.wait(0.02)

    def check_sums(self, cursor):
        cursor.execute(SUMS)
        sums = [value or 0 for value in cursor.fetchone()]
        self.assertEqual(len(set(sums)), 1, sums)
        self.seen.add(sums[0])
        time.sleep(0.01)

    def await_commit(self, runner):
        seen = len(self.seen)
        self.wait_until(
            lambda: len(self.seen) > seen or runner.poll() is not None or any(task.done() for task in self.tasks)
        )

    def kill_runner(self, chance):
        """Half the kills wait for a commit, so that on any machine some fall in later cycles."""
        runner = self.start(*self.repeating)
        if chance.random() < 0.5:
            self.await_commit(runner)
        time.sleep(chance.uniform(0, 0.1))
        runner.kill()
        messages = runner.communicate()[1]
        self.assertEqual(runner.returncode, -signal.SIGKILL, messages)
        self.assertNotIn(RESYNC, messages)

    def kill_servers(self):
        """One runner outlives them."""
        with open(self.folder / "messages", "w") as log:
            runner = self.start(*self.repeating, stdout=log, stderr=log)
        said = (self.folder / "messages").read_text
        self.await_commit(runner)
        self.disturbed = True
        for n, server in enumerate({self.source.server, self.target.server} - {None}, 1):
            server.kill()
            self.wait_until(lambda: said().count("trying again") >= n)
            server.start()
            self.wait_until(lambda: said().count("running again") >= n)
            self.await_commit(runner)
        runner.terminate()
        self.assertEqual(runner.wait(TIMEOUT), 0, said())
        self.assertNotIn(RESYNC, said())

    def survive(self, source, target, capture, strategy):
        self.capture, self.strategy = capture, strategy
        self.connect(source, target, SHOP)
        if source is None:
            self.source.execute("PRAGMA journal_mode = WAL")
        self.millrace("set", "shop.orders", "stamp", "version")
        for name, sql in QUERIES.items():
            self.follow(name, sql, group="sales")
        once = ["run", "sales", *(["--until-idle"] if strategy == "realtime" else [])]
        self.repeating = ["run", "sales", *([] if strategy == "realtime" else ["--every", "1ms"])]
        self.seen, self.disturbed, stop = set(), False, threading.Event()

        def write(writer):
            chance = random.Random(writer)
            self.persist(self.source, lambda cursor: write_order(cursor, chance, writer, stop), stop)

        with concurrent.futures.ThreadPoolExecutor(WRITERS + 1) as pool:
            try:
                self.tasks = [pool.submit(write, writer) for writer in range(WRITERS)]
                self.millrace("run", "sales", "--strategy", "micro" if strategy == "realtime" else strategy)
                self.tasks.append(pool.submit(self.persist, self.target, self.check_sums, stop))
                chance = random.Random(capture)
                for _ in range(KILLS):
                    self.kill_runner(chance)
                self.kill_servers()
            finally:
                stop.set()
        for task in self.tasks:
            task.result()
        self.assertNotIn(RESYNC, self.millrace(*once).stderr)
        for name in QUERIES:
            self.assertEqual(*self.compare(name), name)

    def test_a_single_run_repeats_a_deadlock_and_fails_on_a_cut(self):
        self.connect(Postgres, Postgres, "CREATE TABLE item (id int PRIMARY KEY, qty int)")
        self.follow("items", "SELECT id, qty FROM shop.item")
        self.sync()
        self.target.execute("""
            CREATE SEQUENCE attempt;
            CREATE FUNCTION trouble() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
              CASE nextval('public.attempt')
                WHEN 1 THEN RAISE deadlock_detected;
                WHEN 3 THEN PERFORM pg_terminate_backend(pg_backend_pid()), pg_sleep(60);
                ELSE NULL; END CASE;
              RETURN NEW; END $$;
            CREATE TRIGGER trouble BEFORE INSERT ON items FOR EACH ROW WHEN (NEW.qty = 1) EXECUTE FUNCTION trouble()""")
        self.source.execute("INSERT INTO item VALUES (1, 1)")
        self.assertIn("Starting the cycle again", self.millrace("run", "items").stderr)
        self.source.execute("INSERT INTO item VALUES (2, 1)")
        self.fails("run", "items", saying="when the server is back")
        self.assertEqual(self.target.query("TABLE items"), [(1, 1)])
        self.sync()


for pairing in PAIRINGS:
    name = "_".join(getattr(part, "scheme", part) or "sqlite" for part in pairing)
    setattr(Kill, f"test_{name}", lambda self, pairing=pairing: self.survive(*pairing))

if __name__ == "__main__":
    main()
