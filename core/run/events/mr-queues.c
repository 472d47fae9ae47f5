#include "run/events/mr-queues.h"

#include "drivers/mr-location.h"
#include "edit/mr-edit.h"
#include "plan/delta/mr-events-design.h"
#include "run/capture/mr-capture.h"
#include "run/events/mr-staging.h"
#include "run/target/mr-group.h"

typedef struct
{
  const MrProject *project;
  const char *context;
  GCancellable *cancellable;
  const MrDatastore *head;
} Look;

static GArray *
recall (const char *id, gpointer data, GError **error)
{
  return mr_staging_recall (data, id, error);
}

static gint64
count_waiting (const Look *self, MrStaging *staging, GError **error)
{
  const MrDriver *driver = mr_events_find_driver (self->project, self->context, self->head);
  g_autofree char *connection = mr_datastore_dup_connection (self->head);
  g_autoptr (MrLocation) location =
      mr_location_new (self->project, connection, self->context, error);
  g_autoptr (MrSession) session =
      location != NULL ? driver->open (location, MR_ACCESS_READ, self->cancellable, error) : NULL;
  MrConsumerOptions options = { self->head, staging != NULL ? staging->offsets : NULL,
                                .recall = staging != NULL ? recall : NULL, .data = staging };

  return session != NULL ? driver->events->count (session, &options, error) : -1;
}

static gint64
read_time (MrStaging *staging, gint64 number)
{
  g_autofree MrValue *time = mr_staging_dup_time (staging, number, NULL);
  g_autoptr (GDateTime) moment =
      time != NULL ? g_date_time_new_from_iso8601 (time->text, NULL) : NULL;

  return moment != NULL
             ? g_date_time_to_unix (moment) * G_USEC_PER_SEC + g_date_time_get_microsecond (moment)
             : 0;
}

static gboolean
add_subscribers (MrJournal *journal, MrStaging *staging, GError **error)
{
  g_autoptr (GArray) marks = mr_staging_list_marks (staging, error);
  g_autoptr (GHashTable) seen = g_hash_table_new (g_str_hash, g_str_equal);

  for (guint i = 0; marks != NULL && i < marks->len; i++)
    {
      const MrStagingMark *mark = &g_array_index (marks, MrStagingMark, i);
      g_autoptr (GPtrArray) groups = NULL;
      g_autofree char *targets = NULL;
      MrSubscriber *subscriber;
      gint64 oldest;

      if (!g_str_equal (mark->journal, staging->name) || !g_hash_table_add (seen, mark->group))
        continue;
      groups = mr_group_list (staging->session, g_strcanon (mark->group, "0123456789abcdef", '0'),
                              error);
      if (groups == NULL)
        return FALSE;
      if (groups->len == 0)
        continue;
      targets = g_strjoinv (", ", ((MrGroup *) groups->pdata[0])->claims);
      oldest = read_time (staging, mark->reached + 1);
      subscriber = g_new (MrSubscriber, 1);
      *subscriber = (MrSubscriber){
        g_strdup (((MrGroup *) groups->pdata[0])->subscriber),
        g_strconcat (targets, MR_LABEL_ARROW, staging->session->location->connection, NULL),
        .backlog = staging->last - mark->reached,
        .lag = oldest > 0 ? g_get_real_time () - oldest : 0,
        .seen = read_time (staging, mark->reached),
      };
      g_ptr_array_add (journal->subscribers, subscriber);
    }
  return marks != NULL;
}

/* @keeper may be NULL. A target is missing until its first load. */
static gboolean
add_journal (const Look *self, const char *keeper, GPtrArray *journals, GError **error)
{
  g_autofree char *connection = mr_datastore_dup_connection (self->head);
  g_autoptr (GError) failure = NULL;
  g_autoptr (MrLocation) location =
      keeper != NULL ? mr_location_new (self->project, keeper, self->context, error) : NULL;
  g_autoptr (MrSession) session =
      location != NULL
          ? location->driver->open (location, MR_ACCESS_READ, self->cancellable, &failure)
          : NULL;
  g_autoptr (MrStaging) staging =
      session != NULL ? mr_staging_new (session, mr_events_get_journal (self->head)) : NULL;
  MrJournal *journal;

  if (failure != NULL && failure->code != MR_ERROR_NOT_FOUND)
    return mr_fail (error, failure->code, "%s", failure->message);
  if ((keeper != NULL && location == NULL)
      || (staging != NULL && !mr_staging_look (staging, error)))
    return FALSE;
  journal = mr_journal_new (connection, mr_datastore_get_resource (self->head));
  g_ptr_array_add (journals, journal);
  journal->is_queue = TRUE;
  journal->entries = staging != NULL ? staging->last - staging->first + 1 : 0;
  journal->waiting = count_waiting (self, staging, error);
  return journal->waiting >= 0 && (staging == NULL || add_subscribers (journal, staging, error));
}

static gboolean
add_journals (const Look *self, GPtrArray *journals, GError **error)
{
  g_autoptr (GPtrArray) keepers = mr_events_list_keepers (self->project, self->context, self->head);

  for (guint i = 0; i < keepers->len; i++)
    if (!add_journal (self, keepers->pdata[i], journals, error))
      return FALSE;
  return keepers->len > 0 || add_journal (self, NULL, journals, error);
}

gboolean
mr_queues_list (const MrProject *project, const char *connection, const MrRunOptions *options,
                GPtrArray *journals, GCancellable *cancellable, GError **error)
{
  g_autoptr (GPtrArray) datastores = mr_project_match_datastores (project, connection, NULL);

  for (guint i = 0; i < datastores->len; i++)
    {
      const MrDatastore *datastore = datastores->pdata[i];
      g_autoptr (GPtrArray) family = NULL;

      if (mr_properties_get_boolean (datastore->object.properties, "generated")
          || mr_events_find_driver (project, options->context, datastore) == NULL)
        continue;
      family = mr_events_find_family (project, datastore);
      if (family->pdata[0] == datastore
          && !add_journals (&(Look){ project, options->context, cancellable, datastore }, journals,
                            error))
        return FALSE;
    }
  return TRUE;
}

gint64
mr_queue_count_waiting (const MrProject *project, const MrDatastore *datastore,
                        const MrRunOptions *options, GCancellable *cancellable)
{
  g_autoptr (GPtrArray) journals =
      g_ptr_array_new_with_free_func ((GDestroyNotify) mr_journal_free);
  g_autoptr (GPtrArray) family = NULL;
  gint64 most = 0;

  if (mr_events_find_driver (project, options->context, datastore) == NULL)
    return -1;
  family = mr_events_find_family (project, datastore);
  if (!add_journals (&(Look){ project, options->context, cancellable, family->pdata[0] }, journals,
                     NULL))
    return -1;
  for (guint i = 0; i < journals->len; i++)
    most = MAX (most, ((MrJournal *) journals->pdata[i])->waiting);
  return most;
}
