/* What a database says of its tables. */
#include "base/mr-names.h"
#include "drivers/mr-catalog-rows.h"
#include "drivers/mr-resource.h"
#include "drivers/sqlite/mr-sqlite-column.h"
#include "drivers/sqlite/mr-sqlite-session.h"

GPtrArray *
mr_sqlite_list (MrSession *session, const char *pattern, GError **error)
{
  g_autoptr (GPtrArray) rows = mr_sqlite_fetch (
      (MrSqlite *) session, error,
      "SELECT name, type FROM pragma_table_list WHERE schema = 'main' AND type <> 'shadow'"
      " AND name NOT GLOB 'sqlite_*' AND name NOT GLOB 'mr_*' ORDER BY name");
  GPtrArray *tables;

  if (rows == NULL)
    return NULL;
  tables = g_ptr_array_new_with_free_func (mr_object_unref);
  for (guint i = 0; i < rows->len; i++)
    {
      GStrv row = rows->pdata[i];
      MrDatastore *table;

      if (pattern != NULL && !mr_pattern_matches (pattern, row[0]))
        continue;
      table = mr_datastore_new (session->location->connection, row[0]);
      if (g_str_equal (row[1], "view"))
        mr_properties_set (table->object.properties, "view", "true");
      g_ptr_array_add (tables, table);
    }
  return tables;
}

MrColumn *
mr_sqlite_find_column (const GPtrArray *columns, const char *name)
{
  for (guint i = 0; i < columns->len; i++)
    if (g_ascii_strcasecmp (mr_column_get_name (columns->pdata[i]), name) == 0)
      return columns->pdata[i];
  return NULL;
}

GPtrArray *
mr_sqlite_fetch_about (MrSqlite *self, const char *schema, const char *table, const char *sql,
                       GError **error)
{
  g_autoptr (GHashTable) names = g_hash_table_new (g_str_hash, g_str_equal);
  GHashTable *parameters = self->session.parameters;
  MrValue values[] = { mr_value_text (schema), mr_value_text (table) };
  GPtrArray *rows;

  g_hash_table_insert (names, "schema", &values[0]);
  g_hash_table_insert (names, "table", &values[1]);
  self->session.parameters = names;
  rows = mr_sqlite_fetch (self, error, "%s", sql);
  self->session.parameters = parameters;
  return rows;
}

static char *
format_native (MrSqlite *self, const char *schema, const char *table, const char *column,
               const char *declared, gboolean is_rowid)
{
  const char *collation = NULL;

  if (is_rowid)
    return g_strconcat (declared, MR_SQLITE_ROWID, NULL);
  if (*declared == '\0')
    declared = MR_SQLITE_UNTYPED;
  sqlite3_table_column_metadata (self->link->db, schema, table, column, NULL, &collation, NULL,
                                 NULL, NULL);
  if (collation != NULL && g_ascii_strcasecmp (collation, "BINARY") != 0)
    return g_strconcat (declared, MR_SQLITE_COLLATE, collation, NULL);
  return g_strdup (declared);
}

GPtrArray *
mr_sqlite_list_columns (MrSqlite *self, const char *schema, const char *table, GError **error)
{
  /* A primary key without an index of its own is the rowid. */
  g_autoptr (GPtrArray) rows = mr_sqlite_fetch_about (
      self, schema, table,
      "SELECT name, iif(upper(type) = 'ANY' AND (SELECT strict FROM pragma_table_list(:table) "
      "WHERE "
      "schema = :schema), '', type), \"notnull\","
      " pk AND NOT EXISTS (SELECT 1 FROM pragma_index_list(:table, :schema) WHERE origin = 'pk')"
      " FROM pragma_table_xinfo(:table, :schema) WHERE hidden <> 1 ORDER BY cid",
      error);
  GPtrArray *columns;

  if (rows == NULL || (rows->len == 0 && !mr_sqlite_fail_no_table (self, table, error)))
    return NULL;
  columns = g_ptr_array_new_with_free_func ((GDestroyNotify) mr_column_free);
  for (guint i = 0; i < rows->len; i++)
    {
      GStrv row = rows->pdata[i];
      MrColumn *column = mr_column_new (row[0], mr_sqlite_parse_native (row[1]));

      column->native = format_native (self, schema, table, row[0], row[1], row[3][0] == '1');
      column->required = row[2][0] == '1' || row[3][0] == '1';
      g_ptr_array_add (columns, column);
    }
  return columns;
}

/* Millrace's own index comes first, then the primary key, then a unique index that admits no NULL.
 */
