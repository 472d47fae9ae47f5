/* Which steps a cycle runs, and what it learns from them. */
#include "run/load/mr-cycle.h"

#include "run/capture/mr-two-way.h"
#include "run/inspect/mr-culprit.h"
#include "run/load/mr-step-run.h"
#include "run/load/mr-unseen-run.h"
#include "run/rejects/mr-hold.h"

/* With this many changes, to over half of a table, a full sync is the quicker way. */
#define BULK_CHANGES 50000

static char *
ask (MrCycle *self, const MrStep *step, GError **error)
{
  MrSession *session = mr_sessions_get (self->sessions, step->place, error);
  char *answer = session != NULL ? mr_capture_ask (step, session, error) : NULL;

  g_prefix_error (error, _ ("Mapping “%s”, step “%s”: "), step->mapping, step->name);
  return answer;
}

static gboolean
read_position (MrCycle *self, const MrStep *step, GError **error)
{
  MrFeedPosition *position = &self->follow->positions[step->feed->index];
  g_autoptr (GError) failure = NULL;
  char *reached = ask (self, step, &failure);

  if (failure != NULL)
    {
      g_propagate_error (error, g_steal_pointer (&failure));
      return FALSE;
    }
  g_free (position->to);
  position->to = reached != NULL ? reached : g_strdup ("");
  mr_capture_bind (self->sessions, position);
  return TRUE;
}

static gboolean
test_for_resync (MrCycle *self, const MrStep *step, GError **error)
{
  g_autoptr (GError) failure = NULL;
  g_autofree char *found = ask (self, step, &failure);

  if (found != NULL)
    self->resync = g_strdup (step->message);
  if (failure != NULL)
    g_propagate_error (error, g_steal_pointer (&failure));
  return found != NULL || error == NULL || *error == NULL;
}

static gboolean
any_filled (const MrCycle *self, const GPtrArray *tables)
{
  for (guint i = 0; tables != NULL && i < tables->len; i++)
    if (self->follow->filled[((MrTable *) tables->pdata[i])->index] > 0)
      return TRUE;
  return tables == NULL;
}

static gboolean
is_wanted (const MrCycle *self, const MrStep *step)
{
  const MrFeedPosition *position =
      step->feed != NULL ? &self->follow->positions[step->feed->index] : NULL;

  if ((step->pass != MR_PASS_ANY && step->pass != self->pass) || step->when == MR_WHEN_INSTALL
      || step->when == MR_WHEN_SUBSCRIBE || step->when == MR_WHEN_ACKNOWLEDGE
      || step->when == MR_WHEN_LISTEN || step->when == MR_WHEN_PREPARE
      || (self->pass == MR_PASS_FULL && mr_two_way_spares (self->load, step)))
    return FALSE;
  /* The search for a culprit looks into every work table. */
  if (step->makes != NULL && step->makes->create != NULL && self->follow->blame == NULL)
    return FALSE;
  if (step->when == MR_WHEN_SET_UP || step->when == MR_WHEN_CHECK)
    return self->sets_up && (step->when == MR_WHEN_SET_UP || self->pass == MR_PASS_CHANGES);
  if (self->pass == MR_PASS_FULL)
    return step->kind != MR_STEP_POSITION || position == NULL || position->to == NULL;
  if (step->read != NULL && step->read->log_part != MR_LOG_PART_NONE)
    return mr_logs_have_rows (self->follow->logs, step->read);
  if (position != NULL && self->unchanged[step->feed->place->index])
    return FALSE;
  if (position != NULL && step->feed->journalled && position->to != NULL
      && g_strcmp0 (position->from, position->to) == 0)
    return FALSE;
  return any_filled (self, step->needs) && any_filled (self, step->also);
}

static gboolean
test_for_bulk (MrCycle *self, const MrStep *step, gint64 n_rows, GError **error)
{
  /* Among changes, an update is two rows. */
  gint64 n_changed = step->fills == step->feed->delta ? n_rows / 2 : n_rows;
  g_autofree char *sql = NULL;
  g_autoptr (MrBatch) row = NULL;

  /* Without a journal, rows are fetched that may not have changed at all. */
  if (!step->feed->journalled && step->fills != step->feed->delta)
    return TRUE;
  self->follow->n_changes += step->feed->journalled ? n_rows : 0;
  if (n_changed < BULK_CHANGES || step->feed->place->driver->events != NULL
      || mr_two_way_is_declared (self->plan))
    return TRUE;
  sql = g_strdup_printf (
      "SELECT 1 FROM %s LIMIT 1 OFFSET %" G_GINT64_FORMAT,
      (step->feed->mirror != NULL ? step->feed->mirror : step->feed->replica)->name, 2 * n_changed);
  row = mr_session_fetch (self->engine, sql, NULL, 1, error);
  if (row != NULL && row->n_rows == 0)
    self->resync =
        g_strdup_printf (_ ("most of “%s” has changed"), step->feed->datastore->object.name);
  return row != NULL;
}

/* A source in the target's own database may be a table that this very cycle has made. */
static gboolean
enter_feed (MrCycle *self, const MrStep *step, GError **error)
{
  const MrFeed *feed = step->feed;

  if (step->when == MR_WHEN_SET_UP || feed == self->feed)
    return TRUE;
  self->feed = feed;
  if (feed == NULL)
    return TRUE;
  mr_capture_bind (self->sessions, &self->follow->positions[feed->index]);
  if (!feed->journalled)
    mr_capture_bind_mark (self->sessions, feed, &self->follow->positions[feed->index]);
  return self->pass != MR_PASS_FULL || feed->place != self->plan->engine
         || mr_capture_subscribe (feed, self->sessions, self->engine, error);
}

