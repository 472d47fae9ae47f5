"""The agent on SQLite: schedules, changes of design, its workers, its limits and its records."""

import contextlib
import json
import os
import resource
import shutil
import signal
import sqlite3
import subprocess
import time
import unittest

from agents import Agents
from harness import MILLRACE, ROOT, TIMEOUT, Case, main

HOUR = 3600 * 10**6
COPY = "SELECT id, n FROM shop.item"


def window(start, end):
    """From `start` to `end` hours from now, in UTC."""
    return "-".join(time.strftime("%H:%M", time.gmtime(time.time() + hours * 3600)) for hours in (start, end))


class Scheduling(Agents):
    def setUp(self):
        super().setUp()
        self.connect_items(None, None)

    def batch(self, name, *schedule, sql=COPY):
        self.map(name, sql)
        self.queries[name] = COPY.replace("shop.", "")
        self.millrace("schedule", name, *schedule)

    def test_bad_schedules_change_nothing(self):
        self.batch("a", "--every", "5m")
        for options, saying in [
            (["--cron", "* * * *"], "needs five fields"),
            (["--cron", "0 24 * * *"], "the hour cannot be “24”"),
            (["--cron", "0 0 30 2 *"], "never due"),
            (["--cron", "@daily", "--timezone", "Mars/Olympus"], "no time zone “Mars/Olympus”"),
            (["--every", "soon"], "not a length of time"),
            (["--window", "night"], "not a time window"),
            (["--missed", "all"], "once, skip"),
        ]:
            self.fails("schedule", "a", *options, saying=saying)
        self.millrace("set", "dw", "window", "01:00-02:00")
        self.fails("schedule", "a", "--window", "03:00-04:00", saying="can never run")
        self.fails("schedule", "a", "--every", "1m", "--cron", "@daily", saying="either", status=2)
        self.fails("schedule", "b", "--every", "1m", saying="“b”")
        self.fails("status", saying="No agent is running")
        self.assertEqual([job["schedule"] for job in self.json("schedule")], ["every 5m"])
        self.assertEqual(self.json("schedule", "a", "--cron", "30 1 * * *")[0]["schedule"], "cron 30 1 * * *")
        self.millrace("schedule", "a", "--off")
        self.assertEqual(self.json("schedule"), [])

    def test_order_missed_runs_and_control(self):
        self.batch("first", "--every", "1h")
        self.batch("after", "--every", "1h", "--missed", "skip", sql="SELECT * FROM dw.first")
        self.batch("shut", "--every", "1h", "--window", window(2, 3))
        agent = self.agent()
        self.await_states(first="scheduled", after="scheduled", shut="waiting")
        self.assertEqual([(run["mapping"], run["status"]) for run in self.json("runs")], [("after", "done"), ("first", "done")])
        self.millrace("status", "--start", "shut")
        self.await_current()
        self.millrace("status", "--stop", "shut")
        self.fails("status", "--stop", "shot", saying="Did you mean “shut”?")
        self.stop(agent)

        self.execute(".dw.db-agents/leases.db", f"UPDATE mr_lease SET served = served - {HOUR * 7 // 2}")
        agent = self.agent()
        self.wait_until(lambda: len(self.json("runs", "first")) == 2)
        self.await_states(first="scheduled", after="scheduled", shut="stopped")
        self.assertEqual([len(self.json("runs", name)) for name in ("first", "after")], [2, 1])
        messages = [event["message"] for event in self.stop(agent)]
        self.assertIn("first: making up for a run that was missed.", messages)
        self.assertIn("after: skipping a run that was missed.", messages)

    def test_status_has_the_rows_that_stand_rejected(self):
        def await_rejected(*expected):
            self.wait_until(lambda: time.sleep(0.05) or sorted(job["rejected"] or 0 for job in self.jobs().values()) == [*expected])

        self.batch("whole", "--every", "1s")
        self.map("live", "SELECT * FROM shop.item", "--strategy", "realtime")
        self.millrace("rule", "dw.whole", "high", "id + n > 2")
        self.millrace("rule", "dw.live", "high", "id + n > 4")
        agent = self.agent()
        await_rejected(3, 5)
        self.source.execute("UPDATE item SET n = 2")
        await_rejected(1, 3)
        self.stop(agent)
        agent = self.agent()
        await_rejected(1, 3)
        self.millrace("rejects", "live", "--discard")
        await_rejected(0, 1)
        self.stop(agent)

    def test_a_run_that_a_crash_cut_short_is_repeated(self):
        self.batch("slow", "--every", "1d", "--missed", "skip")
        self.millrace("set", "shop", "rate", "1")
        agent = self.agent()
        self.wait_until(lambda: self.json("runs"))
        agent.kill()
        agent.wait()
        self.millrace("set", "shop", "rate", "")
        self.agent()
        self.await_current()

    def test_changes_to_an_export_touch_only_their_loads(self):
        self.follow("kept", COPY)
        self.follow("changed", COPY)
        self.millrace("export", "design")
        self.repository = "design"
        agent = self.agent()
        before = self.await_states(kept="idle", changed="idle")

        self.write("design/mappings/broken.xml", "<mapping")
        self.wait_until(lambda: any("last one stays in force" in event["message"] for event in self.events(agent)))
        os.kill(before["changed"]["worker"], signal.SIGKILL)
        self.bump()
        self.await_current()

        (self.folder / "design/mappings/broken.xml").unlink()
        self.follow("changed", COPY + " WHERE id < 4")
        self.follow("added", COPY)
        self.millrace("export", "design")
        self.await_current()
        self.assertEqual(self.jobs()["kept"]["worker"], before["kept"]["worker"])
        self.assertEqual(self.jobs()["kept"]["restarts"], 0)
        self.stop(agent)

    def test_a_bad_cron_line_in_an_export_fails_only_its_job(self):
        self.batch("bad", "--cron", "59 * * * *")
        self.batch("good", "--every", "1h")
        self.millrace("export", "design")
        self.repository = "design"
        path = self.folder / "design/mappings/bad.xml"
        path.write_text(path.read_text().replace("59 *", "61 *"))
        self.agent()
        result = self.millrace("-r", "design", "check", status=1)
        self.assertIn("cannot be “61”", result.stdout)
        self.assertIn("cannot be “61”", self.await_states(bad="failing", good="scheduled")["bad"]["message"])
        self.assertTrue(self.is_current("good"))

    def test_a_hung_cycle_and_a_failing_job_leave_the_others_alone(self):
        self.follow("good", COPY)
        self.write("files/x.csv", "id,n\n1,1\n")
        self.millrace("connect", "files", "file:files")
        self.millrace("reverse", "files")
        self.millrace("connect", "other", "sqlite:other.db")
        self.millrace("map", "hung", "--into", "other.hung", "--sql", "SELECT * FROM files.x")
        self.millrace("schedule", "hung", "--every", "auto", "--timeout", "300ms")
        self.execute("other.db", "CREATE TABLE t (a)")
        with contextlib.closing(sqlite3.connect(self.folder / "other.db", isolation_level=None)) as blocker:
            blocker.execute("BEGIN IMMEDIATE")
            agent = self.agent()
            self.assertIn("time-out", self.await_states(good="idle", hung="failing")["hung"]["message"])
            self.millrace("status", status=1)
            self.bump()
            self.await_current()
        self.millrace("schedule", "hung", "--timeout", "")
        self.await_states(good="idle", hung="idle")
        self.millrace("remove", "hung")
        self.wait_until(lambda: list(self.jobs()) == ["good"])
        self.assertIn("recovered", [event["event"] for event in self.stop(agent)])

    def test_a_stuck_cycle_starts_again_without_a_timeout(self):
        self.follow("live", COPY)
        self.millrace("set", "context:default", "patience", "300ms")
        agent = self.agent()
        self.await_states(live="idle")
        with contextlib.closing(self.target.connect()) as blocker:
            blocker.execute("BEGIN IMMEDIATE")
            self.bump()
            self.wait_until(lambda: "seems stuck" in str(self.events(agent)))
        self.await_current()
        self.await_states(live="idle")

    def test_records_are_gathered_and_pruned(self):
        self.batch("quick", "--every", "10ms")
        self.millrace("run", "quick")
        (once,) = self.query("w.millrace-history", "SELECT count(*) FROM step")
        self.execute("w.millrace-history", f"UPDATE run SET started = started - {HOUR * 24 * 3}")
        self.write("w.millrace-agent/log/2001-01-01.jsonl", "{}\n")
        self.millrace("set", "context:default", "retention", "2d")
        agent = self.agent()
        self.wait_until(lambda: self.jobs().get("quick", {}).get("cycles", 0) >= 20)
        self.wait_until(lambda: all(run["id"] != 1 for run in self.json("runs")))
        events = self.stop(agent)
        self.assertLess(len(self.json("runs")), 4)
        self.assertLess(self.query("w.millrace-history", "SELECT count(*) FROM step")[0][0], 8 * once[0])
        logs = sorted((self.folder / "w.millrace-agent/log").iterdir())
        self.assertEqual([json.loads(line) for log in logs for line in log.read_text().splitlines()], events)

    def test_loads_go_on_without_room_for_records(self):
        """No file can grow past a limit that the history and the log have reached."""
        self.follow("live", COPY)
        self.millrace("run", "live", "--until-idle")
        limit = 8 << 20
        self.execute("w.millrace-history", f"CREATE TABLE filler AS SELECT zeroblob({limit}); DELETE FROM step; VACUUM")
        self.execute("w.millrace-history", "CREATE TRIGGER grow AFTER INSERT ON run BEGIN INSERT INTO filler VALUES (zeroblob(99999)); END")
        self.write(time.strftime("w.millrace-agent/log/%F.jsonl", time.gmtime()), b"\n" * limit)
        agent = self.agent(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)))
        self.await_states(live="idle")
        self.bump()
        self.await_current()
        messages = [event["message"] for event in self.stop(agent)]
        for saying in ("Cannot write the run history", "Cannot write the log"):
            self.assertEqual(sum(saying in message for message in messages), 1, messages)

    def test_run_keeps_to_windows_and_limits(self):
        self.batch("a", "--window", window(2, 3))
        waiting = self.start("run", "a")
        self.assertIn("waiting for its time window", waiting.stderr.readline())
        self.assertFalse((self.folder / "dw.db").exists())
        self.assertEqual(self.load("a", "--now"), (10, 0, 0))

        self.millrace("set", "a", "window", "")
        self.millrace("set", "shop", "concurrency", "1")
        self.millrace("set", "shop", "rate", "1")
        slow = self.start("run", "a")
        self.wait_until(lambda: any((self.folder / "w.millrace-agent/limits").glob("*")) and self.is_writing("dw.db"))
        self.millrace("set", "shop", "rate", "25")
        second = self.start("run", "a")
        self.assertIn("waiting for its turn at “shop”", second.stderr.readline())
        slow.kill()
        began = time.monotonic()
        self.assertEqual(second.wait(), 0)
        self.assertGreater(time.monotonic() - began, 0.25)

    def is_writing(self, name):
        with contextlib.closing(sqlite3.connect(self.folder / name, timeout=0, isolation_level=None)) as db:
            try:
                return not db.execute("BEGIN IMMEDIATE")
            except sqlite3.OperationalError:
                return True


