/* Time windows: the minutes of the week in which work is allowed. */
#pragma once

#include <glib.h>

#define MR_MINUTES_PER_WEEK (7 * 24 * 60)

typedef struct
{
  guint8 open[MR_MINUTES_PER_WEEK / 8]; /* a bit for each, from Monday 00:00 */
} MrHours;

/* Reads windows with commas between them, each with days, times or both, as in
 * "mon-fri 22:00-06:00, sat-sun". One that passes midnight belongs to the day on which it opens. */
gboolean mr_hours_parse (const char *text, MrHours *out, GError **error);
/* Returns: @moment if a window is open then in @zone, or else when one next opens. Both are
 * microseconds since 1970. */
gint64 mr_hours_next_open (const MrHours *self, GTimeZone *zone, gint64 moment);
