#include "drivers/mr-errand.h"

#define PATIENCE (2 * G_TIME_SPAN_SECOND)

typedef struct
{
  GDestroyNotify func;
  gpointer data;
  GAsyncQueue *ended;
} Errand;

static gpointer
run (gpointer data)
{
  g_autofree Errand *self = data;

  self->func (self->data);
  g_async_queue_push (self->ended, GINT_TO_POINTER (TRUE));
  g_async_queue_unref (self->ended);
  return NULL;
}

gboolean
mr_errand_run (GDestroyNotify func, gpointer data)
{
  g_autoptr (GAsyncQueue) ended = g_async_queue_new ();
  Errand errand = { func, data, g_async_queue_ref (ended) };
  GThread *thread = g_thread_new ("errand", run, g_memdup2 (&errand, sizeof errand));

  if (g_async_queue_timeout_pop (ended, PATIENCE) == NULL)
    {
      g_thread_unref (thread);
      return FALSE;
    }
  g_thread_join (thread);
  return TRUE;
}
