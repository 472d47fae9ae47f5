/* What one try of a step does. */
#include "run/workflow/mr-workflow-private.h"

#include "drivers/mr-location.h"
#include "model/mr-dependency.h"
#include "run/alerts/mr-action.h"
#include "run/load/mr-variables.h"
#include "run/mr-turnstile.h"
#include "run/query/mr-query.h"

GPtrArray *
mr_workflow_step_list_mappings (const MrWorkflowStep *step, const MrProject *project,
                                GError **error)
{
  const char *name = mr_workflow_step_get_subject (step);
  g_autoptr (GPtrArray) mappings =
      step->kind == MR_WORK_GROUP ? mr_project_list_group (project, name) : g_ptr_array_new ();
  const MrMapping *mapping;

  if (step->kind == MR_WORK_GROUP && mappings->len == 0)
    return mr_fail_null (
        error, MR_ERROR_NOT_FOUND,
        _ ("No mapping is in a load group “%s”. Set the “group” of some, or name another."), name);
  if (step->kind != MR_WORK_MAPPING)
    return g_steal_pointer (&mappings);
  if ((mapping = mr_project_find (project, MR_OBJECT_MAPPING, name, error)) == NULL)
    return NULL;
  if (mr_mapping_is_reusable (mapping))
    return mr_fail_null (error, MR_ERROR_INVALID,
                         _ ("Mapping “%s” is reusable, and loads nothing. Name one that uses it."),
                         name);
  g_ptr_array_add (mappings, (gpointer) mapping);
  return g_steal_pointer (&mappings);
}

static void
add_file (const MrProject *project, const char *connection, const char *context, GPtrArray *files)
{
  g_autoptr (MrLocation) location = mr_location_new (project, connection, context, NULL);

  if (location != NULL && location->driver->is_path)
    g_ptr_array_add (files, mr_sessions_identify (location));
}

GPtrArray *
mr_workflow_step_list_files (const MrWorkflowStep *step, const MrProject *project,
                             const char *context)
{
  g_autoptr (GPtrArray) mappings = mr_workflow_step_list_mappings (step, project, NULL);
  GPtrArray *files = g_ptr_array_new_with_free_func (g_free);
  const MrObject *action =
      step->kind == MR_WORK_ACTION
          ? mr_project_find (project, MR_OBJECT_ACTION, mr_workflow_step_get_subject (step), NULL)
          : NULL;

  if (action != NULL && mr_action_get_type (action) == MR_ACTION_SQL)
    add_file (project, mr_object_get (action, "connection"), context, files);
  if (step->kind == MR_WORK_SQL)
    add_file (project, mr_workflow_step_get_subject (step), context, files);
  for (guint m = 0; mappings != NULL && m < mappings->len; m++)
    {
      g_autoptr (GPtrArray) targets = mr_mapping_list_targets (project, mappings->pdata[m]);

      for (guint i = 0; i < targets->len; i++)
        {
          g_autofree char *connection =
              g_strndup (targets->pdata[i], strcspn (targets->pdata[i], "."));

          add_file (project, connection, context, files);
        }
    }
  return files;
}

char *
mr_workflow_step_dup_query (const MrWorkflowStep *step, const char *property)
{
  const char *text = mr_workflow_step_get (step, property);

  if (text == NULL)
    return NULL;
  if (g_str_equal (property, "parameters"))
    return g_strconcat ("SELECT\n", text, NULL);
  return g_strdup_printf (g_str_equal (property, "when") ? "SELECT 1 AS met WHERE (\n%s\n)"
                                                         : "SELECT (\n%s\n) AS value",
                          text);
}

/* The callbacks of a step's loads, which pass all on to those of the run. */

#define RELAY(name, Type)                                                                          \
  static void relay_##name (const Type *news, gpointer data)                                       \
  {                                                                                                \
    MrWorkflowRun *run = ((MrStepTry *) data)->run;                                                \
    g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&run->lock);                             \
    if (run->options->callbacks.name != NULL)                                                      \
      run->options->callbacks.name (news, run->options->callbacks.data);                           \
  }

RELAY (progress, MrProgress)
RELAY (notice, char)
RELAY (cycle, MrCycleNews)
RELAY (report, MrReport)
RELAY (standing, MrStandingNews)

static gboolean
relay_admit (MrSession *session, gpointer data, GError **error)
{
  MrWorkflowRun *run = ((MrStepTry *) data)->run;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&run->lock);

  return run->options->callbacks.admit == NULL
         || run->options->callbacks.admit (session, run->options->callbacks.data, error);
}

