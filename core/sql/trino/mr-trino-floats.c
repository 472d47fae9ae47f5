/* The digits of floats, and the functions that have no exact result. */
#include "sql/trino/mr-trino-spelling.h"

#define TWO_TO_60 "DOUBLE '0x1p60'"
#define UPPER_HALF "({1} * 134217729 - ({1} * 134217729 - {1}))"

static const struct
{
  const char *name, *value;
} functions[] = {
  { "sqrt", "sqrt({1})" },
  { "exp", "exp({1})" },
  { "ln", "ln({1})" },
  { "log", "log10({1})" },
};

/* Dekker's product: the halves of two floats multiply without rounding. */
const char *
mr_trino_spell_error (MrTemplates *t, const char *a, const char *b)
{
  return mr_templates_fill (t,
                            "((({3} * {4} - {1} * {2}) + {3} * ({2} - {4}) + ({1} - {3}) * {4})"
                            " + ({1} - {3}) * ({2} - {4}))",
                            a, b, mr_templates_fill (t, UPPER_HALF, a, NULL),
                            mr_templates_fill (t, UPPER_HALF, b, NULL), NULL);
}

/* Java would round the shortest spelling of a float and not its value. So the float, times 10^mr_k,
 * is compared exactly with the half between two whole numbers. Powers of ten are exact to 10^22. */
const char *
mr_trino_spell_digits (MrTemplates *t, const char *real)
{
  const char *factors =
      "ARRAY[ARRAY[abs(mr_z), pow(10, greatest(mr_k - 22, 0))],"
      " ARRAY[abs(mr_z) * pow(10, greatest(mr_k - 22, 0)), pow(10, least(greatest(mr_k, 0), 22))],"
      " ARRAY[floor(abs(mr_z) * pow(10, mr_k)) + 5e-1, pow(10, greatest(-mr_k, 0))]]";
  const char *excess =
      mr_trino_let (t, "mr_e",
                    mr_templates_fill (t, "transform(mr_f, mr_g -> {1})",
                                       mr_trino_spell_error (t, "mr_g[1]", "mr_g[2]"), NULL),
                    "mr_f[2][1] * mr_f[2][2] - mr_f[3][1] * mr_f[3][2] + (mr_e[2] + mr_e[1] * "
                    "mr_f[2][2] - mr_e[3])");
  const char *whole =
      mr_trino_let (t, "mr_f", factors,
                    mr_templates_fill (t,
                                       "mr_f[3][1] + 5e-1 * coalesce(nullif(sign({1}), 0),"
                                       " if(mod(mr_f[3][1], 2) > 1, 1, -1))",
                                       excess, NULL));
  const char *text = mr_trino_let (
      t, "mr_k",
      mr_trino_let (t, "mr_k", "14 - CAST(floor(log10(abs(mr_z))) AS bigint)",
                    "mr_k + if(abs(mr_z) * pow(10, mr_k) < 1e14, 1, 0)"),
      mr_templates_fill (
          t, "CAST(CAST(sign(mr_z) * ({1}) AS bigint) AS varchar) || 'e' || CAST(-mr_k AS varchar)",
          whole, NULL));

  return mr_trino_let (
      t, "mr_z", real,
      mr_trino_guard (t, "NOT abs(mr_z) < 1e37", "A float is out of the range of a decimal.",
                      mr_templates_fill (t,
                                         "if(abs(mr_z) < 1e-29, if(mr_z = 0, '0', '1e-30'), {1})",
                                         text, NULL)));
}

const char *
mr_trino_spell_near (MrTemplates *t, const char *real)
{
  return mr_trino_spell_read_free (t, mr_trino_spell_digits (t, real));
}

/* Java's own spelling reads back, but is not always the shortest, nor for a large number the
 * nearest. */
