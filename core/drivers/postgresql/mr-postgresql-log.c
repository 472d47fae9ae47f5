#include "drivers/postgresql/mr-postgresql-log.h"

#include "base/mr-names.h"
#include "drivers/postgresql/mr-postgresql-feed.h"
#include "drivers/postgresql/mr-postgresql-rights.h"
#include "drivers/postgresql/mr-postgresql-slot.h"

#define MEGABYTE ((guint64) 1 << 20)
/* Peeking decodes what slower subscribers still need, and has the server store all that it gives.
 */
#define MOST_PEEKED_IN_VAIN (16 * MEGABYTE)
#define MOST_PEEKED (1024 * MEGABYTE)
/* Of a backlog this long, two thirds are given first, and applied while the server decodes the
 * whole. They hold fewer of the changes, as the log carries a whole page with its first change
 * after a checkpoint. Since that part is decoded twice, it has a limit. */
#define LEAST_PARTED (32 * MEGABYTE)
#define LONGEST_PART (96 * MEGABYTE)
/* Reading this much again takes longer than a connection that spares it. */
#define LEAST_LEAP (8 * MEGABYTE)
/* Acknowledging writes to the log itself, so without changes it waits for this much, or this long.
 */
#define IDLE_BYTES MEGABYTE
#define IDLE_TIME (30 * G_TIME_SPAN_SECOND)
/* A stream that never runs dry is cut into cycles this long. */
#define LONGEST_READ (200 * G_TIME_SPAN_MILLISECOND)
/* Where the server has no room for a stream. */
#define POLL_EVERY (250 * G_TIME_SPAN_MILLISECOND)
#define RETRY_STREAM_EVERY (60 * G_TIME_SPAN_SECOND)

/* Times are on the monotonic clock. */
typedef struct
{
  MrLog log;
  MrSession *control;
  MrPostgresqlChanges *changes;
  char *surveying;
  PGresult *surveyed; /* (nullable): holds the text of @survey */
  MrPostgresqlSurvey survey;
  char *position;         /* (nullable): the last that was given */
  MrPostgresqlFeed *feed; /* (nullable) */
  guint64 goal;           /* the next read goes at least this far */
  GError *failure;        /* (nullable): found between reads, for the next */
  guint64 peeked;         /* how much log the last read took from the shared slot itself */
  gboolean unread;        /* there has been no read since the start */
  gboolean acknowledging; /* the control connection is busy with that */
  gboolean peeking;       /* or with the rest of a backlog, for which it holds the slot's lock */
  gint64 acknowledged, polled, refused;
} Log;

static MrPostgresql *
get_control (const Log *self)
{
  return (MrPostgresql *) self->control;
}

static MrLog *
log_open (const MrLocation *location, const MrLogRequest *request, GCancellable *cancellable,
          GError **error)
{
  g_autoptr (MrSession) control =
      location->driver->open (location, MR_ACCESS_WRITE, cancellable, error);
  Log *self;

  /* Its records must be durable before the slot moves, but need not wait for a standby. */
  if (control == NULL
      || !mr_postgresql_tell (control, error,
                              "SET synchronous_commit = local;"
                              " SET default_transaction_isolation = 'read committed'",
                              NULL))
    return NULL;
  self = g_new0 (Log, 1);
  self->log = (MrLog){ &mr_postgresql_log_driver, cancellable };
  self->control = g_steal_pointer (&control);
  self->changes = mr_postgresql_changes_new (request, self->control->location->connection);
  self->surveying = mr_postgresql_survey_write (request);
  return &self->log;
}

static void
unlock_slot (Log *self)
{
  mr_postgresql_tidy (get_control (self), "SELECT pg_advisory_unlock(" MR_POSTGRESQL_SLOT_LOCK ")");
}

static void
log_close (MrLog *log)
{
  Log *self = (Log *) log;

  g_clear_pointer (&self->feed, mr_postgresql_feed_free);
  if (self->peeking)
    {
      mr_postgresql_peek_abandon (get_control (self));
      unlock_slot (self);
    }
  if (self->acknowledging)
    PQclear (mr_postgresql_settle (get_control (self), NULL, -1));
  mr_postgresql_changes_free (self->changes);
  mr_session_close (self->control);
  PQclear (self->surveyed);
  g_clear_error (&self->failure);
  g_free (self->surveying);
  g_free (self->position);
  g_free (self);
}

