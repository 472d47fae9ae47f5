/* Conversions: implicit ones, casts and fits. */
#include "base/mr-calendar.h"
#include "base/mr-decimal.h"
#include "sql/mr-typing-private.h"

static gboolean
is_day_or_moment (MrKind kind)
{
  return kind == MR_KIND_DATE || kind == MR_KIND_TIMESTAMP || kind == MR_KIND_TIMESTAMPTZ;
}

static gboolean
is_pair (MrKind from, MrKind to, MrKind a, MrKind b)
{
  return (from == a && to == b) || (from == b && to == a);
}

gboolean
mr_type_can_fit (MrType from, MrType to)
{
  return from.kind == to.kind || from.kind == MR_KIND_NULL || from.kind == MR_KIND_TEXT
         || to.kind == MR_KIND_TEXT
         || (mr_kind_is_number (from.kind) && mr_kind_is_number (to.kind))
         || (is_day_or_moment (from.kind) && is_day_or_moment (to.kind))
         || is_pair (from.kind, to.kind, MR_KIND_BOOLEAN, MR_KIND_INTEGER);
}

static gboolean
can_cast (MrType from, MrType to)
{
  if (from.kind == MR_KIND_JSON && (mr_kind_is_number (to.kind) || to.kind == MR_KIND_BOOLEAN))
    return TRUE;
  if (to.kind == MR_KIND_TIME && is_day_or_moment (from.kind))
    return from.kind != MR_KIND_DATE;
  return mr_type_can_fit (from, to) || is_pair (from.kind, to.kind, MR_KIND_TIME, MR_KIND_INTERVAL);
}

static MrExpr *
wrap (const char *name, MrExpr *expr, MrType type)
{
  MrExpr *call = mr_expr_new_bare_call (name, expr->span);

  call->function = mr_function_find (name);
  call->type = type;
  call->nullable = expr->nullable;
  g_ptr_array_add (call->args, expr);
  return call;
}

/* Takes @old. */
static MrExpr *
replace_literal (MrExpr *old, const MrValue *value, MrType type)
{
  MrExpr *literal = value != NULL ? mr_expr_new_literal (value, type) : mr_expr_new_null (type);

  literal->span = old->span;
  mr_expr_unref (old);
  return literal;
}

static gboolean
is_null_literal (const MrExpr *expr)
{
  return expr->kind == MR_EXPR_LITERAL && expr->value->kind == MR_KIND_NULL;
}

MrExpr *
mr_expr_cast (MrExpr *expr, MrType type)
{
  if (mr_type_equal (expr->type, type))
    return expr;
  if (is_null_literal (expr))
    return replace_literal (expr, NULL, type);
  return wrap ("cast", expr, type);
}

MrExpr *
mr_expr_fit_labelled (MrExpr *expr, MrType type, const char *label)
{
  MrExpr *call;

  if (mr_type_equal (expr->type, type) || is_null_literal (expr))
    return mr_expr_cast (expr, type);
  call = wrap ("fit", expr, type);
  if (label != NULL)
    g_ptr_array_add (call->args, mr_expr_new_text (label));
  return call;
}

MrExpr *
mr_expr_fit (MrExpr *expr, MrType type)
{
  return mr_expr_fit_labelled (expr, type, NULL);
}

MrExpr *
mr_expr_fail (MrExpr *message, MrType type)
{
  MrExpr *call = wrap ("fail", message, type);

  call->nullable = FALSE;
  return call;
}

static MrType
type_of_decimal (const MrValue *value)
{
  int digits = mr_decimal_count_digits (mr_decimal_from_value (value));

  return mr_type_decimal (MAX (MAX (digits, value->scale), 1), value->scale);
}

/* Reads a string as @kind now, so that a mistake shows before any row is loaded. */
static MrExpr *
read_string (MrChecker *checker, MrExpr *expr, MrKind kind)
{
  const MrValue *text = expr->value;
  MrType type = mr_type_of (kind);
  MrScratch scratch;
  MrValue value;
  gint64 usec;

  if (kind == MR_KIND_TEXT)
    return replace_literal (expr, text, type);
  /* A date drops the time of day after it. */
  if (kind == MR_KIND_DATE && mr_timestamp_parse (text->text, text->length, &usec))
    {
      value = (MrValue){ .kind = MR_KIND_DATE, .text = scratch.text };
      value.length = (guint32) mr_date_format (mr_timestamp_split (usec, NULL), scratch.text);
      return replace_literal (expr, &value, type);
    }
  if (!mr_value_parse (type, text->text, text->length, NULL, &scratch, &value, &checker->error))
    {
      checker->where = expr->span;
      mr_expr_unref (expr);
      return NULL;
    }
  /* The instant depends on the time zone of the run. */
  if (kind == MR_KIND_TIMESTAMPTZ)
    return mr_expr_cast (replace_literal (expr, text, mr_type_of (MR_KIND_TEXT)), type);
  return replace_literal (expr, &value, kind == MR_KIND_DECIMAL ? type_of_decimal (&value) : type);
}

static MrExpr *
widen_number (MrExpr *expr, MrKind kind)
{
  const MrValue *constant = mr_expr_get_constant (expr);
  MrValue value = { .kind = (guint8) kind };

  if (constant == NULL)
    return mr_expr_cast (expr, kind == MR_KIND_FLOAT ? mr_type_of (kind) : mr_type_decimal (0, 0));
  if (kind == MR_KIND_FLOAT)
    value.real = mr_decimal_to_double (mr_decimal_from_value (constant));
  else
    value.digits = constant->integer;
  return replace_literal (expr, &value,
                          kind == MR_KIND_FLOAT ? mr_type_of (kind) : type_of_decimal (&value));
}

MrExpr *
mr_checker_convert (MrChecker *checker, MrExpr *expr, MrKind kind)
{
  MrType type = mr_type_of (kind);

  if (expr->type.kind == kind)
    return expr;
  if (mr_expr_is_untyped (expr) && mr_expr_get_constant (expr) != NULL)
    return read_string (checker, expr, kind);
  /* A NULL must not make the scale of the values beside it unknown. */
  if (mr_expr_is_untyped (expr) && kind == MR_KIND_DECIMAL)
    type = mr_type_decimal (1, 0);
  if (mr_kind_is_number (expr->type.kind) && mr_kind_is_number (kind) && expr->type.kind < kind)
    return widen_number (expr, kind);
  type.inexact = expr->type.kind == MR_KIND_FLOAT && kind == MR_KIND_DECIMAL;
  return mr_expr_cast (expr, type);
}

MrExpr *
mr_checker_cast (MrChecker *checker, MrExpr *expr, MrType type)
{
  if (!can_cast (expr->type, type))
    {
      mr_checker_fail (checker, expr, _ ("A value of type %s cannot be cast to %s."),
                       mr_kind_get_name (expr->type.kind), mr_kind_get_name (type.kind));
      mr_expr_unref (expr);
      return NULL;
    }
  if (type.kind == MR_KIND_FLOAT || (type.kind == MR_KIND_DECIMAL && type.scale == MR_SCALE_ANY))
    return mr_checker_convert (checker, expr, type.kind);
  if (mr_expr_is_untyped (expr))
    expr = mr_checker_convert (checker, expr, type.kind);
  return expr != NULL ? mr_expr_cast (expr, type) : NULL;
}
