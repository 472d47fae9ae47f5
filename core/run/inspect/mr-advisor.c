#include "run/inspect/mr-advisor.h"

#include "base/mr-duration.h"
#include "base/mr-names.h"
#include "model/mr-analysis.h"
#include "model/mr-dependency.h"
#include "run/inspect/mr-run-costs.h"
#include "run/load/mr-sessions.h"
#include "run/mr-selection.h"

#define SECOND G_TIME_SPAN_SECOND
#define MINUTE G_TIME_SPAN_MINUTE
#define HOUR G_TIME_SPAN_HOUR

/* Cycles may be this much slower than usual, and still meet the goal. */
#define MARGIN 1.5
/* Until micro has been measured: what a change costs, in rows of a batch, and what a cycle costs.
 */
#define ROWS_PER_CHANGE 10
#define EMPTY_CYCLE (20.0 * G_TIME_SPAN_MILLISECOND)
/* To be worth a switch, a strategy must save this share of the cost, and so much of all time. */
#define LEAST_SAVING 0.25
#define LEAST_SHARE 0.001

static const struct
{
  gint64 length;
  const char *text;
} intervals[] = {
  { 24 * HOUR, "1d" },    { 12 * HOUR, "12h" },   { 8 * HOUR, "8h" },     { 6 * HOUR, "6h" },
  { 4 * HOUR, "4h" },     { 3 * HOUR, "3h" },     { 2 * HOUR, "2h" },     { HOUR, "1h" },
  { 45 * MINUTE, "45m" }, { 30 * MINUTE, "30m" }, { 20 * MINUTE, "20m" }, { 15 * MINUTE, "15m" },
  { 10 * MINUTE, "10m" }, { 8 * MINUTE, "8m" },   { 5 * MINUTE, "5m" },   { 4 * MINUTE, "4m" },
  { 3 * MINUTE, "3m" },   { 2 * MINUTE, "2m" },   { MINUTE, "1m" },       { 45 * SECOND, "45s" },
  { 30 * SECOND, "30s" }, { 20 * SECOND, "20s" }, { 15 * SECOND, "15s" }, { 10 * SECOND, "10s" },
  { 8 * SECOND, "8s" },   { 5 * SECOND, "5s" },   { 4 * SECOND, "4s" },   { 3 * SECOND, "3s" },
  { 2 * SECOND, "2s" },   { SECOND, "1s" },
};

typedef struct
{
  const MrProject *project;
  const GPtrArray *mappings;
  const MrRunOptions *options;
  GCancellable *cancellable;
  MrAdvice *advice;
  MrRunCosts costs;
  gboolean lacks_evidence;
} Study;

static void
advice_free (MrAdvice *self)
{
  for (MrStrategy strategy = 0; strategy <= MR_STRATEGY_REALTIME; strategy++)
    g_free (self->prospects[strategy].reason);
  g_free (self->name);
  g_strfreev (self->mappings);
  g_free (self->verdict);
  g_ptr_array_unref (self->reasons);
  g_free (self);
}

const char *
mr_evidence_get_name (MrEvidence evidence)
{
  static const char *const names[] = { "none", "estimated", "measured" };

  return names[evidence];
}

static const char *
spell_interval (gint64 length)
{
  for (gsize i = 0; i < G_N_ELEMENTS (intervals); i++)
    if (intervals[i].length == length)
      return intervals[i].text;
  return "";
}

/* Returns: (transfer full) (nullable): the first error that a check finds under @strategy. */
static char *
find_error (const Study *self, MrStrategy strategy)
{
  MrRunOptions options = *self->options;
  g_autoptr (GError) failure = NULL;
  g_autoptr (GPtrArray) problems = NULL;

  options.strategy = strategy;
  problems = mr_check (self->project, (const char *const *) self->advice->mappings, &options,
                       self->cancellable, &failure);
  for (guint i = 0; problems != NULL && i < problems->len; i++)
    if (!((MrProblem *) problems->pdata[i])->warning)
      return g_strdup (((MrProblem *) problems->pdata[i])->message);
  return failure != NULL ? g_strdup (failure->message) : NULL;
}

