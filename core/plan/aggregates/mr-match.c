/* The expressions and calls of a query, in terms of what an aggregate holds. */
#include "plan/aggregates/mr-match.h"

#include "base/mr-error.h"

gpointer
mr_match_refuse (MrMatch *self, const char *obstacle)
{
  self->obstacle = obstacle;
  return NULL;
}

static MrExpr *
find_root (MrSlots *classes, MrExpr *column)
{
  for (MrExpr *next; (next = mr_slots_get (classes, column)) != NULL;)
    column = next;
  return column;
}

MrSlots *
mr_classes_new (MrPool *pool, const GPtrArray *conjuncts)
{
  MrSlots *classes = mr_slots_new (pool);

  for (guint i = 0; i < conjuncts->len; i++)
    if (mr_expr_equates_columns (conjuncts->pdata[i]))
      {
        const GPtrArray *args = ((MrExpr *) conjuncts->pdata[i])->args;
        MrExpr *a = find_root (classes, args->pdata[0]), *b = find_root (classes, args->pdata[1]);

        if (a->slot != b->slot)
          mr_slots_set (classes, b, a);
      }
  return classes;
}

gboolean
mr_classes_imply (MrSlots *classes, const MrExpr *conjunct)
{
  MrExpr **args = mr_expr_equates_columns (conjunct) ? (MrExpr **) conjunct->args->pdata : NULL;

  return args != NULL && args[0]->slot != args[1]->slot
         && find_root (classes, args[0])->slot == find_root (classes, args[1])->slot;
}

static MrExpr *
replace_by_root (MrExpr *expr, gpointer classes)
{
  return expr->kind == MR_EXPR_COLUMN ? mr_expr_ref (find_root (classes, expr)) : NULL;
}

MrExpr *
mr_match_normalize (const MrMatch *self, MrExpr *expr)
{
  return mr_pool_expr (self->pool, mr_expr_rewrite (expr, replace_by_root, self->classes));
}

GPtrArray *
mr_match_normalize_all (const MrMatch *self, const GPtrArray *exprs)
{
  GPtrArray *result = mr_pool_list (self->pool);

  for (guint i = 0; i < exprs->len; i++)
    g_ptr_array_add (result, mr_match_normalize (self, exprs->pdata[i]));
  return result;
}

MrExpr *
mr_match_find_held (const MrMatch *self, const MrExpr *expr)
{
  for (guint i = 0; i < self->held->len; i++)
    if (self->read->pdata[i] != NULL && mr_expr_equal (self->held->pdata[i], expr))
      return self->read->pdata[i];
  return NULL;
}

static gboolean
only_compares (const MrExpr *expr)
{
  static const char *const names[] = { "=", "<>", "<", "<=", ">", ">=", "in", "is null", NULL };

  return expr->kind == MR_EXPR_CALL && g_strv_contains (names, expr->name);
}

static MrExpr *translate (MrMatch *self, MrExpr *expr, gboolean compared);

typedef struct
{
  MrMatch *match;
  const MrExpr *parent;
} Descent;

static MrExpr *
translate_child (MrExpr *expr, gpointer data)
{
  const Descent *descent = data;

  return expr == descent->parent
             ? NULL
             : mr_expr_ref (translate (descent->match, expr, only_compares (descent->parent)));
}

/* A group stands for all values that equal it. Where those can be told apart, it is of use only as
 * far as it is @compared. */
static MrExpr *
translate (MrMatch *self, MrExpr *expr, gboolean compared)
{
  MrExpr *found =
      compared || !mr_type_is_loose (expr->type) ? mr_match_find_held (self, expr) : NULL;

  for (guint i = 0; found == NULL && i < self->summary->n_groups; i++)
    if (self->read->pdata[i] != NULL)
      found = mr_expr_coarsen (self->pool, expr, self->held->pdata[i], self->read->pdata[i]);
  if (found != NULL)
    return found;
  if (expr->kind == MR_EXPR_COLUMN && mr_slots_get (self->covered, expr) != NULL)
    self->missing = expr;
  return expr->kind != MR_EXPR_CALL
             ? expr
             : mr_pool_expr (self->pool,
                             mr_expr_rewrite (expr, translate_child, &(Descent){ self, expr }));
}

MrExpr *
mr_match_express (MrMatch *self, MrExpr *expr, gboolean compared)
{
  self->missing = NULL;
  expr = translate (self, mr_match_normalize (self, expr), compared);
  return self->missing == NULL
             ? expr
             : mr_match_refuse (self, mr_pool_printf (self->pool, _ ("it is not grouped by “%s”"),
                                                      self->missing->name));
}

static MrExpr *
only_if (MrPool *pool, MrExpr *condition, MrExpr *value)
{
  return condition == NULL || value == NULL ? value
                                            : mr_pool_call (pool, "case", condition, value,
                                                            mr_pool_null (pool, value->type), NULL);
}

/* Returns: the call @name on @argument (nullable), with the filter of @like (nullable). */
static MrExpr *
call_like (MrPool *pool, const char *name, MrExpr *argument, const MrExpr *like)
{
  MrExpr *call = mr_pool_call (pool, name, argument, NULL);

  if (like != NULL && like->filter != NULL)
    call->filter = mr_expr_ref (like->filter);
  return call;
}

static gboolean
is_exact_number (const MrExpr *expr)
{
  return expr->type.kind == MR_KIND_INTEGER || expr->type.kind == MR_KIND_DECIMAL;
}

