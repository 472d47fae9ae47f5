/* Prints what all dialects have in common. */
#include "base/mr-quoting.h"
#include "sql/mr-dialect-private.h"

/* The most operands in one pair of brackets. */
#define CHAIN_GROUP 64
/* Templates that repeat an operand grow exponentially when they nest. An expression is supported
 * while its SQL is within so many bytes, and so many more for each node. */
#define BASE_BYTES 200000
#define NODE_BYTES 1000

/* A trial print, which finds out what a dialect supports. */
typedef struct
{
  gsize budget;
  gboolean refused;
} Probe;

static void
append_probed_column (gpointer data, const MrExpr *column, GString *out)
{
  g_string_append_c (out, 'c');
}

static Probe *
get_probe (const MrPrinter *printer)
{
  return printer->append_column == append_probed_column ? printer->data : NULL;
}

void
mr_print_quoted (const char *text, gsize length, GString *out)
{
  mr_append_quoted (out, text, length, '\'');
}

void
mr_print_within (const MrPrinter *printer, const char *function, const MrExpr *expr, GString *out)
{
  if (function != NULL)
    g_string_append_printf (out, "%s(", function);
  mr_print_expr (printer, expr, out);
  mr_print_bracket (function != NULL, ')', out);
}

void
mr_print_compared (const MrPrinter *printer, const MrSortKey *key, const MrExpr *expr, GString *out)
{
  if (key != NULL && key->suffix != NULL)
    {
      mr_print_operand (printer, expr, out);
      g_string_append (out, key->suffix);
    }
  else
    mr_print_within (printer, key != NULL ? key->compare : NULL, expr, out);
}

static void
append_chain (const MrPrinter *printer, gpointer *exprs, guint n, const char *separator,
              MrLevel own, GString *out)
{
  guint step = 1;

  while (step * CHAIN_GROUP < n)
    step *= CHAIN_GROUP;
  for (guint i = 0; i < n; i += step)
    {
      g_string_append (out, i > 0 ? separator : "");
      mr_print_bracket (step > 1, '(', out);
      if (step > 1)
        append_chain (printer, exprs + i, MIN (step, n - i), separator, own, out);
      else
        mr_print_at (printer, exprs[i], own, out);
      mr_print_bracket (step > 1, ')', out);
    }
}

void
mr_print_chain (const MrPrinter *printer, const GPtrArray *exprs, const char *separator,
                MrLevel own, MrLevel level, GString *out)
{
  mr_print_bracket (own < level, '(', out);
  append_chain (printer, exprs->pdata, exprs->len, separator, own, out);
  mr_print_bracket (own < level, ')', out);
}

void
mr_print_flatten (const MrExpr *expr, GPtrArray *operands)
{
  for (guint i = 0; i < expr->args->len; i++)
    {
      const MrExpr *arg = mr_call_arg (expr, i);

      if (mr_expr_is_call (arg, expr->name))
        mr_print_flatten (arg, operands);
      else
        g_ptr_array_add (operands, (gpointer) arg);
    }
}

const MrSortKey *
mr_print_find_sort_key (const MrPrinter *printer, const MrExpr *call)
{
  const MrSortKey *key = NULL;

  if (call->function->flags & MR_FUNCTION_WITHIN_GROUP)
    return printer->dialect->get_sort_key (g_array_index (call->order, MrOrder, 0).expr);
  for (guint i = 0; i < call->args->len && key == NULL; i++)
    key = printer->dialect->get_sort_key (mr_call_arg (call, i));
  return key;
}

static gboolean
is_equality (const MrExpr *call)
{
  return mr_expr_is_call (call, "=") || mr_expr_is_call (call, "<>") || mr_expr_is_call (call, "in")
         || mr_expr_is_call (call, "is not distinct from");
}

static const char *
get_separator (const MrPrinter *printer, const MrExpr *call, guint index, gboolean negated)
{
  if (mr_expr_is_call (call, "in"))
    return index > 1 ? "," : (negated ? "NOT IN" : "IN");
  if (mr_expr_is_call (call, "between"))
    return index > 1 ? "AND" : (negated ? "NOT BETWEEN" : "BETWEEN");
  if (mr_expr_is_call (call, "is not distinct from"))
    return negated ? printer->dialect->different : printer->dialect->same;
  return call->name;
}

