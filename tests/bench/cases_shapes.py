"""Many shapes of query in each database: a batch beside the plain query, and a cycle at two sizes.

$MILLRACE_SHAPES, a list with commas, picks some of them.
"""

import contextlib
import os
import sqlite3
import sys
import time

from framework import ROOT, Bench, at_most, case, millrace

sys.path.append(str(ROOT / "tests/support"))
from servers import MariaDB, Postgres  # noqa: E402

ROWS = 200_000
CHANGES = 100
SOLD = "shop.sale s JOIN shop.buyer b ON b.code = s.buyer"
SHAPES = {
    "join": f"SELECT s.id, s.amount, b.region FROM {SOLD}",
    "left-join": "SELECT s.id, s.note, b.region FROM shop.sale s LEFT JOIN shop.buyer b ON b.code = s.buyer",
    "self-join": "SELECT s.id, s.amount - p.amount AS step FROM shop.sale s JOIN shop.sale p ON p.id = s.id - 1",
    "range-join": "SELECT s.id, t.id AS tier FROM shop.sale s JOIN shop.tier t ON s.amount >= t.low AND s.amount < t.high",
    "or-join": "SELECT s.id, b.code FROM shop.sale s JOIN shop.buyer b ON b.code = s.buyer OR b.number = s.id",
    "folded-join": "SELECT s.id, b.region FROM shop.sale s JOIN shop.buyer b ON lower(b.code) = lower(s.buyer)",
    "exists": "SELECT b.code FROM shop.buyer b WHERE EXISTS (SELECT 1 FROM shop.sale s WHERE s.buyer = b.code AND s.units > 7)",
    "not-in": "SELECT b.code FROM shop.buyer b WHERE b.code NOT IN (SELECT buyer FROM shop.sale WHERE units > 7)",
    "subquery": "SELECT b.code, t.n FROM shop.buyer b LEFT JOIN (SELECT buyer, count(*) AS n FROM shop.sale GROUP BY 1) t ON t.buyer = b.code",
    "sum": f"SELECT b.region, s.day, sum(s.amount * s.units) AS total FROM {SOLD} GROUP BY 1, 2",
    "extremes": f"SELECT b.region, min(s.day) AS since, max(s.amount) AS most, max(s.note) AS latest FROM {SOLD} GROUP BY 1",
    "count-distinct": "SELECT units, count(DISTINCT buyer) AS buyers FROM shop.sale GROUP BY 1",
    "having": "SELECT buyer, sum(units) AS units FROM shop.sale GROUP BY 1 HAVING sum(units) > 50",
    "distinct": "SELECT DISTINCT buyer, units FROM shop.sale",
    "union": "SELECT buyer FROM shop.sale WHERE units = 1 UNION SELECT code FROM shop.buyer WHERE region = 'r1'",
    "except": "SELECT code FROM shop.buyer EXCEPT SELECT buyer FROM shop.sale WHERE units = 1",
    "latest": """SELECT buyer, id, amount FROM (SELECT s.*, row_number() OVER (PARTITION BY buyer ORDER BY day DESC, id) AS n
                 FROM shop.sale s) t WHERE n = 1""",
    "running": "SELECT id, sum(units) OVER (PARTITION BY buyer ORDER BY id) AS so_far FROM shop.sale",
    "top": "SELECT id, amount FROM shop.sale ORDER BY amount DESC, id LIMIT 100",
    "text": "SELECT id, upper(substr(note, 2, 9)) AS part, replace(note, '1', 'one') AS spelled FROM shop.sale WHERE note LIKE '%1%'",
}


class File:
    """A SQLite database, with the calls of a server's."""

    def __init__(self, path):
        self.path, self.url = path, f"sqlite:{path}"
        self.execute("PRAGMA journal_mode = wal")

    def execute(self, script):
        with contextlib.closing(sqlite3.connect(self.path)) as connection:
            connection.executescript(script)

    def query(self, sql):
        with contextlib.closing(sqlite3.connect(self.path)) as connection:
            return connection.execute(sql).fetchall()


