"""Capture from MariaDB, by its binary log and by triggers. The server answers each mapping's query."""

import contextlib
import os
import random
import threading
from collections import Counter

from following import Following
from harness import main
from servers import MariaDB, Postgres

ROUNDS = int(os.environ.get("MILLRACE_CASCADE_ROUNDS", 8))
ITEMS = "CREATE TABLE item (id int PRIMARY KEY, n int); INSERT INTO item VALUES (1, 1), (2, 2), (3, 3);"

# Mappings read only the tables at the ends of these chains.
FAMILY = """
CREATE TABLE region (id int PRIMARY KEY, code varchar(4) NOT NULL UNIQUE, zone int, KEY (zone));
CREATE TABLE invoice (region int, no int, boss int, PRIMARY KEY (region, no),
  FOREIGN KEY (region) REFERENCES region (id) ON DELETE CASCADE ON UPDATE CASCADE);
CREATE TABLE line (region int, no int, pos int, qty int, PRIMARY KEY (region, no, pos),
  FOREIGN KEY (region, no) REFERENCES invoice (region, no) ON DELETE CASCADE ON UPDATE CASCADE);
CREATE TABLE depot (id int PRIMARY KEY, code varchar(4), zone int,
  FOREIGN KEY (code) REFERENCES region (code) ON DELETE SET NULL ON UPDATE CASCADE,
  FOREIGN KEY (zone) REFERENCES region (zone) ON DELETE CASCADE ON UPDATE SET NULL);
CREATE TABLE staff (id int PRIMARY KEY, boss int, mentor int, depot int,
  FOREIGN KEY (boss) REFERENCES staff (id) ON DELETE CASCADE,
  FOREIGN KEY (mentor) REFERENCES staff (id) ON DELETE SET NULL,
  FOREIGN KEY (depot) REFERENCES depot (id) ON DELETE CASCADE ON UPDATE CASCADE);
"""
WRITES = [
    "INSERT IGNORE INTO region VALUES ({k}, '{code}', {k2})",
    "INSERT IGNORE INTO invoice SELECT id, {k}, 0 FROM region",
    "INSERT IGNORE INTO line SELECT region, no, {k}, {k2} FROM invoice",
    "INSERT IGNORE INTO depot VALUES ({k}, '{code}', NULL)",
    "INSERT IGNORE INTO depot SELECT {k}, UPPER(code), zone FROM region WHERE id = {k2}",
    "INSERT IGNORE INTO staff VALUES ({k}, NULL, NULL, NULL), ({k} + 5, {k2}, {k}, {k2})",
    "UPDATE staff SET depot = {k}, mentor = {k2} WHERE id = {k2} + 5",
    "UPDATE line SET qty = qty + 1 WHERE pos = {k}",
] * 3 + [
    "DELETE FROM region WHERE id = {k}",
    "REPLACE INTO region VALUES ({k}, '{code}', {k2})",
    "UPDATE region SET id = {k} WHERE id = {k2}",
    "UPDATE region SET code = '{code}' WHERE id = {k}",
    "UPDATE region SET zone = {k2} WHERE id = {k}",
    "UPDATE invoice SET region = {k} WHERE no = {k2}",
    "DELETE FROM invoice WHERE no = {k} AND region = {k2}",
    "UPDATE depot SET id = {k} WHERE id = {k2}",
    "DELETE FROM staff WHERE id = {k}",
]

