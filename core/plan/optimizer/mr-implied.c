/* Filters that follow from others: if a = b and a < 5, then b < 5. A database sees that for itself,
 * but not where a and b lie in different ones. */
#include "plan/optimizer/mr-optimizer.h"
#include "plan/rel/mr-optimize.h"

#define MAX_FACTS 64

static const char *const comparisons[] = { "=", "<>", "<", "<=", ">", ">=", "between", "in", NULL };

/* Whether @expr only compares columns with constants, so that equal values fare alike in it. */
static gboolean
only_compares (MrPool *pool, const MrExpr *expr)
{
  gboolean logical = mr_expr_is_call (expr, "and") || mr_expr_is_call (expr, "or")
                     || mr_expr_is_call (expr, "not");

  if (!logical && (expr->kind != MR_EXPR_CALL || !g_strv_contains (comparisons, expr->name)))
    return FALSE;
  for (guint i = 0; i < expr->args->len; i++)
    {
      MrExpr *arg = expr->args->pdata[i];

      if (logical ? !only_compares (pool, arg)
                  : arg->kind != MR_EXPR_COLUMN && mr_pool_used_columns (pool, arg)->len > 0)
        return FALSE;
    }
  return TRUE;
}

static void
add_fact (GPtrArray *facts, MrExpr *fact)
{
  if (facts->len < MAX_FACTS && mr_exprs_find (facts, fact) < 0)
    g_ptr_array_add (facts, fact);
}

/* Adds to @out each of @facts that is about an item of @from, restated for that of @to. */
static void
restate (MrPool *pool, const GPtrArray *facts, const GPtrArray *from, const GPtrArray *to,
         GPtrArray *out)
{
  for (guint i = 0; facts->len > 0 && i < from->len; i++)
    {
      MrExpr *column = from->pdata[i];
      MrExpr *other = to->pdata[i];
      MrSlots *slots;

      if (column->kind != MR_EXPR_COLUMN || other->kind != MR_EXPR_COLUMN
          || column->type.kind != other->type.kind)
        continue;
      slots = mr_slots_new (pool);
      mr_slots_set (slots, column, other);
      for (guint f = 0; f < facts->len; f++)
        if (mr_slots_cover (slots, facts->pdata[f]))
          add_fact (out, mr_pool_substitute (pool, facts->pdata[f], slots));
    }
}

static MrJoinTerms
split (const MrRel *join)
{
  return mr_rel_split_condition (mr_rel_input (join, 0), mr_rel_input (join, 1), join->condition);
}

/* Returns: conditions on one column each that all rows of @rel meet. */
static GPtrArray *
list_facts (const MrRel *rel)
{
  MrPool *pool = rel->pool;
  GPtrArray *facts, *more;
  MrJoinTerms terms;

  if (rel->inputs->len == 0 || rel->kind == MR_REL_UNION || rel->kind == MR_REL_RECURSIVE)
    return mr_pool_list (pool);
  facts = list_facts (mr_rel_input (rel, 0));
  if (rel->kind == MR_REL_PROJECT || rel->kind == MR_REL_AGGREGATE)
    {
      restate (pool, facts, rel->exprs, rel->columns, more = mr_pool_list (pool));
      return more;
    }
  more = mr_pool_conjuncts (pool, rel->kind == MR_REL_FILTER ? rel->condition : NULL);
  for (guint i = 0; i < more->len; i++)
    if (only_compares (pool, more->pdata[i])
        && mr_pool_used_columns (pool, more->pdata[i])->len == 1)
      add_fact (facts, more->pdata[i]);
  if (rel->kind != MR_REL_JOIN || rel->join != MR_JOIN_INNER)
    return facts;
  terms = split (rel);
  more = list_facts (mr_rel_input (rel, 1));
  restate (pool, facts, terms.left, terms.right, more);
  restate (pool, more, terms.right, terms.left, facts);
  return mr_pool_concat (pool, facts, more);
}

/* Returns: @input, filtered by those of @implied that it is not yet @known to meet. */
static MrRel *
add_filters (MrPlanner *self, MrRel *input, const GPtrArray *known, const GPtrArray *implied)
{
  GPtrArray *added = mr_pool_list (self->pool);

  for (guint i = 0; i < implied->len; i++)
    if (mr_exprs_find (known, implied->pdata[i]) < 0)
      g_ptr_array_add (added, implied->pdata[i]);
  if (added->len == 0)
    return input;
  self->plan->optimizations |= MR_OPTIMIZE_IMPLIED;
  return mr_push_filters (mr_rel_filter (input, mr_pool_and (self->pool, added)));
}

static GPtrArray *
filter_sides (MrPlanner *self, const MrRel *join)
{
  MrPool *pool = self->pool;
  MrJoinTerms terms = split (join);
  GPtrArray *left = list_facts (mr_rel_input (join, 0));
  GPtrArray *right = list_facts (mr_rel_input (join, 1));
  GPtrArray *for_left = mr_pool_list (pool);
  GPtrArray *for_right = mr_pool_list (pool);

  restate (pool, left, terms.left, terms.right, for_right);
  if (join->join == MR_JOIN_INNER || join->join == MR_JOIN_SEMI)
    restate (pool, right, terms.right, terms.left, for_left);
  return mr_pool_list_of (pool, add_filters (self, mr_rel_input (join, 0), left, for_left),
                          add_filters (self, mr_rel_input (join, 1), right, for_right), NULL);
}

/* Whether @filter drops each row that the left join beneath it pads with NULLs. */
static gboolean
drops_padding (const MrRel *filter)
{
  const MrRel *join = mr_rel_input (filter, 0);
  GPtrArray *conjuncts = mr_pool_conjuncts (filter->pool, filter->condition);

  if (join->kind != MR_REL_JOIN || join->join != MR_JOIN_LEFT || join->order != NULL)
    return FALSE;
  for (guint i = 0; i < conjuncts->len; i++)
    {
      const MrExpr *conjunct = conjuncts->pdata[i];

      if (conjunct->kind == MR_EXPR_CALL && g_strv_contains (comparisons, conjunct->name)
          && mr_exprs_find (mr_rel_input (join, 1)->columns, conjunct->args->pdata[0]) >= 0)
        return TRUE;
    }
  return FALSE;
}

MrRel *
mr_planner_imply_filters (MrPlanner *self, MrRel *rel, MrPlace *engine)
{
  GPtrArray *inputs;

  if (rel->inputs->len == 0 || rel->kind == MR_REL_RECURSIVE
      || mr_planner_find_home (self, rel, engine) != NULL)
    return rel;
  if (rel->kind == MR_REL_FILTER && drops_padding (rel))
    {
      MrRel *join = mr_rel_input (rel, 0);

      join = mr_rel_join (MR_JOIN_INNER, mr_rel_input (join, 0), mr_rel_input (join, 1),
                          join->condition);
      self->plan->optimizations |= MR_OPTIMIZE_IMPLIED;
      return mr_planner_imply_filters (self, mr_push_filters (mr_rel_filter (join, rel->condition)),
                                       engine);
    }
  inputs = rel->kind == MR_REL_JOIN ? filter_sides (self, rel)
                                    : mr_pool_concat (self->pool, rel->inputs, NULL);
  for (guint i = 0; i < inputs->len; i++)
    inputs->pdata[i] = mr_planner_imply_filters (self, inputs->pdata[i], engine);
  return mr_rel_copy (rel, inputs);
}
