#include "model/mr-completion.h"
#include "mr-test-design.h"

/* In each text, | is the cursor. The result has the best completion taken. */
static void
test_best (void)
{
  static const struct
  {
    gboolean select;
    const char *text, *result;
  } cases[] = {
    { FALSE, "1 + tot|", "1 + o.total|" },
    { FALSE, "O.cu| > 1", "o.customer_id| > 1" },
    { FALSE, "'é' = o.\"da|", "'é' = o.day|" },
    { FALSE, "uppe|", "upper(|)" },
    { FALSE, "regi|", "var('Region')|" },
    { FALSE, "var('re|')", "var('Region|')" },
    { FALSE, "row_n|", NULL },
    { FALSE, "'tot|", NULL },
    { FALSE, "-- tot|", NULL },
    { FALSE, "1.|", NULL },
    { TRUE, "select 1 from shop.ord|", "select 1 from shop.orders|" },
    { TRUE, "select x.ci| from shop.customers as x", "select x.city| from shop.customers as x" },
    { TRUE, "select qt| from shop.lines where", "select lines.qty| from shop.lines where" },
  };
  g_autoptr (MrAnalysis) analysis = mr_test_analyse ("filter f o|condition=true");
  const MrProject *project = mr_analysis_get_project (analysis);

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      guint cursor = (guint) strcspn (cases[i].text, "|");
      g_autoptr (GString) text = g_string_erase (g_string_new (cases[i].text), cursor, 1);
      g_autoptr (GPtrArray) found =
          cases[i].select
              ? mr_complete_select (project, text->str, cursor)
              : mr_complete_expression (project, mr_test_get_last_node (analysis)->scope,
                                        MR_ALLOW_SCALAR, text->str, cursor);
      const MrCompletion *best = found->len > 0 ? found->pdata[0] : NULL;

      if (best != NULL)
        {
          g_string_erase (text, best->start, cursor - best->start);
          g_string_insert (text, best->start, best->text);
          g_string_insert_c (text, (gssize) (best->start + strlen (best->text) - best->back), '|');
        }
      g_assert_cmpstr (best != NULL ? text->str : NULL, ==, cases[i].result);
    }
}

static void
test_enclosing_call (void)
{
  const char *text = "SUM((abs(x) + ')'";
  g_autofree char *help = mr_describe_call (text, (guint) strlen (text));

  g_assert_cmpstr (help, ==, "sum(x): The exact total.");
  g_assert_null (mr_describe_call ("sum(x) + ", 9));
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/completion/best", test_best);
  g_test_add_func ("/completion/enclosing-call", test_enclosing_call);
  return g_test_run ();
}
