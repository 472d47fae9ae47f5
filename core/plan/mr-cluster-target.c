#include "plan/mr-cluster-target.h"

#include "base/mr-names.h"
#include "drivers/mr-cluster.h"
#include "drivers/mr-location.h"
#include "plan/mr-judge.h"
#include "plan/mr-sql-search.h"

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

  if (target->module->technologies[0] == NULL)
    return mr_pool_printf (self->planner->pool, _ ("the module “%s”"), target->module->name);
  if (target->scope != NULL)
    return _ ("a scope");
  if (target->has_own || self->mark != NULL)
    return _ ("audit columns");
  if (self->period != NULL || self->expired != NULL || target->side != NULL)
    return _ ("a period of days");
  if (target->outbox != NULL)
    return _ ("an outbox");
  if (target->check != NULL && limit != NULL && strchr (limit, '%') != NULL)
    return _ ("a reject-limit that is a share");
  return NULL;
}

gboolean
mr_cluster_target_check (const MrTargetPlan *self, GError **error)
{
  const MrTarget *target = self->target;
  const char *obstacle = target->place->driver->cluster != NULL ? find_obstacle (self) : NULL;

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
  gboolean plain;
  const char *held = mr_pool_text (
      pool, syntax->read_column (table, column, mr_pool_printf (pool, "t.%s", name), &plain));

  mr_globals_add (&builder, "name", name);
  mr_globals_add (&builder, "type", mr_pool_text (pool, mr_type_to_string (column->type)));
  mr_globals_add (&builder, "label",
                  quote_text (self, mr_pool_printf (pool, "%s = ", column->name)));
  mr_globals_add (&builder, "stored",
                  mr_pool_text (pool, syntax->store_column (table, column, given)));
  /* No constraint keeps a NULL out of any column. */
  mr_globals_add (&builder, "match", mr_sql_same (pool, syntax, held, given, column->type, TRUE));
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

static GVariant *
make_globals (const MrTargetPlan *self, const char *query)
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
  mr_globals_add (&result, "query", query);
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
  gboolean tallied = FALSE;

  for (guint i = steps->len; self->facts != NULL && i-- > first;)
    {
      MrStep *step = steps->pdata[i];

      if (step->when == (self->facts->table != NULL ? MR_WHEN_FIRST : MR_WHEN_LATER))
        g_ptr_array_remove_index (steps, i);
      else if (step->when == MR_WHEN_FIRST || step->when == MR_WHEN_LATER)
        step->when = MR_WHEN_CYCLE;
    }
  for (guint i = first; i < steps->len; i++)
    {
      MrStep *step = steps->pdata[i];

      step->applies = tallied;
      step->tallies = step->kind == MR_STEP_BIND;
      tallied |= step->tallies;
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

gboolean
mr_cluster_target_add_steps (MrTargetPlan *self, GError **error)
{
  MrPlanner *planner = self->planner;
  MrTarget *target = self->target;
  MrFlow *flow = target->result = mr_check_flow (self, target->engine, FALSE, error);
  g_autoptr (GVariant) globals = NULL;
  guint first;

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
  globals = g_variant_ref_sink (make_globals (self, flow->sql));
  if (!mr_planner_add_module (planner, target->module, globals, self->options, target->engine,
                              target->engine, error))
    return FALSE;
  settle_steps (self, first);
  return TRUE;
}
