/* The end of an aggregate that was kept only to answer queries. */
#pragma once

#include "run/mr-run.h"

/* For after mr_mapping_retire(). In every context, drops each table of @mapping whose datastore has
 * left the design with it, if the mapping made that and its sources can give all its rows again.
 * What cannot be dropped gives a notice. */
void mr_dispose_of_tables (const MrProject *before, const MrProject *after,
                           const MrMapping *mapping, const MrRunOptions *options,
                           GCancellable *cancellable);
