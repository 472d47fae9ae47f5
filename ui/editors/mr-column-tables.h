/* Tables with a line for each column of a datastore. Each call fills a GtkGrid anew. */
#pragma once

#include "common/mr-page.h"
#include "run/inspect/mr-profile.h"

/* The columns of the datastore of @page, with their type, need and key to edit. */
void mr_grid_show_columns (GtkGrid *grid, MrPage *page, gboolean with_paths);
void mr_grid_show_profile (GtkGrid *grid, const MrProfile *profile);
