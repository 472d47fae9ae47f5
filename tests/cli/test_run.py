"""Running, stopping and verifying mappings, and the history that this leaves."""

import json
import os
import pty
import resource
import select
import signal

from harness import TIMEOUT, Case, main

ORDERS = "SELECT id, customer, total FROM shop.orders"
ROWS = [(1, "Ada", 10.5), (2, "Bo", 20.25), (3, "Ada", 0.1)]
CHANGES = """DELETE FROM orders WHERE id = 1; UPDATE orders SET total = 5 WHERE id = 2;
INSERT INTO orders VALUES (4, 'Cy', 1)"""


def insert_orders(count):
    return f"""WITH RECURSIVE c (n) AS (SELECT 10 UNION ALL SELECT n + 1 FROM c LIMIT {count})
    INSERT INTO orders SELECT n, 'customer ' || n, n % 100 FROM c"""


class RunCase(Case):
    def setUp(self):
        super().setUp()
        self.init_shop()
        self.map("m", ORDERS)

    def target(self):
        return self.query("dw.db", "SELECT id, customer, total FROM m ORDER BY id")


class Run(RunCase):
    def test_counts(self):
        self.assertEqual(self.load("m"), (3, 0, 0))
        self.assertEqual(self.load("m"), (0, 0, 0))
        self.execute("shop.db", CHANGES)
        self.assertEqual(self.load("m", "--dry-run"), (1, 1, 1))
        self.assertEqual(self.target(), ROWS)
        self.assertEqual(self.load("m", "--full", "--strategy", "batch"), (1, 1, 1))
        self.assertEqual(self.target(), self.query("shop.db", "SELECT * FROM orders"))

    def test_verify(self):
        self.load("m")
        same = {"target": "dw.m", "rows": 3, "missing": 0, "extra": 0}
        self.assertEqual(self.json("verify", "m"), [same])
        self.execute("shop.db", CHANGES)
        self.assertEqual(self.json("verify", "m", status=1), [{**same, "missing": 2, "extra": 2}])
        self.assertRegex(self.millrace("verify", "m", status=1).stdout, r"missing +4 +Cy")

    def test_all_runs_in_order(self):
        self.map("a", "SELECT count(*) AS n FROM dw.m")
        self.assertEqual([row["mapping"] for row in self.json("run", "--all")], ["m", "a"])
        self.assertEqual(self.query("dw.db", "SELECT n FROM a"), [(3,)])

    def test_replicate(self):
        self.execute("shop.db", "CREATE TABLE parts (code TEXT); INSERT INTO parts VALUES ('p')")
        self.millrace("reverse", "shop")
        self.millrace("connect", "copy", "sqlite:copy.db")
        (group,) = {row["group"] for row in self.json("replicate", "shop", "--into", "copy")}
        self.assertIn("parts", self.millrace("plan", group).stdout)
        self.assertEqual(len(self.json("run", group)), 2)
        self.assertEqual(self.query("copy.db", "SELECT * FROM orders"), ROWS)
        self.assertEqual(self.query("copy.db", "SELECT * FROM parts"), [("p",)])

    def test_contexts_and_variables(self):
        self.millrace("connect", "dw", "sqlite:${NAME}.db", "--context", "test")
        self.millrace("variable", "low", "1", "--type", "integer")
        self.millrace("variable", "low", "3", "--context", "test")
        self.map("m", ORDERS + " WHERE id >= var('low')")
        self.assertEqual(self.load("m", "--set", "low=2"), (2, 0, 0))
        self.assertEqual(self.load("m", "--context", "test", env={"NAME": "t"}), (1, 0, 0))
        self.assertEqual(self.query("t.db", "SELECT id FROM m"), [(3,)])
        self.fails("run", "m", "--context", "test", saying="NAME")
        self.fails("run", "m", "--context", "tset", saying="tset")
        self.fails("run", "m", "--set", "lwo=1", saying="lwo")
        self.fails("run", "m", "--set", "low=many", saying="many")

    def test_adopt(self):
        self.execute("dw.db", "CREATE TABLE m (id INTEGER, customer TEXT, total DECIMAL(10,2))")
        self.fails("run", "m", saying="--adopt")
        self.assertEqual(self.load("m", "--adopt"), (3, 0, 0))
        self.assertEqual(self.load("m"), (0, 0, 0))

    def test_allow_deletes(self):
        self.write("in/ids.csv", "id\n" + "".join(f"{i}\n" for i in range(1000)))
        self.millrace("connect", "files", "file:in")
        self.millrace("reverse", "files")
        self.map("ids", "SELECT id FROM files.ids", "--key", "id")
        self.load("ids")
        self.write("in/ids.csv", "id\n1\n")
        self.fails("run", "ids", saying="--allow-deletes")
        self.assertEqual(self.load("ids", "--allow-deletes"), (0, 0, 999))

    def test_history(self):
        self.assertEqual(self.json("runs"), [])
        self.load("m")
        (self.folder / "shop.db").unlink()
        self.assertEqual(self.fails("run", "m", saying="shop.db").stderr.count("millrace:"), 1)
        self.assertEqual(self.target(), ROWS)

        failed, done = self.json("runs", "m")
        self.assertEqual((failed["status"], done["status"], done["inserted"]), ("failed", "done", 3))
        self.assertIn("shop.db", failed["error"])
        steps = self.json("runs", "--id", str(done["id"]))["steps"]
        self.assertTrue(any("orders" in step["sql"] for step in steps), steps)
        self.assertEqual(len(self.json("runs", "--limit", "1")), 1)
        self.fails("runs", "--id", "99", saying="99")
        self.fails("runs", "absent", saying="absent")

    def test_full_disk(self):
        self.load("m")
        self.execute("shop.db", insert_orders(50000))

        def limit():
            resource.setrlimit(resource.RLIMIT_FSIZE, (200000, 200000))

        self.fails("run", "m", preexec_fn=limit, saying="dw")
        self.assertEqual(self.target(), ROWS)

    def test_every(self):
        process = self.start("run", "m", "--every", "50ms", "--format", "json")
        self.wait_until(lambda: len(self.json("runs")) >= 2)
        self.execute("shop.db", CHANGES)
        self.wait_until(lambda: self.target()[0][0] == 2)
        process.terminate()
        reports = json.loads(process.communicate(timeout=TIMEOUT)[0])
        self.assertEqual(sum(report["inserted"] for report in reports), 4)


