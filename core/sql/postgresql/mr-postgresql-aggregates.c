/* Aggregates and windows. Floats are summed as numerics, so the order of rows does not matter. */
#include "sql/postgresql/mr-postgresql-spelling.h"

static const MrTemplateRow spellings[] = {
  { "count", ":i", "count(*)" },
  { "sum", "i:i", "CAST(sum($*)$@ AS bigint)" },
  { "string_agg", NULL, "string_agg($*$O)" },

  { "percentile_cont", NULL, "percentile_cont($1) WITHIN GROUP ($O)" },
  { "percentile_disc", NULL, "percentile_disc($1) WITHIN GROUP ($O)" },
  { "mode", NULL, "mode() WITHIN GROUP ($O)" },
  { "ntile", NULL, "CAST(ntile(%1::integer)$@ AS bigint)" },
  { "nth_value", NULL, "nth_value($1, %2::integer)" },
  { NULL },
};

/* In terms of the count {1}, the sums of y {2} and of x {3}, and n Σab − Σa Σb for yy {4}, xx {5}
 * and xy {6}. */
static const MrTemplateRow pair_statistics[] = {
  { "covar_pop", NULL, "({6}::float8 / {1} / {1})" },
  { "covar_samp", NULL, "({6}::float8 / {1} / nullif({1} - 1, 0))" },
  { "corr", NULL, "({6} / nullif(sqrt({5} * {4}), 0))::float8" },
  { "regr_slope", NULL, "({6}::float8 / nullif({5}, 0)::float8)" },
  { "regr_intercept", NULL, "(({2} - {3} * {6} / nullif({5}, 0))::float8 / {1})" },
  { "regr_r2", NULL,
    "CASE WHEN {5} > 0 THEN coalesce({6} * {6} / nullif({5} * {4}, 0), 1)::float8 END" },
  { NULL },
};

static const char *
spell_spread (MrTemplates *t, const char *count, const char *a, const char *b)
{
  return mr_templates_fill (t, "({1} * sum({2} * {3})$@ - sum({2})$@ * sum({3})$@)", count, a, b,
                            NULL);
}

static const char *
spell_pair_statistic (MrTemplates *t, const char *pattern)
{
  const char *count = "regr_count($1, $2)$@";
  const char *y = mr_templates_fill (t, "CASE WHEN %2 IS NOT NULL THEN {1} END",
                                     mr_postgresql_spell_expansion (t, "%1"), NULL);
  const char *x = mr_templates_fill (t, "CASE WHEN %1 IS NOT NULL THEN {1} END",
                                     mr_postgresql_spell_expansion (t, "%2"), NULL);

  return mr_templates_fill (t, pattern, count, mr_templates_fill (t, "sum({1})$@", y, NULL),
                            mr_templates_fill (t, "sum({1})$@", x, NULL),
                            spell_spread (t, count, y, y), spell_spread (t, count, x, x),
                            spell_spread (t, count, x, y), NULL);
}

static const char *
spell_extreme (MrTemplates *t, const MrExpr *call)
{
  const char *pattern = "{1}($k)";

  if (call->type.kind == MR_KIND_BOOLEAN)
    return mr_expr_is_call (call, "min") ? "bool_and" : "bool_or";
  if (call->type.kind == MR_KIND_UUID)
    pattern = "CAST({1}(%1::text COLLATE \"C\")$@ AS uuid)";
  else if (call->type.kind == MR_KIND_BYTES)
    pattern = "decode({1}(encode($1, 'hex') COLLATE \"C\")$@, 'hex')";
  return mr_templates_fill (t, pattern, call->function->name, NULL);
}

/* The term in ORDER BY must be the very argument, which a varchar made into text is not. */
static const char *
spell_distinct_joining (MrTemplates *t, const MrExpr *call)
{
  gboolean descending = call->order != NULL && call->order->len > 0
                        && g_array_index (call->order, MrOrder, 0).descending;

  return mr_templates_fill (t, "string_agg(DISTINCT {1}, $2 ORDER BY {1}{2})",
                            "%1::text COLLATE \"C\"", descending ? " DESC" : "", NULL);
}

const char *
mr_postgresql_spell_aggregate (MrTemplates *t, const MrExpr *call)
{
  const char *name = call->function->name;
  const char *found = mr_template_find (spellings, call);

  if (call->distinct && call->args->len == 2)
    return mr_expr_is_call (call, "string_agg") ? spell_distinct_joining (t, call) : NULL;
  if (found != NULL)
    return found;
  found = mr_template_find (pair_statistics, call);
  if (found != NULL)
    return spell_pair_statistic (t, found);
  if (mr_expr_is_call (call, "json_object_agg"))
    return mr_templates_fill (t, "CAST(json_object_agg({1}, %2::json$O)$@ AS text)",
                              mr_postgresql_spell_key (t, call, 0), NULL);
  if (mr_expr_is_call (call, "json_agg"))
    return !call->distinct || mr_expr_is_call (mr_call_arg (call, 0), "to_json")
               ? "CAST(json_agg(%1::json$O)$@ AS text)"
               : NULL;
  if (mr_expr_is_call (call, "min") || mr_expr_is_call (call, "max"))
    return spell_extreme (t, call);
  if (call->function->flags & MR_FUNCTION_WINDOW)
    return call->args->len < 2 ? name
                               : mr_templates_fill (t, "{1}($1, %2::integer{2})", name,
                                                    call->args->len > 2 ? ", $3" : "", NULL);
  if (call->type.kind == MR_KIND_FLOAT)
    return mr_templates_fill (t,
                              mr_expr_is_call (call, "avg")
                                  ? "(CAST(sum($D{2})$@ AS float8) / count($*)$@)"
                                  : "CAST({1}($D{2})$@ AS float8)",
                              name, mr_postgresql_spell_expansion (t, "%1"), NULL);
  if (call->type.kind != MR_KIND_DECIMAL)
    return name;
  if (mr_expr_is_call (call, "sum"))
    return mr_postgresql_spell_limited (t, call, "(sum($*)$@)");
  if (mr_expr_is_call (call, "avg"))
    return mr_postgresql_spell_quotient (t, "sum($*)$@", "count($*)$@");
  return mr_postgresql_spell_inexact (t,
                                      mr_templates_fill (t, "{1}($Dround($1, 40))$@", name, NULL));
}
