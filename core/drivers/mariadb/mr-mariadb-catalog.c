/* What a server says of its tables. */
#include "base/mr-names.h"
#include "drivers/mariadb/mr-mariadb-session.h"
#include "drivers/mariadb/mr-mariadb-syntax.h"
#include "drivers/mr-catalog-rows.h"
#include "drivers/mr-resource.h"

#define THIS_TABLE " WHERE TABLE_SCHEMA = :schema AND TABLE_NAME = :table"

enum
{
  FIELD_NAME,
  FIELD_TYPE,
  FIELD_COLLATION,
  FIELD_NULLABLE,
  FIELD_EXTRA,
  FIELD_COMMENT,
};

static char *
join_resource (const MrMariadb *self, const char *schema, const char *table)
{
  return mr_resource_join (g_str_equal (schema, self->database) ? NULL : schema, table);
}

/* Other databases of the server are listed only for a pattern that names them. */
GPtrArray *
mr_mariadb_list (MrSession *session, const char *pattern, GError **error)
{
  MrMariadb *self = (MrMariadb *) session;
  g_autofree char *schemas = NULL;
  g_autofree char *names = pattern != NULL ? mr_resource_split (pattern, &schemas) : NULL;
  g_autoptr (GPtrArray) rows = mr_mariadb_fetch (
      self, error,
      "SELECT TABLE_SCHEMA, TABLE_NAME, TABLE_TYPE FROM information_schema.TABLES"
      " WHERE TABLE_SCHEMA %s AND TABLE_TYPE IN ('BASE TABLE', 'SYSTEM VERSIONED', 'VIEW')"
      " ORDER BY 1, BINARY TABLE_NAME",
      schemas != NULL ? "NOT IN ('mysql', 'performance_schema', 'sys')" : "= DATABASE()");
  GPtrArray *tables;

  if (rows == NULL)
    return NULL;
  tables = g_ptr_array_new_with_free_func (mr_object_unref);
  for (guint i = 0; i < rows->len; i++)
    {
      GStrv row = rows->pdata[i];
      g_autofree char *resource = join_resource (self, row[0], row[1]);
      MrDatastore *table;

      if (g_str_has_prefix (row[1], "mr_")
          || !mr_resource_matches (pattern, row[0], g_str_equal (row[0], self->database), row[1]))
        continue;
      table = mr_datastore_new (session->location->connection, resource);
      if (g_str_equal (row[2], "VIEW"))
        mr_properties_set (table->object.properties, "view", "true");
      g_ptr_array_add (tables, table);
    }
  return tables;
}

/* JSON is a LONGTEXT with a constraint. A result tells of that even to a user who can only read. */
static gboolean
is_json (MrMariadb *self, const char *resource, const char *column)
{
  g_autofree char *table = mr_mariadb_syntax.table_name (resource, MR_TABLE_USER);
  g_autofree char *name = mr_mariadb_quote_name (column);
  g_autofree char *sql = g_strdup_printf ("SELECT %s FROM %s LIMIT 0", name, table);
  g_autoptr (MYSQL_RES) result =
      mr_mariadb_send (self, sql, NULL) ? mysql_store_result (self->handle) : NULL;
  MARIADB_CONST_STRING format = { 0 };

  if (result != NULL)
    mariadb_field_attr (&format, mysql_fetch_field (result), MARIADB_FIELD_ATTR_FORMAT_NAME);
  return format.length == strlen ("json") && strncmp (format.str, "json", format.length) == 0;
}

static gboolean
is_tagged (GStrv row, const char *type, const char *tag)
{
  return g_str_equal (row[FIELD_TYPE], type) && g_str_has_prefix (row[FIELD_COMMENT], tag)
         && !g_ascii_isgraph (row[FIELD_COMMENT][strlen (tag)]);
}

