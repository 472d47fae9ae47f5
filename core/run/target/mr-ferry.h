/* Carrying the numbered cycles of an outbox into its table in a cluster. Every call blocks, and
 * does nothing for a load without such a target.
 *
 * The outbox records the table's snapshot after each cycle. As long as that is the table's last
 * write, only the rows of the next cycle are compared. Otherwise all are. */
#pragma once

#include "run/mr-run.h"

typedef struct
{
  const MrProject *project;
  const GPtrArray *mappings; /* MrMapping: one load */
  const GPtrArray *reports;  /* MrReport, by mapping: they get the steps and counts */
  MrRunOptions options;      /* with the load's strategy */
  GCancellable *cancellable;
} MrFerry;

/* Before a cycle: repeats one that was cut off, whose statement may have committed or still run. */
gboolean mr_ferry_resume (const MrFerry *self, GError **error);
/* After a cycle has committed, and before its sources are told. */
gboolean mr_ferry_carry (const MrFerry *self, GError **error);