# A type, and the values to try.
TYPES = {
    "tinyint": "-128, 127",
    "tinyint unsigned": "201",
    "smallint unsigned": "65535",
    "mediumint": "-8388608, -1",
    "mediumint unsigned": "9000001",
    "int(8) zerofill": "4294967295, 7",
    "bigint": "-9223372036854775808",
    "bigint unsigned": "18446744073709551614, 1",
    "boolean": "0, 1",
    "bit(1)": "1",
    "bit(10)": "513",
    "bit(64)": "18446744073709551615",
    "year": "0, 1901, 2155",
    "decimal(38,18)": "70123456789.000000000000000321, -0.000000000000000001, 0",
    "decimal(9,0)": "-999999999, 100",
    "decimal(4,4)": "-0.001, 0.9999",
    "decimal(65,30)": "1234567890123.5, -1e-30",
    "float": "0.1, -3.4e38, 1e-40",
    "float(7,2)": "1.1",
    "double": "0.1, 1.7976931348623157e308, 5e-324",
    "double(10,3)": "2.675",
    "date": "'0007-06-21', '9999-12-31'",
    "time": "'00:00:00', '23:59:59'",
    "time(1)": "'-00:00:00.1', '838:59:59.9', '-838:59:59'",
    "time(4)": "'-01:02:03.0456', '100:00:00.5'",
    "time(6)": "'-00:00:01.000001', '25:00:00'",
    "time(3)": "'08:00:00.25'",
    "datetime": "'0001-01-01 00:00:00'",
    "datetime(3)": "'9999-12-31 23:59:59.999'",
    "datetime(6)": "'2031-03-09 02:30:00.123456'",
    "timestamp NULL": "'1970-01-02 00:00:01', '2038-01-19 03:14:07'",
    "timestamp(6) NULL": "'2031-03-09 02:30:00.123456'",
    "char(100)": "'a  ', '', ' 😀'",
    "char(3) CHARSET utf16": "'é ', '😀'",
    "varchar(63)": "'ab ', CONCAT('a', CHAR(0), 'b')",
    "varchar(64)": "REPEAT('😀', 64)",
    "varchar(9) CHARSET latin1": "'€é', _latin1 x'818d'",
    "varchar(9) CHARSET cp1251": "'Жук'",
    "varchar(9) CHARSET swe7": "'åx'",
    "varchar(9) CHARSET sjis": "'日本', '~', _sjis x'5c'",
    "varchar(9) CHARSET gbk": "'中文a'",
    "varchar(9) CHARSET ucs2": "'é', _ucs2 x'feff0041'",
    "varchar(9) CHARSET utf32": "'😀'",
    "varchar(255) COMPRESSED CHARSET latin1": "REPEAT('é', 255), 'é', ''",
    "tinytext": "'x'",
    "mediumtext COMPRESSED": "REPEAT('ab', 40000)",
    "json": """'{"a":  [1, 2.50]}'""",
    "enum('a''b', 'c\\\\,', '😀', '')": "1, 2, 3, 4",
    "enum('é', 'x') CHARSET latin1": "'é'",
    "set('a', 'b', 'c', 'd', 'e', 'f', 'g', 'h', '😀')": "0, 257, 6",
    "binary(4)": "x'6100', x'2020', ''",
    "varbinary(300)": "x'00ff00', ''",
    "longblob": "REPEAT(x'00ff', 40000)",
    "point": "POINT(1, 2)",
    "uuid": "'01020304-0506-1708-890a-0b0c0d0e0f00', '00000000-0000-0000-0000-000000000000'",
    "inet4": "'10.0.0.0'",
    "inet6": "'::', '::1', '::ffff:1.2.3.0', '::1.2.3.4', '1:0:2:3:4:5:6:0', '1:0:0:2::'",
    "int AS (id + 1) VIRTUAL": "DEFAULT",
    "text UNIQUE": "NULL",
}


class Server(MariaDB):
    """Its log names no columns, as is the default."""

    defaults = MariaDB.defaults | dict(
        binlog_row_metadata="NO_LOG", default_time_zone="+05:30", innodb_flush_log_at_trx_commit=0
    )


class Source(Following):
    capture = group = None
    dw = None  # a server's database, or else a SQLite file

    def setUp(self):
        super().setUp()
        self.shop = Server.shared().database()

    def begin(self, script=ITEMS, **queries):
        self.shop.execute(script)
        self.init(shop=self.shop.url)
        if self.dw:
            self.millrace("connect", "dw", self.dw.url)
        for name, sql in (queries or dict(item="SELECT id, n FROM shop.item")).items():
            self.follow(name, sql)
            self.millrace("set", name, "capture", self.capture)
            if self.group:
                self.millrace("set", name, "group", self.group)
        self.sync()

    def change(self, script):
        self.shop.execute(script)

    def session(self, script="DO 0"):
        connection = self.enterContext(contextlib.closing(self.shop.connect()))
        self.shop.server.run_script(connection.cursor(), script)
        return connection.cursor()

    def compare(self, name):
        wanted = self.shop.query(self.queries[name].replace("shop.", ""))
        sql = f"SELECT * FROM {name}"
        return Counter(self.dw.query(sql) if self.dw else self.query("dw.db", sql)), Counter(wanted)

    def heal(self, script, reason):
        self.change(script)
        self.sync(resync=reason)
        self.change("UPDATE item SET n = n + 1")
        self.sync()


