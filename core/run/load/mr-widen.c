#include "run/load/mr-widen.h"

#include "edit/mr-edit.h"

static void
announce (MrSessions *sessions, const MrDatastore *before, const MrDatastore *after)
{
  for (guint i = 0; i < before->columns->len; i++)
    {
      const MrColumn *was = before->columns->pdata[i];
      const MrColumn *now = mr_datastore_find_column (after, was->name);
      g_autofree char *from = mr_type_to_string (was->type);
      g_autofree char *to = now != NULL ? mr_type_to_string (now->type) : NULL;

      if (to != NULL && !g_str_equal (from, to))
        mr_sessions_notice (sessions, _ ("%s: widening the column “%s” from %s to %s."),
                            before->object.name, was->name, from, to);
    }
}

/* Returns: (transfer full) (nullable). Each read of a table may use other columns. */
static MrDatastore *
renew_table (const MrPlan *plan, const MrDatastore *known, MrSessions *sessions)
{
  g_autoptr (MrDatastore) table = mr_object_copy (known);
  gboolean changed = FALSE;

  for (guint i = 0; i < plan->reads->len; i++)
    if (((MrRead *) plan->reads->pdata[i])->datastore == known)
      changed |= mr_sessions_renew_source (sessions, plan->reads->pdata[i], table);
  return changed ? g_steal_pointer (&table) : NULL;
}

MrProject *
mr_widen (const MrProject *project, const MrPlan *plan, MrSessions *sessions, const GError *failure)
{
  g_autoptr (MrEdit) edit = mr_edit_new (project, _ ("Widen types"));
  g_autoptr (GHashTable) seen = g_hash_table_new (NULL, NULL);
  gboolean widened = FALSE;

  for (guint i = 0; failure->code == MR_ERROR_MISFIT && i < plan->reads->len; i++)
    {
      const MrRead *read = plan->reads->pdata[i];
      MrSession *session;
      MrDatastore *wider = NULL;

      if (!g_hash_table_add (seen, (gpointer) read->datastore))
        continue;
      /* What the plan fills itself follows its sources. */
      if (read->place->driver->syntax != NULL
          && !(read->place->written && mr_plan_find_loader (plan, read->datastore) != NULL))
        wider = renew_table (plan, read->datastore, sessions);
      if (wider == NULL && read->place->driver->widen != NULL
          && (session = mr_sessions_get (sessions, read->place, NULL)) != NULL)
        wider = session->driver->widen (session, read->datastore, NULL);
      if (wider == NULL)
        continue;
      announce (sessions, read->datastore, wider);
      widened |= mr_edit_put (edit, wider, NULL);
    }
  return widened ? mr_project_ref (mr_edit_finish (edit)) : NULL;
}

static gboolean
attempt_once (const MrProject *project, MrAttemptFunc attempt, gpointer data,
              const MrRunOptions *options, GCancellable *cancellable, MrProject **out_wider,
              GError **error)
{
  g_autoptr (MrPlan) plan = NULL;
  g_autoptr (MrSessions) sessions = mr_sessions_new (project, options, cancellable, error);

  if (sessions == NULL)
    return FALSE;
  if (attempt (project, sessions, data, &plan, error))
    return TRUE;
  if (out_wider != NULL && plan != NULL)
    *out_wider = mr_widen (project, plan, sessions, *error);
  return FALSE;
}

gboolean
mr_with_widening (MrProject **project, MrAttemptFunc attempt, gpointer data,
                  const MrRunOptions *options, GCancellable *cancellable, GError **error)
{
  g_autoptr (GError) failure = NULL;
  g_autoptr (MrProject) wider = NULL;

  if (attempt_once (*project, attempt, data, options, cancellable, &wider, &failure))
    return TRUE;
  if (wider == NULL)
    {
      g_propagate_error (error, g_steal_pointer (&failure));
      return FALSE;
    }
  if (!attempt_once (wider, attempt, data, options, cancellable, NULL, error))
    return FALSE;
  mr_project_unref (*project);
  *project = g_steal_pointer (&wider);
  return TRUE;
}
