/* From the messages of pgoutput to the changes of one subscriber's tables, and its position. It
 * does no I/O. */
#pragma once

#include "drivers/mr-log.h"
#include "drivers/postgresql/mr-pgoutput.h"

/* The prefix of the note that gives a transaction's origin. */
#define MR_POSTGRESQL_ORIGIN_NOTE "millrace origin"

typedef struct
{
  guint64 lsn; /* where the last commit with changes ends, or where a first load began */
  gint64 time; /* of that, which tells one life of the server from another */
  char *shape; /* a hash of the definitions of the tables */
  /* A first load has read the transactions that @snapshot (nullable), a pg_snapshot, shows. They
   * all commit before @horizon. */
  guint64 horizon;
  char *snapshot;
} MrPostgresqlPosition;

/* Returns: whether @text is what mr_postgresql_position_to_string() gives. */
gboolean mr_postgresql_position_parse (MrPostgresqlPosition *self, const char *text);
char *mr_postgresql_position_to_string (const MrPostgresqlPosition *self);

typedef struct
{
  const MrLogRequest *request;
  const char *connection;
  MrPostgresqlPosition position;
  guint64 quiet;     /* all that commits before this has been given, or is for others */
  gboolean unproven; /* the commit of @position has yet to be met after @quiet */
  gboolean in_transaction;

  /* What the caller found in the catalog, when the log ended at @surveyed. */
  guint64 surveyed;
  GHashTable *leaves;  /* the id of a table or partition with rows -> its table's index */
  GHashTable *domains; /* a domain's id -> that of its base */
  guint money_scale;
  gboolean doubted; /* a definition may have changed since */

  /*< private >*/
  MrPgoutputMessage *message;
  GHashTable *relations;
  guint64 commit; /* of the transaction under way */
  gboolean skipping, echoing, given;
  MrBatch *text;
  MrValue *old_row, *new_row;
} MrPostgresqlChanges;

/* Borrows its arguments. */
MrPostgresqlChanges *mr_postgresql_changes_new (const MrLogRequest *request,
                                                const char *connection);
void mr_postgresql_changes_free (MrPostgresqlChanges *self);

/* Takes one message. Without a @sink, one that holds a change is not taken, as @out_left says. */
gboolean mr_postgresql_changes_take (MrPostgresqlChanges *self, const char *bytes, gsize length,
                                     MrLogSink *sink, gboolean *out_left, GError **error);
/* Notes that every message for the log before @lsn has been taken. */
gboolean mr_postgresql_changes_pass (MrPostgresqlChanges *self, guint64 lsn, GError **error);
/* Sets the gap of a position that the log does not lead to. Returns: FALSE. */
gboolean mr_postgresql_changes_fail_restored (const MrPostgresqlChanges *self, GError **error);
