#include "plan/mr-planner.h"

#include "drivers/mr-cluster.h"
#include "drivers/mr-location.h"
#include "plan/delta/mr-events-design.h"
#include "plan/target/mr-cluster-target.h"

static GHashTable *
table_new (MrPool *pool)
{
  return mr_pool_keep (pool, g_hash_table_new (g_str_hash, g_str_equal),
                       (GDestroyNotify) g_hash_table_unref);
}

MrPlanner *
mr_planner_new (const MrProject *project, const MrPlanOptions *options)
{
  MrPool *pool = mr_pool_new ();
  MrPlanner *self = mr_pool_alloc (pool, sizeof *self);
  MrPlan *plan = mr_pool_alloc (pool, sizeof *plan);

  plan->pool = pool;
  plan->strategy = MR_STRATEGY_BATCH;
  plan->places = mr_pool_list (pool);
  plan->reads = mr_pool_list (pool);
  plan->targets = mr_pool_list (pool);
  plan->steps = mr_pool_list (pool);
  plan->notes = mr_pool_list (pool);
  plan->tables = mr_pool_list (pool);
  plan->feeds = mr_pool_list (pool);
  plan->analyses = mr_pool_list (pool);
  self->pool = pool;
  self->plan = plan;
  self->project = mr_pool_keep (pool, mr_project_ref (project), (GDestroyNotify) mr_project_unref);
  self->options = options;
  mr_pool_set_design (pool, project, options->context);
  mr_pool_take_zone (pool, mr_context_dup_zone (project, options->context, NULL));
  self->places = table_new (pool);
  self->flows = mr_pool_list (pool);
  self->staged = table_new (pool);
  self->estimates = mr_slots_new (pool);
  self->offered = table_new (pool);
  self->noted = table_new (pool);
  self->quoted =
      mr_pool_keep (pool, g_string_chunk_new (1024), (GDestroyNotify) g_string_chunk_free);
  self->feeds = table_new (pool);
  self->teardown = mr_pool_list (pool);
  return self;
}

const MrTarget *
mr_plan_find_loader (const MrPlan *self, const MrDatastore *datastore)
{
  for (guint i = 0; i < self->targets->len; i++)
    {
      const MrTarget *target = self->targets->pdata[i];

      if (g_str_equal (target->datastore->object.name, datastore->object.name))
        return target;
    }
  return NULL;
}

void
mr_plan_free (MrPlan *self)
{
  mr_pool_free (self->pool);
}

MrAnalysis *
mr_planner_enter (MrPlanner *self, const MrMapping *mapping)
{
  MrAnalysis *analysis = mr_analysis_new (self->project, mapping);

  self->mapping = mapping;
  self->target = NULL;
  g_hash_table_remove_all (self->staged);

  g_ptr_array_add (self->plan->analyses, analysis);
  return mr_pool_keep_working (self->pool, analysis, (GDestroyNotify) mr_analysis_unref);
}

gpointer
mr_planner_blame (MrPlanner *self, GError **error)
{
  g_prefix_error (error, _ ("Mapping “%s”: "), self->mapping->object.name);
  return NULL;
}

static MrPlace *
find_or_add_place (MrPlanner *self, const char *connection, const char *identity,
                   const MrDriver *driver)
{
  GPtrArray *places = self->plan->places;
  MrPlace *place;

  for (guint i = 0; i < places->len; i++)
    {
      place = places->pdata[i];
      if (place->driver == driver && g_str_equal (place->identity, identity))
        return place;
    }
  place = mr_pool_alloc (self->pool, sizeof *place);
  *place = (MrPlace){ places->len, connection, identity, driver };
  g_ptr_array_add (places, place);
  return place;
}

