/* What a job shows, and its results in words. */
#pragma once

#include "run/mr-run.h"

typedef struct
{
  gint64 started; /* 0: never */
  gint64 ended;
  MrStatus status;
  const char *context;
  char *summary;     /* a few words on the step under way, or on the result */
  double fraction;   /* negative where it is unknown */
  gboolean rejected; /* it has left rejects */
  GString *details;  /* the errors and the notices, a paragraph each */
  MrRows *sample;    /* (nullable): rows in which a target differs */

  gboolean endless;  /* it runs until it is stopped */
  gboolean steady;   /* and is past its first cycle */
  gboolean failing;  /* and will try a failed cycle again */
  gboolean outdated; /* and its design has been edited since it started */
} MrJobState;

void mr_job_state_take_summary (MrJobState *self, char *summary);
/* @differences, of MrDifference, must outlive the sample. */
void mr_job_state_tell_differences (MrJobState *self, const GPtrArray *differences);
void mr_job_state_tell_rehearsals (MrJobState *self, const GArray *rehearsals, guint32 seed);

/* Returns: (transfer full): "3 inserted, 1 deleted" or "No changes". */
char *mr_counts_describe (const MrCounts *counts);
