"""Loading a warehouse that is being read: flips, partitions, soft deletes, retention and backfills.

MILLRACE_ROUNDS sets the rounds of random changes, and MILLRACE_KILLS the kills.
"""

import contextlib
import os
import random
import re
import threading
import time
from collections import Counter

from capturing import Capturing
from following import RESYNC
from harness import main
from servers import MariaDB, Postgres

ROUNDS = int(os.environ.get("MILLRACE_ROUNDS", 2))
KILLS = int(os.environ.get("MILLRACE_KILLS", 3))

SHOP = """
PRAGMA journal_mode = WAL;
CREATE TABLE sale (id integer PRIMARY KEY, day date, code text, qty integer NOT NULL);
WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 30)
INSERT INTO sale SELECT i, date('2020-01-01', (i - 1) || ' days'), 'c' || (i % 7), i FROM n;
"""
SALES = "SELECT id, day, code, qty FROM shop.sale"
CODES = "SELECT code, count(*) AS n, sum(qty) AS qty FROM shop.sale GROUP BY code"
CHANGE = """
INSERT INTO sale VALUES (99, '2020-02-01', NULL, 5);
UPDATE sale SET qty = qty + 100 WHERE id IN (2, 3);
DELETE FROM sale WHERE id IN (4, 5, 6)
"""


def spell(rows):
    """Databases give the same values as different types."""
    return Counter(tuple(str(value) for value in row) for row in rows)


def change_at_random(chance):
    key = chance.randrange(1, 40)
    code = chance.choice(["NULL", "'c1'", "'C1'", "'c8'"])
    return chance.choice(
        [
            f"DELETE FROM sale WHERE id = {key}",
            f"REPLACE INTO sale VALUES ({key}, '2020-01-{chance.randrange(10, 30)}', {code}, 7)",
            f"UPDATE sale SET qty = qty + 1, code = {code} WHERE id = {key}",
        ]
    )


