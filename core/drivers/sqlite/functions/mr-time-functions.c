/* Making dates and times, and arithmetic on them. */
#include "drivers/sqlite/functions/mr-call.h"

#include <math.h>

/* A variant is a kind, negative to subtract. */
#define KIND(call) ((MrKind) ABS ((call)->variant))
#define SIGN(call) ((MrInt128) ((call)->variant < 0 ? -1 : 1))

static gboolean
check_range (MrCall *call, MrInt128 usec)
{
  if (usec == (gint64) usec && mr_timestamp_in_range ((gint64) usec))
    return TRUE;
  mr_call_return_moment (call, usec, KIND (call));
  return FALSE;
}

static void
run_date_add (MrCall *call)
{
  mr_call_return_moment (call,
                         mr_call_moment (call, 0, MR_KIND_DATE)
                             + SIGN (call) * mr_call_integer (call, 1) * MR_USEC_PER_DAY,
                         MR_KIND_DATE);
}

static MrInt128
add_months (gint64 usec, MrInt128 months)
{
  gint64 time;
  gint32 day = mr_timestamp_split (usec, &time);
  MrCivil civil = mr_civil_from_days (day);
  MrInt128 reached = months + (civil.year * 12 + civil.month - 1);

  if (reached < 12 || reached >= 120000)
    return G_MAXINT64;
  return mr_days_add_months (day, (int) months) * MR_USEC_PER_DAY + time;
}

/* Months and days move the local clock; the rest is elapsed time. */
static void
run_timestamp_add (MrCall *call)
{
  GTimeZone *zone = KIND (call) == MR_KIND_TIMESTAMPTZ ? call->zone : NULL;
  MrInt128 usec = mr_call_moment (call, 0, KIND (call));
  MrInterval interval = mr_call_interval (call, 1);

  if (interval.months != 0)
    {
      usec = add_months (mr_zone_to_local (zone, (gint64) usec), SIGN (call) * interval.months);
      if (!check_range (call, usec))
        return;
      usec = mr_zone_to_utc (zone, (gint64) usec);
    }
  if (interval.days != 0)
    {
      usec = mr_zone_to_local (zone, (gint64) usec) + SIGN (call) * interval.days * MR_USEC_PER_DAY;
      if (!check_range (call, usec))
        return;
      usec = mr_zone_to_utc (zone, (gint64) usec);
    }
  mr_call_return_moment (call, usec + SIGN (call) * interval.microseconds, KIND (call));
}

static void
run_time_add (MrCall *call)
{
  gint64 step = (gint64) SIGN (call) * (mr_call_interval (call, 1).microseconds % MR_USEC_PER_DAY),
         time;

  mr_timestamp_split (mr_call_moment (call, 0, MR_KIND_TIME) + step, &time);
  mr_call_return_moment (call, time, MR_KIND_TIME);
}

static void
run_difference (MrCall *call)
{
  gint64 usec = mr_call_moment (call, 0, KIND (call)) - mr_call_moment (call, 1, KIND (call));

  if (KIND (call) == MR_KIND_DATE)
    mr_call_return_integer (call, usec / MR_USEC_PER_DAY);
  else
    mr_call_return_interval (call, 0, usec / MR_USEC_PER_DAY, usec % MR_USEC_PER_DAY);
}

static void
run_age (MrCall *call)
{
  GTimeZone *zone = KIND (call) == MR_KIND_TIMESTAMPTZ ? call->zone : NULL;
  gint64 a = mr_zone_to_local (zone, mr_call_moment (call, 0, KIND (call)));
  gint64 b = mr_zone_to_local (zone, mr_call_moment (call, 1, KIND (call)));
  gint64 sign = a < b ? -1 : 1, late_time, early_time;
  MrCivil late = mr_civil_from_days (mr_timestamp_split (MAX (a, b), &late_time));
  MrCivil early = mr_civil_from_days (mr_timestamp_split (MIN (a, b), &early_time));
  int months = (late.year - early.year) * 12 + late.month - early.month;
  int days = late.day - early.day - (late_time < early_time);
  gint64 usec = late_time - early_time + (late_time < early_time ? MR_USEC_PER_DAY : 0);

  /* As in PostgreSQL, a borrowed month is as long as that of the earlier date. */
  for (; days < 0; months--)
    days += mr_days_in_month (early.year, early.month);
  mr_call_return_interval (call, sign * months, sign * days, sign * usec);
}

static void
run_bin (MrCall *call)
{
  MrInterval interval = mr_call_interval (call, 0);
  MrInt128 stride = (MrInt128) interval.days * MR_USEC_PER_DAY + interval.microseconds;
  gint64 usec = mr_call_moment (call, 1, KIND (call)),
         origin = mr_call_moment (call, 2, KIND (call));

  if (interval.months != 0 || stride <= 0)
    mr_call_fail (call,
                  _ ("The stride of date_bin must be above zero, and without months or years."));
  else
    mr_call_return_moment (call, usec - ((usec - origin) % stride + stride) % stride, KIND (call));
}

