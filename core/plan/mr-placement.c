/* Which part of a query runs where: as much as can in each source, and the rest in the engine. */
#include "plan/mr-planner.h"

static gboolean
reads_source (const MrRel *rel)
{
  return rel->kind == MR_REL_SCAN || rel->kind == MR_REL_NATIVE;
}

gboolean
mr_planner_note_reads (MrPlanner *self, MrRel *rel, GError **error)
{
  if (reads_source (rel))
    {
      MrPlace *place = mr_planner_get_place_of (self, rel->datastore, error);
      MrRead *read = mr_pool_alloc (self->pool, sizeof *read);

      if (place == NULL)
        return FALSE;
      if (rel->kind == MR_REL_NATIVE && place->driver->syntax == NULL)
        return mr_fail (
            error, MR_ERROR_INVALID,
            _ ("The component “%s” holds native SQL, but the connection “%s” runs none. "
               "Use source components to read its files."),
            rel->name, place->connection);
      *read = (MrRead){ place, self->mapping->object.name, rel->datastore, rel->stored };
      if (rel->kind == MR_REL_SCAN)
        g_ptr_array_add (self->plan->reads, read);
      place->reads_native |= rel->kind == MR_REL_NATIVE;
    }
  for (guint i = 0; i < rel->inputs->len; i++)
    if (!mr_planner_note_reads (self, mr_rel_input (rel, i), error))
      return FALSE;
  return TRUE;
}

static gboolean
supports_node (const MrDialect *dialect, const MrRel *rel)
{
  for (guint i = 0; rel->kind != MR_REL_VALUES && rel->exprs != NULL && i < rel->exprs->len; i++)
    if (!mr_dialect_supports (dialect, rel->exprs->pdata[i]))
      return FALSE;
  for (guint i = 0; rel->order != NULL && i < rel->order->len; i++)
    if (!mr_dialect_supports (dialect, g_array_index (rel->order, MrOrder, i).expr))
      return FALSE;
  return rel->condition == NULL || mr_dialect_supports (dialect, rel->condition);
}

/* Whether @place, which runs SQL, has all that @rel needs. Work tables lie in @engine. */
static gboolean
runs_in (MrPlanner *self, const MrRel *rel, const MrPlace *place, const MrPlace *engine)
{
  if (reads_source (rel))
    return mr_planner_get_place_of (self, rel->datastore, NULL) == place;
  if (rel->kind == MR_REL_TABLE)
    return place == engine;
  for (guint i = 0; i < rel->inputs->len; i++)
    if (!runs_in (self, mr_rel_input (rel, i), place, engine))
      return FALSE;
  return supports_node (place->driver->syntax->get_dialect (), rel);
}

/* Returns: (nullable): the place of the first source in @rel. */
static MrPlace *
first_place (MrPlanner *self, const MrRel *rel)
{
  MrPlace *place = reads_source (rel) ? mr_planner_get_place_of (self, rel->datastore, NULL) : NULL;

  for (guint i = 0; place == NULL && i < rel->inputs->len; i++)
    place = first_place (self, mr_rel_input (rel, i));
  return place;
}

static gboolean
contains (MrRel *rel, MrRelKind kind)
{
  GPtrArray *found = mr_pool_list (rel->pool);

  mr_rel_collect (rel, kind, found);
  return found->len > 0;
}

static GArray *
fields_of (MrPool *pool, const GPtrArray *columns, const GPtrArray *names)
{
  GArray *fields = mr_pool_keep (pool, mr_fields_new (), (GDestroyNotify) g_array_unref);

  for (guint i = 0; i < columns->len; i++)
    mr_fields_add (fields, names->pdata[i], ((MrExpr *) columns->pdata[i])->type);
  return fields;
}

static MrFlow *
add_flow (MrPlanner *self, MrPlace *place)
{
  MrFlow *flow = mr_pool_alloc (self->pool, sizeof *flow);

  flow->place = place;
  g_ptr_array_add (self->flows, flow);
  return flow;
}

