/* What a mapping would show of some rows of its table. No other session sees rows before their
 * commit, so the mapping runs on a private copy of them, with its other sources as they are. */
#pragma once

#include "run/query/mr-query-engine.h"
#include "run/query/mr-write-route.h"

/* Fails unless the mapping shows each of @rows once. They have all the columns of the table. */
gboolean mr_write_trial_run (MrQueryEngine *engine, const MrWriteRoute *route, const MrBatch *rows,
                             const MrQueryRequest *request, GCancellable *cancellable,
                             GError **error);

/* Returns: (transfer full): “id = 7”, for the values @key of the route's key. */
char *mr_write_describe_key (const MrWriteRoute *route, const MrValue *key);
/* Refuses the row of @key for being shown more than once. Returns: FALSE. */
gboolean mr_write_fail_repeated (const MrWriteRoute *route, const MrValue *key, GError **error);
