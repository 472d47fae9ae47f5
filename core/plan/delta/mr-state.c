/* The tables of an incremental plan, and the steps that fill them. */
#include "plan/delta/mr-state.h"

#include "base/mr-names.h"
#include "plan/sql/mr-sql-search.h"

/* A backlog goes into a replica in the order of its first index, so that no page is read twice; but
 * a range of keys at a time, whose own pages the cache can hold. */
#define KEYS_PER_SWEEP 131072

static const MrSyntax *
syntax_of (const MrPlanner *self)
{
  return self->plan->engine->driver->syntax;
}

void
mr_planner_note (MrPlanner *self, const char *component, const char *format, ...)
{
  g_autofree char *text = NULL;
  const char *note;
  va_list arguments;

  va_start (arguments, format);
  text = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  note = mr_pool_printf (self->pool, "%s: %s", component, text);
  if (g_hash_table_add (self->noted, (char *) note))
    g_ptr_array_add (self->plan->notes, (char *) note);
}

static MrExpr *
new_count (MrPool *pool)
{
  return mr_pool_column (pool, "mr_count", mr_type_of (MR_KIND_INTEGER), FALSE);
}

MrExpr *
mr_planner_new_count (MrPlanner *self)
{
  return new_count (self->pool);
}

const char *
mr_planner_write (MrPlanner *self, MrRel *rel)
{
  return mr_rel_to_sql (rel, syntax_of (self), NULL);
}

MrTable *
mr_planner_add_scratch (MrPlanner *self, const char *name, const GPtrArray *columns)
{
  MrTable *table = mr_planner_add_work_table (self, self->plan->engine, name, columns);
  MrStep *step = mr_planner_add_sql (self, _ ("Prepare a work table"), table->place,
                                     mr_planner_create_table (self, table));

  step->when = MR_WHEN_SET_UP;
  step->pass = MR_PASS_ANY;
  step->feed = NULL;
  step->makes = table;
  return table;
}

static MrStep *
add_change_step (MrPlanner *self, const char *title, const char *sql, GPtrArray *needs)
{
  MrStep *step = mr_planner_add_sql (self, title, self->plan->engine, sql);

  step->pass = MR_PASS_CHANGES;
  step->needs = needs;
  return step;
}

static const char *
insert_rows (MrPlanner *self, const MrTable *table, MrRel *rows)
{
  return mr_pool_printf (self->pool, "%s %s\n%s", syntax_of (self)->final_insert, table->name,
                         mr_planner_write (self, rows));
}

MrStep *
mr_planner_fill (MrPlanner *self, const char *title, MrTable *table, MrRel *rows, GPtrArray *needs,
                 GPtrArray *also)
{
  MrStep *step = add_change_step (self, title, insert_rows (self, table, rows), needs);

  step->also = also;
  step->fills = table;
  return step;
}

MrRel *
mr_planner_read_as (MrPlanner *self, const MrTable *table, const GPtrArray *columns)
{
  MrRel *rel = mr_rel_new (self->pool, MR_REL_TABLE, table->title);

  rel->sql = table->name;
  rel->stored = mr_pool_slice (self->pool, table->columns, 0, columns->len);
  rel->columns = mr_pool_concat (self->pool, columns, NULL);
  return rel;
}

MrRel *
mr_planner_hold (MrPlanner *self, const char *title, MrRel *rows, GPtrArray **needs)
{
  MrTable *table = mr_planner_add_scratch (self, rows->name, rows->columns);

  mr_planner_fill (self, title, table, rows, *needs, NULL);
  *needs = mr_pool_list_of (self->pool, table, NULL);
  return mr_planner_read_as (self, table, rows->columns);
}

MrRel *
mr_delta_new (MrRel *rel, const GPtrArray *columns, MrExpr *count)
{
  MrPool *pool = rel->pool;

  return mr_rel_project_as (
      rel, mr_pool_concat (pool, columns, mr_pool_list_of (pool, count, NULL)),
      mr_pool_concat (pool, columns, mr_pool_list_of (pool, new_count (pool), NULL)));
}

MrRel *
mr_delta_fold (MrRel *delta)
{
  MrPool *pool = delta->pool;
  GPtrArray *columns = mr_pool_slice (pool, delta->columns, 0, delta->columns->len - 1);
  MrExpr *sum = mr_pool_call (pool, "sum", mr_rel_last_column (delta), NULL);
  MrRel *rel = mr_rel_aggregate (delta, columns, mr_pool_list_of (pool, sum, NULL));

  rel = mr_rel_filter (
      rel, mr_pool_call (pool, "<>", mr_rel_last_column (rel), mr_pool_integer (pool, 0), NULL));
  return mr_rel_project_as (rel, rel->columns, delta->columns);
}