const char *
mr_trino_spell_float_text (MrTemplates *t, const char *real)
{
  /* Above a power of two the floats lie further apart, so the next number may read back. */
  const char *next = mr_trino_let (t, "mr_n",
                                   "regexp_replace(mr_f, '([0-8])e', mr_g -> CAST(CAST(mr_g[1] AS "
                                   "integer) + 1 AS varchar) || 'e')",
                                   "if(CAST(mr_n AS double) = mr_z, mr_n)");
  const char *shortest = mr_templates_fill (
      t,
      "reduce(sequence(if(abs(mr_z) < 1e-307, 0, 14), 16), CAST(NULL AS varchar), (mr_s, mr_k) ->"
      " coalesce(mr_s, {1}), mr_s -> mr_s)",
      mr_trino_let (
          t, "mr_f",
          "if(abs(mr_z) BETWEEN 1e16 AND 1e36, format('%%.' || CAST(mr_k AS varchar) || 'e',"
          " CAST(truncate(mr_z / " TWO_TO_60
          ") AS bigint) * DECIMAL '1152921504606846976' + CAST(mod(mr_z, " TWO_TO_60
          ") AS bigint)),"
          " format('%%.' || CAST(mr_k AS varchar) || 'e', mr_z))",
          mr_templates_fill (
              t,
              "if(CAST(mr_f AS double) = mr_z, mr_f, "
              "if(mod(from_big_endian_64(to_ieee754_64(mr_z)), 4503599627370496) = 0, {1}))",
              next, NULL)),
      NULL);

  return mr_trino_let (
      t, "mr_z", real,
      mr_templates_fill (
          t,
          "CASE WHEN mr_z = 0 THEN if(1 / mr_z < 0, '-0', '0') WHEN is_finite(mr_z) THEN {1}"
          " ELSE CAST(mr_z AS varchar) END",
          mr_trino_let (
              t, "mr_f", shortest,
              "if(abs(mr_z) >= 1e-4 AND abs(mr_z) < 1e15, rtrim(rtrim(CAST(CAST(mr_f AS"
              " decimal(38,22)) AS varchar), '0'), '.'), regexp_replace(mr_f, '[.]?0*e', 'e'))"),
          NULL));
}

/* What the float @real lacks of the decimal @exact, of which it is the nearest. */
static const char *
spell_shortfall (MrTemplates *t, const char *exact, const char *real)
{
  return mr_templates_fill (t,
                            "(CAST(truncate({1}, 6) AS decimal(38,6)) * 1000000 - {2} * 1e6 - {3}"
                            " + CAST({1} - truncate({1}, 6) AS double) * 1e6) / 1e6",
                            exact, real, mr_trino_spell_error (t, real, "1e6"), NULL);
}

/* A high power would multiply the error of a float into the 15 digits, so that is made up for. */
static const char *
spell_decimal_power (MrTemplates *t, const char *base, const char *exponent)
{
  return mr_templates_fill (t,
                            "pow({1}, {2}) * if(abs({1}) BETWEEN 1e-3 AND 1e9 AND abs({2}) < 1e9,"
                            " 1 + ({2} * {3} / {1} + ln(abs({1})) * {4}), 1)",
                            base, exponent, spell_shortfall (t, "mr_a[1]", base),
                            spell_shortfall (t, "mr_a[2]", exponent), NULL);
}

const char *
mr_trino_spell_real_function (MrTemplates *t, const MrExpr *call)
{
  gboolean decimal = call->type.kind == MR_KIND_DECIMAL;
  const char *a = decimal ? "mr_b[1]" : "mr_a[1]", *b = a, *value = NULL;
  g_autofree char *message =
      g_strdup_printf ("The result of %s is undefined or out of range.", call->name);

  if (call->args->len > 1)
    b = decimal ? "mr_b[2]" : "mr_a[2]";
  for (gsize i = 0; i < G_N_ELEMENTS (functions); i++)
    if (mr_expr_is_call (call, functions[i].name))
      value = mr_templates_fill (t, functions[i].value, a, NULL);
  if (mr_expr_is_call (call, "log") && call->args->len > 1)
    value = mr_templates_fill (t, "if({1} <= 0, {2} * nan(), ln({2}) / ln({1}))", a, b, NULL);
  else if (mr_expr_is_call (call, "power") || mr_expr_is_call (call, "^"))
    value = spell_decimal_power (t, a, b);
  if (value == NULL)
    return NULL;
  value = mr_trino_let (
      t, "mr_r", value,
      mr_trino_guard (
          t,
          mr_templates_fill (t,
                             "is_nan(mr_r) AND NOT (is_nan({1}) OR is_nan({2}))"
                             " OR is_infinite(mr_r) AND is_finite({1}) AND is_finite({2})",
                             a, b, NULL),
          message, "mr_r"));
  if (!decimal)
    return mr_trino_let (t, "mr_a", "ROW($*)", value);
  value = mr_trino_let (t, "mr_b",
                        call->args->len > 1 ? "ARRAY[CAST(CAST(mr_a[1] AS varchar) AS double),"
                                              " CAST(CAST(mr_a[2] AS varchar) AS double)]"
                                            : "ARRAY[CAST(CAST(mr_a[1] AS varchar) AS double)]",
                        value);
  return mr_trino_spell_near (t, mr_trino_let (t, "mr_a", "ROW($*)", value));
}