class Patterns:
    server = None

    def setUp(self):
        super().setUp()
        self.connect(None, self.server, SHOP)

    def define(self, name, sql, module, *options, **properties):
        self.map(name, sql, "--module", module, *(f"--option={option}" for option in options))
        for property, value in properties.items():
            self.millrace("set", name, property.replace("_", "-"), value)

    def wanted(self, sql=SALES):
        return spell(self.source.query(sql.replace("shop.", "")))

    def held(self, table, columns="*", where="true"):
        return spell(self.target.query(f"SELECT {columns} FROM {table} WHERE {where}"))

    def side(self, name):
        plan = self.millrace("plan", name).stdout
        return re.search(r"mr_side_\w+", plan)[0]

    def session_in_target(self):
        return self.enterContext(contextlib.closing(self.target.connect())).cursor()

    def test_views_show_the_result_under_every_strategy(self):
        chance = random.Random(6)
        self.define("sales", SALES, "partition", "every=never", group="g")
        self.define("codes", CODES, "partition", "every=never", "insert-only=true", group="g")
        self.millrace("run", "g")
        history = self.held("sales")
        for strategy in "batch", "mini", "micro", "realtime":
            for round in range(ROUNDS):
                self.source.execute(";".join(change_at_random(chance) for _ in range(8)))
                result = self.millrace("run", "g", "--strategy", strategy, "--until-idle")
                self.assertTrue(round == 0 or RESYNC not in result.stderr, result.stderr)
                self.assertEqual(self.held("sales_now"), self.wanted(), strategy)
                self.assertEqual(self.held("codes_now"), self.wanted(CODES), strategy)
            self.assertEqual(self.held("sales"), history)
        self.millrace("verify", "g")
        self.assertGreater(self.held(self.side("codes"), "code").most_common(1)[0][1], 1)
        self.millrace("turn", "g")
        for name, sql in ("sales", SALES), ("codes", CODES):
            self.assertEqual(self.held(name), self.wanted(sql))
            self.assertFalse(self.held(self.side(name)))

    def test_a_partition_follows_its_design(self):
        self.define("sales", "SELECT id, qty FROM shop.sale", "partition", "every=never")
        self.load("sales")
        self.target.execute("CREATE VIEW big AS SELECT id FROM sales_now WHERE qty > 99")
        self.source.execute(CHANGE)
        self.assertEqual(self.load("sales", "--dry-run"), (1, 2, 3))
        self.millrace("verify", "sales", status=1)
        self.assertEqual(self.load("sales"), (1, 2, 3))
        self.assertEqual(self.load("sales"), (0, 0, 0))
        self.define("sales", SALES, "partition", "every=never")
        self.load("sales")
        self.assertEqual(self.held("sales_now", "id, day, code, qty"), self.wanted())
        self.assertEqual(self.held("big"), spell([(2,), (3,)]))
        self.millrace("set", "sales", "option.every", "")
        self.millrace("set", "sales", "module", "sync")
        self.source.execute("UPDATE sale SET qty = 0")
        self.load("sales")
        self.assertEqual(self.held("sales_now", "id, day, code, qty"), self.wanted())
        self.assertEqual(self.load("sales"), (0, 0, 0))
        self.millrace("set", "sales", "module", "partition")
        self.source.execute("UPDATE sale SET qty = 1")
        self.load("sales")
        self.assertEqual(self.held("sales_now", "id, day, code, qty"), self.wanted())

    def test_a_flip_spares_readers_and_what_users_built(self):
        self.define("sales", SALES, "flip", "every=never", "least=20", strategy="micro")
        self.load("sales")
        old = self.wanted()
        self.target.execute(
            "CREATE VIEW big AS SELECT id FROM sales WHERE qty > 99; CREATE INDEX by_qty ON sales (qty);"
            "CREATE TABLE note (sale bigint, FOREIGN KEY (sale) REFERENCES sales (id));"
            "INSERT INTO note VALUES (2); CREATE TABLE seen (id bigint);" + self.TRIGGER
        )
        self.source.execute(CHANGE)
        self.assertEqual(self.load("sales"), (1, 2, 3))
        self.assertEqual(self.held("sales"), old)
        self.millrace("verify", "sales")

        reader = self.session_in_target()
        reader.execute(self.BEGIN)
        reader.execute("SELECT * FROM note")
        reader.fetchall()
        self.millrace("turn", "sales")
        reader.execute("SELECT * FROM sales")
        self.assertEqual(spell(reader.fetchall()), old)
        reader.execute("COMMIT")
        self.assertEqual(self.held("sales"), self.wanted())
        self.assertEqual(self.held("big"), spell([(2,), (3,)]))
        self.assertEqual(self.held("seen"), spell([(99,)]))

        old = self.wanted()
        self.source.execute("UPDATE sale SET qty = 0 WHERE id = 1")
        self.load("sales")
        reader.execute("BEGIN")
        reader.execute("UPDATE sales SET qty = qty WHERE id = 1")
        self.fails("turn", "sales", saying="lock", env={"MILLRACE_LOCK_WAIT": "0.1"})
        reader.execute("ROLLBACK")
        self.source.execute("DELETE FROM sale WHERE id > 3")
        self.fails("turn", "sales", saying="only 3 rows of at least 20")
        self.assertEqual(self.held("sales"), old)
        self.target.execute(self.SURVIVORS)

    def test_a_renamed_column_reaches_readers_with_its_values(self):
        self.define("sales", SALES, "flip", "every=never", strategy="micro")
        self.millrace("rule", "dw.sales", "lucky", "qty <> 13")
        self.load("sales")
        rejects = re.search(r"INSERT INTO (\S*mr_rejects_sales\S*)", self.millrace("plan", "sales").stdout)[1]
        rejects = rejects.replace('"', "")
        self.assertEqual(self.held(rejects, "rule"), spell([("lucky",)]))
        self.millrace("rename", "dw.sales.code", "label")
        self.millrace("rule", "dw.sales", "lucky", "--remove")
        self.load("sales")
        self.assertEqual(self.held("sales", "id, day, label, qty"), self.wanted())
        self.assertFalse(self.held(rejects))

    def test_kills_tear_neither_a_flip_nor_a_view(self):
        self.define("live", SALES, "partition", "every=30ms", group="g", strategy="realtime")
        self.define("still", SALES, "flip", "every=70ms", group="g")
        self.millrace("run", "g", "--until-idle")
        chance, stop, seen = random.Random(1), threading.Event(), set()

        def write_and_read():
            moves = random.Random(2)
            with contextlib.closing(self.target.connect()) as reader:
                cursor = reader.cursor()
                while not stop.wait(0.005):
                    self.source.execute(
                        "BEGIN; UPDATE sale SET qty = qty - 1, id = (SELECT max(id) + 1 FROM sale)"
                        f" WHERE id = (SELECT id FROM sale LIMIT 1 OFFSET {moves.randrange(30)});"
                        "UPDATE sale SET qty = qty + 1 WHERE id = (SELECT min(id) FROM sale); COMMIT"
                    )
                    for table in "live_now", "still":
                        cursor.execute(f"SELECT count(*), count(DISTINCT id), sum(qty) FROM {table}")
                        seen.update(tuple(map(int, row)) for row in cursor.fetchall())
            seen.add("ended")

        thread = threading.Thread(target=write_and_read)
        thread.start()
        try:
            for _ in range(KILLS):
                before, runner = self.held("still"), self.start("run", "g")
                self.wait_until(lambda: self.held("still") != before)
                time.sleep(chance.uniform(0, 0.1))
                runner.kill()
                runner.wait()
        finally:
            stop.set()
            thread.join()
        self.assertEqual(seen, {(30, 30, 465), "ended"})
        self.millrace("turn", "g")
        self.assertEqual((self.held("live"), self.held("still")), (self.wanted(),) * 2)

    def test_soft_deletes_have_a_time_until_the_row_returns(self):
        self.define("sales", SALES, "merge", "flag=gone", "deleted-at=gone_at")
        for strategy in "batch", "micro":
            self.load("sales", "--strategy", strategy)
            self.source.execute("DELETE FROM sale WHERE id = 4")
            self.assertEqual(self.load("sales", "--strategy", strategy), (0, 0, 1))
            stamped = self.held("sales", "id, gone_at", "gone AND gone_at > '2024-01-01'")
            self.assertEqual([row[0] for row in stamped], ["4"])
            self.assertEqual(self.load("sales", "--strategy", strategy, "--full"), (0, 0, 0))
            self.assertEqual(self.held("sales", "id, gone_at", "gone_at IS NOT NULL"), stamped)
            self.source.execute("INSERT INTO sale VALUES (4, '2020-01-04', 'c4', 4)")
            self.assertEqual(self.load("sales", "--strategy", strategy), (0, 1, 0))
            self.assertFalse(self.held("sales", "id", "gone OR gone_at IS NOT NULL"))

    def test_expired_rows_leave_for_good(self):
        self.source.execute(
            "CREATE TABLE event (id integer PRIMARY KEY, at timestamp, n integer);"
            "INSERT INTO event VALUES (1, datetime('now', '-40 days'), 0), (2, datetime('now'), 0), (3, NULL, 0)"
        )
        self.millrace("reverse", "shop")
        modules = {"sync": "sync", "merge": "merge", "append": "append", "partition_now": "partition"}
        for module in modules.values():
            self.define(f"e_{module}", "SELECT id, at, n FROM shop.event", module,
                        dated_by="at", retention="30 days", group="g", strategy="realtime")  # fmt: skip

        def hold(*ids):
            return all(self.held(f"e_{table}", "id") == spell((id,) for id in ids) for table in modules)

        self.millrace("run", "g", "--until-idle")
        self.assertTrue(hold(2, 3))
        self.source.execute("INSERT INTO event VALUES (4, datetime('now', '-30 days', '+2 seconds'), 0)")
        runner = self.start("run", "g")
        self.source.execute("INSERT INTO event VALUES (5, datetime('now'), 0)")
        self.wait_until(lambda: hold(2, 3, 5))
        self.source.execute("UPDATE event SET n = 1; INSERT INTO event VALUES (6, datetime('now'), 0)")
        self.wait_until(lambda: hold(2, 3, 5, 6))
        runner.terminate()
        self.assertNotIn(RESYNC, runner.communicate()[1])
        self.millrace("run", "g", "--strategy", "batch")
        self.assertTrue(hold(2, 3, 5, 6))
        self.millrace("verify", "g")

    def test_retention_counts_in_the_zone_of_the_context(self):
        self.source.execute(
            "CREATE TABLE event (id integer PRIMARY KEY, at timestamp);"
            "INSERT INTO event VALUES (1, datetime('now', '-16 hours')), (2, datetime('now', '-14 hours'))"
        )
        self.millrace("reverse", "shop")
        self.millrace("connect", "dw", self.target.url, "--context", "tokyo")
        self.millrace("set", "context:tokyo", "timezone", "Asia/Tokyo")
        self.define("events", "SELECT id, at FROM shop.event", "sync", dated_by="at", retention="1 day")
        self.assertEqual(self.load("events"), (2, 0, 0))
        self.assertEqual(self.load("events", "--context", "tokyo", "--dry-run"), (0, 0, 1))
        self.assertEqual(self.load("events", "--context", "tokyo"), (0, 0, 1))
        self.assertEqual(self.held("events", "id"), spell([(2,)]))

    def test_a_backfill_carries_on_beside_the_live_load(self):
        sql = SALES.replace("qty FROM", "100 / qty AS qty FROM")
        self.define("sales", sql, "partition", "every=never", dated_by="day", since="2020-01-25",
                    strategy="realtime")  # fmt: skip
        self.source.execute("UPDATE sale SET qty = 0 WHERE id = 12")
        self.millrace("run", "sales", "--until-idle")
        self.assertEqual(self.held("sales"), self.wanted(sql + " WHERE id >= 25"))
        runner = self.start("run", "sales")
        backfill = "backfill", "sales", "--from", "2020-01-01", "--chunk", "10d"
        self.fails(*backfill, saying="stopped at 2020-01-11")
        self.assertEqual(self.held("sales"), self.wanted(sql + " WHERE id <= 10 OR id >= 25"))
        self.source.execute("UPDATE sale SET qty = 9 WHERE id IN (12, 30)")
        for options in ["--dry-run"], []:
            chunks = [(chunk["to"], chunk["inserted"]) for chunk in self.json(*backfill, *options)]
            self.assertEqual(chunks, [("2020-01-21", 10), ("2020-01-25", 4)])
        self.assertEqual(self.json(*backfill), [])
        self.source.execute("UPDATE sale SET day = '2020-03-01' WHERE id = 1")
        self.wait_until(lambda: self.held("sales_now") == self.wanted(sql))
        self.millrace("turn", "sales")
        self.wait_until(lambda: self.held("sales") == self.wanted(sql))
        runner.terminate()
        self.assertNotIn(RESYNC, runner.communicate()[1])
        self.assertEqual(self.load("sales", "--strategy", "batch"), (0, 0, 0))
        self.millrace("verify", "sales")

    def test_a_killed_backfill_loads_each_day_once(self):
        self.define("sales", SALES, "sync", dated_by="day", since="2020-01-25")
        backfill = "--format", "csv", "backfill", "sales", "--from", "2020-01-01", "--chunk", "2d"
        for _ in range(min(KILLS, 5)):
            runner = self.start(*backfill)
            runner.stdout.readline(), runner.stdout.readline()
            runner.kill()
            runner.wait()
        loaded = len(self.held("sales"))
        self.assertEqual(self.held("sales"), self.wanted(f"{SALES} WHERE id <= {loaded}"))
        self.assertEqual(sum(chunk["read"] for chunk in self.json(*backfill[2:])), 24 - loaded)
        self.target.execute("DROP TABLE sales")
        self.assertEqual(self.load("sales"), (6, 0, 0))
        self.millrace(*backfill)
        self.assertEqual(self.held("sales"), self.wanted())