MrFlow *
mr_planner_flow_in (MrPlanner *self, MrRel *rel, const GPtrArray *names, MrPlace *place)
{
  MrFlow *flow = add_flow (self, place);

  if (names == NULL)
    names = mr_columns_name_uniquely (self->pool, rel->columns);
  flow->sql = mr_rel_to_sql (rel, place->driver->syntax, names);
  flow->fields = fields_of (self->pool, rel->columns, names);
  flow->from_source = !contains (rel, MR_REL_TABLE);
  return flow;
}

MrFlow *
mr_planner_flow_of_file (MrPlanner *self, MrPlace *place, const MrDatastore *file,
                         GPtrArray *columns)
{
  MrFlow *flow = add_flow (self, place);
  GPtrArray *names = mr_pool_list (self->pool);

  flow->fields = mr_pool_keep (self->pool, mr_fields_new (), (GDestroyNotify) g_array_unref);
  for (guint i = 0; i < columns->len; i++)
    {
      const MrColumn *column = columns->pdata[i];

      g_ptr_array_add (names, (char *) mr_planner_quote (self, place, column->name));
      mr_fields_add (flow->fields, column->name, column->type);
    }
  flow->sql =
      mr_pool_printf (self->pool, "SELECT %s\n  FROM %s", mr_pool_join (self->pool, names, ", "),
                      mr_planner_quote (self, place, mr_datastore_get_resource (file)));
  flow->file = file;
  flow->columns = columns;
  flow->from_source = TRUE;
  return flow;
}

/* Returns: (nullable): the flow of a node that only picks and renames the columns of a file. */
static MrFlow *
flow_of_picked (MrPlanner *self, MrRel *rel, const GPtrArray *names, MrPlace *place)
{
  GPtrArray *exprs = rel->columns;
  GPtrArray *stored = mr_pool_list (self->pool);
  MrFlow *flow;

  for (; rel->kind == MR_REL_PROJECT; rel = mr_rel_input (rel, 0))
    exprs = mr_pool_substitute_all (self->pool, exprs,
                                    mr_slots_new_for (self->pool, rel->columns, rel->exprs));
  if (rel->kind != MR_REL_SCAN)
    return NULL;
  for (guint i = 0; i < exprs->len; i++)
    {
      int index = mr_exprs_find (rel->columns, exprs->pdata[i]);

      if (index < 0 || g_ptr_array_find (stored, rel->stored->pdata[index], NULL))
        return NULL;
      g_ptr_array_add (stored, rel->stored->pdata[index]);
    }
  flow = mr_planner_flow_of_file (self, place, rel->datastore, stored);
  if (names != NULL)
    flow->fields = fields_of (self->pool, exprs, names);
  return flow;
}

MrFlow *
mr_planner_flow_direct (MrPlanner *self, MrRel *rel, const GPtrArray *names, MrPlace *engine)
{
  MrPlace *place = first_place (self, rel);

  if (place == NULL)
    place = engine;
  if (place->driver->syntax == NULL)
    return flow_of_picked (self, rel, names, place);
  return runs_in (self, rel, place, engine) ? mr_planner_flow_in (self, rel, names, place) : NULL;
}

MrFlow *
mr_planner_flow (MrPlanner *self, MrRel *rel, const GPtrArray *names, MrPlace *engine,
                 GError **error)
{
  MrFlow *flow = mr_planner_flow_direct (self, rel, names, engine);

  if (flow != NULL)
    return flow;
  rel = mr_planner_gather (self, rel, engine, error);
  return rel != NULL ? mr_planner_flow_in (self, rel, names, engine) : NULL;
}

static GVariant *
load_globals (MrPlanner *self, const MrFlow *flow, const MrTable *table, const char *name)
{
  GVariantBuilder builder = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE_VARDICT);
  GVariantBuilder source = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE_VARDICT);
  GVariantBuilder work = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE_VARDICT);

  mr_globals_add (&source, "name", name);
  mr_globals_add (&source, "technology", flow->place->driver->technology);
  mr_globals_add (&source, "query", flow->sql);
  mr_globals_add (&work, "technology", table->place->driver->technology);
  mr_globals_add (&work, "table", table->name);
  mr_globals_add (&work, "create", mr_planner_create_table (self, table));
  mr_globals_add (&builder, "mapping", self->mapping->object.name);
  g_variant_builder_add (&builder, "{sv}", "source", g_variant_builder_end (&source));
  g_variant_builder_add (&builder, "{sv}", "work", g_variant_builder_end (&work));
  return g_variant_builder_end (&builder);
}

