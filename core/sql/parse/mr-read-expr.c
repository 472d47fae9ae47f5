/* libpg_query's expression nodes as MrExpr. */
#include "sql/parse/mr-parser.h"

/* CASE x WHEN… repeats x, so a short text can stand for a huge tree. */
#define MAX_NODES 2000000

const char *
mr_read_last_name (PgQuery__Node *const *names, gsize n)
{
  return names[n - 1]->string->sval;
}

MrExpr *
mr_read_new_call (MrParser *self, const char *name, int location)
{
  MrExpr *call = mr_expr_new (MR_EXPR_CALL);

  call->name = g_strdup (name);
  call->span = mr_token (self, mr_token_at (self, location))->span;
  return call;
}

gboolean
mr_read_exprs (MrParser *self, PgQuery__Node *const *nodes, gsize n, GPtrArray *exprs)
{
  for (gsize i = 0; i < n; i++)
    {
      MrExpr *expr = mr_read_expr (self, nodes[i]);

      if (expr == NULL)
        return FALSE;
      g_ptr_array_add (exprs, expr);
    }
  return TRUE;
}

MrExpr *
mr_read_arg (MrParser *self, MrExpr *call, const PgQuery__Node *node)
{
  MrExpr *arg = call != NULL ? mr_read_expr (self, node) : NULL;

  if (arg == NULL)
    {
      mr_expr_unref (call);
      return NULL;
    }
  g_ptr_array_add (call->args, arg);
  call->span = mr_span_join (call->span, arg->span);
  return call;
}

MrExpr *
mr_read_args (MrParser *self, MrExpr *call, PgQuery__Node *const *nodes, gsize n)
{
  for (gsize i = 0; i < n; i++)
    call = mr_read_arg (self, call, nodes[i]);
  if (call != NULL)
    call->span = mr_span_balance (self, call->span);
  return call;
}

MrExpr *
mr_read_negate (MrExpr *expr, gboolean negated)
{
  MrExpr *call;

  if (expr == NULL || !negated)
    return expr;
  call = mr_expr_new (MR_EXPR_CALL);
  call->name = g_strdup ("not");
  call->span = expr->span;
  g_ptr_array_add (call->args, expr);
  return call;
}

gboolean
mr_read_order (MrParser *self, PgQuery__Node *const *nodes, gsize n, GArray *order)
{
  for (gsize i = 0; i < n && self->error == NULL; i++)
    {
      const PgQuery__SortBy *term = nodes[i]->sort_by;
      MrExpr *expr = mr_read_expr (self, term->node);
      gboolean descending = term->sortby_dir == PG_QUERY__SORT_BY_DIR__SORTBY_DESC;

      if (expr == NULL)
        return FALSE;
      mr_order_add (order, expr, descending,
                    term->sortby_nulls == PG_QUERY__SORT_BY_NULLS__SORTBY_NULLS_DEFAULT
                        ? descending
                        : term->sortby_nulls == PG_QUERY__SORT_BY_NULLS__SORTBY_NULLS_FIRST);
      if (term->n_use_op > 0)
        mr_parser_fail (self, expr->span, MR_ERROR_INVALID,
                        _ ("ORDER BY … USING is not supported. Write ASC or DESC."));
    }
  return self->error == NULL;
}

static MrExpr *
read_column (MrParser *self, const PgQuery__ColumnRef *node)
{
  MrExpr *column = mr_expr_new (MR_EXPR_COLUMN);
  int index = mr_token_at (self, node->location);

  for (gsize i = 0; i < node->n_fields; i++, index += 2)
    {
      const PgQuery__Node *field = node->fields[i];
      g_autofree char *outer = g_steal_pointer (&column->qualifier);
      g_autofree char *inner = g_steal_pointer (&column->name);

      column->qualifier = outer != NULL ? g_strconcat (outer, ".", inner, NULL) : g_strdup (inner);
      column->name = field->node_case == MR_PG_NODE (STRING)
                         ? mr_token_dup_name (self, index, field->string->sval)
                         : g_strdup ("*");
      column->span = mr_span_join (column->span, mr_token (self, index)->span);
    }
  return column;
}

static MrExpr *
read_form (MrParser *self, const char *name, int location, PgQuery__Node *const *args, gsize n)
{
  return mr_read_args (self, mr_read_new_call (self, name, location), args, n);
}

static MrExpr *
read_logic (MrParser *self, const PgQuery__BoolExpr *node)
{
  const char *name = "not";

  if (node->boolop == PG_QUERY__BOOL_EXPR_TYPE__AND_EXPR)
    name = "and";
  else if (node->boolop == PG_QUERY__BOOL_EXPR_TYPE__OR_EXPR)
    name = "or";
  return read_form (self, name, node->location, node->args, node->n_args);
}

