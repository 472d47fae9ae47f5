"""The agent's HTTP API."""

import http.client
import json
import os
import secrets
import statistics
import subprocess
import time

from framework import Failure, case, millrace

JOBS = 100
REQUESTS = 500


def ask(port, token, path):
    """Gives the text of the answer, and the milliseconds that it took on a new connection."""
    start = time.perf_counter()
    client = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
    client.request("GET", path, headers={"Authorization": f"Bearer {token}"})
    answer = client.getresponse()
    text = answer.read().decode()
    client.close()
    if answer.status != 200:
        raise Failure(f"{path} gave {answer.status}: {text}")
    return text, 1000 * (time.perf_counter() - start)


@case
def http_api(bench):
    """Requests to an agent with 100 real-time mappings."""
    count, token = bench.scale(JOBS), secrets.token_hex(16)
    bench.sqlite("shop.db", "CREATE TABLE t (id INTEGER PRIMARY KEY)", "INSERT INTO t VALUES (1)")
    bench.init(shop="sqlite:shop.db")
    for number in range(count):
        bench.map(f"m{number}", "SELECT * FROM shop.t")
        bench.millrace("set", f"m{number}", "strategy", "realtime")
    environment = {**os.environ, "MILLRACE_API_TOKEN": token}
    command = millrace("agent", "--listen", "0")
    with subprocess.Popen(command, cwd=bench.folder, env=environment, stderr=subprocess.PIPE, text=True) as agent:
        try:
            port = int(agent.stderr.readline().rsplit(":", 1)[1])
            agent.stderr.readline()
            for _ in range(600):
                time.sleep(0.2)
                loaded = sum(job["inserted"] for job in json.loads(ask(port, token, "/v1/status")[0])["jobs"])
                if loaded == count:
                    break
            bench.expect("jobs that have loaded", loaded, count)
            bench.expect("samples", ask(port, token, "/metrics")[0].count("inserted_total{"), count)
            for path in ("/healthz", "/v1/status", "/metrics", "/v1/runs"):
                times = [ask(port, token, path)[1] for _ in range(bench.scale(REQUESTS))]
                bench.report(f"{path}, median", None, statistics.median(times), "ms")
                bench.report(f"{path}, 99th percentile", None, statistics.quantiles(times, n=100)[-1], "ms")
        finally:
            agent.terminate()
            agent.communicate()
