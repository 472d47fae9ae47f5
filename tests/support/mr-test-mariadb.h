/* A private MariaDB server on loopback, with a row binlog. It is unlike Millrace's sessions on
 * purpose: its character set is latin1 and its time zone +05:30. */
#pragma once

#include <glib.h>

typedef struct _MrTestMariadb MrTestMariadb;

/* Returns: (nullable): a running server. Where MariaDB is not installed, marks the test as skipped
 * and returns NULL. The server ends with the test program at the latest. */
MrTestMariadb *mr_test_mariadb_start (void);
void mr_test_mariadb_stop (MrTestMariadb *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrTestMariadb, mr_test_mariadb_stop)

/* mariadb://…, for the empty database "test" and for root, who needs no password. */
const char *mr_test_mariadb_get_url (const MrTestMariadb *self);
int mr_test_mariadb_get_port (const MrTestMariadb *self);
