#include "plan/target/mr-versions.h"

#include "base/mr-names.h"
#include "drivers/mr-location.h"
#include "plan/mr-support.h"
#include "plan/rel/mr-compose.h"
#include "plan/target/mr-own-columns.h"

#define EARLIEST "1900-01-01 00:00:00+00"
/* An integer holds this many digits of a hash. */
#define HASH_DIGITS 15

static MrType
instant (void)
{
  return mr_type_of (MR_KIND_TIMESTAMPTZ);
}

static const MrSyntax *
get_syntax (const MrTargetPlan *self)
{
  return self->target->engine->driver->syntax;
}

static MrExpr *
read_time (const MrTargetPlan *self)
{
  return mr_pool_cast (self->planner->pool, self->stored->columns->pdata[self->time], instant ());
}

static gboolean
find_time (MrTargetPlan *self, GError **error)
{
  MrPool *pool = self->planner->pool;
  const MrModule *module = self->target->module;
  const MrDriver *driver = self->target->engine->driver;
  const char *name = mr_module_get_option (module, self->options, module->time_option);
  const char *table = self->node->datastore->object.name;
  const MrExpr *beyond;
  MrKind kind;

  self->time = name != NULL ? mr_name_find (self->columns, mr_column_get_name, name) : -1;
  if (name == NULL)
    return TRUE;
  if (self->time < 0)
    return mr_fail (error, MR_ERROR_INVALID,
                    _ ("The time of “%s” is to come from “%s”, which is not mapped.%s"), table,
                    name,
                    mr_pool_text (pool, mr_name_suggest (self->columns, mr_column_get_name, name)));
  kind = ((MrColumn *) self->columns->pdata[self->time])->type.kind;
  if (kind != MR_KIND_DATE && kind != MR_KIND_TIMESTAMP && kind != MR_KIND_TIMESTAMPTZ)
    return mr_fail (error, MR_ERROR_INVALID,
                    _ ("The time of “%s” is to come from “%s”, which is of the type %s. Cast it to "
                       "a date or a timestamp."),
                    table, name, mr_kind_get_name (kind));
  beyond = mr_expr_find_unsupported (read_time (self), mr_driver_get_dialect (driver, pool));
  return beyond == NULL
         || mr_fail (error, MR_ERROR_INVALID,
                     _ ("The time of “%s” cannot come from “%s”, as %s. Cast it to timestamptz in "
                        "the mapping."),
                     table, name, mr_explain_unsupported (pool, driver, beyond));
}

static MrTable *
add_work_table (MrTargetPlan *self, const MrModuleWork *work)
{
  MrPool *pool = self->planner->pool;
  GPtrArray *columns = mr_pool_concat (pool, self->stored->columns, NULL);

  for (const char *const *column = work->columns; *column != NULL; column++)
    {
      int length = (int) strcspn (*column, " ");
      MrType type;

      mr_type_parse (*column + length, &type, NULL);
      g_ptr_array_add (
          columns,
          mr_pool_column (pool, mr_pool_printf (pool, "%.*s", length, *column), type, TRUE));
    }
  return mr_planner_add_work_table (self->planner, self->target->engine, work->name, columns);
}

gboolean
mr_versions_prepare (MrTargetPlan *self, GError **error)
{
  self->work = mr_pool_list (self->planner->pool);
  for (const MrModuleWork *work = self->target->module->work; work->name != NULL; work++)
    g_ptr_array_add (self->work, add_work_table (self, work));
  return find_time (self, error);
}

MrRel *
mr_versions_keep_newest (const MrTargetPlan *self, MrRel *rows)
{
  MrPool *pool = rows->pool;
  GPtrArray *key = mr_target_plan_pick_key (self, rows->columns);
  GArray *order = mr_pool_order (pool);

  if (self->time < 0)
    return rows;
  mr_order_add (order, mr_expr_ref (rows->columns->pdata[self->time]), TRUE, FALSE);
  return mr_compose_first (rows, key, order, key);
}

static void
hash_text (GChecksum *checksum, const char *text)
{
  text = text != NULL ? text : "";
  g_checksum_update (checksum, (const guchar *) text, (gssize) strlen (text) + 1);
}

