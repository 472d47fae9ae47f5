"""Keyed requests to a data service, made by wrk."""

import contextlib
import os
import secrets
import shutil
import subprocess
import sys

from cases_postgresql import psql, start_server
from framework import at_least, at_most, case, millrace

ROWS = 1_000_000
SECONDS = 10
CONNECTIONS = 8
TABLE = "CREATE TABLE items (id INTEGER PRIMARY KEY, name TEXT, stock INTEGER)"
FILL = """WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {})
INSERT INTO items SELECT i, 'item ' || i, i * 7 % 1000 FROM n"""

# wrk does not say which request a reply is for, so the keys that await one are counted.
SCRIPT = r"""
local threads, open = {}, {}
wrong = 0
function setup(thread) table.insert(threads, thread) end
function init(arguments) rows = tonumber(arguments[1]) end
function request()
  local id = math.random(rows)
  open[id] = (open[id] or 0) + 1
  return wrk.format(nil, "/v1/data/items?id=" .. id)
end
function response(status, headers, body)
  local id = tonumber(body:match('"id":(%d+)')) or 0
  local expected = ('{"rows":[\n{"id":%d,"name":"item %d","stock":%d}\n],"count":1,'):format(id, id, id * 7 % 1000)
  if status == 200 and (open[id] or 0) > 0 and body:sub(1, #expected) == expected then
    open[id] = open[id] - 1
  else
    wrong = wrong + 1
  end
end
function done(summary, latency)
  local errors = summary.errors
  print(summary.requests / summary.duration * 1e6, latency:percentile(99) / 1000,
        threads[1]:get("wrong") + errors.connect + errors.read + errors.write + errors.timeout)
end
"""


def has_wrk():
    if not shutil.which("wrk"):
        print("Skipped, as wrk is missing. `.ci/install-packages bench` installs it.", file=sys.stderr)
    return shutil.which("wrk")


@contextlib.contextmanager
def serve(bench, mapping):
    """Publishes it under an agent. Gives the agent's address, and the value of Authorization."""
    token = secrets.token_hex(16)
    bench.millrace("set", mapping, "service", mapping)
    tokens = {"MILLRACE_API_TOKEN": secrets.token_hex(16), f"MILLRACE_SERVICE_TOKEN_{mapping.upper()}": token}
    command = millrace("agent", "--listen", "0")
    with subprocess.Popen(command, cwd=bench.folder, env=os.environ | tokens, stderr=subprocess.PIPE, text=True) as agent:
        try:
            yield agent.stderr.readline().split()[-1], f"Bearer {token}"
        finally:
            agent.terminate()
            agent.communicate()


def measure(bench, url, rows):
    bench.init(shop=url)
    bench.map("items", "SELECT id, name, stock FROM shop.items", "--strategy", "virtual")
    (bench.folder / "keys.lua").write_text(SCRIPT)
    with serve(bench, "items") as (address, key):
        options = ["-t1", f"-c{CONNECTIONS}", f"-d{bench.scale(SECONDS)}s", "-s", "keys.lua"]
        output = bench.run(["wrk", *options, "-H", f"Authorization: {key}", address, "--", str(rows)]).output
    rate, slow, wrong = map(float, output.splitlines()[-1].split())
    bench.expect("requests that failed, or got another row", wrong, 0)
    bench.report("keyed requests", None, rate, "a second", at_least(2000))
    bench.report("99th percentile", None, slow, "ms", at_most(20))


@case
def service_sqlite(bench):
    """Random keys of a virtual mapping over 1M rows in SQLite, by HTTP."""
    if has_wrk():
        rows = bench.scale(ROWS)
        bench.sqlite("shop.db", TABLE, FILL.format(rows))
        measure(bench, "sqlite:shop.db", rows)


@case
def service_postgresql(bench):
    """The same over PostgreSQL."""
    if has_wrk():
        with start_server() as server:
            rows, database = bench.scale(ROWS), server.database()
            bench.run(psql(database, TABLE, FILL.format(rows), "VACUUM ANALYZE", "CHECKPOINT"))
            measure(bench, database.url, rows)
