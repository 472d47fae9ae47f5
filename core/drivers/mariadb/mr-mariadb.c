/* Sessions, transactions and locks. */
#include "drivers/mariadb/binlog/mr-binlog.h"
#include "drivers/mariadb/mr-mariadb-measure.h"
#include "drivers/mariadb/mr-mariadb-parents.h"
#include "drivers/mariadb/mr-mariadb-source.h"
#include "drivers/mariadb/mr-mariadb-types.h"
#include "drivers/mr-location.h"
#include "sql/mr-function.h"

#include <errmsg.h>
#include <fcntl.h>
#include <unistd.h>

/* Whatever the server's defaults are, these fix what statements mean, and that no result is cut. */
static const char settings[] =
    "SET NAMES utf8mb4 COLLATE " MR_MARIADB_BYTEWISE ", time_zone = '+00:00',"
    " sql_mode = 'ANSI_QUOTES,PIPES_AS_CONCAT,NO_BACKSLASH_ESCAPES,STRICT_ALL_TABLES,"
    "ERROR_FOR_DIVISION_BY_ZERO,SIMULTANEOUS_ASSIGNMENT,NO_UNSIGNED_SUBTRACTION,NO_ZERO_DATE,"
    "NO_ZERO_IN_DATE,NO_AUTO_VALUE_ON_ZERO,NO_ENGINE_SUBSTITUTION',"
    " autocommit = 1, completion_type = 0, foreign_key_checks = 1, unique_checks = 1,"
    " check_constraint_checks = 1, sql_notes = 1, max_error_count = 1024, sql_safe_updates = 0,"
    " sql_auto_is_null = 0, sql_quote_show_create = 1, sql_big_selects = 1,"
    " sql_select_limit = 18446744073709551615,"
    " lc_messages = 'en_US', lc_time_names = 'en_US', div_precision_increment = 30,"
    " group_concat_max_len = @@max_allowed_packet, max_sort_length = 65536,"
    " innodb_strict_mode = 0,"
    " join_cache_level = 8, join_buffer_size = GREATEST(@@join_buffer_size, 16777216),"
    " join_buffer_space_limit = GREATEST(@@join_buffer_space_limit, 67108864),"
    " optimizer_switch = 'subquery_cache=off,exists_to_in=off,mrr=off',"
    " net_write_timeout = 31536000, wait_timeout = 31536000";

/* A proxy may give any name, so the server's counts only once it has refused them. */
static gboolean
apply_settings (MrMariadb *self, GError **error)
{
  if (mr_mariadb_run (self, error, "%s, sort_buffer_size = %d, max_recursive_iterations = %u",
                      settings, MR_MARIADB_SORT_MEGABYTES << 20,
                      (guint) CLAMP (mr_recursion_get_limit (), 1, G_MAXUINT32)))
    return TRUE;
  if (mariadb_connection (self->handle) || mysql_errno (self->handle) == 0
      || IS_MYSQL_ERROR (mysql_errno (self->handle)))
    return FALSE;
  g_clear_error (error);
  return mr_fail (error, MR_ERROR_REFUSED,
                  _ ("Connection “%s” leads to MySQL %s, not to MariaDB. Reach it through ODBC."),
                  self->session.location->connection, mysql_get_server_info (self->handle));
}

static gboolean
set_up (MrMariadb *self, GError **error)
{
  g_autoptr (GPtrArray) rows = NULL;
  GStrv row;

  if (!apply_settings (self, error)
      || !mr_mariadb_run (self, error, "SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED%s",
                          self->access == MR_ACCESS_READ ? ", READ ONLY" : "")
      || (rows = mr_mariadb_fetch (self, error,
                                   "SELECT DATABASE(), @@max_allowed_packet, @@local_infile"))
             == NULL)
    return FALSE;
  row = rows->pdata[0];
  self->database = g_strdup (row[0]);
  self->max_packet = g_ascii_strtoull (row[1], NULL, 10);
  self->no_infile = row[2][0] == '0';
  return TRUE;
}

/* Locks are the server's, so their names take in the database. They may be only 64 letters long. */
static char *
name_lock (const MrMariadb *self, const char *name)
{
  g_autofree char *full = g_strconcat (self->database, "/", name, NULL);
  g_autofree char *hash = g_compute_checksum_for_string (G_CHECKSUM_SHA256, full, -1);

  return g_strdup_printf ("'millrace.%.40s'", hash);
}

