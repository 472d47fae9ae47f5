#include "run/capture/mr-log-choice.h"

#include "base/mr-names.h"
#include "drivers/mr-log.h"
#include "model/mr-dependency.h"
#include "run/capture/mr-capture.h"
#include "run/capture/mr-two-way.h"
#include "run/mr-selection.h"

GHashTable *
mr_log_facts_table_new (void)
{
  return g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify) mr_log_facts_free);
}

static gboolean
asks_for_log (const MrFeed *feed, const MrPlace *place)
{
  return feed->place == place && feed->module->needs_log;
}

gboolean
mr_log_is_demanded (const MrPlan *plan, const MrPlace *place)
{
  for (guint i = 0; i < plan->feeds->len; i++)
    if (asks_for_log (plan->feeds->pdata[i], place)
        && (((MrFeed *) plan->feeds->pdata[i])->picked || mr_two_way_is_declared (plan)))
      return TRUE;
  return FALSE;
}

static char *
dup_obstacle (const MrPlan *plan, const MrFeed *feed, const MrLogFacts *facts)
{
  if (facts->obstacle != NULL)
    return g_strdup (facts->obstacle);
  if (facts->hazard != NULL && !mr_log_is_demanded (plan, feed->place))
    return g_strdup (facts->hazard);
  for (guint i = 0; facts->absent->len > 0 && i < plan->reads->len; i++)
    {
      const MrRead *read = plan->reads->pdata[i];

      for (guint c = 0; read->datastore == feed->datastore && c < read->columns->len; c++)
        {
          const char *name = mr_column_get_name (read->columns->pdata[c]);

          if (mr_name_find (facts->absent, mr_column_get_name, name) >= 0)
            return g_strdup_printf (_ ("The log does not carry the column “%s” of “%s”, which is "
                                       "generated. Work it out in the mapping instead."),
                                    name, feed->datastore->object.name);
        }
    }
  return NULL;
}

char *
mr_log_find_obstacle (const MrPlan *plan, const MrPlace *place, MrSessions *sessions,
                      GHashTable *facts, GError **error)
{
  for (guint i = 0; i < plan->feeds->len; i++)
    {
      MrFeed *feed = plan->feeds->pdata[i];
      g_autoptr (GError) failure = NULL;
      MrLogFacts *found = NULL;
      MrSession *session;
      char *obstacle;

      if (!asks_for_log (feed, place))
        continue;
      if ((session = mr_sessions_get (sessions, place, &failure)) != NULL)
        found = place->driver->log->examine (session, feed->datastore,
                                             mr_two_way_is_declared (plan), &failure);
      if (failure != NULL)
        {
          g_propagate_error (error, g_steal_pointer (&failure));
          return NULL;
        }
      if (found == NULL)
        continue;
      g_hash_table_insert (facts, feed, found);
      if ((obstacle = dup_obstacle (plan, feed, found)) != NULL)
        return obstacle;
    }
  return NULL;
}

static void
note_choice (MrSourceFacts *source, MrLogFacts *facts, const char *obstacle)
{
  mr_set_string (&source->unlogged, obstacle);
  source->logged = obstacle == NULL && facts != NULL;
  if (!source->logged)
    return;
  g_ptr_array_unref (source->identity);
  source->identity = g_ptr_array_ref (facts->identity);
  source->renumbers = FALSE;
}

static gboolean
choose_for (MrLoad *load, const MrPlace *place, GError **error)
{
  const MrPlan *plan = load->plan;
  g_autoptr (GHashTable) facts = mr_log_facts_table_new ();
  g_autoptr (GError) failure = NULL;
  g_autofree char *obstacle = mr_log_find_obstacle (plan, place, load->sessions, facts, &failure);

  if (failure != NULL)
    {
      g_propagate_error (error, g_steal_pointer (&failure));
      return FALSE;
    }
  if (obstacle != NULL && mr_log_is_demanded (plan, place))
    return mr_fail (error, MR_ERROR_REFUSED,
                    _ ("Mapping “%s”: “%s” cannot be captured from its log. %s"),
                    mr_object_get_name (load->mappings->pdata[0]), place->connection, obstacle);
  for (guint i = 0; i < plan->feeds->len; i++)
    {
      const MrFeed *feed = plan->feeds->pdata[i];
      MrSourceFacts *source = g_hash_table_lookup (load->sources, feed->name);

      if (!asks_for_log (feed, place))
        continue;
      if (source == NULL)
        {
          source = g_new0 (MrSourceFacts, 1);
          source->identity = g_ptr_array_new ();
          g_hash_table_insert (load->sources, g_strdup (feed->name), source);
        }
      note_choice (source, g_hash_table_lookup (facts, feed), obstacle);
    }
  return TRUE;
}

