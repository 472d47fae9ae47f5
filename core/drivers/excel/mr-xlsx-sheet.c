/* Finds the table on a sheet, below any title and above any notes. */
#include "drivers/excel/mr-xlsx.h"

#include "base/mr-names.h"
#include "drivers/excel/mr-xlsx-rows.h"
#include "drivers/file/mr-titles.h"

#define MAX_NOTE_ROWS 30

typedef struct
{
  MrSheet sheet;
  const MrFileOptions *options;
  MrXlsxBook *book;
  MrXlsxRows *rows;
  MrXlsxTable table;
  gboolean
      verbatim; /* a mapping wrote it, so it has neither title nor notes, and empty rows count */

  guint first_column;
  gint64 *n_typed, *n_texts; /* by column, so far */
  gboolean *floats;          /* by column: it takes numbers in full */
  GQueue sampled;            /* rows that were read to find the header, and come first */
  GQueue doubtful;           /* rows that are notes, unless more of the table follows */
  guint n_cleared;           /* how many of the first of those are no notes after all */
  gboolean ended;
  MrXlsxRow *row; /* (nullable): the one that was given out last */
  MrCell *cells;
} XlsxSheet;

static const MrXlsxValue *
value_at (const MrXlsxRow *row, guint index)
{
  return &g_array_index (row->values, MrXlsxValue, index);
}

static MrCell
to_cell (const MrXlsxRow *row, const MrXlsxValue *value)
{
  return (MrCell){ row->text->str + value->start, value->length, value->length == 0, value->typed };
}

/* Counts the values of @row from column @first on, in @width columns. */
static guint
count_filled (const MrXlsxRow *row, guint first, guint width, guint *out_typed)
{
  guint n_filled = 0;

  *out_typed = 0;
  for (guint i = 0; i < row->values->len; i++)
    {
      const MrXlsxValue *value = value_at (row, i);

      if (value->column - first >= width)
        continue;
      n_filled += mr_cell_trim (to_cell (row, value)).length > 0 || value->uncomputed;
      *out_typed += value->typed;
    }
  return n_filled;
}

static gboolean
is_blank (const MrXlsxRow *row)
{
  guint n_typed;

  return count_filled (row, 0, G_MAXUINT, &n_typed) == 0;
}

static gboolean
next_filled (MrXlsxRows *rows, MrXlsxRow **out_row, GError **error)
{
  gboolean read;

  while ((read = mr_xlsx_rows_next (rows, out_row, error)) && *out_row != NULL
         && is_blank (*out_row))
    g_clear_pointer (out_row, mr_xlsx_row_free);
  return read;
}

static GStrv
list_filled (const MrXlsxBook *book, GError **error)
{
  g_autoptr (GStrvBuilder) names = g_strv_builder_new ();

  for (guint i = 0; i < book->tabs->len; i++)
    {
      const MrXlsxTab *tab = book->tabs->pdata[i];
      g_autoptr (MrXlsxRows) rows = NULL;
      g_autoptr (MrXlsxRow) row = NULL;

      if (tab->part == NULL)
        continue;
      if ((rows = mr_xlsx_rows_open (book, tab, error)) == NULL || !next_filled (rows, &row, error))
        return NULL;
      if (row != NULL)
        g_strv_builder_add (names, tab->name);
    }
  return g_strv_builder_end (names);
}

GStrv
mr_xlsx_list_sheets (const char *path, GError **error)
{
  g_autoptr (MrXlsxBook) book = mr_xlsx_book_open (path, error);

  return book != NULL ? list_filled (book, error) : NULL;
}

static const char *
get_tab_name (gconstpointer tab)
{
  return ((const MrXlsxTab *) tab)->name;
}

static const MrXlsxTab *
find_tab (const MrXlsxBook *book, const MrFileOptions *options, GError **error)
{
  const char *name = mr_object_get (options->datastore, "path");
  g_autofree char *shell = mr_file_options_dup_shell_name (options);
  g_auto (GStrv) filled = NULL;
  g_autofree char *hint = NULL;
  int index = 0;

  if (name == NULL && book->tabs->len != 1)
    {
      if ((filled = list_filled (book, error)) == NULL)
        return NULL;
      if (g_strv_length (filled) != 1)
        return mr_fail_null (error, MR_ERROR_INVALID,
                             _ ("The file “%s” has %u sheets with values. Name one with “millrace "
                                "set %s path SHEET”."),
                             book->path, g_strv_length (filled), shell);
      name = filled[0];
    }
  if (name != NULL)
    index = mr_name_find (book->tabs, get_tab_name, name);
  if (index >= 0 && ((MrXlsxTab *) book->tabs->pdata[index])->part != NULL)
    return book->tabs->pdata[index];
  hint = mr_name_suggest (book->tabs, get_tab_name, name != NULL ? name : "");
  return mr_fail_null (error, MR_ERROR_NOT_FOUND,
                       _ ("The file “%s” has no sheet “%s”.%s Put it back, or name another with "
                          "“millrace set %s path SHEET”."),
                       book->path, name != NULL ? name : "", hint, shell);
}

