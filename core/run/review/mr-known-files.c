#include "run/review/mr-known-files.h"

#include "base/mr-error.h"
#include "run/release/mr-release.h"
#include "store/mr-object-xml.h"

#include <errno.h>
#include <glib/gstdio.h>

#define SUFFIX "-exported"
#define KEPT_SUFFIX "-replaced"
/* Each line has the tag of a folder, and then the digest of a file that was last seen there. */
#define TAG_LENGTH 8
/* Past this many lines, other folders are forgotten. */
#define MAX_KNOWN 100000

/* Returns: (transfer full). It stays the same when @repository and @folder are moved together. */
static char *
dup_tag (const char *repository, const char *folder)
{
  g_autofree char *file = g_canonicalize_filename (repository, NULL);
  g_autofree char *home = g_path_get_dirname (file);
  g_autofree char *path = folder != NULL ? g_canonicalize_filename (folder, NULL) : g_strdup ("");
  char *tag = g_compute_checksum_for_string (
      G_CHECKSUM_SHA256, path + (g_str_has_prefix (path, home) ? strlen (home) : 0), -1);

  tag[TAG_LENGTH] = '\0';
  return tag;
}

static GStrv
read_lines (const char *path)
{
  g_autofree char *text = NULL;

  return g_strsplit (g_file_get_contents (path, &text, NULL, NULL) ? text : "", "\n", -1);
}

