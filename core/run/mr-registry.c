#include "run/mr-registry.h"

#include "run/mr-step-run.h"

/* A token is the Julian day in milliseconds, followed by random bits. */
#define TOKEN_RANDOM_BITS 15
#define JULIAN_1970_MS G_GINT64_CONSTANT (210866760000000)

typedef struct
{
  MrJournal journal;
  char *literal; /* the table's name in SQL */
  char *entries; /* the journal's */
  char *removal;
  gint64 first, last; /* 0 without entries */
} Record;

static void
subscriber_free (gpointer data)
{
  MrSubscriber *self = data;

  g_free (self->id);
  g_free (self->label);
  g_free (self);
}

void
mr_journal_free (MrJournal *journal)
{
  Record *self = (Record *) journal;

  g_free (self->journal.connection);
  g_free (self->journal.table);
  g_ptr_array_unref (self->journal.subscribers);
  g_free (self->literal);
  g_free (self->entries);
  g_free (self->removal);
  g_free (self);
}

static gint64
get_integer (const MrValue *value)
{
  return value->kind == MR_KIND_INTEGER ? value->integer : 0;
}

static char *
dup_text (const MrValue *value)
{
  return value->kind != MR_KIND_NULL ? mr_value_to_string (value) : g_strdup ("");
}

static char *
quote (const MrSession *session, const char *text)
{
  return mr_dialect_quote_text (session->driver->syntax->get_dialect (), text);
}

/* *@out_rows stays NULL where a table is missing, which is no error. */
G_GNUC_PRINTF (4, 5)
static gboolean
fetch (MrSession *session, MrBatch **out_rows, GError **error, const char *format, ...)
{
  g_autoptr (GError) failure = NULL;
  g_autofree char *sql = NULL;
  va_list arguments;

  va_start (arguments, format);
  sql = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  *out_rows = mr_session_fetch (session, sql, NULL, 0, &failure);
  if (*out_rows != NULL || g_error_matches (failure, MR_ERROR, MR_ERROR_NOT_FOUND))
    return TRUE;
  g_propagate_error (error, g_steal_pointer (&failure));
  return FALSE;
}

static gboolean
measure (MrSession *session, const Record *record, MrSubscriber *subscriber, gint64 reached,
         GError **error)
{
  g_autoptr (MrBatch) next = NULL;
  gint64 written;

  subscriber->dropped = reached < MAX (record->first, 1) || reached > record->last;
  if (subscriber->dropped)
    return TRUE;
  subscriber->backlog = record->last - reached;
  if (!fetch (session, &next, error, "SELECT token FROM %s WHERE seq > %lld ORDER BY seq LIMIT 1",
              record->entries, (long long) reached))
    return FALSE;
  if (next == NULL || next->n_rows == 0)
    return TRUE;
  written = (get_integer (&next->values[0]) >> TOKEN_RANDOM_BITS) - JULIAN_1970_MS;
  subscriber->lag = MAX (g_get_real_time () - written * G_TIME_SPAN_MILLISECOND, 0);
  return TRUE;
}

static gboolean
read_subscribers (MrSession *session, Record *record, GError **error)
{
  g_autoptr (MrBatch) rows = NULL;

  if (!fetch (session, &rows, error,
              "SELECT id, label, reached, seen FROM mr_subscriber WHERE source = %s"
              " ORDER BY label, id",
              record->literal))
    return FALSE;
  for (guint i = 0; rows != NULL && i < rows->n_rows; i++)
    {
      const MrValue *row = mr_batch_get_row (rows, i);
      MrSubscriber *subscriber = g_new0 (MrSubscriber, 1);

      g_ptr_array_add (record->journal.subscribers, subscriber);
      subscriber->id = dup_text (&row[0]);
      subscriber->label = dup_text (&row[1]);
      subscriber->seen =
          CLAMP (get_integer (&row[3]), 0, G_MAXINT64 / G_USEC_PER_SEC) * G_USEC_PER_SEC;
      if (!measure (session, record, subscriber, get_integer (&row[2]), error))
        return FALSE;
    }
  return TRUE;
}

static gboolean
read_record (MrSession *session, const MrValue *row, Record *record, GError **error)
{
  g_autofree char *journal = dup_text (&row[1]);
  g_autoptr (MrBatch) ends = NULL;

  record->journal.connection = g_strdup (session->location->connection);
  record->journal.table = dup_text (&row[0]);
  record->journal.bound = get_integer (&row[2]);
  record->journal.subscribers = g_ptr_array_new_with_free_func (subscriber_free);
  record->literal = quote (session, record->journal.table);
  record->entries = session->driver->syntax->table_name (journal, MR_TABLE_STATE);
  record->removal = dup_text (&row[3]);
  if (!fetch (session, &ends, error, "SELECT (SELECT min(seq) FROM %s), (SELECT max(seq) FROM %s)",
              record->entries, record->entries))
    return FALSE;
  if (ends != NULL)
    {
      record->first = get_integer (&ends->values[0]);
      record->last = get_integer (&ends->values[1]);
    }
  record->journal.entries = record->last - record->first;
  return read_subscribers (session, record, error);
}

