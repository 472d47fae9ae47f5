/* The rows of a query. One page is held at a time. */
#include "base/mr-calendar.h"
#include "base/mr-decimal.h"
#include "drivers/trino/mr-trino-session.h"

typedef struct
{
  MrReader reader;
  MrTrinoQuery *query;
  GArray *fields;   /* MrField */
  GArray *kinds;    /* the MrKind of each column, by Trino's type */
  GArray *required; /* (nullable): a gboolean for each column of a table */
  guint cell;       /* the next of the page */
} Reader;

/* An instant is a local time, a space, and an offset or the name of a zone. */
static gboolean
parse_instant (const MrValue *cell, MrScratch *scratch, MrValue *out, GError **error)
{
  const char *space = strrchr (cell->text, ' ');
  g_autoptr (GTimeZone) zone = NULL;

  if (space == NULL
      || (!g_str_equal (space, " UTC") && (zone = g_time_zone_new_identifier (space + 1)) == NULL))
    return mr_value_fail_misfit (cell, mr_type_of (MR_KIND_TIMESTAMPTZ), error);
  return mr_value_parse (mr_type_of (MR_KIND_TIMESTAMPTZ), cell->text, (gsize) (space - cell->text),
                         zone, scratch, out, error);
}

static gboolean
convert (MrValue *cell, MrKind given, MrType type, MrScratch *scratch, MrValue *out, GError **error)
{
  MrDecimal decimal;

  *out = *cell;
  if (cell->kind == MR_KIND_NULL)
    return TRUE;
  if (given == MR_KIND_BYTES && type.kind == MR_KIND_BYTES)
    {
      gsize length = 0;

      if (cell->length > 1)
        g_base64_decode_inplace ((char *) cell->text, &length);
      *out = (MrValue){ MR_KIND_BYTES, .length = (guint32) length, .text = cell->text };
      return TRUE;
    }
  if (given == MR_KIND_TIMESTAMPTZ && type.kind == MR_KIND_TIMESTAMPTZ)
    return parse_instant (cell, scratch, out, error);
  if (type.kind == MR_KIND_DECIMAL && type.scale == MR_SCALE_ANY
      && mr_decimal_parse (cell->text, cell->length, &decimal))
    {
      *out = mr_value_decimal (mr_decimal_normalize (decimal));
      return TRUE;
    }
  return mr_value_parse (type, cell->text, cell->length, NULL, scratch, out, error);
}

static gboolean
add_row (Reader *self, MrBatch *batch, GError **error)
{
  MrValue *cells = &g_array_index (self->query->page->cells, MrValue, self->cell);
  MrValue *row = mr_batch_add_row (batch);

  self->cell += self->kinds->len;
  for (guint i = 0; i < self->reader.n_columns; i++)
    {
      const MrField *field = &g_array_index (self->fields, MrField, i);
      MrScratch scratch;

      if (!convert (&cells[i], g_array_index (self->kinds, MrKind, i), field->type, &scratch,
                    &row[i], error)
          || (self->required != NULL && g_array_index (self->required, gboolean, i)
              && row[i].kind == MR_KIND_NULL
              && !mr_value_fail_misfit (&row[i], field->type, error)))
        {
          g_prefix_error (error, _ ("Column “%s”: "), field->name);
          return FALSE;
        }
      mr_batch_keep (batch, &row[i]);
    }
  return TRUE;
}

static gboolean
fail_width (const Reader *self, GError **error)
{
  return mr_fail (error, MR_ERROR_DRIFT,
                  _ ("A query in “%s” gives other columns than it should. Check its SQL."),
                  self->query->session->location->connection);
}

