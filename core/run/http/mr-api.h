/* The HTTP API of an agent. It is served on a thread of its own, so no client can hold up a load.
 */
#pragma once

#include "run/agent/mr-agent.h"

typedef struct _MrApi MrApi;

typedef struct
{
  const char *address;     /* PORT, on loopback, or ADDRESS:PORT; port 0 takes any that is free */
  const char *certificate; /* (nullable): a PEM file, for TLS */
  const char *key;         /* (nullable): its key, if that is in another file */
} MrApiOptions;

/* Takes its token from the environment. Call it on the agent's thread. */
MrApi *mr_api_start (MrAgent *agent, const MrApiOptions *options, GError **error);
void mr_api_free (MrApi *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrApi, mr_api_free)
