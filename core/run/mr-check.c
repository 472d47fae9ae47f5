/* Finding what is wrong with mappings, without loading them. */
#include "base/mr-cron.h"
#include "base/mr-names.h"
#include "drivers/mr-log.h"
#include "model/mr-analysis.h"
#include "model/mr-dependency.h"
#include "model/mr-virtual.h"
#include "run/alerts/mr-condition.h"
#include "run/mr-capture.h"
#include "run/mr-drift.h"
#include "run/mr-log-choice.h"
#include "run/mr-reconcile.h"
#include "run/mr-selection.h"
#include "run/mr-sessions.h"
#include "run/mr-two-way.h"
#include "run/mr-variables.h"
#include "run/service/mr-service.h"
#include "run/workflow/mr-workflows.h"

typedef struct
{
  const MrProject *project;
  MrSessions *sessions;
  GHashTable *writers; /* a datastore's name, case folded -> its Writer, in an array */
  GPtrArray *problems;
} Check;

typedef struct
{
  const MrMapping *mapping;
  const MrComponent *component;
} Writer;

static MrProblem *
add_problem (Check *self, const MrMapping *mapping, int code, const char *message)
{
  g_autofree char *prefix = g_strdup_printf (_ ("Mapping “%s”: "), mapping->object.name);
  MrProblem *problem =
      mr_problem_new (mapping->object.name, code,
                      g_str_has_prefix (message, prefix) ? message + strlen (prefix) : message);

  g_ptr_array_add (self->problems, problem);
  return problem;
}

static GArray *
writers_of (const Check *self, const char *datastore)
{
  g_autofree char *key = g_utf8_casefold (datastore, -1);
  GArray *writers = g_hash_table_lookup (self->writers, key);

  if (writers == NULL)
    {
      writers = g_array_new (FALSE, FALSE, sizeof (Writer));
      g_hash_table_insert (self->writers, g_steal_pointer (&key), writers);
    }
  return writers;
}

static void
list_writers (Check *self)
{
  const GPtrArray *mappings = mr_project_list (self->project, MR_OBJECT_MAPPING);

  for (guint m = 0; m < mappings->len; m++)
    {
      const MrMapping *mapping = mappings->pdata[m];

      for (guint i = 0; i < mapping->components->len; i++)
        {
          Writer writer = { mapping, mapping->components->pdata[i] };

          if (writer.component->kind == MR_COMPONENT_TARGET
              && mr_component_get (writer.component, "datastore") != NULL)
            g_array_append_val (writers_of (self, mr_component_get (writer.component, "datastore")),
                                writer);
        }
    }
}

static void
check_sharing (Check *self, const MrTarget *target)
{
  const GArray *writers = writers_of (self, target->datastore->object.name);

  for (guint i = 0; i < writers->len; i++)
    {
      const Writer *other = &g_array_index (writers, Writer, i);
      const char *scope = mr_component_get (other->component, "scope");
      g_autofree char *message = NULL;

      if ((other->mapping == target->mapping
           && g_str_equal (other->component->name, target->component))
          || (scope != NULL && target->scope != NULL && !g_str_equal (scope, target->scope)))
        continue;
      message =
          g_strdup_printf (_ ("The mapping “%s” also loads “%s”. Give each a scope that no row "
                              "of the other meets, or load two tables."),
                           other->mapping->object.name, target->datastore->object.name);
      add_problem (self, target->mapping, MR_ERROR_REFUSED, message)->component =
          g_strdup (target->component);
      return;
    }
}

