"""A glance at the first rows, which must not depend on how many follow."""

import datasets
from framework import Entrant, at_most, case, millrace


@case
def preview(bench):
    """The first 100 of 10 million rows, of a table and of a mapping that filters it."""
    bench.sqlite("shop.db", datasets.orders(bench.scale(10_000_000)).fill())
    bench.init(shop="sqlite:shop.db")
    bench.map("large", "SELECT * FROM shop.orders WHERE quantity > 1")
    for name in ("shop.orders", "large"):
        (timing,) = bench.race(Entrant(millrace("preview", name)))
        bench.report(name, timing, 1000 * bench.seconds(timing), "ms", at_most(200))
