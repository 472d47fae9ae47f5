/* Sums of floats and variances, without any rounding on the way, so that they do not depend on how
 * the rows are spread over the nodes.
 *
 * The bits of each float are cut into limbs at fixed places, which are summed as integers. The rare
 * bits above or below all limbs are kept as they are. Once for each group, all that is added up as
 * an expansion: floats that do not overlap, the largest first, whose sum is exact (Shewchuk, 1997).
 */
#include "sql/trino/mr-trino-spelling.h"

/* A limb fits a decimal of 18 digits, which Trino sums fastest. */
#define LIMB_BITS 59
/* A sum of limbs is cut here, into two floats. */
#define CUT "1125899906842624"
/* With more, the square of a decimal leaves too few digits before the point. */
#define MAX_PLACES 6

#define NO_FLOATS "CAST(ARRAY[] AS array(double))"
#define ADDED "(mr_s[1] + mr_y)"
#define EXPANDED                                                                                   \
  "reduce({1}, " NO_FLOATS                                                                         \
  ", (mr_p, mr_x) -> if(mr_x = 0, mr_p, reduce(reverse(mr_p), ARRAY[mr_x],"                        \
  " (mr_s, mr_y) -> ARRAY[" ADDED ", (mr_s[1] - (" ADDED " - mr_y)) + (mr_y - (" ADDED             \
  " - (" ADDED                                                                                     \
  " - mr_y)))] || slice(mr_s, 2, cardinality(mr_s)), mr_s -> filter(mr_s, mr_y -> mr_y <> 0))),"   \
  " mr_p -> mr_p)"
/* The state is the sum so far, its first error, and the part after that, which breaks a tie. */
#define ROUNDED                                                                                    \
  "reduce({1}, ARRAY[0e0, 0e0, 0e0], (mr_s, mr_y) -> if(mr_s[2] = 0, ARRAY[" ADDED                 \
  ", mr_y - (" ADDED                                                                               \
  " - mr_s[1]), 0e0], if(mr_s[3] = 0, ARRAY[mr_s[1], mr_s[2], mr_y], mr_s)), mr_s -> if("          \
  "sign(mr_s[2]) = sign(mr_s[3]) AND (mr_s[1] + 2 * mr_s[2]) - mr_s[1] = 2 * mr_s[2],"             \
  " mr_s[1] + 2 * mr_s[2], mr_s[1]))"

/* Which bits have limbs: @n_limbs of them, below 2^@top. */
typedef struct
{
  int top, n_limbs;
} Range;

/* These have all bits of values from about 10^-11 to 10^16, of their products, and of the errors of
 * those. */
static const Range values = { 67, 3 }, products = { 110, 4 }, errors = { 57, 4 };

static const char *
spell_power (MrTemplates *t, int exponent)
{
  return mr_templates_fill (t, "DOUBLE '0x1p{1}'", mr_templates_number (t, exponent), NULL);
}

/* Returns: (nullable): @expr, whose placeholder is @path, without its guards, if it is so cheap
 * that it may be repeated. It is not finite wherever they would raise an error. */
static const char *
spell_bare (MrTemplates *t, const MrExpr *expr, const char *path)
{
  const char *operands[2];

  if (mr_trino_is_cheap (expr))
    return path;
  if (!mr_expr_is_short (expr)
      || !g_strv_contains ((const char *const[]){ "+", "-", "*", "/", NULL }, expr->name))
    return NULL;
  for (guint i = 0; i < 2; i++)
    if ((operands[i] = spell_bare (t, mr_call_arg (expr, i),
                                   mr_trino_join (t, path, ".", i == 0 ? "1" : "2")))
        == NULL)
      return NULL;
  /* Dividing by an infinity would hide it. */
  return mr_expr_is_call (expr, "/") && *operands[1] == '('
             ? NULL
             : mr_templates_fill (t, "({1} {2} {3})", operands[0], expr->name, operands[1], NULL);
}

