"""JSON as a source, and XML and JSON as targets."""

import gzip
import json
from decimal import Decimal
from xml.etree import ElementTree

from harness import Case, main

ORDERS = """
CREATE TABLE o (id INTEGER PRIMARY KEY, who TEXT);
CREATE TABLE l (id INTEGER PRIMARY KEY, o INTEGER, sku TEXT);
INSERT INTO o VALUES (1, 'Ada'), (2, NULL), (3, 'Cy');
INSERT INTO l VALUES (1, 1, 'a'), (2, 3, 'b'), (3, 1, NULL);
"""
JOINED = "SELECT o.id, who, l.id AS line, sku FROM shop.o LEFT JOIN shop.l ON l.o = o.id"


class Sources(Case):
    def load_all(self, name, text):
        self.write("in/" + name, text)
        self.init(files="file:in")
        self.millrace("replicate", "files", "--into", "dw")
        self.millrace("run", "--all")

    def types(self, name):
        return {column["column"]: column["type"] for column in self.json("show", name)["columns"]}

    def test_bad_records_are_rejected_and_delete_nothing(self):
        self.write("in/l.jsonl", '{"id":1,"n":1}\n{"id":2,"n":2}\n{"id":\n{"id":3,"n":3}')
        self.write("in/j.json", '[{"id":1,"n":1},{"id":2,"n":2},{"id":3,"n":3}]')
        xml = "<os>\n<o id='1'><n>1</n></o>\n<o id='2'><n>%s</n></o>\n<o id='%d'><n>3</n></o></os>"
        self.write("in/x.xml", xml % (2, 3))
        self.init()
        self.millrace("connect", "files", "file:in")
        self.millrace("reverse", "files", "--bad-rows", "reject")
        for name in "ljx":
            self.map(name, f"SELECT id FROM files.{name}", "--key", "id")
            self.assertEqual(self.load(name), (3, 0, 0))
        self.write("in/l.jsonl", '{"id":1,"n":1}\n{"id":2,"n"\n{"id":3,"n":{"a":1}}\n{"id":4}\n')
        self.write("in/j.json", '[{"id":1,"n":1},\n\n{"id":2,"n":"x"},{"id":4,"n":3}]')
        self.write("in/x.xml", xml % ("x", 4))
        bad = "n does not read as integer"
        for name, rejects in dict(l=[(2, "malformed JSON"), (3, bad)], j=[(3, bad)], x=[(3, bad)]).items():
            for strategy in "batch", "mini":
                self.load(name, "--strategy", strategy)
                self.assertEqual(self.query("dw.db", f"SELECT id FROM {name}"), [(1,), (2,), (3,), (4,)])
                self.assertEqual(sorted((r["line"], r["reason"]) for r in self.json("rejects", name)), rejects)
        self.assertEqual(self.query("dw.db", "SELECT original FROM mr_rejects_x"), [('{"id": 2, "n": "x"}',)])

    def test_children_keep_their_parents_past_a_bad_line(self):
        self.write("in/a.jsonl", '{"id":1,"l":[{"n":1}]}\n{"id":2,"l":[{"n":2},\n{"id":3,"l":[{"n":3}]}\n')
        self.init()
        self.millrace("connect", "files", "file:in")
        self.millrace("reverse", "files", "--bad-rows", "reject")
        self.map("t", "SELECT id, n FROM files.a JOIN files.a_l USING (a_id)")
        self.load("t")
        self.assertEqual(self.query("dw.db", "SELECT * FROM t ORDER BY 1"), [(1, 1), (3, 3)])

    def test_a_missing_list_is_not_an_empty_one(self):
        self.load_all("d.json", '{"data":[{"id":1}]}')
        self.write("in/d.json", "{}")
        self.fails("run", "--all", saying="lacks the list")
        self.write("in/d.json", '{"data":[]}')
        self.assertEqual(self.load("--all"), (0, 0, 1))

    def test_a_name_in_another_case_is_not_null(self):
        self.load_all("d.json", '[{"id":1,"amount":5}]')
        self.write("in/d.json", '[{"id":1,"Amount":5}]')
        self.fails("run", "--all", saying="“amount” only in another letter case")
        self.write("in/d.json", '[{"id":1,"Amount":5,"amount":6}]')
        self.millrace("run", "--all")

    def test_numbers_are_exact_and_strings_stay_strings(self):
        self.load_all("d.jsonl.gz", gzip.compress(
            b'{"id":9007199254740993,"p":0.1,"wide":123456789012345678901234567890,"e":1e2,"far":1e300,'
            b'"zip":"007","n":"12","ok":true,"at":"2031-04-02T08:00:00Z","s":"\\ud83d\\ude00\\u0000\\\\ud800"}\r\n\n'
            b'{"id":-1,"p":19.99,"ok":null}'))
        self.assertEqual(self.query("dw.db", "SELECT * FROM d"), [
            (9007199254740993, 0.1, "123456789012345678901234567890", 100, 1e300, "007", "12", 1,
             "2031-04-02 08:00:00+00:00", "😀\0\\ud800"),
            (-1, 19.99, *[None] * 8)])
        self.assertEqual(self.types("files.d")["p"], "decimal(15,2)")

    def test_arrays_become_datastores(self):
        orders = [
            {"id": 1, "to": {"a/b": "x", "": 0}, "lines": [{"sku": "a", "tags": ["t", None]}, {"sku": "b"}], "m": [[1, 2], [3]]},
            {"id": 2, "to": None, "lines": None, "m": []},
        ]
        self.load_all("d.json", json.dumps({"data": orders}))
        self.assertEqual(self.query("dw.db", 'SELECT id, "to_a/b", to_value FROM d'), [(1, "x", 0), (2, None, None)])
        sql = """SELECT id, sku, t.position, tags FROM d JOIN d_lines USING (d_id)
                 LEFT JOIN d_lines_tags AS t USING (d_lines_id) ORDER BY 2, 3"""
        self.assertEqual(self.query("dw.db", sql), [(1, "a", 1, "t"), (1, "a", 2, None), (1, "b", None, None)])
        sql = "SELECT m.position, i.position, item FROM d_m AS m JOIN d_m_item AS i USING (d_m_id) ORDER BY 3"
        self.assertEqual(self.query("dw.db", sql), [(1, 1, 1), (1, 2, 2), (2, 1, 3)])

        for text in ('{"error": "too many requests"}', '{"data": null}', '{"data": [{"other": 1}]}'):
            self.write("in/d.json", text)
            self.fails("run", "d", saying="nothing of what “files.d” reads")
        self.write("in/d.json", '{"data": []}')
        self.millrace("run", "--all")
        self.assertEqual(self.query("dw.db", "SELECT count(*) FROM d"), [(0,)])

    def test_an_object_keyed_by_data_stays_whole(self):
        stock = {f"sku{n}": {"left": n} for n in range(5000)}
        self.load_all("d.json", json.dumps({"shop": 1, "stock": stock}))
        self.assertEqual(self.query("dw.db", "SELECT * FROM d"), [(1, json.dumps(stock))])

    def test_a_plain_value_here_and_an_object_there_is_json(self):
        self.load_all("d.json", '[{"a":"x","b":1,"c":[1]},{"a":{"l":[]},"b":{},"c":[{"k":2}]}]')
        self.assertCountEqual(
            self.query("dw.db", "SELECT a, b, c FROM d"), [('"x"', "1", "[1]"), ('{"l":[]}', "{}", '[{"k":2}]')]
        )

    def test_a_tree_is_one_datastore(self):
        self.load_all("d.json", '[{"n":"a","kids":[{"n":"b","kids":[{"n":"c","kids":[]}]}]}]')
        self.write("in/d.json", '[{"n":"a","kids":[{"n":"b","kids":[{"kids":[{"n":"d"}],"n":"c"}]},{"n":"e"}]}]')
        self.millrace("run", "--all")
        sql = "SELECT k.n, p.n FROM d_kids AS k LEFT JOIN d_kids AS p ON p.d_kids_id = k.parent_id ORDER BY 1"
        self.assertEqual(self.query("dw.db", sql), [("b", None), ("c", "b"), ("d", "c"), ("e", None)])

    def test_another_encoding(self):
        self.write("in/d.json", '[{"n":"Zoë","l":[1,2]}]'.encode("utf-16"))
        self.init()
        self.millrace("connect", "files", "file:in")
        self.fails("reverse", "files", saying="--encoding UTF-16")
        self.millrace("reverse", "files", "--encoding", "UTF-16")
        self.map("t", "SELECT n, l FROM files.d JOIN files.d_l USING (d_id)")
        self.load("t")
        self.assertEqual(self.query("dw.db", "SELECT * FROM t ORDER BY 2"), [("Zoë", 1), ("Zoë", 2)])

    def test_types_widen(self):
        self.load_all("d.jsonl", '{"a":1,"b":null,"c":"2031-01-02"}')
        self.write("in/d.jsonl", '{"a":1.25,"b":7,"c":"2031-01-02T03:04:05"}')
        self.millrace("run", "d")
        self.assertEqual(self.types("files.d"), dict(a="decimal(15,2)", b="integer", c="timestamp"))
        self.write("in/d.jsonl", '{"a":1}\n{"a":"many"}')
        self.fails("run", "d", saying="line 2: in column “a” of “files.d”, 'many' does not fit")
        self.assertEqual(self.query("dw.db", "SELECT * FROM d"), [(1.25, 7, "2031-01-02 03:04:05")])