static gboolean
log_is_installed (MrLog *log, gboolean *out_installed, GError **error)
{
  return mr_postgresql_has_slot (((Log *) log)->control, out_installed, error);
}

static gboolean
log_install (MrLog *log, GError **error)
{
  Log *self = (Log *) log;

  return mr_postgresql_create_slot (self->control, self->changes->request, error);
}

/* Takes the @result of a survey, or else its @failure. */
static gboolean
take_survey (Log *self, PGresult *result, GError *failure, GError **error)
{
  if (result != NULL)
    {
      PQclear (self->surveyed);
      self->surveyed = result;
      return mr_postgresql_survey_read (result, self->changes, &self->survey, error);
    }
  if (failure->code != MR_ERROR_NOT_FOUND)
    {
      g_propagate_error (error, failure);
      return FALSE;
    }
  g_error_free (failure);
  return mr_fail (error, MR_ERROR_GAP, _ ("capture from the log of “%s” was stopped"),
                  self->changes->connection);
}

/* Waits for an acknowledgement that is under way, which ends in a survey. */
static gboolean
free_control (Log *self, GError **error)
{
  GError *failure = NULL;
  PGresult *result;

  if (!self->acknowledging)
    return TRUE;
  self->acknowledging = FALSE;
  result = mr_postgresql_settle (get_control (self), NULL, -1);
  if (mr_postgresql_has_failed (result))
    {
      mr_postgresql_explain (get_control (self), result, &failure);
      g_clear_pointer (&result, PQclear);
    }
  return take_survey (self, result, failure, error);
}

static gboolean
survey (Log *self, GError **error)
{
  GError *failure = NULL;
  PGresult *result;

  if (!free_control (self, error))
    return FALSE;
  result = mr_postgresql_ask (self->control, &failure, self->surveying, NULL);
  self->changes->doubted = FALSE;
  return take_survey (self, result, failure, error);
}

/* Finds the end of the log. With @flushing, that includes asynchronous commits, which can
 * be decoded only once a later commit has flushed them. */
static gboolean
find_end (Log *self, gboolean flushing, guint64 *out_end, GError **error)
{
  g_autoptr (PGresult) end = NULL;

  if (!free_control (self, error)
      || (flushing
          && !mr_postgresql_tell (self->control, error,
                                  "SELECT pg_logical_emit_message(true, 'millrace flush', '')"
                                  " WHERE pg_current_wal_insert_lsn() > pg_current_wal_flush_lsn()",
                                  NULL))
      || (end = mr_postgresql_ask (self->control, error, "SELECT pg_current_wal_flush_lsn()", NULL))
             == NULL)
    return FALSE;
  *out_end = mr_postgresql_parse_lsn (PQgetvalue (end, 0, 0));
  return TRUE;
}

/* The end of the log is found first, so that the survey sees any definition that is before it. */
static gboolean
survey_to_end (Log *self, gboolean flushing, GError **error)
{
  return find_end (self, flushing, &self->changes->surveyed, error) && survey (self, error);
}

static char *
give_position (Log *self)
{
  g_free (self->position);
  self->position = mr_postgresql_position_to_string (&self->changes->position);
  return g_strdup (self->position);
}

static gboolean
take_snapshot (Log *self, MrSession *session, GError **error)
{
  const MrLogRequest *request = self->changes->request;
  MrPostgresqlPosition *position = &self->changes->position;
  g_autoptr (GPtrArray) tables = g_ptr_array_new ();
  g_autoptr (PGresult) seen = NULL;

  for (guint i = 0; i < request->n_tables; i++)
    g_ptr_array_add (tables, (gpointer) request->tables[i].datastore);
  if (!session->driver->snapshot (session, tables, error)
      || (seen = mr_postgresql_ask (
              session, error, "SELECT pg_current_snapshot(), pg_current_wal_insert_lsn()", NULL))
             == NULL)
    return FALSE;
  mr_set_string (&position->snapshot, PQgetvalue (seen, 0, 0));
  position->horizon = mr_postgresql_parse_lsn (PQgetvalue (seen, 0, 1));
  return TRUE;
}

/* The log is kept from a place before the snapshot, and the transactions that the snapshot shows
 * are left out by their numbers. So a first load needs no slot of its own. */
