/* Walks a mapping from its end, making tables of the nodes that several others read. */
#include "model/mr-select-export.h"

#include "base/mr-error.h"
#include "model/export/mr-export-private.h"

/* One use of a mapping: the one being shown, or a reusable one within it. */
typedef struct
{
  MrShown *statement;
  GHashTable *readers; /* MrNode -> how many ports it feeds */
  GHashTable *tables;  /* MrNode -> MrShownTable */
  GHashTable *open;    /* the recursive nodes whose steps are being written */
} Frame;

static MrShownBlock *write_node (Frame *frame, const MrNode *node);

static void
init_frame (Frame *frame, MrShown *statement, const MrAnalysis *analysis)
{
  const GPtrArray *nodes = mr_analysis_get_nodes (analysis);

  *frame = (Frame){ statement, g_hash_table_new (NULL, NULL), g_hash_table_new (NULL, NULL),
                    g_hash_table_new (NULL, NULL) };
  for (guint i = 0; i < nodes->len; i++)
    {
      const GPtrArray *inputs = ((const MrNode *) nodes->pdata[i])->inputs;

      for (guint port = 0; port < inputs->len; port++)
        {
          guint count =
              GPOINTER_TO_UINT (g_hash_table_lookup (frame->readers, inputs->pdata[port]));

          g_hash_table_insert (frame->readers, inputs->pdata[port], GUINT_TO_POINTER (count + 1));
        }
    }
}

static void
clear_frame (Frame *frame)
{
  g_hash_table_unref (frame->readers);
  g_hash_table_unref (frame->tables);
  g_hash_table_unref (frame->open);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Frame, clear_frame)

static MrShownBlock *
read_new_table (Frame *frame, const MrNode *node, MrShownTable *table)
{
  g_hash_table_insert (frame->tables, (gpointer) node, table);
  return mr_shown_read_table (frame->statement, table);
}

static MrShownBlock *
write_input (Frame *frame, const MrNode *node, guint port)
{
  const MrNode *input = node->inputs->pdata[port];
  int branch = mr_node_get_input_branch (node, port);
  MrShownBlock *block = write_node (frame, input);

  return branch >= 0 ? mr_shown_write_branch (frame->statement, input, block, (guint) branch)
                     : block;
}

/* Returns: the input at @port with the columns that its feed picks, as those of @shape. Numbers
 * are left for a set to widen, unless @cast_all. */
static MrShownBlock *
write_feed (Frame *frame, const MrNode *node, guint port, const MrNode *shape, gboolean cast_all)
{
  const MrNode *input = node->inputs->pdata[port];
  const GArray *feed = node->feeds->pdata[port];
  MrShownBlock *block = write_input (frame, node, port);
  g_autoptr (GArray) from = NULL;

  if (block->all_distinct && (cast_all || feed->len != block->cells->len))
    block = mr_close_input (frame->statement, node, port, block);

  from = block->cells;
  block->cells = g_array_new (FALSE, FALSE, sizeof (MrCell));
  for (guint i = 0; i < feed->len; i++)
    {
      const MrScopeColumn *column = &g_array_index (shape->columns, MrScopeColumn, i);
      MrKind kind =
          g_array_index (input->columns, MrScopeColumn, g_array_index (feed, int, i)).type.kind;
      MrCell cell = *mr_cell_at (from, g_array_index (feed, guint, i));

      cell.name = column->name;
      if (kind != column->type.kind && (cast_all || (kind == MR_KIND_TEXT && !cell.literal)))
        {
          cell.sql = mr_shown_cast (frame->statement, cell.sql, column->type.kind);
          cell.computed = TRUE;
        }
      g_array_append_val (block->cells, cell);
    }
  return block;
}

