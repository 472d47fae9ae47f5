"""Batch loads into Iceberg, and queries, on two real nodes."""

import base64
import math
import os
from decimal import Decimal

from harness import main
from lake import OnCluster

ORDERS = """CREATE TABLE {}.orders AS SELECT * FROM (VALUES (1, 'Ada', DECIMAL '10.50'), (2, 'Bo', 20.25),
  (3, NULL, 0.10), (4, '', 7.00)) AS t (id, customer, total)"""


class Staging(OnCluster):
    def test_every_value_arrives_as_it_was(self):
        texts = [None, "", "\\N", "NULL", "a\nb\r\n", "\x01\t", "100% + %41", "\ufeffé😀", " 'q\" \\", "n\0l"]
        floats = [None, 0.1, 5e-324, 1.7976931348623157e308, math.inf, -math.inf, 1 / 3, 2e23, 1.0, -1e-7]
        blobs = [None, b"", b"\0", b"\n\xff\\N", *(bytes([n]) * n for n in range(1, 7))]
        spelled = lambda f: "NULL" if f is None else repr(f).replace("inf", "9e999")
        hexed = lambda b: "NULL" if b is None else f"x'{b.hex()}'"
        rows = ", ".join(
            f"({i}, CAST({hexed(None if t is None else t.encode())} AS TEXT), {spelled(f)}, {hexed(b)})"
            for i, (t, f, b) in enumerate(zip(texts, floats, blobs))
        )
        self.init_shop(f'CREATE TABLE v (id INTEGER PRIMARY KEY, "it\'s" TEXT, f REAL, b BLOB); INSERT INTO v VALUES {rows}')
        self.map("v", "SELECT * FROM shop.v")
        self.map(
            "typed",
            """SELECT id > 4 AS flag, 70123456789.000000000000000321 + id AS wide, id / 7.0 AS share,
              date '0007-06-21' + id AS day, time '23:59:59.999999' AS clock, '{"a": 1.50}'::json AS document,
              timestamp '2031-03-09 02:30:00.123456' AS moment, timestamptz '2031-03-09 02:30:00.000001+05:30' AS instant,
              'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'::uuid AS token FROM shop.v""",
        )
        self.assertEqual(self.load("v"), (10, 0, 0))
        found = self.dw.query("SELECT * FROM {}.v ORDER BY id")
        self.assertEqual([row[1] for row in found], texts)
        self.assertEqual([None if row[2] is None else float(row[2]) for row in found], floats)
        self.assertEqual([None if row[3] is None else base64.b64decode(row[3]) for row in found], blobs)
        self.assertEqual(self.load("typed"), (10, 0, 0))
        for name in ("v", "typed"):
            self.millrace("verify", name)
            self.assertEqual(self.load(name), (0, 0, 0))
        self.assert_tidy("v", "typed")

    def test_a_folder_that_the_cluster_does_not_see_is_an_error(self):
        self.init_shop()
        self.map("orders", "SELECT * FROM shop.orders")
        self.millrace("connect", "dw", self.dw.bare_url)
        self.fails("run", "orders", saying="staging=FOLDER")
        (self.folder / "stage").mkdir()
        self.millrace("connect", "dw", f"{self.dw.bare_url}?staging=stage&staging-uri={self.folder.as_uri()}/other")
        self.fails("run", "orders", saying="must find the folder")
        self.assertEqual(os.listdir(self.folder / "stage"), [])

    def test_what_a_killed_run_left_goes_later(self):
        self.init_shop()
        self.map("orders", "SELECT * FROM shop.orders")
        name = "mr_work_1000000000_0123456789abcdef"
        (self.dw.staging / name).mkdir()
        (self.dw.staging / name / "rows.txt").write_text("old")
        self.dw.create(f"CREATE TABLE {{}}.{name} (a bigint)")
        self.load("orders")
        self.load("orders")
        self.assert_tidy("orders")

    def test_a_file_that_was_cut_off_deletes_nothing(self):
        self.write("in/n.csv", "n\n" + "".join(f"{i}\n" for i in range(1200)))
        self.init(files="file:in")
        self.map("n", "SELECT * FROM files.n", "--key", "n")
        self.load("n")
        self.write("in/n.csv", "n\n0\n")
        self.fails("run", "n", saying="1199 of the 1200 rows")
        self.assertEqual(self.count_snapshots("n"), 1)
        self.assertEqual(self.load("n", "--allow-deletes"), (0, 0, 1199))