/* @bare is nullable, and as spell_bare() gives it.
 * Returns: an array of floats whose exact sum is that of @term over the rows. */
static const char *
spell_terms (MrTemplates *t, const MrExpr *call, const char *term, const char *bare, Range range)
{
  const char *x = bare != NULL ? bare : "mr_x", *top = spell_power (t, range.top);
  const char *sums = NULL, *units = NULL, *rest;

  for (int i = 0, low = range.top - LIMB_BITS; i < range.n_limbs; i++, low -= LIMB_BITS)
    {
      const char *limb = mr_templates_fill (
          t,
          i == 0 ? "if(abs({1}) < {2}, truncate({1} * {3}), 0)"
                 : "if(abs({1}) < {2}, truncate({1} * {3}) - truncate({1} * {4}) * {5}, 0)",
          x, top, spell_power (t, -low), spell_power (t, -low - LIMB_BITS),
          spell_power (t, LIMB_BITS), NULL);

      limb = mr_templates_fill (t, "sum(CAST(CAST({1} AS bigint) AS decimal(18,0)))$W",
                                bare != NULL ? limb : mr_trino_let (t, x, term, limb), NULL);
      sums = mr_trino_join (t, sums, ", ", limb);
      units = mr_trino_join (t, units, ", ", spell_power (t, low));
    }
  rest = mr_templates_fill (
      t, "nullif(if(abs({1}) < {2}, {1} - truncate({1} * {3}) / {3}, {4}), 0)", x, top,
      spell_power (t, range.n_limbs * LIMB_BITS - range.top), bare != NULL ? term : x, NULL);
  /* FILTER cannot go with OVER, but a map leaves out what has no key. */
  return mr_templates_fill (
      t,
      "(flatten(zip_with(ARRAY[{1}], ARRAY[{2}], (mr_l, mr_u) -> ARRAY[CAST(mod(mr_l, " CUT
      ") AS bigint) * mr_u, CAST((mr_l - mod(mr_l, " CUT ")) / " CUT " AS bigint) * mr_u * " CUT
      "])) || coalesce(array_sort({3}), " NO_FLOATS "))",
      sums, units,
      mr_templates_fill (t,
                         call->over != NULL
                             ? "element_at(multimap_agg(if({1} IS NOT NULL, TRUE), {1})$W, TRUE)"
                             : "array_agg({1}) FILTER (WHERE {1} IS NOT NULL)",
                         bare != NULL ? rest : mr_trino_let (t, x, term, rest), NULL),
      NULL);
}

static const char *
spell_value_terms (MrTemplates *t, const MrExpr *call, const char *value)
{
  const char *bare = spell_bare (t, mr_call_arg (call, 0), "%1");

  if (bare != NULL && call->filter != NULL)
    bare = mr_templates_fill (t, "if($F, {1})", bare, NULL);
  return spell_terms (t, call, value, bare, values);
}

static const char *
spell_total (MrTemplates *t, const char *terms)
{
  return mr_templates_fill (t, ROUNDED, mr_templates_fill (t, EXPANDED, terms, NULL), NULL);
}

static const char *
spell_finite (MrTemplates *t, const char *real)
{
  return mr_trino_let (
      t, "mr_r", real,
      mr_trino_guard (t, "NOT is_finite(mr_r)", "A sum of floats is out of range.", "mr_r"));
}

static const char *
spell_sum (MrTemplates *t, const MrExpr *call, const char *value)
{
  const char *terms =
      call->distinct ? mr_templates_fill (
          t, "filter(array_sort(array_agg(DISTINCT {1})), mr_x -> mr_x IS NOT NULL)", value, NULL)
                     : spell_value_terms (t, call, value);

  return mr_trino_let (
      t, "mr_m", mr_templates_fill (t, "ROW(count($D{1})$W, {2})", value, terms, NULL),
      mr_templates_fill (
          t,
          "if(mr_m[1] > 0, if(all_match(mr_m[2], mr_x -> is_finite(mr_x)), {1},"
          " reduce(mr_m[2], 0e0, (mr_s, mr_x) -> mr_s + if(is_finite(mr_x), 0, mr_x),"
          " mr_s -> mr_s)){2})",
          spell_finite (t, spell_total (t, "mr_m[2]")),
          mr_expr_is_call (call, "avg") ? " / mr_m[1]" : "", NULL));
}

