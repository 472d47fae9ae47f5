/* One execution of a query: its time limit and cancelling, the failures that another attempt can
 * cure, and its statistics. */
#include "base/mr-duration.h"
#include "plan/optimizer/mr-optimization.h"
#include "run/events/mr-replay.h"
#include "run/load/mr-widen.h"
#include "run/query/mr-query-private.h"

struct _MrCursor
{
  MrQueryEngine *engine;
  MrPrepared *asked, *prepared;
  GCancellable *cancellable; /* (nullable): the caller's */
  gint64 time_limit;
  MrQueryStats stats;
  GError *failure;
  gboolean ended;

  MrLane *lane;
  gulong relay; /* from @cancellable to the lane's */
  MrPass *pass;
  MrAlarm alarm;
  gint64 resumed;

  MrBatch *known; /* (nullable): the result, which the navigator had */
  MrBatch *kept;  /* (nullable): the rows so far, for it to keep… */
  char *keep_as;  /* …under this key */
  gsize kept_size;
};

/* What has been tried. */
typedef struct
{
  gboolean fresh, copies, wider;
} Remedies;

static gboolean
acquire_lane (MrCursor *self, gboolean fresh, GError **error)
{
  if ((fresh || (self->lane = mr_query_engine_take_lane (self->engine)) == NULL)
      && (self->lane = mr_lane_new (self->engine, error)) == NULL)
    return FALSE;
  self->relay = mr_relay_cancelling (self->cancellable, self->lane->cancellable);
  return TRUE;
}

static void
release_lane (MrCursor *self)
{
  g_clear_pointer (&self->pass, mr_pass_free);
  if (self->lane == NULL)
    return;
  g_cancellable_disconnect (self->cancellable, self->relay);
  self->relay = 0;
  /* What gives the events of a queue remembers where it stood. */
  if (self->prepared->in_order || self->alarm.rang)
    g_cancellable_cancel (self->lane->cancellable);
  mr_query_engine_return_lane (self->engine, g_steal_pointer (&self->lane));
}

static void
resume_clock (MrCursor *self)
{
  self->resumed = g_get_monotonic_time ();
  if (self->time_limit > 0)
    mr_watchdog_set (self->engine->watchdog, &self->alarm, self->lane->cancellable,
                     self->time_limit - self->stats.duration);
}

static void
pause_clock (MrCursor *self)
{
  self->stats.duration += g_get_monotonic_time () - self->resumed;
  if (self->time_limit > 0)
    mr_watchdog_clear (self->engine->watchdog, &self->alarm);
}

/* Returns: whether the failure is due to the caller or to the time limit, which it then says. */
static gboolean
explain_stop (MrCursor *self)
{
  g_autofree char *limit = NULL;
  g_autofree char *slow = NULL;

  if (!self->alarm.rang && !g_cancellable_is_cancelled (self->cancellable))
    return FALSE;
  g_clear_error (&self->failure);
  if (!mr_check_cancelled (self->cancellable, &self->failure))
    return TRUE;
  limit = mr_duration_describe (self->time_limit);
  slow = mr_pass_list_unfinished (self->pass);
  if (slow != NULL)
    mr_fail (&self->failure, MR_ERROR_LIMIT,
             _ ("The query reached its time limit of %s while it waited for %s. Ask for less, or "
                "raise the limit."),
             limit, slow);
  else
    mr_fail (&self->failure, MR_ERROR_LIMIT,
             _ ("The query reached its time limit of %s in embedded SQLite. Ask for less, or raise "
                "the limit."),
             limit);
  return TRUE;
}

static void
end (MrCursor *self)
{
  const MrQueryOptions *options = &self->engine->options;

  if (self->ended)
    return;
  self->ended = TRUE;
  release_lane (self);
  if (self->kept != NULL && self->stats.complete)
    options->keep (self->keep_as, self->kept,
                   self->stats.as_of != 0 ? self->stats.as_of : self->stats.started, options->data);
  if (options->record != NULL)
    options->record (self->asked, &self->stats, self->failure, options->data);
}

void
mr_cursor_free (MrCursor *self)
{
  end (self);
  g_clear_error (&self->failure);
  g_array_unref (self->stats.parts);
  g_free (self->stats.answered_by);
  g_strfreev (self->stats.verdicts);
  g_strfreev (self->stats.aggregates);
  g_clear_pointer (&self->known, mr_batch_free);
  g_clear_pointer (&self->kept, mr_batch_free);
  g_free (self->keep_as);
  g_clear_object (&self->cancellable);
  mr_prepared_unref (self->prepared);
  mr_prepared_unref (self->asked);
  g_free (self);
}

