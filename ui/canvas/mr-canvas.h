/* The drawing of a mapping. It belongs in a GtkScrolledWindow.
 *
 * Signals:
 *   selection-changed ()
 *   activated (int item)    the user wants to edit the current component, at @item or -1
 *   redrawn ()              the nodes and links follow a changed mapping
 * Properties, both read-only: zoom, and hint (what the gesture under way will do; NULL if none). */
#pragma once

#include "common/mr-document.h"
#include "common/mr-drag.h"
#include "model/mr-diagram.h"

#define MR_TYPE_CANVAS (mr_canvas_get_type ())
G_DECLARE_FINAL_TYPE (MrCanvas, mr_canvas, MR, CANVAS, GtkWidget)

/* Takes @diagram. Returns: a canvas on which it can be looked at, but not changed. */
MrCanvas *mr_canvas_new_fixed (MrDiagram *diagram);
/* Shows @mapping as it is now. Call it again after each change of @document. */
void mr_canvas_show (MrCanvas *self, MrDocument *document, const char *mapping);
/* Returns: (transfer none): the actions, for controls outside the canvas to use as "canvas". */
GActionGroup *mr_canvas_get_actions (MrCanvas *self);
gboolean mr_canvas_is_empty (MrCanvas *self);
double mr_canvas_get_zoom (MrCanvas *self);
const char *mr_canvas_get_hint (MrCanvas *self);

/* Returns: (nullable): the component that was selected last. */
const char *mr_canvas_get_current (MrCanvas *self);
/* Selects and focuses @component, and scrolls to it. */
void mr_canvas_reveal (MrCanvas *self, const char *component);
/* Adds a component after the selection. It asks for a datastore or mapping that is missing. */
void mr_canvas_add (MrCanvas *self, const MrDrag *what);

guint mr_canvas_get_n_links (MrCanvas *self);
/* Returns: (transfer full): a link in words. */
char *mr_canvas_describe_link (MrCanvas *self, guint link);
/* Selects a link, and focuses the port at which it ends. */
void mr_canvas_reveal_link (MrCanvas *self, guint link);
