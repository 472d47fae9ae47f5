"""RabbitMQ and Kafka as targets, and the retail example on queues.

RabbitMQ is real, and is read with pika. Kafka is librdkafka's mock cluster.
"""

import csv
import io
import json
import random
import sqlite3
import subprocess
import time
from decimal import Decimal
from xml.etree import ElementTree

from harness import MILLRACE, ROOT, SHOP, TIMEOUT, Case, main
from kafka_mock import MockKafka
from manual import Page
from servers import MariaDB, Postgres, RabbitMQ, free_port

ORDERS = "SELECT id, customer, total FROM shop.orders"
TOTALS = "SELECT customer, count(*) AS n FROM shop.orders GROUP BY customer"
CHANGES = """UPDATE orders SET customer = 'Cy' WHERE id = 2; DELETE FROM orders WHERE id = 3;
INSERT INTO orders VALUES (4, NULL, 7)"""
ODD = 'a<b>&"c",\r\n é'


def murmur2(data):
    """As in Kafka's Java client."""
    mask, m = 0xFFFFFFFF, 0x5BD1E995
    h = 0x9747B28C ^ len(data)
    whole = len(data) // 4 * 4
    for at in range(0, whole, 4):
        k = int.from_bytes(data[at : at + 4], "little") * m & mask
        h = (h * m & mask) ^ ((k ^ k >> 24) * m & mask)
    if whole < len(data):
        h = (h ^ int.from_bytes(data[whole:], "little")) * m & mask
    h = (h ^ h >> 13) * m & mask
    return (h ^ h >> 15) & 0x7FFFFFFF


class Outbox(Case):
    def setUp(self):
        super().setUp()
        self.init_shop()
        self.millrace("connect", "mq", self.broker.url)
        self.target = f"mq.{self.queue}"

    def publish(self, sql, *options, **properties):
        self.millrace("map", "out", "--into", self.target, "--sql", sql, *options)
        for name, value in properties.items():
            self.millrace("set", self.target, name.replace("_", "-"), value)

    def backlog(self):
        (row,) = [row for row in self.json("journals", "mq") if row["subscriber"] == "out → mq"]
        return row["backlog"]

    def check_read_back(self, format):
        self.execute("shop.db", f"INSERT INTO orders VALUES (8, '{ODD}', NULL), (9, '', 1)")
        self.publish(ORDERS, format=format)
        self.load("out")
        self.millrace("reverse", "mq", self.queue, "--as", "changes")
        self.millrace("set", "mq.changes", "key", "key_id")
        self.millrace("set", "mq.changes", "version", "sequence")
        self.map("copy", "SELECT key_id, values_customer, values_total FROM mq.changes WHERE op <> 'delete'")
        for script in ("", CHANGES):
            self.execute("shop.db", script)
            self.load("out", "--strategy", "micro")
            self.load("copy", "--strategy", "micro")
            self.assertEqual(
                self.query("dw.db", "SELECT * FROM copy ORDER BY 1"),
                self.query("shop.db", "SELECT * FROM orders ORDER BY 1"),
            )


