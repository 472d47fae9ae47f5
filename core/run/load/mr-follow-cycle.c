#include "run/load/mr-follow-cycle.h"

#include "base/mr-names.h"
#include "run/capture/mr-log-choice.h"
#include "run/capture/mr-retire.h"
#include "run/capture/mr-two-way.h"
#include "run/load/mr-cycle.h"
#include "run/load/mr-step-run.h"
#include "run/mr-selection.h"
#include "run/rejects/mr-hold.h"
#include "run/target/mr-sharing.h"
#include "run/target/mr-vacancy.h"

/* Where deleted rows still take room, and time to pass, a work table sheds them at this many. */
#define DELETED_ROWS 1000

gboolean
mr_follow_open (MrFollow *self, GError **error)
{
  const MrPlan *plan = self->load.plan;
  MrSession *engine = mr_sessions_get (self->load.sessions, plan->engine, NULL);

  self->fresh = TRUE;
  self->design = mr_group_hash_design (plan, self->load.sessions);
  self->positions = g_new0 (MrFeedPosition, plan->feeds->len);
  self->logs = mr_logs_new (&self->load);
  self->filled = g_new0 (gint64, plan->tables->len);
  self->deleted = g_new0 (gint64, plan->tables->len);
  return mr_group_create_tables (engine, error)
         && mr_group_exempt (plan->state, plan, engine, error);
}

void
mr_follow_clear (MrFollow *self)
{
  for (guint i = 0; self->positions != NULL && i < self->load.plan->feeds->len; i++)
    {
      g_free (self->positions[i].from);
      g_free (self->positions[i].to);
      g_free (self->positions[i].acknowledged);
    }
  g_clear_pointer (&self->logs, mr_logs_free);
  g_free (self->design);
  g_free (self->positions);
  g_free (self->filled);
  g_free (self->deleted);
  g_clear_pointer (&self->group, mr_group_free);
  g_clear_pointer (&self->replaced, g_ptr_array_unref);
  mr_load_clear (&self->load);
  *self = (MrFollow){ 0 };
}

/* Replaces the state of any group that held one of these targets by an empty record. */
static gboolean
replace_group (MrCycle *self, GError **error)
{
  MrFollow *follow = self->follow;
  g_autofree char *subscriber = NULL;

  g_clear_pointer (&follow->replaced, g_ptr_array_unref);
  follow->replaced = mr_group_drop_for (self->engine, self->plan, TRUE, error);
  if (follow->replaced == NULL
      || (self->engine->driver->syntax->exempt == NULL
          && !self->engine->driver->execute (self->engine, self->plan->unwatch, NULL, error))
      || !self->engine->driver->execute (self->engine, self->plan->teardown, NULL, error))
    return FALSE;
  g_clear_pointer (&follow->group, mr_group_free);
  subscriber = mr_group_dup_subscriber (follow->replaced, self->plan);
  follow->group = mr_group_add (self->engine, self->plan, subscriber, follow->design, error);
  return follow->group != NULL;
}

/* Positions are read before the rows. What commits in between is then captured again, harmlessly.
 * One that is only for full syncs waits for its turn, within the snapshot of the rows. */
static gboolean
start_full_sync (MrCycle *self, GError **error)
{
  g_clear_pointer (&self->stored, g_hash_table_unref);
  if (!replace_group (self, error) || !mr_load_conform (self->load, error))
    return FALSE;
  mr_capture_bind_subscriber (self->sessions, self->plan, self->follow->group->subscriber);
  self->keeps_plan = mr_load_plan_lasts (self->load);
  if (!mr_capture_subscribe_all (self->plan, self->sessions,
                                 self->keeps_plan ? self->load->versions : NULL, error)
      || !mr_capture_prepare (self->plan, self->sessions, error))
    return FALSE;
  mr_sessions_close_writers (self->sessions);
  for (guint i = 0; i < self->plan->steps->len; i++)
    {
      const MrStep *step = self->plan->steps->pdata[i];

      if (step->kind == MR_STEP_POSITION && step->feed != NULL && step->pass == MR_PASS_ANY
          && step->feed->place != self->plan->engine && !mr_cycle_run_step (self, i, error))
        return FALSE;
    }
  self->feed = NULL;
  return TRUE;
}