static char *
format_native (MrMariadb *self, const char *resource, GStrv row)
{
  GString *native = g_string_new (row[FIELD_TYPE]);

  if (*row[FIELD_COLLATION] != '\0')
    g_string_append_printf (native, " COLLATE %s", row[FIELD_COLLATION]);
  if (strstr (row[FIELD_EXTRA], "auto_increment") != NULL)
    g_string_append (native, " auto_increment");
  if (is_tagged (row, "datetime(6)", MR_MARIADB_UTC_COMMENT))
    g_string_append (native, " as timestamptz");
  else if (is_tagged (row, "varchar(36)", MR_MARIADB_UUID_COMMENT)
           && g_str_equal (row[FIELD_COLLATION], MR_MARIADB_BYTEWISE))
    g_string_append (native, " as uuid");
  else if (g_str_equal (row[FIELD_TYPE], "longtext")
           && !g_str_equal (row[FIELD_COLLATION], MR_MARIADB_BYTEWISE)
           && is_json (self, resource, row[FIELD_NAME]))
    g_string_append (native, " as json");
  return g_string_free (native, FALSE);
}

/* The catalog hides a table from a user without rights to it, but reading it tells the two apart.
 */
static gboolean
fail_unlisted (MrMariadb *self, const char *resource, GError **error)
{
  g_autofree char *table = mr_mariadb_syntax.table_name (resource, MR_TABLE_USER);
  const char *connection = self->session.location->connection;
  g_autoptr (GError) failure = NULL;

  if (mr_mariadb_run (self, &failure, "SELECT 1 FROM %s LIMIT 0", table)
      || failure->code == MR_ERROR_NOT_FOUND)
    return mr_fail (error, MR_ERROR_NOT_FOUND,
                    _ ("Database “%s” has no table “%s”. Restore it, or run `millrace reverse %s` "
                       "to see what is there."),
                    self->database, resource, connection);
  g_propagate_error (error, g_steal_pointer (&failure));
  return FALSE;
}

GPtrArray *
mr_mariadb_list_columns (MrMariadb *self, const char *resource, GError **error)
{
  g_autoptr (GPtrArray) rows = mr_mariadb_fetch_about (
      self, resource,
      "SELECT COLUMN_NAME, COLUMN_TYPE, COLLATION_NAME, IS_NULLABLE, EXTRA, COLUMN_COMMENT"
      " FROM information_schema.COLUMNS" THIS_TABLE " AND COLUMN_NAME <> '" MR_MARIADB_ROW "'"
      " ORDER BY ORDINAL_POSITION",
      error);
  GPtrArray *columns;

  if (rows == NULL || (rows->len == 0 && !fail_unlisted (self, resource, error)))
    return NULL;
  columns = g_ptr_array_new_with_free_func ((GDestroyNotify) mr_column_free);
  for (guint i = 0; i < rows->len; i++)
    {
      GStrv row = rows->pdata[i];
      char *native = format_native (self, resource, row);
      MrColumn *column = mr_column_new (row[FIELD_NAME], mr_mariadb_parse_native (native).type);

      column->native = native;
      column->required = g_str_equal (row[FIELD_NULLABLE], "NO");
      if (*row[FIELD_COMMENT] != '\0' && !g_str_equal (row[FIELD_COMMENT], MR_MARIADB_UTC_COMMENT)
          && !g_str_equal (row[FIELD_COMMENT], MR_MARIADB_UUID_COMMENT))
        column->description = g_strdup (row[FIELD_COMMENT]);
      g_ptr_array_add (columns, column);
    }
  return columns;
}

/* Returns: (transfer full): index and column for all unique indexes, the likeliest key first. */
static GPtrArray *
fetch_unique (MrMariadb *self, const MrDatastore *table, GError **error)
{
  return mr_mariadb_fetch_about (
      self, mr_datastore_get_resource (table),
      "SELECT INDEX_NAME, COLUMN_NAME FROM information_schema.STATISTICS" THIS_TABLE
      " AND NON_UNIQUE = 0 AND COLUMN_NAME <> '" MR_MARIADB_ROW "'"
      " ORDER BY INDEX_NAME <> '" MR_MARIADB_KEY "', INDEX_NAME <> 'PRIMARY', 1, SEQ_IN_INDEX",
      error);
}

