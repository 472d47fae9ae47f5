"""What end-to-end tests share: a scratch folder, the runner, and SQLite as an independent witness.

$MILLRACE is the runner to test; without it, build/app/millrace.
"""

import contextlib
import json
import os
import shutil
import sqlite3
import subprocess
import tempfile
import time
import unittest
from decimal import Decimal
from pathlib import Path

from tap import main  # noqa: F401

ROOT = Path(__file__).resolve().parents[2]
MILLRACE = os.path.abspath(os.environ.get("MILLRACE", ROOT / "build/app/millrace"))
DATA = Path(os.environ.get("MILLRACE_TEST_DATA", ROOT.parent / "shared/data"))
TIMEOUT = int(os.environ.get("MILLRACE_TEST_TIMEOUT", 120))

# Tests expect English and a decimal point, whatever the locale of whoever runs them.
os.environ.update(LANGUAGE="C", LC_ALL="C.UTF-8")

SHOP = """
CREATE TABLE orders (id INTEGER PRIMARY KEY, customer TEXT, total DECIMAL(10,2));
INSERT INTO orders VALUES (1, 'Ada', 10.50), (2, 'Bo', 20.25), (3, 'Ada', 0.10);
"""


class Case(unittest.TestCase):
    """Each test runs in a folder of its own, to which all names of files are relative."""

    maxDiff = None

    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="millrace-test-")))

    def start(self, *arguments, env=None, **options):
        """Starts the runner. It is killed when the test ends."""
        streams = dict(stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        process = subprocess.Popen(
            [MILLRACE, *arguments],
            **{"cwd": self.folder, "encoding": "utf-8", **streams, **options},
            env={**os.environ, **(env or {})},
        )
        self.enterContext(process)
        self.addCleanup(process.kill)
        return process

    def millrace(self, *arguments, status=0, input=None, **options):
        """Runs it to its end, and asserts its exit status. The result has stdout and stderr."""
        process = self.start(*arguments, **options)
        stdout, stderr = process.communicate(input, timeout=TIMEOUT)
        self.assertEqual(process.returncode, status, f"{arguments}\n{stdout}\n{stderr}")
        self.assertNotRegex(stderr or "", r"-(CRITICAL|WARNING) \*\*|Sanitizer")
        return subprocess.CompletedProcess(arguments, status, stdout, stderr)

    def stop(self, runner):
        """Asks a started runner to end, which it must do cleanly. Gives its messages."""
        runner.terminate()
        stderr = runner.communicate(timeout=TIMEOUT)[1]
        self.assertEqual(runner.returncode, 0, stderr)
        return stderr

    def json(self, *arguments, **options):
        """The results, with fractions as Decimal."""
        result = self.millrace("--format", "json", *arguments, **options)
        return json.loads(result.stdout, parse_float=Decimal)

    def fails(self, *arguments, saying, status=1, **options):
        result = self.millrace(*arguments, status=status, **options)
        self.assertIn(saying, result.stderr)
        return result

    def load(self, *arguments, **options):
        """Runs one mapping, and gives the rows that it inserted, updated and deleted."""
        (report,) = self.json("run", *arguments, **options)
        return report["inserted"], report["updated"], report["deleted"]

    def map(self, name, sql, *options):
        self.millrace("map", name, "--into", f"dw.{name}", "--sql", sql, *options)

    def execute(self, database, script):
        with contextlib.closing(sqlite3.connect(self.folder / database)) as db:
            db.executescript(script)

    def query(self, database, sql):
        self.assertTrue((self.folder / database).exists(), database)
        with contextlib.closing(sqlite3.connect(self.folder / database)) as db:
            return db.execute(sql).fetchall()

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode() if isinstance(text, str) else text)

    def read_tree(self, name):
        root = self.folder / name
        return {str(p.relative_to(root)): p.read_bytes() for p in root.rglob("*") if p.is_file()}

    def public_data(self, name):
        """The path of a public data set; without it, the test is skipped."""
        if not (DATA / name).exists():
            self.skipTest(f"the public data set {name} is absent; set MILLRACE_TEST_DATA")
        return (DATA / name).resolve()

    def init(self, **connections):
        """Makes a repository with the target dw and with these connections, reversed."""
        self.millrace("init", "w.millrace")
        self.millrace("connect", "dw", "sqlite:dw.db")
        for name, url in connections.items():
            self.millrace("connect", name, url)
            self.millrace("reverse", name)

    def init_shop(self, script=SHOP):
        self.execute("shop.db", script)
        self.init(shop="sqlite:shop.db")

    def init_chinook(self):
        shutil.copyfile(self.public_data("chinook/chinook.db"), self.folder / "chinook.db")
        self.init(shop="sqlite:chinook.db")

    def wait_until(self, condition):
        deadline = time.monotonic() + TIMEOUT
        while not condition():
            self.assertLess(time.monotonic(), deadline, "waited in vain")
            time.sleep(0.02)
