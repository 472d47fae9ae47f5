/* Exchanges with the server: waiting, cancelling, and getting back to an idle connection. */
#include "drivers/mr-errand.h"
#include "drivers/postgresql/mr-postgresql-script.h"

#include <poll.h>
#include <sys/socket.h>

#define NAP_MS 100
/* How long a server that was asked to stop may take, before the connection is cut. */
#define GRACE_US (2 * G_USEC_PER_SEC)

static void
send_cancel (gpointer request)
{
  char complaint[256];

  PQcancel (request, complaint, sizeof complaint);
  PQfreeCancel (request);
}

/* A request that is still on its way could hit any later statement, so there is none. */
void
mr_postgresql_interrupt (MrPostgresql *self)
{
  PGcancel *request = PQgetCancel (self->conn);

  if (request != NULL && !mr_errand_run (send_cancel, request))
    shutdown (PQsocket (self->conn), SHUT_RDWR);
}

static void
heed_cancelling (MrPostgresql *self, gboolean stalled)
{
  if (self->give_up == 0 && g_cancellable_is_cancelled (self->session.cancellable))
    self->give_up = g_get_monotonic_time () + GRACE_US;
  if (self->give_up == 0 || !stalled)
    return;
  /* The request is repeated, as one that arrives between two statements is lost. */
  if (g_get_monotonic_time () >= self->give_up)
    shutdown (PQsocket (self->conn), SHUT_RDWR);
  else if (!self->tidying)
    mr_postgresql_interrupt (self);
}

static gboolean
await (MrPostgresql *self, short events)
{
  struct pollfd socket = { PQsocket (self->conn), events, 0 };

  if (socket.fd < 0)
    return FALSE;
  heed_cancelling (self, FALSE);
  while (poll (&socket, 1, NAP_MS) <= 0)
    heed_cancelling (self, TRUE);
  return socket.revents == POLLOUT || PQconsumeInput (self->conn) != 0;
}

gboolean
mr_postgresql_await_input (MrPostgresql *self)
{
  return await (self, POLLIN);
}

gboolean
mr_postgresql_flush (MrPostgresql *self)
{
  int left;

  while ((left = PQflush (self->conn)) > 0)
    if (!await (self, POLLIN | POLLOUT))
      return FALSE;
  return left == 0;
}

PGresult *
mr_postgresql_get_result (MrPostgresql *self)
{
  while (PQisBusy (self->conn))
    if (!mr_postgresql_flush (self) || (PQisBusy (self->conn) && !await (self, POLLIN)))
      break;
  return PQgetResult (self->conn);
}

gboolean
mr_postgresql_has_failed (const PGresult *result)
{
  return PQresultStatus (result) == PGRES_FATAL_ERROR
         || PQresultStatus (result) == PGRES_BAD_RESPONSE;
}

static void
yield_wire (MrPostgresql *self)
{
  MrPostgresqlStream *stream = g_steal_pointer (&self->stream);

  if (stream != NULL)
    stream->yield (stream);
  self->guarded = FALSE;
  self->give_up = 0;
}

gboolean
mr_postgresql_clear_wire (MrPostgresql *self, GError **error)
{
  yield_wire (self);
  return mr_check_cancelled (self->session.cancellable, error)
         && (PQstatus (self->conn) == CONNECTION_OK || mr_postgresql_explain (self, NULL, error));
}

static PGresult *
exchange (MrPostgresql *self, const char *sql, GError **error)
{
  g_autoptr (PGresult) result = NULL;

  if (PQsendQuery (self->conn, sql))
    result = mr_postgresql_settle (self, NULL, -1);
  if (!mr_postgresql_has_failed (result))
    return g_steal_pointer (&result);
  mr_postgresql_explain (self, result, error);
  return NULL;
}

gboolean
mr_postgresql_take_wire (MrPostgresql *self, GError **error)
{
  g_autoptr (PGresult) begun = NULL;

  if (!mr_postgresql_clear_wire (self, error))
    return FALSE;
  if (!self->owes_begin)
    return TRUE;
  begun = exchange (self, MR_POSTGRESQL_BEGIN "; " MR_POSTGRESQL_DEFER, error);
  return begun != NULL;
}

static void
leave_copy (MrPostgresql *self, ExecStatusType status)
{
  char *row = NULL;
  int length;

  if (status != PGRES_COPY_OUT)
    PQputCopyEnd (self->conn, "abandoned");
  while (status != PGRES_COPY_IN && (length = PQgetCopyData (self->conn, &row, TRUE)) >= 0
         && (length > 0 || mr_postgresql_await_input (self)))
    g_clear_pointer (&row, PQfreemem);
}

