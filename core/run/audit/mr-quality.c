#include "run/audit/mr-quality.h"

#include "base/mr-duration.h"
#include "plan/target/mr-plan-check.h"
#include "run/load/mr-step-run.h"
#include "run/query/mr-query.h"
#include "sql/mr-parse.h"

/* A target is counted again once one row in this many has been written, so each change pays for
 * reading at most this many. */
#define RECOUNT_SHARE 20
/* How far back the history is searched for a run that ended well. */
#define RECENT_RUNS 200

typedef struct
{
  const MrProject *project;
  const MrMapping *mapping;
  const MrReport *report; /* (nullable): the run that has just ended */
  MrHistory *history;     /* (nullable) */
  const MrRunOptions *options;
  GCancellable *cancellable;
} Rater;

static double
share (gint64 part, gint64 whole)
{
  return whole > 0 ? (double) part / (double) whole : -1;
}

MrScores
mr_rating_get_scores (const MrRating *self)
{
  MrScores scores = {
    share (self->rows, self->rows + self->rejected), share (self->present, self->cells),
    self->goal > 0 && self->age >= 0 ? share (self->goal, MAX (self->goal, self->age)) : -1
  };
  int n_known = (scores.integrity >= 0) + (scores.completeness >= 0) + (scores.efficiency >= 0);
  double sum =
      MAX (scores.integrity, 0) + MAX (scores.completeness, 0) + MAX (scores.efficiency, 0);

  scores.overall = n_known > 0 ? sum / n_known : -1;
  return scores;
}

gboolean
mr_ratings_get_trend (const MrRating *ratings, guint n_ratings, double *out_trend)
{
  double last = mr_rating_get_scores (ratings).overall, sum = 0;
  guint n_earlier = 0;

  for (guint i = 1; i < MIN (n_ratings, MR_TREND_RATINGS + 1); i++)
    {
      double earlier = mr_rating_get_scores (&ratings[i]).overall;

      sum += MAX (earlier, 0);
      n_earlier += earlier >= 0;
    }
  *out_trend = last - sum / MAX (n_earlier, 1);
  return n_earlier > 0 && last >= 0;
}

gint64
mr_share_to_thousandths (double share)
{
  return (gint64) (share * 1000 + (share < 0 ? -1e-9 : 1e-9));
}

static const char *
get_context (const Rater *self)
{
  return self->options->context != NULL ? self->options->context : MR_DEFAULT_CONTEXT;
}

static gboolean
count_values (const Rater *self, const MrTarget *target, MrRating *rating, GError **error)
{
  const MrComponent *component = mr_mapping_find (self->mapping, target->component);
  g_autofree char *table = mr_query_format_datastore (target->datastore);
  g_autofree char *alias = mr_format_name (component->name);
  g_autoptr (GString) sql = g_string_new ("SELECT count(*) AS n");
  g_autoptr (MrRows) counts = NULL;

  for (guint i = 0; i < component->items->len; i++)
    {
      const MrItem *item = component->items->pdata[i];
      g_autofree char *column = item->role == MR_ITEM_COLUMN ? mr_format_name (item->name) : NULL;

      if (column != NULL)
        g_string_append_printf (sql, ", count(%s) AS n%u", column, i);
    }
  g_string_append_printf (sql, " FROM %s AS %s", table, alias);
  if (target->scope != NULL)
    g_string_append_printf (sql, " WHERE %s", target->scope);
  counts = mr_query (self->project, self->mapping->object.name, sql->str, 0, self->options,
                     self->cancellable, error);
  if (counts == NULL)
    return FALSE;
  rating->rows = counts->rows->values[0].integer;
  rating->cells = rating->rows * (counts->fields->len - 1);
  rating->present = rating->uncounted = 0;
  for (guint i = 1; i < counts->fields->len; i++)
    rating->present += counts->rows->values[i].integer;
  return TRUE;
}

/* A table of rejects that no run has made yet has none. */
static gboolean
count_rejects (const MrTarget *target, MrSessions *sessions, MrRating *rating, GError **error)
{
  g_autoptr (GArray) fields = mr_fields_new ();
  g_autoptr (GError) failure = NULL;
  g_autoptr (MrBatch) row = NULL;
  MrPlace place = *target->engine;
  MrSession *session;

  rating->rejected = 0;
  if (target->check == NULL)
    return TRUE;
  place.written = FALSE;
  mr_fields_add (fields, "n", mr_type_of (MR_KIND_INTEGER));
  if ((session = mr_sessions_get (sessions, &place, &failure)) != NULL)
    row = mr_session_fetch (session, target->check->waiting, fields, 1, &failure);
  if (row != NULL && row->n_rows > 0 && row->values[0].kind != MR_KIND_NULL)
    rating->rejected = row->values[0].integer;
  if (failure == NULL || failure->code == MR_ERROR_NOT_FOUND)
    return TRUE;
  g_propagate_error (error, g_steal_pointer (&failure));
  return FALSE;
}

/* A real-time run is up to date when it ends; any other, as of its start. */
static gint64
get_read_time (const MrReport *run)
{
  return run->started + (run->strategy == MR_STRATEGY_REALTIME ? run->duration : 0);
}

