/* The framing of MariaDB's binary log. Nothing here does I/O or trusts a length. */
#pragma once

#include "base/mr-error.h"

/* The server sends no larger packet, and nothing may unpack to more. */
#define MR_BINLOG_MAX_EVENT (1u << 30)

/* Bytes yet to be read. Reading past the end gives zeros, and sets @overrun. */
typedef struct
{
  const guint8 *at, *end;
  gboolean overrun;
} MrBytes;

static inline gsize
mr_bytes_left (const MrBytes *self)
{
  return (gsize) (self->end - self->at);
}

/* Returns: the next @length bytes, or none if there are fewer. */
static inline MrBytes
mr_bytes_take (MrBytes *self, guint64 length)
{
  const guint8 *start = self->at;

  if (G_UNLIKELY (length > mr_bytes_left (self)))
    {
      *self = (MrBytes){ self->end, self->end, TRUE };
      return *self;
    }
  self->at += length;
  return (MrBytes){ start, self->at };
}

/* These read an unsigned number of up to 8 bytes. */
static inline guint64
mr_bytes_little (MrBytes *self, guint length)
{
  MrBytes part = mr_bytes_take (self, length);
  guint64 number = 0;

  while (part.end > part.at)
    number = number << 8 | *--part.end;
  return number;
}

static inline guint64
mr_bytes_big (MrBytes *self, guint length)
{
  MrBytes part = mr_bytes_take (self, length);
  guint64 number = 0;

  while (part.at < part.end)
    number = number << 8 | *part.at++;
  return number;
}

/* Unpacks the rest of @self, a compressed event or column value, into @buffer, and points there. */
gboolean mr_bytes_inflate (MrBytes *self, GByteArray *buffer);

typedef enum
{
  MR_BINLOG_OTHER, /* changes no table */
  MR_BINLOG_FORMAT,
  MR_BINLOG_ROTATE,
  MR_BINLOG_HEARTBEAT,
  MR_BINLOG_GTID,
  MR_BINLOG_QUERY,
  MR_BINLOG_TABLE_MAP,
  MR_BINLOG_INSERT,
  MR_BINLOG_UPDATE,
  MR_BINLOG_DELETE,
  MR_BINLOG_COMMIT,
  MR_BINLOG_XA_PREPARE,
  MR_BINLOG_LOAD,    /* LOAD DATA, as a statement */
  MR_BINLOG_UNKNOWN, /* may stand for any change, as an incident does */
} MrBinlogKind;

typedef struct
{
  MrBinlogKind kind;
  gboolean compressed;
  gboolean temporary; /* a statement that used a temporary table */
  guint32 time;
  guint32 server;
  guint32 start, end; /* offsets in its file; equal for one that the server made up */
  MrBytes body;
} MrBinlogEvent;

/* Sets MR_ERROR_DAMAGED. Returns: FALSE. */
gboolean mr_binlog_fail (GError **error);

/* Reads the header, and verifies the checksum if *@checksums, which a format event updates. */
gboolean mr_binlog_event_parse (MrBytes bytes, gboolean *checksums, MrBinlogEvent *out_event,
                                GError **error);

typedef struct
{
  guint32 domain, server;
  guint64 sequence;
  gboolean standalone; /* one statement follows, and no commit */
  gboolean prepares;   /* it is the first half of an XA transaction… */
  gboolean completes;  /* …or the second */
  guint64 xid;         /* a hash of that transaction's name */
} MrBinlogGtid;

gboolean mr_binlog_event_read_gtid (const MrBinlogEvent *self, MrBinlogGtid *out_gtid,
                                    GError **error);

typedef struct
{
  MrBytes database; /* the session's current one */
  MrBytes text;
  gboolean backslashes; /* they escape within strings */
  gboolean ansi_quotes;
} MrBinlogQuery;

/* The result borrows from the event or from @buffer. */
gboolean mr_binlog_event_read_query (const MrBinlogEvent *self, GByteArray *buffer,
                                     MrBinlogQuery *out_query, GError **error);

typedef struct
{
  guint64 id;
  MrBytes database, table;
  MrBytes types;    /* a byte for each column */
  MrBytes metadata; /* none, one or two for each */
} MrBinlogTableMap;

gboolean mr_binlog_event_read_table_map (const MrBinlogEvent *self, MrBinlogTableMap *out_map,
                                         GError **error);

typedef struct
{
  guint64 id;
  gboolean ends_statement;
  guint64 n_columns;
  MrBytes present[2]; /* bitmaps of the columns in a row's image; an update has two images */
  MrBytes images;     /* still compressed, if the event is */
} MrBinlogRows;

gboolean mr_binlog_event_read_rows (const MrBinlogEvent *self, MrBinlogRows *out_rows,
                                    GError **error);
