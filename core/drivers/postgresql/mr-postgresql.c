/* Sessions, transactions and locks. */
#include "drivers/mr-location.h"
#include "drivers/postgresql/mr-postgresql-ddl.h"
#include "drivers/postgresql/mr-postgresql-log.h"
#include "drivers/postgresql/mr-postgresql-measure.h"
#include "drivers/postgresql/mr-postgresql-script.h"
#include "drivers/postgresql/mr-postgresql-spread.h"
#include "drivers/postgresql/mr-postgresql-value.h"

static void
end_spreading (MrPostgresql *self)
{
  if (self->has_twins)
    mr_postgresql_sweep (self);
  self->has_twins = self->session.spreads = FALSE;
}

static void
postgresql_rollback (MrSession *session)
{
  MrPostgresql *self = (MrPostgresql *) session;

  self->owes_begin = FALSE;
  if (mr_postgresql_in_transaction (self))
    mr_postgresql_tidy (self, "ROLLBACK");
  end_spreading (self);
}

/* The server takes a moment to notice that a client has left, and the next run may be quicker. */
static void
postgresql_close (MrSession *session)
{
  MrPostgresql *self = (MrPostgresql *) session;

  if (self->conn != NULL)
    postgresql_rollback (session);
  if (self->has_locks)
    mr_postgresql_tidy (self, "SELECT pg_advisory_unlock_all()");
  /* This fails if anyone has put anything there. */
  if (self->made_schema)
    mr_postgresql_tidy (self, "SET lock_timeout = 1; DROP SCHEMA millrace RESTRICT");
  PQfinish (self->conn);
  g_hash_table_unref (self->fingerprints);
  g_hash_table_unref (self->scripts);
  g_clear_object (&session->cancellable);
  mr_location_free (session->location);
  g_free (self);
}

static MrSession *
postgresql_open (const MrLocation *location, MrAccess access, GCancellable *cancellable,
                 GError **error)
{
  MrPostgresql *self = g_new0 (MrPostgresql, 1);
  g_autoptr (MrSession) session = &self->session;

  session->driver = &mr_postgresql_driver;
  session->location = mr_location_copy (location);
  g_set_object (&session->cancellable, cancellable);
  self->access = access;
  self->scripts = mr_postgresql_scripts_new ();
  self->fingerprints = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  self->conn = mr_postgresql_connect (location, NULL, NULL, cancellable, error);
  return self->conn != NULL ? g_steal_pointer (&session) : NULL;
}

static gboolean
exec (MrPostgresql *self, const char *sql, GError **error)
{
  g_autoptr (PGresult) result = mr_postgresql_exec (self, sql, error);

  return result != NULL;
}

static gboolean
postgresql_commit (MrSession *session, GError **error)
{
  MrPostgresql *self = (MrPostgresql *) session;

  if (mr_postgresql_take_wire (self, error))
    {
      if (PQtransactionStatus (self->conn) == PQTRANS_INERROR)
        mr_fail (error, MR_ERROR_FAILED,
                 _ ("Database “%s” has undone the transaction, as a statement in it failed."),
                 PQdb (self->conn));
      else if (!mr_postgresql_in_transaction (self) || exec (self, "COMMIT", error))
        {
          self->made_schema = FALSE;
          end_spreading (self);
          return TRUE;
        }
    }
  postgresql_rollback (session);
  return FALSE;
}

/* In a commit of its own, or all who need the schema would wait for the first load. A user who may
 * not make it hears of that if it turns out to be needed. */
static void
make_schema (MrPostgresql *self)
{
  g_autoptr (PGresult) missing =
      mr_postgresql_exec (self,
                          "SELECT WHERE to_regnamespace('millrace') IS NULL"
                          " AND has_database_privilege(current_database(), 'CREATE')",
                          NULL);

  self->made_schema = PQntuples (missing) > 0 && exec (self, "CREATE SCHEMA millrace", NULL);
}

/* No snapshot is taken until the first query, so that one that follows a lock sees its holder's
 * work. */
