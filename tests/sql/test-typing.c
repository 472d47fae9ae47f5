/* What a comparison with PostgreSQL cannot show: types, messages, the SQL and the manual. */
#include "base/mr-error.h"
#include "mr-test-files.h"
#include "sample-table.h"
#include "sql/mr-function.h"

static MrExpr *
check (const char *text)
{
  g_autoptr (GError) error = NULL;
  MrExpr *expr = sample_check (text, NULL, &error);

  g_assert_no_error (error);
  return expr;
}

/* Takes @expr. Returns: (transfer full): the first value, or the error. */
static char *
evaluate (MrExpr *expr)
{
  g_autoptr (GTimeZone) zone = g_time_zone_new_offset (-5 * 3600);
  g_autoptr (sqlite3) db = sample_open (zone);
  g_autoptr (GError) error = NULL;
  g_autoptr (GPtrArray) values = sample_evaluate (db, expr, &error);

  mr_expr_unref (expr);
  return values != NULL ? mr_value_to_string (values->pdata[0]) : g_strdup (error->message);
}

static void
test_types_and_sql (void)
{
  static const struct
  {
    const char *text, *type;
    gboolean nullable;
    const char *sql;
  } cases[] = {
    { "T.ID + 2 * i", "integer", TRUE, "mr_integer(id + 2 * i)" },
    { "n > 5 AND d < '2024-01-01'", "boolean", TRUE, "n > 5 AND d < '2024-01-01'" },
    { "n = id", "boolean", TRUE, "n = id" },
    { "sum(n * i)", "decimal(*,2)", TRUE, "mr_decimal_sum_of_products(n, i)" },
    { "n * n", "decimal(*,4)", TRUE, "mr_decimal_mul(n, n)" },
    { "avg(n)", "decimal", TRUE, "mr_decimal_avg(n)" },
    { "coalesce(n, 0)", "decimal(10,2)", FALSE, "coalesce(n, 0)" },
    { "CASE WHEN b THEN n END", "decimal(10,2)", TRUE, "CASE WHEN b THEN n END" },
    { "i NOT IN (1, 2)", "boolean", TRUE, "i NOT IN (1, 2)" },
    { "g || 'it''s'", "text", FALSE, "g || 'it''s'" },
    { "var('limit')", "integer", TRUE, ":var_Limit" },
    { "rank() OVER (ORDER BY id, i DESC)", "integer", FALSE,
      "rank() OVER (ORDER BY id, i DESC NULLS FIRST)" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (MrExpr) expr = check (cases[i].text);
      g_autofree char *type = mr_type_to_string (expr->type);
      g_autofree char *sql = sample_print (expr);

      g_assert_cmpstr (sql, ==, cases[i].sql);
      g_assert_cmpstr (type, ==, cases[i].type);
      g_assert_cmpint (expr->nullable, ==, cases[i].nullable);
    }
}

static void
test_errors (void)
{
  static const struct
  {
    const char *text, *place, *message;
  } cases[] = {
    { "1 + tss", "tss", "Did you mean “ts”?" },
    { "1 + x.id", "x.id", "no input “x”" },
    { "g || lowr(s)", "lowr(s)", "Did you mean “lower”?" },
    { "ifnull(i, 0)", "ifnull(i, 0)", "coalesce(a, b)" },
    { "random()", "random()", "a new value each time" },
    { "d > '2024-13-01'", "'2024-13-01'", "date" },
    { "date_trunc('mnth', ts)", "'mnth'", "Did you mean “month”?" },
    { "round(f, 2)", "round(f, 2)", "does not take (float, integer)" },
    { "max(count(*))", "count(*)", "not allowed here" },
    { "count(*) OVER (ORDER BY d RANGE '1 month' PRECEDING)", "'1 month'", "Count in days" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (GError) error = NULL;
      g_autofree char *place = NULL;
      MrSpan where;

      g_assert_null (sample_check (cases[i].text, &where, &error));
      mr_assert_error_has (error, cases[i].message);
      place = g_strndup (cases[i].text + where.start, (gsize) (where.end - where.start));
      g_assert_cmpstr (place, ==, cases[i].place);
    }
}

static void
test_values (void)
{
  static const char *const cases[][2] = {
    { "now()", "2031-04-02 01:30:00+00:00" },
    { "current_date", "2031-04-01" },
    { "localtimestamp", "2031-04-01 20:30:00" },
    { "age(date '2030-03-31')", "1 year 1 day" },
    { "var('Limit') * 2", "6" },
    { "2 / 3.0", "0.666666666666667" },
    { "2 / 3.0 * 1.19", "0.793333333333334" },
    /* Added in this order, floats would give 0. */
    { "sum(CASE id WHEN 1 THEN 1e100 WHEN 7 THEN -1e100 ELSE 1::float8 END)", "5" },
    { "sum(9223372036854775807 - id)",
      "Integer overflow: a result is out of range for 64 bits. Cast an operand to decimal." },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autofree char *value = evaluate (check (cases[i][0]));

      g_assert_cmpstr (value, ==, cases[i][1]);
    }
}

static MrExpr *
fail_if (const char *condition)
{
  return mr_expr_call ("case", check (condition),
                       mr_expr_fail (mr_expr_new_text ("reached"), mr_type_of (MR_KIND_INTEGER)),
                       mr_expr_new_integer (1), NULL);
}

static void
test_fit_and_fail (void)
{
  g_autoptr (MrExpr) wider = mr_expr_fit (check ("n"), mr_type_decimal (12, 3));
  g_autofree char *sql = sample_print (wider);
  g_autofree char *misfit =
      evaluate (mr_expr_fit_labelled (check ("n"), mr_type_decimal (5, 1), "Column “x”"));
  g_autofree char *midnight =
      evaluate (mr_expr_fit (check ("d::timestamptz"), mr_type_of (MR_KIND_DATE)));
  g_autofree char *passed = evaluate (fail_if ("id > 7"));
  g_autofree char *reached = evaluate (fail_if ("id = 7"));

  g_assert_cmpstr (sql, ==, "n");
  mr_assert_contains (misfit, "Column “x”: ");
  mr_assert_contains (misfit, "-19.99");
  mr_assert_contains (misfit, "decimal(5,1)");
  g_assert_cmpstr (midnight, ==, "2024-02-29");
  g_assert_cmpstr (passed, ==, "1");
  g_assert_cmpstr (reached, ==, "reached");
}

static void
test_long_chains (void)
{
  static const struct
  {
    const char *first, *next;
    int count;
    const char *last, *value;
  } cases[] = {
    { "id = 0", " OR id = 0", 3000, " OR b", "true" },
    { "length(g", " || g", 150, ")", "151" },
    { "n", " + n - 1", 75, "", "-67.40" },
    { "id", " + id", 150, "", "151" },
    { "CASE", " WHEN id = 0 THEN 0", 2000, " ELSE 5 END", "5" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (GString) text = g_string_new (cases[i].first);
      g_autofree char *value = NULL;

      for (int j = 0; j < cases[i].count; j++)
        g_string_append (text, cases[i].next);
      value = evaluate (check (g_string_append (text, cases[i].last)->str));
      g_assert_cmpstr (value, ==, cases[i].value);
    }
}

typedef struct
{
  GHashTable *supported, *refused; /* names of functions */
} Reach;

static gboolean
note_name (MrExpr *expr, gpointer data)
{
  if (expr->kind == MR_EXPR_CALL)
    g_hash_table_add (data, (gpointer) expr->function->name);
  return TRUE;
}

static gboolean
note_reach (MrExpr *expr, gpointer data)
{
  const MrDialect *dialect = mr_dialect_for_zone (mr_dialect_mariadb (), "UTC");
  const Reach *reach = data;
  gboolean blamed = TRUE;

  if (expr->kind != MR_EXPR_CALL)
    return TRUE;
  /* A call is not to blame for its operands. */
  for (guint i = 0; i < expr->args->len; i++)
    blamed &= mr_dialect_supports (dialect, expr->args->pdata[i]);
  if (mr_dialect_supports (dialect, expr))
    mr_expr_walk (expr, note_name, reach->supported);
  else if (blamed || expr->type.kind == MR_KIND_INTERVAL)
    g_hash_table_add (reach->refused, (gpointer) expr->function->name);
  return TRUE;
}

/* Finds out what MariaDB evaluates from the conformance cases, which have every signature. */
static void
find_reach (const Reach *reach)
{
  for (const char *const *file = sample_case_files; *file != NULL; file++)
    {
      g_auto (GStrv) lines = sample_read_cases (*file);

      for (char **line = lines; *line != NULL; line++)
        {
          g_autoptr (MrExpr) expr = sample_check (*line + (**line == '='), NULL, NULL);

          if (expr != NULL)
            mr_expr_walk (expr, note_reach, (gpointer) reach);
        }
    }
}

static const char *
describe_reach (const Reach *reach, const MrFunction *function)
{
  static const char *const zoned[] = { "current_date", "localtimestamp", "localtime", NULL };

  if (g_strv_contains (zoned, function->name))
    return "in UTC";
  if (!g_hash_table_contains (reach->supported, function->name))
    return function->spelling == NULL ? "yes" : "no";
  return g_hash_table_contains (reach->refused, function->name) ? "in part" : "yes";
}

static void
append_reference_row (const Reach *reach, const MrFunction *function, GString *out)
{
  g_autoptr (GPtrArray) aliases = mr_function_list_aliases (function);
  g_autoptr (GString) usage = g_string_new (function->usage);

  g_string_replace (usage, "|", "\\|", 0);
  g_string_append_printf (out, "| `%s` | %s", usage->str, function->help);
  for (guint i = 0; i < aliases->len; i++)
    g_string_append_printf (out, "%s`%s`", i == 0 ? " Also " : ", ",
                            (const char *) aliases->pdata[i]);
  g_string_append_printf (out, "%s | %s |\n", aliases->len > 0 ? "." : "",
                          describe_reach (reach, function));
}

static void
test_odbc (void)
{
  static const struct
  {
    const char *text, *sql;
  } cases[] = {
    { "id = 3 AND (i < -1 OR s IS NOT NULL)", "id = 3 AND (i < -1 OR s IS NOT NULL)" },
    { "d NOT BETWEEN '2024-01-01' AND '2024-02-01'",
      "d NOT BETWEEN {d '2024-01-01'} AND {d '2024-02-01'}" },
    { "i IN (1, var('limit'))", "i IN (1, :var_Limit)" },
    { "s = 'a'" },
    { "id + 1 = 3" },
    { "n > 1" },
    { "b AND id = 1" },
    { "NOT b" },
    { "b IS NOT TRUE" },
    { "i IS DISTINCT FROM 1" },
    { "i = NULL" },
    { "d > '0001-01-01'" },
    { "(id = 1) IS NOT NULL" },
    { "count(*) > 1" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (MrExpr) expr = sample_check (cases[i].text, NULL, NULL);
      g_autofree char *sql = mr_dialect_supports (mr_dialect_odbc (), expr)
                                 ? sample_print_in (mr_dialect_odbc (), expr)
                                 : NULL;

      g_assert_cmpstr (sql, ==, cases[i].sql);
    }
}

/* Each quotient repeats its dividend on MariaDB, so a chain of them is refused, and soon. */
static void
test_growing_sql (void)
{
  g_autoptr (GString) text = g_string_new ("n");
  g_autoptr (MrExpr) expr = NULL;

  for (int i = 0; i < 40; i++)
    g_string_append (text, " / n");
  expr = sample_check (text->str, NULL, NULL);
  g_assert_false (mr_dialect_supports (mr_dialect_mariadb (), expr));
  g_assert_true (mr_dialect_supports (mr_dialect_postgresql (), expr));
}

/* With MILLRACE_UPDATE_DOCS set, rewrites the reference instead. */
static void
test_manual (void)
{
  g_autofree char *folder = g_test_build_filename (G_TEST_DIST, "..", "docs", NULL);
  g_autofree char *manual = mr_test_read (folder, "expressions.md");
  const char *heading = strstr (manual, "## Reference\n");
  g_autoptr (GString) expected = g_string_new_len (manual, heading - manual);
  g_autoptr (GHashTable) supported = g_hash_table_new (g_str_hash, g_str_equal);
  g_autoptr (GHashTable) refused = g_hash_table_new (g_str_hash, g_str_equal);
  Reach reach = { supported, refused };

  find_reach (&reach);
  g_string_append (expected, "## Reference\n");
  for (const MrFunctionCategory *category = mr_function_get_categories (); category->title != NULL;
       category++)
    {
      g_string_append_printf (expected,
                              "\n### %s\n\n| Write | For | In MariaDB |\n| --- | --- | --- |\n",
                              category->title);
      for (const MrFunction *function = category->functions; function->name != NULL; function++)
        if (function->help != NULL)
          append_reference_row (&reach, function, expected);
    }
  if (g_getenv ("MILLRACE_UPDATE_DOCS") != NULL)
    mr_test_write (folder, "expressions.md", expected->str, -1);
  else
    g_assert_cmpstr (manual, ==, expected->str);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/sql/typing/types-and-sql", test_types_and_sql);
  g_test_add_func ("/sql/typing/errors", test_errors);
  g_test_add_func ("/sql/typing/values", test_values);
  g_test_add_func ("/sql/typing/fit-and-fail", test_fit_and_fail);
  g_test_add_func ("/sql/typing/long-chains", test_long_chains);
  g_test_add_func ("/sql/typing/odbc", test_odbc);
  g_test_add_func ("/sql/typing/growing-sql", test_growing_sql);
  g_test_add_func ("/sql/typing/manual", test_manual);
  return g_test_run ();
}
