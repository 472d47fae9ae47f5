#include "run/load/mr-loader.h"

#include "plan/optimizer/mr-optimization.h"
#include "run/capture/mr-retire.h"
#include "run/capture/mr-two-way.h"
#include "run/inspect/mr-culprit.h"
#include "run/load/mr-drift.h"
#include "run/load/mr-follow-cycle.h"
#include "run/load/mr-refresher.h"
#include "run/load/mr-widen.h"
#include "run/mr-notice.h"
#include "run/rejects/mr-census.h"
#include "run/rejects/mr-standing.h"

/* Each attempt at a cycle may find a schema changed once more, or end in a deadlock. */
#define MAX_ATTEMPTS 8
/* So many of those may be guesses at the values that repeat, as the sources may keep changing. */
#define MAX_GUESSES 3
#define DEADLOCK_PAUSE (20 * G_TIME_SPAN_MILLISECOND)
/* An agent may have hundreds of loads, of which few are busy at a time. */
#define REST_AFTER (4 * G_TIME_SPAN_SECOND)
/* A server does not tell when others change a target, so a cycle looks, however quiet the sources.
 */
#define LOOK_AFTER (30 * G_TIME_SPAN_SECOND)

struct _MrLoader
{
  GPtrArray *mappings;
  MrRunOptions options;
  GCancellable *cancellable;
  MrProject *project;   /* (nullable): the one that @sessions are for */
  MrSessions *sessions; /* (nullable) */
  MrFollow follow;      /* open while it has a plan */
  MrRefresher refresher;
  MrSuspects *suspects;
  MrStanding standing;
  MrProject *followed; /* (nullable): one that has the sources as the last attempt found them */
  GStrv paths;
  gint64 n_changes;
  gint64 cycled;        /* when it last did */
  gboolean rested;      /* since then */
  guint without;        /* each MrOptimization that has failed it */
  MrStepPass failed_in; /* as in MrFollow; a batch is a full pass */
  gboolean retires;     /* a batch is what the design asks for, so state kept for changes can go */
  gboolean listening;   /* the sources have been asked to wake @sessions */
  gboolean told;        /* of a change, since the last cycle began */
};

MrLoader *
mr_loader_new (GPtrArray *mappings, const MrRunOptions *options, GCancellable *cancellable)
{
  MrLoader *self = g_new0 (MrLoader, 1);

  self->mappings = g_ptr_array_new_with_free_func (mr_object_unref);
  for (guint i = 0; i < mappings->len; i++)
    g_ptr_array_add (self->mappings, mr_object_ref (mappings->pdata[i]));
  self->options = *options;
  self->options.strategy = mr_strategy_for_load (mappings, options->strategy);
  self->retires = options->strategy == MR_STRATEGY_UNSET && !options->dry_run;
  self->cancellable = cancellable;
  self->paths = g_new0 (char *, 1);
  self->suspects = mr_suspects_new ();
  return self;
}

void
mr_loader_close (MrLoader *self)
{
  self->listening = self->told = FALSE;
  mr_follow_clear (&self->follow);
  g_clear_pointer (&self->sessions, mr_sessions_free);
  g_clear_pointer (&self->project, mr_project_unref);
}

void
mr_loader_free (MrLoader *self)
{
  mr_loader_close (self);
  g_ptr_array_unref (self->mappings);
  mr_refresher_clear (&self->refresher);
  mr_suspects_free (self->suspects);
  g_clear_pointer (&self->followed, mr_project_unref);
  g_strfreev (self->paths);
  g_free (self);
}

const GPtrArray *
mr_loader_get_mappings (const MrLoader *self)
{
  return self->mappings;
}

MrStrategy
mr_loader_get_strategy (const MrLoader *self)
{
  return self->options.strategy;
}

gint64
mr_loader_count_changes (const MrLoader *self)
{
  return self->n_changes;
}

GStrv
mr_loader_list_paths (const MrLoader *self)
{
  return g_strdupv (self->paths);
}

