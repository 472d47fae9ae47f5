/* Splits delimited text into rows of cells, as in RFC 4180, with any line ends. */
#pragma once

#include "drivers/file/mr-sheet.h"

#define MR_CSV_MAX_ROW_BYTES (32 << 20)
/* As many as a spreadsheet can pad a row to. */
#define MR_CSV_MAX_FIELDS 16384
/* The size of the buffer, until a longer row makes it grow. */
#define MR_CSV_BUFFER_BYTES (128 << 10)

typedef struct _MrCsvScanner MrCsvScanner;

/* Valid until the scanner is next used. */
typedef struct
{
  MrCell *cells; /* at least one, or none at the end of the file */
  guint n_cells;
  guint n_indented; /* the cells with a space before them or before their quote */
  gint64 line;
} MrCsvRow;

/* Passes over a byte-order mark. @options must outlive the result. */
MrCsvScanner *mr_csv_scanner_open (const char *path, const MrFileOptions *options, GError **error);
void mr_csv_scanner_free (MrCsvScanner *self);
double mr_csv_scanner_get_progress (const MrCsvScanner *self);

void mr_csv_scanner_set_separator (MrCsvScanner *self, char separator);
gboolean mr_csv_scanner_next (MrCsvScanner *self, MrCsvRow *out_row, GError **error);
/* Passes over whole lines, whatever they hold, so that the next row starts on @line. */
gboolean mr_csv_scanner_skip_to (MrCsvScanner *self, gint64 line, GError **error);

/* Returns: the text ahead that is in the buffer, which does not end in NUL. */
const char *mr_csv_scanner_peek_text (const MrCsvScanner *self, gsize *out_length);
/* Shows @visit the rows ahead that lie whole in the buffer, as @separator splits them, until it
 * returns FALSE or one is malformed. Nothing is consumed. */
void mr_csv_scanner_peek_rows (MrCsvScanner *self, char separator,
                               gboolean (*visit) (const MrCsvRow *row, gpointer data),
                               gpointer data);

/* Returns: the number of cells up to the last that is not blank. */
guint mr_csv_row_get_extent (const MrCsvRow *self);
