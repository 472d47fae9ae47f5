#include "plan/mr-outbox.h"

#include "drivers/mr-location.h"
#include "model/mr-dependency.h"
#include "plan/mr-events-design.h"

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

/* The tables are not named after the connection or the mapping, so that those can be renamed. */
MrOutbox *
mr_outbox_new (const MrProject *project, const char *context, const MrDatastore *target)
{
  g_autofree char *connection = mr_datastore_dup_connection (target);
  const MrDriver *driver = mr_connection_get_driver (project, connection, context, NULL);
  const char *keeper = mr_object_get (target, "outbox");
  g_autofree char *hash = NULL;
  g_autofree char *plain = NULL;
  MrOutbox *self;

  if (driver == NULL || driver->events == NULL || driver->events->publish == NULL)
    return NULL;
  hash = g_compute_checksum_for_string (G_CHECKSUM_SHA256, mr_events_get_journal (target), -1);
  plain = g_strcanon (g_ascii_strdown (mr_events_get_journal (target), -1),
                      G_CSET_a_2_z G_CSET_DIGITS, '_');
  self = g_new0 (MrOutbox, 1);
  self->target = mr_object_ref (target);
  self->keeper = g_strdup (keeper != NULL ? keeper : MR_OUTBOX_CONNECTION);
  self->rows = g_strdup_printf ("published_%.24s_%.10s", plain, hash);
  self->messages = describe_messages (self->keeper, hash);
  return self;
}

void
mr_outbox_free (MrOutbox *self)
{
  mr_object_unref (self->target);
  mr_object_unref (self->messages);
  g_free (self->mapping);
  g_free (self->keeper);
  g_free (self->rows);
  g_free (self);
}

GPtrArray *
mr_outboxes_list (const MrProject *project, const char *context, const GPtrArray *mappings)
{
  GPtrArray *all = g_ptr_array_new_with_free_func ((GDestroyNotify) mr_outbox_free);

  for (guint m = 0; m < mappings->len; m++)
    {
      g_autoptr (GPtrArray) targets = mr_mapping_list_targets (project, mappings->pdata[m]);

      for (guint i = 0; i < targets->len; i++)
        {
          const MrDatastore *target =
              mr_project_get (project, MR_OBJECT_DATASTORE, targets->pdata[i]);
          MrOutbox *outbox = target != NULL ? mr_outbox_new (project, context, target) : NULL;

          if (outbox == NULL)
            continue;
          outbox->mapping = g_strdup (mr_object_get_name (mappings->pdata[m]));
          g_ptr_array_add (all, outbox);
        }
    }
  return all;
}
