#include "run/alerts/mr-alert-store.h"

#include "store/mr-own-file.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#define BUSY_MILLISECONDS 10000

struct _MrAlertStore
{
  MrOwnFile file; /* with the context as its scope: ?1 in every query */
  char *context;
  int lock; /* or -1 */
};

static const char schema[] =
    "PRAGMA synchronous = EXTRA;"
    "CREATE TABLE IF NOT EXISTS holding (context TEXT COLLATE NOCASE, condition TEXT, subject TEXT,"
    " row BLOB, PRIMARY KEY (context, condition, subject));"
    "CREATE TABLE IF NOT EXISTS identity AS SELECT hex(randomblob(16)) AS id;"
    "CREATE TABLE IF NOT EXISTS meaning (context TEXT COLLATE NOCASE, condition TEXT, query TEXT,"
    " action TEXT, PRIMARY KEY (context, condition));"
    "CREATE TABLE IF NOT EXISTS delivery (number INTEGER PRIMARY KEY AUTOINCREMENT,"
    " context TEXT COLLATE NOCASE, id TEXT, action TEXT, condition TEXT, subject TEXT, event TEXT,"
    " row BLOB, time INTEGER, attempts INTEGER DEFAULT 0, next INTEGER DEFAULT 0,"
    " delivered INTEGER, error TEXT);"
    "CREATE INDEX IF NOT EXISTS by_id ON delivery (id);"
    "CREATE INDEX IF NOT EXISTS by_action ON delivery (action) WHERE delivered IS NULL;"
    "CREATE INDEX IF NOT EXISTS by_subject ON delivery (subject, condition)"
    " WHERE delivered IS NULL;";

/* Of each: id, action, subject, event, row and time. A row that is held has only a subject. */
#define STATE_TYPE "a(ssss" MR_ROW_TYPE "x)"
#define STATE_ITEM "(&s&s&s&s@" MR_ROW_TYPE "x)"

#define COLUMNS " id, action, condition, event, row, time, attempts, next, delivered, error "
#define DUE_AT_2                                                                                   \
  "FROM delivery d WHERE context = ?1 AND delivered IS NULL AND next <= ?2 AND NOT EXISTS"         \
  " (SELECT 1 FROM delivery e WHERE e.subject = d.subject AND e.condition = d.condition"           \
  " AND e.context = ?1 AND e.delivered IS NULL AND e.number < d.number) "

static gboolean
fail (const MrOwnFile *file, const char *cause, GError **error)
{
  return mr_fail (
      error, MR_ERROR_IO,
      _ ("Cannot use the store of alerts “%s”: %s. Check its disk and its permissions."),
      file->path, cause);
}

static gboolean
fail_in_sqlite (const MrOwnFile *file, GError **error)
{
  return fail (file, sqlite3_errmsg (file->db), error);
}

MrAlertStore *
mr_alert_store_open (const char *state, const char *context, GError **error)
{
  g_autoptr (MrAlertStore) self = g_new0 (MrAlertStore, 1);

  self->file.path = g_build_filename (state, "alerts", NULL);
  self->context = g_strdup (context != NULL ? context : MR_DEFAULT_CONTEXT);
  self->file.scope = self->context;
  self->file.fail = fail_in_sqlite;
  self->lock = -1;
  if (g_mkdir_with_parents (state, 0700) != 0)
    fail (&self->file, g_strerror (errno), error);
  else if (sqlite3_open (self->file.path, &self->file.db) != SQLITE_OK)
    fail_in_sqlite (&self->file, error);
  else if (sqlite3_busy_timeout (self->file.db, BUSY_MILLISECONDS) == SQLITE_OK
           && mr_own_file_execute (&self->file, schema, error))
    return g_steal_pointer (&self);
  return NULL;
}

void
mr_alert_store_free (MrAlertStore *self)
{
  mr_own_file_clear (&self->file);
  if (self->lock >= 0)
    close (self->lock);
  g_free (self->context);
  g_free (self);
}

