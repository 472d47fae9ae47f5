/* The little SQL that is planned for such a database: names, columns and CREATE TABLE. */
#include "drivers/mr-resource.h"
#include "drivers/odbc/mr-odbc-session.h"

static char *
table_name (const char *name, MrTableRole role)
{
  return mr_resource_quote (mr_dialect_odbc (), name);
}

/* Only a key is constrained, as no later change of the mapping could loosen a column. */
static char *
create_table (const MrDatastore *table, MrTableRole role)
{
  g_autofree char *name = table_name (mr_datastore_get_resource (table), role);
  g_auto (GStrv) key = mr_datastore_dup_key (table);
  GString *sql = g_string_append (g_string_new (MR_ODBC_CREATE), name);
  gboolean primary = TRUE;

  for (guint i = 0; key[i] != NULL; i++)
    primary &= mr_datastore_find_column (table, key[i])->required;
  for (guint i = 0; i < table->columns->len; i++)
    {
      const MrColumn *column = table->columns->pdata[i];
      gboolean in_key = g_strv_contains ((const char *const *) key, column->name);
      /* Millrace's own tables are searched by their first column. */
      gboolean searched = in_key || (role == MR_TABLE_STATE && i == 0);
      g_autofree char *type = mr_type_to_string (column->type);

      mr_dialect_append_name (mr_dialect_odbc (), column->name,
                              g_string_append (sql, i > 0 ? ",\n  " : " (\n  "));
      g_string_append_printf (sql, " %s%s}%s", searched ? MR_ODBC_KEY_TYPE : MR_ODBC_TYPE, type,
                              in_key && primary ? " NOT NULL" : "");
    }
  for (guint i = 0; key[i] != NULL; i++)
    {
      g_string_append (sql, i > 0 ? ", " : primary ? ",\n  PRIMARY KEY (" : ",\n  UNIQUE (");
      mr_dialect_append_name (mr_dialect_odbc (), key[i], sql);
    }
  g_string_append (sql, key[0] != NULL ? ")\n)" : "\n)");
  return g_string_free (sql, FALSE);
}

/* Whether any product compares a column of this declared type as Millrace compares its values. Text
 * has a collation, and a timestamp a precision and a zone, of the product's own. */
static gboolean
compares_alike (const MrColumn *column)
{
  static const char *const natives[MR_ODBC_N_KINDS] = {
    [MR_KIND_INTEGER] = "^((tiny|small|medium|big)?(int|integer|serial)[248]?|number)\\b",
    [MR_KIND_DATE] = "^date$",
  };
  const char *pattern = natives[column->type.kind];

  return pattern != NULL && column->native != NULL
         && g_regex_match_simple (pattern, column->native, G_REGEX_CASELESS, 0);
}

static char *
read_column (const MrDatastore *table, const MrColumn *column, const char *sql, gboolean *out_plain)
{
  if (out_plain != NULL)
    *out_plain = compares_alike (column);
  return g_strdup (sql);
}

/* The reader checks each value. */
static char *
check_columns (const MrDatastore *table, const GPtrArray *columns, const char *alias)
{
  return NULL;
}

const MrSyntax mr_odbc_syntax = {
  .get_dialect = mr_dialect_odbc,
  .table_name = table_name,
  .create_table = create_table,
  .read_column = read_column,
  .check_columns = check_columns,
};
