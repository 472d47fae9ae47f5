#include "plan/rel/mr-alternatives.h"

/* Each alternative reads both sides again, which multiplies along a chain of such joins. */
#define MAX_NODES_WRITTEN_OUT 400

static guint
count_nodes (const MrRel *rel, guint most)
{
  guint count = 1;

  for (guint i = 0; i < rel->inputs->len && count <= most; i++)
    count += count_nodes (mr_rel_input (rel, i), most - count);
  return count;
}

static void
add_operands (MrExpr *expr, GPtrArray *operands)
{
  if (!mr_expr_is_call (expr, "or"))
    g_ptr_array_add (operands, expr);
  else
    for (guint i = 0; i < expr->args->len; i++)
      add_operands (expr->args->pdata[i], operands);
}

/* One that compares no pair of rows gives all the pairs that it tries. */
static gboolean
are_quick (const MrRel *join, const GPtrArray *alternatives)
{
  gboolean equates = FALSE;

  for (guint i = 0; i < alternatives->len; i++)
    {
      MrJoinTerms terms = mr_rel_split_condition (mr_rel_input (join, 0), mr_rel_input (join, 1),
                                                  alternatives->pdata[i]);

      if (terms.equalities->len == 0 && terms.mixed->len > 0)
        return FALSE;
      equates |= terms.equalities->len > 0;
    }
  return equates;
}

/* Returns: (nullable): the alternatives, and in @out_rest the conjuncts that go with each. */
static GPtrArray *
find_alternatives (const MrRel *join, GPtrArray **out_rest)
{
  MrPool *pool = join->pool;
  MrJoinTerms terms =
      mr_rel_split_condition (mr_rel_input (join, 0), mr_rel_input (join, 1), join->condition);

  for (guint i = 0; terms.equalities->len == 0 && i < terms.mixed->len; i++)
    {
      GPtrArray *alternatives = mr_pool_list (pool);
      guint most;

      add_operands (terms.mixed->pdata[i], alternatives);
      most = MAX_NODES_WRITTEN_OUT / alternatives->len;
      if (are_quick (join, alternatives) && count_nodes (join, most) <= most)
        {
          g_ptr_array_remove_index (terms.mixed, i);
          *out_rest = mr_join_terms_list_others (pool, &terms);
          return alternatives;
        }
    }
  return NULL;
}

static MrRel *
join_on (const MrRel *like, MrJoinKind kind, MrRel *left, MrExpr *alternative,
         const GPtrArray *rest)
{
  MrPool *pool = like->pool;
  MrRel *join = mr_rel_join (
      kind, left, mr_rel_input (like, 1),
      mr_pool_and (pool, mr_pool_concat (pool, mr_pool_conjuncts (pool, alternative), rest)));

  join->name = like->name;
  return join;
}

static MrRel *
pad (MrRel *unmatched, const MrRel *right)
{
  MrPool *pool = right->pool;
  GPtrArray *values = mr_pool_concat (pool, unmatched->columns, NULL);

  for (guint i = 0; i < right->columns->len; i++)
    g_ptr_array_add (values, mr_pool_null (pool, ((MrExpr *) right->columns->pdata[i])->type));
  return mr_rel_project (unmatched, values, NULL);
}

/* A pair, or a left row of a semi join, counts under the first alternative that it meets. */
static MrRel *
split (MrRel *join, const GPtrArray *alternatives, const GPtrArray *rest)
{
  MrPool *pool = join->pool;
  MrRel *left = mr_rel_input (join, 0), *unmatched = left, *united;
  GPtrArray *not_earlier = mr_pool_concat (pool, rest, NULL);
  GPtrArray *arms = mr_pool_list (pool);

  for (guint i = 0; i < alternatives->len; i++)
    {
      MrExpr *alternative = alternatives->pdata[i];

      if (join->join == MR_JOIN_SEMI)
        g_ptr_array_add (arms, join_on (join, MR_JOIN_SEMI, unmatched, alternative, rest));
      else if (join->join != MR_JOIN_ANTI)
        g_ptr_array_add (arms, join_on (join, MR_JOIN_INNER, left, alternative, not_earlier));
      g_ptr_array_add (
          not_earlier,
          mr_pool_call (pool, "not", mr_pool_call (pool, "is true", alternative, NULL), NULL));
      unmatched = join_on (join, MR_JOIN_ANTI, unmatched, alternative, rest);
    }
  if (join->join == MR_JOIN_ANTI)
    return unmatched;
  if (join->join == MR_JOIN_LEFT)
    g_ptr_array_add (arms, pad (unmatched, mr_rel_input (join, 1)));
  united = mr_rel_union (arms);
  return mr_rel_project_as (united, united->columns, join->columns);
}

MrRel *
mr_split_alternatives (MrRel *rel)
{
  GPtrArray *inputs = NULL, *alternatives, *rest;

  /* The step of a recursion may read the previous round only once. */
  if (rel->kind == MR_REL_RECURSIVE)
    return rel;
  for (guint i = 0; i < rel->inputs->len; i++)
    {
      MrRel *input = mr_split_alternatives (mr_rel_input (rel, i));

      if (input == mr_rel_input (rel, i))
        continue;
      if (inputs == NULL)
        inputs = mr_pool_concat (rel->pool, rel->inputs, NULL);
      inputs->pdata[i] = input;
    }
  if (inputs != NULL)
    rel = mr_rel_copy (rel, inputs);
  if (rel->kind != MR_REL_JOIN || rel->order != NULL || rel->driven
      || (alternatives = find_alternatives (rel, &rest)) == NULL)
    return rel;
  return split (rel, alternatives, rest);
}
