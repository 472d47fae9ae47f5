#include "plan/target/mr-outbox.h"

#include "drivers/mr-location.h"
#include "model/mr-dependency.h"
#include "plan/delta/mr-events-design.h"
#include "plan/mr-plan.h"

static MrDatastore *
describe_messages (const char *keeper, const char *hash)
{
  g_autofree char *name = g_strdup_printf ("mr_outbox_%.10s", hash);
  MrDatastore *table = mr_datastore_new (keeper, name);

  mr_properties_set (table->object.properties, "key", "number");
  mr_datastore_add_column (table, "number", mr_type_of (MR_KIND_INTEGER))->required = TRUE;
  mr_datastore_add_column (table, "made", mr_type_of (MR_KIND_INTEGER))->required = TRUE;
  mr_datastore_add_column (table, "id", mr_type_of (MR_KIND_TEXT));
  mr_datastore_add_column (table, "row_key", mr_type_of (MR_KIND_BYTES));
  mr_datastore_add_column (table, "body", mr_type_of (MR_KIND_BYTES));
  return table;
}

static MrDatastore *
describe_cycles (const char *keeper, const char *hash)
{
  g_autofree char *name = g_strdup_printf ("mr_cycles_%.10s", hash);
  MrDatastore *table = mr_datastore_new (keeper, name);

  mr_datastore_add_column (table, "mr_loaded", mr_type_of (MR_KIND_INTEGER))->required = TRUE;
  mr_datastore_add_column (table, "mr_relayed", mr_type_of (MR_KIND_INTEGER))->required = TRUE;
  mr_datastore_add_column (table, "mr_snapshot", mr_type_of (MR_KIND_TEXT));
  mr_datastore_add_column (table, "mr_settings", mr_type_of (MR_KIND_TEXT));
  return table;
}

/* The tables are not named after the connection or the mapping, so that those can be renamed. */
static MrOutbox *
outbox_new (const MrDatastore *target, gboolean for_cluster)
{
  const char *keeper = mr_object_get (target, "outbox");
  const char *journal = mr_events_get_journal (target);
  g_autofree char *hash = g_compute_checksum_for_string (G_CHECKSUM_SHA256, journal, -1);
  g_autofree char *plain =
      g_strcanon (g_ascii_strdown (journal, -1), G_CSET_a_2_z G_CSET_DIGITS, '_');
  MrOutbox *self = g_new0 (MrOutbox, 1);

  self->target = mr_object_ref (target);
  self->keeper = g_strdup (keeper != NULL ? keeper : MR_OUTBOX_CONNECTION);
  self->rows =
      g_strdup_printf ("%s_%.24s_%.10s", for_cluster ? "relayed" : "published", plain, hash);
  if (for_cluster)
    {
      self->cycles = describe_cycles (self->keeper, hash);
      self->pending = g_strdup_printf ("mr_pending_%.10s", hash);
    }
  else
    self->messages = describe_messages (self->keeper, hash);
  return self;
}

static const MrDriver *
find_driver (const MrProject *project, const char *context, const char *datastore)
{
  g_autofree char *connection = g_strndup (datastore, strcspn (datastore, "."));

  return mr_connection_get_driver (project, connection, context, NULL);
}

MrOutbox *
mr_outbox_new (const MrProject *project, const char *context, const MrDatastore *target)
{
  const MrDriver *driver = find_driver (project, context, target->object.name);

  if (driver == NULL || driver->events == NULL || driver->events->publish == NULL)
    return NULL;
  return outbox_new (target, FALSE);
}

static gboolean
is_in_cluster (const MrProject *project, const char *context, const char *datastore)
{
  const MrDriver *driver = find_driver (project, context, datastore);

  return driver != NULL && driver->cluster != NULL;
}

const MrDatastore *
mr_mapping_find_cluster_target (const MrProject *project, const char *context,
                                const MrMapping *mapping)
{
  g_autoptr (GPtrArray) targets = mr_mapping_list_targets (project, mapping);

  for (guint i = 0; i < targets->len; i++)
    if (is_in_cluster (project, context, targets->pdata[i]))
      return mr_project_get (project, MR_OBJECT_DATASTORE, targets->pdata[i]);
  return NULL;
}

/* Sources that are all in a cluster stay there, unless the user names a database for the state. */
MrOutbox *
mr_outbox_new_for_cluster (const MrProject *project, const char *context, const MrMapping *mapping,
                           const MrDatastore *target, MrStrategy strategy)
{
  g_autoptr (GPtrArray) sources = NULL;
  gboolean wanted = mr_object_get (target, "outbox") != NULL;

  if ((strategy != MR_STRATEGY_MINI && strategy != MR_STRATEGY_MICRO)
      || !is_in_cluster (project, context, target->object.name))
    return NULL;
  sources = mr_mapping_list_sources (project, mapping);
  for (guint i = 0; i < sources->len; i++)
    wanted |= !is_in_cluster (project, context, sources->pdata[i]);
  return wanted ? outbox_new (target, TRUE) : NULL;
}

void
mr_outbox_free (MrOutbox *self)
{
  mr_object_unref (self->target);
  g_clear_pointer (&self->messages, mr_object_unref);
  g_clear_pointer (&self->cycles, mr_object_unref);
  g_free (self->pending);
  g_free (self->mapping);
  g_free (self->keeper);
  g_free (self->rows);
  g_free (self);
}

/* With an unset @strategy, those of brokers. */
static GPtrArray *
list (const MrProject *project, const char *context, const GPtrArray *mappings, MrStrategy strategy)
{
  GPtrArray *all = g_ptr_array_new_with_free_func ((GDestroyNotify) mr_outbox_free);

  for (guint m = 0; m < mappings->len; m++)
    {
      g_autoptr (GPtrArray) targets = mr_mapping_list_targets (project, mappings->pdata[m]);

      for (guint i = 0; i < targets->len; i++)
        {
          const MrDatastore *target =
              mr_project_get (project, MR_OBJECT_DATASTORE, targets->pdata[i]);
          MrOutbox *outbox = NULL;

          if (target != NULL && strategy == MR_STRATEGY_UNSET)
            outbox = mr_outbox_new (project, context, target);
          else if (target != NULL)
            outbox =
                mr_outbox_new_for_cluster (project, context, mappings->pdata[m], target, strategy);
          if (outbox == NULL)
            continue;
          outbox->mapping = g_strdup (mr_object_get_name (mappings->pdata[m]));
          g_ptr_array_add (all, outbox);
        }
    }
  return all;
}

GPtrArray *
mr_outboxes_list (const MrProject *project, const char *context, const GPtrArray *mappings)
{
  return list (project, context, mappings, MR_STRATEGY_UNSET);
}

GPtrArray *
mr_outboxes_list_for_clusters (const MrProject *project, const char *context,
                               const GPtrArray *mappings, MrStrategy strategy)
{
  strategy = mr_strategy_for_load (mappings, strategy);
  /* Each cycle asks, and a real-time one must not pay for it. */
  return strategy == MR_STRATEGY_MINI || strategy == MR_STRATEGY_MICRO
             ? list (project, context, mappings, strategy)
             : g_ptr_array_new ();
}
