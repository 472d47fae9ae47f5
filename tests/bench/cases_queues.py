"""Loads from RabbitMQ, of 1.5 KB messages with one header and four lines."""

import contextlib
import signal
import sqlite3
import subprocess
import sys
import time
from pathlib import Path

from cases_documents import SCHEMA, as_xml
from cases_realtime import percentile
from framework import MILLRACE, ROOT, Entrant, Failure, at_least, at_most, case, millrace

sys.path.append(str(ROOT / "tests/support"))
from servers import RabbitMQ  # noqa: E402

CLIENT = str(Path(MILLRACE).parents[1] / "tests/bench/bench-amqp")
RATE = 500
POLL = 0.0005


def set_up(bench, broker):
    """Headers and lines, validated, go into two tables that commit together."""
    queue = broker.queue()
    (bench.folder / "sales.xsd").write_text(SCHEMA)
    bench.init()
    bench.millrace("connect", "mq", broker.url)
    broker.publish(queue, [as_xml(0)])
    bench.millrace("reverse", "mq", queue, "--as", "sale", "--schema", "sales.xsd")
    bench.run([CLIENT, str(broker.port), queue, "drain", "1"])
    bench.millrace("replicate", "mq", "--into", "dw")
    return queue


def expect_sales(bench, count):
    expected = sum(number * ((number + n) % 9 + 1) for number in range(count) for n in range(4))
    sql = "SELECT count(*), sum(id * quantity) FROM sale JOIN sale_line USING (sale_id)"
    bench.expect("lines, and a sum over them", bench.sqlite("dw.db", sql), f"{4 * count}|{expected}")


@case
def rabbitmq(bench):
    """Draining a queue of 100,000 persistent messages into SQLite, under realtime."""
    count = bench.scale(100_000)
    with open(bench.folder / "messages", "w") as file:
        file.writelines(as_xml(number) + "\0" for number in range(count))
    with RabbitMQ() as broker:
        queue = set_up(bench, broker)
        client = [CLIENT, str(broker.port), queue]
        run = ["run", "--all", "--strategy", "realtime", "--until-idle"]

        def fill():
            bench.run([*client, "publish", "messages"])
            while broker.depth(queue) < count:
                time.sleep(0.1)
            # The broker is still writing them down.
            time.sleep(1)

        def start_afresh():
            bench.remove("dw.db")
            bench.millrace(*run)
            fill()

        peer, floor, ours = bench.race(
            Entrant([*client, "drain", str(count)], fill),
            Entrant([*client, "keep", str(count)], lambda: (bench.remove("peer.db"), fill())),
            Entrant(millrace(*run), start_afresh),
        )
        bench.expect("messages left", broker.depth(queue), 0)
    bench.expect_counts(ours, inserted=5 * count)
    expect_sales(bench, count)
    bench.expect("messages that the peer kept", bench.sqlite("peer.db", "SELECT count(*) FROM kept"), str(count))
    bench.report("only acknowledging", peer, count / peer.wall, "messages/s")
    bench.report("Millrace", ours, count / ours.wall, "messages/s", at_least(5000))
    bench.report("beside that", None, 100 * peer.wall / ours.wall, "%", at_least(80))
    bench.report("only validating and keeping bodies", floor, 100 * peer.wall / floor.wall, "%")
    bench.report("memory", None, ours.peak, "MB", at_most(100))


def publish_and_watch(channel, queue, target, numbers):
    """Publishes on a fixed beat. Gives for each message the time until it could be seen."""
    import pika

    published, latencies, start = [], [], time.perf_counter()
    while len(latencies) < len(numbers):
        now = time.perf_counter()
        if len(published) < len(numbers) and now >= start + len(published) / RATE:
            number = numbers[len(published)]
            published.append(now)
            channel.basic_publish("", queue, as_xml(number), pika.BasicProperties(delivery_mode=2, message_id=str(number)))
        elif published and now > published[-1] + 30:
            raise Failure("the real-time run does not follow its queue")
        else:
            time.sleep(POLL)
        (seen,) = target.execute("SELECT coalesce(max(rowid), 0) FROM sale").fetchone()
        now = time.perf_counter()
        latencies += [now - moment for moment in published[len(latencies) : seen - numbers.start]]
    return latencies


@case
def rabbitmq_latency(bench):
    """From publishing to the target's readers, at 500 messages a second."""
    count = bench.scale(30 * RATE)
    with contextlib.ExitStack() as stack:
        broker = stack.enter_context(RabbitMQ())
        queue = set_up(bench, broker)
        run = ["run", "--all", "--strategy", "realtime"]
        bench.millrace(*run, "--until-idle")
        channel = stack.enter_context(broker.connect()).channel()
        target = stack.enter_context(contextlib.closing(sqlite3.connect(bench.folder / "dw.db", isolation_level=None)))
        runner = stack.enter_context(subprocess.Popen(millrace(*run), cwd=bench.folder, stdout=subprocess.DEVNULL))
        stack.callback(runner.send_signal, signal.SIGTERM)
        publish_and_watch(channel, queue, target, range(50))
        latencies = publish_and_watch(channel, queue, target, range(50, 50 + count))
    expect_sales(bench, 50 + count)
    bench.report("publish to visible, p50", None, percentile(latencies, 0.5), "ms")
    bench.report("publish to visible, p99", None, percentile(latencies, 0.99), "ms", at_most(50))