class Unit(Case):
    text = (ROOT / "data/millrace-agent@.service").read_text()

    @unittest.skipUnless(shutil.which("systemd-analyze"), "systemd is not installed")
    def test_systemd_accepts_it(self):
        self.write("mill@.service", self.text.replace("ExecStart=millrace", f"ExecStart={MILLRACE}"))
        result = subprocess.run(["systemd-analyze", "verify", self.folder / "mill@shop.service"], capture_output=True, text=True)
        self.assertEqual((result.returncode, [line for line in result.stderr.splitlines() if "mill@" in line]), (0, []))

    def test_its_command_writes_only_where_it_may(self):
        self.init_shop()
        for name in ("shop", "dw"):
            self.millrace("connect", name, f"sqlite:{self.folder}/{name}.db")
        self.map("o", "SELECT id FROM shop.orders", "--strategy", "realtime")
        self.millrace("export", "etc/shop")
        design, text = self.read_tree("etc"), self.text
        for old, new in ("%i", "shop"), ("%S", "lib"), ("%t", "run"), ("/etc/millrace", "etc"), ("${CONTEXT}", "default"), ("$OPTIONS", ""):
            text = text.replace(old, new)
        unit = dict(line.split("=", 1) for line in text.splitlines() if line[:1].isalpha())
        env = dict(pair.split("=") for pair in unit["Environment"].split()) | {"HOME": str(self.folder / "home")}
        agent = self.start(*unit["ExecStart"].split()[1:], env=env)
        self.wait_until(lambda: "idle" in self.start("-r", "etc/shop", "status", env=env).communicate()[0])
        agent.terminate()
        self.assertEqual(agent.wait(TIMEOUT), 0)
        self.assertEqual(self.query("dw.db", "SELECT count(*) FROM o"), [(3,)])
        self.assertEqual((self.read_tree("etc"), (self.folder / "home").exists()), (design, False))
        self.assertTrue((self.folder / "lib" / unit["StateDirectory"] / "log").is_dir())


if __name__ == "__main__":
    main()
