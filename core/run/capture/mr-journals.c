#include "run/capture/mr-journals.h"

#include "base/mr-names.h"
#include "drivers/mr-location.h"
#include "run/capture/mr-capture.h"
#include "run/capture/mr-log-choice.h"
#include "run/capture/mr-log-readers.h"
#include "run/capture/mr-log-registry.h"
#include "run/capture/mr-logs.h"
#include "run/events/mr-queues.h"
#include "run/load/mr-load.h"
#include "run/load/mr-widen.h"
#include "run/mr-selection.h"
#include "run/target/mr-group.h"
#include "run/target/mr-relay.h"

/* Fewer characters of an id could be meant as a name. */
#define SHORTEST_ID 8

gboolean
mr_journal_is_for (const MrJournal *journal, const char *resource)
{
  return g_ascii_strcasecmp (journal->table, resource) == 0
         || g_ascii_strcasecmp (journal->full_name, resource) == 0;
}

static gboolean
is_target (const MrProject *project, const char *connection)
{
  const GPtrArray *datastores = mr_project_list (project, MR_OBJECT_DATASTORE);

  for (guint i = 0; i < datastores->len; i++)
    {
      const MrDatastore *datastore = datastores->pdata[i];
      g_autofree char *holder = mr_datastore_dup_connection (datastore);

      if (g_str_equal (holder, connection)
          && !mr_properties_get_boolean (datastore->object.properties, "generated"))
        return FALSE;
    }
  return TRUE;
}

static GPtrArray *
read_journals (const MrProject *project, const MrLocation *source, const MrRunOptions *options,
               GCancellable *cancellable, GError **error)
{
  g_autoptr (GPtrArray) journals = mr_registry_read (source, cancellable, error);

  if (journals == NULL)
    return NULL;
  g_ptr_array_set_free_func (journals, (GDestroyNotify) mr_journal_free);
  return mr_log_registry_read (source, journals, cancellable, error)
                 && mr_log_readers_list (project, source, options, journals, cancellable, error)
                 && mr_relay_list (project, source->connection, options, journals, cancellable,
                                   error)
                 && mr_queues_list (project, source->connection, options, journals, cancellable,
                                    error)
             ? g_steal_pointer (&journals)
             : NULL;
}

static GPtrArray *
list_everywhere (const MrProject *project, MrSessions *sessions, GError **error)
{
  const GPtrArray *connections = mr_project_list (project, MR_OBJECT_CONNECTION);
  GCancellable *cancellable = mr_sessions_get_cancellable (sessions);
  g_autoptr (GHashTable) seen = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GPtrArray) all = g_ptr_array_new_with_free_func ((GDestroyNotify) mr_journal_free);

  for (guint i = 0; i < connections->len; i++)
    {
      const char *name = mr_object_get_name (connections->pdata[i]);
      g_autoptr (GError) failure = NULL;
      g_autoptr (MrLocation) source =
          mr_location_new (project, name, mr_sessions_get_options (sessions)->context, &failure);
      char *identity = source != NULL ? mr_sessions_identify (source) : NULL;
      GPtrArray *journals;

      if (identity != NULL && !g_hash_table_add (seen, identity))
        continue;
      journals = source != NULL ? read_journals (
                     project, source, mr_sessions_get_options (sessions), cancellable, &failure)
                                : NULL;
      if (journals != NULL)
        g_ptr_array_extend_and_steal (all, journals);
      else if (!mr_check_cancelled (cancellable, error))
        return NULL;
      /* A target is missing until its first load. */
      else if (failure->code != MR_ERROR_NOT_FOUND || !is_target (project, name))
        mr_sessions_notice (sessions, _ ("The journals of “%s” cannot be read. %s"), name,
                            failure->message);
    }
  return g_steal_pointer (&all);
}

GPtrArray *
mr_journals_list (const MrProject *project, const char *connection, const MrRunOptions *options,
                  GCancellable *cancellable, GError **error)
{
  g_autoptr (MrSessions) sessions = NULL;
  g_autoptr (MrLocation) source = NULL;

  if (connection == NULL)
    {
      sessions = mr_sessions_new (project, options, cancellable, error);
      return sessions != NULL ? list_everywhere (project, sessions, error) : NULL;
    }
  source = mr_location_new (project, connection, options->context, error);
  return source != NULL ? read_journals (project, source, options, cancellable, error) : NULL;
}

static gboolean
install_logs (const MrPlan *plan, MrSessions *sessions, const char *subscriber, GError **error)
{
  MrLoad load = { .sessions = sessions, .plan = (MrPlan *) plan };
  MrLogs *logs = mr_logs_new (&load);
  gboolean interrupted;
  gboolean done =
      mr_logs_install (logs, &(MrGroup){ .subscriber = (char *) subscriber }, &interrupted, error);

  mr_logs_free (logs);
  return done;
}

static gboolean
subscribe (MrLoad *load, GError **error)
{
  MrPlanOptions options = mr_sessions_get_plan_options (load->sessions);
  g_autoptr (GPtrArray) groups = NULL;
  g_autoptr (MrPlan) plan = NULL;
  g_autofree char *subscriber = NULL;
  MrSession *engine;

  options.sources = load->sources;
  if (!mr_sessions_check_sources (load->sessions, load->plan, error)
      || (engine = mr_sessions_get (load->sessions, load->plan->engine, error)) == NULL
      || !mr_load_describe_sources (load, error) || !mr_log_choose (load, error)
      || (plan = mr_plan_new (load->project, load->mappings, &options, error)) == NULL
      || (groups = mr_group_list_for (engine, plan, error)) == NULL)
    return FALSE;
  subscriber = mr_group_dup_subscriber (groups, plan);
  mr_capture_bind_subscriber (load->sessions, plan, subscriber);
  return mr_capture_start (plan, load->sessions, error)
         && install_logs (plan, load->sessions, subscriber, error);
}

