#include "run/agent/mr-duty.h"

#include "drivers/mr-location.h"
#include "model/mr-dependency.h"
#include "model/mr-virtual.h"
#include "plan/mr-plan.h"
#include "run/workflow/mr-workflows.h"
#include "store/mr-object-xml.h"

/* A load that runs more often than this keeps its thread, its plan and its connections. */
#define SHORTEST_TIMED G_TIME_SPAN_MINUTE
#define MICRO_EVERY (5 * G_TIME_SPAN_SECOND)

void
mr_duty_free (MrDuty *self)
{
  g_free (self->name);
  g_free (self->workflow);
  g_strfreev (self->mappings);
  g_strfreev (self->connections);
  g_clear_pointer (&self->schedule, mr_schedule_free);
  g_clear_pointer (&self->windows, mr_windows_free);
  g_free (self->fault);
  g_free (self->connection);
  g_free (self->lease);
  g_free (self->fingerprint);
  g_ptr_array_unref (self->sources);
  g_ptr_array_unref (self->targets);
  g_free (self);
}

gboolean
mr_duty_feeds (const MrDuty *self, const MrDuty *other)
{
  for (guint i = 0; i < other->sources->len; i++)
    if (g_ptr_array_find_with_equal_func (self->targets, other->sources->pdata[i], g_str_equal,
                                          NULL))
      return TRUE;
  return FALSE;
}

static void
append_object (GString *text, gconstpointer object)
{
  static const char *const immaterial[] = { "description", "retention", "freshness", "patience" };
  g_autoptr (MrObject) copy = object != NULL ? mr_object_copy (object) : NULL;
  g_autofree char *xml = NULL;

  if (object == NULL)
    return;
  for (gsize i = 0; i < G_N_ELEMENTS (immaterial); i++)
    if (mr_property_spec_find (mr_properties_get_specs (copy->properties), immaterial[i], NULL))
      mr_properties_set (copy->properties, immaterial[i], NULL);
  xml = mr_object_to_xml (copy);
  g_string_append (text, xml);
}

/* Adds the mappings of the virtual datastores that @mapping reads to @all. */
static void
append_virtual (GString *text, const MrProject *project, const MrMapping *mapping, GPtrArray *all)
{
  g_autoptr (GPtrArray) names = mr_mapping_list_virtual_sources (project, mapping);

  for (guint i = 0; i < names->len; i++)
    {
      append_object (text, mr_project_get (project, MR_OBJECT_DATASTORE, names->pdata[i]));
      g_ptr_array_extend (all, (GPtrArray *) mr_project_get_virtual (project, names->pdata[i]),
                          NULL, NULL);
    }
}

static void
append_mappings (GString *text, const MrProject *project, const GPtrArray *members)
{
  g_autoptr (GPtrArray) all = g_ptr_array_new ();

  g_ptr_array_extend (all, (GPtrArray *) members, NULL, NULL);
  for (guint i = 0; i < all->len; i++)
    {
      const MrMapping *mapping = all->pdata[i];

      append_object (text, mapping);
      if (i < members->len)
        append_virtual (text, project, mapping, all);
      for (guint c = 0; c < mapping->components->len; c++)
        {
          const MrComponent *component = mapping->components->pdata[c];
          const char *name = component->kind == MR_COMPONENT_REUSE
                                 ? mr_component_get (component, "mapping")
                                 : NULL;
          gconstpointer reused =
              name != NULL ? mr_project_find (project, MR_OBJECT_MAPPING, name, NULL) : NULL;

          if (reused != NULL && !g_ptr_array_find (all, reused, NULL))
            g_ptr_array_add (all, (gpointer) reused);
        }
    }
}

static void
append_datastores (GString *text, const MrProject *project, const GPtrArray *names)
{
  for (guint i = 0; i < names->len; i++)
    append_object (text, mr_project_get (project, MR_OBJECT_DATASTORE, names->pdata[i]));
}

