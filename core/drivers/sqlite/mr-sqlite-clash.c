/* REPLACE deletes the rows that a new one clashes with, and fires no trigger for them. These are
 * the conditions that find such rows beforehand. */
#include "drivers/sqlite/mr-sqlite-column.h"
#include "drivers/sqlite/mr-sqlite-ddl.h"
#include "drivers/sqlite/mr-sqlite-session.h"

enum
{
  COLUMN_NAME,
  COLUMN_GENERATED,
  COLUMN_STAND_IN, /* what REPLACE stores in place of a NULL */
};

enum
{
  TERM_COLUMN, /* its index, or below 0 for an expression */
  TERM_COLLATION,
};

typedef struct
{
  const char *definition; /* of the table */
  GPtrArray *columns;     /* GStrv */
  GPtrArray *named;       /* the names of those that the conditions depend on */
} Table;

static void
name_column (Table *self, GStrv column)
{
  if (g_ptr_array_find (self->named, column[COLUMN_NAME], NULL))
    return;
  g_ptr_array_add (self->named, column[COLUMN_NAME]);
  for (guint i = 0; *column[COLUMN_GENERATED] == '1' && i < self->columns->len; i++)
    {
      GStrv other = self->columns->pdata[i];

      /* Whatever it is computed from is named a second time. */
      if (mr_sqlite_ddl_count_name (self->definition, other[COLUMN_NAME]) > 1)
        name_column (self, other);
    }
}

static char *
format_new_value (GStrv column)
{
  if (*column[COLUMN_STAND_IN] == '\0')
    return mr_sqlite_format ("NEW.\"%w\"", column[COLUMN_NAME]);
  return mr_sqlite_format ("coalesce(NEW.\"%w\", %s)", column[COLUMN_NAME],
                           column[COLUMN_STAND_IN]);
}

/* Returns: (transfer full): a query for the new values of the columns that @sql names. */
static char *
name_columns_in (Table *self, const char *sql)
{
  GString *query = g_string_new ("SELECT NULL");

  for (guint i = 0; i < self->columns->len; i++)
    {
      GStrv column = self->columns->pdata[i];
      g_autofree char *value = NULL;
      g_autofree char *item = NULL;

      if (mr_sqlite_ddl_count_name (sql, column[COLUMN_NAME]) == 0)
        continue;
      name_column (self, column);
      value = format_new_value (column);
      item = mr_sqlite_format (", %s AS \"%w\"", value, column[COLUMN_NAME]);
      g_string_append (query, item);
    }
  return g_string_free (query, FALSE);
}

static char *
format_term (Table *self, const char *index_sql, guint place, GStrv term)
{
  gint64 index = g_ascii_strtoll (term[TERM_COLUMN], NULL, 10);
  g_autofree char *expression = NULL;
  g_autofree char *values = NULL;

  if (index >= 0)
    {
      GStrv column = self->columns->pdata[index];

      name_column (self, column);
      values = format_new_value (column);
      return mr_sqlite_format ("\"%w\" COLLATE \"%w\" = %s", column[COLUMN_NAME],
                               term[TERM_COLLATION], values);
    }
  expression = mr_sqlite_ddl_dup_index_term (index_sql, place);
  values = name_columns_in (self, expression);
  return mr_sqlite_format ("(%s) COLLATE \"%w\" = (SELECT %s FROM (%s))", expression,
                           term[TERM_COLLATION], expression, values);
}

static char *
format_condition (Table *self, const char *index_sql, const GPtrArray *terms)
{
  g_autofree char *filter = mr_sqlite_ddl_dup_index_filter (index_sql);
  GString *condition = g_string_new (NULL);

  for (guint i = 0; i < terms->len; i++)
    {
      g_autofree char *term = format_term (self, index_sql, i, terms->pdata[i]);

      g_string_append_printf (condition, "%s%s", i > 0 ? " AND " : "", term);
    }
  if (filter != NULL)
    {
      g_free (name_columns_in (self, filter));
      g_string_append_printf (condition, " AND (%s)", filter);
    }
  return g_string_free (condition, FALSE);
}

/* Under an index that holds the whole identity bytewise, a row can clash only with itself. */
static GPtrArray *
list_indexes (MrSqlite *session, const char *name, gboolean has_key, GError **error)
{
  g_autofree char *sql = g_strdup_printf (
      "SELECT i.name, s.sql FROM pragma_index_list(:table, :schema) i"
      " LEFT JOIN main.sqlite_schema s ON s.rowid = mr_schema_row('index', i.name)"
      " WHERE i.\"unique\" AND (NOT %d OR EXISTS (SELECT 1 FROM pragma_table_info(:table, :schema) "
      "c"
      "   WHERE pk AND c.cid NOT IN (SELECT cid FROM pragma_index_xinfo(i.name, :schema)"
      "     WHERE key AND coll = 'BINARY' COLLATE NOCASE)))"
      " ORDER BY s.sql NOT NULL, i.name",
      has_key);

  return mr_sqlite_fetch_about (session, "main", name, sql, error);
}

gboolean
mr_sqlite_describe_clashes (MrSqlite *session, const char *name, const char *definition,
                            gboolean has_key, GVariantBuilder *details, GError **error)
{
  g_autoptr (GPtrArray) columns =
      mr_sqlite_fetch_about (session, "main", name,
                             "SELECT name, hidden > 1, iif(\"notnull\", dflt_value, NULL)"
                             " FROM pragma_table_xinfo(:table, :schema)",
                             error);
  g_autoptr (GPtrArray) indexes =
      columns != NULL ? list_indexes (session, name, has_key, error) : NULL;
  g_autoptr (GPtrArray) conditions = g_ptr_array_new_with_free_func (g_free);
  g_autoptr (GPtrArray) named = g_ptr_array_new ();
  Table self = { definition, columns, named };
  guint n_fixed = 0; /* columns under the table's own constraints, which nobody can drop anyway */

  if (indexes == NULL)
    return FALSE;
  for (guint i = 0; i < indexes->len; i++)
    {
      GStrv index = indexes->pdata[i];
      g_autoptr (GPtrArray) terms = mr_sqlite_fetch (
          session, error, "SELECT cid, coll FROM pragma_index_xinfo(%Q, 'main') WHERE key",
          index[0]);

      if (terms == NULL)
        return FALSE;
      g_ptr_array_add (conditions, format_condition (&self, index[1], terms));
      if (*index[1] == '\0')
        n_fixed = named->len;
    }
  g_variant_builder_add (
      details, "{sv}", "clashes",
      g_variant_new_strv ((const char *const *) conditions->pdata, conditions->len));
  g_variant_builder_add (details, "{sv}", "clash_columns",
                         g_variant_new_strv ((const char *const *) named->pdata, named->len));
  if (named->len > n_fixed)
    g_variant_builder_add (
        details, "{sv}", "pinned",
        g_variant_new_strv ((const char *const *) named->pdata + n_fixed, named->len - n_fixed));
  return TRUE;
}
