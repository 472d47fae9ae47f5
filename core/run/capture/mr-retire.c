#include "run/capture/mr-retire.h"

#include "drivers/mr-location.h"
#include "model/mr-dependency.h"
#include "plan/target/mr-outbox.h"
#include "run/capture/mr-capture.h"
#include "run/capture/mr-journals.h"
#include "run/capture/mr-log-registry.h"

typedef struct
{
  const char *subscriber;
  const MrPlan *kept;   /* (nullable) */
  const char *identity; /* (nullable): of the source */
} Leaving;

static void
warn (MrSessions *sessions, const MrPlan *plan, const char *connection, const GError *failure)
{
  if (failure->code != MR_ERROR_CANCELLED)
    mr_sessions_notice (sessions,
                        _ ("%s: what was kept in “%s” to follow changes may still be there, and "
                           "“millrace journals” shows any subscription. %s"),
                        ((MrTarget *) plan->targets->pdata[0])->mapping->object.name, connection,
                        failure->message);
}

static gboolean
is_leaving (const MrJournal *journal, const MrSubscriber *subscriber, gconstpointer data)
{
  const Leaving *self = data;

  if (subscriber == NULL || !g_str_equal (subscriber->id, self->subscriber))
    return FALSE;
  for (guint i = 0; self->kept != NULL && i < self->kept->feeds->len; i++)
    {
      const MrFeed *feed = self->kept->feeds->pdata[i];

      if ((journal->is_log ? feed->logged : feed->subscribes)
          && (g_strcmp0 (feed->place->identity, self->identity) == 0
              || g_str_equal (feed->place->connection, journal->connection))
          && (journal->is_log
              || mr_journal_is_for (journal, mr_datastore_get_resource (feed->datastore))))
        return FALSE;
    }
  return TRUE;
}

static void
leave (const MrProject *project, MrSessions *sessions, const MrPlan *plan, const char *connection,
       Leaving leaving)
{
  g_autoptr (GError) failure = NULL;
  g_autoptr (MrLocation) source =
      mr_location_new (project, connection, mr_sessions_get_options (sessions)->context, &failure);
  g_autofree char *identity = source != NULL ? mr_sessions_identify (source) : NULL;

  leaving.identity = identity;
  if (source == NULL
      || mr_log_registry_unsubscribe (source, is_leaving, &leaving,
                                      mr_sessions_get_cancellable (sessions), &failure)
             < 0
      || mr_registry_unsubscribe (source, is_leaving, &leaving,
                                  mr_sessions_get_cancellable (sessions), &failure)
             < 0
      || (leaving.kept == NULL
          && mr_registry_release_flags (source, is_leaving, &leaving,
                                        mr_sessions_get_cancellable (sessions), &failure)
                 < 0))
    warn (sessions, plan, connection, failure);
}

/* A connection that is no longer known has most likely been renamed, and the plan has it. */
void
mr_retire_subscriptions (const MrProject *project, MrSessions *sessions, const MrGroup *group,
                         const MrPlan *plan, gboolean kept)
{
  Leaving leaving = { group->subscriber, kept ? plan : NULL };
  gboolean renamed = FALSE;

  for (GStrv name = group->connections; *name != NULL; name++)
    if (mr_project_get (project, MR_OBJECT_CONNECTION, *name) != NULL)
      leave (project, sessions, plan, *name, leaving);
    else
      renamed = TRUE;
  for (guint i = 0; renamed && i < plan->places->len; i++)
    {
      const MrPlace *place = plan->places->pdata[i];

      if (!place->embedded)
        leave (project, sessions, plan, place->connection, leaving);
    }
}

/* Returns: (transfer full): the MrGroup that were dropped from the database of @target. */
static GPtrArray *
drop_groups (MrSessions *sessions, const MrPlan *plan, const MrTarget *target, GError **error)
{
  MrSession *session = mr_sessions_get (sessions, target->place, error);
  g_autoptr (GPtrArray) seen = session != NULL ? mr_group_list_for (session, plan, error) : NULL;
  g_autoptr (GPtrArray) groups = NULL;

  if (seen == NULL || seen->len == 0)
    return g_steal_pointer (&seen);
  if (session->driver->begin (session, error)
      && (groups = mr_group_drop_for (session, plan, FALSE, error)) != NULL
      && session->driver->commit (session, error))
    return g_steal_pointer (&groups);
  session->driver->rollback (session);
  return NULL;
}

