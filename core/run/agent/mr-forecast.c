#include "run/agent/mr-forecast.h"

#include "run/agent/mr-agent-client.h"
#include "run/agent/mr-duty.h"

#define N_TIMES 5

void
mr_forecast_free (MrForecast *self)
{
  g_free (self->summary);
  g_strfreev (self->times);
  g_free (self);
}

static const MrDuty *
find_duty (const GPtrArray *duties, const char *name)
{
  for (guint i = 0; i < duties->len; i++)
    {
      const MrDuty *duty = duties->pdata[i];

      if (g_str_equal (duty->name, name)
          || (duty->mappings != NULL
              && g_strv_contains ((const char *const *) duty->mappings, name)))
        return duty;
    }
  return NULL;
}

/* Returns: the first moment from @now on at which @duty is due. */
static gint64
find_first (const MrDuty *duty, const GPtrArray *jobs, gint64 now)
{
  if (duty->schedule->has_cron)
    return mr_schedule_next (duty->schedule, now, now);
  for (guint i = 0; jobs != NULL && i < jobs->len; i++)
    if (g_str_equal (((MrJobStatus *) jobs->pdata[i])->name, duty->name))
      return MAX (((MrJobStatus *) jobs->pdata[i])->next, now);
  return now;
}

static GStrv
list_times (const MrDuty *duty, gint64 first)
{
  g_autoptr (GStrvBuilder) times = g_strv_builder_new ();
  gint64 due = first;

  for (guint i = 0; i < N_TIMES; i++)
    {
      gint64 start = mr_windows_next_open (duty->windows, due);
      g_autoptr (GDateTime) utc = g_date_time_new_from_unix_utc (start / G_USEC_PER_SEC);
      g_autoptr (GDateTime) local =
          utc != NULL ? g_date_time_to_timezone (utc, duty->schedule->zone) : NULL;
      g_autofree char *text = local != NULL ? g_date_time_format (local, "%a %F %T %Z") : NULL;

      if (text == NULL)
        break;
      g_strv_builder_add (times, text);
      due = mr_schedule_next (duty->schedule, first, start);
    }
  return g_strv_builder_end (times);
}

MrForecast *
mr_forecast_new (const MrProject *project, const char *name, const char *context, const char *state,
                 GError **error)
{
  g_autoptr (GPtrArray) duties = mr_list_duties (project, context);
  const MrDuty *duty = find_duty (duties, name);
  g_autoptr (GPtrArray) jobs = NULL;
  const char *summary;
  MrForecast *self;

  if (duty != NULL && duty->fault != NULL)
    {
      mr_fail (error, MR_ERROR_INVALID, "%s", duty->fault);
      return NULL;
    }
  self = g_new0 (MrForecast, 1);
  jobs = duty != NULL ? mr_agents_list_jobs (state, NULL) : NULL;
  if (duty == NULL)
    summary = _ ("It runs only when it is started. Give it an interval or a cron line.");
  else if (duty->schedule->has_cron || duty->schedule->every > 0)
    {
      summary = _ ("An agent runs it next at the times below.");
      self->times = list_times (duty, find_first (duty, jobs, g_get_real_time ()));
    }
  else
    summary = duty->realtime ? _ ("An agent runs it at each change of its sources.")
                             : _ ("An agent runs it cycle after cycle.");
  self->summary = g_strjoin (
      " ", summary, duty != NULL && jobs == NULL ? _ ("None is running on this machine.") : NULL,
      NULL);
  return self;
}