/* Returns: (transfer full): the digests under @tag, or with "" all. */
static GHashTable *
read_known (const char *path, const char *tag)
{
  GHashTable *known = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_auto (GStrv) lines = read_lines (path);

  for (guint i = 0; lines[i] != NULL; i++)
    if (strlen (lines[i]) > TAG_LENGTH && g_str_has_prefix (lines[i], tag))
      g_hash_table_add (known, g_strdup (lines[i] + TAG_LENGTH));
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
mr_known_files_note (const char *repository, const char *folder, GHashTable *files)
{
  g_autofree char *path = g_strconcat (repository, SUFFIX, NULL);
  g_autofree char *tag = dup_tag (repository, folder);
  g_auto (GStrv) lines = read_lines (path);
  g_autoptr (GString) text = g_string_new (NULL);
  guint n_kept = g_strv_length (lines);
  GHashTableIter iter;
  gpointer file, contents;

  if (files == NULL || !g_file_test (repository, G_FILE_TEST_IS_REGULAR)
      || mr_release_is_file (repository))
    return;
  for (guint i = 0; n_kept <= MAX_KNOWN && i < n_kept; i++)
    if (*lines[i] != '\0' && !g_str_has_prefix (lines[i], tag))
      g_string_append_printf (text, "%s\n", lines[i]);
  for (g_hash_table_iter_init (&iter, files); g_hash_table_iter_next (&iter, &file, &contents);)
    {
      g_autofree char *version = digest (file, contents);

      g_string_append_printf (text, "%s%s\n", tag, version);
    }
  g_file_set_contents_full (path, text->str, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0666, NULL);
}

gboolean
mr_known_files_check (const char *repository, const MrProject *project, const char *folder,
                      GError **error)
{
  g_autofree char *path = g_strconcat (repository, SUFFIX, NULL);
  g_autofree char *tag = dup_tag (repository, folder);
  g_autoptr (GPtrArray) replaced = NULL;
  g_autoptr (GHashTable) files = NULL;
  g_autoptr (GHashTable) known = NULL;

  if (!mr_export_exists (folder)
      || (replaced = mr_export_list_replaced (project, folder))->len == 0)
    return TRUE;
  if ((files = mr_export_read_files (folder, error)) == NULL)
    return FALSE;
  known = read_known (path, tag);
  /* A folder that is new here may be a copy of another, or that one by another path. */
  if (g_hash_table_size (known) == 0)
    {
      g_hash_table_unref (known);
      known = read_known (path, "");
    }
  for (guint i = 0; i < replaced->len; i++)
    {
      const char *file = replaced->pdata[i];
      GBytes *contents = g_hash_table_lookup (files, file);
      g_autofree char *version = contents != NULL ? digest (file, contents) : NULL;

      if (version != NULL && !g_hash_table_contains (known, version))
        return mr_fail (error, MR_ERROR_CONFLICT,
                        _ ("An export would undo work in “%s”, such as “%s”, which is not as this "
                           "repository last wrote or imported it. Sync to merge it, name another "
                           "folder, or write over it with “millrace export --force”."),
                        folder, file);
    }
  return TRUE;
}

/* What cannot be read is left out, which can make a conflict but lose nothing. */
static void
recall_files (MrProject *base, GHashTable *files, GHashTable *known, gboolean layouts)
{
  GHashTableIter iter;
  gpointer file, contents;

  for (g_hash_table_iter_init (&iter, files); g_hash_table_iter_next (&iter, &file, &contents);)
    {
      gsize length;
      const char *text = g_bytes_get_data (contents, &length);
      g_autofree char *version = NULL;
      MrObjectKind kind;
      gboolean is_layout;
      MrObject *object;

      if (!mr_export_classify (file, &kind, &is_layout) || is_layout != layouts
          || !g_hash_table_contains (known, version = digest (file, contents)))
        continue;
      if (is_layout)
        mr_layout_from_xml (base, file, text, length, NULL);
      else if ((object = mr_export_parse_object (kind, file, text, length, NULL)) != NULL)
        mr_project_put (base, object);
    }
}

MrProject *
mr_known_files_recall (const char *repository, const MrProject *project, const char *folder,
                       GHashTable *files)
{
  g_autofree char *path = g_strconcat (repository, SUFFIX, NULL);
  g_autofree char *tag = dup_tag (repository, folder);
  g_autoptr (GHashTable) known = read_known (path, tag);
  MrProject *base = mr_project_new ("");
  g_autoptr (GHashTable) own = NULL;

  if (g_hash_table_size (known) == 0)
    return base;
  own = mr_project_to_files (project);
  for (int layouts = FALSE; layouts <= TRUE; layouts++)
    {
      recall_files (base, own, known, layouts);
      recall_files (base, files, known, layouts);
    }
  return base;
}

void
mr_known_files_forget (const char *repository)
{
  g_autofree char *path = g_strconcat (repository, SUFFIX, NULL);

  g_unlink (path);
}

static guint
count_lost (const char *repository, const MrProject *project, GHashTable *coming)
{
  g_autofree char *path = g_strconcat (repository, SUFFIX, NULL);
  g_autoptr (GHashTable) known = read_known (path, "");
  g_autoptr (GHashTable) files = mr_project_to_files (project);
  GHashTableIter iter;
  gpointer file, contents;
  guint count = 0;

  for (g_hash_table_iter_init (&iter, files); g_hash_table_iter_next (&iter, &file, &contents);)
    {
      GBytes *next = g_hash_table_lookup (coming, file);
      g_autofree char *version =
          next == NULL || !g_bytes_equal (next, contents) ? digest (file, contents) : NULL;

      count += version != NULL && !g_hash_table_contains (known, version);
    }
  return count;
}

/* All of the design is kept, as only a whole export can be compared and imported. */
gboolean
mr_known_files_keep (const char *repository, const MrProject *project, GHashTable *coming,
                     char **out_notice, GError **error)
{
  g_autoptr (GDateTime) now = g_date_time_new_now_local ();
  g_autofree char *name = g_date_time_format (now, "%Y%m%d-%H%M%S-XXXXXX");
  g_autofree char *parent = g_strconcat (repository, KEPT_SUFFIX, NULL);
  g_autofree char *folder = g_build_filename (parent, name, NULL);

  if (count_lost (repository, project, coming) == 0)
    return TRUE;
  if (g_mkdir_with_parents (parent, 0777) != 0 || g_mkdtemp_full (folder, 0777) == NULL)
    return mr_fail (error, MR_ERROR_IO,
                    _ ("Cannot keep the edits that were never exported in “%s”: %s. Export them to "
                       "another folder first."),
                    parent, g_strerror (errno));
  if (!mr_project_to_export (project, folder, NULL, error))
    return FALSE;
  *out_notice = g_strdup_printf (
      _ ("The import replaced edits that were never exported. The design as it was is in “%s”."),
      folder);
  return TRUE;
}
