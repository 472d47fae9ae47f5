"""What the tests of capture on servers share."""

import contextlib
import sqlite3
from collections import Counter

from following import Compared
from harness import TIMEOUT


class SQLiteFile:
    """A file that is used as a server's database is."""

    server = None

    def __init__(self, path):
        self.path, self.url = path, f"sqlite:{path}"

    def connect(self):
        return sqlite3.connect(self.path, timeout=TIMEOUT, isolation_level=None)

    def execute(self, script):
        with contextlib.closing(self.connect()) as db:
            db.executescript(script)

    def query(self, sql):
        with contextlib.closing(self.connect()) as db:
            return db.execute(sql).fetchall()


class Capturing(Compared):
    """The source, which may be any database, answers the queries."""

    capture, prefix = "trigger", "shop."

    def new_database(self, kind, name):
        return kind.shared().database() if kind else SQLiteFile(self.folder / f"{name}.db")

    def connect(self, source, target=None, script=None):
        """Each is a database, a class of server or None for SQLite."""
        self.source, self.target = (
            place if hasattr(place, "url") else self.new_database(place, name)
            for place, name in [(source, "shop"), (target, "dw")]
        )
        self.queries = {}
        if script:
            self.source.execute(script)
        self.millrace("init", "w.millrace")
        self.millrace("connect", "shop", self.source.url)
        self.millrace("connect", "dw", self.target.url)
        self.millrace("reverse", "shop")

    def follow(self, name, sql, *options, group=None):
        super().follow(name, sql, *options)
        self.millrace("set", name, "capture", self.capture)
        if group:
            self.millrace("set", name, "group", group)

    def session(self, **options):
        """A cursor of its own on the source, for transactions that stay open."""
        return self.enterContext(contextlib.closing(self.source.connect(**options))).cursor()

    def compare(self, name):
        held = self.target.query(f"SELECT * FROM {name}")
        return Counter(held), Counter(self.source.query(self.queries[name]))

    def sync(self, *names, resync=None):
        """Runs one cycle, and gives the rows read. `resync` is the reason for a full sync."""
        result = self.cycle(*names, resync=resync)
        header, *rows = (line.split(",") for line in result.stdout.splitlines())
        return sum(int(row[header.index("read")]) for row in rows)

    def step(self, *scripts, resync=None):
        """Follows each change. Gives the rows that the last cycle read."""
        for script in scripts:
            self.source.execute(script)
            try:
                read = self.sync(resync=resync)
            except AssertionError as failure:
                failure.add_note(f"after: {script}")
                raise
        return read
