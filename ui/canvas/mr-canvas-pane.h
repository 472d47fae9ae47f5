/* The canvas with what goes with it: the palette, the zoom controls, the list of links, the hint of
 * a gesture, and the advice for an empty mapping. */
#pragma once

#include "canvas/mr-canvas.h"

#define MR_TYPE_CANVAS_PANE (mr_canvas_pane_get_type ())
G_DECLARE_FINAL_TYPE (MrCanvasPane, mr_canvas_pane, MR, CANVAS_PANE, AdwBin)

MrCanvas *mr_canvas_pane_get_canvas (MrCanvasPane *self);
