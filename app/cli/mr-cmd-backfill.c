#include "mr-commands.h"

#include "mr-terminal.h"
#include "run/load/mr-backfill.h"

static void
add_chunk (const MrChunk *chunk, const MrReport *report, gpointer listing)
{
  mr_listing_add_text (listing, chunk->from);
  mr_listing_add_text (listing, chunk->to);
  mr_listing_add_counts (listing, report);
  mr_listing_flush (listing);
}

static gboolean
run (MrCli *cli, GError **error)
{
  MrBackfill backfill = { .done = add_chunk };
  MrRunOptions run_options = { 0 };
  g_autoptr (MrListing) listing = NULL;
  const MrOption options[] = {
    { "from", "DAY", N_ ("The first day to load, as YYYY-MM-DD"), .value = &backfill.from },
    { "to", "DAY", N_ ("The day after the last, if not the mapping's “since”"),
      .value = &backfill.to },
    { "chunk", "TIME", N_ ("The days or months in each commit, if not 7d"),
      .value = &backfill.chunk },
    { "restart", NULL, N_ ("Load the chunks that are done too"), &backfill.restart },
    MR_OPTION_CONTEXT (cli),
    MR_OPTION_SET (cli),
    { "dry-run", NULL, N_ ("Count the changes, and write nothing"), &run_options.dry_run },
    { "adopt", NULL, N_ ("Take over a target that Millrace did not make"), &run_options.adopt },
    { "allow-deletes", NULL, N_ ("Let a file delete over half of a large chunk"),
      &run_options.allow_deletes },
    { NULL },
  };
  gboolean done;

  if (!mr_cli_parse (cli, options, error) || !mr_cli_fill_run_options (cli, &run_options, error))
    return FALSE;
  if (backfill.from == NULL)
    return mr_fail (error, MR_ERROR_USAGE, _ ("Give the first day with --from."));
  if (!mr_cli_open (cli, mr_cli_get_names (cli), error))
    return FALSE;
  listing = mr_listing_new (cli->format, "from to " MR_LISTING_COUNTS);
  run_options.history = mr_workspace_get_history_path (cli->workspace);
  run_options.callbacks.data = listing;
  done = mr_backfill (cli->project, mr_cli_get_argument (cli, 0), &backfill, &run_options,
                      mr_cli_get_cancellable (), error);
  if (done)
    mr_listing_print (listing);
  if (done && run_options.dry_run)
    mr_terminal_say (_ ("This was a dry run: nothing was written."));
  return done;
}

const MrCommand mr_command_backfill = {
  .name = "backfill",
  .synopsis = "NAME --from DAY",
  .summary = N_ ("Load a range of days, chunk by chunk"),
  .details =
      N_ ("Each chunk commits with the progress, so the same command carries on after a stop.\n"
          "The days before the mapping's “since” can be loaded while it runs."),
  .examples = "sales --from 2024-01-01\n"
              "sales --from 2024-01-01 --to 2025-01-01 --chunk '1 month'",
  .min_arguments = 1,
  .max_arguments = 1,
  .run = run,
};