/* It may take in too much, which costs a restart of the job, but never too little. Any module can
 * hide a built-in one, and a variable counts if its name is anywhere in the rest. */
static char *
take_fingerprint (const MrDuty *self, const MrProject *project, const GPtrArray *members,
                  const char *context)
{
  const GPtrArray *modules = mr_project_list (project, MR_OBJECT_MODULE);
  const GPtrArray *variables = mr_project_list (project, MR_OBJECT_VARIABLE);
  const GPtrArray *controls = mr_project_list (project, MR_OBJECT_CONTROL);
  g_autoptr (GPtrArray) connections = mr_list_connections (project, members);
  g_autoptr (GString) text = g_string_new (NULL);
  g_autofree char *lowered = NULL;

  append_mappings (text, project, members);
  append_datastores (text, project, self->sources);
  append_datastores (text, project, self->targets);
  for (guint i = 0; i < modules->len; i++)
    append_object (text, modules->pdata[i]);
  for (guint i = 0; i < controls->len; i++)
    if (mr_object_get (controls->pdata[i], "target") != NULL
        && g_ptr_array_find_with_equal_func (
            self->targets, mr_object_get (controls->pdata[i], "target"), g_str_equal, NULL))
      append_object (text, controls->pdata[i]);
  lowered = g_ascii_strdown (text->str, -1);
  for (guint i = 0; i < variables->len; i++)
    {
      g_autofree char *name = g_ascii_strdown (mr_object_get_name (variables->pdata[i]), -1);

      if (strstr (lowered, name) != NULL)
        append_object (text, variables->pdata[i]);
    }
  for (guint i = 0; i < connections->len; i++)
    append_object (text, connections->pdata[i]);
  g_string_append (text, g_time_zone_get_identifier (self->schedule->zone));
  g_string_append (text, context != NULL ? context : "");
  return g_compute_checksum_for_string (G_CHECKSUM_SHA256, text->str, -1);
}

static gboolean
read_times (MrDuty *self, const MrProject *project, const GPtrArray *objects, const char *context)
{
  g_autoptr (GError) failure = NULL;
  g_autoptr (GTimeZone) zone = mr_context_dup_zone (project, context, &failure);

  if (zone != NULL && (self->schedule = mr_schedule_new (objects, zone, &failure)) != NULL)
    self->windows = mr_windows_new (project, objects, context, &failure);
  self->fault = failure != NULL ? g_strdup (failure->message) : NULL;
  return failure == NULL;
}

static GStrv
dup_names (const GPtrArray *objects)
{
  GStrv names = g_new0 (char *, objects->len + 1);

  for (guint i = 0; i < objects->len; i++)
    names[i] = g_strdup (mr_object_get_name (objects->pdata[i]));
  return names;
}

/* Another design may have a job of this name in the same database, but not with this target. */
static MrDuty *
duty_new (const MrProject *project, const char *name, const GPtrArray *mappings)
{
  g_autoptr (GPtrArray) connections = mr_list_connections (project, mappings);
  MrDuty *self = g_new0 (MrDuty, 1);
  const char *target;

  self->connections = dup_names (connections);
  self->name = g_strdup (name);
  self->sources = g_ptr_array_new_with_free_func (g_free);
  self->targets = g_ptr_array_new_with_free_func (g_free);
  for (guint i = 0; i < mappings->len; i++)
    {
      g_ptr_array_extend_and_steal (self->sources,
                                    mr_mapping_list_sources (project, mappings->pdata[i]));
      g_ptr_array_extend_and_steal (self->targets,
                                    mr_mapping_list_targets (project, mappings->pdata[i]));
    }
  target = self->targets->len > 0 ? self->targets->pdata[0] : NULL;
  self->connection = target != NULL ? g_strndup (target, strcspn (target, ".")) : NULL;
  self->lease = g_strjoin (" into ", name, target, NULL);
  return self;
}

static gboolean
is_scheduled (gconstpointer object)
{
  return mr_object_get (object, "every") != NULL || mr_object_get (object, "cron") != NULL;
}

