#include "drivers/mr-cascade.h"

MrCascade *
mr_cascade_new (const char *name, MrDatastore *parent)
{
  MrCascade *self = g_new0 (MrCascade, 1);

  self->name = g_strdup (name);
  self->parent = parent;
  self->columns = g_ptr_array_new_with_free_func ((GDestroyNotify) mr_column_free);
  self->referenced = g_ptr_array_new_with_free_func ((GDestroyNotify) mr_column_free);
  return self;
}

void
mr_cascade_free (MrCascade *self)
{
  g_free (self->name);
  mr_object_unref (self->parent);
  g_ptr_array_unref (self->columns);
  g_ptr_array_unref (self->referenced);
  g_free (self);
}

char *
mr_cascade_dup_parent_name (const MrDatastore *parent)
{
  return g_strconcat (".", parent->object.name, NULL);
}
