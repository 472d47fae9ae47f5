/* The statements that an administrator runs, so that a user with few rights can capture from logs.
 */
#include "drivers/mr-log.h"
#include "run/capture/mr-journals.h"
#include "run/capture/mr-two-way.h"
#include "run/mr-selection.h"

typedef struct
{
  char *connection;
  MrSession *session;
  GPtrArray *tables; /* MrDatastore */
  gboolean whole;
} Source;

static void
source_free (gpointer data)
{
  Source *source = data;

  g_free (source->connection);
  g_ptr_array_unref (source->tables);
  g_free (source);
}

static gboolean
add_table (GPtrArray *sources, MrSessions *sessions, const MrFeed *feed, gboolean whole,
           GError **error)
{
  MrSession *session = mr_sessions_get (sessions, feed->place, error);
  Source *source = NULL;

  if (session == NULL)
    return FALSE;
  for (guint i = 0; i < sources->len; i++)
    if (((Source *) sources->pdata[i])->session == session)
      source = sources->pdata[i];
  if (source == NULL)
    {
      source = g_new (Source, 1);
      *source = (Source){ g_strdelimit (g_strdup (feed->place->connection), "\r\n", ' '), session,
                          g_ptr_array_new_with_free_func (mr_object_unref) };
      g_ptr_array_add (sources, source);
    }
  source->whole |= whole;
  if (!g_ptr_array_find (source->tables, feed->datastore, NULL))
    g_ptr_array_add (source->tables, mr_object_ref (feed->datastore));
  return TRUE;
}

static gboolean
add_load (GPtrArray *sources, const MrProject *project, const GPtrArray *mappings,
          MrSessions *sessions, GError **error)
{
  MrPlanOptions options = mr_sessions_get_plan_options (sessions);
  g_autoptr (MrPlan) plan = NULL;

  options.outline = TRUE;
  if ((plan = mr_plan_new (project, mappings, &options, error)) == NULL)
    return FALSE;
  for (guint i = 0; plan->engine != NULL && i < plan->feeds->len; i++)
    {
      const MrFeed *feed = plan->feeds->pdata[i];

      if (feed->place->driver->log != NULL && !feed->is_native && feed->place != plan->engine
          && !add_table (sources, sessions, feed, mr_two_way_is_declared (plan), error))
        return FALSE;
    }
  return TRUE;
}

char *
mr_journals_write_script (const MrProject *project, const char *const *names,
                          const MrRunOptions *options, GCancellable *cancellable, GError **error)
{
  MrRunOptions own = { .context = options->context,
                       .variables = options->variables,
                       .strategy = names != NULL ? MR_STRATEGY_MICRO : MR_STRATEGY_UNSET };
  g_autoptr (GPtrArray) mappings = mr_select_mappings (project, names, FALSE, error);
  g_autoptr (GPtrArray) sources = g_ptr_array_new_with_free_func (source_free);
  g_autoptr (GString) script = g_string_new (NULL);
  g_autoptr (MrSessions) sessions = NULL;
  g_autoptr (GPtrArray) loads = NULL;

  if (mappings == NULL
      || (loads = mr_split_into_loads (project, mappings, own.context, own.strategy, error)) == NULL
      || (sessions = mr_sessions_new (project, &own, cancellable, error)) == NULL)
    return NULL;
  for (guint i = 0; i < loads->len; i++)
    if (!add_load (sources, project, loads->pdata[i], sessions, error))
      return NULL;
  if (sources->len == 0)
    return mr_fail_null (error, MR_ERROR_NOT_FOUND,
                         _ ("No mapping follows the changes of a server that has a log. Name one "
                            "that reads a server, or set its strategy to micro or realtime."));
  for (guint i = 0; i < sources->len; i++)
    {
      const Source *source = sources->pdata[i];
      g_autofree char *part = source->session->driver->log->write_set_up (
          source->session, source->tables, source->whole, error);

      if (part == NULL)
        return NULL;
      g_string_append_printf (script, "%s-- ", i > 0 ? "\n" : "");
      g_string_append_printf (script, _ ("For connection “%s”."), source->connection);
      g_string_append_printf (script, "\n%s", part);
    }
  return g_string_free (g_steal_pointer (&script), FALSE);
}