/* A title may be nearly as wide as its table. But it is text throughout, as is the header that is
 * wider still, and typed values start right below that. */
static guint
find_header_by_types (const XlsxSheet *self)
{
  guint widest = 0, index = 0, header = 0, n_typed = 0;

  for (const GList *link = self->sampled.head; link != NULL; link = link->next, index++)
    {
      guint n_filled = count_filled (link->data, 0, G_MAXUINT, &n_typed);

      if (n_typed > 0)
        return header + 1 == index && n_filled <= widest ? header : 0;
      header = n_filled > widest ? index : header;
      widest = MAX (widest, n_filled);
    }
  return 0;
}

/* Returns: the index of the header among the sampled rows. */
static guint
find_header (XlsxSheet *self)
{
  g_autoptr (GHashTable) known = mr_titles_dup_known (self->options);
  MrTitles titles = { known };
  gint64 above = 0;
  guint index = 0, header;

  for (const GList *link = self->sampled.head; link != NULL; link = link->next)
    {
      const MrXlsxRow *row = link->data;
      g_autofree MrCell *cells = g_new (MrCell, row->values->len);

      for (guint i = 0; i < row->values->len; i++)
        cells[i] = to_cell (row, value_at (row, i));
      titles.in_gap = row->number > above + 1;
      mr_titles_add_row (&titles, cells, row->values->len, row->number);
      /* Every row of a sheet is as long as any other. */
      titles.rows[index].n_cells = titles.usual_cells;
      titles.rows[index].is_remark = titles.rows[index].n_filled == 1;
      above = row->number;
      if (row->number == self->table.header)
        return index;
      index++;
    }
  self->table = (MrXlsxTable){ 0 };
  header = titles.n_named == 0 ? find_header_by_types (self) : 0;
  return header > 0 ? header : mr_titles_find_header (&titles);
}

static gboolean
take_sample (XlsxSheet *self, GError **error)
{
  gint64 skip = MAX (self->options->skip, 0);

  while (self->sampled.length < (self->verbatim ? 1 : MR_TITLES_SAMPLE_ROWS))
    {
      MrXlsxRow *row = NULL;

      if (!next_filled (self->rows, &row, error))
        return FALSE;
      if (row == NULL)
        break;
      if (row->number > skip)
        g_queue_push_tail (&self->sampled, row);
      else
        mr_xlsx_row_free (row);
    }
  return self->sampled.length > 0
         || mr_fail (error, MR_ERROR_DAMAGED,
                     _ ("The sheet “%s” has no header and no rows. Export it again, or check the "
                        "“skip” property of datastore “%s”."),
                     self->sheet.path, self->options->datastore->object.name);
}

/* Returns: how many columns the sampled rows span, from @first_column on. */
static guint
find_columns (XlsxSheet *self)
{
  guint first = G_MAXUINT, last = 0;

  for (const GList *link = self->sampled.head; link != NULL; link = link->next)
    {
      const MrXlsxRow *row = link->data;

      first = MIN (first, value_at (row, 0)->column);
      last = MAX (last, value_at (row, row->values->len - 1)->column);
    }
  self->first_column = self->table.header > 0 ? self->table.first_column : first;
  return MAX (last, self->table.last_column) + 1 - self->first_column;
}

static void
spread (XlsxSheet *self, const MrXlsxRow *row, guint width)
{
  for (guint i = 0; i < width; i++)
    self->cells[i] = (MrCell){ "" };
  for (guint i = 0; i < row->values->len; i++)
    if (value_at (row, i)->column - self->first_column < width)
      self->cells[value_at (row, i)->column - self->first_column] =
          to_cell (row, value_at (row, i));
}

