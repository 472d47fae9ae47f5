/* Works out how a delimited file is laid out, from its first rows. */
#pragma once

#include "drivers/file/mr-csv-scanner.h"

/* The separators that are detected, in order of preference where the rows do not decide. */
#define MR_CSV_SEPARATORS "\t;,|"

typedef struct
{
  char separator;
  guint usual_cells; /* in a row, trailing empty ones included */
  gboolean titled;   /* text was found above the header */
} MrCsvLayout;

/* Leaves @scanner at the header, or at the first row if there is none, with its separator set. What
 * the user chose in @options wins, and the columns of its datastore help to find the header. */
gboolean mr_csv_layout_detect (MrCsvScanner *scanner, const char *path,
                               const MrFileOptions *options, MrCsvLayout *out_layout,
                               GError **error);

/* The separator that @path suggests. */
char mr_csv_get_default_separator (const char *path);