static void
check_sources (Check *self, const MrMapping *mapping, const MrPlan *plan)
{
  g_autoptr (GHashTable) said = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);

  for (guint i = 0; i < plan->reads->len; i++)
    {
      MrRead read = *(MrRead *) plan->reads->pdata[i];
      MrPlace place = *read.place;
      g_autoptr (GError) failure = NULL;

      place.written = FALSE;
      read.place = &place;
      /* What another mapping loads takes its shape when that runs. */
      if (mr_sessions_check_read (self->sessions, &read, &failure)
          || (writers_of (self, read.datastore->object.name)->len > 0
              && (failure->code == MR_ERROR_NOT_FOUND || failure->code == MR_ERROR_UNLOADED
                  || failure->code == MR_ERROR_DRIFT)))
        continue;
      if (g_hash_table_add (said, g_strdup (failure->message)))
        add_problem (self, mapping, failure->code, failure->message);
    }
}

/* A source that cannot be described has been reported already. */
static void
check_capture (Check *self, const MrMapping *mapping, const MrFeed *feed)
{
  const char *name = feed->datastore->object.name;
  MrPlace place = *feed->place;
  g_autofree const char **columns = NULL;
  MrSourceFacts *facts;
  MrSession *session;

  place.written = FALSE;
  if (!mr_capture_subscribes (feed) || writers_of (self, name)->len > 0
      || place.driver->describe_source == NULL
      || (session = mr_sessions_get (self->sessions, &place, NULL)) == NULL
      || (facts = place.driver->describe_source (session, feed->datastore, NULL)) == NULL)
    return;
  if (facts->details != NULL)
    g_variant_lookup (facts->details, "pinned", "^a&s", &columns);
  for (guint i = 0; columns != NULL && columns[i] != NULL; i++)
    {
      g_autofree char *message = g_strdup_printf (
          _ ("The triggers that capture “%s” name its column “%s”, for a unique index, and so "
             "block DROP COLUMN. Before such a migration, run “millrace journals --stop %s”."),
          name, columns[i], name);

      add_problem (self, mapping, MR_ERROR_REFUSED, message)->warning = TRUE;
    }
  mr_source_facts_free (facts);
}

/* What concerns a whole server is said once, however many mappings read it. */
static void
warn_once (Check *self, const MrMapping *mapping, const char *message)
{
  for (guint i = 0; i < self->problems->len; i++)
    if (g_str_equal (((MrProblem *) self->problems->pdata[i])->message, message))
      return;
  add_problem (self, mapping, MR_ERROR_REFUSED, message)->warning = TRUE;
}

/* @logged holds the feeds that the log serves. Returns: whether any other can have triggers. */
static gboolean
check_triggers (Check *self, const MrMapping *mapping, const MrPlan *plan, const MrPlace *place,
                GHashTable *logged)
{
  gboolean any = FALSE;

  for (guint i = 0; i < plan->feeds->len; i++)
    {
      const MrFeed *feed = plan->feeds->pdata[i];
      g_autofree char *obstacle = NULL;
      g_autofree char *message = NULL;
      MrSession *session;

      if (feed->place != place
          || !mr_log_leaves_to_triggers (feed, g_hash_table_contains (logged, feed))
          || mr_properties_get_boolean (feed->datastore->object.properties, "view")
          || (session = mr_sessions_get (self->sessions, place, NULL)) == NULL)
        continue;
      obstacle = place->driver->log->find_trigger_obstacle (session, feed->datastore, NULL);
      any |= obstacle == NULL;
      if (obstacle == NULL)
        continue;
      message = g_strdup_printf (mr_log_demands_triggers (feed)
                                     ? _ ("“%s” cannot be captured by triggers. %s")
                                     : _ ("“%s” will be compared by query in each cycle. %s"),
                                 feed->datastore->object.name, obstacle);
      if (mr_log_demands_triggers (feed))
        add_problem (self, mapping, MR_ERROR_REFUSED, message);
      else
        warn_once (self, mapping, message);
    }
  return any;
}

