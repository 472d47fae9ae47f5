#include "mr-commands.h"

#include "model/mr-analysis.h"
#include "mr-terminal.h"
#include "run/inspect/mr-check-offline.h"
#include "run/inspect/mr-sarif.h"

static void
print_prose (const GPtrArray *problems)
{
  for (guint i = 0; i < problems->len; i++)
    {
      const MrProblem *problem = problems->pdata[i];
      g_autofree char *text = mr_problem_to_string (problem);

      mr_terminal_print (problem->warning ? _ ("warning: ") : _ ("error: "));
      mr_terminal_print_text (text);
    }
}

static void
print_listing (MrCli *cli, const GPtrArray *problems)
{
  g_autoptr (MrListing) listing =
      mr_listing_new (cli->format, "severity object component message expression");

  for (guint i = 0; i < problems->len; i++)
    {
      const MrProblem *problem = problems->pdata[i];

      mr_listing_add_text (listing, problem->warning ? "warning" : "error");
      mr_listing_add_text (listing, problem->object);
      mr_listing_add_text (listing, problem->component);
      mr_listing_add_text (listing, problem->message);
      mr_listing_add_text (listing, problem->text);
    }
  mr_listing_print (listing);
}

static GPtrArray *
find_problems (MrCli *cli, gboolean offline, GError **error)
{
  MrRunOptions options = { 0 };

  if (!mr_cli_fill_run_options (cli, &options, error) || !mr_cli_open (cli, NULL, error))
    return NULL;
  return offline ? mr_check_offline (cli->project, mr_cli_get_names (cli), cli->context, error)
                 : mr_check (cli->project, mr_cli_get_names (cli), &options,
                             mr_cli_get_cancellable (), error);
}

/* Without @problems, the pipeline still gets a report, with @error in it. */
static void
print_sarif (MrCli *cli, const GPtrArray *problems, const GError *error)
{
  gboolean is_export = cli->repository != NULL && mr_export_exists (cli->repository);
  g_autofree char *log =
      problems != NULL
          ? mr_problems_to_sarif (problems, cli->project, is_export ? cli->repository : NULL)
          : mr_error_to_sarif (error, cli->repository);

  mr_terminal_print_text (log);
}

static gboolean
run (MrCli *cli, GError **error)
{
  const char *format = NULL;
  gboolean offline = FALSE, sarif;
  const MrOption options[] = {
    { "offline", NULL, N_ ("Check the design alone, and connect to nothing"), &offline },
    { "format", "F", N_ ("Print the problems as table (the default), csv, json or sarif"),
      .value = &format },
    MR_OPTION_CONTEXT (cli),
    MR_OPTION_SET (cli),
    { NULL },
  };
  g_autoptr (GPtrArray) problems = NULL;
  guint errors = 0;

  if (!mr_cli_parse (cli, options, error))
    return FALSE;
  sarif = g_strcmp0 (format, "sarif") == 0;
  if (format != NULL && !sarif && !mr_format_parse (format, &cli->format, error))
    return FALSE;
  problems = find_problems (cli, offline, error);
  if (sarif)
    print_sarif (cli, problems, *error);
  if (problems == NULL)
    return FALSE;

  if (!sarif && cli->format == MR_FORMAT_TABLE)
    print_prose (problems);
  else if (!sarif)
    print_listing (cli, problems);

  for (guint i = 0; i < problems->len; i++)
    errors += !((const MrProblem *) problems->pdata[i])->warning;
  if (errors > 0)
    mr_terminal_say (ngettext ("%u error.", "%u errors.", errors), errors);
  else
    mr_terminal_say (_ ("No errors."));
  return errors == 0;
}

const MrCommand mr_command_check = {
  .name = "check",
  .synopsis = "[NAME...]",
  .summary = N_ ("Check types, keys and drift, without loading"),
  .details =
      N_ ("Without a name, every mapping is checked. The exit status is 1 if there is an error."),
  .examples = "sales\n"
              "-r design/ --context production\n"
              "-r design/ --offline --format sarif",
  .min_arguments = 0,
  .max_arguments = G_MAXUINT,
  .run = run,
};
