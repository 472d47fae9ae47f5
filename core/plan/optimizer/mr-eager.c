/* Grouping rows in their source before they cross for a join or a union.
 *
 * A part of the join is grouped by all that the rest needs of it, and counts the rows of each
 * group. Each joined row then stands for the product of those counts, by which sums and counts are
 * weighed. So two facts that share a dimension are each totalled at home, and stitched together
 * without their rows ever being paired. */
#include "plan/optimizer/mr-optimizer.h"

typedef struct
{
  MrExpr *call;
  MrExpr *partial; /* (nullable): its value within each group of a part… */
  MrExpr *count;   /* …whose own count this is */
} Total;

typedef struct
{
  MrPlanner *planner;
  MrPool *pool;
  MrPlace *engine;
  MrRegion *region;
  double share;
  GPtrArray *groups;
  GPtrArray *totals;
  GPtrArray *counts; /* of each part that is grouped */
} Grouping;

/* Whether @call gives the same however often each row comes. */
static gboolean
ignores_repeats (const MrExpr *call)
{
  static const char *const names[] = { "min", "max", "bool_and", "bool_or", NULL };

  return call->distinct || g_strv_contains (names, call->name);
}

/* A sum of floats would be rounded part by part. */
static gboolean
is_exact (const MrExpr *expr)
{
  return expr->type.kind == MR_KIND_INTEGER
         || (expr->type.kind == MR_KIND_DECIMAL && !expr->type.inexact);
}

/* Returns: the aggregate @name of @arg, over the rows that pass @filter. Those two may be NULL. */
static MrExpr *
aggregate_where (MrPool *pool, const char *name, MrExpr *arg, MrExpr *filter)
{
  MrExpr *call = mr_pool_expr (pool, mr_expr_copy (mr_pool_call (pool, name, arg, NULL)));

  call->filter = filter != NULL ? mr_expr_ref (filter) : NULL;
  return call;
}

static void
add_total (Grouping *self, MrExpr *call)
{
  Total *total = mr_pool_alloc (self->pool, sizeof *total);

  total->call = call;
  g_ptr_array_add (self->totals, total);
}

static gboolean
is_mean (const MrExpr *call)
{
  return mr_expr_is_call (call, "avg") && !call->distinct;
}

static gboolean
add_totals (Grouping *self, MrExpr *call)
{
  MrExpr *arg = call->args->len > 0 ? call->args->pdata[0] : NULL;

  if (call->order != NULL && call->order->len > 0)
    return FALSE;
  if (ignores_repeats (call) || mr_expr_is_call (call, "count")
      || (mr_expr_is_call (call, "sum") && is_exact (call)))
    {
      add_total (self, call);
      return TRUE;
    }
  if (!is_mean (call) || arg == NULL || !is_exact (arg))
    return FALSE;
  /* Integers may have a mean where their sum is past 64 bits. */
  add_total (self, aggregate_where (self->pool, "sum",
                                    arg->type.kind == MR_KIND_INTEGER
                                        ? mr_pool_cast (self->pool, arg, mr_type_decimal (0, 0))
                                        : arg,
                                    call->filter));
  add_total (self, aggregate_where (self->pool, "count", arg, call->filter));
  return TRUE;
}

/* Whether @expr is NULL where its columns are. */
static gboolean
is_strict (const MrExpr *expr)
{
  static const char *const names[] = { "+", "-", "*", "neg", "abs", "cast", NULL };

  if (expr->kind != MR_EXPR_CALL || !g_strv_contains (names, expr->name))
    return expr->kind == MR_EXPR_COLUMN;
  for (guint i = 0; i < expr->args->len; i++)
    if (is_strict (expr->args->pdata[i]))
      return TRUE;
  return FALSE;
}

static gboolean
belongs_to (MrPool *pool, MrExpr *expr, MrSlots *part)
{
  return mr_pool_used_columns (pool, expr)->len > 0 && mr_slots_cover (part, expr)
         && mr_expr_is_harmless (expr);
}

