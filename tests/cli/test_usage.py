"""The command line itself: help, wrong usage, formats and the process's surroundings."""

import csv
import io
import re
import subprocess
from decimal import Decimal

from harness import MILLRACE, ROOT, Case, main


class Usage(Case):
    def commands(self):
        listing = "".join(re.findall(r"^Commands .*\n((?:.+\n)+)", self.millrace("--help").stdout, re.M))
        return [line.split()[0] for line in listing.splitlines()]

    def test_version(self):
        self.assertRegex(self.millrace("--version").stdout, r"^millrace \d+\.\d+\.\d+\n$")

    def test_no_command_pays_for_libraries_that_few_need(self):
        linked = subprocess.check_output(["ldd", MILLRACE], text=True)
        self.assertIn("libsqlite3", linked)
        self.assertNotRegex(linked, r"lib(pq|mariadb|odbc|rabbitmq|rdkafka|zip|soup|gmime|gtk)")

    def test_every_command_has_help_with_examples(self):
        self.assertGreaterEqual(len(self.commands()), 20)
        for command in self.commands():
            text = self.millrace(command, "--help").stdout
            self.assertIn(f"Examples:\n  millrace {command} ", text)
        self.assertEqual(self.millrace("help", "run").stdout, self.millrace("run", "-h").stdout)

    def test_manual_has_every_command_and_option(self):
        manual = (ROOT / "docs/command-line.md").read_text()
        for command in self.commands():
            self.assertIn(f"| `{command}", manual)
            for option in re.findall(r"^  (--[a-z-]+)", self.millrace(command, "-h").stdout, re.M):
                self.assertIn(option, manual)

    def test_wrong_usage(self):
        for words, saying in [
            ([], "Name a command"),
            (["revrse"], "Did you mean “reverse”?"),
            (["run", "x", "--dry-rn"], "Did you mean “dry-run”?"),
            (["run"], "--all"),
            (["run", "x", "--all"], "--all"),
            (["run", "x", "--full=no"], "takes no value"),
            (["run", "x", "--every", "soon"], "“soon”"),
            (["run", "x", "--set", "a"], "VAR=VALUE"),
            (["run", "x", "--strategy", "quick"], "quick"),
            (["run", "x", "--context", "a", "--context", "b"], "twice"),
            (["list", "--format", "xml"], "table, csv or json"),
            (["list", "things"], "“things”"),
            (["list", "-r"], "needs a value"),
            (["connect", "x"], "Usage: millrace connect NAME URL"),
            (["plan", "x", "y"], "“y”"),
            (["preview", "x", "--limit", "-1"], "whole number"),
            (["map", "x", "--sql", "SELECT 1"], "--into"),
            (["map", "x", "--into", "dw.x"], "--sql"),
            (["map", "x", "--into", "dw.x", "--sql", "", "--option", "k"], "K=V"),
            (["replicate", "x"], "--into"),
            (["show", b"\xff"], "UTF-8"),
        ]:
            with self.subTest(words):
                self.assertEqual(self.fails(*words, saying=saying, status=2).stdout, "")

    def test_finding_the_repository(self):
        self.fails("list", saying="millrace")
        self.millrace("init", "a.millrace")
        self.fails("init", "a.millrace", saying="a.millrace")
        self.millrace("init", "b.millrace")
        self.fails("list", saying="-r", status=2)
        self.millrace("-r", "b.millrace", "variable", "low", "-5", "--type=integer")
        self.assertEqual(self.json("list", "variables", "-r", "b.millrace")[0]["detail"], "-5")
        self.assertEqual(self.json("list", "variables", "-r", "a.millrace"), [])

    def test_damaged_repository(self):
        self.write("w.millrace", "not a database " * 100)
        self.fails("list", saying="w.millrace")

    def test_results_that_cannot_be_written(self):
        with open("/dev/full", "w") as full:
            self.fails("--help", stdout=full, saying="Cannot write the results")

    def test_c_locale(self):
        plain = {"env": {"LC_ALL": "C"}}
        self.write("données/été.csv", "prénom\nZoé\n")
        self.millrace("init", "é.millrace", **plain)
        self.millrace("connect", "là", "file:données", **plain)
        self.millrace("reverse", "là", **plain)
        self.millrace("map", "ô", "--into", "là.ô", "--sql", "SELECT prénom FROM là.été", **plain)
        self.assertEqual(self.json("preview", "ô", **plain), [{"prénom": "Zoé"}])
        self.fails("show", "ü", saying="“ü”", **plain)


class Formats(Case):
    TEXTS = [None, "", "NULL", "日本語", 'a,"b"\n\x1b[0m\\']

    def setUp(self):
        super().setUp()
        self.init_shop(
            """CREATE TABLE t (id INTEGER PRIMARY KEY, note TEXT, n INTEGER);
            INSERT INTO t VALUES (1, NULL, 9007199254740993), (2, '', -1), (3, 'NULL', NULL),
              (4, '日本語', 0), (5, 'a,"b"' || char(10, 27) || '[0m\\', 0);"""
        )
        self.map("m", "SELECT id, note, n FROM shop.t")

    def test_table(self):
        self.assertEqual(
            self.millrace("preview", "m").stdout.splitlines(),
            [
                "id  note                            n",
                "--  ---------------  ----------------",
                " 1  NULL             9007199254740993",
                " 2                                 -1",
                " 3  'NULL'                       NULL",
                " 4  日本語                          0",
                ' 5  a,"b"\\n\\x1b[0m\\                 0',
            ],
        )

    def test_csv(self):
        text = self.millrace("preview", "m", "--format=csv").stdout
        self.assertTrue(text.startswith('id,note,n\n1,,9007199254740993\n2,"",-1\n3,NULL,\n'), text)
        notes = [row["note"] for row in csv.DictReader(io.StringIO(text))]
        self.assertEqual(notes[1:], self.TEXTS[1:])

    def test_json(self):
        rows = self.json("preview", "m")
        self.assertEqual([row["note"] for row in rows], self.TEXTS)
        self.assertEqual(rows[0]["n"], 9007199254740993)

    def test_json_numbers_are_exact(self):
        self.map("n", "SELECT 70123456789.000000000000000321 AS d, true AS b")
        expected = {"d": Decimal("70123456789.000000000000000321"), "b": True}
        self.assertEqual(self.json("preview", "n"), [expected])

    def test_limit(self):
        result = self.millrace("preview", "m", "--limit", "2", "--format", "csv")
        self.assertEqual(len(result.stdout.splitlines()), 3)
        self.assertIn("more rows", result.stderr)


if __name__ == "__main__":
    main()
