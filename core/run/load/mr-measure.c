#include "run/load/mr-measure.h"

#define KEPT_FOR (5 * G_TIME_SPAN_MINUTE)
#define MAX_KEPT 10000

typedef struct
{
  MrStatistics *statistics;
  gint64 until;
} Kept;

G_LOCK_DEFINE_STATIC (kept);
static GHashTable *kept; /* by name_table() */

static void
kept_free (gpointer data)
{
  mr_statistics_unref (((Kept *) data)->statistics);
  g_free (data);
}

static char *
name_table (const MrPlace *place, const MrDatastore *table)
{
  return g_strjoin ("\n", place->driver->technology, place->identity,
                    mr_datastore_get_resource (table), NULL);
}

void
mr_measure_remember (const MrPlace *place, const MrDatastore *table, MrStatistics *statistics)
{
  Kept *entry = g_new (Kept, 1);

  *entry = (Kept){ statistics, g_get_monotonic_time () + KEPT_FOR };
  statistics->table = NULL;
  G_LOCK (kept);
  if (kept == NULL)
    kept = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, kept_free);
  if (g_hash_table_size (kept) >= MAX_KEPT)
    g_hash_table_remove_all (kept);
  g_hash_table_insert (kept, name_table (place, table), entry);
  G_UNLOCK (kept);
}

void
mr_measure_forget_all (void)
{
  G_LOCK (kept);
  g_clear_pointer (&kept, g_hash_table_unref);
  G_UNLOCK (kept);
}

/* Returns: (transfer full) (nullable) */
static MrStatistics *
recall (const MrPlace *place, const MrDatastore *table)
{
  g_autofree char *name = name_table (place, table);
  MrStatistics *statistics = NULL;
  const Kept *entry;

  G_LOCK (kept);
  entry = kept != NULL ? g_hash_table_lookup (kept, name) : NULL;
  if (entry != NULL && entry->until > g_get_monotonic_time ())
    statistics = mr_statistics_ref (entry->statistics);
  G_UNLOCK (kept);
  return statistics;
}

GHashTable *
mr_measure_table_new (void)
{
  return g_hash_table_new_full (g_str_hash, g_str_equal, g_free, mr_statistics_unref);
}

/* Returns: (transfer container): the MrStatistics in @found that are still to be filled. */
static GPtrArray *
list_missing (const MrPlan *plan, const MrPlace *place, GHashTable *found)
{
  GPtrArray *missing = g_ptr_array_new ();

  for (guint i = 0; place->driver->measure != NULL && i < plan->reads->len; i++)
    {
      const MrRead *read = plan->reads->pdata[i];
      const char *name = read->datastore->object.name;
      MrStatistics *statistics;

      if (read->place != place || g_hash_table_contains (found, name))
        continue;
      if ((statistics = recall (place, read->datastore)) == NULL)
        g_ptr_array_add (missing, statistics = mr_statistics_new (read->datastore));
      g_hash_table_insert (found, g_strdup (name), statistics);
    }
  return missing;
}

static void
fill (const MrPlace *place, MrSession *session, const GPtrArray *missing)
{
  /* A source that fails here fails the read too, and is named then. */
  if (missing->len == 0 || session == NULL || !place->driver->measure (session, missing, NULL))
    return;
  for (guint i = 0; i < missing->len; i++)
    {
      MrStatistics *statistics = missing->pdata[i];

      mr_measure_remember (place, statistics->table, mr_statistics_ref (statistics));
    }
}

void
mr_measure_place (const MrPlan *plan, const MrPlace *place, MrSession *session, GHashTable *found)
{
  g_autoptr (GPtrArray) missing = list_missing (plan, place, found);

  fill (place, session, missing);
}

GHashTable *
mr_measure_sources (const MrPlan *plan, MrSessions *sessions)
{
  GHashTable *found = mr_measure_table_new ();

  for (guint i = 0; i < plan->places->len; i++)
    {
      const MrPlace *place = plan->places->pdata[i];
      g_autoptr (GPtrArray) missing = list_missing (plan, place, found);

      if (missing->len > 0)
        fill (place, mr_sessions_get (sessions, place, NULL), missing);
    }
  return found;
}

MrPlan *
mr_plan_new_measured (const MrProject *project, const GPtrArray *mappings,
                      const MrPlanOptions *options, GCancellable *cancellable, GError **error)
{
  const MrRunOptions run = { .context = options->context };
  g_autoptr (MrPlan) plan = mr_plan_new (project, mappings, options, error);
  g_autoptr (MrSessions) sessions =
      plan != NULL && plan->weighs ? mr_sessions_new (project, &run, cancellable, NULL) : NULL;
  g_autoptr (GHashTable) statistics = NULL;
  MrPlanOptions measured = *options;

  if (sessions == NULL)
    return g_steal_pointer (&plan);
  /* So that nothing is opened for writing. This plan goes no further. */
  for (guint i = 0; i < plan->places->len; i++)
    ((MrPlace *) plan->places->pdata[i])->written = FALSE;
  measured.statistics = statistics = mr_measure_sources (plan, sessions);
  return mr_plan_new (project, mappings, &measured, error);
}