static gboolean
is_read (const MrPlan *plan, const MrPlace *place)
{
  gboolean read = place->reads_native;

  for (guint i = 0; !read && i < plan->reads->len; i++)
    read = ((MrRead *) plan->reads->pdata[i])->place == place;
  for (guint i = 0; !read && i < plan->feeds->len; i++)
    read = ((MrFeed *) plan->feeds->pdata[i])->place == place;
  return read;
}

static void
note_paths (MrLoader *self, const MrPlan *plan)
{
  g_autoptr (GStrvBuilder) paths = g_strv_builder_new ();

  for (guint p = 0; p < plan->places->len; p++)
    {
      const MrPlace *place = plan->places->pdata[p];

      if (place->driver->is_path && is_read (plan, place))
        g_strv_builder_add (paths, place->identity);
    }
  g_strfreev (self->paths);
  self->paths = g_strv_builder_end (paths);
}

/* Following a source changes the mappings that copy it. */
static void
renew_mappings (MrLoader *self, const MrProject *project)
{
  for (guint i = 0; i < self->mappings->len; i++)
    {
      gpointer old = self->mappings->pdata[i];
      gconstpointer now = mr_project_get (project, MR_OBJECT_MAPPING, mr_object_get_name (old));

      self->mappings->pdata[i] = mr_object_ref (now != NULL ? now : old);
      mr_object_unref (old);
    }
}

static gboolean
guard_drift (MrLoader *self, const MrProject *project, GError **error)
{
  g_clear_pointer (&self->followed, mr_project_unref);
  return mr_drift_guard (project, self->mappings, &self->options, self->cancellable,
                         &self->followed, error);
}

/* A file has no schema whose change would close the load. */
static gboolean
reads_files (const MrPlan *plan)
{
  for (guint i = 0; i < plan->reads->len; i++)
    if (((MrRead *) plan->reads->pdata[i])->place->driver->syntax == NULL)
      return TRUE;
  return FALSE;
}

/* A value is a part of the design, so state that was built for another calls for a full sync. */
static gboolean
bind_variables (MrLoader *self, GError **error)
{
  const MrPlan *plan = self->follow.load.plan;
  gboolean changed;

  if (!mr_refresher_bind (&self->refresher, self->project, plan, self->sessions, &changed, error))
    return FALSE;
  if (plan->engine != NULL
      && (changed || (self->follow.fresh && g_hash_table_size (self->refresher.values) > 0)))
    {
      g_free (self->follow.design);
      self->follow.design = mr_group_hash_design (plan, self->sessions);
    }
  return TRUE;
}

static gboolean
open_all (MrLoader *self, MrProject *project, GError **error)
{
  MrLoad *load = &self->follow.load;
  gboolean prepared;

  renew_mappings (self, project);
  self->project = mr_project_ref (project);
  self->sessions = mr_sessions_new (project, &self->options, self->cancellable, error);
  if (self->sessions == NULL)
    return FALSE;
  mr_sessions_use_suspects (self->sessions, self->suspects);
  mr_load_init (load, project, self->mappings, self->sessions);
  load->without = self->without;
  prepared = mr_load_prepare (load, error);
  if (load->plan != NULL)
    note_paths (self, load->plan);
  return prepared && mr_two_way_check (load, error)
         && (load->plan->engine == NULL || mr_follow_open (&self->follow, error));
}

static MrCycleEnd
attempt (MrLoader *self, MrProject *project, const GPtrArray *reports, gboolean whole,
         char **reason, GError **error)
{
  MrLoad *load = &self->follow.load;

  if (load->plan != NULL && load->plan->engine == NULL)
    mr_loader_close (self);
  if (((load->plan == NULL || reads_files (load->plan)) && !guard_drift (self, project, error))
      || (load->plan == NULL && !open_all (self, project, error)) || !bind_variables (self, error))
    return MR_CYCLE_FAILED;
  mr_sessions_read_clock (self->sessions);
  mr_load_use_reports (load, reports);
  self->follow.whole = whole;
  if (load->plan->engine != NULL)
    return mr_follow_cycle (&self->follow, reason, error);
  return mr_load_run_batch (load, error) ? MR_CYCLE_DONE : MR_CYCLE_FAILED;
}

