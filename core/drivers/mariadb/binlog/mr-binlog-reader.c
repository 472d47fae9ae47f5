#include "drivers/mariadb/binlog/mr-binlog-reader.h"

#include "drivers/mariadb/binlog/mr-binlog-spool.h"
#include "drivers/mariadb/binlog/mr-binlog-statement.h"

#include <zlib.h>

typedef struct
{
  guint64 xid;
  MrBinlogSpool *events;    /* the table maps and rows of captured tables */
  MrBinlogTable *truncated; /* (nullable) */
  char *gap;                /* (nullable): why its changes cannot be told */
} Transaction;

typedef struct
{
  guint64 id;
  MrBinlogTable *table; /* (nullable): it is not captured */
} Mapped;

struct _MrBinlogReader
{
  const GPtrArray *tables;
  MrBinlogPosition *position;
  guint32 peer;
  gboolean checksums;
  gboolean anchored;
  MrBinlogState state;
  MrBinlogGtid gtid;
  Transaction *current;
  GHashTable *savepoints; /* a folded name -> the size of its events then */
  GArray *mapped;         /* Mapped: the tables of the current statement */
  GHashTable *prepared;   /* an xid -> Transaction */
  GByteArray *buffer;
};

static Transaction *
transaction_new (void)
{
  Transaction *self = g_new0 (Transaction, 1);

  self->events = mr_binlog_spool_new ();
  return self;
}

static void
transaction_free (gpointer data)
{
  Transaction *self = data;

  mr_binlog_spool_free (self->events);
  g_free (self->gap);
  g_free (self);
}

MrBinlogReader *
mr_binlog_reader_new (const GPtrArray *tables, MrBinlogPosition *position, guint32 peer)
{
  MrBinlogReader *self = g_new (MrBinlogReader, 1);

  *self = (MrBinlogReader){
    tables,
    position,
    peer,
    .checksums = TRUE,
    .current = transaction_new (),
    .savepoints = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free),
    .mapped = g_array_new (FALSE, FALSE, sizeof (Mapped)),
    .prepared = g_hash_table_new_full (g_int64_hash, g_int64_equal, NULL, transaction_free),
    .buffer = g_byte_array_new (),
  };
  return self;
}

void
mr_binlog_reader_free (MrBinlogReader *self)
{
  transaction_free (self->current);
  g_hash_table_unref (self->savepoints);
  g_array_unref (self->mapped);
  g_hash_table_unref (self->prepared);
  g_byte_array_unref (self->buffer);
  g_free (self);
}

MrBinlogState
mr_binlog_reader_get_state (const MrBinlogReader *self)
{
  return self->state;
}

gboolean
mr_binlog_reader_is_anchored (const MrBinlogReader *self)
{
  return self->anchored;
}

static void
note_gap (MrBinlogReader *self, char *reason)
{
  g_free (self->current->gap);
  self->current->gap = reason;
}

static void
forget (MrBinlogReader *self)
{
  mr_binlog_spool_cut (self->current->events, 0);
  self->current->truncated = NULL;
  note_gap (self, NULL);
  self->state = MR_BINLOG_BETWEEN;
}

static gboolean
is_echo (const MrBinlogReader *self)
{
  return self->peer != 0 && self->gtid.server == self->peer;
}

static void
end_transaction (MrBinlogReader *self)
{
  const Transaction *current = self->current;

  mr_binlog_position_pass (self->position, &self->gtid);
  self->state = MR_BINLOG_READY;
  if (current->gap != NULL || current->truncated != NULL
          ? is_echo (self)
          : mr_binlog_spool_get_size (current->events) == 0)
    forget (self);
}

static gboolean
take_prepared (MrBinlogReader *self)
{
  gpointer prepared;

  if (!g_hash_table_steal_extended (self->prepared, &self->gtid.xid, NULL, &prepared))
    return FALSE;
  transaction_free (self->current);
  self->current = prepared;
  return TRUE;
}

static void
commit (MrBinlogReader *self)
{
  gboolean orphaned = self->gtid.completes && !take_prepared (self);

  end_transaction (self);
  if (orphaned)
    self->state = MR_BINLOG_ORPHANED;
}

