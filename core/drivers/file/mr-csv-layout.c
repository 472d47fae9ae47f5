#include "drivers/file/mr-csv-layout.h"

#include "drivers/file/mr-folder.h"

#define SAMPLE_ROWS 100
#define MAX_TITLE_ROWS 30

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
} Shape;

/* The first rows, as one separator splits them. */
typedef struct
{
  char separator;
  GHashTable *known; /* name keys */
  Shape rows[SAMPLE_ROWS];
  guint n_rows;
  gboolean in_gap;

  guint usual_cells;
  guint n_usual;    /* the rows with that many, if it is more than one */
  guint best_named; /* the first row that names the most known columns */
  guint n_named;    /* how many, if it is more than half of them */
} Sample;

char
mr_csv_get_default_separator (const char *path)
{
  return mr_path_has_extension (path, ".tsv") ? '\t' : ',';
}

static gboolean
looks_numeric (MrCell cell)
{
  gboolean has_digit = FALSE;

  for (guint32 i = 0; i < cell.length; i++)
    if (g_ascii_isdigit (cell.text[i]))
      has_digit = TRUE;
    else if (strchr (" +-.,:/", cell.text[i]) == NULL)
      return FALSE;
  return has_digit;
}

static gboolean
names_known_column (const Sample *self, MrCell cell)
{
  g_autofree char *key = NULL;

  /* Once a row has named them all, no later one can do better. */
  if (self->n_rows > MAX_TITLE_ROWS || self->n_named >= g_hash_table_size (self->known))
    return FALSE;
  key = mr_sheet_dup_name_key (cell.text, cell.length);
  return g_hash_table_contains (self->known, key);
}

static gboolean
sample_add_row (const MrCsvRow *row, gpointer data)
{
  Sample *self = data;
  Shape shape = { .line = row->line, .n_cells = row->n_cells, .after_gap = self->in_gap };

  for (guint i = 0; i < row->n_cells; i++)
    {
      MrCell cell = mr_cell_trim (row->cells[i]);

      if (cell.length == 0)
        continue;
      shape.n_filled++;
      shape.n_numeric += looks_numeric (cell);
      shape.n_known += names_known_column (self, cell);
    }

  shape.is_remark = shape.n_filled == 1 && row->cells[0].length > 0
                    && (*row->cells[0].text == '#' || row->n_cells > 1);
  self->in_gap = shape.n_filled == 0;
  if (self->in_gap)
    return TRUE;
  if (shape.n_known > self->n_named && shape.n_known * 2 > g_hash_table_size (self->known))
    {
      self->n_named = shape.n_known;
      self->best_named = self->n_rows;
    }
  self->rows[self->n_rows++] = shape;
  return self->n_rows < SAMPLE_ROWS;
}

static void
sample_take (Sample *self, MrCsvScanner *scanner, char separator, GHashTable *known)
{
  *self = (Sample){ .separator = separator, .known = known, .usual_cells = 1 };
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
has_numbers_below (const Sample *self, guint index)
{
  for (guint i = index + 1; i < self->n_rows; i++)
    if (self->rows[i].n_numeric > 0)
      return TRUE;
  return FALSE;
}

/* Taking a ragged first row for a title would lose rows without a word, so it takes evidence: the
 * rows above are much narrower, or are set apart. @widest_above is the most cells that they fill.
 */
static gboolean
is_header_under_titles (const Sample *self, guint index, guint widest_above)
{
  const Shape *row = &self->rows[index];
  gboolean wordy = row->n_numeric == 0;

  if (row->n_cells != self->usual_cells || row->n_filled < 2)
    return FALSE;
  if (row->after_gap && widest_above == 1)
    return row->n_numeric < row->n_filled;
  if (row->after_gap && widest_above < row->n_filled)
    return wordy;
  if (!wordy || widest_above * 2 > row->n_filled + 1)
    return FALSE;
  return has_numbers_below (self, index)
         || (widest_above == 1 && (row->n_filled > 2 || self->rows[index - 1].is_remark));
}

static guint
sample_find_header (const Sample *self)
{
  guint widest_above = 0;

  if (self->n_named > 0)
    return self->best_named;
  for (guint i = 1; i < MIN (self->n_rows, MAX_TITLE_ROWS + 1); i++)
    {
      widest_above = MAX (widest_above, self->rows[i - 1].n_filled);
      if (is_header_under_titles (self, i, widest_above))
        return i;
    }
  return 0;
}

static gboolean
sample_splits_header (const Sample *self)
{
  return self->n_rows > 0 && self->rows[sample_find_header (self)].n_cells > 1;
}

static gboolean
sample_is_better (const Sample *self, const Sample *other)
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

static GHashTable *
dup_known_names (const MrFileOptions *options)
{
  GHashTable *known = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);

  for (guint i = 0; options->header && i < options->datastore->columns->len; i++)
    {
      const MrColumn *column = options->datastore->columns->pdata[i];

      g_hash_table_add (known, mr_sheet_dup_name_key (column->name, strlen (column->name)));
    }
  return known;
}

static void
sample_best (Sample *best, MrCsvScanner *scanner, char usual, const MrFileOptions *options,
             GHashTable *known)
{
  Sample other;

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
  g_autoptr (GHashTable) known = dup_known_names (options);
  char announced = options->header ? find_separator_line (scanner) : 0;
  char separator = options->separator != 0 ? options->separator : announced;
  gint64 skipped = CLAMP (options->skip, announced != 0, G_MAXINT64 - 1);
  Sample sample;
  guint header;

  if (!mr_csv_scanner_skip_to (scanner, skipped + 1, error))
    return FALSE;

  if (separator != 0)
    sample_take (&sample, scanner, separator, known);
  else
    sample_best (&sample, scanner, mr_csv_get_default_separator (path), options, known);
  mr_csv_scanner_set_separator (scanner, sample.separator);

  header = options->header && options->skip < 0 ? sample_find_header (&sample) : 0;
  *out_layout = (MrCsvLayout){ sample.separator, sample.usual_cells, header > 0 };
  return header == 0 || mr_csv_scanner_skip_to (scanner, sample.rows[header].line, error);
}
