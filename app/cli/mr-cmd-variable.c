#include "mr-commands.h"

static gboolean
run (MrCli *cli, GError **error)
{
  const char *type = NULL;
  const MrOption options[] = {
    { "type", "T", N_ ("Its type; a new variable is text"), .value = &type },
    { "context", "C", N_ ("Set the value for this context only"), .value = &cli->context },
    { NULL },
  };

  return mr_cli_parse (cli, options, error) && mr_cli_begin_edit (cli, error)
         && mr_edit_set_variable (cli->edit, mr_cli_get_argument (cli, 0), type,
                                  mr_cli_get_argument (cli, 1), cli->context, error)
         && mr_cli_save (cli, error);
}

const MrCommand mr_command_variable = {
  .name = "variable",
  .synopsis = "NAME VALUE [--type T] [--context C]",
  .summary = N_ ("Make or change a variable"),
  .details =
      N_ ("A mapping reads it as var('NAME'). “run --set NAME=VALUE” overrides it for one run."),
  .examples = "since 2031-01-01 --type date\n"
              "region north --context test",
  .min_arguments = 2,
  .max_arguments = 2,
  .run = run,
};
