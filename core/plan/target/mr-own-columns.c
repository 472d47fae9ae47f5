#include "plan/target/mr-own-columns.h"

#include "base/mr-names.h"
#include "km/mr-audit-columns.h"
#include "model/mr-dependency.h"
#include "plan/mr-support.h"

static const MrDatastore *
get_existing (const MrTargetPlan *self)
{
  return self->facts != NULL ? self->facts->table : NULL;
}

/* Rows that are there already have no number yet, so only a new table can enforce one. */
static gboolean
can_be_key (const MrTargetPlan *self, const char *name)
{
  const MrDatastore *table = get_existing (self);
  g_auto (GStrv) key = table != NULL ? mr_datastore_dup_key (table) : NULL;

  return table == NULL || (g_strv_length (key) == 1 && mr_name_equal (key[0], name));
}

static void
take_key (MrTargetPlan *self, MrDatastore *shape, MrOwnColumn *own)
{
  MrColumn *column = shape->columns->pdata[own->index];
  g_autofree char *list = mr_name_list_format ((const char *const[]){ column->name, NULL });

  own->is_key = can_be_key (self, column->name);
  if (get_existing (self) != NULL && self->facts->adopted)
    return;
  column->required = own->is_key;
  mr_properties_set (shape->object.properties, "key", own->is_key ? list : NULL);
  /* A table forbids NULL only in its own key, and each run must search it in the same way. */
  for (guint i = 0; i < self->columns->len; i++)
    ((MrColumn *) self->columns->pdata[i])->required = FALSE;
}

static MrExpr *
new_audit_value (const MrTargetPlan *self, MrAuditColumn which, MrType type)
{
  MrPool *pool = self->planner->pool;
  g_autoptr (GPtrArray) sources = NULL;
  MrExpr *parameter;

  if (which == MR_AUDIT_SOURCE)
    {
      sources = mr_mapping_list_sources (self->planner->project, self->target->mapping);
      return mr_pool_expr (pool, mr_expr_new_text (mr_pool_join (pool, sources, ", ")));
    }
  parameter = mr_pool_expr (pool, mr_expr_new (MR_EXPR_PARAMETER));
  parameter->name = g_strdup (which == MR_AUDIT_RUN ? MR_PARAMETER_RUN : MR_PARAMETER_NOW);
  parameter->type = type;
  parameter->nullable = TRUE;
  return parameter;
}

static gboolean
add_audit_columns (MrTargetPlan *self, MrDatastore *shape, GError **error)
{
  const MrModuleColumn *specs = mr_audit_columns_get (self->node->component);

  for (MrAuditColumn i = 0; specs[i].name != NULL; i++)
    {
      const MrColumn *column =
          mr_target_plan_add_own (self, shape, specs[i].name, specs[i].type, NULL);
      MrOwnColumn *own = mr_pool_alloc (self->planner->pool, sizeof *own);

      if (column == NULL || column->type.kind != specs[i].type.kind)
        return mr_fail (error, MR_ERROR_INVALID,
                        _ ("“%s” has a column “%s” of its own, which is the name of an audit "
                           "column. Rename it, or turn auditing off."),
                        shape->object.name, specs[i].name);
      *own = (MrOwnColumn){ &specs[i], shape->columns->len - 1 };
      own->value = new_audit_value (self, i, specs[i].type);
      g_ptr_array_add (self->own, own);
    }
  return TRUE;
}

/* A plain database stores no sequence, so numbers go on from the highest in the table. */
static gboolean
check_numbering (const MrTargetPlan *self, const MrModuleColumn *spec, GError **error)
{
  const MrModule *module = self->target->module;

  return spec->sequence == NULL || !self->target->place->driver->is_plain
         || (!mr_module_mirrors (module)
             && mr_component_get (self->node->component, "retention") == NULL
             && mr_module_get_option (module, self->options, spec->sequence) == NULL)
         || mr_fail (
             error, MR_ERROR_INVALID,
             _ ("“%s” keeps no sequence, so “%s” could give a number twice. Use a module that "
                "deletes no rows, such as merge, without a retention or a shared sequence."),
             self->target->place->connection, self->node->datastore->object.name);
}