static gboolean
start_following (MrCycle *self, GError **error)
{
  GHashTable *stored = self->stored;
  gboolean was_following = self->follow->following;

  self->follow->following = TRUE;
  for (guint i = 0; i < self->plan->feeds->len; i++)
    mr_set_string (&self->follow->positions[i].from,
                   g_hash_table_lookup (stored, ((MrFeed *) self->plan->feeds->pdata[i])->name));
  mr_capture_bind_subscriber (self->sessions, self->plan, self->follow->group->subscriber);
  mr_load_assume_rows (self->load);
  if (self->follow->fresh)
    mr_hold_check (stored, &self->resync);
  return mr_vacancy_check (self->load, stored, &self->resync, error)
         && mr_capture_prepare (self->plan, self->sessions, error)
         && (was_following || self->engine->driver->expect_changes == NULL
             || self->engine->driver->expect_changes (self->engine, TRUE, error));
}

/* Returns: (nullable): why the state in the target is of no use; "" if there is none yet. */
static const char *
find_reason (const MrFollow *self)
{
  if (self->group == NULL || *self->group->design == '\0')
    return "";
  if (!g_str_equal (self->group->design, self->design))
    return _ ("its design, its variables or a source's shape changed");
  if (self->group->disturbed)
    return _ ("something else changed its target");
  return self->fresh && !mr_load_is_conformed (&self->load)
             ? _ ("its target is missing or was altered")
             : NULL;
}

static gboolean
find_group (MrCycle *self, GError **error)
{
  g_clear_pointer (&self->follow->group, mr_group_free);
  self->stored = mr_group_find (self->engine, self->plan->state, &self->follow->group, error);
  return self->stored != NULL;
}

/* Ends the subscriptions that a full sync has made needless, once that has committed. */
static void
retire_replaced (MrCycle *self)
{
  const MrGroup *own = self->follow->group;
  g_autoptr (GPtrArray) groups = g_steal_pointer (&self->follow->replaced);

  for (guint i = 0; groups != NULL && i < groups->len; i++)
    {
      const MrGroup *group = groups->pdata[i];

      mr_retire_subscriptions (self->load->project, self->sessions, group, self->plan,
                               g_str_equal (group->subscriber, own->subscriber));
    }
}

static gboolean
empty_work_table (MrCycle *self, const MrTable *table, GError **error)
{
  const MrSyntax *syntax = self->engine->driver->syntax;
  gint64 *deleted = &self->follow->deleted[table->index];
  g_autofree char *sql = NULL;

  if (self->follow->filled[table->index] == 0 || table->lasts)
    return TRUE;
  *deleted += self->follow->filled[table->index];
  if (syntax->compact == NULL || *deleted < DELETED_ROWS)
    return mr_session_run (self->engine, error, "DELETE FROM %s", table->name);
  *deleted = 0;
  sql = syntax->compact (table->name);
  return self->engine->driver->execute (self->engine, sql, NULL, error);
}

static gboolean
empty_work_tables (MrCycle *self, GError **error)
{
  for (guint i = 0; i < self->plan->tables->len; i++)
    if (!empty_work_table (self, self->plan->tables->pdata[i], error))
      return FALSE;
  return TRUE;
}

/* The source has decoded the rest of its backlog while the target took the first part. */
static gboolean
run_rest (MrCycle *self, GError **error)
{
  if (self->resync != NULL || !mr_logs_have_more (self->follow->logs))
    return TRUE;
  self->parted = TRUE;
  if (!empty_work_tables (self, error))
    return FALSE;
  memset (self->follow->filled, 0, self->plan->tables->len * sizeof *self->follow->filled);
  self->sets_up = FALSE;
  return mr_cycle_start_snapshots (self, error) && mr_cycle_run_steps (self, error);
}

static gboolean
finish (MrCycle *self, GError **error)
{
  MrFollow *follow = self->follow;
  const MrPlan *plan = self->plan;

  if (!mr_load_guard_deletes (self->load, error) || !empty_work_tables (self, error))
    return FALSE;
  for (guint i = 0; i < plan->feeds->len; i++)
    {
      const MrFeed *feed = plan->feeds->pdata[i];
      MrFeedPosition *position = &follow->positions[i];

      follow->n_changes += feed->journalled ? 0 : follow->filled[feed->delta->index];
      if (position->to != NULL && g_strcmp0 (position->from, position->to) != 0
          && !mr_group_set_position (follow->group, self->sessions, self->engine, feed->name,
                                     position->to, error))
        return FALSE;
    }
  if (!mr_logs_store (follow->logs, follow->group, error)
      || !mr_hold_note (self->load, follow->group, error)
      || !mr_vacancy_note (self->load, follow->group, self->stored, error)
      || !mr_receipt_leave (&self->receipt, self->load, follow->group, self->stored, follow->fresh,
                            follow->n_changes > 0, error)
      || !mr_sharing_leave (self->load, error)
      || !mr_group_settle (follow->group, self->engine, error)
      || (self->keeps_plan && !mr_cycle_look_at (self, plan->engine, error))
      || !mr_sessions_commit (self->sessions, plan, error))
    return FALSE;
  for (guint i = 0; i < plan->feeds->len; i++)
    if (follow->positions[i].to != NULL)
      mr_set_string (&follow->positions[i].from, follow->positions[i].to);
  mr_logs_settle (follow->logs);
  follow->fresh = FALSE;
  retire_replaced (self);
  return TRUE;
}

