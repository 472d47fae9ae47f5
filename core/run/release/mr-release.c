/* The file is text: a line with the format, a line with the checksum of all that follows it, and
 * then parts, each after a line with its length and name. */
#include "run/release/mr-release.h"

#include "base/mr-error.h"
#include "drivers/document/mr-xsd-source.h"
#include "km/mr-module.h"
#include "store/mr-export.h"
#include "store/mr-object-xml.h"
#include "store/mr-xml.h"

#include <errno.h>
#include <glib/gstdio.h>

#define MAGIC "millrace release "
#define FIRST_LINE MAGIC G_STRINGIFY (MR_FORMAT_VERSION) "\n"
#define HEAD FIRST_LINE "sha256 "
#define HEAD_LENGTH (sizeof HEAD - 1 + 64 + 1)
#define PART "--- "
#define BUILT_IN "built-in/"
#define SCHEMA "schema "

static void
add_part (GString *body, const char *name, const char *text)
{
  g_string_append_printf (body, PART "%" G_GSIZE_FORMAT " %s\n%s\n", strlen (text), name, text);
}

/* Returns: (transfer full): the absolute @path, as seen from @home. */
static char *
dup_relative (const char *home, const char *path)
{
  g_autofree char *folder = g_strconcat (home, g_str_has_suffix (home, "/") ? "" : "/", NULL);
  g_autofree char *parent = g_path_get_dirname (home);
  g_autofree char *rest = NULL;

  if (g_str_has_prefix (path, folder) || g_str_equal (parent, home))
    return g_strdup (path + strlen (folder));
  rest = dup_relative (parent, path);
  return g_strconcat ("../", rest, NULL);
}

/* Adds parts to @files for the schema of @datastore. They are in base64, as XML may be UTF-16. */
static gboolean
gather_schema (const char *home, const MrDatastore *datastore, GHashTable *seen, GHashTable *files,
               GError **error)
{
  const char *schema = mr_object_get (datastore, "schema");
  g_autofree char *root = schema != NULL ? g_canonicalize_filename (schema, home) : NULL;
  g_autoptr (GHashTable) sources = mr_export_files_new ();
  GHashTableIter iter;
  gpointer path, source;

  if (schema == NULL || !g_hash_table_add (seen, (char *) schema))
    return TRUE;
  if (!mr_xsd_sources_gather (root, sources, error))
    return FALSE;
  for (g_hash_table_iter_init (&iter, sources); g_hash_table_iter_next (&iter, &path, &source);)
    {
      g_autofree char *place =
          g_path_is_absolute (schema) ? g_strdup (path) : dup_relative (home, path);
      g_autofree char *escaped = g_uri_escape_string (place, "/", FALSE);
      g_autofree char *name = g_strconcat (SCHEMA, escaped, NULL);
      g_autofree char *text =
          g_base64_encode (g_bytes_get_data (source, NULL), g_bytes_get_size (source));

      mr_export_files_add (files, name, text, strlen (text));
    }
  return TRUE;
}

/* Returns: (transfer full): the files of an export, and the parts for its schemas. */
static GHashTable *
gather_files (const MrProject *content, GError **error)
{
  const GPtrArray *datastores = mr_project_list (content, MR_OBJECT_DATASTORE);
  g_autofree char *home = g_canonicalize_filename (mr_project_get_folder (content), NULL);
  g_autoptr (GHashTable) files = mr_project_to_files (content);
  g_autoptr (GHashTable) seen = g_hash_table_new (g_str_hash, g_str_equal);

  for (guint i = 0; i < datastores->len; i++)
    if (!gather_schema (home, datastores->pdata[i], seen, files, error))
      return NULL;
  return g_steal_pointer (&files);
}

