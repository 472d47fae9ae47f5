#include "drivers/postgresql/mr-postgresql-ask.h"

#include "drivers/postgresql/mr-postgresql-ddl.h"

PGresult *
mr_postgresql_ask (MrSession *session, GError **error, const char *sql, ...)
{
  MrPostgresql *self = (MrPostgresql *) session;
  g_autoptr (GPtrArray) values = g_ptr_array_new ();
  g_autoptr (PGresult) result = NULL;
  va_list arguments;

  va_start (arguments, sql);
  for (char *value; (value = va_arg (arguments, char *)) != NULL;)
    g_ptr_array_add (values, value);
  va_end (arguments);
  if (values->len == 0)
    return mr_postgresql_exec (self, sql, error);
  if (!mr_postgresql_take_wire (self, error))
    return NULL;
  if (PQsendQueryParams (self->conn, sql, (int) values->len, NULL,
                         (const char *const *) values->pdata, NULL, NULL, 0))
    result = mr_postgresql_settle (self, NULL, -1);
  if (!mr_postgresql_has_failed (result))
    return g_steal_pointer (&result);
  mr_postgresql_explain (self, result, error);
  return NULL;
}

char *
mr_postgresql_dup_table_name (const MrDatastore *table)
{
  return mr_postgresql_table_name (mr_datastore_get_resource (table), MR_TABLE_USER);
}

guint64
mr_postgresql_parse_lsn (const char *text)
{
  char *slash;
  guint64 high = g_ascii_strtoull (text, &slash, 16);

  return *slash == '/' ? high << 32 | (guint32) g_ascii_strtoull (slash + 1, NULL, 16) : 0;
}
