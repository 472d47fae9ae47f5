#include "drivers/text/mr-text.h"

#include "drivers/collection/mr-collection.h"
#include "drivers/collection/mr-walk.h"
#include "drivers/text/mr-text-document.h"

#include <fnmatch.h>
#include <sys/stat.h>

#define TABLE_NAME "documents"
/* The resource that stands for the connection's whole folder. */
#define EVERYTHING "."

enum
{
  PATH,
  FOLDER,
  NAME,
  FORMAT,
  SIZE,
  MODIFIED_AT,
  TITLE,
  TEXT,
};

static const MrCollectionColumn columns[] = {
  [PATH] = { "path", MR_KIND_TEXT, TRUE },
  [FOLDER] = { "folder", MR_KIND_TEXT, TRUE },
  [NAME] = { "name", MR_KIND_TEXT, TRUE },
  [FORMAT] = { "format", MR_KIND_TEXT, TRUE },
  [SIZE] = { "size", MR_KIND_INTEGER, TRUE },
  [MODIFIED_AT] = { "modified_at", MR_KIND_TIMESTAMPTZ, TRUE },
  [TITLE] = { "title", MR_KIND_TEXT },
  [TEXT] = { "text", MR_KIND_TEXT, TRUE },
  { NULL },
};

typedef struct
{
  MrScan scan;
  const MrScanOrder *order;
  gboolean given;
  MrScratch time;
  MrTextDocument document;
} Scan;

static gboolean
scan_next (MrScan *scan, MrValue *row, gboolean *out_ended, GError **error)
{
  Scan *self = (Scan *) scan;
  const MrScanOrder *order = self->order;
  const char *path = mr_path_below (order->session->location->address, order->path);
  const char *slash = strrchr (path, '/');
  const char *format = mr_text_find_format (path);
  struct stat status;

  if ((*out_ended = self->given))
    return TRUE;
  self->given = TRUE;
  if (stat (order->path, &status) != 0)
    return mr_fail_unreadable (order->path, error);
  if ((order->used & (1U << TITLE | 1U << TEXT)) != 0
      && !mr_text_document_read (&self->document, order->table, order->path, status.st_size, error))
    return FALSE;

  row[PATH] = row[FOLDER] = mr_value_text (path);
  row[FOLDER].length = slash != NULL ? (guint32) (slash - path) : 0;
  row[NAME] = mr_value_text (slash != NULL ? slash + 1 : path);
  row[FORMAT] = mr_value_text (format != NULL ? format : "text");
  row[SIZE] = mr_value_integer (status.st_size);
  row[MODIFIED_AT] =
      mr_collection_make_time (status.st_mtim.tv_sec, status.st_mtim.tv_nsec / 1000, &self->time);
  row[TITLE] = mr_value_text (self->document.title);
  row[TEXT] = mr_value_text (self->document.text);
  return TRUE;
}

static void
scan_free (MrScan *scan)
{
  mr_text_document_clear (&((Scan *) scan)->document);
  g_free (scan);
}

static MrScan *
scan_new (const MrScanOrder *order, GError **error)
{
  Scan *self = g_new (Scan, 1);

  *self = (Scan){ { scan_next, scan_free }, order };
  return &self->scan;
}

static const MrCollectionTable *
find_table (const MrDatastore *datastore, GError **error)
{
  static const MrCollectionTable table = { TABLE_NAME, columns, "path", scan_new };

  return &table;
}

typedef struct
{
  const char *root;
  const char *pattern; /* (nullable) */
} Search;

static gboolean
enters (MrWalk *walk, const char *parent, const char *name)
{
  const Search *search = walk->data;
  g_autofree char *path = g_build_filename (parent, name, "/", NULL);
  const char *below = mr_path_below (search->root, path);

  /* A folder that the pattern rules out need not even be readable. */
  return *name != '.'
         && (search->pattern == NULL
             || g_ascii_strncasecmp (below, search->pattern,
                                     MIN (strlen (below), strcspn (search->pattern, "*?[\\")))
                    == 0);
}

