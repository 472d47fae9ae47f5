/* What a capture module gets to find changes without a journal: the datastore's declarations, the
 * list of its files, and work tables. A table costs nothing unless the module creates it. */
#include "plan/delta/mr-state.h"

#include "base/mr-names.h"

static void
add_part (GVariantBuilder *globals, const char *name, GVariantBuilder *part)
{
  g_variant_builder_add (globals, "{sv}", name, g_variant_builder_end (part));
}

static const char *
name_column (MrPlanner *planner, const MrTable *table, guint index)
{
  return mr_planner_quote (planner, table->place,
                           mr_column_get_name (table->columns->pdata[index]));
}

gboolean
mr_feed_is_numbered (const MrFeed *feed)
{
  return feed->n_identity == 1
         && ((MrColumn *) feed->columns->pdata[0])->type.kind == MR_KIND_INTEGER;
}

const char *
mr_feed_read_column (MrPlanner *planner, const MrFeed *feed, const MrColumn *column)
{
  const char *sql =
      mr_pool_printf (planner->pool, "s.%s", mr_planner_quote (planner, feed->place, column->name));
  gboolean plain;

  return mr_pool_text (planner->pool, feed->place->driver->syntax->read_column (
                                          feed->datastore, column, sql, &plain));
}

static void
add_declared_column (MrPlanner *planner, const MrFeed *feed, const char *property,
                     GVariantBuilder *declared)
{
  const char *name = mr_object_get (feed->datastore, property);
  const MrColumn *column = name != NULL ? mr_datastore_find_column (feed->datastore, name) : NULL;
  GVariantBuilder part = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE_VARDICT);
  MrKind kind;

  if (column == NULL)
    return;
  kind = column->type.kind;
  mr_globals_add (&part, "name", mr_planner_quote (planner, feed->place, column->name));
  mr_globals_add (&part, "title", column->name);
  mr_globals_add_flag (&part, "numeric", !mr_kind_is_spelled (kind));
  add_part (declared, property, &part);
}

static void
add_declarations (MrPlanner *planner, const MrFeed *feed, gboolean renumbers,
                  GVariantBuilder *globals)
{
  GVariantBuilder declared = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE_VARDICT);

  add_declared_column (planner, feed, "stamp", &declared);
  add_declared_column (planner, feed, "flag", &declared);
  mr_globals_add (&declared, "trust", mr_object_get (feed->datastore, "trust"));
  mr_globals_add (&declared, "flag_clear", mr_object_get (feed->datastore, "flag-clear"));
  mr_globals_add_flag (&declared, "numbered", mr_feed_is_numbered (feed));
  mr_globals_add_flag (&declared, "hashed", feed->hashed);
  mr_globals_add_flag (&declared, "renumbers", renumbers);
  add_part (globals, "declared", &declared);
}

static MrTable *
add_work_table (MrPlanner *planner, MrPlace *place, const char *name, const GPtrArray *columns,
                GVariantBuilder *work)
{
  MrTable *table = mr_planner_add_work_table (planner, place, name, columns);
  GVariantBuilder part = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE_VARDICT);

  mr_globals_add (&part, "table", table->name);
  mr_globals_add (&part, "create", mr_planner_create_table (planner, table));
  mr_globals_add (&part, "last", name_column (planner, table, columns->len - 1));
  add_part (work, name, &part);
  return table;
}

static GPtrArray *
with_count (MrPlanner *planner, const GPtrArray *columns)
{
  return mr_pool_concat (planner->pool, columns,
                         mr_pool_list_of (planner->pool, mr_planner_new_count (planner), NULL));
}

static void
add_work (MrPlanner *planner, const MrFeed *feed, const GPtrArray *columns,
          GVariantBuilder *globals)
{
  MrPlace *engine = planner->plan->engine;
  GVariantBuilder work = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE_VARDICT);

  add_work_table (planner, engine, "identities",
                  with_count (planner, mr_pool_slice (planner->pool, columns, 0, feed->n_identity)),
                  &work);
  add_work_table (planner, engine, "rows", columns, &work)->lasts = TRUE;
  add_work_table (planner, feed->place, "source_rows", columns, &work);
  if (feed->hashed)
    add_work_table (planner, feed->place, "source_hashes",
                    mr_pool_slice (planner->pool, columns, columns->len - 1, columns->len), &work);
  add_part (globals, "work", &work);
}

