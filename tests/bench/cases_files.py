"""Loads from and to CSV files."""

import datasets
from datasets import Table, draw
from framework import Entrant, at_least, at_most, case, millrace, shell

ROWS = 2_000_000


def set_up_copy(bench, table):
    table.write_csv(bench)
    bench.init(files="file:in")
    key = ["--key", table.key] if table.key else []
    bench.map(table.name, f"SELECT * FROM files.{table.name}", *key)


def race_copy(bench, table, goal=None):
    """Times a first load, the shell's .import, and a rerun with nothing changed."""
    set_up_copy(bench, table)
    peer, first, rerun = bench.race(
        bench.by_hand(*table.import_csv()),
        bench.first_load(table.name),
        Entrant(millrace("run", table.name)),
    )
    bench.expect_counts(first, inserted=table.rows)
    bench.expect_counts(rerun)
    bench.expect_same_rows(table.name)
    bench.report("sqlite3 .import", peer)
    bench.report("first load", first, bench.seconds(peer) / bench.seconds(first), "× speed", goal)
    bench.report_ratio("rerun, no change", rerun, first, at_most(1) if goal else None)
    return first, rerun


@case
def csv_load(bench):
    """2M rows by 8 columns into a keyed table, and the rerun with nothing changed."""
    timings = race_copy(bench, datasets.orders(bench.scale(ROWS)), at_least(2.5))
    bench.report("memory", None, max(timing.peak for timing in timings), "MB", at_most(64))


@case
def csv_memory(bench):
    """The same at 20M rows, for the peak of memory."""
    table = datasets.orders(bench.scale(10 * ROWS))
    set_up_copy(bench, table)
    first, rerun = bench.race(
        bench.first_load("orders"), Entrant(millrace("run", "orders")), repeats=1
    )
    sums = "SELECT count(*), sum(id * quantity), sum(round(price * 100)), sum(length(note)) FROM "
    expected = bench.sqlite(":memory:", f"{sums} ({table.select()})")
    bench.expect("sums", bench.sqlite("dw.db", sums + "orders"), expected)
    bench.expect_counts(rerun)
    bench.report("first load", first, first.peak, "MB", at_most(64))
    bench.report("rerun, no change", rerun, rerun.peak, "MB", at_most(64))


