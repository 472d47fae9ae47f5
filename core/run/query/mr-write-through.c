#include "run/query/mr-write-through.h"

#include "base/mr-row-record.h"
#include "drivers/mr-location.h"
#include "run/query/mr-query-private.h"
#include "run/query/mr-query.h"
#include "run/query/mr-write-rows.h"
#include "run/query/mr-write-trial.h"
#include "sql/mr-parse.h"

/* How often a change is made afresh, after others got to its rows first. */
#define MAX_ATTEMPTS 5

struct _MrWrite
{
  MrQueryEngine *engine;
  MrChangeKind kind;
  MrWriteRoute *route;
  char *query; /* gives the key, except for an insert, and then the values */
};

gboolean
mr_write_is_statement (const char *sql)
{
  return mr_sql_starts_with (sql, "INSERT") || mr_sql_starts_with (sql, "UPDATE")
         || mr_sql_starts_with (sql, "DELETE");
}

static char *
write_query (const MrWriteRoute *route, const MrChangeStatement *statement)
{
  const char *alias = statement->alias != NULL ? statement->alias : statement->table;
  g_autofree char *mapping = mr_query_format_datastore (route->shown);
  g_autofree char *quoted_alias = mr_format_name (alias);
  GString *out;

  if (statement->kind == MR_CHANGE_INSERT)
    return g_strdup (statement->values);
  /* Several partners of a row are no harm while they agree on its values. */
  out = g_string_new (statement->from != NULL ? "SELECT DISTINCT " : "SELECT ");
  for (guint i = 0; i < route->key_names->len; i++)
    {
      g_autofree char *column = mr_format_column (alias, route->key_names->pdata[i]);

      g_string_append_printf (out, "%s%s", i > 0 ? ", " : "", column);
    }
  if (statement->values != NULL)
    g_string_append_printf (out, ", %s", statement->values);
  g_string_append_printf (out, " FROM %s AS %s", mapping, quoted_alias);
  if (statement->from != NULL)
    g_string_append_printf (out, ", %s", statement->from);
  /* With a WHERE after them, the tables cannot go on as the rest of another query. */
  g_string_append_printf (out, " WHERE (%s)",
                          statement->condition != NULL ? statement->condition : "true");
  return g_string_free (out, FALSE);
}

static MrWrite *
write_new (MrQueryEngine *engine, const MrChangeStatement *statement, GError **error)
{
  MrWriteRoute *route = mr_write_route_new (engine->project, engine->run.context, statement, error);
  MrWrite *self;

  if (route == NULL)
    return NULL;
  self = g_new (MrWrite, 1);
  *self = (MrWrite){ engine, statement->kind, route, write_query (route, statement) };
  return self;
}

MrWrite *
mr_write_new (MrQueryEngine *engine, const char *sql, GError **error)
{
  g_autoptr (MrChangeStatement) statement = mr_change_statement_parse (sql, error);

  return statement != NULL ? write_new (engine, statement, error) : NULL;
}

void
mr_write_free (MrWrite *self)
{
  mr_write_route_free (self->route);
  g_free (self->query);
  g_free (self);
}

MrChangeKind
mr_write_get_kind (const MrWrite *self)
{
  return self->kind;
}

const MrDatastore *
mr_write_get_table (const MrWrite *self)
{
  return self->route->table;
}

const char *
mr_write_get_query (const MrWrite *self)
{
  return self->query;
}

static guint
count_key (const MrWrite *self)
{
  return self->kind == MR_CHANGE_INSERT ? 0 : self->route->key->len;
}

