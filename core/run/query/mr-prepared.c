/* Compiling a query, and working out once what each execution must know of its plan. */
#include "plan/aggregates/mr-navigate.h"
#include "plan/optimizer/mr-optimization.h"
#include "run/query/mr-query-private.h"

#define MAX_WRITTEN_OUT 10000
#define STATISTICS_LAST (5 * G_TIME_SPAN_MINUTE)

static void
source_use_clear (gpointer data)
{
  g_ptr_array_unref (((MrSourceUse *) data)->tables);
}

static void
prepared_clear (gpointer data)
{
  MrPrepared *self = data;

  g_clear_pointer (&self->course, mr_course_free);
  g_clear_pointer (&self->permits, g_array_unref);
  g_array_unref (self->sources);
  g_array_unref (self->parts);
  g_ptr_array_unref (self->steps);
  g_clear_pointer (&self->plan, mr_plan_free);
  g_clear_pointer (&self->statistics, g_hash_table_unref);
  g_clear_pointer (&self->weighed, mr_prepared_unref);
  g_clear_pointer (&self->renewed, mr_prepared_unref);
  g_ptr_array_unref (self->bound);
  g_array_unref (self->counts);
  g_clear_pointer (&self->page, g_array_unref);
  g_array_unref (self->parameters);
  g_clear_pointer (&self->mapping, mr_object_unref);
  g_clear_pointer (&self->project, mr_project_unref);
  g_free (self->sql);
}

MrPrepared *
mr_prepared_ref (MrPrepared *self)
{
  return g_atomic_rc_box_acquire (self);
}

void
mr_prepared_unref (MrPrepared *self)
{
  g_atomic_rc_box_release_full (self, prepared_clear);
}

static MrPrepared *
prepared_alloc (const char *sql, const GArray *parameters)
{
  MrPrepared *self = g_atomic_rc_box_new0 (MrPrepared);

  self->sql = g_strdup (sql);
  self->parameters = mr_fields_new ();
  self->bound = g_ptr_array_new_with_free_func (g_free);
  self->counts = g_array_new (FALSE, FALSE, sizeof (guint));
  self->steps = g_ptr_array_new ();
  self->parts = g_array_new (FALSE, FALSE, sizeof (MrQueryPart));
  self->sources = g_array_new (FALSE, FALSE, sizeof (MrSourceUse));
  g_array_set_clear_func (self->sources, source_use_clear);
  for (guint i = 0; parameters != NULL && i < parameters->len; i++)
    mr_fields_add (self->parameters, g_array_index (parameters, MrField, i).name,
                   g_array_index (parameters, MrField, i).type);
  return self;
}

/* Returns: (nullable): the entry of @place, unless that is the scratch database. */
static MrSourceUse *
note_place (MrPrepared *self, const MrPlace *place)
{
  if (place->embedded)
    {
      self->scratch = place;
      return NULL;
    }
  for (guint i = 0; i < self->sources->len; i++)
    if (g_array_index (self->sources, MrSourceUse, i).place == place)
      return &g_array_index (self->sources, MrSourceUse, i);
  g_array_append_vals (self->sources, &(MrSourceUse){ place, g_ptr_array_new () }, 1);
  return &g_array_index (self->sources, MrSourceUse, self->sources->len - 1);
}

static void
add_part (MrPrepared *self, const MrPlace *place, const MrFlow *flow, const MrStep *step)
{
  MrSourceUse *use = note_place (self, place);
  MrQueryPart part = {
    .connection = place->embedded ? NULL : place->connection,
    .into = step != NULL && step->into != NULL ? step->into->name : NULL,
    .sql = flow != NULL ? mr_flow_get_shown_sql (flow) : step->sql,
    .estimate = flow != NULL && flow->estimate > 0 ? flow->estimate : -1,
    .rows = -1,
  };

  if (use != NULL)
    use->repeats = ++use->n_flows > 1 || (flow != NULL && flow->drive != NULL);
  self->in_order |= place->driver->events != NULL;
  g_array_append_val (self->parts, part);
}

