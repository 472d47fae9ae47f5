#include "run/review/mr-version.h"

#include "run/inspect/mr-export-check.h"
#include "run/mr-workspace.h"
#include "run/review/mr-git.h"
#include "run/review/mr-schema-marks.h"

MrProject *
mr_version_load_revision (const char *revision, const char *folder, GHashTable **out_marks,
                          GError **error)
{
  g_autofree char *place = NULL;
  g_autoptr (GHashTable) files = mr_git_read_export (revision, folder, &place, error);
  g_autofree char *home = NULL;
  g_autofree char *base = NULL;
  g_autofree char *origin = NULL;
  MrProject *project;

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
  if ((project = mr_export_accept (files, origin, home, error)) != NULL)
    *out_marks = mr_schema_marks_new (project, revision);
  return project;
}

MrProject *
mr_version_load (const char *name, const char *folder, GHashTable **out_marks, GError **error)
{
  g_autoptr (MrWorkspace) workspace = NULL;

  if (!g_file_test (name, G_FILE_TEST_EXISTS))
    return mr_version_load_revision (name, folder, out_marks, error);
  if ((workspace = mr_workspace_open (name, error)) == NULL)
    return NULL;
  *out_marks = mr_schema_marks_new (mr_workspace_get_project (workspace), NULL);
  return mr_project_ref (mr_workspace_get_project (workspace));
}
