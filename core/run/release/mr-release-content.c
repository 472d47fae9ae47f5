/* What goes into a release. It may take in too much, but never too little. */
#include "run/release/mr-release.h"

#include "base/mr-names.h"
#include "edit/mr-edit.h"
#include "edit/mr-reference.h"
#include "model/mr-dependency.h"
#include "model/mr-rules.h"
#include "model/mr-virtual.h"
#include "plan/delta/mr-events-design.h"
#include "run/workflow/mr-workflows.h"

typedef struct
{
  const MrProject *project;
  GHashTable *taken;
  GPtrArray *queue; /* MrObject, in the order in which they were taken */
} Gathering;

static void
take (Gathering *self, gconstpointer object)
{
  if (object != NULL && g_hash_table_add (self->taken, (gpointer) object))
    g_ptr_array_add (self->queue, (gpointer) object);
}

static void
take_all (Gathering *self, const GPtrArray *objects)
{
  for (guint i = 0; objects != NULL && i < objects->len; i++)
    take (self, objects->pdata[i]);
}

static void
take_named (Gathering *self, MrObjectKind kind, const char *name)
{
  if (name != NULL)
    take (self, mr_project_find (self->project, kind, name, NULL));
}

static void
take_group (Gathering *self, const char *group)
{
  g_autoptr (GPtrArray) members =
      group != NULL ? mr_project_list_group (self->project, group) : NULL;

  take_all (self, members);
}

/* A query that is kept as text may read any datastore whose name is in it. */
static void
take_mentioned (Gathering *self, const char *query)
{
  const GPtrArray *datastores = mr_project_list (self->project, MR_OBJECT_DATASTORE);
  g_autofree char *text = g_utf8_casefold (query, -1);

  for (guint i = 0; i < datastores->len; i++)
    {
      g_autofree char *name =
          g_utf8_casefold (mr_datastore_get_short_name (datastores->pdata[i]), -1);

      name[strcspn (name, ".\"")] = '\0';
      if (strstr (text, name) != NULL)
        take (self, datastores->pdata[i]);
    }
}

static void
follow_properties (Gathering *self, const MrProperties *properties, gboolean may_query)
{
  for (const MrPropertySpec *spec = mr_properties_get_specs (properties); spec->name != NULL;
       spec++)
    {
      const char *value = mr_properties_get (properties, spec->name);
      MrObjectKind kind = mr_property_spec_get_object_kind (spec);

      if (value == NULL)
        continue;
      if (kind != MR_N_OBJECT_KINDS)
        take_named (self, kind, value);
      else if (g_str_equal (spec->name, "group"))
        take_group (self, value);
      else if (may_query && (spec->kind == MR_PROPERTY_SQL || spec->kind == MR_PROPERTY_EXPRESSION))
        take_mentioned (self, value);
    }
}

static gboolean
holds_events (const MrProject *project, const MrDatastore *datastore)
{
  g_autofree const char **contexts = mr_project_list_contexts (project);

  for (const char **context = contexts; *context != NULL; context++)
    if (mr_events_find_driver (project, *context, datastore) != NULL)
      return TRUE;
  return FALSE;
}

/* With @two_way, only those that copy @datastore back. */
static void
take_readers (Gathering *self, const char *datastore, gboolean two_way)
{
  const GPtrArray *mappings = mr_project_list (self->project, MR_OBJECT_MAPPING);

  for (guint i = 0; i < mappings->len; i++)
    if (!two_way || mr_mapping_is_two_way (mappings->pdata[i]))
      {
        g_autoptr (GPtrArray) sources = mr_mapping_list_sources (self->project, mappings->pdata[i]);

        if (g_ptr_array_find_with_equal_func (sources, datastore, g_str_equal, NULL))
          take (self, mappings->pdata[i]);
      }
}

static void
follow_datastore (Gathering *self, const MrDatastore *datastore)
{
  g_autofree char *connection = mr_datastore_dup_connection (datastore);
  g_autoptr (GPtrArray) sources = mr_rules_list_sources (self->project, datastore);
  g_autoptr (GPtrArray) family = mr_events_find_family (self->project, datastore);

  take_named (self, MR_OBJECT_CONNECTION, connection);
  take_named (self, MR_OBJECT_CONNECTION, mr_object_get (datastore, "outbox"));
  take_all (self, mr_project_get_virtual (self->project, datastore->object.name));
  take_all (self, family);
  for (guint i = 0; i < sources->len; i++)
    take_named (self, MR_OBJECT_DATASTORE, sources->pdata[i]);
  /* Whoever takes a message from a queue must know of all who are to get it. */
  if (holds_events (self->project, datastore))
    take_readers (self, datastore->object.name, FALSE);
}

