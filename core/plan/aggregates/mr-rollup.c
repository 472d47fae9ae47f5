/* One grouping of a query, computed from a stored one.
 *
 * The tables of the stored one are paired with some of the query's. Its conditions must follow from
 * the query's, and all else that the query says of those tables must be said of its groups. */
#include "base/mr-error.h"
#include "plan/aggregates/mr-match.h"

/* Pairings that are tried, where a table is read several times. */
#define MAX_PAIRINGS 64

static MrRel *
present (const MrMatch *self, MrRel *rel, const GPtrArray *exprs)
{
  const GPtrArray *columns = self->aggregate->columns;
  GPtrArray *cast = mr_pool_list (self->pool);

  for (guint i = 0; i < exprs->len; i++)
    g_ptr_array_add (
        cast, mr_pool_cast (self->pool, exprs->pdata[i], ((MrExpr *) columns->pdata[i])->type));
  return mr_rel_project_as (rel, cast, columns);
}

/* Whether the query leaves @group only one value. */
static gboolean
is_pinned (const MrMatch *self, const MrExpr *group)
{
  for (guint i = 0; i < self->flat.conjuncts->len; i++)
    {
      const MrExpr *conjunct = mr_match_normalize (self, self->flat.conjuncts->pdata[i]);

      for (guint side = 0; mr_expr_is_call (conjunct, "=") && side < 2; side++)
        if (mr_expr_equal (conjunct->args->pdata[side], group)
            && mr_pool_used_columns (self->pool, conjunct->args->pdata[1 - side])->len == 0)
          return TRUE;
    }
  return FALSE;
}

/* Returns: (nullable): the result, if each of @rows is one group of the query, with all its calls.
 */
static MrRel *
read_as_stored (MrMatch *self, MrRel *rows, const GPtrArray *groups)
{
  GPtrArray *asked = mr_match_normalize_all (self, self->asked);
  GPtrArray *exprs = mr_pool_concat (self->pool, groups, NULL);

  /* A query without groups has a row even where none is left. */
  for (guint i = 0; i < self->summary->n_groups; i++)
    if (mr_exprs_find (asked, self->held->pdata[i]) < 0
        && (groups->len == 0 || !is_pinned (self, self->held->pdata[i])))
      return NULL;
  for (guint i = groups->len; i < asked->len; i++)
    {
      MrExpr *value = mr_match_find_held (self, asked->pdata[i]);

      if (value == NULL)
        return NULL;
      g_ptr_array_add (exprs, value);
    }
  return present (self, rows, exprs);
}

/* Returns: the parts, from exactly those rows of the sources for which @bounds do not all hold. */
static MrRel *
read_live (MrMatch *self, const GPtrArray *bounds)
{
  MrPool *pool = self->pool;
  GPtrArray *conjuncts = mr_pool_concat (pool, self->flat.conjuncts, NULL);
  MrExpr *bound = mr_pool_and (pool, bounds);
  MrExpr *beyond = mr_pool_call (pool, "not", mr_pool_call (pool, "is true", bound, NULL), NULL);

  /* The same, in a form that an index can serve. */
  if (mr_expr_is_call (bound, "<") && !((MrExpr *) bound->args->pdata[1])->nullable)
    {
      MrExpr *subject = bound->args->pdata[0];

      beyond = mr_pool_callv (pool, ">=", bound->args);
      if (subject->kind != MR_EXPR_COLUMN || subject->nullable)
        beyond =
            mr_pool_call (pool, "or", beyond, mr_pool_call (pool, "is null", subject, NULL), NULL);
    }
  g_ptr_array_add (conjuncts, beyond);
  return mr_rel_aggregate (mr_flat_join (pool, NULL, self->flat.leaves, conjuncts),
                           mr_pool_slice (pool, self->asked, 0, self->aggregate->n_groups),
                           self->live);
}

