/* Trino 434: literals, logic and comparisons. What cannot be made to mean the same is not
 * supported. */
#include "base/mr-calendar.h"
#include "sql/trino/mr-trino-spelling.h"

#include <math.h>

static const MrDialect in_utc;

static const MrTemplateRow spellings[] = {
  { "is true", NULL, "coalesce($1, FALSE)" },
  { "is false", NULL, "coalesce(NOT %1, FALSE)" },
  { "coalesce", "A:A", "%1" },
  { "coalesce", NULL, "coalesce" },
  { "nullif", NULL, "nullif" },
  { NULL },
};

/* To Trino a NaN is unlike all values. To PostgreSQL it equals itself, and is the largest. */
static const MrTemplateRow float_comparisons[] = {
  { "=", NULL, "({1} = {2} OR is_nan({1}) AND is_nan({2}))" },
  { "<>", NULL, "({1} <> {2} AND NOT (is_nan({1}) AND is_nan({2})))" },
  { "<", NULL, "({1} < {2} OR is_nan({2}) AND NOT is_nan({1}))" },
  { ">", NULL, "({1} > {2} OR is_nan({1}) AND NOT is_nan({2}))" },
  { "<=", NULL, "({1} <= {2} OR is_nan({2}) AND {1} IS NOT NULL)" },
  { ">=", NULL, "({1} >= {2} OR is_nan({1}) AND {2} IS NOT NULL)" },
  { NULL },
};

const char *
mr_trino_spell_failure (MrTemplates *t, const char *message)
{
  return mr_templates_fill (t, "fail('" MR_FAILURE_START "' || {1} || '" MR_FAILURE_END "')",
                            message, NULL);
}

const char *
mr_trino_guard (MrTemplates *t, const char *wrong, const char *message, const char *value)
{
  g_autofree char *marked = g_strconcat (MR_FAILURE_START, message, MR_FAILURE_END, NULL);

  return mr_templates_fill (t, "if({1}, fail({2}), {3})", wrong, mr_templates_quote (t, marked),
                            value, NULL);
}

const char *
mr_trino_let (MrTemplates *t, const char *name, const char *value, const char *body)
{
  return mr_templates_fill (t, "transform(ARRAY[{2}], {1} -> {3})[1]", name, value, body, NULL);
}

gboolean
mr_trino_is_cheap (const MrExpr *expr)
{
  return expr->kind != MR_EXPR_CALL
         || (mr_expr_is_call (expr, "cast") && expr->type.kind == MR_KIND_FLOAT
             && mr_call_arg (expr, 0)->kind != MR_EXPR_CALL
             && mr_call_arg (expr, 0)->type.kind == MR_KIND_INTEGER);
}

const char *
mr_trino_bind (MrTemplates *t, const MrExpr *call, const char *body)
{
  gboolean plain = TRUE;

  for (guint i = 0; i < call->args->len; i++)
    plain &= mr_trino_is_cheap (mr_call_arg (call, i));
  if (plain)
    return mr_templates_fill (t, body, "%1", "%2", "%3", NULL);
  if (call->args->len == 1)
    return mr_trino_let (t, "mr_a", "$1", mr_templates_fill (t, body, "mr_a", NULL));
  return mr_trino_let (t, "mr_a", "ROW($*)",
                       mr_templates_fill (t, body, "mr_a[1]", "mr_a[2]", "mr_a[3]", NULL));
}

const char *
mr_trino_join (MrTemplates *t, const char *list, const char *separator, const char *item)
{
  return list != NULL ? mr_templates_fill (t, "{1}{2}{3}", list, separator, item, NULL) : item;
}

char *
mr_trino_name_type (MrType type)
{
  static const char *const names[MR_KIND_INTERVAL + 1] = {
    [MR_KIND_BOOLEAN] = "boolean",
    [MR_KIND_INTEGER] = "bigint",
    [MR_KIND_FLOAT] = "double",
    [MR_KIND_BYTES] = "varbinary",
    [MR_KIND_DATE] = "date",
    [MR_KIND_TIME] = "time(6)",
    [MR_KIND_TIMESTAMP] = "timestamp(6)",
    [MR_KIND_TIMESTAMPTZ] = "timestamp(6) with time zone",
    [MR_KIND_UUID] = "uuid",
  };

  if (type.kind == MR_KIND_DECIMAL)
    return g_strdup_printf ("decimal(%d,%d)",
                            type.precision > 0 ? type.precision : MR_DECIMAL_MAX_DIGITS,
                            type.scale != MR_SCALE_ANY ? type.scale : MR_TRINO_FREE_SCALE);
  return g_strdup (names[type.kind] != NULL ? names[type.kind] : "varchar");
}

