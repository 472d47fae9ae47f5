/* Events to the rows of all their datastores. An event is judged by all columns, used or not, so
 * that it is wholly in or wholly out for every mapping. */
#pragma once

#include "drivers/mr-events.h"
#include "drivers/queue/mr-event-rows.h"

typedef struct _MrUnpacker MrUnpacker;

/* @session, which must outlive the result, is the source's. @family has its head first. */
MrUnpacker *mr_unpacker_new (MrSession *session, const GPtrArray *family, GError **error);
void mr_unpacker_free (MrUnpacker *self);

/* Forgets all rows. Events that cannot be read go to @rejects (nullable) from now on. */
void mr_unpacker_restart (MrUnpacker *self, MrRejectSink *rejects);
/* Starts an event of @size bytes. @label is copied. */
void mr_unpacker_begin (MrUnpacker *self, const MrEventLabel *label, gint64 size);
/* Takes its next piece. It does not fail for what an event holds. */
gboolean mr_unpacker_feed (MrUnpacker *self, const char *bytes, gsize length, GError **error);
gint64 mr_unpacker_count_rejects (const MrUnpacker *self);
/* As mr_event_rows_read(), for the member of the family that is named like @table. */
MrReader *mr_unpacker_read (MrUnpacker *self, const MrDatastore *table, const GPtrArray *columns,
                            gboolean counted);
