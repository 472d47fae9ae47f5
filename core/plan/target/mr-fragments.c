/* The names and ready SQL that capture and integrate modules are rendered with. docs/modules.md
 * lists each one. */
#include "plan/target/mr-target-sql.h"

#include "base/mr-names.h"
#include "plan/sql/mr-sql-search.h"
#include "plan/target/mr-own-columns.h"
#include "plan/target/mr-versions.h"

static GVariant *
describe_for_module (const MrSqlColumn *column)
{
  GVariantBuilder item = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE_VARDICT);

  mr_globals_add (&item, "name", column->name);
  mr_globals_add (&item, "title", column->column->name);
  mr_globals_add (&item, "type", mr_kind_get_name (column->column->type.kind));
  mr_globals_add (&item, "assigned", column->assigned);
  mr_globals_add (&item, "old", column->read);
  mr_globals_add (&item, "new", column->stored);
  return g_variant_builder_end (&item);
}

static void
add_columns (GVariantBuilder *builder, const char *key, const GPtrArray *columns, int in_key)
{
  GVariantBuilder items = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE ("aa{sv}"));

  for (guint i = 0; i < columns->len; i++)
    {
      MrSqlColumn *column = columns->pdata[i];

      if (in_key >= 0 && column->in_key != in_key)
        continue;
      if (column->global == NULL)
        column->global = describe_for_module (column);
      g_variant_builder_add_value (&items, column->global);
    }
  g_variant_builder_add (builder, "{sv}", key, g_variant_builder_end (&items));
}

/* Returns: @sql, a query of the key's columns, whose row a message can then show with their names.
 */
static const char *
offer_key_query (const MrTargetSql *self, const char *sql)
{
  MrPool *pool = self->plan->planner->pool;
  MrFlow *flow = mr_pool_alloc (pool, sizeof *flow);

  if (sql == NULL)
    return NULL;
  flow->place = self->table->place;
  flow->sql = mr_pool_copy_text (pool, sql);
  flow->fields = mr_pool_keep (pool, mr_fields_new (), (GDestroyNotify) g_array_unref);
  for (guint i = 0; i < self->key->len; i++)
    {
      const MrColumn *column = ((MrSqlColumn *) self->key->pdata[i])->column;

      mr_fields_add (flow->fields, column->name, column->type);
    }
  g_ptr_array_add (self->plan->planner->flows, flow);
  return sql;
}

static void
add_key_fragments (const MrTargetSql *self, GVariantBuilder *builder)
{
  const MrTargetPlan *plan = self->plan;
  const MrDatastore *datastore = self->table->datastore;
  gboolean adopted = plan->facts != NULL && plan->facts->adopted;
  gboolean enforced = mr_target_plan_is_enforced (plan);
  const char *index = mr_target_sql_create_search_index (self);
  const char *create_key = NULL;

  if (!enforced)
    create_key = index;
  else if (!adopted)
    create_key = mr_pool_text (self->pool, self->syntax->create_key (datastore, self->table->role));
  if (enforced && self->by_terms && plan->planner->plan->engine != NULL)
    create_key =
        create_key != NULL ? mr_pool_printf (self->pool, "%s;\n%s", create_key, index) : index;
  mr_globals_add (builder, "create_key", create_key);
  mr_globals_add (builder, "create_index", index);
  mr_globals_add (builder, "duplicates",
                  offer_key_query (self, mr_target_sql_select_doubled_rows (self, create_key)));
  if (adopted)
    mr_globals_add (builder, "respell", mr_target_sql_respell_key (self));
  if (mr_target_sql_may_repeat_keys (self))
    {
      const char *repeats = mr_target_sql_pick_numbered (
          self,
          mr_pool_printf (self->pool, "%s AS t WHERE 1 = 1%s", self->table->name, self->owned),
          mr_target_sql_key_values (self), "", "> 1");

      mr_globals_add (builder, "repeated", mr_target_sql_select_by_id (self, repeats));
      mr_globals_add (builder, "delete_repeated", mr_target_sql_delete_by_id (self, repeats));
    }
}

static const char *
write_create (const MrTargetSql *self, const MrTable *table)
{
  return mr_pool_text (self->pool,
                       table->place->driver->syntax->create_table (table->datastore, table->role));
}

static GVariant *
describe_target (const MrTargetSql *self)
{
  const MrTargetPlan *plan = self->plan;
  GVariantBuilder builder = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE_VARDICT);

  mr_globals_add (&builder, "name", plan->target->datastore->object.name);
  mr_globals_add (&builder, "technology", self->table->place->driver->technology);
  mr_globals_add (&builder, "table", self->table->name);
  mr_globals_add (&builder, "create", write_create (self, self->table));
  mr_globals_add (&builder, "query", plan->target->rows->sql);
  mr_globals_add (&builder, "scope", mr_fragments_print_condition (plan, plan->owned));
  if (plan->mark != NULL)
    mr_globals_add (&builder, "mark",
                    ((MrSqlColumn *) self->columns->pdata[self->columns->len - 1])->name);
  mr_own_columns_describe (plan, &builder);
  mr_versions_describe_target (plan, &builder);
  mr_globals_add (&builder, "insert",
                  mr_pool_printf (self->pool, "INSERT INTO %s (%s%s)", self->table->name,
                                  mr_target_sql_names (self, self->columns, ""),
                                  mr_own_columns_list (plan, MR_OWN_NAMES)));
  mr_globals_add (&builder, "current", mr_fragments_print_condition (plan, plan->current));
  mr_globals_add_flag (&builder, "chunk", plan->planner->options->chunk != NULL);
  mr_globals_add_flag (&builder, "keyed", self->key->len > 0);
  add_columns (&builder, "columns", self->columns, -1);
  add_columns (&builder, "key", self->key, -1);
  add_columns (&builder, "values", self->columns, FALSE);
  if (self->key->len > 0)
    add_key_fragments (self, &builder);
  else if (mr_target_sql_is_indexed_bag (self))
    {
      mr_globals_add (&builder, "create_key", mr_target_sql_create_search_index (self));
      mr_globals_add (&builder, "create_index", "");
      if (plan->facts != NULL && plan->facts->adopted)
        mr_globals_add (&builder, "respell", mr_target_sql_respell_key (self));
    }
  return g_variant_builder_end (&builder);
}

