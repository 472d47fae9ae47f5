/* Aggregates and windows. MariaDB's sums of floats and its own variances depend on the order
 * of the rows, so they are not used. */
#include "base/mr-calendar.h"
#include "sql/mariadb/mr-mariadb-spelling.h"
#include "sql/mr-typing.h"

/* {1} is the argument, with DISTINCT and FILTER. */
static const MrTemplateRow aggregates[] = {
  { "count", NULL, "count({1})$W" },
  { "sum", "i:i", "(sum({1})$W DIV 1)" },
  { "min", NULL, "min({1})$W" },
  { "max", NULL, "max({1})$W" },
  { "bool_and", NULL, "min({1})$W" },
  { "bool_or", NULL, "max({1})$W" },
  { NULL },
};

/* These refuse a frame. The two shares are written out, as MariaDB keeps only 10 places of its
 * own. */
static const MrTemplateRow rankings[] = {
  { "row_number", NULL, "row_number()$R" },
  { "rank", NULL, "rank()$R" },
  { "dense_rank", NULL, "dense_rank()$R" },
  { "percent_rank", NULL, "((rank()$R - 1e0) / greatest(count(*)$P - 1, 1))" },
  { "cume_dist", NULL, "(count(*)$R * 1e0 / count(*)$P)" },
  { NULL },
};

int
mr_mariadb_count_days (const MrExpr *offset)
{
  MrInterval interval = { 0 };

  if (offset != NULL)
    mr_interval_parse (offset->value->text, offset->value->length, &interval);
  return interval.microseconds == 0 ? interval.days : -1;
}

static gboolean
has_frame (const MrWindow *window)
{
  const MrOrder *term;
  MrKind kind;

  if (window->mode == MR_FRAME_GROUPS || window->exclusion != MR_EXCLUDE_NOTHING)
    return FALSE;
  if (window->mode == MR_FRAME_ROWS || (window->start_offset == NULL && window->end_offset == NULL))
    return TRUE;
  term = &g_array_index (window->order, MrOrder, 0);
  kind = term->expr->type.kind;
  return !term->expr->nullable && term->expr->kind == MR_EXPR_COLUMN
         && (kind == MR_KIND_INTEGER || kind == MR_KIND_DECIMAL
             || (kind == MR_KIND_DATE && mr_mariadb_count_days (window->start_offset) >= 0
                 && mr_mariadb_count_days (window->end_offset) >= 0));
}

static const char *
spell_window (MrTemplates *t, const MrExpr *call)
{
  const char *name = call->function->name;
  const char *found = mr_template_find (rankings, call);

  if (call->over->order->len == 0)
    return mr_expr_is_call (call, "row_number") ? found : NULL;
  if (found != NULL)
    return found;
  if (mr_expr_is_call (call, "ntile"))
    return mr_call_is_within (call, 0, 1, G_MAXINT32) ? "ntile($1)$R" : NULL;
  if (mr_expr_is_call (call, "lag") || mr_expr_is_call (call, "lead"))
    return mr_templates_fill (
        t, call->args->len < 3 ? "{1}($*)$R" : "if({1}(1, $2)$R IS NULL, $3, {1}($1, $2)$R)", name,
        NULL);
  if (mr_expr_is_call (call, "nth_value") && !mr_call_is_within (call, 1, 1, G_MAXINT32))
    return NULL;
  return has_frame (call->over) ? name : NULL;
}

/* A result at the server's limit has been cut there. */
static const char *
spell_joining (MrTemplates *t, const MrExpr *call, const char *arg)
{
  const char *separator = mr_call_get_text (call, 1), *joined;

  if (separator == NULL || call->over != NULL)
    return NULL;
  joined = mr_templates_fill (t, "group_concat({1}$O SEPARATOR {2})$W", arg,
                              mr_templates_quote (t, separator), NULL);
  return mr_mariadb_guard (
      t,
      mr_templates_fill (
          t, "octet_length({1}) + 4 > least(@@group_concat_max_len, @@max_allowed_packet)", joined,
          NULL),
      "The result of string_agg would be longer than group_concat_max_len.", joined);
}

/* From exact sums, as long as the squares leave them room. */
static const char *
spell_variance (MrTemplates *t, const MrExpr *call, const char *arg)
{
  const MrExpr *value = mr_call_arg (call, 0);
  const char *result = mr_templates_fill (
      t,
      "(CAST(count({1})$W * sum(({1} + 0.) * {1})$W - sum({1})$W * sum({1})$W AS DOUBLE)"
      " / nullif(count({1})$W * (count({1})$W - {2}e0), 0))",
      arg, g_str_has_suffix (call->function->name, "_samp") ? "1" : "0", NULL);

  if (call->distinct || mr_expr_count_whole_digits (value) + mr_mariadb_count_places (value) > 19)
    return NULL;
  return mr_mariadb_spell_shortened (t, g_str_has_prefix (call->function->name, "stddev")
                                            ? mr_templates_fill (t, "sqrt({1})", result, NULL)
                                            : result);
}

