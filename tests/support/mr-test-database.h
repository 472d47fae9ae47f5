/* An empty database on a private server, reached by that server's own client library. Any error
 * ends the test. */
#pragma once

#include "edit/mr-edit.h"

typedef struct _MrTestDatabase MrTestDatabase;

/* Starts the server of @technology, postgresql or mariadb, unless it runs. Returns: whether it
 * does; otherwise the test is marked as skipped. */
gboolean mr_test_server_need (const char *technology);
void mr_test_servers_stop (void);

MrTestDatabase *mr_test_database_new (const char *technology);
/* Drops it. */
void mr_test_database_free (MrTestDatabase *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrTestDatabase, mr_test_database_free)

const char *mr_test_database_get_url (const MrTestDatabase *self);
gboolean mr_test_database_is (const MrTestDatabase *self, const char *technology);
void mr_test_database_run (MrTestDatabase *self, const char *format, ...) G_GNUC_PRINTF (2, 3);
/* Returns: (transfer full): the rows of @sql, as mr_test_sqlite_list() would give them. */
char *mr_test_database_list (MrTestDatabase *self, const char *sql);
/* Adds it as @connection, with its datastores. */
void mr_test_database_reverse (MrTestDatabase *self, MrEdit *edit, const char *connection);
