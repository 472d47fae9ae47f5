#include "run/mr-follow-cycle.h"

#include "base/mr-names.h"
#include "run/mr-culprit.h"
#include "run/mr-log-choice.h"
#include "run/mr-receipt.h"
#include "run/mr-replay.h"
#include "run/mr-retire.h"
#include "run/mr-step-run.h"
#include "run/mr-two-way.h"
#include "run/mr-unseen-run.h"
#include "run/mr-vacancy.h"

/* With this many changes, to over half of a table, a full sync is the quicker way. */
#define BULK_CHANGES 50000
/* Looking for changes to the target's schema takes at most one part in this many of the time. */
#define LOOK_SHARE 100
/* Where deleted rows still take room, and time to pass, a work table sheds them at this many. */
#define DELETED_ROWS 1000

typedef struct
{
  MrFollow *follow;
  MrLoad *load;
  const MrPlan *plan;
  MrSessions *sessions;
  MrSession *engine;
  MrStepPass pass;
  const MrFeed *feed; /* (nullable): the one whose steps are running */
  gboolean reading;   /* the sources' snapshots are open */
  gboolean reopen;
  gboolean keeps_plan; /* its own changes to schemas call for no fresh look */
  gboolean parted;     /* it has gone on to the second part of a backlog */
  gboolean sets_up;    /* the steps that come once after opening are due */
  guint next;          /* the first step of a replay */
  char *resync;        /* (nullable): why */
  GHashTable *stored;  /* (nullable): the positions that it starts from */
  gboolean *unchanged; /* by place */
  MrReceipt receipt;
} Cycle;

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
  return mr_group_create_tables (engine, error) && mr_group_exempt (plan, engine, error);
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

/* Notes the versions of @place, and whether its schema is no longer the one that was planned for.
 */
static gboolean
look_at (Cycle *self, const MrPlace *place, GError **error)
{
  MrSession *session = mr_sessions_get (self->sessions, place, error);
  MrVersions *known = &self->load->versions[place->index];
  MrVersions now = *known;

  if (session == NULL
      || (session->driver->get_versions != NULL
          && !session->driver->get_versions (session, &now, error)))
    return FALSE;
  known->data = now.data;
  /* The first cycle has held the target's lock since it looked, and may have changed it itself. */
  if (self->follow->fresh && place == self->plan->engine)
    known->schema = now.schema;
  self->reopen |= now.schema != known->schema && self->pass == MR_PASS_CHANGES;
  return TRUE;
}

/* Asking a server takes longer than a small cycle does, so cycles in quick succession share a look.
 */
static gboolean
look_at_engine (Cycle *self, GError **error)
{
  gint64 started = g_get_monotonic_time (), now;

  if (!self->follow->fresh && started < self->follow->next_look)
    return TRUE;
  if (!look_at (self, self->plan->engine, error))
    return FALSE;
  now = g_get_monotonic_time ();
  if (self->engine->driver->syntax->is_remote && self->plan->strategy == MR_STRATEGY_REALTIME
      && !self->follow->fresh)
    self->follow->next_look = now + MIN (LOOK_SHARE * (now - started), G_TIME_SPAN_SECOND);
  return TRUE;
}

/* Notes the mark of @place, and whether its rows are still those that were last read. */
static gboolean
read_mark (Cycle *self, const MrPlace *place, GError **error)
{
  g_autofree char *name = g_strconcat ("mark of ", place->connection, NULL);
  g_autofree char *mark = NULL;

  if (!mr_capture_can_skip (self->plan, place))
    return TRUE;
  if (!look_at (self, place, error))
    return FALSE;
  mark = place->driver->dup_mark (mr_sessions_get (self->sessions, place, NULL));
  self->unchanged[place->index] =
      mark != NULL && self->stored != NULL
      && g_strcmp0 (g_hash_table_lookup (self->stored, name), mark) == 0;
  return mark == NULL || self->unchanged[place->index]
         || mr_group_set_position (self->follow->group, self->sessions, self->engine, name, mark,
                                   error);
}

