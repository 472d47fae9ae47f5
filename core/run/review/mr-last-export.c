#include "run/review/mr-last-export.h"

#include "run/release/mr-release.h"
#include "store/mr-export.h"

#include <gio/gio.h>

#define SUFFIX "-export"

void
mr_last_export_note (const char *repository, const char *folder)
{
  g_autofree char *path = g_strconcat (repository, SUFFIX, NULL);
  g_autofree char *home_path = g_path_get_dirname (repository);
  g_autoptr (GFile) home = g_file_new_for_path (home_path), place = g_file_new_for_path (folder);
  /* A folder beside the repository is still found when both have been moved. */
  g_autofree char *relative = g_file_get_relative_path (home, place);

  if (g_file_test (repository, G_FILE_TEST_IS_REGULAR) && !mr_release_is_file (repository))
    g_file_set_contents (path, relative != NULL ? relative : g_file_peek_path (place), -1, NULL);
}

char *
mr_last_export_dup_folder (const char *repository)
{
  g_autofree char *path = g_strconcat (repository, SUFFIX, NULL);
  g_autofree char *home = g_path_get_dirname (repository);
  g_autofree char *noted = NULL, *folder = NULL;

  if (!g_file_get_contents (path, &noted, NULL, NULL))
    return NULL;
  folder = g_canonicalize_filename (noted, home);
  return mr_export_exists (folder) ? g_steal_pointer (&folder) : NULL;
}