static const char *
identify (MrPlanner *self, const char *connection)
{
  /* A plan can be read without the environment that the URLs need. */
  g_autoptr (MrLocation) location =
      mr_location_new (self->project, connection, self->options->context, NULL);
  char *identity = NULL;

  if (location == NULL)
    return mr_pool_printf (self->pool, "connection %s", connection);
  if (self->options->identify != NULL)
    identity = self->options->identify (location);
  return mr_pool_text (self->pool, identity != NULL ? identity : g_strdup (location->address));
}

static const char *
identify_cluster (MrPlanner *self, const char *connection)
{
  g_autoptr (MrLocation) location =
      mr_location_new (self->project, connection, self->options->context, NULL);

  return location != NULL
             ? mr_pool_text (self->pool, location->driver->cluster->identify (location))
             : NULL;
}

MrPlace *
mr_planner_get_place (MrPlanner *self, const char *connection, GError **error)
{
  MrPlace *place = g_hash_table_lookup (self->places, connection);
  const MrObject *object;
  const MrDriver *driver;

  if (place != NULL)
    return place;
  if (g_str_equal (connection, MR_OUTBOX_CONNECTION))
    return find_or_add_place (self, MR_OUTBOX_CONNECTION, identify (self, connection),
                              mr_driver_get_embedded ());
  object = mr_project_find (self->project, MR_OBJECT_CONNECTION, connection, error);
  if (object == NULL)
    return NULL;
  driver = mr_connection_get_driver (self->project, object->name, self->options->context, error);
  if (driver == NULL)
    return NULL;
  place = find_or_add_place (self, object->name, identify (self, object->name), driver);
  if (driver->cluster != NULL)
    place->cluster = identify_cluster (self, object->name);
  g_hash_table_insert (self->places, (char *) mr_pool_text (self->pool, g_strdup (connection)),
                       place);
  return place;
}

MrPlace *
mr_planner_get_place_of (MrPlanner *self, const MrDatastore *datastore, GError **error)
{
  g_autofree char *connection = mr_datastore_dup_connection (datastore);
  const MrObject *object = mr_project_find (self->project, MR_OBJECT_CONNECTION, connection, NULL);
  const MrDriver *events = mr_events_find_driver (self->project, self->options->context, datastore);

  for (guint i = 0; events != NULL && i < self->plan->targets->len; i++)
    {
      const MrTarget *target = self->plan->targets->pdata[i];

      if (target->outbox != NULL && target->datastore == datastore)
        return target->place;
    }
  /* A drop folder has a driver other than its connection's. */
  if (events != NULL && events->events->has_files)
    return find_or_add_place (self, object->name, identify (self, object->name), events);
  return mr_planner_get_place (self, connection, error);
}

MrPlace *
mr_planner_get_engine (MrPlanner *self, MrPlace *place)
{
  MrPlace *engine;

  if (place != NULL && mr_driver_is_engine (place->driver))
    return place;
  /* Only a folder needs its engine to keep anything between runs. */
  if (place != NULL && place->driver->is_plain)
    place = NULL;
  engine = find_or_add_place (
      self, place != NULL ? place->connection : NULL,
      mr_pool_printf (self->pool, "engine %s", place != NULL ? place->identity : ""),
      mr_driver_get_embedded ());
  engine->embedded = TRUE;
  return engine;
}

MrStep *
mr_planner_add_step (MrPlanner *self, MrStepKind kind, const char *name, MrPlace *place)
{
  MrStep *step = mr_pool_alloc (self->pool, sizeof *step);

  step->kind = kind;
  step->name = name;
  step->place = place;
  step->mapping = self->mapping != NULL ? self->mapping->object.name : NULL;
  step->target = self->target;
  g_ptr_array_add (self->plan->steps, step);
  return step;
}

MrStep *
mr_planner_add_sql (MrPlanner *self, const char *name, MrPlace *place, const char *sql)
{
  MrStep *step = mr_planner_add_step (self, MR_STEP_SQL, name, place);

  step->sql = sql;
  return step;
}

