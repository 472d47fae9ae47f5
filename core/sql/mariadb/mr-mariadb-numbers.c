/* Arithmetic and the functions of numbers. */
#include "base/mr-decimal.h"
#include "sql/mariadb/mr-mariadb-spelling.h"

#define MAX_DIGITS 65
#define MAX_PLACES 38
/* Adding this gives a decimal all the places that it can have; a cast would clip a large one. */
#define ALL_PLACES "0.00000000000000000000000000000000000000"
#define RADIANS_PER_DEGREE "0.017453292519943295e0"

/* Bit operators give unsigned results, and a minus sign may turn an integer into a decimal. */
static const MrTemplateRow spellings[] = {
  { "+", "ii:i", "(%1 + %2)" },
  { "+", "ff:f", "(%1 + %2)" },
  { "-", "ff:f", "(%1 - %2)" },
  { "*", "ii:i", "(%1 * %2)" },
  { "*", "ff:f", "(%1 * %2)" },
  { "neg", "i:i", "(%1 * -1)" },
  { "neg", NULL, "(-%1)" },
  { "&", NULL, "CAST(%1 & %2 AS SIGNED)" },
  { "|", NULL, "CAST(%1 | %2 AS SIGNED)" },
  { "#", NULL, "CAST(%1 ^ %2 AS SIGNED)" },
  { "~", "i:i", "CAST(~%1 AS SIGNED)" },
  { "<<", NULL, "CAST(%1 << (%2 & 63) AS SIGNED)" },
  { ">>", NULL, "CAST(if(%1 < 0, ~(~%1 >> (%2 & 63)), %1 >> (%2 & 63)) AS SIGNED)" },
  { "abs", NULL, "abs" },
  { "sign", "n:n", "CAST(sign($1) AS DECIMAL(1, 0))" },
  { "sign", "f:f", "CAST(sign($1) AS DOUBLE)" },
  { "round", "f:f", "CAST(round($1) AS DOUBLE)" },
  { "trunc", "f:f", "CAST(truncate($1, 0) AS DOUBLE)" },
  { "ceil", "f:f", "CAST(ceil($1) AS DOUBLE)" },
  { "floor", "f:f", "CAST(floor($1) AS DOUBLE)" },
  { "ceil", "n:n", "CAST(ceil($1) AS DECIMAL(65, 0))" },
  { "floor", "n:n", "CAST(floor($1) AS DECIMAL(65, 0))" },
  { "^", "ff:f", "pow" },
  { "power", "ff:f", "pow" },
  { "pi", NULL, "(3.141592653589793e0)" },
  { "degrees", NULL, "(%1 / " RADIANS_PER_DEGREE ")" },
  { "radians", NULL, "(%1 * " RADIANS_PER_DEGREE ")" },
  { "sin", NULL, "sin" },
  { "cos", NULL, "cos" },
  { "tan", NULL, "tan" },
  { "atan", NULL, "atan" },
  { "atan2", NULL, "atan2" },
  { NULL },
};

/* Functions of one float, and the arguments that they have no result for. */
static const struct
{
  const char *name, *native, *wrong;
} partial[] = {
  { "sqrt", "sqrt", "%1 < 0" },      { "ln", "ln", "%1 <= 0" },
  { "log", "log10", "%1 <= 0" },     { "asin", "asin", "abs($1) > 1" },
  { "acos", "acos", "abs($1) > 1" }, { "exp", "exp", NULL },
};

int
mr_mariadb_count_places (const MrExpr *expr)
{
  int most = 0, total = 0;

  if (expr->type.kind != MR_KIND_DECIMAL)
    return 0;
  if (expr->type.scale != MR_SCALE_ANY)
    return expr->type.scale;
  if (mr_expr_get_constant (expr) != NULL)
    return expr->value->scale;
  if (expr->kind != MR_EXPR_CALL || expr->function->rule == MR_RESULT_INEXACT
      || mr_call_inherits_rounding (expr) || expr->args->len == 0
      || mr_call_arg (expr, 0)->type.kind == MR_KIND_FLOAT
      || mr_kind_is_spelled (mr_call_arg (expr, 0)->type.kind))
    return MR_MARIADB_FREE_SCALE;
  for (guint i = 0; i < expr->args->len; i++)
    {
      int places = mr_mariadb_count_places (mr_call_arg (expr, i));

      most = MAX (most, places);
      total += places;
    }
  return expr->function->rule == MR_RESULT_PRODUCT ? total : most;
}

