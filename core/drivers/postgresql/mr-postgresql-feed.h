/* The two ways in which the messages of pgoutput arrive. Neither moves the shared slot.
 *
 * Peeking at the slot through SQL is several times as quick, but the server first gathers the whole
 * result, and starts from the slowest subscriber. A stream, from a temporary copy of the slot,
 * starts anywhere and tells of each commit at once. */
#pragma once

#include "drivers/postgresql/mr-postgresql-survey.h"

/* With the slot's lock: has the server gather all that commits before @goal. It does not wait, and
 * one of the next two must follow. */
gboolean mr_postgresql_peek_start (MrPostgresql *session, const MrPostgresqlSurvey *survey,
                                   const MrPostgresqlChanges *changes, guint64 goal,
                                   GError **error);
/* Gives that to @sink. *@out_begun is set once a message has come. */
gboolean mr_postgresql_peek_take (MrPostgresql *session, MrPostgresqlChanges *changes, guint64 goal,
                                  MrLogSink *sink, gboolean *out_begun, GError **error);
void mr_postgresql_peek_abandon (MrPostgresql *session);

/* Moves the shared slot as far as its subscribers allow, without reading the log on the way. That
 * frees the log only if a peek has read it, and so has shown the server where it can restart.
 * Returns: FALSE if the server has no sender to spare, or the slot is in use. */
gboolean mr_postgresql_leap (const MrLocation *location, GCancellable *cancellable);

typedef struct
{
  MrPostgresql link;
  MrPostgresqlChanges *changes;
  char *held; /* (nullable): a message that waits for a sink */
  int held_length;
} MrPostgresqlFeed;

/* Streams from where @changes is quiet. It borrows @location and @changes. */
MrPostgresqlFeed *mr_postgresql_feed_new (const MrLocation *location,
                                          const MrPostgresqlSurvey *survey,
                                          MrPostgresqlChanges *changes, GCancellable *cancellable,
                                          GError **error);
void mr_postgresql_feed_free (MrPostgresqlFeed *self);

typedef enum
{
  MR_FEED_FAILED,
  MR_FEED_TAKEN,
  MR_FEED_HELD, /* the message is a change, and there is no sink */
  MR_FEED_DRY,  /* none has arrived */
} MrPostgresqlStep;

/* Takes the next message, without waiting. @sink may be NULL. */
MrPostgresqlStep mr_postgresql_feed_step (MrPostgresqlFeed *self, MrLogSink *sink, GError **error);
gboolean mr_postgresql_feed_await (MrPostgresqlFeed *self, GError **error);
/* Lets the copy of the slot go of the log that has been read. */
gboolean mr_postgresql_feed_confirm (MrPostgresqlFeed *self, GError **error);
