/* SQLite's own operators where they mean the same, and the driver's functions elsewhere. */
#include "base/mr-calendar.h"
#include "base/mr-decimal.h"
#include "sql/mr-dialect-private.h"

/* SQLite's parser may miss the nearest double for a longer fraction. */
#define SAFE_SCALE 4
/* Below SQLite's limits on arguments and on the depth of a tree. */
#define MAX_CHAIN 100

static const MrTemplateRow inexact_formulas[] = {
  { "+", NULL, "mr_inexact_add" },
  { "-", NULL, "mr_inexact_sub" },
  { "*", NULL, "mr_inexact_mul" },
  { NULL },
};

static void
append_bytes (const MrValue *value, GString *out)
{
  g_string_append (out, "x'");
  for (gsize i = 0; i < value->length; i++)
    g_string_append_printf (out, "%02x", (guchar) value->text[i]);
  g_string_append_c (out, '\'');
}

static void
append_number (const MrValue *value, MrLevel level, GString *out)
{
  gboolean real = value->kind == MR_KIND_FLOAT;
  MrDecimal decimal = { 0 };
  MrScratch scratch;
  gboolean plain = TRUE;
  gint64 whole;

  if (real)
    plain = mr_decimal_from_double (value->real, &decimal)
            && mr_decimal_to_double (decimal) == value->real;
  else
    decimal = mr_decimal_normalize (mr_decimal_from_value (value));
  if (decimal.scale == 0 && !real)
    plain = mr_decimal_to_integer (decimal, &whole);
  else
    plain &= decimal.scale <= SAFE_SCALE
             && mr_decimal_count_digits (decimal) <= MR_DECIMAL_NARROW_DIGITS;
  if (!plain)
    {
      g_string_append_printf (out, "mr_cast('%s', 'text', '%s')",
                              mr_value_spell (value, &scratch).text,
                              mr_kind_get_name (value->kind));
      return;
    }
  mr_decimal_format (decimal, scratch.text);
  g_string_append_printf (out, decimal.digits < 0 && level > MR_LEVEL_MULTIPLY ? "(%s%s)" : "%s%s",
                          scratch.text, real && decimal.scale == 0 ? ".0" : "");
}

static void
append_literal (const MrValue *value, MrLevel level, GString *out)
{
  if (mr_kind_is_number (value->kind))
    append_number (value, level, out);
  else if (value->kind == MR_KIND_BYTES
           || (value->length > 0 && memchr (value->text, '\0', value->length) != NULL))
    {
      g_string_append (out, value->kind == MR_KIND_BYTES ? "" : "CAST(");
      append_bytes (value, out);
      g_string_append (out, value->kind == MR_KIND_BYTES ? "" : " AS TEXT)");
    }
  else
    mr_print_quoted (value->text, value->length, out);
}

/* Whether a conversion leaves the working form as it is. */
static gboolean
is_free (const MrExpr *call)
{
  MrType from, to = call->type;

  if (!mr_expr_is_call (call, "cast") && !mr_expr_is_call (call, "fit"))
    return FALSE;
  from = mr_call_arg (call, 0)->type;
  if (to.kind == MR_KIND_TEXT && from.kind != MR_KIND_TEXT)
    return to.length == 0 && from.kind > MR_KIND_BYTES && from.kind != MR_KIND_TIMESTAMPTZ;
  if (from.kind == MR_KIND_BOOLEAN && to.kind == MR_KIND_INTEGER)
    return TRUE;
  if (from.kind == MR_KIND_INTEGER && to.kind == MR_KIND_DECIMAL)
    return to.precision == 0 || mr_type_holds (to, from);
  return from.kind == to.kind && mr_type_holds (to, from);
}

/* Whether @expr is a decimal that may be too wide for a number. */
static gboolean
may_be_text (const MrExpr *expr)
{
  if (expr->type.kind != MR_KIND_DECIMAL)
    return FALSE;
  if (expr->kind == MR_EXPR_LITERAL)
    return expr->value->kind == MR_KIND_DECIMAL
           && !mr_decimal_is_narrow (mr_decimal_from_value (expr->value));
  if (is_free (expr))
    return may_be_text (mr_call_arg (expr, 0));
  if (expr->kind == MR_EXPR_CALL && expr->function->rule == MR_RESULT_INEXACT)
    return FALSE;
  return expr->type.precision == 0 || expr->type.precision > MR_DECIMAL_NARROW_DIGITS;
}

