/* The commands that need drivers, modules or XML, which core/edit cannot see. */
#include "drivers/mr-driver.h"
#include "edit/mr-edit-canvas.h"
#include "km/mr-module.h"
#include "model/mr-dependency.h"
#include "run/mr-workspace.h"
#include "store/mr-object-xml.h"

gboolean
mr_workspace_connect (MrEdit *edit, const char *name, const char *url, const char *context,
                      GError **error)
{
  /* Other errors would repeat the name, and so any password in it. */
  if (strstr (name, "://") != NULL)
    return mr_fail (error, MR_ERROR_INVALID,
                    _ ("A URL cannot be the name of a connection. Give the name first."));
  if (!mr_edit_connect (edit, name, url, context, error))
    return FALSE;
  if (url == NULL || *url == '\0' || mr_driver_for_url (url, error) != NULL)
    return TRUE;
  g_prefix_error (error, _ ("Connection “%s”: "), name);
  return FALSE;
}

gboolean
mr_workspace_copy_module (MrEdit *edit, const char *module, const char *name, GError **error)
{
  g_autoptr (MrModule) original = mr_module_find (mr_edit_get_draft (edit), module, error);

  if (original == NULL)
    return FALSE;
  if (name == NULL)
    name = original->name;
  return mr_edit_add (edit, mr_object_new (MR_OBJECT_MODULE, name), error)
         && mr_edit_set_module (edit, name, original->source, error);
}

static gboolean
remove_group (MrEdit *edit, const char *group, gboolean force, GError **error)
{
  g_autoptr (MrProject) before = mr_project_copy (mr_edit_get_draft (edit));
  g_autoptr (GPtrArray) members = mr_project_list_group (before, group);

  for (guint i = 0; i < members->len; i++)
    {
      g_autofree char *path =
          g_strconcat ("mapping:", mr_object_get_name (members->pdata[i]), NULL);

      if (!mr_edit_remove (edit, path, force, error))
        return FALSE;
    }
  return members->len > 0
         || mr_fail (error, MR_ERROR_NOT_FOUND, _ ("No mapping is in a load group “%s”."), group);
}

gboolean
mr_workspace_remove (MrEdit *edit, const char *path, gboolean force, GError **error)
{
  g_autoptr (MrProject) empty = mr_project_new (".");
  g_autoptr (MrModule) built_in = NULL;
  MrPath place;

  if (g_str_has_prefix (path, "group:"))
    return remove_group (edit, strchr (path, ':') + 1, force, error);
  if (!mr_path_resolve (mr_edit_get_draft (edit), path, &place, error))
    return FALSE;
  if (place.object->kind == MR_OBJECT_MODULE)
    built_in = mr_module_find (empty, place.object->name, NULL);
  return mr_edit_remove (edit, path, force || built_in != NULL, error);
}

char *
mr_workspace_copy_components (const MrMapping *mapping, const char *const *names)
{
  return mr_components_to_xml (mapping, names);
}

GStrv
mr_workspace_paste_components (MrEdit *edit, const char *mapping, const char *text, int dx, int dy,
                               GError **error)
{
  g_autoptr (MrMapping) pasted = mr_components_from_xml (_ ("The clipboard"), text, error);

  return pasted != NULL ? mr_edit_add_components (edit, mapping, pasted->components, dx, dy, error)
                        : NULL;
}

gboolean
mr_workspace_use_module (MrEdit *edit, const char *mapping, const char *module, GError **error)
{
  g_autoptr (MrModule) found = mr_module_find (mr_edit_get_draft (edit), module, error);
  MrMapping *own = found != NULL ? mr_edit_change (edit, MR_OBJECT_MAPPING, mapping, error) : NULL;

  if (own == NULL)
    return FALSE;
  if (found->kind != MR_MODULE_INTEGRATE)
    return mr_edit_set_property (edit, MR_OBJECT_MAPPING, mapping,
                                 mr_module_kind_get_name (found->kind), found->name, error);

  for (guint i = 0; i < own->components->len; i++)
    {
      const MrComponent *each = own->components->pdata[i];

      if (each->kind == MR_COMPONENT_TARGET
          && !mr_edit_set_component (edit, mapping, each->name, "module", found->name, error))
        return FALSE;
    }
  return TRUE;
}

gboolean
mr_workspace_set_target_module (MrEdit *edit, const char *mapping, const char *target,
                                const char *module, GError **error)
{
  g_autoptr (MrModule) found = mr_module_find (mr_edit_get_draft (edit), module, error);

  return found != NULL
         && mr_edit_set_component (edit, mapping, target, "module", found->name, error);
}
