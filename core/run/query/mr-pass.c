/* One try at a query: the snapshots of its sources, its steps, and the stream of its result. */
#include "run/load/mr-measure.h"
#include "run/load/mr-prefetch.h"
#include "run/load/mr-step-run.h"
#include "run/load/mr-variables.h"
#include "run/query/mr-query-private.h"

/* A source that blocks its writers is read in place only for so long, and for so many batches. */
#define BRISK_TIME (250 * G_TIME_SPAN_MILLISECOND)
#define BRISK_BATCHES 16

typedef struct
{
  const MrSourceUse *use;
  MrSession *session;
  guint n_left; /* flows */
  gboolean entered;
  gboolean in_snapshot;
  gboolean brisk;
  MrAlarm alarm;
  gboolean at_work; /* on a flow, or on the call that failed */
} Source;

struct _MrPass
{
  MrQueryEngine *engine;
  MrPrepared *prepared;
  MrLane *lane;
  GArray *parts;
  gboolean copies;
  MrSession *scratch;
  MrReader *rows; /* NULL after their end */
  GQueue ahead;   /* MrBatch */
  gboolean finished;
  gboolean too_many;
  gboolean outdated;
  Source sources[];
};

MrPass *
mr_pass_new (MrQueryEngine *engine, MrPrepared *prepared, MrLane *lane, GArray *parts,
             gboolean copies)
{
  MrPass *self = g_malloc0 (sizeof *self + prepared->sources->len * sizeof (Source));

  *self = (MrPass){ engine, prepared, lane, parts, copies };
  for (guint i = 0; i < prepared->sources->len; i++)
    {
      self->sources[i].use = &g_array_index (prepared->sources, MrSourceUse, i);
      self->sources[i].n_left = self->sources[i].use->n_flows;
    }
  return self;
}

void
mr_pass_free (MrPass *self)
{
  if (!self->finished)
    g_cancellable_cancel (self->lane->cancellable);
  g_clear_pointer (&self->rows, mr_reader_free);
  g_queue_clear_full (&self->ahead, (GDestroyNotify) mr_batch_free);
  mr_pass_needs_copies (self);
  g_free (self);
}

/* Returns: (nullable): none for the scratch database. */
static Source *
find_source (MrPass *self, const MrPlace *place)
{
  for (guint i = 0; i < self->prepared->sources->len; i++)
    if (self->sources[i].use->place == place)
      return &self->sources[i];
  return NULL;
}

gboolean
mr_pass_blame (MrPass *self, const MrPlace *place, GError **error)
{
  Source *source = find_source (self, place);
  g_autofree char *quoted = NULL;

  if (source == NULL)
    return FALSE;
  source->at_work = TRUE;
  quoted = g_strdup_printf (_ ("“%s”"), place->connection);
  if ((*error)->code != MR_ERROR_CANCELLED && strstr ((*error)->message, quoted) == NULL)
    g_prefix_error (error, _ ("Connection “%s”: "), place->connection);
  return FALSE;
}

char *
mr_pass_list_unfinished (MrPass *self)
{
  GString *names = g_string_new (NULL);

  for (guint i = 0; i < self->prepared->sources->len; i++)
    if (self->sources[i].at_work)
      {
        g_string_append (names, names->len > 0 ? ", " : "");
        g_string_append_printf (names, _ ("“%s”"), self->sources[i].use->place->connection);
      }
  return g_string_free (names, names->len == 0);
}

gboolean
mr_pass_needs_copies (MrPass *self)
{
  gboolean rang = FALSE;

  for (guint i = 0; i < self->prepared->sources->len; i++)
    if (self->sources[i].brisk)
      rang |= mr_watchdog_clear (self->engine->watchdog, &self->sources[i].alarm);
  return rang || self->too_many;
}

/* The snapshot starts only now, and ends with the source's last flow, so that a slow source keeps
 * no other one waiting in a transaction. */
gboolean
mr_pass_enter_source (MrPass *self, const MrPlace *place, GError **error)
{
  Source *source = find_source (self, place);
  const MrDriver *driver = place->driver;
  g_autoptr (GPtrArray) none = NULL;
  const GPtrArray *tables;
  gboolean blocks;

  if (source == NULL)
    return TRUE;
  source->at_work = TRUE;
  if (source->entered || driver->snapshot == NULL)
    return TRUE;
  source->entered = TRUE;
  blocks = driver->blocks_writers != NULL && driver->blocks_writers (source->session);
  tables = place->reads_native ? NULL : source->use->tables;
  if (blocks && !self->copies)
    {
      tables = none = g_ptr_array_new ();
      source->brisk = TRUE;
      mr_watchdog_set (self->engine->watchdog, &source->alarm, self->lane->cancellable, BRISK_TIME);
    }
  /* One statement is a snapshot by itself, which saves two round trips. */
  source->in_snapshot = source->use->repeats || (blocks && self->copies);
  return !source->in_snapshot || driver->snapshot (source->session, tables, error)
         || mr_pass_blame (self, place, error);
}

