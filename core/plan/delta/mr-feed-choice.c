/* How a source is captured: by which identity, in which session and by which module. */
#include "plan/delta/mr-feed-private.h"

#include "plan/delta/mr-feed-events.h"
#include "plan/delta/mr-feed-log.h"

const MrColumn *
mr_feed_find_declared (const MrDatastore *datastore, const char *property)
{
  const char *name = mr_object_get (datastore, property);

  return name != NULL ? mr_datastore_find_column (datastore, name) : NULL;
}

/* Returns: the MrColumn of the key, unless one of them may be NULL. */
static GPtrArray *
list_key (const MrDatastore *datastore, MrPool *pool)
{
  g_auto (GStrv) key = mr_datastore_dup_key (datastore);
  GPtrArray *columns = mr_pool_list (pool);

  for (guint i = 0; key[i] != NULL; i++)
    {
      MrColumn *column = mr_datastore_find_column (datastore, key[i]);

      if (column == NULL || !column->required)
        return mr_pool_list (pool);
      g_ptr_array_add (columns, column);
    }
  return columns;
}

/* Returns: the MrColumn that tell rows apart, as the source was found or as Millrace would make it.
 */
GPtrArray *
mr_feed_list_identity (const Feed *self, MrPool *pool)
{
  const MrDatastore *datastore = self->feed.datastore;
  const MrSyntax *syntax = self->feed.place->driver->syntax;
  g_auto (GStrv) key = mr_datastore_dup_key (datastore);
  MrColumn *column = g_strv_length (key) == 1 ? mr_datastore_find_column (datastore, key[0]) : NULL;

  if (self->facts != NULL)
    return self->facts->identity;
  if (self->feed.place->driver->events != NULL)
    return mr_pool_list_of (pool, mr_events_new_order_column (pool, datastore), NULL);
  if (syntax == NULL || self->source->kind == MR_REL_NATIVE
      || mr_properties_get_boolean (datastore->object.properties, "view"))
    return mr_pool_list (pool);
  if (!self->feed.place->driver->is_path)
    return list_key (datastore, pool);
  if (column == NULL || !column->required || column->type.kind != MR_KIND_INTEGER)
    {
      column = mr_pool_keep (pool, mr_column_new (syntax->row_id, mr_type_of (MR_KIND_INTEGER)),
                             (GDestroyNotify) mr_column_free);
      column->required = TRUE;
    }
  return mr_pool_list_of (pool, column, NULL);
}

/* Two connections to one database give a table two names. */
static gboolean
is_loaded (const MrPlan *plan, const MrDatastore *datastore)
{
  for (guint i = 0; i < plan->targets->len; i++)
    if (g_str_equal (mr_datastore_get_resource (((MrTarget *) plan->targets->pdata[i])->datastore),
                     mr_datastore_get_resource (datastore)))
      return TRUE;
  return FALSE;
}

/* A table in the target's own server is read in a session of its own. The load's snapshot is older
 * than the capture that it installs, and its locks would keep the source's writers waiting.
 * Only what this plan writes, or may depend on that, must be read where it is written. */
MrPlace *
mr_feed_choose_place (MrPlanner *planner, const Feed *self)
{
  MrPlace *place = mr_planner_get_place_of (planner, self->feed.datastore, NULL);
  GPtrArray *places = planner->plan->places;
  const char *identity;
  MrPlace *beside;

  if (place != planner->plan->engine || place->driver->is_path || self->feed.is_native
      || mr_properties_get_boolean (self->feed.datastore->object.properties, "view")
      || is_loaded (planner->plan, self->feed.datastore))
    return place;
  identity = mr_pool_printf (planner->pool, "%s as a source", place->identity);
  for (guint i = 0; i < places->len; i++)
    if (g_str_equal (((MrPlace *) places->pdata[i])->identity, identity))
      return places->pdata[i];
  beside = mr_pool_alloc (planner->pool, sizeof *beside);
  *beside = (MrPlace){ places->len, place->connection, identity, place->driver };
  g_ptr_array_add (places, beside);
  return beside;
}

static gboolean
is_table (const Feed *self)
{
  if (self->facts != NULL)
    return self->facts->details != NULL;
  return !self->feed.is_native
         && !mr_properties_get_boolean (self->feed.datastore->object.properties, "view");
}

/* A module that compares nothing knows only of the changes that it is told of. */
static gboolean
is_told (const MrModule *module)
{
  return !mr_module_serves (module, MR_STRATEGY_MINI);
}

static gboolean
can_capture (MrPlanner *planner, const Feed *self, const MrModule *module, MrStrategy strategy)
{
  /* The search for unseen changes takes a snapshot, which the target's own session has not. */
  if (self->facts != NULL && self->facts->empties && self->feed.place == planner->plan->engine
      && is_told (module))
    return FALSE;
  return mr_module_serves (module, strategy)
         && mr_module_suits (module, self->feed.place->driver->technology)
         && (!module->needs_flag || mr_feed_find_declared (self->feed.datastore, "flag") != NULL)
         && (!module->needs_log || mr_feed_can_use_log (planner, &self->feed, self->facts))
         && (!module->needs_table || is_table (self))
         && (!module->needs_identity || self->feed.n_identity > 0);
}

/* A mapping's choice, or without one the log, and then its strategy's, applies to the sources that
 * it can serve. */
const MrModule *
mr_feed_choose_module (MrPlanner *planner, const Feed *self, GError **error)
{
  MrStrategy strategy = planner->plan->strategy;
  const char *picked = mr_object_get (self->mapping, "capture");
  const char *names[] = { picked == NULL && self->feed.place->driver->log != NULL ? "log" : picked,
                          mr_strategy_get_spec (strategy)->capture,
                          mr_strategy_get_spec (MR_STRATEGY_MINI)->capture };
  const MrModule *module = NULL;

  if (self->feed.place->driver->events != NULL)
    return mr_planner_find_module (planner, "events", MR_MODULE_CAPTURE, NULL, error);
  if (self->child != NULL && (module = mr_feed_choose_module (planner, self->child, error)) != NULL
      && module->needs_log)
    return module;
  for (gsize i = 0; i < G_N_ELEMENTS (names); i++)
    {
      if (names[i] == NULL)
        continue;
      module = mr_planner_find_module (planner, names[i], MR_MODULE_CAPTURE, NULL, error);
      if (module == NULL)
        break;
      module = mr_pool_keep (
          planner->pool,
          mr_module_dup_variant (planner->project, module, self->feed.place->driver->technology),
          (GDestroyNotify) mr_module_unref);
      if (can_capture (planner, self, module, strategy))
        break;
    }
  return module;
}

gboolean
mr_feed_is_told (MrPlanner *planner, const MrFeed *feed)
{
  const MrModule *module = feed->module != NULL
                               ? feed->module
                               : mr_feed_choose_module (planner, (const Feed *) feed, NULL);

  return module != NULL && is_told (module);
}

/* A source that is trusted is not compared, unless it has no identity to go by. */
gboolean
mr_feed_needs_hashes (const Feed *self)
{
  const MrSyntax *syntax = self->feed.place->driver->syntax;

  return self->feed.module->keeps_hash && syntax != NULL && syntax->hash_row != NULL
         && !self->feed.is_native
         && (self->feed.module->needs_flag || self->feed.n_identity == 0
             || g_str_equal (mr_object_get (self->feed.datastore, "trust"), "nothing"));
}
