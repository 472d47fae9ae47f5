#include "run/query/mr-write-rows.h"

#include "base/mr-names.h"
#include "base/mr-row-record.h"
#include "drivers/mr-location.h"
#include "run/query/mr-write-trial.h"

struct _MrRowWriter
{
  const MrWriteRoute *route;
  MrSession *session;
  const MrSyntax *syntax;
  GHashTable *parameters;
  MrDatastore *table; /* with the types that a server has now */
  GArray *fields;     /* of all columns */
  GArray *key_fields;
  MrBatch *numbers; /* (nullable): of foresee_numbers() */
  gint64 n_inserted;
  char *select, *locking_select, *change[MR_CHANGE_DELETE + 1];
};

gboolean
mr_write_convert (const MrValue *value, MrType type, GTimeZone *zone, MrScratch *scratch,
                  MrValue *out_value, GError **error)
{
  gboolean is_local = type.kind == MR_KIND_TIMESTAMPTZ
                      && (value->kind == MR_KIND_DATE || value->kind == MR_KIND_TIMESTAMP);

  return value->kind == MR_KIND_TEXT || is_local
             ? mr_value_parse (type, value->text, value->length, zone, scratch, out_value, error)
             : mr_value_fit (value, type, scratch, out_value, error);
}

static const MrColumn *
get_live (const MrRowWriter *self, const MrColumn *column)
{
  return mr_datastore_find_column (self->table, column->name);
}

static char *
name_parameter (char role, guint index)
{
  return g_strdup_printf ("mr_%c%u", role, index);
}

static char *
print_parameter (const MrRowWriter *self, char role, guint index, const MrColumn *column)
{
  g_autoptr (MrExpr) parameter = mr_expr_new (MR_EXPR_PARAMETER);
  GString *out = g_string_new (NULL);

  parameter->name = name_parameter (role, index);
  parameter->type = column->type;
  parameter->nullable = TRUE;
  mr_print_operand (&(MrPrinter){ self->syntax->get_dialect () }, parameter, out);
  return g_string_free (out, FALSE);
}

static char *
quote (const MrRowWriter *self, const MrColumn *column)
{
  return mr_dialect_quote_name (self->syntax->get_dialect (), column->name);
}

static char *
print_reads (const MrRowWriter *self, const GPtrArray *columns, GArray *fields)
{
  GString *out = g_string_new (NULL);

  for (guint i = 0; i < columns->len; i++)
    {
      const MrColumn *column = get_live (self, columns->pdata[i]);
      g_autofree char *name = quote (self, column);
      g_autofree char *read = self->syntax->read_column (self->table, column, name, NULL);

      g_string_append_printf (out, "%s%s", i > 0 ? ", " : "", read);
      mr_fields_add (fields, column->name, column->type);
    }
  return g_string_free (out, FALSE);
}

static char *
print_match (const MrRowWriter *self)
{
  GString *out = g_string_new (NULL);

  for (guint i = 0; i < self->route->key->len; i++)
    {
      const MrColumn *column = get_live (self, self->route->key->pdata[i]);
      g_autofree char *name = quote (self, column);
      g_autofree char *value = print_parameter (self, 'k', i, column);
      gboolean plain = FALSE;
      g_autofree char *read = self->syntax->read_column (self->table, column, name, &plain);

      g_string_append_printf (out, "%s%s = %s", i > 0 ? " AND " : "", read, value);
      /* All that is read there is locked, so the index must serve. */
      if (!plain && column->type.kind == MR_KIND_TEXT && self->syntax->writes_read_latest)
        g_string_append_printf (out, " AND %s = %s", name, value);
    }
  return g_string_free (out, FALSE);
}

/* Returns: whether it has added any. Overriding would also let through a number that the statement
 * gives, where the table takes none. */