static gboolean
bind_values (MrCursor *self, const MrValue *values, GError **error)
{
  const GArray *parameters = self->prepared->parameters;

  for (guint i = 0; i < parameters->len; i++)
    {
      const MrField *parameter = &g_array_index (parameters, MrField, i);
      MrValue value = values[i];
      MrScratch scratch;

      if (value.kind != MR_KIND_NULL
          && !mr_value_fit (&values[i], parameter->type, &scratch, &value, error))
        {
          g_prefix_error (error, _ ("Parameter “%s”: "), parameter->name);
          return FALSE;
        }
      mr_sessions_bind_value (self->lane->sessions, self->prepared->bound->pdata[i], &value);
    }
  return TRUE;
}

static gboolean
widen (MrCursor *self)
{
  MrPrepared *narrow = self->prepared;
  g_autoptr (MrProject) project =
      mr_widen (narrow->project, narrow->plan, self->lane->sessions, self->failure);
  MrPrepared *wider = project != NULL ? mr_prepared_new_for_mapping (
                          self->engine, project, narrow->mapping, narrow, narrow->limit, NULL)
                                      : NULL;

  if (wider == NULL)
    return FALSE;
  /* Its rows would not have the types that the next execution starts with. */
  g_clear_pointer (&self->kept, mr_batch_free);
  self->prepared = wider;
  mr_prepared_unref (narrow);
  return TRUE;
}

static gboolean
forgo_risks (MrCursor *self)
{
  MrPrepared *bold = self->prepared;
  MrPrepared *plain = (bold->plan->optimizations & ~bold->without & MR_OPTIMIZE_MAY_OVERFLOW) != 0
                          ? mr_prepared_forgo (bold, self->engine, MR_OPTIMIZE_MAY_OVERFLOW, NULL)
                          : NULL;

  if (plain == NULL)
    return FALSE;
  self->prepared = plain;
  mr_prepared_unref (bold);
  return TRUE;
}

/* A source may have changed since its lane last looked. */
static void
look_for_drift (MrCursor *self)
{
  const GPtrArray *reads = self->prepared->plan->reads;

  for (guint i = 0; i < reads->len; i++)
    {
      const MrRead *read = reads->pdata[i];
      g_autoptr (GError) found = NULL;

      if (read->place->driver->syntax == NULL
          || mr_sessions_check_read (self->lane->sessions, read, &found))
        continue;
      if (found->code == MR_ERROR_DRIFT || found->code == MR_ERROR_UNLOADED
          || found->code == MR_ERROR_NOT_FOUND)
        {
          g_clear_error (&self->failure);
          self->failure = g_steal_pointer (&found);
        }
      return;
    }
}

/* Returns: whether another attempt may do better. If not, the failure is made as clear as it can.
 */
static gboolean
find_remedy (MrCursor *self, Remedies *tried)
{
  int code = self->failure->code;
  gboolean found = FALSE;

  if (explain_stop (self))
    return FALSE;
  if (mr_pass_needs_copies (self->pass))
    return tried->copies = TRUE;
  if (self->lane->used && code != MR_ERROR_MISFIT)
    return tried->fresh = TRUE;
  if (code == MR_ERROR_TRANSIENT || code == MR_ERROR_BUSY || code == MR_ERROR_CANCELLED)
    return FALSE;
  release_lane (self);
  if (!acquire_lane (self, TRUE, NULL))
    return FALSE;
  resume_clock (self);
  if (code != MR_ERROR_MISFIT)
    look_for_drift (self);
  else if (!tried->wider)
    found = tried->wider = widen (self);
  if (code == MR_ERROR_MISFIT && !found)
    found = forgo_risks (self);
  pause_clock (self);
  g_cancellable_cancel (self->lane->cancellable);
  return found;
}

static void
begin_pass (MrCursor *self, gboolean copies)
{
  const GArray *parts = self->prepared->parts;

  g_array_set_size (self->stats.parts, 0);
  g_array_append_vals (self->stats.parts, parts->data, parts->len);
  self->pass = mr_pass_new (self->engine, self->prepared, self->lane, self->stats.parts, copies);
}

/* Goes on with the plan that suits the statistics of the sources. */
static gboolean
weigh (MrCursor *self, GError **error)
{
  MrPrepared *weighed = mr_prepared_dup_weighed (self->prepared, self->engine);
  g_autoptr (GHashTable) statistics = NULL;

  if (weighed == NULL)
    {
      begin_pass (self, FALSE);
      if ((statistics = mr_pass_measure (self->pass, error)) == NULL
          || (weighed = mr_prepared_weigh (self->prepared, self->engine, statistics, error))
                 == NULL)
        return FALSE;
      g_clear_pointer (&self->pass, mr_pass_free);
    }
  mr_prepared_unref (self->prepared);
  self->prepared = weighed;
  return TRUE;
}

