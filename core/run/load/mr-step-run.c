#include "run/load/mr-step-run.h"

#include "run/load/mr-row-diff.h"
#include "run/mr-workload.h"
#include "run/rejects/mr-census.h"
#include "run/target/mr-post.h"
#include "run/target/mr-publish.h"

/* From this many rows on, a database that plans for the wrong number may take far too long. */
#define ROWS_WORTH_ANALYZING 1000

/* Counts the rows that pass, and may tell the user of them. */
typedef struct
{
  MrReader reader;
  MrReader *inner;
  gint64 *count;
  const MrRunCallbacks *callbacks;
  MrProgress *progress;
  MrSessions *sessions; /* (nullable): whose limit on the rate of @place applies */
  const MrPlace *place;
} Counter;

static gboolean
pace (MrSessions *sessions, const MrPlace *place, const MrBatch *batch, GError **error)
{
  return sessions == NULL || place->embedded
         || mr_workload_pace (mr_sessions_get_options (sessions)->workload, place->connection,
                              batch->n_rows, mr_sessions_get_cancellable (sessions), error);
}

static gboolean
counter_read (MrReader *reader, MrBatch *batch, GError **error)
{
  Counter *self = (Counter *) reader;

  if (!self->inner->read (self->inner, batch, error)
      || !pace (self->sessions, self->place, batch, error))
    return FALSE;
  *self->count += batch->n_rows;
  reader->progress = self->inner->progress;
  if (self->callbacks != NULL && self->callbacks->progress != NULL)
    {
      self->progress->rows = *self->count;
      self->progress->fraction = reader->progress;
      self->callbacks->progress (self->progress, self->callbacks->data);
    }
  return TRUE;
}

static void
counter_free (MrReader *reader)
{
  mr_reader_free (((Counter *) reader)->inner);
  g_free (reader);
}

MrReader *
mr_counting_reader_new (MrReader *inner, gint64 *count)
{
  Counter *self = g_new0 (Counter, 1);

  self->reader = (MrReader){ counter_read, counter_free, inner->n_columns, -1 };
  self->inner = inner;
  self->count = count;
  return &self->reader;
}

MrBatch *
mr_session_fetch (MrSession *session, const char *sql, const GArray *fields, guint limit,
                  GError **error)
{
  g_autoptr (MrReader) reader = session->driver->query (session, sql, fields, error);

  return reader != NULL ? mr_reader_collect (reader, limit, error) : NULL;
}

gboolean
mr_session_run (MrSession *session, GError **error, const char *format, ...)
{
  g_autofree char *sql = NULL;
  va_list arguments;

  va_start (arguments, format);
  sql = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  return session->driver->execute (session, sql, NULL, error);
}

static void
tell_progress (gint64 rows, double fraction, gpointer data)
{
  const Counter *listener = data;

  listener->progress->rows = rows;
  listener->progress->fraction = fraction;
  listener->callbacks->progress (listener->progress, listener->callbacks->data);
}

static gboolean
run_sql (const MrStep *step, MrSession *session, MrStepResult *result, GError **error)
{
  g_autoptr (GError) failure = NULL;
  const char *sql = step->sql;
  guint n_made = 0;

  while (!session->driver->execute (session, sql, &result->rows, &failure))
    {
      gboolean clashes = g_error_matches (failure, MR_ERROR, MR_ERROR_DUPLICATE);

      if (clashes && step->on_conflict != NULL)
        return session->driver->execute (session, step->on_conflict, &result->rows, error);
      if (clashes && step->room != NULL && n_made < step->room->len)
        {
          if (!session->driver->execute (session, step->room->pdata[n_made++], NULL, error))
            return FALSE;
        }
      else if (failure->code == MR_ERROR_CONSTRAINT && step->loosened != NULL && sql == step->sql)
        {
          sql = step->loosened;
          result->loosened = TRUE;
        }
      else
        break;
      g_clear_error (&failure);
      if (*sql == '\0')
        return TRUE;
    }
  if (failure == NULL)
    return TRUE;
  g_propagate_error (error, g_steal_pointer (&failure));
  return FALSE;
}

