/* One cycle of a load within a run: its reports, its failure, and when the next one is due. */
#include "run/mr-run-job.h"

#include "model/mr-dependency.h"
#include "model/mr-schedule.h"
#include "run/audit/mr-quality.h"
#include "run/load/mr-premises.h"
#include "run/mr-notice.h"
#include "run/mr-selection.h"
#include "run/target/mr-ferry.h"

/* What only a cycle can find out takes at most a tenth of the time. */
#define BLIND_SHARE 10
/* For a journal whose server cannot tell of new entries. */
#define JOURNAL_POLL (10 * MILLISECOND)
#define LAST_RETRY (30 * SECOND)
#define LAST_RECONNECT (5 * SECOND)
/* A source's own writers should not wait long behind the purge of its journal. */
#define ACKNOWLEDGE_PATIENCE (20 * MILLISECOND)
/* An automatic interval is this many times what a cycle takes. */
#define AUTO_FACTOR 3
#define SHORTEST_AUTO (100 * MILLISECOND)
/* Loads that take turns to connect leave the machine idle for half of the time. */
#define TURN_SHARE 2

MrRunJob *
mr_runner_get_job (const MrRunner *self, guint index)
{
  return &g_array_index (self->jobs, MrRunJob, index);
}

gboolean
mr_runner_is_realtime (const MrRunner *self, const MrRunJob *job)
{
  return mr_loader_get_strategy (job->loader) == MR_STRATEGY_REALTIME && !self->options->dry_run;
}

gboolean
mr_runner_repeats (const MrRunner *self, const MrRunJob *job)
{
  return !self->options->until_idle
         && (self->options->every != 0 || mr_runner_is_realtime (self, job));
}

/* Whether many cycles make one run of the history. */
static gboolean
gathers (const MrRunner *self, const MrRunJob *job)
{
  return mr_runner_is_realtime (self, job)
         || (self->options->unattended && mr_runner_repeats (self, job));
}

static void
tell_activity (const MrRunner *self, MrActivity activity, const char *text)
{
  const MrRunCallbacks *callbacks = &self->options->callbacks;

  if (callbacks->activity != NULL)
    callbacks->activity (activity, text, callbacks->data);
}

static const char *
name_job (const MrRunJob *job)
{
  return mr_name_load (mr_loader_get_mappings (job->loader)->pdata[0]);
}

static gboolean
is_passing (const GError *failure)
{
  return failure->code == MR_ERROR_TRANSIENT || failure->code == MR_ERROR_DEADLOCK;
}

static gboolean
is_cut_off (const MrRunJob *job)
{
  return job->failure != NULL && is_passing (job->failure);
}

void
mr_runner_begin_reports (MrRunner *self, MrRunJob *job)
{
  job->reports = mr_recorder_begin (&self->recorder, mr_loader_get_mappings (job->loader),
                                    mr_loader_get_strategy (job->loader));
  job->reported = g_get_monotonic_time ();
}

/* No load depends on a rating. */
static void
rate (MrRunner *self, const MrReport *report)
{
  g_autoptr (GError) failure = NULL;

  if (self->recorder.history != NULL && report->status == MR_STATUS_DONE
      && !mr_quality_note_run (self->project, report, self->recorder.history, self->options,
                               self->cancellable, &failure)
      && failure->code != MR_ERROR_CANCELLED)
    mr_notice (self->options, "%s", failure->message);
}

void
mr_runner_end_reports (MrRunner *self, MrRunJob *job, const GError *failure)
{
  if (job->reports != NULL)
    mr_recorder_finish (&self->recorder, job->reports, failure);
  for (guint i = 0; job->reports != NULL && i < job->reports->len; i++)
    rate (self, job->reports->pdata[i]);
  g_clear_pointer (&job->reports, g_ptr_array_unref);
  job->unreported = FALSE;
}

static gboolean
fills (const MrRunner *self, const MrRunJob *job, const char *datastore)
{
  const GPtrArray *mappings = mr_loader_get_mappings (job->loader);

  for (guint m = 0; m < mappings->len; m++)
    {
      g_autoptr (GPtrArray) targets = mr_mapping_list_targets (self->project, mappings->pdata[m]);

      if (g_ptr_array_find_with_equal_func (targets, datastore, g_str_equal, NULL))
        return TRUE;
    }
  return FALSE;
}

