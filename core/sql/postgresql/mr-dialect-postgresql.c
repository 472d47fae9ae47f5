/* PostgreSQL's own functions, with what makes them independent of the server's locale and of the
 * width of a column. All of it is plain SQL, which a read-only source runs too. */
#include "base/mr-error.h"
#include "sql/postgresql/mr-postgresql-spelling.h"

/* Sorts bytewise, as "C" does, and knows the letters of Unicode. */
#define UNICODE " COLLATE \"C.utf8\""
#define BYTEWISE " COLLATE \"C\""
/* The longest value, in bytes. */
#define MAX_COUNT 1073741823

/* Any other function is called by its name, and any other operator is written between its
 * operands. */
static const MrTemplateRow spellings[] = {
  { "coalesce", "A:A", "%1" },
  { "greatest", NULL, "greatest($k)" },
  { "least", NULL, "least($k)" },

  { "-", "dd:i", "(%1 - %2)::bigint" },
  { "%", NULL, "mod($1, $2)" },
  { "#", NULL, "(%1::bigint ## %2)" },
  { "neg", "i:i", "(-%1::bigint)" },
  { "neg", NULL, "(-%1)" },
  { "~", "i:i", "(~%1::bigint)" },
  { "<<", NULL, "(%1::bigint << (%2 & 63)::integer)" },
  { ">>", NULL, "(%1::bigint >> (%2 & 63)::integer)" },
  { "abs", "i:i", "abs(%1::bigint)" },
  { "mod", "ii:i", "mod(%1::bigint, $2)" },
  { "gcd", NULL, "gcd(%1::bigint, $2)" },
  { "to_hex", NULL, "to_hex(%1::bigint)" },
  { "to_char", "it:t", "to_char(%1::numeric, $2)" },
  { "sqrt", "n:n", "trim_scale(sqrt(%1::float8)::numeric(76, 38))" },
  { "exp", "n:n", "trim_scale(exp(%1::float8)::numeric(76, 38))" },
  { "ln", "n:n", "trim_scale(ln(%1::float8)::numeric(76, 38))" },

  { "position", NULL, "position(%2 IN %1)::bigint" },
  { "output", NULL, "left(%1::text, 1)" },
  { "lower", NULL, "(lower(%1" UNICODE ")" BYTEWISE ")" },
  { "upper", NULL, "(upper(%1" UNICODE ")" BYTEWISE ")" },
  { "initcap", NULL, "(initcap(%1" UNICODE ")" BYTEWISE ")" },

  { "extract", NULL, "\"extract\"($*)" },
  { "date_part", "td:f", "\"extract\"($1, %2::timestamp)::float8" },
  { "date_part", NULL, "\"extract\"($*)::float8" },

  { "#>", NULL, "(%1::json ##> %2::text[])::text" },
  { "#>>", NULL, "(%1::json ##>> %2::text[])" },
  { "?", NULL, "jsonb_exists(%1::jsonb, $2)" },
  { NULL },
};

static void
append_typed (const char *sql, MrType type, GString *out)
{
  g_string_append_printf (out, "%s::%s", sql, mr_postgresql_name_type (type.kind));
}

static void
append_literal (const MrValue *value, MrLevel level, GString *out)
{
  g_autofree char *text = mr_value_to_string (value);

  if (value->kind == MR_KIND_INTEGER || value->kind == MR_KIND_DECIMAL)
    g_string_append_printf (out, *text == '-' ? "(%s)" : "%s", text);
  else
    mr_print_quoted (text, strlen (text), out);
  if (value->kind != MR_KIND_DECIMAL || value->scale == 0)
    append_typed ("", mr_type_of (value->kind), out);
}

static gboolean
holds (const MrExpr *expr)
{
  const MrValue *value = mr_expr_get_constant (expr);

  return value == NULL || value->kind != MR_KIND_TEXT || value->length == 0
         || memchr (value->text, '\0', value->length) == NULL;
}

static gboolean
reads_pattern (const MrExpr *call)
{
  static const char *const operators[] = { "ilike", "similar to", "~", "~*", "!~", "!~*", NULL };

  return g_str_has_prefix (call->function->name, "regexp_")
         || g_strv_contains (operators, call->name)
         || (mr_expr_is_call (call, "substring")
             && mr_call_arg (call, 1)->type.kind == MR_KIND_TEXT);
}

/* PostgreSQL counts in 32 bits. A count past that is past the end of any value, so a smaller one
 * stands in for it, except where the number itself would show in the result. */
