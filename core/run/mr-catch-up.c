#include "run/mr-catch-up.h"

#include "base/mr-names.h"
#include "model/mr-dependency.h"
#include "run/mr-capture.h"
#include "run/mr-history.h"
#include "run/mr-journals.h"
#include "run/mr-waker.h"

#define POLL (100 * G_TIME_SPAN_MILLISECOND)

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

static const char *
name_load (const MrMapping *mapping)
{
  const char *group = mr_object_get (mapping, "group");

  return group != NULL ? group : mapping->object.name;
}

/* Entries that are younger than @age came after the moment in question. A log tells no age. */
static gboolean
holds_older (const GPtrArray *journals, const char *label, gint64 age)
{
  for (guint j = 0; j < journals->len; j++)
    {
      const MrJournal *journal = journals->pdata[j];

      for (guint i = 0; i < journal->subscribers->len; i++)
        {
          const MrSubscriber *each = journal->subscribers->pdata[i];

          if (g_str_has_prefix (each->label, label)
              && (each->dropped || (each->backlog > 0 && (journal->is_log || each->lag >= age))))
            return TRUE;
        }
    }
  return FALSE;
}

static gboolean
is_behind (const MrProject *project, const MrMapping *mapping, gint64 since,
           const MrRunOptions *options, GCancellable *cancellable)
{
  g_autoptr (GPtrArray) sources = mr_mapping_list_sources (project, mapping);
  g_autoptr (GHashTable) asked = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autofree char *label = g_strconcat (name_load (mapping), MR_LABEL_ARROW, NULL);

  for (guint i = 0; i < sources->len; i++)
    {
      const char *source = sources->pdata[i];
      g_autofree char *connection = g_strndup (source, strcspn (source, "."));
      gint64 age = g_get_monotonic_time () - since;
      g_autoptr (GPtrArray) journals = NULL;

      if (g_hash_table_add (asked, g_strdup (connection)))
        journals = mr_journals_list (project, connection, options, cancellable, NULL);
      if (journals != NULL && holds_older (journals, label, age))
        return TRUE;
    }
  return FALSE;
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
  *out_loaded = mr_run (project, (const char *const[]){ name_load (mapping), NULL }, &once,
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
  g_autoptr (MrWaker) waker = mr_waker_new (cancellable);
  g_autoptr (GPtrArray) loaders = g_ptr_array_new ();
  g_autoptr (GPtrArray) ordered = NULL;

  *out_behind = NULL;
  add_loaders (project, datastore, loaders);
  if ((ordered = mr_mappings_order (project, loaders, error)) == NULL)
    return FALSE;
  for (guint i = 0; i < ordered->len && *out_behind == NULL; i++)
    {
      const MrMapping *mapping = ordered->pdata[i];
      gint64 since = g_get_monotonic_time ();
      gboolean loaded = g_hash_table_contains (done, name_load (mapping));

      if (how.load && !loaded && !load (project, mapping, options, cancellable, &loaded, error))
        return FALSE;
      if (loaded)
        g_hash_table_add (done, (char *) name_load (mapping));
      while (!loaded && *out_behind == NULL
             && is_behind (project, mapping, since, options, cancellable))
        {
          if (!mr_check_cancelled (cancellable, error))
            return FALSE;
          if (g_get_monotonic_time () >= since + how.patience)
            *out_behind = name_load (mapping);
          else
            mr_waker_sleep (waker, g_get_monotonic_time () + POLL);
        }
    }
  return TRUE;
}
