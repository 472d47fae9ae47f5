/* How each operator follows changes to its inputs. Joins and aggregates have files of their own. */
#include "plan/delta/mr-delta-detour.h"

/* Makes the rows of a node from those of its input. */
typedef struct
{
  MrRel *rel;
  MrExpr *condition;   /* (nullable): applies to its output */
  const GArray *order; /* (nullable): only the first @limit input rows in this order matter */
  gint64 limit;
} Recipe;

static MrRel *
cook (const Recipe *recipe, MrRel *input)
{
  return mr_rel_filter (mr_rel_copy (recipe->rel, mr_pool_list_of (input->pool, input, NULL)),
                        recipe->condition);
}

/* Keeps rows in a state, where @fresh takes the place of those that match a row of @touched. */
static MrKept
replace_rows (MrPlanner *planner, MrState *state, MrRel *fresh, MrRel *touched, const MrKeys *keys,
              GPtrArray *needs)
{
  MrPool *pool = planner->pool;
  const char *name = state->table->title;
  const GPtrArray *columns = fresh->columns;
  MrKept kept = { mr_state_read (state, planner, columns), NULL, needs };
  GPtrArray *held = needs;
  MrRel *old = keys->keys->len > 0 ? mr_probe (planner, touched, kept.now, keys) : kept.now;
  MrRel *both;

  fresh =
      mr_planner_hold (planner, mr_pool_printf (pool, _ ("Compute %s again"), name), fresh, &held);
  both = mr_rel_union (
      mr_pool_list_of (pool, mr_delta_new (fresh, columns, mr_pool_integer (pool, 1)),
                       mr_delta_new (old, columns, mr_pool_integer (pool, -1)), NULL));
  both = mr_rel_project_as (
      both, both->columns,
      mr_pool_concat (pool, columns, mr_pool_list_of (pool, mr_planner_new_count (planner), NULL)));
  kept.delta = mr_planner_hold (planner, mr_pool_printf (pool, _ ("Find the changes of %s"), name),
                                mr_delta_fold (both), &kept.needs);
  mr_state_replace (state, planner, columns, touched, keys, fresh, kept.needs);
  return kept;
}

static MrKept
keep_recipe (MrPlanner *planner, const Recipe *recipe, MrKept input, const GPtrArray *partition)
{
  MrPool *pool = planner->pool;
  MrRel *rel = recipe->rel;
  GPtrArray *keys = mr_pool_concat (pool, partition, NULL);
  MrKeys lookup = { mr_pool_list (pool), keys };
  MrRel *touched = mr_rel_unit (pool);
  MrRel *all, *rows;
  MrState *state;
  MrKept kept;

  input = recipe->order != NULL ? mr_kept_extend (input, keys)
                                : mr_kept_index (planner, input, keys, FALSE, FALSE);
  all = mr_rel_with_a_column (cook (recipe, input.now));
  state = mr_state_new (planner, rel->name, all->columns, NULL, all);
  kept = (MrKept){ mr_state_read (state, planner, all->columns) };
  if (input.delta == NULL)
    return mr_kept_project (kept, rel->columns, rel->columns);

  if (keys->len > 0)
    {
      GPtrArray *needs = input.needs;

      touched = mr_planner_hold (
          planner, mr_pool_printf (pool, _ ("Find the partitions of %s that changed"), rel->name),
          mr_rel_aggregate (input.delta, keys, NULL), &needs);
      lookup.values = touched->columns;
    }
  rows = recipe->order != NULL ? mr_probe_first (planner, MR_JOIN_INNER, touched, input, &lookup,
                                                 recipe->order, recipe->limit)
         : keys->len > 0       ? mr_probe (planner, touched, input.now, &lookup)
                               : input.now;
  rows = mr_rel_with_a_column (cook (recipe, mr_rel_project (rows, input.now->columns, NULL)));
  if (rel->kind == MR_REL_AGGREGATE)
    lookup.keys = mr_pool_slice (pool, rel->columns, 0, rel->n_groups);
  kept = replace_rows (planner, state, mr_rel_project_as (rows, rows->columns, all->columns),
                       touched, &lookup, input.needs);
  return mr_kept_project (kept, rel->columns, rel->columns);
}

MrKept
mr_keep_by_partition (MrPlanner *planner, MrRel *rel, MrKept input, const GPtrArray *partition)
{
  if (partition->len > 0)
    mr_planner_note (
        planner, rel->name,
        _ ("each partition that a change touches is computed again, at a cost that grows "
           "with that partition. Its rows are kept."));
  else
    mr_planner_note (
        planner, rel->name,
        _ ("it has no partitions, so any change computes it again in full. Its rows are kept."));
  return keep_recipe (planner, &(Recipe){ rel }, input, partition);
}

