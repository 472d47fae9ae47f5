/* Even a first load goes through the table of changes, so that one step makes all the messages. */
#include "plan/target/mr-broker-target.h"

#include "plan/target/mr-cluster-outbox.h"
#include "plan/target/mr-outbox.h"
#include "plan/target/mr-procedures.h"

static gboolean
check_alone (const MrPlanner *planner, const MrOutbox *outbox, GError **error)
{
  const GPtrArray *mappings = mr_project_list (planner->project, MR_OBJECT_MAPPING);
  g_autoptr (GPtrArray) all =
      outbox->cycles != NULL
          ? mr_outboxes_list_for_clusters (planner->project, planner->options->context, mappings,
                                           MR_STRATEGY_MICRO)
          : mr_outboxes_list (planner->project, planner->options->context, mappings);
  const char *name = outbox->target->object.name;

  for (guint i = 0; i < all->len; i++)
    {
      const MrOutbox *other = all->pdata[i];

      if (g_str_equal (other->rows, outbox->rows) && g_str_equal (other->keeper, outbox->keeper)
          && !g_str_equal (other->target->object.name, name))
        return mr_fail (error, MR_ERROR_REFUSED,
                        _ ("“%s” and “%s” would share one outbox. Give the newer one another name "
                           "for it with its property “journal”."),
                        name, other->target->object.name);
    }
  return TRUE;
}

gboolean
mr_broker_target_place (MrPlanner *planner, MrTarget *target, const MrDatastore *datastore,
                        GError **error)
{
  MrOutbox *outbox = mr_outbox_new (planner->project, planner->options->context, datastore);
  const MrDriver *broker = target->place->driver;

  if (outbox == NULL)
    outbox = mr_outbox_new_for_cluster (planner->project, planner->options->context,
                                        planner->mapping, datastore, planner->plan->strategy);
  if (outbox == NULL)
    return TRUE;
  target->outbox = mr_pool_keep (planner->pool, outbox, (GDestroyNotify) mr_outbox_free);
  if (broker->events != NULL && !broker->events->has_tombstones
      && mr_properties_get_boolean (datastore->object.properties, "tombstones"))
    return mr_fail (error, MR_ERROR_INVALID,
                    _ ("%s has no tombstones. Unset that property of “%s”."), _ (broker->title),
                    datastore->object.name);
  if ((target->place = mr_planner_get_place (planner, outbox->keeper, error)) == NULL)
    {
      g_prefix_error (error, _ ("The outbox of “%s”: "), datastore->object.name);
      return FALSE;
    }
  if (!mr_driver_is_engine (target->place->driver) || target->place->driver->cluster != NULL)
    return mr_fail (error, MR_ERROR_INVALID,
                    _ ("Connection “%s” cannot keep the outbox of “%s”. Name one to SQLite, "
                       "PostgreSQL or MariaDB."),
                    outbox->keeper, datastore->object.name);
  return check_alone (planner, outbox, error);
}

/* Returns: (nullable) */
static const char *
find_obstacle (const MrTargetPlan *self)
{
  const MrTarget *target = self->target;

  if (!target->module->built_in || target->has_own || self->mark != NULL || target->side != NULL
      || target->turns != NULL || target->module->keeps_versions
      || g_hash_table_size (self->options) > 0)
    return _ ("Use the module sync, merge or append, without options.");
  if (target->scope != NULL)
    return _ ("Remove its scope, and give each mapping a queue or topic of its own.");
  if (self->expired != NULL)
    return _ ("Remove its retention, and filter the rows in the mapping.");
  if (self->planner->options->chunk != NULL)
    return _ ("Rather than backfill it, set an earlier “since” and run it.");
  if (mr_procedures_exist (self))
    return _ ("Remove its procedures.");
  return NULL;
}

gboolean
mr_broker_target_check (const MrTargetPlan *self, GError **error)
{
  const MrTarget *target = self->target;
  const MrTargetFacts *facts = self->facts;
  const char *name = target->datastore->object.name;

  if (target->outbox == NULL || target->outbox->messages == NULL)
    return TRUE;
  if (find_obstacle (self) != NULL)
    return mr_fail (error, MR_ERROR_INVALID,
                    _ ("“%s” takes only the inserts, updates and deletes of one result. %s"), name,
                    find_obstacle (self));
  if (!target->keyed
      && mr_properties_get_boolean (target->datastore->object.properties, "tombstones"))
    return mr_fail (error, MR_ERROR_INVALID,
                    _ ("A tombstone holds only a key, and “%s” has none. Give the mapping one."),
                    name);
  if (facts != NULL && facts->table != NULL && facts->rekeyed
      && g_strcmp0 (mr_object_get (facts->table, "key"), target->key) != 0)
    return mr_fail (error, MR_ERROR_REFUSED,
                    _ ("The readers of “%s” know its rows by another key. Go back to that, or "
                       "publish all rows afresh with “millrace set %s journal NEW_NAME”."),
                    name, name);
  return TRUE;
}

/* The old and the new row of a key come together, in that order. */
static MrFlow *
read_changes (const MrTargetPlan *self)
{
  MrPlanner *planner = self->planner;
  MrPlace *engine = self->target->engine;
  const GPtrArray *columns = self->changes->columns;
  MrFlow *flow = mr_planner_flow_in (planner, mr_planner_read_table (planner, self->changes, "c"),
                                     NULL, engine);
  GString *order = mr_pool_string (planner->pool);

  for (guint i = 0, index; i < self->key->len; i++)
    if (g_ptr_array_find (self->columns, self->key->pdata[i], &index))
      g_string_append_printf (
          order, "c.%s, ",
          mr_planner_quote (planner, engine, mr_column_get_name (columns->pdata[index])));
  flow->sql = mr_pool_printf (
      planner->pool, "%s\n  ORDER BY %sc.%s", flow->sql, order->str,
      mr_planner_quote (planner, engine, mr_column_get_name (columns->pdata[columns->len - 1])));
  flow->from_source = FALSE;
  return flow;
}

static void
add_set_up (MrPlanner *planner, const char *name, const MrTable *table, char *sql)
{
  if (sql != NULL)
    mr_planner_add_sql (planner, name, table->place, mr_pool_text (planner->pool, sql))->when =
        MR_WHEN_SET_UP;
}

void
mr_broker_target_add_steps (const MrTargetPlan *self)
{
  MrPlanner *planner = self->planner;
  const MrTarget *target = self->target;
  const MrSyntax *syntax = target->engine->driver->syntax;
  MrTable *table;
  MrStep *step;

  if (target->outbox != NULL && target->outbox->cycles != NULL)
    mr_cluster_outbox_add_steps (self);
  if (target->outbox == NULL || target->outbox->messages == NULL)
    return;
  table = mr_planner_add_table (planner, target->engine, target->outbox->messages, MR_TABLE_STATE);
  add_set_up (planner, _ ("Create the outbox"), table,
              syntax->create_table (table->datastore, table->role));
  add_set_up (planner, _ ("Index the outbox"), table,
              syntax->create_key (table->datastore, table->role));
  step = mr_planner_add_transfer (planner, _ ("Put a message for each change in the outbox"),
                                  read_changes (self), table);
  step->kind = MR_STEP_POST;
  step->when = MR_WHEN_LATER;
  g_ptr_array_add (
      planner->plan->notes,
      (char *) mr_pool_printf (planner->pool,
                               _ ("The table %s in %s stands for “%s”. After each commit, the "
                                  "messages in %s are published, and removed once confirmed."),
                               target->table->name, target->engine->connection,
                               target->datastore->object.name, table->name));
}
