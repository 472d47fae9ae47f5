/* What is wrong with a workflow, and its steps in words. */
#include "run/workflow/mr-workflow-private.h"

#include "model/mr-analysis.h"
#include "run/alerts/mr-action.h"
#include "run/mr-selection.h"
#include "run/query/mr-query.h"

static gboolean
check_query (const MrProject *project, const MrWorkflowStep *step, const char *property,
             GError **error)
{
  g_autofree char *sql = mr_workflow_step_dup_query (step, property);
  g_autoptr (GError) failure = NULL;
  const char *cause;

  if (sql == NULL || mr_query_check (project, property, sql, &failure))
    return TRUE;
  /* The message starts with a place in a SELECT that the user has never seen. */
  cause = mr_error_get_place (failure).line > 0 ? strstr (failure->message, ": ") : NULL;
  return mr_fail (error, failure->code, _ ("Its “%s”: %s"), property,
                  cause != NULL ? cause + 2 : failure->message);
}

/* A workflow behind an action would escape the search for cycles. */
static gboolean
check_action (const MrProject *project, const MrWorkflowStep *step, GError **error)
{
  const MrObject *action =
      mr_project_find (project, MR_OBJECT_ACTION, mr_workflow_step_get_subject (step), error);

  if (action != NULL && mr_action_get_type (action) == MR_ACTION_WORKFLOW)
    return mr_fail (error, MR_ERROR_INVALID,
                    _ ("Action “%s” runs a workflow. Make that workflow the step."), action->name);
  return action != NULL && mr_action_check (project, action, NULL, error)
         && check_query (project, step, "parameters", error);
}

static gboolean
check_work (const MrProject *project, const MrWorkflowStep *step, const char *context,
            GError **error)
{
  const char *subject = mr_workflow_step_get_subject (step);
  g_autoptr (GPtrArray) own = NULL;
  g_autofree char *sql = NULL;
  const MrObject *variable;

  if (subject == NULL)
    return mr_fail (error, MR_ERROR_INVALID, _ ("It has no “%s”. Set that."),
                    mr_work_kind_get_spec (step->kind)->properties->name);
  switch (step->kind)
    {
    case MR_WORK_SQL:
      sql = mr_workflow_step_compile (step, project, context, error);
      return sql != NULL;
    case MR_WORK_VARIABLE:
      variable = mr_project_find (project, MR_OBJECT_VARIABLE, subject, error);
      return variable != NULL && check_query (project, step, "value", error)
             && (mr_workflow_step_get (step, "value") != NULL
                 || mr_object_get (variable, "query") != NULL
                 || mr_fail (
                     error, MR_ERROR_INVALID,
                     _ ("Variable “%s” has no query. Give it one, or give the step a value."),
                     variable->name));
    case MR_WORK_ACTION:
      return check_action (project, step, error);
    case MR_WORK_WORKFLOW:
      return mr_project_find (project, MR_OBJECT_WORKFLOW, subject, error) != NULL;
    default:
      own = mr_workflow_step_list_mappings (step, project, error);
      return own != NULL;
    }
}

static gboolean
check_rules (const MrProject *project, const MrWorkflowStep *step, GError **error)
{
  const char *name = mr_workflow_step_get (step, "error-into");
  const MrObject *variable =
      name != NULL ? mr_project_find (project, MR_OBJECT_VARIABLE, name, error) : NULL;

  if (name != NULL && variable == NULL)
    return FALSE;
  if (variable != NULL && !g_str_equal (mr_object_get (variable, "type"), "text"))
    return mr_fail (error, MR_ERROR_INVALID,
                    _ ("Variable “%s” cannot hold a message. Make its type text."), variable->name);
  if (mr_workflow_step_get (step, "catches") == NULL
      && (name != NULL || mr_properties_get_boolean (step->properties, "resolves")))
    return mr_fail (error, MR_ERROR_INVALID,
                    _ ("“resolves” and “error-into” are for exception steps. Say what it catches, "
                       "or unset them."));
  return check_query (project, step, "when", error);
}

