"""RabbitMQ and Kafka as sources: a real RabbitMQ, and librdkafka's mock cluster."""

import contextlib
import json
import random
import sqlite3
import subprocess
import tempfile
import time

from harness import Case, main
from kafka_mock import MockKafka
from manual import Page
from servers import MariaDB, Postgres, RabbitMQ, free_port

XSD = """<schema xmlns="http://www.w3.org/2001/XMLSchema"><element name="sale"><complexType><sequence>
  <element name="no" type="long"/><element name="rev" type="int"/>
  <element name="line" maxOccurs="unbounded"><complexType><sequence>
    <element name="sku" type="string"/><element name="qty" type="int"/>
  </sequence></complexType></element></sequence></complexType></element></schema>"""
LINES = "SELECT no, sku, qty FROM mq.sale JOIN mq.sale_line USING (sale_id)"


def sale(no, rev=1, **lines):
    body = "".join(f"<line><sku>{sku}</sku><qty>{qty}</qty></line>" for sku, qty in lines.items())
    return f"<sale><no>{no}</no><rev>{rev}</rev>{body}</sale>"


def numbered(numbers):
    return [json.dumps(dict(n=n)) for n in numbers]


class Queues(Case):
    def rows(self, sql):
        return self.query("dw.db", sql)

    def count(self, table):
        try:
            return self.rows(f"SELECT count(*) FROM {table}")[0][0] if (self.folder / "dw.db").exists() else 0
        except sqlite3.OperationalError:
            return 0

    def follow(self, name, sql, *options, strategy="micro"):
        self.map(name, sql, *options)
        self.millrace("set", name, "strategy", strategy)

    def rejects(self, name):
        return json.dumps(self.json("rejects", name), default=str, ensure_ascii=False)

    def start_held_up(self, target, table, *arguments):
        """Gives a runner that waits to write to a table in PostgreSQL, and the connection that it waits for."""
        holder = self.enterContext(contextlib.closing(target.connect()))
        holder.cursor().execute(f"BEGIN; LOCK {table} IN SHARE MODE")
        runner = self.start("run", *arguments)
        self.wait_until(lambda: target.query("SELECT FROM pg_locks WHERE NOT granted") or self.assertIsNone(runner.poll()))
        return runner, holder

    def load_into_postgresql(self):
        """Gives the database, and the name of its journal."""
        target = Postgres.shared().database()
        self.millrace("connect", "dw", target.url)
        self.millrace("run", "t")
        return target, target.query("SELECT 'millrace.' || tablename FROM pg_tables WHERE tablename LIKE 'mr_events%'")[0][0]