static gboolean
postgresql_begin (MrSession *session, GError **error)
{
  MrPostgresql *self = (MrPostgresql *) session;
  gboolean spreads = session->spreads && !session->reads_sources;
  gboolean latest = session->sees_latest || spreads;
  g_autofree char *patience =
      session->patience > 0 ? g_strdup_printf (
          "; SET LOCAL lock_timeout = %d", (int) CLAMP (session->patience / 1000, 1, G_MAXINT32))
                            : NULL;
  g_autofree char *sql =
      g_strconcat (latest ? "BEGIN ISOLATION LEVEL READ COMMITTED" : MR_POSTGRESQL_BEGIN,
                   "; " MR_POSTGRESQL_DEFER, patience, NULL);

  if (!postgresql_commit (session, error))
    return FALSE;
  /* A load that was killed has left its target missing, so the next one comes here. */
  if ((session->spreads = spreads))
    mr_postgresql_sweep (self);
  if (!self->has_begun && self->access == MR_ACCESS_WRITE)
    make_schema (self);
  /* A session that goes from cycle to cycle saves the round trip. */
  self->owes_begin =
      self->has_begun && self->access == MR_ACCESS_WRITE && !latest && patience == NULL;
  self->has_begun = TRUE;
  return self->owes_begin || exec (self, sql, error);
}

static gboolean
postgresql_commit_lazily (MrSession *session, GError **error)
{
  return exec ((MrPostgresql *) session, "SET synchronous_commit = off", error);
}

/* A commit that has written something waits for all the log before it, as the server would have. */
static gboolean
postgresql_flush (MrSession *session, GError **error)
{
  return exec ((MrPostgresql *) session,
               "SET LOCAL synchronous_commit TO DEFAULT; SELECT " MR_POSTGRESQL_COMMIT_SAFELY (
                   "true") ";"
                           " SELECT pg_logical_emit_message(true, 'millrace flush', '')",
               error);
}

static char *
format_lock (const MrDatastore *table)
{
  g_autofree char *name =
      mr_postgresql_table_name (mr_datastore_get_resource (table), MR_TABLE_USER);

  return g_strdup_printf ("LOCK %s IN ACCESS SHARE MODE;", name);
}

/* Materialized views and foreign tables cannot be locked, nor a table of which the user may read
 * only some columns. What else is amiss shows when the table is read. */
static gboolean
lock_where_possible (MrPostgresql *self, const GPtrArray *tables, GError **error)
{
  for (guint i = 0; i < tables->len; i++)
    {
      g_autofree char *lock = format_lock (tables->pdata[i]);
      g_autofree char *sql = g_strconcat ("SAVEPOINT mr_lock;", lock, "RELEASE mr_lock", NULL);
      g_autoptr (GError) failure = NULL;

      if (exec (self, sql, &failure))
        continue;
      if (failure->code == MR_ERROR_BUSY || failure->code == MR_ERROR_TRANSIENT
          || failure->code == MR_ERROR_CANCELLED)
        {
          g_propagate_error (error, g_steal_pointer (&failure));
          return FALSE;
        }
      mr_postgresql_tidy (self, "ROLLBACK TO mr_lock; RELEASE mr_lock");
    }
  return TRUE;
}

/* A table that is truncated or rewritten looks empty to an older snapshot. So the tables are locked
 * against that first, which holds up no other writes. */
static gboolean
postgresql_snapshot (MrSession *session, const GPtrArray *tables, GError **error)
{
  MrPostgresql *self = (MrPostgresql *) session;
  g_autoptr (GString) sql = g_string_new (MR_POSTGRESQL_BEGIN ";");
  g_autoptr (GError) failure = NULL;

  if (!mr_postgresql_take_wire (self, error))
    return FALSE;
  if (mr_postgresql_in_transaction (self))
    return TRUE;
  for (guint i = 0; tables != NULL && i < tables->len; i++)
    {
      g_autofree char *lock = format_lock (tables->pdata[i]);

      g_string_append (sql, lock);
    }
  g_string_append (sql, "SELECT");
  if (exec (self, sql->str, &failure))
    return TRUE;
  postgresql_rollback (session);
  if (tables == NULL || failure->code == MR_ERROR_BUSY)
    g_propagate_error (error, g_steal_pointer (&failure));
  else if (exec (self, MR_POSTGRESQL_BEGIN, error) && lock_where_possible (self, tables, error)
           && exec (self, "SELECT", error))
    return TRUE;
  postgresql_rollback (session);
  return FALSE;
}

