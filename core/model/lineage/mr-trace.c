/* Finding fields, and following their edges. */
#include "model/lineage/mr-lineage-private.h"

#include "base/mr-error.h"
#include "base/mr-names.h"

#define VARIABLE_PREFIX "variable:"

char *
mr_uses_to_string (guint uses)
{
  static const char *const names[] = { "copy",    "compute", "aggregate", "condition", "window",
                                       "join",    "filter",  "group",     "sort",      "rule",
                                       "history", "rows",    "opaque" };
  GString *out = g_string_new (NULL);

  for (guint i = 0; i < G_N_ELEMENTS (names); i++)
    if (uses & 1U << i)
      g_string_append (out->len > 0 ? g_string_append (out, ", ") : out, names[i]);
  return g_string_free (out, FALSE);
}

const MrLineageField *
mr_lineage_get_field (const MrLineage *self, const char *datastore, const char *column)
{
  return mr_lineage_look_up (self, column != NULL ? MR_FIELD_COLUMN : MR_FIELD_ROWS, datastore,
                             column);
}

const MrLineageField *
mr_lineage_get_variable (const MrLineage *self, const char *name)
{
  return mr_lineage_look_up (self, MR_FIELD_VARIABLE, name, NULL);
}

GPtrArray *
mr_lineage_list_fields (const MrLineage *self, const char *datastore)
{
  GPtrArray *columns = g_hash_table_lookup (self->tables, datastore);
  GPtrArray *fields = columns != NULL ? g_ptr_array_copy (columns, NULL, NULL) : g_ptr_array_new ();
  const MrLineageField *rows = mr_lineage_get_field (self, datastore, NULL);

  if (rows != NULL)
    g_ptr_array_add (fields, (gpointer) rows);
  return fields;
}

static GPtrArray *
list_one (gconstpointer field)
{
  GPtrArray *fields = g_ptr_array_new ();

  if (field != NULL)
    g_ptr_array_add (fields, (gpointer) field);
  return fields;
}

static const char *
get_column_name (gconstpointer field)
{
  const char *column = ((const MrLineageField *) field)->column;

  return column != NULL ? column : "*";
}

/* Returns: (nullable): the proper name of a datastore, or of a target that is none yet. */
static const char *
find_table (const MrLineage *self, const char *name)
{
  const MrObject *datastore = mr_project_find (self->project, MR_OBJECT_DATASTORE, name, NULL);
  const MrLineageField *rows =
      mr_lineage_get_field (self, datastore != NULL ? datastore->name : name, NULL);

  return rows != NULL ? rows->owner : NULL;
}

GPtrArray *
mr_lineage_find (const MrLineage *self, const char *text, GError **error)
{
  g_autofree char *valid = g_utf8_make_valid (text, -1);
  g_autofree char *name = g_strdup (valid);
  const char *table = find_table (self, name);
  g_autoptr (GPtrArray) fields = NULL;
  g_autofree char *near = NULL;
  const char *column;
  int index;

  if (table != NULL)
    return mr_lineage_list_fields (self, table);
  if (g_str_has_prefix (name, VARIABLE_PREFIX))
    {
      const MrObject *variable = mr_project_find (self->project, MR_OBJECT_VARIABLE,
                                                  name + strlen (VARIABLE_PREFIX), error);

      return variable != NULL ? list_one (mr_lineage_get_variable (self, variable->name)) : NULL;
    }

  /* Tables and columns may both have dots in their names. The longest table wins. */
  while (table == NULL && strrchr (name, '.') != strchr (name, '.'))
    {
      *strrchr (name, '.') = '\0';
      table = find_table (self, name);
    }
  if (table == NULL)
    return mr_project_find (self->project, MR_OBJECT_DATASTORE, name, error) != NULL
               ? g_ptr_array_new ()
               : NULL;

  column = valid + strlen (name) + 1;
  fields = mr_lineage_list_fields (self, table);
  if ((index = mr_name_find (fields, get_column_name, column)) >= 0)
    return list_one (fields->pdata[index]);
  near = mr_name_suggest (fields, get_column_name, column);
  return mr_fail_null (error, MR_ERROR_NOT_FOUND, _ ("“%s” has no column “%s”.%s"), table, column,
                       *near != '\0' ? near : _ (" “millrace show” lists its columns."));
}

typedef struct
{
  MrTraceStep step;
  GArray *children; /* (nullable): indexes of nodes */
} Node;

typedef struct
{
  const MrLineage *lineage;
  gboolean downstream;
  guint max_depth;
  GArray *nodes;
  GHashTable *seen;  /* MrLineageField that have a node which is not repeated */
  GHashTable *taken; /* MrEdge */
} Search;

static void
clear_node (gpointer data)
{
  g_clear_pointer (&((Node *) data)->children, g_array_unref);
}

