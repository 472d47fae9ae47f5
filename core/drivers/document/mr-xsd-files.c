#include "drivers/document/mr-xsd-files.h"

#include "drivers/document/mr-xsd-source.h"

#include <libxml/parserInternals.h>
#include <libxml/uri.h>
#include <libxml/xmlschemastypes.h>
#include <sys/stat.h>

#define MAX_FILES 1000
#define MAX_BYTES ((gsize) 64 * 1024 * 1024)

typedef struct
{
  GPtrArray *files;
  GHashTable *started; /* "NAMESPACE PATH" */
  GHashTable *spaces;  /* those that some file is read for */
  GHashTable *paths;   /* a URL that libxml2 may ask for, unescaped -> its path */
  GHashTable *sources; /* a path -> GBytes */
  gsize n_bytes;
  gboolean compiling;
  GError *failure;
} Loading;

static GPrivate current;
static xmlExternalEntityLoader usual_loader;

static char *
dup_key (const char *url)
{
  char *key = g_uri_unescape_string (url, NULL);

  return key != NULL ? key : g_strdup (url);
}

static xmlParserInput *
load_external (const char *url, const char *id, xmlParserCtxt *context)
{
  Loading *self = g_private_get (&current);
  g_autofree char *key = NULL;
  g_autofree char *own_url = NULL;
  const char *path;
  xmlParserInput *input;
  GBytes *source;

  if (self == NULL)
    return usual_loader (url, id, context);
  key = dup_key (url != NULL ? url : "");
  path = self->compiling ? g_hash_table_lookup (self->paths, key) : NULL;
  if (path == NULL)
    {
      if (self->failure == NULL && !self->compiling)
        mr_fail (
            &self->failure, MR_ERROR_REFUSED,
            _ ("It uses the external entity “%s”, and none is fetched. Write its text in place."),
            key);
      return NULL;
    }
  source = g_hash_table_lookup (self->sources, path);
  input = xmlNewIOInputStream (context,
                               xmlParserInputBufferCreateMem (g_bytes_get_data (source, NULL),
                                                              (int) g_bytes_get_size (source),
                                                              XML_CHAR_ENCODING_NONE),
                               XML_CHAR_ENCODING_NONE);
  own_url = g_filename_to_uri (path, NULL, NULL);
  input->filename = (char *) xmlStrdup (BAD_CAST own_url);
  return input;
}

void
mr_xml_library_init (void)
{
  static gsize done;

  if (!g_once_init_enter (&done))
    return;
  xmlInitParser ();
  xmlSchemaInitTypes ();
  usual_loader = xmlGetExternalEntityLoader ();
  xmlSetExternalEntityLoader (load_external);
  g_once_init_leave (&done, 1);
}

static void
on_error (void *data, xmlError *cause)
{
  Loading *self = data;
  g_autofree char *message = NULL;
  g_autofree char *path = NULL;

  if (self->failure != NULL || cause->level < XML_ERR_ERROR || cause->code == XML_WAR_NS_URI)
    return;
  message = g_strchomp (g_utf8_make_valid (cause->message, -1));
  path = cause->file != NULL ? g_filename_from_uri (cause->file, NULL, NULL) : NULL;
  mr_fail (&self->failure, MR_ERROR_INVALID, _ ("Line %d of “%s” needs mending: %s"), cause->line,
           path != NULL ? path : "", message);
}

static void
file_free (gpointer data)
{
  MrXsdFile *self = data;

  xmlFreeDoc (self->document);
  g_free (self->path);
  g_free (self->mark);
  g_free (self->space);
  g_free (self);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrXsdFile, file_free)

static GBytes *
read_source (Loading *self, const char *path)
{
  GBytes *source = g_hash_table_lookup (self->sources, path);
  g_autoptr (GError) cause = NULL;
  struct stat status;
  char *text;
  gsize length;

  if (source != NULL)
    return source;
  if ((source = mr_xsd_source_dup_pinned (path)) != NULL)
    {
      g_hash_table_insert (self->sources, g_strdup (path), source);
      return source;
    }
  /* Not NOT_FOUND, which would say that the datastore's own files are gone. */
  if (stat (path, &status) != 0 || !S_ISREG (status.st_mode))
    return mr_fail_null (&self->failure, MR_ERROR_INVALID,
                         _ ("There is no file “%s”. Put it there, or mend the path."), path);
  self->n_bytes += (gsize) status.st_size;
  if (self->n_bytes > MAX_BYTES || g_hash_table_size (self->sources) == MAX_FILES)
    return mr_fail_null (&self->failure, MR_ERROR_LIMIT,
                         _ ("It is larger than the limit of 64 MiB in %d files."), MAX_FILES);
  if (!g_file_get_contents (path, &text, &length, &cause))
    return mr_fail_null (&self->failure, MR_ERROR_IO, "%s.", cause->message);
  source = g_bytes_new_take (text, length);
  g_hash_table_insert (self->sources, g_strdup (path), source);
  return source;
}

/* Returns: the file that stands for @url. For a remote one, that is a copy beside @file. */
static char *
locate (const MrXsdFile *file, const char *url, gboolean *out_remote)
{
  g_autofree char *host = NULL;
  char *path = g_filename_from_uri (url, &host, NULL);
  g_autofree char *folder = g_path_get_dirname (file->path);
  g_autofree char *base = g_path_get_basename (url);

  *out_remote = path == NULL || host != NULL;
  if (!*out_remote)
    return path;
  g_free (path);
  return g_build_filename (folder, base, NULL);
}

static gboolean load_file (Loading *self, const char *path, const char *includer_space);

