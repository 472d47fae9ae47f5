/* Changing a table's columns and key. SQLite can only add a column; for more, the table is rebuilt
 * from its own definition. */
#include "drivers/sqlite/mr-sqlite-column.h"
#include "drivers/sqlite/mr-sqlite-ddl.h"
#include "drivers/sqlite/mr-sqlite-session.h"

#define OLD_TABLE "mr_rebuilt"

typedef struct
{
  MrSqlite *session;
  const MrDatastore *wanted;
  const MrDatastore *existing;
  const char *name;
} Change;

static gboolean
has_key (const MrDatastore *table, const MrDatastore *wanted)
{
  const char *key = mr_object_get (table, "key"), *wanted_key = mr_object_get (wanted, "key");

  return g_ascii_strcasecmp (key != NULL ? key : "", wanted_key != NULL ? wanted_key : "") == 0;
}

/* A STRICT table knows no type names but those of the storage classes. */
static const char *
spell_strictly (MrType type)
{
  if (type.kind == MR_KIND_BOOLEAN || type.kind == MR_KIND_INTEGER)
    return "INTEGER";
  if (mr_kind_is_number (type.kind) && type.precision <= MR_DECIMAL_NARROW_DIGITS)
    return "REAL";
  return type.kind == MR_KIND_BYTES ? "BLOB" : "TEXT";
}

static gboolean
add_columns (const Change *change, GError **error)
{
  gint64 strict;

  if (!mr_sqlite_fetch_number (change->session, &strict, error,
                               "SELECT strict FROM pragma_table_list(%Q) WHERE schema = 'main'",
                               change->name))
    return FALSE;
  for (guint i = 0; i < change->wanted->columns->len; i++)
    {
      const MrColumn *column = change->wanted->columns->pdata[i];
      g_autofree char *type = mr_sqlite_spell_type (column->type);

      if (mr_sqlite_find_column (change->existing->columns, column->name) == NULL
          && !mr_sqlite_run (change->session, error,
                             "ALTER TABLE \"main\".\"%w\" ADD COLUMN \"%w\" %s", change->name,
                             column->name, strict ? spell_strictly (column->type) : type))
        return FALSE;
    }
  return TRUE;
}

/* Returns: (nullable): the wanted column, if @column must change to become it. */
static const MrColumn *
find_retyped (const Change *change, const MrColumn *column)
{
  const MrColumn *wanted = mr_sqlite_find_column (change->wanted->columns, column->name);

  return wanted != NULL && !mr_sqlite_same_storage (wanted->type, column) ? wanted : NULL;
}

/* Returns: (transfer full): the SQL of the new value of @column. */
static char *
format_conversion (const Change *change, const MrColumn *column)
{
  const MrColumn *retyped = find_retyped (change, column);
  g_autofree char *sql = mr_sqlite_format ("\"%w\"", column->name);
  MrSqliteGuard guard;

  if (retyped == NULL)
    return g_steal_pointer (&sql);
  guard = mr_sqlite_guard_for (change->wanted,
                               &(MrColumn){ .name = retyped->name, .type = retyped->type });
  return mr_sqlite_format_guard_call ("mr_store", &guard, 1, sql);
}

static gboolean
copy_rows (const Change *change, GError **error)
{
  /* Generated columns are not listed. Users' tables may refer to rowids, so those are kept too. */
  g_autoptr (GPtrArray) rows =
      mr_sqlite_fetch (change->session, error,
                       "SELECT name FROM pragma_table_info(%Q, 'main') UNION ALL"
                       " SELECT '_rowid_' WHERE NOT EXISTS (SELECT 1 FROM pragma_table_info(%Q, "
                       "'main') WHERE pk OR name = '_rowid_')",
                       change->name, change->name);
  g_autoptr (GString) names = g_string_new (NULL);
  g_autoptr (GString) values = g_string_new (NULL);

  for (guint i = 0; rows != NULL && i < rows->len; i++)
    {
      const char *name = ((GStrv) rows->pdata[i])[0];
      const MrColumn *column = mr_sqlite_find_column (change->existing->columns, name);
      g_autofree char *quoted = mr_sqlite_format ("\"%w\"", name);
      g_autofree char *value =
          column != NULL ? format_conversion (change, column) : g_strdup (quoted);

      g_string_append_printf (names, "%s%s", i > 0 ? ", " : "", quoted);
      g_string_append_printf (values, "%s%s", i > 0 ? ", " : "", value);
    }
  return rows != NULL
         && mr_sqlite_run (
             change->session, error,
             "INSERT OR ABORT INTO \"main\".\"%w\" (%s) SELECT %s FROM \"main\"." OLD_TABLE,
             change->name, names->str, values->str);
}

