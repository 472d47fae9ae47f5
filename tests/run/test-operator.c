/* The history reads the same through the HTTP API as it was written. */
#include "mr-test-files.h"
#include "run/http/mr-api.h"
#include "run/http/mr-json.h"
#include "run/http/mr-operator.h"
#include "run/mr-history.h"
#include "run/mr-workspace.h"

#define ODD "a \"b\" & c=é/\\"

static void
note_url (const MrEvent *event, gpointer url)
{
  g_string_assign (url, strstr (event->message, "http"));
}

static void
write_history (const char *path)
{
  g_autoptr (MrHistory) history = mr_history_open (path, NULL);
  g_autoptr (MrReport) other = mr_report_new ("other");
  g_autoptr (MrReport) report = mr_report_new (ODD);
  MrReport *const both[] = { report, other };

  report->strategy = MR_STRATEGY_MICRO;
  g_assert_true (mr_history_begin (history, both, 2, NULL));
  other->status = MR_STATUS_DONE;
  report->status = MR_STATUS_FAILED;
  report->counts.read = G_GINT64_CONSTANT (9007199254740993);
  report->error = g_strdup ("no\nroom");
  mr_report_add_step (report, "insert", "dw", ODD)->error = g_strdup ("full");
  g_assert_true (mr_history_finish (history, both, 2, NULL));
}

static void
check_history (const MrOperator *agent)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GPtrArray) runs = mr_operator_list_runs (agent, ODD, 10, &error);
  g_autoptr (MrReport) run = NULL;
  const MrStepReport *step;

  g_assert_no_error (error);
  g_assert_cmpuint (runs->len, ==, 1);
  run = mr_operator_get_run (agent, ((MrReport *) runs->pdata[0])->id, &error);
  g_assert_no_error (error);
  g_assert_cmpstr (run->mapping, ==, ODD);
  g_assert_cmpint (run->strategy, ==, MR_STRATEGY_MICRO);
  g_assert_cmpint (run->status, ==, MR_STATUS_FAILED);
  g_assert_cmpint (run->counts.read, ==, G_GINT64_CONSTANT (9007199254740993));
  g_assert_cmpstr (run->error, ==, "no\nroom");
  step = run->steps->pdata[0];
  g_assert_cmpstr (step->sql, ==, ODD);
  g_assert_cmpstr (step->error, ==, "full");
  g_assert_null (mr_operator_get_run (agent, 99, &error));
  g_assert_error (error, MR_ERROR, MR_ERROR_NOT_FOUND);
}

static void
test_history (void)
{
  g_autoptr (MrTestFolder) folder = mr_test_folder_new ();
  g_autofree char *path = g_build_filename (folder, "w.millrace", NULL);
  g_autoptr (MrWorkspace) workspace = mr_workspace_create (path, NULL);
  g_autoptr (MrAgent) agent =
      mr_agent_new (&(MrAgentOptions){ path, NULL, (const char *const[]){ NULL } }, NULL);
  g_autoptr (GString) url = g_string_new (NULL);
  g_autoptr (GError) error = NULL;
  g_autoptr (MrApi) api = NULL;
  g_autoptr (MrOperator) remote = NULL;
  g_autoptr (MrOperator) local = mr_operator_new_local (mr_agent_get_state_folder (agent),
                                                        mr_workspace_get_history_path (workspace));

  write_history (mr_agent_get_history_path (agent));
  mr_agent_listen (agent, note_url, url);
  api = mr_api_start (agent, &(MrApiOptions){ "0" }, &error);
  g_assert_no_error (error);
  remote = mr_operator_new_remote (url->str, NULL, NULL, NULL);
  check_history (local);
  check_history (remote);
}

static void
test_deep_answer (void)
{
  g_autofree char *open = g_strnfill (1000000, '[');
  g_autofree char *close = g_strnfill (1000000, ']');
  g_autofree char *deep = g_strconcat (open, close, NULL);
  g_autoptr (GError) error = NULL;

  g_assert_null (mr_json_parse (deep, &error));
  g_assert_error (error, MR_ERROR, MR_ERROR_SYNTAX);
}

int
main (int argc, char **argv)
{
  g_setenv (MR_API_TOKEN_VARIABLE, "0123456789abcdef", TRUE);
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/operator/history", test_history);
  g_test_add_func ("/operator/deep-answer", test_deep_answer);
  return g_test_run ();
}