def fill(shop, rows, analyse):
    """Each buyer has ten sales, all over the table."""
    buyers = rows // 10
    digits = " UNION ALL ".join(f"SELECT {digit} AS d" for digit in range(10))
    shop.execute(f"""
        CREATE TABLE digit AS {digits};
        CREATE TABLE n AS SELECT a.d + 10 * b.d + 100 * c.d + 1000 * e.d + 10000 * f.d + 100000 * g.d AS i
          FROM digit a, digit b, digit c, digit e, digit f, digit g WHERE f.d + 10 * g.d <= {rows // 10000};
        CREATE TABLE calendar (i integer PRIMARY KEY, day date);
        INSERT INTO calendar VALUES {", ".join(f"({i}, '2031-{i // 25 + 1:02}-{i % 25 + 1:02}')" for i in range(300))};
        CREATE TABLE tier (id integer PRIMARY KEY, low integer NOT NULL, high integer NOT NULL);
        INSERT INTO tier SELECT d, d * 100, d * 100 + 100 FROM digit;
        CREATE TABLE buyer (code varchar(20) PRIMARY KEY, number integer NOT NULL UNIQUE, region varchar(20) NOT NULL);
        INSERT INTO buyer SELECT replace('B#', '#', CAST(i * 7919 % 100003 AS char(9))), i, replace('r#', '#', CAST(i % 7 AS char(9)))
          FROM n WHERE i < {buyers};
        CREATE TABLE sale (id integer PRIMARY KEY, buyer varchar(20) NOT NULL, day date NOT NULL, units integer NOT NULL,
          amount decimal(9,2) NOT NULL, note varchar(200));
        INSERT INTO sale SELECT n.i, b.code, c.day, n.i % 9 + 1, n.i * 37 % 3989 * 0.25, replace('a note on # at last', '#', b.code)
          FROM n JOIN buyer b ON b.number = n.i * 31 % {buyers} JOIN calendar c ON c.i = n.i % 299 WHERE n.i < {rows} ORDER BY n.i;
        CREATE INDEX sale_buyer ON sale (buyer);
        DROP TABLE n; DROP TABLE digit; DROP TABLE calendar; {analyse}""")


class Site:
    """A source of one size, with a repository on it."""

    def __init__(self, bench, make_database, rows, analyse):
        self.bench = Bench(bench.name, bench.folder / str(rows), bench.options)
        self.bench.folder.mkdir()
        self.rows, self.shop, self.dw = rows, make_database(), make_database()
        fill(self.shop, rows, analyse)
        self.bench.init(self.dw.url, shop=self.shop.url)

    def run(self, name, strategy):
        return self.bench.run(millrace("run", name, "--strategy", strategy))

    def by_hand(self, sql):
        start = time.perf_counter()
        self.shop.execute(f"DROP TABLE IF EXISTS by_hand; CREATE TABLE by_hand AS {sql.replace('shop.', '')}")
        return time.perf_counter() - start

    def cycle(self, name):
        """The quickest of three."""
        timings = []
        for turn in range(3):
            self.shop.execute(f"""
                UPDATE sale SET units = units % 9 + 1, amount = 999 - amount WHERE id % {self.rows // CHANGES} = {turn};
                UPDATE buyer SET region = CASE region WHEN 'r1' THEN 'r2' ELSE 'r1' END WHERE number = {turn}""")
            timings.append(self.run(name, "micro"))
        return min(timings, key=lambda timing: timing.wall)


def race_shape(bench, small, large, label, sql):
    name = "of_" + label.replace("-", "_")
    for site in small, large:
        site.bench.map(name, sql)
    batch = large.run(name, "batch")
    firsts, cycles = [], []
    for site in small, large:
        firsts.append(site.run(name, "micro"))
        cycles.append(site.cycle(name))
    # The source would try each pair of rows.
    plain = large.by_hand(sql) if label != "folded-join" else large.by_hand(SHAPES["left-join"])
    count = "SELECT count(*) FROM "
    bench.expect(f"rows of {label}", large.dw.query(count + name), large.shop.query(count + "by_hand"))
    large.bench.millrace("verify", name)
    bench.report(f"{label}, batch", batch, batch.wall / plain, "× time")
    bench.report_ratio(f"{label}, first load", firsts[1], firsts[0], at_most(15))
    bench.report_ratio(f"{label}, cycle", cycles[1], cycles[0], at_most(2))
    for site in small, large:
        site.bench.millrace("remove", name)


def race_shapes(bench, make_database, analyse):
    chosen = os.environ.get("MILLRACE_SHAPES", ",".join(SHAPES)).split(",")
    sites = [Site(bench, make_database, bench.scale(rows), analyse) for rows in (ROWS // 10, ROWS)]
    for label in chosen:
        race_shape(bench, *sites, label, SHAPES[label])


@case
def shapes_sqlite(bench):
    """20 shapes of query, from one SQLite file into another."""
    paths = (bench.folder / f"{number}.db" for number in range(4))
    race_shapes(bench, lambda: File(next(paths)), "ANALYZE")


@case
def shapes_postgresql(bench):
    """The same between two PostgreSQL databases."""
    with Postgres() as server:
        race_shapes(bench, server.database, "ANALYZE")


@case
def shapes_mariadb(bench):
    """The same between two MariaDB databases."""
    with MariaDB() as server:
        race_shapes(bench, server.database, "ANALYZE TABLE sale, buyer, tier")
