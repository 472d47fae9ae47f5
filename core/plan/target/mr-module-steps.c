/* From the rendered text of a module's steps to steps that know their places, flows and tables. */
#include "plan/mr-planner.h"

void
mr_globals_add (GVariantBuilder *builder, const char *key, const char *text)
{
  if (text != NULL)
    g_variant_builder_add_value (
        builder, g_variant_new_dict_entry (g_variant_new_string (key),
                                           g_variant_new_variant (g_variant_new_string (text))));
}

void
mr_globals_add_flag (GVariantBuilder *builder, const char *key, gboolean value)
{
  g_variant_builder_add (builder, "{sv}", key, g_variant_new_boolean (value));
}

const MrModule *
mr_planner_find_module (MrPlanner *self, const char *name, MrModuleKind kind, const MrPlace *place,
                        GError **error)
{
  MrModule *module =
      mr_pool_keep (self->pool, mr_module_find_of_kind (self->project, name, kind, error),
                    (GDestroyNotify) mr_module_unref);

  if (module == NULL)
    return NULL;
  if (place != NULL)
    module = mr_pool_keep (self->pool,
                           mr_module_dup_variant (self->project, module, place->driver->technology),
                           (GDestroyNotify) mr_module_unref);
  if (place != NULL && !mr_module_suits (module, place->driver->technology))
    return mr_fail_null (error, MR_ERROR_INVALID,
                         _ ("The module “%s” is not written for %s. Pick another, or add that "
                            "technology to a copy of it."),
                         module->name, place->driver->technology);
  return module;
}

/* Returns: the flow that the planner offered as @sql, or else a query of the module's own. */
static MrFlow *
resolve_flow (MrPlanner *self, const char *sql, MrPlace *place, const MrTable *into, guint n_extra,
              GError **error)
{
  MrFlow *flow;

  /* The latest offer wins, as two targets may each have the same query in their own engine. */
  for (guint i = 0; i < self->flows->len; i++)
    {
      flow = self->flows->pdata[i];
      g_hash_table_replace (self->offered, (char *) flow->sql, flow);
    }
  g_ptr_array_set_size (self->flows, 0);
  if ((flow = g_hash_table_lookup (self->offered, sql)) != NULL)
    return flow;
  if (place->driver->syntax == NULL)
    return mr_fail_null (
        error, MR_ERROR_INVALID,
        _ ("A file runs no SQL, so it can only be read by the query as it is given."));
  flow = mr_pool_alloc (self->pool, sizeof *flow);
  flow->place = place;
  flow->sql = mr_pool_copy_text (self->pool, sql);
  if (into == NULL)
    return flow;
  flow->fields = mr_pool_keep (self->pool, mr_fields_new (), (GDestroyNotify) g_array_unref);
  for (guint i = 0; i + n_extra < into->columns->len; i++)
    {
      const MrColumn *column = into->columns->pdata[i];

      mr_fields_add (flow->fields, column->name, column->type);
    }
  return flow;
}

static MrTable *
resolve_table (MrPlanner *self, const char *name, GError **error)
{
  /* Work tables are among the last, but a target may lie behind those of all other mappings. */
  if (self->target != NULL && self->target->table != NULL
      && g_str_equal (self->target->table->name, name))
    return self->target->table;
  for (guint i = self->plan->tables->len; i-- > 0;)
    if (g_str_equal (((MrTable *) self->plan->tables->pdata[i])->name, name))
      return self->plan->tables->pdata[i];
  return mr_fail_null (
      error, MR_ERROR_INVALID,
      _ ("Rows cannot be streamed into %s. Name one of the tables that the planner "
         "gives, such as target.table."),
      name);
}

static gboolean
fits (const MrFlow *flow, const MrTable *into, guint n_extra, GError **error)
{
  gboolean same = flow->fields->len + n_extra == into->columns->len;

  for (guint i = 0; same && i < flow->fields->len; i++)
    same = g_array_index (flow->fields, MrField, i).type.kind
           == ((MrColumn *) into->columns->pdata[i])->type.kind;
  return same
         || mr_fail (error, MR_ERROR_INVALID,
                     _ ("The rows that are read do not have the columns of %s."), into->name);
}

