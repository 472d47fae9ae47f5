#include "plan/target/mr-cluster-outbox.h"

#include "drivers/mr-location.h"
#include "model/mr-dependency.h"
#include "plan/target/mr-outbox.h"

/* The rows of the one cycle that waits, each with a count. With a key, those of the result have
 * a positive one, and the others have left it. Without, a row with the count 0 only names a value,
 * and the others are all its copies. So they tell a state, which can be applied again. */
static MrTable *
add_pending (const MrTargetPlan *self, const MrOutbox *outbox, MrPlace *keeper)
{
  MrPool *pool = self->planner->pool;
  GPtrArray *columns = mr_pool_list (pool);

  for (guint i = 0; i < self->node->columns->len; i++)
    {
      const MrScopeColumn *column = &g_array_index (self->node->columns, MrScopeColumn, i);

      g_ptr_array_add (columns,
                       mr_pool_column (pool, column->name, column->type, column->nullable));
    }
  g_ptr_array_add (columns, mr_pool_column (pool, "mr_count", mr_type_of (MR_KIND_INTEGER), FALSE));
  return mr_planner_add_table (
      self->planner, keeper, mr_planner_new_shape (self->planner, keeper, outbox->pending, columns),
      MR_TABLE_STATE);
}

static const char *
list_columns (MrPlanner *planner, const MrTable *table, guint n_columns)
{
  GPtrArray *names = mr_pool_list (planner->pool);

  for (guint i = 0; i < n_columns; i++)
    g_ptr_array_add (names,
                     (char *) mr_planner_quote (planner, table->place,
                                                mr_column_get_name (table->columns->pdata[i])));
  return mr_pool_join (planner->pool, names, ", ");
}

static void
add_set_up (MrPlanner *planner, const char *name, const MrTable *table)
{
  mr_planner_add_sql (planner, name, table->place, mr_planner_create_table (planner, table))->when =
      MR_WHEN_SET_UP;
}

static void
note_changes (const MrTargetPlan *self, const MrTable *pending, const MrTable *cycles)
{
  MrPlanner *planner = self->planner;
  MrPool *pool = planner->pool;
  guint n = pending->columns->len;
  const char *insert = mr_pool_printf (pool, "INSERT INTO %s (%s)\n", pending->name,
                                       list_columns (planner, pending, n));
  const char *sql =
      self->target->keyed
          ? mr_pool_printf (pool, "%sSELECT %s FROM %s", insert,
                            list_columns (planner, self->changes, n), self->changes->name)
          : mr_pool_printf (pool, "%sSELECT %s, 0 FROM %s;\n%s%s", insert,
                            list_columns (planner, self->changes, n - 1), self->changes->name,
                            insert, mr_fragments_select_held (self, self->changes));

  g_ptr_array_add (planner->teardown,
                   (char *) mr_pool_printf (pool, "DROP TABLE IF EXISTS %s", pending->name));
  mr_planner_add_sql (planner, _ ("Keep the rows of this cycle"), pending->place, sql)->pass =
      MR_PASS_CHANGES;
  /* The rows of two cycles do not tell a state, so a second calls for a whole comparison. */
  mr_planner_add_sql (
      planner, _ ("Number the cycle"), pending->place,
      mr_pool_printf (pool,
                      "UPDATE %s\nSET mr_snapshot = CASE WHEN mr_loaded = mr_relayed"
                      " THEN mr_snapshot END, mr_loaded = mr_loaded + 1",
                      cycles->name))
      ->pass = MR_PASS_CHANGES;
}

/* What shapes only the second plan. As a part of a step, a change to it brings a full sync. */
static const char *
hash_settings (const MrTargetPlan *self)
{
  MrPool *pool = self->planner->pool;
  const MrComponent *component = self->node->component;
  g_autoptr (GHashTable) options = mr_component_dup_options (component);
  g_autoptr (GList) names = g_list_sort (g_hash_table_get_keys (options), (GCompareFunc) strcmp);
  const char *partitioning = mr_object_get (self->node->datastore, "partitioning");
  GString *text = mr_pool_string (pool);

  g_string_printf (text, "%s\n%s", mr_component_get (component, "module"),
                   partitioning != NULL ? partitioning : "");
  for (const GList *name = names; name != NULL; name = name->next)
    g_string_append_printf (text, "\n%s=%s", (char *) name->data,
                            (char *) g_hash_table_lookup (options, name->data));
  return mr_pool_text (pool, g_compute_checksum_for_string (G_CHECKSUM_SHA256, text->str, -1));
}

void
mr_cluster_outbox_add_steps (const MrTargetPlan *self)
{
  MrPlanner *planner = self->planner;
  MrTarget *target = self->target;
  MrTable *pending = add_pending (self, target->outbox, target->engine);
  MrTable *cycles =
      mr_planner_add_table (planner, target->engine, target->outbox->cycles, MR_TABLE_STATE);

  /* Only the target's own module knows whether rows that left are lost. */
  target->from_files = FALSE;
  add_set_up (planner, _ ("Create the record of cycles"), cycles);
  add_set_up (planner, _ ("Create the table of waiting rows"), pending);
  if (planner->plan->engine != NULL)
    note_changes (self, pending, cycles);
  mr_planner_add_sql (
      planner, _ ("Number the cycle, and have all rows compared"), target->engine,
      mr_pool_printf (planner->pool,
                      "INSERT INTO %s (mr_loaded, mr_relayed)\n"
                      "SELECT 0, 0 FROM (SELECT count(*) AS n FROM %s) AS c WHERE n = 0;\n"
                      "UPDATE %s SET mr_snapshot = NULL, mr_loaded = mr_loaded + 1, "
                      "mr_settings = '%.16s'",
                      cycles->name, cycles->name, cycles->name, hash_settings (self)))
      ->pass = MR_PASS_FULL;
}

