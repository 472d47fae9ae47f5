"""The agent: many real-time mappings at rest, a long run under load, and what its records take."""

import contextlib
import json
import os
import signal
import sqlite3
import subprocess
import time
from pathlib import Path

from framework import MILLRACE, Failure, at_most, case


def set_up(bench, count, *settings):
    """`count` mappings, each over a table of its own."""
    tables = (
        f"""CREATE TABLE t{n} (id INTEGER PRIMARY KEY, kind INTEGER, amount INTEGER);
            INSERT INTO t{n} SELECT value, value % 7, value FROM generate_series(1, 1000);"""
        for n in range(count)
    )
    bench.script("shop.db", "PRAGMA journal_mode = WAL; BEGIN;" + "".join(tables) + "COMMIT;")
    bench.init(shop="sqlite:shop.db")
    for n in range(count):
        bench.map(f"m{n}", f"SELECT kind, sum(amount) AS amount FROM shop.t{n} GROUP BY kind")
        for setting in settings:
            bench.millrace("set", f"m{n}", *setting)


def jobs(bench):
    command = [MILLRACE, "--format", "json", "status"]
    return json.loads(subprocess.run(command, cwd=bench.folder, capture_output=True, check=False).stdout or "[]")


def wait_for(what, condition):
    deadline = time.monotonic() + 180
    while not condition():
        if time.monotonic() > deadline:
            raise Failure(f"waited in vain for {what}")
        time.sleep(0.2)


@contextlib.contextmanager
def running_agent(bench, count):
    """Gives the folders in /proc of the agent and its workers."""
    with subprocess.Popen([MILLRACE, "agent"], cwd=bench.folder, stderr=subprocess.DEVNULL) as agent:
        try:
            wait_for("the first loads", lambda: sum(job["cycles"] > 0 for job in jobs(bench)) == count)
            yield [Path(f"/proc/{id}") for id in {agent.pid} | {job["worker"] for job in jobs(bench)}]
            bench.expect("restarts", sum(job["restarts"] for job in jobs(bench)), 0)
        finally:
            agent.send_signal(signal.SIGTERM)
    bench.expect("the agent's exit status", agent.returncode, 0)


def megabytes(processes):
    """Pages that processes share count once."""
    lines = (line for path in processes for line in (path / "smaps_rollup").read_text().splitlines())
    return sum(int(line.split()[1]) for line in lines if line.startswith("Pss:")) * 1024 / 1e6


def descriptors(processes):
    return sum(len(os.listdir(path / "fd")) for path in processes)


def cpu_seconds(processes):
    fields = [(path / "stat").read_text().rpartition(")")[2].split() for path in processes]
    return sum(int(each[11]) + int(each[12]) for each in fields) / os.sysconf("SC_CLK_TCK")


def write(bench, count, seconds, rate):
    with contextlib.closing(sqlite3.connect(bench.folder / "shop.db", timeout=30, isolation_level=None)) as db:
        for n in range(int(seconds * rate)):
            db.execute(f"UPDATE t{n % count} SET amount = amount + 1 WHERE id = {1 + n * 31 % 1000}")
            time.sleep(1 / rate)


def expect_current(bench, count):
    def sums(database, prefix):
        queries = (f"SELECT sum(amount) FROM {prefix}{n}" for n in range(count))
        return bench.sqlite(database, ".timeout 30000", *queries)

    wait_for("the targets to catch up", lambda: sums("dw.db", "m") == sums("shop.db", "t"))


@case
def agent_idle(bench):
    """One agent with 100 real-time mappings, each of which has followed a change, at rest."""
    count, idle = 100, 5 if bench.options.quick else 60
    set_up(bench, count, ("strategy", "realtime"))
    with running_agent(bench, count) as processes:
        write(bench, count, 2, count / 2)
        expect_current(bench, count)
        bench.report("memory, all at work", value=megabytes(processes), unit="MB")
        time.sleep(25)
        before = cpu_seconds(processes)
        time.sleep(idle)
        share = (cpu_seconds(processes) - before) / idle * 100
        bench.report("memory at rest", value=megabytes(processes), unit="MB", goal=at_most(200))
        bench.report("idle", value=share, unit="% of a core", goal=at_most(2))


@case
def agent_soak(bench):
    """20 minutes of 50 changes a second under 12 mappings: real-time, micro-batch and batch."""
    count, warming, length = (12, 12, 12) if bench.options.quick else (12, 180, 1020)
    set_up(bench, count, ("every", "1s"))
    for n in range(8):
        bench.millrace("set", f"m{n}", "strategy", "realtime" if n < 4 else "micro")
    with running_agent(bench, count) as processes:

        def measure(seconds):
            """A batch opens and closes its files, so the lowest of several looks counts."""
            write(bench, count, seconds, 50)
            expect_current(bench, count)
            looks = [time.sleep(0.13) or (megabytes(processes), descriptors(processes)) for _ in range(10)]
            return map(min, zip(*looks))

        (memory, files), (later_memory, later_files) = measure(warming), measure(length)
        bench.report("memory", value=later_memory, unit="MB")
        bench.report("its growth", value=later_memory - memory, unit="MB", goal=at_most(5))
        bench.report("growth of descriptors", value=later_files - files, goal=at_most(0))


@case
def agent_records(bench):
    """What the history and the log take, at one cycle a second that always finds a change."""
    set_up(bench, 1, ("strategy", "micro"), ("every", "1s"))

    def size():
        files = [bench.folder / "w.millrace-history", *bench.folder.glob("w.millrace-agent/log/*")]
        return sum(path.stat().st_size for path in files)

    # The cycles of a minute are recorded together, so a shorter run takes as much room.
    minutes = 1 if bench.options.quick else 5
    bench.millrace("run", "m0")
    before = size()
    with running_agent(bench, 1):
        write(bench, 1, 5 if bench.options.quick else 60 * minutes, 2)
        expect_current(bench, 1)
    bench.report("growth", value=(size() - before) / minutes * 1440 / 1e6, unit="MB a day", goal=at_most(50))
