/* extract() and date_trunc(). A variant is the kind of the value. */
#include "drivers/sqlite/functions/mr-call.h"
#include "sql/mr-time-unit.h"

static const gint64 unit_usec[] = {
  [MR_UNIT_MICROSECOND] = 1,
  [MR_UNIT_MILLISECOND] = 1000,
  [MR_UNIT_SECOND] = MR_USEC_PER_SECOND,
  [MR_UNIT_MINUTE] = MR_USEC_PER_MINUTE,
  [MR_UNIT_HOUR] = MR_USEC_PER_HOUR,
};

static const int unit_months[] = {
  [MR_UNIT_MONTH] = 1,    [MR_UNIT_QUARTER] = 3,    [MR_UNIT_YEAR] = 12,
  [MR_UNIT_DECADE] = 120, [MR_UNIT_CENTURY] = 1200, [MR_UNIT_MILLENNIUM] = 12000,
};

static MrTimeUnit
get_unit (MrCall *call)
{
  MrValue name = mr_call_bytes (call, 0);
  MrTimeUnit unit = MR_UNIT_DAY;

  mr_time_unit_parse (name.text, name.length, &unit, &call->error);
  return unit;
}

static void
fail_unit (MrCall *call)
{
  mr_call_fail (call, _ ("The unit “%s” does not apply here to a value of type %s."),
                mr_call_text (call, 0), mr_kind_get_name ((MrKind) call->variant));
}

int
mr_days_get_weekday (gint32 days)
{
  return (days % 7 + 11) % 7;
}

static gint32
get_monday (gint32 days)
{
  return days - (mr_days_get_weekday (days) + 6) % 7;
}

int
mr_days_get_iso_week (gint32 days, int *out_year)
{
  gint32 thursday = get_monday (days) + 3;

  *out_year = mr_civil_from_days (thursday).year;
  return (thursday - mr_civil_to_days ((MrCivil){ *out_year, 1, 1 })) / 7 + 1;
}

static void
return_clock_field (MrCall *call, MrTimeUnit unit, gint64 time)
{
  if (unit == MR_UNIT_HOUR)
    mr_call_return_integer (call, time / MR_USEC_PER_HOUR);
  else if (unit == MR_UNIT_MINUTE)
    mr_call_return_integer (call, time / MR_USEC_PER_MINUTE % 60);
  else
    mr_sqlite_result_decimal (call->context,
                              (MrDecimal){ time % MR_USEC_PER_MINUTE, 3 * (int) unit });
}

static int
get_day_field (MrTimeUnit unit, gint32 days)
{
  MrCivil civil = mr_civil_from_days (days);
  int year;

  switch (unit)
    {
    case MR_UNIT_DAY:
      return civil.day;
    case MR_UNIT_WEEK:
      return mr_days_get_iso_week (days, &year);
    case MR_UNIT_MONTH:
      return civil.month;
    case MR_UNIT_QUARTER:
      return (civil.month + 2) / 3;
    case MR_UNIT_DECADE:
      return civil.year / 10;
    case MR_UNIT_CENTURY:
      return (civil.year + 99) / 100;
    case MR_UNIT_MILLENNIUM:
      return (civil.year + 999) / 1000;
    case MR_UNIT_DOW:
      return mr_days_get_weekday (days);
    case MR_UNIT_ISODOW:
      return days - get_monday (days) + 1;
    case MR_UNIT_DOY:
      return days - mr_civil_to_days ((MrCivil){ civil.year, 1, 1 }) + 1;
    case MR_UNIT_ISOYEAR:
      mr_days_get_iso_week (days, &year);
      return year;
    default:
      return civil.year;
    }
}

static void
run_extract (MrCall *call)
{
  MrKind kind = (MrKind) call->variant;
  MrTimeUnit unit = get_unit (call);
  gint64 usec = mr_call_moment (call, 1, kind), time;
  gint64 local = mr_zone_to_local (kind == MR_KIND_TIMESTAMPTZ ? call->zone : NULL, usec);
  gint64 offset = (local - usec) / MR_USEC_PER_SECOND;
  gint32 days = mr_timestamp_split (local, &time);

  if (unit == MR_UNIT_EPOCH)
    mr_sqlite_result_decimal (call->context, (MrDecimal){ usec, 6 });
  else if (unit <= MR_UNIT_HOUR && kind != MR_KIND_DATE)
    return_clock_field (call, unit, time);
  else if (unit > MR_UNIT_HOUR && unit < MR_UNIT_EPOCH && kind != MR_KIND_TIME)
    mr_call_return_integer (call, get_day_field (unit, days));
  else if (kind != MR_KIND_TIMESTAMPTZ)
    fail_unit (call);
  else if (unit == MR_UNIT_TIMEZONE)
    mr_call_return_integer (call, offset);
  else
    mr_call_return_integer (call, unit == MR_UNIT_TIMEZONE_HOUR ? offset / 3600 : offset / 60 % 60);
}

