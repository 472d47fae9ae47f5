"""Looking at a datastore: its profile and its first rows, against plain SQL."""

import harness

# Enough distinct values to spill to disk.
MEASURES = """
CREATE TABLE m (id INTEGER PRIMARY KEY, word TEXT, few INTEGER, day DATE, nothing_ TEXT);
WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 300000)
INSERT INTO m SELECT i, CASE WHEN i % 11 > 0 THEN substr('w' || (i * i % 97), 1, i % 4) END,
  nullif(i % 4, 2), date('2030-01-01', (i % 365) || ' days'), NULL FROM n;
"""


class Profile(harness.Case):
    def bins(self, datastore):
        found = {}
        for row in self.json("profile", datastore, "--histogram"):
            found.setdefault(row["column"], []).append((row["from"], row["to"], row["rows"]))
        return found

    def test_agrees_with_sql(self):
        self.init_shop(MEASURES)
        profile = self.json("profile", "shop.m")
        self.assertEqual(len(profile), 5)
        for row in profile:
            c = row["column"]
            sql = f"SELECT count(*), sum({c} IS NULL), count(DISTINCT {c}), min({c}), max({c})"
            found = tuple(row[k] for k in ("rows", "nulls", "distinct", "min", "max"))
            self.assertEqual([found], self.query("shop.db", sql + " FROM m"), c)

        bins = self.bins("shop.m")
        self.assertNotIn("nothing_", bins)
        for c, rest in {
            "id": "min(id / 30000, 9) ORDER BY 1",
            "day": "min(id % 365 * 10 / 364, 9) ORDER BY 1",
            "few": "few ORDER BY 1",
            "word": "word ORDER BY 3 DESC, 1 LIMIT 10",
        }.items():
            sql = f"SELECT min({c}), max({c}), count(*) FROM m WHERE {c} NOTNULL GROUP BY {rest}"
            self.assertEqual(bins[c], self.query("shop.db", sql), c)

    def test_file(self):
        self.write("in/p.csv", "price,note\n1.5,a\n1.50,\n-2,a\n")
        self.init(files="file:in")
        price, note = self.json("profile", "files.p")
        self.assertEqual((price["distinct"], price["min"], price["max"]), (2, -2, 1.5))
        self.assertEqual((note["nulls"], note["distinct"]), (1, 1))
        self.assertEqual(self.bins("files.p")["price"], [(-2, -2, 1), (1.5, 1.5, 2)])
        (self.folder / "in/p.csv").unlink()
        self.fails("profile", "files.p", saying="p.csv")

    def test_preview_of_a_datastore(self):
        self.init_shop()
        rows = self.json("preview", "shop.orders", "--limit", "2")
        self.assertEqual([row["customer"] for row in rows], ["Ada", "Bo"])
        self.fails("preview", "shop.order", saying="shop.orders")


if __name__ == "__main__":
    harness.main()
