/* A file or folder that the user picked, as a connection with its datastores. */
#include "run/inspect/mr-reverse.h"

#include <glib/gstdio.h>

#include "base/mr-names.h"
#include "drivers/mr-location.h"

static gboolean
is_database (const char *path)
{
  static const char magic[] = "SQLite format 3";
  char head[sizeof magic] = "";
  FILE *file = g_fopen (path, "rbe");
  gboolean read = file != NULL && fread (head, sizeof head, 1, file) == 1;

  if (file != NULL)
    fclose (file);
  return read && memcmp (head, magic, sizeof magic) == 0;
}

static const char *
find_connection_to (const MrProject *project, const char *technology, const char *address)
{
  const GPtrArray *connections = mr_project_list (project, MR_OBJECT_CONNECTION);

  for (guint i = 0; i < connections->len; i++)
    {
      const char *name = mr_object_get_name (connections->pdata[i]);
      g_autoptr (MrLocation) location = mr_location_new (project, name, NULL, NULL);

      if (location != NULL && g_str_equal (location->driver->technology, technology)
          && g_strcmp0 (location->address, address) == 0)
        return name;
    }
  return NULL;
}

char *
mr_reverse_dup_address (const MrProject *project, const char *path)
{
  g_autoptr (GFile) home = g_file_new_for_path (mr_project_get_folder (project));
  g_autoptr (GFile) place = g_file_new_for_path (path);
  char *relative =
      g_file_equal (home, place) ? g_strdup (".") : g_file_get_relative_path (home, place);

  return relative != NULL ? relative : g_strdup (path);
}

char *
mr_reverse_propose_name (const MrProject *project, const char *technology, const char *address)
{
  g_autofree char *base = g_filename_display_basename (address);
  g_autofree char *stem = g_strndup (base, strcspn (base, "."));

  return mr_name_make_unique (mr_project_list (project, MR_OBJECT_CONNECTION), mr_object_get_name,
                              *stem != '\0' ? stem : technology);
}

static MrConnection *
connection_new (const MrProject *project, const char *technology, const char *path)
{
  g_autofree char *address = mr_reverse_dup_address (project, path);
  g_autofree char *name = mr_reverse_propose_name (project, technology, path);
  MrConnection *connection = mr_object_new (MR_OBJECT_CONNECTION, name);

  g_hash_table_insert (connection->urls, g_strdup (MR_DEFAULT_CONTEXT),
                       g_strconcat (technology, ":", address, NULL));
  return connection;
}

MrReversal *
mr_reverse_read_path (const MrProject *project, const char *path, GCancellable *cancellable,
                      GError **error)
{
  g_autofree char *absolute = g_canonicalize_filename (path, NULL);
  gboolean plain = g_file_test (absolute, G_FILE_TEST_IS_REGULAR);
  gboolean database = plain && is_database (absolute);
  const char *technology = database ? "sqlite" : "file";
  g_autofree char *address =
      plain && !database ? g_path_get_dirname (absolute) : g_strdup (absolute);
  g_autofree char *pattern = plain && !database ? g_path_get_basename (absolute) : NULL;
  const char *name = find_connection_to (project, technology, address);
  g_autoptr (MrProject) extended = mr_project_copy (project);
  MrConnection *added = NULL;
  MrReversal *reversal;

  if (name == NULL)
    {
      added = connection_new (project, technology, address);
      name = added->object.name;
      mr_project_put (extended, added);
    }
  reversal = mr_reverse_read (extended, name, NULL, pattern, NULL, cancellable, error);
  if (reversal != NULL && added != NULL)
    reversal->connection = mr_object_ref (added);
  return reversal;
}
