/* Tells the header of a table from a title above it, by the shapes of the first rows. */
#pragma once

#include "drivers/file/mr-sheet.h"

#define MR_TITLES_SAMPLE_ROWS 100

/* What matters of one row that is not empty. */
typedef struct
{
  gint64 line;
  guint n_cells;
  guint n_filled;
  guint n_numeric; /* cells that look like numbers or dates */
  guint n_known;   /* cells that name a column of the datastore */
  gboolean after_gap;
  gboolean is_remark; /* a # comment, or one cell padded out with separators */
} MrRowShape;

typedef struct
{
  GHashTable *known; /* borrowed, from mr_titles_dup_known() */
  MrRowShape rows[MR_TITLES_SAMPLE_ROWS];
  guint n_rows;
  gboolean in_gap;
  guint best_named; /* the first row that names the most known columns */
  guint n_named;    /* how many, if it is more than half of them */

  /* The caller sets these. */
  char separator;
  guint usual_cells;
  guint n_usual; /* the rows with that many, if it is more than one */
} MrTitles;

/* Returns: (transfer full): the name keys of the columns that the datastore has. */
GHashTable *mr_titles_dup_known (const MrFileOptions *options);
/* Returns: whether there is room for more. */
gboolean mr_titles_add_row (MrTitles *self, const MrCell *cells, guint n_cells, gint64 line);
/* Returns: an index into @rows. */
guint mr_titles_find_header (const MrTitles *self);
