/* An open workbook: its sheets, and what it takes to read their cells. */
#pragma once

#include "drivers/excel/mr-xlsx-strings.h"

typedef struct
{
  char *name;
  char *part; /* NULL for a chart, which has no cells */
} MrXlsxTab;

typedef struct
{
  char *path;
  zip_t *archive;
  GPtrArray *tabs; /* MrXlsxTab */
  gboolean from_1904;
  char *strings_part, *styles_part; /* (nullable) */

  /* After mr_xlsx_book_load(). */
  MrXlsxStrings *strings;
  GByteArray *styles; /* the MrXlsxShows of each */
} MrXlsxBook;

MrXlsxBook *mr_xlsx_book_open (const char *path, GError **error);
void mr_xlsx_book_free (MrXlsxBook *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrXlsxBook, mr_xlsx_book_free)

gboolean mr_xlsx_book_load (MrXlsxBook *self, GError **error);

/* Cells that the author has made a table of. All are 0 unless the sheet has exactly one. */
typedef struct
{
  guint first_column, last_column;
  gint64 header, last_row; /* the latter is above any totals */
  gint64 n_totals;
} MrXlsxTable;

gboolean mr_xlsx_book_find_table (const MrXlsxBook *self, const MrXlsxTab *tab, MrXlsxTable *out,
                                  GError **error);
