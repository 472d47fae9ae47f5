#include "run/query/mr-write-trial.h"

#include "base/mr-names.h"
#include "base/mr-scratch-file.h"
#include "drivers/mr-location.h"
#include "run/query/mr-query-private.h"
#include "run/query/mr-query.h"
#include "sql/mr-parse.h"

char *
mr_write_describe_key (const MrWriteRoute *route, const MrValue *key)
{
  GString *out = g_string_new (NULL);

  for (guint i = 0; i < route->key->len; i++)
    {
      g_autofree char *value = mr_value_describe (&key[i]);

      g_string_append_printf (out, "%s%s = %s", i > 0 ? ", " : "",
                              (const char *) route->key_names->pdata[i], value);
    }
  return g_string_free (out, FALSE);
}

gboolean
mr_write_fail_repeated (const MrWriteRoute *route, const MrValue *key, GError **error)
{
  g_autofree char *row = mr_write_describe_key (route, key);

  return mr_fail (error, MR_ERROR_REFUSED,
                  _ ("the row with %s appears more than once, so the change to “%s” is ambiguous. "
                     "Join on keys that do not repeat."),
                  row, route->table->object.name);
}

/* The copy keeps all digits of a decimal only if its type declares them. */
static MrType
find_type (MrType type, const MrBatch *rows, guint column)
{
  int scale = 0;

  if (type.kind != MR_KIND_DECIMAL || type.precision > 0)
    return type;
  for (guint i = 0; i < rows->n_rows; i++)
    if (mr_batch_get_row (rows, i)[column].kind == MR_KIND_DECIMAL)
      scale = MAX (scale, mr_batch_get_row (rows, i)[column].scale);
  return mr_type_decimal (MR_DECIMAL_MAX_DIGITS, scale);
}

static MrDatastore *
shape_copy (const MrDatastore *table, const MrBatch *rows, const char *connection)
{
  MrDatastore *copy = mr_datastore_new (connection, "trial");

  for (guint i = 0; i < table->columns->len; i++)
    {
      const MrColumn *column = table->columns->pdata[i];

      mr_datastore_add_column (copy, column->name, find_type (column->type, rows, i))->required =
          column->required;
    }
  mr_properties_set (copy->object.properties, "key", mr_object_get (table, "key"));
  return copy;
}

static gboolean
store (const char *path, const MrDatastore *copy, const MrBatch *rows, GCancellable *cancellable,
       GError **error)
{
  g_autoptr (GTimeZone) zone = g_time_zone_new_utc ();
  g_autoptr (MrLocation) location = mr_location_new_embedded (copy->object.name, path, zone);
  const MrDriver *driver = location->driver;
  g_autoptr (MrSession) session = driver->open (location, MR_ACCESS_WRITE, cancellable, error);
  g_autofree char *create = driver->syntax->create_table (copy, MR_TABLE_USER);
  g_autoptr (MrWriter) writer = NULL;

  /* The copy is gone in a moment, so waiting for the disk would only hold up the writer. */
  if (session == NULL || !driver->execute (session, "PRAGMA synchronous = OFF", NULL, error)
      || !driver->begin (session, error) || !driver->execute (session, create, NULL, error)
      || (writer = driver->write (session, copy, MR_TABLE_USER, copy->columns, error)) == NULL
      || !writer->write (writer, rows, error) || !writer->finish (writer, error))
    return FALSE;
  g_clear_pointer (&writer, mr_writer_free);
  return driver->commit (session, error);
}

/* Has each mapping of @project read @copy in the place of @table. */
static void
redirect (MrProject *project, const MrProject *original, const MrDatastore *table,
          const MrDatastore *copy)
{
  const GPtrArray *mappings = mr_project_list (original, MR_OBJECT_MAPPING);

  for (guint m = 0; m < mappings->len; m++)
    {
      const GPtrArray *components = ((const MrMapping *) mappings->pdata[m])->components;
      MrMapping *changed = NULL;

      for (guint i = 0; i < components->len; i++)
        {
          const MrComponent *each = components->pdata[i];
          const char *name =
              each->kind == MR_COMPONENT_SOURCE ? mr_component_get (each, "datastore") : NULL;

          if (name == NULL || mr_project_find (original, MR_OBJECT_DATASTORE, name, NULL) != table)
            continue;
          if (changed == NULL)
            changed = mr_object_copy (mappings->pdata[m]);
          mr_properties_set (((MrComponent *) changed->components->pdata[i])->properties,
                             "datastore", copy->object.name);
        }
      if (changed != NULL)
        mr_project_put (project, changed);
    }
}

