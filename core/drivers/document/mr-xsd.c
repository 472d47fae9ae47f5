#include "drivers/document/mr-xsd.h"

#include "drivers/document/mr-xsd-files.h"
#include "drivers/document/mr-xsd-source.h"

#define XSD_NAMESPACE "http://www.w3.org/2001/XMLSchema"
#define N_STAMPS (1 << 20)
#define STAMPS_PER_SET 8

struct _MrXsd
{
  GPtrArray *files;
  xmlSchema *compiled;
  GHashTable *globals;   /* "KIND NAME NAMESPACE" -> xmlNode */
  GHashTable *redefined; /* a redefinition -> what it replaces */
  GHashTable *heirs;
  GHashTable *type_spaces;
  GPtrArray *elements;
  guint n_roots;

  GMutex mutex;
  guint64 *stamps; /* (nullable) */
};

G_LOCK_DEFINE_STATIC (cache);
static GHashTable *cache; /* a path -> MrXsd */

gboolean
mr_xsd_node_is (const xmlNode *node, const char *name)
{
  return node->type == XML_ELEMENT_NODE && xmlStrEqual (node->name, BAD_CAST name)
         && node->ns != NULL && xmlStrEqual (node->ns->href, BAD_CAST XSD_NAMESPACE);
}

const char *
mr_xsd_node_get (const xmlNode *node, const char *attribute)
{
  for (const xmlAttr *each = node->properties; each != NULL; each = each->next)
    if (each->ns == NULL && xmlStrEqual (each->name, BAD_CAST attribute))
      return each->children != NULL ? (const char *) each->children->content : "";
  return NULL;
}

static const MrXsdFile *
get_file (const xmlNode *node)
{
  return node->doc->_private;
}

const char *
mr_xsd_node_get_space (const xmlNode *node)
{
  const xmlNode *root = xmlDocGetRootElement (node->doc);
  const char *form = mr_xsd_node_get (node, "form");

  if (node->parent == root || mr_xsd_node_is (node->parent, "redefine"))
    return get_file (node)->space;
  if (form == NULL)
    form = mr_xsd_node_get (root, mr_xsd_node_is (node, "element") ? "elementFormDefault"
                                                                   : "attributeFormDefault");
  return g_strcmp0 (form, "qualified") == 0 ? get_file (node)->space : "";
}

/* Within a redefinition, its own name as a base or as a group stands for what it replaces. */
static const xmlNode *
see_through_redefinition (const MrXsd *self, const xmlNode *found, const xmlNode *node)
{
  while (node->parent != NULL && !mr_xsd_node_is (node->parent, "redefine"))
    {
      node = node->parent;
      if (mr_xsd_node_is (node, "element") || mr_xsd_node_is (node, "attribute"))
        return found;
    }
  for (const xmlNode *each = found; each != NULL;
       each = g_hash_table_lookup (self->redefined, each))
    if (each == node)
      return g_hash_table_lookup (self->redefined, each);
  return found;
}

const xmlNode *
mr_xsd_resolve (const MrXsd *self, const char *kind, const xmlNode *node, const char *attribute,
                const char **out_built_in)
{
  const char *value = mr_xsd_node_get (node, attribute);
  g_autofree char *name = value != NULL ? g_strstrip (g_strdup (value)) : NULL;
  g_autofree char *key = NULL;
  const xmlNode *found;
  const char *space;
  char *local;

  if (name == NULL)
    return NULL;
  local = strchr (name, ':');
  if (local != NULL)
    *local++ = '\0';
  /* Looking up the prefix “xml” would add it to the document, which threads share. */
  if (local != NULL && g_str_equal (name, "xml"))
    space = (const char *) XML_XML_NAMESPACE;
  else
    {
      const xmlNs *ns =
          xmlSearchNs (node->doc, (xmlNode *) node, local != NULL ? BAD_CAST name : NULL);

      space = ns != NULL ? (const char *) ns->href : "";
    }
  local = local != NULL ? local : name;
  if (g_str_equal (space, XSD_NAMESPACE) && out_built_in != NULL)
    *out_built_in = g_intern_string (local);
  if (*space == '\0'
      && mr_xsd_node_get (xmlDocGetRootElement (node->doc), "targetNamespace") == NULL)
    space = get_file (node)->space;

  key = g_strjoin (" ", kind, local, space, NULL);
  found = g_hash_table_lookup (self->globals, key);
  return g_hash_table_contains (self->redefined, found) && !g_str_equal (attribute, "type")
             ? see_through_redefinition (self, found, node)
             : found;
}

