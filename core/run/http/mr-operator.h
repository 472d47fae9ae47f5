/* An operator's calls on an agent, the same whether it is on this machine or behind its HTTP API.
 * They block, for 15 seconds at most, and any thread may make them. */
#pragma once

#include "run/agent/mr-agent.h"

#define MR_API_TOKEN_VARIABLE "MILLRACE_API_TOKEN"
#define MR_API_MAX_RUNS 10000

typedef struct _MrOperator MrOperator;

/* @state is from mr_state_folder_dup(). A NULL @history is that of an exported folder's agent. */
MrOperator *mr_operator_new_local (const char *state, const char *history);
/* With a NULL @token, it is read from the environment. @certificate (nullable) is a PEM file of the
 * authorities to trust. It does not connect yet. */
MrOperator *mr_operator_new_remote (const char *url, const char *token, const char *certificate,
                                    GError **error);
void mr_operator_free (MrOperator *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrOperator, mr_operator_free)

/* Returns: (transfer full): an MrJobStatus for each job. */
GPtrArray *mr_operator_list_jobs (const MrOperator *self, GError **error);
/* As mr_agent_control(). */
gboolean mr_operator_control (const MrOperator *self, const char *job, MrControl control,
                              GError **error);
/* As mr_history_list() and mr_history_get(), but @limit is from 1 to MR_API_MAX_RUNS. */
GPtrArray *mr_operator_list_runs (const MrOperator *self, const char *mapping, guint limit,
                                  GError **error);
MrReport *mr_operator_get_run (const MrOperator *self, gint64 id, GError **error);
