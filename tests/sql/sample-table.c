#include "sample-table.h"

#include "drivers/sqlite/functions/mr-sqlite-functions.h"
#include "drivers/sqlite/mr-sqlite-value.h"
#include "sql/mr-dialect.h"
#include "sql/mr-parse.h"

#define N_ROWS 7

const char *const sample_case_files[] = { "logic.txt", "numbers.txt",    "text.txt", "times.txt",
                                          "json.txt",  "aggregates.txt", NULL };

/* The first two columns hold no NULL. */
static const struct
{
  const char *name, *type, *affinity;
  const char *values[N_ROWS];
} columns[] = {
  { "id", "bigint", "INTEGER", { "1", "2", "3", "4", "5", "6", "7" } },
  { "g", "text", "TEXT", { "a", "a", "a", "b", "b", "B", "é" } },
  { "i", "bigint", "INTEGER", { "10", "-3", NULL, "10", "0", "7", "250" } },
  { "n", "numeric(10,2)", "NUMERIC", { "0.10", "0.20", "0.30", NULL, "-19.99", "5", "0.20" } },
  { "w",
    "numeric(38,18)",
    "",
    { "70123456789.000000000000000321", "0.100000000000000001", "9", "-5.000000000000000001", NULL,
      "70123456790", "-5" } },
  { "f", "float8", "REAL", { "0.1", "2.5", "-1e-7", "1e6", "3", NULL, "2.5" } },
  { "s", "text", "TEXT", { "Zebra", "apple pie", NULL, "", "Ünï çödé", "50%_x", "apple pie" } },
  { "b", "boolean", "INTEGER", { "true", "false", NULL, "true", "true", "false", "true" } },
  { "d",
    "date",
    "TEXT",
    { "2024-02-29", "2024-03-01", "2023-12-31", NULL, "2021-01-03", "2024-03-04", "1969-07-20" } },
  { "ts",
    "timestamp",
    "TEXT",
    { "2024-03-10 02:30:00", "2024-11-03 01:30:00", "2024-01-31 23:59:59.999999",
      "1969-12-31 12:00:00.5", NULL, "2024-03-10 03:00:00", "2000-01-01 00:00:00" } },
  { "tz",
    "timestamptz",
    "TEXT",
    { "2024-03-09 17:00:00+00", "2024-11-03 05:30:00+00", "2024-11-03 06:30:00+00", NULL,
      "2024-01-01 02:00:00.25+00", "1965-06-01 00:00:00+00", "2024-03-10 07:00:00+00" } },
  { "j",
    "json",
    "TEXT",
    { "{\"a\": 1.50, \"b\": {\"c\": [1, \"x\", null]}}", "[1, [2,3], \"a\"]", "\"s\\u00e9\\n\"",
      "null", NULL, "{\"a\":\"}\",\"a\":123456789012345678901234567890}", " {} " } },
};

static MrType
get_type (gsize column)
{
  MrType type;

  g_assert_true (mr_type_parse (columns[column].type, &type, NULL));
  return type;
}

static MrExpr *
new_cell (gsize column, int row)
{
  const char *text = columns[column].values[row];
  MrScratch scratch;
  MrValue value;

  if (text == NULL)
    return mr_expr_new_null (get_type (column));
  g_assert_true (
      mr_value_parse (get_type (column), text, strlen (text), NULL, &scratch, &value, NULL));
  return mr_expr_new_literal (&value, get_type (column));
}

static void
append_column (gpointer data, const MrExpr *column, GString *out)
{
  g_string_append (out,
                   column->slot < SAMPLE_EDGE_SLOT ? columns[column->slot].name : column->name);
}

char *
sample_print_in (const MrDialect *dialect, const MrExpr *expr)
{
  MrPrinter printer = { dialect, append_column };
  GString *out = g_string_new (NULL);

  mr_print_expr (&printer, expr, out);
  return g_string_free (out, FALSE);
}

char *
sample_print (const MrExpr *expr)
{
  return sample_print_in (mr_dialect_sqlite (), expr);
}

char *
sample_dup_script (const MrDialect *dialect, char *(*declare) (MrType type))
{
  GString *sql = g_string_new ("CREATE TABLE t (");

  for (gsize i = 0; i < G_N_ELEMENTS (columns); i++)
    {
      g_autofree char *type =
          declare != NULL ? declare (get_type (i))
                          : g_strdup (dialect != NULL ? columns[i].affinity : columns[i].type);

      g_string_append_printf (sql, "%s%s %s", i > 0 ? ", " : "", columns[i].name, type);
    }
  for (int row = 0; row < N_ROWS; row++)
    for (gsize i = 0; i < G_N_ELEMENTS (columns); i++)
      {
        g_autoptr (MrExpr) cell = new_cell (i, row);
        g_autofree char *value =
            dialect == NULL && !cell->nullable
                ? g_strdup_printf ("'%s'", columns[i].values[row])
                : sample_print_in (dialect != NULL ? dialect : mr_dialect_sqlite (), cell);

        g_string_append_printf (sql, "%s%s", i > 0 ? ", " : "); INSERT INTO t VALUES (", value);
      }
  return g_string_free (g_string_append (sql, ")"), FALSE);
}

