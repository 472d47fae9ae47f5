"""The designer, on a private X server that draws in software."""

import os
import re
import statistics
import sys
import time
from pathlib import Path

import datasets
from framework import MILLRACE, ROOT, Failure, Timing, at_most, case

sys.path.append(str(ROOT / "tests/ui"))
import desktop  # noqa: E402

CANVAS = Path(MILLRACE).parents[1] / "tests/bench/bench-canvas"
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


def probe(bench, *arguments):
    """Runs bench-canvas for some rounds. Gives the median milliseconds of each of its figures."""
    environment = ["GDK_BACKEND=x11", "GSK_RENDERER=cairo", "GDK_DEBUG=gl-disable", "GTK_A11Y=none"]
    figures = {}
    for _ in range(bench.options.repeats):
        output = bench.run(["env", *environment, str(CANVAS), *arguments]).output
        for label, value in (line.split("\t") for line in output.splitlines()):
            figures.setdefault(label, []).append(float(value))
    return {label: statistics.median(values) for label, values in figures.items()}


@case
def designer_open(bench):
    """The designer opens a repository of 1,000 mappings."""
    start_desktop()
    count = bench.scale(1000)
    tables = (f"CREATE TABLE t{i} (id INTEGER PRIMARY KEY, {COLUMNS});" for i in range(count))
    bench.script("shop.db", f"BEGIN; {''.join(tables)} COMMIT;")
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
