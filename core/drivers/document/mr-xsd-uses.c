/* libxml2 writes out each use of a group or of a union's member, and walks each chain of derived
 * types once for every link. A few lines in which each definition uses the next twice would keep it
 * busy for years, so they are counted first. */
#include "drivers/document/mr-xsd-files.h"

#define MAX_USES 10000
#define MAX_DEPTH 100

typedef struct
{
  guint n_uses; /* of other definitions, written out */
  guint depth;
} Extent;

typedef struct
{
  GPtrArray *nodes; /* all of its kind and name, in any namespace */
  Extent extent;
  gboolean measured; /* or being measured: libxml2 refuses circles */
} Definition;

static void
definition_free (gpointer data)
{
  g_ptr_array_unref (((Definition *) data)->nodes);
  g_free (data);
}

static char *
dup_key (const char *kind, const char *name)
{
  const char *colon = strchr (name, ':');

  return g_strconcat (g_str_has_suffix (kind, "Type") ? "type" : kind, " ",
                      colon != NULL ? colon + 1 : name, NULL);
}

static void
collect (GHashTable *definitions, const xmlNode *parent)
{
  for (xmlNode *node = parent->children; node != NULL; node = node->next)
    {
      const char *name = mr_xsd_node_get (node, "name");
      g_autofree char *key = name != NULL ? dup_key ((const char *) node->name, name) : NULL;
      Definition *definition;

      if (mr_xsd_node_is (node, "redefine"))
        collect (definitions, node);
      if (key == NULL)
        continue;
      if ((definition = g_hash_table_lookup (definitions, g_strchomp (key))) == NULL)
        {
          definition = g_memdup2 (&(Definition){ g_ptr_array_new () }, sizeof (Definition));
          g_hash_table_insert (definitions, g_steal_pointer (&key), definition);
        }
      g_ptr_array_add (definition->nodes, node);
    }
}

static gboolean
is_too_large (Extent extent)
{
  return extent.n_uses > MAX_USES || extent.depth > MAX_DEPTH;
}

static Extent measure (GHashTable *definitions, Definition *definition, guint level);

static void
add_named (GHashTable *definitions, const char *kind, const char *list, guint level, Extent *sum)
{
  g_auto (GStrv) names = list != NULL ? g_strsplit_set (list, " \t\r\n", -1) : NULL;

  for (char **name = names; name != NULL && *name != NULL && !is_too_large (*sum); name++)
    {
      g_autofree char *key = dup_key (kind, *name);
      Definition *used = g_hash_table_lookup (definitions, key);

      if (used != NULL)
        {
          Extent extent = measure (definitions, used, level + 1);

          sum->n_uses += 1 + extent.n_uses;
          sum->depth = MAX (sum->depth, 1 + extent.depth);
        }
    }
}

static void
add_uses (GHashTable *definitions, const xmlNode *node, guint level, Extent *sum)
{
  const char *kind = (const char *) node->name;

  /* What an element holds is not written out with it. */
  if (mr_xsd_node_is (node, "element"))
    {
      add_named (definitions, kind, mr_xsd_node_get (node, "substitutionGroup"), level, sum);
      return;
    }
  if (!mr_xsd_node_is (node, "attribute"))
    add_named (definitions, kind, mr_xsd_node_get (node, "ref"), level, sum);
  add_named (definitions, "type", mr_xsd_node_get (node, "base"), level, sum);
  add_named (definitions, "type", mr_xsd_node_get (node, "memberTypes"), level, sum);
  for (const xmlNode *child = node->children; child != NULL; child = child->next)
    add_uses (definitions, child, level, sum);
}

static Extent
measure (GHashTable *definitions, Definition *definition, guint level)
{
  Extent most = { 0 };

  if (level > MAX_DEPTH)
    return (Extent){ .depth = level };
  if (definition->measured)
    return definition->extent;
  definition->measured = TRUE;
  for (guint i = 0; i < definition->nodes->len; i++)
    {
      Extent sum = { 0 };

      add_uses (definitions, definition->nodes->pdata[i], level, &sum);
      most = (Extent){ MAX (most.n_uses, sum.n_uses), MAX (most.depth, sum.depth) };
    }
  return definition->extent = most;
}

gboolean
mr_xsd_files_check_uses (const GPtrArray *files, GError **error)
{
  g_autoptr (GHashTable) definitions =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, definition_free);
  GHashTableIter iter;
  gpointer definition;

  for (guint i = 0; i < files->len; i++)
    collect (definitions, xmlDocGetRootElement (((MrXsdFile *) files->pdata[i])->document));
  g_hash_table_iter_init (&iter, definitions);
  while (g_hash_table_iter_next (&iter, NULL, &definition))
    if (is_too_large (measure (definitions, definition, 0)))
      return mr_fail (error, MR_ERROR_LIMIT,
                      _ ("A definition in it builds on others more than %d times, or %d deep, "
                         "which is the limit. Simplify it, or read the files without a schema."),
                      MAX_USES, MAX_DEPTH);
  return TRUE;
}
