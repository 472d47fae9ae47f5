/* Plans that load targets. */
#include "plan/mr-support.h"
#include "plan/rel/mr-optimize.h"
#include "plan/sql/mr-sql-search.h"
#include "plan/target/mr-broker-target.h"
#include "plan/target/mr-cluster-target.h"
#include "plan/target/mr-outbox.h"
#include "plan/target/mr-own-columns.h"
#include "plan/target/mr-plain-target.h"
#include "plan/target/mr-target.h"
#include "plan/target/mr-versions.h"

#include "base/mr-names.h"
#include "plan/target/mr-judge.h"
#include "plan/target/mr-period.h"
#include "plan/target/mr-procedures.h"
#include "plan/target/mr-side.h"
#include "plan/target/mr-stuck.h"

/* A scope is a part of the statements that change the table, so it cannot be evaluated elsewhere.
 */
static gboolean
check_scope (const MrTargetPlan *self, GError **error)
{
  const MrDriver *driver = self->target->engine->driver;
  const MrExpr *beyond =
      mr_expr_find_unsupported (self->owned, mr_driver_get_dialect (driver, self->planner->pool));

  return beyond == NULL
         || mr_fail (error, MR_ERROR_INVALID,
                     _ ("The scope of “%s” cannot be applied, as %s. Map a column that tells the "
                        "rows apart, and compare that."),
                     self->target->datastore->object.name,
                     mr_explain_unsupported (self->planner->pool, driver, beyond));
}

GPtrArray *
mr_target_plans_new (MrPlanner *planner, const MrMapping *mapping, GError **error)
{
  MrAnalysis *analysis = mr_planner_enter (planner, mapping);
  const GPtrArray *nodes = mr_analysis_get_nodes (analysis);
  MrLowering *lowering = mr_lowering_new (planner->pool);
  GPtrArray *targets = mr_pool_list (planner->pool);
  GPtrArray *results = mr_pool_list (planner->pool);
  const MrShipment *shipment = planner->options->shipment;

  if (mr_mapping_is_reusable (mapping))
    return mr_fail_null (error, MR_ERROR_INVALID,
                         _ ("The mapping “%s” is a reusable one, and has no target. Use it within "
                            "another mapping, or preview it."),
                         mapping->object.name);
  if (!mr_analysis_check (analysis, error))
    return NULL;
  for (guint i = 0; i < nodes->len; i++)
    {
      const MrNode *node = nodes->pdata[i];
      MrTargetPlan *target;

      if (node->component->kind != MR_COMPONENT_TARGET
          || (shipment != NULL && node->datastore != shipment->outbox->target))
        continue;
      target = mr_target_plan_new (planner, lowering, node, error);
      if (target == NULL || !check_scope (target, error))
        return mr_planner_blame (planner, error);
      g_ptr_array_add (targets, target);
      g_ptr_array_add (results, target->result);
    }
  mr_settle_shared_ties (results);
  for (guint i = 0; i < targets->len; i++)
    {
      MrTargetPlan *target = targets->pdata[i];
      guint first = planner->plan->reads->len;

      /* The rows of an outbox have been read and judged already. */
      if (shipment == NULL
          && (!mr_judge_result (target, error) || !mr_period_narrow (target, error)
              || !mr_planner_note_reads (planner, target->result, error)))
        return mr_planner_blame (planner, error);
      target->reads =
          mr_pool_slice (planner->pool, planner->plan->reads, first, planner->plan->reads->len);
      if (planner->options->chunk == NULL && shipment == NULL)
        mr_check_open (target);
      if (!mr_check_vet_sources (target, error) || !mr_cluster_target_check (target, error))
        return mr_planner_blame (planner, error);
    }
  return targets;
}

gboolean
mr_target_plan_reads_any (const MrTargetPlan *self, const GPtrArray *targets)
{
  for (guint r = 0; r < self->reads->len; r++)
    for (guint t = 0; t < targets->len; t++)
      {
        const MrRead *read = self->reads->pdata[r];
        const MrTarget *target = ((MrTargetPlan *) targets->pdata[t])->target;

        if (read->place == target->place
            && mr_name_equal (mr_datastore_get_resource (read->datastore),
                              mr_datastore_get_resource (target->datastore)))
          return TRUE;
      }
  return FALSE;
}

