#include "mr-commands.h"

#include "mr-workflow-listing.h"

static gboolean
run (MrCli *cli, GError **error)
{
  gboolean all = FALSE;
  const MrOption options[] = {
    { "all", NULL, N_ ("Give it a step for every mapping and load group"), &all },
    { NULL },
  };
  g_autoptr (MrListing) listing = NULL;
  const char *name;

  if (!mr_cli_parse (cli, options, error))
    return FALSE;
  name = mr_cli_get_argument (cli, 0);
  if (all && cli->arguments->len > 1)
    return mr_fail (error, MR_ERROR_USAGE, _ ("Either name what it runs, or give --all."));
  if (!mr_cli_begin_edit (cli, error))
    return FALSE;
  if (!all && cli->arguments->len == 1)
    return mr_edit_add (cli->edit, mr_object_new (MR_OBJECT_WORKFLOW, name), error)
           && mr_cli_save (cli, error);
  if (!mr_workflow_generate (cli->edit, name, all ? NULL : mr_cli_get_names (cli) + 1, error)
      || !mr_cli_save (cli, error))
    return FALSE;
  listing = mr_listing_new_for_steps (
      cli->format, mr_project_find (mr_edit_get_draft (cli->edit), MR_OBJECT_WORKFLOW, name, NULL),
      NULL);
  mr_listing_print (listing);
  return TRUE;
}

const MrCommand mr_command_workflow = {
  .name = "workflow",
  .synopsis = "NAME [MAPPING...|--all]",
  .summary = N_ ("Make a workflow, empty or from the dependencies of mappings"),
  .details = N_ (
      "Each mapping or load group gets a step, after those that fill its sources. A workflow that\n"
      "exists keeps its steps, and gains those that it lacks. “millrace step” adds others."),
  .examples = "nightly --all\n"
              "month_end sales revenue",
  .min_arguments = 1,
  .max_arguments = G_MAXUINT,
  .run = run,
};
