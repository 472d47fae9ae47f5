"""What the tests of dimensions share: a target on each database, and the rules of history."""

import itertools
from datetime import datetime, timezone

from harness import Case
from servers import MariaDB, Postgres


def moment(value):
    """A date or time from any of the databases, in UTC and without a zone."""
    if isinstance(value, str):
        value = datetime.fromisoformat(value)
    if isinstance(value, datetime) and value.tzinfo:
        value = value.astimezone(timezone.utc).replace(tzinfo=None)
    return value


class Warehouse(Case):
    """The source is shop.db, and the target dw is on `server`, or else in dw.db."""

    server = None

    def prepare(self, script):
        self.init_shop(script)
        if self.server:
            self.dw = self.server.shared().database()
            self.millrace("connect", "dw", self.dw.url)

    def change(self, script):
        self.execute("shop.db", script)

    def ask(self, sql):
        return self.dw.query(sql) if self.server else self.query("dw.db", sql)

    def dimension(self, name, sql, module="scd2", key="id", **options):
        settings = [word for pair in options.items() for word in ("--option", "=".join(pair))]
        self.map(name, sql, "--module", module, "--key", key, *settings)

    def history(self, table, columns):
        """Gives for each id its versions in order, as (number, from, to, values), having checked
        what must hold of any history."""
        rows = self.ask(f"SELECT id, is_current, version_key, valid_from, valid_to, {columns} FROM {table}")
        self.assertEqual(len({row[2] for row in rows}), len(rows), "version keys repeat")
        keys = {}
        for key, current, number, begin, end, *values in rows:
            self.assertEqual(bool(current), end is None)
            keys.setdefault(key, []).append((number, moment(begin), moment(end), tuple(values)))
        for key, versions in keys.items():
            versions.sort(key=lambda version: version[1])
            for _, begin, end, _ in versions:
                self.assertTrue(end is None or begin < end, (key, versions))
            for earlier, later in itertools.pairwise(versions):
                self.assertTrue(earlier[2] is not None and earlier[2] <= later[1], (key, versions))
        return keys

    def assert_unbroken(self, versions):
        for earlier, later in itertools.pairwise(versions):
            self.assertEqual(earlier[2], later[1], versions)


def on_servers(case, names):
    """Adds to `names` a copy of the class `case` for each server."""
    for server in (Postgres, MariaDB):
        name = case.__name__ + "On" + server.__name__
        names[name] = type(name, (case,), {"server": server, "__module__": case.__module__})
