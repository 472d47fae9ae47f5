/* The clause that each component with one input, or none, adds to a SELECT. */
#include "model/export/mr-export-private.h"

static const char *
format_values (MrShown *statement, const MrNode *node)
{
  g_autoptr (GString) rows = g_string_new (NULL);

  for (guint i = 0; i < node->component->items->len; i++)
    {
      const MrItem *item = node->component->items->pdata[i];

      if (item->role == MR_ITEM_ROW)
        g_string_append_printf (rows, "%s" MR_BREAK "  (%s%s)", rows->len > 0 ? "," : "",
                                item->text, strstr (item->text, "--") != NULL ? "\n" : "");
    }
  if (rows->len > 0)
    return mr_shown_printf (statement, "(VALUES%s)", rows->str);

  for (guint i = 0; i < node->columns->len; i++)
    g_string_append (rows, i > 0 ? ", NULL" : "NULL");
  return mr_shown_printf (statement, "(SELECT %s WHERE false)", rows->str);
}

MrShownBlock *
mr_shown_write_leaf (MrShown *statement, const MrNode *node)
{
  const MrComponent *component = node->component;
  g_autoptr (GPtrArray) names = g_ptr_array_new ();
  g_autofree char *connection = NULL;
  const char *from;

  for (guint i = 0; i < node->columns->len; i++)
    g_ptr_array_add (names, g_array_index (node->columns, MrScopeColumn, i).name);

  switch (component->kind)
    {
    case MR_COMPONENT_SOURCE:
      connection = mr_datastore_dup_connection (node->datastore);
      from = mr_shown_printf (
          statement, "%s.%s", mr_shown_name (statement, connection),
          mr_shown_name (statement, mr_datastore_get_short_name (node->datastore)));
      return mr_shown_read (statement, from, component->name, names, FALSE);
    case MR_COMPONENT_NATIVE:
      from =
          mr_shown_printf (statement, "native_sql(%s, %s)",
                           mr_shown_quote (statement, mr_component_get (component, "connection")),
                           mr_shown_quote (statement, mr_component_get (component, "sql")));
      return mr_shown_read (statement, from, component->name, names, TRUE);
    case MR_COMPONENT_VALUES:
      if (names->len == 0)
        return mr_shown_add_block (statement);
      return mr_shown_read (statement, format_values (statement, node), component->name, names,
                            TRUE);
    default:
      return mr_shown_read (statement, mr_shown_name (statement, component->name), component->name,
                            names, FALSE);
    }
}

/* With @copies, a term that is only a column is fine whatever that column is. */
static gboolean
can_write_terms (const MrShownBlock *block, const GArray *terms, gboolean copies)
{
  for (guint i = 0; i < terms->len; i++)
    {
      MrExpr *expr = g_array_index (terms, MrTerm, i).expr;

      if (!(copies && expr->kind == MR_EXPR_COLUMN) && !mr_splice_can_write (block->cells, expr))
        return FALSE;
    }
  return TRUE;
}

static gboolean
can_write_order (const MrShownBlock *block, const GArray *order)
{
  for (guint i = 0; i < order->len; i++)
    {
      MrExpr *expr = g_array_index (order, MrOrder, i).expr;

      if (expr->kind == MR_EXPR_COLUMN
          && !(block->all_distinct && mr_cell_at (block->cells, (guint) expr->slot)->literal))
        continue;
      if (block->all_distinct || !mr_splice_can_write (block->cells, expr))
        return FALSE;
    }
  return TRUE;
}

/* Returns: a block that has not gone past @stage, and that all of the node's expressions fit in. */
static MrShownBlock *
make_room (MrShown *statement, const MrNode *node, MrShownBlock *block, MrStage stage,
           gboolean copies)
{
  MrExpr *condition = node->component->kind != MR_COMPONENT_TARGET ? node->condition : NULL;

  if (block->stage <= stage && mr_splice_can_write (block->cells, condition)
      && can_write_terms (block, node->groups, FALSE)
      && can_write_terms (block, node->terms, copies) && can_write_order (block, node->order))
    return block;
  return mr_close_input (statement, node, 0, block);
}

static void
add_condition (MrShown *statement, MrShownBlock *block, const char *condition)
{
  const char **clause = block->stage == MR_STAGE_GROUPED ? &block->having : &block->where;

  *clause = mr_shown_extend (statement, *clause, MR_AND, condition);
}

MrShownBlock *
mr_shown_write_filter (MrShown *statement, const MrNode *node, MrShownBlock *block)
{
  MrSplice splice = { statement, node, NULL, NULL, NULL };

  block = make_room (statement, node, block, MR_STAGE_GROUPED, FALSE);
  splice.cells = block->cells;
  add_condition (
      statement, block,
      mr_splice_conjunct (&splice, mr_component_get (node->component, "condition"), NULL));
  return block;
}

