/* SQL as callers give it, made ready for the server and remembered. */
#pragma once

#include "drivers/postgresql/mr-postgresql-session.h"

/* Within a transaction each exchange has this savepoint, sent in the same round trip. */
#define MR_POSTGRESQL_GUARD "mr_guard"
/* Lasts as long as the savepoint does. Temporary tables can still be written. */
#define MR_POSTGRESQL_READ_ONLY "SELECT set_config('transaction_read_only', 'on', true)"

typedef struct
{
  char *text;       /* with $1, $2… */
  GPtrArray *names; /* of those parameters */
  GArray *types;    /* Oid; 0 leaves it to the server */
  char name[16];    /* in the server, once it is prepared */
} MrPostgresqlStatement;

typedef struct
{
  GPtrArray *statements;
  gboolean is_plain;   /* only queries and changes of rows, which can be prepared */
  gboolean unguarded;  /* it manages transactions itself, or cannot run in one */
  gboolean makes_work; /* it creates or drops work tables, which a read-only session may */
  gboolean is_bulk;    /* as a query, it last gave many rows */
  guint n_uses;
  PGresult *shape; /* the columns of the last statement, while all are prepared */
} MrPostgresqlScript;

GHashTable *mr_postgresql_scripts_new (void);
/* Takes the wire. Returns: (transfer none): valid until the next call. */
MrPostgresqlScript *mr_postgresql_get_script (MrPostgresql *self, const char *sql, GError **error);
/* Makes sure that @script has its @shape, for the types that @parameters have now. */
gboolean mr_postgresql_prepare (MrPostgresql *self, MrPostgresqlScript *script,
                                GHashTable *parameters, GError **error);
/* Sends @script in one exchange, which the caller must settle. Returns: the number of the last
 * statement's result, or -1. */
int mr_postgresql_send (MrPostgresql *self, MrPostgresqlScript *script, GHashTable *parameters,
                        gboolean binary, GError **error);
/* The two ends of such an exchange, for a caller that sends the statements itself. Returns: the
 * number of results that come before theirs. */
int mr_postgresql_open_exchange (MrPostgresql *self, const MrPostgresqlScript *script);
void mr_postgresql_close_exchange (MrPostgresql *self);
/* Whether @script, which failed with @result, has been adjusted so that it is worth another try. */
gboolean mr_postgresql_adjust (MrPostgresqlScript *script, const PGresult *result);

static inline void
mr_postgresql_unprepare (MrPostgresqlScript *script)
{
  g_clear_pointer (&script->shape, PQclear);
}
