/* Compacting tables in a cluster: by their rule after a load, and on demand. Every call blocks. */
#pragma once

#include "drivers/mr-cluster.h"
#include "run/load/mr-sessions.h"

/* Compacts @table if its “compact-after” says so at the point @trace. A table that is @adopted has
 * no such rule by default. No load depends on it, so a failure is only a notice.
 * Returns: whether it tried. */
gboolean mr_compaction_consider (MrSession *session, const MrDatastore *table, gboolean adopted,
                                 const MrTrace *trace, const MrSessions *sessions);

typedef struct
{
  char *datastore;
  MrTableWeight before, after;
} MrCompaction;

/* Compacts the targets that the mappings and groups in @names (NULL: all) have in clusters.
 * Returns: (transfer full): an MrCompaction for each that exists. */
GArray *mr_compact (const MrProject *project, const char *const *names, const MrRunOptions *options,
                    GCancellable *cancellable, GError **error);
