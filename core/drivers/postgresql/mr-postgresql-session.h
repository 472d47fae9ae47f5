/* What the files of the PostgreSQL driver share. */
#pragma once

#include "drivers/postgresql/mr-postgresql.h"
#include "mr-libpq.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC (PGconn, PQfinish)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (PGresult, PQclear)

/* Every statement of a load sees the same state of the sources, even beside its target. */
#define MR_POSTGRESQL_BEGIN "BEGIN ISOLATION LEVEL REPEATABLE READ"
#define MR_POSTGRESQL_DEFER "SET CONSTRAINTS ALL DEFERRED"

/* The wire carries one thing at a time. A reader or writer that is using it embeds this. */
/* Sources forget what a target has committed, so a commit must outlast a crash even where the
 * server's default does not wait for its disk. @local is for set_config(). */
#define MR_POSTGRESQL_COMMIT_SAFELY(local)                                                         \
  "set_config('synchronous_commit', 'local', " local ")"                                           \
  " WHERE current_setting('synchronous_commit') = 'off'"

typedef struct _MrPostgresqlStream MrPostgresqlStream;
struct _MrPostgresqlStream
{
  /* Leaves the connection idle, and keeps any failure for the stream's next call. */
  void (*yield) (MrPostgresqlStream *self);
};

typedef struct
{
  MrSession session;
  PGconn *conn; /* does not block. Call mr_postgresql_take_wire() before any use of it. */
  MrAccess access;
  gboolean has_locks;
  gboolean has_twins; /* streams have made a table for this transaction, which may be left over */
  gboolean has_begun, made_schema; /* ever; the latter until a commit */
  GHashTable *fingerprints;        /* a table's name in SQL -> text */
  MrVersions versions;
  MrPostgresqlStream *stream; /* (nullable): the one that has the wire */
  GHashTable *scripts;        /* SQL -> MrPostgresqlScript */
  guint n_prepared;           /* ever, to name the next */
  gboolean owes_begin;        /* a transaction has begun, of which the server is yet to hear */
  gboolean guarded;           /* the exchange under way has a savepoint */
  gboolean tidying;           /* the exchange under way must not be cancelled */
  gint64 give_up;             /* when a server that was asked to stop has had its time, or 0 */
} MrPostgresql;

/* mr-postgresql-connect.c */

/* Returns: (transfer full): a connection that does not block, with the settings of every session:
 * UTF-8, ISO dates, the context's time zone. @keyword (nullable) is one more for libpq. */
PGconn *mr_postgresql_connect (const MrLocation *location, const char *keyword, const char *value,
                               GCancellable *cancellable, GError **error);
char *mr_postgresql_identify (const MrLocation *location);

/* mr-postgresql-wire.c. Waiting heeds the session's cancellable. */

/* Makes any open reader or writer step aside. Fails if the session is cancelled or cut off. */
gboolean mr_postgresql_take_wire (MrPostgresql *self, GError **error);
/* The same, for an exchange that will carry any BEGIN that is owed. */
gboolean mr_postgresql_clear_wire (MrPostgresql *self, GError **error);
/* Waits until more has arrived, or the connection is lost, which returns FALSE. */
gboolean mr_postgresql_await_input (MrPostgresql *self);
gboolean mr_postgresql_flush (MrPostgresql *self);
/* PQgetResult(), with the waiting. */
PGresult *mr_postgresql_get_result (MrPostgresql *self);
/* Asks the server to stop the statement under way. */
void mr_postgresql_interrupt (MrPostgresql *self);
/* Reads the rest of an exchange, and undoes a guarded one that failed. @failed (nullable) is an
 * error that the caller has read already, and is taken. Returns: (transfer full) (nullable): the
 * result that is @wanted, counted from 0 or else the last; the first error if there was one. */
PGresult *mr_postgresql_settle (MrPostgresql *self, PGresult *failed, int wanted);
gboolean mr_postgresql_has_failed (const PGresult *result);
/* Starts a COPY, guarded as execute() is. */
gboolean mr_postgresql_start_copy (MrPostgresql *self, const char *sql, GError **error);
/* The two halves of that, between which the server works by itself. */
gboolean mr_postgresql_order_copy (MrPostgresql *self, const char *sql, GError **error);
gboolean mr_postgresql_await_copy (MrPostgresql *self, GError **error);
/* Runs statements as they are, so that a failure spoils an open transaction. Returns: (transfer
 * full): the last one's result, as text. */
PGresult *mr_postgresql_exec (MrPostgresql *self, const char *sql, GError **error);
/* The same, without a result, and although the session is cancelled. */
void mr_postgresql_tidy (MrPostgresql *self, const char *sql);

static inline gboolean
mr_postgresql_in_transaction (const MrPostgresql *self)
{
  return self->owes_begin || PQtransactionStatus (self->conn) != PQTRANS_IDLE;
}

/* mr-postgresql-error.c */

/* Sets @error from @result, or with NULL from the connection. Returns: FALSE. */
gboolean mr_postgresql_explain (MrPostgresql *self, const PGresult *result, GError **error);
gboolean mr_postgresql_has_state (const PGresult *result, const char *sqlstate);
gboolean mr_postgresql_fail_no_table (MrPostgresql *self, const MrDatastore *table, GError **error);

/* mr-postgresql-execute.c. Each of these undoes its own failure, as execute() promises. */

gboolean mr_postgresql_execute (MrSession *session, const char *sql, gint64 *out_rows,
                                GError **error);
gboolean mr_postgresql_run (MrPostgresql *self, GError **error, const char *format, ...)
    G_GNUC_PRINTF (3, 4);
/* Returns: (transfer full): all the rows of a small query, as text. Its parameters follow, as pairs
 * of a name and a (nullable) text. */
PGresult *mr_postgresql_fetch (MrPostgresql *self, GError **error, const char *sql,
                               ...) G_GNUC_NULL_TERMINATED;

/* mr-postgresql-reader.c and mr-postgresql-writer.c */

MrReader *mr_postgresql_query (MrSession *session, const char *sql, const GArray *fields,
                               GError **error);
MrReader *mr_postgresql_read (MrSession *session, const MrDatastore *table,
                              const GPtrArray *columns, GError **error);
MrWriter *mr_postgresql_write (MrSession *session, const MrDatastore *table, MrTableRole role,
                               const GPtrArray *columns, GError **error);

/* mr-postgresql-source.c */

MrSourceFacts *mr_postgresql_describe_source (MrSession *session, const MrDatastore *table,
                                              GError **error);

/* mr-postgresql-catalog.c and mr-postgresql-alter.c */

GPtrArray *mr_postgresql_list (MrSession *session, const char *pattern, GError **error);
MrDatastore *mr_postgresql_describe (MrSession *session, const MrDatastore *known, gboolean examine,
                                     GError **error);
GStrv mr_postgresql_list_unique_columns (MrSession *session, const MrDatastore *table,
                                         GError **error);
gboolean mr_postgresql_alter (MrSession *session, const MrDatastore *wanted, GError **error);
gboolean mr_postgresql_recognize (MrSession *session, const MrDatastore *table,
                                  gboolean *out_marked, GError **error);

/* mr-postgresql-versions.c */

/* Makes get_versions() heed the table that is @name in SQL. describe() calls it. */
gboolean mr_postgresql_notice_table (MrPostgresql *self, const char *name, GError **error);
char *mr_postgresql_fingerprint (MrSession *session, const MrDatastore *table);
gboolean mr_postgresql_get_versions (MrSession *session, MrVersions *out_versions, GError **error);
