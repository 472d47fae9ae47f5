/* The choice of a route for each execution: the cache, aggregates, or the sources. */
#include "run/query/mr-navigator.h"

#include "base/mr-duration.h"
#include "model/mr-virtual.h"
#include "plan/aggregates/mr-wish.h"
#include "run/query/mr-query-private.h"
#include "run/query/mr-query.h"
#include "run/query/mr-result-cache.h"
#include "run/query/mr-usage.h"
#include "run/target/mr-receipt.h"
#include "sql/mr-parse.h"

/* For one query. */
#define MAX_ROUTES 16

struct _MrNavigator
{
  MrNavigateFlags flags;
  MrResultCache *cache;
  MrUsageLog *usage; /* (nullable) */
};

/* What is worked out once for a query. */
struct _MrCourse
{
  GMutex mutex;
  char *context;
  GPtrArray *candidates; /* MrMapping */
  GStrv wishes;
  char *signature;    /* (nullable): until it is needed */
  GHashTable *fits;   /* a set of permits, as text -> their MrFit */
  GHashTable *routes; /* the same -> MrPrepared */
};

MrNavigator *
mr_navigator_new (const char *history, MrNavigateFlags flags)
{
  MrNavigator *self = g_new0 (MrNavigator, 1);
  g_autofree char *folder = history != NULL ? g_strconcat (history, "-results", NULL) : NULL;

  self->flags = flags;
  self->cache = mr_result_cache_new (folder);
  if (history != NULL && (flags & MR_NAVIGATE_USAGE) != 0)
    self->usage = mr_usage_log_new (history);
  return self;
}

void
mr_navigator_free (MrNavigator *self)
{
  g_clear_pointer (&self->usage, mr_usage_log_free);
  mr_result_cache_free (self->cache);
  g_free (self);
}

void
mr_navigator_flush (MrNavigator *self)
{
  if (self->usage != NULL)
    mr_usage_log_flush (self->usage);
}

void
mr_course_free (MrCourse *self)
{
  g_hash_table_unref (self->routes);
  g_hash_table_unref (self->fits);
  g_ptr_array_unref (self->candidates);
  g_strfreev (self->wishes);
  g_free (self->signature);
  g_free (self->context);
  g_mutex_clear (&self->mutex);
  g_free (self);
}

static MrPlanOptions
get_plan_options (const MrQueryEngine *engine)
{
  return (MrPlanOptions){ .context = engine->run.context, .identify = mr_sessions_identify };
}

/* Whether @mapping may read a table that @plan does. */
static gboolean
is_related (const MrProject *project, const MrMapping *mapping, const MrPlan *plan)
{
  for (guint i = 0; i < mapping->components->len; i++)
    {
      const MrComponent *component = mapping->components->pdata[i];
      const char *name =
          component->kind == MR_COMPONENT_SOURCE ? mr_component_get (component, "datastore") : NULL;
      const MrDatastore *source =
          name != NULL ? mr_project_find (project, MR_OBJECT_DATASTORE, name, NULL) : NULL;

      if (component->kind == MR_COMPONENT_REUSE
          || (source != NULL && mr_project_get_virtual (project, source->object.name) != NULL))
        return TRUE;
      for (guint r = 0; source != NULL && r < plan->reads->len; r++)
        if (((MrRead *) plan->reads->pdata[r])->datastore == source)
          return TRUE;
    }
  return FALSE;
}

static MrCourse *
get_course (const MrNavigator *self, MrQueryEngine *engine, MrPrepared *asked)
{
  const GPtrArray *mappings = mr_project_list (engine->project, MR_OBJECT_MAPPING);
  MrPlanOptions options = get_plan_options (engine);
  MrCourse *course = g_atomic_pointer_get (&asked->course);

  if (course != NULL)
    return course;
  course = g_new0 (MrCourse, 1);
  g_mutex_init (&course->mutex);
  course->context = g_strdup (engine->run.context);
  course->candidates = g_ptr_array_new ();
  course->fits =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) g_array_unref);
  course->routes =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) mr_prepared_unref);
  for (guint i = 0; i < mappings->len; i++)
    if (mr_mapping_is_aggregate (mappings->pdata[i])
        && is_related (engine->project, mappings->pdata[i], asked->plan))
      g_ptr_array_add (course->candidates, mappings->pdata[i]);
  if (self->usage != NULL)
    course->wishes = mr_wishes_list (asked->project, asked->mapping, &options);
  if (!g_atomic_pointer_compare_and_exchange (&asked->course, NULL, course))
    mr_course_free (course);
  return g_atomic_pointer_get (&asked->course);
}

