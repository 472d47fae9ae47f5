/* One consistent state of a source. Outside WAL mode a reader locks writers out, so the data is
 * first copied to a private database, which then stands in as "main". */
#include "drivers/sqlite/mr-sqlite-session.h"

#define SMALL_BYTES (G_GINT64_CONSTANT (4) * 1024 * 1024)
/* Rows are copied this many times more slowly than pages. */
#define ROW_COPY_COST 16
/* Finding and making one table takes as long as copying this many pages of rows. */
#define TABLE_COST 16
#define PAGES_BETWEEN_CHECKS 2048

typedef enum
{
  COPY_NOTHING,
  COPY_TABLES,
  COPY_FILE,
} Copy;

/* Returns: what @tables cost in pages, or at least @most if they cannot be counted. */
static gint64
count_pages (MrSqlite *self, const GPtrArray *tables, gint64 most)
{
  gint64 total = (gint64) tables->len * TABLE_COST;

  for (guint i = 0; i < tables->len && total < most; i++)
    {
      gint64 pages;

      /* Views and virtual tables have no pages, and may read any table. */
      if (!mr_sqlite_fetch_number (
              self, &pages, NULL,
              "SELECT count(*) FROM (SELECT 1 FROM dbstat WHERE name = %Q LIMIT %lld)",
              mr_datastore_get_resource (tables->pdata[i]), (long long) (most - total))
          || pages == 0)
        return most;
      total += pages;
    }
  return total;
}

static gboolean
choose_copy (MrSqlite *self, const GPtrArray *tables, Copy *out, GError **error)
{
  gint64 pages, page_size, stay, small, most, used;

  *out = COPY_NOTHING;
  /* The first read takes the lock. Work tables that exist already tie the session to this link. */
  if (!mr_sqlite_fetch_number (self, &pages, error, "PRAGMA main.page_count")
      || !mr_sqlite_fetch_number (self, &page_size, error, "PRAGMA main.page_size"))
    return FALSE;
  small = SMALL_BYTES / MAX (page_size, 1);
  if (self->access == MR_ACCESS_WRITE || self->session.location->address == NULL
      || (tables != NULL && tables->len == 0))
    return TRUE;
  if (!mr_sqlite_fetch_number (self, &stay, error,
                               "SELECT journal_mode = 'wal' OR EXISTS (SELECT 1 FROM "
                               "temp.sqlite_schema) FROM pragma_journal_mode"))
    return FALSE;
  if (stay != 0)
    return TRUE;

  /* Even a little data is copied, as the query over it or the rest of the load may be slow. */
  most = MAX (small, pages / ROW_COPY_COST);
  used = tables != NULL && pages >= small ? count_pages (self, tables, most) : most;
  *out = used < most ? COPY_TABLES : COPY_FILE;
  return TRUE;
}

/* SELECT * is the quickest way, but numbers hidden rowids anew, and capture knows rows by those. */
static gboolean
copy_rows (MrSqlite *self, const char *name)
{
  g_autoptr (GPtrArray) rows = mr_sqlite_fetch (
      self, NULL,
      "SELECT group_concat(format('\"%%w\"', name)) FROM pragma_table_info(%Q, 'main')"
      " HAVING NOT max(name = '_rowid_' COLLATE NOCASE)"
      "   AND NOT (SELECT wr FROM pragma_table_list(%Q) WHERE schema = 'main')"
      "   AND (max(pk) = 0 OR 'pk' IN (SELECT origin FROM pragma_index_list(%Q, 'main')))",
      name, name, name);
  const char *columns = rows != NULL && rows->len > 0 ? ((GStrv) rows->pdata[0])[0] : NULL;

  if (columns != NULL)
    return mr_sqlite_run (
        self, NULL, "INSERT INTO main.\"%w\" (_rowid_, %s) SELECT _rowid_, %s FROM origin.\"%w\"",
        name, columns, columns, name);
  return rows != NULL
         && mr_sqlite_run (self, NULL, "INSERT INTO main.\"%w\" SELECT * FROM origin.\"%w\"", name,
                           name);
}

