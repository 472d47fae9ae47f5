/* Running loads in their order: once, at intervals, or whenever their sources change. */
#include "run/mr-run.h"

#include "model/mr-dependency.h"
#include "model/mr-schedule.h"
#include "run/mr-intake.h"
#include "run/mr-loader.h"
#include "run/mr-quality.h"
#include "run/mr-recorder.h"
#include "run/mr-relay.h"
#include "run/mr-selection.h"
#include "run/mr-waker.h"
#include "run/mr-workload.h"
#include "run/workflow/mr-workflows.h"

#define MILLISECOND G_TIME_SPAN_MILLISECOND
#define SECOND G_TIME_SPAN_SECOND

/* A commit shows only a moment after its last write. So a write starts polls: these many, this far
 * apart, and then ever fewer, down to a timer that makes up for any write that was missed. */
#define QUICK_POLLS 40
#define QUICK_POLL 250
#define SLOW_POLL SECOND
/* What only a cycle can find out takes at most a tenth of the time. */
#define BLIND_SHARE 10
/* For a journal whose server cannot tell of new entries. */
#define JOURNAL_POLL (10 * MILLISECOND)
#define FIRST_RETRY (100 * MILLISECOND)
#define LAST_RETRY (30 * SECOND)
#define LAST_RECONNECT (5 * SECOND)
/* A source's own writers should seldom meet the lock that purging its journal takes. */
#define ACKNOWLEDGE_EVERY (2 * SECOND)
#define ACKNOWLEDGE_PATIENCE (20 * MILLISECOND)
/* A real-time load's history has the totals of such an interval. */
#define REPORT_EVERY (60 * SECOND)
/* An automatic interval is this many times what a cycle takes. */
#define AUTO_FACTOR 3
#define SHORTEST_AUTO (100 * MILLISECOND)
/* Loads that take turns to connect leave the machine idle for half of the time. */
#define TURN_SHARE 2

/* Times are on the monotonic clock. */
typedef struct
{
  MrLoader *loader;
  MrWorkload *workload;
  MrInlet *inlet;
  MrRelay *relay;
  GPtrArray *reports;  /* (nullable): those still running */
  gint64 reported;     /* when they began */
  gboolean unreported; /* they hold a cycle's work */
  gint64 next;         /* when its next cycle is due, unless news comes first */
  gint64 acknowledged;
  gint64 retry;     /* the pause after its last cycle failed, or 0 */
  gboolean started; /* a cycle has succeeded */
  gboolean ended;
  gboolean held;   /* by its time windows */
  gint64 typical;  /* what its cycles have lately taken, without any wait for a turn */
  GError *failure; /* (nullable): of its last cycle */
} Job;

typedef struct
{
  MrProject *project;
  const MrRunOptions *options;
  GCancellable *cancellable;
  MrRecorder recorder;
  MrWaker *waker;
  GArray *jobs;
  MrIntake *intake;
} Run;

static void
job_clear (gpointer data)
{
  Job *job = data;

  mr_loader_free (job->loader);
  mr_workload_free (job->workload);
  mr_relay_free (job->relay);
  g_clear_pointer (&job->reports, g_ptr_array_unref);
  g_clear_error (&job->failure);
}

static void
run_clear (Run *self)
{
  g_array_unref (self->jobs);
  g_clear_pointer (&self->intake, mr_intake_free);
  mr_waker_free (self->waker);
  mr_recorder_clear (&self->recorder);
  mr_project_unref (self->project);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Run, run_clear)

static Job *
job_at (const Run *self, guint index)
{
  return &g_array_index (self->jobs, Job, index);
}

static gboolean
is_realtime (const Run *self, const Job *job)
{
  return mr_loader_get_strategy (job->loader) == MR_STRATEGY_REALTIME && !self->options->dry_run;
}

static gboolean
repeats (const Run *self, const Job *job)
{
  return !self->options->until_idle && (self->options->every != 0 || is_realtime (self, job));
}

