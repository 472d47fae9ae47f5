#include "run/load/mr-drift.h"

#include "drivers/mr-location.h"
#include "model/mr-analysis.h"
#include "model/mr-dependency.h"
#include "plan/mr-plan.h"
#include "run/inspect/mr-reverse.h"
#include "run/mr-notice.h"

typedef struct
{
  const MrProject *project;
  const char *context;
  GCancellable *cancellable;
  GHashTable *sessions; /* a connection's name -> MrSession, or NULL if it cannot be opened */
} Survey;

static void
drift_free (gpointer data)
{
  MrDrift *self = data;

  mr_object_unref (self->found);
  g_free (self->detail);
  g_free (self);
}

static MrDriftPolicy
get_policy (const MrProject *project, const MrDatastore *datastore)
{
  g_autofree char *name = mr_datastore_dup_connection (datastore);
  const MrObject *connection = mr_project_get (project, MR_OBJECT_CONNECTION, name);
  const char *policy = mr_object_get (datastore, "drift");

  if (policy == NULL && connection != NULL)
    policy = mr_object_get (connection, "drift");
  return g_strcmp0 (policy, "stop") == 0     ? MR_DRIFT_STOP
         : g_strcmp0 (policy, "follow") == 0 ? MR_DRIFT_FOLLOW
                                             : MR_DRIFT_IGNORE;
}

static void
close_session (gpointer session)
{
  if (session != NULL)
    mr_session_close (session);
}

static MrSession *
get_session (Survey *self, const char *connection)
{
  g_autoptr (MrLocation) location = NULL;
  gpointer session = NULL;

  if (g_hash_table_lookup_extended (self->sessions, connection, NULL, &session))
    return session;
  location = mr_location_new (self->project, connection, self->context, NULL);
  if (location != NULL)
    session = location->driver->open (location, MR_ACCESS_READ, self->cancellable, NULL);
  g_hash_table_insert (self->sessions, g_strdup (connection), session);
  return session;
}

/* A quick look reads no data, and so cannot judge what was inferred from that. */
static gboolean
looks_changed (const MrDriver *driver, const MrDatastore *known, const MrDatastore *found)
{
  gboolean enforces = driver->syntax != NULL && !driver->is_path;

  for (guint i = 0; i < found->columns->len; i++)
    {
      const MrColumn *column = found->columns->pdata[i];
      const MrColumn *old = mr_datastore_find_column (known, column->name);

      if (old == NULL
          || (enforces && !old->required_declared && !old->required != !column->required))
        return TRUE;
      if (!old->declared && !mr_type_equal (old->type, column->type)
          && (old->native == NULL || g_strcmp0 (old->native, column->native) != 0))
        return TRUE;
    }
  return found->columns->len != known->columns->len
         || (driver->syntax != NULL
             && !mr_properties_get_boolean (known->object.properties, "key-declared")
             && g_strcmp0 (mr_object_get (known, "key"), mr_object_get (found, "key")) != 0);
}

/* Returns: (transfer full) (nullable) */
static MrDrift *
examine (Survey *self, const MrDatastore *known)
{
  g_autofree char *connection = mr_datastore_dup_connection (known);
  MrSession *session = get_session (self, connection);
  g_autoptr (MrDatastore) glimpse =
      session != NULL ? session->driver->describe (session, known, FALSE, NULL) : NULL;
  g_autoptr (GPtrArray) chosen = g_ptr_array_new ();
  g_autoptr (MrReversal) reversal = NULL;
  g_autoptr (GPtrArray) merged = NULL;
  g_autoptr (MrEdit) edit = NULL;

  if (glimpse == NULL || !looks_changed (session->driver, known, glimpse))
    return NULL;
  g_ptr_array_add (chosen, (gpointer) known);
  reversal = mr_reverse_describe (self->project, connection, self->context, chosen,
                                  self->cancellable, NULL);
  edit = mr_edit_new (self->project, "");
  merged = reversal != NULL ? mr_reverse_merge (edit, reversal, NULL) : NULL;
  for (guint i = 0; merged != NULL && i < merged->len; i++)
    {
      const MrReversed *each = merged->pdata[i];
      MrDrift drift = { known, .policy = get_policy (self->project, known) };

      if (*each->detail == '\0' || !g_str_equal (each->datastore, known->object.name))
        continue;
      drift.found = mr_object_ref (
          mr_project_get (mr_edit_get_draft (edit), MR_OBJECT_DATASTORE, known->object.name));
      drift.detail = g_strdup (each->detail);
      return g_memdup2 (&drift, sizeof drift);
    }
  return NULL;
}

GPtrArray *
mr_drift_list (const MrProject *project, const GPtrArray *mappings, gboolean all,
               const MrRunOptions *options, GCancellable *cancellable)
{
  g_autoptr (GHashTable) sessions =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, close_session);
  g_autoptr (GHashTable) seen = g_hash_table_new (NULL, NULL);
  Survey self = { project, options->context, cancellable, sessions };
  GPtrArray *drifts = g_ptr_array_new_with_free_func (drift_free);

  for (guint m = 0; m < mappings->len; m++)
    {
      g_autoptr (GPtrArray) sources = mr_mapping_list_sources (project, mappings->pdata[m]);

      for (guint i = 0; i < sources->len; i++)
        {
          const MrDatastore *known =
              mr_project_get (project, MR_OBJECT_DATASTORE, sources->pdata[i]);
          MrDrift *drift;

          /* What a mapping makes has the shape that the mapping gives it. */
          if (known != NULL && !mr_properties_get_boolean (known->object.properties, "generated")
              && (all || get_policy (project, known) != MR_DRIFT_IGNORE)
              && g_hash_table_add (seen, (gpointer) known)
              && (drift = examine (&self, known)) != NULL)
            g_ptr_array_add (drifts, drift);
        }
    }
  return drifts;
}

