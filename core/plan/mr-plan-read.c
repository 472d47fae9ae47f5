/* Plans that only read, for previews and comparisons. What no source can do runs in a scratch
 * database, so that nothing of the user's is written. */
#include "plan/rel/mr-optimize.h"
#include "plan/target/mr-target.h"
#include "plan/target/mr-versions.h"

#include "base/mr-names.h"
#include "plan/aggregates/mr-flat.h"
#include "plan/target/mr-judge.h"
#include "plan/target/mr-period.h"
#include "plan/target/mr-stuck.h"

/* Returns: the target's current rows, read from the table or file itself. */
static MrRel *
read_current (const MrTargetPlan *self)
{
  MrPool *pool = self->planner->pool;
  MrRel *scan = mr_rel_scan (pool, "target", self->target->datastore, self->columns);

  return mr_target_plan_pick_current (self, scan);
}

/* A module that never updates leaves old values under a key, so only the keys can be compared. */
static MrRel *
comparable (const MrTargetPlan *self, MrRel *rel)
{
  if (self->key->len == 0 || self->target->module->updates)
    return rel;
  return mr_rel_project (rel, mr_target_plan_pick_key (self, rel->columns), NULL);
}

static gboolean
add_comparison (MrTargetPlan *self, GError **error)
{
  MrPlanner *planner = self->planner;
  MrPlace *engine = mr_planner_get_engine (planner, NULL);
  MrTarget *target = self->target;
  MrRel *current;

  if (self->facts == NULL || self->facts->side == NULL)
    target->side = NULL;
  current = read_current (self);
  mr_period_retain (self);
  target->result =
      mr_planner_flow (planner, comparable (self, mr_versions_keep_newest (self, self->result)),
                       NULL, engine, error);
  if (target->result == NULL || (self->facts != NULL && self->facts->table == NULL))
    return target->result != NULL;
  if (self->facts != NULL && !mr_planner_note_reads (planner, current, error))
    return FALSE;
  if (mr_stuck_matters (self))
    current = mr_stuck_drop (self, current, mr_target_plan_pick_key (self, current->columns),
                             self->judged);
  current = comparable (self, current);
  /* Many products give the rows of only one query at a time. */
  if (target->result->place == target->place && target->place->driver->is_plain
      && (current = mr_planner_gather (planner, current, engine, error)) == NULL)
    return FALSE;
  target->rows = mr_planner_flow (planner, current, NULL, engine, error);
  return target->rows != NULL;
}

MrPlan *
mr_plan_new_for_comparing (const MrProject *project, const MrMapping *mapping,
                           const MrPlanOptions *options, GError **error)
{
  MrPlanner *planner = mr_planner_new (project, options);
  g_autoptr (MrPlan) plan = planner->plan;
  GPtrArray *targets = mr_target_plans_new (planner, mapping, error);

  for (guint i = 0; targets != NULL && i < targets->len; i++)
    if (!add_comparison (targets->pdata[i], error))
      return mr_planner_blame (planner, error);
  return targets != NULL ? g_steal_pointer (&plan) : NULL;
}

static const MrNode *
find_node (const MrAnalysis *analysis, const char *component, GError **error)
{
  const MrMapping *mapping = mr_analysis_get_mapping (analysis);
  const MrNode *node = component != NULL ? mr_analysis_find_node (analysis, component) : NULL;
  g_autofree char *near = NULL;

  for (guint i = 0; component == NULL && node == NULL && i < mapping->components->len; i++)
    {
      const MrComponent *end = mapping->components->pdata[i];

      if (end->kind == MR_COMPONENT_TARGET || end->kind == MR_COMPONENT_OUTPUT)
        node = mr_analysis_find_node (analysis, end->name);
    }
  if (node != NULL)
    return node;
  if (component == NULL)
    return mr_fail_null (error, MR_ERROR_INVALID,
                         _ ("The mapping “%s” has no target. Name a component to preview."),
                         mapping->object.name);
  near = mr_name_suggest (mapping->components, mr_component_get_name, component);
  return mr_fail_null (error, MR_ERROR_NOT_FOUND, _ ("The mapping “%s” has no component “%s”.%s"),
                       mapping->object.name, component, near);
}

