/* Each line of conformance/ is an expression over the sample table. On SQLite it must have the type
 * and values that plain PostgreSQL gives, or after a "!" be an error on both. Through each server's
 * dialect it must give exactly what it gives on SQLite. A line that starts with "=" is held only to
 * the latter, because Millrace differs from PostgreSQL there. */
#include "base/mr-decimal.h"
#include "base/mr-error.h"
#include "edge-cases.h"
#include "mr-test-mariadb.h"
#include "mr-test-postgres.h"
#include "sample-server.h"
#include "sql/mr-function.h"

#include <libpq-fe.h>
#include <math.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC (PGconn, PQfinish)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (PGresult, PQclear)

typedef struct
{
  MrTestPostgres *postgres;
  MrTestMariadb *mariadb;
  PGconn *reference;
  SampleServer *servers[2];
} World;

/* The tests share the servers, which take long to start. */
static World world;

static MrKind
get_kind (Oid type)
{
  static const struct
  {
    Oid type;
    MrKind kind;
  } kinds[] = {
    { 16, MR_KIND_BOOLEAN },     { 17, MR_KIND_BYTES },         { 20, MR_KIND_INTEGER },
    { 21, MR_KIND_INTEGER },     { 23, MR_KIND_INTEGER },       { 114, MR_KIND_JSON },
    { 701, MR_KIND_FLOAT },      { 1082, MR_KIND_DATE },        { 1083, MR_KIND_TIME },
    { 1114, MR_KIND_TIMESTAMP }, { 1184, MR_KIND_TIMESTAMPTZ }, { 1186, MR_KIND_INTERVAL },
    { 1700, MR_KIND_DECIMAL },   { 2950, MR_KIND_UUID },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (kinds); i++)
    if (kinds[i].type == type)
      return kinds[i].kind;
  return MR_KIND_TEXT;
}

/* Floats and quotients agree to 14 digits; anything else has the same text. */
static gboolean
agrees (const MrValue *value, MrType type, const char *expected)
{
  g_autofree char *given = mr_value_to_string (value);
  MrScratch scratch;
  MrValue wanted;

  if (given == NULL || expected == NULL || g_str_equal (given, expected))
    return g_strcmp0 (given, expected) == 0;
  if (type.kind == MR_KIND_FLOAT || type.inexact)
    return fabs (g_ascii_strtod (given, NULL) - g_ascii_strtod (expected, NULL))
           <= 1e-14 * fabs (g_ascii_strtod (expected, NULL));
  return (type.kind == MR_KIND_DECIMAL || type.kind == MR_KIND_BOOLEAN
          || type.kind == MR_KIND_TIMESTAMPTZ)
         && mr_value_parse (mr_type_of (type.kind), expected, strlen (expected), NULL, &scratch,
                            &wanted, NULL)
         && mr_value_compare (value, &wanted) == 0;
}

static char *
compare_rows (const GPtrArray *values, MrType type, const PGresult *result)
{
  MrKind kind = get_kind (PQftype (result, 0));

  /* PostgreSQL sums bigints as a numeric. */
  if (kind != type.kind && !(kind == MR_KIND_DECIMAL && type.kind == MR_KIND_INTEGER))
    return g_strdup_printf ("%s, not %s", mr_kind_get_name (type.kind), mr_kind_get_name (kind));
  g_assert_cmpint (values->len, ==, PQntuples (result));
  for (int row = 0; row < PQntuples (result); row++)
    {
      const char *expected = PQgetisnull (result, row, 0) ? NULL : PQgetvalue (result, row, 0);
      g_autofree char *given = mr_value_to_string (values->pdata[row]);

      if (!agrees (values->pdata[row], type, expected))
        return g_strdup_printf ("row %d is [%s], not [%s]", row + 1, given != NULL ? given : "NULL",
                                expected != NULL ? expected : "NULL");
    }
  return NULL;
}

