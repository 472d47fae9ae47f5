"""Lineage and the static site of a large project."""

import csv
import shutil

from framework import Entrant, at_most, case, millrace

COLUMNS = ["id"] + [f"c{i}" for i in range(1, 10)]


def draw_chain(folder, length):
    """Each mapping filters the table before it, and computes one of its ten columns."""
    stored = "".join(f'<column name="{name}" type="integer"/>' for name in COLUMNS)
    items = "".join(f'<column name="{name}">{"c1 + c2" if name == "c1" else name}</column>' for name in COLUMNS)
    for part in ("datastores", "mappings"):
        (folder / part).mkdir(exist_ok=True)
    for i in range(length + 1):
        (folder / f"datastores/dw.t{i}.xml").write_text(f'<datastore name="dw.t{i}" key="id">{stored}</datastore>')
    for i in range(1, length + 1):
        (folder / f"mappings/m{i}.xml").write_text(
            f'<mapping name="m{i}"><source name="s" datastore="dw.t{i - 1}"/><filter name="f" input="s">c3 > 0</filter>'
            f'<target name="t" input="f" datastore="dw.t{i}">{items}</target></mapping>'
        )


def import_chain(bench):
    """Makes a repository with a chain of 1,000 mappings, and gives its length."""
    length = bench.scale(1000)
    bench.init()
    bench.millrace("export", "design")
    draw_chain(bench.folder / "design", length)
    bench.millrace("import", "design")
    return length


@case
def lineage(bench):
    """A chain of 1,000 mappings: a column from end to end, both ways, and the whole site."""
    length = import_chain(bench)

    for label, name in (("upstream", f"dw.t{length}.c1"), ("downstream", "dw.t0.c2")):
        (timing,) = bench.race(Entrant(millrace("lineage", name)))
        bench.report(label, timing, bench.seconds(timing), "s", at_most(1))
    steps = csv.DictReader(bench.run(millrace("lineage", f"dw.t{length}.c9", "--direct")).output.splitlines())
    bench.expect("the chain", [step["source"] for step in steps], [f"dw.t{i}" for i in reversed(range(length))])

    (timing,) = bench.race(Entrant(millrace("docs", "site"), lambda: shutil.rmtree(bench.folder / "site", ignore_errors=True)))
    bench.report("site", timing, bench.seconds(timing), "s")
    bench.expect("pages of mappings", len(list((bench.folder / "site/mappings").iterdir())), length)