/* Returns: (transfer full) (nullable): a source of @mapping that @job fills. */
static char *
dup_filled_source (const MrRunner *self, const MrRunJob *job, const MrMapping *mapping)
{
  g_autoptr (GPtrArray) sources = mr_mapping_list_sources (self->project, mapping);

  for (guint i = 0; i < sources->len; i++)
    if (fills (self, job, sources->pdata[i]))
      return g_strdup (sources->pdata[i]);
  return NULL;
}

static gboolean
check_upstream (const MrRunner *self, const MrRunJob *job, GError **error)
{
  const GPtrArray *mappings = mr_loader_get_mappings (job->loader);

  for (const MrRunJob *earlier = mr_runner_get_job (self, 0); earlier < job; earlier++)
    for (guint m = 0; earlier->failure != NULL && m < mappings->len; m++)
      {
        g_autofree char *source = dup_filled_source (self, earlier, mappings->pdata[m]);

        if (source != NULL)
          return mr_fail (error, earlier->failure->code,
                          _ ("Mapping “%s” was not run, as the load of its source “%s” failed."),
                          mr_object_get_name (mappings->pdata[m]), source);
      }
  return TRUE;
}

/* A dry run makes no table, so what reads a new one has nothing to count. Returns: whether so. */
static gboolean
leave_uncounted (const MrRunner *self, const MrRunJob *job, const GError *failure)
{
  const GPtrArray *mappings = mr_loader_get_mappings (job->loader);

  if (!self->options->dry_run || failure->code != MR_ERROR_UNLOADED)
    return FALSE;
  for (const MrRunJob *earlier = mr_runner_get_job (self, 0); earlier < job; earlier++)
    for (guint m = 0; m < mappings->len; m++)
      {
        g_autofree char *source = dup_filled_source (self, earlier, mappings->pdata[m]);

        if (source == NULL)
          continue;
        mr_notice (self->options,
                   _ ("%s: not counted, as it reads a target that is not loaded yet."),
                   mr_object_get_name (mappings->pdata[m]));
        return TRUE;
      }
  return FALSE;
}

void
mr_runner_acknowledge (MrRunner *self, MrRunJob *job, gboolean last)
{
  g_autoptr (GError) failure = NULL;

  job->acknowledged = g_get_monotonic_time ();
  if ((mr_loader_acknowledge (job->loader, last ? SECOND : ACKNOWLEDGE_PATIENCE, &failure)
       && mr_inlet_tidy (job->inlet, &failure))
      || failure->code == MR_ERROR_BUSY || failure->code == MR_ERROR_DEADLOCK
      || failure->code == MR_ERROR_CANCELLED)
    return;
  mr_notice (self->options, _ ("The rows are loaded, but the source was not told so. %s"),
             failure->message);
}

/* Tells the caller what a cycle added to the counts, which were @before. */
static void
announce (const MrRunner *self, const MrRunJob *job, const MrCounts *before, MrCycleNews news)
{
  const MrRunCallbacks *callbacks = &self->options->callbacks;

  for (guint i = 0; i < job->reports->len; i++)
    {
      MrReport *report = job->reports->pdata[i];

      report->lag = MAX (report->lag, news.lag);
      news.mapping = report->mapping;
      news.member = i;
      news.counts = (MrCounts){
        report->counts.read - before[i].read,         report->counts.inserted - before[i].inserted,
        report->counts.updated - before[i].updated,   report->counts.deleted - before[i].deleted,
        report->counts.rejected - before[i].rejected, report->counts.captured - before[i].captured
      };
      if (callbacks->cycle != NULL)
        callbacks->cycle (&news, callbacks->data);
    }
}

/* A real-time load outlasts what time or a mended row can cure, and any that repeats outlasts the
 * loss of a server. Each cause is reported once. */