void
mr_print_comparison (const MrPrinter *printer, const MrExpr *call, const char *prefix,
                     gboolean negated, GString *out)
{
  gboolean list = mr_expr_is_call (call, "in");
  const MrSortKey *key = mr_print_find_sort_key (printer, call);

  if (key != NULL && key->only_orders && is_equality (call))
    key = NULL;
  for (guint i = 0; i < call->args->len; i++)
    {
      if (i > 0)
        g_string_append_printf (out, "%s%s %s", list && i > 1 ? "" : " ",
                                get_separator (printer, call, i, negated),
                                list && i == 1 ? "(" : "");
      /* One operand settles the collation. */
      if (key != NULL && (key->suffix == NULL || i == 0))
        mr_print_compared (printer, key, mr_call_arg (call, i), out);
      else
        {
          g_string_append (out, prefix);
          mr_print_at (printer, mr_call_arg (call, i),
                       *prefix != '\0' ? MR_LEVEL_PRIMARY : MR_LEVEL_ADD, out);
        }
    }
  mr_print_bracket (list, ')', out);
}

static gboolean
is_test (const MrExpr *expr)
{
  return mr_expr_is_call (expr, "is null") || mr_expr_is_call (expr, "is true")
         || mr_expr_is_call (expr, "is false");
}

static void
append_test (const MrPrinter *printer, const MrExpr *call, gboolean negated, GString *out)
{
  const MrDialect *dialect = printer->dialect;
  const char *value = mr_expr_is_call (call, "is true") ? dialect->true_text : dialect->false_text;

  mr_print_at (printer, mr_call_arg (call, 0), MR_LEVEL_ADD, out);
  g_string_append_printf (out, " IS %s%s", negated ? "NOT " : "",
                          mr_expr_is_call (call, "is null") ? "NULL" : value);
}

static gboolean
is_common (const MrDialect *dialect, const MrExpr *expr)
{
  g_autoptr (MrTemplates) templates = mr_templates_new ();

  return expr->kind == MR_EXPR_CALL
         && (dialect->spell == NULL
             || g_strcmp0 (dialect->spell (dialect, templates, expr), MR_TEMPLATE_COMMON) == 0);
}

static void
append_not (const MrPrinter *printer, const MrExpr *operand, MrLevel level, GString *out)
{
  gboolean common = is_common (printer->dialect, operand);
  gboolean infix = (mr_expr_is_call (operand, "in") || mr_expr_is_call (operand, "between")
                    || mr_expr_is_call (operand, "is not distinct from"))
                   && mr_call_arg (operand, 0)->type.kind != MR_KIND_DECIMAL;

  mr_print_bracket (MR_LEVEL_NOT < level, '(', out);
  if (common && is_test (operand))
    append_test (printer, operand, TRUE, out);
  else if (common && infix)
    mr_print_comparison (printer, operand, "", TRUE, out);
  else
    {
      g_string_append (out, "NOT ");
      mr_print_operand (printer, operand, out);
    }
  mr_print_bracket (MR_LEVEL_NOT < level, ')', out);
}

static void
append_case (const MrPrinter *printer, const MrExpr *call, GString *out)
{
  g_string_append (out, "CASE");
  /* A CASE within the ELSE of another continues it. */
  for (; mr_expr_is_call (call, "case"); call = mr_call_arg (call, call->args->len - 1))
    for (guint i = 0; i + 1 < call->args->len; i++)
      {
        g_string_append (out, i % 2 == 0 ? " WHEN " : " THEN ");
        mr_print_expr (printer, mr_call_arg (call, i), out);
      }
  if (call->kind != MR_EXPR_LITERAL || call->value->kind != MR_KIND_NULL)
    {
      g_string_append (out, " ELSE ");
      mr_print_expr (printer, call, out);
    }
  g_string_append (out, " END");
}

static void
append_call (const MrPrinter *printer, const MrExpr *call, MrLevel level, GString *out)
{
  const MrDialect *dialect = printer->dialect;
  g_autoptr (MrTemplates) templates = dialect->spell != NULL ? mr_templates_new () : NULL;
  const char *spelling = call->function->spelling;

  if (dialect->append_call != NULL && dialect->append_call (printer, call, level, out))
    return;
  if (dialect->spell != NULL)
    spelling = dialect->spell (dialect, templates, call);
  if (spelling == NULL && get_probe (printer) != NULL)
    get_probe (printer)->refused = TRUE;
  /* No database has this function, so a statement that should not have been made fails. */
  else if (dialect->spell != NULL && spelling == NULL)
    g_string_append_printf (out, "\"mr_unsupported %s\"()", call->name);
  else if (spelling != NULL && *spelling != '\0')
    mr_print_template (printer, call, spelling, out);
  else if (mr_expr_is_call (call, "and") || mr_expr_is_call (call, "or"))
    {
      g_autoptr (GPtrArray) operands = g_ptr_array_new ();
      gboolean both = mr_expr_is_call (call, "and");

      mr_print_flatten (call, operands);
      mr_print_chain (printer, operands, both ? " AND " : " OR ", both ? MR_LEVEL_AND : MR_LEVEL_OR,
                      level, out);
    }
  else if (mr_expr_is_call (call, "not"))
    append_not (printer, mr_call_arg (call, 0), level, out);
  else if (mr_expr_is_call (call, "case"))
    append_case (printer, call, out);
  else
    {
      mr_print_bracket (MR_LEVEL_COMPARE < level, '(', out);
      if (is_test (call))
        append_test (printer, call, FALSE, out);
      else
        mr_print_comparison (printer, call, "", FALSE, out);
      mr_print_bracket (MR_LEVEL_COMPARE < level, ')', out);
    }
}

