/* Evaluating conditions, calling actions by hand, and seeing what became of them. */
#include "mr-commands.h"

#include "mr-terminal.h"
#include "run/agent/mr-agent-client.h"
#include "run/alerts/mr-alerts.h"
#include "run/mr-state-folder.h"
#include "run/query/mr-query.h"

#define DEFAULT_LIMIT 50

typedef struct
{
  MrAlerts alerts;
  MrRunOptions options;
  char *state, *history;
} Setting;

static void
setting_clear (Setting *self)
{
  g_free (self->state);
  g_free (self->history);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Setting, setting_clear)

static gboolean
set_up (MrCli *cli, Setting *self, GError **error)
{
  if (!mr_cli_open (cli, NULL, error) || !mr_cli_fill_run_options (cli, &self->options, error))
    return FALSE;
  self->state = mr_state_folder_dup (mr_workspace_get_path (cli->workspace));
  self->history = g_build_filename (self->state, "history", NULL);
  self->options.history = mr_workspace_get_history_path (cli->workspace);
  if (self->options.history == NULL)
    self->options.history = self->history;
  self->alerts = (MrAlerts){ cli->project, self->state, &self->options, mr_cli_get_cancellable () };
  return TRUE;
}

/* Shows *@failure, if there is one, so that the rest can go on. Returns: whether there was none. */
static gboolean
get_over (GError **failure)
{
  if (*failure == NULL)
    return TRUE;
  mr_terminal_say ("millrace: %s", (*failure)->message);
  g_clear_error (failure);
  return FALSE;
}

static gboolean
deliver_all (const MrAlerts *alerts, GError **error)
{
  g_autoptr (MrAlertStore) store =
      mr_alert_store_open (alerts->state, alerts->options->context, error);
  g_autoptr (GPtrArray) due =
      store != NULL ? mr_alert_store_list_due (store, G_MAXINT64, error) : NULL;
  g_autoptr (GError) failure = NULL;
  gboolean well = due != NULL;

  for (guint i = 0; due != NULL && i < due->len; i++)
    {
      mr_alerts_deliver (alerts, ((MrDelivery *) due->pdata[i])->action, TRUE, &failure);
      well &= get_over (&failure);
    }
  return well;
}

static gboolean
evaluate (const MrAlerts *alerts, const MrObject *condition, gboolean dry_run, MrListing *listing)
{
  g_autoptr (GPtrArray) jobs = mr_agents_list_jobs (alerts->state, NULL);
  g_autoptr (GError) failure = NULL;
  g_autoptr (GPtrArray) findings =
      dry_run ? mr_condition_find (alerts->project, condition, jobs, alerts->options,
                                   alerts->cancellable, &failure)
              : mr_alerts_evaluate (alerts, condition, jobs, &failure);

  if (findings == NULL)
    return get_over (&failure);
  for (guint i = 0; i < findings->len; i++)
    {
      mr_listing_add_text (listing, condition->name);
      mr_listing_take_text (listing, mr_row_describe (((MrFinding *) findings->pdata[i])->row));
    }
  return findings->len == 0;
}

static gboolean
run_alerts (MrCli *cli, GError **error)
{
  gboolean dry_run = FALSE, well = TRUE;
  const MrOption options[] = {
    { "dry-run", NULL, N_ ("Fire nothing, and remember nothing"), &dry_run },
    MR_OPTION_CONTEXT (cli),
    MR_OPTION_SET (cli),
    { NULL },
  };
  g_auto (Setting) setting = { 0 };
  g_autoptr (GPtrArray) conditions = g_ptr_array_new ();
  g_autoptr (MrListing) listing = NULL;

  if (!mr_cli_parse (cli, options, error) || !set_up (cli, &setting, error))
    return FALSE;
  for (guint i = 0; i < cli->arguments->len; i++)
    {
      g_ptr_array_add (conditions,
                       (gpointer) mr_project_find (cli->project, MR_OBJECT_CONDITION,
                                                   mr_cli_get_argument (cli, i), error));
      if (conditions->pdata[i] == NULL)
        return FALSE;
    }
  if (conditions->len == 0)
    g_ptr_array_extend (
        conditions, (GPtrArray *) mr_project_list (cli->project, MR_OBJECT_CONDITION), NULL, NULL);

  listing = mr_listing_new (cli->format, "condition row");
  for (guint i = 0; i < conditions->len; i++)
    well &= evaluate (&setting.alerts, conditions->pdata[i], dry_run, listing);
  mr_listing_print (listing);
  return (dry_run || deliver_all (&setting.alerts, error)) && well;
}

static gboolean
invoke_on_pairs (MrCli *cli, const MrAlerts *alerts, GError **error)
{
  g_auto (GStrv) names = g_strdupv ((GStrv) mr_cli_get_names (cli) + 1);
  g_autofree const char **texts = g_new0 (const char *, cli->arguments->len);
  g_autoptr (GVariant) row = NULL;

  for (guint i = 0; names[i] != NULL; i++)
    {
      char *sign = strchr (names[i], '=');

      if (sign == NULL)
        return mr_fail (error, MR_ERROR_USAGE, _ ("Write “%s” as COLUMN=VALUE."), names[i]);
      *sign = '\0';
      texts[i] = sign + 1;
    }
  row = mr_row_from_pairs ((const char *const *) names, texts);
  return mr_alerts_invoke (alerts, mr_cli_get_argument (cli, 0), row, error);
}

