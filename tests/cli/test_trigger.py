"""Trigger capture sees every way in which the rows of a SQLite table can change."""

from following import Following
from harness import main


class Changes(Following):
    def begin(self, script, sql="SELECT * FROM shop.t", *options):
        self.init_shop(script)
        self.follow("m", sql, *options)
        self.sync()

    def test_inserts_updates_deletes_and_key_changes(self):
        self.begin("CREATE TABLE t (id INTEGER PRIMARY KEY, v TEXT); INSERT INTO t VALUES (7, 'a')")
        self.step(
            "INSERT INTO t VALUES (8, 'b'), (9, NULL); UPDATE t SET v = 'c' WHERE id = 7",
            "UPDATE t SET id = 70 WHERE id = 7",
            "UPDATE t SET rowid = 71 WHERE id = 70; UPDATE OR REPLACE t SET id = 9 WHERE id = 8",
            "INSERT INTO t VALUES (1, 'x'); DELETE FROM t; INSERT INTO t VALUES (2, 'y')",
            "INSERT INTO t VALUES (2, 'z') ON CONFLICT DO UPDATE SET v = 'upsert'",
            "INSERT OR IGNORE INTO t VALUES (2, 'no'), (3, 'yes')",
            "BEGIN; DELETE FROM t; ROLLBACK",
            "DELETE FROM t",
        )

    def test_only_touched_rows_are_read(self):
        self.begin(
            """CREATE TABLE t (id INTEGER PRIMARY KEY, hits INTEGER, body TEXT, unused TEXT);
            WITH n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 500)
            INSERT INTO t SELECT i, 0, hex(randomblob(iif(i = 5, 50000, 2))), '' FROM n""",
            "SELECT id, hits, body FROM shop.t",
        )
        self.change("UPDATE t SET hits = 1 WHERE id = 5; UPDATE t SET hits = 2 WHERE id = 5")
        self.change("UPDATE t SET unused = 'x' WHERE id = 6")
        (report,) = self.json("run", "m")
        self.assertEqual((report["inserted"], report["updated"], report["deleted"]), (0, 1, 0))
        self.assertLessEqual(report["read"], 2)
        self.assert_current()

    def test_replace_through_each_kind_of_unique_index(self):
        self.begin(
            """CREATE TABLE t (id INTEGER PRIMARY KEY, code TEXT UNIQUE, name TEXT, mail TEXT,
              seat INTEGER, live INTEGER, tag TEXT NOT NULL DEFAULT 'none', "desc" TEXT,
              a INTEGER, b INTEGER, total INTEGER AS (a + b) UNIQUE);
            CREATE UNIQUE INDEX by_name ON t (name COLLATE NOCASE DESC);
            CREATE UNIQUE INDEX "by (mail)" ON t (lower(trim([mail], ' ,')) /* , */ DESC, "desc");
            CREATE UNIQUE INDEX by_seat ON t (seat) WHERE t.live = 1 -- only those present
            ;CREATE UNIQUE INDEX by_tag ON t (tag) WHERE live = 5;
            INSERT INTO t (id, code) VALUES (1, 'p')""",
            "SELECT id, code FROM shop.t",
        )
        self.step(
            "REPLACE INTO t (id, code) VALUES (1, 'q'); REPLACE INTO t (id, code) VALUES (2, 'q')",
            """INSERT INTO t (id, name) VALUES (10, 'Ada'); INSERT INTO t (id, code) VALUES (11, '5');
            INSERT INTO t (id, mail, "desc") VALUES (20, 'A@x', ''), (21, 'b@x', '');
            INSERT INTO t (id, seat, live) VALUES (30, 1, 1), (31, 1, 0), (40, NULL, 5);
            INSERT INTO t (id, a, b) VALUES (50, 1, 2), (51, 5, 2)""",
            "REPLACE INTO t (name) VALUES ('ADA'); REPLACE INTO t (code) VALUES (5)",
            """REPLACE INTO t (id, mail, "desc") VALUES (22, ' a@X,', '')""",
            "UPDATE OR REPLACE t SET mail = 'B@X' WHERE id = 22",
            "UPDATE OR REPLACE t SET live = 1 WHERE id = 31",
            "REPLACE INTO t (id, live, tag) VALUES (41, 5, NULL)",
            "UPDATE OR REPLACE t SET a = 1 WHERE id = 51",
            "REPLACE INTO t (id, a, b) VALUES (60, 3, 0)",
        )

    def test_without_rowid(self):
        self.begin(
            """CREATE TABLE t (v TEXT UNIQUE, name TEXT, n INTEGER,
              PRIMARY KEY (n, name COLLATE NOCASE)) WITHOUT ROWID;
            INSERT INTO t VALUES ('1', 'ab', 1), ('2', 'ab ', 1), ('3', 'c', 2)"""
        )
        self.step(
            "UPDATE t SET name = 'AB' WHERE v = '1'",
            "REPLACE INTO t VALUES ('4', 'Ab', 1)",
            "REPLACE INTO t VALUES ('3', 'd', 9)",
            "UPDATE t SET n = n + 10; DELETE FROM t WHERE v = '2'",
        )
        self.change("INSERT INTO t VALUES ('5', 'e', 'many')")
        self.fails("run", "m", saying="many")
        self.step("UPDATE t SET n = 3 WHERE v = '5'")

    def test_a_key_is_spelled_another_way(self):
        self.begin(
            """CREATE TABLE t (at DATETIME PRIMARY KEY, v INTEGER) WITHOUT ROWID;
            INSERT INTO t VALUES ('2031-04-02 08:00:00', 1), ('2031-04-03 08:00:00', 2)""",
            "SELECT v FROM shop.t",
        )
        self.step(
            "UPDATE t SET at = '2031-04-02T08:00:00' WHERE v = 1",
            "INSERT INTO t VALUES ('soon', 3); DELETE FROM t WHERE v > 1",
        )

    def test_no_key_and_null_keys(self):
        self.begin("CREATE TABLE t (k TEXT PRIMARY KEY, v INTEGER); CREATE TABLE u (v INTEGER)",
                   "SELECT k, v FROM shop.t UNION ALL SELECT 'u', v FROM shop.u")  # fmt: skip
        self.step(
            "INSERT INTO t VALUES (NULL, 1), (NULL, 1), ('a', 2); INSERT INTO u VALUES (1), (1)",
            "DELETE FROM t WHERE rowid = 1; DELETE FROM u WHERE rowid = 2",
            "REPLACE INTO t VALUES ('a', 3); INSERT INTO u VALUES (4)",
        )

    def test_rowids_survive_the_copy_of_a_small_table_from_a_large_file(self):
        self.begin(
            """CREATE TABLE big (b BLOB); INSERT INTO big VALUES (zeroblob(5000000));
            CREATE TABLE t (v INTEGER); INSERT INTO t VALUES (1), (2), (3); DELETE FROM t WHERE v = 1"""
        )
        self.step("DELETE FROM t WHERE v = 2")

    def test_cascades_and_the_sources_own_triggers(self):
        self.begin(
            """CREATE TABLE invoice (id INTEGER PRIMARY KEY, code TEXT UNIQUE);
            CREATE TABLE t (id INTEGER PRIMARY KEY, n INTEGER DEFAULT 0,
              invoice INTEGER REFERENCES invoice ON DELETE CASCADE ON UPDATE CASCADE);
            CREATE TRIGGER counted AFTER INSERT ON t BEGIN UPDATE t SET n = n + 1; END;
            INSERT INTO invoice VALUES (1, 'a'), (2, 'b'), (3, 'c');
            INSERT INTO t (invoice) VALUES (1), (1), (2), (3)"""
        )
        self.step(
            "PRAGMA foreign_keys = ON; DELETE FROM invoice WHERE id = 1",
            "PRAGMA foreign_keys = ON; UPDATE invoice SET id = 20 WHERE id = 2",
            "PRAGMA foreign_keys = ON; REPLACE INTO invoice VALUES (4, 'c')",
            "PRAGMA trusted_schema = OFF; PRAGMA recursive_triggers = ON;"
            "INSERT INTO t (invoice) VALUES (4)",
        )

    def test_odd_names(self):
        self.begin(
            '''CREATE TABLE "it's ""a"" $1 :t" ("order" TEXT PRIMARY KEY, "mass [kg]" INTEGER UNIQUE,
              "6"" pipe" TEXT, seq INTEGER, key_1 TEXT) WITHOUT ROWID;
            CREATE TABLE "new" (id INTEGER PRIMARY KEY, _rowid_ TEXT UNIQUE);
            INSERT INTO "new" VALUES (1, 'a')''',
            '''SELECT * FROM shop."it's ""a"" $1 :t"''',
        )
        self.follow("n", 'SELECT id FROM shop."new"')
        self.sync()
        self.step(
            '''INSERT INTO "it's ""a"" $1 :t" VALUES ('a', 1, 'p', 2, 'k')''',
            '''REPLACE INTO "it's ""a"" $1 :t" VALUES ('b', 1, 'q', 3, 'l')''',
            """REPLACE INTO "new" VALUES (2, 'a')""",
        )

    def test_a_bad_value_holds_the_position_until_it_is_mended(self):
        self.begin("CREATE TABLE t (id INTEGER PRIMARY KEY, n INTEGER); INSERT INTO t VALUES (1, 1)")
        self.change("INSERT INTO t VALUES (2, 2), (3, 'many')")
        self.fails("run", "m", saying="id = 3")
        self.assertEqual(self.query("dw.db", "SELECT * FROM m"), [(1, 1)])
        self.step("UPDATE t SET n = 3 WHERE id = 3")

    def test_views_fall_back_to_queries(self):
        self.begin(
            "CREATE TABLE u (n INTEGER); CREATE VIEW t AS SELECT n FROM u; INSERT INTO u VALUES (1)"
        )
        self.step("INSERT INTO u VALUES (1), (2)")
        self.assertEqual([row[1] for row in self.schema()], ["t", "u"])


