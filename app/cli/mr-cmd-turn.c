#include "mr-commands.h"

#include "mr-terminal.h"
#include "run/load/mr-turn.h"

static gboolean
run (MrCli *cli, GError **error)
{
  const MrOption options[] = { MR_OPTION_CONTEXT (cli), MR_OPTION_SET (cli), { NULL } };
  MrRunOptions run_options = { 0 };
  gboolean left;

  if (!mr_cli_parse (cli, options, error) || !mr_cli_fill_run_options (cli, &run_options, error)
      || !mr_cli_open (cli, mr_cli_get_names (cli), error))
    return FALSE;
  run_options.history = mr_workspace_get_history_path (cli->workspace);
  if (!mr_turn (cli->project, mr_cli_get_argument (cli, 0), &run_options, &left,
                mr_cli_get_cancellable (), error))
    return FALSE;
  mr_terminal_say (left ? _ ("%s: its runner will make the turn in its next cycle.")
                        : _ ("%s: all changes have reached the target."),
                   mr_cli_get_argument (cli, 0));
  return TRUE;
}

const MrCommand mr_command_turn = {
  .name = "turn",
  .synopsis = "NAME",
  .summary = N_ ("Flip a target, or roll its real-time partition over, now"),
  .details =
      N_ ("A runner that is at work on the mapping makes the turn. Otherwise this runs a cycle."),
  .examples = "sales",
  .min_arguments = 1,
  .max_arguments = 1,
  .run = run,
};