class InSQLite(Patterns, Capturing):
    BEGIN = "BEGIN"
    TRIGGER = "CREATE TRIGGER noting AFTER INSERT ON sales BEGIN INSERT INTO seen VALUES (NEW.id); END"
    SURVIVORS = "DROP INDEX by_qty"

    def test_bad_input(self):
        self.define("sales", SALES, "sync")
        self.fails("turn", "sales", saying="holds no changes back")
        self.fails("backfill", "sales", "--from", "2020-01-01", "--to", "2021-01-01", saying="dated-by")
        for property, wrong, saying, right in [
            ("retention", "30 days", "how old a row", "30 days"),
            ("dated-by", "dey", "not mapped", "day"),
            ("dated-by", "qty", "of the type integer", "day"),
            ("retention", "30", "with its unit", ""),
            ("retention", "-3 days", "with its unit", ""),
            ("since", "2020-13-01", "no day", "2020-01-20"),
        ]:
            self.millrace("set", "sales", property, "--", wrong)
            self.fails("run", "sales", saying=saying)
            self.millrace("set", "sales", property, right)
        self.fails("backfill", "sales", "--from", "2020-01-01", "--to", "2020-01-21", saying="End the backfill")
        self.fails("backfill", "sales", "--from", "2020-01-20", saying="No day lies", status=2)
        self.fails("backfill", "sales", "--from", "2020-01-01", "--chunk", "5h", saying="whole days", status=2)
        self.assertFalse(self.target.path.exists())

        self.target.execute("CREATE VIEW hot_now AS SELECT 1 AS one")
        for sql, module, option, saying in [
            (SALES, "partition", "every=1d", "exists already"),
            (SALES, "partition", "view=hot", "that table's name"),
            (SALES, "flip", "every=often", "not a length of time"),
            ("SELECT qty FROM shop.sale", "flip", "every=1h", "it has no key"),
            (SALES, "merge", "deleted-at=at", "needs a flag"),
        ]:
            name = "hot" if module == "partition" else option.split("=")[1].replace("1h", "bag")
            self.define(name, sql, module, option)
            self.fails("run", name, saying=saying)
        self.assertEqual(self.target.query("SELECT name FROM sqlite_schema"), [("hot_now",)])

    def test_a_repeated_key_stops_a_partition(self):
        self.map("sales", "SELECT qty, code FROM shop.sale", "--key", "qty", "--module", "partition")
        self.load("sales")
        self.source.execute("INSERT INTO sale VALUES (50, NULL, 'a', 50)")
        self.load("sales")
        for qty in 1, 50:
            self.source.execute(f"REPLACE INTO sale VALUES (51, NULL, 'b', {qty})")
            self.fails("run", "sales", saying=f"have the key {qty}")

    def test_an_empty_history_stays_empty_until_its_turn(self):
        sql = SALES + " WHERE qty > 99"
        self.define("sales", sql, "partition", "every=never")
        for change in "", CHANGE, "UPDATE sale SET qty = qty - 3":
            self.source.execute(change)
            self.load("sales")
            self.assertEqual((self.held("sales_now"), self.held("sales")), (self.wanted(sql), Counter()))

    def test_a_flip_of_each_cycle_needs_no_key(self):
        sql = "SELECT code FROM shop.sale"
        self.define("sales", sql, "flip", strategy="micro")
        self.load("sales")
        self.source.execute(CHANGE)
        self.assertEqual(self.load("sales"), (1, 0, 3))
        self.assertEqual(self.held("sales"), self.wanted(sql))

    def test_a_renamed_column_costs_a_backfill_no_values(self):
        self.define("sales", SALES, "sync", dated_by="day", since="2020-01-25")
        backfill = "backfill", "sales", "--from", "2020-01-01", "--chunk", "1 month"
        self.millrace(*backfill)
        self.millrace("rename", "dw.sales.code", "label")
        self.assertIn("--restart", self.millrace("run", "sales").stderr)
        self.assertEqual(self.held("sales", "id, day, coalesce(label, code), qty"), self.wanted())
        self.millrace(*backfill, "--restart")
        self.assertEqual(self.held("sales", "id, day, label, qty"), self.wanted())
        self.millrace("rename", "dw.sales.day", "sold")
        self.millrace("check")

    def test_waiting_changes_arrive_when_a_flip_loses_its_schedule(self):
        self.define("sales", SALES, "flip", "every=never", strategy="micro")
        self.load("sales")
        self.source.execute(CHANGE)
        self.load("sales")
        self.millrace("set", "sales", "option.every", "")
        self.load("sales")
        self.assertEqual(self.held("sales"), self.wanted())

    def test_rejects_outlast_a_backfill(self):
        self.define("sales", SALES, "sync", dated_by="day", since="2020-01-25", retention="900 years")
        self.millrace("rule", "dw.sales", "lucky", "qty NOT IN (13, 26)")
        for strategy in "batch", "micro":
            self.load("sales", "--strategy", strategy)
            self.millrace("backfill", "sales", "--from", "2019-12-31", "--chunk", "1 month", "--restart")
            self.assertEqual(self.held("sales"), self.wanted(SALES + " WHERE qty NOT IN (13, 26)"))
            self.assertEqual(len(self.json("rejects", "sales")), 2)


class InPostgreSQL(Patterns, Capturing):
    server = Postgres
    BEGIN = "BEGIN ISOLATION LEVEL REPEATABLE READ"
    TRIGGER = """
    CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO seen VALUES (NEW.id); RETURN NEW; END';
    CREATE TRIGGER noting AFTER INSERT ON sales FOR EACH ROW EXECUTE FUNCTION note();
    CREATE ROLE report; GRANT SELECT ON sales TO report
    """
    SURVIVORS = "DROP INDEX by_qty; ALTER TABLE note DROP CONSTRAINT note_sale_fkey; SET ROLE report; TABLE sales"


class InMariaDB(Patterns, Capturing):
    server = MariaDB
    BEGIN = "START TRANSACTION WITH CONSISTENT SNAPSHOT"
    TRIGGER = """
    CREATE TRIGGER noting AFTER INSERT ON sales FOR EACH ROW INSERT INTO seen VALUES (NEW.id);
    CREATE ROLE report; GRANT SELECT ON sales TO report
    """
    SURVIVORS = """
    DROP INDEX by_qty ON sales; ALTER TABLE note DROP FOREIGN KEY note_ibfk_1; REVOKE SELECT ON sales FROM report
    """


if __name__ == "__main__":
    main()
