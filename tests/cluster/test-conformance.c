/* The cases of tests/sql/conformance through Trino's dialect and driver. Each that the dialect
 * supports must give what plain PostgreSQL gives, where the last digit of a quotient or float is
 * open, and exactly what SQLite gives. Many go into one query, as each has its price. */
#include "../sql/edge-cases.h"
#include "drivers/mr-location.h"
#include "mr-test-postgres.h"
#include "run/load/mr-step-run.h"
#include "sql/mr-function.h"
#include "sql/trino/mr-dialect-trino.h"

#include <math.h>

#define CASES_IN_A_QUERY 24

typedef struct
{
  char *text;
  char *plain; /* (nullable): the query that PostgreSQL agrees on */
  MrExpr *expr;
  char *sql;
  GPtrArray *values; /* (nullable): as SQLite gives them; NULL for an error */
} Case;

typedef struct
{
  MrSession *trino, *postgres;
  sqlite3 *db;
  const MrDialect *dialect;
  GHashTable *groups; /* what follows the select list -> its cases */
  guint n_cases, n_supported;
} Bench;

static MrTestPostgres *server;
static GHashTable *parameters;

static void
case_free (gpointer data)
{
  Case *self = data;

  g_free (self->text);
  g_free (self->plain);
  g_free (self->sql);
  mr_expr_unref (self->expr);
  g_clear_pointer (&self->values, g_ptr_array_unref);
  g_free (self);
}

static MrSession *
open_url (const char *url, GTimeZone *zone)
{
  g_autoptr (GError) error = NULL;
  MrLocation location = { mr_driver_for_url (url, NULL), (char *) "test", strchr (url, ':') + 1,
                          zone };
  MrSession *session = location.driver->open (&location, MR_ACCESS_WRITE, NULL, &error);

  g_assert_no_error (error);
  session->parameters = parameters;
  return session;
}

static void
execute (MrSession *session, const char *sql)
{
  g_autoptr (GError) error = NULL;

  session->driver->execute (session, sql, NULL, &error);
  g_assert_no_error (error);
}

static void
open_bench (Bench *self, const char *name)
{
  static char *url;
  gboolean first = url == NULL;
  g_autoptr (GTimeZone) zone = g_time_zone_new_identifier (name);
  g_autofree char *edges = edge_dup_script (mr_dialect_sqlite (), NULL);

  if (first)
    url =
        g_strdup_printf ("trino://test@%s/iceberg/conformance_%08x",
                         strstr (g_getenv ("MILLRACE_TEST_TRINO_URL"), "//") + 2, g_random_int ());
  *self = (Bench){ open_url (url, zone), open_url (mr_test_postgres_get_url (server), zone),
                   sample_open (zone), mr_dialect_for_zone (mr_dialect_trino (), name),
                   g_hash_table_new_full (g_str_hash, g_str_equal, g_free,
                                          (GDestroyNotify) g_ptr_array_unref) };
  g_assert_cmpint (sqlite3_exec (self->db, edges, NULL, NULL, NULL), ==, SQLITE_OK);
  if (first)
    {
      g_autofree char *plain = sample_dup_script (NULL, NULL);
      g_autofree char *sample = sample_dup_script (self->dialect, mr_trino_name_type);
      g_autofree char *edge = edge_dup_script (self->dialect, mr_trino_name_type);

      execute (self->postgres, plain);
      execute (self->trino, sample);
      execute (self->trino, edge);
    }
}

static void
report (const Case *self, const char *what)
{
  g_test_message ("%s: %s", self->text, what);
  g_test_fail ();
}

static gboolean
agrees (const MrValue *given, const MrValue *expected, gboolean roughly)
{
  g_autofree char *a = mr_value_to_string (given);
  g_autofree char *b = mr_value_to_string (expected);

  if (a == NULL || b == NULL)
    return a == b;
  return roughly && !g_str_equal (a, b) ? fabs (g_ascii_strtod (a, NULL) - g_ascii_strtod (b, NULL))
                                              <= 1e-14 * fabs (g_ascii_strtod (b, NULL))
                                        : mr_value_compare (given, expected) == 0;
}

