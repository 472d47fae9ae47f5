/* Rows of a database's catalog, each a GStrv. */
#pragma once

#include <glib.h>

/* Returns: (transfer full): cell @index of the rows from @start on that share their first cell. */
GStrv mr_catalog_rows_dup_group (const GPtrArray *rows, guint start, guint index);