static MrKept
keep_first_rows (MrPlanner *planner, const Recipe *recipe, const GPtrArray *partition)
{
  MrKept input = mr_keep (planner, mr_rel_input (recipe->rel, 0));

  mr_planner_note (planner, recipe->rel->name,
                   _ ("the first rows are read from an index on its order, and kept."));
  return keep_recipe (planner, recipe, input, partition);
}

/* Returns: what every call of a window is partitioned by. */
static GPtrArray *
common_partition (const MrRel *window)
{
  GPtrArray *common =
      mr_pool_concat (window->pool, ((MrExpr *) window->exprs->pdata[0])->over->partition, NULL);

  for (guint i = 1; i < window->exprs->len; i++)
    for (guint p = common->len; p-- > 0;)
      if (mr_exprs_find (((MrExpr *) window->exprs->pdata[i])->over->partition, common->pdata[p])
          < 0)
        g_ptr_array_remove_index (common, p);
  return common;
}

/* Returns: the highest row number that @conjunct lets through, or 0 if it is no such bound. */
static gint64
bound_of (const MrExpr *conjunct, const MrExpr *number)
{
  const MrExpr *bound;

  if (!mr_expr_is_call (conjunct, "=") && !mr_expr_is_call (conjunct, "<=")
      && !mr_expr_is_call (conjunct, "<"))
    return 0;
  bound = conjunct->args->pdata[1];
  if (!mr_expr_equal (conjunct->args->pdata[0], number) || bound->kind != MR_EXPR_LITERAL
      || bound->value->kind != MR_KIND_INTEGER)
    return 0;
  return MAX (bound->value->integer, 0);
}

static MrKept
keep_filter (MrPlanner *planner, MrRel *rel)
{
  MrRel *input = mr_rel_input (rel, 0);
  const MrExpr *call =
      input->kind == MR_REL_WINDOW && input->exprs->len == 1 ? input->exprs->pdata[0] : NULL;
  GPtrArray *conjuncts = mr_pool_conjuncts (rel->pool, rel->condition);

  for (guint i = 0; call != NULL && mr_expr_is_call (call, "row_number") && i < conjuncts->len; i++)
    {
      Recipe recipe = { input, conjuncts->pdata[i], call->over->order,
                        bound_of (conjuncts->pdata[i], mr_rel_last_column (input)) };

      if (recipe.limit > 0)
        return mr_kept_filter (keep_first_rows (planner, &recipe, call->over->partition),
                               rel->condition);
    }
  return mr_kept_filter (mr_keep (planner, input), rel->condition);
}

static MrKept
keep_sort (MrPlanner *planner, MrRel *rel)
{
  MrPool *pool = planner->pool;

  if (rel->limit == MR_NO_LIMIT && rel->offset == 0)
    return mr_keep (planner, mr_rel_input (rel, 0));
  if (rel->limit > MR_NO_LIMIT - rel->offset - 1)
    return mr_keep_by_partition (planner, rel, mr_keep (planner, mr_rel_input (rel, 0)),
                                 mr_pool_list (pool));
  return keep_first_rows (planner, &(Recipe){ rel, NULL, rel->order, rel->limit + rel->offset },
                          mr_pool_list (pool));
}

static MrKept
keep_union (MrPlanner *planner, MrRel *rel)
{
  MrPool *pool = planner->pool;
  GPtrArray *nows = mr_pool_list (pool);
  GPtrArray *deltas = mr_pool_list (pool);
  MrKept kept = { .needs = mr_pool_list (pool) };

  for (guint i = 0; i < rel->inputs->len; i++)
    {
      MrKept input = mr_keep (planner, mr_rel_input (rel, i));

      g_ptr_array_add (nows, input.now);
      if (input.delta != NULL)
        {
          g_ptr_array_add (deltas, input.delta);
          g_ptr_array_extend (kept.needs, input.needs, NULL, NULL);
        }
    }
  kept.now = mr_rel_copy (rel, nows);
  if (deltas->len > 0)
    {
      MrRel *all = mr_rel_union (deltas);

      kept.delta = mr_rel_project_as (
          all, all->columns,
          mr_pool_concat (pool, rel->columns,
                          mr_pool_list_of (pool, mr_planner_new_count (planner), NULL)));
    }
  return kept;
}

