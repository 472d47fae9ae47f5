#include "mr-commands.h"

#include "mr-terminal.h"
#include "run/inspect/mr-export-check.h"
#include "run/review/mr-last-export.h"

static gboolean
run (MrCli *cli, GError **error)
{
  g_autoptr (GArray) dangling = NULL;
  MrExportCounts counts;
  gboolean force = FALSE;
  const MrOption options[] = {
    { "force", NULL, N_ ("Write over an export that has changes of its own"), .flag = &force },
    { NULL },
  };

  if (!mr_cli_parse (cli, options, error) || !mr_cli_open (cli, NULL, error)
      || !mr_workspace_export (cli->workspace, mr_cli_get_argument (cli, 0), force, &counts, error))
    return FALSE;

  if (!mr_workspace_is_read_only (cli->workspace))
    mr_last_export_note (mr_workspace_get_path (cli->workspace), mr_cli_get_argument (cli, 0));
  mr_terminal_say (_ ("Files in “%s”: %u written, %u unchanged, %u removed."),
                   mr_cli_get_argument (cli, 0), counts.written, counts.unchanged, counts.removed);
  dangling = mr_project_list_dangling (cli->project);
  for (guint i = 0; i < dangling->len; i++)
    {
      const MrDangling *one = &g_array_index (dangling, MrDangling, i);
      g_autofree char *cause = mr_dangling_describe (one);

      mr_terminal_say (_ ("The export cannot be used until “%s” is mended: %s"), one->user->name,
                       cause);
    }
  return TRUE;
}

const MrCommand mr_command_export = {
  .name = "export",
  .synopsis = "FOLDER [--force]",
  .summary = N_ ("Write the design as XML files, one for each object"),
  .details = N_ ("The folder is for version control. “-r FOLDER” runs from it, read-only."),
  .examples = "design/",
  .min_arguments = 1,
  .max_arguments = 1,
  .run = run,
};
