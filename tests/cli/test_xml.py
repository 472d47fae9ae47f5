"""XML as a source: the public documents against XPath, and the parts of XML Schema that they lack."""

import base64
import shutil
import sqlite3
import urllib.parse
from contextlib import closing
from datetime import datetime, timezone
from decimal import Decimal
from xml.etree import ElementTree

from harness import Case, main

XSI = "{http://www.w3.org/2001/XMLSchema-instance}"


def schema(body, attributes=""):
    return f'<xs:schema xmlns:xs="http://www.w3.org/2001/XMLSchema" {attributes}>{body}</xs:schema>'


def xpath(path):
    return "/".join(step if step == "." else "{*}" + step for step in path.split("/") if step)


def look_up(element, path):
    """The text at a column's path, as ElementTree finds it, and what identifies that value."""
    path, _, default = path.partition("=")
    path, _, attribute = path.partition("@")
    element = element.find(xpath(path) or ".")
    if element is None or (len(element) and not attribute and not element.text.strip()):
        return None, None
    if not attribute:
        return element.text or "", (element, None)
    if attribute == "xsi:type":
        name = element.get(XSI + "type")
        return name and name.split(":")[-1], (element, XSI + "type")
    name = next((n for n in element.attrib if n.split("}")[-1] == attribute), None)
    return element.attrib.get(name, urllib.parse.unquote(default) or None), (element, name)


def typed(value, column):
    """One form for a text of a document and for a value in SQLite."""
    kind = column["type"].split("(")[0]
    if value is None:
        return None
    if kind in ("integer", "decimal"):
        return Decimal(str(value))
    if kind == "boolean":
        return value in ("true", "1", 1)
    if kind.startswith("timestamp"):
        moment = datetime.fromisoformat(value)
        return moment if moment.tzinfo else moment.replace(tzinfo=timezone.utc)
    if kind == "uuid":
        return value.lower()
    if kind == "bytes" and isinstance(value, str):
        return base64.b64decode(value)
    if column["format"] == "collapse":
        return " ".join(value.split())
    return value.replace("\n", " ").replace("\t", " ") if column["format"] == "replace" else value


