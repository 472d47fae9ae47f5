#include "run/load/mr-sessions-private.h"

#include "base/mr-calendar.h"
#include "drivers/mr-location.h"
#include "run/events/mr-replay.h"
#include "run/rejects/mr-sifter.h"

/* In a folder of files: who owns which of them, and the lock of those who write there. */
#define FOLDER_STATE ".millrace-state"
#define SOURCE_WRITER "writer of "

static gboolean
bind_variable (MrSessions *self, const MrVariable *variable, const char *text, GError **error)
{
  MrScratch scratch;
  MrValue value;
  MrType type;

  if (text == NULL)
    return TRUE;
  if (!mr_type_parse (mr_object_get (variable, "type"), &type, error)
      || !mr_value_parse (type, text, strlen (text), self->zone, &scratch, &value, error))
    {
      g_prefix_error (error, _ ("Variable “%s”: "), variable->object.name);
      return FALSE;
    }
  g_hash_table_insert (self->parameters,
                       g_strconcat (MR_PARAMETER_VARIABLE, variable->object.name, NULL),
                       mr_value_dup (&value));
  return TRUE;
}

static gboolean
bind_variables (MrSessions *self, GError **error)
{
  const GPtrArray *variables = mr_project_list (self->project, MR_OBJECT_VARIABLE);
  const char *context =
      self->options->context != NULL ? self->options->context : MR_DEFAULT_CONTEXT;
  const MrObject *known = mr_project_find (self->project, MR_OBJECT_CONTEXT, context, NULL);
  GHashTableIter iter;
  gpointer name, text;

  for (guint i = 0; i < variables->len; i++)
    {
      const MrVariable *variable = variables->pdata[i];

      if (!bind_variable (
              self, variable,
              mr_context_lookup (variable->values, known != NULL ? known->name : context), error))
        return FALSE;
    }
  if (self->options->variables == NULL)
    return TRUE;
  g_hash_table_iter_init (&iter, self->options->variables);
  while (g_hash_table_iter_next (&iter, &name, &text))
    {
      const MrVariable *variable = mr_project_find (self->project, MR_OBJECT_VARIABLE, name, error);
      g_autofree char *parameter =
          variable != NULL ? g_strconcat (MR_PARAMETER_VARIABLE, variable->object.name, NULL)
                           : NULL;

      if (variable == NULL || !bind_variable (self, variable, text, error))
        return FALSE;
      if (text == NULL)
        mr_sessions_bind_value (self, parameter, &(MrValue){ .kind = MR_KIND_NULL });
    }
  return TRUE;
}

void
mr_sessions_read_clock (MrSessions *self)
{
  MrScratch scratch;
  MrValue now = { .kind = MR_KIND_TIMESTAMPTZ, .text = scratch.text };

  now.length = (guint32) mr_timestamptz_format (
      self->options->clock != NULL ? *self->options->clock : g_get_real_time (), scratch.text);
  g_hash_table_insert (self->parameters, g_strdup (MR_PARAMETER_NOW), mr_value_dup (&now));
}

MrSessions *
mr_sessions_new (const MrProject *project, const MrRunOptions *options, GCancellable *cancellable,
                 GError **error)
{
  g_autoptr (MrSessions) self = g_new0 (MrSessions, 1);

  g_mutex_init (&self->mutex);
  mr_omissions_init (&self->omissions);
  self->project = project;
  self->options = options;
  self->cancellable = cancellable;
  self->parameters = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  self->open =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) mr_session_close);
  self->fingerprints = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  self->described = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, mr_object_unref);
  self->zone = mr_context_dup_zone (project, options->context, error);
  if (self->zone == NULL || !bind_variables (self, error))
    return NULL;
  mr_sessions_read_clock (self);
  return g_steal_pointer (&self);
}

void
mr_sessions_free (MrSessions *self)
{
  g_clear_pointer (&self->replay, mr_replay_free);
  g_hash_table_unref (self->open);
  mr_omissions_tell (self);
  g_clear_pointer (&self->sifter, mr_sifter_free);
  g_hash_table_unref (self->described);
  g_hash_table_unref (self->fingerprints);
  g_hash_table_unref (self->parameters);
  g_clear_pointer (&self->zone, g_time_zone_unref);
  g_mutex_clear (&self->mutex);
  g_free (self);
}

const MrRunOptions *
mr_sessions_get_options (const MrSessions *self)
{
  return self->options;
}

GCancellable *
mr_sessions_get_cancellable (const MrSessions *self)
{
  return self->cancellable;
}

/* Links are followed, so that two paths to one file do not lock each other out. */
char *
mr_sessions_identify (const MrLocation *location)
{
  g_autofree char *folder = NULL;
  g_autofree char *name = NULL;
  char *path;

  if (!location->driver->is_path)
    return location->driver->identify != NULL ? location->driver->identify (location) : NULL;
  path = realpath (location->address, NULL);
  if (path != NULL)
    return path;
  /* A target that is yet to be made must keep its identity once it has been. */
  name = g_path_get_basename (location->address);
  folder = g_path_get_dirname (location->address);
  path = mr_sessions_identify (&(MrLocation){ .driver = location->driver, .address = folder });
  g_free (folder);
  folder = path;
  return g_build_filename (folder, name, NULL);
}

