#include "drivers/file/mr-csv-writer.h"

#include "base/mr-quoting.h"
#include "drivers/file/mr-csv-layout.h"
#include "drivers/file/mr-csv-sheet.h"
#include "drivers/file/mr-spelling.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define FLUSH_BYTES 65536
#define MAX_SKIP 1000000

typedef struct
{
  MrWriter writer;
  MrOutput *output;
  const GPtrArray *columns;
  const MrFileOptions *options;
  char separator;
  guint8 needs_quotes[256];
  char *marks; /* each column's decimal mark */

  GString *text;    /* not yet written */
  GString *spelled; /* one value */
  GIConv converter; /* NULL for UTF-8 */
  gint64 n_rows;
} CsvWriter;

static gboolean
prefix_row (const CsvWriter *self, GError **error)
{
  const char *name = self->options->datastore->object.name;

  if (self->n_rows == 0)
    g_prefix_error (error, _ ("Cannot write the header of datastore “%s”: "), name);
  else
    g_prefix_error (error, _ ("Cannot write row %lld of datastore “%s”: "),
                    (long long) self->n_rows, name);
  return FALSE;
}

static gboolean
fail_cell (const CsvWriter *self, guint index, MrCell cell, const char *cause, GError **error)
{
  g_autofree char *value = mr_cell_describe (cell);

  mr_fail (error, MR_ERROR_MISFIT, _ ("in column “%s”, %s %s"),
           mr_column_get_name (self->columns->pdata[index]), value, cause);
  return prefix_row (self, error);
}

/* With @guard, the other separators are quoted too, since they could be taken for the real one. */
static void
choose_quoted_bytes (CsvWriter *self, gboolean guard)
{
  const MrFileOptions *options = self->options;

  memset (self->needs_quotes, FALSE, sizeof self->needs_quotes);
  self->needs_quotes['\n'] = self->needs_quotes['\r'] = TRUE;
  self->needs_quotes[(guchar) self->separator] = TRUE;
  if (options->quote == 0)
    return;
  self->needs_quotes[(guchar) options->quote] = TRUE;
  for (const char *other = MR_CSV_SEPARATORS; guard && *other != '\0'; other++)
    self->needs_quotes[(guchar) *other] = TRUE;
}

/* Whether @cell, which is not NULL, would read back as something else for a reason other than the
 * bytes that always need quotes. */
static gboolean
is_mistakable (const CsvWriter *self, MrCell cell)
{
  guint32 n_solid = mr_cell_trim (cell).length;

  if (mr_cell_is_null (&cell, self->options)
      || (cell.length >= 3 && memcmp (cell.text, BYTE_ORDER_MARK, 3) == 0))
    return TRUE;
  return self->options->quote != 0 ? n_solid < cell.length : n_solid == 0;
}

static gboolean
append_cell (CsvWriter *self, guint index, MrCell cell, GError **error)
{
  const char quote = self->options->quote;
  gboolean quoted = is_mistakable (self, cell);
  guchar bits = 0;

  for (guint32 i = 0; i < cell.length; i++)
    {
      quoted |= self->needs_quotes[(guchar) cell.text[i]];
      bits |= (guchar) cell.text[i];
    }
  if (bits >= 0x80 && !mr_cell_is_valid (cell))
    return fail_cell (self, index, cell, _ ("is not valid UTF-8. Mend it in the source."), error);
  if (!quoted)
    {
      g_string_append_len (self->text, cell.text, cell.length);
      return TRUE;
    }
  if (quote == 0)
    return fail_cell (
        self, index, cell,
        _ ("cannot be written without quotes. Set the “quote” property to a character."), error);

  mr_append_quoted (self->text, cell.text, cell.length, quote);
  return TRUE;
}

/* A spreadsheet program takes some text for a formula, unless an apostrophe goes before it. */
static gboolean
append_text (CsvWriter *self, guint index, MrCell cell, GError **error)
{
  if (self->options->spreadsheet && mr_csv_needs_apostrophe (cell))
    {
      g_string_append_len (g_string_assign (self->spelled, "'"), cell.text, cell.length);
      cell = (MrCell){ self->spelled->str, (guint32) self->spelled->len };
    }
  return append_cell (self, index, cell, error);
}

