"""A private Trino cluster of two nodes on loopback, and an independent client for it.

    $MILLRACE_TEST_TRINO_HOME    a conda environment with trino-server, which is made if it is missing
    $MILLRACE_TEST_TRINO_URL     a cluster that runs already, with the catalogs below…
    $MILLRACE_TEST_TRINO_FOLDER  …and its folder

Its catalogs are iceberg and archive, both of Iceberg, and hive. Beside plain HTTP it serves HTTPS,
where the user test needs PASSWORD, or a token that is signed with TOKEN_KEY.
"""

import atexit
import base64
import ctypes
import functools
import hashlib
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import urllib.request
import uuid
from decimal import Decimal
from pathlib import Path

from receivers import certify
from servers import PR_SET_PDEATHSIG, free_port

PACKAGE = "trino-server=434"
PATIENCE = 600
PASSWORD = "tr0ut @/é"
TOKEN_KEY = bytes(range(32))
HOME = Path(os.environ.get("MILLRACE_TEST_TRINO_HOME", Path.home() / ".cache/millrace/trino"))
# The tests send many short queries, which the optimising compiler would only hold up.
SMALL_JVM = ["-Xmx1500M", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]


class QueryError(Exception):
    pass


def query(url, sql):
    """The rows, as tuples, with decimals as Decimal."""
    headers = {"X-Trino-User": "test", "X-Trino-Client-Capabilities": "PARAMETRIC_DATETIME"}
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    link, body, rows = f"{url}/v1/statement", sql.encode(), []
    while link:
        with opener.open(urllib.request.Request(link, body, headers)) as answer:
            page = json.load(answer)
        if "error" in page:
            raise QueryError(page["error"]["message"])
        link, body = page.get("nextUri"), None
        exact = [column["type"].startswith("decimal") for column in page.get("columns", [])]
        for row in page.get("data", []):
            rows.append(tuple(Decimal(v) if e and v is not None else v for v, e in zip(row, exact)))
    return rows


def install():
    if (HOME / "opt/trino-server").exists():
        return
    if not shutil.which("micromamba"):
        raise OSError("Trino is installed with micromamba, which is missing. Install that first.")
    channels = ["--override-channels", "-c", "conda-forge"]
    subprocess.run(["micromamba", "create", "-y", "-p", HOME, *channels, PACKAGE], check=True)


def write_properties(path, properties):
    path.parent.mkdir(exist_ok=True)
    path.write_text("".join(f"{name}={value}\n" for name, value in properties.items()))


