/* Turns the events of a binary log into the committed changes of some tables. It reaches no server.
 *
 * Each call fails with MR_ERROR_DAMAGED for an event that cannot be read, and with MR_ERROR_GAP
 * where the changes cannot be told. After either, the reader is only freed. */
#pragma once

#include "drivers/mariadb/binlog/mr-binlog-position.h"
#include "drivers/mariadb/binlog/mr-binlog-table.h"

typedef struct _MrBinlogReader MrBinlogReader;

typedef enum
{
  MR_BINLOG_BETWEEN, /* transactions */
  MR_BINLOG_WITHIN,
  MR_BINLOG_READY,    /* one has committed that must be delivered, or skipped, before any more */
  MR_BINLOG_ORPHANED, /* the same, for an XA transaction that was prepared before the first event */
} MrBinlogState;

/* Borrows @tables (MrBinlogTable), and moves @position. The first events are those that a server
 * sends from its anchor on. Transactions under the server_id @peer, if not 0, are echoes. */
MrBinlogReader *mr_binlog_reader_new (const GPtrArray *tables, MrBinlogPosition *position,
                                      guint32 peer);
void mr_binlog_reader_free (MrBinlogReader *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrBinlogReader, mr_binlog_reader_free)

MrBinlogState mr_binlog_reader_get_state (const MrBinlogReader *self);
/* Whether the events so far show that the position is one of this log. */
gboolean mr_binlog_reader_is_anchored (const MrBinlogReader *self);

gboolean mr_binlog_reader_feed (MrBinlogReader *self, MrBytes bytes, GError **error);
/* Gives @sink the transaction that is ready, or with NULL skips it. */
gboolean mr_binlog_reader_deliver (MrBinlogReader *self, MrLogSink *sink, GError **error);
/* Takes over the prepared XA transactions of @earlier, which has read up to the orphan. */
void mr_binlog_reader_adopt (MrBinlogReader *self, MrBinlogReader *earlier);
