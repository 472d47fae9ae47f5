/* What all drivers of events share. Their sessions connect only when they must, as a load reads
 * events from its target. */
#pragma once

#include "drivers/file/mr-file-settings.h"
#include "drivers/mr-events.h"

/* Returns: @size bytes that start with a session, and are otherwise zero. */
MrSession *mr_queue_session_new (gsize size, const MrDriver *driver, const MrLocation *location,
                                 GCancellable *cancellable);
void mr_queue_session_free (MrSession *self);

MrDatastore *mr_queue_describe (MrSession *self, const MrDatastore *known, gboolean examine,
                                GError **error);
MrReader *mr_queue_read (MrSession *self, const MrDatastore *table, const GPtrArray *columns,
                         GError **error);
MrWriter *mr_queue_write (MrSession *self, const MrDatastore *table, MrTableRole role,
                          const GPtrArray *columns, GError **error);
gboolean mr_queue_transact (MrSession *self, GError **error);
void mr_queue_rollback (MrSession *self);
/* mr-queue-catalog.c. Goes by the schema, and by waiting messages, which stay. */
GPtrArray *mr_queue_describe_family (MrSession *self, const MrDatastore *known,
                                     const GPtrArray *others, GError **error);

#define MR_QUEUE_CALLS                                                                             \
  .describe = mr_queue_describe, .describe_family = mr_queue_describe_family,                      \
  .read = mr_queue_read, .write = mr_queue_write, .begin = mr_queue_transact,                      \
  .commit = mr_queue_transact, .rollback = mr_queue_rollback,                                      \
  .adapt_property = mr_message_adapt_property

/* Returns: (transfer full): a copy of @table without the columns that tell of the event. */
MrDatastore *mr_queue_dup_contents (const MrDatastore *table);
