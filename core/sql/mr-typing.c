/* Walks a parsed tree: binds names, expands special forms and places aggregates and windows. */
#include "sql/mr-typing-private.h"

static MrExpr *check (MrChecker *checker, MrExpr *parsed);

gpointer
mr_checker_fail (MrChecker *checker, const MrExpr *at, const char *format, ...)
{
  va_list args;

  va_start (args, format);
  checker->error = g_error_new_valist (MR_ERROR, MR_ERROR_INVALID, format, args);
  va_end (args);
  checker->where = at->span;
  return NULL;
}

static MrExpr *
get_arg (const MrExpr *call, guint index)
{
  return g_ptr_array_index (call->args, index);
}

static MrExpr *
check_column (MrChecker *checker, MrExpr *parsed)
{
  g_autoptr (GArray) none = checker->scope->columns == NULL ? mr_scope_columns_new () : NULL;
  const GArray *columns = none != NULL ? none : checker->scope->columns;
  int slot = mr_scope_find (columns, parsed->qualifier, parsed->name, &checker->error);
  MrExpr *column;

  if (slot < 0)
    {
      checker->where = parsed->span;
      return NULL;
    }
  column = mr_expr_copy (parsed);
  column->slot = slot;
  column->type = g_array_index (columns, MrScopeColumn, slot).type;
  column->nullable = g_array_index (columns, MrScopeColumn, slot).nullable;
  return column;
}

static MrExpr *
new_parameter (const char *prefix, const char *name, MrType type, MrSpan span)
{
  MrExpr *parameter = mr_expr_new (MR_EXPR_PARAMETER);

  parameter->name = g_strconcat (prefix, name, NULL);
  parameter->type = type;
  parameter->span = span;
  return parameter;
}

static MrExpr *
check_variable (MrChecker *checker, const MrExpr *call)
{
  const MrScope *scope = checker->scope;
  const MrValue *typed = call->args->len == 1 ? mr_expr_get_constant (get_arg (call, 0)) : NULL;
  const char *name;
  MrExpr *parameter;
  MrType type;

  if (typed == NULL || typed->kind != MR_KIND_TEXT)
    return mr_checker_fail (checker, call,
                            _ ("Write the name of a variable in quotes: var('name')."));
  if (scope->find_variable == NULL)
    return mr_checker_fail (checker, call, _ ("Variables cannot be used here."));
  if (!scope->find_variable (scope->data, typed->text, &name, &type, &checker->error))
    {
      checker->where = get_arg (call, 0)->span;
      return NULL;
    }
  parameter = new_parameter (MR_PARAMETER_VARIABLE, name, type, call->span);
  parameter->nullable = TRUE;
  return parameter;
}

static MrExpr *
new_clock (MrKind kind, MrSpan span)
{
  return mr_expr_cast (new_parameter (MR_PARAMETER_NOW, "", mr_type_of (MR_KIND_TIMESTAMPTZ), span),
                       mr_type_of (kind));
}

/* Takes @a and @b, of which the second may be NULL. */
static MrExpr *
new_parsed_call (const char *name, MrSpan span, MrExpr *a, MrExpr *b)
{
  MrExpr *call = mr_expr_new_bare_call (name, span);

  g_ptr_array_add (call->args, a);
  if (b != NULL)
    g_ptr_array_add (call->args, b);
  return call;
}

static MrExpr *
compare_fields (const char *name, MrSpan span, const MrExpr *a, const MrExpr *b, guint index)
{
  return new_parsed_call (name, span, mr_expr_ref (get_arg (a, index)),
                          mr_expr_ref (get_arg (b, index)));
}

/* Returns the unchecked comparison of two rows of one length, field by field. */
static MrExpr *
expand_rows (const char *name, MrSpan span, const MrExpr *a, const MrExpr *b)
{
  guint last = a->args->len - 1;
  MrExpr *result = compare_fields (name, span, a, b, last);
  gboolean differs = g_str_equal (name, "<>");

  if (last == 0)
    return result;
  if (differs || (name[0] != '<' && name[0] != '>'))
    {
      result = new_parsed_call (differs ? "or" : "and", span, result, NULL);
      for (guint i = 0; i < last; i++)
        g_ptr_array_insert (result->args, (int) i, compare_fields (name, span, a, b, i));
      return result;
    }
  for (guint i = last; i-- > 0;)
    result = new_parsed_call (
        "or", span, compare_fields (name[0] == '<' ? "<" : ">", span, a, b, i),
        new_parsed_call ("and", span, compare_fields ("=", span, a, b, i), result));
  return result;
}

