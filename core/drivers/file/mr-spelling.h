/* From the cells of a column to values of its type. */
#pragma once

#include "base/mr-value.h"
#include "drivers/file/mr-sheet.h"

/* The format of a column that has had no value yet, and is text for want of a type. */
#define MR_FORMAT_EMPTY "empty"

/* How one column is read in one file. A spelling that cannot be mistaken is always taken. The
 * column's format and the user's properties settle the others, and a value that contradicts them is
 * a misfit, so that one column is never read in two ways. */
typedef struct
{
  const MrColumn *column;
  const MrFileOptions *options;
  GTimeZone *zone;
  gboolean untyped;    /* any value is a misfit */
  char mark;           /* the decimal one */
  gboolean mark_known; /* so 1.234 can be read */
  guint refused;       /* MrNumberFlags */
  MrDateOrder order;
} MrSpelling;

/* Borrows its arguments. @separator is that of the file. */
void mr_spelling_init (MrSpelling *self, const MrColumn *column, const MrFileOptions *options,
                       char separator, GTimeZone *zone);
/* The value borrows @cell or @scratch. A misfit's message is to follow the place. */
gboolean mr_spelling_read (const MrSpelling *self, const MrCell *cell, MrScratch *scratch,
                           MrValue *out_value, GError **error);

/* Returns: (transfer full): the cause and the remedy for a number, or else a date, that reads two
 * ways. @value is from mr_cell_describe(). */
char *mr_spelling_dup_doubt (const MrFileOptions *options, gboolean is_number, const char *value);
