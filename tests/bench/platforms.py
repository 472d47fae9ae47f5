"""Shipments and outages of server platforms: 8 tables in 3 databases, generated where they lie.

`with set_up(bench) as data:` leaves a repository with the connections xref (SQLite), wh
(PostgreSQL) and ops (MariaDB). PostgreSQL also holds all the tables, for `data.expect()`.
"""

import contextlib
import csv
import io
import sys
from dataclasses import dataclass

from framework import ROOT

sys.path.append(str(ROOT / "tests/support"))
from servers import Database, MariaDB, Postgres  # noqa: E402

SHIPMENTS, PLATFORMS, DAYS = 13_068_817, 249, 7_638
SERVERS, OUTAGES, CAUSES, CATEGORIES = 27_234, 29_928, 962, 136
YEAR, QUARTER, PRODUCT = 2019, 3, "Product 42"

# Units shipped, and outage time by cause. The cross-reference says which platform of the warehouse
# and which model of the outage database are one product.
REPORT = """
WITH shipped AS (
  SELECT x.product, sum(s.units) AS units
  FROM xref.products x
  JOIN wh.platforms p ON p.code = x.platform_code
  JOIN wh.shipments s ON s.platform_id = p.platform_id
  JOIN wh.days d ON d.day_id = s.day_id
  WHERE {period}
  GROUP BY x.product
), down AS (
  SELECT x.product, g.name AS category, c.name AS cause, sum(o.minutes) AS minutes
  FROM xref.products x
  JOIN ops.servers v ON v.model = x.model
  JOIN ops.outages o ON o.server_id = v.server_id
  JOIN wh.days d ON d.day = o.day
  JOIN ops.causes c ON c.cause_id = o.cause_id
  JOIN ops.categories g ON g.category_id = c.category_id
  WHERE {period}
  GROUP BY x.product, g.name, c.name
)
SELECT s.product, s.units, o.category, o.cause, o.minutes
FROM shipped s LEFT JOIN down o ON o.product = s.product
{which}
ORDER BY 1, 3, 4"""
ONE_QUARTER = REPORT.format(
    period=f"d.year = {YEAR} AND d.quarter = {QUARTER}", which=f"WHERE s.product = '{PRODUCT}'"
)
WHOLE_YEAR = REPORT.format(period=f"d.year = {YEAR}", which="")

PRODUCTS = f"""
CREATE TABLE products (product text NOT NULL PRIMARY KEY, platform_code text NOT NULL UNIQUE,
                       model integer NOT NULL UNIQUE);
WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < {PLATFORMS})
INSERT INTO products SELECT 'Product ' || n, 'P' || (n * 7 % {PLATFORMS} + 1), 5000 + n FROM numbers;
ANALYZE products"""


def warehouse(rows):
    """Shipments arrive day by day, and the platforms of one day in no order."""
    return f"""
    CREATE TABLE platforms (platform_id integer PRIMARY KEY, code text NOT NULL UNIQUE, name text);
    INSERT INTO platforms SELECT n, 'P' || n, 'Platform ' || n FROM generate_series(1, {PLATFORMS}) n;
    CREATE TABLE days (day_id integer PRIMARY KEY, day date NOT NULL UNIQUE,
                       year integer NOT NULL, quarter integer NOT NULL);
    INSERT INTO days SELECT n, d, extract(year FROM d), extract(quarter FROM d)
    FROM generate_series(1, {DAYS}) n, LATERAL (SELECT date '1999-12-31' + n) t (d);
    CREATE TABLE shipments AS
    SELECT n + 1 AS shipment_id, (n::bigint * {DAYS} / {rows} + 1)::integer AS day_id,
           (hashint4(n) & 2147483647) % {PLATFORMS} + 1 AS platform_id, n % 97 + 1 AS units
    FROM (SELECT generate_series(0, {rows} - 1)) t (n);
    CREATE INDEX ON shipments (day_id);
    CREATE INDEX ON shipments (platform_id, day_id)"""


def operations(numbers, day):
    """The same rows on either server. The outages lie in the last two whole years of the days."""
    return f"""
    CREATE TABLE categories (category_id integer PRIMARY KEY, name varchar(40) NOT NULL);
    INSERT INTO categories SELECT seq, concat('Category ', seq) FROM {numbers(CATEGORIES)};
    CREATE TABLE causes (cause_id integer PRIMARY KEY, category_id integer NOT NULL,
                         name varchar(40) NOT NULL);
    INSERT INTO causes SELECT seq, seq % {CATEGORIES} + 1, concat('Cause ', seq) FROM {numbers(CAUSES)};
    CREATE TABLE servers (server_id integer PRIMARY KEY, model integer NOT NULL,
                          name varchar(40) NOT NULL);
    INSERT INTO servers SELECT seq, 5001 + seq * 31 % {PLATFORMS}, concat('host', seq)
    FROM {numbers(SERVERS)};
    CREATE TABLE outages (outage_id integer PRIMARY KEY, server_id integer NOT NULL,
                          cause_id integer NOT NULL, day date NOT NULL, minutes integer NOT NULL);
    INSERT INTO outages SELECT seq, seq * 7919 % {SERVERS} + 1, seq * 613 % {CAUSES} + 1,
                               {day("seq * 37 % 730")}, seq * 11 % 480 + 1 FROM {numbers(OUTAGES)};
    CREATE INDEX servers_model ON servers (model);
    CREATE INDEX outages_server ON outages (server_id);
    CREATE INDEX outages_day ON outages (day)"""


OPERATIONS_POSTGRESQL = operations(
    lambda count: f"generate_series(1, {count}) seq", lambda days: f"date '2018-01-01' + {days}"
)
OPERATIONS_MARIADB = operations(
    lambda count: f"seq_1_to_{count}", lambda days: f"'2018-01-01' + INTERVAL {days} DAY"
)


@dataclass
class Data:
    bench: object
    postgres: Postgres
    wh: Database  # also has the other tables, in the schemas xref and ops
    ops: Database

    def expect(self, what, output, sql):
        """Checks CSV, with a heading, against the plain query."""
        plain = self.wh.query(sql.replace("wh.", "public."))
        expected = [["" if value is None else str(value) for value in row] for row in plain]
        rows = list(csv.reader(io.StringIO(output)))[1:]
        self.bench.expect(f"{what}: rows", len(rows), max(len(expected), 1))
        self.bench.expect(what, [pair for pair in zip(rows, expected) if pair[0] != pair[1]][:3], [])


@contextlib.contextmanager
def set_up(bench, **settings):
    """`settings` are for PostgreSQL, which otherwise writes no log for a new table."""
    usual = dict(wal_level="minimal", max_wal_senders=0, max_replication_slots=0, autovacuum="off")
    usual |= dict(shared_buffers="256MB", maintenance_work_mem="256MB")
    with Postgres(**usual | settings) as postgres, MariaDB() as mariadb:
        wh, ops = postgres.database(), mariadb.database()
        wh.execute(warehouse(bench.scale(SHIPMENTS)))
        wh.execute(f"CREATE SCHEMA xref; SET search_path = xref; {PRODUCTS}")
        wh.execute(f"CREATE SCHEMA ops; SET search_path = ops; {OPERATIONS_POSTGRESQL}")
        wh.execute("VACUUM ANALYZE")
        ops.execute(f"{OPERATIONS_MARIADB}; ANALYZE TABLE categories, causes, servers, outages")
        bench.script("xref.db", PRODUCTS)
        bench.init(xref="sqlite:xref.db", wh=wh.url, ops=ops.url)
        yield Data(bench, postgres, wh, ops)
