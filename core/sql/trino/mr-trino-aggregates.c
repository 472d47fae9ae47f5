/* Aggregates and windows. */
#include "base/mr-calendar.h"
#include "sql/trino/mr-trino-spelling.h"

static const MrTemplateRow aggregates[] = {
  { "count", NULL, "count({1})$W" },     { "sum", "i:i", "sum({1})$W" },
  { "sum", "n:n", "sum({1})$W" },        { "min", NULL, "min({1})$W" },
  { "max", NULL, "max({1})$W" },         { "bool_and", NULL, "bool_and({1})$W" },
  { "bool_or", NULL, "bool_or({1})$W" }, { NULL },
};

/* These refuse a frame. */
static const char *const rankings[] = { "row_number",   "rank",      "dense_rank",
                                        "percent_rank", "cume_dist", NULL };

/* Trino counts whole days from a date, and else seconds. Days are all alike only in UTC. */
static gboolean
has_offset (const MrExpr *offset, MrKind kind, gboolean utc)
{
  gint64 stride = offset != NULL ? mr_trino_get_stride (offset) : 0;

  return stride >= 0 && stride % (kind == MR_KIND_DATE ? MR_USEC_PER_DAY : MR_USEC_PER_SECOND) == 0
         && (kind == MR_KIND_DATE || kind == MR_KIND_TIMESTAMP
             || (kind == MR_KIND_TIMESTAMPTZ && utc));
}

static gboolean
has_frame (const MrWindow *window, gboolean utc)
{
  MrKind kind;

  if (window->exclusion != MR_EXCLUDE_NOTHING
      || (window->mode == MR_FRAME_GROUPS && window->order->len == 0))
    return FALSE;
  if (window->mode != MR_FRAME_RANGE
      || (window->start_offset == NULL && window->end_offset == NULL))
    return TRUE;
  kind = g_array_index (window->order, MrOrder, 0).expr->type.kind;
  return kind == MR_KIND_INTEGER || kind == MR_KIND_DECIMAL
         || (has_offset (window->start_offset, kind, utc)
             && has_offset (window->end_offset, kind, utc));
}

static const char *
spell_window (MrTemplates *t, const MrExpr *call, gboolean utc)
{
  const char *name = call->function->name;

  if (g_strv_contains (rankings, name))
    return mr_templates_fill (t, "{1}()$R", name, NULL);
  if (mr_expr_is_call (call, "ntile"))
    return mr_call_is_within (call, 0, 1, G_MAXINT32) ? "ntile($1)$R" : NULL;
  if (mr_expr_is_call (call, "lag") || mr_expr_is_call (call, "lead"))
    return call->over->order->len > 0
                   && (call->args->len < 2 || mr_call_is_within (call, 1, 0, G_MAXINT32))
               ? mr_templates_fill (t, "{1}($*)$R", name, NULL)
               : NULL;
  if (mr_expr_is_call (call, "nth_value") && !mr_call_is_within (call, 1, 1, G_MAXINT32))
    return NULL;
  return has_frame (call->over, utc) ? name : NULL;
}

static const char *
spell_joining (MrTemplates *t, const MrExpr *call)
{
  if (mr_call_get_text (call, 1) == NULL || call->over != NULL)
    return NULL;
  return mr_templates_fill (t,
                            "array_join(array_agg($D%1$O) FILTER (WHERE {1}%1 IS NOT NULL), $2)$W",
                            call->filter != NULL ? "$F AND " : "", NULL);
}

static const char *
spell_json (MrTemplates *t, const MrExpr *call)
{
  gboolean object = call->args->len > 1;

  if (call->over != NULL || call->distinct)
    return NULL;
  return mr_templates_fill (
      t,
      object ? "('{ ' || array_join(array_agg({1} || coalesce($2, 'null')$O)$@, ', ') || ' }')"
             : "('[' || array_join(array_agg(coalesce($1, 'null')$O)$@, ', ') || ']')",
      mr_trino_spell_json_key (t, "$1"), NULL);
}

