/* The modules that a mapping picks. */
#include "km/mr-module-private.h"

GHashTable *
mr_component_dup_options (const MrComponent *component)
{
  GHashTable *options = g_hash_table_new (g_str_hash, g_str_equal);

  for (guint i = 0; i < component->items->len; i++)
    {
      const MrItem *item = component->items->pdata[i];

      if (item->role == MR_ITEM_OPTION && item->name != NULL)
        g_hash_table_insert (options, item->name, item->text);
    }
  return options;
}

MrModule *
mr_module_find_of_kind (const MrProject *project, const char *name, MrModuleKind kind,
                        GError **error)
{
  g_autoptr (MrModule) module = mr_module_find (project, name, error);

  if (module == NULL || module->kind == kind)
    return g_steal_pointer (&module);
  return mr_fail_null (error, MR_ERROR_INVALID,
                       _ ("The module “%s” is of the kind %s, where one of the kind %s is needed. "
                          "Pick another; “millrace list modules” shows them."),
                       module->name, mr_module_kind_get_name (module->kind),
                       mr_module_kind_get_name (kind));
}

static gboolean
check_choice (const MrProject *project, const char *name, MrModuleKind kind, GHashTable *options,
              GError **error)
{
  g_autoptr (MrModule) module = NULL;
  g_autoptr (GVariant) typed = NULL;

  if (name == NULL)
    return TRUE;
  module = mr_module_find_of_kind (project, name, kind, error);
  typed = module != NULL ? mr_module_type_options (module, options, error) : NULL;
  return typed != NULL;
}

gboolean
mr_mapping_check_modules (const MrProject *project, const MrMapping *mapping, GError **error)
{
  for (guint i = 0; i < mapping->components->len; i++)
    {
      const MrComponent *component = mapping->components->pdata[i];
      g_autoptr (GHashTable) options = mr_component_dup_options (component);

      if (component->kind == MR_COMPONENT_TARGET
          && !check_choice (project, mr_component_get (component, "module"), MR_MODULE_INTEGRATE,
                            options, error))
        return FALSE;
    }
  return check_choice (project, mr_object_get (mapping, "load"), MR_MODULE_LOAD, NULL, error)
         && check_choice (project, mr_object_get (mapping, "capture"), MR_MODULE_CAPTURE, NULL,
                          error);
}
