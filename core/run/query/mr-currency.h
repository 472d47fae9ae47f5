/* Whether a stored aggregate still equals what its sources give. Private to core/run/query. */
#pragma once

#include "run/query/mr-query-engine.h"

/* Keeps connections and plans between proofs. Threads take turns at it. */
typedef struct _MrProver MrProver;

MrProver *mr_prover_new (MrQueryEngine *engine);
void mr_prover_free (MrProver *self);

typedef struct
{
  gint64 as_of; /* the time of its data; 0 if its table cannot be used at all */
  char *doubt;  /* (transfer full) (nullable): why it is not known to be current, as a clause */
  gboolean within_age; /* then the sources were not asked */
} MrStanding;

/* Looks at the aggregate @mapping, for at most @time_limit microseconds (0: as long as is usual).
 * Whatever fails is a doubt. */
MrStanding mr_prover_examine (MrProver *self, const MrMapping *mapping, gint64 max_age,
                              gint64 time_limit, GCancellable *cancellable);

/* Returns: (nullable): the datastore that the aggregate @mapping fills. */
const MrDatastore *mr_aggregate_find_table (const MrProject *project, const MrMapping *mapping);