/* Computes the whole result before anything that it reads is changed. */
static gboolean
hold_result (MrTargetPlan *self, GError **error)
{
  MrPlanner *planner = self->planner;
  MrPlace *engine = self->target->engine;
  MrRel *rows = self->judged != NULL ? self->judged : self->result;
  MrFlow *flow =
      mr_planner_flow (planner, rows, self->judged != NULL ? NULL : self->names, engine, error);

  self->result = flow != NULL ? mr_planner_stage (planner, rows, flow, engine, error) : NULL;
  if (self->result != NULL && self->judged != NULL)
    mr_judge_replace (self, self->result);
  return self->result != NULL;
}

/* A result that streams straight from its source is offered to modules as a query in the target
 * too. The steps from @start to @end stage it for that, and go again if no later step wants it. */
static void
drop_unused_staging (MrPlanner *planner, guint start, guint end, const char *table)
{
  GPtrArray *steps = planner->plan->steps;

  for (guint i = end; i < steps->len; i++)
    if (mr_step_mentions (steps->pdata[i], table))
      return;
  g_ptr_array_remove_range (steps, start, end - start);
  g_hash_table_remove_all (planner->staged);
}

static MrTable *
add_changes_table (const MrTargetPlan *self)
{
  MrPool *pool = self->planner->pool;
  MrExpr *count = mr_pool_column (pool, "mr_count", mr_type_of (MR_KIND_INTEGER), FALSE);

  return mr_planner_add_work_table (
      self->planner, self->target->engine, "changes",
      mr_pool_concat (pool, self->stored->columns, mr_pool_list_of (pool, count, NULL)));
}

/* Returns: (nullable). A driver checks the values that it reads for less than SQL's guards cost. */
static MrFlow *
scan_target (const MrTargetPlan *self)
{
  MrPool *pool = self->planner->pool;
  const MrTable *table = self->target->table;
  GPtrArray *columns = mr_pool_list (pool);
  MrFlow *flow;

  if (self->current != NULL || self->target->side != NULL || table->role != MR_TABLE_USER
      || table->place->driver->syntax->check_columns == NULL)
    return NULL;
  for (guint i = 0; i < table->columns->len; i++)
    {
      MrColumn *column = mr_pool_alloc (pool, sizeof *column);

      /* One that was just added is NULL until this load fills it. */
      *column = *(MrColumn *) table->columns->pdata[i];
      column->required = FALSE;
      g_ptr_array_add (columns, column);
    }
  flow = mr_planner_flow_of_file (self->planner, table->place, table->datastore, columns);
  flow->from_source = FALSE;
  /* Its text may be that of a source's flow, which modules must still find. */
  g_ptr_array_remove_index (self->planner->flows, self->planner->flows->len - 1);
  return flow;
}

void
mr_target_plan_open (MrTargetPlan *self)
{
  MrPool *pool = self->planner->pool;
  MrTarget *target = self->target;
  const char *owned = mr_fragments_print_condition (self, self->owned);

  target->place->written = target->engine->written = TRUE;
  if (self->shelf != NULL && mr_target_plan_skips_modules (self))
    self->planner->sketched = target;
  target->rows =
      mr_planner_flow_in (self->planner, mr_target_plan_read (self), self->names, target->engine);
  target->rows->from_source = FALSE;
  self->changes = add_changes_table (self);
  target->size = mr_pool_printf (pool, "SELECT count(*) FROM (%s) AS t", target->rows->sql);
  target->probe = mr_pool_printf (pool, "SELECT 1 FROM %s LIMIT 1", target->table->name);
  /* An empty table may have rows beside it. */
  target->never_first =
      mr_own_columns_are_filled (self) || target->outbox != NULL
      || (target->side != NULL && self->facts != NULL && self->facts->table != NULL);
  target->clear = mr_pool_printf (
      pool, "%s%s%s",
      mr_sql_delete_from (pool, target->engine->driver->syntax, target->table->name),
      owned != NULL ? " WHERE " : "", owned != NULL ? owned : "");
  for (guint i = 0; i < self->reads->len; i++)
    target->from_files |= ((MrRead *) self->reads->pdata[i])->place->driver->list_parts != NULL;
}

