/* Arithmetic and the functions of numbers. Integers and decimals overflow with an error, as they
 * should. Floats follow IEEE 754, so guards raise the errors that PostgreSQL does. */
#include "base/mr-decimal.h"
#include "sql/trino/mr-trino-spelling.h"

#define RADIANS_PER_DEGREE "0.017453292519943295e0"
/* One in the last place of a free decimal. */
#define UNIT "DECIMAL '0.000000000000000000000001'"

static const MrTemplateRow spellings[] = {
  { "+", "ii:i", "(%1 + %2)" },
  { "-", "ii:i", "(%1 - %2)" },
  { "*", "ii:i", "(%1 * %2)" },
  { "%", "ii:i", "mod" },
  { "mod", "ii:i", "mod" },
  { "neg", NULL, "(-%1)" },
  { "&", NULL, "bitwise_and" },
  { "|", NULL, "bitwise_or" },
  { "#", NULL, "bitwise_xor" },
  { "~", "i:i", "bitwise_not" },
  { "<<", NULL, "bitwise_left_shift($1, CAST(bitwise_and($2, 63) AS integer))" },
  { ">>", NULL, "bitwise_right_shift_arithmetic($1, CAST(bitwise_and($2, 63) AS integer))" },
  { "abs", NULL, "abs" },
  { "sign", "n:n", "sign" },
  { "trunc", "f:f", "truncate" },
  { "ceil", NULL, "ceil" },
  { "floor", NULL, "floor" },
  { "pi", NULL, "pi" },
  { "radians", NULL, "(%1 * " RADIANS_PER_DEGREE ")" },
  { NULL },
};

/* Functions of floats, and the arguments that they have no result for. */
static const struct
{
  const char *name, *value, *wrong;
} floats[] = {
  { "+", "{1} + {2}", "is_infinite({1} + {2}) AND is_finite({1}) AND is_finite({2})" },
  { "-", "{1} - {2}", "is_infinite({1} - {2}) AND is_finite({1}) AND is_finite({2})" },
  { "*", "{1} * {2}", "is_infinite({1} * {2}) AND is_finite({1}) AND is_finite({2})" },
  { "/", "{1} / {2}", "{2} = 0 AND NOT is_nan({1}) OR is_infinite({1} / {2}) AND is_finite({1})" },
  { "sqrt", "sqrt({1})", "{1} < 0" },
  { "degrees", "{1} / " RADIANS_PER_DEGREE,
    "is_infinite({1} / " RADIANS_PER_DEGREE ") AND is_finite({1})" },
};

int
mr_trino_count_places (const MrExpr *expr)
{
  int most = 0;

  if (expr->type.kind != MR_KIND_DECIMAL)
    return 0;
  if (mr_expr_get_constant (expr) != NULL)
    return expr->value->scale;
  if (expr->type.scale != MR_SCALE_ANY)
    return expr->type.scale;
  if (expr->kind != MR_EXPR_CALL || mr_function_get_result (expr->function) != 'A')
    return MR_TRINO_FREE_SCALE;
  for (guint i = 0; i < expr->args->len; i++)
    most = MAX (most, mr_trino_count_places (mr_call_arg (expr, i)));
  return MAX (most, MR_TRINO_FREE_SCALE);
}

static const char *
explain_range (void)
{
  return "A decimal is out of range: without a declared scale, Trino holds 14 digits before the "
         "point and 24 after it. Cast the operands to float, or scale them.";
}

const char *
mr_trino_spell_free (MrTemplates *t, const char *number, int places)
{
  if (places <= MR_TRINO_FREE_SCALE)
    return mr_templates_fill (t, "CAST({1} AS " MR_TRINO_FREE_DECIMAL ")", number, NULL);
  return mr_trino_let (
      t, "mr_n", number,
      mr_trino_guard (t, "round(mr_n, " G_STRINGIFY (MR_TRINO_FREE_SCALE) ") <> mr_n",
                      explain_range (), "CAST(mr_n AS " MR_TRINO_FREE_DECIMAL ")"));
}

const char *
mr_trino_spell_read_free (MrTemplates *t, const char *text)
{
  /* Its places are those after the point, less the last zeros and the exponent. */
  return mr_trino_let (
      t, "mr_s", text,
      mr_trino_guard (t,
                      "TRY_CAST(mr_s AS " MR_TRINO_FREE_DECIMAL ") IS NULL AND mr_s IS NOT NULL OR"
                      " (length(mr_s) > 24 OR abs(CAST(mr_s AS double)) < 1) AND"
                      " length(regexp_replace(mr_s, '\\A[^.eE]*[.]?|[eE].*'))"
                      " - length(regexp_extract(replace(mr_s, '.'), '[1-9](0*)(?:[eE]|\\z)', 1))"
                      " - coalesce(CAST(regexp_extract(mr_s, '[eE](.*)', 1) AS bigint), 0) > 24",
                      explain_range (), "CAST(mr_s AS " MR_TRINO_FREE_DECIMAL ")"));
}

