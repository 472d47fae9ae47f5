"""Input just past each stated limit is refused in words, within a cap on memory and processor time."""

import json
import os
import resource
import zipfile

from harness import Case, main

MB = 1 << 20
SCHEMA = '<schema xmlns="http://www.w3.org/2001/XMLSchema">{}</schema>'
MODULE = '<module name="m" kind="integrate"><step name="s"><sql><![CDATA[{}]]></sql></step></module>'


def cap():
    resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
    # A sanitizer reserves terabytes.
    if "ASAN_OPTIONS" not in os.environ:
        resource.setrlimit(resource.RLIMIT_AS, (1024 * MB, 1024 * MB))


def each(pattern, count, between=""):
    return between.join(pattern.format(n, n + 1) for n in range(count))


class Limits(Case):
    def setUp(self):
        super().setUp()
        self.init_shop()
        (self.folder / "in").mkdir()
        self.millrace("connect", "files", "file:in")

    def refused(self, *arguments, saying, status=1):
        with self.subTest(arguments=str(arguments)[:100], saying=saying):
            result = self.fails(*arguments, saying=saying, status=status, preexec_fn=cap)
            self.assertLess(len(result.stderr), 1000)

    def refused_file(self, name, text, saying, *options):
        self.write(f"in/{name}", text)
        self.refused("reverse", "files", name, *options, saying=saying)

    def refused_sql(self, sql, saying):
        self.write("m.sql", sql)
        self.refused("map", "m", "--into", "dw.m", "--sql-file", "m.sql", saying=saying)

    def refused_sheet(self, rows, saying, prolog=""):
        link = '<Relationships><Relationship Id="a" Type="r/{}" Target="{}"/></Relationships>'
        with zipfile.ZipFile(self.folder / "in/t.xlsx", "w", zipfile.ZIP_DEFLATED, compresslevel=6) as book:
            book.writestr("_rels/.rels", link.format("officeDocument", "book.xml"))
            book.writestr("_rels/book.xml.rels", link.format("worksheet", "s.xml"))
            book.writestr("book.xml", '<workbook xmlns:r="r"><sheets><sheet name="s" r:id="a"/></sheets></workbook>')
            book.writestr("s.xml", f"{prolog}<worksheet><sheetData>{rows}</sheetData></worksheet>")
        self.refused("reverse", "files", "t.xlsx", saying=saying)

    def test_delimited_files(self):
        self.refused_file("t.csv", "a\n" + "x" * (33 * MB) + "\n", "32 M")
        self.refused_file("t.csv", each("c{}", 2001, ",") + "\n", "2000")
        self.refused_file("t.csv", "a" + "," * 16384 + "\n", "16384")

    def test_workbooks(self):
        cell = '<c t="inlineStr"><is><t>{}</t></is></c>'
        self.refused_sheet(f"<row>{cell.format('x' * (MB + 1))}</row>", "1 M")
        self.refused_sheet(f"<row>{each(cell, 2001)}</row>", "2000")
        self.refused_sheet(" " * (32 * MB), "200")
        self.refused_sheet("<a>" * 63 + "</a>" * 63, "64")
        self.refused_sheet("", "DOCTYPE", "<!DOCTYPE worksheet>")
        self.millrace("map", "m", "--into", "files.out", "--sql", "SELECT repeat('x', 32768) AS x")
        self.millrace("set", "files.out", "resource", "out.xlsx")
        self.refused("run", "m", saying="32767")

    def test_documents(self):
        self.refused_file("t.xml", "<a>" * 101 + "</a>" * 101, "100 levels")
        self.refused_file("t.json", "[" * 101 + "]" * 101, "100 levels")
        self.refused_file("t.xml", f"<a>{'x' * 8_000_001}</a>", "8 MB")
        self.refused_file("t.json", json.dumps({"a": "x" * 8_000_001}), "8 MB")
        self.refused_file("t.xml", "<a " + each('a{}="" ', 10_001) + "/>", "more different names")
        self.refused_file("t.xml", f"<a>{each('<c{}/>', 2001)}</a>", "2000")
        self.refused_file("t.xml", f"<a>{each('<c{0}/><c{0}/>', 501)}</a>", "500")
        self.write("in/t.xml", f"<a>{each('<c{0}>' + 'x' * 7 * MB + '</c{0}>', 5)}</a>")
        self.millrace("reverse", "files", "t.xml")
        self.refused("preview", "files.t", saying="32 M")

    def test_schemas(self):
        for kind, content in ("attributeGroup", "{}"), ("group", "<sequence>{}</sequence>"):
            uses = content.format(f'<{kind} ref="t:g{{1}}"/>' * 2)
            groups = each(f'<{kind} name="g{{0}}">{uses}</{kind}>', 40) + f'<{kind} name="g40">{content.format("")}</{kind}>'
            root = f'<element name="a"><complexType><{kind} ref="t:g0"/></complexType></element>'
            self.write("g.xsd", SCHEMA.format(root + groups).replace(">", ' xmlns:t="t" targetNamespace="t">', 1))
            self.refused_file("t.xml", '<a xmlns="t"/>', "10000 times", "--schema", "g.xsd")
        for link, count in ('<union memberTypes="g{1} g{1}"/>', 40), ('<restriction base="g{1}"/>', 102):
            self.write("g.xsd", SCHEMA.format(each(f'<simpleType name="g{{0}}">{link}</simpleType>', count)))
            self.refused_file("t.xml", "<a/>", "10000 times, or 100 deep", "--schema", "g.xsd")
        for n in range(1001):
            self.write(f"xsd/{n}.xsd", SCHEMA.format(f'<include schemaLocation="{n + 1}.xsd"/>' if n < 1000 else ""))
        self.refused_file("t.xml", "<a/>", "1000", "--schema", "xsd/0.xsd")
        os.truncate(self.folder / "xsd/0.xsd", 64 * MB + 1)
        self.refused_file("t.xml", "<a/>", "64 M", "--schema", "xsd/0.xsd")

    def test_texts_and_mail(self):
        self.millrace("connect", "notes", "text:in")
        self.millrace("connect", "post", "mail:box")
        self.write("in/a.txt", "a")
        self.write("box/a.eml", "Subject: a\n\n")
        self.millrace("reverse", "notes")
        self.millrace("reverse", "post")
        os.truncate(self.folder / "in/a.txt", 64 * MB + 1)
        os.truncate(self.folder / "box/a.eml", 128 * MB + 1)
        self.refused("query", "SELECT max(length(text)) FROM notes.documents", saying="64 M")
        self.refused("query", "SELECT max(length(text)) FROM post.messages", saying="128 M")
        self.write("in/a.txt", "a")
        self.write("in/" + "d/" * 101 + "a.txt", "a")
        self.refused("query", "SELECT count(*) FROM notes.documents", saying="100")

    def test_sql(self):
        def chain(count):
            links = each("t{1} AS (SELECT DISTINCT id FROM t{0})", count, ",")
            return f"WITH t0 AS (SELECT id FROM shop.orders), {links} SELECT id FROM t{count}"

        self.refused_sql(f"SELECT concat({each('id', 101, ',')}) AS x FROM shop.orders", "100")
        self.refused_sql(f"SELECT {'abs(' * 1001}id{')' * 1001} AS x FROM shop.orders", "1000")
        self.refused_sql("SELECT 1 AS x" + " " * 4 * MB, "4 M")
        self.refused_sql(chain(257), "256")
        self.refused_sql(each(f"({each('SELECT DISTINCT id FROM shop.orders', 50, ' UNION ALL ')})", 21, " UNION ALL "), "2000")
        self.refused_sql(f"SELECT {each('id AS c{}', 10_001, ',')} FROM shop.orders", "10000")
        self.refused_sql("SELECT 1::decimal(39,0) AS x", "38")
        long = "repeat('x', 40000000)"
        for text in (
            "repeat('xx', 499999999)",
            "lpad('x', 240000000)",
            f"replace(repeat('x', 20), 'x', {long})",
            f"regexp_replace(repeat('x', 20), 'x', {long}, 'g')",
            f"concat({long}, 'y', {long})",
            f"json_build_array({long}, {long})",
            f"string_agg({long}, '') FROM shop.orders",
        ):
            self.refused("query", f"SELECT {text}", saying="64 MB")
        if "ASAN_OPTIONS" not in os.environ:
            self.refused("query", f"SELECT {each(long, 6, ' || ')}", saying="memory")
        self.refused("query", "SELECT 9223372036854775807 + id FROM shop.orders", saying="64 bits")
        self.refused("query", f"SELECT 1 WHERE 1 IN ({each(':p{}', 1001, ',')})", *each("--param=p{}=1", 1001, " ").split(), saying="1000")

    def test_mappings_within_mappings(self):
        def draw(name, start, inner, count, end):
            uses = each(f'<reuse name="c{{1}}" mapping="{inner}"><from input="c{{0}}"/></reuse>', count)
            column = '<column name="id">id</column>'
            text = f'{start}{uses}<{end} name="end" input="c{count}">{column}</{end.split()[0]}>'
            self.write(f"e/mappings/{name}.xml", f'<mapping name="{name}">{text}</mapping>')

        def nest(depth, count):
            for n in range(depth):
                start = '<input name="c0"><column name="id">integer</column></input>'
                draw(f"r{n}", start, f"r{n - 1}", count if n else 0, "output")
            draw("m", '<source name="c0" datastore="shop.orders"/>', f"r{depth - 1}", 1, 'target datastore="dw.m"')

        self.map("m", "SELECT id FROM shop.orders")
        self.millrace("export", "e")
        nest(17, 1)
        self.refused("-r", "e", "plan", "m", saying="16 deep")
        nest(16, 9)
        self.refused("-r", "e", "plan", "m", saying="256")

    def test_modules(self):
        self.write("m.xml", MODULE.format(" " * MB))
        self.refused("module", "m", "--file", "m.xml", saying="1048576 bytes")
        self.refused("module", "m" * 65, "--copy", "sync", saying="64")
        self.map("t", "SELECT id FROM shop.orders")
        for code, saying in [
            ("for i = 1, 20100000 do end", "instructions"),
            ("local t = {} for i = 1, 65 do t[i] = ('x'):rep(1 << 20) end", "64 MB"),
            ("local s = ('x'):rep(1 << 20) for i = 1, 17 do %><%= s %><% end", "16 MB"),
        ]:
            self.write("m.xml", MODULE.format(f"<% {code} %>"))
            self.millrace("module", "m", "--file", "m.xml")
            self.millrace("set", "t", "module", "m")
            self.refused("plan", "t", saying=saying)

    def test_workflows(self):
        self.millrace("workflow", "w")
        self.millrace("step", "w", "s", "--fail", "no")
        self.refused("step", "w", "s", "--retries", "101", saying="100")
        for count in "0", "65":
            self.refused("set", "w", "parallel", count, saying="from 1 to 64")
        self.refused("set", "w.s", "retries", "101", saying="100")
        for n in range(9):
            self.millrace("workflow", f"n{n}")
        for n in range(7):
            self.millrace("step", f"n{n + 1}", "s", "--workflow", f"n{n}")
        self.refused("step", "n8", "s", "--workflow", "n7", saying="8 deep")
        self.millrace("export", "e")
        step = (self.folder / "e/workflows/w.xml").read_text().splitlines()[2].replace('"s"', '"s{}"')
        self.write("e/workflows/w.xml", f'<workflow name="w">{each(step, 2001)}</workflow>')
        self.refused("-r", "e", "check", saying="2000")
        self.write("e/workflows/w.xml", f'<workflow name="w">{" " * 8 * MB}</workflow>')
        self.refused("-r", "e", "check", saying="8 M")

    def test_settings(self):
        self.map("m", "SELECT id FROM shop.orders")
        self.refused("set", "m", "service-requests", "257", saying="256")
        self.refused("set", "m", "service-rows", "0", saying="from 1")
        self.refused("schedule", "m", "--cron", "1," * 500 + "1 * * * *", saying="1000")
        self.refused("calendar", "c", "--into", "dw.c", "--from", "1000-01-01", "--to", "2095-03-01", saying="400000", status=2)

    def test_results(self):
        self.execute(
            "shop.db",
            """CREATE TABLE many (id INTEGER PRIMARY KEY, n INTEGER);
               WITH RECURSIVE r (id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM r WHERE id <= 100000)
               INSERT INTO many SELECT id, 0 FROM r""",
        )
        self.millrace("reverse", "shop")
        self.millrace("control", "c", "shop.many", "--against", "shop.many", "--by", "id")
        self.refused("reconcile", "c", saying="100000")
        self.map("v", "SELECT id, n FROM shop.many", "--strategy", "virtual")
        self.millrace("set", "v", "write-through", "true")
        self.refused("query", "UPDATE dw.v SET n = 1", saying="100000")
        self.assertEqual(self.query("shop.db", "SELECT max(n) FROM many"), [(0,)])
        self.millrace("condition", "k", "--query", "SELECT id FROM shop.many WHERE id <= 10001")
        self.refused("alerts", "k", saying="10000")


if __name__ == "__main__":
    main()
