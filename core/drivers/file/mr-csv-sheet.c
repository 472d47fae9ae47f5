#include "drivers/file/mr-csv-sheet.h"

#include "drivers/file/mr-csv-layout.h"

typedef struct
{
  MrSheet sheet;
  const MrFileOptions *options;
  MrCsvScanner *scanner;
  MrCsvLayout layout;
  gboolean padded; /* a space follows each separator, and is no part of the values */
  gboolean bare_row_is_data;

  MrCsvRow row;
  gboolean row_waits; /* @row is scanned, but not given out */
  gint64 n_gaps;      /* the empty lines just above it, in a file of one column */
  MrCell *filled_out; /* room for a row with a cell for each column */
} CsvSheet;

gboolean
mr_csv_bare_row_is_data (const MrFileOptions *options)
{
  const GPtrArray *columns = options->datastore->columns;

  for (guint i = 0; i < columns->len; i++)
    {
      const MrColumn *column = columns->pdata[i];

      if (column->required || (column->type.kind != MR_KIND_TEXT && options->quote != 0))
        return FALSE;
    }
  return columns->len > 0 && options->null == NULL;
}

/* Text that starts with apostrophes gets one more, so that it reads back as it was. */
gboolean
mr_csv_needs_apostrophe (MrCell cell)
{
  for (guint32 i = 0; i < cell.length; i++)
    if (cell.text[i] != '\'' && cell.text[i] != ' ')
      return cell.text[i] != '\0' && strchr ("=+-@\t\r\n", cell.text[i]) != NULL;
  return FALSE;
}

static void
drop_apostrophes (MrCsvRow *row)
{
  for (MrCell *cell = row->cells; cell < row->cells + row->n_cells; cell++)
    if (cell->length > 0 && *cell->text == '\'' && mr_csv_needs_apostrophe (*cell))
      *cell = (MrCell){ cell->text + 1, cell->length - 1, cell->quoted };
}

static inline gboolean
row_is_bare (const MrCsvRow *row)
{
  for (guint i = 0; i < row->n_cells; i++)
    if (row->cells[i].quoted || mr_cell_trim (row->cells[i]).length > 0)
      return FALSE;
  return row->n_cells > 0;
}

static gboolean
fail_ragged (CsvSheet *self, GError **error)
{
  g_autofree char *name = mr_file_options_dup_shell_name (self->options);
  guint n_cells = self->row.n_cells;

  self->sheet.ragged = self->row.cells;
  self->sheet.n_ragged = n_cells;
  mr_fail (error, MR_ERROR_SYNTAX,
           g_dngettext (GETTEXT_PACKAGE,
                        "the row has %u field instead of %u. Mend the line; or, if the layout was "
                        "misjudged, run “millrace set %s” with “separator” or “skip”.",
                        "the row has %u fields instead of %u. Mend the line; or, if the layout was "
                        "misjudged, run “millrace set %s” with “separator” or “skip”.",
                        n_cells),
           n_cells, self->sheet.names->len, name);
  return mr_prefix_line (error, self->sheet.path, self->row.line);
}

/* A row may lack the header's padding, or have the padding that most rows have. One odd row that
 * is too long is an error even if it ends in blanks: a stray separator has shifted its values. */
static gboolean
fill_out_row (CsvSheet *self, GError **error)
{
  MrCsvRow *row = &self->row;
  guint width = self->sheet.names->len;

  if (row->n_cells < self->sheet.n_named
      || (row->n_cells > width
          && (row->n_cells != self->layout.usual_cells || mr_csv_row_get_extent (row) > width)))
    return fail_ragged (self, error);

  for (guint i = 0; i < width; i++)
    self->filled_out[i] = i < row->n_cells ? row->cells[i] : (MrCell){ "" };
  row->cells = self->filled_out;
  row->n_cells = width;
  return TRUE;
}

static gboolean
scan_data_row (CsvSheet *self, GError **error)
{
  guint width = self->sheet.names->len;

  while (mr_csv_scanner_next (self->scanner, &self->row, error))
    {
      if (!row_is_bare (&self->row) || (self->bare_row_is_data && self->row.n_cells == width))
        return TRUE;
      self->n_gaps += width == 1;
    }
  return FALSE;
}

static gboolean
csv_sheet_next (MrSheet *sheet, const MrCell **out_cells, GError **error)
{
  static const MrCell gap = { "" };
  CsvSheet *self = (CsvSheet *) sheet;
  MrCsvRow *row = &self->row;

  sheet->ragged = NULL;
  if (!self->row_waits && !scan_data_row (self, error))
    return FALSE;
  *out_cells = NULL;
  if (row->n_cells == 0)
    return TRUE;

  /* With one column, an empty line between rows is how other programs write NULL. */
  self->row_waits = self->n_gaps > 0;
  sheet->line = row->line - self->n_gaps;
  if (self->row_waits)
    {
      self->n_gaps--;
      *out_cells = &gap;
      return TRUE;
    }

  if (row->n_cells != sheet->names->len && !fill_out_row (self, error))
    return FALSE;
  for (guint i = 0; self->padded && i < row->n_cells; i++)
    if (!row->cells[i].quoted)
      row->cells[i] = mr_cell_trim (row->cells[i]);
  if (self->options->spreadsheet)
    drop_apostrophes (row);
  *out_cells = row->cells;
  return TRUE;
}

