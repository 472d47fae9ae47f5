/* How a cycle looks at its databases: their versions, and the snapshots that it reads. */
#include "run/load/mr-cycle.h"

#include "run/events/mr-replay.h"

/* Looking for changes to the target's schema takes at most one part in this many of the time. */
#define LOOK_SHARE 100

gboolean
mr_cycle_look_at (MrCycle *self, const MrPlace *place, GError **error)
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
gboolean
mr_cycle_look_at_engine (MrCycle *self, GError **error)
{
  gint64 started = g_get_monotonic_time (), now;

  if (!self->follow->fresh && started < self->follow->next_look)
    return TRUE;
  if (!mr_cycle_look_at (self, self->plan->engine, error))
    return FALSE;
  now = g_get_monotonic_time ();
  if (self->engine->driver->syntax->is_remote && self->plan->strategy == MR_STRATEGY_REALTIME
      && !self->follow->fresh)
    self->follow->next_look = now + MIN (LOOK_SHARE * (now - started), G_TIME_SPAN_SECOND);
  return TRUE;
}

/* Notes the mark of @place, and whether its rows are still those that were last read. */
static gboolean
read_mark (MrCycle *self, const MrPlace *place, GError **error)
{
  g_autofree char *name = g_strconcat ("mark of ", place->connection, NULL);
  g_autofree char *mark = NULL;

  if (!mr_capture_can_skip (self->plan, place))
    return TRUE;
  if (!mr_cycle_look_at (self, place, error))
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
read_log (MrCycle *self, const MrPlace *place, GError **error)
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
start_snapshot (MrCycle *self, const MrPlace *place, GError **error)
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
  return session != NULL && (brief || mr_cycle_look_at (self, place, error))
         && (place->driver->snapshot == NULL
             || place->driver->snapshot (session, place->reads_native && !brief ? NULL : tables,
                                         error))
         && (!brief || mr_cycle_look_at (self, place, error));
}

static gboolean
is_source (const MrPlan *plan, const MrPlace *place)
{
  return place != plan->engine && !place->embedded;
}

gboolean
mr_cycle_start_snapshots (MrCycle *self, GError **error)
{
  self->reading = TRUE;
  for (guint i = 0; i < self->plan->places->len && self->resync == NULL; i++)
    if (is_source (self->plan, self->plan->places->pdata[i])
        && !start_snapshot (self, self->plan->places->pdata[i], error))
      return FALSE;
  return TRUE;
}

void
mr_cycle_end_snapshots (MrCycle *self)
{
  for (guint i = 0; self->reading && i < self->plan->places->len; i++)
    {
      const MrPlace *place = self->plan->places->pdata[i];

      if (is_source (self->plan, place))
        place->driver->rollback (mr_sessions_get (self->sessions, place, NULL));
    }
  self->reading = FALSE;
}

guint
mr_cycle_find_end_of_reading (const MrCycle *self)
{
  const MrPlan *plan = self->plan;
  guint end = plan->steps->len;

  while (end > 0)
    {
      const MrStep *step = plan->steps->pdata[end - 1];

      if (step->when != MR_WHEN_TEAR_DOWN && (step->pass == MR_PASS_ANY || step->pass == self->pass)
          && (is_source (plan, step->place)
              || (step->read != NULL && is_source (plan, step->read->place))))
        break;
      end--;
    }
  return end;
}
