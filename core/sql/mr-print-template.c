/* Prints a call by a template. */
#include "sql/mr-dialect-private.h"

static void
append_args (const MrPrinter *printer, const MrExpr *call, const MrSortKey *key, GString *out)
{
  if (call->distinct && !(call->function->flags & MR_FUNCTION_ORDERED))
    g_string_append (out, "DISTINCT ");
  for (guint i = 0; i < call->args->len; i++)
    {
      g_string_append (out, i > 0 ? ", " : "");
      if (key != NULL && key->encode != NULL)
        mr_print_within (printer, key->encode, mr_call_arg (call, i), out);
      else
        mr_print_compared (printer, key, mr_call_arg (call, i), out);
    }
}

/* A string with ! for DISTINCT and a letter for each term (a ascending, d descending, in capitals
 * for NULLS FIRST), and then the terms. */
static void
append_order_as_args (const MrPrinter *printer, const MrExpr *call, GString *out)
{
  guint n_terms = call->order != NULL ? call->order->len : 0;

  g_string_append (out, call->distinct ? "'!" : "'");
  for (guint i = 0; i < n_terms; i++)
    {
      const MrOrder *term = &g_array_index (call->order, MrOrder, i);

      g_string_append_c (out, (term->descending ? "dD" : "aA")[term->nulls_first != FALSE]);
    }
  g_string_append_c (out, '\'');
  for (guint i = 0; i < n_terms; i++)
    {
      const MrExpr *term = g_array_index (call->order, MrOrder, i).expr;
      const MrSortKey *key = printer->dialect->get_sort_key (term);

      g_string_append (out, ", ");
      mr_print_within (printer, key != NULL ? key->encode : NULL, term, out);
    }
}

static void
append_clauses (const MrPrinter *printer, const MrExpr *call, GString *out)
{
  if (call->filter != NULL)
    {
      g_string_append (out, " FILTER (WHERE ");
      mr_print_expr (printer, call->filter, out);
      g_string_append_c (out, ')');
    }
  if (call->over != NULL)
    mr_print_window (printer, call->over, out);
}

static void
append_formula (const MrPrinter *printer, const MrExpr *call, MrLevel level, GString *out)
{
  MrLevel own = mr_expr_is_call (call, "*") ? MR_LEVEL_MULTIPLY : MR_LEVEL_ADD;

  mr_print_bracket (own < level, '(', out);
  for (guint i = 0; i < 2; i++)
    {
      if (i > 0)
        g_string_append_printf (out, " %s ", call->name);
      if (mr_formula_takes_in (call, i))
        append_formula (printer, mr_call_arg (call, i), own + i, out);
      else
        mr_print_operand (printer, mr_call_arg (call, i), out);
    }
  mr_print_bracket (own < level, ')', out);
}

static void
append_unframed (const MrPrinter *printer, const MrWindow *window, gboolean ordered, GString *out)
{
  g_autoptr (GArray) none = mr_order_new ();
  MrWindow plain = { window->partition, ordered ? window->order : none, MR_FRAME_RANGE,
                     MR_BOUND_UNBOUNDED_PRECEDING, MR_BOUND_CURRENT_ROW };

  mr_print_window (printer, &plain, out);
}

static void
append_placeholder (const MrPrinter *printer, const MrExpr *call, char letter, GString *out)
{
  const MrSortKey *key =
      strchr ("k()", letter) != NULL ? mr_print_find_sort_key (printer, call) : NULL;

  if (letter == '*' || letter == 'k')
    append_args (printer, call, key, out);
  else if (letter == '(' && key != NULL)
    g_string_append_printf (out, "%s(", key->decode);
  else if (letter == ')' && key != NULL)
    g_string_append_c (out, ')');
  else if (letter == 'o')
    append_order_as_args (printer, call, out);
  else if (letter == '@')
    append_clauses (printer, call, out);
  else if (letter == 'O' && call->order != NULL && call->order->len > 0)
    mr_print_order_within (printer, call->order, out);
  else if (letter == 'D' && call->distinct)
    g_string_append (out, "DISTINCT ");
  else if (letter == 'F')
    mr_print_operand (printer, call->filter, out);
  else if (letter == 'W' && call->over != NULL)
    mr_print_window (printer, call->over, out);
  else if (letter == 'R' || letter == 'P')
    append_unframed (printer, call->over, letter == 'R', out);
  else if (letter == 'f')
    append_formula (printer, call, MR_LEVEL_PRIMARY, out);
}

static void
append_type (const MrPrinter *printer, MrType type, GString *out)
{
  g_autofree char *name = mr_type_to_string (type);

  printer->dialect->append_text (name, strlen (name), out);
}

/* Returns: the last character of @placeholder. */
static const char *
append_descendant (const MrPrinter *printer, const MrExpr *call, const char *placeholder,
                   GString *out)
{
  char *end = (char *) placeholder;

  do
    call = mr_call_arg (call, (guint) g_ascii_strtoull (end + 1, &end, 10) - 1);
  while (*end == '.' && g_ascii_isdigit (end[1]));
  mr_print_at (printer, call, *placeholder == '$' ? MR_LEVEL_ANY : MR_LEVEL_PRIMARY, out);
  return end - 1;
}

void
mr_print_template (const MrPrinter *printer, const MrExpr *call, const char *spelling, GString *out)
{
  for (const char *p = spelling; *p != '\0'; p++)
    {
      if (strchr ("$%#", *p) != NULL && p[1] == *p)
        g_string_append_c (out, *p++);
      else if ((*p == '$' || *p == '%') && g_ascii_isdigit (p[1]))
        p = append_descendant (printer, call, p, out);
      else if (*p == '$')
        append_placeholder (printer, call, *++p, out);
      else if (*p == '#')
        append_type (printer, (*++p == '0' ? call : mr_call_arg (call, (guint) (*p - '1')))->type,
                     out);
      else
        g_string_append_c (out, *p);
    }
  if (strpbrk (spelling, "(%$") == NULL)
    {
      g_string_append_c (out, '(');
      append_args (printer, call, NULL, out);
      g_string_append_c (out, ')');
    }
  if (strstr (spelling, "$@") == NULL && strstr (spelling, "$W") == NULL
      && strstr (spelling, "$R") == NULL)
    append_clauses (printer, call, out);
}
