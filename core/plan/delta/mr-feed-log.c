#include "plan/delta/mr-feed-log.h"

#include "drivers/mr-log.h"
#include "plan/target/mr-links.h"

gboolean
mr_feed_can_use_log (const MrPlanner *planner, const MrFeed *feed, const MrSourceFacts *facts)
{
  if (facts != NULL)
    return facts->logged;
  /* A first load must meet the log in a snapshot, which the target's own session cannot take. */
  return feed->place->driver->log != NULL && feed->place != planner->plan->engine
         && !feed->is_native
         && !mr_properties_get_boolean (feed->datastore->object.properties, "view");
}

/* Returns: the row of @held whose identity is in :mr_1, :mr_2… */
static MrRel *
look_up (MrPlanner *planner, const MrFeed *feed, MrRel *held)
{
  MrPool *pool = planner->pool;
  MrKeys keys = { mr_pool_list (pool), mr_pool_slice (pool, held->columns, 0, feed->n_identity) };
  MrRel *wanted;

  for (guint i = 0; i < feed->n_identity; i++)
    {
      MrExpr *parameter = mr_pool_expr (pool, mr_expr_new (MR_EXPR_PARAMETER));

      parameter->name = g_strdup_printf ("mr_%u", i + 1);
      parameter->type = ((MrExpr *) held->columns->pdata[i])->type;
      g_ptr_array_add (keys.values, parameter);
    }
  wanted = mr_rel_project (mr_rel_unit (pool), keys.values, NULL);
  keys.values = wanted->columns;
  return mr_rel_project (mr_probe (planner, wanted, held, &keys), held->columns, NULL);
}

/* The same as SQL, for a mirror. Its key is compared in the stored form, which its index holds. */
static const char *
write_mirror_look_up (MrPlanner *planner, const MrFeed *feed, const MrRel *held)
{
  MrPool *pool = planner->pool;
  const MrTable *table = feed->mirror;
  const MrSyntax *syntax = table->place->driver->syntax;
  const MrRel *scan = mr_rel_input (held, 0);
  GPtrArray *values = mr_pool_list (pool), *matches = mr_pool_list (pool);

  for (guint i = 0; i < held->exprs->len; i++)
    {
      const MrColumn *column =
          table->columns->pdata[mr_exprs_find (scan->columns, held->exprs->pdata[i])];
      const char *name =
          mr_pool_printf (pool, "t.%s", mr_planner_quote (planner, table->place, column->name));
      const char *wanted = mr_pool_printf (pool, ":mr_%u", i + 1);
      gboolean plain;

      g_ptr_array_add (values,
                       (char *) mr_pool_text (
                           pool, syntax->read_column (table->datastore, column, name, &plain)));
      if (i >= feed->n_identity)
        continue;
      if (!plain)
        wanted = mr_pool_text (pool, syntax->store_column (table->datastore, column, wanted));
      g_ptr_array_add (matches, (char *) mr_pool_printf (pool, "%s = %s", name, wanted));
    }
  return mr_pool_printf (pool, "SELECT %s FROM %s AS t WHERE %s", mr_pool_join (pool, values, ", "),
                         table->name, mr_pool_join (pool, matches, " AND "));
}

static MrFlow *
plan_recall (MrPlanner *planner, const MrFeed *feed, MrRel *held)
{
  MrFlow *flow;

  if (feed->mirror == NULL)
    return mr_planner_flow_in (planner, look_up (planner, feed, held), NULL, planner->plan->engine);
  flow = mr_pool_alloc (planner->pool, sizeof *flow);
  *flow =
      (MrFlow){ feed->held->place, write_mirror_look_up (planner, feed, held), feed->held->fields };
  return flow;
}

