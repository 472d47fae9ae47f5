"""Loads to and from a workbook."""

import datasets
from framework import Entrant, at_most, case, millrace


@case
def excel(bench):
    """1M orders written to a sheet, and loaded back from it."""
    table = datasets.orders(bench.scale(1_000_000))
    table.write_csv(bench)
    bench.init(files="file:in")
    bench.run(millrace("connect", "out", "file:out"))
    bench.run(millrace("map", "book", "--into", "out.orders.xlsx", "--sql", "SELECT * FROM files.orders"))
    (written,) = bench.race(Entrant(millrace("run", "book")), repeats=1)
    bench.map("orders", 'SELECT * FROM out."orders.xlsx"')
    (read,) = bench.race(bench.first_load("orders"))
    bench.expect_counts(read, inserted=table.rows)
    bench.report("write", written, written.peak, "MB", at_most(100))
    bench.report("read", read, read.peak, "MB", at_most(100))
