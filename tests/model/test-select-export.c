#include "model/mr-select-export.h"
#include "model/mr-select-import.h"
#include "mr-test-design.h"
#include "mr-test-files.h"

/* A mapping, and what its SQL holds once every run of white space is one space. */
static const char *const cases[][2] = {
  { "join j o c|condition=customer_id = c.id\nfilter f j|condition=total > 1 OR city = 'x'\n"
    "aggregate a f|group city=upper(city)|column total=sum(total)|having=total > 5\n"
    "sort s a|order=a.total DESC|limit=3\ntarget t s|datastore=dw.t|column town=city|column "
    "half=total / 2",
    "SELECT upper(c.city) AS town, sum(o.total) / 2 AS half FROM shop.orders AS o JOIN "
    "shop.customers AS c ON o.customer_id = c.id "
    "WHERE (o.total > 1 OR c.city = 'x') GROUP BY upper(c.city) HAVING sum(o.total) > 5 ORDER BY "
    "sum(o.total) DESC LIMIT 3" },
  { "window w o|column r=rank() OVER (ORDER BY total)\nfilter f w|condition=r = 1\nexpression x "
    "f|column id=id",
    "WITH w AS ( SELECT o.id, rank() OVER (ORDER BY o.total) AS r FROM shop.orders AS o ) SELECT "
    "w.id FROM w WHERE w.r = 1" },
  { "filter f o|condition=total > 1\njoin j c f|type=left|condition=customer_id = c.id\nexpression "
    "x j|column d=day",
    "WHERE o.total > 1 ) SELECT f.day AS d FROM shop.customers AS c LEFT JOIN f ON f.customer_id = "
    "c.id" },
  { "join j c o|type=anti|condition=customer_id = c.id",
    "WHERE NOT EXISTS (SELECT 1 FROM shop.orders AS o WHERE o.customer_id = c.id)" },
  { "lookup k o c|condition=customer_id = c.id",
    "LEFT JOIN shop.customers AS c ON o.customer_id = c.id" },
  { "lookup k c o|condition=customer_id = c.id|multiple=first|order=day DESC\nexpression x "
    "k|column t=total",
    "(SELECT o.total FROM shop.orders AS o WHERE o.customer_id = c.id ORDER BY o.day DESC, o.id "
    "LIMIT 1) AS t" },
  { "split s o|branch big=total > 9|branch rest=\nexpression x s.rest|column id=id",
    "SELECT o.id FROM shop.orders AS o WHERE (o.total > 9) IS NOT TRUE" },
  { "pivot p l|on=n|value=sum(qty) + count(*) FILTER (WHERE qty > 1)|group o=order_id|column one=1",
    "sum(l.qty) FILTER (WHERE l.n = 1) + count(*) FILTER (WHERE l.n = 1 AND (l.qty > 1)) AS one" },
  { "unpivot u c|column it's=name|column b=city",
    "'it''s' AS name, c.name AS value FROM shop.customers AS c WHERE c.name IS NOT NULL UNION "
    "ALL" },
  { "distinct d o|group g=customer_id|order=day DESC", "ORDER BY o.customer_id, o.day DESC" },
  { "distinct d l|column a=n|column b=qty\nexpression x d|column a=a",
    "SELECT DISTINCT l.n AS a, l.qty AS b FROM shop.lines AS l ) SELECT d.a FROM d" },
  { "aggregate a o|column k=count(*)\nexpression x a|column one=1", "HAVING count(*) >= 0" },
  { "expression a o|column x=id|column y=day\nexpression b o|column y=day|column x=NULL\nset s a "
    "b|match=name|operation=except",
    "EXCEPT SELECT NULL AS x, o_2.day AS y" },
  { "reuse r c|mapping=per_city",
    "WITH people AS ( SELECT c.city, c.id FROM shop.customers AS c ), r AS (" },
  { "values v|column a=|row=1|row=2", "SELECT v.a FROM (VALUES (1), (2)) AS v (a)" },
  { "expression x o|column a=CASE id WHEN 1 THEN 2 WHEN 3 THEN (id) END -- why",
    "CASE o.id WHEN 1 THEN 2 WHEN 3 THEN (o.id) END -- why AS a" },
  { "values v\nexpression s v|column n=1\nprevious p|of=r\nfilter f p|condition=n < 5\nexpression "
    "x f|column n=n + 1\nrecursive r s x",
    "WITH RECURSIVE r AS ( SELECT 1 AS n UNION ALL SELECT r.n + 1 AS n FROM r WHERE r.n < 5 ) "
    "SELECT r_2.n FROM r AS r_2" },
  { "values v\nexpression s v|column n=1\nprevious p|of=r\nexpression x p|column n=n + 1\nfilter f "
    "x|condition=n < 5\nrecursive r s f",
    "FROM (SELECT r.n + 1 AS n FROM r) AS x WHERE x.n < 5" },
  { "target t o|datastore=dw.t|key=c|column c=customer_id|column t=total|order=day DESC",
    "SELECT DISTINCT ON (o.customer_id) o.customer_id AS c" },
  { "native n|connection=shop|sql=SELECT 'a'|column a=text",
    "FROM native_sql('shop', 'SELECT ''a''') AS n (a)" },
};