static gboolean
is_key (const MrDatastore *table, const char *index, GStrv names)
{
  for (; *names != NULL; names++)
    {
      const MrColumn *column = mr_datastore_find_column (table, *names);

      if (column == NULL || (!column->required && !g_str_equal (index, MR_MARIADB_KEY)))
        return FALSE;
    }
  return TRUE;
}

static gboolean
read_key (MrMariadb *self, MrDatastore *table, GError **error)
{
  g_autoptr (GPtrArray) rows = fetch_unique (self, table, error);
  g_autofree char *list = NULL;

  for (guint start = 0; rows != NULL && list == NULL && start < rows->len;)
    {
      g_auto (GStrv) names = mr_catalog_rows_dup_group (rows, start, 1);

      if (is_key (table, ((GStrv) rows->pdata[start])[0], names))
        list = mr_name_list_format ((const char *const *) names);
      start += g_strv_length (names);
    }
  mr_properties_set (table->object.properties, "key", list);
  return rows != NULL;
}

static gboolean
read_references (MrMariadb *self, MrDatastore *table, GError **error)
{
  g_autoptr (GPtrArray) rows = mr_mariadb_fetch_about (
      self, mr_datastore_get_resource (table),
      "SELECT CONSTRAINT_NAME, COLUMN_NAME, REFERENCED_COLUMN_NAME, REFERENCED_TABLE_SCHEMA,"
      " REFERENCED_TABLE_NAME, NOT EXISTS (SELECT 1 FROM information_schema.REFERENTIAL_CONSTRAINTS"
      "  WHERE CONSTRAINT_SCHEMA = :schema AND TABLE_NAME = :table"
      "  AND CONSTRAINT_NAME = k.CONSTRAINT_NAME AND DELETE_RULE IN ('NO ACTION', 'RESTRICT'))"
      " FROM information_schema.KEY_COLUMN_USAGE k" THIS_TABLE
      " AND REFERENCED_TABLE_NAME IS NOT NULL ORDER BY 1, ORDINAL_POSITION",
      error);
  g_autofree char *connection = mr_datastore_dup_connection (table);

  g_ptr_array_set_size (table->references, 0);
  for (guint start = 0; rows != NULL && start < rows->len;)
    {
      GStrv row = rows->pdata[start];
      g_auto (GStrv) columns = mr_catalog_rows_dup_group (rows, start, 1);
      g_auto (GStrv) referenced = mr_catalog_rows_dup_group (rows, start, 2);
      g_autofree char *resource = join_resource (self, row[3], row[4]);
      g_autofree char *parent = g_strconcat (connection, ".", resource, NULL);
      MrReference *reference = mr_reference_new ((const char *const *) columns, parent,
                                                 (const char *const *) referenced);

      reference->acts = *row[5] == '1';
      g_ptr_array_add (table->references, reference);
      start += g_strv_length (columns);
    }
  return rows != NULL;
}

/* Returns: (transfer full): no row, or one with the table's type, its engine, whether that has
 * transactions, and its comment. */
static GPtrArray *
fetch_table (MrMariadb *self, const MrDatastore *table, GError **error)
{
  return mr_mariadb_fetch_about (
      self, mr_datastore_get_resource (table),
      "SELECT TABLE_TYPE, ENGINE, (SELECT e.TRANSACTIONS FROM information_schema.ENGINES e"
      " WHERE e.ENGINE = t.ENGINE), TABLE_COMMENT FROM information_schema.TABLES t" THIS_TABLE,
      error);
}

