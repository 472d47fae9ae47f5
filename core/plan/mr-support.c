#include "plan/mr-support.h"

const MrDialect *
mr_driver_get_dialect (const MrDriver *driver, const MrPool *pool)
{
  return mr_pool_localize (pool, driver->syntax->get_dialect ());
}

typedef struct
{
  const MrDialect *dialect;
  const MrExpr *found;
} Search;

static gboolean
visit (MrExpr *expr, gpointer data)
{
  Search *search = data;

  if (mr_dialect_supports (search->dialect, expr))
    return FALSE;
  search->found = expr;
  return TRUE;
}

const MrExpr *
mr_expr_find_unsupported (MrExpr *expr, const MrDialect *dialect)
{
  Search search = { dialect };

  if (expr != NULL)
    mr_expr_walk (expr, visit, &search);
  return search.found;
}

static const MrExpr *
find_among (const GPtrArray *exprs, const MrDialect *dialect)
{
  const MrExpr *found = NULL;

  for (guint i = 0; found == NULL && exprs != NULL && i < exprs->len; i++)
    found = mr_expr_find_unsupported (exprs->pdata[i], dialect);
  return found;
}

const MrExpr *
mr_rel_find_unsupported (const MrRel *rel, const MrDialect *dialect, gboolean deep)
{
  const MrExpr *found = mr_expr_find_unsupported (rel->condition, dialect);

  /* The SQL writer adds this call to the step of each recursion. */
  if (rel->kind == MR_REL_RECURSIVE)
    found = mr_expr_find_unsupported (
        mr_pool_call (rel->pool, "recursed", mr_pool_integer (rel->pool, 0),
                      mr_pool_expr (rel->pool, mr_expr_new_text (rel->name)), NULL),
        dialect);
  if (found == NULL && rel->kind != MR_REL_VALUES)
    found = find_among (rel->exprs, dialect);
  for (guint i = 0; found == NULL && rel->kind == MR_REL_VALUES && i < rel->exprs->len; i++)
    found = find_among (rel->exprs->pdata[i], dialect);
  for (guint i = 0; found == NULL && rel->order != NULL && i < rel->order->len; i++)
    found = mr_expr_find_unsupported (g_array_index (rel->order, MrOrder, i).expr, dialect);
  /* The rounds of a recursion cannot leave the statement that they are in. */
  for (guint i = 0;
       found == NULL && (deep || rel->kind == MR_REL_RECURSIVE) && i < rel->inputs->len; i++)
    found = mr_rel_find_unsupported (mr_rel_input (rel, i), dialect, TRUE);
  return found;
}

const char *
mr_explain_unsupported (MrPool *pool, const MrDriver *driver, const MrExpr *expr)
{
  const MrExpr *first =
      expr->kind == MR_EXPR_CALL && expr->args->len > 0 ? expr->args->pdata[0] : expr;
  const char *kind = mr_kind_get_name (first->type.kind);

  if (expr->kind != MR_EXPR_CALL)
    return mr_pool_printf (pool, _ ("%s cannot work with this %s value"), driver->title, kind);
  if (mr_expr_is_call (expr, "recursed"))
    return mr_pool_printf (pool, _ ("%s cannot run a recursion to any depth"), driver->title);
  if (mr_expr_is_call (expr, "fit") || mr_expr_is_call (expr, "cast"))
    return mr_pool_printf (pool, _ ("%s may not convert %s to %s in the same way"), driver->title,
                           kind, mr_pool_text (pool, mr_type_to_string (expr->type)));
  return mr_pool_printf (pool, _ ("%s may not give the same result for “%s” on %s"), driver->title,
                         expr->name, kind);
}
