#include "drivers/document/mr-shred-tree.h"

#include "base/mr-names.h"
#include "drivers/document/mr-expectation.h"

static void
edge_clear (gpointer data)
{
  MrShredEdge *self = data;

  g_free (self->step.local);
  g_free (self->step.space);
}

static void
node_free (gpointer data)
{
  MrShredNode *self = data;

  g_array_unref (self->edges);
  g_ptr_array_unref (self->tables);
  g_ptr_array_unref (self->enclosed);
  g_ptr_array_unref (self->fields);
  g_ptr_array_unref (self->defaulted);
  g_clear_pointer (&self->familiar, g_hash_table_unref);
  g_free (self->newcomer);
  g_free (self);
}

static void
field_free (gpointer data)
{
  MrShredField *self = data;

  mr_column_free (self->column);
  g_free (self->fallback);
  g_free (self);
}

static void
table_free (gpointer data)
{
  MrShredTable *self = data;

  g_ptr_array_unref (self->fields);
  g_ptr_array_unref (self->generated);
  g_ptr_array_unref (self->required);
  g_ptr_array_unref (self->outer);
  g_clear_pointer (&self->watches, g_array_unref);
  g_free (self->name);
  g_free (self);
}

static MrShredNode *
add_node (MrShredTree *self)
{
  MrShredNode *node = g_new0 (MrShredNode, 1);

  node->edges = g_array_new (FALSE, FALSE, sizeof (MrShredEdge));
  g_array_set_clear_func (node->edges, edge_clear);
  node->tables = g_ptr_array_new ();
  node->enclosed = g_ptr_array_new ();
  node->fields = g_ptr_array_new ();
  node->defaulted = g_ptr_array_new ();
  g_ptr_array_add (self->nodes, node);
  return node;
}

void
mr_shred_tree_init (MrShredTree *self)
{
  self->nodes = g_ptr_array_new_with_free_func (node_free);
  self->tables = g_ptr_array_new_with_free_func (table_free);
  self->guarded = g_ptr_array_new ();
  self->top = add_node (self);
}

void
mr_shred_tree_clear (MrShredTree *self)
{
  g_ptr_array_unref (self->guarded);
  g_ptr_array_unref (self->tables);
  g_ptr_array_unref (self->nodes);
}

/* Returns: the node that @step leads to. A new step leads to @wanted, or else to a new node. */
static MrShredNode *
follow (MrShredTree *self, MrShredNode *node, const MrPathStep *step, MrShredNode *wanted)
{
  MrShredEdge edge;

  for (guint i = 0; i < node->edges->len; i++)
    {
      const MrShredEdge *old = &g_array_index (node->edges, MrShredEdge, i);

      if (mr_path_step_equal (&old->step, step))
        return old->node;
    }
  edge = (MrShredEdge){ { g_strdup (step->local), g_strdup (step->space), step->is_attribute },
                        wanted != NULL ? wanted : add_node (self) };
  g_array_append_val (node->edges, edge);
  return edge.node;
}

static MrShredNode *
follow_all (MrShredTree *self, MrShredNode *node, const GArray *steps, guint n_steps)
{
  for (guint i = 0; i < n_steps; i++)
    node = follow (self, node, &g_array_index (steps, MrPathStep, i), NULL);
  return node;
}

static gboolean
add_recursion (MrShredTree *self, const char *text, GError **error)
{
  g_auto (GStrv) sides = g_strsplit (text, "=", 2);
  gboolean encloses = g_strv_length (sides) == 2 && g_str_has_prefix (sides[0], sides[1])
                      && sides[0][strlen (sides[1])] == '/';
  g_autoptr (GArray) inner = encloses ? mr_document_path_parse (sides[0], NULL, NULL) : NULL;
  g_autoptr (GArray) outer = encloses ? mr_document_path_parse (sides[1], NULL, NULL) : NULL;
  MrShredNode *target;

  if (inner != NULL && outer != NULL && inner->len > outer->len)
    {
      target = follow_all (self, self->top, outer, outer->len);
      if (follow (self, follow_all (self, self->top, inner, inner->len - 1),
                  &g_array_index (inner, MrPathStep, inner->len - 1), target)
          == target)
        return TRUE;
    }
  return mr_fail (error, MR_ERROR_INVALID,
                  _ ("The recursion “%s” does not fit its paths. Read it in again."), text);
}