static gboolean
load_named (Loading *self, const MrXsdFile *file, const xmlNode *node)
{
  gboolean is_import = mr_xsd_node_is (node, "import");
  const char *location = mr_xsd_node_get (node, "schemaLocation");
  const char *space = mr_xsd_node_get (node, "namespace");
  g_autofree char *url = NULL;
  g_autofree char *path = NULL;
  gboolean remote;

  if (location == NULL)
    return TRUE;
  url = (char *) xmlBuildURI (BAD_CAST location, file->document->URL);
  if (url == NULL)
    return mr_fail (&self->failure, MR_ERROR_INVALID,
                    _ ("“%s” names “%s”, which is no URL. Write a space as %%20."), file->path,
                    location);
  path = locate (file, url, &remote);
  /* As in libxml2, the first import of a namespace is the one that counts. */
  if (is_import && space != NULL && g_hash_table_contains (self->spaces, space)
      && !mr_xsd_source_exists (path))
    return TRUE;
  if (remote && !mr_xsd_source_exists (path))
    return mr_fail (&self->failure, MR_ERROR_REFUSED,
                    _ ("It needs “%s”, and no remote schema is fetched. Save a copy as “%s”."), url,
                    path);
  g_hash_table_insert (self->paths, dup_key (url), g_strdup (path));
  return load_file (self, path, is_import ? "" : file->space);
}

/* Notes take most of the room in a large schema. */
static void
drop_annotations (xmlNode *parent)
{
  for (xmlNode *node = parent->children, *next; node != NULL; node = next)
    {
      next = node->next;
      if (node->type == XML_ELEMENT_NODE && !mr_xsd_node_is (node, "annotation"))
        drop_annotations (node);
      else
        {
          xmlUnlinkNode (node);
          xmlFreeNode (node);
        }
    }
}

/* A file without a namespace of its own takes that of the file that includes it. */
static gboolean
load_file (Loading *self, const char *path, const char *includer_space)
{
  g_autoptr (MrXsdFile) file = NULL;
  g_autofree char *url = g_filename_to_uri (path, NULL, NULL);
  GBytes *source;
  xmlNode *root;

  if (!g_hash_table_add (self->started, g_strconcat (includer_space, " ", path, NULL)))
    return TRUE;
  file = g_new0 (MrXsdFile, 1);
  file->path = g_strdup (path);
  file->mark = mr_xsd_source_dup_mark (path, TRUE);
  if ((source = read_source (self, path)) == NULL)
    return FALSE;
  file->document =
      xmlReadMemory (g_bytes_get_data (source, NULL), (int) g_bytes_get_size (source), url, NULL,
                     XML_PARSE_NONET | XML_PARSE_NOENT | XML_PARSE_NOBLANKS);
  if (self->failure != NULL)
    return FALSE;
  root = xmlDocGetRootElement (file->document);
  if (root == NULL || !mr_xsd_node_is (root, "schema"))
    return mr_fail (&self->failure, MR_ERROR_INVALID,
                    _ ("“%s” is no XML schema. Name an XSD file."), path);

  file->document->_private = file;
  file->space = g_strdup (mr_xsd_node_get (root, "targetNamespace"));
  if (file->space == NULL)
    file->space = g_strdup (includer_space);
  if (!g_hash_table_add (self->started, g_strconcat (file->space, "\n", path, NULL)))
    return TRUE;
  g_hash_table_add (self->spaces, g_strdup (file->space));
  drop_annotations (root);
  for (const xmlNode *node = root->children; node != NULL; node = node->next)
    if (!load_named (self, file, node))
      return FALSE;
  g_ptr_array_add (self->files, g_steal_pointer (&file));
  return TRUE;
}

static xmlSchema *
compile (Loading *self, const char *path)
{
  g_autofree char *url = g_filename_to_uri (path, NULL, NULL);
  xmlSchemaParserCtxt *context = xmlSchemaNewParserCtxt (url);
  xmlSchema *compiled;

  g_hash_table_insert (self->paths, dup_key (url), g_strdup (path));
  self->compiling = TRUE;
  xmlSchemaSetParserStructuredErrors (context, on_error, self);
  compiled = xmlSchemaParse (context);
  xmlSchemaFreeParserCtxt (context);
  if (compiled == NULL && self->failure == NULL)
    mr_fail (&self->failure, MR_ERROR_INVALID, _ ("It is not valid XML Schema 1.0."));
  return compiled;
}

static void
copy_source (gpointer path, gpointer source, gpointer sources)
{
  g_hash_table_insert (sources, g_strdup (path), g_bytes_ref (source));
}

GPtrArray *
mr_xsd_files_load (const char *path, xmlSchema **out_compiled, GHashTable *out_sources,
                   GError **error)
{
  g_autoptr (GPtrArray) files = g_ptr_array_new_with_free_func (file_free);
  g_autoptr (GHashTable) started = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GHashTable) spaces = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GHashTable) paths = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  g_autoptr (GHashTable) sources =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) g_bytes_unref);
  Loading loading = { files, started, spaces, paths, sources };
  xmlStructuredErrorFunc other_func = xmlStructuredError;
  void *other_data = xmlStructuredErrorContext;

  g_private_set (&current, &loading);
  xmlSetStructuredErrorFunc (&loading, on_error);
  *out_compiled =
      load_file (&loading, path, "") && mr_xsd_files_check_uses (files, &loading.failure)
          ? compile (&loading, path)
          : NULL;
  xmlSetStructuredErrorFunc (other_data, other_func);
  g_private_set (&current, NULL);

  if (*out_compiled != NULL)
    {
      g_clear_error (&loading.failure);
      if (out_sources != NULL)
        g_hash_table_foreach (sources, copy_source, out_sources);
      return g_steal_pointer (&files);
    }
  g_propagate_prefixed_error (error, loading.failure, _ ("Cannot use the schema “%s”. "), path);
  return NULL;
}
