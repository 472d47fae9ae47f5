#include "run/query/mr-watchdog.h"

struct _MrWatchdog
{
  GMutex mutex;
  GCond changed;
  GThread *thread; /* from the first alarm on */
  GPtrArray *alarms;
  gint64 wakes; /* when the thread next looks by itself */
  gboolean stopping;
};

MrWatchdog *
mr_watchdog_new (void)
{
  MrWatchdog *self = g_new0 (MrWatchdog, 1);

  g_mutex_init (&self->mutex);
  g_cond_init (&self->changed);
  self->alarms = g_ptr_array_new ();
  return self;
}

/* Returns: (transfer full) (nullable): what an alarm that is due cancels. */
static GCancellable *
take_due (MrWatchdog *self)
{
  gint64 now = g_get_monotonic_time ();

  /* It keeps the time of an alarm that was cleared, so that those that follow need not wake it. */
  self->wakes = self->wakes > now ? self->wakes : G_MAXINT64;
  for (guint i = 0; i < self->alarms->len; i++)
    {
      MrAlarm *alarm = self->alarms->pdata[i];

      if (alarm->deadline <= now)
        {
          alarm->rang = TRUE;
          g_ptr_array_remove_index_fast (self->alarms, i);
          return g_object_ref (alarm->cancellable);
        }
      self->wakes = MIN (self->wakes, alarm->deadline);
    }
  return NULL;
}

static gpointer
watch (gpointer data)
{
  MrWatchdog *self = data;

  g_mutex_lock (&self->mutex);
  while (!self->stopping)
    {
      GCancellable *due = take_due (self);

      if (due != NULL)
        {
          /* Handlers must not run under the lock. */
          g_mutex_unlock (&self->mutex);
          g_cancellable_cancel (due);
          g_object_unref (due);
          g_mutex_lock (&self->mutex);
        }
      else if (self->wakes == G_MAXINT64)
        g_cond_wait (&self->changed, &self->mutex);
      else
        g_cond_wait_until (&self->changed, &self->mutex, self->wakes);
    }
  g_mutex_unlock (&self->mutex);
  return NULL;
}

void
mr_watchdog_free (MrWatchdog *self)
{
  g_mutex_lock (&self->mutex);
  self->stopping = TRUE;
  g_cond_signal (&self->changed);
  g_mutex_unlock (&self->mutex);
  g_clear_pointer (&self->thread, g_thread_join);
  g_ptr_array_unref (self->alarms);
  g_cond_clear (&self->changed);
  g_mutex_clear (&self->mutex);
  g_free (self);
}

void
mr_watchdog_set (MrWatchdog *self, MrAlarm *alarm, GCancellable *cancellable, gint64 span)
{
  g_mutex_lock (&self->mutex);
  alarm->cancellable = cancellable;
  alarm->deadline = g_get_monotonic_time () + span;
  g_ptr_array_add (self->alarms, alarm);
  if (self->thread == NULL)
    self->thread = g_thread_new ("watchdog", watch, self);
  if (alarm->deadline < self->wakes)
    {
      self->wakes = alarm->deadline;
      g_cond_signal (&self->changed);
    }
  g_mutex_unlock (&self->mutex);
}

gboolean
mr_watchdog_clear (MrWatchdog *self, MrAlarm *alarm)
{
  gboolean rang;

  g_mutex_lock (&self->mutex);
  g_ptr_array_remove_fast (self->alarms, alarm);
  rang = alarm->rang;
  g_mutex_unlock (&self->mutex);
  return rang;
}
