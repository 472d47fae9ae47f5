#include "plan/target/mr-cluster-target.h"

#include "base/mr-names.h"
#include "drivers/mr-cluster.h"
#include "drivers/mr-location.h"
#include "plan/sql/mr-sql-search.h"
#include "plan/target/mr-cluster-outbox.h"
#include "plan/target/mr-judge.h"
#include "plan/target/mr-outbox.h"
#include "plan/target/mr-own-columns.h"
#include "plan/target/mr-partitioning.h"
#include "plan/target/mr-procedures.h"
#include "plan/target/mr-versions.h"

gboolean
mr_place_reaches (const MrPlace *place, const MrPlace *other)
{
  return place == other
         || (place->driver == other->driver && place->cluster != NULL
             && g_strcmp0 (place->cluster, other->cluster) == 0);
}

const char *
mr_name_users_table (MrPool *pool, const MrSyntax *syntax, const MrDatastore *table)
{
  const char *resource = mr_datastore_get_resource (table);
  g_autofree char *connection = NULL;
  g_autoptr (MrLocation) location = NULL;
  char *name = NULL;

  if (syntax->spans_catalogs && mr_pool_get_project (pool) != NULL)
    {
      connection = mr_datastore_dup_connection (table);
      location = mr_location_new (mr_pool_get_project (pool), connection,
                                  mr_pool_get_context (pool), NULL);
    }
  if (location != NULL && location->driver->cluster != NULL)
    name = location->driver->cluster->name_table (location, resource);
  return mr_pool_text (pool, name != NULL ? name : syntax->table_name (resource, MR_TABLE_USER));
}

/* Returns: (nullable): what the target asks for that takes more statements than one. */
static const char *
find_obstacle (const MrTargetPlan *self)
{
  const MrTarget *target = self->target;
  const char *limit = mr_object_get (self->node->datastore, "reject-limit");
  GHashTableIter iter;
  gpointer option;

  if (target->module->technologies[0] == NULL)
    return mr_pool_printf (self->planner->pool, _ ("the module “%s”"), target->module->name);
  g_hash_table_iter_init (&iter, self->options);
  while (target->module->built_in && g_hash_table_iter_next (&iter, &option, NULL))
    if (mr_property_spec_find (target->module->options, option, NULL) == NULL)
      return mr_pool_printf (self->planner->pool, _ ("the option “%s”"), (char *) option);
  if (self->planner->options->shipment != NULL && target->scope != NULL)
    return _ ("a scope under mini or micro");
  if (self->period != NULL || self->expired != NULL || target->side != NULL)
    return _ ("a period of days");
  if (self->planner->options->shipment != NULL && mr_procedures_exist (self))
    return _ ("procedures under mini or micro");
  if (target->check != NULL && limit != NULL && strchr (limit, '%') != NULL)
    return _ ("a reject-limit that is a share");
  return NULL;
}

static const char *
describe_cost (const MrTargetPlan *self)
{
  return mr_pool_printf (
      self->planner->pool,
      _ ("A cycle in %s takes about ten statements, and so a second or more, however few its "
         "changes. It searches the target for their keys, and adds a snapshot and files that slow "
         "all readers until they are compacted."),
      self->target->place->driver->title);
}

gboolean
mr_cluster_target_check (const MrTargetPlan *self, GError **error)
{
  const MrTarget *target = self->target;
  const char *obstacle = target->place->driver->cluster != NULL ? find_obstacle (self) : NULL;

  if (target->place->driver->cluster != NULL
      && self->planner->plan->strategy == MR_STRATEGY_REALTIME)
    return mr_fail (error, MR_ERROR_INVALID,
                    _ ("“%s” cannot be loaded in real time. %s Use the strategy micro, with cycles "
                       "a minute or so apart."),
                    target->datastore->object.name, describe_cost (self));
  return obstacle == NULL
         || mr_fail (
             error, MR_ERROR_INVALID,
             _ ("“%s” cannot be loaded with %s, as %s has no transaction across statements. "
                "Do without, or load a table in a database."),
             target->datastore->object.name, obstacle, target->place->driver->title);
}

