#include "run/inspect/mr-check-offline.h"

#include "km/mr-module.h"
#include "model/mr-dependency.h"
#include "model/mr-rules.h"
#include "model/mr-schedule.h"
#include "model/mr-virtual.h"
#include "run/alerts/mr-condition.h"
#include "run/audit/mr-reconcile.h"
#include "run/load/mr-variables.h"
#include "run/mr-selection.h"
#include "run/service/mr-service.h"
#include "run/workflow/mr-workflows.h"

typedef struct
{
  const MrMapping *mapping;
  const MrComponent *component;
} Writer;

static const char *
get_filled (const MrComponent *component)
{
  return component->kind == MR_COMPONENT_TARGET ? mr_component_get (component, "datastore") : NULL;
}

GHashTable *
mr_writers_new (const MrProject *project)
{
  const GPtrArray *mappings = mr_project_list (project, MR_OBJECT_MAPPING);
  GHashTable *writers =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) g_array_unref);

  for (guint m = 0; m < mappings->len; m++)
    {
      const MrMapping *mapping = mappings->pdata[m];

      for (guint i = 0; i < mapping->components->len; i++)
        {
          Writer writer = { mapping, mapping->components->pdata[i] };
          const char *name = get_filled (writer.component);

          if (name != NULL && mr_writers_find (writers, name) == NULL)
            g_hash_table_insert (writers, g_utf8_casefold (name, -1),
                                 g_array_new (FALSE, FALSE, sizeof (Writer)));
          if (name != NULL)
            g_array_append_val ((GArray *) mr_writers_find (writers, name), writer);
        }
    }
  return writers;
}

const GArray *
mr_writers_find (GHashTable *writers, const char *datastore)
{
  g_autofree char *key = g_utf8_casefold (datastore, -1);

  return g_hash_table_lookup (writers, key);
}

gboolean
mr_writers_any_in_group (GHashTable *writers, const char *datastore, const char *group)
{
  const GArray *found = mr_writers_find (writers, datastore);

  for (guint i = 0; found != NULL && i < found->len; i++)
    if (g_strcmp0 (mr_object_get (g_array_index (found, Writer, i).mapping, "group"), group) == 0)
      return TRUE;
  return FALSE;
}

/* Two targets within one mapping are its analysis's concern. */
static void
check_sharing (GHashTable *all, const MrMapping *mapping, const MrComponent *target,
               GPtrArray *problems)
{
  const char *name = get_filled (target);
  const GArray *writers = name != NULL ? mr_writers_find (all, name) : NULL;

  for (guint i = 0; writers != NULL && i < writers->len; i++)
    {
      const Writer *other = &g_array_index (writers, Writer, i);
      const char *own = mr_component_get (target, "scope");
      const char *scope = mr_component_get (other->component, "scope");
      g_autofree char *message = NULL;
      MrProblem *problem;

      if (other->component == target
          || (other->mapping == mapping && (own == NULL || scope == NULL))
          || (scope != NULL && own != NULL && !g_str_equal (scope, own)))
        continue;
      message =
          g_strdup_printf (_ ("The mapping “%s” also loads “%s”. Give each a scope that no row "
                              "of the other meets, or load two tables."),
                           other->mapping->object.name, name);
      problem = mr_problem_new (mapping->object.name, MR_ERROR_REFUSED, message);
      problem->component = g_strdup (target->name);
      g_ptr_array_add (problems, problem);
      return;
    }
}

/* The members of a load group run together, so each @group is looked at once. */
static gboolean
check_schedule (const MrProject *project, gconstpointer object, const char *group,
                GHashTable *groups, GError **error)
{
  g_autoptr (GTimeZone) zone = g_time_zone_new_utc ();
  g_autoptr (GPtrArray) members = NULL;
  g_autoptr (MrSchedule) schedule = NULL;

  if (group != NULL && !g_hash_table_add (groups, (char *) group))
    return TRUE;
  members = group != NULL ? mr_mappings_drop_virtual (mr_project_list_group (project, group))
                          : g_ptr_array_new ();
  if (members->len == 0)
    g_ptr_array_add (members, (gpointer) object);
  return (schedule = mr_schedule_new (members, zone, error)) != NULL;
}

