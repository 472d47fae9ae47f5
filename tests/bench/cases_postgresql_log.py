"""Capture from PostgreSQL's log, beside its own subscription. Source and target are two private
servers, as durable as ones with the defaults."""

import contextlib
import signal
import statistics
import subprocess
import time

from cases_postgresql import Postgres
from cases_realtime import POLL, RATE, percentile
from framework import Failure, Timing, at_least, at_most, case, millrace

TABLE = """CREATE TABLE orders (id bigint PRIMARY KEY, customer_id int NOT NULL, quantity int NOT NULL,
  price numeric(10,2) NOT NULL, status text NOT NULL, placed timestamp NOT NULL)"""
ORDERS = """INSERT INTO orders SELECT n, 1 + n::bigint * 7919 % 5000, 1 + n % 9, n % 9999 / 100.0, 'open',
  timestamp '2031-01-01' + n * interval '1 second' FROM generate_series({}, {}) n"""
# Transactions of 100 changes. Multiplying by a prime scatters the rows, and meets none twice.
BACKLOG = """DO $$ BEGIN FOR i IN {first}..{last} LOOP
  {inserts};
  UPDATE orders SET status = 'sent', quantity = quantity + 1
    WHERE id = ANY (ARRAY(SELECT 1 + n * 7919::bigint % {rows} FROM generate_series(i * 30, i * 30 + 24) n));
  DELETE FROM orders
    WHERE id = ANY (ARRAY(SELECT 1 + n * 7919::bigint % {rows} FROM generate_series(i * 30 + 25, i * 30 + 29) n));
  COMMIT; END LOOP; END $$"""
SUMS = "SELECT count(*), sum(hashtextextended(o::text, 0)) FROM {} o"
REVENUE = """SELECT c.region, count(*) AS sales, sum(o.price * o.quantity) AS revenue
FROM shop.orders o JOIN shop.customers c ON c.id = o.customer_id GROUP BY c.region"""


def wait_for(cursor, sql, pause=0.005):
    deadline = time.monotonic() + 600
    while cursor.execute(sql) or not cursor.fetchone():
        if time.monotonic() > deadline:
            raise Failure(f"waited in vain for {sql}")
        time.sleep(pause)


@contextlib.contextmanager
def databases(bench, rows):
    """The source, the target, and a subscriber that has copied the table and is disabled."""
    durable = dict(fsync="on", max_wal_size="4GB")
    with Postgres(**durable) as source, Postgres(wal_level="replica", wal_retrieve_retry_interval=10, **durable) as target:
        shop, dw, peer = source.database(), target.database(), target.database()
        shop.execute(f"{TABLE}; {ORDERS.format(1, rows)}; CREATE PUBLICATION peer FOR TABLE orders")
        shop.execute("CREATE TABLE customers (id int PRIMARY KEY, region int NOT NULL)")
        shop.execute("INSERT INTO customers SELECT n, n % 20 FROM generate_series(1, 5000) n")
        peer.execute(TABLE)
        peer.execute(f"CREATE SUBSCRIPTION peer CONNECTION '{shop.url}' PUBLICATION peer")
        with contextlib.closing(peer.connect()) as connection:
            wait_for(connection.cursor(), "SELECT 1 FROM pg_subscription_rel WHERE srsubstate = 'r'", 0.1)
        peer.execute("ALTER SUBSCRIPTION peer DISABLE")
        bench.init(dw.url, shop=shop.url)
        bench.millrace("replicate", "shop", "orders", "--into", "dw")
        bench.millrace("set", "orders", "capture", "log")
        bench.millrace("run", "orders", "--strategy", "micro")
        for database in shop, dw, peer:
            database.execute("VACUUM ANALYZE")
        yield shop, dw, peer


def drain_subscription(peer, last_id):
    """From when its worker has started, until the last transaction can be seen."""
    with contextlib.closing(peer.connect()) as connection:
        cursor = connection.cursor()
        cursor.execute("ALTER SUBSCRIPTION peer ENABLE")
        wait_for(cursor, "SELECT 1 FROM pg_stat_subscription WHERE pid IS NOT NULL", 0.001)
        start = time.perf_counter()
        wait_for(cursor, f"SELECT 1 FROM orders WHERE id = {last_id}")
        wall = time.perf_counter() - start
        cursor.execute("ALTER SUBSCRIPTION peer DISABLE")
        wait_for(cursor, "SELECT 1 FROM pg_stat_subscription WHERE pid IS NULL")
    return wall


def expect_same(bench, shop, *others):
    sums = SUMS.format("orders")
    bench.expect("count and checksum", [other.query(sums) for other in others], [shop.query(sums)] * len(others))