static gboolean
append_numbers (const MrRowWriter *self, GString *names, GString *values)
{
  guint count = self->numbers != NULL ? self->numbers->n_rows : 0;

  for (guint i = 0; i < count; i++)
    {
      g_autofree char *name = mr_value_to_string (mr_batch_get_row (self->numbers, i));

      if (mr_name_find (self->route->columns, mr_column_get_name, name) >= 0)
        return FALSE;
    }
  for (guint i = 0; i < count; i++)
    {
      const MrValue *row = mr_batch_get_row (self->numbers, i);
      g_autofree char *name = mr_value_to_string (&row[0]);

      mr_dialect_append_name (self->syntax->get_dialect (), name, g_string_append (names, ", "));
      mr_value_append (&row[1], g_string_append (values, ", "));
    }
  return count > 0;
}

static void
print_statements (MrRowWriter *self)
{
  const MrWriteRoute *route = self->route;
  g_autofree char *table =
      self->syntax->table_name (mr_datastore_get_resource (self->table), MR_TABLE_USER);
  g_autofree char *match = print_match (self);
  g_autofree char *all = print_reads (self, route->table->columns, self->fields);
  g_autofree char *key = print_reads (self, route->key, self->key_fields);
  g_autoptr (GString) names = g_string_new (NULL);
  g_autoptr (GString) values = g_string_new (NULL);
  g_autoptr (GString) settings = g_string_new (NULL);
  const char *overriding;

  for (guint i = 0; i < route->columns->len; i++)
    {
      const MrColumn *column = get_live (self, route->columns->pdata[i]);
      const char *comma = i > 0 ? ", " : "";
      g_autofree char *name = quote (self, column);
      g_autofree char *parameter = print_parameter (self, 'v', i, column);
      g_autofree char *value = self->syntax->store_column (self->table, column, parameter);

      g_string_append_printf (names, "%s%s", comma, name);
      g_string_append_printf (values, "%s%s", comma, value);
      g_string_append_printf (settings, "%s%s = %s", comma, name, value);
    }
  self->select = g_strdup_printf ("SELECT %s FROM %s WHERE %s", all, table, match);
  if (self->syntax->writes_read_latest)
    self->locking_select = g_strconcat (self->select, " FOR UPDATE", NULL);
  overriding = append_numbers (self, names, values) ? self->syntax->overriding : "";
  self->change[MR_CHANGE_INSERT] =
      g_strdup_printf ("%s %s (%s)%s VALUES (%s) RETURNING %s", self->syntax->final_insert, table,
                       names->str, overriding, values->str, key);
  self->change[MR_CHANGE_UPDATE] =
      g_strdup_printf ("UPDATE %s SET %s WHERE %s", table, settings->str, match);
  self->change[MR_CHANGE_DELETE] = g_strdup_printf ("DELETE FROM %s WHERE %s", table, match);
}

static MrBatch *
fetch (const MrRowWriter *self, const char *sql, const GArray *fields, GError **error)
{
  g_autoptr (MrReader) reader = self->session->driver->query (self->session, sql, fields, error);

  return reader != NULL ? mr_reader_collect (reader, 0, error) : NULL;
}

/* A server rounds a value to the column that it has, whatever the design says of that. */
static gboolean
find_table (MrRowWriter *self, GError **error)
{
  const MrDriver *driver = self->session->driver;
  const MrDatastore *known = self->route->table;
  g_autoptr (MrDatastore) live = driver->describe_target != NULL
                                     ? driver->describe_target (self->session, known, error)
                                     : driver->describe (self->session, known, FALSE, error);

  if (live == NULL)
    return FALSE;
  for (guint i = 0; i < known->columns->len; i++)
    if (mr_datastore_find_column (live, mr_column_get_name (known->columns->pdata[i])) == NULL)
      return mr_fail (error, MR_ERROR_DRIFT,
                      _ ("“%s” no longer has the column “%s”. Read it in again with “reverse”."),
                      known->object.name, mr_column_get_name (known->columns->pdata[i]));
  self->table = mr_object_ref (self->syntax->is_remote ? live : known);
  return TRUE;
}

