/* The message that tells of one insert, update or delete. */
#pragma once

#include "drivers/mr-events.h"

typedef struct _MrChangeWriter MrChangeWriter;

/* For rows of @columns (MrColumn), in the format of @table. @key names some of them, or none. */
MrChangeWriter *mr_change_writer_new (const MrDatastore *table, const GPtrArray *columns,
                                      const char *const *key, GError **error);
void mr_change_writer_free (MrChangeWriter *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrChangeWriter, mr_change_writer_free)

/* Each returns text that lasts until the next call of either. */

/* (nullable): with MR_ERROR_MISFIT for a value that the format cannot hold. */
const GString *mr_change_writer_write (MrChangeWriter *self, const char *operation, gint64 sequence,
                                       const MrValue *row, GError **error);
/* The same for all changes of one row, whatever the format. */
const GString *mr_change_writer_write_key (MrChangeWriter *self, const MrValue *row);

/* Returns: the media type of a body that was written here, perhaps under an earlier design. */
const char *mr_message_get_media_type (const MrMessage *self);
