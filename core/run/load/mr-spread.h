/* Which loads may fill their target over several connections. Private to core/run. */
#pragma once

#include "run/load/mr-load.h"

/* With the target locked, before the transaction begins: says so in the session, if the outline of
 * the plan allows it. Returns: TRUE, as one connection always does. */
gboolean mr_spread_offer (const MrLoad *load);
/* Takes that back unless the whole plan allows it too. */
void mr_spread_review (const MrLoad *load);