class Rabbit(Queues):
    @classmethod
    def setUpClass(cls):
        folder = cls.enterClassContext(tempfile.TemporaryDirectory(prefix="millrace-tls-"))
        request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost -keyout key -out crt"
        subprocess.run(["openssl", *request.split()], cwd=folder, check=True, capture_output=True)
        cls.certificate, cls.tls_port = f"{folder}/crt", free_port()
        tls = {"ssl_options.certfile": cls.certificate, "ssl_options.keyfile": f"{folder}/key"}
        tls["listeners.ssl.1"] = f"127.0.0.1:{cls.tls_port}"
        cls.broker = cls.enterClassContext(RabbitMQ(**tls, max_message_size=4_200_000))

    def setUp(self):
        super().setUp()
        self.queue = self.broker.queue()
        self.init()
        self.millrace("connect", "mq", self.broker.url)

    def publish(self, *bodies, ids=None):
        self.broker.publish(self.queue, bodies, ids)

    def test_a_query_reads_the_journal_and_consumes_nothing(self):
        self.publish(*numbered([1, 2]))
        self.millrace("reverse", "mq", self.queue, "--as", "n")
        self.follow("t", "SELECT n FROM mq.n")
        sql = "SELECT sum(n) AS n FROM mq.n"
        self.fails("query", sql, saying="has none yet")
        self.millrace("run", "t")
        self.publish(*numbered([4]))
        result = self.millrace("query", sql, "--format", "csv")
        self.assertEqual(result.stdout, "n\n3\n")
        self.assertIn("until a load takes them: 1", result.stderr)
        self.millrace("run", "t")
        self.assertEqual(self.json("query", sql), [{"n": 7}])

    def test_the_manual(self):
        def send(rev, quantity):
            line = f"<line><sku>a</sku><quantity>{quantity}</quantity></line>"
            self.broker.publish("sales", [f"<sale><sale_no>1</sale_no><revision>{rev}</revision><store>7</store>{line}</sale>"])

        self.broker.queue("sales")
        names = XSD.replace('"no"', '"sale_no"').replace('"qty"', '"quantity"')
        self.write("sale.xsd", names.replace('"rev"', '"revision" type="int"/><element name="store"'))
        page = Page(self, "queues.md", {"etl:": "guest:", "localhost": f"127.0.0.1:{self.broker.port}"}, MQ_PASSWORD="guest")
        runner = page.start("run sold")
        send(2, 5)
        send(1, 4)
        self.wait_until(lambda: self.count("sold") == 2)
        self.stop(runner)
        page.through("version")
        self.load("sold", env={"MQ_PASSWORD": "guest"})
        self.assertEqual(self.rows("SELECT * FROM sold"), [(7, "a", 5)])

        self.write("in/orders-1.csv", "id\n1\n")
        self.millrace("connect", "files", "file:in")
        page.finish()
        self.map("orders", "SELECT id FROM files.orders")
        self.assertEqual(self.load("orders"), (1, 0, 0))
        self.assertEqual(list(self.read_tree("in")), ["done/orders-1.csv"])

    def reverse_sales(self):
        self.write("sale.xsd", XSD)
        self.millrace("reverse", "mq", self.queue, "--as", "sale", "--schema", "sale.xsd")

    def reverse_numbers(self, strategy="micro"):
        self.publish(*numbered([0]))
        self.millrace("reverse", "mq", self.queue, "--as", "m")
        self.follow("t", "SELECT n FROM mq.m", strategy=strategy)

    def test_looking_consumes_nothing(self):
        self.publish('{"id": 1, "tags": ["a", "b"]}', '{"id":', '{"id": 3, "price": 1.25}', ids="xyz")
        self.assertIn("1 of the 3", self.millrace("reverse", "mq", self.queue, "--as", "m").stderr)
        self.map("t", "SELECT id, message_id FROM mq.m")
        expected = [dict(id=1, message_id="x"), dict(id=3, message_id="z")]
        self.assertEqual(self.json("preview", "t"), expected)
        self.assertEqual(len(self.json("preview", "mq.m_tags")), 2)
        self.assertEqual(self.load("t", "--dry-run"), (2, 0, 0))
        self.assertEqual([(row["waiting"], row["entries"]) for row in self.json("journals", "mq")], [(3, 0)])
        self.assertEqual(self.load("t"), (2, 0, 0))
        self.assertEqual(self.broker.depth(self.queue), 0)
        self.assertEqual(self.json("preview", "t"), expected)
        self.assertEqual(self.load("t"), (0, 0, 0))
        (reject,) = self.json("rejects", "t")
        self.assertEqual(json.loads(reject["original"])["body"], '{"id":')
        self.assertIn("JSON", reject["reason"])
        self.millrace("verify", "t")

    def test_bad_messages_are_rejected_whole_and_the_queue_moves_on(self):
        self.reverse_sales()
        self.follow("t", LINES)
        entity = '<!DOCTYPE sale [<!ENTITY e "x">]>' + sale(5, a=1)
        long = sale(6, **{"s" * 4_100_000: 1})
        bad = ["<sale><no>", sale(3, a=1, b="many"), "", b"\xff\x00", entity, "<a>" * 500, long]
        self.publish(sale(1, a=1), *bad, sale(7, **{"t" * 1_500_000: 2}))
        self.assertEqual(self.load("t"), (2, 0, 0))
        self.assertEqual(self.rows("SELECT no, length(sku) FROM t ORDER BY 1"), [(1, 1), (7, 1_500_000)])
        self.assertEqual(len(self.json("rejects", "t")), len(bad))
        for text in ("<qty>many</qty>", "is empty", "message-limit"):
            self.assertIn(text, self.rejects("t"))
        self.millrace("set", "mq.sale", "message-limit", "5000000")
        self.assertEqual(self.load("t"), (1, 0, 0))
        self.assertEqual(len(self.json("rejects", "t")), len(bad) - 1)

    def test_an_id_is_known_again_but_an_equal_body_is_not(self):
        self.reverse_numbers()
        self.assertEqual(self.load("t"), (1, 0, 0))
        self.publish(*numbered([1, 1, 1, 2]), ids="aaba")
        self.millrace("preview", "t")
        self.publish(*numbered([0, 0]))
        self.assertEqual(self.load("t"), (5, 0, 0))
        self.publish(*numbered([1]), ids="b")
        self.assertEqual(self.load("t"), (0, 0, 0))
        self.assertEqual(self.rows("SELECT n FROM t ORDER BY 1"), [(0,), (0,), (0,), (1,), (1,), (2,)])

    def test_long_messages_with_one_id_are_compared_whole(self):
        self.reverse_numbers()
        self.publish(*("{" + " " * 1_100_000 + f'"n": {n}}}' for n in (1, 2, 1, 3)), ids="aaab")
        self.millrace("run", "t")
        self.assertEqual(self.rows("SELECT n FROM t ORDER BY 1"), [(0,), (1,), (2,), (3,)])

    def check_versions(self, rows):
        self.reverse_sales()
        self.millrace("set", "mq.sale", "key", "no")
        self.millrace("set", "mq.sale", "version", "rev")
        self.follow("fast", LINES, "--key", "no,sku", strategy="realtime")
        self.follow("slow", "SELECT sku, sum(qty) AS qty FROM mq.sale_line GROUP BY sku")
        self.publish(sale(1, 2, a=1, b=2), sale(1, 1, c=9), sale(2, 1, a=5), "<sale>", ids="wxyz")
        self.millrace("run", "--all", "--until-idle")
        self.publish(sale(2, 3, b=7), sale(2, 2, c=9), sale(1, 2, a=1, b=2), ids="uvw")
        self.assertEqual(self.load("fast", "--until-idle"), (1, 0, 1))
        self.assertEqual(rows("SELECT * FROM fast ORDER BY 1, 2"), [(1, "a", 1), (1, "b", 2), (2, "b", 7)])
        self.assertEqual(rows("SELECT * FROM slow ORDER BY 1"), [("a", 6), ("b", 2)])
        backlogs = {row["subscriber"]: row["backlog"] for row in self.json("journals", "mq")}
        self.assertEqual(backlogs, {"fast → dw": 0, "slow → dw": 2})
        for strategy in ("micro", "batch", "mini"):
            self.millrace("run", "slow", "--strategy", strategy)
            self.assertEqual(rows("SELECT * FROM slow ORDER BY 1"), [("a", 1), ("b", 9)])
        self.assertEqual(len(self.json("rejects", "slow")), 1)

    def test_versions_and_paces_in_sqlite(self):
        self.check_versions(self.rows)

    def check_server(self, server):
        target = server.shared().database()
        self.millrace("connect", "dw", target.url)
        self.check_versions(target.query)
        self.millrace("set", "mq.sale", "doubtful", "skip")
        for _ in range(2):
            self.publish("<nameless>")
            self.millrace("preview", "slow")
            said = self.millrace("run", "slow").stderr
        self.assertIn("doubtful: 1.", said)
        self.assertEqual(self.rejects("slow").count("<nameless>"), 1)
        self.millrace("set", "mq.sale", "retention", "1ms")
        self.publish(sale(9, **{"s" * 1_200_000: 1}) + "<")
        self.millrace("run", "--all", "--until-idle")
        self.fails("run", "slow", "--full", saying="The events 1 to")

    def test_postgresql(self):
        self.check_server(Postgres)

    def test_mariadb(self):
        self.check_server(MariaDB)

    def test_expired_events_are_never_deletions(self):
        self.reverse_numbers()
        self.follow("slow", "SELECT count(*) AS n FROM mq.m")
        self.millrace("run", "--all")
        self.millrace("set", "mq.m", "retention", "1ms")
        self.publish(*numbered([1, 2]))
        self.assertEqual(self.load("t"), (2, 0, 0))
        self.assertEqual({row["entries"] for row in self.json("journals", "mq")}, {2})
        self.millrace("run", "slow")
        self.assertEqual(self.rows("SELECT n FROM slow"), [(3,)])
        for how in (["run", "t", "--full"], ["run", "t", "--strategy", "batch"], ["verify", "t"]):
            self.fails(*how, saying="The events 1 to 3 of “mq.m”")
        self.millrace("set", "mq.m", "journal", "other")
        self.fails("run", "t", saying="would start an empty one")
        self.millrace("set", "mq.m", "journal", self.queue)
        self.publish(*numbered([3]))
        self.millrace("set", "mq.m", "retention", "1d")
        self.assertEqual(self.load("t"), (1, 0, 0))
        self.assertEqual(self.count("t"), 4)
        self.assertEqual(self.load("t", "--full", "--allow-deletes"), (0, 0, 3))

    def test_csv(self):
        self.publish("id,name\n1,Ada\n2,Bo\n")
        self.millrace("reverse", "mq", self.queue, "--as", "m")
        self.follow("t", "SELECT id, name FROM mq.m")
        self.publish("id,name\n3,Cy\nx,Di\n", "name,id\nEd,5")
        self.assertEqual(self.load("t"), (3, 0, 0))
        self.assertEqual(self.rows("SELECT * FROM t ORDER BY 1"), [(1, "Ada"), (2, "Bo"), (5, "Ed")])
        self.assertIn("x,Di", self.rejects("t"))

    def test_a_real_time_queue_goes_ahead_of_a_bulk_one(self):
        self.reverse_numbers()
        bulk = self.broker.queue()
        self.broker.publish(bulk, numbered(range(-1000, 0)))
        self.publish(*numbered(range(1, 2500)))
        self.millrace("reverse", "mq", bulk, "--as", "bulk")
        self.millrace("set", "mq.bulk", "priority", "bulk")
        union = "SELECT n, message_time FROM mq.bulk UNION ALL SELECT n, message_time FROM mq.m"
        self.follow("t", union, strategy="realtime")
        self.assertEqual(self.load("t", "--until-idle"), (3500, 0, 0))
        (last_urgent,), (first_bulk,) = self.rows(
            "SELECT max(message_time) FROM t WHERE n >= 0 UNION ALL SELECT min(message_time) FROM t WHERE n < 0"
        )
        self.assertLess(last_urgent, first_bulk)

    def test_a_second_runner_shares_the_journal(self):
        self.reverse_numbers("realtime")
        self.follow("slow", "SELECT sum(n) AS n FROM mq.m")
        runner = self.start("run", "t")
        self.publish(*numbered([5]))
        self.wait_until(lambda: self.count("t") == 2)
        self.assertIn("Another runner", self.millrace("run", "slow").stderr)
        self.assertEqual(self.rows("SELECT n FROM slow"), [(5,)])
        self.stop(runner)

    def test_killing_the_runner_and_the_broker(self):
        self.reverse_numbers("realtime")
        chance, sent = random.Random(7), 1
        for round in range(8):
            numbers = range(sent, sent + 600)
            sent = numbers.stop
            runner = self.start("run", "t")
            ids = [str(n) for n in numbers] if round % 2 else None
            self.publish(*numbered(numbers), ids=ids)
            if round == 5:
                self.broker.kill()
                self.broker.start()
                self.wait_until(lambda: self.count("t") >= sent)
            time.sleep(chance.random() * 0.03)
            runner.kill()
            runner.wait()
        self.millrace("run", "t", "--until-idle")
        self.assertEqual(self.rows("SELECT n FROM t ORDER BY 1"), [(n,) for n in range(sent)])
        self.assertEqual(self.broker.depth(self.queue), 0)

    def test_nothing_is_acknowledged_that_is_not_stored(self):
        self.reverse_numbers()
        self.millrace("run", "t")
        self.publish(*numbered([1, 2]))
        ((journal,),) = self.rows("SELECT name FROM sqlite_schema WHERE type = 'table' AND name LIKE 'mr_events%'")
        self.execute("dw.db", f"CREATE TRIGGER no BEFORE INSERT ON {journal} BEGIN SELECT raise(ABORT, 'full'); END")
        self.fails("run", "t", saying="full")
        self.execute("dw.db", "DROP TRIGGER no")
        self.assertEqual(self.load("t"), (2, 0, 0))

    def test_a_slow_target_holds_few_messages_and_outlasts_the_brokers_patience(self):
        self.millrace("connect", "mq", self.broker.url + "?prefetch=4")
        self.reverse_numbers()
        target, journal = self.load_into_postgresql()
        self.publish(*numbered(range(1, 11)), ids="abcdefghij")
        self.broker.configure(consumer_timeout=500, channel_tick_interval=50)
        self.addCleanup(self.broker.configure, consumer_timeout=1_800_000, channel_tick_interval=60_000)
        runner, holder = self.start_held_up(target, journal, "t", "--strategy", "realtime")
        self.assertGreaterEqual(self.broker.depth(self.queue), 6)
        # The broker closes the channel, and takes its messages back.
        self.wait_until(lambda: self.broker.depth(self.queue) == 10)
        holder.close()
        self.wait_until(lambda: len(target.query("TABLE t")) >= 11 or self.assertIsNone(runner.poll()))
        self.stop(runner)
        self.assertEqual(target.query("SELECT n FROM t ORDER BY 1"), [(n,) for n in range(11)])

    def test_refusals(self):
        self.fails("reverse", "mq", "absent", saying="has no queue “absent”")
        self.fails("reverse", "mq", self.queue, saying="no waiting message")
        self.reverse_numbers()
        self.millrace("set", "mq.m", "version", "n")
        self.fails("run", "t", saying="no key")
        self.millrace("set", "mq.m", "key", "n")
        with self.broker.connect() as connection:
            connection.channel().basic_consume(self.queue, lambda *delivery: None)
            self.fails("run", "t", saying="has another consumer")
        self.millrace("connect", "out", "file:out")
        self.millrace("map", "export", "--into", "out.n.csv", "--sql", "SELECT n FROM mq.m")
        self.fails("run", "export", saying="must be kept in the target")
        self.millrace("connect", "other", "sqlite:other.db")
        self.millrace("map", "rival", "--into", "other.t", "--sql", "SELECT n FROM mq.m")
        self.fails("run", "rival", saying="would be split")
        self.assertEqual(self.broker.depth(self.queue), 1)

    def test_tls(self):
        self.reverse_numbers()
        for wrong in (f"localhost:{self.tls_port}", f"127.0.0.1:{self.tls_port}?cacertfile={self.certificate}"):
            self.millrace("connect", "mq", f"amqps://{wrong}")
            self.fails("run", "t", saying="cannot be secured")
        self.millrace("connect", "mq", f"amqps://localhost:{self.tls_port}?cacertfile={self.certificate}")
        runner = self.start("run", "t", "--strategy", "realtime")
        self.publish(*numbered(range(1, 500)))
        self.wait_until(lambda: self.count("t") == 500)
        self.stop(runner)

    def check_crash(self, stored, again, expected, n_doubtful):
        """The broker brings `again`, marked as redelivered, after a run that ended well."""
        self.reverse_numbers()
        self.publish(*numbered(stored))
        self.assertEqual(self.load("t"), (1 + len(stored), 0, 0))
        self.publish(*numbered(again))
        self.millrace("preview", "t")
        self.assertIn(f"doubtful: {n_doubtful}.", self.millrace("run", "t").stderr)
        self.assertEqual(self.rows("SELECT n FROM t WHERE n > 0 ORDER BY 1"), [(n,) for n in sorted(expected)])
        self.assertEqual(self.rejects("t").count("set mq.m doubtful skip"), n_doubtful)
        self.assertEqual(self.broker.depth(self.queue), 0)

    def test_each_stored_body_casts_doubt_on_one_redelivery_in_any_order(self):
        self.check_crash([1, 1, 4, 2], [3, 2, 1, 1, 1, 3], [1, 1, 4, 2, 3, 1, 3], 3)
        for choice, count in {"load": 11, "skip": 8}.items():
            self.millrace("set", "mq.m", "doubtful", choice)
            self.millrace("run", "t")
            self.assertEqual((self.count("t"), self.json("rejects", "t")), (count, []))
            self.millrace("verify", "t")

    def test_doubt_is_counted_across_portions(self):
        self.millrace("connect", "mq", self.broker.url + "?prefetch=2")
        self.check_crash([1, 1, 1], [1] * 7, [1] * 7, 3)

    def test_a_quorum_queue_loses_nothing_to_previews(self):
        self.queue = self.broker.queue(**{"x-queue-type": "quorum", "x-delivery-limit": 1})
        self.reverse_numbers()
        for look in (["preview", "t"], ["run", "t", "--dry-run"]):
            self.assertIn("a quorum queue", self.millrace(*look).stderr)
        self.assertEqual(self.load("t"), (1, 0, 0))

    def test_a_message_too_large_to_publish_ends_the_run(self):
        self.execute("shop.db", "CREATE TABLE notes AS SELECT CAST(hex(zeroblob(2200000)) AS TEXT) AS note")
        self.millrace("connect", "shop", "sqlite:shop.db")
        self.millrace("reverse", "shop")
        self.millrace("map", "out", "--into", f"mq.{self.queue}", "--sql", "SELECT note FROM shop.notes")
        self.millrace("set", f"mq.{self.queue}", "message-limit", "9000000")
        self.fails("run", "out", saying="max_message_size")

    def test_a_stream_does_not_look_empty(self):
        self.reverse_numbers()
        self.millrace("set", "mq.m", "resource", self.broker.queue(**{"x-queue-type": "stream"}))
        self.fails("run", "t", saying="is a stream")

    def test_urls(self):
        place = f"127.0.0.1:{self.broker.port}"
        self.fails("connect", "mq", f"amqp://guest:guest@{place}", saying="holds a password")
        for url, saying in {
            f"amqp://guest:${{SECRET}}@{place}": "refuses",
            # This spelling of the loopback address passes for another machine's.
            f"amqp://guest:${{SECRET}}@127.1:{self.broker.port}": "would send its password",
            f"amqp://guest:${{SECRET}}@127.1:{self.broker.port}?tls=0": "refuses",
            f"amqp://{place}?tls=1": "can only be 0",
            f"amqp://{place}/absent": "refuses",
            f"amqp://{place}?heartbeat=1": "unknown option",
            f"amqp://{place}?cacertfile=ca.crt": "amqps:",
            f"amqps://{place}?cacertfile=absent.crt": "cannot use the certificate",
            f"amqp://127.0.0.1:{free_port()}": "cannot be reached",
        }.items():
            self.millrace("connect", "mq", url)
            result = self.fails("reverse", "mq", self.queue, saying=saying, env=dict(SECRET="s3cr@t"))
            self.assertNotIn("s3cr@t", result.stderr)


