#include "mr-commands.h"

#include "mr-terminal.h"
#include "plan/mr-plan.h"
#include "run/inspect/mr-rehearse.h"
#include "run/mr-selection.h"

static gboolean
is_realtime (MrCli *cli)
{
  g_autoptr (GPtrArray) mappings =
      mr_select_mappings (cli->project, mr_cli_get_names (cli), TRUE, NULL);

  return mappings != NULL
         && mr_strategy_for_load (mappings, MR_STRATEGY_UNSET) == MR_STRATEGY_REALTIME;
}

/* Returns: whether there is none. */
static gboolean
show_difference (MrCli *cli, const MrDifference *difference)
{
  if (difference->missing == 0 && difference->extra == 0)
    return TRUE;

  /* CSV and JSON have room for one set of columns only. */
  if (cli->format == MR_FORMAT_TABLE && difference->sample != NULL)
    {
      g_autoptr (MrListing) sample = mr_listing_new_for_rows (cli->format, difference->sample);

      mr_terminal_print ("\n");
      mr_listing_print (sample);
    }
  mr_terminal_say (
      _ ("“%s” differs from the result. Run its mapping to bring it up to date, with "
         "--full if that finds nothing. Unreadable rows must first be mended or discarded."),
      difference->datastore);
  return FALSE;
}

static gboolean
rehearse (MrCli *cli, guint seed, const MrRunOptions *options, GError **error)
{
  g_autoptr (GArray) results = mr_rehearse (cli->project, mr_cli_get_argument (cli, 0), seed,
                                            options, mr_cli_get_cancellable (), error);
  g_autoptr (MrListing) listing = NULL;
  gboolean equal = TRUE;

  if (results == NULL)
    return FALSE;
  listing = mr_listing_new (cli->format, "strategy cycles changes missing extra result");
  for (guint i = 0; i < results->len; i++)
    {
      const MrRehearsal *result = &g_array_index (results, MrRehearsal, i);

      mr_listing_add_text (listing, mr_strategy_get_name (result->strategy));
      mr_listing_add_integer (listing, result->cycles);
      mr_listing_add_integer (listing, result->changes);
      mr_listing_add_integer (listing, result->missing);
      mr_listing_add_integer (listing, result->extra);
      mr_listing_add_text (listing, result->error != NULL            ? "failed"
                                    : mr_rehearsal_is_equal (result) ? "equal"
                                                                     : "different");
      if (result->error != NULL)
        mr_terminal_say ("%s: %s", mr_strategy_get_name (result->strategy), result->error);
      equal &= mr_rehearsal_is_equal (result);
    }
  mr_listing_print (listing);
  return equal;
}

static gboolean
run (MrCli *cli, GError **error)
{
  gboolean strategies = FALSE;
  const char *seed_text = NULL;
  guint seed = 1;
  const MrOption options[] = {
    { "strategies", NULL, N_ ("Instead, rehearse every strategy on a scratch copy of the sources"),
      .flag = &strategies },
    { "seed", "N", N_ ("Rehearse with other changes"), .value = &seed_text },
    MR_OPTION_CONTEXT (cli),
    MR_OPTION_SET (cli),
    { NULL },
  };
  MrRunOptions run_options = { 0 };
  g_autoptr (GPtrArray) differences = NULL;
  g_autoptr (MrListing) listing = NULL;
  gboolean equal = TRUE;

  if (!mr_cli_parse (cli, options, error) || !mr_cli_parse_count ("seed", seed_text, &seed, error)
      || !mr_cli_fill_run_options (cli, &run_options, error)
      || !mr_cli_open (cli, mr_cli_get_names (cli), error))
    return FALSE;
  if (strategies)
    return rehearse (cli, seed, &run_options, error);

  differences = mr_verify (cli->project, mr_cli_get_argument (cli, 0), &run_options,
                           mr_cli_get_cancellable (), error);
  if (differences == NULL)
    return FALSE;

  listing = mr_listing_new (cli->format, "target rows missing extra");
  for (guint i = 0; i < differences->len; i++)
    {
      const MrDifference *difference = differences->pdata[i];

      mr_listing_add_text (listing, difference->datastore);
      mr_listing_add_integer (listing, difference->rows);
      mr_listing_add_integer (listing, difference->missing);
      mr_listing_add_integer (listing, difference->extra);
    }
  mr_listing_print (listing);

  for (guint i = 0; i < differences->len; i++)
    equal &= show_difference (cli, differences->pdata[i]);
  if (!equal && is_realtime (cli))
    mr_terminal_say (_ ("While it is running, changes that are still on their way show as "
                        "differences too. Verify again: those will be gone."));
  return equal;
}

const MrCommand mr_command_verify = {
  .name = "verify",
  .synopsis = "NAME",
  .summary = N_ ("Compare the targets of a mapping with a fresh full result"),
  .details = N_ (
      "Nothing is written. The exit status is 1 if they differ, and some of the rows are shown."),
  .examples = "sales",
  .min_arguments = 1,
  .max_arguments = 1,
  .run = run,
};