/* The text tells the size of a number exactly, which a logarithm does not. */
const char *
mr_trino_spell_inexact (MrTemplates *t, const char *number, int places)
{
  places = MAX (places, MR_TRINO_FREE_SCALE);
  return mr_trino_spell_free (
      t,
      mr_trino_let (
          t, "mr_n", mr_trino_cast (t, number, mr_type_decimal (MR_DECIMAL_MAX_DIGITS, places)),
          mr_templates_fill (t,
                             "round(mr_n, CAST({1} - length(ltrim(replace(CAST(abs(mr_n) AS "
                             "varchar), '.'), '0')) AS integer))",
                             mr_templates_number (t, places + MR_DECIMAL_NARROW_DIGITS), NULL)),
      places);
}

/* Trino rounds a quotient to the places of its operands. So that it is not rounded twice, the last
 * place is taken back where the remainder shows that it went up. The whole part is divided apart,
 * as a large dividend has no room for those places. */
const char *
mr_trino_spell_quotient (MrTemplates *t, const char *dividend, const char *divisor,
                         int divisor_places)
{
  const char *rounded = "CAST((mr_q[1] - mod(mr_q[1], mr_q[2])) / mr_q[2] AS decimal(14, 0))"
                        " + CAST(mod(mr_q[1], mr_q[2]) AS " MR_TRINO_FREE_DECIMAL ") / mr_q[2]";
  const char *rest = "abs(mod(mr_q[1], mr_q[2] * " UNIT "))";
  const char *quotient = rounded;

  if (divisor_places + MR_TRINO_FREE_SCALE <= MR_DECIMAL_MAX_DIGITS)
    quotient = mr_trino_guard (
        t,
        mr_templates_fill (t,
                           "abs(CAST(mr_q[1] AS double) / CAST(mr_q[2] AS double)) < 1e-9"
                           " AND {1} <> 0",
                           rest, NULL),
        explain_range (),
        mr_templates_fill (t,
                           "{1} - if({2} * 2 >= abs(mr_q[2]) * " UNIT
                           ", sign(mr_q[1]) * sign(mr_q[2]) * " UNIT ", 0)",
                           rounded, rest, NULL));
  else
    quotient = mr_trino_guard (
        t, "mr_q[1] <> 0 AND abs(CAST(mr_q[1] AS double) / CAST(mr_q[2] AS double)) < 1e-9",
        explain_range (), rounded);
  return mr_trino_spell_inexact (
      t,
      mr_trino_let (t, "mr_q", mr_templates_fill (t, "ROW({1}, {2})", dividend, divisor, NULL),
                    quotient),
      MR_TRINO_FREE_SCALE);
}

static int
count_formula_places (const MrExpr *call)
{
  int places[2];

  for (guint i = 0; i < 2; i++)
    places[i] = mr_expr_is_formula (call) && mr_formula_takes_in (call, i)
                    ? count_formula_places (mr_call_arg (call, i))
                    : mr_trino_count_places (mr_call_arg (call, i));
  return mr_expr_is_call (call, "*") ? places[0] + places[1] : MAX (places[0], places[1]);
}

static const char *
spell_exact (MrTemplates *t, const MrExpr *call, const char *number)
{
  int places = count_formula_places (call);

  if (places > MR_DECIMAL_MAX_DIGITS)
    return NULL;
  if (call->type.scale != MR_SCALE_ANY)
    return number;
  /* With more places, too few digits would be left before the point. */
  if (places > MR_TRINO_FREE_SCALE + 4)
    return NULL;
  return mr_call_inherits_rounding (call) ? mr_trino_spell_inexact (t, number, places)
                                          : mr_trino_spell_free (t, number, places);
}

static const char *
spell_rounding (MrTemplates *t, const MrExpr *call)
{
  const MrExpr *arg = mr_call_arg (call, 0);
  const char *places = "0";

  /* The usual way to round a float, which may have more places than a free decimal. */
  if (mr_expr_is_call (call, "round") && mr_expr_is_call (arg, "cast")
      && arg->type.scale == MR_SCALE_ANY && mr_call_arg (arg, 0)->type.kind == MR_KIND_FLOAT
      && (call->args->len == 1 || mr_call_is_within (call, 1, 0, MR_TRINO_FREE_SCALE)))
    return mr_trino_cast (t, mr_trino_spell_digits (t, "$1.1"), call->type);
  if (call->args->len > 1 && !mr_call_is_within (call, 1, -18, MR_DECIMAL_MAX_DIGITS))
    return NULL;
  if (call->args->len > 1)
    places = mr_templates_number (t, mr_call_arg (call, 1)->value->integer);
  return mr_trino_cast (t,
                        mr_templates_fill (t, "{1}($1, {2})",
                                           mr_expr_is_call (call, "round") ? "round" : "truncate",
                                           places, NULL),
                        call->type);
}

