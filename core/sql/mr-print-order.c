/* Prints orders and windows. */
#include "sql/mr-dialect-private.h"

static void
append_direction (const MrPrinter *printer, const MrOrder *term, GString *out)
{
  if (term->descending)
    g_string_append (out, " DESC");
  if (term->expr->nullable && !printer->dialect->nulls_are_lowest)
    g_string_append (out, term->nulls_first ? " NULLS FIRST" : " NULLS LAST");
}

/* With @within an aggregate, MariaDB would sort NULL as zero. */
static void
append_terms (const MrPrinter *printer, const GArray *order, gboolean within, GString *out)
{
  for (guint i = 0; i < order->len; i++)
    {
      const MrOrder *term = &g_array_index (order, MrOrder, i);
      const MrSortKey *key = printer->dialect->get_sort_key (term->expr);
      gsize start;

      g_string_append (out, i > 0 ? ", " : "");
      if (printer->dialect->nulls_are_lowest && term->expr->nullable
          && (within || !term->nulls_first == !term->descending))
        {
          mr_print_operand (printer, term->expr, out);
          g_string_append (out, term->nulls_first ? " IS NULL DESC, " : " IS NULL, ");
        }
      start = out->len;
      mr_print_compared (printer, key, term->expr, out);
      /* A whole number would be read as the position of a column. */
      if (strspn (out->str + start, "0123456789+-() ") == out->len - start
          || (term->expr->kind == MR_EXPR_LITERAL && term->expr->type.kind == MR_KIND_BOOLEAN))
        g_string_append (g_string_truncate (out, start), "CAST(NULL AS INTEGER)");
      append_direction (printer, term, out);
    }
}

void
mr_print_order (const MrPrinter *printer, const GArray *order, GString *out)
{
  append_terms (printer, order, FALSE, out);
}

void
mr_print_order_within (const MrPrinter *printer, const GArray *order, GString *out)
{
  append_terms (printer, order, TRUE, g_string_append (out, " ORDER BY "));
}

static void
append_bound (const MrPrinter *printer, const MrWindow *window, MrBound bound, const MrExpr *offset,
              GString *out)
{
  static const char *const names[] = {
    [MR_BOUND_UNBOUNDED_PRECEDING] = "UNBOUNDED PRECEDING",
    [MR_BOUND_PRECEDING] = " PRECEDING",
    [MR_BOUND_CURRENT_ROW] = "CURRENT ROW",
    [MR_BOUND_FOLLOWING] = " FOLLOWING",
    [MR_BOUND_UNBOUNDED_FOLLOWING] = "UNBOUNDED FOLLOWING",
  };

  if (offset != NULL && window->mode == MR_FRAME_RANGE)
    printer->dialect->append_range_part (printer, window, offset, out);
  else if (offset != NULL)
    mr_print_operand (printer, offset, out);
  g_string_append (out, names[bound]);
}

static void
append_frame (const MrPrinter *printer, const MrWindow *window, GString *out)
{
  static const char *const modes[] = { "RANGE", "ROWS", "GROUPS" };
  static const char *const exclusions[] = { "", " EXCLUDE CURRENT ROW", " EXCLUDE GROUP",
                                            " EXCLUDE TIES" };

  if (window->mode == MR_FRAME_RANGE && window->start == MR_BOUND_UNBOUNDED_PRECEDING
      && window->end == MR_BOUND_CURRENT_ROW && window->exclusion == MR_EXCLUDE_NOTHING)
    return;
  g_string_append_printf (out, "%s BETWEEN ", modes[window->mode]);
  append_bound (printer, window, window->start, window->start_offset, out);
  g_string_append (out, " AND ");
  append_bound (printer, window, window->end, window->end_offset, out);
  g_string_append_printf (out, "%s ", exclusions[window->exclusion]);
}

void
mr_print_window (const MrPrinter *printer, const MrWindow *window, GString *out)
{
  g_string_append (out, " OVER (");
  for (guint i = 0; i < window->partition->len; i++)
    {
      g_string_append (out, i > 0 ? ", " : "PARTITION BY ");
      mr_print_expr (printer, g_ptr_array_index (window->partition, i), out);
      mr_print_bracket (i + 1 == window->partition->len, ' ', out);
    }
  if (window->order->len > 0)
    {
      g_string_append (out, "ORDER BY ");
      if (window->mode == MR_FRAME_RANGE
          && (window->start_offset != NULL || window->end_offset != NULL))
        {
          printer->dialect->append_range_part (printer, window, NULL, out);
          append_direction (printer, &g_array_index (window->order, MrOrder, 0), out);
        }
      else
        mr_print_order (printer, window->order, out);
      g_string_append_c (out, ' ');
    }
  append_frame (printer, window, out);
  if (out->str[out->len - 1] == ' ')
    g_string_truncate (out, out->len - 1);
  g_string_append_c (out, ')');
}
