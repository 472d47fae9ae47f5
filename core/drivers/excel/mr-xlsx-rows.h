/* The rows of one sheet, streamed, with each value spelled as text. */
#pragma once

#include "drivers/excel/mr-xlsx-book.h"
#include "drivers/file/mr-sheet.h"

typedef struct
{
  guint column;
  guint32 start, length; /* in the row's text */
  gboolean typed;        /* a number, date, time or truth value */
  gboolean uncomputed;   /* a formula that was saved without its result */
  guint32 stored;        /* where the row's text has a number in full, if that differs; else 0 */
} MrXlsxValue;

typedef struct
{
  gint64 number;
  GArray *values; /* MrXlsxValue, from left to right */
  GString *text;
} MrXlsxRow;

void mr_xlsx_row_free (MrXlsxRow *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrXlsxRow, mr_xlsx_row_free)

typedef struct _MrXlsxRows MrXlsxRows;

/* Unless @book is loaded, shared texts are all "?". */
MrXlsxRows *mr_xlsx_rows_open (const MrXlsxBook *book, const MrXlsxTab *tab, GError **error);
void mr_xlsx_rows_free (MrXlsxRows *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrXlsxRows, mr_xlsx_rows_free)

/* Gives (transfer full) the next row that the file has, which may be empty; NULL at the end. */
gboolean mr_xlsx_rows_next (MrXlsxRows *self, MrXlsxRow **out_row, GError **error);
double mr_xlsx_rows_get_progress (const MrXlsxRows *self);