class Public(Case):
    def load_all(self, folder, pattern, xsd):
        """Loads every datastore, checks each value, and that no value of a document is left out."""
        for name in ("w.millrace", "dw.db"):
            for path in self.folder.glob(name + "*"):
                path.unlink()
        shutil.rmtree(self.folder / "export", ignore_errors=True)
        self.init()
        self.millrace("connect", "files", f"file:{folder}")
        self.millrace("reverse", "files", pattern, "--as", "doc", *(["--schema", xsd] if xsd else []))
        self.millrace("replicate", "files", "--into", "dw")
        self.millrace("run", "--all")
        self.millrace("export", "export")

        tops = {path.name: ElementTree.Element("top") for path in folder.glob(pattern)}
        for name, top in tops.items():
            top.append(ElementTree.parse(folder / name).getroot())
        found = set()
        for path in (self.folder / "export").rglob("files.*.xml"):
            found |= self.check_table(ElementTree.parse(path).getroot(), tops)
        for element in (e for top in tops.values() for e in top.iter()):
            names = [n for n in element.attrib if n == XSI + "type" or not n.startswith(XSI)]
            for name in names + [None] * bool((element.text or "").strip()):
                self.assertIn((element, name), found)

    def check_table(self, datastore, tops):
        columns = [{"format": None, **column.attrib} for column in datastore.iter("column")]
        expected, found = [], set()
        for name, top in tops.items():
            for number, element in enumerate(top.findall(xpath(datastore.get("path"))), 1):
                row = []
                for column in columns:
                    if column["path"] == "#id":
                        value = f"{name}#{number}"
                    elif column["path"].startswith("#id:"):
                        parents = top.findall(xpath(column["path"][4:]))
                        (index,) = [i for i, p in enumerate(parents, 1) if element in p.iter()]
                        value = f"{name}#{index}"
                    elif column["path"] == "#position":
                        parent = next(p for p in top.iter() if element in p)
                        value = parent.findall(element.tag).index(element) + 1
                    else:
                        value, place = look_up(element, column["path"])
                        found.add(place)
                    row.append(typed(value, column))
                expected.append(row)
        names = ", ".join(f'"{column["name"]}"' for column in columns)
        rows = self.query("dw.db", f'SELECT {names} FROM "{datastore.get("name").split(".")[1]}"')
        actual = [[typed(value, column) for value, column in zip(row, columns)] for row in rows]
        self.assertCountEqual(actual, expected, datastore.get("name"))
        return found

    def counts(self, table):
        """The rows of a table for each file."""
        sql = f"SELECT substr({table}_id, 1, instr({table}_id, '#') - 1), count(*) FROM {table} GROUP BY 1"
        return dict(self.query("dw.db", sql))

    def test_purchase_orders(self):
        for number in range(1, 7):
            with self.subTest(number):
                folder = self.public_data(f"xml/ipo/ipo{number}")
                self.load_all(folder, "ipo_*.xml", folder / "ipo.xsd")
                self.assertEqual(self.counts("doc_item"), {"ipo_1.xml": 2, "ipo_2.xml": 1 if number == 2 else 2})

    def test_bank_statements(self):
        folder = self.public_data("xml/camt053")
        for pattern, version, n_files in (("*.v2.*.xml", 2, 5), ("*.v8.xml", 8, 1)):
            self.load_all(folder, pattern, folder / f"camt.053.001.0{version}.xsd")
            expected = {p.name: 2 if "multi" in p.name else 1 for p in folder.glob(pattern)}
            self.assertEqual(len(expected), n_files)
            self.assertEqual((self.counts("doc_Stmt"), self.counts("doc_Ntry")), (expected, expected))

    def test_ubl(self):
        folder = self.public_data("xml/ubl")
        for kind, most, n_files in (("Invoice", 5, 7), ("Order", 2, 3)):
            pattern = f"UBL-{kind}-*.xml"
            self.load_all(folder / "examples", pattern, folder / f"xsd/maindoc/UBL-{kind}-2.2.xsd")
            names = [path.name for path in (folder / "examples").glob(pattern)]
            self.assertEqual(len(names), n_files)
            expected = {name: most if name.endswith("2.1-Example.xml") else 1 for name in names}
            self.assertEqual(self.counts(f"doc_{kind}Line"), expected)

    def test_without_a_schema(self):
        self.load_all(self.public_data("xml/camt053"), "*.xml", None)
        self.load_all(self.public_data("xml/ubl/examples"), "UBL-Order*.xml", None)

    def test_a_schema_before_the_first_file(self):
        folder = self.public_data("xml/ipo/ipo1")
        (self.folder / "in").mkdir()
        self.init()
        self.millrace("connect", "files", "file:in")
        self.millrace("reverse", "files", "ipo_*.xml", "--as", "po", "--schema", folder / "ipo.xsd")
        self.map("t", "SELECT sum(quantity * USPrice) AS total FROM files.po JOIN files.po_item USING (po_id)")
        self.fails("run", "t", saying="No file matches")
        (self.folder / "in/ipo_1.xml").symlink_to(folder / "ipo_1.xml")
        self.load("t")
        self.assertEqual(self.query("dw.db", "SELECT * FROM t"), [(499.85,)])

    def test_picked_paths(self):
        folder = self.public_data("xml/ubl")
        xsd = ("--schema", folder / "xsd/maindoc/UBL-Invoice-2.2.xsd")
        self.init()
        self.millrace("connect", "files", f"file:{folder / 'examples'}")
        self.assertEqual([e["path"] for e in self.json("reverse", "files", *xsd, "--paths", "/")], ["/Invoice"])
        party = "/Invoice/PayeeParty/AgentParty/AgentParty"
        listed = {e["path"]: e for e in self.json("reverse", "files", *xsd, "--paths", party)}
        self.assertTrue(listed[party + "/PartyName"]["repeats"])

        reverse = ("reverse", "files", "UBL-Invoice-2.1-Example.xml", "--as", "inv", *xsd)
        self.fails(*reverse, "--path", "/Invoice/Id", saying="Did you mean “ID”?")
        paths = ["/Invoice/IssueDate", "/Invoice/InvoiceLine/*", "/Invoice/InvoiceLine/Item/Name"]
        made = self.json(*reverse, *(word for path in paths for word in ("--path", path)))
        self.assertEqual([each["datastore"] for each in made], ["files.inv", "files.inv_InvoiceLine"])
        self.assertEqual({each["state"] for each in self.json("reverse", "files", "inv*")}, {"unchanged"})
        self.map("t", """SELECT IssueDate, sum(LineExtensionAmount) AS total, min(Item_Name) AS item
                         FROM files.inv JOIN files.inv_InvoiceLine USING (inv_id) GROUP BY 1""")
        self.load("t")
        self.assertEqual(self.query("dw.db", "SELECT * FROM t"), [("2009-12-15", 1436.5, '"Computing for dummies" book')])


