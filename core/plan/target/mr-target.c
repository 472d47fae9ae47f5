/* The shape of a target: its columns and key, and the result fitted to them. */
#include "plan/target/mr-target.h"

#include "base/mr-names.h"
#include "model/mr-dependency.h"
#include "plan/target/mr-broker-target.h"
#include "plan/target/mr-outbox.h"
#include "plan/target/mr-own-columns.h"
#include "plan/target/mr-period.h"
#include "plan/target/mr-plain-target.h"
#include "plan/target/mr-side.h"
#include "plan/target/mr-versions.h"

static gboolean
is_file (const MrTargetPlan *self)
{
  return self->target->place->driver->syntax == NULL;
}

/* Such a table only mirrors the result. The target's own module comes later, in its cluster. */
static gboolean
is_relayed (const MrTarget *target)
{
  return target->outbox != NULL && target->outbox->cycles != NULL;
}

/* Returns: (nullable): the column that the table has already under @name. */
static const MrColumn *
find_existing (const MrTargetPlan *self, const char *name)
{
  if (self->facts == NULL || self->facts->table == NULL)
    return NULL;
  return mr_datastore_find_column (self->facts->table, name);
}

static MrColumn *
add_to_shape (MrTargetPlan *self, MrDatastore *shape, const char *name, MrType type,
              gboolean required)
{
  const MrColumn *existing = find_existing (self, name);
  const MrColumn *known = mr_datastore_find_column (self->node->datastore, name);
  MrColumn *column;

  if (existing != NULL && self->facts->adopted && !is_file (self))
    {
      column = mr_column_copy (existing);
      /* What the user said of a column is more exact than what its table declares. */
      if (known != NULL && known->declared)
        column->type = known->type;
      g_ptr_array_add (shape->columns, column);
    }
  else
    {
      /* Mappings that share a table must agree on it, and its datastore suits them all. */
      gboolean shared = self->target->scope != NULL && known != NULL;

      column = mr_datastore_add_column (shape, name, shared ? known->type : type);
      column->required = required && !shared && !is_file (self);
      column->declared = is_file (self);
      column->format = g_strdup (known != NULL ? known->format : NULL);
      column->path = g_strdup (known != NULL ? known->path : NULL);
    }
  return column;
}

static void
add_column (MrTargetPlan *self, MrColumn *column)
{
  g_ptr_array_add (self->columns, column);
  g_ptr_array_add (self->names, column->name);
}

MrColumn *
mr_target_plan_add_own (MrTargetPlan *self, MrDatastore *shape, const char *name, MrType type,
                        GError **error)
{
  if (mr_datastore_find_column (shape, name) != NULL)
    return mr_fail_null (error, MR_ERROR_INVALID,
                         _ ("The module “%s” keeps the column “%s” of “%s” itself. Do not map it."),
                         self->target->module->name, name, shape->object.name);
  return add_to_shape (self, shape, name, type, FALSE);
}

/* Adds the column by which the module marks the current rows, if it has one. */
static gboolean
add_mark (MrTargetPlan *self, MrDatastore *shape, GError **error)
{
  const MrModule *module = self->target->module;

  for (const MrModuleColumn *spec = module->columns; spec->name != NULL; spec++)
    {
      const char *name = mr_module_name_column (module, spec, self->options);
      MrColumn *column;

      if (name == NULL || !spec->is_mark)
        continue;
      if ((column = mr_target_plan_add_own (self, shape, name, spec->type, error)) == NULL)
        return FALSE;
      add_column (self, column);
      self->mark = mr_pool_boolean (self->planner->pool, spec->current);
    }
  return TRUE;
}

static void
set_key (MrTargetPlan *self, MrDatastore *shape)
{
  const GArray *key = self->node->key;
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();
  g_auto (GStrv) names = NULL;
  g_autofree char *text = NULL;

  for (guint i = 0; key != NULL && i < key->len; i++)
    {
      MrColumn *column = self->columns->pdata[g_array_index (key, int, i)];

      g_ptr_array_add (self->key, column);
      g_strv_builder_add (builder, column->name);
    }
  names = g_strv_builder_end (builder);
  self->target->keyed = self->key->len > 0;
  if (self->target->keyed)
    self->target->key =
        mr_pool_text (self->planner->pool, mr_name_list_format ((const char *const *) names));
  /* Mappings that share a table each have a key only within their own rows. */
  if (self->facts != NULL && self->facts->table != NULL && self->facts->adopted)
    text = g_strdup (mr_object_get (self->facts->table, "key"));
  else if (self->target->keyed && self->target->scope == NULL)
    text = g_strdup (self->target->key);
  mr_properties_set (shape->object.properties, "key", text);
}

