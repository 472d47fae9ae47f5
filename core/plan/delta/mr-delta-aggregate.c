/* Aggregates. A state holds each group's outputs and the running totals behind them. Counts and
 * exact sums add their changes; DISTINCT calls add those of a kept set of values, and min and max
 * read the end of its index. */
#include "plan/delta/mr-state.h"

/* A total that changes can be added to. */
typedef struct
{
  MrExpr *whole;  /* the aggregate that gives it from all rows */
  MrExpr *change; /* the one that gives its change, from the changes of @source */
  guint source;   /* an index into the sources */
  MrExpr *column; /* stands for it in the outputs */
} Total;

/* A min or max. */
typedef struct
{
  MrExpr *call;
  MrExpr *column;
  MrKept values; /* the distinct groups and values */
} Extreme;

typedef struct
{
  MrPlanner *planner;
  MrPool *pool;
  MrRel *rel;
  GPtrArray *groups; /* over the input */
  GArray *sources;   /* MrKept: the input, then sets of distinct values, each led by the groups */
  GArray *totals;    /* Total; the first counts the rows */
  GArray *extremes;
  GPtrArray *outputs; /* for each call, over the columns of totals and extremes */
} Aggregate;

static gboolean
is_extreme (const MrExpr *call)
{
  return mr_expr_is_call (call, "min") || mr_expr_is_call (call, "max")
         || mr_expr_is_call (call, "bool_and") || mr_expr_is_call (call, "bool_or");
}

static gboolean
adds_up (const MrExpr *call)
{
  const MrExpr *value = call->args->len > 0 ? call->args->pdata[0] : NULL;

  if (mr_expr_is_call (call, "count"))
    return TRUE;
  /* A sum that rounds would drift. Over a union, only the call's type may tell that it does. */
  if (mr_expr_is_call (call, "sum") && call->type.inexact)
    return FALSE;
  return (mr_expr_is_call (call, "sum") || mr_expr_is_call (call, "avg")) && value != NULL
         && !value->type.inexact
         && (value->type.kind == MR_KIND_INTEGER || value->type.kind == MR_KIND_DECIMAL);
}

/* Adds conditions for @value not being NULL. Arithmetic need not be computed to tell that. */
static void
add_not_null (MrPool *pool, MrExpr *value, GPtrArray *conjuncts)
{
  if (!value->nullable)
    return;
  if (!mr_expr_is_call (value, "*") && !mr_expr_is_call (value, "+")
      && !mr_expr_is_call (value, "-"))
    g_ptr_array_add (conjuncts,
                     mr_pool_call (pool, "not", mr_pool_call (pool, "is null", value, NULL), NULL));
  else
    for (guint i = 0; i < value->args->len; i++)
      add_not_null (pool, value->args->pdata[i], conjuncts);
}

/* Returns: (nullable): the rows that @call takes in. */
static MrExpr *
rows_of (MrPool *pool, const MrExpr *call)
{
  GPtrArray *conjuncts = mr_pool_conjuncts (pool, call->filter);
  MrExpr *value = call->args->len > 0 ? call->args->pdata[0] : NULL;

  if (value != NULL)
    add_not_null (pool, value, conjuncts);
  return mr_pool_and (pool, conjuncts);
}

static MrExpr *
aggregate_call (MrPool *pool, const char *name, MrExpr *value, MrExpr *filter, gboolean distinct)
{
  MrExpr *call = mr_pool_expr (pool, mr_expr_copy (mr_pool_call (pool, name, value, NULL)));

  call->filter = filter != NULL ? mr_expr_ref (filter) : NULL;
  call->distinct = distinct;
  return call;
}

static MrExpr *
or_zero (MrPool *pool, MrExpr *total)
{
  return mr_pool_call (pool, "coalesce", total,
                       mr_pool_cast (pool, mr_pool_integer (pool, 0), total->type), NULL);
}

static MrKept
source_at (const Aggregate *self, guint index)
{
  return g_array_index (self->sources, MrKept, index);
}

