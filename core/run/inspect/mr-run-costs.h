/* What the history says of a load's cycles and of how fast its sources change. */
#pragma once

#include "run/mr-history.h"

/* Fewer runs than this measure nothing. */
#define MR_FEWEST_RUNS 3

/* A cycle takes @fixed + @per_change * changes microseconds. */
typedef struct
{
  guint n_runs;
  double fixed, per_change;
} MrCycleCost;

typedef struct
{
  MrCycleCost costs[MR_N_STRATEGIES];
  gint64 rows;          /* that the last batch read */
  gint64 changes, span; /* seen between runs, over so many microseconds */
  gboolean at_sources;  /* all were counted as captured, and none as written to a target */
} MrRunCosts;

/* From the runs of @mappings (MrMapping), which load together, that ended well in @context. */
gboolean mr_run_costs_read (MrRunCosts *self, MrHistory *history, const GPtrArray *mappings,
                            const char *context, GError **error);
