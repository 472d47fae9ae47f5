"""Live queries over several databases, as whole `millrace query` processes, and by HTTP."""

import shlex
import statistics
import time
import urllib.request

import platforms
from cases_services import serve
from framework import Entrant, at_least, at_most, case, millrace, shell
from platforms import ONE_QUARTER, WHOLE_YEAR, Postgres

AGGREGATES = {
    "shipped": """
        SELECT d.year, x.product, sum(s.units) AS units
        FROM xref.products x JOIN wh.platforms p ON p.code = x.platform_code
        JOIN wh.shipments s ON s.platform_id = p.platform_id JOIN wh.days d ON d.day_id = s.day_id
        GROUP BY 1, 2""",
    "down": """
        SELECT d.year, x.product, g.name AS category, c.name AS cause, sum(o.minutes) AS minutes
        FROM xref.products x JOIN ops.servers v ON v.model = x.model
        JOIN ops.outages o ON o.server_id = v.server_id JOIN wh.days d ON d.day = o.day
        JOIN ops.causes c ON c.cause_id = o.cause_id JOIN ops.categories g ON g.category_id = c.category_id
        GROUP BY 1, 2, 3, 4""",
}

FROM_AGGREGATES = f"""
    SELECT s.product, units, category, cause, minutes FROM shipped s
    LEFT JOIN down o ON o.year = s.year AND o.product = s.product
    WHERE s.year = {platforms.YEAR} ORDER BY 1, 3, 4"""


def foreign_schema(database, name):
    return f"""
    CREATE SERVER {name} FOREIGN DATA WRAPPER postgres_fdw OPTIONS (
      host '127.0.0.1', port '{database.server.port}', dbname '{database.name}',
      use_remote_estimate 'true', fetch_size '10000', async_capable 'true');
    CREATE USER MAPPING FOR CURRENT_USER SERVER {name};
    CREATE SCHEMA {name};
    IMPORT FOREIGN SCHEMA public FROM SERVER {name} INTO {name};"""


def make_hub(bench, data):
    """Puts all three parts in PostgreSQL, for postgres_fdw and for the context "postgresql". Gives
    the database with the cross-reference and the foreign tables."""
    hub, ops = data.postgres.database(), data.postgres.database()
    ops.execute(platforms.OPERATIONS_POSTGRESQL)
    ops.execute("VACUUM ANALYZE")
    hub.execute(f"{platforms.PRODUCTS}; CREATE SCHEMA xref; CREATE VIEW xref.products AS TABLE products")
    hub.execute("CREATE EXTENSION postgres_fdw;" + foreign_schema(data.wh, "wh") + foreign_schema(ops, "ops"))
    # The remote estimates stand in for a sample of the shipments, which ANALYZE would fetch whole.
    hub.execute("ANALYZE wh.platforms, wh.days, ops.servers, ops.outages, ops.causes, ops.categories")
    hub.execute(f"ALTER DATABASE {hub.name} SET work_mem = '64MB'; ALTER DATABASE {hub.name} SET jit = off")
    bench.millrace("connect", "xref", hub.url, "--context", "postgresql")
    bench.millrace("connect", "ops", ops.url, "--context", "postgresql")
    return hub


def psql(database, sql):
    return Entrant([str(Postgres.programs / "psql"), "-X", "--csv", database.url, "-c", sql])


def measure(bench, data, hub):
    (quarter,) = bench.race(Entrant(millrace("query", ONE_QUARTER)), repeats=15)
    (year,) = bench.race(Entrant(millrace("query", WHOLE_YEAR)))
    data.expect("one platform and quarter", quarter.output, ONE_QUARTER)
    data.expect("a year", year.output, WHOLE_YEAR)
    bench.report("one platform and quarter", quarter, quarter.wall * 1000, "ms", at_most(50))
    bench.report("a year, all platforms", year, year.wall, "s", at_most(2))
    for label, sql, goal in ("quarter", ONE_QUARTER, None), ("year", WHOLE_YEAR, at_least(2)):
        ours = Entrant(millrace("query", "--context", "postgresql", sql))
        peer, ours = bench.race(psql(hub, sql), ours)
        data.expect(f"the {label} by postgres_fdw", peer.output, sql)
        data.expect(f"the {label} on PostgreSQL", ours.output, sql)
        bench.report(f"{label}, postgres_fdw", peer)
        bench.report(f"{label}, on the same databases", ours, peer.wall / ours.wall, "× speed", goal)


