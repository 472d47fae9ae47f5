#include "mr-commands.h"

#include "run/target/mr-compaction.h"

static gboolean
run (MrCli *cli, GError **error)
{
  const MrOption options[] = { MR_OPTION_CONTEXT (cli), { NULL } };
  MrRunOptions run_options = { 0 };
  g_autoptr (GArray) done = NULL;
  g_autoptr (MrListing) listing = NULL;

  if (!mr_cli_parse (cli, options, error) || !mr_cli_fill_run_options (cli, &run_options, error)
      || !mr_cli_open (cli, mr_cli_get_names (cli), error))
    return FALSE;
  done = mr_compact (cli->project, mr_cli_get_names (cli), &run_options, mr_cli_get_cancellable (),
                     error);
  if (done == NULL)
    return FALSE;
  listing = mr_listing_new (cli->format, "target files_before files bytes snapshots");
  for (guint i = 0; i < done->len; i++)
    {
      const MrCompaction *compaction = &g_array_index (done, MrCompaction, i);

      mr_listing_add_text (listing, compaction->datastore);
      mr_listing_add_integer (listing, compaction->before.files);
      mr_listing_add_integer (listing, compaction->after.files);
      mr_listing_add_integer (listing, compaction->after.bytes);
      mr_listing_add_integer (listing, compaction->after.snapshots);
    }
  mr_listing_print (listing);
  return TRUE;
}

const MrCommand mr_command_compact = {
  .name = "compact",
  .synopsis = "[NAME...]",
  .summary = N_ ("Compact the Iceberg targets of mappings, now"),
  .details = N_ ("Rewrites small files, expires the snapshots that are older than the target’s "
                 "“keep-snapshots”, and removes orphan files. Without a name, it takes all."),
  .examples = "sales",
  .max_arguments = G_MAXUINT,
  .run = run,
};
