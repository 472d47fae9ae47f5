/* Parses the messages of pgoutput, PostgreSQL's logical replication format, in its version 1. It
 * needs no server, and takes any bytes. */
#pragma once

#include "base/mr-error.h"

typedef enum
{
  MR_PGOUTPUT_BEGIN = 'B',
  MR_PGOUTPUT_COMMIT = 'C',
  MR_PGOUTPUT_DELETE = 'D',
  MR_PGOUTPUT_INSERT = 'I',
  MR_PGOUTPUT_NOTE = 'M', /* from pg_logical_emit_message() */
  MR_PGOUTPUT_ORIGIN = 'O',
  MR_PGOUTPUT_RELATION = 'R',
  MR_PGOUTPUT_TRUNCATE = 'T',
  MR_PGOUTPUT_UPDATE = 'U',
  MR_PGOUTPUT_TYPE = 'Y',
} MrPgoutputKind;

typedef enum
{
  MR_PGOUTPUT_BINARY = 'b',
  MR_PGOUTPUT_NULL = 'n',
  MR_PGOUTPUT_TEXT = 't',
  MR_PGOUTPUT_UNCHANGED = 'u', /* a long value that an update left alone */
} MrPgoutputForm;

typedef struct
{
  MrPgoutputForm form;
  guint32 length;
  const char *bytes;
} MrPgoutputCell;

typedef struct
{
  MrPgoutputCell *cells;
  guint n_cells;
  gboolean given;
} MrPgoutputRow;

typedef struct
{
  const char *name;
  guint32 type;
  gboolean in_identity; /* old rows carry it */
} MrPgoutputColumn;

/* Text is borrowed from the bytes. Only the members of its kind are set. */
typedef struct
{
  MrPgoutputKind kind;
  guint64 lsn; /* of a begin, where the commit's record starts; of a commit, where it ends */
  gint64 time; /* of both: of the commit, in microseconds since 2000 */
  guint32 xid; /* begin */

  guint32 relation;               /* relation, insert, update, delete */
  GArray *columns;                /* relation: MrPgoutputColumn */
  MrPgoutputRow old_row, new_row; /* an update has no old row if it kept the replica identity */
  GArray *relations;              /* truncate: guint32 */

  const char *name;       /* origin; or the prefix of a note */
  MrPgoutputCell content; /* note */
} MrPgoutputMessage;

/* One message serves any number of calls. */
MrPgoutputMessage *mr_pgoutput_message_new (void);
void mr_pgoutput_message_free (MrPgoutputMessage *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrPgoutputMessage, mr_pgoutput_message_free)

/* Fails with MR_ERROR_DAMAGED unless @bytes are exactly one message. */
gboolean mr_pgoutput_parse (MrPgoutputMessage *self, const char *bytes, gsize length,
                            GError **error);
