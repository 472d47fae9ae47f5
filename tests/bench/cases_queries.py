"""Queries within SQLite, beside the same query typed into the sqlite3 shell."""

import datasets
from framework import Entrant, at_most, case, millrace, shell

ROWS = 2_000_000

REVENUE = """
SELECT p.category, c.country, {} AS revenue, count(*) AS sales
FROM shop.orders o JOIN shop.customers c ON c.id = o.customer_id
JOIN shop.products p ON p.id = o.product_id GROUP BY 1, 2"""
EXACT_SUM = "sum(o.price * o.quantity)"


def make_shop(bench, rows, journal="delete"):
    tables = [datasets.orders(rows), datasets.customers(rows), datasets.products()]
    bench.sqlite("shop.db", *(t.fill() for t in tables), f"PRAGMA journal_mode = {journal}")


def race_revenue(bench, journal, one_file):
    make_shop(bench, bench.scale(ROWS), journal)
    target = "shop.db" if one_file else "dw.db"
    bench.init(dw=f"sqlite:{target}", shop="sqlite:shop.db")
    bench.map("revenue", REVENUE.format(EXACT_SUM))
    query = REVENUE.format(f"round({EXACT_SUM}, 2)")

    def drop(table):
        return lambda: bench.sqlite("shop.db", f"DROP TABLE IF EXISTS {table}")

    if one_file:
        create = f"CREATE TABLE by_hand AS {query.replace('shop.', '')}"
        peer = Entrant(shell("shop.db", create), drop("by_hand"))
        ours = Entrant(millrace("run", "revenue"), drop("revenue"))
    else:
        peer = bench.by_hand("ATTACH 'shop.db' AS shop", f"CREATE TABLE by_hand AS {query}")
        ours = bench.first_load("revenue")
    peer, ours = bench.race(peer, ours)
    bench.expect_same_rows("revenue", target, "shop.db" if one_file else "peer.db", "by_hand")
    bench.report_beside_peer(ours, peer, at_most(1.2))


@case
def join_one_file(bench):
    """A join and aggregate of 2M rows, with source and target in one file."""
    race_revenue(bench, "delete", one_file=True)


@case
def join_one_wal(bench):
    """The same in WAL mode."""
    race_revenue(bench, "wal", one_file=True)


@case
def join_two_files(bench):
    """The same into another file, from a source that must be copied first."""
    race_revenue(bench, "delete", one_file=False)


@case
def join_two_wal(bench):
    """The same into another file, from a source in WAL mode."""
    race_revenue(bench, "wal", one_file=False)


def race_query(bench, query, by_hand):
    make_shop(bench, bench.scale(ROWS // 2), "wal")
    bench.init(shop="sqlite:shop.db")
    bench.map("result", query)
    peer, ours = bench.race(
        bench.by_hand("ATTACH 'shop.db' AS shop", f"CREATE TABLE result AS {by_hand}"),
        bench.first_load("result"),
    )
    bench.expect_same_rows("result")
    bench.report_beside_peer(ours, peer)


# SQLite would take quadratic time over the next two as they stand, so the peer gets them rewritten.
@case
def correlated(bench):
    """A correlated subquery on a column without an index."""
    race_query(
        bench,
        """SELECT c.id, (SELECT max(o.day) FROM shop.orders o WHERE o.customer_id = c.id) AS latest
           FROM shop.customers c""",
        """SELECT c.id, o.latest FROM shop.customers c LEFT JOIN
           (SELECT customer_id, max(day) AS latest FROM shop.orders GROUP BY 1) o
           ON o.customer_id = c.id""",
    )


@case
def anti_join(bench):
    """NOT EXISTS on a column without an index."""
    query = "SELECT c.id, c.name FROM shop.customers c WHERE "
    returned = "FROM shop.orders o WHERE o.status = 'returned'"
    race_query(
        bench,
        f"{query} NOT EXISTS (SELECT 1 {returned} AND o.customer_id = c.id)",
        f"{query} c.id NOT IN (SELECT customer_id {returned})",
    )