void
mr_pass_leave_source (MrPass *self, const MrPlace *place)
{
  Source *source = find_source (self, place);

  if (source == NULL)
    return;
  source->at_work = FALSE;
  if (--source->n_left > 0)
    return;
  if (source->in_snapshot || !mr_driver_is_engine (place->driver))
    place->driver->rollback (source->session);
  if (source->brisk)
    mr_watchdog_clear (self->engine->watchdog, &source->alarm);
}

/* A connection that was kept would go on reading a file that another has replaced. */
static gboolean
check_not_replaced (const MrLane *lane, MrSession *session, GError **error)
{
  const MrDriver *driver = session->driver;
  MrVersions versions;

  if (!lane->used || !driver->is_path || driver->get_versions == NULL)
    return TRUE;
  return driver->get_versions (session, &versions, error)
         && (versions.schema >= 0
             || mr_fail (error, MR_ERROR_TRANSIENT, _ ("Its file has been replaced.")));
}

typedef struct
{
  MrPass *pass;
  Source *source;
  GHashTable *statistics; /* (nullable) */
  GThread *thread;        /* (nullable) */
  GError *failure;
} Visit;

/* Asks now, on the source's own thread, what check_sources() will want to know. */
static void
describe_ahead (const MrPass *self, const MrPlace *place)
{
  const GPtrArray *reads = self->prepared->plan->reads;

  for (guint i = 0; place->driver->syntax != NULL && i < reads->len; i++)
    if (((MrRead *) reads->pdata[i])->place == place
        && !mr_sessions_check_read (self->lane->sessions, reads->pdata[i], NULL))
      return;
}

static gpointer
visit_source (gpointer data)
{
  Visit *self = data;
  const MrLane *lane = self->pass->lane;
  const MrPlace *place = self->source->use->place;
  MrSession *session = mr_sessions_get (lane->sessions, place, &self->failure);

  self->source->session = session;
  if (session != NULL && check_not_replaced (lane, session, &self->failure)
      && self->statistics != NULL)
    mr_measure_place (self->pass->prepared->plan, place, session, self->statistics);
  if (self->failure == NULL && !lane->connected)
    describe_ahead (self->pass, place);
  if (self->failure != NULL || !mr_check_cancelled (lane->cancellable, &self->failure))
    {
      mr_pass_blame (self->pass, place, &self->failure);
      g_cancellable_cancel (lane->cancellable);
    }
  return NULL;
}

static void
end_visit (Visit *self, GHashTable *statistics, GError **worst)
{
  GHashTableIter iter;
  gpointer key, value;

  g_clear_pointer (&self->thread, g_thread_join);
  /* The first that failed has cancelled the others. */
  if (self->failure != NULL && (*worst == NULL || (*worst)->code == MR_ERROR_CANCELLED))
    {
      g_clear_error (worst);
      *worst = g_steal_pointer (&self->failure);
    }
  g_clear_error (&self->failure);
  if (statistics == NULL)
    return;
  for (g_hash_table_iter_init (&iter, self->statistics);
       g_hash_table_iter_next (&iter, &key, &value);)
    {
      g_hash_table_iter_steal (&iter);
      g_hash_table_replace (statistics, key, value);
    }
  g_hash_table_unref (self->statistics);
}

/* Also adds to @statistics, unless that is NULL. Kept connections are not worth a thread. */
static gboolean
connect_sources (MrPass *self, GHashTable *statistics, GError **error)
{
  guint count = self->prepared->sources->len;
  gboolean together = !self->prepared->in_order && (statistics != NULL || !self->lane->connected);
  g_autofree Visit *visits = g_new (Visit, count);
  GError *failure = NULL;

  for (guint i = 0; i < count; i++)
    {
      visits[i] =
          (Visit){ self, &self->sources[i], statistics != NULL ? mr_measure_table_new () : NULL };
      if (together && i + 1 < count)
        visits[i].thread = g_thread_new ("connect", visit_source, &visits[i]);
      else
        visit_source (&visits[i]);
    }
  for (guint i = 0; i < count; i++)
    end_visit (&visits[i], statistics, &failure);
  self->lane->connected = TRUE;
  if (failure != NULL)
    g_propagate_error (error, failure);
  return failure == NULL;
}

GHashTable *
mr_pass_measure (MrPass *self, GError **error)
{
  g_autoptr (GHashTable) statistics = mr_measure_table_new ();

  self->finished = connect_sources (self, statistics, error);
  return self->finished ? g_steal_pointer (&statistics) : NULL;
}