static gboolean
check_object (const MrProject *project, gconstpointer object, GError **error)
{
  switch (((const MrObject *) object)->kind)
    {
    case MR_OBJECT_VARIABLE:
      return mr_variable_check (project, object, error);
    case MR_OBJECT_ACTION:
      return mr_action_check (project, object, NULL, error);
    case MR_OBJECT_CONDITION:
      return mr_condition_check (project, object, error);
    case MR_OBJECT_WORKFLOW:
      return check_schedule (project, object, NULL, NULL, error);
    default:
      return mr_control_check (project, object, error);
    }
}

/* Clears *@failure. */
static void
add_failure (GPtrArray *problems, gconstpointer object, GError **failure)
{
  g_ptr_array_add (problems, mr_problem_new (mr_object_get_name (object), (*failure)->code,
                                             (*failure)->message));
  g_clear_error (failure);
}

void
mr_check_surroundings (const MrProject *project, const GPtrArray *mappings, gboolean whole,
                       GPtrArray *problems)
{
  static const MrObjectKind kinds[] = { MR_OBJECT_WORKFLOW, MR_OBJECT_VARIABLE, MR_OBJECT_CONTROL,
                                        MR_OBJECT_ACTION, MR_OBJECT_CONDITION };
  g_autoptr (GHashTable) writers = mr_writers_new (project);
  g_autoptr (MrServiceIndex) services = mr_service_index_new (project);
  g_autoptr (GHashTable) groups = g_hash_table_new (g_str_hash, g_str_equal);
  GError *failure = NULL;

  for (guint m = 0; m < mappings->len; m++)
    {
      const MrMapping *mapping = mappings->pdata[m];

      if (!mr_service_check (services, mapping, &failure))
        add_failure (problems, mapping, &failure);
      if (!check_schedule (project, mapping, mr_object_get (mapping, "group"), groups, &failure))
        add_failure (problems, mapping, &failure);
      for (guint i = 0; i < mapping->components->len; i++)
        check_sharing (writers, mapping, mapping->components->pdata[i], problems);
    }
  for (gsize k = 0; whole && k < G_N_ELEMENTS (kinds); k++)
    for (guint i = 0; i < mr_project_list (project, kinds[k])->len; i++)
      if (!check_object (project, mr_project_list (project, kinds[k])->pdata[i], &failure))
        add_failure (problems, mr_project_list (project, kinds[k])->pdata[i], &failure);
}

static gboolean
check_rules (const MrProject *project, const MrMapping *mapping, GError **error)
{
  g_autoptr (GPtrArray) targets = mr_mapping_list_targets (project, mapping);

  for (guint t = 0; t < targets->len; t++)
    {
      const MrDatastore *target = mr_project_get (project, MR_OBJECT_DATASTORE, targets->pdata[t]);

      for (guint i = 0; target != NULL && i < target->rules->len; i++)
        if (!mr_rule_check (project, target, target->rules->pdata[i], error))
          return FALSE;
    }
  return TRUE;
}

static void
check_mapping (const MrProject *project, const MrMapping *mapping, GPtrArray *problems)
{
  g_autoptr (MrAnalysis) analysis = mr_analysis_new (project, mapping);
  const GPtrArray *own = mr_analysis_get_problems (analysis);
  g_autoptr (GError) error = NULL;

  for (guint i = 0; i < own->len; i++)
    g_ptr_array_add (problems, mr_problem_copy (own->pdata[i]));
  if (mr_analysis_check (analysis, NULL)
      && !(mr_mapping_check_modules (project, mapping, &error)
           && mr_virtual_check_mapping (project, mapping, &error)
           && check_rules (project, mapping, &error)))
    g_ptr_array_add (problems, mr_problem_new (mapping->object.name, error->code, error->message));
}

GPtrArray *
mr_check_offline (const MrProject *project, const char *const *names, const char *context,
                  GError **error)
{
  g_autoptr (GPtrArray) problems =
      g_ptr_array_new_with_free_func ((GDestroyNotify) mr_problem_free);
  g_autofree const char **rest = mr_workflows_check_named (project, names, context, problems);
  g_autoptr (GPtrArray) mappings = mr_select_mappings (project, rest, TRUE, error);
  g_autoptr (GError) cycle = NULL;

  if (mappings == NULL)
    return NULL;
  for (guint i = 0; i < mappings->len; i++)
    check_mapping (project, mappings->pdata[i], problems);
  mr_check_surroundings (project, mappings, rest == NULL, problems);
  if (!mr_mappings_check_rings (project, mappings, &cycle))
    g_ptr_array_add (problems, mr_problem_new (mr_object_get_name (mappings->pdata[0]), cycle->code,
                                               cycle->message));
  return g_steal_pointer (&problems);
}
