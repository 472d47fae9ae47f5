/* A table in a cluster that follows changes. Private to core/plan.
 *
 * A database keeps the state and a mirror of the result, and numbers each cycle that changes that.
 * A second plan then gives the rows of that cycle to the target's own module in the cluster. */
#pragma once

#include "plan/target/mr-target.h"

/* In the first plan: adds the steps that follow those of the mirror's module. */
void mr_cluster_outbox_add_steps (const MrTargetPlan *self);
/* At its end: fails if a second plan would, and shows their steps to one who only reads. */
gboolean mr_cluster_outbox_finish (MrPlanner *planner, GError **error);

/* In the second plan: stages the rows, and makes them the result. *@out_touched gets a query for a
 * row of each key that changed, or NULL if the result is whole. */
gboolean mr_cluster_outbox_stage (MrTargetPlan *self, const char **out_touched, GError **error);
