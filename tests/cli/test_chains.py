"""Targets that other mappings read, while their design changes."""

from collections import Counter

from capturing import Capturing
from harness import main
from servers import MariaDB, Postgres

STOCK = """
CREATE TABLE stock (site varchar(9) NOT NULL, item bigint NOT NULL, qty bigint, PRIMARY KEY (site, item));
INSERT INTO stock VALUES ('n', 1, 5), ('s', 2, 7), ('s', 3, 7)
"""
# Keys that shrink and grow, and columns that leave from under a key or an index of the load's own.
SHAPES = [
    ("site,item", "SELECT item, qty, site FROM shop.stock"),
    ("item", "SELECT item, qty FROM shop.stock"),
    ("item,site", "SELECT item / 2 AS item, qty, site || item AS site FROM shop.stock"),
    ("", "SELECT item + 0 AS item, qty, qty + 1 AS more FROM shop.stock"),
    ("code", "SELECT item + 0 AS item, qty, item * 2 AS code FROM shop.stock"),
    ("", "SELECT item + 0 AS item, qty, qty + 1 AS more FROM shop.stock"),
    ("", "SELECT item + 0 AS item, qty FROM shop.stock"),
]


class Cases:
    def reshape(self, group):
        self.connect(None, self.kind, STOCK)
        for number, (key, sql) in enumerate(SHAPES[:3] if self.kind else SHAPES):
            if number:
                self.millrace("set", "first", "key", "")
            self.map("first", sql, "--strategy", "micro", *["--key", key] * bool(key))
            if not number:
                self.follow("second", "SELECT qty, count(*) AS n FROM dw.first GROUP BY qty", group=group)
                self.millrace("set", "first", "group", group)
            for turn in range(2):
                self.source.execute(f"INSERT INTO stock VALUES ('w', {10 + 2 * number + turn}, {number})")
                self.millrace("run", "--all")
                self.assertCountEqual(self.target.query("SELECT * FROM first"), self.source.query(sql.replace("shop.", "")))
                self.assertCountEqual(
                    self.target.query("SELECT * FROM second"), Counter(qty for (qty,) in self.source.query("SELECT qty FROM stock")).items()
                )

    def test_reshaping_within_a_group(self):
        self.reshape("all")

    def test_a_change_of_type_takes_one_full_sync(self):
        self.connect(None, self.kind, STOCK)
        for number, value in enumerate(["qty", "qty * 1.5", "CAST(qty AS text)"]):
            self.map("first", f"SELECT site, item, {value} AS v FROM shop.stock", "--strategy", "micro")
            if not number:
                self.follow("second", "SELECT v, count(*) AS n FROM dw.first GROUP BY v", group="all")
                self.millrace("set", "first", "group", "all")
            syncs = [self.millrace("run", "--all").stderr.count("syncing in full") for _ in range(2)]
            self.assertEqual(syncs, [min(number, 1), 0])
        self.assertCountEqual(self.target.query("SELECT * FROM second"), [("5", 1), ("7", 2)])

    def test_a_target_that_is_kept_under_another_name(self):
        self.connect(None, self.kind, STOCK)
        self.follow("first", "SELECT * FROM shop.stock")
        self.sync()
        self.target.execute("ALTER TABLE first RENAME TO kept")
        self.step("DELETE FROM stock WHERE item = 1", resync="target")
        self.target.execute("DELETE FROM kept WHERE item = 2; DELETE FROM first")
        self.sync(resync="target")
        self.assertEqual(self.target.query("SELECT count(*) FROM kept"), [(2,)])


class InSQLite(Cases, Capturing):
    kind = None

    def test_reshaping_apart(self):
        self.reshape("")


class InPostgres(Cases, Capturing):
    kind = Postgres


class InMariaDB(Cases, Capturing):
    kind = MariaDB


if __name__ == "__main__":
    main()
