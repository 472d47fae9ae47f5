#include "mr-commands.h"

#include "run/capture/mr-journals.h"
#include "run/target/mr-disposal.h"

static void
retire_removed (MrCli *cli, const MrRunOptions *options)
{
  const MrProject *before = mr_edit_get_base (cli->edit);
  const GPtrArray *mappings = mr_project_list (before, MR_OBJECT_MAPPING);

  for (guint i = 0; i < mappings->len; i++)
    if (mr_project_get (mr_edit_get_draft (cli->edit), MR_OBJECT_MAPPING,
                        mr_object_get_name (mappings->pdata[i]))
        == NULL)
      {
        mr_mapping_retire (before, mappings->pdata[i], options, mr_cli_get_cancellable ());
        mr_dispose_of_tables (before, mr_edit_get_draft (cli->edit), mappings->pdata[i], options,
                              mr_cli_get_cancellable ());
      }
}

static gboolean
run (MrCli *cli, GError **error)
{
  gboolean force = FALSE;
  const MrOption options[] = {
    { "force", NULL, N_ ("Remove it even though others refer to it"), &force },
    { NULL },
  };
  MrRunOptions run_options = { 0 };

  if (!mr_cli_parse (cli, options, error) || !mr_cli_fill_run_options (cli, &run_options, error)
      || !mr_cli_begin_edit (cli, error)
      || !mr_workspace_remove (cli->edit, mr_cli_get_argument (cli, 0), force, error)
      || !mr_cli_save (cli, error))
    return FALSE;
  retire_removed (cli, &run_options);
  return TRUE;
}

const MrCommand mr_command_remove = {
  .name = "remove",
  .synopsis = "OBJECT [--force]",
  .summary = N_ ("Remove an object from the repository"),
  .details = N_ ("A mapping is also unsubscribed from its journals, and the state that it kept to "
                 "follow changes is dropped. Its target stays, unless its “answers” is “only”."),
  .examples = "sales\n"
              "group:night\n"
              "shop.old_orders --force",
  .min_arguments = 1,
  .max_arguments = 1,
  .run = run,
};
