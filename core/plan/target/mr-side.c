#include "plan/target/mr-side.h"

#include "base/mr-duration.h"
#include "base/mr-names.h"
#include "drivers/mr-resource.h"
#include "plan/target/mr-own-columns.h"

#define GONE "mr_gone"
#define VERSION "mr_version"
#define NEVER "never"

static const MrSyntax *
get_syntax (const MrTargetPlan *self)
{
  return self->target->engine->driver->syntax;
}

/* Returns: the resource of @name, in the target's schema. */
static const char *
place_beside (MrPool *pool, const MrTarget *target, const char *name)
{
  g_autofree char *schema = NULL;

  if (!target->engine->driver->syntax->is_remote)
    return name;
  g_free (mr_resource_split (mr_datastore_get_resource (target->datastore), &schema));
  return mr_pool_text (pool, mr_resource_join (schema, name));
}

static const char *
get_table_name (MrPool *pool, const MrTarget *target)
{
  const char *resource = mr_datastore_get_resource (target->datastore);

  return target->engine->driver->syntax->is_remote
             ? mr_pool_text (pool, mr_resource_split (resource, NULL))
             : resource;
}

const char *
mr_target_name_side (MrPool *pool, const MrTarget *target)
{
  return place_beside (pool, target, mr_own_name (pool, "side", get_table_name (pool, target)));
}

static MrDatastore *
make_shape (const MrTargetPlan *self)
{
  MrDatastore *shape =
      mr_pool_keep (self->planner->pool, mr_object_copy (self->target->datastore), mr_object_unref);
  const char *resource = mr_target_name_side (self->planner->pool, self->target);

  g_free (shape->object.name);
  shape->object.name = g_strconcat (self->target->place->connection, ".", resource, NULL);
  mr_properties_set (shape->object.properties, "resource", resource);
  mr_properties_set (shape->object.properties, "key", NULL);
  g_ptr_array_set_size (shape->columns, (int) self->columns->len);
  mr_datastore_add_column (shape, GONE, mr_type_of (MR_KIND_BOOLEAN))->required = TRUE;
  mr_datastore_add_column (shape, VERSION, mr_type_of (MR_KIND_INTEGER))->required = TRUE;
  return shape;
}

static gboolean
check_target (const MrTargetPlan *self, GError **error)
{
  const MrTarget *target = self->target;
  const char *obstacle = target->place != target->engine ? _ ("it is no table that SQL can change")
                         : target->scope != NULL         ? _ ("it has a scope")
                         : !target->keyed                ? _ ("it has no key")
                                                         : NULL;

  return obstacle == NULL
         || mr_fail (error, MR_ERROR_INVALID,
                     _ ("The module “%s” cannot gather changes beside “%s”, as %s. Load a table "
                        "with a key and no scope, or use the module sync."),
                     target->module->name, target->datastore->object.name, obstacle);
}

static gboolean
name_view (MrTargetPlan *self, GError **error)
{
  MrPool *pool = self->planner->pool;
  const MrModule *module = self->target->module;
  const char *table = get_table_name (pool, self->target);
  const char *name = mr_module_get_option (module, self->options, module->side.view);

  if (module->side.view == NULL)
    return TRUE;
  if (name != NULL && (mr_name_equal (name, table) || g_ascii_strncasecmp (name, "mr_", 3) == 0))
    return mr_fail (error, MR_ERROR_INVALID,
                    _ ("The view over “%s” cannot have that table's name, or one that starts with "
                       "mr_. Choose another."),
                    self->target->datastore->object.name);
  self->target->view = place_beside (pool, self->target,
                                     name != NULL ? name : mr_pool_printf (pool, "%s_now", table));
  return TRUE;
}