static void
report (const char *what, const char *zone, char *difference)
{
  if (difference != NULL)
    {
      g_test_message ("%s in %s: %s", what, zone, difference);
      g_test_fail ();
    }
  g_free (difference);
}

/* Returns: (transfer full) (nullable): how SQLite, which gave @values or @error, differs. */
static char *
compare_reference (const char *line, MrExpr *expr, const GPtrArray *values, const GError *error)
{
  gboolean must_fail = line[0] == '!';
  g_autofree char *query = sample_make_query (line + must_fail, expr);
  g_autoptr (PGresult) result = PQexec (world.reference, query);

  if ((PQresultStatus (result) != PGRES_TUPLES_OK) != must_fail)
    return g_strdup_printf ("PostgreSQL says: %.80s",
                            must_fail ? "no error"
                                      : PQresultErrorField (result, PG_DIAG_MESSAGE_PRIMARY));
  if (values == NULL)
    return must_fail && error->code != MR_ERROR_FAILED ? NULL : g_strdup (error->message);
  return must_fail ? g_strdup ("no error") : compare_rows (values, expr->type, result);
}

static MrExpr *
check_line (const char *line, GError **error)
{
  return sample_check (line + strspn (line, "=!"), NULL, error);
}

static void
compare_line (sqlite3 *db, const char *line, const char *zone)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (MrExpr) expr = check_line (line, &error);
  g_autoptr (GPtrArray) values = expr != NULL ? sample_evaluate (db, expr, &error) : NULL;

  if (line[0] != '=')
    report (line, zone, compare_reference (line, expr, values, error));
  else if (expr == NULL || (values == NULL) != (line[1] == '!'))
    report (line, zone, g_strdup (error != NULL ? error->message : "no error"));
  for (gsize i = 0; expr != NULL && i < G_N_ELEMENTS (world.servers); i++)
    report (line, zone, sample_server_compare (world.servers[i], expr, values));
}

static void
execute (const char *sql)
{
  g_autoptr (PGresult) result = PQexec (world.reference, sql);

  g_assert_cmpstr (PQresultErrorMessage (result), ==, "");
}

/* Returns: (transfer full) (nullable): SQLite, with the servers running and in the same zone. */
static sqlite3 *
enter_zone (const char *name)
{
  g_autoptr (GTimeZone) zone = g_time_zone_new_identifier (name);
  g_autofree char *setting = g_strdup_printf ("SET timezone = '%s'", name);

  if (world.postgres == NULL)
    world.postgres = mr_test_postgres_start ();
  if (world.mariadb == NULL)
    world.mariadb = mr_test_mariadb_start ();
  if (world.postgres == NULL || world.mariadb == NULL)
    return NULL;
  if (world.reference == NULL)
    {
      g_autofree char *script = sample_dup_script (NULL, NULL);

      world.reference = PQconnectdb (mr_test_postgres_get_url (world.postgres));
      execute (script);
      world.servers[0] = sample_server_open_postgresql (mr_test_postgres_get_url (world.postgres));
      world.servers[1] = sample_server_open_mariadb (mr_test_mariadb_get_port (world.mariadb));
    }
  execute (setting);
  for (gsize i = 0; i < G_N_ELEMENTS (world.servers); i++)
    sample_server_set_zone (world.servers[i], name);
  return sample_open (zone);
}

static void
compare_file (const char *name, const char *zone)
{
  g_autoptr (sqlite3) db = enter_zone (zone);
  g_auto (GStrv) lines = sample_read_cases (name);

  for (char **line = lines; db != NULL && *line != NULL; line++)
    compare_line (db, *line, zone);
}

static void
test_cases (void)
{
  for (gsize i = 0; sample_case_files[i] != NULL; i++)
    compare_file (sample_case_files[i], "UTC");
  compare_file ("times.txt", "America/New_York");
  compare_file ("times.txt", "Asia/Kolkata");
}

