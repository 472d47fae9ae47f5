/* Rewrites that leave the rows as they are, and let less of them be read and moved. */
#pragma once

#include "plan/rel/mr-rel.h"

/* Moves filters towards the sources, drops the columns and sorts that nothing uses, and adds the
 * tie-breakers that had to wait for that. Then splits joins on alternatives. The columns of @rel
 * stay, in their order. */
MrRel *mr_optimize (MrRel *rel, GError **error);

/* Only the first of those. */
MrRel *mr_push_filters (MrRel *rel);

/* Ties are broken by the columns in use, but all uses of one node must see the same rows. So this
 * breaks the ties of nodes that @roots reach more than once, by all their columns. Call it first.
 */
void mr_settle_shared_ties (const GPtrArray *roots);
