/* From what the cells of a file showed to the types and formats of its columns. */
#pragma once

#include "drivers/file/mr-tally.h"

/* What the columns of a file that leave no doubt say about those that do. */
typedef struct
{
  const MrFileOptions *options;
  gboolean points, commas; /* as decimal marks */
  guint orders;            /* 1 << MrDateOrder */
} MrConventions;

void mr_conventions_init (MrConventions *self, const MrTally *tallies, guint n_tallies,
                          const MrFileOptions *options);

/* Sets the type of @column, unless that is declared, its format, and whether it is required. The
 * format that it had settles what the cells leave open.
 * Returns: (transfer full) (nullable): a warning that says why it could not be typed. */
char *mr_column_infer (MrColumn *column, const MrTally *tally, const MrConventions *conventions);
/* Changes @column only in ways that lose nothing. Returns: whether it changed. */
gboolean mr_column_widen (MrColumn *column, const MrTally *tally, const MrConventions *conventions);