static gboolean
is_upstream (const MrNode *node, const char *component)
{
  gboolean found = g_str_equal (node->component->name, component);

  for (guint i = 0; !found && i < node->inputs->len; i++)
    {
      const MrNode *input = node->inputs->pdata[i];

      found = input != NULL && !input->valid && is_upstream (input, component);
    }
  return found;
}

static gboolean
check_node (const MrAnalysis *analysis, const MrNode *node, GError **error)
{
  const GPtrArray *problems = mr_analysis_get_problems (analysis);

  for (guint i = 0; !node->valid && i < problems->len; i++)
    {
      const MrProblem *problem = problems->pdata[i];
      g_autofree char *text = NULL;

      if (problem->warning || problem->component == NULL || !is_upstream (node, problem->component))
        continue;
      text = mr_problem_to_string (problem);
      return mr_fail (error, problem->code, "%s", text);
    }
  return node->valid || mr_analysis_check (analysis, error);
}

static gboolean
check_branch (const MrNode *node, const char *branch, GError **error)
{
  for (guint i = 0; node->component->kind == MR_COMPONENT_SPLIT && i < node->terms->len; i++)
    if (mr_name_equal (g_array_index (node->terms, MrTerm, i).item->name, branch))
      return TRUE;
  return mr_fail (error, MR_ERROR_NOT_FOUND, _ ("The component “%s” has no branch “%s”."),
                  node->component->name, branch);
}

static gboolean
is_monotone (const MrRel *rel)
{
  gboolean monotone =
      rel->inputs->len == 0 || rel->kind == MR_REL_FILTER || rel->kind == MR_REL_PROJECT
      || rel->kind == MR_REL_UNION
      || (rel->kind == MR_REL_JOIN && (rel->join == MR_JOIN_INNER || rel->join == MR_JOIN_SEMI));

  for (guint i = 0; monotone && i < rel->inputs->len; i++)
    monotone = is_monotone (mr_rel_input (rel, i));
  return monotone;
}

/* Returns: the names of a node's columns, qualified where two are the same. */
static GPtrArray *
name_columns (MrPool *pool, const MrNode *node)
{
  g_autoptr (GHashTable) seen = g_hash_table_new (g_str_hash, g_str_equal);
  GPtrArray *names = mr_pool_list (pool);

  for (guint i = 0; i < node->columns->len; i++)
    {
      char *name = g_array_index (node->columns, MrScopeColumn, i).name;

      g_hash_table_insert (seen, name, GINT_TO_POINTER (g_hash_table_contains (seen, name)));
    }
  for (guint i = 0; i < node->columns->len; i++)
    {
      const MrScopeColumn *column = &g_array_index (node->columns, MrScopeColumn, i);

      g_ptr_array_add (
          names, g_hash_table_lookup (seen, column->name) == NULL
                     ? column->name
                     : (char *) mr_pool_printf (pool, "%s.%s", column->qualifier, column->name));
    }
  return names;
}

static MrPlace *
choose_engine (MrPlanner *planner, GError **error)
{
  const char *name = planner->options->engine;
  MrPlace *place = name != NULL ? mr_planner_get_place (planner, name, error)
                                : mr_planner_get_engine (planner, NULL);

  if (name != NULL && place != NULL && place->driver->cluster == NULL)
    return mr_fail_null (
        error, MR_ERROR_INVALID,
        _ ("The connection “%s” leads to no cluster, and so cannot be the engine of "
           "a query. Name one that starts with trino://, or none."),
        name);
  return place;
}