/* All that happens there is rolled back in the end, which leaves it empty for the next query. */
static gboolean
fill_scratch (MrPass *self, GError **error)
{
  const MrPrepared *prepared = self->prepared;
  MrSessions *sessions = self->lane->sessions;

  if (prepared->scratch != NULL
      && ((self->scratch = mr_sessions_get (sessions, prepared->scratch, error)) == NULL
          || !self->scratch->driver->begin (self->scratch, error)))
    return FALSE;
  for (guint i = 0; i < prepared->n_set_up; i++)
    if (!mr_step_run_in (prepared->steps->pdata[i], sessions, self->scratch, error))
      return FALSE;
  return prepared->steps->len == prepared->n_set_up
         || mr_fetch_all (self, prepared, self->lane, self->parts, error);
}

static MrQueryPart *
get_last_part (MrPass *self)
{
  return &g_array_index (self->parts, MrQueryPart, self->parts->len - 1);
}

static gboolean
read_rows (MrPass *self, MrBatch *batch, GError **error)
{
  const MrPlace *place = self->prepared->plan->rows->place;
  MrQueryPart *part = get_last_part (self);
  gint64 started = g_get_monotonic_time ();

  if (!self->rows->read (self->rows, batch, error))
    return mr_pass_blame (self, place, error);
  part->rows += batch->n_rows;
  part->duration += g_get_monotonic_time () - started;
  if (batch->n_rows > 0)
    return TRUE;
  g_clear_pointer (&self->rows, mr_reader_free);
  mr_pass_leave_source (self, place);
  if (self->scratch != NULL)
    self->scratch->driver->rollback (self->scratch);
  self->finished = TRUE;
  return TRUE;
}

/* The caller may take long over each batch, so a brisk source is read to its end at once. A short
 * result is too, so that its connections are free and its errors are known. */
static gboolean
read_ahead (MrPass *self, gboolean brisk, GError **error)
{
  while (self->rows != NULL)
    {
      g_autoptr (MrBatch) batch = mr_batch_new (self->rows->n_columns);
      gboolean full;

      if (!read_rows (self, batch, error))
        return FALSE;
      full = mr_batch_is_full (batch);
      if (batch->n_rows > 0)
        g_queue_push_tail (&self->ahead, g_steal_pointer (&batch));
      if (!brisk && (full || self->ahead.length >= BRISK_BATCHES))
        break;
      self->too_many = self->ahead.length > BRISK_BATCHES;
      if (self->too_many)
        return mr_fail (error, MR_ERROR_LIMIT, _ ("The result is too large to read in place."));
    }
  if (self->rows != NULL)
    self->rows = mr_prefetch_new (self->rows);
  return TRUE;
}

/* A source that differs from the design may give other rows, and not fail. */
static gboolean
check_sources (MrPass *self, GError **error)
{
  const GPtrArray *reads = self->prepared->plan->reads;

  for (guint i = 0; self->lane->used && i < reads->len; i++)
    mr_sessions_doubt_source (self->lane->sessions, reads->pdata[i]);
  for (guint i = 0; i < reads->len; i++)
    {
      const MrRead *read = reads->pdata[i];

      if (read->place->driver->syntax == NULL
          || mr_sessions_check_read (self->lane->sessions, read, error))
        continue;
      self->finished = self->outdated = (*error)->code == MR_ERROR_MISFIT;
      return mr_pass_blame (self, read->place, error);
    }
  return TRUE;
}

gboolean
mr_pass_is_outdated (const MrPass *self)
{
  return self->outdated;
}

gboolean
mr_pass_start (MrPass *self, GError **error)
{
  const MrPlan *plan = self->prepared->plan;
  const Source *source = find_source (self, plan->rows->place);
  gint64 started;

  mr_sessions_read_clock (self->lane->sessions);
  if (!mr_variables_fetch_all (self->engine->project, plan, self->lane->sessions, error)
      || !connect_sources (self, NULL, error) || !check_sources (self, error)
      || !fill_scratch (self, error))
    return FALSE;
  started = g_get_monotonic_time ();
  if (!mr_pass_enter_source (self, plan->rows->place, error))
    return FALSE;
  self->rows = mr_sessions_read (self->lane->sessions, plan->rows, NULL, error);
  if (self->rows == NULL)
    return mr_pass_blame (self, plan->rows->place, error);
  get_last_part (self)->rows = 0;
  get_last_part (self)->duration = g_get_monotonic_time () - started;
  return read_ahead (self, source != NULL && source->brisk, error);
}

gboolean
mr_pass_read (MrPass *self, MrBatch *batch, GError **error)
{
  g_autoptr (MrBatch) next = g_queue_pop_head (&self->ahead);
  MrBatch spent = *batch;

  if (next == NULL && self->rows != NULL)
    return read_rows (self, batch, error);
  if (next == NULL)
    {
      mr_batch_clear (batch);
      return TRUE;
    }
  *batch = *next;
  *next = spent;
  return TRUE;
}
