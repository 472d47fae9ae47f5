/* Plans that read only a range of the rows of some sources, to find one that makes a mapping fail.
 */
#include "plan/target/mr-target.h"

#include "base/mr-names.h"

/* Returns: @scan within @range. *@out_shown gets its key, or else the columns in use. */
static MrRel *
read_range (MrPlanner *planner, const MrRel *scan, const MrRange *range, GPtrArray **out_shown)
{
  MrPool *pool = planner->pool;
  const MrSyntax *syntax = mr_planner_get_place_of (planner, scan->datastore, NULL)->driver->syntax;
  g_auto (GStrv) key = mr_datastore_dup_key (scan->datastore);
  MrRel *wider = mr_rel_copy (scan, NULL);
  GArray *order = mr_pool_order (pool);

  wider->columns = mr_pool_concat (pool, scan->columns, NULL);
  wider->stored = mr_pool_concat (pool, scan->stored, NULL);
  *out_shown = key[0] != NULL ? mr_pool_list (pool) : scan->columns;
  for (guint i = 0; key[i] != NULL; i++)
    {
      MrColumn *column = mr_datastore_find_column (scan->datastore, key[i]);
      int index = mr_name_find (wider->stored, mr_column_get_name, column->name);

      if (index < 0)
        {
          index = (int) wider->stored->len;
          g_ptr_array_add (wider->stored, column);
          g_ptr_array_add (wider->columns,
                           mr_pool_column (pool, column->name, column->type, !column->required));
        }
      g_ptr_array_add (*out_shown, wider->columns->pdata[index]);
      /* A file has an order of its own. */
      if (syntax != NULL)
        g_array_append_vals (order, &(MrOrder){ mr_expr_ref (wider->columns->pdata[index]) }, 1);
    }
  return mr_rel_sort (wider, order, range->count, range->start);
}

typedef struct
{
  MrPlanner *planner;
  GHashTable *ranges;
  const char *shown;
  MrRel *rows; /* (nullable): those of the range that is shown */
} Narrowing;

static MrRel *
narrow (Narrowing *self, MrRel *rel)
{
  const MrRange *range = rel->kind == MR_REL_SCAN
                             ? g_hash_table_lookup (self->ranges, rel->datastore->object.name)
                             : NULL;
  GPtrArray *inputs = mr_pool_list (rel->pool);
  GPtrArray *shown;
  MrRel *part;

  for (guint i = 0; i < rel->inputs->len; i++)
    g_ptr_array_add (inputs, narrow (self, mr_rel_input (rel, i)));
  if (range == NULL)
    return inputs->len > 0 ? mr_rel_copy (rel, inputs) : rel;
  part = read_range (self->planner, rel, range, &shown);
  if (g_strcmp0 (self->shown, rel->datastore->object.name) == 0 && shown->len > 0)
    self->rows = mr_rel_project (part, shown, NULL);
  return mr_rel_project (part, rel->columns, NULL);
}

MrPlan *
mr_plan_new_for_ranges (const MrProject *project, const MrMapping *mapping, GHashTable *ranges,
                        const char *shown, const MrPlanOptions *options, GError **error)
{
  MrPlanner *planner = mr_planner_new (project, options);
  g_autoptr (MrPlan) plan = planner->plan;
  GPtrArray *targets = mr_target_plans_new (planner, mapping, error);
  MrPlace *engine = mr_planner_get_engine (planner, NULL);
  Narrowing self = { planner, ranges, shown };

  for (guint i = 0; targets != NULL && i < targets->len; i++)
    {
      const MrTargetPlan *each = targets->pdata[i];
      MrRel *result = narrow (&self, each->result);

      if (shown == NULL
          && (each->target->result = mr_planner_flow (planner, result, NULL, engine, error))
                 == NULL)
        return NULL;
    }
  if (self.rows != NULL
      && (plan->rows = mr_planner_flow (planner, self.rows, NULL, engine, error)) == NULL)
    return NULL;
  return targets != NULL ? g_steal_pointer (&plan) : NULL;
}
