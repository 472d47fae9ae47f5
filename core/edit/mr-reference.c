/* The places where one object names another, as the spec tables declare them. */
#include "edit/mr-reference.h"

#include "edit/mr-edit-private.h"
#include "model/mr-mapping-test.h"
#include "model/mr-workflow.h"

typedef struct
{
  MrReferenceFunc func;
  gconstpointer data;
  gboolean write;
  gboolean found;
} Visit;

MrObjectKind
mr_property_spec_get_object_kind (const MrPropertySpec *spec)
{
  switch (spec->kind)
    {
    case MR_PROPERTY_CONNECTION:
      return MR_OBJECT_CONNECTION;
    case MR_PROPERTY_DATASTORE:
      return MR_OBJECT_DATASTORE;
    case MR_PROPERTY_MAPPING:
      return MR_OBJECT_MAPPING;
    case MR_PROPERTY_MODULE:
      return MR_OBJECT_MODULE;
    case MR_PROPERTY_VARIABLE:
      return MR_OBJECT_VARIABLE;
    case MR_PROPERTY_WORKFLOW:
      return MR_OBJECT_WORKFLOW;
    case MR_PROPERTY_ACTION:
      return MR_OBJECT_ACTION;
    default:
      return MR_N_OBJECT_KINDS;
    }
}

/* Returns: (transfer full) (nullable): what is to be written. */
static char *
ask (Visit *visit, MrObjectKind kind, const char *name)
{
  g_autofree char *answer = name != NULL ? visit->func (kind, name, visit->data) : NULL;

  visit->found |= answer != NULL;
  return visit->write ? g_steal_pointer (&answer) : NULL;
}

/* Variables are also named within expressions, and are followed with those. */
static void
visit_properties (Visit *visit, MrProperties *properties)
{
  for (const MrPropertySpec *spec = mr_properties_get_specs (properties); spec->name != NULL;
       spec++)
    if (mr_property_spec_get_object_kind (spec) != MR_N_OBJECT_KINDS
        && spec->kind != MR_PROPERTY_VARIABLE)
      {
        g_autofree char *name = ask (visit, mr_property_spec_get_object_kind (spec),
                                     mr_properties_get (properties, spec->name));

        if (name != NULL)
          mr_properties_set (properties, spec->name, name);
      }
}

static void
visit_contexts (Visit *visit, GHashTable *table)
{
  g_autoptr (GList) contexts = g_hash_table_get_keys (table);

  for (GList *l = contexts; l != NULL; l = l->next)
    {
      char *name = ask (visit, MR_OBJECT_CONTEXT, l->data);
      char *text;

      if (name == NULL)
        continue;
      text = g_strdup (g_hash_table_lookup (table, l->data));
      g_hash_table_remove (table, l->data);
      g_hash_table_insert (table, name, text);
    }
}

static void
visit_test (Visit *visit, const MrMappingTest *test)
{
  g_autoptr (GPtrArray) sets = mr_mapping_test_list_sets (test);

  for (guint i = 0; i < sets->len; i++)
    {
      MrRowSet *set = sets->pdata[i];
      g_autofree char *name = ask (visit, MR_OBJECT_DATASTORE, set->datastore);

      if (name != NULL)
        mr_set_string (&set->datastore, name);
    }
}

gboolean
mr_object_visit_references (gconstpointer object, MrReferenceFunc func, gconstpointer data,
                            gboolean write)
{
  const MrObject *self = object;
  const MrDatastore *datastore = object;
  const MrMapping *mapping = object;
  const MrWorkflow *workflow = object;
  Visit visit = { func, data, write };

  visit_properties (&visit, self->properties);
  if (self->kind == MR_OBJECT_TEST)
    visit_test (&visit, object);
  if (mr_object_get_by_context (self) != NULL)
    visit_contexts (&visit, mr_object_get_by_context (self));
  for (guint i = 0; self->kind == MR_OBJECT_MAPPING && i < mapping->components->len; i++)
    visit_properties (&visit, ((MrComponent *) mapping->components->pdata[i])->properties);
  for (guint i = 0; self->kind == MR_OBJECT_WORKFLOW && i < workflow->steps->len; i++)
    visit_properties (&visit, ((MrWorkflowStep *) workflow->steps->pdata[i])->properties);
  for (guint i = 0; self->kind == MR_OBJECT_DATASTORE && i < datastore->references->len; i++)
    {
      MrReference *reference = datastore->references->pdata[i];
      g_autofree char *name = ask (&visit, MR_OBJECT_DATASTORE, reference->datastore);

      if (name != NULL)
        mr_set_string (&reference->datastore, name);
    }
  return visit.found;
}
