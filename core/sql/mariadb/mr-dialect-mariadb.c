/* MariaDB 10.11. Where it would warn and go on with NULL or a clipped value, a guard raises an
 * error; what cannot be made to mean the same is not supported. */
#include "sql/mariadb/mr-mariadb-spelling.h"

#include <math.h>

static const MrDialect in_utc;

static const MrTemplateRow spellings[] = {
  { "is not distinct from", NULL, "(%1 <=> %2)" },
  { "coalesce", "A:A", "%1" },
  { "coalesce", NULL, "coalesce" },
  { "nullif", NULL, "nullif" },
  /* The server has a limit of its own. */
  { "recursed", NULL, "%1" },
  { NULL },
};

/* An overflow is an error in any statement, and its message quotes the expression. The condition
 * is within that, because MariaDB may evaluate any part of an expression ahead of the rest. */
const char *
mr_mariadb_guard (MrTemplates *t, const char *wrong, const char *message, const char *value)
{
  g_autofree char *marked = g_strconcat (MR_FAILURE_START, message, MR_FAILURE_END, NULL);

  return mr_templates_fill (t, "if(exp(isnull({2}) + if({1}, 999, 0)), {3}, NULL)", wrong,
                            mr_templates_quote (t, marked), value, NULL);
}

const char *
mr_mariadb_spell_failure (MrTemplates *t, const char *message)
{
  return mr_templates_fill (
      t,
      "exp(999 + isnull('" MR_FAILURE_START MR_DIALECT_FAILURE_VARIABLE MR_FAILURE_END
      "') + isnull(" MR_DIALECT_FAILURE_VARIABLE " := {1}))",
      message, NULL);
}

const char *
mr_mariadb_spell_given (MrTemplates *t, const MrExpr *call)
{
  const char *given = "TRUE";

  for (guint i = 0; i < call->args->len; i++)
    if (mr_call_arg (call, i)->nullable)
      given = mr_templates_fill (t, *given == 'T' ? "%{2} IS NOT NULL" : "{1} AND %{2} IS NOT NULL",
                                 given, mr_templates_number (t, i + 1), NULL);
  return given;
}

char *
mr_mariadb_name_type (MrType type)
{
  static const char *const names[MR_KIND_INTERVAL + 1] = {
    [MR_KIND_BOOLEAN] = "SIGNED",
    [MR_KIND_INTEGER] = "SIGNED",
    [MR_KIND_FLOAT] = "DOUBLE",
    [MR_KIND_BYTES] = "BINARY",
    [MR_KIND_DATE] = "DATE",
    [MR_KIND_TIME] = "TIME(6)",
    [MR_KIND_TIMESTAMP] = "DATETIME(6)",
    [MR_KIND_TIMESTAMPTZ] = "DATETIME(6)",
  };

  if (type.kind == MR_KIND_DECIMAL)
    return g_strdup_printf ("DECIMAL(%d, %d)", type.precision > 0 ? type.precision : 65,
                            type.scale != MR_SCALE_ANY ? type.scale : MR_MARIADB_FREE_SCALE);
  return g_strdup (names[type.kind] != NULL ? names[type.kind] : "CHAR");
}

static void
append_typed (const char *sql, MrType type, GString *out)
{
  g_autofree char *name = mr_mariadb_name_type (type);

  g_string_append_printf (out, "CAST(%s AS %s)", sql, name);
}

static void
append_literal (const MrValue *value, MrLevel level, GString *out)
{
  g_autofree char *text = mr_value_to_string (value);

  if (mr_kind_is_number (value->kind))
    {
      const char *suffix = "";

      if (value->kind == MR_KIND_FLOAT && strchr (text, 'e') == NULL)
        suffix = "e0";
      else if (value->kind == MR_KIND_DECIMAL && value->scale == 0)
        suffix = ".";
      g_string_append_printf (out, *text == '-' ? "(%s%s)" : "%s%s", text, suffix);
    }
  else if (value->kind == MR_KIND_BYTES)
    g_string_append_printf (out, "_binary x'%s'", text + strlen ("\\x"));
  else if (value->kind == MR_KIND_DATE || value->kind == MR_KIND_TIME)
    g_string_append_printf (out, "%s '%s'", value->kind == MR_KIND_DATE ? "DATE" : "TIME", text);
  else if (value->kind == MR_KIND_TIMESTAMP || value->kind == MR_KIND_TIMESTAMPTZ)
    g_string_append_printf (out, "TIMESTAMP '%.*s'", (int) strcspn (text, "+"), text);
  else
    mr_print_quoted (text, strlen (text), out);
}

static gboolean
holds (const MrExpr *expr)
{
  const MrValue *value = mr_expr_get_constant (expr);

  if (expr->type.kind == MR_KIND_INTERVAL)
    return FALSE;
  if (value == NULL)
    return TRUE;
  if (value->kind == MR_KIND_FLOAT)
    return isfinite (value->real) && !(value->real == 0 && signbit (value->real));
  return value->kind != MR_KIND_TEXT || strlen (value->text) == value->length;
}

