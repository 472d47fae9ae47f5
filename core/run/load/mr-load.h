/* Mappings that commit together, from their plan to the steps of one cycle. Private to core/run. */
#pragma once

#include "run/load/mr-sessions.h"

typedef struct _MrOutcome MrOutcome;

typedef struct
{
  const MrProject *project;
  const GPtrArray *mappings;
  const MrRunOptions *options;
  MrSessions *sessions;
  MrPlan *plan;
  GPtrArray *facts;       /* MrTargetFacts, by target */
  GHashTable *sources;    /* a datastore's name -> MrSourceFacts */
  MrVersions *versions;   /* by place: as they were before it was last read */
  MrOutcome *outcomes;    /* by target */
  GPtrArray *reports;     /* (nullable): MrReport, by mapping */
  GHashTable *by_mapping; /* the same, by the address of its name */
  MrStepReport **entries; /* by step: its totals among those, once it has run */
  gboolean follows;       /* this cycle takes only changes */
  gboolean held;          /* it has held back deletes */
  gboolean sifted;        /* it has found rejects that came or went */
  gboolean untied;        /* a delete has cleared the references to its rows */
  GPtrArray *spared;      /* (nullable): each MrGroup that a backfill must not disturb */
  GPtrArray *sharers;     /* (nullable): the same by target, of those that share it by scope */
  gboolean *reshaped;     /* (nullable): by target, whether preparing has conformed it */
  guint without;          /* MrOptimization: set it before preparing */
} MrLoad;

/* Borrows its arguments. */
void mr_load_init (MrLoad *self, const MrProject *project, const GPtrArray *mappings,
                   MrSessions *sessions);
void mr_load_clear (MrLoad *self);

/* Plans, takes the targets' locks, claims them, and plans again for what is found there. */
gboolean mr_load_prepare (MrLoad *self, GError **error);
/* Whether planning again after its first full sync would find nothing that matters to changes. */
gboolean mr_load_plan_lasts (const MrLoad *self);
/* Fills @sources for the feeds of its plan. Preparing does this too. */
gboolean mr_load_describe_sources (MrLoad *self, GError **error);
/* Steps and counts are added to @reports from now on. */
void mr_load_use_reports (MrLoad *self, const GPtrArray *reports);
/* Runs all steps of a plan that follows no changes, and commits unless it is a dry run. */
gboolean mr_load_run_batch (MrLoad *self, GError **error);

/* The parts of a cycle, in their order. */
void mr_load_start_cycle (MrLoad *self);
/* Whether each target exists, with the shape that it should have. */
gboolean mr_load_is_conformed (const MrLoad *self);
gboolean mr_load_conform (MrLoad *self, GError **error);
/* Lets no target have a first load, even if it is empty. */
void mr_load_assume_rows (MrLoad *self);
/* For after the set-up steps. */
gboolean mr_load_conform_shared (MrLoad *self, GError **error);
/* Runs a step, unless it is for a first load and this is a later one, or the other way round.
 * @out_rows, which may be NULL, gets the rows that it wrote. */
gboolean mr_load_run_step (MrLoad *self, guint index, gint64 *out_rows, GError **error);
gboolean mr_load_guard_deletes (const MrLoad *self, GError **error);
/* Whether this cycle has inserted, updated or deleted rows of @target so far. */
gboolean mr_load_has_changed (const MrLoad *self, const MrTarget *target);