def measure_aggregates(bench, data):
    """The same query, which now finds two aggregates in a local file."""
    bench.millrace("connect", "marts", "sqlite:marts.db")
    for name, sql in AGGREGATES.items():
        bench.millrace("map", name, "--into", f"marts.{name}", "--sql", sql, "--strategy", "micro")
    bench.millrace("run", *AGGREGATES)
    current = Entrant(millrace("query", "--max-age", "0", WHOLE_YEAR))
    allowed = Entrant(millrace("query", WHOLE_YEAR))
    for name in AGGREGATES:
        bench.millrace("set", name, "max-age", "1d")
    (plan,) = bench.race(Entrant(millrace("query", "--max-age", "0", "--format", "table", "--dry-run", WHOLE_YEAR)), repeats=1)
    bench.expect("aggregates that are current", plan.output.count("is used, and is current"), len(AGGREGATES))
    by_hand = Entrant(shell("marts.db", ".mode csv", ".headers on", FROM_AGGREGATES))
    # The URL of a source is compared with that of the load, and only libpq can read it.
    with_client = Entrant(["env", "LD_PRELOAD=libpq.so.5", *by_hand.command])
    question = psql(data.wh, "SELECT pg_current_wal_lsn()")
    asking = Entrant(["sh", "-c", f"{shlex.join(question.command)} && exec {shlex.join(by_hand.command)}"])
    by_hand, with_client, asking, current, allowed = bench.race(by_hand, with_client, asking, current, allowed, repeats=15)
    data.expect("a year from aggregates, by hand", by_hand.output, WHOLE_YEAR)
    bench.report("floor: the sqlite3 shell on the aggregates", by_hand, by_hand.wall * 1000, "ms")
    bench.report("floor: the same with libpq loaded", with_client, with_client.wall * 1000, "ms")
    bench.report("floor: the same after psql has asked one source one question", asking, asking.wall * 1000, "ms")
    for label, result in ("proved current", current), ("within an allowed age", allowed):
        data.expect(f"a year from aggregates, {label}", result.output, WHOLE_YEAR)
        bench.report(f"a year from aggregates, {label}", result, result.wall * 1000, "ms", at_most(20))


def measure_served(bench, data):
    """An agent has started, planned and connected already. The result cache is off."""
    virtual = "--strategy", "virtual", "--key", "product,category,cause"
    bench.millrace("map", "year", "--into", "wh.year", "--sql", WHOLE_YEAR, *virtual)
    bench.millrace("set", "year", "service-rows", "20000")
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with serve(bench, "year") as (address, key):
        for label, arguments in ("proved current", "?_fresh=true"), ("within an allowed age", ""):
            request = urllib.request.Request(f"{address}/v1/data/year.csv{arguments}", headers={"Authorization": key})
            times = []
            for _ in range(41):
                start = time.perf_counter()
                body = opener.open(request).read()
                times.append(time.perf_counter() - start)
            data.expect(f"a year by HTTP, {label}", body.decode(), WHOLE_YEAR)
            bench.report(f"the same by HTTP, {label}", None, statistics.median(times) * 1000, "ms", at_most(20))


@case
def virtual(bench):
    """Shipments and outages, live from 8 tables in 3 databases, and beside postgres_fdw."""
    with platforms.set_up(bench) as data:
        measure(bench, data, make_hub(bench, data))
        measure_aggregates(bench, data)
        measure_served(bench, data)
