/* Each connection gets a folder. Its copied tables lie in an embedded database there, and files are
 * written from such tables. Rows that are deleted go to a spare table, which is where inserts and
 * new keys come from, so that no value is ever made up. */
#include "run/inspect/mr-stage.h"

#include "base/mr-names.h"
#include "base/mr-scratch-file.h"
#include "drivers/mr-location.h"
#include "model/mr-dependency.h"
#include "run/load/mr-step-run.h"

#define DATABASE ".stage.db"
#define MEMORY_FOLDER "/dev/shm"

typedef struct
{
  MrDatastore *datastore; /* as the staged project has it */
  MrBatch *rows;
  gboolean is_file;
  char *folder;
} Table;

struct _MrStage
{
  char *folder;
  MrProject *project;
  const MrRunOptions *options;
  GCancellable *cancellable;
  GTimeZone *zone;
  GArray *tables;
};

static void
table_clear (gpointer data)
{
  Table *self = data;

  mr_object_unref (self->datastore);
  mr_batch_free (self->rows);
  g_free (self->folder);
}

void
mr_stage_free (MrStage *self)
{
  if (self->folder != NULL)
    mr_scratch_folder_remove (self->folder);
  g_free (self->folder);
  g_array_unref (self->tables);
  g_clear_pointer (&self->project, mr_project_unref);
  g_clear_pointer (&self->zone, g_time_zone_unref);
  g_free (self);
}

const MrProject *
mr_stage_get_project (const MrStage *self)
{
  return self->project;
}

GCancellable *
mr_stage_get_cancellable (const MrStage *self)
{
  return self->cancellable;
}

gboolean
mr_stage_cycle (MrLoader *loader, MrProject **project, GError **error)
{
  const GPtrArray *mappings = mr_loader_get_mappings (loader);
  g_autoptr (GPtrArray) reports = g_ptr_array_new_with_free_func ((GDestroyNotify) mr_report_free);

  for (guint i = 0; i < mappings->len; i++)
    g_ptr_array_add (reports, mr_report_new (mr_object_get_name (mappings->pdata[i])));
  return mr_loader_cycle (loader, project, reports, error)
         && mr_loader_acknowledge (loader, 0, error);
}

static char *
dup_folder_name (const char *connection)
{
  return g_compute_checksum_for_string (G_CHECKSUM_MD5, connection, -1);
}

/* Every connection is redirected, used or not, so that nothing can reach the user's data. */
static void
redirect_connections (MrStage *self, const MrProject *project, gboolean keep_files)
{
  const GPtrArray *all = mr_project_list (project, MR_OBJECT_CONNECTION);

  for (guint i = 0; i < all->len; i++)
    {
      MrConnection *connection = mr_object_copy (all->pdata[i]);
      const MrDriver *driver =
          mr_connection_get_driver (project, connection->object.name, self->options->context, NULL);
      g_autofree char *name = dup_folder_name (connection->object.name);

      /* A broker becomes a database, or its targets would reach their real outbox. */
      g_hash_table_remove_all (connection->urls);
      g_hash_table_insert (
          connection->urls, g_strdup (MR_DEFAULT_CONTEXT),
          keep_files && driver != NULL && driver->syntax == NULL && driver->events == NULL
              ? g_strdup_printf ("%s:%s/%s", driver->technology, self->folder, name)
              : g_strdup_printf ("%s:%s/%s/" DATABASE, mr_driver_get_embedded ()->technology,
                                 self->folder, name));
      mr_project_put (self->project, connection);
    }
}

MrDatastore *
mr_datastore_copy_plain (const MrDatastore *datastore, const char *const *kept)
{
  MrDatastore *copy = mr_object_copy (datastore);
  MrProperties *properties = copy->object.properties;

  for (const MrPropertySpec *spec = mr_properties_get_specs (properties); spec->name != NULL;
       spec++)
    if (!g_strv_contains (kept, spec->name))
      mr_properties_set (properties, spec->name, NULL);
  for (guint i = 0; i < copy->columns->len; i++)
    {
      g_clear_pointer (&((MrColumn *) copy->columns->pdata[i])->native, g_free);
      g_clear_pointer (&((MrColumn *) copy->columns->pdata[i])->format, g_free);
    }
  return copy;
}