class Cluster:
    @classmethod
    @functools.cache
    def shared(cls, jvm=tuple(SMALL_JVM)):
        return cls(jvm)

    def __init__(self, jvm, private=False):
        self.jvm, self.nodes = jvm, {}
        if "MILLRACE_TEST_TRINO_URL" in os.environ and not private:
            self.url = os.environ["MILLRACE_TEST_TRINO_URL"]
            self.folder = Path(os.environ["MILLRACE_TEST_TRINO_FOLDER"])
            return
        install()
        ports = [free_port(), free_port()]
        self.url = f"http://127.0.0.1:{ports[0]}"
        self.folder = Path(tempfile.mkdtemp(prefix="millrace-trino-"))
        atexit.register(self.close)
        self.configure(ports)
        for node in (0, 1):
            self.start(node)
        self.wait()

    def configure(self, ports):
        for name in ("staging", "lake", "lake2"):
            (self.folder / name).mkdir()
        for name in ("hive", "iceberg", "password-authenticators"):
            shutil.copytree(HOME / "opt/trino-server/plugin" / name, self.folder / "plugin" / name)
        iceberg = {"connector.name": "iceberg", "iceberg.catalog.type": "TESTING_FILE_METASTORE"}
        hive = {"connector.name": "hive", "hive.metastore": "file", "hive.security": "allow-all"}
        for name, kind, lake in (("iceberg", iceberg, "lake"), ("archive", iceberg, "lake2"), ("hive", hive, "lake")):
            where = {"hive.metastore.catalog.dir": (self.folder / lake).as_uri()}
            write_properties(self.folder / f"cat/{name}.properties", kind | where)
        for node, port in enumerate(ports):
            properties = {
                "coordinator": str(node == 0).lower(),
                "node.id": f"n{node}",
                "node.environment": "test",
                "node.bind-ip": "127.0.0.1",
                "node.internal-address": "127.0.0.1",
                "http-server.http.port": port,
                "http-server.log.enabled": "false",
                "discovery.uri": self.url,
                "plugin.dir": self.folder / "plugin",
                "catalog.config-dir": self.folder / "cat",
                "internal-communication.shared-secret": self.folder.name,
            }
            properties |= self.configure_sign_in() if node == 0 else {}
            write_properties(self.folder / f"n{node}.properties", properties)

    def configure_sign_in(self):
        folder, port = self.folder, free_port()
        certify(folder)
        (folder / "both.pem").write_text((folder / "key.pem").read_text() + (folder / "cert.pem").read_text())
        hashed = hashlib.pbkdf2_hmac("sha1", PASSWORD.encode(), b"salt", 1000)
        (folder / "passwords").write_text(f"test:1000:{b'salt'.hex()}:{hashed.hex()}\n")
        (folder / "token.key").write_bytes(base64.b64encode(TOKEN_KEY))
        (folder / "https-port").write_text(str(port))
        passwords = {"password-authenticator.name": "file", "file.password-file": folder / "passwords"}
        write_properties(folder / "passwords.properties", passwords)
        return {
            "http-server.https.enabled": "true",
            "http-server.https.port": port,
            "http-server.https.keystore.path": folder / "both.pem",
            "http-server.authentication.type": "PASSWORD,JWT",
            "http-server.authentication.allow-insecure-over-http": "true",
            "http-server.authentication.jwt.key-file": folder / "token.key",
            "password-authenticator.config-files": folder / "passwords.properties",
        }

    def start(self, node):
        """Starts the coordinator, 0, or the worker, 1. It ends with this program at the latest."""
        prctl = ctypes.CDLL(None).prctl
        command = [HOME / "bin/java", *self.jvm, f"-Dconfig=n{node}.properties"]
        command += ["-cp", HOME / "opt/trino-server/lib/*", "io.trino.server.TrinoServer"]
        with open(self.folder / f"n{node}.log", "ab") as log:
            self.nodes[node] = subprocess.Popen(
                command,
                cwd=self.folder,
                stdout=log,
                stderr=log,
                preexec_fn=lambda: prctl(PR_SET_PDEATHSIG, signal.SIGKILL),
            )

    def restart(self, node):
        """Kills a node, and starts it again."""
        self.nodes[node].kill()
        self.nodes[node].wait()
        self.start(node)
        self.wait()

    def wait(self):
        """Until both nodes take work."""
        deadline = time.monotonic() + PATIENCE
        while time.monotonic() < deadline and all(n.poll() is None for n in self.nodes.values()):
            try:
                if self.query("SELECT count(*) FROM system.runtime.nodes WHERE state = 'active'") == [(2,)]:
                    return
            except (OSError, QueryError):
                pass
            time.sleep(2)
        raise OSError("".join((self.folder / f"n{n}.log").read_text()[-2000:] for n in (0, 1)))

    def close(self):
        for node in self.nodes.values():
            node.kill()
            node.wait()
        shutil.rmtree(self.folder)

    def environment(self):
        """What lets another program use this cluster."""
        return {"MILLRACE_TEST_TRINO_URL": self.url, "MILLRACE_TEST_TRINO_FOLDER": str(self.folder)}

    def query(self, sql):
        return query(self.url, sql)

    def schema(self, catalog="iceberg"):
        return Schema(self, catalog)


class Schema:
    """A new one, which is made by the first table in it. In SQL, {} stands for its name."""

    def __init__(self, cluster, catalog):
        self.cluster = cluster
        self.name = f"{catalog}.s{uuid.uuid4().hex[:12]}"
        self.bare_url = f"trino://test@{cluster.url.partition('://')[2]}/{self.name.replace('.', '/')}"
        self.staging = cluster.folder / "staging" / self.name
        self.staging.mkdir()
        self.url = f"{self.bare_url}?staging={self.staging}"

    def query(self, sql):
        return self.cluster.query(sql.replace("{}", self.name))

    def create(self, *statements):
        for sql in ("CREATE SCHEMA IF NOT EXISTS {}", *statements):
            self.query(sql)


if __name__ == "__main__":
    query(*sys.argv[1:])
