#include "drivers/mariadb/binlog/mr-binlog-event.h"

#define ZLIB_CONST
#include <zlib.h>

#define HEADER_SIZE 19
#define CHECKSUM_SIZE 4
/* Deflate packs no tighter, so a larger claim is refused before memory is taken for it. */
#define BEST_RATIO 1040

enum
{
  EVENT_THREAD_SPECIFIC = 0x4,
  EVENT_ARTIFICIAL = 0x20,
  EVENT_IGNORABLE = 0x80,

  GTID_STANDALONE = 1,
  GTID_COMMIT_ID = 2,
  GTID_PREPARED_XA = 64,
  GTID_COMPLETED_XA = 128,

  STATUS_FLAGS = 0,
  STATUS_SQL_MODE = 1,
  MODE_ANSI_QUOTES = 0x4,
  MODE_NO_BACKSLASH_ESCAPES = 0x100000,

  PACKED_SIZE_BYTES = 0x7,
  PACKED_RAW = 0x8,
  PACKED_ZLIB = 0x80,
};

gboolean
mr_binlog_fail (GError **error)
{
  return mr_fail (error, MR_ERROR_DAMAGED, _ ("the binary log holds a damaged event"));
}

gboolean
mr_bytes_inflate (MrBytes *self, GByteArray *buffer)
{
  guint header = (guint) mr_bytes_little (self, 1);
  guint64 size = mr_bytes_big (self, header & PACKED_SIZE_BYTES);
  z_stream stream = { .next_in = self->at, .avail_in = (uInt) mr_bytes_left (self) };
  int status;

  if (self->overrun || (header & 0xf0) != PACKED_ZLIB || size > MR_BINLOG_MAX_EVENT
      || size > (guint64) stream.avail_in * BEST_RATIO
      || inflateInit2 (&stream, (header & PACKED_RAW) != 0 ? -MAX_WBITS : MAX_WBITS) != Z_OK)
    return FALSE;
  g_byte_array_set_size (buffer, (guint) size + 1);
  stream.next_out = buffer->data;
  stream.avail_out = buffer->len;
  status = inflate (&stream, Z_FINISH);
  inflateEnd (&stream);
  *self = (MrBytes){ buffer->data, buffer->data + size };
  return status == Z_STREAM_END && stream.total_out == size;
}

static void
classify (MrBinlogEvent *self, guint type, guint flags)
{
  static const struct
  {
    guint8 type, kind, compressed;
  } known[] = {
    { 162, MR_BINLOG_GTID },
    { 19, MR_BINLOG_TABLE_MAP },
    { 23, MR_BINLOG_INSERT },
    { 24, MR_BINLOG_UPDATE },
    { 25, MR_BINLOG_DELETE },
    { 16, MR_BINLOG_COMMIT },
    { 2, MR_BINLOG_QUERY },
    { 165, MR_BINLOG_QUERY, TRUE },
    { 166, MR_BINLOG_INSERT, TRUE },
    { 167, MR_BINLOG_UPDATE, TRUE },
    { 168, MR_BINLOG_DELETE, TRUE },
    { 4, MR_BINLOG_ROTATE },
    { 15, MR_BINLOG_FORMAT },
    { 18, MR_BINLOG_LOAD },
    { 27, MR_BINLOG_HEARTBEAT },
    { 38, MR_BINLOG_XA_PREPARE },
    /* A stop; the variables and file of a statement; an annotation; bookkeeping. */
    { 3 },
    { 5 },
    { 9 },
    { 11 },
    { 13 },
    { 14 },
    { 17 },
    { 160 },
    { 161 },
    { 163 },
    { 164 },
  };

  self->kind = (flags & EVENT_IGNORABLE) != 0 ? MR_BINLOG_OTHER : MR_BINLOG_UNKNOWN;
  for (gsize i = 0; i < G_N_ELEMENTS (known); i++)
    if (known[i].type == type)
      {
        self->kind = known[i].kind;
        self->compressed = known[i].compressed;
        return;
      }
}

gboolean
mr_binlog_event_parse (MrBytes bytes, gboolean *checksums, MrBinlogEvent *out_event, GError **error)
{
  const guint8 *first = bytes.at;
  gsize length = mr_bytes_left (&bytes);
  MrBinlogEvent event = { .time = (guint32) mr_bytes_little (&bytes, 4) };
  guint type = (guint) mr_bytes_little (&bytes, 1);
  guint size, flags;
  gboolean made_up;

  event.server = (guint32) mr_bytes_little (&bytes, 4);
  size = (guint) mr_bytes_little (&bytes, 4);
  event.end = (guint32) mr_bytes_little (&bytes, 4);
  flags = (guint) mr_bytes_little (&bytes, 2);
  classify (&event, type, flags);
  if (bytes.overrun || size != length)
    return mr_binlog_fail (error);

  /* A format event ends with the kind of checksum in its file, and room for one. */
  if (event.kind == MR_BINLOG_FORMAT && length > HEADER_SIZE + CHECKSUM_SIZE)
    *checksums = bytes.end[-CHECKSUM_SIZE - 1] != 0;
  event.body = mr_bytes_take (&bytes, mr_bytes_left (&bytes) - (*checksums ? CHECKSUM_SIZE : 0));
  if (bytes.overrun
      || (*checksums
          && mr_bytes_little (&bytes, CHECKSUM_SIZE) != crc32 (0, first, size - CHECKSUM_SIZE)))
    return mr_binlog_fail (error);

  made_up =
      (flags & EVENT_ARTIFICIAL) != 0 || event.kind == MR_BINLOG_HEARTBEAT || event.end < size;
  event.start = made_up ? event.end : event.end - size;
  event.temporary = (flags & EVENT_THREAD_SPECIFIC) != 0;
  *out_event = event;
  return TRUE;
}