static GBytes *
write_parts (GHashTable *files, const char *name, const char *version)
{
  g_autoptr (GList) paths = g_list_sort (g_hash_table_get_keys (files), (GCompareFunc) strcmp);
  g_autoptr (GPtrArray) modules = mr_module_list_built_in ();
  GString *body = g_string_new (NULL);
  g_autofree char *checksum = NULL;
  g_autofree char *head = NULL;

  add_part (body, "name", name);
  add_part (body, "version", version);
  for (GList *l = paths; l != NULL; l = l->next)
    {
      MrObjectKind kind;
      gboolean is_layout;

      if (!mr_export_classify (l->data, &kind, &is_layout) || !is_layout)
        add_part (body, l->data, g_bytes_get_data (g_hash_table_lookup (files, l->data), NULL));
    }
  for (guint i = 0; i < modules->len; i++)
    {
      const MrModule *module = modules->pdata[i];
      g_autofree char *path = g_strconcat (BUILT_IN, module->path, NULL);

      add_part (body, path, module->source);
    }
  checksum = g_compute_checksum_for_string (G_CHECKSUM_SHA256, body->str, (gssize) body->len);
  head = g_strconcat (HEAD, checksum, "\n", NULL);
  return g_string_free_to_bytes (g_string_prepend (body, head));
}

GBytes *
mr_release_freeze (const MrProject *content, const char *name, const char *version, GError **error)
{
  g_autoptr (GHashTable) files = gather_files (content, error);

  return files != NULL ? write_parts (files, name, version) : NULL;
}

gboolean
mr_release_is_file (const char *path)
{
  char start[sizeof MAGIC] = "";
  FILE *file;

  if (g_str_has_suffix (path, MR_RELEASE_SUFFIX))
    return !g_file_test (path, G_FILE_TEST_IS_DIR);
  /* Closing a repository's file here would drop the locks that SQLite holds on it. */
  if (g_str_has_suffix (path, ".millrace") || !g_file_test (path, G_FILE_TEST_IS_REGULAR)
      || (file = fopen (path, "re")) == NULL)
    return FALSE;
  start[fread (start, 1, sizeof start - 1, file)] = '\0';
  fclose (file);
  return g_str_equal (start, MAGIC);
}

char *
mr_release_dup_home (const char *path)
{
  g_autofree char *folder = mr_export_dup_home (path);

  return g_str_has_suffix (folder, G_DIR_SEPARATOR_S MR_RELEASE_FOLDER)
             ? g_path_get_dirname (folder)
             : g_steal_pointer (&folder);
}

static gpointer
fail_damaged (const char *path, GError **error)
{
  return mr_fail_null (error, MR_ERROR_DAMAGED,
                       _ ("The release “%s” is damaged or was altered, and is not used. Copy it "
                          "again byte for byte, or make a new one."),
                       path);
}

/* Returns: (transfer full): the text of @path, once its checksum is found to be right. */
static char *
read_checked (const char *path, GError **error)
{
  g_autofree char *text = NULL;
  g_autofree char *checksum = NULL;
  GStatBuf status;
  gsize length;

  if (g_stat (path, &status) != 0)
    return mr_fail_null (error, MR_ERROR_NOT_FOUND, _ ("Cannot read “%s”: %s."), path,
                         g_strerror (errno));
  if (!S_ISREG (status.st_mode) || status.st_size > (goffset) MR_RELEASE_MAX_MB << 20)
    return mr_fail_null (error, MR_ERROR_LIMIT,
                         _ ("“%s” is no release: those are plain files of up to %d MiB."), path,
                         MR_RELEASE_MAX_MB);
  if (!g_file_get_contents (path, &text, &length, error))
    return NULL;
  if (g_str_has_prefix (text, MAGIC)
      && g_ascii_strtoull (text + strlen (MAGIC), NULL, 10) > MR_FORMAT_VERSION)
    return mr_fail_null (error, MR_ERROR_DAMAGED,
                         _ ("A newer Millrace wrote the release “%s”. Upgrade Millrace to use it."),
                         path);
  if (length <= HEAD_LENGTH || strlen (text) != length || !g_str_has_prefix (text, HEAD)
      || text[HEAD_LENGTH - 1] != '\n')
    return fail_damaged (path, error);
  checksum = g_compute_checksum_for_string (G_CHECKSUM_SHA256, text + HEAD_LENGTH, -1);
  return g_str_has_prefix (text + strlen (HEAD), checksum) ? g_steal_pointer (&text)
                                                           : fail_damaged (path, error);
}

