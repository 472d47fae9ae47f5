/* What a capture module gets to read changes from its source's log. Private to core/plan. */
#pragma once

#include "plan/delta/mr-state.h"

/* Without @facts, which may be NULL, this is a guess. */
gboolean mr_feed_can_use_log (const MrPlanner *planner, const MrFeed *feed,
                              const MrSourceFacts *facts);
/* Makes @feed one that is captured from the log. @held reads its rows as they were before the
 * cycle. Returns: the query by which a module reads the changes. */
const char *mr_feed_offer_log (MrPlanner *planner, MrFeed *feed, MrRel *held);
/* The same for the identities that were removed at some time in a cycle. */
const char *mr_feed_offer_severed (MrPlanner *planner, const MrFeed *feed);
/* For a mirror, after its other steps: lets rows that are surely new go straight into it. */
void mr_feed_add_new_rows (MrTargetPlan *target);
