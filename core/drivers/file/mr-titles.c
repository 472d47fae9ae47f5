#include "drivers/file/mr-titles.h"

#define MAX_TITLE_ROWS 30

GHashTable *
mr_titles_dup_known (const MrFileOptions *options)
{
  GHashTable *known = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);

  for (guint i = 0; options->header && i < options->datastore->columns->len; i++)
    {
      const MrColumn *column = options->datastore->columns->pdata[i];

      g_hash_table_add (known, mr_sheet_dup_name_key (column->name, strlen (column->name)));
    }
  return known;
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

/* A row of values may repeat a name, as "ok,ok,ok" does, so each counts once. */
static guint
count_known_columns (const MrTitles *self, const MrCell *cells, guint n_cells)
{
  g_autoptr (GHashTable) named = NULL;

  /* Once a row has named them all, no later one can do better. */
  if (self->n_rows > MAX_TITLE_ROWS || self->n_named >= g_hash_table_size (self->known))
    return 0;
  named = g_hash_table_new (NULL, NULL);
  for (guint i = 0; i < n_cells; i++)
    {
      MrCell cell = mr_cell_trim (cells[i]);
      g_autofree char *key =
          cell.length > 0 ? mr_sheet_dup_name_key (cell.text, cell.length) : NULL;
      gpointer column = key != NULL ? g_hash_table_lookup (self->known, key) : NULL;

      if (column != NULL)
        g_hash_table_add (named, column);
    }
  return g_hash_table_size (named);
}

gboolean
mr_titles_add_row (MrTitles *self, const MrCell *cells, guint n_cells, gint64 line)
{
  MrRowShape shape = { .line = line, .n_cells = n_cells, .after_gap = self->in_gap };

  for (guint i = 0; i < n_cells; i++)
    {
      MrCell cell = mr_cell_trim (cells[i]);

      if (cell.length == 0)
        continue;
      shape.n_filled++;
      shape.n_numeric += looks_numeric (cell);
    }

  shape.is_remark =
      shape.n_filled == 1 && cells[0].length > 0 && (*cells[0].text == '#' || n_cells > 1);
  self->in_gap = shape.n_filled == 0;
  if (self->in_gap)
    return TRUE;
  shape.n_known = count_known_columns (self, cells, n_cells);
  if (shape.n_known > self->n_named && shape.n_known * 2 > g_hash_table_size (self->known))
    {
      self->n_named = shape.n_known;
      self->best_named = self->n_rows;
    }
  self->rows[self->n_rows++] = shape;
  return self->n_rows < MR_TITLES_SAMPLE_ROWS;
}

static gboolean
has_numbers_below (const MrTitles *self, guint index)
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
is_header_under_titles (const MrTitles *self, guint index, guint widest_above)
{
  const MrRowShape *row = &self->rows[index];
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

guint
mr_titles_find_header (const MrTitles *self)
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
