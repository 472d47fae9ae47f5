/* Joins. With L and R as they are after the cycle, and K the distinct keys of R:
 *
 *   inner  dL ⋈ R  + (L − dL) ⋈ dR
 *   semi   dL ⋉ K  + (L − dL) ⋈ dK
 *   anti   dL ▷ K  − (L − dL) ⋈ dK
 *   left   dL ⟕ R  + (L − dL) ⋈ dR − (L − dL) ⋈ dK, padded with NULLs
 */
#include "plan/delta/mr-state.h"
#include "plan/rel/mr-compose.h"

typedef struct
{
  MrPlanner *planner;
  const char *name;
  MrJoinKind kind;
  MrKept left;
  MrKeys keys;        /* the left's columns as values, the right's as keys */
  GPtrArray *others;  /* the rest of the condition */
  GPtrArray *columns; /* what comes out */
  MrTable *table;     /* gathers the terms */
} Join;

static void
add_term (Join *self, const char *title, MrRel *rows, const GPtrArray *exprs, MrExpr *count,
          GPtrArray *needs, GPtrArray *also)
{
  MrPool *pool = rows->pool;

  rows = mr_rel_project (rows, mr_pool_concat (pool, exprs, mr_pool_list_of (pool, count, NULL)),
                         NULL);
  mr_planner_fill (self->planner, mr_pool_printf (pool, "%s: %s", self->name, title), self->table,
                   rows, needs, also);
}

static MrExpr *
condition_on (const Join *self, GPtrArray *right_keys)
{
  MrPool *pool = self->planner->pool;
  MrKeys keys = { self->keys.values, right_keys, self->keys.operators };

  return mr_pool_and (
      pool, mr_pool_concat (pool, mr_pool_conjuncts (pool, mr_keys_condition (pool, &keys)),
                            self->others));
}

/* Adds the terms of @sign × (L − dL) ⋈ the changes of @right, whose keys are @right_keys. */
static void
add_right_terms (Join *self, MrKept right, GPtrArray *right_keys, const GPtrArray *exprs, int sign)
{
  MrPool *pool = self->planner->pool;
  MrKeys back = { right_keys, self->keys.values, self->keys.operators };
  MrExpr *count;
  MrRel *rows;

  if (right.delta == NULL)
    return;
  count = mr_rel_last_column (right.delta);
  if (sign < 0)
    count = mr_pool_call (pool, "neg", count, NULL);
  rows = mr_rel_filter (mr_probe (self->planner, right.delta, self->left.now, &back),
                        mr_pool_and (pool, self->others));
  add_term (self, _ ("follow changes on the right"), rows, exprs, count, right.needs, NULL);
  if (self->left.delta == NULL)
    return;
  rows =
      mr_rel_join (MR_JOIN_INNER, self->left.delta, right.delta, condition_on (self, right_keys));
  count = mr_pool_call (pool, "*",
                        mr_pool_call (pool, "neg", mr_rel_last_column (self->left.delta), NULL),
                        count, NULL);
  add_term (self, _ ("count once what changed on both sides"), rows, exprs, count, right.needs,
            self->left.needs);
}

/* Terms that cancel hold pairs that never were, and no later expression may see those. */
static void
add_netting (Join *self, MrRel *delta, GPtrArray *right_needs)
{
  MrPlanner *planner = self->planner;
  MrTable *netted = mr_planner_add_scratch (planner, self->name, delta->columns);
  const char *title = mr_pool_printf (planner->pool, "%s: %s", self->name, _ ("net the changes"));
  MrStep *step = mr_planner_fill (planner, title, netted, mr_delta_fold (delta), self->left.needs,
                                  right_needs);

  step->sql =
      mr_pool_printf (planner->pool, "%s;\nDELETE FROM %s;\nINSERT INTO %s SELECT * FROM %s",
                      step->sql, self->table->name, self->table->name, netted->name);
}

static gboolean
is_strict (const MrKeys *keys)
{
  for (guint i = 0; i < keys->operators->len; i++)
    if (!g_str_equal (keys->operators->pdata[i], "="))
      return FALSE;
  return TRUE;
}

/* Returns: the keys that @right has, each once. @unique says that it has them so already. */
static MrKept
keep_keys (const Join *self, MrKept right, GPtrArray *keys, gboolean unique)
{
  MrPool *pool = self->planner->pool;
  MrKept kept;

  if (!unique)
    return mr_keep_distinct (self->planner, right, keys, self->name);
  kept = mr_kept_project (right, keys,
                          mr_rel_renumber (mr_rel_project (right.now, keys, NULL))->columns);
  /* An update takes its key away and brings it back. */
  if (kept.delta != NULL)
    kept.delta = mr_planner_hold (
        self->planner,
        mr_pool_printf (pool, "%s: %s", self->name, _ ("find the keys that came or went")),
        mr_delta_fold (kept.delta), &kept.needs);
  return kept;
}

static GPtrArray *
padded (const Join *self)
{
  MrPool *pool = self->planner->pool;
  GPtrArray *exprs = mr_pool_concat (pool, self->left.now->columns, NULL);

  for (guint i = exprs->len; i < self->columns->len; i++)
    g_ptr_array_add (exprs, mr_pool_null (pool, ((MrExpr *) self->columns->pdata[i])->type));
  return exprs;
}

static void
add_left_term (Join *self, MrKept right, MrExpr *condition)
{
  MrPlanner *planner = self->planner;
  MrRel *delta = self->left.delta;
  MrRel *rows;

  if (delta == NULL)
    return;
  rows = self->kind == MR_JOIN_INNER
             ? mr_rel_filter (mr_probe (planner, delta, right.now, &self->keys),
                              mr_pool_and (planner->pool, self->others))
             : mr_probe_join (planner, self->kind, delta, right.now, self->keys.keys, condition);
  add_term (self, _ ("follow changes on the left"), rows, self->columns, mr_rel_last_column (delta),
            self->left.needs, NULL);
}

