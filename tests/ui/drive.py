"""Drives the designer from Python statements on standard input, typed or piped.

Usage: /usr/bin/python3 tests/ui/drive.py [FILE [MAPPING]]

The methods of desktop.Designer are functions here:

    click(("push button", "Main Menu")); key("Escape"); print(dump()); screenshot("shot.png")
"""

import code
import re
import sys

from desktop import Designer

if __name__ == "__main__":
    with Designer(*sys.argv[1:]) as designer:
        names = {name: getattr(designer, name) for name in dir(designer) if name[0] != "_"}
        names.update(designer=designer, re=re)
        if sys.stdin.isatty():
            code.interact(__doc__, local=names)
        else:
            exec(sys.stdin.read(), names)