static void
prepare (MrBinlogReader *self)
{
  self->current->xid = self->gtid.xid;
  g_hash_table_replace (self->prepared, &self->current->xid, self->current);
  self->current = transaction_new ();
  end_transaction (self);
}

void
mr_binlog_reader_adopt (MrBinlogReader *self, MrBinlogReader *earlier)
{
  GHashTableIter iter;
  gpointer xid, prepared;

  g_hash_table_iter_init (&iter, earlier->prepared);
  while (g_hash_table_iter_next (&iter, &xid, &prepared))
    {
      g_hash_table_iter_steal (&iter);
      g_hash_table_replace (self->prepared, xid, prepared);
    }
  if (earlier->state == MR_BINLOG_ORPHANED)
    return;
  transaction_free (self->current);
  self->current = earlier->current;
  earlier->current = transaction_new ();
  end_transaction (self);
}

static gboolean
is_called (const MrBytes *logged, const char *name)
{
  return mr_bytes_left (logged) == strlen (name) && memcmp (logged->at, name, strlen (name)) == 0;
}

static const Mapped *
find_mapped (const MrBinlogReader *self, guint64 id, guint start)
{
  for (guint i = start; i < self->mapped->len; i++)
    if (g_array_index (self->mapped, Mapped, i).id == id)
      return &g_array_index (self->mapped, Mapped, i);
  return NULL;
}

/* With @sink, the events are being delivered. Several datastores may stand for one table. */
static gboolean
read_table_map (MrBinlogReader *self, const MrBinlogEvent *event, MrLogSink *sink, GError **error)
{
  guint first = self->mapped->len;
  MrBinlogTableMap map;

  if (!mr_binlog_event_read_table_map (event, &map, error))
    return FALSE;
  if (find_mapped (self, map.id, 0) != NULL)
    return TRUE;
  for (guint i = 0; i < self->tables->len; i++)
    {
      MrBinlogTable *table = self->tables->pdata[i];

      if (!is_called (&map.table, table->name) || !is_called (&map.database, table->database))
        continue;
      if (sink != NULL && !mr_binlog_table_map (table, &map, error))
        return FALSE;
      g_array_append_vals (self->mapped, &(Mapped){ map.id, table }, 1);
    }
  if (self->mapped->len > first)
    return sink != NULL || mr_binlog_spool_add (self->current->events, event, error);
  g_array_append_vals (self->mapped, &(Mapped){ map.id }, 1);
  return TRUE;
}

static gboolean
hold_rows (MrBinlogReader *self, const MrBinlogEvent *event, GError **error)
{
  const Mapped *mapped;
  MrBinlogRows rows;
  gboolean captured;

  if (!mr_binlog_event_read_rows (event, &rows, error))
    return FALSE;
  mapped = find_mapped (self, rows.id, 0);
  captured = mapped != NULL && mapped->table != NULL;
  if (mapped == NULL && mr_bytes_left (&rows.images) > 0)
    return mr_binlog_fail (error);
  if (rows.ends_statement)
    g_array_set_size (self->mapped, 0);
  return !captured || mr_binlog_spool_add (self->current->events, event, error);
}

static gboolean
deliver_rows (MrBinlogReader *self, const MrBinlogEvent *event, MrLogSink *sink, GError **error)
{
  MrBinlogRows rows;

  if (!mr_binlog_event_read_rows (event, &rows, error))
    return FALSE;
  for (guint i = 0; i < self->mapped->len; i++)
    {
      const Mapped *mapped = &g_array_index (self->mapped, Mapped, i);

      if (mapped->id == rows.id && mapped->table != NULL
          && !mr_binlog_table_deliver (mapped->table, event, &rows, sink, error))
        return FALSE;
    }
  return TRUE;
}