static gboolean
scan_first_row (CsvSheet *self, GError **error)
{
  for (;; self->n_gaps += !self->options->header)
    {
      if (!mr_csv_scanner_next (self->scanner, &self->row, error))
        return FALSE;
      if (!row_is_bare (&self->row))
        break;
    }

  if (self->row.n_cells == 0)
    return mr_fail (
        error, MR_ERROR_DAMAGED,
        _ ("The file “%s” has no header line and no rows. Export it again, or check the "
           "“skip” property of datastore “%s”."),
        self->sheet.path, self->options->datastore->object.name);
  self->sheet.line = self->row.line;
  if (mr_csv_row_get_extent (&self->row) <= MR_SHEET_MAX_COLUMNS)
    return TRUE;

  mr_fail (error, MR_ERROR_LIMIT, _ ("there are more than %d columns, which is the limit."),
           MR_SHEET_MAX_COLUMNS);
  return mr_prefix_line (error, self->sheet.path, self->row.line);
}

static gboolean
read_header (CsvSheet *self, GError **error)
{
  const MrCsvRow *row = &self->row;

  if (!scan_first_row (self, error))
    return FALSE;
  if (self->options->spreadsheet)
    drop_apostrophes (&self->row);

  for (guint i = 0; i < MIN (row->n_cells, MR_SHEET_MAX_COLUMNS); i++)
    {
      if (memchr (row->cells[i].text, '\0', row->cells[i].length) != NULL)
        {
          mr_fail (error, MR_ERROR_DAMAGED,
                   _ ("the header holds a NUL byte. Save the file as text, or set the “encoding” "
                      "property of datastore “%s” to the one it has, such as UTF-16LE."),
                   self->options->datastore->object.name);
          return mr_prefix_line (error, self->sheet.path, row->line);
        }
      mr_sheet_add_column (&self->sheet, row->cells[i].text, row->cells[i].length);
    }
  self->padded = row->n_indented > 0 && row->n_indented + 1 >= mr_csv_row_get_extent (row);
  return TRUE;
}

/* Without a header, the columns are those of the datastore, by position. */
static gboolean
name_by_position (CsvSheet *self, GError **error)
{
  const GPtrArray *columns = self->options->datastore->columns;
  guint width = columns->len;

  if (width == 0)
    {
      if (!scan_first_row (self, error))
        return FALSE;
      self->row_waits = TRUE;
      width = MIN (self->row.n_cells, MR_SHEET_MAX_COLUMNS);
      /* As when the columns are known, empty lines are rows only where there is one. */
      self->n_gaps = width == 1 ? self->n_gaps : 0;
    }
  for (guint i = 0; i < width; i++)
    {
      const char *name = i < columns->len ? mr_column_get_name (columns->pdata[i]) : "";

      mr_sheet_add_column (&self->sheet, name, strlen (name));
    }
  self->sheet.n_named = width;
  return TRUE;
}

static double
csv_sheet_get_progress (MrSheet *sheet)
{
  return mr_csv_scanner_get_progress (((CsvSheet *) sheet)->scanner);
}

static void
csv_sheet_free (MrSheet *sheet)
{
  CsvSheet *self = (CsvSheet *) sheet;

  g_clear_pointer (&self->scanner, mr_csv_scanner_free);
  g_free (self->filled_out);
  g_free (self);
}

MrSheet *
mr_csv_sheet_open (const char *path, const MrFileOptions *options, GError **error)
{
  CsvSheet *self = g_new0 (CsvSheet, 1);
  g_autoptr (MrSheet) sheet = &self->sheet;

  *sheet = (MrSheet){ csv_sheet_next, csv_sheet_get_progress, csv_sheet_free };
  mr_sheet_init (sheet, path);
  self->options = options;
  self->bare_row_is_data = mr_csv_bare_row_is_data (options);
  self->scanner = mr_csv_scanner_open (path, options, error);
  if (self->scanner == NULL
      || !mr_csv_layout_detect (self->scanner, path, options, &self->layout, error)
      || !(options->header ? read_header (self, error) : name_by_position (self, error)))
    return NULL;

  sheet->separator = self->layout.separator;
  sheet->titled = self->layout.titled;
  self->filled_out = g_new (MrCell, sheet->names->len);
  return g_steal_pointer (&sheet);
}
