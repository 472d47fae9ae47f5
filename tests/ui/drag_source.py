"""Stands in for a file manager: a small window from which the files named can be dragged."""

import sys

import gi

gi.require_versions({"Gdk": "4.0", "Gtk": "4.0"})
from gi.repository import Gdk, Gio, GLib, Gtk  # noqa: E402

uris = "".join(Gio.File.new_for_path(path).get_uri() + "\r\n" for path in sys.argv[1:])
content = Gdk.ContentProvider.new_for_bytes("text/uri-list", GLib.Bytes(uris.encode()))
window = Gtk.Window(title="Files to drag", decorated=False, default_width=60, default_height=50)
window.set_child(Gtk.Label(label="Files"))
window.add_controller(Gtk.DragSource(content=content, actions=Gdk.DragAction.COPY))
window.present()
GLib.MainLoop().run()
