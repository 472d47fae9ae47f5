#include "drivers/mariadb/binlog/mr-binlog.h"
#include "drivers/mariadb/mr-mariadb-role.h"

#include "base/mr-names.h"
#include "drivers/mariadb/binlog/mr-binlog-catalog.h"
#include "drivers/mariadb/binlog/mr-binlog-reader.h"
#include "drivers/mariadb/binlog/mr-binlog-stream.h"
#include "drivers/mr-location.h"

#include <zlib.h>

/* Storing a position may itself write to this log, so one without changes must have come far. */
#define IDLE_BYTES (1u << 20)
/* A transaction is sent a moment before it shows in snapshots. */
#define SNAPSHOT_TRIES 40
#define SNAPSHOT_PAUSE 250
/* The files in which the first half of an XA transaction is looked for. */
#define XA_FILES 2
/* has_news() passes no more events at a time, so that a busy server cannot keep it. */
#define EVENTS_PER_LOOK 100000

typedef struct
{
  MrBinlogPosition position;
  MrBinlogStream *stream; /* (nullable) */
  MrBinlogReader *reader; /* (nullable) */
} Cursor;

typedef struct
{
  MrLog log;
  MrLocation *location;
  const MrLogRequest *request;
  MrBinlogCatalog *catalog; /* (nullable) */
  Cursor cursor;
  char *given; /* (nullable): the last position returned; the cursor has passed no change since */
  GError *failure; /* (nullable): what has_news() met */
} Binlog;

static void
cursor_clear (Cursor *self)
{
  g_clear_pointer (&self->stream, mr_binlog_stream_close);
  g_clear_pointer (&self->reader, mr_binlog_reader_free);
  mr_binlog_position_clear (&self->position);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Cursor, cursor_clear)

/* Real servers have small numbers, as a rule. */
static guint32
number_origin (const char *origin)
{
  return origin != NULL
             ? (guint32) crc32 (0, (const Bytef *) origin, (uInt) strlen (origin)) | 1u << 31
             : 0;
}

static gboolean
open_cursor (Binlog *self, Cursor *cursor, gboolean follows, GError **error)
{
  cursor->reader = mr_binlog_reader_new (self->catalog->tables, &cursor->position,
                                         number_origin (self->request->peer));
  cursor->stream = mr_binlog_stream_open (self->location, &cursor->position, follows,
                                          self->log.cancellable, error);
  return cursor->stream != NULL;
}

static gboolean
step (Binlog *self, Cursor *cursor, GError **error)
{
  MrBytes event;

  return mr_binlog_stream_next (cursor->stream, self->log.cancellable, &event, error)
         && mr_binlog_reader_feed (cursor->reader, event, error);
}

static gboolean
is_holding (const Cursor *self)
{
  return mr_binlog_reader_get_state (self->reader) >= MR_BINLOG_READY;
}

static int
compare (const Cursor *self, const MrBinlogPosition *other)
{
  if (!mr_binlog_reader_is_anchored (self->reader))
    return -1;
  return mr_binlog_position_compare (&self->position, other->file, other->offset);
}

/* Starts a snapshot, and gives the file and offset up to which it shows the log. */
static gboolean
take_snapshot (MrSession *session, MrBinlogPosition *out_end, GError **error)
{
  g_autoptr (GPtrArray) rows = session->driver->snapshot (session, NULL, error)
                                   ? mr_mariadb_fetch ((MrMariadb *) session, error,
                                                       "SHOW STATUS LIKE 'binlog\\_snapshot%%'")
                                   : NULL;

  if (rows == NULL)
    return FALSE;
  mr_binlog_position_clear (out_end);
  if (rows->len != 2 || *((GStrv) rows->pdata[0])[1] == '\0')
    return mr_fail (error, MR_ERROR_GAP, _ ("the binary log of “%s” was turned off"),
                    session->location->connection);
  return mr_binlog_position_init (
      out_end, "", ((GStrv) rows->pdata[0])[1],
      (guint32) g_ascii_strtoull (((GStrv) rows->pdata[1])[1], NULL, 10));
}

static guint32
get_server (const GPtrArray *rows)
{
  return (guint32) g_ascii_strtoull (((GStrv) rows->pdata[0])[0], NULL, 10);
}

