"""The runner is killed at random moments while orders are written, and loses and tears nothing."""

import concurrent.futures
import contextlib
import random
import signal
import sqlite3
import threading
import time

from harness import TIMEOUT, Case, main

KILLS = 50  # for each strategy and journal mode

SHOP = """
CREATE TABLE orders (id INTEGER PRIMARY KEY, customer INTEGER, lines INTEGER, total INTEGER);
CREATE TABLE line (order_id INTEGER, n INTEGER, amount INTEGER, PRIMARY KEY (order_id, n));
"""
QUERIES = {
    "orders": "SELECT id, customer, lines, total FROM shop.orders",
    "line": "SELECT order_id, n, amount FROM shop.line",
    "totals": """SELECT customer, count(*) AS lines, sum(amount) AS total, max(amount) AS top
                 FROM shop.orders JOIN shop.line ON order_id = id GROUP BY customer""",
}
# Each pair is equal in every state that the source commits.
INVARIANTS = [
    (
        "SELECT id, lines, total FROM orders ORDER BY 1",
        "SELECT order_id, count(*), sum(amount) FROM line GROUP BY 1 ORDER BY 1",
    ),
    (
        "SELECT customer, lines, total FROM totals ORDER BY 1",
        "SELECT customer, sum(lines), sum(total) FROM orders GROUP BY 1 ORDER BY 1",
    ),
]


def write_order(db, chance):
    """Adds, replaces or cancels an order, with its lines, in one transaction."""
    order = chance.randrange(300)
    amounts = [chance.randrange(100) for _ in range(chance.randrange(5))]
    db.execute("BEGIN IMMEDIATE")
    db.execute("DELETE FROM orders WHERE id = ?", (order,))
    db.execute("DELETE FROM line WHERE order_id = ?", (order,))
    if amounts:
        row = (order, chance.randrange(7), len(amounts), sum(amounts))
        db.execute("INSERT INTO orders VALUES (?, ?, ?, ?)", row)
        lines = [(order, n, amount) for n, amount in enumerate(amounts)]
        db.executemany("INSERT INTO line VALUES (?, ?, ?)", lines)
    db.execute("COMMIT")


class Kill(Case):
    def connect(self, name):
        db = sqlite3.connect(self.folder / name, timeout=TIMEOUT, isolation_level=None)
        db.execute("PRAGMA synchronous = OFF")
        return contextlib.closing(db)

    def keep_writing(self, stop):
        chance = random.Random(1)
        with self.connect("shop.db") as db:
            while not stop.wait(0.003):
                write_order(db, chance)

    def keep_reading(self, stop):
        with self.connect("dw.db") as db:
            while not stop.wait(0.005):
                db.execute("BEGIN")
                if db.execute("SELECT 1 FROM sqlite_schema WHERE name = 'orders'").fetchall():
                    for left, right in INVARIANTS:
                        rows = db.execute(left).fetchall()
                        self.assertEqual(rows, db.execute(right).fetchall())
                    self.seen.add(tuple(rows))
                db.execute("COMMIT")

    def kill_once(self, arguments, chance):
        """Half the kills wait for a commit, so that on any machine some fall in later cycles."""
        seen = len(self.seen)
        runner = self.start(*arguments)
        if chance.random() < 0.5:
            self.wait_until(lambda: len(self.seen) > seen or self.has_ended(runner))
        time.sleep(chance.uniform(0, 0.04))
        runner.kill()
        _, messages = runner.communicate()
        self.assertEqual(runner.returncode, -signal.SIGKILL, messages)
        self.assertNotIn("syncing in full", messages)

    def has_ended(self, runner):
        return runner.poll() is not None or any(task.done() for task in self.tasks)

    def survive(self, strategy, mode, repeating, ending):
        self.init_shop(f"PRAGMA journal_mode = {mode}; {SHOP}")
        for name, sql in QUERIES.items():
            self.map(name, sql)
            self.millrace("set", name, "group", "sales")
        run = ["run", "sales", "--strategy", strategy]
        chance = random.Random(strategy + mode)
        stop = threading.Event()
        self.seen = set()

        with concurrent.futures.ThreadPoolExecutor() as pool:
            self.tasks = [pool.submit(job, stop) for job in (self.keep_writing, self.keep_reading)]
            try:
                for _ in range(KILLS):
                    self.kill_once(run + repeating, chance)
            finally:
                stop.set()
        for task in self.tasks:
            task.result()
        self.assertGreater(len(self.seen), KILLS // 4)

        self.millrace(*run, *ending)
        for name, sql in QUERIES.items():
            expected = self.query("shop.db", sql.replace("shop.", ""))
            self.assertCountEqual(self.query("dw.db", f"SELECT * FROM {name}"), expected)

    def test_micro(self):
        self.survive("micro", "wal", ["--every", "1ms"], [])

    def test_micro_with_a_rollback_journal(self):
        self.survive("micro", "delete", ["--every", "1ms"], [])

    def test_realtime(self):
        self.survive("realtime", "wal", [], ["--until-idle"])

    def test_realtime_with_a_rollback_journal(self):
        self.survive("realtime", "delete", [], ["--until-idle"])


if __name__ == "__main__":
    main()
