"""Releases: what they hold, that they stay as they are, and rolling back."""

import hashlib
import re
import shutil
import signal
import sqlite3

from harness import Case, main

CURRENT = "releases/big.release"
BIG = "SELECT id, total FROM shop.orders WHERE total > 1"


class Releases(Case):
    def setUp(self):
        super().setUp()
        self.init_shop()
        self.map("big", BIG)

    def assert_loaded(self, sql=BIG, database="dw.db"):
        self.assertCountEqual(self.query(database, "SELECT id, total FROM big"), self.query("shop.db", sql.replace("shop.", "")))

    def listed(self, **options):
        return [(r["version"], r["status"]) for r in self.json("releases", **options)]

    def test_state_carries_on_and_rolling_back_heals(self):
        self.millrace("set", "big", "strategy", "micro")
        self.load("big")
        self.millrace("release", "big")
        for number, origin in enumerate([CURRENT, "w.millrace", CURRENT]):
            self.execute("shop.db", f"INSERT INTO orders VALUES ({10 + number}, 'Cy', 3)")
            (report,) = self.json("-r", origin, "run", "big")
            self.assertEqual((report["inserted"], report["read"]), (1, 1))
        self.map("big", "SELECT id, total * 2 AS total, customer FROM shop.orders")
        self.millrace("-r", CURRENT, "run")
        self.assert_loaded()
        self.millrace("release", "big")
        self.millrace("-r", CURRENT, "run")
        self.assert_loaded("SELECT id, total * 2 FROM orders")
        self.assertIn("customer", self.millrace("diff", "releases/big@1.release", CURRENT, status=1).stdout)
        (self.folder / "w.millrace").unlink()
        self.millrace("rollback", "big")
        self.assertEqual(self.listed(), [("1", "current"), ("2", "kept")])
        self.millrace("-r", CURRENT, "run")
        self.assert_loaded()
        self.fails("rollback", "big", saying="no release before")
        self.millrace("rollback", "big", "--to", "2")
        self.assertEqual(self.listed(), [("1", "kept"), ("2", "current")])

    def test_rolling_back_passes_over_what_was_held_or_withdrawn(self):
        def release(bound, *options):
            self.map("big", BIG + bound)
            self.millrace("release", "big", *options)

        release("")
        release("2", "--hold")
        for bound in "3", "4":
            release(bound)
            self.assertEqual(self.json("rollback", "big")[0]["version"], "1")
        self.millrace("rollback", "big", "--to", "2")
        release("5")
        self.assertEqual(self.json("rollback", "big")[0]["version"], "2")

    def test_schemas_are_frozen(self):
        def schema(body):
            return f'<xs:schema xmlns:xs="http://www.w3.org/2001/XMLSchema">{body}</xs:schema>'

        def limit(most):
            rule = f'<xs:restriction base="xs:int"><xs:maxInclusive value="{most}"/></xs:restriction>'
            self.write("types/n.xsd", schema(f'<xs:simpleType name="n">{rule}</xs:simpleType>').encode("utf-16"))

        self.write("xsd/a.xsd", schema(
            '<xs:include schemaLocation="../types/n.xsd"/>'
            '<xs:element name="a"><xs:complexType><xs:attribute name="n" type="n"/></xs:complexType></xs:element>'))
        limit(9)
        self.write("in/a.xml", '<a n="5"/>')
        self.millrace("connect", "files", "file:in")
        self.millrace("reverse", "files", "a.xml", "--as", "a", "--schema", "xsd/a.xsd")
        self.map("big", "SELECT n AS id, n AS total FROM files.a")
        self.millrace("schedule", "big", "--every", "1s")
        self.millrace("release", "big")
        limit(1)
        self.fails("run", "big", saying="maxInclusive")
        self.assertEqual(self.json("release", "big", "--hold")[0]["version"], "2")
        for versions in ["releases/big@1.release"], ["releases/big@1.release", "releases/big@2.release"]:
            self.assertRegex(self.millrace("diff", *versions, status=1).stdout, "(?s)a.xsd, with the contents.*dw.big")
        self.assertNotIn("a.xsd", self.millrace("diff", "releases/big@2.release", "releases/big@2.release").stdout)
        shutil.rmtree(self.folder / "types")
        self.fails("release", "big", saying="n.xsd")
        self.fails("-r", "releases/big@2.release", "run", saying="maxInclusive")
        agent = self.start("-r", CURRENT, "agent")
        self.wait_until(lambda: self.holds(1))
        agent.send_signal(signal.SIGTERM)
        agent.communicate()
        self.write("in/a.xml", '<a n="6"/>')
        self.millrace("-r", CURRENT, "run")
        self.assertEqual(self.query("dw.db", "SELECT id FROM big"), [(6,)])

    def test_rolling_back_over_a_rename(self):
        self.millrace("release", "big")
        self.millrace("rename", "big", "large")
        self.load("large")
        self.fails("-r", CURRENT, "run", saying="--adopt")
        self.millrace("-r", CURRENT, "run", "--adopt")
        self.assert_loaded()

    def test_versions_and_determinism(self):
        self.millrace("release", "big")
        self.map("other", "SELECT 1 AS x")
        self.millrace("release", "BIG")
        (self.folder / "elsewhere").mkdir()
        self.millrace("export", "elsewhere/design")
        self.millrace("-r", "elsewhere/design", "release", "big")
        self.assertEqual((self.folder / "elsewhere" / CURRENT).read_bytes(), (self.folder / CURRENT).read_bytes())
        self.map("big", BIG + "0")
        self.fails("release", "big", "--as", "1", saying="never changes")
        self.fails("release", "big", "--as", "../x", saying="cannot be a version", status=2)
        self.millrace("release", "big", "--as", "9", "--hold")
        self.map("big", BIG + "00")
        self.millrace("release", "big", "--hold")
        self.assertEqual(self.listed(), [("1", "current"), ("9", "kept"), ("10", "kept")])
        self.fails("-r", CURRENT, "set", "big", "strategy", "mini", saying="never changes")
        self.millrace("export", "design")
        self.write("design/mappings/big.xml", (self.folder / "design/mappings/big.xml").read_text().replace("100", "nope"))
        self.fails("-r", "design", "release", "big", saying="was not released")

    def test_damage_is_refused(self):
        self.millrace("release", "big")
        path = self.folder / "releases/big@1.release"
        good = path.read_bytes()
        for bad in b"", good[:50], good[:-1], good + b"\n", good.replace(b"sqlite:dw.db", b"sqlite:dx.db"), b"x" + good[1:]:
            path.write_bytes(bad)
            self.fails("-r", "releases/big@1.release", "run", saying="damaged or was altered")
        self.assertFalse((self.folder / "dw.db").exists())
        self.assertEqual(self.listed(status=1), [("1", "damaged")])
        self.fails("rollback", "big", "--to", "1", saying="damaged")
        self.assertEqual((self.folder / CURRENT).read_bytes(), good)

    def test_it_uses_the_built_in_modules_of_its_day(self):
        """As if an earlier Millrace, whose sync had one more step, had written it."""
        self.millrace("release", "big")
        first, _, body = (self.folder / CURRENT).read_bytes().split(b"\n", 2)
        step = b'<step name="Of old"><sql>CREATE TABLE IF NOT EXISTS of_old (x)</sql></step>'
        part = re.search(rb"--- (\d+) built-in/sync\n", body)
        rest = body[part.end() :].replace(b"</module>", step + b"</module>", 1)
        body = body[: part.start()] + b"--- %d built-in/sync\n" % (int(part[1]) + len(step)) + rest
        (self.folder / "old").write_bytes(b"%s\nsha256 %s\n%s" % (first, hashlib.sha256(body).hexdigest().encode(), body))
        self.millrace("-r", "old", "run")
        self.assertEqual(self.query("dw.db", "SELECT * FROM of_old"), [])
        self.assert_loaded()

    def test_a_workflow_brings_what_it_needs(self):
        self.execute("shop.db", "CREATE TABLE limits (n INTEGER); INSERT INTO limits VALUES (15); CREATE TABLE idle (x)")
        self.millrace("reverse", "shop")
        self.millrace("connect", "dw", "sqlite:${PLACE}.db", "--context", "production")
        self.millrace("set", "variable:low", "type", "integer")
        self.millrace("set", "low", "query", "SELECT max(n) FROM shop.limits")
        self.map("live", "SELECT id, total FROM shop.orders WHERE total > var('low')")
        self.millrace("set", "live", "strategy", "virtual")
        self.map("big", "SELECT id, total FROM dw.live")
        self.map("unrelated", "SELECT 1 AS x FROM shop.idle")
        self.millrace("export", "design")
        self.write("design/workflows/night.xml", '<workflow name="night"><step name="a" kind="mapping" mapping="big"/></workflow>')
        self.millrace("-r", "design", "release", "night")
        shutil.move(self.folder / "releases/night.release", self.folder / "n.release")
        self.millrace("-r", "n.release", "run", "--context", "production", env={"PLACE": "prod"})
        self.assert_loaded("SELECT id, total FROM orders WHERE total > 15", "prod.db")
        self.assertNotRegex((self.folder / "n.release").read_text(), r"unrelated\.xml|shop\.idle")

    def holds(self, count):
        try:
            return (self.folder / "dw.db").exists() and self.query("dw.db", "SELECT count(*) FROM big") == [(count,)]
        except sqlite3.OperationalError:
            return False

    def test_an_agent_follows_a_rollback(self):
        self.millrace("set", "big", "strategy", "realtime")
        self.millrace("release", "big")
        self.map("big", BIG + "5")
        self.millrace("release", "big")
        agent = self.start("-r", CURRENT, "agent")
        self.wait_until(lambda: self.holds(1))
        self.millrace("rollback", "big")
        self.wait_until(lambda: self.holds(2))
        agent.send_signal(signal.SIGTERM)
        agent.communicate()


if __name__ == "__main__":
    main()
