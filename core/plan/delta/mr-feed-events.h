/* Sources of events in a plan. Private to core/plan. */
#pragma once

#include "plan/delta/mr-events-design.h"
#include "plan/delta/mr-state.h"

/* Returns: all columns of the rows that @datastore stands for. Of events with a key, those are the
 * newest with each key, and the rows within them. */
MrRel *mr_events_scan (MrPool *pool, const char *name, const MrDatastore *datastore);
/* Returns: the hidden column that tells the rows of events apart. */
MrColumn *mr_events_new_order_column (MrPool *pool, const MrDatastore *datastore);
/* Returns: (nullable): the place whose journal @datastore is read from. */
MrPlace *mr_events_find_staging (MrPlanner *planner, const MrDatastore *datastore);

/* Makes @feed one of events, of which @rows reads all. Returns: the query for the new ones. */
const char *mr_feed_offer_events (MrPlanner *planner, MrFeed *feed, const MrFlow *rows);
/* After the steps of @self, from @first on. Where it only copies events, their rows are all new,
 * and go straight into it. */
void mr_feed_stream_events (MrTargetPlan *self, guint first);
/* mr-mirror.c. Returns: (nullable): the feed that @self alone reads, and only picks columns from.
 */
MrFeed *mr_mirror_find_copied (const MrTargetPlan *self);
/* Drops @replacing, which adds to the replica of @feed, if no later cycle looks anything up there.
 */
void mr_feed_spare_replica (MrPlanner *planner, const MrFeed *feed, MrStep *replacing);
