/* The journals that trigger capture keeps in sources. Every call blocks.
 *
 * Of @options, these use the context, the variables and the notice callback. */
#pragma once

#include "run/mr-run.h"

typedef struct
{
  char *id;         /* a UUID */
  char *label;      /* its mapping or load group, and its target's connection */
  gboolean dropped; /* its entries are gone, so it will sync in full; then the next two are 0 */
  gint64 backlog;   /* the entries that it has not acknowledged */
  gint64 lag;       /* the age of the oldest of them, in microseconds */
  gint64 seen;      /* when it last acknowledged, in microseconds since 1970 */
  gint64 reached;   /* of a log: where in it the backlog starts */
} MrSubscriber;

typedef struct
{
  char *connection;
  char *table;     /* as the source names it */
  char *full_name; /* the same, with its schema even where that goes without saying */
  gint64 entries;
  gint64 bound;           /* past this many entries, the source drops the oldest by itself */
  GPtrArray *subscribers; /* MrSubscriber, by label */
  /* It stands for a server's log. Then @table names what keeps that, @entries and the backlogs are
   * bytes, and there is no bound or lag. */
  gboolean is_log;
  /* That server keeps no record of its readers, and no log for them. Their targets tell where they
   * are, but not when they were seen, and there is nothing to stop. */
  gboolean is_unrecorded;
  /* It is a target's journal of a queue or drop folder, and has no bound. A subscriber's @seen is
   * when the last event that it has read came. */
  gboolean is_queue;
  gint64 waiting; /* the events that are still in that source */
  /* It is the outbox of a target in a broker. At its @bound no cycle starts. Its one subscriber is
   * that broker, and was @seen when it last confirmed, or 0. */
  gboolean is_outbox;
} MrJournal;

MrJournal *mr_journal_new (const char *connection, const char *table);
void mr_journal_free (MrJournal *journal);
gboolean mr_journal_is_for (const MrJournal *journal, const char *resource);

/* Returns: (transfer full): each MrJournal of @connection, by table. With NULL, those of every
 * connection, and a notice for each that cannot be read. */
GPtrArray *mr_journals_list (const MrProject *project, const char *connection,
                             const MrRunOptions *options, GCancellable *cancellable,
                             GError **error);

/* Installs capture for the mappings or load groups in @names (NULL: all that are micro or realtime)
 * and subscribes them, without loading anything. */
gboolean mr_journals_start (const MrProject *project, const char *const *names,
                            const MrRunOptions *options, GCancellable *cancellable, GError **error);

/* Returns: (transfer full): SQL for an administrator, after which the same mappings can capture
 * from their servers' logs with no right to change the tables. */
char *mr_journals_write_script (const MrProject *project, const char *const *names,
                                const MrRunOptions *options, GCancellable *cancellable,
                                GError **error);

/* Ends the subscriptions in @connection to @table (NULL: any) by @subscriber (NULL: anyone), which
 * is an id, the start of one, a label or a label's mapping. A journal goes with its last
 * subscriber, and with the last journal goes all that capture made. It is an error if nothing
 * matches a name. A mapping that runs again installs what it needs, and syncs in full. */
gboolean mr_journals_stop (const MrProject *project, const char *connection, const char *table,
                           const char *subscriber, const MrRunOptions *options,
                           GCancellable *cancellable, GError **error);

/* Sets the bound of each journal of @connection, and of those that join them. */
gboolean mr_journals_set_bound (const MrProject *project, const char *connection, gint64 bound,
                                const MrRunOptions *options, GCancellable *cancellable,
                                GError **error);

/* For a mapping that has been removed, with the @project that still had it. In every context, drops
 * the state that its targets' databases keep for it, and unsubscribes it. The targets' rows stay.
 * What cannot be reached gives a notice. */
void mr_mapping_retire (const MrProject *project, const MrMapping *mapping,
                        const MrRunOptions *options, GCancellable *cancellable);
/* Gives a notice for each table that a mapping of @before followed changes for, and that none of
 * @after loads. Nothing is ended, as the earlier design may return, or still be running elsewhere.
 */
void mr_journals_tell_abandoned (const MrProject *before, const MrProject *after,
                                 const MrRunCallbacks *callbacks);
