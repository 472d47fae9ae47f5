"""The SQLite extension, in Python and in the sqlite3 shell, beside the table that it shows."""

import contextlib
import os
import sqlite3
import subprocess
from pathlib import Path
from unittest import mock

from harness import MILLRACE, TIMEOUT, main
from services import Publishing, tokens

EXTENSION = str(Path(MILLRACE).parent / "sqlite/millrace")
SHOP = """
CREATE TABLE t (id INTEGER PRIMARY KEY, "a ""name" TEXT, price DECIMAL(10,2), day DATE, f REAL, b BLOB,
                note TEXT DEFAULT 'new');
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 40)
INSERT INTO t SELECT i, nullif(char(64 + i % 5 + 32 * (i % 2)) || ',"&', 'B,"&'), nullif(i % 7, 3) / 4.0,
  date('2031-01-01', i % 9 || ' days'), i / 3.0, CAST(i AS BLOB), '' FROM n;
"""
NAME = '"a ""name"'


class Extension(Publishing):
    def setUp(self):
        super().setUp()
        self.linked = subprocess.check_output(["readelf", "--dynamic", "--dyn-syms", "-W", f"{EXTENSION}.so"], text=True)
        if "libasan" in self.linked:
            self.skipTest("a host without AddressSanitizer cannot load this build")
        self.init_shop(SHOP)
        self.publish("t", "SELECT * FROM shop.t", service_rows=7, write_through="true", service_writes="true")
        self.publish("bag", "SELECT price FROM shop.t", service_rows=7)
        self.publish("frail", "SELECT id, 100 / (id - 20) AS q FROM shop.t")
        self.enterContext(mock.patch.dict(os.environ, tokens("t", "bag", "frail")))
        self.listen({})
        self.db = self.enterContext(contextlib.closing(sqlite3.connect(":memory:", isolation_level=None)))
        self.db.enable_load_extension(True)
        self.db.load_extension(EXTENSION)
        for name in ("t", "bag", "frail"):
            self.db.execute(self.create(name))

    def create(self, name, options="", table=None):
        return f"CREATE VIRTUAL TABLE {table or name} USING millrace('{self.url}/v1/data/{name}'{options})"

    def test_reads(self):
        self.execute("shop.db", "CREATE VIEW bag AS SELECT price FROM t")
        for sql in [
            "SELECT * FROM t ORDER BY id",
            "SELECT count(*), sum(price) FROM t",
            *(f"SELECT id FROM t WHERE {condition} ORDER BY id" for condition in [
                "id = 7", "id = '7'", "id > 37.5", "id < 'x'", "id = NULL", "id IN (1, 2, NULL, 99)", "id IN (1, 2.0, 'x')",
                "price IS NULL", "price IS NOT NULL AND price <= 0.5", "price = 0.2500000000000001", "price <> 1",
                "day > '2031-01-08'", "day >= '2031-1-8'", "f = 10 / 3.0", "b = x'31'", "b = '1'", "note = ''",
                f"{NAME} = 'a,\"&'", f"{NAME} = 'a,\"&' COLLATE NOCASE", f"{NAME} <> 'a,\"&' COLLATE NOCASE",
                f"{NAME} IN ('a,\"&', 'C,\"&')", f"{NAME} LIKE 'a%'", f"{NAME} IS NULL", "id < 3 OR price = 0.25",
            ]),
            f"SELECT id FROM t ORDER BY {NAME}, price DESC, id LIMIT 9 OFFSET 3",
            f"SELECT id FROM t ORDER BY {NAME} COLLATE NOCASE, id",
            "SELECT id FROM t WHERE id % 9 = 0 ORDER BY id DESC LIMIT 2",
            "SELECT a.id, b.id FROM t a JOIN t b ON b.id = a.id * 9 ORDER BY 1",
            "SELECT price, count(*) FROM bag WHERE price = 0.25 OR price > 1 OR price = 1.5 GROUP BY 1 ORDER BY 1",
            "SELECT count(*), count(x) FROM (SELECT 0.25 AS x) RIGHT JOIN bag ON price = x",
        ]:
            with self.subTest(sql=sql):
                self.assertEqual(self.db.execute(sql).fetchall(), self.query("shop.db", sql))

        # Each of these fails unless the column, the filter or the limit reaches the source.
        self.assertEqual(self.db.execute("SELECT count(id) FROM frail").fetchall(), [(40,)])
        self.assertEqual(self.db.execute("SELECT q FROM frail WHERE id IN (21, 22)").fetchall(), [(100,), (50,)])
        self.assertEqual(self.db.execute("SELECT q FROM frail ORDER BY id DESC LIMIT 1").fetchall(), [(5,)])
        with self.assertRaisesRegex(sqlite3.OperationalError, "Service “frail”.*cannot be computed"):
            self.db.execute("SELECT q FROM frail").fetchall()
        self.stop()
        with self.assertRaisesRegex(sqlite3.OperationalError, "Service “t”: Cannot reach"):
            self.db.execute("SELECT * FROM t").fetchall()

    def test_writes(self):
        self.db.execute(f"INSERT INTO t (id, {NAME}, price, b) VALUES (50, ?, 0.1 + 0.2, x'00ff')", ["'; --"])
        self.db.execute("UPDATE t SET price = NULL, id = id + 100 WHERE id < 3")
        self.db.execute("DELETE FROM t WHERE id BETWEEN 3 AND 40")
        self.assertEqual(self.query("shop.db", "SELECT id, price, b, note FROM t"),
                         [(50, 0.3, b"\0\xff", "new"), (101, None, b"1", ""), (102, None, b"2", "")])
        with self.assertRaisesRegex(sqlite3.IntegrityError, "1 row was changed"):
            self.db.execute("INSERT INTO t (id) VALUES (60), (50)")
        with self.assertRaisesRegex(sqlite3.OperationalError, "not UTF-8"):
            self.db.execute("UPDATE t SET note = x'ff'")
        with self.assertRaisesRegex(sqlite3.OperationalError, "read-only"):
            self.db.execute("DELETE FROM frail WHERE id = 50")
        self.db.execute(self.create("t", ", writes=immediate", "now"))
        self.db.execute("BEGIN")
        with self.assertRaisesRegex(sqlite3.OperationalError, "ROLLBACK cannot undo"):
            self.db.execute("DELETE FROM t")
        self.db.execute("DELETE FROM now WHERE id > 50")
        self.assertEqual(self.query("shop.db", "SELECT id FROM t"), [(50,)])
        self.stop()

    def test_shell(self):
        def shell(*commands, **environment):
            command = ["sqlite3", "-init", os.devnull, "kept.db", f".load {EXTENSION}", *commands]
            return subprocess.run(command, cwd=self.folder, env={**os.environ, **environment}, text=True,
                                  stdout=subprocess.PIPE, stderr=subprocess.STDOUT, timeout=TIMEOUT).stdout

        count = "SELECT count(*) FROM t"
        self.assertEqual(shell(self.create("t"), count), "40\n")
        self.assertNotIn(b"0123456789", (self.folder / "kept.db").read_bytes())
        self.assertIn("MILLRACE_SERVICE_AGENTS", shell(count))
        self.assertEqual(shell(count, MILLRACE_SERVICE_AGENTS=self.url), "40\n")
        self.assertIn("No open service", shell(self.create("bag"), MILLRACE_SERVICE_TOKEN_BAG="x" * 20))
        self.assertIn("from the environment", shell(self.create("bag", ", token='x'")))
        self.assertNotRegex(self.linked, r"libsqlite3|UND sqlite3_")
        self.stop()


if __name__ == "__main__":
    main()