gboolean
mr_retire_targets (const MrProject *project, MrSessions *sessions, const MrPlan *plan)
{
  g_autoptr (GHashTable) places = g_hash_table_new (NULL, NULL);
  gboolean any = FALSE;

  for (guint t = 0; t < plan->targets->len; t++)
    {
      const MrTarget *target = plan->targets->pdata[t];
      g_autoptr (GError) failure = NULL;
      g_autoptr (GPtrArray) groups = NULL;

      if (target->place != target->engine || !g_hash_table_add (places, target->place))
        continue;
      groups = drop_groups (sessions, plan, target, &failure);
      if (groups == NULL)
        warn (sessions, plan, target->place->connection, failure);
      for (guint i = 0; groups != NULL && i < groups->len; i++)
        mr_retire_subscriptions (project, sessions, groups->pdata[i], plan, FALSE);
      any |= groups != NULL && groups->len > 0;
    }
  return any;
}

/* It only reads, so that a batch makes no outbox where there never was one. */
static gboolean
has_keeper (const MrProject *project, const MrOutbox *outbox, const char *context,
            GCancellable *cancellable)
{
  g_autoptr (MrLocation) location = mr_location_new (project, outbox->keeper, context, NULL);
  g_autoptr (MrSession) session =
      location != NULL ? location->driver->open (location, MR_ACCESS_READ, cancellable, NULL)
                       : NULL;

  return session != NULL;
}

void
mr_retire_outboxes (const MrProject *project, const GPtrArray *mappings,
                    const MrRunOptions *options, GCancellable *cancellable)
{
  g_autoptr (GPtrArray) outboxes =
      mr_outboxes_list_for_clusters (project, options->context, mappings, MR_STRATEGY_MICRO);
  MrRunOptions own = *options;
  g_autoptr (MrSessions) sessions = NULL;
  g_autoptr (MrPlan) plan = NULL;
  MrPlanOptions plan_options;

  own.strategy = MR_STRATEGY_MICRO;
  if (outboxes->len == 0 || !has_keeper (project, outboxes->pdata[0], own.context, cancellable)
      || (sessions = mr_sessions_new (project, &own, cancellable, NULL)) == NULL)
    return;
  plan_options = mr_sessions_get_plan_options (sessions);
  plan_options.outline = TRUE;
  if ((plan = mr_plan_new (project, mappings, &plan_options, NULL)) != NULL)
    mr_retire_targets (project, sessions, plan);
}

/* A runner that is still at work would only subscribe again. The agent lets go within seconds. */
static gboolean
outwait_runner (MrSessions *sessions, const MrPlan *plan)
{
  MrSession *session = plan->engine != NULL ? mr_sessions_get (sessions, plan->engine, NULL) : NULL;
  g_autoptr (GPtrArray) groups = session != NULL ? mr_group_list_for (session, plan, NULL) : NULL;
  g_autoptr (GError) failure = NULL;

  for (guint i = 0; groups != NULL && i < groups->len && failure == NULL; i++)
    session->driver->lock (session, ((const MrGroup *) groups->pdata[i])->id, &failure);
  if (!g_error_matches (failure, MR_ERROR, MR_ERROR_BUSY))
    return TRUE;
  warn (sessions, plan, plan->engine->connection, failure);
  return FALSE;
}