static gboolean
find_long_operand (MrExpr *expr, gpointer data)
{
  const MrValue *value = mr_expr_get_constant (expr);

  if (value != NULL && (value->kind == MR_KIND_DECIMAL || value->kind == MR_KIND_INTEGER))
    *(gboolean *) data |= !mr_decimal_is_narrow (mr_decimal_from_value (value));
  return TRUE;
}

/* Whether the manual lists @difference among the limits and the differences of engines. */
static gboolean
is_documented (MrExpr *expr, const char *difference)
{
  static const char *const messages[] = { "underflow", "[NaN]", "MariaDB holds 35 digits",
                                          "max_allowed_packet" };
  static const char *const limited[] = { "^",    "power", "log", "div", "make_interval",
                                         "lpad", "rpad",  NULL };
  g_autoptr (MrExpr) constant = edge_make_constant (expr);
  gboolean found = FALSE;

  for (gsize i = 0; i < G_N_ELEMENTS (messages); i++)
    found |= strstr (difference, messages[i]) != NULL;
  if (g_strv_contains (limited, expr->name)
      || (g_str_has_prefix (expr->name, "substr")
          && strstr (difference, "integer out of range") != NULL))
    mr_expr_walk (constant, find_long_operand, &found);
  return found;
}

/* Returns: whether all engines gave one value. */
static gboolean
compare_edge (sqlite3 *db, MrExpr *expr)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GPtrArray) values = sample_evaluate (db, expr, &error);
  g_autofree char *what = edge_describe (expr);
  gboolean same = values != NULL;

  if (g_error_matches (error, MR_ERROR, MR_ERROR_FAILED))
    report (what, "UTC", g_strdup (error->message));
  for (gsize i = 0; i < G_N_ELEMENTS (world.servers); i++)
    {
      g_autofree char *difference = sample_server_compare (world.servers[i], expr, values);

      same &= difference == NULL;
      if (difference != NULL && !is_documented (expr, difference))
        report (what, "UTC", g_steal_pointer (&difference));
    }
  return same;
}

/* MILLRACE_EDGE_CASES sets the number of calls for each signature. */
static void
test_edges (void)
{
  const char *chosen = g_getenv ("MILLRACE_EDGE_CASES");
  g_autoptr (sqlite3) db = enter_zone ("UTC");
  g_autofree char *script = edge_dup_script (mr_dialect_sqlite (), NULL);
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  g_autoptr (GPtrArray) cases =
      edge_make_cases (random, chosen != NULL ? (guint) g_ascii_strtoull (chosen, NULL, 10) : 12);
  g_autoptr (GPtrArray) valid = g_ptr_array_new ();

  if (db == NULL)
    return;
  g_assert_cmpint (sqlite3_exec (db, script, NULL, NULL, NULL), ==, SQLITE_OK);
  for (guint i = 0; i < cases->len; i++)
    if (compare_edge (db, cases->pdata[i]))
      g_ptr_array_add (valid, cases->pdata[i]);
  g_assert_cmpuint (valid->len, >, cases->len / 2);
  for (guint i = 0; i < valid->len / 2; i++)
    {
      g_autoptr (MrExpr) nested = edge_nest (random, valid);

      compare_edge (db, nested);
    }
}

/* Each server must give @expected, or an error with that message, for @expr in @pattern. */
static void
assert_on_servers (const char *pattern, MrExpr *expr, const char *expected)
{
  for (gsize i = 0; i < G_N_ELEMENTS (world.servers); i++)
    {
      g_autofree char *printed = sample_server_print (world.servers[i], expr);
      g_autoptr (GString) sql = g_string_new (pattern);
      g_autoptr (GError) error = NULL;
      g_autoptr (GPtrArray) rows = NULL;

      g_string_replace (sql, "{}", printed, 0);
      rows = sample_server_query (world.servers[i], sql->str, &error);
      g_assert_cmpstr (rows != NULL ? rows->pdata[0] : error->message, ==, expected);
    }
  mr_expr_unref (expr);
}

