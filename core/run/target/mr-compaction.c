#include "run/target/mr-compaction.h"

#include "base/mr-duration.h"
#include "drivers/mr-location.h"
#include "model/mr-dependency.h"
#include "run/mr-selection.h"

static gboolean
compact (MrSession *session, const MrDatastore *table, GError **error)
{
  gint64 keep;

  return mr_duration_parse (mr_object_get (table, "keep-snapshots"), &keep, error)
         && session->driver->cluster->compact (session, table, keep, error);
}

/* Where there is nothing to rewrite, a compaction leaves no trace. So it is due at each multiple of
 * the number, rather than from that number on. */
gboolean
mr_compaction_consider (MrSession *session, const MrDatastore *table, gboolean adopted,
                        const MrTrace *trace, const MrSessions *sessions)
{
  gint64 every = g_ascii_strtoll (mr_object_get (table, "compact-after"), NULL, 10);
  g_autoptr (GError) failure = NULL;

  if (every == 0 || trace->uncompacted == 0 || trace->uncompacted % every != 0
      || (adopted && !mr_properties_is_set (table->object.properties, "compact-after")))
    return FALSE;
  mr_sessions_notice (sessions, _ ("%s: compacting, after %lld writes."), table->object.name,
                      (long long) trace->uncompacted);
  if (!compact (session, table, &failure) && failure->code != MR_ERROR_CANCELLED)
    mr_sessions_notice (sessions, _ ("The rows are loaded, but compacting “%s” failed. %s"),
                        table->object.name, failure->message);
  return TRUE;
}

static void
compaction_clear (gpointer data)
{
  g_free (((MrCompaction *) data)->datastore);
}

static gboolean
compact_owned (MrSession *session, const MrDatastore *table, GArray *done, GError **error)
{
  const MrClusterDriver *cluster = session->driver->cluster;
  g_autoptr (GError) failure = NULL;
  g_autoptr (MrDatastore) found = session->driver->describe (session, table, TRUE, &failure);
  MrCompaction compaction;

  if (found == NULL && failure->code != MR_ERROR_NOT_FOUND)
    {
      g_propagate_error (error, g_steal_pointer (&failure));
      return FALSE;
    }
  if (found == NULL)
    return TRUE;
  if (cluster->get_note (session, table) == NULL)
    return mr_fail (error, MR_ERROR_UNOWNED,
                    _ ("Millrace does not own it. Run its mapping once with --adopt."));
  if (!cluster->weigh (session, table, &compaction.before, error)
      || !compact (session, table, error)
      || !cluster->weigh (session, table, &compaction.after, error))
    return FALSE;
  compaction.datastore = g_strdup (table->object.name);
  g_array_append_val (done, compaction);
  return TRUE;
}

static gboolean
compact_target (const MrProject *project, const MrDatastore *table, const char *context,
                GCancellable *cancellable, GArray *done, GError **error)
{
  g_autofree char *connection = mr_datastore_dup_connection (table);
  const MrDriver *driver = mr_connection_get_driver (project, connection, context, NULL);
  g_autoptr (MrLocation) location = NULL;
  g_autoptr (MrSession) session = NULL;

  if (driver == NULL || driver->cluster == NULL)
    return TRUE;
  if ((location = mr_location_new (project, connection, context, error)) != NULL
      && (session = driver->open (location, MR_ACCESS_WRITE, cancellable, error)) != NULL
      && compact_owned (session, table, done, error))
    return TRUE;
  g_prefix_error (error, _ ("Cannot compact “%s”: "), table->object.name);
  return FALSE;
}

GArray *
mr_compact (const MrProject *project, const char *const *names, const MrRunOptions *options,
            GCancellable *cancellable, GError **error)
{
  g_autoptr (GPtrArray) mappings = mr_select_mappings (project, names, FALSE, error);
  g_autoptr (GArray) done = g_array_new (FALSE, FALSE, sizeof (MrCompaction));

  g_array_set_clear_func (done, compaction_clear);
  if (mappings == NULL)
    return NULL;
  for (guint m = 0; m < mappings->len; m++)
    {
      g_autoptr (GPtrArray) targets = mr_mapping_list_targets (project, mappings->pdata[m]);

      for (guint i = 0; i < targets->len; i++)
        {
          const MrDatastore *table =
              mr_project_get (project, MR_OBJECT_DATASTORE, targets->pdata[i]);

          if (table != NULL
              && !compact_target (project, table, options->context, cancellable, done, error))
            return NULL;
        }
    }
  if (done->len == 0)
    return mr_fail_null (
        error, MR_ERROR_NOT_FOUND,
        _ ("There is nothing to compact. Name a mapping that has loaded an Iceberg "
           "table in this context."));
  return g_steal_pointer (&done);
}
