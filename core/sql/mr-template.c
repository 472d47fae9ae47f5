#include "sql/mr-template.h"

#include "base/mr-decimal.h"
#include "base/mr-error.h"
#include "sql/mr-dialect-private.h"

#define INTEGER_DIGITS 19
/* A sum is taken to have fewer than 10^12 terms. */
#define ROW_DIGITS 12
#define SHORT_NODES 12

gboolean
mr_call_is_standard (const MrExpr *call)
{
  static const char *const common[] = {
    "and", "or",      "not",     "=",        "<>",      "<",  "<=",   ">",
    ">=",  "is null", "is true", "is false", "between", "in", "case", NULL,
  };

  return g_strv_contains (common, call->function->name);
}

const char *
mr_template_find (const MrTemplateRow *list, const MrExpr *call)
{
  for (const MrTemplateRow *row = list; row->name != NULL; row++)
    if (g_str_equal (row->name, call->function->name)
        && (row->signature == NULL || g_str_equal (row->signature, call->function->signature)))
      return row->template;
  return NULL;
}

MrTemplates *
mr_templates_new (void)
{
  return g_string_chunk_new (256);
}

const char *
mr_templates_fill (MrTemplates *self, const char *pattern, ...)
{
  g_autoptr (GString) out = g_string_new (NULL);
  const char *parts[9];
  guint n_parts = 0;
  va_list list;

  va_start (list, pattern);
  while (n_parts < G_N_ELEMENTS (parts) && (parts[n_parts] = va_arg (list, const char *)) != NULL)
    n_parts++;
  va_end (list);
  for (const char *p = pattern; *p != '\0'; p++)
    {
      if (*p == '{' && (guint) (p[1] - '1') < n_parts && p[2] == '}')
        {
          g_string_append (out, parts[p[1] - '1']);
          p += 2;
        }
      else
        g_string_append_c (out, *p);
    }
  return g_string_chunk_insert (self, out->str);
}

const char *
mr_templates_number (MrTemplates *self, gint64 number)
{
  g_autofree char *text = g_strdup_printf ("%" G_GINT64_FORMAT, number);

  return g_string_chunk_insert (self, text);
}

const char *
mr_templates_quote (MrTemplates *self, const char *text)
{
  g_autoptr (GString) out = g_string_new ("'");

  for (const char *p = text; *p != '\0'; p++)
    {
      if (strchr ("'$%#", *p) != NULL)
        g_string_append_c (out, *p);
      g_string_append_c (out, *p);
    }
  return g_string_chunk_insert (self, g_string_append_c (out, '\'')->str);
}

const char *
mr_templates_join (MrTemplates *self, const MrExpr *call, guint first, const char *pattern,
                   const char *separator)
{
  g_autoptr (GString) out = g_string_new (NULL);

  for (guint i = first; i < call->args->len; i++)
    {
      g_autofree char *arg = g_strdup_printf ("%%%u", i + 1);

      g_string_append (out, i > first ? separator : "");
      g_string_append (out, mr_templates_fill (self, pattern, arg, NULL));
    }
  return g_string_chunk_insert (self, out->str);
}

const char *
mr_templates_misfit (MrTemplates *self, const MrExpr *fit, const char *text)
{
  g_autofree char *type = mr_type_to_string (fit->type);
  g_autofree char *message = g_strdup_printf ("The value %s does not fit type %s.", "\n", type);
  g_auto (GStrv) halves = g_strsplit (message, "\n", 2);

  return mr_templates_fill (self,
                            mr_kind_is_spelled (mr_call_arg (fit, 0)->type.kind)
                                ? "concat({1}{2}, '''', left({3}, 40), '''', {4})"
                                : "concat({1}{2}, {3}, {4})",
                            fit->args->len > 1 ? "$2, ': ', " : "",
                            mr_templates_quote (self, halves[0]), text,
                            mr_templates_quote (self, halves[1]), NULL);
}

char *
mr_dialect_find_failure (const char *server_message)
{
  const char *start = strstr (server_message, MR_FAILURE_START), *end;

  if (start == NULL)
    return NULL;
  start += strlen (MR_FAILURE_START);
  end = strstr (start, MR_FAILURE_END);
  /* The server may have cut it short. */
  return g_utf8_make_valid (start, end != NULL ? end - start : -1);
}

static gboolean
is_addition (const MrExpr *expr)
{
  return mr_expr_is_call (expr, "+") || mr_expr_is_call (expr, "-");
}

gboolean
mr_expr_is_formula (const MrExpr *expr)
{
  return expr->type.kind == MR_KIND_DECIMAL && (is_addition (expr) || mr_expr_is_call (expr, "*"));
}

gboolean
mr_formula_takes_in (const MrExpr *formula, guint index)
{
  const MrExpr *operand = mr_call_arg (formula, index);

  /* a + b + c is rounded once. */
  return mr_expr_is_formula (operand)
         && (!operand->type.inexact
             || (index == 0 && is_addition (formula) && is_addition (operand)));
}

gboolean
mr_call_inherits_rounding (const MrExpr *call)
{
  return call->type.inexact
         && (call->function->rule == MR_RESULT_WIDEST || call->function->rule == MR_RESULT_PRODUCT)
         && !mr_expr_is_call (call, "neg") && !mr_expr_is_call (call, "abs");
}

static int
count_in_call (const MrExpr *call)
{
  int most = 0, total = 0;

  for (guint i = 0; i < call->args->len; i++)
    if (mr_kind_is_number (mr_call_arg (call, i)->type.kind))
      {
        int digits = mr_expr_count_whole_digits (mr_call_arg (call, i));

        most = MAX (most, digits);
        total += digits;
      }
  if (call->function->rule == MR_RESULT_PRODUCT)
    return total;
  if (mr_expr_is_call (call, "sum"))
    return most + ROW_DIGITS;
  if (call->function->rule == MR_RESULT_FIELD)
    return MR_DECIMAL_NARROW_DIGITS;
  if (call->function->rule == MR_RESULT_WIDEST
      || (call->function->rule == MR_RESULT_ROUNDED && !mr_expr_is_call (call, "div")))
    return most + 1;
  if (mr_function_get_result (call->function) == 'A'
      || (mr_expr_is_call (call, "cast") && most > 0))
    return most;
  return MR_DECIMAL_MAX_DIGITS;
}

int
mr_expr_count_whole_digits (const MrExpr *expr)
{
  if (expr->type.kind == MR_KIND_FLOAT)
    return MR_DECIMAL_MAX_DIGITS;
  if (expr->kind == MR_EXPR_LITERAL && expr->value->kind == MR_KIND_NULL)
    return 1;
  if (expr->kind == MR_EXPR_LITERAL)
    {
      MrDecimal value = mr_decimal_from_value (expr->value);

      return MAX (mr_decimal_count_digits (value) - value.scale, 1);
    }
  if (expr->type.kind == MR_KIND_INTEGER)
    return INTEGER_DIGITS;
  if (expr->type.precision > 0)
    return expr->type.precision - expr->type.scale;
  return expr->kind == MR_EXPR_CALL ? count_in_call (expr) : MR_DECIMAL_MAX_DIGITS;
}

static gboolean
count_node (MrExpr *expr, gpointer data)
{
  return ++*(int *) data <= SHORT_NODES;
}

gboolean
mr_expr_is_short (const MrExpr *expr)
{
  int count = 0;

  mr_expr_walk ((MrExpr *) expr, count_node, &count);
  return count <= SHORT_NODES;
}
