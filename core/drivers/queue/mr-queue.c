#include "drivers/queue/mr-queue.h"

#include "drivers/mr-location.h"

MrSession *
mr_queue_session_new (gsize size, const MrDriver *driver, const MrLocation *location,
                      GCancellable *cancellable)
{
  MrSession *self = g_malloc0 (size);

  self->driver = driver;
  self->location = mr_location_copy (location);
  g_set_object (&self->cancellable, cancellable);
  return self;
}

void
mr_queue_session_free (MrSession *self)
{
  mr_location_free (self->location);
  g_clear_object (&self->cancellable);
  g_free (self);
}

MrDatastore *
mr_queue_describe (MrSession *self, const MrDatastore *known, gboolean examine, GError **error)
{
  return self->driver->events->count (self, &(MrConsumerOptions){ known }, error) >= 0
             ? mr_object_copy (known)
             : NULL;
}

MrReader *
mr_queue_read (MrSession *self, const MrDatastore *table, const GPtrArray *columns, GError **error)
{
  return mr_fail_null (error, MR_ERROR_REFUSED,
                       _ ("“%s” is a source of events, which only a load or a preview can read."),
                       table->object.name);
}

MrWriter *
mr_queue_write (MrSession *self, const MrDatastore *table, MrTableRole role,
                const GPtrArray *columns, GError **error)
{
  return mr_fail_null (error, MR_ERROR_REFUSED,
                       _ ("“%s” is a source of events, and cannot be written."),
                       table->object.name);
}

gboolean
mr_queue_transact (MrSession *self, GError **error)
{
  return mr_check_cancelled (self->cancellable, error);
}

void
mr_queue_rollback (MrSession *self)
{
}

MrDatastore *
mr_queue_dup_contents (const MrDatastore *table)
{
  MrDatastore *copy = mr_object_copy (table);

  for (guint i = copy->columns->len; i-- > 0;)
    if (mr_column_is_of_event (copy->columns->pdata[i]))
      g_ptr_array_remove_index (copy->columns, i);
  return copy;
}