static gboolean
read_key (MrSqlite *self, MrDatastore *table, GError **error)
{
  g_autoptr (GPtrArray) rows = mr_sqlite_fetch_about (
      self, "main", mr_datastore_get_resource (table),
      "WITH t(n) AS (VALUES (:table)), c AS (SELECT x.* FROM t, pragma_table_xinfo(n, 'main') x)"
      " SELECT '', name, 1 AS rank, pk AS position FROM c WHERE pk UNION ALL"
      " SELECT l.name, i.name, iif(l.name GLOB '" MR_SQLITE_KEY_PREFIX "*', 0, 2) AS rank, i.seqno"
      " FROM t, pragma_index_list(n, 'main') l, pragma_index_info(l.name, 'main') i"
      " WHERE l.\"unique\" AND NOT l.partial AND (rank = 0 OR NOT EXISTS ("
      "   SELECT 1 FROM pragma_index_info(l.name, 'main') WHERE cid NOT IN (SELECT cid FROM c "
      "WHERE \"notnull\")))"
      " ORDER BY 3, 1, 4",
      error);
  g_auto (GStrv) key = NULL;
  g_autofree char *list = NULL;

  if (rows == NULL)
    return FALSE;
  key = mr_catalog_rows_dup_group (rows, 0, 1);
  list = mr_name_list_format ((const char *const *) key);
  mr_properties_set (table->object.properties, "key", key[0] != NULL ? list : NULL);
  return TRUE;
}

static gboolean
read_references (MrSqlite *self, MrDatastore *table, GError **error)
{
  /* A foreign key may spell its parent in any case, and leave out the parent's primary key. */
  g_autoptr (GPtrArray) rows = mr_sqlite_fetch_about (
      self, "main", mr_datastore_get_resource (table),
      "SELECT f.id, f.\"from\", s.name, (SELECT name FROM pragma_table_xinfo(s.name, 'main')"
      "   WHERE iif(f.\"to\" IS NULL, pk = f.seq + 1, name = f.\"to\" COLLATE NOCASE)),"
      " f.on_delete NOT IN ('NO ACTION', 'RESTRICT')"
      " FROM pragma_foreign_key_list(:table, :schema) f"
      " CROSS JOIN main.sqlite_schema s ON s.rowid = mr_schema_row('table', f.\"table\")"
      " ORDER BY f.id DESC, f.seq",
      error);
  g_autofree char *connection = mr_datastore_dup_connection (table);

  g_ptr_array_set_size (table->references, 0);
  for (guint start = 0; rows != NULL && start < rows->len;)
    {
      g_auto (GStrv) columns = mr_catalog_rows_dup_group (rows, start, 1);
      g_auto (GStrv) referenced = mr_catalog_rows_dup_group (rows, start, 3);
      g_autofree char *parent =
          g_strconcat (connection, ".", ((GStrv) rows->pdata[start])[2], NULL);

      if (!g_strv_contains ((const char *const *) referenced, ""))
        {
          MrReference *reference = mr_reference_new ((const char *const *) columns, parent,
                                                     (const char *const *) referenced);

          reference->acts = *((GStrv) rows->pdata[start])[4] == '1';
          g_ptr_array_add (table->references, reference);
        }
      start += g_strv_length (columns);
    }
  return rows != NULL;
}

/* Without a look at the data, what an earlier look found stands while the declaration does. */
static void
keep_known_type (MrColumn *column, const MrColumn *known, gboolean examine)
{
  if (known == NULL)
    return;
  column->declared = known->declared;
  if (known->declared
      || (!examine
          && (column->type.kind == MR_KIND_NULL || g_strcmp0 (known->native, column->native) == 0)))
    column->type = known->type;
}

static MrDatastore *
describe (MrSession *session, const MrDatastore *known, gboolean examine, GError **error)
{
  MrSqlite *self = (MrSqlite *) session;
  const char *name = mr_datastore_get_resource (known);
  g_autoptr (GPtrArray) columns = mr_sqlite_list_columns (self, "main", name, error);
  g_autoptr (MrDatastore) table = NULL;
  gboolean is_view;

  if (columns == NULL)
    return NULL;
  /* It has columns, and this call knows every table but no view. */
  is_view = sqlite3_table_column_metadata (self->link->db, "main", name, NULL, NULL, NULL, NULL,
                                           NULL, NULL)
            != SQLITE_OK;
  table = mr_object_copy (known);
  mr_properties_set (table->object.properties, "view", is_view ? "true" : NULL);
  g_ptr_array_set_size (table->columns, 0);
  for (guint i = 0; i < columns->len; i++)
    {
      MrColumn *column = mr_column_copy (columns->pdata[i]);

      keep_known_type (column, mr_sqlite_find_column (known->columns, column->name), examine);
      g_ptr_array_add (table->columns, column);
    }
  if (!read_key (self, table, error) || !read_references (self, table, error)
      || (examine && !mr_sqlite_examine (self, table, error)))
    return NULL;

  for (guint i = 0; i < table->columns->len; i++)
    {
      MrColumn *column = table->columns->pdata[i];

      if (column->type.kind == MR_KIND_NULL)
        column->type = mr_type_of (MR_KIND_TEXT);
    }
  return g_steal_pointer (&table);
}

