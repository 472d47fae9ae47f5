/* What a capture module is told of its feed. */
#include "plan/delta/mr-feed-private.h"

#include "plan/delta/mr-feed-events.h"
#include "plan/delta/mr-feed-log.h"

static const char *
quote (MrPlanner *planner, const Feed *self, const char *name)
{
  return mr_planner_quote (planner, self->feed.place, name);
}

static GVariant *
describe_columns (MrPlanner *planner, const Feed *self, guint start, guint end)
{
  const MrSyntax *syntax = self->feed.place->driver->syntax;
  GVariantBuilder items = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE ("aa{sv}"));

  for (guint i = start; i < end; i++)
    {
      const MrColumn *column = self->source->stored->pdata[i];
      const char *name = quote (planner, self, column->name);
      GVariantBuilder item = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE_VARDICT);

      mr_globals_add (&item, "name", name);
      mr_globals_add (&item, "title", column->name);
      mr_globals_add (&item, "type", mr_kind_get_name (column->type.kind));
      mr_globals_add (
          &item, "replica",
          mr_planner_quote (planner, planner->plan->engine,
                            mr_column_get_name (self->replica->table->columns->pdata[i])));
      if (syntax != NULL)
        mr_globals_add (&item, "read", mr_feed_read_column (planner, &self->feed, column));
      g_variant_builder_add_value (&items, g_variant_builder_end (&item));
    }
  return g_variant_builder_end (&items);
}

static GVariant *
describe_source (MrPlanner *planner, Feed *self, const MrFlow *flow, MrRel *held)
{
  MrPool *pool = planner->pool;
  const MrDatastore *datastore = self->feed.datastore;
  const MrSyntax *syntax = self->feed.place->driver->syntax;
  const char *resource = mr_datastore_get_resource (datastore);
  GVariantBuilder builder = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE_VARDICT);

  mr_globals_add (&builder, "name", datastore->object.name);
  mr_globals_add (&builder, "technology", self->feed.place->driver->technology);
  mr_globals_add (&builder, "resource", resource);
  mr_globals_add (&builder, "query", flow->sql);
  if (flow->place->driver->events != NULL)
    mr_globals_add (&builder, "events", mr_feed_offer_events (planner, &self->feed, flow));
  if (self->feed.module->needs_log)
    mr_globals_add (&builder, "log", mr_feed_offer_log (planner, &self->feed, held));
  if (self->feed.module->needs_log && self->feed.severed != NULL)
    mr_globals_add (&builder, "severed", mr_feed_offer_severed (planner, &self->feed));
  if (syntax != NULL && !self->feed.is_native)
    {
      mr_globals_add (&builder, "table",
                      mr_pool_text (pool, syntax->table_name (resource, MR_TABLE_USER)));
      mr_globals_add (
          &builder, "check",
          mr_pool_text (pool, syntax->check_columns (datastore, self->source->stored, "s")));
    }
  g_variant_builder_add (&builder, "{sv}", "identity",
                         describe_columns (planner, self, 0, self->feed.n_identity));
  g_variant_builder_add (
      &builder, "{sv}", "values",
      describe_columns (planner, self, self->feed.n_identity, self->source->stored->len));
  if (self->facts != NULL && self->facts->details != NULL)
    g_variant_builder_add (&builder, "{sv}", "details", self->facts->details);
  return g_variant_builder_end (&builder);
}

GVariant *
mr_feed_describe (MrPlanner *planner, Feed *self, MrFlow *flow)
{
  MrRel *replica = self->feed.mirror != NULL
                       ? self->mirrored
                       : mr_state_read (self->replica, planner, self->columns);
  GVariantBuilder builder = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE_VARDICT);
  GVariantBuilder work = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE_VARDICT);

  mr_globals_add (&work, "table", self->replica->table->name);
  mr_globals_add (&work, "query",
                  mr_planner_flow_in (planner, replica, NULL, planner->plan->engine)->sql);
  mr_globals_add (&work, "changes", self->feed.delta->name);
  mr_globals_add (&work, "touched", self->captured != NULL ? self->captured->name : NULL);
  mr_globals_add (&work, "severed", self->feed.severed != NULL ? self->feed.severed->name : NULL);
  g_variant_builder_add (&builder, "{sv}", "source",
                         describe_source (planner, self, flow, replica));
  mr_feed_add_aids (planner, &self->feed, self->columns, flow,
                    self->facts != NULL && self->facts->renumbers, &builder);
  if (self->feed.hashed)
    g_variant_builder_add (&builder, "{sv}", "ranges",
                           mr_feed_describe_ranges (planner, &self->feed, self->captured));
  g_variant_builder_add (&builder, "{sv}", "replica", g_variant_builder_end (&work));
  return g_variant_builder_end (&builder);
}
