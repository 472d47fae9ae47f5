/* Sessions and transactions. */
#include "drivers/mr-location.h"
#include "drivers/sqlite/mr-sqlite-measure.h"
#include "drivers/sqlite/mr-sqlite-session.h"

#include <errno.h>
#include <glib/gstdio.h>

static gboolean
check_file (MrSqlite *self, const char *path, GError **error)
{
  const char *connection = self->session.location->connection;
  GStatBuf status;
  int cause = g_stat (path, &status) == 0 ? 0 : errno;

  if (cause == 0 && !S_ISREG (status.st_mode))
    return mr_fail (error, MR_ERROR_IO,
                    _ ("“%s” is not a file. Give connection “%s” the path of a SQLite database."),
                    path, connection);
  if (self->access == MR_ACCESS_WRITE)
    return TRUE;
  if (cause == ENOENT)
    return mr_fail (
        error, MR_ERROR_NOT_FOUND,
        _ ("Database “%s” does not exist. Restore it, or correct the URL of connection “%s”."),
        path, connection);
  if (cause == 0 && status.st_size == 0)
    return mr_fail (
        error, MR_ERROR_NOT_FOUND,
        _ ("Database “%s” is an empty file. Restore it, or correct the URL of connection “%s”."),
        path, connection);
  return TRUE;
}

/* SQLite orders texts, and hands functions their bytes, in the encoding of the file. */
static gboolean
check_encoding (MrSqlite *self, const char *path, GError **error)
{
  g_autoptr (GPtrArray) rows = mr_sqlite_fetch (self, error, "PRAGMA encoding");
  const char *encoding = rows != NULL ? ((GStrv) rows->pdata[0])[0] : NULL;

  return encoding != NULL
         && (g_str_equal (encoding, "UTF-8")
             || mr_fail (error, MR_ERROR_REFUSED,
                         _ ("Database “%s” is in %s, where texts compare differently. Reach it "
                            "through ODBC, or convert it: sqlite3 OLD .dump | sqlite3 NEW"),
                         path, encoding));
}

static gboolean
connect_file (MrSqlite *self, const char *path, GError **error)
{
  gboolean writes = self->access == MR_ACCESS_WRITE;
  gint64 pages;

  if (!check_file (self, path, error))
    return FALSE;
  if (writes)
    {
      self->claim = mr_sqlite_claim_new (path, error);
      if (self->claim == NULL)
        return FALSE;
    }
  self->link = mr_sqlite_link_open (
      self, path, writes ? SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE : SQLITE_OPEN_READONLY,
      error);
  if (self->link == NULL || !mr_sqlite_fetch_number (self, &pages, error, "PRAGMA main.page_count"))
    return FALSE;
  self->is_new = writes && pages == 0;
  return pages == 0 || check_encoding (self, path, error);
}

/* WAL needs shared memory, so a program on another computer would damage the file. */
static gboolean
is_remote (const char *path)
{
  g_autoptr (GFile) file = g_vfs_get_file_for_path (g_vfs_get_local (), path);
  g_autoptr (GFileInfo) info =
      g_file_query_filesystem_info (file, G_FILE_ATTRIBUTE_FILESYSTEM_REMOTE, NULL, NULL);

  return info != NULL
         && g_file_info_get_attribute_boolean (info, G_FILE_ATTRIBUTE_FILESYSTEM_REMOTE);
}

/* The first load is quickest with a rollback journal, which has no old pages to keep. From then on
 * WAL lets others read during a load. An open reader prevents the switch, so it is tried again. */
static void
switch_to_wal (MrSqlite *self)
{
  gint64 pages = 0;

  if (self->is_new && mr_sqlite_fetch_number (self, &pages, NULL, "PRAGMA main.page_count")
      && pages > 0)
    self->is_new = !is_remote (self->session.location->address)
                   && !mr_sqlite_run (self, NULL, "PRAGMA main.journal_mode = WAL");
}

static void
sqlite_rollback (MrSession *session)
{
  MrSqlite *self = (MrSqlite *) session;

  self->writing = FALSE;
  if (!sqlite3_get_autocommit (self->link->db))
    mr_sqlite_tidy (self, "ROLLBACK");
  mr_sqlite_drop_copy (self);
}

static void
sqlite_close (MrSession *session)
{
  MrSqlite *self = (MrSqlite *) session;

  g_clear_object (&session->cancellable);
  self->lock_wait = 0;
  if (self->link != NULL)
    {
      sqlite_rollback (session);
      switch_to_wal (self);
    }
  mr_sqlite_unlock (self);
  if (self->claim != NULL)
    mr_sqlite_claim_release (self->claim, self->link != NULL ? self->link->db : NULL);
  g_clear_pointer (&self->link, mr_sqlite_link_unref);
  mr_location_free (session->location);
  g_free (self);
}

static MrSession *
sqlite_open (const MrLocation *location, MrAccess access, GCancellable *cancellable, GError **error)
{
  MrSqlite *self = g_new0 (MrSqlite, 1);
  g_autoptr (MrSession) session = &self->session;

  session->driver = &mr_sqlite_driver;
  session->location = mr_location_copy (location);
  g_set_object (&session->cancellable, cancellable);
  self->access = access;
  self->searched_at = -1;
  if (!mr_location_read_lock_wait (&self->lock_wait, error))
    return NULL;
  if (location->address != NULL)
    return connect_file (self, location->address, error) ? g_steal_pointer (&session) : NULL;
  self->link = mr_sqlite_link_open (self, "", SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, error);
  return self->link != NULL ? g_steal_pointer (&session) : NULL;
}

