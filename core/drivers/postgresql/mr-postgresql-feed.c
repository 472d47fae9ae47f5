#include "drivers/postgresql/mr-postgresql-feed.h"

#include "drivers/postgresql/mr-postgresql-slot.h"
#include "drivers/postgresql/mr-postgresql-value.h"

/* Before the data in a row of a binary COPY: the number of fields, and the length of the first. */
#define ROW_HEADER_SIZE 6
/* Before the data in a stream: a tag, two places in the log and a time. */
#define DATA_HEADER_SIZE 25
/* A tag, the end of the log that was sent, a time, and whether a reply is due. */
#define KEEPALIVE_SIZE 18
/* The slots and senders that streams leave free, for the server's own standbys and backups. */
#define SPARE "2"

static const char *
spell (gboolean value)
{
  return value ? "true" : "false";
}

/* After the last row of a COPY. Returns: whether it ended well. */
static gboolean
end_copy (MrPostgresql *link, GError **error)
{
  g_autoptr (PGresult) result = mr_postgresql_settle (link, NULL, -1);

  return !mr_postgresql_has_failed (result) || mr_postgresql_explain (link, result, error);
}

gboolean
mr_postgresql_peek_start (MrPostgresql *session, const MrPostgresqlSurvey *survey,
                          const MrPostgresqlChanges *changes, guint64 goal, GError **error)
{
  g_autofree char *sql = g_strdup_printf (
      "SET LOCAL work_mem = '64MB'; COPY (SELECT data FROM pg_logical_slot_peek_binary_changes("
      "'%s', '" MR_LSN_FORMAT "', NULL, 'proto_version', '1', 'publication_names', "
      "'" MR_POSTGRESQL_PUBLICATION
      "', 'binary', '%s', 'messages', '%s')) TO STDOUT (FORMAT binary)",
      survey->slot, MR_LSN_PARTS (goal), spell (survey->binary),
      spell (changes->request->peer != NULL));

  return mr_postgresql_order_copy (session, sql, error);
}

void
mr_postgresql_peek_abandon (MrPostgresql *session)
{
  mr_postgresql_interrupt (session);
  end_copy (session, NULL);
}

gboolean
mr_postgresql_peek_take (MrPostgresql *session, MrPostgresqlChanges *changes, guint64 goal,
                         MrLogSink *sink, gboolean *out_begun, GError **error)
{
  int start = MR_POSTGRESQL_COPY_HEADER_SIZE + ROW_HEADER_SIZE;
  gboolean done = TRUE, left;
  int length = 0;

  if (!mr_postgresql_await_copy (session, error))
    return FALSE;
  for (char *row = NULL; done && (length = PQgetCopyData (session->conn, &row, TRUE)) >= 0;)
    {
      if (length == 0 && !mr_postgresql_await_input (session))
        break;
      if (length > start)
        {
          *out_begun = TRUE;
          done = mr_postgresql_changes_take (changes, row + start, (gsize) (length - start), sink,
                                             &left, error);
          start = ROW_HEADER_SIZE;
        }
      g_clear_pointer (&row, PQfreemem);
    }
  if (!done)
    mr_postgresql_peek_abandon (session);
  return done && end_copy (session, error) && mr_postgresql_changes_pass (changes, goal, error);
}

/* Nothing depends on the copy, so a subscriber that is busy applying need not be timed out. */
static gboolean
start_stream (MrPostgresqlFeed *self, const MrPostgresqlSurvey *survey, GError **error)
{
  const MrPostgresqlChanges *changes = self->changes;
  g_autofree char *copying = g_strdup_printf (
      "SET wal_sender_timeout = 0; SELECT * FROM pg_copy_logical_replication_slot('%s',"
      " ('%s_reader_' || pg_backend_pid())::name, true)"
      " WHERE (SELECT count(*) FROM pg_replication_slots) + " SPARE
      " < current_setting('max_replication_slots')::int"
      " AND (SELECT count(*) FROM pg_stat_replication) + " SPARE
      " <= current_setting('max_wal_senders')::int",
      survey->slot, survey->slot);
  g_autoptr (PGresult) copy = mr_postgresql_exec (&self->link, copying, error);
  g_autofree char *command = NULL;

  if (copy == NULL)
    return FALSE;
  if (PQntuples (copy) == 0)
    return mr_fail (error, MR_ERROR_BUSY, _ ("The server has no room for another stream."));
  if (mr_postgresql_parse_lsn (PQgetvalue (copy, 0, 1)) > changes->quiet)
    return mr_fail (error, MR_ERROR_GAP, _ ("the replication slot of “%s” was moved"),
                    changes->connection);
  command = g_strdup_printf ("START_REPLICATION SLOT %s LOGICAL " MR_LSN_FORMAT
                             " (proto_version '1', publication_names '" MR_POSTGRESQL_PUBLICATION
                             "', \"binary\" '%s', messages '%s')",
                             PQgetvalue (copy, 0, 0), MR_LSN_PARTS (changes->quiet),
                             spell (survey->binary), spell (changes->request->peer != NULL));
  return mr_postgresql_start_copy (&self->link, command, error);
}