gboolean
mr_side_prepare (MrTargetPlan *self, GError **error)
{
  MrTarget *target = self->target;
  const char *every =
      mr_module_get_option (target->module, self->options, target->module->side.every);

  if (every == NULL)
    return TRUE;
  if (!check_target (self, error) || !name_view (self, error))
    return FALSE;
  if (!mr_name_equal (every, NEVER) && !mr_duration_parse (every, &target->turn_every, error))
    {
      g_prefix_error (error, _ ("The option “%s” of “%s”: "), target->module->side.every,
                      target->datastore->object.name);
      return FALSE;
    }
  target->turns = mr_counter_name (self, "turn", target->claim);
  /* A backfill writes the history itself, and leaves the side table to the live load. */
  if (self->planner->options->chunk == NULL || target->since == NULL)
    target->side =
        mr_planner_add_table (self->planner, target->place, make_shape (self), MR_TABLE_USER);
  return TRUE;
}

static guint
find_key_column (const MrTargetPlan *self, guint i)
{
  guint index = 0;

  g_ptr_array_find (self->columns, self->key->pdata[i], &index);
  return index;
}

static GPtrArray *
pick_key (const MrTargetPlan *self, const MrRel *rel)
{
  GPtrArray *key = mr_pool_list (rel->pool);

  for (guint i = 0; i < self->key->len; i++)
    g_ptr_array_add (key, rel->columns->pdata[find_key_column (self, i)]);
  return key;
}

MrRel *
mr_side_overlay (const MrTargetPlan *self, MrRel *stored)
{
  MrPool *pool = stored->pool;
  guint width = self->columns->len;
  MrRel *rows, *others, *kept;
  MrExpr *superseded;

  if (self->target->side == NULL)
    return stored;
  others = mr_planner_read_table (self->planner, self->target->side, "side");
  kept = mr_rel_join (MR_JOIN_ANTI, stored, others,
                      mr_pool_same (pool, pick_key (self, stored), pick_key (self, others)));
  rows = mr_planner_read_table (self->planner, self->target->side, "side");
  others = mr_planner_read_table (self->planner, self->target->side, "later");
  superseded = mr_pool_call (
      pool, "and", mr_pool_same (pool, pick_key (self, rows), pick_key (self, others)),
      mr_pool_call (pool, "<", mr_rel_last_column (rows), mr_rel_last_column (others), NULL), NULL);
  rows = mr_rel_filter (rows, mr_pool_call (pool, "not", rows->columns->pdata[width], NULL));
  rows = mr_rel_project (mr_rel_join (MR_JOIN_ANTI, rows, others, superseded),
                         mr_pool_slice (pool, rows->columns, 0, width), NULL);
  rows = mr_rel_union (mr_pool_list_of (pool, kept, rows, NULL));
  return mr_rel_project (rows, rows->columns, self->names);
}

/* Deleting such a row would let the target's own show again. */
const char *
mr_side_write_removal (const MrTargetPlan *self, const char *condition)
{
  return mr_pool_printf (self->planner->pool,
                         "UPDATE %s AS t SET " GONE " = true WHERE NOT t." GONE " AND %s",
                         self->target->side->name, condition);
}

/* Takes @globals. Returns: their @name, until the planning ends. */
static GVariant *
look_up (const MrTargetPlan *self, GVariant *globals, const char *name)
{
  g_autoptr (GVariant) all = g_variant_ref_sink (globals);

  return mr_pool_keep (self->planner->pool, g_variant_lookup_value (all, name, NULL),
                       (GDestroyNotify) g_variant_unref);
}

static const char *
get_text (GVariant *names, const char *name)
{
  const char *text = NULL;

  g_variant_lookup (names, name, "&s", &text);
  return text;
}

/* Returns: the plan of a target that is the side table, to have ready SQL for that. */
static MrTargetPlan *
take_as_target (const MrTargetPlan *self)
{
  MrPool *pool = self->planner->pool;
  MrTargetPlan *plan = mr_pool_alloc (pool, sizeof *plan);

  *plan = *self;
  plan->facts = NULL;
  plan->own = mr_pool_list (pool);
  plan->current = NULL;
  plan->target = mr_pool_alloc (pool, sizeof *plan->target);
  *plan->target = *self->target;
  plan->target->table = self->target->side;
  return plan;
}

