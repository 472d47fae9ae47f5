"""Capture from MariaDB, by its log and by triggers, into a SQLite file."""

import contextlib
import sqlite3
import sys
import time

from cases_postgresql_log import following
from cases_realtime import POLL, RATE, percentile
from framework import ROOT, Failure, at_most, case, millrace

sys.path.append(str(ROOT / "tests/support"))
from servers import DurableMariaDB  # noqa: E402

ORDERS = """INSERT INTO orders SELECT seq, 1 + seq DIV 5, 1 + seq % 9, seq % 9999 / 100, 'open',
  TIMESTAMP '2031-01-01 00:00:00' + INTERVAL seq SECOND FROM seq_{}_to_{}"""
TABLES = """CREATE TABLE customers (id int PRIMARY KEY);
CREATE TABLE orders (id bigint PRIMARY KEY, customer int, quantity int, price decimal(10,2), status varchar(9),
  placed datetime, FOREIGN KEY (customer) REFERENCES customers (id) {})"""
SUMS = "SELECT count(*), sum(id), sum(quantity) FROM orders"


def set_up(bench, server, name, capture, rows, action=""):
    shop = server.database()
    shop.execute(f"{TABLES.format(action)}; INSERT INTO customers SELECT seq FROM seq_1_to_{rows // 2}")
    shop.execute(ORDERS.format(1, rows))
    for command in [
        ["connect", shop.name, shop.url],
        ["reverse", shop.name],
        ["map", name, "--into", f"dw.{name}", "--sql", f"SELECT * FROM {shop.name}.orders"],
        ["set", name, "capture", capture],
        ["run", name, "--strategy", "micro"],
    ]:
        bench.millrace(*command)
    return shop


def open_target(bench):
    return contextlib.closing(sqlite3.connect(bench.folder / "dw.db"))


def expect_mirror(bench, shop, name):
    with open_target(bench) as db:
        bench.expect("count and sums", db.execute(SUMS.replace("orders", name)).fetchall(), shop.query(SUMS))


def measure_latency(bench, shop, name, first, count):
    latencies = []
    with open_target(bench) as db, contextlib.closing(shop.connect()) as connection:
        for number in range(first, first + count):
            connection.cursor().execute(ORDERS.format(number, number))
            committed = time.perf_counter()
            while not db.execute(f"SELECT 1 FROM {name} WHERE id = {number}").fetchall():
                if time.perf_counter() > committed + 30:
                    raise Failure("the target does not follow its source")
                time.sleep(POLL / 2)
            latencies.append(time.perf_counter() - committed)
            time.sleep(max(0, 1 / RATE - latencies[-1]))
    return latencies[1:]


@case
def mariadb_changes(bench):
    """200,000 changes (70% inserts, 25% updates, 5% deletes) to a mirror of 1M rows; then one at a time."""
    rows = bench.scale(1_000_000)
    inserted = rows * 14 // 100
    bench.init("sqlite:dw.db")
    with DurableMariaDB(innodb_buffer_pool_size="1G") as server:
        for capture in "log", "trigger":
            name = f"by_{capture}"
            shop = set_up(bench, server, name, capture, rows)
            start = time.perf_counter()
            shop.execute(
                "UPDATE orders SET status = 'sent', quantity = quantity + 1 WHERE id % 20 = 0;"
                f"DELETE FROM orders WHERE id % 100 = 1; {ORDERS.format(rows + 1, rows + inserted)}"
            )
            bench.report(f"{capture}, the source's writes", None, time.perf_counter() - start, "s")
            timing = bench.run(millrace("run", name, "--strategy", "micro"))
            bench.expect_counts(timing, inserted, rows // 20, rows // 100)
            bench.report(f"{capture}, backlog", timing, timing.peak, "MB", at_most(64))
            with following(bench, name):
                latencies = measure_latency(bench, shop, name, rows + inserted + 1, bench.scale(10 * RATE))
            expect_mirror(bench, shop, name)
            bench.report(f"{capture}, latency p50", None, percentile(latencies, 0.5), "ms")
            bench.report(f"{capture}, latency p99", None, percentile(latencies, 0.99), "ms")


@case
def mariadb_cascade(bench):
    """200 deletes that cascade to 1,000 rows, in 100,000 and 1M rows."""
    bench.init("sqlite:dw.db")
    with DurableMariaDB(innodb_buffer_pool_size="1G") as server:
        for capture in "log", "trigger":
            timings = []
            for rows in bench.scale(100_000), bench.scale(1_000_000):
                name = f"{capture}_{rows}"
                shop = set_up(bench, server, name, capture, rows, "ON DELETE CASCADE")
                shop.execute("DELETE FROM customers WHERE id BETWEEN 2 AND 201")
                timings.append(bench.run(millrace("run", name, "--strategy", "micro")))
                expect_mirror(bench, shop, name)
            small, large = timings
            bench.report(f"{capture}, a cycle", small)
            bench.report(f"{capture}, ten times the rows", large, large.wall / small.wall, "× time", at_most(2))