const char *
mr_trino_cast (MrTemplates *t, const char *value, MrType type)
{
  g_autofree char *name = mr_trino_name_type (type);

  return mr_templates_fill (t, "CAST({1} AS {2})", value, name, NULL);
}

static void
append_typed (const char *sql, MrType type, GString *out)
{
  g_autofree char *name = mr_trino_name_type (type);

  g_string_append_printf (out, "CAST(%s AS %s)", sql, name);
}

/* A statement is a C string, so a NUL within a text is spelled out. */
static void
append_text (const char *text, gsize length, GString *out)
{
  if (length == 0 || memchr (text, '\0', length) == NULL)
    {
      mr_print_quoted (text, length, out);
      return;
    }
  g_string_append (out, "from_utf8(X'");
  for (gsize i = 0; i < length; i++)
    g_string_append_printf (out, "%02x", (guchar) text[i]);
  g_string_append (out, "')");
}

void
mr_trino_append_value (const MrValue *value, GString *out)
{
  static const char *const prefixes[MR_KIND_INTERVAL + 1] = {
    [MR_KIND_BOOLEAN] = "BOOLEAN", [MR_KIND_INTEGER] = "BIGINT", [MR_KIND_DECIMAL] = "DECIMAL",
    [MR_KIND_FLOAT] = "DOUBLE",    [MR_KIND_DATE] = "DATE",      [MR_KIND_UUID] = "UUID",
  };
  g_autofree char *text = mr_value_to_string (value);

  if (value->kind == MR_KIND_NULL)
    g_string_append (out, "NULL");
  else if (prefixes[value->kind] != NULL)
    g_string_append_printf (out, "%s '%s'", prefixes[value->kind], text);
  else if (value->kind == MR_KIND_BYTES)
    g_string_append_printf (out, "X'%s'", text + strlen ("\\x"));
  else if (value->kind >= MR_KIND_TIME && value->kind <= MR_KIND_TIMESTAMPTZ)
    {
      g_autofree char *literal =
          g_strdup_printf ("%s '%s'", value->kind == MR_KIND_TIME ? "TIME" : "TIMESTAMP", text);

      append_typed (literal, mr_type_of (value->kind), out);
    }
  else
    append_text (value->text, value->length, out);
}

static void
append_literal (const MrValue *value, MrLevel level, GString *out)
{
  mr_trino_append_value (value, out);
}

static gboolean
holds (const MrExpr *expr)
{
  const MrValue *value = mr_expr_get_constant (expr);

  if (expr->type.kind == MR_KIND_INTERVAL)
    return FALSE;
  if (value != NULL && value->kind == MR_KIND_TIME)
    return !g_str_has_prefix (value->text, "24");
  return value == NULL || value->kind != MR_KIND_DECIMAL || expr->type.scale != MR_SCALE_ANY
         || value->scale <= MR_TRINO_FREE_SCALE;
}

static gboolean
is_constant_number (const MrExpr *expr)
{
  return mr_expr_get_constant (expr) != NULL && !isnan (expr->value->real);
}

static const char *
spell_float_comparison (MrTemplates *t, const MrExpr *call)
{
  const char *found = mr_template_find (float_comparisons, call);
  gboolean constant = TRUE;

  for (guint i = 1; i < call->args->len; i++)
    constant &= is_constant_number (mr_call_arg (call, i));
  if (constant && *call->name != '>')
    return MR_TEMPLATE_COMMON;
  return found != NULL ? mr_trino_bind (t, call, found) : NULL;
}

/* Trino's own give NULL if any argument is. */
static const char *
spell_extreme (MrTemplates *t, const MrExpr *call)
{
  gboolean greatest = mr_expr_is_call (call, "greatest");
  gboolean nullable = FALSE;

  for (guint i = 0; i < call->args->len; i++)
    nullable |= mr_call_arg (call, i)->nullable;
  if (!nullable && call->type.kind != MR_KIND_FLOAT)
    return call->function->name;
  return greatest ? "element_at(array_sort(filter(ARRAY[$*], mr_v -> mr_v IS NOT NULL)), -1)"
                  : "array_sort(ARRAY[$*])[1]";
}

/* Trino joins by hashing only on =. */
static const char *
spell_sameness (const MrExpr *call)
{
  const MrExpr *first = mr_call_arg (call, 0);

  return first->nullable || mr_call_arg (call, 1)->nullable || first->type.kind == MR_KIND_FLOAT
             ? MR_TEMPLATE_COMMON
             : "(%1 = %2)";
}

