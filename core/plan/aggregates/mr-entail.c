/* What follows from conditions on constants, and from times that are cut to a unit. */
#include "plan/aggregates/mr-flat.h"
#include "sql/mr-time-unit.h"

enum
{
  BELOW = 1 << 0,
  SAME = 1 << 1,
  ABOVE = 1 << 2,
};

/* @subject lies on one of @sides of one of @values. */
typedef struct
{
  MrExpr *subject;
  guint sides;
  MrExpr **values;
  guint n_values;
} Test;

static gboolean
read_test (MrExpr *expr, Test *test)
{
  static const struct
  {
    const char *name;
    guint sides, mirrored;
  } operators[] = {
    { "=", SAME, SAME },
    { "in", SAME, 0 },
    { "<>", BELOW | ABOVE, BELOW | ABOVE },
    { "<", BELOW, ABOVE },
    { "<=", BELOW | SAME, ABOVE | SAME },
    { ">", ABOVE, BELOW },
    { ">=", ABOVE | SAME, BELOW | SAME },
  };

  for (gsize o = 0; o < G_N_ELEMENTS (operators); o++)
    if (mr_expr_is_call (expr, operators[o].name))
      {
        MrExpr **args = (MrExpr **) expr->args->pdata;

        *test = operators[o].mirrored != 0 && args[0]->kind == MR_EXPR_LITERAL
                    ? (Test){ args[1], operators[o].mirrored, args, 1 }
                    : (Test){ args[0], operators[o].sides, args + 1, expr->args->len - 1 };
        for (guint i = 0; i < test->n_values; i++)
          if (mr_expr_get_constant (test->values[i]) == NULL
              || test->values[i]->value->kind != test->subject->type.kind)
            return FALSE;
        return test->subject->type.kind == MR_KIND_DECIMAL
               || !mr_type_is_loose (test->subject->type);
      }
  return FALSE;
}

/* Returns: the sides of @other on which a value can lie that is on @sides of @value. */
static guint
project_sides (guint sides, const MrExpr *value, const MrExpr *other)
{
  int order = mr_value_compare (value->value, other->value);
  guint near = order < 0 ? BELOW : ABOVE;

  if (order == 0)
    return sides;
  return (sides & ~(near | SAME)) != 0 ? BELOW | SAME | ABOVE : near;
}

static gboolean
test_entails (const Test *given, const Test *wanted)
{
  for (guint g = 0; g < given->n_values; g++)
    {
      gboolean found = FALSE;

      for (guint w = 0; !found && w < wanted->n_values; w++)
        found = (project_sides (given->sides, given->values[g], wanted->values[w]) & ~wanted->sides)
                == 0;
      if (!found)
        return FALSE;
    }
  return mr_expr_equal (given->subject, wanted->subject);
}

static gboolean
entails (MrExpr *given, MrExpr *wanted)
{
  Test had, asked;

  if (mr_expr_equal (given, wanted))
    return TRUE;
  if (mr_expr_is_call (given, "=") && mr_expr_is_call (wanted, "=")
      && mr_expr_equal (given->args->pdata[0], wanted->args->pdata[1])
      && mr_expr_equal (given->args->pdata[1], wanted->args->pdata[0]))
    return TRUE;
  for (guint i = 0; mr_expr_is_call (wanted, "or") && i < wanted->args->len; i++)
    if (entails (given, wanted->args->pdata[i]))
      return TRUE;
  if (!read_test (given, &had))
    return FALSE;
  if (mr_expr_is_call (wanted, "not") && mr_expr_is_call (wanted->args->pdata[0], "is null"))
    return mr_expr_equal (had.subject, ((MrExpr *) wanted->args->pdata[0])->args->pdata[0]);
  return read_test (wanted, &asked) && test_entails (&had, &asked);
}

gboolean
mr_exprs_entail (const GPtrArray *given, MrExpr *wanted)
{
  for (guint i = 0; i < given->len; i++)
    if (entails (given->pdata[i], wanted))
      return TRUE;
  return FALSE;
}

/* Whether each period of @fine lies within one of @coarse. */
static gboolean
nests (MrTimeUnit fine, MrTimeUnit coarse)
{
  return fine == coarse || (fine < coarse && fine != MR_UNIT_WEEK && fine <= MR_UNIT_YEAR);
}

static gboolean
is_time (const MrExpr *expr)
{
  MrKind kind = expr->type.kind;

  return kind == MR_KIND_DATE || kind == MR_KIND_TIMESTAMP || kind == MR_KIND_TIMESTAMPTZ;
}