/* Returns: (transfer full) (nullable): why @strategy cannot work as it is meant to. */
static char *
find_obstacle (const Study *self, MrStrategy strategy, gboolean *out_queries)
{
  MrPlanOptions options = { self->options->context, strategy, .identify = mr_sessions_identify };
  g_autoptr (GError) failure = NULL;
  g_autoptr (MrPlan) plan = mr_plan_new (self->project, self->mappings, &options, &failure);
  guint n_told = 0;

  if (plan == NULL)
    return g_strdup (failure->message);
  if (strategy != MR_STRATEGY_BATCH && plan->engine == NULL)
    return g_strjoin (" ", _ ("Each cycle would be a batch."),
                      plan->notes->len > 0 ? plan->notes->pdata[0] : NULL, NULL);
  if (strategy < MR_STRATEGY_MICRO)
    return find_error (self, strategy);
  for (guint i = 0; i < plan->feeds->len; i++)
    n_told += ((MrFeed *) plan->feeds->pdata[i])->journalled
              || ((MrFeed *) plan->feeds->pdata[i])->logged;
  *out_queries = n_told < plan->feeds->len;
  if (n_told == 0)
    return g_strdup (
        _ ("None of its sources can have triggers or a log, so it would query them as mini does."));
  return find_error (self, strategy);
}

static void
figure (const Study *self, MrProspect *prospect, const MrCycleCost *cost, gint64 every)
{
  /* Of each second, its changes take this much. */
  double load = MAX (self->advice->rate, 0) * cost->per_change / SECOND;
  /* Changes pile up during a real-time cycle, and make the next one longer. */
  double cycle =
      every > 0 ? cost->fixed + load * (double) every : cost->fixed / MAX (1 - load, 0.001);

  prospect->every = every;
  prospect->cycle = (gint64) cycle;
  prospect->staleness =
      (gint64) (MARGIN * cycle + (every > 0 ? MAX ((double) every, cycle) : cycle));
  prospect->busy = every > 0 ? cycle / (double) every
                             : load + MAX (self->advice->rate, 0) * cost->fixed / SECOND;
  prospect->busy = MIN (prospect->busy, 1);
  prospect->meets = load < 1 && prospect->staleness <= self->advice->goal
                    && (every == 0 || prospect->cycle <= every);
}

/* The longest interval that meets the goal is the cheapest. Failing that, the freshest is shown. */
static void
choose_interval (const Study *self, MrProspect *prospect, const MrCycleCost *cost)
{
  if (prospect->strategy == MR_STRATEGY_REALTIME)
    {
      figure (self, prospect, cost, 0);
      return;
    }
  for (gsize i = 0; i < G_N_ELEMENTS (intervals) && !prospect->meets; i++)
    {
      MrProspect next = *prospect;

      figure (self, &next, cost, intervals[i].length);
      if (i == 0 || next.cycle <= next.every)
        *prospect = next;
    }
}

/* Sets *@out_cost, and says what it rests on. */
static MrEvidence
find_cost (const Study *self, MrProspect *prospect, gboolean queries, MrCycleCost *out_cost)
{
  MrStrategy like = MIN (prospect->strategy, MR_STRATEGY_MICRO);
  const MrCycleCost *batch = &self->costs.costs[MR_STRATEGY_BATCH];
  gboolean estimable = like == MR_STRATEGY_MICRO && !queries && batch->n_runs >= MR_FEWEST_RUNS
                       && self->advice->rate >= 0;
  double guess = ROWS_PER_CHANGE * batch->fixed / (double) MAX (self->costs.rows, 1);

  *out_cost = self->costs.costs[like];
  if (out_cost->n_runs >= MR_FEWEST_RUNS)
    {
      prospect->reason =
          g_strdup_printf (_ ("From %u %s runs."), out_cost->n_runs, mr_strategy_get_name (like));
      return like == prospect->strategy ? MR_EVIDENCE_MEASURED : MR_EVIDENCE_ESTIMATED;
    }
  if (estimable && self->costs.rows > 0)
    {
      *out_cost = (MrCycleCost){ .fixed = EMPTY_CYCLE, .per_change = guess };
      prospect->reason = g_strdup_printf (
          _ ("From batch, taking a change to cost as much as %d of its %lld rows."),
          ROWS_PER_CHANGE, (long long) self->costs.rows);
      return MR_EVIDENCE_ESTIMATED;
    }
  prospect->reason =
      g_strdup_printf (_ ("Not measured: it takes %d %s runs in a row."),
                       MR_FEWEST_RUNS + (like != MR_STRATEGY_BATCH), mr_strategy_get_name (like));
  return MR_EVIDENCE_NONE;
}

