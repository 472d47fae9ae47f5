"""Data services and the API, each at a size and at ten times that. The times are the agent's."""

import contextlib
import csv
import http.client
import io
import json
import os
import secrets
import subprocess
import time
from pathlib import Path
from xml.etree import ElementTree

from cases_growth import LINEAR, rows
from framework import Bench, Failure, Timing, at_most, case, millrace

# For work that must not depend on the size.
FLAT = at_most(3)
PARSERS = {
    "json": lambda text: [[str(value) for value in row.values()] for row in json.loads(text)["rows"]],
    "xml": lambda text: [[value.text for value in row] for row in ElementTree.fromstring(text).iter("row")],
    "csv": lambda text: list(csv.reader(io.StringIO(text)))[1:],
}


class Agent:
    def __init__(self, bench, process, tokens, started):
        self.bench, self.process, self.tokens, self.started = bench, process, tokens, started
        self.timings = {}

    def read_cpu(self):
        # The clock that clock_getcpuclockid() gives. It counts threads that have ended.
        return time.clock_gettime(~self.process.pid << 3 | 2)

    def note(self, label, goal, start, cpu):
        peak = int(Path(f"/proc/{self.process.pid}/status").read_text().split("VmHWM:")[1].split()[0])
        self.timings[label] = Timing(time.perf_counter() - start, self.read_cpu() - cpu, peak * 1024 / 1e6, ""), goal

    @contextlib.contextmanager
    def timed(self, label, goal):
        start, cpu = time.perf_counter(), self.read_cpu()
        yield
        self.note(label, goal, start, cpu)

    def ask(self, path, service=None, method="GET", body=None):
        self.client.request(method, path, body and json.dumps(body), {"Authorization": f"Bearer {self.tokens[service]}"})
        answer = self.client.getresponse()
        text = answer.read().decode()
        if answer.will_close:
            self.client.close()
        if answer.status >= 300:
            raise Failure(f"{path} gave {answer.status}: {text}")
        return text

    def data(self, rest, method="GET", body=None, service="t0"):
        return self.ask(f"/v1/data/{service}{rest}", service, method, body)

    def read_formats(self, label):
        """All of t0 in each format."""
        expected = [line.split("|") for line in self.bench.sqlite("shop.db", "SELECT * FROM t0").splitlines()]
        for name, parse in PARSERS.items():
            with self.timed(f"{label}, {name}", LINEAR):
                texts = [self.data(f".{name}") for _ in range(3)]
            self.bench.expect(f"the rows as {name} are right", parse(texts[-1]) == expected, True)


@contextlib.contextmanager
def serve(bench, script, count=1, **properties):
    """Publishes the tables t0, t1... that the script makes."""
    bench.script("shop.db", f"PRAGMA journal_mode = wal; BEGIN; {script}; COMMIT;")
    bench.init(shop="sqlite:shop.db")
    bench.millrace("replicate", "shop", "--into", "dw")
    bench.millrace("export", "design")
    properties = {"strategy": "virtual", "write-through": "true", "service-writes": "true"} | properties
    for path in bench.folder.glob("design/mappings/*.xml"):
        tree = ElementTree.parse(path)
        tree.getroot().attrib.update(properties, service=tree.find("source").get("datastore").split(".")[1])
        tree.getroot().attrib.pop("group")
        tree.write(path)
    bench.millrace("import", "design")
    tokens = {name: secrets.token_hex(16) for name in (None, *(f"t{i}" for i in range(count)))}
    variables = {f"MILLRACE_SERVICE_TOKEN_{name.upper()}" if name else "MILLRACE_API_TOKEN": tokens[name] for name in tokens}
    log, start = bench.folder / "agent.log", time.perf_counter()
    with log.open("w") as errors:
        process = subprocess.Popen(millrace("agent", "--listen", "0"), cwd=bench.folder, env=os.environ | variables, stderr=errors)
    try:
        while (said := log.read_text()).count("/v1/data/") < count:
            if process.poll() is not None or "closed" in said:
                raise Failure(said)
            time.sleep(0.02)
        agent = Agent(bench, process, tokens, start)
        agent.client = http.client.HTTPConnection("127.0.0.1", int(said.split("127.0.0.1:")[1].split()[0]), timeout=120)
        agent.ask("/v1/status")
        yield agent
    finally:
        process.terminate()
        process.wait()


