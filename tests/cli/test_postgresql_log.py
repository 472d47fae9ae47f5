"""Capture from PostgreSQL's log: the changes, the slot, and the rights that it takes."""

import signal
import subprocess

from following import RESYNC
from harness import main
from log_following import LogFollowing

ITEMS = """
CREATE TABLE item (id int PRIMARY KEY, kind text, price numeric(10,2));
INSERT INTO item SELECT n, 'k' || n % 3, n * 1.25 FROM generate_series(1, 9) n;
"""
BY_KIND = "SELECT kind, count(*) AS n, sum(price) AS total FROM shop.item GROUP BY kind"
# Random digits do not compress, so the value is stored apart from its row.
LONG = "(SELECT string_agg(md5(random()::text), '') FROM generate_series(1, {}))"
FOOTPRINT = """
SELECT nspname::text FROM pg_namespace WHERE nspname = 'millrace'
UNION ALL SELECT pubname FROM pg_publication UNION ALL SELECT evtname FROM pg_event_trigger
UNION ALL SELECT relname FROM pg_class WHERE relreplident = 'f'
UNION ALL SELECT slot_name FROM pg_replication_slots WHERE database = current_database()
"""


class Changes(LogFollowing):
    def test_keys_truncation_and_tables_without_a_key(self):
        self.begin(ITEMS + "CREATE TABLE bag (a int, b text); INSERT INTO bag VALUES (1, 'x'), (1, 'x')")
        self.replicate("item", "bag")
        self.follow("kinds", BY_KIND)
        self.assertIn("capturing “shop” from its log", self.sync().stderr)
        self.assertEqual(self.shop.query("SELECT * FROM pg_trigger"), [])
        self.step(
            """BEGIN; UPDATE item SET id = 70 WHERE id = 7; UPDATE item SET id = 7 WHERE id = 8;
               DELETE FROM item WHERE id = 1; INSERT INTO item VALUES (1, NULL, NULL), (20, 'gone', 1);
               DELETE FROM item WHERE id = 20; INSERT INTO bag VALUES (1, 'x'), (NULL, NULL);
               SAVEPOINT s; DELETE FROM item; ROLLBACK TO s; COMMIT""",
            """DELETE FROM bag WHERE ctid = (SELECT min(ctid) FROM bag); UPDATE bag SET a = 2 WHERE b IS NULL;
               SET synchronous_commit = off; UPDATE item SET price = 3""",
            """INSERT INTO item VALUES (30, 'a', 1); INSERT INTO bag VALUES (3, 'c'); TRUNCATE item, bag;
               INSERT INTO item VALUES (2, 'b', 2); INSERT INTO bag VALUES (1, 'x')""",
        )

    def test_long_values_that_an_update_leaves_out(self):
        self.begin(
            f"""CREATE TABLE doc (name text, part int, hits int, body text, PRIMARY KEY (name, part));
                CREATE TABLE note (hits int, body text);
                INSERT INTO doc VALUES ('a', 1, 0, {LONG.format(3000)}), ({LONG.format(75)}, 1, 0, 'long key');
                INSERT INTO note VALUES (0, {LONG.format(300)})"""
        )
        self.replicate("doc", "note")
        self.follow("sizes", "SELECT hits, max(right(body, 9)) AS tail FROM shop.doc GROUP BY hits")
        self.sync()
        self.step(
            "UPDATE doc SET hits = 1; UPDATE note SET hits = 1",
            f"""INSERT INTO doc VALUES ('b', 1, 0, {LONG.format(300)}); UPDATE doc SET hits = hits + 1;
                UPDATE doc SET name = 'c' WHERE name = 'a'; UPDATE doc SET name = 'a' WHERE name = 'b';
                UPDATE doc SET part = 2""",
        )

    def test_the_log_gives_the_values_that_a_query_does(self):
        simple = {
            "bool": "true", "int2": "-32768", "int8": "9223372036854775807", "float4": "0.1",
            "float8": "'-Infinity'", "numeric(38,18)": "70123456789.000000000000000321",
            "numeric": "1.500", "char(5)": "'ab'", "varchar(9)": "'é ''\\'", "bytea": "'\\x00ff'",
            "date": "'0007-06-21'", "time": "'23:59:59.5'", "timestamp": "'2031-03-09 02:30:00.123456'",
            "timestamptz": "'2031-03-09 02:30:00.123456+05:30'", "uuid": "gen_random_uuid()",
            "json": "'{\"a\":  1}'", "jsonb": "'{\"b\": [1.0]}'",
        }  # fmt: skip
        others = {
            "money": "-1234.5", "int[]": "'{1,NULL}'", "mood": "'ok'", "code": "'x'", "inet": "'10.0.0.1'",
            "tstzrange": "'[2031-01-01,)'", "interval": "'1 mon -2 hours'", "bit(3)": "B'101'", **simple,
        }  # fmt: skip
        tables = {"simple": simple, "others": others}
        rows = {name: f"VALUES ({{0}}, {', '.join(types.values())})" for name, types in tables.items()}
        self.begin(
            "CREATE TYPE mood AS ENUM ('ok'); CREATE DOMAIN code AS char(3);"
            + "".join(
                f"CREATE TABLE {name} ({', '.join(f'c{i} {t}' for i, t in enumerate(['int', *types]))});"
                f"INSERT INTO {name} {rows[name].replace('{0}', '1')};"
                for name, types in tables.items()
            )
        )
        # Apart, one travels in binary and the other as text. Without keys, a removal matches all values.
        for name in tables:
            self.follow(name, f"SELECT * FROM shop.{name}")
        self.sync()
        self.step(
            "".join(
                f"INSERT INTO {name} {rows[name].replace('{0}', '2')}; INSERT INTO {name} VALUES (3);"
                f"DELETE FROM {name} WHERE c0 = 1;"
                for name in tables
            )
        )

    def test_partitions(self):
        self.begin(
            """CREATE TABLE sale (id int, year int, amount int, PRIMARY KEY (id, year)) PARTITION BY LIST (year);
               CREATE TABLE early PARTITION OF sale FOR VALUES IN (1);
               CREATE TABLE late (amount int, year int NOT NULL, id int NOT NULL);
               ALTER TABLE sale ATTACH PARTITION late FOR VALUES IN (2);
               CREATE TABLE hit (page int, n int) PARTITION BY LIST (page);
               ALTER TABLE hit REPLICA IDENTITY FULL;
               CREATE TABLE hit_1 PARTITION OF hit FOR VALUES IN (1);
               INSERT INTO sale VALUES (1, 1, 10), (2, 2, 20); INSERT INTO hit VALUES (1, 1)"""
        )
        self.follow("sale", "SELECT * FROM shop.sale")
        self.follow("hit", "SELECT * FROM shop.hit")
        self.sync()
        self.step(
            "UPDATE sale SET year = 3 - year; INSERT INTO late VALUES (5, 2, 9); UPDATE hit SET n = 2",
            "TRUNCATE sale; INSERT INTO sale VALUES (1, 1, 1), (2, 2, 2)",
        )
        self.step("TRUNCATE early", resync="a partition of “shop.sale” was truncated")
        self.step(
            """ALTER TABLE sale DETACH PARTITION late; CREATE TABLE hit_2 PARTITION OF hit FOR VALUES IN (2);
               INSERT INTO hit VALUES (2, 1); UPDATE hit SET n = 3""",
            resync="its partitions",
        )
        self.step("UPDATE hit SET n = 4")
        self.step("ALTER TABLE sale ATTACH PARTITION late FOR VALUES IN (2)", resync="its partitions")

    def test_changes_of_definition_under_lag(self):
        self.begin("CREATE TABLE t (id int PRIMARY KEY, x int, a int, b int); INSERT INTO t VALUES (1, 1, 1, 1)")
        self.follow("t", "SELECT id, a, b FROM shop.t")
        self.sync()
        self.step(
            """INSERT INTO t VALUES (2, 0, 3, 4); ALTER TABLE t DROP x, ADD y int DEFAULT 9;
               INSERT INTO t VALUES (3, 5, 6, 7); CLUSTER t USING t_pkey"""
        )
        self.step(
            "ALTER TABLE t ALTER a TYPE int USING a * 2",
            "ALTER TABLE t RENAME b TO z; ALTER TABLE t RENAME y TO b",
            "ALTER TABLE t RENAME TO old; CREATE TABLE t (LIKE old INCLUDING ALL); INSERT INTO t VALUES (8)",
            resync="was altered",
        )
        # The application's writes must go on, although the log can no longer name the rows.
        self.shop.execute("ALTER TABLE t DROP CONSTRAINT t_pkey1; UPDATE t SET a = 0")
        self.fails("run", "--all", saying="no longer has the key id")
        self.millrace("reverse", "shop")
        self.sync(resync="changed")
        self.step("UPDATE t SET a = 1")

    def test_a_deferrable_key_tells_no_rows_apart(self):
        self.begin("CREATE TABLE t (id int PRIMARY KEY DEFERRABLE, v text); INSERT INTO t VALUES (1, 'a'), (2, 'b')")
        self.replicate("t")
        self.sync()
        self.step("UPDATE t SET id = 3 - id")

    def test_a_value_that_does_not_fit_is_named_and_not_passed(self):
        self.begin("CREATE TABLE t (id int PRIMARY KEY, day date)")
        self.replicate("t")
        self.sync()
        self.shop.execute("INSERT INTO t VALUES (1, '2031-01-01'), (2, 'infinity')")
        self.fails("run", "--all", saying="id = 2, column “day”")
        self.shop.execute("UPDATE t SET day = NULL WHERE id = 2")
        self.sync()


