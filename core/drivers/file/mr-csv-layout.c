#include "drivers/file/mr-csv-layout.h"

#include "drivers/file/mr-folder.h"
#include "drivers/file/mr-titles.h"

char
mr_csv_get_default_separator (const char *path)
{
  return mr_path_has_extension (path, ".tsv") ? '\t' : ',';
}

static gboolean
sample_add_row (const MrCsvRow *row, gpointer sample)
{
  return mr_titles_add_row (sample, row->cells, row->n_cells, row->line);
}

static void
sample_take (MrTitles *self, MrCsvScanner *scanner, char separator, GHashTable *known)
{
  *self = (MrTitles){ .separator = separator, .known = known, .usual_cells = 1 };
  mr_csv_scanner_peek_rows (scanner, separator, sample_add_row, self);

  for (guint i = 0; i < self->n_rows; i++)
    {
      guint n_cells = self->rows[i].n_cells;
      guint count = 0;

      for (guint j = i; j < self->n_rows && n_cells > 1; j++)
        count += self->rows[j].n_cells == n_cells;
      if (count > self->n_usual)
        {
          self->n_usual = count;
          self->usual_cells = n_cells;
        }
    }
}

static gboolean
sample_splits_header (const MrTitles *self)
{
  return self->n_rows > 0 && self->rows[mr_titles_find_header (self)].n_cells > 1;
}

static gboolean
sample_is_better (const MrTitles *self, const MrTitles *other)
{
  if (self->n_named != other->n_named)
    return self->n_named > other->n_named;
  /* What splits the rows but not their header is a part of the values. */
  if (!sample_splits_header (self))
    return FALSE;
  if (!sample_splits_header (other))
    return TRUE;
  if (self->n_usual != other->n_usual)
    return self->n_usual > other->n_usual;
  return self->usual_cells > other->usual_cells;
}

/* Returns: the separator that a first line such as sep=; gives, or 0. */
static char
find_separator_line (const MrCsvScanner *scanner)
{
  gsize length;
  const char *text = mr_csv_scanner_peek_text (scanner, &length);
  gsize quote = length > 0 && *text == '"' ? 1 : 0;
  gsize end = strlen ("sep=;") + 2 * quote;

  if (length <= end || g_ascii_strncasecmp (text + quote, "sep=", 4) != 0
      || (text[end] != '\n' && text[end] != '\r'))
    return 0;
  return g_ascii_ispunct (text[quote + 4]) || text[quote + 4] == '\t' ? text[quote + 4] : 0;
}

static void
sample_best (MrTitles *best, MrCsvScanner *scanner, char usual, const MrFileOptions *options,
             GHashTable *known)
{
  MrTitles other;

  sample_take (best, scanner, usual, known);
  for (const char *separator = MR_CSV_SEPARATORS; *separator != '\0'; separator++)
    {
      if (*separator == usual || *separator == options->quote)
        continue;
      sample_take (&other, scanner, *separator, known);
      /* Decimal commas can make commas split the rows as evenly as the real separator does. */
      if (sample_is_better (&other, best)
          || (best->separator == ',' && *separator != '|' && sample_splits_header (&other)
              && !sample_is_better (best, &other)))
        *best = other;
    }
}

gboolean
mr_csv_layout_detect (MrCsvScanner *scanner, const char *path, const MrFileOptions *options,
                      MrCsvLayout *out_layout, GError **error)
{
  g_autoptr (GHashTable) known = mr_titles_dup_known (options);
  char announced = options->header ? find_separator_line (scanner) : 0;
  char separator = options->separator != 0 ? options->separator : announced;
  gint64 skipped = CLAMP (options->skip, announced != 0, G_MAXINT64 - 1);
  MrTitles sample;
  guint header;

  if (!mr_csv_scanner_skip_to (scanner, skipped + 1, error))
    return FALSE;

  if (separator != 0)
    sample_take (&sample, scanner, separator, known);
  else
    sample_best (&sample, scanner, mr_csv_get_default_separator (path), options, known);
  mr_csv_scanner_set_separator (scanner, sample.separator);

  header = options->header && options->skip < 0 ? mr_titles_find_header (&sample) : 0;
  *out_layout = (MrCsvLayout){ sample.separator, sample.usual_cells, header > 0 };
  return header == 0 || mr_csv_scanner_skip_to (scanner, sample.rows[header].line, error);
}