static gboolean
postgresql_lock (MrSession *session, const char *name, GError **error)
{
  MrPostgresql *self = (MrPostgresql *) session;
  g_autoptr (GError) failure = NULL;
  g_autofree char *patience =
      g_strdup_printf ("set_config('lock_timeout', '%d', true), ",
                       (int) CLAMP (session->patience / 1000, 1, G_MAXINT32));
  g_autofree char *sql =
      g_strconcat ("SELECT ", session->patience > 0 ? patience : "",
                   "pg_advisory_lock(hashtextextended('millrace ' || :name, 0))", NULL);
  g_autoptr (PGresult) result = mr_postgresql_fetch (self, &failure, sql, "name", name, NULL);

  self->has_locks |= result != NULL;
  if (g_error_matches (failure, MR_ERROR, MR_ERROR_BUSY))
    return mr_fail (
        error, MR_ERROR_BUSY,
        _ ("Another runner is loading it in “%s”. Stop that one, or leave the work to it."),
        PQdb (self->conn));
  if (result == NULL)
    g_propagate_error (error, g_steal_pointer (&failure));
  return result != NULL;
}

#define HOLDERS_OF(name)                                                                           \
  " FROM pg_locks WHERE locktype = 'advisory' AND granted AND objsubid = 1"                        \
  " AND database = (SELECT oid FROM pg_database WHERE datname = current_database())"               \
  " AND (classid::int8 << 32 | objid::int8) = hashtextextended(" name ", 0)"

static gboolean
postgresql_is_locked (MrSession *session, const char *name, gboolean *out_locked, GError **error)
{
  g_autoptr (PGresult) result =
      mr_postgresql_fetch ((MrPostgresql *) session, error,
                           "SELECT 1" HOLDERS_OF ("'millrace ' || :name"), "name", name, NULL);

  *out_locked = result != NULL && PQntuples (result) > 0;
  return result != NULL;
}

static gboolean
postgresql_evict (MrSession *session, GError **error)
{
  g_autoptr (PGresult) result = mr_postgresql_fetch (
      (MrPostgresql *) session, error,
      "SELECT pg_terminate_backend(pid, 3000)" HOLDERS_OF (":tag") " AND pid <> pg_backend_pid()",
      "tag", session->location->tag, NULL);

  return result != NULL;
}

/* The pages that changes touch are mostly in memory, and a plan that reads a whole table instead
 * would be kept for every cycle. */
static gboolean
postgresql_expect_changes (MrSession *session, gboolean now, GError **error)
{
  return !now
         || exec ((MrPostgresql *) session, "SET random_page_cost = 1; SET seq_page_cost = 1",
                  error);
}

static int
postgresql_get_descriptor (MrSession *session)
{
  return PQsocket (((MrPostgresql *) session)->conn);
}

static gboolean
postgresql_take_news (MrSession *session)
{
  PGconn *conn = ((MrPostgresql *) session)->conn;
  gboolean any = !PQconsumeInput (conn) || PQstatus (conn) != CONNECTION_OK;

  for (PGnotify *news; (news = PQnotifies (conn)) != NULL; any = TRUE)
    PQfreemem (news);
  return any;
}

const MrDriver mr_postgresql_driver = {
  .technology = "postgresql",
  .alias = "postgres",
  .title = "PostgreSQL",
  .address = &mr_postgresql_form,
  .spreads = TRUE,
  .syntax = &mr_postgresql_syntax,
  .log = &mr_postgresql_log_driver,
  .open = postgresql_open,
  .identify = mr_postgresql_identify,
  .close = postgresql_close,
  .list = mr_postgresql_list,
  .describe = mr_postgresql_describe,
  .measure = mr_postgresql_measure,
  .read = mr_postgresql_read,
  .write = mr_postgresql_write,
  .begin = postgresql_begin,
  .commit = postgresql_commit,
  .rollback = postgresql_rollback,
  .snapshot = postgresql_snapshot,
  .execute = mr_postgresql_execute,
  .query = mr_postgresql_query,
  .alter = mr_postgresql_alter,
  .list_unique_columns = mr_postgresql_list_unique_columns,
  .describe_source = mr_postgresql_describe_source,
  .recognize = mr_postgresql_recognize,
  .fingerprint = mr_postgresql_fingerprint,
  .get_versions = mr_postgresql_get_versions,
  .get_descriptor = postgresql_get_descriptor,
  .take_news = postgresql_take_news,
  .expect_changes = postgresql_expect_changes,
  .commit_lazily = postgresql_commit_lazily,
  .flush = postgresql_flush,
  .lock = postgresql_lock,
  .is_locked = postgresql_is_locked,
  .evict = postgresql_evict,
};
