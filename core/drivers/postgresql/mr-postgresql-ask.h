/* Statements outside any transaction, with text for parameters and results. */
#pragma once

#include "drivers/postgresql/mr-postgresql-session.h"

/* Returns: (transfer full): the result of @sql, whose $1, $2… follow. Without any, it may be
 * several statements, which are one transaction. */
PGresult *mr_postgresql_ask (MrSession *session, GError **error, const char *sql,
                             ...) G_GNUC_NULL_TERMINATED;

/* The same, for whether it succeeded. */
#define mr_postgresql_tell(...) mr_postgresql_discard (mr_postgresql_ask (__VA_ARGS__))

static inline gboolean
mr_postgresql_discard (PGresult *result)
{
  gboolean any = result != NULL;

  PQclear (result);
  return any;
}

static inline gboolean
mr_postgresql_is (const PGresult *result, int row, int column)
{
  return *PQgetvalue (result, row, column) == 't';
}

/* Returns: (transfer full): the quoted name of a user's table. */
char *mr_postgresql_dup_table_name (const MrDatastore *table);

/* A place in the log, in printf(), and back. What is none reads as 0. */
#define MR_LSN_FORMAT "%X/%X"
#define MR_LSN_PARTS(lsn) (guint) ((lsn) >> 32), (guint) (lsn)
guint64 mr_postgresql_parse_lsn (const char *text);
