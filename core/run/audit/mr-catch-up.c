#include "run/audit/mr-catch-up.h"

#include "base/mr-names.h"
#include "drivers/mr-location.h"
#include "drivers/mr-log.h"
#include "model/mr-dependency.h"
#include "run/capture/mr-capture.h"
#include "run/capture/mr-journals.h"
#include "run/mr-history.h"
#include "run/mr-selection.h"
#include "run/mr-waker.h"

#define POLL (100 * G_TIME_SPAN_MILLISECOND)
/* A real-time run acknowledges a log soon after a change, but seldom while its tables are idle. So
 * one that has been silent for this long has nothing to take. */
#define SILENCE (3 * G_TIME_SPAN_SECOND)

/* The wait for one mapping to pass the moment @since in one connection. */
typedef struct
{
  const MrMapping *mapping;
  const char *connection;
  const MrRunOptions *options;
  gint64 since;
  gint64 goal;    /* where a log ended when it was first looked at, or 0 */
  gint64 reached; /* how far in it the mapping had come at the last look… */
  gint64 moved;   /* …and since when */
} Wait;

static void
add_loaders (const MrProject *project, const char *datastore, GPtrArray *found)
{
  const GPtrArray *mappings = mr_project_list (project, MR_OBJECT_MAPPING);

  for (guint m = 0; m < mappings->len; m++)
    {
      g_autoptr (GPtrArray) targets = mr_mapping_list_targets (project, mappings->pdata[m]);
      g_autoptr (GPtrArray) sources = NULL;

      if (mr_name_find (targets, NULL, datastore) < 0
          || g_ptr_array_find (found, mappings->pdata[m], NULL))
        continue;
      g_ptr_array_add (found, mappings->pdata[m]);
      sources = mr_mapping_list_sources (project, mappings->pdata[m]);
      for (guint i = 0; i < sources->len; i++)
        add_loaders (project, sources->pdata[i], found);
    }
}

static gboolean
is_running (const MrMapping *mapping, const MrRunOptions *options)
{
  g_autoptr (MrHistory) history =
      options->history != NULL ? mr_history_open (options->history, NULL) : NULL;
  g_autoptr (GPtrArray) runs =
      history != NULL ? mr_history_list (history, mapping->object.name, 1, NULL) : NULL;

  return runs != NULL && runs->len > 0
         && ((MrReport *) runs->pdata[0])->status == MR_STATUS_RUNNING;
}

static gboolean
is_idle (const Wait *self)
{
  return g_get_monotonic_time () >= self->moved + SILENCE
         && mr_mapping_get_strategy (self->mapping) == MR_STRATEGY_REALTIME
         && is_running (self->mapping, self->options);
}

static gboolean
trails_log (Wait *self, const MrSubscriber *subscriber)
{
  if (self->goal == 0)
    self->goal = subscriber->reached + subscriber->backlog;
  else if (subscriber->reached != self->reached)
    self->moved = g_get_monotonic_time ();
  self->reached = subscriber->reached;
  return self->reached < self->goal && !is_idle (self);
}

/* Whether the mapping may be reading a log whose server keeps no record of its readers. */
static gboolean
is_unrecorded (const Wait *self, const MrProject *project)
{
  g_autoptr (MrLocation) source =
      mr_location_new (project, self->connection, self->options->context, NULL);

  return mr_mapping_get_strategy (self->mapping) >= MR_STRATEGY_MICRO && source != NULL
         && source->driver->log != NULL && source->driver->log->list == NULL;
}