static const char *
explain_range (void)
{
  return "A decimal is out of range: MariaDB holds 35 digits before the point and 30 after it.";
}

/* The digits of the text tell the size of a number exactly, which a logarithm does not. */
static const char *
spell_inexact (MrTemplates *t, const char *number)
{
  return mr_mariadb_guard (
      t, mr_templates_fill (t, "{1} REGEXP '^-?(0[.]0{16}\\d{14}0*[1-9]|\\d{36})'", number, NULL),
      explain_range (),
      mr_templates_fill (t,
                         "CAST(round({1}, 53 - length(trim(LEADING '0' FROM replace(abs({1}), '.', "
                         "'')))) AS DECIMAL(65, 30))",
                         number, NULL));
}

const char *
mr_mariadb_spell_quotient (MrTemplates *t, const char *dividend, const char *divisor)
{
  return spell_inexact (
      t, mr_templates_fill (t, "(({1} + " ALL_PLACES ") / {2})", dividend, divisor, NULL));
}

/* sformat() takes NULL for zero. */
const char *
mr_mariadb_spell_printed (MrTemplates *t, const char *format, const char *real)
{
  return mr_templates_fill (t, "if(isnull({2}), NULL, sformat('{1}', {2}))", format, real, NULL);
}

const char *
mr_mariadb_spell_shortened (MrTemplates *t, const char *real)
{
  const char *text = mr_mariadb_spell_printed (t, "{:.14e}", real);

  return mr_mariadb_guard (
      t,
      mr_templates_fill (
          t,
          "CASE WHEN abs({1}) >= 1e-16 THEN abs({1}) >= 1e35 WHEN abs({1}) < 1e-30 THEN {1} <> 0 "
          "ELSE CAST({2} AS DECIMAL(38, 38)) <> CAST({2} AS DECIMAL(30, 30)) END",
          real, text, NULL),
      explain_range (), mr_templates_fill (t, "CAST({1} AS DECIMAL(65, 30))", text, NULL));
}

const char *
mr_mariadb_spell_limited (MrTemplates *t, const MrExpr *call, const char *number)
{
  int places = mr_mariadb_count_places (call);

  if (mr_call_inherits_rounding (call))
    return spell_inexact (t, mr_templates_fill (t, "({1} + " ALL_PLACES ")", number, NULL));
  if (places > MAX_PLACES)
    return NULL;
  if (mr_expr_count_whole_digits (call) + places <= MR_DECIMAL_MAX_DIGITS)
    return number;
  return mr_mariadb_guard (
      t,
      mr_templates_fill (
          t,
          "abs({1}) >= 1e{2} AND {1} REGEXP "
          "'^-?([1-9]([.]?\\d){37}[.\\d]*[1-9]|\\d{{3}})'",
          number, mr_templates_number (t, MR_DECIMAL_MAX_DIGITS - places),
          mr_templates_number (t, MIN (MR_DECIMAL_MAX_DIGITS, MAX_DIGITS - places) + 1), NULL),
      places == MR_MARIADB_FREE_SCALE ? explain_range ()
                                      : "A decimal is out of range: it holds 38 digits.",
      number);
}

static gboolean
is_nonzero (const MrExpr *expr)
{
  const MrValue zero = mr_value_integer (0);

  return mr_expr_get_constant (expr) != NULL && mr_value_compare (expr->value, &zero) != 0;
}

