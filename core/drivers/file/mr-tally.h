/* What the cells of one column have shown, in constant memory. It draws no conclusions. */
#pragma once

#include "drivers/file/mr-sheet.h"

typedef enum
{
  MR_CELL_NUMBER,
  MR_CELL_DATE, /* with or without a time */
  MR_CELL_TIME,
  MR_CELL_BOOLEAN,
  MR_CELL_UUID,
  MR_CELL_TEXT,
  MR_N_CELL_CLASSES,
} MrCellClass;

/* A cell to show in a message. */
typedef struct
{
  char *value; /* NULL while there is none */
  char *path;
  gint64 line;
} MrExample;

/* The numbers, as one decimal mark reads them. */
typedef struct
{
  gboolean failed;
  guint flags; /* MrNumberFlags of any */
  guint n_whole, scale;
  guint n_digits; /* the most in one number */
  gboolean beyond_integer;
  gboolean has_finite;
} MrNumberTally;

typedef struct
{
  gint64 n_null;
  gint64 n_blank; /* text in a text column, and NULL in any other */
  gint64 counts[MR_N_CELL_CLASSES];
  MrExample firsts[MR_N_CELL_CLASSES];

  MrNumberTally point, comma;
  MrExample marked;       /* the first number with a point or a comma */
  gboolean in_semicolons; /* some such number is in a file of semicolons */
  gboolean not_digits;    /* some number has more than digits */

  guint date_kinds;    /* 1 << MrKind */
  guint failed_orders; /* 1 << MrDateOrder, for those in which some date does not exist */
  char date_separator; /* of the first date that does not show its order, or 0 */
  gboolean short_year;
  MrExample open_date; /* the first that reads two ways */
} MrTally;

void mr_tally_add (MrTally *self, const MrCell *cell, const MrSheet *sheet,
                   const MrFileOptions *options);
void mr_tally_clear (MrTally *self);
/* Returns: the cells that are neither NULL nor blank. */
gint64 mr_tally_count_values (const MrTally *self);
