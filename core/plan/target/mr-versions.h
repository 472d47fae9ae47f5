/* What modules need to keep history: the clock, work tables of their own, and whether the design is
 * the one that the rows were loaded with. Private to core/plan. */
#pragma once

#include "plan/target/mr-target.h"

/* Finds the column that the module takes for the time, and makes its work tables. */
gboolean mr_versions_prepare (MrTargetPlan *self, GError **error);
/* Returns: the newest row of each key among @rows, which has the target's columns. */
MrRel *mr_versions_keep_newest (const MrTargetPlan *self, MrRel *rows);

/* Add to the names of `target`, and to the globals. */
void mr_versions_describe_target (const MrTargetPlan *self, GVariantBuilder *builder);
void mr_versions_describe (const MrTargetPlan *self, GVariantBuilder *builder);
/* Completes the module's steps, which start at @first. */
void mr_versions_finish (MrTargetPlan *self, guint first);
/* Unlike the hash of a plan, this is the same under every strategy. */
gint64 mr_versions_hash_design (const MrTargetPlan *self);
