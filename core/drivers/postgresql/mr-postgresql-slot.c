#include "drivers/postgresql/mr-postgresql-slot.h"

#include "drivers/mr-location.h"
#include "drivers/mr-resource.h"
#include "drivers/postgresql/mr-postgresql-ask.h"

#define SLOT MR_POSTGRESQL_SLOT
#define SUBSCRIBERS MR_POSTGRESQL_SUBSCRIBERS

#define FIRST_PAUSE G_TIME_SPAN_MILLISECOND
#define LAST_PAUSE (200 * G_TIME_SPAN_MILLISECOND)

/* The server gives up a slot that is too far behind, or idle. Old changes cannot be decoded for a
 * publication that is younger than they are, so without that the slot is of no use either. */
#define SLOT_SERVES                                                                                \
  "(wal_status <> 'lost' AND confirmed_flush_lsn IS NOT NULL AND EXISTS ("                         \
  " SELECT FROM pg_publication WHERE pubname = '" MR_POSTGRESQL_PUBLICATION "'))"
#define HAS_RECORDS                                                                                \
  "EXISTS (SELECT FROM pg_tables WHERE schemaname = 'millrace'"                                    \
  " AND tablename = 'mr_log_subscriber')"
#define DROP_SLOT                                                                                  \
  "SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots WHERE slot_name = " SLOT

static gboolean
ask_whether (MrSession *session, const char *sql, gboolean *out_answer, GError **error)
{
  g_autoptr (PGresult) answer = mr_postgresql_ask (session, error, sql, NULL);

  *out_answer = answer != NULL && PQntuples (answer) > 0 && mr_postgresql_is (answer, 0, 0);
  return answer != NULL;
}

static gboolean
lock (MrSession *session, GError **error)
{
  return mr_postgresql_tell (session, error, "SELECT pg_advisory_lock(" MR_POSTGRESQL_SLOT_LOCK ")",
                             NULL);
}

/* Returns: @done. Where unlocking fails, the connection is lost, and the lock with it. */
static gboolean
unlock (MrSession *session, gboolean done)
{
  mr_postgresql_tell (session, NULL, "SELECT pg_advisory_unlock(" MR_POSTGRESQL_SLOT_LOCK ")",
                      NULL);
  return done;
}

gboolean
mr_postgresql_has_slot (MrSession *session, gboolean *out_has, GError **error)
{
  return ask_whether (session,
                      "SELECT " SLOT_SERVES " AND " HAS_RECORDS
                      " FROM pg_replication_slots WHERE slot_name = " SLOT,
                      out_has, error);
}

static PGresult *
enrol (MrSession *session, const MrLogRequest *request, const char *tables, GError **error)
{
  return mr_postgresql_ask (
      session, error,
      "INSERT INTO " SUBSCRIBERS " VALUES ($1, $2, $3, NULL, pg_current_wal_insert_lsn(), now())"
      " ON CONFLICT (id) DO UPDATE SET label = $2, tables = $3, applied = NULL,"
      " reached = excluded.reached, seen = now() RETURNING reached",
      request->subscriber, request->label, tables, NULL);
}

static gboolean
fail_waiting (MrSession *session, const char *processes, GError **error)
{
  return mr_fail (
      error, MR_ERROR_BUSY,
      _ ("Capture from the log of “%s” cannot start until the transactions that were open "
         "there have ended (server processes: %s). Try again then, or set "
         "MILLRACE_LOCK_WAIT to the seconds to wait."),
      session->location->connection, processes);
}

/* A new slot waits for each transaction that has written, in any database of the server. */
static gboolean
add_slot (MrSession *session, GError **error)
{
  g_autoptr (GError) failure = NULL;
  g_autoptr (PGresult) writers = NULL;

  if (mr_postgresql_tell (session, &failure,
                          "SELECT pg_create_logical_replication_slot(" SLOT ", 'pgoutput')"
                          " WHERE " SLOT " NOT IN (SELECT slot_name FROM pg_replication_slots)",
                          NULL))
    return TRUE;
  if (failure->code == MR_ERROR_BUSY)
    writers = mr_postgresql_ask (session, NULL,
                                 "SELECT string_agg(pid::text, ', ' ORDER BY age(backend_xid) DESC)"
                                 " FROM pg_stat_activity WHERE backend_xid IS NOT NULL",
                                 NULL);
  if (writers != NULL)
    return fail_waiting (session, PQgetvalue (writers, 0, 0), error);
  g_propagate_error (error, g_steal_pointer (&failure));
  return FALSE;
}