static void
index_globals (MrXsd *self, const xmlNode *parent)
{
  for (xmlNode *node = parent->children; node != NULL; node = node->next)
    {
      const char *name = mr_xsd_node_get (node, "name");
      const char *kind =
          g_str_has_suffix ((char *) node->name, "Type") ? "type" : (char *) node->name;
      char *key;

      if (mr_xsd_node_is (node, "redefine"))
        index_globals (self, node);
      if (name == NULL)
        continue;
      key = g_strjoin (" ", kind, name, get_file (node)->space, NULL);
      if (mr_xsd_node_is (parent, "redefine"))
        g_hash_table_insert (self->redefined, node, g_hash_table_lookup (self->globals, key));
      if (mr_xsd_node_is (node, "complexType"))
        g_hash_table_insert (self->type_spaces, (char *) name, get_file (node)->space);
      g_hash_table_insert (self->globals, key, node);
    }
}

static void
add_heir (MrXsd *self, const xmlNode *base, const xmlNode *heir)
{
  if (base == NULL)
    return;
  if (!g_hash_table_contains (self->heirs, base))
    g_hash_table_insert (self->heirs, (gpointer) base, g_ptr_array_new ());
  g_ptr_array_add (g_hash_table_lookup (self->heirs, base), (gpointer) heir);
}

/* Fills the set @used with the global elements that are parts of others. */
static void
index_links (MrXsd *self, const xmlNode *parent, GHashTable *used)
{
  for (xmlNode *node = parent->children; node != NULL; node = node->next)
    {
      if (mr_xsd_node_is (node, "element"))
        {
          const xmlNode *head = mr_xsd_resolve (self, "element", node, "substitutionGroup", NULL);

          add_heir (self, head, node);
          g_hash_table_add (
              used,
              head != NULL ? node : (gpointer) mr_xsd_resolve (self, "element", node, "ref", NULL));
        }
      else if (g_str_has_suffix ((char *) parent->name, "Content")
               && mr_xsd_node_get (parent->parent, "name") != NULL)
        add_heir (self, mr_xsd_resolve (self, "type", node, "base", NULL), parent->parent);
      index_links (self, node, used);
    }
}

static const xmlNode *
get_root (const MrXsd *self, guint index)
{
  return xmlDocGetRootElement (((MrXsdFile *) self->files->pdata[index])->document);
}

static void
build_index (MrXsd *self)
{
  g_autoptr (GHashTable) used = g_hash_table_new (NULL, NULL);
  const char *own_space = get_file (get_root (self, self->files->len - 1))->space;

  for (guint i = 0; i < self->files->len; i++)
    index_globals (self, get_root (self, i));
  for (guint i = 0; i < self->files->len; i++)
    index_links (self, get_root (self, i), used);
  for (guint i = self->files->len; i-- > 0;)
    for (xmlNode *node = get_root (self, i)->children; node != NULL; node = node->next)
      if (mr_xsd_node_is (node, "element")
          && g_strcmp0 (mr_xsd_node_get (node, "abstract"), "true") != 0)
        {
          gboolean is_root = !g_hash_table_contains (used, node)
                             && g_str_equal (get_file (node)->space, own_space);

          g_ptr_array_insert (self->elements, is_root ? (int) self->n_roots++ : -1, node);
        }
}

static void
xsd_clear (gpointer data)
{
  MrXsd *self = data;

  g_ptr_array_unref (self->elements);
  g_hash_table_unref (self->type_spaces);
  g_hash_table_unref (self->heirs);
  g_hash_table_unref (self->redefined);
  g_hash_table_unref (self->globals);
  g_ptr_array_unref (self->files);
  xmlSchemaFree (self->compiled);
  g_mutex_clear (&self->mutex);
  g_free (self->stamps);
}

