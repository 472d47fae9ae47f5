#include "model/export/mr-export-private.h"
#include "sql/mr-function.h"

typedef struct
{
  MrSpan span;
  const char *text;
} Edit;

typedef struct
{
  const MrSplice *splice;
  MrExpr *checked;
  const MrExpr *root;
  GArray *edits;
  gboolean aggregated;
} Pass;

typedef struct
{
  MrSpan span;
  const MrExpr *expr;
  gboolean found;
} Sighting;

static gboolean
find_sighting (MrExpr *expr, gpointer data)
{
  Sighting *sighting = data;

  sighting->found |= expr->span.start == sighting->span.start
                     && expr->span.end == sighting->span.end
                     && mr_expr_equal (expr, sighting->expr);
  return !sighting->found;
}

/* Where a name fits both the input and the node's own columns, the checked tree shows its choice.
 */
static const MrCell *
find_cell (const MrSplice *splice, const MrExpr *name, MrExpr *checked)
{
  const MrNode *node = splice->node;
  int slot = mr_scope_find (node->scope, name->qualifier, name->name, NULL);
  int own = splice->own != NULL && name->qualifier == NULL
                ? mr_scope_find (node->columns, NULL, name->name, NULL)
                : -1;
  Sighting sighting = { name->span, NULL, slot < 0 };

  if (own >= 0 && (guint) own < splice->own->len)
    {
      sighting.expr = mr_node_get_column_expr (node, (guint) own);
      if (checked != NULL)
        mr_expr_walk (checked, find_sighting, &sighting);
      if (sighting.found)
        return mr_cell_at (splice->own, (guint) own);
    }
  return slot >= 0 ? mr_cell_at (splice->cells, (guint) slot) : NULL;
}

static void
add_edit (Pass *pass, int start, int end, const char *text)
{
  g_array_append_vals (pass->edits, &(Edit){ { start, end }, text }, 1);
}

static void
add_filter (Pass *pass, const MrExpr *call)
{
  const MrSplice *splice = pass->splice;

  if (call->filter == NULL)
    {
      add_edit (pass, call->span.end, call->span.end,
                mr_shown_printf (splice->statement, " FILTER (WHERE %s)", splice->filter));
      return;
    }
  add_edit (pass, call->filter->span.start, call->filter->span.start,
            mr_shown_printf (splice->statement, "%s AND (", splice->filter));
  add_edit (pass, call->filter->span.end, call->filter->span.end, ")");
}

static gboolean
collect_edit (MrExpr *expr, gpointer data)
{
  Pass *pass = data;
  MrShown *statement = pass->splice->statement;
  const MrFunction *function =
      expr->kind == MR_EXPR_CALL && expr->over == NULL ? mr_function_find (expr->name) : NULL;
  const MrCell *cell =
      expr->kind == MR_EXPR_COLUMN ? find_cell (pass->splice, expr, pass->checked) : NULL;

  if (function != NULL && (function->flags & MR_FUNCTION_AGGREGATE) != 0)
    {
      pass->aggregated = TRUE;
      if (pass->splice->filter != NULL)
        add_filter (pass, expr);
    }
  if (cell != NULL)
    {
      const char *sql = mr_cell_use (cell);

      pass->aggregated |= cell->aggregated;
      add_edit (pass, expr->span.start, expr->span.end,
                cell->compound && expr != pass->root ? mr_shown_printf (statement, "(%s)", sql)
                                                     : sql);
    }
  return TRUE;
}

static int
compare_edits (gconstpointer a, gconstpointer b)
{
  const MrSpan *first = &((const Edit *) a)->span;
  const MrSpan *second = &((const Edit *) b)->span;

  return first->start != second->start ? first->start - second->start : first->end - second->end;
}

static const char *
apply_edits (Pass *pass, const char *text)
{
  g_autoptr (GString) out = g_string_new (NULL);
  g_autoptr (GArray) edits = g_steal_pointer (&pass->edits);
  int done = 0;

  g_array_sort (edits, compare_edits);
  for (guint i = 0; i < edits->len; i++)
    {
      const Edit *edit = &g_array_index (edits, Edit, i);

      /* The parser repeats a subtree, as for the value of a simple CASE. */
      if (edit->span.start < done
          || (i > 0 && compare_edits (edit, edit - 1) == 0
              && g_str_equal (edit->text, edit[-1].text)))
        continue;
      g_string_append_len (out, text + done, edit->span.start - done);
      g_string_append (out, edit->text);
      done = edit->span.end;
    }
  g_string_append (out, text + done);

  /* A comment at the end must not swallow what follows. */
  return mr_shown_printf (pass->splice->statement, strstr (text, "--") != NULL ? "%s\n" : "%s",
                          g_strstrip (out->str));
}