/* Whether many cycles make one run of the history. */
static gboolean
gathers (const Run *self, const Job *job)
{
  return is_realtime (self, job) || (self->options->unattended && repeats (self, job));
}

static void
tell_activity (const Run *self, MrActivity activity, const char *text)
{
  const MrRunCallbacks *callbacks = &self->options->callbacks;

  if (callbacks->activity != NULL)
    callbacks->activity (activity, text, callbacks->data);
}

G_GNUC_PRINTF (2, 3)
static void
notice (const Run *self, const char *format, ...)
{
  const MrRunCallbacks *callbacks = &self->options->callbacks;
  g_autofree char *message = NULL;
  va_list arguments;

  va_start (arguments, format);
  message = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  if (callbacks->notice != NULL)
    callbacks->notice (message, callbacks->data);
}

static const char *
name_job (const Job *job)
{
  return mr_object_get_name (mr_loader_get_mappings (job->loader)->pdata[0]);
}

static gboolean
is_passing (const GError *failure)
{
  return failure->code == MR_ERROR_TRANSIENT || failure->code == MR_ERROR_DEADLOCK;
}

static gboolean
is_cut_off (const Job *job)
{
  return job->failure != NULL && is_passing (job->failure);
}

static void
begin_reports (Run *self, Job *job)
{
  job->reports = mr_recorder_begin (&self->recorder, mr_loader_get_mappings (job->loader),
                                    mr_loader_get_strategy (job->loader));
  job->reported = g_get_monotonic_time ();
}

/* No load depends on a rating. */
static void
rate (Run *self, const MrReport *report)
{
  g_autoptr (GError) failure = NULL;

  if (self->recorder.history != NULL && report->status == MR_STATUS_DONE
      && !mr_quality_note_run (self->project, report, self->recorder.history, self->options,
                               self->cancellable, &failure)
      && failure->code != MR_ERROR_CANCELLED)
    notice (self, "%s", failure->message);
}

static void
end_reports (Run *self, Job *job, const GError *failure)
{
  if (job->reports != NULL)
    mr_recorder_finish (&self->recorder, job->reports, failure);
  for (guint i = 0; job->reports != NULL && i < job->reports->len; i++)
    rate (self, job->reports->pdata[i]);
  g_clear_pointer (&job->reports, g_ptr_array_unref);
  job->unreported = FALSE;
}

static gboolean
fills (const Run *self, const Job *job, const char *datastore)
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
dup_filled_source (const Run *self, const Job *job, const MrMapping *mapping)
{
  g_autoptr (GPtrArray) sources = mr_mapping_list_sources (self->project, mapping);

  for (guint i = 0; i < sources->len; i++)
    if (fills (self, job, sources->pdata[i]))
      return g_strdup (sources->pdata[i]);
  return NULL;
}

