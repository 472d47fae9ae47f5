/* Which part of a query runs where: as much as can in each source, and the rest in the engine.
 * What the engine would compute otherwise than it should is done in embedded SQLite. */
#include "plan/delta/mr-feed-events.h"
#include "plan/delta/mr-state.h"
#include "plan/mr-support.h"
#include "plan/optimizer/mr-optimizer.h"
#include "plan/sql/mr-repeats.h"
#include "plan/target/mr-cluster-target.h"

static MrRel *gather (MrPlanner *self, MrRel *rel, const GPtrArray *restrictions, MrPlace *engine,
                      GError **error);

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

      if (place == NULL || !mr_planner_check_withheld (self, place, error))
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
  if (self->sketched != NULL && self->sketched == self->target)
    flow->sql = mr_pool_printf (self->pool, "query %u", ++self->n_sketches);
  else
    flow->sql = place->driver->is_plain ? mr_rel_to_plain_sql (rel, place->driver->syntax)
                                        : mr_rel_to_sql (rel, place->driver->syntax, names);
  flow->fields = fields_of (self->pool, rel->columns, names);
  flow->from_source = !mr_rel_contains (rel, MR_REL_TABLE);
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
  if (place->driver->events != NULL)
    flow->staging = mr_events_find_staging (self, file);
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

static MrFlow *
with_estimate (MrPlanner *self, MrFlow *flow, const MrRel *rel)
{
  if (flow != NULL && self->options->statistics != NULL)
    flow->estimate = mr_estimate_round (mr_planner_estimate (self, rel));
  return flow;
}

static MrFlow *
flow_of_query (MrPlanner *self, MrRel *rel, const GPtrArray *names, MrPlace *place)
{
  return with_estimate (
      self, mr_planner_flow_in (self, mr_planner_group_keys (self, rel, place), names, place), rel);
}

MrFlow *
mr_planner_flow_direct (MrPlanner *self, MrRel *rel, const GPtrArray *names, MrPlace *engine)
{
  MrPlace *place = mr_planner_first_place (self, rel);

  if (place == NULL
      || (place != engine && mr_place_reaches (engine, place)
          && mr_planner_runs_in (self, rel, engine)))
    place = engine;
  if (place->driver->syntax == NULL)
    return with_estimate (self, flow_of_picked (self, rel, names, place), rel);
  if (!mr_planner_can_send (self, rel, place, engine))
    return NULL;
  if (place != engine && !place->embedded)
    self->plan->optimizations |= mr_rel_list_work (rel);
  return flow_of_query (self, rel, names, place);
}

/* Says that @rel runs in @place, as @other cannot evaluate @expr, or if that is NULL, @rel. */
static void
note_move (MrPlanner *self, const MrRel *rel, const MrPlace *place, const MrPlace *other,
           const MrExpr *expr)
{
  mr_planner_note (self, rel->name, _ ("runs in %s rather than in %s, as %s."),
                   place->embedded ? _ ("embedded SQLite") : place->connection, other->connection,
                   expr != NULL
                       ? mr_explain_unsupported (self->pool, other->driver, expr)
                       : _ ("that gets only plain queries, which compare integers and dates"));
}

/* Whether one of the last operators of @rel that go row by row, or the one before them, is beyond
 * @engine. Rows that must go through embedded SQLite for that then need no stop on their way on. */
static gboolean
ends_beyond (MrPlanner *self, const MrRel *rel, const MrPlace *engine)
{
  const MrExpr *expr = mr_place_find_unsupported (engine, rel, FALSE);

  if (expr != NULL)
    note_move (self, rel, mr_planner_get_engine (self, NULL), engine, expr);
  return expr != NULL
         || ((rel->kind == MR_REL_PROJECT || rel->kind == MR_REL_FILTER)
             && ends_beyond (self, mr_rel_input (rel, 0), engine));
}

/* @restrictions is NULL where no flow may be driven. */
static MrFlow *
flow_gathered (MrPlanner *self, MrRel *rel, const GPtrArray *names, const GPtrArray *restrictions,
               MrPlace *engine, GError **error)
{
  if (ends_beyond (self, rel, engine))
    engine = mr_planner_get_engine (self, NULL);
  rel = gather (self, rel, restrictions, engine, error);
  return rel != NULL ? flow_of_query (self, rel, names, engine) : NULL;
}