static char *
log_start (MrLog *log, MrSession *session, GError **error)
{
  Log *self = (Log *) log;
  MrPostgresqlPosition *position = &self->changes->position;
  g_autofree char *text = NULL;

  g_clear_pointer (&position->shape, g_free);
  if (!mr_postgresql_subscribe (self->control, self->changes->request, &position->lsn, error)
      || !survey (self, error) || !take_snapshot (self, session, error))
    return NULL;
  position->time = g_get_real_time ();
  position->shape = g_strdup (self->survey.shape);
  self->changes->quiet = position->lsn;
  self->unread = TRUE;
  text = give_position (self);
  return mr_postgresql_tell (self->control, error,
                             "UPDATE " MR_POSTGRESQL_SUBSCRIBERS " SET applied = $2 WHERE id = $1",
                             self->changes->request->subscriber, text, NULL)
             ? g_steal_pointer (&text)
             : NULL;
}

/* The target may be ahead of the record, but only by commits that this server has made. */
static gboolean
locate (Log *self, const char *from, GError **error)
{
  MrPostgresqlChanges *changes = self->changes;

  changes->quiet = self->survey.reached;
  changes->unproven = !g_str_equal (from, self->survey.applied);
  return !changes->unproven
         || (*self->survey.applied != '\0' && changes->position.lsn > changes->quiet
             && changes->position.lsn <= changes->surveyed)
         || mr_postgresql_changes_fail_restored (changes, error);
}

static gboolean
open_feed (Log *self, GError **error)
{
  self->feed = mr_postgresql_feed_new (self->control->location, &self->survey, self->changes,
                                       self->log.cancellable, error);
  return self->feed != NULL;
}

static gboolean
read_feed (Log *self, MrLogSink *sink, GError **error)
{
  const MrPostgresqlChanges *changes = self->changes;
  gint64 deadline = g_get_monotonic_time () + LONGEST_READ;

  while (TRUE)
    {
      MrPostgresqlStep step = mr_postgresql_feed_step (self->feed, sink, error);
      gboolean may_end = !changes->in_transaction && changes->quiet >= self->goal;

      if (step == MR_FEED_FAILED || (changes->doubted && !survey_to_end (self, FALSE, error)))
        return FALSE;
      if (may_end && (step == MR_FEED_DRY || g_get_monotonic_time () > deadline))
        return TRUE;
      if (step == MR_FEED_DRY
          && (!mr_check_cancelled (self->log.cancellable, error)
              || !mr_postgresql_feed_await (self->feed, error)))
        return FALSE;
    }
}

static gboolean
start_peek (Log *self, guint64 goal, GError **error)
{
  return mr_postgresql_peek_start (get_control (self), &self->survey, self->changes, goal, error);
}

static gboolean
finish_peek (Log *self, MrLogSink *sink, gboolean *out_begun, GError **error)
{
  gboolean done = mr_postgresql_peek_take (get_control (self), self->changes, self->goal, sink,
                                           out_begun, error);

  self->peeking = FALSE;
  self->peeked = done ? self->goal - MIN (self->survey.confirmed, self->goal) : 0;
  unlock_slot (self);
  return done;
}

/* Gives @sink all up to @end. If that is before the goal, it leaves a peek at the rest under way.
 */
static gboolean
peek (Log *self, gboolean patient, guint64 end, MrLogSink *sink, gboolean *out_begun,
      GError **error)
{
  g_autoptr (PGresult) locked =
      mr_postgresql_ask (self->control, error,
                         patient ? "SELECT true, pg_advisory_lock(" MR_POSTGRESQL_SLOT_LOCK ")"
                                 : "SELECT pg_try_advisory_lock(" MR_POSTGRESQL_SLOT_LOCK ")",
                         NULL);

  if (locked == NULL)
    return FALSE;
  if (!mr_postgresql_is (locked, 0, 0))
    return mr_fail (error, MR_ERROR_BUSY, _ ("Another subscriber is using the slot."));
  /* Only now can the slot no longer be replaced. */
  self->peeking = survey (self, error)
                  && (end == self->goal
                      || (start_peek (self, end, error)
                          && mr_postgresql_peek_take (get_control (self), self->changes, end, sink,
                                                      out_begun, error)))
                  && start_peek (self, self->goal, error);
  if (!self->peeking)
    unlock_slot (self);
  return self->peeking && (end < self->goal || finish_peek (self, sink, out_begun, error));
}

