/* How many rows stand rejected, for a caller who shows that while a load repeats. */
#pragma once

#include "run/load/mr-load.h"

typedef struct
{
  gint64 due; /* when to count again although no cycle has changed them, on the monotonic clock */
} MrStanding;

/* After a cycle of @load has committed: counts them, unless they must be as they were, and tells
 * the `standing` callback. A failure only leaves the last count in force. */
void mr_standing_tell (MrStanding *self, const MrLoad *load);
