#include "drivers/document/mr-shape.h"

#include "base/mr-names.h"

MrShape *
mr_shape_new (MrXsd *schema)
{
  MrShape *self = g_new0 (MrShape, 1);

  self->schema = schema;
  self->children = g_ptr_array_new_with_free_func ((GDestroyNotify) mr_shape_free);
  return self;
}

void
mr_shape_free (MrShape *self)
{
  g_clear_pointer (&self->declarations, g_ptr_array_unref);
  g_ptr_array_unref (self->children);
  g_free (self->step.local);
  g_free (self->step.space);
  g_free (self);
}

MrShape *
mr_shape_add_child (MrShape *self, const MrNodeName *name)
{
  MrShape *child = mr_shape_new (NULL);

  child->step = (MrPathStep){ g_strdup (name->local), g_strdup (name->space), name->is_attribute };
  child->parent = self;
  g_ptr_array_add (self->children, child);
  return child;
}

GPtrArray *
mr_shape_get_children (MrShape *self)
{
  if (self->schema != NULL && !self->is_expanded && self->outer == NULL)
    {
      self->is_expanded = TRUE;
      mr_xsd_expand (self);
    }
  return self->children;
}

gboolean
mr_shape_has_elements (MrShape *self)
{
  const GPtrArray *children = mr_shape_get_children (self);

  for (guint i = 0; !self->is_whole && i < children->len; i++)
    if (!((MrShape *) children->pdata[i])->step.is_attribute)
      return TRUE;
  return FALSE;
}

MrShape *
mr_shape_find_child (MrShape *self, const MrPathStep *step)
{
  const GPtrArray *children = mr_shape_get_children (self);

  /* Samples mostly come in one order. A name without a namespace means the first that has it. */
  for (guint n = 0, i = step->space != NULL ? self->next_child : 0; n < children->len; n++, i++)
    {
      MrShape *child = children->pdata[i %= children->len];

      if (mr_path_step_matches (step, &(MrNodeName){ child->step.local, child->step.space,
                                                     child->step.is_attribute }))
        {
          self->next_child = i;
          return child;
        }
    }
  return NULL;
}

MrShape *
mr_shape_find (MrShape *self, const GArray *steps)
{
  for (guint i = 0; self != NULL && i < steps->len; i++)
    if ((self = mr_shape_find_child (self, &g_array_index (steps, MrPathStep, i))) != NULL)
      self = mr_shape_resolve (self);
  return self;
}

static const char *
get_local (gconstpointer self)
{
  return ((const MrShape *) self)->step.local;
}

MrShape *
mr_shape_require (MrShape *self, const char *path, GPtrArray *passed, GError **error)
{
  g_autoptr (GArray) steps = mr_document_path_parse (path, NULL, error);

  for (guint i = 0; steps != NULL && i < steps->len; i++)
    {
      const MrPathStep *step = &g_array_index (steps, MrPathStep, i);
      MrShape *child = mr_shape_find_child (self, step);

      if (child == NULL)
        {
          g_autofree char *place = mr_shape_dup_path (self, NULL);
          g_autofree char *hint = mr_name_suggest (self->children, get_local, step->local);

          return mr_fail_null (
              error, MR_ERROR_INVALID, _ ("The path “%s” leads nowhere: “%s” has no “%s%s”.%s"),
              path, place, step->is_attribute ? "@" : "",
              g_str_equal (step->local, MR_DOCUMENT_ITEM) ? "[]" : step->local, hint);
        }
      if (child->outer != NULL && passed != NULL)
        g_ptr_array_add (passed, child);
      self = mr_shape_resolve (child);
    }
  return steps != NULL ? self : NULL;
}

/* A path names a namespace only where it must, so that it suits the next version of a format. */
static gboolean
has_twin (const MrShape *self)
{
  const GPtrArray *siblings = self->parent->children;

  for (guint i = 0; i < siblings->len; i++)
    {
      const MrShape *other = siblings->pdata[i];

      if (other != self && other->step.is_attribute == self->step.is_attribute
          && g_str_equal (other->step.local, self->step.local))
        return TRUE;
    }
  return FALSE;
}

static void
append_path (GString *path, const MrShape *self, const MrShape *base)
{
  MrPathStep step = self->step;

  if (self == base || self->parent == NULL)
    return;
  append_path (path, self->parent, base);
  if (!has_twin (self))
    step.space = NULL;
  mr_document_path_append (path, &step);
}

char *
mr_shape_dup_path (const MrShape *self, const MrShape *base)
{
  GString *path = g_string_new (base == NULL ? "/" : self == base ? "." : "");

  append_path (path, self, base);
  return g_string_free (path, FALSE);
}