static Total *
total_at (const Aggregate *self, guint index)
{
  return &g_array_index (self->totals, Total, index);
}

static MrKept
keep_values (const Aggregate *self, const MrExpr *call)
{
  MrKept rows = mr_kept_filter (source_at (self, 0), rows_of (self->pool, call));

  return mr_keep_distinct (self->planner, rows,
                           mr_pool_concat (self->pool, self->groups, call->args), self->rel->name);
}

/* Returns: the column for the count, or with @sums the sum, of what @call takes in. */
static MrExpr *
add_total (Aggregate *self, const MrExpr *call, gboolean sums, guint source)
{
  MrPool *pool = self->pool;
  MrKept rows = source_at (self, source);
  MrExpr *value = call->args->len > 0 ? call->args->pdata[0] : NULL;
  MrExpr *count = mr_rel_last_column (rows.delta);
  Total total = { .source = source };

  if (!sums && source == 0 && rows_of (pool, call) == NULL && self->totals->len > 0)
    return total_at (self, 0)->column;
  total.whole = aggregate_call (pool, sums ? "sum" : "count", value, call->filter, call->distinct);
  for (guint i = 0; i < self->totals->len; i++)
    if (mr_expr_equal (total_at (self, i)->whole, total.whole))
      return total_at (self, i)->column;
  if (sums)
    count =
        mr_pool_call (pool, "*", source > 0 ? mr_rel_last_column (rows.now) : value, count, NULL);
  total.change = aggregate_call (pool, "sum", count,
                                 source > 0 ? NULL
                                 : sums     ? call->filter
                                            : rows_of (pool, call),
                                 FALSE);
  total.column = mr_pool_column (pool, sums ? "mr_sum" : "mr_rows", total.whole->type, FALSE);
  g_array_append_val (self->totals, total);
  return total.column;
}

static MrExpr *
add_output (Aggregate *self, MrExpr *call)
{
  MrPool *pool = self->pool;
  MrExpr *count, *value;
  guint source = 0;

  if (is_extreme (call))
    {
      Extreme extreme = { call, mr_pool_column (pool, call->name, call->type, TRUE),
                          keep_values (self, call) };

      g_array_append_val (self->extremes, extreme);
      return extreme.column;
    }
  if (call->distinct)
    {
      MrKept values = keep_values (self, call);

      source = self->sources->len;
      g_array_append_val (self->sources, values);
    }
  count = add_total (self, call, FALSE, source);
  if (mr_expr_is_call (call, "count"))
    return count;
  value = add_total (self, call, TRUE, source);
  if (mr_expr_is_call (call, "avg"))
    value = mr_pool_call (pool, "/", mr_pool_cast (pool, value, mr_type_of (MR_KIND_DECIMAL)),
                          count, NULL);
  return mr_pool_call (pool, "case",
                       mr_pool_call (pool, ">", count, mr_pool_integer (pool, 0), NULL), value,
                       mr_pool_null (pool, value->type), NULL);
}

/* Returns: a state's row: @groups, the outputs and the totals, given what those are made from. */
static GPtrArray *
state_row (const Aggregate *self, const GPtrArray *groups, const GPtrArray *totals,
           const GPtrArray *extremes)
{
  MrPool *pool = self->pool;
  MrSlots *slots = mr_slots_new (pool);

  for (guint i = 0; i < totals->len; i++)
    mr_slots_set (slots, total_at (self, i)->column, totals->pdata[i]);
  for (guint i = 0; i < extremes->len; i++)
    mr_slots_set (slots, g_array_index (self->extremes, Extreme, i).column, extremes->pdata[i]);
  return mr_pool_concat (
      pool, mr_pool_concat (pool, groups, mr_pool_substitute_all (pool, self->outputs, slots)),
      totals);
}

