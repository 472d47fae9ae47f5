/* Where a link meets a node. */
#pragma once

#include "common/mr-ui.h"

#define MR_TYPE_CANVAS_PORT (mr_canvas_port_get_type ())
G_DECLARE_FINAL_TYPE (MrCanvasPort, mr_canvas_port, MR, CANVAS_PORT, GtkWidget)

GtkWidget *mr_canvas_port_new (gboolean is_output, guint index);
gboolean mr_canvas_port_is_output (MrCanvasPort *self);
/* Among the inputs, or the outputs, of its node. */
guint mr_canvas_port_get_index (MrCanvasPort *self);
/* @others (nullable) names what is at the other end of its links. */
void mr_canvas_port_set_linked (MrCanvasPort *self, const char *others);
