#include "mr-commands.h"

#include "mr-terminal.h"

static gboolean
run (MrCli *cli, GError **error)
{
  if (!mr_cli_parse (cli, NULL, error))
    return FALSE;

  cli->workspace = mr_workspace_create (mr_cli_get_argument (cli, 0), error);
  if (cli->workspace == NULL)
    return FALSE;
  mr_terminal_say (_ ("Made the repository “%s”."), mr_cli_get_argument (cli, 0));
  return TRUE;
}

const MrCommand mr_command_init = {
  .name = "init",
  .synopsis = "FILE",
  .summary = N_ ("Make an empty repository"),
  .details = N_ ("Name it NAME.millrace, and other commands find it without -r."),
  .examples = "work.millrace",
  .min_arguments = 1,
  .max_arguments = 1,
  .run = run,
};
