"""Tests of an agent that publishes mappings."""

import contextlib
import http.client
import json
import urllib.parse
from decimal import Decimal

from harness import TIMEOUT, Case

API_TOKEN = "0123456789-control"


def token_of(name):
    return f"0123456789abcdef-{name}"


def tokens(*names):
    return {f"MILLRACE_SERVICE_TOKEN_{name.upper()}": token_of(name) for name in names}


class Publishing(Case):
    def publish(self, name, sql, *options, strategy="virtual", **properties):
        self.map(name, sql, "--strategy", strategy, *options)
        for key, value in {"service": name, **properties}.items():
            self.millrace("set", f"mapping:{name}", key.replace("_", "-"), str(value))

    def listen(self, environment, *options):
        self.agent = self.start("agent", "--listen", "0", *options, env={"MILLRACE_API_TOKEN": API_TOKEN, **environment})
        self.url = self.agent.stderr.readline().split()[-1]
        self.port = int(self.url.rsplit(":", 1)[1])

    def stop(self):
        self.agent.terminate()
        log = self.agent.stderr.read()
        self.assertEqual(self.agent.wait(TIMEOUT), 0, log)
        self.assertNotRegex(log, "CRITICAL|WARNING|0123456789")
        return log

    def send(self, path, arguments=(), method="GET", body=None, token=None, **headers):
        """Gives the connection. A path without a leading slash is that of a service."""
        token = token_of(path.split("/")[0].split(".")[0]) if token is None else token
        path = path if path.startswith("/") else f"/v1/data/{path}"
        if arguments:
            path += "?" + (arguments if isinstance(arguments, str) else urllib.parse.urlencode(arguments))
        client = http.client.HTTPConnection("127.0.0.1", self.port, TIMEOUT)
        self.enterContext(contextlib.closing(client))
        body = json.dumps(body) if isinstance(body, (dict, list)) else body
        client.request(method, path, body, {**headers, **({"Authorization": f"Bearer {token}"} if token else {})})
        return client

    def ask(self, *arguments, status=200, **options):
        with contextlib.closing(self.send(*arguments, **options)) as client:
            answer = client.getresponse()
            text = answer.read().decode()
        self.headers = answer.headers
        if status is None:
            return answer.status
        self.assertEqual(answer.status, status, text)
        return text

    def page(self, *arguments, **options):
        return json.loads(self.ask(*arguments, **options), parse_float=Decimal)

    def rows(self, name, arguments=()):
        """Those of all pages."""
        page = self.page(name, arguments)
        rows = page["rows"]
        while page["more"]:
            page = self.page(page["next"], token=token_of(name))
            rows += page["rows"]
        return [tuple(row.values()) for row in rows]
