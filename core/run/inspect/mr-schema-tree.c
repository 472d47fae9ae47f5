#include "run/inspect/mr-schema-tree.h"

#include "drivers/document/mr-shape.h"
#include "drivers/document/mr-xsd.h"

struct _MrSchemaTree
{
  MrXsd *schema;
  MrShape *top;
};

MrSchemaTree *
mr_schema_tree_new (const MrProject *project, const char *schema, GError **error)
{
  g_autofree char *home = g_canonicalize_filename (mr_project_get_folder (project), NULL);
  MrXsd *opened = mr_xsd_open (home, schema, error);

  return opened != NULL
             ? g_memdup2 (&(MrSchemaTree){ opened, mr_shape_new (opened) }, sizeof (MrSchemaTree))
             : NULL;
}

void
mr_schema_tree_free (MrSchemaTree *self)
{
  mr_shape_free (self->top);
  mr_xsd_unref (self->schema);
  g_free (self);
}

static void
entry_free (gpointer data)
{
  MrSchemaEntry *self = data;

  g_free (self->path);
  g_free (self->name);
  g_free (self->type);
  g_free (self);
}

GPtrArray *
mr_schema_tree_list (MrSchemaTree *self, const char *path, GError **error)
{
  MrShape *shape = mr_shape_require (self->top, path, NULL, error);
  GPtrArray *entries;

  if (shape == NULL)
    return NULL;
  entries = g_ptr_array_new_with_free_func (entry_free);
  for (guint i = 0; i < mr_shape_get_children (shape)->len; i++)
    {
      MrShape *child = shape->children->pdata[i];
      MrSchemaEntry entry = { .required = child->required,
                              .repeats = child->repeats,
                              .recurs = child->outer != NULL };

      if (shape == self->top && !child->required)
        continue;
      entry.name = mr_shape_dup_path (child, shape);
      entry.path = g_build_path ("/", "/", path, entry.name, NULL);
      if (child->has_value)
        entry.type = mr_type_to_string (mr_value_tally_get_type (&child->tally, child->type));
      entry.n_children = mr_shape_get_children (mr_shape_resolve (child))->len;
      g_ptr_array_add (entries, g_memdup2 (&entry, sizeof entry));
    }
  return entries;
}
