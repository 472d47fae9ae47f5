#include "sample-server.h"

#include "base/mr-error.h"
#include "edge-cases.h"

#include <libpq-fe.h>
#include <math.h>
#include <mysql.h>

struct _SampleServer
{
  const MrDialect *dialect;
  const char *zone;
  PGconn *postgresql;
  MYSQL *mariadb;
};

static GPtrArray *
query_postgresql (PGconn *connection, const char *sql, GError **error)
{
  PGresult *result = PQexec (connection, sql);
  const char *state = PQresultErrorField (result, PG_DIAG_SQLSTATE);
  GPtrArray *rows = state == NULL ? g_ptr_array_new_with_free_func (g_free) : NULL;
  g_autofree char *failure =
      state != NULL ? mr_dialect_find_failure (PQresultErrorField (result, PG_DIAG_MESSAGE_PRIMARY))
                    : NULL;

  if (failure != NULL)
    mr_fail (error, MR_ERROR_MISFIT, "%s", failure);
  else if (state != NULL)
    mr_fail (error, g_str_has_prefix (state, "42") ? MR_ERROR_FAILED : MR_ERROR_MISFIT, "%s",
             PQresultErrorField (result, PG_DIAG_MESSAGE_PRIMARY));
  for (int i = 0; rows != NULL && i < PQntuples (result); i++)
    g_ptr_array_add (rows,
                     PQgetisnull (result, i, 0) ? NULL : g_strdup (PQgetvalue (result, i, 0)));
  PQclear (result);
  return rows;
}

static GPtrArray *
read_mariadb (MYSQL_RES *result)
{
  GPtrArray *rows = g_ptr_array_new_with_free_func (g_free);

  for (MYSQL_ROW row; result != NULL && (row = mysql_fetch_row (result)) != NULL;)
    g_ptr_array_add (rows, g_strdup (row[0]));
  mysql_free_result (result);
  return rows;
}

/* A warning counts as a fault, since it would fail an INSERT. */
static GPtrArray *
query_mariadb (MYSQL *connection, const char *sql, GError **error)
{
  MYSQL_RES *result = mysql_query (connection, sql) == 0 ? mysql_store_result (connection) : NULL;
  g_autoptr (GPtrArray) rows = NULL;

  if (mysql_errno (connection) != 0)
    {
      g_autofree char *message = mr_dialect_find_failure (mysql_error (connection));

      if (g_strcmp0 (message, MR_DIALECT_FAILURE_VARIABLE) == 0)
        rows = query_mariadb (connection, "SELECT " MR_DIALECT_FAILURE_VARIABLE, NULL);
      if (message != NULL)
        return mr_fail_null (error, MR_ERROR_MISFIT, "%s",
                             rows != NULL ? (char *) rows->pdata[0] : message);
      return mr_fail_null (error,
                           g_str_has_prefix (mysql_sqlstate (connection), "22") ? MR_ERROR_MISFIT
                                                                                : MR_ERROR_FAILED,
                           "%s", mysql_error (connection));
    }
  rows = read_mariadb (result);
  if (mysql_warning_count (connection) > 0 && mysql_query (connection, "SHOW WARNINGS") == 0)
    {
      result = mysql_store_result (connection);
      mr_fail (error, MR_ERROR_FAILED, "a warning, %s", mysql_fetch_row (result)[2]);
      mysql_free_result (result);
      return NULL;
    }
  return g_steal_pointer (&rows);
}

GPtrArray *
sample_server_query (SampleServer *self, const char *sql, GError **error)
{
  return self->mariadb != NULL ? query_mariadb (self->mariadb, sql, error)
                               : query_postgresql (self->postgresql, sql, error);
}

static void
execute (SampleServer *self, const char *sql)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GPtrArray) rows = sample_server_query (self, sql, &error);

  g_assert_no_error (error);
}

static char *
declare_in_postgresql (MrType type)
{
  if (type.kind == MR_KIND_TEXT || type.kind == MR_KIND_JSON)
    return g_strdup ("varchar COLLATE \"und-x-icu\"");
  if (type.kind == MR_KIND_INTEGER)
    return g_strdup ("bigint");
  return type.kind == MR_KIND_BYTES ? g_strdup ("bytea") : mr_type_to_string (type);
}

