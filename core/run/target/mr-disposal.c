#include "run/target/mr-disposal.h"

#include "drivers/mr-location.h"
#include "run/load/mr-step-run.h"
#include "run/mr-notice.h"
#include "run/target/mr-owner-table.h"

static gboolean
is_cache (const MrTarget *target, const MrPlan *plan, const MrProject *after)
{
  for (guint i = 0; i < plan->reads->len; i++)
    if (((MrRead *) plan->reads->pdata[i])->place->driver->events != NULL)
      return FALSE;
  return mr_project_get (after, MR_OBJECT_DATASTORE, target->datastore->object.name) == NULL
         && target->place == target->engine && target->place->driver->cluster == NULL
         && target->outbox == NULL && target->side == NULL && target->scope == NULL
         && target->since == NULL && mr_module_mirrors (target->module);
}

/* It only reads, so that no file or record is made for a mapping that never ran. */
static gboolean
find_table (const MrProject *project, const MrTarget *target, const char *context,
            GCancellable *cancellable, GError **error)
{
  g_autoptr (MrLocation) location =
      mr_location_new (project, target->place->connection, context, error);
  g_autoptr (MrSession) session =
      location != NULL ? location->driver->open (location, MR_ACCESS_READ, cancellable, error)
                       : NULL;
  g_autoptr (MrBatch) row =
      session != NULL ? mr_session_fetch (session, target->probe, NULL, 1, error) : NULL;

  return row != NULL;
}

static gboolean
drop_table (const MrProject *project, const MrPlan *plan, const MrTarget *target,
            MrSessions *sessions, GError **error)
{
  MrSession *session = mr_sessions_get (sessions, target->engine, error);
  g_autofree char *about = session != NULL ? mr_owner_table_dup_condition (session, target) : NULL;
  g_autoptr (GPtrArray) facts = NULL;

  if (session == NULL || !session->driver->begin (session, error))
    return FALSE;
  if ((facts = mr_ownership_claim (project, plan, sessions, error)) != NULL
      && (((MrTargetFacts *) facts->pdata[target->index])->adopted
          || (mr_session_run (session, error, "DROP TABLE %s", target->table->name)
              && mr_own_table_delete (&mr_owner_table, session, about, error)))
      && session->driver->commit (session, error))
    return TRUE;
  session->driver->rollback (session);
  return FALSE;
}

static void
dispose_in_context (const MrProject *before, const MrProject *after, const GPtrArray *mappings,
                    const MrRunOptions *options, GCancellable *cancellable)
{
  g_autoptr (MrSessions) sessions = mr_sessions_new (before, options, cancellable, NULL);
  g_autoptr (MrPlan) plan = NULL;
  MrPlanOptions plan_options;

  if (sessions == NULL)
    return;
  plan_options = mr_sessions_get_plan_options (sessions);
  plan_options.outline = TRUE;
  plan = mr_plan_new (before, mappings, &plan_options, NULL);
  for (guint i = 0; plan != NULL && i < plan->targets->len; i++)
    {
      const MrTarget *target = plan->targets->pdata[i];
      g_autoptr (GError) failure = NULL;

      if (is_cache (target, plan, after)
          && find_table (before, target, options->context, cancellable, &failure))
        drop_table (before, plan, target, sessions, &failure);
      if (failure != NULL && failure->code != MR_ERROR_NOT_FOUND)
        mr_notice (options, _ ("The table of “%s” was not dropped. %s"),
                   target->datastore->object.name, failure->message);
    }
}

void
mr_dispose_of_tables (const MrProject *before, const MrProject *after, const MrMapping *mapping,
                      const MrRunOptions *options, GCancellable *cancellable)
{
  g_autofree const char **contexts = mr_project_list_contexts (before);
  g_autoptr (GPtrArray) mappings = g_ptr_array_new ();
  MrRunOptions own = { .strategy = MR_STRATEGY_BATCH, .callbacks = options->callbacks };

  if (!g_str_equal (mr_object_get (mapping, "answers"), "only"))
    return;
  g_ptr_array_add (mappings, (gpointer) mapping);
  for (guint i = 0; contexts[i] != NULL; i++)
    {
      own.context = contexts[i];
      dispose_in_context (before, after, mappings, &own, cancellable);
    }
}
