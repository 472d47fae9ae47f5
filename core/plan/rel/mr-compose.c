#include "plan/rel/mr-compose.h"

#include "base/mr-error.h"

static gboolean
order_has (const GArray *order, const MrExpr *expr)
{
  for (guint i = 0; i < order->len; i++)
    if (mr_expr_equal (g_array_index (order, MrOrder, i).expr, expr))
      return TRUE;
  return FALSE;
}

void
mr_order_break_ties (GArray *order, const GPtrArray *columns, const GPtrArray *settled)
{
  for (guint i = 0; columns != NULL && i < columns->len; i++)
    {
      MrExpr *column = columns->pdata[i];

      if (column->kind != MR_EXPR_LITERAL && !order_has (order, column)
          && (settled == NULL || mr_exprs_find (settled, column) < 0))
        mr_order_add (order, mr_expr_ref (column), FALSE, FALSE);
    }
}

/* A longer order makes smaller groups of peers, which would move the edges of some frames. */
static gboolean
frame_ignores_peers (const MrExpr *call)
{
  const MrWindow *over = call->over;
  gboolean from_start = over->start == MR_BOUND_UNBOUNDED_PRECEDING;

  if (mr_expr_is_call (call, "row_number") || mr_expr_is_call (call, "ntile")
      || mr_expr_is_call (call, "lag") || mr_expr_is_call (call, "lead"))
    return TRUE;
  if (over->exclusion == MR_EXCLUDE_GROUP || over->exclusion == MR_EXCLUDE_TIES)
    return FALSE;
  return over->mode == MR_FRAME_ROWS || (from_start && over->end == MR_BOUND_UNBOUNDED_FOLLOWING)
         || (from_start && over->end == MR_BOUND_CURRENT_ROW
             && mr_expr_is_call (call, "first_value"));
}

/* Gives a frame that ends at the last peer an equal one that does not depend on peers. */
static void
free_frame_of_peers (MrExpr *call)
{
  MrWindow *over = call->over;

  if (over->mode == MR_FRAME_ROWS || over->start != MR_BOUND_UNBOUNDED_PRECEDING
      || over->end != MR_BOUND_CURRENT_ROW || over->exclusion != MR_EXCLUDE_NOTHING)
    return;
  if (mr_expr_is_call (call, "last_value"))
    {
      for (guint i = 0; i < over->order->len; i++)
        g_ptr_array_add (over->partition,
                         mr_expr_ref (g_array_index (over->order, MrOrder, i).expr));
      g_array_set_size (over->order, 0);
    }
  if (over->order->len == 0)
    over->end = MR_BOUND_UNBOUNDED_FOLLOWING;
}

GPtrArray *
mr_window_break_ties (MrPool *pool, const GPtrArray *calls, const GPtrArray *columns)
{
  GPtrArray *result = mr_pool_list (pool);

  for (guint i = 0; i < calls->len; i++)
    {
      MrExpr *call = calls->pdata[i];

      if (mr_expr_depends_on_ties (call))
        {
          call = mr_pool_expr (pool, mr_expr_copy (call));
          if (!frame_ignores_peers (call))
            free_frame_of_peers (call);
          if (frame_ignores_peers (call))
            mr_order_break_ties (call->over->order, columns, call->over->partition);
        }
      g_ptr_array_add (result, call);
    }
  return result;
}

static MrRel *
window_with_key (MrRel *input, GPtrArray *calls, const GPtrArray *key)
{
  MrRel *rel =
      mr_rel_window (input, key != NULL ? mr_window_break_ties (input->pool, calls, key) : calls);

  rel->tied = key == NULL;
  return rel;
}

MrRel *
mr_compose_right_join (MrRel *left, MrRel *right, MrExpr *condition)
{
  MrPool *pool = left->pool;
  MrRel *rel = mr_rel_join (MR_JOIN_LEFT, right, left, condition);
  GPtrArray *padded = mr_pool_slice (pool, rel->columns, right->columns->len, rel->columns->len);

  return mr_rel_project (rel, mr_pool_concat (pool, padded, right->columns), NULL);
}

MrRel *
mr_compose_full_join (MrRel *left, MrRel *right, MrExpr *condition)
{
  MrPool *pool = left->pool;
  GPtrArray *nulls = mr_pool_list (pool);
  MrRel *unmatched = mr_rel_join (MR_JOIN_ANTI, right, left, condition);

  for (guint i = 0; i < left->columns->len; i++)
    g_ptr_array_add (nulls, mr_pool_null (pool, ((MrExpr *) left->columns->pdata[i])->type));
  unmatched = mr_rel_project (unmatched, mr_pool_concat (pool, nulls, right->columns), NULL);
  return mr_rel_union (
      mr_pool_list_of (pool, mr_rel_join (MR_JOIN_LEFT, left, right, condition), unmatched, NULL));
}