/* Returns: how old the data is now, or after a run how old it had got; -1 if that is unknown. */
static gint64
find_age (const Rater *self, const MrRating *last)
{
  g_autoptr (GPtrArray) runs =
      self->history != NULL
          ? mr_history_list (self->history, self->mapping->object.name, RECENT_RUNS, NULL)
          : NULL;
  const MrReport *report = self->report, *done = NULL;
  gboolean live = FALSE, failed = FALSE;

  for (guint i = 0; runs != NULL && i < runs->len && done == NULL; i++)
    {
      const MrReport *run = runs->pdata[i];

      if (g_ascii_strcasecmp (run->context, get_context (self)) != 0
          || (report != NULL && run->id == report->id))
        continue;
      live |= run->status == MR_STATUS_RUNNING && run->strategy == MR_STRATEGY_REALTIME;
      failed |= run->status == MR_STATUS_FAILED;
      done = run->status == MR_STATUS_DONE ? run : NULL;
    }
  if (report != NULL)
    return (report->strategy == MR_STRATEGY_REALTIME ? report->lag : report->duration)
           + (done != NULL ? MAX (report->started - get_read_time (done), 0) : 0);
  if (live && !failed)
    return last != NULL && done != NULL && last->run == done->id ? last->age : 0;
  return done != NULL ? MAX (g_get_real_time () - get_read_time (done), 0) : -1;
}

static gboolean
rate_target (const Rater *self, const MrTarget *target, MrSessions *sessions, MrRating *rating,
             GError **error)
{
  const char *name = target->datastore->object.name, *mapping = self->mapping->object.name;
  const char *goal = mr_object_get (self->mapping, "freshness");
  g_autoptr (GArray) past =
      self->history != NULL
          ? mr_history_list_ratings (self->history, mapping, name, get_context (self), 1, NULL)
          : NULL;
  const MrRating *last = past != NULL && past->len > 0 ? &g_array_index (past, MrRating, 0) : NULL;

  *rating = last != NULL ? *last : (MrRating){ 0 };
  rating->time = g_get_real_time ();
  rating->run = self->report != NULL ? self->report->id : 0;
  rating->age = find_age (self, last);
  rating->goal = 0;
  if (self->report != NULL)
    rating->uncounted += mr_counts_get_balance (&self->report->counts).applied;
  if ((self->report == NULL || rating->uncounted * RECOUNT_SHARE >= rating->rows)
      && !count_values (self, target, rating, error))
    return FALSE;
  return (goal == NULL || mr_duration_parse (goal, &rating->goal, error))
         && count_rejects (target, sessions, rating, error)
         && (self->history == NULL
             || mr_history_add_rating (self->history, mapping, name, get_context (self), rating,
                                       error));
}

static void
quality_free (gpointer data)
{
  g_free (((MrQuality *) data)->target);
  g_free (data);
}

static GPtrArray *
rate_targets (const Rater *self, GError **error)
{
  MrPlanOptions outline = { self->options->context, MR_STRATEGY_BATCH, NULL, mr_sessions_identify,
                            .outline = TRUE };
  g_autoptr (GPtrArray) all = g_ptr_array_new_with_free_func (quality_free);
  g_autoptr (GPtrArray) one = g_ptr_array_new ();
  g_autoptr (MrPlan) plan = NULL;
  /* A real-time run ends by being cancelled, and is rated after that. */
  g_autoptr (MrSessions) sessions = mr_sessions_new (self->project, self->options, NULL, error);

  g_ptr_array_add (one, (gpointer) self->mapping);
  if (sessions == NULL || (plan = mr_plan_new (self->project, one, &outline, error)) == NULL)
    return NULL;
  for (guint i = 0; i < plan->targets->len; i++)
    {
      const MrTarget *target = plan->targets->pdata[i];
      g_autoptr (GError) failure = NULL;
      MrQuality quality = { NULL };

      if (rate_target (self, target, sessions, &quality.rating, &failure))
        {
          quality.target = g_strdup (target->datastore->object.name);
          g_ptr_array_add (all, g_memdup2 (&quality, sizeof quality));
        }
      else if (failure->code == MR_ERROR_UNLOADED)
        mr_sessions_notice (sessions, _ ("“%s” does not exist yet."),
                            target->datastore->object.name);
      else
        {
          g_propagate_prefixed_error (error, g_steal_pointer (&failure), _ ("Cannot rate “%s”. "),
                                      target->datastore->object.name);
          return NULL;
        }
    }
  return g_steal_pointer (&all);
}

GPtrArray *
mr_quality_rate (const MrProject *project, const MrMapping *mapping, MrHistory *history,
                 const MrRunOptions *options, GCancellable *cancellable, GError **error)
{
  return rate_targets (&(Rater){ project, mapping, NULL, history, options, cancellable }, error);
}

gboolean
mr_quality_note_run (const MrProject *project, const MrReport *report, MrHistory *history,
                     const MrRunOptions *options, GCancellable *cancellable, GError **error)
{
  const MrMapping *mapping = mr_project_get (project, MR_OBJECT_MAPPING, report->mapping);
  Rater self = { project, mapping, report,
                 history, options, g_cancellable_is_cancelled (cancellable) ? NULL : cancellable };
  g_autoptr (GPtrArray) rated = NULL;

  return mapping == NULL || mr_object_get (mapping, "freshness") == NULL
         || (rated = rate_targets (&self, error)) != NULL;
}
