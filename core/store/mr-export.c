#include "store/mr-export.h"

#include "store/mr-object-xml.h"
#include "store/mr-xml.h"

#include <errno.h>
#include <glib/gstdio.h>

#define SUFFIX ".xml"
#define MAX_STEM 200
/* Layouts are kept as if they were two more kinds, after the objects that they place. */
#define LAYOUT MR_N_OBJECT_KINDS
#define WORKFLOW_LAYOUT (LAYOUT + 1)

static const char *
get_element (guint kind)
{
  return kind == LAYOUT            ? "layout"
         : kind == WORKFLOW_LAYOUT ? "workflow-layout"
                                   : mr_object_kind_get_name (kind);
}

static MrObjectKind
get_object_kind (guint kind)
{
  return kind == LAYOUT ? MR_OBJECT_MAPPING : kind == WORKFLOW_LAYOUT ? MR_OBJECT_WORKFLOW : kind;
}

static char *
dup_kind_folder (const char *folder, guint kind)
{
  return g_strdup_printf ("%s/%ss", folder, get_element (kind));
}

static gboolean
fail_io (GError **error, const char *path, const char *cause)
{
  return mr_fail (error, MR_ERROR_IO, _ ("Cannot use “%s”: %s."), path, cause);
}

static int
compare_strings (gconstpointer a, gconstpointer b)
{
  return strcmp (*(char *const *) a, *(char *const *) b);
}

/* Returns: (transfer full): the sorted names in @folder that end in @suffix, hidden ones aside. A
 * folder that is missing has none, as git keeps no empty folders. */
static GPtrArray *
list_files (const char *folder, const char *suffix, GError **error)
{
  g_autoptr (GError) cause = NULL;
  g_autoptr (GDir) dir = g_dir_open (folder, 0, &cause);
  GPtrArray *names;
  const char *name;

  if (dir == NULL && !g_error_matches (cause, G_FILE_ERROR, G_FILE_ERROR_NOENT))
    return mr_fail_null (error, MR_ERROR_IO, "%s", cause->message);

  names = g_ptr_array_new_with_free_func (g_free);
  while (dir != NULL && (name = g_dir_read_name (dir)) != NULL)
    if (*name != '.' && g_str_has_suffix (name, suffix))
      g_ptr_array_add (names, g_strdup (name));
  g_ptr_array_sort (names, compare_strings);
  return names;
}

static char *
read_file (const char *path, gsize *out_length, GError **error)
{
  g_autoptr (GError) cause = NULL;
  char *text = NULL;
  GStatBuf status;

  if (g_stat (path, &status) == 0
      && (!S_ISREG (status.st_mode) || status.st_size > MR_XML_MAX_SIZE))
    return mr_fail_null (error, MR_ERROR_LIMIT,
                         _ ("“%s” is not a plain file of up to %d MiB. Move it out of the export."),
                         path, MR_XML_MAX_SIZE >> 20);
  if (!g_file_get_contents (path, &text, out_length, &cause))
    return mr_fail_null (error, MR_ERROR_IO, "%s", cause->message);
  return text;
}

static MrXmlTree *
parse_file (const char *path, GError **error)
{
  gsize length = 0;
  g_autofree char *text = read_file (path, &length, error);

  return text != NULL ? mr_xml_tree_parse (path, text, length, error) : NULL;
}

static gboolean
check_root (const MrXmlTree *document, GError **error)
{
  const MrElement *root =
      document != NULL ? mr_xml_tree_get_root (document, "millrace", error) : NULL;
  const char *version = root != NULL ? mr_element_require (root, "version", error) : NULL;
  guint64 number = 0;

  if (version == NULL)
    return FALSE;
  if (!g_ascii_string_to_unsigned (version, 10, 1, G_MAXUINT64, &number, NULL))
    return mr_element_fail (root, error, _ ("“%s” must be a whole number."), "version");
  if (number > MR_FORMAT_VERSION)
    return mr_element_fail (
        root, error,
        _ ("A newer Millrace wrote this export, in format %s. Upgrade Millrace to use it."),
        version);
  return mr_element_check (root, MR_HOLDS_NOTHING, MR_ATTRIBUTES ("version"), error);
}

