#include "plan/rel/mr-optimize.h"

#include "base/mr-error.h"
#include "plan/rel/mr-alternatives.h"
#include "plan/rel/mr-compose.h"

/* Moving a filter below an expression copies that expression into it. */
#define MAX_PUSHED_NODES 200

static MrRel *push (MrRel *rel, GPtrArray *conjuncts);
static MrRel *prune (MrRel *rel, MrSlots *needed, gboolean ordered);

static MrRel *
over (const MrRel *rel, MrRel *input)
{
  return mr_rel_copy (rel, mr_pool_list_of (rel->pool, input, NULL));
}

static MrRel *
filter_all (MrRel *rel, const GPtrArray *conjuncts)
{
  return mr_rel_filter (rel, mr_pool_and (rel->pool, conjuncts));
}

typedef struct
{
  guint n_nodes;
  gboolean fails;
} Weight;

static gboolean
weigh (MrExpr *expr, gpointer data)
{
  Weight *weight = data;

  weight->fails |= mr_expr_is_call (expr, "fail");
  return ++weight->n_nodes <= MAX_PUSHED_NODES;
}

static Weight
weight_of (MrExpr *expr)
{
  Weight weight = { 0 };

  mr_expr_walk (expr, weigh, &weight);
  return weight;
}

/* Pushes the conjuncts that @below can restate into the only input, and keeps the rest above. */
static MrRel *
push_through (MrRel *rel, const GPtrArray *conjuncts, MrSlots *below)
{
  MrPool *pool = rel->pool;
  GPtrArray *moved = mr_pool_list (pool);
  GPtrArray *kept = mr_pool_list (pool);

  for (guint i = 0; i < conjuncts->len; i++)
    {
      MrExpr *conjunct = conjuncts->pdata[i];
      MrExpr *restated = below != NULL && mr_slots_cover (below, conjunct)
                             ? mr_pool_substitute (pool, conjunct, below)
                             : NULL;

      if (restated != NULL
          && weight_of (restated).n_nodes <= MAX (MAX_PUSHED_NODES, weight_of (conjunct).n_nodes))
        g_ptr_array_extend (moved, mr_pool_conjuncts (pool, restated), NULL, NULL);
      else
        g_ptr_array_add (kept, conjunct);
    }
  return filter_all (over (rel, push (mr_rel_input (rel, 0), moved)), kept);
}

/* Returns: the input's columns by which every call is partitioned. */
static MrSlots *
partition_columns (const MrRel *rel)
{
  const GPtrArray *columns = mr_rel_input (rel, 0)->columns;
  MrSlots *common = mr_slots_new (rel->pool);

  for (guint c = 0; c < columns->len; c++)
    {
      guint i = 0;

      while (
          i < rel->exprs->len
          && mr_exprs_find (((MrExpr *) rel->exprs->pdata[i])->over->partition, columns->pdata[c])
                 >= 0)
        i++;
      if (i == rel->exprs->len)
        mr_slots_set (common, columns->pdata[c], columns->pdata[c]);
    }
  return common;
}

static MrRel *
push_join (MrRel *rel, const GPtrArray *conjuncts)
{
  MrPool *pool = rel->pool;
  MrRel *left = mr_rel_input (rel, 0);
  MrRel *right = mr_rel_input (rel, 1);
  MrSlots *left_slots = mr_rel_get_slots (left);
  MrSlots *right_slots = mr_rel_get_slots (right);
  GPtrArray *own = mr_pool_conjuncts (pool, rel->condition);
  GPtrArray *all = mr_pool_concat (pool, own, conjuncts);
  GPtrArray *to_left = mr_pool_list (pool);
  GPtrArray *to_right = mr_pool_list (pool);
  GPtrArray *on = mr_pool_list (pool);
  GPtrArray *above = mr_pool_list (pool);
  gboolean inner = rel->join == MR_JOIN_INNER;
  MrRel *join;

  for (guint i = 0; i < all->len; i++)
    {
      MrExpr *conjunct = all->pdata[i];
      gboolean is_own = i < own->len;

      /* A check must see only the rows that come out. */
      if (!is_own && weight_of (conjunct).fails)
        g_ptr_array_add (above, conjunct);
      else if ((!is_own || inner || rel->join == MR_JOIN_SEMI)
               && mr_slots_cover (left_slots, conjunct))
        g_ptr_array_add (to_left, conjunct);
      else if ((is_own || inner) && mr_slots_cover (right_slots, conjunct))
        g_ptr_array_add (to_right, conjunct);
      else
        g_ptr_array_add (is_own || inner ? on : above, conjunct);
    }
  join =
      mr_rel_copy (rel, mr_pool_list_of (pool, push (left, to_left), push (right, to_right), NULL));
  join->condition = mr_pool_and (pool, on);
  return filter_all (join, above);
}

