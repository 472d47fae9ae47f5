#include "drivers/file/mr-folder.h"

#include "base/mr-names.h"

#include <fnmatch.h>

#define WILDCARDS "*?["

static const char *const extensions[] = { ".csv", ".tsv", ".txt" };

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
  for (gsize i = 0; i < G_N_ELEMENTS (extensions); i++)
    if (mr_path_has_extension (path, extensions[i]))
      return g_strndup (path, length_uncompressed (path) - strlen (extensions[i]));
  return NULL;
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

static gboolean
search_below (Search *search, const char *below, char **segments, GError **error)
{
  g_autofree char *path = g_build_filename (search->folder, below, NULL);
  g_autoptr (GError) cause = NULL;
  g_autoptr (GDir) dir = NULL;
  const char *name;

  if (segments[1] != NULL && (**segments == '\0' || g_str_equal (*segments, ".")))
    return search_below (search, below, segments + 1, error);

  dir = g_dir_open (path, 0, &cause);
  if (dir == NULL)
    return mr_fail (error, cause->code == G_FILE_ERROR_NOENT ? MR_ERROR_NOT_FOUND : MR_ERROR_IO,
                    _ ("%s. Check the connection’s URL and the folder’s permissions."),
                    cause->message);

  while ((name = g_dir_read_name (dir)) != NULL)
    {
      g_autofree char *relative = NULL;
      g_autofree char *entry = NULL;

      if (!entry_matches (search, segments, name))
        continue;
      relative = g_build_filename (below, name, NULL);
      entry = g_build_filename (path, name, NULL);
      if (!g_file_test (entry, G_FILE_TEST_IS_DIR))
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

/* Text files are often notes, so a pattern must ask for them: by extension, or by full name. */
static gboolean
asks_for_text (const char *pattern)
{
  return pattern != NULL
         && (strcasestr (pattern, ".txt") != NULL || strpbrk (pattern, WILDCARDS) == NULL);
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
      g_autofree char *stem = dup_stem (path);
      g_autofree char *name = NULL;
      MrDatastore *datastore;

      if (stem == NULL || !g_utf8_validate (path, -1, NULL)
          || (mr_path_has_extension (path, ".txt") && !asks_for_text (pattern)))
        continue;
      name = take_name (taken, stem, path);
      datastore = mr_datastore_new (location->connection, name);
      mr_properties_set (datastore->object.properties, "resource", path);
      g_ptr_array_add (datastores, datastore);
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

/* A glob without an extension stands for all that `reverse` lists under it. */
static GPtrArray *
find_files (const char *folder, const char *resource, const char *typed, GError **error)
{
  gboolean by_stem = strpbrk (typed, WILDCARDS) != NULL && !g_str_equal (resource, typed);
  GPtrArray *paths = find_matches (folder, by_stem ? typed : resource, by_stem, error);

  for (guint i = by_stem && paths != NULL ? paths->len : 0; i-- > 0;)
    if (!mr_path_has_extension (paths->pdata[i], ".csv")
        && !mr_path_has_extension (paths->pdata[i], ".tsv"))
      g_ptr_array_remove_index (paths, i);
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

      paths->pdata[i] = g_build_filename (folder, relative, NULL);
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