sqlite3 *
sample_open (GTimeZone *zone)
{
  g_autofree char *script = sample_dup_script (mr_dialect_sqlite (), NULL);
  sqlite3 *db;

  g_assert_cmpint (sqlite3_open (":memory:", &db), ==, SQLITE_OK);
  mr_sqlite_register_functions (db, zone);
  g_assert_cmpint (sqlite3_exec (db, script, NULL, NULL, NULL), ==, SQLITE_OK);
  return db;
}

static gboolean
find_variable (gconstpointer data, const char *name, const char **out_name, MrType *out_type,
               GError **error)
{
  *out_name = "Limit";
  *out_type = mr_type_of (MR_KIND_INTEGER);
  return g_ascii_strcasecmp (name, *out_name) == 0
         || mr_fail (error, MR_ERROR_NOT_FOUND, "no variable");
}

MrExpr *
sample_check (const char *text, MrSpan *out_where, GError **error)
{
  g_autoptr (GArray) names = mr_scope_columns_new ();
  g_autoptr (MrExpr) parsed = mr_parse_expr (text, out_where, error);
  MrScope scope = { names, MR_ALLOW_AGGREGATE | MR_ALLOW_WINDOW, find_variable };

  for (gsize i = 0; i < G_N_ELEMENTS (columns); i++)
    {
      MrScopeColumn column = { g_strdup ("t"), g_strdup (columns[i].name), get_type (i), i >= 2 };

      g_array_append_val (names, column);
    }
  return parsed != NULL ? mr_expr_check (parsed, &scope, MR_KIND_NULL, out_where, error) : NULL;
}

static gboolean
find_tail (MrExpr *expr, gpointer data)
{
  const char **tail = data;

  if (mr_expr_is_aggregate (expr))
    *tail = "FROM t";
  else if (expr->kind == MR_EXPR_COLUMN && expr->slot >= SAMPLE_EDGE_SLOT)
    *tail = "FROM edge";
  else if (**tail == '\0' && (expr->kind == MR_EXPR_COLUMN || expr->over != NULL))
    *tail = "FROM t ORDER BY t.id";
  return TRUE;
}

char *
sample_make_query (const char *sql, MrExpr *expr)
{
  const char *tail = expr != NULL ? "" : "FROM t";

  if (expr != NULL)
    mr_expr_walk (expr, find_tail, (gpointer) &tail);
  return g_strdup_printf ("SELECT %s AS result %s", sql, tail);
}

static gboolean
add_result (sqlite3_stmt *statement, const MrExpr *expr, GPtrArray *values, GError **error)
{
  MrValue raw = mr_sqlite_value_get_raw (sqlite3_column_value (statement, 0)), value, working;
  MrScratch scratch, other;

  if (!mr_sqlite_from_raw (&raw, expr->type, NULL, &scratch, &value, error)
      || !mr_sqlite_to_working (&value, &other, &working, error))
    return FALSE;
  if (working.kind != raw.kind || mr_value_compare (&working, &raw) != 0)
    return mr_fail (error, MR_ERROR_FAILED, "a result is not in the working form");
  if (raw.kind == MR_KIND_NULL && !expr->nullable)
    return mr_fail (error, MR_ERROR_FAILED, "a result is NULL, which the checker ruled out");
  g_ptr_array_add (values, mr_value_dup (&value));
  return TRUE;
}

GPtrArray *
sample_evaluate (sqlite3 *db, MrExpr *expr, GError **error)
{
  g_autoptr (GPtrArray) values = g_ptr_array_new_with_free_func (g_free);
  g_autofree char *sql = sample_print (expr);
  g_autofree char *query = sample_make_query (sql, expr);
  sqlite3_stmt *statement;
  int status;

  if (sqlite3_prepare_v2 (db, query, -1, &statement, NULL) != SQLITE_OK)
    return mr_fail_null (error, MR_ERROR_FAILED, "%s in %.300s", sqlite3_errmsg (db), query);
  sqlite3_bind_int (statement,
                    sqlite3_bind_parameter_index (statement, ":" MR_PARAMETER_VARIABLE "Limit"), 3);
  sqlite3_bind_text (statement, sqlite3_bind_parameter_index (statement, ":" MR_PARAMETER_NOW),
                     SAMPLE_NOW "+00:00", -1, SQLITE_STATIC);
  do
    status = sqlite3_step (statement);
  while (status == SQLITE_ROW && add_result (statement, expr, values, error));
  if (status != SQLITE_ROW && status != SQLITE_DONE)
    mr_fail (error, MR_ERROR_MISFIT, "%s", sqlite3_errmsg (db));
  sqlite3_finalize (statement);
  return status == SQLITE_DONE ? g_steal_pointer (&values) : NULL;
}

char **
sample_read_cases (const char *name)
{
  g_autofree char *path = g_test_build_filename (G_TEST_DIST, "sql", "conformance", name, NULL);
  g_autofree char *text = NULL;

  g_assert_true (g_file_get_contents (path, &text, NULL, NULL));
  return g_strsplit (g_strchomp (text), "\n", -1);
}
