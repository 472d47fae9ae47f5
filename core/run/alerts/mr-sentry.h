/* An agent's part in alerts. Queries and deliveries run on threads, so none holds up a load, and no
 * action holds up another. */
#pragma once

#include "run/agent/mr-agent.h"

typedef struct _MrSentry MrSentry;

/* Call both on the agent's thread, before and after mr_agent_run(). */
MrSentry *mr_sentry_start (MrAgent *agent);
/* What it was delivering stays queued. */
void mr_sentry_free (MrSentry *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrSentry, mr_sentry_free)
