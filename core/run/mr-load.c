#include "run/mr-load.h"

#include "run/mr-conform.h"
#include "run/mr-ownership.h"
#include "run/mr-step-run.h"
#include "run/mr-widen.h"

/* A file that would delete over half of this many rows or more is taken to be cut off. */
#define MASS_DELETE_ROWS 1000

typedef enum
{
  CONTENT_UNKNOWN,
  CONTENT_EMPTY,
  CONTENT_ROWS,
} Content;

/* How one target fares. */
typedef struct
{
  Content content;
  MrCounts counts;
  gint64 held; /* its rows before the load */
  gboolean rewrite;
} Outcome;

typedef struct
{
  const MrProject *project;
  const GPtrArray *mappings;
  const MrRunOptions *options;
  GHashTable *reports; /* a mapping's name -> MrReport */
  MrSessions *sessions;
  MrPlan *plan;
  GPtrArray *facts;
  Outcome *outcomes; /* by target */
} Load;

static void
load_clear (Load *self)
{
  g_clear_pointer (&self->plan, mr_plan_free);
  g_clear_pointer (&self->facts, g_ptr_array_unref);
  g_clear_pointer (&self->reports, g_hash_table_unref);
  g_clear_pointer (&self->outcomes, g_free);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Load, load_clear)

static gboolean
find_content (Load *self, const MrTarget *target, GError **error)
{
  Outcome *outcome = &self->outcomes[target->index];
  g_autoptr (MrBatch) row = NULL;

  if (outcome->content != CONTENT_UNKNOWN)
    return TRUE;
  row = mr_session_fetch (mr_sessions_get (self->sessions, target->engine, NULL), target->probe,
                          NULL, 1, error);
  if (row != NULL)
    outcome->content = row->n_rows > 0 ? CONTENT_ROWS : CONTENT_EMPTY;
  return row != NULL;
}

static gboolean
is_due (Load *self, const MrStep *step, gboolean *out_due, GError **error)
{
  const Outcome *outcome = step->target != NULL ? &self->outcomes[step->target->index] : NULL;

  *out_due = TRUE;
  if (outcome == NULL)
    return TRUE;
  if (step->publishes)
    *out_due =
        !self->options->dry_run
        && (outcome->rewrite
            || outcome->counts.inserted + outcome->counts.updated + outcome->counts.deleted > 0);
  if (step->when != MR_WHEN_FIRST && step->when != MR_WHEN_LATER)
    return TRUE;
  if (!find_content (self, step->target, error))
    return FALSE;
  *out_due = (step->when == MR_WHEN_FIRST) == (outcome->content == CONTENT_EMPTY);
  return TRUE;
}

static void
count (MrCounts *counts, const MrStep *step, const MrStepResult *result)
{
  if (step->read != NULL && step->read->from_source)
    counts->read += result->read;
  counts->inserted += step->counts == MR_COUNTS_INSERTED ? result->rows : 0;
  counts->updated += step->counts == MR_COUNTS_UPDATED ? result->rows : 0;
  counts->deleted += step->counts == MR_COUNTS_DELETED ? result->rows : 0;
}

/* A file that a mapping mirrors is written afresh if it no longer reads as the mapping's types. */
static gboolean
forget_file (Load *self, const MrStep *step, const GError *failure)
{
  const MrTarget *target = step->target;
  MrSession *session = mr_sessions_get (self->sessions, target->engine, NULL);

  if (!step->restores || failure->code == MR_ERROR_CANCELLED || failure->code == MR_ERROR_IO
      || !mr_module_mirrors (target->module) || target->scope != NULL
      || target->datastore->columns->len > target->table->columns->len)
    return FALSE;
  self->outcomes[target->index].rewrite = TRUE;
  return session->driver->execute (session, target->clear, NULL, NULL);
}

static gboolean
run_step (Load *self, guint index, GError **error)
{
  const MrStep *step = self->plan->steps->pdata[index];
  MrReport *report = g_hash_table_lookup (self->reports, step->mapping);
  MrProgress progress = { .step_index = index, .n_steps = self->plan->steps->len };
  g_autofree char *place = mr_step_describe_place (step);
  g_autofree char *sql = mr_step_describe_sql (step);
  g_autoptr (GError) failure = NULL;
  MrStepReport *entry = mr_report_add_step (report, step->name, place, sql);
  gint64 started = g_get_monotonic_time ();
  MrStepResult result;
  gboolean done = mr_step_run (step, self->sessions, &progress, 0, &result, &failure);

  entry->duration = g_get_monotonic_time () - started;
  entry->rows = result.rows;
  if (!done && (step->target == NULL || !forget_file (self, step, failure)))
    {
      entry->error = g_strdup (failure->message);
      g_propagate_prefixed_error (error, g_steal_pointer (&failure),
                                  _ ("Mapping “%s”, step “%s”: "), step->mapping, step->name);
      return FALSE;
    }
  count (&report->counts, step, &result);
  if (step->target != NULL)
    {
      count (&self->outcomes[step->target->index].counts, step, &result);
      self->outcomes[step->target->index].held += result.compared;
    }
  return TRUE;
}

