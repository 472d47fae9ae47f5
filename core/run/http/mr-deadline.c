#include "run/http/mr-deadline.h"

#include "base/mr-duration.h"

struct _MrDeadline
{
  gint64 limit;
  GCancellable *outer, *inner;
  gulong handler;
  GAsyncQueue *ended;
  GThread *thread;
};

static gpointer
watch (gpointer data)
{
  MrDeadline *self = data;

  if (g_async_queue_timeout_pop (self->ended, (guint64) self->limit) != NULL)
    return NULL;
  g_cancellable_cancel (self->inner);
  return self;
}

MrDeadline *
mr_deadline_new (gint64 limit, GCancellable *outer)
{
  MrDeadline *self = g_new (MrDeadline, 1);

  *self = (MrDeadline){ limit, outer, g_cancellable_new (), .ended = g_async_queue_new () };
  self->handler = mr_relay_cancelling (outer, self->inner);
  if (limit > 0)
    self->thread = g_thread_new ("deadline", watch, self);
  return self;
}

GCancellable *
mr_deadline_get_cancellable (const MrDeadline *self)
{
  return self->inner;
}

gboolean
mr_deadline_finish (MrDeadline *self, gboolean done, GError **error)
{
  g_async_queue_push (self->ended, self);
  if (self->thread != NULL && g_thread_join (self->thread) != NULL && !done)
    {
      g_autofree char *length = mr_duration_describe (self->limit);

      g_clear_error (error);
      mr_fail (error, MR_ERROR_TRANSIENT, _ ("It timed out after %s."), length);
    }
  g_cancellable_disconnect (self->outer, self->handler);
  g_object_unref (self->inner);
  g_async_queue_unref (self->ended);
  g_free (self);
  return done;
}
