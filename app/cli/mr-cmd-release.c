/* release, releases and rollback. */
#include "mr-commands.h"

#include "mr-terminal.h"
#include "run/release/mr-releases.h"

static void
print_entries (MrCli *cli, MrReleaseEntry *const *entries, guint n)
{
  g_autoptr (MrListing) listing = mr_listing_new (cli->format, "name version status checksum file");
  g_autoptr (GFile) here = g_file_new_for_path (".");

  for (guint i = 0; i < n; i++)
    {
      const MrReleaseEntry *entry = entries[i];
      g_autoptr (GFile) file = g_file_new_for_path (entry->path);
      g_autofree char *relative = g_file_get_relative_path (here, file);

      mr_listing_add_text (listing, entry->name);
      mr_listing_add_text (listing, entry->version);
      mr_listing_add_text (listing, entry->error != NULL ? "damaged"
                                    : entry->is_current  ? "current"
                                                         : "kept");
      mr_listing_take_text (listing,
                            g_strndup (entry->checksum, cli->format == MR_FORMAT_TABLE ? 12 : 64));
      mr_listing_add_text (listing, relative != NULL ? relative : entry->path);
    }
  mr_listing_print (listing);
}

/* A server has releases, and no repository to open. */
static char *
dup_home (const MrCli *cli)
{
  if (cli->repository == NULL)
    return g_get_current_dir ();
  return mr_release_is_file (cli->repository) ? mr_release_dup_home (cli->repository)
                                              : mr_export_dup_home (cli->repository);
}

static gboolean
release (MrCli *cli, GError **error)
{
  const char *version = NULL;
  gboolean hold = FALSE;
  const MrOption options[] = {
    { "as", "VERSION", N_ ("Call it this, instead of by the next number"), .value = &version },
    { "hold", NULL, N_ ("Do not make it the current release"), &hold },
    { NULL },
  };
  g_autoptr (MrReleaseEntry) entry = NULL;

  if (!mr_cli_parse (cli, options, error) || !mr_cli_open (cli, NULL, error))
    return FALSE;
  if (mr_workspace_get_released (cli->workspace) != NULL)
    return mr_fail (error, MR_ERROR_REFUSED,
                    _ ("“%s” is a release already. Name a repository or an export."),
                    cli->repository);
  if ((entry = mr_releases_add (cli->project, mr_cli_get_argument (cli, 0), version, hold, error))
      == NULL)
    return FALSE;
  print_entries (cli, &entry, 1);
  return TRUE;
}

static gboolean
list (MrCli *cli, GError **error)
{
  g_autofree char *home = NULL;
  g_autoptr (GPtrArray) entries = NULL;
  gboolean whole = TRUE;

  if (!mr_cli_parse (cli, NULL, error))
    return FALSE;
  home = dup_home (cli);
  entries = mr_releases_list (home, mr_cli_get_argument (cli, 0));
  print_entries (cli, (MrReleaseEntry **) entries->pdata, entries->len);
  for (guint i = 0; i < entries->len; i++)
    if (((MrReleaseEntry *) entries->pdata[i])->error != NULL)
      {
        mr_terminal_say ("%s", ((MrReleaseEntry *) entries->pdata[i])->error);
        whole = FALSE;
      }
  return whole;
}

static gboolean
roll_back (MrCli *cli, GError **error)
{
  const char *version = NULL;
  const MrOption options[] = {
    { "to", "VERSION", N_ ("Make this version current, be it older or newer"), .value = &version },
    { NULL },
  };
  g_autofree char *home = NULL;
  g_autoptr (MrReleaseEntry) entry = NULL;

  if (!mr_cli_parse (cli, options, error))
    return FALSE;
  home = dup_home (cli);
  if ((entry = mr_releases_switch (home, mr_cli_get_argument (cli, 0), version, error)) == NULL)
    return FALSE;
  print_entries (cli, &entry, 1);
  return TRUE;
}

const MrCommand mr_command_release = {
  .name = "release",
  .synopsis = "NAME [--as VERSION] [--hold]",
  .summary = N_ ("Freeze a mapping, load group or workflow into one file"),
  .details =
      N_ ("It is kept as releases/NAME@VERSION.release, and copied to releases/NAME.release.\n"
          "Either runs with “millrace -r FILE run”, whatever is edited later."),
  .examples = "sales\n"
              "nightly --as 2.0 --hold",
  .min_arguments = 1,
  .max_arguments = 1,
  .run = release,
};

const MrCommand mr_command_releases = {
  .name = "releases",
  .synopsis = "[NAME]",
  .summary = N_ ("List releases, and verify their checksums"),
  .details = N_ ("The exit status is 1 if one is damaged. “millrace diff” compares two."),
  .examples = "sales",
  .max_arguments = 1,
  .run = list,
};

const MrCommand mr_command_rollback = {
  .name = "rollback",
  .synopsis = "NAME [--to VERSION]",
  .summary = N_ ("Make the release before the current one current again"),
  .details =
      N_ ("Its next run brings the targets in line by a full sync. An agent follows by itself."),
  .examples = "sales\n"
              "nightly --to 2.0",
  .min_arguments = 1,
  .max_arguments = 1,
  .run = roll_back,
};
