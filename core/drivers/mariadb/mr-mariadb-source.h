/* What capture must know of a table, by triggers or from the binary log. */
#pragma once

#include "drivers/mariadb/mr-mariadb-session.h"
#include "drivers/mr-cascade.h"

/* Returns: (transfer full): what SHOW CREATE TABLE says, or "" for a view. Unlike the catalog, it
 * tells what foreign keys do to a user who can only read. */
char *mr_mariadb_dup_definition (MrMariadb *self, const char *resource, GError **error);
/* Whether a table of that @definition has snapshots, and rolls back together with a journal. */
gboolean mr_mariadb_is_transactional (const char *definition);

MrSourceFacts *mr_mariadb_describe_source (MrSession *session, const MrDatastore *table,
                                           GError **error);