class Rabbit(Outbox):
    def setUp(self):
        self.broker = RabbitMQ.shared()
        self.queue = self.broker.queue()
        super().setUp()

    def test_the_manual(self):
        self.execute("shop.db", "CREATE TABLE moves (sku TEXT, quantity INTEGER); INSERT INTO moves VALUES ('A7', 10)")
        self.millrace("reverse", "shop")
        self.broker.queue("stock")
        page = Page(self, "publishing.md", {"etl:": "guest:", "localhost": f"127.0.0.1:{self.broker.port}"}, MQ_PASSWORD="guest")
        runner = page.start("run stock")
        self.wait_until(lambda: self.broker.depth("stock") == 1)
        self.execute("shop.db", "INSERT INTO moves VALUES ('A7', 2)")
        self.wait_until(lambda: self.broker.depth("stock") == 2)
        self.stop(runner)
        page.finish()
        self.load("copy", env={"MQ_PASSWORD": "guest"})
        self.assertEqual(self.query("dw.db", "SELECT * FROM stock"), [("A7", 12)])

    def take_raw(self):
        count = self.broker.depth(self.queue)
        with self.broker.connect() as connection:
            messages = connection.channel().consume(self.queue, auto_ack=True)
            return [next(messages)[1:] for _ in range(count)]

    def take(self):
        changes = [json.loads(body, parse_float=Decimal) for _, body in self.take_raw()]
        return [(change["op"], *change["values"].values()) for change in changes]

    def test_a_message(self):
        self.publish(ORDERS + " WHERE id < 2")
        self.assertIn("in the outbox", self.millrace("plan", "out").stdout)
        self.assertEqual(self.load("out", "--dry-run"), (1, 0, 0))
        self.assertEqual((self.take(), list(self.folder.glob("*outbox*"))), ([], []))
        self.millrace("verify", "out", status=1)
        self.load("out")
        ((properties, body),) = self.take_raw()
        number = properties.message_id.rpartition("-")[2]
        values = '"key":{"id":1},"values":{"id":1,"customer":"Ada","total":10.50}'
        self.assertEqual(body.decode(), f'{{"op":"insert","sequence":{number},{values}}}\n')
        self.assertEqual((properties.delivery_mode, properties.content_type), (2, "application/json"))
        self.millrace("verify", "out")
        self.execute("shop.db", "UPDATE orders SET total = 1")
        self.assertEqual(self.load("out", "--dry-run"), (0, 1, 0))
        self.millrace("verify", "out", status=1)
        self.assertEqual(self.take(), [])

    def check_strategies(self, *strategies):
        self.load("out", "--strategy", strategies[0], "--until-idle")
        self.assertCountEqual(self.take(), [("insert", "Ada", 2), ("insert", "Bo", 1)])
        for strategy in strategies:
            run = ("out", "--strategy", strategy, "--until-idle")
            self.assertEqual((self.load(*run), self.take()), ((0, 0, 0), []))
            self.execute("shop.db", "UPDATE orders SET customer = NULL WHERE id > 1")
            self.assertEqual(self.load(*run), (1, 1, 1))
            expected = [("insert", None, 2), ("update", "Ada", 1), ("delete", "Bo", 1)]
            self.assertCountEqual(self.take(), expected)
            self.execute("shop.db", "UPDATE orders SET customer = iif(id = 2, 'Bo', 'Ada')")
            self.load(*run)
            expected = [("delete", None, 2), ("update", "Ada", 2), ("insert", "Bo", 1)]
            self.assertCountEqual(self.take(), expected)
        self.assertEqual((self.load("out", "--full"), self.take(), self.backlog()), ((0, 0, 0), [], 0))
        self.millrace("verify", "out")

    def test_every_strategy(self):
        self.publish(TOTALS)
        self.check_strategies("realtime", "micro", "mini", "batch")

    def check_server(self, server):
        self.millrace("connect", "keeper", server.shared().database().url)
        self.publish(TOTALS, outbox="keeper")
        self.check_strategies("realtime", "batch")
        many = "WITH RECURSIVE n (i) AS (SELECT 10 UNION ALL SELECT i + 1 FROM n LIMIT 5000)"
        self.execute("shop.db", f"INSERT INTO orders {many} SELECT i, i, 0 FROM n")
        self.load("out")
        self.assertEqual(self.broker.depth(self.queue), 5000)
        self.assertEqual(list(self.folder.glob("*outbox*")), [])

    def test_an_outbox_in_postgresql(self):
        self.check_server(Postgres)

    def test_an_outbox_in_mariadb(self):
        self.check_server(MariaDB)

    def test_modules_and_bags(self):
        all_three = [("update", 2, "Cy"), ("delete", 3, "Ada"), ("insert", 4, None)]
        sql = "SELECT id, customer FROM shop.orders"
        cases = [
            (sql, "sync", all_three),
            (sql, "merge", all_three[::2]),
            (sql, "append", all_three[2:]),
            ("SELECT total > 9 AS big FROM shop.orders WHERE id < 3", "sync", []),
            ("SELECT 1 AS one FROM shop.orders WHERE customer <> 'Cy'", "sync", [("delete", 1)] * 2),
        ]
        for number, (query, module, expected) in enumerate(cases):
            self.execute("shop.db", "DELETE FROM orders;" + SHOP[SHOP.index("INSERT") :])
            self.publish(query, "--module", module, journal=f"case{number}")
            self.assertEqual(self.load("out", "--strategy", "micro")[0], len(self.take()))
            self.execute("shop.db", CHANGES)
            self.load("out", "--strategy", "micro")
            self.assertEqual(self.take(), expected, module)

    def test_xml_and_csv(self):
        self.execute("shop.db", f"DELETE FROM orders; INSERT INTO orders VALUES (1, '{ODD}', NULL)")
        self.publish('SELECT id, customer AS "sold to", total FROM shop.orders', format="xml")
        self.load("out")
        change = ElementTree.fromstring(self.take_raw()[0][1])
        self.assertEqual((change.findtext("op"), change.findtext("key/id")), ("insert", "1"))
        self.assertEqual([value.text for value in change.find("values")], ["1", ODD])
        self.execute("shop.db", "INSERT INTO orders VALUES (2, char(1), 1)")
        self.fails("run", "out", saying="The row 2 of")
        self.millrace("set", self.target, "format", "csv")
        self.execute("shop.db", "UPDATE orders SET total = 2.5")
        self.load("out")
        (row,) = csv.DictReader(io.StringIO(self.take_raw()[0][1].decode(), newline=""))
        self.assertEqual((row["op"], row["values_sold to"], row["values_total"]), ("update", ODD, "2.50"))

    def test_a_source_reproduces_the_rows(self):
        self.check_read_back("json")

    def test_a_queue_feeds_a_queue(self):
        source = self.broker.queue()
        self.broker.publish(source, ['{"n": 1}', '{"n": 2}'], ids="ab")
        self.millrace("reverse", "mq", source, "--as", "m")
        self.publish("SELECT sum(n) AS n FROM mq.m")
        self.load("out", "--strategy", "micro")
        self.broker.publish(source, ['{"n": 4}'], ids="c")
        self.load("out", "--strategy", "micro")
        first, *rest = self.take()
        self.assertEqual((first, rest[-1][1]), (("insert", 3), 7))

    def test_undelivered_messages_stay(self):
        self.queue = "late." + self.queue
        self.target = f"mq.{self.queue}"
        self.publish(ORDERS, outbox_limit="4")
        self.fails("run", "out", saying=f"returned a message, as it has no queue “{self.queue}”")
        self.fails("verify", "out", saying="3 in the outbox")
        self.millrace("set", self.target, "exchange", "nowhere")
        self.execute("shop.db", CHANGES)
        self.fails("run", "out", saying="no exchange “nowhere”")
        self.millrace("set", self.target, "exchange", "amq.direct")
        self.execute("shop.db", "DELETE FROM orders WHERE id = 1")
        self.assertIn("outbox-limit", self.fails("run", "out", saying="to no queue").stderr)
        self.assertEqual(self.backlog(), 6)

        self.broker.queue(self.queue, **{"x-max-length": 4, "x-overflow": "reject-publish"})
        with self.broker.connect() as connection:
            connection.channel().queue_bind(self.queue, "amq.direct")
        self.fails("run", "out", saying="queue is full")
        self.assertEqual(self.backlog(), 2)
        first = self.take()
        self.load("out")
        self.assertEqual(
            [f"{op} {id}" for op, id, *_ in first + self.take()],
            ["insert 1", "insert 2", "insert 3", "update 2", "delete 3", "insert 4", "delete 1"],
        )

    def test_an_edit_that_strands_messages_says_so(self):
        self.publish(ORDERS, exchange="nowhere")
        self.fails("run", "out", saying="wait in the outbox")
        self.assertEqual(self.millrace("rename", "out", "other").stderr, "")
        for name, value in dict(resource="elsewhere", journal="new", outbox="dw").items():
            self.assertIn("3 in the outbox", self.millrace("set", self.target, name, value).stderr)
            self.assertEqual(self.millrace("set", self.target, name, "").stderr, "")
        self.assertIn(f"3 in the outbox “{self.queue}”", self.millrace("remove", "other").stderr)
        self.publish(ORDERS, exchange="")
        self.load("out", "--adopt")
        self.assertEqual(len(self.take()), 3)
        self.assertEqual(self.millrace("remove", "out").stderr, "")

    def test_what_was_not_removed_goes_again_the_same(self):
        self.publish(ORDERS)
        self.load("out")
        self.take()
        outbox = "default.millrace-outbox"
        ((table,),) = self.query(outbox, "SELECT name FROM sqlite_schema WHERE name GLOB 'mr_outbox_*'")
        self.execute(outbox, f"CREATE TRIGGER t BEFORE DELETE ON {table} BEGIN SELECT RAISE(FAIL, 'no'); END")
        self.execute("shop.db", CHANGES)
        self.fails("run", "out", saying="wait in the outbox")
        self.execute(outbox, "DROP TRIGGER t")
        self.load("out")
        messages = [(properties.message_id, body) for properties, body in self.take_raw()]
        self.assertEqual((len(set(messages)), messages[:3]), (3, messages[3:]))

    def test_rules_rehearsals_and_backfills(self):
        self.publish("SELECT id, total, DATE '2031-01-01' + CAST(id AS integer) AS day FROM shop.orders")
        self.millrace("verify", "out", "--strategies")
        self.assertEqual(list(self.folder.glob("*outbox*")), [])
        self.millrace("rule", self.target, "large", "total > 1")
        self.load("out", "--strategy", "micro")
        self.assertEqual([change[:2] for change in self.take()], [("insert", 1), ("insert", 2)])
        self.assertEqual(len(self.json("rejects", "out")), 1)
        self.execute("shop.db", "UPDATE orders SET total = 5 - total WHERE id > 1")
        self.load("out", "--strategy", "micro")
        self.assertEqual([change[:2] for change in self.take()], [("delete", 2), ("insert", 3)])
        self.millrace("set", "out", "dated-by", "day")
        self.fails("backfill", "out", "--from", "2031-01-01", "--to", "2031-01-03", saying="earlier “since”")
        self.fails("preview", self.target, saying="under another name")
        self.map("wrong", f"SELECT id FROM {self.target}")
        self.fails("run", "wrong", saying="under another name")

    def test_ownership_and_refusals(self):
        self.publish(ORDERS)
        self.load("out")
        self.take()
        self.millrace("connect", "other", self.broker.url)
        self.millrace("map", "twin", "--into", f"other.{self.queue}", "--sql", ORDERS)
        self.fails("run", "twin", saying="“journal”")
        self.fails("run", "--all", saying="would share one outbox")
        self.millrace("map", "twin", "--into", self.target, "--sql", ORDERS)
        self.fails("run", "twin", saying="is owned by the mapping “out”")
        self.millrace("remove", "twin")
        self.millrace("rename", "out", "renamed")
        self.millrace("rename", "mq", "broker")
        self.assertEqual(self.load("renamed"), (0, 0, 0))
        self.target = f"broker.{self.queue}"
        self.millrace("remove", "renamed")
        self.publish(ORDERS + " WHERE id > 1")
        self.fails("run", "out", saying="--adopt")
        self.load("out", "--adopt")
        self.assertEqual(self.take(), [("delete", 1, "Ada", Decimal("10.50"))])
        self.publish(ORDERS, "--key", "id,customer")
        self.fails("run", "out", saying="by another key")
        self.publish(ORDERS, "--key", "id", "--module", "scd2")
        self.fails("run", "out", saying="sync, merge or append")
        self.publish(ORDERS, "--key", "id", "--module", "sync", message_limit="20")
        self.fails("run", "out", saying="message-limit")
        self.millrace("set", self.target, "tombstones", "true")
        self.fails("run", "out", saying="no tombstones")
        self.assertEqual(self.take(), [])

    def test_kills_lose_nothing(self):
        chance = random.Random(7)
        self.execute("shop.db", "PRAGMA journal_mode = WAL")
        self.publish("SELECT id, customer FROM shop.orders")
        self.millrace("set", "out", "strategy", "realtime")
        self.load("out", "--until-idle")
        db = sqlite3.connect(self.folder / "shop.db", timeout=TIMEOUT)
        self.addCleanup(db.close)

        def write():
            with db:
                rows = [(chance.randrange(900), str(chance.random())) for _ in range(300)]
                db.executemany("REPLACE INTO orders VALUES (?, ?, 0)", rows)
                db.execute("DELETE FROM orders WHERE id % 17 = ?", (chance.randrange(17),))

        def write_until_published():
            depth = self.broker.depth(self.queue)
            write()
            deadline = time.monotonic() + TIMEOUT
            with self.broker.connect() as connection:
                channel = connection.channel()
                while channel.queue_declare(self.queue, passive=True).method.message_count == depth:
                    self.assertLess(time.monotonic(), deadline)
                    time.sleep(0.001)

        for _ in range(8):
            runner = self.start("run", "out")
            write_until_published()
            time.sleep(chance.random() * 0.02)
            runner.kill()
            runner.wait()
        runner = self.start("run", "out")
        write_until_published()
        self.broker.kill()
        write()
        self.wait_until(lambda: self.backlog() > 0)
        self.broker.start()
        self.wait_until(lambda: self.backlog() == 0)
        self.stop(runner)
        self.load("out", "--until-idle")

        bodies, rows, numbers = {}, {}, []
        for properties, body in self.take_raw():
            if properties.message_id in bodies:
                self.assertEqual(bodies[properties.message_id], body)
                continue
            bodies[properties.message_id] = body
            change = json.loads(body)
            numbers.append(change["sequence"])
            self.assertEqual(rows.pop(change["key"]["id"], None) is None, change["op"] == "insert")
            if change["op"] != "delete":
                rows[change["key"]["id"]] = change["values"]["customer"]
        self.assertEqual(numbers, list(range(numbers[0], numbers[0] + len(numbers))))
        self.assertEqual(rows, dict(db.execute("SELECT id, customer FROM orders")))