/* Returns: (transfer full): text that differs once an XA transaction has begun or ended a commit.
 */
static char *
dup_xa_state (MrMariadb *session, GError **error)
{
  g_autoptr (GPtrArray) commits =
      mr_mariadb_fetch (session, error, "SHOW GLOBAL STATUS LIKE 'Com\\_xa\\_commit'");
  g_autoptr (GPtrArray) prepared =
      commits != NULL ? mr_mariadb_fetch (session, error, "XA RECOVER") : NULL;

  return prepared != NULL ? g_strdup_printf ("%s %u", ((GStrv) commits->pdata[0])[1], prepared->len)
                          : NULL;
}

/* Unlike others, an XA commit is within the position of a snapshot just before it is in its rows.
 */
static gboolean
take_calm_snapshot (MrSession *session, MrBinlogPosition *out_end, GError **error)
{
  for (guint i = 1;; i++)
    {
      g_autofree char *before = dup_xa_state ((MrMariadb *) session, error);
      g_autofree char *after = NULL;

      if (before == NULL || !take_snapshot (session, out_end, error)
          || (after = dup_xa_state ((MrMariadb *) session, error)) == NULL)
        return FALSE;
      if (g_str_equal (before, after) || i == SNAPSHOT_TRIES)
        return TRUE;
      session->driver->rollback (session);
    }
}

static gboolean
find_anchor (Binlog *self, GError **error)
{
  while (!mr_binlog_reader_is_anchored (self->cursor.reader))
    if (!step (self, &self->cursor, error))
      return FALSE;
  return TRUE;
}

/* The catalog is read after the snapshot starts, so any DDL that it misses is in the stream. */
static char *
binlog_start (MrLog *log, MrSession *session, GError **error)
{
  Binlog *self = (Binlog *) log;
  MrBinlogPosition *position = &self->cursor.position;
  g_auto (MrBinlogPosition) end = { 0 };
  g_autoptr (GPtrArray) rows = NULL;
  g_autoptr (GString) file = g_string_new (NULL);
  MrValue name;

  cursor_clear (&self->cursor);
  g_clear_error (&self->failure);
  g_clear_pointer (&self->catalog, mr_binlog_catalog_free);
  if (!take_calm_snapshot (session, &end, error)
      || (self->catalog = mr_binlog_catalog_new ((MrMariadb *) session, self->request, error))
             == NULL)
    return NULL;
  name = mr_value_text (end.file);
  mr_mariadb_append_literal (&name, file);
  rows = mr_mariadb_fetch ((MrMariadb *) session, error,
                           "SELECT @@global.server_id, BINLOG_GTID_POS(%s, %u)", file->str,
                           end.offset);
  if (rows == NULL)
    return NULL;
  mr_binlog_position_init (position, ((GStrv) rows->pdata[0])[1], end.file, end.offset);
  position->server = get_server (rows);
  position->shape = self->catalog->shape;
  /* This shows now that the log can be read, and tells when its file was begun. */
  if (!open_cursor (self, &self->cursor, FALSE, error) || !find_anchor (self, error))
    return NULL;
  g_free (self->given);
  self->given = mr_binlog_position_to_string (position);
  cursor_clear (&self->cursor);
  return g_strdup (self->given);
}

/* A server ignores the domains that it has never seen, and would send all that it has. */
static gboolean
knows_domains (const MrBinlogPosition *position, const char *gtids)
{
  g_auto (MrBinlogPosition) known = { 0 };
  guint n_known;

  mr_binlog_position_init (&known, gtids, "", 0);
  n_known = known.gtids->len;
  for (guint i = 0; i < position->gtids->len; i++)
    mr_binlog_position_pass (&known, &g_array_index (position->gtids, MrBinlogGtid, i));
  return position->gtids->len > 0 && known.gtids->len == n_known;
}

static gboolean
has_file (const GPtrArray *files, const char *name)
{
  for (guint i = 0; i < files->len; i++)
    if (g_str_equal (((GStrv) files->pdata[i])[0], name))
      return TRUE;
  return FALSE;
}

