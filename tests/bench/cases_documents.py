"""Loads from XML and JSON files."""

import json

from framework import Entrant, at_least, at_most, case, millrace

HEADER = dict(id="long", store="int", till="int", at="dateTime", cashier="string", customer="string", currency="token", total="decimal")
LINE = dict(sku="string", description="string", quantity="int", price="decimal", discount="decimal", tax="token")


def declare(fields):
    return "".join(f'<element name="{name}" type="{kind}"/>' for name, kind in fields.items())


SALE = f"""<element name="sale" {{}}><complexType><sequence>{declare(HEADER)}
  <element name="line" maxOccurs="unbounded"><complexType><sequence>{declare(LINE)}</sequence>
  </complexType></element></sequence></complexType></element>"""
SCHEMA = f"""<schema xmlns="http://www.w3.org/2001/XMLSchema" targetNamespace="urn:sales" elementFormDefault="qualified">
  {SALE.format("")}
  <element name="sales"><complexType><sequence>{SALE.format('maxOccurs="unbounded"')}</sequence></complexType></element>
</schema>"""


def sale(number):
    header = [number, number % 400, number % 12, f"2031-04-02T08:{number % 60:02}:00Z", f"Cashier number {number % 900}",
              f"customer-{number * 7919 % 10**6}@example.com", "EUR", f"{number % 500}.25"]
    lines = [
        [f"SKU-{(number * 31 + n) % 10**5:05}", f"Article {n} of sale {number}, " + "in its usual wrapping, " * 6,
         (number + n) % 9 + 1, f"{number % 90}.50", "0.00", "standard"]
        for n in range(4)
    ]
    return dict(zip(HEADER, header)), [dict(zip(LINE, line)) for line in lines]


def as_xml(number):
    """About 1.5 KB."""

    def elements(fields):
        return "".join(f"<{name}>{value}</{name}>" for name, value in fields.items())

    header, lines = sale(number)
    body = "".join(f"\n  <line>{elements(line)}</line>" for line in lines)
    return f'<sale xmlns="urn:sales">\n  {elements(header)}{body}\n</sale>\n'


def prepare(bench):
    (bench.folder / "in").mkdir()
    (bench.folder / "sales.xsd").write_text(SCHEMA)
    bench.init()
    bench.millrace("connect", "files", "file:in")


def load(bench, count, pattern, *options, repeats=None):
    """Times a first load of headers and lines together, and checks that they join."""
    bench.millrace("reverse", "files", pattern, "--as", "sale", *options)
    bench.millrace("replicate", "files", "--into", "dw")
    (first,) = bench.race(bench.first_load("--all"), repeats=repeats)
    bench.expect_counts(first, inserted=5 * count)
    expected = sum(number * ((number + n) % 9 + 1) for number in range(count) for n in range(4))
    sql = "SELECT sum(id * quantity) FROM sale JOIN sale_line USING (sale_id)"
    bench.expect("sum over the join", bench.sqlite("dw.db", sql), str(expected))
    return first


@case
def xml_files(bench):
    """100,000 files of 1.5 KB, each a header and four lines, validated, into two tables."""
    count = bench.scale(100_000)
    prepare(bench)
    for number in range(count):
        (bench.folder / f"in/sale-{number:07}.xml").write_text(as_xml(number))
    first = load(bench, count, "sale-*.xml", "--schema", "sales.xsd")
    bench.report("first load", first, count / bench.seconds(first), "files/s", at_least(25_000))
    bench.report("memory", None, first.peak, "MB", at_most(100))


@case
def xml_memory(bench):
    """The same sales in one file of 2 GB, for the peak of memory."""
    count = bench.scale(1_400_000)
    prepare(bench)
    with open(bench.folder / "in/sales.xml", "w") as file:
        file.write('<sales xmlns="urn:sales">\n')
        file.writelines(map(as_xml, range(count)))
        file.write("</sales>\n")
    first = load(bench, count, "sales.xml", "--schema", "sales.xsd", repeats=1)
    bench.report("first load", first, count / bench.seconds(first), "sales/s")
    bench.report("memory", None, first.peak, "MB", at_most(100))


@case
def json_lines(bench):
    """200,000 of those sales as JSON Lines, into two tables, and out again as nested JSON."""
    count = bench.scale(200_000)
    prepare(bench)
    with open(bench.folder / "in/sales.jsonl", "w") as file:
        for header, lines in map(sale, range(count)):
            file.write(json.dumps({**header, "line": lines}) + "\n")
    first = load(bench, count, "sales.jsonl")
    bench.report("first load", first, count / bench.seconds(first), "sales/s")

    bench.millrace("connect", "out", "file:out")
    sql = "SELECT id, sku, description, quantity FROM dw.sale JOIN dw.sale_line USING (sale_id) ORDER BY id"
    bench.millrace("map", "nested", "--into", "out.sales.json", "--sql", sql)
    bench.millrace("set", "out.sales.json", "path", "/line")
    bench.millrace("set", "out.sales.json.id", "path", "/id")
    (written,) = bench.race(Entrant(millrace("run", "nested"), lambda: bench.remove("out/sales.json")))
    bench.expect_counts(written, inserted=4 * count)
    bench.report("nested output", written, count / bench.seconds(written), "sales/s")
    bench.report("memory", None, max(first.peak, written.peak), "MB", at_most(100))