static gboolean
try_once (MrCursor *self, const MrQueryRequest *request, gboolean copies, GError **error)
{
  if (self->prepared->statistics == NULL && (self->prepared->plan->weighs || request->estimates)
      && !weigh (self, error))
    return FALSE;
  /* Only the engines that users ask have a navigator. */
  if (self->prepared->in_order && self->engine->options.navigate != NULL)
    mr_replay_answer (mr_sessions_get_replay (self->lane->sessions));
  begin_pass (self, copies);
  return request->dry_run || mr_pass_start (self->pass, error);
}

/* Plans again for sources that have outgrown the design, as those of another context may have.
 * Later executions of @origin start from that plan. */
static gboolean
renew (MrCursor *self, MrPrepared *origin)
{
  g_autoptr (MrPrepared) borrowed = mr_prepared_ref (self->prepared); /* by the pass */
  g_autoptr (MrPrepared) former = NULL;

  if (!mr_pass_is_outdated (self->pass) || !widen (self))
    return FALSE;
  g_clear_pointer (&self->pass, mr_pass_free);
  g_clear_error (&self->failure);
  g_mutex_lock (&self->engine->mutex);
  former = origin->renewed;
  origin->renewed = mr_prepared_ref (self->prepared);
  g_mutex_unlock (&self->engine->mutex);
  return TRUE;
}

static void
take_renewed (MrCursor *self, const MrPrepared *origin)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->engine->mutex);

  if (origin->renewed == NULL)
    return;
  g_clear_pointer (&self->kept, mr_batch_free);
  mr_prepared_unref (self->prepared);
  self->prepared = mr_prepared_ref (origin->renewed);
}

static void
start (MrCursor *self, const MrQueryRequest *request)
{
  g_autoptr (MrPrepared) origin = mr_prepared_ref (self->prepared);
  Remedies tried = { 0 };

  take_renewed (self, origin);
  for (;;)
    {
      gboolean started;

      if (!acquire_lane (self, tried.fresh, &self->failure)
          || !bind_values (self, request->values, &self->failure))
        return;
      resume_clock (self);
      started = try_once (self, request, tried.copies, &self->failure)
                || (renew (self, origin) && try_once (self, request, tried.copies, &self->failure));
      pause_clock (self);
      if (started || !find_remedy (self, &tried))
        return;
      release_lane (self);
      g_clear_error (&self->failure);
    }
}

/* An aggregate is only a short cut, so the sources answer if it cannot be read. */
static void
fall_back (MrCursor *self, const MrQueryRequest *request)
{
  MrQueryStats *stats = &self->stats;

  if (self->failure == NULL || stats->aggregates == NULL || self->alarm.rang
      || g_cancellable_is_cancelled (self->cancellable))
    return;
  release_lane (self);
  g_strfreev (stats->verdicts);
  stats->verdicts = g_new0 (char *, 2);
  stats->verdicts[0] = g_strdup_printf (_ ("Answering from %s failed: %s"), stats->answered_by,
                                        self->failure->message);
  g_clear_pointer (&stats->aggregates, g_strfreev);
  g_clear_pointer (&stats->answered_by, g_free);
  stats->as_of = 0;
  g_clear_error (&self->failure);
  mr_prepared_unref (self->prepared);
  self->prepared = mr_prepared_ref (self->asked);
  start (self, request);
}

