"""Dimensions on each database, against a model in Python. $MILLRACE_DIMENSION_CYCLES scales it up."""

import os
import random
import time
from datetime import datetime, timedelta

from dimensions import Warehouse, moment, on_servers
from harness import main

CYCLES = int(os.environ.get("MILLRACE_DIMENSION_CYCLES", 8))
KILLS = CYCLES // 2
SEED = int(os.environ.get("MILLRACE_DIMENSION_SEED", 1))
HISTORIES = ("alone", "by_load", "by_time", "by_log", "member")
START = datetime(2020, 1, 1)
SHOP = """
PRAGMA journal_mode = wal;
CREATE TABLE customer (id INTEGER PRIMARY KEY, tier TEXT, phone TEXT, changed TIMESTAMP);
CREATE TABLE log (n INTEGER PRIMARY KEY, id INTEGER, tier TEXT, changed TIMESTAMP);
CREATE TABLE sale (n INTEGER PRIMARY KEY, customer INTEGER, sold TIMESTAMP);
"""
FACTS = """SELECT s.n, coalesce(c.version_key, -1) AS version_key FROM shop.sale s
LEFT JOIN dw.member c ON c.id = s.customer AND s.sold >= c.valid_from
  AND (c.valid_to IS NULL OR s.sold < c.valid_to)"""


def spell(value):
    return "NULL" if value is None else f"'{value}'"


def squeeze(values):
    return [value for i, value in enumerate(values) if i == 0 or value != values[i - 1]]


