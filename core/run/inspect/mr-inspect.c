/* Reading what mappings give without loading it: previews, and comparisons with the targets. */
#include "run/inspect/mr-inspect.h"

#include "model/mr-virtual.h"
#include "plan/delta/mr-events-design.h"
#include "plan/mr-plan-inside.h"
#include "run/events/mr-replay.h"
#include "run/load/mr-row-diff.h"
#include "run/load/mr-step-run.h"
#include "run/load/mr-turn.h"
#include "run/load/mr-variables.h"
#include "run/load/mr-widen.h"
#include "run/mr-selection.h"
#include "run/query/mr-virtual-run.h"
#include "run/rejects/mr-reject-check.h"
#include "run/target/mr-relay.h"

/* A preview first tries with this many rows of each source that must be fetched, then with more. */
#define FIRST_SAMPLE 10000
#define SAMPLE_GROWTH 20
#define SHOWN_DIFFERENCES 20

void
mr_rows_free (MrRows *self)
{
  g_array_unref (self->fields);
  mr_batch_free (self->rows);
  g_free (self);
}

/* Takes @batch. @first (may be NULL) names a text column that comes before @fields. */
static MrRows *
rows_new (const char *first, const GArray *fields, MrBatch *batch)
{
  MrRows *self = g_new0 (MrRows, 1);

  self->fields = mr_fields_new ();
  self->rows = batch;
  if (first != NULL)
    mr_fields_add (self->fields, first, mr_type_of (MR_KIND_TEXT));
  for (guint i = 0; i < fields->len; i++)
    mr_fields_add (self->fields, g_array_index (fields, MrField, i).name,
                   g_array_index (fields, MrField, i).type);
  return self;
}

/* Runs the steps of a plan that only reads. *@out_cut says whether @most cut any of them short. */
static gboolean
run_steps (const MrPlan *plan, MrSessions *sessions, gint64 most, gboolean *out_cut, GError **error)
{
  *out_cut = FALSE;
  for (guint i = 0; i < plan->steps->len; i++)
    {
      const MrStep *step = plan->steps->pdata[i];
      MrProgress progress = { .step_index = i, .n_steps = plan->steps->len };
      MrStepResult result;

      if (step->into != NULL
          && !mr_session_run (mr_sessions_get (sessions, step->place, NULL), error,
                              "DELETE FROM %s", step->into->name))
        return FALSE;
      if (!mr_step_run (step, sessions, &progress, most, &result, error))
        return FALSE;
      *out_cut |= most > 0 && result.rows >= most;
    }
  return TRUE;
}

MrReader *
mr_inspect_stream (const MrProject *project, const MrPlan *plan, MrSessions *sessions,
                   GError **error)
{
  gboolean cut;

  mr_replay_peek (mr_sessions_get_replay (sessions));
  if (!mr_sessions_check_sources (sessions, plan, error)
      || !mr_variables_fetch_all (project, plan, sessions, error)
      || !mr_sessions_snapshot (sessions, plan, error)
      || !run_steps (plan, sessions, 0, &cut, error))
    return NULL;
  return mr_sessions_read (sessions, plan->rows, NULL, error);
}

typedef struct
{
  const MrMapping *mapping;
  const char *component;
  guint limit;
  MrRows *rows;
} Preview;

static MrBatch *
fetch_rows (const MrPlan *plan, MrSessions *sessions, guint limit, GError **error)
{
  gint64 most = limit > 0 && plan->monotone ? MAX (FIRST_SAMPLE, limit) : 0;

  for (;; most *= SAMPLE_GROWTH)
    {
      g_autoptr (MrReader) reader = NULL;
      g_autoptr (MrBatch) batch = NULL;
      gboolean cut;

      if (!run_steps (plan, sessions, most, &cut, error)
          || (reader = mr_sessions_read (sessions, plan->rows, NULL, error)) == NULL
          || (batch = mr_reader_collect (reader, limit, error)) == NULL)
        return NULL;
      if (!cut || batch->n_rows >= limit)
        return g_steal_pointer (&batch);
    }
}

