/* What the parts of the agent share. */
#pragma once

#include "run/agent/mr-agent.h"
#include "run/agent/mr-crew.h"
#include "run/agent/mr-design.h"
#include "run/agent/mr-duty.h"
#include "run/agent/mr-event-log.h"
#include "run/agent/mr-keeper.h"

#define MR_RATE_SLOTS 12

/* Unless they say otherwise, moments are on the monotonic clock. */
typedef struct
{
  MrAgent *agent;
  MrDuty *duty;
  MrDuty *successor;   /* (nullable): its duty, once its worker has let go of it */
  gboolean dismissed;  /* the design no longer has it */
  MrJobStatus *status; /* whose lag and rate are worked out when asked for */
  GPtrArray *feeders;  /* the earlier MrJob that fill its sources */

  MrKeeper *keeper; /* (nullable) */
  gint64 epoch;     /* of its lease while that is held, or 0 */
  char tag[MR_ID_SIZE];
  MrMemo memo;
  gint64 opening; /* of its time windows, on the real clock */
  gboolean asked; /* an operator wants a run now */

  MrHand *hand; /* (nullable) */
  MrActivity activity;
  gint64 launched, busy_since, stop_asked;
  gboolean has_cycled; /* since it was launched, well or not */
  gboolean timed_out;
  gint64 longest; /* the length of its longest cycle, even one that was stopped as stuck */
  gint64 retry, not_before;
  gint64 lost;    /* when its worker last died */
  gboolean alone; /* its workers keep dying, so it shares none */

  gint64 began;   /* its last good cycle, on the real clock */
  gint64 delay;   /* of the last change of a real-time job */
  gint64 current; /* when it was last idle, on the real clock */
  gint64 written[MR_RATE_SLOTS], slot;
} MrJob;

struct _MrAgent
{
  MrDesign *design;
  MrProject *project;
  char *context, *state, *history;
  char *design_error; /* (nullable): the last that was told */
  GPtrArray *jobs;
  GHashTable *keepers; /* the key of a place -> MrKeeper */
  MrCrew *crew;
  MrEventLog *log;
  GArray *listeners;
  gpointer desk; /* (nullable) */
  gboolean stopping;
  guint n_ticks;
  gint64 pruned;
};

/* mr-agent.c */

/* Returns: (transfer none): a property of the agent's context. */
const char *mr_agent_get_setting (const MrAgent *self, const char *property);
void mr_agent_tell (MrAgent *self, const MrEvent *event);
/* Returns: (transfer none): the keeper of the leases of @connection, which may be NULL. */
MrKeeper *mr_agent_get_keeper (MrAgent *self, const char *connection, GError **error);
/* Whether the limits on jobs that start, and on scheduled runs, leave room for @job. */
gboolean mr_agent_has_room (const MrAgent *self, const MrJob *job);

/* mr-job.c */

/* Both take @duty. */
MrJob *mr_job_new (MrAgent *agent, MrDuty *duty);
void mr_job_reassign (MrJob *self, MrDuty *duty);
void mr_job_free (gpointer data);
/* Does whatever is due. */
void mr_job_tend (MrJob *self);
gboolean mr_job_control (MrJob *self, MrControl control, GError **error);
void mr_job_end (MrJob *self, const char *failure, MrError code);
void mr_job_lose (MrJob *self, const char *why);

/* mr-job-news.c */

void mr_job_hear (MrJob *self, const char *name, GVariant *body);
/* @failure is NULL or "" if it works. */
void mr_job_set_error (MrJob *self, const char *failure);
MrJobStatus *mr_job_dup_status (MrJob *self);

/* mr-agent-desk.c: the socket that mr-agent-client.h asks. */

gpointer mr_desk_open (MrAgent *agent, GError **error);
void mr_desk_close (gpointer desk);
