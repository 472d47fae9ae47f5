/* What the runner's tests cannot reach of lineage and drawings. */
#include "base/mr-html.h"
#include "model/mr-drawing.h"
#include "model/mr-lineage.h"
#include "mr-test-design.h"

#define TARGET "target t f|datastore=dw.t|column id=id|column twice=twice"

static void
test_fed (void)
{
  static const struct
  {
    const char *mapping, *component, *column, *fed;
  } cases[] = {
    { "m", "t", "twice", "dw.t.twice" },       { "m", "f", NULL, "dw.t.*" },
    { "inner", "out", "twice", "dw.t.twice" }, { "inner", "out", "id", "dw.t.id dw.t.*" },
    { "inner", "out", "spare", "" },           { "m", "absent", NULL, "" },
  };
  g_autoptr (MrProject) project = mr_test_shop_new ();
  g_autoptr (MrLineage) lineage = NULL;

  mr_project_put (project,
                  mr_test_mapping_new ("inner", "input i|column id=integer\n"
                                                "output out i|column id=id|column twice=2 * id"
                                                "|column spare=1"));
  mr_project_put (project, mr_test_mapping_new ("m", "reuse r o|mapping=inner\n"
                                                     "filter f r|condition=id > 1\n" TARGET));
  lineage = mr_lineage_new (project);
  g_assert_cmpuint (mr_lineage_get_incomplete (lineage)->len, ==, 0);
  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (GPtrArray) fed =
          mr_lineage_list_fed (lineage, cases[i].mapping, cases[i].component, cases[i].column);
      g_autoptr (GString) names = g_string_new (NULL);

      for (guint f = 0; f < fed->len; f++)
        g_string_append_printf (names, "%s%s", f > 0 ? " " : "",
                                ((MrLineageField *) fed->pdata[f])->name);
      g_assert_cmpstr (names->str, ==, cases[i].fed);
    }
}

static guint
count (const char *text, const char *part)
{
  g_auto (GStrv) pieces = g_strsplit (text, part, -1);

  return g_strv_length (pieces) - 1;
}

static void
test_marks (void)
{
  g_autoptr (MrAnalysis) before = mr_test_analyse (
      "filter f o|condition=id < 1\ntarget t f|datastore=dw.t|column a=id|column b=1");
  g_autoptr (MrAnalysis) after =
      mr_test_analyse ("sort s o|limit=1\ntarget t s|datastore=dw.t|column a=id + 1|column c=1");
  g_autofree char *same = mr_mapping_change_to_svg (before, before);
  g_autofree char *svg = mr_mapping_change_to_svg (before, after);

  g_assert_cmpuint (count (same, "marked"), ==, 0);
  g_assert_nonnull (strstr (same, "id &lt; 1"));
  /* A component, its two links and a column; the target and one of its columns. */
  g_assert_cmpuint (count (svg, "marked added"), ==, 4);
  g_assert_cmpuint (count (svg, "marked removed"), ==, 4);
  g_assert_cmpuint (count (svg, "marked changed"), ==, 2);
}

static void
test_text (void)
{
  g_autoptr (GString) out = g_string_new (NULL);

  mr_html_append (out, "<p id=\"%d\">%s</p>", 7, "<&\"'>%s é\001\xff\n");
  g_assert_cmpstr (out->str, ==, "<p id=\"7\">&lt;&amp;&quot;&#39;&gt;%s é\uFFFD\uFFFD\n</p>");
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/lineage/fed", test_fed);
  g_test_add_func ("/lineage/marks", test_marks);
  g_test_add_func ("/lineage/text", test_text);
  return g_test_run ();
}
