/* Targets with an outbox: queues and topics, and by way of mr-cluster-outbox.h tables in a cluster.
 * Private to core/plan. Each call does nothing for others. */
#pragma once

#include "plan/target/mr-target.h"

/* Gives @target the outbox of @datastore, and moves it to the database that keeps that. */
gboolean mr_broker_target_place (MrPlanner *planner, MrTarget *target, const MrDatastore *datastore,
                                 GError **error);
/* Fails on a design that would change rows without a message. */
gboolean mr_broker_target_check (const MrTargetPlan *self, GError **error);
/* Adds the steps that follow those of the modules. */
void mr_broker_target_add_steps (const MrTargetPlan *self);