/* The copy is a plain table or file, and its changes keep no stamp and set no flag. */
static MrDatastore *
make_plain (const MrDatastore *datastore, gboolean is_file, guint index)
{
  MrDatastore *copy =
      mr_datastore_copy_plain (datastore, (const char *const[]){ "resource", "key", NULL });
  g_autofree char *file = g_strdup_printf ("source-%u.csv", index);

  if (is_file)
    mr_properties_set (copy->object.properties, "resource", file);
  return copy;
}

static gboolean
copy_source (MrStage *self, const MrProject *project, const MrDatastore *datastore, guint limit,
             GError **error)
{
  const MrRunCallbacks *callbacks = &self->options->callbacks;
  g_autofree char *connection = mr_datastore_dup_connection (datastore);
  g_autofree char *name = dup_folder_name (connection);
  g_autoptr (MrLocation) location =
      mr_location_new (project, connection, self->options->context, error);
  g_autoptr (MrSession) session =
      location != NULL ? location->driver->open (location, MR_ACCESS_READ, self->cancellable, error)
                       : NULL;
  g_autoptr (MrReader) reader =
      session != NULL ? session->driver->read (session, datastore, datastore->columns, error)
                      : NULL;
  Table table = { .rows = reader != NULL ? mr_reader_collect (reader, limit + 1, error) : NULL };

  if (table.rows == NULL)
    return FALSE;
  if (table.rows->n_rows > limit && callbacks->notice != NULL)
    {
      g_autofree char *message =
          g_strdup_printf (_ ("“%s” is large, so the rehearsal uses its first %u rows."),
                           datastore->object.name, limit);

      callbacks->notice (message, callbacks->data);
    }
  table.rows->n_rows = MIN (table.rows->n_rows, limit);
  table.is_file = session->driver->syntax == NULL;
  table.datastore = make_plain (datastore, table.is_file, self->tables->len);
  table.folder = g_build_filename (self->folder, name, NULL);
  mr_project_put (self->project, mr_object_ref (table.datastore));
  g_array_append_val (self->tables, table);
  return TRUE;
}

static gboolean
is_read (const MrProject *project, const GPtrArray *mappings, const MrDatastore *datastore)
{
  g_autofree char *connection = mr_datastore_dup_connection (datastore);
  gboolean read = FALSE;

  for (guint m = 0; m < mappings->len; m++)
    {
      const MrMapping *mapping = mappings->pdata[m];
      g_autoptr (GPtrArray) sources = mr_mapping_list_sources (project, mapping);
      g_autoptr (GPtrArray) targets = mr_mapping_list_targets (project, mapping);

      if (g_ptr_array_find_with_equal_func (targets, datastore->object.name, g_str_equal, NULL))
        return FALSE;
      read |= g_ptr_array_find_with_equal_func (sources, datastore->object.name, g_str_equal, NULL);
      /* Native SQL may read any table of its connection. */
      for (guint i = 0; i < mapping->components->len; i++)
        read |= ((MrComponent *) mapping->components->pdata[i])->kind == MR_COMPONENT_NATIVE
                && mr_name_equal (mr_component_get (mapping->components->pdata[i], "connection"),
                                  connection);
    }
  return read;
}

/* A folder in memory spares each commit its wait for the disk. TMPDIR has the last word. */
static char *
make_folder (gboolean is_small, GError **error)
{
  g_autofree char *folder = g_strdup (MEMORY_FOLDER "/millrace-XXXXXX");

  return is_small && g_getenv ("TMPDIR") == NULL && g_mkdtemp (folder) != NULL
             ? g_steal_pointer (&folder)
             : g_dir_make_tmp ("millrace-XXXXXX", error);
}

static MrStage *
stage_new (const MrProject *project, gboolean is_blank, const MrRunOptions *options,
           GCancellable *cancellable, GError **error)
{
  g_autoptr (MrStage) self = g_new0 (MrStage, 1);

  *self = (MrStage){ .project = mr_project_copy (project),
                     .options = options,
                     .cancellable = cancellable,
                     .tables = g_array_new (FALSE, FALSE, sizeof (Table)) };
  g_array_set_clear_func (self->tables, table_clear);
  if ((self->zone = mr_context_dup_zone (project, options->context, error)) == NULL
      || (self->folder = make_folder (is_blank, error)) == NULL)
    return NULL;
  redirect_connections (self, project, !is_blank);
  return g_steal_pointer (&self);
}

