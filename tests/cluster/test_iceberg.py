"""Each module and strategy into Iceberg equals the plain query, over seeded changes."""

import os
import random
from collections import Counter

from harness import main
from lake import SCHEMA, SPENT, Following, OnCluster, change
from servers import MariaDB, Postgres

ROUNDS = int(os.environ.get("MILLRACE_CLUSTER_ROUNDS", 2))
LINES = "SELECT o.id, c.region, o.n FROM {0}orders o LEFT JOIN {0}customers c ON c.id = o.customer"
BAG = "SELECT o.n % 3 AS n, c.region FROM {0}orders o JOIN {0}customers c ON c.id = o.customer"


def expect(module, held, result):
    """What the table holds once `result` has reached it. A row's first value is its key."""
    old, new = ({row[0]: row for row in rows} for rows in (held, result))
    if module == "sync":
        return Counter(result)
    if module == "bag":
        return held | Counter(result)
    if module == "append":
        return Counter((new | old).values())
    if module == "merge":
        return Counter(({k: (*r[:-1], True) for k, r in old.items()} | {k: (*r, False) for k, r in new.items()}).values())
    closed = [(*row[:-1], False) for row in held.elements() if not row[-1] or row[:-1] not in result]
    return Counter(closed + [(*row, True) for row in result])


class Equivalence(Following):
    CASES = {
        "sync": ("sync", SPENT, "*", ()),
        "copies": ("sync", BAG, "*", ()),
        "merge": ("merge", LINES, "*", ("--key", "id", "--module", "merge", "--option", "flag=gone")),
        "append": ("append", LINES, "*", ("--key", "id", "--module", "append")),
        "bag": ("bag", BAG, "*", ("--module", "append")),
        "scd2": ("scd2", SPENT, "region, orders, n, is_current", ("--module", "scd2")),
    }

    def follow(self, names, strategy, execute, query, seed):
        held, chance = {name: Counter() for name in names}, random.Random(seed)
        for name in names:
            self.map(f"t_{name}", self.CASES[name][1].format("shop."), *self.CASES[name][3])
        for _ in range(ROUNDS + 1):
            execute(change(chance, 12))
            self.assertNotRegex(self.millrace("run", "--all", "--strategy", strategy).stderr, "comparing all|in full")
            for name in names:
                module, sql, columns, _ = self.CASES[name]
                held[name] = expect(module, held[name], list(query(sql.format(""))))
                self.assertEqual(Counter(self.dw.query(f"SELECT {columns} FROM {{}}.t_{name}")), held[name], name)
        if "scd2" in names:
            spans = """SELECT count(*), count(DISTINCT version_key), count_if(valid_to <= valid_from OR valid_to > next
              OR is_current <> (valid_to IS NULL)) FROM (SELECT *, lead(valid_from)
              OVER (PARTITION BY region ORDER BY version_key) AS next FROM {}.t_scd2)"""
            self.assertEqual(self.dw.query(spans), [(held["scd2"].total(),) * 2 + (0,)])
        self.assert_tidy(*(f"t_{name}" for name in names))

    def from_sqlite(self, names, strategy, seed):
        self.follow(names, strategy, lambda sql: self.execute("shop.db", sql), lambda sql: self.query("shop.db", sql), seed)

    def test_a_change_that_keeps_its_time_counts_from_the_load(self):
        self.init_shop("CREATE TABLE t (id INTEGER PRIMARY KEY, zip TEXT, changed DATE); INSERT INTO t VALUES (1, 'a', '2020-01-01')")
        self.map("d", "SELECT * FROM shop.t", "--module", "scd2", "--option", "time=changed")
        for change in ("zip = 'a'", "zip = 'b', changed = '2020-02-01'", "zip = 'c'"):
            self.execute("shop.db", f"UPDATE t SET {change}")
            self.load("d")
        found = self.dw.query("SELECT zip, year(valid_from) > 2020, year(valid_to) > 2020 FROM {}.d ORDER BY 1")
        self.assertEqual(found, [("a", False, False), ("b", False, True), ("c", True, None)])

    def test_batch(self):
        self.init_shop(SCHEMA)
        self.from_sqlite(["merge", "append", "bag", "scd2"], "batch", 1)

    def test_mini(self):
        self.init_shop(SCHEMA)
        self.millrace("set", "shop.orders", "stamp", "stamp")
        self.from_sqlite(["sync", "merge", "append", "scd2"], "mini", 2)

    def test_micro(self):
        self.init_shop(SCHEMA)
        self.from_sqlite(self.CASES, "micro", 3)

    def test_micro_from_servers_that_keep_the_outbox(self):
        for server in (Postgres, MariaDB):
            with self.subTest(server.__name__), server() as running:
                self.setUp()
                shop, keeper = running.database(), running.database()
                shop.execute(SCHEMA)
                self.init(shop=shop.url)
                self.millrace("connect", "keeper", keeper.url)
                for name in ("copies", "scd2"):
                    self.map(f"t_{name}", self.CASES[name][1].format("shop."))
                    self.millrace("set", f"dw.t_{name}", "outbox", "keeper")
                self.follow(["copies", "scd2"], "micro", shop.execute, shop.query, 4)

    def test_micro_from_logs(self):
        for server in (Postgres, MariaDB):
            with self.subTest(server.__name__), server() as running:
                self.setUp()
                shop = running.database()
                shop.execute(SCHEMA)
                self.init(shop=shop.url)
                self.map("t_scd2", SPENT.format("shop."))
                self.millrace("set", "t_scd2", "capture", "log")
                self.follow(["scd2"], "micro", shop.execute, shop.query, 5)
                self.assertEqual(shop.query("SELECT count(*) FROM information_schema.triggers WHERE event_object_table = 'orders'"), [(0,)])
                self.assertIn("t_scd2", self.millrace("journals").stdout)
                self.load("t_scd2")
                self.assertNotIn("t_scd2", self.millrace("journals").stdout)