static void
create_tables (SampleServer *self, char *(*declare) (MrType type))
{
  g_autofree char *sample = sample_dup_script (self->dialect, declare);
  g_autofree char *edge = edge_dup_script (self->dialect, declare);
  g_autofree char *script = g_strjoin ("; ", sample, edge, NULL);
  g_auto (GStrv) statements = g_strsplit (script, "; ", -1);

  for (char **statement = statements; *statement != NULL; statement++)
    execute (self, *statement);
}

SampleServer *
sample_server_open_postgresql (const char *url)
{
  SampleServer *self = g_new0 (SampleServer, 1);

  self->dialect = mr_dialect_postgresql ();
  self->postgresql = PQconnectdb (url);
  execute (self, "CREATE SCHEMA working; SET search_path = working; SET log_min_messages = fatal; "
                 "SET client_min_messages = error");
  create_tables (self, declare_in_postgresql);
  execute (self, "ALTER TABLE t ALTER id TYPE integer, ALTER i TYPE smallint");
  return self;
}

static char *
declare_in_mariadb (MrType type)
{
  static const char *const names[MR_KIND_INTERVAL + 1] = {
    [MR_KIND_BOOLEAN] = "TINYINT",
    [MR_KIND_INTEGER] = "BIGINT",
    [MR_KIND_DECIMAL] = "DECIMAL(65,30)",
    [MR_KIND_FLOAT] = "DOUBLE",
    [MR_KIND_BYTES] = "BLOB",
    [MR_KIND_DATE] = "DATE",
    [MR_KIND_TIME] = "TIME(6)",
    [MR_KIND_TIMESTAMP] = "DATETIME(6)",
    [MR_KIND_TIMESTAMPTZ] = "DATETIME(6)",
  };

  if (type.precision > 0)
    return mr_type_to_string (type);
  return g_strdup (names[type.kind] != NULL
                       ? names[type.kind]
                       : "TEXT CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin");
}

SampleServer *
sample_server_open_mariadb (int port)
{
  SampleServer *self = g_new0 (SampleServer, 1);

  self->dialect = mr_dialect_mariadb ();
  self->mariadb = mysql_init (NULL);
  g_assert_nonnull (
      mysql_real_connect (self->mariadb, "127.0.0.1", "root", NULL, "test", (guint) port, NULL, 0));
  execute (self, "SET NAMES utf8mb4 COLLATE utf8mb4_nopad_bin, sql_notes = 0, sql_mode = "
                 "'ANSI_QUOTES,PIPES_AS_CONCAT,NO_BACKSLASH_ESCAPES,STRICT_ALL_TABLES,ERROR_FOR_"
                 "DIVISION_BY_ZERO'");
  create_tables (self, declare_in_mariadb);
  return self;
}

void
sample_server_free (SampleServer *self)
{
  g_clear_pointer (&self->mariadb, mysql_close);
  PQfinish (self->postgresql);
  g_free (self);
}

void
sample_server_set_zone (SampleServer *self, const char *name)
{
  g_autofree char *setting = g_strdup_printf ("SET timezone = '%s'", name);

  self->zone = name;
  if (self->postgresql != NULL)
    execute (self, setting);
}

/* These come from a library of mathematics or take several steps in floats: the last digit is
 * open. */
static gboolean
find_approximation (MrExpr *expr, gpointer data)
{
  static const char *const prefixes[] = {
    "stddev", "var_", "covar", "corr", "regr_", "^", "power"
  };

  for (gsize i = 0; expr->kind == MR_EXPR_CALL && i < G_N_ELEMENTS (prefixes); i++)
    *(gboolean *) data |= g_str_has_prefix (expr->name, prefixes[i]);
  return TRUE;
}

static gboolean
agrees (MrExpr *expr, const char *given, const MrValue *expected)
{
  gboolean approximate = FALSE;
  MrScratch scratch;
  MrValue value;

  if (given == NULL || expected->kind == MR_KIND_NULL)
    return given == NULL && expected->kind == MR_KIND_NULL;
  if (!mr_value_parse (expr->type, given, strlen (given), NULL, &scratch, &value, NULL))
    return FALSE;
  if (mr_value_compare (&value, expected) == 0)
    return TRUE;
  mr_expr_walk (expr, find_approximation, &approximate);
  if (approximate && (value.kind == MR_KIND_FLOAT || value.kind == MR_KIND_DECIMAL))
    {
      double wanted = g_ascii_strtod (mr_value_spell (expected, &scratch).text, NULL);

      return fabs (g_ascii_strtod (given, NULL) - wanted) <= 1e-14 * fabs (wanted);
    }
  return FALSE;
}