/* The pause is random, so that two runners do not meet again. */
static void
pause_after_deadlock (const MrLoader *self, guint n_earlier, const GError *failure)
{
  g_autoptr (MrWaker) waker = mr_waker_new (self->cancellable);

  if (n_earlier == 0)
    mr_notice (&self->options, _ ("%s Starting the cycle again."), failure->message);
  mr_waker_sleep (waker, g_get_monotonic_time ()
                             + g_random_int_range (0, (gint32) (DEADLOCK_PAUSE << n_earlier)));
}

/* Returns: whether @failure may be the optimiser's doing, which the next attempt then avoids. */
static gboolean
forgo_risks (MrLoader *self, const GError *failure)
{
  const MrPlan *plan = self->follow.load.plan;

  if (plan == NULL || failure->code != MR_ERROR_MISFIT
      || (plan->optimizations & ~self->without & MR_OPTIMIZE_MAY_OVERFLOW) == 0)
    return FALSE;
  /* Such a procedure fails after the commit, and must not run twice. */
  for (guint i = 0; i < plan->steps->len; i++)
    if (((MrStep *) plan->steps->pdata[i])->is_procedure
        && ((MrStep *) plan->steps->pdata[i])->when == MR_WHEN_ACKNOWLEDGE)
      return FALSE;
  mr_notice (&self->options, _ ("%s Trying again without early grouping."), failure->message);
  self->without |= MR_OPTIMIZE_MAY_OVERFLOW;
  return TRUE;
}

/* Returns: whether attempt @n has failed by a wrong guess at the values that repeat. */
static gboolean
revise_guess (MrLoader *self, guint n)
{
  MrCensusEnd end = mr_suspects_take_end (self->suspects);

  if (end == MR_CENSUS_BEYOND || (end == MR_CENSUS_REVISED && n + 1 >= MAX_GUESSES))
    self->without |= MR_OPTIMIZE_CENSUS;
  return end != MR_CENSUS_RIGHT;
}

/* Closes all unless the cycle is done. *@out_wider (may be NULL) gets a project in which a value
 * that did not fit may. */
static gboolean
settle (MrLoader *self, MrProject *project, const GPtrArray *reports, MrProject **out_wider,
        GError **error)
{
  g_autofree char *reason = self->options.full ? g_strdup ("") : NULL;
  g_autofree MrCounts *counts = g_new (MrCounts, reports->len);
  g_autofree guint *n_steps = g_new (guint, reports->len);
  gboolean whole = FALSE;

  for (guint i = 0; i < reports->len; i++)
    {
      counts[i] = ((MrReport *) reports->pdata[i])->counts;
      n_steps[i] = ((MrReport *) reports->pdata[i])->steps->len;
    }
  for (guint n = 0; n < MAX_ATTEMPTS; n++)
    {
      MrCycleEnd end = attempt (self, project, reports, whole, &reason, error);

      if (end == MR_CYCLE_DONE)
        return TRUE;
      if (revise_guess (self, n))
        {
          g_clear_error (error);
          end = MR_CYCLE_REOPEN;
          for (guint i = 0; i < reports->len; i++)
            g_ptr_array_set_size (((MrReport *) reports->pdata[i])->steps, (int) n_steps[i]);
        }
      else if (out_wider != NULL && self->followed != NULL)
        *out_wider = g_steal_pointer (&self->followed);
      else if (end == MR_CYCLE_FAILED && out_wider != NULL && self->follow.load.plan != NULL)
        *out_wider = mr_widen (project, self->follow.load.plan, self->sessions, *error);
      if (end == MR_CYCLE_FAILED && (out_wider == NULL || *out_wider == NULL)
          && forgo_risks (self, *error))
        {
          g_clear_error (error);
          end = MR_CYCLE_REOPEN;
        }
      self->failed_in = self->follow.load.reports != NULL && self->follow.load.plan->engine == NULL
                            ? MR_PASS_FULL
                            : self->follow.failed_in;
      mr_loader_close (self);
      for (guint i = 0; i < reports->len; i++)
        ((MrReport *) reports->pdata[i])->counts = counts[i];
      whole |= end == MR_CYCLE_WHOLE;
      if (end != MR_CYCLE_FAILED)
        continue;
      if ((*error)->code != MR_ERROR_DEADLOCK || n + 1 == MAX_ATTEMPTS)
        return FALSE;
      pause_after_deadlock (self, n, *error);
      g_clear_error (error);
    }
  return mr_fail (
      error, MR_ERROR_BUSY,
      _ ("Mapping “%s”: the schema of a source or of the target keeps changing. Run it again "
         "once that has ended."),
      mr_object_get_name (self->mappings->pdata[0]));
}