static void
run_zone (MrCall *call)
{
  GTimeZone *zone = mr_call_zone (call, 0);
  gint64 usec = mr_call_moment (call, 1, MR_KIND_TIMESTAMP);

  mr_call_return_moment (
      call, (KIND (call) == MR_KIND_TIMESTAMP ? mr_zone_to_local : mr_zone_to_utc) (zone, usec),
      KIND (call));
}

static gint64
read_date (MrCall *call)
{
  gint64 year = mr_call_integer (call, 0), month = mr_call_integer (call, 1),
         day = mr_call_integer (call, 2);
  MrCivil civil = { (int) CLAMP (year, 0, 10000), (int) CLAMP (month, 0, 13),
                    (int) CLAMP (day, 0, 32) };

  if (mr_civil_is_valid (civil))
    return mr_civil_to_days (civil) * MR_USEC_PER_DAY;
  mr_call_fail (call, _ ("There is no date with year %lld, month %lld and day %lld."),
                (long long) year, (long long) month, (long long) day);
  return 0;
}

static gint64
read_time (MrCall *call, int first)
{
  gint64 hour = mr_call_integer (call, first), minute = mr_call_integer (call, first + 1);
  double second = mr_call_real (call, first + 2);

  if (hour >= 0 && hour < 24 && minute >= 0 && minute < 60 && second >= 0 && second <= 60)
    return hour * MR_USEC_PER_HOUR + minute * MR_USEC_PER_MINUTE + llrint (second * 1e6);
  mr_call_fail (call, _ ("There is no time with hour %lld, minute %lld and second %g."),
                (long long) hour, (long long) minute, second);
  return 0;
}

static void
run_make (MrCall *call)
{
  MrKind kind = KIND (call);
  gint64 usec = kind == MR_KIND_TIME ? read_time (call, 0) : read_date (call);

  if (kind >= MR_KIND_TIMESTAMP)
    usec += read_time (call, 3);
  if (kind == MR_KIND_TIMESTAMPTZ)
    usec = mr_zone_to_utc (mr_call_zone (call, 6), usec);
  mr_call_return_moment (call, usec, kind);
}

static void
run_from_epoch (MrCall *call)
{
  double seconds = CLAMP (mr_call_real (call, 0), -1e12, 1e12);

  mr_call_return_moment (
      call, (gint64) seconds * MR_USEC_PER_SECOND + llrint ((seconds - trunc (seconds)) * 1e6),
      MR_KIND_TIMESTAMPTZ);
}

/* (time, whether the frame counts days) */
static void
run_ticks (MrCall *call)
{
  if (KIND (call) == MR_KIND_TIMESTAMPTZ && call->zone != NULL && mr_call_integer (call, 1))
    mr_call_fail (call, _ ("A frame of days over a timestamptz needs the time zone UTC, where all "
                           "days are equally long. Count in hours, or order by x::timestamp."));
  else
    mr_call_return_integer (call, mr_call_moment (call, 0, KIND (call)));
}

const MrScalar mr_scalars_time[] = {
  { "mr_date_add", 2, run_date_add, MR_KIND_DATE },
  { "mr_date_sub", 2, run_date_add, -MR_KIND_DATE },
  { "mr_timestamp_add", 2, run_timestamp_add, MR_KIND_TIMESTAMP },
  { "mr_timestamp_sub", 2, run_timestamp_add, -MR_KIND_TIMESTAMP },
  { "mr_timestamptz_add", 2, run_timestamp_add, MR_KIND_TIMESTAMPTZ },
  { "mr_timestamptz_sub", 2, run_timestamp_add, -MR_KIND_TIMESTAMPTZ },
  { "mr_time_add", 2, run_time_add, MR_KIND_TIME },
  { "mr_time_sub", 2, run_time_add, -MR_KIND_TIME },
  { "mr_date_diff", 2, run_difference, MR_KIND_DATE },
  { "mr_time_diff", 2, run_difference, MR_KIND_TIME },
  { "mr_timestamp_diff", 2, run_difference, MR_KIND_TIMESTAMP },
  { "mr_age", 2, run_age, MR_KIND_TIMESTAMP },
  { "mr_age_tz", 2, run_age, MR_KIND_TIMESTAMPTZ },
  { "mr_date_bin", 3, run_bin, MR_KIND_TIMESTAMP },
  { "mr_date_bin_tz", 3, run_bin, MR_KIND_TIMESTAMPTZ },
  { "mr_to_zone", 2, run_zone, MR_KIND_TIMESTAMP },
  { "mr_from_zone", 2, run_zone, MR_KIND_TIMESTAMPTZ },
  { "mr_make_date", 3, run_make, MR_KIND_DATE },
  { "mr_make_time", 3, run_make, MR_KIND_TIME },
  { "mr_make_timestamp", 6, run_make, MR_KIND_TIMESTAMP },
  { "mr_make_timestamptz", 6, run_make, MR_KIND_TIMESTAMPTZ },
  { "mr_from_epoch", 1, run_from_epoch },
  { "mr_date_ticks", 2, run_ticks, MR_KIND_DATE },
  { "mr_time_ticks", 2, run_ticks, MR_KIND_TIME },
  { "mr_timestamp_ticks", 2, run_ticks, MR_KIND_TIMESTAMP },
  { "mr_timestamptz_ticks", 2, run_ticks, MR_KIND_TIMESTAMPTZ },
  { NULL },
};
