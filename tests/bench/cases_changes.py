"""Following changes: what a cycle costs beside a batch, how a backlog drains, and what triggers cost."""

import csv
import io

import datasets
from framework import Entrant, at_least, at_most, case, millrace, shell

FACTS = 10_000_000
CHANGED = 1000

JOINS = "FROM shop.orders o {0} shop.customers c ON c.id = o.customer_id {0} shop.products p ON p.id = o.product_id"
REVENUE = "SELECT p.category, c.country, {sum} AS revenue, count(*) AS sales {joins} GROUP BY 1, 2"
EXTREMES = """SELECT o.status, max(o.price) AS dearest, count(DISTINCT c.name) AS buyers,
count(DISTINCT p.category) AS categories {joins} GROUP BY 1"""


def query(template, join="JOIN", by_hand=False):
    total = "sum(o.price * o.quantity)"
    return template.format(sum=f"round({total}, 2)" if by_hand else total, joins=JOINS.format(join))


def set_up(bench, rows, template, join="JOIN", strategy="micro"):
    """Makes the shop, and the mapping `result`, which has had its first load."""
    tables = [datasets.orders(rows), datasets.customers(rows), datasets.products()]
    bench.remove("shop.db", "dw.db", "batch.db", "w.millrace")
    bench.sqlite("shop.db", *(t.fill() for t in tables), "PRAGMA journal_mode = wal")
    bench.init(shop="sqlite:shop.db")
    bench.map("result", query(template, join))
    bench.millrace("set", "result", "strategy", strategy)
    return bench.run(millrace("run", "result", "--until-idle"))


def expect_result(bench, template, join="JOIN"):
    bench.remove("peer.db")
    by_hand = query(template, join, by_hand=True)
    bench.sqlite("peer.db", "ATTACH 'shop.db' AS shop", f"CREATE TABLE result AS {by_hand}")
    bench.expect_same_rows("result")


def change(bench, rows, count, seed):
    """70% inserts, 25% updates and 5% deletes, the last two all over the table."""

    def scattered(share, offset):
        stride = rows // (count * share // 100)
        return f"SELECT value FROM generate_series({1 + (seed * 7 + offset) % stride}, {rows}, {stride})"

    new = datasets.orders(rows, id=("INTEGER", f"{rows + seed * count} + value"))
    bench.sqlite(
        "shop.db",
        "BEGIN",
        f"INSERT INTO orders {new.select()} LIMIT {count * 70 // 100}",
        f"UPDATE orders SET quantity = quantity % 9 + 1, price = round(price + 0.01, 2) WHERE id IN ({scattered(25, 0)})",
        f"DELETE FROM orders WHERE id IN ({scattered(5, 3)})",
        "COMMIT",
    )


def cycle(bench, rows, count):
    """Before each round, other rows change."""
    seeds = iter(range(1000))
    return Entrant(millrace("run", "result"), lambda: change(bench, rows, count, next(seeds)))


def race_cycle(bench, template, join):
    rows = bench.scale(FACTS)
    set_up(bench, rows // 10, template, join)
    (small,) = bench.race(cycle(bench, rows // 10, CHANGED), repeats=3 * bench.options.repeats)
    first = set_up(bench, rows, template, join)
    (large,) = bench.race(cycle(bench, rows, CHANGED), repeats=3 * bench.options.repeats)
    expect_result(bench, template, join)

    bench.millrace("connect", "other", "sqlite:batch.db")
    bench.millrace("map", "whole", "--into", "other.whole", "--sql", query(template, join))
    (batch,) = bench.race(Entrant(millrace("run", "whole")), repeats=1)
    bench.report("batch run", batch)
    bench.report_ratio("first load under micro", first, batch)
    bench.report("cycle, a tenth of the rows", small)
    bench.report("cycle, against batch", large, bench.seconds(batch) / bench.seconds(large), "× speed", at_least(100))
    bench.report_ratio("cycle, against the tenth", large, small, at_most(1.5))


@case
def cycle_join(bench):
    """1,000 changes to 10M rows under a three-table join with an aggregate."""
    race_cycle(bench, REVENUE, "JOIN")


@case
def cycle_left_join(bench):
    """The same with left joins."""
    race_cycle(bench, REVENUE, "LEFT JOIN")


@case
def cycle_extremes(bench):
    """The same with max and count distinct over four huge groups."""
    race_cycle(bench, EXTREMES, "JOIN")


def drain(bench, rows, count):
    set_up(bench, rows, REVENUE)
    (timing,) = bench.race(cycle(bench, rows, count), repeats=min(3, bench.options.repeats))
    expect_result(bench, REVENUE)
    report = next(csv.DictReader(io.StringIO(timing.output)))
    bench.expect("rows read, without a full sync", int(report["read"]) <= count, True)
    bench.report("rate", timing, count / bench.seconds(timing) / 1000, "k/s", at_least(100))
    bench.report("memory", None, timing.peak, "MB", at_most(64))


@case
def backlog(bench):
    """A backlog of 200,000 changes to 1M rows, drained in one run."""
    drain(bench, bench.scale(1_000_000), bench.scale(200_000))


@case
def backlog_large(bench):
    """The same with 1M changes to 5M rows."""
    drain(bench, bench.scale(5_000_000), bench.scale(1_000_000))


@case
def trigger_cost(bench):
    """What capture costs the source's writers, in bulk and by single transactions."""
    rows, singles = bench.scale(1_000_000), bench.scale(5000)
    set_up(bench, rows, REVENUE)
    bench.sqlite("shop.db", "PRAGMA wal_checkpoint(TRUNCATE)")
    bench.copy("shop.db", "captured.db")
    triggers = "SELECT count(*) > 0 FROM sqlite_schema WHERE type = 'trigger' AND tbl_name = 'orders'"
    bench.expect("triggers on the orders", bench.sqlite("captured.db", triggers), "1")
    bench.sqlite("plain.db", datasets.orders(rows).fill(), "PRAGMA journal_mode = wal")
    (bench.folder / "singles.sql").write_text(
        "".join(f"INSERT INTO orders (id, quantity) VALUES ({rows + n + 1}, 1);\n" for n in range(singles))
    )
    writes = {
        "bulk insert": f"INSERT INTO orders SELECT id + {rows}, customer_id, product_id, quantity, price, day, status, note FROM orders",
        "bulk update": "UPDATE orders SET quantity = quantity + 1",
        "one insert a commit": ".read singles.sql",
    }
    for label, sql in writes.items():
        plain, captured = bench.race(
            *(
                Entrant(shell("written.db", sql), lambda name=name: bench.copy(name, "written.db"))
                for name in ("plain.db", "captured.db")
            )
        )
        bench.report_ratio(label, captured, plain)