class Stop(RunCase):
    def start_endless_run(self, **options):
        """Loads the target, and then starts a run that would take hours to replace its rows."""
        self.map(
            "m",
            """SELECT a.id, a.customer, a.total FROM shop.orders a
            JOIN shop.orders b ON b.id >= a.id JOIN shop.orders c ON c.id + b.id >= a.id
            GROUP BY 1, 2, 3 HAVING count(*) > 0""",
        )
        self.load("m")
        self.execute("shop.db", insert_orders(20000))
        process = self.start("run", "m", **options)
        self.wait_until(lambda: self.json("runs")[0]["status"] == "running")
        return process

    def stop(self, number, status):
        process = self.start_endless_run()
        process.send_signal(number)
        self.assertEqual(process.wait(TIMEOUT), status)
        self.assertEqual(self.target(), ROWS)
        self.assertEqual(self.json("runs")[0]["status"], "stopped")

        self.execute("shop.db", "DELETE FROM orders WHERE id > 2")
        self.assertEqual(self.load("m"), (0, 0, 1))

    def test_ctrl_c(self):
        self.stop(signal.SIGINT, 1)

    def test_terminate(self):
        self.stop(signal.SIGTERM, 1)

    def test_kill(self):
        self.stop(signal.SIGKILL, -signal.SIGKILL)

    def test_progress_on_a_terminal(self):
        self.load("m")
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        self.addCleanup(os.close, terminal)
        self.start("run", "m", "--every", "150ms", stderr=terminal, env={"TERM": "xterm"})
        self.assertTrue(select.select([screen], [], [], TIMEOUT)[0])
        self.assertRegex(os.read(screen, 4096).decode(), r"^\r.*m, step \d+ of \d+")


if __name__ == "__main__":
    main()
