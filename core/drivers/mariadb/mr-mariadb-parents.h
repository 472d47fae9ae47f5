/* A foreign key that cascades fires no trigger, so the watch on a target extends to each table from
 * which keys lead into it. Only the server knows those, and plans name just the target's triggers.
 *
 * @watch is the name, in SQL, of the one for DELETE. */
#pragma once

#include "drivers/mariadb/mr-mariadb-session.h"

/* Starts the query for whether a watch has ended. @watch follows, escaped as in a URI. */
#define MR_MARIADB_WATCH_QUERY "SELECT 1 /* also asks for the parents of "

/* Returns: (transfer full): the statements that bring the triggers on the parents up to date. */
GStrv mr_mariadb_parents_watch (MrMariadb *self, const char *watch, GError **error);
/* Drops the triggers on parents that belong to the watches which @script drops, if any. */
gboolean mr_mariadb_parents_unwatch (MrMariadb *self, const char *script, GError **error);
/* Returns: (nullable): @query, or one that gives a row if it asks about a watch that lacks some. */
const char *mr_mariadb_parents_vet (MrMariadb *self, const char *query, GError **error);
/* Returns: (transfer full): why the parents of @table cannot be watched, else NULL. */
char *mr_mariadb_parents_find_obstacle (MrMariadb *self, const MrDatastore *table, GError **error);
/* As in MrDriver. All that counts as schema is the keys that lead into the session's watches. */
gboolean mr_mariadb_get_versions (MrSession *session, MrVersions *out_versions, GError **error);

/* mr-mariadb-ddl.c: whether the trigger @name is there, and its text ends with @definition. */
gboolean mr_mariadb_has_trigger (MrMariadb *self, const char *name, const char *definition);
