"""Rules of uniqueness on rows in passing, against the same rules as windows over staged rows."""

import random

from harness import Case, main

KEYS = {"key": ["id"], "text": ["code"], "pair": ["day", "price"]}


class Unique(Case):
    def prepare(self, rows, *options):
        self.fill(rows)
        self.init(f="file:in")
        for name in "counted", "staged":
            self.map(name, "SELECT * FROM f.a", *options)

    def fill(self, rows):
        lines = (",".join("" if value is None else str(value) for value in row) + "\n" for row in rows)
        self.write("in/a.csv", "id,code,day,price\n" + "".join(lines))

    def rule(self, name, columns):
        nulls = "".join(f"{column} IS NULL OR " for column in columns)
        self.millrace("rule", "dw.counted", name, f"unique ({', '.join(columns)})")
        self.millrace("rule", "dw.staged", name, f"{nulls}count(*) OVER (PARTITION BY {', '.join(columns)}) = 1")

    def load_both(self):
        """Returns how many rows were rejected."""
        reports = [self.json("run", name)[0] for name in ("counted", "staged")]
        self.assertEqual(*([report[n] for n in ("inserted", "updated", "deleted", "rejected")] for report in reports))
        for sql in "SELECT * FROM {} ORDER BY 1, 2, 3, 4", "SELECT id, rule, original, copies FROM mr_rejects_{} ORDER BY 1":
            self.assertEqual(*(self.query("dw.db", sql.format(name)) for name in ("counted", "staged")))
        return reports[0]["rejected"]

    def test_repeats_come_and_go(self):
        clean = [(i, f"c{i}" if i % 9 else None, f"2031-01-{i % 28 + 1:02}", f"{i}.50") for i in range(5000)]
        random.Random(1).shuffle(clean)
        # A repeat counts even if it breaks another rule. Text differs by case, and decimals do not by scale.
        dirty = [(7, "new", None, 1), *clean, (5001, "c10", None, -1), (5002, "C11", "2031-01-13", "12.5"), clean[0]]
        self.prepare(dirty, "--key", "id")
        for name, columns in KEYS.items():
            self.rule(name, columns)
            for target in "dw.counted", "dw.staged":
                self.millrace("rule", target, f"after_{name}", "price >= 0")
        self.assertIn("are counted", self.millrace("plan", "counted").stdout)
        self.assertNotIn("are counted", self.millrace("plan", "staged").stdout)
        for rows, rejected in (dirty, 8), (dirty, 8), (clean, 0), (dirty[1:], 6):
            self.fill(rows)
            self.assertEqual(self.load_both(), rejected)
        self.millrace("verify", "counted")

    def test_a_guess_that_fails_leaves_no_trace(self):
        self.prepare([(1, "a", None, 1), (2, "a", None, 1), (3, "b", None, 1)])
        self.millrace("rule", "dw.counted", "once", "unique (code, CODE)")
        result = self.millrace("run", "counted", "--dry-run")
        self.assertNotIn("again", result.stderr)
        (report,) = self.json("run", "counted")
        self.assertEqual([report[n] for n in ("read", "inserted", "rejected")], [3, 1, 2])
        self.assertEqual(self.query("w.millrace-history", "SELECT count(*) FROM step WHERE error IS NOT NULL"), [(0,)])

    def test_values_that_share_a_hash_are_staged_and_pass(self):
        self.prepare([(i, code, None, 1) for i, code in enumerate(["code0000AaafBAAa", "o7RlVFJw2rG88816", "a", "a"])])
        self.rule("once", ["code"])
        self.assertEqual(self.load_both(), 2)
        self.assertEqual(self.query("w.millrace-history", "SELECT name FROM step WHERE sql LIKE '%are counted%'"), [])

    def test_a_key_that_repeats_under_another_rule_is_an_error(self):
        self.prepare([(1, "a", None, 1), (1, "b", None, 1), (2, "c", None, 1), (3, "c", None, 1)], "--key", "id")
        self.rule("once", ["code"])
        self.fails("run", "counted", saying="1")

    def test_more_values_than_memory_holds(self):
        self.write("in/a.csv", "n\n" + "".join(f"{n}\n" for n in [*range(300000), 5, 150000, 5]))
        self.init(f="file:in")
        self.map("a", "SELECT * FROM f.a")
        self.millrace("rule", "dw.a", "once", "unique (n)")
        self.assertEqual(self.load("a"), (299998, 0, 0))
        self.assertEqual(self.query("dw.db", "SELECT copies FROM mr_rejects_a ORDER BY 1"), [(2,), (3,)])


if __name__ == "__main__":
    main()
