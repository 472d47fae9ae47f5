#include "run/release/mr-releases.h"

#include "base/mr-error.h"
#include "base/mr-names.h"
#include "model/mr-analysis.h"
#include "run/inspect/mr-check-offline.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <sys/file.h>
#include <unistd.h>

#define MAX_VERSION 64

void
mr_release_entry_free (MrReleaseEntry *self)
{
  g_free (self->name);
  g_free (self->version);
  g_free (self->path);
  g_free (self->checksum);
  g_free (self->error);
  g_free (self);
}

/* Without a @version, of the current one. */
static char *
dup_path (const char *home, const char *name, const char *version)
{
  g_autofree char *stem = g_uri_escape_string (name, " ", TRUE);

  return g_strconcat (home, "/" MR_RELEASE_FOLDER "/", stem, version != NULL ? "@" : "",
                      version != NULL ? version : "", MR_RELEASE_SUFFIX, NULL);
}

static MrReleaseEntry *
entry_new (const char *home, const char *name, const char *version)
{
  MrReleaseEntry *self = g_new (MrReleaseEntry, 1);
  g_autofree char *current_path = dup_path (home, name, NULL);
  g_autoptr (MrRelease) current = mr_release_open (current_path, NULL);
  g_autoptr (MrRelease) release = NULL;
  g_autoptr (GError) error = NULL;

  *self = (MrReleaseEntry){ g_strdup (name), g_strdup (version), dup_path (home, name, version) };
  release = mr_release_open (self->path, &error);
  if (release == NULL)
    self->error = g_strdup (error->message);
  else if (!g_str_equal (release->name, name) || !g_str_equal (release->version, version))
    self->error =
        g_strdup_printf (_ ("“%s” holds version %s of “%s”. Give the file its name back."),
                         self->path, release->version, release->name);
  else
    self->checksum = g_strdup (release->checksum);
  self->is_current = current != NULL && g_str_equal (current->version, version)
                     && (self->checksum == NULL || g_str_equal (self->checksum, current->checksum));
  return self;
}

static int
compare_entries (gconstpointer a, gconstpointer b)
{
  const MrReleaseEntry *first = *(MrReleaseEntry *const *) a,
                       *second = *(MrReleaseEntry *const *) b;
  int order = strcmp (first->name, second->name);

  return order != 0 ? order : strverscmp (first->version, second->version);
}

static gboolean
is_named (gconstpointer entry, gconstpointer name)
{
  return g_str_equal (((const MrReleaseEntry *) entry)->name, name);
}

GPtrArray *
mr_releases_list (const char *home, const char *name)
{
  GPtrArray *entries = g_ptr_array_new_with_free_func ((GDestroyNotify) mr_release_entry_free);
  g_autofree char *folder = g_build_filename (home, MR_RELEASE_FOLDER, NULL);
  g_autoptr (GDir) dir = g_dir_open (folder, 0, NULL);
  const char *file;

  while (dir != NULL && (file = g_dir_read_name (dir)) != NULL)
    {
      const char *at =
          g_str_has_suffix (file, MR_RELEASE_SUFFIX) && g_utf8_validate (file, -1, NULL)
              ? strchr (file, '@')
              : NULL;
      g_autofree char *own = at != NULL ? g_uri_unescape_segment (file, at, NULL) : NULL;
      g_autofree char *version =
          at != NULL ? g_strndup (at + 1, strlen (at + 1) - strlen (MR_RELEASE_SUFFIX)) : NULL;

      if (own != NULL && (name == NULL || mr_name_equal (own, name)))
        g_ptr_array_add (entries, entry_new (home, own, version));
    }
  /* Two mappings may differ only in letter case. */
  if (name != NULL && g_ptr_array_find_with_equal_func (entries, name, is_named, NULL))
    for (guint i = entries->len; i-- > 0;)
      if (!is_named (entries->pdata[i], name))
        g_ptr_array_remove_index (entries, i);
  g_ptr_array_sort (entries, compare_entries);
  return entries;
}

/* A reader sees the old file or the new one, also after a crash. */
static gboolean
write_file (const char *path, const char *text, gsize length, GError **error)
{
  return g_file_set_contents_full (path, text, (gssize) length,
                                   G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE,
                                   0666, error);
}

/* This file marks a release that was held or rolled back from, which nobody would go back to. */
static char *
dup_skip_path (const MrReleaseEntry *entry)
{
  return g_strconcat (entry->path, "-skip", NULL);
}

static gboolean
is_skipped (const MrReleaseEntry *entry)
{
  g_autofree char *path = dup_skip_path (entry);

  return g_file_test (path, G_FILE_TEST_EXISTS);
}

static gboolean
set_skipped (const MrReleaseEntry *entry, gboolean skipped, GError **error)
{
  g_autofree char *path = dup_skip_path (entry);

  if (skipped)
    return write_file (path, "", 0, error);
  return g_unlink (path) == 0 || errno == ENOENT
         || mr_fail (error, MR_ERROR_IO, _ ("Cannot use “%s”: %s."), path, g_strerror (errno));
}

static gboolean
make_current (const char *home, MrReleaseEntry *entry, GError **error)
{
  g_autofree char *path = dup_path (home, entry->name, NULL);
  g_autofree char *text = NULL;
  gsize length;

  if (entry->error != NULL)
    return mr_fail (error, MR_ERROR_DAMAGED, "%s", entry->error);
  if (!entry->is_current)
    entry->is_current = g_file_get_contents (entry->path, &text, &length, error)
                        && write_file (path, text, length, error);
  return entry->is_current && set_skipped (entry, FALSE, error);
}