static gboolean
is_compound (const MrExpr *parsed, const char *sql)
{
  gsize length = parsed->kind == MR_EXPR_CALL ? strlen (parsed->name) : 0;

  if (parsed->kind != MR_EXPR_CALL)
    return *sql == '-';
  return mr_expr_is_call (parsed, "not") || g_ascii_strncasecmp (sql, parsed->name, length) != 0
         || sql[length] != '(';
}

MrCell
mr_splice_cell (const MrSplice *self, const char *text, MrExpr *checked)
{
  g_autoptr (MrExpr) parsed = mr_parse_expr (text, NULL, NULL);
  Pass pass = { self, checked, parsed, NULL, FALSE };
  MrCell cell = { .computed = TRUE, .written = TRUE, .literal = parsed->kind == MR_EXPR_LITERAL };

  if (parsed->kind == MR_EXPR_COLUMN)
    return *find_cell (self, parsed, checked);

  pass.edits = g_array_new (FALSE, FALSE, sizeof (Edit));
  mr_expr_walk (parsed, collect_edit, &pass);
  cell.sql = apply_edits (&pass, text);
  cell.compound = is_compound (parsed, cell.sql);
  cell.aggregated = pass.aggregated;
  return cell;
}

const char *
mr_splice_operand (const MrSplice *self, const char *text)
{
  MrCell cell = mr_splice_cell (self, text, NULL);

  return mr_shown_printf (self->statement, cell.compound ? "(%s)" : "%s", mr_cell_use (&cell));
}

const char *
mr_splice_conjunct (const MrSplice *self, const char *text, MrExpr *checked)
{
  g_autoptr (MrExpr) parsed = mr_parse_expr (text, NULL, NULL);
  MrCell cell = mr_splice_cell (self, text, checked);
  gboolean loose = parsed->kind == MR_EXPR_COLUMN ? cell.compound : mr_expr_is_call (parsed, "or");

  return mr_shown_printf (self->statement, loose ? "(%s)" : "%s", mr_cell_use (&cell));
}

static const char *
splice_order_item (const MrSplice *self, const char *text)
{
  g_autoptr (GArray) order = mr_parse_order (text, NULL, NULL);
  Pass pass = { self, NULL, NULL, g_array_new (FALSE, FALSE, sizeof (Edit)), FALSE };

  for (guint i = 0; i < order->len; i++)
    {
      MrExpr *expr = g_array_index (order, MrOrder, i).expr;
      const MrCell *cell = expr->kind == MR_EXPR_COLUMN ? find_cell (self, expr, NULL) : NULL;

      /* A constant orders nothing, whereas SQL would take a number for a position. */
      pass.root = expr;
      if (expr->kind == MR_EXPR_LITERAL || (cell != NULL && cell->literal))
        add_edit (&pass, expr->span.start, expr->span.end, "0 + 0");
      else
        mr_expr_walk (expr, collect_edit, &pass);
    }
  return apply_edits (&pass, text);
}

const char *
mr_splice_order (const MrSplice *self)
{
  const GPtrArray *items = self->node->component->items;
  const char *list = NULL;

  for (guint i = 0; i < items->len; i++)
    {
      const MrItem *item = items->pdata[i];

      if (item->role == MR_ITEM_ORDER)
        list = mr_shown_extend (self->statement, list, ", ", splice_order_item (self, item->text));
    }
  return list;
}

typedef struct
{
  const GArray *cells;
  gboolean possible;
} Trial;

static gboolean
try_column (MrExpr *expr, gpointer data)
{
  Trial *trial = data;
  const MrCell *cell =
      expr->kind == MR_EXPR_COLUMN ? mr_cell_at (trial->cells, (guint) expr->slot) : NULL;

  if (cell != NULL && cell->computed && (!cell->shared || cell->literal))
    trial->possible = FALSE;
  return trial->possible;
}

gboolean
mr_splice_can_write (const GArray *cells, MrExpr *expr)
{
  Trial trial = { cells, TRUE };

  if (expr != NULL)
    mr_expr_walk (expr, try_column, &trial);
  return trial.possible;
}