static const MrSortKey *
get_sort_key (const MrExpr *expr)
{
  static const MrSortKey decimal = { "mr_decimal_key", "mr_decimal_key", "mr_decimal_from_key",
                                     .only_orders = TRUE };
  static const MrSortKey interval = { "mr_interval_span", "mr_interval_key",
                                      "mr_interval_from_key" };

  if (expr->type.kind == MR_KIND_INTERVAL)
    return &interval;
  return may_be_text (expr) ? &decimal : NULL;
}

static void
append_conversion (const MrPrinter *printer, const MrExpr *call, MrLevel level, GString *out)
{
  const MrExpr *arg = mr_call_arg (call, 0);
  gboolean cast = mr_expr_is_call (call, "cast");
  MrKind from = arg->type.kind, to = call->type.kind;

  if (is_free (call))
    mr_print_at (printer, arg, level, out);
  else if (from == MR_KIND_DATE && to == MR_KIND_TIMESTAMP)
    mr_print_template (printer, call, "(%1 || ' 00:00:00')", out);
  else if (cast && from == MR_KIND_TIMESTAMP && to == MR_KIND_DATE)
    mr_print_template (printer, call, "substr($1, 1, 10)", out);
  else if (cast && to == MR_KIND_FLOAT && mr_kind_is_number (from) && !may_be_text (arg))
    mr_print_template (printer, call, "CAST($1 AS REAL)", out);
  else if (from == MR_KIND_INTEGER && to == MR_KIND_TEXT && call->type.length == 0)
    mr_print_template (printer, call, "CAST($1 AS TEXT)", out);
  else if (cast)
    mr_print_template (printer, call, "mr_cast($1, #1, #0)", out);
  else
    mr_print_template (printer, call,
                       call->args->len > 1 ? "mr_fit($1, #1, #0, $2)" : "mr_fit($1, #1, #0)", out);
}

/* Returns the level of an integer operator that SQLite computes rightly, or else MR_LEVEL_ANY. On
 * overflow SQLite goes on with a float, which one check around the whole formula finds. */
static MrLevel
get_integer_level (const MrExpr *expr)
{
  const MrExpr *divisor;

  if (expr->kind != MR_EXPR_CALL || expr->type.kind != MR_KIND_INTEGER || expr->args->len == 0
      || mr_call_arg (expr, 0)->type.kind != MR_KIND_INTEGER)
    return MR_LEVEL_ANY;
  if (mr_expr_is_call (expr, "+") || mr_expr_is_call (expr, "-") || mr_expr_is_call (expr, "neg"))
    return MR_LEVEL_ADD;
  if (mr_expr_is_call (expr, "*"))
    return MR_LEVEL_MULTIPLY;
  if (!mr_expr_is_call (expr, "/") && !mr_expr_is_call (expr, "%"))
    return MR_LEVEL_ANY;
  divisor = mr_call_arg (expr, 1);
  return divisor->kind == MR_EXPR_LITERAL && divisor->value->kind == MR_KIND_INTEGER
                 && divisor->value->integer > 0
             ? MR_LEVEL_MULTIPLY
             : MR_LEVEL_ANY;
}

static void
append_integers (const MrPrinter *printer, const MrExpr *expr, MrLevel level, GString *out)
{
  MrLevel own = get_integer_level (expr);

  if (own == MR_LEVEL_ANY)
    {
      mr_print_operand (printer, expr, out);
      return;
    }
  mr_print_bracket (own < level, '(', out);
  if (expr->args->len == 1)
    append_integers (printer, mr_call_arg (expr, 0), MR_LEVEL_PRIMARY,
                     g_string_append (out, "0 - "));
  else
    {
      append_integers (printer, mr_call_arg (expr, 0), own, out);
      g_string_append_printf (out, " %s ", expr->name);
      append_integers (printer, mr_call_arg (expr, 1), own + 1, out);
    }
  mr_print_bracket (own < level, ')', out);
}

