#include "drivers/document/mr-outline.h"

#include <libxml/tree.h>

static MrOutline *
node_new (void)
{
  MrOutline *self = g_new0 (MrOutline, 1);

  self->children = g_ptr_array_new_with_free_func ((GDestroyNotify) mr_outline_free);
  self->column = -1;
  return self;
}

void
mr_outline_free (MrOutline *self)
{
  g_ptr_array_unref (self->children);
  g_free (self->step.local);
  g_free (self->step.space);
  g_free (self->name);
  g_free (self);
}

/* Without a schema to say otherwise, a parent's own values come before its rows. */
static MrOutline *
follow (MrOutline *self, const MrPathStep *step)
{
  MrOutline *child;

  for (guint i = 0; i < self->children->len; i++)
    if (mr_path_step_equal (&((MrOutline *) self->children->pdata[i])->step, step))
      return self->children->pdata[i];
  child = node_new ();
  child->step = (MrPathStep){ g_strdup (step->local), g_strdup (step->space), step->is_attribute };
  g_ptr_array_insert (self->children, (int) self->children->len - (self->inner != NULL), child);
  return child;
}

static gboolean
add_column (MrOutline *top, const GArray *row_steps, MrDocumentFormat format,
            const MrColumn *column, int index, guint *out_level, GError **error)
{
  g_autofree char *fallback = NULL;
  g_autoptr (GArray) steps = NULL;
  MrOutline *node = top;

  if (mr_column_is_generated (column))
    return mr_fail (error, MR_ERROR_REFUSED,
                    _ ("column “%s” is generated, since other datastores hold the rest of the "
                       "document. Write another file, from a join of parent and child."),
                    column->name);
  if ((steps = mr_document_parse_column (column, format, &fallback, error)) == NULL)
    return FALSE;
  *out_level = mr_column_is_outer (column) ? mr_document_path_count_shared (steps, row_steps)
                                           : row_steps->len;
  for (guint i = 0; i < *out_level; i++)
    node = node->inner;
  node->repeats = TRUE;
  for (guint i = mr_column_is_outer (column) ? *out_level : 0; i < steps->len; i++)
    node = follow (node, &g_array_index (steps, MrPathStep, i));
  if (node->column >= 0 || node->inner != NULL)
    return mr_fail (error, MR_ERROR_INVALID,
                    _ ("the path of column “%s” is that of another, or of a node around the rows. "
                       "Set another."),
                    column->name);
  node->column = index;
  return TRUE;
}

static gboolean
check_node (const MrOutline *self, MrDocumentFormat format, GError **error)
{
  const char *local = self->step.local;

  if (format != MR_DOCUMENT_XML && self->column >= 0 && self->children->len > 0)
    return mr_fail (error, MR_ERROR_INVALID,
                    _ ("one column’s path leads into the value of another. Set another path."));
  if (local != NULL
      && (format == MR_DOCUMENT_XML
              ? xmlValidateNCName (BAD_CAST local, 0) != 0
                    && !(self->step.is_attribute && g_str_equal (local, MR_DOCUMENT_XSI_TYPE))
              : self->step.is_attribute || g_str_equal (local, MR_DOCUMENT_ITEM)))
    return mr_fail (error, MR_ERROR_INVALID,
                    _ ("“%s%s” cannot be written as a name in this format. Set another path."),
                    self->step.is_attribute ? "@" : "",
                    g_str_equal (local, MR_DOCUMENT_ITEM) ? "[]" : local);
  for (guint i = 0; i < self->children->len; i++)
    if (!check_node (self->children->pdata[i], format, error))
      return FALSE;
  return TRUE;
}

static int
compare_ranks (gconstpointer a, gconstpointer b, gpointer ranks)
{
  return GPOINTER_TO_INT (g_hash_table_lookup (ranks, *(gpointer const *) a))
         - GPOINTER_TO_INT (g_hash_table_lookup (ranks, *(gpointer const *) b));
}

/* The schema gives namespaces and order. What it does not know is left for validation to judge. */
static void
follow_schema (MrOutline *self, MrShape *shape)
{
  g_autoptr (GHashTable) ranks = g_hash_table_new (NULL, NULL);

  for (guint i = 0; i < self->children->len; i++)
    {
      MrOutline *child = self->children->pdata[i];
      MrShape *own = mr_shape_find_child (shape, &child->step);
      guint rank = G_MAXINT;

      if (own != NULL)
        {
          g_ptr_array_find (shape->children, own, &rank);
          if (child->step.space == NULL)
            child->step.space = g_strdup (own->step.space);
          child->is_required = own->required;
          child->is_nillable = own->is_nillable;
          follow_schema (child, mr_shape_resolve (own));
        }
      g_hash_table_insert (ranks, child, GUINT_TO_POINTER (rank));
    }
  g_ptr_array_sort_with_data (self->children, compare_ranks, ranks);
}

MrOutline *
mr_outline_new (MrDocumentFormat format, MrXsd *schema, const MrDatastore *table,
                const GPtrArray *columns, guint *out_levels, GError **error)
{
  g_autoptr (GArray) steps =
      mr_document_path_parse (mr_document_get_row_path (table, format), NULL, error);
  g_autoptr (MrOutline) top = node_new ();
  g_autoptr (MrShape) shape = schema != NULL ? mr_shape_new (schema) : NULL;
  MrOutline *row = top;

  if (steps == NULL)
    return NULL;
  for (guint i = 0; i < steps->len; i++)
    row = row->inner = follow (row, &g_array_index (steps, MrPathStep, i));
  row->repeats = TRUE;
  for (guint i = 0; i < columns->len; i++)
    if (!add_column (top, steps, format, columns->pdata[i], (int) i, &out_levels[i], error))
      return NULL;
  if (row->step.is_attribute || (format == MR_DOCUMENT_XML && top->repeats))
    return mr_fail_null (error, MR_ERROR_INVALID,
                         _ ("its rows must be elements, and all its paths must start with the one "
                            "root. Set its path to one like /orders/order."));
  if (shape != NULL)
    follow_schema (top, shape);
  return check_node (top, format, error) ? g_steal_pointer (&top) : NULL;
}
