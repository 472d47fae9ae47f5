/* Reading committed changes from a database's own log. A driver gives rows in the order of their
 * commits; netting them, and keeping the position, is left to the caller.
 *
 * A position is text that only the driver understands. It always lies between two transactions. */
#pragma once

#include "drivers/mr-driver.h"

/* What the log can tell of one table. */
typedef struct
{
  /* (nullable): why the log cannot be used, as sentences that end with the exact setting or GRANT
   * that is missing. */
  char *obstacle;
  /* (nullable): the same, for a risk to the source that only a mapping which demands the log takes.
   */
  char *hazard;
  char *warning;       /* (nullable): what `check` should say although it can be used */
  GPtrArray *identity; /* the MrColumn that tell rows apart at every moment; empty without any */
  GPtrArray *absent;   /* the MrColumn whose values the log does not carry */
} MrLogFacts;

/* Its arrays are empty, and free what is added to them. */
MrLogFacts *mr_log_facts_new (void);
void mr_log_facts_free (MrLogFacts *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrLogFacts, mr_log_facts_free)

typedef struct
{
  const MrDatastore *datastore;
  /* The MrColumn of each row, in order: the identity first. Values have these types, and equal
   * those that a query of the table gives. */
  const GPtrArray *columns;
  guint n_identity;
  gboolean
      is_parent; /* an update that changes a unique column must come as a delete and an insert */
} MrLogTable;

/* Who reads what. All of it outlives the MrLog. */
typedef struct
{
  const char *subscriber; /* a UUID */
  const char *label;      /* for people */
  const MrLogTable *tables;
  guint n_tables;
  gboolean follows; /* changes are read as they come, so a stream is worth keeping open */
  /* (nullable), for two-way replication: transactions that mark() gave this origin are echoes,
   * and old rows are whole. */
  const char *peer;
} MrLogRequest;

/* The kind of a value in a new row that the change left alone, and the log therefore left out. */
#define MR_LOG_UNCHANGED 0xff
/* The kind of a value that does not fit its column, whose text says why. It is an error only if no
 * later change mends it, as it could otherwise never be passed. */
#define MR_LOG_MISFIT 0xfe

/* Takes the changes. @table is an index into the request's. Values are borrowed for the call. */
typedef struct _MrLogSink MrLogSink;
struct _MrLogSink
{
  /* An insert has no @old_row, and a delete no @new_row. Of an old row only the identity need be
   * filled, and for an update that keeps the identity, @old_row may be @new_row. Without an
   * identity both rows are whole. */
  gboolean (*change) (MrLogSink *self, guint table, const MrValue *old_row, const MrValue *new_row,
                      GError **error);
  /* All rows of @table are gone. */
  gboolean (*truncate) (MrLogSink *self, guint table, GError **error);
  gboolean is_echo; /* set by the log: the change came from the request's peer */
};

/* One subscriber's way into the log, with connections of its own. A driver embeds this as its first
 * member. Calls block, and are made by one thread at a time. */
typedef struct
{
  const MrLogDriver *driver;
  GCancellable *cancellable; /* (nullable), borrowed; the caller may change it between calls */
} MrLog;

/* What a source records of a subscriber. */
typedef struct
{
  char *id;
  char *label;
  char *log; /* the name of what keeps the log for it */
  GStrv tables;
  gboolean dropped; /* its part of the log is gone */
  gint64 backlog;   /* bytes of log that are kept for it */
  gint64 seen;      /* when it last acknowledged, in microseconds since 1970 */
  gint64 reached;   /* where in the log its backlog starts, in bytes */
} MrLogSubscription;

void mr_log_subscription_free (MrLogSubscription *self);

/* A *gap* is MR_ERROR_GAP: whatever keeps the changes since a position from being told exactly,
 * such as a purged log, another life of the server, or a change of schema. Its message completes
 * “syncing in full, as …”, and the caller then starts afresh. */
struct _MrLogDriver
{
  gboolean is_complete; /* it holds every change, so a row that it inserts is surely new */