MrState *
mr_state_new (MrPlanner *planner, const char *name, const GPtrArray *columns, const GPtrArray *key,
              MrRel *rows)
{
  MrPool *pool = planner->pool;
  MrPlan *plan = planner->plan;
  MrState *self = mr_pool_alloc (pool, sizeof *self);
  const char *resource =
      mr_pool_printf (pool, "mr_%s_%u_%s", plan->state, ++planner->n_states, name);
  MrDatastore *shape = mr_planner_new_shape (planner, plan->engine, resource, columns);
  const MrExpr *only = key != NULL && key->len == 1 ? key->pdata[0] : NULL;
  const char *sql;
  MrStep *step;

  if (only != NULL && only->type.kind == MR_KIND_INTEGER && !only->nullable)
    {
      const char *column =
          mr_column_get_name (shape->columns->pdata[mr_exprs_find (columns, only)]);

      mr_properties_set (
          shape->object.properties, "key",
          mr_pool_text (pool, mr_name_list_format ((const char *const[]){ column, NULL })));
    }
  self->table = mr_planner_add_table (planner, plan->engine, shape, MR_TABLE_STATE);
  self->table->title = name;
  self->indexed = mr_pool_list (pool);
  self->indexes = mr_pool_keep (pool, g_hash_table_new (g_str_hash, g_str_equal),
                                (GDestroyNotify) g_hash_table_unref);
  g_ptr_array_add (planner->teardown,
                   (char *) mr_pool_printf (pool, "DROP TABLE IF EXISTS %s", self->table->name));
  sql = mr_planner_create_table (planner, self->table);
  if (rows != NULL)
    sql = mr_pool_printf (pool, "%s;\n%s", sql, insert_rows (planner, self->table, rows));
  step = mr_planner_add_sql (planner, mr_pool_printf (pool, _ ("Build the state of %s"), name),
                             plan->engine, sql);
  step->pass = MR_PASS_FULL;
  step->fills = rows != NULL ? self->table : NULL;
  if (rows != NULL)
    mr_state_index_here (self, planner);
  return self;
}

void
mr_state_index_here (MrState *self, MrPlanner *planner)
{
  const char *key = mr_pool_text (
      planner->pool, syntax_of (planner)->create_key (self->table->datastore, MR_TABLE_STATE));

  self->indexing = mr_planner_add_sql (
      planner, mr_pool_printf (planner->pool, _ ("Index the state of %s"), self->table->title),
      planner->plan->engine, key != NULL ? key : "");
  self->indexing->pass = MR_PASS_FULL;
}

MrRel *
mr_state_read (MrState *self, MrPlanner *planner, const GPtrArray *columns)
{
  MrRel *rel = mr_planner_read_as (planner, self->table, columns);

  rel->state = self;
  return rel;
}

static const char *
stored_name (MrPlanner *planner, const MrRel *table, const MrExpr *column)
{
  return mr_planner_quote (
      planner, planner->plan->engine,
      mr_column_get_name (table->stored->pdata[mr_exprs_find (table->columns, column)]));
}

static gboolean
has_key_among (const MrRel *table, const GPtrArray *columns)
{
  g_auto (GStrv) key = mr_datastore_dup_key (((MrState *) table->state)->table->datastore);

  for (guint i = 0; key[0] != NULL && i < columns->len; i++)
    if (g_str_equal (key[0],
                     mr_column_get_name (
                         table->stored->pdata[mr_exprs_find (table->columns, columns->pdata[i])])))
      return TRUE;
  return FALSE;
}

/* Returns: the list of an index that already begins with @list, or else @list. */
static const char *
find_index (const MrState *self, const char *list)
{
  GHashTableIter iter;
  gpointer other;
  const char *best = NULL;

  for (g_hash_table_iter_init (&iter, self->indexes); g_hash_table_iter_next (&iter, &other, NULL);)
    if (g_str_has_prefix (other, list) && strchr (",", ((char *) other)[strlen (list)]) != NULL
        && (best == NULL || strcmp (other, best) < 0))
      best = other;
  return best != NULL ? best : list;
}