static gboolean
mariadb_lock (MrSession *session, const char *name, GError **error)
{
  MrMariadb *self = (MrMariadb *) session;
  g_autofree char *lock = name_lock (self, name);
  g_autoptr (GPtrArray) rows =
      mr_mariadb_fetch (self, error, "SELECT GET_LOCK(%s, %" G_GINT64_FORMAT "e-6)", lock,
                        session->patience > 0 ? session->patience : self->lock_wait);

  if (rows == NULL || ((GStrv) rows->pdata[0])[0][0] == '1')
    return rows != NULL;
  return mr_fail (
      error, MR_ERROR_BUSY,
      _ ("Another runner is loading it in “%s”. Stop that one, or leave the work to it."),
      session->location->connection);
}

static gboolean
mariadb_is_locked (MrSession *session, const char *name, gboolean *out_locked, GError **error)
{
  MrMariadb *self = (MrMariadb *) session;
  g_autofree char *lock = name_lock (self, name);
  g_autoptr (GPtrArray) rows = mr_mariadb_fetch (self, error, "SELECT IS_USED_LOCK(%s)", lock);

  *out_locked = rows != NULL && *((GStrv) rows->pdata[0])[0] != '\0';
  return rows != NULL;
}

/* No lock can be shared, so a session's tag is a lock whose name ends in its id. */
static char *
name_tag (const MrMariadb *self, const char *id)
{
  g_autofree char *hash =
      g_compute_checksum_for_string (G_CHECKSUM_SHA256, self->session.location->tag, -1);

  return g_strdup_printf ("CONCAT('millrace.%.32s.', %s)", hash, id);
}

static gboolean
take_tag (MrMariadb *self, GError **error)
{
  g_autofree char *lock =
      self->session.location->tag != NULL ? name_tag (self, "CONNECTION_ID()") : NULL;

  return lock == NULL || mr_mariadb_run (self, error, "DO GET_LOCK(%s, 0)", lock);
}

static gboolean
mariadb_evict (MrSession *session, GError **error)
{
  MrMariadb *self = (MrMariadb *) session;
  g_autofree char *lock = name_tag (self, "id");
  g_autoptr (GPtrArray) rows =
      mr_mariadb_fetch (self, error,
                        "SELECT id FROM information_schema.processlist"
                        " WHERE id <> CONNECTION_ID() AND IS_USED_LOCK(%s) = id",
                        lock);

  /* A user sees only sessions that it may end, and one may have ended by itself. */
  for (guint i = 0; rows != NULL && i < rows->len; i++)
    mr_mariadb_run (self, NULL, "KILL CONNECTION %s", ((GStrv) rows->pdata[i])[0]);
  return rows != NULL;
}

/* Nothing here is cancelled: a commit that is under way has to be seen through. */
static gboolean
end_transaction (MrMariadb *self, gboolean commits, GError **error)
{
  g_autoptr (GCancellable) cancellable = g_steal_pointer (&self->session.cancellable);
  gboolean committed, done = FALSE;

  if (commits)
    mr_mariadb_note_loaded (self);
  commits = commits && mr_mariadb_lift_shadows (self, TRUE, error)
            && mr_mariadb_note_stages (self, error);
  self->writing = self->loaded = self->in_snapshot = FALSE;
  committed = commits && mr_mariadb_run (self, error, "COMMIT");
  g_clear_error (&self->broken);
  if (self->marked)
    mr_mariadb_run (self, NULL, "SET server_id = @@global.server_id, foreign_key_checks = 1");
  self->marked = FALSE;
  if (committed)
    {
      done = mr_mariadb_unveil (self, error);
      done &= mr_mariadb_finish_definitions (self, done ? error : NULL);
    }
  else
    {
      mr_mariadb_run (self, NULL, "ROLLBACK");
      mr_mariadb_lift_shadows (self, FALSE, NULL);
      mr_mariadb_undo_definitions (self);
      g_hash_table_remove_all (self->stages);
    }
  self->session.cancellable = g_steal_pointer (&cancellable);
  self->recovered &= done == committed;
  return done;
}

/* Under REPEATABLE READ, statements that write lock more, so it is kept for reading sources. */
static gboolean
set_isolation (MrMariadb *self, gboolean repeatable, GError **error)
{
  if (repeatable != self->repeatable
      && !mr_mariadb_run (self, error, "SET SESSION TRANSACTION ISOLATION LEVEL %s",
                          repeatable ? "REPEATABLE READ" : "READ COMMITTED"))
    return FALSE;
  self->repeatable = repeatable;
  return TRUE;
}

