#include "run/load/mr-load.h"

#include "base/mr-names.h"
#include "plan/target/mr-outbox.h"
#include "run/audit/mr-balance.h"
#include "run/load/mr-step-run.h"
#include "run/load/mr-turn.h"
#include "run/rejects/mr-hold.h"
#include "run/rejects/mr-sifter.h"
#include "run/target/mr-conform.h"

/* A file that would delete over half of this many rows or more is taken to be cut off. */
#define MASS_DELETE_ROWS 1000

typedef enum
{
  CONTENT_UNKNOWN,
  CONTENT_EMPTY,
  CONTENT_ROWS,
} Content;

/* How one target fares. */
struct _MrOutcome
{
  Content content;
  MrCounts counts;
  gboolean unapplied;    /* those are only tallied so far */
  gboolean asked, turns; /* whether its side table's rows reach it in this cycle */

  gboolean differs; /* from its result, as a comparison has found */
  gboolean rewrite;
  gint64 published; /* the rows that were written from its stand-in */
};

void
mr_load_init (MrLoad *self, const MrProject *project, const GPtrArray *mappings,
              MrSessions *sessions)
{
  *self = (MrLoad){ project, mappings, mr_sessions_get_options (sessions), sessions };
  self->by_mapping = g_hash_table_new (NULL, NULL);
  self->sources = g_hash_table_new_full (g_str_hash, g_str_equal, g_free,
                                         (GDestroyNotify) mr_source_facts_free);
}

void
mr_load_clear (MrLoad *self)
{
  g_clear_pointer (&self->plan, mr_plan_free);
  g_clear_pointer (&self->facts, g_ptr_array_unref);
  g_clear_pointer (&self->sources, g_hash_table_unref);
  g_clear_pointer (&self->reports, g_ptr_array_unref);
  g_clear_pointer (&self->by_mapping, g_hash_table_unref);
  g_clear_pointer (&self->versions, g_free);
  g_clear_pointer (&self->reshaped, g_free);
  g_clear_pointer (&self->outcomes, g_free);
  g_clear_pointer (&self->entries, g_free);
  g_clear_pointer (&self->spared, g_ptr_array_unref);
  g_clear_pointer (&self->sharers, g_ptr_array_unref);
}

void
mr_load_use_reports (MrLoad *self, const GPtrArray *reports)
{
  if (reports == self->reports)
    return;
  g_clear_pointer (&self->reports, g_ptr_array_unref);
  self->reports = g_ptr_array_ref ((GPtrArray *) reports);
  for (guint i = 0; i < self->mappings->len; i++)
    g_hash_table_insert (self->by_mapping, (char *) mr_object_get_name (self->mappings->pdata[i]),
                         reports->pdata[i]);
  g_free (self->entries);
  self->entries = g_new0 (MrStepReport *, self->plan->steps->len);
}

void
mr_load_start_cycle (MrLoad *self)
{
  self->follows = self->held = self->sifted = self->untied = FALSE;
  g_free (self->outcomes);
  self->outcomes = g_new0 (MrOutcome, self->plan->targets->len);
  mr_sessions_start_sifting (self->sessions, self->plan);
}

void
mr_load_assume_rows (MrLoad *self)
{
  self->follows = TRUE;
  for (guint i = 0; i < self->plan->targets->len; i++)
    self->outcomes[i].content = CONTENT_ROWS;
}

gboolean
mr_load_has_changed (const MrLoad *self, const MrTarget *target)
{
  const MrCounts *counts = &self->outcomes[target->index].counts;

  return counts->inserted + counts->updated + counts->deleted > 0;
}

static gboolean
find_content (MrLoad *self, const MrTarget *target, GError **error)
{
  MrOutcome *outcome = &self->outcomes[target->index];
  g_autoptr (MrBatch) row = NULL;

  if (target->never_first)
    outcome->content = CONTENT_ROWS;
  if (outcome->content != CONTENT_UNKNOWN)
    return TRUE;
  row = mr_session_fetch (mr_sessions_get (self->sessions, target->engine, NULL), target->probe,
                          NULL, 1, error);
  if (row != NULL)
    outcome->content = row->n_rows > 0 ? CONTENT_ROWS : CONTENT_EMPTY;
  return row != NULL;
}

