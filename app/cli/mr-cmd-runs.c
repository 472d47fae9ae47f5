#include "mr-commands.h"

#include "model/mr-dependency.h"
#include "mr-workflow-listing.h"
#include "run/mr-history.h"

#define COLUMNS_WITH(counts) "id mapping context strategy status started " counts " error"

static MrListing *
runs_new (const MrCli *cli, gboolean balance)
{
  return mr_listing_new (cli->format, balance ? COLUMNS_WITH (MR_LISTING_BALANCE)
                                              : COLUMNS_WITH (MR_LISTING_COUNTS));
}

static void
add_run (MrListing *listing, const MrReport *report, gboolean balance)
{
  mr_listing_add_integer (listing, report->id);
  mr_listing_add_text (listing, report->mapping);
  mr_listing_add_text (listing, report->context);
  mr_listing_add_text (listing,
                       report->is_workflow ? "workflow" : mr_strategy_get_name (report->strategy));
  mr_listing_add_text (listing, mr_status_get_name (report->status));
  mr_listing_add_time (listing, report->started);
  (balance ? mr_listing_add_balance : mr_listing_add_counts) (listing, report);
  mr_listing_add_text (listing, report->error);
}

static int
newest_first (gconstpointer a, gconstpointer b)
{
  return (*(MrReport *const *) a)->id < (*(MrReport *const *) b)->id ? 1 : -1;
}

static gboolean
add_group_runs (MrCli *cli, MrHistory *history, const char *group, guint limit, GPtrArray *reports,
                GError **unknown, GError **error)
{
  g_autoptr (GPtrArray) members = mr_project_list_group (cli->project, group);

  for (guint i = 0; i < members->len; i++)
    {
      GPtrArray *own =
          mr_history_list (history, mr_object_get_name (members->pdata[i]), limit, error);

      if (own == NULL)
        return FALSE;
      g_ptr_array_extend_and_steal (reports, own);
      g_clear_error (unknown);
    }
  g_ptr_array_sort (reports, newest_first);
  if (limit > 0 && reports->len > limit)
    g_ptr_array_set_size (reports, (int) limit);
  return TRUE;
}

static gboolean
list_runs (MrCli *cli, MrHistory *history, const char *name, guint limit, gboolean balance,
           GError **error)
{
  g_autoptr (GError) unknown = NULL;
  g_autoptr (MrListing) listing = runs_new (cli, balance);
  g_autoptr (GPtrArray) reports = NULL;
  const MrObject *mapping =
      name != NULL ? mr_project_find (cli->project, MR_OBJECT_MAPPING, name, &unknown) : NULL;

  if (unknown != NULL
      && (mapping = mr_project_find (cli->project, MR_OBJECT_WORKFLOW, name, NULL)) != NULL)
    g_clear_error (&unknown);
  reports = mr_history_list (history, mapping != NULL ? mapping->name : name, limit, error);
  if (reports == NULL
      || (unknown != NULL && !add_group_runs (cli, history, name, limit, reports, &unknown, error)))
    return FALSE;
  /* A mapping that was removed or renamed still has its runs. */
  if (reports->len == 0 && unknown != NULL)
    {
      g_propagate_error (error, g_steal_pointer (&unknown));
      return FALSE;
    }

  for (guint i = 0; i < reports->len; i++)
    add_run (listing, reports->pdata[i], balance);
  mr_listing_print (listing);
  return TRUE;
}

static gboolean
show_run (MrCli *cli, MrHistory *history, guint id, gboolean balance, GError **error)
{
  g_autoptr (MrReport) report = mr_history_get (history, id, error);
  g_autoptr (MrListing) listing = mr_listing_new (
      cli->format, report != NULL && report->is_workflow ? MR_LISTING_OUTCOMES
                                                         : "step name place rows duration error");
  gboolean with_sql = cli->format != MR_FORMAT_TABLE;
  MrListing *facts;

  if (report == NULL)
    return FALSE;

  facts = runs_new (cli, balance);
  add_run (facts, report, balance);
  mr_listing_set_facts (listing, facts, "steps");
  if (report->is_workflow)
    mr_listing_add_outcomes (listing, report);
  else if (with_sql)
    mr_listing_add_column (listing, "sql");

  for (guint i = 0; !report->is_workflow && i < report->steps->len; i++)
    {
      const MrStepReport *step = report->steps->pdata[i];

      mr_listing_add_integer (listing, i + 1);
      mr_listing_add_text (listing, step->name);
      mr_listing_add_text (listing, step->place);
      mr_listing_add_integer (listing, step->rows);
      mr_listing_add_duration (listing, step->duration);
      mr_listing_add_text (listing, step->error);
      if (with_sql)
        mr_listing_add_text (listing, step->sql);
    }
  mr_listing_print (listing);
  return TRUE;
}

static gboolean
run (MrCli *cli, GError **error)
{
  const char *id_text = NULL, *limit_text = NULL, *path;
  gboolean balance = FALSE;
  const MrOption options[] = {
    { "id", "N", N_ ("Show this run with its steps"), .value = &id_text },
    { "balance", NULL, N_ ("Show where the captured rows went"), &balance },
    { "limit", "N", N_ ("Show N runs at most (default 50); 0 shows all"), .value = &limit_text },
    { NULL },
  };
  g_autoptr (MrHistory) history = NULL;
  guint id = 0, limit = 50;

  if (!mr_cli_parse (cli, options, error) || !mr_cli_parse_count ("--id", id_text, &id, error)
      || !mr_cli_parse_count ("--limit", limit_text, &limit, error)
      || !mr_cli_open (cli, NULL, error))
    return FALSE;

  path = mr_workspace_get_history_path (cli->workspace);
  if (path == NULL)
    return mr_fail (error, MR_ERROR_NOT_FOUND,
                    _ ("The exported folder “%s” keeps no history. Name a repository with -r."),
                    mr_workspace_get_path (cli->workspace));
  history = mr_history_open (path, error);
  if (history == NULL)
    return FALSE;
  return id_text != NULL
             ? show_run (cli, history, id, balance, error)
             : list_runs (cli, history, mr_cli_get_argument (cli, 0), limit, balance, error);
}

const MrCommand mr_command_runs = {
  .name = "runs",
  .synopsis = "[NAME] [--id N] [--limit N]",
  .summary = N_ ("Show the history of runs, newest first"),
  .details = N_ ("With --id, one run is shown with its steps. CSV and JSON also give their SQL."),
  .examples = "sales --limit 5\n"
              "--id 12",
  .min_arguments = 0,
  .max_arguments = 1,
  .run = run,
};