static MrRel *
whole_state (const Aggregate *self, const GPtrArray *columns)
{
  MrPool *pool = self->pool;
  guint n_groups = self->groups->len;
  GPtrArray *calls = mr_pool_list (pool);
  GPtrArray *totals = mr_pool_list (pool);
  MrRel *rel;

  for (guint i = 0; i < self->totals->len; i++)
    g_ptr_array_add (calls, total_at (self, i)->whole);
  for (guint i = 0; i < self->extremes->len; i++)
    g_ptr_array_add (calls, g_array_index (self->extremes, Extreme, i).call);
  rel = mr_rel_aggregate (source_at (self, 0).now, self->groups, calls);
  for (guint i = 0; i < self->totals->len; i++)
    g_ptr_array_add (totals, or_zero (pool, rel->columns->pdata[n_groups + i]));
  return mr_rel_project_as (
      rel,
      state_row (self, mr_pool_slice (pool, rel->columns, 0, n_groups), totals,
                 mr_pool_slice (pool, rel->columns, n_groups + totals->len, rel->columns->len)),
      columns);
}

/* Returns: the groups that the changes of one source touch, and what they add to each total. */
static MrRel *
changes_from (const Aggregate *self, guint source)
{
  MrPool *pool = self->pool;
  MrKept rows = source_at (self, source);
  GPtrArray *groups =
      source == 0 ? self->groups : mr_pool_slice (pool, rows.now->columns, 0, self->groups->len);
  GPtrArray *calls = mr_pool_list (pool);
  GPtrArray *exprs;
  MrRel *rel;

  for (guint i = 0; i < self->totals->len; i++)
    if (total_at (self, i)->source == source)
      g_ptr_array_add (calls, total_at (self, i)->change);
  if (calls->len == 0)
    return NULL;
  rel = mr_rel_aggregate (rows.delta, groups, calls);
  exprs = mr_pool_slice (pool, rel->columns, 0, groups->len);
  for (guint i = 0, next = groups->len; i < self->totals->len; i++)
    g_ptr_array_add (exprs, total_at (self, i)->source == source
                                ? rel->columns->pdata[next++]
                                : mr_pool_null (pool, total_at (self, i)->column->type));
  return mr_rel_project (rel, exprs, NULL);
}

static MrRel *
all_changes (const Aggregate *self)
{
  MrPool *pool = self->pool;
  GPtrArray *parts = mr_pool_list (pool);
  GPtrArray *sums = mr_pool_list (pool);
  MrRel *rel;

  for (guint i = 0; i < self->sources->len; i++)
    if ((rel = changes_from (self, i)) != NULL)
      g_ptr_array_add (parts, rel);
  rel = mr_rel_union (parts);
  if (parts->len == 1)
    return rel;
  for (guint i = self->groups->len; i < rel->columns->len; i++)
    g_ptr_array_add (sums, mr_pool_call (pool, "sum", rel->columns->pdata[i], NULL));
  return mr_rel_aggregate (rel, mr_pool_slice (pool, rel->columns, 0, self->groups->len), sums);
}

static MrRel *
join_extreme (const Aggregate *self, MrRel *rel, const Extreme *extreme, GPtrArray *found)
{
  MrPool *pool = self->pool;
  guint n_groups = self->groups->len;
  MrExpr *value = mr_rel_last_column (extreme->values.now);
  gboolean highest =
      mr_expr_is_call (extreme->call, "max") || mr_expr_is_call (extreme->call, "bool_or");
  MrKeys keys = { mr_pool_slice (pool, rel->columns, 0, n_groups),
                  mr_pool_slice (pool, extreme->values.now->columns, 0, n_groups) };
  GArray *order = mr_pool_order (pool);

  /* There are no NULLs among the values, so they may as well go where an index has them. */
  mr_order_add (order, mr_expr_ref (value), highest, !highest);
  rel = mr_probe_first (self->planner, MR_JOIN_LEFT, rel, extreme->values, &keys, order, 1);
  g_ptr_array_add (found, rel->columns->pdata[mr_exprs_find (rel->columns, value)]);
  return rel;
}