/* Returns: @rel over the replicas, adding what they change by to @needs. */
static MrRel *
over_replicas (MrPlanner *planner, MrRel *rel, GPtrArray *needs)
{
  GPtrArray *inputs = mr_pool_list (planner->pool);

  if (rel->kind == MR_REL_SCAN || rel->kind == MR_REL_NATIVE)
    {
      MrKept replica = mr_feeds_read (planner, rel);

      g_ptr_array_extend (needs, replica.needs, NULL, NULL);
      return replica.now;
    }
  for (guint i = 0; i < rel->inputs->len; i++)
    g_ptr_array_add (inputs, over_replicas (planner, mr_rel_input (rel, i), needs));
  return mr_rel_copy (rel, inputs);
}

static gboolean
find_clock (MrExpr *expr, gpointer found)
{
  if (expr->kind == MR_EXPR_PARAMETER && g_str_equal (expr->name, MR_PARAMETER_NOW))
    *(gboolean *) found = TRUE;
  return TRUE;
}

static void
find_clock_in (const GPtrArray *exprs, gboolean *found)
{
  for (guint i = 0; exprs != NULL && i < exprs->len; i++)
    mr_expr_walk (exprs->pdata[i], find_clock, found);
}

static gboolean
reads_clock (const MrRel *rel, gboolean deep)
{
  gboolean found = FALSE;

  for (guint i = 0; rel->kind == MR_REL_VALUES && i < rel->exprs->len; i++)
    find_clock_in (rel->exprs->pdata[i], &found);
  find_clock_in (rel->kind != MR_REL_VALUES ? rel->exprs : NULL, &found);
  for (guint i = 0; rel->order != NULL && i < rel->order->len; i++)
    mr_expr_walk (g_array_index (rel->order, MrOrder, i).expr, find_clock, &found);
  if (rel->condition != NULL)
    mr_expr_walk (rel->condition, find_clock, &found);
  for (guint i = 0; deep && !found && i < rel->inputs->len; i++)
    found = reads_clock (mr_rel_input (rel, i), TRUE);
  return found;
}

/* For what no rule can follow: all of @rel is computed again from the replicas. */
static MrKept
keep_whole (MrPlanner *planner, MrRel *rel)
{
  MrPool *pool = planner->pool;
  gboolean timed = reads_clock (rel, TRUE);
  GPtrArray *needs = mr_pool_list (pool);
  MrRel *all = mr_rel_with_a_column (over_replicas (planner, rel, needs));
  MrState *state = mr_state_new (planner, rel->name, all->columns, NULL, all);
  MrKeys none = { mr_pool_list (pool), mr_pool_list (pool) };

  mr_planner_note (
      planner, rel->name, "%s",
      timed ? _ (
          "it reads the clock, so it is computed again in full in every cycle, and on a timer.")
            : _ ("it is recursive, so any change to its sources computes it again in full."));
  planner->plan->timed |= timed;
  return mr_kept_project (replace_rows (planner, state, all, NULL, &none, timed ? NULL : needs),
                          rel->columns, rel->columns);
}

gboolean
mr_rel_is_kept_whole (const MrRel *rel)
{
  /* A filter over a window would otherwise take the window's clock past this check. */
  return rel->kind == MR_REL_RECURSIVE || reads_clock (rel, FALSE)
         || (rel->kind == MR_REL_FILTER && reads_clock (mr_rel_input (rel, 0), FALSE));
}

static MrKept
keep_node (MrPlanner *planner, MrRel *rel)
{
  if (mr_rel_is_kept_whole (rel))
    return keep_whole (planner, rel);
  if (mr_detour_is_needed (planner, rel))
    return mr_keep_by_detour (planner, rel);
  switch (rel->kind)
    {
    case MR_REL_SCAN:
    case MR_REL_NATIVE:
      return mr_feeds_read (planner, rel);
    case MR_REL_FILTER:
      return keep_filter (planner, rel);
    case MR_REL_PROJECT:
      return mr_kept_project (mr_keep (planner, mr_rel_input (rel, 0)), rel->exprs, rel->columns);
    case MR_REL_JOIN:
      return mr_keep_join (planner, rel);
    case MR_REL_AGGREGATE:
      return mr_keep_aggregate (planner, rel, mr_keep (planner, mr_rel_input (rel, 0)));
    case MR_REL_UNION:
      return keep_union (planner, rel);
    case MR_REL_WINDOW:
      return mr_keep_by_partition (planner, rel, mr_keep (planner, mr_rel_input (rel, 0)),
                                   common_partition (rel));
    case MR_REL_SORT:
      return keep_sort (planner, rel);
    default:
      return (MrKept){ rel };
    }
}

MrKept
mr_keep (MrPlanner *planner, MrRel *rel)
{
  MrKept kept = keep_node (planner, rel);

  kept.now = mr_rel_copy (kept.now, NULL);
  kept.now->name = rel->name;
  return kept;
}
