#include "run/mr-sessions.h"

#include "base/mr-calendar.h"
#include "base/mr-names.h"
#include "drivers/mr-cluster.h"
#include "drivers/mr-location.h"
#include "drivers/mr-parameters.h"
#include "run/mr-cutoff.h"
#include "run/mr-drive.h"
#include "run/mr-prefetch.h"
#include "run/mr-replay.h"
#include "run/mr-screen.h"
#include "run/mr-sifter.h"

/* In a folder of files: who owns which of them, and the lock of those who write there. */
#define FOLDER_STATE ".millrace-state"
#define SOURCE_WRITER "writer of "

struct _MrSessions
{
  const MrProject *project;
  const MrRunOptions *options;
  GCancellable *cancellable;
  GTimeZone *zone;
  GHashTable *parameters;
  GHashTable *open;      /* a place's identity -> MrSession */
  GMutex mutex;          /* for that, as a query connects to all its sources at once */
  GHashTable *described; /* a source's name -> MrDatastore, as it is now */
  MrLogSupplier supply;
  gpointer supplier;
  MrReplay *replay; /* (nullable) */
  MrSifter *sifter; /* (nullable) */
};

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
  self->project = project;
  self->options = options;
  self->cancellable = cancellable;
  self->parameters = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  self->open =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) mr_session_close);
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
  g_clear_pointer (&self->sifter, mr_sifter_free);
  g_hash_table_unref (self->described);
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
  return get_session (self, &written, place->written ? "" : "writer of ", error);
}