static void
compare_value (const Case *self, const MrValue *given, const MrValue *expected, const char *whose,
               gboolean roughly)
{
  g_autofree char *a = mr_value_describe (given);
  g_autofree char *b = mr_value_describe (expected);
  g_autofree char *what = g_strdup_printf ("Trino gives %s, and %s %s", a, whose, b);

  if (!agrees (given, expected, roughly))
    report (self, what);
}

/* Their last digit is open on every engine, as docs/expressions.md says. */
static gboolean
find_open_digit (MrExpr *expr, gpointer data)
{
  static const char *const names[] = { "^", "power", "exp", "ln", "log", "corr", NULL };

  *(gboolean *) data |= expr->kind == MR_EXPR_CALL && g_strv_contains (names, expr->function->name);
  return TRUE;
}

static void
compare_case (Bench *bench, const Case *self, const MrBatch *rows, guint column)
{
  MrType type = self->expr->type;
  gboolean roughly = type.kind == MR_KIND_FLOAT || type.inexact, open = FALSE;
  g_autoptr (GArray) fields = mr_fields_new ();
  g_autoptr (MrBatch) reference = NULL;
  g_autoptr (GError) error = NULL;

  mr_expr_walk (self->expr, find_open_digit, &open);
  mr_fields_add (fields, "result", roughly ? mr_type_of (MR_KIND_FLOAT) : type);
  if (self->plain != NULL)
    {
      g_autofree char *sql = g_strdup_printf ("SELECT result%s FROM (%s) AS q",
                                              roughly ? "::float8" : "", self->plain);

      reference = mr_session_fetch (bench->postgres, sql, fields, 0, &error);
    }
  if (error != NULL)
    report (self, error->message);
  g_assert_cmpuint (rows->n_rows, ==, self->values->len);
  for (guint r = 0; r < rows->n_rows; r++)
    {
      const MrValue *given = &mr_batch_get_row (rows, r)[column];

      compare_value (self, given, self->values->pdata[r], "SQLite", open);
      if (reference != NULL)
        compare_value (self, given, mr_batch_get_row (reference, r), "PostgreSQL", roughly);
    }
}

/* docs/trino.md has the range of a decimal whose scale is free. Either the dialect's guard or
 * Trino may be the first to meet its end. */
static gboolean
is_past_range (const Case *self, const GError *error)
{
  return (self->plain == NULL
          || g_regex_match_simple ("holds 14 digits|Decimal overflow", error->message, G_REGEX_RAW,
                                   0))
         && error->code == MR_ERROR_MISFIT
         && (self->expr->type.scale == MR_SCALE_ANY
             || strstr (self->sql, "decimal(38, " G_STRINGIFY (MR_TRINO_FREE_SCALE)) != NULL);
}

/* A query that fails is halved, until the case at fault stands alone. */
static void
run_cases (Bench *bench, Case **cases, guint n, const char *tail)
{
  g_autoptr (GString) sql = g_string_new ("SELECT ");
  g_autoptr (GArray) fields = mr_fields_new ();
  g_autoptr (GError) error = NULL;
  g_autoptr (MrBatch) rows = NULL;

  for (guint i = 0; i < n; i++)
    {
      g_string_append_printf (sql, "%s%s", i > 0 ? ", " : "", cases[i]->sql);
      mr_fields_add (fields, "result", cases[i]->expr->type);
    }
  rows = mr_session_fetch (bench->trino, g_string_append (sql, tail)->str, fields, 0, &error);
  if (cases[0]->values == NULL)
    {
      if (rows != NULL || error->code != MR_ERROR_MISFIT)
        report (cases[0], rows != NULL ? "Trino gives no error" : error->message);
    }
  else if (rows != NULL)
    for (guint i = 0; i < n; i++)
      compare_case (bench, cases[i], rows, i);
  else if (n > 1)
    {
      run_cases (bench, cases, n / 2, tail);
      run_cases (bench, cases + n / 2, n - n / 2, tail);
    }
  else if (!is_past_range (cases[0], error))
    report (cases[0], error->message);
}

