/* One cycle of a load that follows changes, on connections that stay open. Private to core/run. */
#pragma once

#include "run/capture/mr-capture.h"
#include "run/capture/mr-logs.h"
#include "run/load/mr-load.h"
#include "run/target/mr-group.h"

typedef struct
{
  MrLoad load; /* prepared, with a plan that has an engine */
  char *design;
  gboolean fresh;            /* no cycle has committed yet, so set-up and checks are still due */
  gboolean following;        /* a cycle has taken only changes */
  MrFeedPosition *positions; /* by feed */
  gint64 *filled;            /* by table: the rows that this cycle put there */
  gint64 *deleted;           /* by table: those that were emptied from it since it was compact */
  MrLogs *logs;
  gint64 next_look;     /* when the target's schema is next looked at, on the monotonic clock */
  MrGroup *group;       /* (nullable) */
  GPtrArray *replaced;  /* (nullable): the MrGroup whose state the full sync under way drops */
  gint64 n_changes;     /* that the last cycle captured */
  MrStepPass failed_in; /* the pass of the last cycle, if it failed in a step of its own rather than
                           a feed's */
  GError *blame;  /* (nullable): a failure whose row the next cycle looks for, instead of loading */
  gboolean whole; /* a backlog is not applied in parts */
} MrFollow;

/* Completes @self, whose @load is prepared. */
gboolean mr_follow_open (MrFollow *self, GError **error);
void mr_follow_clear (MrFollow *self);

typedef enum
{
  MR_CYCLE_DONE,
  MR_CYCLE_FAILED,
  MR_CYCLE_REOPEN, /* a schema changed */
  MR_CYCLE_RESYNC, /* changes cannot be followed from where it stands */
  MR_CYCLE_WHOLE,  /* a backlog was refused in parts, and may pass in one */
} MrCycleEnd;

/* Runs a cycle and commits it. It syncs in full if *@reason says why, or if it finds a reason
 * before it starts. After any end but the first, @self must be opened anew; a resync sets *@reason.
 */
MrCycleEnd mr_follow_cycle (MrFollow *self, char **reason, GError **error);