/* The subscriber is on record before there is a slot, so that no slot is ever left unseen. */
static gboolean
create_slot (MrSession *session, const MrLogRequest *request, GError **error)
{
  return mr_postgresql_tell (session, error, DROP_SLOT " AND NOT " SLOT_SERVES, NULL)
         && mr_postgresql_create_publication (session, error)
         && mr_postgresql_discard (enrol (session, request, "{}", error))
         && add_slot (session, error)
         && mr_postgresql_discard (enrol (session, request, "{}", error));
}

gboolean
mr_postgresql_create_slot (MrSession *session, const MrLogRequest *request, GError **error)
{
  return lock (session, error) && unlock (session, create_slot (session, request, error));
}

/* What such a transaction wrote before its table was published is not in the stream. And its commit
 * may be in the log for a while before snapshots show it, but it lets go of its locks only then. */
static gboolean
await_writers (MrSession *session, const char *tables, GError **error)
{
  g_autofree char *writers = NULL;
  gint64 started = g_get_monotonic_time (), wait;

  if (!mr_location_read_lock_wait (&wait, error))
    return FALSE;
  for (gulong pause = FIRST_PAUSE;; pause = MIN (2 * pause, LAST_PAUSE))
    {
      g_autoptr (PGresult) left = mr_postgresql_ask (
          session, error,
          "SELECT array_agg(DISTINCT virtualtransaction), string_agg(DISTINCT pid::text, ', ')"
          " FROM pg_locks"
          " WHERE database = (SELECT oid FROM pg_database WHERE datname = current_database())"
          " AND relation = ANY ($1::oid[]) AND granted"
          " AND mode IN ('RowExclusiveLock', 'AccessExclusiveLock')"
          " AND ($2 = '' OR virtualtransaction = ANY (nullif($2, '')::text[]) OR pid IS NULL)",
          tables, writers != NULL ? writers : "", NULL);

      if (left == NULL || PQgetisnull (left, 0, 0))
        return left != NULL;
      if (g_get_monotonic_time () > started + wait)
        return fail_waiting (session, PQgetvalue (left, 0, 1), error);
      g_free (writers);
      writers = g_strdup (PQgetvalue (left, 0, 0));
      g_usleep (pause);
    }
}

static PGresult *
publish_all (MrSession *session, const MrLogRequest *request, GString *tables, GError **error)
{
  g_autoptr (PGresult) enrolled = NULL;

  for (guint i = 0; i < request->n_tables; i++)
    if (!mr_postgresql_publish (session, request->tables[i].datastore, request->peer != NULL,
                                tables, error))
      return NULL;
  tables->str[0] = '{';
  g_string_append_c (tables, '}');
  enrolled = enrol (session, request, tables->str, error);
  /* A table that stays published for nobody costs a little, and is tried again next time. */
  if (enrolled != NULL)
    mr_postgresql_unpublish (session, FALSE, NULL);
  return g_steal_pointer (&enrolled);
}

gboolean
mr_postgresql_subscribe (MrSession *session, const MrLogRequest *request, guint64 *out_lsn,
                         GError **error)
{
  g_autoptr (GString) tables = g_string_new (NULL);
  g_autoptr (PGresult) enrolled = NULL;

  if (!lock (session, error))
    return FALSE;
  enrolled = publish_all (session, request, tables, error);
  if (!unlock (session, enrolled != NULL))
    return FALSE;
  *out_lsn = mr_postgresql_parse_lsn (PQgetvalue (enrolled, 0, 0));
  return await_writers (session, tables->str, error);
}

static const char list_subscriptions[] =
    "SELECT s.id, s.label, " SLOT ", coalesce(r.wal_status IS NULL OR r.wal_status = 'lost'"
    "  OR s.reached < r.confirmed_flush_lsn, true),"
    " greatest(pg_current_wal_insert_lsn() - s.reached, 0)::bigint,"
    " (extract(epoch FROM s.seen) * 1000000)::bigint, nullif(n.nspname, current_schema()), "
    "c.relname, (s.reached - '0/0')::bigint"
    " FROM " SUBSCRIBERS " s LEFT JOIN pg_replication_slots r ON r.slot_name = " SLOT
    " LEFT JOIN pg_class c ON c.oid = ANY (s.tables) AND NOT EXISTS ("
    "  SELECT FROM pg_inherits WHERE inhrelid = c.oid AND inhparent = ANY (s.tables))"
    " LEFT JOIN pg_namespace n ON n.oid = c.relnamespace ORDER BY s.label, s.id, 7 DESC, 8";