class Kafka(Outbox):
    def setUp(self):
        self.broker = MockKafka()
        self.addCleanup(self.broker.close)
        self.queue = self.broker.topic("orders", 4)
        super().setUp()

    def take(self):
        return [(part, *message) for part in range(4) for message in self.broker.read(self.queue, part)]

    def test_keys_partitions_and_tombstones(self):
        self.publish(TOTALS, tombstones="true")
        self.execute("shop.db", "INSERT INTO orders SELECT id + 10, 'Customer ' || id, 0 FROM orders")
        self.load("out")
        self.execute("shop.db", CHANGES)
        self.load("out")
        latest = {}
        for partition, key, body in self.take():
            self.assertEqual(partition, murmur2(key) % 4)
            latest[key.decode()] = body and json.loads(body)["values"]["n"]
        counts = self.query("shop.db", "SELECT coalesce(customer, '[null]'), count(*) FROM orders GROUP BY 1")
        self.assertEqual(latest, dict(counts, Bo=None))

    def test_kills_lose_nothing(self):
        self.publish(ORDERS)
        self.millrace("set", "out", "strategy", "realtime")
        many = "WITH RECURSIVE n (i) AS (SELECT 10 UNION ALL SELECT i + 1 FROM n LIMIT 6000)"
        self.execute("shop.db", f"INSERT INTO orders {many} SELECT i, i, 0 FROM n")
        for _ in range(2):
            runner = self.start("run", "out")
            self.wait_until(lambda: self.broker.read(self.queue, 0))
            runner.kill()
            runner.wait()
            self.execute("shop.db", "UPDATE orders SET total = total + 1 WHERE id % 7 = 0")
        self.load("out", "--until-idle")
        changes = [json.loads(body) for body in dict.fromkeys(body for _, _, body in self.take())]
        numbers = sorted(change["sequence"] for change in changes)
        self.assertEqual(numbers, list(range(numbers[0], numbers[0] + len(numbers))))
        rows = {change["key"]["id"]: change["values"]["total"] for change in changes}
        self.assertEqual(rows, dict(self.query("shop.db", "SELECT id, total FROM orders")))

    def test_only_a_report_makes_a_message_sent_and_a_retry_keeps_the_order(self):
        produce, init_producer_id, not_enough_replicas, invalid_record, not_authorized = 0, 22, 19, 87, 31
        self.queue = self.broker.topic("single")
        self.target = "mq.single"
        self.publish(ORDERS)
        # Only an idempotent producer asks for an id.
        for request, error in (init_producer_id, not_authorized), (produce, invalid_record):
            self.broker.fail_next(request, error)
            self.fails("run", "out", saying="wait in the outbox")
            self.assertEqual((self.backlog(), self.broker.read(self.queue, 0)), (3, []))
        self.broker.fail_next(produce, not_enough_replicas)
        self.load("out")
        self.assertEqual([key for key, _ in self.broker.read(self.queue, 0)], [b"1", b"2", b"3"])

    def test_a_source_reproduces_xml(self):
        self.check_read_back("xml")

    def test_a_source_reproduces_csv(self):
        self.check_read_back("csv")

    def test_a_broker_that_is_down(self):
        self.millrace("connect", "mq", f"kafka://127.0.0.1:{free_port()}")
        self.publish(ORDERS)
        self.fails("run", "out", saying="wait in the outbox")
        self.assertEqual(self.backlog(), 3)
        self.millrace("connect", "mq", self.broker.url)
        runner = self.start("run", "out", "--strategy", "realtime")
        self.wait_until(lambda: self.backlog() == 0)
        self.broker.set_running(False)
        self.execute("shop.db", CHANGES)
        self.assertIn("wait in the outbox", runner.stderr.readline() + runner.stderr.readline())
        self.assertGreater(self.backlog(), 0)
        self.broker.set_running(True)
        self.wait_until(lambda: len({body for _, _, body in self.take()}) == 6)
        self.stop(runner)


class Retail(Case):
    def test_two_queues_feed_two_targets_that_reconcile(self):
        command = [ROOT / "data/examples/retail/demo.sh", MILLRACE, "demo", RabbitMQ.shared().url]
        result = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, timeout=TIMEOUT)
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
        self.assertNotIn("syncing in full", result.stderr)
        self.folder /= "demo"
        sold = "SELECT order_id, line, round(quantity * price * 100) FROM order_lines WHERE quantity > 0"
        expected = sorted(self.query("retail.db", sold))
        self.assertEqual(len(expected), 2988)
        for table in ("live_sales", "fact_sales"):
            loaded = self.query("dw.db", f"SELECT order_id, line, round(amount * 100) FROM {table}")
            self.assertEqual(sorted(loaded), expected)
        last, second, *_ = self.json("quality", "fact_sales", "--history")
        self.assertEqual(last["rejected"], 12)
        self.assertGreater(second["rejected"], 12)


if __name__ == "__main__":
    main()