static gboolean
split_parts (char *text, GHashTable *parts)
{
  const char *end = text + strlen (text);

  while (g_str_has_prefix (text, PART))
    {
      char *name;
      guint64 length = g_ascii_strtoull (text + strlen (PART), &name, 10);
      char *line_end = strchr (name, '\n');

      if (*name != ' ' || line_end == NULL || length >= (guint64) (end - line_end - 1)
          || (length > MR_XML_MAX_SIZE && !g_str_has_prefix (name + 1, SCHEMA)))
        return FALSE;
      *line_end = '\0';
      mr_export_files_add (parts, name + 1, line_end + 1, length);
      text = line_end + length + 2;
    }
  return text == end;
}

static const char *
get_part (GHashTable *parts, const char *name)
{
  GBytes *part = g_hash_table_lookup (parts, name);

  return part != NULL ? g_bytes_get_data (part, NULL) : NULL;
}

static gboolean
thaw_modules (GHashTable *parts, MrProject *project, GError **error)
{
  GHashTableIter iter;
  gpointer name;

  for (g_hash_table_iter_init (&iter, parts); g_hash_table_iter_next (&iter, &name, NULL);)
    if (g_str_has_prefix (name, BUILT_IN)
        && !mr_module_pin (project, (char *) name + strlen (BUILT_IN), get_part (parts, name),
                           error))
      return FALSE;
  return TRUE;
}

static GHashTable *
thaw_schemas (GHashTable *parts, const char *home)
{
  GHashTable *sources = mr_export_files_new ();
  GHashTableIter iter;
  gpointer name;

  for (g_hash_table_iter_init (&iter, parts); g_hash_table_iter_next (&iter, &name, NULL);)
    {
      g_autofree char *place = g_str_has_prefix (name, SCHEMA)
                                   ? g_uri_unescape_string ((char *) name + strlen (SCHEMA), NULL)
                                   : NULL;
      gsize length = 0;
      guchar *text = place != NULL ? g_base64_decode (get_part (parts, name), &length) : NULL;

      if (text != NULL)
        g_hash_table_insert (sources, g_canonicalize_filename (place, home),
                             g_bytes_new_take (text, length));
    }
  return sources;
}

MrRelease *
mr_release_open (const char *path, GError **error)
{
  g_autofree char *text = read_checked (path, error);
  g_autofree char *home = mr_release_dup_home (path);
  g_autoptr (GHashTable) parts = mr_export_files_new ();
  g_autoptr (MrProject) project = NULL;
  MrRelease *self;

  if (text == NULL)
    return NULL;
  if (!split_parts (text + HEAD_LENGTH, parts) || get_part (parts, "name") == NULL
      || get_part (parts, "version") == NULL)
    return fail_damaged (path, error);
  if ((project = mr_project_from_files (parts, path, home, error)) == NULL
      || !thaw_modules (parts, project, error))
    return NULL;
  self = g_new (MrRelease, 1);
  *self = (MrRelease){ g_strdup (get_part (parts, "name")), g_strdup (get_part (parts, "version")),
                       g_strndup (text + strlen (HEAD), 64), g_steal_pointer (&project),
                       thaw_schemas (parts, home) };
  return self;
}

void
mr_release_free (MrRelease *self)
{
  g_free (self->name);
  g_free (self->version);
  g_free (self->checksum);
  mr_project_unref (self->project);
  g_hash_table_unref (self->schemas);
  g_free (self);
}