/* Returns: the name of @column, which the index that is being planned has. */
static const char *
note_indexed (MrPlanner *planner, const MrRel *table, const MrExpr *column)
{
  GPtrArray *indexed = ((MrState *) table->state)->indexed;
  const char *name = stored_name (planner, table, column);

  if (!g_ptr_array_find_with_equal_func (indexed, name, g_str_equal, NULL))
    g_ptr_array_add (indexed, (char *) name);
  return name;
}

static void
add_order_terms (MrPlanner *planner, const MrRel *table, const GArray *order, GPtrArray *terms)
{
  const MrSyntax *syntax = syntax_of (planner);
  const char *start = NULL;

  /* After a mere start of a value, further terms would be in no useful order. */
  for (guint i = 0; start == NULL && i < MIN (order->len, MR_MAX_INDEXED_ORDER); i++)
    {
      const MrOrder *term = &g_array_index (order, MrOrder, i);
      const MrExpr *column = table->columns->pdata[mr_exprs_find (table->columns, term->expr)];
      const char *name = note_indexed (planner, table, column);
      /* An index can be read backwards, so only turns of direction count. */
      gboolean backwards = g_array_index (order, MrOrder, 0).descending;
      const char *nulls = term->nulls_first != backwards ? " NULLS FIRST" : " NULLS LAST";

      if (syntax->order_form != NULL)
        start = mr_pool_text (planner->pool, syntax->order_form (name, column->type));
      g_ptr_array_add (terms, (char *) mr_pool_printf (
                                  planner->pool, "%s%s%s", start != NULL ? start : name,
                                  term->descending != backwards ? " DESC" : "",
                                  syntax->indexes_null_order && column->nullable ? nulls : ""));
    }
}

MrRel *
mr_state_use_index (MrPlanner *planner, MrRel *table, const GPtrArray *columns, const GArray *order)
{
  MrPool *pool = planner->pool;
  MrState *self = table->state;
  const MrSyntax *syntax = syntax_of (planner);
  GPtrArray *terms = mr_pool_list (pool);
  const char *list;

  if (has_key_among (table, columns))
    return table;
  for (guint i = 0; i < columns->len; i++)
    {
      const MrExpr *column =
          table->columns->pdata[mr_exprs_find (table->columns, columns->pdata[i])];

      if (mr_exprs_find (columns, column) == (int) i)
        g_ptr_array_add (terms, (char *) mr_sql_search_term (pool, syntax,
                                                             note_indexed (planner, table, column),
                                                             column->type, column->nullable));
    }
  if (order != NULL)
    add_order_terms (planner, table, order, terms);
  if (terms->len == 0)
    return table;
  g_ptr_array_set_size (terms, (int) MIN (terms->len, syntax->max_index_terms));
  list = mr_pool_join (pool, terms, ", ");
  /* Rows that are fetched one by one end their order in the row's id, as only such an index does.
   */
  if (order == NULL || !syntax->first_row_only)
    list = find_index (self, list);
  if (g_hash_table_add (self->indexes, (char *) list))
    self->indexing->sql = mr_pool_printf (
        pool, "%s%s%s", self->indexing->sql, *self->indexing->sql != '\0' ? ";\n" : "",
        mr_pool_text (pool, syntax->create_index (self->table->datastore, MR_TABLE_STATE, list)));
  table = mr_rel_copy (table, NULL);
  table->hint = mr_pool_text (pool, syntax->use_index (self->table->datastore, list));
  return table;
}

static const char *
state_title (MrPlanner *planner, const MrState *self)
{
  return mr_pool_printf (planner->pool, _ ("Update the state of %s"), self->table->title);
}

MrStep *
mr_state_replace (MrState *self, MrPlanner *planner, const GPtrArray *columns, MrRel *touched,
                  const MrKeys *keys, MrRel *rows, GPtrArray *needs)
{
  MrPool *pool = planner->pool;
  const MrSyntax *syntax = syntax_of (planner);
  const char *row_id = syntax->row_id;
  const char *delete = mr_pool_printf (pool, "DELETE FROM %s", self->table->name);

  if (keys->keys->len > 0)
    {
      MrRel *table = mr_state_read (self, planner, columns);
      MrExpr *id = mr_pool_column (pool, row_id, mr_type_of (MR_KIND_INTEGER), FALSE);
      MrRel *found;

      g_ptr_array_add (table->columns, id);
      g_ptr_array_add (table->stored, mr_pool_keep (pool, mr_column_new (row_id, id->type),
                                                    (GDestroyNotify) mr_column_free));
      found = mr_rel_project (mr_probe (planner, touched, table, keys),
                              mr_pool_list_of (pool, id, NULL), NULL);
      delete = mr_sql_delete_among (pool, syntax, self->table->name, row_id,
                                    mr_planner_write (planner, found));
    }
  return add_change_step (
      planner, state_title (planner, self),
      mr_pool_printf (pool, "%s;\n%s", delete, insert_rows (planner, self->table, rows)), needs);
}

