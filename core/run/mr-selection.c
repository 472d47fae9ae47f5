#include "run/mr-selection.h"

#include "base/mr-names.h"
#include "drivers/mr-location.h"
#include "model/mr-dependency.h"

static gboolean
add_named (const MrProject *project, const char *name, GPtrArray *selected, GError **error)
{
  const GPtrArray *all = mr_project_list (project, MR_OBJECT_MAPPING);
  g_autoptr (GError) missing = NULL;
  const MrMapping *named = mr_project_find (project, MR_OBJECT_MAPPING, name, &missing);
  gboolean found = FALSE;

  for (guint i = 0; i < all->len; i++)
    {
      const char *group = mr_object_get (all->pdata[i], "group");

      if (named != NULL ? all->pdata[i] != named : group == NULL || !mr_name_equal (group, name))
        continue;
      found = TRUE;
      if (!g_ptr_array_find (selected, all->pdata[i], NULL))
        g_ptr_array_add (selected, all->pdata[i]);
    }
  if (!found)
    g_propagate_error (error, g_steal_pointer (&missing));
  return found;
}

GPtrArray *
mr_select_mappings (const MrProject *project, const char *const *names, gboolean reusable,
                    GError **error)
{
  const GPtrArray *all = mr_project_list (project, MR_OBJECT_MAPPING);
  g_autoptr (GPtrArray) selected = g_ptr_array_new ();

  for (guint i = 0; names == NULL && i < all->len; i++)
    if (reusable || !mr_mapping_is_reusable (all->pdata[i]))
      g_ptr_array_add (selected, all->pdata[i]);
  for (guint i = 0; names != NULL && names[i] != NULL; i++)
    if (!add_named (project, names[i], selected, error))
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
 * A file appears only at the commit, so one that is written cannot wait for others. */
static char *
dup_load_key (const MrProject *project, const MrMapping *mapping, const char *context)
{
  const char *group = mr_object_get (mapping, "group");
  g_autoptr (GPtrArray) targets = group != NULL ? mr_mapping_list_targets (project, mapping) : NULL;

  for (guint i = 0; targets != NULL && i < targets->len; i++)
    {
      const char *name = targets->pdata[i];
      g_autofree char *connection = g_strndup (name, strcspn (name, "."));
      const MrDriver *driver = mr_connection_get_driver (project, connection, context, NULL);

      if (driver == NULL || driver->syntax == NULL)
        return NULL;
    }
  return group != NULL ? g_utf8_casefold (group, -1) : NULL;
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

GPtrArray *
mr_split_into_loads (const MrProject *project, const GPtrArray *mappings, const char *context,
                     GError **error)
{
  g_autoptr (GPtrArray) sorted = mr_mappings_order (project, mappings, error);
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
