"""A private X server and accessibility bus, and the designer on them, used as a person would.

Widgets are found through AT-SPI, by role and accessible name; input is real X events.
$MILLRACE_DESIGNER is the program; without it, build/app/millrace-designer.
"""

import atexit
import contextlib
import functools
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
DESIGNER = os.path.abspath(os.environ.get("MILLRACE_DESIGNER", ROOT / "build/app/millrace-designer"))
TIMEOUT = int(os.environ.get("MILLRACE_UI_TIMEOUT", 30))
SCREEN = "1440x900x24"

CONTROLS = re.compile(r".*(button|box|item|tab)$|text$|entry|slider|switch")

SETTINGS = """[Settings]
gtk-enable-animations=0
gtk-cursor-blink=0
gtk-font-name=Cantarell 11
gtk-decoration-layout=:close
"""

# It starts no services, so nothing outlives the test.
BUS_CONFIG = """<busconfig><type>session</type><listen>unix:dir={folder}</listen>
<policy context="default"><allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/>
</policy></busconfig>"""


def _serve(*command, **options):
    process = subprocess.Popen(command, stderr=subprocess.DEVNULL, text=True, **options)
    atexit.register(process.wait)
    atexit.register(process.terminate)
    return process


@functools.cache
def start_desktop():
    """Starts the servers, once for each process. Returns pyatspi, which needs them to import."""
    folder = Path(tempfile.mkdtemp(prefix="millrace-desktop-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    (folder / "bus.conf").write_text(BUS_CONFIG.format(folder=folder))
    piped = dict(stdout=subprocess.PIPE)
    options = ["-displayfd", "1", "-noreset", "-fbdir", folder, "-screen", "0", SCREEN]
    screen = _serve("Xvfb", *options, **piped)
    bus = _serve("dbus-daemon", f"--config-file={folder}/bus.conf", "--print-address", **piped)
    address = bus.stdout.readline().strip()
    os.environ.update(
        DISPLAY=":" + screen.stdout.readline().strip(),
        DBUS_SESSION_BUS_ADDRESS=address,
        AT_SPI_BUS_ADDRESS=address,
        XDG_RUNTIME_DIR=str(folder),
    )
    _serve("/usr/libexec/at-spi2-registryd", stdout=subprocess.DEVNULL)
    wait = ["gdbus", "wait", "--session", f"--timeout={TIMEOUT}", "org.a11y.atspi.Registry"]
    subprocess.run(wait, check=True)
    import pyatspi

    return pyatspi


def xdotool(*arguments):
    command = ["xdotool", *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    return result.stdout if result.returncode == 0 else ""


def button(pattern):
    """A target: the button whose name holds the regular expression @pattern."""
    return "push button", re.compile(pattern)


def _matches(pattern, text):
    if isinstance(pattern, re.Pattern):
        return pattern.search(text) is not None
    # GTK names a button by its label and then again by the widget that shows it.
    return pattern is None or text == pattern or text.replace("_", "", 1) == f"{pattern} {pattern}"


class Designer:
    """A running designer. A name is exact, a compiled pattern, or None for any; so is a role.

    Where a method takes a target, that is a widget, a name, a (role, name) or a point (x, y).
    """

    def __init__(self, *arguments, cwd=None, home=None, env=None):
        self.atspi = start_desktop()
        self.scratch = tempfile.TemporaryDirectory(prefix="millrace-home-")
        home = Path(home or self.scratch.name)
        settings = home / ".config/gtk-4.0/settings.ini"
        settings.parent.mkdir(parents=True, exist_ok=True)
        settings.write_text(SETTINGS)
        self.log = Path(self.scratch.name) / "log"
        self.environment = environment = {
            **{k: v for k, v in os.environ.items() if not re.fullmatch("XDG_.*_HOME", k)},
            "HOME": str(home),
            "G_DEBUG": "fatal-criticals",
            "GDK_BACKEND": "x11",
            "GDK_DEBUG": "gl-disable",
            "GSK_RENDERER": "cairo",
            "GSETTINGS_BACKEND": "memory",
            "GTK_A11Y": "atspi",
            **(env or {}),
        }
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                [DESIGNER, *map(str, arguments)], cwd=cwd, env=environment, stdout=log, stderr=log
            )
        atexit.register(self.process.kill)
        self.app = None
        self.app = self.wait(self._find_app, "the designer's window")
        self.wait(self._surfaces, "the designer's window")
        xdotool("mousemove", 1439, 899)

    def __enter__(self):
        return self

    def __exit__(self, *failure):
        self.close()

    def close(self):
        """Ends the program, and fails if it had crashed or warned."""
        status = self.process.poll()
        self.process.kill()
        self.process.wait()
        log = self.log.read_text() if self.log.exists() else ""
        self.scratch.cleanup()
        # GTK 4.8 says this now and then of its own parts, and draws them in the next frame.
        log = re.sub(r".*Trying to snapshot GtkGizmo .*", "", log)
        assert not status and not re.search(r"-(CRITICAL|WARNING) \*\*", log), f"{status}\n{log}"

    # Looking

    def _find_app(self):
        for app in self.atspi.Registry.getDesktop(0):
            if app and app.get_process_id() == self.process.pid and app.childCount:
                return app
        return None

    def wait(self, condition, what="a condition"):
        """Returns the first true result of @condition."""
        from gi.repository import GLib

        deadline = time.monotonic() + TIMEOUT
        while True:
            try:
                if result := condition():
                    return result
            except (GLib.Error, NotImplementedError):
                pass  # A widget went away while it was being read.
            assert self.process.poll() is None, f"the designer ended:\n{self.log.read_text()}"
            assert time.monotonic() < deadline, f"waited in vain for {what}\n{self.dump()}"
            time.sleep(0.05)

    def _walk(self, widget, depth=0):
        """The newest window and the last child come first, as they are on top."""
        count = widget.childCount
        # Each widget costs several round trips, so of a long grid only the top is read.
        for index in reversed(range(count if count < 50 else 3)):
            if child := widget.getChildAtIndex(index):
                yield child, depth
                yield from self._walk(child, depth + 1)

    def _search(self, role, name, within):
        for widget, _ in self._walk(within or self.app):
            if _matches(name, widget.name or "") and _matches(role, widget.getRoleName()):
                yield widget

    def find_all(self, role=None, name=None, within=None):
        """What there is now, in reading order."""
        return self.wait(lambda: [list(self._search(role, name, within))])[0][::-1]

    def find(self, role=None, name=None, within=None):
        """Waits for a widget."""
        return self.wait(lambda: next(self._search(role, name, within), None), f"{role} {name!r}")

    def wait_gone(self, role=None, name=None, within=None):
        self.wait(lambda: not any(self._search(role, name, within)), f"no {role} {name!r}")

    def _widget(self, target):
        if isinstance(target, (str, re.Pattern)):
            return self.find(None, target)
        return self.find(*target) if isinstance(target, tuple) else target

    def has_state(self, target, state):
        """@state is such as "focused", "sensitive", "checked" or "selected"."""
        state = getattr(self.atspi, "STATE_" + state.upper())
        return self._widget(target).getState().contains(state)

    def text(self, target):
        text = self._widget(target).queryText()
        return text.getText(0, text.characterCount)

    def dump(self, within=None):
        """The widgets that have names, as an outline."""
        root = within or self.app
        found = [(d, w.getRoleName(), w.name) for w, d in self._walk(root)] if root else []
        return "\n".join(f"{' ' * d}{role}: {name}" for d, role, name in found[::-1] if name)

    def list_unnamed(self):
        """The controls without a name of their own, to which GTK gives that of a class."""

        def trail(widget):
            return f"{widget.getRoleName()} {widget.name!r} in {widget.parent.name!r}"

        def shows_choice(widget):
            """A combo row draws its value with a list of one item, which takes no input."""
            while widget.getRoleName() not in ("application", "combo box"):
                widget = widget.parent
            return widget.getRoleName() == "combo box"

        def look():
            unnamed = self.find_all(CONTROLS, re.compile(r"^$|^(Gtk|Adw|Mr)[A-Z]"))
            return [{trail(w) for w in unnamed if w.getRoleName() != "list item" or not shows_choice(w)}]

        # A list may replace its rows meanwhile.
        return sorted(self.wait(look, "the controls")[0])

    def _surfaces(self):
        """The X windows that are shown, topmost last, as (id, x, y, width, height)."""
        search = ["search", "--onlyvisible", "--maxdepth", 1, "--name", ""]
        shell = xdotool(*search, "getwindowgeometry", "--shell", "%@")
        found = re.findall(r"WINDOW=(\d+)\nX=(\S+)\nY=(\S+)\nWIDTH=(\d+)\nHEIGHT=(\d+)", shell)
        return [tuple(map(int, surface)) for surface in found[1:]]

    def _extents(self, widget):
        return widget.queryComponent().getExtents(self.atspi.WINDOW_COORDS)

    def _surface_of(self, window):
        """The X window of a top-level widget, which is that and an even border."""
        size = self._extents(window)

        def misfit(surface):
            return abs(surface[3] - size.width) + abs(surface[4] - size.height)

        # Listing fails if a tooltip goes away meanwhile.
        return min(reversed(self.wait(self._surfaces, "the list of windows")), key=misfit)

    def _placed(self, target):
        """The first match that has a size: a message dialog holds each of its buttons twice."""
        if not isinstance(target, (str, re.Pattern, tuple)):
            return target
        role, name, within = (*target, None)[:3] if isinstance(target, tuple) else (None, target, None)

        def first():
            return next((w for w in self._search(role, name, within) if self._extents(w).width), None)

        return self.wait(first, f"{role} {name!r}")

    def box(self, target):
        """The (x, y, width, height) of a widget on the screen, once it has stopped moving."""
        seen, found = [None], []

        def locate():
            widget = window = self._placed(target)
            # A popover is an X window of its own.
            while window.parent.getRoleName() != "application":
                inner, window = window, window.parent
                if inner.name == "GtkPopoverContent":
                    break
            return widget, window

        def settled():
            # After any failure it is looked for again, as a list may have replaced it.
            widget, window = found.pop() if found else locate()
            _, x, y, width, height = self._surface_of(window)
            size, box = self._extents(window), self._extents(widget)
            x += (width - size.width) // 2 + box.x - size.x
            y += (height - size.height) // 2 + box.y - size.y
            seen.append((x, y, box.width, box.height))
            found.append((widget, window))
            return box.width > 0 and seen[-1] == seen[-2] and seen[-1]

        return self.wait(settled, f"a place for {target!r}")

    def point(self, target):
        if isinstance(target, tuple) and isinstance(target[0], int):
            return target
        x, y, width, height = self.box(target)
        return x + width // 2, y + height // 2

    def screenshot(self, path, cut="cat"):
        """Saves the screen as PNG, through the filter @cut, once two pictures in a row are alike."""
        # xwd would leave out dialogs and popovers, which have colour maps of their own.
        framebuffer = Path(os.environ["XDG_RUNTIME_DIR"]) / "Xvfb_screen0"
        seen = [None]

        def still():
            time.sleep(0.2)
            seen[:] = seen[-1], framebuffer.read_bytes()
            return seen[0] == seen[1]

        any(still() for _ in range(10))
        with open(path, "wb") as png:
            convert = f"xwdtopnm -quiet | pamdepth 255 | {cut} | pnmtopng -quiet -compression 9"
            subprocess.run(convert, shell=True, input=seen[1], stdout=png, check=True)

    # Acting

    def _focus_top_window(self):
        """Does a window manager's job."""
        window = self.app.getChildAtIndex(self.app.childCount - 1)
        surface = self._surface_of(window)[0]
        if xdotool("getwindowfocus", "-f").strip() != str(surface):
            xdotool("windowfocus", "--sync", surface)
        return True

    def hover(self, target):
        """Arrives moving, as a hand does. GTK 4.8 mishandles a press that comes with a jump."""
        x, y = self.point(target)
        xdotool("mousemove", x - 1, y, "sleep", 0.03, "mousemove", x, y)

    def click(self, target, button=1, count=1):
        self.hover(target)
        self.wait(self._focus_top_window)
        xdotool("click", "--repeat", count, "--delay", 30, button)

    def double_click(self, target):
        self.click(target, count=2)

    def drag(self, source, target):
        """GTK starts a drag only after several moves, some time apart."""
        (x0, y0), (x1, y1) = self.point(source), self.point(target)
        self.hover((x0, y0))
        self.wait(self._focus_top_window)
        moves = []
        for step in range(1, 9):
            x, y = x0 + (x1 - x0) * step // 8, y0 + (y1 - y0) * step // 8
            moves += ["sleep", 0.06, "mousemove", x, y]
        rest = ["sleep", 0.1, "mousemove", x1 + 1, y1, "sleep", 0.1, "mouseup", 1]
        xdotool("mousedown", 1, *moves, *rest)

    def key(self, *keys):
        """Such as key("ctrl+z", "Return")."""
        self.wait(self._focus_top_window)
        xdotool("key", *keys)

    def type(self, text):
        self.wait(self._focus_top_window)
        xdotool("type", "--delay", 4, "--", text)

    def fill(self, target, text):
        """Replaces the text of an entry."""
        self.click(target)
        self.key("ctrl+a", "BackSpace")
        self.type(text)

    def answer(self, entry, text):
        """Types into the entry that a dialog opens on, presses Enter, and sees the dialog go."""
        self.box(entry)
        windows = self.app.childCount
        self.type(text)
        self.key("Return")
        self.wait(lambda: self.app.childCount < windows, "the dialog to close")

    def choose_file(self, path):
        """Answers a file chooser, by keyboard."""
        self.box(button("Cancel"))
        self.key("ctrl+l", "ctrl+a")
        self.answer(button("Cancel"), str(path))

    @contextlib.contextmanager
    def dropping(self, *paths):
        """Drops files on the window from another program, which must live until they are read."""
        command = [sys.executable, Path(__file__).with_name("drag_source.py"), *paths]
        with subprocess.Popen(command, env={**self.environment, "GTK_A11Y": "none"}) as source:
            try:
                search = ["search", "--onlyvisible", "--name", "Files to drag"]
                window = self.wait(lambda: xdotool(*search).strip(), "the files to drag")
                xdotool("windowmove", "--sync", window, 1370, 400)
                self.drag((1400, 425), (700, 425))
                yield
            finally:
                source.kill()