/* A row that a left join pads has no group, so it must add nothing to a total of its right side. */
static gboolean
can_total (MrPool *pool, const Total *total, MrSlots *part, gboolean padded)
{
  MrExpr *call = total->call;

  return total->partial == NULL && !call->distinct && belongs_to (pool, call, part)
         && (!padded || (call->args->len > 0 && is_strict (call->args->pdata[0])));
}

static void
add_keys (MrPool *pool, MrExpr *expr, MrSlots *part, GPtrArray *keys)
{
  GPtrArray *used = mr_pool_used_columns (pool, expr);

  for (guint i = 0; i < used->len; i++)
    if (mr_slots_get (part, used->pdata[i]) != NULL && mr_exprs_find (keys, used->pdata[i]) < 0)
      g_ptr_array_add (keys, mr_slots_get (part, used->pdata[i]));
}

/* Values that are equal yet can be told apart, as 0 and -0 can, must not become one. */
static gboolean
can_group_by (const GPtrArray *keys)
{
  for (guint i = 0; i < keys->len; i++)
    {
      MrKind kind = ((MrExpr *) keys->pdata[i])->type.kind;

      if (kind == MR_KIND_FLOAT || kind == MR_KIND_JSON || kind == MR_KIND_INTERVAL)
        return FALSE;
    }
  return TRUE;
}

/* Returns: @rel grouped by the first @n_keys of @exprs, each arm of a union by itself. *@out_saved
 * grows by the rows that then need not cross. */
static MrRel *
group (MrPlanner *self, MrRel *rel, GPtrArray *exprs, guint n_keys, MrPlace *engine,
       double *out_saved)
{
  MrPool *pool = self->pool;
  MrRel *grouped = mr_rel_aggregate (rel, mr_pool_slice (pool, exprs, 0, n_keys),
                                     mr_pool_slice (pool, exprs, n_keys, exprs->len));
  MrPlace *home = mr_planner_find_home (self, grouped, engine);
  GPtrArray *arms = mr_pool_list (pool);

  if (home != NULL && home != engine && mr_planner_allows (self, home, MR_OPTIMIZE_GROUPING))
    *out_saved += mr_planner_estimate (self, rel)->rows - mr_planner_estimate (self, grouped)->rows;
  if (home != NULL)
    return grouped;
  if (rel->kind == MR_REL_PROJECT && mr_rel_contains (rel, MR_REL_UNION))
    return group (
        self, mr_rel_input (rel, 0),
        mr_pool_substitute_all (pool, exprs, mr_slots_new_for (pool, rel->columns, rel->exprs)),
        n_keys, engine, out_saved);
  for (guint i = 0; rel->kind == MR_REL_UNION && i < rel->inputs->len; i++)
    {
      MrRel *arm = mr_rel_input (rel, i);
      MrSlots *below = mr_slots_new_for (pool, rel->columns, arm->columns);

      g_ptr_array_add (arms, group (self, arm, mr_pool_substitute_all (pool, exprs, below), n_keys,
                                    engine, out_saved));
    }
  return arms->len > 0 ? mr_rel_union (arms) : grouped;
}

/* Returns: (nullable): @rel grouped, if that pays. Keys that are columns keep their numbers. */
static MrRel *
group_if_it_pays (MrPlanner *self, MrRel *rel, const GPtrArray *keys, const GPtrArray *calls,
                  double share, MrPlace *engine)
{
  double rows = mr_planner_estimate (self, rel)->rows;
  double saved = 0;
  GPtrArray *columns;
  MrRel *grouped;

  if (rows < MR_FEW_ROWS || !can_group_by (keys))
    return NULL;
  grouped = group (self, rel, mr_pool_concat (self->pool, keys, calls), keys->len, engine, &saved);
  if (rows - saved > rows * share)
    return NULL;
  columns = mr_pool_concat (self->pool, grouped->columns, NULL);
  for (guint i = 0; i < keys->len; i++)
    if (((MrExpr *) keys->pdata[i])->kind == MR_EXPR_COLUMN)
      columns->pdata[i] = keys->pdata[i];
  self->plan->optimizations |= MR_OPTIMIZE_GROUPING;
  return mr_rel_project_as (grouped, grouped->columns, columns);
}

static gboolean
may_group (MrPlanner *self)
{
  return self->options->statistics != NULL && mr_planner_allows (self, NULL, MR_OPTIMIZE_GROUPING);
}

