#include "run/capture/mr-log-readers.h"

#include "drivers/mr-log.h"
#include "model/mr-dependency.h"
#include "run/capture/mr-capture.h"
#include "run/capture/mr-logs.h"
#include "run/target/mr-group.h"

typedef struct
{
  const MrLocation *source;
  MrSessions *sessions;
  MrSession *session; /* (nullable): of the source, once there is a position to ask about */
  GPtrArray *journals;
  MrJournal *journal; /* (nullable) */
} Search;

static gboolean
reads (const MrProject *project, const MrMapping *mapping, const char *connection)
{
  g_autoptr (GPtrArray) sources = mr_mapping_list_sources (project, mapping);
  g_autofree char *prefix = g_strconcat (connection, ".", NULL);

  for (guint i = 0; i < sources->len; i++)
    if (g_str_has_prefix (sources->pdata[i], prefix))
      return TRUE;
  return FALSE;
}

static void
add_reader (Search *self, const MrPlan *plan, const MrGroup *group, const MrLogSubscription *found)
{
  MrSubscriber *subscriber;

  if (self->journal == NULL)
    {
      self->journal = mr_journal_new (self->source->connection, found->log);
      self->journal->is_log = self->journal->is_unrecorded = TRUE;
      g_ptr_array_add (self->journals, self->journal);
    }
  for (guint i = 0; i < self->journal->subscribers->len; i++)
    if (g_str_equal (((MrSubscriber *) self->journal->subscribers->pdata[i])->id,
                     group->subscriber))
      return;
  subscriber = g_new (MrSubscriber, 1);
  *subscriber = (MrSubscriber){ g_strdup (group->subscriber), mr_capture_dup_label (plan),
                                found->dropped, found->backlog };
  g_ptr_array_add (self->journal->subscribers, subscriber);
  self->journal->entries = MAX (self->journal->entries, found->backlog);
}

/* Logs are numbered in the order of the group's connections, less those that have only triggers.
 * Where that leaves a choice, the driver knows its own server's position. */
static gboolean
look_at_group (Search *self, const MrPlan *plan, const MrGroup *group, GHashTable *positions,
               GError **error)
{
  guint place = 0;

  while (group->connections[place] != NULL
         && !g_str_equal (group->connections[place], self->source->connection))
    place++;
  for (guint number = place + 1; group->connections[place] != NULL && number > 0; number--)
    {
      g_autofree char *name = g_strdup_printf (MR_LOGS_POSITION, number);
      const char *position = g_hash_table_lookup (positions, name);
      g_autoptr (GError) failure = NULL;
      MrLogSubscription *found = NULL;

      if (position == NULL)
        continue;
      if (self->session == NULL)
        self->session = self->source->driver->open (
            self->source, MR_ACCESS_READ, mr_sessions_get_cancellable (self->sessions), &failure);
      if (self->session != NULL)
        found = self->source->driver->log->measure (self->session, position, &failure);
      if (failure != NULL)
        return mr_fail (error, failure->code, "%s", failure->message);
      if (found == NULL)
        continue;
      add_reader (self, plan, group, found);
      mr_log_subscription_free (found);
      break;
    }
  return TRUE;
}

static gboolean
look_at_target (Search *self, const MrPlan *plan, GError **error)
{
  MrPlace place = *plan->engine;
  g_autoptr (GPtrArray) groups = NULL;
  MrSession *engine;

  place.written = FALSE;
  if ((engine = mr_sessions_get (self->sessions, &place, error)) == NULL
      || (groups = mr_group_list_for (engine, plan, error)) == NULL)
    return FALSE;
  for (guint i = 0; i < groups->len; i++)
    {
      g_autoptr (GHashTable) positions =
          mr_group_find (engine, ((MrGroup *) groups->pdata[i])->id, NULL, error);

      if (positions == NULL || !look_at_group (self, plan, groups->pdata[i], positions, error))
        return FALSE;
    }
  return TRUE;
}

/* A load that cannot be planned reads nothing, and a target is missing until its first load. */
static void
look_at_load (Search *self, const MrProject *project, const GPtrArray *mappings,
              const MrRunOptions *options, GCancellable *cancellable)
{
  g_autoptr (MrSessions) sessions = mr_sessions_new (project, options, cancellable, NULL);
  g_autoptr (GError) failure = NULL;
  g_autoptr (MrPlan) plan = NULL;
  MrPlanOptions plan_options;

  if ((self->sessions = sessions) == NULL)
    return;
  plan_options = mr_sessions_get_plan_options (sessions);
  plan_options.outline = TRUE;
  plan = mr_plan_new (project, mappings, &plan_options, NULL);
  if (plan != NULL && plan->engine != NULL && !look_at_target (self, plan, &failure)
      && failure->code != MR_ERROR_NOT_FOUND)
    mr_sessions_notice (sessions, _ ("%s: its place in the log of “%s” cannot be read. %s"),
                        mr_object_get_name (mappings->pdata[0]), self->source->connection,
                        failure->message);
}

static int
compare_labels (gconstpointer a, gconstpointer b)
{
  return strcmp ((*(MrSubscriber *const *) a)->label, (*(MrSubscriber *const *) b)->label);
}

gboolean
mr_log_readers_list (const MrProject *project, const MrLocation *source,
                     const MrRunOptions *options, GPtrArray *journals, GCancellable *cancellable,
                     GError **error)
{
  /* Any mapping may have been run with --strategy. */
  MrRunOptions own = { .context = options->context,
                       .variables = options->variables,
                       .callbacks = options->callbacks,
                       .strategy = MR_STRATEGY_MICRO };
  const GPtrArray *all = mr_project_list (project, MR_OBJECT_MAPPING);
  Search self = { source, .journals = journals };

  if (source->driver->log == NULL || source->driver->log->measure == NULL)
    return TRUE;
  for (guint i = 0; i < all->len && !g_cancellable_is_cancelled (cancellable); i++)
    {
      g_autoptr (GPtrArray) one = g_ptr_array_new ();

      g_ptr_array_add (one, all->pdata[i]);
      if (!mr_mapping_is_reusable (all->pdata[i])
          && reads (project, all->pdata[i], source->connection))
        look_at_load (&self, project, one, &own, cancellable);
    }
  if (self.session != NULL)
    source->driver->close (self.session);
  if (self.journal != NULL)
    g_ptr_array_sort (self.journal->subscribers, compare_labels);
  return mr_check_cancelled (cancellable, error);
}
