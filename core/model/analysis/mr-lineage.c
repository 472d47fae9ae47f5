/* Where the columns of a node come from. */
#include "model/analysis/mr-analysis-private.h"

int
mr_node_get_input_branch (const MrNode *self, guint port)
{
  return g_array_index (((const MrWork *) self)->branches, int, port);
}

const MrNode *
mr_node_get_recursion (const MrNode *self)
{
  const MrWork *round = ((const MrWork *) self)->round;

  return round != NULL ? round->node.recursion : NULL;
}

MrExpr *
mr_node_get_column_expr (const MrNode *self, guint column)
{
  return ((const MrWork *) self)->exprs->pdata[column];
}

MrNodeColumn
mr_node_locate_slot (const MrNode *self, guint slot, guint *out_port)
{
  for (guint port = 0; port < self->inputs->len; port++)
    {
      const MrNode *input = self->inputs->pdata[port];

      if (out_port != NULL)
        *out_port = port;
      if (input != NULL && slot < input->columns->len)
        return (MrNodeColumn){ input, slot };
      slot -= input != NULL ? input->columns->len : 0;
    }
  g_return_val_if_reached (((MrNodeColumn){ NULL, 0 }));
}

typedef struct
{
  const MrNode *node;
  GArray *origins;
} Search;

static void
add_origin (GArray *origins, MrNodeColumn origin)
{
  for (guint i = 0; i < origins->len; i++)
    if (g_array_index (origins, MrNodeColumn, i).node == origin.node
        && g_array_index (origins, MrNodeColumn, i).column == origin.column)
      return;
  g_array_append_val (origins, origin);
}

static gboolean
add_used_column (MrExpr *expr, gpointer data)
{
  Search *search = data;

  if (expr->kind == MR_EXPR_COLUMN)
    add_origin (search->origins, mr_node_locate_slot (search->node, (guint) expr->slot, NULL));
  return TRUE;
}

static void
add_used_columns (Search *search, MrExpr *expr)
{
  if (expr != NULL)
    mr_expr_walk (expr, add_used_column, search);
}

static void
add_feed (Search *search, guint port, guint column)
{
  const GArray *feed = port < search->node->feeds->len ? search->node->feeds->pdata[port] : NULL;

  if (feed != NULL && column < feed->len && g_array_index (feed, int, column) >= 0)
    add_origin (search->origins, (MrNodeColumn){ search->node->inputs->pdata[port],
                                                 g_array_index (feed, guint, column) });
}

/* Follows a column through the reusable mapping, back to its inputs. */
static void
add_through_reused (Search *search, guint column)
{
  g_autoptr (GPtrArray) parameters = mr_analysis_list_inputs (search->node->reused);
  g_autoptr (GArray) pending = g_array_new (FALSE, FALSE, sizeof (MrNodeColumn));
  g_autoptr (GHashTable) seen = g_hash_table_new (NULL, NULL);

  add_origin (pending, (MrNodeColumn){ mr_analysis_get_output (search->node->reused), column });
  for (guint i = 0; i < pending->len; i++)
    {
      MrNodeColumn at = g_array_index (pending, MrNodeColumn, i);
      g_autoptr (GArray) origins = NULL;
      guint port;

      if (!g_hash_table_add (seen, mr_column_at (at.node->columns, at.column)))
        continue;
      if (g_ptr_array_find (parameters, at.node, &port))
        add_feed (search, port, at.column);
      origins = mr_node_list_origins (at.node, at.column);
      g_array_append_vals (pending, origins->data, origins->len);
    }
}

GArray *
mr_node_list_origins (const MrNode *self, guint column)
{
  Search search = { self, g_array_new (FALSE, FALSE, sizeof (MrNodeColumn)) };
  int slot = g_array_index (self->passes, int, column);
  const MrNode *seed = self->recursion != NULL ? self->recursion->inputs->pdata[0] : NULL;

  if (slot >= 0)
    add_origin (search.origins, mr_node_locate_slot (self, (guint) slot, NULL));
  else if (seed != NULL)
    add_origin (search.origins, (MrNodeColumn){ seed, column });
  else if (self->reused != NULL)
    add_through_reused (&search, column);
  else if (self->component->kind == MR_COMPONENT_UNPIVOT)
    for (guint i = 0; i < self->terms->len; i++)
      add_used_columns (&search, g_array_index (self->terms, MrTerm, i).expr);
  else if (self->feeds->len > 0)
    for (guint port = 0; port < self->feeds->len; port++)
      add_feed (&search, port, column);
  else
    add_used_columns (&search, mr_node_get_column_expr (self, column));
  return search.origins;
}

static gboolean
is_unchanged (MrNodeColumn at)
{
  const MrExpr *expr = mr_node_get_column_expr (at.node, at.column);

  if (g_array_index (at.node->passes, int, at.column) >= 0
      || at.node->component->kind == MR_COMPONENT_SET)
    return TRUE;
  return expr != NULL && expr->kind == MR_EXPR_COLUMN;
}

static const char *
get_kept_type (MrNodeColumn at, const char *technology)
{
  const MrColumn *column = mr_datastore_find_column (
      at.node->datastore, mr_column_at (at.node->columns, at.column)->name);

  return column != NULL && !column->declared && column->native != NULL
                 && g_str_has_prefix (column->native, technology)
                 && column->native[strlen (technology)] == ':'
             ? column->native
             : NULL;
}

const char *
mr_node_find_kept_type (const MrNode *self, guint column, const char *technology)
{
  g_autoptr (GArray) pending = g_array_new (FALSE, FALSE, sizeof (MrNodeColumn));
  const char *found = NULL;

  add_origin (pending, (MrNodeColumn){ self, column });
  for (guint i = 0; i < pending->len; i++)
    {
      MrNodeColumn at = g_array_index (pending, MrNodeColumn, i);
      g_autoptr (GArray) origins = NULL;

      if (at.node->component->kind == MR_COMPONENT_SOURCE && at.node->datastore != NULL)
        {
          const char *native = get_kept_type (at, technology);

          if (native == NULL || (found != NULL && !g_str_equal (found, native)))
            return NULL;
          found = native;
          continue;
        }
      if (!is_unchanged (at))
        return NULL;
      origins = mr_node_list_origins (at.node, at.column);
      for (guint o = 0; o < origins->len; o++)
        add_origin (pending, g_array_index (origins, MrNodeColumn, o));
    }
  return found;
}
