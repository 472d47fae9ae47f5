/* Joins and lookups, as JOIN, EXISTS or scalar subqueries. */
#include "model/export/mr-export-private.h"

static gboolean
has_computed_cell (const MrShownBlock *block)
{
  for (guint i = 0; i < block->cells->len; i++)
    if (mr_cell_at (block->cells, i)->computed)
      return TRUE;
  return FALSE;
}

/* Whether @block is only a FROM and a WHERE, which another block can take over. */
static gboolean
is_bare (const MrShownBlock *block)
{
  return block->stage == MR_STAGE_ROWS && block->from != NULL && !has_computed_cell (block);
}

static const char *
format_subquery (MrShown *statement, const char *what, const MrShownBlock *block,
                 const char *condition)
{
  g_autoptr (GString) text = g_string_new (NULL);
  const char *where = mr_shown_extend (statement, block->where, MR_AND, condition);

  g_string_printf (text, "SELECT %s FROM %s", what, block->from);
  if (where != NULL)
    g_string_append_printf (text, " WHERE %s", where);
  g_string_replace (text, MR_AND, " AND ", 0);
  return mr_shown_printf (statement, "%s", g_strdelimit (text->str, MR_BREAK, ' '));
}

/* Every column's subquery must pick the same row, so ties are broken by the table's key, or else
 * by all of its columns. */
static const char *
format_first_match (const MrSplice *splice, const MrShownBlock *table)
{
  const MrNode *input = splice->node->inputs->pdata[1];
  const char *order = mr_splice_order (splice);
  guint n_breakers = input->key != NULL ? input->key->len : table->cells->len;

  for (guint i = 0; i < n_breakers; i++)
    {
      guint column = input->key != NULL ? g_array_index (input->key, guint, i) : i;

      if (g_array_index (input->columns, MrScopeColumn, column).type.kind != MR_KIND_JSON)
        order = mr_shown_extend (splice->statement, order, ", ",
                                 mr_cell_use (mr_cell_at (table->cells, column)));
    }
  return order != NULL ? mr_shown_printf (splice->statement, " ORDER BY %s LIMIT 1", order)
                       : " LIMIT 1";
}

static void
add_subqueries (const MrSplice *splice, MrShownBlock *left, const MrShownBlock *right,
                const char *condition)
{
  gboolean first = g_str_equal (mr_component_get (splice->node->component, "multiple"), "first");
  const char *tail = first ? format_first_match (splice, right) : "";

  for (guint i = 0; i < right->cells->len; i++)
    {
      const MrCell *from = mr_cell_at (right->cells, i);
      MrCell cell = { .name = from->name, .used = from->used, .computed = TRUE };

      cell.sql =
          mr_shown_printf (splice->statement, "(%s%s)",
                           format_subquery (splice->statement, from->sql, right, condition), tail);
      g_array_append_val (left->cells, cell);
    }
}

static void
add_join (MrShown *statement, MrShownBlock *left, const MrShownBlock *right, const char *type,
          const char *condition)
{
  g_autofree char *keyword = g_ascii_strup (type, -1);
  const char *join =
      g_str_equal (type, "inner") ? "JOIN" : mr_shown_printf (statement, "%s JOIN", keyword);

  left->from = mr_shown_printf (statement, "%s" MR_BREAK "%s %s", left->from, join, right->from);
  if (!g_str_equal (type, "cross"))
    left->from =
        mr_shown_extend (statement, left->from, " ON ", condition != NULL ? condition : "true");
  left->where = mr_shown_extend (statement, left->where, MR_AND, right->where);
  left->joined = TRUE;
  left->in_round |= right->in_round;
  g_array_append_vals (left->cells, right->cells->data, right->cells->len);
}

static const char *
splice_condition (const MrSplice *splice)
{
  const MrComponent *component = splice->node->component;
  const char *text = mr_component_get (component, "condition");
  g_autofree char *validity =
      component->kind == MR_COMPONENT_LOOKUP ? mr_lookup_dup_validity (splice->node) : NULL;
  gboolean blank = text == NULL || text[strspn (text, " \t\r\n")] == '\0';

  return mr_shown_extend (splice->statement, blank ? NULL : mr_splice_conjunct (splice, text, NULL),
                          " AND ",
                          validity != NULL ? mr_splice_conjunct (splice, validity, NULL) : NULL);
}

MrShownBlock *
mr_shown_write_join (MrShown *statement, const MrNode *node, MrShownBlock *left,
                     MrShownBlock *right)
{
  gboolean lookup = node->component->kind == MR_COMPONENT_LOOKUP;
  const char *type = lookup ? "left" : mr_component_get (node->component, "type");
  gboolean exists = g_str_equal (type, "semi") || g_str_equal (type, "anti");
  gboolean subqueries = lookup && !node->matches_once;
  gboolean pads_left = g_str_equal (type, "right") || g_str_equal (type, "full");
  gboolean pads_right = g_str_equal (type, "left") || g_str_equal (type, "full");
  MrSplice splice = { statement, node, NULL, NULL, NULL };
  g_autoptr (GArray) cells = NULL;
  const char *condition = NULL;

  /* A WHERE that moved past an outer join would drop the padded rows. */
  if (!is_bare (left) || (pads_left && left->where != NULL))
    left = mr_close_input (statement, node, 0, left);
  if (!is_bare (right)
      || (!exists && !subqueries && (right->joined || (pads_right && right->where != NULL))))
    right = mr_close_input (statement, node, 1, right);

  splice.cells = cells =
      g_array_append_vals (g_array_copy (left->cells), right->cells->data, right->cells->len);
  if (node->condition != NULL)
    condition = splice_condition (&splice);

  if (exists)
    left->where = mr_shown_extend (
        statement, left->where, MR_AND,
        mr_shown_printf (statement, "%sEXISTS (%s)", g_str_equal (type, "anti") ? "NOT " : "",
                         format_subquery (statement, "1", right, condition)));
  else if (subqueries)
    add_subqueries (&splice, left, right, condition);
  else
    add_join (statement, left, right, type, condition);
  return left;
}
