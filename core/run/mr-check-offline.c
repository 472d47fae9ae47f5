#include "run/mr-check-offline.h"

#include "km/mr-module.h"
#include "model/mr-dependency.h"
#include "model/mr-rules.h"
#include "model/mr-virtual.h"
#include "run/mr-selection.h"
#include "run/workflow/mr-workflows.h"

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
  g_autoptr (GPtrArray) ordered = NULL;
  g_autoptr (GError) cycle = NULL;

  if (mappings == NULL)
    return NULL;
  for (guint i = 0; i < mappings->len; i++)
    check_mapping (project, mappings->pdata[i], problems);
  ordered = mr_mappings_order (project, mr_mappings_drop_virtual (mappings), &cycle);
  if (ordered == NULL)
    g_ptr_array_add (problems, mr_problem_new (mr_object_get_name (mappings->pdata[0]), cycle->code,
                                               cycle->message));
  return g_steal_pointer (&problems);
}
