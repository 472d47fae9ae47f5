"""The tutorial's commands print what it says, and the manual's module works."""

import os
import re
import shutil
import subprocess

from harness import MILLRACE, ROOT, TIMEOUT, Case, main


def blocks(page):
    return re.findall(r"^```(\w+)\n(.*?)^```", (ROOT / "docs" / page).read_text(), re.M | re.S)


class Manual(Case):
    @staticmethod
    def environment():
        return {**os.environ, "PATH": os.path.dirname(MILLRACE) + os.pathsep + os.environ["PATH"]}

    def test_tutorial(self):
        if shutil.which("sqlite3") is None:
            self.skipTest("the sqlite3 shell is absent")
        for language, text in blocks("tutorial.md"):
            if language == "sh":
                result = subprocess.run(
                    ["sh", "-ec", text],
                    cwd=self.folder,
                    env=self.environment(),
                    capture_output=True,
                    encoding="utf-8",
                    timeout=TIMEOUT,
                    check=False,
                )
                self.assertEqual(result.returncode, 0, text + result.stderr)
            else:
                self.assertEqual(result.stdout[-len(text) :], text)

    def test_example_module(self):
        self.init_shop()
        self.write("m.xml", next(text for kind, text in blocks("modules.md") if kind == "xml"))
        self.millrace("module", "replace", "--file", "m.xml")
        self.map("o", "SELECT * FROM shop.orders", "--module", "replace", "--option", "least=2")
        self.assertEqual(self.load("o"), (3, 0, 0))
        self.assertEqual(self.load("o"), (3, 0, 3))
        self.execute("shop.db", "DELETE FROM orders WHERE id > 1")
        self.fails("run", "o", saying="only 1 rows")
        self.assertEqual(self.query("dw.db", "SELECT count(*) FROM o"), [(3,)])


if __name__ == "__main__":
    main()
