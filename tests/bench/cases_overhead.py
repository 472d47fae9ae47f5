"""Little data, so that starting, planning and committing are what is timed."""

import datasets
from framework import Entrant, at_most, case, millrace

TABLES = 1000


@case
def small(bench):
    """A mapping of 100 rows, from the start of the process to its end."""
    table = datasets.orders(100)
    bench.sqlite("shop.db", table.fill())
    bench.init(shop="sqlite:shop.db")
    bench.map("orders", "SELECT * FROM shop.orders")
    change = "UPDATE orders SET quantity = quantity + 1"
    first, later = bench.race(
        bench.first_load("orders"),
        Entrant(millrace("run", "orders"), lambda: bench.sqlite("shop.db", change)),
        repeats=5 * bench.options.repeats,
    )
    bench.expect_counts(later, updated=100)
    bench.expect_same_rows("orders", peer="shop.db")
    bench.report("first load", first, 1000 * bench.seconds(first), "ms", at_most(50))
    bench.report("rerun, all changed", later, 1000 * bench.seconds(later), "ms", at_most(50))


def set_up_tables(bench):
    """Replicates many small tables, and gives their names."""
    table = datasets.orders(20)
    names = [f"t{index:04}" for index in range(TABLES)]
    script = "".join(table.fill().replace(table.name, name) for name in names)
    bench.script("shop.db", f"BEGIN; {script} COMMIT;")
    bench.init(shop="sqlite:shop.db")
    bench.millrace("replicate", "shop", "--into", "dw")
    return names


@case
def check(bench):
    """`check` on 1,000 mappings over 1,000 tables, before and after they are loaded."""
    set_up_tables(bench)
    (before,) = bench.race(Entrant(millrace("check")))
    bench.millrace("run", "--all")
    (after,) = bench.race(Entrant(millrace("check")))
    bench.report("no targets yet", before, bench.seconds(before), "s", at_most(1))
    bench.report("targets loaded", after, bench.seconds(after), "s", at_most(1))


@case
def replicate(bench):
    """1,000 tables of 20 rows, as one load group."""
    names = set_up_tables(bench)
    restore = ["sh", "-c", "sqlite3 shop.db .dump | sqlite3 peer.db"]
    peer, first, rerun = bench.race(
        Entrant(restore, lambda: bench.remove("peer.db")),
        bench.first_load("--all"),
        Entrant(millrace("run", "--all")),
    )
    bench.expect_counts(first, inserted=20 * TABLES)
    bench.expect_counts(rerun)
    for name in names[::111]:
        bench.expect_same_rows(name)
    bench.report_beside_peer(first, peer)
    bench.report_ratio("rerun, no change", rerun, first)
    bench.report("memory", value=max(first.peak, rerun.peak), unit="MB", goal=at_most(64))
