/* Sessions and transactions. */
#include "drivers/odbc/mr-odbc.h"

#include "drivers/mr-location.h"
#include "drivers/mr-resource.h"
#include "drivers/mr-sql-scan.h"
#include "drivers/odbc/mr-odbc-session.h"

/* Plain SQL has no lock but that on a row. Each writer starts by changing this table's only one. */
#define CREATE_LOCK                                                                                \
  MR_ODBC_CREATE "\"mr_lock\" (\"id\" {key integer} NOT NULL, \"turn\" {type integer},"            \
                 " PRIMARY KEY (\"id\"))"
#define TAKE_LOCK "UPDATE \"mr_lock\" SET \"turn\" = 1 - \"turn\""
#define TAKE_FIRST_LOCK "INSERT INTO \"mr_lock\" VALUES (1, 0)"
#define RETRY_PAUSE (20 * G_TIME_SPAN_MILLISECOND)

/* @seconds limits the statement's time, unless it is 0. */
static gboolean
run (MrOdbc *self, const char *sql, gsize seconds, gint64 *out_rows, GError **error)
{
  g_autoptr (MrOdbcStatement) statement = mr_odbc_statement_new (self, error);
  SQLLEN n_rows = 0;

  if (statement != NULL && seconds > 0)
    SQLSetStmtAttr (statement->handle, SQL_ATTR_QUERY_TIMEOUT, MR_ODBC_NUMBER (seconds), 0);
  if (statement == NULL || !mr_odbc_run (self, statement, sql, error))
    return FALSE;
  SQLRowCount (statement->handle, &n_rows);
  if (out_rows != NULL)
    *out_rows = MAX (n_rows, 0);
  return TRUE;
}

static gboolean
set_autocommit (MrOdbc *self, gsize mode, GError **error)
{
  return SQL_SUCCEEDED (
             SQLSetConnectAttr (self->link, SQL_ATTR_AUTOCOMMIT, MR_ODBC_NUMBER (mode), 0))
         || mr_odbc_fail (self, SQL_HANDLE_DBC, self->link, error);
}

static gboolean
start_transaction (MrOdbc *self, GError **error)
{
  if (self->abandoned)
    return mr_odbc_check_usable (self, error);
  if (self->transactions == SQL_TC_NONE || self->in_transaction)
    return TRUE;
  self->in_transaction = self->product->begins_by_sql
                             ? run (self, "BEGIN", 0, NULL, error)
                             : set_autocommit (self, SQL_AUTOCOMMIT_OFF, error);
  return self->in_transaction;
}

static gboolean
end_transaction (MrOdbc *self, SQLSMALLINT how, GError **error)
{
  if (self->abandoned)
    return mr_odbc_check_usable (self, error);
  if (!self->in_transaction)
    return TRUE;
  if (self->product->begins_by_sql)
    {
      /* A rollback fails where an error has already brought one about. */
      self->in_transaction = !run (self, how == SQL_COMMIT ? "COMMIT" : "ROLLBACK", 0, NULL, error)
                             && how == SQL_COMMIT;
      return !self->in_transaction;
    }
  /* Going back to autocommit would commit what a failed rollback has left. */
  if (!SQL_SUCCEEDED (SQLEndTran (SQL_HANDLE_DBC, self->link, how)))
    return mr_odbc_fail (self, SQL_HANDLE_DBC, self->link, error);
  self->in_transaction = !set_autocommit (self, SQL_AUTOCOMMIT_ON, NULL);
  return TRUE;
}

/* A commit that was made must not be reported as cancelled, and a rollback must always be made. */
static gboolean
end_regardless (MrSession *session, SQLSMALLINT how, GError **error)
{
  GCancellable *cancellable = g_steal_pointer (&session->cancellable);
  gboolean done = end_transaction ((MrOdbc *) session, how, error);

  session->cancellable = cancellable;
  return done;
}

static void
roll_back_link (gpointer link)
{
  SQLEndTran (SQL_HANDLE_DBC, link, SQL_ROLLBACK);
}

static void
rollback (MrSession *session)
{
  MrOdbc *self = (MrOdbc *) session;

  /* The reason for cancelling may be that the server no longer answers. */
  if (self->in_transaction && g_cancellable_is_cancelled (session->cancellable))
    mr_odbc_release (self, roll_back_link, self->link);
  end_regardless (session, SQL_ROLLBACK, NULL);
}