PGresult *
mr_postgresql_settle (MrPostgresql *self, PGresult *failed, int wanted)
{
  g_autoptr (PGresult) kept = NULL;
  gboolean piped = PQpipelineStatus (self->conn) != PQ_PIPELINE_OFF;
  gboolean ended = FALSE;
  int count = 0;

  for (int gaps = 0; !ended;)
    {
      g_autoptr (PGresult) result = mr_postgresql_get_result (self);
      ExecStatusType status = result != NULL ? PQresultStatus (result) : PGRES_EMPTY_QUERY;

      gaps = result == NULL ? gaps + 1 : 0;
      ended = status == PGRES_PIPELINE_SYNC || gaps > (piped ? 1 : 0)
              || PQstatus (self->conn) != CONNECTION_OK;
      if (result == NULL || status == PGRES_PIPELINE_SYNC || status == PGRES_SINGLE_TUPLE)
        continue;
      if (status == PGRES_COPY_IN || status == PGRES_COPY_OUT || status == PGRES_COPY_BOTH)
        leave_copy (self, status);
      else if (mr_postgresql_has_failed (result) && failed == NULL)
        failed = g_steal_pointer (&result);
      else if (count++ == wanted || wanted < 0)
        {
          PQclear (kept);
          kept = g_steal_pointer (&result);
        }
    }
  if (failed == NULL && PQstatus (self->conn) != CONNECTION_OK)
    failed = PQmakeEmptyPGresult (self->conn, PGRES_FATAL_ERROR);
  PQexitPipelineMode (self->conn);
  /* After a first exchange that failed the BEGIN is owed again, so that no later statement commits
   * by itself. */
  if (self->owes_begin && !self->tidying && PQtransactionStatus (self->conn) == PQTRANS_INERROR)
    mr_postgresql_tidy (self, "ROLLBACK");
  self->owes_begin &= PQtransactionStatus (self->conn) == PQTRANS_IDLE;
  if (self->guarded && PQtransactionStatus (self->conn) == PQTRANS_INERROR)
    mr_postgresql_tidy (self, "ROLLBACK TO " MR_POSTGRESQL_GUARD "; RELEASE " MR_POSTGRESQL_GUARD);
  self->guarded = FALSE;
  return failed != NULL ? failed : g_steal_pointer (&kept);
}

void
mr_postgresql_tidy (MrPostgresql *self, const char *sql)
{
  yield_wire (self);
  self->tidying = TRUE;
  if (PQsendQuery (self->conn, sql))
    PQclear (mr_postgresql_settle (self, NULL, -1));
  self->tidying = FALSE;
}

PGresult *
mr_postgresql_exec (MrPostgresql *self, const char *sql, GError **error)
{
  return mr_postgresql_take_wire (self, error) ? exchange (self, sql, error) : NULL;
}

gboolean
mr_postgresql_order_copy (MrPostgresql *self, const char *sql, GError **error)
{
  g_autofree char *text = NULL;

  if (!mr_postgresql_take_wire (self, error))
    return FALSE;
  self->guarded = mr_postgresql_in_transaction (self);
  text = g_strconcat (self->guarded ? "SAVEPOINT " MR_POSTGRESQL_GUARD "; " : "",
                      self->access == MR_ACCESS_READ ? MR_POSTGRESQL_READ_ONLY "; " : "", sql,
                      self->guarded ? "; RELEASE " MR_POSTGRESQL_GUARD : "", NULL);
  if (!PQsendQuery (self->conn, text))
    return mr_postgresql_explain (self, NULL, error);
  /* A failure to send shows when the COPY is awaited. */
  mr_postgresql_flush (self);
  return TRUE;
}

gboolean
mr_postgresql_await_copy (MrPostgresql *self, GError **error)
{
  g_autoptr (PGresult) result = NULL;

  do
    {
      PQclear (result);
      result = mr_postgresql_get_result (self);
    }
  while (PQresultStatus (result) == PGRES_COMMAND_OK || PQresultStatus (result) == PGRES_TUPLES_OK);
  if (!mr_postgresql_has_failed (result))
    return TRUE;
  result = mr_postgresql_settle (self, result, -1);
  return mr_postgresql_explain (self, result, error);
}

gboolean
mr_postgresql_start_copy (MrPostgresql *self, const char *sql, GError **error)
{
  return mr_postgresql_order_copy (self, sql, error) && mr_postgresql_await_copy (self, error);
}
