"""What a micro cycle into Iceberg costs: the inputs of the sizing model in docs/scaling.md."""

import sys

from framework import ROOT, Entrant, case, millrace, on_request

sys.path.insert(0, str(ROOT / "tests/support"))

SALES = """CREATE TABLE sales (id INTEGER PRIMARY KEY, shop INTEGER, product INTEGER, customer INTEGER,
  sold_at TIMESTAMP, quantity INTEGER, price DECIMAL(10,2), receipt TEXT);"""


def add_sales(count):
    return f"""WITH RECURSIVE n (i, last) AS (
      SELECT coalesce(max(id), 0) + 1, coalesce(max(id), 0) + {count} FROM sales
      UNION ALL SELECT i + 1, last FROM n WHERE i < last)
    INSERT INTO sales SELECT i, i * 31 % 400, i * 7919 % 50021, i * 104729 % 2000003,
      datetime(1924992000 + i / 100, 'unixepoch'), i % 9 + 1, i * 613 % 9973 / 100.0,
      printf('%08x%08x', i * 2654435761 % 4294967291, i * i % 4294967279) FROM n;"""


@case
@on_request
def iceberg(bench):
    """Micro cycles from SQLite into Iceberg, on two nodes of Trino. It runs only when named."""
    import trino as support

    dw = support.Cluster.shared(("-Xmx3G",)).schema()
    held, many = bench.scale(1_000_000), bench.scale(400_000)
    bench.script("shop.db", SALES + add_sales(held))
    bench.init(dw.url, shop="sqlite:shop.db")
    bench.map("sales", "SELECT * FROM shop.sales")
    bench.millrace("set", "sales", "strategy", "micro")
    bench.millrace("set", "dw.sales", "partitioning", "day(sold_at)")
    bench.millrace("run", "sales")
    adding = lambda count: Entrant(millrace("run", "sales"), lambda: bench.script("shop.db", add_sales(count)))
    idle, one, bulk = bench.race(Entrant(millrace("run", "sales"), lambda: None), adding(1), adding(many))
    bench.expect_counts(one, inserted=1)
    bench.expect_counts(bulk, inserted=many)
    bench.millrace("compact", "sales")
    bench.millrace("verify", "sales")
    ((size, rows),) = dw.query('SELECT sum(file_size_in_bytes), sum(record_count) FROM {}."sales$files"')
    bench.report("A cycle without changes", idle)
    bench.report("A cycle of one row", one)
    bench.report("Each further row", bulk, (bulk.wall - one.wall) / many * 1e6, "µs")
    bench.report("A row in Iceberg", None, size / rows, "bytes")
    bench.report("A row in the outbox", None, (bench.folder / "default.millrace-outbox").stat().st_size / rows, "bytes")