static void
survey (MrPrepared *self)
{
  const MrPlan *plan = self->plan;

  for (guint i = 0; i < plan->steps->len; i++)
    {
      MrStep *step = plan->steps->pdata[i];

      note_place (self, step->place);
      if (step->when == MR_WHEN_SET_UP && step->place->embedded)
        {
          g_ptr_array_insert (self->steps, (int) self->n_set_up++, step);
          continue;
        }
      g_ptr_array_add (self->steps, step);
      add_part (self, step->read != NULL ? step->read->place : step->place, step->read, step);
      self->in_order |= !mr_step_is_fetch (step)
                        && (!step->place->embedded || step->kind == MR_STEP_BIND
                            || (step->read != NULL && !step->read->place->embedded));
    }
  add_part (self, plan->rows->place, plan->rows, NULL);
  for (guint i = 0; i < plan->reads->len; i++)
    {
      const MrRead *read = plan->reads->pdata[i];
      MrSourceUse *use = note_place (self, read->place);

      if (use != NULL && !g_ptr_array_find (use->tables, read->datastore, NULL))
        g_ptr_array_add (use->tables, (gpointer) read->datastore);
    }
}

/* The user has typed a query, and knows of no mapping. */
static void
drop_mapping_name (const MrMapping *mapping, GError *error)
{
  g_autofree char *prefix = g_strdup_printf (_ ("Mapping “%s”: "), mapping->object.name);
  gsize length = strlen (prefix);

  if (g_str_has_prefix (error->message, prefix))
    memmove (error->message, error->message + length, strlen (error->message + length) + 1);
}

static gboolean
compile (MrPrepared *self, MrQueryEngine *engine, GError **error)
{
  MrPlanOptions options = { .context = engine->run.context,
                            .identify = mr_sessions_identify,
                            .disabled = engine->options.without | self->without,
                            .engine = engine->options.cluster,
                            .statistics = self->statistics,
                            .page = self->page };

  self->plan =
      self->permits != NULL
          ? mr_plan_new_navigated (self->project, self->mapping, self->limit, self->permits,
                                   &options, error)
          : mr_plan_new_for_rows (self->project, self->mapping, NULL, self->limit, &options, error);
  if (self->plan == NULL && self->sql != NULL && error != NULL)
    drop_mapping_name (self->mapping, *error);
  if (self->plan == NULL)
    return FALSE;
  /* Planned again, a page must keep its order. */
  if (self->page != NULL && self->sql == NULL && !self->plan->paged)
    return mr_fail (
        error, MR_ERROR_DRIFT,
        _ ("The key of the source has changed. Read it in again with “millrace reverse”."));
  survey (self);
  return TRUE;
}

static MrPrepared *
prepared_alloc_like (const MrProject *project, const MrMapping *mapping, const MrPrepared *like,
                     guint limit)
{
  MrPrepared *self = prepared_alloc (NULL, like != NULL ? like->parameters : NULL);

  self->project = mr_project_ref (project);
  self->mapping = mr_object_ref (mapping);
  self->limit = limit;
  self->without = like != NULL ? like->without : 0;
  for (guint i = 0; like != NULL && i < like->bound->len; i++)
    g_ptr_array_add (self->bound, g_strdup (like->bound->pdata[i]));
  if (like != NULL && like->mapping == mapping && like->permits != NULL)
    self->permits = g_array_ref (like->permits);
  if (like != NULL && like->page != NULL)
    self->page = g_array_ref (like->page);
  return self;
}

static void
permit_clear (gpointer data)
{
  g_free (((MrPermit *) data)->until);
}

GArray *
mr_permits_new (void)
{
  GArray *permits = g_array_new (FALSE, FALSE, sizeof (MrPermit));

  g_array_set_clear_func (permits, permit_clear);
  return permits;
}

MrPrepared *
mr_prepared_navigate (MrPrepared *self, MrQueryEngine *engine, GArray *permits, GError **error)
{
  g_autoptr (MrPrepared) route =
      prepared_alloc_like (self->project, self->mapping, self, self->limit);

  route->permits = g_array_ref (permits);
  return compile (route, engine, error) ? g_steal_pointer (&route) : NULL;
}

MrPrepared *
mr_prepared_new_for_mapping (MrQueryEngine *engine, const MrProject *project,
                             const MrMapping *mapping, const MrPrepared *like, guint limit,
                             GError **error)
{
  g_autoptr (MrPrepared) self = prepared_alloc_like (project, mapping, like, limit);

  return compile (self, engine, error) ? g_steal_pointer (&self) : NULL;
}