static gboolean
read_log (Cycle *self, const MrPlace *place, GError **error)
{
  MrFollow *follow = self->follow;
  g_autoptr (GError) failure = NULL;

  if (self->pass == MR_PASS_FULL ? mr_logs_start (follow->logs, place, follow->group, &failure)
                                 : mr_logs_read (follow->logs, place, follow->group, self->stored,
                                                 follow->whole, &failure))
    return TRUE;
  if (failure->code == MR_ERROR_GAP)
    self->resync = g_strdup (failure->message);
  else
    g_propagate_prefixed_error (error, g_steal_pointer (&failure), _ ("Mapping “%s”: "),
                                mr_object_get_name (self->load->mappings->pdata[0]));
  return self->resync != NULL;
}

/* Following a journal takes a moment, which is not worth a copy of the source. */
static gboolean
start_snapshot (Cycle *self, const MrPlace *place, GError **error)
{
  g_autoptr (GPtrArray) tables = g_ptr_array_new ();
  MrSession *session = mr_sessions_get (self->sessions, place, error);
  gboolean brief = FALSE;

  if (place->driver->events != NULL)
    return mr_replay_look (mr_sessions_get_replay (self->sessions), self->plan, place,
                           self->pass == MR_PASS_FULL, self->follow->positions, &self->resync,
                           error);
  if (mr_logs_cover (self->follow->logs, place))
    return read_log (self, place, error);
  if (!read_mark (self, place, error))
    return FALSE;
  if (self->unchanged[place->index])
    return TRUE;
  for (guint i = 0; i < self->plan->feeds->len; i++)
    {
      const MrFeed *feed = self->plan->feeds->pdata[i];

      if (feed->place == place)
        {
          g_ptr_array_add (tables, (gpointer) feed->datastore);
          brief |= self->pass == MR_PASS_CHANGES && mr_capture_is_brief (feed);
        }
    }
  if (brief && place->driver->is_path)
    g_ptr_array_set_size (tables, 0);
  /* The versions of a copy say nothing, so there they are read first. */
  return session != NULL && (brief || look_at (self, place, error))
         && (place->driver->snapshot == NULL
             || place->driver->snapshot (session, place->reads_native && !brief ? NULL : tables,
                                         error))
         && (!brief || look_at (self, place, error));
}

static gboolean
is_source (const MrPlan *plan, const MrPlace *place)
{
  return place != plan->engine && !place->embedded;
}

static gboolean
start_snapshots (Cycle *self, GError **error)
{
  self->reading = TRUE;
  for (guint i = 0; i < self->plan->places->len && self->resync == NULL; i++)
    if (is_source (self->plan, self->plan->places->pdata[i])
        && !start_snapshot (self, self->plan->places->pdata[i], error))
      return FALSE;
  return TRUE;
}

static void
end_snapshots (Cycle *self)
{
  for (guint i = 0; self->reading && i < self->plan->places->len; i++)
    {
      const MrPlace *place = self->plan->places->pdata[i];

      if (is_source (self->plan, place))
        place->driver->rollback (mr_sessions_get (self->sessions, place, NULL));
    }
  self->reading = FALSE;
}

static char *
ask (Cycle *self, const MrStep *step, GError **error)
{
  MrSession *session = mr_sessions_get (self->sessions, step->place, error);
  char *answer = session != NULL ? mr_capture_ask (step, session, error) : NULL;

  g_prefix_error (error, _ ("Mapping “%s”, step “%s”: "), step->mapping, step->name);
  return answer;
}

static gboolean
read_position (Cycle *self, const MrStep *step, GError **error)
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
test_for_resync (Cycle *self, const MrStep *step, GError **error)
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
any_filled (const Cycle *self, const GPtrArray *tables)
{
  for (guint i = 0; tables != NULL && i < tables->len; i++)
    if (self->follow->filled[((MrTable *) tables->pdata[i])->index] > 0)
      return TRUE;
  return tables == NULL;
}

