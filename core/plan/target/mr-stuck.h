/* A key is *stuck* while the result has rows of it, and all of them are rejects. A module that
 * marks the rows which left would record a deletion that never happened, so a stuck key keeps the
 * row that it has. Private to core/plan. */
#pragma once

#include "plan/target/mr-target.h"

/* Whether the target has rules, a key and such a module. The others need that. */
gboolean mr_stuck_matters (const MrTargetPlan *self);
/* Returns: @judged, and as rows that pass, the target's current ones of its stuck keys. */
MrRel *mr_stuck_add_held (const MrTargetPlan *self, MrRel *judged);
/* Returns: @rows, less those whose @key is stuck in @judged. */
MrRel *mr_stuck_drop (const MrTargetPlan *self, MrRel *rows, const GPtrArray *key, MrRel *judged);