static gboolean
commit (MrSession *session, GError **error)
{
  return end_regardless (session, SQL_COMMIT, error);
}

static void
disconnect (gpointer data)
{
  const MrOdbc *self = data;

  if (self->connected)
    SQLDisconnect (self->link);
  if (self->link != NULL)
    SQLFreeHandle (SQL_HANDLE_DBC, self->link);
  if (self->environment != NULL)
    SQLFreeHandle (SQL_HANDLE_ENV, self->environment);
}

static void
free_session (gpointer data)
{
  MrOdbc *self = data;

  g_free (self->quote);
  g_free (self->escape);
  g_free (self->catalog);
  g_free (self->schema);
  mr_location_free (self->session.location);
  g_clear_object (&self->session.cancellable);
  g_free (self);
}

static void
close_session (MrSession *session)
{
  MrOdbc *self = (MrOdbc *) session;

  rollback (session);
  mr_odbc_release (self, disconnect, self);
  mr_odbc_release_last (self, free_session);
}

static MrSession *
open_session (const MrLocation *location, MrAccess access, GCancellable *cancellable,
              GError **error)
{
  MrOdbc *self = g_new0 (MrOdbc, 1);
  g_autoptr (MrSession) session = &self->session;

  session->driver = location->driver;
  session->location = mr_location_copy (location);
  session->cancellable = cancellable != NULL ? g_object_ref (cancellable) : NULL;
  self->writes = access == MR_ACCESS_WRITE;
  if (!mr_location_read_lock_wait (&self->lock_wait, error) || !mr_odbc_connect (self, error))
    return NULL;
  return g_steal_pointer (&session);
}

static gboolean
find_table (MrOdbc *self, const char *resource, gboolean *out_found, GError **error)
{
  g_autoptr (GError) failure = NULL;
  g_autoptr (GPtrArray) columns = mr_odbc_list_columns (self, resource, &failure);

  *out_found = columns != NULL;
  if (columns != NULL || failure->code == MR_ERROR_NOT_FOUND)
    return TRUE;
  g_propagate_error (error, g_steal_pointer (&failure));
  return FALSE;
}

static gboolean begin (MrSession *session, GError **error);

/* @definition starts with the table's quoted name, which reads as a resource too. */
static gboolean
create_if_missing (MrOdbc *self, const char *definition, GError **error)
{
  g_autofree char *sql = g_strconcat ("CREATE TABLE ", definition, NULL);
  gboolean interrupts = self->in_transaction && self->transactions != SQL_TC_ALL;
  g_autofree char *resource = NULL;
  gboolean quoted = FALSE;
  gboolean found;
  gsize end = 0;

  for (; definition[end] != '\0' && (quoted || definition[end] != ' '); end++)
    quoted ^= definition[end] == '"';
  resource = g_strndup (definition, end);
  if (!find_table (self, resource, &found, error))
    return FALSE;
  /* Tables are made before any of their rows is written. Where that commits, only the record of
   * their owners goes with it, and the lock is taken anew. */
  return found
         || ((!interrupts || commit (&self->session, error)) && run (self, sql, 0, NULL, error)
             && (!interrupts || begin (&self->session, error)));
}

static gboolean
execute (MrSession *session, const char *sql, gint64 *out_rows, GError **error)
{
  MrOdbc *self = (MrOdbc *) session;
  g_auto (GStrv) statements = mr_sql_split (sql, MR_SQL_BACKTICKS);

  if (out_rows != NULL)
    *out_rows = 0;
  for (GStrv each = statements; *each != NULL; each++)
    if (!(g_str_has_prefix (*each, MR_ODBC_CREATE)
              ? create_if_missing (self, *each + strlen (MR_ODBC_CREATE), error)
              : run (self, *each, 0, out_rows, error)))
      return FALSE;
  return TRUE;
}

static gboolean
snapshot (MrSession *session, const GPtrArray *tables, GError **error)
{
  MrOdbc *self = (MrOdbc *) session;

  rollback (session);
  return start_transaction (self, error);
}

static gboolean
try_lock (MrOdbc *self, gsize seconds, GError **error)
{
  gint64 n_rows;

  return execute (&self->session, CREATE_LOCK, NULL, error) && start_transaction (self, error)
         && run (self, TAKE_LOCK, seconds, &n_rows, error)
         && (n_rows > 0 || run (self, TAKE_FIRST_LOCK, seconds, NULL, error));
}

