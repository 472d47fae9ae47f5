/* Statements: their parameters, and running them to their end. */
#include "drivers/mr-parameters.h"
#include "drivers/trino/mr-trino-session.h"

typedef struct
{
  MrTrino *trino;
  MrTrinoComment *comment; /* (nullable): one that the statement writes */
} Binding;

/* Trino's protocol carries a parameter only as a literal, also in EXECUTE … USING. That form would
 * make two uses of one parameter differ, so that neither could be grouped by. */
static gboolean
append_parameter (const char *name, GString *out, gpointer data, GError **error)
{
  Binding *binding = data;
  MrTrinoComment *comment = g_hash_table_lookup (binding->trino->comments, name);
  const MrValue *value;

  if (g_str_has_prefix (name, MR_TRINO_WORK))
    return mr_trino_work_append (binding->trino, name, out, error);
  if (comment != NULL)
    {
      g_autofree char *text = mr_trino_comment_quote (comment);

      binding->comment = comment;
      g_string_append (out, text);
      return TRUE;
    }
  value = mr_parameters_get (binding->trino->session.parameters, name, error);
  if (value != NULL)
    mr_trino_append_value (value, out);
  return value != NULL;
}

char *
mr_trino_bind_parameters (MrTrino *self, const char *statement, GError **error)
{
  Binding binding = { self };

  return mr_sql_replace_parameters (statement, MR_SQL_STANDARD, append_parameter, &binding, error);
}

static void
add_rows (const MrTrinoPage *page, GPtrArray *rows)
{
  for (guint i = 0; i < page->cells->len; i += page->types->len)
    {
      GStrv row = g_new0 (char *, page->types->len + 1);

      for (guint c = 0; c < page->types->len; c++)
        {
          const char *text = g_array_index (page->cells, MrValue, i + c).text;

          row[c] = g_strdup (text != NULL ? text : "");
        }
      g_ptr_array_add (rows, row);
    }
}

static gboolean
run (MrTrino *self, const char *sql, GPtrArray *rows, gint64 *out_rows, GError **error)
{
  MrSession *session = &self->session;
  g_autoptr (MrTrinoQuery) query = mr_trino_query_start (session, self->link, sql, error);

  while (query != NULL)
    {
      if (rows != NULL)
        add_rows (query->page, rows);
      if (query->next == NULL)
        break;
      if (session->progress != NULL)
        session->progress (query->processed, query->fraction, session->progress_data);
      if (!mr_trino_query_advance (query, error))
        return FALSE;
    }
  if (query != NULL && out_rows != NULL)
    *out_rows = query->changed;
  return query != NULL;
}

gboolean
mr_trino_run (MrTrino *self, gint64 *out_rows, GError **error, const char *format, ...)
{
  g_autofree char *sql = NULL;
  va_list arguments;

  va_start (arguments, format);
  sql = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  return run (self, sql, NULL, out_rows, error);
}

GPtrArray *
mr_trino_fetch (MrTrino *self, GError **error, const char *format, ...)
{
  g_autoptr (GPtrArray) rows = g_ptr_array_new_with_free_func ((GDestroyNotify) g_strfreev);
  g_autofree char *sql = NULL;
  va_list arguments;

  va_start (arguments, format);
  sql = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  return run (self, sql, rows, NULL, error) ? g_steal_pointer (&rows) : NULL;
}

gboolean
mr_trino_create (MrTrino *self, const char *schema, const char *sql, gint64 *out_rows,
                 GError **error)
{
  g_autoptr (GError) failure = NULL;

  if (run (self, sql, NULL, out_rows, &failure))
    return TRUE;
  if (failure->code == MR_ERROR_NOT_FOUND)
    return mr_trino_run (self, NULL, error, "CREATE SCHEMA IF NOT EXISTS %s", schema)
           && run (self, sql, NULL, out_rows, error);
  g_propagate_error (error, g_steal_pointer (&failure));
  return FALSE;
}

static gboolean
execute_one (MrTrino *self, const char *statement, gint64 *out_rows, GError **error)
{
  g_autofree char *schema = mr_trino_name_schema (self->settings, NULL);
  g_autofree char *sql = NULL;
  Binding binding = { self };
  gboolean own, done;

  if (!mr_trino_work_prepare (self, statement, &own, &done, error))
    return FALSE;
  /* Nothing can be rolled back, so a rehearsal leaves it out. */
  if (done || (self->session.rehearses && !own))
    return TRUE;
  sql = mr_sql_replace_parameters (statement, MR_SQL_STANDARD, append_parameter, &binding, error);
  if (sql == NULL
      || !(g_str_has_prefix (sql, "CREATE TABLE ")
               ? mr_trino_create (self, schema, sql, out_rows, error)
               : run (self, sql, NULL, out_rows, error)))
    return FALSE;
  if (binding.comment != NULL)
    binding.comment->pending = FALSE;
  return TRUE;
}

gboolean
mr_trino_execute (MrSession *session, const char *sql, gint64 *out_rows, GError **error)
{
  g_auto (GStrv) statements = mr_sql_split (sql, MR_SQL_STANDARD);

  if (out_rows != NULL)
    *out_rows = 0;
  for (GStrv statement = statements; *statement != NULL; statement++)
    if (!execute_one ((MrTrino *) session, *statement, out_rows, error))
      return FALSE;
  return TRUE;
}
