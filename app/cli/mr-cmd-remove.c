#include "mr-commands.h"

static gboolean
run (MrCli *cli, GError **error)
{
  gboolean force = FALSE;
  const MrOption options[] = {
    { "force", NULL, N_ ("Remove it even though others refer to it"), &force },
    { NULL },
  };

  return mr_cli_parse (cli, options, error) && mr_cli_begin_edit (cli, error)
         && mr_edit_remove (cli->edit, mr_cli_get_argument (cli, 0), force, error)
         && mr_cli_save (cli, error);
}

const MrCommand mr_command_remove = {
  .name = "remove",
  .synopsis = "OBJECT [--force]",
  .summary = N_ ("Remove an object from the repository"),
  .details = N_ ("Only the design changes: no table or file is removed."),
  .examples = "sales\n"
              "shop.old_orders --force",
  .min_arguments = 1,
  .max_arguments = 1,
  .run = run,
};