/* Returns: for each group that is touched, its new row of the state, then its old one. */
static MrRel *
touched_groups (const Aggregate *self, MrState *state, const GPtrArray *columns)
{
  MrPool *pool = self->pool;
  guint n_groups = self->groups->len;
  MrRel *changes = all_changes (self);
  MrRel *old = mr_rel_renumber (mr_state_read (state, self->planner, columns));
  GPtrArray *groups = mr_pool_slice (pool, changes->columns, 0, n_groups);
  GPtrArray *keys = mr_pool_slice (pool, old->columns, 0, n_groups);
  MrRel *rel = mr_probe_join (self->planner, MR_JOIN_LEFT, changes, old, keys,
                              mr_pool_same (pool, groups, keys));
  GPtrArray *before = mr_pool_slice (pool, rel->columns, changes->columns->len, rel->columns->len);
  GPtrArray *totals = mr_pool_list (pool);
  GPtrArray *extremes = mr_pool_list (pool);

  for (guint i = 0; i < self->totals->len; i++)
    g_ptr_array_add (
        totals, mr_pool_call (pool, "+", or_zero (pool, before->pdata[self->rel->columns->len + i]),
                              or_zero (pool, changes->columns->pdata[n_groups + i]), NULL));
  for (guint i = 0; i < self->extremes->len; i++)
    rel = join_extreme (self, rel, &g_array_index (self->extremes, Extreme, i), extremes);
  rel = mr_rel_project (
      rel, mr_pool_concat (pool, state_row (self, groups, totals, extremes), before), NULL);
  rel->name = self->rel->name;
  return rel;
}

/* Returns: the @row of the state, as a change of @sign, where it @exists and is not the @same. */
static MrRel *
output_change (const Aggregate *self, MrRel *touched, const GPtrArray *row, MrExpr *exists,
               MrExpr *same, int sign)
{
  MrPool *pool = self->pool;
  MrExpr *differs = mr_pool_call (pool, "not", mr_pool_call (pool, "is true", same, NULL), NULL);
  GPtrArray *exprs = mr_pool_slice (pool, row, 0, self->rel->columns->len);

  g_ptr_array_add (exprs, mr_pool_integer (pool, sign));
  return mr_rel_project (mr_rel_filter (touched, mr_pool_call (pool, "and", exists, differs, NULL)),
                         exprs, NULL);
}

static MrExpr *
group_exists (const Aggregate *self, const GPtrArray *row)
{
  MrPool *pool = self->pool;

  if (self->groups->len == 0)
    return mr_pool_boolean (pool, TRUE);
  return mr_pool_call (pool, ">", row->pdata[self->rel->columns->len], mr_pool_integer (pool, 0),
                       NULL);
}

static MrKept
keep_totals (const Aggregate *self)
{
  MrPlanner *planner = self->planner;
  MrPool *pool = self->pool;
  const GPtrArray *outputs = self->rel->columns;
  guint n_groups = self->groups->len;
  GPtrArray *columns = mr_pool_concat (pool, outputs, NULL);
  MrKept kept = { .needs = source_at (self, 0).needs };
  MrKeys keys = { NULL, mr_pool_slice (pool, outputs, 0, n_groups) };
  GPtrArray *after, *before, *tests;
  MrRel *touched, *delta;
  MrState *state;

  for (guint i = 0; i < self->totals->len; i++)
    g_ptr_array_add (columns, total_at (self, i)->column);
  state = mr_state_new (planner, self->rel->name, columns, keys.keys, whole_state (self, columns));
  touched = mr_planner_hold (
      planner, mr_pool_printf (pool, _ ("Add the changes to the groups of %s"), self->rel->name),
      touched_groups (self, state, columns), &kept.needs);
  after = mr_pool_slice (pool, touched->columns, 0, columns->len);
  before = mr_pool_slice (pool, touched->columns, columns->len, touched->columns->len);
  keys.values = mr_pool_slice (pool, after, 0, n_groups);
  mr_state_replace (
      state, planner, columns, touched, &keys,
      mr_rel_project (mr_rel_filter (touched, group_exists (self, after)), after, NULL),
      kept.needs);

  tests = mr_pool_list_of (pool, group_exists (self, before), group_exists (self, after), NULL);
  for (guint i = n_groups; i < outputs->len; i++)
    g_ptr_array_add (tests, mr_pool_call (pool, "is not distinct from", before->pdata[i],
                                          after->pdata[i], NULL));
  delta = mr_rel_union (mr_pool_list_of (
      pool, output_change (self, touched, before, tests->pdata[0], mr_pool_and (pool, tests), -1),
      output_change (self, touched, after, tests->pdata[1], mr_pool_and (pool, tests), 1), NULL));
  delta = mr_rel_project_as (
      delta, delta->columns,
      mr_pool_concat (pool, outputs, mr_pool_list_of (pool, mr_planner_new_count (planner), NULL)));
  kept.delta = mr_planner_hold (
      planner, mr_pool_printf (pool, _ ("Find the changes of %s"), self->rel->name), delta,
      &kept.needs);
  kept.now = mr_state_read (state, planner, outputs);
  return kept;
}