static MrDuty *
load_duty_new (const MrProject *project, const char *name, const GPtrArray *members,
               const char *context)
{
  MrStrategy strategy = mr_strategy_for_load (members, MR_STRATEGY_UNSET);
  gboolean wanted = strategy == MR_STRATEGY_MICRO || strategy == MR_STRATEGY_REALTIME;
  MrDuty *self;

  for (guint i = 0; i < members->len; i++)
    wanted |= is_scheduled (members->pdata[i]);
  if (!wanted)
    return NULL;
  self = duty_new (project, name, members);
  self->strategy = mr_strategy_get_name (strategy);
  self->mappings = dup_names (members);
  if (!read_times (self, project, members, context))
    return self;
  self->timed = self->schedule->has_cron || self->schedule->every >= SHORTEST_TIMED;
  self->realtime = strategy == MR_STRATEGY_REALTIME && !self->timed;
  if (!self->timed && (self->realtime || self->schedule->every == 0))
    {
      g_free (self->schedule->text);
      self->schedule->text = g_strdup (self->realtime ? "" : "every 5s");
      self->schedule->every = self->realtime ? 0 : MICRO_EVERY;
    }
  self->fingerprint = take_fingerprint (self, project, members, context);
  return self;
}

/* Its lease is in the first target of its mappings, or else where its SQL runs. */
static MrDuty *
workflow_duty_new (const MrProject *project, const MrWorkflow *workflow, const char *context)
{
  g_autoptr (GPtrArray) mappings = mr_workflow_list_used (project, workflow, MR_OBJECT_MAPPING);
  g_autoptr (GPtrArray) used = mr_workflow_list_used (project, workflow, MR_OBJECT_CONNECTION);
  g_autoptr (GPtrArray) connections = mr_list_connections (project, mappings);
  g_autoptr (GPtrArray) one = g_ptr_array_new ();
  g_autoptr (GString) text = g_string_new (NULL);
  g_autoptr (GError) failure = NULL;
  MrDuty *self = duty_new (project, workflow->object.name, mappings);

  for (guint i = 0; i < used->len; i++)
    if (!g_ptr_array_find (connections, used->pdata[i], NULL))
      g_ptr_array_add (connections, used->pdata[i]);
  g_strfreev (self->connections);
  self->connections = dup_names (connections);
  if (self->connection == NULL && used->len > 0)
    self->connection = g_strdup (mr_object_get_name (used->pdata[0]));
  self->workflow = g_strdup (workflow->object.name);
  self->strategy = mr_object_kind_get_name (MR_OBJECT_WORKFLOW);
  self->mappings = g_new0 (char *, 1);
  self->timed = TRUE;
  g_ptr_array_add (one, (gpointer) workflow);
  if (!read_times (self, project, one, context))
    return self;
  if (!mr_workflow_require_sound (project, workflow, context, &failure))
    self->fault = g_strdup (failure->message);

  g_string_append (text, self->fingerprint = take_fingerprint (self, project, mappings, context));
  g_ptr_array_extend_and_steal (used,
                                mr_workflow_list_used (project, workflow, MR_OBJECT_WORKFLOW));
  g_ptr_array_add (used, (gpointer) workflow);
  for (guint i = 0; i < used->len; i++)
    append_object (text, used->pdata[i]);
  g_free (self->fingerprint);
  self->fingerprint = g_compute_checksum_for_string (G_CHECKSUM_SHA256, text->str, -1);
  return self;
}

/* Returns: whether each server that @duty uses has room for it to stay connected, and takes that.
 */
