/* Which tables PostgreSQL's log carries, and the rights and settings that this takes. */
#pragma once

#include "drivers/mr-log.h"

#define MR_POSTGRESQL_PUBLICATION "millrace"
/* Slots belong to the server, so the name tells the database. This is an expression. */
#define MR_POSTGRESQL_SLOT                                                                         \
  "(SELECT ('millrace_' || oid)::name FROM pg_database WHERE datname = current_database())"
#define MR_POSTGRESQL_SUBSCRIBERS "millrace.mr_log_subscriber"

MrLogFacts *mr_postgresql_examine_log (MrSession *session, const MrDatastore *table, gboolean whole,
                                       GError **error);
char *mr_postgresql_find_trigger_obstacle (MrSession *session, const MrDatastore *table,
                                           GError **error);
char *mr_postgresql_write_log_set_up (MrSession *session, const GPtrArray *tables, gboolean whole,
                                      GError **error);

/* Makes whichever of the publication and the tables of its records are missing. */
gboolean mr_postgresql_create_publication (MrSession *session, GError **error);
/* Adds @table to the publication, with a replica identity that keeps its writes working. Adds the
 * object id of each of its parts to the list @ids, after a comma. */
gboolean mr_postgresql_publish (MrSession *session, const MrDatastore *table, gboolean whole,
                                GString *ids, GError **error);
/* Undoes that for tables that no subscriber reads, and with @all the rest too, as far as the user
 * owns them. */
gboolean mr_postgresql_unpublish (MrSession *session, gboolean all, GError **error);
