#include "run/agent/mr-timetable.h"

gint64
mr_timetable_adopt (MrMemo *memo, const MrSchedule *schedule, gint64 now)
{
  gint64 hash = (gint64) g_str_hash (schedule->text) + 1;

  /* A clock that was set back a little repeats no run, and one that was far ahead blocks none. */
  if (memo->schedule != hash
      || memo->served > now + (schedule->has_cron ? G_TIME_SPAN_DAY : schedule->every))
    memo->served = schedule->has_cron ? now : now - schedule->every;
  memo->schedule = hash;
  return mr_schedule_next (schedule, memo->served, memo->served);
}

gboolean
mr_timetable_serve (MrMemo *memo, const MrSchedule *schedule, gint64 now)
{
  gint64 origin = memo->served;
  gint64 lately = MAX (origin, now - MR_TIMETABLE_GRACE);

  if (!schedule->skips_missed || mr_schedule_next (schedule, origin, lately) <= now)
    memo->running = 1;
  /* An interval keeps to its beat. */
  memo->served =
      schedule->has_cron ? now : mr_schedule_next (schedule, origin, now) - schedule->every;
  return mr_schedule_next (schedule, origin, origin) <= lately;
}
