"""The pages of the manual, as scripts."""

import os
import re
import subprocess

from harness import MILLRACE, ROOT, TIMEOUT


def blocks(page):
    return re.findall(r"^```(\w+)\n(.*?)^```", (ROOT / "docs" / page).read_text(), re.M | re.S)


def follow(case, page, programs=os.path.dirname(MILLRACE), shell=("sh",), amend=lambda text: text):
    """Runs each `sh` block in the case's folder. A `text` block is how the output before it ends."""
    for language, text in blocks(page):
        if language == "sh":
            result = subprocess.run(
                [*shell, "-ec", amend(text)],
                cwd=case.folder,
                env={**os.environ, "PATH": f"{programs}{os.pathsep}{os.environ['PATH']}"},
                capture_output=True,
                encoding="utf-8",
                timeout=TIMEOUT,
                check=False,
            )
            case.assertEqual(result.returncode, 0, text + result.stderr)
        elif language == "text":
            case.assertEqual(result.stdout[-len(text) :], text)


def follow_lines(case, page, status=lambda line: 0):
    """Runs each line of the `sh` blocks alone. `status` gives its exit status, or None to leave it out."""
    path = f"{os.path.dirname(MILLRACE)}{os.pathsep}{os.environ['PATH']}"
    for line in (line for language, text in blocks(page) if language == "sh" for line in text.splitlines()):
        if (expected := status(line)) is not None:
            result = subprocess.run(
                ["sh", "-c", line], cwd=case.folder, env={**os.environ, "PATH": path},
                capture_output=True, encoding="utf-8", timeout=TIMEOUT, check=False,
            )
            case.assertEqual(result.returncode, expected, f"{line}\n{result.stderr}")
            case.assertNotIn("millrace: ", result.stderr, line)