static MrExpr *
new_forbidden (const char *wrong, const char *message, MrKind kind)
{
  return mr_expr_call ("case", sample_check (wrong, NULL, NULL),
                       mr_expr_fail (sample_check (message, NULL, NULL), mr_type_of (kind)),
                       mr_expr_new_null (mr_type_of (kind)), NULL);
}

static void
test_failures (void)
{
  g_autoptr (sqlite3) db = enter_zone ("UTC");
  const char *groups = "SELECT {} FROM t GROUP BY g ORDER BY min(id)";

  if (db == NULL)
    return;
  for (MrKind kind = MR_KIND_BOOLEAN; kind < MR_KIND_INTERVAL; kind++)
    {
      assert_on_servers ("SELECT {} FROM t", new_forbidden ("id > 7", "'Never.'", kind), NULL);
      assert_on_servers ("SELECT {} FROM t",
                         new_forbidden ("id = 6", "'“' || s || '” isn''t \"it\".'", kind),
                         "“50%_x” isn't \"it\".");
    }
  assert_on_servers ("SELECT count(*) FROM t WHERE {}",
                     new_forbidden ("id > 7", "'Never.'", MR_KIND_BOOLEAN), "0");
  assert_on_servers (groups, new_forbidden ("count(*) > 3", "'Never.'", MR_KIND_BOOLEAN), NULL);
  assert_on_servers (groups, new_forbidden ("count(*) > 3", "g", MR_KIND_BOOLEAN), NULL);
  assert_on_servers (groups, new_forbidden ("count(*) = 2", "'Twice: ' || g", MR_KIND_BOOLEAN),
                     "Twice: b");
  assert_on_servers ("SELECT g FROM t GROUP BY g HAVING {}",
                     new_forbidden ("count(*) = 2", "'Twice: ' || g", MR_KIND_BOOLEAN), "Twice: b");
  assert_on_servers ("SELECT {} FROM t GROUP BY i ORDER BY min(id)",
                     sample_check ("CASE WHEN min(i) <> 0 THEN 100 / i END", NULL, NULL), "10");
  assert_on_servers (
      "SELECT {} FROM t",
      mr_expr_fit_labelled (sample_check ("n", NULL, NULL), mr_type_decimal (5, 1), "column “n”"),
      "column “n”: The value -19.99 does not fit type decimal(5,1).");
  assert_on_servers (
      "SELECT {} FROM t",
      mr_expr_fit (sample_check ("s", NULL, NULL), (MrType){ MR_KIND_TEXT, .length = 5 }),
      "The value 'apple pie' does not fit type text(5).");
}

static void
test_endless_recursion (void)
{
  g_autoptr (sqlite3) db = enter_zone ("UTC");
  g_autoptr (MrExpr) step =
      mr_expr_call ("recursed", sample_check ("id + 1", NULL, NULL), mr_expr_new_text ("r"), NULL);
  g_autoptr (GError) error = NULL;
  g_autofree char *printed = NULL;
  g_autofree char *sql = NULL;

  if (db == NULL)
    return;
  g_setenv ("MILLRACE_RECURSION_ROWS", "100", TRUE);
  printed = sample_server_print (world.servers[0], step);
  sql = g_strdup_printf ("WITH RECURSIVE r (id) AS (SELECT 1::bigint UNION ALL SELECT %s FROM r) "
                         "SELECT max(id) FROM (SELECT id FROM r LIMIT 200) AS cut",
                         printed);
  g_assert_null (sample_server_query (world.servers[0], sql, &error));
  g_assert_nonnull (strstr (error->message, "“r” has passed the limit of 100 rows"));
}

static void
test_letter_case (void)
{
  g_autoptr (sqlite3) db = enter_zone ("UTC");
  g_autoptr (GString) text = g_string_new (NULL);

  for (gunichar c = 1; db != NULL && c <= 0x20000; c++)
    {
      if (g_unichar_validate (c))
        g_string_append_unichar (text, c);
      for (int upper = 0; upper < 2 && c % 2048 == 0; upper++)
        {
          g_autoptr (MrExpr) expr =
              mr_expr_call (upper ? "upper" : "lower", mr_expr_new_text (text->str), NULL);

          compare_edge (db, expr);
        }
      g_string_truncate (text, c % 2048 == 0 ? 0 : text->len);
    }
}