static void
run_extract_interval (MrCall *call)
{
  MrTimeUnit unit = get_unit (call);
  MrInterval value = mr_call_interval (call, 1);
  /* A year has 365¼ days and a month 30. */
  MrInt128 quarter_days = (MrInt128) (value.months / 12) * 1461
                          + ((MrInt128) (value.months % 12) * 30 + value.days) * 4;

  if (unit <= MR_UNIT_HOUR)
    return_clock_field (call, unit, value.microseconds);
  else if (unit == MR_UNIT_DAY)
    mr_call_return_integer (call, value.days);
  else if (unit == MR_UNIT_MONTH || unit == MR_UNIT_QUARTER)
    mr_call_return_integer (call,
                            unit == MR_UNIT_MONTH ? value.months % 12 : value.months % 12 / 3 + 1);
  else if (unit >= MR_UNIT_YEAR && unit <= MR_UNIT_MILLENNIUM)
    mr_call_return_integer (call, value.months / unit_months[unit]);
  else if (unit == MR_UNIT_EPOCH)
    mr_sqlite_result_decimal (
        call->context, (MrDecimal){ quarter_days * (MR_USEC_PER_DAY / 4) + value.microseconds, 6 });
  else
    fail_unit (call);
}

static gint32
truncate_days (MrTimeUnit unit, gint32 days)
{
  /* Centuries and millennia start with their year 1. */
  int first = unit >= MR_UNIT_CENTURY ? 12 : 0;
  MrCivil civil = mr_civil_from_days (days);
  int months = civil.year * 12 + civil.month - 1;

  if (unit <= MR_UNIT_WEEK)
    return unit == MR_UNIT_DAY ? days : get_monday (days);
  months -= (months - first) % unit_months[unit];
  return months >= 12 ? mr_civil_to_days ((MrCivil){ months / 12, months % 12 + 1, 1 })
                      : MR_DATE_MIN - 2;
}

static void
run_truncate (MrCall *call)
{
  MrKind kind = (MrKind) call->variant;
  MrTimeUnit unit = get_unit (call);
  GTimeZone *zone = kind == MR_KIND_TIMESTAMPTZ ? mr_call_zone (call, 2) : NULL;
  gint64 usec = mr_call_moment (call, 1, kind), time;
  gint32 days = mr_timestamp_split (mr_zone_to_local (zone, usec), &time);

  if (unit <= MR_UNIT_HOUR)
    mr_call_return_moment (call, usec - time % unit_usec[unit], kind);
  else if (unit <= MR_UNIT_MILLENNIUM)
    mr_call_return_moment (
        call, mr_zone_to_utc (zone, truncate_days (unit, days) * MR_USEC_PER_DAY), kind);
  else
    fail_unit (call);
}

static void
run_truncate_interval (MrCall *call)
{
  MrTimeUnit unit = get_unit (call);
  MrInterval value = mr_call_interval (call, 1);

  if (unit <= MR_UNIT_HOUR)
    mr_call_return_interval (call, value.months, value.days,
                             value.microseconds - value.microseconds % unit_usec[unit]);
  else if (unit == MR_UNIT_DAY)
    mr_call_return_interval (call, value.months, value.days, 0);
  else if (unit >= MR_UNIT_MONTH && unit <= MR_UNIT_MILLENNIUM)
    mr_call_return_interval (call, value.months - value.months % unit_months[unit], 0, 0);
  else
    fail_unit (call);
}

const MrScalar mr_scalars_time_field[] = {
  { "mr_extract", 2, run_extract, MR_KIND_TIMESTAMP },
  { "mr_extract_tz", 2, run_extract, MR_KIND_TIMESTAMPTZ },
  { "mr_extract_date", 2, run_extract, MR_KIND_DATE },
  { "mr_extract_time", 2, run_extract, MR_KIND_TIME },
  { "mr_extract_interval", 2, run_extract_interval, MR_KIND_INTERVAL },
  { "mr_date_trunc", 2, run_truncate, MR_KIND_TIMESTAMP },
  { "mr_date_trunc_tz", 2, run_truncate, MR_KIND_TIMESTAMPTZ },
  { "mr_interval_trunc", 2, run_truncate_interval, MR_KIND_INTERVAL },
  { NULL },
};
