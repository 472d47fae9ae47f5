/* A captured table, and the rows of its events. */
#pragma once

#include "drivers/mariadb/binlog/mr-binlog-value.h"
#include "drivers/mr-log.h"

typedef struct
{
  guint index; /* for the sink */
  const MrLogTable *wanted;
  char *database, *name;
  GPtrArray *columns; /* all its MrBinlogColumn, in the order of the catalog */
  gboolean whole;     /* old rows need more than their identity */

  /* Private. */
  GArray *slots;   /* for each column of the last table map */
  gboolean severs; /* one of them does */
  MrBatch *batch;
  GByteArray *buffer;
  GBytes *mapped; /* (nullable): the types and metadata behind @slots */
} MrBinlogTable;

MrBinlogTable *mr_binlog_table_new (guint index, const MrLogTable *wanted, const char *database,
                                    const char *name);
void mr_binlog_table_free (MrBinlogTable *self);

/* Both fail with MR_ERROR_GAP where the log does not suit the columns. */
gboolean mr_binlog_table_map (MrBinlogTable *self, const MrBinlogTableMap *map, GError **error);
gboolean mr_binlog_table_deliver (MrBinlogTable *self, const MrBinlogEvent *event,
                                  const MrBinlogRows *rows, MrLogSink *sink, GError **error);