  /* (nullable). While @on, the caller only describes and examines tables, and @session may answer
   * from memory what it has asked the server since. Turning it off forgets all that. */
  void (*remember) (MrSession *session, gboolean on);
  /* Changes nothing. Returns: (transfer full); NULL without an error for what has no log of its
   * own, such as a view. @whole is for two-way replication, which takes whole old rows, and mark().
   */
  MrLogFacts *(*examine) (MrSession *session, const MrDatastore *table, gboolean whole,
                          GError **error);
  /* Changes nothing. Returns: (transfer full): why the user cannot safely put triggers on @table in
   * place of the log, as sentences that end with the remedy; else NULL without an error. */
  char *(*find_trigger_obstacle) (MrSession *session, const MrDatastore *table, GError **error);
  /* (nullable). The same for the triggers that watch a target for changes by others. */
  char *(*find_watch_obstacle) (MrSession *session, const MrDatastore *table, GError **error);
  /* Changes nothing. Returns: (transfer full): the GRANT statements without which the user cannot
   * make the target @table, or the tables that go with it; else NULL without an error. */
  char *(*list_target_grants) (MrSession *session, const MrDatastore *table, GError **error);
  /* Returns: (transfer full): a commented script for an administrator, after which the user of
   * @session can capture @tables (MrDatastore) with no right to change them. */
  char *(*write_set_up) (MrSession *session, const GPtrArray *tables, gboolean whole,
                         GError **error);

  MrLog *(*open) (const MrLocation *location, const MrLogRequest *request,
                  GCancellable *cancellable, GError **error);
  void (*close) (MrLog *self);

  /* (nullable). Whether start() can do without install(). */
  gboolean (*is_installed) (MrLog *self, gboolean *out_installed, GError **error);
  /* Makes the source keep its log. It may wait for every open transaction of the server, so the
   * caller holds none. */
  gboolean (*install) (MrLog *self, GError **error);
  /* Subscribes afresh, and starts a snapshot in @session, as its driver's snapshot() would.
   * Returns: (transfer full): the position after exactly the changes that the snapshot shows. */
  char *(*start) (MrLog *self, MrSession *session, GError **error);
  /* Gives @sink whole transactions after @from: all that committed before the call, or once
   * has_news() has been called, at least those that have arrived. @from is a position that the
   * target has committed. After a failure, the log is only closed. @session is outside any
   * snapshot; one that this call starts there lasts until the caller has read all its sources.
   * Returns: (transfer full): the position after them, which may stay @from if @sink got none. */
  char *(*read) (MrLog *self, MrSession *session, const char *from, MrLogSink *sink,
                 GError **error);
  /* (nullable). As read(), but it may stop after the first transactions of a long backlog, as
   * @out_more then says. The source prepares the others while the caller applies those. The next
   * call must be read(), from the position that this gave, although that is not committed. */
  char *(*read_part) (MrLog *self, const char *from, MrLogSink *sink, gboolean *out_more,
                      GError **error);

  /* After start() or read(). Takes in what has arrived, without waiting, and keeps the connection
   * alive; it is called at least every few seconds. Returns: whether read() has changes to give, or
   * a failure. With FALSE, *@out_fd becomes readable when that may have changed, or is -1. */
  gboolean (*has_news) (MrLog *self, int *out_fd);
  /* (nullable). The target has durably committed @position, the last that start() or read() gave.
   * So the log before it can go, as can any after it that is known to hold nothing for this
   * subscriber. It is repeated while the tables are idle. Unless @last, it should not wait. */
  gboolean (*acknowledge) (MrLog *self, const char *position, gboolean last, GError **error);

  /* (nullable), where the source records its subscribers. Returns: (transfer full): each
   * MrLogSubscription, by label. */
  GPtrArray *(*list) (MrSession *session, GError **error);
  /* (nullable), where it does not. Returns: (transfer full): the log, the backlog and the fate of
   * one who has stored @position; NULL without an error if that is another server's. */
  MrLogSubscription *(*measure) (MrSession *session, const char *position, GError **error);
  /* Outside a transaction: ends a subscription, if it exists. With the last goes all that install()
   * made. With NULL, ends them all. */
  gboolean (*leave) (MrSession *session, const char *subscriber, GError **error);

  /* (nullable), for two-way replication. Returns: (transfer full): the name of the database of
   * @session as an origin of changes, which is the same by whatever address it is reached. */
  char *(*identify) (MrSession *session, GError **error);
  /* In a target's transaction, before any of its rows: says that they come from @origin. */
  gboolean (*mark) (MrSession *session, const char *origin, GError **error);
};

static inline void
mr_log_close (MrLog *self)
{
  self->driver->close (self);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrLog, mr_log_close)
