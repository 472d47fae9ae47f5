#include "drivers/queue/mr-growth.h"

#include "drivers/file/mr-csv-sheet.h"
#include "drivers/file/mr-file-format.h"

#include <stdio.h>

static int
get_byte (FILE *file, gint64 offset)
{
  return offset >= 0 && fseeko (file, offset, SEEK_SET) == 0 ? getc (file) : EOF;
}

/* Returns: the first byte from @offset on, going by @step, that is no white space. */
static int
get_visible (FILE *file, gint64 offset, int step)
{
  int byte;

  while ((byte = get_byte (file, offset)) != EOF && g_ascii_isspace (byte))
    offset += step;
  return byte;
}

static gboolean
is_one_of (int byte, const char *set)
{
  return byte > 0 && strchr (set, byte) != NULL;
}

static gboolean
starts_gzip (FILE *file, gint64 offset)
{
  return get_byte (file, offset) == 0x1f && getc (file) == 0x8b;
}

/* Returns: the offset of the first row below the header, or -1. */
static gint64
find_first_row (FILE *file, const char *path, const MrFileOptions *options)
{
  g_autoptr (MrSheet) sheet = mr_sheet_open (path, options, NULL);
  const MrCell *cells = NULL;
  gint64 offset = 0, line = 1;

  if (sheet == NULL || (!sheet->next (sheet, &cells, NULL) && sheet->ragged == NULL))
    return -1;
  for (int byte = get_byte (file, 0), next; line < sheet->line && byte != EOF; byte = next)
    {
      next = getc (file);
      line += byte == '\n' || (byte == '\r' && next != '\n');
      offset++;
    }
  return offset;
}

static gboolean
has_wide_line_ends (const MrFileOptions *options)
{
  gsize length = 1;

  if (options->encoding != NULL)
    g_free (g_convert ("\n", 1, options->encoding, "UTF-8", NULL, &length, NULL));
  return length != 1;
}

static MrGrowth
find_lines (FILE *file, gint64 first_row, gint64 before)
{
  int last = get_byte (file, before - 1);
  gint64 to = before;

  if (first_row >= before)
    return (MrGrowth){ MR_GROWTH_WHOLE };
  /* The end of the last line may have come only now. */
  to += !is_one_of (last, "\r\n") && get_byte (file, to) == '\r';
  to += last != '\n' && get_byte (file, to) == '\n';
  if (first_row < 0 || !is_one_of (get_byte (file, to - 1), "\r\n"))
    return (MrGrowth){ MR_GROWTH_TORN };
  return (MrGrowth){ MR_GROWTH_ROWS, first_row, to };
}

/* A workbook, a document or gzip data that has an end cannot go on, so it was cut off before. Only
 * JSON and gzip can be followed by more of their kind. */
static MrGrowth
find (FILE *file, const char *path, const MrFileOptions *options, gint64 before)
{
  const MrFileFormat *format = mr_file_format_for (options->datastore, path);
  int first_new = get_visible (file, before, 1);

  if (starts_gzip (file, 0))
    return (MrGrowth){ starts_gzip (file, before) ? MR_GROWTH_TORN : MR_GROWTH_WHOLE };
  if (format->open_sheet != NULL && format->open_sheet != mr_csv_sheet_open)
    return (MrGrowth){ MR_GROWTH_WHOLE };
  if (first_new == EOF)
    return (MrGrowth){ MR_GROWTH_NOTHING };
  if (has_wide_line_ends (options))
    return (MrGrowth){ MR_GROWTH_TORN };
  if (format->open_sheet != NULL)
    return find_lines (file, find_first_row (file, path, options), before);
  if (format->document != MR_DOCUMENT_XML && is_one_of (get_visible (file, before - 1, -1), "}]")
      && is_one_of (first_new, "{["))
    return (MrGrowth){ MR_GROWTH_ROWS, 0, before };
  return format->document == MR_DOCUMENT_JSON_LINES ? find_lines (file, 0, before)
                                                    : (MrGrowth){ MR_GROWTH_WHOLE };
}

MrGrowth
mr_growth_find (const MrDatastore *table, const char *path, gint64 before)
{
  MrGrowth growth = { MR_GROWTH_TORN };
  MrFileOptions options;
  FILE *file;

  if (!mr_file_options_init (&options, table, NULL) || (file = fopen (path, "rbe")) == NULL)
    return growth;
  growth = find (file, path, &options, before);
  if (ferror (file))
    growth = (MrGrowth){ MR_GROWTH_TORN };
  (void) fclose (file);
  return growth;
}
