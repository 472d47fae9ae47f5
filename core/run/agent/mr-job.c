/* What the agent does about one job: its lease, its timetable, and its worker. */
#include "base/mr-duration.h"
#include "base/mr-names.h"
#include "run/agent/mr-agent-private.h"
#include "run/agent/mr-timetable.h"

#define SECOND G_TIME_SPAN_SECOND
#define FIRST_RETRY (SECOND / 2)
#define LAST_RECONNECT (5 * SECOND)
#define LAST_RETRY (60 * SECOND)
/* A job that is asked to stop, and has not after this long, is hung. */
#define STOP_PATIENCE (10 * SECOND)
/* A job whose worker dies twice within this time may be the cause. */
#define SUSPICION (10 * G_TIME_SPAN_MINUTE)
/* A cycle is stuck once it has taken this many times as long as any before it. */
#define STUCK_FACTOR 4
/* For --every auto. */
#define AUTO_FACTOR 3

static void
say (MrJob *self, MrEventKind kind, MrLevel level, const char *message)
{
  mr_agent_emit (self->agent, kind, level, self->status->name, "%s: %s", self->status->name,
                 message);
}

static void
save_memo (MrJob *self)
{
  if (self->epoch != 0)
    mr_keeper_note (self->keeper, self->duty->lease, self->epoch, &self->memo);
}

/* With an automatic interval, a timed job keeps to what its last run took. */
static MrSchedule
get_schedule (const MrJob *self)
{
  MrSchedule schedule = *self->duty->schedule;

  if (schedule.every == MR_EVERY_AUTO)
    schedule.every = MAX (SECOND, AUTO_FACTOR * self->status->duration);
  return schedule;
}

static void
plan_next (MrJob *self)
{
  MrSchedule schedule;

  self->status->next = 0;
  if (!self->duty->timed || self->epoch == 0)
    return;
  schedule = get_schedule (self);
  self->status->next = mr_timetable_adopt (&self->memo, &schedule, g_get_real_time ());
  save_memo (self);
}

static void
give_up_lease (MrJob *self)
{
  if (self->keeper != NULL)
    mr_keeper_give_up (self->keeper, self->duty->lease);
  self->keeper = NULL;
  self->epoch = 0;
}

static void
take_duty (MrJob *self, MrDuty *duty)
{
  MrJobStatus *status = self->status;

  if (self->duty != NULL
      && (!g_str_equal (duty->lease, self->duty->lease) || duty->fault != NULL
          || self->keeper != mr_agent_get_keeper (self->agent, duty->connection, NULL)))
    give_up_lease (self);
  g_clear_pointer (&self->duty, mr_duty_free);
  self->duty = duty;
  self->opening = 0;
  g_strfreev (status->mappings);
  status->mappings = g_strdupv (duty->mappings);
  mr_set_string (&status->strategy, duty->strategy);
  mr_set_string (&status->schedule, duty->schedule != NULL ? duty->schedule->text : "");
  plan_next (self);
}

MrJob *
mr_job_new (MrAgent *agent, MrDuty *duty)
{
  MrJob *self = g_new0 (MrJob, 1);

  self->agent = agent;
  self->status = mr_job_status_new (duty->name);
  self->status->state = MR_JOB_WAITING;
  self->status->since = g_get_real_time ();
  self->feeders = g_ptr_array_new ();
  take_duty (self, duty);
  return self;
}

void
mr_job_free (gpointer data)
{
  MrJob *self = data;

  give_up_lease (self);
  mr_duty_free (self->duty);
  g_clear_pointer (&self->successor, mr_duty_free);
  mr_job_status_free (self->status);
  g_ptr_array_unref (self->feeders);
  g_free (self);
}

static void
stop (MrJob *self)
{
  if (self->hand == NULL || self->stop_asked != 0)
    return;
  self->stop_asked = g_get_monotonic_time ();
  mr_hand_stop (self->hand, self->status->name);
}

/* A scheduled run that is under way ends under the design that it began with. */
void
mr_job_reassign (MrJob *self, MrDuty *duty)
{
  gboolean same = duty->fault == NULL && g_strcmp0 (duty->fingerprint, self->duty->fingerprint) == 0
                  && (duty->turns > 0) == (self->duty->turns > 0);

  self->dismissed = FALSE;
  g_clear_pointer (&self->successor, mr_duty_free);
  if (!same)
    self->retry = self->not_before = 0;
  if (same || self->hand == NULL)
    {
      take_duty (self, duty);
      return;
    }
  self->successor = duty;
  if (self->duty->timed)
    return;
  say (self, MR_EVENT_DESIGN, MR_LEVEL_INFO, _ ("starting again, as its design has changed."));
  stop (self);
}

