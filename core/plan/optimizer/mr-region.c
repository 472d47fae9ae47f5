/* The order of joins that span several places. They are taken apart, the tables of one connection
 * are joined there, and the rest is put together again from the small end. */
#include "plan/optimizer/mr-optimizer.h"
#include "plan/rel/mr-optimize.h"

/* The search takes the square of these, so a larger query keeps the form that it was given. */
#define MAX_OPERATORS 1000
#define MAX_LEAVES 32
/* Moving an expression above a join copies it to wherever it is used. */
#define MAX_MOVED_NODES 200
/* A join that gives this many times the rows of its sides is better done after they have crossed.
 */
#define MAX_GROWTH 2
/* Grouping before rows cross pays if it leaves no more than this share of them. */
#define MAX_GROUPED_SHARE 0.5
/* Within a source it only spares some lookups, so it must do far better, and on many rows. The
 * joins that drop many rows come before it. */
#define MAX_SHARE_INSIDE 0.05
#define MIN_ROWS_INSIDE 100000
#define NARROWING 0.5

static MrRel *arrange (MrPlanner *self, MrRel *rel, MrPlace *engine);
static MrRegion *take_apart (MrPlanner *self, MrRel *rel, gboolean deep, MrPlace *engine);

static gboolean
weigh (MrExpr *expr, gpointer data)
{
  guint *n_nodes = data;

  *n_nodes += mr_expr_is_call (expr, "fail") ? MAX_MOVED_NODES + 1 : 1;
  return *n_nodes <= MAX_MOVED_NODES;
}

/* A check must see just the rows that it was placed to see. */
static gboolean
can_move (MrExpr *expr)
{
  guint n_nodes = 0;

  if (expr != NULL)
    mr_expr_walk (expr, weigh, &n_nodes);
  return n_nodes <= MAX_MOVED_NODES;
}

static gboolean
can_all_move (const GPtrArray *exprs)
{
  for (guint i = 0; i < exprs->len; i++)
    if (!can_move (exprs->pdata[i]))
      return FALSE;
  return TRUE;
}

/* Whether @rel is a join that can be taken apart, or a filter or projection of one. */
static gboolean
can_open (const MrRel *rel)
{
  if (!can_all_move (mr_pool_conjuncts (rel->pool, rel->condition)))
    return FALSE;
  if (rel->kind == MR_REL_JOIN)
    return rel->order == NULL && !rel->driven;
  return (rel->kind == MR_REL_FILTER || (rel->kind == MR_REL_PROJECT && can_all_move (rel->exprs)))
         && can_open (mr_rel_input (rel, 0));
}

/* New numbers keep apart two uses of one table, once the projections between them are gone. */
static MrRegion *
region_of (MrRel *leaf, const GPtrArray *columns)
{
  MrPool *pool = leaf->pool;
  MrRegion *self = mr_pool_alloc (pool, sizeof *self);

  leaf = mr_rel_renumber (leaf);
  *self = (MrRegion){ mr_pool_list_of (pool, leaf, NULL), mr_pool_list (pool), mr_pool_list (pool),
                      mr_pool_list (pool), mr_slots_new_for (pool, columns, leaf->columns) };
  return self;
}

static MrSlots *
slots_of (MrPool *pool, const MrRel *a, const MrRel *b)
{
  GPtrArray *columns = mr_pool_concat (pool, a->columns, b->columns);

  return mr_slots_new_for (pool, columns, columns);
}

/* Sorts @conjuncts into those that @slots covers, which are returned, and the rest. */
static GPtrArray *
take_covered (MrPool *pool, const GPtrArray *conjuncts, MrSlots *slots, GPtrArray **out_rest)
{
  GPtrArray *covered = mr_pool_list (pool);

  *out_rest = mr_pool_list (pool);
  for (guint i = 0; i < conjuncts->len; i++)
    g_ptr_array_add (mr_slots_cover (slots, conjuncts->pdata[i]) ? covered : *out_rest,
                     conjuncts->pdata[i]);
  return covered;
}