static MrRel *
regroup (MrMatch *self, MrRel *rows, const GPtrArray *groups, const GPtrArray *bounds)
{
  MrPool *pool = self->pool;
  GPtrArray *keys = mr_pool_list (pool), *values = mr_pool_list (pool),
            *exprs = mr_pool_list (pool);
  GPtrArray *columns;

  self->values = mr_pool_list (pool);
  self->live = mr_pool_list (pool);
  self->inputs = mr_pool_list (pool);
  self->calls = mr_pool_list (pool);
  self->outputs = mr_pool_list (pool);
  for (guint i = groups->len; i < self->asked->len; i++)
    {
      MrExpr *call = self->asked->pdata[i];

      g_ptr_array_add (exprs, mr_match_roll_up (self, call));
      if (exprs->pdata[exprs->len - 1] == NULL)
        return mr_match_refuse (
            self, mr_pool_printf (pool,
                                  _ ("the query’s %s(%s…) cannot be worked out exactly "
                                     "from what it holds"),
                                  call->name, call->distinct ? "DISTINCT " : ""));
    }
  for (guint i = 0; i < groups->len; i++)
    {
      const MrExpr *column = self->aggregate->columns->pdata[i];

      g_ptr_array_add (keys, mr_pool_column (pool, column->name, column->type, TRUE));
      g_ptr_array_add (values, mr_pool_cast (pool, groups->pdata[i], column->type));
    }
  columns = mr_pool_concat (pool, keys, self->inputs);
  rows = mr_rel_project (rows, mr_pool_concat (pool, values, self->values), NULL);
  if (self->merged)
    rows = mr_rel_union (mr_pool_list_of (pool, rows, read_live (self, bounds), NULL));
  rows = mr_rel_aggregate (mr_rel_project_as (rows, rows->columns, columns), keys, self->calls);
  exprs = mr_pool_substitute_all (
      pool, exprs,
      mr_slots_new_for (pool, self->outputs,
                        mr_pool_slice (pool, rows->columns, keys->len, rows->columns->len)));
  return present (self, rows,
                  mr_pool_concat (pool, mr_pool_slice (pool, rows->columns, 0, keys->len), exprs));
}

static gboolean
entail_all (const GPtrArray *given, const GPtrArray *wanted)
{
  for (guint i = 0; i < wanted->len; i++)
    if (!mr_exprs_entail (given, wanted->pdata[i]))
      return FALSE;
  return TRUE;
}

/* Returns: (nullable): each column of the summary's leaves -> the query's. */
static MrSlots *
pair_columns (MrMatch *self)
{
  MrPool *pool = self->pool;
  const GPtrArray *leaves = self->summary->flat.leaves;
  MrSlots *slots = mr_slots_new (pool);

  self->covered = mr_slots_new (pool);
  for (guint i = 0; i < leaves->len; i++)
    {
      const MrLeaf *leaf = leaves->pdata[i];
      GPtrArray *own, *other = mr_pool_conjuncts (pool, self->pairs[i]->condition);

      for (guint c = 0; c < leaf->rel->columns->len; c++)
        {
          MrExpr *column =
              mr_pool_expr (pool, mr_expr_copy (self->pairs[i]->rel->columns->pdata[c]));

          column->nullable |= leaf->kind == MR_JOIN_LEFT;
          mr_slots_set (slots, leaf->rel->columns->pdata[c], column);
          mr_slots_set (self->covered, column, column);
        }
      if (self->pairs[i] == leaf)
        continue;
      own = mr_pool_conjuncts (pool, mr_pool_substitute (pool, leaf->condition, slots));
      if (!entail_all (own, other) || !entail_all (other, own))
        return mr_match_refuse (self, _ ("it joins its tables in another way"));
    }
  return slots;
}

static MrRel *
read_table (MrMatch *self)
{
  const MrSummary *summary = self->summary;
  GPtrArray *stored = mr_pool_list (self->pool);
  MrRel *scan;

  for (guint i = 0; i < summary->stored->len; i++)
    if (summary->stored->pdata[i] != NULL)
      g_ptr_array_add (stored, summary->stored->pdata[i]);
  scan = mr_rel_scan (self->pool, "aggregate", summary->datastore, stored);
  self->read = mr_pool_list (self->pool);
  for (guint i = 0, n_read = 0; i < summary->stored->len; i++)
    {
      MrExpr *column = summary->stored->pdata[i] != NULL ? scan->columns->pdata[n_read++] : NULL;
      MrType type = ((MrExpr *) self->held->pdata[i])->type;

      /* The text is known to fit, and a cast would keep the table's index from serving. */
      if (column != NULL && type.kind == MR_KIND_TEXT)
        column->type = type;
      g_ptr_array_add (self->read, column != NULL ? mr_pool_cast (self->pool, column, type) : NULL);
    }
  return scan;
}

