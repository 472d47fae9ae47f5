/* The verdicts of `unique` rules on rows in passing. Private to core/run.
 *
 * Which values repeat is known only after the last row. So a pass presumes that they are the
 * *suspects*, at first none, and counts all values on the way. Where that proves wrong, the pass
 * fails at its end, and leaves the right suspects for the next attempt at the cycle. */
#pragma once

#include "plan/target/mr-plan-check.h"
#include "run/load/mr-sessions.h"

/* What the passes of one load have found, from attempt to attempt. */
typedef struct _MrSuspects MrSuspects;

typedef enum
{
  MR_CENSUS_RIGHT,   /* no pass has ended otherwise */
  MR_CENSUS_REVISED, /* the suspects were wrong, and are now right */
  MR_CENSUS_BEYOND,  /* no suspects will do: they would be too many, or two values share a hash */
} MrCensusEnd;

MrSuspects *mr_suspects_new (void);
void mr_suspects_free (MrSuspects *self);
/* Returns: how the passes since the last call have ended. */
MrCensusEnd mr_suspects_take_end (MrSuspects *self);
/* @suspects must outlive @self. */
void mr_sessions_use_suspects (MrSessions *self, MrSuspects *suspects);

/* Takes @judged, whose verdicts so far pass the unique tests of @screening. Returns: (transfer
 * full): the same rows, with their whole verdicts. */
MrReader *mr_census_new (MrReader *judged, const MrScreening *screening, MrSuspects *suspects,
                         GCancellable *cancellable);

/* For when writing the rows of @flow has failed with @error, maybe over one that is to be rejected.
 * Ends the census in @reader, if it has one. A failure of that replaces @error. */
void mr_census_finish (const MrFlow *flow, MrReader *reader, MrBatch *batch, GError **error);