/* Returns: @left and @right joined on those of @conjuncts that they cover. */
static MrRel *
join_on (MrRel *left, MrRel *right, const GPtrArray *conjuncts, GPtrArray **out_rest)
{
  MrPool *pool = left->pool;

  return mr_rel_join (
      MR_JOIN_INNER, left, right,
      mr_pool_and (pool, take_covered (pool, conjuncts, slots_of (pool, left, right), out_rest)));
}

static gboolean
has_equality (const MrRel *join)
{
  return mr_rel_split_condition (mr_rel_input (join, 0), mr_rel_input (join, 1), join->condition)
             .equalities->len
         > 0;
}

static gboolean
is_worth_sending (MrPlanner *self, MrRel *join, double growth, MrPlace *engine)
{
  MrPlace *home = has_equality (join) ? mr_planner_find_home (self, join, engine) : NULL;

  if (home == NULL || home == engine)
    return FALSE;
  return self->options->statistics == NULL
         || mr_planner_estimate (self, join)->rows
                <= growth
                       * (mr_planner_estimate (self, mr_rel_input (join, 0))->rows
                          + mr_planner_estimate (self, mr_rel_input (join, 1))->rows);
}

/* Returns: whether two leaves became one. */
static gboolean
merge_leaves (MrPlanner *self, MrRegion *region, double growth, MrPlace *engine)
{
  GPtrArray *leaves = region->leaves;

  for (guint a = 0; a < leaves->len; a++)
    for (guint b = a + 1; b < leaves->len; b++)
      {
        GPtrArray *rest;
        MrRel *join;

        if (mr_planner_first_place (self, leaves->pdata[a])
            != mr_planner_first_place (self, leaves->pdata[b]))
          continue;
        join = join_on (leaves->pdata[a], leaves->pdata[b], region->conjuncts, &rest);
        if (!is_worth_sending (self, join, growth, engine))
          continue;
        leaves->pdata[a] = join;
        g_ptr_array_remove_index (leaves, b);
        region->conjuncts = rest;
        return TRUE;
      }
  return FALSE;
}

/* Returns: whether a leaf took in a left, semi or anti join that needs no other. */
static gboolean
merge_attached (MrPlanner *self, MrRegion *region, MrPlace *engine)
{
  for (guint a = 0; a < region->attached->len; a++)
    for (guint l = 0; l < region->leaves->len; l++)
      {
        const MrAttached *attached = region->attached->pdata[a];
        MrRel *leaf = region->leaves->pdata[l];
        MrRel *join = mr_rel_join (attached->kind, leaf, attached->rel, attached->condition);

        if (attached->condition == NULL
            || !mr_slots_cover (slots_of (self->pool, leaf, attached->rel), attached->condition)
            || !is_worth_sending (self, join, MAX_GROWTH, engine))
          continue;
        region->leaves->pdata[l] = join;
        g_ptr_array_remove_index (region->attached, a);
        return TRUE;
      }
  return FALSE;
}

static void
cluster (MrPlanner *self, MrRegion *region, MrPlace *engine)
{
  while (
      mr_planner_allows (self, NULL, MR_OPTIMIZE_REORDER)
      && region->leaves->len + region->attached->len <= MAX_LEAVES
      && (merge_leaves (self, region, MAX_GROWTH, engine) || merge_attached (self, region, engine)))
    self->plan->optimizations |= MR_OPTIMIZE_REORDER;
  for (guint i = 0; i < region->attached->len; i++)
    mr_planner_drop_repeats (self, region->attached->pdata[i], MAX_GROUPED_SHARE, engine);
}

/* Lower is better: any equality before any other condition, and that before none. */
static int
rank_condition (const MrRel *join)
{
  return join->condition == NULL ? 2 : !has_equality (join);
}

