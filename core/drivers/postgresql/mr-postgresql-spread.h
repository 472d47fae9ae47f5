/* A first load by several streams, each with a server process of its own.
 *
 * Other sessions cannot see a table that this transaction has made. So they fill a twin of it, and
 * commit. This transaction then drops its table and gives the twin that name. */
#pragma once

#include "drivers/postgresql/mr-postgresql-session.h"

/* Fewer bytes than these are loaded before the further connections would have paid. */
#define MR_POSTGRESQL_WORTH_SPREADING ((gsize) 4 << 20)

typedef struct _MrPostgresqlSpread MrPostgresqlSpread;

/* Starts `COPY` with @clause, all that follows the name, for @table, a name in SQL. Returns:
 * (nullable): NULL wherever one stream must do, which is no error. */
MrPostgresqlSpread *mr_postgresql_spread_new (MrPostgresql *session, const char *table,
                                              const char *clause, gboolean binary);
/* @rows must be whole ones. */
gboolean mr_postgresql_spread_send (MrPostgresqlSpread *self, const GString *rows, GError **error);
/* Leaves all the rows in the table, for the transaction to commit. */
gboolean mr_postgresql_spread_finish (MrPostgresqlSpread *self, GError **error);
void mr_postgresql_spread_free (MrPostgresqlSpread *self);

/* Outside a transaction: drops the twins of loads that have ended without a commit. */
void mr_postgresql_sweep (MrPostgresql *session);