static gboolean
append_value (CsvWriter *self, guint index, const MrValue *value, GError **error)
{
  MrValue spelled = *value;
  MrScratch scratch;
  MrCell cell;

  if (value->kind == MR_KIND_NULL)
    {
      g_string_append_len (self->text, self->options->null, (gssize) self->options->null_length);
      return TRUE;
    }
  if (value->kind == MR_KIND_TEXT || (value->kind == MR_KIND_JSON && self->options->spreadsheet))
    return append_text (self, index, (MrCell){ value->text, value->length }, error);

  if (value->kind == MR_KIND_BYTES)
    {
      mr_value_append (value, g_string_truncate (self->spelled, 0));
      spelled = mr_value_text (self->spelled->str);
    }
  else if (!mr_kind_is_spelled (value->kind))
    spelled = mr_value_spell (value, &scratch);
  if (self->marks[index] == ',' && mr_kind_is_number (value->kind))
    g_strdelimit (scratch.text, ".", ',');
  cell = (MrCell){ spelled.text, spelled.length };
  if (mr_cell_is_missing (cell, self->options))
    return fail_cell (self, index, cell,
                      _ ("would read back as NULL. Set the “null” property to other text."), error);
  return append_cell (self, index, cell, error);
}

static gboolean
encode (CsvWriter *self, GError **error)
{
  char *in = self->text->str;
  gsize in_left = self->text->len;

  while (in_left > 0)
    {
      char room[4096];
      char *out = room;
      gsize out_left = sizeof room;

      g_iconv (self->converter, &in, &in_left, &out, &out_left);
      if (out == room)
        {
          mr_fail (
              error, MR_ERROR_MISFIT,
              _ ("the encoding %s has no “%.*s”. Set the “encoding” property to one that has."),
              self->options->encoding, g_utf8_skip[(guchar) *in], in);
          return prefix_row (self, error);
        }
      if (!mr_output_write (self->output, room, (gsize) (out - room), error))
        return FALSE;
    }
  return TRUE;
}

static gboolean
flush (CsvWriter *self, GError **error)
{
  gboolean ok = self->converter != NULL
                    ? encode (self, error)
                    : mr_output_write (self->output, self->text->str, self->text->len, error);

  g_string_truncate (self->text, 0);
  return ok;
}

/* Rows are encoded one by one, so that an error can name the row. */
static gboolean
end_row (CsvWriter *self, gsize start, GError **error)
{
  if (self->text->len - start > MR_CSV_MAX_ROW_BYTES)
    {
      mr_fail (error, MR_ERROR_LIMIT, _ ("it is longer than %d MiB, which is the limit."),
               MR_CSV_MAX_ROW_BYTES >> 20);
      return prefix_row (self, error);
    }
  g_string_append_c (self->text, '\n');
  return (self->converter == NULL && self->text->len < FLUSH_BYTES) || flush (self, error);
}

/* Turns the bare separators from @start on into a row that is not taken for padding. */
static gboolean
mark_null_row (CsvWriter *self, gsize start, GError **error)
{
  const char quotes[] = { self->options->quote, self->options->quote, '\0' };

  if (mr_csv_bare_row_is_data (self->options))
    return TRUE;
  for (guint i = 0; i < self->columns->len && *quotes != '\0'; i++)
    if (((const MrColumn *) self->columns->pdata[i])->type.kind != MR_KIND_TEXT)
      {
        g_string_insert (self->text, (gssize) (start + i), quotes);
        return TRUE;
      }
  mr_fail (error, MR_ERROR_MISFIT,
           _ ("all its values are NULL, so it would read back as an empty line. Set the “null” "
              "property to a text that stands for NULL."));
  return prefix_row (self, error);
}

