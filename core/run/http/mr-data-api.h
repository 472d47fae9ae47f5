/* The data services of an agent, on the thread of its gate. Each request gets a thread of its own,
 * so that none waits for another's query. */
#pragma once

#include "run/http/mr-gate.h"

typedef struct _MrDataApi MrDataApi;

/* These three are for the agent's thread. Free it after the gate. */
MrDataApi *mr_data_api_new (MrAgent *agent);
/* Logs which services are open, and takes up each change of the design from now on. */
void mr_data_api_follow (MrDataApi *self);
void mr_data_api_free (MrDataApi *self);

/* The rest is for the gate's thread. */
void mr_data_api_set_up (MrDataApi *self, SoupServer *server);
/* Once the headers are in. Returns: whether @message is for a service; it may have been refused. */
gboolean mr_data_api_screen (MrDataApi *self, SoupServerMessage *message);
/* Cancels all requests, and waits for their threads. */
void mr_data_api_drain (MrDataApi *self);
