#include "mr-commands.h"

#include "base/mr-duration.h"
#include "mr-terminal.h"
#include "run/audit/mr-reconcile.h"

static void
add_total (MrListing *listing, const char *control, const MrTotal *total)
{
  MrValue null = mr_value_text (NULL);

  mr_listing_add_text (listing, control);
  mr_listing_add_text (listing, total->group);
  mr_listing_add_text (listing, total->total);
  mr_listing_add_value (listing, total->target != NULL ? total->target : &null);
  mr_listing_add_value (listing, total->against != NULL ? total->against : &null);
  mr_listing_add_text (listing, mr_verdict_get_name (total->verdict));
}

static void
add_result (MrListing *listing, const char *control, const MrReconciliation *result)
{
  MrValue n_groups = mr_value_integer (result->n_groups);

  for (guint i = 0; i < result->totals->len; i++)
    add_total (listing, control, result->totals->pdata[i]);
  if (result->totals->len == 0)
    add_total (listing, control, &(MrTotal){ NULL, (char *) "groups", &n_groups, &n_groups });
  if (result->n_different > 0)
    mr_terminal_say (_ ("%s: the totals differ in %u of %u groups."), control, result->n_different,
                     result->n_groups);
  if (result->n_pending > 0)
    mr_terminal_say (_ ("%s: %u of %u groups cannot be judged yet, as %s."), control,
                     result->n_pending, result->n_groups, result->reason);
}

static GPtrArray *
select_controls (const MrCli *cli, GError **error)
{
  g_autoptr (GPtrArray) controls = g_ptr_array_new ();

  for (guint i = 0; i < cli->arguments->len; i++)
    {
      gconstpointer control =
          mr_project_find (cli->project, MR_OBJECT_CONTROL, mr_cli_get_argument (cli, i), error);

      if (control == NULL)
        return NULL;
      g_ptr_array_add (controls, (gpointer) control);
    }
  if (controls->len == 0)
    g_ptr_array_extend (controls, (GPtrArray *) mr_project_list (cli->project, MR_OBJECT_CONTROL),
                        NULL, NULL);
  if (controls->len == 0)
    return mr_fail_null (error, MR_ERROR_NOT_FOUND,
                         _ ("There are no control totals. Declare some with “millrace control”."));
  return g_steal_pointer (&controls);
}

static gboolean
reconcile (MrCli *cli, const GPtrArray *controls, MrCatchUp how, gboolean lenient,
           const MrRunOptions *options)
{
  g_autoptr (MrListing) listing =
      mr_listing_new (cli->format, "control group total target against result");
  GCancellable *cancellable = mr_cli_get_cancellable ();
  gboolean good = TRUE;

  for (guint i = 0; i < controls->len && !g_cancellable_is_cancelled (cancellable); i++)
    {
      const MrObject *control = controls->pdata[i];
      g_autoptr (GError) failure = NULL;
      g_autoptr (MrReconciliation) result =
          mr_reconcile (cli->project, control, how, options, cancellable, &failure);

      if (result != NULL)
        add_result (listing, control->name, result);
      else
        mr_terminal_say ("millrace: %s", failure->message);
      good &=
          result != NULL && result->verdict <= (lenient ? MR_VERDICT_PENDING : MR_VERDICT_EQUAL);
    }
  mr_listing_print (listing);
  return good && !g_cancellable_is_cancelled (cancellable);
}

static gboolean
run (MrCli *cli, GError **error)
{
  MrCatchUp how = { 0 };
  const char *wait = NULL;
  gboolean lenient = FALSE;
  const MrOption options[] = {
    { "load", NULL, N_ ("Run the mappings behind totals that differ"), &how.load },
    { "wait", "TIME", N_ ("Give a target this long to catch up (default 5s)"), .value = &wait },
    { "allow-pending", NULL, N_ ("Do not fail for totals that cannot be judged yet"), &lenient },
    MR_OPTION_CONTEXT (cli),
    MR_OPTION_SET (cli),
    { NULL },
  };
  MrRunOptions run_options = { 0 };
  g_autoptr (GPtrArray) controls = NULL;

  if (!mr_cli_parse (cli, options, error) || !mr_cli_fill_run_options (cli, &run_options, error))
    return FALSE;
  if (!mr_duration_parse (wait != NULL ? wait : "5s", &how.patience, error))
    return mr_cli_blame_usage (error);
  if (!mr_cli_open (cli, NULL, error) || (controls = select_controls (cli, error)) == NULL)
    return FALSE;
  run_options.history = mr_workspace_get_history_path (cli->workspace);
  return reconcile (cli, controls, how, lenient, &run_options);
}

const MrCommand mr_command_reconcile = {
  .name = "reconcile",
  .synopsis = "[NAME...]",
  .summary = N_ ("Compare control totals"),
  .details =
      N_ ("Without a name, all are compared. The exit status is 0 only if all are equal. Totals\n"
          "that changes on their way may yet mend are pending."),
  .examples = "takings\n"
              "--load --allow-pending",
  .min_arguments = 0,
  .max_arguments = G_MAXUINT,
  .run = run,
};