/* The links of a mapping's step say nothing of what the rest of its group reads. */
static gboolean
check_alone (const MrProject *project, const MrWorkflow *workflow, const MrWorkflowStep *step,
             const char *context, GError **error)
{
  g_autoptr (GPtrArray) own =
      step->kind == MR_WORK_MAPPING ? mr_workflow_step_list_mappings (step, project, NULL) : NULL;
  const char *group = own != NULL ? mr_object_get (own->pdata[0], "group") : NULL;
  const char *named = own != NULL ? mr_workflow_step_get (step, "strategy") : NULL;
  MrStrategy strategy = MR_STRATEGY_UNSET;
  g_autoptr (GPtrArray) loads = NULL;

  if (group == NULL || (named != NULL && !mr_strategy_parse (named, &strategy, NULL)))
    return TRUE;
  loads = mr_split_into_loads (project, own, context, strategy, NULL);
  return loads == NULL || (loads->len == 1 && ((GPtrArray *) loads->pdata[0])->len == 1)
         || mr_fail (error, MR_ERROR_INVALID,
                     _ ("It runs all of the load group “%s”, perhaps before its sources are "
                        "loaded. Give the group one step, with “millrace workflow %s %s”."),
                     group, workflow->object.name, group);
}

static gboolean
check_whole (const MrProject *project, const MrWorkflow *workflow, GError **error)
{
  g_autoptr (GPtrArray) order = mr_workflow_order (workflow, error);

  if (order == NULL || !mr_workflow_check_nesting (workflow, project, error))
    return FALSE;
  return mr_project_find (project, MR_OBJECT_MAPPING, workflow->object.name, NULL) == NULL
         || mr_fail (
             error, MR_ERROR_EXISTS,
             _ ("A mapping has the same name, and is run in its place. Rename one of them."));
}

static MrProblem *
add_problem (GPtrArray *problems, const MrWorkflow *workflow, const MrWorkflowStep *step,
             GError **failure)
{
  MrProblem *problem =
      mr_problem_new (workflow->object.name, (*failure)->code, (*failure)->message);

  problem->in_workflow = TRUE;
  problem->component = step != NULL ? g_strdup (step->name) : NULL;
  g_ptr_array_add (problems, problem);
  g_clear_error (failure);
  return problem;
}

static void
add_once (GPtrArray *objects, gconstpointer object)
{
  if (object != NULL && !g_ptr_array_find (objects, object, NULL))
    g_ptr_array_add (objects, (gpointer) object);
}

static void
add_used (const MrProject *project, const MrWorkflow *workflow, MrObjectKind kind, GPtrArray *used)
{
  for (guint i = 0; i < workflow->steps->len; i++)
    {
      const MrWorkflowStep *step = workflow->steps->pdata[i];
      const char *subject = mr_workflow_step_get_subject (step);
      g_autoptr (GPtrArray) mappings = subject != NULL && kind == MR_OBJECT_MAPPING
                                           ? mr_workflow_step_list_mappings (step, project, NULL)
                                           : NULL;

      for (guint m = 0; mappings != NULL && m < mappings->len; m++)
        add_once (used, mappings->pdata[m]);
      if (subject != NULL
          && ((kind == MR_OBJECT_WORKFLOW && step->kind == MR_WORK_WORKFLOW)
              || (kind == MR_OBJECT_CONNECTION && step->kind == MR_WORK_SQL)))
        add_once (used, mr_project_find (project, kind, subject, NULL));
    }
}

/* Adds to @workflows all those within them. */
static void
add_nested (const MrProject *project, GPtrArray *workflows)
{
  for (guint i = 0; i < workflows->len; i++)
    add_used (project, workflows->pdata[i], MR_OBJECT_WORKFLOW, workflows);
}

GPtrArray *
mr_workflow_list_used (const MrProject *project, const MrWorkflow *workflow, MrObjectKind kind)
{
  g_autoptr (GPtrArray) all = g_ptr_array_new ();
  GPtrArray *used = g_ptr_array_new ();

  add_once (all, workflow);
  add_nested (project, all);
  for (guint i = 0; i < all->len; i++)
    add_used (project, all->pdata[i], kind, used);
  return used;
}

