#include "run/load/mr-cutoff.h"

/* Months and days go by the calendar, and the rest by the clock. */
static gint64
subtract (gint64 time, MrInterval span, GTimeZone *zone)
{
  gint64 clock;
  gint32 today = mr_timestamp_split (mr_zone_to_local (zone, time), &clock);
  gint32 day = mr_days_add_months (today, -span.months) - span.days;

  if (day != today)
    time = mr_zone_to_utc (zone, day * G_TIME_SPAN_DAY + clock);
  return time - span.microseconds;
}

static void
bind_cutoff (const MrCutoff *cutoff, MrSessions *sessions, GTimeZone *zone)
{
  const MrValue *now = mr_sessions_get_parameter (sessions, MR_PARAMETER_NOW);
  MrScratch scratch;
  MrValue value = { .kind = cutoff->kind, .text = scratch.text };
  gint64 time, clock;

  mr_timestamptz_parse (now->text, now->length, zone, &time);
  time = subtract (time, cutoff->span, zone);
  if (cutoff->kind == MR_KIND_TIMESTAMPTZ)
    value.length = (guint32) mr_timestamptz_format (time, scratch.text);
  else if (cutoff->kind == MR_KIND_TIMESTAMP)
    value.length = (guint32) mr_timestamp_format (mr_zone_to_local (zone, time), scratch.text);
  else
    value.length = (guint32) mr_date_format (
        mr_timestamp_split (mr_zone_to_local (zone, time), &clock), scratch.text);
  mr_sessions_bind_value (sessions, cutoff->parameter, &value);
}

void
mr_cutoffs_bind (const MrPlan *plan, MrSessions *sessions, GTimeZone *zone)
{
  for (guint i = 0; i < plan->targets->len; i++)
    {
      const MrTarget *target = plan->targets->pdata[i];

      if (target->cutoff != NULL)
        bind_cutoff (target->cutoff, sessions, zone);
    }
}
