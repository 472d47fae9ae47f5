"""Life stories: a seeded mix of changes to the data, the design and the way it is run.

After each run, every target is compared with what its plain query gives in an SQLite of the test's own,
and with what its module must make of the rows that it held before. Each step has a seed of its own, so a
story can be told again with steps left out.
"""

import contextlib
import copy
import json
import random
import re
import shutil
import sqlite3
import subprocess
from collections import Counter
from dataclasses import dataclass, field

from harness import MILLRACE, TIMEOUT

WORDS = ["a", "A", "b", "c", "a ", "", None]
NUMBERS = [-2, 0, 1, 2, 3, 5, 8, None]
IDS = range(1, 13)
# name: (key, {column: values})
TABLES = {
    "cust": (["id"], dict(id=IDS, name=WORDS, region=WORDS, tier=NUMBERS)),
    "ord": (["id"], dict(id=range(1, 25), cust=[*IDS, None], qty=NUMBERS, status=WORDS)),
    "visit": ([], dict(cust=[1, 2, 3, None], kind=["a", "b", None], n=[1, 2])),
    "stock": (["site", "item"], dict(site=["n", "s", "w"], item=range(1, 6), qty=NUMBERS)),
}
TEXTS = {"name", "region", "status", "kind", "site", "side"}
# target: its queries, each with the key that it may be given. All have `id` and `v`, which rules and chains use.
QUERIES = {
    "people": [
        ("id", "SELECT id, name, tier AS v FROM {cust}"),
        ("id", "SELECT id, name, region, tier AS v FROM {cust}"),
        ("id", "SELECT id, region AS name, tier AS v FROM {cust} WHERE tier > 0"),
        ("id", "SELECT id, tier + var('k') AS v FROM {cust}"),
        ("id", "SELECT c.id, c.name, c.tier AS v FROM {cust} c WHERE EXISTS (SELECT 1 FROM {ord} o WHERE o.cust = c.id)"),
    ],
    "sales": [
        ("id", "SELECT id, cust, qty AS v FROM {ord}"),
        ("id", "SELECT id, cust, status, qty AS v FROM {ord} WHERE qty >= var('k')"),
        ("id", "SELECT o.id, o.cust, c.name, o.qty AS v FROM {ord} o JOIN {cust} c ON c.id = o.cust"),
        ("id", "SELECT o.id, o.cust, c.name, o.qty AS v FROM {ord} o LEFT JOIN {cust} c ON c.id = o.cust"),
        ("id", "SELECT o.id, o.cust, p.v FROM {ord} o LEFT JOIN dw.people p ON p.id = o.cust{current}"),
    ],
    "totals": [
        ("id", "SELECT cust AS id, sum(qty) AS v FROM {ord} GROUP BY cust"),
        ("id", "SELECT cust AS id, max(qty) AS v, count(*) AS n FROM {ord} GROUP BY cust"),
        ("id,status", "SELECT cust AS id, status, sum(qty) AS v FROM {ord} GROUP BY cust, status"),
        ("id", "SELECT cust AS id, sum(v) AS v FROM dw.sales GROUP BY cust"),
        ("id", "SELECT item AS id, min(qty) AS v FROM {stock} GROUP BY item HAVING count(*) > 1"),
    ],
    "seen": [
        ("", "SELECT cust AS id, n AS v FROM {visit}"),
        ("", "SELECT cust AS id, kind, n AS v FROM {visit}"),
        ("id,v", "SELECT DISTINCT cust AS id, n AS v FROM {visit}"),
        ("id,site", "SELECT item AS id, site, qty AS v FROM {stock}"),
        ("", "SELECT id, v FROM dw.people UNION ALL SELECT cust, n FROM {visit}"),
    ],
    "top": [
        ("id", "SELECT id, count(*) AS v FROM dw.totals GROUP BY id"),
        ("id", "SELECT id, max(v) AS v FROM dw.seen GROUP BY id"),
        ("id", "SELECT id, qty AS v FROM {ord} WHERE qty IS NOT NULL ORDER BY qty DESC, id LIMIT 4"),
    ],
    # These two share the table `both`, by scopes.
    "left": [
        ("id,side", "SELECT id, '{side}' AS side, tier AS v FROM {cust}"),
        ("id,side", "SELECT id, '{side}' AS side, tier AS v FROM {cust} WHERE tier > var('k')"),
    ],
    "right": [
        ("id,side", "SELECT id, '{side}' AS side, qty AS v FROM {ord}"),
        ("id,side", "SELECT cust AS id, '{side}' AS side, sum(qty) AS v FROM {ord} GROUP BY cust"),
    ],
}
RULES = {
    "v > 0": "v > 0",
    "v IS NOT NULL": "v IS NOT NULL",
    "id <> 2 AND v <> 3": "id <> 2 AND v <> 3",
    "v <= var('k') + 3": "v <= var('k') + 3",
    "id references {cust}": "id IS NULL OR id IN (SELECT id FROM {cust})",
    "unique (v)": "v IS NULL OR (SELECT count(*) FROM r AS other WHERE other.v = r.v) = 1",
}
# What a story may earn. Any other refusal is a load that is stuck for no fault of its user's.
EARNED = re.compile(
    "has not been loaded|was not run, as|has no journal|--adopt|holds (several rows|versions|old versions)"
    "|both feeds and reads"
)
VERSION = ["version_key", "valid_from", "valid_to", "is_current"]


