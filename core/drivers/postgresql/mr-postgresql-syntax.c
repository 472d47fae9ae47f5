/* The SQL for tables and columns. */
#include "drivers/postgresql/mr-postgresql-ddl.h"

static char *
check_columns (const MrDatastore *table, const GPtrArray *columns, const char *alias)
{
  return NULL;
}

static char *
use_index (const MrDatastore *table, const char *columns)
{
  return g_strdup ("");
}

static char *
hash_row (const GPtrArray *columns, const GPtrArray *values)
{
  GString *sql = g_string_new ("(hashtextextended(CAST(ROW(");

  for (guint i = 0; i < values->len; i++)
    g_string_append_printf (sql, "%s%s", i > 0 ? ", " : "", (char *) values->pdata[i]);
  g_string_append (sql, ") AS text) COLLATE \"C\", 0) & 1152921504606846975)");
  return g_string_free (sql, FALSE);
}

const MrSyntax mr_postgresql_syntax = {
  .get_dialect = mr_dialect_postgresql,
  .table_name = mr_postgresql_table_name,
  .create_table = mr_postgresql_create_table,
  .create_key = mr_postgresql_create_key,
  .read_column = mr_postgresql_read_column,
  .check_columns = check_columns,
  .store_column = mr_postgresql_store_column,
  .same_storage = mr_postgresql_same_storage,
  .create_index = mr_postgresql_create_index,
  .use_index = use_index,
  .mark = mr_postgresql_mark,
  .final_insert = "INSERT INTO",
  .driven_join = "JOIN",
  .row_id = "ctid",
  .probe_prefix = "",
  .same_operator = "IS NOT DISTINCT FROM",
  .max_index_terms = 32,
  .hash_row = hash_row,
  .listed = "SELECT unnest(CAST(string_to_array(:mr_list, ',') AS bigint[]))",
  .is_remote = TRUE,
};