static guint64
hash_xid (MrBytes *body)
{
  const guint8 *start = body->at;
  guint64 hash = G_GUINT64_CONSTANT (0xcbf29ce484222325);
  guint64 length;

  mr_bytes_take (body, 4);
  length = mr_bytes_little (body, 1);
  length += mr_bytes_little (body, 1);
  mr_bytes_take (body, length);
  while (start < body->at)
    hash = (hash ^ *start++) * G_GUINT64_CONSTANT (0x100000001b3);
  return hash;
}

gboolean
mr_binlog_event_read_gtid (const MrBinlogEvent *self, MrBinlogGtid *out_gtid, GError **error)
{
  MrBytes body = self->body;
  guint flags;

  *out_gtid = (MrBinlogGtid){ .server = self->server, .sequence = mr_bytes_little (&body, 8) };
  out_gtid->domain = (guint32) mr_bytes_little (&body, 4);
  flags = (guint) mr_bytes_little (&body, 1);
  out_gtid->standalone = (flags & GTID_STANDALONE) != 0;
  out_gtid->prepares = (flags & GTID_PREPARED_XA) != 0;
  out_gtid->completes = (flags & GTID_COMPLETED_XA) != 0;
  if ((flags & GTID_COMMIT_ID) != 0)
    mr_bytes_take (&body, 8);
  if (out_gtid->prepares || out_gtid->completes)
    out_gtid->xid = hash_xid (&body);
  return !body.overrun || mr_binlog_fail (error);
}

/* The server writes the flags and the mode before any other variable. */
static guint64
read_sql_mode (MrBytes status)
{
  guint64 code = mr_bytes_little (&status, 1);

  if (code == STATUS_FLAGS)
    {
      mr_bytes_take (&status, 4);
      code = mr_bytes_little (&status, 1);
    }
  return code == STATUS_SQL_MODE ? mr_bytes_little (&status, 8) : 0;
}

gboolean
mr_binlog_event_read_query (const MrBinlogEvent *self, GByteArray *buffer, MrBinlogQuery *out_query,
                            GError **error)
{
  MrBytes body = self->body;
  guint64 name_length, mode;

  mr_bytes_take (&body, 8); /* the thread and the duration */
  name_length = mr_bytes_little (&body, 1);
  mr_bytes_take (&body, 2); /* the error */
  mode = read_sql_mode (mr_bytes_take (&body, mr_bytes_little (&body, 2)));
  out_query->database = mr_bytes_take (&body, name_length);
  mr_bytes_take (&body, 1);
  if (body.overrun || (self->compressed && !mr_bytes_inflate (&body, buffer)))
    return mr_binlog_fail (error);
  out_query->text = body;
  out_query->backslashes = (mode & MODE_NO_BACKSLASH_ESCAPES) == 0;
  out_query->ansi_quotes = (mode & MODE_ANSI_QUOTES) != 0;
  return TRUE;
}

static guint64
read_count (MrBytes *bytes)
{
  guint64 first = mr_bytes_little (bytes, 1);

  return first < 252 ? first : mr_bytes_little (bytes, first == 252 ? 2 : first == 253 ? 3 : 8);
}

static MrBytes
read_name (MrBytes *bytes)
{
  MrBytes name = mr_bytes_take (bytes, mr_bytes_little (bytes, 1));

  mr_bytes_take (bytes, 1);
  return name;
}

gboolean
mr_binlog_event_read_table_map (const MrBinlogEvent *self, MrBinlogTableMap *out_map,
                                GError **error)
{
  MrBytes body = self->body;

  out_map->id = mr_bytes_little (&body, 6);
  mr_bytes_take (&body, 2);
  out_map->database = read_name (&body);
  out_map->table = read_name (&body);
  out_map->types = mr_bytes_take (&body, read_count (&body));
  out_map->metadata = mr_bytes_take (&body, read_count (&body));
  return !body.overrun || mr_binlog_fail (error);
}

gboolean
mr_binlog_event_read_rows (const MrBinlogEvent *self, MrBinlogRows *out_rows, GError **error)
{
  MrBytes body = self->body;
  guint64 size;

  out_rows->id = mr_bytes_little (&body, 6);
  out_rows->ends_statement = (mr_bytes_little (&body, 2) & 1) != 0;
  out_rows->n_columns = read_count (&body);
  size = out_rows->n_columns / 8 + (out_rows->n_columns % 8 != 0);
  out_rows->present[0] = out_rows->present[1] = mr_bytes_take (&body, size);
  if (self->kind == MR_BINLOG_UPDATE)
    out_rows->present[1] = mr_bytes_take (&body, size);
  out_rows->images = body;
  return !body.overrun || mr_binlog_fail (error);
}