MrStep *
mr_planner_add_transfer (MrPlanner *self, const char *name, MrFlow *read, MrTable *into)
{
  MrStep *step = mr_planner_add_step (self, MR_STEP_TRANSFER, name, into->place);

  step->read = read;
  step->into = into;
  return step;
}

gboolean
mr_step_mentions (const MrStep *step, const char *name)
{
  const char *texts[] = { step->sql, step->on_conflict, step->read != NULL ? step->read->sql : NULL,
                          step->except != NULL ? step->except->sql : NULL };

  for (gsize i = 0; i < G_N_ELEMENTS (texts); i++)
    if (texts[i] != NULL && strstr (texts[i], name) != NULL)
      return TRUE;
  return FALSE;
}

const char *
mr_planner_quote (MrPlanner *self, const MrPlace *place, const char *name)
{
  const MrSyntax *syntax = place->driver->syntax;
  g_autofree char *quoted = NULL;

  if (syntax == NULL)
    syntax = mr_driver_get_embedded ()->syntax;
  quoted = mr_dialect_quote_name (syntax->get_dialect (), name);
  return g_string_chunk_insert_const (self->quoted, quoted);
}

MrTable *
mr_planner_add_table (MrPlanner *self, MrPlace *place, const MrDatastore *datastore,
                      MrTableRole role)
{
  MrTable *table = mr_pool_alloc (self->pool, sizeof *table);
  const MrSyntax *syntax = place->driver->syntax;
  const char *resource = mr_datastore_get_resource (datastore);

  table->place = place;
  table->datastore = datastore;
  table->role = role;
  if (syntax != NULL && role == MR_TABLE_USER)
    table->name = mr_name_users_table (self->pool, syntax, datastore);
  else
    table->name = syntax != NULL ? mr_pool_text (self->pool, syntax->table_name (resource, role))
                                 : mr_planner_quote (self, place, resource);
  table->columns = datastore->columns;
  table->index = self->plan->tables->len;
  table->title = resource;
  g_ptr_array_add (self->plan->tables, table);
  return table;
}

MrDatastore *
mr_planner_new_shape (MrPlanner *self, const MrPlace *place, const char *resource,
                      const GPtrArray *columns)
{
  MrDatastore *shape = mr_pool_keep (
      self->pool,
      mr_datastore_new (place->connection != NULL ? place->connection : "work", resource),
      mr_object_unref);
  const MrSyntax *syntax = place->driver->syntax;
  GPtrArray *names = mr_columns_name_uniquely (self->pool, columns);

  for (guint i = 0; i < columns->len; i++)
    {
      const MrExpr *column = columns->pdata[i];
      const char *name = names->pdata[i];

      if (syntax != NULL && syntax->reserved_columns != NULL
          && g_strv_contains (syntax->reserved_columns, name))
        name = mr_pool_printf (self->pool, "mr_%s", name);
      mr_datastore_add_column (shape, name, column->type)->required = !column->nullable;
    }
  return shape;
}

MrTable *
mr_planner_add_work_table (MrPlanner *self, MrPlace *place, const char *name,
                           const GPtrArray *columns)
{
  const char *resource = mr_pool_printf (self->pool, "mr_%u_%s", ++self->n_work_tables, name);
  MrTable *table = mr_planner_add_table (
      self, place, mr_planner_new_shape (self, place, resource, columns), MR_TABLE_WORK);

  table->title = name;
  return table;
}

const char *
mr_planner_create_table (MrPlanner *self, const MrTable *table)
{
  return mr_pool_text (self->pool,
                       table->place->driver->syntax->create_table (table->datastore, table->role));
}

MrRel *
mr_planner_read_table (MrPlanner *self, const MrTable *table, const char *name)
{
  if (table->role == MR_TABLE_USER)
    return mr_rel_scan (self->pool, name, table->datastore, table->columns);
  return mr_rel_table (self->pool, name, table->name, table->columns);
}