class Backlog(LogFollowing):
    """Padding makes a backlog long enough for two parts, and lies between them."""

    PADDING = "SELECT pg_logical_emit_message(false, 'padding', repeat('x', 36000000))"

    def setUp(self):
        super().setUp()
        self.begin(
            ITEMS + f"""CREATE TABLE doc (id int PRIMARY KEY, day date, body text);
                        INSERT INTO doc VALUES (1, NULL, {LONG.format(300)})"""
        )
        self.replicate("item", "doc")
        self.sync()

    def write(self, first, rest):
        for script in first, self.PADDING, rest:
            self.shop.execute(script)

    def test_the_parts_build_on_each_other_and_commit_together(self):
        self.dw.execute(
            """CREATE TABLE seen (what text, xid xid8 DEFAULT pg_current_xact_id());
               CREATE FUNCTION see() RETURNS trigger LANGUAGE plpgsql
                 AS 'BEGIN INSERT INTO seen VALUES (TG_OP); RETURN NULL; END';
               CREATE TRIGGER see AFTER INSERT OR UPDATE ON doc FOR EACH ROW EXECUTE FUNCTION see()"""
        )
        across = self.open_transaction("INSERT INTO item VALUES (40, 'across', 1)")
        self.write(
            f"""INSERT INTO doc VALUES (2, NULL, {LONG.format(300)}); INSERT INTO item VALUES (20, 'brief', 1);
                DELETE FROM item WHERE id = 1; UPDATE item SET price = 0 WHERE id = 2""",
            """UPDATE doc SET day = '2031-01-01' WHERE id = 2; DELETE FROM item WHERE id IN (2, 20);
               INSERT INTO item VALUES (1, 'back', 1)""",
        )
        across.execute("COMMIT")
        self.sync()
        seen = "SELECT array_agg(what ORDER BY what), count(DISTINCT xid::text) FROM seen"
        self.assertEqual(self.dw.query(seen), [(["INSERT", "UPDATE"], 1)])
        self.step("UPDATE item SET price = 5")

    def test_only_the_end_state_must_fit_and_a_failure_loses_nothing(self):
        self.dw.execute("ALTER TABLE item ADD CHECK (price >= 0)")
        self.write("UPDATE item SET price = -1; UPDATE doc SET day = 'infinity'", "UPDATE item SET price = 1; UPDATE doc SET day = NULL")
        self.sync()
        self.write("UPDATE item SET kind = 'first'", "UPDATE item SET price = -1 WHERE id = 3")
        self.fails("run", "--all", saying="item_price_check")
        self.assertEqual(self.dw.query("SELECT id FROM item WHERE kind = 'first'"), [])
        self.step("UPDATE item SET price = 2 WHERE id = 3")

    def test_a_runner_that_ends_in_either_part_leaves_nothing(self):
        self.write("UPDATE item SET kind = 'new' WHERE id < 3", "UPDATE item SET kind = 'new' WHERE id = 3")
        waiting = "SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'"
        for row, end in (2, signal.SIGTERM), (2, signal.SIGKILL), (3, signal.SIGKILL):
            blocker = self.open_transaction(f"SELECT FROM item WHERE id = {row} FOR UPDATE", self.dw)
            runner = self.start("run", "--all")
            self.wait_until(lambda: self.dw.query(waiting))
            runner.send_signal(end)
            runner.communicate()
            blocker.execute("ROLLBACK")
            self.wait_until(lambda: not self.dw.query("SELECT FROM pg_locks WHERE locktype = 'advisory'"))
            self.assertEqual(self.dw.query("SELECT id FROM item WHERE kind = 'new'"), [])
        self.sync()