class Results(Following):
    def test_groups_joins_and_both_sides_at_once(self):
        self.init_shop(
            """CREATE TABLE t (id INTEGER PRIMARY KEY, g TEXT, v INTEGER, boss INTEGER);
            CREATE TABLE parcel (id INTEGER PRIMARY KEY, t INTEGER);
            INSERT INTO t VALUES (1, NULL, 4, NULL), (2, NULL, 6, 1)"""
        )
        self.follow("sums", "SELECT g, sum(v) AS s, max(v) AS m FROM shop.t GROUP BY g")
        self.follow("big", "SELECT g, sum(v) AS s FROM shop.t GROUP BY g HAVING sum(v) > 10")
        self.follow(
            "sent", "SELECT t.id, p.id AS p FROM shop.t LEFT JOIN shop.parcel p ON p.t = t.id"
        )
        self.follow("pairs", "SELECT count(*) AS n FROM shop.t a JOIN shop.t b ON a.boss = b.id")
        self.sync()
        self.step(
            "UPDATE t SET v = 1 WHERE v = 6; INSERT INTO t VALUES (3, 'k', 7, NULL)",
            "INSERT INTO t VALUES (4, 'k', 8, NULL); INSERT INTO parcel VALUES (1, 1)",
            "DELETE FROM t WHERE id = 3; DELETE FROM parcel",
            "BEGIN; INSERT INTO t VALUES (5, 'x', 1, 5), (6, 'x', 1, 5);"
            "INSERT INTO parcel VALUES (2, 5); COMMIT",
        )


if __name__ == "__main__":
    main()