static void
check_log (Check *self, const MrMapping *mapping, const MrPlan *plan, const MrPlace *place)
{
  g_autoptr (GHashTable) facts = mr_log_facts_table_new ();
  g_autofree char *obstacle = mr_log_find_obstacle (plan, place, self->sessions, facts, NULL);
  gboolean demanded = mr_log_is_demanded (plan, place);
  g_autofree char *message = NULL;
  GHashTableIter iter;
  MrLogFacts *each;
  gboolean triggered;

  g_hash_table_iter_init (&iter, facts);
  while (obstacle == NULL && g_hash_table_iter_next (&iter, NULL, (gpointer *) &each))
    {
      if (each->hazard != NULL)
        warn_once (self, mapping, each->hazard);
      if (each->warning != NULL)
        warn_once (self, mapping, each->warning);
    }
  if (obstacle != NULL && demanded)
    {
      message = g_strdup_printf (_ ("“%s” cannot be captured from its log. %s"), place->connection,
                                 obstacle);
      add_problem (self, mapping, MR_ERROR_REFUSED, message);
      return;
    }
  if (obstacle != NULL)
    g_hash_table_remove_all (facts);
  triggered = check_triggers (self, mapping, plan, place, facts);
  if (obstacle == NULL)
    return;
  message =
      g_strdup_printf (triggered ? _ ("“%s” will be captured by triggers, not from its log. %s")
                                 : _ ("“%s” will not be captured from its log. %s"),
                       place->connection, obstacle);
  warn_once (self, mapping, message);
}

/* Returns: whether any of them is an error. */
static gboolean
add_analysed (Check *self, const MrAnalysis *analysis)
{
  const GPtrArray *problems = mr_analysis_get_problems (analysis);

  for (guint i = 0; i < problems->len; i++)
    g_ptr_array_add (self->problems, mr_problem_copy (problems->pdata[i]));
  return !mr_analysis_check (analysis, NULL);
}

static void
check_mapping (Check *self, const MrMapping *mapping)
{
  MrPlanOptions options = mr_sessions_get_plan_options (self->sessions);
  g_autoptr (GPtrArray) one = g_ptr_array_new ();
  g_autoptr (MrAnalysis) analysis = NULL;
  g_autoptr (GError) failure = NULL;
  g_autoptr (MrPlan) plan = NULL;

  options.outline = TRUE;
  g_ptr_array_add (one, (gpointer) mapping);
  if (!mr_mapping_is_reusable (mapping)
      && mr_virtual_check_mapping (self->project, mapping, &failure))
    plan = mr_plan_new (self->project, one, &options, &failure);
  analysis = plan != NULL ? mr_analysis_ref (plan->analyses->pdata[0])
                          : mr_analysis_new (self->project, mapping);
  if (plan != NULL)
    mr_two_way_check_partners (self->project, mapping, &failure);
  if (!add_analysed (self, analysis) && failure != NULL)
    add_problem (self, mapping, failure->code, failure->message);
  g_clear_error (&failure);
  if (!mr_service_check (self->project, mapping, &failure))
    add_problem (self, mapping, failure->code, failure->message);
  for (guint i = 0; plan != NULL && i < plan->targets->len; i++)
    check_sharing (self, plan->targets->pdata[i]);
  if (plan != NULL)
    check_sources (self, mapping, plan);
  for (guint i = 0; plan != NULL && plan->engine != NULL && i < plan->feeds->len; i++)
    check_capture (self, mapping, plan->feeds->pdata[i]);
  for (guint i = 0; plan != NULL && plan->engine != NULL && i < plan->places->len; i++)
    check_log (self, mapping, plan, plan->places->pdata[i]);
  for (guint i = 0; plan != NULL && plan->engine != NULL && i < plan->targets->len; i++)
    {
      g_autofree char *message = mr_log_explain_unwatched (plan->targets->pdata[i], self->sessions);

      if (message != NULL)
        warn_once (self, mapping, message);
    }
}

/* Returns: (transfer full): the project as a run would take it, once it has followed its sources.
 */