static void
follow_mapping (Gathering *self, const MrMapping *mapping)
{
  g_autoptr (GPtrArray) targets = mr_mapping_list_targets (self->project, mapping);

  for (guint i = 0; i < mapping->components->len; i++)
    follow_properties (self, ((MrComponent *) mapping->components->pdata[i])->properties, FALSE);
  for (guint i = 0; mr_mapping_is_two_way (mapping) && i < targets->len; i++)
    take_readers (self, targets->pdata[i], TRUE);
}

static void
follow (Gathering *self, const MrObject *object)
{
  const MrWorkflow *workflow = (const MrWorkflow *) object;

  follow_properties (self, object->properties, TRUE);
  if (object->kind == MR_OBJECT_DATASTORE)
    follow_datastore (self, (const MrDatastore *) object);
  if (object->kind == MR_OBJECT_MAPPING)
    follow_mapping (self, (const MrMapping *) object);
  for (guint i = 0; object->kind == MR_OBJECT_WORKFLOW && i < workflow->steps->len; i++)
    follow_properties (self, ((MrWorkflowStep *) workflow->steps->pdata[i])->properties, TRUE);
}

static gboolean
is_used (const Gathering *self, const MrObject *variable)
{
  const GPtrArray *modules = mr_project_list (self->project, MR_OBJECT_MODULE);
  g_autoptr (GPtrArray) users = mr_project_list_users (self->project, variable);

  for (guint i = 0; i < users->len; i++)
    if (g_hash_table_contains (self->taken, users->pdata[i]))
      return TRUE;
  for (guint i = 0; i < modules->len; i++)
    if (strstr (((MrUserModule *) modules->pdata[i])->source, variable->name) != NULL)
      return TRUE;
  return FALSE;
}

static void
take_variables (Gathering *self)
{
  const GPtrArray *variables = mr_project_list (self->project, MR_OBJECT_VARIABLE);

  for (guint i = 0; i < variables->len; i++)
    if (!g_hash_table_contains (self->taken, variables->pdata[i])
        && is_used (self, variables->pdata[i]))
      take (self, variables->pdata[i]);
}

static char *
take_subject (Gathering *self, const char *name, GError **error)
{
  g_autoptr (GPtrArray) members = mr_project_list_group (self->project, name);
  gconstpointer named = mr_project_find_workflow (self->project, name);

  if (named == NULL)
    named =
        mr_project_find (self->project, MR_OBJECT_MAPPING, name, members->len == 0 ? error : NULL);
  if (named != NULL)
    {
      take (self, named);
      return g_strdup (mr_object_get_name (named));
    }
  take_all (self, members);
  return members->len > 0 ? g_strdup (mr_object_get (members->pdata[0], "group")) : NULL;
}

MrProject *
mr_release_gather (const MrProject *project, const char *name, char **out_name, GError **error)
{
  g_autoptr (GHashTable) taken = g_hash_table_new (NULL, NULL);
  g_autoptr (GPtrArray) queue = g_ptr_array_new ();
  g_autoptr (MrProject) content = mr_project_new (mr_project_get_folder (project));
  Gathering self = { project, taken, queue };

  if ((*out_name = take_subject (&self, name, error)) == NULL)
    return NULL;
  /* Any module can hide a built-in one that the planner picks. */
  take_all (&self, mr_project_list (project, MR_OBJECT_MODULE));
  take_all (&self, mr_project_list (project, MR_OBJECT_CONTEXT));
  for (guint i = 0; i < queue->len; i++)
    {
      if (!mr_edit_check_object (queue->pdata[i], error))
        return NULL;
      mr_project_put (content, mr_object_ref (queue->pdata[i]));
      follow (&self, queue->pdata[i]);
      if (i + 1 == queue->len)
        take_variables (&self);
    }
  return g_steal_pointer (&content);
}
