#include "drivers/file/mr-folder.h"

#include "base/mr-names.h"
#include "drivers/file/mr-file-format.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>

#define WILDCARDS "*?["

G_DEFINE_AUTOPTR_CLEANUP_FUNC (DIR, closedir)

static gboolean
ends_with (const char *text, gsize length, const char *suffix)
{
  gsize n = strlen (suffix);

  return length > n && g_ascii_strncasecmp (text + length - n, suffix, n) == 0;
}

gboolean
mr_path_is_compressed (const char *path)
{
  return ends_with (path, strlen (path), ".gz");
}

static gsize
length_uncompressed (const char *path)
{
  return strlen (path) - (mr_path_is_compressed (path) ? strlen (".gz") : 0);
}

gboolean
mr_path_has_extension (const char *path, const char *extension)
{
  return ends_with (path, length_uncompressed (path), extension);
}

/* Returns: (transfer full) (nullable): @path without its extension, if that is a known one. */
static char *
dup_stem (const char *path)
{
  const MrFileFormat *format = mr_file_format_for_path (path);

  return format != NULL ? g_strndup (path, length_uncompressed (path) - strlen (format->extension))
                        : NULL;
}

static gboolean
name_matches (const char *pattern, const char *name)
{
  return g_str_equal (pattern, name) || fnmatch (pattern, name, FNM_CASEFOLD) == 0;
}

typedef struct
{
  const char *folder;
  gboolean by_stem; /* a file also matches by its name without the extension */
  GPtrArray *found; /* paths from the folder */
} Search;

static gboolean
entry_matches (const Search *search, char **segments, const char *name)
{
  g_autofree char *stem = search->by_stem && segments[1] == NULL ? dup_stem (name) : NULL;

  /* Office programs keep a lock file named ~$NAME beside an open document. */
  if (*name == '.' || g_str_has_prefix (name, "~$"))
    return FALSE;
  return name_matches (*segments, name) || (stem != NULL && name_matches (*segments, stem));
}

/* Most file systems say so in the listing, which saves a call for each of many files. */
static gboolean
is_folder (const char *parent, const struct dirent *entry)
{
  g_autofree char *path = NULL;

  if (entry->d_type == DT_REG)
    return FALSE;
  path = g_build_filename (parent, entry->d_name, NULL);
  return g_file_test (path, G_FILE_TEST_IS_DIR);
}

static gboolean
search_below (Search *search, const char *below, char **segments, GError **error)
{
  g_autofree char *path = g_build_filename (search->folder, below, NULL);
  g_autoptr (DIR) dir = NULL;
  const struct dirent *entry;

  if (segments[1] != NULL && (**segments == '\0' || g_str_equal (*segments, ".")))
    return search_below (search, below, segments + 1, error);

  dir = opendir (path);
  if (dir == NULL)
    {
      int code = errno;

      return mr_fail (error, code == ENOENT ? MR_ERROR_NOT_FOUND : MR_ERROR_IO,
                      _ ("Cannot open the folder “%s”: %s. Check the connection’s URL and the "
                         "folder’s permissions."),
                      path, g_strerror (code));
    }

  while ((entry = readdir (dir)) != NULL)
    {
      g_autofree char *relative = NULL;

      if (!entry_matches (search, segments, entry->d_name))
        continue;
      relative = g_strconcat (below, *below != '\0' ? "/" : "", entry->d_name, NULL);
      if (!is_folder (path, entry))
        {
          if (segments[1] == NULL)
            g_ptr_array_add (search->found, g_steal_pointer (&relative));
        }
      else if (segments[1] != NULL && !search_below (search, relative, segments + 1, error))
        return FALSE;
    }
  return TRUE;
}

static int
compare_paths (gconstpointer a, gconstpointer b)
{
  return strcmp (*(char *const *) a, *(char *const *) b);
}

static GPtrArray *
find_matches (const char *folder, const char *pattern, gboolean by_stem, GError **error)
{
  g_auto (GStrv) segments = g_strsplit (pattern, "/", -1);
  g_autoptr (GPtrArray) found = g_ptr_array_new_with_free_func (g_free);
  Search search = { folder, by_stem, found };

  if (*segments != NULL && !search_below (&search, "", segments, error))
    return NULL;
  g_ptr_array_sort (found, compare_paths);
  return g_steal_pointer (&found);
}

