/* What an engine keeps between queries: compiled plans, and idle connections. */
#include "run/query/mr-query-private.h"

#include "run/rejects/mr-omissions.h"

/* Queries are kept in two generations of this size, so that those in use stay. */
#define GENERATION 128
#define MAX_IDLE_LANES 16

static GHashTable *
generation_new (void)
{
  return g_hash_table_new_full (g_str_hash, g_str_equal, g_free,
                                (GDestroyNotify) mr_prepared_unref);
}

MrQueryEngine *
mr_query_engine_new (const MrProject *project, const MrRunOptions *run,
                     const MrQueryOptions *options)
{
  MrQueryEngine *self = g_new0 (MrQueryEngine, 1);

  self->project = mr_project_ref (project);
  if (run != NULL)
    self->run = (MrRunOptions){ .context = run->context,
                                .variables = run->variables,
                                .callbacks = { .notice = run->callbacks.notice,
                                               .admit = run->callbacks.admit,
                                               .data = run->callbacks.data },
                                .nesting = run->nesting,
                                .tag = run->tag };
  if (options != NULL)
    self->options = *options;
  self->watchdog = mr_watchdog_new ();
  self->prover = mr_prover_new (self);
  g_mutex_init (&self->mutex);
  self->recent = generation_new ();
  self->older = generation_new ();
  self->idle = g_ptr_array_new_with_free_func ((GDestroyNotify) mr_lane_free);
  return self;
}

void
mr_query_engine_free (MrQueryEngine *self)
{
  mr_prover_free (self->prover);
  g_ptr_array_unref (self->idle);
  g_hash_table_unref (self->recent);
  g_hash_table_unref (self->older);
  g_mutex_clear (&self->mutex);
  mr_watchdog_free (self->watchdog);
  mr_project_unref (self->project);
  g_free (self);
}

static char *
format_key (const char *sql, const GArray *parameters)
{
  GString *key = g_string_new (NULL);

  for (guint i = 0; parameters != NULL && i < parameters->len; i++)
    {
      const MrField *parameter = &g_array_index (parameters, MrField, i);
      g_autofree char *type = mr_type_to_string (parameter->type);

      g_string_append_printf (key, "%zu %s %s,", strlen (parameter->name), parameter->name, type);
    }
  g_string_append_c (key, ';');
  g_string_append (key, sql);
  return g_string_free (key, FALSE);
}

/* Under the lock. */
static void
remember (MrQueryEngine *self, const char *key, MrPrepared *prepared)
{
  if (g_hash_table_size (self->recent) >= GENERATION)
    {
      g_hash_table_unref (self->older);
      self->older = self->recent;
      self->recent = generation_new ();
    }
  g_hash_table_replace (self->recent, g_strdup (key), mr_prepared_ref (prepared));
}

static MrPrepared *
recall (MrQueryEngine *self, const char *key)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);
  MrPrepared *prepared = g_hash_table_lookup (self->recent, key);

  if (prepared != NULL)
    return mr_prepared_ref (prepared);
  prepared = g_hash_table_lookup (self->older, key);
  if (prepared != NULL)
    remember (self, key, mr_prepared_ref (prepared));
  return prepared;
}

static MrPrepared *
prepare (MrQueryEngine *self, const char *key, const char *sql, const GArray *parameters,
         const MrValue *values, int n_after, GError **error)
{
  MrPrepared *prepared = recall (self, key);

  if (prepared != NULL
      || (prepared = mr_prepared_new (self, sql, parameters, values, n_after, error)) == NULL)
    return prepared;
  g_mutex_lock (&self->mutex);
  remember (self, key, prepared);
  g_mutex_unlock (&self->mutex);
  return prepared;
}

MrPrepared *
mr_query_engine_prepare (MrQueryEngine *self, const char *sql, const GArray *parameters,
                         GError **error)
{
  g_autofree char *key = format_key (sql, parameters);

  return prepare (self, key, sql, parameters, NULL, -1, error);
}

MrPrepared *
mr_query_engine_prepare_page (MrQueryEngine *self, const char *sql, const GArray *parameters,
                              guint n_after)
{
  g_autofree char *rest = format_key (sql, parameters);
  g_autofree char *key = g_strdup_printf ("page %u#%s", n_after, rest);
  g_autoptr (MrPrepared) page = prepare (self, key, sql, parameters, NULL, (int) n_after, NULL);

  return page != NULL && page->plan->paged ? g_steal_pointer (&page) : NULL;
}

MrPrepared *
mr_query_engine_fix_counts (MrQueryEngine *self, MrPrepared *prepared, const MrValue *values,
                            GError **error)
{
  g_autoptr (GString) key = NULL;
  g_autofree char *rest = NULL;

  if (prepared->counts->len == 0)
    return mr_prepared_ref (prepared);
  key = g_string_new (NULL);
  for (guint i = 0; i < prepared->counts->len; i++)
    {
      g_autofree char *count =
          mr_value_to_string (&values[g_array_index (prepared->counts, guint, i)]);

      g_string_append_printf (key, "#%s", count != NULL ? count : "");
    }
  rest = format_key (prepared->sql, prepared->parameters);
  g_string_append_printf (key, "#%s", rest);
  return prepare (self, key->str, prepared->sql, prepared->parameters, values, -1, error);
}

MrPrepared *
mr_query_engine_prepare_mapping (MrQueryEngine *self, const MrMapping *mapping,
                                 const MrPrepared *like, guint limit, GError **error)
{
  return mr_prepared_new_for_mapping (self, like != NULL ? like->project : self->project, mapping,
                                      like, limit, error);
}

MrLane *
mr_lane_new (MrQueryEngine *engine, GError **error)
{
  MrLane *self = g_new0 (MrLane, 1);

  self->cancellable = g_cancellable_new ();
  self->sessions = mr_sessions_new (engine->project, &engine->run, self->cancellable, error);
  if (self->sessions == NULL)
    g_clear_pointer (&self, mr_lane_free);
  return self;
}

void
mr_lane_free (MrLane *self)
{
  g_clear_pointer (&self->sessions, mr_sessions_free);
  g_object_unref (self->cancellable);
  g_free (self);
}

MrLane *
mr_query_engine_take_lane (MrQueryEngine *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);

  return self->idle->len > 0 ? g_ptr_array_steal_index (self->idle, self->idle->len - 1) : NULL;
}

void
mr_query_engine_return_lane (MrQueryEngine *self, MrLane *lane)
{
  lane->used = TRUE;
  mr_omissions_tell (lane->sessions);
  g_mutex_lock (&self->mutex);
  if (self->idle->len < MAX_IDLE_LANES && !g_cancellable_is_cancelled (lane->cancellable))
    g_ptr_array_add (self->idle, g_steal_pointer (&lane));
  g_mutex_unlock (&self->mutex);
  g_clear_pointer (&lane, mr_lane_free);
}
