"""Bulk loads into PostgreSQL, on a private server that is as durable as one with the defaults."""

import contextlib
import dataclasses
import os
import shlex
import shutil
import statistics
import sys
import time
from pathlib import Path

import datasets
from framework import ROOT, Entrant, Timing, at_least, at_most, case, millrace

sys.path.append(str(ROOT / "tests/support"))
from servers import Postgres  # noqa: E402

ROWS = 2_000_000
SUMS = "SELECT count(*), sum(hashtextextended(o::text, 0)) FROM orders o"


def start_server():
    return Postgres(fsync="on", wal_level="replica", max_replication_slots=0)


def psql(database, *commands):
    program = [str(Postgres.programs / "psql"), "-XAtq", "-v", "ON_ERROR_STOP=1", database.url]
    return program + [word for command in commands for word in ("-c", command)]


def entrant(bench, database, command, *set_up):
    """Each round starts without the table, and with nothing left for the server to write."""
    reset = ["DROP TABLE IF EXISTS orders", "DROP SCHEMA IF EXISTS millrace CASCADE", *set_up]
    return Entrant(command, lambda: bench.run(psql(database, *reset, "CHECKPOINT")))


def import_csv(database, table):
    return psql(database, table.create(), r"\copy orders FROM in/orders.csv CSV HEADER")


def report(bench, ours, peer, goal):
    speed = peer.wall / ours.wall
    bench.report("first load", ours, speed, "× speed", at_least(goal))
    bench.report("memory", None, ours.peak, "MB", at_most(64))


def expect_same(bench, *databases):
    first, *others = (bench.run(psql(database, SUMS)).output for database in databases)
    bench.expect("count and checksum", others, [first] * len(others))


@case
def pg_csv(bench):
    """2M rows from CSV into a new keyed PostgreSQL table, and the rerun with nothing changed."""
    table = datasets.orders(bench.scale(ROWS))
    table.write_csv(bench)
    with start_server() as server:
        dw, peer = server.database(), server.database()
        bench.init(dw.url, files="file:in")
        bench.map("orders", "SELECT * FROM files.orders", "--key", "id")
        copy, first, rerun = bench.race(
            entrant(bench, peer, import_csv(peer, table)),
            entrant(bench, dw, millrace("run", "orders")),
            Entrant(millrace("run", "orders")),
        )
        bench.expect_counts(first, inserted=table.rows)
        bench.expect_counts(rerun)
        expect_same(bench, dw, peer)
        bench.report(r"psql \copy", copy)
        report(bench, first, copy, 1.6)
        bench.report("rerun, no change", rerun, rerun.peak, "MB", at_most(64))
        if shutil.which("pgloader"):
            options = ["--with", "skip header = 1", "--with", "fields terminated by ','"]
            command = ["pgloader", "--root-dir", f"{bench.folder}/pgloader", "--type", "csv", *options]
            command += ["in/orders.csv", f"{peer.url}?tablename=orders"]
            (loader,) = bench.race(entrant(bench, peer, command, table.create()), repeats=1)
            expect_same(bench, dw, peer)
            bench.report("pgloader", loader, loader.wall / first.wall, "× time", at_least(10))


def spent_by(server):
    """The CPU time of all the server's processes so far, once those that are leaving have left."""
    time.sleep(0.1)
    ticks = 0
    for path in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            fields = path.read_text().rpartition(")")[2].split()
            if str(server.process.pid) in (path.parent.name, fields[1]):
                ticks += sum(map(int, fields[11:15]))
    return ticks / os.sysconf("SC_CLK_TCK")


def find_floor(bench, shop, peer, table):
    """What the server alone needs to copy the table out and in and to build its key, if that could be
    spread evenly over all cores; and the same with psql passing the bytes on."""
    reading = psql(shop, "COPY orders TO STDOUT (FORMAT binary)")
    writing = psql(peer, "COPY orders FROM STDIN (FORMAT binary)", "ALTER TABLE orders ADD PRIMARY KEY (id)")
    pipe = ["sh", "-c", f"{shlex.join(reading)} | {shlex.join(writing)}"]
    bare = entrant(bench, peer, pipe, dataclasses.replace(table, key=None).create())
    alone, relayed = [], []
    for _ in range(bench.options.repeats):
        bare.prepare()
        before = spent_by(peer.server)
        relay = bench.run(bare.command).cpu
        alone.append(spent_by(peer.server) - before)
        relayed.append(alone[-1] + relay)
    return [Timing(cpu / len(os.sched_getaffinity(0)), cpu, 0, "") for cpu in map(statistics.median, (alone, relayed))]


@case
def pg_to_pg(bench):
    """2M rows from one PostgreSQL database into a new keyed table in another."""
    table = datasets.orders(bench.scale(ROWS))
    table.write_csv(bench)
    with start_server() as server:
        shop, dw, peer = server.database(), server.database(), server.database()
        bench.run(import_csv(shop, table) + ["-c", "VACUUM ANALYZE orders"])
        bench.init(dw.url, shop=shop.url)
        bench.millrace("replicate", "shop", "--into", "dw")
        dump = [str(Postgres.programs / "pg_dump"), "-t", "orders", shop.url]
        pipe = ["sh", "-c", f"{shlex.join(dump)} | {shlex.join(psql(peer))}"]
        dumped, first = bench.race(
            entrant(bench, peer, pipe), entrant(bench, dw, millrace("run", "orders"))
        )
        bench.expect_counts(first, inserted=table.rows)
        expect_same(bench, shop, dw, peer)
        bench.report("pg_dump | psql", dumped)
        report(bench, first, dumped, 1.5)
        floors = find_floor(bench, shop, peer, table)
        expect_same(bench, shop, peer)
        for label, floor in zip(("the server's own work", "that, and psql passing the bytes on"), floors):
            bench.report(f"floor: {label}", floor, dumped.wall / floor.wall, "× speed")
