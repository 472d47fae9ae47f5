/* Connections, and running statements on them. */
#include "drivers/mr-parameters.h"
#include "drivers/sqlite/functions/mr-sqlite-functions.h"
#include "drivers/sqlite/mr-sqlite-column.h"
#include "drivers/sqlite/mr-sqlite-schema-rows.h"
#include "drivers/sqlite/mr-sqlite-session.h"

#define MAX_IDLE_STATEMENTS 256
#define MAX_SEEN_STATEMENTS 4096
#define MAX_KEPT_SQL ((gsize) 64 * 1024)
#define STEPS_BETWEEN_CHECKS 20000
#define LONGEST_NAP_MS 20
#define FLUSH_AFTER_ROWS 20000
/* When it grows past this it goes to disk in one write, and SQLite takes one of 128 kB or more for
 * a full disk. */
#define STATEMENT_JOURNAL_IN_MEMORY (120 * 1024)

/* Work tables keep their journal, without which a failed statement would damage them. It holds only
 * pages that were in use before, and is never synced. Each sorter thread takes a cache's worth.
 * Without a limit, the log would keep the size of the largest load while a runner stays. */
static const char settings[] = "PRAGMA temp_store = FILE;"
                               "PRAGMA page_size = 8192;"
                               "PRAGMA cache_size = -4096;"
                               "PRAGMA temp.page_size = 16384;"
                               "PRAGMA temp.cache_size = -4096;"
                               "PRAGMA temp.secure_delete = OFF;"
                               "PRAGMA main.journal_size_limit = 16777216;"
                               "PRAGMA threads = 2;";

/* SQLite takes these only before its first use by any part of the program. */
__attribute__ ((constructor)) static void
configure_library (void)
{
  /* The statistics put a lock around every allocation. */
  sqlite3_config (SQLITE_CONFIG_MEMSTATUS, 0);
  /* The sorter would map its files whole, and memory would grow with the data. */
  sqlite3_config (SQLITE_CONFIG_MMAP_SIZE, (sqlite3_int64) 0, (sqlite3_int64) 0);
  /* Each database of each connection would set aside pages that it could never give back. */
  sqlite3_config (SQLITE_CONFIG_PAGECACHE, NULL, 0, 0);
  sqlite3_config (SQLITE_CONFIG_STMTJRNL_SPILL, STATEMENT_JOURNAL_IN_MEMORY);
  mr_sqlite_write_back_early ();
}

static int
is_cancelled (void *data)
{
  return g_cancellable_is_cancelled (((MrSession *) data)->cancellable);
}

static int
wait_for_lock (void *data, int attempts)
{
  MrSqlite *self = data;
  gint64 now = g_get_monotonic_time ();

  if (attempts == 0)
    self->waiting_since = now;
  if (is_cancelled (self) || now - self->waiting_since >= self->lock_wait
      || (self->session.patience > 0 && now - self->waiting_since >= self->session.patience))
    return FALSE;
  g_usleep ((gulong) MIN (attempts + 1, LONGEST_NAP_MS) * 1000);
  return TRUE;
}

static void
statement_free (gpointer data)
{
  MrSqliteStatement *statement = data;

  sqlite3_finalize (statement->handle);
  g_free (statement->key);
  g_free (statement);
}

static void
link_clear (gpointer data)
{
  MrSqliteLink *link = data;

  g_hash_table_unref (link->idle);
  g_hash_table_unref (link->seen);
  sqlite3_close_v2 (link->db);
}

void
mr_sqlite_link_unref (MrSqliteLink *link)
{
  g_rc_box_release_full (link, link_clear);
}

MrSqliteLink *
mr_sqlite_link_open (MrSqlite *self, const char *path, int flags, GError **error)
{
  g_autoptr (MrSqliteLink) link = g_rc_box_new0 (MrSqliteLink);

  link->idle = g_hash_table_new_full (g_str_hash, g_str_equal, NULL, statement_free);
  link->seen = g_hash_table_new (NULL, NULL);
  if (sqlite3_open_v2 (path, &link->db, flags | SQLITE_OPEN_NOMUTEX | SQLITE_OPEN_EXRESCODE, NULL)
      == SQLITE_OK)
    {
      sqlite3_busy_handler (link->db, wait_for_lock, self);
      sqlite3_progress_handler (link->db, STEPS_BETWEEN_CHECKS, is_cancelled, self);
      /* Otherwise the quoted name of a dropped column would be read as text. */
      sqlite3_db_config (link->db, SQLITE_DBCONFIG_DQS_DML, 0, NULL);
      sqlite3_db_config (link->db, SQLITE_DBCONFIG_DQS_DDL, 0, NULL);
      sqlite3_db_config (link->db, SQLITE_DBCONFIG_ENABLE_FKEY, self->access == MR_ACCESS_WRITE,
                         NULL);
      mr_sqlite_register_functions (link->db, self->session.location->zone);
      mr_sqlite_register_guards (link->db, self->session.location->zone);
      mr_sqlite_register_schema_rows (link->db);
      /* That parses the schema, whose pages are then of no more use. */
      if (sqlite3_exec (link->db, settings, NULL, NULL, NULL) == SQLITE_OK
          && sqlite3_db_release_memory (link->db) == SQLITE_OK)
        return g_steal_pointer (&link);
    }
  mr_sqlite_explain (self, link->db, error);
  return NULL;
}