static gboolean
bind_generated (MrShredTree *self, MrShredField *field, GError **error)
{
  const char *path = field->column->path;
  g_autoptr (GArray) steps = NULL;

  if (g_str_has_prefix (path, MR_PATH_ID_OF))
    {
      if ((steps = mr_document_path_parse (path + strlen (MR_PATH_ID_OF), NULL, error)) == NULL)
        return FALSE;
      field->fill = MR_FILL_ID_OF;
      field->node = follow_all (self, self->top, steps, steps->len);
    }
  else if (g_str_equal (path, MR_PATH_ID) || g_str_equal (path, MR_PATH_NAME))
    field->fill = g_str_equal (path, MR_PATH_ID) ? MR_FILL_ID : MR_FILL_NAME;
  else if (g_str_equal (path, MR_PATH_POSITION))
    field->fill = MR_FILL_POSITION;
  else
    return mr_fail (error, MR_ERROR_SYNTAX,
                    _ ("Column “%s” has the unknown path “%s”. Use #id, #position or #name."),
                    field->column->name, path);
  return TRUE;
}

/* Returns: the steps to the value of @column from *@out_start: the row's node, or one around it. */
static GArray *
locate (MrShredTree *self, MrDocumentFormat format, const GArray *row_steps, const MrColumn *column,
        MrShredNode **out_start, char **out_default, GError **error)
{
  GArray *steps = mr_document_parse_column (column, format, out_default, error);
  guint n_shared = row_steps->len;

  if (steps != NULL && mr_column_is_outer (column))
    {
      n_shared = mr_document_path_count_shared (steps, row_steps);
      g_array_remove_range (steps, 0, n_shared);
    }
  *out_start = follow_all (self, self->top, row_steps, n_shared);
  return steps;
}

static gboolean
bind_value (MrShredTree *self, MrDocumentFormat format, const GArray *row_steps,
            MrShredField *field, GError **error)
{
  MrShredNode *node;
  g_autoptr (GArray) steps =
      locate (self, format, row_steps, field->column, &node, &field->fallback, error);

  if (node != field->table->node)
    {
      field->owner = node;
      g_ptr_array_add (field->table->outer, field);
    }
  for (guint i = 0; steps != NULL && i < steps->len; i++)
    {
      const MrPathStep *step = &g_array_index (steps, MrPathStep, i);

      if (step->is_attribute && field->fallback != NULL)
        g_ptr_array_add (node->defaulted, field);
      node = follow (self, node, step, NULL);
      node->is_single = TRUE;
    }
  node->is_whole |= format != MR_DOCUMENT_XML && field->column->type.kind == MR_KIND_JSON;
  g_ptr_array_add (node->fields, field);
  return steps != NULL;
}

static void
guard (MrShredTree *self, MrShredNode *node)
{
  if (!node->is_guarded)
    g_ptr_array_add (self->guarded, node);
  node->is_guarded = TRUE;
}

/* Which rows there are must not depend on the columns that are read, so this looks at all of them.
 * And a document of another kind, such as an error report, must not pass for one without rows. */
