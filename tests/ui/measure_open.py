"""Prints the time and memory that the designer takes to open a repository of 1,000 mappings."""

import os
import re
import time
from pathlib import Path

from desktop import start_desktop
from ui_harness import Case, main

COLUMNS = ", ".join(f"c{i} TEXT" for i in range(9))


class Open(Case):
    def test_thousand_mappings(self):
        tables = (f"CREATE TABLE t{i} (id INTEGER PRIMARY KEY, {COLUMNS});" for i in range(1000))
        self.init_shop(f"BEGIN; {''.join(tables)} COMMIT")
        self.millrace("replicate", "shop", "--into", "dw")
        start_desktop()

        for _ in range(3):
            start = time.monotonic()
            ui = self.designer("w.millrace")
            ui.wait(lambda: ui.app[0].name.startswith("w.millrace"))
            ui.app[0].queryComponent().getExtents(ui.atspi.WINDOW_COORDS)
            seconds = time.monotonic() - start
            process = Path(f"/proc/{ui.process.pid}")
            ticks = sum(map(int, (process / "stat").read_text().split()[13:15]))
            ui.find("push button", re.compile("errors: 0"))
            peak = int(re.search(r"VmHWM:\s*(\d+)", (process / "status").read_text())[1])
            cpu = ticks / os.sysconf("SC_CLK_TCK")
            print(f"# open in {seconds:.2f} s ({cpu:.2f} s of CPU); peak {peak / 1024:.0f} MB")


if __name__ == "__main__":
    main()