static const char *
spell_product_terms (MrTemplates *t, const MrExpr *call, const char *a, const char *b)
{
  const char *error =
      a == b ? mr_trino_let (t, "mr_f", a, mr_trino_spell_error (t, "mr_f", "mr_f"))
             : mr_trino_let (t, "mr_f", mr_templates_fill (t, "ARRAY[{1}, {2}]", a, b, NULL),
                             mr_trino_spell_error (t, "mr_f[1]", "mr_f[2]"));

  return mr_templates_fill (
      t, "{1} || {2}",
      spell_terms (t, call, mr_templates_fill (t, "({1} * {2})", a, b, NULL), NULL, products),
      spell_terms (t, call, error, NULL, errors), NULL);
}

/* In @body, mr_n is the count and mr_e has the expansions of @sums. mr_d has n Σab − Σa Σb for each
 * row of @spreads, which tells where in mr_e Σa, Σb and Σab are. */
static const char *
spell_moments (MrTemplates *t, const char *counted, const char *sums, const char *spreads,
               const char *body)
{
  const char *terms = mr_templates_fill (
      t,
      "flatten(zip_with(ARRAY[mr_e[mr_i[3]], mr_e[mr_i[1]]], ARRAY[ARRAY[CAST(mr_m[1] AS double)],"
      " transform(mr_e[mr_i[2]], mr_g -> -mr_g)], (mr_v, mr_w) -> flatten(transform(mr_v, mr_f ->"
      " flatten(transform(mr_w, mr_g -> ARRAY[mr_f * mr_g, {1}]))))))",
      mr_trino_spell_error (t, "mr_f", "mr_g"), NULL);
  const char *expansions =
      mr_templates_fill (t, "transform(mr_m[2], mr_v -> {1})",
                         mr_trino_guard (t, "any_match(mr_v, mr_x -> NOT is_finite(mr_x))",
                                         "A sum of floats is out of range.",
                                         mr_templates_fill (t, EXPANDED, "mr_v", NULL)),
                         NULL);

  body = mr_trino_let (t, "mr_d",
                       mr_templates_fill (t, "transform(ARRAY[{1}], mr_i -> {2})", spreads,
                                          spell_finite (t, spell_total (t, terms)), NULL),
                       body);
  return mr_trino_let (t, "mr_m",
                       mr_templates_fill (t, "ROW(count({1})$W, ARRAY[{2}])", counted, sums, NULL),
                       mr_templates_fill (t, "if(mr_m[1] > 0, {1})",
                                          mr_trino_let (t, "mr_e", expansions, body), NULL));
}

/* mr_m[1] is the count. */
static const char *
spell_variance (MrTemplates *t, const MrExpr *call, const char *spread)
{
  const char *name = call->function->name;

  return mr_templates_fill (t, "{1}({2} / (CAST(mr_m[1] AS double) * nullif(mr_m[1] - {3}, 0)))",
                            g_str_has_prefix (name, "stddev") ? "sqrt" : "", spread,
                            g_str_has_suffix (name, "samp") ? "1" : "0", NULL);
}

static const char *
spell_exact_variance (MrTemplates *t, const MrExpr *call, const char *value)
{
  const MrExpr *arg = mr_call_arg (call, 0);

  if (mr_trino_count_places (arg) > MAX_PLACES)
    return NULL;
  if (arg->type.kind == MR_KIND_INTEGER)
    value = mr_templates_fill (t, "CAST({1} AS decimal(19,0))", value, NULL);
  return mr_trino_spell_near (
      t,
      mr_trino_let (
          t, "mr_m",
          mr_templates_fill (t, "ROW(count({1})$W, sum({1})$W, sum({1} * {1})$W)", value, NULL),
          spell_variance (
              t, call, "CAST(CAST(mr_m[1] * mr_m[3] - mr_m[2] * mr_m[2] AS varchar) AS double)")));
}

