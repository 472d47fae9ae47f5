/* The reports of a run: kept in its history, told as OpenLineage events, and handed to its caller.
 */
#pragma once

#include "run/lineage/mr-herald.h"
#include "run/mr-history.h"
#include "run/mr-run.h"

typedef struct
{
  const MrRunOptions *options;
  MrHistory *history; /* (nullable) */
  gboolean failing;   /* the caller has been told that it cannot be written */
  MrHerald *herald;   /* (nullable) */
} MrRecorder;

void mr_recorder_init (MrRecorder *self, const MrProject *project, const MrRunOptions *options);
void mr_recorder_clear (MrRecorder *self);

/* Returns: (transfer full): a running MrReport for each of @mappings. */
GPtrArray *mr_recorder_begin (MrRecorder *self, const GPtrArray *mappings, MrStrategy strategy);
/* mr_history_save(), if there is a history. */
void mr_recorder_save (MrRecorder *self, const MrReport *report, MrStepReport *const *steps,
                       guint n_steps);
/* @failure is NULL if they ended well. */
void mr_recorder_finish (MrRecorder *self, const GPtrArray *reports, const GError *failure);
/* Adds up the steps that were listed once for each time that a load was planned. No load may be
 * open that uses @reports. */
void mr_recorder_fold (const GPtrArray *reports);