static void
append_value (GString *out, const MrValue *value)
{
  g_autofree char *text = value != NULL ? mr_value_to_string (value) : NULL;

  if (value != NULL && value->kind == MR_KIND_TEXT)
    g_string_append_len (g_string_append (out, " '"), value->text, value->length);
  else if (text != NULL)
    g_string_append_printf (out, " %u:%s", value->kind, text);
  g_string_append_printf (out, "/%zu", out->len);
}

/* Returns: (transfer full) (nullable): a hash of all that the result depends on, but the data. */
static char *
dup_cache_key (MrQueryEngine *engine, MrPrepared *asked, const MrQueryRequest *request)
{
  MrCourse *course = g_atomic_pointer_get (&asked->course);
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&course->mutex);
  g_autoptr (GString) key = g_string_new (NULL);
  g_autoptr (GList) set = NULL;

  if (course->signature == NULL)
    {
      g_autoptr (MrSessions) sessions = mr_sessions_new (engine->project, &engine->run, NULL, NULL);
      MrPlanOptions options = get_plan_options (engine);

      if (sessions == NULL
          || (course->signature = mr_query_sign (asked->project, asked->mapping, &options,
                                                 mr_receipt_look_up, sessions))
                 == NULL)
        return NULL;
    }
  g_string_printf (key, "%s %u%s %s", course->signature, asked->limit,
                   asked->page != NULL ? " page" : "",
                   course->context != NULL ? course->context : MR_DEFAULT_CONTEXT);
  for (guint i = 0; i < asked->parameters->len; i++)
    append_value (g_string_append (key, asked->bound->pdata[i]), &request->values[i]);
  /* These may reach the query through the queries of other variables. */
  if (engine->run.variables != NULL)
    set = g_list_sort (g_hash_table_get_keys (engine->run.variables), (GCompareFunc) strcmp);
  for (const GList *name = set; name != NULL; name = name->next)
    {
      MrValue value = mr_value_text (g_hash_table_lookup (engine->run.variables, name->data));

      append_value (g_string_append (key, name->data), &value);
    }
  return g_compute_checksum_for_string (G_CHECKSUM_SHA256, key->str, (gssize) key->len);
}

static char *
describe_time (gint64 moment)
{
  g_autoptr (GDateTime) time = g_date_time_new_from_unix_local (moment / G_TIME_SPAN_SECOND);
  g_autofree char *when = time != NULL ? g_date_time_format (time, "%F %T %Z") : g_strdup ("?");
  g_autofree char *age = mr_duration_describe (MAX (g_get_real_time () - moment, 0));

  return g_strdup_printf (_ ("%s (%s ago)"), when, age);
}

char *
mr_query_stats_describe_age (const MrQueryStats *stats)
{
  g_autofree char *time = stats->as_of != 0 ? describe_time (stats->as_of) : NULL;

  return time != NULL ? g_strdup_printf (_ ("Answered from %s, with data as of %s."),
                                         stats->answered_by, time)
                      : NULL;
}

/* One execution's search among the aggregates. */
typedef struct
{
  MrQueryEngine *engine;
  MrPrepared *asked;
  const MrQueryRequest *request;
  MrQueryRoute *route;
  GArray *permits;     /* MrPermit: those that have not been ruled out */
  GHashTable *cleared; /* MrMapping -> the time of its data, which is 0 if it is current */
  GPtrArray *verdicts;
} Search;

static char *
dup_permits_key (const GArray *permits)
{
  GString *key = g_string_new (NULL);

  for (guint i = 0; i < permits->len; i++)
    {
      const MrPermit *permit = &g_array_index (permits, MrPermit, i);

      g_string_append_printf (key, "%p", (gconstpointer) permit->mapping);
      append_value (key, permit->until);
    }
  return g_string_free (key, FALSE);
}

static GArray *
dup_fits (const Search *self)
{
  MrCourse *course = g_atomic_pointer_get (&self->asked->course);
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&course->mutex);
  g_autofree char *key = dup_permits_key (self->permits);
  MrPlanOptions options = get_plan_options (self->engine);
  GArray *fits = g_hash_table_lookup (course->fits, key);

  if (fits == NULL)
    {
      if (g_hash_table_size (course->fits) >= MAX_ROUTES)
        g_hash_table_remove_all (course->fits);
      fits = mr_navigate_fit (self->asked->project, self->asked->mapping, self->permits, &options);
      g_hash_table_insert (course->fits, g_steal_pointer (&key), fits);
    }
  return g_array_ref (fits);
}