MrXsd *
mr_xsd_ref (MrXsd *self)
{
  return g_atomic_rc_box_acquire (self);
}

void
mr_xsd_unref (MrXsd *self)
{
  g_atomic_rc_box_release_full (self, xsd_clear);
}

static MrXsd *
xsd_new (const char *path, GError **error)
{
  xmlSchema *compiled;
  GPtrArray *files = mr_xsd_files_load (path, &compiled, NULL, error);
  MrXsd *self;

  if (files == NULL)
    return NULL;
  self = g_atomic_rc_box_new0 (MrXsd);
  self->files = files;
  self->compiled = compiled;
  self->globals = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  self->redefined = g_hash_table_new (NULL, NULL);
  self->heirs = g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify) g_ptr_array_unref);
  self->type_spaces = g_hash_table_new (g_str_hash, g_str_equal);
  self->elements = g_ptr_array_new ();
  g_mutex_init (&self->mutex);
  build_index (self);
  return self;
}

static gboolean
is_fresh (const MrXsd *self)
{
  for (guint i = 0; i < self->files->len; i++)
    {
      const MrXsdFile *file = self->files->pdata[i];
      g_autofree char *mark = mr_xsd_source_dup_mark (file->path, FALSE);

      if (mark == NULL || g_strcmp0 (mark, file->mark) != 0)
        return FALSE;
    }
  return TRUE;
}

MrXsd *
mr_xsd_open (const char *home, const char *path, GError **error)
{
  g_autofree char *absolute = g_canonicalize_filename (path, home);
  MrXsd *self;

  mr_xml_library_init ();
  G_LOCK (cache);
  if (cache == NULL)
    cache = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) mr_xsd_unref);
  self = g_hash_table_lookup (cache, absolute);
  if ((self == NULL || !is_fresh (self)) && (self = xsd_new (absolute, error)) != NULL)
    g_hash_table_insert (cache, g_steal_pointer (&absolute), self);
  if (self != NULL)
    mr_xsd_ref (self);
  G_UNLOCK (cache);
  return self;
}

gboolean
mr_xsd_open_for (const char *home, const MrDatastore *table, MrXsd **out_schema, GError **error)
{
  const char *path = mr_object_get (table, "schema");

  *out_schema = path != NULL ? mr_xsd_open (home, path, error) : NULL;
  return path == NULL || *out_schema != NULL;
}

xmlSchema *
mr_xsd_get_compiled (const MrXsd *self)
{
  return self->compiled;
}

static guint64 *
get_set (const MrXsd *self, guint64 stamp)
{
  return self->stamps + (stamp >> 32) % (N_STAMPS / STAMPS_PER_SET) * STAMPS_PER_SET;
}

void
mr_xsd_remember_valid (MrXsd *self, guint64 stamp)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);
  guint64 *set;

  if (self->stamps == NULL)
    self->stamps = g_new0 (guint64, N_STAMPS);
  set = get_set (self, stamp);
  memmove (set + 1, set, (STAMPS_PER_SET - 1) * sizeof *set);
  *set = stamp;
}

gboolean
mr_xsd_recalls_valid (MrXsd *self, guint64 stamp)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);

  for (guint i = 0; self->stamps != NULL && stamp != 0 && i < STAMPS_PER_SET; i++)
    if (get_set (self, stamp)[i] == stamp)
      return TRUE;
  return FALSE;
}

const GPtrArray *
mr_xsd_get_heirs (const MrXsd *self, const xmlNode *node)
{
  return g_hash_table_lookup (self->heirs, node);
}

const GPtrArray *
mr_xsd_get_elements (const MrXsd *self, guint *out_n_roots)
{
  *out_n_roots = self->n_roots;
  return self->elements;
}

const char *
mr_xsd_find_type_space (const MrXsd *self, const char *local)
{
  return g_hash_table_lookup (self->type_spaces, local);
}