/* x IS [NOT] NULL, TRUE, FALSE or UNKNOWN; x ISNULL; x NOTNULL. */
static MrExpr *
read_test (MrParser *self, PgQuery__Node *arg, int location)
{
  int index = mr_token_at (self, location);
  gboolean negated = mr_token (self, index)->type == MR_TOKEN (NOTNULL);
  const char *name = "is null";
  MrExpr *call;

  if (mr_token (self, index)->type == MR_TOKEN (IS))
    {
      negated = mr_token (self, index + 1)->type == MR_TOKEN (NOT);
      index += negated ? 2 : 1;
    }
  if (mr_token (self, index)->type == MR_TOKEN (TRUE_P))
    name = "is true";
  else if (mr_token (self, index)->type == MR_TOKEN (FALSE_P))
    name = "is false";
  call = mr_read_new_call (self, name, location);
  call->span = mr_span_join (call->span, mr_token (self, index)->span);
  return mr_read_negate (mr_read_args (self, call, &arg, 1), negated);
}

static MrExpr *
read_when (MrParser *self, MrExpr *call, const PgQuery__Node *subject, const PgQuery__Node *test)
{
  MrExpr *equal;

  if (subject == NULL || call == NULL)
    return mr_read_arg (self, call, test);
  equal = mr_read_arg (self, mr_read_arg (self, mr_read_new_call (self, "=", -1), subject), test);
  if (equal == NULL)
    {
      mr_expr_unref (call);
      return NULL;
    }
  equal->span = ((MrExpr *) equal->args->pdata[1])->span;
  g_ptr_array_add (call->args, equal);
  return call;
}

static MrExpr *
read_case (MrParser *self, const PgQuery__CaseExpr *node)
{
  MrExpr *call = mr_read_new_call (self, "case", node->location);
  MrSpan end;

  for (gsize i = 0; i < node->n_args; i++)
    {
      const PgQuery__CaseWhen *when = node->args[i]->case_when;

      call = mr_read_arg (self, read_when (self, call, node->arg, when->expr), when->result);
    }
  if (node->defresult != NULL)
    call = mr_read_arg (self, call, node->defresult);
  if (call == NULL)
    return NULL;

  end =
      mr_token (self, mr_token_find (self, mr_token_after (self, call->span.end), MR_TOKEN (END_P)))
          ->span;
  call->span = mr_span_join (call->span, end);
  if (node->defresult == NULL)
    {
      MrExpr *null = mr_expr_new_null (mr_type_of (MR_KIND_NULL));

      null->span = end;
      g_ptr_array_add (call->args, null);
    }
  return call;
}

/* CURRENT_DATE and its like are calls under their own names. */
static MrExpr *
read_value_function (MrParser *self, const PgQuery__SQLValueFunction *node)
{
  int index = mr_token_at (self, node->location);
  MrSpan span = mr_token (self, index)->span;
  g_autofree char *name = g_ascii_strdown (self->text + span.start, span.end - span.start);

  if (mr_token (self, index + 1)->type == '(')
    return mr_parser_fail (self, span, MR_ERROR_INVALID,
                           _ ("“%s” takes no precision here. Use date_trunc on it."), name);
  return mr_read_new_call (self, name, node->location);
}

static MrExpr *
read_collate (MrParser *self, const PgQuery__CollateClause *node)
{
  const char *name = mr_read_last_name (node->collname, node->n_collname);
  int index = mr_token_at (self, node->location);
  MrSpan span = mr_token (self, index + 2 * (int) node->n_collname - 1)->span;
  MrExpr *expr;

  if (!g_str_equal (name, "C") && !g_str_equal (name, "POSIX"))
    return mr_parser_fail (self, span, MR_ERROR_INVALID,
                           _ ("Collation “%s” is not supported: text compares byte by byte. "
                              "Use lower() to ignore letter case."),
                           name);
  expr = mr_read_expr (self, node->arg);
  if (expr != NULL)
    expr->span = mr_span_balance (self, mr_span_join (expr->span, span));
  return expr;
}

static const char *
get_subquery_name (const PgQuery__SubLink *node)
{
  switch ((int) node->sub_link_type)
    {
    case PG_QUERY__SUB_LINK_TYPE__EXISTS_SUBLINK:
      return "exists";
    case PG_QUERY__SUB_LINK_TYPE__ANY_SUBLINK:
      return "any";
    case PG_QUERY__SUB_LINK_TYPE__ALL_SUBLINK:
      return "all";
    case PG_QUERY__SUB_LINK_TYPE__EXPR_SUBLINK:
      return "scalar";
    default:
      return NULL;
    }
}

static MrExpr *
read_subquery (MrParser *self, const PgQuery__SubLink *node)
{
  g_autoptr (MrExpr) expr = mr_read_new_call (self, get_subquery_name (node), node->location);
  int bracket = mr_token_find (self, mr_token_at (self, node->location), '(');
  const PgQuery__Node *tested = node->testexpr;

  expr->kind = MR_EXPR_SUBQUERY;
  expr->span = mr_span_balance (self, mr_span_join (expr->span, mr_token (self, bracket)->span));
  if (self->select == NULL)
    return mr_parser_fail (self, expr->span, MR_ERROR_INVALID,
                           _ ("An expression cannot hold a subquery. Draw it as a lookup, or as a "
                              "semi or anti join."));
  if (expr->name == NULL)
    return mr_parser_fail (self, expr->span, MR_ERROR_INVALID,
                           _ ("Arrays are not supported. Use string_agg in the subquery."));
  expr->select = mr_read_select (self, node->subselect->select_stmt);
  if (expr->select == NULL)
    return NULL;
  if (tested == NULL)
    return g_steal_pointer (&expr);

  expr->qualifier = g_strdup (
      node->n_oper_name > 0 ? mr_read_last_name (node->oper_name, node->n_oper_name) : "=");
  if (tested->node_case != MR_PG_NODE (ROW_EXPR))
    return mr_read_args (self, g_steal_pointer (&expr), &node->testexpr, 1);
  expr->span = mr_span_join (expr->span,
                             mr_token (self, mr_token_at (self, tested->row_expr->location))->span);
  return mr_read_args (self, g_steal_pointer (&expr), tested->row_expr->args,
                       tested->row_expr->n_args);
}

