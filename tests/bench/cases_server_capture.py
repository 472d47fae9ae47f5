"""Trigger and query capture on PostgreSQL, on a private server."""

import sys

from cases_postgresql import psql
from framework import ROOT, Entrant, at_most, case, millrace

sys.path.append(str(ROOT / "tests/support"))
from servers import Postgres  # noqa: E402

CHANGES = 1000
SUMS = "SELECT count(*), sum(hashtextextended((id, quantity, note)::text, 0)) FROM orders"


def fill(bench, database, rows):
    create = "CREATE TABLE orders (id bigint PRIMARY KEY, quantity int, note text, stamp timestamp)"
    insert = f"INSERT INTO orders SELECT n, 1, md5(n::text), now() FROM generate_series(1, {rows}) AS n"
    bench.run(psql(database, create, insert, "VACUUM ANALYZE"))
    return database


def set_up(bench, server, rows, strategy, capture):
    """Gives a source and its loaded mirror, and the command of a cycle."""
    shop, dw = fill(bench, server.database(), rows), server.database()
    repository = ["-r", f"{shop.name}.millrace"]
    bench.millrace("init", repository[1])
    for command in [
        ["connect", "shop", shop.url],
        ["connect", "dw", dw.url],
        ["reverse", "shop"],
        ["set", "shop.orders", "stamp", "stamp"],
        ["map", "orders", "--into", "dw.orders", "--sql", "SELECT id, quantity, note FROM shop.orders"],
        ["set", "orders", "strategy", strategy],
        ["set", "orders", "capture", capture],
        ["run", "orders"],
    ]:
        bench.millrace(*repository, *command)
    return shop, dw, millrace(*repository, "run", "orders")


def after_changes(bench, shop, rows, command):
    spread = f"SELECT generate_series(1, {rows}, {rows // CHANGES})"
    update = f"UPDATE orders SET quantity = quantity + 1, stamp = now() WHERE id IN ({spread})"
    return Entrant(command, lambda: bench.run(psql(shop, update)))


def expect_mirror(bench, timing, shop, dw):
    bench.expect_counts(timing, updated=CHANGES)
    bench.expect("count and checksum", bench.run(psql(dw, SUMS)).output, bench.run(psql(shop, SUMS)).output)


@case
def pg_trigger(bench):
    """1,000 changes by trigger in 300,000 and 3M rows, and what the triggers cost writers."""
    sizes = bench.scale(300_000), bench.scale(3_000_000)
    with Postgres() as server:
        loads = [set_up(bench, server, rows, "micro", "trigger") for rows in sizes]
        small, large = timings = bench.race(
            *(after_changes(bench, shop, rows, command) for rows, (shop, _, command) in zip(sizes, loads))
        )
        for timing, (shop, dw, _) in zip(timings, loads):
            expect_mirror(bench, timing, shop, dw)
        bench.report("a cycle", small)
        bench.report("ten times the rows", large, large.wall / small.wall, "× time", at_most(2))

        plain, captured = fill(bench, server.database(), sizes[0]), loads[0][0]
        singles = (f"UPDATE orders SET quantity = 0 WHERE id = {n + 1};\n" for n in range(sizes[0] // 30))
        (bench.folder / "singles.sql").write_text("".join(singles))
        for label, sql in [("bulk update", "UPDATE orders SET quantity = 2"), ("one update a commit", r"\i singles.sql")]:
            without, with_triggers = bench.race(Entrant(psql(plain, sql)), Entrant(psql(captured, sql)))
            bench.report(label, with_triggers, with_triggers.wall / without.wall, "× time")


@case
def pg_query(bench):
    """1,000 changes in 2M rows, found by stamp and checksums, and by a batch."""
    rows = bench.scale(2_000_000)
    with Postgres() as server:
        shop, dw, command = set_up(bench, server, rows, "mini", "query")
        (mini,) = bench.race(after_changes(bench, shop, rows, command))
        expect_mirror(bench, mini, shop, dw)
        (batch,) = bench.race(after_changes(bench, shop, rows, [*command, "--strategy", "batch"]))
        expect_mirror(bench, batch, shop, dw)
        bench.report("batch", batch)
        bench.report("mini", mini, mini.wall / batch.wall, "× time")
