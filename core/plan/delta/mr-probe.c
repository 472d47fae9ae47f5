/* Finding the rows of a kept relation that belong to a few keys, without reading the others. */
#include "plan/delta/mr-state.h"

/* The characters by which the groups of a long key are told apart in an index on their order. */
#define KEY_START 100
#define MAX_WHOLE_KEY 255

MrKept
mr_kept_filter (MrKept self, MrExpr *condition)
{
  self.now = mr_rel_filter (self.now, condition);
  if (self.delta != NULL)
    self.delta = mr_rel_filter (self.delta, condition);
  return self;
}

MrKept
mr_kept_project (MrKept self, const GPtrArray *exprs, const GPtrArray *columns)
{
  MrPool *pool = self.now->pool;

  self.now = mr_rel_project_as (self.now, exprs, columns);
  if (self.delta != NULL)
    {
      GPtrArray *count = mr_pool_list_of (pool, mr_rel_last_column (self.delta), NULL);

      self.delta = mr_rel_project_as (self.delta, mr_pool_concat (pool, exprs, count),
                                      mr_pool_concat (pool, columns, count));
    }
  return self;
}

MrKept
mr_kept_extend (MrKept self, GPtrArray *exprs)
{
  MrPool *pool = self.now->pool;
  GPtrArray *values = mr_pool_concat (pool, self.now->columns, NULL);
  GPtrArray *columns = mr_pool_concat (pool, self.now->columns, NULL);

  for (guint i = 0; i < exprs->len; i++)
    if (((MrExpr *) exprs->pdata[i])->kind != MR_EXPR_COLUMN)
      {
        g_ptr_array_add (values, exprs->pdata[i]);
        exprs->pdata[i] = mr_pool_column_for (pool, "mr_key", exprs->pdata[i]);
        g_ptr_array_add (columns, exprs->pdata[i]);
      }
  return columns->len > self.now->columns->len ? mr_kept_project (self, values, columns) : self;
}

static GPtrArray *
below_project (const MrRel *project, const GPtrArray *keys)
{
  return mr_pool_substitute_all (
      project->pool, keys, mr_slots_new_for (project->pool, project->columns, project->exprs));
}

static gboolean
are_columns (const GPtrArray *exprs)
{
  for (guint i = 0; i < exprs->len; i++)
    if (((MrExpr *) exprs->pdata[i])->kind != MR_EXPR_COLUMN)
      return FALSE;
  return TRUE;
}

static gboolean
gives_all (const MrRel *rel, const GPtrArray *columns)
{
  for (guint i = 0; i < columns->len; i++)
    if (mr_exprs_find (rel->columns, columns->pdata[i]) < 0)
      return FALSE;
  return TRUE;
}

static gboolean
can_probe (const MrRel *now, const GPtrArray *keys, gboolean strict, gboolean one_table)
{
  if (keys->len == 0 && !one_table)
    return TRUE;
  if (!are_columns (keys))
    return FALSE;
  switch (now->kind)
    {
    case MR_REL_TABLE:
      return TRUE;
    case MR_REL_FILTER:
      return can_probe (mr_rel_input (now, 0), keys, strict, one_table);
    case MR_REL_PROJECT:
      return (!one_table || are_columns (now->exprs))
             && can_probe (mr_rel_input (now, 0), below_project (now, keys), strict, one_table);
    case MR_REL_JOIN:
      if (one_table)
        return FALSE;
      if (gives_all (mr_rel_input (now, 0), keys))
        return can_probe (mr_rel_input (now, 0), keys, strict, FALSE);
      /* The NULLs that a left join makes up are in no table. */
      return gives_all (mr_rel_input (now, 1), keys) && (now->join == MR_JOIN_INNER || strict)
             && can_probe (mr_rel_input (now, 1), keys, strict, FALSE);
    default:
      return FALSE;
    }
}

/* Gives @self a table of its own. */
static MrKept
store (MrPlanner *planner, MrKept self, const GPtrArray *keys)
{
  MrPool *pool = planner->pool;
  const char *name = self.now->name;
  MrState *state;

  /* Even rows that are only counted need a column to be told by. */
  if (self.now->columns->len == 0)
    self = mr_kept_extend (self, mr_pool_list_of (pool, mr_pool_integer (pool, 1), NULL));
  state = mr_state_new (planner, name, self.now->columns, NULL, self.now);
  mr_planner_note (planner, name, _ ("its rows are kept in %s, to be looked up."),
                   state->table->name);
  if (self.delta != NULL)
    {
      self.delta =
          mr_planner_hold (planner, mr_pool_printf (pool, _ ("Net the changes of %s"), name),
                           mr_delta_fold (self.delta), &self.needs);
      mr_state_apply (state, planner, self.now->columns, keys, self.needs->pdata[0]);
    }
  self.now = mr_state_read (state, planner, self.now->columns);
  return self;
}