MrPostgresqlFeed *
mr_postgresql_feed_new (const MrLocation *location, const MrPostgresqlSurvey *survey,
                        MrPostgresqlChanges *changes, GCancellable *cancellable, GError **error)
{
  MrPostgresqlFeed *self = g_new0 (MrPostgresqlFeed, 1);

  self->link.session =
      (MrSession){ .location = (MrLocation *) location, .cancellable = cancellable };
  self->link.access = MR_ACCESS_WRITE;
  self->link.conn = mr_postgresql_connect (location, "replication", "database", cancellable, error);
  self->changes = changes;
  if (self->link.conn == NULL || !start_stream (self, survey, error))
    g_clear_pointer (&self, mr_postgresql_feed_free);
  return self;
}

void
mr_postgresql_feed_free (MrPostgresqlFeed *self)
{
  PQfreemem (self->held);
  PQfinish (self->link.conn);
  g_free (self);
}

static gboolean
confirm (MrPostgresql *link, guint64 lsn, GError **error)
{
  g_autoptr (GString) reply = g_string_new ("r");

  /* It is written, flushed and applied; then come a time, and a wish for an answer. */
  for (int i = 0; i < 3; i++)
    mr_postgresql_put (reply, lsn, 8);
  mr_postgresql_put (reply, 0, 8);
  mr_postgresql_put (reply, FALSE, 1);
  return (PQputCopyData (link->conn, reply->str, (int) reply->len) > 0
          && mr_postgresql_flush (link))
         || mr_postgresql_explain (link, NULL, error);
}

gboolean
mr_postgresql_feed_confirm (MrPostgresqlFeed *self, GError **error)
{
  return confirm (&self->link, self->changes->quiet, error);
}

/* The stream starts where it is confirmed, and ends at once. Its own session holds the lock, so
 * that this cannot end before the slot is free again. */
gboolean
mr_postgresql_leap (const MrLocation *location, GCancellable *cancellable)
{
  g_autoptr (PGconn) conn =
      mr_postgresql_connect (location, "replication", "database", cancellable, NULL);
  MrPostgresql link = { { .location = (MrLocation *) location, .cancellable = cancellable },
                        conn,
                        MR_ACCESS_WRITE };
  g_autoptr (PGresult) locked =
      conn != NULL ? mr_postgresql_exec (
          &link, "SELECT WHERE pg_try_advisory_lock(" MR_POSTGRESQL_SLOT_LOCK ")", NULL)
                   : NULL;
  g_autoptr (PGresult) goal = NULL;
  g_autofree char *command = NULL;
  gboolean done = FALSE;

  if (PQntuples (locked) == 0)
    return FALSE;
  goal = mr_postgresql_exec (&link, "SELECT slot_name, min(reached)" MR_POSTGRESQL_SLOWEST, NULL);
  if (PQntuples (goal) > 0)
    {
      command = g_strdup_printf ("START_REPLICATION SLOT %s LOGICAL %s (proto_version '1', "
                                 "publication_names '" MR_POSTGRESQL_PUBLICATION "')",
                                 PQgetvalue (goal, 0, 0), PQgetvalue (goal, 0, 1));
      done = mr_postgresql_start_copy (&link, command, NULL)
             && confirm (&link, mr_postgresql_parse_lsn (PQgetvalue (goal, 0, 1)), NULL)
             && PQputCopyEnd (conn, NULL) > 0 && end_copy (&link, NULL);
    }
  /* The next run may come before the server notices that this session has left. */
  mr_postgresql_tidy (&link, "SELECT pg_advisory_unlock_all()");
  return done;
}

static MrPostgresqlStep
fail_ended (MrPostgresqlFeed *self, GError **error)
{
  if (end_copy (&self->link, error))
    mr_fail (
        error, MR_ERROR_TRANSIENT,
        _ ("Connection “%s”: the server has stopped sending its log. Try again when it is back."),
        self->changes->connection);
  return MR_FEED_FAILED;
}

MrPostgresqlStep
mr_postgresql_feed_step (MrPostgresqlFeed *self, MrLogSink *sink, GError **error)
{
  PGconn *conn = self->link.conn;
  gboolean done = TRUE, left = FALSE;

  if (self->held == NULL && (self->held_length = PQgetCopyData (conn, &self->held, TRUE)) == 0)
    self->held_length = PQconsumeInput (conn) ? PQgetCopyData (conn, &self->held, TRUE) : -1;
  if (self->held_length <= 0)
    return self->held_length == 0 ? MR_FEED_DRY : fail_ended (self, error);
  if (self->held[0] == 'w' && self->held_length >= DATA_HEADER_SIZE)
    done = mr_postgresql_changes_take (self->changes, self->held + DATA_HEADER_SIZE,
                                       (gsize) self->held_length - DATA_HEADER_SIZE, sink, &left,
                                       error);
  /* A server that is shutting down waits for the reply. */
  else if (self->held[0] == 'k' && self->held_length == KEEPALIVE_SIZE)
    done = mr_postgresql_changes_pass (self->changes,
                                       (guint64) mr_postgresql_get (self->held + 1, 8), error)
           && (self->held[KEEPALIVE_SIZE - 1] == 0 || mr_postgresql_feed_confirm (self, error));
  if (left)
    return MR_FEED_HELD;
  g_clear_pointer (&self->held, PQfreemem);
  return done ? MR_FEED_TAKEN : MR_FEED_FAILED;
}

gboolean
mr_postgresql_feed_await (MrPostgresqlFeed *self, GError **error)
{
  return mr_postgresql_await_input (&self->link) || fail_ended (self, error) != MR_FEED_FAILED;
}
