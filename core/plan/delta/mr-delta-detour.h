/* Following changes through expressions that the engine cannot evaluate. Private to core/plan. */
#pragma once

#include "plan/delta/mr-state.h"

/* Returns: @rel, with what is beyond @dialect moved to filters and projections where it can be. */
MrRel *mr_detour_isolate (MrRel *rel, const MrDialect *dialect);
/* Returns: (nullable): what is then still beyond it, and out of a detour's reach. */
const MrExpr *mr_detour_find_obstacle (const MrRel *rel, const MrDialect *dialect);
gboolean mr_detour_is_needed (const MrPlanner *planner, const MrRel *rel);
MrKept mr_keep_by_detour (MrPlanner *planner, MrRel *rel);

/* In mr-delta.c. Whether no rule can follow @rel, so that it is computed again with its inputs. */
gboolean mr_rel_is_kept_whole (const MrRel *rel);