@case
def csv_shuffled(bench):
    """Integer keys in no order."""
    # Multiplying modulo a prime is one to one.
    key = ("INTEGER", f"value * 1327217885 % {datasets.PRIME}")
    race_copy(bench, datasets.orders(bench.scale(ROWS // 2), id=key))


@case
def csv_text_key(bench):
    """A key of two text columns, in no order."""
    code = ("TEXT", f"printf('K%08X', value * 1327217885 % {datasets.PRIME})")
    race_copy(bench, datasets.orders(bench.scale(ROWS // 2), "status,id", id=code))


@case
def csv_keyless(bench):
    """A target without a key, in which rows repeat."""
    table = datasets.orders(bench.scale(ROWS // 2), "")
    table.columns = {name: table.columns[name] for name in ("product_id", "quantity", "status")}
    race_copy(bench, table)


@case
def csv_wide(bench):
    """300 columns."""
    columns = {"id": ("INTEGER", "value")}
    for index in range(1, 300):
        columns[f"c{index}"] = [
            ("INTEGER", draw(index, 10**6)),
            ("DECIMAL(10,2)", datasets.money(index)),
            ("TEXT", f"'t' || {draw(index, 10**4)}"),
        ][index % 3]
    race_copy(bench, Table("wide", bench.scale(50_000), columns))


@case
def csv_long_text(bench):
    """Quoted text of up to 20 kB, with line breaks."""
    line = """'She said "déjà vu", then left.' || char(10)"""
    body = f"replace(printf('%.*c', 1 + {draw(1, 600)}, 'x'), 'x', {line})"
    columns = {"id": ("INTEGER", "value"), "body": ("TEXT", body)}
    race_copy(bench, Table("notes", bench.scale(20_000), columns))


@case
def csv_changed(bench):
    """A rerun in which 1% of the rows were inserted, updated or deleted."""
    rows = bench.scale(ROWS // 2)
    third = rows // 300
    set_up_copy(bench, datasets.orders(rows))
    (first,) = bench.race(bench.first_load("orders"))
    bench.copy("dw.db", "before.db")

    quantity = datasets.orders(rows).columns["quantity"][1]
    after = datasets.orders(
        rows,
        id=("INTEGER", f"value + {rows} * (value % 300 = 0)"),
        quantity=("INTEGER", f"iif(value % 300 = 150, 1 + ({quantity}) % 9, {quantity})"),
    )
    after.write_csv(bench)
    (rerun,) = bench.race(
        Entrant(millrace("run", "orders"), lambda: bench.copy("before.db", "dw.db"))
    )
    bench.expect_counts(rerun, third, (rows + 150) // 300, third)
    bench.sqlite("peer.db", *after.import_csv())
    bench.expect_same_rows("orders")
    bench.report("first load", first)
    bench.report_ratio("rerun, 1% changed", rerun, first)


@case
def csv_expressions(bench):
    """A filter and expressions over a file."""
    table = datasets.orders(bench.scale(ROWS // 2))
    table.write_csv(bench)
    bench.init(files="file:in")
    query = """SELECT id, upper(status) AS state, {} AS amount, {} AS month,
               CASE WHEN quantity > 5 THEN 'bulk' ELSE 'single' END AS size
               FROM {}orders WHERE status <> 'returned' AND price > 100"""
    month = "date_trunc('month', day)::date"
    bench.map("big", query.format("price * quantity", month, "files."), "--key", "id")
    by_hand = query.format("round(price * quantity, 2)", "date(day, 'start of month')", "")
    create = "CREATE TABLE big (id INTEGER PRIMARY KEY, state, amount NUMERIC, month, size)"
    peer, ours = bench.race(
        bench.by_hand(*table.import_csv(), create, f"INSERT INTO big {by_hand}"),
        bench.first_load("big"),
    )
    bench.expect_same_rows("big")
    bench.report_beside_peer(ours, peer)


@case
def csv_join(bench):
    """A file joined with a table of a database."""
    table = datasets.orders(bench.scale(ROWS // 2))
    table.write_csv(bench)
    bench.sqlite("shop.db", datasets.customers(table.rows).fill())
    bench.init(files="file:in", shop="sqlite:shop.db")
    query = """SELECT o.id, c.name, c.country, o.price
               FROM {}orders o JOIN shop.customers c ON c.id = o.customer_id"""
    bench.map("named", query.format("files."), "--key", "id")
    create = "CREATE TABLE named (id INTEGER PRIMARY KEY, name, country, price NUMERIC)"
    insert = f"INSERT INTO named {query.format('')}"
    peer, ours = bench.race(
        bench.by_hand(*table.import_csv(), "ATTACH 'shop.db' AS shop", create, insert),
        bench.first_load("named"),
    )
    bench.expect_same_rows("named")
    bench.report_beside_peer(ours, peer)


@case
def csv_export(bench):
    """A table of a database into a CSV file."""
    table = datasets.orders(bench.scale(ROWS // 2))
    bench.sqlite("shop.db", table.fill())
    (bench.folder / "out").mkdir()
    bench.init(dw="file:out", shop="sqlite:shop.db")
    bench.map("orders", "SELECT * FROM shop.orders")
    export = [".mode csv", ".headers on", ".once peer.csv", "SELECT * FROM orders"]
    peer, first, rerun = bench.race(
        Entrant(shell("shop.db", *export), lambda: bench.remove("peer.csv")),
        Entrant(millrace("run", "orders"), lambda: bench.remove("out/orders.csv")),
        Entrant(millrace("run", "orders")),
    )
    bench.expect_counts(rerun)
    bench.sqlite("dw.db", table.create(), ".import --csv --skip 1 out/orders.csv orders")
    bench.expect_same_rows("orders", peer="shop.db")
    bench.report_beside_peer(first, peer)
    bench.report_ratio("rerun, no change", rerun, first)