static const char *
spell_count (MrTemplates *t, const MrExpr *call, guint index, const char *arg)
{
  const MrValue *value = mr_expr_get_constant (mr_call_arg (call, index));

  if (value != NULL && value->integer >= 0 && value->integer <= MAX_COUNT)
    return mr_templates_number (t, value->integer);
  if (mr_expr_is_call (call, "make_interval") || mr_expr_is_call (call, "width_bucket"))
    return mr_templates_fill (t, "{1}::integer", arg, NULL);
  if (!g_str_has_prefix (call->name, "substr") || index != 1 || call->args->len < 3)
    arg = mr_templates_fill (t, "int8larger({1}, -" G_STRINGIFY (MAX_COUNT) ")", arg, NULL);
  return mr_templates_fill (t, "int8smaller({1}, " G_STRINGIFY (MAX_COUNT) ")::integer", arg, NULL);
}

/* One operand settles the collation, unless another has one of its own. */
static const char *
spell_collated (MrTemplates *t, const MrExpr *call, guint index, const char *arg)
{
  return index > 0 && mr_call_arg (call, index)->kind == MR_EXPR_LITERAL
             ? arg
             : mr_templates_fill (t, "{1}" UNICODE, arg, NULL);
}

static const char *
spell_arg (MrTemplates *t, const MrExpr *call, guint index)
{
  char letter = mr_function_get_parameter (call->function, index);
  const char *arg = mr_templates_fill (t, "%{1}", mr_templates_number (t, index + 1), NULL);

  if (letter == 'i' && !g_str_equal (call->function->signature, "ii:i"))
    return spell_count (t, call, index, arg);
  if (letter == 'J' && (call->function->flags & MR_FUNCTION_PAIRS) && index % 2 == 0)
    return mr_postgresql_spell_key (t, call, index);
  if (letter == 'j' || letter == 'J')
    return mr_templates_fill (t, "{1}::json", arg, NULL);
  return letter == 't' && reads_pattern (call) ? spell_collated (t, call, index, arg) : arg;
}

static const char *
spell_function (MrTemplates *t, const MrExpr *call)
{
  g_autoptr (GString) args = g_string_new (NULL);
  char result = mr_function_get_result (call->function);
  const char *pattern = "{1}({2})";

  for (guint i = 0; i < call->args->len; i++)
    g_string_append_printf (args, "%s%s", i > 0 ? ", " : "", spell_arg (t, call, i));
  if (result == 'i')
    pattern = "{1}({2})::bigint";
  else if (result == 'j')
    pattern = "{1}({2})::text";
  else if (result == 't' && reads_pattern (call))
    pattern = "({1}({2})" BYTEWISE ")";
  return mr_templates_fill (t, pattern, call->function->name, args->str, NULL);
}

static gboolean
is_bigint (const MrExpr *expr)
{
  return expr->kind == MR_EXPR_LITERAL || expr->kind == MR_EXPR_PARAMETER
         || mr_expr_is_call (expr, "+") || mr_expr_is_call (expr, "-")
         || mr_expr_is_call (expr, "*");
}

static const char *
spell_operator (MrTemplates *t, const MrExpr *call)
{
  const char *name = call->function->name;
  g_autofree char *word = g_ascii_strup (name, -1);
  const char *pattern =
      call->type.kind == MR_KIND_JSON ? "({3} {1} {4})::text" : "({3} {1} {4}{2})";

  if (mr_expr_is_call (call, "like"))
    pattern = "(%1" BYTEWISE " {1} %2{2})";

  else if (call->type.kind == MR_KIND_INTEGER && !is_bigint (mr_call_arg (call, 0))
           && !is_bigint (mr_call_arg (call, 1)))
    pattern = "(%1::bigint {1} %2)";
  return mr_templates_fill (
      t, pattern, word,
      call->args->len > 2 ? mr_templates_fill (t, " ESCAPE {1}", spell_arg (t, call, 2), NULL) : "",
      spell_arg (t, call, 0), spell_arg (t, call, 1), NULL);
}

/* IS NOT DISTINCT FROM can use neither an index nor a hash join. */
static const char *
spell_sameness (const MrExpr *call)
{
  const MrExpr *a = mr_call_arg (call, 0), *b = mr_call_arg (call, 1);

  if (!a->nullable && !b->nullable)
    return "(%1 = %2)";
  if (!b->nullable && mr_expr_is_short (a))
    return "(%1 = %2 AND %1 IS NOT NULL)";
  if (!a->nullable && mr_expr_is_short (b))
    return "(%1 = %2 AND %2 IS NOT NULL)";
  return MR_TEMPLATE_COMMON;
}

/* A setting of the transaction counts the rows, since even a read-only one may change that. */
static const char *
spell_recursed (MrTemplates *t, const MrExpr *call)
{
  const MrValue *name = mr_expr_get_constant (mr_call_arg (call, 1));
  g_autofree char *message = mr_recursion_explain_limit (name != NULL ? name->text : "");
  const char *weight =
      call->type.kind == MR_KIND_TEXT
          ? " + coalesce(octet_length($1), 0) / " G_STRINGIFY (MR_RECURSION_ROW_BYTES)
          : "";

  return mr_templates_fill (
      t,
      "CASE WHEN set_config('millrace.recursed', (concat('0', current_setting('millrace.recursed', "
      "true))::bigint + 1{1})::text, true)::bigint > {2} THEN {3} ELSE $1 END",
      weight, mr_templates_number (t, mr_recursion_get_limit ()),
      mr_postgresql_spell_failure (t, mr_templates_quote (t, message), call->type.kind), NULL);
}