static MrPrepared *
dup_route (const Search *self, GError **error)
{
  MrCourse *course = g_atomic_pointer_get (&self->asked->course);
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&course->mutex);
  g_autofree char *key = dup_permits_key (self->permits);
  MrPrepared *route = g_hash_table_lookup (course->routes, key);

  if (route == NULL)
    {
      if ((route = mr_prepared_navigate (self->asked, self->engine, self->permits, error)) == NULL)
        return NULL;
      if (g_hash_table_size (course->routes) >= MAX_ROUTES)
        g_hash_table_remove_all (course->routes);
      g_hash_table_insert (course->routes, g_steal_pointer (&key), route);
    }
  return mr_prepared_ref (route);
}

static void
pass_over (Search *self, const MrMapping *mapping, const char *reason)
{
  g_ptr_array_add (self->verdicts, g_strdup_printf (_ ("The aggregate “%s” is not used: %s."),
                                                    mapping->object.name, reason));
}

/* The newest period of an aggregate may have grown since, so the sources take over at its start.
 * A load that commits after this is read only adds later ones, which are left out as well. */
static MrValue *
find_newest (const Search *self, const MrMapping *mapping, GError **error)
{
  const MrProject *project = self->engine->project;
  g_autofree char *table = mr_query_format_datastore (mr_aggregate_find_table (project, mapping));
  const MrColumn *live = mr_datastore_find_column (mr_aggregate_find_table (project, mapping),
                                                   mr_object_get (mapping, "live-from"));
  g_autofree char *column = mr_format_column (NULL, live->name);
  g_autofree char *sql = g_strdup_printf ("SELECT max(%s) FROM %s", column, table);
  g_autoptr (MrRows) rows =
      mr_query (project, "newest", sql, 0, &self->engine->run, self->route->cancellable, error);

  if (rows != NULL && rows->rows->values[0].kind == MR_KIND_NULL)
    return mr_fail_null (error, MR_ERROR_NOT_FOUND, _ ("it holds no history"));
  return rows != NULL ? mr_value_dup (&rows->rows->values[0]) : NULL;
}

static gint64
get_max_age (const Search *self, const MrMapping *mapping)
{
  const char *text = mr_object_get (mapping, "max-age");
  gint64 age = self->request->max_age;

  return age != 0 || (text != NULL && mr_duration_parse (text, &age, NULL)) ? age : 0;
}

/* Returns: whether the aggregate of @permit may be used. */
static gboolean
clear (Search *self, MrPermit *permit)
{
  const MrMapping *mapping = permit->mapping;
  MrStanding standing =
      mr_prover_examine (self->engine->prover, mapping, get_max_age (self, mapping),
                         self->request->time_limit, self->route->cancellable);
  g_autofree char *doubt = standing.doubt;
  g_autoptr (GError) failure = NULL;
  gint64 as_of = standing.within_age ? standing.as_of : 0;

  if (doubt != NULL)
    {
      g_autofree char *time = standing.as_of != 0 ? describe_time (standing.as_of) : NULL;
      g_autofree char *reason =
          time != NULL ? g_strdup_printf (_ ("%s; its data is as of %s"), doubt, time) : NULL;

      pass_over (self, mapping, reason != NULL ? reason : doubt);
      return FALSE;
    }
  if (standing.within_age && mr_object_get (mapping, "live-from") != NULL
      && (permit->until = find_newest (self, mapping, &failure)) == NULL)
    {
      pass_over (self, mapping, failure->message);
      return FALSE;
    }
  g_hash_table_insert (self->cleared, (gpointer) mapping, g_memdup2 (&as_of, sizeof as_of));
  return TRUE;
}

/* Returns: whether all that are chosen in @fits had been cleared. If not, one more is, or is gone.
 */
static gboolean
is_settled (Search *self, const GArray *fits)
{
  for (guint i = 0; i < fits->len; i++)
    {
      MrPermit *permit = &g_array_index (self->permits, MrPermit, i);

      if (!g_array_index (fits, MrFit, i).chosen
          || g_hash_table_contains (self->cleared, permit->mapping))
        continue;
      if (!clear (self, permit))
        g_array_remove_index (self->permits, i);
      return FALSE;
    }
  return TRUE;
}