/* An array, an enum or the like stays one, unless the user chose a type or others share the table.
 */
static void
keep_native_type (MrTargetPlan *self, guint index)
{
  MrColumn *column = self->columns->pdata[index];
  const MrColumn *known = mr_datastore_find_column (self->node->datastore, column->name);

  if (column->native == NULL && self->target->scope == NULL && (known == NULL || !known->declared))
    column->native = g_strdup (
        mr_node_find_kept_type (self->node, index, self->target->place->driver->technology));
}

static MrDatastore *
make_shape (MrTargetPlan *self, GError **error)
{
  const MrNode *node = self->node;
  MrDatastore *shape =
      mr_pool_keep (self->planner->pool, mr_object_copy (node->datastore), mr_object_unref);

  g_ptr_array_set_size (shape->columns, 0);
  if (self->target->outbox != NULL)
    mr_properties_set (shape->object.properties, "resource", self->target->outbox->rows);
  for (guint i = 0; i < node->columns->len; i++)
    {
      const MrScopeColumn *column = &g_array_index (node->columns, MrScopeColumn, i);

      add_column (self, add_to_shape (self, shape, column->name, column->type, !column->nullable));
      if (!is_relayed (self->target))
        keep_native_type (self, i);
    }
  if (!add_mark (self, shape, error))
    return NULL;
  set_key (self, shape);
  shape->is_shaped = TRUE;
  return mr_own_columns_add (self, shape, error) ? shape : NULL;
}

/* A file is written whole, so its stand-in also carries the columns that others put there. */
static MrTable *
make_stand_in (MrTargetPlan *self, MrDatastore *shape)
{
  MrPlanner *planner = self->planner;
  const MrDatastore *file = self->facts != NULL ? self->facts->table : NULL;
  MrTable *table;

  for (guint i = 0; file != NULL && i < file->columns->len; i++)
    {
      const MrColumn *held = file->columns->pdata[i];
      MrColumn *column;

      if (mr_datastore_find_column (shape, held->name) != NULL
          || g_strv_contains ((const char *const *) self->facts->dropped, held->name))
        continue;
      column = mr_datastore_add_column (shape, held->name, held->type);
      column->declared = TRUE;
      column->path = g_strdup (held->path);
    }
  table =
      mr_planner_add_work_table (planner, self->target->engine, "file",
                                 mr_rel_scan (planner->pool, "", shape, shape->columns)->columns);
  return table;
}

static MrExpr *
fit_column (const MrTargetPlan *self, MrExpr *expr, const MrColumn *column, GError **error)
{
  MrPool *pool = self->planner->pool;
  const char *label =
      mr_pool_printf (pool, "%s.%s", self->node->datastore->object.name, column->name);

  /* A two-way copy must stay plain. Its server refuses a value that the column would change. */
  if (expr->type.kind == column->type.kind
      && (mr_type_holds (column->type, expr->type)
          || mr_mapping_is_two_way (self->target->mapping)))
    return expr;
  if (!mr_type_can_fit (expr->type, column->type))
    return mr_fail_null (
        error, MR_ERROR_INVALID,
        _ ("The column “%s” is %s in the table, and cannot take values of the type "
           "%s. Cast them, or change the table."),
        label, mr_pool_text (pool, mr_type_to_string (column->type)),
        mr_pool_text (pool, mr_type_to_string (expr->type)));
  return mr_pool_expr (pool, mr_expr_fit_labelled (mr_expr_ref (expr), column->type, label));
}

gboolean
mr_target_plan_fit (MrTargetPlan *self, MrRel *rows, GError **error)
{
  GPtrArray *exprs = mr_pool_list (rows->pool);

  for (guint i = 0; i < self->columns->len; i++)
    {
      MrExpr *expr = i < rows->columns->len ? rows->columns->pdata[i] : self->mark;

      expr = fit_column (self, expr, self->columns->pdata[i], error);
      if (expr == NULL)
        return FALSE;
      g_ptr_array_add (exprs, expr);
    }
  self->result = mr_rel_project (rows, exprs, self->names);
  return TRUE;
}

static MrExpr *
current_condition (const MrTargetPlan *self)
{
  MrPool *pool = self->planner->pool;
  GPtrArray *conjuncts = mr_pool_conjuncts (pool, self->owned);

  if (self->mark != NULL)
    {
      MrExpr *mark =
          fit_column (self, self->mark, self->columns->pdata[self->columns->len - 1], NULL);
      /* A row from before the mark's column was added has NULL there. */
      MrExpr *held = mr_pool_call (pool, "coalesce", mr_rel_last_column (self->stored), mark, NULL);

      g_ptr_array_add (conjuncts, mr_pool_call (pool, "=", held, mark, NULL));
    }
  return mr_pool_and (pool, conjuncts);
}