MrShownBlock *
mr_shown_write_branch (MrShown *statement, const MrNode *node, MrShownBlock *block, guint branch)
{
  const MrTerm *own = &g_array_index (node->terms, MrTerm, branch);
  gboolean first = g_str_equal (mr_component_get (node->component, "match"), "first");
  MrSplice splice = { statement, node, NULL, NULL, NULL };

  block = make_room (statement, node, block, MR_STAGE_GROUPED, FALSE);
  splice.cells = block->cells;
  for (guint i = 0; i < node->terms->len; i++)
    {
      const MrTerm *term = &g_array_index (node->terms, MrTerm, i);

      if (term->expr != NULL && term == own)
        add_condition (statement, block, mr_splice_conjunct (&splice, term->item->text, NULL));
      else if (term->expr != NULL && (own->expr == NULL || (first && i < branch)))
        add_condition (statement, block,
                       mr_shown_printf (statement, "%s IS NOT TRUE",
                                        mr_splice_operand (&splice, term->item->text)));
    }
  return block;
}

static void
append_cell (GArray *cells, const MrNode *node, MrCell cell)
{
  cell.name = g_array_index (node->columns, MrScopeColumn, cells->len).name;
  g_array_append_val (cells, cell);
}

static void
append_passed_cells (GArray *cells, const MrNode *node, const GArray *from)
{
  for (guint i = 0; i < node->passes->len && g_array_index (node->passes, int, i) >= 0; i++)
    append_cell (cells, node, *mr_cell_at (from, g_array_index (node->passes, guint, i)));
}

/* Returns: (transfer full): the cells that the block had. */
static GArray *
project (MrShown *statement, const MrNode *node, MrShownBlock *block)
{
  GArray *from = block->cells;
  MrSplice splice = { statement, node, from, NULL, NULL };

  block->cells = g_array_new (FALSE, FALSE, sizeof (MrCell));
  append_passed_cells (block->cells, node, from);
  for (guint i = 0; i < node->terms->len; i++)
    append_cell (block->cells, node,
                 mr_splice_cell (&splice, g_array_index (node->terms, MrTerm, i).item->text, NULL));
  return from;
}

/* Whether the node gives each column of its input and nothing else, so that DISTINCT still holds.
 */
static gboolean
only_renames (const MrNode *node)
{
  g_autofree gboolean *seen = g_new0 (gboolean, node->scope->len + 1);
  guint n_seen = 0;

  for (guint i = 0; i < node->columns->len; i++)
    {
      const MrExpr *expr = mr_node_get_column_expr (node, i);

      if (expr == NULL || expr->kind != MR_EXPR_COLUMN)
        return FALSE;
      n_seen += !seen[expr->slot];
      seen[expr->slot] = TRUE;
    }
  return n_seen == node->scope->len;
}

MrShownBlock *
mr_shown_write_projection (MrShown *statement, const MrNode *node, MrShownBlock *block)
{
  gboolean windows = node->component->kind == MR_COMPONENT_WINDOW;
  gboolean anywhere = !windows && (!block->all_distinct || only_renames (node));

  block = make_room (statement, node, block, anywhere ? MR_STAGE_ORDERED : MR_STAGE_WINDOWED, TRUE);
  g_array_unref (project (statement, node, block));
  if (windows)
    block->stage = MR_STAGE_WINDOWED;
  return block;
}

/* A literal would be taken for a position, or refused. */
static const char *
add_grouping (MrShown *statement, const char *list, const MrCell *cell, MrKind kind)
{
  return mr_shown_extend (statement, list, ", ",
                          cell->literal ? mr_shown_cast (statement, cell->sql, kind)
                                        : mr_cell_use (cell));
}

static void
keep_first_rows (const MrSplice *splice, MrShownBlock *block, const char *groups)
{
  block->distinct_on = groups;
  block->order = mr_shown_extend (splice->statement, groups, ", ", mr_splice_order (splice));
  block->stage = MR_STAGE_ORDERED;
}

MrShownBlock *
mr_shown_write_target (MrShown *statement, const MrNode *node, MrShownBlock *block)
{
  g_autoptr (GArray) from = NULL;
  const char *groups = NULL;

  if (node->order->len == 0)
    return mr_shown_write_projection (statement, node, block);

  block = make_room (statement, node, block, MR_STAGE_WINDOWED, TRUE);
  from = project (statement, node, block);
  for (guint i = 0; i < node->key->len; i++)
    {
      guint column = g_array_index (node->key, guint, i);

      groups = add_grouping (statement, groups, mr_cell_at (block->cells, column),
                             mr_node_get_column_expr (node, column)->type.kind);
    }
  keep_first_rows (&(MrSplice){ statement, node, from, block->cells, NULL }, block, groups);
  return block;
}