MrStage *
mr_stage_new_blank (const MrProject *project, const MrRunOptions *options,
                    GCancellable *cancellable, GError **error)
{
  return stage_new (project, TRUE, options, cancellable, error);
}

MrSession *
mr_stage_open (const MrStage *self, const char *connection, GError **error)
{
  g_autoptr (MrLocation) location =
      mr_location_new (self->project, connection, self->options->context, error);

  return location != NULL
             ? location->driver->open (location, MR_ACCESS_WRITE, self->cancellable, error)
             : NULL;
}

MrStage *
mr_stage_new (const MrProject *project, const GPtrArray *mappings, guint limit,
              const MrRunOptions *options, GCancellable *cancellable, GError **error)
{
  const GPtrArray *all = mr_project_list (project, MR_OBJECT_DATASTORE);
  g_autoptr (MrStage) self = stage_new (project, FALSE, options, cancellable, error);

  if (self == NULL)
    return NULL;
  for (guint i = 0; i < all->len; i++)
    if (is_read (project, mappings, all->pdata[i])
        && !copy_source (self, project, all->pdata[i], limit, error))
      return NULL;
  return g_steal_pointer (&self);
}

static MrSession *
begin (const MrStage *self, const MrLocation *location, GError **error)
{
  g_autoptr (MrSession) session =
      location->driver->open (location, MR_ACCESS_WRITE, self->cancellable, error);

  return session != NULL && session->driver->begin (session, error) ? g_steal_pointer (&session)
                                                                    : NULL;
}

static MrSession *
begin_database (const MrStage *self, const Table *table, GError **error)
{
  g_autofree char *path = g_build_filename (table->folder, DATABASE, NULL);
  g_autoptr (MrLocation) location =
      mr_location_new_embedded (table->datastore->object.name, path, self->zone);

  return begin (self, location, error);
}

static gboolean
write_rows (MrSession *session, const MrDatastore *datastore, const MrBatch *rows, GError **error)
{
  g_autoptr (MrWriter) writer =
      session->driver->write (session, datastore, MR_TABLE_USER, datastore->columns, error);

  return writer != NULL && writer->write (writer, rows, error) && writer->finish (writer, error);
}

static gboolean
commit (const MrStage *self, const Table *table, MrSession *database, GError **error)
{
  g_autofree char *connection = mr_datastore_dup_connection (table->datastore);
  g_autoptr (MrLocation) location = NULL;
  g_autoptr (MrSession) folder = NULL;
  g_autoptr (MrReader) reader = NULL;
  g_autoptr (MrBatch) rows = NULL;

  if (!database->driver->commit (database, error))
    return FALSE;
  return !table->is_file
         || ((reader = database->driver->read (database, table->datastore,
                                               table->datastore->columns, error))
                 != NULL
             && (rows = mr_reader_collect (reader, 0, error)) != NULL
             && (location =
                     mr_location_new (self->project, connection, self->options->context, error))
                    != NULL
             && (folder = begin (self, location, error)) != NULL
             && write_rows (folder, table->datastore, rows, error)
             && folder->driver->commit (folder, error));
}

static char *
name_table (const Table *table)
{
  return mr_driver_get_embedded ()->syntax->table_name (
      mr_datastore_get_resource (table->datastore), MR_TABLE_USER);
}

static gboolean
set_table (const MrStage *self, guint index, GError **error)
{
  const Table *table = &g_array_index (self->tables, Table, index);
  const MrSyntax *syntax = mr_driver_get_embedded ()->syntax;
  g_autoptr (MrSession) session = begin_database (self, table, error);
  g_autofree char *create = syntax->create_table (table->datastore, MR_TABLE_USER);
  g_autofree char *key = syntax->create_key (table->datastore, MR_TABLE_USER);
  g_autofree char *name = name_table (table);

  /* Two datastores may name one table. */
  return session != NULL
         && mr_session_run (session, error,
                            "%s; DELETE FROM %s; CREATE TABLE mr_spare_%u AS SELECT * FROM %s",
                            create, name, index, name)
         && write_rows (session, table->datastore, table->rows, error)
         && (key == NULL || mr_session_run (session, error, "%s", key))
         && commit (self, table, session, error);
}

gboolean
mr_stage_reset (MrStage *self, GError **error)
{
  mr_scratch_folder_empty (self->folder);
  for (guint i = 0; i < self->tables->len; i++)
    if (!set_table (self, i, error))
      return FALSE;
  return TRUE;
}

