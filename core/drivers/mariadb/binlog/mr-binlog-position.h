/* A place between two transactions of a binary log.
 *
 * GTIDs name it on any server, but start again after RESET MASTER or a restore. So on the server
 * that gave it, it is found by file and offset, and recognised by the event that ends there. */
#pragma once

#include "drivers/mariadb/binlog/mr-binlog-event.h"

typedef struct
{
  GArray *gtids; /* MrBinlogGtid: the last of each domain */
  char *file;
  guint32 offset;
  guint32 server; /* the server_id of the one that holds @file */
  guint32 opened; /* when that began it, or 0 if unknown */
  guint32 anchor; /* where the last event before @offset starts, or @offset if unknown… */
  guint32 sum;    /* …and its checksum */
  guint32 shape;  /* a hash of the captured tables' columns */
} MrBinlogPosition;

void mr_binlog_position_clear (MrBinlogPosition *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (MrBinlogPosition, mr_binlog_position_clear)

/* Each of these fills a cleared position, which must be cleared again even if it fails. */
gboolean mr_binlog_position_parse (MrBinlogPosition *self, const char *text);
gboolean mr_binlog_position_init (MrBinlogPosition *self, const char *gtids, const char *file,
                                  guint32 offset);

/* These return (transfer full): all of it; and the GTIDs, as in gtid_slave_pos. */
char *mr_binlog_position_to_string (const MrBinlogPosition *self);
char *mr_binlog_position_dup_gtids (const MrBinlogPosition *self);

void mr_binlog_position_pass (MrBinlogPosition *self, const MrBinlogGtid *gtid);
/* Orders it against another place in the same server's log. */
int mr_binlog_position_compare (const MrBinlogPosition *self, const char *file, guint32 offset);
/* Returns: (transfer full) (nullable): the name of the file before @file. */
char *mr_binlog_dup_earlier_file (const char *file);
