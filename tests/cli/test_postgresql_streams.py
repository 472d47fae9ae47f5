"""A large first load into PostgreSQL, which goes by several streams."""

import contextlib
import os
import signal
import threading

from harness import TIMEOUT, Case, main
from servers import Postgres

ROWS = 3000
# The last row waits for whoever holds the advisory lock 1.
SOURCE = f"""
CREATE TABLE stock AS SELECT n AS id, n * 1.25 AS price, repeat(md5(n::text), 56) AS note, ARRAY[n] AS tags
FROM generate_series(1, {ROWS}) n;
CREATE VIEW item AS SELECT * FROM stock
WHERE CASE WHEN id = {ROWS} THEN pg_advisory_xact_lock_shared(1)::text = '' ELSE true END
"""
SUMS = "SELECT count(*), sum(hashtext(concat(id, price, note))) FROM {}"
STREAMS = """SELECT pid FROM pg_stat_progress_copy
WHERE datname = current_database() AND command = 'COPY FROM' AND bytes_processed > 1000"""
TWINS = "SELECT oid::regclass::text FROM pg_class WHERE relname ^@ 'mr_unfinished'"


class Streams(Case):
    def setUp(self):
        super().setUp()
        self.shop, self.dw = Postgres.shared().database(), Postgres.shared().database()
        self.shop.execute(SOURCE)
        self.init(shop=self.shop.url)
        self.millrace("connect", "dw", self.dw.url)
        self.map("item", "SELECT id, price, note FROM shop.item", "--key", "id")

    def assert_loaded(self, writers, table="item"):
        self.assertEqual(self.dw.query(SUMS.format(table)), self.shop.query(SUMS.format("stock")))
        self.assertEqual(self.dw.query(f"SELECT count(DISTINCT xmin::text) FROM {table}"), [(writers,)])
        self.assertEqual(self.dw.query(TWINS), [])

    @contextlib.contextmanager
    def half_committed(self):
        """Gives a runner, one of whose streams is held up after the others have committed."""
        with contextlib.closing(self.shop.connect()) as gate:
            gate.cursor().execute("SELECT pg_advisory_lock(1)")
            runner = self.start("run", "item")
            self.wait_until(lambda: len(self.dw.query(STREAMS)) == 3)
            self.wait_until(lambda: self.shop.query("SELECT FROM pg_locks WHERE NOT granted"))
            ((twin,),), (stream,) = self.dw.query(TWINS), self.dw.query(STREAMS)[0]
            # Stopped in the middle of a row, it might hold a lock that all others need.
            runner.send_signal(signal.SIGSTOP)
            waiting = f"SELECT FROM pg_stat_activity WHERE pid = {stream} AND wait_event = 'ClientRead'"
            self.wait_until(lambda: all(self.dw.query(waiting) for _ in range(3)))
            os.kill(stream, signal.SIGSTOP)
            rescue = threading.Timer(TIMEOUT, os.kill, (stream, signal.SIGCONT))
            rescue.start()
            runner.send_signal(signal.SIGCONT)
        try:
            self.wait_until(lambda: self.dw.query(f"SELECT FROM {twin} LIMIT 1"))
            self.assertEqual(self.dw.query("SELECT to_regclass('item')"), [(None,)])
            yield runner
        finally:
            rescue.cancel()
            os.kill(stream, signal.SIGCONT)

    def test_the_table_is_as_one_stream_would_leave_it(self):
        self.dw.execute(
            """CREATE SCHEMA "Mart";
               ALTER DEFAULT PRIVILEGES IN SCHEMA "Mart" GRANT SELECT ON TABLES TO PUBLIC"""
        )
        self.millrace("map", "tagged", "--into", "dw.Mart.Tagged", "--sql", "TABLE shop.item", "--key", "id")
        self.millrace("run", "item", "tagged")
        Postgres.shared().kill()
        Postgres.shared().start()
        self.assert_loaded(3)
        self.assert_loaded(3, '"Mart"."Tagged"')
        granted = """SELECT has_table_privilege('public', '"Mart"."Tagged"', 'SELECT')"""
        self.assertEqual(self.dw.query(granted), [(True,)])
        self.assertEqual([run["inserted"] for run in self.json("run", "item", "tagged")], [0, 0])

    def test_a_failure_leaves_nothing(self):
        self.shop.execute("INSERT INTO stock VALUES (7, 1, 'again')")
        self.fails("run", "item", saying="id = 7")
        self.assertEqual(self.dw.query(f"{TWINS} OR relname = 'item'"), [])

    def test_the_next_run_cleans_up_after_a_kill(self):
        with self.half_committed() as runner:
            runner.kill()
            runner.wait()
        self.assertEqual(len(self.dw.query(TWINS)), 1)
        self.millrace("run", "item")
        self.assert_loaded(3)

    def test_a_snapshot_from_between_the_commits_shows_no_row(self):
        with contextlib.closing(self.dw.connect()) as connection:
            reader = connection.cursor()
            with self.half_committed() as runner:
                reader.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT")
            self.assertEqual(runner.wait(TIMEOUT), 0)
            reader.execute("SELECT count(*) FROM item")
            self.assertEqual(reader.fetchall(), [(0,)])
        self.assert_loaded(1)

    def test_one_stream_where_connections_are_short_or_others_would_notice(self):
        limit = f"ALTER DATABASE {self.dw.name} CONNECTION LIMIT"
        for script in f"{limit} 2", f"{limit} -1; CREATE PUBLICATION whole FOR ALL TABLES":
            self.dw.execute(f"DROP TABLE IF EXISTS item; {script}")
            self.millrace("run", "item")
            self.assert_loaded(1)


if __name__ == "__main__":
    main()
