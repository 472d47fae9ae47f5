/* What an operator sees of an agent and does to it, whether it is on this machine or behind the
 * HTTP API. A console is immutable, so threads can share it. Looking and controlling block. */
#pragma once

#include "run/agent/mr-agent.h"

typedef struct _MrConsole MrConsole;

/* @workspace and @history (nullable) are the paths that the workspace gives. */
MrConsole *mr_console_new_local (const char *workspace, const char *history);
/* @certificate (nullable) and a NULL @token are as for mr_operator_new_remote(). */
MrConsole *mr_console_new_remote (const char *url, const char *token, const char *certificate,
                                  GError **error);
MrConsole *mr_console_ref (MrConsole *self);
void mr_console_unref (MrConsole *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrConsole, mr_console_unref)

/* Returns: (nullable): a local one has none. */
const char *mr_console_get_url (const MrConsole *self);

/* Lists of runs hold MrReport without steps, the newest first. */
typedef struct
{
  GPtrArray *jobs;        /* MrJobStatus */
  GPtrArray *runs;        /* the latest of all jobs */
  gint64 from, to;        /* the stretch that those cover, up to a day */
  const MrJobStatus *job; /* the one in focus; NULL if there is none at all */
  GPtrArray *job_runs;
  MrReport *report; /* (nullable): one of its runs, with the steps */
  GError *fault;    /* (nullable): why runs are missing */
} MrOverview;

void mr_overview_free (MrOverview *self);

/* Without @job (nullable), the focus is on one that fails, or else on the first. Without @run (0),
 * it is on that job's last run, or on its last failure while it fails. */
MrOverview *mr_console_look (const MrConsole *self, const char *job, gint64 run, GError **error);
gboolean mr_console_control (const MrConsole *self, const char *job, MrControl control,
                             GError **error);

gboolean mr_job_status_has_run (const MrJobStatus *self, const MrReport *run);