static void
hash_mapping (GChecksum *checksum, const MrProject *project, const MrMapping *mapping)
{
  for (guint i = 0; mapping != NULL && i < mapping->components->len; i++)
    {
      const MrComponent *component = mapping->components->pdata[i];

      for (const MrPropertySpec *spec = mr_properties_get_specs (component->properties);
           spec->name != NULL; spec++)
        if (!g_str_equal (spec->name, "description"))
          hash_text (checksum, mr_component_get (component, spec->name));
      for (guint j = 0; j < component->items->len; j++)
        {
          hash_text (checksum, ((MrItem *) component->items->pdata[j])->name);
          hash_text (checksum, ((MrItem *) component->items->pdata[j])->text);
        }
      if (component->kind == MR_COMPONENT_REUSE)
        hash_mapping (checksum, project,
                      mr_project_find (project, MR_OBJECT_MAPPING,
                                       mr_component_get (component, "mapping"), NULL));
    }
}

gint64
mr_versions_hash_design (const MrTargetPlan *self)
{
  g_autoptr (GChecksum) checksum = g_checksum_new (G_CHECKSUM_SHA256);
  char digits[HASH_DIGITS + 1];

  hash_mapping (checksum, self->planner->project, self->target->mapping);
  hash_text (checksum, self->target->key);
  g_strlcpy (digits, g_checksum_get_string (checksum), sizeof digits);
  return g_ascii_strtoll (digits, NULL, 16);
}

static const char *
name_design_record (const MrTargetPlan *self)
{
  return mr_counter_name (self, "design", self->target->claim);
}

void
mr_versions_describe_target (const MrTargetPlan *self, GVariantBuilder *builder)
{
  MrPool *pool = self->planner->pool;
  const MrSyntax *syntax = get_syntax (self);
  const char *table = self->target->table->name;

  mr_globals_add (builder, "same", syntax->same_operator);
  mr_globals_add (builder, "join", syntax->joins_to_change ? syntax->driven_join : "CROSS JOIN");
  mr_globals_add (
      builder, "update_tables",
      mr_pattern_new (pool, syntax->joins_to_change
                                ? mr_pool_printf (pool, MR_PATTERN_ITEM " AS c %s %s AS t",
                                                  syntax->driven_join, table)
                                : mr_pool_printf (pool, "%s AS t", table)));
  mr_globals_add (builder, "update_from", syntax->joins_to_change ? "" : "\nFROM $item AS c");
  if (self->target->module->keeps_versions)
    mr_globals_add (
        builder, "redesigned",
        mr_pool_printf (pool, "EXISTS (SELECT 1 FROM %s WHERE mr_last <> %" G_GINT64_FORMAT ")",
                        name_design_record (self), mr_versions_hash_design (self)));
}

static const char *
print_constant (const MrTargetPlan *self, MrExpr *expr)
{
  MrPool *pool = self->planner->pool;

  return mr_expr_to_sql (pool, expr, get_syntax (self), mr_pool_list (pool), NULL);
}

/* Returns: (nullable): SQL for @text, if that is a time. */
static const char *
print_time (const MrTargetPlan *self, const char *text)
{
  g_autoptr (GTimeZone) zone =
      mr_context_dup_zone (self->planner->project, self->planner->options->context, NULL);
  MrScratch scratch;
  MrValue value;

  if (text == NULL
      || !mr_value_parse (instant (), text, strlen (text), zone, &scratch, &value, NULL))
    return NULL;
  return print_constant (
      self, mr_pool_expr (self->planner->pool, mr_expr_new_literal (&value, instant ())));
}