static GArray *
array_new (MrPool *pool, guint size)
{
  return mr_pool_keep (pool, g_array_new (FALSE, FALSE, size), (GDestroyNotify) g_array_unref);
}

static MrKept
keep_adding (MrPlanner *planner, MrRel *rel, MrKept input)
{
  MrPool *pool = planner->pool;
  Aggregate self = { planner,
                     pool,
                     rel,
                     mr_pool_slice (pool, rel->exprs, 0, rel->n_groups),
                     array_new (pool, sizeof (MrKept)),
                     array_new (pool, sizeof (Total)),
                     array_new (pool, sizeof (Extreme)),
                     mr_pool_list (pool) };

  if (input.delta == NULL)
    return (MrKept){ mr_rel_copy (rel, mr_pool_list_of (pool, input.now, NULL)) };
  g_array_append_val (self.sources, input);
  add_total (&self, mr_pool_call (pool, "count", NULL), FALSE, 0);
  for (guint i = rel->n_groups; i < rel->exprs->len; i++)
    g_ptr_array_add (self.outputs, add_output (&self, rel->exprs->pdata[i]));
  return keep_totals (&self);
}

MrKept
mr_keep_aggregate (MrPlanner *planner, MrRel *rel, MrKept input)
{
  gboolean keeps_values = FALSE;

  for (guint i = rel->n_groups; i < rel->exprs->len; i++)
    {
      const MrExpr *call = rel->exprs->pdata[i];

      if (!is_extreme (call) && !adds_up (call))
        return mr_keep_by_partition (planner, rel, input,
                                     mr_pool_slice (planner->pool, rel->exprs, 0, rel->n_groups));
      keeps_values |= is_extreme (call) || call->distinct;
    }
  mr_planner_note (
      planner, rel->name, "%s",
      keeps_values ? _ ("changes are added to totals kept for each group. Its distinct values are "
                        "kept too, in an index, for min, max and DISTINCT.")
                   : _ ("changes are added to totals kept for each group."));
  return keep_adding (planner, rel, input);
}

MrKept
mr_keep_distinct (MrPlanner *planner, MrKept input, const GPtrArray *exprs, const char *name)
{
  MrPool *pool = planner->pool;
  GPtrArray *none = mr_pool_list (pool);
  /* Without groups there is always a row, so its count must say whether there should be. */
  MrRel *rel = mr_rel_aggregate (
      input.now, exprs,
      exprs->len > 0 ? NULL : mr_pool_list_of (pool, mr_pool_call (pool, "count", NULL), NULL));
  MrKept kept;

  rel->name = name;
  kept = keep_adding (planner, rel, input);
  if (exprs->len > 0)
    return kept;
  kept = mr_kept_filter (
      kept, mr_pool_call (pool, ">", mr_rel_last_column (rel), mr_pool_integer (pool, 0), NULL));
  kept = mr_kept_project (kept, none, none);
  if (kept.delta != NULL)
    kept.delta = mr_planner_hold (planner, mr_pool_printf (pool, _ ("Net the changes of %s"), name),
                                  mr_delta_fold (kept.delta), &kept.needs);
  return kept;
}