const char *
mr_state_write_upsert (const MrState *self, MrPlanner *planner, const MrTable *delta)
{
  MrPool *pool = planner->pool;
  const GPtrArray *columns = self->table->columns;
  MrPlace *engine = planner->plan->engine;
  const char *count =
      mr_planner_quote (planner, engine, mr_column_get_name (delta->columns->pdata[columns->len]));
  GPtrArray *names = mr_pool_list (pool);
  GPtrArray *sets = mr_pool_list (pool);
  const char *order = "";
  const char *key, *gone;

  if (mr_object_get (self->table->datastore, "key") == NULL || syntax_of (planner)->joins_to_change)
    return NULL;
  for (guint i = 0; i < columns->len; i++)
    {
      const char *name = mr_planner_quote (planner, engine, mr_column_get_name (columns->pdata[i]));

      g_ptr_array_add (names, (char *) name);
      if (i > 0 && !g_ptr_array_find_with_equal_func (self->indexed, name, g_str_equal, NULL))
        g_ptr_array_add (sets, (char *) mr_pool_printf (pool, "%s = excluded.%s", name, name));
    }
  key = names->pdata[0];
  if (self->indexed->len > 0)
    order = mr_pool_printf (pool, "\nORDER BY %s / %d, %s", key, KEYS_PER_SWEEP,
                            (char *) self->indexed->pdata[0]);
  gone = mr_pool_printf (
      pool, "  SELECT %s FROM %s GROUP BY %s HAVING sum(%s) < 0", key, delta->name,
      mr_pool_join (pool, mr_pool_concat (pool, mr_pool_slice (pool, names, 0, 1), self->indexed),
                    ", "),
      count);
  return mr_pool_printf (
      pool,
      "DELETE FROM %s WHERE %s;\n%s %s\nSELECT %s FROM %s WHERE %s > 0%s\nON CONFLICT (%s) DO %s%s",
      self->table->name, mr_sql_among (pool, syntax_of (planner), key, gone),
      syntax_of (planner)->final_insert, self->table->name, mr_pool_join (pool, names, ", "),
      delta->name, count, order, key, sets->len > 0 ? "UPDATE SET " : "NOTHING",
      mr_pool_join (pool, sets, ", "));
}

void
mr_state_apply (MrState *self, MrPlanner *planner, const GPtrArray *columns, const GPtrArray *first,
                MrTable *delta)
{
  MrPool *pool = planner->pool;
  const MrSyntax *syntax = syntax_of (planner);
  MrPlace *engine = planner->plan->engine;
  MrRel *table = mr_state_read (self, planner, columns);
  const char *count =
      mr_planner_quote (planner, engine, mr_column_get_name (delta->columns->pdata[columns->len]));
  GPtrArray *names = mr_pool_list (pool);
  GPtrArray *match = mr_pool_list (pool);
  const char *list, *gone;

  table = mr_state_use_index (planner, table, mr_pool_concat (pool, first, columns), NULL);
  for (guint i = 0; i < columns->len; i++)
    {
      const MrExpr *column = columns->pdata[i];
      const char *name = stored_name (planner, table, column);

      g_ptr_array_add (names, (char *) name);
      g_ptr_array_add (match,
                       (char *) mr_sql_same (pool, syntax, mr_pool_printf (pool, "t.%s", name),
                                             mr_pool_printf (pool, "c.%s", name), column->type,
                                             column->nullable));
    }
  list = mr_pool_join (pool, names, ", ");
  gone = mr_sql_pick_copies (pool, syntax, mr_pool_printf (pool, "t.%s", syntax->row_id),
                             self->table->name, table->hint, delta->name, count,
                             mr_pool_join (pool, match, " AND "));
  add_change_step (
      planner, state_title (planner, self),
      mr_pool_printf (pool, "%s;\nINSERT INTO %s\n%s",
                      mr_sql_delete_among (pool, syntax, self->table->name, syntax->row_id, gone),
                      self->table->name,
                      mr_sql_repeat_copies (pool, list, list, delta->name, count)),
      mr_pool_list_of (pool, delta, NULL));
}
