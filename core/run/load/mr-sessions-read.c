/* Opens the stream of rows that a flow describes. */
#include "run/load/mr-sessions-private.h"

#include "run/events/mr-replay.h"
#include "run/load/mr-drive.h"
#include "run/load/mr-prefetch.h"
#include "run/rejects/mr-screen.h"
#include "run/rejects/mr-sifter.h"

static MrReader *
read_file (MrSessions *self, MrSession *session, const MrFlow *flow, GError **error)
{
  g_autoptr (MrReader) wanted = NULL;
  g_autoptr (MrBatch) parts = NULL;

  if (session->driver->events != NULL)
    return mr_replay_read (mr_sessions_get_replay (self), flow, error);
  if (flow->lists_parts)
    return session->driver->list_parts (session, flow->file, error);
  if (!flow->by_parts)
    return session->driver->read (session, flow->file, flow->columns, error);
  if (flow->parts != NULL
      && ((wanted = mr_sessions_read (self, flow->parts, NULL, error)) == NULL
          || (parts = mr_reader_collect (wanted, 0, error)) == NULL))
    return NULL;
  return session->driver->read_parts (session, flow->file, flow->columns, parts, error);
}

static MrReader *
read_driven (MrSessions *self, MrSession *session, const MrFlow *flow, GError **error)
{
  MrSession *engine = mr_sessions_get (self, flow->drive->keys[0].values->place, error);

  return engine != NULL ? mr_drive_reader_new (flow, engine, session, NULL, error) : NULL;
}

void
mr_sessions_set_log_supplier (MrSessions *self, MrLogSupplier func, gpointer data)
{
  self->supply = func;
  self->supplier = data;
}

void
mr_sessions_start_sifting (MrSessions *self, const MrPlan *plan)
{
  g_clear_pointer (&self->sifter, mr_sifter_free);
  self->sifter = mr_sifter_new (plan, self->cancellable);
}

MrSifter *
mr_sessions_get_sifter (const MrSessions *self)
{
  return self->sifter;
}

void
mr_sessions_use_suspects (MrSessions *self, MrSuspects *suspects)
{
  self->suspects = suspects;
}

static MrReader *
read_annotated (MrSessions *self, MrSession *session, const MrFlow *flow, const MrPlace *beside,
                GError **error)
{
  MrReader *reader = mr_sessions_read (self, flow->screening->rows, NULL, error);

  if (reader != NULL)
    reader = mr_screen_new (reader, flow, session, error);
  if (reader != NULL && flow->screening->uniques->len > 0)
    reader = mr_census_new (reader, flow->screening, self->suspects, self->cancellable);
  return reader == NULL || beside == NULL || flow->screening->rows->place == beside
             ? reader
             : mr_prefetch_new (reader);
}

MrReplay *
mr_sessions_get_replay (MrSessions *self)
{
  if (self->replay == NULL)
    self->replay = mr_replay_new (self->project, self);
  return self->replay;
}

MrReader *
mr_sessions_read (MrSessions *self, const MrFlow *flow, const MrPlace *beside, GError **error)
{
  MrSession *session = mr_sessions_get (self, flow->place, error);
  MrReader *reader;

  if (session == NULL)
    return NULL;
  if (self->sifter != NULL)
    session->rejects = mr_sifter_get_sink (self->sifter);
  else
    session->rejects = session->driver->events == NULL ? &self->omissions.sink : NULL;
  if (flow->judged != NULL && self->sifter != NULL)
    {
      reader = mr_sessions_read (self, flow->judged, beside, error);
      return reader != NULL ? mr_sifter_divert (self->sifter, flow->check, reader) : NULL;
    }
  if (flow->screening != NULL)
    return read_annotated (self, session, flow, beside, error);
  if (flow->log_part != MR_LOG_PART_NONE)
    return self->supply (flow, self->supplier, error);
  if (flow->drive != NULL)
    reader = read_driven (self, session, flow, error);
  else if (flow->file != NULL)
    reader = read_file (self, session, flow, error);
  else
    reader = session->driver->query (session, flow->sql, flow->fields, error);
  return reader == NULL || beside == NULL || flow->place == beside ? reader
                                                                   : mr_prefetch_new (reader);
}
