"""Foreign keys that the user adds between the targets of one load group."""

import os
import random
from collections import Counter

from capturing import Capturing
from harness import main
from servers import MariaDB, Postgres

ROUNDS = int(os.environ.get("MILLRACE_TEST_ROUNDS", 3))

# Each table has an id, a unique code and then these references. By name, children load first.
TABLES = {
    "a_line": {"sale": "b_sale"},
    "b_sale": {"buyer": "c_buyer"},
    "c_buyer": {"sponsor": "c_buyer?"},
    "staff": {"team": "team"},
    "team": {"head": "staff?"},
}


class Shop:
    """Rows that change at random, and satisfy all constraints after each change."""

    def __init__(self, seed):
        self.random, self.last = random.Random(seed), 0
        self.rows = {table: {} for table in TABLES}

    def change(self):
        pick = self.random
        for rows in self.rows.values():
            for key in pick.sample(sorted(rows), len(rows) // 3):
                del rows[key]
            while len(rows) < 9:
                self.last += 1
                rows[self.last * 37 % 1009] = None
        for table, rows in self.rows.items():
            [parent] = TABLES[table].values()
            parents = sorted(self.rows[parent.rstrip("?")]) + [None] * parent.count("?")
            kept = {key: row for key, row in rows.items() if row and row[1] in parents and pick.random() < 0.6}
            codes = pick.sample(sorted(set(range(10)) - {row[0] for row in kept.values()}), 9 - len(kept))
            for key in rows:
                rows[key] = kept.get(key) or (codes.pop(), pick.choice(parents))
        return "BEGIN;" + "".join(self.write(table) for table in TABLES) + "COMMIT"

    def write(self, table):
        values = ", ".join(str((key, *row)) for key, row in self.rows[table].items()).replace("None", "NULL")
        return f"DELETE FROM {table}; INSERT INTO {table} VALUES {values};"


class Cases:
    def compare(self, name):
        return tuple(Counter(side.query(f"SELECT * FROM {name}")) for side in (self.target, self.source))

    def begin(self, tables, keys, source=None, rule="", where=None):
        """`keys` has the table, column and parent of each foreign key. The targets start empty."""
        self.connect(source, self.kind, "".join(f"CREATE TABLE {name} ({columns});" for name, columns in tables.items()))
        self.queries = dict.fromkeys(tables)
        clauses = [(table, f"FOREIGN KEY ({column}) REFERENCES {parent} (id) {rule}") for table, column, parent in keys]
        for name, columns in tables.items():
            inline = "".join(f", {clause}" for table, clause in clauses if table == name and not self.kind)
            self.target.execute(f"CREATE TABLE {name} ({columns}{inline})")
        if self.kind:
            self.target.execute(";".join(f"ALTER TABLE {table} ADD {clause}" for table, clause in clauses))
        if not where:
            self.millrace("replicate", "shop", "--into", "dw")
        for name in tables if where else ():
            self.map(name, f"SELECT * FROM shop.{name} WHERE {where}")
            self.millrace("set", name, "group", "all")

    def follow_change(self, script, strategy):
        self.source.execute(script)
        result = self.millrace("run", "--all", "--adopt", "--strategy", strategy)
        self.assert_current()
        return result

    def follow_shop(self, strategies, source=None, **options):
        tables, keys = {}, []
        for table, references in TABLES.items():
            [(column, parent)] = references.items()
            needed = "" if "?" in parent else "NOT NULL"
            tables[table] = f"id bigint NOT NULL PRIMARY KEY, code bigint NOT NULL, {column} bigint {needed}"
            keys.append((table, column, parent.rstrip("?")))
        self.begin(tables, keys, source, **options)
        self.target.execute(";".join(f"CREATE UNIQUE INDEX {table}_code ON {table} (code)" for table in TABLES))
        shop = Shop(ROUNDS)
        for strategy in strategies:
            for number in range(ROUNDS):
                result = self.follow_change(shop.change(), strategy)
                self.assertTrue(number == 0 or "in full" not in result.stderr, result.stderr)

    def test_random_changes(self):
        self.follow_shop(["batch", "micro"])

    def test_targets_that_are_no_plain_copies(self):
        self.follow_shop(["micro"], where="code >= 0")

    def test_keys_that_cascade_take_no_row_that_stays(self):
        self.follow_shop(["micro"], rule="ON DELETE CASCADE")
        self.source.execute("DELETE FROM b_sale WHERE id = (SELECT min(sale) FROM a_line)")
        self.fails("run", "--all", "--strategy", "micro", saying="rows of “dw.a_line” still refer to it")
        self.assertEqual(*self.compare("a_line"))

    def test_a_tree_whose_root_is_its_own_parent(self):
        self.begin({"node": "id bigint NOT NULL PRIMARY KEY, up bigint NOT NULL"}, [("node", "up", "node")])
        self.follow_change("INSERT INTO node VALUES (1, 2), (2, 9), (9, 9)", "batch")
        self.follow_change("INSERT INTO node VALUES (3, 4), (4, 9); UPDATE node SET up = 3 WHERE id = 1; DELETE FROM node WHERE id = 2", "batch")
        self.source.execute("DELETE FROM node WHERE id = 4")
        self.fails("run", "--all", saying="The row 4 would leave “dw.node”")

    def test_a_child_that_reads_its_parent(self):
        tables = {"p": "id bigint NOT NULL PRIMARY KEY", "c": "id bigint NOT NULL PRIMARY KEY, p bigint"}
        self.begin(tables, [("c", "p", "p")], where="id > 0")
        self.target.execute("ALTER TABLE c ADD note bigint")
        self.map("c", "SELECT c.id, CASE WHEN c.id = 9 THEN c.p ELSE p.id END AS p FROM shop.c LEFT JOIN dw.p ON p.id = c.p")
        self.source.execute("INSERT INTO p VALUES (1), (2), (3), (4), (5), (9); INSERT INTO c SELECT id, id FROM p")
        for strategy, moved, orphaned in ("batch", 1, 2), ("micro", 3, 4):
            self.millrace("run", "--all", "--adopt", "--strategy", strategy)
            self.target.execute("UPDATE c SET note = 7")
            self.source.execute(f"DELETE FROM p WHERE id IN ({moved}, {orphaned}); UPDATE c SET p = 5 WHERE id = {moved}")
            reports = self.json("run", "--all", "--strategy", strategy)
            self.assertEqual([report["deleted"] for report in reports], [2, 0])
            wanted = self.source.query("SELECT c.id, p.id, 7 FROM c LEFT JOIN p ON p.id = c.p")
            self.assertCountEqual(self.target.query("SELECT * FROM c"), wanted)
        self.source.execute("DELETE FROM p WHERE id = 9")
        self.millrace("run", "--all", "--strategy", "micro", status=1)
        self.assertCountEqual(self.target.query("SELECT * FROM c"), wanted)

    def test_a_key_that_cascades_to_a_child_that_reads_its_parent(self):
        tables = {"p": "id bigint NOT NULL PRIMARY KEY", "c": "id bigint NOT NULL PRIMARY KEY, p bigint NOT NULL"}
        self.begin(tables, [("c", "p", "p")], rule="ON DELETE CASCADE", where="id > 0")
        self.map("c", "SELECT * FROM shop.c WHERE NOT EXISTS (SELECT 1 FROM dw.p WHERE p.id = -c.id)")
        self.follow_change("INSERT INTO p VALUES (1), (2), (3), (4); INSERT INTO c VALUES (1, 1), (2, 2), (3, 3)", "micro")
        self.assertNotIn("in full", self.follow_change("DELETE FROM p WHERE id = 4", "micro").stderr)
        self.follow_change("DELETE FROM p WHERE id = 1; UPDATE c SET p = 3 WHERE id = 1", "micro")
        self.source.execute("DELETE FROM p WHERE id = 2")
        for strategy in "micro", "batch":
            self.millrace("run", "--all", "--strategy", strategy, status=1)
            self.assertEqual(*self.compare("c"))


class InSQLite(Cases, Capturing):
    kind = None


class InPostgres(Cases, Capturing):
    kind = Postgres

    def test_changes_from_the_log(self):
        self.follow_shop(["micro"], Postgres)

    def test_a_key_that_is_added_later_costs_no_full_sync(self):
        self.connect(None, Postgres, "CREATE TABLE p (id integer PRIMARY KEY); CREATE TABLE c (id integer PRIMARY KEY, p integer)")
        self.queries = {"p": None, "c": None}
        self.millrace("replicate", "shop", "--into", "dw")
        self.follow_change("INSERT INTO p VALUES (1); INSERT INTO c VALUES (1, 1)", "micro")
        self.target.execute("ALTER TABLE c ADD FOREIGN KEY (p) REFERENCES p (id)")
        result = self.follow_change("INSERT INTO p VALUES (2); UPDATE c SET p = 2; DELETE FROM p WHERE id = 1", "micro")
        self.assertNotIn("in full", result.stderr)


class InMariaDB(Cases, Capturing):
    kind = MariaDB

    def follow_child(self, script):
        self.connect(None, MariaDB, "CREATE TABLE c (id integer PRIMARY KEY, p integer); INSERT INTO c VALUES (1, 1), (2, 2)")
        self.target.execute(script)
        self.follow("c", "SELECT * FROM shop.c")
        self.sync()

    def test_keys_that_cascade_from_the_tables_of_others(self):
        self.follow_child(
            "CREATE TABLE g (id bigint PRIMARY KEY); INSERT INTO g VALUES (1), (2), (3);"
            "CREATE TABLE p (id bigint PRIMARY KEY, g bigint REFERENCES g (id) ON DELETE CASCADE);"
            "INSERT INTO p VALUES (1, 1), (2, 2), (3, 2)"
        )
        refill = "INSERT IGNORE INTO g VALUES (1); INSERT IGNORE INTO p VALUES (1, 1)"
        for rule, changes in (
            ("ON DELETE CASCADE", ["DELETE FROM p WHERE id = 1", "DELETE FROM g WHERE id = 1"]),
            ("ON DELETE SET NULL ON UPDATE CASCADE", ["DELETE FROM g WHERE id = 1", "UPDATE p SET id = 7 WHERE id = 1"]),
        ):
            self.target.execute("ALTER TABLE c DROP FOREIGN KEY IF EXISTS k")
            self.target.execute(f"ALTER TABLE c ADD CONSTRAINT k FOREIGN KEY (p) REFERENCES p (id) {rule}")
            self.sync(resync="is not watched")
            self.target.execute("DELETE FROM p WHERE id = 3; DELETE FROM g WHERE id = 3; UPDATE p SET g = 2 WHERE id = 2")
            self.sync()
            for change in changes:
                lock = f"LOCK TABLES {change.split()[2]} WRITE;" if "DELETE" in change else ""
                self.target.execute(f"{lock} {change}; UNLOCK TABLES; {refill}")
                self.sync(resync="something else changed its target")
        self.sync()
        self.target.execute("DROP TABLE c; DELETE FROM g; INSERT INTO p VALUES (8, NULL); UPDATE p SET id = 9")
        self.millrace("remove", "mapping:c")
        self.assertEqual(list(self.target.query("SHOW TRIGGERS")), [])

    def test_a_key_that_cascades_is_added_during_a_run(self):
        self.follow_child("CREATE TABLE p (id bigint PRIMARY KEY); INSERT INTO p VALUES (1), (2)")
        runner = self.start("run", "c", "--every", "50ms")
        self.source.execute("INSERT INTO c VALUES (3, 2)")
        self.wait_until(lambda: self.is_current("c"))
        self.target.execute(
            "ALTER TABLE c ADD FOREIGN KEY (p) REFERENCES p (id) ON DELETE CASCADE;"
            "BEGIN; DELETE FROM p WHERE id = 1; INSERT INTO p VALUES (1); COMMIT"
        )
        self.wait_until(lambda: self.is_current("c"))
        self.stop(runner)

    def test_a_key_that_cascades_from_another_database(self):
        other = MariaDB.shared().database()
        other.execute("CREATE TABLE p (id bigint PRIMARY KEY); INSERT INTO p VALUES (1), (2)")
        [(name,)] = other.query("SELECT DATABASE()")
        self.follow_child("DO 0")
        self.target.execute(f"ALTER TABLE c ADD FOREIGN KEY (p) REFERENCES {name}.p (id) ON DELETE CASCADE")
        for _ in range(2):
            other.execute("DELETE FROM p WHERE id = 1; INSERT INTO p VALUES (1)")
            self.assertIn("in another database", self.cycle(resync="is not watched").stderr)


if __name__ == "__main__":
    main()
