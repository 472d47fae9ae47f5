/* What every product behind ODBC evaluates alike. Text is left out for its collations, arithmetic
 * for its overflow, and floats and timestamps for their precision. */
#include "sql/mr-dialect-private.h"

/* Oracle's limit on the choices of IN. */
#define MAX_CHOICES 1000

static void
append_literal (const MrValue *value, MrLevel level, GString *out)
{
  g_autofree char *text = mr_value_to_string (value);

  if (value->kind == MR_KIND_DATE)
    g_string_append_printf (out, "{d '%s'}", text);
  else if (mr_kind_is_number (value->kind))
    g_string_append (out, text);
  else
    mr_print_quoted (text, strlen (text), out);
}

static gboolean
is_comparable (const MrExpr *expr)
{
  const MrValue *value = mr_expr_get_constant (expr);

  /* SQL Server's datetime starts in 1753. */
  if (value != NULL && value->kind == MR_KIND_DATE)
    return strncmp (value->text, "1753", 4) >= 0;
  return (expr->type.kind == MR_KIND_INTEGER || expr->type.kind == MR_KIND_DATE)
         && (value != NULL || expr->kind == MR_EXPR_COLUMN || expr->kind == MR_EXPR_PARAMETER);
}

static gboolean
holds (const MrExpr *expr)
{
  return expr->kind == MR_EXPR_COLUMN || expr->kind == MR_EXPR_CALL || is_comparable (expr);
}

static const char *
spell (const MrDialect *dialect, MrTemplates *t, const MrExpr *call)
{
  gboolean logic = mr_expr_is_call (call, "and") || mr_expr_is_call (call, "or")
                   || mr_expr_is_call (call, "not");

  if (mr_expr_is_call (call, "is null"))
    return mr_call_arg (call, 0)->kind == MR_EXPR_COLUMN ? MR_TEMPLATE_COMMON : NULL;
  if (!mr_call_is_standard (call) || (!logic && !(call->function->flags & MR_FUNCTION_COMPARES))
      || call->args->len > MAX_CHOICES)
    return NULL;
  for (guint i = 0; i < call->args->len; i++)
    if (logic ? mr_call_arg (call, i)->kind != MR_EXPR_CALL
              : !is_comparable (mr_call_arg (call, i)))
      return NULL;
  return MR_TEMPLATE_COMMON;
}

static const MrSortKey *
get_sort_key (const MrExpr *expr)
{
  return NULL;
}

const MrDialect *
mr_dialect_odbc (void)
{
  static const MrDialect dialect = {
    .name = "odbc",
    .name_quote = '"',
    .true_text = "1",
    .false_text = "0",
    .append_text = mr_print_quoted,
    .append_literal = append_literal,
    .holds = holds,
    .spell = spell,
    .get_sort_key = get_sort_key,
  };

  return &dialect;
}