/* A mapping's choice of a module that captures changes is for the strategies that follow them. */
static const MrModule *
find_comparer (MrPlanner *planner, GError **error)
{
  const char *usual = mr_strategy_get_spec (MR_STRATEGY_BATCH)->capture;
  const char *name = mr_object_get (planner->mapping, "capture");
  const MrModule *module =
      mr_planner_find_module (planner, name != NULL ? name : usual, MR_MODULE_CAPTURE, NULL, error);

  if (module == NULL || mr_module_serves (module, MR_STRATEGY_BATCH))
    return module;
  return mr_planner_find_module (planner, usual, MR_MODULE_CAPTURE, NULL, error);
}

/* Whether all that shapes the load is built in and chosen by default, so that its steps are known.
 */
static gboolean
is_ordinary (const MrTargetPlan *self)
{
  MrPlanner *planner = self->planner;

  return self->target->module->built_in
         && mr_project_list (planner->project, MR_OBJECT_MODULE)->len == 0
         && mr_object_get (planner->mapping, "load") == NULL
         && mr_object_get (planner->mapping, "capture") == NULL;
}

gboolean
mr_target_plan_skips_modules (const MrTargetPlan *self)
{
  return self->planner->options->outline && is_ordinary (self)
         && !mr_module_may_use (self->target->module, "fail(")
         && g_hash_table_size (self->options) == 0;
}

static gboolean
is_new (const MrTargetPlan *self)
{
  return self->facts != NULL && self->facts->table == NULL && self->target->scope == NULL;
}

/* A reject limit may count the rows of the stand-in. */
static gboolean
may_stream (const MrTargetPlan *self)
{
  return is_new (self) && is_ordinary (self) && !self->target->has_own
         && mr_object_get (self->target->datastore, "reject-limit") == NULL;
}

void
mr_target_plan_keep_first_load (const MrTargetPlan *self, guint start)
{
  GPtrArray *steps = self->planner->plan->steps;
  guint n_users = 0;
  guint first_user = 0;

  if (!is_new (self) || !is_ordinary (self) || self->target->never_first
      || self->target->side != NULL)
    return;
  for (guint i = steps->len; i-- > start;)
    if (((MrStep *) steps->pdata[i])->when == MR_WHEN_LATER)
      g_ptr_array_remove_index (steps, i);
  for (guint i = steps->len; i-- > start;)
    if (mr_step_mentions (steps->pdata[i], self->changes->name)
        || ((MrStep *) steps->pdata[i])->into == self->changes)
      {
        n_users++;
        first_user = i;
      }
  if (n_users == 1 && ((MrStep *) steps->pdata[first_user])->when == MR_WHEN_SET_UP)
    g_ptr_array_remove_index (steps, first_user);
}

/* A table that only mirrors its result and has not changed needs no more than the comparison. So of
 * the steps from @start on, those that make or read its changes wait for a difference. */
static void
await_differences (const MrTargetPlan *self, guint start)
{
  const MrTarget *target = self->target;
  GPtrArray *steps = self->planner->plan->steps;
  GPtrArray *needs = mr_pool_list_of (self->planner->pool, self->changes, NULL);

  if (!is_ordinary (self) || !mr_module_may_use (target->module, "changes.touched")
      || target->place != target->engine || target->has_own || target->side != NULL
      || target->outbox != NULL || target->check != NULL || mr_procedures_exist (self))
    return;
  for (guint i = start; i < steps->len; i++)
    if (((MrStep *) steps->pdata[i])->inside != NULL)
      return;
  for (guint i = start; i < steps->len; i++)
    {
      MrStep *step = steps->pdata[i];

      if (!mr_step_mentions (step, self->changes->name))
        continue;
      if (step->when == MR_WHEN_SET_UP)
        {
          step->makes = self->changes;
          step->makes->create = step->sql;
        }
      else
        step->needs = needs;
    }
}