/* Returns: @pattern, where $item is a quoted name, for each column of the key. */
static const char *
list_key (const MrTargetPlan *self, const char *pattern, const char *separator)
{
  GPtrArray *items = mr_pool_list (self->planner->pool);

  for (guint i = 0; i < self->key->len; i++)
    {
      GString *item = g_string_assign (mr_pool_string (self->planner->pool), pattern);

      g_string_replace (item, "$item", mr_own_columns_quote (self, find_key_column (self, i)), 0);
      g_ptr_array_add (items, item->str);
    }
  return mr_pool_join (self->planner->pool, items, separator);
}

/* Returns: a subquery for the newest row of each key, in the form of changes. */
static const char *
select_newest (const MrTargetPlan *self, GVariant *side, const char *count)
{
  GString *sql = g_string_assign (mr_pool_string (self->planner->pool), "(SELECT ");
  g_autoptr (GVariant) columns = g_variant_lookup_value (side, "columns", NULL);

  for (gsize i = 0; i < g_variant_n_children (columns); i++)
    {
      g_autoptr (GVariant) column = g_variant_get_child_value (columns, i);

      g_string_append_printf (sql, "%s AS %s, ", get_text (column, "old"),
                              get_text (column, "name"));
    }
  g_string_append_printf (sql,
                          "CASE WHEN t." GONE " THEN -1 ELSE 1 END AS %s\n"
                          "  FROM (SELECT t.*, max(" VERSION
                          ") OVER (PARTITION BY %s) AS mr_newest\n"
                          "    FROM %s AS t) AS t WHERE " VERSION " = mr_newest)",
                          count, list_key (self, "t.$item", ", "), self->target->side->name);
  return sql->str;
}

static const char *
name_in_view (const MrTargetPlan *self, const MrTable *table)
{
  return get_syntax (self)->bare_in_views ? mr_planner_quote (
             self->planner, table->place, mr_datastore_get_resource (table->datastore))
                                          : table->name;
}

/* Returns: the condition that the side table has no row h for the key of t that also meets @more.
 * Only = is quick everywhere, so the other comparison is left to keys that hold a NULL. */
static const char *
is_not_overridden (const MrTargetPlan *self, const char *more)
{
  MrPool *pool = self->planner->pool;
  const char *start = mr_pool_printf (pool, "NOT EXISTS (SELECT 1 FROM %s AS h WHERE",
                                      name_in_view (self, self->target->side));
  const char *same = mr_pool_printf (pool, "h.$item %s t.$item", get_syntax (self)->same_operator);

  return mr_pool_printf (pool, "%s %s%s)\n  AND (%s OR %s %s%s))", start,
                         list_key (self, "h.$item = t.$item", " AND "), more,
                         list_key (self, "t.$item IS NOT NULL", " AND "), start,
                         list_key (self, same, " AND "), more);
}

/* Returns: the quoted columns of the view. Those that it has already keep their places, as a view
 * can only gain columns at its end. @out_kept counts them. */
static GPtrArray *
order_view (const MrTargetPlan *self, const MrDatastore *view, guint *out_kept)
{
  GPtrArray *names = mr_pool_list (self->planner->pool);

  for (guint i = 0; view != NULL && i < view->columns->len; i++)
    {
      int index = mr_name_find (self->columns, mr_column_get_name,
                                mr_column_get_name (view->columns->pdata[i]));

      if (index >= 0)
        g_ptr_array_add (names, (char *) mr_own_columns_quote (self, (guint) index));
    }
  *out_kept = names->len;
  for (guint i = 0; i < self->columns->len; i++)
    if (view == NULL || mr_datastore_find_column (view, self->names->pdata[i]) == NULL)
      g_ptr_array_add (names, (char *) mr_own_columns_quote (self, i));
  return names;
}