static MrExpr *
check_rows (MrChecker *checker, const MrExpr *call)
{
  gboolean between = mr_expr_is_call (call, "between");
  g_autoptr (MrExpr) all = mr_expr_new_bare_call (between ? "and" : "or", call->span);
  const MrExpr *row = get_arg (call, 0);

  for (guint i = 1; i < call->args->len; i++)
    {
      const MrExpr *other = get_arg (call, i);
      const char *name = mr_expr_is_call (call, "in") ? "=" : call->name;

      if (!mr_expr_is_call (other, "row") || other->args->len != row->args->len
          || row->args->len == 0 || row->args->len > MR_FUNCTION_MAX_ARGS)
        return mr_checker_fail (checker, other,
                                _ ("A row compares only with a row of the same length."));
      if (between)
        name = i == 1 ? ">=" : "<=";
      g_ptr_array_add (all->args, expand_rows (name, call->span, row, other));
    }
  return check (checker, all->args->len == 1 ? get_arg (all, 0) : all);
}

/* Replaces *@place by its checked form, which has a type unless @kind is MR_KIND_NULL. */
static gboolean
check_in_place (MrChecker *checker, MrExpr **place, MrKind kind)
{
  MrExpr *checked;

  if (*place == NULL)
    return TRUE;
  checked = check (checker, *place);
  if (checked != NULL && kind != MR_KIND_NULL && mr_expr_is_untyped (checked))
    checked = mr_checker_convert (checker, checked, kind);
  if (checked == NULL)
    return FALSE;
  mr_expr_unref (*place);
  *place = checked;
  return TRUE;
}

static gboolean
check_list (MrChecker *checker, GPtrArray *exprs, MrKind kind)
{
  for (guint i = 0; i < exprs->len; i++)
    if (!check_in_place (checker, (MrExpr **) &exprs->pdata[i], kind))
      return FALSE;
  return TRUE;
}

static gboolean
check_order (MrChecker *checker, GArray *order)
{
  for (guint i = 0; order != NULL && i < order->len; i++)
    if (!check_in_place (checker, &g_array_index (order, MrOrder, i).expr, MR_KIND_TEXT))
      return FALSE;
  return TRUE;
}

static gboolean
check_children (MrChecker *checker, MrExpr *call)
{
  MrWindow *over = call->over;

  if (!check_list (checker, call->args, MR_KIND_NULL) || !check_order (checker, call->order)
      || !check_in_place (checker, &call->filter, MR_KIND_BOOLEAN))
    return FALSE;
  if (call->filter != NULL && call->filter->type.kind != MR_KIND_BOOLEAN)
    {
      mr_checker_fail (checker, call->filter,
                       _ ("FILTER needs a condition, not a value of type %s."),
                       mr_kind_get_name (call->filter->type.kind));
      return FALSE;
    }
  return over == NULL
         || (check_list (checker, over->partition, MR_KIND_TEXT)
             && check_order (checker, over->order)
             && check_in_place (checker, &over->start_offset, MR_KIND_NULL)
             && check_in_place (checker, &over->end_offset, MR_KIND_NULL));
}