static gboolean
picks_one (const MrExpr *call)
{
  static const char *const names[] = { "min", "max", "bool_and", "bool_or", NULL };

  return g_strv_contains (names, call->name);
}

/* Whether a load of the summary would have noticed a NULL in @column. Of a file, it checks only the
 * columns that it reads, and a certain key holds none. */
static gboolean
is_never_null (const MrMatch *self, MrExpr *column)
{
  if (column->kind != MR_EXPR_COLUMN || column->nullable)
    return FALSE;
  for (guint i = 0; i < self->held->len; i++)
    if (mr_exprs_find (mr_pool_used_columns (self->pool, self->held->pdata[i]),
                       mr_match_normalize (self, column))
        >= 0)
      return TRUE;
  for (guint i = 0; i < self->flat.leaves->len; i++)
    {
      const MrRel *table = ((MrLeaf *) self->flat.leaves->pdata[i])->rel;

      if (table->kind == MR_REL_SCAN && mr_exprs_find (table->columns, column) >= 0)
        return mr_rel_is_unique (table, mr_pool_list_of (self->pool, column, NULL));
    }
  return FALSE;
}

/* Returns: (nullable): what a stored row gives to @call, a count, a sum or one that picks a value.
 */
static MrExpr *
find_part (MrMatch *self, MrExpr *call)
{
  MrPool *pool = self->pool;
  MrExpr *argument = call->args->len > 0 ? call->args->pdata[0] : NULL;
  MrExpr *found = mr_match_find_held (self, mr_match_normalize (self, call));
  MrExpr *count = mr_match_find_held (self, mr_pool_call (pool, "count", NULL));
  gboolean counts = mr_expr_is_call (call, "count");

  if (found != NULL)
    return found;
  if (call->filter != NULL)
    {
      MrExpr *filter = mr_match_express (self, call->filter, TRUE);

      return filter != NULL ? only_if (
                 pool, filter, find_part (self, call_like (pool, call->name, argument, NULL)))
                            : NULL;
    }
  if (counts && argument != NULL && is_never_null (self, argument))
    return count;
  /* A summary without groups has a row even where its sources have none. */
  if (argument == NULL || self->summary->n_groups == 0
      || (argument = mr_match_express (self, argument, counts || picks_one (call))) == NULL)
    return NULL;
  if (picks_one (call))
    return argument;
  if (count == NULL)
    return NULL;
  if (!counts)
    return mr_pool_call (pool, "*", argument, count, NULL);
  return only_if (pool,
                  mr_pool_call (pool, "not", mr_pool_call (pool, "is null", argument, NULL), NULL),
                  count);
}

/* Returns: (nullable): the column of the last grouping that has @name of each @value. */
static MrExpr *
add_part (MrMatch *self, const char *name, MrExpr *value, MrExpr *live)
{
  MrExpr *input, *call, *output;

  if (value == NULL)
    return NULL;
  if (live != NULL && self->merged)
    value = mr_pool_cast (self->pool, value, live->type);
  input = mr_pool_column (self->pool, "part", value->type, TRUE);
  call = mr_pool_call (self->pool, name, input, NULL);
  call->distinct = live == NULL;
  output = mr_pool_column_for (self->pool, name, call);
  g_ptr_array_add (self->values, value);
  g_ptr_array_add (self->live, live);
  g_ptr_array_add (self->inputs, input);
  g_ptr_array_add (self->calls, call);
  g_ptr_array_add (self->outputs, output);
  return output;
}

static MrExpr *
add_sum (MrMatch *self, MrExpr *call)
{
  return add_part (self, "sum", find_part (self, call), call);
}

MrExpr *
mr_match_roll_up (MrMatch *self, MrExpr *call)
{
  MrPool *pool = self->pool;
  MrExpr *argument = call->args->len == 1 ? call->args->pdata[0] : NULL;
  gboolean counts = mr_expr_is_call (call, "count");
  MrExpr *sum, *count;

  if (picks_one (call))
    return add_part (self, call->name, find_part (self, call), call);
  if (counts && !call->distinct)
    return (count = add_sum (self, call)) != NULL
               ? mr_pool_call (pool, "coalesce", count, mr_pool_integer (pool, 0), NULL)
               : NULL;
  /* A float sum depends on the order of its terms, so sums of sums would be another. */
  if (argument == NULL
      || (!counts
          && (!is_exact_number (argument)
              || (!mr_expr_is_call (call, "sum") && !mr_expr_is_call (call, "avg")))))
    return NULL;
  if (call->distinct)
    return self->merged || self->summary->n_groups == 0
               ? NULL
               : add_part (self, call->name,
                           mr_match_express (self, only_if (pool, call->filter, argument), counts),
                           NULL);
  if (mr_expr_is_call (call, "sum"))
    return add_sum (self, call);
  if ((sum = add_sum (self, call_like (pool, "sum", argument, call))) == NULL
      || (count = add_sum (self, call_like (pool, "count", argument, call))) == NULL)
    return NULL;
  if (sum->type.kind == MR_KIND_INTEGER)
    sum = mr_pool_cast (pool, sum, mr_type_decimal (0, 0));
  return mr_pool_call (pool, "/", sum,
                       mr_pool_call (pool, "nullif", count, mr_pool_integer (pool, 0), NULL), NULL);
}