static void
test_indexes (void)
{
  static const char *const conditions[] = { "id = 3",
                                            "id BETWEEN 2 AND var('limit')",
                                            "id IS NOT DISTINCT FROM 3",
                                            "g = 'a'",
                                            "g IN ('a', 'b')",
                                            "d >= '2024-01-01'",
                                            "n < 5",
                                            "n IS NOT DISTINCT FROM 5" };
  g_autoptr (sqlite3) db = enter_zone ("UTC");

  for (gsize i = 0; db != NULL && i < G_N_ELEMENTS (conditions); i++)
    {
      g_autoptr (MrExpr) expr = sample_check (conditions[i], NULL, NULL);
      g_autofree char *printed = sample_server_print (world.servers[0], expr);
      g_autofree char *sql = g_strdup_printf (
          "DROP INDEX IF EXISTS chosen; CREATE INDEX chosen ON t (%.*s); SET LOCAL enable_seqscan "
          "= off; EXPLAIN (FORMAT JSON) SELECT * FROM t WHERE %s",
          (int) strcspn (conditions[i], " "), conditions[i], printed);
      g_autoptr (GPtrArray) rows = sample_server_query (world.servers[0], sql, NULL);

      g_assert_nonnull (strstr (rows->pdata[0], "Index Cond"));
    }
}

static gboolean
note_function (MrExpr *expr, gpointer data)
{
  if (expr->kind == MR_EXPR_CALL)
    g_hash_table_add (data, (gpointer) expr->function);
  return TRUE;
}

/* The checker turns these into parameters or casts; the last three are the planner's. */
static const char *const never_called[] = {
  "var", "now",  "current_date", "localtimestamp", "localtime", "date",
  "fit", "fail", "recursed",     "fits",           NULL
};

static void
test_coverage (void)
{
  g_autoptr (GHashTable) seen = g_hash_table_new (NULL, NULL);

  for (gsize i = 0; sample_case_files[i] != NULL; i++)
    {
      g_auto (GStrv) lines = sample_read_cases (sample_case_files[i]);

      for (char **line = lines; *line != NULL; line++)
        {
          g_autoptr (MrExpr) expr =
              **line != '!' && **line != '=' ? check_line (*line, NULL) : NULL;

          if (expr != NULL)
            mr_expr_walk (expr, note_function, seen);
        }
    }
  for (const MrFunctionCategory *category = mr_function_get_categories (); category->title != NULL;
       category++)
    for (const MrFunction *function = category->functions; function->name != NULL; function++)
      if (!g_hash_table_contains (seen, function)
          && !g_strv_contains (never_called, function->name))
        report (function->name, function->signature, g_strdup ("there is no case"));
}

int
main (int argc, char **argv)
{
  int status;

  g_test_init (&argc, &argv, NULL);
  g_test_set_nonfatal_assertions ();
  g_test_add_func ("/sql/conformance/coverage", test_coverage);
  g_test_add_func ("/sql/conformance/cases", test_cases);
  g_test_add_func ("/sql/conformance/edges", test_edges);
  g_test_add_func ("/sql/conformance/failures", test_failures);
  g_test_add_func ("/sql/conformance/endless-recursion", test_endless_recursion);
  g_test_add_func ("/sql/conformance/letter-case", test_letter_case);
  g_test_add_func ("/sql/conformance/indexes", test_indexes);
  status = g_test_run ();
  for (gsize i = 0; i < G_N_ELEMENTS (world.servers); i++)
    g_clear_pointer (&world.servers[i], sample_server_free);
  g_clear_pointer (&world.reference, PQfinish);
  g_clear_pointer (&world.postgres, mr_test_postgres_stop);
  g_clear_pointer (&world.mariadb, mr_test_mariadb_stop);
  return status;
}
