"""A mapping that runs in a Trino cluster, beside the same SQL sent by hand."""

import sys

from framework import ROOT, Entrant, at_most, case, millrace, on_request

sys.path.insert(0, str(ROOT / "tests/support"))

QUERY = """SELECT c.region, o.day, count(*) AS orders, sum(o.quantity * o.price) AS revenue
  FROM {0}.orders o JOIN {0}.customers c ON c.id = o.customer GROUP BY c.region, o.day"""


def numbers(count):
    return f"""(SELECT a * 1000 + b AS i FROM UNNEST(sequence(0, {count // 1000 - 1})) AS x (a),
      UNNEST(sequence(0, 999)) AS y (b))"""


@case
@on_request
def trino(bench):
    """A join and aggregate of 10 million rows on two nodes of Trino. It runs only when named."""
    import trino as support

    cluster = support.Cluster.shared(("-Xmx3G",))
    shop, dw = cluster.schema(), cluster.schema()
    rows = bench.scale(10_000_000)
    shop.create(
        f"CREATE TABLE {{}}.customers AS SELECT i AS id, 'r' || CAST(i % 50 AS varchar) AS region FROM {numbers(rows // 10)}",
        f"""CREATE TABLE {{}}.orders AS SELECT i AS id, i * 7919 % {rows // 10} AS customer,
          date_add('day', i % 367, DATE '2024-01-01') AS day, i % 9 + 1 AS quantity,
          CAST(i % 9973 / 100.00 AS decimal(10,2)) AS price FROM {numbers(rows)}""",
    )
    dw.create()
    bench.init(dw.bare_url, shop=shop.bare_url)
    bench.map("revenue", QUERY.format("shop"))
    by_hand = f"CREATE TABLE {dw.name}.peer AS {QUERY.format(shop.name)}"
    entrants = (
        Entrant(millrace("run", "revenue"), lambda: dw.query("DROP TABLE IF EXISTS {}.revenue")),
        Entrant([sys.executable, "-B", support.__file__, cluster.url, by_hand], lambda: dw.query("DROP TABLE IF EXISTS {}.peer")),
    )
    # The nodes compile their code in the first round.
    bench.race(*entrants, repeats=1)
    ours, peer = bench.race(*entrants)
    loaded, expected = (sorted(dw.query(f"SELECT * FROM {{}}.{name}")) for name in ("revenue", "peer"))
    bench.expect("rows that equal the peer's", loaded == expected, True)
    bench.expect_counts(ours, inserted=len(expected))
    bench.report("The SQL by hand", peer)
    bench.report("Millrace", ours, ours.wall / peer.wall, "× time", at_most(1.1))
    bench.report("Its memory", None, ours.peak, "MB", at_most(64))
