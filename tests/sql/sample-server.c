#include "sample-server.h"

#include "base/mr-error.h"

#include <libpq-fe.h>
#include <math.h>

struct _SampleServer
{
  const MrDialect *dialect;
  PGconn *postgresql;
};

/* Returns: (transfer full): the text of the first column in each row. An error is MR_ERROR_MISFIT
 * if it is about a value. */
static GPtrArray *
query_postgresql (PGconn *connection, const char *sql, GError **error)
{
  PGresult *result = PQexec (connection, sql);
  const char *state = PQresultErrorField (result, PG_DIAG_SQLSTATE);
  GPtrArray *rows = state == NULL ? g_ptr_array_new_with_free_func (g_free) : NULL;

  if (state != NULL)
    mr_fail (error, g_str_has_prefix (state, "42") ? MR_ERROR_FAILED : MR_ERROR_MISFIT, "%s",
             PQresultErrorField (result, PG_DIAG_MESSAGE_PRIMARY));
  for (int i = 0; rows != NULL && i < PQntuples (result); i++)
    g_ptr_array_add (rows,
                     PQgetisnull (result, i, 0) ? NULL : g_strdup (PQgetvalue (result, i, 0)));
  PQclear (result);
  return rows;
}

static GPtrArray *
query (SampleServer *self, const char *sql, GError **error)
{
  return query_postgresql (self->postgresql, sql, error);
}

static void
execute (SampleServer *self, const char *sql)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GPtrArray) rows = query (self, sql, &error);

  g_assert_no_error (error);
}

static char *
declare_in_postgresql (MrType type)
{
  if (type.kind == MR_KIND_TEXT || type.kind == MR_KIND_JSON)
    return g_strdup ("varchar COLLATE \"und-x-icu\"");
  return type.kind == MR_KIND_BYTES ? g_strdup ("bytea") : mr_type_to_string (type);
}

SampleServer *
sample_server_open_postgresql (const char *url)
{
  SampleServer *self = g_new0 (SampleServer, 1);
  g_autofree char *script = sample_dup_script (mr_dialect_postgresql (), declare_in_postgresql);

  self->dialect = mr_dialect_postgresql ();
  self->postgresql = PQconnectdb (url);
  execute (self, "CREATE SCHEMA working; SET search_path = working");
  execute (self, script);
  return self;
}

void
sample_server_free (SampleServer *self)
{
  PQfinish (self->postgresql);
  g_free (self);
}

void
sample_server_set_zone (SampleServer *self, const char *name)
{
  g_autofree char *setting = g_strdup_printf ("SET timezone = '%s'", name);

  execute (self, setting);
}

/* These come from a library of mathematics or take several steps in floats: the last digit is
 * open. */
static gboolean
find_approximation (MrExpr *expr, gpointer data)
{
  static const char *const prefixes[] = { "stddev", "var_", "covar", "corr", "regr_" };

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
  mr_expr_walk (expr, find_approximation, &approximate);
  if (approximate)
    {
      double wanted = g_ascii_strtod (mr_value_spell (expected, &scratch).text, NULL);

      return fabs (g_ascii_strtod (given, NULL) - wanted) <= 1e-14 * fabs (wanted);
    }
  return mr_value_compare (&value, expected) == 0;
}

char *
sample_server_compare (SampleServer *self, MrExpr *expr, const GPtrArray *expected)
{
  const char *name = mr_dialect_get_name (self->dialect);
  g_autoptr (GError) error = NULL;
  g_autoptr (GPtrArray) rows = NULL;
  g_autoptr (GString) sql = NULL;
  g_autofree char *printed = NULL;
  g_autofree char *statement = NULL;

  if (!mr_dialect_supports (self->dialect, expr))
    return g_strdup_printf ("%s does not support it", name);
  printed = sample_print_in (self->dialect, expr);
  statement = sample_make_query (printed, expr);
  sql = g_string_new (statement);
  g_string_replace (sql, ":" MR_PARAMETER_NOW, "'" SAMPLE_NOW "+00'", 0);
  g_string_replace (sql, ":" MR_PARAMETER_VARIABLE "Limit", "'3'", 0);
  rows = query (self, sql->str, &error);
  if (rows == NULL)
    return expected == NULL && error->code == MR_ERROR_MISFIT
               ? NULL
               : g_strdup_printf ("%s says: %s", name, error->message);
  if (expected == NULL)
    return g_strdup_printf ("%s gives no error", name);
  g_assert_cmpuint (rows->len, ==, expected->len);
  for (guint i = 0; i < rows->len; i++)
    {
      g_autofree char *wanted = mr_value_describe (expected->pdata[i]);

      if (!agrees (expr, rows->pdata[i], expected->pdata[i]))
        return g_strdup_printf ("%s gives [%s] in row %u, not %s", name,
                                rows->pdata[i] != NULL ? (char *) rows->pdata[i] : "NULL", i + 1,
                                wanted);
    }
  return NULL;
}