static void
set_state (MrJob *self, MrJobState state, const char *note)
{
  if (state != self->status->state)
    self->status->since = g_get_real_time ();
  self->status->state = state;
  if (state == MR_JOB_IDLE)
    self->current = g_get_real_time ();
  if (note != NULL && !g_str_equal (note, self->status->note))
    mr_set_string (&self->status->note, note);
}

static void
back_off (MrJob *self, gint64 longest)
{
  self->retry = CLAMP (2 * self->retry, FIRST_RETRY, longest);
  self->not_before = g_get_monotonic_time () + self->retry;
}

static void
let_go (MrJob *self)
{
  self->hand = NULL;
  self->status->worker = self->stop_asked = self->busy_since = 0;
  self->timed_out = FALSE;
  if (self->successor != NULL)
    take_duty (self, g_steal_pointer (&self->successor));
}

static void
finish_run (MrJob *self)
{
  self->status->duration = g_get_monotonic_time () - self->launched;
  self->memo.running = self->retry = 0;
  self->asked = FALSE;
  plan_next (self);
}

/* A run that was cut short, or that time may cure, is still due. */
void
mr_job_end (MrJob *self, const char *failure, MrError code)
{
  gboolean failed = *failure != '\0';
  gboolean passing = failed
                     && (code == MR_ERROR_TRANSIENT || code == MR_ERROR_BUSY
                         || code == MR_ERROR_DEADLOCK || code == MR_ERROR_CONFLICT);
  gboolean stopped = failed && code == MR_ERROR_CANCELLED;

  if (failed && !stopped && self->stop_asked == 0 && code != MR_ERROR_CONFLICT)
    {
      self->status->failures += !self->has_cycled;
      mr_job_set_error (self, failure);
    }
  if (self->duty->timed && !failed)
    {
      self->status->succeeded = g_get_real_time ();
      self->began = self->status->succeeded - (g_get_monotonic_time () - self->launched);
      mr_job_set_error (self, NULL);
    }
  if (self->duty->timed && (self->timed_out || !(passing || stopped)))
    finish_run (self);
  else if (self->stop_asked == 0)
    back_off (self, passing && !self->duty->timed ? LAST_RECONNECT : LAST_RETRY);
  let_go (self);
}

void
mr_job_lose (MrJob *self, const char *why)
{
  gint64 now = g_get_monotonic_time ();
  gboolean again = self->lost != 0 && now - self->lost < SUSPICION;

  say (self, MR_EVENT_WORKER, MR_LEVEL_WARNING, why);
  self->status->restarts++;
  self->alone |= again;
  self->lost = now;
  if (self->duty->timed && self->timed_out)
    finish_run (self);
  else if (again && self->stop_asked == 0)
    {
      mr_job_set_error (self, _ ("Its worker keeps dying. The log tells how."));
      back_off (self, LAST_RETRY);
    }
  let_go (self);
}

static void
launch (MrJob *self)
{
  const MrAgent *agent = self->agent;
  const MrWorkspace *workspace = mr_design_get_workspace (agent->design);
  const MrDuty *duty = self->duty;
  g_autoptr (GError) failure = NULL;
  GVariant *order = mr_body_new (
      "ssssssssvvxxxxx", "workflow", duty->workflow, "job", duty->name, "context", agent->context,
      "state", agent->state, "history", agent->history, "repository",
      mr_workspace_is_read_only (workspace) ? NULL : mr_workspace_get_path (workspace),
      "connection", duty->connection, "tag", self->tag, "mappings",
      g_variant_new_strv ((const char *const *) duty->mappings, -1), "connections",
      g_variant_new_strv ((const char *const *) duty->connections, -1), "epoch", self->epoch,
      "every", duty->timed ? (gint64) 0 : duty->schedule->every, "bulk", (gint64) duty->timed,
      "now", (gint64) self->asked, "turns", (gint64) duty->turns);

  self->hand = mr_crew_start (agent->crew, order, duty->timed || self->alone, &failure);
  if (self->hand == NULL)
    {
      mr_job_set_error (self, failure->message);
      back_off (self, LAST_RETRY);
      return;
    }
  self->status->worker = mr_hand_get_id (self->hand);
  self->launched = self->busy_since = g_get_monotonic_time ();
  self->activity = MR_ACTIVITY_WORKING;
  self->has_cycled = FALSE;
  set_state (self, *self->status->error != '\0' ? MR_JOB_FAILING : MR_JOB_RUNNING, "");
}