static void
weigh (Study *self, MrStrategy strategy)
{
  MrProspect *prospect = &self->advice->prospects[strategy];
  gboolean queries = FALSE;
  MrCycleCost cost;

  if ((prospect->reason = find_obstacle (self, strategy, &queries)) != NULL)
    return;
  prospect->evidence = find_cost (self, prospect, queries, &cost);
  if (prospect->evidence == MR_EVIDENCE_NONE)
    self->lacks_evidence = TRUE;
  else
    choose_interval (self, prospect, &cost);
}

/* The present strategy goes first, and then those that ask least of the sources. */
static const MrProspect *
choose (const MrAdvice *self)
{
  const MrProspect *best =
      self->prospects[self->present].meets ? &self->prospects[self->present] : NULL;

  for (MrStrategy strategy = MR_STRATEGY_BATCH; strategy <= MR_STRATEGY_REALTIME; strategy++)
    {
      const MrProspect *other = &self->prospects[strategy];

      if (other->meets
          && (best == NULL
              || best->busy - other->busy > MAX (LEAST_SAVING * best->busy, LEAST_SHARE)))
        best = other;
    }
  return best;
}

G_GNUC_PRINTF (2, 3)
static void
add_reason (MrAdvice *self, const char *format, ...)
{
  va_list arguments;

  va_start (arguments, format);
  g_ptr_array_add (self->reasons, g_strdup_vprintf (format, arguments));
  va_end (arguments);
}

static void
explain_rate (const Study *self)
{
  g_autofree char *span = mr_duration_describe (self->costs.span);
  const MrProspect *best = self->advice->best;

  if (self->advice->rate < 0)
    {
      add_reason (self->advice, _ ("How fast its sources change is unknown: that takes two runs in "
                                   "a row under one strategy."));
      return;
    }
  add_reason (self->advice,
              self->costs.at_sources ? _ ("Its sources had %lld changes in %s, or %.3g a second.")
                                     : _ ("Its loads found %lld changes in %s, or %.3g a second. "
                                          "Its sources may have had more."),
              (long long) self->costs.changes, span, self->advice->rate);
  if (best != NULL && best->strategy != MR_STRATEGY_BATCH && self->costs.span < best->every)
    add_reason (self->advice,
                _ ("That is less than one interval, so the rate may not be typical."));
}

static void
explain_sources (const Study *self)
{
  for (guint m = 0; m < self->mappings->len; m++)
    {
      g_autoptr (GPtrArray) sources =
          mr_mapping_list_sources (self->project, self->mappings->pdata[m]);

      for (guint i = 0; i < sources->len; i++)
        {
          const MrObject *source =
              mr_project_get (self->project, MR_OBJECT_DATASTORE, sources->pdata[i]);

          if (source == NULL || !mr_properties_get_boolean (source->properties, "generated"))
            continue;
          add_reason (self->advice,
                      _ ("“%s” is itself loaded by a mapping, whose delay comes on top."),
                      source->name);
          return;
        }
    }
}

static char *
describe_best (const MrAdvice *self)
{
  const MrProspect *best = self->best;
  g_autofree char *staleness = mr_duration_describe (best->staleness);
  g_autofree char *goal = mr_duration_describe (self->goal);
  g_autofree char *what = g_strjoin (_ (" every "), mr_strategy_get_name (best->strategy),
                                     best->every > 0 ? spell_interval (best->every) : NULL, NULL);

  return g_strdup_printf (best->strategy == self->present
                              ? _ ("Keep to %s: data gets up to %s old, against a goal of %s, and "
                                   "it is busy %.2g%% of the time.")
                              : _ ("Switch to %s: data gets up to %s old, against a goal of %s, "
                                   "and it is busy %.2g%% of the time."),
                          what, staleness, goal, MIN (100 * best->busy, 99));
}

static void
conclude (Study *self)
{
  MrAdvice *advice = self->advice;
  const MrProspect *best = advice->best = choose (advice);

  advice->verdict =
      best != NULL ? describe_best (advice)
      : self->lacks_evidence
          ? g_strdup (_ ("There is not enough evidence to recommend a strategy. Run it under those "
                         "that are not measured, with --strategy, and ask again."))
          : g_strdup (
              _ ("No strategy meets its goal. Allow it more time, or make the mapping cheaper."));
  explain_rate (self);
  if (best == NULL)
    return;
  explain_sources (self);
  if (best->evidence == MR_EVIDENCE_ESTIMATED)
    add_reason (advice, _ ("The figures of %s are an estimate, and not measured."),
                mr_strategy_get_name (best->strategy));
  if (best->strategy >= MR_STRATEGY_MICRO && advice->present < MR_STRATEGY_MICRO)
    add_reason (advice, _ ("It needs the right to read the sources’ logs or to add triggers, which "
                           "costs their writers a little."));
  if (self->lacks_evidence)
    add_reason (advice, _ ("A strategy that is not measured may be cheaper still."));
}