/* MariaDB's own give NULL if any argument is. */
static const char *
spell_extreme (MrTemplates *t, const MrExpr *call)
{
  const char *all = mr_templates_join (t, call, 0, "{1}", ", "), *args = "";

  if (call->args->len == 1)
    return "%1";
  for (guint i = 0; i < call->args->len; i++)
    args = mr_templates_fill (
        t, mr_call_arg (call, i)->nullable ? "{1}{2}coalesce(${3}, {4})" : "{1}{2}${3}", args,
        i > 0 ? ", " : "", mr_templates_number (t, i + 1), all, NULL);
  return mr_templates_fill (t, "{1}({2})", call->function->name, args, NULL);
}

static const char *
spell_choice (MrTemplates *t, const MrExpr *call)
{
  g_autofree char *type = mr_mariadb_name_type (call->type);

  if (mr_expr_is_call (call, "greatest") || mr_expr_is_call (call, "least"))
    return spell_extreme (t, call);
  if (mr_expr_is_call (call, "num_nulls") || mr_expr_is_call (call, "num_nonnulls"))
    return mr_templates_fill (t,
                              mr_expr_is_call (call, "num_nulls") ? "(0 + {1})" : "({2} - ({1}))",
                              mr_templates_join (t, call, 0, "isnull({1})", " + "),
                              mr_templates_number (t, call->args->len), NULL);
  if (mr_expr_is_call (call, "fail"))
    return mr_templates_fill (t, "CAST({1} AS {2})", mr_mariadb_spell_failure (t, "$1"), type,
                              NULL);
  return mr_call_is_standard (call) ? MR_TEMPLATE_COMMON : mr_template_find (spellings, call);
}

/* A CASE of decimals gets the scale of one branch and the size of another, and is clipped to 65
 * digits: whatever is left for the whole part must do. */
static gboolean
may_be_clipped (const MrExpr *call)
{
  return call->type.kind == MR_KIND_DECIMAL && mr_function_get_result (call->function) == 'A'
         && mr_mariadb_count_places (call) > MR_MARIADB_FREE_SCALE;
}

static const char *
spell (const MrDialect *dialect, MrTemplates *t, const MrExpr *call)
{
  static const char *(*const families[]) (MrTemplates *, const MrExpr *) = {
    spell_choice,
    mr_mariadb_spell_number,
    mr_mariadb_spell_pattern,
    mr_mariadb_spell_text,
  };
  const char *found;

  if (call->function->flags & (MR_FUNCTION_AGGREGATE | MR_FUNCTION_WINDOW))
    return mr_mariadb_spell_aggregate (t, call);
  if (mr_expr_is_call (call, "cast") || mr_expr_is_call (call, "fit"))
    return mr_mariadb_spell_conversion (t, call, dialect == &in_utc);
  if (may_be_clipped (call))
    return NULL;
  found = mr_mariadb_spell_time (t, call, dialect == &in_utc);
  for (gsize i = 0; found == NULL && i < G_N_ELEMENTS (families); i++)
    found = families[i](t, call);
  return found;
}

/* One call for a chain of ||, which would otherwise nest as deeply as it is long. */
static void
append_concatenation (const MrPrinter *printer, const MrExpr *call, GString *out)
{
  g_autoptr (GPtrArray) operands = g_ptr_array_new ();
  mr_print_flatten (call, operands);
  for (guint i = 0; i < operands->len; i++)
    mr_print_expr (printer, operands->pdata[i], g_string_append (out, i > 0 ? ", " : "concat("));
  g_string_append_c (out, ')');
}

static gboolean
append_call (const MrPrinter *printer, const MrExpr *call, MrLevel level, GString *out)
{
  g_autoptr (MrExpr) lazy = mr_mariadb_make_lazy (call);

  if (lazy != NULL)
    mr_print_at (printer, lazy, level, out);
  else if (mr_expr_is_call (call, "||"))
    append_concatenation (printer, call, out);
  else
    return FALSE;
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

  if (key->type.kind != MR_KIND_DATE)
    mr_print_expr (printer, offset != NULL ? offset : key, out);
  else if (offset != NULL)
    g_string_append_printf (out, "%d", mr_mariadb_count_days (offset));
  else
    mr_print_within (printer, "to_days", key, out);
}

#define MEMBERS                                                                                    \
  .name = "mariadb", .name_quote = '"', .true_text = "TRUE", .false_text = "FALSE",                \
  .nulls_are_lowest = TRUE, .append_text = mr_print_quoted, .append_literal = append_literal,      \
  .append_typed = append_typed, .holds = holds, .spell = spell, .append_call = append_call,        \
  .get_sort_key = get_sort_key, .append_range_part = append_range_part

static const MrDialect in_utc = { MEMBERS };

const MrDialect *
mr_dialect_mariadb (void)
{
  static const MrDialect dialect = { MEMBERS, .in_utc = &in_utc };

  return &dialect;
}