static const char *
quote_text (const MrTargetPlan *self, const char *text)
{
  return mr_pool_text (
      self->planner->pool,
      mr_dialect_quote_text (self->target->engine->driver->syntax->get_dialect (), text));
}

/* No constraint keeps a NULL out of any column. But only an outbox's rows are looked up in its
 * cycles, and a plain = then lets the cluster pass over files. */
static gboolean
may_look_up_null (const MrTargetPlan *self, const MrColumn *column)
{
  const MrShipment *shipment = self->planner->options->shipment;
  guint index;

  return shipment == NULL || shipment->whole || !g_ptr_array_find (self->columns, column, &index)
         || ((MrExpr *) self->result->columns->pdata[index])->nullable;
}

/* The target is t, and a row that is written is c. */
static GVariant *
describe_column (const MrTargetPlan *self, const MrColumn *column)
{
  MrPool *pool = self->planner->pool;
  const MrDatastore *table = self->target->datastore;
  const MrSyntax *syntax = self->target->engine->driver->syntax;
  const char *name = mr_planner_quote (self->planner, self->target->engine, column->name);
  const char *given = mr_pool_printf (pool, "c.%s", name);
  GVariantBuilder builder = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE_VARDICT);
  gboolean plain, nullable = may_look_up_null (self, column);
  const char *held = mr_pool_text (
      pool, syntax->read_column (table, column, mr_pool_printf (pool, "t.%s", name), &plain));

  mr_globals_add (&builder, "name", name);
  mr_globals_add (&builder, "title", column->name);
  mr_globals_add (&builder, "type", mr_pool_text (pool, mr_type_to_string (column->type)));
  mr_globals_add (&builder, "label",
                  quote_text (self, mr_pool_printf (pool, "%s = ", column->name)));
  mr_globals_add (&builder, "stored",
                  mr_pool_text (pool, syntax->store_column (table, column, given)));
  mr_globals_add (&builder, "match",
                  mr_sql_same (pool, syntax, held, given, column->type, nullable));
  return g_variant_builder_end (&builder);
}

static void
add_columns (const MrTargetPlan *self, GVariantBuilder *target, const char *name,
             const GPtrArray *columns, const GPtrArray *except)
{
  GVariantBuilder list = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE ("aa{sv}"));

  for (guint i = 0; i < columns->len; i++)
    if (except == NULL || !g_ptr_array_find ((GPtrArray *) except, columns->pdata[i], NULL))
      g_variant_builder_add_value (&list, describe_column (self, columns->pdata[i]));
  g_variant_builder_add (target, "{sv}", name, g_variant_builder_end (&list));
}

/* A key that a source declares is not enforced in a cluster, so only grouping proves one. */
static gboolean
is_grouped_by_key (const MrTargetPlan *self)
{
  MrPool *pool = self->planner->pool;
  const MrRel *rel = self->result;
  GPtrArray *key = mr_pool_list (pool);

  for (guint i = 0, index; i < self->key->len; i++)
    if (g_ptr_array_find (self->columns, self->key->pdata[i], &index))
      g_ptr_array_add (key, rel->columns->pdata[index]);
  for (; rel->kind == MR_REL_PROJECT || rel->kind == MR_REL_FILTER; rel = mr_rel_input (rel, 0))
    if (rel->kind == MR_REL_PROJECT)
      key = mr_pool_substitute_all (pool, key, mr_slots_new_for (pool, rel->columns, rel->exprs));
  for (guint i = 0; rel->kind == MR_REL_AGGREGATE && i < rel->n_groups; i++)
    if (mr_exprs_find (key, rel->columns->pdata[i]) < 0)
      return FALSE;
  return rel->kind == MR_REL_AGGREGATE;
}