class EitherWay:
    def test_changes(self):
        self.begin(
            ITEMS + "CREATE TABLE `it's a \"tag\"` (`mass [kg]` varchar(9) PRIMARY KEY, u int UNIQUE)",
            item="SELECT id, n FROM shop.item",
        )
        self.map("tag", 'SELECT * FROM shop."it\'s a ""tag"""')
        self.queries["tag"] = 'SELECT * FROM `it\'s a "tag"`'
        self.millrace("set", "tag", "strategy", "micro")
        self.millrace("set", "tag", "capture", self.capture)
        tag = '`it\'s a "tag"`'
        self.sync()
        self.step(
            f"UPDATE item SET id = 70 WHERE id = 1; INSERT INTO {tag} VALUES ('ab', 1), ('c', 2)",
            f"UPDATE {tag} SET `mass [kg]` = 'AB ' WHERE u = 1; DELETE FROM item WHERE id = 2",
            f"REPLACE INTO {tag} VALUES ('d', 2); INSERT IGNORE INTO item VALUES (3, 0), (4, 4);"
            "INSERT INTO item VALUES (70, 0) ON DUPLICATE KEY UPDATE n = 9;"
            "BEGIN; DELETE FROM item; ROLLBACK",
        )

    def test_late_commit(self):
        self.begin()
        late = self.session("BEGIN; INSERT INTO item VALUES (41, 0)")
        self.step("INSERT INTO item VALUES (42, 0)", "INSERT INTO item VALUES (43, 0)")
        late.execute("COMMIT")
        self.sync()

    def test_cascades(self):
        self.cascade()

    def test_cascades_into_a_server(self):
        self.dw = self.make_target()
        self.cascade()

    def cascade(self):
        self.group = "family"
        self.begin(
            FAMILY,
            lines_="SELECT * FROM shop.line",
            depots="SELECT * FROM shop.depot",
            mentors="SELECT id, mentor FROM shop.staff",
        )
        choose = random.Random(f"{self.id()} {ROUNDS}")
        cursor = self.session()
        for _ in range(ROUNDS):
            for write in choose.choices(WRITES, k=choose.choice([2, 40])):
                k, k2, code = choose.randint(1, 5), choose.randint(1, 5), choose.choice("abcdeAB")
                # A duplicate key is either, depending on whether a cascade meets it first.
                with contextlib.suppress(cursor.connection.IntegrityError, cursor.connection.OperationalError):
                    cursor.execute(write.format(k=k, k2=k2, code=code))
            self.sync()

    def test_cascade_reads_only_its_rows(self):
        self.begin(
            "CREATE TABLE invoice (id char(8) PRIMARY KEY); CREATE TABLE line (id int PRIMARY KEY,"
            " invoice char(8) REFERENCES invoice (id) ON DELETE CASCADE);"
            "INSERT INTO invoice SELECT CONCAT('i', seq) FROM seq_0_to_999;"
            "INSERT INTO line SELECT seq, CONCAT(IF(seq = 7, 'I', 'i'), seq % 1000) FROM seq_1_to_5000",
            line="SELECT id FROM shop.line",
        )
        self.change("DELETE FROM invoice WHERE id = 'i7'; SET GLOBAL userstat = 1; FLUSH TABLE_STATISTICS")
        self.assertEqual(self.load("line"), (0, 0, 5))
        ((read,),) = self.shop.query(
            "SELECT rows_read FROM information_schema.table_statistics"
            " WHERE table_schema = DATABASE() AND table_name = 'line'"
        ) or [(0,)]
        self.assertLess(read, 10)

    def test_truncate(self):
        self.begin()
        for script in [
            "TRUNCATE item; INSERT INTO item VALUES (1, 5), (9, 9)",
            "INSERT INTO item VALUES (2, 2); TRUNCATE TABLE item; INSERT INTO item VALUES (1, 6), (9, 6)",
            "TRUNCATE item",
        ]:
            self.change(script)
            self.millrace("run", "item")
            self.assert_current()

    def test_zero_date(self):
        self.begin(ITEMS + "ALTER TABLE item ADD d date", item="SELECT id, n FROM shop.item WHERE d IS NULL")
        for value in ["0000-00-00", "2031-00-15"]:
            self.change(f"UPDATE item SET d = '{value}' WHERE id = 1")
            self.fails("run", "item", saying=value)
        self.step("UPDATE item SET d = '0007-06-21' WHERE id = 1")

    def test_ddl_under_lag(self):
        self.begin()
        self.heal(
            "INSERT INTO item VALUES (4, 4); ALTER TABLE item ADD x int AFTER id;"
            "INSERT INTO item VALUES (5, 50, 5)",
            "altered",
        )
        self.heal(
            "CREATE TABLE next LIKE item; INSERT INTO next VALUES (8, 8, 8);"
            "RENAME TABLE item TO old, next TO item",
            "altered",
        )
        self.step("CREATE TABLE other (item int); ALTER TABLE other ADD b int; DROP TABLE other, old")

    def test_real_time_sees_whole_transactions(self):
        self.begin(
            "CREATE TABLE a (id int PRIMARY KEY, n int); CREATE TABLE b LIKE a;"
            "INSERT INTO a SELECT seq, 0 FROM seq_0_to_3; INSERT INTO b SELECT * FROM a",
            both_="SELECT 1 AS side, id, n FROM shop.a UNION ALL SELECT 2, id, n FROM shop.b",
        )

        def transfer(cursor, key):
            for _ in range(100):
                cursor.execute("BEGIN")
                cursor.execute(f"UPDATE a SET n = n + 1 WHERE id = {key}")
                cursor.execute(f"UPDATE b SET n = n - 1 WHERE id = {key}")
                cursor.execute("COMMIT")

        def is_done():
            ((total, top),) = self.query("dw.db", "SELECT sum(n), sum(max(n, 0)) FROM both_")
            self.assertEqual(total, 0)
            return top == 400

        runner = self.start("run", "both_", "--strategy", "realtime")
        writers = [threading.Thread(target=transfer, args=(self.session(), key)) for key in range(4)]
        for writer in writers:
            writer.start()
        self.wait_until(is_done)
        for writer in writers:
            writer.join()
        self.change("ALTER TABLE a DROP n, ADD n int DEFAULT 7")
        self.wait_until(lambda: self.query("dw.db", "SELECT max(n) FROM both_") == [(7,)])
        runner.terminate()
        self.assertEqual(runner.wait(), 0)