/* The term of WITHIN GROUP is the last of $o. Trino's own percentiles are estimates. */
static const char *
spell_ranked (MrTemplates *t, const MrExpr *call)
{
  const MrValue *fraction =
      call->args->len > 0 ? mr_expr_get_constant (mr_call_arg (call, 0)) : NULL;
  const char *rows =
      mr_templates_fill (t, "(ROW($o)[2]) FILTER (WHERE {1}ROW($o)[2] IS NOT NULL)$W",
                         call->filter != NULL ? "$F AND " : "", NULL);
  const char *sorted = g_array_index (call->order, MrOrder, 0).descending
                           ? "reverse(array_sort({1}))"
                           : "array_sort({1})";

  if (call->args->len == 0)
    return mr_trino_let (
        t, "mr_h", mr_templates_fill (t, "histogram{1}", rows, NULL),
        mr_trino_let (
            t, "mr_n", "array_max(map_values(mr_h))",
            mr_templates_fill (
                t, "{1}[1]",
                mr_templates_fill (t, sorted,
                                   "map_keys(map_filter(mr_h, (mr_k, mr_v) -> mr_v = mr_n))", NULL),
                NULL)));
  if (fraction == NULL || !(fraction->real >= 0 && fraction->real <= 1))
    return NULL;
  return mr_trino_let (
      t, "mr_l",
      mr_templates_fill (t, sorted, mr_templates_fill (t, "array_agg{1}", rows, NULL), NULL),
      mr_expr_is_call (call, "percentile_disc")
          ? "mr_l[greatest(CAST(ceil($1 * cardinality(mr_l)) AS bigint), 1)]"
          : mr_trino_let (t, "mr_p", "$1 * (cardinality(mr_l) - 1)",
                          mr_trino_let (t, "mr_b",
                                        "slice(mr_l, CAST(floor(mr_p) AS bigint) + 1, 2)",
                                        "if(mr_p = floor(mr_p), mr_b[1], mr_b[1] + (mr_p - "
                                        "floor(mr_p)) * (mr_b[2] - mr_b[1]))")));
}

const char *
mr_trino_spell_aggregate (MrTemplates *t, const MrExpr *call, gboolean utc)
{
  const char *found = mr_template_find (aggregates, call);
  const char *value = call->args->len > 0 ? "%1" : "*", *arg;
  const MrExpr *first = call->args->len > 0 ? mr_call_arg (call, 0) : NULL;

  if (call->function->flags & MR_FUNCTION_WINDOW)
    return spell_window (t, call, utc);
  if (call->over != NULL && (call->distinct || !has_frame (call->over, utc)))
    return NULL;
  if (mr_expr_is_call (call, "string_agg"))
    return spell_joining (t, call);
  if (g_str_has_prefix (call->function->name, "json_"))
    return spell_json (t, call);
  if (call->function->flags & MR_FUNCTION_WITHIN_GROUP)
    return spell_ranked (t, call);
  /* FILTER cannot go with OVER. */
  if (call->filter != NULL)
    value = first != NULL ? "if($F, $1)" : "if($F, 1)";
  arg = mr_templates_fill (t, "$D{1}", value, NULL);
  if (mr_expr_is_call (call, "max") && call->type.kind == MR_KIND_FLOAT)
    return mr_templates_fill (t, "if(bool_or(is_nan({1}))$W, nan(), max({1})$W)", value, NULL);
  if (found != NULL && mr_call_inherits_rounding (call))
    return mr_trino_spell_inexact (t, mr_templates_fill (t, found, arg, NULL), MR_TRINO_FREE_SCALE);
  if (found != NULL)
    return mr_templates_fill (t, found, arg, NULL);
  if (!mr_expr_is_call (call, "avg") || call->type.kind != MR_KIND_DECIMAL)
    return mr_trino_spell_statistic (t, call, value);
  if (first == NULL || mr_trino_count_places (first) > MR_TRINO_FREE_SCALE)
    return NULL;
  return mr_trino_spell_quotient (
      t,
      mr_templates_fill (t,
                         first->type.kind == MR_KIND_INTEGER ? "sum($DCAST({1} AS decimal(19,0)))$W"
                                                             : "sum($D{1})$W",
                         value, NULL),
      mr_templates_fill (t, "CAST(count({1})$W AS decimal(19,0))", arg, NULL), 0);
}