static char *
describe_row (const MrBatch *batch, const GArray *fields)
{
  GString *text = g_string_new (NULL);

  for (guint i = 0; i < batch->n_columns; i++)
    {
      g_autofree char *value = mr_value_describe (&batch->values[i]);

      g_string_append (text, i > 0 ? ", " : "");
      if (fields != NULL && i < fields->len)
        g_string_append_printf (text, "%s = ", g_array_index (fields, MrField, i).name);
      g_string_append (text, value);
    }
  return g_string_free (text, FALSE);
}

static gboolean
run_assert (const MrStep *step, MrSession *session, GError **error)
{
  g_autoptr (MrBatch) found = mr_session_fetch (session, step->read->sql, NULL, 1, error);
  g_autoptr (GString) message = g_string_new (step->message);
  g_autofree char *row = NULL;

  if (found == NULL || found->n_rows == 0)
    return found != NULL;
  row = describe_row (found, step->read->fields);
  g_string_replace (message, "{row}", row, 1);
  return mr_fail (error, MR_ERROR_REFUSED, "%s", message->str);
}

static gboolean
run_bind (const MrStep *step, MrSessions *sessions, MrSession *session, GError **error)
{
  /* Asking for a second row lets the query end, where it would be cancelled and logged as failed.
   */
  g_autoptr (MrBatch) found = mr_session_fetch (session, step->read->sql, NULL, 2, error);

  if (found != NULL)
    mr_sessions_bind_row (sessions, found);
  return found != NULL;
}

static gboolean
run_bind_list (const MrStep *step, MrSessions *sessions, MrSession *session, GError **error)
{
  g_autoptr (MrBatch) found = mr_session_fetch (session, step->read->sql, NULL, 0, error);
  g_autoptr (GString) list = g_string_new (NULL);

  for (guint i = 0; found != NULL && i < found->n_rows; i++)
    {
      g_string_append (list, i > 0 ? "," : "");
      mr_value_append (mr_batch_get_row (found, i), list);
    }
  mr_sessions_bind (sessions, MR_PARAMETER_LIST, list->len > 0 ? list->str : NULL);
  return found != NULL;
}

static MrReader *
open_rows (const MrStep *step, MrSessions *sessions, MrProgress *progress, MrStepResult *result,
           GError **error)
{
  g_autoptr (MrReader) rows = mr_sessions_read (
      sessions, step->read, step->except != NULL ? step->except->place : step->place, error);
  MrReader *others;

  if (rows == NULL)
    return NULL;
  rows = mr_counting_reader_new (rows, &result->read);
  ((Counter *) rows)->callbacks = &mr_sessions_get_options (sessions)->callbacks;
  ((Counter *) rows)->progress = progress;
  ((Counter *) rows)->sessions = sessions;
  ((Counter *) rows)->place = step->read->place;
  if (step->except == NULL)
    return g_steal_pointer (&rows);
  others = mr_sessions_read (sessions, step->except, NULL, error);
  if (others == NULL)
    return NULL;
  return mr_row_diff_new (g_steal_pointer (&rows), others, mr_sessions_get_cancellable (sessions));
}

static MrWriter *
open_writer (const MrTable *into, MrSession *session, GError **error)
{
  if (into->create != NULL && !session->driver->execute (session, into->create, NULL, error))
    return NULL;
  return into->match != NULL
             ? session->driver->change (session, into->datastore, into->columns, into->match, error)
             : session->driver->write (session, into->datastore, into->role, into->columns, error);
}