gboolean
mr_own_columns_add (MrTargetPlan *self, MrDatastore *shape, GError **error)
{
  MrPool *pool = self->planner->pool;
  const MrModule *module = self->target->module;

  self->own = mr_pool_list (pool);
  for (const MrModuleColumn *spec = module->columns; spec->name != NULL; spec++)
    {
      const char *name = mr_module_name_column (module, spec, self->options);
      MrOwnColumn *own;

      if (name == NULL || spec->is_mark)
        continue;
      if (!check_numbering (self, spec, error)
          || mr_target_plan_add_own (self, shape, name, spec->type, error) == NULL)
        return FALSE;
      own = mr_pool_alloc (pool, sizeof *own);
      *own = (MrOwnColumn){ spec, shape->columns->len - 1 };
      g_ptr_array_add (self->own, own);
      if (spec->is_key)
        take_key (self, shape, own);
      if (spec->sequence != NULL)
        own->sequence = mr_counter_name (self, "sequence", mr_sequence_get_name (self, own));
    }
  return add_audit_columns (self, shape, error);
}

static const MrColumn *
get_column (const MrTargetPlan *self, guint index)
{
  return self->target->table->datastore->columns->pdata[index];
}

static gboolean
bind_value (MrTargetPlan *self, MrOwnColumn *own, GError **error)
{
  MrPool *pool = self->planner->pool;
  const MrDriver *driver = self->target->engine->driver;
  MrType type = get_column (self, own->index)->type;
  MrExpr *value =
      mr_target_plan_bind (self, own->spec->value, self->stored->columns, type.kind, error);
  const MrExpr *beyond;

  if (value == NULL)
    return FALSE;
  if (!mr_type_can_fit (value->type, type))
    return mr_fail (error, MR_ERROR_INVALID, _ ("It is of the type %s, and the column of %s."),
                    mr_kind_get_name (value->type.kind), mr_kind_get_name (type.kind));
  own->value = mr_pool_expr (pool, mr_expr_fit (mr_expr_ref (value), type));
  beyond = mr_expr_find_unsupported (own->value, mr_driver_get_dialect (driver, pool));
  return beyond == NULL
         || mr_fail (error, MR_ERROR_INVALID, _ ("It cannot be computed, as %s."),
                     mr_explain_unsupported (pool, driver, beyond));
}

gboolean
mr_own_columns_bind (MrTargetPlan *self, GError **error)
{
  for (guint i = 0; i < self->own->len; i++)
    {
      MrOwnColumn *own = self->own->pdata[i];

      if (own->spec->value != NULL && !bind_value (self, own, error))
        {
          g_prefix_error (error, _ ("Module “%s”, the value of the column “%s”: "),
                          self->target->module->name, own->spec->name);
          return FALSE;
        }
    }
  return TRUE;
}

static gboolean
is_filled (const MrOwnColumn *own)
{
  return own->value != NULL || own->sequence != NULL;
}

gboolean
mr_own_columns_are_filled (const MrTargetPlan *self)
{
  for (guint i = 0; i < self->own->len; i++)
    if (is_filled (self->own->pdata[i]))
      return TRUE;
  return FALSE;
}

static gboolean
has_unknown_number (const MrTargetPlan *self)
{
  for (guint i = 0; i < self->own->len; i++)
    if (((MrOwnColumn *) self->own->pdata[i])->spec->unknown != NULL)
      return TRUE;
  return FALSE;
}

gboolean
mr_own_columns_add_unknown (MrTargetPlan *self, GError **error)
{
  MrPool *pool = self->planner->pool;
  const char *label = mr_module_get_unknown (self->target->module, self->options);
  GPtrArray *row = mr_pool_list (pool);

  if (label == NULL)
    return TRUE;
  if (self->key->len == 0 || !has_unknown_number (self))
    return mr_fail (error, MR_ERROR_INVALID,
                    _ ("An unknown member in “%s” needs a key and a surrogate key. Set both, or "
                       "remove the option."),
                    self->node->datastore->object.name);
  for (guint i = 0; i < self->columns->len; i++)
    {
      MrColumn *column = self->columns->pdata[i];
      MrType type = ((MrExpr *) self->result->columns->pdata[i])->type;

      if (i == self->node->columns->len)
        g_ptr_array_add (row, mr_pool_cast (pool, self->mark, type));
      else if (type.kind == MR_KIND_TEXT && !g_ptr_array_find (self->key, column, NULL)
               && (type.length == 0 || g_utf8_strlen (label, -1) <= type.length))
        g_ptr_array_add (row, mr_pool_expr (pool, mr_expr_fit_labelled (mr_expr_new_text (label),
                                                                        type, column->name)));
      else
        g_ptr_array_add (row, mr_pool_null (pool, type));
      column->required &= get_existing (self) != NULL && self->facts->adopted;
    }
  self->members = self->result;
  self->unknown = mr_rel_project (mr_rel_unit (pool), row, NULL);
  self->result = mr_rel_union (mr_pool_list_of (pool, self->members, self->unknown, NULL));
  self->result = mr_rel_project (self->result, self->result->columns, self->names);
  return TRUE;
}

