/* When the next run of a timed job is due, and what becomes of those that were missed. It reads no
 * clock. Moments are microseconds since 1970. */
#pragma once

#include "model/mr-schedule.h"
#include "run/agent/mr-lease-store.h"

/* A run that starts this much after its time is not missed, as when another agent takes over. */
#define MR_TIMETABLE_GRACE (30 * G_TIME_SPAN_SECOND)

/* Suits @memo to @schedule, which may be new to it: a cron line then counts from @now, and an
 * interval is due at once. Returns: when the next run is due. */
gint64 mr_timetable_adopt (MrMemo *memo, const MrSchedule *schedule, gint64 now);
/* For once that moment has come. Marks all runs up to @now as served, and sets @memo running unless
 * the rule for missed runs says otherwise. Returns: whether any was missed. */
gboolean mr_timetable_serve (MrMemo *memo, const MrSchedule *schedule, gint64 now);