/* A pattern that spells out the end of a name asks for such files, whatever their format. */
static gboolean
is_selected (const char *pattern, const char *path)
{
  if (pattern != NULL && !g_str_has_suffix (pattern, "*")
      && (g_str_equal (pattern, path) || fnmatch (pattern, path, FNM_CASEFOLD) == 0))
    return TRUE;
  return mr_text_find_format (path) != NULL
         && (pattern == NULL || fnmatch (pattern, path, FNM_CASEFOLD | FNM_LEADING_DIR) == 0);
}

static gboolean
visit (MrWalk *walk, const char *path, GError **error)
{
  const Search *search = walk->data;

  if (is_selected (search->pattern, mr_path_below (search->root, path)))
    g_ptr_array_add (walk->found, g_strdup (path));
  return TRUE;
}

static GPtrArray *
find_matches (const char *root, const char *resource, GError **error)
{
  g_autoptr (GPtrArray) found = g_ptr_array_new_with_free_func (g_free);
  g_autofree char *pattern =
      g_strconcat (resource, g_str_has_suffix (resource, "/") ? "*" : "", NULL);
  Search search = { root, g_str_equal (pattern, EVERYTHING) ? NULL : pattern };

  return mr_walk (&(MrWalk){ enters, visit, found, &search }, root, error)
             ? mr_collection_finish_paths (g_steal_pointer (&found), error)
             : NULL;
}

/* A share that is not mounted looks like an empty folder. */
static GPtrArray *
find_files (const char *root, const MrDatastore *table, GError **error)
{
  g_autoptr (GPtrArray) found = find_matches (root, mr_datastore_get_resource (table), error);

  if (found != NULL && found->len == 0)
    return mr_fail_null (error, MR_ERROR_NOT_FOUND,
                         _ ("The folder “%s” has no document for datastore “%s”. Put them there, "
                            "or set another resource."),
                         root, table->object.name);
  return g_steal_pointer (&found);
}

static MrSession *
text_open (const MrLocation *location, MrAccess access, GCancellable *cancellable, GError **error)
{
  static const MrCollection collection = { &mr_text_driver, find_table, find_files };

  return mr_collection_open (&collection, location, access, cancellable, error);
}

/* "contracts/2031/" gives contracts_2031. */
static char *
name_after (const char *pattern)
{
  g_autoptr (GString) name = g_string_new (NULL);
  g_auto (GStrv) words = g_strsplit_set (pattern, "/.*?[] ", -1);

  for (char **word = words; *word != NULL; word++)
    if (**word != '\0')
      g_string_append_printf (name, "%s%s", name->len > 0 ? "_" : "", *word);
  return g_strdup (name->len > 0 ? name->str : TABLE_NAME);
}

static GPtrArray *
text_list (MrSession *session, const char *pattern, GError **error)
{
  gboolean whole = pattern == NULL || g_str_equal (pattern, "*")
                   || g_ascii_strcasecmp (pattern, TABLE_NAME) == 0;
  const char *resource = whole ? EVERYTHING : pattern;
  g_autoptr (GPtrArray) found = find_matches (session->location->address, resource, error);
  g_autofree char *name = name_after (resource);
  GPtrArray *datastores;

  if (found == NULL)
    return NULL;
  datastores = g_ptr_array_new_with_free_func (mr_object_unref);
  if (found->len > 0)
    {
      MrDatastore *datastore = mr_datastore_new (session->location->connection, name);

      mr_properties_set (datastore->object.properties, "resource", resource);
      g_ptr_array_add (datastores, datastore);
    }
  return datastores;
}

static const MrPropertySpec *
text_adapt_property (const MrDatastore *datastore, const MrPropertySpec *spec)
{
  static const MrPropertySpec resource_spec = {
    .name = "resource",
    .title = N_ ("Documents"),
    .help = N_ ("A subfolder, a pattern such as *.md, or a dot for the whole folder."),
  };

  if (g_str_equal (spec->name, resource_spec.name))
    return &resource_spec;
  return g_str_equal (spec->name, "encoding") ? spec
                                              : mr_collection_adapt_property (datastore, spec);
}

const MrDriver mr_text_driver = {
  .technology = "text",
  .title = N_ ("Folder of text documents"),
  .open = text_open,
  .list = text_list,
  .adapt_property = text_adapt_property,
  MR_COLLECTION_CALLS,
};
