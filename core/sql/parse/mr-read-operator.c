/* Operators, and the special forms that PostgreSQL counts among them. */
#include "sql/parse/mr-parser.h"

#define KIND(name) PG_QUERY__A__EXPR__KIND__AEXPR_##name

static MrExpr *
read_operands (MrParser *self, const char *name, const PgQuery__AExpr *node,
               PgQuery__Node *const *rest, gsize n)
{
  MrExpr *call = mr_read_new_call (self, name, node->location);

  if (node->lexpr != NULL)
    call = mr_read_arg (self, call, node->lexpr);
  return mr_read_args (self, call, rest, n);
}

static MrExpr *
read_binary (MrParser *self, const char *name, const PgQuery__AExpr *node)
{
  return read_operands (self, name, node, &node->rexpr, 1);
}

static MrExpr *
read_list (MrParser *self, const char *name, const PgQuery__AExpr *node)
{
  return read_operands (self, name, node, node->rexpr->list->items, node->rexpr->list->n_items);
}

/* The parser puts a pattern and its ESCAPE into a call, placed at the operator. */
static MrExpr *
read_match (MrParser *self, const char *name, const PgQuery__AExpr *node)
{
  const PgQuery__FuncCall *escape =
      node->rexpr->node_case == MR_PG_NODE (FUNC_CALL) ? node->rexpr->func_call : NULL;

  if (escape != NULL && escape->location == node->location)
    return read_operands (self, name, node, escape->args, escape->n_args);
  return read_binary (self, name, node);
}

/* Takes both, and gives them as the operands of "and" or "or". */
static MrExpr *
add_operand (MrExpr *logic, MrExpr *operand)
{
  if (logic == NULL || operand == NULL)
    {
      mr_expr_unref (logic);
      mr_expr_unref (operand);
      return NULL;
    }
  logic->span = mr_span_join (logic->span, operand->span);
  g_ptr_array_add (logic->args, operand);
  return logic;
}

static MrExpr *
read_symmetric (MrParser *self, const PgQuery__AExpr *node)
{
  PgQuery__Node *swapped[] = { node->rexpr->list->items[1], node->rexpr->list->items[0] };
  MrExpr *either = mr_read_new_call (self, "or", node->location);

  either = add_operand (either, read_list (self, "between", node));
  return add_operand (either, read_operands (self, "between", node, swapped, 2));
}

/* The parser spells LIKE ANY (…) with these operators. */
static MrExpr *
read_comparison (MrParser *self, const char *name, const PgQuery__AExpr *node,
                 PgQuery__Node *const *other)
{
  const char *match = name + (name[0] == '!');

  if (!g_str_equal (match, "~~") && !g_str_equal (match, "~~*"))
    return read_operands (self, name, node, other, 1);
  return mr_read_negate (read_operands (self, match[2] == '*' ? "ilike" : "like", node, other, 1),
                         match != name);
}

static MrExpr *
read_quantified (MrParser *self, const char *name, const PgQuery__AExpr *node)
{
  gboolean any = node->kind == KIND (OP_ANY);
  const PgQuery__AArrayExpr *array =
      node->rexpr->node_case == MR_PG_NODE (A_ARRAY_EXPR) ? node->rexpr->a_array_expr : NULL;
  MrExpr *logic;

  if (array == NULL || array->n_elements == 0)
    return mr_parser_fail (self, mr_token (self, mr_token_at (self, node->location))->span,
                           MR_ERROR_INVALID,
                           _ ("ANY and ALL take a subquery, or ARRAY[…] with at least one value."));
  if (g_str_equal (name, any ? "=" : "<>"))
    return mr_read_negate (read_operands (self, "in", node, array->elements, array->n_elements),
                           !any);
  if (array->n_elements == 1)
    return read_comparison (self, name, node, array->elements);
  logic = mr_read_new_call (self, any ? "or" : "and", node->location);
  for (gsize i = 0; i < array->n_elements && logic != NULL; i++)
    logic = add_operand (logic, read_comparison (self, name, node, &array->elements[i]));
  return logic;
}

static MrExpr *
read_plain (MrParser *self, const char *name, const PgQuery__AExpr *node)
{
  g_autoptr (MrExpr) plus = NULL;
  MrExpr *operand;

  if (node->lexpr != NULL || !g_str_equal (name, "+"))
    return read_comparison (self, node->lexpr == NULL && g_str_equal (name, "-") ? "neg" : name,
                            node, &node->rexpr);
  plus = read_binary (self, name, node);
  if (plus == NULL)
    return NULL;
  operand = g_ptr_array_steal_index (plus->args, 0);
  operand->span = plus->span;
  return operand;
}

MrExpr *
mr_read_operator (MrParser *self, const PgQuery__AExpr *node)
{
  const char *name = mr_read_last_name (node->name, node->n_name);

  switch ((int) node->kind)
    {
    case KIND (OP_ANY):
    case KIND (OP_ALL):
      return read_quantified (self, name, node);
    case KIND (DISTINCT):
    case KIND (NOT_DISTINCT):
      return mr_read_negate (read_binary (self, "is not distinct from", node),
                             node->kind == KIND (DISTINCT));
    case KIND (NULLIF):
      return read_binary (self, "nullif", node);
    case KIND (IN):
      return mr_read_negate (read_list (self, "in", node), name[0] != '=');
    case KIND (LIKE):
      return mr_read_negate (read_match (self, "like", node), name[0] == '!');
    case KIND (ILIKE):
      return mr_read_negate (read_match (self, "ilike", node), name[0] == '!');
    case KIND (SIMILAR):
      return mr_read_negate (read_match (self, "similar to", node), name[0] == '!');
    case KIND (BETWEEN):
    case KIND (NOT_BETWEEN):
      return mr_read_negate (read_list (self, "between", node), node->kind == KIND (NOT_BETWEEN));
    case KIND (BETWEEN_SYM):
    case KIND (NOT_BETWEEN_SYM):
      return mr_read_negate (read_symmetric (self, node), node->kind == KIND (NOT_BETWEEN_SYM));
    default:
      return read_plain (self, name, node);
    }
}
