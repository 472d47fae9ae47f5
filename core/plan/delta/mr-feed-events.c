#include "plan/delta/mr-feed-events.h"

#include "base/mr-names.h"
#include "plan/rel/mr-compose.h"

#define PAST_POSITION "%s\n  WHERE the event is past the stored position"

MrColumn *
mr_events_new_order_column (MrPool *pool, const MrDatastore *datastore)
{
  g_autofree char *name = mr_name_make_unique (datastore->columns, mr_column_get_name, "mr_order");
  MrColumn *column = mr_column_new (name, mr_type_of (MR_KIND_INTEGER));

  column->required = TRUE;
  column->path = g_strdup (MR_PATH_EVENT_ORDER);
  return mr_pool_keep (pool, column, (GDestroyNotify) mr_column_free);
}

static MrExpr *
find_column (const MrRel *rows, const MrDatastore *datastore, const char *name)
{
  int index = name != NULL ? mr_name_find (datastore->columns, mr_column_get_name, name) : -1;

  return index >= 0 ? rows->columns->pdata[index] : NULL;
}

/* The planner must not take the key for unique among the events themselves. */
static MrRel *
keep_newest (MrPool *pool, const char *name, const MrDatastore *datastore, const GPtrArray *key)
{
  MrDatastore *events = mr_pool_keep (pool, mr_object_copy (datastore), mr_object_unref);
  MrRel *all = mr_rel_scan (
      pool, name, events,
      mr_pool_concat (pool, events->columns,
                      mr_pool_list_of (pool, mr_events_new_order_column (pool, events), NULL)));
  MrExpr *version = find_column (all, events, mr_object_get (events, "version"));
  MrExpr *arrival = mr_rel_last_column (all);
  GPtrArray *partition = mr_pool_list (pool);
  GArray *order = mr_pool_order (pool);

  mr_properties_set (events->object.properties, "key", NULL);
  for (guint i = 0; i < key->len; i++)
    g_ptr_array_add (partition, find_column (all, events, mr_column_get_name (key->pdata[i])));
  if (version != NULL)
    g_array_append_vals (order, &(MrOrder){ mr_expr_ref (version), .descending = TRUE }, 1);
  g_array_append_vals (order, &(MrOrder){ mr_expr_ref (arrival), .descending = TRUE }, 1);
  return mr_rel_project (
      mr_compose_first (all, partition, order, mr_pool_list_of (pool, arrival, NULL)),
      mr_pool_slice (pool, all->columns, 0, events->columns->len), NULL);
}

static MrRel *
scan_within (MrPool *pool, const char *name, const MrDatastore *datastore, guint depth)
{
  g_autoptr (GPtrArray) key = mr_events_list_key (datastore);
  MrRel *rows = key->len > 0 ? keep_newest (pool, name, datastore, key)
                             : mr_rel_scan (pool, name, datastore, datastore->columns);

  for (guint i = 0; depth > 0 && i < datastore->references->len; i++)
    {
      const MrReference *reference = datastore->references->pdata[i];
      const MrColumn *link = mr_datastore_find_column (datastore, reference->columns[0]);
      const MrDatastore *parent =
          mr_project_get (mr_pool_get_project (pool), MR_OBJECT_DATASTORE, reference->datastore);
      MrRel *parents;
      MrExpr *id;

      if (link == NULL || !mr_column_is_parent_id (link) || parent == NULL)
        continue;
      parents = scan_within (pool, name, parent, depth - 1);
      id = find_column (parents, parent, reference->referenced[0]);
      if (parents->kind != MR_REL_SCAN && id != NULL)
        rows = mr_rel_join (
            MR_JOIN_SEMI, rows, parents,
            mr_pool_call (pool, "=", find_column (rows, datastore, link->name), id, NULL));
      break;
    }
  return rows;
}

MrRel *
mr_events_scan (MrPool *pool, const char *name, const MrDatastore *datastore)
{
  const MrProject *project = mr_pool_get_project (pool);
  g_autoptr (GPtrArray) family = NULL;

  if (project == NULL
      || mr_events_find_driver (project, mr_pool_get_context (pool), datastore) == NULL)
    return mr_rel_scan (pool, name, datastore, datastore->columns);
  family = mr_events_find_family (project, datastore);
  return scan_within (pool, name, datastore, family->len);
}

