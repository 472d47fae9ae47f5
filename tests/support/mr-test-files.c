#include "mr-test-files.h"

#include "base/mr-scratch-file.h"

#include <glib/gstdio.h>

#include <stdio.h>

MrTestFolder *
mr_test_folder_new (void)
{
  g_autoptr (GError) error = NULL;
  char *folder = g_dir_make_tmp ("millrace-test-XXXXXX", &error);

  g_assert_no_error (error);
  return folder;
}

void
mr_test_keep_folders_in_memory (void)
{
  if (g_access ("/dev/shm", W_OK) == 0)
    g_setenv ("TMPDIR", "/dev/shm", TRUE);
}

void
mr_test_folder_free (MrTestFolder *folder)
{
  mr_scratch_folder_remove (folder);
  g_free (folder);
}

void
mr_test_write (const char *folder, const char *name, const char *contents, gssize length)
{
  g_autoptr (GError) error = NULL;
  g_autofree char *path = g_build_filename (folder, name, NULL);
  g_autofree char *parent = g_path_get_dirname (path);

  g_assert_no_errno (g_mkdir_with_parents (parent, 0755));
  /* Some versions of GLib do not truncate a file that they write in place. */
  g_unlink (path);
  g_file_set_contents_full (path, contents, length, G_FILE_SET_CONTENTS_NONE, 0644, &error);
  g_assert_no_error (error);
}

char *
mr_test_read (const char *folder, const char *name)
{
  g_autoptr (GError) error = NULL;
  g_autofree char *path = g_build_filename (folder, name, NULL);
  char *contents = NULL;

  g_file_get_contents (path, &contents, NULL, &error);
  g_assert_no_error (error);
  return contents;
}

char *
mr_test_dup_data_path (const char *name)
{
  const char *root = g_getenv ("MILLRACE_TEST_DATA");
  g_autofree char *path =
      root != NULL ? g_build_filename (root, name, NULL)
                   : g_test_build_filename (G_TEST_DIST, "../../shared/data", name, NULL);

  if (!g_file_test (path, G_FILE_TEST_EXISTS))
    {
      g_test_skip_printf ("the public data set %s is absent; set MILLRACE_TEST_DATA", name);
      return NULL;
    }
  return g_canonicalize_filename (path, NULL);
}

void
mr_test_assert_contains (const char *haystack, const char *text, const char *place)
{
  if (haystack == NULL || strstr (haystack, text) == NULL)
    g_error ("%s: expected “%s” in: %s", place, text, haystack != NULL ? haystack : "(null)");
}