static void
retire_in_context (const MrProject *project, GPtrArray *mappings, MrRunOptions *options,
                   GCancellable *cancellable)
{
  g_autoptr (GError) failure = NULL;
  g_autoptr (MrSessions) sessions = mr_sessions_new (project, options, cancellable, NULL);
  g_autoptr (MrPlan) plan = NULL;
  g_autofree char *subscriber = NULL;
  g_auto (GStrv) connections = NULL;
  MrPlanOptions plan_options;

  if (sessions == NULL)
    return;
  plan_options = mr_sessions_get_plan_options (sessions);
  plan = mr_plan_new (project, mappings, &plan_options, &failure);
  if (plan == NULL)
    {
      mr_sessions_notice (sessions,
                          _ ("What was kept to follow changes may still be there, and “millrace "
                             "journals” shows any subscription. %s"),
                          failure->message);
      return;
    }
  if (!outwait_runner (sessions, plan) || mr_retire_targets (project, sessions, plan)
      || plan->engine == NULL)
    return;

  /* It may have subscribed and never loaded, or have lost its target. */
  subscriber = mr_group_dup_subscriber (NULL, plan);
  connections = mr_group_list_connections (plan);
  mr_retire_subscriptions (project, sessions,
                           &(MrGroup){ .subscriber = subscriber, .connections = connections }, plan,
                           FALSE);
}

void
mr_mapping_retire (const MrProject *project, const MrMapping *mapping, const MrRunOptions *options,
                   GCancellable *cancellable)
{
  g_autofree const char **contexts = mr_project_list_contexts (project);
  g_autoptr (GPtrArray) mappings = g_ptr_array_new ();
  MrRunOptions own = { .strategy = MR_STRATEGY_MICRO };

  if (mr_mapping_is_reusable (mapping))
    return;
  g_ptr_array_add (mappings, (gpointer) mapping);
  /* A batch has seldom followed changes, so its troubles are not worth a word. */
  if (mr_strategy_for_load (mappings, MR_STRATEGY_UNSET) != MR_STRATEGY_BATCH)
    own.callbacks = options->callbacks;
  for (guint i = 0; contexts[i] != NULL; i++)
    {
      own.context = contexts[i];
      retire_in_context (project, mappings, &own, cancellable);
    }
}

/* Tables are compared, as an import cannot tell a renamed connection or datastore from a new one.
 */
static GHashTable *
list_tables (const MrProject *project, const GPtrArray *mappings)
{
  GHashTable *tables = g_hash_table_new (g_str_hash, g_str_equal);

  for (guint m = 0; m < mappings->len; m++)
    {
      g_autoptr (GPtrArray) targets = mr_mapping_list_targets (project, mappings->pdata[m]);

      for (guint i = 0; i < targets->len; i++)
        {
          const MrDatastore *target =
              mr_project_get (project, MR_OBJECT_DATASTORE, targets->pdata[i]);

          if (target != NULL)
            g_hash_table_insert (tables, (char *) mr_datastore_get_resource (target),
                                 mappings->pdata[m]);
        }
    }
  return tables;
}

void
mr_journals_tell_abandoned (const MrProject *before, const MrProject *after,
                            const MrRunCallbacks *callbacks)
{
  const GPtrArray *all = mr_project_list (before, MR_OBJECT_MAPPING);
  g_autoptr (GPtrArray) followers = g_ptr_array_new ();
  g_autoptr (GHashTable) old = NULL;
  g_autoptr (GHashTable) kept = NULL;
  GHashTableIter iter;
  gpointer table, mapping;

  for (guint i = 0; i < all->len; i++)
    {
      MrStrategy strategy = mr_mapping_get_strategy (all->pdata[i]);

      if (strategy == MR_STRATEGY_MICRO || strategy == MR_STRATEGY_REALTIME)
        g_ptr_array_add (followers, all->pdata[i]);
    }
  if (followers->len == 0)
    return;
  old = list_tables (before, followers);
  kept = list_tables (after, mr_project_list (after, MR_OBJECT_MAPPING));
  g_hash_table_iter_init (&iter, old);
  while (g_hash_table_iter_next (&iter, &table, &mapping))
    if (!g_hash_table_contains (kept, table))
      {
        g_autofree char *message = g_strdup_printf (
            _ ("“%s” no longer loads “%s”, but its sources may still keep changes for that. "
               "“millrace journals” shows the subscription, and ends it with --stop."),
            mr_object_get_name (mapping), (const char *) table);

        callbacks->notice (message, callbacks->data);
      }
}