static const char *
spell_choice (MrTemplates *t, const MrExpr *call)
{
  if (mr_expr_is_call (call, "greatest") || mr_expr_is_call (call, "least"))
    return spell_extreme (t, call);
  if (mr_expr_is_call (call, "is not distinct from"))
    return spell_sameness (call);
  if (mr_expr_is_call (call, "num_nulls") || mr_expr_is_call (call, "num_nonnulls"))
    return mr_templates_fill (t, "(BIGINT '0' + {1})",
                              mr_templates_join (t, call, 0,
                                                 mr_expr_is_call (call, "num_nulls")
                                                     ? "if({1} IS NULL, 1, 0)"
                                                     : "if({1} IS NULL, 0, 1)",
                                                 " + "),
                              NULL);
  if (mr_expr_is_call (call, "fail"))
    return mr_trino_cast (t, mr_trino_spell_failure (t, "%1"), call->type);
  if ((call->function->flags & MR_FUNCTION_COMPARES)
      && mr_call_arg (call, 0)->type.kind == MR_KIND_FLOAT)
    return mr_expr_is_call (call, "nullif")
               ? mr_trino_bind (t, call, "if({1} IS DISTINCT FROM {2}, {1})")
               : spell_float_comparison (t, call);
  if (mr_template_find (spellings, call) == NULL && mr_call_is_standard (call))
    return MR_TEMPLATE_COMMON;
  return mr_template_find (spellings, call);
}

static const char *
spell_call (MrTemplates *t, const MrExpr *call, gboolean utc)
{
  const char *found;

  if (call->function->flags & (MR_FUNCTION_AGGREGATE | MR_FUNCTION_WINDOW))
    return mr_trino_spell_aggregate (t, call, utc);
  if (mr_expr_is_call (call, "cast") || mr_expr_is_call (call, "fit"))
    return mr_trino_spell_conversion (t, call, utc);
  if (mr_expr_is_call (call, "to_char"))
    return mr_trino_spell_format (t, call, utc);
  if (strchr (call->function->signature, 'v') != NULL
      || (call->args->len > 0 && mr_call_arg (call, 0)->type.kind == MR_KIND_INTERVAL))
    return call->function->flags & MR_FUNCTION_UNIT ? mr_trino_spell_time (t, call, utc)
                                                    : mr_trino_spell_with_interval (t, call, utc);
  found = spell_choice (t, call);
  found = found != NULL ? found : mr_trino_spell_time (t, call, utc);
  found = found != NULL ? found : mr_trino_spell_number (t, call);
  found = found != NULL ? found : mr_trino_spell_text (t, call);
  found = found != NULL ? found : mr_trino_spell_pattern (t, call);
  found = found != NULL ? found : mr_trino_spell_format (t, call, utc);
  return found != NULL ? found : mr_trino_spell_json (t, call, utc);
}

static const char *
spell (const MrDialect *dialect, MrTemplates *t, const MrExpr *call)
{
  /* What reads a free decimal counts on its places. */
  if (call->type.scale == MR_SCALE_ANY && mr_trino_count_places (call) > MR_TRINO_FREE_SCALE)
    return NULL;
  return spell_call (t, call, dialect == &in_utc);
}

static gboolean
append_call (const MrPrinter *printer, const MrExpr *call, MrLevel level, GString *out)
{
  g_autoptr (GPtrArray) operands = NULL;

  if (!mr_expr_is_call (call, "||"))
    return FALSE;
  operands = g_ptr_array_new ();
  mr_print_flatten (call, operands);
  mr_print_chain (printer, operands, " || ", MR_LEVEL_CONCAT, level, out);
  return TRUE;
}

static const MrSortKey *
get_sort_key (const MrExpr *expr)
{
  return NULL;
}

static void
append_range_part (const MrPrinter *printer, const MrWindow *window, const MrExpr *offset,
                   GString *out)
{
  const MrExpr *key = g_array_index (window->order, MrOrder, 0).expr;

  if (offset == NULL || offset->type.kind != MR_KIND_INTERVAL)
    mr_print_operand (printer, offset != NULL ? offset : key, out);
  else if (key->type.kind == MR_KIND_DATE)
    g_string_append_printf (out, "INTERVAL '%lld' DAY",
                            (long long) (mr_trino_get_stride (offset) / MR_USEC_PER_DAY));
  else
    g_string_append_printf (out, "INTERVAL '%lld' SECOND",
                            (long long) (mr_trino_get_stride (offset) / MR_USEC_PER_SECOND));
}

#define MEMBERS                                                                                    \
  .name = "trino", .name_quote = '"', .same = "IS NOT DISTINCT FROM",                              \
  .different = "IS DISTINCT FROM", .true_text = "TRUE", .false_text = "FALSE",                     \
  .append_text = append_text, .append_literal = append_literal, .append_typed = append_typed,      \
  .holds = holds, .spell = spell, .append_call = append_call, .get_sort_key = get_sort_key,        \
  .append_range_part = append_range_part

static const MrDialect in_utc = { MEMBERS };

const MrDialect *
mr_dialect_trino (void)
{
  static const MrDialect dialect = { MEMBERS, .in_utc = &in_utc };

  return &dialect;
}
