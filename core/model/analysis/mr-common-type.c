#include "model/analysis/mr-analysis-private.h"

static gboolean
is_untyped (const MrExpr *expr)
{
  return expr != NULL && expr->kind == MR_EXPR_LITERAL && expr->type.kind == MR_KIND_TEXT;
}

static gboolean
is_null (const MrExpr *literal)
{
  return literal->value == NULL || literal->value->kind == MR_KIND_NULL;
}

/* Widens @type until a cast of @literal to it loses nothing. */
static gboolean
admit_literal (const MrExpr *literal, MrType *type, GError **error)
{
  MrType open = mr_type_of (type->kind);
  MrScratch scratch;
  MrValue value;

  if (is_null (literal))
    return TRUE;
  if (!mr_value_parse (open, literal->value->text, literal->value->length, NULL, &scratch, &value,
                       error))
    return FALSE;
  return mr_type_unify (
      *type, open.kind == MR_KIND_DECIMAL ? mr_type_decimal (0, value.scale) : open, type);
}

gboolean
mr_find_common_type (const GArray *feeds, MrType *out_type, guint *out_fault, GError **error)
{
  MrType type = mr_type_of (MR_KIND_NULL);

  *out_type = type;
  for (guint i = 0; i < feeds->len; i++)
    {
      const MrFeed *feed = &g_array_index (feeds, MrFeed, i);

      *out_fault = i;
      if (!is_untyped (feed->expr) && !mr_type_unify (type, feed->type, &type))
        return mr_fail (error, MR_ERROR_INVALID,
                        _ ("Values of type %s and of type %s cannot share a column. Cast one to "
                           "the other’s type."),
                        mr_kind_get_name (type.kind), mr_kind_get_name (feed->type.kind));
    }
  if (type.kind == MR_KIND_NULL)
    type = mr_type_of (MR_KIND_TEXT);

  for (guint i = 0; i < feeds->len; i++)
    {
      const MrFeed *feed = &g_array_index (feeds, MrFeed, i);

      *out_fault = i;
      if (is_untyped (feed->expr) && !admit_literal (feed->expr, &type, error))
        return FALSE;
    }
  *out_type = type;
  return TRUE;
}

MrExpr *
mr_convert_feed (MrExpr *expr, MrType type)
{
  if (!is_untyped (expr) || !is_null (expr))
    return mr_expr_cast (expr, type);
  mr_expr_unref (expr);
  return mr_expr_new_null (type);
}
