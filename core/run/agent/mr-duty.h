/* What a design asks of an agent: a duty for each job. */
#pragma once

#include "model/mr-schedule.h"
#include "run/mr-workload.h"

typedef struct
{
  char *name;
  GStrv mappings;
  char *workflow; /* (nullable): it runs that, and has no @mappings */
  GStrv connections;
  const char *strategy;
  MrSchedule *schedule; /* (nullable) if there is a @fault, as is @windows */
  MrWindows *windows;
  char *fault; /* (nullable): why it cannot run */
  /* Each run is started by the agent. Otherwise the job goes on, cycle after cycle, in a worker. */
  gboolean timed;
  gboolean realtime;
  guint turns;        /* as in MrRunOptions */
  char *connection;   /* (nullable): of the target that has its lease */
  char *lease;        /* the name of that */
  char *fingerprint;  /* of all in the design that its loads depend on */
  GPtrArray *sources; /* names of datastores, as are @targets */
  GPtrArray *targets;
} MrDuty;

void mr_duty_free (MrDuty *self);

/* Returns: (transfer full): an MrDuty for each mapping, load group or workflow that has a schedule
 * or follows changes, each after those that fill its sources. */
GPtrArray *mr_list_duties (const MrProject *project, const char *context);
gboolean mr_duty_feeds (const MrDuty *self, const MrDuty *other);
