/* Spares a database that cannot hash the sorting and indexing of whole rows, where only the repeats
 * among their keys matter. Private to core/plan. */
#pragma once

#include "plan/mr-planner.h"

/* Returns: the rows of @rel, in the form in which @place finds them soonest. */
MrRel *mr_planner_group_keys (MrPlanner *self, MrRel *rel, const MrPlace *place);
