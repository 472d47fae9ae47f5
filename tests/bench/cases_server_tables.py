"""Many small tables from one database of a server to another, where round trips are what is timed."""

import shlex
import sys

from cases_postgresql import psql
from framework import ROOT, Bench, at_most, case, millrace

sys.path.append(str(ROOT / "tests/support"))
from servers import DurableMariaDB, Postgres  # noqa: E402

TABLES, ROWS = 300, 20


def make_tables(database, names):
    rows = ", ".join(f"({n}, {n}, {n}.25, '2024-01-02', 'note {n}')" for n in range(1, ROWS + 1))
    columns = "id INTEGER PRIMARY KEY, n INTEGER, price DECIMAL(10,2), day DATE, note TEXT"
    for name in names:
        database.execute(f"CREATE TABLE {name} ({columns}); INSERT INTO {name} VALUES {rows}")


def replicate(bench, server, count):
    """Gives the source, and the Timing of each run by its label."""
    shop, names = server.database(), [f"t{i}" for i in range(count)]
    make_tables(shop, names)
    bench.init(server.database().url, shop=shop.url)
    bench.millrace("replicate", "shop", "--into", "dw")
    timings = {}
    for strategy in ("batch", "micro"):
        dw = server.database()
        bench.millrace("connect", "dw", dw.url)
        command = millrace("run", "--all", "--strategy", strategy)
        first = timings[f"{strategy}, first load"] = bench.run(command)
        bench.expect_counts(first, inserted=count * ROWS)
        shop.execute("UPDATE t0 SET n = n + 1 WHERE id = 1")
        later = timings[f"{strategy}, one table changed"] = bench.run(command)
        bench.expect_counts(later, updated=1)
        for name in (names[0], names[-1]):
            sql = f"SELECT * FROM {name} ORDER BY id"
            bench.expect(f"rows of {name}", dw.query(sql), shop.query(sql))
    return shop, timings


def grow(bench, server):
    """Reports the runs against those of a tenth of the tables, and gives what the larger gave."""
    results = []
    for count in (bench.scale(TABLES) // 10, bench.scale(TABLES)):
        part = Bench(bench.name, bench.folder / str(count), bench.options)
        part.folder.mkdir()
        results.append(replicate(part, server, count))
    (_, few), (shop, many) = results
    for label, timing in many.items():
        bench.report(label, timing, timing.wall / few[label].wall, "× time", at_most(15))
    return shop, many


@case
def pg_tables(bench):
    """30 and 300 tables as one load group, between two databases of PostgreSQL."""
    with Postgres(fsync="on") as server:
        shop, timings = grow(bench, server)
        dump = [str(Postgres.programs / "pg_dump"), "-t", "t*", shop.url]
        peer = bench.run(["sh", "-c", f"{shlex.join(dump)} | {shlex.join(psql(server.database()))}"])
        first = timings["batch, first load"]
        bench.report("pg_dump | psql", peer)
        bench.report("batch, first load, against that", None, first.wall / peer.wall, "× time")


@case
def mariadb_tables(bench):
    """The same in MariaDB."""
    with DurableMariaDB() as server:
        grow(bench, server)
