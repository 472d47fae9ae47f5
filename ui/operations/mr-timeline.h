/* Runs as bars along a stretch of time. A failed one carries a cross.
 *
 * Signal: picked (gint64 run), on a click. */
#pragma once

#include "common/mr-ui.h"
#include "run/mr-report.h"

#define MR_TYPE_TIMELINE (mr_timeline_get_type ())
G_DECLARE_FINAL_TYPE (MrTimeline, mr_timeline, MR, TIMELINE, GtkDrawingArea)

/* @runs holds MrReport, the newest first. Moments are microseconds since 1970. */
void mr_timeline_show (MrTimeline *self, const GPtrArray *runs, gint64 from, gint64 to);