/* A server's snapshot starts with the first read. */
static gboolean
begin (MrRowWriter *self, GError **error)
{
  g_autofree char *table =
      self->syntax->table_name (mr_datastore_get_resource (self->table), MR_TABLE_USER);
  g_autofree char *sql = g_strdup_printf ("SELECT 1 FROM %s LIMIT 1", table);
  g_autoptr (MrBatch) any = NULL;
  gboolean marked;

  /* The embedded database locks readers out once it writes pages early, and the trial is one. */
  if (self->session->driver == mr_driver_get_embedded ()
      && !self->session->driver->execute (self->session, "PRAGMA cache_spill = OFF", NULL, error))
    return FALSE;
  self->session->reads_sources = TRUE;
  /* Where some statements cannot be undone, the driver also refuses a table that undoes none. */
  if (self->session->driver->begin (self->session, error)
      && (self->syntax->commits == NULL
          || self->session->driver->recognize (self->session, self->table, &marked, error)))
    any = fetch (self, sql, NULL, error);
  return any != NULL;
}

static gboolean
foresee_numbers (MrRowWriter *self, GError **error)
{
  g_autofree char *sql =
      self->syntax->foresee_numbers != NULL ? self->syntax->foresee_numbers (self->table) : NULL;

  return sql == NULL || (self->numbers = fetch (self, sql, NULL, error)) != NULL;
}

MrRowWriter *
mr_row_writer_new (const MrProject *project, const MrRunOptions *options, const MrWriteRoute *route,
                   gboolean rehearses, GCancellable *cancellable, GError **error)
{
  g_autofree char *connection = mr_datastore_dup_connection (route->table);
  g_autoptr (MrLocation) location = mr_location_new (project, connection, options->context, error);
  g_autoptr (MrRowWriter) self = g_new0 (MrRowWriter, 1);

  self->route = route;
  self->parameters = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  self->fields = mr_fields_new ();
  self->key_fields = mr_fields_new ();
  if (location == NULL)
    return NULL;
  mr_set_string (&location->tag, options->tag);
  self->syntax = location->driver->syntax;
  self->session = location->driver->open (location, MR_ACCESS_WRITE, cancellable, error);
  if (self->session == NULL
      || (options->callbacks.admit != NULL
          && !options->callbacks.admit (self->session, options->callbacks.data, error)))
    return NULL;
  self->session->parameters = self->parameters;
  if (!find_table (self, error) || !begin (self, error)
      || (rehearses && !foresee_numbers (self, error)))
    return NULL;
  print_statements (self);
  return g_steal_pointer (&self);
}

void
mr_row_writer_free (MrRowWriter *self)
{
  g_clear_pointer (&self->session, mr_session_close);
  g_clear_pointer (&self->table, mr_object_unref);
  g_hash_table_unref (self->parameters);
  g_array_unref (self->fields);
  g_array_unref (self->key_fields);
  g_clear_pointer (&self->numbers, mr_batch_free);
  g_free (self->select);
  g_free (self->locking_select);
  for (gsize i = 0; i < G_N_ELEMENTS (self->change); i++)
    g_free (self->change[i]);
  g_free (self);
}

static gboolean
bind_value (MrRowWriter *self, char role, guint index, const MrColumn *known, const MrValue *value,
            GError **error)
{
  const MrColumn *column = get_live (self, known);
  MrScratch scratch;
  MrValue fitted;

  if (value->kind == MR_KIND_NULL && (column->required || role == 'k'))
    return mr_fail (error, MR_ERROR_MISFIT, _ ("Column “%s” of “%s” cannot be NULL."), column->name,
                    self->table->object.name);
  if (!mr_write_convert (value, column->type, self->session->location->zone, &scratch, &fitted,
                         error))
    {
      g_prefix_error (error, _ ("Column “%s” of “%s”: "), column->name, self->table->object.name);
      return FALSE;
    }
  g_hash_table_insert (self->parameters, name_parameter (role, index), mr_value_dup (&fitted));
  return TRUE;
}

static gboolean
bind_values (MrRowWriter *self, char role, const GPtrArray *columns, const MrValue *values,
             GError **error)
{
  for (guint i = 0; i < columns->len; i++)
    if (!bind_value (self, role, i, columns->pdata[i], &values[i], error))
      return FALSE;
  return TRUE;
}