MrFlow *
mr_planner_flow (MrPlanner *self, MrRel *rel, const GPtrArray *names, MrPlace *engine,
                 GError **error)
{
  MrFlow *flow = mr_planner_flow_direct (self, rel, names, engine);

  if (flow != NULL)
    return flow;
  return flow_gathered (self, mr_planner_arrange (self, rel, engine), names,
                        mr_pool_list (self->pool), engine, error);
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

/* Returns: text that is the same for two flows only if they bring the same rows to @engine. */
static const char *
name_rows (MrPlanner *self, const MrFlow *flow, const MrDrive *drive, const MrPlace *engine)
{
  GString *name = mr_pool_string (self->pool);

  g_string_printf (name, "%u %u %s %s", engine->index, flow->place->index,
                   flow->file != NULL ? flow->file->object.name : "",
                   drive != NULL ? mr_flow_get_shown_sql (flow) : flow->sql);
  for (guint i = 0; drive != NULL && i < drive->n_keys; i++)
    g_string_append_printf (name, ";%s", drive->keys[i].values->sql);
  return name->str;
}

MrRel *
mr_planner_stage (MrPlanner *self, MrRel *rel, MrFlow *flow, MrPlace *engine, GError **error)
{
  const char *what = name_rows (self, flow, flow->drive, engine);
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
      self->plan->optimizations |= flow->drive != NULL ? MR_OPTIMIZE_KEYS : 0;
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

/* Returns: @rel with all columns of its table, where it only picks some of its rows and columns. */
static MrRel *
with_all_columns (MrRel *rel)
{
  MrPool *pool = rel->pool;
  MrRel *wide;

  if (rel->kind == MR_REL_FILTER)
    return mr_rel_copy (rel,
                        mr_pool_list_of (pool, with_all_columns (mr_rel_input (rel, 0)), NULL));
  if (rel->kind != MR_REL_SCAN)
    return rel;
  wide = mr_rel_scan (pool, rel->name, rel->datastore, rel->datastore->columns);
  for (guint i = 0, index; i < rel->stored->len; i++)
    if (g_ptr_array_find (wide->stored, rel->stored->pdata[i], &index))
      wide->columns->pdata[index] = rel->columns->pdata[i];
    else
      return rel;
  return wide;
}

static gboolean
moves_whole (MrPlanner *self, MrRel *rel, const MrPlace *place, MrPlace *engine)
{
  if (place == NULL)
    return FALSE;
  if (place->driver->syntax == NULL)
    return rel->kind == MR_REL_SCAN;
  if (rel->kind == MR_REL_PROJECT && !mr_planner_allows (self, place, MR_OPTIMIZE_PROJECTIONS))
    return FALSE;
  return mr_planner_find_home (self, rel, engine) == place;
}

/* Returns: @rel, computed in @place and staged in @engine. */
static MrRel *
bring (MrPlanner *self, MrRel *rel, const GPtrArray *restrictions, MrPlace *place, MrPlace *engine,
       GError **error)
{
  gboolean is_file = place->driver->syntax == NULL;
  MrPlace *helper = place->embedded ? place : engine;
  MrRel *moved = with_a_column (is_file || mr_planner_allows (self, place, MR_OPTIMIZE_PROJECTIONS)
                                    ? rel
                                    : with_all_columns (rel),
                                is_file);
  MrFlow *flow = mr_planner_flow_direct (self, moved, NULL, helper);
  const MrEstimate *estimate = NULL;
  MrRel *staged, *regrouped;

  if (flow == NULL)
    flow = flow_gathered (self, moved, NULL,
                          restrictions != NULL ? mr_pool_list (self->pool) : NULL, helper, error);
  if (flow == NULL)
    return NULL;
  /* Rows that are there in full need not be fetched again by their keys. */
  if (restrictions != NULL && self->options->statistics != NULL)
    estimate = g_hash_table_contains (self->staged, name_rows (self, flow, NULL, engine))
                   ? mr_planner_estimate (self, moved)
                   : mr_planner_drive (self, flow, moved, restrictions, engine);
  if (estimate != NULL && flow->drive == NULL
      && (regrouped = mr_planner_group_inside (self, moved, place, engine)) != NULL)
    flow = mr_planner_flow_direct (self, regrouped, NULL, helper);
  if ((staged = mr_planner_stage (self, moved, flow, engine, error)) == NULL)
    return NULL;
  if (estimate != NULL)
    mr_planner_set_estimate (self, staged, estimate);
  return moved == rel ? staged : mr_rel_project (staged, rel->columns, NULL);
}

/* Returns: the filter @rel as two, of which @place can run the first. */
static MrRel *
split_filter (MrPlanner *self, MrRel *rel, const MrPlace *place, const MrPlace *engine)
{
  GPtrArray *conjuncts = mr_pool_conjuncts (self->pool, rel->condition);
  GPtrArray *pushed = mr_pool_list (self->pool);
  GPtrArray *left = mr_pool_list (self->pool);
  MrRel *input = mr_rel_input (rel, 0);
  MrRel *split;

  for (guint i = 0; i < conjuncts->len; i++)
    g_ptr_array_add (
        mr_planner_can_send (self, mr_rel_filter (input, conjuncts->pdata[i]), place, engine)
            ? pushed
            : left,
        conjuncts->pdata[i]);
  if (pushed->len == 0 || left->len == 0)
    return rel;
  split = mr_rel_copy (
      rel,
      mr_pool_list_of (self->pool, mr_rel_filter (input, mr_pool_and (self->pool, pushed)), NULL));
  split->condition = mr_pool_and (self->pool, left);
  return split;
}

/* Whether @rel itself is all that keeps the database @place from computing it. */
static gboolean
stops_at (MrPlanner *self, MrRel *rel, const MrPlace *place, const MrPlace *engine)
{
  if (place == NULL || place->driver->syntax == NULL)
    return FALSE;
  for (guint i = 0; i < rel->inputs->len; i++)
    if (!mr_planner_can_send (self, mr_rel_input (rel, i), place, engine))
      return FALSE;
  return !mr_planner_can_send (self, rel, place, engine);
}

static MrRel *
gather_inputs (MrPlanner *self, MrRel *rel, const GPtrArray *restrictions, MrPlace *engine,
               GError **error)
{
  GPtrArray *inputs = mr_pool_concat (self->pool, rel->inputs, NULL);
  guint first = restrictions != NULL ? mr_planner_choose_first (self, rel) : 0;

  for (guint n = 0; n < inputs->len; n++)
    {
      guint i = (first + n) % inputs->len;
      const GPtrArray *own = restrictions != NULL ? mr_planner_restrict_input (
                                 self, rel, i, restrictions, n > 0 ? inputs->pdata[first] : NULL)
                                                  : NULL;

      if ((inputs->pdata[i] = gather (self, inputs->pdata[i], own, engine, error)) == NULL)
        return NULL;
    }
  return mr_rel_copy (rel, inputs);
}

static MrRel *
gather (MrPlanner *self, MrRel *rel, const GPtrArray *restrictions, MrPlace *engine, GError **error)
{
  MrPlace *place = mr_planner_first_place (self, rel);

  if (mr_planner_runs_in (self, rel, engine))
    return rel;
  if (moves_whole (self, rel, place, engine))
    return bring (self, rel, restrictions, place, engine, error);
  if (ends_beyond (self, rel, engine))
    return bring (self, rel, restrictions, mr_planner_get_engine (self, NULL), engine, error);
  if (stops_at (self, rel, place, engine))
    {
      if (rel->kind == MR_REL_FILTER)
        rel = split_filter (self, rel, place, engine);
      if (!mr_planner_runs_in (self, rel, place))
        note_move (self, rel, engine, place, mr_place_find_unsupported (place, rel, FALSE));
    }
  return gather_inputs (self, rel, restrictions, engine, error);
}

/* The caller may have tables in @rel that are not filled before it runs, so none gives keys. */
MrRel *
mr_planner_gather (MrPlanner *self, MrRel *rel, MrPlace *engine, GError **error)
{
  return gather (self, rel, NULL, engine, error);
}