static void
count_report (const MrReport *report, gpointer data)
{
  MrStepTry *self = data;
  MrCounts *total = &self->run->report->counts;

  relay_report (report, data);
  if (report->status != MR_STATUS_DONE)
    return;
  self->rows += mr_counts_get_balance (&report->counts).applied;
  g_mutex_lock (&self->run->lock);
  total->read += report->counts.read;
  total->inserted += report->counts.inserted;
  total->updated += report->counts.updated;
  total->deleted += report->counts.deleted;
  total->rejected += report->counts.rejected;
  total->captured += report->counts.captured;
  g_mutex_unlock (&self->run->lock);
}

/* Later steps must see the wider types too. */
static void
take_widened (const MrProject *before, const MrProject *after, gpointer data)
{
  MrWorkflowRun *run = ((MrStepTry *) data)->run;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&run->lock);
  g_autoptr (GArray) changes = mr_project_diff (before, after);
  g_autoptr (MrProject) old = run->project;

  run->project = mr_project_copy (old);
  for (guint i = 0; i < changes->len; i++)
    if (g_array_index (changes, MrChange, i).after != NULL)
      mr_project_put (run->project, mr_object_ref (g_array_index (changes, MrChange, i).after));
  if (run->options->callbacks.widened != NULL)
    run->options->callbacks.widened (old, run->project, run->options->callbacks.data);
}

static void
copy_variable (gpointer name, gpointer text, gpointer table)
{
  g_hash_table_insert (table, g_strdup (name), g_strdup (text));
}

MrStepTry *
mr_step_try_new (MrWorkflowRun *run, const MrWorkflowStep *step, const char *path)
{
  MrStepTry *self = g_new (MrStepTry, 1);

  *self = (MrStepTry){
    run, step, path, NULL, FALSE, g_cancellable_new (), mr_project_ref (run->project), *run->options
  };
  self->options.variables = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  g_hash_table_foreach (run->variables, copy_variable, self->options.variables);
  self->options.every = 0;
  self->options.unattended = FALSE;
  self->options.until_idle = TRUE;
  self->options.resume = MR_RESUME_NEVER;
  self->options.callbacks = (MrRunCallbacks){ .progress = relay_progress,
                                              .notice = relay_notice,
                                              .report = count_report,
                                              .widened = take_widened,
                                              .cycle = relay_cycle,
                                              .admit = relay_admit,
                                              .data = self };
  if (run->options->callbacks.standing != NULL)
    self->options.callbacks.standing = relay_standing;
  return self;
}

void
mr_step_try_free (MrStepTry *self)
{
  g_object_unref (self->cancellable);
  mr_project_unref (self->project);
  g_hash_table_unref (self->options.variables);
  g_clear_error (&self->failure);
  g_free (self->value);
  g_free (self);
}

static gboolean
test_condition (MrStepTry *self, GError **error)
{
  g_autofree char *sql = mr_workflow_step_dup_query (self->step, "when");
  g_autoptr (MrRows) rows = NULL;

  if (sql == NULL)
    return TRUE;
  rows =
      mr_query (self->project, self->step->name, sql, 1, &self->options, self->cancellable, error);
  if (rows == NULL)
    g_prefix_error (error, _ ("Its condition: "));
  self->skipped = rows != NULL && rows->rows->n_rows == 0;
  return rows != NULL;
}

/* Returns: (transfer full): what keeps an agent off the load of @mapping, once it has ended its
 * cycle. Where no agent has ever run, no state folder is made. */
static MrTurnstile *
borrow (const MrStepTry *self, const MrMapping *mapping, GError **error)
{
  const char *state = self->options.state;
  g_autoptr (MrTurnstile) loan = mr_turnstile_new_for_load (
      state != NULL && g_file_test (state, G_FILE_TEST_IS_DIR) ? state : NULL,
      self->options.context, mapping, TRUE);

  return mr_turnstile_enter (loan, 1, self->cancellable, error) ? g_steal_pointer (&loan) : NULL;
}