static void
show (MrPlanner *planner, const MrTarget *target, const MrPlan *second)
{
  for (guint i = 0; i < second->steps->len; i++)
    {
      MrStep *step = mr_pool_alloc (planner->pool, sizeof *step);

      *step = *(MrStep *) second->steps->pdata[i];
      if (step->when == MR_WHEN_SET_UP)
        continue;
      if (step->when == MR_WHEN_FIRST)
        step->name = mr_pool_printf (planner->pool, _ ("%s, if it is missing"), step->name);
      step->when = MR_WHEN_ACKNOWLEDGE;
      step->target = NULL;
      g_ptr_array_add (planner->plan->steps, step);
    }
  g_ptr_array_add (
      planner->plan->notes,
      (char *) mr_pool_printf (
          planner->pool,
          _ ("The table %s in %s mirrors the result for “%s”. After each commit there, the rows of "
             "that cycle are staged as a file, and one statement applies them. Only then are the "
             "sources told."),
          target->table->name, target->engine->connection, target->datastore->object.name));
  g_ptr_array_extend (planner->plan->notes, second->notes, NULL, NULL);
}

gboolean
mr_cluster_outbox_finish (MrPlanner *planner, GError **error)
{
  for (guint i = 0; planner->options->facts == NULL && i < planner->plan->targets->len; i++)
    {
      const MrTarget *target = planner->plan->targets->pdata[i];
      MrShipment shipment = { target->outbox, planner->plan->engine == NULL };
      MrPlanOptions options = *planner->options;
      MrPlan *second;

      if (target->outbox == NULL || target->outbox->cycles == NULL)
        continue;
      options.strategy = MR_STRATEGY_BATCH;
      options.shipment = &shipment;
      second = mr_plan_new (planner->project,
                            mr_pool_list_of (planner->pool, (gpointer) target->mapping, NULL),
                            &options, error);
      if (second == NULL)
        return FALSE;
      mr_pool_keep (planner->pool, second, (GDestroyNotify) mr_plan_free);
      if (!options.outline)
        show (planner, target, second);
    }
  return TRUE;
}

static MrRel *
read_mirror (const MrTargetPlan *self, const MrTable *pending, const char *resource)
{
  MrPool *pool = self->planner->pool;
  MrDatastore *table =
      mr_pool_keep (pool, mr_datastore_new (pending->place->connection, resource), mr_object_unref);

  for (guint i = 0; i < self->node->columns->len; i++)
    {
      const MrScopeColumn *column = &g_array_index (self->node->columns, MrScopeColumn, i);

      mr_datastore_add_column (table, column->name, column->type)->required = !column->nullable;
    }
  return mr_rel_scan (pool, "result", table, table->columns);
}

static gboolean
reads_files (const MrPlanner *planner)
{
  g_autoptr (GPtrArray) sources = mr_mapping_list_sources (planner->project, planner->mapping);

  for (guint i = 0; i < sources->len; i++)
    {
      g_autofree char *connection = g_strndup (sources->pdata[i], strcspn (sources->pdata[i], "."));
      const MrDriver *driver =
          mr_connection_get_driver (planner->project, connection, planner->options->context, NULL);

      if (driver != NULL && driver->list_parts != NULL)
        return TRUE;
    }
  return FALSE;
}

static gboolean
fit (MrTargetPlan *self, MrRel *rows, GError **error)
{
  GPtrArray *mapped =
      mr_pool_slice (self->planner->pool, rows->columns, 0, self->node->columns->len);

  return mr_target_plan_fit (self, mr_rel_project (rows, mapped, NULL), error);
}

gboolean
mr_cluster_outbox_stage (MrTargetPlan *self, const char **out_touched, GError **error)
{
  MrPlanner *planner = self->planner;
  MrPool *pool = planner->pool;
  const MrShipment *shipment = planner->options->shipment;
  MrPlace *keeper = mr_planner_get_place (planner, shipment->outbox->keeper, error);
  MrTable *pending = keeper != NULL ? add_pending (self, shipment->outbox, keeper) : NULL;
  MrRel *rows;
  MrFlow *flow;

  *out_touched = NULL;
  if (pending == NULL)
    return FALSE;
  self->target->from_files = reads_files (planner);
  rows = shipment->whole ? read_mirror (self, pending, shipment->outbox->rows)
                         : mr_planner_read_table (planner, pending, "changes");
  flow = mr_planner_flow_in (planner, rows, NULL, keeper);
  flow->from_source = FALSE;
  rows = mr_planner_stage (planner, rows, flow, self->target->engine, error);
  if (rows == NULL || !fit (self, rows, error))
    return FALSE;
  if (shipment->whole)
    return TRUE;
  flow = mr_planner_flow (planner, self->result, self->names, self->target->engine, error);
  if (flow == NULL)
    return FALSE;
  *out_touched = flow->sql;
  return fit (self,
              mr_rel_filter (rows, mr_pool_call (pool, self->target->keyed ? ">" : "<>",
                                                 mr_rel_last_column (rows),
                                                 mr_pool_integer (pool, 0), NULL)),
              error);
}