/* The lock is on one byte of a file beside it, and dies with its process. */
gboolean
mr_alert_store_hold (MrAlertStore *self, MrObjectKind kind, const char *name,
                     GCancellable *cancellable, GError **error)
{
  g_autofree char *path = g_strconcat (self->file.path, "-lock", NULL);
  struct flock lock = { .l_type = F_WRLCK,
                        .l_whence = SEEK_SET,
                        .l_start = (off_t) g_str_hash (name) * MR_N_OBJECT_KINDS + kind,
                        .l_len = 1 };

  if (self->lock < 0 && (self->lock = open (path, O_RDWR | O_CREAT | O_CLOEXEC, 0600)) < 0)
    return fail (&self->file, g_strerror (errno), error);
  while (fcntl (self->lock, F_OFD_SETLK, &lock) != 0)
    {
      if (errno != EAGAIN && errno != EACCES)
        return fail (&self->file, g_strerror (errno), error);
      if (!mr_check_cancelled (cancellable, error))
        return FALSE;
      g_usleep (50 * G_TIME_SPAN_MILLISECOND);
    }
  return TRUE;
}

static char *
dup_text (sqlite3_stmt *row, int column)
{
  return g_strdup ((const char *) sqlite3_column_text (row, column));
}

static GVariant *
dup_row (sqlite3_stmt *row, int column)
{
  const void *data = sqlite3_column_blob (row, column);
  g_autoptr (GBytes) bytes = g_bytes_new (data, (gsize) sqlite3_column_bytes (row, column));

  return g_variant_ref_sink (g_variant_new_from_bytes (G_VARIANT_TYPE (MR_ROW_TYPE), bytes, FALSE));
}

static void
read_holding (sqlite3_stmt *row, gpointer table)
{
  g_hash_table_insert (table, dup_text (row, 0), dup_row (row, 1));
}

/* With a NULL @action, there is nothing to do. */
static gboolean
enqueue (MrAlertStore *self, const char *action, const char *condition, const char *subject,
         const char *event, GVariant *row, GError **error)
{
  g_autofree char *id = g_uuid_string_random ();

  return action == NULL
         || mr_own_file_query (
             &self->file, error, NULL, NULL,
             "INSERT INTO delivery (context, id, action, condition, subject, event, row, time)"
             " VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
             "tttttvi", id, action, condition, subject, event, row, g_get_real_time ());
}

static gboolean
check_room (MrAlertStore *self, GError **error)
{
  gint64 count = 0;

  if (!mr_own_file_query (&self->file, error, mr_own_row_read_integers, &count,
                          "SELECT count(*) FROM delivery WHERE context = ? AND delivered IS NULL",
                          ""))
    return FALSE;
  return count <= MR_ALERT_STORE_MAX_PENDING
         || mr_fail (error, MR_ERROR_LIMIT,
                     _ ("Over %d deliveries would be pending. See “millrace deliveries”, and mend "
                        "the action that fails."),
                     MR_ALERT_STORE_MAX_PENDING);
}

static gboolean
record (MrAlertStore *self, const MrObject *condition, const GPtrArray *findings,
        const char *const *unknown, GPtrArray *raised, GPtrArray *cleared, GError **error)
{
  g_autoptr (GHashTable) before =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) g_variant_unref);
  const char *name = condition->name;
  GHashTableIter iter;
  gpointer subject, row;

  if (!mr_own_file_query (&self->file, error, read_holding, before,
                          "SELECT subject, row FROM holding WHERE context = ? AND condition = ?",
                          "t", name))
    return FALSE;
  for (guint i = 0; i < findings->len; i++)
    {
      const MrFinding *finding = findings->pdata[i];

      if (g_hash_table_remove (before, finding->subject))
        continue;
      g_ptr_array_add (raised, g_variant_ref (finding->row));
      if (!mr_own_file_query (&self->file, error, NULL, NULL,
                              "INSERT INTO holding VALUES (?, ?, ?, ?)", "ttv", name,
                              finding->subject, finding->row)
          || !enqueue (self, mr_object_get (condition, "action"), name, finding->subject, "raised",
                       finding->row, error))
        return FALSE;
    }
  g_hash_table_iter_init (&iter, before);
  while (g_hash_table_iter_next (&iter, &subject, &row))
    {
      MrRowCell cell;

      if (unknown != NULL && mr_row_find (row, "mapping", &cell, NULL) && cell.text != NULL
          && g_strv_contains (unknown, cell.text))
        continue;
      g_ptr_array_add (cleared, g_variant_ref (row));
      if (!mr_own_file_query (
              &self->file, error, NULL, NULL,
              "DELETE FROM holding WHERE context = ? AND condition = ? AND subject = ?", "tt", name,
              subject)
          || !enqueue (self, mr_object_get (condition, "cleared"), name, subject, "cleared", row,
                       error))
        return FALSE;
    }
  return raised->len + cleared->len == 0 || check_room (self, error);
}