gboolean
mr_log_demands_triggers (const MrFeed *feed)
{
  return feed->picked && !feed->module->needs_log && feed->subscribes;
}

gboolean
mr_log_leaves_to_triggers (const MrFeed *feed, gboolean logged)
{
  return feed->place->driver->log != NULL && !feed->is_native
         && (feed->module->needs_log ? !logged : feed->subscribes);
}

/* A source without details gets no triggers, and is compared by query, which sees cascades too. */
static gboolean
vet_triggers (MrLoad *load, const MrFeed *feed, GError **error)
{
  MrSourceFacts *source = g_hash_table_lookup (load->sources, feed->name);
  g_autoptr (GError) failure = NULL;
  g_autofree char *obstacle = NULL;
  g_autofree char *before = NULL;
  MrSession *session;

  if (source == NULL || source->details == NULL
      || !mr_log_leaves_to_triggers (feed, source->logged))
    return TRUE;
  if ((session = mr_sessions_get (load->sessions, feed->place, &failure)) != NULL)
    obstacle = feed->place->driver->log->find_trigger_obstacle (session, feed->datastore, &failure);
  if (failure != NULL)
    return mr_fail (error, failure->code, "%s", failure->message);
  if (obstacle == NULL)
    return TRUE;
  if (mr_log_demands_triggers (feed))
    return mr_fail (
        error, MR_ERROR_REFUSED, _ ("Mapping “%s”: “%s” cannot be captured by triggers. %s"),
        mr_object_get_name (load->mappings->pdata[0]), feed->datastore->object.name, obstacle);
  g_clear_pointer (&source->details, g_variant_unref);
  if (source->cascades != NULL)
    g_ptr_array_set_size (source->cascades, 0);
  before = g_steal_pointer (&source->unlogged);
  source->unlogged = before != NULL ? g_strjoin (" ", before, obstacle, NULL) : g_strdup (obstacle);
  return TRUE;
}

gboolean
mr_log_choose (MrLoad *load, GError **error)
{
  for (guint i = 0; i < load->plan->places->len; i++)
    if (!choose_for (load, load->plan->places->pdata[i], error))
      return FALSE;
  for (guint i = 0; i < load->plan->feeds->len; i++)
    if (!vet_triggers (load, load->plan->feeds->pdata[i], error))
      return FALSE;
  return TRUE;
}

char *
mr_log_explain_unwatched (const MrTarget *target, MrSessions *sessions)
{
  const MrLogDriver *log = target->engine->driver->log;
  g_autofree char *obstacle = NULL;
  MrSession *session;

  if (log == NULL || log->find_watch_obstacle == NULL || mr_mapping_is_two_way (target->mapping)
      || (session = mr_sessions_get (sessions, target->engine, NULL)) == NULL
      || (obstacle = log->find_watch_obstacle (session, target->datastore, NULL)) == NULL)
    return NULL;
  return g_strdup_printf (_ ("Targets in “%s” cannot be watched for changes by others, so each run "
                             "starts with a full sync. %s"),
                          target->engine->connection, obstacle);
}

static void
tell_unwatched (const MrLoad *load)
{
  g_autofree char *message = NULL;

  for (guint i = 0; message == NULL && i < load->plan->targets->len; i++)
    message = mr_log_explain_unwatched (load->plan->targets->pdata[i], load->sessions);
  if (message != NULL)
    mr_sessions_notice (load->sessions, "%s", message);
}

void
mr_log_tell_choice (const MrLoad *load)
{
  const char *name = mr_name_load (load->mappings->pdata[0]);
  g_autoptr (GHashTable) told = g_hash_table_new (NULL, NULL);

  tell_unwatched (load);
  for (guint i = 0; i < load->plan->feeds->len; i++)
    {
      const MrFeed *feed = load->plan->feeds->pdata[i];
      const MrSourceFacts *source = g_hash_table_lookup (load->sources, feed->name);

      if (feed->place->driver->is_plain && load->plan->strategy > MR_STRATEGY_MINI
          && g_hash_table_add (told, feed->place))
        mr_sessions_notice (load->sessions,
                            _ ("%s: %s offers neither a log nor triggers, so each cycle asks “%s” "
                               "for its changes, as under the strategy mini."),
                            name, feed->place->driver->title, feed->place->connection);
      if (source == NULL || feed->picked || (!source->logged && source->unlogged == NULL)
          || !g_hash_table_add (told, feed->place))
        continue;
      if (source->logged)
        mr_sessions_notice (load->sessions, _ ("%s: capturing “%s” from its log."), name,
                            feed->place->connection);
      else
        mr_sessions_notice (load->sessions,
                            _ ("%s: capturing “%s” with the module %s, not from its log. %s"), name,
                            feed->place->connection, feed->module->name, source->unlogged);
    }
}
