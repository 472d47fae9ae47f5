#include "run/review/mr-known-files.h"

#include "base/mr-error.h"
#include "run/release/mr-release.h"

#define SUFFIX "-exported"
/* Past this many, those that the latest folder lacks are forgotten. */
#define MAX_KNOWN 100000

static GHashTable *
read_known (const char *path)
{
  GHashTable *known = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autofree char *text = NULL;
  g_autofree char **lines =
      g_file_get_contents (path, &text, NULL, NULL) ? g_strsplit (text, "\n", -1) : NULL;

  for (guint i = 0; lines != NULL && lines[i] != NULL; i++)
    g_hash_table_add (known, lines[i]);
  return known;
}

static char *
digest (const char *file, GBytes *contents)
{
  g_autoptr (GChecksum) checksum = g_checksum_new (G_CHECKSUM_SHA256);

  g_checksum_update (checksum, (const guchar *) file, (gssize) strlen (file) + 1);
  g_checksum_update (checksum, g_bytes_get_data (contents, NULL),
                     (gssize) g_bytes_get_size (contents));
  return g_strndup (g_checksum_get_string (checksum), 16);
}

void
mr_known_files_note (const char *repository, const char *folder)
{
  g_autofree char *path = g_strconcat (repository, SUFFIX, NULL);
  g_autoptr (GHashTable) files = mr_export_read_files (folder, NULL);
  g_autoptr (GHashTable) known = read_known (path);
  g_autofree char **digests = NULL;
  g_autofree char *text = NULL;
  gboolean added = FALSE;
  GHashTableIter iter;
  gpointer file, contents;

  if (files == NULL || !g_file_test (repository, G_FILE_TEST_IS_REGULAR)
      || mr_release_is_file (repository))
    return;
  if (g_hash_table_size (known) > MAX_KNOWN)
    g_hash_table_remove_all (known);
  for (g_hash_table_iter_init (&iter, files); g_hash_table_iter_next (&iter, &file, &contents);)
    added |= g_hash_table_add (known, digest (file, contents));
  digests = (char **) g_hash_table_get_keys_as_array (known, NULL);
  text = g_strjoinv ("\n", digests);
  if (added)
    g_file_set_contents_full (path, text, -1, G_FILE_SET_CONTENTS_NONE, 0666, NULL);
}

gboolean
mr_known_files_check (const char *repository, const MrProject *project, const char *folder,
                      GError **error)
{
  g_autofree char *path = g_strconcat (repository, SUFFIX, NULL);
  g_autoptr (GPtrArray) replaced = NULL;
  g_autoptr (GHashTable) files = NULL;
  g_autoptr (GHashTable) known = NULL;

  if (!mr_export_exists (folder)
      || (replaced = mr_export_list_replaced (project, folder))->len == 0)
    return TRUE;
  if ((files = mr_export_read_files (folder, error)) == NULL)
    return FALSE;
  known = read_known (path);
  for (guint i = 0; i < replaced->len; i++)
    {
      const char *file = replaced->pdata[i];
      GBytes *contents = g_hash_table_lookup (files, file);
      g_autofree char *version = contents != NULL ? digest (file, contents) : NULL;

      if (version != NULL && !g_hash_table_contains (known, version))
        return mr_fail (error, MR_ERROR_CONFLICT,
                        _ ("An export would undo work in “%s”, such as “%s”, that this repository "
                           "has neither written nor imported. Sync to merge it, name another "
                           "folder, or write over it with “millrace export --force”."),
                        folder, file);
    }
  return TRUE;
}