/* Numbers the copies of each row, which makes a bag a set. */
static MrRel *
number_copies (MrRel *input)
{
  MrExpr *number = mr_pool_over (input->pool, "row_number", input->columns, NULL);

  return mr_rel_window (input, mr_pool_list_of (input->pool, number, NULL));
}

MrRel *
mr_compose_set (MrJoinKind kind, MrRel *left, MrRel *right, gboolean all)
{
  MrPool *pool = left->pool;
  guint width = left->columns->len;
  MrRel *rel;

  left = all ? number_copies (left) : mr_rel_aggregate (left, left->columns, NULL);
  right = all ? number_copies (right) : right;
  rel = mr_rel_join (kind, left, right, mr_pool_same (pool, left->columns, right->columns));
  return mr_rel_project (rel, mr_pool_slice (pool, rel->columns, 0, width), NULL);
}

/* Keeps the first row of each partition, followed by the columns of the window @calls. */
static MrRel *
keep_first (MrRel *input, const GPtrArray *partition, const GArray *order, const GPtrArray *key,
            GPtrArray *calls)
{
  MrPool *pool = input->pool;
  MrExpr *number = mr_pool_over (pool, "row_number", partition, order);
  MrRel *rel = window_with_key (
      input, mr_pool_concat (pool, calls, mr_pool_list_of (pool, number, NULL)), key);
  MrExpr *first =
      mr_pool_call (pool, "=", mr_rel_last_column (rel), mr_pool_integer (pool, 1), NULL);

  return mr_rel_project (mr_rel_filter (rel, first),
                         mr_pool_slice (pool, rel->columns, 0, rel->columns->len - 1), NULL);
}

MrRel *
mr_compose_first (MrRel *input, const GPtrArray *partition, const GArray *order,
                  const GPtrArray *key)
{
  return keep_first (input, partition, order, key, NULL);
}

/* Left-joins the first row of each partition of @matches, whose columns start with the table's. */
static MrRel *
join_first (MrRel *input, MrRel *matches, guint width, const GPtrArray *partition,
            MrExpr *condition, const MrLookup *lookup)
{
  MrPool *pool = input->pool;
  GPtrArray *calls = mr_pool_list (pool);
  MrRel *rel;

  if (lookup->strict)
    g_ptr_array_add (calls, mr_pool_over (pool, "count", partition, NULL));
  matches = keep_first (matches, partition, lookup->order, lookup->key, calls);
  rel = mr_rel_join (MR_JOIN_LEFT, input, matches, condition);
  if (lookup->strict)
    {
      MrExpr *several =
          mr_pool_call (pool, ">", mr_rel_last_column (rel), mr_pool_integer (pool, 1), NULL);
      GPtrArray *used = mr_pool_used_columns (pool, condition);
      GPtrArray *shown = mr_pool_list (pool);
      const char *message;

      for (guint i = 0; i < used->len; i++)
        if (mr_exprs_find (input->columns, used->pdata[i]) >= 0)
          g_ptr_array_add (shown, used->pdata[i]);
      message = mr_pool_printf (
          pool,
          shown->len > 0 ? "The lookup “%s” finds more than one row for {row}. Narrow its "
                           "condition, or let it take the first by an order."
                         : "The lookup “%s” finds more than one row. Narrow its condition, or "
                           "let it take the first by an order.",
          lookup->name);
      rel = mr_rel_filter (rel, mr_pool_forbid (pool, several, message, shown));
    }
  return mr_rel_project (rel, mr_pool_slice (pool, rel->columns, 0, input->columns->len + width),
                         NULL);
}

/* Without equalities to partition by, each distinct combination of the input's values is looked up
 * once, and the answers are joined back. */
static MrRel *
lookup_by_value (MrRel *input, MrRel *table, const MrLookup *lookup)
{
  MrPool *pool = input->pool;
  GPtrArray *used = mr_pool_used_columns (pool, lookup->condition);
  GPtrArray *outer = mr_pool_list (pool);
  MrRel *values;
  MrRel *matches;

  for (guint i = 0; i < input->columns->len; i++)
    if (mr_exprs_find (used, input->columns->pdata[i]) >= 0)
      g_ptr_array_add (outer, input->columns->pdata[i]);
  values = mr_rel_aggregate (input, outer, NULL);
  matches = mr_rel_join (MR_JOIN_INNER, values, table,
                         mr_pool_substitute (pool, lookup->condition,
                                             mr_slots_new_for (pool, outer, values->columns)));
  matches = mr_rel_project (matches, mr_pool_concat (pool, table->columns, values->columns), NULL);
  return join_first (input, matches, table->columns->len, values->columns,
                     mr_pool_same (pool, outer, values->columns), lookup);
}