gboolean
mr_binlog_reader_deliver (MrBinlogReader *self, MrLogSink *sink, GError **error)
{
  const Transaction *current = self->current;
  guint64 size = sink != NULL ? mr_binlog_spool_get_size (current->events) : 0;
  MrBinlogEvent event;

  if (sink != NULL && self->state == MR_BINLOG_ORPHANED)
    return mr_fail (error, MR_ERROR_GAP,
                    _ ("an XA transaction has committed that was prepared long before"));
  if (sink != NULL && current->gap != NULL)
    return mr_fail (error, MR_ERROR_GAP, "%s", current->gap);
  if (sink != NULL && current->truncated != NULL
      && !sink->truncate (sink, current->truncated->index, error))
    return FALSE;
  if (sink != NULL)
    sink->is_echo = is_echo (self);
  g_array_set_size (self->mapped, 0);
  for (guint64 place = 0; place < size;)
    if (!mr_binlog_spool_read (current->events, &place, &event, error)
        || !(event.kind == MR_BINLOG_TABLE_MAP ? read_table_map (self, &event, sink, error)
                                               : deliver_rows (self, &event, sink, error)))
      return FALSE;
  forget (self);
  return TRUE;
}

static void
note_statement (MrBinlogReader *self)
{
  note_gap (self, g_strdup (_ ("a session wrote to the server without binlog_format = ROW")));
}

/* Rows before a change of definition cannot be read by today's catalog, nor those after by the
 * plan. */
static void
note_definition (MrBinlogReader *self, const MrBinlogStatement *statement, gboolean temporary)
{
  for (guint i = 0; i < self->tables->len; i++)
    {
      MrBinlogTable *table = self->tables->pdata[i];

      if (!mr_binlog_statement_names (statement, table->database, table->name, FALSE))
        continue;
      if (statement->kind == MR_STATEMENT_TRUNCATE && !temporary && self->current->truncated == NULL
          && mr_binlog_statement_names (statement, table->database, table->name, TRUE))
        self->current->truncated = table;
      else
        note_gap (self, g_strdup_printf (_ ("“%s” was altered or made anew"),
                                         table->wanted->datastore->object.name));
    }
}

/* Rows that were rolled back are logged if the transaction also wrote a table that has none. */
static void
use_savepoint (MrBinlogReader *self, const MrBinlogStatement *statement)
{
  g_autofree char *name = g_ascii_strdown (statement->names->pdata[0], -1);
  guint64 size = mr_binlog_spool_get_size (self->current->events);
  const guint64 *saved = g_hash_table_lookup (self->savepoints, name);

  if (statement->kind == MR_STATEMENT_SAVEPOINT)
    g_hash_table_insert (self->savepoints, g_steal_pointer (&name), g_memdup2 (&size, sizeof size));
  else if (saved != NULL && *saved <= size)
    mr_binlog_spool_cut (self->current->events, *saved);
  else if (size > 0)
    note_gap (self, g_strdup (_ ("a transaction went back to a savepoint that is not in the log")));
}

static gboolean
read_query (MrBinlogReader *self, const MrBinlogEvent *event, GError **error)
{
  g_auto (MrBinlogStatement) statement = { 0 };
  MrBinlogQuery query;

  if (!mr_binlog_event_read_query (event, self->buffer, &query, error))
    return FALSE;
  mr_binlog_statement_parse (&statement, &query);
  if (statement.kind == MR_STATEMENT_UNKNOWN)
    note_statement (self);
  else if (statement.kind == MR_STATEMENT_TRUNCATE || statement.kind == MR_STATEMENT_DEFINE)
    note_definition (self, &statement, event->temporary);
  else if (statement.kind == MR_STATEMENT_SAVEPOINT || statement.kind == MR_STATEMENT_ROLLBACK_TO)
    use_savepoint (self, &statement);

  if (statement.kind == MR_STATEMENT_ROLLBACK)
    {
      if (self->gtid.completes)
        g_hash_table_remove (self->prepared, &self->gtid.xid);
      mr_binlog_spool_cut (self->current->events, 0);
      end_transaction (self);
    }
  else if (statement.kind == MR_STATEMENT_COMMIT || self->gtid.standalone)
    commit (self);
  return TRUE;
}

