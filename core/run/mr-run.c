/* Running loads in their order: once, at intervals, or whenever their sources change. */
#include "run/mr-run.h"

#include "base/mr-names.h"
#include "model/mr-dependency.h"
#include "run/mr-run-job.h"
#include "run/mr-selection.h"
#include "run/query/mr-virtual-run.h"
#include "run/workflow/mr-workflows.h"

/* A commit shows only a moment after its last write. So a write starts polls: these many, this far
 * apart, and then ever fewer, down to a timer that makes up for any write that was missed. */
#define QUICK_POLLS 40
#define QUICK_POLL 250
/* A source's own writers should seldom meet the lock that purging its journal takes. */
#define ACKNOWLEDGE_EVERY (2 * SECOND)
#define LOAN_POLL (100 * MILLISECOND)

static void
job_clear (gpointer data)
{
  MrRunJob *job = data;

  mr_loader_free (job->loader);
  g_clear_pointer (&job->own, mr_project_unref);
  g_clear_pointer (&job->basis, mr_project_unref);
  mr_workload_free (job->workload);
  mr_relay_free (job->relay);
  g_clear_pointer (&job->reports, g_ptr_array_unref);
  g_clear_error (&job->failure);
}

static void
run_clear (MrRunner *self)
{
  g_array_unref (self->jobs);
  g_clear_pointer (&self->intake, mr_intake_free);
  g_clear_pointer (&self->loan, mr_turnstile_free);
  mr_waker_free (self->waker);
  mr_recorder_clear (&self->recorder);
  mr_project_unref (self->project);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (MrRunner, run_clear)

static gboolean
is_due (const MrRunner *self, MrRunJob *job, gboolean written, gint64 now)
{
  MrNews news;

  if (!mr_runner_is_realtime (self, job) || job->held || self->options->turns > 0
      || (!job->started && job->failure == NULL))
    return now >= job->next;
  if (job->failure != NULL)
    return now >= job->next || (written && now >= job->next - job->retry + FIRST_RETRY);
  news = mr_inlet_expect_news (job->inlet, NULL) ? MR_NEWS_SOME : mr_loader_get_news (job->loader);
  return news == MR_NEWS_SOME || (news == MR_NEWS_UNKNOWN && now >= job->next);
}

static void
tidy (MrRunner *self, MrRunJob *job, gint64 now)
{
  if (job->failure == NULL && now >= job->acknowledged + ACKNOWLEDGE_EVERY)
    mr_runner_acknowledge (self, job, FALSE);
  if (job->unreported && now >= job->reported + REPORT_EVERY)
    {
      mr_runner_end_reports (self, job, NULL);
      mr_runner_begin_reports (self, job);
    }
}

static void
suspend (MrRunner *self, MrRunJob *job, gint64 until)
{
  if (job->unreported)
    {
      mr_runner_acknowledge (self, job, TRUE);
      mr_runner_end_reports (self, job, NULL);
    }
  mr_loader_close (job->loader);
  mr_inlet_close (job->inlet);
  job->held = TRUE;
  job->next = until;
}

/* A load that runs once waits for its windows in its turn, as those after it may need its rows. */
static gboolean
hold (MrRunner *self, MrRunJob *job)
{
  gint64 delay = mr_runner_repeats (self, job) ? mr_workload_get_delay (job->workload) : 0;

  job->held = FALSE;
  if (delay > 0)
    suspend (self, job, g_get_monotonic_time () + delay);
  return job->held;
}

/* A load keeps its locks between cycles, so a step that is to run it needs them handed over. */
static void
lend (MrRunner *self, MrRunJob *job)
{
  gint64 soon = g_get_monotonic_time () + LOAN_POLL;

  suspend (self, job, mr_runner_is_realtime (self, job) ? soon : MAX (soon, job->next));
  mr_relay_close (job->relay);
}

/* Runs each job that is due. Returns: whether a real-time one found anything to do. */
static gboolean
run_round (MrRunner *self, gboolean written, gint64 woken)
{
  gboolean lent = self->loan != NULL && !mr_turnstile_keep (self->loan);
  gboolean busy = FALSE;

  for (guint i = 0; i < self->jobs->len; i++)
    {
      MrRunJob *job = mr_runner_get_job (self, i);

      if (job->ended)
        continue;
      if (g_cancellable_is_cancelled (self->cancellable) && job->started)
        break;
      if (lent)
        lend (self, job);
      else if (is_due (self, job, written, g_get_monotonic_time ()) && !hold (self, job))
        busy |= mr_runner_cycle (self, job, woken)
                && (mr_runner_is_realtime (self, job) || mr_inlet_has_more (job->inlet));
      if (job->failure != NULL && job->failure->code == MR_ERROR_CANCELLED)
        break;
      /* Connections are let go at once, as a thousand mappings may follow. */
      if (job->ended)
        {
          mr_loader_close (job->loader);
          mr_relay_close (job->relay);
          mr_inlet_close (job->inlet);
        }
    }
  return busy;
}

/* Returns: when to look again at the latest, or 0 if all have ended. */
static gint64
plan_sleep (MrRunner *self, gboolean busy, gint64 poll)
{
  gint64 now = g_get_monotonic_time ();
  gint64 until = 0;

  for (guint i = 0; i < self->jobs->len; i++)
    {
      MrRunJob *job = mr_runner_get_job (self, i);
      gboolean watching = mr_runner_is_realtime (self, job) && job->failure == NULL && !job->held;

      job->ended |= self->options->until_idle && !busy;
      if (job->ended)
        continue;
      if (watching && !self->options->until_idle)
        tidy (self, job, now);
      if (watching
          && (mr_loader_expect_news (job->loader, self->waker)
              || mr_inlet_expect_news (job->inlet, self->waker)))
        until = now;
      if (watching && (job->next > now || mr_loader_is_polled (job->loader)))
        until = MIN (until > 0 ? until : G_MAXINT64, job->next);
      until = MIN (until > 0 ? until : G_MAXINT64, watching ? now + (busy ? 0 : poll) : job->next);
    }
  return self->loan != NULL ? MIN (until, now + SLOW_POLL) : until;
}

static void
run_jobs (MrRunner *self)
{
  gint64 woken = g_get_monotonic_time ();
  guint n_polls = 0;
  gboolean written = FALSE;

  while (TRUE)
    {
      gboolean busy = run_round (self, written, woken);
      gint64 poll =
          MIN (SLOW_POLL, (gint64) QUICK_POLL << MIN (n_polls - MIN (n_polls, QUICK_POLLS), 16));
      gint64 until = plan_sleep (self, busy, poll);

      if (until == 0 || g_cancellable_is_cancelled (self->cancellable))
        return;
      written = mr_waker_sleep (self->waker, until);
      if (busy || n_polls > QUICK_POLLS)
        woken = g_get_monotonic_time ();
      n_polls = written ? 0 : n_polls + 1;
    }
}

/* Returns: FALSE, with the first error, unless all ended well. A signal ends a repeating run well.
 */
static gboolean
finish (MrRunner *self, GError **error)
{
  const GError *first = NULL;

  for (guint i = 0; i < self->jobs->len; i++)
    {
      MrRunJob *job = mr_runner_get_job (self, i);

      mr_inlet_close (job->inlet);
      if (job->failure == NULL && mr_runner_is_realtime (self, job))
        mr_runner_acknowledge (self, job, TRUE);
      mr_runner_end_reports (self, job, job->unreported || job->started ? NULL : job->failure);
      if (first == NULL && job->failure != NULL
          && !(mr_runner_repeats (self, job) && job->failure->code == MR_ERROR_CANCELLED))
        first = job->failure;
    }
  if (first != NULL)
    g_propagate_error (error, g_error_copy (first));
  return first == NULL;
}

static gboolean
run_loads (const MrProject *project, const char *const *names, const MrRunOptions *options,
           GCancellable *cancellable, GError **error)
{
  g_auto (MrRunner) self = { mr_project_ref (project),
                             options,
                             cancellable,
                             { 0 },
                             mr_waker_new (cancellable),
                             g_array_new (FALSE, FALSE, sizeof (MrRunJob)) };
  g_autoptr (GPtrArray) mappings = mr_select_mappings (project, names, FALSE, error);
  g_autoptr (GPtrArray) loads =
      mappings != NULL && mr_mappings_check_rings (project, mappings, error)
          ? mr_split_into_loads (project, mappings, options->context, options->strategy, error)
          : NULL;

  if (loads == NULL)
    return FALSE;
  mr_recorder_init (&self.recorder, project, options);
  g_array_set_clear_func (self.jobs, job_clear);
  self.intake = mr_intake_new (project, options, cancellable);
  for (guint i = 0; i < loads->len; i++)
    {
      MrRunOptions own = *options;
      MrRunJob job = { .workload = mr_workload_new (project, loads->pdata[i], options, error) };

      if (job.workload == NULL)
        return FALSE;
      own.workload = job.workload;
      job.loader = mr_loader_new (loads->pdata[i], &own, cancellable);
      job.inlet = mr_intake_add (self.intake, loads->pdata[i], mr_loader_get_strategy (job.loader));
      job.relay = mr_relay_new (project, loads->pdata[i], options,
                                mr_runner_is_realtime (&self, &job), cancellable);
      g_array_append_val (self.jobs, job);
    }
  if (options->unattended && loads->len > 0
      && mr_runner_repeats (&self, mr_runner_get_job (&self, 0)))
    self.loan =
        mr_turnstile_new_for_load (options->state, options->context, mappings->pdata[0], FALSE);
  run_jobs (&self);
  return finish (&self, error);
}

gboolean
mr_run (const MrProject *project, const char *const *names, const MrRunOptions *options,
        GCancellable *cancellable, GError **error)
{
  g_autofree const char **stored = NULL;
  const MrWorkflow *workflow;

  if (options->context != NULL && !mr_name_equal (options->context, MR_DEFAULT_CONTEXT)
      && mr_project_find (project, MR_OBJECT_CONTEXT, options->context, error) == NULL)
    return FALSE;
  if (!mr_workflow_among (project, names, &workflow, error))
    return FALSE;
  if (workflow != NULL)
    return mr_workflow_run (project, workflow, options, cancellable, error);
  if (options->resume == MR_RESUME_ALWAYS)
    return mr_fail (
        error, MR_ERROR_USAGE,
        _ ("Only a workflow can be resumed. A mapping goes on from its last commit by itself."));
  if (names != NULL
      && (stored = mr_virtual_run (project, names, options, cancellable, error)) == NULL)
    return FALSE;
  return run_loads (project, stored, options, cancellable, error);
}