static gboolean
find_room (const MrDuty *duty, const MrProject *project, const char *context, GHashTable *taken)
{
  g_autoptr (GPtrArray) servers = g_ptr_array_new ();

  for (guint i = 0; duty->connections[i] != NULL; i++)
    g_ptr_array_add (
        servers, (gpointer) mr_project_get (project, MR_OBJECT_CONNECTION, duty->connections[i]));
  for (guint i = servers->len; i-- > 0;)
    {
      const MrDriver *driver =
          mr_connection_get_driver (project, mr_object_get_name (servers->pdata[i]), context, NULL);

      if (driver == NULL || driver->is_path)
        g_ptr_array_remove_index (servers, i);
      else if (GPOINTER_TO_INT (g_hash_table_lookup (taken, servers->pdata[i]))
               >= mr_object_get_count (servers->pdata[i], "open-loads"))
        return FALSE;
    }
  for (guint i = 0; i < servers->len; i++)
    g_hash_table_insert (
        taken, servers->pdata[i],
        GINT_TO_POINTER (GPOINTER_TO_INT (g_hash_table_lookup (taken, servers->pdata[i])) + 1));
  return TRUE;
}

/* Real-time loads have the first claim. A batch lets go of its connections anyway. */
static void
share_servers (GPtrArray *duties, const MrProject *project, const char *context)
{
  g_autoptr (GHashTable) taken = g_hash_table_new (NULL, NULL);
  g_autoptr (GPtrArray) others = g_ptr_array_new ();

  for (int realtime = TRUE; realtime >= FALSE; realtime--)
    for (guint i = 0; i < duties->len; i++)
      {
        MrDuty *duty = duties->pdata[i];

        if (duty->fault == NULL && !duty->timed && duty->realtime == realtime
            && !g_str_equal (duty->strategy, mr_strategy_get_name (MR_STRATEGY_BATCH))
            && !find_room (duty, project, context, taken))
          g_ptr_array_add (others, duty);
      }
  for (guint i = 0; i < others->len; i++)
    ((MrDuty *) others->pdata[i])->turns = others->len;
}

static gboolean
has_name (gconstpointer duty, gconstpointer name)
{
  return g_str_equal (((const MrDuty *) duty)->name, name);
}

/* A group may be named as a mapping outside it is. */
static void
add_duty (GPtrArray *duties, MrDuty *duty)
{
  while (duty != NULL && g_ptr_array_find_with_equal_func (duties, duty->name, has_name, NULL))
    {
      g_autofree char *taken = duty->name;

      duty->name = g_strconcat (taken, "+", NULL);
    }
  if (duty != NULL)
    g_ptr_array_add (duties, duty);
}

GPtrArray *
mr_list_duties (const MrProject *project, const char *context)
{
  const GPtrArray *all = mr_project_list (project, MR_OBJECT_MAPPING);
  const GPtrArray *workflows = mr_project_list (project, MR_OBJECT_WORKFLOW);
  g_autoptr (GPtrArray) ordered = mr_mappings_order (project, all, NULL);
  g_autoptr (GHashTable) placed = g_hash_table_new (NULL, NULL);
  GPtrArray *duties = g_ptr_array_new_with_free_func ((GDestroyNotify) mr_duty_free);

  /* Mappings that feed each other in a ring are no reason to hold up the rest. */
  all = ordered != NULL ? ordered : all;
  for (guint i = 0; i < all->len; i++)
    {
      const MrMapping *mapping = all->pdata[i];
      const char *group = mr_object_get (mapping, "group");
      g_autoptr (GPtrArray) members = NULL;

      if (g_hash_table_contains (placed, mapping) || mr_mapping_is_reusable (mapping)
          || mr_mapping_is_virtual (mapping))
        continue;
      members = group != NULL ? mr_mappings_drop_virtual (mr_project_list_group (project, group))
                              : g_ptr_array_new ();
      if (group == NULL)
        g_ptr_array_add (members, (gpointer) mapping);
      for (guint m = 0; m < members->len; m++)
        g_hash_table_add (placed, members->pdata[m]);
      add_duty (duties, load_duty_new (project, group != NULL ? group : mapping->object.name,
                                       members, context));
    }
  for (guint i = 0; i < workflows->len; i++)
    if (is_scheduled (workflows->pdata[i]))
      add_duty (duties, workflow_duty_new (project, workflows->pdata[i], context));
  share_servers (duties, project, context);
  return duties;
}