static gboolean
check_count (const MrRowWriter *self, gint64 n_rows, GError **error)
{
  g_autofree MrValue *key = NULL;
  g_autofree char *row = NULL;

  if (n_rows == 1)
    return TRUE;
  key = g_new (MrValue, self->route->key->len);
  for (guint i = 0; i < self->route->key->len; i++)
    {
      g_autofree char *name = name_parameter ('k', i);

      key[i] = *(const MrValue *) g_hash_table_lookup (self->parameters, name);
    }
  if (n_rows > 1)
    return mr_write_fail_repeated (self->route, key, error);
  row = mr_write_describe_key (self->route, key);
  return mr_fail (error, MR_ERROR_CONFLICT,
                  _ ("The row of “%s” with %s was changed meanwhile, by someone else or by a "
                     "trigger. Try again."),
                  self->table->object.name, row);
}

/* Adds the row of the key that is bound to @rows (nullable). If @locks, and a statement could see
 * past the snapshot, it makes sure that the row is still as it was there. */
static gboolean
read_row (const MrRowWriter *self, gboolean locks, MrBatch *rows, GError **error)
{
  g_autoptr (MrBatch) seen = NULL, latest = NULL;

  locks = locks && self->locking_select != NULL;
  if (rows == NULL && !locks)
    return TRUE;
  seen = fetch (self, self->select, self->fields, error);
  if (seen == NULL || !check_count (self, seen->n_rows, error))
    return FALSE;
  if (locks
      && ((latest = fetch (self, self->locking_select, self->fields, error)) == NULL
          || !check_count (self, latest->n_rows, error)
          || !check_count (self, mr_rows_equal (seen->values, latest->values, seen->n_columns),
                           error)))
    return FALSE;
  if (rows != NULL)
    mr_batch_copy_row (rows, seen->values);
  return TRUE;
}

/* The table may make up the key. */
static gboolean
insert (MrRowWriter *self, GError **error)
{
  MrValue row = mr_value_integer (++self->n_inserted);
  g_autoptr (MrBatch) key = NULL;

  g_hash_table_insert (self->parameters, g_strdup ("mr_row"), mr_value_dup (&row));
  key = fetch (self, self->change[MR_CHANGE_INSERT], self->key_fields, error);
  if (key != NULL && key->n_rows != 1)
    return mr_fail (error, MR_ERROR_CONSTRAINT, _ ("A trigger or rule of “%s” kept the row out."),
                    self->table->object.name);
  return key != NULL && bind_values (self, 'k', self->route->key, key->values, error);
}

static gboolean
follow_key (MrRowWriter *self, const MrValue *values, GError **error)
{
  const MrWriteRoute *route = self->route;
  guint index;

  for (guint i = 0; i < route->key->len; i++)
    if (g_ptr_array_find (route->columns, route->key->pdata[i], &index)
        && !bind_value (self, 'k', i, route->key->pdata[i], &values[index], error))
      return FALSE;
  return TRUE;
}

gboolean
mr_row_writer_change (MrRowWriter *self, MrChangeKind kind, const MrValue *key,
                      const MrValue *values, MrBatch *before, MrBatch *after, GError **error)
{
  gint64 n_rows = 0;

  if (!bind_values (self, 'v', self->route->columns, values, error))
    return FALSE;
  if (kind == MR_CHANGE_INSERT)
    return insert (self, error) && read_row (self, FALSE, after, error);
  return bind_values (self, 'k', self->route->key, key, error)
         && read_row (self, TRUE, before, error)
         && self->session->driver->execute (self->session, self->change[kind], &n_rows, error)
         && check_count (self, n_rows, error)
         && (kind == MR_CHANGE_DELETE
             || (follow_key (self, values, error) && read_row (self, FALSE, after, error)));
}

gboolean
mr_row_writer_commit (MrRowWriter *self, GError **error)
{
  return self->session->driver->commit (self->session, error);
}
