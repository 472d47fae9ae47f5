/* What the designer offers so that less must be typed: join conditions and connections. */
#pragma once

#include "model/mr-analysis.h"

/* Returns: (transfer full) (nullable): a condition that joins two nodes of one analysis. It follows
 * a foreign key between their datastores, or else matches the key of one by name in the other.
 * Failing that, a column such as "id" or "customer_id" serves as the key. */
char *mr_propose_join (const MrNode *left, const MrNode *right);

/* Returns: (nullable): the connection that a new target most likely belongs in: the one with the
 * most generated datastores, and of equals the one with the fewest others. */
const MrConnection *mr_propose_target_connection (const MrProject *project);
