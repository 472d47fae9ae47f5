/* A mapping downstream of a change must be computed from what its sources will hold. */
#include "km/mr-module.h"
#include "model/mr-dependency.h"
#include "model/mr-virtual.h"
#include "run/review/mr-review.h"

/* Returns: (transfer full): the name of a target -> the MrMapping that store rows in it. */
static GHashTable *
index_fillers (const MrProject *project)
{
  const GPtrArray *mappings = mr_project_list (project, MR_OBJECT_MAPPING);
  GHashTable *fillers =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) g_ptr_array_unref);

  for (guint i = 0; i < mappings->len; i++)
    {
      g_autoptr (GPtrArray) targets = mr_mapping_list_targets (project, mappings->pdata[i]);

      for (guint t = 0; !mr_mapping_is_virtual (mappings->pdata[i]) && t < targets->len; t++)
        {
          if (!g_hash_table_contains (fillers, targets->pdata[t]))
            g_hash_table_insert (fillers, g_strdup (targets->pdata[t]), g_ptr_array_new ());
          g_ptr_array_add (g_hash_table_lookup (fillers, targets->pdata[t]), mappings->pdata[i]);
        }
    }
  return fillers;
}

static gboolean
mirrors (const MrProject *project, const MrMapping *mapping)
{
  for (guint i = 0; i < mapping->components->len; i++)
    {
      const MrComponent *target = mapping->components->pdata[i];
      g_autoptr (MrModule) module =
          target->kind == MR_COMPONENT_TARGET
              ? mr_module_find (project, mr_component_get (target, "module"), NULL)
              : NULL;

      if (target->kind == MR_COMPONENT_TARGET && (module == NULL || !mr_module_mirrors (module)))
        return FALSE;
    }
  return !mr_mapping_is_two_way (mapping);
}

/* Returns: (transfer full) (nullable): @project with @mappings (nullable) virtual, if they can be.
 */
static MrProject *
dup_unfolded (const MrProject *project, const GPtrArray *mappings)
{
  g_autoptr (MrProject) unfolded = mr_project_copy (project);

  for (guint i = 0; mappings != NULL && i < mappings->len; i++)
    {
      MrObject *copy = mr_object_copy (mappings->pdata[i]);

      mr_properties_set (copy->properties, "strategy", "virtual");
      mr_project_put (unfolded, copy);
    }
  for (guint i = 0; mappings != NULL && i < mappings->len; i++)
    if (!mirrors (project, mappings->pdata[i])
        || !mr_virtual_check_mapping (
            unfolded,
            mr_project_get (unfolded, MR_OBJECT_MAPPING, mr_object_get_name (mappings->pdata[i])),
            NULL))
      return NULL;
  return g_steal_pointer (&unfolded);
}

void
mr_review_unfold_upstream (const MrReview *self, MrProject **out_versions)
{
  g_autoptr (GHashTable) old_fillers = index_fillers (self->before);
  g_autoptr (GHashTable) new_fillers = index_fillers (self->after);

  out_versions[0] = mr_project_ref (self->before);
  out_versions[1] = mr_project_ref (self->after);
  for (guint i = 0; i < self->impacts->len; i++)
    {
      const char *name = ((MrImpact *) self->impacts->pdata[i])->datastore;
      g_autoptr (MrProject) before =
          dup_unfolded (out_versions[0], g_hash_table_lookup (old_fillers, name));
      g_autoptr (MrProject) after =
          dup_unfolded (out_versions[1], g_hash_table_lookup (new_fillers, name));

      /* In one version alone, what the table merely lags by would pass for a change. */
      if (before == NULL || after == NULL || mr_project_get_virtual (after, name) == NULL)
        continue;
      mr_project_unref (out_versions[0]);
      mr_project_unref (out_versions[1]);
      out_versions[0] = g_steal_pointer (&before);
      out_versions[1] = g_steal_pointer (&after);
    }
}