static gboolean
read_header (XlsxSheet *self, GError **error)
{
  const MrFileOptions *options = self->options;
  const GPtrArray *known = options->datastore->columns;
  gboolean seeks = options->header && options->skip < 0 && !self->verbatim;
  guint width;

  if (!seeks)
    self->table = (MrXlsxTable){ 0 };
  for (guint n = seeks ? find_header (self) : 0; n > 0; n--)
    {
      mr_xlsx_row_free (g_queue_pop_head (&self->sampled));
      self->sheet.titled = self->table.header == 0;
    }
  width = find_columns (self);
  self->sheet.line = ((MrXlsxRow *) self->sampled.head->data)->number;
  if (!options->header && known->len > 0)
    width = known->len;
  if (width > MR_SHEET_MAX_COLUMNS)
    return mr_fail (error, MR_ERROR_LIMIT,
                    _ ("The sheet “%s” has more than %d columns, which is the limit."),
                    self->sheet.path, MR_SHEET_MAX_COLUMNS);
  self->cells = g_new0 (MrCell, width);
  self->n_typed = g_new0 (gint64, width);
  self->n_texts = g_new0 (gint64, width);
  self->floats = g_new0 (gboolean, width);
  if (options->header)
    spread (self, self->row = g_queue_pop_head (&self->sampled), width);
  for (guint i = 0; i < width; i++)
    {
      const char *name = i < known->len ? mr_column_get_name (known->pdata[i]) : "";
      MrCell cell = options->header ? self->cells[i] : (MrCell){ name, (guint32) strlen (name) };
      const MrColumn *column;

      mr_sheet_add_column (&self->sheet, cell.text, cell.length);
      column = mr_datastore_find_column (options->datastore, self->sheet.names->pdata[i]);
      self->floats[i] = column != NULL && column->type.kind == MR_KIND_FLOAT;
    }
  return TRUE;
}

static gboolean
has_misplaced_text (const XlsxSheet *self, const MrXlsxRow *row)
{
  for (guint i = 0; i < row->values->len; i++)
    {
      guint index = value_at (row, i)->column - self->first_column;

      if (index < self->sheet.names->len && !value_at (row, i)->typed
          && value_at (row, i)->length > 0 && self->n_typed[index] > 0 && self->n_texts[index] == 0)
        return TRUE;
    }
  return FALSE;
}

/* Even where the user has counted the notes, a later file may have fewer. */
static gboolean
may_be_note (const XlsxSheet *self, const MrXlsxRow *row)
{
  guint width = self->sheet.names->len;
  guint n_typed;
  gboolean sparse = count_filled (row, self->first_column, width, &n_typed) * 2 <= width;

  if (self->options->notes >= 0)
    return sparse || has_misplaced_text (self, row);
  return !self->verbatim && row->number > self->table.last_row && sparse && n_typed == 0;
}

/* It takes text where only numbers were, and a second sign: the rows lie outside the author's
 * table, or are single cells that are set apart. */
static gboolean
are_surely_notes (const XlsxSheet *self, const GList *first, gboolean apart)
{
  gboolean single = TRUE, misplaced = FALSE;
  guint n_typed;

  for (const GList *link = first; link != NULL; link = link->next)
    {
      single &= count_filled (link->data, 0, G_MAXUINT, &n_typed) == 1;
      misplaced |= has_misplaced_text (self, link->data);
    }
  return self->table.header > 0 ? misplaced
                                : apart && single && has_misplaced_text (self, first->data);
}

/* Sorts the doubtful rows at the end. A last row that merely lacks values belongs to the table;
 * notes are set apart, or have text where only numbers were. */
static void
clear_last_rows (XlsxSheet *self)
{
  gint64 above = self->sheet.line;
  const GList *link = self->doubtful.head;
  gboolean misplaced = FALSE, apart = FALSE;

  if (self->options->notes >= 0)
    return;
  for (; link != NULL; link = link->next, self->n_cleared++)
    {
      const MrXlsxRow *row = link->data;

      if ((apart = row->number > above + 1))
        break;
      misplaced |= has_misplaced_text (self, row);
      if (misplaced && self->n_cleared > 0)
        {
          link = self->doubtful.head;
          self->n_cleared = 0;
          break;
        }
      above = row->number;
    }
  if (link == NULL)
    return;
  self->sheet.notes_line = ((MrXlsxRow *) link->data)->number;
  if (!are_surely_notes (self, link, apart))
    self->sheet.n_unsure = self->doubtful.length - self->n_cleared;
}

static gboolean
is_passed_over (const XlsxSheet *self, const MrXlsxRow *row)
{
  guint n_typed;

  if (self->table.n_totals > 0 && row->number == self->table.last_row + 1)
    return TRUE;
  return !self->verbatim
         && count_filled (row, self->first_column, self->sheet.names->len, &n_typed) == 0;
}