static MrExpr *
refuse (MrParser *self, const PgQuery__Node *node)
{
  g_autoptr (MrExpr) inner = NULL;
  const char *message = _ ("This kind of expression is not supported. Use a native SQL component.");
  int location = self->shift;

  switch ((int) node->node_case)
    {
    case MR_PG_NODE (A_INDIRECTION):
      inner = mr_read_expr (self, node->a_indirection->arg);
      location = inner != NULL ? inner->span.start + self->shift : location;
      message = _ ("Subscripts and fields are not supported. Use -> on JSON, and split_part or "
                   "substring on text.");
      break;
    case MR_PG_NODE (A_ARRAY_EXPR):
      location = node->a_array_expr->location;
      message = _ ("Arrays are supported only in ANY (ARRAY[…]) and ALL (ARRAY[…]). Use IN.");
      break;
    case MR_PG_NODE (PARAM_REF):
      location = node->param_ref->location;
      message = _ ("Numbered parameters are not supported. Write var('name').");
      break;
    case MR_PG_NODE (NAMED_ARG_EXPR):
      location = node->named_arg_expr->location;
      message = _ ("Named arguments are not supported. Give the arguments in their order.");
      break;
    case MR_PG_NODE (SET_TO_DEFAULT):
      location = node->set_to_default->location;
      message = _ ("DEFAULT has no value here. If it is a name, put it in double quotes.");
      break;
    case MR_PG_NODE (XML_EXPR):
      location = node->xml_expr->location;
      break;
    case MR_PG_NODE (XML_SERIALIZE):
      location = node->xml_serialize->location;
      break;
    default:
      break;
    }
  return mr_parser_fail (self, mr_token (self, mr_token_at (self, location))->span,
                         MR_ERROR_INVALID, "%s", message);
}

MrExpr *
mr_read_expr (MrParser *self, const PgQuery__Node *node)
{
  if (++self->n_nodes > MAX_NODES)
    return mr_parser_fail (self, mr_token (self, 0)->span, MR_ERROR_LIMIT,
                           _ ("The SQL has more than %d terms. Split it into steps."), MAX_NODES);

  switch ((int) node->node_case)
    {
    case MR_PG_NODE (COLUMN_REF):
      return read_column (self, node->column_ref);
    case MR_PG_NODE (A_CONST):
      return mr_read_constant (self, node->a_const);
    case MR_PG_NODE (A_EXPR):
      return mr_read_operator (self, node->a_expr);
    case MR_PG_NODE (BOOL_EXPR):
      return read_logic (self, node->bool_expr);
    case MR_PG_NODE (FUNC_CALL):
      return mr_read_function (self, node->func_call);
    case MR_PG_NODE (TYPE_CAST):
      return mr_read_cast (self, node->type_cast);
    case MR_PG_NODE (CASE_EXPR):
      return read_case (self, node->case_expr);
    case MR_PG_NODE (NULL_TEST):
      return read_test (self, node->null_test->arg, node->null_test->location);
    case MR_PG_NODE (BOOLEAN_TEST):
      return read_test (self, node->boolean_test->arg, node->boolean_test->location);
    case MR_PG_NODE (COALESCE_EXPR):
      return read_form (self, "coalesce", node->coalesce_expr->location, node->coalesce_expr->args,
                        node->coalesce_expr->n_args);
    case MR_PG_NODE (MIN_MAX_EXPR):
      return read_form (
          self, node->min_max_expr->op == PG_QUERY__MIN_MAX_OP__IS_LEAST ? "least" : "greatest",
          node->min_max_expr->location, node->min_max_expr->args, node->min_max_expr->n_args);
    case MR_PG_NODE (ROW_EXPR):
      return read_form (self, "row", node->row_expr->location, node->row_expr->args,
                        node->row_expr->n_args);
    case MR_PG_NODE (GROUPING_FUNC):
      return read_form (self, "grouping", node->grouping_func->location, node->grouping_func->args,
                        node->grouping_func->n_args);
    case MR_PG_NODE (SQLVALUE_FUNCTION):
      return read_value_function (self, node->sqlvalue_function);
    case MR_PG_NODE (COLLATE_CLAUSE):
      return read_collate (self, node->collate_clause);
    case MR_PG_NODE (SUB_LINK):
      return read_subquery (self, node->sub_link);
    default:
      return refuse (self, node);
    }
}