static GPtrArray *
read_records (MrSession *session, GError **error)
{
  g_autoptr (GPtrArray) records = g_ptr_array_new_with_free_func ((GDestroyNotify) mr_journal_free);
  g_autoptr (MrBatch) rows = NULL;

  if (!fetch (session, &rows, error,
              "SELECT source, journal, bound, removal FROM mr_capture ORDER BY source"))
    return NULL;
  for (guint i = 0; rows != NULL && i < rows->n_rows; i++)
    {
      g_ptr_array_add (records, g_new0 (Record, 1));
      if (!read_record (session, mr_batch_get_row (rows, i), records->pdata[i], error))
        return NULL;
    }
  return g_steal_pointer (&records);
}

GPtrArray *
mr_registry_read (const MrLocation *source, GCancellable *cancellable, GError **error)
{
  g_autoptr (GPtrArray) no_tables = g_ptr_array_new ();
  g_autoptr (MrSession) session = NULL;

  if (source->driver->syntax == NULL)
    return g_steal_pointer (&no_tables);
  session = source->driver->open (source, MR_ACCESS_READ, cancellable, error);
  if (session == NULL || !source->driver->snapshot (session, no_tables, error))
    return NULL;
  return read_records (session, error);
}

static MrSession *
begin (const MrLocation *source, GCancellable *cancellable, GError **error)
{
  g_autoptr (MrSession) session =
      source->driver->open (source, MR_ACCESS_WRITE, cancellable, error);

  return session != NULL && source->driver->begin (session, error) ? g_steal_pointer (&session)
                                                                   : NULL;
}

static gboolean
is_concerned (const MrJournal *journal, MrSubscriptionTest test, gconstpointer data)
{
  for (guint i = 0; i < journal->subscribers->len; i++)
    if (test (journal, journal->subscribers->pdata[i], data))
      return TRUE;
  return test (journal, NULL, data);
}

/* Subscribers that were dropped keep no journal alive: they start afresh in any case. */
static gboolean
unsubscribe (MrSession *session, const Record *record, MrSubscriptionTest test, gconstpointer data,
             GError **error)
{
  const GPtrArray *subscribers = record->journal.subscribers;
  gint64 backlog = -1;

  for (guint i = 0; i < subscribers->len; i++)
    {
      const MrSubscriber *subscriber = subscribers->pdata[i];
      g_autofree char *id = quote (session, subscriber->id);

      if (!test (&record->journal, subscriber, data))
        backlog = subscriber->dropped ? backlog : MAX (backlog, subscriber->backlog);
      else if (!mr_session_run (session, error,
                                "DELETE FROM mr_subscriber WHERE source = %s AND id = %s",
                                record->literal, id))
        return FALSE;
    }
  if (backlog >= 0)
    return mr_session_run (session, error, "DELETE FROM %s WHERE seq < %lld", record->entries,
                           (long long) (record->last - backlog));
  return mr_session_run (session, error, "%s; DELETE FROM mr_capture WHERE source = %s",
                         record->removal, record->literal)
         && (subscribers->len == 0
             || mr_session_run (session, error, "DELETE FROM mr_subscriber WHERE source = %s",
                                record->literal));
}

static gboolean
drop_if_unused (MrSession *session, GError **error)
{
  g_autoptr (MrBatch) left = NULL;

  return fetch (session, &left, error, "SELECT 1 FROM mr_capture LIMIT 1")
         && (left == NULL || left->n_rows > 0
             || mr_session_run (session, error,
                                "DROP TABLE mr_capture; DROP TABLE IF EXISTS mr_subscriber"));
}

int
mr_registry_unsubscribe (const MrLocation *source, MrSubscriptionTest test, gconstpointer data,
                         GCancellable *cancellable, GError **error)
{
  g_autoptr (GPtrArray) seen = mr_registry_read (source, cancellable, error);
  g_autoptr (GPtrArray) records = NULL;
  g_autoptr (MrSession) session = NULL;
  int count = 0;

  if (seen == NULL)
    return -1;
  for (guint i = 0; i < seen->len; i++)
    count += is_concerned (seen->pdata[i], test, data);
  if (count == 0)
    return 0;

  /* Others may have subscribed before the lock was taken. */
  if ((session = begin (source, cancellable, error)) == NULL
      || (records = read_records (session, error)) == NULL)
    return -1;
  for (guint i = 0; i < records->len; i++)
    if (is_concerned (records->pdata[i], test, data)
        && !unsubscribe (session, records->pdata[i], test, data, error))
      return -1;
  return drop_if_unused (session, error) && source->driver->commit (session, error) ? count : -1;
}

gboolean
mr_registry_set_bound (const MrLocation *source, gint64 bound, GCancellable *cancellable,
                       GError **error)
{
  g_autoptr (GPtrArray) records = mr_registry_read (source, cancellable, error);
  g_autoptr (MrSession) session = NULL;

  if (records == NULL)
    return FALSE;
  if (records->len == 0)
    return mr_fail (error, MR_ERROR_NOT_FOUND,
                    _ ("Connection “%s” has no journal. Start capture there first."),
                    source->connection);
  return (session = begin (source, cancellable, error)) != NULL
         && mr_session_run (session, error, "UPDATE mr_capture SET bound = %lld", (long long) bound)
         && source->driver->commit (session, error);
}