/* GTIDs lead on from another server, or from a file that was purged with nothing unread in it. */
static gboolean
resume (Binlog *self, MrMariadb *session, GError **error)
{
  MrBinlogPosition *position = &self->cursor.position;
  g_autoptr (GPtrArray) rows =
      mr_mariadb_fetch (session, error, "SELECT @@global.server_id, @@gtid_binlog_pos");
  g_autoptr (GPtrArray) files =
      rows != NULL ? mr_mariadb_fetch (session, error, "SHOW BINARY LOGS") : NULL;
  gboolean moved;

  if (files == NULL)
    return FALSE;
  if (!mr_binlog_position_parse (position, self->given))
    return mr_fail (error, MR_ERROR_GAP, _ ("its place in the binary log is not known"));
  moved = position->server != get_server (rows);
  if (position->shape != self->catalog->shape)
    return mr_fail (error, MR_ERROR_GAP, _ ("a table of “%s” was altered or made anew"),
                    self->location->connection);
  if (moved || !has_file (files, position->file))
    {
      if (!knows_domains (position, ((GStrv) rows->pdata[0])[1])
          || (!moved && mr_binlog_position_compare (position, ((GStrv) files->pdata[0])[0], 0) > 0))
        return mr_fail (error, MR_ERROR_GAP, _ ("the binary log of “%s” was purged or reset"),
                        self->location->connection);
      *position = (MrBinlogPosition){ position->gtids, position->file, .server = get_server (rows),
                                      .shape = self->catalog->shape };
      *position->file = '\0';
    }
  return open_cursor (self, &self->cursor, self->request->follows, error);
}

/* Reads from the start of @file up to the XA commit at which the cursor stands. */
static gboolean
look_back (Binlog *self, const char *file, GError **error)
{
  g_auto (Cursor) earlier = { 0 };

  mr_binlog_position_init (&earlier.position, "", file, 4);
  if (!open_cursor (self, &earlier, FALSE, error))
    return FALSE;
  while (compare (&earlier, &self->cursor.position) < 0)
    if ((is_holding (&earlier) && !mr_binlog_reader_deliver (earlier.reader, NULL, error))
        || !step (self, &earlier, error))
      return FALSE;
  mr_binlog_reader_adopt (self->cursor.reader, earlier.reader);
  return TRUE;
}

static gboolean
deliver (Binlog *self, MrLogSink *sink, gboolean *any, GError **error)
{
  MrBinlogReader *reader = self->cursor.reader;
  g_autofree char *file = NULL;

  for (guint i = 0; i < XA_FILES && mr_binlog_reader_get_state (reader) == MR_BINLOG_ORPHANED; i++)
    {
      char *next =
          i == 0 ? g_strdup (self->cursor.position.file) : mr_binlog_dup_earlier_file (file);

      g_free (file);
      if ((file = next) == NULL)
        break;
      if (!look_back (self, file, error))
        return FALSE;
    }
  *any |= is_holding (&self->cursor);
  return !is_holding (&self->cursor) || mr_binlog_reader_deliver (reader, sink, error);
}

static gboolean
has_come_far (const Binlog *self)
{
  const MrBinlogPosition *now = &self->cursor.position;
  g_auto (MrBinlogPosition) given = { 0 };

  return !mr_binlog_position_parse (&given, self->given) || !g_str_equal (given.file, now->file)
         || given.server != now->server || now->offset - given.offset >= IDLE_BYTES;
}

/* A cycle ends exactly where its snapshot does, so that what else it reads there agrees. */
static gboolean
read_to_snapshot (Binlog *self, MrSession *session, MrLogSink *sink, GError **error)
{
  Cursor *cursor = &self->cursor;
  g_auto (MrBinlogPosition) end = { 0 };
  gboolean any = FALSE;

  for (guint i = 1;; i++)
    {
      if (!take_snapshot (session, &end, error)
          || (cursor->stream == NULL && !resume (self, (MrMariadb *) session, error)))
        return FALSE;
      if (!is_holding (cursor) || compare (cursor, &end) <= 0)
        break;
      if (i == SNAPSHOT_TRIES)
        return TRUE;
      session->driver->rollback (session);
      g_usleep (SNAPSHOT_PAUSE);
    }
  if (!deliver (self, sink, &any, error))
    return FALSE;
  while (compare (cursor, &end) < 0)
    if (!step (self, cursor, error) || !deliver (self, sink, &any, error))
      return FALSE;
  if (any || has_come_far (self))
    {
      g_free (self->given);
      self->given = mr_binlog_position_to_string (&cursor->position);
    }
  return TRUE;
}