class Targets(Case):
    def start_with(self, script):
        self.init_shop(script)
        self.millrace("connect", "out", "file:out")

    def aim(self, name, sql, *options, path=None, **paths):
        self.millrace("map", name, "--into", f"out.{name}", "--sql", sql, *options)
        if path is not None:
            self.millrace("set", f"out.{name}", "path", path)
        for column, own in paths.items():
            self.millrace("set", f"out.{name}.{column}", "path", own)

    def test_every_type_reads_back(self):
        self.start_with("""CREATE TABLE t (id INTEGER PRIMARY KEY, "a b/<c>" TEXT, p DECIMAL_TEXT(38,18), f REAL,
              ok BOOLEAN, day DATE, at TIMESTAMP, raw BLOB, j JSON_TEXT);
            INSERT INTO t VALUES (9007199254740993, ' <a> & "b" ]]>' || char(13, 10, 9) || 'é😀 ',
              '70123456789.000000000000000321', 0.1, 1, '2031-04-02', '2031-04-02 08:00:00.25', x'00ff', '{"k": [1]}');
            INSERT INTO t (id, "a b/<c>", f) VALUES (1, '', 9e999), (2, NULL, NULL), (3, 'null', -1e-300);""")
        self.map("expected", "SELECT * FROM shop.t")
        self.load("expected")
        for name in ("t.xml", "t.json", "t.jsonl.gz"):
            with self.subTest(name):
                self.aim(name, "SELECT * FROM shop.t")
                self.assertEqual(self.load(name), (4, 0, 0))
                self.assertEqual(self.load(name), (0, 0, 0))
                self.millrace("verify", name)
                self.map("back", f'SELECT * FROM out."{name}"')
                self.load("back")
                self.assertEqual(*(self.query("dw.db", f"SELECT * FROM {t} ORDER BY 1") for t in ("back", "expected")))
        last = json.loads((self.folder / "out/t.json").read_text(), parse_float=Decimal)[-1]
        self.assertEqual([last[name] for name in ("id", "p", "at", "j")],
                         [9007199254740993, Decimal("70123456789.000000000000000321"), "2031-04-02T08:00:00.25", {"k": [1]}])
        self.assertEqual(ElementTree.parse(self.folder / "out/t.xml").findall("row")[-1][1].text, last["a b/<c>"])

    def test_a_failure_keeps_the_old_file_and_no_rows_are_a_document(self):
        self.start_with(ORDERS)
        for name in ("o.xml", "o.json", "o.jsonl"):
            self.aim(name, "SELECT * FROM shop.o")
        self.millrace("run", "--all")
        before = (self.folder / "out/o.xml").read_bytes()
        self.execute("shop.db", "UPDATE o SET who = char(7) WHERE id = 3")
        self.fails("run", "o.xml", saying="control character")
        self.assertEqual((self.folder / "out/o.xml").read_bytes(), before)
        self.execute("shop.db", "DELETE FROM o")
        for name in ("o.xml", "o.json", "o.jsonl"):
            self.assertEqual((self.load(name), self.load(name)), ((0, 0, 3), (0, 0, 0)))

    def test_append_keeps_what_a_file_has(self):
        self.start_with(ORDERS)
        self.write("out/o.jsonl", '{"id":7,"n":1.50,"tags":["x"],"to":{"city":"Oslo"}}\n')
        self.aim("o.jsonl", "SELECT * FROM shop.o WHERE id = 1", "--module", "append")
        self.load("o.jsonl", "--adopt")
        self.assertEqual([json.loads(line) for line in (self.folder / "out/o.jsonl").read_text().splitlines()], [
            dict(id=7, who=None, n=1.5, tags=["x"], to={"city": "Oslo"}),
            dict(id=1, who="Ada", n=None, tags=None, to=None)])

    def test_a_column_that_leaves_the_mapping_leaves_the_file(self):
        self.start_with(ORDERS)
        self.aim("o.jsonl", "SELECT * FROM shop.o WHERE id = 1", who="customer/name")
        self.load("o.jsonl")
        self.assertEqual((self.folder / "out/o.jsonl").read_text(), '{"id":1,"customer":{"name":"Ada"}}\n')
        self.aim("o.jsonl", "SELECT id FROM shop.o WHERE id = 1")
        self.load("o.jsonl")
        self.assertEqual((self.folder / "out/o.jsonl").read_text(), '{"id":1}\n')

    def test_parents_and_children_nest(self):
        self.start_with(ORDERS)
        self.aim("o.json", JOINED + " ORDER BY 1, 3", path="/lines", id="/id", who="/customer/name")
        self.assertEqual((self.load("o.json"), self.load("o.json")), ((4, 0, 0), (0, 0, 0)))
        self.assertEqual(json.loads((self.folder / "out/o.json").read_text()), [
            dict(id=1, customer=dict(name="Ada"), lines=[dict(line=1, sku="a"), dict(line=3, sku=None)]),
            dict(id=2, customer=dict(name=None), lines=[]),
            dict(id=3, customer=dict(name="Cy"), lines=[dict(line=2, sku="b")])])
        self.millrace("map", "o.json", "--into", "out.o.json", "--sql", JOINED + " ORDER BY 3")
        self.fails("run", "o.json", saying="do not come together")

    def test_a_schema_gives_order_and_namespace_and_is_met(self):
        self.start_with(ORDERS)
        self.write("s.xsd", """<schema xmlns="http://www.w3.org/2001/XMLSchema" targetNamespace="urn:o" elementFormDefault="qualified">
          <element name="orders"><complexType><sequence><element name="order" maxOccurs="9"><complexType><sequence>
            <element name="line" minOccurs="0" maxOccurs="9"><complexType><sequence>
              <element name="sku" type="string" minOccurs="0"/></sequence><attribute name="n" type="int"/></complexType></element>
            <element name="who" type="string" nillable="true"/>
          </sequence><attribute name="id" type="byte"/></complexType></element></sequence></complexType></element></schema>""")
        self.aim("o.xml", JOINED + " ORDER BY 1, 3", path="/orders/order/line", id="/orders/order/@id", who="/orders/order/who", line="@n")
        self.millrace("set", "out.o.xml", "schema", "s.xsd")
        self.assertEqual((self.load("o.xml"), self.load("o.xml")), ((4, 0, 0), (0, 0, 0)))
        orders = ElementTree.parse(self.folder / "out/o.xml").findall("{urn:o}order")
        self.assertEqual([(o.get("id"), [e.get("n") for e in o.findall("{urn:o}line")], o[-1].text) for o in orders],
                         [("1", ["1", "3"], "Ada"), ("2", [], None), ("3", ["2"], "Cy")])
        self.execute("shop.db", "INSERT INTO o VALUES (300, 'Di')")
        self.fails("run", "o.xml", saying="not valid against the schema")


if __name__ == "__main__":
    main()
