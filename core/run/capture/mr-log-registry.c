#include "run/capture/mr-log-registry.h"

#include "drivers/mr-log.h"

static gboolean
keeps_records (const MrLocation *source)
{
  return source->driver->log != NULL && source->driver->log->list != NULL;
}

gboolean
mr_log_registry_read (const MrLocation *source, GPtrArray *journals, GCancellable *cancellable,
                      GError **error)
{
  g_autoptr (GPtrArray) subscriptions = NULL;
  g_autoptr (MrSession) session = NULL;
  MrJournal *journal = NULL;

  if (!keeps_records (source))
    return TRUE;
  if ((session = source->driver->open (source, MR_ACCESS_READ, cancellable, error)) == NULL
      || (subscriptions = source->driver->log->list (session, error)) == NULL)
    return FALSE;
  for (guint i = 0; i < subscriptions->len; i++)
    {
      const MrLogSubscription *each = subscriptions->pdata[i];
      MrSubscriber *subscriber = g_new0 (MrSubscriber, 1);

      if (journal == NULL)
        g_ptr_array_add (journals, journal = mr_journal_new (source->connection, each->log));
      *subscriber =
          (MrSubscriber){ g_strdup (each->id), g_strdup (each->label), each->dropped,
                          each->backlog,       .seen = each->seen,     .reached = each->reached };
      g_ptr_array_add (journal->subscribers, subscriber);
      journal->is_log = TRUE;
      journal->entries = MAX (journal->entries, each->backlog);
    }
  return TRUE;
}

static gboolean
is_picked (const MrLocation *source, const MrLogSubscription *each, MrSubscriptionTest test,
           gconstpointer data)
{
  MrSubscriber subscriber = { each->id, each->label, each->dropped };
  MrJournal journal = { .connection = source->connection, .is_log = TRUE };

  for (GStrv table = each->tables;; table++)
    {
      journal.table = journal.full_name = *table != NULL ? *table : each->log;
      if (test (&journal, &subscriber, data))
        return TRUE;
      if (*table == NULL)
        return FALSE;
    }
}

int
mr_log_registry_unsubscribe (const MrLocation *source, MrSubscriptionTest test, gconstpointer data,
                             GCancellable *cancellable, GError **error)
{
  const MrLogDriver *log = source->driver->log;
  g_autoptr (GPtrArray) subscriptions = NULL;
  g_autoptr (MrSession) session = NULL;
  int count = 0;

  if (!keeps_records (source))
    return 0;
  if ((session = source->driver->open (source, MR_ACCESS_WRITE, cancellable, error)) == NULL
      || (subscriptions = log->list (session, error)) == NULL)
    return -1;
  for (guint i = 0; i < subscriptions->len; i++)
    {
      const MrLogSubscription *each = subscriptions->pdata[i];

      if (!is_picked (source, each, test, data))
        continue;
      if (!log->leave (session, each->id, error))
        return -1;
      count++;
    }
  return count;
}
