/* An engine that reaches many catalogs, and has no transactions: each statement commits by itself.
 * So a load writes its target in one statement, and what is known of a table is kept on it. */
#pragma once

#include "drivers/mr-driver.h"

/* Where a table stands. A compaction makes a snapshot too, but is no write. */
typedef struct
{
  char snapshot[24];  /* the current one, or "" */
  gint64 writes;      /* since the one that was asked about, or -1 if it did not lead here */
  gint64 uncompacted; /* since the last compaction */
} MrTrace;

typedef struct
{
  gint64 files, bytes; /* of the current snapshot */
  gint64 snapshots;
} MrTableWeight;

/* A statement that finds its target changed since it was compared fails with this text, which the
 * driver turns into MR_ERROR_DEADLOCK. */
#define MR_CLUSTER_CONFLICT "mr_conflict"

struct _MrClusterDriver
{
  /* These three do no I/O. */

  /* Returns: (transfer full) (nullable): text that is the same for two locations only if a session
   * of one can read the tables of the other… */
  char *(*identify) (const MrLocation *location);
  /* …(transfer full) (nullable): under this name. */
  char *(*name_table) (const MrLocation *location, const char *resource);
  /* Whether read_column() for @wanted gives each value of the column @found exactly, or fails. */
  gboolean (*reads) (const MrColumn *wanted, const MrColumn *found);

  /* Returns: (nullable): the note on @table, which was described as a target. It goes when the
   * table does. */
  const char *(*get_note) (MrSession *self, const MrDatastore *table);
  /* @note is one line. It is written by the statement that holds the syntax's mark() of @table, or
   * else at commit. */
  void (*set_note) (MrSession *self, const MrDatastore *table, const char *note);

  /* @since is a snapshot, "" for the table's beginning, or NULL. */
  gboolean (*trace) (MrSession *self, const MrDatastore *table, const char *since, MrTrace *out,
                     GError **error);
  /* Rewrites small files, and removes snapshots older than @keep microseconds, and orphans. */
  gboolean (*compact) (MrSession *self, const MrDatastore *table, gint64 keep, GError **error);
  gboolean (*weigh) (MrSession *self, const MrDatastore *table, MrTableWeight *out, GError **error);
};

/* Whether @spec, a datastore's, means something only for a table in a cluster. */
static inline gboolean
mr_property_is_for_clusters (const MrPropertySpec *spec)
{
  return g_strv_contains (
      (const char *const[]){ "partitioning", "compact-after", "keep-snapshots", NULL }, spec->name);
}
