/* A small table, t, and expressions evaluated over it on SQLite. */
#pragma once

#include "sql/mr-typing.h"

#include <sqlite3.h>

/* Returns: (transfer full): a database in memory with the table and the driver's functions. */
sqlite3 *sample_open (GTimeZone *zone);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (sqlite3, sqlite3_close)
/* Returns: (transfer full): the statements that make the same table in PostgreSQL. */
char *sample_dup_postgres_script (void);

/* There is one variable, the integer Limit, which is 3. The clock is 2031-04-02 01:30:00 UTC. */
MrExpr *sample_check (const char *text, MrSpan *out_where, GError **error);
char *sample_print (const MrExpr *expr);
/* Returns: (transfer full): @sql as a query with one row for each row of the table, or with one
 * row if @expr, which may be NULL, is constant or aggregates. */
char *sample_make_query (const char *sql, MrExpr *expr);
/* Returns: (transfer full): the MrValue of each row, checked against the type of @expr. */
GPtrArray *sample_evaluate (sqlite3 *db, MrExpr *expr, GError **error);