gboolean
mr_sqlite_has_open_readers (MrSqlite *self)
{
  sqlite3 *db = self->link->db;

  for (sqlite3_stmt *each = sqlite3_next_stmt (db, NULL); each != NULL;
       each = sqlite3_next_stmt (db, each))
    if (sqlite3_stmt_busy (each))
      return TRUE;
  return FALSE;
}

gboolean
mr_sqlite_check_parameters (const MrSqliteStatement *statement, GError **error)
{
  for (int i = sqlite3_bind_parameter_count (statement->handle); i > 0; i--)
    {
      const char *name = sqlite3_bind_parameter_name (statement->handle, i);

      if (name == NULL || name[0] != ':')
        return mr_fail (error, MR_ERROR_INVALID,
                        _ ("The parameter “%s” has no value. Write a variable as :name."),
                        name != NULL ? name : "?");
    }
  return TRUE;
}

static gboolean
bind_parameters (MrSqlite *self, sqlite3_stmt *handle, GError **error)
{
  GHashTable *parameters = self->session.parameters;

  for (int i = sqlite3_bind_parameter_count (handle); i > 0; i--)
    {
      const char *name = sqlite3_bind_parameter_name (handle, i);
      const MrValue *value;
      MrScratch scratch;
      MrValue raw;

      if (name == NULL || name[0] != ':')
        continue;
      value = mr_parameters_get (parameters, name + 1, error);
      if (value == NULL)
        return FALSE;
      if (!mr_sqlite_to_working (value, &scratch, &raw, error))
        return FALSE;
      if (mr_sqlite_bind_raw (handle, i, &raw, SQLITE_TRANSIENT) != SQLITE_OK)
        return mr_sqlite_explain (self, self->link->db, error);
    }
  return TRUE;
}

/* A load of many tables has thousands of statements that run once, and are not worth keeping. */
static gboolean
is_repeated (MrSqliteLink *link, const char *sql)
{
  if (g_hash_table_size (link->seen) == MAX_SEEN_STATEMENTS)
    g_hash_table_remove_all (link->seen);
  return !g_hash_table_add (link->seen, GUINT_TO_POINTER (g_str_hash (sql)));
}

static MrSqliteStatement *
compile (MrSqlite *self, const char *sql, gboolean keep, GError **error)
{
  MrSqliteStatement *statement;
  sqlite3_stmt *handle;
  const char *tail;

  if (sqlite3_prepare_v2 (self->link->db, sql, -1, &handle, &tail) != SQLITE_OK)
    {
      mr_sqlite_explain (self, self->link->db, error);
      return NULL;
    }
  statement = g_new0 (MrSqliteStatement, 1);
  statement->handle = handle;
  statement->key = keep ? g_strdup (sql) : NULL;
  statement->length = (gsize) (tail - sql);
  return statement;
}

MrSqliteStatement *
mr_sqlite_prepare (MrSqlite *self, const char *sql, GError **error)
{
  gboolean keep = strnlen (sql, MAX_KEPT_SQL) < MAX_KEPT_SQL;
  g_autoptr (MrSqliteStatement) statement = NULL;

  if (!mr_check_cancelled (self->session.cancellable, error))
    return NULL;
  /* A statement leaves the cache while it is in use, so the same SQL can be open twice. */
  if (!keep || !g_hash_table_steal_extended (self->link->idle, sql, NULL, (gpointer *) &statement))
    statement = compile (self, sql, keep && is_repeated (self->link, sql), error);
  if (statement == NULL)
    return NULL;
  statement->link = g_rc_box_acquire (self->link);
  return bind_parameters (self, statement->handle, error) ? g_steal_pointer (&statement) : NULL;
}

void
mr_sqlite_statement_release (MrSqliteStatement *statement)
{
  g_autoptr (MrSqliteLink) link = g_steal_pointer (&statement->link);

  if (statement->key == NULL || statement->handle == NULL)
    {
      statement_free (statement);
      return;
    }
  sqlite3_reset (statement->handle);
  sqlite3_clear_bindings (statement->handle);
  if (g_hash_table_size (link->idle) >= MAX_IDLE_STATEMENTS)
    g_hash_table_remove_all (link->idle);
  g_hash_table_replace (link->idle, statement->key, statement);
}