class Own(Case):
    def reverse(self, document, xsd=None, status=0):
        self.write("in/d.xml", document)
        if xsd is not None:
            self.write("s.xsd", xsd)
        if not (self.folder / "w.millrace").exists():
            self.init()
            self.millrace("connect", "files", "file:in")
        return self.millrace("reverse", "files", "*.xml", "--as", "d", *(["--schema", "s.xsd"] if xsd else []), status=status)

    def load_all(self):
        self.millrace("replicate", "files", "--into", "dw")
        self.millrace("run", "--all")

    def rows(self, table):
        with closing(sqlite3.connect(self.folder / "dw.db")) as db:
            db.row_factory = sqlite3.Row
            return [dict(row) for row in db.execute(f"SELECT * FROM {table} ORDER BY 1")]

    def test_types_defaults_and_nil(self):
        self.reverse(
            """<r xmlns:i="http://www.w3.org/2001/XMLSchema-instance">
              <n>nuts &amp; <![CDATA[<bolts>]]> x</n><code> a \n b </code><count> +007 </count>
              <big>70123456789.000000000321</big><gone i:nil="true"/><flag>1</flag>
              <at>2031-03-09T02:30:00.5+05:30</at><day>2031-03-09Z</day><hex>00fF</hex>
              <data>AAH/</data><size/><real>-INF</real></r>""",
            schema("""<xs:element name="r"><xs:complexType><xs:sequence>
              <xs:element name="n" type="xs:string"/><xs:element name="code" type="xs:token"/>
              <xs:element name="count" type="xs:int"/><xs:element name="big" type="xs:decimal"/>
              <xs:element name="gone" type="xs:string" nillable="true"/>
              <xs:element name="flag" type="xs:boolean"/><xs:element name="at" type="xs:dateTime"/>
              <xs:element name="day" type="xs:date"/><xs:element name="hex" type="xs:hexBinary"/>
              <xs:element name="data" type="xs:base64Binary"/>
              <xs:element name="size" type="xs:int" default="9"/><xs:element name="real" type="xs:double"/>
              </xs:sequence><xs:attribute name="unit" type="xs:string" default="k=g/%"/>
              </xs:complexType></xs:element>"""),
        )
        self.load_all()
        expected = dict(unit="k=g/%", n="nuts & <bolts> x", code="a b", count=7, big="70123456789.000000000321",
                        gone=None, flag=1, at="2031-03-08 21:00:00.5+00:00", day="2031-03-09", hex=b"\0\xff",
                        data=b"\0\1\xff", size=9, real=float("-inf"))
        self.assertEqual(self.rows("d"), [expected])

    def test_recursion_goes_deeper_than_the_samples(self):
        xsd = schema("""<xs:element name="bom"><xs:complexType><xs:sequence>
            <xs:element name="part" type="Part" maxOccurs="unbounded"/></xs:sequence></xs:complexType></xs:element>
          <xs:complexType name="Part"><xs:sequence>
            <xs:element name="part" type="Part" minOccurs="0" maxOccurs="unbounded"/>
            <xs:element name="tag" type="xs:string" minOccurs="0" maxOccurs="3"/>
          </xs:sequence><xs:attribute name="name" type="xs:string"/></xs:complexType>""")
        for own in (xsd, None):
            self.setUp()
            self.reverse('<bom><part name="a"><part name="b"/><tag>x</tag><tag>y</tag></part><part name="c"/></bom>', own)
            self.write("in/d.xml", """<bom><part name="a"><part name="b"><part name="c"><part name="d"><tag>x</tag>
                </part></part></part><part name="e"/><tag>y</tag></part></bom>""")
            self.load_all()
            tree = "SELECT d.name, p.name, d.position FROM d LEFT JOIN d AS p ON p.d_id = d.parent_id ORDER BY 1"
            self.assertEqual(self.query("dw.db", tree),
                             [("a", None, 1), ("b", "a", 1), ("c", "b", 1), ("d", "c", 1), ("e", "a", 2)])
            tags = "SELECT name, tag FROM d JOIN d_tag USING (d_id) ORDER BY 1"
            self.assertEqual(self.query("dw.db", tags), [("a", "y"), ("d", "x")])

    def test_a_name_in_two_namespaces_and_a_wildcard(self):
        self.reverse(
            '<r xmlns:a="urn:a"><link>own</link><a:link>other</a:link><a:n>5</a:n></r>',
            schema("""<xs:element name="r"><xs:complexType><xs:sequence><xs:element name="link" type="xs:string"/>
              <xs:any namespace="##other" processContents="skip" maxOccurs="9"/></xs:sequence></xs:complexType></xs:element>"""),
        )
        self.load_all()
        self.assertEqual(self.rows("d"), [dict(link="own", link_2="other", n=5)])

    def test_keys_stay_when_files_come_and_go(self):
        def order(*quantities):
            return "<o ref='r'><lines>" + "".join(f"<line><q>{q}</q></line>" for q in quantities) + "</lines></o>"

        self.write("in/a.xml", order(1, 2))
        self.reverse(order(3))
        self.map("t", "SELECT d_line_id, ref, q FROM files.d JOIN files.d_line USING (d_id)")
        self.millrace("set", "t", "strategy", "micro")
        self.assertEqual(self.load("t"), (3, 0, 0))
        (self.folder / "in/a.xml").unlink()
        self.write("in/b.xml", order(4, 5, 6))
        (report,) = self.json("run", "t")
        self.assertEqual([report[n] for n in ("read", "inserted", "updated", "deleted")], [4, 3, 0, 2])
        self.write("in/b.xml", order(4, 5.5, 6))
        self.assertIn("widening", self.millrace("run", "t").stderr)
        self.assertEqual(self.query("dw.db", "SELECT d_line_id, q FROM t ORDER BY 1"),
                         [("b.xml#1", 4), ("b.xml#2", 5.5), ("b.xml#3", 6), ("d.xml#1", 3)])

    def test_reading_in_again_follows_the_documents_and_keeps_names(self):
        self.reverse("<o><id>1</id><x>a</x><y>1</y><y>2</y></o>")
        self.millrace("rename", "files.d_y", "files.ys")
        self.load_all()
        self.write("in/d.xml", "<o><id>1</id><x>a</x>\n<x>b</x><y>1</y></o>")
        self.fails("run", "d", saying="line 2: “x” occurs twice")
        states = {each["datastore"]: each["state"] for each in self.json("reverse", "files")}
        self.assertEqual(states, {"files.d": "changed", "files.d_x": "added", "files.ys": "unchanged"})

    def test_a_bad_document_leaves_the_target_alone(self):
        self.reverse("<r><n>1</n></r>", schema("""<xs:element name="r"><xs:complexType><xs:sequence>
            <xs:element name="n" type="xs:byte"/></xs:sequence></xs:complexType></xs:element>"""))
        self.load_all()
        for document, saying in (
            ("<r>\n<n>300</n></r>", "d.xml”, line 2: it is not valid against the schema"),
            ("<r><n>2</n>", "cut off"),
            ("", "zero bytes"),
            (b"<r><n>\xe9</n></r>", "UTF-8"),
        ):
            self.write("in/d.xml", document)
            self.fails("run", "d", saying=saying)
        self.assertEqual(self.rows("d"), [dict(n=1)])

    def test_a_schema_fetches_nothing(self):
        self.write("secret.txt", "hidden")
        remote = '<xs:import namespace="urn:o" schemaLocation="unfetched://nowhere/other.xsd"/>'
        root = '<xs:element name="r" type="o:T"/>'
        for xsd, saying in (
            (schema(remote + root, 'xmlns:o="urn:o"'), "no remote schema is fetched"),
            ('<!DOCTYPE s [<!ENTITY e SYSTEM "secret.txt">]>' + schema("<xs:annotation>&e;</xs:annotation>"), "external entity"),
            (schema('<xs:include schemaLocation="lost.xsd"/>'), "lost.xsd"),
            (schema('<xs:element name="r" type="lost"/>'), "Line 1"),
            ("<r/>", "is no XML schema"),
        ):
            self.assertIn(saying, self.reverse("<r>1</r>", xsd, status=1).stderr)
        self.write("other.xsd", schema('<xs:simpleType name="T"><xs:restriction base="xs:int"/></xs:simpleType>', 'targetNamespace="urn:o"'))
        self.reverse("<r>1</r>", schema(remote + root, 'xmlns:o="urn:o"'))
        self.load_all()
        self.assertEqual(self.rows("d"), [dict(r=1)])


if __name__ == "__main__":
    main()
