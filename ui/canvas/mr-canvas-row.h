/* One column of a node. It draws its own text, as a canvas holds a thousand of these. */
#pragma once

#include "common/mr-ui.h"
#include "model/mr-diagram.h"

#define MR_CANVAS_ROW_HEIGHT 24

#define MR_TYPE_CANVAS_ROW (mr_canvas_row_get_type ())
G_DECLARE_FINAL_TYPE (MrCanvasRow, mr_canvas_row, MR, CANVAS_ROW, GtkWidget)

/* Borrows @column. The one before it must still be alive: the row redraws only if they differ. */
void mr_canvas_row_set_column (MrCanvasRow *self, const MrCardColumn *column);
const MrCardColumn *mr_canvas_row_get_column (MrCanvasRow *self);
