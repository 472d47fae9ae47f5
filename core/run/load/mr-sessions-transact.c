/* Transactions in the places that a plan writes, and snapshots of those that it reads. */
#include "run/load/mr-sessions-private.h"

#include "base/mr-names.h"
#include "drivers/mr-parameters.h"
#include "run/load/mr-cutoff.h"

static int
compare_identities (gconstpointer a, gconstpointer b)
{
  const MrPlace *first = *(MrPlace *const *) a;
  const MrPlace *second = *(MrPlace *const *) b;
  int order = (first->driver->syntax == NULL) - (second->driver->syntax == NULL);

  return order != 0 ? order : strcmp (first->identity, second->identity);
}

/* All runners lock in one order, so that none waits for another that waits for it. Files come last,
 * so that each has its owner on record by the time that it appears. */
static GPtrArray *
list_written (const MrPlan *plan)
{
  GPtrArray *places = g_ptr_array_new ();

  for (guint i = 0; i < plan->places->len; i++)
    if (((MrPlace *) plan->places->pdata[i])->written)
      g_ptr_array_add (places, plan->places->pdata[i]);
  g_ptr_array_sort (places, compare_identities);
  return places;
}

static gboolean
holds_sources (const MrPlan *plan, const MrPlace *place)
{
  for (guint i = 0; i < plan->reads->len; i++)
    if (((MrRead *) plan->reads->pdata[i])->place == place)
      return TRUE;
  return place->reads_native;
}

static gboolean
needs_its_name (const MrPlan *plan, const MrTarget *target)
{
  const GPtrArray *components = target->mapping->components;

  for (guint i = 0; i < components->len; i++)
    {
      const MrComponent *each = components->pdata[i];

      if (each->kind == MR_COMPONENT_NATIVE
          || (each->kind == MR_COMPONENT_TARGET
              && (mr_component_get (each, "before") != NULL
                  || mr_component_get (each, "after") != NULL)))
        return TRUE;
    }
  for (guint i = 0; target->view != NULL && i < plan->reads->len; i++)
    if (mr_name_equal (mr_datastore_get_resource (((MrRead *) plan->reads->pdata[i])->datastore),
                       target->view))
      return TRUE;
  return target->module != NULL && !target->module->built_in;
}

static void
bind_staging (MrSessions *self, const MrPlan *plan)
{
  MrValue own = { .kind = MR_KIND_BOOLEAN, .integer = TRUE };

  for (guint i = 0; i < plan->targets->len; i++)
    if (needs_its_name (plan, plan->targets->pdata[i]))
      own.integer = FALSE;
  mr_sessions_bind_value (self, MR_PARAMETER_PLAIN_NAMES, &own);
}

gboolean
mr_sessions_begin (MrSessions *self, const MrPlan *plan, GError **error)
{
  g_autoptr (GPtrArray) places = list_written (plan);

  mr_cutoffs_bind (plan, self, self->zone);
  bind_staging (self, plan);
  for (guint i = 0; i < places->len; i++)
    {
      MrSession *session = mr_sessions_get (self, places->pdata[i], error);

      if (session == NULL)
        return FALSE;
      session->rehearses = self->options->dry_run;
      session->reads_sources = holds_sources (plan, places->pdata[i]);
      if (!session->driver->begin (session, error))
        return FALSE;
    }
  return TRUE;
}

gboolean
mr_sessions_commit (MrSessions *self, const MrPlan *plan, GError **error)
{
  g_autoptr (GPtrArray) places = list_written (plan);

  if (!mr_check_cancelled (self->cancellable, error))
    return FALSE;
  for (guint i = 0; i < places->len; i++)
    {
      MrSession *session = mr_sessions_get (self, places->pdata[i], NULL);

      if (!session->driver->commit (session, error))
        return FALSE;
    }
  return TRUE;
}

gboolean
mr_sessions_snapshot (MrSessions *self, const MrPlan *plan, GError **error)
{
  mr_cutoffs_bind (plan, self, self->zone);
  for (guint p = 0; p < plan->places->len; p++)
    {
      const MrPlace *place = plan->places->pdata[p];
      g_autoptr (GPtrArray) tables = g_ptr_array_new ();
      MrSession *session;

      for (guint i = 0; i < plan->reads->len; i++)
        {
          const MrRead *read = plan->reads->pdata[i];

          if (read->place == place && !g_ptr_array_find (tables, read->datastore, NULL))
            g_ptr_array_add (tables, (gpointer) read->datastore);
        }
      if (place->written || place->driver->snapshot == NULL
          || (tables->len == 0 && !place->reads_native))
        continue;
      session = mr_sessions_get (self, place, error);
      if (session == NULL
          || !session->driver->snapshot (session, place->reads_native ? NULL : tables, error))
        return FALSE;
    }
  return TRUE;
}
