#include "run/load/mr-prefetch.h"

#define DEPTH 4

/* What one read of the inner reader gave. */
typedef struct
{
  MrBatch *batch;
  double progress;
  GError *error;
} Slot;

typedef struct
{
  MrReader reader;
  MrReader *inner;
  GThread *thread;
  /* A ring. The @n_filled slots from @head on are the caller's, and the others the thread's. */
  Slot slots[DEPTH];
  guint head;

  GMutex mutex;
  GCond changed;
  guint n_filled;
  gboolean stopping;
} Prefetch;

/* Returns: whether the thread should go on. Waiting for half of the ring to drain saves wake-ups.
 */
static gboolean
publish_and_wait (Prefetch *self, gboolean last)
{
  gboolean go_on;

  g_mutex_lock (&self->mutex);
  self->n_filled++;
  g_cond_signal (&self->changed);
  if (self->n_filled == DEPTH)
    while (!last && !self->stopping && self->n_filled > DEPTH / 2)
      g_cond_wait (&self->changed, &self->mutex);
  go_on = !last && !self->stopping;
  g_mutex_unlock (&self->mutex);
  return go_on;
}

static gpointer
read_ahead (gpointer data)
{
  Prefetch *self = data;

  for (guint i = 0;; i = (i + 1) % DEPTH)
    {
      Slot *slot = &self->slots[i];
      gboolean ok = self->inner->read (self->inner, slot->batch, &slot->error);

      slot->progress = self->inner->progress;
      if (!publish_and_wait (self, !ok || slot->batch->n_rows == 0))
        return NULL;
    }
}

static gboolean
read_directly (Prefetch *self, MrBatch *batch, GError **error)
{
  if (!self->inner->read (self->inner, batch, error))
    return FALSE;
  self->reader.progress = self->inner->progress;

  if (batch->n_rows > 0 && mr_batch_is_full (batch))
    {
      for (guint i = 0; i < DEPTH; i++)
        self->slots[i].batch = mr_batch_new (self->reader.n_columns);
      self->thread = g_thread_new ("prefetch", read_ahead, self);
    }
  return TRUE;
}

static gboolean
prefetch_read (MrReader *reader, MrBatch *batch, GError **error)
{
  Prefetch *self = (Prefetch *) reader;
  Slot *slot = &self->slots[self->head];
  MrBatch spent;

  if (self->thread == NULL)
    return read_directly (self, batch, error);

  g_mutex_lock (&self->mutex);
  while (self->n_filled == 0)
    g_cond_wait (&self->changed, &self->mutex);
  g_mutex_unlock (&self->mutex);

  /* The last slot stays in the ring, so that further reads give the same answer. */
  reader->progress = slot->progress;
  if (slot->error != NULL)
    {
      g_propagate_error (error, g_error_copy (slot->error));
      return FALSE;
    }
  if (slot->batch->n_rows == 0)
    {
      mr_batch_clear (batch);
      return TRUE;
    }

  spent = *batch;
  *batch = *slot->batch;
  *slot->batch = spent;
  self->head = (self->head + 1) % DEPTH;

  g_mutex_lock (&self->mutex);
  if (--self->n_filled == DEPTH / 2)
    g_cond_signal (&self->changed);
  g_mutex_unlock (&self->mutex);
  return TRUE;
}

static void
prefetch_free (MrReader *reader)
{
  Prefetch *self = (Prefetch *) reader;

  if (self->thread != NULL)
    {
      g_mutex_lock (&self->mutex);
      self->stopping = TRUE;
      g_cond_signal (&self->changed);
      g_mutex_unlock (&self->mutex);
      g_thread_join (self->thread);
    }
  for (guint i = 0; i < DEPTH; i++)
    {
      g_clear_pointer (&self->slots[i].batch, mr_batch_free);
      g_clear_error (&self->slots[i].error);
    }
  mr_reader_free (self->inner);
  g_mutex_clear (&self->mutex);
  g_cond_clear (&self->changed);
  g_free (self);
}

MrReader *
mr_prefetch_new (MrReader *inner)
{
  Prefetch *self = g_new0 (Prefetch, 1);

  self->reader = (MrReader){ prefetch_read, prefetch_free, inner->n_columns, inner->progress };
  self->inner = inner;
  g_mutex_init (&self->mutex);
  g_cond_init (&self->changed);
  return &self->reader;
}