static void
read_name (sqlite3_stmt *row, gpointer names)
{
  g_ptr_array_add (names, dup_text (row, 0));
}

static gboolean
rename_condition (MrAlertStore *self, const char *from, const char *to, GError **error)
{
  return mr_own_file_query (
             &self->file, error, NULL, NULL,
             "UPDATE OR REPLACE holding SET condition = ?3 WHERE context = ?1 AND condition = ?2",
             "tt", from, to)
         && mr_own_file_query (
             &self->file, error, NULL, NULL,
             "UPDATE delivery SET condition = ?3 WHERE context = ?1 AND condition = ?2 AND "
             "delivered IS NULL",
             "tt", from, to)
         && mr_own_file_query (&self->file, error, NULL, NULL,
                               "DELETE FROM meaning WHERE context = ? AND condition = ?", "t",
                               from);
}

/* An export does not say what was renamed. So a new condition is taken for one that has gone from
 * the design if it has the same query and action. */
static gboolean
follow_rename (MrAlertStore *self, const MrProject *project, const MrObject *condition,
               GError **error)
{
  g_autoptr (GPtrArray) alike = g_ptr_array_new_with_free_func (g_free);
  const char *text = mr_object_get (condition, "query"),
             *action = mr_object_get (condition, "action");
  guint i = 0;

  if (!mr_own_file_query (
          &self->file, error, read_name, alike,
          "SELECT condition FROM meaning WHERE context = ?1 AND query = ?3 AND action IS ?4"
          " AND NOT EXISTS (SELECT 1 FROM meaning WHERE context = ?1 AND condition = ?2)",
          "ttt", condition->name, text, action))
    return FALSE;
  while (i < alike->len && mr_project_get (project, MR_OBJECT_CONDITION, alike->pdata[i]) != NULL
         && mr_project_get (project, MR_OBJECT_CONDITION, alike->pdata[i]) != condition)
    i++;
  return (i == alike->len || rename_condition (self, alike->pdata[i], condition->name, error))
         && mr_own_file_query (
             &self->file, error, NULL, NULL,
             "INSERT INTO meaning VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO UPDATE"
             " SET query = ?3, action = ?4 WHERE query IS NOT ?3 OR action IS NOT ?4",
             "ttt", condition->name, text, action);
}

gboolean
mr_alert_store_record (MrAlertStore *self, const MrProject *project, const MrObject *condition,
                       const GPtrArray *findings, const char *const *unknown, GPtrArray *raised,
                       GPtrArray *cleared, GError **error)
{
  return mr_own_file_execute (&self->file, "BEGIN IMMEDIATE", error)
         && mr_own_file_end (
             &self->file,
             follow_rename (self, project, condition, error)
                 && record (self, condition, findings, unknown, raised, cleared, error),
             error);
}

gboolean
mr_alert_store_add (MrAlertStore *self, const char *action, GVariant *row, gint64 *out_number,
                    GError **error)
{
  if (!check_room (self, error) || !enqueue (self, action, NULL, NULL, "invoked", row, error))
    return FALSE;
  *out_number = sqlite3_last_insert_rowid (self->file.db);
  return TRUE;
}

static void
delivery_free (gpointer data)
{
  MrDelivery *self = data;

  g_free (self->id);
  g_free (self->action);
  g_free (self->condition);
  g_free (self->event);
  g_variant_unref (self->row);
  g_free (self->error);
  g_free (self);
}