static const char *
spell_division (MrTemplates *t, const MrExpr *call)
{
  const char *result = "mod($1, $2)";

  if (mr_expr_is_call (call, "div")
      && mr_expr_count_whole_digits (mr_call_arg (call, 0))
                 + mr_mariadb_count_places (mr_call_arg (call, 1))
             > MAX_DIGITS - MAX_PLACES)
    return NULL;
  if (mr_expr_is_call (call, "div"))
    result = "round((%1 - mod($1, $2)) / %2)";
  else if (mr_expr_is_call (call, "/") && call->type.kind == MR_KIND_DECIMAL)
    result = mr_mariadb_spell_quotient (t, "%1", "%2");
  else if (mr_expr_is_call (call, "/"))
    result = call->type.kind == MR_KIND_INTEGER ? "(%1 DIV %2)" : "(%1 / %2)";
  else if (mr_call_inherits_rounding (call))
    result = mr_mariadb_spell_limited (t, call, result);
  if (is_nonzero (mr_call_arg (call, 1)))
    return result;
  /* With NULL to divide, MariaDB would still warn of the zero. */
  if (mr_call_arg (call, 0)->nullable)
    return mr_mariadb_guard (t, "%2 = 0 AND %1 IS NOT NULL", "Division by zero.",
                             mr_templates_fill (t, "if(%2 = 0, NULL, {1})", result, NULL));
  return mr_mariadb_guard (t, "%2 = 0", "Division by zero.", result);
}

static const char *
spell_rounding (MrTemplates *t, const MrExpr *call)
{
  const char *name = mr_expr_is_call (call, "round") ? "round" : "truncate";

  if (call->args->len == 1)
    return mr_templates_fill (t, "{1}($1, 0)", name, NULL);
  /* Unless the places are constant, the result has no room for a carry: adding zero makes some. */
  return mr_templates_fill (
      t,
      mr_call_is_within (call, 1, -MAX_PLACES, MAX_PLACES)
          ? "{1}($1, $2)"
          : "if(isnull($2), NULL, {1}(%1 + 0, greatest(least(coalesce($2, 0), {2}), -40)))",
      name, mr_templates_number (t, mr_mariadb_count_places (mr_call_arg (call, 0))), NULL);
}

static const char *
spell_partial (MrTemplates *t, const MrExpr *call)
{
  for (gsize i = 0; i < G_N_ELEMENTS (partial) && call->args->len == 1; i++)
    if (mr_expr_is_call (call, partial[i].name))
      {
        g_autofree char *message =
            g_strdup_printf ("The result of %s is out of range.", call->name);
        const char *result = mr_templates_fill (t, "{1}($1)", partial[i].native, NULL);

        if (call->type.kind == MR_KIND_DECIMAL)
          result = mr_mariadb_spell_shortened (t, result);
        return partial[i].wrong != NULL ? mr_mariadb_guard (t, partial[i].wrong, message, result)
                                        : result;
      }
  return NULL;
}

const char *
mr_mariadb_spell_number (MrTemplates *t, const MrExpr *call)
{
  static const char *const divisions[] = { "/", "%", "mod", "div", NULL };
  const char *found = mr_template_find (spellings, call);

  if (found != NULL || !mr_kind_is_number (call->type.kind) || call->args->len == 0
      || !mr_kind_is_number (mr_call_arg (call, 0)->type.kind))
    return found;
  if (mr_expr_is_formula (call))
    return mr_mariadb_spell_limited (t, call, "$f");
  if (g_strv_contains (divisions, call->name))
    return spell_division (t, call);
  if (mr_expr_is_call (call, "round") || mr_expr_is_call (call, "trunc"))
    return spell_rounding (t, call);
  /* MariaDB misses the overflow of 0 minus the lowest integer. */
  if (mr_expr_is_call (call, "-"))
    return is_nonzero (mr_call_arg (call, 0))
                   || mr_call_is_within (call, 1, G_MININT64 + 1, G_MAXINT64)
               ? "(%1 - %2)"
               : "((%1 + 0. - %2) DIV 1)";
  return spell_partial (t, call);
}