class Dimensions(Warehouse):
    def test_random_changes(self):
        """One source feeds dimensions of each kind, as strategies change and syncs come between."""
        dice = random.Random(SEED)
        self.prepare(SHOP)
        self.dimension("by_load", "SELECT id, tier, phone FROM shop.customer", overwrite="phone")
        self.dimension("alone", "SELECT id, tier FROM shop.customer")
        self.dimension("by_time", "SELECT id, tier, changed FROM shop.customer", time="changed")
        self.dimension("by_log", "SELECT id, tier, changed FROM shop.log", time="changed")
        self.dimension("plain", "SELECT id, tier FROM shop.customer", "sync", surrogate="number")
        self.dimension("member", "SELECT id, tier, changed FROM shop.log", time="changed", unknown="?")
        self.millrace("infer", "member", "--from", "shop.sale", "--key", "customer")
        self.map("fact", FACTS)
        for name in ("by_load", "by_time", "by_log", "plain", "member", "fact"):
            self.millrace("set", name, "group", "star")

        # Times are drawn in no order, so about half of all changes are late.
        times = (START + timedelta(hours=hour) for hour in dice.sample(range(10**4), 10**4))
        lives, phones, log, sales, numbers, known = {}, {}, {}, [], {}, {}
        for cycle in range(CYCLES):
            script = []
            for key in dice.sample(range(1, 7), 4):
                tier, when = dice.choice(["a", "A", None]), next(times)
                states = lives.setdefault(key, [])
                if dice.random() < 0.25:
                    script.append(f"DELETE FROM customer WHERE id = {key}")
                    states.append("gone")
                else:
                    phones[key] = dice.choice(["1", None])
                    row = ", ".join(map(spell, (key, tier, phones[key], when)))
                    script.append(f"REPLACE INTO customer VALUES ({row})")
                    states.append(tier)
            for _ in range(4):
                key, tier, when = dice.randrange(1, 6), dice.choice(["a", "b", None]), next(times)
                script.append(f"INSERT INTO log VALUES (NULL, {key}, {spell(tier)}, '{when}')")
                log.setdefault(key, {})[when] = tier
                sales.append((dice.choice([None, *range(1, 7)]), next(times)))
                script.append(f"INSERT INTO sale VALUES ({len(sales)}, {', '.join(map(spell, sales[-1]))})")
            self.change(";".join(script))
            way = [["micro"]] * 4 + [["batch"], ["mini"], ["micro", "--full"], ["realtime", "--until-idle"]]
            result = self.millrace("run", "--all", "--strategy", *way[cycle % len(way)])
            if cycle % len(way) in (1, 2, 3):
                self.assertEqual(result.stderr, "")

            found = {name: self.history(name, "tier") for name in HISTORIES}
            for name, keys in found.items():
                held = {v[0]: (key, v[1]) for key, versions in keys.items() for v in versions}
                for number, (key, begin) in known.get(name, {}).items():
                    # One that only reached back gives way to an older row.
                    moves = key in log and begin < START
                    self.assertEqual(held[number], (key, held[number][1] if moves else begin), "a version moved")
                known[name] = held
            for key, states in lives.items():
                for name in ("alone", "by_load", "by_time"):
                    self.check_life(found[name].get(key, []), states)
            self.assertEqual(set(self.ask("SELECT id, phone FROM by_load")), set(phones.items()))
            for key, entries in log.items():
                self.assert_unbroken(found["by_log"][key])
                self.assert_unbroken(found["member"][key])
                self.assertEqual(self.find(found["member"][key], datetime(1900, 1, 1))[3], (entries[min(entries)],))
                for when, tier in entries.items():
                    self.assertEqual(self.find(found["by_log"][key], when)[3], (tier,))
                    self.assertEqual(self.find(found["member"][key], when)[3], (tier,))
            expected = [self.find(found["member"].get(key, []) if key else [], when) for key, when in sales]
            self.assertEqual(
                self.ask("SELECT version_key FROM fact ORDER BY n"), [(v[0] if v else -1,) for v in expected]
            )
            self.check_numbers(numbers, {key for key, states in lives.items() if states[-1] != "gone"})

        for name in ("by_load", "by_time", "member", "fact"):
            self.millrace("verify", name)
        for report in self.json("run", "--all", "--strategy", "batch"):
            self.assertEqual((report["inserted"], report["updated"], report["deleted"]), (0, 0, 0), report)

    def find(self, versions, when):
        return next((v for v in versions if v[1] <= when and (v[2] is None or when < v[2])), None)

    def check_life(self, versions, states):
        """There is a version for each state in turn, and a gap only where the key was gone."""
        states = squeeze(["gone", *states])[1:]
        places = [i for i, state in enumerate(states) if state != "gone"]
        self.assertEqual([version[3][0] for version in versions], [states[i] for i in places])
        for n, place in enumerate(places):
            if place == len(states) - 1:
                self.assertIsNone(versions[n][2])
            elif states[place + 1] == "gone":
                self.assertIsNotNone(versions[n][2])
            else:
                self.assertEqual(versions[n][2], versions[n + 1][1])

    def check_numbers(self, numbers, present):
        """A key keeps its number while it stays, and no number is given twice."""
        now = dict(self.ask("SELECT id, number FROM plain"))
        self.assertEqual(now.keys(), present)
        given = numbers.setdefault("given", set())
        for key, number in now.items():
            if key in numbers.get("last", {}):
                self.assertEqual(number, numbers["last"][key])
            else:
                self.assertNotIn(number, given)
                given.add(number)
        numbers["last"] = now

    def test_kills(self):
        """A run is killed at some point of each cycle, and the next makes the cycle whole, once."""
        dice = random.Random(SEED)
        count = "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 300)"
        self.prepare(f"{SHOP}; {count} INSERT INTO customer (id, tier) SELECT i, '0' FROM n")
        self.dimension("d", "SELECT id, tier FROM shop.customer")
        self.millrace("set", "d", "strategy", "micro")
        self.load("d")
        took = 0
        for cycle in range(1, KILLS + 1):
            self.change(f"UPDATE customer SET tier = '{cycle}'")
            process = self.start("run", "d", *["--full"] * (cycle % 3 == 0))
            time.sleep(dice.uniform(0.3, 1.2) * took)
            process.kill()
            process.wait()
            self.assertEqual(len({len(versions) for versions in self.history("d", "tier").values()}), 1)
            started = time.monotonic()
            self.load("d")
            took = time.monotonic() - started
        keys = self.history("d", "tier")
        for versions in keys.values():
            self.assertEqual([v[3][0] for v in versions], [str(n) for n in range(KILLS + 1)])
            self.assert_unbroken(versions)
        self.assertEqual(max(v[0] for versions in keys.values() for v in versions), 300 * (KILLS + 1))

    def test_a_design_that_changes(self):
        self.prepare(f"{SHOP}; INSERT INTO customer VALUES (1, 'a', '1', '2020-01-01'), (2, 'b', '2', '2020-01-01')")
        self.dimension("d", "SELECT id, tier, changed FROM shop.customer", "sync")
        self.load("d")
        self.millrace("set", "d", "option.surrogate", "number")
        self.assertEqual(self.load("d"), (0, 0, 0))
        self.millrace("set", "d", "option.unknown", "?")
        self.assertEqual(self.load("d"), (1, 0, 0))
        self.assertEqual(self.ask("SELECT id, number FROM d ORDER BY number"), [(None, -1), (1, 1), (2, 2)])
        self.millrace("set", "d", "option.unknown", "")
        self.assertEqual(self.load("d"), (0, 0, 1))

        self.dimension("d", "SELECT id, tier, changed FROM shop.customer", time="changed", ties="error")
        self.change("UPDATE customer SET tier = 'c', changed = '2020-02-01' WHERE id = 1")
        self.assertEqual(self.load("d", "--strategy", "micro"), (1, 1, 0))
        self.map("d", "SELECT id, phone, changed FROM shop.customer")
        self.assertEqual(self.load("d", "--strategy", "micro"), (2, 2, 0))
        before = self.history("d", "tier, phone")
        self.assertEqual([v[3] for v in before[1]], [("a", None), ("c", None), (None, "1")])

        self.change("UPDATE customer SET phone = '3' WHERE id = 2")
        self.fails("run", "d", "--strategy", "micro", saying="same key and time: 2, ")
        self.dimension("d", "SELECT id, phone, changed FROM shop.customer", key="phone")
        self.fails("run", "d", saying="that overlap")
        self.dimension("d", "SELECT id, phone, changed FROM shop.customer", "sync")
        self.fails("run", "d", saying="holds old versions")
        self.assertEqual(self.history("d", "tier, phone"), before)

        self.dimension("d", "SELECT id, phone, changed FROM shop.customer", time="changed", ties="later")
        self.assertEqual(self.load("d"), (1, 1, 0))

    def test_changes_at_one_time_and_a_column_too_short_for_the_label(self):
        self.prepare("""CREATE TABLE t (id INTEGER PRIMARY KEY, zip TEXT, city TEXT, changed DATE);
            INSERT INTO t VALUES (1, '111', 'Oslo', '2020-01-01')""")
        sql = "SELECT id, zip::varchar(5), city, changed FROM shop.t"
        self.dimension("d", sql, time="changed", unknown="Unknown")
        for strategy, zip in (("batch", "222"), ("micro", "333")):
            self.load("d", "--strategy", strategy)
            self.change(f"UPDATE t SET zip = '{zip}'")
            self.assertEqual(self.load("d", "--strategy", strategy), (1, 1, 0))
        self.assertEqual(self.load("d", "--full"), (0, 0, 0))
        self.assertEqual(self.ask("SELECT zip, city FROM d WHERE version_key = -1"), [(None, "Unknown")])
        spans = [(zip, moment(a), moment(b)) for zip, a, b in self.ask("SELECT zip, valid_from, valid_to FROM d WHERE id = 1 ORDER BY 2")]
        (_, first, second), (_, _, third), _ = spans
        self.assertEqual(spans, [("111", datetime(2020, 1, 1), second), ("222", second, third), ("333", third, None)])
        self.assertGreater(second, datetime(2021, 1, 1), "old facts keep their version")

    def test_the_calendar(self):
        self.prepare(SHOP)
        span = ("--from", "2019-12-25", "--to", "2023-01-05", "--fiscal-start", "7")
        self.millrace("calendar", "dates", "--into", "dw.dates", *span)
        self.load("dates")
        days = [datetime(2019, 12, 25) + timedelta(days=n) for n in range(1108)]
        names = "date_key, iso_year, iso_week, day_of_week, day_name, month_name, quarter, day_of_year"
        names += ", fiscal_year, fiscal_quarter, fiscal_month, is_weekend, is_month_end"
        expected = [
            (int(f"{d:%Y%m%d}"), *d.isocalendar(), f"{d:%A}", f"{d:%B}", (d.month + 2) // 3, int(f"{d:%j}"))
            + (d.year + (d.month >= 7), (d.month + 5) % 12 // 3 + 1, (d.month + 5) % 12 + 1)
            + (d.weekday() > 4, (d + timedelta(days=1)).day == 1)
            for d in days
        ]
        self.assertEqual(self.ask(f"SELECT {names} FROM dates ORDER BY date_key"), expected)


on_servers(Dimensions, globals())

if __name__ == "__main__":
    main()
