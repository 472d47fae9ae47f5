"""The base of the designer's tests: the runner's harness, and a designer in the same folder."""

import os
from pathlib import Path

import harness
from desktop import Designer
from harness import main  # noqa: F401


class Case(harness.Case):
    def designer(self, *arguments, **options):
        """Starts the designer. The test fails if that crashes or warns.

        With $MILLRACE_UI_SHOTS, the last screen of each test is saved in that folder.
        """
        options = {"cwd": self.folder, "home": self.folder / "home", **options}
        designer = self.enterContext(Designer(*arguments, **options))
        if folder := os.environ.get("MILLRACE_UI_SHOTS"):
            self.addCleanup(designer.screenshot, Path(folder) / f"{self._testMethodName}.png")
        return designer