static MrFlow *
copy_flow (MrPlanner *planner, const MrFlow *flow, const char *sql)
{
  MrFlow *copy = mr_pool_alloc (planner->pool, sizeof *copy);

  *copy = *flow;
  copy->sql = sql;
  g_ptr_array_add (planner->flows, copy);
  return copy;
}

static void
add_files (MrPlanner *planner, const MrFeed *feed, MrFlow *rows, GVariantBuilder *globals)
{
  MrPool *pool = planner->pool;
  MrPlace *engine = planner->plan->engine;
  const char *resource = mr_datastore_get_resource (feed->datastore);
  GPtrArray *columns =
      mr_pool_list_of (pool, mr_pool_column (pool, "file", mr_type_of (MR_KIND_INTEGER), FALSE),
                       mr_pool_column (pool, "mark", mr_type_of (MR_KIND_TEXT), FALSE), NULL);
  MrState *known =
      mr_state_new (planner, "files", columns, mr_pool_slice (pool, columns, 0, 1), NULL);
  MrFlow *held =
      mr_planner_flow_in (planner, mr_state_read (known, planner, columns), NULL, engine);
  GVariantBuilder files = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE_VARDICT);
  MrTable *changes =
      add_work_table (planner, engine, "changes", with_count (planner, columns), &files);
  MrFlow *listing = copy_flow (planner, rows,
                               mr_pool_printf (pool, "SELECT file, mark\n  FROM the files of %s",
                                               mr_planner_quote (planner, engine, resource)));
  MrFlow *came = mr_pool_alloc (pool, sizeof *came);
  MrFlow *changed;

  listing->fields = held->fields;
  listing->lists_parts = TRUE;
  rows->by_parts = TRUE;
  came->place = engine;
  came->sql = mr_pool_printf (pool, "SELECT file FROM %s WHERE mr_count > 0", changes->name);
  changed = copy_flow (planner, rows,
                       mr_pool_printf (pool, "%s\n  WHERE %s IN (%s)", rows->sql,
                                       name_column (planner, feed->replica, 0), came->sql));
  changed->parts = came;

  mr_globals_add (&files, "table", known->table->name);
  mr_globals_add (&files, "listing", listing->sql);
  mr_globals_add (&files, "changed_rows", changed->sql);
  mr_globals_add (&files, "column", name_column (planner, feed->replica, 0));
  /* Only in a file do row ids keep the order in which rows were added. */
  if (engine->driver->is_path)
    mr_globals_add (&files, "row_id", engine->driver->syntax->row_id);
  add_part (globals, "files", &files);
}

void
mr_feed_add_aids (MrPlanner *planner, const MrFeed *feed, const GPtrArray *columns, MrFlow *rows,
                  gboolean renumbers, GVariantBuilder *globals)
{
  add_declarations (planner, feed, renumbers, globals);
  if (feed->place->driver->list_parts != NULL)
    add_files (planner, feed, rows, globals);
  else
    mr_globals_add_flag (globals, "files", FALSE);
  if (feed->n_identity > 0 && feed->place->driver->syntax != NULL
      && mr_module_may_use (feed->module, "work."))
    add_work (planner, feed, columns, globals);
}

MrColumn *
mr_feed_new_part_column (MrPool *pool, const MrDatastore *datastore)
{
  g_autofree char *name = mr_name_make_unique (datastore->columns, mr_column_get_name, "mr_file");
  MrColumn *column = mr_column_new (name, mr_type_of (MR_KIND_INTEGER));

  column->required = TRUE;
  return mr_pool_keep (pool, column, (GDestroyNotify) mr_column_free);
}
