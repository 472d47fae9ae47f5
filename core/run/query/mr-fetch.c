/* The steps of a query. Each source has a thread that streams its rows into the scratch database,
 * which one thread at a time may use. The caller's thread runs the steps within that database. */
#include "run/load/mr-drive.h"
#include "run/load/mr-prefetch.h"
#include "run/load/mr-step-run.h"
#include "run/query/mr-query-private.h"

typedef struct
{
  MrPass *pass;
  const MrPrepared *prepared;
  MrLane *lane;
  MrStep **steps;
  MrQueryPart *parts; /* one for each */
  guint n_steps;
  GMutex scratch;

  GMutex mutex;
  GCond changed;
  gboolean *done;
  GError *failure; /* the first */
} Fetching;

typedef struct
{
  Fetching *fetching;
  const MrPlace *place; /* NULL: the scratch database */
} Worker;

gboolean
mr_step_is_fetch (const MrStep *step)
{
  const MrFlow *flow = step->read;

  return step->kind == MR_STEP_TRANSFER && step->place->embedded && !flow->place->embedded
         && flow->place->driver->events == NULL && flow->parts == NULL && flow->screening == NULL;
}

static gboolean
write_batch (Fetching *self, MrWriter *writer, const MrBatch *batch, GError **error)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->scratch);

  return batch->n_rows > 0 ? writer->write (writer, batch, error) : writer->finish (writer, error);
}

static gboolean
pour (Fetching *self, const MrStep *step, MrReader *reader, MrQueryPart *part, GError **error)
{
  MrSession *scratch = mr_sessions_get (self->lane->sessions, step->place, NULL);
  g_autoptr (MrBatch) batch = mr_batch_new (reader->n_columns);
  const MrTable *into = step->into;
  MrWriter *writer;
  gboolean ok;

  g_mutex_lock (&self->scratch);
  writer = scratch->driver->write (scratch, into->datastore, into->role, into->columns, error);
  g_mutex_unlock (&self->scratch);
  if (writer == NULL)
    return FALSE;
  do
    {
      ok = (reader->read (reader, batch, error)
            || mr_pass_blame (self->pass, step->read->place, error))
           && write_batch (self, writer, batch, error);
      part->rows += ok ? batch->n_rows : 0;
    }
  while (ok && batch->n_rows > 0);
  g_mutex_lock (&self->scratch);
  mr_writer_free (writer);
  g_mutex_unlock (&self->scratch);
  return ok;
}

/* The other sources then stop too. */
static void
fail (Fetching *self, GError *failure)
{
  g_mutex_lock (&self->mutex);
  if (self->failure == NULL)
    self->failure = g_steal_pointer (&failure);
  g_cond_broadcast (&self->changed);
  g_mutex_unlock (&self->mutex);
  g_clear_error (&failure);
  g_cancellable_cancel (self->lane->cancellable);
}

static MrReader *
open_flow (Fetching *self, const MrStep *step, MrDriveOutcome *outcome, GError **error)
{
  MrSessions *sessions = self->lane->sessions;
  const MrFlow *flow = step->read;
  MrReader *reader;

  if (flow->drive == NULL)
    return mr_sessions_read (sessions, flow, step->place, error);
  g_mutex_lock (&self->scratch);
  reader = mr_drive_reader_new (flow, mr_sessions_get (sessions, step->place, NULL),
                                mr_sessions_get (sessions, flow->place, NULL), outcome, error);
  g_mutex_unlock (&self->scratch);
  return reader != NULL ? mr_prefetch_new (reader) : NULL;
}

