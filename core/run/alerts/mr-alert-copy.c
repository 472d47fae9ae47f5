#include "run/alerts/mr-alert-copy.h"

#include "model/mr-dependency.h"
#include "model/mr-virtual.h"
#include "run/agent/mr-lease-store.h"
#include "run/alerts/mr-run-tables.h"
#include "run/target/mr-own-table.h"

enum
{
  COPY_ID,
  COPY_STORE,
  COPY_STATE,
  N_COPY_COLUMNS,
};

static const MrOwnTable copies = {
  "mr_alert",
  "id",
  { { "id", MR_KIND_TEXT }, { "store", MR_KIND_TEXT }, { "state", MR_KIND_BYTES } },
};

struct _MrAlertCopy
{
  const MrObject *condition;
  MrAlertStore *store;
  MrSession *session;
  char *id, *selector, *store_id;
  GBytes *state; /* (nullable): as it was found */
  gboolean is_own, is_taken;
};

/* Returns: (nullable): the first server among the targets. */
static MrLeasePlace *
find_place (const MrAlerts *alerts)
{
  const GPtrArray *mappings = mr_project_list (alerts->project, MR_OBJECT_MAPPING);

  for (guint i = 0; i < mappings->len; i++)
    {
      g_autoptr (GPtrArray) targets = mr_mapping_list_targets (alerts->project, mappings->pdata[i]);
      const MrDatastore *target =
          targets->len > 0 && !mr_mapping_is_virtual (mappings->pdata[i])
              ? mr_project_get (alerts->project, MR_OBJECT_DATASTORE, targets->pdata[0])
              : NULL;
      g_autofree char *connection = target != NULL ? mr_datastore_dup_connection (target) : NULL;
      g_autoptr (MrLeasePlace) place = mr_lease_place_new (
          alerts->project, connection, alerts->options->context, alerts->state, NULL);

      if (place != NULL && !place->is_local)
        return g_steal_pointer (&place);
    }
  return NULL;
}

/* Several designs may share the server, and name their conditions alike. */
static char *
identify (const MrAlerts *alerts, const MrObject *condition)
{
  const char *context = alerts->options->context;
  g_autofree char *text =
      g_strjoin ("\n", context != NULL ? context : MR_DEFAULT_CONTEXT, condition->name,
                 mr_object_get (condition, "query"), mr_object_get (condition, "action"), NULL);

  return g_compute_checksum_for_string (G_CHECKSUM_SHA256, text, -1);
}

static gboolean
fetch (MrAlertCopy *self)
{
  MrSession *session = self->session;
  g_autoptr (MrBatch) rows = mr_own_table_select (&copies, session, self->selector, NULL);
  g_autofree char *writer = NULL;

  if (rows == NULL)
    return session->driver->begin (session, NULL) && mr_own_table_create (&copies, session, NULL)
           && session->driver->commit (session, NULL);
  if (rows->n_rows == 0)
    return TRUE;
  writer = mr_value_to_string (&rows->values[COPY_STORE]);
  self->is_own = g_strcmp0 (writer, self->store_id) == 0;
  self->state = g_bytes_new (rows->values[COPY_STATE].text, rows->values[COPY_STATE].length);
  return TRUE;
}

MrAlertCopy *
mr_alert_copy_open (const MrAlerts *alerts, const MrObject *condition)
{
  const char *query = mr_object_get (condition, "query");
  g_autoptr (MrLeasePlace) place = NULL;
  g_autoptr (MrAlertCopy) self = NULL;

  /* Each agent sees only its own runs, so two would clear each other's rows unless those say whose
   * they are. */
  if (query == NULL
      || (strcasestr (query, "millrace.") != NULL && !mr_run_tables_is_by_mapping (query))
      || (place = find_place (alerts)) == NULL)
    return NULL;
  self = g_new0 (MrAlertCopy, 1);
  self->condition = condition;
  self->id = identify (alerts, condition);
  self->selector = g_strdup_printf ("id = '%s'", self->id);
  if ((self->store = mr_alert_store_open (alerts->state, alerts->options->context, NULL)) == NULL
      || (self->store_id = mr_alert_store_dup_id (self->store, NULL)) == NULL
      || (self->session = place->location->driver->open (place->location, MR_ACCESS_WRITE,
                                                         alerts->cancellable, NULL))
             == NULL
      || !fetch (self))
    return NULL;
  return g_steal_pointer (&self);
}

void
mr_alert_copy_free (MrAlertCopy *self)
{
  g_clear_pointer (&self->session, mr_session_close);
  g_clear_pointer (&self->store, mr_alert_store_free);
  g_clear_pointer (&self->state, g_bytes_unref);
  g_free (self->store_id);
  g_free (self->selector);
  g_free (self->id);
  g_free (self);
}

void
mr_alert_copy_take_over (MrAlertCopy *self)
{
  if (self->state != NULL && !self->is_own)
    self->is_taken = mr_alert_store_import (self->store, self->condition->name, self->state, NULL);
}

void
mr_alert_copy_update (MrAlertCopy *self)
{
  MrSession *session = self->session;
  g_autoptr (GBytes) state = mr_alert_store_export (self->store, self->condition->name, NULL);
  g_autoptr (MrBatch) row = mr_batch_new (N_COPY_COLUMNS);

  if (state == NULL
      || (self->state != NULL
          && (self->is_own ? g_bytes_equal (state, self->state) : !self->is_taken)))
    return;
  mr_batch_copy_row (row, (MrValue[]){ mr_value_text (self->id),
                                       mr_value_text (self->store_id),
                                       { .kind = MR_KIND_BYTES,
                                         .length = (guint32) g_bytes_get_size (state),
                                         .text = g_bytes_get_data (state, NULL) } });
  if (session->driver->begin (session, NULL)
      && mr_own_table_delete (&copies, session, self->selector, NULL)
      && mr_own_table_insert (&copies, session, row, NULL))
    session->driver->commit (session, NULL);
}
