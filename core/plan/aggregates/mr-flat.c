#include "plan/aggregates/mr-flat.h"

/* A larger join is left whole, which also bounds the work on subtrees that are shared. */
#define MAX_LEAVES 32

gboolean
mr_type_is_loose (MrType type)
{
  return type.kind == MR_KIND_FLOAT || type.kind == MR_KIND_INTERVAL || type.kind == MR_KIND_JSON
         || (type.kind == MR_KIND_DECIMAL && type.scale == MR_SCALE_ANY);
}

gboolean
mr_expr_equates_columns (const MrExpr *conjunct)
{
  const MrExpr *a, *b;

  if (!mr_expr_is_call (conjunct, "="))
    return FALSE;
  a = conjunct->args->pdata[0];
  b = conjunct->args->pdata[1];
  return a->kind == MR_EXPR_COLUMN && b->kind == MR_EXPR_COLUMN && a->type.kind == b->type.kind
         && a->type.scale == b->type.scale && !mr_type_is_loose (a->type);
}

static gboolean
reads_datastore (const MrRel *rel)
{
  for (guint i = 0; rel->kind == MR_REL_SCAN && i < rel->stored->len; i++)
    if (!g_ptr_array_find (rel->datastore->columns, rel->stored->pdata[i], NULL))
      return FALSE;
  return rel->kind == MR_REL_SCAN;
}

/* A table gets all its columns, so that any two readings of it match column by column. */
static MrSlots *
add_leaf (MrFlat *self, MrRel *rel)
{
  MrPool *pool = self->pool;
  MrLeaf *leaf = mr_pool_alloc (pool, sizeof *leaf);
  MrRelPrinter printer = { 0 };
  MrSlots *slots;

  g_ptr_array_add (self->leaves, leaf);
  leaf->node = rel;
  if (!reads_datastore (rel))
    {
      const char *print = mr_rel_print (rel, &printer);

      leaf->rel = mr_rel_renumber (rel);
      leaf->print = printer.unsteady ? NULL : print;
      return mr_slots_new_for (pool, rel->columns, leaf->rel->columns);
    }
  leaf->rel = mr_rel_scan (pool, rel->name, rel->datastore, rel->datastore->columns);
  leaf->print = rel->datastore->object.name;
  slots = mr_slots_new (pool);
  for (guint i = 0, index; i < rel->stored->len; i++)
    if (g_ptr_array_find (rel->datastore->columns, rel->stored->pdata[i], &index))
      mr_slots_set (slots, rel->columns->pdata[i], leaf->rel->columns->pdata[index]);
  return slots;
}

static void
add_condition (MrFlat *self, MrExpr *condition, MrSlots *slots)
{
  GPtrArray *conjuncts =
      mr_pool_conjuncts (self->pool, mr_pool_substitute (self->pool, condition, slots));

  for (guint i = 0; i < conjuncts->len; i++)
    {
      MrExpr *conjunct = conjuncts->pdata[i];
      MrExpr **args;

      if (!mr_expr_is_call (conjunct, "between"))
        {
          g_ptr_array_add (self->conjuncts, conjunct);
          continue;
        }
      args = (MrExpr **) conjunct->args->pdata;
      g_ptr_array_add (self->conjuncts, mr_pool_call (self->pool, ">=", args[0], args[1], NULL));
      g_ptr_array_add (self->conjuncts, mr_pool_call (self->pool, "<=", args[0], args[2], NULL));
    }
}

static MrSlots *flatten (MrFlat *self, MrRel *rel);

static void
add_columns (MrSlots *into, const MrRel *rel, MrSlots *from)
{
  for (guint i = 0; i < rel->columns->len; i++)
    mr_slots_set (into, rel->columns->pdata[i], mr_slots_get (from, rel->columns->pdata[i]));
}

/* An expression on the right of an outer join is NULL where nothing matches, whatever it is made
 * of. So only plain columns of one leaf can be taken out. */
static gboolean
is_plain_side (const MrFlat *side, const MrRel *rel)
{
  for (guint i = 0; i < rel->columns->len; i++)
    if (mr_slots_get (side->columns, rel->columns->pdata[i])->kind != MR_EXPR_COLUMN)
      return FALSE;
  return side->leaves->len == 1;
}

static MrSlots *
attach (MrFlat *self, const MrRel *join, MrSlots *slots)
{
  MrPool *pool = self->pool;
  MrRel *right = mr_rel_input (join, 1);
  MrFlat side = mr_flat_new (right);
  MrLeaf *leaf;

  if (!is_plain_side (&side, right))
    {
      side = (MrFlat){ pool, mr_pool_list (pool), mr_pool_list (pool) };
      side.columns = add_leaf (&side, right);
    }
  leaf = side.leaves->pdata[0];
  add_columns (slots, right, side.columns);
  add_condition (&side, join->condition, slots);
  leaf->kind = join->join;
  leaf->condition = mr_pool_and (pool, side.conjuncts);
  g_ptr_array_add (self->leaves, leaf);
  for (guint i = 0; i < right->columns->len; i++)
    {
      MrExpr *padded =
          mr_pool_expr (pool, mr_expr_copy (mr_slots_get (slots, right->columns->pdata[i])));

      padded->nullable = TRUE;
      mr_slots_set (slots, right->columns->pdata[i], padded);
    }
  return slots;
}

static MrSlots *
flatten_join (MrFlat *self, MrRel *rel)
{
  MrSlots *slots = mr_slots_new (self->pool);

  add_columns (slots, mr_rel_input (rel, 0), flatten (self, mr_rel_input (rel, 0)));
  if (rel->join != MR_JOIN_INNER)
    return attach (self, rel, slots);
  add_columns (slots, mr_rel_input (rel, 1), flatten (self, mr_rel_input (rel, 1)));
  add_condition (self, rel->condition, slots);
  return slots;
}

static MrSlots *
flatten (MrFlat *self, MrRel *rel)
{
  MrSlots *slots;

  if (self->leaves->len >= MAX_LEAVES || mr_pool_is_exhausted (self->pool))
    return add_leaf (self, rel);
  if (rel->kind == MR_REL_JOIN && rel->order == NULL)
    return flatten_join (self, rel);
  if (rel->kind != MR_REL_PROJECT && rel->kind != MR_REL_FILTER
      && (rel->kind != MR_REL_SORT || rel->limit != MR_NO_LIMIT || rel->offset != 0))
    return add_leaf (self, rel);
  slots = flatten (self, mr_rel_input (rel, 0));
  if (rel->kind == MR_REL_FILTER)
    add_condition (self, rel->condition, slots);
  return rel->kind != MR_REL_PROJECT
             ? slots
             : mr_slots_new_for (self->pool, rel->columns,
                                 mr_pool_substitute_all (self->pool, rel->exprs, slots));
}

MrFlat
mr_flat_new (MrRel *rel)
{
  MrFlat self = { rel->pool, mr_pool_list (rel->pool), mr_pool_list (rel->pool) };

  self.columns = flatten (&self, rel);
  return self;
}

MrRel *
mr_flat_join (MrPool *pool, MrRel *first, const GPtrArray *leaves, const GPtrArray *conjuncts)
{
  MrRel *rel = first;

  for (guint i = 0; i < leaves->len; i++)
    {
      const MrLeaf *leaf = leaves->pdata[i];

      rel = rel != NULL ? mr_rel_join (leaf->kind, rel, leaf->rel, leaf->condition) : leaf->rel;
    }
  return mr_rel_filter (rel, mr_pool_and (pool, conjuncts));
}