/* No zone has a say in a microsecond, and UTC is the one in which every database can add. */
static const char *
print_after (const MrTargetPlan *self)
{
  static const char step[] = "1 microsecond";
  g_autoptr (MrPool) pool = mr_pool_new ();
  MrExpr *time = mr_pool_column (pool, "time", instant (), TRUE);
  MrType interval = mr_type_of (MR_KIND_INTERVAL);
  MrScratch scratch;
  MrValue value;
  MrExpr *sum;

  mr_pool_take_zone (pool, g_time_zone_new_utc ());
  mr_value_parse (interval, step, strlen (step), NULL, &scratch, &value, NULL);
  sum = mr_pool_call (pool, "+", time, mr_pool_expr (pool, mr_expr_new_literal (&value, interval)),
                      NULL);
  return mr_pattern_new (self->planner->pool,
                         mr_expr_to_sql (pool, sum, get_syntax (self),
                                         mr_pool_list_of (pool, time, NULL),
                                         mr_pool_list_of (pool, (char *) MR_PATTERN_ITEM, NULL)));
}

static GVariant *
describe_clock (const MrTargetPlan *self)
{
  MrPool *pool = self->planner->pool;
  const MrModule *module = self->target->module;
  GVariantBuilder clock = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE_VARDICT);
  GVariantBuilder options = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE_VARDICT);

  mr_globals_add (&clock, "now",
                  print_constant (self, mr_target_plan_bind (self, "now()", mr_pool_list (pool),
                                                             MR_KIND_TIMESTAMPTZ, NULL)));
  mr_globals_add (&clock, "earliest", print_time (self, EARLIEST));
  mr_globals_add (&clock, "after", print_after (self));
  if (self->time >= 0)
    mr_globals_add (
        &clock, "time",
        mr_expr_to_sql (
            pool, read_time (self), get_syntax (self),
            mr_pool_list_of (pool, self->stored->columns->pdata[self->time], NULL),
            mr_pool_list_of (pool,
                             (char *) mr_pool_printf (
                                 pool, "c.%s", mr_own_columns_quote (self, (guint) self->time)),
                             NULL)));
  for (const MrPropertySpec *spec = module->options; spec->name != NULL; spec++)
    mr_globals_add (&options, spec->name,
                    print_time (self, mr_module_get_option (module, self->options, spec->name)));
  g_variant_builder_add (&clock, "{sv}", "options", g_variant_builder_end (&options));
  return g_variant_builder_end (&clock);
}

void
mr_versions_describe (const MrTargetPlan *self, GVariantBuilder *builder)
{
  GVariantBuilder all = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE_VARDICT);

  for (guint i = 0; i < self->work->len; i++)
    {
      const MrTable *table = self->work->pdata[i];
      GVariantBuilder item = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE_VARDICT);

      mr_globals_add (&item, "table", table->name);
      mr_globals_add (&item, "create", mr_planner_create_table (self->planner, table));
      g_variant_builder_add (&all, "{sv}", table->title, g_variant_builder_end (&item));
    }
  g_variant_builder_add (builder, "{sv}", "work", g_variant_builder_end (&all));
  if (mr_module_may_use (self->target->module, "clock."))
    g_variant_builder_add (builder, "{sv}", "clock", describe_clock (self));
}

/* A table that is known to be filled is analysed for the steps after, and emptied at the commit. */
static void
note_fill (const MrTargetPlan *self, MrStep *step)
{
  for (guint i = 0; step->kind == MR_STEP_SQL && step->sql != NULL && i < self->work->len; i++)
    {
      MrTable *table = self->work->pdata[i];

      if (g_str_has_prefix (step->sql,
                            mr_pool_printf (self->planner->pool, "INSERT INTO %s", table->name)))
        step->fills = table;
    }
}

void
mr_versions_finish (MrTargetPlan *self, guint first)
{
  MrPlanner *planner = self->planner;
  gint64 hash;

  for (guint i = first; i < planner->plan->steps->len; i++)
    note_fill (self, planner->plan->steps->pdata[i]);
  if (!self->target->module->keeps_versions)
    return;
  hash = mr_versions_hash_design (self);
  mr_counter_add_set_up (self, "design", self->target->claim);
  mr_own_add_step (self, _ ("Note the design"),
                   mr_pool_printf (planner->pool,
                                   "UPDATE %s SET mr_last = %" G_GINT64_FORMAT
                                   " WHERE mr_last <> %" G_GINT64_FORMAT,
                                   name_design_record (self), hash, hash));
}
