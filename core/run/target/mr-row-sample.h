/* A table that can be given no mark is known by a few of its rows: the hashes that are lowest.
 * Others may change most of it meanwhile, but a table made anew has none of them. Private to
 * core/run. */
#pragma once

#include "drivers/mr-driver.h"

/* Starts the text of a sample. */
#define MR_ROW_SAMPLE "rows"

/* Returns: (transfer full): a sample of those of the @columns (a list of names) that @table has.
 * A @quick one is of the first rows. */
char *mr_row_sample_take (MrSession *session, const MrDatastore *table, const char *columns,
                          gboolean quick, GError **error);
/* Says whether any row of @sample is there. */
gboolean mr_row_sample_find (MrSession *session, const MrDatastore *table, const char *columns,
                             const char *sample, gboolean *out_found, GError **error);