static void
note_use (Search *self, const MrFit *fit, GString *answered_by)
{
  const char *name = fit->mapping->object.name;
  gint64 as_of = *(gint64 *) g_hash_table_lookup (self->cleared, fit->mapping);
  g_autofree char *time = as_of != 0 ? describe_time (as_of) : NULL;

  g_ptr_array_add (self->verdicts,
                   time != NULL
                       ? g_strdup_printf (_ ("The aggregate “%s” is used, as of %s."), name, time)
                       : g_strdup_printf (_ ("The aggregate “%s” is used, and is current."), name));
  if (fit->merged)
    g_ptr_array_add (
        self->verdicts,
        g_strdup_printf (_ ("The rows that lie beyond “%s” are read from the sources."), name));
  g_string_append (answered_by, answered_by->len > 0 ? ", " : "");
  g_string_append_printf (answered_by, fit->merged ? _ ("“%s” and live rows") : _ ("“%s”"), name);
  if (as_of != 0 && (self->route->as_of == 0 || as_of < self->route->as_of))
    self->route->as_of = as_of;
}

static void
conclude (Search *self, const GArray *fits)
{
  g_autoptr (GStrvBuilder) used = g_strv_builder_new ();
  g_autoptr (GString) answered_by = g_string_new (NULL);
  g_autoptr (GError) failure = NULL;

  for (guint i = 0; i < fits->len; i++)
    {
      const MrFit *fit = &g_array_index (fits, MrFit, i);

      if (fit->chosen && self->route->prepared == NULL && failure == NULL)
        self->route->prepared = dup_route (self, &failure);
      if (!fit->chosen)
        pass_over (self, fit->mapping,
                   fit->obstacle != NULL ? fit->obstacle : _ ("another leaves less to do"));
      else if (failure != NULL)
        pass_over (self, fit->mapping, failure->message);
      else
        {
          note_use (self, fit, answered_by);
          g_strv_builder_add (used, fit->mapping->object.name);
        }
    }
  if (self->route->prepared == NULL)
    return;
  self->route->aggregates = g_strv_builder_end (used);
  self->route->answered_by = g_strdup (answered_by->str);
}

static void
search (Search *self, const GPtrArray *candidates)
{
  g_autoptr (GArray) permits = self->permits = mr_permits_new ();
  g_autoptr (GHashTable) cleared = self->cleared = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  g_autoptr (GArray) fits = NULL;

  self->verdicts = g_ptr_array_new ();
  for (guint i = 0; i < candidates->len; i++)
    g_array_append_vals (permits, &(MrPermit){ candidates->pdata[i] }, 1);
  for (fits = dup_fits (self); !is_settled (self, fits); fits = dup_fits (self))
    g_array_unref (fits);
  conclude (self, fits);
  g_ptr_array_add (self->verdicts, NULL);
  self->route->verdicts = (GStrv) g_ptr_array_free (self->verdicts, FALSE);
}

static void
navigate (MrQueryEngine *engine, MrPrepared *asked, const MrQueryRequest *request,
          MrQueryRoute *route, gpointer data)
{
  MrNavigator *self = data;
  const MrCourse *course = get_course (self, engine, asked);

  if ((self->flags & MR_NAVIGATE_CACHE) != 0 && request->max_age > 0
      && (route->keep_as = dup_cache_key (engine, asked, request)) != NULL
      && (route->rows =
              mr_result_cache_get (self->cache, route->keep_as, mr_prepared_get_fields (asked)->len,
                                   request->max_age, &route->as_of))
             != NULL)
    route->answered_by = g_strdup (_ ("the result cache"));
  else if ((self->flags & MR_NAVIGATE_AGGREGATES) != 0 && course->candidates->len > 0
           && asked->page == NULL)
    search (&(Search){ engine, asked, request, route }, course->candidates);
}

static void
keep (const char *key, const MrBatch *rows, gint64 as_of, gpointer data)
{
  mr_result_cache_put (((MrNavigator *) data)->cache, key, rows, as_of);
}

static void
record (MrPrepared *asked, const MrQueryStats *stats, const GError *failure, gpointer data)
{
  const MrNavigator *self = data;
  const MrCourse *course = g_atomic_pointer_get (&asked->course);

  if (self->usage != NULL && !stats->dry_run)
    mr_usage_log_add (self->usage, asked, course->context, (const char *const *) course->wishes,
                      stats, failure != NULL);
}

void
mr_navigator_attach (MrNavigator *self, MrQueryOptions *options)
{
  options->navigate = navigate;
  options->record = record;
  options->keep = keep;
  options->data = self;
}
