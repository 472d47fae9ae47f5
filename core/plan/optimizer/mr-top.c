/* The first rows of a union are among the first of its arms, and those of a left join come from the
 * first of its left side. So a limit that the engine applies can cut the sources short too. */
#include "plan/optimizer/mr-optimizer.h"

typedef struct
{
  MrPlanner *planner;
  MrPlace *engine;
  gint64 count;
} Cut;

/* Whether no two rows of @rel tie in @order. */
static gboolean
settles (const MrRel *rel, const GArray *order)
{
  GPtrArray *columns = mr_pool_list (rel->pool);

  for (guint i = 0; i < order->len; i++)
    if (!g_array_index (order, MrOrder, i).expr->nullable)
      g_ptr_array_add (columns, g_array_index (order, MrOrder, i).expr);
  return mr_rel_is_unique (rel, columns);
}

/* @order is the whole of the sort's if @whole, and otherwise only its start. */
static MrRel *
cut (const Cut *self, MrRel *rel, GArray *order, gboolean whole)
{
  MrPool *pool = rel->pool;
  MrRel *sorted = mr_rel_sort (rel, order, self->count, 0);
  MrPlace *home = mr_planner_find_home (self->planner, sorted, self->engine);
  GPtrArray *inputs = mr_pool_concat (pool, rel->inputs, NULL);

  if (home == self->engine)
    return rel;
  if (home != NULL && (whole || settles (rel, order)))
    return sorted;
  if (rel->kind == MR_REL_PROJECT)
    inputs->pdata[0] = cut (
        self, inputs->pdata[0],
        mr_pool_substitute_order (pool, order, mr_slots_new_for (pool, rel->columns, rel->exprs)),
        whole);
  else if (rel->kind == MR_REL_SORT && rel->limit == MR_NO_LIMIT && rel->offset == 0 && whole
           && order->len == 0)
    inputs->pdata[0] = cut (self, inputs->pdata[0], rel->order, TRUE);
  for (guint i = 0; rel->kind == MR_REL_UNION && i < inputs->len; i++)
    inputs->pdata[i] = cut (
        self, inputs->pdata[i],
        mr_pool_substitute_order (
            pool, order, mr_slots_new_for (pool, rel->columns, mr_rel_input (rel, i)->columns)),
        whole);
  if (home == NULL && rel->kind == MR_REL_JOIN && rel->join == MR_JOIN_LEFT)
    {
      MrSlots *left = mr_rel_get_slots (inputs->pdata[0]);
      GArray *start = mr_pool_substitute_order (pool, order, left);
      guint n_left = 0;

      while (n_left < order->len
             && mr_slots_cover (left, g_array_index (order, MrOrder, n_left).expr))
        n_left++;
      g_array_set_size (start, n_left);
      inputs->pdata[0] = cut (self, inputs->pdata[0], start, whole && n_left == order->len);
    }
  return inputs->len > 0 ? mr_rel_copy (rel, inputs) : rel;
}

MrRel *
mr_planner_send_limit (MrPlanner *self, MrRel *sort, MrPlace *engine)
{
  Cut limit = { self, engine };

  if (sort->limit >= MR_NO_LIMIT - sort->offset)
    return sort;
  limit.count = sort->limit + sort->offset;
  return mr_rel_copy (
      sort,
      mr_pool_list_of (self->pool, cut (&limit, mr_rel_input (sort, 0), sort->order, TRUE), NULL));
}
