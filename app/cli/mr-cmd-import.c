#include "mr-commands.h"
#include "mr-terminal.h"

static gboolean
run (MrCli *cli, GError **error)
{
  g_autoptr (GArray) changes = NULL;
  g_autoptr (MrListing) listing = NULL;
  g_autofree char *notice = NULL;

  if (!mr_cli_parse (cli, NULL, error) || !mr_cli_open (cli, NULL, error)
      || !mr_workspace_import (cli->workspace, mr_cli_get_argument (cli, 0), &notice, error))
    return FALSE;

  changes = mr_project_diff (cli->project, mr_workspace_get_project (cli->workspace));
  listing = mr_listing_new (cli->format, "kind name change");
  for (guint i = 0; i < changes->len; i++)
    {
      const MrChange *change = &g_array_index (changes, MrChange, i);
      const MrObject *object = change->after != NULL ? change->after : change->before;

      mr_listing_add_text (listing, mr_object_kind_get_name (object->kind));
      mr_listing_add_text (listing, object->name);
      if (change->after == NULL)
        mr_listing_add_text (listing, "removed");
      else
        mr_listing_add_text (listing, change->before == NULL ? "added" : "changed");
    }
  mr_listing_print (listing);
  if (notice != NULL)
    mr_terminal_say ("%s", notice);
  mr_cli_tell_abandoned (cli);
  return TRUE;
}

const MrCommand mr_command_import = {
  .name = "import",
  .synopsis = "FOLDER",
  .summary = N_ ("Make the repository equal to an exported folder"),
  .details =
      N_ ("Objects that the folder lacks are removed from the repository. If that replaces edits\n"
          "that were never exported, the design as it was is kept in NAME.millrace-replaced."),
  .examples = "design/",
  .min_arguments = 1,
  .max_arguments = 1,
  .run = run,
};
