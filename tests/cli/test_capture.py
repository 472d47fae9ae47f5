"""Capture without a journal: comparing, stamps, flags and files."""

import contextlib
import os
import signal
import sqlite3
import time

from harness import Case, main

EVENTS = """
CREATE TABLE t (id INTEGER PRIMARY KEY, v INTEGER, at DATETIME, dirty INTEGER DEFAULT 1);
CREATE INDEX t_at ON t (at);
INSERT INTO t (id, v, at) VALUES
  (10, 1, '2031-04-02 07:00:00'), (20, 2, '2031-04-02 07:30:00'), (30, 3, '2031-04-02 08:00:00');
"""


class Following(Case):
    def prepare(self, script=EVENTS, **properties):
        self.init_shop(script)
        self.map("m", "SELECT id, v FROM shop.t")
        self.millrace("set", "m", "strategy", "mini")
        for name, value in properties.items():
            self.millrace("set", "shop.t", name.replace("_", "-"), value)

    def run_counting(self, name="m"):
        """Gives the rows read."""
        return self.json("run", name)[0]["read"]

    def follow(self, script="", name="m"):
        """Changes the source, loads without a full sync, checks, and gives the rows read."""
        self.execute("shop.db", script)
        result = self.millrace("--format", "csv", "run", name)
        self.assertNotIn("in full", result.stderr)
        self.assert_equal(name)
        header, row = (line.split(",") for line in result.stdout.splitlines())
        return int(row[header.index("read")])

    def resync(self, script="", name="m"):
        self.execute("shop.db", script)
        self.assertIn("syncing in full", self.millrace("run", name).stderr)
        self.assert_equal(name)

    def assert_equal(self, name="m"):
        self.assertCountEqual(
            self.query("dw.db", f"SELECT id, v FROM {name}"), self.query("shop.db", "SELECT id, v FROM t")
        )

    def follow_pitfalls(self):
        self.follow()
        self.follow("INSERT INTO t (id, v, at) VALUES (40, 4, '2031-04-02 08:00:00')")
        self.follow("INSERT INTO t (id, v, at) VALUES (50, 5, NULL)")
        self.follow("INSERT INTO t (id, v, at) VALUES (70, 7, '2031-04-02 08:00:05')")


class Query(Following):
    def test_default_is_exact_and_creates_nothing(self):
        self.prepare(stamp="at")
        schema = self.query("shop.db", "SELECT * FROM sqlite_schema")
        self.follow_pitfalls()
        self.follow("INSERT INTO t (id, v, at) VALUES (60, 6, '2031-04-02 08:00:01')")
        self.follow("UPDATE t SET v = 9 WHERE id = 10; DELETE FROM t WHERE id = 20")
        self.assertEqual(self.query("shop.db", "SELECT * FROM sqlite_schema"), schema)

    def test_unchanged_source_is_not_read(self):
        self.prepare()
        self.wait_until(lambda: self.run_counting() == 0)
        self.assertEqual(self.follow("UPDATE t SET v = 8 WHERE id = 10"), 3)

    def test_commit_that_stays_in_the_log(self):
        self.prepare("PRAGMA journal_mode = WAL;" + EVENTS)
        db = self.enterContext(contextlib.closing(sqlite3.connect(self.folder / "shop.db")))
        for value in range(3):
            self.wait_until(lambda: self.run_counting() == 0)
            db.execute("UPDATE t SET v = ?", (value,))
            self.follow()
            db.commit()
            self.assertEqual(self.follow(), 3)

    def test_trusted_stamp(self):
        self.prepare(stamp="at", trust="stamp")
        self.follow_pitfalls()
        late = "INSERT INTO t (id, v, at) VALUES (60, 6, '2031-04-02 08:00:01')"
        self.assertEqual(self.follow(late), 3)
        self.assertEqual(self.follow("DELETE FROM t WHERE id = 20"), 2)
        self.follow("UPDATE t SET v = 0, at = '2031-04-03 00:00:00' WHERE id = 10")
        self.follow("UPDATE t SET id = 11 WHERE id = 30; UPDATE t SET v = NULL WHERE id = 50")
        self.resync("DELETE FROM t WHERE id = 10")

    def test_withdrawn_trust_syncs_in_full(self):
        self.prepare(stamp="at", trust="stamp")
        self.follow()
        self.execute("shop.db", "UPDATE t SET v = 9 WHERE id = 10")
        self.assertEqual(self.load("m"), (0, 0, 0))
        self.millrace("set", "shop.t", "trust", "nothing")
        self.resync()

    def test_trust_needs_a_stamp(self):
        self.prepare(trust="stamp")
        self.fails("run", "m", saying="is trusted, but it has none")

    def test_first_stamps_of_an_empty_table(self):
        self.prepare("CREATE TABLE t (id TEXT PRIMARY KEY, v INTEGER, at INTEGER)", stamp="at", trust="stamp")
        self.follow()
        self.follow("INSERT INTO t VALUES ('a', 1, 9), ('b', 1, 8)")
        self.assertEqual(self.follow("INSERT INTO t VALUES ('c', 1, 10)"), 2)

    def test_vacuum_renumbers_rows(self):
        self.prepare(
            "CREATE TABLE t (id INT, v INT, at INT); INSERT INTO t VALUES (1, 1, 1), (2, 2, 2), (3, 3, 3)",
            stamp="at",
            trust="stamp",
        )
        self.follow()
        self.follow("DELETE FROM t WHERE id = 1; VACUUM")

    def test_append_only_by_stamp(self):
        self.prepare(stamp="at", trust="append-only")
        self.follow_pitfalls()
        self.assertEqual(self.follow("INSERT INTO t (id, v, at) VALUES (5, 0, '2031-04-02 08:00:05')"), 3)

    def test_append_only_by_identity(self):
        self.prepare(trust="append-only")
        self.follow()
        self.assertEqual(self.follow("INSERT INTO t (id, v) VALUES (100, 4), (101, 5)"), 2)
        self.resync("DELETE FROM t WHERE id > 20")