MrRel *
mr_planner_join_region (MrPlanner *self, const MrRegion *region)
{
  GPtrArray *leaves = mr_pool_concat (self->pool, region->leaves, NULL);
  GPtrArray *conjuncts = region->conjuncts;
  gboolean by_size = self->options->statistics != NULL && leaves->len <= MAX_LEAVES
                     && mr_planner_allows (self, NULL, MR_OPTIMIZE_REORDER);
  MrRel *rel = NULL;

  while (leaves->len > 0)
    {
      GPtrArray *best_rest = conjuncts;
      MrRel *best = NULL;
      guint best_index = 0;
      int best_rank = 0;

      for (guint i = 0; i < leaves->len && (best == NULL || best_rank > 0 || by_size); i++)
        {
          GPtrArray *rest = conjuncts;
          MrRel *next =
              rel != NULL ? join_on (rel, leaves->pdata[i], conjuncts, &rest) : leaves->pdata[i];
          int rank = rel != NULL ? rank_condition (next) : 0;

          if (best != NULL && rank >= best_rank
              && (rank > best_rank || !by_size
                  || mr_planner_estimate (self, next)->rows
                         >= mr_planner_estimate (self, best)->rows))
            continue;
          best = next;
          best_rest = rest;
          best_index = i;
          best_rank = rank;
        }
      /* SQLite reads the left table in its order and indexes the right, so the smallest goes there.
       */
      if (by_size && leaves->len + 1 == region->leaves->len)
        best = join_on (leaves->pdata[best_index], rel, conjuncts, &best_rest);
      rel = best;
      conjuncts = best_rest;
      g_ptr_array_remove_index (leaves, best_index);
    }
  for (guint i = 0; i < region->attached->len; i++)
    {
      const MrAttached *attached = region->attached->pdata[i];

      rel = mr_rel_join (attached->kind, rel, attached->rel, attached->condition);
    }
  return mr_rel_filter (
      rel, mr_pool_and (self->pool, mr_pool_concat (self->pool, conjuncts, region->late)));
}

/* Returns: @region as one node, with @columns. */
static MrRel *
put_together (MrPlanner *self, MrRegion *region, const GPtrArray *columns, MrPlace *engine)
{
  cluster (self, region, engine);
  return mr_rel_project_as (mr_planner_join_region (self, region),
                            mr_pool_substitute_all (self->pool, columns, region->columns), columns);
}

static gboolean
uses_attached (MrPool *pool, const MrRegion *region, MrExpr *expr)
{
  GPtrArray *used = mr_pool_used_columns (pool, mr_pool_substitute (pool, expr, region->columns));

  for (guint a = 0; a < region->attached->len; a++)
    for (guint i = 0; i < used->len; i++)
      if (mr_exprs_find (((MrAttached *) region->attached->pdata[a])->rel->columns, used->pdata[i])
          >= 0)
        return TRUE;
  return FALSE;
}

/* An inner join on what a left join gives must stay after that. */
static MrRegion *
take_side_apart (MrPlanner *self, const MrRel *join, guint index, gboolean deep, MrPlace *engine)
{
  MrRel *side = mr_rel_input (join, index);
  MrRegion *region = take_apart (self, side, deep, engine);

  return uses_attached (self->pool, region, join->condition)
             ? region_of (put_together (self, region, side->columns, engine), side->columns)
             : region;
}

static MrRegion *
take_inner_join_apart (MrPlanner *self, const MrRel *rel, gboolean deep, MrPlace *engine)
{
  MrPool *pool = self->pool;
  MrRegion *region = take_side_apart (self, rel, 0, deep, engine);
  MrRegion *right = take_side_apart (self, rel, 1, deep, engine);
  const GPtrArray *columns = mr_rel_input (rel, 1)->columns;

  for (guint i = 0; i < columns->len; i++)
    mr_slots_set (region->columns, columns->pdata[i],
                  mr_slots_get (right->columns, columns->pdata[i]));
  g_ptr_array_extend (region->leaves, right->leaves, NULL, NULL);
  g_ptr_array_extend (region->attached, right->attached, NULL, NULL);
  g_ptr_array_extend (region->late, right->late, NULL, NULL);
  g_ptr_array_extend (region->conjuncts, right->conjuncts, NULL, NULL);
  g_ptr_array_extend (
      region->conjuncts,
      mr_pool_conjuncts (pool, mr_pool_substitute (pool, rel->condition, region->columns)), NULL,
      NULL);
  return region;
}