static gboolean
load (MrStepTry *self, GError **error)
{
  g_autoptr (GPtrArray) mappings =
      mr_workflow_step_list_mappings (self->step, self->project, error);
  g_autofree const char **names =
      mappings != NULL ? g_new0 (const char *, mappings->len + 1) : NULL;
  const char *strategy = mr_workflow_step_get (self->step, "strategy");
  g_autoptr (MrTurnstile) loan = NULL;

  if (mappings == NULL
      || (strategy != NULL && self->options.strategy == MR_STRATEGY_UNSET
          && !mr_strategy_parse (strategy, &self->options.strategy, error))
      || (loan = borrow (self, mappings->pdata[0], error)) == NULL)
    return FALSE;
  for (guint i = 0; i < mappings->len; i++)
    names[i] = mr_object_get_name (mappings->pdata[i]);
  self->options.full |= mr_properties_get_boolean (self->step->properties, "full");
  return mr_run (self->project, names, &self->options, self->cancellable, error);
}

static gboolean
is_named (gpointer key, gpointer value, gpointer name)
{
  return mr_name_equal (key, name);
}

static gboolean
set_variable (MrStepTry *self, GError **error)
{
  const MrVariable *variable = mr_project_find (self->project, MR_OBJECT_VARIABLE,
                                                mr_workflow_step_get_subject (self->step), error);
  g_autofree char *sql = mr_workflow_step_dup_query (self->step, "value");
  GHashTable *given = self->run->options->variables;
  g_autoptr (MrSessions) sessions = NULL;
  g_autoptr (MrObject) asked = NULL;
  const MrValue *value;

  if (variable == NULL)
    return FALSE;
  /* As in a mapping, a value that was given for the run takes the place of the query. */
  self->skipped = sql == NULL && given != NULL
                  && g_hash_table_find (given, is_named, variable->object.name) != NULL;
  if (self->skipped)
    return TRUE;
  asked = mr_object_copy (variable);
  if (sql != NULL)
    {
      mr_properties_set (asked->properties, "query", sql);
      g_hash_table_remove_all (((MrVariable *) asked)->values);
    }
  sessions = mr_sessions_new (self->project, &self->options, self->cancellable, error);
  if (sessions == NULL
      || (value = mr_variable_fetch (self->project, (MrVariable *) asked, sessions, error)) == NULL)
    return FALSE;
  self->variable = variable;
  self->value = mr_value_to_string (value);
  return TRUE;
}

static gboolean
invoke (MrStepTry *self, GError **error)
{
  static const char *const none[] = { NULL };
  const MrObject *action = mr_project_find (self->project, MR_OBJECT_ACTION,
                                            mr_workflow_step_get_subject (self->step), error);
  g_autofree char *sql = mr_workflow_step_dup_query (self->step, "parameters");
  g_autoptr (MrRows) rows = NULL;
  g_autoptr (GVariant) row = NULL;

  if (action == NULL
      || (sql != NULL
          && (rows = mr_query (self->project, self->step->name, sql, 1, &self->options,
                               self->cancellable, error))
                 == NULL))
    return FALSE;
  if (rows != NULL && (rows->more || rows->rows->n_rows == 0))
    return mr_fail (error, MR_ERROR_INVALID,
                    _ ("Its parameters must be exactly one row. For a call for each of many rows, "
                       "declare a condition."));
  row =
      rows != NULL ? mr_row_new (rows->fields, rows->rows->values) : mr_row_from_pairs (none, none);
  return mr_action_perform (self->project, action, &(MrCall){ .id = self->key, .row = row },
                            &self->options, self->cancellable, error);
}

static gboolean
do_work (MrStepTry *self, GError **error)
{
  const char *subject = mr_workflow_step_get_subject (self->step);
  const MrWorkflow *inner;

  switch (self->step->kind)
    {
    case MR_WORK_MAPPING:
    case MR_WORK_GROUP:
      return load (self, error);
    case MR_WORK_SQL:
      self->skipped = self->options.dry_run;
      return self->skipped || mr_step_try_run_sql (self, error);
    case MR_WORK_ACTION:
      self->skipped = self->options.dry_run;
      return self->skipped || invoke (self, error);
    case MR_WORK_VARIABLE:
      return set_variable (self, error);
    case MR_WORK_WORKFLOW:
      inner = mr_project_find (self->project, MR_OBJECT_WORKFLOW, subject, error);
      return inner != NULL && mr_workflow_follow (self->run, inner, self, self->cancellable, error);
    default:
      return mr_fail (error, MR_ERROR_FAILED, "%s", subject);
    }
}

void
mr_step_try_make (MrStepTry *self)
{
  if (test_condition (self, &self->failure) && (self->skipped || do_work (self, &self->failure)))
    return;
  /* A dry run makes no table, so what reads a new one has nothing to count. */
  self->skipped = self->options.dry_run && self->failure->code == MR_ERROR_UNLOADED;
  if (self->skipped)
    g_clear_error (&self->failure);
}