static GVariant *
describe_view (const MrTargetPlan *self)
{
  MrPool *pool = self->planner->pool;
  const MrTarget *target = self->target;
  const MrTargetFacts *facts = self->facts;
  const MrDatastore *view = facts != NULL ? facts->view : NULL;
  GVariantBuilder builder = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE_VARDICT);
  guint n_kept;
  const char *columns = mr_pool_join (pool, order_view (self, view, &n_kept), ", ");
  gboolean shrinks = view != NULL && n_kept < view->columns->len;

  mr_globals_add (&builder, "name",
                  mr_pool_text (pool, get_syntax (self)->table_name (target->view, MR_TABLE_USER)));
  mr_globals_add (&builder, "query",
                  mr_pool_printf (pool,
                                  "SELECT %s FROM %s AS t\nWHERE %s\nUNION ALL\n"
                                  "SELECT %s FROM %s AS t\nWHERE NOT t." GONE " AND %s",
                                  columns, name_in_view (self, target->table),
                                  is_not_overridden (self, ""), columns,
                                  name_in_view (self, target->side),
                                  is_not_overridden (self, " AND h." VERSION " > t." VERSION)));
  mr_globals_add_flag (&builder, "shrinks", shrinks);
  mr_globals_add_flag (&builder, "outdated",
                       view == NULL || shrinks || n_kept < self->columns->len || facts->rekeyed);
  return g_variant_builder_end (&builder);
}

/* The result has as many rows of a key as the two tables show, plus the changes' counts. Of the
 * side table's rows, the lowest bit of the highest number tells whether the newest shows. */
static const char *
select_doubled (const MrTargetPlan *self, GVariant *changes, GVariant *side_changes)
{
  MrPool *pool = self->planner->pool;
  const char *key = list_key (self, "$item", ", ");
  const char *current = mr_fragments_print_condition (self, self->current);

  current = current != NULL ? mr_pool_printf (pool, " AND %s", current) : "";
  return mr_pool_printf (pool,
                         "SELECT %s\nFROM (SELECT %s, sum(%s) AS mr_net FROM %s GROUP BY %s) AS c\n"
                         "WHERE mr_net > 0 AND mr_net + coalesce(\n"
                         "  (SELECT max(2 * t." VERSION " + CASE WHEN NOT t." GONE
                         "%s THEN 1 ELSE 0 END) %% 2\n"
                         "    FROM %s AS t WHERE %s),\n"
                         "  (SELECT count(*) FROM %s AS t WHERE %s%s)) > 1\nLIMIT 1",
                         key, key, get_text (changes, "count"), self->changes->name, key, current,
                         self->target->side->name, get_text (side_changes, "match"),
                         self->target->table->name, get_text (changes, "match"), current);
}

/* Adds a statement for each kind of change, so that each can be counted. */
static void
add_inserts (const MrTargetPlan *self, GVariant *side, const char *count, GVariantBuilder *builder)
{
  static const char *const kinds[][3] = {
    { "add_deleted", "true", "mr_most < 0" },
    { "add_updated", "false", "mr_least < 0 AND mr_sign > 0" },
    { "add_inserted", "false", "mr_least > 0" },
  };
  MrPool *pool = self->planner->pool;
  const char *table = self->target->side->name;
  const char *key = list_key (self, "$item", ", ");
  g_autoptr (GVariant) columns = g_variant_lookup_value (side, "columns", NULL);
  GString *names = mr_pool_string (pool);
  GString *values = mr_pool_string (pool);

  for (gsize i = 0; i < g_variant_n_children (columns); i++)
    {
      g_autoptr (GVariant) column = g_variant_get_child_value (columns, i);

      g_string_append_printf (names, "%s, ", get_text (column, "name"));
      g_string_append_printf (values, "%s, ", get_text (column, "new"));
    }
  for (gsize i = 0; i < G_N_ELEMENTS (kinds); i++)
    mr_globals_add (builder, kinds[i][0],
                    mr_pool_printf (pool,
                                    "INSERT INTO %s (%s" GONE ", " VERSION ")\n"
                                    "SELECT %s%s, (SELECT coalesce(max(" VERSION
                                    "), 0) + 1 FROM %s)\n"
                                    "FROM (SELECT c.*, %s AS mr_sign, min(%s) OVER w AS mr_least, "
                                    "max(%s) OVER w AS mr_most\n"
                                    "  FROM %s AS c WINDOW w AS (PARTITION BY %s)) AS c\nWHERE %s",
                                    table, names->str, values->str, kinds[i][1], table, count,
                                    count, count, self->changes->name, key, kinds[i][2]));
}