static void
read_delivery (sqlite3_stmt *row, gpointer deliveries)
{
  MrDelivery delivery = {
    .number = sqlite3_column_int64 (row, 0),
    .id = dup_text (row, 1),
    .action = dup_text (row, 2),
    .condition = dup_text (row, 3),
    .event = dup_text (row, 4),
    .row = dup_row (row, 5),
    .time = sqlite3_column_int64 (row, 6),
    .attempts = sqlite3_column_int64 (row, 7),
    .next = sqlite3_column_int64 (row, 8),
    .delivered = sqlite3_column_int64 (row, 9),
    .error = dup_text (row, 10),
  };

  g_ptr_array_add (deliveries, g_memdup2 (&delivery, sizeof delivery));
}

/* @sql may use any of ?2, ?3 and ?4. */
static GPtrArray *
select_deliveries (MrAlertStore *self, const char *sql, gint64 second, gint64 third,
                   const char *fourth, GError **error)
{
  g_autoptr (GPtrArray) found = g_ptr_array_new_with_free_func (delivery_free);

  return mr_own_file_query (&self->file, error, read_delivery, found, sql, "iit", second, third,
                            fourth)
             ? g_steal_pointer (&found)
             : NULL;
}

GPtrArray *
mr_alert_store_list (MrAlertStore *self, gboolean pending, guint limit, GError **error)
{
  return select_deliveries (self,
                            "SELECT number," COLUMNS "FROM delivery WHERE context = ?1"
                            " AND (NOT ?2 OR delivered IS NULL) ORDER BY number DESC LIMIT ?3",
                            pending, limit > 0 ? (gint64) limit : -1, NULL, error);
}

GPtrArray *
mr_alert_store_list_for (MrAlertStore *self, const char *action, guint limit, GError **error)
{
  return select_deliveries (self,
                            "SELECT number," COLUMNS
                            "FROM delivery WHERE context = ?1 AND action = ?4"
                            " ORDER BY delivered IS NOT NULL, number DESC LIMIT ?3",
                            0, limit, action, error);
}

GPtrArray *
mr_alert_store_list_due (MrAlertStore *self, gint64 moment, GError **error)
{
  return select_deliveries (self, "SELECT min(number)," COLUMNS DUE_AT_2 "GROUP BY action", moment,
                            0, NULL, error);
}

GPtrArray *
mr_alert_store_get_due (MrAlertStore *self, const char *action, gint64 after, gint64 moment,
                        GError **error)
{
  return select_deliveries (
      self, "SELECT number," COLUMNS DUE_AT_2 "AND number > ?3 AND action = ?4 ORDER BY 1 LIMIT 1",
      moment, after, action, error);
}

GPtrArray *
mr_alert_store_get (MrAlertStore *self, gint64 number, GError **error)
{
  return select_deliveries (
      self, "SELECT number," COLUMNS "FROM delivery WHERE context = ?1 AND number = ?2", number, 0,
      NULL, error);
}

gboolean
mr_alert_store_note (MrAlertStore *self, gint64 number, const char *failure, gint64 next,
                     GError **error)
{
  return mr_own_file_query (
             &self->file, error, NULL, NULL,
             "UPDATE delivery SET attempts = attempts + 1, error = ?3, next = ?4,"
             " delivered = CASE WHEN ?3 IS NULL THEN ?5 END WHERE context = ?1 AND number = ?2",
             "itii", number, failure, next, g_get_real_time ())
         && mr_own_file_query (
             &self->file, error, NULL, NULL,
             "DELETE FROM delivery WHERE context = ? AND number <= ? AND delivered IS NOT NULL",
             "i", number - MR_ALERT_STORE_KEPT_DELIVERED);
}

gboolean
mr_alert_store_defer (MrAlertStore *self, const char *action, gint64 next, GError **error)
{
  return mr_own_file_query (
      &self->file, error, NULL, NULL,
      "UPDATE delivery SET next = ?3"
      " WHERE context = ?1 AND action = ?2 AND delivered IS NULL AND next < ?3",
      "ti", action, next);
}

