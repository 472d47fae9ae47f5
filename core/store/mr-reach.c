#include "store/mr-reach.h"

#include "base/mr-names.h"
#include "model/mr-rules.h"

/* From a datastore to the virtual mappings that it stands for. Most have none. */
#define VIRTUAL_LINK "virtual"

void
mr_reach_add_link (GPtrArray *links, const char *relation, const char *name)
{
  g_autofree char *folded = name != NULL ? mr_name_fold (name) : NULL;

  if (name != NULL)
    g_ptr_array_add (links, g_strconcat (relation, ":", folded, NULL));
}

void
mr_reach_list_links (const MrObject *object, gboolean needed, GPtrArray *links)
{
  const GPtrArray *components;

  if (!needed)
    mr_reach_add_link (links, mr_object_kind_get_name (object->kind), object->name);
  if (needed && object->kind == MR_OBJECT_DATASTORE)
    {
      g_autoptr (GPtrArray) sources = mr_rules_list_sources (NULL, (const MrDatastore *) object);

      mr_reach_add_link (links, VIRTUAL_LINK, object->name);
      for (guint i = 0; i < sources->len; i++)
        mr_reach_add_link (links, "datastore", sources->pdata[i]);
    }
  if (object->kind != MR_OBJECT_MAPPING)
    return;

  mr_reach_add_link (links, "group", mr_object_get (object, "group"));
  components = ((const MrMapping *) object)->components;
  for (guint i = 0; i < components->len; i++)
    {
      const MrComponent *component = components->pdata[i];

      if (component->kind == MR_COMPONENT_TARGET)
        mr_reach_add_link (links, "target", mr_component_get (component, "datastore"));
      if (!needed && component->kind == MR_COMPONENT_TARGET
          && mr_mapping_is_virtual ((const MrMapping *) object))
        mr_reach_add_link (links, VIRTUAL_LINK, mr_component_get (component, "datastore"));
      if (needed
          && (component->kind == MR_COMPONENT_TARGET || component->kind == MR_COMPONENT_SOURCE))
        mr_reach_add_link (links, "datastore", mr_component_get (component, "datastore"));
      if (needed && component->kind == MR_COMPONENT_REUSE)
        mr_reach_add_link (links, "mapping", mr_component_get (component, "mapping"));
    }
}

/* A part of a document may be one of a drop folder, as only the first of its datastores tells. */
static gboolean
may_hold_events (const MrDatastore *datastore)
{
  for (guint i = 0; i < datastore->references->len; i++)
    {
      const MrReference *reference = datastore->references->pdata[i];
      const MrColumn *link = mr_datastore_find_column (datastore, reference->columns[0]);

      if (link != NULL && link->path != NULL)
        return TRUE;
    }
  return mr_object_get (datastore, "format") != NULL
         || mr_properties_get_boolean (datastore->object.properties, "drop-folder");
}

/* A variable's query may read any datastore, and following a source may change any mapping. Events
 * are judged by all their datastores, and shared with all who read them. */
gboolean
mr_reach_is_everywhere (const MrProject *project)
{
  static const MrObjectKind holders[] = { MR_OBJECT_CONNECTION, MR_OBJECT_DATASTORE };
  const GPtrArray *variables = mr_project_list (project, MR_OBJECT_VARIABLE);
  const GPtrArray *datastores = mr_project_list (project, MR_OBJECT_DATASTORE);

  for (guint i = 0; i < datastores->len; i++)
    if (may_hold_events (datastores->pdata[i]))
      return TRUE;
  for (guint i = 0; i < variables->len; i++)
    if (mr_object_get (variables->pdata[i], "query") != NULL)
      return TRUE;
  for (gsize k = 0; k < G_N_ELEMENTS (holders); k++)
    for (guint i = 0; i < mr_project_list (project, holders[k])->len; i++)
      if (g_strcmp0 (mr_object_get (mr_project_list (project, holders[k])->pdata[i], "drift"),
                     "follow")
          == 0)
        return TRUE;
  return FALSE;
}

gboolean
mr_reach_turn_upstream (GPtrArray *links, guint *n_turned)
{
  guint end = links->len;

  for (; *n_turned < end; ++*n_turned)
    if (g_str_has_prefix (links->pdata[*n_turned], "datastore:"))
      g_ptr_array_add (links, g_strconcat ("target", strchr (links->pdata[*n_turned], ':'), NULL));
  return links->len > end;
}

gboolean
mr_reach_is_optional (const char *link)
{
  return g_str_has_prefix (link, VIRTUAL_LINK ":") || g_str_has_prefix (link, "target:");
}
