"""What rules add to a load."""

import csv
import io

import datasets
from framework import at_most, case

ROWS = 1_000_000
CONDITIONS = {
    "has_day": "day IS NOT NULL",
    "some": "quantity BETWEEN 1 AND 9",
    "priced": "price >= 1",
    "status": "status IN ('new', 'paid', 'shipped', 'returned')",
}


def race_rules(bench, source, last, goal=None):
    """Loads the orders without rules and with five, of which `last` is a condition and its SQL."""
    bench.map("plain", f"SELECT * FROM {source}", "--key", "id")
    bench.map("checked", f"SELECT * FROM {source}", "--key", "id")
    for name, condition in {**CONDITIONS, "last": last[0]}.items():
        bench.millrace("rule", "dw.checked", name, condition)
    plain, checked = bench.race(bench.first_load("plain"), bench.first_load("checked"))
    (report,) = csv.DictReader(io.StringIO(checked.output))
    bench.millrace("run", "plain")
    passing = " AND ".join([*CONDITIONS.values(), last[1]])
    sums = "SELECT count(*), sum(id * quantity) FROM "
    expected = bench.sqlite("dw.db", f"{sums} plain WHERE {passing}")
    bench.expect("rows that pass", bench.sqlite("dw.db", sums + "checked"), expected)
    expected = bench.sqlite("dw.db", f"SELECT count(*) FROM plain WHERE NOT ({passing})")
    bench.expect("rejects", report["rejected"], expected)
    bench.report("no rules", plain)
    bench.report_ratio("five rules", checked, plain, goal)


def set_up(bench, **changed):
    """Writes the orders, and all products but one, as files and in a database."""
    products = datasets.products()
    products.rows -= 1
    for table in (datasets.orders(bench.scale(ROWS), **changed), products):
        table.write_csv(bench)
        bench.sqlite("shop.db", *table.import_csv())
    bench.init(files="file:in", shop="sqlite:shop.db")


REFERENCE = ("product_id references shop.products", "product_id < 1000")


@case
def rules_csv(bench):
    """1M rows from a file, under four conditions and a reference."""
    set_up(bench)
    race_rules(bench, "files.orders", REFERENCE, at_most(1.3))


@case
def rules_table(bench):
    """The same from a table."""
    set_up(bench)
    race_rules(bench, "shop.orders", REFERENCE, at_most(1.3))


@case
def rules_unique(bench):
    """The file, with the uniqueness of its key in place of the reference."""
    set_up(bench)
    race_rules(bench, "files.orders", ("unique (id)", "true"), at_most(1.3))


@case
def rules_unique_text(bench):
    """The same for a text in no order."""
    set_up(bench, note=("TEXT", f"'note ' || (value * 48271 % {datasets.PRIME})"))
    race_rules(bench, "files.orders", ("unique (note)", "true"), at_most(1.3))


@case
def rules_repeats(bench):
    """The same where 0.2% of the rows share their text with another, so that the file is read twice."""
    set_up(bench, note=("TEXT", f"'note ' || ((value - (value % 1000 = 0)) * 48271 % {datasets.PRIME})"))
    race_rules(bench, "files.orders", ("unique (note)", "id % 1000 NOT IN (0, 999)"))
