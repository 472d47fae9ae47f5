/* The account that Millrace's triggers run as. The server refuses every write to a table whose
 * trigger's definer is gone, so that is a role for each database, which outlasts any user. Nothing
 * here drops it, as another runner may be about to name it. */
#pragma once

#include "drivers/mariadb/mr-mariadb-session.h"

typedef struct
{
  char *name;     /* in SQL */
  char *obstacle; /* (nullable): why the user cannot name it, with the statements that mend that */
  char *enter;    /* statements to run before a trigger is made with it… */
  char *leave;    /* …and after. They are the same before and after the role is made. */
} MrMariadbRole;

/* Changes nothing. @database is NULL for the session's own. Returns: (transfer full) */
MrMariadbRole *mr_mariadb_find_role (MrMariadb *self, const char *database, GError **error);
/* The same for a watch on the resource @table, which writes to the session's own database. */
MrMariadbRole *mr_mariadb_find_watch_role (MrMariadb *self, const char *table, GError **error);
/* As in MrLogDriver. */
char *mr_mariadb_find_watch_obstacle (MrSession *session, const MrDatastore *table, GError **error);
char *mr_mariadb_list_target_grants (MrSession *session, const MrDatastore *table, GError **error);
void mr_mariadb_role_free (MrMariadbRole *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrMariadbRole, mr_mariadb_role_free)

/* Whether @grants, the rows of SHOW GRANTS, give @right on the whole server, or else on @database
 * (nullable). */
gboolean mr_mariadb_has_right (const GPtrArray *grants, const char *right, const char *database);
/* Returns: (transfer full): what CURRENT_USER() gave, as GRANT takes it. */
char *mr_mariadb_quote_user (const char *user);