static gboolean
run_step (Fetching *self, guint index)
{
  const MrStep *step = self->steps[index];
  const MrPlace *place = step->read != NULL ? step->read->place : step->place;
  MrQueryPart *part = &self->parts[index];
  gint64 started = g_get_monotonic_time ();
  MrDriveOutcome outcome = { 0 };
  g_autoptr (MrReader) reader = NULL;
  GError *failure = NULL;
  MrStepResult result;

  part->rows = 0;
  if (mr_pass_enter_source (self->pass, place, &failure) && mr_step_is_fetch (step))
    {
      reader = open_flow (self, step, &outcome, &failure);
      if (reader == NULL)
        mr_pass_blame (self->pass, place, &failure);
      else
        pour (self, step, reader, part, &failure);
    }
  else if (failure == NULL)
    {
      g_mutex_lock (&self->scratch);
      if (!mr_step_run (step, self->lane->sessions, &(MrProgress){ 0 }, 0, &result, &failure))
        mr_pass_blame (self->pass, place, &failure);
      g_mutex_unlock (&self->scratch);
      part->rows = result.rows;
    }
  part->duration = g_get_monotonic_time () - started;
  /* Before the reader is freed, which waits for the batch under way. */
  if (failure != NULL)
    {
      fail (self, failure);
      return FALSE;
    }
  g_clear_pointer (&reader, mr_reader_free);
  mr_pass_leave_source (self->pass, place);
  if (outcome.whole)
    part->sql = step->read->sql;
  else
    {
      part->n_keys = outcome.n_keys;
      part->n_queries = outcome.n_queries;
    }
  return TRUE;
}

static gboolean
mentions (const char *sql, const MrTable *table)
{
  return sql != NULL && table != NULL && strstr (sql, table->name) != NULL;
}

static gboolean
depends_on (const MrStep *step, const MrStep *earlier)
{
  const MrDrive *drive = mr_step_is_fetch (step) ? step->read->drive : NULL;

  return !mr_step_is_fetch (step) || earlier->into == step->into
         || mentions (earlier->sql, step->into)
         || (drive != NULL && g_ptr_array_find (drive->after, earlier->into, NULL));
}

/* Returns: whether to go on. */
static gboolean
await_turn (Fetching *self, guint index)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);

  for (guint i = 0; i < index; i++)
    while (self->failure == NULL && !self->done[i]
           && depends_on (self->steps[index], self->steps[i]))
      g_cond_wait (&self->changed, &self->mutex);
  return self->failure == NULL;
}

static gpointer
work (gpointer data)
{
  const Worker *worker = data;
  Fetching *self = worker->fetching;

  for (guint i = 0; i < self->n_steps; i++)
    {
      const MrStep *step = self->steps[i];

      if ((mr_step_is_fetch (step) ? step->read->place : NULL) != worker->place)
        continue;
      if (!await_turn (self, i) || !run_step (self, i))
        break;
      g_mutex_lock (&self->mutex);
      self->done[i] = TRUE;
      g_cond_broadcast (&self->changed);
      g_mutex_unlock (&self->mutex);
    }
  return NULL;
}

static void
run_together (Fetching *self)
{
  const GArray *sources = self->prepared->sources;
  g_autofree Worker *workers = g_new (Worker, sources->len);
  g_autoptr (GPtrArray) threads = g_ptr_array_new ();

  for (guint i = 0; i < sources->len; i++)
    {
      workers[i] = (Worker){ self, g_array_index (sources, MrSourceUse, i).place };
      g_ptr_array_add (threads, g_thread_new ("source", work, &workers[i]));
    }
  work (&(Worker){ self, NULL });
  for (guint i = 0; i < threads->len; i++)
    g_thread_join (threads->pdata[i]);
}

gboolean
mr_fetch_all (MrPass *pass, const MrPrepared *prepared, MrLane *lane, GArray *parts, GError **error)
{
  guint n_steps = prepared->steps->len - prepared->n_set_up;
  g_autofree gboolean *done = g_new0 (gboolean, n_steps);
  Fetching self = { pass,
                    prepared,
                    lane,
                    (MrStep **) prepared->steps->pdata + prepared->n_set_up,
                    (MrQueryPart *) parts->data,
                    n_steps,
                    .done = done };

  g_mutex_init (&self.scratch);
  g_mutex_init (&self.mutex);
  g_cond_init (&self.changed);
  if (prepared->sources->len > 1 && !prepared->in_order)
    run_together (&self);
  else
    for (guint i = 0; i < n_steps && run_step (&self, i); i++)
      ;
  g_cond_clear (&self.changed);
  g_mutex_clear (&self.mutex);
  g_mutex_clear (&self.scratch);
  if (self.failure == NULL)
    return TRUE;
  g_propagate_error (error, self.failure);
  return FALSE;
}