/* AUTOINCREMENT promises that no number comes back, even that of a deleted row. */
static gboolean
keep_sequence (const Change *change, const char *name, GError **error)
{
  gint64 any;

  return mr_sqlite_fetch_number (change->session, &any, error,
                                 "SELECT 1 FROM main.sqlite_schema WHERE name = 'sqlite_sequence'")
         && (any == 0
             || mr_sqlite_run (change->session, error,
                               "DELETE FROM main.sqlite_sequence WHERE name = %Q; UPDATE "
                               "main.sqlite_sequence SET name = %Q WHERE name = '" OLD_TABLE "'",
                               name, name));
}

/* @objects holds the name and SQL of the table, then of its indexes and triggers. */
static gboolean
replace_table (const Change *change, const char *definition, const GPtrArray *objects,
               GError **error)
{
  MrSqlite *session = change->session;

  if (!mr_sqlite_run (session, error, "ALTER TABLE \"main\".\"%w\" RENAME TO " OLD_TABLE,
                      change->name)
      || !mr_sqlite_run (session, error, "%s", definition) || !copy_rows (change, error)
      || !keep_sequence (change, ((GStrv) objects->pdata[0])[0], error)
      || !mr_sqlite_run (session, error, "DROP TABLE \"main\"." OLD_TABLE))
    return FALSE;
  for (guint i = 1; i < objects->len; i++)
    if (!mr_sqlite_run (session, error, "%s", ((GStrv) objects->pdata[i])[1]))
      return FALSE;
  return TRUE;
}

/* With these settings no cascade fires, and views and foreign keys go on naming the table rather
 * than follow it to its interim name. Unlike the pragmas, they work within a transaction. */
static void
set_rebuilding (sqlite3 *db, gboolean rebuilding)
{
  sqlite3_db_config (db, SQLITE_DBCONFIG_ENABLE_FKEY, !rebuilding, NULL);
  sqlite3_db_config (db, SQLITE_DBCONFIG_LEGACY_ALTER_TABLE, rebuilding, NULL);
  sqlite3_db_config (db, SQLITE_DBCONFIG_DQS_DDL, rebuilding, NULL);
}

static gboolean
check_key_is_free (const Change *change, GError **error)
{
  g_autoptr (GPtrArray) rows = mr_sqlite_fetch (
      change->session, error,
      "SELECT s.name FROM main.sqlite_schema s, pragma_foreign_key_list(s.name, 'main') f"
      " WHERE s.type = 'table' AND f.\"table\" = %Q COLLATE NOCASE AND (f.\"to\" IS NULL"
      "   OR f.\"to\" COLLATE NOCASE IN (SELECT name FROM pragma_table_info(f.\"table\", 'main') "
      "WHERE pk))",
      change->name);

  if (rows != NULL && rows->len > 0)
    return mr_fail (error, MR_ERROR_REFUSED,
                    _ ("Table “%s” has a foreign key to its present key. Keep that key, or remove "
                       "the foreign key."),
                    ((GStrv) rows->pdata[0])[0]);
  return rows != NULL;
}

static gboolean
edit_definition (const Change *change, GString *definition, GError **error)
{
  /* A rowid would make up a number in the place of NULL. */
  gboolean keeps_rowid = has_key (change->existing, change->wanted)
                         && mr_sqlite_find_integer_key (change->wanted) != NULL;

  for (guint i = 0; i < change->existing->columns->len; i++)
    {
      const MrColumn *column = change->existing->columns->pdata[i];
      const MrColumn *retyped = find_retyped (change, column);
      g_autofree char *type = retyped != NULL ? mr_sqlite_spell_type (retyped->type) : NULL;

      if (retyped == NULL)
        continue;
      keeps_rowid &= !mr_sqlite_is_rowid (column);
      if (!g_str_has_prefix (definition->str, "CREATE TABLE")
          || !mr_sqlite_ddl_set_type (definition, i, type))
        return mr_fail (
            error, MR_ERROR_REFUSED,
            _ ("It is no ordinary table, so the type of column “%s” must be changed by hand."),
            column->name);
    }
  return keeps_rowid || g_string_replace (definition, MR_SQLITE_OWN_ROWID, "", 1) == 0
         || check_key_is_free (change, error);
}

