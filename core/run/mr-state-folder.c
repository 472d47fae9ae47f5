#include "run/mr-state-folder.h"

char *
mr_state_folder_dup (const char *workspace)
{
  const char *chosen = g_getenv ("MILLRACE_STATE");
  g_autofree char *hash = NULL;

  if (chosen != NULL && *chosen != '\0')
    return g_canonicalize_filename (chosen, NULL);
  if (!g_file_test (workspace, G_FILE_TEST_IS_DIR))
    return g_strconcat (workspace, "-agent", NULL);
  /* An export is under version control, and may be read-only. */
  hash = g_compute_checksum_for_string (G_CHECKSUM_SHA256, workspace, -1);
  hash[16] = '\0';
  return g_build_filename (g_get_user_state_dir (), "millrace", hash, NULL);
}
