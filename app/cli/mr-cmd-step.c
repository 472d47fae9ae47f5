#include "mr-commands.h"

#include "model/mr-analysis.h"
#include "run/workflow/mr-workflows.h"

/* The options that are properties. The first of them say the kind, in the order of the kinds. */
static const MrOption settings[] = {
  { "mapping", "M", N_ ("Run this mapping") },
  { "group", "G", N_ ("Run this load group") },
  { "connection", "CONN", N_ ("Run --sql in this database") },
  { "variable", "VAR", N_ ("Refresh this variable, or set it to --value") },
  { "workflow", "W", N_ ("Run this workflow") },
  { "action", "A", N_ ("Invoke this action") },
  { "fail", "MESSAGE", N_ ("Fail with this message; for use with --when") },
  { "sql", "TEXT", N_ ("The statements") },
  { "value", "EXPR", N_ ("The variable's new value") },
  { "parameters", "LIST", N_ ("The action's parameters, as after SELECT") },
  { "strategy", "S", N_ ("Load with this strategy") },
  { "after", "A,B", N_ ("Wait for these steps; with '', for none") },
  { "when", "EXPR", N_ ("Skip the step unless this is true") },
  { "retries", "N", N_ ("Try again N times") },
  { "back-off", "TIME", N_ ("The first pause between tries (default 10s)") },
  { "timeout", "TIME", N_ ("Stop a try that takes longer") },
  { "failure", "stop|continue", N_ ("What its failure does to the workflow") },
  { "catches", "A,B|*", N_ ("Run only if one of these steps fails") },
  { "error-into", "VAR", N_ ("Put the caught message in this variable") },
};

#define N_SETTINGS G_N_ELEMENTS (settings)

typedef struct
{
  const char *workflow, *step;
  const char *values[N_SETTINGS];
  const char *beside, *sql_file;
  gboolean resolves;
  MrWorkKind kind; /* MR_N_WORK_KINDS: none was given */
} Request;

static gboolean
is_given (const Request *self, const char *name)
{
  for (gsize i = 0; i < N_SETTINGS; i++)
    if (self->values[i] != NULL && g_str_equal (settings[i].name, name))
      return TRUE;
  return FALSE;
}

static gboolean
parse (MrCli *cli, Request *self, GError **error)
{
  MrOption options[N_SETTINGS + 4] = {
    [N_SETTINGS] = { "resolves", NULL, N_ ("What it catches then counts as done"),
                     &self->resolves },
    { "beside", "STEP", N_ ("Run in parallel with this step"), .value = &self->beside },
    { "sql-file", "F", N_ ("Read the statements from a file, or - for standard input"),
      .value = &self->sql_file },
  };

  for (gsize i = 0; i < N_SETTINGS; i++)
    {
      options[i] = settings[i];
      options[i].value = &self->values[i];
    }
  if (!mr_cli_parse (cli, options, error))
    return FALSE;
  self->workflow = mr_cli_get_argument (cli, 0);
  self->step = mr_cli_get_argument (cli, 1);
  self->kind = MR_N_WORK_KINDS;
  for (MrWorkKind kind = 0; kind < MR_N_WORK_KINDS; kind++)
    {
      if (self->values[kind] != NULL && self->kind != MR_N_WORK_KINDS)
        return mr_fail (error, MR_ERROR_USAGE, _ ("Give either --%s or --%s."),
                        settings[self->kind].name, settings[kind].name);
      if (self->values[kind] != NULL)
        self->kind = kind;
    }
  if (self->beside != NULL && is_given (self, "after"))
    return mr_fail (error, MR_ERROR_USAGE, _ ("Give either --%s or --%s."), "after", "beside");
  return self->sql_file == NULL || !is_given (self, "sql")
         || mr_fail (error, MR_ERROR_USAGE, _ ("Give either --%s or --%s."), "sql", "sql-file");
}

static gboolean
set (MrEdit *edit, const Request *self, const char *property, const char *value, GError **error)
{
  return mr_edit_set_step (edit, self->workflow, self->step, property, value, error);
}

