/* The results of mapping tests, as text and as JUnit XML. */
#include "base/mr-html.h"
#include "run/testing/mr-tests.h"

#define SHOWN_ROWS 20

char *
mr_strategies_to_string (guint strategies)
{
  GString *text = g_string_new (NULL);

  for (MrStrategy strategy = MR_STRATEGY_BATCH; strategy < MR_N_STRATEGIES; strategy++)
    if ((strategies & (1U << strategy)) != 0)
      g_string_append_printf (text, "%s%s", text->len > 0 ? ", " : "",
                              mr_strategy_get_name (strategy));
  return g_string_free (text, FALSE);
}

static void
append_rows (GString *text, const char *label, const GPtrArray *rows)
{
  for (guint i = 0; i < MIN (rows->len, SHOWN_ROWS); i++)
    {
      g_autofree char *line = mr_cells_format (rows->pdata[i]);

      g_string_append_printf (text, "\n  %-9s %s", label, line);
    }
  if (rows->len > SHOWN_ROWS)
    g_string_append_printf (text, _ ("\n  %-9s and %u more"), label, rows->len - SHOWN_ROWS);
}

char *
mr_test_result_describe (const MrTestResult *self)
{
  GString *text = g_string_new (NULL);

  for (guint i = 0; i < self->failures->len; i++)
    {
      const MrTestFailure *failure = self->failures->pdata[i];
      g_autofree char *strategies = mr_strategies_to_string (failure->strategies);
      g_autofree char *columns =
          failure->error == NULL ? g_strjoinv (", ", failure->columns) : NULL;

      g_string_append (text, i > 0 ? "\n" : "");
      if (failure->strategies == 0)
        g_string_append_printf (text, _ ("Test “%s” cannot be run:"), self->test->object.name);
      else
        g_string_append_printf (text, _ ("Test “%s” fails under %s, %s:"), self->test->object.name,
                                strategies, failure->place);
      if (failure->error != NULL)
        g_string_append_printf (text, "\n  %s", failure->error);
      else
        g_string_append_printf (text, "\n  %-9s %s", "", columns);
      append_rows (text, _ ("missing"), failure->missing);
      append_rows (text, _ ("extra"), failure->extra);
    }
  return g_string_free (text, FALSE);
}

/* Returns: (nullable): the element that tells of its failure. */
static const char *
get_verdict (const MrTestResult *result)
{
  for (guint i = 0; i < result->failures->len; i++)
    if (((MrTestFailure *) result->failures->pdata[i])->error != NULL)
      return "error";
  return result->failures->len > 0 ? "failure" : NULL;
}

static void
append_time (GString *xml, gint64 duration)
{
  g_string_append_printf (xml, " time=\"%d.%03d\"", (int) (duration / G_USEC_PER_SEC),
                          (int) (duration % G_USEC_PER_SEC / 1000));
}

static void
append_case (GString *xml, const MrTestResult *result)
{
  const char *verdict = get_verdict (result);
  g_autofree char *text = mr_test_result_describe (result);
  g_autofree char *first = g_strndup (text, strcspn (text, "\n"));

  mr_html_append (xml, "    <testcase classname=\"%s\" name=\"%s\"",
                  mr_object_get (result->test, "mapping"), result->test->object.name);
  append_time (xml, result->duration);
  if (verdict == NULL)
    g_string_append (xml, "/>\n");
  else
    mr_html_append (xml, ">\n      <%s message=\"%s\">%s</%s>\n    </testcase>\n", verdict, first,
                    text, verdict);
}

char *
mr_test_results_to_junit (const GPtrArray *results)
{
  GString *xml = g_string_new ("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n");
  int n_failures = 0, n_errors = 0;
  gint64 duration = 0;

  for (guint i = 0; i < results->len; i++)
    {
      n_failures += g_strcmp0 (get_verdict (results->pdata[i]), "failure") == 0;
      n_errors += g_strcmp0 (get_verdict (results->pdata[i]), "error") == 0;
      duration += ((MrTestResult *) results->pdata[i])->duration;
    }
  mr_html_append (xml, "  <testsuite name=\"millrace\" tests=\"%d\" failures=\"%d\" errors=\"%d\"",
                  (int) results->len, n_failures, n_errors);
  append_time (xml, duration);
  g_string_append (xml, ">\n");
  for (guint i = 0; i < results->len; i++)
    append_case (xml, results->pdata[i]);
  return g_string_free (g_string_append (xml, "  </testsuite>\n</testsuites>\n"), FALSE);
}
