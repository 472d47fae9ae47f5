"""Expressions on many made-up rows: the cluster must give what embedded SQLite gives, to the last bit.

$MILLRACE_TEST_ROWS sets how many.
"""

import json
import math
import os
import random
import re
import sqlite3
import struct
from contextlib import closing
from datetime import datetime, timedelta

from harness import main
from lake import OnCluster

ROWS = int(os.environ.get("MILLRACE_TEST_ROWS", "2000"))
LETTERS = "aabbkKKsSſßẞiIİıéÉσςΣǅⓐ𐐨019٣_-.@$\\]^&  \u00a0\n"


def any_float(chance):
    while not math.isfinite(real := struct.unpack("d", chance.randbytes(8))[0]):
        pass
    return real


def usual_float(chance):
    size = 10.0 ** chance.randrange(-8, 13)
    halfway = float(f"{chance.randrange(10**14, 10**15)}5e{chance.randrange(-23, -3)}")
    return chance.choice([-1, 1]) * chance.choice([round(chance.uniform(0, 999), 2), chance.uniform(1, 9) * size, halfway, size])


def any_text(chance):
    return "".join(chance.choices(LETTERS, k=chance.randrange(9)))


def any_moment(chance):
    """Often near a change of the clocks in New York."""
    start, span = chance.choice([((1930, 1, 1), 10**9 * 4), ((2024, 3, 10), 36000), ((2024, 11, 3), 36000)])
    return datetime(*start) + timedelta(seconds=chance.randrange(span), microseconds=chance.choice([0, 1, 500000, 999999]))


def any_spelling(chance):
    date = chance.choice(["%Y-%m-%d", "%Y%m%d", " %Y-%-m-%-d"])
    time = chance.choice([" %H:%M:%S.%f", "T%H:%M", " %-I:%M:%S %p ", "  24:00:00.000", "t%H:%M:%S.%f00", " %H:%M:%S"])
    zone = chance.choice(["", "", "Z", " utc", "-05:30", " +1", "+0245 ", " Europe/Paris"])
    return any_moment(chance).strftime(chance.choice([date, date + time + zone]))


def any_json(chance, depth=0):
    space = lambda: chance.choice(["", "", " ", "\n\t"])
    items = lambda: (space() + any_json(chance, depth + 1) + space() for _ in range(chance.randrange(4)))
    keys = ['"a"', '"a"', '"b"', '"\\u0061"', '"1"', '"a\\":"']
    kind = chance.randrange(5 if depth < 4 else 2)
    if kind == 0:
        return chance.choice(["1.50", "-0", "1E400", "true", "null", '"a"', '"]}\\\\"', '"[,{"'])
    if kind == 1:
        return json.dumps(any_text(chance), ensure_ascii=chance.random() < 0.5)
    if kind == 2:
        return f"[{','.join(items())}{space()}]"
    return "{" + ",".join(f"{space()}{chance.choice(keys)}{space()}:{item}" for item in items()) + "}"


COLUMNS = {
    "wild REAL": any_float,
    "f REAL": usual_float,
    "h REAL": lambda chance: chance.gauss(1e6, 1),
    "tie REAL": lambda chance: chance.choice([-1, 1]) * 2.0 ** chance.choice([0, 1, 53, 54, -52, -53, -200, 200]),
    "n DECIMAL(10,2)": lambda chance: chance.randrange(-(size := 10 ** chance.randrange(1, 9)), size) / 100,
    "s TEXT": any_text,
    "spelled TEXT": any_spelling,
    "j TEXT": any_json,
    "a TIMESTAMP": lambda chance: re.sub(r"[.]?0*$", "", f"{any_moment(chance):%Y-%m-%d %H:%M:%S.%f}"),
    "b TIMESTAMP": lambda chance: f"{any_moment(chance):%Y-%m-%d %H:%M:%S}",
}