void
mr_sessions_rest (MrSessions *self)
{
  GHashTableIter iter;
  MrSession *session;
  gpointer key;

  g_hash_table_iter_init (&iter, self->open);
  while (g_hash_table_iter_next (&iter, &key, (gpointer *) &session))
    if (session->driver->is_path && g_str_has_prefix (key, SOURCE_WRITER))
      g_hash_table_iter_remove (&iter);
    else if (session->driver->rest != NULL)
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

static MrDatastore *
describe (MrSessions *self, const MrPlace *place, const MrDatastore *datastore, GError **error)
{
  MrSession *session = mr_sessions_get (self, place, error);

  return session != NULL ? session->driver->describe (session, datastore, FALSE, error) : NULL;
}

MrDatastore *
mr_sessions_describe_target (MrSessions *self, const MrTarget *target, GError **error)
{
  g_autoptr (MrDatastore) probe = mr_object_copy (target->datastore);
  g_autoptr (GError) failure = NULL;
  MrSession *session = mr_sessions_get (self, target->place, &failure);
  MrDatastore *found = NULL;

  mr_properties_set (probe->object.properties, "key", NULL);
  mr_properties_set (probe->object.properties, "key-declared", NULL);
  if (session != NULL && session->driver->describe_target != NULL)
    found = session->driver->describe_target (session, probe, &failure);
  else if (session != NULL)
    {
      g_ptr_array_set_size (probe->columns, 0);
      found = session->driver->describe (session, probe, FALSE, &failure);
    }
  if (found == NULL && !g_error_matches (failure, MR_ERROR, MR_ERROR_NOT_FOUND))
    g_propagate_error (error, g_steal_pointer (&failure));
  return found;
}

static gboolean
surely_has_columns (MrSessions *self, const MrRead *read)
{
  const MrDriver *driver = read->place->driver;
  MrSession *session =
      driver->has_columns != NULL ? mr_sessions_get (self, read->place, NULL) : NULL;

  return session != NULL && driver->has_columns (session, read->datastore, read->columns);
}

static gboolean
check_type (const MrRead *read, const MrColumn *column, const MrColumn *found, GError **error)
{
  const MrClusterDriver *cluster = read->place->driver->cluster;
  g_autofree char *type = NULL;

  if (cluster == NULL || cluster->reads (column, found))
    return TRUE;
  type = mr_type_to_string (column->type);
  return mr_fail (error, MR_ERROR_DRIFT,
                  _ ("The column “%s” of the source “%s” is %s, which cannot be read as %s without "
                     "loss. Change its type, or run “millrace reverse %s”."),
                  column->name, read->datastore->object.name, found->native, type,
                  read->place->connection);
}

gboolean
mr_sessions_check_read (MrSessions *self, const MrRead *read, GError **error)
{
  const char *name = read->datastore->object.name;
  MrDatastore *found = g_hash_table_lookup (self->described, name);

  if (found == NULL)
    {
      g_autoptr (GError) failure = NULL;

      if (surely_has_columns (self, read))
        return TRUE;
      found = describe (self, read->place, read->datastore, &failure);
      if (g_error_matches (failure, MR_ERROR, MR_ERROR_NOT_FOUND)
          && mr_properties_get_boolean (read->datastore->object.properties, "generated"))
        return mr_fail (error, MR_ERROR_UNLOADED,
                        _ ("The source “%s” has not been loaded. First run the mapping that fills "
                           "it, without --dry-run."),
                        name);
      if (found == NULL)
        {
          g_propagate_error (error, g_steal_pointer (&failure));
          return FALSE;
        }
      g_hash_table_insert (self->described, g_strdup (name), found);
    }
  for (guint i = 0; i < read->columns->len; i++)
    {
      const MrColumn *column = read->columns->pdata[i];
      const MrColumn *held = mr_datastore_find_column (found, column->name);
      g_autofree char *near = NULL;

      if (held != NULL && !check_type (read, column, held, error))
        return FALSE;
      if (held != NULL)
        continue;
      near = mr_name_suggest (found->columns, mr_column_get_name, column->name);
      return mr_fail (error, MR_ERROR_DRIFT,
                      _ ("The source “%s” no longer has the column “%s”.%s Put it back, or run "
                         "“millrace reverse %s” and mend the mapping."),
                      name, column->name, near, read->place->connection);
    }
  return TRUE;
}

static gboolean
is_loaded_by (const MrPlan *plan, const MrRead *read)
{
  return read->place->written && mr_plan_find_loader (plan, read->datastore) != NULL;
}

gboolean
mr_sessions_check_sources (MrSessions *self, const MrPlan *plan, GError **error)
{
  for (guint i = 0; i < plan->reads->len; i++)
    {
      const MrRead *read = plan->reads->pdata[i];

      /* A file's reader checks its own header, in each file of a glob. */
      if (read->place->driver->syntax != NULL && !is_loaded_by (plan, read)
          && !mr_sessions_check_read (self, read, error))
        {
          g_prefix_error (error, _ ("Mapping “%s”: "), read->mapping);
          return FALSE;
        }
    }
  return TRUE;
}

static int
compare_identities (gconstpointer a, gconstpointer b)
{
  const MrPlace *first = *(MrPlace *const *) a;
  const MrPlace *second = *(MrPlace *const *) b;
  int order = (first->driver->syntax == NULL) - (second->driver->syntax == NULL);

  return order != 0 ? order : strcmp (first->identity, second->identity);
}

/* All runners lock in one order, so that none waits for another that waits for it. Files come last,
 * so that each has its owner on record by the time that it appears. */
static GPtrArray *
list_written (const MrPlan *plan)
{
  GPtrArray *places = g_ptr_array_new ();

  for (guint i = 0; i < plan->places->len; i++)
    if (((MrPlace *) plan->places->pdata[i])->written)
      g_ptr_array_add (places, plan->places->pdata[i]);
  g_ptr_array_sort (places, compare_identities);
  return places;
}

static gboolean
holds_sources (const MrPlan *plan, const MrPlace *place)
{
  for (guint i = 0; i < plan->reads->len; i++)
    if (((MrRead *) plan->reads->pdata[i])->place == place)
      return TRUE;
  return place->reads_native;
}

static gboolean
needs_its_name (const MrTarget *target)
{
  const GPtrArray *components = target->mapping->components;

  for (guint i = 0; i < components->len; i++)
    {
      const MrComponent *each = components->pdata[i];

      if (each->kind == MR_COMPONENT_NATIVE
          || (each->kind == MR_COMPONENT_TARGET
              && (mr_component_get (each, "before") != NULL
                  || mr_component_get (each, "after") != NULL)))
        return TRUE;
    }
  return target->module != NULL && (!target->module->built_in || target->module->side.view != NULL);
}

static void
bind_staging (MrSessions *self, const MrPlan *plan)
{
  MrValue own = { .kind = MR_KIND_BOOLEAN, .integer = TRUE };

  for (guint i = 0; i < plan->targets->len; i++)
    if (needs_its_name (plan->targets->pdata[i]))
      own.integer = FALSE;
  mr_sessions_bind_value (self, MR_PARAMETER_MAY_STAGE, &own);
}

gboolean
mr_sessions_begin (MrSessions *self, const MrPlan *plan, GError **error)
{
  g_autoptr (GPtrArray) places = list_written (plan);

  mr_cutoffs_bind (plan, self, self->zone);
  bind_staging (self, plan);
  for (guint i = 0; i < places->len; i++)
    {
      MrSession *session = mr_sessions_get (self, places->pdata[i], error);

      if (session == NULL)
        return FALSE;
      session->rehearses = self->options->dry_run;
      session->reads_sources = holds_sources (plan, places->pdata[i]);
      if (!session->driver->begin (session, error))
        return FALSE;
    }
  return TRUE;
}

gboolean
mr_sessions_commit (MrSessions *self, const MrPlan *plan, GError **error)
{
  g_autoptr (GPtrArray) places = list_written (plan);

  if (!mr_check_cancelled (self->cancellable, error))
    return FALSE;
  for (guint i = 0; i < places->len; i++)
    {
      MrSession *session = mr_sessions_get (self, places->pdata[i], NULL);

      if (!session->driver->commit (session, error))
        return FALSE;
    }
  return TRUE;
}

gboolean
mr_sessions_snapshot (MrSessions *self, const MrPlan *plan, GError **error)
{
  mr_cutoffs_bind (plan, self, self->zone);
  for (guint p = 0; p < plan->places->len; p++)
    {
      const MrPlace *place = plan->places->pdata[p];
      g_autoptr (GPtrArray) tables = g_ptr_array_new ();
      MrSession *session;

      for (guint i = 0; i < plan->reads->len; i++)
        {
          const MrRead *read = plan->reads->pdata[i];

          if (read->place == place && !g_ptr_array_find (tables, read->datastore, NULL))
            g_ptr_array_add (tables, (gpointer) read->datastore);
        }
      if (place->written || place->driver->snapshot == NULL
          || (tables->len == 0 && !place->reads_native))
        continue;
      session = mr_sessions_get (self, place, error);
      if (session == NULL
          || !session->driver->snapshot (session, place->reads_native ? NULL : tables, error))
        return FALSE;
    }
  return TRUE;
}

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

static MrReader *
read_annotated (MrSessions *self, MrSession *session, const MrFlow *flow, const MrPlace *beside,
                GError **error)
{
  MrReader *reader = mr_sessions_read (self, flow->screening->rows, NULL, error);

  if (reader != NULL)
    reader = mr_screen_new (reader, flow, session, error);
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
  session->rejects = self->sifter != NULL ? mr_sifter_get_sink (self->sifter) : NULL;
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