const char *
mr_feed_offer_log (MrPlanner *planner, MrFeed *feed, MrRel *held)
{
  MrPool *pool = planner->pool;
  MrFlow *flow = mr_pool_alloc (pool, sizeof *flow);
  const char *last = feed->n_identity > 0 ? "mr_present" : "mr_count";
  GString *sql = mr_pool_string (pool);

  feed->logged = feed->journalled = TRUE;
  feed->held = mr_planner_flow_in (planner, held, NULL, planner->plan->engine);
  if (feed->n_identity > 0)
    feed->recall = plan_recall (planner, feed, held);
  flow->fields = mr_pool_keep (pool, mr_fields_new (), (GDestroyNotify) g_array_unref);
  g_string_append (sql, "SELECT ");
  for (guint i = 0; i < feed->columns->len; i++)
    {
      const MrColumn *column = feed->columns->pdata[i];

      mr_fields_add (flow->fields, column->name, column->type);
      g_string_append_printf (sql, "%s, ", mr_planner_quote (planner, feed->place, column->name));
    }
  mr_fields_add (flow->fields, last,
                 mr_type_of (feed->n_identity > 0 ? MR_KIND_BOOLEAN : MR_KIND_INTEGER));
  g_string_append_printf (
      sql, "%s\nFROM the log of %s", last,
      mr_planner_quote (planner, feed->place, mr_datastore_get_resource (feed->datastore)));
  flow->place = feed->place;
  flow->sql = sql->str;
  flow->log_part = MR_LOG_PART_ROWS;
  flow->log_feed = feed->index;
  g_ptr_array_add (planner->flows, flow);
  if (!feed->picked && planner->options->sources == NULL)
    mr_planner_note (planner, feed->datastore->object.name,
                     _ ("a run uses triggers instead of the log where the server or the user's "
                        "rights rule that out. “millrace check” tells."));
  return flow->sql;
}

const char *
mr_feed_offer_severed (MrPlanner *planner, const MrFeed *feed)
{
  MrPool *pool = planner->pool;
  MrFlow *flow = mr_pool_alloc (pool, sizeof *flow);
  MrRel *table = mr_planner_read_table (planner, feed->severed, "s");

  flow->place = feed->place;
  flow->fields = mr_planner_flow_in (planner, table, NULL, planner->plan->engine)->fields;
  flow->sql = mr_pool_printf (
      pool, "SELECT the identities that were removed\nFROM the log of %s",
      mr_planner_quote (planner, feed->place, mr_datastore_get_resource (feed->datastore)));
  flow->log_part = MR_LOG_PART_SEVERED;
  flow->log_feed = feed->index;
  g_ptr_array_add (planner->flows, flow);
  return flow->sql;
}

/* A clash under another unique index is the user's to mend, and must not be taken for one of keys.
 */
static gboolean
has_other_unique_index (const MrTargetPlan *self)
{
  GStrv names = self->facts != NULL ? self->facts->unique_columns : NULL;

  for (guint i = 0; names != NULL && i < self->columns->len; i++)
    if (!g_ptr_array_find (self->key, self->columns->pdata[i], NULL)
        && g_strv_contains ((const char *const *) names,
                            mr_column_get_name (self->target->table->columns->pdata[i])))
      return TRUE;
  return FALSE;
}

void
mr_feed_add_new_rows (MrTargetPlan *target)
{
  MrPlanner *planner = target->planner;
  MrPool *pool = planner->pool;
  MrFeed *feed = target->feed;
  GPtrArray *steps = planner->plan->steps;
  MrFlow *flow = mr_pool_alloc (pool, sizeof *flow);
  MrStep *step;

  if (!feed->logged || !feed->place->driver->log->is_complete || target->target->scope != NULL
      || has_other_unique_index (target) || mr_links_are_loose (target))
    return;
  feed->new_order = target->origins;
  /* The other touched rows are all in the target already. */
  for (guint i = steps->len; i-- > 0 && ((MrStep *) steps->pdata[i])->target == target->target;)
    {
      step = steps->pdata[i];
      if (step->pass == MR_PASS_CHANGES && step->counts == MR_COUNTS_INSERTED)
        g_ptr_array_remove_index (steps, i);
    }
  flow->place = feed->place;
  flow->fields = target->target->result->fields;
  flow->sql = mr_pool_printf (
      pool, "SELECT the rows that are new\nFROM the log of %s",
      mr_planner_quote (planner, feed->place, mr_datastore_get_resource (feed->datastore)));
  flow->from_source = TRUE;
  flow->log_part = MR_LOG_PART_NEW;
  flow->log_feed = feed->index;
  step = mr_planner_add_transfer (planner, _ ("Copy the new rows from the log"), flow,
                                  target->target->table);
  step->module = target->target->module->name;
  step->pass = MR_PASS_CHANGES;
  step->counts = MR_COUNTS_INSERTED;
}