static MrCell
splice_pivot_cell (MrSplice splice, const MrTerm *term)
{
  const MrComponent *component = splice.node->component;
  g_autoptr (MrExpr) value = mr_parse_expr (term->item->text, NULL, NULL);
  gboolean plain =
      value->kind == MR_EXPR_LITERAL && value->value != NULL && value->value->kind != MR_KIND_NULL;

  splice.filter = mr_shown_printf (
      splice.statement, "%s %s %s", mr_splice_operand (&splice, mr_component_get (component, "on")),
      plain ? "=" : "IS NOT DISTINCT FROM", mr_splice_operand (&splice, term->item->text));
  return mr_splice_cell (&splice, mr_component_get (component, "value"), NULL);
}

MrShownBlock *
mr_shown_write_aggregate (MrShown *statement, const MrNode *node, MrShownBlock *block)
{
  gboolean pivot = node->component->kind == MR_COMPONENT_PIVOT;
  MrSplice splice = { statement, node, NULL, NULL, NULL };
  g_autoptr (GArray) from = NULL;

  block = make_room (statement, node, block, MR_STAGE_ROWS, FALSE);
  splice.cells = from = block->cells;
  block->cells = g_array_new (FALSE, FALSE, sizeof (MrCell));
  block->stage = MR_STAGE_GROUPED;
  block->one_group = node->groups->len == 0;

  for (guint i = 0; i < node->groups->len; i++)
    {
      const MrTerm *term = &g_array_index (node->groups, MrTerm, i);

      append_cell (block->cells, node, mr_splice_cell (&splice, term->item->text, NULL));
      block->group = add_grouping (statement, block->group, mr_cell_at (block->cells, i),
                                   term->expr->type.kind);
    }

  splice.own = pivot ? NULL : block->cells;
  for (guint i = 0; i < node->terms->len; i++)
    {
      const MrTerm *term = &g_array_index (node->terms, MrTerm, i);

      append_cell (block->cells, node,
                   pivot ? splice_pivot_cell (splice, term)
                         : mr_splice_cell (&splice, term->item->text, term->expr));
    }
  if (node->condition != NULL)
    block->having =
        mr_splice_conjunct (&splice, mr_component_get (node->component, "having"), node->condition);

  for (guint i = 0; i < block->cells->len; i++)
    mr_cell_at (block->cells, i)->shared = TRUE;
  return block;
}

MrShownBlock *
mr_shown_write_distinct (MrShown *statement, const MrNode *node, MrShownBlock *block)
{
  MrSplice splice = { statement, node, NULL, NULL, NULL };
  const char *groups = NULL;

  block = make_room (statement, node, block, MR_STAGE_WINDOWED, TRUE);
  if (node->groups->len == 0)
    {
      g_array_unref (project (statement, node, block));
      block->all_distinct = TRUE;
      block->stage = MR_STAGE_DISTINCT;
      return block;
    }

  splice.cells = block->cells;
  for (guint i = 0; i < node->groups->len; i++)
    {
      const MrTerm *term = &g_array_index (node->groups, MrTerm, i);
      MrCell cell = mr_splice_cell (&splice, term->item->text, NULL);

      groups = add_grouping (statement, groups, &cell, term->expr->type.kind);
    }
  keep_first_rows (&splice, block, groups);
  return block;
}

MrShownBlock *
mr_shown_write_sort (MrShown *statement, const MrNode *node, MrShownBlock *block)
{
  block = make_room (statement, node, block, MR_STAGE_DISTINCT, FALSE);
  block->order = mr_splice_order (&(MrSplice){ statement, node, block->cells, NULL, NULL });
  block->limit = mr_component_get (node->component, "limit");
  block->offset = mr_component_get (node->component, "offset");
  block->stage = MR_STAGE_ORDERED;
  return block;
}

MrShownTable *
mr_shown_write_unpivot (MrShown *statement, const MrNode *node, MrShownBlock *block)
{
  gboolean keep_nulls = mr_properties_get_boolean (node->component->properties, "keep-nulls");
  MrShownTable *table = NULL;

  block = make_room (statement, node, block, MR_STAGE_ROWS, FALSE);
  if (block->joined || block->where != NULL)
    block = mr_close_input (statement, node, 0, block);

  for (guint i = 0; i < node->terms->len; i++)
    {
      const MrItem *item = g_array_index (node->terms, MrTerm, i).item;
      MrSplice splice = { statement, node, block->cells, NULL, NULL };
      MrShownBlock *part = mr_shown_add_block (statement);

      part->from = block->from;
      append_passed_cells (part->cells, node, block->cells);
      append_cell (part->cells, node,
                   (MrCell){ .sql = mr_shown_quote (statement, item->name), .computed = TRUE });
      append_cell (part->cells, node, mr_splice_cell (&splice, item->text, NULL));
      if (!keep_nulls)
        part->where =
            mr_shown_printf (statement, "%s IS NOT NULL", mr_splice_operand (&splice, item->text));

      if (table == NULL)
        table = mr_shown_define (statement, part, node->component->name);
      else
        g_ptr_array_add (table->parts, part);
    }
  table->operation = "UNION ALL";
  return table;
}
