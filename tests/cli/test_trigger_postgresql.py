"""Trigger capture on PostgreSQL follows every write, and gets in the way of none."""

import signal
import subprocess

from capturing import Capturing
from following import RESYNC
from harness import TIMEOUT, main
from servers import Postgres

ITEM = """
CREATE TABLE item (id int PRIMARY KEY, name text, qty int, note text);
INSERT INTO item SELECT n, 'item ' || n, n FROM generate_series(1, 9) AS n;
"""
PARTITIONED = """
CREATE TABLE item (id int PRIMARY KEY, name text, qty int) PARTITION BY RANGE (id);
CREATE TABLE low PARTITION OF item FOR VALUES FROM (0) TO (100);
CREATE TABLE high (qty int, name text, id int NOT NULL);
ALTER TABLE item ATTACH PARTITION high FOR VALUES FROM (100) TO (200);
INSERT INTO item VALUES (1, 'a', 1), (101, 'b', 2);
"""
OWN_OBJECTS = """
SELECT nspname FROM pg_namespace WHERE nspname = 'millrace'
UNION ALL SELECT tgname FROM pg_trigger WHERE NOT tgisinternal
"""


class Trigger(Capturing):
    def begin(self, script=ITEM, source=Postgres, target=None):
        self.connect(source, target, script)
        self.follow("items", "SELECT id, name, qty FROM shop.item")
        self.sync()

    def journals(self, *arguments):
        return self.json("journals", *arguments)

    def test_changes(self):
        self.begin(ITEM + "CREATE TABLE part (id int PRIMARY KEY, item int REFERENCES item ON DELETE CASCADE)", target=Postgres)
        self.follow("parts", "SELECT name, count(*) AS n FROM shop.part JOIN shop.item ON item = item.id GROUP BY name")
        self.sync()
        self.step(
            """INSERT INTO part VALUES (1, 1), (2, 1), (3, 2); UPDATE item SET id = 70 WHERE id = 7;
               INSERT INTO item VALUES (3, 'x', 0), (20, NULL, NULL) ON CONFLICT (id) DO UPDATE SET name = 'again'""",
            "DELETE FROM item WHERE id = 1; INSERT INTO item VALUES (30); DELETE FROM item WHERE id = 30",
            "INSERT INTO item VALUES (40); TRUNCATE item CASCADE; INSERT INTO item VALUES (2, 'only', 2)",
        )
        self.assertEqual(self.step("SET session_replication_role = replica; INSERT INTO item VALUES (50)"), 2)
        self.assertEqual(self.sync(), 0)

    def test_a_late_commit_is_neither_passed_nor_purged(self):
        self.begin()
        early = self.session()
        early.execute("BEGIN; INSERT INTO item VALUES (41); SAVEPOINT s; UPDATE item SET qty = 0 WHERE id = 1")
        self.step("INSERT INTO item VALUES (42)", "INSERT INTO item VALUES (43)")
        early.execute("COMMIT")
        self.assertEqual(self.sync(), 2)
        self.assertEqual(self.journals()[0]["entries"], 0)

    def test_a_write_that_is_open_during_set_up(self):
        self.connect(Postgres, None, "CREATE TABLE event (what text)")
        self.follow("events", "SELECT what FROM shop.event")
        early, other = self.session(), self.session()
        early.execute("BEGIN; INSERT INTO event VALUES ('early')")
        self.fails("run", "events", saying="holds a lock", env={"MILLRACE_LOCK_WAIT": "0"})
        runner = self.start("run", "events")
        self.wait_until(lambda: self.source.query("SELECT FROM pg_locks WHERE NOT granted"))
        # It would wait for as long as the first writer, if the runner kept its place in the queue.
        other.execute("INSERT INTO event VALUES ('meanwhile')")
        early.execute("COMMIT")
        self.assertEqual(runner.wait(TIMEOUT), 0)
        self.sync()

    def test_a_table_without_a_key(self):
        self.connect(Postgres, None, """
            CREATE TABLE event (what text, day date, size float8, tags text[], spare int);
            INSERT INTO event VALUES ('a', '2031-04-02', 0.1), ('a', '2031-04-02', 0.1), (NULL, NULL, NULL);
            CREATE TABLE heir () INHERITS (event)""")
        self.follow("events", "SELECT what, day - date '2031-01-01' AS days, size FROM shop.event")
        self.sync()
        self.step(
            """SET datestyle = 'SQL, DMY'; SET extra_float_digits = -10; UPDATE event SET size = 1 / 3.0;
               INSERT INTO event VALUES ('', '2031-04-03'), ('NULL', NULL), ('{"a",\\b}', NULL);
               INSERT INTO heir VALUES ('heir')""",
            "DELETE FROM ONLY event WHERE ctid = (SELECT min(ctid) FROM ONLY event WHERE what = 'a'); UPDATE event SET spare = 1",
            "TRUNCATE ONLY event; INSERT INTO event VALUES ('a')",
        )
        self.step("ALTER TABLE event DROP COLUMN spare; INSERT INTO event VALUES ('b')", resync="shape")

    def test_partitions(self):
        self.begin(PARTITIONED)
        self.follow("lows", "SELECT id, qty FROM shop.item WHERE id < 100")
        self.sync()
        self.step(
            "INSERT INTO high VALUES (5, 'direct', 105); UPDATE item SET id = 102 WHERE id = 1; INSERT INTO low VALUES (3)",
            "TRUNCATE high",
        )
        self.step(
            """CREATE TABLE top (LIKE item); INSERT INTO top VALUES (201);
               ALTER TABLE item ATTACH PARTITION top FOR VALUES FROM (200) TO (300)""",
            "ALTER TABLE item DETACH PARTITION low",
            resync="",
        )
        self.assertEqual(self.step("INSERT INTO top VALUES (202); INSERT INTO low VALUES (4)"), 2)

    def test_a_partition_as_the_source(self):
        self.connect(Postgres, None, PARTITIONED)
        self.millrace("reverse", "shop", "low")
        self.follow("lows", "SELECT id, qty FROM shop.low")
        self.sync()
        self.step("INSERT INTO item VALUES (2, 'c', 3); UPDATE item SET id = 200 - id WHERE id IN (1, 101)")
        writer = self.session()
        writer.execute("INSERT INTO item VALUES (5); ALTER TABLE item RENAME id TO code; INSERT INTO item VALUES (6)")
        self.step("ALTER TABLE item RENAME code TO id", resync="triggers")

    def test_any_writer_can_write(self):
        self.begin(ITEM + """
            CREATE TABLE other (id serial); CREATE ROLE clerk LOGIN;
            GRANT INSERT ON item, other TO clerk; GRANT USAGE ON other_id_seq TO clerk;
            CREATE SCHEMA own AUTHORIZATION clerk; CREATE PUBLICATION everything FOR ALL TABLES""")
        clerk = self.session(user="clerk")
        clerk.execute("""
            CREATE FUNCTION own.concat(int) RETURNS text RETURN '1'; SET search_path = own, pg_catalog;
            CREATE TEMP TABLE mr_new (id int); SET standard_conforming_strings = off;
            INSERT INTO public.other DEFAULT VALUES; INSERT INTO public.item VALUES (10), (11); SELECT lastval()""")
        self.assertEqual(clerk.fetchall(), [(1,)])
        self.assertEqual(self.sync(), 2)
        self.assertEqual(self.journals()[0]["entries"], 0)

    def test_a_reader_is_told_what_it_lacks(self):
        source = Postgres.shared().database()
        source.execute(ITEM + "CREATE ROLE reader LOGIN; GRANT SELECT ON item TO reader")
        source.url = source.url.replace("postgres@", "reader@")
        self.connect(source)
        self.follow("items", "SELECT id, name FROM shop.item")
        self.fails("run", "items", saying="GRANT postgres TO reader")
        self.assertEqual(self.load("items", "--strategy", "mini"), (9, 0, 0))

    def test_changes_to_the_schema(self):
        self.begin()
        self.step("ALTER TABLE item ADD extra int, DROP note; CREATE INDEX ON item (qty); UPDATE item SET qty = 0")
        for script in [
            "ALTER TABLE item RENAME id TO code; INSERT INTO item VALUES (20); ALTER TABLE item RENAME code TO id",
            "ALTER TABLE item ALTER qty TYPE int USING qty + 1",
            "ALTER TABLE item DISABLE TRIGGER ALL; DELETE FROM item WHERE id = 1; ALTER TABLE item ENABLE TRIGGER ALL",
            """DO $$ BEGIN EXECUTE (SELECT 'DROP TABLE millrace.' || journal FROM millrace.mr_capture); END $$;
               DELETE FROM item WHERE id = 2""",
            "ALTER TABLE item RENAME TO old; CREATE TABLE item (LIKE old INCLUDING ALL); INSERT INTO item VALUES (1)",
        ]:
            self.step(script, resync="")
        self.assertEqual(self.step("INSERT INTO old VALUES (77); INSERT INTO item VALUES (2)"), 1)

    def test_odd_names(self):
        tables = ["é" * 31 + "a", "é" * 31 + "b", "it's \"6\" $$ :x \\ %s"]
        quoted = ['"%s"' % name.replace('"', '""') for name in tables]
        self.connect(Postgres, None, "".join(
            f"CREATE TABLE {name} ({quoted[2]} text, lost bytea, n int, PRIMARY KEY (lost, {quoted[2]}));" for name in quoted))
        self.follow("odd", " UNION ALL ".join(f"SELECT {quoted[2]} AS k, n FROM shop.{name}" for name in quoted))
        self.sync()
        self.step("".join(f"INSERT INTO {name} VALUES ('a\\b', '\\x00ff', {n});" for n, name in enumerate(quoted)))
        self.assertCountEqual([row["table"] for row in self.journals()], tables)

    def test_a_restored_source(self):
        self.begin()
        self.step("UPDATE item SET qty = 0")
        server, name = self.source.server, self.source.name
        options = ["-h", "127.0.0.1", "-p", str(server.port), "-U", "postgres", name]
        dump = subprocess.check_output([server.programs / "pg_dump", "--clean", *options])
        self.step("DELETE FROM item WHERE id < 5")
        subprocess.run([server.programs / "psql", *options], input=dump, check=True, capture_output=True)
        self.step("INSERT INTO item VALUES (10)", resync="restored")

        # A copy of the server's files keeps all its ids, and only lacks the latest transactions.
        self.source.execute("CREATE TABLE earlier AS TABLE millrace.mr_subscriber")
        self.step("INSERT INTO item VALUES (11)")
        self.step(
            """SET session_replication_role = replica; TRUNCATE millrace.mr_subscriber;
               INSERT INTO millrace.mr_subscriber TABLE earlier""",
            resync="restored",
        )

    def test_journals(self):
        self.begin()
        self.follow("names", "SELECT name FROM shop.item")
        self.sync()
        self.source.execute("UPDATE item SET qty = 0")
        self.sync("items")
        self.assertEqual(
            [(row["table"], row["entries"], row["subscriber"], row["backlog"]) for row in self.journals()],
            [("item", 9, "items → dw", 0), ("item", 9, "names → dw", 9)],
        )
        self.sync("names")
        self.assertEqual([(row["entries"], row["backlog"]) for row in self.journals()], [(0, 0), (0, 0)])
        self.source.execute("UPDATE item SET qty = 1")
        self.sync("items")
        self.millrace("remove", "names")
        del self.queries["names"]
        self.assertEqual([row["entries"] for row in self.journals()], [0])
        self.millrace("journals", "--stop", "shop.item")
        self.assertEqual(self.source.query(OWN_OBJECTS), [])
        self.step("DELETE FROM item WHERE id = 1", resync="triggers")

    def test_the_bound(self):
        self.begin()
        self.follow("names", "SELECT name FROM shop.item")
        self.sync()
        self.millrace("journals", "shop", "--bound", "100")

        def add(start, count):
            self.source.execute(f"INSERT INTO item SELECT generate_series({start}, {start + count - 1})")
            size = "SELECT sum(n_live_tup) FROM pg_stat_user_tables WHERE relname LIKE 'mr_journal%'"
            self.wait_until(lambda: self.source.query(size)[0][0] >= count)

        add(100, 150)
        self.sync("items")
        self.assertEqual([(row["entries"], row["status"]) for row in self.journals()], [(0, "active"), (0, "dropped")])
        self.sync("names", resync="trimmed")
        add(1000, 400)
        self.source.execute("INSERT INTO item SELECT generate_series(2000, 2999)")
        self.assertEqual(self.journals()[0]["entries"], 400)
        self.sync(resync="ran full")

    def test_realtime(self):
        self.begin()
        journal = self.source.query("SELECT journal FROM millrace.mr_capture")[0][0]
        listener = self.session()

        def notifies(script):
            self.source.execute(script)
            listener.execute("SELECT")
            return bool(listener.connection.notifies)

        listener.execute(f"LISTEN {journal}")
        self.assertFalse(notifies("INSERT INTO item VALUES (10)"))
        runner = self.start("run", "items", "--strategy", "realtime")
        self.wait_until(lambda: notifies("UPDATE item SET qty = qty + 1"))
        self.wait_until(lambda: self.is_current("items"))
        self.source.execute("ALTER TABLE item DISABLE TRIGGER ALL; DELETE FROM item WHERE id = 1")
        self.wait_until(lambda: self.is_current("items"))
        runner.send_signal(signal.SIGTERM)
        self.assertEqual(runner.communicate(timeout=TIMEOUT)[1].count(RESYNC), 1)

    def test_a_load_that_is_recomputed_holds_no_snapshot(self):
        self.connect(Postgres, None, ITEM)
        self.millrace("connect", "out", "file:out")
        (self.folder / "out").mkdir()
        self.millrace("map", "items", "--into", "out.items", "--sql", "SELECT id FROM shop.item")
        self.start("run", "items", "--strategy", "realtime")
        self.wait_until((self.folder / "out/items.csv").exists)
        idle = "SELECT FROM pg_stat_activity WHERE datname = current_database() AND state = 'idle' AND query ~ 'ROLLBACK'"
        self.wait_until(lambda: self.source.query(idle))

    def test_a_source_in_the_targets_database(self):
        database = Postgres.shared().database()
        self.begin(source=database, target=database)
        self.follow("first", "SELECT id, qty * 2 AS twice FROM shop.item", group="chain")
        self.follow("second", "SELECT count(*) AS n, sum(twice) AS total FROM dw.first", group="chain")
        self.queries["second"] = "SELECT count(*), sum(qty * 2) FROM item"
        self.sync()
        early = self.session()
        early.execute("BEGIN; INSERT INTO item VALUES (41, 'late', 5)")
        self.step("UPDATE item SET qty = 7 WHERE id < 4")
        early.execute("COMMIT")
        self.step("DELETE FROM item WHERE id = 9")


if __name__ == "__main__":
    main()