static MrRegion *
attach (MrPlanner *self, const MrRel *rel, gboolean deep, MrPlace *engine)
{
  MrRegion *region = take_apart (self, mr_rel_input (rel, 0), deep, engine);
  MrRel *right = arrange (self, mr_rel_input (rel, 1), engine);
  MrAttached *attached = mr_pool_alloc (self->pool, sizeof *attached);
  const GPtrArray *columns = right->columns;
  const GPtrArray *padded;

  *attached = (MrAttached){ rel->join, mr_rel_renumber (right) };
  padded = mr_rel_join (MR_JOIN_LEFT, mr_rel_unit (self->pool), attached->rel, NULL)->columns;
  for (guint i = 0; i < columns->len; i++)
    mr_slots_set (region->columns, columns->pdata[i], attached->rel->columns->pdata[i]);
  attached->condition = mr_pool_substitute (self->pool, rel->condition, region->columns);
  for (guint i = 0; i < columns->len; i++)
    mr_slots_set (region->columns, columns->pdata[i], padded->pdata[i]);
  g_ptr_array_add (region->attached, attached);
  return region;
}

/* With @deep, even joins that one source can do are taken apart. */
static MrRegion *
take_apart (MrPlanner *self, MrRel *rel, gboolean deep, MrPlace *engine)
{
  MrPool *pool = self->pool;
  MrRegion *region;
  GPtrArray *exprs;

  if (!can_open (rel) || (!deep && mr_planner_find_home (self, rel, engine) != NULL))
    {
      rel = arrange (self, rel, engine);
      return region_of (rel, rel->columns);
    }
  if (rel->kind == MR_REL_JOIN)
    return (rel->join == MR_JOIN_INNER ? take_inner_join_apart : attach) (self, rel, deep, engine);
  region = take_apart (self, mr_rel_input (rel, 0), deep, engine);
  if (rel->kind == MR_REL_FILTER)
    {
      g_ptr_array_add (region->late, mr_pool_substitute (pool, rel->condition, region->columns));
      return region;
    }
  exprs = mr_pool_substitute_all (pool, rel->exprs, region->columns);
  region->columns = mr_slots_new_for (pool, rel->columns, exprs);
  return can_all_move (exprs)
             ? region
             : region_of (put_together (self, region, rel->columns, engine), rel->columns);
}

static MrRel *
arrange_aggregate (MrPlanner *self, const MrRel *rel, MrPlace *engine)
{
  MrRel *input = mr_rel_input (rel, 0);
  MrRegion *region = take_apart (self, input, FALSE, engine);
  MrRel *grouped;

  cluster (self, region, engine);
  grouped = mr_planner_group_early (self, rel, region, MAX_GROUPED_SHARE, engine);
  return grouped != NULL
             ? grouped
             : mr_rel_copy (
                 rel, mr_pool_list_of (self->pool,
                                       put_together (self, region, input->columns, engine), NULL));
}

static MrRel *
arrange (MrPlanner *self, MrRel *rel, MrPlace *engine)
{
  GPtrArray *inputs = mr_pool_list (self->pool);

  if (rel->inputs->len == 0 || rel->kind == MR_REL_RECURSIVE
      || mr_planner_find_home (self, rel, engine) != NULL)
    return rel;
  if (rel->kind == MR_REL_AGGREGATE)
    return arrange_aggregate (self, rel, engine);
  if (can_open (rel))
    return put_together (self, take_apart (self, rel, FALSE, engine), rel->columns, engine);
  for (guint i = 0; i < rel->inputs->len; i++)
    g_ptr_array_add (inputs, arrange (self, mr_rel_input (rel, i), engine));
  rel = mr_rel_copy (rel, inputs);
  return rel->kind == MR_REL_SORT ? mr_planner_send_limit (self, rel, engine) : rel;
}

/* Returns: (nullable) */
static MrRel *
group_inside (MrPlanner *self, MrRel *rel, MrPlace *engine)
{
  MrRel *input = rel->inputs->len == 1 ? mr_rel_input (rel, 0) : NULL;
  MrRegion *region;

  if (input == NULL)
    return NULL;
  if (rel->kind != MR_REL_AGGREGATE)
    return (input = group_inside (self, input, engine)) != NULL
               ? mr_rel_copy (rel, mr_pool_list_of (self->pool, input, NULL))
               : NULL;
  if (!can_open (input) || mr_planner_estimate (self, input)->rows < MIN_ROWS_INSIDE)
    return NULL;
  region = take_apart (self, input, TRUE, engine);
  while (region->leaves->len <= MAX_LEAVES && merge_leaves (self, region, NARROWING, engine))
    ;
  return region->leaves->len + region->attached->len > 1
             ? mr_planner_group_early (self, rel, region, MAX_SHARE_INSIDE, engine)
             : NULL;
}

