/* A workflow from the dependencies of mappings. */
#include "run/workflow/mr-workflow-private.h"

#include "model/mr-dependency.h"
#include "run/mr-selection.h"

/* Returns: (transfer none): the step of @workflow that runs @mapping, made if there is none. */
static MrWorkflowStep *
require_step (MrEdit *edit, MrWorkflow *workflow, const MrMapping *mapping, GError **error)
{
  const char *group = mr_object_get (mapping, "group");
  MrWorkKind kind = group != NULL ? MR_WORK_GROUP : MR_WORK_MAPPING;
  const char *subject = group != NULL ? group : mapping->object.name;
  g_autofree char *name = g_strdelimit (g_strdup (subject), "/*", '_');
  MrWorkflowStep *step;

  for (guint i = 0; i < workflow->steps->len; i++)
    {
      step = workflow->steps->pdata[i];
      if (step->kind == kind && mr_workflow_step_get_subject (step) != NULL
          && mr_workflow_step_get (step, "catches") == NULL
          && mr_name_equal (mr_workflow_step_get_subject (step), subject))
        return step;
    }
  step = (MrWorkflowStep *) mr_edit_add_step (edit, workflow->object.name, kind, name, error);
  if (step != NULL)
    mr_properties_set (step->properties, mr_work_kind_get_spec (kind)->properties->name, subject);
  return step;
}

/* Makes @heir wait for what @old waits for, and be waited for in its place. */
static void
hand_over (const MrWorkflow *workflow, const MrWorkflowStep *old, MrWorkflowStep *heir)
{
  for (guint i = 0; i < workflow->steps->len; i++)
    for (MrLink link = 0; link < MR_N_LINKS; link++)
      {
        MrWorkflowStep *step = workflow->steps->pdata[i];
        g_auto (GStrv) own = mr_workflow_step_dup_links (step, link);
        g_auto (GStrv) more =
            step == heir ? mr_workflow_step_dup_links (old, link) : g_new0 (char *, 1);
        char **const lists[] = { own, more };
        g_autoptr (GPtrArray) names = g_ptr_array_new_null_terminated (1, NULL, TRUE);

        for (guint l = 0; l < G_N_ELEMENTS (lists); l++)
          for (char **each = lists[l]; *each != NULL; each++)
            {
              char *name = mr_name_equal (*each, old->name) ? heir->name : *each;

              if (!mr_name_equal (name, step->name)
                  && mr_name_find (names, NULL, name) == MR_NAME_MISSING)
                g_ptr_array_add (names, name);
            }
        mr_workflow_step_set_links (step, link,
                                    names->len > 0 ? (const char *const *) names->pdata
                                                   : (const char *const[]){ NULL });
      }
}

/* The step of a load group takes the place of those that @mapping had before it joined. One with
 * settings of its own is somebody's choice, and stays. */
static void
absorb_steps (MrWorkflow *workflow, const MrMapping *mapping, MrWorkflowStep *group)
{
  for (guint i = workflow->steps->len; i-- > 0;)
    {
      const MrWorkflowStep *step = workflow->steps->pdata[i];
      g_autofree char *settings = NULL;

      if (step->kind != MR_WORK_MAPPING || mr_workflow_step_get_subject (step) == NULL
          || !mr_name_equal (mr_workflow_step_get_subject (step), mapping->object.name)
          || (settings = mr_workflow_step_describe_rules (step)) != NULL)
        continue;
      hand_over (workflow, step, group);
      g_ptr_array_remove_index (workflow->steps, i);
    }
}

/* @fillers has the last step so far that fills each datastore. */
static void
link_step (const MrProject *project, const MrMapping *mapping, MrWorkflowStep *step,
           GHashTable *fillers)
{
  g_autoptr (GPtrArray) sources = mr_mapping_list_sources (project, mapping);
  g_autoptr (GPtrArray) targets = mr_mapping_list_targets (project, mapping);
  g_auto (GStrv) present = mr_workflow_step_dup_links (step, MR_LINK_AFTER);
  g_autoptr (GPtrArray) after = g_ptr_array_new_null_terminated (1, NULL, TRUE);

  for (char **name = present; *name != NULL; name++)
    g_ptr_array_add (after, *name);
  /* Those that share a target would only wait for each other's lock. */
  g_ptr_array_extend (sources, targets, (GCopyFunc) (GCallback) g_strdup, NULL);
  for (guint i = 0; i < sources->len; i++)
    {
      const MrWorkflowStep *filler = g_hash_table_lookup (fillers, sources->pdata[i]);

      if (filler != NULL && filler != step
          && mr_name_find (after, NULL, filler->name) == MR_NAME_MISSING)
        g_ptr_array_add (after, filler->name);
    }
  mr_workflow_step_set_links (step, MR_LINK_AFTER, (const char *const *) after->pdata);
  for (guint i = 0; i < targets->len; i++)
    g_hash_table_insert (fillers, g_strdup (targets->pdata[i]), step);
}

/* A step runs a load group whole, so what any member reads counts. */
static GPtrArray *
select_loads (const MrProject *project, const char *const *names, GError **error)
{
  g_autoptr (GPtrArray) mappings = mr_select_mappings (project, names, FALSE, error);

  return mappings != NULL ? mr_split_into_loads (project, mappings, NULL, MR_STRATEGY_MICRO, error)
                          : NULL;
}

gboolean
mr_workflow_generate (MrEdit *edit, const char *name, const char *const *names, GError **error)
{
  const MrProject *project = mr_edit_get_draft (edit);
  g_autoptr (GHashTable) fillers = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GPtrArray) loads = select_loads (project, names, error);
  g_autoptr (GPtrArray) order = NULL;
  MrWorkflow *workflow;

  if (loads == NULL)
    return FALSE;
  if (loads->len == 0)
    return mr_fail (error, MR_ERROR_NOT_FOUND,
                    _ ("There are no mappings to make workflow “%s” from."), name);
  if (mr_project_find (project, MR_OBJECT_WORKFLOW, name, NULL) == NULL
      && !mr_edit_add (edit, mr_object_new (MR_OBJECT_WORKFLOW, name), error))
    return FALSE;
  workflow = mr_edit_change (edit, MR_OBJECT_WORKFLOW, name, error);
  for (guint l = 0; l < loads->len; l++)
    for (guint m = 0; m < ((GPtrArray *) loads->pdata[l])->len; m++)
      {
        const MrMapping *mapping = ((GPtrArray *) loads->pdata[l])->pdata[m];
        MrWorkflowStep *step = require_step (edit, workflow, mapping, error);

        if (step == NULL)
          return FALSE;
        if (step->kind == MR_WORK_GROUP)
          absorb_steps (workflow, mapping, step);
        link_step (project, mapping, step, fillers);
      }
  if ((order = mr_workflow_order (workflow, error)) != NULL)
    mr_workflow_lay_out (workflow, FALSE);
  return order != NULL;
}
