/* Failed requests to services, on their way to the agent's log. A source that is down fails
 * thousands a second, so each service gets a line at most every few seconds. */
#pragma once

#include "run/agent/mr-agent.h"

typedef struct _MrMishaps MrMishaps;

/* These two are for the agent's thread. Freeing logs what is left. */
MrMishaps *mr_mishaps_new (MrAgent *agent);
void mr_mishaps_free (MrMishaps *self);
/* For any thread. */
void mr_mishaps_add (MrMishaps *self, const char *service, const char *message);
