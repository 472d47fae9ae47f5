/* What following the changes of a database must know of it. */
#include "drivers/sqlite/mr-sqlite-column.h"
#include "drivers/sqlite/mr-sqlite-session.h"

/* Prefers the design's own column, whose type the mapping was checked with. */
static void
add_identity (MrSourceFacts *facts, const MrDatastore *table, const MrColumn *found)
{
  const MrColumn *known = mr_sqlite_find_column (table->columns, found->name);
  MrColumn *column = mr_column_copy (known != NULL ? known : found);

  column->required = TRUE;
  g_ptr_array_add (facts->identity, column);
}

/* A rowid tells rows apart whatever their key holds, NULLs and other spellings included. */
static void
add_rowid (MrSourceFacts *facts, const MrDatastore *table, const MrDatastore *found)
{
  MrColumn hidden = { (char *) mr_sqlite_syntax.row_id, mr_type_of (MR_KIND_INTEGER), TRUE };

  for (guint i = 0; i < found->columns->len; i++)
    {
      const MrColumn *column = found->columns->pdata[i];
      const MrColumn *known = mr_sqlite_find_column (table->columns, column->name);

      if (mr_sqlite_is_rowid (column) && (known == NULL || known->type.kind == MR_KIND_INTEGER))
        {
          add_identity (facts, table, column);
          return;
        }
    }
  if (mr_sqlite_find_column (found->columns, hidden.name) == NULL)
    add_identity (facts, table, &hidden);
}

MrSourceFacts *
mr_sqlite_describe_source (MrSession *session, const MrDatastore *table, GError **error)
{
  MrSqlite *self = (MrSqlite *) session;
  const char *name = mr_datastore_get_resource (table);
  g_autoptr (MrDatastore) found = mr_sqlite_describe (session, table, FALSE, error);
  g_autoptr (GPtrArray) kind = NULL;
  g_autoptr (GPtrArray) key = NULL;
  MrSourceFacts *facts;

  if (found == NULL
      || (kind = mr_sqlite_fetch (
              self, error,
              "SELECT wr FROM pragma_table_list(%Q) WHERE schema = 'main' AND type = 'table'",
              name))
             == NULL
      || (key = mr_sqlite_fetch (
              self, error,
              "SELECT name FROM pragma_table_info(%Q, 'main') WHERE pk > 0 ORDER BY pk", name))
             == NULL)
    return NULL;
  facts = g_new0 (MrSourceFacts, 1);
  facts->identity = g_ptr_array_new_with_free_func ((GDestroyNotify) mr_column_free);
  if (kind->len == 0)
    return facts;
  if (g_str_equal (((GStrv) kind->pdata[0])[0], "0"))
    add_rowid (facts, table, found);
  else
    for (guint i = 0; i < key->len; i++)
      add_identity (facts, table,
                    mr_sqlite_find_column (found->columns, ((GStrv) key->pdata[i])[0]));
  return facts;
}

static gboolean
read_pragma (MrSqlite *self, const char *sql, gint64 *out, GError **error)
{
  g_autoptr (MrSqliteStatement) statement = mr_sqlite_prepare (self, sql, error);

  if (statement == NULL)
    return FALSE;
  if (sqlite3_step (statement->handle) != SQLITE_ROW)
    return mr_sqlite_explain (self, self->link->db, error);
  *out = sqlite3_column_int64 (statement->handle, 0);
  return TRUE;
}

gboolean
mr_sqlite_get_versions (MrSession *session, MrVersions *out_versions, GError **error)
{
  MrSqlite *self = (MrSqlite *) session;
  int moved = 0;

  sqlite3_file_control (self->link->db, "main", SQLITE_FCNTL_HAS_MOVED, &moved);
  if (moved != 0)
    {
      *out_versions = (MrVersions){ -1, -1 };
      return TRUE;
    }
  return read_pragma (self, "PRAGMA main.data_version", &out_versions->data, error)
         && read_pragma (self, "PRAGMA main.schema_version", &out_versions->schema, error);
}