MrDatastore *
mr_sqlite_describe (MrSession *session, const MrDatastore *known, gboolean examine, GError **error)
{
  MrSqlite *self = (MrSqlite *) session;
  MrDatastore *table;

  if (examine || !sqlite3_get_autocommit (self->link->db))
    return describe (session, known, examine, error);
  /* The few quick queries share one lock on the file. */
  if (!mr_sqlite_run (self, error, "BEGIN"))
    return NULL;
  table = describe (session, known, FALSE, error);
  mr_sqlite_tidy (self, "COMMIT");
  return table;
}

/* Whether @column is declared as it was. A rowid is never NULL, whatever its declaration. */
static gboolean
is_as_known (MrSqlite *self, const char *table, const MrColumn *column)
{
  gboolean was_rowid = column->native != NULL && g_str_has_suffix (column->native, MR_SQLITE_ROWID);
  g_autofree char *native = NULL;
  const char *declared;
  int required, in_key;

  if (mr_name_equal (column->name, "rowid") || mr_name_equal (column->name, "_rowid_")
      || mr_name_equal (column->name, "oid")
      || sqlite3_table_column_metadata (self->link->db, "main", table, column->name, &declared,
                                        NULL, &required, &in_key, NULL)
             != SQLITE_OK)
    return FALSE;
  was_rowid &= in_key != 0;
  native = format_native (self, "main", table, column->name, declared != NULL ? declared : "",
                          was_rowid);
  return (required || was_rowid || !column->required || column->required_declared)
         && (column->native == NULL || g_str_equal (native, column->native));
}

/* Asks the schema as the connection has it, which knows no view's columns and takes any name of the
 * rowid for a column. */
gboolean
mr_sqlite_has_columns (MrSession *session, const MrDatastore *table, const GPtrArray *columns)
{
  MrSqlite *self = (MrSqlite *) session;
  const char *name = mr_datastore_get_resource (table);
  g_auto (GStrv) key = mr_datastore_dup_key (table);
  /* This also has the schema read again, if it has changed. */
  g_autoptr (GPtrArray) primary = mr_sqlite_fetch_about (
      self, "main", name,
      "SELECT name FROM pragma_table_info(:table, :schema) WHERE pk ORDER BY pk", NULL);

  if (primary == NULL)
    return FALSE;
  for (guint i = 0; i < table->columns->len; i++)
    if (!is_as_known (self, name, table->columns->pdata[i]))
      return FALSE;
  if (key[0] == NULL || mr_properties_get_boolean (table->object.properties, "key-declared"))
    return columns->len > 0;
  for (guint i = 0; i < primary->len; i++)
    if (!g_strv_contains ((const char *const *) key, *(GStrv) primary->pdata[i]))
      return FALSE;
  return primary->len > 0;
}

GStrv
mr_sqlite_list_unique_columns (MrSession *session, const MrDatastore *table, GError **error)
{
  /* An index on an expression, or with a WHERE clause, may depend on any column. */
  g_autoptr (GPtrArray) rows = mr_sqlite_fetch_about (
      (MrSqlite *) session, "main", mr_datastore_get_resource (table),
      "WITH t(n) AS (VALUES (:table)) SELECT '', c.name FROM t, pragma_table_info(n, 'main') c"
      " WHERE c.pk OR EXISTS ("
      " SELECT 1 FROM pragma_index_list(n, 'main') l, pragma_index_info(l.name, 'main') i"
      " WHERE l.\"unique\" AND (l.partial OR i.name IS NULL OR i.name = c.name)) ORDER BY c.cid",
      error);

  return rows != NULL ? mr_catalog_rows_dup_group (rows, 0, 1) : NULL;
}

gboolean
mr_sqlite_recognize (MrSession *session, const MrDatastore *table, gboolean *out_marked,
                     GError **error)
{
  MrSqlite *self = (MrSqlite *) session;
  const char *name = mr_datastore_get_resource (table);
  g_autoptr (GPtrArray) marks = mr_sqlite_fetch_about (
      self, "main", name,
      "SELECT 1 FROM pragma_index_list(:table, :schema) WHERE name = '" MR_SQLITE_MARK_PREFIX
      "' || :table COLLATE NOCASE",
      error);
  g_autoptr (GPtrArray) strays = NULL;

  if (marks == NULL)
    return FALSE;
  *out_marked = marks->len > 0;
  if (*out_marked)
    return TRUE;
  /* A table that is renamed takes its indexes along, under names that the next one needs. */
  strays = mr_sqlite_fetch (
      self, error,
      "SELECT name FROM main.sqlite_schema WHERE type = 'index' AND tbl_name <> %Q COLLATE NOCASE"
      " AND (name COLLATE NOCASE IN ('" MR_SQLITE_MARK_PREFIX "%q', '" MR_SQLITE_KEY_PREFIX "%q')"
      " OR substr(name, 1, length(name) - 8) = 'mr_index_%q_' COLLATE NOCASE)",
      name, name, name, name);
  for (guint i = 0; strays != NULL && i < strays->len; i++)
    if (!mr_sqlite_run (self, error, "DROP INDEX main.\"%w\"", ((GStrv) strays->pdata[i])[0]))
      return FALSE;
  return strays != NULL;
}