static gboolean
check_rows (const MrWrite *self, const MrBatch *rows, GError **error)
{
  g_autoptr (GHashTable) seen =
      g_hash_table_new_full (g_bytes_hash, g_bytes_equal, (GDestroyNotify) g_bytes_unref, NULL);
  guint n_key = count_key (self);
  MrRecordBuffer buffer = { 0 };
  gboolean unique = TRUE;

  if (rows->n_rows > MR_WRITE_MAX_ROWS)
    return mr_fail (error, MR_ERROR_LIMIT,
                    _ ("One statement can change %d rows at most. Narrow it, or load the table "
                       "with a mapping."),
                    MR_WRITE_MAX_ROWS);
  for (guint i = 0; unique && n_key > 0 && i < rows->n_rows; i++)
    {
      const MrValue *key = mr_batch_get_row (rows, i);
      const MrRecord *record = mr_row_encode (&buffer, key, n_key, n_key, n_key);

      unique = g_hash_table_add (seen, g_bytes_new (record->bytes, record->key_length))
               || mr_write_fail_repeated (self->route, key, error);
    }
  g_free (buffer.record);
  return unique;
}

static gint64
attempt (const MrWrite *self, MrPrepared *prepared, const MrQueryRequest *request,
         gboolean rehearse, GCancellable *cancellable, GError **error)
{
  MrQueryEngine *engine = self->engine;
  const MrWriteRoute *route = self->route;
  /* It begins before the rows are found, so that it notices any change to them since. */
  g_autoptr (MrRowWriter) writer =
      mr_row_writer_new (engine->project, &engine->run, route, rehearse, cancellable, error);
  g_autoptr (MrRows) found = writer != NULL
                                 ? mr_query_engine_fetch (engine, prepared, request,
                                                          MR_WRITE_MAX_ROWS + 1, cancellable, error)
                                 : NULL;
  g_autoptr (MrBatch) before = mr_batch_new (route->table->columns->len);
  g_autoptr (MrBatch) after = mr_batch_new (route->table->columns->len);

  if (found == NULL || !check_rows (self, found->rows, error))
    return -1;
  for (guint i = 0; i < found->rows->n_rows; i++)
    {
      const MrValue *row = mr_batch_get_row (found->rows, i);

      if (!mr_check_cancelled (cancellable, error)
          || !mr_row_writer_change (writer, self->kind, row, row + count_key (self),
                                    route->may_repeat ? before : NULL, after, error))
        return -1;
    }
  return mr_write_trial_run (engine, route, before, request, cancellable, error)
                 && mr_write_trial_run (engine, route, after, request, cancellable, error)
                 && (rehearse || mr_row_writer_commit (writer, error))
             ? (gint64) found->rows->n_rows
             : -1;
}

static gboolean
can_repeat (const GError *error)
{
  return g_error_matches (error, MR_ERROR, MR_ERROR_CONFLICT)
         || g_error_matches (error, MR_ERROR, MR_ERROR_DEADLOCK);
}

gint64
mr_write_execute (MrWrite *self, const GArray *parameters, const MrQueryRequest *request,
                  GCancellable *cancellable, GError **error)
{
  g_autoptr (MrPrepared) prepared =
      mr_query_engine_prepare (self->engine, self->query, parameters, error);
  const MrQueryRequest *asked = request != NULL ? request : &(MrQueryRequest){ 0 };
  /* No stale answer may choose the rows. */
  MrQueryRequest current = { .values = asked->values, .time_limit = asked->time_limit };
  const char *name = self->route->mapping->object.name;
  g_autoptr (GError) cause = NULL;
  guint n_values;

  if (prepared == NULL)
    return -1;
  n_values = mr_prepared_get_fields (prepared)->len - count_key (self);
  if (n_values != self->route->columns->len)
    {
      mr_fail (
          error, MR_ERROR_INVALID,
          _ ("The columns of “%s” to write (%u) and the values for them (%u) differ in number. "
             "Give one value for each."),
          name, self->route->columns->len, n_values);
      return -1;
    }
  for (int i = 0; i == 0 || (i < MAX_ATTEMPTS && can_repeat (cause)); i++)
    {
      gint64 n_rows;

      g_clear_error (&cause);
      if ((n_rows = attempt (self, prepared, &current, asked->dry_run, cancellable, &cause)) >= 0)
        return n_rows;
    }
  g_propagate_prefixed_error (error, g_steal_pointer (&cause),
                              _ ("Cannot write through mapping “%s”: "), name);
  return -1;
}