/* Whether the other way of reading might do, after @failure. If not, passes that on. */
static gboolean
shrug_off (GError **failure, gboolean begun, GError **error)
{
  if (begun || (*failure)->code == MR_ERROR_GAP || (*failure)->code == MR_ERROR_CANCELLED)
    {
      g_propagate_error (error, g_steal_pointer (failure));
      return FALSE;
    }
  g_clear_error (failure);
  return TRUE;
}

static gboolean
catch_up (Log *self, gboolean in_parts, MrLogSink *sink, GError **error)
{
  guint64 quiet = self->changes->quiet, confirmed = self->survey.confirmed;
  gboolean begun = FALSE;
  GError *failure = NULL;

  self->goal = self->changes->surveyed;
  if (quiet >= self->goal && !self->peeking)
    return TRUE;
  if (self->peeking
      || (quiet - confirmed < MOST_PEEKED_IN_VAIN && self->goal - confirmed < MOST_PEEKED))
    {
      guint64 length = self->goal - quiet;
      guint64 end = in_parts && length >= LEAST_PARTED ? quiet + MIN (length / 3 * 2, LONGEST_PART)
                                                       : self->goal;

      if (self->peeking ? finish_peek (self, sink, &begun, &failure)
                        : peek (self, FALSE, end, sink, &begun, &failure))
        return TRUE;
      if (!shrug_off (&failure, begun, error))
        return FALSE;
    }
  if (open_feed (self, &failure))
    return read_feed (self, sink, error);
  return shrug_off (&failure, FALSE, error) && peek (self, TRUE, self->goal, sink, &begun, error);
}

static gboolean
read_changes (Log *self, const char *from, gboolean in_parts, MrLogSink *sink, GError **error)
{
  gboolean first = self->position == NULL;

  if (self->failure != NULL)
    {
      g_propagate_error (error, g_steal_pointer (&self->failure));
      return FALSE;
    }
  if (first ? !mr_postgresql_position_parse (&self->changes->position, from)
            : !g_str_equal (from, self->position))
    return mr_postgresql_changes_fail_restored (self->changes, error);
  if (self->feed != NULL)
    return read_feed (self, sink, error);
  return (self->peeking || survey_to_end (self, TRUE, error))
         && (!first || locate (self, from, error)) && catch_up (self, in_parts, sink, error);
}

static char *
advance (Log *self, const char *from, gboolean in_parts, MrLogSink *sink, GError **error)
{
  self->peeked = 0;
  if (!read_changes (self, from, in_parts, sink, error))
    return NULL;
  if (!self->changes->request->follows)
    g_clear_pointer (&self->feed, mr_postgresql_feed_free);
  self->unread = FALSE;
  return give_position (self);
}

static char *
log_read (MrLog *log, MrSession *session, const char *from, MrLogSink *sink, GError **error)
{
  return advance ((Log *) log, from, FALSE, sink, error);
}

static char *
log_read_part (MrLog *log, const char *from, MrLogSink *sink, gboolean *out_more, GError **error)
{
  Log *self = (Log *) log;
  char *position = advance (self, from, TRUE, sink, error);

  *out_more = self->peeking;
  return position;
}

static gboolean
poll_for_news (Log *self, gint64 now)
{
  guint64 end;

  if (self->changes->request->follows && now < self->polled + POLL_EVERY)
    return FALSE;
  self->polled = now;
  return !find_end (self, TRUE, &end, &self->failure) || end > self->changes->quiet;
}

static gboolean
log_has_news (MrLog *log, int *out_fd)
{
  Log *self = (Log *) log;
  MrPostgresqlStep step = MR_FEED_TAKEN;
  gint64 now = g_get_monotonic_time ();

  *out_fd = -1;
  if (self->failure != NULL || self->unread)
    return TRUE;
  if (self->feed == NULL && self->changes->request->follows
      && (self->refused == 0 || now > self->refused + RETRY_STREAM_EVERY)
      && !open_feed (self, NULL))
    self->refused = now;
  if (self->feed == NULL)
    return poll_for_news (self, now);
  while (step == MR_FEED_TAKEN && g_get_monotonic_time () < now + LONGEST_READ)
    step = mr_postgresql_feed_step (self->feed, NULL, &self->failure);
  *out_fd = PQsocket (self->feed->link.conn);
  return step != MR_FEED_DRY || self->changes->doubted;
}

