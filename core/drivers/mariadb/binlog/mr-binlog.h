/* Change capture from MariaDB's binary log. Each subscriber reads it as a replica would, and the
 * server keeps no record of them. */
#pragma once

#include "drivers/mr-log.h"

extern const MrLogDriver mr_binlog_driver;

/* mr-binlog-rights.c: the members of that table of these names. */
MrLogFacts *mr_binlog_examine (MrSession *session, const MrDatastore *table, gboolean whole,
                               GError **error);
char *mr_binlog_write_set_up (MrSession *session, const GPtrArray *tables, gboolean whole,
                              GError **error);
char *mr_binlog_find_trigger_obstacle (MrSession *session, const MrDatastore *table,
                                       GError **error);

/* mr-binlog-backlog.c: likewise. */
MrLogSubscription *mr_binlog_measure (MrSession *session, const char *position, GError **error);