/* A dry run adds no column, and takes one that is missing to hold NULL. */
static const char *
select_held (const MrTargetPlan *self)
{
  MrPool *pool = self->planner->pool;
  GPtrArray *present = mr_pool_list (pool);
  GPtrArray *exprs = mr_pool_list (pool);
  MrRel *scan;

  if (!self->planner->options->dry_run || self->facts == NULL || self->facts->table == NULL)
    return self->target->rows->sql;
  for (guint i = 0; i < self->columns->len; i++)
    if (mr_datastore_find_column (self->facts->table, self->names->pdata[i]) != NULL)
      g_ptr_array_add (present, self->columns->pdata[i]);
  scan = mr_rel_scan (pool, "t", self->target->datastore, present);
  for (guint i = 0, index; i < self->columns->len; i++)
    g_ptr_array_add (exprs,
                     g_ptr_array_find (present, self->columns->pdata[i], &index)
                         ? scan->columns->pdata[index]
                         : mr_pool_null (pool, ((MrColumn *) self->columns->pdata[i])->type));
  return mr_planner_flow_in (self->planner, mr_rel_project (scan, exprs, self->names), self->names,
                             self->target->engine)
      ->sql;
}

/* Only where each row of the result comes from one row of a source that just grows does the stamp
 * tell all that is new. The target's latest is then the position, and needs no state. */
const MrColumn *
mr_cluster_target_find_stamp (const MrTargetPlan *self)
{
  MrPool *pool = self->planner->pool;
  const MrRel *rel = self->result;
  GPtrArray *exprs = rel->columns;
  const char *stamp;
  int index;

  if (self->planner->plan->strategy == MR_STRATEGY_BATCH || self->target->check != NULL)
    return NULL;
  for (; rel->kind == MR_REL_PROJECT || rel->kind == MR_REL_FILTER; rel = mr_rel_input (rel, 0))
    if (rel->kind == MR_REL_PROJECT)
      exprs =
          mr_pool_substitute_all (pool, exprs, mr_slots_new_for (pool, rel->columns, rel->exprs));
  if (rel->kind != MR_REL_SCAN || (stamp = mr_object_get (rel->datastore, "stamp")) == NULL
      || !g_str_equal (mr_object_get (rel->datastore, "trust"), "append-only")
      || (index = mr_name_find (rel->stored, mr_column_get_name, stamp)) < 0)
    return NULL;
  index = mr_exprs_find (exprs, rel->columns->pdata[index]);
  return index >= 0 ? self->columns->pdata[index] : NULL;
}

/* What the target's module is told beyond its columns. Each but @query may be NULL. */
typedef struct
{
  const char *query, *touched;
  const MrColumn *stamp;
  GPtrArray *partitioning;
} Rendering;

static gboolean
has_same_design (const MrTargetPlan *self)
{
  return self->facts == NULL || self->facts->same_design;
}

static void
add_narrowing (const MrTargetPlan *self, const Rendering *rendering, GVariantBuilder *result)
{
  mr_globals_add (result, "touched", rendering->touched);
  if (rendering->stamp != NULL && has_same_design (self) && !self->planner->options->full)
    mr_globals_add (result, "stamp",
                    mr_planner_quote (self->planner, self->target->engine, rendering->stamp->name));
}

static void
add_partitioning (const MrTargetPlan *self, const GPtrArray *fields, GVariantBuilder *table)
{
  GVariantBuilder list = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE_STRING_ARRAY);

  if (fields == NULL)
    return;
  for (guint i = 0; i < fields->len; i++)
    g_variant_builder_add (&list, "s", quote_text (self, fields->pdata[i]));
  g_variant_builder_add (table, "{sv}", "partitioning", g_variant_builder_end (&list));
  mr_globals_add_flag (table, "repartitions", !has_same_design (self));
}