class Log(EitherWay, Source):
    capture = "log"

    def make_target(self):
        return self.shop

    def setting(self, name, value, usual):
        self.change(f"SET GLOBAL {name} = {value}")
        self.addCleanup(self.change, f"SET GLOBAL {name} = {usual}")

    def test_every_type_is_as_a_first_load_reads_it(self):
        columns = ", ".join(f"c{i} {type}" for i, type in enumerate(TYPES))
        fill = [
            f"INSERT INTO t (id, c{i}) VALUES ({{0}} + {100 * i + j}, {value})"
            for i, values in enumerate(TYPES.values())
            for j, value in enumerate(split(values))
        ]
        self.change(f"CREATE TABLE t (id int PRIMARY KEY, {columns})")
        self.change(";".join(fill).replace("{0}", "0"))
        self.init(shop=self.shop.url)
        self.map("loaded", "SELECT * FROM shop.t")
        self.map("logged", "SELECT * FROM shop.t")
        self.millrace("set", "logged", "capture", "log")
        self.millrace("run", "logged", "--strategy", "micro")

        self.change(";".join(fill).replace("{0}", "10000"))
        self.setting("log_bin_compress", 1, 0)
        self.setting("log_bin_compress_min_len", 10, 256)
        self.setting("binlog_checksum", "NONE", "CRC32")
        self.setting("binlog_row_metadata", "FULL", "NO_LOG")
        self.change("UPDATE t SET id = id + 20000 WHERE id < 10000")
        zone = dict(TZ="America/Denver")
        self.assertEqual(self.millrace("run", "logged", "--strategy", "micro", env=zone).stderr, "")
        self.millrace("run", "loaded")
        for i, type in enumerate(TYPES):
            with self.subTest(type):
                sql = f"SELECT id, quote(c{i}), hex(c{i}) FROM {{}} WHERE c{i} IS NOT NULL ORDER BY id"
                self.assertEqual(*(self.query("dw.db", sql.format(t)) for t in ["logged", "loaded"]))
        stamp = list(TYPES).index("timestamp(6) NULL")
        self.assertEqual(
            self.query("dw.db", f"SELECT max(c1), max(c{stamp}) FROM logged"),
            [(201, "2031-03-08 21:00:00.123456+00:00")],
        )

    def test_savepoints_domains_and_a_table_without_a_key(self):
        self.begin(
            ITEMS + "CREATE TABLE bag (n int); CREATE TABLE plain (n int) ENGINE = MyISAM",
            item="SELECT id, n FROM shop.item",
            bag="SELECT n FROM shop.bag",
        )
        self.step(
            "BEGIN; INSERT INTO bag VALUES (1), (1); SAVEPOINT a; DELETE FROM item; SAVEPOINT b;"
            "INSERT INTO plain VALUES (1); INSERT INTO bag VALUES (2); ROLLBACK TO A;"
            "INSERT INTO bag VALUES (3); COMMIT",
            "SET gtid_domain_id = 7; DELETE FROM bag WHERE n = 1 LIMIT 1; FLUSH BINARY LOGS;"
            "SET gtid_domain_id = 0; UPDATE bag SET n = n + 1; FLUSH BINARY LOGS",
        )

    def test_xa(self):
        self.begin()
        prepare = "XA START '{0}'; INSERT INTO item VALUES ({0}, 0); XA END '{0}'; XA PREPARE '{0}'"
        first, second = self.session(prepare.format(11)), self.session(prepare.format(12))
        self.step(prepare.format(13) + "; XA COMMIT '13'; FLUSH BINARY LOGS")
        self.millrace("run", "item", "--full")
        first.execute("XA COMMIT '11'")
        second.execute("XA ROLLBACK '12'")
        self.sync()

    def test_a_transaction_larger_than_its_memory(self):
        self.begin(
            "CREATE TABLE doc (id int PRIMARY KEY, body text); CREATE TABLE plain (n int) ENGINE = MyISAM",
            doc="SELECT id, length(body) AS n FROM shop.doc",
        )
        fill = "INSERT INTO doc SELECT {} + seq, REPEAT('x', 9000 + seq) FROM seq_1_to_600;"
        self.step(
            f"BEGIN; {fill.format(0)} SAVEPOINT a; {fill.format(1000)} INSERT INTO plain VALUES (1);"
            f"ROLLBACK TO a; {fill.format(2000)} COMMIT"
        )

    def test_writers_that_log_otherwise(self):
        self.begin()
        self.heal("SET binlog_format = STATEMENT; UPDATE item SET n = 0", "binlog_format")
        self.heal("SET binlog_row_image = MINIMAL; UPDATE item SET id = id + 10", "binlog_row_image")
        self.heal("SET sql_log_bin = 0; ALTER TABLE item MODIFY n bigint", "altered")

    def purge(self):
        self.change("FLUSH BINARY LOGS")
        last = self.shop.query("SHOW MASTER STATUS")[0][0]
        self.wait_until(
            lambda: self.change(f"PURGE BINARY LOGS TO '{last}'")
            or len(self.shop.query("SHOW BINARY LOGS")) == 1
        )

    def test_lost_log(self):
        self.begin()
        self.purge()
        self.step("UPDATE item SET n = 5")
        self.change("DELETE FROM item WHERE id = 1")
        self.purge()
        self.heal("DO 0", "purged")
        self.heal("UPDATE item SET n = 6; RESET MASTER", "reset")
        # The new log reaches the same file, offset and GTID.
        self.heal("INSERT INTO item VALUES (7, 7); RESET MASTER" + "; UPDATE item SET n = n + 2" * 3, "reset")

    def test_a_new_index_and_a_failover(self):
        self.begin()
        self.step("ALTER TABLE item ADD KEY (n); CREATE INDEX two ON item (n, id); UPDATE item SET n = 7")
        self.change("DELETE FROM item WHERE id = 1; FLUSH BINARY LOGS; SET GLOBAL server_id = 2")
        self.addCleanup(self.change, "SET GLOBAL server_id = 1")
        self.step("UPDATE item SET n = 8", "UPDATE item SET n = 9")

    def test_two_ways_do_not_loop(self):
        self.dw = Server.shared().database()
        self.change(
            ITEMS + "CREATE TABLE a_part (id int PRIMARY KEY, item int REFERENCES item (id));"
            "INSERT INTO item VALUES (5, 5); INSERT INTO a_part VALUES (1, 5)"
        )
        self.init(shop=self.shop.url)
        self.millrace("connect", "dw", self.dw.url)
        self.millrace("replicate", "shop", "--into", "dw")
        self.millrace("run", "--all", "--strategy", "micro")
        self.millrace("replicate", "dw", "--into", "shop")
        self.millrace("set", "shop_to_dw", "two-way", "wins")
        self.millrace("set", "dw_to_shop", "two-way", "yields")
        both = "run", "--all", "--strategy", "micro"
        self.millrace(*both, "--adopt")
        self.change("UPDATE item SET n = 10 WHERE id IN (1, 2); DELETE FROM a_part; DELETE FROM item WHERE id = 5")
        self.dw.execute("UPDATE item SET n = 20 WHERE id IN (2, 3); INSERT INTO item VALUES (4, 20)")
        self.dw.execute("INSERT INTO a_part VALUES (2, 4)")
        self.millrace(*both)
        self.assertEqual([report["read"] for report in self.json(*both)], [0] * 4)
        for side in self.shop, self.dw:
            self.assertEqual(side.query("SELECT * FROM item"), [(1, 10), (2, 10), (3, 20), (4, 20)])
            self.assertEqual(side.query("SELECT * FROM a_part"), [(2, 4)])
        # One side changes a row and changes it back, while the other's change is on its way.
        self.dw.execute("UPDATE item SET n = 7 WHERE id = 1")
        for n in 8, 10:
            self.change(f"UPDATE item SET n = {n} WHERE id = 1")
            self.millrace("run", "shop_to_dw", "--strategy", "micro")
        for _ in range(2):
            self.millrace(*both)
        self.assertEqual(self.shop.query("SELECT * FROM item"), self.dw.query("SELECT * FROM item"))
        self.change("ALTER TABLE a_part ADD FOREIGN KEY (item) REFERENCES item (id) ON DELETE CASCADE")
        self.fails(*both, saying="Foreign keys cascade into its source")

    def test_readers_are_listed_from_their_targets(self):
        self.begin(a="SELECT id, n FROM shop.item", b="SELECT n FROM shop.item")
        listed = lambda: [(j["table"], j["subscriber"][0], j["status"], j["backlog"]) for j in self.json("journals")]
        end = lambda: self.shop.query("SHOW MASTER STATUS")[0][:2]
        self.step("UPDATE item SET n = 5")
        before, (_, start) = listed(), end()
        self.change("UPDATE item SET n = 6")
        written = end()[1] - start
        self.assertEqual(listed(), [("binlog", name, "active", row[3] + written) for name, row in zip("ab", before)])
        self.sync("a")
        self.change("FLUSH BINARY LOGS")

        def purge():
            self.change(f"PURGE BINARY LOGS TO '{end()[0]}'")
            return len(self.shop.query("SHOW BINARY LOGS")) == 1

        self.wait_until(purge)
        self.assertEqual(listed()[1], ("binlog", "b", "dropped", None))
        self.sync("b", resync="purged")
        self.assertEqual(listed()[1][2], "active")

    def test_rights_and_settings(self):
        self.begin(FAMILY + ITEMS, line="SELECT * FROM shop.line")
        self.change(f"CREATE USER reader; GRANT SELECT ON {self.shop.name}.* TO reader")
        self.millrace("connect", "shop", self.shop.url.replace("root", "reader"))
        grant = "GRANT REPLICATION SLAVE, BINLOG MONITOR ON *.* TO 'reader'@'%';"
        self.setting("binlog_format", "MIXED", "ROW")
        said = self.fails("run", "line", saying=grant).stderr
        self.assertIn("SET GLOBAL binlog_format = 'ROW';", said)
        self.millrace("set", "line", "capture", "")
        checked = self.millrace("check")
        self.assertIn("“shop.line” will be compared by query", checked.stdout + checked.stderr)
        self.millrace("set", "line", "capture", "log")
        self.change(grant + "SET GLOBAL binlog_format = 'ROW'")
        self.millrace("run", "line")
        self.step(
            "INSERT INTO region VALUES (1, 'a', 1); INSERT INTO invoice VALUES (1, 1, 1);"
            "INSERT INTO line VALUES (1, 1, 1, 1)",
            "DELETE FROM region",
        )