static void
append_untyped (const MrDialect *dialect, const MrExpr *expr, GString *out)
{
  g_autofree char *sql =
      expr->kind == MR_EXPR_PARAMETER ? g_strconcat (":", expr->name, NULL) : g_strdup ("NULL");

  if (dialect->append_typed != NULL)
    dialect->append_typed (sql, expr->type, out);
  else
    g_string_append (out, sql);
}

void
mr_print_at (const MrPrinter *printer, const MrExpr *expr, MrLevel level, GString *out)
{
  const MrDialect *dialect = printer->dialect;
  Probe *probe = get_probe (printer);

  if (probe != NULL && (probe->refused || out->len > probe->budget || !dialect->holds (expr)))
    probe->refused = TRUE;
  else if (expr->kind == MR_EXPR_COLUMN)
    printer->append_column (printer->data, expr, out);
  else if (expr->kind == MR_EXPR_CALL)
    append_call (printer, expr, level, out);
  else if (expr->kind == MR_EXPR_PARAMETER || expr->value->kind == MR_KIND_NULL)
    append_untyped (dialect, expr, out);
  else if (expr->value->kind == MR_KIND_BOOLEAN)
    g_string_append (out, expr->value->integer ? dialect->true_text : dialect->false_text);
  else
    dialect->append_literal (expr->value, level, out);
}

void
mr_print_expr (const MrPrinter *printer, const MrExpr *expr, GString *out)
{
  mr_print_at (printer, expr, MR_LEVEL_ANY, out);
}

void
mr_print_operand (const MrPrinter *printer, const MrExpr *expr, GString *out)
{
  mr_print_at (printer, expr, MR_LEVEL_PRIMARY, out);
}

void
mr_print_conjunct (const MrPrinter *printer, const MrExpr *expr, GString *out)
{
  mr_print_at (printer, expr, MR_LEVEL_AND, out);
}

static gboolean
add_to_budget (MrExpr *expr, gpointer data)
{
  Probe *probe = data;

  probe->budget += NODE_BYTES + (expr->value != NULL ? 8 * (gsize) expr->value->length : 0);
  return TRUE;
}

gboolean
mr_dialect_supports (const MrDialect *dialect, const MrExpr *expr)
{
  Probe probe = { BASE_BYTES };
  MrPrinter printer = { dialect, append_probed_column, &probe };
  g_autoptr (GString) out = NULL;

  if (dialect->spell == NULL)
    return TRUE;
  out = g_string_new (NULL);
  mr_expr_walk ((MrExpr *) expr, add_to_budget, &probe);
  mr_print_expr (&printer, expr, out);
  return !probe.refused;
}

const MrDialect *
mr_dialect_for_zone (const MrDialect *dialect, const char *zone)
{
  static const char *const names[] = {
    "", "UTC", "Etc/UTC", "GMT", "Etc/GMT", "Z", "+00:00", NULL
  };

  return dialect->in_utc != NULL && (zone == NULL || g_strv_contains (names, zone))
             ? dialect->in_utc
             : dialect;
}

const char *
mr_dialect_get_name (const MrDialect *dialect)
{
  return dialect->name;
}

void
mr_dialect_append_name (const MrDialect *dialect, const char *name, GString *out)
{
  mr_append_quoted (out, name, strlen (name), dialect->name_quote);
}

char *
mr_dialect_quote_name (const MrDialect *dialect, const char *name)
{
  GString *out = g_string_new (NULL);

  mr_dialect_append_name (dialect, name, out);
  return g_string_free (out, FALSE);
}

char *
mr_dialect_quote_text (const MrDialect *dialect, const char *text)
{
  GString *out = g_string_new (NULL);

  dialect->append_text (text, strlen (text), out);
  return g_string_free (out, FALSE);
}
