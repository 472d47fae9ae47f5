"""On each database and under each strategy, rows and rejects are those that a model in Python gives.

$MILLRACE_RULES_ROUNDS scales the random changes up.
"""

import json
import os
import random
import time
from collections import Counter

from dimensions import Warehouse, on_servers
from harness import main

ROUNDS = int(os.environ.get("MILLRACE_RULES_ROUNDS", 2))
SHOP = """
PRAGMA journal_mode = WAL;
CREATE TABLE shops (id INTEGER PRIMARY KEY, most INTEGER);
CREATE TABLE sales (id INTEGER PRIMARY KEY, shop INTEGER, qty INTEGER, code TEXT, boss INTEGER);
"""
RULES = {
    "positive": "qty > 0",
    "known": "shop references dw.shops",
    "stocked": "qty <= (SELECT most FROM shop.shops s WHERE s.id = shop)",
    "one": "unique (code)",
    "bossed": "boss references dw.sales",
}
CODES = ["NULL"] * 6 + ["'a'", "'A'", "'a '", "'it''s \"é\"\\'"]


class Recycling(Warehouse):
    def set_up(self):
        self.prepare(SHOP)
        self.map("shops", "SELECT * FROM shop.shops")
        self.map("sales", "SELECT * FROM shop.sales")
        self.map("bag", "SELECT shop, qty FROM shop.sales")
        self.millrace("rule", "dw.bag", "positive", "qty > 0")
        for name, condition in RULES.items():
            self.millrace("rule", "dw.sales", name, condition)

    def stir(self, dice, count):
        script = []
        for _ in range(count):
            sale, shop = dice.randrange(25), dice.randrange(4)
            qty, boss = dice.choice(["NULL", -1, 1, 2, 5]), dice.choice(["NULL", "NULL", dice.randrange(25)])
            script += dice.choices(
                [
                    f"REPLACE INTO sales VALUES ({sale}, {shop}, {qty}, {dice.choice(CODES)}, {boss})",
                    f"DELETE FROM sales WHERE id = {sale}",
                    f"REPLACE INTO shops VALUES ({shop}, {dice.choice([2, 9])})",
                    f"DELETE FROM shops WHERE id = {shop}",
                ],
                [10, 2, 3, 1],
            )
        self.change(f"BEGIN; {';'.join(script)}; COMMIT")

    def kept(self, table):
        name = ("millrace." if self.server and self.server.__name__ == "Postgres" else "") + f"mr_rejects_{table}"
        rows = self.ask(f"SELECT original, rule, copies FROM {name}")
        return Counter({(tuple(json.loads(values).values()), rule): n for values, rule, n in rows})

    def assert_as_modelled(self):
        shops = dict(self.query("shop.db", "SELECT * FROM shops"))
        sales = self.query("shop.db", "SELECT * FROM sales")
        codes, ids = Counter(sale[3] for sale in sales), {sale[0] for sale in sales}
        loaded, rejected = Counter(), Counter()
        for sale in sales:
            _, shop, qty, code, boss = sale
            failures = (
                qty is not None and qty <= 0,
                shop not in shops,
                qty is not None and qty > shops.get(shop, qty),
                code is not None and codes[code] > 1,
                boss is not None and boss not in ids,
            )
            broken = ", ".join(name for name, fails in zip(RULES, failures) if fails)
            (rejected if broken else loaded).update([(sale, broken) if broken else sale])
        self.assertEqual(Counter(map(tuple, self.ask("SELECT * FROM sales"))), loaded)
        self.assertEqual(self.kept("sales"), rejected)
        self.assertEqual(self.kept("bag"), Counter((s[1:3], "positive") for s in sales if s[2] == -1))

    def test_random_changes(self):
        dice = random.Random(6)
        self.set_up()
        for strategy in ("batch", "mini", "micro"):
            for turn in range(ROUNDS + (strategy == "micro")):
                self.stir(dice, 25)
                result = self.millrace("run", "--all", "--strategy", strategy)
                self.assertTrue(turn == 0 or "in full" not in result.stderr, result.stderr)
                self.assert_as_modelled()
        self.millrace("verify", "sales")
        for _ in range(ROUNDS):
            process = self.start("run", "--all", "--strategy", "realtime")
            for _ in range(dice.randrange(15, 30)):
                self.stir(dice, 3)
                time.sleep(0.01)
            process.kill()
            process.wait()
        self.millrace("run", "--all", "--strategy", "micro")
        self.assert_as_modelled()

    def test_misfits_and_cross_references(self):
        self.prepare("""
            CREATE TABLE t (id INTEGER PRIMARY KEY, code TEXT, n DECIMAL(9,3));
            INSERT INTO t VALUES (1, 'a', 1.5), (2, 'a', 1.555), (3, 'a', NULL), (4, 'o''k\\', 2);
        """)
        self.millrace("xref", "dw.codes", "--columns", "code text, rate decimal(4,1), day date")
        self.millrace("xref", "dw.codes", "code=a", "day=2031-02-03")
        self.map("t", "SELECT * FROM shop.t")
        self.millrace("set", "dw.t.n", "type", "decimal(4,2)")
        self.millrace("set", "dw.t.n", "required", "true")
        self.millrace("set", "dw.t", "bad-rows", "reject")
        self.millrace("rule", "dw.t", "known", "code references dw.codes")
        for strategy in ("batch", "micro"):
            self.load("t", "--strategy", strategy)
            found = {r["rule"]: json.loads(r["original"])["n"] for r in self.json("rejects", "t")}
            self.assertEqual(found, {"type": "1.555", "not null": None, "known": 2})
        self.assertEqual(self.json("rejects", "t", "--rule", "type", "--discard"), [{"discarded": 1}])
        self.fails("xref", "dw.codes", "code=b", "rate=1.25", saying="does not fit")
        self.fails("xref", "dw.codes", "rate=1", saying="key")
        self.fails("xref", "dw.codes", "code=A", "--remove", saying="no row")
        self.fails("xref", "dw.t", "id=1", saying="cross-reference")
        self.millrace("xref", "dw.codes", "code=o'k\\", "rate=1")
        self.millrace("xref", "dw.codes", "code=o'k\\", "rate=2.5")
        self.assertEqual(self.ask("SELECT count(*) FROM codes WHERE rate = 2.5")[0][0], 1)
        self.assertEqual(self.load("t", "--strategy", "micro"), (1, 0, 0))
        self.change("UPDATE t SET n = 1.55 WHERE id = 2")
        self.millrace("xref", "dw.codes", "code=o'k\\", "--remove")
        self.assertEqual(self.load("t", "--strategy", "micro"), (1, 0, 1))
        self.millrace("set", "dw.t", "reject-limit", "49%")
        self.fails("run", "t", saying="would have 2 rejects")
        self.millrace("xref", "dw.codes", "code=b", "day=2031-02-03")
        self.millrace("set", "dw.codes", "key", "day")
        for edit in "--remove", "rate=3":
            self.fails("xref", "dw.codes", "day=2031-02-03", edit, saying="Several of its rows")
        self.assertEqual(self.ask("SELECT count(*) FROM codes WHERE rate IS NULL")[0][0], 2)

    def test_modules_over_a_source_in_the_target_database(self):
        self.prepare("CREATE TABLE t (id INTEGER PRIMARY KEY, n INTEGER); INSERT INTO t VALUES (1, 1), (2, -1)")
        self.map("t", "SELECT * FROM shop.t")
        modules = ("sync", "merge", "append", "flip")
        for module in modules:
            self.map(f"by_{module}", "SELECT * FROM dw.t", "--module", module)
            self.millrace("rule", f"dw.by_{module}", "positive", "n > 0")
        for change, ids, rejected in (("", [1], 2), ("UPDATE t SET n = 2; INSERT INTO t VALUES (3, 0)", [1, 2], 3)):
            self.change(change)
            self.assertEqual([r["rejected"] for r in self.json("run", "--all")], [0, 1, 1, 1, 1])
            for module in modules:
                self.assertEqual([row[0] for row in self.ask(f"SELECT id FROM by_{module} ORDER BY id")], ids)
                self.assertEqual([row[0] for row, _ in self.kept(f"by_{module}")], [rejected])


on_servers(Recycling, globals())

if __name__ == "__main__":
    main()