static gboolean
csv_writer_write (MrWriter *writer, const MrBatch *batch, GError **error)
{
  CsvWriter *self = (CsvWriter *) writer;
  guint width = self->columns->len;

  for (guint row = 0; row < batch->n_rows; row++)
    {
      const MrValue *values = mr_batch_get_row (batch, row);
      gsize start = self->text->len;

      self->n_rows++;
      for (guint i = 0; i < width; i++)
        {
          if (i > 0)
            g_string_append_c (self->text, self->separator);
          if (!append_value (self, i, &values[i], error))
            return FALSE;
        }
      if (self->text->len - start == width - 1 && !mark_null_row (self, start, error))
        return FALSE;
      if (!end_row (self, start, error))
        return FALSE;
    }
  return TRUE;
}

static gboolean
write_header (CsvWriter *self, GError **error)
{
  gsize start = self->text->len;

  for (guint i = 0; i < self->columns->len; i++)
    {
      const char *name = mr_column_get_name (self->columns->pdata[i]);

      if (i > 0)
        g_string_append_c (self->text, self->separator);
      if (!append_text (self, i, (MrCell){ name, (guint32) strlen (name) }, error))
        return FALSE;
    }
  return end_row (self, start, error);
}

static gboolean
csv_writer_finish (MrWriter *writer, GError **error)
{
  CsvWriter *self = (CsvWriter *) writer;

  /* A file of zero bytes would be taken for a failed export. */
  if (!self->options->header && self->n_rows == 0)
    g_string_append (self->text, self->converter == NULL ? BYTE_ORDER_MARK : "\n");
  return flush (self, error);
}

static void
csv_writer_free (MrWriter *writer)
{
  CsvWriter *self = (CsvWriter *) writer;

  if (self->converter != NULL)
    g_iconv_close (self->converter);
  g_string_free (self->text, TRUE);
  g_string_free (self->spelled, TRUE);
  g_free (self->marks);
  g_free (self);
}

static gboolean
check_shape (const CsvWriter *self, GError **error)
{
  const MrFileOptions *options = self->options;

  if (self->columns->len == 0 || self->columns->len > MR_SHEET_MAX_COLUMNS
      || options->skip > MAX_SKIP)
    return mr_fail (error, MR_ERROR_LIMIT,
                    _ ("Cannot write datastore “%s”: a file has 1 to %d columns, and at most %d "
                       "lines to skip."),
                    options->datastore->object.name, MR_SHEET_MAX_COLUMNS, MAX_SKIP);
  for (gsize i = 0; i < options->null_length; i++)
    if (self->needs_quotes[(guchar) options->null[i]])
      return mr_fail (error, MR_ERROR_INVALID,
                      _ ("Cannot write datastore “%s”: its “null” property holds a separator, a "
                         "quote or a line break. Choose other text."),
                      options->datastore->object.name);
  return TRUE;
}

MrWriter *
mr_csv_writer_new (MrOutput *output, const char *path, const GPtrArray *columns,
                   const MrFileOptions *options, GError **error)
{
  CsvWriter *self = g_new0 (CsvWriter, 1);
  g_autoptr (MrWriter) writer = &self->writer;
  gboolean detected = options->separator == 0;

  *self = (CsvWriter){
    .writer = { csv_writer_write, csv_writer_finish, csv_writer_free },
    .output = output,
    .columns = columns,
    .options = options,
    .separator = detected ? mr_csv_get_default_separator (path) : options->separator,
    .marks = g_malloc (columns->len),
    .text = g_string_new (NULL),
    .spelled = g_string_new (NULL),
    .converter = options->encoding != NULL ? g_iconv_open (options->encoding, "UTF-8") : NULL,
  };
  for (guint i = 0; i < columns->len; i++)
    {
      MrSpelling spelling;

      mr_spelling_init (&spelling, columns->pdata[i], options, self->separator, NULL);
      self->marks[i] = spelling.mark;
    }

  choose_quoted_bytes (self, detected);
  if (!check_shape (self, error))
    return NULL;
  if (options->spreadsheet && self->converter == NULL)
    g_string_append (self->text, BYTE_ORDER_MARK);
  for (gint64 i = 0; i < options->skip; i++)
    g_string_append_c (self->text, '\n');
  if (options->header && !write_header (self, error))
    return NULL;
  choose_quoted_bytes (self, detected && (!options->header || columns->len == 1));
  return g_steal_pointer (&writer);
}
