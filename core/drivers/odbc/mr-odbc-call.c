/* Calls that may block. ODBC cannot get away from a server that has frozen, so they run on a thread
 * of the session's own, which can be left behind. What they use is then freed there, after them. */
#include "drivers/odbc/mr-odbc-session.h"

/* For a server to stop a statement, or to see a session off. */
#define PATIENCE (2 * G_TIME_SPAN_SECOND)

enum
{
  HEARD_NOTHING,
  HEARD_END,
  HEARD_CANCELLING,
};

typedef struct
{
  GDestroyNotify func;
  gpointer data;
  GAsyncQueue *news;
} Task;

static void
run_task (gpointer data, gpointer unused)
{
  g_autofree Task *task = data;

  task->func (task->data);
  g_async_queue_push (task->news, GINT_TO_POINTER (HEARD_END));
  g_async_queue_unref (task->news);
}

/* Returns: (transfer full): the queue that hears of its end. */
static GAsyncQueue *
start_task (MrOdbc *self, GDestroyNotify func, gpointer data)
{
  GAsyncQueue *news = g_async_queue_new ();
  Task task = { func, data, g_async_queue_ref (news) };

  if (self->worker == NULL)
    self->worker = g_thread_pool_new (run_task, NULL, 1, FALSE, NULL);
  g_thread_pool_push (self->worker, g_memdup2 (&task, sizeof task), NULL);
  return news;
}

void
mr_odbc_release (MrOdbc *self, GDestroyNotify func, gpointer data)
{
  g_autoptr (GAsyncQueue) news = NULL;

  if (!self->abandoned && !g_cancellable_is_cancelled (self->session.cancellable))
    {
      func (data);
      return;
    }
  news = start_task (self, func, data);
  if (!self->abandoned)
    self->abandoned = g_async_queue_timeout_pop (news, PATIENCE) == NULL;
}

void
mr_odbc_release_last (MrOdbc *self, GDestroyNotify free_session)
{
  GThreadPool *worker = self->worker;

  if (self->abandoned)
    g_async_queue_unref (start_task (self, free_session, self));
  else
    free_session (self);
  if (worker != NULL)
    g_thread_pool_free (worker, FALSE, FALSE);
}

static void
on_cancelled (GCancellable *cancellable, gpointer news)
{
  g_async_queue_push (news, GINT_TO_POINTER (HEARD_CANCELLING));
}

gboolean
mr_odbc_await (MrOdbc *self, GDestroyNotify func, gpointer data)
{
  GCancellable *cancellable = self->session.cancellable;
  g_autoptr (GAsyncQueue) news = NULL;
  gulong watch;
  int heard;

  if (cancellable == NULL)
    {
      func (data);
      return TRUE;
    }
  news = start_task (self, func, data);
  watch = g_cancellable_connect (cancellable, G_CALLBACK (on_cancelled), news, NULL);
  heard = GPOINTER_TO_INT (g_async_queue_pop (news));
  g_cancellable_disconnect (cancellable, watch);
  return heard == HEARD_END;
}

gboolean
mr_odbc_check_usable (const MrOdbc *self, GError **error)
{
  return mr_check_cancelled (self->session.cancellable, error)
         && (!self->abandoned
             || mr_fail (error, MR_ERROR_TRANSIENT,
                         _ ("Connection “%s” was cut: %s. Run again when its server answers."),
                         self->session.location->connection, _ ("it stopped answering")));
}

typedef struct
{
  MrOdbcStatement *statement;
  MrOdbcFunc func;
  gpointer data;
  GDestroyNotify free_data;
} Call;

static void
make_call (gpointer data)
{
  g_autofree Call *call = data;

  call->statement->result = call->func (call->statement, call->data);
  if (call->free_data != NULL)
    call->free_data (call->data);
}

static gpointer
stop_call (gpointer data)
{
  const MrOdbcStatement *statement = data;
  const MrSession *session = &statement->session->session;
  g_autoptr (MrSession) other =
      *statement->cursor != '\0'
          ? session->driver->open (session->location, MR_ACCESS_READ, NULL, NULL)
          : NULL;

  if (other != NULL)
    {
      g_autoptr (GString) stop = g_string_new (statement->session->product->stop);

      g_string_replace (stop, "$", statement->cursor, 0);
      session->driver->execute (other, stop->str, NULL, NULL);
    }
  SQLCancel (statement->handle);
  return NULL;
}

static void
join_thread (gpointer thread)
{
  g_thread_join (thread);
}

gboolean
mr_odbc_call (MrOdbcStatement *statement, MrOdbcFunc func, gpointer data, GDestroyNotify free_data,
              GError **error)
{
  MrOdbc *self = statement->session;
  Call call = { statement, func, data, free_data };

  if (!mr_odbc_check_usable (self, error))
    {
      if (free_data != NULL)
        free_data (data);
      return FALSE;
    }
  if (!mr_odbc_await (self, make_call, g_memdup2 (&call, sizeof call)))
    {
      g_autoptr (GAsyncQueue) news =
          start_task (self, join_thread, g_thread_new ("odbc-stop", stop_call, statement));

      self->abandoned = g_async_queue_timeout_pop (news, PATIENCE) == NULL;
    }
  /* A cursor that was closed by cancelling must not seem to have ended. */
  return mr_odbc_check_usable (self, error)
         && (SQL_SUCCEEDED (statement->result) || statement->result == SQL_NO_DATA
             || mr_odbc_fail (self, SQL_HANDLE_STMT, statement->handle, error));
}