/* Runs the steps from *@index on that are set-up, or else all that are left. */
static gboolean
run_steps (Load *self, guint *index, gboolean set_up, GError **error)
{
  for (; *index < self->plan->steps->len; ++*index)
    {
      const MrStep *step = self->plan->steps->pdata[*index];
      gboolean due;

      if (set_up && step->when != MR_WHEN_SET_UP)
        break;
      if (!is_due (self, step, &due, error) || (due && !run_step (self, *index, error)))
        return FALSE;
    }
  return TRUE;
}

static gboolean
conform_targets (Load *self, GError **error)
{
  for (guint i = 0; i < self->plan->targets->len; i++)
    {
      const MrTarget *target = self->plan->targets->pdata[i];

      if (!mr_conform_target (target, self->facts->pdata[i], self->sessions, error))
        {
          g_prefix_error (error, _ ("Mapping “%s”: "), target->mapping->object.name);
          return FALSE;
        }
      if (target->place != target->engine)
        self->outcomes[i].rewrite = mr_conform_file_differs (target, self->facts->pdata[i]);
    }
  return TRUE;
}

/* A table that this load made for one target may lack the columns of another that shares it. */
static gboolean
conform_new_shared_tables (Load *self, GError **error)
{
  for (guint i = 0; i < self->plan->targets->len; i++)
    {
      const MrTarget *target = self->plan->targets->pdata[i];
      const MrTargetFacts *facts = self->facts->pdata[i];
      MrSession *session = mr_sessions_get (self->sessions, target->engine, NULL);

      if (facts->table == NULL && facts->other_scopes[0] != NULL && target->place == target->engine
          && !session->driver->alter (session, target->datastore, error))
        return FALSE;
    }
  return TRUE;
}

static gboolean
guard_deletes (const Load *self, GError **error)
{
  for (guint i = 0; !self->options->allow_deletes && i < self->plan->targets->len; i++)
    {
      const MrTarget *target = self->plan->targets->pdata[i];
      const Outcome *outcome = &self->outcomes[i];
      /* Without a key, a row that changes is a delete and an insert. */
      gint64 lost = outcome->counts.deleted - (target->keyed ? 0 : outcome->counts.inserted);
      g_autofree char *message = NULL;

      if (!target->from_files || outcome->held < MASS_DELETE_ROWS || lost * 2 <= outcome->held)
        continue;
      message =
          g_strdup_printf (_ ("Mapping “%s”: the load would delete %lld of the %lld rows of "
                              "“%s”, as a file that was cut off would. Check the source files; "
                              "if they are right, run with --allow-deletes."),
                           target->mapping->object.name, (long long) lost,
                           (long long) outcome->held, target->datastore->object.name);
      if (!self->options->dry_run)
        return mr_fail (error, MR_ERROR_REFUSED, "%s", message);
      mr_sessions_notice (self->sessions, "%s", message);
    }
  return TRUE;
}

/* Plans once to learn the places, and again for what is found there. */
static gboolean
prepare (Load *self, GError **error)
{
  MrPlanOptions options = mr_sessions_get_plan_options (self->sessions);
  MrPlan *plan;

  self->plan = mr_plan_new (self->project, self->mappings, &options, error);
  if (self->plan == NULL || !mr_sessions_check_sources (self->sessions, self->plan, error)
      || !mr_sessions_begin (self->sessions, self->plan, error))
    return FALSE;
  options.facts = self->facts =
      mr_ownership_claim (self->project, self->plan, self->sessions, error);
  if (self->facts == NULL
      || (plan = mr_plan_new (self->project, self->mappings, &options, error)) == NULL)
    return FALSE;
  mr_plan_free (self->plan);
  self->plan = plan;
  self->outcomes = g_new0 (Outcome, plan->targets->len);
  return TRUE;
}

static gboolean
attempt (Load *self, GError **error)
{
  guint index = 0;

  return prepare (self, error) && conform_targets (self, error)
         && mr_sessions_snapshot (self->sessions, self->plan, error)
         && run_steps (self, &index, TRUE, error) && conform_new_shared_tables (self, error)
         && run_steps (self, &index, FALSE, error) && guard_deletes (self, error)
         && (self->options->dry_run || mr_sessions_commit (self->sessions, self->plan, error));
}

typedef struct
{
  const GPtrArray *mappings;
  const GPtrArray *reports;
} Request;

static gboolean
load_once (const MrProject *project, MrSessions *sessions, gpointer data, MrPlan **out_plan,
           GError **error)
{
  const Request *request = data;
  g_auto (Load) self = { project, request->mappings, mr_sessions_get_options (sessions),
                         g_hash_table_new (g_str_hash, g_str_equal), sessions };
  gboolean done;

  for (guint i = 0; i < request->reports->len; i++)
    {
      MrReport *report = request->reports->pdata[i];

      report->counts = (MrCounts){ 0 };
      g_ptr_array_set_size (report->steps, 0);
      g_hash_table_insert (self.reports, report->mapping, report);
    }
  done = attempt (&self, error);
  *out_plan = g_steal_pointer (&self.plan);
  return done;
}

gboolean
mr_load (MrProject **project, const GPtrArray *mappings, const GPtrArray *reports,
         const MrRunOptions *options, GCancellable *cancellable, GError **error)
{
  Request request = { mappings, reports };

  return mr_with_widening (project, load_once, &request, options, cancellable, error);
}