MrProject *
mr_drift_follow (const MrProject *project, const GPtrArray *drifts, GError **error)
{
  g_autoptr (MrEdit) edit = NULL;

  for (guint i = 0; i < drifts->len; i++)
    {
      const MrDrift *drift = drifts->pdata[i];

      if (drift->policy != MR_DRIFT_FOLLOW)
        continue;
      if (edit == NULL)
        edit = mr_edit_new (project, _ ("Follow the sources"));
      if (!mr_edit_put (edit, mr_object_ref (drift->found), error))
        return NULL;
      mr_edit_follow_source (edit, drift->known, drift->found);
    }
  return mr_project_ref (edit != NULL ? mr_edit_finish (edit) : project);
}

static gboolean
uses_changed (const MrDrift *drift, const MrRead *read)
{
  if (read->datastore != drift->known)
    return FALSE;
  for (guint i = 0; i < read->columns->len; i++)
    {
      const MrColumn *old = read->columns->pdata[i];
      const MrColumn *column = mr_datastore_find_column (drift->found, old->name);

      if (column == NULL || !mr_type_equal (old->type, column->type)
          || (old->required && !column->required))
        return TRUE;
    }
  return g_strcmp0 (mr_object_get (drift->known, "key"), mr_object_get (drift->found, "key")) != 0;
}

static gboolean
is_affected (const MrProject *project, MrMapping *mapping, const MrDrift *drift,
             const MrRunOptions *options)
{
  MrPlanOptions outline = { options->context, MR_STRATEGY_BATCH, .outline = TRUE };
  g_autoptr (GPtrArray) sources = mr_mapping_list_sources (project, mapping);
  g_autoptr (GPtrArray) one = g_ptr_array_new ();
  g_autoptr (MrPlan) plan = NULL;

  if (mr_mapping_is_reusable (mapping)
      || !g_ptr_array_find_with_equal_func (sources, drift->known->object.name, g_str_equal, NULL))
    return FALSE;
  if (drift->policy == MR_DRIFT_STOP
      || (drift->policy == MR_DRIFT_FOLLOW && mr_mapping_copies_whole (mapping, drift->known)))
    return TRUE;
  g_ptr_array_add (one, mapping);
  plan = mr_plan_new (project, one, &outline, NULL);
  for (guint i = 0; plan != NULL && i < plan->reads->len; i++)
    if (uses_changed (drift, plan->reads->pdata[i]))
      return TRUE;
  return FALSE;
}

static void
append_remedy (GString *message, const MrDrift *drift)
{
  g_autofree char *connection = mr_datastore_dup_connection (drift->known);

  if (drift->policy == MR_DRIFT_FOLLOW)
    g_string_append (message, _ ("The next run follows it."));
  else
    g_string_append_printf (message,
                            drift->policy == MR_DRIFT_STOP
                                ? _ ("Its drift policy is to stop, until you accept the change "
                                     "with “millrace reverse %s”.")
                                : _ ("Take the change in with “millrace reverse %s”."),
                            connection);
}

gpointer
mr_drift_explain (const MrProject *project, const MrDrift *drift, const MrRunOptions *options)
{
  const GPtrArray *mappings = mr_project_list (project, MR_OBJECT_MAPPING);
  g_autoptr (GString) affected = g_string_new (NULL);
  g_autoptr (GString) message = g_string_new (NULL);
  MrProblem *problem;

  for (guint i = 0; i < mappings->len; i++)
    if (is_affected (project, mappings->pdata[i], drift, options))
      g_string_append_printf (affected, "%s“%s”", affected->len > 0 ? ", " : "",
                              mr_object_get_name (mappings->pdata[i]));
  g_string_printf (message, _ ("The source has changed: %s. That affects %s. "), drift->detail,
                   affected->len > 0 ? affected->str : _ ("no mapping"));
  append_remedy (message, drift);
  problem = mr_problem_new (drift->known->object.name, MR_ERROR_DRIFT, message->str);
  problem->warning = drift->policy != MR_DRIFT_STOP;
  return problem;
}

gboolean
mr_drift_guard (const MrProject *project, const GPtrArray *mappings, const MrRunOptions *options,
                GCancellable *cancellable, MrProject **out_followed, GError **error)
{
  g_autoptr (GPtrArray) drifts = mr_drift_list (project, mappings, FALSE, options, cancellable);
  g_autoptr (GString) message = g_string_new (NULL);
  const MrDrift *worst = NULL;

  for (guint i = 0; i < drifts->len && (worst == NULL || worst->policy != MR_DRIFT_STOP); i++)
    worst = drifts->pdata[i];
  if (worst == NULL)
    return TRUE;
  if (worst->policy == MR_DRIFT_FOLLOW)
    {
      if ((*out_followed = mr_drift_follow (project, drifts, error)) == NULL)
        return FALSE;
      for (guint i = 0; i < drifts->len; i++)
        {
          const MrDrift *drift = drifts->pdata[i];

          mr_notice (options, _ ("%s: following its change: %s."), drift->known->object.name,
                     drift->detail);
        }
    }
  g_string_printf (message, _ ("Mapping “%s”: the source “%s” has changed: %s. "),
                   mr_object_get_name (mappings->pdata[0]), worst->known->object.name,
                   worst->detail);
  append_remedy (message, worst);
  return mr_fail (error, MR_ERROR_DRIFT, "%s", message->str);
}
