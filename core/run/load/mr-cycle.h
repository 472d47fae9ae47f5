/* The state of one call of mr_follow_cycle(), for the files that make it up. */
#pragma once

#include "run/load/mr-follow-cycle.h"
#include "run/target/mr-receipt.h"

typedef struct
{
  MrFollow *follow;
  MrLoad *load;
  const MrPlan *plan;
  MrSessions *sessions;
  MrSession *engine;
  MrStepPass pass;
  const MrFeed *feed; /* (nullable): the one whose steps are running */
  gboolean reading;   /* the sources' snapshots are open */
  gboolean reopen;
  gboolean keeps_plan; /* its own changes to schemas call for no fresh look */
  gboolean parted;     /* it has gone on to the second part of a backlog */
  gboolean sets_up;    /* the steps that come once after opening are due */
  guint next;          /* the first step of a replay */
  char *resync;        /* (nullable): why */
  GHashTable *stored;  /* (nullable): the positions that it starts from */
  gboolean *unchanged; /* by place */
  MrReceipt receipt;
} MrCycle;

/* Notes the versions of @place, and whether its schema is no longer the one that was planned for.
 */
gboolean mr_cycle_look_at (MrCycle *self, const MrPlace *place, GError **error);
gboolean mr_cycle_look_at_engine (MrCycle *self, GError **error);
/* Opens a consistent view of each source outside the target's database. */
gboolean mr_cycle_start_snapshots (MrCycle *self, GError **error);
void mr_cycle_end_snapshots (MrCycle *self);
/* Returns: the index after the last step that needs those snapshots. */
guint mr_cycle_find_end_of_reading (const MrCycle *self);

/* Runs a step, unless it is for another pass or has no changes to work on. */
gboolean mr_cycle_run_step (MrCycle *self, guint index, GError **error);
/* Stops early, without an error, once @resync is set. */
gboolean mr_cycle_run_steps (MrCycle *self, GError **error);
