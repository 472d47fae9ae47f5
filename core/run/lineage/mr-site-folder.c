/* The folder of a site. A list in it says which files are the site's; no other is touched. */
#include "run/lineage/mr-site-private.h"

#include <errno.h>
#include <glib/gstdio.h>

#define LIST ".millrace-docs"

static gboolean
fail_io (GError **error, const char *path)
{
  return mr_fail (error, MR_ERROR_IO, _ ("Cannot write “%s”: %s."), path, g_strerror (errno));
}

static gboolean
is_link (const char *path)
{
  return g_file_test (path, G_FILE_TEST_IS_SYMLINK);
}

/* Whether @path, which an edited list may give, lies within @folder. */
static gboolean
is_within (const char *folder, const char *path)
{
  const char *slash = strchr (path, '/');
  g_autofree char *inner =
      slash != NULL ? g_strdup_printf ("%s/%.*s", folder, (int) (slash - path), path) : NULL;

  return g_ascii_isalpha (*path) && slash == strrchr (path, '/')
         && (inner == NULL || !is_link (inner));
}

static gboolean
read_list (const char *folder, GHashTable *own, GError **error)
{
  g_autofree char *path = g_build_filename (folder, LIST, NULL);
  g_autofree char *text = NULL;
  g_autoptr (GDir) dir = NULL;
  g_auto (GStrv) lines = NULL;

  if (!g_file_get_contents (path, &text, NULL, NULL))
    return !g_file_test (folder, G_FILE_TEST_EXISTS)
           || ((dir = g_dir_open (folder, 0, NULL)) != NULL && g_dir_read_name (dir) == NULL)
           || mr_fail (error, MR_ERROR_REFUSED,
                       _ ("“%s” exists, and is no site that Millrace wrote. Name a new or empty "
                          "folder."),
                       folder);
  lines = g_strsplit_set (text, "\r\n", -1);
  for (char **line = lines; *line != NULL; line++)
    if (is_within (folder, *line))
      g_hash_table_add (own, g_strdup (*line));
  return TRUE;
}

static gboolean
check_free (const char *folder, const GPtrArray *paths, GHashTable *own, GError **error)
{
  for (guint i = 0; i < paths->len; i++)
    {
      g_autofree char *path = g_build_filename (folder, paths->pdata[i], NULL);
      GStatBuf status;

      if (!g_hash_table_contains (own, paths->pdata[i])
          && (g_lstat (path, &status) == 0 || !is_within (folder, paths->pdata[i])))
        return mr_fail (error, MR_ERROR_REFUSED,
                        _ ("“%s” is in the way, and is no part of the site. Move it away."), path);
    }
  return TRUE;
}

/* The list is @paths and @stale. */
static gboolean
write_list (const char *folder, const GPtrArray *paths, GHashTable *stale, GError **error)
{
  g_autofree char *path = g_build_filename (folder, LIST, NULL);
  g_autoptr (GString) text = g_string_new ("# The files that “millrace docs” may replace.\n");
  g_autoptr (GError) cause = NULL;
  GHashTableIter iter;
  gpointer name;

  for (guint i = 0; i < paths->len; i++)
    g_string_append_printf (text, "%s\n", (char *) paths->pdata[i]);
  g_hash_table_iter_init (&iter, stale);
  while (g_hash_table_iter_next (&iter, &name, NULL))
    g_string_append_printf (text, "%s\n", (char *) name);
  if (g_mkdir_with_parents (folder, 0777) != 0)
    return fail_io (error, folder);
  return g_file_set_contents (path, text->str, -1, &cause)
         || mr_fail (error, MR_ERROR_IO, "%s", cause->message);
}

/* A site can be made again, so its thousands of files are not flushed to disk one by one. */
static gboolean
write_file (const char *path, const char *text, MrExportCounts *counts, GError **error)
{
  g_autofree char *parent = g_path_get_dirname (path);
  g_autofree char *old = NULL;
  g_autoptr (GError) cause = NULL;
  gsize length;

  if (!is_link (path) && g_file_get_contents (path, &old, &length, NULL) && length == strlen (text)
      && g_str_equal (old, text))
    {
      counts->unchanged++;
      return TRUE;
    }
  if ((g_mkdir (parent, 0777) != 0 && errno != EEXIST) || (g_unlink (path) != 0 && errno != ENOENT))
    return fail_io (error, path);
  counts->written++;
  return g_file_set_contents_full (path, text, -1, G_FILE_SET_CONTENTS_NONE, 0666, &cause)
         || mr_fail (error, MR_ERROR_IO, "%s", cause->message);
}

gboolean
mr_site_fill_folder (const char *folder, const GPtrArray *paths, MrSiteRenderFunc render,
                     gpointer data, MrExportCounts *counts, GError **error)
{
  g_autoptr (GHashTable) own = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  GHashTableIter iter;
  gpointer name;

  *counts = (MrExportCounts){ 0 };
  if (!read_list (folder, own, error) || !check_free (folder, paths, own, error))
    return FALSE;
  for (guint i = 0; i < paths->len; i++)
    g_hash_table_remove (own, paths->pdata[i]);
  /* The list comes first, so that a site that was cut short is still known for one. */
  if (!write_list (folder, paths, own, error))
    return FALSE;
  for (guint i = 0; i < paths->len; i++)
    {
      g_autofree char *path = g_build_filename (folder, paths->pdata[i], NULL);
      g_autofree char *text = render (i, data);

      if (!write_file (path, text, counts, error))
        return FALSE;
    }
  if (g_hash_table_size (own) == 0)
    return TRUE;

  g_hash_table_iter_init (&iter, own);
  while (g_hash_table_iter_next (&iter, &name, NULL))
    {
      g_autofree char *path = g_build_filename (folder, name, NULL);

      if (g_unlink (path) == 0)
        counts->removed++;
      else if (errno != ENOENT)
        return fail_io (error, path);
      g_hash_table_iter_remove (&iter);
    }
  return write_list (folder, paths, own, error);
}