class Cycles(Following):
    def test_a_return_to_batch_ends_the_subscription(self):
        self.start_following()
        self.millrace("run", "spent", "--strategy", "batch")
        self.assertIn("spent", self.millrace("journals").stdout)
        self.millrace("set", "spent", "strategy", "batch")
        self.assertNotIn("still be there", self.advance())
        self.assertEqual(self.query("shop.db", "SELECT name FROM sqlite_schema WHERE type = 'trigger'"), [])
        self.advance()
        self.millrace("set", "spent", "strategy", "micro")
        for _ in range(2):
            self.advance()
            self.assert_current()

    def test_a_batch_makes_no_outbox(self):
        self.init_shop()
        self.map("o", "SELECT * FROM shop.orders")
        self.load("o")
        self.assertEqual(list(self.folder.glob("*outbox*")), [])

    def test_a_lost_or_old_outbox_and_other_writers_are_noticed(self):
        self.start_following("--module", "scd2")
        outbox = self.folder / "default.millrace-outbox"
        older = outbox.read_bytes()
        self.advance()
        history = self.dw.query("SELECT * FROM {}.spent")
        outbox.write_bytes(older)
        self.assertEqual(self.load("spent"), (0, 0, 0))
        outbox.unlink()
        self.assertEqual(self.load("spent"), (0, 0, 0))
        self.assertCountEqual(self.dw.query("SELECT * FROM {}.spent"), history)
        self.dw.query("DELETE FROM {}.spent WHERE is_current")
        self.assertIn("comparing all rows", self.millrace("run", "spent").stderr)
        self.assert_current("WHERE is_current")

    def test_a_trusted_stamp_narrows_what_is_read(self):
        self.init_shop(SCHEMA + "INSERT INTO orders VALUES " + ", ".join(f"({i}, 1, 1, {i})" for i in range(100, 400)))
        self.millrace("set", "shop.orders", "stamp", "stamp")
        self.millrace("set", "shop.orders", "trust", "append-only")
        self.map("spent", SPENT.format("shop."))
        self.millrace("rule", "dw.spent", "few", "orders < 302")
        self.millrace("set", "spent", "strategy", "mini")
        self.load("spent")
        self.execute("shop.db", "INSERT INTO orders VALUES (400, 1, 5, 400)")
        (report,) = self.json("run", "spent")
        self.assertEqual(report["updated"], 1)
        self.assertLess(report["read"], 20)
        self.assert_current()
        self.execute("shop.db", "INSERT INTO orders VALUES (401, 1, 5, 401)")
        self.assertEqual(self.load("spent"), (0, 0, 1))
        self.assertEqual(len(self.json("rejects", "spent")), 1)

    def test_a_stamp_within_the_cluster(self):
        lake = self.cluster.schema()
        lake.create("CREATE TABLE {}.e AS SELECT * FROM (VALUES (1, DATE '2031-01-01'), (2, DATE '2031-02-01')) AS t (id, day)")
        self.init(lake=lake.bare_url)
        self.millrace("connect", "dw", self.dw.bare_url)
        self.millrace("set", "lake.e", "stamp", "day")
        self.millrace("set", "lake.e", "trust", "append-only")
        self.map("e", "SELECT * FROM lake.e", "--key", "id")
        self.millrace("set", "e", "strategy", "mini")
        self.load("e")
        # The last breaks the source's word, and so shows what is read.
        lake.query("INSERT INTO {}.e VALUES (3, DATE '2031-02-01'), (4, NULL), (5, DATE '2020-01-01')")
        self.assertEqual(self.load("e"), (2, 0, 0))
        self.assertEqual(self.load("e", "--full"), (1, 0, 0))
        self.map("e", "SELECT * FROM lake.e WHERE id > 1", "--key", "id")
        self.assertEqual(self.load("e"), (0, 0, 1))

    def test_partitioning_and_compaction(self):
        self.start_following(partitioning="truncate(region, 1)", **{"compact-after": "3"})
        self.assertIn("truncate(region, 1)", self.dw.query("SHOW CREATE TABLE {}.spent")[0][0])
        self.assertNotIn("compacting", self.advance())
        self.assertIn("compacting, after 3 writes", self.advance())
        self.assertNotIn("comparing all", self.advance())
        self.millrace("set", "dw.spent", "partitioning", "none")
        self.advance()
        self.assertNotIn("partitioning", self.dw.query("SHOW CREATE TABLE {}.spent")[0][0])
        self.millrace("set", "dw.spent", "keep-snapshots", "1ms")
        self.fails("compact", "spent", saying="minimum retention")
        self.millrace("connect", "dw", self.dw.url + "&session.iceberg.expire_snapshots_min_retention=0s")
        self.assertEqual(self.json("compact", "spent")[0]["snapshots"], 1)
        self.assert_current()

    def test_scopes_share_a_table(self):
        self.init_shop()
        for name in ("web", "till"):
            sql = f"SELECT '{name}' AS channel, id, total FROM shop.orders"
            self.millrace("map", name, "--into", "dw.sales", "--sql", sql, "--key", "id")
            self.millrace("set", name, "scope", f"channel = '{name}'")
            self.assertEqual(self.load(name), (3, 0, 0))
        self.execute("shop.db", "DELETE FROM orders WHERE id = 1; UPDATE orders SET total = 1 WHERE id = 2")
        self.assertEqual(self.load("web"), (0, 1, 1))
        found = self.dw.query("SELECT channel, count(*), CAST(sum(total) AS varchar) FROM {}.sales GROUP BY 1")
        self.assertCountEqual(found, [("web", 2, "1.10"), ("till", 3, "30.85")])

    def test_columns_that_are_overwritten(self):
        self.init_shop()
        self.map("o", "SELECT * FROM shop.orders", "--key", "id", "--module", "scd2", "--option", "overwrite=customer")
        self.load("o")
        for sql in ("total = 1", "customer = 'Cy'"):
            self.execute("shop.db", f"UPDATE orders SET {sql} WHERE id = 1")
            self.load("o")
        found = self.dw.query("SELECT version_key, customer, is_current FROM {}.o WHERE id = 1")
        self.assertCountEqual(found, [(1, "Cy", False), (4, "Cy", True)])


class Events(OnCluster):
    def test_the_rows_of_a_drop_folder_outlast_its_files(self):
        self.write("in/o-1.csv", "id,v\n1,a\n2,b\n")
        self.init(files="file:in")
        self.millrace("reverse", "files", "o-*.csv", "--as", "o")
        self.millrace("set", "files.o", "drop-folder", "true")
        self.map("o", "SELECT * FROM files.o")
        self.assertEqual(self.load("o", "--strategy", "micro"), (2, 0, 0))
        for n, strategy in ((2, "micro"), (3, "batch")):
            (self.folder / f"in/o-{n - 1}.csv").unlink()
            self.write(f"in/o-{n}.csv", f"id,v\n{n + 1},c\n")
            self.assertEqual(self.load("o", "--strategy", strategy), (1, 0, 0))
        self.assertCountEqual(self.dw.query("SELECT * FROM {}.o"), [(1, "a"), (2, "b"), (3, "c"), (4, "c")])


if __name__ == "__main__":
    main()
