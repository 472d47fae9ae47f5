/* Cron lines: minute, hour, day of the month, month and day of the week. */
#pragma once

#include <glib.h>

#define MR_CRON_MAX_LENGTH 1000

/* Each field has a bit for each value that it takes. Sunday is 0. */
typedef struct
{
  guint64 minutes, hours, days, months, weekdays;
  gboolean last_day;   /* of the month */
  gboolean either_day; /* both kinds of day are restricted, and one that fits is enough */
} MrCron;

/* Reads lists, ranges, steps, English names, L for the last day, and @hourly and its like. A line
 * that can never be due is an error. @text need not be UTF-8. */
gboolean mr_cron_parse (const char *text, MrCron *out, GError **error);

/* Returns: the first moment after @after at which it is due in @zone, in microseconds since 1970.
 * A time that the clocks skip is due as they change, and one that they repeat is due only the first
 * time. A line for every hour just follows the clock. */
gint64 mr_cron_next (const MrCron *self, GTimeZone *zone, gint64 after);