static gboolean
mariadb_begin (MrSession *session, GError **error)
{
  MrMariadb *self = (MrMariadb *) session;

  g_return_val_if_fail (!self->writing, FALSE);
  if (self->in_snapshot)
    end_transaction (self, FALSE, NULL);
  if (!self->recovered && !session->rehearses && self->access != MR_ACCESS_READ)
    {
      mr_mariadb_unveil_due (self);
      self->recovered = TRUE;
    }
  if (!set_isolation (self, session->reads_sources && !session->sees_latest, error))
    return FALSE;
  self->writing = TRUE;
  return mr_mariadb_run (self, error, "START TRANSACTION") || end_transaction (self, FALSE, NULL);
}

static gboolean
mariadb_commit (MrSession *session, GError **error)
{
  return end_transaction ((MrMariadb *) session, TRUE, error);
}

static void
mariadb_rollback (MrSession *session)
{
  end_transaction ((MrMariadb *) session, FALSE, NULL);
}

static gboolean
mariadb_snapshot (MrSession *session, const GPtrArray *tables, GError **error)
{
  MrMariadb *self = (MrMariadb *) session;

  self->in_snapshot = !self->writing;
  return self->writing
         || (set_isolation (self, TRUE, error)
             && mr_mariadb_run (self, error, "START TRANSACTION WITH CONSISTENT SNAPSHOT"));
}

static void
mariadb_close (MrSession *session)
{
  MrMariadb *self = (MrMariadb *) session;

  if (self->writing)
    mariadb_rollback (session);
  if (self->handle != NULL)
    {
      mysql_close (self->handle);
      close (self->socket);
    }
  g_clear_object (&session->cancellable);
  g_ptr_array_unref (self->targets);
  g_ptr_array_unref (self->created);
  g_ptr_array_unref (self->deferred);
  g_ptr_array_unref (self->unkeyed);
  g_hash_table_unref (self->stages);
  g_hash_table_unref (self->watches);
  g_free (self->database);
  mr_location_free (session->location);
  g_free (self);
}

static MrSession *
mariadb_open (const MrLocation *location, MrAccess access, GCancellable *cancellable,
              GError **error)
{
  MrMariadb *self = g_new0 (MrMariadb, 1);
  g_autoptr (MrSession) session = &self->session;

  session->driver = &mr_mariadb_driver;
  session->location = mr_location_copy (location);
  g_set_object (&session->cancellable, cancellable);
  self->access = access;
  self->server_wait = -1;
  self->max_packet = G_MAXSIZE;
  self->targets = g_ptr_array_new_with_free_func (g_free);
  self->created = g_ptr_array_new_with_free_func (g_free);
  self->deferred = g_ptr_array_new_with_free_func (g_free);
  self->watches = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  self->stages = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  self->unkeyed = g_ptr_array_new_with_free_func (mr_object_unref);
  if (!mr_location_read_lock_wait (&self->lock_wait, error)
      || (self->handle = mr_mariadb_connect (location, cancellable, error)) == NULL)
    return NULL;
  self->socket = fcntl (mysql_get_socket (self->handle), F_DUPFD_CLOEXEC, 0);
  mr_mariadb_serve_infile (self);
  return set_up (self, error) && take_tag (self, error) ? g_steal_pointer (&session) : NULL;
}

const MrDriver mr_mariadb_driver = {
  .technology = "mariadb",
  .alias = "mysql",
  .title = "MariaDB",
  .address = &mr_mariadb_form,
  .syntax = &mr_mariadb_syntax,
  .log = &mr_binlog_driver,
  .open = mariadb_open,
  .identify = mr_mariadb_identify,
  .close = mariadb_close,
  .list = mr_mariadb_list,
  .get_versions = mr_mariadb_get_versions,
  .describe = mr_mariadb_describe,
  .measure = mr_mariadb_measure,
  .read = mr_mariadb_read,
  .write = mr_mariadb_write,
  .begin = mariadb_begin,
  .commit = mariadb_commit,
  .rollback = mariadb_rollback,
  .snapshot = mariadb_snapshot,
  .execute = mr_mariadb_execute,
  .query = mr_mariadb_query,
  .alter = mr_mariadb_alter,
  .list_unique_columns = mr_mariadb_list_unique_columns,
  .fingerprint = mr_mariadb_fingerprint,
  .describe_source = mr_mariadb_describe_source,
  .recognize = mr_mariadb_recognize,
  .lock = mariadb_lock,
  .is_locked = mariadb_is_locked,
  .evict = mariadb_evict,
};