class Slot(LogFollowing):
    def test_writes_that_are_open_during_set_up_and_commit_late(self):
        self.begin(ITEMS + "CREATE TABLE bag (a int); ALTER TABLE bag REPLICA IDENTITY FULL")
        self.follow("kinds", BY_KIND)
        self.sync()
        self.follow("bag", "SELECT * FROM shop.bag")
        early = self.open_transaction("INSERT INTO bag VALUES (1)")
        blocker = f"server processes: {early.connection.get_backend_pid()}"
        self.fails("run", "bag", saying=blocker, env={"MILLRACE_LOCK_WAIT": "0"})
        runner = self.start("run", "bag")
        waiting = "SELECT FROM pg_stat_activity WHERE query ~ '^SELECT array_agg.*nullif' AND state = 'idle'"
        self.wait_until(lambda: self.shop.query(waiting))
        # Both are after the start of its log: one is in the first load, and the other is not.
        self.shop.execute("INSERT INTO bag VALUES (2)")
        late = self.open_transaction("INSERT INTO bag VALUES (3)")
        early.execute("COMMIT")
        self.assertEqual(runner.wait(), 0)
        self.assert_current("bag")
        self.step("INSERT INTO bag VALUES (4)")
        late.execute("COMMIT")
        self.sync()

    def test_it_is_shared_waits_for_the_slowest_and_goes_with_the_last(self):
        self.begin(ITEMS + "CREATE TABLE bag (a int)")
        self.follow("kinds", BY_KIND)
        self.follow("pairs", "SELECT id, a FROM shop.item JOIN shop.bag ON a = id")
        self.sync()
        ((slot, before),) = self.slots("slot_name, confirmed_flush_lsn")
        for script in "INSERT INTO bag VALUES (1), (2); UPDATE item SET price = 1", "DELETE FROM item WHERE id = 2":
            self.shop.execute(script)
            self.sync("kinds")
            # Past this much, the one that is ahead reads from a copy of the slot.
            self.dw.execute("SELECT pg_logical_emit_message(false, 'padding', repeat('x', 17000000))")
        self.sync("kinds")
        self.assertEqual(self.slots(f"confirmed_flush_lsn - '{before}' < 1000000"), [(True,)])
        quick, slow = self.json("journals")
        self.assertEqual((slow["table"], slow["subscriber"], slow["status"]), (slot, "pairs → dw", "active"))
        self.assertLess(quick["backlog"], 1000000)
        self.assertGreater(slow["backlog"], 34000000)
        self.sync("pairs")
        self.assertEqual(self.slots(f"confirmed_flush_lsn - '{before}' > 34000000"), [(True,)])

        self.millrace("remove", "pairs")
        self.assertEqual(self.shop.query("SELECT tablename FROM pg_publication_tables"), [("item",)])
        self.millrace("set", "kinds", "capture", "query")
        self.sync("kinds", resync="design")
        self.wait_until(lambda: self.shop.query(FOOTPRINT) == [])

    def test_a_long_backlog_is_acknowledged_without_reading_it_again(self):
        self.begin(ITEMS)
        self.replicate("item")
        self.sync()
        ((before,),) = self.slots("confirmed_flush_lsn")
        log = self.shop.server.folder / "log"
        start = log.stat().st_size
        for first in 10, 2010:
            self.shop.execute("SELECT pg_logical_emit_message(false, 'padding', repeat('x', 9000000))")
            self.shop.execute("CHECKPOINT")
            self.step(
                f"""INSERT INTO item SELECT n, 'new', 1 FROM generate_series({first}, {first} + 1999) n;
                    UPDATE item SET price = price + 1; DELETE FROM item WHERE id % 7 = 0"""
            )
        moved = f"confirmed_flush_lsn - '{before}' > 18000000, restart_lsn - '{before}' > 9000000, active"
        self.assertEqual(self.slots(moved), [(True, True, False)])
        self.assertNotRegex(log.read_bytes()[start:], b"FATAL|pg_replication_slot_advance")

    def test_it_moves_between_runs_while_only_another_database_writes(self):
        self.begin(ITEMS)
        self.follow("kinds", BY_KIND)
        self.sync()
        late = self.open_transaction("UPDATE item SET price = 0")
        ((end,),) = self.dw.query("SELECT pg_logical_emit_message(true, 'padding', repeat('x', 20000000))")
        self.sync()
        self.assertEqual(self.slots(f"confirmed_flush_lsn >= '{end}'"), [(True,)])
        late.execute("COMMIT")
        self.sync()

    def test_lost_history_is_healed(self):
        self.begin(ITEMS)
        self.follow("kinds", BY_KIND)
        self.sync()
        ((slot,),) = self.slots()
        drop = f"DELETE FROM item WHERE id = (SELECT min(id) FROM item); SELECT pg_drop_replication_slot('{slot}')"
        self.step(drop, resync="slot")
        self.shop.execute(drop)
        self.step(f"SELECT pg_create_logical_replication_slot('{slot}', 'pgoutput')", resync="slot")
        self.step("DROP PUBLICATION millrace; UPDATE item SET price = 0", resync="publication")
        self.millrace("journals", "--stop", "shop")
        self.assertEqual(self.shop.query(FOOTPRINT), [])
        self.step("UPDATE item SET price = 1", resync="stopped")

        backup = f"{self.dw.name}_backup"
        self.shop.execute(f"CREATE DATABASE {backup} TEMPLATE {self.dw.name}")
        self.step("UPDATE item SET price = 2")
        self.shop.execute(f"DROP DATABASE {self.dw.name}")
        self.step(f"ALTER DATABASE {backup} RENAME TO {self.dw.name}", resync="restored")

    def test_a_slot_that_the_server_gave_up_for_being_idle(self):
        if not self.is_version(18):
            self.skipTest("the server has no such limit")
        self.begin(ITEMS)
        self.follow("kinds", BY_KIND)
        self.sync()
        for sql in "ALTER SYSTEM SET idle_replication_slot_timeout = '1s'", "SELECT pg_reload_conf()":
            self.shop.execute(sql)
        self.wait_until(lambda: self.shop.execute("CHECKPOINT") or self.slots(where="wal_status = 'lost'"))
        for sql in "ALTER SYSTEM RESET idle_replication_slot_timeout", "SELECT pg_reload_conf()":
            self.shop.execute(sql)
        self.assertEqual([journal["status"] for journal in self.json("journals")], ["dropped"])
        self.step("UPDATE item SET price = 0", resync="slot")
        self.step("UPDATE item SET price = 1")

    def test_a_first_load_that_fails_leaves_no_slot(self):
        self.begin(ITEMS)
        self.follow("ratios", "SELECT id, 1 / (id - 5) AS ratio FROM shop.item")
        self.fails("run", "ratios", saying="zero")
        self.assertEqual(self.shop.query(FOOTPRINT), [])