typedef enum
{
  CHANGE_DELETE,
  CHANGE_UPDATE,
  CHANGE_INSERT,
  CHANGE_KEY,
  CHANGE_NULL,
  N_CHANGES,
} Change;

static char *
pick_row (const char *table, GRand *random)
{
  return g_strdup_printf ("_rowid_ = (SELECT _rowid_ FROM %s ORDER BY 1 LIMIT 1"
                          " OFFSET %d %% (SELECT max(count(*), 1) FROM %s))",
                          table, g_rand_int_range (random, 0, G_MAXINT32), table);
}

/* Returns: a list of the columns that @change sets. @nulls gets as many NULLs. */
static char *
pick_columns (const MrDatastore *datastore, Change change, GRand *random, GString *nulls)
{
  g_auto (GStrv) key = mr_datastore_dup_key (datastore);
  GString *list = g_string_new (NULL);

  for (guint i = 0; i < datastore->columns->len; i++)
    {
      const MrColumn *column = datastore->columns->pdata[i];
      gboolean in_key = g_strv_contains ((const char *const *) key, column->name);
      g_autofree char *name =
          mr_dialect_quote_name (mr_driver_get_embedded ()->syntax->get_dialect (), column->name);

      if (change == CHANGE_KEY
              ? !in_key
              : in_key || (change == CHANGE_NULL && column->required) || g_rand_boolean (random))
        continue;
      g_string_append (nulls, list->len > 0 ? ", NULL" : "NULL");
      g_string_append_printf (list, "%s%s", list->len > 0 ? ", " : "", name);
    }
  return g_string_free (list, FALSE);
}

static char *
write_change (const Table *table, guint index, Change change, GRand *random)
{
  g_autofree char *name = name_table (table);
  g_autofree char *spare = g_strdup_printf ("mr_spare_%u", index);
  const char *donor = change == CHANGE_UPDATE ? name : spare;
  g_autofree char *row = pick_row (name, random);
  g_autofree char *other = pick_row (donor, random);
  g_autoptr (GString) nulls = g_string_new (NULL);
  g_autofree char *columns = pick_columns (table->datastore, change, random, nulls);

  if (change == CHANGE_DELETE)
    return g_strdup_printf ("INSERT INTO %s SELECT * FROM %s WHERE %s; DELETE FROM %s WHERE %s",
                            spare, name, row, name, row);
  if (change == CHANGE_INSERT)
    return g_strdup_printf ("INSERT OR IGNORE INTO %s SELECT * FROM %s WHERE %s", name, spare,
                            other);
  if (*columns == '\0')
    return g_strdup ("");
  if (change == CHANGE_NULL)
    return g_strdup_printf ("UPDATE %s SET (%s) = (%s) WHERE %s", name, columns, nulls->str, row);
  return g_strdup_printf ("UPDATE OR IGNORE %s SET (%s) = (SELECT %s FROM %s WHERE %s)"
                          " WHERE %s AND EXISTS (SELECT 1 FROM %s)",
                          name, columns, columns, donor, other, row, donor);
}

static gboolean
change_table (const MrStage *self, guint index, guint n_changes, GRand *random, gint64 *count,
              GError **error)
{
  const Table *table = &g_array_index (self->tables, Table, index);
  g_autoptr (MrSession) session = begin_database (self, table, error);
  guint first = (guint) g_rand_int_range (random, 0, N_CHANGES);

  for (guint i = 0; session != NULL && i < n_changes; i++)
    {
      g_autofree char *sql =
          write_change (table, index, (Change) ((first + i) % N_CHANGES), random);
      gint64 n_rows;

      if (!session->driver->execute (session, sql, &n_rows, error))
        return FALSE;
      *count += n_rows;
    }
  return session != NULL && commit (self, table, session, error);
}

gboolean
mr_stage_change (MrStage *self, guint32 seed, guint n_changes, gint64 *count, GError **error)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (seed);
  guint n_tables = self->tables->len;
  g_autofree guint *shares = g_new0 (guint, n_tables + 1);

  for (guint i = 0; n_tables > 0 && i < n_changes; i++)
    shares[g_rand_int_range (random, 0, (gint32) n_tables)]++;
  for (guint i = 0; i < n_tables; i++)
    if (shares[i] > 0 && !change_table (self, i, shares[i], random, count, error))
      return FALSE;
  return TRUE;
}