class Flag(Following):
    def prepare(self, script=EVENTS, **properties):
        super().prepare(script, flag="dirty", **properties)
        self.millrace("set", "m", "capture", "flag")

    def flagged(self):
        return self.query("shop.db", "SELECT id FROM t WHERE dirty")

    def test_reads_and_clears(self):
        self.prepare()
        self.follow_pitfalls()
        self.assertEqual(self.follow("UPDATE t SET v = NULL, dirty = 1 WHERE id = 20"), 1)
        self.assertEqual(self.follow("DELETE FROM t WHERE id = 10"), 0)
        self.assertEqual(self.follow("INSERT INTO t VALUES (15, 0, NULL, NULL)"), 1)
        self.assertEqual(self.flagged(), [])

    def test_change_between_reading_and_clearing(self):
        self.prepare("PRAGMA journal_mode = WAL;" + EVENTS)
        self.follow()
        self.execute("shop.db", "UPDATE t SET v = 5, dirty = 1 WHERE id < 30")
        with contextlib.closing(sqlite3.connect(self.folder / "shop.db")) as db:
            db.execute("UPDATE t SET v = 6, dirty = 1 WHERE id = 10")
            runner = self.start("run", "m")
            self.wait_until(lambda: self.query("dw.db", "SELECT v FROM m WHERE id = 10") == [(5,)])
            db.commit()
        self.assertEqual(runner.wait(), 0)
        self.assertIn((10,), self.flagged())
        self.follow()

    def test_killed_before_clearing(self):
        self.prepare("PRAGMA journal_mode = WAL;" + EVENTS)
        self.follow()
        self.execute("shop.db", "UPDATE t SET v = 5, dirty = 1")
        with contextlib.closing(sqlite3.connect(self.folder / "shop.db")) as db:
            db.execute("BEGIN IMMEDIATE")
            runner = self.start("run", "m")
            self.wait_until(lambda: self.query("dw.db", "SELECT min(v) FROM m") == [(5,)])
            runner.kill()
            runner.wait()
        self.assertEqual(self.follow(), 3)
        self.assertEqual(self.flagged(), [])

    def test_two_groups_miss_nothing(self):
        self.prepare()
        self.map("n", "SELECT id, v FROM shop.t")
        self.millrace("set", "n", "strategy", "mini")
        self.millrace("set", "n", "capture", "flag")
        self.follow()
        self.follow("UPDATE t SET v = 7, dirty = 1 WHERE id = 10", "n")
        self.resync()

    def test_restored_target(self):
        self.prepare()
        self.follow()
        backup = (self.folder / "dw.db").read_bytes()
        self.follow("UPDATE t SET v = 7, dirty = 1 WHERE id = 10")
        self.write("dw.db", backup)
        self.resync()

    def test_source_in_the_target_database(self):
        self.prepare()
        self.millrace("connect", "dw", "sqlite:shop.db")
        self.load("m")
        self.execute("shop.db", "UPDATE t SET v = 7, dirty = 1 WHERE id = 10; DELETE FROM t WHERE id = 20")
        self.assertEqual(self.load("m"), (0, 1, 1))
        self.assertEqual(self.flagged(), [])

    def test_the_record_of_the_flags_goes_with_the_mapping(self):
        self.prepare()
        self.load("m")
        record = "SELECT name FROM sqlite_master WHERE name = 'mr_flag'"
        self.assertEqual(self.query("shop.db", record), [("mr_flag",)])
        self.millrace("remove", "m")
        self.assertEqual(self.query("shop.db", record), [])

    def test_text_flag(self):
        self.prepare("CREATE TABLE t (id TEXT PRIMARY KEY, v INT, dirty TEXT); INSERT INTO t VALUES ('a', 1, 'Y')")
        self.fails("run", "m", saying="flag-clear N")
        self.millrace("set", "shop.t", "flag-clear", "N")
        self.follow()
        self.assertEqual(self.query("shop.db", "SELECT dirty FROM t"), [("N",)])

    def test_flag_cannot_be_loaded(self):
        self.prepare()
        self.map("m", "SELECT * FROM shop.t")
        self.fails("run", "m", saying="Leave that column out")


