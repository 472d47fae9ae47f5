"""Capture from PostgreSQL's log while the source is written, and while things are killed."""

import contextlib
import os
import random
import subprocess
import time

from following import RESYNC
from harness import main
from log_following import LogFollowing

KILLS = int(os.environ.get("MILLRACE_TEST_KILLS", 6))
BALANCES = """
SELECT (SELECT sum(abalance) FROM pgbench_accounts), (SELECT sum(tbalance) FROM pgbench_tellers),
  (SELECT sum(bbalance) FROM pgbench_branches), (SELECT coalesce(sum(delta), 0) FROM pgbench_history)
"""
BANK = """
CREATE TABLE pgbench_branches (bid int PRIMARY KEY, bbalance int);
CREATE TABLE pgbench_tellers (tid int PRIMARY KEY, bid int, tbalance int);
CREATE TABLE pgbench_accounts (aid int PRIMARY KEY, bid int, abalance int);
CREATE TABLE pgbench_history (tid int, bid int, aid int, delta int, mtime timestamp);
INSERT INTO pgbench_branches VALUES (1, 0);
INSERT INTO pgbench_tellers SELECT n, 1, 0 FROM generate_series(1, 10) n;
INSERT INTO pgbench_accounts SELECT n, 1, 0 FROM generate_series(1, 2000) n;
"""
TABLES = "pgbench_accounts", "pgbench_branches", "pgbench_tellers", "pgbench_history"