/* Reads on until a row is known to belong to the table, or none is left. */
static gboolean
clear_rows (XlsxSheet *self, GError **error)
{
  gint64 most = self->options->notes >= 0 ? self->options->notes : MAX_NOTE_ROWS;

  while (self->n_cleared == 0 && !self->ended)
    {
      g_autoptr (MrXlsxRow) row = g_queue_pop_head (&self->sampled);
      gboolean doubtful;

      if (row == NULL && !mr_xlsx_rows_next (self->rows, &row, error))
        return FALSE;
      if (row == NULL)
        {
          self->ended = TRUE;
          clear_last_rows (self);
        }
      if (row == NULL || is_passed_over (self, row))
        continue;
      doubtful = may_be_note (self, row);
      g_queue_push_tail (&self->doubtful, g_steal_pointer (&row));
      self->n_cleared = doubtful ? self->doubtful.length > most : self->doubtful.length;
    }
  return TRUE;
}

static gboolean
give_row (XlsxSheet *self, GError **error)
{
  const MrXlsxRow *row = self->row;

  spread (self, row, self->sheet.names->len);
  self->sheet.line = row->number;
  for (guint i = 0; i < row->values->len; i++)
    {
      const MrXlsxValue *value = value_at (row, i);
      guint index = value->column - self->first_column;

      if (index >= self->sheet.names->len)
        continue;
      if (value->uncomputed)
        {
          mr_fail (error, MR_ERROR_DAMAGED,
                   _ ("in column “%s”, a formula was saved without its result. Open the workbook "
                      "in a spreadsheet program, and save it."),
                   (char *) self->sheet.names->pdata[index]);
          return mr_prefix_line (error, self->sheet.path, row->number);
        }
      self->n_typed[index] += value->typed;
      self->n_texts[index] += !value->typed && value->length > 0;
      if (self->floats[index] && value->stored > 0)
        {
          self->cells[index].text = row->text->str + value->stored;
          self->cells[index].length = (guint32) strlen (self->cells[index].text);
        }
    }
  return TRUE;
}

static gboolean
xlsx_sheet_next (MrSheet *sheet, const MrCell **out_cells, GError **error)
{
  XlsxSheet *self = (XlsxSheet *) sheet;

  g_clear_pointer (&self->row, mr_xlsx_row_free);
  *out_cells = NULL;
  if (!clear_rows (self, error))
    return FALSE;
  if (self->n_cleared == 0)
    return TRUE;
  self->n_cleared--;
  self->row = g_queue_pop_head (&self->doubtful);
  *out_cells = self->cells;
  return give_row (self, error);
}

static double
xlsx_sheet_get_progress (MrSheet *sheet)
{
  return mr_xlsx_rows_get_progress (((XlsxSheet *) sheet)->rows);
}

static void
xlsx_sheet_free (MrSheet *sheet)
{
  XlsxSheet *self = (XlsxSheet *) sheet;

  g_queue_clear_full (&self->sampled, (GDestroyNotify) mr_xlsx_row_free);
  g_queue_clear_full (&self->doubtful, (GDestroyNotify) mr_xlsx_row_free);
  g_clear_pointer (&self->row, mr_xlsx_row_free);
  g_clear_pointer (&self->rows, mr_xlsx_rows_free);
  g_clear_pointer (&self->book, mr_xlsx_book_free);
  g_free (self->n_typed);
  g_free (self->n_texts);
  g_free (self->floats);
  g_free (self->cells);
  g_free (self);
}

MrSheet *
mr_xlsx_sheet_open (const char *path, const MrFileOptions *options, GError **error)
{
  XlsxSheet *self = g_new0 (XlsxSheet, 1);
  g_autoptr (MrSheet) sheet = &self->sheet;
  const MrXlsxTab *tab;

  *sheet = (MrSheet){ xlsx_sheet_next, xlsx_sheet_get_progress, xlsx_sheet_free };
  mr_sheet_init (sheet, path);
  self->options = options;
  self->verbatim = mr_properties_get_boolean (options->datastore->object.properties, "generated");
  if ((self->book = mr_xlsx_book_open (path, error)) == NULL
      || (tab = find_tab (self->book, options, error)) == NULL)
    return NULL;
  g_free (sheet->path);
  sheet->path = g_strdup_printf ("%s[%s]", path, tab->name);
  if (!mr_xlsx_book_load (self->book, error)
      || !mr_xlsx_book_find_table (self->book, tab, &self->table, error)
      || (self->rows = mr_xlsx_rows_open (self->book, tab, error)) == NULL
      || !take_sample (self, error) || !read_header (self, error))
    return NULL;
  return g_steal_pointer (&sheet);
}