static gboolean
run_transfer (const MrStep *step, MrSessions *sessions, MrSession *session, MrReader *reader,
              gint64 most, MrStepResult *result, GError **error)
{
  g_autoptr (MrBatch) batch = mr_batch_new (reader->n_columns);
  g_autoptr (MrWriter) writer = NULL;
  /* A comparison has read all that it reads by its first row, and may have none. */
  gboolean waits = step->except != NULL && step->into->create != NULL;

  if (!waits && (writer = open_writer (step->into, session, error)) == NULL)
    return FALSE;
  while (most == 0 || result->rows < most)
    {
      if (!mr_check_cancelled (session->cancellable, error) || !reader->read (reader, batch, error))
        return FALSE;
      if (batch->n_rows == 0)
        break;
      if ((writer == NULL && (writer = open_writer (step->into, session, error)) == NULL)
          || (step->place != step->read->place && !pace (sessions, step->place, batch, error)))
        return FALSE;
      if (!writer->write (writer, batch, error))
        {
          if (step->except == NULL)
            mr_census_finish (step->read, reader, batch, error);
          return FALSE;
        }
      result->rows += batch->n_rows;
    }
  return writer == NULL || writer->finish (writer, error);
}

gboolean
mr_step_run_in (const MrStep *step, MrSessions *sessions, MrSession *session, GError **error)
{
  MrStepResult result = { 0 };
  g_autoptr (MrReader) reader = NULL;

  if (step->kind != MR_STEP_TRANSFER)
    return step->sql == NULL || run_sql (step, session, &result, error);
  reader = mr_sessions_read (sessions, step->read, NULL, error);
  return reader != NULL && run_transfer (step, sessions, session, reader, 0, &result, error);
}

static gboolean
analyze (const MrTable *table, MrSession *session, gint64 n_rows, GError **error)
{
  const MrSyntax *syntax = session->driver->syntax;
  g_autofree char *sql = NULL;

  if (table == NULL || n_rows < ROWS_WORTH_ANALYZING || table->role == MR_TABLE_USER
      || syntax->analyze == NULL)
    return TRUE;
  sql = syntax->analyze (table->name);
  return session->driver->execute (session, sql, NULL, error);
}

static gboolean
move_rows (const MrStep *step, MrSessions *sessions, MrSession *session, MrProgress *progress,
           gint64 most, MrStepResult *result, GError **error)
{
  g_autoptr (MrReader) reader = NULL;

  if (step->inside != NULL && most == 0)
    {
      gboolean done = session->driver->execute (session, step->inside, &result->rows, error);

      result->read = result->rows;
      return done;
    }
  if (step->kind == MR_STEP_MEND || step->kind == MR_STEP_CONFIRM)
    return mr_publish_check (step, sessions, error);
  reader = open_rows (step, sessions, progress, result, error);
  if (reader != NULL && step->kind == MR_STEP_POST)
    return mr_post_changes (step, session, reader, &result->rows, error);
  if (reader != NULL && step->kind == MR_STEP_FILL)
    return mr_publish_fill (step, session, reader, &result->rows, error);
  return reader != NULL && run_transfer (step, sessions, session, reader, most, result, error);
}

gboolean
mr_step_run (const MrStep *step, MrSessions *sessions, MrProgress *progress, gint64 most,
             MrStepResult *result, GError **error)
{
  const MrRunCallbacks *callbacks = &mr_sessions_get_options (sessions)->callbacks;
  MrSession *session = mr_sessions_get (sessions, step->place, error);
  Counter listener = { .callbacks = callbacks, .progress = progress };
  gboolean done;

  *result = (MrStepResult){ 0 };
  if (session == NULL || !mr_check_cancelled (session->cancellable, error))
    return FALSE;
  progress->mapping = step->mapping;
  progress->step = step->name;
  progress->rows = 0;
  progress->fraction = -1;
  if (callbacks->progress != NULL)
    callbacks->progress (progress, callbacks->data);
  if (step->kind == MR_STEP_ASSERT)
    return run_assert (step, session, error);
  if (step->kind == MR_STEP_BIND)
    return (step->binds_list ? run_bind_list : run_bind) (step, sessions, session, error);
  if (step->kind == MR_STEP_SQL && callbacks->progress != NULL)
    {
      session->progress = tell_progress;
      session->progress_data = &listener;
    }
  done = step->kind == MR_STEP_SQL
             ? run_sql (step, session, result, error)
             : move_rows (step, sessions, session, progress, most, result, error);
  session->progress = NULL;
  session->progress_data = NULL;
  return done && analyze (step->fills, session, result->rows, error);
}
