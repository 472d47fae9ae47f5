/* The events that a server sends to a replica. A thread takes them in, a bounded amount ahead. */
#pragma once

#include "drivers/mariadb/binlog/mr-binlog-position.h"
#include "drivers/mr-driver.h"

typedef struct _MrBinlogStream MrBinlogStream;

/* Starts at the anchor of @from, or after its GTIDs if its file is "". Unless it @follows, it ends
 * where the log does. */
MrBinlogStream *mr_binlog_stream_open (const MrLocation *location, const MrBinlogPosition *from,
                                       gboolean follows, GCancellable *cancellable, GError **error);
void mr_binlog_stream_close (MrBinlogStream *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrBinlogStream, mr_binlog_stream_close)

/* Whether mr_binlog_stream_next() would return at once. If not, the descriptor becomes readable
 * when it would. */
gboolean mr_binlog_stream_is_ready (MrBinlogStream *self);
int mr_binlog_stream_get_fd (const MrBinlogStream *self);
/* The event lasts until the next call of any kind. A place that the log lacks is MR_ERROR_GAP. */
gboolean mr_binlog_stream_next (MrBinlogStream *self, GCancellable *cancellable, MrBytes *out_event,
                                GError **error);
