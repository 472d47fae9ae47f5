/* Holds the events of a transaction until it commits: in memory, and past some megabytes on disk.
 */
#pragma once

#include "drivers/mariadb/binlog/mr-binlog-event.h"

typedef struct _MrBinlogSpool MrBinlogSpool;

MrBinlogSpool *mr_binlog_spool_new (void);
void mr_binlog_spool_free (MrBinlogSpool *self);

gboolean mr_binlog_spool_add (MrBinlogSpool *self, const MrBinlogEvent *event, GError **error);
/* Returns: a place to go back to; 0 while it is empty. */
guint64 mr_binlog_spool_get_size (const MrBinlogSpool *self);
/* Forgets what was added since it had @size. */
void mr_binlog_spool_cut (MrBinlogSpool *self, guint64 size);
/* Reads the event at *@place, and moves that on. The event lasts until the next call. */
gboolean mr_binlog_spool_read (MrBinlogSpool *self, guint64 *place, MrBinlogEvent *out_event,
                               GError **error);
