/* The commands that need drivers, modules or XML, which core/edit cannot see. */
#include "drivers/mr-driver.h"
#include "edit/mr-edit-canvas.h"
#include "km/mr-module.h"
#include "run/mr-workspace.h"
#include "store/mr-object-xml.h"

gboolean
mr_workspace_connect (MrEdit *edit, const char *name, const char *url, const char *context,
                      GError **error)
{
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

gboolean
mr_workspace_remove (MrEdit *edit, const char *path, gboolean force, GError **error)
{
  g_autoptr (MrProject) empty = mr_project_new (".");
  g_autoptr (MrModule) built_in = NULL;
  MrPath place;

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
