#include "run/capture/mr-log-outlook.h"

#include "drivers/mr-location.h"
#include "drivers/mr-log.h"
#include "edit/mr-edit.h"

void
mr_log_outlook_free (MrLogOutlook *self)
{
  g_free (self->obstacle);
  g_free (self->warning);
  g_free (self->script);
  g_free (self);
}

/* Adds @table to @tables if it has a log. One that is gone, or yet to be loaded, has none. */
static gboolean
examine (MrLogOutlook *self, MrSession *session, MrDatastore *table, GPtrArray *tables,
         GError **error)
{
  g_autoptr (GError) failure = NULL;
  g_autoptr (MrLogFacts) facts = session->driver->log->examine (session, table, FALSE, &failure);

  if (failure != NULL && !g_error_matches (failure, MR_ERROR, MR_ERROR_NOT_FOUND))
    {
      g_propagate_error (error, g_steal_pointer (&failure));
      return FALSE;
    }
  if (facts == NULL)
    return TRUE;
  g_ptr_array_add (tables, table);
  if (self->obstacle == NULL)
    self->obstacle = g_steal_pointer (&facts->obstacle);
  if (self->warning == NULL)
    self->warning = g_steal_pointer (&facts->warning);
  return TRUE;
}

MrLogOutlook *
mr_log_outlook_new (const MrProject *project, const char *connection, const char *context,
                    GCancellable *cancellable, GError **error)
{
  g_autoptr (MrLocation) location = mr_location_new (project, connection, context, error);
  g_autoptr (GPtrArray) known = mr_project_match_datastores (project, connection, NULL);
  g_autoptr (GPtrArray) tables = g_ptr_array_new ();
  g_autoptr (MrLogOutlook) self = g_new0 (MrLogOutlook, 1);
  g_autoptr (MrSession) session = NULL;

  if (location == NULL)
    return NULL;
  if (location->driver->log == NULL)
    return mr_fail_null (error, MR_ERROR_INVALID, _ ("Connection “%s” has no log to read."),
                         connection);
  session = location->driver->open (location, MR_ACCESS_READ, cancellable, error);
  if (session == NULL)
    return NULL;
  for (guint i = 0; i < known->len; i++)
    if (!examine (self, session, known->pdata[i], tables, error))
      return NULL;
  self->n_tables = tables->len;
  if (tables->len > 0
      && (self->script = location->driver->log->write_set_up (session, tables, FALSE, error))
             == NULL)
    return NULL;
  return g_steal_pointer (&self);
}
