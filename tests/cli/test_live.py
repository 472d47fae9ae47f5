"""Trigger capture beside a source's own writers, and loads that keep running."""

import contextlib
import random
import shutil
import sqlite3
import threading

from following import Following
from harness import TIMEOUT, main

ORDERS = "CREATE TABLE orders (id INTEGER PRIMARY KEY, code INTEGER UNIQUE, total INTEGER)"
SHOP = f"""{ORDERS};
CREATE TABLE line (id INTEGER PRIMARY KEY, parent INTEGER, amount INTEGER);
CREATE INDEX line_parent ON line (parent);
WITH n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 5000)
INSERT INTO orders SELECT i, i, 3 FROM n;
INSERT INTO line (parent, amount) SELECT id, 3 FROM orders;
"""
MORE = "INSERT INTO orders (total) VALUES (0)"


class Live(Following):
    def begin(self, mode, strategy, group=""):
        self.init_shop(f"PRAGMA journal_mode = {mode}; {SHOP}")
        self.follow("o", "SELECT * FROM shop.orders", strategy=strategy)
        self.follow(
            "s", "SELECT parent, sum(amount) AS s FROM shop.line GROUP BY 1", strategy=strategy
        )
        for name in "os":
            self.millrace("set", f"mapping:{name}", "group", group)

    def connect(self):
        path = self.folder / "shop.db"
        return contextlib.closing(sqlite3.connect(path, timeout=TIMEOUT, isolation_level=None))

    @contextlib.contextmanager
    def writing(self):
        """An application that keeps each order's total equal to its lines. It must never fail."""
        stop, failures = threading.Event(), []

        def write():
            chance = random.Random(4)
            with self.connect() as db:
                db.execute("PRAGMA synchronous = off")
                while not stop.wait(0.002):
                    key, amount = chance.randrange(6000), chance.randrange(100)
                    try:
                        db.executescript(
                            f"""BEGIN IMMEDIATE; DELETE FROM line WHERE parent = {key};
                            REPLACE INTO orders VALUES ({key}, {key}, {amount});
                            INSERT INTO line (parent, amount) VALUES ({key}, {amount}); COMMIT"""
                        )
                    except sqlite3.Error as error:
                        failures.append(error)

        thread = threading.Thread(target=write)
        thread.start()
        try:
            yield
        finally:
            stop.set()
            thread.join()
        self.assertEqual(failures, [])

    def is_current(self):
        try:
            return (self.folder / "dw.db").exists() and all(
                held == wanted for held, wanted in map(self.compare, self.queries)
            )
        except sqlite3.OperationalError:
            return False

    def catch_up(self, runner):
        self.wait_until(lambda: self.is_current() or runner.poll() is not None)
        self.assertIsNone(runner.poll())

    def load_under_writes(self, mode):
        self.begin(mode, "micro", "g")
        with self.writing():
            for _ in range(6):
                self.assertEqual(self.millrace("run", "g").stderr, "")
                torn = "SELECT id FROM o FULL JOIN s ON parent = id WHERE total IS NOT s"
                self.assertEqual(self.query("dw.db", torn), [])
        self.sync()
        self.assertEqual(self.query("shop.db", "PRAGMA journal_mode"), [(mode,)])

    def test_first_load_under_writes_in_wal_mode(self):
        self.load_under_writes("wal")

    def test_first_load_under_writes_with_a_rollback_journal(self):
        self.load_under_writes("delete")

    def test_a_write_that_is_open_during_set_up(self):
        self.begin("wal", "micro")
        with self.connect() as db:
            db.executescript(f"BEGIN IMMEDIATE; {MORE}")
            runner = self.start("run", "o")
            self.wait_until(lambda: any(self.folder.glob("dw.db-*.lock")))
            db.execute("COMMIT")
            self.assertEqual(runner.wait(TIMEOUT), 0)
            self.assert_current("o")
            # One that is open while a cycle reads arrives with the next.
            db.executescript(f"BEGIN IMMEDIATE; {MORE}")
            self.assertEqual(self.load("o"), (0, 0, 0))
            db.execute("COMMIT")
        self.assertEqual(self.load("o"), (1, 0, 0))

    def realtime_under_writes(self, mode):
        self.begin(mode, "realtime")
        self.follow("n", "SELECT count(*) AS n, sum(total) AS t FROM dw.o", strategy="realtime")
        with self.writing():
            runner = self.start("run", "--all")
            self.wait_until(lambda: self.query("shop.db", "SELECT count(*) FROM line")[0][0] > 5040)
        self.catch_up(runner)
        self.wait_until(lambda: self.entries("orders") + self.entries("line") == 0)
        self.change(MORE)
        self.catch_up(runner)
        self.assertEqual(self.stop(runner), "")

    def test_realtime_in_wal_mode(self):
        self.realtime_under_writes("wal")

    def test_realtime_with_a_rollback_journal(self):
        self.realtime_under_writes("delete")

    def test_until_idle(self):
        self.begin("wal", "realtime")
        for _ in range(2):
            self.change(MORE)
            self.sync(options=["--until-idle"])
            self.assertEqual(self.entries("orders"), 0)

    def test_a_second_runner_is_refused(self):
        self.begin("wal", "realtime")
        runner = self.start("run", "--all")
        self.catch_up(runner)
        self.fails("run", "o", saying="Another runner", env={"MILLRACE_LOCK_WAIT": "0.1"})
        runner.kill()
        runner.wait()
        self.change(MORE)
        self.sync(options=["--until-idle"])

    def test_healing_while_it_runs(self):
        self.begin("delete", "realtime")
        backup, shop = self.folder / "backup.db", self.folder / "shop.db"
        runner = self.start("run", "--all")

        def restore(how):
            with self.connect() as db, contextlib.closing(sqlite3.connect(backup)) as copy:
                db.backup(copy)
            self.change(MORE)
            self.catch_up(runner)
            how()

        def restore_in_place():
            with self.connect() as db, contextlib.closing(sqlite3.connect(backup)) as copy:
                copy.backup(db)

        def mend():
            self.change("UPDATE orders SET total = 'many' WHERE id = 1")
            self.wait_until(lambda: "failed" in self.millrace("runs").stdout)
            self.change("UPDATE orders SET total = 8 WHERE id = 1")

        def delete_target():
            for path in sorted(self.folder.glob("dw.db*"), reverse=True):
                path.unlink(missing_ok=True)

        for name, mishap in {
            "bad row": mend,
            "new column": lambda: self.change("ALTER TABLE line ADD note TEXT"),
            "new table": lambda: self.change(f"DROP TABLE orders; {ORDERS}; {MORE}"),
            "lost trigger": lambda: self.change(f"DROP TRIGGER mr_insert_orders; {MORE}"),
            "stopped": lambda: self.millrace("journals", "--stop", "shop"),
            "restored in place": lambda: restore(restore_in_place),
            "moved over": lambda: restore(lambda: shutil.move(backup, shop)),
            "emptied target": lambda: self.execute("dw.db", "DELETE FROM o"),
            "dropped target": lambda: self.execute("dw.db", "DROP TABLE s"),
            "deleted target": delete_target,
        }.items():
            with self.subTest(name):
                self.catch_up(runner)
                mishap()
                self.catch_up(runner)
                self.change(MORE)
                self.catch_up(runner)
        self.stop(runner)


if __name__ == "__main__":
    main()