static gboolean
preview_once (const MrProject *project, MrSessions *sessions, gpointer data, MrPlan **out_plan,
              GError **error)
{
  Preview *self = data;
  MrPlanOptions options = mr_sessions_get_plan_options (sessions);
  /* One row more tells whether there are more. */
  guint limit = self->limit > 0 && self->limit < G_MAXUINT ? self->limit + 1 : 0;
  MrPlan *plan =
      mr_plan_new_for_rows (project, self->mapping, self->component, limit, &options, error);
  MrBatch *batch;

  *out_plan = plan;
  mr_replay_peek (mr_sessions_get_replay (sessions));
  if (plan == NULL || !mr_sessions_check_sources (sessions, plan, error)
      || !mr_variables_fetch_all (project, plan, sessions, error))
    return FALSE;
  /* A snapshot may copy its source, which a glance at the first rows is not worth. */
  if ((limit == 0 || !plan->monotone) && !mr_sessions_snapshot (sessions, plan, error))
    return FALSE;
  batch = fetch_rows (plan, sessions, limit, error);
  if (batch == NULL)
    return FALSE;
  self->rows = rows_new (NULL, plan->rows->fields, batch);
  self->rows->more = limit > 0 && batch->n_rows > self->limit;
  if (self->rows->more)
    batch->n_rows = self->limit;
  return TRUE;
}

MrRows *
mr_preview (const MrProject *project, const MrMapping *mapping, const char *component, guint limit,
            const MrRunOptions *options, GCancellable *cancellable, GError **error)
{
  g_autoptr (MrProject) current = mr_project_ref (project);
  Preview self = { mapping, component, limit };

  mr_with_widening (&current, preview_once, &self, options, cancellable, error);
  return self.rows;
}

MrRows *
mr_preview_datastore (const MrProject *project, const char *datastore, guint limit,
                      const MrRunOptions *options, GCancellable *cancellable, GError **error)
{
  const MrDatastore *found = mr_project_find (project, MR_OBJECT_DATASTORE, datastore, error);
  g_autoptr (MrMapping) mapping = mr_mapping_new (datastore);
  MrComponent *source = mr_mapping_add (mapping, MR_COMPONENT_SOURCE, NULL);

  if (found == NULL || !mr_events_check_unpublished (project, options->context, found, error))
    return NULL;
  mr_properties_set (source->properties, "datastore", found->object.name);
  return mr_preview (project, mapping, source->name, limit, options, cancellable, error);
}

static void
difference_free (gpointer data)
{
  MrDifference *self = data;

  g_free (self->datastore);
  g_clear_pointer (&self->sample, mr_rows_free);
  g_free (self);
}

static void
note_difference (MrDifference *self, const MrValue *row, gint64 count)
{
  MrBatch *sample = self->sample->rows;
  MrValue *cells;

  *(count > 0 ? &self->missing : &self->extra) += ABS (count);
  if (sample->n_rows == SHOWN_DIFFERENCES)
    {
      self->sample->more = TRUE;
      return;
    }
  cells = mr_batch_add_row (sample);
  cells[0] = mr_value_text (count > 0 ? "missing" : "extra");
  for (guint i = 1; i < sample->n_columns; i++)
    {
      cells[i] = row[i - 1];
      mr_batch_keep (sample, &cells[i]);
    }
}

/* Only the differences leave the cluster, so the rows of the result are counted apart. */
static MrReader *
compare_inside (const MrTarget *target, MrSessions *sessions, const char *sql, gint64 *out_rows,
                GError **error)
{
  MrSession *session = mr_sessions_get (sessions, target->result->place, error);
  g_autofree char *count = g_strdup_printf ("SELECT count(*) FROM (%s) AS t", target->result->sql);
  g_autoptr (MrBatch) size =
      session != NULL ? mr_session_fetch (session, count, NULL, 1, error) : NULL;
  g_autoptr (GArray) fields = mr_fields_new ();

  if (size == NULL)
    return NULL;
  *out_rows = size->n_rows > 0 ? size->values[0].integer : 0;
  for (guint i = 0; i < target->result->fields->len; i++)
    {
      const MrField *field = &g_array_index (target->result->fields, MrField, i);

      mr_fields_add (fields, field->name, field->type);
    }
  mr_fields_add (fields, "mr_count", mr_type_of (MR_KIND_INTEGER));
  return session->driver->query (session, sql, fields, error);
}

