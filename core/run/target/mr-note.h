/* The rows of an MrOwnTable as one line of text, which a cluster keeps on the table that they are
 * about. */
#pragma once

#include "run/target/mr-own-table.h"

/* Returns: (transfer full) */
char *mr_note_format (const MrBatch *rows);
/* Returns: (transfer full): the rows in @note; none if that is NULL, or was changed by hand. */
MrBatch *mr_note_parse (const MrOwnTable *table, const char *note);
