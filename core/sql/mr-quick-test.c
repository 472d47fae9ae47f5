#include "sql/mr-quick-test.h"

/* In this order, AND is the least of its operands and OR the greatest. */
typedef enum
{
  NO,
  UNKNOWN,
  YES,
} Truth;

typedef enum
{
  OP_VALUE,
  OP_NOT,
  OP_AND,
  OP_OR,
  OP_IS_NULL,
  OP_BETWEEN,
  OP_COMPARE, /* the first operand with each of the others, until one is accepted */
} Op;

enum
{
  LESS = 1 << 0,
  EQUAL = 1 << 1,
  MORE = 1 << 2,
};

struct _MrQuickTest
{
  Op op;
  guint accepted;
  guint column;
  const MrValue *constant; /* (nullable): in place of @column */
  guint n_operands;
  MrQuickTest *operands[];
};

static const struct
{
  const char *name;
  Op op;
  guint accepted;
} operators[] = {
  { "not", OP_NOT },
  { "and", OP_AND },
  { "or", OP_OR },
  { "is null", OP_IS_NULL },
  { "between", OP_BETWEEN },
  { "in", OP_COMPARE, EQUAL },
  { "=", OP_COMPARE, EQUAL },
  { "<>", OP_COMPARE, LESS | MORE },
  { "<", OP_COMPARE, LESS },
  { "<=", OP_COMPARE, LESS | EQUAL },
  { ">", OP_COMPARE, MORE },
  { ">=", OP_COMPARE, MORE | EQUAL },
};

static MrQuickTest *
value_new (const MrExpr *expr, const GPtrArray *columns)
{
  MrQuickTest value = { OP_VALUE, .constant = expr->kind == MR_EXPR_LITERAL ? expr->value : NULL };

  while (value.constant == NULL && value.column < columns->len
         && !mr_expr_equal (columns->pdata[value.column], expr))
    value.column++;
  return value.constant != NULL || value.column < columns->len ? g_memdup2 (&value, sizeof value)
                                                               : NULL;
}

static gboolean
is_comparable (const MrExpr *a, const MrExpr *b)
{
  MrKind kind = a->type.kind;

  return kind == b->type.kind && !a->type.inexact && !b->type.inexact
         && (kind == MR_KIND_INTEGER || kind == MR_KIND_DECIMAL || kind == MR_KIND_TEXT
             || kind == MR_KIND_DATE || kind == MR_KIND_TIMESTAMP);
}

MrQuickTest *
mr_quick_test_new (const MrExpr *condition, const GPtrArray *columns)
{
  MrQuickTest *self;
  gsize found = 0;

  if (condition->kind != MR_EXPR_CALL)
    return value_new (condition, columns);
  while (found < G_N_ELEMENTS (operators) && !g_str_equal (operators[found].name, condition->name))
    found++;
  if (found == G_N_ELEMENTS (operators))
    return NULL;
  self = g_malloc0 (sizeof *self + condition->args->len * sizeof (gpointer));
  self->op = operators[found].op;
  self->accepted = operators[found].accepted;
  for (; self->n_operands < condition->args->len; self->n_operands++)
    {
      const MrExpr *arg = condition->args->pdata[self->n_operands];
      MrQuickTest *operand = NULL;

      if (self->op < OP_IS_NULL)
        operand = mr_quick_test_new (arg, columns);
      else if (self->op == OP_IS_NULL || is_comparable (arg, condition->args->pdata[0]))
        operand = value_new (arg, columns);
      if ((self->operands[self->n_operands] = operand) == NULL)
        {
          mr_quick_test_free (self);
          return NULL;
        }
    }
  return self;
}

void
mr_quick_test_free (MrQuickTest *self)
{
  for (guint i = 0; i < self->n_operands; i++)
    mr_quick_test_free (self->operands[i]);
  g_free (self);
}

static inline const MrValue *
get_value (const MrQuickTest *self, const MrValue *row)
{
  return self->constant != NULL ? self->constant : &row[self->column];
}

static inline Truth
compare (const MrQuickTest *self, guint other, guint accepted, const MrValue *row)
{
  const MrValue *a = get_value (self->operands[0], row),
                *b = get_value (self->operands[other], row);
  int order;

  if (a->kind == MR_KIND_NULL || b->kind == MR_KIND_NULL)
    return UNKNOWN;
  if (accepted == EQUAL && mr_kind_is_spelled (a->kind))
    return a->length == b->length && memcmp (a->text, b->text, a->length) == 0 ? YES : NO;
  order = a->kind == MR_KIND_INTEGER && b->kind == MR_KIND_INTEGER
              ? (a->integer > b->integer) - (a->integer < b->integer)
              : mr_value_compare (a, b);
  return accepted & (order < 0 ? LESS : order > 0 ? MORE : EQUAL) ? YES : NO;
}

static Truth
evaluate (const MrQuickTest *self, const MrValue *row)
{
  Truth truth = self->op == OP_AND ? YES : NO, next;

  switch (self->op)
    {
    case OP_VALUE:
      return get_value (self, row)->kind == MR_KIND_NULL ? UNKNOWN
             : get_value (self, row)->integer != 0       ? YES
                                                         : NO;
    case OP_NOT:
      return (Truth) (YES - evaluate (self->operands[0], row));
    case OP_IS_NULL:
      return get_value (self->operands[0], row)->kind == MR_KIND_NULL ? YES : NO;
    case OP_BETWEEN:
      truth = compare (self, 1, MORE | EQUAL, row);
      next = compare (self, 2, LESS | EQUAL, row);
      return MIN (truth, next);
    case OP_AND:
      for (guint i = 0; i < self->n_operands && truth != NO; i++)
        {
          next = evaluate (self->operands[i], row);
          truth = MIN (truth, next);
        }
      return truth;
    default:
      for (guint i = self->op == OP_COMPARE; i < self->n_operands && truth != YES; i++)
        {
          next = self->op == OP_OR ? evaluate (self->operands[i], row)
                                   : compare (self, i, self->accepted, row);
          truth = MAX (truth, next);
        }
      return truth;
    }
}

gboolean
mr_quick_test_is_true (const MrQuickTest *self, const MrValue *row)
{
  /* A rule fails where it is false, so most tests begin so. */
  return self->op == OP_NOT ? evaluate (self->operands[0], row) == NO : evaluate (self, row) == YES;
}