/* Keeps a join whose @condition has, unless it is an inner one, no inequality between its sides. */
static MrKept
keep_on_keys (MrPlanner *planner, const char *name, MrJoinKind kind, MrKept left, MrKept right,
              MrExpr *condition, gboolean unique)
{
  MrPool *pool = planner->pool;
  MrJoinTerms terms = mr_rel_split_condition (left.now, right.now, condition);
  Join self = { planner,
                name,
                kind,
                left,
                { terms.left, terms.right, mr_join_terms_list_operators (pool, &terms) } };
  MrKept keys = { 0 };
  MrKept kept = { 0 };

  if (kind != MR_JOIN_INNER)
    {
      right = mr_kept_filter (right, mr_pool_and (pool, terms.right_only));
      g_ptr_array_set_size (terms.right_only, 0);
    }
  self.others = mr_join_terms_list_others (pool, &terms);
  self.left = mr_kept_index (planner, left, self.keys.values, is_strict (&self.keys), FALSE);
  if (kind == MR_JOIN_SEMI || kind == MR_JOIN_ANTI)
    {
      right = keep_keys (&self, right, self.keys.keys, unique);
      self.keys.keys = mr_pool_concat (pool, right.now->columns, NULL);
    }
  right =
      mr_kept_index (planner, right, self.keys.keys, is_strict (&self.keys), kind != MR_JOIN_INNER);
  if (kind == MR_JOIN_LEFT && right.delta != NULL)
    keys = keep_keys (&self, right, self.keys.keys, unique);
  condition = condition_on (&self, self.keys.keys);
  kept.now = mr_rel_join (kind, self.left.now, right.now, condition);
  if (self.left.delta == NULL && right.delta == NULL)
    return kept;

  self.columns = kept.now->columns;
  kept.delta = mr_delta_new (kept.now, self.columns, mr_pool_integer (pool, 1));
  self.table = mr_planner_add_scratch (planner, name, kept.delta->columns);
  kept.delta = mr_planner_read_as (planner, self.table, kept.delta->columns);
  kept.needs = mr_pool_list_of (pool, self.table, NULL);
  add_left_term (&self, right, condition);
  add_right_terms (&self, right, self.keys.keys, self.columns, kind == MR_JOIN_ANTI ? -1 : 1);
  if (keys.delta != NULL)
    add_right_terms (&self, keys, keys.now->columns, padded (&self), -1);
  if (self.left.delta != NULL && right.delta != NULL)
    add_netting (&self, kept.delta, right.needs);
  return kept;
}

static MrKept
keep_inner (MrPlanner *planner, const char *name, MrKept left, MrKept right, MrExpr *condition)
{
  MrPool *pool = planner->pool;
  MrJoinTerms terms = mr_rel_split_condition (left.now, right.now, condition);
  MrExpr *others = mr_pool_and (pool, mr_join_terms_list_others (pool, &terms));

  if (terms.equalities->len == 0)
    {
      mr_planner_note (
          planner, name,
          _ ("it joins on no equality, so a change on one side reads all of the other."));
      return keep_on_keys (planner, name, MR_JOIN_INNER, left, right, condition, FALSE);
    }
  return mr_kept_filter (keep_on_keys (planner, name, MR_JOIN_INNER, left, right,
                                       mr_pool_and (pool, terms.equalities), FALSE),
                         others);
}

/* Whether a left row has a match then depends on more than a key. So the matches are kept for each
 * distinct combination of the left's values, and those are the key. */
static MrKept
keep_by_value (MrPlanner *planner, MrRel *rel, MrKept left, MrKept right)
{
  MrPool *pool = planner->pool;
  GPtrArray *used = mr_pool_used_columns (pool, rel->condition);
  GPtrArray *outer = mr_pool_list (pool);
  MrKept values, matches;

  for (guint i = 0; i < left.now->columns->len; i++)
    if (mr_exprs_find (used, left.now->columns->pdata[i]) >= 0)
      g_ptr_array_add (outer, left.now->columns->pdata[i]);
  values = mr_keep_distinct (planner, left, outer, rel->name);
  matches = keep_inner (planner, rel->name, values, right,
                        mr_pool_substitute (pool, rel->condition,
                                            mr_slots_new_for (pool, outer, values.now->columns)));
  return keep_on_keys (planner, rel->name, rel->join, left, matches,
                       mr_pool_same (pool, outer, values.now->columns), FALSE);
}

MrKept
mr_keep_join (MrPlanner *planner, MrRel *rel)
{
  MrJoinTerms terms =
      mr_rel_split_condition (mr_rel_input (rel, 0), mr_rel_input (rel, 1), rel->condition);
  MrKept left = mr_keep (planner, mr_rel_input (rel, 0));
  MrKept right = mr_keep (planner, mr_rel_input (rel, 1));
  MrKept kept;

  if (terms.equalities->len > 0)
    mr_planner_note (
        planner, rel->name,
        _ ("changes on each side are looked up in the other, by an index on the join's keys."));
  if (rel->join == MR_JOIN_INNER)
    kept = keep_inner (planner, rel->name, left, right, rel->condition);
  else if (terms.mixed->len > 0)
    kept = keep_by_value (planner, rel, left, right);
  else
    kept = keep_on_keys (planner, rel->name, rel->join, left, right, rel->condition,
                         mr_compose_matches_at_most_one (mr_rel_input (rel, 1), &terms));
  return mr_kept_project (kept, rel->columns, rel->columns);
}