const char *
mr_mariadb_spell_aggregate (MrTemplates *t, const MrExpr *call)
{
  const char *found = mr_template_find (aggregates, call);
  const char *arg = call->args->len > 0 ? "$D%1" : "*", *sum;

  if (call->function->flags & MR_FUNCTION_WINDOW)
    return spell_window (t, call);
  if (call->over != NULL && !has_frame (call->over))
    return NULL;
  if (call->filter != NULL)
    arg = call->args->len > 0 ? "$Dif($F, $1, NULL)" : "if($F, 1, NULL)";
  if (found != NULL)
    return mr_templates_fill (t, found, arg, NULL);
  if (mr_expr_is_call (call, "string_agg"))
    return spell_joining (t, call, arg);
  if (call->type.kind != MR_KIND_DECIMAL)
    return NULL;
  sum = mr_templates_fill (t, "sum({1})$W", arg, NULL);
  if (mr_expr_is_call (call, "sum"))
    return mr_mariadb_spell_limited (t, call, sum);
  if (mr_expr_is_call (call, "avg"))
    return mr_mariadb_spell_quotient (
        t, sum, mr_templates_fill (t, "greatest(count({1})$W, 1)", arg, NULL));
  return call->function->rule == MR_RESULT_INEXACT ? spell_variance (t, call, arg) : NULL;
}

typedef struct
{
  const MrExpr *summary; /* an aggregate or window call, or NULL */
  gboolean changed;
} Tying;

static gboolean
is_summary (const MrExpr *expr)
{
  return expr->over != NULL || mr_expr_is_aggregate (expr);
}

static gboolean
note_summary (MrExpr *expr, gpointer data)
{
  const MrExpr **found = data;

  if (*found == NULL && is_summary (expr))
    *found = expr;
  return *found == NULL;
}

static const MrExpr *
find_summary (const MrExpr *expr)
{
  const MrExpr *found = NULL;

  mr_expr_walk ((MrExpr *) expr, note_summary, (gpointer) &found);
  return found;
}

/* The same value, which now depends on a count. */
static MrExpr *
tie (Tying *tying, MrExpr *expr)
{
  MrExpr *count = mr_expr_call ("count", NULL);

  count->over = tying->summary->over != NULL ? mr_window_new () : NULL;
  tying->changed = TRUE;
  return mr_expr_call ("case", mr_expr_call (">=", count, mr_expr_new_integer (0), NULL),
                       mr_expr_ref (expr), mr_expr_new_null (expr->type), NULL);
}

static MrExpr *
tie_leaf (MrExpr *expr, gpointer data)
{
  g_autoptr (MrExpr) nothing = mr_expr_new_text ("");

  if (mr_expr_is_call (expr, "fail"))
    return mr_expr_fail (mr_expr_call ("concat",
                                       mr_expr_rewrite (expr->args->pdata[0], tie_leaf, data),
                                       tie (data, nothing), NULL),
                         expr->type);
  return expr->kind == MR_EXPR_COLUMN ? tie (data, expr) : NULL;
}

static MrExpr *
tie_part (MrExpr *expr, gpointer data)
{
  if (expr->kind != MR_EXPR_CALL || is_summary (expr))
    return mr_expr_ref (expr);
  return find_summary (expr) == NULL ? mr_expr_rewrite (expr, tie_leaf, data) : NULL;
}

/* Beside an aggregate, MariaDB evaluates each part that has none beforehand, errors included. */
MrExpr *
mr_mariadb_make_lazy (const MrExpr *call)
{
  gboolean chooses = mr_expr_is_call (call, "case") || mr_expr_is_call (call, "coalesce");
  Tying tying = { chooses ? find_summary (call) : NULL };
  g_autoptr (MrExpr) lazy = tying.summary != NULL ? mr_expr_copy (call) : NULL;

  for (guint i = 1; lazy != NULL && i < lazy->args->len; i++)
    {
      g_autoptr (MrExpr) branch = lazy->args->pdata[i];

      lazy->args->pdata[i] = mr_expr_rewrite (branch, tie_part, &tying);
    }
  return tying.changed ? g_steal_pointer (&lazy) : NULL;
}
