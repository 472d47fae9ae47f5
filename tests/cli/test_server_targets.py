"""What a server must get right as a target that follows changes."""

import contextlib
import hashlib

from harness import main
from server_target import ServerTarget
from servers import Postgres


def noise(length, seed):
    """Text that does not compress."""
    return "".join(hashlib.sha256(f"{seed} {n}".encode()).hexdigest() for n in range(length // 64))


class PostgresTarget(ServerTarget):
    server_class = Postgres

    def test_values_too_long_for_an_index(self):
        long = [noise(6400, n) for n in range(3)]
        self.prepare("CREATE TABLE doc (id INTEGER PRIMARY KEY, kind INTEGER, body TEXT)")
        self.follow("bag", "SELECT kind, body FROM shop.doc")
        self.follow("least", "SELECT kind, min(body) AS body FROM shop.doc GROUP BY kind")
        self.follow("twins", "SELECT a.id, b.id AS twin FROM shop.doc a JOIN shop.doc b ON a.body = b.body")
        self.sync(f"INSERT INTO doc VALUES (1, NULL, '{long[0]}'), (2, NULL, '{long[0]}x'), (3, 1, '{long[1]}')")
        self.sync(f"INSERT INTO doc VALUES (4, 1, '{long[0]}'), (5, 1, '{long[2]}'); DELETE FROM doc WHERE id = 1")

    def test_many_columns_and_names_of_the_server(self):
        names = ["xmin", "ctid", *(f"c{n}" for n in range(50))]
        self.prepare(f"CREATE TABLE box ({', '.join(name + ' INTEGER' for name in names)})")
        self.follow("boxes", f"SELECT xmin AS x, ctid AS y, {', '.join(names[2:])} FROM shop.box")
        self.sync("INSERT INTO box (xmin, c49) VALUES (1, 1), (1, 2), (1, 2)")
        self.sync("DELETE FROM box WHERE rowid = 2; UPDATE box SET ctid = 5 WHERE rowid = 1")

    def test_changes_by_others_are_healed(self):
        self.prepare("CREATE TABLE t (id INTEGER PRIMARY KEY, v INTEGER); INSERT INTO t VALUES (1, 1), (2, 2)")
        self.follow("copy", "SELECT id, v FROM shop.t")
        self.sync()
        self.dw.execute("ALTER TABLE copy ADD note text; UPDATE copy SET note = 'mine'")
        self.sync("UPDATE t SET v = 3 WHERE id = 1")
        for edit in ("UPDATE copy SET v = 9", "DELETE FROM copy WHERE id = 2", "TRUNCATE copy"):
            self.dw.execute(edit)
            self.sync(resync=True)

    def test_a_full_sync_does_not_wait_for_readers(self):
        self.prepare("CREATE TABLE t (id INTEGER PRIMARY KEY, v INTEGER); INSERT INTO t VALUES (1, 1)")
        self.follow("sums", "SELECT v, count(*) AS n FROM shop.t GROUP BY v")
        self.sync()
        with contextlib.closing(self.dw.connect()) as reader:
            reader.cursor().execute("BEGIN; SELECT * FROM sums")
            self.sync("INSERT INTO t VALUES (2, NULL)", "--full")

    def test_rows_swap_unique_values(self):
        self.prepare("CREATE TABLE t (id INTEGER PRIMARY KEY, n INTEGER, s TEXT)")
        self.follow("copy", "SELECT id, n, s FROM shop.t")
        self.sync("INSERT INTO t VALUES (1, 1, 'a'), (2, 2, 'b')")
        self.dw.execute("CREATE UNIQUE INDEX ON copy (n); CREATE UNIQUE INDEX ON copy (s)")
        self.sync("UPDATE t SET n = 3 - n, s = iif(s = 'a', 'b', 'a')")

    def test_an_adopted_table_with_partitions(self):
        self.prepare("CREATE TABLE t (p INTEGER, v TEXT); INSERT INTO t VALUES (1, 'a'), (2, 'b'), (2, 'b')")
        self.dw.execute(
            "CREATE TABLE parts (p int, v varchar(9)) PARTITION BY LIST (p);"
            "CREATE TABLE one PARTITION OF parts FOR VALUES IN (1);"
            "CREATE TABLE two PARTITION OF parts FOR VALUES IN (2)"
        )
        self.follow("parts", "SELECT p, v FROM shop.t")
        self.sync("", "--adopt")
        self.sync("DELETE FROM t WHERE rowid = 2")
        self.sync("UPDATE t SET p = 3 - p", "--strategy", "batch")

    def rows_read(self):
        """Those of all lasting tables, once the runner's session has reported them."""
        others = "SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()"
        self.wait_until(lambda: not self.dw.query(others + " AND backend_type = 'client backend'"))
        return self.dw.query(
            "SELECT (SELECT sum(seq_tup_read) FROM pg_stat_user_tables)"
            " + (SELECT sum(idx_tup_read) FROM pg_stat_user_indexes)"
        )[0][0]

    def test_cost_follows_the_change(self):
        self.prepare(
            "CREATE TABLE orders (id INTEGER PRIMARY KEY, code TEXT, kind INTEGER, n INTEGER);"
            "CREATE TABLE codes (code TEXT PRIMARY KEY, town TEXT);"
            "WITH RECURSIVE s (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM s WHERE i < 20000)"
            "INSERT INTO orders SELECT i, nullif('c' || (i / 2), 'c7'), nullif(i % 3, 0), i FROM s;"
            "INSERT INTO codes SELECT DISTINCT code, 't' || code FROM orders WHERE code IS NOT NULL"
        )
        joined = "FROM shop.orders o LEFT JOIN shop.codes c ON c.code = o.code"
        self.follow("copy", "SELECT id, code FROM shop.orders")
        self.follow("bag", f"SELECT o.n, c.town {joined}")
        self.follow("towns", f"SELECT c.town, sum(o.n) AS n {joined} GROUP BY c.town")
        self.follow("kinds", "SELECT kind, max(n) AS n, min(code) AS code FROM shop.orders GROUP BY kind")
        self.follow("top", "SELECT id, n FROM shop.orders ORDER BY n DESC NULLS LAST, id LIMIT 3")
        self.sync()
        before = self.rows_read()
        self.execute(
            "shop.db",
            "DELETE FROM orders WHERE id IN (1, 19998, 20000); UPDATE orders SET code = NULL WHERE id = 30;"
            "UPDATE codes SET town = NULL WHERE code = 'c50'; INSERT INTO orders VALUES (0, 'c9', NULL, 5)",
        )
        self.millrace("run", "--all")
        self.assertLess(self.rows_read() - before, 1000)
        self.sync()

    def test_a_mapping_within_the_server_moves_no_rows(self):
        self.dw.execute("CREATE TABLE t (k text, v int); INSERT INTO t VALUES ('a', 1), ('a', 2), (NULL, 5)")
        self.millrace("init", "w.millrace")
        for name in ("dw", "shop"):
            self.millrace("connect", name, self.dw.url)
        self.millrace("reverse", "shop")
        self.map("sums", "SELECT k, sum(v) AS v FROM shop.t GROUP BY k")
        self.assertNotIn("Streams into", self.millrace("plan", "sums").stdout)
        self.assertEqual(self.load("sums"), (2, 0, 0))
        self.dw.execute("UPDATE t SET v = 7 WHERE k IS NULL; INSERT INTO t VALUES ('b', 1)")
        self.assertEqual(self.load("sums"), (1, 1, 0))
        self.assertCountEqual(self.dw.query("TABLE sums"), self.dw.query("SELECT k, sum(v) FROM t GROUP BY k"))


if __name__ == "__main__":
    main()
