#include "run/load/mr-premises.h"

#include "base/mr-names.h"

static gboolean
is_table (const MrRead *read)
{
  return read->place->driver->syntax != NULL && read->place->driver->events == NULL;
}

static gboolean
is_generated (const MrDatastore *datastore)
{
  return mr_properties_get_boolean (datastore->object.properties, "generated");
}

/* What a mapping makes has the types that the mapping gives it, and a file's reader checks each
 * value. A scratch copy of a table, which has no native types, was never read from a catalog. */
static gboolean
is_taken_on_trust (const MrRead *read)
{
  const GPtrArray *columns = read->datastore->columns;

  return is_table (read) && columns->len > 0 && ((MrColumn *) columns->pdata[0])->native != NULL
         && !is_generated (read->datastore);
}

static gboolean
is_used (const MrRead *read, const char *name)
{
  for (guint i = 0; i < read->columns->len; i++)
    if (g_str_equal (mr_column_get_name (read->columns->pdata[i]), name))
      return TRUE;
  return FALSE;
}

static gboolean
has_lost_key (const MrRead *read, const MrDatastore *found)
{
  g_auto (GStrv) key = mr_datastore_dup_key (read->datastore);
  g_auto (GStrv) now = mr_datastore_dup_key (found);

  if (key[0] == NULL
      || mr_properties_get_boolean (read->datastore->object.properties, "key-declared"))
    return FALSE;
  for (guint i = 0; key[i] != NULL; i++)
    if (!is_used (read, key[i]))
      return FALSE;
  for (guint i = 0; now[i] != NULL; i++)
    if (!g_strv_contains ((const char *const *) key, now[i]))
      return TRUE;
  return now[0] == NULL;
}

/* Unused columns count too: a stored count of rows may answer for a count of one of them. */
static gboolean
admits_nulls_now (const MrColumn *column, const MrColumn *held)
{
  return column->required && !column->required_declared && !held->required;
}

/* A server would calculate with the type that it has, and round the result to the design's. */
static gboolean
is_of_wider_kind (const MrRead *read, const MrColumn *column, const MrColumn *held)
{
  const MrDriver *driver = read->place->driver;
  MrKind from = column->type.kind, to = held->type.kind;
  gboolean wider = from == MR_KIND_INTEGER
                       ? to == MR_KIND_DECIMAL || to == MR_KIND_FLOAT || to == MR_KIND_TEXT
                   : from == MR_KIND_DECIMAL
                       ? to == MR_KIND_FLOAT || to == MR_KIND_TEXT
                       : from == MR_KIND_DATE && (to == MR_KIND_TIMESTAMP || to == MR_KIND_TEXT);

  return wider && !column->declared && mr_driver_is_engine (driver) && driver->syntax->is_remote
         && is_used (read, column->name);
}

/* Returns: (nullable): a column of a mapping's target whose table admits more than @known says. It
 * was adopted so, or loaded by a design that had widened. */
static MrColumn *
find_loose (const MrDatastore *known, const MrRead *read, const MrDatastore *found)
{
  /* Millrace's tables beside a target are read only by the plan that fills them. */
  if (!is_table (read) || !is_generated (known)
      || g_str_has_prefix (mr_datastore_get_resource (known), "mr_"))
    return NULL;
  for (guint i = 0; i < known->columns->len; i++)
    {
      MrColumn *column = known->columns->pdata[i];
      const MrColumn *held = mr_datastore_find_column (found, column->name);

      if (held != NULL
          && (admits_nulls_now (column, held) || is_of_wider_kind (read, column, held)))
        return column;
    }
  return NULL;
}

static gboolean
is_stored_otherwise (const MrRead *read, const MrColumn *column, const MrColumn *held)
{
  return column->native != NULL && g_strcmp0 (column->native, held->native) != 0
         && is_used (read, column->name);
}

static gboolean
has_outgrown_type (const MrRead *read, const MrColumn *column, const MrColumn *held)
{
  return !column->declared && is_stored_otherwise (read, column, held)
         && !mr_type_equal (column->type, held->type) && !mr_type_holds (column->type, held->type);
}

/* Text holds any value, but does not compare as numbers and times do. */
static gboolean
can_widen (MrType from, MrType to)
{
  return mr_type_holds (to, from) && (to.kind != MR_KIND_TEXT || from.kind == MR_KIND_TEXT);
}

