/* A private PostgreSQL server on loopback, which sorts text bytewise and knows Unicode's letters.
 */
#pragma once

#include <glib.h>

typedef struct _MrTestPostgres MrTestPostgres;

/* Returns: (nullable): a running server. Where PostgreSQL 15 is not installed, marks the test as
 * skipped and returns NULL. The server ends with the test program at the latest. */
MrTestPostgres *mr_test_postgres_start (void);
void mr_test_postgres_stop (MrTestPostgres *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrTestPostgres, mr_test_postgres_stop)

/* postgresql://…, for a superuser who needs no password. */
const char *mr_test_postgres_get_url (const MrTestPostgres *self);
