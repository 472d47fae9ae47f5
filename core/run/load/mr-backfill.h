/* Loading a range of days in chunks, each of which commits with the progress so far. */
#pragma once

#include "run/load/mr-load.h"

typedef struct
{
  const char *from;  /* the first day, as YYYY-MM-DD */
  const char *to;    /* (nullable): the day after the last; by default the target's `since` */
  const char *chunk; /* (nullable): whole days or months, as in “7 days” */
  gboolean restart;  /* even the chunks that are done are loaded again */
  /* (nullable): called after each chunk, with the data of the run's callbacks. */
  void (*done) (const MrChunk *chunk, const MrReport *report, gpointer data);
} MrBackfill;

/* Carries on where the last backfill of the same range stopped. */
gboolean mr_backfill (const MrProject *project, const char *mapping, const MrBackfill *backfill,
                      const MrRunOptions *options, GCancellable *cancellable, GError **error);

/* For a batch, which may be a chunk: before its steps, and before its commit. Private to core/run.
 */
gboolean mr_backfill_enter (MrLoad *load, GError **error);
gboolean mr_backfill_leave (MrLoad *load, GError **error);
/* Drops the progress of a target whose table is made anew. */
gboolean mr_backfill_forget (const MrTarget *target, MrSession *session, GError **error);
