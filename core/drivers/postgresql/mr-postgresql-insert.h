/* The writer's way for a few rows. A probe is a query for the columns that gives no row. */
#pragma once

#include "drivers/postgresql/mr-postgresql-session.h"
#include "drivers/postgresql/mr-postgresql-value.h"

#define MR_POSTGRESQL_FEW_ROWS 8

/* Fills @out_slots from the @shape of a probe. Returns: whether all have a binary form. */
gboolean mr_postgresql_read_slots (const PGresult *shape, MrPostgresqlSlot *out_slots);
/* Whether @probe has been run often enough for mr_postgresql_insert() to be worth a try. */
gboolean mr_postgresql_knows_types (MrPostgresql *session, const char *probe);
/* Adds @rows to the @columns of @table, both in SQL. Returns: FALSE, without an error and with
 * nothing written, where they must go by COPY instead. */
gboolean mr_postgresql_insert (MrPostgresql *session, const char *probe, const char *table,
                               const char *columns, const MrBatch *rows, GError **error);