static gboolean
read_table (MrMariadb *self, MrDatastore *table, GError **error)
{
  g_autoptr (GPtrArray) rows = fetch_table (self, table, error);
  GStrv row = rows != NULL && rows->len > 0 ? rows->pdata[0] : NULL;

  if (row == NULL)
    return rows != NULL;
  mr_properties_set (table->object.properties, "view",
                     g_str_equal (row[0], "VIEW") ? "true" : NULL);
  if (*row[3] != '\0' && !g_str_equal (row[0], "VIEW")
      && mr_object_get (table, "description") == NULL)
    mr_properties_set (table->object.properties, "description", row[3]);
  if (g_str_equal (row[2], "NO") && self->session.warnings != NULL)
    g_ptr_array_add (self->session.warnings,
                     g_strdup_printf (_ ("“%s” uses the engine %s, which has no snapshots: a load "
                                         "may see it later than other tables, and holds up its "
                                         "writers."),
                                      table->object.name, row[1]));
  return TRUE;
}

/* A TINYINT(1) may count past 1, and a TIME may be a duration. */
static gboolean
widen_to_data (MrMariadb *self, const MrDatastore *table, MrColumn *column, GError **error)
{
  gboolean is_time = column->type.kind == MR_KIND_TIME;
  g_autofree char *name = mr_mariadb_quote_name (column->name);
  g_autofree char *from = mr_mariadb_quote_table (table);
  g_autoptr (GPtrArray) rows = NULL;

  if (!is_time && column->type.kind != MR_KIND_BOOLEAN)
    return TRUE;
  rows =
      mr_mariadb_fetch (self, error, "SELECT 1 FROM %s WHERE %s NOT BETWEEN %s LIMIT 1", from, name,
                        is_time ? "TIME '00:00:00' AND TIME '23:59:59.999999'" : "0 AND 1");
  if (rows != NULL && rows->len > 0)
    column->type = mr_type_of (is_time ? MR_KIND_TEXT : MR_KIND_INTEGER);
  return rows != NULL;
}

/* Statements are written for the column as it is @known. Were that to take a collation for
 * bytewise or a FLOAT for a DOUBLE, they would run and give other values. */
static gboolean
check_form (const MrDatastore *table, const MrColumn *column, const MrColumn *known, GError **error)
{
  MrColumn actual = { column->name, known->type, .native = column->native };
  g_autofree char *connection = mr_datastore_dup_connection (table);
  gboolean was_plain, is_plain;

  g_free (mr_mariadb_read_column (table, known, "c", &was_plain));
  g_free (mr_mariadb_read_column (table, &actual, "c", &is_plain));
  if (is_plain || !was_plain || known->native == NULL)
    return TRUE;
  return mr_fail (error, MR_ERROR_DRIFT,
                  _ ("The column “%s” of “%s” is %s, unlike what its datastore says. Run `millrace "
                     "reverse %s`."),
                  column->name, table->object.name, column->native, connection);
}

static gboolean
settle_type (MrMariadb *self, const MrDatastore *table, MrColumn *column, const MrColumn *known,
             gboolean examine, GError **error)
{
  column->declared = known != NULL && known->declared;
  if (column->declared
      || (known != NULL && !examine && g_strcmp0 (known->native, column->native) == 0))
    column->type = known->type;
  if (examine)
    return column->declared || widen_to_data (self, table, column, error);
  return known == NULL || check_form (table, column, known, error);
}

