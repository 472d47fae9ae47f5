"""Times Millrace beside its peers. docs/performance.md gives the method of each case.

The exit status is 1 if a result is wrong or, at full size, if a goal is missed.
"""

import argparse
import fnmatch
import importlib
import sys
import tempfile
from pathlib import Path

import framework

HEADINGS = ["Case", "Figure", "Wall s", "CPU s", "Peak MB", "Result", "Goal", "Met"]


def load_cases():
    for path in sorted(Path(__file__).parent.glob("cases_*.py")):
        importlib.import_module(path.stem)
    return framework.CASES


def choose_cases(parser, cases, patterns, listing):
    for pattern in patterns:
        if not fnmatch.filter(cases, pattern):
            parser.error(f"no case matches “{pattern}”; --list shows them")
    if not patterns:
        return [name for name in cases if listing or not hasattr(cases[name], "on_request")]
    return [name for name in cases if any(fnmatch.fnmatch(name, p) for p in patterns)]


def format_cells(figure):
    timing, goal = figure.timing, figure.goal
    return [
        figure.case,
        figure.label,
        f"{timing.wall:.3f}" if timing else "",
        f"{timing.cpu:.3f}" if timing else "",
        f"{timing.peak:.0f}" if timing else "",
        "" if figure.value is None else f"{figure.value:.2f} {figure.unit}",
        f"{goal} {figure.unit}" if goal else "",
        {None: "", True: "yes", False: "NO"}[figure.met],
    ]


def print_table(figures, markdown):
    rows = [HEADINGS] + [format_cells(figure) for figure in figures]
    numeric = [heading.endswith((" s", " MB")) for heading in HEADINGS]
    if markdown:
        rows.insert(1, ["---:" if right else "---" for right in numeric])
        for row in rows:
            print("| " + " | ".join(row) + " |")
        return
    widths = [max(map(len, column)) for column in zip(*rows)]
    for row in rows:
        cells = [c.rjust(w) if right else c.ljust(w) for c, w, right in zip(row, widths, numeric)]
        print("  ".join(cells).rstrip())


def parse_arguments():
    parser = argparse.ArgumentParser(prog="./run bench", description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help="a name or a glob; default: all")
    parser.add_argument("--quick", action="store_true", help="a tenth of the rows")
    parser.add_argument("--repeats", type=int, metavar="N", help="rounds; default: 5, if quick 3")
    parser.add_argument("--cpu", action="store_true", help="judge by CPU time, on a busy machine")
    parser.add_argument("--markdown", action="store_true", help="print the table as Markdown")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="work there, and keep it")
    parser.add_argument("--list", action="store_true", help="list the cases")
    options = parser.parse_args()
    if options.repeats is None:
        options.repeats = 3 if options.quick else 5
    if options.repeats < 1:
        parser.error("--repeats takes 1 or more")
    return parser, options


def run_case(function, name, folder, options):
    bench = framework.Bench(name, folder, options)
    function(bench)
    return bench.figures


def main():
    parser, options = parse_arguments()
    cases = load_cases()
    figures, failed = [], False

    for name in choose_cases(parser, cases, options.cases, options.list):
        if options.list:
            print(f"{name:20}{cases[name].__doc__}")
            continue
        print(f"{name}…", file=sys.stderr, flush=True)
        try:
            if options.keep:
                (options.keep / name).mkdir(parents=True)
                figures += run_case(cases[name], name, options.keep / name, options)
            else:
                with tempfile.TemporaryDirectory(prefix="millrace-bench-") as folder:
                    figures += run_case(cases[name], name, Path(folder), options)
        except (framework.Failure, OSError) as failure:
            print(f"{name} failed: {failure}", file=sys.stderr)
            failed = True

    if figures:
        print_table(figures, options.markdown)
    missed = any(figure.met is False for figure in figures)
    return 1 if failed or (missed and not options.quick) else 0


if __name__ == "__main__":
    sys.exit(main())