static void
add_surroundings (MrShredTree *self, MrDocumentFormat format, const MrDatastore *table,
                  const GArray *steps, MrShredTable *own)
{
  gboolean is_checked =
      mr_object_get (table, "schema") != NULL || mr_object_get (table, "pick") != NULL;
  gboolean is_head = TRUE, has_values = FALSE;

  for (guint i = 0; i < table->columns->len; i++)
    {
      const MrColumn *column = table->columns->pdata[i];
      g_autofree char *fallback = NULL;
      g_autoptr (GArray) rest = NULL;
      MrShredNode *start;

      if (mr_column_is_generated (column))
        is_head &= !g_str_has_prefix (column->path, MR_PATH_ID_OF) || !column->required;
      else if ((rest = locate (self, format, steps, column, &start, &fallback, NULL)) != NULL)
        {
          follow_all (self, start, rest, MIN (rest->len, 1));
          has_values |= start == own->node && rest->len > 0;
          if (start != own->node && !g_ptr_array_find (start->enclosed, own, NULL))
            g_ptr_array_add (start->enclosed, own);
        }
    }
  if (format == MR_DOCUMENT_XML && steps->len > 0)
    guard (self, self->top);
  for (guint i = 0; is_head && !is_checked && i < steps->len + has_values; i++)
    guard (self, follow_all (self, self->top, steps, i));
}

static gboolean
add_table (MrShredTree *self, MrDocumentFormat format, GTimeZone *zone, const MrDatastore *table,
           const GPtrArray *columns, gboolean tagged, GError **error)
{
  const char *recursion = mr_object_get (table, "recursion");
  g_auto (GStrv) loops = mr_name_list_parse (recursion != NULL ? recursion : "");
  g_autoptr (GArray) steps =
      mr_document_path_parse (mr_document_get_row_path (table, format), NULL, error);
  MrShredTable *own = g_new0 (MrShredTable, 1);

  *own = (MrShredTable){ g_ptr_array_new_with_free_func (field_free),
                         g_ptr_array_new (),
                         g_ptr_array_new (),
                         g_ptr_array_new (),
                         self->tables->len,
                         g_strdup (table->object.name) };
  g_ptr_array_add (self->tables, own);
  if (steps == NULL)
    return FALSE;
  for (guint i = 0; loops[i] != NULL; i++)
    if (!add_recursion (self, loops[i], error))
      return FALSE;
  own->node = follow_all (self, self->top, steps, steps->len);
  g_ptr_array_add (own->node->tables, own);

  for (guint i = 0; i < columns->len; i++)
    {
      MrShredField *field = g_new0 (MrShredField, 1);
      MrColumn *column = mr_column_copy (columns->pdata[i]);

      *field =
          (MrShredField){ own, i, column, MR_FILL_VALUE, mr_value_rule_for (table, column, zone) };
      g_ptr_array_add (own->fields, field);
      if (tagged && i == 0)
        field->fill = MR_FILL_TAG;
      else if (!(mr_column_is_generated (column) ? bind_generated (self, field, error)
                                                 : bind_value (self, format, steps, field, error)))
        return FALSE;
      if (field->fill != MR_FILL_VALUE)
        g_ptr_array_add (own->generated, field);
      if (column->required)
        g_ptr_array_add (own->required, field);
    }
  add_surroundings (self, format, table, steps, own);
  mr_expectation_watch (own, table, format, self->top);
  return own->outer->len == 0 || *loops == NULL
         || mr_fail (error, MR_ERROR_INVALID,
                     _ ("Its rows nest within each other, so no column’s path can start with a "
                        "slash. Join its parent instead."));
}

static gboolean
check_wholes (const MrShredTree *self, GError **error)
{
  for (guint i = 0; i < self->nodes->len; i++)
    {
      const MrShredNode *node = self->nodes->pdata[i];

      if (node->is_whole && node->edges->len > 0)
        return mr_fail (error, MR_ERROR_INVALID,
                        _ ("Column “%s” takes a value whole, as JSON, but another path leads into "
                           "that value. Read the datastore in again."),
                        ((MrShredField *) node->fields->pdata[0])->column->name);
    }
  return TRUE;
}

gboolean
mr_shred_tree_add (MrShredTree *self, MrDocumentFormat format, GTimeZone *zone,
                   const MrDatastore *table, const GPtrArray *columns, gboolean tagged,
                   GError **error)
{
  if (add_table (self, format, zone, table, columns, tagged, error) && check_wholes (self, error))
    return TRUE;
  g_prefix_error (error, _ ("Datastore “%s”: "), table->object.name);
  return FALSE;
}
