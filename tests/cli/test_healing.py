"""What breaks trigger capture is healed by one full sync, and what does not costs none."""

import shutil

from following import Following
from harness import main

TABLE = "CREATE TABLE t (id INTEGER PRIMARY KEY, v INTEGER, w INTEGER, spare TEXT)"
SHOP = f"""{TABLE}; INSERT INTO t VALUES (1, 10, 1, ''), (2, 20, 2, ''), (3, 30, 3, '');
CREATE TABLE bag (v INTEGER); INSERT INTO bag VALUES (1), (2), (3), (4)"""
MORE = "INSERT INTO t (v) SELECT max(v) + 1 FROM t"


class Healing(Following):
    def setUp(self):
        super().setUp()
        self.init_shop(SHOP)
        self.follow("m", "SELECT id, v FROM shop.t")
        self.sync()

    def heal(self, script, reason):
        self.change(script)
        self.sync(resync=reason)
        self.step(MORE)

    def triggers(self):
        rows = self.query("shop.db", "SELECT name, sql FROM sqlite_schema WHERE tbl_name = 't'")
        return {name: sql for name, sql in rows if name != "t"}

    def test_a_table_that_is_dropped_and_made_again(self):
        self.follow("other", "SELECT sum(v) AS s FROM shop.t")
        self.sync()
        self.change("DROP TABLE t")
        self.fails("run", "m", saying="no table “t”")
        self.change(f"{TABLE}; INSERT INTO t (id, v) VALUES (5, 5)")
        self.sync("m", resync="triggers")
        self.sync("other", resync="made anew")
        self.step(MORE)

    def test_a_migration_that_puts_the_triggers_back(self):
        triggers = ";".join(self.triggers().values())
        self.heal(f"DROP TABLE t; {TABLE}; INSERT INTO t (v) VALUES (5); {triggers}", "triggers")
        trigger = self.triggers()["mr_update_t"]
        self.heal(f"DROP TRIGGER mr_update_t; UPDATE t SET v = -v; {trigger}; VACUUM", "triggers")

    def test_lost_parts(self):
        self.heal("DROP TRIGGER mr_delete_t; DELETE FROM t WHERE id = 1", "triggers")
        self.heal("UPDATE t SET v = 7; DELETE FROM mr_journal_t", "trimmed")
        self.heal("UPDATE t SET v = 8; DROP TABLE mr_journal_t", "triggers")
        self.heal("DROP TABLE mr_subscriber", "triggers")

    def test_a_table_that_is_renamed_away(self):
        self.heal(f"ALTER TABLE t RENAME TO old; {TABLE}; INSERT INTO t (v) VALUES (5)", "triggers")
        self.change("DELETE FROM old")
        self.assertEqual(self.entries("t"), 0)

    def test_a_new_unique_index(self):
        self.heal("CREATE UNIQUE INDEX i ON t (w); REPLACE INTO t VALUES (9, 9, 1, '')", "shape")
        self.step("REPLACE INTO t VALUES (20, 9, 2, '')")

    def test_columns_that_trade_names(self):
        self.heal(
            "ALTER TABLE t RENAME v TO x; ALTER TABLE t RENAME w TO v; ALTER TABLE t RENAME x TO w",
            "shape",
        )

    def test_harmless_migrations_cost_no_sync(self):
        self.step(
            "ALTER TABLE t ADD x INTEGER DEFAULT 4; INSERT INTO t (v, x) VALUES (40, 1)",
            "CREATE INDEX plain ON t (v); CREATE TABLE more (n); ANALYZE; " + MORE,
            "ALTER TABLE t RENAME spare TO unused; " + MORE,
            "ALTER TABLE t DROP COLUMN unused; " + MORE,
            "DELETE FROM t WHERE id = 1; VACUUM; " + MORE,
            "PRAGMA journal_mode = wal; " + MORE,
        )
        self.millrace("reverse", "shop")
        self.assertNotIn("mr_", self.millrace("list").stdout)
        self.sync()
        self.follow("m", "SELECT id, v, x FROM shop.t")
        self.change(MORE)
        self.assertIn("syncing in full", self.millrace("run", "m").stderr)
        self.step("UPDATE t SET x = id")

    def test_hidden_rowids_that_are_renumbered(self):
        self.follow("bag", "SELECT v FROM shop.bag")
        self.sync()
        self.step("DELETE FROM bag WHERE v = 1")
        self.heal("VACUUM; DELETE FROM bag WHERE v = 3", "renumbered")
        self.step("DELETE FROM bag WHERE v = 2")
        rows = self.query("shop.db", "SELECT type, name, sql FROM sqlite_schema")
        # As the sqlite3 shell dumps it: tables with their rows, then the rest.
        script = f"ATTACH '{self.folder}/shop.db' AS old;"
        for _, name, sql in (row for row in rows if row[0] == "table"):
            script += f"{sql}; INSERT INTO main.{name} SELECT * FROM old.{name} WHERE true;"
        self.execute("new.db", script + ";".join(row[2] for row in rows if row[0] == "trigger"))
        (self.folder / "new.db").replace(self.folder / "shop.db")
        self.heal("UPDATE bag SET v = 40", "renumbered")

    def test_a_restored_backup(self):
        backup, shop = self.folder / "backup.db", self.folder / "shop.db"
        for restore in shutil.copyfile, shutil.move:
            for writes in 0, 2, 5:
                shutil.copyfile(shop, backup)
                self.step(f"{MORE}; {MORE}")
                restore(backup, shop)
                self.heal("UPDATE t SET v = v + 1 WHERE id = 1;" * writes, "restored")

    def test_a_deleted_or_restored_target(self):
        self.change(MORE)
        for path in self.folder.glob("dw.db*"):
            path.unlink()
        self.sync()
        self.assertEqual([row["backlog"] for row in self.json("journals")], [0])
        self.execute("dw.db", "DROP TABLE m")
        self.heal(MORE, "target")
        self.execute("dw.db", "DELETE FROM m WHERE id = 1")
        self.heal(MORE, "something else")
        shutil.copyfile(self.folder / "dw.db", self.folder / "backup.db")
        self.step(MORE)
        (self.folder / "backup.db").replace(self.folder / "dw.db")
        self.heal(MORE, "trimmed")

    def test_switching_strategy_either_way(self):
        for strategy in "batch micro mini realtime batch mini micro realtime micro".split():
            self.change(f"{MORE}; DELETE FROM t WHERE id = (SELECT min(id) FROM t)")
            self.millrace("set", "m", "strategy", strategy)
            self.millrace("run", "m", *["--until-idle"] * (strategy == "realtime"))
            self.assert_current()
        self.change(MORE)
        self.sync(options=["--strategy", "realtime", "--until-idle"])

    def test_a_variable_that_changes(self):
        self.millrace("variable", "least", "15", "--type", "integer")
        self.follow("big", "SELECT id FROM shop.t WHERE v > var('least')")
        self.queries["big"] = "SELECT id FROM shop.t WHERE v > 15"
        self.sync()
        self.millrace("variable", "least", "25")
        self.queries["big"] = "SELECT id FROM shop.t WHERE v > 25"
        self.heal(MORE, "variables")

    def test_renaming_keeps_the_state(self):
        self.millrace("rename", "mapping:m", "better")
        self.step(MORE)
        self.assertEqual([row["subscriber"] for row in self.json("journals")], ["better → dw"])


