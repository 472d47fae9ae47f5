/* The side table of a target: changes gather there, and reach the target itself at each turn. The
 * newest row of a key there overrides the target's, or says that it is gone. Private to core/plan.
 */
#pragma once

#include "plan/target/mr-target.h"

/* Gives the target one, if its module and options ask for that. */
gboolean mr_side_prepare (MrTargetPlan *self, GError **error);
/* Returns: @stored, which reads all rows of the target, as the next turn will leave them. */
MrRel *mr_side_overlay (const MrTargetPlan *self, MrRel *stored);
/* Returns: a statement that marks as gone its rows t that meet @condition. */
const char *mr_side_write_removal (const MrTargetPlan *self, const char *condition);
/* Takes @globals. Returns: (transfer floating): them, with `side` for a module that declares one.
 */
GVariant *mr_side_describe (const MrTargetPlan *self, GVariant *globals);
/* Completes the module's steps, which start at @first. */
void mr_side_finish (MrTargetPlan *self, guint first);