/* Returns: how long a cycle without a time-out may take, or 0 for ever. A first load gives nothing
 * to go by, and a scheduled run that is stopped would not be made up for. A cycle that was only
 * long gets more time at each try, so it ends at last. */
static gint64
get_patience (const MrJob *self)
{
  gint64 least;

  if (self->duty->timed || self->status->succeeded == 0 || self->busy_since == 0
      || !mr_duration_parse (mr_agent_get_setting (self->agent, "patience"), &least, NULL))
    return 0;
  return MAX (least, STUCK_FACTOR * self->longest);
}

static void
watch_worker (MrJob *self)
{
  gint64 now = g_get_monotonic_time ();
  gboolean declared = self->duty->schedule->timeout > 0;
  gint64 timeout = declared ? self->duty->schedule->timeout : get_patience (self);
  gint64 since = self->duty->timed ? self->launched : self->busy_since;

  if (timeout > 0 && since != 0 && now - since > timeout && self->stop_asked == 0)
    {
      g_autofree char *length = mr_duration_describe (timeout);
      g_autofree char *message = g_strdup_printf (
          declared ? _ ("“%s” was stopped, as it took longer than its time-out of %s. Look "
                        "for what holds it up, or raise “timeout”.")
                   : _ ("“%s” is started again, as a cycle seems stuck after %s. Look for what "
                        "holds it up, or set “timeout”."),
          self->status->name, length);

      self->timed_out = TRUE;
      self->longest = MAX (self->longest, now - since);
      self->status->failures++;
      mr_job_set_error (self, message);
      stop (self);
      if (!self->duty->timed)
        back_off (self, LAST_RETRY);
    }
  if (self->stop_asked != 0 && now - self->stop_asked > STOP_PATIENCE)
    mr_hand_kill (self->hand, _ ("one of its jobs did not stop"));
  set_state (self,
             *self->status->error != '\0'                                 ? MR_JOB_FAILING
             : self->activity == MR_ACTIVITY_WAITING                      ? MR_JOB_WAITING
             : self->activity == MR_ACTIVITY_WORKING || self->duty->timed ? MR_JOB_RUNNING
                                                                          : MR_JOB_IDLE,
             NULL);
}

static gboolean
find_keeper (MrJob *self)
{
  g_autoptr (GError) failure = NULL;

  if (self->keeper != NULL)
    return TRUE;
  if (self->duty->fault == NULL && g_get_monotonic_time () < self->not_before)
    return FALSE;
  if (self->duty->fault == NULL)
    self->keeper = mr_agent_get_keeper (self->agent, self->duty->connection, &failure);
  if (self->keeper != NULL)
    {
      mr_keeper_want (self->keeper, self->duty->lease);
      return TRUE;
    }
  mr_job_set_error (self, failure != NULL ? failure->message : self->duty->fault);
  back_off (self, LAST_RETRY);
  set_state (self, MR_JOB_FAILING, "");
  return FALSE;
}

/* Returns: whether it holds its lease. */
static gboolean
follow_lease (MrJob *self)
{
  MrLease lease;
  MrStanding standing = mr_keeper_peek (self->keeper, self->duty->lease, &lease);
  gboolean same = lease.epoch == self->epoch && g_str_equal (lease.tag, self->tag);
  g_autofree char *failure = NULL;

  if (standing == MR_STANDING_HELD && same)
    return TRUE;
  if (self->epoch != 0 && standing == MR_STANDING_OTHER)
    say (self, MR_EVENT_LEASE, MR_LEVEL_WARNING, _ ("another agent has taken it over."));
  self->epoch = self->status->next = 0;
  stop (self);
  if (standing == MR_STANDING_HELD && self->hand == NULL)
    {
      if (self->status->state == MR_JOB_STANDBY)
        say (self, MR_EVENT_LEASE, MR_LEVEL_INFO, _ ("taking over from another agent."));
      g_strlcpy (self->tag, lease.tag, sizeof self->tag);
      self->epoch = lease.epoch;
      self->memo = lease.memo;
      self->retry = self->not_before = 0;
      if (self->duty->timed && self->memo.running == 0)
        mr_set_string (&self->status->error, "");
      plan_next (self);
      return TRUE;
    }
  if (standing == MR_STANDING_OTHER)
    {
      mr_set_string (&self->status->error, "");
      set_state (self, MR_JOB_STANDBY, "");
    }
  else if ((failure = mr_keeper_dup_error (self->keeper)) != NULL)
    {
      mr_job_set_error (self, failure);
      set_state (self, MR_JOB_FAILING, "");
    }
  return FALSE;
}

