#include "plan/delta/mr-events-design.h"

#include "base/mr-duration.h"
#include "drivers/mr-location.h"
#include "model/mr-dependency.h"
#include "plan/target/mr-outbox.h"

GPtrArray *
mr_events_find_family (const MrProject *project, const MrDatastore *datastore)
{
  const MrDatastore *own = mr_project_get (project, MR_OBJECT_DATASTORE, datastore->object.name);

  return mr_events_pick_family (own != NULL ? own : datastore,
                                mr_project_list (project, MR_OBJECT_DATASTORE));
}

static const MrDatastore *
find_head (const MrProject *project, const MrDatastore *datastore)
{
  g_autoptr (GPtrArray) family = mr_events_find_family (project, datastore);

  return family->pdata[0];
}

const MrDriver *
mr_events_find_driver (const MrProject *project, const char *context, const MrDatastore *datastore)
{
  g_autofree char *connection = mr_datastore_dup_connection (datastore);
  const MrDriver *driver = mr_connection_get_driver (project, connection, context, NULL);

  if (driver == NULL || driver->events != NULL)
    return driver;
  /* Only a folder of data files can take drops; one that is only read holds none. */
  return driver->list_parts != NULL && driver->write != NULL
                 && mr_properties_get_boolean (find_head (project, datastore)->object.properties,
                                               "drop-folder")
             ? mr_driver_get_drop ()
             : NULL;
}

const char *
mr_events_get_journal (const MrDatastore *head)
{
  const char *name = mr_object_get (head, "journal");

  return name != NULL ? name : mr_datastore_get_resource (head);
}

GPtrArray *
mr_events_list_heads (const MrProject *project, const char *context, const MrMapping *mapping)
{
  g_autoptr (GPtrArray) sources = mr_mapping_list_sources (project, mapping);
  GPtrArray *heads = g_ptr_array_new ();

  for (guint i = 0; i < sources->len; i++)
    {
      const MrDatastore *source = mr_project_get (project, MR_OBJECT_DATASTORE, sources->pdata[i]);

      if (source != NULL && mr_events_find_driver (project, context, source) != NULL
          && !g_ptr_array_find (heads, source = find_head (project, source), NULL))
        g_ptr_array_add (heads, (gpointer) source);
    }
  return heads;
}

char *
mr_events_dup_keeper (const MrProject *project, const char *context, const MrMapping *mapping)
{
  g_autoptr (GPtrArray) targets = mr_mapping_list_targets (project, mapping);

  if (mr_mapping_is_virtual (mapping))
    return NULL;
  for (guint i = 0; i < targets->len; i++)
    {
      const char *name = targets->pdata[i];
      g_autofree char *connection = g_strndup (name, strcspn (name, "."));
      const MrDriver *driver = mr_connection_get_driver (project, connection, context, NULL);

      if (driver != NULL && mr_driver_is_engine (driver) && driver->cluster == NULL)
        return g_steal_pointer (&connection);
    }
  for (guint i = 0; i < targets->len; i++)
    {
      const MrDatastore *target = mr_project_get (project, MR_OBJECT_DATASTORE, targets->pdata[i]);
      g_autoptr (MrOutbox) outbox =
          target != NULL ? mr_outbox_new (project, context, target) : NULL;

      if (target != NULL && outbox == NULL)
        outbox = mr_outbox_new_for_cluster (project, context, mapping, target, MR_STRATEGY_MICRO);
      if (outbox != NULL)
        return g_strdup (outbox->keeper);
    }
  return NULL;
}

/* Calls for each mapping's heads are few beside a load, so nothing is cached. */
static GPtrArray *
list_readers (const MrProject *project, const char *context, GPtrArray *keepers)
{
  const GPtrArray *mappings = mr_project_list (project, MR_OBJECT_MAPPING);
  GPtrArray *all = g_ptr_array_new ();

  for (guint m = 0; m < mappings->len; m++)
    {
      g_autoptr (GPtrArray) heads = mr_events_list_heads (project, context, mappings->pdata[m]);
      g_autofree char *keeper = mr_events_dup_keeper (project, context, mappings->pdata[m]);

      for (guint i = 0; keeper != NULL && i < heads->len; i++)
        {
          g_ptr_array_add (all, heads->pdata[i]);
          g_ptr_array_add (keepers, g_strdup (keeper));
        }
    }
  return all;
}