static char *
write_record (const Log *self, const char *position)
{
  g_autofree char *applied = mr_dialect_quote_text (mr_dialect_postgresql (), position);
  g_autofree char *id =
      mr_dialect_quote_text (mr_dialect_postgresql (), self->changes->request->subscriber);

  return g_strdup_printf ("BEGIN; UPDATE " MR_POSTGRESQL_SUBSCRIBERS
                          " SET applied = %s, reached = '" MR_LSN_FORMAT "', seen = now()"
                          " WHERE id = %s AND reached >= (SELECT confirmed_flush_lsn"
                          "  FROM pg_replication_slots WHERE slot_name = " MR_POSTGRESQL_SLOT ");"
                          " COMMIT; ",
                          applied, MR_LSN_PARTS (self->changes->quiet), id);
}

static gboolean
move_slot (Log *self, GError **error)
{
  return (self->peeked >= LEAST_LEAP
          && mr_postgresql_leap (self->control->location, self->log.cancellable))
         || mr_postgresql_tell (self->control, error, MR_POSTGRESQL_ADVANCE_SLOT, NULL);
}

/* Moving the slot makes the server read the log again, which a run that goes on does not wait for.
 */
static gboolean
log_acknowledge (MrLog *log, const char *position, gboolean last, GError **error)
{
  Log *self = (Log *) log;
  gint64 now = g_get_monotonic_time ();
  g_autofree char *record = NULL;
  g_autofree char *sql = NULL;
  gboolean due;

  g_set_object (&self->control->cancellable, log->cancellable);
  if (self->feed != NULL)
    self->feed->link.session.cancellable = log->cancellable;
  if (self->failure != NULL || !free_control (self, &self->failure)
      || (self->feed != NULL && !mr_postgresql_feed_confirm (self->feed, &self->failure)))
    return TRUE;
  due = last || !g_str_equal (position, self->survey.applied)
        || self->changes->quiet > self->survey.reached + IDLE_BYTES
        || now > self->acknowledged + IDLE_TIME;
  record = due ? write_record (self, position) : NULL;
  self->acknowledged = due ? now : self->acknowledged;
  if (last)
    return mr_postgresql_tell (self->control, error, record, NULL) && move_slot (self, error);
  sql = due ? g_strconcat (record, MR_POSTGRESQL_ADVANCE_SLOT "; ", self->surveying, NULL)
            : g_strdup (self->surveying);
  self->acknowledging =
      PQsendQuery (get_control (self)->conn, sql) && mr_postgresql_flush (get_control (self));
  return self->acknowledging || mr_postgresql_explain (get_control (self), NULL, error);
}

/* A copy of a server's files has its identifier too, but not its port or timeline. */
static char *
log_identify (MrSession *session, GError **error)
{
  g_autoptr (PGresult) name = mr_postgresql_fetch (
      (MrPostgresql *) session, error,
      "SELECT concat_ws(' ', system_identifier, (pg_control_checkpoint()).timeline_id,"
      " current_setting('port'), current_database()) FROM pg_control_system()",
      NULL);

  return name != NULL ? g_strdup (PQgetvalue (name, 0, 0)) : NULL;
}

/* Unlike a replication origin, a note takes no rights and none of the server's slots. What the
 * application's triggers and cascades did to these rows is among the changes already. */
static gboolean
log_mark (MrSession *session, const char *origin, GError **error)
{
  return mr_postgresql_discard (
      mr_postgresql_fetch ((MrPostgresql *) session, error,
                           "SELECT pg_logical_emit_message(true, '" MR_POSTGRESQL_ORIGIN_NOTE
                           "', CAST(:origin AS text)),"
                           " set_config('session_replication_role', 'replica', true)",
                           "origin", origin, NULL));
}

const MrLogDriver mr_postgresql_log_driver = {
  .is_complete = TRUE,
  .examine = mr_postgresql_examine_log,
  .find_trigger_obstacle = mr_postgresql_find_trigger_obstacle,
  .list_target_grants = mr_postgresql_list_target_grants,
  .write_set_up = mr_postgresql_write_log_set_up,
  .open = log_open,
  .close = log_close,
  .is_installed = log_is_installed,
  .install = log_install,
  .start = log_start,
  .read = log_read,
  .read_part = log_read_part,
  .has_news = log_has_news,
  .acknowledge = log_acknowledge,
  .list = mr_postgresql_list_subscriptions,
  .leave = mr_postgresql_unsubscribe,
  .identify = log_identify,
  .mark = log_mark,
};