void
mr_planner_drop_repeats (MrPlanner *self, MrAttached *attached, double share, MrPlace *engine)
{
  GPtrArray *keys = mr_pool_list (self->pool);
  MrRel *grouped;

  if (attached->kind == MR_JOIN_LEFT || !may_group (self))
    return;
  add_keys (self->pool, attached->condition, mr_rel_get_slots (attached->rel), keys);
  if (keys->len > 0
      && (grouped = group_if_it_pays (self, attached->rel, keys, NULL, share, engine)) != NULL)
    attached->rel = grouped;
}

/* Returns: what the joins, the groups and the totals that are not its own need of @part. */
static GPtrArray *
list_keys (const Grouping *self, MrSlots *part, gboolean padded)
{
  MrPool *pool = self->pool;
  const MrRegion *region = self->region;
  GPtrArray *conjuncts = mr_pool_concat (pool, region->conjuncts, region->late);
  GPtrArray *keys = mr_pool_list (pool);

  for (guint i = 0; i < conjuncts->len; i++)
    add_keys (pool, conjuncts->pdata[i], part, keys);
  for (guint i = 0; i < region->attached->len; i++)
    add_keys (pool, ((MrAttached *) region->attached->pdata[i])->condition, part, keys);
  for (guint i = 0; i < self->groups->len; i++)
    if (padded || !belongs_to (pool, self->groups->pdata[i], part))
      add_keys (pool, self->groups->pdata[i], part, keys);
    else if (mr_exprs_find (keys, self->groups->pdata[i]) < 0)
      g_ptr_array_add (keys, self->groups->pdata[i]);
  for (guint i = 0; i < self->totals->len; i++)
    {
      const Total *total = self->totals->pdata[i];

      if (total->partial == NULL && !can_total (pool, total, part, padded))
        add_keys (pool, total->call, part, keys);
    }
  return keys;
}

/* Returns: @rel, which is grouped if that pays. With @padded, it is the right of a left join. */
static MrRel *
group_part (Grouping *self, MrRel *rel, gboolean padded)
{
  MrPool *pool = self->pool;
  MrSlots *part = mr_rel_get_slots (rel);
  GPtrArray *keys = list_keys (self, part, padded);
  GPtrArray *calls = mr_pool_list_of (pool, mr_pool_call (pool, "count", NULL), NULL);
  GPtrArray *own = mr_pool_list (pool);
  const GPtrArray *columns;
  MrRel *grouped;
  MrExpr *count;

  /* Without keys there is one group even of no rows, which a join or GROUP BY would then see. */
  if (keys->len == 0
      && self->region->leaves->len + self->region->attached->len + self->groups->len > 1)
    return rel;
  if (self->counts->len > 0 && !mr_planner_allows (self->planner, NULL, MR_OPTIMIZE_STITCHING))
    return rel;
  for (guint i = 0; i < self->totals->len; i++)
    if (can_total (pool, self->totals->pdata[i], part, padded))
      {
        g_ptr_array_add (own, self->totals->pdata[i]);
        g_ptr_array_add (calls, ((Total *) self->totals->pdata[i])->call);
      }
  if ((grouped = group_if_it_pays (self->planner, rel, keys, calls, self->share, self->engine))
      == NULL)
    return rel;

  columns = mr_rel_join (padded ? MR_JOIN_LEFT : MR_JOIN_INNER, mr_rel_unit (pool), grouped, NULL)
                ->columns;
  count = columns->pdata[keys->len];
  if (padded)
    count = mr_pool_call (pool, "coalesce", count, mr_pool_integer (pool, 1), NULL);
  g_ptr_array_add (self->counts, count);
  for (guint i = 0; i < own->len; i++)
    {
      ((Total *) own->pdata[i])->partial = columns->pdata[keys->len + 1 + i];
      ((Total *) own->pdata[i])->count = count;
    }
  for (guint i = 0; !padded && i < self->groups->len; i++)
    {
      int index = mr_exprs_find (keys, self->groups->pdata[i]);

      if (index >= 0)
        self->groups->pdata[i] = columns->pdata[index];
    }
  return grouped;
}