class Files(Following):
    def prepare(self, **files):
        for name, text in files.items():
            self.write(f"in/{name}.csv", "id,v\n" + text)
        self.init()
        self.millrace("connect", "files", "file:in")
        self.millrace("reverse", "files", "*.csv", "--as", "t")
        self.map("m", "SELECT id, v FROM files.t")
        self.millrace("set", "m", "strategy", "mini")
        self.load("m")

    def rows(self):
        return self.query("dw.db", "SELECT id, v FROM m ORDER BY 1, 2")

    def test_only_changed_files_are_read(self):
        self.prepare(a="1,1\n2,2\n", b="2,2\n3,3\n")
        self.assertEqual(self.run_counting(), 0)
        self.write("in/c.csv", "id,v\n4,4\n")
        self.assertEqual(self.run_counting(), 1)
        (self.folder / "in/a.csv").unlink()
        self.assertEqual(self.run_counting(), 0)
        self.assertEqual(self.rows(), [(2, 2), (3, 3), (4, 4)])
        (self.folder / "in/b.csv").rename(self.folder / "in/d.csv")
        self.assertEqual(self.load("m"), (0, 0, 0))

    def test_change_that_keeps_size_and_time(self):
        self.prepare(a="1,1\n")
        status = os.stat(self.folder / "in/a.csv")
        self.write("in/a.csv", "id,v\n1,2\n")
        os.utime(self.folder / "in/a.csv", ns=(status.st_atime_ns, status.st_mtime_ns))
        self.load("m")
        self.assertEqual(self.rows(), [(1, 2)])

    def test_missing_files_are_an_error(self):
        self.prepare(a="1,1\n")
        (self.folder / "in/a.csv").unlink()
        self.fails("run", "m", saying="No file matches")
        (self.folder / "in").rmdir()
        self.fails("run", "m", saying="does not exist")
        self.assertEqual(self.rows(), [(1, 1)])

    def test_mass_delete(self):
        self.prepare(a="0,0\n", b="".join(f"{i},1\n" for i in range(1, 1500)))
        (self.folder / "in/b.csv").unlink()
        self.fails("run", "m", saying="--allow-deletes")
        self.assertEqual(self.load("m", "--allow-deletes"), (0, 0, 1499))

    def test_widening_and_new_settings(self):
        self.prepare(a="1,7\n")
        self.write("in/b.csv", "id,v\n2,2.5\n")
        self.load("m")
        self.assertEqual(self.rows(), [(1, 7), (2, 2.5)])
        self.millrace("set", "files.t", "null", "7")
        self.load("m")
        self.assertEqual(self.rows(), [(1, None), (2, 2.5)])

    def test_realtime_reads_each_file_once(self):
        self.prepare(a="1,1\n")
        runner = self.start("run", "m", "--strategy", "realtime")
        for i in (2, 3):
            self.write("next", f"id,v\n{i},{i}\n")
            (self.folder / "next").rename(self.folder / f"in/{i}.csv")
            self.wait_until(lambda: (i, i) in self.rows())
        time.sleep(1.2)
        runner.send_signal(signal.SIGINT)
        self.assertEqual(runner.wait(), 0)
        self.assertEqual(sum(run["read"] for run in self.json("runs")), 3)


if __name__ == "__main__":
    main()
