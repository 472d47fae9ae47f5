#include "base/mr-error.h"
#include "mr-test-design.h"
#include "mr-test-files.h"

#define OC "join j o c|condition=o.customer_id = c.id"
#define SEED "expression s c|column id=id|column depth=1\nprevious p|of=r\n"

static const MrNode *
get_valid_end (const MrAnalysis *analysis)
{
  g_autoptr (GError) error = NULL;

  if (!mr_test_get_last_node (analysis)->valid)
    mr_analysis_check (analysis, &error);
  g_assert_no_error (error);
  return mr_test_get_last_node (analysis);
}

static void
append_column (GString *out, const MrNode *node, guint index)
{
  const MrScopeColumn *column = &g_array_index (node->columns, MrScopeColumn, index);

  g_string_append_printf (out, "%s%s.%s", out->len > 0 ? " " : "", column->qualifier, column->name);
}

static void
test_columns (void)
{
  /* A ? marks a column that may be NULL, and a ~ one that is shadowed. */
  static const char *const cases[][2] = {
    { "expression x e|keep=true|column WHAT=1",
      "e.Order_Id:integer? e.what:text?~ x.WHAT:integer" },
    { "join j e l|type=left|condition=true\nexpression x j|column n=n", "x.n:integer?" },
    { "join j l e|type=right|condition=true\nexpression x j|column n=n", "x.n:integer?" },
    { "lookup j e l\nexpression x j|column n=n", "x.n:integer?" },
    { "join j e l|type=anti|condition=n = 1", "e.Order_Id:integer? e.what:text?" },
    { "aggregate a l|group g=n + 1|column k=count(*) + g|column m=max(qty)|having=m > g",
      "a.g:integer a.k:integer a.m:integer?" },
    { "aggregate a l|column qty=max(qty)|having=qty > 1 AND min(qty) < 9", "a.qty:integer?" },
    { "expression a o|column d=day|column k=NULL\nexpression b o|column d='2031-01-02'|column "
      "k=id\nset s a b",
      "s.d:date s.k:integer?" },
    { "expression a o|column d=day|column k=id\nexpression b o|column K=id|column d=day\nset s a "
      "b|match=name",
      "s.d:date s.k:integer" },
    { "values v|column a=|column b=|row=NULL, 'x'|row=2, 'y'", "v.a:integer? v.b:text" },
    { "unpivot u l|column q=qty|column w=weight",
      "l.order_id:integer l.n:integer u.name:text u.value:float" },
    { "pivot p e|on=what|value=count(*)|column a='a'|column none=NULL",
      "p.a:integer p.none:integer" },
    { "reuse r c|mapping=PER_CITY", "r.city:text? r.top:integer?" },
    { "native n|connection=shop|sql=PRAGMA x|column a=date", "n.a:date?" },
    { SEED "expression n p|column id=id|column depth=depth * 1.5\nrecursive r s n",
      "r.id:integer? r.depth:decimal?" },
    { "target t c|datastore=dw.t|column a=name|column b=interval '1 day'|column v=var('region')",
      "t.a:text? t.b:text t.v:text?" },
    { "target t l|datastore=shop.orders|column ID=n|column total=qty|column "
      "extra=n|scope=orders.id > 0 AND t.total > 0 AND shop.orders.extra > 0",
      "t.id:integer t.total:decimal(10,2) t.extra:integer" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (MrAnalysis) analysis = mr_test_analyse (cases[i][0]);
      const MrNode *node = get_valid_end (analysis);
      g_autoptr (GString) out = g_string_new (NULL);

      for (guint j = 0; j < node->columns->len; j++)
        {
          const MrScopeColumn *column = &g_array_index (node->columns, MrScopeColumn, j);
          g_autofree char *type = mr_type_to_string (column->type);

          append_column (out, node, j);
          g_string_append_printf (out, ":%s%s%s", type, column->nullable ? "?" : "",
                                  column->shadowed ? "~" : "");
        }
      g_assert_cmpstr (out->str, ==, cases[i][1]);
    }
}

static void
test_keys (void)
{
  static const char *const cases[][2] = {
    { OC, "o.id" },
    { OC "|type=left", "o.id" },
    { OC "|type=right", "c.id o.id" },
    { OC "|type=full", "o.id c.id" },
    { OC "|type=semi", "o.id" },
    { "join j c o|condition=o.customer_id = c.id", "o.id" },
    { "join j c o|type=left|condition=o.customer_id = c.id", "c.id o.id" },
    { "join j o c|type=cross", "o.id c.id" },
    { "join j o c|condition=o.customer_id = c.id OR c.id = 1", "o.id c.id" },
    { "join j o c|condition=c.id = c.boss + o.id", "o.id c.id" },
    { "join j l c|condition=l.weight = c.id", "l.order_id l.n c.id" },
    { "join j e o|condition=e.order_id = o.id", NULL },
    { "join j o l|type=left|condition=l.order_id = o.id AND l.n = 1", "o.id" },
    { "join j o l|condition=l.order_id = o.id\nexpression x j|column a=o.id|column b=n",
      "x.a x.b" },
    { "join j o c|type=left|condition=c.id = o.id\nexpression x j|column a=c.id", NULL },
    { "source a|datastore=shop.codes\nsource b|datastore=shop.codes\njoin j a "
      "b|type=full|condition=a.code = b.code",
      NULL },
    { "filter f l|condition=n = 1", "l.order_id" },
    { "filter f l|condition=n = var('region')::integer", "l.order_id l.n" },
    { "filter f l|condition=n = 1\njoin j o f|type=right|condition=true", "l.order_id o.id" },
    { "expression x o|column a=id / 2", NULL },
    { "expression x o|column a=id::float", NULL },
    { "lookup k o e|condition=e.order_id = o.id", "o.id" },
    { "aggregate a e|group w=upper(what)|column k=count(*)", "a.w" },
    { "aggregate a c|group n=name|group i=id", "a.i" },
    { "aggregate a e|column k=count(*)", "" },
    { "distinct d e", "e.Order_Id e.what" },
    { "distinct d e|group w=what|order=order_id", "e.what" },
    { "distinct d e|group w=upper(what)", NULL },
    { "window w e|column r=row_number() OVER (PARTITION BY what)\nfilter f w|condition=r = 1",
      "e.what" },
    { "window w e|column r=rank() OVER (PARTITION BY what ORDER BY 1 + 1)\nfilter f w|condition=r "
      "= 1",
      NULL },
    { "sort s e|limit=1", "" },
    { "unpivot u c|column a=name|column b=city", "c.id u.name" },
    { "unpivot u c|column a=id|column b=boss", NULL },
    { "set s e e|operation=except", "s.Order_Id s.what" },
    { "set s o o", NULL },
    { "reuse r c|mapping=per_city", "r.city" },
    { "target t o|datastore=dw.t|column a=day|column b=id", "t.b" },
    { "target t o|datastore=dw.t|key=A|column a=day|column b=id", "t.a" },
    { "aggregate a e|column k=count(*)\ntarget t a|datastore=dw.t|column k=k", NULL },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (MrAnalysis) analysis = mr_test_analyse (cases[i][0]);
      const MrNode *node = get_valid_end (analysis);
      g_autoptr (GString) out = g_string_new (NULL);

      for (guint j = 0; node->key != NULL && j < node->key->len; j++)
        append_column (out, node, g_array_index (node->key, guint, j));
      g_assert_cmpstr (node->key != NULL ? out->str : NULL, ==, cases[i][1]);
    }
}

/* Each fault is reported once, however much lies downstream of it. */
static void
test_problems (void)
{
  static const char *const cases[][2] = {
    { "source s|datastore=shop.order\nfilter z s|condition=id > 1", "Did you mean “shop.orders”" },
    { "filter z|condition=id > 1", "port “input” is not connected" },
    { "filter z gone|condition=id > 1", "no component “gone”" },
    { "filter y z|condition=true\nfilter z y|condition=true", "cycle" },
    { "filter z o", "empty" },
    { "filter z o|condition=total", "true or false" },
    { "expression x o|column a=totl\nexpression y x|column b=a + 1\nset z y y",
      "column “a”: There is no column “totl”. Did you mean “total”" },
    { "expression z o|column a=1|column a=2", "named “a”" },
    { "expression z o|column a=var('nope')", "no variable “nope”" },
    { "filter f o|condition=true\njoin z o f|condition=o.id = 1", "along two paths" },
    { "join z o c|condition=id = 1", "write o.id or c.id" },
    { "join z o c|type=cross|condition=true", "takes no condition" },
    { "aggregate z o|group d=day|column t=total", "“total” can differ" },
    { "aggregate z o|column t=sum(total)|having=max(t) > 1", "aggregate already" },
    { "set z o e", "4 in “o” and 2 in “e”" },
    { "expression a o|column d=day\nexpression b o|column d=id\nset z a b",
      "do not match in column “d”" },
    { "expression a o|column d=day\nexpression b o|column d='soon'\nset z a b", "soon" },
    { "split s o|branch big=total > 9\nfilter z s.bog|condition=true", "Did you mean “big”" },
    { "split s o|branch big=total > 9\nfilter z s|condition=true", "is a split" },
    { "pivot z o|on=day|value=1|column a='2031-01-01'", "Use an aggregate" },
    { "values z|column a=|row=1, 2", "one value for each column" },
    { "reuse z|mapping=loop", "“loop” → “loop”" },
    { "reuse z|mapping=per_city", "takes 1" },
    { "input z|column a=integer", "Only a reusable mapping" },
    { SEED "distinct n p\nrecursive r s n\nfilter z r|condition=true", "only to the step" },
    { SEED "join n p p|type=cross\nexpression x n|column a=1|column b=1\nrecursive r s x\nfilter z "
           "r|condition=true",
      "only one" },
    { SEED "recursive r s p\nfilter z p|condition=true", "outside its step" },
    { "recursive z o o", "does not read the previous round" },
    { "previous p|of=z\nrecursive z p p", "feeds the seed" },
    { "target t o|datastore=shop.report|column id=id", "is a view" },
    { "target t o|datastore=wh.t|column id=id", "no connection “wh”" },
    { "target t o|datastore=shop.lines|column order_id=id", "“n”, of the key" },
    { "target t o|datastore=shop.orders|column id=day", "cannot go into" },
    { "target t o|datastore=dw.t|column a=id|scope=total > 1", "no column “total”" },
    { "target t o|datastore=dw.t|column a=id|column A=id", "named" },
    { "filter f o|condition=true", "no target" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autofree char *lines = g_strconcat (
          cases[i][0],
          strstr (cases[i][0], " z") != NULL ? "\ntarget t z|datastore=dw.t|column k=1" : "", NULL);
      g_autoptr (MrAnalysis) analysis = mr_test_analyse (lines);
      const GPtrArray *problems = mr_analysis_get_problems (analysis);
      g_autoptr (GError) error = NULL;
      guint n_errors = 0;

      g_assert_false (mr_analysis_check (analysis, &error));
      mr_assert_error_has (error, cases[i][1]);
      for (guint j = 0; j < problems->len; j++)
        n_errors += !((const MrProblem *) problems->pdata[j])->warning;
      g_assert_cmpuint (n_errors, ==, 1);
    }
}

static void
test_half_drawn (void)
{
  g_autoptr (MrAnalysis) analysis =
      mr_test_analyse ("join j o|condition=o.id = 1 + dy\nfilter f o|condition=1 + dy > 0");
  const MrProblem *problem = mr_analysis_get_problems (analysis)->pdata[1];

  g_assert_cmpuint (mr_analysis_find_node (analysis, "j")->columns->len, ==, 4);
  g_assert_cmpstr (problem->component, ==, "f");
  g_assert_cmpint (problem->where.start, ==, 4);
  g_assert_cmpint (problem->where.end, ==, 6);

  for (MrComponentKind kind = 0; kind < MR_N_COMPONENT_KINDS; kind++)
    {
      g_autofree char *lines =
          g_strdup_printf ("%s x\ntarget t x", mr_component_kind_get_spec (kind)->name);
      g_autoptr (MrAnalysis) blank = mr_test_analyse (lines);

      g_assert_false (mr_analysis_check (blank, NULL));
    }
}

static void
test_lineage (void)
{
  /* The origins of the last column. */
  static const char *const cases[][2] = {
    { OC, "c.boss" },
    { "expression x l|column a=qty * n + qty", "l.qty l.n" },
    { "set s c c", "c.boss" },
    { "unpivot u l|column q=qty|column w=weight", "l.qty l.weight" },
    { "reuse r c|mapping=per_city", "c.id" },
    { "aggregate a l|column k=count(*)", "" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (MrAnalysis) analysis = mr_test_analyse (cases[i][0]);
      const MrNode *node = get_valid_end (analysis);
      g_autoptr (GArray) origins = mr_node_list_origins (node, node->columns->len - 1);
      g_autoptr (GString) out = g_string_new (NULL);

      for (guint j = 0; j < origins->len; j++)
        append_column (out, g_array_index (origins, MrNodeColumn, j).node,
                       g_array_index (origins, MrNodeColumn, j).column);
      g_assert_cmpstr (out->str, ==, cases[i][1]);
    }
}

static void
test_limits (void)
{
  static const struct
  {
    const char *format;
    guint count;
  } cases[] = {
    { "sort n%u n%u\n", MR_MAPPING_MAX_DEPTH },
    { "sort n%u n%u\n", MR_MAPPING_MAX_COMPONENTS },
    { "join n%u n%u n%u|type=cross\n", 40 },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (GString) lines = g_string_new ("sort n0 o\n");
      g_autoptr (MrAnalysis) analysis = NULL;
      g_autoptr (GError) error = NULL;

      for (guint n = 0; n < cases[i].count; n++)
        g_string_append_printf (lines, cases[i].format, n + 1, n, n);
      analysis = mr_test_analyse (lines->str);
      g_assert_false (mr_analysis_check (analysis, &error));
      g_assert_error (error, MR_ERROR, MR_ERROR_LIMIT);
    }
}

/* A thousand columns pass through fifty components, and a tenth of them are computed at the end. */
static void
test_wide (void)
{
  g_autoptr (GString) lines = g_string_new ("native n0|connection=shop|sql=SELECT");
  g_autoptr (MrAnalysis) analysis = NULL;

  for (guint i = 0; i < 1000; i++)
    g_string_append_printf (lines, "|column c%u=integer", i);
  for (guint i = 0; i < 48; i++)
    g_string_append_printf (lines,
                            i % 2 ? "\nfilter n%u n%u|condition=c%u > 0"
                                  : "\nexpression n%u n%u|keep=true|column x=c%u + 1",
                            i + 1, i, i);
  g_string_append (lines, "\ntarget t n48|datastore=dw.t");
  for (guint i = 0; i < 1000; i++)
    g_string_append_printf (lines, "|column c%u=n0.c%u%s", i, i, i % 10 ? "" : " * 2");

  analysis = mr_test_analyse (lines->str);
  g_assert_cmpuint (get_valid_end (analysis)->columns->len, ==, 1000);
  g_assert_cmpint (mr_node_get_column_expr (get_valid_end (analysis), 999)->slot, ==, 999);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/analysis/columns", test_columns);
  g_test_add_func ("/analysis/keys", test_keys);
  g_test_add_func ("/analysis/problems", test_problems);
  g_test_add_func ("/analysis/half-drawn", test_half_drawn);
  g_test_add_func ("/analysis/lineage", test_lineage);
  g_test_add_func ("/analysis/limits", test_limits);
  g_test_add_func ("/analysis/wide", test_wide);
  return g_test_run ();
}