/* Takes @expr and @text. */
static void
add_case (Bench *bench, MrExpr *expr, char *text, gboolean is_plain)
{
  Case *self = g_new0 (Case, 1);
  g_autofree char *query = sample_make_query ("", expr);
  const char *tail = query + strlen ("SELECT  AS result");
  g_autoptr (MrExpr) constant = edge_make_constant (expr);

  *self = (Case){ text, is_plain ? sample_make_query (text, expr) : NULL, expr };
  bench->n_cases++;
  if (!mr_dialect_supports (bench->dialect, expr)
      || !mr_dialect_supports (bench->dialect, constant))
    {
      case_free (self);
      return;
    }
  bench->n_supported++;
  self->sql = sample_print_in (bench->dialect, expr);
  self->values = sample_evaluate (bench->db, expr, NULL);
  if (self->values == NULL)
    {
      run_cases (bench, &self, 1, tail);
      case_free (self);
      return;
    }
  if (!g_hash_table_contains (bench->groups, tail))
    g_hash_table_insert (bench->groups, g_strdup (tail),
                         g_ptr_array_new_with_free_func (case_free));
  g_ptr_array_add (g_hash_table_lookup (bench->groups, tail), self);
}

static void
finish (Bench *self)
{
  GHashTableIter iter;
  GPtrArray *cases;
  gpointer tail;

  g_hash_table_iter_init (&iter, self->groups);
  while (g_hash_table_iter_next (&iter, &tail, (gpointer *) &cases))
    for (guint i = 0; i < cases->len; i += CASES_IN_A_QUERY)
      run_cases (self, (Case **) cases->pdata + i, MIN (CASES_IN_A_QUERY, cases->len - i), tail);
  g_test_message ("Trino runs %u of %u cases", self->n_supported, self->n_cases);
  g_assert_cmpuint (self->n_supported, >, 0);
  g_hash_table_unref (self->groups);
  mr_session_close (self->trino);
  mr_session_close (self->postgres);
  sqlite3_close (self->db);
}

static void
compare_file (const char *name, const char *zone)
{
  g_auto (GStrv) lines = sample_read_cases (name);
  Bench bench;

  open_bench (&bench, zone);
  for (char **line = lines; *line != NULL; line++)
    {
      MrExpr *expr = sample_check (*line + strspn (*line, "=!"), NULL, NULL);

      if (expr != NULL)
        add_case (&bench, expr, g_strdup (*line), **line != '=' && **line != '!');
    }
  finish (&bench);
}

static void
test_file (gconstpointer name)
{
  compare_file (name, "UTC");
}

static void
test_other_zone (void)
{
  compare_file ("times.txt", "America/New_York");
}

/* MILLRACE_EDGE_CASES sets the number of calls for each signature. */
static void
test_edges (void)
{
  const char *chosen = g_getenv ("MILLRACE_EDGE_CASES");
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  g_autoptr (GPtrArray) cases =
      edge_make_cases (random, chosen != NULL ? (guint) g_ascii_strtoull (chosen, NULL, 10) : 3);
  Bench bench;

  open_bench (&bench, "UTC");
  for (guint i = 0; i < cases->len; i++)
    add_case (&bench, mr_expr_ref (cases->pdata[i]), edge_describe (cases->pdata[i]), FALSE);
  finish (&bench);
}

int
main (int argc, char **argv)
{
  MrValue now = mr_value_text (SAMPLE_NOW "+00:00"), limit = mr_value_integer (3);
  int status;

  g_test_init (&argc, &argv, NULL);
  g_test_set_nonfatal_assertions ();
  now.kind = MR_KIND_TIMESTAMPTZ;
  parameters = g_hash_table_new (g_str_hash, g_str_equal);
  g_hash_table_insert (parameters, (char *) MR_PARAMETER_NOW, &now);
  g_hash_table_insert (parameters, (char *) MR_PARAMETER_VARIABLE "Limit", &limit);
  if (g_getenv ("MILLRACE_TEST_TRINO_URL") == NULL || (server = mr_test_postgres_start ()) == NULL)
    g_error ("This needs PostgreSQL and a cluster. Run it with ./run test cluster.");
  for (gsize i = 0; sample_case_files[i] != NULL; i++)
    {
      g_autofree char *path = g_strconcat ("/cluster/conformance/", sample_case_files[i], NULL);

      g_test_add_data_func (path, sample_case_files[i], test_file);
    }
  g_test_add_func ("/cluster/conformance/other-zone", test_other_zone);
  g_test_add_func ("/cluster/conformance/edges", test_edges);
  status = g_test_run ();
  mr_test_postgres_stop (server);
  g_hash_table_unref (parameters);
  return status;
}