static MrReader *
compare_streams (const MrTarget *target, MrSessions *sessions, gint64 *out_rows, GError **error)
{
  g_autoptr (MrReader) reader = mr_sessions_read (
      sessions, target->result, target->rows != NULL ? target->rows->place : NULL, error);
  MrReader *held;

  if (reader == NULL)
    return NULL;
  reader = mr_counting_reader_new (reader, out_rows);
  if (target->rows == NULL)
    return g_steal_pointer (&reader);
  if ((held = mr_sessions_read (sessions, target->rows, NULL, error)) == NULL)
    return NULL;
  return mr_row_diff_new (g_steal_pointer (&reader), held, mr_sessions_get_cancellable (sessions));
}

static gboolean
compare_target (const MrTarget *target, MrSessions *sessions, MrDifference *difference,
                GError **error)
{
  guint width = target->result->fields->len;
  g_autofree char *inside = mr_target_select_difference (target);
  g_autoptr (MrReader) reader =
      inside != NULL ? compare_inside (target, sessions, inside, &difference->rows, error)
                     : compare_streams (target, sessions, &difference->rows, error);
  g_autoptr (MrBatch) batch = NULL;

  if (reader == NULL)
    return FALSE;
  batch = mr_batch_new (reader->n_columns);
  do
    {
      if (!reader->read (reader, batch, error))
        return FALSE;
      for (guint i = 0; i < batch->n_rows; i++)
        {
          const MrValue *row = mr_batch_get_row (batch, i);
          gint64 count = target->rows != NULL ? row[width].integer : 1;

          if (count > 0 || target->module->deletes)
            note_difference (difference, row, count);
        }
    }
  while (batch->n_rows > 0);
  return TRUE;
}

/* Returns: (transfer full): MrTargetFacts that say only how each table is, and take it as it is. */
static GPtrArray *
look_at_targets (const MrPlan *plan, MrSessions *sessions, GError **error)
{
  g_autoptr (GPtrArray) all =
      g_ptr_array_new_with_free_func ((GDestroyNotify) mr_target_facts_free);

  for (guint i = 0; i < plan->targets->len; i++)
    {
      const MrTarget *target = plan->targets->pdata[i];
      MrTargetFacts *facts = mr_target_facts_new ();
      g_autoptr (GError) failure = NULL;

      g_ptr_array_add (all, facts);
      facts->table = mr_sessions_describe_target (sessions, target, &failure);
      facts->adopted = TRUE;
      if (failure != NULL)
        {
          g_propagate_error (error, g_steal_pointer (&failure));
          return NULL;
        }
      if (!mr_turn_inspect (target, target->view, sessions, facts, error))
        return NULL;
      if (facts->table == NULL)
        mr_sessions_notice (sessions, _ ("“%s” does not exist yet."),
                            target->datastore->object.name);
      for (guint c = 0; facts->table != NULL && c < target->table->columns->len; c++)
        {
          const char *name = mr_column_get_name (target->table->columns->pdata[c]);

          if (mr_datastore_find_column (facts->table, name) == NULL)
            return mr_fail_null (error, MR_ERROR_DRIFT,
                                 _ ("“%s” lacks the column “%s”. Run the mapping “%s” to add it."),
                                 target->datastore->object.name, name,
                                 target->mapping->object.name);
        }
    }
  return g_steal_pointer (&all);
}

typedef struct
{
  const MrMapping *mapping;
  GPtrArray *differences;
  GPtrArray *checked; /* the names of its targets that keep rejects */
} Verification;