static gboolean
is_frozen_in (const char *home, const MrProject *content, const char *name, const char *version)
{
  g_autofree char *path = dup_path (home, name, version);
  g_autoptr (GBytes) bytes = mr_release_freeze (content, name, version, NULL);
  g_autoptr (GMappedFile) file = g_mapped_file_new (path, FALSE, NULL);
  g_autoptr (GBytes) there = file != NULL ? g_mapped_file_get_bytes (file) : NULL;

  return there != NULL && bytes != NULL && g_bytes_equal (there, bytes);
}

/* Returns: (transfer full): a version that sorts after all others, unless the last has @content. */
static char *
choose_version (const char *home, const MrProject *content, const char *name)
{
  g_autoptr (GPtrArray) entries = mr_releases_list (home, name);
  const char *last =
      entries->len > 0 ? ((MrReleaseEntry *) entries->pdata[entries->len - 1])->version : "0";
  const char *digits = last + strlen (last);

  if (is_frozen_in (home, content, name, last))
    return g_strdup (last);
  while (digits > last && g_ascii_isdigit (digits[-1]))
    digits--;
  return g_strdup_printf ("%.*s%0*" G_GUINT64_FORMAT, (int) (digits - last), last,
                          (int) strlen (digits), g_ascii_strtoull (digits, NULL, 10) + 1);
}

static gboolean
check_version (const char *version, GError **error)
{
  return version == NULL
         || (*version != '\0' && strlen (version) <= MAX_VERSION
             && version[strspn (version, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._+-")] == '\0')
         || mr_fail (
             error, MR_ERROR_USAGE,
             _ ("“%s” cannot be a version. Use up to %d letters, digits and the signs ._+-"),
             version, MAX_VERSION);
}

static gboolean
check_content (const MrProject *content, const char *name, GError **error)
{
  g_autoptr (GPtrArray) problems = mr_check_offline (content, NULL, NULL, error);

  for (guint i = 0; problems != NULL && i < problems->len; i++)
    if (!((MrProblem *) problems->pdata[i])->warning)
      {
        g_autofree char *text = mr_problem_to_string (problems->pdata[i]);

        return mr_fail (error, MR_ERROR_INVALID, _ ("“%s” was not released. %s"), name, text);
      }
  return problems != NULL;
}

static MrReleaseEntry *
store (const char *home, const MrProject *content, const char *name, const char *wanted,
       GError **error)
{
  g_autofree char *version =
      wanted != NULL ? g_strdup (wanted) : choose_version (home, content, name);
  g_autofree char *path = dup_path (home, name, version);
  g_autoptr (GBytes) bytes = mr_release_freeze (content, name, version, error);

  if (bytes == NULL)
    return NULL;
  if (!g_file_test (path, G_FILE_TEST_EXISTS))
    return write_file (path, g_bytes_get_data (bytes, NULL), g_bytes_get_size (bytes), error)
               ? entry_new (home, name, version)
               : NULL;
  if (!is_frozen_in (home, content, name, version))
    return mr_fail_null (error, MR_ERROR_EXISTS,
                         _ ("“%s” has a different release %s already, and a release never changes. "
                            "Choose another version."),
                         name, version);
  return entry_new (home, name, version);
}

MrReleaseEntry *
mr_releases_add (const MrProject *project, const char *name, const char *version, gboolean hold,
                 GError **error)
{
  const char *home = mr_project_get_folder (project);
  g_autofree char *folder = g_build_filename (home, MR_RELEASE_FOLDER, NULL);
  g_autofree char *spelled = NULL;
  g_autoptr (MrProject) content =
      check_version (version, error) ? mr_release_gather (project, name, &spelled, error) : NULL;
  g_autoptr (MrReleaseEntry) entry = NULL;
  gboolean done;
  int lock;

  if (content == NULL || !check_content (content, spelled, error))
    return NULL;
  if (g_mkdir_with_parents (folder, 0777) != 0 || (lock = open (folder, O_RDONLY | O_CLOEXEC)) < 0)
    return mr_fail_null (error, MR_ERROR_IO, _ ("Cannot use “%s”: %s."), folder,
                         g_strerror (errno));
  /* Two who release at once must not take one number. */
  flock (lock, LOCK_EX);
  entry = store (home, content, spelled, version, error);
  done = entry != NULL
         && (hold ? entry->is_current || set_skipped (entry, TRUE, error)
                  : make_current (home, entry, error));
  close (lock);
  return done ? g_steal_pointer (&entry) : NULL;
}

MrReleaseEntry *
mr_releases_switch (const char *home, const char *name, const char *version, GError **error)
{
  g_autoptr (GPtrArray) entries = mr_releases_list (home, name);
  const MrReleaseEntry *left = NULL;

  for (guint i = entries->len; i-- > 0;)
    {
      MrReleaseEntry *entry = entries->pdata[i];

      if (version != NULL ? g_str_equal (entry->version, version)
                          : left != NULL && !is_skipped (entry))
        return make_current (home, entry, error)
                       && (left == NULL || set_skipped (left, TRUE, error))
                   ? g_ptr_array_steal_index (entries, i)
                   : NULL;
      if (entry->is_current)
        left = entry;
    }
  if (version != NULL)
    return mr_fail_null (error, MR_ERROR_NOT_FOUND,
                         _ ("“%s” has no release %s. “millrace releases” lists them."), name,
                         version);
  return mr_fail_null (
      error, MR_ERROR_NOT_FOUND,
      _ ("“%s” has no release before its current one. “millrace releases” lists them."), name);
}