class Kafka(Queues):
    def setUp(self):
        super().setUp()
        self.broker = MockKafka()
        self.addCleanup(self.broker.close)
        self.broker.topic("numbers", 3)
        self.broker.publish("numbers", numbered([0]))
        self.init(mq=self.broker.url)
        self.follow("t", "SELECT n FROM mq.numbers")

    def test_offsets_commit_with_the_data(self):
        self.broker.publish("numbers", numbered([1, 1]) + ['{"n":'], 2)
        self.assertEqual(len(self.json("preview", "t")), 3)
        self.assertEqual(self.json("journals", "mq")[0]["waiting"], 4)
        self.assertEqual(self.load("t"), (3, 0, 0))
        (reject,) = self.json("rejects", "t")
        self.assertEqual(json.loads(reject["original"])["body"], '{"n":')
        self.assertIn("JSON", reject["reason"])
        self.broker.publish("numbers", numbered(range(10)), 1)
        self.execute("dw.db", "CREATE TRIGGER no BEFORE UPDATE ON mr_queue BEGIN SELECT raise(ABORT, 'full'); END")
        self.fails("run", "t", saying="full")
        self.execute("dw.db", "DROP TRIGGER no")
        self.assertEqual(self.load("t"), (10, 0, 0))
        self.assertEqual(self.json("journals", "mq")[0]["waiting"], 0)

    def test_a_kill_between_reading_and_either_commit(self):
        target, journal = self.load_into_postgresql()
        self.broker.publish("numbers", numbered(range(1, 11)), 1)
        for table in journal, "t":
            runner, holder = self.start_held_up(target, table, "t")
            runner.kill()
            runner.wait()
            holder.close()
            self.wait_until(lambda: not target.query("SELECT FROM pg_locks WHERE locktype = 'advisory'"))
        self.assertEqual(self.load("t"), (10, 0, 0))
        self.assertEqual(target.query("SELECT n FROM t ORDER BY 1"), [(n,) for n in range(11)])

    def test_no_consumer_group_can_take_the_partitions_away(self):
        find_coordinator, not_authorized = 10, 30
        self.broker.fail_next(find_coordinator, *[not_authorized] * 20)
        self.assertEqual(self.load("t"), (1, 0, 0))

    def test_a_message_may_lack_a_value_but_not_move_it(self):
        self.broker.publish(self.broker.topic("sales"), ['{"qty": 1, "to": {"zip": 1}}'])
        self.millrace("reverse", "mq", "sales")
        self.follow("s", "SELECT qty, to_zip FROM mq.sales")
        self.broker.publish("sales", ['{"to": {"zip": 2}}', '{"to": {"zip": 3, "qty": 5}}'])
        self.load("s")
        self.assertCountEqual(self.rows("SELECT * FROM s"), [(1, 1), (None, 2)])
        self.assertIn("“qty” only in another place", self.rejects("s"))

    def test_kills_with_a_second_runner(self):
        self.follow("total", "SELECT count(*) AS n FROM mq.numbers", strategy="realtime")
        self.millrace("run", "--all", "--until-idle")
        other, chance = self.start("run", "total"), random.Random(7)
        for round in range(4):
            runner = self.start("run", "t", "--strategy", "realtime")
            self.broker.publish("numbers", numbered(range(1 + round * 3000, 3001 + round * 3000)), round % 3)
            time.sleep(chance.random() * 0.2)
            runner.kill()
            runner.wait()
        self.wait_until(lambda: self.rows("SELECT n FROM total")[0][0] >= 12001)
        self.stop(other)
        self.millrace("run", "t")
        self.assertEqual(self.rows("SELECT n FROM t ORDER BY 1"), [(n,) for n in range(12001)])

    def test_offsets_that_are_gone_are_not_skipped(self):
        self.millrace("run", "t")
        for n in range(1, 9):
            self.broker.publish("numbers", [json.dumps(dict(n=n, padding="x" * 900_000))])
        self.fails("run", "t", saying="has dropped the offsets 1 to")
        self.millrace("run", "t", "--allow-deletes")
        self.assertEqual(self.rows("SELECT min(n), max(n) FROM t"), [(0, 8)])
        self.assertEqual(self.load("t"), (0, 0, 0))

    def test_a_partition_that_was_empty_or_absent_is_missed_too(self):
        self.millrace("run", "t")
        self.broker.publish("numbers", [json.dumps(dict(n=1, padding="x" * 900_000))] * 8, 2)
        self.fails("run", "t", saying="has dropped the offsets 0 to")
        self.execute("dw.db", "UPDATE mr_queue SET offsets = '0=1'")
        self.fails("run", "t", saying="has dropped the offsets 0 to")

    def test_a_topic_that_was_made_anew_and_has_grown(self):
        self.millrace("run", "t")
        other = MockKafka()
        self.addCleanup(other.close)
        other.publish(other.topic("numbers", 3), numbered([1, 2]))
        self.millrace("connect", "mq", other.url)
        self.fails("run", "t", saying="made anew")
        self.assertEqual(self.load("t", "--allow-deletes"), (2, 0, 0))
        other.publish("numbers", numbered([3]))
        self.assertEqual(self.load("t"), (1, 0, 0))

    def test_refusals(self):
        self.broker.set_running(False)
        self.fails("run", "t", saying="cannot be reached")
        self.millrace("connect", "mq", self.broker.url + "?enable.auto.commit=true")
        self.fails("run", "t", saying="unknown option")


if __name__ == "__main__":
    main()