/* Adds to @failure, which is about a value, the source row that it comes from. */
static void
blame (MrLoader *self, MrProject *project, GError *failure)
{
  g_autoptr (GPtrArray) reports = g_ptr_array_new_with_free_func ((GDestroyNotify) mr_report_free);
  g_autoptr (GError) again = NULL;
  g_autofree char *reason = NULL;

  if (self->failed_in == MR_PASS_FULL)
    mr_culprit_blame_row (project, self->mappings, &self->options, self->cancellable, failure);
  if (self->failed_in != MR_PASS_CHANGES)
    return;
  for (guint i = 0; i < self->mappings->len; i++)
    g_ptr_array_add (reports, mr_report_new (mr_object_get_name (self->mappings->pdata[i])));
  self->follow.blame = failure;
  attempt (self, project, reports, TRUE, &reason, &again);
  mr_loader_close (self);
}

gboolean
mr_loader_cycle (MrLoader *self, MrProject **project, const GPtrArray *reports, GError **error)
{
  g_autoptr (GError) failure = NULL;
  g_autoptr (MrProject) wider = NULL;

  self->told = FALSE;
  if (self->project != *project)
    mr_loader_close (self);
  if (!settle (self, *project, reports, &wider, &failure))
    {
      if (wider != NULL)
        g_clear_error (&failure);
      if (wider == NULL || !settle (self, wider, reports, NULL, &failure))
        {
          if (failure->code == MR_ERROR_MISFIT)
            blame (self, wider != NULL ? wider : *project, failure);
          g_propagate_error (error, g_steal_pointer (&failure));
          return FALSE;
        }
      mr_project_unref (*project);
      *project = g_steal_pointer (&wider);
    }
  self->options.full = self->options.adopt = FALSE;
  self->n_changes = self->follow.n_changes;
  mr_standing_tell (&self->standing, &self->follow.load);
  if (self->retires && self->follow.load.plan->engine == NULL)
    mr_retire_targets (*project, self->sessions, self->follow.load.plan);
  if (self->retires && self->options.strategy == MR_STRATEGY_BATCH)
    mr_retire_outboxes (*project, self->mappings, &self->options, self->cancellable);
  self->retires = FALSE;
  self->cycled = g_get_monotonic_time ();
  self->rested = FALSE;
  /* A batch holds nothing open, unless it must learn of the next change. */
  if (self->follow.load.plan->engine == NULL
      && (self->options.strategy != MR_STRATEGY_REALTIME || self->options.dry_run))
    mr_loader_close (self);
  else if (self->options.strategy == MR_STRATEGY_REALTIME && !self->listening)
    {
      self->listening = TRUE;
      /* What was committed before the sources listened woke nobody. */
      self->told = mr_capture_listen (self->follow.load.plan, self->sessions);
    }
  return TRUE;
}