class Live(LogFollowing):
    @contextlib.contextmanager
    def pgbench(self):
        """Its standard transaction, on fewer accounts."""
        program = self.server.programs / "pgbench"
        script = subprocess.run([program, "--show-script=tpcb-like"], capture_output=True, text=True).stderr
        self.write("load.sql", script.replace("100000", "2000"))
        command = [program, "-n", "-c", "3", "-R", "300", "-T", "600", "-f", "load.sql", self.shop.url]
        quiet = dict(stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        with subprocess.Popen(command, cwd=self.folder, **quiet) as load:
            try:
                yield
            finally:
                load.kill()

    def watch_balances(self, changes):
        """Checks every snapshot of the target, until it has seen that many different ones."""
        seen = set()

        def look():
            (sums,) = self.dw.query(BALANCES)
            self.assertEqual(len(set(sums)), 1, sums)
            seen.add(sums)
            return len(seen) > changes

        self.wait_until(look)

    def test_balances_agree_in_every_snapshot_whatever_is_killed(self):
        dice = random.Random(5)
        self.begin(BANK)
        self.replicate(*TABLES, strategy="realtime")
        self.follow(
            "by_teller",
            """SELECT t.tid, count(*) AS n, sum(a.abalance) AS held FROM shop.pgbench_history h
               JOIN shop.pgbench_tellers t ON t.tid = h.tid JOIN shop.pgbench_accounts a ON a.aid = h.aid
               GROUP BY t.tid""",
            strategy="realtime",
        )
        with self.pgbench():
            self.millrace("run", "--all", "--strategy", "micro")
            for _ in range(KILLS):
                runner = self.start("run", "--all")
                self.watch_balances(dice.randrange(1, 6))
                time.sleep(dice.random() / 100)
                runner.kill()
                self.assertNotIn(RESYNC, runner.communicate()[1])
            runner = self.start("run", "--all")
            self.watch_balances(3)
            self.server.kill()
        self.server.start()
        with self.pgbench():
            self.watch_balances(5)
        self.wait_until_current()
        # A server that shuts down waits for its streams to answer.
        self.wait_until_streaming(2)
        self.server.stop()
        self.server.start()
        self.shop.execute("DELETE FROM pgbench_history WHERE delta > 0")
        self.wait_until_current()
        self.assertNotIn(RESYNC, self.stop(runner))

    def test_the_slot_moves_while_idle_and_definitions_are_noticed(self):
        self.begin("CREATE TABLE t (id int PRIMARY KEY, v int); INSERT INTO t VALUES (1, 1)")
        self.replicate("t", strategy="realtime")
        runner = self.start("run", "--all")
        self.wait_until_streaming()
        late = self.open_transaction("INSERT INTO t VALUES (2, 2)")
        ((end,),) = self.dw.query("SELECT pg_logical_emit_message(true, 'padding', repeat('x', 3000000))")
        self.wait_until(lambda: self.slots(where=f"NOT temporary AND confirmed_flush_lsn >= '{end}'"))
        late.execute("COMMIT")
        self.wait_until_current()
        self.shop.execute("ALTER TABLE t ALTER v TYPE int USING v * 2; INSERT INTO t VALUES (3, 3)")
        self.wait_until_current()
        self.assertEqual(self.stop(runner).count(RESYNC), 1)

    def test_a_server_without_room_for_a_stream_is_polled(self):
        self.begin("CREATE TABLE t (id int PRIMARY KEY)")
        self.replicate("t", strategy="realtime")
        self.millrace("run", "--all", "--until-idle")
        self.open_transaction(
            """SELECT pg_create_physical_replication_slot('taken_' || n, false, true) FROM generate_series(1,
                 current_setting('max_replication_slots')::int - 2 - (SELECT count(*) FROM pg_replication_slots)) n"""
        )
        runner = self.start("run", "--all")
        for n in 1, 2:
            self.shop.execute(f"INSERT INTO t VALUES ({n})")
            self.wait_until_current()
        self.assertEqual(self.slots(where="temporary"), [])
        self.stop(runner)

    def test_a_transaction_larger_than_memory(self):
        self.begin("CREATE TABLE doc (id int PRIMARY KEY, n int, body text); ALTER TABLE doc ALTER body SET STORAGE EXTERNAL")
        self.replicate()
        self.millrace("run", "--all")
        self.shop.execute(
            """INSERT INTO doc SELECT n, 0, repeat(md5(n::text), 1500) FROM generate_series(1, 700) n;
               UPDATE doc SET n = 1, id = -id WHERE id % 7 = 0; DELETE FROM doc WHERE id % 5 = 0"""
        )
        self.sync()
        digest = "SELECT id, n, md5(body) FROM doc ORDER BY id"
        self.assertEqual(self.dw.query(digest), self.shop.query(digest))

    def test_a_warehouse_is_fed_from_a_staging_replica(self):
        self.begin(BANK)
        self.replicate(*TABLES)
        self.millrace("connect", "mart", "sqlite:mart.db")
        sql = "SELECT bid, sum(abalance) AS total FROM dw.pgbench_accounts GROUP BY bid"
        self.millrace("map", "totals", "--into", "mart.totals", "--sql", sql)
        self.millrace("set", "totals", "strategy", "micro")
        self.assertIn("totals: capturing “dw” from its log", self.sync().stderr)
        self.step("UPDATE pgbench_accounts SET abalance = 5 WHERE aid < 4")
        self.assertEqual(self.query("mart.db", "SELECT * FROM totals"), [(1, 15)])


class TwoWay(LogFollowing):
    def pair(self, forth, back, strategy="micro"):
        self.begin(
            """CREATE TABLE t (id int PRIMARY KEY, v text, at int);
               INSERT INTO t SELECT n, 'x', 0 FROM generate_series(1, 8) n"""
        )
        self.millrace("set", "shop.t", "stamp", "at")
        self.replicate("t", strategy=strategy)
        self.millrace("replicate", "dw", "--into", "shop")
        self.millrace("set", "dw_to_shop", "strategy", strategy)
        self.millrace("set", "shop_to_dw", "two-way", forth)
        self.millrace("set", "dw_to_shop", "two-way", back)

    def clash(self, first, second):
        self.shop.execute(
            """UPDATE t SET v = 'shop', at = 1 WHERE id IN (1, 3, 5); DELETE FROM t WHERE id = 4;
               INSERT INTO t VALUES (9, 'shop', 3); UPDATE t SET v = 'y' WHERE id = 6; UPDATE t SET v = 'x' WHERE id = 6"""
        )
        self.dw.execute(
            """UPDATE t SET v = 'dw', at = 2 WHERE id IN (2, 3, 4, 6); DELETE FROM t WHERE id = 5;
               INSERT INTO t VALUES (9, 'dw', 2); UPDATE t SET id = 70 WHERE id = 7"""
        )
        self.assertIn("changed on both sides", self.millrace("run", first).stderr)
        self.millrace("run", second)
        self.millrace("run", first)
        self.assert_current()
        self.assertEqual([report["read"] for report in self.json("run", "--all")], [0, 0])
        return dict(self.shop.query("SELECT id, v FROM t"))

    def test_one_side_wins(self):
        self.pair("wins", "wins")
        self.fails("run", "shop_to_dw", "--adopt", saying="must be “yields”")
        self.millrace("set", "dw_to_shop", "two-way", "yields")
        self.millrace("run", "--all", "--adopt")
        rows = self.clash("shop_to_dw", "dw_to_shop")
        self.assertEqual(rows, {1: "shop", 2: "dw", 3: "shop", 5: "shop", 6: "dw", 70: "x", 8: "x", 9: "shop"})

        # Nothing overwrites the other side's changes unless it is told to.
        self.dw.execute("UPDATE t SET v = 'kept' WHERE id = 1")
        self.fails("run", "shop_to_dw", "--strategy", "batch", saying="Use micro or realtime")
        self.millrace("journals", "--stop", "shop")
        self.fails("run", "shop_to_dw", saying="with --full to overwrite")
        self.assertEqual(self.dw.query("SELECT v FROM t WHERE id = 1"), [("kept",)])
        self.millrace("run", "shop_to_dw", "--full")
        self.sync()
        self.assertEqual(dict(self.shop.query("SELECT id, v FROM t")), rows)

    def check_convergence(self, forth, back):
        """Both sides set each row to a few values at random, so that rows often come back to one."""
        self.pair(forth, back)
        self.millrace("run", "--all", "--adopt")
        chance = random.Random(1)
        for moment in range(1, 13):
            for side in self.shop, self.dw:
                script = ["SELECT 1"]
                for key in chance.choices(range(150), k=100):
                    row = f"{key}, '{chance.choice('xy')}', {moment if forth == 'newest' else 0}"
                    upsert = f"INSERT INTO t VALUES ({row}) ON CONFLICT (id) DO UPDATE SET v = excluded.v, at = excluded.at"
                    script.append(chance.choice([upsert, upsert, f"DELETE FROM t WHERE id = {key}"]))
                side.execute(";".join(script))
            self.millrace("run", chance.choice(["shop_to_dw", "dw_to_shop"]))
        for _ in range(3):
            self.millrace("run", "--all")
        self.assert_current()
        self.assertEqual([report["read"] for report in self.json("run", "--all")], [0, 0])

    def test_rows_that_are_changed_back_converge(self):
        self.check_convergence("wins", "yields")

    def test_so_they_do_by_their_stamps(self):
        self.check_convergence("newest", "newest")

    def test_the_way_back_after_a_migration(self):
        self.begin(
            """CREATE TABLE owner (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, name varchar(9) UNIQUE, edits int);
               CREATE TABLE car (id serial PRIMARY KEY, owner int REFERENCES owner, price numeric(9,2));
               CREATE FUNCTION count_edit() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.edits = 9; RETURN NEW; END';
               CREATE TRIGGER edit BEFORE UPDATE ON owner FOR EACH ROW EXECUTE FUNCTION count_edit();
               INSERT INTO owner (name) VALUES ('Ada'), ('Bo'); INSERT INTO car VALUES (1, 1, 5)"""
        )
        self.replicate("owner", "car")
        self.sync()
        self.millrace("verify", "shop_to_dw")
        self.millrace("replicate", "dw", "--into", "shop")
        for group, setting, value in ("dw_to_shop", "strategy", "micro"), ("dw_to_shop", "two-way", "wins"), ("shop_to_dw", "two-way", "yields"):
            self.millrace("set", group, setting, value)
        self.fails("run", "--all", saying="with --adopt")
        self.millrace("run", "--all", "--adopt")
        self.dw.execute(
            """DELETE FROM car; DELETE FROM owner WHERE id = 1; UPDATE owner SET name = 'Ada';
               INSERT INTO owner VALUES (3, 'Cy'); INSERT INTO car VALUES (2, 3, 7.5)"""
        )
        self.sync()
        self.dw.execute("UPDATE owner SET name = 'far too long' WHERE id = 3")
        self.fails("run", "dw_to_shop", saying="name")

    def test_the_newest_wins_and_nothing_loops(self):
        self.pair("newest", "newest")
        self.millrace("run", "--all", "--adopt")
        rows = self.clash("dw_to_shop", "shop_to_dw")
        self.assertEqual(rows, {1: "shop", 2: "dw", 3: "dw", 4: "dw", 5: "shop", 6: "dw", 70: "x", 8: "x", 9: "shop"})

        runner = self.start("run", "--all", "--strategy", "realtime")
        self.wait_until_streaming()
        dice = random.Random(2)
        sides = [self.enterContext(contextlib.closing(side.connect())).cursor() for side in (self.shop, self.dw)]
        for moment in range(10, 200):
            dice.choice(sides).execute(f"UPDATE t SET v = 'n{moment}', at = {moment} WHERE id = {dice.randint(1, 4)}")
            time.sleep(dice.random() / 300)
        self.wait_until_current()
        self.assertEqual(self.dw.query("SELECT max(at) FROM t"), [(199,)])
        self.stop(runner)


if __name__ == "__main__":
    main()
