#include "mr-commands.h"

#include "mr-terminal.h"
#include "run/testing/mr-tests.h"
#include "store/mr-object-xml.h"

static gboolean
make_test (MrCli *cli, const char *mapping, const char *rows, GError **error)
{
  guint n_rows = MR_TEST_SAMPLE_ROWS;
  MrRunOptions options = { 0 };
  g_autoptr (MrMappingTest) test = NULL;

  if (cli->arguments->len > 1)
    return mr_fail (error, MR_ERROR_USAGE, _ ("--from makes one test. Give it one name, or none."));
  if (!mr_cli_parse_count ("--rows", rows, &n_rows, error))
    return FALSE;
  if (n_rows == 0 || n_rows > MR_TEST_MAX_SAMPLE_ROWS)
    return mr_fail (error, MR_ERROR_USAGE, _ ("--rows takes 1 to %d."), MR_TEST_MAX_SAMPLE_ROWS);
  if (!mr_cli_fill_run_options (cli, &options, error) || !mr_cli_begin_edit (cli, error))
    return FALSE;
  test = mr_mapping_test_new_from_preview (cli->project, mapping, mr_cli_get_argument (cli, 0),
                                           n_rows, &options, mr_cli_get_cancellable (), error);
  if (test == NULL || !mr_edit_add (cli->edit, mr_object_ref (test), error)
      || !mr_cli_save (cli, error))
    return FALSE;
  mr_terminal_say (_ ("Made the test “%s”. It holds real rows: read it with “millrace show” before "
                      "you export it."),
                   test->object.name);
  return TRUE;
}

static gboolean
accept_results (MrCli *cli, const GPtrArray *tests, GError **error)
{
  guint n_changed = 0;

  cli->edit = mr_edit_new (cli->project, cli->command->name);
  for (guint i = 0; i < tests->len; i++)
    {
      MrMappingTest *test =
          mr_mapping_test_accept (cli->project, tests->pdata[i], mr_cli_get_cancellable (), error);

      n_changed += !mr_object_equal (test, tests->pdata[i]);
      if (test == NULL || !mr_edit_put (cli->edit, test, error))
        return FALSE;
    }
  if (!mr_cli_save (cli, error))
    return FALSE;
  mr_terminal_say (ngettext ("%u test has new results.", "%u tests have new results.", n_changed),
                   n_changed);
  return TRUE;
}

static gboolean
print_results (MrCli *cli, const GPtrArray *results)
{
  gboolean is_table = cli->format == MR_FORMAT_TABLE;
  g_autoptr (MrListing) listing =
      mr_listing_new (cli->format, is_table ? "test mapping status strategies duration"
                                            : "test mapping status strategies duration failure");
  g_autoptr (GString) details = g_string_new (NULL);
  guint n_failed = 0;

  for (guint i = 0; i < results->len; i++)
    {
      const MrTestResult *result = results->pdata[i];
      g_autofree char *text = result->failures->len > 0 ? mr_test_result_describe (result) : NULL;

      n_failed += text != NULL;
      mr_listing_add_text (listing, result->test->object.name);
      mr_listing_add_text (listing, mr_object_get (result->test, "mapping"));
      mr_listing_add_text (listing, text != NULL ? "failed" : "passed");
      mr_listing_take_text (listing, mr_strategies_to_string (result->strategies));
      mr_listing_add_duration (listing, result->duration);
      if (!is_table)
        mr_listing_add_text (listing, text);
      else if (text != NULL)
        g_string_append_printf (details, "\n%s\n", text);
    }
  mr_listing_print (listing);
  if (details->len > 0)
    mr_terminal_print_text (details->str);
  mr_terminal_say (_ ("%u passed, %u failed."), results->len - n_failed, n_failed);
  return n_failed == 0;
}

static gboolean
write_junit (const char *path, const GPtrArray *results, GError **error)
{
  g_autoptr (GFile) file = g_file_new_for_path (path);
  g_autofree char *xml = mr_test_results_to_junit (results);

  return g_file_replace_contents (file, xml, strlen (xml), NULL, FALSE, G_FILE_CREATE_NONE, NULL,
                                  NULL, error);
}

static gboolean
run (MrCli *cli, GError **error)
{
  const char *junit = NULL, *from = NULL, *rows = NULL;
  gboolean accept = FALSE;
  const MrOption options[] = {
    { "junit", "FILE", N_ ("Also write the results as JUnit XML"), .value = &junit },
    { "accept", NULL, N_ ("Make the tests expect what their mappings give now"), &accept },
    { "from", "MAPPING", N_ ("Make a test from a preview of this mapping"), .value = &from },
    { "rows", "N", N_ ("Sample the sources of this many rows (default: 5)"), .value = &rows },
    MR_OPTION_CONTEXT (cli),
    MR_OPTION_SET (cli),
    { NULL },
  };
  g_autoptr (GPtrArray) tests = NULL;
  g_autoptr (GPtrArray) results = NULL;

  if (!mr_cli_parse (cli, options, error))
    return FALSE;
  if ((junit != NULL) + accept + (from != NULL) > 1)
    return mr_fail (error, MR_ERROR_USAGE, _ ("Give only one of --junit, --accept and --from."));
  if (from != NULL)
    return make_test (cli, from, rows, error);
  if (rows != NULL || cli->context != NULL || cli->settings->len > 0)
    return mr_fail (
        error, MR_ERROR_USAGE,
        _ ("--rows, --context and --set go with --from. A test brings its own values."));
  if (!mr_cli_open (cli, NULL, error)
      || (tests = mr_tests_select (cli->project, mr_cli_get_names (cli), error)) == NULL)
    return FALSE;
  if (accept)
    return accept_results (cli, tests, error);
  if ((results = mr_tests_run (cli->project, tests, mr_cli_get_cancellable (), error)) == NULL)
    return FALSE;
  return (junit == NULL || write_junit (junit, results, error)) && print_results (cli, results);
}

const MrCommand mr_command_test = {
  .name = "test",
  .synopsis = "[NAME...] [--junit FILE|--accept|--from MAPPING]",
  .summary = N_ ("Run mapping tests, which need no connection"),
  .details =
      N_ ("Each NAME is a test, or a mapping for all of its tests. They run on embedded SQLite,\n"
          "under every strategy. The exit status is 1 if one fails."),
  .examples = "--from sales\n"
              "-r design/ --junit tests.xml\n"
              "sales --accept",
  .max_arguments = G_MAXUINT,
  .run = run,
};