MrKept
mr_kept_index (MrPlanner *planner, MrKept self, GPtrArray *keys, gboolean strict,
               gboolean one_table)
{
  self = mr_kept_extend (self, keys);
  return can_probe (self.now, keys, strict, one_table) ? self : store (planner, self, keys);
}

MrExpr *
mr_keys_condition (MrPool *pool, const MrKeys *keys)
{
  GPtrArray *conjuncts = mr_pool_list (pool);

  if (keys->operators == NULL)
    return mr_pool_same (pool, keys->values, keys->keys);
  for (guint i = 0; i < keys->keys->len; i++)
    g_ptr_array_add (conjuncts, mr_pool_call (pool, keys->operators->pdata[i],
                                              keys->values->pdata[i], keys->keys->pdata[i], NULL));
  return mr_pool_and (pool, conjuncts);
}

/* Returns: @now, which is one table, read by an index on @keys and then @order. */
static MrRel *
with_index (MrPlanner *planner, MrRel *now, const GPtrArray *keys, const GArray *order)
{
  MrPool *pool = planner->pool;

  /* A mirror is searched by its key. */
  if (now->kind == MR_REL_SCAN)
    return now;
  if (now->kind == MR_REL_TABLE)
    return mr_state_use_index (planner, now, keys, order);
  if (now->kind == MR_REL_PROJECT)
    {
      keys = below_project (now, keys);
      order =
          mr_pool_substitute_order (pool, order, mr_slots_new_for (pool, now->columns, now->exprs));
    }
  return mr_rel_copy (
      now, mr_pool_list_of (pool, with_index (planner, mr_rel_input (now, 0), keys, order), NULL));
}

static MrRel *
driven_join (MrJoinKind kind, MrRel *driver, MrRel *rel, MrExpr *condition)
{
  MrRel *join = mr_rel_join (kind, driver, rel, condition);

  join->driven = TRUE;
  return join;
}

MrRel *
mr_probe_join (MrPlanner *planner, MrJoinKind kind, MrRel *driver, MrRel *now,
               const GPtrArray *keys, MrExpr *condition)
{
  return driven_join (kind, driver, with_index (planner, now, keys, NULL), condition);
}

/* Both sides of a kept join were made quick to search by its keys. */
static MrRel *
probe_through_join (MrPlanner *planner, MrRel *driver, MrRel *now, const MrKeys *keys)
{
  MrPool *pool = planner->pool;
  MrJoinTerms terms =
      mr_rel_split_condition (mr_rel_input (now, 0), mr_rel_input (now, 1), now->condition);
  gboolean from_left = gives_all (mr_rel_input (now, 0), keys->keys);
  MrKeys onward = { from_left ? terms.left : terms.right, from_left ? terms.right : terms.left,
                    mr_join_terms_list_operators (pool, &terms) };
  MrRel *rel = mr_probe (planner, driver, mr_rel_input (now, from_left ? 0 : 1), keys);

  if (from_left && now->join != MR_JOIN_INNER)
    return mr_probe_join (planner, now->join, rel, mr_rel_input (now, 1), terms.right,
                          now->condition);
  rel = mr_probe (planner, rel, mr_rel_input (now, from_left ? 1 : 0), &onward);
  return mr_rel_filter (rel, mr_pool_and (pool, mr_join_terms_list_others (pool, &terms)));
}

static MrRel *
probe_apart (MrPlanner *planner, MrRel *driver, MrRel *now, const MrKeys *keys)
{
  MrPool *pool = planner->pool;
  MrKeys below = *keys;

  if (keys->keys->len == 0)
    return driven_join (MR_JOIN_INNER, driver, now, NULL);
  switch (now->kind)
    {
    case MR_REL_FILTER:
      return mr_rel_filter (probe_apart (planner, driver, mr_rel_input (now, 0), keys),
                            now->condition);
    case MR_REL_PROJECT:
      below.keys = below_project (now, keys->keys);
      return mr_rel_project_as (probe_apart (planner, driver, mr_rel_input (now, 0), &below),
                                mr_pool_concat (pool, driver->columns, now->exprs),
                                mr_pool_concat (pool, driver->columns, now->columns));
    case MR_REL_JOIN:
      return probe_through_join (planner, driver, now, keys);
    default:
      return mr_probe_join (planner, MR_JOIN_INNER, driver, now, keys->keys,
                            mr_keys_condition (pool, keys));
    }
}