static gboolean
begin (MrSession *session, GError **error)
{
  MrOdbc *self = (MrOdbc *) session;
  gint64 deadline = g_get_monotonic_time () + self->lock_wait;

  if (!self->writes)
    return snapshot (session, NULL, error);
  if (self->transactions == SQL_TC_NONE)
    return mr_fail (error, MR_ERROR_REFUSED,
                    _ ("Connection “%s” has no transactions, so a load could be left half done "
                       "there. Use it only as a source."),
                    session->location->connection);
  for (gboolean first = TRUE;; first = FALSE)
    {
      gint64 left = MAX (deadline - g_get_monotonic_time (), 0);
      g_autoptr (GError) failure = NULL;
      gboolean lost;

      rollback (session);
      if (try_lock (self, (gsize) (left / G_USEC_PER_SEC + 1), &failure))
        return TRUE;
      /* The writer that came first may have made the table, or changed its row after the snapshot.
       */
      lost = failure->code == MR_ERROR_DUPLICATE
             || strstr (failure->message, "(SQLSTATE 40") != NULL
             || (first && failure->code == MR_ERROR_FAILED);
      if (!lost || (!first && left == 0))
        {
          rollback (session);
          if (failure->code != MR_ERROR_BUSY)
            g_propagate_error (error, g_steal_pointer (&failure));
          else
            mr_fail (error, MR_ERROR_BUSY,
                     _ ("Connection “%s” is being written by another load. Try again when that is "
                        "done, or raise MILLRACE_LOCK_WAIT."),
                     session->location->connection);
          return FALSE;
        }
      g_usleep (RETRY_PAUSE);
    }
}

/* An index is the one thing that every product can add to a table, lists in its catalog, and drops
 * with the table. Some refuse a column, for its type or for having an index, so each is tried. */
static void
make_mark (MrOdbc *self, const char *resource)
{
  g_autoptr (GPtrArray) columns = mr_odbc_list_columns (self, resource, NULL);
  g_autofree char *table = mr_resource_quote (mr_dialect_odbc (), resource);
  gboolean partial = self->product->indexes_partly;

  for (guint i = 0; columns != NULL && i < columns->len; i++)
    {
      const MrOdbcColumn *column = columns->pdata[i];
      g_autofree char *name = mr_dialect_quote_name (mr_dialect_odbc (), column->name);
      g_autofree char *sql = g_strdup_printf (
          "CREATE INDEX \"" MR_ODBC_MARK "%08x%08x\" ON %s (%s)%s", g_random_int (),
          g_random_int (), table, name, partial ? " WHERE 1 = 0" : "");

      /* A whole index would limit the length of later values. */
      if (!partial && (mr_odbc_is_text (column->sql_type) || mr_odbc_is_binary (column->sql_type)))
        continue;
      if (run (self, sql, (gsize) (self->lock_wait / G_USEC_PER_SEC + 1), NULL, NULL))
        return;
    }
}

static gboolean
find_mark (MrSession *session, const MrDatastore *table, gboolean make, char **out_mark,
           GError **error)
{
  MrOdbc *self = (MrOdbc *) session;
  const char *resource = mr_datastore_get_resource (table);

  if (!mr_odbc_read_mark (self, resource, out_mark, error))
    return FALSE;
  if (*out_mark != NULL || !make || !mr_odbc_lists_indexes (self))
    return TRUE;
  make_mark (self, resource);
  return mr_odbc_read_mark (self, resource, out_mark, error);
}

const MrDriver mr_odbc_driver = {
  .technology = "odbc",
  .title = "ODBC",
  .address = &mr_odbc_form,
  .syntax = &mr_odbc_syntax,
  .is_plain = TRUE,
  .open = open_session,
  .close = close_session,
  .list = mr_odbc_list,
  .describe = mr_odbc_describe,
  .describe_source = mr_odbc_describe_source,
  .read = mr_odbc_read,
  .write = mr_odbc_write,
  .change = mr_odbc_change,
  .find_mark = find_mark,
  .begin = begin,
  .commit = commit,
  .rollback = rollback,
  .snapshot = snapshot,
  .execute = execute,
  .query = mr_odbc_query,
};