class Expressions(OnCluster):
    def setUp(self):
        super().setUp()
        chance = random.Random(11)
        self.init_shop(f"CREATE TABLE t (id INTEGER PRIMARY KEY, {', '.join(COLUMNS)})")
        rows = [[i] + [make(chance) if chance.random() < 0.95 else None for make in COLUMNS.values()] for i in range(ROWS)]
        with closing(sqlite3.connect(self.folder / "shop.db")) as db, db:
            db.executemany(f"INSERT INTO t VALUES (?{', ?' * len(COLUMNS)})", rows)
        self.map("t", "SELECT * FROM shop.t")
        self.load("t")

    def compare(self, expressions, rest="", key="id", within=0):
        """`expressions` has one in each line."""
        lines = [line.strip() for line in expressions.strip().splitlines()]
        select = f"SELECT {key} AS k, {', '.join(f'{line} AS c{i}' for i, line in enumerate(lines))} FROM "
        self.map("tried", f"{select} dw.t {rest}")
        self.assertNotIn("embedded SQLite", self.millrace("plan", "tried").stdout)
        self.millrace("remove", "tried")
        found, expected = (self.json("query", f"{select} {name}.t {rest} ORDER BY 1") for name in ("dw", "shop"))
        self.assertEqual(len(found), len(expected))
        for i, line in enumerate(lines):
            pairs = [(ours["k"], ours[f"c{i}"], theirs[f"c{i}"]) for ours, theirs in zip(found, expected)]
            near = lambda a, b: within and None not in (a, b) and math.isclose(float(a), float(b), rel_tol=within)
            wrong = [pair for pair in pairs if pair[1] != pair[2] and not near(*pair[1:])]
            with self.subTest(line):
                self.assertEqual(wrong[:3], [], f"{len(wrong)} rows differ")

    def test_statistics(self):
        self.compare(
            """sum(wild / 1e4)
            sum(f)
            sum(tie)
            avg(h) FILTER (WHERE f > 0)
            sum(DISTINCT tie)
            var_samp(h)
            stddev_pop(f)
            stddev(n)
            var_pop(id)
            covar_pop(f, h)
            percentile_cont(0.37) WITHIN GROUP (ORDER BY f DESC)
            percentile_disc(0.5) WITHIN GROUP (ORDER BY s)
            mode() WITHIN GROUP (ORDER BY tie DESC)""",
            "GROUP BY 1",
            key="floor(sqrt(id::float))",
        )
        self.compare(
            """sum(tie) OVER (ORDER BY id ROWS 4 PRECEDING)
            avg(f) OVER (PARTITION BY id % 7 ORDER BY id)
            count(*) OVER (ORDER BY a RANGE BETWEEN '90 minutes' PRECEDING AND '3 days' FOLLOWING)"""
        )

    def test_a_load_groups_joins_and_filters_by_them(self):
        select = """SELECT to_char(x.spelled::date, 'Mon') AS month, initcap(substring(y.s FROM '\\w')) AS initial,
            sum(x.f * x.id) AS total, round(stddev(y.h)::numeric, 3) AS spread, sqrt(avg(y.h)) > 665 AS large,
            rank() OVER (ORDER BY sum(x.f)) AS place, sum(sum(y.f)) OVER () AS whole, max(x.j::json ->> 'a') AS most
          FROM {0}.t x JOIN {0}.t y ON x.id::text = regexp_replace((y.id * 1e0::float)::text, '\\d$', '')
          WHERE x.a + x.id * interval '1 hour' > y.b OR x.s ~* 'k' GROUP BY 1, 2 HAVING avg(x.h) > 0"""
        self.map("inside", select.format("dw"))
        self.map("outside", select.format("shop"))
        (report,) = self.json("run", "inside")
        self.assertEqual(report["read"], 0)
        self.assertEqual(self.load("outside"), (report["inserted"], 0, 0))
        self.assertCountEqual(self.dw.query("SELECT * FROM {}.inside"), self.dw.query("SELECT * FROM {}.outside"))
        self.assertEqual(self.load("inside"), (0, 0, 0))

    def test_joins_hash_their_keys(self):
        for i, rest in enumerate(
            [
                "JOIN {0}.t y ON x.a::date + 1 = y.spelled::date AND x.id < y.id + 9",
                "LEFT JOIN {0}.t y ON x.f * 2 = y.f + y.f AND initcap(y.s) > x.s",
                "JOIN {0}.t y ON x.n IS NOT DISTINCT FROM y.id",
                "FULL JOIN {0}.t y ON initcap(x.spelled) = initcap(y.spelled)",
                "WHERE EXISTS (SELECT FROM {0}.t y WHERE y.b::date = x.b::date - 1 AND y.a + interval '1 day' > x.a AND initcap(y.s) > 'B')",
                "WHERE x.id NOT IN (SELECT y.id::text::int + 9 FROM {0}.t y WHERE y.j::json ->> 'a' > '')",
            ]
        ):
            with self.subTest(rest):
                select = f"SELECT count(*) AS n, {i} AS tag FROM {{0}}.t x {rest}"
                self.assertEqual(*(self.json("query", select.format(name)) for name in ("dw", "shop")))
                ((sent,),) = self.dw.query(f"SELECT max_by(query, created) FROM system.runtime.queries WHERE source = 'millrace' AND query LIKE '%{self.dw.name[-12:]}%'")
                ((plan,),) = self.cluster.query(f"EXPLAIN {sent}")
                self.assertIn("Join[criteria", plan)

    def test_numbers(self):
        self.compare(
            """f::numeric
            round((f / 3e9)::numeric, 12)
            (f * 1e20)::numeric(38,2)
            f::text
            (f * 1e12)::text
            wild::text
            wild::text::float
            sqrt(abs(n))
            width_bucket(n, 50, -7.5, 9)
            to_char(n, 'FM999,990.09')
            to_char(n, '$9,099.9')
            to_char(n, 'FM99.99')
            to_char(n, '999,999')"""
        )
        self.compare("power(1 + n / 1e9, 9000)\n power(abs(n) + 1, 7 / 3.0)\n log(3, abs(n) + 2)", within=1.1e-14)

    def test_text_and_json(self):
        patterns = [r"\w+", r"[^\W\d]\s", r"\y.", r"(k|ss?)[a-j]*?", r"[[:upper:]σ]{1,2}|$", r"^[]&^\\-]|é{1}\M", "[[:punct:]]", "(?i)B*"]
        self.compare(
            "\n".join(f"regexp_replace(s, '{p}', '<\\&\\1$1>', '{flags}')" for p in patterns for flags in ("", "gi"))
            + """
            initcap(s)
            to_json(s)::text
            j::json ->> 'a'
            j::json ->> -1
            (j::json #> '{a,1}')::text
            j::jsonb ? 'a'"""
        )

    def test_times(self):
        self.millrace("set", "context:default", "timezone", "America/New_York")
        self.compare(
            """spelled::date
            spelled::timestamp
            spelled::timestamptz
            a::timestamptz + id % 3 * interval '1 day 1 hour'
            date_trunc('hour', a AT TIME ZONE 'UTC')
            date_trunc('week', a::timestamptz, 'Asia/Kolkata')
            age(a, b)::text
            (a::date::timestamp - b::date + (id % 3 - 1) * interval '13 mons -1 hour')::text
            extract(epoch FROM a - b)
            b + (a - b) = a
            date_bin('7 minutes', a, b)
            to_timestamp(f / 1e3)
            to_char(a, 'FMDay DDth MONTH, IYY-IW HH:MI:SS.MS p.m. J')
            to_timestamp(to_char(a, 'FMDD mon YY"T"HH12:MI AM'), 'DD Mon YY"T"HH12:MI AM')
            to_date(left(to_char(a, 'YYYYMMDD HH24'), 4 + id % 4 * 2), 'YYYYMMDD')"""
        )


if __name__ == "__main__":
    main()