/* Deferring makes SQLite compile every statement anew, so it is done only where it can matter. */
static gboolean
defer_foreign_keys (MrSqlite *self, GError **error)
{
  gint64 version;

  if (!mr_sqlite_fetch_number (self, &version, error, "PRAGMA main.schema_version")
      || (version != self->searched_at
          && !mr_sqlite_fetch_number (
              self, &self->has_references, error,
              "SELECT 1 FROM main.sqlite_schema WHERE instr(upper(sql), 'REFERENCES') LIMIT 1")))
    return FALSE;
  self->searched_at = version;
  return self->has_references == 0 || mr_sqlite_run (self, error, "PRAGMA defer_foreign_keys = ON");
}

static gboolean
sqlite_begin (MrSession *session, GError **error)
{
  MrSqlite *self = (MrSqlite *) session;

  /* A snapshot cannot wait for the right to write, so it ends here. */
  if (!self->writing && !sqlite3_get_autocommit (self->link->db)
      && !mr_sqlite_run (self, error, "COMMIT"))
    return FALSE;
  if (!mr_sqlite_run (self, error, self->access == MR_ACCESS_WRITE ? "BEGIN IMMEDIATE" : "BEGIN"))
    return FALSE;
  self->writing = TRUE;
  if (defer_foreign_keys (self, error))
    return TRUE;
  sqlite_rollback (session);
  return FALSE;
}

static void
name_broken_reference (MrSqlite *self, GError **error)
{
  g_autoptr (GPtrArray) rows = mr_sqlite_fetch (
      self, NULL,
      "SELECT \"table\", parent, coalesce(\"rowid\", '?') FROM pragma_foreign_key_check LIMIT 1");
  GStrv row;

  if (rows == NULL || rows->len == 0)
    return;
  row = rows->pdata[0];
  g_clear_error (error);
  mr_fail (error, MR_ERROR_CONSTRAINT,
           _ ("The load would break a foreign key in database “%s”: table “%s” refers, at rowid "
              "%s, to a row that “%s” lacks. Load that row too, or remove what refers to it."),
           mr_sqlite_get_place (self), row[0], row[2], row[1]);
}

static gboolean
sqlite_commit (MrSession *session, GError **error)
{
  MrSqlite *self = (MrSqlite *) session;
  g_autoptr (GError) failure = NULL;

  if ((self->writing || !sqlite3_get_autocommit (self->link->db))
      && !mr_sqlite_run (self, &failure, "COMMIT"))
    {
      if (failure->code == MR_ERROR_CONSTRAINT)
        name_broken_reference (self, &failure);
      sqlite_rollback (session);
      g_propagate_error (error, g_steal_pointer (&failure));
      return FALSE;
    }
  self->writing = FALSE;
  mr_sqlite_drop_copy (self);
  switch_to_wal (self);
  return TRUE;
}

/* Each changed row dirties a page of each index. Small pages, which only a new file can take, halve
 * what that writes, and a larger cache holds them until the commit. Each sorter thread would take
 * as much again. */
static gboolean
sqlite_expect_changes (MrSession *session, gboolean now, GError **error)
{
  return mr_sqlite_run ((MrSqlite *) session, error,
                        now ? "PRAGMA main.cache_size = -9216; PRAGMA threads = 1"
                            : "PRAGMA main.page_size = 4096");
}

/* Each connection has its own copy of the whole schema, which polling the versions does not need.
 */
static void
sqlite_rest (MrSession *session)
{
  MrSqlite *self = (MrSqlite *) session;

  if (!sqlite3_get_autocommit (self->link->db))
    return;
  g_hash_table_remove_all (self->link->idle);
  mr_sqlite_tidy (self, "PRAGMA writable_schema = RESET");
  sqlite3_db_release_memory (self->link->db);
}

static gboolean
sqlite_blocks_writers (MrSession *session)
{
  g_autoptr (GPtrArray) rows =
      mr_sqlite_fetch ((MrSqlite *) session, NULL, "PRAGMA main.journal_mode");

  return rows == NULL || rows->len == 0 || !g_str_equal (((GStrv) rows->pdata[0])[0], "wal");
}

const MrDriver mr_sqlite_driver = {
  .technology = "sqlite",
  .title = "SQLite",
  .is_path = TRUE,
  .infers_types = TRUE,
  .syntax = &mr_sqlite_syntax,
  .open = sqlite_open,
  .close = sqlite_close,
  .list = mr_sqlite_list,
  .describe = mr_sqlite_describe,
  .has_columns = mr_sqlite_has_columns,
  .measure = mr_sqlite_measure,
  .read = mr_sqlite_read,
  .write = mr_sqlite_write,
  .begin = sqlite_begin,
  .commit = sqlite_commit,
  .rollback = sqlite_rollback,
  .snapshot = mr_sqlite_snapshot,
  .blocks_writers = sqlite_blocks_writers,
  .execute = mr_sqlite_execute,
  .query = mr_sqlite_query,
  .annotate = mr_sqlite_annotate,
  .alter = mr_sqlite_alter,
  .describe_source = mr_sqlite_describe_source,
  .get_versions = mr_sqlite_get_versions,
  .recognize = mr_sqlite_recognize,
  .expect_changes = sqlite_expect_changes,
  .dup_mark = mr_sqlite_dup_mark,
  .lock = mr_sqlite_lock,
  .rest = sqlite_rest,
  .list_unique_columns = mr_sqlite_list_unique_columns,
};