/* The parameters of a change that came without SQL. */
typedef struct
{
  const MrDatastore *shown;
  GTimeZone *zone;
  GArray *fields;
  MrBatch *values; /* of one column, so that they lie in a row */
} Binder;

/* Appends a parameter to @out for each of @names, as in a list or as in a condition. */
static gboolean
bind_all (const Binder *self, const char *const *names, const MrValue *values, gboolean compares,
          GString *out, GError **error)
{
  for (guint i = 0; names != NULL && names[i] != NULL; i++)
    {
      const MrColumn *found = mr_write_find_column (self->shown, names[i], error);
      g_autofree char *parameter = g_strdup_printf ("p%u", self->fields->len);
      g_autofree char *column = mr_format_name (names[i]);
      MrScratch scratch;
      MrValue value;
      MrType type;

      if (found == NULL)
        return FALSE;
      type = found->type;
      if (!mr_write_convert (&values[i], type, self->zone, &scratch, &value, error))
        {
          g_prefix_error (error, _ ("Column “%s” of “%s”: "), names[i], self->shown->object.name);
          return FALSE;
        }
      mr_fields_add (self->fields, parameter,
                     value.kind == MR_KIND_DECIMAL
                         ? mr_type_decimal (MR_DECIMAL_MAX_DIGITS, value.scale)
                         : mr_type_of (type.kind));
      mr_batch_copy_row (self->values, &value);
      if (compares)
        g_string_append_printf (out, "%s%s = :%s", i > 0 ? " AND " : "", column, parameter);
      else
        g_string_append_printf (out, "%s:%s AS mr_value_%u", i > 0 ? ", " : "", parameter, i);
    }
  return TRUE;
}

static gboolean
fill_statement (const Binder *binder, const MrRowChange *change, MrChangeStatement *statement,
                GError **error)
{
  g_autoptr (GString) values = g_string_new (change->kind == MR_CHANGE_INSERT ? "SELECT " : "");
  g_autoptr (GString) condition = g_string_new (NULL);

  if (change->kind != MR_CHANGE_DELETE)
    {
      if (change->columns == NULL || *change->columns == NULL)
        return mr_fail (error, MR_ERROR_INVALID, _ ("Name the columns of “%s” to write."),
                        change->mapping);
      if (!bind_all (binder, change->columns, change->values, FALSE, values, error))
        return FALSE;
      for (const char *const *name = change->columns; *name != NULL; name++)
        g_ptr_array_add (statement->columns, g_strdup (*name));
      statement->values = g_strdup (values->str);
    }
  if (change->kind != MR_CHANGE_INSERT)
    {
      if (change->key == NULL || *change->key == NULL)
        return mr_fail (error, MR_ERROR_INVALID, _ ("Give the key of the row of “%s” to change."),
                        change->mapping);
      if (!bind_all (binder, change->key, change->key_values, TRUE, condition, error))
        return FALSE;
      statement->condition = g_strdup (condition->str);
    }
  return TRUE;
}

gint64
mr_write_row (MrQueryEngine *engine, const MrRowChange *change, GCancellable *cancellable,
              GError **error)
{
  g_autoptr (MrChangeStatement) statement = mr_change_statement_new (change->kind);
  g_autoptr (GArray) fields = mr_fields_new ();
  g_autoptr (MrBatch) values = mr_batch_new (1);
  g_autoptr (GTimeZone) zone = mr_context_dup_zone (engine->project, engine->run.context, error);
  g_autoptr (MrWrite) write = NULL;
  const char *dot = strchr (change->mapping, '.');
  const MrDatastore *shown;

  if (dot != NULL)
    statement->connection = g_strndup (change->mapping, (gsize) (dot - change->mapping));
  statement->table = g_strdup (dot != NULL ? dot + 1 : change->mapping);
  if (zone == NULL || (shown = mr_write_find_shown (engine->project, statement, error)) == NULL
      || !fill_statement (&(Binder){ shown, zone, fields, values }, change, statement, error)
      || (write = write_new (engine, statement, error)) == NULL)
    return -1;
  return mr_write_execute (write, fields, &(MrQueryRequest){ values->values }, cancellable, error);
}