gboolean
mr_alert_store_drop (MrAlertStore *self, gint64 number, GError **error)
{
  if (!mr_own_file_query (
          &self->file, error, NULL, NULL,
          "DELETE FROM delivery WHERE context = ? AND number = ? AND delivered IS NULL", "i",
          number))
    return FALSE;
  return sqlite3_changes (self->file.db) > 0
         || mr_fail (error, MR_ERROR_NOT_FOUND,
                     _ ("Delivery %ld is not pending. “millrace deliveries” lists those that are."),
                     (long) number);
}

char *
mr_alert_store_dup_id (MrAlertStore *self, GError **error)
{
  g_autoptr (GPtrArray) ids = g_ptr_array_new_with_free_func (g_free);

  return mr_own_file_query (&self->file, error, read_name, ids,
                            "SELECT max(id) || ?1 FROM identity", "")
             ? g_strdup (ids->pdata[0])
             : NULL;
}

static void
read_state (sqlite3_stmt *row, gpointer builder)
{
  g_autoptr (GVariant) values = dup_row (row, 4);

  g_variant_builder_add (builder, STATE_ITEM, sqlite3_column_text (row, 0),
                         sqlite3_column_text (row, 1), sqlite3_column_text (row, 2),
                         sqlite3_column_text (row, 3), values,
                         (gint64) sqlite3_column_int64 (row, 5));
}

GBytes *
mr_alert_store_export (MrAlertStore *self, const char *condition, GError **error)
{
  g_auto (GVariantBuilder) builder = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE (STATE_TYPE));
  g_autoptr (GVariant) state = NULL;

  if (!mr_own_file_query (
          &self->file, error, read_state, &builder,
          "SELECT '', '', subject, '', row, 0, 0 FROM holding WHERE context = ?1 AND condition = ?2"
          " UNION ALL SELECT id, action, subject, event, row, time, number FROM delivery"
          " WHERE context = ?1 AND condition = ?2 AND delivered IS NULL ORDER BY 7, 3",
          "t", condition))
    return NULL;
  state = g_variant_ref_sink (g_variant_builder_end (&builder));
  return g_variant_get_data_as_bytes (state);
}

#define NOT_PENDING(column)                                                                        \
  "NOT EXISTS (SELECT 1 FROM delivery d WHERE d.context = ?1 AND d.condition = ?2"                 \
  " AND d.subject = " column " AND d.delivered IS NULL)"

static gboolean
import_item (MrAlertStore *self, const char *condition, GVariant *state, gsize index,
             GError **error)
{
  g_autoptr (GVariant) row = NULL;
  const char *id, *action, *subject, *event;
  gint64 time;

  g_variant_get_child (state, index, STATE_ITEM, &id, &action, &subject, &event, &row, &time);
  if (*id == '\0')
    return mr_own_file_query (
        &self->file, error, NULL, NULL,
        "INSERT OR IGNORE INTO holding SELECT ?1, ?2, ?3, ?4 WHERE " NOT_PENDING ("?3"), "ttv",
        condition, subject, row);
  return mr_own_file_query (
      &self->file, error, NULL, NULL,
      "INSERT INTO delivery (context, condition, id, action, subject, event, row, time)"
      " SELECT ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8 WHERE NOT EXISTS (SELECT 1 FROM delivery "
      "WHERE id = ?3)",
      "tttttvi", condition, id, action, subject, event, row, time);
}

gboolean
mr_alert_store_import (MrAlertStore *self, const char *condition, GBytes *state, GError **error)
{
  g_autoptr (GVariant) items =
      g_variant_ref_sink (g_variant_new_from_bytes (G_VARIANT_TYPE (STATE_TYPE), state, FALSE));
  gboolean well;

  if (!mr_own_file_execute (&self->file, "BEGIN IMMEDIATE", error))
    return FALSE;
  well = mr_own_file_query (
      &self->file, error, NULL, NULL,
      "DELETE FROM holding WHERE context = ?1 AND condition = ?2 AND " NOT_PENDING (
          "holding.subject"),
      "t", condition);
  for (gsize i = 0; well && i < g_variant_n_children (items); i++)
    well = import_item (self, condition, items, i, error);
  return mr_own_file_end (&self->file, well, error);
}