static void
turn_into_page (MrPlanner *planner, MrRel *rel, const GPtrArray *names)
{
  const GArray *parameters = planner->options->page;
  GPtrArray *after = mr_pool_list (planner->pool);
  MrPlan *plan = planner->plan;
  const char *sql;

  for (guint i = 0; i < parameters->len; i++)
    {
      MrExpr *parameter = mr_pool_expr (planner->pool, mr_expr_new (MR_EXPR_PARAMETER));

      parameter->name = g_strdup (g_array_index (parameters, MrField, i).name);
      parameter->type = g_array_index (parameters, MrField, i).type;
      g_ptr_array_add (after, parameter);
    }
  sql = mr_rel_to_page_sql (rel, plan->rows->place->driver->syntax, names, after);
  plan->paged = sql != NULL;
  if (plan->paged)
    plan->rows->sql = sql;
}

static gboolean
add_rows (MrPlanner *planner, MrRel *rel, const GPtrArray *names, guint limit, GError **error)
{
  MrPlace *engine = choose_engine (planner, error);
  MrPlan *plan = planner->plan;

  if (engine == NULL)
    return FALSE;
  mr_settle_shared_ties (mr_pool_list_of (planner->pool, rel, NULL));
  rel = mr_optimize (rel, error);
  if (rel == NULL || !mr_planner_note_reads (planner, rel, error))
    return FALSE;
  plan->monotone = is_monotone (rel);
  plan->rows = mr_planner_flow_direct (planner, rel, names, engine);
  /* A plain query has no LIMIT. Like a file, it is read only as far as is needed. */
  if (plan->rows != NULL && (plan->rows->file != NULL || plan->rows->place->driver->is_plain))
    return TRUE;
  if (plan->rows != NULL && planner->options->page != NULL)
    turn_into_page (planner, rel, names);
  if (plan->paged)
    return TRUE;
  plan->rows = mr_planner_flow (planner, limit > 0 ? mr_rel_sort (rel, NULL, limit, 0) : rel, names,
                                engine, error);
  return plan->rows != NULL;
}

/* Returns: the rows at @node, which at a target are those that pass its rules. */
static MrRel *
lower_shown (MrPlanner *planner, const MrNode *node, const char *branch, GError **error)
{
  MrLowering *lowering = mr_lowering_new (planner->pool);
  const MrDatastore *datastore = node->datastore;
  MrTargetPlan *target;

  if (node->component->kind != MR_COMPONENT_TARGET || datastore == NULL
      || (datastore->rules->len == 0 && !mr_datastore_rejects_bad_rows (datastore)))
    {
      MrRel *rel = mr_lower (lowering, node, branch);

      return mr_lowering_check (lowering, error) ? rel : NULL;
    }
  target = mr_target_plan_new (planner, lowering, node, error);
  if (target == NULL || !mr_judge_result (target, error))
    return NULL;
  return mr_rel_project (
      target->result, mr_pool_slice (planner->pool, target->result->columns, 0, node->columns->len),
      NULL);
}

MrPlan *
mr_plan_new_rewritten (const MrProject *project, const MrMapping *mapping, const char *component,
                       guint limit, const MrPlanOptions *options, MrRelRewrite rewrite,
                       gpointer data, GError **error)
{
  MrPlanner *planner = mr_planner_new (project, options);
  g_autoptr (MrPlan) plan = planner->plan;
  MrAnalysis *analysis = mr_planner_enter (planner, mapping);
  const MrNode *node = find_node (analysis, component, error);
  const char *dot = component != NULL ? strchr (component, '.') : NULL;
  const char *branch = dot != NULL ? dot + 1 : NULL;
  MrRel *rel;

  if (node == NULL || !check_node (analysis, node, error)
      || (branch != NULL && !check_branch (node, branch, error)))
    return NULL;
  rel = lower_shown (planner, node, branch, error);
  if (rel != NULL && rewrite != NULL && (rel = rewrite (planner, rel, data)) == NULL)
    return NULL;
  if (rel == NULL || !add_rows (planner, rel, name_columns (plan->pool, node), limit, error))
    return mr_planner_blame (planner, error);
  return g_steal_pointer (&plan);
}

MrPlan *
mr_plan_new_for_rows (const MrProject *project, const MrMapping *mapping, const char *component,
                      guint limit, const MrPlanOptions *options, GError **error)
{
  return mr_plan_new_rewritten (project, mapping, component, limit, options, NULL, NULL, error);
}