static MrProject *
check_drift (const MrProject *project, const char *const *names, const MrRunOptions *options,
             GCancellable *cancellable, GPtrArray *problems, GError **error)
{
  g_autoptr (GPtrArray) mappings = mr_select_mappings (project, names, TRUE, error);
  g_autoptr (GPtrArray) drifts = NULL;

  if (mappings == NULL)
    return NULL;
  drifts = mr_drift_list (project, mappings, TRUE, options, cancellable);
  for (guint i = 0; i < drifts->len; i++)
    g_ptr_array_add (problems, mr_drift_explain (project, drifts->pdata[i], options));
  return mr_drift_follow (project, drifts, error);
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
    default:
      return mr_control_check (project, object, error);
    }
}

static void
check_queries (Check *self, MrObjectKind kind)
{
  const GPtrArray *objects = mr_project_list (self->project, kind);

  for (guint i = 0; i < objects->len; i++)
    {
      g_autoptr (GError) failure = NULL;

      if (!check_object (self->project, objects->pdata[i], &failure))
        g_ptr_array_add (self->problems, mr_problem_new (mr_object_get_name (objects->pdata[i]),
                                                         failure->code, failure->message));
    }
}

static void
check_cron_lines (Check *self, const GPtrArray *objects)
{
  for (guint i = 0; i < objects->len; i++)
    {
      const char *line = mr_object_get (objects->pdata[i], "cron");
      g_autoptr (GError) failure = NULL;

      if (line != NULL && !mr_cron_parse (line, &(MrCron){ 0 }, &failure))
        g_ptr_array_add (self->problems, mr_problem_new (mr_object_get_name (objects->pdata[i]),
                                                         failure->code, failure->message));
    }
}

GPtrArray *
mr_check (const MrProject *design, const char *const *named, const MrRunOptions *options,
          GCancellable *cancellable, GError **error)
{
  g_autoptr (GPtrArray) problems =
      g_ptr_array_new_with_free_func ((GDestroyNotify) mr_problem_free);
  g_autofree const char **names =
      mr_workflows_check_named (design, named, options->context, problems);
  g_autoptr (GHashTable) writers =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) g_array_unref);
  g_autoptr (GPtrArray) drifts = g_ptr_array_new_with_free_func ((GDestroyNotify) mr_problem_free);
  g_autoptr (MrProject) project = check_drift (design, names, options, cancellable, drifts, error);
  g_autoptr (GPtrArray) mappings =
      project != NULL ? mr_select_mappings (project, names, TRUE, error) : NULL;
  g_autoptr (MrSessions) sessions =
      mappings != NULL ? mr_sessions_new (project, options, cancellable, error) : NULL;
  g_autoptr (GPtrArray) stored = NULL, loads = NULL;
  g_autoptr (GError) cycle = NULL;
  Check self = { project, sessions, writers, problems };

  if (sessions == NULL)
    return NULL;
  list_writers (&self);
  for (guint i = 0; i < mappings->len; i++)
    {
      if (!mr_check_cancelled (cancellable, error))
        return NULL;
      check_mapping (&self, mappings->pdata[i]);
    }
  stored = mr_mappings_drop_virtual (g_ptr_array_copy (mappings, NULL, NULL));
  loads = mr_split_into_loads (project, stored, options->context, MR_STRATEGY_BATCH, &cycle);
  if (loads == NULL)
    add_problem (&self, mappings->pdata[0], cycle->code, cycle->message);
  g_ptr_array_extend_and_steal (problems, g_steal_pointer (&drifts));
  check_cron_lines (&self, mappings);
  if (names == NULL)
    {
      check_cron_lines (&self, mr_project_list (project, MR_OBJECT_WORKFLOW));
      check_queries (&self, MR_OBJECT_VARIABLE);
      check_queries (&self, MR_OBJECT_CONTROL);
      check_queries (&self, MR_OBJECT_ACTION);
      check_queries (&self, MR_OBJECT_CONDITION);
    }
  return g_steal_pointer (&problems);
}
