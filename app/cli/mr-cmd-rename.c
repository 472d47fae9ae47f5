#include "mr-commands.h"

static gboolean
run (MrCli *cli, GError **error)
{
  return mr_cli_parse (cli, NULL, error) && mr_cli_begin_edit (cli, error)
         && mr_edit_rename (cli->edit, mr_cli_get_argument (cli, 0), mr_cli_get_argument (cli, 1),
                            error)
         && mr_cli_save (cli, error);
}

const MrCommand mr_command_rename = {
  .name = "rename",
  .synopsis = "OBJECT NAME",
  .summary = N_ ("Rename an object, and every reference to it"),
  .details = N_ ("Only the design changes: no table or file is renamed."),
  .examples = "sales revenue\n"
              "shop store\n"
              "sales.joined sold",
  .min_arguments = 2,
  .max_arguments = 2,
  .run = run,
};