static MrRel *
push_inputs (MrRel *rel, const GPtrArray *conjuncts)
{
  MrPool *pool = rel->pool;
  GPtrArray *inputs = mr_pool_list (pool);

  for (guint i = 0; i < rel->inputs->len; i++)
    {
      MrRel *input = mr_rel_input (rel, i);
      MrSlots *below = mr_slots_new_for (pool, rel->columns, input->columns);

      g_ptr_array_add (inputs, push (input, mr_pool_substitute_all (pool, conjuncts, below)));
    }
  return mr_rel_copy (rel, inputs);
}

static gboolean
is_cut (const MrRel *sort)
{
  return sort->limit != MR_NO_LIMIT || sort->offset > 0;
}

static MrRel *
push (MrRel *rel, GPtrArray *conjuncts)
{
  MrPool *pool = rel->pool;

  if (mr_pool_is_exhausted (pool))
    return rel;
  switch (rel->kind)
    {
    case MR_REL_FILTER:
      /* The earlier filter goes first, as it may keep from the later one what would fail there. */
      return push (mr_rel_input (rel, 0),
                   mr_pool_concat (pool, mr_pool_conjuncts (pool, rel->condition), conjuncts));
    case MR_REL_PROJECT:
      return push_through (rel, conjuncts, mr_slots_new_for (pool, rel->columns, rel->exprs));
    case MR_REL_AGGREGATE:
      return push_through (
          rel, conjuncts,
          rel->n_groups == 0
              ? NULL
              : mr_slots_new_for (pool, mr_pool_slice (pool, rel->columns, 0, rel->n_groups),
                                  rel->exprs));
    case MR_REL_WINDOW:
      return push_through (rel, conjuncts, conjuncts->len > 0 ? partition_columns (rel) : NULL);
    case MR_REL_SORT:
      return push_through (rel, conjuncts, is_cut (rel) ? NULL : mr_rel_get_slots (rel));
    case MR_REL_JOIN:
      return push_join (rel, conjuncts);
    case MR_REL_UNION:
      return push_inputs (rel, conjuncts);
    case MR_REL_RECURSIVE:
      return filter_all (push_inputs (rel, mr_pool_list (pool)), conjuncts);
    default:
      return filter_all (rel, conjuncts);
    }
}

/* Returns: the items of @items whose column, at the same index from @first on, is needed. */
static GPtrArray *
pick (const MrRel *rel, const GPtrArray *items, guint first, MrSlots *needed)
{
  GPtrArray *picked = mr_pool_list (rel->pool);

  for (guint i = 0; i < items->len; i++)
    if (mr_slots_get (needed, rel->columns->pdata[first + i]) != NULL)
      g_ptr_array_add (picked, items->pdata[i]);
  return picked;
}

static MrSlots *
used_by (MrPool *pool, const GPtrArray *exprs, MrExpr *condition)
{
  MrSlots *used = mr_slots_new (pool);

  for (guint i = 0; i < exprs->len; i++)
    mr_slots_add_used (used, exprs->pdata[i]);
  mr_slots_add_used (used, condition);
  return used;
}