static gboolean
is_behind (Wait *self, const MrProject *project, GCancellable *cancellable)
{
  g_autofree char *label = g_strconcat (mr_name_load (self->mapping), MR_LABEL_ARROW, NULL);
  /* Entries that are younger than this came after the moment in question. */
  gint64 age = g_get_monotonic_time () - self->since;
  g_autoptr (GPtrArray) journals =
      mr_journals_list (project, self->connection, self->options, cancellable, NULL);
  gboolean subscribed = FALSE;

  for (guint j = 0; journals != NULL && j < journals->len; j++)
    {
      const MrJournal *journal = journals->pdata[j];

      /* A stored position stays behind a log that holds nothing for its reader. */
      for (guint i = 0; !journal->is_unrecorded && i < journal->subscribers->len; i++)
        {
          const MrSubscriber *each = journal->subscribers->pdata[i];

          if (!g_str_has_prefix (each->label, label))
            continue;
          subscribed = TRUE;
          if (each->dropped
              || (journal->is_log ? trails_log (self, each)
                                  : each->backlog > 0 && each->lag >= age))
            return TRUE;
        }
    }
  return !subscribed && is_unrecorded (self, project) && !is_idle (self);
}

/* Returns: whether @mapping caught up in time. */
static gboolean
await (const MrProject *project, const MrMapping *mapping, gint64 patience,
       const MrRunOptions *options, GCancellable *cancellable)
{
  g_autoptr (GPtrArray) sources = mr_mapping_list_sources (project, mapping);
  g_autoptr (GHashTable) asked = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (MrWaker) waker = mr_waker_new (cancellable);
  gint64 since = g_get_monotonic_time ();

  for (guint i = 0; i < sources->len; i++)
    {
      const char *source = sources->pdata[i];
      g_autofree char *connection = g_strndup (source, strcspn (source, "."));
      Wait wait = { mapping, connection, options, since, .moved = g_get_monotonic_time () };

      if (!g_hash_table_add (asked, g_strdup (connection)))
        continue;
      while (is_behind (&wait, project, cancellable))
        {
          if (g_cancellable_is_cancelled (cancellable)
              || g_get_monotonic_time () >= since + patience)
            return FALSE;
          mr_waker_sleep (waker, g_get_monotonic_time () + POLL);
        }
    }
  return TRUE;
}

/* *@out_loaded stays FALSE if another runner has the load. */
static gboolean
load (const MrProject *project, const MrMapping *mapping, const MrRunOptions *options,
      GCancellable *cancellable, gboolean *out_loaded, GError **error)
{
  MrRunOptions once = *options;
  g_autoptr (GError) failure = NULL;

  if (is_running (mapping, options))
    return TRUE;
  once.until_idle = TRUE;
  *out_loaded = mr_run (project, (const char *const[]){ mr_name_load (mapping), NULL }, &once,
                        cancellable, &failure);
  if (*out_loaded || failure->code == MR_ERROR_BUSY)
    return TRUE;
  g_propagate_error (error, g_steal_pointer (&failure));
  return FALSE;
}

gboolean
mr_catch_up (const MrProject *project, const char *datastore, MrCatchUp how,
             const MrRunOptions *options, GCancellable *cancellable, const char **out_behind,
             GError **error)
{
  g_autoptr (GHashTable) done = g_hash_table_new (g_str_hash, g_str_equal);
  g_autoptr (GPtrArray) loaders = g_ptr_array_new ();
  g_autoptr (GPtrArray) ordered = NULL;

  *out_behind = NULL;
  add_loaders (project, datastore, loaders);
  if ((ordered = mr_mappings_order (project, loaders, error)) == NULL)
    return FALSE;
  for (guint i = 0; i < ordered->len && *out_behind == NULL; i++)
    {
      const MrMapping *mapping = ordered->pdata[i];
      gboolean loaded = g_hash_table_contains (done, mr_name_load (mapping));

      if (how.load && !loaded && !load (project, mapping, options, cancellable, &loaded, error))
        return FALSE;
      if (loaded)
        g_hash_table_add (done, (char *) mr_name_load (mapping));
      else if (!await (project, mapping, how.patience, options, cancellable))
        *out_behind = mr_name_load (mapping);
    }
  return mr_check_cancelled (cancellable, error);
}