static GVariant *
make_globals (const MrTargetPlan *self, const Rendering *rendering)
{
  MrPool *pool = self->planner->pool;
  const MrTarget *target = self->target;
  const MrSyntax *syntax = target->engine->driver->syntax;
  GVariantBuilder all = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE_VARDICT);
  GVariantBuilder table = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE_VARDICT);
  GVariantBuilder result = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE_VARDICT);
  GVariantBuilder changes = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE_VARDICT);
  g_auto (GStrv) halves = g_strsplit (mr_fragments_explain_duplicate (self), "{row}", 2);
  const char *message[] = { quote_text (self, halves[0]),
                            quote_text (self, halves[1] != NULL ? halves[1] : "") };

  mr_globals_add (&table, "name", target->datastore->object.name);
  mr_globals_add (&table, "technology", target->engine->driver->technology);
  mr_globals_add (&table, "table", target->table->name);
  mr_globals_add (&table, "mark", mr_pool_text (pool, syntax->mark (target->datastore)));
  mr_globals_add (&table, "query", select_held (self));
  mr_globals_add_flag (&table, "keyed", target->keyed);
  add_columns (self, &table, "columns", self->columns, NULL);
  add_columns (self, &table, "key", self->key, NULL);
  add_columns (self, &table, "values", self->columns, self->key);
  mr_globals_add (&table, "scope", mr_fragments_print_condition (self, self->owned));
  mr_globals_add_flag (&table, "redesigned", !has_same_design (self));
  mr_own_columns_describe (self, &table);
  add_partitioning (self, rendering->partitioning, &table);
  add_narrowing (self, rendering, &result);
  mr_versions_describe (self, &all);
  mr_globals_add (&all, "conflict", quote_text (self, MR_CLUSTER_CONFLICT));
  mr_globals_add (&result, "query", rendering->query);
  mr_globals_add_flag (&result, "unique", is_grouped_by_key (self));
  mr_globals_add (&changes, "table", self->changes->name);
  mr_globals_add (&all, "mapping", target->mapping->object.name);
  mr_globals_add_flag (&all, "dry_run", self->planner->options->dry_run);
  g_variant_builder_add (&all, "{sv}", "duplicate_key", g_variant_new_strv (message, 2));
  g_variant_builder_add (&all, "{sv}", "target", g_variant_builder_end (&table));
  g_variant_builder_add (&all, "{sv}", "result", g_variant_builder_end (&result));
  g_variant_builder_add (&all, "{sv}", "changes", g_variant_builder_end (&changes));
  return g_variant_builder_end (&all);
}

/* A first load makes the table, so it is one where that is missing rather than empty. */
static void
settle_steps (const MrTargetPlan *self, guint first)
{
  GPtrArray *steps = self->planner->plan->steps;
  guint tally;

  for (guint i = steps->len; self->facts != NULL && i-- > first;)
    {
      MrStep *step = steps->pdata[i];

      if (step->when == (self->facts->table != NULL ? MR_WHEN_FIRST : MR_WHEN_LATER))
        g_ptr_array_remove_index (steps, i);
      else if (step->when == MR_WHEN_FIRST || step->when == MR_WHEN_LATER)
        step->when = MR_WHEN_CYCLE;
    }
  tally = steps->len;
  for (guint i = first; i < steps->len; i++)
    if (((MrStep *) steps->pdata[i])->kind == MR_STEP_BIND)
      tally = i;
  for (guint i = tally; i < steps->len; i++)
    {
      MrStep *step = steps->pdata[i];

      step->tallies = i == tally;
      step->applies = i > tally;
    }
}

/* Their limit must stop the load, so rejects are kept first. A dry run keeps and limits none. */
static gboolean
add_checks (MrTargetPlan *self, GError **error)
{
  GPtrArray *steps = self->planner->plan->steps;
  guint first = steps->len;

  if (!mr_check_add_steps (self, error))
    return FALSE;
  for (guint i = steps->len; self->planner->options->dry_run && i-- > first;)
    if (((MrStep *) steps->pdata[i])->module != NULL)
      g_ptr_array_remove_index (steps, i);
  return TRUE;
}

