"""Every link in the documentation leads somewhere, the README lists each page of the manual, and tests follow them."""

import re
import unittest
from pathlib import Path

from manual import LEFT_OUT, blocks, commands
from tap import main

ROOT = Path(__file__).resolve().parents[2]
README = ROOT / "README.md"
MANUAL = sorted(ROOT.glob("docs/*.md"))
FOLDERS = ("app", "core", "data", "tests", "ui")
PAGES = [README, *MANUAL, *(page for folder in FOLDERS for page in (ROOT / folder).rglob("*.md"))]


def prose(page):
    return re.sub(r"^ *```.*?^ *```", "", page.read_text(), flags=re.M | re.S)


def anchors(page):
    """As GitHub makes them: a heading that repeats is numbered."""
    names = [
        re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
        for heading in re.findall(r"^#+ (.*)", prose(page), re.M)
    ]
    return {f"{name}-{names[:i].count(name)}" if name in names[:i] else name for i, name in enumerate(names)}


def links(page):
    """Each relative link as it is written, with its file and its anchor."""
    for link in re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`]*`", "", prose(page))):
        if not re.match(r"\w+:", link):
            path, _, anchor = link.partition("#")
            yield link, (page.parent / path).resolve() if path else page, anchor


class Docs(unittest.TestCase):
    def test_every_link_resolves(self):
        broken = [
            f"{page.relative_to(ROOT)}: {link}"
            for page in PAGES
            for link, file, anchor in links(page)
            if not file.exists() or (anchor and anchor not in anchors(file))
        ]
        self.assertEqual(broken, [])

    def test_the_readme_lists_every_page(self):
        listed = {file for _, file, _ in links(README)}
        self.assertIn(ROOT / "docs/tutorial.md", MANUAL)
        self.assertEqual([page.name for page in MANUAL if page not in listed], [])

    def test_a_test_follows_every_page_with_commands(self):
        """That test fails in its turn if it leaves one of them behind."""
        tests = "".join(path.read_text() for path in ROOT.glob("tests/*/test_*.py"))
        followed = re.findall(r'\b(?:Page|follow)\(self, "([^"]+)"', tests)
        names = ["../README.md", *(page.name for page in MANUAL)]
        self.assertEqual([name for name in names if commands(name) and name not in followed], [])

    def test_no_command_hides_in_another_kind_of_block(self):
        others = [text for page in MANUAL for kind, text in blocks(page.name) if kind != "sh"]
        self.assertEqual([text for text in others if re.match(r"(\$ )?millrace [^[]", text)], [])
        self.assertEqual([page.name for page in MANUAL if re.search(r"^ +```", page.read_text(), re.M)], [])

    def test_what_is_left_out_is_there(self):
        for name, starts in LEFT_OUT.items():
            script = "".join(f"\n{text}" for kind, text in blocks(name) if kind == "sh")
            self.assertEqual([start for start in starts if f"\n{start}" not in script], [], name)

    def test_every_picture_is_shown(self):
        shown = {file for page in PAGES for _, file, _ in links(page)}
        self.assertEqual([image.name for image in ROOT.glob("docs/images/*") if image not in shown], [])


if __name__ == "__main__":
    main()