static void
note_failure (MrRunner *self, MrRunJob *job, GError *failure)
{
  gboolean repeated = job->failure != NULL && g_str_equal (job->failure->message, failure->message);
  gboolean reconnects = is_passing (failure) && mr_runner_repeats (self, job);
  gboolean retries = reconnects || gathers (self, job);

  if (leave_uncounted (self, job, failure))
    {
      g_clear_pointer (&job->reports, g_ptr_array_unref);
      g_error_free (failure);
      return;
    }
  if (job->unreported)
    mr_runner_end_reports (self, job, NULL);
  if (!retries || !(repeated || (job->started && failure->code == MR_ERROR_CANCELLED)))
    {
      if (job->reports == NULL)
        mr_runner_begin_reports (self, job);
      mr_runner_end_reports (self, job, failure);
    }
  if (reconnects && !is_cut_off (job))
    mr_notice (self->options, _ ("%s: trying again until it succeeds. Nothing is lost."),
               name_job (job));
  g_clear_error (&job->failure);
  job->failure = failure;
  if (!retries)
    return;
  job->ended = self->options->until_idle
               || (!job->started && !reconnects && failure->code != MR_ERROR_MISFIT);
  job->retry = CLAMP (2 * job->retry, FIRST_RETRY, reconnects ? LAST_RECONNECT : LAST_RETRY);
  job->next = g_get_monotonic_time () + job->retry;
}

static gboolean
ferry (MrRunner *self, const MrRunJob *job, gboolean (*func) (const MrFerry *, GError **),
       GError **error)
{
  MrFerry ferry = { self->project, mr_loader_get_mappings (job->loader), job->reports,
                    *self->options, self->cancellable };

  ferry.options.strategy = mr_loader_get_strategy (job->loader);
  ferry.options.workload = job->workload;
  ferry.options.adopt &= !job->started;
  return func (&ferry, error);
}

/* Hands on what the cycle has learnt of its sources. */
static gboolean
cycle (MrRunner *self, MrRunJob *job, GError **error)
{
  const MrRunCallbacks *callbacks = &self->options->callbacks;
  const MrProject *first = job->basis == self->project ? job->own : self->project;
  g_autoptr (MrProject) after = mr_project_ref (first);
  g_autoptr (MrProject) before = mr_project_ref (self->project);
  MrReach reach;

  if (!mr_loader_cycle (job->loader, &after, job->reports, error))
    return FALSE;
  if (after == first)
    return TRUE;
  reach = mr_premises_find_reach (before, after);
  if (reach == MR_REACH_LOAD)
    {
      g_clear_pointer (&job->own, mr_project_unref);
      g_clear_pointer (&job->basis, mr_project_unref);
      job->own = g_steal_pointer (&after);
      job->basis = g_steal_pointer (&before);
      return TRUE;
    }
  mr_project_unref (self->project);
  self->project = g_steal_pointer (&after);
  if (reach == MR_REACH_DESIGN && callbacks->widened != NULL && !self->options->dry_run)
    callbacks->widened (before, self->project, callbacks->data);
  return TRUE;
}

static gboolean
load (MrRunner *self, MrRunJob *job, GError **error)
{
  gboolean done = check_upstream (self, job, error)
                  && mr_workload_enter (job->workload, self->cancellable, error);
  gint64 started = g_get_monotonic_time (), duration;
  g_auto (GStrv) paths = NULL;

  tell_activity (self, MR_ACTIVITY_WORKING, NULL);
  done = done && mr_relay_make_room (job->relay, error) && mr_inlet_fill (job->inlet, error)
         && ferry (self, job, mr_ferry_resume, error) && cycle (self, job, error)
         && ferry (self, job, mr_ferry_carry, error);
  mr_workload_leave (job->workload, job->ended);
  duration = g_get_monotonic_time () - started;
  /* A first load says nothing of the cycles to come. */
  job->typical = job->started ? (job->typical + duration) / 2 : MIN (duration, SECOND);
  paths = job->started && done ? NULL : mr_loader_list_paths (job->loader);
  for (guint i = 0; paths != NULL && paths[i] != NULL && mr_runner_is_realtime (self, job); i++)
    mr_waker_watch (self->waker, paths[i]);
  if (mr_relay_publish (job->relay, done, done ? error : NULL))
    return done;
  /* The outbox has the changes, so the sources need not keep them while a broker is down. */
  if (done)
    mr_runner_acknowledge (self, job, TRUE);
  return FALSE;
}

