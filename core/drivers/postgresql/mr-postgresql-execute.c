/* Statements whose results are small. One that is run a second time is prepared. */
#include "drivers/postgresql/mr-postgresql-script.h"

static PGresult *
run_script (MrPostgresql *self, const char *sql, GHashTable *parameters, GError **error)
{
  MrPostgresqlScript *script = mr_postgresql_get_script (self, sql, error);

  while (script != NULL)
    {
      g_autoptr (PGresult) result = NULL;
      int last;

      if ((script->is_plain && script->n_uses > 0
           && !mr_postgresql_prepare (self, script, parameters, error))
          || (last = mr_postgresql_send (self, script, parameters, FALSE, error)) < 0)
        break;
      result = mr_postgresql_settle (self, NULL, last);
      if (!mr_postgresql_has_failed (result))
        return g_steal_pointer (&result);
      if (!mr_postgresql_adjust (script, result) && !mr_postgresql_explain (self, result, error))
        break;
    }
  return NULL;
}

gboolean
mr_postgresql_execute (MrSession *session, const char *sql, gint64 *out_rows, GError **error)
{
  g_autoptr (PGresult) result =
      run_script ((MrPostgresql *) session, sql, session->parameters, error);

  /* The server also counts the rows that a SELECT gives. */
  if (result != NULL && out_rows != NULL)
    *out_rows = PQnfields (result) > 0 && g_str_has_prefix (PQcmdStatus (result), "SELECT")
                    ? 0
                    : g_ascii_strtoll (PQcmdTuples (result), NULL, 10);
  return result != NULL;
}

gboolean
mr_postgresql_run (MrPostgresql *self, GError **error, const char *format, ...)
{
  g_autofree char *sql = NULL;
  va_list arguments;

  va_start (arguments, format);
  sql = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  return mr_postgresql_execute (&self->session, sql, NULL, error);
}

PGresult *
mr_postgresql_fetch (MrPostgresql *self, GError **error, const char *sql, ...)
{
  g_autoptr (GHashTable) parameters = g_hash_table_new_full (g_str_hash, g_str_equal, NULL, g_free);
  va_list arguments;
  char *name;

  va_start (arguments, sql);
  while ((name = va_arg (arguments, char *)) != NULL)
    {
      MrValue value = mr_value_text (va_arg (arguments, const char *));

      g_hash_table_insert (parameters, name, mr_value_dup (&value));
    }
  va_end (arguments);
  return run_script (self, sql, parameters, error);
}