static const char *
find_first_name (MrPool *pool, const MrMapping *mapping)
{
  const char *formerly = mr_object_get (mapping, "formerly");
  g_auto (GStrv) names = mr_name_list_parse (formerly != NULL ? formerly : "");

  return names[0] != NULL ? mr_pool_text (pool, g_strdup (names[0])) : mapping->object.name;
}

/* Whether another mapping into its table began under the same name, and keeps that as its claim:
 * one that has been renamed does, and of several the first. */
static gboolean
has_namesake (MrPool *pool, const MrTarget *target, const char *first)
{
  const MrProject *project = mr_pool_get_project (pool);
  const GPtrArray *mappings = mr_project_list (project, MR_OBJECT_MAPPING);

  for (guint i = 0; i < mappings->len; i++)
    {
      const MrMapping *other = mappings->pdata[i];
      g_autoptr (GPtrArray) tables = NULL;

      if (mr_object_get (other, "formerly") == NULL
          || !g_str_equal (find_first_name (pool, other), first))
        continue;
      tables = mr_mapping_list_targets (project, other);
      if (mr_name_find (tables, NULL, target->datastore->object.name) >= 0)
        return !g_str_equal (other->object.name, target->mapping->object.name);
    }
  return FALSE;
}

/* A table's state is known by the table, so that renaming a mapping or a group keeps it. Mappings
 * that share one are told apart by their first names. */
static const char *
name_claim (MrPool *pool, const MrTarget *target)
{
  const char *table =
      mr_pool_text (pool, g_utf8_strdown (mr_datastore_get_resource (target->datastore), -1));
  const char *first;

  if (target->scope == NULL)
    return table;
  first = find_first_name (pool, target->mapping);
  if (has_namesake (pool, target, first))
    return mr_pool_printf (pool, "%s/%s/%s", table, first, target->mapping->object.name);
  return mr_pool_printf (pool, "%s/%s", table, first);
}

static MrTarget *
add_target (MrPlanner *planner, const MrNode *node, GError **error)
{
  MrTarget *target = mr_pool_alloc (planner->pool, sizeof *target);

  if (node->datastore == NULL)
    return mr_fail_null (
        error, MR_ERROR_NOT_FOUND,
        _ ("The target “%s” is not a datastore of the repository. Save the mapping "
           "again, which registers it."),
        mr_component_get (node->component, "datastore"));
  if (g_ascii_strncasecmp (mr_datastore_get_resource (node->datastore), "mr_", 3) == 0)
    return mr_fail_null (
        error, MR_ERROR_INVALID,
        _ ("The target “%s” has a name that starts with mr_, as Millrace's own tables do. "
           "Choose another."),
        node->datastore->object.name);
  target->index = planner->plan->targets->len;
  target->mapping = planner->mapping;
  target->component = node->component->name;
  target->scope = node->condition != NULL ? mr_component_get (node->component, "scope") : NULL;
  target->place = mr_planner_get_place_of (planner, node->datastore, error);
  if (target->place == NULL || !mr_broker_target_place (planner, target, node->datastore, error))
    return NULL;
  target->engine = mr_planner_get_engine (planner, target->place);
  target->module = mr_planner_find_module (
      planner, is_relayed (target) ? "sync" : mr_component_get (node->component, "module"),
      MR_MODULE_INTEGRATE, target->place, error);
  g_ptr_array_add (planner->plan->targets, target);
  return target->module != NULL ? target : NULL;
}