/* Reads the subscription whose tables are in the rows from *@row on. */
static MrLogSubscription *
read_subscription (const PGresult *rows, int *row)
{
  MrLogSubscription *self = g_new0 (MrLogSubscription, 1);
  g_autoptr (GPtrArray) tables = g_ptr_array_new ();

  self->id = g_strdup (PQgetvalue (rows, *row, 0));
  self->label = g_strdup (PQgetvalue (rows, *row, 1));
  self->log = g_strdup (PQgetvalue (rows, *row, 2));
  self->dropped = mr_postgresql_is (rows, *row, 3);
  self->backlog = self->dropped ? 0 : g_ascii_strtoll (PQgetvalue (rows, *row, 4), NULL, 10);
  self->reached = g_ascii_strtoll (PQgetvalue (rows, *row, 8), NULL, 10);
  self->seen = g_ascii_strtoll (PQgetvalue (rows, *row, 5), NULL, 10);
  for (; *row < PQntuples (rows) && g_str_equal (PQgetvalue (rows, *row, 0), self->id); ++*row)
    if (!PQgetisnull (rows, *row, 7))
      g_ptr_array_add (
          tables, mr_resource_join (PQgetisnull (rows, *row, 6) ? NULL : PQgetvalue (rows, *row, 6),
                                    PQgetvalue (rows, *row, 7)));
  g_ptr_array_add (tables, NULL);
  self->tables = (GStrv) g_ptr_array_steal (tables, NULL);
  return self;
}

GPtrArray *
mr_postgresql_list_subscriptions (MrSession *session, GError **error)
{
  g_autoptr (PGresult) rows = NULL;
  GPtrArray *subscriptions;
  gboolean any;

  if (!ask_whether (session, "SELECT " HAS_RECORDS " AND NOT pg_is_in_recovery()", &any, error)
      || (any && (rows = mr_postgresql_ask (session, error, list_subscriptions, NULL)) == NULL))
    return NULL;
  subscriptions = g_ptr_array_new_with_free_func ((GDestroyNotify) mr_log_subscription_free);
  for (int row = 0; any && row < PQntuples (rows);)
    g_ptr_array_add (subscriptions, read_subscription (rows, &row));
  return subscriptions;
}

/* Subscribers that were dropped keep no slot alive: they start afresh in any case. The slot goes
 * before the last record does, and before anything that may have to wait. */
static gboolean
unsubscribe (MrSession *session, const char *subscriber, GError **error)
{
  g_autoptr (PGresult) others = NULL;
  gboolean recorded;

  if (!ask_whether (session, "SELECT " HAS_RECORDS, &recorded, error))
    return FALSE;
  if (!recorded)
    return subscriber != NULL || mr_postgresql_tell (session, error, DROP_SLOT, NULL);
  others =
      mr_postgresql_ask (session, error,
                         "SELECT FROM " SUBSCRIBERS ", pg_replication_slots WHERE slot_name = " SLOT
                         " AND wal_status <> 'lost' AND reached >= confirmed_flush_lsn"
                         " AND id <> nullif($1, '')",
                         subscriber != NULL ? subscriber : "", NULL);
  if (others == NULL)
    return FALSE;
  if (PQntuples (others) == 0)
    return mr_postgresql_tell (session, error, DROP_SLOT "; DELETE FROM " SUBSCRIBERS, NULL)
           && mr_postgresql_unpublish (session, TRUE, error);
  return mr_postgresql_tell (session, error, "DELETE FROM " SUBSCRIBERS " WHERE id = $1",
                             subscriber, NULL)
         && mr_postgresql_tell (session, error, MR_POSTGRESQL_ADVANCE_SLOT, NULL)
         && mr_postgresql_unpublish (session, FALSE, error);
}

gboolean
mr_postgresql_unsubscribe (MrSession *session, const char *subscriber, GError **error)
{
  return lock (session, error) && unlock (session, unsubscribe (session, subscriber, error));
}