MrRel *
mr_planner_group_inside (MrPlanner *self, MrRel *rel, MrPlace *place, MrPlace *engine)
{
  MrRel *grouped = place->embedded ? NULL : group_inside (self, rel, engine);

  if (grouped != NULL)
    grouped = mr_optimize (grouped, NULL);
  return grouped != NULL && mr_planner_find_home (self, grouped, engine) == place ? grouped : NULL;
}

/* Returns: @rel, whose sources give no columns that only their own joins and filters use. */
static MrRel *
trim (MrPlanner *self, MrRel *rel, MrSlots *needed, MrPlace *engine)
{
  MrPool *pool = self->pool;
  gboolean passes = rel->kind == MR_REL_FILTER || rel->kind == MR_REL_JOIN;
  MrPlace *home = mr_planner_find_home (self, rel, engine);
  GPtrArray *kept = mr_pool_list (pool);
  GPtrArray *inputs = mr_pool_list (pool);
  MrSlots *below;

  for (guint i = 0; i < rel->columns->len; i++)
    if (mr_slots_get (needed, rel->columns->pdata[i]) != NULL)
      g_ptr_array_add (kept, rel->columns->pdata[i]);
  if (home != NULL || rel->inputs->len == 0 || rel->kind == MR_REL_RECURSIVE)
    return home != NULL && home != engine && kept->len < rel->columns->len
               ? mr_rel_project (rel, kept, NULL)
               : rel;
  below = passes ? mr_slots_new_for (pool, kept, kept) : mr_slots_new (pool);
  mr_slots_add_used (below, rel->condition);
  for (guint i = 0; rel->exprs != NULL && i < rel->exprs->len; i++)
    mr_slots_add_used (below, rel->exprs->pdata[i]);
  for (guint i = 0; i < rel->inputs->len; i++)
    {
      MrRel *input = mr_rel_input (rel, i);
      gboolean picks = (passes && rel->order == NULL) || rel->kind == MR_REL_PROJECT
                       || rel->kind == MR_REL_AGGREGATE;

      g_ptr_array_add (inputs,
                       trim (self, input, picks ? below : mr_rel_get_slots (input), engine));
    }
  return mr_rel_copy (rel, inputs);
}

/* Returns: the operators of @rel. *@out_asks is set if it reads a database other than @engine. */
static guint
survey (MrPlanner *self, const MrRel *rel, const MrPlace *engine, gboolean *out_asks)
{
  const MrPlace *place = mr_planner_find_place (self, rel);
  guint count = 1;

  *out_asks |= place != NULL && place != engine && place->driver->syntax != NULL;
  for (guint i = 0; i < rel->inputs->len && count <= MAX_OPERATORS; i++)
    count += survey (self, mr_rel_input (rel, i), engine, out_asks);
  return count;
}

MrRel *
mr_planner_arrange (MrPlanner *self, MrRel *rel, MrPlace *engine)
{
  gboolean asks = FALSE;
  MrRel *arranged = rel;

  if (self->plan->engine != NULL || self->options->disabled == MR_OPTIMIZE_ALL
      || survey (self, rel, engine, &asks) > MAX_OPERATORS || !asks)
    return rel;
  self->plan->weighs |=
      mr_rel_contains (rel, MR_REL_JOIN) || mr_rel_contains (rel, MR_REL_AGGREGATE);
  if (mr_planner_allows (self, NULL, MR_OPTIMIZE_IMPLIED))
    arranged = mr_planner_imply_filters (self, rel, engine);
  arranged = mr_optimize (arrange (self, arranged, engine), NULL);
  return arranged != NULL ? trim (self, arranged, mr_rel_get_slots (arranged), engine) : rel;
}