static GVariant *
describe_side (const MrTargetPlan *self, GVariant *changes)
{
  MrPool *pool = self->planner->pool;
  const MrTable *table = self->target->side;
  const MrTargetPlan *plan = take_as_target (self);
  g_autoptr (GVariant) own = g_variant_ref_sink (mr_fragments_new (plan, plan->target->result, ""));
  GVariant *side = look_up (self, own, "target");
  const char *count = get_text (changes, "count");
  const char *touched = mr_pool_printf (pool, "(SELECT DISTINCT %s, -1 AS %s FROM %s)",
                                        list_key (self, "$item", ", "), count, self->changes->name);
  GVariantBuilder builder = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE_VARDICT);

  mr_globals_add (&builder, "table", table->name);
  mr_globals_add (
      &builder, "create",
      mr_pool_printf (
          pool, "%s;\n%s;\n%s", get_text (side, "create"),
          mr_pool_text (pool, get_syntax (self)->create_index (
                                  table->datastore, table->role,
                                  mr_planner_quote (self->planner, table->place, VERSION))),
          get_text (side, "create_index")));
  mr_globals_add (&builder, "duplicates",
                  select_doubled (self, changes, look_up (self, own, "changes")));
  mr_globals_add (
      &builder, "delete_changed",
      get_text (look_up (self, mr_fragments_new_for_touched (plan, touched), "changes"), "delete"));
  add_inserts (self, side, count, &builder);
  g_variant_builder_add (
      &builder, "{sv}", "changes",
      look_up (self, mr_fragments_new_for_touched (self, select_newest (self, side, count)),
               "changes"));
  if (self->target->view != NULL)
    g_variant_builder_add (&builder, "{sv}", "view", describe_view (self));
  return g_variant_builder_end (&builder);
}

GVariant *
mr_side_describe (const MrTargetPlan *self, GVariant *globals)
{
  g_autoptr (GVariant) others = NULL;
  GVariantDict all;

  if (self->target->module->side.every == NULL)
    return globals;
  others = g_variant_ref_sink (globals);
  g_variant_dict_init (&all, others);
  g_variant_dict_insert_value (&all, "side",
                               self->target->side != NULL
                                   ? describe_side (self, look_up (self, others, "changes"))
                                   : g_variant_new_boolean (FALSE));
  return g_variant_dict_end (&all);
}

/* What an earlier design left there would override the target in its view for good. */
static void
add_abandonment (MrTargetPlan *self)
{
  MrPool *pool = self->planner->pool;
  MrStep *step = mr_own_add_step (
      self, _ ("Empty the side table of an earlier design"),
      mr_pool_printf (
          pool, "DELETE FROM %s",
          mr_pool_text (
              pool, get_syntax (self)->table_name (
                        mr_target_name_side (self->planner->pool, self->target), MR_TABLE_USER))));

  step->pass = MR_PASS_FULL;
}

void
mr_side_finish (MrTargetPlan *self, guint first)
{
  const MrTarget *target = self->target;
  GPtrArray *steps = self->planner->plan->steps;

  for (guint i = first; i < steps->len; i++)
    {
      MrStep *step = steps->pdata[i];

      /* A change counts once, when it comes. */
      if (step->when == MR_WHEN_TURN && target->side != NULL)
        step->counts = MR_COUNTS_NOTHING;
      else if (step->when == MR_WHEN_TURN)
        step->when = MR_WHEN_LATER;
    }
  if (target->turns == NULL && self->facts != NULL && self->facts->side != NULL)
    add_abandonment (self);
  if (target->side == NULL)
    return;
  mr_counter_add_set_up (self, "turn", target->claim);
  self->planner->plan->timed = TRUE;
}