/* Returns: how long a real-time load goes without a cycle, if no news comes. */
static gint64
choose_pause (const MrRunJob *job, gboolean busy, gint64 duration)
{
  if (!mr_loader_is_polled (job->loader))
    return MAX (SLOW_POLL, BLIND_SHARE * duration);
  return busy ? 0 : MAX (JOURNAL_POLL, BLIND_SHARE * duration);
}

static void
close_job (MrRunJob *job)
{
  mr_loader_close (job->loader);
  mr_recorder_fold (job->reports);
}

/* Plans the cycle after a good one, which began at @started. */
static void
plan_next (MrRunner *self, MrRunJob *job, gboolean busy, gint64 started)
{
  const MrRunOptions *options = self->options;
  gint64 now = g_get_monotonic_time ();

  if (mr_runner_is_realtime (self, job))
    job->next = now + choose_pause (job, busy, now - started);
  else
    mr_runner_acknowledge (self, job, TRUE);
  if (!mr_runner_is_realtime (self, job) && options->every == MR_EVERY_AUTO)
    job->next = MAX (started + SHORTEST_AUTO, now + (AUTO_FACTOR - 1) * job->typical);
  if (options->turns > 0 && mr_runner_is_realtime (self, job))
    mr_runner_acknowledge (self, job, TRUE);
  if (options->turns > 0)
    job->next = MAX (job->next, now + MAX (SLOW_POLL, job->typical * options->turns * TURN_SHARE));
  if (!gathers (self, job)
      || (!mr_runner_is_realtime (self, job) && now >= job->reported + REPORT_EVERY))
    mr_runner_end_reports (self, job, NULL);
  if (options->turns > 0 || mr_loader_get_strategy (job->loader) == MR_STRATEGY_BATCH)
    close_job (job);
}

gboolean
mr_runner_cycle (MrRunner *self, MrRunJob *job, gint64 woken)
{
  gint64 started = g_get_monotonic_time ();
  g_autofree MrCounts *before = NULL;
  GError *failure = NULL;
  gboolean busy;
  gint64 now;

  if (job->reports == NULL)
    mr_runner_begin_reports (self, job);
  before = g_new (MrCounts, job->reports->len);
  for (guint i = 0; i < job->reports->len; i++)
    before[i] = ((MrReport *) job->reports->pdata[i])->counts;
  job->next = started + (self->options->every < 0 ? SECOND : self->options->every);
  job->ended = !mr_runner_is_realtime (self, job) && self->options->every == 0;
  if (!load (self, job, &failure))
    {
      gboolean asks =
          self->options->can_ask
          && (failure->code == MR_ERROR_UNOWNED || failure->code == MR_ERROR_MASS_DELETE);

      tell_activity (self, MR_ACTIVITY_RESTING, failure->message);
      note_failure (self, job, failure);
      close_job (job);
      job->ended |= asks;
      return FALSE;
    }

  now = g_get_monotonic_time ();
  if (is_cut_off (job))
    mr_notice (self->options, _ ("%s: running again."), name_job (job));
  busy =
      !job->started || mr_loader_count_changes (job->loader) > 0 || mr_inlet_has_more (job->inlet);
  if (busy || !mr_runner_is_realtime (self, job) || job->failure != NULL)
    announce (self, job, before,
              (MrCycleNews){ .changes = mr_loader_count_changes (job->loader),
                             .duration = now - started,
                             .lag = now - (mr_runner_is_realtime (self, job) ? woken : started) });
  g_clear_error (&job->failure);
  job->retry = 0;
  job->started = job->unreported = TRUE;
  tell_activity (self, MR_ACTIVITY_RESTING, NULL);
  if (mr_runner_is_realtime (self, job) || !mr_inlet_has_more (job->inlet))
    plan_next (self, job, busy, started);
  else
    {
      job->next = now;
      job->ended = FALSE;
    }
  return busy && self->options->turns == 0;
}
