/* A workflow's run as a whole: its record in the history, and resuming from that. */
#include "run/workflow/mr-workflow-private.h"

#include "drivers/mr-location.h"
#include "model/mr-schedule.h"
#include "run/mr-notice.h"
#include "run/mr-waker.h"
#include "run/mr-workload.h"

/* The token and the variables. */
#define MEMO_TYPE "(sa{sms})"

const MrWorkflow *
mr_project_find_workflow (const MrProject *project, const char *name)
{
  return mr_project_find (project, MR_OBJECT_MAPPING, name, NULL) == NULL
             ? mr_project_find (project, MR_OBJECT_WORKFLOW, name, NULL)
             : NULL;
}

static void
run_clear (MrWorkflowRun *self)
{
  mr_recorder_clear (&self->recorder);
  mr_project_unref (self->project);
  g_hash_table_unref (self->variables);
  g_hash_table_unref (self->settled);
  g_hash_table_unref (self->busy);
  g_free (self->token);
  g_cond_clear (&self->changed);
  g_mutex_clear (&self->lock);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (MrWorkflowRun, run_clear)

static void
save (MrWorkflowRun *self, MrStepReport *const *entries, guint n_entries)
{
  g_autoptr (GVariant) memo = NULL;
  GVariantBuilder variables;
  GHashTableIter iter;
  gpointer name, text;

  g_variant_builder_init (&variables, G_VARIANT_TYPE ("a{sms}"));
  g_hash_table_iter_init (&iter, self->variables);
  while (g_hash_table_iter_next (&iter, &name, &text))
    g_variant_builder_add (&variables, "{sms}", name, text);
  memo = g_variant_ref_sink (g_variant_new (MEMO_TYPE, self->token, &variables));
  g_free (self->report->memo);
  self->report->memo = g_variant_print (memo, FALSE);
  mr_recorder_save (&self->recorder, self->report, entries, n_entries);
}

MrStepReport *
mr_workflow_run_add (MrWorkflowRun *self, const char *path, const MrWorkflowStep *step)
{
  g_autofree char *work = mr_workflow_step_describe (step);

  return mr_report_add_step (self->report, path, work,
                             step->kind == MR_WORK_SQL ? mr_workflow_step_get (step, "sql") : NULL);
}

void
mr_workflow_run_note (MrWorkflowRun *self, MrStepReport *entry, MrStepOutcome outcome)
{
  const MrRunCallbacks *callbacks = &self->options->callbacks;

  entry->outcome = outcome;
  save (self, &entry, 1);
  if (callbacks->step != NULL)
    callbacks->step (entry, callbacks->data);
}

/* Sets *@out_last to the last run in this context that got as far as its first record, if any. */
static gboolean
find_last (MrWorkflowRun *self, const char *name, MrReport **out_last, GError **error)
{
  const char *context =
      self->options->context != NULL ? self->options->context : MR_DEFAULT_CONTEXT;
  g_autoptr (GPtrArray) runs = mr_history_list (self->recorder.history, name, 0, error);

  for (guint i = 0; runs != NULL && i < runs->len; i++)
    {
      const MrReport *run = runs->pdata[i];

      if (run->is_workflow && mr_name_equal (run->context, context)
          && (run->memo != NULL || run->status == MR_STATUS_RUNNING))
        return (*out_last = mr_history_get (self->recorder.history, run->id, error)) != NULL;
    }
  return runs != NULL;
}

static gboolean
recall (MrWorkflowRun *self, const MrReport *last, GError **error)
{
  g_autoptr (GVariant) memo =
      g_variant_parse (G_VARIANT_TYPE (MEMO_TYPE), last->memo, NULL, NULL, NULL);
  g_autoptr (GVariantIter) variables = NULL;
  const char *name, *text;

  if (memo == NULL)
    return mr_fail (error, MR_ERROR_DAMAGED,
                    _ ("The record of run %lld is damaged. Run “%s” from its start."),
                    (long long) last->id, last->mapping);
  g_free (self->token);
  g_variant_get (memo, MEMO_TYPE, &self->token, &variables);
  while (g_variant_iter_next (variables, "{&sm&s}", &name, &text))
    if (mr_project_get (self->project, MR_OBJECT_VARIABLE, name) != NULL)
      g_hash_table_insert (self->variables, g_strdup (name), g_strdup (text));
  return TRUE;
}

/* Once its next run is due, a run that was cut off is too old to go on from. */
static gboolean
is_cut_off (const MrWorkflowRun *self, const GPtrArray *one, const MrReport *last)
{
  g_autoptr (GTimeZone) zone = mr_context_dup_zone (self->project, self->options->context, NULL);
  g_autoptr (MrSchedule) schedule = zone != NULL ? mr_schedule_new (one, zone, NULL) : NULL;

  return last != NULL && last->status == MR_STATUS_STOPPED && schedule != NULL
         && ((!schedule->has_cron && schedule->every <= 0)
             || mr_schedule_next (schedule, last->started, last->started) > g_get_real_time ());
}

/* Sets *@out_resumed to the run that this one goes on from, if it does. */
static gboolean
look_back (MrWorkflowRun *self, const GPtrArray *one, MrReport **out_resumed, GError **error)
{
  const char *name = mr_object_get_name (one->pdata[0]);
  gboolean demanded = self->options->resume == MR_RESUME_ALWAYS;
  g_autoptr (MrReport) last = NULL;

  if (self->recorder.history == NULL)
    return !demanded
           || mr_fail (error, MR_ERROR_REFUSED,
                       _ ("Workflow “%s” cannot be resumed without its history, which neither "
                          "a dry run nor an exported folder has."),
                       name);
  if (!find_last (self, name, &last, demanded ? error : NULL))
    return !demanded;
  if (last != NULL && last->status == MR_STATUS_RUNNING)
    return mr_fail (error, MR_ERROR_BUSY,
                    _ ("Workflow “%s” is running already, as run %lld. Wait for that, or stop it."),
                    name, (long long) last->id);
  if (demanded && (last == NULL || last->status == MR_STATUS_DONE))
    return mr_fail (error, MR_ERROR_NOT_FOUND,
                    _ ("Workflow “%s” has nothing to resume: its last run, if any, ended well."),
                    name);
  if (!demanded && (self->options->resume == MR_RESUME_NEVER || !is_cut_off (self, one, last)))
    return TRUE;
  *out_resumed = g_steal_pointer (&last);
  return recall (self, *out_resumed, error);
}

/* They are recorded again at once, so that this run can be resumed in its turn. */
static void
keep_steps (MrWorkflowRun *self, const MrReport *resumed)
{
  for (guint i = 0; i < resumed->steps->len; i++)
    {
      const MrStepReport *step = resumed->steps->pdata[i];

      if (mr_outcome_is_settled (step->outcome)
          && g_hash_table_add (self->settled, g_strdup (step->name)))
        mr_report_add_step (self->report, step->name, step->place, step->sql)->outcome =
            MR_OUTCOME_KEPT;
    }
  mr_notice (self->options, _ ("%s: going on from run %lld."), resumed->mapping,
             (long long) resumed->id);
}

static gboolean
take_given (MrWorkflowRun *self, GError **error)
{
  GHashTableIter iter;
  gpointer name, text;

  if (self->options->variables == NULL)
    return TRUE;
  g_hash_table_iter_init (&iter, self->options->variables);
  while (g_hash_table_iter_next (&iter, &name, &text))
    {
      const MrObject *variable = mr_project_find (self->project, MR_OBJECT_VARIABLE, name, error);

      if (variable == NULL)
        return FALSE;
      if (text != NULL && !g_utf8_validate (text, -1, NULL))
        return mr_fail (error, MR_ERROR_INVALID,
                        _ ("The value of variable “%s” is not UTF-8 text."), variable->name);
      g_hash_table_insert (self->variables, g_strdup (variable->name), g_strdup (text));
    }
  return TRUE;
}

static void
tell_activity (const MrRunOptions *options, MrActivity activity, const char *text)
{
  if (options->callbacks.activity != NULL)
    options->callbacks.activity (activity, text, options->callbacks.data);
}

/* @until is on the monotonic clock. */
static gboolean
sleep_until (gint64 until, GCancellable *cancellable, GError **error)
{
  MrWaker *waker = mr_waker_new (cancellable);

  while (g_get_monotonic_time () < until && !g_cancellable_is_cancelled (cancellable))
    mr_waker_sleep (waker, until);
  mr_waker_free (waker);
  return mr_check_cancelled (cancellable, error);
}

static gboolean
await_window (const MrProject *project, const GPtrArray *one, const MrRunOptions *options,
              GCancellable *cancellable, GError **error)
{
  MrWindows *windows = mr_windows_new (project, one, options->context, error);
  gint64 now = g_get_real_time ();
  g_autofree char *message = NULL;
  gint64 opening;

  if (windows == NULL)
    return FALSE;
  opening = mr_windows_next_open (windows, now);
  mr_windows_free (windows);
  if (opening <= now || options->now || options->dry_run)
    return TRUE;
  message = mr_windows_describe_wait (opening);
  tell_activity (options, MR_ACTIVITY_WAITING, message);
  mr_notice (options, "%s: %s", mr_object_get_name (one->pdata[0]), message);
  return sleep_until (g_get_monotonic_time () + opening - now, cancellable, error);
}

static GHashTable *
table_new (GDestroyNotify free_value)
{
  return g_hash_table_new_full (g_str_hash, g_str_equal, g_free, free_value);
}

static gboolean
run_once (const MrProject *project, const MrWorkflow *workflow, const MrRunOptions *options,
          GCancellable *cancellable, GError **error)
{
  g_auto (MrWorkflowRun) self = { .options = options,
                                  .project = mr_project_ref (project),
                                  .token = g_uuid_string_random (),
                                  .variables = table_new (g_free),
                                  .settled = table_new (NULL),
                                  .busy = table_new (NULL) };
  g_autoptr (GPtrArray) one = g_ptr_array_new ();
  g_autoptr (GPtrArray) reports = NULL;
  g_autoptr (MrReport) resumed = NULL;
  GError *failure = NULL;

  g_mutex_init (&self.lock);
  g_cond_init (&self.changed);
  mr_recorder_init (&self.recorder, project, options);
  g_ptr_array_add (one, (gpointer) workflow);
  if (!await_window (project, one, options, cancellable, error)
      || !look_back (&self, one, &resumed, error) || !take_given (&self, error))
    return FALSE;

  tell_activity (options, MR_ACTIVITY_WORKING, NULL);
  reports = mr_recorder_begin (&self.recorder, one, MR_STRATEGY_BATCH);
  self.report = reports->pdata[0];
  if (resumed != NULL)
    keep_steps (&self, resumed);
  save (&self, (MrStepReport **) self.report->steps->pdata, self.report->steps->len);
  if (mr_workflow_require_sound (project, workflow, options->context, &failure))
    mr_workflow_follow (&self, workflow, NULL, cancellable, &failure);
  mr_recorder_finish (&self.recorder, reports, failure);
  tell_activity (options, MR_ACTIVITY_RESTING, failure != NULL ? failure->message : NULL);
  if (failure != NULL)
    g_propagate_error (error, failure);
  return failure == NULL;
}

gboolean
mr_workflow_run (const MrProject *project, const MrWorkflow *workflow, const MrRunOptions *options,
                 GCancellable *cancellable, GError **error)
{
  MrRunOptions own = *options;
  GError *failure = NULL;
  gint64 started, pause;

  if (options->every == 0)
    return run_once (project, workflow, options, cancellable, error);
  do
    {
      started = g_get_monotonic_time ();
      g_clear_error (&failure);
      run_once (project, workflow, &own, cancellable, &failure);
      own.resume = MR_RESUME_NEVER;
      pause = options->every > 0
                  ? options->every
                  : MAX (3 * (g_get_monotonic_time () - started), G_TIME_SPAN_SECOND);
    }
  while (sleep_until (started + pause, cancellable, NULL));
  /* A signal ends a repeating run well. */
  if (failure != NULL && failure->code == MR_ERROR_CANCELLED)
    g_clear_error (&failure);
  if (failure != NULL)
    g_propagate_error (error, failure);
  return failure == NULL;
}

gboolean
mr_workflow_among (const MrProject *project, const char *const *names,
                   const MrWorkflow **out_workflow, GError **error)
{
  *out_workflow = NULL;
  for (guint i = 0; names != NULL && names[i] != NULL && *out_workflow == NULL; i++)
    *out_workflow = mr_project_find_workflow (project, names[i]);
  return *out_workflow == NULL || names[1] == NULL
         || mr_fail (
             error, MR_ERROR_USAGE,
             _ ("Workflow “%s” runs by itself. Make the others steps of it, or run them apart."),
             (*out_workflow)->object.name);
}