MrTargetPlan *
mr_target_plan_new (MrPlanner *planner, MrLowering *lowering, const MrNode *node, GError **error)
{
  MrPool *pool = planner->pool;
  MrTargetPlan *self = mr_pool_alloc (pool, sizeof *self);
  const GPtrArray *facts = planner->options->facts;
  MrTarget *target = add_target (planner, node, error);
  MrDatastore *shape;

  if (target == NULL)
    return NULL;
  *self = (MrTargetPlan){ planner,
                          node,
                          target,
                          facts != NULL ? facts->pdata[target->index] : NULL,
                          mr_pool_keep (pool, mr_component_dup_options (node->component),
                                        (GDestroyNotify) g_hash_table_unref),
                          mr_pool_list (pool),
                          mr_pool_list (pool),
                          mr_pool_list (pool) };
  if (is_relayed (target))
    g_hash_table_remove_all (self->options);
  shape = make_shape (self, error);
  if (shape == NULL || !mr_target_plan_fit (self, mr_lower (lowering, node, NULL), error)
      || !mr_lowering_check (lowering, error) || !mr_own_columns_add_unknown (self, error))
    return NULL;
  target->datastore = shape;
  target->claim = name_claim (pool, target);
  target->table = target->place->driver->is_plain ? mr_plain_target_make_stand_in (self)
                  : is_file (self)
                      ? make_stand_in (self, shape)
                      : mr_planner_add_table (planner, target->place, shape, MR_TABLE_USER);
  target->table->columns = mr_pool_slice (pool, target->table->columns, 0, self->columns->len);
  target->has_own = self->own->len > 0;
  self->stored = mr_planner_read_table (planner, target->table, "t");
  if (!mr_own_columns_bind (self, error) || !mr_versions_prepare (self, error)
      || !mr_scope_apply (self, error))
    return NULL;
  self->current = current_condition (self);
  return mr_period_apply (self, error) && mr_side_prepare (self, error)
                 && mr_broker_target_check (self, error)
             ? self
             : NULL;
}

MrTargetPlan *
mr_target_plan_new_unstored (MrPlanner *planner, const MrNode *node, GError **error)
{
  MrPool *pool = planner->pool;
  MrTargetPlan *self = mr_pool_alloc (pool, sizeof *self);
  MrTarget *target = mr_pool_alloc (pool, sizeof *target);
  MrDatastore *shape = mr_pool_keep (pool, mr_object_copy (node->datastore), mr_object_unref);
  MrLowering *lowering = mr_lowering_new (pool);

  *target = (MrTarget){ .mapping = planner->mapping, .datastore = shape };
  *self = (MrTargetPlan){ planner,
                          node,
                          target,
                          .columns = mr_pool_list (pool),
                          .names = mr_pool_list (pool),
                          .key = mr_pool_list (pool) };
  g_ptr_array_set_size (shape->columns, 0);
  for (guint i = 0; i < node->columns->len; i++)
    {
      const MrScopeColumn *given = &g_array_index (node->columns, MrScopeColumn, i);
      MrColumn *column = mr_datastore_add_column (shape, given->name, given->type);

      column->required = !given->nullable;
      add_column (self, column);
    }
  set_key (self, shape);
  return mr_target_plan_fit (self, mr_lower (lowering, node, NULL), error)
                 && mr_lowering_check (lowering, error)
             ? self
             : NULL;
}

MrRel *
mr_target_plan_pick_current (const MrTargetPlan *self, MrRel *rows)
{
  MrPool *pool = self->planner->pool;

  rows = mr_side_overlay (self, rows);
  return mr_rel_filter (
      rows, mr_pool_substitute (pool, self->current,
                                mr_slots_new_for (pool, self->stored->columns, rows->columns)));
}

MrRel *
mr_target_plan_read (const MrTargetPlan *self)
{
  return mr_target_plan_pick_current (self, self->stored);
}

GPtrArray *
mr_target_plan_pick_key (const MrTargetPlan *self, const GPtrArray *items)
{
  GPtrArray *key = mr_pool_list (self->planner->pool);

  for (guint i = 0, index; i < self->key->len; i++)
    if (g_ptr_array_find (self->columns, self->key->pdata[i], &index))
      g_ptr_array_add (key, items->pdata[index]);
  return key;
}

gboolean
mr_target_plan_is_enforced (const MrTargetPlan *self)
{
  g_auto (GStrv) key = mr_datastore_dup_key (self->target->table->datastore);

  for (guint i = 0; i < self->key->len; i++)
    if (!g_strv_contains ((const char *const *) key, ((MrColumn *) self->key->pdata[i])->name))
      return FALSE;
  return self->key->len > 0 && self->key->len == g_strv_length (key);
}

MrTargetFacts *
mr_target_facts_new (void)
{
  MrTargetFacts *self = g_new0 (MrTargetFacts, 1);

  self->other_scopes = g_new0 (char *, 1);
  self->dropped = g_new0 (char *, 1);
  return self;
}

void
mr_target_facts_free (MrTargetFacts *self)
{
  g_clear_pointer (&self->table, mr_object_unref);
  g_clear_pointer (&self->side, mr_object_unref);
  g_clear_pointer (&self->view, mr_object_unref);
  g_strfreev (self->unique_columns);
  g_strfreev (self->other_scopes);
  g_free (self->former_scope);
  g_strfreev (self->dropped);
  g_free (self);
}