gboolean
mr_compose_matches_at_most_one (const MrRel *table, const MrJoinTerms *terms)
{
  GPtrArray *columns = mr_pool_list (table->pool);
  const MrRel *base = table;

  while (base->kind == MR_REL_PROJECT || base->kind == MR_REL_FILTER)
    base = mr_rel_input (base, 0);
  /* A table's key may hold several NULLs, which only a grouping rules out. */
  for (guint i = 0; i < terms->right->len; i++)
    if (base->kind == MR_REL_AGGREGATE || mr_expr_is_call (terms->equalities->pdata[i], "="))
      g_ptr_array_add (columns, terms->right->pdata[i]);
  return mr_rel_is_unique (table, columns);
}

MrRel *
mr_compose_lookup (MrRel *input, MrRel *table, const MrLookup *lookup)
{
  MrPool *pool = input->pool;
  MrJoinTerms terms = mr_rel_split_condition (input, table, lookup->condition);

  if (mr_compose_matches_at_most_one (table, &terms))
    return mr_rel_join (MR_JOIN_LEFT, input, table, lookup->condition);
  if (terms.mixed->len > 0)
    return lookup_by_value (input, table, lookup);
  return join_first (input, mr_rel_filter (table, mr_pool_and (pool, terms.right_only)),
                     table->columns->len, terms.right,
                     mr_pool_and (pool, mr_pool_concat (pool, terms.equalities, terms.left_only)),
                     lookup);
}

static gboolean
collect_aggregates (MrExpr *expr, gpointer calls)
{
  if (!mr_expr_is_aggregate (expr))
    return TRUE;
  if (mr_exprs_find (calls, expr) < 0)
    g_ptr_array_add (calls, expr);
  return FALSE;
}

static gboolean
collect_windows (MrExpr *expr, gpointer calls)
{
  if (expr->over != NULL && mr_exprs_find (calls, expr) < 0)
    g_ptr_array_add (calls, expr);
  return expr->over == NULL;
}

typedef struct
{
  const GPtrArray *computed;
  gpointer *columns;
} Computed;

static MrExpr *
use_computed (MrExpr *expr, gpointer data)
{
  const Computed *computed = data;
  int index = expr->kind != MR_EXPR_LITERAL ? mr_exprs_find (computed->computed, expr) : -1;

  return index >= 0 ? mr_expr_ref (computed->columns[index]) : NULL;
}

/* @computed are the last columns of @rel. */
static void
rewrite_over (const MrRel *rel, const GPtrArray *computed, GPtrArray *exprs)
{
  Computed data = { computed, rel->columns->pdata + (rel->columns->len - computed->len) };

  for (guint i = 0; i < exprs->len; i++)
    exprs->pdata[i] =
        mr_pool_expr (rel->pool, mr_expr_rewrite (exprs->pdata[i], use_computed, &data));
}

MrRel *
mr_compose_aggregate (MrRel *input, const GPtrArray *groups, GPtrArray *exprs)
{
  MrPool *pool = input->pool;
  GPtrArray *calls = mr_pool_list (pool);
  GPtrArray *ordered = mr_pool_list (pool);
  MrRel *rel;

  for (guint i = 0; i < exprs->len; i++)
    mr_expr_walk (exprs->pdata[i], collect_aggregates, calls);
  for (guint i = 0; i < calls->len; i++)
    {
      MrExpr *call = calls->pdata[i];

      if (mr_expr_depends_on_ties (call))
        {
          call = mr_pool_expr (pool, mr_expr_copy (call));
          if (call->order == NULL)
            call->order = mr_order_new ();
          mr_order_break_ties (call->order, call->args, NULL);
        }
      g_ptr_array_add (ordered, call);
    }
  rel = mr_rel_aggregate (input, groups, ordered);
  rewrite_over (rel, mr_pool_concat (pool, groups, calls), exprs);
  return rel;
}

MrRel *
mr_compose_window (MrRel *input, GPtrArray *exprs, const GPtrArray *key)
{
  GPtrArray *calls = mr_pool_list (input->pool);
  MrRel *rel;

  for (guint i = 0; i < exprs->len; i++)
    mr_expr_walk (exprs->pdata[i], collect_windows, calls);
  if (calls->len == 0)
    return input;
  rel = window_with_key (input, calls, key);
  rewrite_over (rel, calls, exprs);
  return rel;
}
