#include "run/mr-selection.h"

#include "base/mr-names.h"
#include "drivers/mr-location.h"
#include "model/mr-dependency.h"
#include "model/mr-virtual.h"
#include "plan/mr-plan.h"

static gboolean
add_named (const MrProject *project, const char *name, gboolean unstored, GPtrArray *selected,
           GError **error)
{
  g_autoptr (GError) missing = NULL;
  gconstpointer named = mr_project_find (project, MR_OBJECT_MAPPING, name, &missing);
  g_autoptr (GPtrArray) found =
      named != NULL ? g_ptr_array_new () : mr_project_list_group (project, name);

  if (named != NULL && !unstored && !mr_mapping_require_stored (named, error))
    return FALSE;
  if (named != NULL)
    g_ptr_array_add (found, (gpointer) named);
  for (guint i = 0; i < found->len; i++)
    if ((unstored || !mr_mapping_is_virtual (found->pdata[i]))
        && !g_ptr_array_find (selected, found->pdata[i], NULL))
      g_ptr_array_add (selected, found->pdata[i]);
  if (found->len == 0)
    g_propagate_error (error, g_steal_pointer (&missing));
  return found->len > 0;
}

GPtrArray *
mr_select_mappings (const MrProject *project, const char *const *names, gboolean reusable,
                    GError **error)
{
  const GPtrArray *all = mr_project_list (project, MR_OBJECT_MAPPING);
  g_autoptr (GPtrArray) selected = g_ptr_array_new ();

  for (guint i = 0; names == NULL && i < all->len; i++)
    if (reusable
        || (!mr_mapping_is_reusable (all->pdata[i]) && !mr_mapping_is_virtual (all->pdata[i])))
      g_ptr_array_add (selected, all->pdata[i]);
  for (guint i = 0; names != NULL && names[i] != NULL; i++)
    if (!add_named (project, names[i], reusable, selected, error))
      return NULL;
  return g_steal_pointer (&selected);
}

/* The mappings of one commit. */
typedef struct
{
  GPtrArray *mappings;
  GPtrArray *needs; /* the Load that fill its sources */
  gboolean visiting, placed;
} Load;

static void
load_free (gpointer data)
{
  Load *self = data;

  g_ptr_array_unref (self->mappings);
  g_ptr_array_unref (self->needs);
  g_free (self);
}

/* Returns: (transfer full) (nullable): what the mappings that commit with @mapping have in common.
 * A file appears only at the commit, so one that is written cannot wait for others. Nor can a table
 * in a cluster, whose statement commits by itself. */
static char *
dup_load_key (const MrProject *project, const MrMapping *mapping, const char *context)
{
  const char *group = mr_object_get (mapping, "group");
  g_autoptr (GPtrArray) targets = group != NULL ? mr_mapping_list_targets (project, mapping) : NULL;
  g_autofree char *key = NULL;
  const char *first;

  for (guint i = 0; targets != NULL && i < targets->len; i++)
    {
      const char *name = targets->pdata[i];
      g_autofree char *connection = g_strndup (name, strcspn (name, "."));
      const MrDriver *driver = mr_connection_get_driver (project, connection, context, NULL);

      if (driver == NULL || driver->syntax == NULL || driver->cluster != NULL)
        return NULL;
    }
  if (group == NULL)
    return NULL;
  /* Only one database can commit at once. */
  first = targets->len > 0 ? targets->pdata[0] : "";
  key = g_strdup_printf ("%.*s.%s", (int) strcspn (first, "."), first, group);
  return g_utf8_casefold (key, -1);
}

static gboolean
place (Load *self, GPtrArray *ordered, GError **error)
{
  const MrObject *first = self->mappings->pdata[0];

  if (self->placed)
    return TRUE;
  if (self->visiting)
    return mr_fail (
        error, MR_ERROR_INVALID,
        _ ("The load group of “%s” both feeds and reads a mapping outside it, so neither "
           "can go first. Put that mapping in the group, or split the group."),
        first->name);
  self->visiting = TRUE;
  for (guint i = 0; i < self->needs->len; i++)
    if (!place (self->needs->pdata[i], ordered, error))
      return FALSE;
  self->placed = TRUE;
  g_ptr_array_add (ordered, g_ptr_array_ref (self->mappings));
  return TRUE;
}