gboolean
mr_export_classify (const char *path, MrObjectKind *out_kind, gboolean *out_is_layout)
{
  const char *file = strchr (path, '/');

  if (file == NULL || file[1] == '.' || strchr (file + 1, '/') != NULL
      || !g_str_has_suffix (file, SUFFIX))
    return FALSE;
  for (guint kind = 0; kind <= WORKFLOW_LAYOUT; kind++)
    if (g_str_has_prefix (path, get_element (kind))
        && path + strlen (get_element (kind)) + 1 == file && file[-1] == 's')
      {
        *out_is_layout = kind >= LAYOUT;
        *out_kind = get_object_kind (kind);
        return TRUE;
      }
  return FALSE;
}

gpointer
mr_export_parse_object (MrObjectKind kind, const char *path, const char *text, gsize length,
                        GError **error)
{
  g_autofree char *file = g_path_get_basename (path);
  g_autofree char *name = g_uri_unescape_segment (file, strrchr (file, '.'), NULL);

  return mr_object_from_xml (kind, name != NULL ? name : "", path, text, length, error);
}

static gboolean
read_object_file (MrProject *project, const char *origin, const char *file, GBytes *contents,
                  gboolean layouts, GError **error)
{
  g_autofree char *path = NULL;
  g_autoptr (MrObject) object = NULL;
  gsize length;
  const char *text = g_bytes_get_data (contents, &length);
  MrObjectKind kind;
  gboolean is_layout;

  if (!mr_export_classify (file, &kind, &is_layout) || is_layout != layouts)
    return TRUE;
  path = g_build_filename (origin, file, NULL);
  if (is_layout)
    return mr_layout_from_xml (project, path, text, length, error);

  object = mr_export_parse_object (kind, path, text, length, error);
  if (object == NULL)
    return FALSE;
  if (mr_project_get (project, kind, object->name) != NULL)
    return mr_fail (error, MR_ERROR_DAMAGED,
                    _ ("%s: Another file holds the %s “%s” too. Rename or remove one."), path,
                    get_element (kind), object->name);
  mr_project_put (project, g_steal_pointer (&object));
  return TRUE;
}

GHashTable *
mr_export_files_new (void)
{
  return g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) g_bytes_unref);
}

void
mr_export_files_add (GHashTable *files, const char *path, const char *text, gsize length)
{
  g_hash_table_insert (
      files, g_strdup (path),
      g_bytes_new_take (g_string_free (g_string_new_len (text, (gssize) length), FALSE), length));
}

static gboolean
add_file (GHashTable *files, const char *folder, const char *file, GError **error)
{
  g_autofree char *path = g_build_filename (folder, file, NULL);
  gsize length = 0;
  char *text = read_file (path, &length, error);

  if (text != NULL)
    g_hash_table_insert (files, g_strdup (file), g_bytes_new_take (text, length));
  return text != NULL;
}

GHashTable *
mr_export_read_files (const char *folder, GError **error)
{
  g_autoptr (GHashTable) files = mr_export_files_new ();

  if (!mr_export_exists (folder))
    return g_steal_pointer (&files);
  if (!add_file (files, folder, MR_EXPORT_ROOT_FILE, error))
    return NULL;
  for (guint kind = 0; kind <= WORKFLOW_LAYOUT; kind++)
    {
      g_autofree char *path = dup_kind_folder (folder, kind);
      g_autoptr (GPtrArray) names = list_files (path, SUFFIX, error);

      if (names == NULL)
        return NULL;
      for (guint i = 0; i < names->len; i++)
        {
          g_autofree char *file = g_strconcat (get_element (kind), "s/", names->pdata[i], NULL);

          if (!add_file (files, folder, file, error))
            return NULL;
        }
    }
  return g_steal_pointer (&files);
}

MrProject *
mr_project_from_files (GHashTable *files, const char *origin, const char *home, GError **error)
{
  g_autofree char *root = g_build_filename (origin, MR_EXPORT_ROOT_FILE, NULL);
  GBytes *contents = g_hash_table_lookup (files, MR_EXPORT_ROOT_FILE);
  g_autoptr (MrProject) project = mr_project_new (home);
  g_autoptr (MrXmlTree) document = NULL;
  g_autoptr (GList) paths = g_list_sort (g_hash_table_get_keys (files), (GCompareFunc) strcmp);

  if (contents == NULL)
    return mr_fail_null (
        error, MR_ERROR_NOT_FOUND,
        _ ("“%s” is not an export: there is no “%s”. Name a folder that “millrace export” wrote."),
        origin, root);
  document = mr_xml_tree_parse (root, g_bytes_get_data (contents, NULL),
                                g_bytes_get_size (contents), error);
  if (!check_root (document, error))
    return NULL;

  for (int layouts = FALSE; layouts <= TRUE; layouts++)
    for (GList *l = paths; l != NULL; l = l->next)
      if (!read_object_file (project, origin, l->data, g_hash_table_lookup (files, l->data),
                             layouts, error))
        return NULL;
  return g_steal_pointer (&project);
}

