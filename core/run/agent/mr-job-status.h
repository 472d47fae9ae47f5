/* How one job of an agent fares. A job is a mapping, a load group or a workflow. */
#pragma once

#include "run/mr-report.h"

typedef enum
{
  MR_JOB_STANDBY,   /* another agent holds its lease */
  MR_JOB_SCHEDULED, /* until @next */
  MR_JOB_WAITING,   /* due, but held back by a limit, a time window or another job */
  MR_JOB_RUNNING,
  MR_JOB_IDLE,    /* it has caught up, and awaits changes */
  MR_JOB_FAILING, /* its last cycle or run failed, and it will be tried again */
  MR_JOB_STOPPED, /* by an operator */
} MrJobState;

/* It owns its strings. Moments are microseconds since 1970, or 0; lengths are microseconds. */
typedef struct
{
  char *name;
  GStrv mappings; /* empty for a workflow */
  char *strategy; /* as on the command line, or "workflow" */
  char *schedule; /* "every 5m", "cron 0 2 * * *", or "" for one that follows commits */
  char *error;    /* why its last cycle or run failed, or "" */
  char *note;     /* what it waits for, or "" */
  MrJobState state;
  gint64 since;     /* when it entered that state */
  gint64 next;      /* when it is next due */
  gint64 succeeded; /* when a cycle or run last ended well */
  /* How far its targets are behind. For a real-time job that has caught up it is the delay of its
   * last change; otherwise, the time since the start of its last good cycle. -1: unknown. */
  gint64 lag;
  gint64 duration;                   /* of its last cycle or run */
  gint64 rate;                       /* rows written in the last minute */
  gint64 rejected;                   /* rows that stand rejected now; -1 before its first cycle */
  gint64 cycles, failures, restarts; /* since the agent started, as are @counts */
  MrCounts counts;
  gint64 run;    /* its last run in the history, or 0 */
  gint64 worker; /* the id of its process, or 0 */
} MrJobStatus;

MrJobStatus *mr_job_status_new (const char *name);
MrJobStatus *mr_job_status_copy (const MrJobStatus *self);
void mr_job_status_free (MrJobStatus *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrJobStatus, mr_job_status_free)

/* How it passes between an agent and those who ask it on the same machine. */
#define MR_JOB_STATUS_PACKED "(uasasax)"
/* Returns: (transfer floating) */
GVariant *mr_job_status_pack (const MrJobStatus *self);
MrJobStatus *mr_job_status_unpack (GVariant *packed);

/* Appends an object with a key for each member, and one for each count. */
void mr_job_status_append_json (const MrJobStatus *self, GString *out);
/* Reads such an object as an a{sv}. Keys that are missing or of another type are left empty. */
MrJobStatus *mr_job_status_from_variant (GVariant *variant);

/* "standby", "scheduled", "waiting", "running", "idle", "failing", "stopped": untranslated. */
const char *mr_job_state_get_name (MrJobState state);
