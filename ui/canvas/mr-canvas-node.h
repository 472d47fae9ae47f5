/* One component on the canvas: a card with a header, its columns and its problems, and its ports on
 * the card's edges. */
#pragma once

#include "canvas/mr-canvas-port.h"
#include "canvas/mr-canvas-row.h"

#define MR_TYPE_CANVAS_NODE (mr_canvas_node_get_type ())
G_DECLARE_FINAL_TYPE (MrCanvasNode, mr_canvas_node, MR, CANVAS_NODE, GtkWidget)

/* Borrows @card. The one before it must still be alive: only what differs is touched. */
void mr_canvas_node_set_card (MrCanvasNode *self, const MrCard *card);
const MrCard *mr_canvas_node_get_card (MrCanvasNode *self);
const char *mr_canvas_node_get_name (MrCanvasNode *self);

/* In the mapping's own coordinates. */
void mr_canvas_node_move (MrCanvasNode *self, int x, int y);
GdkRectangle mr_canvas_node_get_area (MrCanvasNode *self);

void mr_canvas_node_set_selected (MrCanvasNode *self, gboolean selected);
gboolean mr_canvas_node_is_selected (MrCanvasNode *self);

/* Each returns (transfer none): MrCanvasPort, or MrCanvasRow, of which some may be hidden. */
const GPtrArray *mr_canvas_node_get_ports (MrCanvasNode *self, gboolean outputs);
const GPtrArray *mr_canvas_node_get_rows (MrCanvasNode *self);
/* Returns: (nullable): the node that @part is, or lies in. */
MrCanvasNode *mr_canvas_node_of (gpointer part);