char *
mr_export_dup_home (const char *folder)
{
  g_autofree char *absolute = g_canonicalize_filename (folder, NULL);

  return g_path_get_dirname (absolute);
}

MrProject *
mr_project_from_export (const char *folder, GError **error)
{
  g_autoptr (GHashTable) files = mr_export_read_files (folder, error);
  g_autofree char *home = mr_export_dup_home (folder);

  return files != NULL ? mr_project_from_files (files, folder, home, error) : NULL;
}

/* What file systems that ignore case and accents' spelling make of @name. */
static char *
dup_loose_name (const char *name)
{
  g_autofree char *folded = g_utf8_casefold (name, -1);

  return g_utf8_normalize (folded, -1, G_NORMALIZE_DEFAULT);
}

/* A name that is too long, or @clashes with another, is told apart by its hash. */
static char *
dup_file_name (const char *name, gboolean clashes)
{
  GString *file = g_string_new (NULL);
  const char *p = name;

  for (; *p != '\0' && (file->len < MAX_STEM || (*p & 0xC0) == 0x80); p++)
    if (strchr ("/\\:*?\"<>|%~", *p) != NULL || (p == name && *p == '.'))
      g_string_append_printf (file, "%%%02X", *p);
    else
      g_string_append_c (file, *p);

  if (clashes || *p != '\0')
    {
      g_autofree char *hash = g_compute_checksum_for_string (G_CHECKSUM_SHA256, name, -1);

      g_string_append_printf (file, "~%.12s", hash);
    }
  return g_string_free (g_string_append (file, SUFFIX), FALSE);
}

/* Returns: (transfer full): file name -> contents. */
static GHashTable *
render_kind (const MrProject *project, guint kind)
{
  const GPtrArray *objects = mr_project_list (project, get_object_kind (kind));
  GHashTable *files = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  g_autoptr (GHashTable) clashes = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);

  for (guint i = 0; i < objects->len; i++)
    {
      char *loose = dup_loose_name (mr_object_get_name (objects->pdata[i]));

      g_hash_table_insert (clashes, loose,
                           GINT_TO_POINTER (g_hash_table_contains (clashes, loose)));
    }
  for (guint i = 0; i < objects->len; i++)
    {
      const MrObject *object = objects->pdata[i];
      g_autofree char *loose = dup_loose_name (object->name);
      char *text = kind >= LAYOUT ? mr_object_layout_to_xml (object) : mr_object_to_xml (object);

      if (text != NULL)
        g_hash_table_insert (
            files, dup_file_name (object->name, g_hash_table_lookup (clashes, loose) != NULL),
            text);
    }
  return files;
}

static GString *
render_root (void)
{
  GString *root = mr_xml_new ();

  g_string_append_printf (root, "<millrace version=\"%d\"/>\n", MR_FORMAT_VERSION);
  return root;
}

GHashTable *
mr_project_to_files (const MrProject *project)
{
  GHashTable *files = mr_export_files_new ();
  g_autoptr (GString) root = render_root ();

  mr_export_files_add (files, MR_EXPORT_ROOT_FILE, root->str, root->len);
  for (guint kind = 0; kind <= WORKFLOW_LAYOUT; kind++)
    {
      g_autoptr (GHashTable) rendered = render_kind (project, kind);
      GHashTableIter iter;
      gpointer name, text;

      for (g_hash_table_iter_init (&iter, rendered); g_hash_table_iter_next (&iter, &name, &text);)
        {
          g_autofree char *path = g_strconcat (get_element (kind), "s/", name, NULL);

          mr_export_files_add (files, path, text, strlen (text));
        }
    }
  return files;
}

static gboolean
write_file (const char *folder, const char *name, const char *text, MrExportCounts *counts,
            GError **error)
{
  g_autofree char *path = g_build_filename (folder, name, NULL);
  gsize length = 0;
  g_autofree char *old = read_file (path, &length, NULL);
  g_autoptr (GError) cause = NULL;

  if (old != NULL && length == strlen (text) && g_str_equal (old, text))
    {
      counts->unchanged++;
      return TRUE;
    }
  if (g_mkdir_with_parents (folder, 0777) != 0)
    return fail_io (error, folder, g_strerror (errno));
  if (!g_file_set_contents (path, text, -1, &cause))
    return mr_fail (error, MR_ERROR_IO, "%s", cause->message);
  counts->written++;
  return TRUE;
}