gboolean
mr_loader_acknowledge (MrLoader *self, gint64 patience, GError **error)
{
  g_autoptr (GError) failure = NULL;
  gboolean done;

  if (self->follow.positions == NULL)
    return TRUE;
  if (g_cancellable_is_cancelled (self->cancellable))
    mr_sessions_ignore_cancelling (self->sessions);
  /* A load that has run its one cycle needs its other sessions no more. */
  if (self->options.strategy != MR_STRATEGY_REALTIME && self->options.every == 0)
    mr_sessions_rest (self->sessions);
  done = mr_capture_acknowledge (self->follow.load.plan, self->sessions, self->follow.positions,
                                 patience, &failure)
         && mr_logs_acknowledge (self->follow.logs, patience >= G_TIME_SPAN_SECOND, &failure);
  if (self->options.unattended)
    mr_sessions_close_writers (self->sessions);
  if (done)
    return TRUE;
  /* The connection may be lost, and no cycle would find that out. */
  if (failure->code == MR_ERROR_TRANSIENT)
    mr_loader_close (self);
  g_propagate_error (error, g_steal_pointer (&failure));
  return FALSE;
}

gboolean
mr_loader_is_polled (const MrLoader *self)
{
  const MrPlan *plan = self->follow.load.plan;

  for (guint i = 0; plan != NULL && i < plan->feeds->len; i++)
    if (mr_capture_is_polled (plan->feeds->pdata[i]))
      return TRUE;
  return FALSE;
}

static MrNews
ask_place (MrLoader *self, const MrPlace *place)
{
  const MrLoad *load = &self->follow.load;
  MrSession *session;
  MrVersions now;

  if (self->follow.logs != NULL && mr_logs_cover_all (self->follow.logs, place))
    return MR_NEWS_NONE;
  /* Asking a server is no quicker than a cycle. */
  if (place->driver->get_versions == NULL || !place->driver->is_path)
    return place->written && !is_read (load->plan, place) ? MR_NEWS_NONE : MR_NEWS_UNKNOWN;
  session = mr_sessions_get (self->sessions, place, NULL);
  return session == NULL || !place->driver->get_versions (session, &now, NULL)
                 || now.data != load->versions[place->index].data
             ? MR_NEWS_SOME
             : MR_NEWS_NONE;
}

gboolean
mr_loader_expect_news (MrLoader *self, MrWaker *waker)
{
  const MrPlan *plan = self->follow.load.plan;

  for (guint i = 0; plan != NULL && i < plan->places->len; i++)
    {
      const MrPlace *place = plan->places->pdata[i];
      MrSession *session = place->driver->get_descriptor != NULL && is_read (plan, place)
                               ? mr_sessions_get (self->sessions, place, NULL)
                               : NULL;

      if (session == NULL)
        continue;
      self->told |= place->driver->take_news (session);
      if (waker != NULL)
        mr_waker_expect (waker, place->driver->get_descriptor (session));
    }
  return (self->follow.logs != NULL && mr_logs_expect_news (self->follow.logs, waker))
         || self->told;
}

MrNews
mr_loader_get_news (MrLoader *self)
{
  const MrPlan *plan = self->follow.load.plan;
  MrNews news =
      plan == NULL || plan->timed || self->refresher.repeats ? MR_NEWS_UNKNOWN : MR_NEWS_NONE;

  if (mr_loader_expect_news (self, NULL))
    return MR_NEWS_SOME;
  if (self->options.unattended && self->sessions != NULL && !self->rested
      && g_get_monotonic_time () > self->cycled + REST_AFTER)
    {
      mr_sessions_rest (self->sessions);
      self->rested = TRUE;
    }
  if (plan != NULL && plan->engine != NULL && !plan->engine->driver->is_path
      && g_get_monotonic_time () > self->cycled + LOOK_AFTER)
    news = MR_NEWS_UNKNOWN;
  for (guint i = 0; plan != NULL && i < plan->places->len && news != MR_NEWS_SOME; i++)
    {
      MrNews here = ask_place (self, plan->places->pdata[i]);

      news = here != MR_NEWS_NONE ? here : news;
    }
  return news;
}
