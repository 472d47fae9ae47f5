#include "mr-commands.h"

#include "base/mr-duration.h"
#include "base/mr-names.h"
#include "mr-terminal.h"
#include "run/capture/mr-journals.h"
#include "run/query/mr-aggregate-advisor.h"
#include "run/query/mr-usage.h"
#include "run/target/mr-disposal.h"

static gboolean
report (MrCli *cli, const char *history, gint64 since, guint limit, GError **error)
{
  g_autoptr (GPtrArray) all = mr_usage_list (history, since, error);
  g_autoptr (MrListing) listing = mr_listing_new (
      cli->format, "runs failed answered total longest rows last context sources aggregates shape");

  if (all == NULL)
    return FALSE;
  for (guint i = 0, n_shown = 0; i < all->len && (limit == 0 || n_shown < limit); i++)
    {
      const MrUsage *usage = all->pdata[i];

      if (cli->context != NULL && !mr_name_equal (cli->context, usage->context))
        continue;
      n_shown++;
      mr_listing_add_integer (listing, usage->n_runs);
      mr_listing_add_integer (listing, usage->n_failed);
      mr_listing_add_integer (listing, usage->n_answered);
      mr_listing_add_duration (listing, usage->total);
      mr_listing_add_duration (listing, usage->longest);
      mr_listing_add_integer (listing, usage->rows);
      mr_listing_add_time (listing, usage->last);
      mr_listing_add_text (listing, usage->context);
      mr_listing_take_text (listing, g_strjoinv (", ", usage->sources));
      mr_listing_take_text (listing, g_strjoinv (", ", usage->aggregates));
      mr_listing_add_text (listing, usage->shape);
    }
  mr_listing_print (listing);
  return TRUE;
}

static void
print_advice (MrCli *cli, const GPtrArray *all)
{
  g_autoptr (MrListing) listing =
      mr_listing_new (cli->format, "action name runs spent gain rows source_rows reason sql");
  g_autoptr (GString) out = g_string_new (NULL);

  for (guint i = 0; i < all->len; i++)
    {
      const MrAggregateAdvice *advice = all->pdata[i];

      g_string_append (out, i > 0 ? "\n" : "");
      g_string_append_printf (out, advice->drop ? _ ("Drop “%s”.") : _ ("Create “%s”."),
                              advice->name);
      g_string_append_printf (out, " %s\n", advice->reason);
      if (advice->sql != NULL)
        g_string_append_printf (out, "%s\n", advice->sql);
      mr_listing_add_text (listing, advice->drop ? "drop" : "create");
      mr_listing_add_text (listing, advice->name);
      mr_listing_add_integer (listing, advice->n_runs);
      mr_listing_add_duration (listing, advice->spent);
      mr_listing_add_duration (listing, advice->gain);
      mr_listing_add_integer (listing, advice->rows);
      mr_listing_add_integer (listing, advice->source_rows);
      mr_listing_add_text (listing, advice->reason);
      mr_listing_add_text (listing, advice->sql);
    }
  if (cli->format != MR_FORMAT_TABLE)
    mr_listing_print (listing);
  else if (all->len == 0)
    mr_terminal_say ("%s", _ ("The queries so far call for no change to the aggregates."));
  else
    mr_terminal_print_text (out->str);
}

static const char *
get_advice_name (gconstpointer advice)
{
  return ((const MrAggregateAdvice *) advice)->name;
}

static gboolean
accept_advice (MrCli *cli, const GPtrArray *all, const char *name, const char *into,
               const MrRunOptions *options, GError **error)
{
  int index = mr_name_find (all, get_advice_name, name);
  const MrAggregateAdvice *advice = index >= 0 ? all->pdata[index] : NULL;
  g_autoptr (MrProject) before = mr_project_ref (cli->project);

  if (advice == NULL)
    return mr_fail (
        error, MR_ERROR_NOT_FOUND,
        _ ("There is no advice on “%s”. “millrace usage --advise” lists what there is."), name);
  if (!mr_aggregate_advice_apply (advice, cli->edit, into, error) || !mr_cli_save (cli, error))
    return FALSE;
  if (advice->drop)
    {
      const MrMapping *mapping = mr_project_get (before, MR_OBJECT_MAPPING, advice->name);

      mr_mapping_retire (before, mapping, options, mr_cli_get_cancellable ());
      mr_dispose_of_tables (before, mr_edit_get_draft (cli->edit), mapping, options,
                            mr_cli_get_cancellable ());
    }
  else
    mr_terminal_say (_ ("It answers queries once it is loaded: millrace run %s"), advice->name);
  return TRUE;
}

static gboolean
run (MrCli *cli, GError **error)
{
  const char *since_text = NULL, *limit_text = NULL, *accepted = NULL, *into = NULL;
  gboolean advise = FALSE, clear = FALSE;
  const MrOption options[] = {
    { "since", "TIME", N_ ("Count only the queries of this last length of time"),
      .value = &since_text },
    { "limit", "N", N_ ("Show this many shapes (default 20); 0 shows all"), .value = &limit_text },
    { "advise", NULL, N_ ("Propose aggregates to create or drop"), .flag = &advise },
    { "accept", "NAME", N_ ("Create or drop this aggregate, as advised"), .value = &accepted },
    { "into", "CONN", N_ ("Keep the new aggregate in this database"), .value = &into },
    { "clear", NULL, N_ ("Forget all recorded queries"), .flag = &clear },
    MR_OPTION_CONTEXT (cli),
    { NULL },
  };
  g_autoptr (GPtrArray) all = NULL;
  MrRunOptions run_options = { 0 };
  gint64 span = 0;
  guint limit = 20;

  if (!mr_cli_parse (cli, options, error)
      || !mr_cli_parse_count ("limit", limit_text, &limit, error)
      || !mr_cli_fill_run_options (cli, &run_options, error))
    return FALSE;
  if (since_text != NULL && !mr_duration_parse (since_text, &span, error))
    return mr_cli_blame_usage (error);
  if (advise + clear + (accepted != NULL) + (since_text != NULL || limit_text != NULL) > 1
      || (into != NULL && accepted == NULL))
    return mr_fail (error, MR_ERROR_USAGE,
                    _ ("Ask for one of a report, --advise, --accept and --clear. --into goes with "
                       "--accept."));
  if (!(accepted != NULL ? mr_cli_begin_edit (cli, error) : mr_cli_open (cli, NULL, error)))
    return FALSE;
  run_options.history = mr_workspace_get_history_path (cli->workspace);
  if (clear)
    return mr_usage_clear (run_options.history, error);
  if (!advise && accepted == NULL)
    return report (cli, run_options.history, span > 0 ? g_get_real_time () - span : 0, limit,
                   error);
  all = mr_aggregates_advise (cli->project, &run_options, mr_cli_get_cancellable (), error);
  if (all == NULL)
    return FALSE;
  if (accepted != NULL)
    return accept_advice (cli, all, accepted, into, &run_options, error);
  print_advice (cli, all);
  return TRUE;
}

const MrCommand mr_command_usage = {
  .name = "usage",
  .synopsis = "[--since TIME] [--advise] [--accept NAME [--into CONN]] [--clear]",
  .summary = N_ ("Report what queries ask for, and propose aggregates for them"),
  .details =
      N_ ("Queries that differ only in their values count as one shape. To advise, it counts "
          "the rows of each proposal in the sources."),
  .examples = "--since 7d\n"
              "--advise\n"
              "--accept by_region --into dw",
  .run = run,
};