MrPlanOptions
mr_sessions_get_plan_options (const MrSessions *self)
{
  return (MrPlanOptions){ self->options->context,
                          self->options->dry_run ? MR_STRATEGY_BATCH : self->options->strategy,
                          NULL,
                          mr_sessions_identify,
                          .shipment = self->options->shipment,
                          .full = self->options->full,
                          .chunk = self->options->chunk };
}

static MrLocation *
locate (const MrSessions *self, const MrPlace *place, GError **error)
{
  g_autoptr (MrLocation) folder = NULL;
  g_autofree char *path = NULL;

  if (place->connection == NULL)
    return mr_location_new_embedded (_ ("embedded SQLite"), NULL, self->zone);
  folder = mr_location_new (self->project, place->connection, self->options->context, error);
  if (folder == NULL || !place->embedded)
    return g_steal_pointer (&folder);
  path = g_build_filename (folder->address, FOLDER_STATE, NULL);
  return mr_location_new_embedded (place->connection, path, self->zone);
}

static MrSession *
open_place (const MrSessions *self, const MrPlace *place, GError **error)
{
  g_autoptr (MrLocation) location = locate (self, place, error);

  if (location == NULL)
    return NULL;
  location->tag = g_strdup (self->options->tag);
  if (place->written && self->options->dry_run && place->driver == mr_driver_get_embedded ()
      && location->address != NULL && !g_file_test (location->address, G_FILE_TEST_EXISTS))
    g_clear_pointer (&location->address, g_free);
  if (self->options->dry_run && place->driver->is_plain)
    return place->driver->open (location, MR_ACCESS_READ, self->cancellable, error);
  return place->driver->open (
      location, place->written || location->address == NULL ? MR_ACCESS_WRITE : MR_ACCESS_READ,
      self->cancellable, error);
}

static MrSession *
get_session (MrSessions *self, const MrPlace *place, const char *use, GError **error)
{
  g_autofree char *key = g_strconcat (use, place->driver->technology, ":", place->identity, NULL);
  MrSession *session;

  g_mutex_lock (&self->mutex);
  session = g_hash_table_lookup (self->open, key);
  g_mutex_unlock (&self->mutex);
  if (session == NULL && (session = open_place (self, place, error)) != NULL)
    {
      g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);
      const MrRunCallbacks *callbacks = &self->options->callbacks;

      if (callbacks->admit != NULL && !callbacks->admit (session, callbacks->data, error))
        {
          mr_session_close (session);
          return NULL;
        }
      session->parameters = self->parameters;
      g_hash_table_insert (self->open, g_steal_pointer (&key), session);
    }
  return session;
}

MrSession *
mr_sessions_get (MrSessions *self, const MrPlace *place, GError **error)
{
  return get_session (self, place, "", error);
}

MrSession *
mr_sessions_get_writer (MrSessions *self, const MrPlace *place, GError **error)
{
  MrPlace written = *place;

  written.written = TRUE;
  return get_session (self, &written, place->written ? "" : SOURCE_WRITER, error);
}

static gboolean
writes_source_file (gpointer key, gpointer session, gpointer data)
{
  return ((MrSession *) session)->driver->is_path && g_str_has_prefix (key, SOURCE_WRITER);
}

void
mr_sessions_close_writers (MrSessions *self)
{
  g_hash_table_foreach_remove (self->open, writes_source_file, NULL);
}

void
mr_sessions_rest (MrSessions *self)
{
  GHashTableIter iter;
  MrSession *session;

  for (g_hash_table_iter_init (&iter, self->open);
       g_hash_table_iter_next (&iter, NULL, (gpointer *) &session);)
    if (session->driver->rest != NULL)
      session->driver->rest (session);
}

void
mr_sessions_ignore_cancelling (MrSessions *self)
{
  GHashTableIter iter;
  gpointer session;

  self->cancellable = NULL;
  for (g_hash_table_iter_init (&iter, self->open); g_hash_table_iter_next (&iter, NULL, &session);)
    g_clear_object (&((MrSession *) session)->cancellable);
}

void
mr_sessions_bind (MrSessions *self, const char *name, const char *text)
{
  MrValue value = mr_value_text (text);

  mr_sessions_bind_value (self, name, &value);
}

void
mr_sessions_bind_value (MrSessions *self, const char *name, const MrValue *value)
{
  g_hash_table_insert (self->parameters, g_strdup (name), mr_value_dup (value));
}

void
mr_sessions_bind_row (MrSessions *self, const MrBatch *rows)
{
  for (guint i = 0; i < rows->n_columns; i++)
    g_hash_table_insert (
        self->parameters, g_strdup_printf ("mr_%u", i + 1),
        mr_value_dup (rows->n_rows > 0 ? &rows->values[i] : &(MrValue){ .kind = MR_KIND_NULL }));
}

const MrValue *
mr_sessions_get_parameter (const MrSessions *self, const char *name)
{
  return g_hash_table_lookup (self->parameters, name);
}
