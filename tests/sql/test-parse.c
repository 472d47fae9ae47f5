#include "base/mr-error.h"
#include "sql/mr-parse.h"
#include "sql/mr-select.h"

static void
append_tree (GString *out, const MrExpr *expr)
{
  if (expr->kind == MR_EXPR_LITERAL)
    {
      g_autofree char *value = mr_value_describe (expr->value);

      g_string_append (out, value);
      return;
    }
  if (expr->qualifier != NULL)
    g_string_append_printf (out, "%s|", expr->qualifier);
  g_string_append (out, expr->name);
  if (expr->kind == MR_EXPR_COLUMN)
    return;
  g_string_append_c (out, '(');
  for (guint i = 0; i < expr->args->len; i++)
    {
      g_string_append (out, i > 0 ? ", " : "");
      append_tree (out, expr->args->pdata[i]);
    }
  g_string_append_c (out, ')');
}

static void
assert_span (const char *text, MrSpan span, const char *expected)
{
  g_autofree char *found = g_strndup (text + span.start, span.end - span.start);

  g_assert_cmpstr (found, ==, expected);
}

/* Each text is also parsed in brackets and between comments, where its span must be itself. */
static void
test_trees (void)
{
  static const char *const cases[][2] = {
    { "Total", "Total" },
    { "l.\"Unit \"\"Price\"\"\"", "l|Unit \"Price\"" },
    { "Shop . Orders . Größe", "Shop.Orders|Größe" },
    { "t.End", "t|End" },
    { "-1", "-1" },
    { "-(2.50)", "-2.50" },
    { "-9223372036854775808", "-9223372036854775808" },
    { "-a", "neg(a)" },
    { "(a + b) * (c)", "*(+(a, b), c)" },
    { "a != 'é'", "<>(a, 'é')" },
    { "a AND b AND NOT (c OR d)", "and(a, b, not(or(c, d)))" },
    { "(a) IS NOT NULL", "not(is null(a))" },
    { "a NOTNULL", "not(is null(a))" },
    { "a IS NOT FALSE", "not(is false(a))" },
    { "a IS DISTINCT FROM b", "not(is not distinct from(a, b))" },
    { "a NOT IN (1, (2))", "not(in(a, 1, 2))" },
    { "a = ANY (ARRAY[1, 2])", "in(a, 1, 2)" },
    { "a LIKE ALL (ARRAY['x', 'y'])", "and(like(a, 'x'), like(a, 'y'))" },
    { "a NOT BETWEEN 1 AND 2", "not(between(a, 1, 2))" },
    { "a BETWEEN SYMMETRIC 1 AND 2", "or(between(a, 1, 2), between(a, 2, 1))" },
    { "a NOT ILIKE 'x' ESCAPE '!'", "not(ilike(a, 'x', '!'))" },
    { "a SIMILAR TO 'x'", "similar to(a, 'x')" },
    { "CASE a WHEN 1 THEN (b) END", "case(=(a, 1), b, NULL)" },
    { "CASE WHEN a THEN 1 ELSE CASE WHEN b THEN 2 END END", "case(a, 1, case(b, 2, NULL))" },
    { "a::double precision", "cast(a)" },
    { "a::timestamp with time zone", "cast(a)" },
    { "a::character varying(3)", "cast(a)" },
    { "CAST(a AS numeric(10, 2))", "cast(a)" },
    { "DATE '2031-01-01'", "cast('2031-01-01')" },
    { "INTERVAL '3' DAY", "cast('3 day')" },
    { "COUNT(*)", "count()" },
    { "sum(a) FILTER (WHERE b) OVER (ORDER BY c ROWS 1 PRECEDING)", "sum(a)" },
    { "percentile_cont(0.5) WITHIN GROUP (ORDER BY a DESC)", "percentile_cont(0.5)" },
    { "EXTRACT(YEAR FROM a)", "extract('year', a)" },
    { "trim(BOTH 'x' FROM a)", "btrim(a, 'x')" },
    { "substring(a FOR 2)", "substring(a, 1, cast(2))" },
    { "position('x' IN a)", "position(a, 'x')" },
    { "a AT TIME ZONE 'UTC'", "timezone('UTC', a)" },
    { "NULLIF(a, 0)", "nullif(a, 0)" },
    { "coalesce(a, greatest(b, c))", "coalesce(a, greatest(b, c))" },
    { "(a, b) < ROW(1, 2)", "<(row(a, b), row(1, 2))" },
    { "CURRENT_DATE", "current_date()" },
    { "$$a$$ || E'b' || U&'\\0063'", "||(||('a', 'b'), 'c')" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autofree char *wrapped = g_strdup_printf ("/* é */ ( %s ) -- why", cases[i][0]);
      const char *texts[] = { cases[i][0], wrapped };

      for (gsize j = 0; j < G_N_ELEMENTS (texts); j++)
        {
          g_autoptr (GError) error = NULL;
          g_autoptr (MrExpr) expr = mr_parse_expr (texts[j], NULL, &error);
          g_autoptr (GString) tree = g_string_new (NULL);

          g_assert_no_error (error);
          append_tree (tree, expr);
          g_assert_cmpstr (tree->str, ==, cases[i][1]);
          assert_span (texts[j], expr->span, cases[i][0]);
        }
    }
}

static void
test_errors (void)
{
  static const struct
  {
    const char *text, *place;
    MrError code;
  } cases[] = {
    { "", "", MR_ERROR_SYNTAX },
    { "-- nothing", "", MR_ERROR_SYNTAX },
    { "1 FROM x", "FROM", MR_ERROR_SYNTAX },
    { "1; DROP TABLE x", ";", MR_ERROR_SYNTAX },
    { "1), (2", ")", MR_ERROR_SYNTAX },
    { "DISTINCT a", "DISTINCT", MR_ERROR_SYNTAX },
    { "'éé' b", "b", MR_ERROR_SYNTAX },
    { "a, b", "b", MR_ERROR_SYNTAX },
    { "a +", "+", MR_ERROR_SYNTAX },
    { "f(a", "(", MR_ERROR_SYNTAX },
    { "'é' || 'open", "'open", MR_ERROR_SYNTAX },
    { "order", "order", MR_ERROR_SYNTAX },
    { "a\xff", "\xff", MR_ERROR_SYNTAX },
    { "1 + (SELECT 1)", "(SELECT 1)", MR_ERROR_INVALID },
    { "a::nosuch", "nosuch", MR_ERROR_INVALID },
    { "sum(a) OVER w", "w", MR_ERROR_INVALID },
    { "1 + $1", "$1", MR_ERROR_INVALID },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (GError) error = NULL;
      MrSpan where;

      g_assert_null (mr_parse_expr (cases[i].text, &where, &error));
      g_assert_error (error, MR_ERROR, (int) cases[i].code);
      assert_span (cases[i].text, where, cases[i].place);
    }
}

static char *
repeat (const char *before, const char *middle, const char *after, int times)
{
  GString *text = g_string_new (NULL);

  for (int i = 0; i < times; i++)
    g_string_append (text, before);
  g_string_append (text, middle);
  for (int i = 0; i < times; i++)
    g_string_append (text, after);
  return g_string_free (text, FALSE);
}

static gpointer
check_limits (gpointer data G_GNUC_UNUSED)
{
  static const struct
  {
    const char *before, *after;
    int times;
    gboolean allowed;
  } cases[] = {
    { "", "+1", 990, TRUE },
    { "f(", ")", 990, TRUE },
    { "", " OR a = 1", 5000, TRUE },
    { "", "+1", 100000, FALSE },
    { "(", ")", 100000, FALSE },
    { "NOT ", "", 100000, FALSE },
    { "", " BETWEEN 1 AND 2 IS NULL", 50000, FALSE },
    { "CASE WHEN a THEN ", " END", 50000, FALSE },
    { "CASE ", " WHEN 1 THEN 1 WHEN 2 THEN 2 END", 60, FALSE },
    { " ", "", MR_PARSE_MAX_BYTES, FALSE },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autofree char *text = repeat (cases[i].before, "a", cases[i].after, cases[i].times);
      g_autoptr (GError) error = NULL;
      g_autoptr (MrExpr) expr = mr_parse_expr (text, NULL, &error);

      if (cases[i].allowed)
        g_assert_nonnull (expr);
      else
        g_assert_error (error, MR_ERROR, MR_ERROR_LIMIT);
    }
  return NULL;
}

static void
test_limits (void)
{
  g_thread_join (g_thread_new ("parser", check_limits, NULL));
}

static void
test_names (void)
{
  g_autofree char *name = repeat ("Äb", "", "", 40);
  g_autofree char *text = g_strdup_printf ("1 + %s", name);
  g_autoptr (MrExpr) sum = mr_parse_expr (text, NULL, NULL);
  static const char *const cases[][2] = {
    { "Total", "Total" }, { "time", "time" },   { "Order", "\"Order\"" }, { "left", "\"left\"" },
    { "2nd", "\"2nd\"" }, { "a b", "\"a b\"" }, { "a\"b", "\"a\"\"b\"" }, { "größe", "größe" },
  };

  g_assert_cmpstr (((MrExpr *) sum->args->pdata[1])->name, ==, name);
  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autofree char *typed = mr_format_name (cases[i][0]);

      g_assert_cmpstr (typed, ==, cases[i][1]);
    }
}

