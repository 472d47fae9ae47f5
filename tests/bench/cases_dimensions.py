"""Keeping history, beside snapshots in plain SQL that compare every row."""

import datasets
from framework import Entrant, at_least, at_most, case, millrace, shell

ROWS = 1_000_000
CHANGED = 100  # one row in so many


def snapshot(values):
    """dbt's method: one join each for inserts, updates and deletes, and a merge on a hashed id."""
    names = ", ".join(values)
    differs = " OR ".join(f"s.{name} IS NOT t.{name}" for name in values)
    return [
        "ATTACH 'shop.db' AS shop",
        "PRAGMA journal_mode = wal",
        "BEGIN",
        f"CREATE TABLE IF NOT EXISTS history (scd_id TEXT, id INTEGER, {names}, valid_from, valid_to, is_current)",
        f"""CREATE TEMP TABLE staged AS
            WITH t AS (SELECT * FROM history WHERE valid_to IS NULL)
            SELECT 'insert' AS kind, hex(sha3(s.id || strftime('|%J'), 224)) AS scd_id, s.*
            FROM shop.orders s LEFT JOIN t ON t.id = s.id WHERE t.id IS NULL OR {differs}
            UNION ALL
            SELECT 'update', t.scd_id, s.* FROM shop.orders s JOIN t ON t.id = s.id WHERE {differs}
            UNION ALL
            SELECT 'delete', t.scd_id, s.* FROM t LEFT JOIN shop.orders s ON s.id = t.id WHERE s.id IS NULL""",
        """UPDATE history SET valid_to = datetime(), is_current = false
           WHERE valid_to IS NULL AND scd_id IN (SELECT scd_id FROM staged WHERE kind <> 'insert')""",
        f"INSERT INTO history SELECT scd_id, id, {names}, datetime(), NULL, true FROM staged WHERE kind = 'insert'",
        "COMMIT",
    ]


def tuned_snapshot(values):
    """The same with one join less, an index of the current rows, and integers for ids."""
    names = ", ".join(values)
    differs = " OR ".join(f"s.{name} IS NOT t.{name}" for name in values)
    return [
        "ATTACH 'shop.db' AS shop",
        "PRAGMA journal_mode = wal",
        "BEGIN",
        f"CREATE TABLE IF NOT EXISTS history (version_key INTEGER PRIMARY KEY, id, {names}, valid_from, valid_to, is_current)",
        "CREATE INDEX IF NOT EXISTS history_id ON history (id) WHERE valid_to IS NULL",
        f"""CREATE TEMP TABLE staged AS
            SELECT t.version_key, s.*, false AS gone FROM shop.orders s
            LEFT JOIN history t ON t.id = +s.id AND t.valid_to IS NULL WHERE t.id IS NULL OR {differs}
            UNION ALL
            SELECT t.version_key, s.*, true FROM history t
            LEFT JOIN shop.orders s ON s.id = t.id WHERE t.valid_to IS NULL AND s.id IS NULL""",
        "UPDATE history SET valid_to = datetime(), is_current = false WHERE version_key IN (SELECT version_key FROM staged)",
        f"INSERT INTO history SELECT NULL, id, {names}, datetime(), NULL, true FROM staged WHERE NOT gone",
        "COMMIT",
    ]


def bare_writes(values):
    """Only the writes, for keys that are known beforehand, with nothing captured or compared."""
    return [
        "ATTACH 'shop.db' AS shop",
        "BEGIN",
        "UPDATE history SET valid_to = datetime(), is_current = false WHERE valid_to IS NULL AND id IN changed",
        f"INSERT INTO history SELECT NULL, id, {', '.join(values)}, datetime(), NULL, true FROM shop.orders WHERE id IN changed",
        "COMMIT",
    ]


@case
def scd2(bench):
    """History of 1M rows of which 1% changed, under micro and under batch."""
    rows = bench.scale(ROWS)
    table = datasets.orders(rows)
    values = [name for name in table.columns if name != "id"]
    bench.sqlite("shop.db", table.fill(), "PRAGMA journal_mode = wal")
    bench.init(shop="sqlite:shop.db")
    bench.millrace("connect", "other", "sqlite:batch.db")
    for name, into in (("micro", "dw"), ("batch", "other")):
        bench.millrace("map", name, "--into", f"{into}.history", "--sql", "SELECT * FROM shop.orders", "--module", "scd2")
        bench.millrace("set", name, "strategy", name)
        bench.report(f"first load under {name}", bench.run(millrace("run", name)))
    by_hand, by_expert = shell("peer.db", *snapshot(values)), shell("tuned.db", *tuned_snapshot(values))
    bench.report("first snapshot by dbt's method", bench.run(by_hand))
    bench.run(by_expert)
    bench.sqlite("floor.db", *tuned_snapshot(values), "CREATE TABLE changed (id INTEGER PRIMARY KEY)")

    rounds = iter(range(CHANGED))

    def change():
        which = f"WHERE id % {CHANGED} = {next(rounds)}"
        bench.sqlite("shop.db", f"UPDATE orders SET quantity = quantity + 1 {which}")
        bench.sqlite("floor.db", "ATTACH 'shop.db' AS shop", f"DELETE FROM changed; INSERT INTO changed SELECT id FROM orders {which}")

    peer, tuned, floor, micro, batch = bench.race(
        Entrant(by_hand, change),
        Entrant(by_expert),
        Entrant(shell("floor.db", *bare_writes(values))),
        Entrant(millrace("run", "micro")),
        Entrant(millrace("run", "batch")),
    )
    for timing in (micro, batch):
        bench.expect_counts(timing, inserted=rows // CHANGED, updated=rows // CHANGED)
    for database in ("dw.db", "batch.db", "tuned.db", "floor.db", "peer.db"):
        bench.sqlite(database, f"CREATE VIEW versions AS SELECT id, {', '.join(values)}, is_current FROM history")
    for database in ("dw.db", "batch.db", "tuned.db", "floor.db"):
        bench.expect_same_rows("versions", database)
    bench.report("snapshot by dbt's method", peer)
    bench.report_ratio("snapshot tuned by hand", tuned, peer)
    bench.report("floor: only the writes", floor, bench.seconds(peer) / bench.seconds(floor), "× speed")
    bench.report("micro", micro, bench.seconds(peer) / bench.seconds(micro), "× speed", at_least(10))
    bench.report_ratio("batch", batch, peer, at_most(1))
