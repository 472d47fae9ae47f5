/* Dates, times and intervals. Days and microseconds count from 1970-01-01, in the Gregorian
 * calendar. Each format function writes the canonical spelling of mr-value.h and a NUL into a
 * buffer the size of an MrScratch, and returns its length. */
#pragma once

#include <glib.h>

#define MR_USEC_PER_SECOND G_GINT64_CONSTANT (1000000)
#define MR_USEC_PER_MINUTE (60 * MR_USEC_PER_SECOND)
#define MR_USEC_PER_HOUR (60 * MR_USEC_PER_MINUTE)
#define MR_USEC_PER_DAY (24 * MR_USEC_PER_HOUR)

/* 0001-01-01 and 9999-12-31 */
#define MR_DATE_MIN (-719162)
#define MR_DATE_MAX 2932896

typedef struct
{
  int year;
  int month; /* from 1 */
  int day;
} MrCivil;

int mr_days_in_month (int year, int month);
gboolean mr_civil_is_valid (MrCivil civil);
gint32 mr_civil_to_days (MrCivil civil);
MrCivil mr_civil_from_days (gint32 days);
/* A day that the other month lacks becomes its last. */
gint32 mr_days_add_months (gint32 days, int months);

static inline gboolean
mr_date_in_range (gint64 days)
{
  return days >= MR_DATE_MIN && days <= MR_DATE_MAX;
}

static inline gboolean
mr_timestamp_in_range (gint64 usec)
{
  return usec >= MR_DATE_MIN * MR_USEC_PER_DAY && usec < (MR_DATE_MAX + 1) * MR_USEC_PER_DAY;
}

/* Returns: the day of @usec. @out_time, which may be NULL, gets the time of day. */
static inline gint32
mr_timestamp_split (gint64 usec, gint64 *out_time)
{
  gint64 days = usec / MR_USEC_PER_DAY - (usec % MR_USEC_PER_DAY < 0);

  if (out_time != NULL)
    *out_time = usec - days * MR_USEC_PER_DAY;
  return (gint32) days;
}

/* These read ISO 8601 and fail rather than drop anything: a date may be followed only by midnight,
 * only a timestamptz may have an offset, and digits past the microsecond must be zeros. */
gboolean mr_date_parse (const char *text, gsize length, gint32 *out_days);
gboolean mr_time_parse (const char *text, gsize length, gint64 *out_usec);
gboolean mr_timestamp_parse (const char *text, gsize length, gint64 *out_usec);
/* Without an offset, the time is in @zone (NULL: UTC). */
gboolean mr_timestamptz_parse (const char *text, gsize length, GTimeZone *zone, gint64 *out_usec);
/* A quick test for a valid date in its canonical spelling. */
gboolean mr_date_is_canonical (const char *text, gsize length);

/* The value must be in range. */
gsize mr_date_format (gint32 days, char *buffer);
gsize mr_time_format (gint64 usec, char *buffer);
gsize mr_timestamp_format (gint64 usec, char *buffer);
gsize mr_timestamptz_format (gint64 usec, char *buffer);

/* A NULL @zone is UTC. As in PostgreSQL, a local time that the clocks skip takes the offset from
 * before the change, and one that they repeat takes the offset from after it. */
gint64 mr_zone_to_local (GTimeZone *zone, gint64 utc);
gint64 mr_zone_to_utc (GTimeZone *zone, gint64 local);

typedef struct
{
  gint32 months;
  gint32 days;
  gint64 microseconds;
} MrInterval;

/* Reads "1 year 2 mons -3 days 04:05:06", "90 minutes ago", "1-2" and "P1Y2M3DT4H". */
gboolean mr_interval_parse (const char *text, gsize length, MrInterval *out);
gsize mr_interval_format (MrInterval self, char *buffer);
/* Takes a month as 30 days and a day as 24 hours. */
int mr_interval_compare (MrInterval a, MrInterval b);