/* A pattern asks for a format by its extension, or by the full name of a file. */
static gboolean
is_listed (const MrFileFormat *format, const char *pattern)
{
  return !format->on_request
         || (pattern != NULL
             && (strcasestr (pattern, format->extension) != NULL
                 || strpbrk (pattern, WILDCARDS) == NULL));
}

/* Returns: (transfer full): a name for the file, which is added to the set @taken. */
static char *
take_name (GHashTable *taken, const char *stem, const char *path)
{
  char *name = g_strdelimit (g_strdup (stem), "/", '_');

  for (guint attempt = 1; !g_hash_table_add (taken, g_utf8_casefold (name, -1)); attempt++)
    {
      g_free (name);
      name = attempt == 1 ? g_strdup (path) : g_strdup_printf ("%s_%u", path, attempt);
      g_strdelimit (name, "/.", '_');
    }
  return name;
}

/* A file that cannot be opened is listed whole, so that describing it gives the reason. */
static void
list_file (const MrLocation *location, const char *path, GHashTable *taken, GPtrArray *datastores)
{
  const MrFileFormat *format = mr_file_format_for_path (path);
  g_autofree char *stem = dup_stem (path);
  g_autofree char *absolute = g_build_filename (location->address, path, NULL);
  g_auto (GStrv) tables = format->list_tables != NULL ? format->list_tables (absolute, NULL) : NULL;

  for (guint i = 0; i < (tables != NULL ? g_strv_length (tables) : 1); i++)
    {
      const char *table = tables != NULL ? tables[i] : NULL;
      g_autofree char *base = g_strjoin ("_", stem, table, NULL);
      g_autofree char *name = take_name (taken, base, path);
      MrDatastore *datastore = mr_datastore_new (location->connection, name);

      mr_properties_set (datastore->object.properties, "resource", path);
      mr_properties_set (datastore->object.properties, "path", table);
      g_ptr_array_add (datastores, datastore);
    }
}

GPtrArray *
mr_folder_list (const MrLocation *location, const char *pattern, GError **error)
{
  g_autoptr (GPtrArray) paths =
      find_matches (location->address, pattern != NULL ? pattern : "*", TRUE, error);
  g_autoptr (GHashTable) taken = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  GPtrArray *datastores;

  if (paths == NULL)
    return NULL;

  datastores = g_ptr_array_new_with_free_func (mr_object_unref);
  for (guint i = 0; i < paths->len; i++)
    {
      const char *path = paths->pdata[i];
      const MrFileFormat *format = mr_file_format_for_path (path);

      if (format != NULL && is_listed (format, pattern) && g_utf8_validate (path, -1, NULL))
        list_file (location, path, taken, datastores);
    }
  return datastores;
}

/* Returns: (transfer full) (nullable): the resource of @datastore, with an extension. */
static char *
dup_resource (const char *folder, const MrDatastore *datastore, GError **error)
{
  const char *resource = mr_datastore_get_resource (datastore);
  gboolean chosen = mr_properties_is_set (datastore->object.properties, "resource");
  g_auto (GStrv) segments = g_strsplit (resource, "/", -1);
  g_autofree char *base = g_path_get_basename (resource);
  g_autofree char *stem = dup_stem (resource);

  if (g_path_is_absolute (resource) || g_strv_contains ((const char *const *) segments, ".."))
    return mr_fail_null (error, MR_ERROR_INVALID,
                         _ ("The file “%s” of datastore “%s” lies outside the folder “%s”. Make a "
                            "connection to its own folder."),
                         resource, datastore->object.name, folder);
  if (stem != NULL || (chosen && strchr (base, '.') != NULL))
    return g_strdup (resource);
  return g_strconcat (resource, ".csv", NULL);
}

/* A name such as "sales [2024].csv" is no pattern if there is such a file. */
static gboolean
is_pattern (const char *resource, const char *path)
{
  return strpbrk (resource, WILDCARDS) != NULL && !g_file_test (path, G_FILE_TEST_EXISTS);
}