static void
add_note (const MrTargetPlan *self, const char *text)
{
  GPtrArray *notes = self->planner->plan->notes;

  if (!g_ptr_array_find_with_equal_func (notes, text, g_str_equal, NULL))
    g_ptr_array_add (notes, (char *) text);
}

/* Rows before the stamp stay as they are, so a query that a variable or the clock changes has none.
 */
static gboolean
prepare_rendering (const MrTargetPlan *self, Rendering *rendering, GError **error)
{
  MrPool *pool = self->planner->pool;
  MrTarget *target = self->target;
  const char *partitioning = mr_object_get (self->node->datastore, "partitioning");
  const MrColumn *stamp = mr_cluster_target_find_stamp (self);
  const char *design;

  if (stamp != NULL && !g_regex_match_simple (":[[:alpha:]_]", rendering->query, 0, 0))
    rendering->stamp = stamp;
  if (stamp != NULL)
    add_note (self, rendering->stamp == NULL
                        ? _ ("Each cycle computes the whole result, as that depends on the clock "
                             "or on a variable.")
                        : mr_pool_printf (pool,
                                          _ ("Each cycle reads only the rows at or past the latest "
                                             "“%s” in “%s”."),
                                          stamp->name, target->datastore->object.name));
  if (self->planner->plan->strategy != MR_STRATEGY_BATCH
      || self->planner->options->shipment != NULL)
    add_note (self, describe_cost (self));
  design = mr_pool_printf (pool, "%s\n%s\n%" G_GINT64_FORMAT "\n%s",
                           partitioning != NULL ? partitioning : "", target->module->name,
                           mr_versions_hash_design (self),
                           rendering->stamp != NULL ? rendering->query : "");
  if (partitioning != NULL || rendering->stamp != NULL || self->time >= 0)
    target->design = mr_pool_printf (
        pool, "%.16s",
        mr_pool_text (pool, g_compute_checksum_for_string (G_CHECKSUM_SHA256, design, -1)));
  return partitioning == NULL
         || (rendering->partitioning =
                 mr_partitioning_parse (pool, target->datastore, partitioning, error))
                != NULL;
}

gboolean
mr_cluster_target_add_steps (MrTargetPlan *self, GError **error)
{
  MrPlanner *planner = self->planner;
  MrTarget *target = self->target;
  g_autoptr (GVariant) globals = NULL;
  Rendering rendering = { 0 };
  MrFlow *flow;
  guint first;

  if (self->facts != NULL && self->facts->table != NULL && !mr_scope_add_guards (self, error))
    return FALSE;
  if (planner->options->shipment != NULL
      && !mr_cluster_outbox_stage (self, &rendering.touched, error))
    return FALSE;
  flow = target->result = mr_check_flow (self, target->engine, FALSE, error);
  if (flow != NULL && flow->place != target->engine)
    {
      MrRel *staged = mr_planner_stage (planner, self->result, flow, target->engine, error);

      flow =
          staged != NULL ? mr_planner_flow_in (planner, staged, self->names, target->engine) : NULL;
    }
  if (flow == NULL || !add_checks (self, error))
    return FALSE;
  if (target->index == 1)
    g_ptr_array_add (planner->plan->notes,
                     (char *) mr_pool_printf (planner->pool,
                                              _ ("Each target commits by itself, as %s has no "
                                                 "transaction across statements."),
                                              target->engine->driver->title));
  first = planner->plan->steps->len;
  rendering.query = flow->sql;
  if (!prepare_rendering (self, &rendering, error))
    return FALSE;
  globals = g_variant_ref_sink (make_globals (self, &rendering));
  if (!mr_planner_add_module (planner, target->module, globals, self->options, target->engine,
                              target->engine, error))
    return FALSE;
  settle_steps (self, first);
  return TRUE;
}