/* Returns: @value (NULL: one) times all counts but that of @total's own part. */
static MrExpr *
weigh (const Grouping *self, const Total *total, MrExpr *value)
{
  for (guint i = 0; i < self->counts->len; i++)
    if (self->counts->pdata[i] != total->count)
      value = value != NULL ? mr_pool_call (self->pool, "*", value, self->counts->pdata[i], NULL)
                            : self->counts->pdata[i];
  return value;
}

/* Returns: the aggregate that gives @total after the joins. A count becomes a sum, and so NULL
 * rather than 0. */
static MrExpr *
finish_total (const Grouping *self, const Total *total)
{
  MrPool *pool = self->pool;
  MrExpr *call = total->call;
  MrExpr *arg = call->args->len > 0 ? call->args->pdata[0] : NULL;

  if (ignores_repeats (call))
    return total->partial != NULL ? aggregate_where (pool, call->name, total->partial, NULL) : call;
  if (total->partial != NULL)
    return aggregate_where (pool, "sum", weigh (self, total, total->partial), NULL);
  if (arg != NULL && mr_expr_is_call (call, "count"))
    arg = mr_pool_call (pool, "case", mr_pool_call (pool, "is null", arg, NULL),
                        mr_pool_integer (pool, 0), mr_pool_integer (pool, 1), NULL);
  return aggregate_where (pool, "sum", weigh (self, total, arg), call->filter);
}

static MrRel *
finish (const Grouping *self, const MrRel *aggregate)
{
  MrPool *pool = self->pool;
  MrExpr *zero = mr_pool_integer (pool, 0);
  GPtrArray *calls = mr_pool_list (pool);
  guint next = aggregate->n_groups;
  GPtrArray *values;
  MrRel *rel;

  for (guint i = 0; i < self->totals->len; i++)
    g_ptr_array_add (calls, finish_total (self, self->totals->pdata[i]));
  rel =
      mr_rel_aggregate (mr_planner_join_region (self->planner, self->region), self->groups, calls);
  rel->name = aggregate->name;
  values = mr_pool_slice (pool, rel->columns, 0, next);
  for (guint i = aggregate->n_groups; i < aggregate->exprs->len; i++)
    {
      const MrExpr *call = aggregate->exprs->pdata[i];
      MrExpr *value = rel->columns->pdata[next++];

      if (is_mean (call))
        value = mr_pool_call (
            pool, "/", value,
            mr_pool_call (pool, "nullif", rel->columns->pdata[next++], zero, NULL), NULL);
      else if (mr_expr_is_call (call, "count") && !call->distinct)
        value = mr_pool_call (pool, "coalesce", value, zero, NULL);
      g_ptr_array_add (values, mr_pool_cast (pool, value, call->type));
    }
  return mr_rel_project_as (rel, values, aggregate->columns);
}

MrRel *
mr_planner_group_early (MrPlanner *self, const MrRel *aggregate, MrRegion *region, double share,
                        MrPlace *engine)
{
  MrPool *pool = self->pool;
  GPtrArray *exprs = mr_pool_substitute_all (pool, aggregate->exprs, region->columns);
  Grouping grouping = { self,
                        pool,
                        engine,
                        region,
                        share,
                        mr_pool_slice (pool, exprs, 0, aggregate->n_groups),
                        mr_pool_list (pool),
                        mr_pool_list (pool) };

  if (!may_group (self))
    return NULL;
  for (guint i = aggregate->n_groups; i < exprs->len; i++)
    if (!add_totals (&grouping, exprs->pdata[i]))
      return NULL;
  for (guint i = 0; i < region->leaves->len; i++)
    region->leaves->pdata[i] = group_part (&grouping, region->leaves->pdata[i], FALSE);
  for (guint i = 0; i < region->attached->len; i++)
    {
      MrAttached *attached = region->attached->pdata[i];

      if (attached->kind == MR_JOIN_LEFT)
        attached->rel = group_part (&grouping, attached->rel, TRUE);
    }
  if (grouping.counts->len > 1)
    self->plan->optimizations |= MR_OPTIMIZE_STITCHING;
  return grouping.counts->len > 0 ? finish (&grouping, aggregate) : NULL;
}
