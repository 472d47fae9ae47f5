#include "run/review/mr-version.h"

#include "run/mr-export-check.h"
#include "run/mr-workspace.h"
#include "run/review/mr-git.h"

MrProject *
mr_version_load_revision (const char *revision, const char *folder, GError **error)
{
  g_autofree char *place = NULL;
  g_autoptr (GHashTable) files = mr_git_read_export (revision, folder, &place, error);
  g_autofree char *home = NULL;
  g_autofree char *base = NULL;
  g_autofree char *origin = NULL;

  if (files == NULL)
    {
      g_prefix_error (error,
                      _ ("“%s” is no repository or export, and cannot be read as a git revision. "),
                      revision);
      return NULL;
    }
  home = mr_export_dup_home (place);
  base = g_path_get_basename (place);
  origin = strchr (revision, ':') != NULL ? g_strdup (revision)
                                          : g_strconcat (revision, ":", base, NULL);
  return mr_export_accept (files, origin, home, error);
}

MrProject *
mr_version_load (const char *name, const char *folder, GError **error)
{
  g_autoptr (MrWorkspace) workspace = NULL;

  if (!g_file_test (name, G_FILE_TEST_EXISTS))
    return mr_version_load_revision (name, folder, error);
  workspace = mr_workspace_open (name, error);
  return workspace != NULL ? mr_project_ref (mr_workspace_get_project (workspace)) : NULL;
}
