"""Real-time: from a source's commit to the target's readers, and the cost of waiting."""

import contextlib
import os
import signal
import sqlite3
import subprocess
import time
from pathlib import Path

import cases_changes
from framework import Failure, at_most, case, millrace

RATE = 200
POLL = 0.0002


def percentile(values, share):
    return sorted(values)[min(len(values) - 1, int(len(values) * share))] * 1000


def cpu_seconds(process):
    fields = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def write_and_watch(source, target, count):
    """Commits one order at a time, on a fixed beat, and reads the target's count in between.
    Gives the time of each commit itself, and from its end until it could be seen."""

    def sales():
        return target.execute("SELECT sum(sales) FROM result").fetchone()[0]

    base, start = sales(), time.perf_counter()
    commits, committed, latencies = [], [], []
    while len(latencies) < count:
        now = time.perf_counter()
        if len(committed) < count and now >= start + len(committed) / RATE:
            n = len(committed)
            source.execute(
                "INSERT INTO orders (customer_id, product_id, quantity, price) VALUES (?, ?, 1, 9.99)",
                (1 + n * 7919 % 5000, 1 + n * 31 % 1000),
            )
            committed.append(time.perf_counter())
            commits.append(committed[-1] - now)
        elif committed and now > committed[-1] + 30:
            raise Failure("the real-time run does not follow its source")
        else:
            time.sleep(POLL)
        if len(latencies) < len(committed):
            seen = sales() - base
            now = time.perf_counter()
            latencies += [now - moment for moment in committed[len(latencies) : seen]]
    return commits, latencies


@case
def realtime(bench):
    """200 transactions a second into 1M rows under the join and aggregate; then none."""
    cases_changes.set_up(bench, bench.scale(1_000_000), cases_changes.REVENUE, strategy="realtime")
    with contextlib.ExitStack() as stack:
        source, target = (
            stack.enter_context(contextlib.closing(sqlite3.connect(bench.folder / name, isolation_level=None)))
            for name in ("shop.db", "dw.db")
        )
        runner = subprocess.Popen(millrace("run", "result"), cwd=bench.folder, stdout=subprocess.DEVNULL)
        stack.enter_context(runner)
        stack.callback(runner.send_signal, signal.SIGTERM)
        write_and_watch(source, target, 20)
        commits, latencies = write_and_watch(source, target, bench.scale(30 * RATE))

        idle = 2 if bench.options.quick else 20
        time.sleep(3)
        before = cpu_seconds(runner)
        time.sleep(idle)
        share = (cpu_seconds(runner) - before) / idle * 100
    cases_changes.expect_result(bench, cases_changes.REVENUE)
    bench.report("bare commit, p50", None, percentile(commits, 0.5), "ms")
    bench.report("bare commit, p99", None, percentile(commits, 0.99), "ms")
    bench.report("commit to visible, p50", None, percentile(latencies, 0.5), "ms", at_most(5))
    bench.report("commit to visible, p99", None, percentile(latencies, 0.99), "ms", at_most(25))
    bench.report("idle", None, share, "% CPU", at_most(1))