static gboolean
holds_columns (const MrDialect *dialect, MrExpr *expr)
{
  g_autoptr (MrExpr) constant = edge_make_constant (expr);

  return mr_dialect_supports (dialect, constant);
}

/* A driver refuses what is no value of its type, such as a date in the year 10000. */
static gboolean
is_unreadable (const GPtrArray *rows, MrType type)
{
  for (guint i = 0; i < rows->len; i++)
    {
      const char *text = rows->pdata[i];
      MrScratch scratch;
      MrValue value;

      if (text != NULL
          && (type.kind == MR_KIND_DECIMAL
              || (type.kind >= MR_KIND_DATE && type.kind <= MR_KIND_TIMESTAMPTZ))
          && !mr_value_parse (type, text, strlen (text), NULL, &scratch, &value, NULL))
        return TRUE;
    }
  return FALSE;
}

char *
sample_server_print (SampleServer *self, MrExpr *expr)
{
  g_autofree char *printed =
      sample_print_in (mr_dialect_for_zone (self->dialect, self->zone), expr);
  GString *sql = g_string_new (printed);

  g_string_replace (sql, ":" MR_PARAMETER_NOW,
                    self->mariadb != NULL ? "'" SAMPLE_NOW "'" : "'" SAMPLE_NOW "+00'", 0);
  g_string_replace (sql, ":" MR_PARAMETER_VARIABLE "Limit", "'3'", 0);
  return g_string_free (sql, FALSE);
}

static char *
compare_query (SampleServer *self, const char *sql, MrExpr *expr, const GPtrArray *expected)
{
  const char *name = mr_dialect_get_name (self->dialect);
  g_autoptr (GError) error = NULL;
  g_autoptr (GPtrArray) rows = sample_server_query (self, sql, &error);

  if (rows == NULL)
    return expected == NULL && error->code == MR_ERROR_MISFIT
               ? NULL
               : g_strdup_printf ("%s says: %s", name, error->message);
  if (expected == NULL)
    return is_unreadable (rows, expr->type)
               ? NULL
               : g_strdup_printf ("%s gives [%.60s], not an error", name,
                                  rows->pdata[0] != NULL ? (char *) rows->pdata[0] : "NULL");
  g_assert_cmpuint (rows->len, ==, expected->len);
  for (guint i = 0; i < rows->len; i++)
    {
      g_autofree char *wanted = mr_value_describe (expected->pdata[i]);

      if (!agrees (expr, rows->pdata[i], expected->pdata[i]))
        return g_strdup_printf ("%s gives [%.80s] in row %u, not %s", name,
                                rows->pdata[i] != NULL ? (char *) rows->pdata[i] : "NULL", i + 1,
                                wanted);
    }
  return NULL;
}

char *
sample_server_compare (SampleServer *self, MrExpr *expr, const GPtrArray *expected)
{
  const MrDialect *dialect = mr_dialect_for_zone (self->dialect, self->zone);
  const char *result = expr->type.kind == MR_KIND_BYTES ? "concat('\\x', hex(result))" : "result";
  g_autofree char *printed = NULL;
  g_autofree char *query = NULL;
  g_autofree char *stored = NULL;
  char *difference;

  if (!mr_dialect_supports (dialect, expr) || !holds_columns (dialect, expr))
    return self->mariadb != NULL ? NULL : g_strdup ("postgresql does not support it");
  printed = sample_server_print (self, expr);
  query = sample_make_query (printed, expr);
  if (self->mariadb == NULL)
    return compare_query (self, query, expr, expected);

  /* A temporary table has the type that MariaDB takes the result to have, and may cut it to that.
   */
  stored = g_strdup_printf ("SELECT %s FROM (%s LIMIT 100) AS stored", result, query);
  difference =
      expr->type.kind != MR_KIND_BYTES ? compare_query (self, query, expr, expected) : NULL;
  return difference != NULL ? difference : compare_query (self, stored, expr, expected);
}
