"""Bulk loads into MariaDB, on a private server that is as durable as one with the defaults."""

import sys

import datasets
from framework import ROOT, Entrant, at_most, case, millrace

sys.path.append(str(ROOT / "tests/support"))
from servers import DurableMariaDB  # noqa: E402

ROWS = 2_000_000
LOAD = """LOAD DATA LOCAL INFILE 'in/orders.csv' INTO TABLE orders CHARACTER SET utf8mb4
          FIELDS TERMINATED BY ',' OPTIONALLY ENCLOSED BY '"' IGNORE 1 LINES"""


def client(database, *statements):
    place = ["-h", "127.0.0.1", "-P", str(database.server.port), "-u", "root", database.name]
    return ["mariadb", "--no-defaults", "--local-infile", "-N", *place, "-e", "; ".join(statements)]


def entrant(bench, database, command):
    """Each round starts without the table."""
    return Entrant(command, lambda: bench.run(client(database, "DROP TABLE IF EXISTS orders")))


@case
def mariadb_csv(bench):
    """2M rows from CSV into a new keyed MariaDB table, and the rerun with nothing changed."""
    table = datasets.orders(bench.scale(ROWS))
    table.write_csv(bench)
    with DurableMariaDB(innodb_log_file_size="96M", skip_log_bin=1) as server:
        dw, peer = server.database(), server.database()
        bench.init(dw.url, files="file:in")
        bench.map("orders", "SELECT * FROM files.orders", "--key", "id")
        load, first, rerun = bench.race(
            entrant(bench, peer, client(peer, table.create(), LOAD)),
            entrant(bench, dw, millrace("run", "orders")),
            Entrant(millrace("run", "orders")),
        )
        bench.expect_counts(first, inserted=table.rows)
        bench.expect_counts(rerun)
        sums = f"SELECT count(*), sum(crc32(concat_ws('|', {', '.join(table.columns)}))) FROM orders"
        ours, theirs = (bench.run(client(database, sums)).output for database in (dw, peer))
        bench.expect("count and checksum", ours, theirs)
        bench.report("LOAD DATA", load)
        bench.report("first load", first, first.wall / load.wall, "× time")
        bench.report("memory", None, first.peak, "MB", at_most(64))
        bench.report("rerun, no change", rerun, rerun.peak, "MB", at_most(64))
