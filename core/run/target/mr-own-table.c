#include "run/target/mr-own-table.h"

#include "run/load/mr-step-run.h"

static MrDatastore *
describe (const MrOwnTable *self, const MrSession *session)
{
  MrDatastore *table = mr_datastore_new (session->location->connection, self->name);
  g_auto (GStrv) key = NULL;

  mr_properties_set (table->object.properties, "key", self->key);
  key = mr_datastore_dup_key (table);
  for (guint i = 0; self->columns[i].name != NULL; i++)
    mr_datastore_add_column (table, self->columns[i].name, mr_type_of (self->columns[i].kind))
        ->required = g_strv_contains ((const char *const *) key, self->columns[i].name);
  return table;
}

char *
mr_own_table_dup_name (const MrOwnTable *self, MrSession *session)
{
  return session->driver->syntax->table_name (self->name, MR_TABLE_STATE);
}

gboolean
mr_own_table_create (const MrOwnTable *self, MrSession *session, GError **error)
{
  g_autoptr (MrDatastore) table = describe (self, session);
  g_autofree char *sql = session->driver->syntax->create_table (table, MR_TABLE_STATE);

  return session->driver->execute (session, sql, NULL, error);
}

gboolean
mr_own_table_index (const MrOwnTable *self, MrSession *session, const char *column, GError **error)
{
  const MrSyntax *syntax = session->driver->syntax;
  g_autoptr (MrDatastore) table = describe (self, session);
  g_autofree char *key = syntax->create_key (table, MR_TABLE_STATE);
  g_autofree char *quoted = mr_dialect_quote_name (syntax->get_dialect (), column);
  g_autofree char *index = syntax->create_index (table, MR_TABLE_STATE, quoted);

  return (key == NULL || session->driver->execute (session, key, NULL, error))
         && session->driver->execute (session, index, NULL, error);
}

MrBatch *
mr_own_table_select (const MrOwnTable *self, MrSession *session, const char *condition,
                     GError **error)
{
  g_autoptr (GArray) fields = mr_fields_new ();
  g_autofree char *name = mr_own_table_dup_name (self, session);
  g_autofree char *sql =
      g_strconcat ("SELECT * FROM ", name, condition != NULL ? " WHERE " : NULL, condition, NULL);

  for (guint i = 0; self->columns[i].name != NULL; i++)
    mr_fields_add (fields, self->columns[i].name, mr_type_of (self->columns[i].kind));
  return mr_session_fetch (session, sql, fields, 0, error);
}

gboolean
mr_own_table_insert (const MrOwnTable *self, MrSession *session, const MrBatch *rows,
                     GError **error)
{
  g_autoptr (MrDatastore) table = describe (self, session);
  g_autoptr (MrWriter) writer =
      session->driver->write (session, table, MR_TABLE_STATE, table->columns, error);

  return writer != NULL && writer->write (writer, rows, error) && writer->finish (writer, error);
}

gboolean
mr_own_table_delete (const MrOwnTable *self, MrSession *session, const char *condition,
                     GError **error)
{
  g_autofree char *name = mr_own_table_dup_name (self, session);

  return mr_session_run (session, error, "DELETE FROM %s WHERE %s", name, condition);
}
