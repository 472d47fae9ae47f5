#include "run/mr-retire.h"

#include "drivers/mr-location.h"
#include "plan/mr-outbox.h"
#include "run/mr-capture.h"
#include "run/mr-log-registry.h"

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

      if ((journal->is_log ? feed->logged : mr_capture_subscribes (feed))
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
             < 0)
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
  if (mr_retire_targets (project, sessions, plan) || plan->engine == NULL)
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