static gboolean
is_wanted (const Cycle *self, const MrStep *step)
{
  const MrFeedPosition *position =
      step->feed != NULL ? &self->follow->positions[step->feed->index] : NULL;

  if ((step->pass != MR_PASS_ANY && step->pass != self->pass) || step->when == MR_WHEN_INSTALL
      || step->when == MR_WHEN_SUBSCRIBE || step->when == MR_WHEN_ACKNOWLEDGE
      || step->when == MR_WHEN_LISTEN || step->when == MR_WHEN_PREPARE
      || (self->pass == MR_PASS_FULL && mr_two_way_spares (self->load, step)))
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
test_for_bulk (Cycle *self, const MrStep *step, gint64 n_rows, GError **error)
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
enter_feed (Cycle *self, const MrStep *step, GError **error)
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
add_new_rows (Cycle *self, guint index, GError **error)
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
      g_propagate_error (error, g_steal_pointer (&failure));
      return FALSE;
    }
  return TRUE;
}

static gboolean
run_step (Cycle *self, guint index, GError **error)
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
  if (step->fills == NULL || step->fills->role != MR_TABLE_WORK)
    return TRUE;
  self->follow->filled[step->fills->index] += n_rows;
  return step->feed == NULL || self->pass != MR_PASS_CHANGES
         || test_for_bulk (self, step, n_rows, error);
}

/* Returns: the index after the last step that reads a source outside the target's database. */
static guint
find_end_of_reading (const MrPlan *plan, MrStepPass pass)
{
  guint end = plan->steps->len;

  while (end > 0)
    {
      const MrStep *step = plan->steps->pdata[end - 1];

      if (step->when != MR_WHEN_TEAR_DOWN && (step->pass == MR_PASS_ANY || step->pass == pass)
          && (is_source (plan, step->place)
              || (step->read != NULL && is_source (plan, step->read->place))))
        break;
      end--;
    }
  return end;
}

static gboolean
replay (MrCulprit *culprit, gpointer data, GError **error)
{
  Cycle *self = data;
  const MrPlan *plan = self->plan;
  gsize size = plan->tables->len * sizeof *self->follow->filled;
  g_autofree gint64 *filled = g_memdup2 (self->follow->filled, size);
  gboolean done = TRUE;

  for (guint i = 0; done && i < plan->steps->len; i++)
    {
      const MrStep *step = plan->steps->pdata[i];
      const GPtrArray *own = step->feed != NULL ? step->feed->steps : NULL;

      done = (i < self->next || run_step (self, i, error))
             && (own == NULL || step != own->pdata[own->len - 1]
                 || mr_culprit_thin (culprit, step->feed, error));
    }
  memcpy (self->follow->filled, filled, size);
  return done;
}

static gboolean
blame_change (Cycle *self, guint next, GError **error)
{
  self->next = next;
  mr_culprit_blame_change (self->plan, self->sessions, replay, self, self->follow->blame);
  g_propagate_error (error, g_error_copy (self->follow->blame));
  return FALSE;
}

static gboolean
run_steps (Cycle *self, GError **error)
{
  const GPtrArray *steps = self->plan->steps;
  guint end_of_reading = find_end_of_reading (self->plan, self->pass);
  gboolean set_up = self->sets_up;

  for (guint i = 0; i < steps->len && self->resync == NULL; i++)
    {
      if (i == end_of_reading)
        end_snapshots (self);
      if (set_up && ((MrStep *) steps->pdata[i])->when != MR_WHEN_SET_UP)
        {
          set_up = FALSE;
          if (!mr_load_conform_shared (self->load, error))
            return FALSE;
        }
      if (self->follow->blame != NULL && !set_up && i >= end_of_reading)
        return blame_change (self, i, error);
      if (!run_step (self, i, error))
        {
          self->follow->failed_in =
              ((MrStep *) steps->pdata[i])->feed == NULL ? self->pass : MR_PASS_ANY;
          return FALSE;
        }
    }
  return TRUE;
}

