#include "mr-commands.h"

#include "mr-reject-listing.h"
#include "mr-terminal.h"

static MrRows *
preview (const MrProject *project, const char *name, const char *component, guint limit,
         const MrRunOptions *options, GError **error)
{
  GCancellable *cancellable = mr_cli_get_cancellable ();
  const MrMapping *mapping;

  if (component == NULL && strchr (name, '.') != NULL
      && mr_project_find (project, MR_OBJECT_MAPPING, name, NULL) == NULL)
    return mr_preview_datastore (project, name, limit, options, cancellable, error);
  mapping = mr_project_find (project, MR_OBJECT_MAPPING, name, error);
  return mapping != NULL
             ? mr_preview (project, mapping, component, limit, options, cancellable, error)
             : NULL;
}

static gboolean
preview_rejects (MrCli *cli, guint limit, const MrRunOptions *options, GError **error)
{
  const MrMapping *mapping =
      mr_project_find (cli->project, MR_OBJECT_MAPPING, mr_cli_get_argument (cli, 0), error);
  MrRejectTaker listing = mr_reject_listing_new (cli->format, limit);

  return mr_reject_listing_finish (
      &listing, mapping != NULL
                    && mr_rejects_preview (cli->project, mapping, &listing, options,
                                           mr_cli_get_cancellable (), error));
}

static gboolean
run (MrCli *cli, GError **error)
{
  const char *component = NULL, *limit_text = NULL;
  gboolean rejects = FALSE;
  const MrOption options[] = {
    { "at", "COMPONENT", N_ ("Show the rows that leave this component"), .value = &component },
    { "rejects", NULL, N_ ("Show the rows that a load would reject"), .flag = &rejects },
    { "limit", "N", N_ ("Show N rows at most (default 100); 0 shows all"), .value = &limit_text },
    MR_OPTION_CONTEXT (cli),
    MR_OPTION_SET (cli),
    { NULL },
  };
  MrRunOptions run_options = { 0 };
  g_autoptr (MrRows) rows = NULL;
  g_autoptr (MrListing) listing = NULL;
  guint limit = 100;

  if (!mr_cli_parse (cli, options, error)
      || !mr_cli_parse_count ("--limit", limit_text, &limit, error)
      || !mr_cli_fill_run_options (cli, &run_options, error) || !mr_cli_open (cli, NULL, error))
    return FALSE;

  if (rejects && component != NULL)
    return mr_fail (error, MR_ERROR_USAGE, _ ("Rows are rejected at the targets. Leave out --at."));
  if (rejects)
    return preview_rejects (cli, limit, &run_options, error);

  rows =
      preview (cli->project, mr_cli_get_argument (cli, 0), component, limit, &run_options, error);
  if (rows == NULL)
    return FALSE;

  listing = mr_listing_new_for_rows (cli->format, rows);
  mr_listing_print (listing);
  if (rows->more)
    mr_terminal_say (_ ("There are more rows. “--limit 0” shows all."));
  return TRUE;
}

const MrCommand mr_command_preview = {
  .name = "preview",
  .synopsis = "NAME [--at COMPONENT] [--limit N]",
  .summary = N_ ("Show the first rows of a mapping or datastore, without loading"),
  .examples = "sales\n"
              "shop.orders\n"
              "sales --at orders --limit 5\n"
              "sales --limit 0 --format csv",
  .min_arguments = 1,
  .max_arguments = 1,
  .run = run,
};