static MrRel *
prune_stored (MrRel *rel, MrSlots *needed)
{
  MrRel *copy = mr_rel_copy (rel, NULL);

  copy->columns = pick (rel, rel->columns, 0, needed);
  copy->stored = pick (rel, rel->stored, 0, needed);
  return copy;
}

static MrRel *
prune_project (MrRel *rel, MrSlots *needed, gboolean ordered)
{
  GPtrArray *exprs = pick (rel, rel->exprs, 0, needed);
  MrRel *copy =
      over (rel, prune (mr_rel_input (rel, 0), used_by (rel->pool, exprs, NULL), ordered));

  copy->exprs = exprs;
  copy->columns = pick (rel, rel->columns, 0, needed);
  return copy;
}

/* Returns: @rel with exactly @columns. */
static MrRel *
prune_to (MrRel *rel, const GPtrArray *columns, gboolean ordered)
{
  MrRel *pruned = prune (rel, used_by (rel->pool, columns, NULL), ordered);
  gboolean same = pruned->columns->len == columns->len;

  for (guint i = 0; same && i < columns->len; i++)
    same = mr_expr_equal (pruned->columns->pdata[i], columns->pdata[i]);
  return same ? pruned : mr_rel_project (pruned, columns, NULL);
}

static MrRel *
prune_aggregate (MrRel *rel, MrSlots *needed)
{
  MrPool *pool = rel->pool;
  MrSlots *kept = used_by (pool, pick (rel, rel->columns, 0, needed), NULL);

  for (guint i = 0; i < rel->n_groups; i++)
    mr_slots_add_used (kept, rel->columns->pdata[i]);
  return g_hash_table_size (kept) > 0 ? prune_project (rel, kept, FALSE) : mr_rel_unit (pool);
}

static MrRel *
prune_union (MrRel *rel, MrSlots *needed)
{
  GPtrArray *inputs = mr_pool_list (rel->pool);
  MrRel *copy;

  for (guint i = 0; i < rel->inputs->len; i++)
    {
      MrRel *input = mr_rel_input (rel, i);

      g_ptr_array_add (inputs, prune_to (input, pick (rel, input->columns, 0, needed), FALSE));
    }
  copy = mr_rel_copy (rel, inputs);
  copy->columns = pick (rel, rel->columns, 0, needed);
  return copy;
}

/* Prunes the input of a window or sort to just what is used, since ties are broken by all that. */
static MrRel *
prune_ordered_input (MrRel *rel, MrSlots *needed, const GPtrArray *exprs)
{
  MrPool *pool = rel->pool;
  MrRel *input = mr_rel_input (rel, 0);
  MrSlots *used =
      used_by (pool, mr_pool_concat (pool, pick (rel, input->columns, 0, needed), exprs), NULL);

  return prune_to (input, pick (input, input->columns, 0, used), FALSE);
}

static MrRel *
prune_window (MrRel *rel, MrSlots *needed)
{
  MrPool *pool = rel->pool;
  guint width = rel->columns->len - rel->exprs->len;
  GPtrArray *calls = pick (rel, rel->exprs, width, needed);
  GPtrArray *own =
      pick (rel, mr_pool_slice (pool, rel->columns, width, rel->columns->len), width, needed);
  MrRel *input = prune_ordered_input (rel, needed, calls);
  MrRel *copy;

  if (calls->len == 0)
    return input;
  copy = over (rel, input);
  copy->exprs = rel->tied ? mr_window_break_ties (pool, calls, input->columns) : calls;
  copy->tied = FALSE;
  copy->columns = mr_pool_concat (pool, input->columns, own);
  return copy;
}

static MrRel *
prune_sort (MrRel *rel, MrSlots *needed, gboolean ordered)
{
  MrPool *pool = rel->pool;
  GPtrArray *terms = mr_pool_list (pool);
  MrRel *copy;

  if (!ordered && !is_cut (rel))
    return prune (mr_rel_input (rel, 0), needed, FALSE);
  /* A bare limit takes the first rows in its input's order. */
  if (rel->order->len == 0 && !rel->tied)
    return over (rel, prune (mr_rel_input (rel, 0), needed, TRUE));
  for (guint i = 0; i < rel->order->len; i++)
    g_ptr_array_add (terms, g_array_index (rel->order, MrOrder, i).expr);
  copy = over (rel, prune_ordered_input (rel, needed, terms));
  copy->order = mr_pool_substitute_order (pool, rel->order, mr_slots_new (pool));
  mr_order_break_ties (copy->order, rel->tied ? copy->columns : NULL, NULL);
  copy->tied = FALSE;
  return copy;
}