MrDatastore *
mr_mariadb_describe (MrSession *session, const MrDatastore *known, gboolean examine, GError **error)
{
  MrMariadb *self = (MrMariadb *) session;
  GPtrArray *columns = mr_mariadb_list_columns (self, mr_datastore_get_resource (known), error);
  g_autoptr (MrDatastore) table = NULL;
  g_autofree char *name = mr_mariadb_quote_table (known);

  if (columns == NULL)
    return NULL;
  table = mr_object_copy (known);
  g_ptr_array_set_size (table->columns, 0);
  g_ptr_array_extend_and_steal (table->columns, columns);
  /* A target is asked about without its columns, and a source with them. */
  if (known->columns->len > 0 && !examine
      && !g_ptr_array_find_with_equal_func (self->targets, name, g_str_equal, NULL)
      && mr_mariadb_is_unloaded (self, name))
    return mr_fail_null (error, MR_ERROR_NOT_FOUND,
                         _ ("The first load of “%s” has not finished. Run its mapping."),
                         known->object.name);
  for (guint i = 0; i < table->columns->len; i++)
    {
      MrColumn *column = table->columns->pdata[i];

      if (!settle_type (self, table, column, mr_datastore_find_column (known, column->name),
                        examine, error))
        return NULL;
    }
  if (!read_table (self, table, error) || !read_key (self, table, error)
      || !read_references (self, table, error))
    return NULL;
  return g_steal_pointer (&table);
}

/* The definition of a view does not show the types of its columns. That of a table has a counter.
 */
char *
mr_mariadb_fingerprint (MrSession *session, const MrDatastore *table)
{
  g_autofree char *name = mr_mariadb_quote_table (table);
  g_autoptr (GPtrArray) rows =
      mr_mariadb_fetch ((MrMariadb *) session, NULL, "SHOW CREATE TABLE %s", name);
  char *text = rows != NULL && rows->len > 0 ? ((GStrv) rows->pdata[0])[1] : "";
  char *counter = strstr (text, " AUTO_INCREMENT=");

  for (counter = counter != NULL ? strchr (counter, '=') + 1 : ""; g_ascii_isdigit (*counter);
       counter++)
    *counter = ' ';
  return g_str_has_prefix (text, "CREATE TABLE") ? g_strdup (text) : NULL;
}

GStrv
mr_mariadb_list_unique_columns (MrSession *session, const MrDatastore *table, GError **error)
{
  g_autoptr (GPtrArray) rows = fetch_unique ((MrMariadb *) session, table, error);
  g_autoptr (GStrvBuilder) names = g_strv_builder_new ();

  for (guint i = 0; rows != NULL && i < rows->len; i++)
    g_strv_builder_add (names, ((GStrv) rows->pdata[i])[1]);
  return rows != NULL ? g_strv_builder_end (names) : NULL;
}

gboolean
mr_mariadb_has_constraint (MrMariadb *self, const char *table, const char *name, gboolean *out_has,
                           GError **error)
{
  g_autoptr (GPtrArray) rows = mr_mariadb_fetch (self, error, "SHOW CREATE TABLE %s", table);
  g_autofree char *clause = g_strconcat ("\n  CONSTRAINT ", name, NULL);

  *out_has = rows != NULL && rows->len > 0 && strstr (((GStrv) rows->pdata[0])[1], clause) != NULL;
  return rows != NULL;
}

gboolean
mr_mariadb_recognize (MrSession *session, const MrDatastore *table, gboolean *out_marked,
                      GError **error)
{
  MrMariadb *self = (MrMariadb *) session;
  g_autoptr (GPtrArray) rows = fetch_table (self, table, error);
  g_autofree char *name = mr_mariadb_quote_table (table);
  g_autofree char *mark = mr_mariadb_name_mark (table);
  GStrv row = rows != NULL && rows->len > 0 ? rows->pdata[0] : NULL;

  *out_marked = FALSE;
  if (row == NULL)
    return rows != NULL;
  if (!g_str_equal (row[2], "YES"))
    return mr_fail (error, MR_ERROR_REFUSED,
                    _ ("“%s” uses the engine %s, which has no transactions, so a load that failed "
                       "would leave it half written. Convert it: ALTER TABLE %s ENGINE = InnoDB"),
                    table->object.name, row[1], mr_datastore_get_resource (table));
  return mr_mariadb_has_constraint (self, name, mark, out_marked, error);
}