class Wrong(AssertionError):
    pass


class File:
    """An SQLite database, with the methods of one on a server."""

    def __init__(self, path):
        self.path, self.url = path, f"sqlite:{path.name}"

    def connect(self):
        connection = sqlite3.connect(self.path, isolation_level=None, timeout=TIMEOUT)
        connection.execute("PRAGMA synchronous = off")
        return connection

    def execute(self, script):
        with contextlib.closing(self.connect()) as connection:
            connection.executescript(script)


class Place:
    """A database of any technology, which can be read, saved and restored."""

    def __init__(self, name, folder, server):
        self.name, self.folder, self.server = name, folder, server
        self.kind = server.scheme if server else "sqlite"
        self.db = server.database() if server else File(folder / f"{name}.db")
        self.saved = None
        self.errors = server.client().Error if server else sqlite3.Error

    def quote(self, name):
        return f"`{name}`" if self.kind == "mariadb" else f'"{name}"'

    def read(self, table):
        """Its rows as dictionaries; None if it is missing."""
        if not self.server and not self.db.path.exists():
            return None
        with contextlib.closing(self.db.connect()) as connection:
            cursor = connection.cursor()
            try:
                cursor.execute(f"SELECT * FROM {self.quote(table)}")
            except self.errors:
                return None
            return [dict(zip((d[0] for d in cursor.description), row)) for row in cursor.fetchall()]

    def client(self, program, *options, **keywords):
        command = [self.server.programs / program, self.db.url, *options]
        return subprocess.run(command, check=True, capture_output=True, **keywords).stdout

    def save(self):
        if self.kind == "postgresql":
            self.saved = self.client("pg_dump", "--clean", "--if-exists")
        elif self.kind == "mariadb":
            # As its dump program does it: each table with its rows, and then the triggers.
            self.saved = []
            for table, _ in self.db.query("SHOW FULL TABLES WHERE table_type = 'BASE TABLE'"):
                create = self.db.query(f"SHOW CREATE TABLE `{table}`")[0][1]
                self.saved += [(f"DROP TABLE IF EXISTS `{table}`", None), (create, None)]
                stored = [f"`{c[0]}`" for c in self.db.query(f"SHOW COLUMNS FROM `{table}`") if "GENERATED" not in c[5]]
                insert = f"INSERT INTO `{table}` ({', '.join(stored)}) VALUES %s"
                self.saved += [(insert, [row]) for row in self.db.query(f"SELECT {', '.join(stored)} FROM `{table}`")]
            for name, event, table, body, timing, *_ in self.db.query("SHOW TRIGGERS"):
                self.saved += [(f"DROP TRIGGER IF EXISTS `{name}`", None)]
                self.saved += [(f"CREATE TRIGGER `{name}` {timing} {event} ON `{table}` FOR EACH ROW {body}", None)]
        else:
            self.saved = sqlite3.connect(":memory:")
            with contextlib.closing(self.db.connect()) as connection:
                connection.backup(self.saved)

    def restore(self):
        if self.kind == "postgresql":
            self.client("psql", input=self.saved)
            return
        with contextlib.closing(self.db.connect()) as connection:
            if self.kind == "sqlite":
                self.saved.backup(connection)
            else:
                connection.cursor().execute("SET sql_mode = 'ANSI_QUOTES,PIPES_AS_CONCAT,NO_AUTO_VALUE_ON_ZERO'")
                for statement in self.saved:
                    connection.cursor().execute(*statement)

    def clone(self):
        """Goes on in a copy. Gives the database that is left behind."""
        old, kept = self.db, self.saved
        self.save()
        self.db = self.server.database() if self.server else File(old.path.with_stem(old.path.stem + "x"))
        self.restore()
        self.saved = kept
        return old


