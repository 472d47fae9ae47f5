"""Shapes that nothing was tuned to, each at a size and at ten times that."""

from framework import Bench, at_most, case, millrace, shell

# Sorting and deeper trees may take a little more than ten times as long.
LINEAR = at_most(15)


def grow(bench, size, commands):
    """`commands` is given a Bench and a size, and yields the label and arguments of each. A
    floor has a whole command in their place."""
    timings = []
    for each in (bench.scale(size) // 10, bench.scale(size)):
        part = Bench(bench.name, bench.folder / str(each), bench.options)
        part.folder.mkdir()
        timings.append({label: part.run(words if label.startswith("floor") else millrace(*words)) for label, *words in commands(part, each)})
    for label, timing in timings[1].items():
        bench.report_ratio(label, timing, timings[0][label], None if label.startswith("floor") else LINEAR)


def rows(count, columns):
    return f"SELECT {columns} FROM generate_series(1, {count})"


def load(bench, change, *names):
    """A first load and one after `change`, under batch and then under micro."""
    for strategy in ("batch", "micro"):
        bench.remove("dw.db")
        yield f"{strategy}, first load", "run", *names, "--strategy", strategy
        bench.script("shop.db", f"BEGIN; {change}; COMMIT;")
        yield f"{strategy}, changes", "run", *names, "--strategy", strategy


def review(bench, column):
    yield "lineage", "lineage", column
    yield "export", "export", "design"
    yield "diff", "diff", "design", "w.millrace", "--format", "json"


def load_query(bench, script, query, change):
    bench.script("shop.db", f"PRAGMA journal_mode = wal; BEGIN; {script}; COMMIT;")
    bench.init(shop="sqlite:shop.db")
    yield "map", "map", "result", "--into", "dw.result", "--sql", query
    yield from load(bench, change, "result")
    yield "query", "query", query
    bench.sqlite("peer.db", "ATTACH 'shop.db' AS shop", f"CREATE TABLE result AS {query}")
    bench.expect_same_rows("result")


@case
def growth_tables(bench):
    """100 and 1,000 tables as one load group."""

    def commands(bench, count):
        names = [f"t{i}" for i in range(count)]
        script = "".join(
            f"CREATE TABLE {name} (id INTEGER PRIMARY KEY, n INTEGER, note TEXT);"
            f"INSERT INTO {name} {rows(20, 'value, value, hex(value)')};"
            for name in names
        )
        bench.script("shop.db", f"PRAGMA journal_mode = wal; BEGIN; {script} COMMIT;")
        bench.init()
        bench.millrace("connect", "shop", "sqlite:shop.db")
        yield "reverse", "reverse", "shop"
        yield "replicate", "replicate", "shop", "--into", "dw"
        yield from load(bench, ";".join(f"UPDATE {t} SET n = n + 1 WHERE id = 1" for t in names), "--all")
        schemas = "SELECT sql || ';' FROM sqlite_schema WHERE sql IS NOT NULL AND name NOT LIKE 'sqlite%'"
        script = "".join(f".open copy-{name}\nBEGIN;\n{bench.sqlite(name, schemas)}\nCOMMIT;\n" for name in ("shop.db", "dw.db"))
        (bench.folder / "schemas.sql").write_text(script)
        yield "floor: the shell creating the same tables and triggers", *shell(":memory:", ".read schemas.sql")
        yield from review(bench, "dw.t0.n")
        bench.expect_same_rows(names[-1], peer="shop.db")

    grow(bench, 1000, commands)


@case
def growth_columns(bench):
    """A join of 500 rows with 60 and 600 computed columns."""

    def commands(bench, count):
        names = [f"c{i}" for i in range(count)]
        script = f"""CREATE TABLE wide (id INTEGER PRIMARY KEY, {", ".join(f"{c} INTEGER" for c in names)});
            INSERT INTO wide {rows(500, ", ".join(["value"] * (count + 1)))};
            CREATE TABLE kind (id INTEGER PRIMARY KEY, n INTEGER);
            INSERT INTO kind {rows(600, "value, value % 7")}"""
        sums = ", ".join(f"w.{c} + k.n AS {c}" for c in names)
        query = f"SELECT w.id, {sums} FROM shop.wide w JOIN shop.kind k ON k.id = w.c0"
        yield from load_query(bench, script, query, "UPDATE wide SET c1 = c1 + 1 WHERE id % 10 = 0")
        yield from review(bench, "dw.result.c1")

    grow(bench, 600, commands)


def grow_rows(bench, size, script, query, change):
    grow(bench, size, lambda part, count: load_query(part, script(count), query, change))


@case
def growth_text(bench):
    """1,000 texts of 2 kB and 20 kB, joined by their whole value."""
    grow_rows(
        bench,
        20_000,
        lambda size: f"""CREATE TABLE page (id INTEGER PRIMARY KEY, body TEXT);
            INSERT INTO page {rows(1000, f"value, hex(zeroblob({size // 2})) || value")};
            CREATE TABLE seen (id INTEGER PRIMARY KEY, body TEXT);
            INSERT INTO seen SELECT * FROM page WHERE id % 2 = 0""",
        "SELECT p.id, p.body, s.id AS seen FROM shop.page p LEFT JOIN shop.seen s ON s.body = p.body",
        "UPDATE page SET body = body || 'x' WHERE id % 10 = 0",
    )


@case
def growth_keys(bench):
    """10,000 and 100,000 rows with a key of two texts in no order, joined by it."""
    key = "'r' || (value % 7), printf('%x', value * 2654435761 % 4294967296)"
    table = "(region TEXT NOT NULL, code TEXT NOT NULL, n INTEGER, PRIMARY KEY (region, code))"
    grow_rows(
        bench,
        100_000,
        lambda count: f"""CREATE TABLE item {table}; INSERT INTO item {rows(count, f"{key}, value")};
            CREATE TABLE stock {table}; INSERT INTO stock SELECT * FROM item WHERE n % 3 > 0""",
        "SELECT i.region, i.code, i.n, s.n AS held FROM shop.item i"
        " LEFT JOIN shop.stock s ON s.region = i.region AND s.code = i.code",
        "UPDATE stock SET n = n + 10 WHERE n % 10 = 0",
    )


@case
def growth_skew(bench):
    """10,000 and 100,000 rows, of which 90% join one row. That and a tenth of them change."""
    grow_rows(
        bench,
        100_000,
        lambda count: f"""CREATE TABLE sale (id INTEGER PRIMARY KEY, buyer INTEGER, n INTEGER);
            INSERT INTO sale {rows(count, "value, iif(value % 10, 1, value / 10), value % 97")};
            CREATE TABLE buyer (id INTEGER PRIMARY KEY, rank INTEGER);
            INSERT INTO buyer {rows(count // 10, "value, value % 5")}""",
        "SELECT s.id, s.n, b.rank FROM shop.sale s LEFT JOIN shop.buyer b ON b.id = s.buyer"
        " WHERE s.n NOT IN (SELECT rank FROM shop.buyer WHERE rank IS NOT NULL AND id < 3)",
        "UPDATE buyer SET rank = rank + 1 WHERE id = 1; UPDATE sale SET n = n + 1 WHERE id % 10 = 1",
    )


@case
def growth_transaction(bench):
    """One transaction that changes 40% of 10,000 and 100,000 rows, which repeat and have no key."""
    grow_rows(
        bench,
        100_000,
        lambda count: f"""CREATE TABLE event (kind INTEGER, n INTEGER);
            INSERT INTO event {rows(count, "value % 5, value % 11")}""",
        "SELECT kind, n + 1 AS n FROM shop.event",
        "UPDATE event SET n = n + 1 WHERE kind < 2",
    )


@case
def growth_files(bench):
    """1,000 and 10,000 CSV files of three rows as one source, and then one more."""

    def write(bench, index):
        lines = "".join(f"{3 * index + i},{index}\n" for i in range(3))
        (bench.folder / f"in/part{index}.csv").write_text(f"id,n\n{lines}")

    def commands(bench, count):
        (bench.folder / "in").mkdir()
        for index in range(count):
            write(bench, index)
        bench.init()
        bench.millrace("connect", "files", "file:in")
        yield "reverse", "reverse", "files", "part*.csv", "--as", "parts"
        bench.map("result", "SELECT * FROM files.parts", "--key", "id")
        for index, strategy in enumerate(("batch", "micro"), count):
            bench.remove("dw.db")
            yield f"{strategy}, first load", "run", "result", "--strategy", strategy
            write(bench, index)
            yield f"{strategy}, changes", "run", "result", "--strategy", strategy
        yield "query", "query", "SELECT sum(n) FROM files.parts"
        bench.expect("rows", bench.sqlite("dw.db", "SELECT count(*) FROM result"), str(3 * count + 6))

    grow(bench, 10_000, commands)