static gboolean
is_addition (const MrExpr *expr)
{
  return (mr_expr_is_call (expr, "+") || mr_expr_is_call (expr, "-"))
         && (expr->type.kind == MR_KIND_DECIMAL || expr->type.kind == MR_KIND_FLOAT);
}

/* a + b - c + … is one call, as SQLite's parser takes only about 30 nested ones. */
static void
append_addends (const MrPrinter *printer, const MrExpr *expr, guint room, GString *out)
{
  gboolean minus = mr_expr_is_call (expr, "-");

  if (!is_addition (expr) || room == 1)
    {
      mr_print_expr (printer, expr, out);
      return;
    }
  append_addends (printer, mr_call_arg (expr, 0), room - 1, out);
  if (minus && expr->type.kind == MR_KIND_FLOAT)
    mr_print_template (printer, expr, ", (-%2)", out);
  else
    mr_print_template (printer, expr, minus ? ", mr_decimal_neg($2)" : ", $2", out);
}

static void
append_arithmetic (const MrPrinter *printer, const MrExpr *call, GString *out)
{
  gboolean rounded = mr_call_inherits_rounding (call);

  if (is_addition (call) && is_addition (mr_call_arg (call, 0)))
    {
      g_string_append_printf (out, "mr_%s_add(",
                              rounded ? "inexact" : mr_kind_get_name (call->type.kind));
      append_addends (printer, call, MAX_CHAIN, out);
      g_string_append_c (out, ')');
    }
  else if (rounded && mr_expr_is_formula (call))
    mr_print_template (printer, call, mr_template_find (inexact_formulas, call), out);
  else
    {
      g_string_append (out, rounded ? "mr_inexact(" : "");
      mr_print_template (printer, call, call->function->spelling, out);
      mr_print_bracket (rounded, ')', out);
    }
}

/* Whether a column's affinity could turn the TEXT of a wide decimal into a float. */
static gboolean
risks_affinity (const MrExpr *call)
{
  gboolean listed = mr_expr_is_call (call, "in");

  if (!listed && !mr_expr_is_call (call, "=") && !mr_expr_is_call (call, "<>")
      && !mr_expr_is_call (call, "is not distinct from"))
    return FALSE;
  for (guint i = 1; i < call->args->len; i++)
    if (may_be_text (mr_call_arg (call, i))
        || (may_be_text (mr_call_arg (call, 0)) && !listed
            && mr_call_arg (call, i)->kind != MR_EXPR_LITERAL))
      return TRUE;
  return FALSE;
}

static const MrExpr *
skip_free (const MrExpr *expr)
{
  return is_free (expr) ? skip_free (mr_call_arg (expr, 0)) : expr;
}

/* A unary plus takes the affinity away, and the index with it: the plain test keeps that in use. */
static void
append_wide_equality (const MrPrinter *printer, const MrExpr *call, MrLevel level, GString *out)
{
  gboolean twice = !mr_expr_is_call (call, "<>") && call->args->len == 2
                   && (skip_free (mr_call_arg (call, 0))->kind == MR_EXPR_COLUMN
                       || skip_free (mr_call_arg (call, 1))->kind == MR_EXPR_COLUMN);

  mr_print_bracket (level > MR_LEVEL_AND, '(', out);
  if (twice)
    {
      mr_print_comparison (printer, call, "", FALSE, out);
      g_string_append (out, " AND ");
    }
  mr_print_comparison (printer, call, "+", FALSE, out);
  mr_print_bracket (level > MR_LEVEL_AND, ')', out);
}

static gboolean
is_sum_of_products (const MrExpr *call)
{
  return mr_expr_is_call (call, "sum") && call->type.kind == MR_KIND_DECIMAL && !call->distinct
         && !call->type.inexact && mr_expr_is_call (mr_call_arg (call, 0), "*")
         && mr_call_arg (call, 0)->type.kind == MR_KIND_DECIMAL;
}

/* The sum takes both factors, which spares each product its trip through a float. */
static void
append_sum_of_products (const MrPrinter *printer, const MrExpr *call, GString *out)
{
  MrExpr fused = *call;

  fused.args = mr_call_arg (call, 0)->args;
  mr_print_template (printer, &fused, "mr_decimal_sum_of_products", out);
}