MrCursor *
mr_query_engine_open (MrQueryEngine *engine, MrPrepared *prepared, const MrQueryRequest *request,
                      GCancellable *cancellable, GError **error)
{
  static const MrQueryRequest plain;
  g_autoptr (MrCursor) self = NULL;
  g_autoptr (MrPrepared) counted = NULL;
  MrQueryRoute route = { .cancellable = cancellable };
  gint64 started = g_get_real_time (), since = g_get_monotonic_time ();

  if (request == NULL)
    request = &plain;
  g_return_val_if_fail (request->values != NULL || prepared->parameters->len == 0, NULL);
  if ((prepared = counted = mr_query_engine_fix_counts (engine, prepared, request->values, error))
      == NULL)
    return NULL;
  if (engine->options.navigate != NULL)
    engine->options.navigate (engine, prepared, request, &route, engine->options.data);
  self = g_new0 (MrCursor, 1);
  self->engine = engine;
  self->asked = mr_prepared_ref (prepared);
  self->prepared = route.prepared != NULL ? route.prepared : mr_prepared_ref (prepared);
  g_set_object (&self->cancellable, cancellable);
  self->time_limit = request->time_limit;
  self->stats = (MrQueryStats){ .started = started,
                                .duration = g_get_monotonic_time () - since,
                                .parts = g_array_new (FALSE, FALSE, sizeof (MrQueryPart)),
                                .answered_by = route.answered_by,
                                .as_of = route.as_of,
                                .verdicts = route.verdicts,
                                .aggregates = route.aggregates,
                                .dry_run = request->dry_run };
  self->known = route.rows;
  self->keep_as = route.keep_as;
  if (self->known != NULL)
    return g_steal_pointer (&self);
  if (self->keep_as != NULL && !request->dry_run)
    self->kept = mr_batch_new (mr_prepared_get_fields (prepared)->len);
  start (self, request);
  fall_back (self, request);
  if (self->failure == NULL)
    return g_steal_pointer (&self);
  g_propagate_error (error, g_error_copy (self->failure));
  return NULL;
}

static void
keep_rows (MrCursor *self, const MrBatch *batch)
{
  for (gsize i = 0; i < (gsize) batch->n_rows * batch->n_columns; i++)
    self->kept_size += sizeof (MrValue)
                       + (mr_kind_is_spelled (batch->values[i].kind) ? batch->values[i].length : 0);
  if (self->kept_size > MR_QUERY_MAX_KEPT_BYTES)
    g_clear_pointer (&self->kept, mr_batch_free);
  for (guint i = 0; self->kept != NULL && i < batch->n_rows; i++)
    mr_batch_copy_row (self->kept, mr_batch_get_row (batch, i));
}

gboolean
mr_cursor_read (MrCursor *self, MrBatch *batch, GError **error)
{
  mr_batch_clear (batch);
  if (self->known != NULL)
    for (guint i = (guint) self->stats.rows;
         i < self->known->n_rows && !self->stats.dry_run && !mr_batch_is_full (batch); i++)
      mr_batch_copy_row (batch, mr_batch_get_row (self->known, i));
  else if (!self->ended && mr_check_cancelled (self->cancellable, &self->failure))
    {
      resume_clock (self);
      mr_pass_read (self->pass, batch, &self->failure);
      pause_clock (self);
      if (self->failure != NULL)
        explain_stop (self);
    }
  if (self->failure != NULL)
    {
      mr_batch_clear (batch);
      end (self);
      g_propagate_error (error, g_error_copy (self->failure));
      return FALSE;
    }
  if (self->kept != NULL)
    keep_rows (self, batch);
  self->stats.rows += batch->n_rows;
  self->stats.complete = batch->n_rows == 0;
  if (self->stats.complete)
    end (self);
  return TRUE;
}

const GArray *
mr_cursor_get_fields (const MrCursor *self)
{
  return mr_prepared_get_fields (self->prepared);
}

const MrPlan *
mr_cursor_get_plan (const MrCursor *self)
{
  return self->prepared->plan;
}

const MrQueryStats *
mr_cursor_get_stats (const MrCursor *self)
{
  return &self->stats;
}

MrRows *
mr_query_engine_fetch (MrQueryEngine *self, MrPrepared *prepared, const MrQueryRequest *request,
                       guint limit, GCancellable *cancellable, GError **error)
{
  g_autoptr (MrCursor) cursor = mr_query_engine_open (self, prepared, request, cancellable, error);
  const GArray *fields = cursor != NULL ? mr_cursor_get_fields (cursor) : NULL;
  g_autoptr (MrBatch) batch = NULL;
  g_autoptr (MrRows) rows = NULL;

  if (cursor == NULL)
    return NULL;
  batch = mr_batch_new (fields->len);
  rows = g_new0 (MrRows, 1);
  rows->fields = mr_fields_new ();
  rows->rows = mr_batch_new (fields->len);
  for (guint i = 0; i < fields->len; i++)
    mr_fields_add (rows->fields, g_array_index (fields, MrField, i).name,
                   g_array_index (fields, MrField, i).type);
  do
    {
      if (!mr_cursor_read (cursor, batch, error))
        return NULL;
      for (guint i = 0; i < batch->n_rows && !rows->more; i++)
        if (limit > 0 && rows->rows->n_rows == limit)
          rows->more = TRUE;
        else
          mr_batch_copy_row (rows->rows, mr_batch_get_row (batch, i));
    }
  while (batch->n_rows > 0 && !rows->more);
  return g_steal_pointer (&rows);
}
