/* Asking the sources for their statistics, and keeping those for a while. */
#pragma once

#include "drivers/mr-statistics.h"
#include "run/load/mr-sessions.h"

/* Returns: (transfer full): for MrPlanOptions, the statistics of all that @plan reads. A source
 * that gives none is left out, so this does not fail. Call it before a snapshot is taken, if the
 * plan @weighs or its estimates are wanted, and plan again.
 *
 * What was found in the last few minutes, on any thread of the process, is not asked for again. */
GHashTable *mr_measure_sources (const MrPlan *plan, MrSessions *sessions);
/* Adds those of the one @place to @found, which is such a table. */
void mr_measure_place (const MrPlan *plan, const MrPlace *place, MrSession *session,
                       GHashTable *found);
/* Returns: (transfer full): an empty one. */
GHashTable *mr_measure_table_new (void);

/* Like mr_plan_new(), but with the choices that a run would make now. The sources are asked only if
 * one of those hangs on them, and need not answer. */
MrPlan *mr_plan_new_measured (const MrProject *project, const GPtrArray *mappings,
                              const MrPlanOptions *options, GCancellable *cancellable,
                              GError **error);

/* Takes @statistics, which then count as found for @table in @place. */
void mr_measure_remember (const MrPlace *place, const MrDatastore *table, MrStatistics *statistics);
void mr_measure_forget_all (void);