/* Returns: (nullable): the template of a decimal whose digits are limited. */
static const char *
spell_decimal (MrTemplates *t, const MrExpr *call)
{
  if (mr_expr_is_formula (call))
    return mr_postgresql_spell_limited (t, call, "$f");
  if (mr_expr_is_call (call, "/"))
    return mr_postgresql_spell_quotient (t, "$1", "%2");
  if (mr_expr_is_call (call, "^") || mr_expr_is_call (call, "power"))
    return mr_postgresql_spell_inexact (t, "power(round($1, 40), $2)");
  if (mr_expr_is_call (call, "log"))
    return call->args->len == 1 ? "trim_scale(log(%1::float8)::numeric(76, 38))"
                                : mr_postgresql_spell_inexact (t, "log(round($1, 40), $2)");
  if (mr_expr_is_call (call, "div") || mr_expr_is_call (call, "to_number"))
    return mr_postgresql_spell_limited (t, call, spell_function (t, call));
  return mr_call_inherits_rounding (call) ? mr_postgresql_spell_inexact (t, "mod($1, $2)") : NULL;
}

static const char *
spell (const MrDialect *dialect, MrTemplates *t, const MrExpr *call)
{
  const char *found;

  if (mr_call_is_standard (call))
    return MR_TEMPLATE_COMMON;
  if (call->function->flags & (MR_FUNCTION_AGGREGATE | MR_FUNCTION_WINDOW))
    return mr_postgresql_spell_aggregate (t, call);
  if (mr_expr_is_call (call, "cast") || mr_expr_is_call (call, "fit"))
    return mr_postgresql_spell_conversion (t, call);
  if (mr_expr_is_call (call, "is not distinct from"))
    return spell_sameness (call);
  if (mr_expr_is_call (call, "fail"))
    return mr_postgresql_spell_failure (t, "$1", call->type.kind);
  if (mr_expr_is_call (call, "fits"))
    return NULL;
  if (mr_expr_is_call (call, "recursed"))
    return spell_recursed (t, call);
  if (mr_expr_is_call (call, "to_json"))
    {
      MrType type = mr_call_arg (call, 0)->type;

      return type.kind == MR_KIND_DECIMAL || type.kind == MR_KIND_JSON
                 ? mr_postgresql_spell_text (t, type, "%1")
                 : "to_json($1)::text";
    }
  found = call->type.kind == MR_KIND_DECIMAL ? spell_decimal (t, call) : NULL;
  if (found == NULL)
    found = mr_template_find (spellings, call);
  if (found != NULL)
    return found;
  return call->function->flags & MR_FUNCTION_OPERATOR ? spell_operator (t, call)
                                                      : spell_function (t, call);
}

/* With DISTINCT an aggregate is ordered only by its argument itself, so that is not yet JSON. */
static gboolean
append_call (const MrPrinter *printer, const MrExpr *call, MrLevel level, GString *out)
{
  MrExpr plain;

  if (!mr_expr_is_call (call, "json_agg") || !call->distinct
      || !mr_expr_is_call (mr_call_arg (call, 0), "to_json"))
    return FALSE;
  plain = *call;
  plain.args = mr_call_arg (call, 0)->args;
  mr_print_template (printer, &plain, "CAST(json_agg(DISTINCT $k$O)$@ AS text)", out);
  return TRUE;
}

static const MrSortKey *
get_sort_key (const MrExpr *expr)
{
  static const MrSortKey text = { .suffix = BYTEWISE, .only_orders = TRUE };

  return expr->type.kind == MR_KIND_TEXT || expr->type.kind == MR_KIND_JSON ? &text : NULL;
}

static void
append_range_part (const MrPrinter *printer, const MrWindow *window, const MrExpr *offset,
                   GString *out)
{
  mr_print_operand (printer,
                    offset != NULL ? offset : g_array_index (window->order, MrOrder, 0).expr, out);
}

const MrDialect *
mr_dialect_postgresql (void)
{
  static const MrDialect dialect = {
    .name = "postgresql",
    .name_quote = '"',
    .same = "IS NOT DISTINCT FROM",
    .different = "IS DISTINCT FROM",
    .true_text = "TRUE",
    .false_text = "FALSE",
    .append_text = mr_print_quoted,
    .append_literal = append_literal,
    .append_typed = append_typed,
    .holds = holds,
    .spell = spell,
    .append_call = append_call,
    .get_sort_key = get_sort_key,
    .append_range_part = append_range_part,
  };

  return &dialect;
}