/* Returns: (nullable): those of the summary's @conjuncts that the query does not have. */
static GPtrArray *
list_bounds (MrMatch *self, const GPtrArray *conjuncts)
{
  MrSlots *asked_classes = mr_classes_new (self->pool, self->flat.conjuncts);
  GPtrArray *asked = mr_match_normalize_all (self, self->flat.conjuncts);
  GPtrArray *bounds = mr_pool_list (self->pool);

  for (guint i = 0; i < conjuncts->len; i++)
    if (mr_classes_imply (self->classes, conjuncts->pdata[i]))
      {
        if (!mr_classes_imply (asked_classes, conjuncts->pdata[i]))
          return mr_match_refuse (self, _ ("it joins its tables in another way"));
      }
    else if (!mr_exprs_entail (asked, mr_match_normalize (self, conjuncts->pdata[i])))
      g_ptr_array_add (bounds, conjuncts->pdata[i]);
  return bounds->len == 0 || self->summary->live >= 0
             ? bounds
             : mr_match_refuse (self, _ ("it filters out rows that the query may need"));
}

/* Returns: (nullable): the query's leaves that have no pair, joined on the stored groups. */
static GPtrArray *
list_others (MrMatch *self)
{
  GPtrArray *others = mr_pool_concat (self->pool, self->flat.leaves, NULL);

  for (guint i = 0; i < self->summary->flat.leaves->len; i++)
    g_ptr_array_remove (others, self->pairs[i]);
  for (guint i = 0; i < others->len; i++)
    {
      MrLeaf *leaf = mr_pool_alloc (self->pool, sizeof *leaf);

      *leaf = *(MrLeaf *) others->pdata[i];
      if (leaf->condition != NULL
          && (leaf->condition = mr_match_express (self, leaf->condition, TRUE)) == NULL)
        return NULL;
      others->pdata[i] = leaf;
    }
  return others;
}

static MrRel *
try_pairing (MrMatch *self)
{
  MrPool *pool = self->pool;
  const MrSummary *summary = self->summary;
  MrSlots *slots = pair_columns (self);
  GPtrArray *filters = mr_pool_list (pool), *groups = mr_pool_list (pool);
  GPtrArray *conjuncts, *applied, *bounds, *others;
  MrRel *rows, *result;

  if (slots == NULL)
    return NULL;
  conjuncts = mr_pool_substitute_all (pool, summary->flat.conjuncts, slots);
  self->classes = mr_classes_new (pool, conjuncts);
  self->held = mr_match_normalize_all (self, mr_pool_substitute_all (pool, summary->exprs, slots));
  rows = read_table (self);
  if ((bounds = list_bounds (self, conjuncts)) == NULL || (others = list_others (self)) == NULL)
    return NULL;
  applied = mr_match_normalize_all (self, conjuncts);
  for (guint i = 0; i < self->flat.conjuncts->len; i++)
    {
      MrExpr *conjunct = self->flat.conjuncts->pdata[i];

      if (!mr_classes_imply (self->classes, conjunct)
          && !mr_exprs_entail (applied, mr_match_normalize (self, conjunct)))
        g_ptr_array_add (filters, mr_match_express (self, conjunct, TRUE));
    }
  for (guint i = 0; i < self->aggregate->n_groups; i++)
    g_ptr_array_add (groups, mr_match_express (self, self->asked->pdata[i], TRUE));
  if (g_ptr_array_find (filters, NULL, NULL) || g_ptr_array_find (groups, NULL, NULL))
    return NULL;
  if (summary->n_groups == 0 && groups->len + others->len + filters->len > 0)
    return mr_match_refuse (self, _ ("it holds only one total"));
  if (summary->until != NULL)
    {
      MrExpr *group = self->held->pdata[summary->live];
      MrExpr *until = mr_pool_expr (pool, mr_expr_new_literal (summary->until, group->type));

      g_ptr_array_add (filters,
                       mr_pool_call (pool, "<", self->read->pdata[summary->live], until, NULL));
      g_ptr_array_add (bounds, mr_expr_uncut (pool, group, until));
    }
  self->merged = bounds->len > 0;
  rows = mr_flat_join (pool, rows, others, filters);
  result = others->len == 0 && !self->merged ? read_as_stored (self, rows, groups) : NULL;
  return result != NULL ? result : regroup (self, rows, groups, bounds);
}

