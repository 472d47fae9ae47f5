"""Includes point one way, and each layer keeps to the libraries that are its business."""

import re
import unittest
from pathlib import Path

from tap import main

ROOT = Path(__file__).resolve().parents[2]

# What each layer of core builds on directly.
BELOW = {
    "base": [],
    "sql": ["base"],
    "model": ["sql"],
    "edit": ["km"],
    "store": ["model"],
    "km": ["model"],
    "drivers": ["model"],
    "plan": ["edit", "store", "km", "drivers"],
    "run": ["plan"],
}
TOOLKIT = r"(gtk|gdk|gsk|adwaita|gtksourceview|cairo|pango)\b"
IO_HEADERS = r"(stdio|unistd|fcntl|dirent|sqlite3|zlib|libpq-fe)\.h|sys/|glib/gstdio\.h|gio/"
IO_CALLS = r"\b(g_file_\w+|g_dir_\w+|g_spawn_\w+|g_getenv|fopen|mr_session_\w+) \("


def reach(layer):
    return {layer}.union(*map(reach, BELOW[layer]))


def sources(*folders):
    for folder in folders:
        for path in sorted((ROOT / folder).rglob("*.[ch]")):
            yield path.relative_to(ROOT), path.read_text()


def includes(*folders):
    for path, text in sources(*folders):
        for bracket, header in re.findall(r'^\s*#\s*include\s*([<"])(.*?)[>"]', text, re.M):
            yield path, header, bracket == "<"


class Layers(unittest.TestCase):
    def test_every_folder_of_core_is_a_layer(self):
        self.assertEqual({p.name for p in (ROOT / "core").iterdir() if p.is_dir()}, set(BELOW))

    def test_includes_point_one_way(self):
        wrong = [
            f"{path}: {header}"
            for path, header, system in includes("core")
            if not system
            and "/" in header
            and header.split("/")[0] not in reach(path.parts[1]) | {"data"}
        ]
        self.assertEqual(wrong, [])

    def test_a_technology_is_known_only_to_the_drivers(self):
        wrong = [
            f"{path}: {header}"
            for path, header, _ in includes("core/plan", "ui", "app")
            if re.match(r"drivers/.*/", header)
        ]
        self.assertEqual(wrong, [])

    def test_the_runner_needs_no_toolkit(self):
        wrong = [
            f"{path}: {header}"
            for path, header, _ in includes("core", "app/cli")
            if re.match(TOOLKIT + r"|\.\./|ui/", header)
        ]
        self.assertEqual(wrong, [])

    def test_planning_does_no_io(self):
        pure = ["core/plan", "core/km"]
        wrong = [f"{path}: {h}" for path, h, _ in includes(*pure) if re.match(IO_HEADERS, h)]
        wrong += [f"{path}: {c}" for path, text in sources(*pure) for c in re.findall(IO_CALLS, text)]
        self.assertEqual(wrong, [])


if __name__ == "__main__":
    main()