@dataclass
class Mapping:
    name: str
    table: str
    key: list = field(default_factory=list)
    sql: str = ""
    module: str = "sync"
    option: str = ""
    group: str = ""
    side: str = ""


@dataclass
class Design:
    mappings: dict = field(default_factory=dict)
    rules: dict = field(default_factory=dict)
    k: int = 1
    # The datastore of each source table, and its connection.
    names: dict = field(default_factory=dict)


def literal(value):
    return "NULL" if value is None else f"'{value}'" if isinstance(value, str) else str(value)


def bag(rows, columns):
    return Counter(tuple(row.get(column) for column in columns) for row in rows)


class Story:
    STEPS = dict(
        change=24, run=30, remap=6, strategy=4, capture=2, module=3, rule=3, rename=2, group=4, variable=2, scope=1,
        export=2, revert=1, save=3, restore=2, move=1, migrate=3, meddle=3, remove=1, journals=1, ask=3, twin=1,
    )  # fmt: skip

    def __init__(self, folder, seed, source=None, target=None):
        self.folder, self.seed, self.log, self.refusals = folder, seed, [], []
        self.design, self.exported, self.left_behind, self.checked = Design(), None, None, 0
        self.random = random.Random(seed)
        self.dw = Place("dw", folder, target)
        shop, crm = Place("shop", folder, source), Place("crm", folder, source)
        homes = self.random.choice([[shop], [shop], [shop, crm], [shop, self.dw]])
        self.homes = {table: self.random.choice(homes) for table in TABLES}
        self.places = {place.name: place for place in [*self.homes.values(), self.dw]}
        self.do("init", "w.millrace")
        for table in TABLES:
            self.design.names[table] = f"{self.homes[table].name}.{table}"
            self.execute(self.homes[table], self.create(table, table))
            self.execute(self.homes[table], self.fill(table, table, 9))
        for place in self.places.values():
            self.do("connect", place.name, place.db.url)
            if place in self.homes.values():
                self.do("reverse", place.name)
        self.do("variable", "k", "1", "--type", "integer")
        self.usual = self.random.choice(["micro", "micro", "mini", "batch"])
        self.slots = [slot for slot in QUERIES if self.random.random() < 0.6] or ["sales"]
        for slot in self.slots:
            self.remap(slot)

    def tell(self, steps):
        # A story that lacks half of the kinds of step goes deeper into the others.
        weights = [w if w > 9 else w * self.random.choice([0, 0, 1, 3]) for w in self.STEPS.values()]
        for number in steps:
            self.random = random.Random(f"{self.seed}/{number}")
            (step,) = self.random.choices(list(self.STEPS), weights)
            getattr(self, step)()
        self.run(everything=True)
        for refusal in self.refusals:
            if not EARNED.search(refusal):
                self.wrong(refusal)

    def wrong(self, what):
        raise Wrong("\n".join([what, f"in story {self.seed}:", *self.log]))

    def call(self, *arguments):
        self.log.append("millrace " + " ".join(f'"{a}"' if " " in a or not a else a for a in arguments))
        done = subprocess.run(
            [MILLRACE, "--format", "json", *arguments], cwd=self.folder, capture_output=True, text=True, timeout=TIMEOUT
        )
        self.log += [f"  # {line}" for line in done.stderr.splitlines()]
        if done.returncode not in (0, 1) or "CRITICAL" in done.stderr or "WARNING **" in done.stderr:
            self.wrong(f"status {done.returncode}")
        if done.returncode and arguments[0] != "verify":
            self.refusals += [line for line in done.stderr.splitlines() if line.startswith("millrace:")]
        return done

    def do(self, *arguments):
        return self.call(*arguments).returncode == 0

    def execute(self, place, script, may_fail=False):
        self.log.append(f"{place.name}> {script}")
        try:
            place.db.execute(script)
        except place.errors as error:
            self.log.append(f"  # {error}")
            if not may_fail:
                self.wrong("the application's statement failed")

    # The sources

    def create(self, table, name):
        key, columns = TABLES[table]
        parts = [f"{c} {'VARCHAR(20)' if c in TEXTS else 'INTEGER'}{' NOT NULL' * (c in key)}" for c in columns]
        return f"CREATE TABLE {name} ({', '.join(parts + [f'''PRIMARY KEY ({', '.join(key)})'''] * bool(key))})"

    def fill(self, table, name, count, taken=()):
        key, columns = TABLES[table]
        taken, statements = set(taken), []
        for _ in range(count):
            row = {column: self.random.choice(values) for column, values in columns.items()}
            if not key or tuple(row[k] for k in key) not in taken:
                taken.add(tuple(row[k] for k in key))
                statements.append(f"({', '.join(map(literal, row.values()))})")
        return f"INSERT INTO {name} ({', '.join(columns)}) VALUES {', '.join(statements)}" if statements else "SELECT 1"

    def change(self):
        for _ in range(self.random.randint(1, 3)):
            table = self.random.choice(list(TABLES))
            place, (key, columns) = self.homes[table], TABLES[table]
            rows = sorted(place.read(table), key=repr)
            row = self.random.choice(rows) if rows else None
            what = self.random.choice(["insert", "insert", "update", "update", "delete"]) if row else "insert"
            if what == "insert":
                self.execute(place, self.fill(table, table, 3, bag(rows, key)))
                continue
            by = self.random.choice([key or list(columns), [self.random.choice(list(columns))]])
            where = " AND ".join(f"{c} IS NULL" if row[c] is None else f"{c} = {literal(row[c])}" for c in by)
            column = self.random.choice(list(columns))
            value = literal(self.random.choice(columns[column]))
            verb = f"DELETE FROM {table}" if what == "delete" else f"UPDATE {table} SET {column} = {value}"
            self.execute(place, f"{verb} WHERE {where}", may_fail=what == "update" and column in key)

    def migrate(self):
        table = self.random.choice(list(TABLES))
        place, columns = self.homes[table], list(TABLES[table][1])
        listed, last = ", ".join(columns), columns[-1]
        anew = f"{self.create(table, 'fresh')}; {self.fill(table, 'fresh', 8)}"
        script = self.random.choice([
            f"DROP TABLE {table}; {self.create(table, table)}; {self.fill(table, table, 8)}",
            f"{anew}; DROP TABLE {table}; ALTER TABLE fresh RENAME TO {table}",
            f"DROP TABLE IF EXISTS old_{table}; {anew}; ALTER TABLE {table} RENAME TO old_{table}; "
            f"ALTER TABLE fresh RENAME TO {table}",
            f"{self.create(table, 'fresh')}; INSERT INTO fresh SELECT {listed} FROM {table}; DROP TABLE {table}; "
            f"ALTER TABLE fresh RENAME TO {table}",
            f"ALTER TABLE {table} RENAME TO fresh; UPDATE fresh SET {last} = NULL; ALTER TABLE fresh RENAME TO {table}",
            f"ALTER TABLE {table} ADD COLUMN extra{self.random.randrange(999)} INTEGER DEFAULT 4",
            f"DELETE FROM {table}" if place.kind == "sqlite" else f"TRUNCATE {table}",
            {"sqlite": "VACUUM", "postgresql": f"VACUUM FULL {table}", "mariadb": f"OPTIMIZE TABLE {table}"}[place.kind],
        ])  # fmt: skip
        self.execute(place, script)
        if self.random.random() < 0.3:
            self.do("reverse", place.name, table)

    # Operations

    def save(self):
        place = self.random.choice(list(self.places.values()))
        self.log.append(f"save {place.name}")
        place.save()

    def restore(self):
        for place in self.places.values():
            if place.saved and self.random.random() < 0.7:
                self.log.append(f"restore {place.name}")
                place.restore()

    def move(self):
        """A database is copied and the design pointed at the copy, or back at what was left behind."""
        if self.left_behind and self.random.random() < 0.6:
            place, db = self.left_behind
            self.left_behind, place.db = (place, place.db), db
        else:
            place = self.random.choice(list(self.places.values()))
            if self.left_behind:
                return
            self.log.append(f"clone {place.name}")
            self.left_behind = place, place.clone()
        self.do("connect", place.name, place.db.url)
        self.exported = None

    def twin(self):
        """Another context loads the copy of a database, beside the first."""
        if self.left_behind:
            place, db = self.left_behind
            for other in self.places.values():
                self.do("connect", other.name, (db if other is place else other.db).url, "--context", "twin")
            place.db, db = db, place.db
            self.run(context="twin")
            place.db = db

    def meddle(self):
        if not (mapping := self.pick()) or self.dw.read(mapping.table) is None:
            return
        table, some = self.dw.quote(mapping.table), self.random.choice(IDS)
        scripts = [
            f"UPDATE {table} SET v = 77 WHERE id <= {some}",
            f"DELETE FROM {table} WHERE id >= {some}",
            f"DELETE FROM {table}" if self.dw.kind == "sqlite" else f"TRUNCATE {table}",
            f"DROP TABLE {table}",
            f"CREATE INDEX mine{self.random.randrange(9999)} ON {table} (v)",
            f"ALTER TABLE {table} ADD COLUMN note INTEGER; UPDATE {table} SET note = id",
        ]
        if mapping.module != "scd2":
            scripts += [f"INSERT INTO {table} (id, v) VALUES ({some + 50}, 1)", f"UPDATE {table} SET id = 60 WHERE id = {some}"]
        self.execute(self.dw, self.random.choice(scripts), may_fail=True)

    def journals(self):
        place = self.random.choice(list(self.homes.values()))
        if mapping := self.pick():
            self.do("journals", *self.random.choice([("--stop", place.name), ("--start", mapping.name), (place.name, "--bound", "2")]))

    # The design

    def pick(self):
        slot = self.random.choice(self.slots)
        return self.design.mappings.get(slot)

    def spell(self, design, sql, mapping=None):
        people = design.mappings.get("people")
        current = " AND p.is_current" if people and people.module == "scd2" else ""
        return sql.format(**design.names, current=current, side=mapping and mapping.side)

    def remap(self, slot=None, side=None):
        slot = slot or self.random.choice(self.slots)
        old = self.design.mappings.get(slot)
        new = copy.copy(old) or Mapping(slot + "_m", slot)
        if slot in ("left", "right"):
            new.table, new.side = "both", side or new.side or slot
        tables = {mapping.table for mapping in self.design.mappings.values()}
        key, sql = self.random.choice(
            [q for q in QUERIES[slot] if all(t in tables for t in QUERIES if f"dw.{t}" in q[1]) and (q[0] or new.module in ("sync", "append"))]
        )  # fmt: skip
        # The sources' names stay open, as a rename changes them.
        new.sql = self.spell(Design(self.design.mappings, names={t: f"{{{t}}}" for t in TABLES}), sql, new)
        new.key = key.split(",") if key else []
        options = ["--key", key] * bool(key)
        if not old:
            options += ["--strategy", self.usual]
        if old and old.key and not key:
            self.do("set", new.name, "key", "")
            old.key = []
        if self.do("map", new.name, "--into", f"dw.{new.table}", "--sql", self.spell(self.design, new.sql), *options):
            self.design.mappings[slot] = new
            if new.side:
                self.do("set", new.name, "scope", f"side = '{new.side}'")
            if not old and self.random.random() < 0.4:
                self.module(new)

    def scope(self):
        slot = self.random.choice(["left", "right"])
        if slot in self.design.mappings:
            self.remap(slot, slot + self.random.choice(["", "2"]))

    def strategy(self):
        if mapping := self.pick():
            self.do("set", mapping.name, "strategy", self.random.choice(["batch", "mini", "micro", "micro", "realtime"]))
            self.do("set", mapping.name, "capture", "")

    def capture(self):
        if mapping := self.pick():
            self.do("set", mapping.name, "strategy", "micro")
            self.do("set", mapping.name, "capture", self.random.choice(["trigger", "query", ""]))

    def module(self, mapping=None):
        if not (mapping := mapping or self.pick()):
            return
        module = self.random.choice(["sync", "sync", "merge", "append", "scd2"] if mapping.key else ["sync", "append"])
        if mapping.side and module == "scd2":
            return
        option = self.random.choice(["", "", "flag" if module == "merge" else "" if module == "scd2" else "surrogate"])
        if mapping.option and self.do("set", mapping.name, f"option.{mapping.option}", ""):
            mapping.option = ""
        if self.do("set", mapping.name, "module", module):
            if "scd2" in (module, mapping.module) and module != mapping.module:
                self.execute(self.dw, f"DROP TABLE IF EXISTS {self.dw.quote(mapping.table)}")
            mapping.module = module
            if option and mapping.key and not mapping.side and self.do("set", mapping.name, f"option.{option}", option + "_col"):
                mapping.option = option

    def rule(self):
        if mapping := self.pick():
            name, condition = self.random.choice(["one", "two"]), self.random.choice(list(RULES))
            if (mapping.table, name) in self.design.rules and self.random.random() < 0.6:
                if self.do("rule", f"dw.{mapping.table}", name, "--remove"):
                    del self.design.rules[mapping.table, name]
            elif self.do("rule", f"dw.{mapping.table}", name, self.spell(self.design, condition)):
                self.design.rules[mapping.table, name] = condition

    def rename(self):
        suffix = str(self.random.randrange(3))
        if self.random.random() < 0.3:
            table = self.random.choice(list(TABLES))
            name = f"{self.homes[table].name}.{table}{suffix}"
            if name != self.design.names[table] and self.do("rename", self.design.names[table], table + suffix):
                self.design.names[table] = name
        elif (mapping := self.pick()) and all(m.name != "m" + suffix for m in self.design.mappings.values()):
            if self.do("rename", mapping.name, "m" + suffix):
                mapping.name = "m" + suffix

    def group(self):
        group = self.random.choice(["g", "g", "h", ""])
        for _ in range(self.random.randint(1, 3)):
            if (mapping := self.pick()) and self.do("set", mapping.name, "group", group):
                mapping.group = group

    def variable(self):
        self.design.k = self.random.randrange(4)
        self.do("variable", "k", str(self.design.k))

    def remove(self):
        slot = self.random.choice(self.slots)
        if slot in self.design.mappings and self.do("remove", self.design.mappings[slot].name):
            del self.design.mappings[slot]

    def export(self):
        if self.do("export", "design"):
            self.exported = copy.deepcopy(self.design)

    def revert(self):
        if self.exported and self.do("import", "design"):
            self.design = copy.deepcopy(self.exported)

    # Runs, and what they must give

    def result(self, design, mapping, k, judged=True):
        """The columns and rows of the plain query, over all tables as they are now."""
        with contextlib.closing(sqlite3.connect(":memory:")) as db:
            db.create_function("var", 1, lambda name: k)
            rules = [RULES[c] for (table, _), c in design.rules.items() if table == mapping.table and judged]
            sql = f"WITH r AS ({mapping.sql}) SELECT * FROM r WHERE " + " AND ".join(
                [f"({rule}) IS NOT FALSE" for rule in rules] or ["1"]
            )
            sql = sql.format(**{table: table for table in TABLES})
            for table, place in [*self.homes.items(), *((t, self.dw) for t in QUERIES if f"dw.{t}" in sql)]:
                rows = place.read(table) or []
                columns = sorted({*(rows[0] if rows else ()), *(TABLES[table][1] if table in TABLES else ["id", "v", "cust", "is_current"])})
                db.execute(f"CREATE TABLE {table} ({', '.join(columns)})")
                values = [[v if isinstance(v, (str, type(None))) else 0 if c in VERSION[1:3] else int(v) if v == int(v) else float(v)
                           for c in columns for v in [row.get(c)]] for row in rows]  # fmt: skip
                db.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * len(columns))})", values)
            cursor = db.execute(sql.replace("dw.", ""))
            columns = [d[0] for d in cursor.description]
            return columns, [dict(zip(columns, row)) for row in cursor]

    def same(self, what, got, expected):
        if got != expected:
            self.wrong(f"{what}: has {list((got - expected).elements())}, lacks {list((expected - got).elements())}")

    def judge(self, design, mapping, k, before, after):
        columns, result = self.result(design, mapping, k)
        what, key = f"{mapping.module} {mapping.name} {columns}", mapping.key
        if after is None:
            self.wrong(f"{what}: no table")
        before = before or []
        if mapping.side:
            before, after = ([row for row in rows if row["side"] == mapping.side] for rows in (before, after))
        keys, offered = bag(result, key), bag(self.result(design, mapping, k, judged=False)[1], key)
        gone = [row for row in before if tuple(row.get(c) for c in key) not in keys]
        if mapping.module == "scd2":
            before = [{"is_current": True, **row} for row in before]
            gone = [{"is_current": True, **row} for row in gone]
            held = [row for row in gone if row.get("is_current") and tuple(row.get(c) for c in key) in offered]
            self.same(what, bag([row for row in after if row["is_current"]], columns), bag(result + held, columns))
            kept = [c for c in columns + VERSION[:2] if before and c in before[0] and c in after[0]]
            self.same(what + " history", bag(before, kept) & bag(after, kept), bag(before, kept))
            fresh = bag(result, columns) - bag([row for row in before if row.get("is_current")], columns)
            if len(after) != len(before) + fresh.total():
                self.wrong(f"{what}: {len(after)} versions after {len(before)} and {fresh.total()} changes")
        elif mapping.module == "append":
            had = bag(before, key)
            new = [row for row in result if tuple(row[c] for c in key) not in had]
            expected = bag(before + new, columns) if key else bag(before, columns) | bag(result, columns)
            self.same(what, bag(after, columns), expected)
        else:
            self.same(what, bag(after, columns), bag(result + gone * (mapping.module == "merge"), columns))
        if mapping.option == "flag":
            live = bag([row for row in after if not row["flag_col"]], key)
            self.same(what + " flags", live, keys | (live & offered))
        # A row that stays keeps its number, and what the user wrote beside it.
        for column in ["note"] + ["surrogate_col"] * (mapping.option == "surrogate"):
            if key and mapping.module != "scd2" and before and {column, *key} <= set(before[0]) and len(bag(before, key)) == len(before):
                staying = [row for row in before if tuple(row[c] for c in key) in keys and row[column] is not None]
                self.same(f"{what} {column}", bag(staying, key + [column]) & bag(after, key + [column]), bag(staying, key + [column]))
        self.checked += 1

    def targets(self):
        return {table: self.dw.read(table) for table in [*list(QUERIES)[:-2], "both"]}

    def run(self, everything=False, context=None):
        design, options, chance = self.design, [], self.random.random
        if self.exported and not context and chance() < 0.15:
            design, options = self.exported, ["-r", "design"]
        if not design.mappings:
            return
        chosen = list(design.mappings.values())
        if everything or chance() < 0.6:
            options += ["run", "--all"]
        else:
            one = self.random.choice(chosen)
            chosen = [m for m in chosen if m is one or one.group and m.group == one.group]
            options += ["run", one.group or one.name]
        options += ["--until-idle"] + ["--context", context] * bool(context)
        k = design.k
        if chance() < 0.05:
            k = self.random.randrange(4)
            options += ["--set", f"k={k}"]
        if chance() < 0.1:
            options += ["--strategy", self.random.choice(["batch", "mini", "micro", "realtime"])]
        options += ["--full"] * (chance() < 0.05)
        dry = not everything and chance() < 0.08
        before = self.targets()
        done = self.call(*options, *["--dry-run"] * dry)
        if "--adopt" in done.stderr and not dry:
            before = self.targets()
            done = self.call(*options, "--adopt")
        after = self.targets()
        written = {mapping.table for mapping in chosen if not dry}
        for table in set(before) - written:
            if sorted(map(repr, before[table] or [])) != sorted(map(repr, after[table] or [])):
                self.wrong(f"{table} was written")
        if dry:
            return
        # The refusals that a story may earn: its rows are kept, and do not suit a new key.
        for table in re.findall(r"“dw\.(\w+)” (?:already holds several rows|holds versions|holds old versions)", done.stderr):
            self.execute(self.dw, f"DROP TABLE {self.dw.quote(table)}")
            return
        reports = json.loads(done.stdout or "[]")
        loaded = {r["mapping"] for r in reports if r["status"] == "done"}
        for mapping in chosen:
            if done.returncode == 0 or mapping.name in loaded:
                self.judge(design, mapping, k, before[mapping.table], after[mapping.table])
        for side in ("left", "right"):
            if before["both"] and not any(m.side.startswith(side) for m in chosen):
                rows = [[r for r in state["both"] or [] if (r["side"] or "").startswith(side)] for state in (before, after)]
                self.same("the other scope", bag(rows[1], ["id", "side", "v"]), bag(rows[0], ["id", "side", "v"]))

    def ask(self):
        """A query is never answered from a stale target, and `verify` tells whether a target is stale."""
        if not (mapping := self.pick()):
            return
        done = self.call("query", self.spell(self.design, mapping.sql))
        if done.returncode == 0:
            columns, rows = self.result(self.design, mapping, self.design.k, judged=False)
            self.same("the query", bag(json.loads(done.stdout), columns), bag(rows, columns))
        held = self.dw.read(mapping.table)
        if mapping.module == "sync" and not mapping.side and held is not None:
            columns, rows = self.result(self.design, mapping, self.design.k)
            if self.do("verify", mapping.name) and bag(held, columns) != bag(rows, columns):
                self.wrong("verify passed a stale target")