/* Returns: (nullable): what is wrong with the clauses or the place of @call. */
static const char *
find_misuse (const MrChecker *checker, const MrFunction *function, const MrExpr *call)
{
  gboolean aggregate = (function->flags & MR_FUNCTION_AGGREGATE) != 0;
  guint n_terms = call->order != NULL ? call->order->len : 0;

  if (!aggregate && (call->distinct || n_terms > 0 || call->filter != NULL))
    return _ ("it is not an aggregate, so it takes no DISTINCT, ORDER BY or FILTER");
  if (function->flags & MR_FUNCTION_WITHIN_GROUP)
    {
      if (n_terms != 1 || call->distinct || call->over != NULL)
        return _ (
            "it needs WITHIN GROUP (ORDER BY …) with one term, and takes no DISTINCT or OVER");
    }
  if (call->distinct && !(function->flags & MR_FUNCTION_ORDERED) && call->args->len != 1)
    return _ ("it takes DISTINCT only with one argument");
  if (call->over == NULL)
    {
      if (function->flags & MR_FUNCTION_WINDOW)
        return _ ("it is a window function, so it needs OVER (…)");
      if (aggregate && !(checker->allow & MR_ALLOW_AGGREGATE))
        return _ ("an aggregate is not allowed here. It belongs in the columns of an aggregate "
                  "component, or in SELECT or HAVING, and not within another aggregate");
      return NULL;
    }
  if (!aggregate && !(function->flags & MR_FUNCTION_WINDOW))
    return _ ("it is not an aggregate or a window function, so it takes no OVER");
  if (call->distinct || n_terms > 0)
    return _ ("with OVER it takes no DISTINCT or ORDER BY of its own");
  if (!(checker->allow & MR_ALLOW_WINDOW))
    return _ ("a window function is not allowed here. Compute it first, in a window component or a "
              "subquery");
  return NULL;
}

/* The term of WITHIN GROUP picks the signature as a last argument would. */
static MrExpr *
resolve_within_group (MrChecker *checker, MrExpr *call)
{
  MrOrder *term = &g_array_index (call->order, MrOrder, 0);

  g_ptr_array_add (call->args, mr_expr_ref (term->expr));
  call = mr_checker_resolve (checker, call);
  if (call == NULL)
    return NULL;
  mr_expr_unref (term->expr);
  term->expr = g_ptr_array_steal_index (call->args, call->args->len - 1);
  return call;
}

static gboolean
check_distinct_order (MrChecker *checker, const MrExpr *call)
{
  for (guint i = 0; call->distinct && call->order != NULL && i < call->order->len; i++)
    {
      const MrExpr *term = g_array_index (call->order, MrOrder, i).expr;
      gboolean found = FALSE;

      for (guint j = 0; j < call->args->len; j++)
        found |= mr_expr_equal (term, get_arg (call, j));
      if (!found)
        {
          mr_checker_fail (checker, term,
                           _ ("With DISTINCT, an aggregate can be ordered only by its arguments."));
          return FALSE;
        }
    }
  return TRUE;
}

static MrExpr *
check_function (MrChecker *checker, const MrFunction *function, const MrExpr *parsed)
{
  g_autoptr (MrExpr) call = mr_expr_copy (parsed);
  MrAllow outer = checker->allow;
  gboolean checked;

  if (call->over != NULL)
    checker->allow &= ~MR_ALLOW_WINDOW;
  else if (function->flags & MR_FUNCTION_AGGREGATE)
    checker->allow = MR_ALLOW_SCALAR;
  checked = check_children (checker, call) && check_distinct_order (checker, call);
  checker->allow = outer;
  if (!checked)
    return NULL;

  if (mr_expr_is_call (call, "cast"))
    return mr_checker_cast (checker, mr_expr_ref (get_arg (call, 0)), call->type);
  if (mr_expr_is_call (call, "date") && call->args->len == 1)
    return mr_checker_cast (checker, mr_expr_ref (get_arg (call, 0)), mr_type_of (MR_KIND_DATE));
  if (mr_expr_is_call (call, "age") && call->args->len == 1)
    g_ptr_array_insert (
        call->args, 0,
        mr_expr_cast (new_clock (MR_KIND_DATE, call->span), mr_type_of (MR_KIND_TIMESTAMP)));
  if (function->flags & MR_FUNCTION_WITHIN_GROUP)
    return resolve_within_group (checker, g_steal_pointer (&call));
  if (!(function->flags & MR_FUNCTION_ORDERED))
    g_clear_pointer (&call->order, g_array_unref);
  else if (call->distinct && call->order == NULL && call->args->len > 0
           && !mr_expr_is_untyped (get_arg (call, 0)))
    {
      /* Distinct values come in their own order, not in that of their JSON. */
      call->order = mr_order_new ();
      mr_order_add (call->order, mr_expr_ref (get_arg (call, 0)), FALSE, FALSE);
    }

  call = mr_checker_resolve (checker, g_steal_pointer (&call));
  if (call == NULL || (call->over != NULL && !mr_checker_check_window (checker, call)))
    return NULL;
  return g_steal_pointer (&call);
}

