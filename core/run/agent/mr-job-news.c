/* What a worker tells of a job, turned into its status and into events. */
#include "base/mr-duration.h"
#include "base/mr-names.h"
#include "run/agent/mr-agent-private.h"
#include "run/agent/mr-shift.h"

#define SLOT_LENGTH (G_TIME_SPAN_MINUTE / MR_RATE_SLOTS)
/* A job that has worked for this long since its launch starts afresh with short pauses. */
#define STEADY G_TIME_SPAN_MINUTE

void
mr_job_set_error (MrJob *self, const char *failure)
{
  MrJobStatus *status = self->status;

  failure = failure != NULL ? failure : "";
  if (g_str_equal (failure, status->error))
    return;
  mr_set_string (&status->error, failure);
  if (*failure != '\0')
    {
      status->since = status->state != MR_JOB_FAILING ? g_get_real_time () : status->since;
      status->state = MR_JOB_FAILING;
      mr_agent_emit (self->agent, MR_EVENT_FAILED, MR_LEVEL_ERROR, status->name, "%s: %s",
                     status->name, failure);
    }
  else
    mr_agent_emit (self->agent, MR_EVENT_RECOVERED, MR_LEVEL_INFO, status->name,
                   _ ("%s: it works again."), status->name);
}

static void
add_written (MrJob *self, gint64 n_rows)
{
  gint64 slot = g_get_monotonic_time () / SLOT_LENGTH;

  for (gint64 passed = MAX (self->slot, slot - MR_RATE_SLOTS) + 1; passed <= slot; passed++)
    self->written[passed % MR_RATE_SLOTS] = 0;
  self->slot = slot;
  self->written[slot % MR_RATE_SLOTS] += n_rows;
}

static void
hear_news (MrJob *self, GVariant *body)
{
  MrJobStatus *status = self->status;
  MrCounts counts = mr_body_get_counts (body);
  const char *failure = mr_body_get_text (body, "error");
  gint64 succeeded = mr_body_get_number (body, "succeeded");
  gint64 n_cycles = mr_body_get_number (body, "cycles");
  gint64 busy_since = mr_body_get_number (body, "busy-since");

  if (self->busy_since != 0 && busy_since != self->busy_since)
    self->longest = MAX (self->longest, g_get_monotonic_time () - self->busy_since);
  self->activity = (MrActivity) mr_body_get_number (body, "activity");
  self->busy_since = busy_since;
  self->has_cycled |= succeeded != 0 || *failure != '\0';
  mr_set_string (&status->note, mr_body_get_text (body, "note"));
  status->cycles += n_cycles;
  status->failures += mr_body_get_number (body, "failures");
  status->counts.read += counts.read;
  status->counts.inserted += counts.inserted;
  status->counts.updated += counts.updated;
  status->counts.deleted += counts.deleted;
  status->counts.rejected += counts.rejected;
  if (mr_body_get_number (body, "standing") >= 0)
    status->rejected = mr_body_get_number (body, "standing");
  add_written (self, counts.inserted + counts.updated + counts.deleted);
  /* A scheduled run is judged by its end. */
  if (self->duty->timed)
    return;
  if (succeeded != 0)
    {
      status->succeeded = succeeded;
      status->duration = mr_body_get_number (body, "duration");
      self->began = mr_body_get_number (body, "began");
      self->delay = mr_body_get_number (body, "lag");
    }
  if (succeeded != 0 && g_get_monotonic_time () - self->launched > STEADY)
    self->retry = 0;
  if (self->has_cycled && self->stop_asked == 0)
    mr_job_set_error (self, failure);
  if (n_cycles > 0)
    mr_agent_emit (self->agent, MR_EVENT_CYCLE, MR_LEVEL_INFO, status->name, "%s", status->name);
}

static void
hear_report (MrJob *self, GVariant *body)
{
  g_autoptr (MrReport) report = mr_report_new (mr_body_get_text (body, "mapping"));
  const MrCounts *counts = &report->counts;
  g_autofree char *message = NULL;

  report->id = mr_body_get_number (body, "id");
  report->strategy = (MrStrategy) mr_body_get_number (body, "strategy");
  report->status = (MrStatus) mr_body_get_number (body, "status");
  report->started = mr_body_get_number (body, "started");
  report->duration = mr_body_get_number (body, "duration");
  report->counts = mr_body_get_counts (body);
  if (self->agent->context != NULL)
    mr_set_string (&report->context, self->agent->context);
  if (report->status != MR_STATUS_DONE)
    report->error = g_strdup (mr_body_get_text (body, "error"));
  self->status->run = report->id;
  message = g_strdup_printf (
      _ ("%s: %s, with %lld inserted, %lld updated, %lld deleted and %lld rejected."),
      report->mapping, mr_status_get_name (report->status), (long long) counts->inserted,
      (long long) counts->updated, (long long) counts->deleted, (long long) counts->rejected);
  mr_agent_tell (self->agent,
                 &(MrEvent){ MR_EVENT_RUN,
                             report->status == MR_STATUS_FAILED ? MR_LEVEL_ERROR : MR_LEVEL_INFO,
                             g_get_real_time (), self->status->name, message, report });
}

void
mr_job_hear (MrJob *self, const char *name, GVariant *body)
{
  if (g_str_equal (name, "news"))
    hear_news (self, body);
  else if (g_str_equal (name, "report"))
    hear_report (self, body);
  else if (g_str_equal (name, "notice"))
    mr_agent_emit (self->agent, MR_EVENT_NOTICE, MR_LEVEL_INFO, self->status->name, "%s",
                   mr_body_get_text (body, "message"));
  else if (g_str_equal (name, "ended"))
    mr_job_end (self, mr_body_get_text (body, "error"),
                (MrError) mr_body_get_number (body, "code"));
}

/* A real-time job that rests is up to date, however long ago its last cycle was. */
static gint64
measure_lag (const MrJob *self)
{
  const MrJobStatus *status = self->status;
  gint64 now = g_get_real_time ();

  if (self->began == 0 || status->state == MR_JOB_STANDBY)
    return -1;
  if (!self->duty->realtime || self->duty->turns > 0)
    return now - self->began;
  if (status->state == MR_JOB_IDLE)
    return now - status->succeeded < G_TIME_SPAN_MINUTE ? self->delay : 0;
  if (status->state == MR_JOB_RUNNING && self->has_cycled && self->busy_since != 0)
    return g_get_monotonic_time () - self->busy_since;
  return now - MAX (self->began, self->current);
}

MrJobStatus *
mr_job_dup_status (MrJob *self)
{
  add_written (self, 0);
  self->status->rate = 0;
  for (guint i = 0; i < MR_RATE_SLOTS; i++)
    self->status->rate += self->written[i];
  self->status->lag = measure_lag (self);
  return mr_job_status_copy (self->status);
}