static gboolean
is_own_file (const char *path, guint kind)
{
  g_autoptr (MrXmlTree) document = NULL;
  gsize length = 0;

  /* A module may be half typed, so it need not parse. */
  if (kind == MR_OBJECT_MODULE)
    {
      g_autofree char *text = read_file (path, &length, NULL);

      return text != NULL && strstr (text, "<module") != NULL;
    }
  document = parse_file (path, NULL);
  return document != NULL && mr_xml_tree_get_root (document, get_element (kind), NULL) != NULL;
}

static gboolean
write_kind (const MrProject *project, guint kind, const char *export, MrExportCounts *counts,
            GError **error)
{
  g_autofree char *folder = dup_kind_folder (export, kind);
  g_autoptr (GHashTable) files = render_kind (project, kind);
  g_autoptr (GPtrArray) present = list_files (folder, SUFFIX, error);
  GHashTableIter iter;
  gpointer name, text;

  if (present == NULL)
    return FALSE;

  /* Removing comes first: where case is ignored, an old name may be the new file. */
  for (guint i = 0; i < present->len; i++)
    {
      g_autofree char *path = g_build_filename (folder, present->pdata[i], NULL);

      if (g_hash_table_contains (files, present->pdata[i]) || !is_own_file (path, kind))
        continue;
      if (g_unlink (path) != 0)
        return fail_io (error, path, g_strerror (errno));
      counts->removed++;
    }

  g_hash_table_iter_init (&iter, files);
  while (g_hash_table_iter_next (&iter, &name, &text))
    if (!write_file (folder, name, text, counts, error))
      return FALSE;
  /* This fails, as it should, if anything else is in there. */
  if (g_hash_table_size (files) == 0)
    g_rmdir (folder);
  return TRUE;
}

GPtrArray *
mr_export_list_replaced (const MrProject *project, const char *export)
{
  GPtrArray *replaced = g_ptr_array_new_with_free_func (g_free);

  for (guint kind = 0; kind <= WORKFLOW_LAYOUT; kind++)
    {
      g_autofree char *folder = dup_kind_folder (export, kind);
      g_autoptr (GPtrArray) present = list_files (folder, SUFFIX, NULL);
      g_autoptr (GHashTable) files = render_kind (project, kind);

      for (guint i = 0; present != NULL && i < present->len; i++)
        {
          g_autofree char *path = g_build_filename (folder, present->pdata[i], NULL);
          const char *due = g_hash_table_lookup (files, present->pdata[i]);
          g_autofree char *text = due != NULL ? read_file (path, NULL, NULL) : NULL;

          if (due != NULL ? text != NULL && !g_str_equal (text, due) : is_own_file (path, kind))
            g_ptr_array_add (replaced,
                             g_strconcat (get_element (kind), "s/", present->pdata[i], NULL));
        }
    }
  return replaced;
}

static gboolean
check_destination (const char *folder, GError **error)
{
  g_autofree char *root = g_build_filename (folder, MR_EXPORT_ROOT_FILE, NULL);
  g_autoptr (GPtrArray) present = NULL;

  if (g_file_test (root, G_FILE_TEST_EXISTS))
    {
      g_autoptr (MrXmlTree) document = parse_file (root, error);

      return check_root (document, error);
    }
  present = list_files (folder, "", error);
  return present != NULL
         && (present->len == 0
             || mr_fail (error, MR_ERROR_REFUSED,
                         _ ("Folder “%s” holds other files and is not an export. Name a new or "
                            "empty folder."),
                         folder));
}

gboolean
mr_project_to_export (const MrProject *project, const char *folder, MrExportCounts *out_counts,
                      GError **error)
{
  g_autoptr (GString) root = render_root ();
  MrExportCounts counts = { 0 };

  /* The root file goes first, so that an export that was cut off can be repeated. */
  if (!check_destination (folder, error)
      || !write_file (folder, MR_EXPORT_ROOT_FILE, root->str, &counts, error))
    return FALSE;
  for (guint kind = 0; kind <= WORKFLOW_LAYOUT; kind++)
    if (!write_kind (project, kind, folder, &counts, error))
      return FALSE;
  if (out_counts != NULL)
    *out_counts = counts;
  return TRUE;
}

gboolean
mr_export_exists (const char *folder)
{
  g_autofree char *path = g_build_filename (folder, MR_EXPORT_ROOT_FILE, NULL);

  return g_file_test (path, G_FILE_TEST_EXISTS);
}
