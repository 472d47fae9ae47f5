"""The pages of the manual, as scripts.

    page = Page(self, "strategies.md")
    runner = page.start("--every")      # runs the commands before that one, and starts it
    self.stop(runner)
    page.through("verify").stdout       # runs the commands up to that one, and gives its result
    page.finish()

A test fails if it leaves a command of its page behind, unless LEFT_OUT has it.
"""

import os
import re
import shlex
import shutil
import signal
import subprocess
from types import SimpleNamespace

from harness import MILLRACE, ROOT, TIMEOUT

# Page -> how the commands start that no test follows.
LEFT_OUT = {
    # They run the tests or the benchmarks themselves.
    "../README.md": ("./run ",),
    "performance.md": ("./run bench",),
    # They install software, or change the machine's users and services.
    "installing.md": ("./run packages", "sudo apt install", "meson "),
    "files.md": ("micromamba create", "export MILLRACE_DUCKDB"),
    "agent.md": ("useradd", "millrace export /etc", "systemctl", "sudo -u millrace"),
    # They open a window, and the second is a synopsis.
    "designer.md": ("millrace-designer",),
}

# What a page names only as an example, which a test must replace with something of its own.
FOREIGN = r"localhost|\.example\b|\bdb1\b|\b8470\b|/(srv|mnt|etc)/"


def blocks(page):
    return re.findall(r"^```(\w*)\n(.*?)^```", (ROOT / "docs" / page).read_text(), re.M | re.S)


def split(script):
    """The commands of a block, each of which may have several lines."""
    command = ""
    for line in script.splitlines(True):
        command += line
        try:
            words = shlex.split(command.rstrip("\n"), comments=True)
        except ValueError:
            continue
        if words:
            yield command.strip()
        command = ""
    assert not command, command


def commands(page):
    """Those to follow, with the `text` block that says how the output of one ends."""
    found = []
    for language, text in blocks(page):
        if language == "sh":
            found += [SimpleNamespace(text=command, output="") for command in split(text)]
        elif language == "text":
            found[-1].output = text
    return [command for command in found if not command.text.startswith(LEFT_OUT.get(page, ()))]


class Page:
    """Types a page's commands into the case's folder. `instead` maps text of the page to what stands for it."""

    def __init__(self, case, name, instead=None, programs=os.path.dirname(MILLRACE), shell=("sh",), **variables):
        self.case, self.shell, self.commands = case, shell, commands(name)
        self.environment = {**os.environ, "PATH": f"{programs}{os.pathsep}{os.environ['PATH']}", **variables}
        self.environment["XDG_STATE_HOME"] = str(case.folder / "state")
        for command in self.commands:
            rest = command.text
            for old, new in (instead or {}).items():
                rest, command.text = rest.replace(old, ""), command.text.replace(old, str(new))
            case.assertNotRegex(rest, FOREIGN)
        for program in {command.text.split()[0] for command in self.commands} & {"sqlite3", "curl"}:
            if shutil.which(program) is None:
                case.skipTest(f"{program} is not installed")
        case.addCleanup(lambda: self.commands and case.fail(f"{name} was not followed from: {self.commands[0].text}"))

    def spawn(self, text):
        pipes = dict(stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        process = subprocess.Popen(
            [*self.shell, "-ec", text], cwd=self.case.folder, env=self.environment, encoding="utf-8",
            process_group=0, **pipes,
        )
        self.case.enterContext(process)
        self.case.addCleanup(lambda: process.poll() is None and os.killpg(process.pid, signal.SIGKILL))
        return process

    def run_next(self, status=0):
        command = self.commands.pop(0)
        self.case.assertNotRegex(command.text, r" &( +#.*)?$", "this one is for start()")
        # Each command has a shell of its own, so what would last in the user's is carried over.
        lasting = command.text.startswith(("export ", "cd "))
        process = self.spawn(command.text + "\nenv -0" * lasting)
        stdout, stderr = process.communicate(timeout=TIMEOUT)
        self.case.assertEqual(process.returncode, status, f"{command.text}\n{stdout}\n{stderr}")
        self.case.assertNotRegex(stderr, r"-(CRITICAL|WARNING) \*\*|Sanitizer")
        self.case.assertEqual(stdout[len(stdout) - len(command.output) :], command.output, command.text)
        if lasting:
            self.environment = dict(entry.split("=", 1) for entry in stdout.split("\0") if entry)
            self.case.folder = type(self.case.folder)(self.environment["PWD"])
        return subprocess.CompletedProcess(command.text, status, stdout, stderr)

    def up_to(self, text):
        """Runs the commands before the next one that holds the text."""
        self.case.assertTrue(any(text in command.text for command in self.commands), f"no command has {text}")
        while text not in self.commands[0].text:
            self.run_next()

    def through(self, text, status=0):
        self.up_to(text)
        return self.run_next(status)

    def start(self, text):
        """For a command that goes on until it is stopped."""
        self.up_to(text)
        return self.spawn("exec " + re.sub(r" &( +#.*)?$", "", self.commands.pop(0).text))

    def finish(self):
        """Runs the rest, and gives the result of the last."""
        return [self.run_next() for _ in list(self.commands)][-1]


def follow(case, page, *arguments, **options):
    return Page(case, page, None, *arguments, **options).finish()
