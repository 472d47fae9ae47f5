/* Whether the rejects that targets keep are those of a fresh full result. Private to core/run. */
#pragma once

#include "run/mr-run.h"

/* Counts in @difference how the kept rejects of @datastore, a target of @mapping, differ. Discarded
 * ones count as kept. @out_unreadable counts the unreadable rows of files that wait. Writes
 * nothing. */
gboolean mr_rejects_compare (const MrProject *project, const MrMapping *mapping,
                             const char *datastore, MrDifference *difference,
                             gint64 *out_unreadable, const MrRunOptions *options,
                             GCancellable *cancellable, GError **error);