/* Replaces the state of any group that held one of these targets by an empty record. */
static gboolean
replace_group (Cycle *self, GError **error)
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
start_full_sync (Cycle *self, GError **error)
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
  for (guint i = 0; i < self->plan->steps->len; i++)
    {
      const MrStep *step = self->plan->steps->pdata[i];

      if (step->kind == MR_STEP_POSITION && step->feed != NULL && step->pass == MR_PASS_ANY
          && step->feed->place != self->plan->engine && !run_step (self, i, error))
        return FALSE;
    }
  self->feed = NULL;
  return TRUE;
}

static gboolean
start_following (Cycle *self, GError **error)
{
  GHashTable *stored = self->stored;
  gboolean was_following = self->follow->following;

  self->follow->following = TRUE;
  for (guint i = 0; i < self->plan->feeds->len; i++)
    mr_set_string (&self->follow->positions[i].from,
                   g_hash_table_lookup (stored, ((MrFeed *) self->plan->feeds->pdata[i])->name));
  mr_capture_bind_subscriber (self->sessions, self->plan, self->follow->group->subscriber);
  mr_load_assume_rows (self->load);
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
find_group (Cycle *self, GError **error)
{
  g_clear_pointer (&self->follow->group, mr_group_free);
  self->stored = mr_group_find (self->engine, self->plan->state, &self->follow->group, error);
  return self->stored != NULL;
}

/* Ends the subscriptions that a full sync has made needless, once that has committed. */
static void
retire_replaced (Cycle *self)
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
empty_work_table (Cycle *self, const MrTable *table, GError **error)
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
empty_work_tables (Cycle *self, GError **error)
{
  for (guint i = 0; i < self->plan->tables->len; i++)
    if (!empty_work_table (self, self->plan->tables->pdata[i], error))
      return FALSE;
  return TRUE;
}

/* The source has decoded the rest of its backlog while the target took the first part. */
static gboolean
run_rest (Cycle *self, GError **error)
{
  if (self->resync != NULL || !mr_logs_have_more (self->follow->logs))
    return TRUE;
  self->parted = TRUE;
  if (!empty_work_tables (self, error))
    return FALSE;
  memset (self->follow->filled, 0, self->plan->tables->len * sizeof *self->follow->filled);
  self->sets_up = FALSE;
  return start_snapshots (self, error) && run_steps (self, error);
}

static gboolean
finish (Cycle *self, GError **error)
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
      || !mr_vacancy_note (self->load, follow->group, self->stored, error)
      || !mr_receipt_leave (&self->receipt, self->load, follow->group, self->stored, follow->fresh,
                            follow->n_changes > 0, error)
      || !mr_group_settle (follow->group, self->engine, error)
      || (self->keeps_plan && !look_at (self, plan->engine, error))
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
run_cycle (Cycle *self, const char *reason, GError **error)
{
  MrFollow *follow = self->follow;
  const MrTarget *first = self->plan->targets->pdata[0];

  if ((!follow->fresh && !mr_sessions_begin (self->sessions, self->plan, error))
      || !look_at_engine (self, error))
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
                        first->mapping->object.name, reason);
  self->pass = reason != NULL ? MR_PASS_FULL : MR_PASS_CHANGES;
  if (!(reason != NULL ? start_full_sync (self, error) : start_following (self, error))
      || !start_snapshots (self, error))
    return FALSE;
  if (self->reopen)
    return TRUE;
  if (!run_steps (self, error) || !run_rest (self, error))
    return FALSE;
  end_snapshots (self);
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
  Cycle cycle = { self,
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