static gboolean
fail_changed (const MrRead *read, const MrColumn *held, int code, GError **error)
{
  g_autofree char *type = mr_type_to_string (held->type);

  return mr_fail (error, code,
                  _ ("The column “%s” of the source “%s” has changed, and is now %s%s. Take the "
                     "change in with “millrace reverse %s”."),
                  held->name, read->datastore->object.name, type, held->required ? " NOT NULL" : "",
                  read->place->connection);
}

gboolean
mr_premises_check (const MrRead *read, const MrDatastore *found, GError **error)
{
  const MrDatastore *known = read->datastore;
  const MrColumn *stale = find_loose (known, read, found);

  if (stale != NULL)
    return fail_changed (read, mr_datastore_find_column (found, stale->name), MR_ERROR_MISFIT,
                         error);
  if (!is_taken_on_trust (read))
    return TRUE;
  if (has_lost_key (read, found))
    return mr_fail (error, MR_ERROR_DRIFT,
                    _ ("The source “%s” no longer has the key %s. Put it back, or take the change "
                       "in with “millrace reverse %s”."),
                    known->object.name, mr_object_get (known, "key"), read->place->connection);
  for (guint i = 0; i < known->columns->len; i++)
    {
      const MrColumn *column = known->columns->pdata[i];
      const MrColumn *held = mr_datastore_find_column (found, column->name);

      if (held == NULL)
        continue;
      if (has_outgrown_type (read, column, held) && !can_widen (column->type, held->type))
        return fail_changed (read, held, MR_ERROR_DRIFT, error);
      if (admits_nulls_now (column, held) || is_stored_otherwise (read, column, held))
        stale = held;
    }
  return stale == NULL || fail_changed (read, stale, MR_ERROR_MISFIT, error);
}

gboolean
mr_premises_renew (MrDatastore *datastore, const MrRead *read, const MrDatastore *found)
{
  gboolean changed = FALSE;

  /* Unless it is declared, the mapping that fills it would undo the change. */
  for (MrColumn *loose; (loose = find_loose (datastore, read, found)) != NULL;)
    {
      const MrColumn *held = mr_datastore_find_column (found, loose->name);

      if (admits_nulls_now (loose, held))
        {
          loose->required = FALSE;
          changed = loose->required_declared = TRUE;
        }
      else
        {
          loose->type = held->type;
          changed = loose->declared = TRUE;
        }
    }
  for (guint i = 0; is_taken_on_trust (read) && i < datastore->columns->len; i++)
    {
      MrColumn *column = datastore->columns->pdata[i];
      const MrColumn *held = mr_datastore_find_column (found, column->name);

      if (held != NULL && admits_nulls_now (column, held))
        {
          column->required = FALSE;
          changed = TRUE;
        }
      if (held == NULL || !is_stored_otherwise (read, column, held))
        continue;
      if (has_outgrown_type (read, column, held))
        {
          if (!can_widen (column->type, held->type))
            continue;
          column->type = held->type;
        }
      mr_set_string (&column->native, held->native);
      changed = TRUE;
    }
  return changed;
}

static MrReach
find_reach (const MrProject *project, const MrDatastore *before, const MrDatastore *after)
{
  g_autofree char *name = mr_datastore_dup_connection (after);
  const MrConnection *connection = mr_project_get (project, MR_OBJECT_CONNECTION, name);
  gboolean varies = connection != NULL && g_hash_table_size (connection->urls) > 1;

  for (guint i = 0; i < before->columns->len; i++)
    {
      const MrColumn *was = before->columns->pdata[i];
      const MrColumn *now = mr_datastore_find_column (after, was->name);

      if (now != NULL && is_generated (after)
          && ((now->required_declared && !was->required_declared)
              || (now->declared && !was->declared)))
        return MR_REACH_LOAD;
      if (now != NULL && !is_generated (after) && varies
          && g_strcmp0 (was->native, now->native) != 0)
        return MR_REACH_RUN;
    }
  return MR_REACH_DESIGN;
}

MrReach
mr_premises_find_reach (const MrProject *before, const MrProject *after)
{
  MrReach reach = MR_REACH_DESIGN;
  g_autoptr (GArray) changes = mr_project_diff (before, after);

  for (guint i = 0; i < changes->len; i++)
    {
      const MrChange *change = &g_array_index (changes, MrChange, i);
      MrReach own = MR_REACH_DESIGN;

      if (change->before != NULL && change->after != NULL
          && change->after->kind == MR_OBJECT_DATASTORE)
        own = find_reach (after, (MrDatastore *) change->before, (MrDatastore *) change->after);
      reach = MIN (reach, own);
    }
  return reach;
}