@case
def pg_log_backlog(bench):
    """200,000 changes (70% inserts, 25% updates, 5% deletes) to a mirror of 1M rows, from the log."""
    rows, count = bench.scale(1_000_000), bench.scale(2000)
    ours, theirs = [], []
    with databases(bench, rows) as (shop, dw, peer):
        for first in range(0, count * min(bench.options.repeats, 15), count):
            inserts = ORDERS.format(f"{rows} + i * 70 + 1", f"{rows} + i * 70 + 70")
            shop.execute("CHECKPOINT")
            shop.execute(BACKLOG.format(first=first, last=first + count - 1, rows=rows, inserts=inserts))
            peer.execute("CHECKPOINT")
            theirs.append(drain_subscription(peer, rows + (first + count) * 70))
            dw.execute("CHECKPOINT")
            ours.append(bench.run(millrace("run", "orders", "--strategy", "micro")))
            bench.expect_counts(ours[-1], 70 * count, 25 * count, 5 * count)
        expect_same(bench, shop, dw, peer)
    base = statistics.median(theirs)
    median = sorted(ours, key=lambda timing: timing.wall)[len(ours) // 2]
    bench.report("subscription", Timing(base, 0, 0, ""))
    bench.report("Millrace", median, base / median.wall, "× speed", at_least(1.4))
    bench.report("memory", None, max(timing.peak for timing in ours), "MB", at_most(64))


def measure(shop, target, query, count):
    """Commits one order at a time, on a fixed beat. `query` gives a number that each raises by one.
    Gives the time from the end of each commit until that could be seen."""
    with contextlib.closing(shop.connect()) as writing, contextlib.closing(target.connect()) as reading:
        writer, reader = writing.cursor(), reading.cursor()
        ((last,),) = shop.query("SELECT max(id) FROM orders")
        reader.execute(f"PREPARE look AS {query}")

        def look():
            reader.execute("EXECUTE look")
            return int(reader.fetchone()[0])

        base, start = look(), time.perf_counter()
        committed, latencies = [], []
        while len(latencies) < count:
            now = time.perf_counter()
            if len(committed) < count and now >= start + len(committed) / RATE:
                writer.execute(ORDERS.format(*[last + len(committed) + 1] * 2))
                committed.append(time.perf_counter())
            elif committed and now > committed[-1] + 30:
                raise Failure("the target does not follow its source")
            else:
                time.sleep(POLL / 2)
            if len(latencies) < len(committed):
                seen = look() - base
                latencies += [time.perf_counter() - moment for moment in committed[len(latencies) : seen]]
    return latencies


@contextlib.contextmanager
def following(bench, name):
    bench.millrace("run", name, "--strategy", "micro")
    command = millrace("run", name, "--strategy", "realtime")
    with subprocess.Popen(command, cwd=bench.folder, stdout=subprocess.DEVNULL) as runner:
        try:
            yield
        finally:
            runner.send_signal(signal.SIGTERM)


@case
def pg_log_realtime(bench):
    """200 transactions a second from the log: into a mirror, and under a join and aggregate."""
    rows, count = bench.scale(1_000_000), bench.scale(20 * RATE)
    newest = "SELECT max(id) FROM orders"

    def warm_and_measure(target, query):
        measure(shop, target, query, 50)
        return measure(shop, target, query, count)

    with databases(bench, rows) as (shop, dw, peer):
        peer.execute("ALTER SUBSCRIPTION peer ENABLE")
        theirs = warm_and_measure(peer, newest)
        expect_same(bench, shop, peer)
        peer.execute("ALTER SUBSCRIPTION peer DISABLE")
        with following(bench, "orders"):
            mirror = warm_and_measure(dw, newest)
        expect_same(bench, shop, dw)
        bench.map("revenue", REVENUE)
        bench.millrace("set", "revenue", "capture", "log")
        with following(bench, "revenue"):
            joined = warm_and_measure(dw, "SELECT sum(sales) FROM revenue")
        expected = shop.query(REVENUE.replace("shop.", "") + " ORDER BY 1")
        bench.expect("revenue", dw.query("SELECT * FROM revenue ORDER BY 1"), expected)
    for label, latencies in ("subscription", theirs), ("mirror", mirror), ("join and aggregate", joined):
        bench.report(f"{label}, p50", None, percentile(latencies, 0.5), "ms")
        bench.report(f"{label}, p99", None, percentile(latencies, 0.99), "ms", at_most(25) if latencies is joined else None)
    ratio = percentile(mirror, 0.5) / percentile(theirs, 0.5)
    bench.report("mirror against subscription, p50", None, ratio, "× time", at_most(2))
