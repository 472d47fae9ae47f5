/* Rows of users' data, to look at and to copy. */
#pragma once

#include "common/mr-ui.h"
#include "run/mr-run.h"

#define MR_TYPE_ROWS_GRID (mr_rows_grid_get_type ())
G_DECLARE_FINAL_TYPE (MrRowsGrid, mr_rows_grid, MR, ROWS_GRID, AdwBin)

/* Shows a copy of @rows (nullable). */
void mr_rows_grid_set_rows (MrRowsGrid *self, const MrRows *rows);
/* Returns: (transfer none) */
GtkSelectionModel *mr_rows_grid_get_selection (MrRowsGrid *self);
