#include "mr-commands.h"

static gboolean
run (MrCli *cli, GError **error)
{
  const char *into = NULL;
  const MrOption options[] = {
    { "into", "CONN", N_ ("The connection to copy into"), .value = &into },
    { NULL },
  };
  g_auto (GStrv) names = NULL;
  g_autoptr (MrListing) listing = NULL;

  if (!mr_cli_parse (cli, options, error))
    return FALSE;
  if (into == NULL)
    return mr_fail (error, MR_ERROR_USAGE, _ ("Give --into."));
  if (!mr_cli_begin_edit (cli, error))
    return FALSE;

  names = mr_edit_replicate (cli->edit, mr_cli_get_argument (cli, 0), mr_cli_get_argument (cli, 1),
                             into, error);
  if (names == NULL || !mr_cli_save (cli, error))
    return FALSE;

  listing = mr_listing_new (cli->format, "mapping group");
  for (guint i = 0; names[i] != NULL; i++)
    {
      const MrProject *project = mr_workspace_get_project (cli->workspace);

      mr_listing_add_text (listing, names[i]);
      mr_listing_add_text (
          listing, mr_object_get (mr_project_get (project, MR_OBJECT_MAPPING, names[i]), "group"));
    }
  mr_listing_print (listing);
  return TRUE;
}

const MrCommand mr_command_replicate = {
  .name = "replicate",
  .synopsis = "CONN [PATTERN] --into CONN",
  .summary = N_ ("Make a mapping for each table, to a table of the same name"),
  .details =
      N_ ("The mappings form one load group, which commits as a whole. Use “reverse” first."),
  .examples = "shop --into copy\n"
              "shop 'Invoice*' --into dw",
  .min_arguments = 1,
  .max_arguments = 2,
  .run = run,
};
