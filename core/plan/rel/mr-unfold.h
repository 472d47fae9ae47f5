/* A virtual datastore, written out as the graphs of its mappings. Private to core/plan. */
#pragma once

#include "plan/rel/mr-rel.h"

/* Returns: the rows that a load would put in @datastore, with exactly its columns. */
MrRel *mr_unfold (MrPool *pool, const MrDatastore *datastore, GError **error);