/* Links @load to the loads that fill the sources of @mapping, and notes what that fills itself. */
static void
link_load (const MrProject *project, const MrMapping *mapping, Load *load, GHashTable *fillers)
{
  g_autoptr (GPtrArray) sources = mr_mapping_list_sources (project, mapping);
  g_autoptr (GPtrArray) targets = mr_mapping_list_targets (project, mapping);

  for (guint i = 0; i < sources->len; i++)
    {
      const GPtrArray *loads = g_hash_table_lookup (fillers, sources->pdata[i]);

      for (guint l = 0; loads != NULL && l < loads->len; l++)
        if (loads->pdata[l] != load)
          g_ptr_array_add (load->needs, loads->pdata[l]);
    }
  for (guint i = 0; i < targets->len; i++)
    {
      if (!g_hash_table_contains (fillers, targets->pdata[i]))
        g_hash_table_insert (fillers, g_strdup (targets->pdata[i]), g_ptr_array_new ());
      g_ptr_array_add (g_hash_table_lookup (fillers, targets->pdata[i]), load);
    }
}

/* Returns: (transfer container): @mappings, and the rest of each group that shares its state. */
static GPtrArray *
complete_groups (const MrProject *project, const GPtrArray *mappings, MrStrategy strategy)
{
  g_autoptr (GHashTable) seen = g_hash_table_new (g_str_hash, g_str_equal);
  GPtrArray *all = g_ptr_array_new ();

  g_ptr_array_extend (all, (GPtrArray *) mappings, NULL, NULL);
  for (guint m = 0; m < mappings->len; m++)
    {
      const char *group = mr_object_get (mappings->pdata[m], "group");
      g_autoptr (GPtrArray) members = NULL;

      if (group == NULL || !g_hash_table_add (seen, (char *) group))
        continue;
      members = mr_mappings_drop_virtual (mr_project_list_group (project, group));
      if (mr_strategy_for_load (members, strategy) == MR_STRATEGY_BATCH)
        continue;
      for (guint i = 0; i < members->len; i++)
        if (!g_ptr_array_find (all, members->pdata[i], NULL))
          g_ptr_array_add (all, members->pdata[i]);
    }
  return all;
}

GPtrArray *
mr_split_into_loads (const MrProject *project, const GPtrArray *mappings, const char *context,
                     MrStrategy strategy, GError **error)
{
  g_autoptr (GPtrArray) complete = complete_groups (project, mappings, strategy);
  g_autoptr (GPtrArray) sorted = mr_mappings_order (project, complete, error);
  g_autoptr (GPtrArray) loads = g_ptr_array_new_with_free_func (load_free);
  g_autoptr (GPtrArray) ordered =
      g_ptr_array_new_with_free_func ((GDestroyNotify) g_ptr_array_unref);
  g_autoptr (GHashTable) groups = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GHashTable) fillers =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) g_ptr_array_unref);

  if (sorted == NULL)
    return NULL;
  for (guint i = 0; i < sorted->len; i++)
    {
      g_autofree char *key = dup_load_key (project, sorted->pdata[i], context);
      Load *load = key != NULL ? g_hash_table_lookup (groups, key) : NULL;

      if (load == NULL)
        {
          load = g_new0 (Load, 1);
          load->mappings = g_ptr_array_new ();
          load->needs = g_ptr_array_new ();
          g_ptr_array_add (loads, load);
          if (key != NULL)
            g_hash_table_insert (groups, g_steal_pointer (&key), load);
        }
      g_ptr_array_add (load->mappings, sorted->pdata[i]);
      link_load (project, sorted->pdata[i], load, fillers);
    }
  for (guint i = 0; i < loads->len; i++)
    if (!place (loads->pdata[i], ordered, error))
      return NULL;
  return g_steal_pointer (&ordered);
}

const char *
mr_name_load (const MrMapping *mapping)
{
  const char *group = mr_object_get (mapping, "group");

  return group != NULL ? group : mapping->object.name;
}
