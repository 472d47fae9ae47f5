/* The captured tables as the server defines them now. By default the log names no column, and does
 * not say which are unsigned or in what character set. */
#pragma once

#include "drivers/mariadb/binlog/mr-binlog-table.h"
#include "drivers/mariadb/mr-mariadb-session.h"

typedef struct
{
  GPtrArray *tables;    /* MrBinlogTable */
  guint32 shape;        /* a hash of their definitions */
  MrMariadb *session;   /* converts rare characters while rows are decoded; the caller sets it */
  GHashTable *charsets; /* by name */
} MrBinlogCatalog;

MrBinlogCatalog *mr_binlog_catalog_new (MrMariadb *session, const MrLogRequest *request,
                                        GError **error);
void mr_binlog_catalog_free (MrBinlogCatalog *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrBinlogCatalog, mr_binlog_catalog_free)