static void
test_text (void)
{
  g_autoptr (GRegex) spaces = g_regex_new ("\\s+", 0, 0, NULL);

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (MrAnalysis) analysis = mr_test_analyse (cases[i][0]);
      g_autoptr (GError) error = NULL;
      g_autofree char *sql = mr_analysis_to_select (
          analysis, mr_test_get_last_node (analysis)->component->name, &error);
      g_autofree char *flat = NULL;

      g_assert_no_error (error);
      flat = g_regex_replace_literal (spaces, sql, -1, 0, " ", 0, NULL);
      mr_assert_contains (flat, cases[i][1]);
    }
}

static void
assert_taken_back (const MrAnalysis *analysis)
{
  const MrProject *project = mr_analysis_get_project (analysis);
  const MrNode *node = mr_test_get_last_node (analysis);
  g_autofree char *sql = mr_analysis_to_select (analysis, node->component->name, NULL);
  g_autoptr (GError) error = NULL;
  g_autoptr (MrMapping) mapping = mr_mapping_from_select (project, "again", sql, NULL, &error);
  g_autoptr (MrAnalysis) again = NULL;
  const GArray *columns;

  g_assert_no_error (error);
  again = mr_analysis_new (project, mapping);
  mr_analysis_check (again, &error);
  g_assert_no_error (error);

  columns = mr_analysis_get_output (again)->columns;
  g_assert_cmpuint (columns->len, ==, node->columns->len);
  for (guint i = 0; i < columns->len; i++)
    g_assert_cmpint (g_array_index (columns, MrScopeColumn, i).type.kind, ==,
                     g_array_index (node->columns, MrScopeColumn, i).type.kind);
}

static void
test_import_again (void)
{
  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (MrAnalysis) analysis = mr_test_analyse (cases[i][0]);

      if (mr_test_get_last_node (analysis)->component->kind != MR_COMPONENT_NATIVE)
        assert_taken_back (analysis);
    }
}

static void
test_ends (void)
{
  g_autoptr (MrAnalysis) two = mr_test_analyse (
      "target a o|datastore=dw.a|column id=id\ntarget b c|datastore=dw.b|column id=id");
  g_autoptr (MrAnalysis) broken = mr_test_analyse ("target a o|datastore=dw.a|column id=nope");
  g_autofree char *sql = mr_analysis_to_select (two, NULL, NULL);
  g_autoptr (GError) error = NULL;

  g_assert_cmpstr (sql, ==,
                   "-- dw.a\nSELECT o.id\nFROM shop.orders AS o;\n\n-- dw.b\nSELECT c.id\nFROM "
                   "shop.customers AS c;");
  g_assert_null (mr_analysis_to_select (broken, NULL, &error));
  mr_assert_error_has (error, "nope");
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/select-export/text", test_text);
  g_test_add_func ("/select-export/import-again", test_import_again);
  g_test_add_func ("/select-export/ends", test_ends);
  return g_test_run ();
}
