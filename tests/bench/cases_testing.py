"""Mapping tests."""

import csv

from framework import Entrant, at_most, case, millrace

TABLES = {"customer": ["id", "region"], "sale": ["id", "customer", "amount"]}


def rows(element, columns, lines, table=None):
    where = f' datastore="shop.{table}"' if table else ""
    cells = "".join(f"<row>{', '.join(map(str, line))}</row>" for line in lines)
    return f'<{element}{where} columns="{",".join(columns)}">{cells}</{element}>'


def expect(sales, least):
    regions = {customer % 2 for _, customer, amount in sales if amount > least}
    sums = [(r, sum(a for _, c, a in sales if c % 2 == r and a > least)) for r in regions]
    return rows("expect", ["region", "total"], sums)


def draw(folder, count):
    """Each mapping joins, filters and sums. Its test has a first load and a step of changes."""
    for part in ("datastores", "mappings", "tests"):
        (folder / part).mkdir(exist_ok=True)
    for name, columns in TABLES.items():
        stored = "".join(f'<column name="{column}" type="integer"/>' for column in columns)
        (folder / f"datastores/shop.{name}.xml").write_text(f'<datastore name="shop.{name}" key="id">{stored}</datastore>')
    sales = [(i, i % 4, 25 * i) for i in range(8)]
    for i in range(count):
        (folder / f"mappings/m{i}.xml").write_text(
            f'<mapping name="m{i}"><source name="s" datastore="shop.sale"/><source name="c" datastore="shop.customer"/>'
            f'<join name="j" left="s" right="c">s.customer = c.id</join><filter name="f" input="j">amount > {i}</filter>'
            '<aggregate name="a" input="f"><group name="region">region</group><column name="total">sum(amount)</column></aggregate>'
            f'<target name="t" input="a" datastore="dw.t{i}"><column name="region">region</column>'
            '<column name="total">total</column></target></mapping>'
        )
        (folder / f"tests/t{i}.xml").write_text(
            f'<test name="t{i}" mapping="m{i}">'
            + rows("given", TABLES["customer"], [(c, c % 2) for c in range(4)], "customer")
            + rows("given", TABLES["sale"], sales, "sale")
            + expect(sales, i)
            + "<step>"
            + rows("insert", TABLES["sale"], [(9, 2, 500)], "sale")
            + rows("delete", ["id"], [(7,)], "sale")
            + expect([*sales[:7], (9, 2, 500)], i)
            + "</step></test>"
        )


@case
def mapping_tests(bench):
    """100 tests, each of two cycles under four strategies."""
    count = bench.scale(100)
    bench.init()
    bench.millrace("connect", "shop", "postgresql://${SHOP_HOST}/shop")
    bench.millrace("export", "design")
    draw(bench.folder / "design", count)
    bench.millrace("import", "design")
    (timing,) = bench.race(Entrant(millrace("test")))
    bench.report("all tests", timing, bench.seconds(timing), "s", at_most(2))
    results = csv.DictReader(bench.run(millrace("test")).output.splitlines())
    bench.expect("verdicts", [result["status"] for result in results], ["passed"] * count)