static const char *
spell_decimal (MrTemplates *t, const MrExpr *call)
{
  if (mr_expr_is_formula (call))
    return spell_exact (t, call, "$f");
  if (mr_expr_is_call (call, "%") || mr_expr_is_call (call, "mod"))
    return spell_exact (t, call, "mod($1, $2)");
  if (mr_expr_is_call (call, "/") && count_formula_places (call) <= MR_TRINO_FREE_SCALE)
    return mr_trino_spell_quotient (t, "$1", "$2", mr_trino_count_places (mr_call_arg (call, 1)));
  if (mr_expr_is_call (call, "div"))
    return mr_trino_cast (t, mr_trino_bind (t, call, "({1} - mod({1}, {2})) / {2}"), call->type);
  if (mr_expr_is_call (call, "round") || mr_expr_is_call (call, "trunc"))
    return spell_rounding (t, call);
  return mr_trino_spell_real_function (t, call);
}

static const char *
spell_float (MrTemplates *t, const MrExpr *call)
{
  /* A half goes to the even number. */
  if (mr_expr_is_call (call, "round"))
    return mr_trino_bind (
        t, call,
        "if(abs({1} - truncate({1})) = 5e-1, 2 * round({1} / 2),"
        " if(abs({1}) < 4e15, truncate({1}) + truncate(2 * ({1} - truncate({1}))),"
        " {1}))");
  if (mr_expr_is_call (call, "sign"))
    return mr_trino_bind (t, call, "if(is_nan({1}) OR {1} = 0, 0e0, sign({1}))");
  for (gsize i = 0; i < G_N_ELEMENTS (floats); i++)
    if (mr_expr_is_call (call, floats[i].name))
      {
        g_autofree char *message =
            mr_expr_is_call (call, "/")
                ? g_strdup ("Division by zero, or a quotient that is out of range.")
                : g_strdup_printf ("The result of %s is out of range.", call->name);

        return mr_trino_bind (t, call,
                              mr_trino_guard (t, floats[i].wrong, message, floats[i].value));
      }
  /* Java's library rounds the others otherwise than C's. */
  return mr_expr_is_call (call, "sqrt") ? mr_trino_spell_real_function (t, call) : NULL;
}

/* mr_a has the value, the bounds and the count. */
static const char *
spell_bucket (MrTemplates *t, const MrExpr *call)
{
  gboolean real = mr_call_arg (call, 0)->type.kind == MR_KIND_FLOAT;

  return mr_trino_let (
      t, "mr_a", "ROW($*)",
      mr_templates_fill (
          t, "if({1} IS NOT NULL, {2})", "mr_a[1] + mr_a[2] + mr_a[3] + mr_a[4]",
          mr_trino_guard (
              t,
              real ? "mr_a[4] <= 0 OR mr_a[2] = mr_a[3] OR NOT is_finite(mr_a[3] - mr_a[2]) OR "
                     "is_nan(mr_a[1])"
                   : "mr_a[4] <= 0 OR mr_a[2] = mr_a[3]",
              "width_bucket needs two different bounds and a count above zero.",
              mr_templates_fill (
                  t,
                  "CASE WHEN if(mr_a[2] < mr_a[3], mr_a[1] < mr_a[2], mr_a[1] > mr_a[2]) THEN 0"
                  " WHEN if(mr_a[2] < mr_a[3], mr_a[1] >= mr_a[3], mr_a[1] <= mr_a[3]) THEN "
                  "mr_a[4] + 1"
                  " ELSE CAST({1} AS bigint) + 1 END",
                  real ? "floor(least(mr_a[4] * (mr_a[1] - mr_a[2]) / (mr_a[3] - mr_a[2]), mr_a[4] "
                         "- 1))"
                       : mr_trino_let (t, "mr_q",
                                       "ROW(mr_a[4] * (mr_a[1] - mr_a[2]), mr_a[3] - mr_a[2])",
                                       "(mr_q[1] - mod(mr_q[1], mr_q[2])) / mr_q[2]"),
                  NULL)),
          NULL));
}

const char *
mr_trino_spell_number (MrTemplates *t, const MrExpr *call)
{
  const char *found = mr_template_find (spellings, call);

  if (mr_expr_is_call (call, "width_bucket"))
    return spell_bucket (t, call);
  if (found != NULL || call->args->len == 0 || mr_call_arg (call, 0)->type.kind != call->type.kind)
    return found;
  if (call->type.kind == MR_KIND_DECIMAL)
    return spell_decimal (t, call);
  if (call->type.kind == MR_KIND_FLOAT)
    return spell_float (t, call);
  if (call->type.kind != MR_KIND_INTEGER || !mr_expr_is_call (call, "/"))
    return NULL;
  /* Trino misses the overflow of the lowest integer divided by -1. */
  return mr_call_is_within (call, 1, 0, G_MAXINT64)
             ? "(%1 / %2)"
             : mr_trino_bind (t, call, "if({2} = -1, -{1}, {1} / {2})");
}
