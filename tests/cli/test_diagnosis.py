"""Naming the row that stops a load, and rehearsing the strategies."""

from harness import Case, main

PARTS = """
CREATE TABLE kinds (id INTEGER PRIMARY KEY, name TEXT);
INSERT INTO kinds VALUES (0, 'nut'), (1, 'bolt'), (2, 'pin');
CREATE TABLE parts (code TEXT PRIMARY KEY, kind INTEGER, n INTEGER);
WITH RECURSIVE s (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM s WHERE i < 3000)
INSERT INTO parts SELECT 'p' || i, i % 3, i FROM s;
"""
SHARES = """SELECT k.name, sum(6000 / p.n) AS share
FROM shop.kinds k JOIN shop.parts p ON p.kind = k.id GROUP BY k.name"""
CULPRIT = "the row of “shop.parts” with code = 'p1777'"


class FailingRow(Case):
    def test_among_changes(self):
        self.init_shop(PARTS)
        self.map("m", SHARES)
        for strategy in ("mini", "micro"):
            self.millrace("set", "m", "strategy", strategy)
            self.load("m")
            before = self.query("dw.db", "SELECT * FROM m")
            self.execute("shop.db", "UPDATE parts SET n = iif(code = 'p1777', 0, n + 1)")
            self.fails("run", "m", saying=f"It fails on {CULPRIT}.")
            self.assertEqual(self.query("dw.db", "SELECT * FROM m"), before)
            self.execute("shop.db", "UPDATE parts SET n = 1 WHERE n = 0")
            self.assertNotIn("in full", self.millrace("run", "m").stderr)
            self.millrace("verify", "m")

    def test_in_a_whole_source(self):
        self.init_shop(PARTS + "UPDATE parts SET n = 0 WHERE code = 'p1777'")
        self.map("m", SHARES)
        for strategy in ("batch", "mini"):
            self.fails("run", "m", "--strategy", strategy, saying=CULPRIT)

    def test_in_a_file(self):
        self.write("in/t.csv", "id,n\n1,5\n2,0\n3,4\n")
        self.init(files="file:in")
        self.millrace("set", "files.t", "key", "id")
        self.map("m", "SELECT 10 / n AS q FROM files.t")
        self.fails("run", "m", saying="the row of “files.t” with id = 2.")


class Rehearsal(Case):
    def rehearse(self, **options):
        return {row["strategy"]: row for row in self.json("verify", "m", "--strategies", **options)}

    def test_writes_nothing(self):
        self.init_shop(PARTS)
        self.write("in/sizes.csv", "kind,size\n0,1.5\n1,2.5\n2,\n")
        self.millrace("connect", "files", "file:in")
        self.millrace("reverse", "files")
        self.map("m", "SELECT p.code, s.size FROM shop.parts p LEFT JOIN files.sizes s ON s.kind = p.kind")
        before = self.read_tree(".")
        results = self.rehearse()
        self.assertEqual(list(results), ["batch", "mini", "micro", "realtime"])
        self.assertEqual({(row["result"], row["cycles"]) for row in results.values()}, {("equal", 7)})
        self.assertGreater(results["micro"]["changes"], 50)
        self.assertEqual(self.read_tree("."), before)

    def test_samples(self):
        self.init_shop(PARTS.replace("3000", "20001"))
        self.map("m", SHARES)
        self.assertIn("first 20000 rows", self.millrace("verify", "m", "--strategies").stderr)

    def test_finds_a_capture_module_that_misses_changes(self):
        self.init_shop(PARTS)
        self.map("m", SHARES)
        self.write(
            "deaf.xml",
            """<module name="deaf" kind="capture" strategies="micro"><step name="copy" on="source" pass="full">
            <read><![CDATA[<%= source.query %>]]></read><into><![CDATA[<%= replica.table %>]]></into>
            </step></module>""",
        )
        self.millrace("module", "deaf", "--file", "deaf.xml")
        self.millrace("set", "m", "capture", "deaf")
        results = self.rehearse(status=1)
        self.assertEqual([name for name in results if results[name]["result"] != "equal"], ["micro"])


if __name__ == "__main__":
    main()