/* Returns: (transfer full): a query for the key and count of each row that is not shown once. */
static char *
write_query (const MrWriteRoute *route, const char *connection)
{
  g_autoptr (GString) key = g_string_new (NULL);
  g_autoptr (GString) match = g_string_new (NULL);
  g_autofree char *mapping = mr_query_format_datastore (route->shown);
  g_autofree char *first = mr_format_column ("m", route->key_names->pdata[0]);

  for (guint i = 0; i < route->key->len; i++)
    {
      g_autofree char *stored = mr_format_column ("t", mr_column_get_name (route->key->pdata[i]));
      g_autofree char *shown = mr_format_column ("m", route->key_names->pdata[i]);

      g_string_append_printf (key, "%s%s", i > 0 ? ", " : "", stored);
      g_string_append_printf (match, "%s%s = %s", i > 0 ? " AND " : "", stored, shown);
    }
  return g_strdup_printf ("SELECT %s, count(%s) AS mr_times FROM %s.trial t LEFT JOIN %s m ON %s "
                          "GROUP BY %s HAVING count(%s) <> 1",
                          key->str, first, connection, mapping, match->str, key->str, first);
}

static gboolean
judge (const MrProject *project, const MrRunOptions *options, const MrWriteRoute *route,
       const char *sql, const MrQueryRequest *request, GCancellable *cancellable, GError **error)
{
  g_autoptr (MrQueryEngine) engine = mr_query_engine_new (project, options, NULL);
  g_autoptr (MrPrepared) prepared = mr_query_engine_prepare (engine, sql, NULL, error);
  MrQueryRequest limits = { .time_limit = request != NULL ? request->time_limit : 0 };
  g_autoptr (MrRows) faults =
      prepared != NULL ? mr_query_engine_fetch (engine, prepared, &limits, 1, cancellable, error)
                       : NULL;
  g_autofree char *row = NULL;

  if (faults == NULL || faults->rows->n_rows == 0)
    return faults != NULL;
  if (faults->rows->values[route->key->len].integer > 0)
    return mr_write_fail_repeated (route, faults->rows->values, error);
  row = mr_write_describe_key (route, faults->rows->values);
  return mr_fail (error, MR_ERROR_REFUSED,
                  _ ("it would not show the row with %s. Give values that meet its filters and "
                     "joins."),
                  row);
}

gboolean
mr_write_trial_run (MrQueryEngine *engine, const MrWriteRoute *route, const MrBatch *rows,
                    const MrQueryRequest *request, GCancellable *cancellable, GError **error)
{
  g_autofree char *folder = NULL, *path = NULL, *name = NULL, *sql = NULL;
  g_autoptr (MrProject) project = NULL;
  MrConnection *connection;
  MrDatastore *copy;
  gboolean shown;

  if (rows->n_rows == 0 || route->shows_all)
    return TRUE;
  if ((folder = g_dir_make_tmp ("millrace-XXXXXX", error)) == NULL)
    return FALSE;
  path = g_build_filename (folder, "trial.db", NULL);
  project = mr_project_copy (engine->project);
  name = mr_name_make_unique (mr_project_list (project, MR_OBJECT_CONNECTION), mr_object_get_name,
                              "mr_written");
  connection = mr_object_new (MR_OBJECT_CONNECTION, name);
  g_hash_table_insert (
      connection->urls,
      g_strdup (engine->run.context != NULL ? engine->run.context : MR_DEFAULT_CONTEXT),
      g_strconcat (mr_driver_get_embedded ()->technology, ":", path, NULL));
  copy = shape_copy (route->table, rows, name);
  mr_project_put (project, connection);
  mr_project_put (project, copy);
  redirect (project, engine->project, route->table, copy);
  sql = write_query (route, name);

  shown = store (path, copy, rows, cancellable, error)
          && judge (project, &engine->run, route, sql, request, cancellable, error);
  mr_scratch_folder_remove (folder);
  return shown;
}