class Choice(LogFollowing):
    def test_a_generated_column_rules_out_the_log_only_where_it_is_used(self):
        self.begin("CREATE TABLE t (id int PRIMARY KEY, twice int GENERATED ALWAYS AS (id * 2) STORED, v int)")
        self.follow("plain", "SELECT id, v FROM shop.t")
        self.follow("whole", "SELECT * FROM shop.t")
        said = self.sync().stderr
        self.assertIn("plain: capturing “shop” from its log", said)
        self.assertRegex(said, "whole: capturing “shop” with the module trigger.*“twice”")
        self.step("INSERT INTO t (id, v) VALUES (4, 5)")
        self.millrace("set", "whole", "capture", "log")
        self.fails("run", "whole", saying="“twice”")

    def test_generated_columns_stop_no_writer(self):
        """From version 18 on, a published table cannot be updated with one in its replica identity."""
        twice = "twice int GENERATED ALWAYS AS (v * 2) STORED"
        self.begin(
            f"""CREATE TABLE bag (v int, {twice}); CREATE TABLE later (v int);
                CREATE TABLE keyed (v int NOT NULL UNIQUE, {twice}, PRIMARY KEY (v, twice))"""
        )
        for table in "bag", "keyed", "later":
            self.follow(table, f"SELECT v FROM shop.{table}")
        self.sync()
        self.shop.execute(f"ALTER TABLE later ADD {twice}")
        for _ in range(2):
            for table in self.queries:
                self.shop.execute(f"INSERT INTO {table} VALUES (1); UPDATE {table} SET v = v * 3")
            self.millrace("run", "--all")
            self.assert_current()

    def test_an_owner_who_is_no_superuser_can_still_drop_a_key(self):
        user = f"owner_{self.shop.name}"
        self.begin(
            f"""CREATE ROLE {user} LOGIN REPLICATION; ALTER DATABASE {self.shop.name} OWNER TO {user};
                SET ROLE {user}; {ITEMS}""",
            self.shop.url.replace("postgres@", f"{user}@"),
        )
        self.replicate("item")
        if self.is_version(18):
            self.assertIn("A generated column", self.sync().stderr)
            self.millrace("set", "shop_to_dw", "capture", "log")
        self.millrace("run", "--all")
        self.assertTrue(self.slots())
        self.step("UPDATE item SET id = 70 WHERE id = 7; DELETE FROM item WHERE id = 1")
        self.shop.execute("ALTER TABLE item DROP CONSTRAINT item_pkey; UPDATE item SET price = 0")
        self.fails("run", "--all", saying="no longer has the key id")
        self.millrace("reverse", "shop")
        self.sync(resync="changed")
        self.millrace("journals", "--stop", "shop")
        self.assertEqual(self.shop.query(FOOTPRINT), [])

    def test_partitions_of_other_owners_can_still_lose_their_key(self):
        user = f"keeper_{self.shop.name}"
        self.begin(
            f"""CREATE ROLE {user} LOGIN REPLICATION; ALTER DATABASE {self.shop.name} OWNER TO {user};
                SET ROLE {user}; CREATE TABLE sale (id int PRIMARY KEY, n int) PARTITION BY RANGE (id); RESET ROLE;
                CREATE TABLE low PARTITION OF sale FOR VALUES FROM (0) TO (10); INSERT INTO sale VALUES (1, 1), (2, 2)""",
            self.shop.url.replace("postgres@", f"{user}@"),
        )
        lose_key = "BEGIN; ALTER TABLE sale DROP CONSTRAINT sale_pkey; UPDATE sale SET n = 0; DELETE FROM sale; ROLLBACK"
        self.follow("sales", "SELECT id, n FROM shop.sale")
        said = self.millrace("check")
        for advice in "ALTER TABLE public.low REPLICA IDENTITY FULL;", "“shop.sale” will be compared by query":
            self.assertIn(advice, said.stdout + said.stderr)
        self.assertIn("with the module query", self.sync().stderr)
        self.assertEqual(self.shop.query(FOOTPRINT), [])
        self.step(lose_key, "DELETE FROM sale WHERE id = 1")
        if self.is_version(18):
            return  # Without the event trigger, its log is taken only on demand.

        self.shop.execute(f"ALTER TABLE low OWNER TO {user}")
        self.assertIn("capturing “shop” from its log", self.sync(resync=".").stderr)
        self.step("UPDATE sale SET n = 3")
        self.shop.execute("CREATE TABLE high PARTITION OF sale FOR VALUES FROM (10) TO (20); INSERT INTO sale VALUES (11, 1)")
        self.shop.execute(lose_key)
        self.sync(resync=".")
        self.step(lose_key, "UPDATE sale SET n = 4")
        self.assertEqual(self.shop.query(FOOTPRINT), [])

    def test_an_administrator_sets_it_up_for_a_user_with_few_rights(self):
        user = f"reader_{self.shop.name}"
        self.begin(
            f"""{ITEMS} CREATE TABLE "6"" pipe's" ("mass [kg]" int); CREATE ROLE {user} LOGIN;
                GRANT SELECT ON ALL TABLES IN SCHEMA public TO {user}""",
            self.shop.url.replace("postgres@", f"{user}@"),
        )
        self.replicate("item")
        self.queries['6"" pipe\'s'] = 'SELECT * FROM "6"" pipe\'s"'
        self.millrace("set", "shop_to_dw", "capture", "log")
        said = self.millrace("check", status=1)
        for missing in f"ALTER ROLE {user} REPLICATION;", "ALTER PUBLICATION millrace ADD TABLE ONLY public.item;":
            self.assertIn(missing, said.stdout + said.stderr)
        self.fails("run", "--all", saying="cannot be captured from its log")
        self.assertEqual(self.shop.query(FOOTPRINT), [])

        script = self.millrace("journals", "--script").stdout
        psql = [self.server.programs / "psql", "-qX", "-v", "ON_ERROR_STOP=1", self.shop.url]
        subprocess.run(psql, input=script, text=True, check=True)
        self.millrace("check")
        self.sync()
        self.step("""DELETE FROM item WHERE id = 1; INSERT INTO "6"" pipe's" VALUES (1); UPDATE "6"" pipe's" SET "mass [kg]" = 2""")
        self.millrace("journals", "--stop", "shop")
        self.assertEqual(self.slots(), [])
        self.assertIn(RESYNC, self.millrace("run", "--all").stderr)
        self.assert_current()


if __name__ == "__main__":
    main()