static gboolean
invoke_on_query (MrCli *cli, const MrAlerts *alerts, const char *query, GError **error)
{
  const char *action = mr_cli_get_argument (cli, 0);
  g_autoptr (MrRows) rows =
      mr_query (cli->project, action, query, 2, alerts->options, alerts->cancellable, error);
  g_autoptr (GVariant) row = NULL;

  if (rows == NULL)
    return FALSE;
  if (rows->rows->n_rows != 1)
    return mr_fail (error, MR_ERROR_INVALID,
                    _ ("The query must give just one row to call “%s” on. Change its WHERE."),
                    action);
  row = mr_row_new (rows->fields, mr_batch_get_row (rows->rows, 0));
  return mr_alerts_invoke (alerts, action, row, error);
}

static gboolean
run_invoke (MrCli *cli, GError **error)
{
  const char *query = NULL;
  const MrOption options[] = {
    { "query", "SELECT", N_ ("Take the row from this query"), .value = &query },
    MR_OPTION_CONTEXT (cli),
    { NULL },
  };
  g_auto (Setting) setting = { 0 };

  if (!mr_cli_parse (cli, options, error))
    return FALSE;
  if (query != NULL && cli->arguments->len > 1)
    return mr_fail (error, MR_ERROR_USAGE, _ ("Give either values or --query."));
  return set_up (cli, &setting, error)
         && (query != NULL ? invoke_on_query (cli, &setting.alerts, query, error)
                           : invoke_on_pairs (cli, &setting.alerts, error));
}

static void
add_delivery (MrListing *listing, const MrDelivery *delivery)
{
  mr_listing_add_integer (listing, delivery->number);
  mr_listing_add_time (listing, delivery->time);
  mr_listing_add_text (listing, delivery->action);
  mr_listing_add_text (listing, delivery->condition);
  mr_listing_add_text (listing, delivery->event);
  mr_listing_add_text (listing, delivery->delivered != 0 ? "delivered" : "pending");
  mr_listing_add_integer (listing, delivery->attempts);
  mr_listing_add_text (listing, delivery->id);
  mr_listing_take_text (listing, mr_row_describe (delivery->row));
  mr_listing_add_text (listing, delivery->error);
}

static gboolean
run_deliveries (MrCli *cli, GError **error)
{
  const char *limit_text = NULL, *drop_text = NULL;
  gboolean pending = FALSE, retry = FALSE;
  const MrOption options[] = {
    { "pending", NULL, N_ ("Show only those that are not delivered yet"), &pending },
    { "limit", "N", N_ ("Show the last N (default 50; 0 for all)"), .value = &limit_text },
    { "retry", NULL, N_ ("Try the pending ones now"), &retry },
    { "drop", "NUMBER", N_ ("Give up a pending one"), .value = &drop_text },
    MR_OPTION_CONTEXT (cli),
    { NULL },
  };
  guint limit = DEFAULT_LIMIT, drop = 0;
  g_auto (Setting) setting = { 0 };
  g_autoptr (MrAlertStore) store = NULL;
  g_autoptr (GPtrArray) deliveries = NULL;
  g_autoptr (MrListing) listing = NULL;

  if (!mr_cli_parse (cli, options, error)
      || !mr_cli_parse_count ("limit", limit_text, &limit, error)
      || !mr_cli_parse_count ("drop", drop_text, &drop, error) || !set_up (cli, &setting, error)
      || (store = mr_alert_store_open (setting.state, cli->context, error)) == NULL)
    return FALSE;
  if (drop_text != NULL)
    return mr_alert_store_drop (store, drop, error);
  if (retry)
    return deliver_all (&setting.alerts, error);
  if ((deliveries = mr_alert_store_list (store, pending, limit, error)) == NULL)
    return FALSE;
  listing = mr_listing_new (cli->format,
                            "number time action condition event status attempts key row error");
  for (guint i = 0; i < deliveries->len; i++)
    add_delivery (listing, deliveries->pdata[i]);
  mr_listing_print (listing);
  return TRUE;
}

const MrCommand mr_command_alerts = {
  .name = "alerts",
  .synopsis = "[CONDITION...]",
  .summary = N_ ("Evaluate conditions once, and deliver their actions"),
  .details =
      N_ ("It lists the rows for which they are true. The exit status is 1 if there are any, "
          "or if\na query or a delivery fails."),
  .examples = "--dry-run\n"
              "exposed --context production",
  .max_arguments = G_MAXUINT,
  .run = run_alerts,
};

const MrCommand mr_command_invoke = {
  .name = "invoke",
  .synopsis = "ACTION [COLUMN=VALUE...|--query SELECT]",
  .summary = N_ ("Call an action by hand, on one row"),
  .details = N_ ("If that fails, the call is kept and tried again, as any other is."),
  .examples = "page mapping=sales error=test\n"
              "remind --query 'SELECT * FROM dw.accounts WHERE id = 7'",
  .min_arguments = 1,
  .max_arguments = G_MAXUINT,
  .run = run_invoke,
};

const MrCommand mr_command_deliveries = {
  .name = "deliveries",
  .synopsis = "[--pending|--retry|--drop NUMBER]",
  .summary = N_ ("List the calls of actions, or retry or drop them"),
  .examples = "--pending\n"
              "--drop 12",
  .run = run_deliveries,
};
