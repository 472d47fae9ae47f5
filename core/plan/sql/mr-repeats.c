#include "plan/sql/mr-repeats.h"

#include "plan/optimizer/mr-optimizer.h"

/* Searching by an index that the statistics do not show may beat reading so many rows for each. */
#define MAX_ROWS_PER_SEARCH 100

/* Returns: (nullable): the table whose rows @rel only filters and computes on. A view is none, as
 * it may cost anything, and give other rows each time. */
static const MrRel *
find_table (const MrRel *rel)
{
  while (rel->kind == MR_REL_FILTER || rel->kind == MR_REL_PROJECT)
    rel = mr_rel_input (rel, 0);
  if (rel->kind == MR_REL_SCAN)
    return mr_properties_get_boolean (rel->datastore->object.properties, "view") ? NULL : rel;
  return rel->kind == MR_REL_TABLE && rel->state == NULL ? rel : NULL;
}

static gboolean
counts_partition (const MrExpr *call)
{
  const MrWindow *over = call->over;

  return mr_expr_is_call (call, "count") && call->args->len == 0 && call->filter == NULL
         && over->partition->len > 0 && over->order->len == 0 && over->mode == MR_FRAME_RANGE
         && over->start == MR_BOUND_UNBOUNDED_PRECEDING && over->exclusion == MR_EXCLUDE_NOTHING;
}

/* A window sorts all columns. Here only the keys are sorted, and those that repeat are looked up.
 */
static MrRel *
count_by_lookup (MrRel *window)
{
  MrPool *pool = window->pool;
  MrRel *input = mr_rel_input (window, 0);
  const MrRel *table = find_table (input);
  MrRel *joined = input;
  GPtrArray *exprs = mr_pool_concat (pool, input->columns, NULL);
  MrExpr *one = mr_pool_integer (pool, 1);

  /* Rows that an index finds may be taken for so few that they get no index to look up by. */
  if (table == NULL || (table->kind == MR_REL_SCAN && mr_rel_contains (input, MR_REL_FILTER)))
    return window;
  for (guint i = 0; i < window->exprs->len; i++)
    {
      const MrExpr *call = window->exprs->pdata[i];
      const GPtrArray *keys = call->over->partition;
      MrRel *counted;
      MrExpr *count;

      if (!counts_partition (call))
        return window;
      counted = mr_rel_aggregate (input, keys,
                                  mr_pool_list_of (pool, mr_pool_call (pool, "count", NULL), NULL));
      count = mr_rel_last_column (counted);
      joined = mr_rel_join (MR_JOIN_LEFT, joined,
                            mr_rel_filter (counted, mr_pool_call (pool, ">", count, one, NULL)),
                            mr_pool_same (pool, keys, counted->columns));
      g_ptr_array_add (exprs,
                       mr_pool_call (pool, "coalesce", mr_rel_last_column (joined), one, NULL));
    }
  return mr_rel_project_as (joined, exprs, window->columns);
}

static gboolean
are_harmless (const GPtrArray *exprs)
{
  for (guint i = 0; i < exprs->len; i++)
    if (!mr_expr_is_harmless (exprs->pdata[i]))
      return FALSE;
  return TRUE;
}

/* Whether nothing fails on the way from its table to @rel. */
static gboolean
is_harmless (const MrRel *rel)
{
  for (; rel->inputs->len > 0; rel = mr_rel_input (rel, 0))
    if (rel->kind == MR_REL_FILTER ? !mr_expr_is_harmless (rel->condition)
                                   : !are_harmless (rel->exprs))
      return FALSE;
  return TRUE;
}

/* Whether the database would have to index @table for the while, to search it for @join. */
static gboolean
lacks_index (MrPlanner *self, const MrRel *join, const MrRel *table)
{
  const MrEstimate *whole;

  if (table->kind == MR_REL_TABLE)
    return TRUE;
  self->plan->weighs = TRUE;
  if (self->options->statistics == NULL)
    return FALSE;
  whole = mr_planner_estimate (self, table);
  for (guint i = 0; i < table->columns->len; i++)
    if (mr_estimate_get_spread (whole, table->columns->pdata[i]).indexed)
      return FALSE;
  return whole->rows >= MR_FEW_ROWS
         && whole->rows
                <= MAX_ROWS_PER_SEARCH * mr_planner_estimate (self, mr_rel_input (join, 0))->rows;
}

/* That index would take each row, in no order. Here it takes each key once, in order. */
static MrRel *
search_distinct (MrPlanner *self, MrRel *join)
{
  MrPool *pool = join->pool;
  MrRel *left = mr_rel_input (join, 0);
  MrRel *right = mr_rel_input (join, 1);
  const MrRel *table = find_table (right);
  MrJoinTerms terms = mr_rel_split_condition (left, right, join->condition);
  GPtrArray *operators = mr_join_terms_list_operators (pool, &terms);
  GPtrArray *conjuncts = mr_pool_concat (pool, terms.left_only, NULL);

  right = mr_rel_filter (right, mr_pool_and (pool, terms.right_only));
  if (table == NULL || join->driven || terms.equalities->len == 0 || terms.mixed->len > 0
      || !is_harmless (right) || !are_harmless (terms.right)
      || mr_rel_is_unique (right, terms.right) || !lacks_index (self, join, table))
    return join;
  right = mr_rel_aggregate (right, terms.right, NULL);
  for (guint i = 0; i < operators->len; i++)
    g_ptr_array_add (conjuncts, mr_pool_call (pool, operators->pdata[i], terms.left->pdata[i],
                                              right->columns->pdata[i], NULL));
  join = mr_rel_copy (join, mr_pool_list_of (pool, left, right, NULL));
  join->condition = mr_pool_and (pool, conjuncts);
  return join;
}

static MrRel *
rewrite (MrPlanner *self, MrRel *rel)
{
  for (guint i = 0; i < rel->inputs->len; i++)
    {
      MrRel *input = rewrite (self, mr_rel_input (rel, i));
      GPtrArray *inputs;

      if (input == mr_rel_input (rel, i))
        continue;
      inputs = mr_pool_concat (self->pool, rel->inputs, NULL);
      inputs->pdata[i] = input;
      rel = mr_rel_copy (rel, inputs);
    }
  if (rel->kind == MR_REL_WINDOW)
    return count_by_lookup (rel);
  if (rel->kind == MR_REL_JOIN && (rel->join == MR_JOIN_SEMI || rel->join == MR_JOIN_ANTI))
    return search_distinct (self, rel);
  return rel;
}

/* The SQL of a plan that keeps state is a part of its design, which statistics must not change. */
MrRel *
mr_planner_group_keys (MrPlanner *self, MrRel *rel, const MrPlace *place)
{
  return place->driver->syntax->repeated_row != NULL && self->plan->engine == NULL
                 && mr_planner_allows (self, NULL, MR_OPTIMIZE_GROUPING)
             ? rewrite (self, rel)
             : rel;
}