static gboolean
is_due (MrLoad *self, const MrStep *step, gboolean *out_due, GError **error)
{
  MrOutcome *outcome = step->target != NULL ? &self->outcomes[step->target->index] : NULL;

  *out_due = TRUE;
  if (outcome == NULL)
    return TRUE;
  /* The comparison makes the table of changes, if it finds any. */
  if (self->plan->engine == NULL
      && (step->makes != NULL || (step->needs != NULL && !outcome->differs)))
    {
      *out_due = FALSE;
      return TRUE;
    }
  if (step->kind == MR_STEP_MEND || step->kind == MR_STEP_CONFIRM)
    *out_due = outcome->published > 0;
  else if (step->publishes || step->applies)
    *out_due =
        !self->options->dry_run && (outcome->rewrite || mr_load_has_changed (self, step->target));
  if (step->when == MR_WHEN_TURN)
    {
      if (!outcome->asked && !mr_turn_begin (step->target, self->sessions, &outcome->turns, error))
        return FALSE;
      outcome->asked = TRUE;
      *out_due = outcome->turns;
    }
  if (step->when != MR_WHEN_FIRST && step->when != MR_WHEN_LATER)
    return TRUE;
  if (!find_content (self, step->target, error))
    return FALSE;
  *out_due = (step->when == MR_WHEN_FIRST) == (outcome->content == CONTENT_EMPTY);
  return !*out_due || !mr_hold_is_holder (step)
         || mr_hold_is_due (self, step->target, out_due, error);
}

static gint64
get_tally (const MrLoad *self, const char *parameter)
{
  const MrValue *value = mr_sessions_get_parameter (self->sessions, parameter);

  return value != NULL && value->kind == MR_KIND_INTEGER ? value->integer : 0;
}

static void
count (const MrLoad *self, MrCounts *counts, const MrStep *step, const MrStepResult *result)
{
  if (step->tallies)
    {
      counts->inserted += get_tally (self, "mr_1");
      counts->updated += get_tally (self, "mr_2");
      counts->deleted += get_tally (self, "mr_3");
    }
  if (step->read != NULL ? step->read->from_source : step->kind == MR_STEP_REJECT)
    counts->read += result->read;
  counts->rejected += result->rejected;
  counts->inserted += step->counts == MR_COUNTS_INSERTED ? result->rows : 0;
  counts->updated += step->counts == MR_COUNTS_UPDATED ? result->rows : 0;
  counts->deleted += step->counts == MR_COUNTS_DELETED ? result->rows : 0;
}

/* A file that a mapping mirrors is written afresh if it no longer reads as the mapping's types. */
static gboolean
forget_file (MrLoad *self, const MrStep *step, const GError *failure)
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

static MrStepReport *
find_entry (MrLoad *self, MrReport *report, guint index)
{
  const MrStep *step = self->plan->steps->pdata[index];

  if (self->entries[index] == NULL)
    {
      g_autofree char *place = mr_step_describe_place (step);
      g_autofree char *sql = mr_step_describe_sql (step);

      self->entries[index] = mr_report_add_step (report, step->name, place, sql);
    }
  return self->entries[index];
}

static MrReport *
enter_step (const MrLoad *self, const MrStep *step)
{
  MrReport *report = g_hash_table_lookup (self->by_mapping, step->mapping);
  MrValue run = report->id != 0 ? mr_value_integer (report->id) : mr_value_text (NULL);

  if (step->target != NULL && step->target->has_own)
    mr_sessions_bind_value (self->sessions, MR_PARAMETER_RUN, &run);
  return report;
}

/* What the table in the cluster gains is counted when it does. */
static gboolean
is_relayed (const MrStep *step)
{
  return step->target != NULL && step->target->outbox != NULL
         && step->target->outbox->cycles != NULL;
}

static gboolean
run_step (MrLoad *self, guint index, gint64 *out_rows, GError **error)
{
  const MrStep *step = self->plan->steps->pdata[index];
  MrReport *report = enter_step (self, step);
  MrProgress progress = { .step_index = index, .n_steps = self->plan->steps->len };
  g_autoptr (GError) failure = NULL;
  MrStepReport *entry = find_entry (self, report, index);
  gint64 started = g_get_monotonic_time ();
  MrStepResult result;
  gboolean done = step->kind == MR_STEP_SIFT || step->kind == MR_STEP_REJECT
                      ? mr_sifter_run_step (step, self->sessions, report->id, &result, &failure)
                      : mr_step_run (step, self->sessions, &progress, 0, &result, &failure);

  MrStepResult unwritten = { .read = result.read, .rejected = result.rejected };

  entry->duration += g_get_monotonic_time () - started;
  entry->rows += result.rows;
  self->sifted |= step->kind == MR_STEP_REJECT && result.rows > 0;
  self->untied |= result.loosened && step->counts == MR_COUNTS_DELETED;
  if (out_rows != NULL)
    *out_rows = result.rows;
  if (!done && (step->target == NULL || !forget_file (self, step, failure)))
    {
      mr_set_string (&entry->error, failure->message);
      g_propagate_prefixed_error (error, g_steal_pointer (&failure),
                                  _ ("Mapping “%s”, step “%s”: "), step->mapping, step->name);
      return FALSE;
    }
  count (self, &report->counts, step, is_relayed (step) ? &unwritten : &result);
  if (mr_hold_is_holder (step))
    mr_hold_tell (self, step->target, result.rows);
  mr_balance_note_step (self, step, &result, report);
  if (step->target != NULL)
    {
      count (self, &self->outcomes[step->target->index].counts, step, &result);
      self->outcomes[step->target->index].unapplied = step->tallies;
      self->outcomes[step->target->index].differs |= step->except != NULL && result.rows > 0;
      self->outcomes[step->target->index].published += step->publishes ? result.rows : 0;
    }
  return TRUE;
}

