/* Asking the agents of this machine, through the sockets in their state folder. Calls block, for a
 * few seconds at most. */
#pragma once

#include "run/agent/mr-agent.h"

/* @state is from mr_state_folder_dup(). Returns: (transfer full): an MrJobStatus for each job, from
 * the agent that leads it if that is here. With no agent running it is MR_ERROR_NOT_FOUND. */
GPtrArray *mr_agents_list_jobs (const char *state, GError **error);
/* mr_agent_control(), in the agent that leads @name. */
gboolean mr_agents_control (const char *state, const char *name, MrControl control, GError **error);