/* The watch on a target misses what is written with its triggers turned off. */
static gboolean
add_new_rows (MrCycle *self, guint index, GError **error)
{
  const MrStep *step = self->plan->steps->pdata[index];
  g_autoptr (GError) failure = NULL;
  gint64 n_rows = 0;

  if (mr_load_run_step (self->load, index, &n_rows, &failure))
    self->follow->n_changes += n_rows;
  else if (failure->code == MR_ERROR_DUPLICATE && !mr_two_way_is_declared (self->plan))
    self->resync = g_strdup_printf (_ ("“%s” has a row that its source has only just gained"),
                                    step->into->datastore->object.name);
  else
    {
      /* The other side's users have added the row meanwhile, which the next try will settle. */
      if (failure->code == MR_ERROR_DUPLICATE)
        failure->code = MR_ERROR_DEADLOCK;
      g_propagate_error (error, g_steal_pointer (&failure));
      return FALSE;
    }
  return TRUE;
}

gboolean
mr_cycle_run_step (MrCycle *self, guint index, GError **error)
{
  const MrStep *step = self->plan->steps->pdata[index];
  gint64 n_rows = 0;

  if (!is_wanted (self, step) || !mr_capture_is_given (self->sessions, step))
    return TRUE;
  if (!enter_feed (self, step, error))
    return FALSE;
  if (step->kind == MR_STEP_POSITION)
    return step->feed == NULL || read_position (self, step, error);
  if (step->kind == MR_STEP_RESYNC)
    return self->pass == MR_PASS_FULL || test_for_resync (self, step, error);
  if (step->kind == MR_STEP_UNSEEN)
    return mr_unseen_run (step, self->sessions, self->follow->positions, self->follow->filled,
                          &self->resync, error);
  if (step->read != NULL
      && (step->read->log_part == MR_LOG_PART_NEW
          || (step->read->new_events && step->target != NULL)))
    return add_new_rows (self, index, error);
  if (!mr_load_run_step (self->load, index, &n_rows, error))
    return FALSE;
  if (self->load->untied && self->pass == MR_PASS_CHANGES)
    self->resync = g_strdup (_ ("a row left that a foreign key still referred to"));
  if (step->fills == NULL || step->fills->role != MR_TABLE_WORK)
    return TRUE;
  self->follow->filled[step->fills->index] += n_rows;
  if (n_rows > 0
      && (step->kind == MR_STEP_REJECT || (step->feed != NULL && step->fills == step->feed->delta)))
    mr_hold_check (self->stored, &self->resync);
  return step->feed == NULL || self->resync != NULL || self->pass != MR_PASS_CHANGES
         || test_for_bulk (self, step, n_rows, error);
}

static gboolean
replay (MrCulprit *culprit, gpointer data, GError **error)
{
  MrCycle *self = data;
  const MrPlan *plan = self->plan;
  gsize size = plan->tables->len * sizeof *self->follow->filled;
  g_autofree gint64 *filled = g_memdup2 (self->follow->filled, size);
  gboolean done = TRUE;

  for (guint i = 0; done && i < plan->steps->len; i++)
    {
      const MrStep *step = plan->steps->pdata[i];
      const GPtrArray *own = step->feed != NULL ? step->feed->steps : NULL;

      done = (i < self->next || mr_cycle_run_step (self, i, error))
             && (own == NULL || step != own->pdata[own->len - 1]
                 || mr_culprit_thin (culprit, step->feed, error));
    }
  memcpy (self->follow->filled, filled, size);
  return done;
}

static gboolean
blame_change (MrCycle *self, guint next, GError **error)
{
  self->next = next;
  mr_culprit_blame_change (self->plan, self->sessions, replay, self, self->follow->blame);
  g_propagate_error (error, g_error_copy (self->follow->blame));
  return FALSE;
}

static guint
find_end_of_log (const GPtrArray *steps)
{
  guint end = 0;

  for (guint i = 0; i < steps->len; i++)
    {
      const MrStep *step = steps->pdata[i];

      if (step->read != NULL && step->read->log_part != MR_LOG_PART_NONE)
        end = i + 1;
    }
  return end;
}

gboolean
mr_cycle_run_steps (MrCycle *self, GError **error)
{
  const GPtrArray *steps = self->plan->steps;
  guint end_of_reading = mr_cycle_find_end_of_reading (self);
  guint end_of_log = find_end_of_log (steps);
  gboolean set_up = self->sets_up;

  for (guint i = 0; i < steps->len && self->resync == NULL; i++)
    {
      if (i == end_of_reading)
        mr_cycle_end_snapshots (self);
      if (i == end_of_log)
        mr_logs_drop_rows (self->follow->logs);
      if (set_up && ((MrStep *) steps->pdata[i])->when != MR_WHEN_SET_UP)
        {
          set_up = FALSE;
          if (!mr_load_conform_shared (self->load, error))
            return FALSE;
        }
      if (self->follow->blame != NULL && !set_up && i >= end_of_reading)
        return blame_change (self, i, error);
      if (!mr_cycle_run_step (self, i, error))
        {
          self->follow->failed_in =
              ((MrStep *) steps->pdata[i])->feed == NULL ? self->pass : MR_PASS_ANY;
          return FALSE;
        }
    }
  return TRUE;
}
