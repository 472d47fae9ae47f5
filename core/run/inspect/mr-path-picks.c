#include "run/inspect/mr-path-picks.h"

#include "drivers/document/mr-flatten.h"
#include "edit/mr-edit.h"

#define SINGLE_VALUES "/*"

static gboolean
is_below (const char *path, const char *ancestor)
{
  return g_str_has_prefix (path, ancestor) && path[strlen (ancestor)] == '/';
}

static char *
dup_base (const char *pick)
{
  gsize star = g_str_has_suffix (pick, SINGLE_VALUES) ? strlen (SINGLE_VALUES) : 0;

  return g_strndup (pick, strlen (pick) - star);
}

static gboolean
takes (const char *pick, const MrSchemaEntry *entry)
{
  g_autofree char *base = dup_base (pick);

  if (g_str_equal (base, pick))
    return g_str_equal (pick, entry->path) || is_below (entry->path, pick);
  return is_below (entry->path, base) && g_str_equal (entry->path + strlen (base) + 1, entry->name)
         && entry->type != NULL && !entry->repeats;
}

MrPickState
mr_path_picks_get_state (const GPtrArray *picks, const MrSchemaEntry *entry)
{
  MrPickState state = MR_PICK_NONE;

  for (guint i = 0; i < picks->len; i++)
    if (takes (picks->pdata[i], entry))
      return MR_PICK_WHOLLY;
    else if (is_below (picks->pdata[i], entry->path))
      state = MR_PICK_PARTLY;
  return state;
}

/* Picks what @pick takes, one level down. */
static void
add_parts (GPtrArray *picks, MrSchemaTree *tree, const char *pick)
{
  g_autofree char *base = dup_base (pick);
  g_autoptr (GPtrArray) parts = mr_schema_tree_list (tree, base, NULL);

  for (guint i = 0; parts != NULL && i < parts->len; i++)
    if (takes (pick, parts->pdata[i]))
      g_ptr_array_add (picks, g_strdup (((const MrSchemaEntry *) parts->pdata[i])->path));
}

void
mr_path_picks_set (GPtrArray *picks, MrSchemaTree *tree, const MrSchemaEntry *entry,
                   gboolean picked)
{
  /* Parts are added at the end, and so are met in their turn. */
  for (guint i = 0; i < picks->len;)
    {
      const char *pick = picks->pdata[i];
      gboolean within = g_str_equal (pick, entry->path) || is_below (pick, entry->path);

      if (!within && (picked || !takes (pick, entry)))
        {
          i++;
          continue;
        }
      if (!within)
        add_parts (picks, tree, pick);
      g_ptr_array_remove_index (picks, i);
    }
  if (picked && mr_path_picks_get_state (picks, entry) != MR_PICK_WHOLLY)
    g_ptr_array_add (picks, g_strdup (entry->path));
}

const MrDatastore *
mr_path_picks_find_holder (const MrProject *project, const MrDatastore *member)
{
  g_autofree char *connection = mr_datastore_dup_connection (member);
  g_autoptr (GPtrArray) others = mr_project_match_datastores (project, connection, NULL);
  g_autoptr (GPtrArray) family = mr_family_find (member, others);

  return family->pdata[0];
}