GPtrArray *
mr_events_list_keepers (const MrProject *project, const char *context, const MrDatastore *head)
{
  g_autoptr (GPtrArray) keepers = g_ptr_array_new_with_free_func (g_free);
  g_autoptr (GPtrArray) heads = list_readers (project, context, keepers);
  GPtrArray *found = g_ptr_array_new_with_free_func (g_free);

  for (guint i = 0; i < heads->len; i++)
    if (heads->pdata[i] == head
        && !g_ptr_array_find_with_equal_func (found, keepers->pdata[i], g_str_equal, NULL))
      g_ptr_array_add (found, g_strdup (keepers->pdata[i]));
  return found;
}

static gboolean
check_settings (const MrDatastore *table, GError **error)
{
  g_autoptr (GPtrArray) key = mr_events_list_key (table);
  const char *version = mr_object_get (table, "version");
  gint64 duration;

  for (const char *const *name = (const char *const[]){ "retention", "quiet", NULL }; *name != NULL;
       name++)
    if (mr_object_get (table, *name) != NULL
        && !mr_duration_parse (mr_object_get (table, *name), &duration, error))
      {
        g_prefix_error (error, _ ("The property “%s” of “%s”: "), *name, table->object.name);
        return FALSE;
      }
  if (version != NULL && mr_datastore_find_column (table, version) == NULL)
    return mr_fail (
        error, MR_ERROR_INVALID,
        _ ("“%s” has no column “%s” to be its version. Set “version” to one that it has."),
        table->object.name, version);
  return version == NULL || key->len > 0
         || mr_fail (error, MR_ERROR_INVALID,
                     _ ("“%s” has a version, but no key to tell of which record. Name its columns "
                        "with “millrace set %s key COLUMNS”."),
                     table->object.name, table->object.name);
}

static gboolean
is_same_source (const MrDatastore *a, const MrDatastore *b)
{
  g_autofree char *first = mr_datastore_dup_connection (a);
  g_autofree char *second = mr_datastore_dup_connection (b);

  return g_str_equal (first, second)
         && g_str_equal (mr_datastore_get_resource (a), mr_datastore_get_resource (b));
}

gboolean
mr_events_check_unpublished (const MrProject *project, const char *context, const MrDatastore *head,
                             GError **error)
{
  g_autoptr (MrOutbox) outbox = mr_properties_get_boolean (head->object.properties, "generated")
                                    ? mr_outbox_new (project, context, head)
                                    : NULL;

  return outbox == NULL
         || mr_fail (error, MR_ERROR_REFUSED,
                     _ ("“%s” is published to, and cannot be read as a table. To read its "
                        "messages, reverse it under another name with --as."),
                     head->object.name);
}

gboolean
mr_events_check (const MrProject *project, const char *context, const MrDatastore *head,
                 const char *keeper, GError **error)
{
  g_autoptr (GPtrArray) family = mr_events_find_family (project, head);
  g_autoptr (GPtrArray) keepers = g_ptr_array_new_with_free_func (g_free);
  g_autoptr (GPtrArray) heads = list_readers (project, context, keepers);
  gboolean removes = mr_events_find_driver (project, context, head)->events->removes
                     || mr_object_get (head, "archive") != NULL;

  if (!mr_events_check_unpublished (project, context, head, error))
    return FALSE;
  for (guint i = 0; i < family->len; i++)
    if (!check_settings (family->pdata[i], error))
      return FALSE;
  for (guint i = 0; i < heads->len; i++)
    {
      const MrDatastore *other = heads->pdata[i];
      gboolean same_keeper = g_str_equal (keepers->pdata[i], keeper);
      gboolean same_journal =
          same_keeper && g_str_equal (mr_events_get_journal (other), mr_events_get_journal (head));

      if (removes && !same_journal && is_same_source (head, other))
        return mr_fail (error, MR_ERROR_REFUSED,
                        _ ("The events of “%s” would be split between a journal in “%s” and one in "
                           "“%s”, as each comes only once. Give each target a queue or folder of "
                           "its own, or load one target from the other."),
                        head->object.name, keeper, (char *) keepers->pdata[i]);
      if (same_journal && !is_same_source (head, other))
        return mr_fail (error, MR_ERROR_REFUSED,
                        _ ("“%s” and “%s” would share the journal “%s” in “%s”. Give the newer one "
                           "another name with its property “journal”."),
                        head->object.name, other->object.name, mr_events_get_journal (head),
                        keeper);
    }
  return TRUE;
}