gboolean
mr_target_plan_add_modules (MrTargetPlan *self, const char *query, GError **error)
{
  MrPlanner *planner = self->planner;
  MrTarget *target = self->target;
  const MrModule *comparer = find_comparer (planner, error);
  g_autoptr (GVariant) globals =
      g_variant_ref_sink (mr_side_describe (self, mr_fragments_new (self, target->result, query)));
  MrPlace *source = target->result->place;
  guint first = planner->plan->steps->len;
  guint integrating;

  target->scan = is_new (self) ? NULL : scan_target (self);
  mr_sequences_open (self);
  if (comparer == NULL
      || !mr_planner_add_module (planner, comparer, globals, NULL, source, target->engine, error))
    return FALSE;
  integrating = planner->plan->steps->len;
  if (!mr_planner_add_module (planner, target->module, globals, self->options, source,
                              target->engine, error))
    return FALSE;
  if (target->check != NULL)
    mr_check_add_holder (self, integrating);
  mr_sequences_close (self);
  mr_versions_finish (self, first);
  mr_side_finish (self, first);
  mr_period_add_index (self);
  mr_broker_target_add_steps (self);
  /* Without it, a table that someone made under the same name would pass for the one that is owned.
   */
  if (target->place == target->engine)
    mr_planner_add_sql (
        planner, _ ("Mark the table as owned"), target->engine,
        mr_pool_text (planner->pool, target->engine->driver->syntax->mark (target->datastore)))
        ->pass = MR_PASS_FULL;
  return TRUE;
}

static gboolean
add_target_steps (MrTargetPlan *self, GError **error)
{
  MrPlanner *planner = self->planner;
  MrTarget *target = self->target;
  GPtrArray *steps = planner->plan->steps;
  gboolean is_file = target->place->driver->syntax == NULL;
  gboolean is_plain = target->place->driver->is_plain;
  guint first = steps->len;
  MrRel *staged = NULL;
  guint start;
  guint end;

  mr_target_plan_open (self);
  if (target->place->driver->cluster != NULL)
    return mr_cluster_target_add_steps (self, error);
  if (is_file)
    mr_file_target_restore (self);
  if (!mr_scope_add_guards (self, error))
    return FALSE;
  mr_period_add_expiry (self);
  mr_period_retain (self);
  if (mr_stuck_matters (self) && !is_new (self))
    {
      if (!hold_result (self, error))
        return FALSE;
      mr_judge_replace (self, mr_stuck_add_held (self, self->judged));
    }
  target->result = mr_check_flow (self, target->engine, is_ordinary (self), error);
  if (target->result == NULL)
    return FALSE;
  if (mr_target_plan_skips_modules (self)
      || (is_file && may_stream (self) && mr_file_target_stream (self))
      || (is_plain && may_stream (self) && mr_plain_target_stream (self)))
    return TRUE;
  start = steps->len;
  if (target->result->place != target->engine
      && (!is_ordinary (self) || mr_module_may_use (target->module, "result.query"))
      && (staged = mr_planner_stage (planner, self->result, target->result, target->engine, error))
             == NULL)
    return FALSE;
  end = steps->len;
  if (!mr_target_plan_add_modules (
          self,
          staged != NULL ? mr_planner_flow_in (planner, staged, self->names, target->engine)->sql
                         : target->result->sql,
          error))
    return FALSE;
  mr_target_plan_keep_first_load (self, end);
  await_differences (self, end);
  if (end > start)
    drop_unused_staging (planner, start, end, staged->sql);
  if (is_file)
    mr_file_target_publish (self, self->result, target->result);
  if (is_plain)
    mr_plain_target_publish (self, first);
  return TRUE;
}

gboolean
mr_target_plans_add_batch (MrPlanner *planner, const GPtrArray *targets, GError **error)
{
  planner->mapping = ((MrTargetPlan *) targets->pdata[0])->target->mapping;
  planner->target = NULL;
  g_hash_table_remove_all (planner->staged);

  for (guint i = 0; targets != NULL && i < targets->len; i++)
    if (mr_target_plan_reads_any (targets->pdata[i], targets)
        && !hold_result (targets->pdata[i], error))
      targets = mr_planner_blame (planner, error);
  for (guint i = 0; targets != NULL && i < targets->len; i++)
    {
      planner->target = ((MrTargetPlan *) targets->pdata[i])->target;
      if (!mr_procedure_add_step (targets->pdata[i], MR_PROCEDURE_BEFORE, error)
          || !add_target_steps (targets->pdata[i], error)
          || (planner->target->place->driver->cluster == NULL
              && !mr_check_add_steps (targets->pdata[i], error))
          || !mr_procedure_add_step (targets->pdata[i], MR_PROCEDURE_AFTER, error))
        targets = mr_planner_blame (planner, error);
    }
  return targets != NULL;
}