static gboolean
run_cycle (MrCycle *self, const char *reason, GError **error)
{
  MrFollow *follow = self->follow;
  const MrTarget *first = self->plan->targets->pdata[0];

  if ((!follow->fresh && !mr_sessions_begin (self->sessions, self->plan, error))
      || !mr_cycle_look_at_engine (self, error))
    return FALSE;
  if (self->reopen)
    return TRUE;
  if (!find_group (self, error))
    return FALSE;
  if (reason == NULL)
    reason = find_reason (follow);
  /* A full sync starts from what the target is now, as only a fresh look can tell. */
  if (reason != NULL && (!follow->fresh || follow->blame != NULL))
    self->resync = g_strdup (reason);
  if (self->resync != NULL)
    return TRUE;
  if (reason != NULL
      && (!mr_two_way_allow_sync (self->load, reason, error)
          || !mr_logs_install (follow->logs, follow->group, &self->reopen, error)))
    return FALSE;
  if (self->reopen)
    return TRUE;
  if (reason != NULL)
    mr_log_tell_choice (self->load);
  if (reason != NULL && *reason != '\0')
    mr_sessions_notice (self->sessions, _ ("%s: syncing in full, as %s."),
                        mr_name_load (first->mapping), reason);
  self->pass = reason != NULL ? MR_PASS_FULL : MR_PASS_CHANGES;
  if (!mr_sharing_enter (self->load, error)
      || !(reason != NULL ? start_full_sync (self, error) : start_following (self, error))
      || !mr_cycle_start_snapshots (self, error))
    return FALSE;
  if (self->reopen)
    return TRUE;
  if (!mr_cycle_run_steps (self, error) || !run_rest (self, error))
    return FALSE;
  mr_cycle_end_snapshots (self);
  return self->resync != NULL || finish (self, error);
}

static gboolean
may_be_about_rows (const GError *failure)
{
  return failure->code != MR_ERROR_CANCELLED && failure->code != MR_ERROR_TRANSIENT
         && failure->code != MR_ERROR_BUSY && failure->code != MR_ERROR_DEADLOCK;
}

MrCycleEnd
mr_follow_cycle (MrFollow *self, char **reason, GError **error)
{
  MrLoad *load = &self->load;
  MrCycle cycle = { self,
                    load,
                    load->plan,
                    load->sessions,
                    mr_sessions_get (load->sessions, load->plan->engine, NULL),
                    MR_PASS_CHANGES };
  g_autofree gboolean *unchanged = g_new0 (gboolean, load->plan->places->len);
  g_autoptr (GError) failure = NULL;
  gboolean done;

  cycle.unchanged = unchanged;
  cycle.sets_up = self->fresh;
  memset (self->filled, 0, load->plan->tables->len * sizeof *self->filled);
  for (guint i = 0; i < load->plan->feeds->len; i++)
    g_clear_pointer (&self->positions[i].to, g_free);
  self->n_changes = 0;
  mr_load_start_cycle (load);
  cycle.receipt = mr_receipt_begin (load);
  done = run_cycle (&cycle, *reason, &failure);
  g_clear_pointer (&cycle.stored, g_hash_table_unref);
  if (!done)
    {
      g_free (cycle.resync);
      if ((cycle.parted || mr_logs_have_more (self->logs)) && may_be_about_rows (failure))
        return MR_CYCLE_WHOLE;
      g_propagate_error (error, g_steal_pointer (&failure));
      return MR_CYCLE_FAILED;
    }
  if (cycle.resync == NULL)
    return cycle.reopen ? MR_CYCLE_REOPEN : MR_CYCLE_DONE;
  g_free (*reason);
  *reason = cycle.resync;
  return MR_CYCLE_RESYNC;
}