/* Outside its windows nothing is served, so that the rule for missed runs applies once they open.
 */
static gboolean
is_due (MrJob *self)
{
  MrJobStatus *status = self->status;
  gint64 now = g_get_real_time ();
  MrSchedule schedule = get_schedule (self);
  gboolean due = self->memo.running != 0 || now >= status->next;

  if (self->asked)
    return TRUE;
  if (due && now >= self->opening)
    self->opening = mr_windows_next_open (self->duty->windows, now);
  if (due && self->opening > now)
    {
      g_autofree char *note = mr_windows_describe_wait (self->opening);

      set_state (self, MR_JOB_WAITING, note);
      return FALSE;
    }
  if (now >= status->next)
    {
      if (mr_timetable_serve (&self->memo, &schedule, now))
        say (self, MR_EVENT_NOTICE, MR_LEVEL_WARNING,
             schedule.skips_missed ? _ ("skipping a run that was missed.")
                                   : _ ("making up for a run that was missed."));
      plan_next (self);
    }
  if (self->memo.running == 0)
    set_state (self, *status->error != '\0' ? MR_JOB_FAILING : MR_JOB_SCHEDULED, "");
  return self->memo.running != 0;
}

/* Returns: (nullable): a job that is about to fill a source of this one. */
static const MrJob *
find_feeder (const MrJob *self)
{
  for (guint i = 0; i < self->feeders->len; i++)
    {
      const MrJob *feeder = self->feeders->pdata[i];
      MrJobState state = feeder->status->state;

      if ((state == MR_JOB_RUNNING
           || (state == MR_JOB_WAITING && feeder->hand == NULL
               && feeder->opening <= g_get_real_time ()))
          && (feeder->duty->timed ? self->duty->timed || feeder->status->succeeded == 0
                                  : !feeder->has_cycled))
        return feeder;
    }
  return NULL;
}

static void
consider_launch (MrJob *self)
{
  const MrJob *feeder;
  g_autofree char *note = NULL;

  if (self->duty->timed && !is_due (self))
    return;
  if (g_get_monotonic_time () < self->not_before)
    {
      set_state (self, *self->status->error != '\0' ? MR_JOB_FAILING : MR_JOB_WAITING, "");
      return;
    }
  if ((feeder = find_feeder (self)) != NULL)
    note = g_strdup_printf (_ ("waiting for “%s”, which fills its source"), feeder->status->name);
  if (feeder == NULL && mr_agent_has_room (self->agent, self))
    launch (self);
  else
    set_state (self, MR_JOB_WAITING, note != NULL ? note : _ ("waiting for its turn to start"));
}

void
mr_job_tend (MrJob *self)
{
  gboolean leaving = self->dismissed || self->agent->stopping;
  gboolean held = !leaving && find_keeper (self) && follow_lease (self);

  if (self->agent->stopping || (self->dismissed && !self->duty->timed)
      || (held && self->memo.stopped != 0))
    stop (self);
  if (self->hand != NULL)
    watch_worker (self);
  else if (held && self->memo.stopped != 0)
    set_state (self, MR_JOB_STOPPED, "");
  else if (held)
    consider_launch (self);
}

gboolean
mr_job_control (MrJob *self, MrControl control, GError **error)
{
  gboolean was_stopped = self->memo.stopped != 0;

  if (self->epoch == 0)
    return mr_fail (error, MR_ERROR_REFUSED,
                    self->status->state == MR_JOB_STANDBY
                        ? _ ("Another agent runs “%s”, and this one stands by. Ask that one.")
                        : _ ("The agent does not hold the lease of “%s” yet. See its status."),
                    self->status->name);
  say (self, MR_EVENT_CONTROL, MR_LEVEL_INFO,
       control == MR_CONTROL_STOP    ? _ ("stopped by an operator.")
       : control == MR_CONTROL_START ? _ ("started by an operator.")
                                     : _ ("restarted by an operator."));
  self->memo.stopped = control == MR_CONTROL_STOP;
  self->retry = self->not_before = 0;
  if (control != MR_CONTROL_START)
    stop (self);
  if (self->duty->timed && (control != MR_CONTROL_START || (!was_stopped && self->hand == NULL)))
    self->memo.running = self->asked = control != MR_CONTROL_STOP;
  save_memo (self);
  mr_job_tend (self);
  return TRUE;
}
