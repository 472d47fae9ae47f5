"""What the benchmark's cases share: running and timing programs, checking rows, and figures.

A case is a function under @case in a module named cases_*.py. It gets a Bench in an empty folder.
Linux counts a parent's memory towards the peak of its child, so a case leaves big data to the
sqlite3 shell and holds none itself.
"""

import csv
import io
import os
import shutil
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Callable

ROOT = Path(__file__).resolve().parents[2]
MILLRACE = os.path.abspath(os.environ.get("MILLRACE", ROOT / "build/app/millrace"))
CASES = {}


def case(function):
    """Registers a case under its name, with hyphens. Its docstring is the line in --list."""
    CASES[function.__name__.replace("_", "-")] = function
    return function


def on_request(function):
    """Leaves a case out unless a pattern names it."""
    function.on_request = True
    return function


class Failure(Exception):
    """A program failed, or gave a wrong result."""


@dataclass
class Timing:
    wall: float  # seconds
    cpu: float  # seconds, user and system, of all threads
    peak: float  # resident megabytes
    output: str


@dataclass
class Goal:
    limit: float
    is_floor: bool

    def __str__(self):
        return f"{'≥' if self.is_floor else '≤'} {self.limit:g}"

    def admits(self, value):
        return value >= self.limit if self.is_floor else value <= self.limit


def at_least(limit):
    return Goal(limit, True)


def at_most(limit):
    return Goal(limit, False)


@dataclass
class Figure:
    case: str
    label: str
    timing: Timing | None
    value: float | None
    unit: str
    goal: Goal | None

    @property
    def met(self):
        return self.goal.admits(self.value) if self.goal else None


@dataclass
class Entrant:
    """A command to time. Before each round, `prepare` runs, untimed."""

    command: list
    prepare: Callable = lambda: None


def millrace(*arguments):
    return [MILLRACE, "--format", "csv", *arguments]


def shell(database, *commands):
    """The sqlite3 shell, without the user's own settings."""
    return ["sqlite3", "-bail", "-batch", "-init", os.devnull, database, *commands]


class Bench:
    """All names of files are relative to the folder of the case."""

    def __init__(self, name, folder, options):
        self.name = name
        self.folder = folder
        self.options = options
        self.figures = []

    def scale(self, count):
        return count // 10 if self.options.quick else count

    def run(self, command):
        """Runs a command to its end, and gives its Timing."""
        with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
            streams = dict(stdin=subprocess.DEVNULL, stdout=output, stderr=errors)
            start = time.perf_counter()
            process = subprocess.Popen(command, cwd=self.folder, **streams)
            _, status, usage = os.wait4(process.pid, 0)
            wall = time.perf_counter() - start
            process.returncode = os.waitstatus_to_exitcode(status)
            output.seek(0)
            errors.seek(0)
            if process.returncode != 0:
                raise Failure(f"{' '.join(command)[:300]}\n{errors.read()}")
            cpu = usage.ru_utime + usage.ru_stime
            return Timing(wall, cpu, usage.ru_maxrss * 1024 / 1e6, output.read())

    def millrace(self, *arguments):
        return self.run(millrace(*arguments)).output

    def sqlite(self, database, *commands):
        return self.run(shell(database, *commands)).output.strip()

    def script(self, database, sql):
        """For more SQL than a command line holds."""
        (self.folder / "script.sql").write_text(sql)
        return self.sqlite(database, ".read script.sql")

    def init(self, dw="sqlite:dw.db", **sources):
        """Makes a repository with the target dw and with these sources, reversed."""
        self.millrace("init", "w.millrace")
        self.millrace("connect", "dw", dw)
        for name, url in sources.items():
            self.millrace("connect", name, url)
            self.millrace("reverse", name)

    def map(self, name, sql, *options):
        self.millrace("map", name, "--into", f"dw.{name}", "--sql", sql, *options)

    def remove(self, *names):
        for name in names:
            for suffix in ("", "-wal", "-shm"):
                (self.folder / (name + suffix)).unlink(missing_ok=True)

    def copy(self, source, target):
        self.remove(target)
        shutil.copyfile(self.folder / source, self.folder / target)
        # Otherwise the timed program would pay for it at its first commit.
        with open(self.folder / target, "rb") as file:
            os.fsync(file.fileno())

    def first_load(self, *names):
        return Entrant(millrace("run", *names), lambda: self.remove("dw.db"))

    def by_hand(self, *commands):
        """The sqlite3 shell, filling a new peer.db."""
        return Entrant(shell("peer.db", *commands), lambda: self.remove("peer.db"))

    def race(self, *entrants, repeats=None):
        """Times the entrants in turn, for several rounds. Gives for each its median times, its
        highest peak and its last output."""
        rounds = [[] for _ in entrants]
        for _ in range(repeats or self.options.repeats):
            for entrant, timings in zip(entrants, rounds):
                entrant.prepare()
                timings.append(self.run(entrant.command))
        return [
            Timing(
                statistics.median(timing.wall for timing in timings),
                statistics.median(timing.cpu for timing in timings),
                max(timing.peak for timing in timings),
                timings[-1].output,
            )
            for timings in rounds
        ]

    def seconds(self, timing):
        return timing.cpu if self.options.cpu else timing.wall

    def report(self, label, timing=None, value=None, unit="", goal=None):
        self.figures.append(Figure(self.name, label, timing, value, unit, goal))

    def report_ratio(self, label, timing, base, goal=None):
        self.report(label, timing, self.seconds(timing) / self.seconds(base), "× time", goal)

    def report_beside_peer(self, ours, peer, goal=None):
        self.report("sqlite3 shell", peer)
        self.report_ratio("Millrace", ours, peer, goal)

    def expect(self, what, actual, expected):
        if actual != expected:
            raise Failure(f"{what}: expected {expected}, got {actual}")

    def expect_counts(self, timing, inserted=0, updated=0, deleted=0):
        """Checks what a timed `millrace run` says that it wrote."""
        reports = list(csv.DictReader(io.StringIO(timing.output)))
        counts = [sum(int(r[name]) for r in reports) for name in ("inserted", "updated", "deleted")]
        self.expect("rows inserted, updated and deleted", counts, [inserted, updated, deleted])

    def expect_same_rows(self, table, database="dw.db", peer="peer.db", peer_table=None):
        """Checks that two tables hold the same rows, equally often, and that there are some."""
        ours, theirs = f"main.{table}", f"peer.{peer_table or table}"
        names = self.sqlite(
            database, f"SELECT group_concat('\"' || name || '\"') FROM pragma_table_info('{table}')"
        )
        differences = self.sqlite(
            database,
            f"ATTACH '{peer}' AS peer",
            f"""SELECT count(*) + 1 - EXISTS (SELECT 1 FROM {ours}) FROM (
                  SELECT 1 FROM (SELECT {names}, 1 AS side FROM {ours}
                                 UNION ALL SELECT {names}, -1 FROM {theirs})
                  GROUP BY {names} HAVING sum(side) != 0)""",
        )
        self.expect(f"rows of {table} that differ from the peer's", differences, "0")
