#include "edit/mr-edit-private.h"

struct _MrEdit
{
  MrProject *base;
  MrProject *draft;
  char *label;
  char *merge_key;
  GHashTable *own;    /* objects that only the draft has seen, so they can change in place */
  GPtrArray *retired; /* objects that left the draft */
};

GHashTable *
mr_string_table_new (void)
{
  return g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
}

MrEdit *
mr_edit_new (const MrProject *project, const char *label)
{
  MrEdit *self = g_new0 (MrEdit, 1);

  self->base = mr_project_ref (project);
  self->draft = mr_project_copy (project);
  self->label = g_strdup (label);
  self->own = g_hash_table_new (NULL, NULL);
  self->retired = g_ptr_array_new_with_free_func (mr_object_unref);
  return self;
}

void
mr_edit_free (MrEdit *self)
{
  mr_project_unref (self->base);
  mr_project_unref (self->draft);
  g_free (self->label);
  g_free (self->merge_key);
  g_hash_table_unref (self->own);
  g_ptr_array_unref (self->retired);
  g_free (self);
}

const char *
mr_edit_get_label (const MrEdit *self)
{
  return self->label;
}

void
mr_edit_set_merge_key (MrEdit *self, const char *key)
{
  mr_set_string (&self->merge_key, key);
}

const char *
mr_edit_get_merge_key (const MrEdit *self)
{
  return self->merge_key;
}

const MrProject *
mr_edit_get_base (const MrEdit *self)
{
  return self->base;
}

const MrProject *
mr_edit_get_draft (const MrEdit *self)
{
  return self->draft;
}

MrProject *
mr_edit_snapshot (MrEdit *self)
{
  g_hash_table_remove_all (self->own);
  return mr_project_copy (self->draft);
}

const MrProject *
mr_edit_finish (MrEdit *self)
{
  g_hash_table_remove_all (self->own);
  mr_project_follow_mappings (self->draft, self->base);
  return self->draft;
}

static void
retire (MrEdit *self, const MrObject *object)
{
  gconstpointer present = mr_project_get (self->draft, object->kind, object->name);

  if (present != NULL)
    g_ptr_array_add (self->retired, mr_object_ref (present));
}

void
mr_edit_store (MrEdit *self, gpointer object)
{
  retire (self, object);
  mr_project_put (self->draft, object);
}

void
mr_edit_drop (MrEdit *self, gconstpointer object)
{
  retire (self, object);
  mr_project_remove (self->draft, ((const MrObject *) object)->kind, mr_object_get_name (object));
}

gpointer
mr_edit_own (MrEdit *self, gconstpointer object)
{
  gpointer own = (gpointer) mr_project_get (self->draft, ((const MrObject *) object)->kind,
                                            mr_object_get_name (object));

  if (g_hash_table_contains (self->own, own))
    return own;
  own = mr_object_copy (own);
  mr_edit_store (self, own);
  g_hash_table_add (self->own, own);
  return own;
}

gpointer
mr_edit_change (MrEdit *self, MrObjectKind kind, const char *name, GError **error)
{
  gconstpointer object = mr_project_find (self->draft, kind, name, error);

  return object != NULL ? mr_edit_own (self, object) : NULL;
}

gboolean
mr_edit_put (MrEdit *self, gpointer object, GError **error)
{
  g_autoptr (MrObject) taken = object;

  if (!mr_edit_check_object (taken, error))
    return FALSE;
  mr_edit_store (self, g_steal_pointer (&taken));
  return TRUE;
}

gboolean
mr_edit_check_free (MrEdit *self, MrObjectKind kind, const char *name, gconstpointer except,
                    GError **error)
{
  const MrObject *other = mr_project_find (self->draft, kind, name, NULL);

  if (!mr_object_check_name (kind, name, error))
    return FALSE;
  /* Both are run by their bare names. */
  if (other == NULL && (kind == MR_OBJECT_MAPPING || kind == MR_OBJECT_WORKFLOW))
    other = mr_project_find (self->draft,
                             kind == MR_OBJECT_MAPPING ? MR_OBJECT_WORKFLOW : MR_OBJECT_MAPPING,
                             name, NULL);
  return other == NULL || other == except
         || mr_fail (error, MR_ERROR_EXISTS, _ ("There is a %s “%s” already. Choose another name."),
                     _ (mr_object_kind_get_name (other->kind)), other->name);
}