/* The catalog is read before the snapshot starts, so any DDL that it shows is within the cycle. */
static gboolean
read_changes (Binlog *self, MrSession *session, const char *from, MrLogSink *sink, GError **error)
{
  gboolean done;

  if (self->catalog == NULL)
    self->catalog = mr_binlog_catalog_new ((MrMariadb *) session, self->request, error);
  if (self->catalog == NULL)
    return FALSE;
  self->catalog->session = (MrMariadb *) session;
  if (g_strcmp0 (from, self->given) != 0)
    cursor_clear (&self->cursor);
  mr_set_string (&self->given, from);
  done = read_to_snapshot (self, session, sink, error);
  if (!self->request->follows)
    cursor_clear (&self->cursor);
  return done;
}

static char *
binlog_read (MrLog *log, MrSession *session, const char *from, MrLogSink *sink, GError **error)
{
  Binlog *self = (Binlog *) log;

  if (self->failure == NULL && read_changes (self, session, from, sink, &self->failure))
    return g_strdup (self->given);
  if (self->failure->code == MR_ERROR_DAMAGED)
    self->failure->code = MR_ERROR_GAP;
  g_propagate_error (error, g_error_copy (self->failure));
  return NULL;
}

static gboolean
binlog_has_news (MrLog *log, int *out_fd)
{
  Binlog *self = (Binlog *) log;
  Cursor *cursor = &self->cursor;

  *out_fd = -1;
  if (cursor->stream == NULL)
    return self->request->follows;
  for (guint i = 0; self->failure == NULL && !is_holding (cursor); i++)
    {
      if (i == EVENTS_PER_LOOK)
        return TRUE;
      if (!mr_binlog_stream_is_ready (cursor->stream))
        {
          *out_fd = mr_binlog_stream_get_fd (cursor->stream);
          return FALSE;
        }
      step (self, cursor, &self->failure);
    }
  return TRUE;
}

static MrLog *
binlog_open (const MrLocation *location, const MrLogRequest *request, GCancellable *cancellable,
             GError **error)
{
  Binlog *self = g_new (Binlog, 1);

  *self = (Binlog){ { &mr_binlog_driver, cancellable }, mr_location_copy (location), request };
  return &self->log;
}

static void
binlog_close (MrLog *log)
{
  Binlog *self = (Binlog *) log;

  cursor_clear (&self->cursor);
  g_clear_pointer (&self->catalog, mr_binlog_catalog_free);
  g_clear_error (&self->failure);
  mr_location_free (self->location);
  g_free (self->given);
  g_free (self);
}

static char *
binlog_identify (MrSession *session, GError **error)
{
  g_autoptr (GPtrArray) rows = mr_mariadb_fetch (
      (MrMariadb *) session, error,
      "SELECT CONCAT('mariadb_', MD5(CONCAT_WS(' ', @@global.server_id, @@datadir, DATABASE())))");

  return rows != NULL ? g_strdup (((GStrv) rows->pdata[0])[0]) : NULL;
}

/* The log gives each transaction the server_id of its session. Real replicas still apply it.
 * Tables are written one by one, and the other side has checked the foreign keys. */
static gboolean
binlog_mark (MrSession *session, const char *origin, GError **error)
{
  ((MrMariadb *) session)->marked = TRUE;
  return mr_mariadb_run ((MrMariadb *) session, error, "SET server_id = %u, foreign_key_checks = 0",
                         number_origin (origin));
}

const MrLogDriver mr_binlog_driver = {
  .examine = mr_binlog_examine,
  .remember = mr_mariadb_remember,
  .find_trigger_obstacle = mr_binlog_find_trigger_obstacle,
  .find_watch_obstacle = mr_mariadb_find_watch_obstacle,
  .list_target_grants = mr_mariadb_list_target_grants,
  .write_set_up = mr_binlog_write_set_up,
  .open = binlog_open,
  .close = binlog_close,
  .start = binlog_start,
  .read = binlog_read,
  .has_news = binlog_has_news,
  .measure = mr_binlog_measure,
  .identify = binlog_identify,
  .mark = binlog_mark,
};
