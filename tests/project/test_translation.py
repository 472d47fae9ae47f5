"""The translations are sound, and a language changes only what people read."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from harness import MILLRACE, ROOT, Case, main

CATALOGS = Path(MILLRACE).parents[1] / "po"
TOTALS = "SELECT customer, sum(total) AS total, avg(total::float) AS mean FROM shop.orders GROUP BY 1"
# Each column can fail, and so the SQL holds messages.
GUARDED = """
SELECT id, total / id AS share, (total * 3)::decimal(6,2) AS triple, customer::integer AS code,
  substr(customer, 1, id) AS part, make_date(2031, 1, id::integer) AS day
FROM shop.orders
"""


def statements(plan):
    """Its lines, but for the comments that explain them."""
    return [line for step in plan for line in (step["sql"] or "").splitlines() if not line.startswith("--")]


class Catalogs(Case):
    def test_each_is_listed_and_well_formed(self):
        listed = [line for line in (ROOT / "po/LINGUAS").read_text().splitlines() if line[0] != "#"]
        self.assertEqual(listed, sorted(path.stem for path in ROOT.glob("po/*.po")))
        for language in listed:
            command = ["msgfmt", "--check", "-o", self.folder / "mo", ROOT / f"po/{language}.po"]
            result = subprocess.run(command, capture_output=True, text=True)
            self.assertEqual((result.returncode, result.stderr), (0, ""))


class German(Case):
    """In a whole German locale, so with a decimal comma too."""

    @classmethod
    def setUpClass(cls):
        cls.locales = Path(cls.enterClassContext(tempfile.TemporaryDirectory(prefix="millrace-test-")))
        if shutil.which("localedef") and os.path.exists("/usr/share/i18n/locales/de_DE"):
            subprocess.run(["localedef", "-i", "de_DE", "-f", "UTF-8", cls.locales / "de_DE.UTF-8"], check=True)

    def setUp(self):
        if not any(self.locales.iterdir()):
            self.skipTest("the sources of locales are absent")
        super().setUp()
        self.german = {
            "LANGUAGE": "de",
            "LC_ALL": "de_DE.UTF-8",
            "LOCPATH": str(self.locales),
            "MILLRACE_LOCALEDIR": str(CATALOGS),
        }
        self.init_shop()

    def test_help_and_errors(self):
        self.assertIn("Optionen:", self.millrace("--help", env=self.german).stdout)
        self.assertIn("Jedes Mapping ausführen", self.millrace("run", "--help", env=self.german).stdout)
        self.fails("reverse", "nowhere", env=self.german, saying="Verbindung „nowhere“ gibt es nicht.")
        self.fails("--nothing", env=self.german, status=2, saying="Unbekannte Option „--nothing“.")

    def test_results_are_the_same(self):
        self.map("totals", TOTALS)
        for form in "csv", "json":
            for command in ["query", TOTALS + " ORDER BY 1"], ["preview", "totals"], ["profile", "shop.orders"]:
                plain = self.millrace("--format", form, *command).stdout
                self.assertIn("20.25", plain)
                self.assertEqual(self.millrace("--format", form, *command, env=self.german).stdout, plain)

    def test_files_and_exports_are_the_same(self):
        trees = []
        self.millrace("connect", "out", "file:out")
        for env in {}, self.german:
            (self.folder / "out").mkdir(exist_ok=True)
            self.millrace("map", "totals", "--into", "out.totals", "--sql", TOTALS + " ORDER BY 1", env=env)
            self.millrace("run", "totals", env=env)
            self.millrace("export", "design", env=env)
            trees.append((self.read_tree("design"), (self.folder / "out/totals.csv").read_text()))
            shutil.rmtree(self.folder / "design")
        self.assertIn("Bo,20.25,20.25", trees[0][1])
        self.assertEqual(trees[1], trees[0])

    def test_another_language_reloads_nothing(self):
        self.map("totals", TOTALS, "--strategy", "micro")
        self.assertEqual(self.load("totals"), (2, 0, 0))
        for env, total in (self.german, 1), ({}, 2):
            self.execute("shop.db", f"UPDATE orders SET total = {total} WHERE id = 2")
            result = self.millrace("run", "totals", env=env)
            self.assertNotRegex(result.stderr, "Vollabgleich|syncing in full")
            self.assertEqual(self.query("dw.db", "SELECT total FROM totals WHERE customer = 'Bo'"), [(total,)])
        self.map("totals", TOTALS + " HAVING count(*) > 1", "--strategy", "micro")
        self.assertIn("Vollabgleich", self.millrace("run", "totals", env=self.german).stderr)

    def test_sql_is_the_same_in_each_dialect(self):
        """A design is known by its SQL. Planning opens no connection."""
        self.map("guarded", GUARDED, "--key", "share")
        for url in "sqlite:dw.db", "postgresql://u@127.0.0.1/d", "mariadb://u@127.0.0.1/d", "trino://u@127.0.0.1/c/s":
            self.millrace("connect", "dw", url)
            self.millrace("set", "guarded", "scope", "" if url.startswith("trino") else "id > 0")
            for strategy in "batch", "mini":
                with self.subTest(url=url, strategy=strategy):
                    command = ["plan", "guarded", "--strategy", strategy]
                    plain, german = self.json(*command), self.json(*command, env=self.german)
                    self.assertNotEqual(german, plain)
                    self.assertEqual(statements(german), statements(plain))


if __name__ == "__main__":
    main()
