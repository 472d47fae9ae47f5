/* Finding what is wrong with mappings, without loading them. */
#include "base/mr-names.h"
#include "drivers/mr-log.h"
#include "model/mr-analysis.h"
#include "model/mr-dependency.h"
#include "model/mr-virtual.h"
#include "run/capture/mr-capture.h"
#include "run/capture/mr-log-choice.h"
#include "run/capture/mr-two-way.h"
#include "run/inspect/mr-advice.h"
#include "run/inspect/mr-check-offline.h"
#include "run/load/mr-drift.h"
#include "run/load/mr-sessions.h"
#include "run/mr-selection.h"
#include "run/workflow/mr-workflows.h"

typedef struct
{
  const MrProject *project;
  MrSessions *sessions;
  GHashTable *writers; /* from mr_writers_new() */
  GPtrArray *problems;
  MrAdvice *advice;
} Check;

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

static gboolean
is_filled (const Check *self, const char *datastore)
{
  return mr_writers_find (self->writers, datastore) != NULL;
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
      /* What another mapping loads takes its shape when that runs, and a run widens a misfit. */
      if (mr_sessions_check_read (self->sessions, &read, &failure)
          || failure->code == MR_ERROR_MISFIT
          || (is_filled (self, read.datastore->object.name)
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
  if (!feed->subscribes || is_filled (self, name) || place.driver->describe_source == NULL
      || (session = mr_sessions_get (self->sessions, &place, NULL)) == NULL
      || (facts = place.driver->describe_source (session, feed->datastore, NULL)) == NULL)
    return;
  if (facts->details != NULL)
    g_variant_lookup (facts->details, "pinned", "^a&s", &columns);
  for (guint i = 0; columns != NULL && columns[i] != NULL; i++)
    {
      g_autofree char *label = g_strdup_printf ("“%s” (“%s”)", name, columns[i]);

      mr_advice_add (self->advice, MR_ADVICE_PINNED, mapping->object.name, place.connection, label,
                     "");
    }
  mr_source_facts_free (facts);
}

/* What concerns a whole server is said once, however many mappings use it. */
static void
say_once (Check *self, const MrMapping *mapping, int code, gboolean warning, const char *message)
{
  for (guint i = 0; i < self->problems->len; i++)
    if (g_str_equal (((MrProblem *) self->problems->pdata[i])->message, message))
      return;
  add_problem (self, mapping, code, message)->warning = warning;
}

static void
warn_once (Check *self, const MrMapping *mapping, const char *message)
{
  say_once (self, mapping, MR_ERROR_REFUSED, TRUE, message);
}

static void
advise (Check *self, const MrMapping *mapping, MrAdviceKind kind, const MrFeed *feed,
        const char *remedy)
{
  g_autofree char *label = g_strdup_printf ("“%s”", feed->datastore->object.name);

  mr_advice_add (self->advice, kind, mapping->object.name, feed->place->connection, label, remedy);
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
      MrSession *session;

      if (feed->place != place
          || !mr_log_leaves_to_triggers (feed, g_hash_table_contains (logged, feed))
          || mr_properties_get_boolean (feed->datastore->object.properties, "view")
          || (session = mr_sessions_get (self->sessions, place, NULL)) == NULL)
        continue;
      obstacle = place->driver->log->find_trigger_obstacle (session, feed->datastore, NULL);
      any |= obstacle == NULL;
      if (obstacle != NULL)
        advise (self, mapping,
                mr_log_demands_triggers (feed) ? MR_ADVICE_NO_TRIGGERS : MR_ADVICE_QUERIED, feed,
                obstacle);
    }
  return any;
}

/* The group's one session then reads and writes there, and it cannot meet the log in a snapshot. */
static gboolean
reads_own_group (const Check *self, const MrMapping *mapping, const MrPlan *plan,
                 const MrPlace *place)
{
  const char *group = mr_object_get (mapping, "group");

  for (guint i = 0; group != NULL && i < plan->feeds->len; i++)
    {
      const MrFeed *feed = plan->feeds->pdata[i];

      if (feed->place == place
          && mr_writers_any_in_group (self->writers, feed->datastore->object.name, group))
        return TRUE;
    }
  return FALSE;
}

static void
check_log (Check *self, const MrMapping *mapping, const MrPlan *plan, const MrPlace *place)
{
  g_autoptr (GHashTable) facts = mr_log_facts_table_new ();
  g_autofree char *obstacle = reads_own_group (self, mapping, plan, place)
                                  ? NULL
                                  : mr_log_find_obstacle (plan, place, self->sessions, facts, NULL);
  MrAdviceKind kind = MR_ADVICE_NO_LOG;
  GHashTableIter iter;
  MrLogFacts *each;

  g_hash_table_iter_init (&iter, facts);
  while (obstacle == NULL && g_hash_table_iter_next (&iter, NULL, (gpointer *) &each))
    {
      if (each->hazard != NULL)
        warn_once (self, mapping, each->hazard);
      if (each->warning != NULL)
        warn_once (self, mapping, each->warning);
    }
  if (obstacle != NULL)
    g_hash_table_remove_all (facts);
  if (obstacle == NULL || !mr_log_is_demanded (plan, place))
    kind = check_triggers (self, mapping, plan, place, facts) ? MR_ADVICE_TRIGGERED
                                                              : MR_ADVICE_UNLOGGED;
  for (guint i = 0; obstacle != NULL && i < plan->feeds->len; i++)
    {
      const MrFeed *feed = plan->feeds->pdata[i];

      if (feed->place == place && feed->module->needs_log)
        advise (self, mapping, kind, feed, obstacle);
    }
}

static void
check_rights (Check *self, const MrMapping *mapping, const MrTarget *target)
{
  MrPlace place = *target->place;
  g_autoptr (GError) failure = NULL;
  g_autofree char *grants = NULL;
  g_autofree char *message = NULL;
  MrSession *session;

  if (place.driver->log == NULL || target->place != target->engine)
    return;
  place.written = FALSE;
  if ((session = mr_sessions_get (self->sessions, &place, &failure)) != NULL)
    grants = place.driver->log->list_target_grants (session, target->datastore, &failure);
  if (failure != NULL)
    say_once (self, mapping, failure->code, FALSE, failure->message);
  if (grants == NULL)
    return;
  message = g_strdup_printf (_ ("The user of connection “%s” may not create the tables that a load "
                                "needs. An administrator can run: %s"),
                             place.connection, grants);
  say_once (self, mapping, MR_ERROR_REFUSED, FALSE, message);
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
  if (plan != NULL)
    check_sources (self, mapping, plan);
  for (guint i = 0; plan != NULL && i < plan->targets->len; i++)
    check_rights (self, mapping, plan->targets->pdata[i]);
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

GPtrArray *
mr_check (const MrProject *design, const char *const *named, const MrRunOptions *options,
          GCancellable *cancellable, GError **error)
{
  g_autoptr (GPtrArray) problems =
      g_ptr_array_new_with_free_func ((GDestroyNotify) mr_problem_free);
  g_autofree const char **names =
      mr_workflows_check_named (design, named, options->context, problems);
  g_autoptr (GPtrArray) drifts = g_ptr_array_new_with_free_func ((GDestroyNotify) mr_problem_free);
  g_autoptr (MrProject) project = check_drift (design, names, options, cancellable, drifts, error);
  g_autoptr (GPtrArray) mappings =
      project != NULL ? mr_select_mappings (project, names, TRUE, error) : NULL;
  g_autoptr (MrSessions) sessions =
      mappings != NULL ? mr_sessions_new (project, options, cancellable, error) : NULL;
  g_autoptr (GPtrArray) stored = NULL, loads = NULL;
  g_autoptr (GError) cycle = NULL;
  g_autoptr (GHashTable) writers = mr_writers_new (design);
  g_autoptr (MrAdvice) advice = mr_advice_new (problems);
  Check self = { project, sessions, writers, problems, advice };

  if (sessions == NULL)
    return NULL;
  for (guint i = 0; i < mappings->len; i++)
    {
      if (!mr_check_cancelled (cancellable, error))
        return NULL;
      check_mapping (&self, mappings->pdata[i]);
    }
  stored = mr_mappings_drop_virtual (g_ptr_array_copy (mappings, NULL, NULL));
  if (mr_mappings_check_rings (project, stored, &cycle))
    loads = mr_split_into_loads (project, stored, options->context, MR_STRATEGY_BATCH, &cycle);
  if (loads == NULL)
    add_problem (&self, mappings->pdata[0], cycle->code, cycle->message);
  g_ptr_array_extend_and_steal (problems, g_steal_pointer (&drifts));
  mr_check_surroundings (project, mappings, names == NULL, problems);
  return g_steal_pointer (&problems);
}