def columns(bench, count):
    names = [f"c{i}" for i in range(count)]
    script = f"""CREATE TABLE t0 (id INTEGER PRIMARY KEY, {", ".join(f"{c} INTEGER" for c in names)});
        INSERT INTO t0 {rows(1000, ", ".join(f"value + {i}" for i in range(count + 1)))}"""
    with serve(bench, script) as agent:
        agent.read_formats("columns")
        with agent.timed("columns, by key", LINEAR):
            for key in range(1, 201):
                bench.expect("a value", json.loads(agent.data(f"?id={key}"))["rows"][0]["c0"], key + 1)
        with agent.timed("columns, new filters", LINEAR):
            for i in range(20):
                bench.expect("rows", json.loads(agent.data(f"?{names[i % count]}.lt=0&_limit={i + 1}"))["count"], 0)
        with agent.timed("columns, OpenAPI", LINEAR):
            for _ in range(20):
                agent.data("/openapi.json")
        with agent.timed("columns, writes", LINEAR):
            for key in range(1, 51):
                agent.data("", "POST", dict.fromkeys(["id", *names], -key))
                agent.data(f"?id={key}", "PATCH", dict.fromkeys(names, 0))
    bench.expect("rows written", bench.sqlite("shop.db", f"SELECT count(*) FROM t0 WHERE {names[-1]} <= 0"), "100")
    return agent.timings


def texts(bench, size):
    body = f"""replace(hex(zeroblob({size // 20})), '0', 'é<a> "b",') || value"""
    with serve(bench, f"CREATE TABLE t0 (id INTEGER PRIMARY KEY, body TEXT); INSERT INTO t0 {rows(500, f'value, {body}')}") as agent:
        agent.read_formats("texts")
    return agent.timings


def pages(bench, count):
    key = "'r' || (value % 3), printf('%x', value * 2654435761 % 4294967296)"
    script = f"""CREATE TABLE t0 (region TEXT NOT NULL, code TEXT NOT NULL, n INTEGER, PRIMARY KEY (region, code));
        INSERT INTO t0 {rows(count, f"{key}, value")}"""
    with serve(bench, script) as agent:
        path, total, keys = "/v1/data/t0?_limit=200", 0, []
        with agent.timed("text keys, all pages", LINEAR):
            while path:
                page = json.loads(agent.ask(path, "t0"))
                path, total = page["next"], total + sum(row["n"] for row in page["rows"])
                keys.append("?region={region}&code={code}".format(**page["rows"][0]))
        bench.expect("the sum over all pages", total, count * (count + 1) // 2)
        with agent.timed("text keys, 200 changes", FLAT):
            for i in range(200):
                bench.expect("a change", json.loads(agent.data(keys[i % len(keys)], "PATCH", {"n": -i})), {"changed": 1})
        with agent.timed("text keys, new rows", LINEAR):
            for i in range(count // 400):
                agent.data("", "POST", {"region": "new", "code": str(i)})
    bench.expect("rows", bench.sqlite("shop.db", "SELECT count(*) FROM t0"), str(count + count // 400))
    return agent.timings


def tables(count):
    return ";".join(f"CREATE TABLE t{i} (id INTEGER PRIMARY KEY); INSERT INTO t{i} VALUES ({i})" for i in range(count))


def services(bench, count):
    with serve(bench, tables(count), count) as agent:
        agent.note("services, start-up", LINEAR, agent.started, 0)
        with agent.timed("services, a request to each", LINEAR):
            for i in range(count):
                bench.expect("rows", json.loads(agent.data("", service=f"t{i}"))["rows"], [{"id": i}])
    return agent.timings


def jobs(bench, count):
    with serve(bench, tables(count), count, strategy="batch", cron="0 0 29 2 *") as agent:
        agent.note("jobs, start-up", LINEAR, agent.started, 0)
        for path, mark in (("/v1/status", '"mappings"'), ("/metrics", "inserted_total{")):
            with agent.timed(f"jobs, {path}", LINEAR):
                answers = [agent.ask(path) for _ in range(10)]
            bench.expect("jobs", answers[-1].count(mark), count)
    return agent.timings


def history(bench, count):
    with serve(bench, "CREATE TABLE t0 (id INTEGER PRIMARY KEY)", strategy="batch") as agent:
        bench.millrace("run", "--all")
        copies = f"""INSERT INTO run (mapping, context, strategy, status, started, duration)
            SELECT 'm' || (value % 200), context, strategy, status, started, value FROM run, generate_series(1, {count})"""
        bench.sqlite("w.millrace-history", ".timeout 10000", copies)
        for path in ("/v1/runs?limit=10", "/v1/runs?mapping=m7&limit=10", "/v1/runs/1", "/v1/status"):
            with agent.timed(f"history, {path}", FLAT):
                answers = [json.loads(agent.ask(path)) for _ in range(50)]
            if "limit" in path:
                bench.expect("runs", len(answers[-1]["runs"]), 10)
    return agent.timings


@case
def growth_http(bench):
    """Columns, long texts, pages of text keys, published mappings and past runs, through HTTP."""
    for shape, size in ((columns, 300), (texts, 20_000), (pages, 200_000), (services, 1000), (jobs, 1000), (history, 200_000)):
        timings = []
        for each in (bench.scale(size) // 10, bench.scale(size)):
            part = Bench(bench.name, bench.folder / f"{shape.__name__}-{each}", bench.options)
            part.folder.mkdir()
            timings.append(shape(part, each))
        for label, (timing, goal) in timings[1].items():
            bench.report(label, timing, timing.cpu / timings[0][label][0].cpu, "× CPU time", goal)