gboolean
mr_load_run_step (MrLoad *self, guint index, gint64 *out_rows, GError **error)
{
  const MrStep *step = self->plan->steps->pdata[index];
  gboolean due;

  /* What a cluster has applied cannot be rolled back, so the guard comes first there. */
  return is_due (self, step, &due, error)
         && (!due
             || ((!step->applies || mr_load_guard_deletes (self, error))
                 && run_step (self, index, out_rows, error)));
}

gboolean
mr_load_is_conformed (const MrLoad *self)
{
  for (guint i = 0; i < self->plan->targets->len; i++)
    if (mr_conform_is_needed (self->plan->targets->pdata[i], self->facts->pdata[i]))
      return FALSE;
  return TRUE;
}

gboolean
mr_load_conform (MrLoad *self, GError **error)
{
  for (guint i = 0; i < self->plan->targets->len; i++)
    {
      const MrTarget *target = self->plan->targets->pdata[i];

      if ((self->reshaped == NULL || !self->reshaped[i])
          && !mr_conform_target (target, self->facts->pdata[i], self->sessions, error))
        {
          g_prefix_error (error, _ ("Mapping “%s”: "), target->mapping->object.name);
          return FALSE;
        }
      if (target->place != target->engine)
        self->outcomes[i].rewrite = target->place->driver->is_plain
                                    || mr_conform_file_differs (target, self->facts->pdata[i]);
    }
  return TRUE;
}

/* A table that this load made for one target may lack the columns of another that shares it. */
gboolean
mr_load_conform_shared (MrLoad *self, GError **error)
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

/* Returns: the rows that @target had before the cycle, or -1. It may stop counting at @enough. */
static gint64
count_held (const MrLoad *self, const MrTarget *target, gint64 enough, GError **error)
{
  const MrCounts *counts = &self->outcomes[target->index].counts;
  g_autofree char *sql = g_strdup_printf (
      "SELECT count(*) FROM (SELECT 1 AS one FROM (%s) AS t LIMIT %" G_GINT64_FORMAT ") AS t",
      target->rows->sql, enough + counts->inserted);
  g_autoptr (MrBatch) row = mr_session_fetch (
      mr_sessions_get (self->sessions, target->engine, NULL), sql, NULL, 1, error);

  /* A version that follows another adds no current row. */
  gint64 renewed = target->module->keeps_versions ? MIN (counts->inserted, counts->updated) : 0;

  if (row != NULL && self->outcomes[target->index].unapplied)
    return row->values[0].integer;
  return row != NULL ? row->values[0].integer + counts->deleted - counts->inserted + renewed : -1;
}

gboolean
mr_load_guard_deletes (const MrLoad *self, GError **error)
{
  for (guint i = 0; !self->options->allow_deletes && i < self->plan->targets->len; i++)
    {
      const MrTarget *target = self->plan->targets->pdata[i];
      const MrOutcome *outcome = &self->outcomes[i];
      /* Without a key, a row that changes is a delete and an insert. */
      gint64 lost = outcome->counts.deleted - (target->keyed ? 0 : outcome->counts.inserted);
      g_autofree char *message = NULL;
      gint64 held;

      if (!mr_hold_guard (self, target, outcome->counts.deleted, error))
        return FALSE;
      if (!target->from_files || lost * 2 <= MASS_DELETE_ROWS)
        continue;
      if ((held = count_held (self, target, lost * 2, error)) < 0)
        return FALSE;
      if (held < MASS_DELETE_ROWS || lost * 2 <= held)
        continue;
      message = g_strdup_printf (
          _ ("Mapping “%s”: the load would delete %lld of the %lld rows of "
             "“%s”, as a file that was cut off would. Check the source files.%s"),
          target->mapping->object.name, (long long) lost, (long long) held,
          target->datastore->object.name,
          self->options->can_ask ? "" : _ (" If they are right, run with --allow-deletes."));
      if (!self->options->dry_run)
        return mr_fail (error, MR_ERROR_MASS_DELETE, "%s", message);
      mr_sessions_notice (self->sessions, "%s", message);
    }
  return TRUE;
}