static gboolean
read_within (MrBinlogReader *self, const MrBinlogEvent *event, GError **error)
{
  switch (event->kind)
    {
    case MR_BINLOG_TABLE_MAP:
      return read_table_map (self, event, NULL, error);
    case MR_BINLOG_INSERT:
    case MR_BINLOG_UPDATE:
    case MR_BINLOG_DELETE:
      return hold_rows (self, event, error);
    case MR_BINLOG_QUERY:
      return read_query (self, event, error);
    case MR_BINLOG_COMMIT:
      commit (self);
      return TRUE;
    case MR_BINLOG_XA_PREPARE:
      prepare (self);
      return TRUE;
    case MR_BINLOG_LOAD:
      note_statement (self);
      return TRUE;
    default:
      return mr_fail (error, MR_ERROR_GAP, _ ("the binary log reports lost events"));
    }
}

static gboolean
begin (MrBinlogReader *self, const MrBinlogEvent *event, GError **error)
{
  /* One that a crash cut short was never committed. */
  forget (self);
  g_hash_table_remove_all (self->savepoints);
  g_array_set_size (self->mapped, 0);
  self->state = MR_BINLOG_WITHIN;
  return mr_binlog_event_read_gtid (event, &self->gtid, error);
}

/* The server names each file before it sends it. */
static gboolean
rotate (MrBinlogReader *self, const MrBinlogEvent *event, GError **error)
{
  MrBinlogPosition *position = self->position;
  MrBytes body = event->body;
  guint32 offset = (guint32) mr_bytes_little (&body, 8);

  if (body.overrun)
    return mr_binlog_fail (error);
  if (is_called (&body, position->file))
    return TRUE;
  forget (self);
  g_free (position->file);
  position->file = g_strndup ((const char *) body.at, mr_bytes_left (&body));
  position->offset = position->anchor = offset;
  position->opened = 0;
  return TRUE;
}

static gboolean
fail_anchor (GError **error)
{
  return mr_fail (error, MR_ERROR_GAP, _ ("the binary log was reset, or the server restored"));
}

static guint32
sum_event (const MrBinlogEvent *event)
{
  return (guint32) crc32 (event->time, event->body.at, (uInt) mr_bytes_left (&event->body));
}

static gboolean
read_event (MrBinlogReader *self, const MrBinlogEvent *event, GError **error)
{
  MrBinlogPosition *position = self->position;

  switch (event->kind)
    {
    case MR_BINLOG_FORMAT:
      if (position->opened != 0 && position->opened != event->time)
        return fail_anchor (error);
      position->opened = event->time;
      self->anchored |= position->anchor == position->offset;
      return TRUE;
    case MR_BINLOG_OTHER:
    case MR_BINLOG_HEARTBEAT:
      return TRUE;
    case MR_BINLOG_ROTATE:
      return event->end != 0 || rotate (self, event, error);
    case MR_BINLOG_GTID:
      return begin (self, event, error);
    default:
      if (self->state == MR_BINLOG_WITHIN || event->kind == MR_BINLOG_UNKNOWN)
        return read_within (self, event, error);
      return mr_binlog_fail (error);
    }
}

gboolean
mr_binlog_reader_feed (MrBinlogReader *self, MrBytes bytes, GError **error)
{
  MrBinlogPosition *position = self->position;
  MrBinlogEvent event;

  if (!mr_binlog_event_parse (bytes, &self->checksums, &event, error))
    return FALSE;
  if (!self->anchored && event.kind != MR_BINLOG_FORMAT && event.kind != MR_BINLOG_ROTATE)
    {
      self->anchored = event.end == position->offset && sum_event (&event) == position->sum;
      return self->anchored || fail_anchor (error);
    }
  if (!read_event (self, &event, error))
    return FALSE;
  if (event.end > position->offset && self->state != MR_BINLOG_WITHIN
      && event.kind != MR_BINLOG_FORMAT && event.kind != MR_BINLOG_ROTATE)
    {
      position->offset = event.end;
      position->anchor = event.start;
      position->sum = sum_event (&event);
    }
  return TRUE;
}