MrRel *
mr_probe (MrPlanner *planner, MrRel *driver, MrRel *now, const MrKeys *keys)
{
  MrPool *pool = planner->pool;
  /* The driver's columns may be the very ones that occur deep within @now. */
  MrRel *apart = mr_rel_renumber (driver);
  MrKeys renumbered = *keys;

  renumbered.values = mr_pool_substitute_all (
      pool, keys->values, mr_slots_new_for (pool, driver->columns, apart->columns));
  return mr_rel_project_as (probe_apart (planner, apart, now, &renumbered),
                            mr_pool_concat (pool, apart->columns, now->columns),
                            mr_pool_concat (pool, driver->columns, now->columns));
}

/* No index keeps decimals that may be wide in order. Their nearest floats have the same order, but
 * for ties. */
static GArray *
indexable_order (MrPool *pool, const MrSyntax *syntax, const GArray *order)
{
  GArray *result = mr_pool_order (pool);

  for (guint i = 0; i < order->len; i++)
    {
      const MrOrder *term = &g_array_index (order, MrOrder, i);
      MrType type = term->expr->type;
      gboolean nulls_first = term->nulls_first;

      /* Where an index has its NULLs at the other end, a column before it says which they are. */
      if (syntax->indexes_nulls_low && term->expr->nullable && nulls_first == term->descending)
        {
          mr_order_add (result, mr_expr_ref (mr_pool_call (pool, "is null", term->expr, NULL)),
                        term->descending, !term->descending);
          nulls_first = !nulls_first;
        }
      if (i == 0 && type.kind == MR_KIND_DECIMAL
          && (type.precision == 0 || type.precision > MR_DECIMAL_NARROW_DIGITS))
        mr_order_add (result, mr_expr_cast (mr_expr_ref (term->expr), mr_type_of (MR_KIND_FLOAT)),
                      term->descending, nulls_first);
      mr_order_add (result, mr_expr_ref (term->expr), term->descending, nulls_first);
    }
  return result;
}

/* Where an index has only a part of a long key, the terms after that are in no order that the
 * database would use. Returns: @exprs, with the start of each such key in its place. */
static GPtrArray *
indexable_keys (MrPool *pool, const MrSyntax *syntax, const GPtrArray *exprs, const GPtrArray *keys)
{
  GPtrArray *result = mr_pool_concat (pool, exprs, NULL);

  for (guint i = 0; syntax->first_row_only && i < keys->len; i++)
    {
      MrType type = ((MrExpr *) keys->pdata[i])->type;

      if (type.kind == MR_KIND_TEXT && (type.length == 0 || type.length > MAX_WHOLE_KEY))
        result->pdata[i] = mr_pool_cast (
            pool,
            mr_pool_call (pool, "left", exprs->pdata[i], mr_pool_integer (pool, KEY_START), NULL),
            (MrType){ .kind = MR_KIND_TEXT, .length = KEY_START });
    }
  return result;
}

MrRel *
mr_probe_first (MrPlanner *planner, MrJoinKind kind, MrRel *driver, MrKept self, const MrKeys *keys,
                const GArray *order, gint64 limit)
{
  MrPool *pool = planner->pool;
  const MrSyntax *syntax = planner->plan->engine->driver->syntax;
  GArray *terms = indexable_order (pool, syntax, order);
  GPtrArray *columns = indexable_keys (pool, syntax, keys->keys, keys->keys);
  GPtrArray *values = indexable_keys (pool, syntax, keys->values, keys->keys);
  GPtrArray *conjuncts = mr_pool_conjuncts (pool, mr_keys_condition (pool, keys));
  GArray *indexed = mr_pool_order (pool);
  MrRel *join;

  for (guint i = 0; i < terms->len; i++)
    g_ptr_array_add (columns, g_array_index (terms, MrOrder, i).expr);
  self = mr_kept_index (planner, self, columns, FALSE, TRUE);
  for (guint i = 0; i < terms->len; i++)
    mr_order_add (indexed, mr_expr_ref (columns->pdata[values->len + i]),
                  g_array_index (terms, MrOrder, i).descending,
                  g_array_index (terms, MrOrder, i).nulls_first);
  columns = mr_pool_slice (pool, columns, 0, values->len);
  for (guint i = 0; i < values->len; i++)
    if (values->pdata[i] != keys->values->pdata[i])
      g_ptr_array_add (conjuncts, mr_pool_same (pool, mr_pool_slice (pool, values, i, i + 1),
                                                mr_pool_slice (pool, columns, i, i + 1)));
  join = driven_join (kind, driver, with_index (planner, self.now, columns, indexed),
                      mr_pool_and (pool, conjuncts));
  join->order = indexed;
  join->limit = limit;
  return join;
}