static gboolean
apply_settings (MrEdit *edit, const Request *self, const MrWorkflow *workflow, GError **error)
{
  const MrWorkflowStep *other =
      self->beside != NULL ? mr_workflow_find (workflow, self->beside, error) : NULL;
  g_autofree char *sql = NULL;

  if (self->beside != NULL
      && (other == NULL
          || !set (edit, self, "after", mr_workflow_step_get (other, "after"), error)))
    return FALSE;
  if (self->sql_file != NULL
      && ((sql = mr_cli_read_file (self->sql_file, error)) == NULL
          || !set (edit, self, "sql", sql, error)))
    return FALSE;
  for (gsize i = 0; i < N_SETTINGS; i++)
    if (self->values[i] != NULL
        && !set (edit, self,
                 i < MR_N_WORK_KINDS ? mr_work_kind_get_spec (i)->properties->name
                                     : settings[i].name,
                 self->values[i], error))
      return FALSE;
  return !self->resolves || set (edit, self, "resolves", "true", error);
}

/* Faults of other steps do not count, or none could be mended while another is left. */
static gboolean
check_step (const MrProject *project, const MrWorkflow *workflow, const MrWorkflowStep *step,
            GError **error)
{
  g_autoptr (GPtrArray) problems =
      g_ptr_array_new_with_free_func ((GDestroyNotify) mr_problem_free);

  mr_workflow_check (project, workflow, NULL, problems);
  for (guint i = 0; i < problems->len; i++)
    {
      const MrProblem *problem = problems->pdata[i];

      if (!problem->warning && g_str_equal (problem->object, workflow->object.name)
          && g_strcmp0 (problem->component, step->name) == 0)
        return mr_fail (error, problem->code, _ ("Step “%s”: %s"), step->name, problem->message);
    }
  return TRUE;
}

static gboolean
run (MrCli *cli, GError **error)
{
  Request self = { 0 };
  MrWorkflow *workflow;
  gboolean is_new;

  if (!parse (cli, &self, error) || !mr_cli_begin_edit (cli, error)
      || (workflow = mr_edit_change (cli->edit, MR_OBJECT_WORKFLOW, self.workflow, error)) == NULL)
    return FALSE;
  is_new = mr_workflow_find (workflow, self.step, NULL) == NULL;
  if (is_new && self.kind == MR_N_WORK_KINDS)
    return mr_fail (error, MR_ERROR_USAGE,
                    _ ("Say what the new step “%s” does, with --mapping, --group, --connection, "
                       "--variable, --workflow, --action or --fail."),
                    self.step);
  if (is_new ? mr_edit_add_step (cli->edit, self.workflow, self.kind, self.step, error) == NULL
             : self.kind != MR_N_WORK_KINDS
                   && !mr_edit_convert_step (cli->edit, self.workflow, self.step, self.kind, error))
    return FALSE;
  if (is_new && self.beside == NULL && !is_given (&self, "after") && !is_given (&self, "catches")
      && !mr_edit_append_step (cli->edit, self.workflow, self.step, error))
    return FALSE;
  return apply_settings (cli->edit, &self, workflow, error)
         && check_step (mr_edit_get_draft (cli->edit), workflow,
                        mr_workflow_find (workflow, self.step, NULL), error)
         && mr_edit_lay_out_workflow (cli->edit, self.workflow, FALSE, error)
         && mr_cli_save (cli, error);
}

const MrCommand mr_command_step = {
  .name = "step",
  .synopsis = "WORKFLOW NAME [--mapping M|--connection CONN --sql TEXT|...]",
  .summary = N_ ("Add a step to a workflow, or change one"),
  .details =
      N_ ("A new step comes after all that are there, unless --after, --beside or --catches says\n"
          "otherwise. “set”, “rename” and “remove” know it as WORKFLOW.NAME."),
  .examples = "nightly sales --mapping sales --retries 3 --timeout 10m\n"
              "nightly stock --mapping stock --beside sales\n"
              "nightly close --workflow month_end --when 'extract(day FROM current_date) = 1'\n"
              "nightly unlock --connection dw --sql 'DELETE FROM locks' --catches '*'",
  .min_arguments = 2,
  .max_arguments = 2,
  .run = run,
};