static MrShownBlock *
write_stack (Frame *frame, const MrNode *node)
{
  MrShown *statement = frame->statement;
  MrShownBlock *first = write_feed (frame, node, 0, node, FALSE);
  MrShownTable *table = mr_shown_add_table (statement, node->component->name, first->cells);
  g_autofree char *operation = g_ascii_strup (mr_component_get (node->component, "operation"), -1);

  table->operation = mr_shown_printf (statement, "%s", operation);
  statement->recursive |= node->component->kind == MR_COMPONENT_RECURSIVE;
  g_ptr_array_add (table->parts, first);

  g_hash_table_insert (frame->tables, (gpointer) node, table);
  g_hash_table_add (frame->open, (gpointer) node);
  for (guint port = 1; port < node->inputs->len; port++)
    g_ptr_array_add (table->parts, write_feed (frame, node, port, node, FALSE));
  g_hash_table_remove (frame->open, node);

  g_ptr_array_add (statement->defined, table);
  return mr_shown_read_table (statement, table);
}

/* Asked for by itself, a node of a step shows the rows of all rounds. */
static MrShownBlock *
write_previous (Frame *frame, const MrNode *node)
{
  MrShownBlock *block = write_node (frame, node->recursion);

  block->in_round = g_hash_table_contains (frame->open, node->recursion);
  return block;
}

static MrShownBlock *
write_reuse (Frame *frame, const MrNode *node)
{
  g_autoptr (GPtrArray) parameters = mr_analysis_list_inputs (node->reused);
  g_auto (Frame) inner = { 0 };

  init_frame (&inner, frame->statement, node->reused);
  for (guint port = 0; port < parameters->len; port++)
    {
      const MrNode *parameter = parameters->pdata[port];
      MrShownBlock *argument = write_feed (frame, node, port, parameter, TRUE);

      g_hash_table_insert (
          inner.tables, (gpointer) parameter,
          mr_shown_define (frame->statement, argument, parameter->component->name));
    }
  return read_new_table (
      frame, node,
      mr_shown_define (frame->statement, write_node (&inner, mr_analysis_get_output (node->reused)),
                       node->component->name));
}

static MrShownBlock *
write_component (Frame *frame, const MrNode *node)
{
  MrShown *statement = frame->statement;
  MrShownBlock *left;

  switch (node->component->kind)
    {
    case MR_COMPONENT_TARGET:
      return mr_shown_write_target (statement, node, write_input (frame, node, 0));
    case MR_COMPONENT_FILTER:
      return mr_shown_write_filter (statement, node, write_input (frame, node, 0));
    case MR_COMPONENT_EXPRESSION:
    case MR_COMPONENT_WINDOW:
    case MR_COMPONENT_OUTPUT:
      return mr_shown_write_projection (statement, node, write_input (frame, node, 0));
    case MR_COMPONENT_JOIN:
    case MR_COMPONENT_LOOKUP:
      left = write_input (frame, node, 0);
      return mr_shown_write_join (statement, node, left, write_input (frame, node, 1));
    case MR_COMPONENT_AGGREGATE:
    case MR_COMPONENT_PIVOT:
      return mr_shown_write_aggregate (statement, node, write_input (frame, node, 0));
    case MR_COMPONENT_DISTINCT:
      return mr_shown_write_distinct (statement, node, write_input (frame, node, 0));
    case MR_COMPONENT_SORT:
      return mr_shown_write_sort (statement, node, write_input (frame, node, 0));
    case MR_COMPONENT_SPLIT:
      return write_input (frame, node, 0);
    case MR_COMPONENT_UNPIVOT:
      return read_new_table (
          frame, node, mr_shown_write_unpivot (statement, node, write_input (frame, node, 0)));
    case MR_COMPONENT_SET:
    case MR_COMPONENT_RECURSIVE:
      return write_stack (frame, node);
    case MR_COMPONENT_PREVIOUS:
      return write_previous (frame, node);
    case MR_COMPONENT_REUSE:
      return write_reuse (frame, node);
    default:
      return mr_shown_write_leaf (statement, node);
    }
}

