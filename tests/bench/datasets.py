"""Seeded data, as queries for the sqlite3 shell. A value depends only on its row's number."""

from dataclasses import dataclass

PRIME = 2147483647


def draw(seed, limit):
    """SQL for a pseudo-random integer below `limit`. Squaring hides the row number's stride."""
    mixed = f"((value * {48271 + 7919 * seed} + {104729 * seed}) % {PRIME})"
    return f"({mixed} * {mixed} % {PRIME} % {limit})"


def choose(seed, *words):
    arms = " ".join(f"WHEN {index} THEN '{word}'" for index, word in enumerate(words))
    return f"CASE {draw(seed, len(words))} {arms} END"


def money(seed):
    return f"printf('%.2f', {draw(seed, 100000)} / 100.0)"


@dataclass
class Table:
    """`columns` maps each name to its declared type and its value in SQL."""

    name: str
    rows: int
    columns: dict
    key: str = "id"

    def create(self):
        columns = [f"{name} {kind}" for name, (kind, _) in self.columns.items()]
        key = [f"PRIMARY KEY ({self.key})"] if self.key else []
        return f"CREATE TABLE {self.name} ({', '.join(columns + key)})"

    def select(self):
        values = ", ".join(f"{sql} AS {name}" for name, (_, sql) in self.columns.items())
        return f"SELECT {values} FROM generate_series(1, {self.rows})"

    def fill(self):
        return f"{self.create()}; INSERT INTO {self.name} {self.select()};"

    def write_csv(self, bench):
        (bench.folder / "in").mkdir(exist_ok=True)
        settings = [".mode csv", '.separator , "\\n"', ".headers on", f".once in/{self.name}.csv"]
        bench.sqlite(":memory:", *settings, self.select())

    def import_csv(self):
        return [self.create(), f".import --csv --skip 1 in/{self.name}.csv {self.name}"]


def orders(rows, key="id", **changed):
    columns = {
        "id": ("INTEGER", "value"),
        "customer_id": ("INTEGER", f"1 + {draw(1, max(rows // 20, 1))}"),
        "product_id": ("INTEGER", f"1 + {draw(2, 1000)}"),
        "quantity": ("INTEGER", f"1 + {draw(3, 9)}"),
        "price": ("DECIMAL(10,2)", money(4)),
        "day": ("DATE", f"date(2458849.5 + {draw(5, 1500)})"),
        "status": ("TEXT", choose(6, "new", "paid", "shipped", "returned")),
        "note": ("TEXT", f"{choose(7, 'gift', 'call,first', 'café', 'door')} || {draw(8, 10**6)}"),
    }
    return Table("orders", rows, {**columns, **changed}, key)


def customers(order_rows):
    columns = {
        "id": ("INTEGER", "value"),
        "name": ("TEXT", f"'Customer ' || {draw(11, 10**7)}"),
        "country": ("TEXT", f"'Country ' || {draw(12, 40)}"),
    }
    return Table("customers", order_rows // 20, columns)


def products():
    columns = {"id": ("INTEGER", "value"), "category": ("TEXT", f"'Category ' || {draw(21, 25)}")}
    return Table("products", 1000, columns)