static gboolean
copy_table (MrSqlite *self, const char *name)
{
  g_autoptr (GPtrArray) rows = mr_sqlite_fetch (
      self, NULL,
      "SELECT sql FROM origin.sqlite_schema WHERE tbl_name = %Q AND type IN ('table', 'index') AND "
      "sql NOT NULL"
      " AND tbl_name NOT IN (SELECT name FROM main.sqlite_schema) ORDER BY type DESC",
      name);

  for (guint i = 0; rows != NULL && i < rows->len; i++)
    if (!mr_sqlite_run (self, NULL, "%s", ((GStrv) rows->pdata[i])[0]))
      return FALSE;
  return rows != NULL && (rows->len == 0 || copy_rows (self, name));
}

static gboolean
copy_tables (MrSqlite *self, const GPtrArray *tables)
{
  g_autofree char *uri = g_filename_to_uri (self->session.location->address, NULL, NULL);
  gboolean copied =
      uri != NULL && mr_sqlite_run (self, NULL, "ATTACH '%q?mode=ro' AS origin; BEGIN", uri);

  for (guint i = 0; copied && i < tables->len; i++)
    copied = copy_table (self, mr_datastore_get_resource (tables->pdata[i]));
  return copied && mr_sqlite_run (self, NULL, "COMMIT; DETACH origin");
}

static gboolean
copy_file (MrSqlite *self, GError **error)
{
  sqlite3_backup *backup = sqlite3_backup_init (self->link->db, "main", self->origin->db, "main");
  int code = SQLITE_OK;

  if (backup == NULL)
    return mr_sqlite_explain (self, self->link->db, error);
  while (code == SQLITE_OK && !g_cancellable_is_cancelled (self->session.cancellable))
    code = sqlite3_backup_step (backup, PAGES_BETWEEN_CHECKS);
  sqlite3_backup_finish (backup);
  return code == SQLITE_DONE || mr_sqlite_explain (self, self->link->db, error);
}

static gboolean
start_copy (MrSqlite *self, GError **error)
{
  MrSqliteLink *copy = mr_sqlite_link_open (
      self, "", SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_URI, error);

  if (copy == NULL)
    return FALSE;
  self->origin = self->link;
  self->link = copy;
  return TRUE;
}

void
mr_sqlite_drop_copy (MrSqlite *self)
{
  if (self->origin == NULL)
    return;
  mr_sqlite_link_unref (self->link);
  self->link = g_steal_pointer (&self->origin);
  if (!sqlite3_get_autocommit (self->link->db))
    mr_sqlite_tidy (self, "ROLLBACK");
}

static gboolean
take_snapshot (MrSqlite *self, const GPtrArray *tables, GError **error)
{
  Copy copy;

  if (!mr_sqlite_run (self, error, "BEGIN") || !choose_copy (self, tables, &copy, error))
    return FALSE;
  if (copy == COPY_NOTHING)
    return TRUE;
  if (!start_copy (self, error))
    return FALSE;

  /* A definition that cannot be replayed, such as one with a generated column, takes the file. */
  if (copy == COPY_TABLES && !copy_tables (self, tables))
    {
      mr_sqlite_drop_copy (self);
      return take_snapshot (self, NULL, error);
    }
  if (copy == COPY_FILE && !copy_file (self, error))
    return FALSE;
  sqlite3_exec (self->origin->db, "COMMIT", NULL, NULL, NULL);
  sqlite3_db_release_memory (self->origin->db);
  return mr_sqlite_run (self, error, "BEGIN");
}

gboolean
mr_sqlite_snapshot (MrSession *session, const GPtrArray *tables, GError **error)
{
  MrSqlite *self = (MrSqlite *) session;

  if (!sqlite3_get_autocommit (self->link->db) || take_snapshot (self, tables, error))
    return TRUE;
  session->driver->rollback (session);
  return FALSE;
}
