/* Checking a condition, and finding the rows for which it is true. */
#pragma once

#include "run/alerts/mr-action.h"

#define MR_CONDITION_MAX_ROWS 10000

/* Whether its query is right, and gives what its key and its actions need. Does no I/O. */
gboolean mr_condition_check (const MrProject *project, const MrObject *condition, GError **error);

typedef struct
{
  char *subject; /* a digest of its key */
  GVariant *row;
} MrFinding;

/* Returns: (transfer full): an MrFinding for each row. @jobs (nullable) has an agent's MrJobStatus.
 * Blocks, and fires nothing. */
GPtrArray *mr_condition_find (const MrProject *project, const MrObject *condition,
                              const GPtrArray *jobs, const MrRunOptions *options,
                              GCancellable *cancellable, GError **error);