/* Returns: (nullable): the time of which @expr takes only the period of @out_unit. */
static MrExpr *
find_operand (MrExpr *expr, MrTimeUnit *out_unit)
{
  const MrValue *name;

  *out_unit = MR_UNIT_DAY;
  if (mr_expr_is_call (expr, "cast") && is_time (expr) && is_time (expr->args->pdata[0]))
    {
      MrExpr *operand = expr->args->pdata[0];

      return expr->type.kind == MR_KIND_DATE || operand->type.kind == MR_KIND_DATE ? operand : NULL;
    }
  if ((!mr_expr_is_call (expr, "date_trunc") && !mr_expr_is_call (expr, "extract")
       && !mr_expr_is_call (expr, "date_part"))
      || expr->args->len != 2 || !is_time (expr->args->pdata[1])
      || (name = mr_expr_get_constant (expr->args->pdata[0])) == NULL
      || !mr_time_unit_parse (name->text, name->length, out_unit, NULL))
    return NULL;
  if (*out_unit == MR_UNIT_DOW || *out_unit == MR_UNIT_ISODOW || *out_unit == MR_UNIT_DOY)
    *out_unit = MR_UNIT_DAY;
  else if (*out_unit == MR_UNIT_ISOYEAR)
    *out_unit = MR_UNIT_WEEK;
  else if (!is_time (expr) && *out_unit <= MR_UNIT_SECOND)
    return NULL;
  return *out_unit <= MR_UNIT_MILLENNIUM ? expr->args->pdata[1] : NULL;
}

/* Returns: the time that @expr is, cut to @out_unit. */
static MrExpr *
find_core (MrExpr *expr, MrTimeUnit *out_unit)
{
  MrTimeUnit own, inner;
  MrExpr *operand = is_time (expr) ? find_operand (expr, &own) : NULL;
  MrExpr *core = operand != NULL ? find_core (operand, &inner) : NULL;

  if (core != NULL && (nests (inner, own) || nests (own, inner)))
    {
      *out_unit = MAX (own, inner);
      return core;
    }
  *out_unit = expr->type.kind == MR_KIND_DATE ? MR_UNIT_DAY : MR_UNIT_MICROSECOND;
  return expr;
}

/* Whether @value, a date or timestamp, is the start of a period of @unit. */
static gboolean
is_aligned (const MrValue *value, MrTimeUnit unit)
{
  g_autofree char *text = mr_value_to_string (value);
  gboolean midnight = strlen (text) == 10 || g_str_has_suffix (text, " 00:00:00");
  gboolean first = midnight && strncmp (text + 8, "01", 2) == 0;
  int month = (int) g_ascii_strtoll (text + 5, NULL, 10);

  return (unit <= MR_UNIT_DAY && midnight) || (unit == MR_UNIT_MONTH && first)
         || (unit == MR_UNIT_QUARTER && first && month % 3 == 1)
         || (unit == MR_UNIT_YEAR && first && month == 1);
}

static MrExpr *
swap (MrExpr *expr, gpointer data)
{
  MrExpr **pair = data;

  return mr_expr_equal (expr, pair[0]) ? mr_expr_ref (pair[1]) : NULL;
}

MrExpr *
mr_expr_coarsen (MrPool *pool, MrExpr *expr, MrExpr *group, MrExpr *column)
{
  MrTimeUnit held, needed, own;
  MrExpr *core = is_time (group) ? find_core (group, &held) : NULL;
  MrExpr *operand, *pair[2];
  Test test;

  /* Where clocks are put back, an hour need not lie within one day. */
  if (core == NULL || (core->type.kind == MR_KIND_TIMESTAMPTZ && held < MR_UNIT_DAY))
    return NULL;
  if ((operand = find_operand (expr, &needed)) == NULL)
    {
      if (!read_test (expr, &test) || (test.sides != BELOW && test.sides != (ABOVE | SAME))
          || !is_time (test.subject) || test.subject->type.kind == MR_KIND_TIMESTAMPTZ
          || !is_aligned (test.values[0]->value, held))
        return NULL;
      operand = test.subject;
      needed = held;
    }
  if (!mr_expr_equal (find_core (operand, &own), core) || !nests (held, needed)
      || !nests (own, needed))
    return NULL;
  pair[0] = core;
  pair[1] = mr_pool_cast (pool, column, core->type);
  return mr_pool_expr (pool, mr_expr_rewrite (expr, swap, pair));
}

MrExpr *
mr_expr_uncut (MrPool *pool, MrExpr *group, MrExpr *limit)
{
  MrTimeUnit unit;
  MrExpr *core = is_time (group) ? find_core (group, &unit) : NULL;

  if (core == NULL || core->type.kind == MR_KIND_TIMESTAMPTZ
      || group->type.kind == MR_KIND_TIMESTAMPTZ || !is_aligned (limit->value, unit))
    return mr_pool_call (pool, "<", group, limit, NULL);
  return mr_pool_call (pool, "<", core, mr_pool_cast (pool, limit, core->type), NULL);
}
