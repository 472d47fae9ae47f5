/* What the sources and targets of a plan are like now. */
#include "run/load/mr-sessions-private.h"

#include "base/mr-names.h"
#include "drivers/mr-cluster.h"
#include "run/load/mr-premises.h"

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

/* Returns: (nullable): the new column of @found that may be @lost under another name: the one in
 * its place, or else the only one. */
static const char *
guess_new_name (const MrDatastore *known, const MrDatastore *found, const MrColumn *lost)
{
  const char *only = NULL;
  guint n_new = 0;

  for (guint i = 0; i < found->columns->len; i++)
    {
      const char *name = mr_column_get_name (found->columns->pdata[i]);

      if (mr_datastore_find_column (known, name) != NULL)
        continue;
      if (i < known->columns->len
          && g_str_equal (mr_column_get_name (known->columns->pdata[i]), lost->name))
        return name;
      only = name;
      n_new++;
    }
  return n_new == 1 ? only : NULL;
}

static gboolean
fail_lost (const MrRead *read, const MrDatastore *found, const MrColumn *lost, GError **error)
{
  const char *name = read->datastore->object.name;
  const char *guess = guess_new_name (read->datastore, found, lost);
  g_autofree char *path = g_strconcat (name, ".", lost->name, NULL);
  g_autofree char *quoted_path = g_shell_quote (path);
  g_autofree char *quoted = g_shell_quote (guess != NULL ? guess : "");

  if (guess == NULL)
    return mr_fail (error, MR_ERROR_DRIFT,
                    _ ("The source “%s” no longer has the column “%s”. Put it back, or run "
                       "“millrace reverse %s” and mend the mapping."),
                    name, lost->name, read->place->connection);
  return mr_fail (error, MR_ERROR_DRIFT,
                  _ ("The source “%s” no longer has the column “%s”. If that is now “%s”, run "
                     "“millrace rename %s %s”. Otherwise put it back, or run “millrace reverse %s” "
                     "and mend the mapping."),
                  name, lost->name, guess, quoted_path, quoted, read->place->connection);
}

gboolean
mr_sessions_check_read (MrSessions *self, const MrRead *read, GError **error)
{
  const char *name = read->datastore->object.name;
  MrDatastore *found;

  g_mutex_lock (&self->mutex);
  found = g_hash_table_lookup (self->described, name);
  g_mutex_unlock (&self->mutex);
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
      g_mutex_lock (&self->mutex);
      g_hash_table_insert (self->described, g_strdup (name), found);
      g_mutex_unlock (&self->mutex);
    }
  for (guint i = 0; i < read->columns->len; i++)
    {
      const MrColumn *column = read->columns->pdata[i];
      const MrColumn *held = mr_datastore_find_column (found, column->name);

      if (held != NULL && !check_type (read, column, held, error))
        return FALSE;
      if (held != NULL)
        continue;
      if (mr_properties_get_boolean (read->datastore->object.properties, "generated"))
        return mr_fail (error, MR_ERROR_DRIFT,
                        _ ("The source “%s” does not have the column “%s” yet. First run the "
                           "mapping that fills it."),
                        name, column->name);
      return fail_lost (read, found, column, error);
    }
  return mr_premises_check (read, found, error);
}

gboolean
mr_sessions_renew_source (MrSessions *self, const MrRead *read, MrDatastore *datastore)
{
  g_autoptr (GError) failure = NULL;

  return !mr_sessions_check_read (self, read, &failure) && failure->code == MR_ERROR_MISFIT
         && g_hash_table_contains (self->described, datastore->object.name)
         && mr_premises_renew (datastore, read,
                               g_hash_table_lookup (self->described, datastore->object.name));
}

void
mr_sessions_doubt_source (MrSessions *self, const MrRead *read)
{
  const char *name = read->datastore->object.name;
  const MrDriver *driver = read->place->driver;
  MrSession *session =
      driver->fingerprint != NULL ? mr_sessions_get (self, read->place, NULL) : NULL;
  char *now = session != NULL ? driver->fingerprint (session, read->datastore) : NULL;

  if (now == NULL || g_strcmp0 (now, g_hash_table_lookup (self->fingerprints, name)) != 0)
    g_hash_table_remove (self->described, name);
  g_hash_table_insert (self->fingerprints, g_strdup (name), now);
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