static gboolean
rebuild_if_needed (const Change *change, GError **error)
{
  g_autoptr (GPtrArray) objects = mr_sqlite_fetch (
      change->session, error,
      "SELECT name, sql FROM main.sqlite_schema WHERE tbl_name = %Q COLLATE NOCASE AND sql NOT NULL"
      " ORDER BY type NOT IN ('table', 'view'), rowid",
      change->name);
  g_autoptr (GString) definition = NULL;
  gboolean replaced;

  if (objects == NULL
      || (objects->len == 0 && !mr_sqlite_fail_no_table (change->session, change->name, error)))
    return FALSE;
  definition = g_string_new (((GStrv) objects->pdata[0])[1]);
  if (!edit_definition (change, definition, error))
    return FALSE;
  if (g_str_equal (definition->str, ((GStrv) objects->pdata[0])[1]))
    return TRUE;

  set_rebuilding (change->session->link->db, TRUE);
  replaced = replace_table (change, definition->str, objects, error);
  set_rebuilding (change->session->link->db, FALSE);
  return replaced;
}

/* Old rows may clash under a new key until the load has replaced them. The index then waits. */
static gboolean
add_key (const Change *change, GError **error)
{
  g_autoptr (MrDatastore) now =
      mr_sqlite_describe (&change->session->session, change->wanted, FALSE, error);
  g_autofree char *sql = mr_sqlite_format_key_index (change->wanted, "main");
  g_autoptr (GError) failure = NULL;

  if (now == NULL)
    return FALSE;
  if (sql == NULL || has_key (now, change->wanted)
      || mr_sqlite_run (change->session, &failure, "%s", sql)
      || failure->code == MR_ERROR_DUPLICATE)
    return TRUE;
  g_propagate_error (error, g_steal_pointer (&failure));
  return FALSE;
}

/* The triggers that capture what REPLACE displaces go too, or they would keep the key's columns
 * from being dropped. Their subscribers put back any that are still needed, and sync in full. */
static gboolean
drop_key (const Change *change, GError **error)
{
  g_autoptr (GPtrArray) triggers = mr_sqlite_fetch (
      change->session, error,
      "SELECT name FROM main.sqlite_schema WHERE type = 'trigger' AND tbl_name = %Q COLLATE NOCASE"
      " AND (name GLOB 'mr_clash_*' OR name GLOB 'mr_overwrite_*')",
      change->name);

  for (guint i = 0; triggers != NULL && i < triggers->len; i++)
    if (!mr_sqlite_run (change->session, error, "DROP TRIGGER \"main\".\"%w\"",
                        ((GStrv) triggers->pdata[i])[0]))
      return FALSE;
  return triggers != NULL
         && mr_sqlite_run (change->session, error,
                           "DROP INDEX IF EXISTS \"main\".\"" MR_SQLITE_KEY_PREFIX "%w\"",
                           change->name);
}

/* An index that a load made for itself would keep a column that has left the design in the table.
 */
static gboolean
drop_needless_indexes (const Change *change, GError **error)
{
  g_autoptr (GPtrArray) rows =
      mr_sqlite_fetch (change->session, error,
                       "SELECT i.name, c.name FROM pragma_index_list(%Q, 'main') i, "
                       "pragma_index_info(i.name, 'main') c"
                       " WHERE i.name GLOB 'mr_index_*' AND c.name NOT NULL",
                       change->name);

  for (guint i = 0; rows != NULL && i < rows->len; i++)
    {
      GStrv row = rows->pdata[i];

      if (mr_sqlite_find_column (change->wanted->columns, row[1]) == NULL
          && !mr_sqlite_run (change->session, error, "DROP INDEX IF EXISTS \"main\".\"%w\"",
                             row[0]))
        return FALSE;
    }
  return rows != NULL;
}

static gboolean
apply (const Change *change, GError **error)
{
  if (!has_key (change->existing, change->wanted) && !drop_key (change, error))
    return FALSE;
  return drop_needless_indexes (change, error) && rebuild_if_needed (change, error)
         && add_columns (change, error) && add_key (change, error);
}

gboolean
mr_sqlite_alter (MrSession *session, const MrDatastore *wanted, GError **error)
{
  g_autoptr (MrDatastore) existing = mr_sqlite_describe (session, wanted, FALSE, error);
  Change change = { (MrSqlite *) session, wanted, existing, mr_datastore_get_resource (wanted) };

  if (existing == NULL || !mr_sqlite_run (change.session, error, "SAVEPOINT mr_alter"))
    return FALSE;
  if (apply (&change, error) && mr_sqlite_run (change.session, error, "RELEASE mr_alter"))
    return TRUE;
  mr_sqlite_tidy (change.session, "ROLLBACK TO mr_alter; RELEASE mr_alter");
  g_prefix_error (error, _ ("Cannot change the table of “%s” and keep what it holds. "),
                  wanted->object.name);
  return FALSE;
}
