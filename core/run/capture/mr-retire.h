/* Letting go of load groups that no longer follow changes. Private to core/run.
 *
 * No load depends on any of this, so a failure is only a notice. */
#pragma once

#include "run/target/mr-group.h"

/* For after the target has committed the end of @group. Unsubscribes it from each table, except
 * those that @plan still captures as the same subscriber, if it is @kept. */
void mr_retire_subscriptions (const MrProject *project, MrSessions *sessions, const MrGroup *group,
                              const MrPlan *plan, gboolean kept);
/* Outside any transaction: drops the state that is kept for the targets of @plan, and unsubscribes
 * it. Returns: whether there was any. */
gboolean mr_retire_targets (const MrProject *project, MrSessions *sessions, const MrPlan *plan);
/* The same after a batch of @mappings, for what they kept in outboxes before a cluster. */
void mr_retire_outboxes (const MrProject *project, const GPtrArray *mappings,
                         const MrRunOptions *options, GCancellable *cancellable);
