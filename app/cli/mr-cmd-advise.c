#include "mr-commands.h"

#include "base/mr-duration.h"
#include "mr-terminal.h"
#include "run/inspect/mr-advisor.h"

#define PROSPECT_COLUMNS "strategy meets every cycle staleness busy evidence basis"

static void
add_length (MrListing *listing, gint64 duration)
{
  if (duration > 0)
    mr_listing_add_duration (listing, duration);
  else
    mr_listing_add_text (listing, NULL);
}

static void
add_prospect (MrCli *cli, MrListing *listing, const MrProspect *prospect)
{
  mr_listing_add_text (listing, mr_strategy_get_name (prospect->strategy));
  if (prospect->evidence == MR_EVIDENCE_NONE)
    mr_listing_add_text (listing, NULL);
  else
    mr_listing_add_boolean (listing, prospect->meets);
  add_length (listing, prospect->every);
  add_length (listing, prospect->cycle);
  add_length (listing, prospect->staleness);
  if (prospect->evidence == MR_EVIDENCE_NONE)
    mr_listing_add_text (listing, NULL);
  else if (cli->format == MR_FORMAT_TABLE)
    mr_listing_take_text (listing, g_strdup_printf ("%.3f%%", 100 * prospect->busy));
  else
    mr_listing_add_value (listing, &(MrValue){ .kind = MR_KIND_FLOAT, .real = prospect->busy });
  mr_listing_add_text (listing, mr_evidence_get_name (prospect->evidence));
  mr_listing_add_text (listing, prospect->reason);
}

static void
print_prose (MrCli *cli, const MrAdvice *advice)
{
  g_autoptr (MrListing) listing = mr_listing_new (cli->format, PROSPECT_COLUMNS);
  g_autofree char *verdict = g_strdup_printf ("%s: %s", advice->name, advice->verdict);

  mr_terminal_print_text (verdict);
  for (guint i = 0; i < advice->reasons->len; i++)
    {
      mr_terminal_print ("  ");
      mr_terminal_print_text (advice->reasons->pdata[i]);
    }
  if (advice->goal == 0)
    return;
  mr_terminal_print ("\n");
  for (MrStrategy strategy = MR_STRATEGY_BATCH; strategy <= MR_STRATEGY_REALTIME; strategy++)
    add_prospect (cli, listing, &advice->prospects[strategy]);
  mr_listing_print (listing);
}

static void
add_rows (MrCli *cli, MrListing *listing, const MrAdvice *advice)
{
  g_autoptr (GString) text = g_string_new (advice->verdict);

  for (guint i = 0; i < advice->reasons->len; i++)
    g_string_append_printf (text, " %s", (const char *) advice->reasons->pdata[i]);
  for (MrStrategy strategy = MR_STRATEGY_BATCH; strategy <= MR_STRATEGY_REALTIME; strategy++)
    {
      mr_listing_add_text (listing, advice->name);
      add_length (listing, advice->goal);
      mr_listing_add_value (listing,
                            &(MrValue){ .kind = advice->rate < 0 ? MR_KIND_NULL : MR_KIND_FLOAT,
                                        .real = advice->rate });
      mr_listing_add_boolean (listing, advice->best == &advice->prospects[strategy]);
      add_prospect (cli, listing, &advice->prospects[strategy]);
      mr_listing_add_text (listing, text->str);
    }
}

static gboolean
run (MrCli *cli, GError **error)
{
  const char *goal_text = NULL;
  gboolean apply = FALSE;
  const MrOption options[] = {
    { "goal", "TIME", N_ ("How old data may get, in place of each mapping's goal"),
      .value = &goal_text },
    { "apply", NULL, N_ ("Set the recommended strategies and intervals"), &apply },
    MR_OPTION_CONTEXT (cli),
    { NULL },
  };
  g_autoptr (MrListing) listing = NULL;
  g_autoptr (GPtrArray) all = NULL;
  MrRunOptions run_options = { 0 };
  gint64 goal = 0;

  if (!mr_cli_parse (cli, options, error) || !mr_cli_fill_run_options (cli, &run_options, error))
    return FALSE;
  if (goal_text != NULL && !mr_duration_parse (goal_text, &goal, error))
    return mr_cli_blame_usage (error);
  if (!mr_cli_begin_edit (cli, error))
    return FALSE;
  run_options.history = mr_workspace_get_history_path (cli->workspace);
  all = mr_advise (cli->project, mr_cli_get_names (cli), goal, &run_options,
                   mr_cli_get_cancellable (), error);
  if (all == NULL)
    return FALSE;

  listing = mr_listing_new (cli->format, "name goal rate recommended " PROSPECT_COLUMNS " advice");
  for (guint i = 0; i < all->len; i++)
    {
      if (apply && !mr_advice_apply (all->pdata[i], cli->edit, error))
        return FALSE;
      if (cli->format != MR_FORMAT_TABLE)
        add_rows (cli, listing, all->pdata[i]);
      else
        {
          mr_terminal_print (i > 0 ? "\n" : "");
          print_prose (cli, all->pdata[i]);
        }
    }
  if (cli->format != MR_FORMAT_TABLE)
    mr_listing_print (listing);
  return !apply || mr_cli_save (cli, error);
}

const MrCommand mr_command_advise = {
  .name = "advise",
  .synopsis = "[NAME...] [--goal TIME] [--apply]",
  .summary = N_ ("Recommend the cheapest strategy that meets a freshness goal"),
  .details = N_ ("It goes by the history of runs, the rate of changes and what the sources allow."),
  .examples = "sales\n"
              "sales --goal 30s --apply",
  .max_arguments = G_MAXUINT,
  .run = run,
};
