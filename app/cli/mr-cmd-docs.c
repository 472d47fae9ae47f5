#include "mr-commands.h"

#include "mr-terminal.h"
#include "run/lineage/mr-site.h"

static gboolean
run (MrCli *cli, GError **error)
{
  const char *title = NULL;
  const MrOption options[] = {
    { "title", "TEXT", N_ ("Name the project so, and not after its repository"), .value = &title },
    { 0 },
  };
  g_autofree char *name = NULL;
  MrExportCounts counts;

  if (!mr_cli_parse (cli, options, error) || !mr_cli_open (cli, NULL, error))
    return FALSE;
  name = g_filename_display_basename (mr_workspace_get_path (cli->workspace));
  if (g_str_has_suffix (name, ".millrace"))
    *strrchr (name, '.') = '\0';
  if (!mr_site_write (cli->project, title != NULL ? title : name, mr_cli_get_argument (cli, 0),
                      &counts, error))
    return FALSE;

  mr_terminal_say (_ ("Files in “%s”: %u written, %u unchanged, %u removed. Start at index.html."),
                   mr_cli_get_argument (cli, 0), counts.written, counts.unchanged, counts.removed);
  return TRUE;
}

const MrCommand mr_command_docs = {
  .name = "docs",
  .synopsis = "FOLDER [--title TEXT]",
  .summary = N_ ("Write a static site of the project, with its graphs and lineage"),
  .details = N_ ("The folder must be new, empty or an earlier site. No connection is opened."),
  .examples = "site/",
  .min_arguments = 1,
  .max_arguments = 1,
  .run = run,
};
