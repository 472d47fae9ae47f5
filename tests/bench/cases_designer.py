"""The designer, on a private X server that draws in software."""

import os
import re
import statistics
import sys
import time
from pathlib import Path

import datasets
from cases_lineage import import_chain
from framework import MILLRACE, ROOT, Failure, Timing, at_most, case

sys.path.append(str(ROOT / "tests/ui"))
import desktop  # noqa: E402

CANVAS = Path(MILLRACE).parents[1] / "tests/bench/bench-canvas"
PAGES = CANVAS.with_name("bench-pages")
COLUMNS = ", ".join(f"c{i} TEXT" for i in range(9))


def start_desktop():
    if not (os.path.exists(desktop.DESIGNER) and CANVAS.exists()):
        raise Failure("the designer is not built")
    desktop.start_desktop()


def measure_process(pid):
    """Its CPU seconds so far, and its peak megabytes."""
    process = Path(f"/proc/{pid}")
    ticks = sum(map(int, (process / "stat").read_text().split()[13:15]))
    peak = int(re.search(r"VmHWM:\s*(\d+)", (process / "status").read_text())[1])
    return ticks / os.sysconf("SC_CLK_TCK"), peak * 1024 / 1e6


def time_opening(bench):
    start = time.perf_counter()
    with desktop.Designer("w.millrace", cwd=bench.folder) as ui:
        ui.wait(lambda: ui.app[0].name.startswith("w.millrace"))
        # Only a main loop that is free answers this.
        ui.app[0].queryComponent().getExtents(ui.atspi.WINDOW_COORDS)
        wall = time.perf_counter() - start
        cpu, _ = measure_process(ui.process.pid)
        ui.find("push button", re.compile("errors: 0"))
        return wall, cpu, measure_process(ui.process.pid)[1]


def probe(bench, *arguments, program=CANVAS, prepare=lambda: None):
    """Runs @program for some rounds. Gives the median milliseconds of each of its figures."""
    environment = ["GDK_BACKEND=x11", "GSK_RENDERER=cairo", "GDK_DEBUG=gl-disable", "GTK_A11Y=none"]
    environment.append(f"XDG_STATE_HOME={bench.folder}")
    figures = {}
    for _ in range(bench.options.repeats):
        prepare()
        output = bench.run(["env", *environment, str(program), *arguments]).output
        for label, value in (line.split("\t") for line in output.splitlines()):
            figures.setdefault(label, []).append(float(value))
    return {label: statistics.median(values) for label, values in figures.items()}


def time_steps(bench, *steps):
    """Each step is as bench-pages takes it. It fails unless the text that it awaits is shown."""
    start_desktop()
    clock = "cpu" if bench.options.cpu else "wall"
    bench.copy("w.millrace", "first")
    figures = probe(
        bench, clock, "w.millrace", *sum(steps, ()), program=PAGES, prepare=lambda: bench.copy("first", "w.millrace")
    )
    for label, value in figures.items():
        bench.report(label, None, value, "ms", at_most(200 if label.endswith("stall") else 1000))


def create_tables(bench, count):
    tables = (f"CREATE TABLE t{i} (id INTEGER PRIMARY KEY, {COLUMNS});" for i in range(count))
    bench.script("shop.db", f"BEGIN; {''.join(tables)} COMMIT;")


@case
def designer_open(bench):
    """The designer opens a repository of 1,000 mappings."""
    start_desktop()
    count = bench.scale(1000)
    create_tables(bench, count)
    bench.init(shop="sqlite:shop.db")
    bench.millrace("replicate", "shop", "--into", "dw")
    walls, cpus, peaks = zip(*(time_opening(bench) for _ in range(bench.options.repeats)))
    timing = Timing(statistics.median(walls), statistics.median(cpus), max(peaks), "")
    bench.report("usable", timing, bench.seconds(timing), "s", at_most(1))
    bench.report("memory", None, timing.peak, "MB", at_most(150))


@case
def designer_canvas(bench):
    """A mapping of 50 nodes and 1,000 columns is opened, and its nodes are dragged."""
    start_desktop()
    for label, value in probe(bench).items():
        goal = 500 if label == "open" else 16 if label.endswith("layout and snapshot") else None
        bench.report(label, None, value, "ms", goal and at_most(goal))


@case
def designer_preview(bench):
    """The first rows of a table of 10 million are shown in the window."""
    start_desktop()
    bench.sqlite("shop.db", datasets.orders(bench.scale(10_000_000)).fill())
    bench.init(shop="sqlite:shop.db")
    for label, value in probe(bench, "w.millrace", "shop.orders").items():
        bench.report(label, None, value, "ms", at_most(200))


@case
def designer_query(bench):
    """The query page shows the first rows of a result of 2 million."""
    orders = datasets.orders(bench.scale(2_000_000))
    bench.sqlite("shop.db", orders.fill())
    bench.init(shop="sqlite:shop.db")
    time_steps(
        bench,
        ("open", "action", "doc.query", "Explain"),
        ("", "type", "SELECT * FROM shop.orders", ""),
        ("first rows", "press", "Run", "Only the first 10"),
    )


@case
def designer_lineage(bench):
    """The lineage of the table in the middle of a chain of 1,000 mappings."""
    length = import_chain(bench)
    middle = length // 2
    time_steps(
        bench,
        ("", "datastore", f"dw.t{middle}", "Lineage"),
        ("both trees", "view", "lineage", f"dw.t{middle + 2}"),
    )


@case
def designer_review(bench):
    """1,000 mappings are compared with their export, after each has changed; then their runs are listed."""
    count = bench.scale(1000)
    create_tables(bench, count)
    bench.init(shop="sqlite:shop.db")
    bench.millrace("replicate", "shop", "--into", "dw")
    bench.millrace("run", "--all")
    bench.millrace("export", "design")
    for mapping in bench.folder.glob("design/mappings/*.xml"):
        mapping.write_text(mapping.read_text().replace(".c1<", ".c2<"))
    time_steps(
        bench,
        ("changes", "review", "changes", f"Objects that differ: {count}."),
        ("history", "action", "doc.history", "No changes"),
    )


@case
def designer_wide(bench):
    """A table of 300 columns and 10,000 rows: the views of its page, and a mapping that copies it."""
    count = bench.scale(300)
    columns = ", ".join(f"value % {i + 2} AS c{i}" for i in range(1, count))
    bench.sqlite("shop.db", f"CREATE TABLE wide AS SELECT value AS id, {columns} FROM generate_series(1, 10000)")
    bench.init(shop="sqlite:shop.db")
    bench.map("copy", "SELECT * FROM shop.wide")
    time_steps(
        bench,
        ("rows", "datastore", "shop.wide", "First 100 rows"),
        ("columns", "view", "columns", "c19"),
        ("profile", "view", "profile", "Distinct"),
        ("mapping", "mapping", "copy", "First 100 rows"),
    )


@case
def designer_tables(bench):
    """A connection of 1,000 tables is listed, and all of them are read in."""
    count = bench.scale(1000)
    create_tables(bench, count)
    bench.init()
    bench.millrace("connect", "shop", "sqlite:shop.db")
    time_steps(
        bench,
        ("list", "connection", "shop", f"0 of {count} chosen"),
        ("select all", "press", "Select All", f"{count} of {count} chosen"),
        ("read in", "press", "Read In", "(read in)"),
    )