static gboolean
append_call (const MrPrinter *printer, const MrExpr *call, MrLevel level, GString *out)
{
  if (mr_expr_is_call (call, "cast") || mr_expr_is_call (call, "fit"))
    append_conversion (printer, call, level, out);
  else if (get_integer_level (call) != MR_LEVEL_ANY)
    {
      append_integers (printer, call, MR_LEVEL_ANY, g_string_append (out, "mr_integer("));
      g_string_append_c (out, ')');
    }
  else if (is_sum_of_products (call))
    append_sum_of_products (printer, call, out);
  else if (is_addition (call) || call->function->rule == MR_RESULT_WIDEST
           || call->function->rule == MR_RESULT_PRODUCT)
    append_arithmetic (printer, call, out);
  else if (mr_expr_is_call (call, "||") && call->type.kind == MR_KIND_TEXT)
    {
      g_autoptr (GPtrArray) operands = g_ptr_array_new ();

      mr_print_flatten (call, operands);
      mr_print_chain (printer, operands, " || ", MR_LEVEL_CONCAT, level, out);
    }
  else if (mr_expr_is_call (call, "nullif") && call->type.kind == MR_KIND_INTERVAL)
    mr_print_template (
        printer, call,
        "CASE WHEN mr_interval_span($1) = mr_interval_span($2) THEN NULL ELSE $1 END", out);
  else if (risks_affinity (call))
    append_wide_equality (printer, call, level, out);
  else
    return FALSE;
  return TRUE;
}

static MrInterval
get_interval (const MrExpr *offset)
{
  MrInterval interval = { 0 };

  if (offset != NULL)
    mr_interval_parse (offset->value->text, offset->value->length, &interval);
  return interval;
}

static int
get_scale (const MrExpr *offset)
{
  return offset != NULL ? offset->type.scale : 0;
}

/* SQLite measures a range in plain numbers: decimals and times count in their smallest unit. */
static void
append_range_part (const MrPrinter *printer, const MrWindow *window, const MrExpr *offset,
                   GString *out)
{
  const MrExpr *key = g_array_index (window->order, MrOrder, 0).expr;
  int scale =
      MAX (key->type.scale, MAX (get_scale (window->start_offset), get_scale (window->end_offset)));

  if (key->type.kind == MR_KIND_INTEGER || key->type.kind == MR_KIND_FLOAT)
    {
      MrScratch scratch;

      if (offset != NULL)
        g_string_append (out, mr_value_spell (offset->value, &scratch).text);
      else
        mr_print_expr (printer, key, out);
    }
  else if (offset == NULL)
    {
      gboolean days = key->type.kind != MR_KIND_DECIMAL
                      && (get_interval (window->start_offset).days > 0
                          || get_interval (window->end_offset).days > 0);

      g_string_append_printf (out, "mr_%s_ticks(", mr_kind_get_name (key->type.kind));
      mr_print_expr (printer, key, out);
      g_string_append_printf (out, ", %d)", key->type.kind == MR_KIND_DECIMAL ? scale : days);
    }
  else if (key->type.kind == MR_KIND_DECIMAL)
    {
      char digits[MR_DECIMAL_TEXT_SIZE];

      mr_decimal_format ((MrDecimal){ offset->value->digits, 0 }, digits);
      g_string_append (out, digits);
      for (int i = offset->value->scale; i < scale; i++)
        g_string_append_c (out, '0');
    }
  else
    {
      MrInterval interval = get_interval (offset);
      gint64 days =
          key->type.kind == MR_KIND_TIME ? 0 : MIN (interval.days, MR_DATE_MAX - MR_DATE_MIN);

      g_string_append_printf (out, "%" G_GINT64_FORMAT,
                              days * MR_USEC_PER_DAY + MIN (interval.microseconds, G_MAXINT64 / 2));
    }
}

const MrDialect *
mr_dialect_sqlite (void)
{
  static const MrDialect dialect = {
    .name = "sqlite",
    .name_quote = '"',
    .same = "IS",
    .different = "IS NOT",
    .true_text = "1",
    .false_text = "0",
    .append_text = mr_print_quoted,
    .append_literal = append_literal,
    .append_call = append_call,
    .get_sort_key = get_sort_key,
    .append_range_part = append_range_part,
  };

  return &dialect;
}
