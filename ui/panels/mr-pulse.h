/* The cycles of a run, summed by the second. Adding one takes constant time and no memory, so a run
 * can report thousands a second. */
#pragma once

#include "run/mr-run.h"

#define MR_PULSE_SECONDS 300

typedef struct
{
  gint64 second; /* since 1970 */
  gint64 cycles;
  gint64 changes; /* captured */
  gint64 written; /* rows inserted, updated or deleted */
  gint64 lag;     /* the worst, in microseconds */
  gboolean failed;
} MrBeat;

/* Starts as zeroes. */
typedef struct
{
  MrBeat beats[MR_PULSE_SECONDS];
} MrPulse;

void mr_pulse_add_cycle (MrPulse *self, gint64 second, const MrCycleNews *news);
void mr_pulse_add_failure (MrPulse *self, gint64 second);
/* Returns: zeroes for a second in which nothing happened, or that has been overwritten. */
MrBeat mr_pulse_get (const MrPulse *self, gint64 second);
