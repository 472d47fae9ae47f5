#include "mr-commands.h"

static gboolean
run (MrCli *cli, GError **error)
{
  return mr_cli_parse (cli, NULL, error) && mr_cli_begin_edit (cli, error)
         && mr_edit_set (cli->edit, mr_cli_get_argument (cli, 0), mr_cli_get_argument (cli, 1),
                         mr_cli_get_argument (cli, 2), error)
         && mr_cli_check_modules (cli, error) && mr_cli_save (cli, error);
}

const MrCommand mr_command_set = {
  .name = "set",
  .synopsis = "OBJECT PROPERTY VALUE",
  .summary = N_ ("Set a property of an object, column or component"),
  .details =
      N_ ("OBJECT is NAME, CONN.TABLE, CONN.TABLE.COLUMN or MAPPING.COMPONENT. Where several fit,\n"
          "a prefix such as mapping: picks one. An empty VALUE unsets the property. The name of a\n"
          "load group, or group:NAME, sets it on each of its mappings."),
  .examples = "files.orders key id\n"
              "files.orders separator ';'\n"
              "files.orders.total type 'decimal(10,2)'\n"
              "sales module merge\n"
              "sales strategy micro\n"
              "retail scope \"channel = 'retail'\"\n"
              "context:production timezone Europe/Paris",
  .min_arguments = 3,
  .max_arguments = 3,
  .run = run,
};
