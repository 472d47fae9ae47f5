#include "plan/rel/mr-unfold.h"

#include "base/mr-names.h"
#include "model/mr-virtual.h"
#include "plan/rel/mr-optimize.h"
#include "plan/target/mr-judge.h"

/* Mappings that share a datastore may each leave out some of its columns, or have narrower ones. */
static MrRel *
arrange (const MrTargetPlan *target, const MrDatastore *datastore)
{
  MrPool *pool = target->planner->pool;
  GPtrArray *exprs = mr_pool_list (pool);
  GPtrArray *names = mr_pool_list (pool);
  g_autoptr (GHashTable) filled = g_hash_table_new (NULL, NULL);

  for (guint i = 0; i < target->names->len; i++)
    g_hash_table_insert (filled, mr_datastore_find_column (datastore, target->names->pdata[i]),
                         target->result->columns->pdata[i]);
  for (guint c = 0; c < datastore->columns->len; c++)
    {
      const MrColumn *column = datastore->columns->pdata[c];
      MrExpr *expr = g_hash_table_lookup (filled, column);

      if (expr == NULL)
        expr = mr_pool_null (pool, column->type);
      else if (!mr_type_equal (expr->type, column->type))
        expr = mr_pool_cast (pool, expr, column->type);
      g_ptr_array_add (exprs, expr);
      g_ptr_array_add (names, column->name);
    }
  return mr_rel_project (target->result, exprs, names);
}

/* A key that follows from the graph needs no check, and nor does one whose winner an order picks.
 */
static gboolean
has_doubtful_key (const MrTargetPlan *target, const GPtrArray *key)
{
  const MrNode *node = target->node;

  return key->len > 0 && node->order->len == 0
         && (mr_component_get (node->component, "key") != NULL
             || mr_properties_get_boolean (node->datastore->object.properties, "key-declared"))
         && !mr_rel_is_unique (target->result, key);
}

/* Makes the result fail on a key that it has twice, as a load would. */
static void
guard_key (MrTargetPlan *target)
{
  MrPool *pool = target->planner->pool;
  GPtrArray *columns = target->result->columns;
  GPtrArray *key = mr_target_plan_pick_key (target, columns);
  MrRel *counted;
  MrExpr *several;

  if (!has_doubtful_key (target, key))
    return;
  counted = mr_rel_window (target->result,
                           mr_pool_list_of (pool, mr_pool_over (pool, "count", key, NULL), NULL));
  several = mr_pool_call (pool, ">", mr_rel_last_column (counted), mr_pool_integer (pool, 1), NULL);
  counted = mr_rel_filter (
      counted, mr_pool_forbid (pool, several, mr_fragments_explain_duplicate (target), key));
  target->result = mr_rel_project (counted, columns, NULL);
}

static gboolean
add_arms (MrPlanner *planner, const MrDatastore *datastore, GPtrArray *arms, GError **error)
{
  MrPool *pool = planner->pool;
  MrAnalysis *analysis = mr_pool_keep (pool, mr_analysis_new (planner->project, planner->mapping),
                                       (GDestroyNotify) mr_analysis_unref);
  const GPtrArray *nodes = mr_analysis_get_nodes (analysis);

  if (!mr_analysis_check (analysis, error))
    return FALSE;
  for (guint i = 0; i < nodes->len; i++)
    {
      const MrNode *node = nodes->pdata[i];
      MrTargetPlan *target;

      if (node->component->kind != MR_COMPONENT_TARGET || node->datastore == NULL
          || !g_str_equal (node->datastore->object.name, datastore->object.name))
        continue;
      if ((target = mr_target_plan_new_unstored (planner, node, error)) == NULL)
        return FALSE;
      mr_settle_shared_ties (mr_pool_list_of (pool, target->result, NULL));
      if (!mr_judge_result (target, error))
        return FALSE;
      guard_key (target);
      g_ptr_array_add (arms, arrange (target, datastore));
    }
  return TRUE;
}

MrRel *
mr_unfold (MrPool *pool, const MrDatastore *datastore, GError **error)
{
  const MrProject *project = mr_pool_get_project (pool);
  const GPtrArray *mappings = mr_project_get_virtual (project, datastore->object.name);
  GPtrArray *arms = mr_pool_list (pool);

  if (!mr_virtual_check_datastore (project, datastore->object.name, error)
      || !mr_virtual_check_columns (project, datastore, error))
    return NULL;
  for (guint i = 0; i < mappings->len; i++)
    {
      /* It adds no target, place or step to any plan. */
      MrPlanner planner = { .pool = pool, .project = project, .mapping = mappings->pdata[i] };

      if (!add_arms (&planner, datastore, arms, error))
        return NULL;
    }
  return arms->len == 1 ? arms->pdata[0] : mr_rel_union (arms);
}
