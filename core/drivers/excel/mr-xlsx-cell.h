/* How a workbook spells values: numbers that are dates, escapes in text, and places. */
#pragma once

#include <glib.h>

#define MR_XLSX_MAX_ROWS 1048576
#define MR_XLSX_MAX_COLUMNS 16384
/* The number of 1970-01-01, from 1 March 1900 on. */
#define MR_XLSX_EPOCH 25569
#define MR_XLSX_FIRST_SOUND_DAY 61

/* What a number format shows. */
typedef enum
{
  MR_XLSX_NUMBER = 0,
  MR_XLSX_DATE = 1 << 0,
  MR_XLSX_TIME = 1 << 1,
  MR_XLSX_ELAPSED = 1 << 2, /* hours past 24 */
} MrXlsxShows;

MrXlsxShows mr_xlsx_classify_format (const char *code);
MrXlsxShows mr_xlsx_classify_built_in (guint id);

/* Appends the number in @stored as a date or time where @shows says so, and otherwise with the 15
 * digits that a spreadsheet shows. Returns: whether it is a number. */
gboolean mr_xlsx_append_number (GString *out, const char *stored, MrXlsxShows shows,
                                gboolean from_1904);
/* The same for a time in ISO 8601. Returns: FALSE if no spreadsheet could hold it. */
gboolean mr_xlsx_append_iso (GString *out, const char *stored, MrXlsxShows shows);
/* Appends @text with each _xHHHH_ turned into its character. */
void mr_xlsx_append_unescaped (GString *out, const GString *text);
/* Appends @text as XML from which that gives it back. */
void mr_xlsx_append_escaped (GString *out, const char *text, gsize length);

/* Reads a place such as AB12: the column from 0, and the row (0 if it is left out) from 1. */
gboolean mr_xlsx_parse_place (const char *text, guint *out_column, gint64 *out_row);
void mr_xlsx_append_place (GString *out, guint column, gint64 row);