/* Adds the ways to change the table, given @gone, a query for the ids of the rows that left. */
static void
add_writes (const MrTargetSql *self, const char *gone, GVariantBuilder *builder)
{
  const MrSqlColumn *last = self->columns->pdata[self->columns->len - 1];

  mr_globals_add (builder, "deleted", mr_target_sql_select_by_id (self, gone));
  mr_globals_add (builder, "delete", mr_target_sql_delete_by_id (self, gone));
  if (self->plan->mark != NULL)
    mr_globals_add (builder, "flag",
                    mr_target_sql_update_by_id (
                        self, mr_pool_printf (self->pool, "%s = true", last->assigned), gone));
  mr_globals_add (
      builder, "update_deleted",
      mr_pattern_new (self->pool, mr_target_sql_update_by_id (self, MR_PATTERN_ITEM, gone)));
  mr_globals_add (builder, "inserted", mr_target_sql_select_inserted (self));
  mr_globals_add (builder, "set_own", mr_own_columns_list (self->plan, MR_OWN_ASSIGNMENTS));
  mr_globals_add (builder, "update_tables", mr_target_sql_list_updated (self));
  mr_globals_add (builder, "update_from", mr_target_sql_update_from (self));
}

static GVariant *
describe_changes (const MrTargetSql *self, const MrTable *changes)
{
  GVariantBuilder builder = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE_VARDICT);

  mr_globals_add (&builder, "table", changes->name);
  mr_globals_add (&builder, "create", write_create (self, changes));
  mr_globals_add (&builder, "count", self->count);
  add_writes (self, mr_target_sql_select_deleted (self), &builder);
  if (self->key->len > 0)
    {
      const char *updated = mr_pool_printf (self->pool, "c.%s > 0 AND %s", self->count,
                                            mr_target_sql_key_match (self, self->owned));

      mr_globals_add (&builder, "duplicates",
                      offer_key_query (self, mr_target_sql_select_doubled_changes (self)));
      mr_globals_add (&builder, "match", mr_target_sql_key_match (self, self->owned));
      mr_globals_add (&builder, "updated", updated);
      mr_globals_add (&builder, "set_aside", mr_target_sql_set_aside (self, updated));
    }
  return g_variant_builder_end (&builder);
}

static GVariant *
describe_touched (const MrTargetSql *self)
{
  GVariantBuilder builder = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE_VARDICT);
  MrTargetSql placed = mr_target_sql_by_place (self);
  const char *updated = mr_target_sql_touched_differs (self);

  mr_globals_add_flag (&builder, "touched", TRUE);
  mr_globals_add (&builder, "table", self->changes);
  mr_globals_add (&builder, "count", self->count);
  add_writes (&placed, mr_target_sql_select_touched_gone (&placed), &builder);
  mr_globals_add (&builder, "updated", updated);
  mr_globals_add (&builder, "set_aside", mr_target_sql_set_aside (self, updated));
  return g_variant_builder_end (&builder);
}

static GVariant *
describe_all (const MrTargetPlan *self, const MrFlow *stream, const char *query,
              const char *touched)
{
  g_autoptr (MrPool) pool = mr_pool_new ();
  MrTargetSql fragments = mr_target_sql_new (self, pool);
  GVariantBuilder builder = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE_VARDICT);
  GVariantBuilder result = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE_VARDICT);

  mr_globals_add (&result, "stream", stream->sql);
  mr_globals_add (&result, "query", query);
  mr_globals_add (&builder, "mapping", self->target->mapping->object.name);
  mr_globals_add (&builder, "duplicate_key", mr_fragments_explain_duplicate (self));
  g_variant_builder_add (&builder, "{sv}", "result", g_variant_builder_end (&result));
  g_variant_builder_add (&builder, "{sv}", "target", describe_target (&fragments));
  mr_versions_describe (self, &builder);
  if (touched != NULL)
    fragments.changes = touched;
  g_variant_builder_add (&builder, "{sv}", "changes",
                         touched != NULL ? describe_touched (&fragments)
                                         : describe_changes (&fragments, self->changes));
  return g_variant_builder_end (&builder);
}

GVariant *
mr_fragments_new (const MrTargetPlan *self, const MrFlow *stream, const char *query)
{
  return describe_all (self, stream, query, NULL);
}

GVariant *
mr_fragments_new_for_touched (const MrTargetPlan *self, const char *touched)
{
  return describe_all (self, self->target->result, self->target->result->sql, touched);
}

const char *
mr_fragments_explain_duplicate (const MrTargetPlan *self)
{
  return mr_pool_printf (self->planner->pool,
                         "Two rows for “%s” have the key {row}. Mend the source, choose "
                         "another key, or pick the winner with “millrace set %s order …”.",
                         self->target->datastore->object.name, self->target->mapping->object.name);
}