class Chains(Following):
    """A mapping that reads another's target."""

    def chain(self, group):
        self.init_shop(SHOP)
        self.follow("first", "SELECT CAST(id AS text) AS k, v, w FROM shop.t", "--key", "k")
        self.follow("second", "SELECT w, sum(v) AS s FROM dw.first GROUP BY w")
        self.millrace("connect", "mart", "sqlite:mart.db")
        self.millrace("map", "third", "--into", "mart.n", "--sql", "SELECT s FROM dw.second")
        self.millrace("set", "third", "strategy", "micro")
        for name in "first", "second":
            self.millrace("set", f"mapping:{name}", "group", group)
        self.sync()
        self.step(MORE, "UPDATE t SET w = 1", "DELETE FROM t WHERE id = 2")
        for columns, key in [("v, w, 1 AS x", "k"), ("v * 0.5 AS v, w", "k"), ("v, id AS w", "w")]:
            sql = f"SELECT CAST(id AS text) AS k, {columns} FROM shop.t"
            self.map("first", sql, "--key", key)
            self.queries.pop("first", None)
            self.change(MORE)
            # Capture is planned before its group alters the table, and catches up in later runs.
            for _ in range(3):
                self.millrace("run", "--all")
                self.assert_current()
                self.millrace("verify", "first")
                self.millrace("verify", "third")
            self.step("UPDATE t SET v = v + 2")
            self.millrace("verify", "third")

    def test_apart(self):
        self.chain("")

    def test_in_one_group(self):
        self.chain("g")


if __name__ == "__main__":
    main()
