#include "store/mr-own-file.h"

void
mr_own_file_clear (MrOwnFile *self)
{
  g_clear_pointer (&self->compiled, g_hash_table_unref);
  sqlite3_close (g_steal_pointer (&self->db));
  g_clear_pointer (&self->path, g_free);
}

gboolean
mr_own_file_execute (MrOwnFile *self, const char *script, GError **error)
{
  return sqlite3_exec (self->db, script, NULL, NULL, NULL) == SQLITE_OK || self->fail (self, error);
}

gboolean
mr_own_file_end (MrOwnFile *self, gboolean well, GError **error)
{
  g_clear_pointer (&self->compiled, g_hash_table_unref);
  if (well && mr_own_file_execute (self, "COMMIT", error))
    return TRUE;
  mr_own_file_execute (self, "ROLLBACK", NULL);
  return FALSE;
}

static void
finalize (gpointer statement)
{
  sqlite3_finalize (statement);
}

/* A transaction repeats its statements. Between transactions, a file should hold little memory. */
static void
put_away (MrOwnFile *self, const char *sql, sqlite3_stmt *statement)
{
  if (sqlite3_get_autocommit (self->db))
    {
      sqlite3_finalize (statement);
      return;
    }
  sqlite3_reset (statement);
  if (self->compiled == NULL)
    self->compiled = g_hash_table_new_full (NULL, NULL, NULL, finalize);
  g_hash_table_insert (self->compiled, (char *) sql, statement);
}

static void
bind_variant (sqlite3_stmt *statement, int place, GVariant *value)
{
  sqlite3_bind_blob64 (statement, place, g_variant_get_data (value), g_variant_get_size (value),
                       SQLITE_STATIC);
}

gboolean
mr_own_file_query (MrOwnFile *self, GError **error, MrOwnRowFunc func, gpointer data,
                   const char *sql, const char *types, ...)
{
  sqlite3_stmt *statement = NULL;
  va_list arguments;
  int status, place = 1;

  if (self->compiled != NULL)
    g_hash_table_steal_extended (self->compiled, sql, NULL, (gpointer *) &statement);
  if (statement == NULL && sqlite3_prepare_v2 (self->db, sql, -1, &statement, NULL) != SQLITE_OK)
    return self->fail (self, error);

  if (self->scope != NULL)
    sqlite3_bind_text (statement, place++, self->scope, -1, SQLITE_STATIC);
  va_start (arguments, types);
  for (; *types != '\0'; types++, place++)
    if (*types == 't')
      sqlite3_bind_text (statement, place, va_arg (arguments, const char *), -1, SQLITE_STATIC);
    else if (*types == 'i')
      sqlite3_bind_int64 (statement, place, va_arg (arguments, gint64));
    else
      bind_variant (statement, place, va_arg (arguments, GVariant *));
  va_end (arguments);

  while ((status = sqlite3_step (statement)) == SQLITE_ROW)
    func (statement, data);
  if (status != SQLITE_DONE)
    self->fail (self, error);
  put_away (self, sql, statement);
  return status == SQLITE_DONE;
}

void
mr_own_row_read_integers (sqlite3_stmt *row, gpointer integers)
{
  for (int i = 0; i < sqlite3_column_count (row); i++)
    ((gint64 *) integers)[i] = sqlite3_column_int64 (row, i);
}

const char *
mr_own_row_get_text (sqlite3_stmt *row, int column)
{
  const char *text = (const char *) sqlite3_column_text (row, column);

  return text != NULL ? text : "";
}