static const char *
spell_pairs (MrTemplates *t, const MrExpr *call)
{
  /* mr_d has the spreads of x and y, of x, and of y. */
  static const MrTemplateRow fits[] = {
    { "corr", NULL,
      "if(mr_d[2] > 0 AND mr_d[3] > 0, greatest(-1, least(1, mr_d[1] / if(mr_d[2] * mr_d[3] BETWEEN"
      " 1e-300 AND 1e300, sqrt(mr_d[2] * mr_d[3]), sqrt(mr_d[2]) * sqrt(mr_d[3])))))" },
    { "regr_r2", NULL,
      "if(mr_d[2] > 0, if(mr_d[3] > 0, mr_d[1] / mr_d[2] * (mr_d[1] / mr_d[3]), 1))" },
    { "regr_slope", NULL, "if(mr_d[2] > 0, mr_d[1] / mr_d[2])" },
    { "regr_intercept", NULL, "if(mr_d[2] > 0, ({2} - {1} * mr_d[1] / mr_d[2]) / mr_m[1])" },
    { NULL },
  };
  const char *filter = call->filter != NULL ? "$F AND " : "", *fit = mr_template_find (fits, call);
  const char *y = mr_templates_fill (t, "if({1}%2 IS NOT NULL, $1)", filter, NULL);
  const char *x = mr_templates_fill (t, "if({1}%1 IS NOT NULL, $2)", filter, NULL);
  const char *sums = mr_templates_fill (t, "{1}, {2}, {3}", spell_terms (t, call, x, NULL, values),
                                        spell_terms (t, call, y, NULL, values),
                                        spell_product_terms (t, call, x, y), NULL);
  const char *spreads = "ARRAY[1, 2, 3]";

  if (fit == NULL)
    return spell_moments (t, x, sums, spreads, spell_variance (t, call, "mr_d[1]"));
  sums = mr_trino_join (t, sums, ", ", spell_product_terms (t, call, x, x));
  spreads = mr_trino_join (t, spreads, ", ", "ARRAY[1, 1, 4]");
  if (strstr (fit, "mr_d[3]") != NULL)
    {
      sums = mr_trino_join (t, sums, ", ", spell_product_terms (t, call, y, y));
      spreads = mr_trino_join (t, spreads, ", ", "ARRAY[2, 2, 5]");
    }
  return spell_moments (t, x, sums, spreads,
                        mr_templates_fill (t, fit, mr_templates_fill (t, ROUNDED, "mr_e[1]", NULL),
                                           mr_templates_fill (t, ROUNDED, "mr_e[2]", NULL), NULL));
}

const char *
mr_trino_spell_statistic (MrTemplates *t, const MrExpr *call, const char *value)
{
  const char *name = call->function->name;

  if (mr_expr_is_call (call, "sum") || mr_expr_is_call (call, "avg"))
    return call->type.kind == MR_KIND_FLOAT ? spell_sum (t, call, value) : NULL;
  if (call->distinct)
    return NULL;
  if (g_str_equal (call->function->signature, "ff:f"))
    return spell_pairs (t, call);
  if (!g_str_has_prefix (name, "stddev_") && !g_str_has_prefix (name, "var_"))
    return NULL;
  if (call->type.kind == MR_KIND_DECIMAL)
    return spell_exact_variance (t, call, value);
  return spell_moments (t, value,
                        mr_trino_join (t, spell_value_terms (t, call, value), ", ",
                                       spell_product_terms (t, call, value, value)),
                        "ARRAY[1, 1, 2]", spell_variance (t, call, "greatest(mr_d[1], 0)"));
}
