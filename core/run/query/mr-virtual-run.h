/* What the commands for loads do with a virtual mapping, and switching to that strategy. */
#pragma once

#include "plan/mr-plan.h"
#include "run/mr-run.h"

/* Checks each virtual mapping among @names, ends any capture that it has left, and says that there
 * is nothing to load. Returns: (transfer container): the other names, up to a NULL. */
const char **mr_virtual_run (const MrProject *project, const char *const *names,
                             const MrRunOptions *options, GCancellable *cancellable,
                             GError **error);
/* Reads all rows of each target, and adds an MrDifference with their number to @differences. */
gboolean mr_virtual_verify (const MrProject *project, const MrMapping *mapping,
                            GPtrArray *differences, const MrRunOptions *options,
                            GCancellable *cancellable, GError **error);
/* Returns: (transfer full): to be shown, the steps of a query for all rows of its first target. */
MrPlan *mr_virtual_plan (const MrProject *project, const MrMapping *mapping,
                         const MrPlanOptions *options, GError **error);

/* Refuses an edit that leaves a mapping with a virtual target which cannot be read, unless that was
 * so before. Does no I/O. */
gboolean mr_virtual_check_change (const MrProject *before, const MrProject *after, GError **error);
/* For after an edit was saved: ends the capture of each mapping that it made virtual. Their tables
 * stay as they are. A failure is only a notice. */
void mr_virtual_retire_switched (const MrProject *before, const MrProject *after,
                                 const MrRunOptions *options, GCancellable *cancellable);