static gboolean
is_clock (const MrFunction *function)
{
  MrKind kind = mr_kind_from_letter (mr_function_get_result (function));

  return function->signature[0] == ':' && kind >= MR_KIND_DATE && kind <= MR_KIND_TIMESTAMPTZ;
}

static MrExpr *
check_call (MrChecker *checker, const MrExpr *call)
{
  const MrFunction *function = mr_function_find (call->name);
  const char *misuse;

  if (mr_expr_is_call (call, "row"))
    return mr_checker_fail (checker, call,
                            _ ("A row of values can only be compared with another row."));
  if (function == NULL || (function->flags & MR_FUNCTION_INTERNAL))
    {
      g_autofree char *message = mr_function_explain_missing (call->name);

      return mr_checker_fail (checker, call, "%s", message);
    }
  misuse = find_misuse (checker, function, call);
  if (misuse != NULL)
    return mr_checker_fail (checker, call, _ ("Cannot use “%s”: %s."), call->name, misuse);
  if (!(function->flags & MR_FUNCTION_OPERATOR)
      && call->args->len + (call->order != NULL ? call->order->len : 0) > MR_FUNCTION_MAX_ARGS)
    {
      mr_checker_fail (checker, call,
                       _ ("Function “%s” takes at most %d arguments. Nest several calls."),
                       call->name, MR_FUNCTION_MAX_ARGS);
      checker->error->code = MR_ERROR_LIMIT;
      return NULL;
    }

  if (mr_expr_is_call (call, "var"))
    return check_variable (checker, call);
  if (is_clock (function) && call->args->len == 0)
    return new_clock (mr_kind_from_letter (mr_function_get_result (function)), call->span);
  if ((function->flags & MR_FUNCTION_COMPARES) && (function->flags & MR_FUNCTION_OPERATOR)
      && call->args->len > 1 && mr_expr_is_call (get_arg (call, 0), "row"))
    return check_rows (checker, call);
  return check_function (checker, function, call);
}

static MrExpr *
check (MrChecker *checker, MrExpr *parsed)
{
  MrExpr *literal;

  switch (parsed->kind)
    {
    case MR_EXPR_LITERAL:
      literal = mr_expr_copy (parsed);
      literal->nullable = mr_expr_get_constant (parsed) == NULL;
      return literal;
    case MR_EXPR_COLUMN:
      return check_column (checker, parsed);
    case MR_EXPR_CALL:
      return check_call (checker, parsed);
    case MR_EXPR_SUBQUERY:
      return mr_checker_fail (
          checker, parsed,
          _ ("A subquery is not allowed here. Bring its table in with a join or "
             "a lookup."));
    default:
      return mr_expr_ref (parsed);
    }
}

MrExpr *
mr_expr_check (MrExpr *parsed, const MrScope *scope, MrKind wanted, MrSpan *out_where,
               GError **error)
{
  MrChecker checker = { .scope = scope, .allow = scope->allow };
  g_autoptr (MrExpr) expr = mr_expr_ref (parsed);

  if (check_in_place (&checker, &expr, wanted != MR_KIND_NULL ? wanted : MR_KIND_TEXT))
    return g_steal_pointer (&expr);
  if (out_where != NULL)
    *out_where = checker.where;
  g_propagate_error (error, checker.error);
  return NULL;
}

gboolean
mr_expr_is_aggregate (const MrExpr *expr)
{
  return expr->kind == MR_EXPR_CALL && expr->over == NULL && expr->function != NULL
         && (expr->function->flags & MR_FUNCTION_AGGREGATE);
}

gboolean
mr_expr_depends_on_ties (const MrExpr *expr)
{
  const MrWindow *over = expr->over;

  if (expr->kind != MR_EXPR_CALL || expr->function == NULL)
    return FALSE;
  /* With DISTINCT, the values themselves settle the order. */
  if (expr->function->flags & MR_FUNCTION_ORDERED)
    return !expr->distinct;
  return over != NULL && (expr->function->flags & MR_FUNCTION_AGGREGATE)
         && over->mode == MR_FRAME_ROWS
         && !(over->start == MR_BOUND_UNBOUNDED_PRECEDING
              && over->end == MR_BOUND_UNBOUNDED_FOLLOWING);
}