static MrShownBlock *
write_node (Frame *frame, const MrNode *node)
{
  MrShownTable *table = g_hash_table_lookup (frame->tables, node);
  MrComponentKind kind = node->component->kind;
  MrShownBlock *block;

  if (table != NULL)
    return mr_shown_read_table (frame->statement, table);

  block = write_component (frame, node);
  if (GPOINTER_TO_UINT (g_hash_table_lookup (frame->readers, node)) < 2
      || kind == MR_COMPONENT_SOURCE || kind == MR_COMPONENT_INPUT || block->in_round
      || g_hash_table_contains (frame->tables, node))
    return block;
  return read_new_table (frame, node,
                         mr_shown_define (frame->statement, block, node->component->name));
}

static char *
format_node (const MrAnalysis *analysis, const MrNode *node, const char *branch, GError **error)
{
  g_autoptr (MrShown) statement = mr_shown_new ();
  g_auto (Frame) frame = { 0 };
  const MrNode *recursion = mr_node_get_recursion (node);
  MrShownBlock *block;

  init_frame (&frame, statement, analysis);
  if (!node->valid || (recursion != NULL && !recursion->valid))
    {
      mr_analysis_check (analysis, error);
      return NULL;
    }

  g_hash_table_remove (frame.readers, node);
  block = write_node (&frame, node);
  for (guint i = 0;
       branch != NULL && node->component->kind == MR_COMPONENT_SPLIT && i < node->terms->len; i++)
    if (mr_name_equal (g_array_index (node->terms, MrTerm, i).item->name, branch))
      return mr_shown_finish (statement, mr_shown_write_branch (statement, node, block, i), "");
  if (branch != NULL)
    return mr_fail_null (error, MR_ERROR_NOT_FOUND, _ ("Component “%s” has no branch “%s”."),
                         node->component->name, branch);
  return mr_shown_finish (statement, block, "");
}

static char *
format_ends (const MrAnalysis *self, GError **error)
{
  const GPtrArray *nodes = mr_analysis_get_nodes (self);
  g_autoptr (GPtrArray) ends = g_ptr_array_new ();
  g_autoptr (GString) out = g_string_new (NULL);

  for (guint i = 0; i < nodes->len; i++)
    if (((const MrNode *) nodes->pdata[i])->component->kind == MR_COMPONENT_TARGET
        || nodes->pdata[i] == mr_analysis_get_output (self))
      g_ptr_array_add (ends, nodes->pdata[i]);
  if (ends->len == 0 && !mr_analysis_check (self, error))
    return NULL;
  if (ends->len == 1)
    return format_node (self, ends->pdata[0], NULL, error);

  for (guint i = 0; i < ends->len; i++)
    {
      const MrNode *end = ends->pdata[i];
      g_autofree char *select = format_node (self, end, NULL, error);

      if (select == NULL)
        return NULL;
      if (end->component->kind == MR_COMPONENT_TARGET)
        g_string_append_printf (out, "-- %s\n", mr_component_get (end->component, "datastore"));
      g_string_append_printf (out, "%s;%s", select, i + 1 < ends->len ? "\n\n" : "");
    }
  return g_string_free (g_steal_pointer (&out), FALSE);
}

char *
mr_analysis_to_select (const MrAnalysis *self, const char *component, GError **error)
{
  const MrMapping *mapping = mr_analysis_get_mapping (self);
  const MrNode *node = component != NULL ? mr_analysis_find_node (self, component) : NULL;
  g_autofree char *suggestion = NULL;

  if (component == NULL)
    return format_ends (self, error);
  if (node != NULL)
    return format_node (
        self, node, strchr (component, '.') != NULL ? strchr (component, '.') + 1 : NULL, error);

  suggestion = mr_name_suggest (mapping->components, mr_component_get_name, component);
  return mr_fail_null (error, MR_ERROR_NOT_FOUND, _ ("Mapping “%s” has no component “%s”.%s"),
                       mapping->object.name, component, suggestion);
}