gboolean
mr_edit_add (MrEdit *self, gpointer object, GError **error)
{
  g_autoptr (MrObject) taken = object;

  return mr_edit_check_free (self, taken->kind, taken->name, NULL, error)
         && mr_edit_put (self, g_steal_pointer (&taken), error);
}

MrComponent *
mr_mapping_require (const MrMapping *mapping, const char *component, GError **error)
{
  MrComponent *found = mr_mapping_find (mapping, component);
  g_autofree char *suggestion = NULL;

  if (found != NULL)
    return found;
  suggestion = mr_name_suggest (mapping->components, mr_component_get_name, component);
  return mr_fail_null (error, MR_ERROR_NOT_FOUND, _ ("Mapping “%s” has no component “%s”.%s"),
                       mapping->object.name, component, suggestion);
}

MrComponent *
mr_edit_change_component (MrEdit *self, const char *mapping, const char *component,
                          MrMapping **out_mapping, GError **error)
{
  MrMapping *own = mr_edit_change (self, MR_OBJECT_MAPPING, mapping, error);

  if (out_mapping != NULL)
    *out_mapping = own;
  return own != NULL ? mr_mapping_require (own, component, error) : NULL;
}

MrColumn *
mr_datastore_require (const MrDatastore *datastore, const char *column, GError **error)
{
  MrColumn *found = mr_datastore_find_column (datastore, column);
  g_autofree char *suggestion = NULL;

  if (found != NULL)
    return found;
  suggestion = mr_name_suggest (datastore->columns, mr_column_get_name, column);
  return mr_fail_null (error, MR_ERROR_NOT_FOUND, _ ("Datastore “%s” has no column “%s”.%s"),
                       datastore->object.name, column, suggestion);
}

MrItem *
mr_component_find_item (const MrComponent *component, MrItemRole role, const char *name)
{
  MrItem *found = NULL;

  for (guint i = 0; i < component->items->len; i++)
    {
      MrItem *item = component->items->pdata[i];

      if (item->role == role && mr_names (item->name, name)
          && (found == NULL || g_str_equal (item->name, name)))
        found = item;
    }
  return found;
}

MrItem *
mr_component_require_item (const MrComponent *component, guint index, GError **error)
{
  if (index < component->items->len)
    return component->items->pdata[index];
  return mr_fail_null (error, MR_ERROR_NOT_FOUND, _ ("Component “%s” has no item number %u."),
                       component->name, index + 1);
}

const MrDatastore *
mr_component_find_datastore (const MrComponent *component, const MrProject *project)
{
  const char *name = NULL;

  if (component->kind == MR_COMPONENT_SOURCE || component->kind == MR_COMPONENT_TARGET)
    name = mr_component_get (component, "datastore");
  return name != NULL ? mr_project_find (project, MR_OBJECT_DATASTORE, name, NULL) : NULL;
}

gboolean
mr_datastore_is_generated (const MrDatastore *datastore)
{
  return mr_properties_get_boolean (datastore->object.properties, "generated");
}

char *
mr_project_spell_datastore (const MrProject *project, const char *name, GError **error)
{
  const MrObject *found = mr_project_find (project, MR_OBJECT_DATASTORE, name, NULL);
  g_autofree char *head = g_strndup (name, strcspn (name, "."));

  if (found != NULL)
    return g_strdup (found->name);
  if (!mr_object_check_name (MR_OBJECT_DATASTORE, name, error))
    return NULL;
  found = mr_project_find (project, MR_OBJECT_CONNECTION, head, error);
  return found != NULL ? g_strconcat (found->name, name + strlen (head), NULL) : NULL;
}