static gboolean
resolve_transfer (MrPlanner *self, MrStep *step, char *const *parts, MrPlace *target,
                  GError **error)
{
  guint n_extra = parts[MR_PART_EXCEPT] != NULL ? 1 : 0;

  step->kind = n_extra > 0 ? MR_STEP_COMPARE : MR_STEP_TRANSFER;
  step->into = resolve_table (self, parts[MR_PART_INTO], error);
  if (step->into == NULL)
    return FALSE;
  step->read = resolve_flow (self, parts[MR_PART_READ], step->place, step->into, n_extra, error);
  /* A copy of a table into one of its name may be read in the very words that its target is. */
  if (self->target != NULL && self->target->result != NULL
      && g_str_equal (parts[MR_PART_READ], self->target->result->sql))
    step->read = self->target->result;
  step->place = step->into->place;
  step->fills = step->into;
  if (step->read == NULL || !fits (step->read, step->into, n_extra, error))
    return FALSE;
  if (n_extra > 0)
    {
      step->except = resolve_flow (self, parts[MR_PART_EXCEPT], target, step->into, n_extra, error);
      if (self->target != NULL && self->target->rows != NULL
          && g_str_equal (parts[MR_PART_EXCEPT], self->target->rows->sql))
        step->except = self->target->rows;
      if (step->except == NULL || !fits (step->except, step->into, n_extra, error))
        return FALSE;
    }
  step->inside = mr_planner_write_inside (self, step, step->except);
  if (self->target != NULL && step->except == self->target->rows && self->target->scan != NULL)
    step->except = self->target->scan;
  return TRUE;
}

static gboolean
resolve_step (MrPlanner *self, MrStep *step, char *const *parts, MrPlace *target, GError **error)
{
  static const struct
  {
    MrStepPart part;
    MrStepKind kind;
  } questions[] = {
    { MR_PART_FAIL_IF, MR_STEP_ASSERT },    { MR_PART_RESYNC_IF, MR_STEP_RESYNC },
    { MR_PART_POSITION, MR_STEP_POSITION }, { MR_PART_WATERMARK, MR_STEP_POSITION },
    { MR_PART_BIND, MR_STEP_BIND },         { MR_PART_BIND_LIST, MR_STEP_BIND },
  };

  if (parts[MR_PART_READ] != NULL)
    return resolve_transfer (self, step, parts, target, error);
  if (step->place->driver->syntax == NULL)
    return mr_fail (error, MR_ERROR_INVALID, _ ("It runs SQL on “%s”, which holds files."),
                    step->place->connection);
  step->sql = mr_pool_copy_text (self->pool, parts[MR_PART_SQL]);
  step->on_conflict = mr_pool_copy_text (self->pool, parts[MR_PART_ON_CONFLICT]);
  step->message = mr_pool_copy_text (self->pool, parts[MR_PART_MESSAGE]);
  step->binds_list = parts[MR_PART_BIND_LIST] != NULL;
  step->is_watermark = parts[MR_PART_WATERMARK] != NULL;
  for (gsize i = 0; i < G_N_ELEMENTS (questions); i++)
    if (parts[questions[i].part] != NULL)
      {
        step->kind = questions[i].kind;
        step->read = resolve_flow (self, parts[questions[i].part], step->place, NULL, 0, error);
      }
  return TRUE;
}

gboolean
mr_planner_add_module (MrPlanner *self, const MrModule *module, GVariant *globals,
                       GHashTable *options, MrPlace *source, MrPlace *target, GError **error)
{
  return mr_planner_add_module_part (self, module, G_MAXUINT, globals, options, source, target,
                                     error);
}

gboolean
mr_planner_add_module_part (MrPlanner *self, const MrModule *module, guint whens, GVariant *globals,
                            GHashTable *options, MrPlace *source, MrPlace *target, GError **error)
{
  g_autoptr (GPtrArray) steps = mr_module_render_part (module, whens, globals, options, error);

  for (guint i = 0; steps != NULL && i < steps->len; i++)
    {
      const MrModuleStep *rendered = steps->pdata[i];
      MrStep *step = mr_planner_add_step (
          self, MR_STEP_SQL, g_string_chunk_insert_const (self->quoted, rendered->name),
          rendered->side == MR_ON_SOURCE ? source : target);

      step->module = module->name;
      step->when = rendered->when;
      step->pass = rendered->pass;
      step->given = rendered->given;
      step->counts = rendered->counts;
      if (!resolve_step (self, step, rendered->parts, target, error))
        {
          g_prefix_error (error, _ ("Module “%s”, step “%s”: "), module->name, step->name);
          return FALSE;
        }
    }
  return steps != NULL;
}