MrPlace *
mr_events_find_staging (MrPlanner *planner, const MrDatastore *datastore)
{
  const char *context = planner->options->context;
  g_autofree char *keeper = mr_events_dup_keeper (planner->project, context, planner->mapping);
  g_autoptr (GPtrArray) family = NULL, keepers = NULL;

  if (keeper != NULL)
    return mr_planner_get_place (planner, keeper, NULL);
  family = mr_events_find_family (planner->project, datastore);
  keepers = mr_events_list_keepers (planner->project, context, family->pdata[0]);
  return keepers->len > 0 ? mr_planner_get_place (planner, keepers->pdata[0], NULL) : NULL;
}

const char *
mr_feed_offer_events (MrPlanner *planner, MrFeed *feed, const MrFlow *rows)
{
  MrFlow *flow = mr_pool_alloc (planner->pool, sizeof *flow);

  feed->journalled = TRUE;
  *flow = *rows;
  flow->new_events = TRUE;
  flow->sql = mr_pool_printf (planner->pool, "%s\n  WHERE the event is past the stored position",
                              rows->sql);
  flow->fields = mr_pool_keep (planner->pool, mr_fields_new (), (GDestroyNotify) g_array_unref);
  for (guint i = 0; i < feed->delta->columns->len; i++)
    {
      const MrColumn *column = feed->delta->columns->pdata[i];

      mr_fields_add (flow->fields, column->name, column->type);
    }
  g_ptr_array_add (planner->flows, flow);
  return flow->sql;
}

/* Whether no row of @flow can have the key of another. */
static gboolean
has_fresh_keys (const MrTargetPlan *self, const MrFlow *flow)
{
  for (guint i = 0; i < flow->columns->len; i++)
    if (mr_column_is_row_id (flow->columns->pdata[i])
        && g_ptr_array_find (self->key, self->columns->pdata[i], NULL))
      return TRUE;
  return self->key->len == 0;
}

void
mr_feed_stream_events (MrTargetPlan *self, guint first)
{
  MrPlanner *planner = self->planner;
  GPtrArray *steps = planner->plan->steps;
  MrTarget *target = self->target;
  MrFeed *feed = mr_mirror_find_copied (self);
  MrFlow *flow;
  MrStep *step;

  if (feed == NULL || feed->place->driver->events == NULL || self->judged != NULL
      || self->owned != NULL || self->period != NULL || target->side != NULL
      || (flow = mr_planner_flow_direct (planner, self->result, self->names, target->engine))
             == NULL
      || flow->columns->len != target->table->columns->len || !has_fresh_keys (self, flow))
    return;
  for (guint i = steps->len; i-- > 0;)
    {
      step = steps->pdata[i];
      if (step->pass == MR_PASS_CHANGES
          && (step->feed == feed || (i >= first && step->needs != NULL)))
        g_ptr_array_remove_index (steps, i);
      else if (i >= first && step->needs != NULL)
        step->pass = MR_PASS_FULL;
    }
  flow->new_events = TRUE;
  flow->sql = mr_pool_printf (planner->pool, PAST_POSITION, flow->sql);
  step =
      mr_planner_add_transfer (planner, _ ("Copy the rows of the new events"), flow, target->table);
  step->feed = feed;
  step->module = target->module->name;
  step->pass = MR_PASS_CHANGES;
  step->counts = MR_COUNTS_INSERTED;
}

void
mr_feed_spare_replica (MrPlanner *planner, const MrFeed *feed, MrStep *replacing)
{
  GPtrArray *steps = planner->plan->steps;

  for (guint i = 0; i < steps->len; i++)
    {
      const MrStep *step = steps->pdata[i];
      g_autofree char *sql = NULL;

      if (step == replacing || step->pass == MR_PASS_FULL || step->when == MR_WHEN_FIRST)
        continue;
      sql = g_strjoin (" ", step->sql != NULL ? step->sql : "",
                       step->read != NULL ? step->read->sql : "",
                       step->except != NULL ? step->except->sql : "", step->on_conflict, NULL);
      if (strstr (sql, feed->replica->name) != NULL)
        return;
    }
  g_ptr_array_remove (steps, replacing);
}