static gpointer
fail_missing (const char *folder, const char *resource, const MrDatastore *datastore,
              GError **error)
{
  g_autofree char *path = g_build_filename (folder, resource, NULL);
  g_autoptr (GPtrArray) present = find_matches (folder, "*", FALSE, NULL);
  g_autofree char *hint =
      present != NULL ? mr_name_suggest (present, NULL, resource) : g_strdup ("");

  if (is_pattern (resource, path))
    return mr_fail_null (error, MR_ERROR_NOT_FOUND,
                         _ ("No file matches “%s”, the resource of datastore “%s”. Put the files "
                            "there, or set another resource."),
                         path, datastore->object.name);
  return mr_fail_null (error, MR_ERROR_NOT_FOUND,
                       _ ("The file “%s” of datastore “%s” does not exist. Put it there, or set "
                          "another resource.%s"),
                       path, datastore->object.name, hint);
}

/* A glob without an extension stands for the files that `reverse` lists under it: those of the
 * first format, and of any that is written in the same way. */
static GPtrArray *
find_files (const char *folder, const char *resource, const char *typed, GError **error)
{
  gboolean by_stem = strpbrk (typed, WILDCARDS) != NULL && !g_str_equal (resource, typed);
  GPtrArray *paths = find_matches (folder, by_stem ? typed : resource, by_stem, error);
  const MrFileFormat *first = NULL;

  for (guint i = 0; by_stem && paths != NULL && i < paths->len; i++)
    {
      const MrFileFormat *format = mr_file_format_for_path (paths->pdata[i]);

      if (format != NULL && !format->on_request && (first == NULL || format < first))
        first = format;
    }
  for (guint i = by_stem && paths != NULL ? paths->len : 0; i-- > 0;)
    {
      const MrFileFormat *format = mr_file_format_for_path (paths->pdata[i]);

      if (first == NULL || format == NULL || format->on_request
          || format->new_writer != first->new_writer || format->document != first->document)
        g_ptr_array_remove_index (paths, i);
    }
  return paths;
}

GPtrArray *
mr_folder_find_sources (const char *folder, const MrDatastore *datastore, GError **error)
{
  g_autofree char *resource = dup_resource (folder, datastore, error);
  g_autofree char *path = NULL;
  g_autoptr (GPtrArray) paths = NULL;

  if (resource == NULL)
    return NULL;

  path = g_build_filename (folder, resource, NULL);
  if (g_file_test (path, G_FILE_TEST_EXISTS))
    {
      paths = g_ptr_array_new_with_free_func (g_free);
      g_ptr_array_add (paths, g_steal_pointer (&path));
      return g_steal_pointer (&paths);
    }

  /* This also finds a plain name in another letter case, where only one file has it. */
  paths = g_file_test (folder, G_FILE_TEST_EXISTS)
              ? find_files (folder, resource, mr_datastore_get_resource (datastore), error)
              : g_ptr_array_new ();
  if (paths == NULL)
    return NULL;
  if (paths->len == 0 || (paths->len > 1 && !is_pattern (resource, path)))
    return fail_missing (folder, resource, datastore, error);

  for (guint i = 0; i < paths->len; i++)
    {
      g_autofree char *relative = paths->pdata[i];

      paths->pdata[i] =
          g_strconcat (folder, g_str_has_suffix (folder, "/") ? "" : "/", relative, NULL);
    }
  return g_steal_pointer (&paths);
}

char *
mr_folder_find_target (const char *folder, const MrDatastore *datastore, GError **error)
{
  g_autofree char *resource = dup_resource (folder, datastore, error);
  g_autofree char *path = NULL;
  g_autoptr (GPtrArray) existing = NULL;

  if (resource == NULL)
    return NULL;

  path = g_build_filename (folder, resource, NULL);
  if (is_pattern (resource, path))
    return mr_fail_null (
        error, MR_ERROR_REFUSED,
        _ ("Cannot write datastore “%s”: its resource “%s” is a pattern. Set it to "
           "the name of one file."),
        datastore->object.name, resource);

  existing = mr_folder_find_sources (folder, datastore, NULL);
  return existing != NULL ? g_ptr_array_steal_index (existing, 0) : g_steal_pointer (&path);
}