static GStrv
dup_row (sqlite3_stmt *handle)
{
  int count = sqlite3_column_count (handle);
  GStrv row = g_new0 (char *, count + 1);

  for (int i = 0; i < count; i++)
    {
      const char *text = (const char *) sqlite3_column_text (handle, i);

      row[i] = g_strdup (text != NULL ? text : "");
    }
  return row;
}

/* @rows and @out_changed may be NULL. */
static gboolean
run_script (MrSqlite *self, const char *sql, GPtrArray *rows, gint64 *out_changed, GError **error)
{
  sqlite3 *db = self->link->db;

  /* After a full disk SQLite has rolled back, and would commit each further statement by itself. */
  if (self->writing && sqlite3_get_autocommit (db))
    return mr_fail (
        error, MR_ERROR_FAILED,
        _ ("The transaction in database “%s” was undone by an earlier error. Run the load again."),
        mr_sqlite_get_place (self));

  while (*sql != '\0')
    {
      g_autoptr (MrSqliteStatement) statement = mr_sqlite_prepare (self, sql, error);
      gint64 before = sqlite3_total_changes64 (db);
      int code;

      if (statement == NULL || !mr_sqlite_check_parameters (statement, error))
        return FALSE;
      if (statement->handle == NULL)
        break;
      while ((code = sqlite3_step (statement->handle)) == SQLITE_ROW)
        if (rows != NULL)
          g_ptr_array_add (rows, dup_row (statement->handle));
      if (code != SQLITE_DONE)
        return mr_sqlite_explain (self, db, error);
      /* A statement that cannot change rows leaves the count of an earlier one. */
      if (out_changed != NULL)
        *out_changed = sqlite3_total_changes64 (db) != before ? sqlite3_changes64 (db) : 0;
      /* Dirty pages stay until they fill the cache, and leave the next statement none to read with.
       */
      if (sqlite3_total_changes64 (db) - before > FLUSH_AFTER_ROWS)
        sqlite3_db_cacheflush (db);
      sql += statement->length;
    }
  return TRUE;
}

gboolean
mr_sqlite_execute (MrSession *session, const char *sql, gint64 *out_rows, GError **error)
{
  if (out_rows != NULL)
    *out_rows = 0;
  return run_script ((MrSqlite *) session, sql, NULL, out_rows, error);
}

static char *
format_list (const char *format, va_list arguments)
{
  char *text = sqlite3_vmprintf (format, arguments);
  char *copy = g_strdup (text != NULL ? text : "");

  sqlite3_free (text);
  return copy;
}

char *
mr_sqlite_format (const char *format, ...)
{
  va_list arguments;
  char *sql;

  va_start (arguments, format);
  sql = format_list (format, arguments);
  va_end (arguments);
  return sql;
}

static GPtrArray *
fetch_list (MrSqlite *self, GError **error, const char *format, va_list arguments)
{
  g_autoptr (GPtrArray) rows = g_ptr_array_new_with_free_func ((GDestroyNotify) g_strfreev);
  g_autofree char *sql = format_list (format, arguments);

  return run_script (self, sql, rows, NULL, error) ? g_steal_pointer (&rows) : NULL;
}

GPtrArray *
mr_sqlite_fetch (MrSqlite *self, GError **error, const char *format, ...)
{
  va_list arguments;
  GPtrArray *rows;

  va_start (arguments, format);
  rows = fetch_list (self, error, format, arguments);
  va_end (arguments);
  return rows;
}

gboolean
mr_sqlite_run (MrSqlite *self, GError **error, const char *format, ...)
{
  g_autoptr (GPtrArray) rows = NULL;
  va_list arguments;

  va_start (arguments, format);
  rows = fetch_list (self, error, format, arguments);
  va_end (arguments);
  return rows != NULL;
}

gboolean
mr_sqlite_fetch_number (MrSqlite *self, gint64 *out, GError **error, const char *format, ...)
{
  g_autoptr (GPtrArray) rows = NULL;
  va_list arguments;

  va_start (arguments, format);
  rows = fetch_list (self, error, format, arguments);
  va_end (arguments);
  *out =
      rows != NULL && rows->len > 0 ? g_ascii_strtoll (((GStrv) rows->pdata[0])[0], NULL, 10) : 0;
  return rows != NULL;
}

void
mr_sqlite_tidy (MrSqlite *self, const char *sql)
{
  GCancellable *cancellable = g_steal_pointer (&self->session.cancellable);

  sqlite3_exec (self->link->db, sql, NULL, NULL, NULL);
  self->session.cancellable = cancellable;
}
