"""What `meson install` leaves works away from the checkout, and suits the tools that read it."""

import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from harness import MILLRACE, Case, main
from manual import follow

COMPLETE = """
. /usr/share/bash-completion/bash_completion
. "$1/share/bash-completion/completions/millrace"
COMP_LINE=$2 COMP_POINT=${#2}
read -ra COMP_WORDS <<<"$2"
[[ $2 != *' ' ]] || COMP_WORDS+=('')
COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
_millrace
printf '%s\\n' "${COMPREPLY[@]}"
"""


class Installed(Case):
    @classmethod
    def setUpClass(cls):
        root = Path(cls.enterClassContext(tempfile.TemporaryDirectory(prefix="millrace-test-")))
        build = Path(MILLRACE).parents[1]
        subprocess.run(
            ["meson", "install", "--quiet", "--no-rebuild", "-C", build, "--destdir", root], check=True
        )
        cls.prefix = next(root.rglob("bin/millrace")).parents[1]

    def tool(self, *command, **variables):
        if shutil.which(command[0]) is None:
            self.skipTest(f"{command[0]} is absent")
        path = f"{self.prefix / 'bin'}:{os.environ['PATH']}"
        environment = {**os.environ, "PATH": path, **variables}
        return subprocess.run(command, cwd=self.folder, env=environment, capture_output=True, text=True)

    def of_designer(self, path):
        if not (self.prefix / "bin/millrace-designer").exists():
            self.skipTest("the designer is not built")
        return self.prefix / "share" / path

    def complete(self, line):
        if not Path("/usr/share/bash-completion/bash_completion").exists():
            self.skipTest("bash-completion is absent")
        return sorted(self.tool("bash", "-c", COMPLETE, "-", self.prefix, line).stdout.split("\n")[:-1])

    def test_tutorial(self):
        follow(self, "tutorial.md", self.prefix / "bin")

    def test_runner_needs_no_gtk(self):
        libraries = self.tool("ldd", self.prefix / "bin/millrace").stdout
        self.assertIn("libsqlite3", libraries)
        self.assertNotRegex(libraries, "gtk|adwaita|libX11")

    def test_man_pages(self):
        shown = {}
        for page in (self.prefix / "share/man/man1").iterdir():
            result = self.tool("groff", "-man", "-ww", "-Tutf8", "-P-cbou", "-rLL=200n", page)
            self.assertEqual((result.returncode, result.stderr), (0, ""))
            shown[page.name] = result.stdout
        listing = "".join(re.findall(r"^Commands .*\n((?:.+\n)+)", self.millrace("--help").stdout, re.M))
        for command in (line.split()[0] for line in listing.splitlines()):
            part = re.search(rf"^   {command}\n(.*?)^ {{0,3}}\S", shown["millrace.1"], re.M | re.S)[1]
            for option in re.findall(r"^  (--[a-z-]+)", self.millrace(command, "-h").stdout, re.M):
                self.assertIn(option, shown["millrace.1"] if option == "--format" else part)

    def test_completion(self):
        self.init_shop()
        self.map("big", "SELECT * FROM shop.orders")
        self.assertEqual(self.complete("millrace rev"), ["reverse"])
        self.assertEqual(self.complete("millrace run --dry"), ["--dry-run"])
        self.assertEqual(self.complete("millrace run --full "), ["big"])
        self.assertEqual(self.complete("millrace run big --strategy mi"), ["micro", "mini"])
        self.assertEqual(self.complete("millrace list data"), ["datastores"])
        self.assertEqual(self.complete("millrace list --format "), ["csv", "json", "table"])
        self.assertEqual(self.complete("millrace reverse "), ["dw", "shop"])
        self.assertEqual(self.complete("millrace -r w.millrace show shop."), ["shop.orders"])
        self.assertEqual(self.complete("millrace -r w"), ["w.millrace"])

    def test_completed_names_stay_text(self):
        self.init_shop('CREATE TABLE "a,$(touch ran)" (id INTEGER)')
        (word,) = self.complete("millrace show shop.")
        self.assertEqual(self.tool("bash", "-c", f"millrace show {word}").returncode, 0)
        self.assertFalse((self.folder / "ran").exists())

    def test_desktop_file(self):
        path = self.of_designer("applications/org.millrace.Designer.desktop")
        result = self.tool("desktop-file-validate", path)
        self.assertEqual((result.returncode, result.stdout), (0, ""))
        self.assertTrue(self.of_designer("icons/hicolor/scalable/apps/org.millrace.Designer.svg").exists())

    def test_appstream_data(self):
        path = self.of_designer("metainfo/org.millrace.Designer.metainfo.xml")
        # The project has no web site to name.
        report = self.tool("appstreamcli", "validate", "--no-net", "--no-color", path).stdout
        faults = re.findall(r"^[EW]: \S+ (\S+)", report, re.M)
        self.assertRegex(report, "Validation")
        self.assertEqual([fault for fault in faults if fault != "url-homepage-missing"], [])

    def test_mime_type(self):
        self.assertEqual(self.tool("update-mime-database", self.of_designer("mime")).returncode, 0)
        self.millrace("init", "w.millrace")
        found = self.tool("gio", "info", "w.millrace", XDG_DATA_HOME=str(self.prefix / "share"))
        self.assertIn("content-type: application/x-millrace", found.stdout)


if __name__ == "__main__":
    main()