static void
check_all (const MrProject *project, GPtrArray *workflows, const char *context, GPtrArray *problems)
{
  GError *failure = NULL;

  add_nested (project, workflows);
  for (guint w = 0; w < workflows->len; w++)
    {
      const MrWorkflow *workflow = workflows->pdata[w];

      if (!check_whole (project, workflow, &failure))
        add_problem (problems, workflow, NULL, &failure);
      for (guint i = 0; i < workflow->steps->len; i++)
        {
          const MrWorkflowStep *step = workflow->steps->pdata[i];

          if (!check_work (project, step, context, &failure)
              || !check_rules (project, step, &failure))
            add_problem (problems, workflow, step, &failure);
          else if (!check_alone (project, workflow, step, context, &failure))
            add_problem (problems, workflow, step, &failure)->warning = TRUE;
        }
    }
}

void
mr_workflow_check (const MrProject *project, const MrWorkflow *workflow, const char *context,
                   GPtrArray *problems)
{
  g_autoptr (GPtrArray) all = g_ptr_array_new ();

  add_once (all, workflow);
  check_all (project, all, context, problems);
}

const char **
mr_workflows_check_named (const MrProject *project, const char *const *names, const char *context,
                          GPtrArray *problems)
{
  g_autoptr (GPtrArray) workflows = g_ptr_array_new ();
  g_autoptr (GPtrArray) mappings = g_ptr_array_new ();
  g_autoptr (GPtrArray) rest = g_ptr_array_new ();

  if (names == NULL)
    g_ptr_array_extend (workflows, (GPtrArray *) mr_project_list (project, MR_OBJECT_WORKFLOW),
                        NULL, NULL);
  for (guint i = 0; names != NULL && names[i] != NULL; i++)
    if (mr_project_find_workflow (project, names[i]) != NULL)
      add_once (workflows, mr_project_find_workflow (project, names[i]));
    else
      g_ptr_array_add (rest, (gpointer) names[i]);
  check_all (project, workflows, context, problems);
  if (names == NULL)
    return NULL;
  for (guint i = 0; i < workflows->len; i++)
    add_used (project, workflows->pdata[i], MR_OBJECT_MAPPING, mappings);
  for (guint i = 0; i < mappings->len; i++)
    g_ptr_array_add (rest, (gpointer) mr_object_get_name (mappings->pdata[i]));
  g_ptr_array_add (rest, NULL);
  return (const char **) g_ptr_array_free (g_steal_pointer (&rest), FALSE);
}

gboolean
mr_workflow_require_sound (const MrProject *project, const MrWorkflow *workflow,
                           const char *context, GError **error)
{
  g_autoptr (GPtrArray) problems =
      g_ptr_array_new_with_free_func ((GDestroyNotify) mr_problem_free);
  g_autofree char *text = NULL;

  mr_workflow_check (project, workflow, context, problems);
  for (guint i = 0; i < problems->len && text == NULL; i++)
    if (!((const MrProblem *) problems->pdata[i])->warning)
      text = mr_problem_to_string (problems->pdata[i]);
  return text == NULL || mr_fail (error, MR_ERROR_INVALID, "%s", text);
}

char *
mr_workflow_step_describe (const MrWorkflowStep *self)
{
  return g_strjoin (" ", mr_work_kind_get_spec (self->kind)->name,
                    mr_workflow_step_get_subject (self), NULL);
}

char *
mr_workflow_step_describe_rules (const MrWorkflowStep *self)
{
  static const char *const elsewhere[] = { "after", "sql", "description", NULL };
  GString *text = g_string_new (NULL);

  for (const MrPropertySpec *spec = mr_work_kind_get_spec (self->kind)->properties + 1;
       spec->name != NULL; spec++)
    if (mr_properties_is_set (self->properties, spec->name)
        && !g_strv_contains (elsewhere, spec->name))
      g_string_append_printf (text, "%s%s %s", text->len > 0 ? "; " : "", spec->name,
                              mr_workflow_step_get (self, spec->name));
  return g_string_free (text, text->len == 0);
}