class Triggers(EitherWay, Source):
    capture = "trigger"

    def make_target(self):
        return Postgres.shared().database()

    def objects(self):
        return self.shop.query("SHOW TABLES"), [row[0] for row in self.shop.query("SHOW TRIGGERS")]

    def test_subscribers_share_a_journal_and_leave_nothing(self):
        self.begin(
            ITEMS + "CREATE TRIGGER own BEFORE INSERT ON item FOR EACH ROW SET NEW.n = 7",
            a="SELECT id, n FROM shop.item",
            b="SELECT n, count(*) AS rows_ FROM shop.item GROUP BY n",
        )
        self.change("INSERT INTO item SELECT seq, 0 FROM seq_11_to_110")
        self.sync("a")
        self.assertEqual([(j["entries"], j["backlog"]) for j in self.json("journals")], [(100, 0), (100, 100)])
        self.sync("b")
        self.assertEqual([j["entries"] for j in self.json("journals")], [0, 0])

        self.millrace("journals", "shop", "--bound", "50")
        self.change("UPDATE item SET n = id % 3")
        self.sync("a")
        self.sync("b", resync="trimmed")
        self.millrace("journals", "--stop", "shop")
        self.assertEqual(self.objects(), ([("item",)], ["own"]))

    def test_a_journal_that_nobody_reads_stops_growing(self):
        self.begin()
        self.millrace("journals", "shop", "--bound", "100")
        lasting = self.session("INSERT INTO item VALUES (4, 4)")
        lasting.execute("INSERT INTO item SELECT seq, 0 FROM seq_11_to_20000")
        for n in range(3):
            self.change(f"UPDATE item SET n = {n} WHERE id < 100")
        (journal,) = self.json("journals")
        self.assertEqual(journal["status"], "dropped")
        self.assertLess(journal["entries"], 4100)
        self.sync(resync="outgrew its bound")
        lasting.execute("DELETE FROM item WHERE id = 4")
        self.sync()

        # The entries that filled it are gone, but others' writes went unnoted meanwhile.
        lasting.execute("BEGIN")
        lasting.execute("UPDATE item SET n = 9 WHERE id > 100")
        self.change("DELETE FROM item WHERE id < 3")
        lasting.execute("ROLLBACK")
        self.sync(resync="outgrew its bound")

    def test_a_replica_gets_no_triggers(self):
        self.addCleanup(self.change, "STOP SLAVE; RESET SLAVE ALL")
        self.change(f"{ITEMS} CHANGE MASTER TO master_host = '127.0.0.1'; START SLAVE SQL_THREAD")
        self.init(shop=self.shop.url)
        self.follow("item", "SELECT id, n FROM shop.item")
        self.millrace("set", "item", "capture", "trigger")
        self.fails("run", "item", saying="is a replica")
        self.millrace("set", "item", "capture", "")
        self.assertIn("is a replica", self.millrace("check").stdout)
        self.millrace("run", "item")
        self.assertEqual(self.objects(), ([("item",)], []))

    def test_a_writer_that_locks_the_table(self):
        self.begin()
        for write in "INSERT INTO item VALUES (4, 4)", "UPDATE item SET n = 0", "DELETE FROM item WHERE id = 1":
            self.shop.query("SELECT * FROM mr_journal_item a, mr_journal_item b, mr_journal_item c")
            self.change(f"LOCK TABLES item WRITE; {write}; UNLOCK TABLES")
            self.sync()

    def test_writes_go_through_whatever_is_lost(self):
        self.begin()
        for script in [
            "DROP TABLE mr_journal_item; INSERT INTO item VALUES (4, 4); DELETE FROM item WHERE id = 1",
            "ALTER TABLE item RENAME COLUMN id TO k; INSERT INTO item VALUES (5, 5);"
            "ALTER TABLE item RENAME COLUMN k TO id",
            "ALTER TABLE item MODIFY id bigint; INSERT INTO item VALUES (5000000000, 5)",
            "DROP TABLE mr_gap_item; UPDATE item SET n = 2",
            "DROP TRIGGER mr_update_item; UPDATE item SET n = 0",
            "DROP TABLE mr_subscriber; UPDATE item SET n = 1",
        ]:
            with self.subTest(script):
                self.heal(script, "(item|shape)")

    def test_set_up_waits_for_an_open_write(self):
        self.begin()
        self.millrace("journals", "--stop", "shop")
        writer = self.session("BEGIN; SELECT * FROM item")
        self.fails("run", "item", saying="never free", env=dict(MILLRACE_LOCK_WAIT="0"))
        waiting = "SELECT 1 FROM information_schema.processlist WHERE state = 'User sleep'"
        killed = self.start("run", "item")
        self.wait_until(lambda: self.shop.query(waiting))
        writer.execute("INSERT INTO item VALUES (9, 9)")
        killed.kill()
        runner = self.start("run", "item")
        writer.execute("COMMIT")
        self.assertEqual(runner.wait(), 0)
        self.step("DELETE FROM item WHERE id = 1")

    def test_writes_go_on_after_the_user_is_dropped(self):
        self.shop = Server.shared().database("my_shop")
        self.change(
            f"{FAMILY} CREATE USER etl; GRANT SELECT, INSERT, UPDATE, DELETE, CREATE, DROP, TRIGGER ON my_shop.* TO etl;"
            "SET GLOBAL log_bin_trust_function_creators = ON; INSERT INTO region VALUES (1, 'a', 1), (2, 'b', 2);"
            "INSERT INTO invoice VALUES (1, 1, 1), (2, 1, 1)"
        )
        self.addCleanup(self.change, "SET GLOBAL log_bin_trust_function_creators = OFF")
        self.init(shop=self.shop.url.replace("root", "etl"))
        self.follow("invoice", "SELECT region, no FROM shop.invoice")
        said = self.millrace("run", "invoice").stderr
        self.assertIn("with the module query", said)
        self.change("DELETE FROM region WHERE id = 2")
        self.sync()
        self.millrace("set", "invoice", "capture", "trigger")
        self.fails("run", "invoice", saying="cannot be captured by triggers")
        self.millrace("check", status=1)
        self.assertEqual(self.objects()[1], [])

        self.change(said.split("An administrator can run: ")[1].splitlines()[0])
        self.millrace("check")
        self.sync(resync=".")
        self.assertEqual(len(self.objects()[1]), 6)
        self.change("DROP USER etl")
        self.millrace("connect", "shop", self.shop.url)
        self.change("INSERT INTO invoice VALUES (1, 2, 1), (1, 3, 1); UPDATE region SET id = 5; DELETE FROM invoice WHERE no = 1")
        self.assertEqual(self.shop.query("SELECT count(*) FROM mr_journal_invoice WHERE mr_window = 0"), [(3,)])
        self.millrace("run", "invoice")
        self.assert_current()

    def test_no_trigger_is_made_that_could_not_write(self):
        other = Server.shared().database()
        other.execute(ITEMS)
        role = f"millrace_{other.name}"
        self.change(
            f"{ITEMS} CREATE USER maker; GRANT ALL ON {self.shop.name}.* TO maker; GRANT SUPER ON *.* TO maker;"
            f"GRANT ALL ON {other.name}.* TO maker; CREATE ROLE {role}; GRANT {role} TO maker;"
            f"GRANT SELECT, UPDATE, TRIGGER ON {other.name}.* TO {role}"
        )
        self.init(shop=self.shop.url.replace("root", "maker"))
        self.millrace("reverse", "shop", f"{other.name}.item")
        self.follow("far", f"SELECT id, n FROM shop.{other.name}.item")
        self.millrace("set", "far", "capture", "trigger")
        self.fails("run", "far", saying=f"GRANT SELECT, INSERT, UPDATE, TRIGGER ON `{other.name}`.* TO `{role}`;")
        other.execute(f"DELETE FROM item WHERE id = 1; GRANT INSERT ON {other.name}.* TO {role}")
        self.sync()
        self.step(f"UPDATE {other.name}.item SET n = 0")
        other.execute("DROP USER maker; DELETE FROM item")

    def test_tables_that_triggers_cannot_serve(self):
        self.begin(
            "CREATE TABLE part (id int PRIMARY KEY) PARTITION BY HASH (id) PARTITIONS 2;"
            "CREATE TABLE plain (id int PRIMARY KEY) ENGINE = MyISAM; CREATE TABLE bag (id int);"
            "INSERT INTO part VALUES (1), (2)",
            ids="SELECT id FROM shop.part UNION ALL SELECT id FROM shop.plain UNION ALL SELECT id FROM shop.bag",
        )
        self.step(
            "ALTER TABLE part TRUNCATE PARTITION p1; INSERT INTO plain VALUES (1); INSERT INTO bag VALUES (1)"
        )
        self.assertEqual(self.objects()[1], [])


def split(values):
    """The items of a list in SQL."""
    items, depth, quoted = [""], 0, False
    for letter in values:
        quoted ^= letter == "'"
        depth += 0 if quoted else (letter == "(") - (letter == ")")
        if letter == "," and not quoted and depth == 0:
            items.append("")
        else:
            items[-1] += letter
    return items


if __name__ == "__main__":
    main()