static const MrModule *
find_load_module (MrPlanner *self, const MrPlace *source, GError **error)
{
  const char *name = mr_object_get (self->mapping, "load");
  const char *usual = source->driver->syntax != NULL ? "stream" : "file";
  const MrModule *module =
      mr_planner_find_module (self, name != NULL ? name : usual, MR_MODULE_LOAD, NULL, error);

  /* A mapping's choice applies to the sources that it is written for. */
  if (module != NULL && !mr_module_suits (module, source->driver->technology))
    return mr_planner_find_module (self, usual, MR_MODULE_LOAD, source, error);
  return module;
}

MrRel *
mr_planner_stage (MrPlanner *self, MrRel *rel, MrFlow *flow, MrPlace *engine, GError **error)
{
  const char *what = mr_pool_printf (self->pool, "%u %u %s %s", engine->index, flow->place->index,
                                     flow->file != NULL ? flow->file->object.name : "", flow->sql);
  MrTable *table = g_hash_table_lookup (self->staged, what);
  MrRel *staged;

  if (table == NULL)
    {
      const MrModule *module = find_load_module (self, flow->place, error);

      table = mr_planner_add_work_table (self, engine, rel->name, rel->columns);
      if (module == NULL
          || !mr_planner_add_module (self, module, load_globals (self, flow, table, rel->name),
                                     NULL, flow->place, engine, error))
        return NULL;
      g_hash_table_insert (self->staged, (char *) what, table);
    }
  staged = mr_planner_read_table (self, table, rel->name);
  staged->columns = rel->columns;
  return staged;
}

/* A table needs a column, even where only its rows are counted. */
static MrRel *
with_a_column (MrRel *rel, gboolean of_file)
{
  MrPool *pool = rel->pool;

  if (rel->columns->len == 0 && of_file)
    return mr_rel_scan (pool, rel->name, rel->datastore,
                        mr_pool_slice (pool, rel->datastore->columns, 0, 1));
  return mr_rel_with_a_column (rel);
}

/* Whether @rel pairs each row with every other, which is far more to move than its inputs. */
static gboolean
multiplies (const MrRel *rel)
{
  if (rel->kind == MR_REL_AGGREGATE || rel->inputs->len == 0)
    return FALSE;
  if (rel->kind == MR_REL_JOIN && rel->join == MR_JOIN_INNER
      && (rel->condition == NULL || multiplies (mr_rel_input (rel, 1))))
    return TRUE;
  return multiplies (mr_rel_input (rel, 0));
}

static gboolean
moves_whole (MrPlanner *self, MrRel *rel, const MrPlace *place, const MrPlace *engine)
{
  if (place->driver->syntax == NULL)
    return rel->kind == MR_REL_SCAN;
  if (contains (rel, MR_REL_PREVIOUS) && !contains (rel, MR_REL_RECURSIVE))
    return FALSE;
  return runs_in (self, rel, place, engine) && !multiplies (rel);
}

MrRel *
mr_planner_gather (MrPlanner *self, MrRel *rel, MrPlace *engine, GError **error)
{
  MrPlace *place = first_place (self, rel);
  GPtrArray *inputs = mr_pool_list (self->pool);

  if (place == NULL || runs_in (self, rel, engine, engine))
    return rel;
  if (moves_whole (self, rel, place, engine))
    {
      MrRel *moved = with_a_column (rel, place->driver->syntax == NULL);
      MrRel *staged = mr_planner_stage (
          self, moved, mr_planner_flow_direct (self, moved, NULL, engine), engine, error);

      return staged == NULL || moved == rel ? staged : mr_rel_project (staged, rel->columns, NULL);
    }
  for (guint i = 0; i < rel->inputs->len; i++)
    {
      MrRel *input = mr_planner_gather (self, mr_rel_input (rel, i), engine, error);

      if (input == NULL)
        return NULL;
      g_ptr_array_add (inputs, input);
    }
  return mr_rel_copy (rel, inputs);
}
