/* The agent: it runs the schedules, and keeps micro-batch and real-time loads going.
 *
 * Loads run in worker processes. The agent itself lives in the default main context: make every
 * call on that thread, and never block it. */
#pragma once

#include "base/mr-error.h"
#include "model/mr-project.h"
#include "run/agent/mr-job-status.h"

typedef struct _MrAgent MrAgent;

typedef struct
{
  const char *repository;    /* (nullable): as for mr_workspace_open() */
  const char *context;       /* (nullable) */
  const char *const *worker; /* the command line of a process that calls mr_worker_main() */
} MrAgentOptions;

typedef enum
{
  MR_LEVEL_INFO,
  MR_LEVEL_WARNING,
  MR_LEVEL_ERROR,
} MrLevel;

typedef enum
{
  MR_EVENT_AGENT,     /* it started or is stopping */
  MR_EVENT_DESIGN,    /* it took up a change of the design, or could not */
  MR_EVENT_LEASE,     /* it gained or lost a job */
  MR_EVENT_WORKER,    /* one died or hung */
  MR_EVENT_CONTROL,   /* an operator stopped or started a job */
  MR_EVENT_NOTICE,    /* a job has something to say, or missed a run */
  MR_EVENT_CYCLE,     /* a job committed; told at most a few times a second, and not logged */
  MR_EVENT_RUN,       /* a run of one mapping ended, well or not; a minute of quick cycles is one */
  MR_EVENT_FAILED,    /* a job began to fail, or fails for another reason */
  MR_EVENT_RECOVERED, /* and works again */
  MR_EVENT_ALERT,     /* from conditions and actions */
} MrEventKind;

/* Borrowed for the length of the call. */
typedef struct
{
  MrEventKind kind;
  MrLevel level;
  gint64 time;     /* microseconds since 1970 */
  const char *job; /* (nullable) */
  const char *message;
  const MrReport *report; /* only for MR_EVENT_RUN; without its steps */
} MrEvent;

typedef void (*MrEventFunc) (const MrEvent *event, gpointer data);

typedef enum
{
  MR_CONTROL_START, /* ends a stop; a scheduled job that was not stopped runs now */
  MR_CONTROL_STOP,  /* until it is started, even by another agent */
  MR_CONTROL_RESTART,
} MrControl;

/* Reads the design. Nothing runs yet. */
MrAgent *mr_agent_new (const MrAgentOptions *options, GError **error);
void mr_agent_free (MrAgent *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrAgent, mr_agent_free)

/* Iterates the default main context until @cancellable fires and all workers have ended. */
void mr_agent_run (MrAgent *self, GCancellable *cancellable);

/* Returns: (transfer none): the design, until the next MR_EVENT_DESIGN. */
const MrProject *mr_agent_get_project (const MrAgent *self);
/* Returns: (nullable) */
const char *mr_agent_get_context (const MrAgent *self);
/* A folder that exists, for what must outlast the process. */
const char *mr_agent_get_state_folder (const MrAgent *self);
/* For mr_history_open(). The agent of an exported folder has one too. */
const char *mr_agent_get_history_path (const MrAgent *self);
/* Whether it holds the lease of any job, or has no jobs. One that does not should raise no alerts.
 */
gboolean mr_agent_is_leading (const MrAgent *self);

/* Returns: (transfer full): an MrJobStatus for each job, as of now. */
GPtrArray *mr_agent_list_jobs (MrAgent *self);
/* @name is a job, or a mapping in one. It returns at once, and the state follows. Fails with
 * MR_ERROR_NOT_FOUND, or with MR_ERROR_REFUSED where this agent only stands by. */
gboolean mr_agent_control (MrAgent *self, const char *name, MrControl control, GError **error);

/* @func hears of every event from now on. Call mr_agent_unlisten() before @data is freed. */
void mr_agent_listen (MrAgent *self, MrEventFunc func, gpointer data);
void mr_agent_unlisten (MrAgent *self, gpointer data);
/* Logs an event, and tells the listeners. @job may be NULL. */
void mr_agent_emit (MrAgent *self, MrEventKind kind, MrLevel level, const char *job,
                    const char *format, ...) G_GNUC_PRINTF (5, 6);