static gboolean
reader_read (MrReader *reader, MrBatch *batch, GError **error)
{
  Reader *self = (Reader *) reader;
  MrTrinoQuery *query = self->query;

  mr_batch_clear (batch);
  while (!mr_batch_is_full (batch))
    if (self->cell < query->page->cells->len)
      {
        if (query->page->types->len != self->kinds->len)
          return fail_width (self, error);
        if (!add_row (self, batch, error))
          return FALSE;
      }
    /* Rows that have come are handed on, as the next may take long. */
    else if (query->next == NULL || batch->n_rows > 0)
      break;
    else if (mr_trino_query_advance (query, error))
      self->cell = 0;
    else
      return FALSE;
  reader->progress = query->fraction;
  return TRUE;
}

static void
reader_free (MrReader *reader)
{
  Reader *self = (Reader *) reader;

  g_clear_pointer (&self->query, mr_trino_query_free);
  g_clear_pointer (&self->required, g_array_unref);
  g_array_unref (self->fields);
  g_array_unref (self->kinds);
  g_free (self);
}

static gboolean
take_columns (Reader *self, const GArray *fields, GError **error)
{
  MrTrinoQuery *query = self->query;

  while (query->page->types->len == 0 && query->next != NULL)
    if (!mr_trino_query_advance (query, error))
      return FALSE;
  for (guint i = 0; i < query->page->types->len; i++)
    {
      MrType type = mr_trino_parse_type (query->page->types->pdata[i]);
      const MrField *field =
          fields != NULL && i < fields->len ? &g_array_index (fields, MrField, i) : NULL;
      MrKind kind = type.kind;
      g_autofree char *number = g_strdup_printf ("%u", i + 1);

      g_array_append_val (self->kinds, kind);
      mr_fields_add (self->fields, field != NULL ? field->name : number,
                     field != NULL ? field->type : type);
    }
  self->reader.n_columns = fields != NULL ? fields->len : self->kinds->len;
  return self->reader.n_columns <= self->kinds->len || fail_width (self, error);
}

MrReader *
mr_trino_query (MrSession *session, const char *sql, const GArray *fields, GError **error)
{
  MrTrino *trino = (MrTrino *) session;
  g_auto (GStrv) statements = mr_sql_split (sql, MR_SQL_STANDARD);
  g_autofree char *bound =
      mr_trino_bind_parameters (trino, g_strv_length (statements) == 1 ? *statements : sql, error);
  Reader *self = g_new0 (Reader, 1);
  g_autoptr (MrReader) reader = &self->reader;

  self->reader = (MrReader){ reader_read, reader_free, 0, -1 };
  self->fields = mr_fields_new ();
  self->kinds = g_array_new (FALSE, FALSE, sizeof (MrKind));
  if (bound == NULL
      || (self->query = mr_trino_query_start (session, trino->link, bound, error)) == NULL
      || !take_columns (self, fields, error))
    return NULL;
  return g_steal_pointer (&reader);
}

MrReader *
mr_trino_read (MrSession *session, const MrDatastore *table, const GPtrArray *columns,
               GError **error)
{
  g_autofree char *name =
      mr_trino_name_table (((MrTrino *) session)->settings, mr_datastore_get_resource (table));
  g_autoptr (GString) sql = g_string_new (columns->len > 0 ? "SELECT " : "SELECT 1");
  g_autoptr (GArray) fields = mr_fields_new ();
  g_autoptr (GArray) required = g_array_new (FALSE, FALSE, sizeof (gboolean));
  MrReader *reader;

  for (guint i = 0; i < columns->len; i++)
    {
      const MrColumn *column = columns->pdata[i];
      g_autofree char *quoted = mr_dialect_quote_name (mr_dialect_trino (), column->name);
      gboolean plain;
      g_autofree char *value = mr_trino_syntax.read_column (table, column, quoted, &plain);

      g_string_append_printf (sql, "%s%s", i > 0 ? ", " : "", value);
      mr_fields_add (fields, column->name, column->type);
      g_array_append_val (required, column->required);
    }
  g_string_append_printf (sql, " FROM %s", name);
  reader = mr_trino_query (session, sql->str, fields, error);
  if (reader != NULL)
    ((Reader *) reader)->required = g_steal_pointer (&required);
  return reader;
}
