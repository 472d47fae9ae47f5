/* A small table, t, and expressions evaluated over it on SQLite. */
#pragma once

#include "sql/mr-dialect.h"
#include "sql/mr-typing.h"

#include <sqlite3.h>

#define SAMPLE_NOW "2031-04-02 01:30:00"
/* A column in this slot or past it is one of the table edge, and has a name. */
#define SAMPLE_EDGE_SLOT 100

/* Returns: (transfer full): a database in memory with the table and the driver's functions. */
sqlite3 *sample_open (GTimeZone *zone);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (sqlite3, sqlite3_close)
/* Returns: (transfer full): the statements that make the same table in the working form of
 * @dialect, with the types that @declare returns; or without either, in plain PostgreSQL. */
char *sample_dup_script (const MrDialect *dialect, char *(*declare) (MrType type));

/* There is one variable, the integer Limit, which is 3. The clock is SAMPLE_NOW in UTC. */
MrExpr *sample_check (const char *text, MrSpan *out_where, GError **error);
char *sample_print (const MrExpr *expr);
char *sample_print_in (const MrDialect *dialect, const MrExpr *expr);
/* Returns: (transfer full): @sql as a query with one row for each row of the table, or with one
 * row if @expr, which may be NULL, is constant or aggregates. */
char *sample_make_query (const char *sql, MrExpr *expr);
/* Returns: (transfer full): the MrValue of each row, checked against the type of @expr. */
GPtrArray *sample_evaluate (sqlite3 *db, MrExpr *expr, GError **error);

/* The files in conformance/, up to a NULL. */
extern const char *const sample_case_files[];
/* Returns: (transfer full): the lines of one. */
char **sample_read_cases (const char *name);
