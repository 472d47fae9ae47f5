#include "run/mr-footprint.h"

#include "model/mr-dependency.h"
#include "model/mr-virtual.h"
#include "run/mr-selection.h"
#include "store/mr-object-xml.h"

GPtrArray *
mr_run_list_mappings (const MrProject *project, const char *name)
{
  g_autoptr (GPtrArray) named =
      mr_select_mappings (project, (const char *[]){ name, NULL }, FALSE, NULL);
  g_autoptr (GPtrArray) loads =
      named != NULL ? mr_split_into_loads (project, named, NULL, MR_STRATEGY_UNSET, NULL) : NULL;
  GPtrArray *mappings = g_ptr_array_new ();

  for (guint i = 0; loads != NULL && i < loads->len; i++)
    g_ptr_array_extend (mappings, loads->pdata[i], NULL, NULL);
  return mappings;
}

static void
add_datastores (GHashTable *used, const MrProject *project, const GPtrArray *names)
{
  for (guint i = 0; i < names->len; i++)
    {
      const char *name = names->pdata[i];
      g_autofree char *connection = g_strndup (name, strcspn (name, "."));

      g_hash_table_add (used, (gpointer) mr_project_get (project, MR_OBJECT_DATASTORE, name));
      g_hash_table_add (used,
                        (gpointer) mr_project_get (project, MR_OBJECT_CONNECTION, connection));
    }
}

static void
add_virtual (GHashTable *used, const MrProject *project, const MrMapping *mapping)
{
  g_autoptr (GPtrArray) names = mr_mapping_list_virtual_sources (project, mapping);

  add_datastores (used, project, names);
  for (guint i = 0; i < names->len; i++)
    {
      const GPtrArray *mappings = mr_project_get_virtual (project, names->pdata[i]);

      for (guint m = 0; m < mappings->len; m++)
        g_hash_table_add (used, mappings->pdata[m]);
    }
}

static void
add_used (GHashTable *used, const MrProject *project, const char *name)
{
  g_autoptr (GPtrArray) mappings = mr_run_list_mappings (project, name);

  for (guint i = 0; i < mappings->len; i++)
    {
      g_autoptr (GPtrArray) sources = mr_mapping_list_sources (project, mappings->pdata[i]);
      g_autoptr (GPtrArray) targets = mr_mapping_list_targets (project, mappings->pdata[i]);

      g_hash_table_add (used, mappings->pdata[i]);
      add_virtual (used, project, mappings->pdata[i]);
      add_datastores (used, project, sources);
      add_datastores (used, project, targets);
    }
}

/* Any mapping may use a variable, a module, a context or a reusable mapping. */
static gboolean
matters (GHashTable *used, const MrObject *object)
{
  if (object == NULL)
    return FALSE;
  if (object->kind == MR_OBJECT_MAPPING && mr_mapping_is_reusable ((const MrMapping *) object))
    return TRUE;
  if (object->kind == MR_OBJECT_MAPPING || object->kind == MR_OBJECT_DATASTORE
      || object->kind == MR_OBJECT_CONNECTION)
    return g_hash_table_contains (used, object);
  return TRUE;
}

static gboolean
changes_design (const MrChange *change)
{
  g_autofree char *before = change->before != NULL ? mr_object_to_xml (change->before) : NULL;
  g_autofree char *after = change->after != NULL ? mr_object_to_xml (change->after) : NULL;

  return g_strcmp0 (before, after) != 0;
}

gboolean
mr_run_is_outdated (const MrProject *started, const MrProject *present, const char *name)
{
  g_autoptr (GArray) changes = mr_project_diff (started, present);
  g_autoptr (GHashTable) used = g_hash_table_new (NULL, NULL);

  add_used (used, started, name);
  add_used (used, present, name);
  for (guint i = 0; i < changes->len; i++)
    {
      const MrChange *change = &g_array_index (changes, MrChange, i);

      if ((matters (used, change->before) || matters (used, change->after))
          && changes_design (change))
        return TRUE;
    }
  return FALSE;
}