/* Returns: @rel with at least the @needed columns. Its order matters only if @ordered. */
static MrRel *
prune (MrRel *rel, MrSlots *needed, gboolean ordered)
{
  MrPool *pool = rel->pool;
  GPtrArray *inputs;

  if (mr_pool_is_exhausted (pool))
    return rel;
  inputs = mr_pool_list (pool);
  switch (rel->kind)
    {
    case MR_REL_SCAN:
    case MR_REL_TABLE:
      return prune_stored (rel, needed);
    case MR_REL_PROJECT:
      return prune_project (rel, needed, ordered);
    case MR_REL_AGGREGATE:
      return prune_aggregate (rel, needed);
    case MR_REL_UNION:
      return prune_union (rel, needed);
    case MR_REL_WINDOW:
      return prune_window (rel, needed);
    case MR_REL_SORT:
      return prune_sort (rel, needed, ordered);
    case MR_REL_FILTER:
    case MR_REL_JOIN:
      needed = used_by (pool, pick (rel, rel->columns, 0, needed), rel->condition);
      for (guint i = 0; i < rel->inputs->len; i++)
        g_ptr_array_add (
            inputs, prune (mr_rel_input (rel, i), needed, ordered && rel->kind == MR_REL_FILTER));
      return mr_rel_copy (rel, inputs);
    case MR_REL_RECURSIVE:
      for (guint i = 0; i < rel->inputs->len; i++)
        g_ptr_array_add (inputs,
                         prune_to (mr_rel_input (rel, i), mr_rel_input (rel, i)->columns, FALSE));
      return mr_rel_copy (rel, inputs);
    default:
      return rel;
    }
}

MrRel *
mr_push_filters (MrRel *rel)
{
  return push (rel, mr_pool_list (rel->pool));
}

MrRel *
mr_optimize (MrRel *rel, GError **error)
{
  MrRel *optimized = prune_to (mr_push_filters (rel), rel->columns, TRUE);
  MrRel *split = mr_pool_is_exhausted (rel->pool) ? optimized : mr_split_alternatives (optimized);

  if (split != optimized)
    optimized = prune_to (mr_push_filters (split), rel->columns, TRUE);
  if (mr_pool_is_exhausted (rel->pool))
    return mr_fail_null (error, MR_ERROR_LIMIT,
                         _ ("The mapping uses its components too many times over to be planned. "
                            "Load a part of it into a table of its own, and read that."));
  return optimized;
}

static void
settle (MrRel *rel, GHashTable *visits)
{
  guint n_visits = GPOINTER_TO_UINT (g_hash_table_lookup (visits, rel)) + 1;

  if (n_visits > 2)
    return;
  g_hash_table_insert (visits, rel, GUINT_TO_POINTER (n_visits));
  if (n_visits == 2 && rel->tied)
    {
      const GPtrArray *columns = mr_rel_input (rel, 0)->columns;

      if (rel->kind == MR_REL_SORT)
        mr_order_break_ties (rel->order, columns, NULL);
      else
        rel->exprs = mr_window_break_ties (rel->pool, rel->exprs, columns);
      rel->tied = FALSE;
    }
  for (guint i = 0; i < rel->inputs->len; i++)
    settle (mr_rel_input (rel, i), visits);
}

void
mr_settle_shared_ties (const GPtrArray *roots)
{
  g_autoptr (GHashTable) visits = g_hash_table_new (NULL, NULL);

  for (guint i = 0; i < roots->len; i++)
    settle (roots->pdata[i], visits);
}