static gboolean
uses_any (MrPool *pool, MrExpr *expr, MrSlots *columns)
{
  GPtrArray *used = mr_pool_used_columns (pool, expr);

  for (guint i = 0; i < used->len; i++)
    if (mr_slots_get (columns, used->pdata[i]) != NULL)
      return TRUE;
  return FALSE;
}

/* Whether the summary has the same rows with its @leaf as without, and only more columns. */
static gboolean
is_lossless (const MrMatch *self, const MrLeaf *leaf)
{
  MrPool *pool = self->pool;
  const MrSummary *summary = self->summary;
  MrSlots *own = mr_rel_get_slots (leaf->rel);
  GPtrArray *conjuncts = mr_pool_conjuncts (pool, leaf->condition);
  GPtrArray *fixed = mr_pool_list (pool);

  if (leaf->kind != MR_JOIN_LEFT
      || (summary->live >= 0 && uses_any (pool, summary->exprs->pdata[summary->live], own)))
    return FALSE;
  for (guint i = 0; i < summary->flat.conjuncts->len; i++)
    if (uses_any (pool, summary->flat.conjuncts->pdata[i], own))
      return FALSE;
  for (guint i = 0; i < conjuncts->len; i++)
    for (guint side = 0; mr_expr_equates_columns (conjuncts->pdata[i]) && side < 2; side++)
      {
        const GPtrArray *args = ((MrExpr *) conjuncts->pdata[i])->args;
        MrExpr *column = mr_slots_get (own, args->pdata[side]);

        if (column != NULL && mr_slots_get (own, args->pdata[1 - side]) == NULL)
          g_ptr_array_add (fixed, column);
      }
  return mr_rel_is_unique (leaf->rel, fixed);
}

/* A leaf that the query can do without is its own pair. */
static MrRel *
pair_from (MrMatch *self, guint index)
{
  const GPtrArray *leaves = self->summary->flat.leaves;
  MrLeaf *own = index < leaves->len ? leaves->pdata[index] : NULL;
  MrRel *result = NULL;
  gboolean any = FALSE;

  if (own == NULL)
    return try_pairing (self);
  for (guint i = 0; result == NULL && i < self->flat.leaves->len; i++)
    {
      MrLeaf *leaf = self->flat.leaves->pdata[i];
      gboolean fits =
          leaf->kind == own->kind && own->print != NULL && g_strcmp0 (leaf->print, own->print) == 0;

      for (guint k = 0; fits && k < index; k++)
        fits = self->pairs[k] != leaf;
      if (!fits || (any && self->n_pairings++ >= MAX_PAIRINGS))
        continue;
      any = TRUE;
      self->pairs[index] = leaf;
      result = pair_from (self, index + 1);
    }
  if (!any && is_lossless (self, own))
    {
      self->pairs[index] = own;
      return pair_from (self, index + 1);
    }
  if (!any && self->obstacle == NULL)
    self->obstacle = mr_pool_printf (
        self->pool, _ ("it reads “%s”, which the query does not, or not in that way"),
        own->node->kind == MR_REL_SCAN ? own->node->datastore->object.name : own->node->name);
  return result;
}

MrRel *
mr_rollup (const MrRel *aggregate, const MrSummary *summary, MrRollupCost *out_cost,
           const char **out_obstacle)
{
  MrPool *pool = aggregate->pool;
  MrMatch self = { pool, summary, aggregate, mr_flat_new (mr_rel_input (aggregate, 0)) };
  MrRel *result;

  self.asked = mr_pool_substitute_all (pool, aggregate->exprs, self.flat.columns);
  self.pairs = mr_pool_alloc (pool, summary->flat.leaves->len * sizeof (MrLeaf *));
  result = self.asked->len > 0 ? pair_from (&self, 0) : NULL;
  *out_cost = (MrRollupCost){ self.merged, self.flat.leaves->len, summary->n_groups };
  for (guint i = 0; i < summary->flat.leaves->len; i++)
    out_cost->n_joined -= result != NULL && self.pairs[i] != summary->flat.leaves->pdata[i];
  /* What was found with all tables paired says more than that a table is missing elsewhere. */
  if (result == NULL && self.obstacle != NULL && (*out_obstacle == NULL || self.covered != NULL))
    *out_obstacle = self.obstacle;
  return result;
}