class Sync(OnCluster):
    def setUp(self):
        super().setUp()
        self.shop = self.cluster.schema("archive")
        self.shop.create(ORDERS)
        self.init(shop=self.shop.bare_url)
        # Without a staging folder, no row can pass through Millrace.
        self.millrace("connect", "dw", self.dw.bare_url)

    def assert_mirrors(self, table, sql):
        self.assertCountEqual(self.dw.query(f"SELECT * FROM {{}}.{table}"), self.shop.query(sql))

    def test_each_load_is_one_snapshot(self):
        sql = "SELECT customer, sum(total) AS total FROM {}.orders GROUP BY 1"
        self.map("spent", sql.format("shop"))
        self.assertEqual(self.load("spent", "--dry-run"), (4, 0, 0))
        self.assertEqual(self.load("spent"), (4, 0, 0))
        self.assertEqual(self.load("spent"), (0, 0, 0))
        self.shop.query("INSERT INTO {}.orders VALUES (5, NULL, 1), (6, 'Cy', 2)")
        self.shop.query("DELETE FROM {}.orders WHERE id = 2")
        (found,) = self.json("verify", "spent", status=1)
        self.assertEqual((found["rows"], found["missing"], found["extra"]), (4, 2, 2))
        self.assertEqual(self.load("spent", "--dry-run"), (1, 1, 1))
        self.assertEqual(self.count_snapshots("spent"), 1)
        self.assertEqual(self.load("spent"), (1, 1, 1))
        self.assertEqual(self.count_snapshots("spent"), 2)
        self.assert_mirrors("spent", sql)
        self.millrace("verify", "spent")

        wider = sql.replace(" FROM", ", count(*) AS n FROM")
        self.map("spent", wider.format("shop"))
        self.assertEqual(self.load("spent", "--dry-run"), (0, 4, 0))
        self.assert_mirrors("spent", sql)
        self.assertEqual(self.load("spent"), (0, 4, 0))
        self.assert_mirrors("spent", wider)
        self.assert_tidy("spent")

    def test_a_target_without_a_key_is_a_bag(self):
        sql = "SELECT id % 2 AS odd, customer IS NULL AS nameless FROM {}.orders"
        self.map("bag", sql.format("shop"))
        self.load("bag")
        self.shop.query("DELETE FROM {}.orders WHERE id IN (2, 3)")
        self.shop.query("INSERT INTO {}.orders SELECT 1, 'x', 0 FROM UNNEST(sequence(1, 5001)), (VALUES 1, 2)")
        self.assertEqual(self.load("bag"), (10002, 0, 2))
        self.assert_mirrors("bag", sql)

    def test_a_failing_load_writes_nothing(self):
        self.map("keyed", "SELECT id % 4 AS id, 100 / (id - 9) AS n FROM shop.orders", "--key", "id")
        self.map("doubled", "SELECT id / 3 AS id, customer FROM shop.orders WHERE id < 4", "--key", "id")
        self.fails("run", "doubled", saying="have the key id = 0")
        self.load("keyed")
        self.shop.query("INSERT INTO {}.orders VALUES (5, 'x', 0)")
        self.fails("run", "keyed", saying="have the key id = 1")
        self.shop.query("UPDATE {}.orders SET id = 9 WHERE id = 5")
        self.fails("run", "keyed", saying="Division by zero")
        limited = "?session.query_max_memory_per_node=1kB"
        self.millrace("connect", "dw", self.dw.bare_url + limited)
        self.map("keyed", "SELECT id, id AS n FROM shop.orders", "--key", "id")
        self.fails("run", "keyed", saying="more memory")
        self.assertEqual(self.count_snapshots("keyed"), 1)
        self.assert_tidy("keyed")

    def test_only_an_owned_table_is_written(self):
        self.dw.create(
            """CREATE TABLE {}.mine COMMENT 'Kept' AS
            SELECT * FROM (VALUES (1, 'x', 'note'), (2, 'y', NULL), (2, 'z', NULL)) AS t (id, customer, extra)"""
        )
        self.map("mine", "SELECT id, customer FROM shop.orders WHERE id < 4", "--key", "id")
        self.fails("run", "mine", saying="--adopt")
        self.assertEqual(self.load("mine", "--adopt"), (1, 2, 1))
        self.assertCountEqual(self.dw.query("SELECT * FROM {}.mine"), [(1, "Ada", "note"), (2, "Bo", None), (3, None, None)])
        self.assertIn("COMMENT U&'Kept", self.dw.query("SHOW CREATE TABLE {}.mine")[0][0].replace("COMMENT '", "COMMENT U&'"))
        self.assertEqual(self.load("mine"), (0, 0, 0))
        self.millrace("map", "other", "--into", "dw.mine", "--sql", "SELECT id, customer FROM shop.orders")
        self.fails("run", "other", saying="owned by the mapping “mine”")
        self.dw.query("DROP TABLE {}.mine")
        self.dw.query("CREATE TABLE {}.mine AS SELECT 1 AS id, 'theirs' AS customer")
        self.fails("run", "mine", saying="--adopt")

    def test_a_source_is_never_rounded_or_taken_for_empty(self):
        self.map("copy", "SELECT * FROM shop.orders")
        self.shop.query("DROP TABLE {}.orders")
        self.fails("run", "copy", saying="has no table “orders”")
        self.shop.query(ORDERS.replace("20.25", "20.255"))
        self.fails("run", "copy", saying="without loss")
        self.fails("query", "SELECT total FROM shop.orders", saying="without loss")

    def test_rules_keep_rejects_until_they_pass(self):
        self.millrace("connect", "dw", self.dw.url)
        self.map("large", "SELECT * FROM shop.orders", "--key", "id")
        self.millrace("rule", "dw.large", "worth", "total > 10")
        self.assertEqual(self.load("large", "--dry-run"), (2, 0, 0))
        self.millrace("set", "dw.large", "reject-limit", "1")
        self.fails("run", "large", saying="Nothing was loaded")
        self.millrace("set", "dw.large", "reject-limit", "2")
        self.assertEqual(self.load("large"), (2, 0, 0))
        self.assertEqual(len(self.json("rejects", "large")), 2)
        self.shop.query("UPDATE {}.orders SET total = 11 WHERE id = 3")
        self.assertEqual(self.load("large"), (1, 0, 0))
        self.assertEqual(len(self.json("rejects", "large")), 1)
        self.assert_mirrors("large", "SELECT * FROM {}.orders WHERE total > 10")

    def test_as_the_engine_of_a_query(self):
        self.write("in/bonus.csv", "customer,bonus\nAda,5\nBo,7\n")
        self.millrace("connect", "files", "file:in")
        self.millrace("reverse", "files")
        self.millrace("connect", "dw", self.dw.url)
        sql = "SELECT sum(total + bonus) AS total FROM shop.orders JOIN files.bonus USING (customer)"
        for engine in ([], ["--engine", "dw"]):
            self.assertEqual(self.json("query", sql, *engine), [{"total": Decimal("42.75")}])
        explained = self.millrace("query", sql, "--engine", "dw", "--explain").stdout
        self.assertNotIn("SQLite", explained)
        self.assertEqual(list(self.dw.staging.iterdir()), [])
        self.fails("query", sql, "--engine", "files", saying="no cluster")


if __name__ == "__main__":
    main()
