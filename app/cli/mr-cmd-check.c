#include "mr-commands.h"

#include "model/mr-analysis.h"
#include "mr-terminal.h"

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

static gboolean
run (MrCli *cli, GError **error)
{
  const MrOption options[] = { MR_OPTION_CONTEXT (cli), MR_OPTION_SET (cli), { NULL } };
  g_autoptr (GPtrArray) problems = NULL;
  MrRunOptions run_options = { 0 };
  guint errors = 0;

  if (!mr_cli_parse (cli, options, error) || !mr_cli_fill_run_options (cli, &run_options, error)
      || !mr_cli_open (cli, NULL, error))
    return FALSE;

  problems = mr_check (cli->project, mr_cli_get_names (cli), &run_options,
                       mr_cli_get_cancellable (), error);
  if (problems == NULL)
    return FALSE;

  if (cli->format == MR_FORMAT_TABLE)
    print_prose (problems);
  else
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
              "-r design/ --context production",
  .min_arguments = 0,
  .max_arguments = G_MAXUINT,
  .run = run,
};