const char *
mr_own_columns_quote (const MrTargetPlan *self, guint index)
{
  return mr_planner_quote (self->planner, self->target->engine, get_column (self, index)->name);
}

const char *
mr_pattern_new (MrPool *pool, const char *sql)
{
  GString *pattern = mr_pool_string (pool);

  g_string_assign (pattern, sql);
  g_string_replace (pattern, "$", "$$", 0);
  g_string_replace (pattern, MR_PATTERN_ITEM, "${item}", 0);
  return pattern->str;
}

static const char *
store (const MrTargetPlan *self, const MrOwnColumn *own, const char *sql)
{
  const MrTable *table = self->target->table;

  if (table->role != MR_TABLE_USER)
    return sql;
  return mr_pool_text (self->planner->pool,
                       table->place->driver->syntax->store_column (
                           table->datastore, get_column (self, own->index), sql));
}

static const char *
read_held (const MrTargetPlan *self, const MrOwnColumn *own)
{
  MrPool *pool = self->planner->pool;
  const MrTable *table = self->target->table;
  const char *sql = mr_pool_printf (pool, "t.%s", mr_own_columns_quote (self, own->index));
  gboolean plain;

  if (table->role != MR_TABLE_USER)
    return sql;
  return mr_pool_text (pool, table->place->driver->syntax->read_column (
                                 table->datastore, get_column (self, own->index), sql, &plain));
}

/* Returns: (nullable): its value for the row c, as the table stores it. */
static const char *
print_value (const MrTargetPlan *self, const MrOwnColumn *own)
{
  MrPool *pool = self->planner->pool;
  GPtrArray *spellings = mr_pool_list (pool);

  if (own->sequence != NULL)
    return mr_sequence_next (self, own, NULL);
  if (own->value == NULL)
    return NULL;
  for (guint i = 0; i < self->columns->len; i++)
    g_ptr_array_add (spellings,
                     (char *) mr_pool_printf (pool, "c.%s", mr_own_columns_quote (self, i)));
  return store (self, own,
                mr_expr_to_sql (pool, own->value, self->target->engine->driver->syntax,
                                self->stored->columns, spellings));
}

static const char *
print_assigned (const MrTargetPlan *self, const MrOwnColumn *own)
{
  return mr_pool_printf (self->planner->pool, "%s%s",
                         self->target->engine->driver->syntax->joins_to_change ? "t." : "",
                         mr_own_columns_quote (self, own->index));
}

const char *
mr_own_columns_list (const MrTargetPlan *self, MrOwnList what)
{
  GString *list = mr_pool_string (self->planner->pool);

  for (guint i = 0; i < self->own->len; i++)
    {
      const MrOwnColumn *own = self->own->pdata[i];

      if (!is_filled (own))
        continue;
      if (what == MR_OWN_NAMES)
        g_string_append_printf (list, ", %s", mr_own_columns_quote (self, own->index));
      else if (what == MR_OWN_VALUES)
        g_string_append_printf (list, ", %s", print_value (self, own));
      else if (own->spec->updates)
        g_string_append_printf (list, ", %s = %s", print_assigned (self, own),
                                print_value (self, own));
    }
  return list->str;
}

static GVariant *
describe (const MrTargetPlan *self, const MrOwnColumn *own)
{
  MrPool *pool = self->planner->pool;
  const MrColumn *column = get_column (self, own->index);
  GVariantBuilder item = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE_VARDICT);

  mr_globals_add (&item, "name", mr_own_columns_quote (self, own->index));
  mr_globals_add (&item, "title", column->name);
  mr_globals_add (&item, "type", mr_kind_get_name (column->type.kind));
  mr_globals_add (&item, "assigned", print_assigned (self, own));
  mr_globals_add (&item, "old", read_held (self, own));
  mr_globals_add (&item, "new", print_value (self, own));
  mr_globals_add (&item, "store", mr_pattern_new (pool, store (self, own, MR_PATTERN_ITEM)));
  if (own->sequence != NULL)
    mr_globals_add (&item, "next",
                    mr_pattern_new (pool, mr_sequence_next (self, own, MR_PATTERN_ITEM)));
  mr_globals_add_flag (&item, "updates", own->spec->updates);
  mr_globals_add_flag (&item, "enforced", own->is_key);
  return g_variant_builder_end (&item);
}

void
mr_own_columns_describe (const MrTargetPlan *self, GVariantBuilder *builder)
{
  GVariantBuilder all = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE_VARDICT);

  for (guint i = 0; i < self->own->len; i++)
    {
      const MrOwnColumn *own = self->own->pdata[i];

      g_variant_builder_add (&all, "{sv}", own->spec->name, describe (self, own));
    }
  g_variant_builder_add (builder, "{sv}", "own", g_variant_builder_end (&all));
}