static void
take_edge (Search *search, guint parent, const MrEdge *edge, gboolean direct)
{
  Node *from = &g_array_index (search->nodes, Node, parent);
  Node node = { .step = { .field = search->downstream ? edge->to : edge->from,
                          .edge = edge,
                          .depth = from->step.depth + 1,
                          .direct = direct } };

  if (!g_hash_table_add (search->taken, (gpointer) edge))
    return;
  node.step.repeated = !g_hash_table_add (search->seen, (gpointer) node.step.field);
  if (from->children == NULL)
    from->children = g_array_new (FALSE, FALSE, sizeof (guint));
  g_array_append_val (from->children, search->nodes->len);
  g_array_append_val (search->nodes, node);
}

static void
take_edges (Search *search, guint parent, const MrLineageField *field, guint uses, gboolean direct)
{
  const GPtrArray *edges = search->downstream ? field->readers : field->sources;

  for (guint i = 0; i < edges->len; i++)
    if (((MrEdge *) edges->pdata[i])->uses & uses)
      take_edge (search, parent, edges->pdata[i], direct);
}

static void
expand (Search *search, guint index, gboolean direct)
{
  MrTraceStep step = g_array_index (search->nodes, Node, index).step;
  const MrLineageField *rows;

  if (step.repeated || (search->max_depth > 0 && step.depth >= search->max_depth))
    return;
  take_edges (search, index, step.field, direct ? MR_USE_DIRECT : G_MAXUINT, direct);
  if (direct || step.field->whole == NULL || step.field->kind == MR_FIELD_VARIABLE
      || step.field->kind == MR_FIELD_OPAQUE)
    return;

  /* A column depends on its table's rows, and native SQL may read any column of a table. */
  rows = mr_lineage_get_field (search->lineage, step.field->owner, NULL);
  if (rows != NULL && rows != step.field)
    take_edges (search, index, rows, search->downstream ? MR_USE_OPAQUE : G_MAXUINT, FALSE);
  if (!search->downstream && step.edge != NULL && step.edge->uses & MR_USE_OPAQUE)
    {
      const GPtrArray *columns = g_hash_table_lookup (search->lineage->tables, step.field->owner);

      for (guint i = 0; columns != NULL && i < columns->len; i++)
        take_edges (search, index, columns->pdata[i], G_MAXUINT, FALSE);
    }
}

/* Without recursion, as a chain may be thousands of mappings long. */
static void
flatten (const GArray *nodes, guint root, GArray *steps)
{
  g_autoptr (GArray) stack = g_array_new (FALSE, FALSE, sizeof (guint));

  g_array_append_val (stack, root);
  while (stack->len > 0)
    {
      const Node *node = &g_array_index (nodes, Node, g_array_index (stack, guint, stack->len - 1));

      g_array_set_size (stack, stack->len - 1);
      g_array_append_val (steps, node->step);
      for (guint i = node->children != NULL ? node->children->len : 0; i > 0; i--)
        {
          guint child = g_array_index (node->children, guint, i - 1);

          g_array_index (nodes, Node, child).step.last = i == node->children->len;
          g_array_append_val (stack, child);
        }
    }
}

GArray *
mr_lineage_trace (const MrLineage *self, const GPtrArray *starts, MrTraceFlags flags,
                  guint max_depth)
{
  g_autoptr (GArray) nodes = g_array_new (FALSE, FALSE, sizeof (Node));
  g_autoptr (GHashTable) seen = g_hash_table_new (NULL, NULL);
  g_autoptr (GHashTable) taken = g_hash_table_new (NULL, NULL);
  Search search = { self, (flags & MR_TRACE_DOWNSTREAM) != 0, max_depth, nodes, seen, taken };
  GArray *steps = g_array_new (FALSE, FALSE, sizeof (MrTraceStep));

  g_array_set_clear_func (nodes, clear_node);
  for (guint i = 0; i < starts->len; i++)
    {
      Node node = { .step = { .field = starts->pdata[i], .direct = TRUE, .last = TRUE } };

      node.step.repeated = !g_hash_table_add (seen, starts->pdata[i]);
      g_array_append_val (nodes, node);
    }
  /* Direct edges go first, so that a field which is reached both ways counts as direct. */
  for (guint i = 0; i < nodes->len; i++)
    expand (&search, i, TRUE);
  /* A start that is a table's rows takes its own edges before its columns borrow them. */
  for (guint i = 0; i < starts->len && !(flags & MR_TRACE_DIRECT); i++)
    if (((MrLineageField *) starts->pdata[i])->kind == MR_FIELD_ROWS)
      expand (&search, i, FALSE);
  for (guint i = 0; i < nodes->len && !(flags & MR_TRACE_DIRECT); i++)
    expand (&search, i, FALSE);
  for (guint i = 0; i < starts->len; i++)
    flatten (nodes, i, steps);
  return steps;
}
