#include "edit/mr-edit-private.h"

/* Two mappings cannot own one table, so a copy gets a table of its own beside the original's. */
static void
retarget (MrEdit *self, MrMapping *copy)
{
  const MrProject *project = mr_edit_get_draft (self);
  guint targets = 0;

  for (guint i = 0; i < copy->components->len; i++)
    {
      MrComponent *component = copy->components->pdata[i];
      const MrDatastore *datastore = component->kind == MR_COMPONENT_TARGET
                                         ? mr_component_find_datastore (component, project)
                                         : NULL;
      g_autofree char *connection = NULL, *wanted = NULL, *name = NULL;

      if (datastore == NULL || !mr_datastore_is_generated (datastore))
        continue;
      connection = mr_datastore_dup_connection (datastore);
      wanted = targets++ == 0
                   ? g_strdup_printf ("%s.%s", connection, copy->object.name)
                   : g_strdup_printf ("%s.%s_%s", connection, copy->object.name, component->name);
      name = mr_name_make_unique (mr_project_list (project, MR_OBJECT_DATASTORE),
                                  mr_object_get_name, wanted);
      mr_properties_set (component->properties, "datastore", name);
    }
}

gboolean
mr_edit_duplicate (MrEdit *self, MrObjectKind kind, const char *name, const char *new_name,
                   GError **error)
{
  const MrObject *original = mr_project_find (mr_edit_get_draft (self), kind, name, error);
  MrObject *copy;

  if (original == NULL)
    return FALSE;
  copy = mr_object_copy (original);
  mr_set_string (&copy->name, new_name);
  if (kind == MR_OBJECT_MAPPING)
    {
      mr_properties_set (copy->properties, "formerly", NULL);
      retarget (self, (MrMapping *) copy);
    }
  else if (kind == MR_OBJECT_DATASTORE)
    {
      mr_properties_set (copy->properties, "generated", NULL);
      mr_properties_set (copy->properties, "resource",
                         mr_datastore_get_resource ((const MrDatastore *) original));
    }
  return mr_edit_add (self, copy, error);
}
