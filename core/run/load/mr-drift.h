/* Sources whose tables or files no longer have the shape of their datastores. Calls block. */
#pragma once

#include "run/mr-run.h"

typedef enum
{
  MR_DRIFT_IGNORE,
  MR_DRIFT_STOP,
  MR_DRIFT_FOLLOW,
} MrDriftPolicy;

typedef struct
{
  const MrDatastore *known; /* borrowed from the project */
  MrDatastore *found;       /* as reading it in again would leave it */
  char *detail;             /* "new column “email”; “qty” is now text" */
  MrDriftPolicy policy;
} MrDrift;

/* Returns: (transfer full): an MrDrift for each source of @mappings that has changed. Unless @all,
 * those whose policy is to ignore that are not looked at. A source that cannot be read has none. */
GPtrArray *mr_drift_list (const MrProject *project, const GPtrArray *mappings, gboolean all,
                          const MrRunOptions *options, GCancellable *cancellable);
/* Returns: (transfer full): @project, with those of @drifts taken in whose policy is to follow. */
MrProject *mr_drift_follow (const MrProject *project, const GPtrArray *drifts, GError **error);
/* Returns: (transfer full): an MrProblem that names the change, and the mappings that it affects.
 */
gpointer mr_drift_explain (const MrProject *project, const MrDrift *drift,
                           const MrRunOptions *options);

/* Applies the policies before a load of @mappings. Fails with MR_ERROR_DRIFT unless it can go on as
 * it is. Then *@out_followed may be a project with which it can. */
gboolean mr_drift_guard (const MrProject *project, const GPtrArray *mappings,
                         const MrRunOptions *options, GCancellable *cancellable,
                         MrProject **out_followed, GError **error);
