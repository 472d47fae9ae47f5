/* Tables in a cluster, where each statement commits by itself. Private to core/plan. */
#pragma once

#include "plan/target/mr-target.h"

/* Whether one statement in @place can also read the tables of @other. */
gboolean mr_place_reaches (const MrPlace *place, const MrPlace *other);
/* Returns: the name of the user's @table in SQL, by which all its cluster knows it, if it has one.
 */
const char *mr_name_users_table (MrPool *pool, const MrSyntax *syntax, const MrDatastore *table);

/* Fails on what cannot be done to the target in one statement. */
gboolean mr_cluster_target_check (const MrTargetPlan *self, GError **error);
/* Returns: (nullable): the target's column by which a cycle finds the new rows within the cluster.
 */
const MrColumn *mr_cluster_target_find_stamp (const MrTargetPlan *self);
/* Adds the steps of a batch and of its checks, for a target that has been opened. */
gboolean mr_cluster_target_add_steps (MrTargetPlan *self, GError **error);
