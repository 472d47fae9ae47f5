/* libxml2 writes out each use of a group, as does the walk here. A few lines in which each group
 * uses the next twice would keep either busy for years. */
#include "drivers/document/mr-xsd-files.h"

#define MAX_USES 10000
#define MAX_DEPTH 100

typedef struct
{
  GPtrArray *nodes; /* the definitions of its name, in any namespace */
  guint n_uses;     /* of other groups, written out */
  gboolean counted; /* or being counted: libxml2 refuses circles */
} Group;

static void
group_free (gpointer data)
{
  g_ptr_array_unref (((Group *) data)->nodes);
  g_free (data);
}

/* Returns: (transfer full) (nullable): for a group that @node defines or uses by @attribute. */
static char *
dup_key (const xmlNode *node, const char *attribute)
{
  const char *name = mr_xsd_node_is (node, "group") || mr_xsd_node_is (node, "attributeGroup")
                         ? mr_xsd_node_get (node, attribute)
                         : NULL;
  const char *colon = name != NULL ? strchr (name, ':') : NULL;

  return name != NULL ? g_strchomp (
             g_strconcat ((const char *) node->name, " ", colon != NULL ? colon + 1 : name, NULL))
                      : NULL;
}

static void
collect (GHashTable *groups, const xmlNode *parent)
{
  for (xmlNode *node = parent->children; node != NULL; node = node->next)
    {
      g_autofree char *key = dup_key (node, "name");
      Group *group = key != NULL ? g_hash_table_lookup (groups, key) : NULL;

      if (mr_xsd_node_is (node, "redefine"))
        collect (groups, node);
      if (key == NULL)
        continue;
      if (group == NULL)
        {
          group = g_memdup2 (&(Group){ g_ptr_array_new () }, sizeof (Group));
          g_hash_table_insert (groups, g_steal_pointer (&key), group);
        }
      g_ptr_array_add (group->nodes, node);
    }
}

static guint count_group (GHashTable *groups, Group *group, guint depth);

/* What an element holds is not written out with it. */
static guint
count_within (GHashTable *groups, const xmlNode *parent, guint depth)
{
  guint n_uses = 0;

  for (const xmlNode *node = parent->children; node != NULL && n_uses <= MAX_USES;
       node = node->next)
    {
      g_autofree char *key = dup_key (node, "ref");
      Group *group = key != NULL ? g_hash_table_lookup (groups, key) : NULL;

      if (group != NULL)
        n_uses += 1 + count_group (groups, group, depth + 1);
      else if (!mr_xsd_node_is (node, "element"))
        n_uses += count_within (groups, node, depth);
    }
  return n_uses;
}

static guint
count_group (GHashTable *groups, Group *group, guint depth)
{
  guint most = 0;

  if (group->counted)
    return group->n_uses;
  group->counted = TRUE;
  for (guint i = 0; i < group->nodes->len; i++)
    {
      guint n_uses =
          depth < MAX_DEPTH ? count_within (groups, group->nodes->pdata[i], depth) : MAX_USES + 1;

      most = MAX (most, n_uses);
    }
  return group->n_uses = most;
}

gboolean
mr_xsd_files_check_groups (const GPtrArray *files, GError **error)
{
  g_autoptr (GHashTable) groups =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, group_free);
  GHashTableIter iter;
  gpointer group;

  for (guint i = 0; i < files->len; i++)
    collect (groups, xmlDocGetRootElement (((MrXsdFile *) files->pdata[i])->document));
  g_hash_table_iter_init (&iter, groups);
  while (g_hash_table_iter_next (&iter, NULL, &group))
    if (count_group (groups, group, 0) > MAX_USES)
      return mr_fail (error, MR_ERROR_LIMIT,
                      _ ("Its groups use each other more than the limit of %d times, written out, "
                         "or over %d deep. Simplify them, or read the files without a schema."),
                      MAX_USES, MAX_DEPTH);
  return TRUE;
}