static gboolean
verify_once (const MrProject *project, MrSessions *sessions, gpointer data, MrPlan **out_plan,
             GError **error)
{
  Verification *self = data;
  MrPlanOptions options = mr_sessions_get_plan_options (sessions);
  g_autoptr (MrPlan) sketch = mr_plan_new_for_comparing (project, self->mapping, &options, error);
  g_autoptr (GPtrArray) facts = sketch != NULL ? look_at_targets (sketch, sessions, error) : NULL;
  MrPlan *plan;
  gboolean cut;

  options.facts = facts;
  if (facts == NULL
      || (*out_plan = plan = mr_plan_new_for_comparing (project, self->mapping, &options, error))
             == NULL
      || !mr_sessions_check_sources (sessions, plan, error)
      || !mr_variables_fetch_all (project, plan, sessions, error)
      || !mr_sessions_snapshot (sessions, plan, error)
      || !run_steps (plan, sessions, 0, &cut, error))
    return FALSE;
  g_ptr_array_set_size (self->differences, 0);
  g_ptr_array_set_size (self->checked, 0);
  for (guint i = 0; i < plan->targets->len; i++)
    {
      const MrTarget *target = plan->targets->pdata[i];
      const GArray *fields = target->result->fields;
      MrDifference *difference = g_new0 (MrDifference, 1);

      difference->datastore = g_strdup (target->datastore->object.name);
      difference->sample = rows_new ("difference", fields, mr_batch_new (fields->len + 1));
      g_ptr_array_add (self->differences, difference);
      if (target->check != NULL && target->rejects != NULL)
        g_ptr_array_add (self->checked, difference->datastore);
      if (!compare_target (target, sessions, difference, error))
        return FALSE;
    }
  return TRUE;
}

/* Rejects get a line of their own, where they differ. So do unreadable rows: the fresh result lacks
 * them too, so it cannot vouch for the target. */
static gboolean
verify_rejects (const MrProject *project, Verification *self, const MrRunOptions *options,
                GCancellable *cancellable, GError **error)
{
  for (guint i = 0; i < self->checked->len; i++)
    {
      const char *name = self->checked->pdata[i];
      MrDifference found = { 0 }, lacking = { 0 };

      if (!mr_rejects_compare (project, self->mapping, name, &found, &lacking.missing, options,
                               cancellable, error))
        return FALSE;
      if (lacking.missing > 0)
        {
          lacking.datastore = g_strdup_printf (_ ("%s (unreadable)"), name);
          g_ptr_array_add (self->differences, g_memdup2 (&lacking, sizeof lacking));
        }
      if (found.missing + found.extra == 0)
        continue;
      found.datastore = g_strdup_printf (_ ("%s (rejects)"), name);
      g_ptr_array_add (self->differences, g_memdup2 (&found, sizeof found));
    }
  return TRUE;
}

GPtrArray *
mr_verify (const MrProject *project, const char *mapping, const MrRunOptions *options,
           GCancellable *cancellable, GError **error)
{
  g_autoptr (MrProject) current = mr_project_ref (project);
  g_autoptr (GPtrArray) mappings =
      mr_select_mappings (project, (const char *const[]){ mapping, NULL }, TRUE, error);
  g_autoptr (GPtrArray) all = g_ptr_array_new_with_free_func (difference_free);

  for (guint i = 0; mappings != NULL && i < mappings->len; i++)
    {
      g_autoptr (GPtrArray) checked = g_ptr_array_new ();
      Verification self = { mappings->pdata[i], g_ptr_array_new_with_free_func (difference_free),
                            checked };
      gboolean done =
          mr_mapping_is_virtual (self.mapping)
              ? mr_virtual_verify (current, self.mapping, self.differences, options, cancellable,
                                   error)
              : mr_with_widening (&current, verify_once, &self, options, cancellable, error);

      done = done && verify_rejects (current, &self, options, cancellable, error);
      g_ptr_array_extend_and_steal (all, self.differences);
      if (!done)
        return NULL;
    }
  return mappings != NULL
                 && mr_relay_check_empty (project, mr_mappings_drop_virtual (mappings), options,
                                          cancellable, error)
             ? g_steal_pointer (&all)
             : NULL;
}