static gboolean
check_upstream (const Run *self, const Job *job, GError **error)
{
  const GPtrArray *mappings = mr_loader_get_mappings (job->loader);

  for (const Job *earlier = job_at (self, 0); earlier < job; earlier++)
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
leave_uncounted (const Run *self, const Job *job, const GError *failure)
{
  const GPtrArray *mappings = mr_loader_get_mappings (job->loader);

  if (!self->options->dry_run || failure->code != MR_ERROR_UNLOADED)
    return FALSE;
  for (const Job *earlier = job_at (self, 0); earlier < job; earlier++)
    for (guint m = 0; m < mappings->len; m++)
      {
        g_autofree char *source = dup_filled_source (self, earlier, mappings->pdata[m]);

        if (source == NULL)
          continue;
        notice (self, _ ("%s: not counted, as it reads a target that is not loaded yet."),
                mr_object_get_name (mappings->pdata[m]));
        return TRUE;
      }
  return FALSE;
}

static void
acknowledge (Run *self, Job *job, gboolean last)
{
  g_autoptr (GError) failure = NULL;

  job->acknowledged = g_get_monotonic_time ();
  if ((mr_loader_acknowledge (job->loader, last ? SECOND : ACKNOWLEDGE_PATIENCE, &failure)
       && mr_inlet_tidy (job->inlet, &failure))
      || failure->code == MR_ERROR_BUSY || failure->code == MR_ERROR_DEADLOCK
      || failure->code == MR_ERROR_CANCELLED)
    return;
  notice (self, _ ("The rows are loaded, but the source was not told so. %s"), failure->message);
}

/* Tells the caller what a cycle added to the counts, which were @before. */
static void
announce (const Run *self, const Job *job, const MrCounts *before, MrCycleNews news)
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
note_failure (Run *self, Job *job, GError *failure)
{
  gboolean repeated = job->failure != NULL && g_str_equal (job->failure->message, failure->message);
  gboolean reconnects = is_passing (failure) && repeats (self, job);
  gboolean retries = reconnects || gathers (self, job);

  if (leave_uncounted (self, job, failure))
    {
      g_clear_pointer (&job->reports, g_ptr_array_unref);
      g_error_free (failure);
      return;
    }
  if (job->unreported)
    end_reports (self, job, NULL);
  if (!retries || !(repeated || (job->started && failure->code == MR_ERROR_CANCELLED)))
    {
      if (job->reports == NULL)
        begin_reports (self, job);
      end_reports (self, job, failure);
    }
  if (reconnects && !is_cut_off (job))
    notice (self, _ ("%s: trying again until it succeeds. Nothing is lost."), name_job (job));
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
load (Run *self, Job *job, GError **error)
{
  const MrRunCallbacks *callbacks = &self->options->callbacks;
  g_autoptr (MrProject) before = mr_project_ref (self->project);
  gboolean done = check_upstream (self, job, error)
                  && mr_workload_enter (job->workload, self->cancellable, error);
  gint64 started = g_get_monotonic_time (), duration;
  g_auto (GStrv) paths = NULL;

  tell_activity (self, MR_ACTIVITY_WORKING, NULL);
  done = done && mr_relay_make_room (job->relay, error) && mr_inlet_fill (job->inlet, error)
         && mr_loader_cycle (job->loader, &self->project, job->reports, error);
  mr_workload_leave (job->workload, job->ended);
  duration = g_get_monotonic_time () - started;
  /* A first load says nothing of the cycles to come. */
  job->typical = job->started ? (job->typical + duration) / 2 : MIN (duration, SECOND);
  paths = job->started && done ? NULL : mr_loader_list_paths (job->loader);
  if (self->project != before && callbacks->widened != NULL && !self->options->dry_run)
    callbacks->widened (before, self->project, callbacks->data);
  for (guint i = 0; paths != NULL && paths[i] != NULL && is_realtime (self, job); i++)
    mr_waker_watch (self->waker, paths[i]);
  if (mr_relay_publish (job->relay, done, done ? error : NULL))
    return done;
  /* The outbox has the changes, so the sources need not keep them while a broker is down. */
  if (done)
    acknowledge (self, job, TRUE);
  return FALSE;
}

/* Returns: how long a real-time load goes without a cycle, if no news comes. */
static gint64
choose_pause (const Job *job, gboolean busy, gint64 duration)
{
  if (!mr_loader_is_polled (job->loader))
    return MAX (SLOW_POLL, BLIND_SHARE * duration);
  return busy ? 0 : MAX (JOURNAL_POLL, BLIND_SHARE * duration);
}

static void
close_job (Job *job)
{
  mr_loader_close (job->loader);
  mr_recorder_fold (job->reports);
}

/* Plans the cycle after a good one, which began at @started. */
static void
plan_next (Run *self, Job *job, gboolean busy, gint64 started)
{
  const MrRunOptions *options = self->options;
  gint64 now = g_get_monotonic_time ();

  if (is_realtime (self, job))
    job->next = now + choose_pause (job, busy, now - started);
  else
    acknowledge (self, job, TRUE);
  if (!is_realtime (self, job) && options->every == MR_EVERY_AUTO)
    job->next = MAX (started + SHORTEST_AUTO, now + (AUTO_FACTOR - 1) * job->typical);
  if (options->turns > 0 && is_realtime (self, job))
    acknowledge (self, job, TRUE);
  if (options->turns > 0)
    job->next = MAX (job->next, now + MAX (SLOW_POLL, job->typical * options->turns * TURN_SHARE));
  if (!gathers (self, job) || (!is_realtime (self, job) && now >= job->reported + REPORT_EVERY))
    end_reports (self, job, NULL);
  if (options->turns > 0 || mr_loader_get_strategy (job->loader) == MR_STRATEGY_BATCH)
    close_job (job);
}

/* Returns: whether it found anything to do. @woken is when the first sign of that came. */
static gboolean
run_cycle (Run *self, Job *job, gint64 woken)
{
  gint64 started = g_get_monotonic_time ();
  g_autofree MrCounts *before = NULL;
  GError *failure = NULL;
  gboolean busy;
  gint64 now;

  if (job->reports == NULL)
    begin_reports (self, job);
  before = g_new (MrCounts, job->reports->len);
  for (guint i = 0; i < job->reports->len; i++)
    before[i] = ((MrReport *) job->reports->pdata[i])->counts;
  job->next = started + (self->options->every < 0 ? SECOND : self->options->every);
  job->ended = !is_realtime (self, job) && self->options->every == 0;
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
    notice (self, _ ("%s: running again."), name_job (job));
  busy =
      !job->started || mr_loader_count_changes (job->loader) > 0 || mr_inlet_has_more (job->inlet);
  if (busy || !is_realtime (self, job) || job->failure != NULL)
    announce (self, job, before,
              (MrCycleNews){ .changes = mr_loader_count_changes (job->loader),
                             .duration = now - started,
                             .lag = now - (is_realtime (self, job) ? woken : started) });
  g_clear_error (&job->failure);
  job->retry = 0;
  job->started = job->unreported = TRUE;
  tell_activity (self, MR_ACTIVITY_RESTING, NULL);
  if (is_realtime (self, job) || !mr_inlet_has_more (job->inlet))
    plan_next (self, job, busy, started);
  else
    {
      job->next = now;
      job->ended = FALSE;
    }
  return busy && self->options->turns == 0;
}

static gboolean
is_due (const Run *self, Job *job, gboolean written, gint64 now)
{
  MrNews news;

  if (!is_realtime (self, job) || job->held || self->options->turns > 0
      || (!job->started && job->failure == NULL))
    return now >= job->next;
  if (job->failure != NULL)
    return now >= job->next || (written && now >= job->next - job->retry + FIRST_RETRY);
  news = mr_inlet_expect_news (job->inlet, NULL) ? MR_NEWS_SOME : mr_loader_get_news (job->loader);
  return news == MR_NEWS_SOME || (news == MR_NEWS_UNKNOWN && now >= job->next);
}

static void
tidy (Run *self, Job *job, gint64 now)
{
  if (job->failure == NULL && now >= job->acknowledged + ACKNOWLEDGE_EVERY)
    acknowledge (self, job, FALSE);
  if (job->unreported && now >= job->reported + REPORT_EVERY)
    {
      end_reports (self, job, NULL);
      begin_reports (self, job);
    }
}

/* A load that runs once waits for its windows in its turn, as those after it may need its rows. */
static gboolean
hold (Run *self, Job *job)
{
  gint64 delay = repeats (self, job) ? mr_workload_get_delay (job->workload) : 0;

  job->held = delay > 0;
  if (!job->held)
    return FALSE;
  if (job->unreported)
    {
      acknowledge (self, job, TRUE);
      end_reports (self, job, NULL);
    }
  mr_loader_close (job->loader);
  mr_inlet_close (job->inlet);
  job->next = g_get_monotonic_time () + delay;
  return TRUE;
}

/* Runs each job that is due. Returns: whether a real-time one found anything to do. */
static gboolean
run_round (Run *self, gboolean written, gint64 woken)
{
  gboolean busy = FALSE;

  for (guint i = 0; i < self->jobs->len; i++)
    {
      Job *job = job_at (self, i);

      if (job->ended)
        continue;
      if (g_cancellable_is_cancelled (self->cancellable) && job->started)
        break;
      if (is_due (self, job, written, g_get_monotonic_time ()) && !hold (self, job))
        busy |= run_cycle (self, job, woken)
                && (is_realtime (self, job) || mr_inlet_has_more (job->inlet));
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
plan_sleep (Run *self, gboolean busy, gint64 poll)
{
  gint64 now = g_get_monotonic_time ();
  gint64 until = 0;

  for (guint i = 0; i < self->jobs->len; i++)
    {
      Job *job = job_at (self, i);
      gboolean watching = is_realtime (self, job) && job->failure == NULL && !job->held;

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
  return until;
}

static void
run_jobs (Run *self)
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
finish (Run *self, GError **error)
{
  const GError *first = NULL;

  for (guint i = 0; i < self->jobs->len; i++)
    {
      Job *job = job_at (self, i);

      mr_inlet_close (job->inlet);
      if (job->failure == NULL && is_realtime (self, job))
        acknowledge (self, job, TRUE);
      end_reports (self, job, job->unreported || job->started ? NULL : job->failure);
      if (first == NULL && job->failure != NULL
          && !(repeats (self, job) && job->failure->code == MR_ERROR_CANCELLED))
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
  g_auto (Run) self = { mr_project_ref (project),
                        options,
                        cancellable,
                        { 0 },
                        mr_waker_new (cancellable),
                        g_array_new (FALSE, FALSE, sizeof (Job)) };
  g_autoptr (GPtrArray) mappings = mr_select_mappings (project, names, FALSE, error);
  g_autoptr (GPtrArray) loads =
      mappings != NULL
          ? mr_split_into_loads (project, mappings, options->context, options->strategy, error)
          : NULL;

  if (loads == NULL)
    return FALSE;
  mr_recorder_init (&self.recorder, options);
  g_array_set_clear_func (self.jobs, job_clear);
  self.intake = mr_intake_new (project, options, cancellable);
  for (guint i = 0; i < loads->len; i++)
    {
      MrRunOptions own = *options;
      Job job = { .workload = mr_workload_new (project, loads->pdata[i], options, error) };

      if (job.workload == NULL)
        return FALSE;
      own.workload = job.workload;
      job.loader = mr_loader_new (loads->pdata[i], &own, cancellable);
      job.inlet = mr_intake_add (self.intake, loads->pdata[i], mr_loader_get_strategy (job.loader));
      job.relay =
          mr_relay_new (project, loads->pdata[i], options, is_realtime (&self, &job), cancellable);
      g_array_append_val (self.jobs, job);
    }
  run_jobs (&self);
  return finish (&self, error);
}

gboolean
mr_run (const MrProject *project, const char *const *names, const MrRunOptions *options,
        GCancellable *cancellable, GError **error)
{
  const MrWorkflow *workflow;

  if (!mr_workflow_among (project, names, &workflow, error))
    return FALSE;
  if (workflow != NULL)
    return mr_workflow_run (project, workflow, options, cancellable, error);
  if (options->resume == MR_RESUME_ALWAYS)
    return mr_fail (
        error, MR_ERROR_USAGE,
        _ ("Only a workflow can be resumed. A mapping goes on from its last commit by itself."));
  return run_loads (project, names, options, cancellable, error);
}