static void
test_order (void)
{
  g_autoptr (GArray) order =
      mr_parse_order ("a DESC, b NULLS FIRST, c DESC NULLS LAST", NULL, NULL);
  const MrOrder *terms = &g_array_index (order, MrOrder, 0);

  g_assert_cmpuint (order->len, ==, 3);
  g_assert_true (terms[0].descending && terms[0].nulls_first);
  g_assert_true (!terms[1].descending && terms[1].nulls_first);
  g_assert_true (terms[2].descending && !terms[2].nulls_first);
  g_assert_null (mr_parse_order ("a LIMIT 1", NULL, NULL));
}

static void
test_excerpt (void)
{
  g_autofree char *excerpt = mr_format_excerpt ("SELECT\n\t é + nme\nFROM t", (MrSpan){ 14, 17 });

  g_assert_cmpstr (excerpt, ==, "  é + nme\n      ^^^");
}

static void
test_select (void)
{
  const char *sql = "WITH Big (Id) AS (SELECT 1) SELECT (a) AS Total, b::int, 1, sum(c) OVER W "
                    "FROM Shop.Orders O LEFT JOIN (SELECT x FROM y ORDER BY x) X (Key) USING (Key) "
                    "GROUP BY a, ROLLUP (b, c) "
                    "WINDOW W AS (ORDER BY a ROWS BETWEEN 1 PRECEDING AND UNBOUNDED FOLLOWING);";
  const char *names[] = { "Total", "b", "?column?", "sum" };
  g_autoptr (MrSelect) select = mr_parse_select (sql, NULL, NULL);
  const MrFrom *join = select->from->pdata[0];
  const MrWindow *window = ((MrOutput *) select->outputs->pdata[3])->expr->over;

  for (gsize i = 0; i < G_N_ELEMENTS (names); i++)
    g_assert_cmpstr (((MrOutput *) select->outputs->pdata[i])->name.text, ==, names[i]);
  g_assert_cmpstr (((MrCte *) select->ctes->pdata[0])->name.text, ==, "Big");
  g_assert_cmpstr (join->left->connection, ==, "Shop");
  g_assert_cmpstr (join->left->alias.text, ==, "O");
  g_assert_cmpstr (join->right->alias.text, ==, "X");
  g_assert_cmpstr (g_array_index (join->using, MrWord, 0).text, ==, "Key");
  g_assert_cmpuint (select->grouping_sets->len, ==, 3);
  g_assert_cmpint (window->start, ==, MR_BOUND_PRECEDING);
  g_assert_cmpint (window->end, ==, MR_BOUND_UNBOUNDED_FOLLOWING);
  g_assert_null (mr_parse_select ("SELECT 1; SELECT 2", NULL, NULL));
  g_assert_null (mr_parse_select ("DELETE FROM t", NULL, NULL));
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/parse/trees", test_trees);
  g_test_add_func ("/parse/errors", test_errors);
  g_test_add_func ("/parse/limits", test_limits);
  g_test_add_func ("/parse/names", test_names);
  g_test_add_func ("/parse/order", test_order);
  g_test_add_func ("/parse/excerpt", test_excerpt);
  g_test_add_func ("/parse/select", test_select);
  return g_test_run ();
}