/* A load group must meet the goal of each member. */
static MrAdvice *
advice_new (const GPtrArray *mappings, gint64 goal)
{
  MrAdvice *self = g_new0 (MrAdvice, 1);
  const char *group = mr_object_get (mappings->pdata[0], "group");

  self->name = g_strdup (
      group != NULL && mappings->len > 1 ? group : mr_object_get_name (mappings->pdata[0]));
  self->mappings = g_new0 (char *, mappings->len + 1);
  self->present = mr_strategy_for_load (mappings, MR_STRATEGY_UNSET);
  self->reasons = g_ptr_array_new_with_free_func (g_free);
  self->goal = goal;
  self->rate = -1;
  for (MrStrategy strategy = 0; strategy <= MR_STRATEGY_REALTIME; strategy++)
    self->prospects[strategy].strategy = strategy;
  for (guint i = 0; i < mappings->len; i++)
    {
      const char *text = mr_object_get (mappings->pdata[i], "freshness");
      gint64 own;

      self->mappings[i] = g_strdup (mr_object_get_name (mappings->pdata[i]));
      if (goal == 0 && text != NULL && mr_duration_parse (text, &own, NULL))
        self->goal = self->goal > 0 ? MIN (self->goal, own) : own;
    }
  return self;
}

static gboolean
study (Study *self, MrHistory *history, GError **error)
{
  if (self->advice->goal == 0)
    {
      self->advice->verdict =
          g_strdup (_ ("It has no freshness goal. Set its “freshness”, or give --goal."));
      return TRUE;
    }
  if (history != NULL
      && !mr_run_costs_read (&self->costs, history, self->mappings, self->options->context, error))
    return FALSE;
  if (self->costs.span > 0)
    self->advice->rate = (double) self->costs.changes * SECOND / (double) self->costs.span;
  for (MrStrategy strategy = MR_STRATEGY_BATCH; strategy <= MR_STRATEGY_REALTIME; strategy++)
    weigh (self, strategy);
  conclude (self);
  return mr_check_cancelled (self->cancellable, error);
}

GPtrArray *
mr_advise (const MrProject *project, const char *const *names, gint64 goal,
           const MrRunOptions *options, GCancellable *cancellable, GError **error)
{
  g_autoptr (GPtrArray) all = g_ptr_array_new_with_free_func ((GDestroyNotify) advice_free);
  g_autoptr (GPtrArray) mappings = mr_select_mappings (project, names, FALSE, error);
  /* A group that follows changes is taken whole, and so it is advised. */
  g_autoptr (GPtrArray) loads =
      mappings != NULL
          ? mr_split_into_loads (project, mappings, options->context, MR_STRATEGY_MICRO, error)
          : NULL;
  g_autoptr (MrHistory) history = NULL;

  if (loads == NULL
      || (options->history != NULL
          && (history = mr_history_open (options->history, error)) == NULL))
    return NULL;
  for (guint i = 0; i < loads->len; i++)
    {
      Study self = { project, loads->pdata[i], options, cancellable,
                     advice_new (loads->pdata[i], goal) };

      g_ptr_array_add (all, self.advice);
      if (!study (&self, history, error))
        return NULL;
    }
  return g_steal_pointer (&all);
}

gboolean
mr_advice_apply (const MrAdvice *self, MrEdit *edit, GError **error)
{
  for (char **name = self->mappings; self->best != NULL && *name != NULL; name++)
    if (!mr_edit_set_property (edit, MR_OBJECT_MAPPING, *name, "strategy",
                               mr_strategy_get_name (self->best->strategy), error)
        || !mr_edit_set_property (edit, MR_OBJECT_MAPPING, *name, "cron", NULL, error)
        || !mr_edit_set_property (edit, MR_OBJECT_MAPPING, *name, "every",
                                  spell_interval (self->best->every), error))
      return FALSE;
  return TRUE;
}