static gboolean
uses_journals (const MrPlan *plan)
{
  for (guint i = 0; plan->engine != NULL && i < plan->feeds->len; i++)
    if (((MrFeed *) plan->feeds->pdata[i])->subscribes
        || ((MrFeed *) plan->feeds->pdata[i])->logged)
      return TRUE;
  return FALSE;
}

static gboolean
start_load (const MrProject *project, MrSessions *sessions, gpointer data, MrPlan **out_plan,
            GError **error)
{
  const MrRunOptions *options = mr_sessions_get_options (sessions);
  GPtrArray *mappings = data;
  MrPlanOptions plan_options;
  MrLoad load;
  gboolean done;

  mr_load_init (&load, project, mappings, sessions);
  plan_options = mr_sessions_get_plan_options (sessions);
  load.plan = mr_plan_new (project, mappings, &plan_options, error);
  done = load.plan != NULL && (!uses_journals (load.plan) || subscribe (&load, error));
  if (done && !uses_journals (load.plan) && options->strategy == MR_STRATEGY_MICRO)
    mr_sessions_notice (sessions, _ ("%s: it needs no journal. “millrace plan” says why."),
                        mr_object_get_name (mappings->pdata[0]));
  *out_plan = g_steal_pointer (&load.plan);
  mr_load_clear (&load);
  return done;
}

gboolean
mr_journals_start (const MrProject *project, const char *const *names, const MrRunOptions *options,
                   GCancellable *cancellable, GError **error)
{
  MrRunOptions own = { .context = options->context,
                       .variables = options->variables,
                       .callbacks = options->callbacks };
  g_autoptr (GPtrArray) mappings = mr_select_mappings (project, names, FALSE, error);
  g_autoptr (GPtrArray) loads = NULL;

  if (names != NULL)
    own.strategy = MR_STRATEGY_MICRO;
  if (mappings != NULL)
    loads = mr_split_into_loads (project, mappings, own.context, own.strategy, error);
  for (guint i = 0; loads != NULL && i < loads->len; i++)
    {
      g_autoptr (MrProject) current = mr_project_ref (project);

      if (!mr_with_widening (&current, start_load, loads->pdata[i], &own, cancellable, error))
        return FALSE;
    }
  return loads != NULL;
}

typedef struct
{
  const char *table;      /* (nullable) */
  const char *subscriber; /* (nullable) */
} Choice;

static gboolean
is_called (const MrSubscriber *subscriber, const char *name)
{
  const char *arrow = strstr (subscriber->label, MR_LABEL_ARROW);
  g_autofree char *mapping =
      arrow != NULL ? g_strndup (subscriber->label, arrow - subscriber->label) : g_strdup ("");

  return (strlen (name) >= SHORTEST_ID && g_str_has_prefix (subscriber->id, name))
         || mr_name_equal (subscriber->label, name) || mr_name_equal (mapping, name);
}

static gboolean
is_chosen (const MrJournal *journal, const MrSubscriber *subscriber, gconstpointer data)
{
  const Choice *choice = data;

  return (choice->table == NULL || mr_journal_is_for (journal, choice->table))
         && (choice->subscriber == NULL
             || (subscriber != NULL && is_called (subscriber, choice->subscriber)));
}

gboolean
mr_journals_stop (const MrProject *project, const char *connection, const char *table,
                  const char *subscriber, const MrRunOptions *options, GCancellable *cancellable,
                  GError **error)
{
  g_autoptr (MrLocation) source = mr_location_new (project, connection, options->context, error);
  Choice choice = { table, subscriber };
  int of_log = source != NULL
                   ? mr_log_registry_unsubscribe (source, is_chosen, &choice, cancellable, error)
                   : -1;
  int count =
      of_log >= 0 ? mr_registry_unsubscribe (source, is_chosen, &choice, cancellable, error) : -1;
  int of_flags =
      count >= 0 ? mr_registry_release_flags (source, is_chosen, &choice, cancellable, error) : -1;

  if (of_flags != 0 || (count == 0 && of_log > 0))
    return of_flags >= 0;
  if (count == 0 && subscriber != NULL)
    return mr_fail (error, MR_ERROR_NOT_FOUND,
                    _ ("“%s” has no subscriber “%s”. “millrace journals” lists them."),
                    table != NULL ? table : connection, subscriber);
  if (count == 0 && table != NULL)
    return mr_fail (error, MR_ERROR_NOT_FOUND,
                    _ ("Connection “%s” has no journal for “%s”. “millrace journals” lists them."),
                    connection, table);
  return count >= 0;
}

gboolean
mr_journals_set_bound (const MrProject *project, const char *connection, gint64 bound,
                       const MrRunOptions *options, GCancellable *cancellable, GError **error)
{
  g_autoptr (MrLocation) source = NULL;

  if (bound < 1)
    return mr_fail (error, MR_ERROR_USAGE, _ ("A journal's bound must be 1 entry or more."));
  source = mr_location_new (project, connection, options->context, error);
  return source != NULL && mr_registry_set_bound (source, bound, cancellable, error);
}
