/* Arithmetic on intervals. */
#include "drivers/sqlite/functions/mr-call.h"

#include <math.h>

#define DAYS_PER_MONTH 30

enum
{
  HOURS = 1 << 0,
  DAYS = 1 << 1,
};

/* The length, most significant byte first, and then the interval itself. */
typedef struct
{
  guint64 span[2];
  MrInterval interval;
} Key;

static void
run_add (MrCall *call)
{
  MrInterval a = mr_call_interval (call, 0), b = mr_call_interval (call, 1);
  MrInt128 sign = call->variant;

  mr_call_return_interval (call, a.months + sign * b.months, a.days + sign * b.days,
                           a.microseconds + sign * b.microseconds);
}

static double
round_to_millionths (double value)
{
  return rint (value * 1e6) / 1e6;
}

/* Fractions of a month spill into days, and fractions of a day into the time. */
MrInterval
mr_call_scale_interval (MrCall *call, MrInterval interval, double factor, double divisor)
{
  double months = interval.months * factor / divisor, days = interval.days * factor / divisor;
  double spilled = round_to_millionths ((months - trunc (months)) * DAYS_PER_MONTH);
  double seconds = round_to_millionths ((days - trunc (days) + spilled - trunc (spilled)) * 86400);
  double extra = trunc (seconds / 86400);
  double usec =
      rint ((double) interval.microseconds * factor / divisor + (seconds - extra * 86400) * 1e6);

  days = trunc (days) + trunc (spilled) + extra;
  if (fabs (months) < G_MAXINT32 && fabs (days) < G_MAXINT32 && fabs (usec) < 0x1p63)
    return (MrInterval){ (gint32) months, (gint32) days, (gint64) usec };
  mr_call_fail_range (call, MR_KIND_INTERVAL);
  return interval;
}

void
mr_call_return_scaled_interval (MrCall *call, MrInterval interval, double factor, double divisor)
{
  interval = mr_call_scale_interval (call, interval, factor, divisor);
  mr_call_return_interval (call, interval.months, interval.days, interval.microseconds);
}

static void
run_scale (MrCall *call)
{
  double number = mr_call_real (call, 1);

  if (call->variant == '*')
    mr_call_return_scaled_interval (call, mr_call_interval (call, 0), number, 1);
  else if (number != 0)
    mr_call_return_scaled_interval (call, mr_call_interval (call, 0), 1, number);
  else
    mr_call_fail_zero (call);
}

static void
run_make (MrCall *call)
{
  MrInt128 parts[6];
  double usec = call->n_args > 6 ? rint (mr_call_real (call, 6) * 1e6) : 0;

  for (int i = 0; i < 6; i++)
    parts[i] = mr_call_integer_or (call, i, 0);
  if (fabs (usec) < 0x1p63)
    mr_call_return_interval (call, parts[0] * 12 + parts[1], parts[2] * 7 + parts[3],
                             parts[4] * MR_USEC_PER_HOUR + parts[5] * MR_USEC_PER_MINUTE
                                 + (gint64) usec);
  else
    mr_call_fail_range (call, MR_KIND_INTERVAL);
}

static void
run_justify (MrCall *call)
{
  MrInterval interval = mr_call_interval (call, 0);
  MrInt128 months = interval.months, days = interval.days, usec = interval.microseconds;

  if (call->variant & DAYS)
    days += months * DAYS_PER_MONTH;
  if (call->variant & HOURS)
    {
      usec += days * MR_USEC_PER_DAY;
      days = usec / MR_USEC_PER_DAY;
      usec %= MR_USEC_PER_DAY;
    }
  if (call->variant & DAYS)
    {
      months = days / DAYS_PER_MONTH;
      days %= DAYS_PER_MONTH;
    }
  mr_call_return_interval (call, months, days, usec);
}

static void
run_key (MrCall *call)
{
  MrInterval interval = mr_call_interval (call, 0);
  MrInt128 span = ((MrInt128) interval.months * DAYS_PER_MONTH + interval.days) * MR_USEC_PER_DAY
                  + interval.microseconds;
  Key key = { { GUINT64_TO_BE ((guint64) (span >> 64) ^ (G_GUINT64_CONSTANT (1) << 63)),
                GUINT64_TO_BE ((guint64) span) },
              interval };

  mr_call_return_bytes (call, &key, call->variant ? sizeof key : sizeof key.span);
}

MrInterval
mr_interval_from_key (const MrValue *key)
{
  Key copy = { 0 };

  if (key->kind == MR_KIND_BYTES && key->length == sizeof copy)
    memcpy (&copy, key->text, sizeof copy);
  return copy.interval;
}

static void
run_from_key (MrCall *call)
{
  MrValue key = mr_call_bytes (call, 0);
  MrInterval interval = mr_interval_from_key (&key);

  mr_call_return_interval (call, interval.months, interval.days, interval.microseconds);
}

const MrScalar mr_scalars_interval[] = {
  { "mr_interval_add", 2, run_add, 1 },
  { "mr_interval_sub", 2, run_add, -1 },
  { "mr_interval_mul", 2, run_scale, '*' },
  { "mr_interval_div", 2, run_scale, '/' },
  { "mr_make_interval", 0, run_make },
  { "mr_justify_hours", 1, run_justify, HOURS },
  { "mr_justify_days", 1, run_justify, DAYS },
  { "mr_justify_interval", 1, run_justify, HOURS | DAYS },
  { "mr_interval_span", 1, run_key, FALSE },
  { "mr_interval_key", 1, run_key, TRUE },
  { "mr_interval_from_key", 1, run_from_key },
  { NULL },
};
