"""Journals and their subscribers: sharing, purging, the bound, stopping and retiring."""

import time

from following import Following
from harness import main

SHOP = """
CREATE TABLE t (id INTEGER PRIMARY KEY, v INTEGER); INSERT INTO t VALUES (1, 1);
CREATE TABLE u (id INTEGER PRIMARY KEY, code TEXT UNIQUE); INSERT INTO u VALUES (1, 'a');
"""


def fill(count):
    return f"""WITH n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {count})
               INSERT INTO t (v) SELECT i FROM n"""


class Journals(Following):
    def setUp(self):
        super().setUp()
        self.init_shop(SHOP)
        self.found = self.schema()
        self.follow("a", "SELECT * FROM shop.t")
        self.follow("b", "SELECT sum(v) AS s FROM shop.t JOIN shop.u ON u.id = t.id")

    def status(self, *fields):
        return [tuple(row[field] for field in fields) for row in self.json("journals")]

    def readers(self):
        return [f"{table} {who.split()[0]}" for table, who in self.status("table", "subscriber")]

    def state(self):
        """What the target keeps beside the targets, and the tables that list such things."""
        lists = ("mr_group", "mr_position", "mr_owner")
        return [
            row[1]
            for row in self.query("dw.db", "SELECT type, name, tbl_name FROM sqlite_schema")
            if row[0] != "index" and row[1] not in ("a", "b") and not row[1].startswith(lists)
        ]

    def test_entries_stay_until_the_slowest_has_them(self):
        self.assertEqual(self.millrace("journals").stderr, "")
        self.sync()
        before = time.time()
        self.change(fill(1000))
        self.sync("a")
        self.assertEqual(
            self.status("table", "subscriber", "entries", "backlog"),
            [("t", "a → dw", 1000, 0), ("t", "b → dw", 1000, 1000), ("u", "b → dw", 0, 0)],
        )
        lags = [lag for (lag,) in self.status("lag")]
        self.assertTrue(lags[0] == 0 < lags[1] <= time.time() - before + 0.01, lags)
        self.assertRegex(self.millrace("journals", "shop").stdout, r"b → dw +active +1,?000")
        self.assertIn(",1000,5000000,", self.millrace("--format", "csv", "journals").stdout)
        self.sync("b")
        self.assertEqual(self.entries("t"), 0)
        self.step("DELETE FROM t WHERE id > 500")

    def test_two_machines_with_one_design_do_not_purge_each_other(self):
        self.millrace("connect", "dw", "sqlite:other.db", "--context", "laptop")
        self.sync("a")
        self.millrace("run", "a", "--context", "laptop")
        self.change(fill(5))
        self.sync("a")
        self.assertEqual(self.millrace("run", "a", "--context", "laptop").stderr, "")
        self.assertEqual(self.query("other.db", "SELECT count(*) FROM a"), [(6,)])
        self.millrace("remove", "a")
        self.assertEqual(self.schema(), self.found)

    def test_the_source_bounds_an_abandoned_journal_by_itself(self):
        self.sync()
        self.millrace("journals", "shop", "--bound", "40000")
        self.change(fill(35000))
        self.sync("a")
        self.change(fill(35000))
        self.assertEqual(self.entries("t"), 40000 + 70001 - 65536)
        self.assertEqual(self.status("status")[:2], [("active",), ("dropped",)])
        self.sync("a")
        self.assertEqual(self.entries("t"), 0)
        self.sync("b", resync="trimmed")
        self.assertEqual(set(self.status("status", "bound")), {("active", 40000)})
        self.step("UPDATE t SET v = 9 WHERE id = 1")

    def test_stopping_leaves_the_source_as_it_was_found(self):
        self.sync()
        self.millrace("journals", "--stop", "shop.u")
        self.assertEqual(self.readers(), ["t a", "t b"])
        self.millrace("journals", "--stop", "shop", "--subscriber", self.status("id")[1][0][:8])
        self.assertEqual(self.readers(), ["t a"])
        self.sync("b", resync="triggers on “shop.u”")
        self.millrace("journals", "--stop", "shop")
        self.assertEqual(self.schema(), self.found)
        self.millrace("journals", "--stop", "shop")
        self.change("UPDATE t SET v = 5")
        self.sync(resync="triggers")

    def test_a_stopped_subscriber_whose_position_stands_carries_on(self):
        self.sync()
        self.change(fill(3))
        self.millrace("journals", "--stop", "shop.t", "--subscriber", "a")
        self.sync("a")
        self.assertEqual(self.readers(), ["t a", "t b", "u b"])

    def test_starting_loads_nothing_and_loses_nothing(self):
        self.millrace("journals", "--start", "a")
        self.assertEqual(self.readers(), ["t a"])
        self.assertFalse((self.folder / "dw.db").exists())
        self.sync()
        self.change(fill(3))
        self.millrace("journals", "--start")
        self.assertEqual(self.status("backlog"), [(3,), (3,), (0,)])
        self.sync()

    def test_wrong_requests(self):
        self.fails("journals", "shpo", saying="Did you mean “shop”")
        self.fails("journals", "shop", "--bound", "5", saying="no journal")
        self.sync("a")
        self.fails("journals", "--stop", "shop.u", saying="no journal for “u”")
        self.fails("journals", "--stop", "shop", "--subscriber", "b", saying="no subscriber “b”")
        self.fails("journals", "--stop", saying="Name one connection", status=2)
        self.fails("journals", "shop", "--bound", "0", saying="1 entry or more", status=2)
        self.fails("journals", "--start", "--stop", "shop", saying="only one", status=2)

    def test_removing_a_mapping_unsubscribes_it(self):
        self.sync()
        self.change(fill(3))
        self.sync("a")
        self.assertEqual(self.millrace("remove", "b").stderr, "")
        self.assertEqual(self.status("table", "entries"), [("t", 0)])
        self.millrace("rename", "shop", "store")
        self.millrace("remove", "a")
        self.assertEqual(self.schema(), self.found)
        self.assertEqual(self.state(), [])
        self.assert_current("a")

    def test_removing_warns_of_a_source_out_of_reach(self):
        self.sync()
        (self.folder / "shop.db").rename(self.folder / "away.db")
        self.assertIn("may still be there", self.millrace("remove", "a").stderr)
        self.assertFalse((self.folder / "shop.db").exists())

    def test_a_first_load_that_fails_leaves_one_subscription(self):
        self.change("UPDATE t SET v = 'many'")
        for _ in range(2):
            self.fails("run", "a", saying="many")
        self.assertEqual(self.readers(), ["t a"])
        self.millrace("remove", "a")
        self.assertEqual(self.schema(), self.found)

    def test_going_back_to_batch_retires_but_trying_it_does_not(self):
        self.sync("a")
        self.sync("a", options=["--strategy", "batch"])
        self.millrace("set", "a", "strategy", "batch")
        self.millrace("run", "a", "--dry-run")
        self.assertEqual(self.readers(), ["t a"])
        self.sync("a")
        self.assertEqual(self.schema(), self.found)
        self.assertEqual(self.state(), [])

    def test_an_edit_leaves_the_tables_that_it_no_longer_captures(self):
        self.sync("b")
        self.follow("b", "SELECT sum(v) AS s FROM shop.t")
        self.sync("b", resync="design")
        self.assertEqual(self.readers(), ["t b"])
        self.millrace("set", "b", "strategy", "mini")
        self.sync("b", resync="design")
        self.assertEqual(self.schema(), self.found)

    def test_joining_and_leaving_a_group(self):
        self.sync()
        for name in "ab":
            self.millrace("set", name, "group", "g")
        self.sync(resync="design")
        self.assertEqual(self.readers(), ["t g", "u g"])
        self.step("UPDATE t SET v = 3")
        for name in "ab":
            self.millrace("set", name, "group", "")
        self.sync(resync="design")
        self.assertEqual(self.readers(), ["t a", "t b", "u b"])
        self.step("UPDATE t SET v = 4")

    def test_a_read_only_source(self):
        # SQLite only reads a file whose header asks for a newer writer, even for root.
        with open(self.folder / "shop.db", "r+b") as file:
            file.seek(18)
            file.write(b"\3")
        self.assertIn("read-only", self.fails("run", "a", saying="strategy mini").stderr)
        self.sync("a", options=["--strategy", "mini"])

    def test_check_names_the_migration_that_capture_blocks(self):
        self.assertEqual(self.json("check"), [])
        self.change("CREATE UNIQUE INDEX by_v ON t (v)")
        (problem,) = self.json("check", "a")
        self.assertEqual(problem["severity"], "warning")
        self.assertRegex(problem["message"], "“shop.t”.*“v”.*DROP COLUMN")
        self.sync()
        self.millrace("journals", "--stop", "shop.t")
        self.change("DROP INDEX by_v; ALTER TABLE t DROP COLUMN v")


if __name__ == "__main__":
    main()
