#include "mr-commands.h"

#include "mr-reject-listing.h"
#include "mr-terminal.h"

static gboolean
parse_ids (const GPtrArray *texts, GArray *ids, GError **error)
{
  for (guint i = 0; i < texts->len; i++)
    {
      gint64 id;

      if (!g_ascii_string_to_signed (texts->pdata[i], 10, 0, G_MAXINT64, &id, NULL))
        return mr_fail (error, MR_ERROR_USAGE, _ ("--id takes the id of a reject, not “%s”."),
                        (char *) texts->pdata[i]);
      g_array_append_val (ids, id);
    }
  return TRUE;
}

static gboolean
discard (MrCli *cli, const MrRejectFilter *filter, const MrRunOptions *options, GError **error)
{
  gint64 n_rows = mr_rejects_discard (cli->project, mr_cli_get_argument (cli, 0), filter, options,
                                      mr_cli_get_cancellable (), error);
  g_autoptr (MrListing) listing =
      mr_listing_new (cli->format, filter->discarded ? "restored" : "discarded");

  if (n_rows < 0)
    return FALSE;
  mr_listing_add_integer (listing, n_rows);
  mr_listing_print (listing);
  return TRUE;
}

static gboolean
run (MrCli *cli, GError **error)
{
  g_autoptr (GPtrArray) id_texts = g_ptr_array_new ();
  g_autoptr (GArray) ids = g_array_new (FALSE, FALSE, sizeof (gint64));
  const char *limit_text = NULL, *run_text = NULL;
  gboolean discards = FALSE, restores = FALSE;
  MrRejectFilter filter = { .ids = ids };
  const MrOption options[] = {
    { "rule", "RULE", N_ ("Only those that break this rule"), .value = &filter.rule },
    { "match", "TEXT", N_ ("Only those with this text in their values, reason or file"),
      .value = &filter.text },
    { "run", "N", N_ ("Only those that this run was the first to reject"), .value = &run_text },
    { "id", "ID", N_ ("Only this one; may be repeated"), .values = id_texts },
    { "discarded", NULL, N_ ("Show the discarded ones instead"), .flag = &filter.discarded },
    { "discard", NULL, N_ ("Discard them, for as long as their rows stay the same"),
      .flag = &discards },
    { "restore", NULL, N_ ("Bring discarded ones back"), .flag = &restores },
    { "limit", "N", N_ ("Show N at most (default 100 in a table); 0 shows all"),
      .value = &limit_text },
    MR_OPTION_CONTEXT (cli),
    { NULL },
  };
  MrRunOptions run_options = { 0 };
  MrRejectTaker listing;
  guint limit, run_id = 0;

  if (!mr_cli_parse (cli, options, error))
    return FALSE;
  limit = cli->format == MR_FORMAT_TABLE ? 100 : 0;
  if ((discards && (restores || filter.discarded))
      || ((discards || restores) && limit_text != NULL))
    return mr_fail (error, MR_ERROR_USAGE,
                    _ ("Give one of --discard and --restore, and narrow it with --rule, --match, "
                       "--run or --id."));
  if (!mr_cli_parse_count ("--limit", limit_text, &limit, error)
      || !mr_cli_parse_count ("--run", run_text, &run_id, error)
      || !parse_ids (id_texts, ids, error) || !mr_cli_fill_run_options (cli, &run_options, error)
      || !mr_cli_open (cli, NULL, error))
    return FALSE;
  filter.run = run_text != NULL && run_id == 0 ? -1 : (gint64) run_id;
  filter.discarded |= restores;
  if (discards || restores)
    return discard (cli, &filter, &run_options, error);
  listing = mr_reject_listing_new (cli->format, limit);
  return mr_reject_listing_finish (
      &listing, mr_rejects_list (cli->project, mr_cli_get_argument (cli, 0), &filter, &listing,
                                 &run_options, mr_cli_get_cancellable (), error));
}

const MrCommand mr_command_rejects = {
  .name = "rejects",
  .synopsis = "NAME [--rule RULE] [--match TEXT] [--discard]",
  .summary = N_ ("List, export or discard the rows that a mapping or target has rejected"),
  .details = N_ ("A reject loads by itself once it passes. CSV and JSON hold all that match."),
  .examples = "sales\n"
              "dw.sales --rule known_shop --format csv\n"
              "sales --match test-order --discard",
  .min_arguments = 1,
  .max_arguments = 1,
  .run = run,
};