MrPrepared *
mr_prepared_weigh (MrPrepared *self, MrQueryEngine *engine, GHashTable *statistics, GError **error)
{
  g_autoptr (MrPrepared) weighed =
      prepared_alloc_like (self->project, self->mapping, self, self->limit);
  g_autoptr (MrPrepared) former = NULL;

  weighed->statistics = g_hash_table_ref (statistics);
  if (!compile (weighed, engine, error))
    return NULL;
  g_mutex_lock (&engine->mutex);
  former = self->weighed;
  self->weighed = mr_prepared_ref (weighed);
  self->weighed_at = g_get_monotonic_time ();
  g_mutex_unlock (&engine->mutex);
  return g_steal_pointer (&weighed);
}

MrPrepared *
mr_prepared_forgo (MrPrepared *self, MrQueryEngine *engine, guint without, GError **error)
{
  g_autoptr (MrPrepared) plainer =
      prepared_alloc_like (self->project, self->mapping, self, self->limit);

  plainer->without |= without;
  plainer->statistics = self->statistics != NULL ? g_hash_table_ref (self->statistics) : NULL;
  return compile (plainer, engine, error) ? g_steal_pointer (&plainer) : NULL;
}

MrPrepared *
mr_prepared_dup_weighed (MrPrepared *self, MrQueryEngine *engine)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&engine->mutex);

  return self->weighed != NULL && g_get_monotonic_time () - self->weighed_at < STATISTICS_LAST
             ? mr_prepared_ref (self->weighed)
             : NULL;
}

/* Planning takes as long as if each use of a WITH query had a copy of it. */
static gboolean
check_size (const MrMapping *mapping, GError **error)
{
  g_autoptr (GHashTable) sizes = g_hash_table_new (g_str_hash, g_str_equal);

  for (guint c = 0; c < mapping->components->len; c++)
    {
      const MrComponent *component = mapping->components->pdata[c];
      guint size = 1;

      for (guint i = 0; i < component->inputs->len; i++)
        size += GPOINTER_TO_UINT (g_hash_table_lookup (sizes, component->inputs->pdata[i]));
      if (size > MAX_WRITTEN_OUT)
        return mr_fail (error, MR_ERROR_LIMIT,
                        _ ("With each use of its WITH queries written out, the query has more than "
                           "%d steps. Load a part of it into a table, and read that."),
                        MAX_WRITTEN_OUT);
      g_hash_table_insert (sizes, component->name, GUINT_TO_POINTER (size));
    }
  return TRUE;
}

MrPrepared *
mr_prepared_new (MrQueryEngine *engine, const char *sql, const GArray *parameters,
                 const MrValue *values, int n_after, GError **error)
{
  g_autoptr (MrPrepared) self = prepared_alloc (sql, parameters);
  g_autoptr (GPtrArray) variables = g_ptr_array_new_with_free_func (g_free);

  self->project = mr_parameters_declare (engine->project, self->parameters, variables, error);
  if (self->project == NULL)
    return NULL;
  for (guint i = 0; i < variables->len; i++)
    g_ptr_array_add (self->bound, g_strconcat (MR_PARAMETER_VARIABLE, variables->pdata[i], NULL));
  self->page = n_after >= 0 ? mr_fields_new () : NULL;
  for (guint i = variables->len - (guint) MAX (n_after, 0); i < variables->len; i++)
    mr_fields_add (self->page, self->bound->pdata[i], g_array_index (parameters, MrField, i).type);
  self->mapping = mr_parameters_import (self->project, sql, self->parameters, variables, values,
                                        self->counts, error);
  return self->mapping != NULL && check_size (self->mapping, error) && compile (self, engine, error)
             ? g_steal_pointer (&self)
             : NULL;
}

const char *
mr_prepared_get_sql (const MrPrepared *self)
{
  return self->sql;
}

const GArray *
mr_prepared_get_fields (const MrPrepared *self)
{
  return self->plan->rows->fields;
}

const MrMapping *
mr_prepared_get_mapping (const MrPrepared *self)
{
  return self->mapping;
}

const MrPlan *
mr_prepared_get_plan (const MrPrepared *self)
{
  return self->plan;
}
