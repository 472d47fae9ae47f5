/* A database that takes only plain SQL cannot run a module. So its table is read into a stand-in in
 * embedded SQLite, which the modules load as they would any other. Each row there keeps the number
 * of the row that it was read as, and so shows what must be deleted, updated and inserted. */
#include "plan/target/mr-plain-target.h"

#include "base/mr-names.h"
#include "plan/delta/mr-state.h"

typedef struct
{
  MrTargetPlan *plan;
  MrPlanner *planner;
  MrPool *pool;
  MrTarget *target;
  GPtrArray *held;    /* the MrColumn that are read: the mapping's, then others that find a row */
  GPtrArray *match;   /* those of them that find a row */
  gboolean exact;     /* they are the table's primary key */
  MrTable *before;    /* the rows as they were read */
  const char *number; /* the stand-in's column for the number of a row of @before */
} Publishing;

/* Whatever a table holds can be read, so that a load can mend it. */
static MrColumn *
loosen (MrPool *pool, const MrColumn *column)
{
  MrColumn *copy = mr_pool_alloc (pool, sizeof *copy);

  *copy = *column;
  copy->required = FALSE;
  return copy;
}

static GPtrArray *
list_exprs (MrPool *pool, const GPtrArray *columns)
{
  GPtrArray *exprs = mr_pool_list (pool);

  for (guint i = 0; i < columns->len; i++)
    {
      const MrColumn *column = columns->pdata[i];

      g_ptr_array_add (exprs, mr_pool_column (pool, column->name, column->type, TRUE));
    }
  return exprs;
}

MrTable *
mr_plain_target_make_stand_in (MrTargetPlan *self)
{
  MrPool *pool = self->planner->pool;
  GPtrArray *exprs = list_exprs (pool, self->target->datastore->columns);

  g_ptr_array_add (exprs, mr_pool_column (pool, "mr_row", mr_type_of (MR_KIND_INTEGER), TRUE));
  return mr_planner_add_work_table (self->planner, self->target->engine, "table", exprs);
}

static void
use_to_match (Publishing *self, const MrColumn *column)
{
  int index = mr_name_find (self->held, mr_column_get_name, column->name);

  if (index < 0)
    g_ptr_array_add (self->held, loosen (self->pool, column));
  g_ptr_array_add (self->match, self->held->pdata[index < 0 ? self->held->len - 1 : (guint) index]);
}

/* Without a primary key, a row is found by all its columns, those of its users included. */
static void
choose_match (Publishing *self)
{
  const MrTargetFacts *facts = self->plan->facts;
  gboolean exists = facts != NULL && facts->table != NULL;
  const MrDatastore *table = exists ? facts->table : self->target->datastore;
  g_auto (GStrv) key = mr_datastore_dup_key (table);

  self->exact = key[0] != NULL;
  for (guint i = 0; !exists && key[i] != NULL; i++)
    self->exact &= mr_datastore_find_column (table, key[i])->required;
  for (guint i = 0; self->exact && key[i] != NULL; i++)
    use_to_match (self, mr_datastore_find_column (table, key[i]));
  for (guint i = 0; !self->exact && i < table->columns->len; i++)
    use_to_match (self, table->columns->pdata[i]);
}

static const char *
quote (const Publishing *self, const MrColumn *column)
{
  return mr_planner_quote (self->planner, self->target->engine, column->name);
}

/* Returns: the SQL of @columns, which are held, in the stand-in as t if @now and it has them, and
 * else in the rows as they were, as b. */
static GPtrArray *
spell (const Publishing *self, const GPtrArray *columns, gboolean now)
{
  const GPtrArray *own = self->target->table->datastore->columns;
  GPtrArray *list = mr_pool_list (self->pool);

  for (guint i = 0, index = 0; i < columns->len; i++)
    {
      g_ptr_array_find (self->held, columns->pdata[i], &index);
      g_ptr_array_add (
          list,
          (char *) (now && index < self->target->datastore->columns->len
                        ? mr_pool_printf (self->pool, "t.%s", quote (self, own->pdata[index]))
                        : mr_pool_printf (self->pool, "b.%s",
                                          quote (self, self->before->columns->pdata[index]))));
    }
  return list;
}

static GPtrArray *
list_mapped (const Publishing *self)
{
  return mr_pool_slice (self->pool, self->held, 0, self->target->datastore->columns->len);
}

/* Returns: the flow of the columns @now as they should be, then of @were as they were. */
static MrFlow *
select_rows (const Publishing *self, const GPtrArray *now, const GPtrArray *were, const char *from)
{
  MrPool *pool = self->pool;
  GPtrArray *all = mr_pool_concat (pool, now, were);
  GPtrArray *list = mr_pool_concat (pool, now != NULL ? spell (self, now, TRUE) : NULL,
                                    were != NULL ? spell (self, were, FALSE) : NULL);
  MrFlow *flow = mr_pool_alloc (pool, sizeof *flow);

  flow->place = self->target->engine;
  flow->sql = mr_pool_printf (pool, "SELECT %s\n  FROM %s", mr_pool_join (pool, list, ", "), from);
  flow->fields = mr_pool_keep (pool, mr_fields_new (), (GDestroyNotify) g_array_unref);
  for (guint i = 0; i < all->len; i++)
    mr_fields_add (flow->fields, ((MrColumn *) all->pdata[i])->name,
                   ((MrColumn *) all->pdata[i])->type);
  return flow;
}

static MrFlow *
read_table (MrTargetPlan *self, GPtrArray *columns)
{
  MrFlow *flow = mr_planner_flow_of_file (self->planner, self->target->place,
                                          self->target->datastore, columns);

  flow->from_source = FALSE;
  /* Its text may be that of a source's flow, which modules must still find. */
  g_ptr_array_remove_index (self->planner->flows, self->planner->flows->len - 1);
  return flow;
}

static MrTable *
add_table (MrTargetPlan *self)
{
  return mr_planner_add_table (self->planner, self->target->place, self->target->datastore,
                               MR_TABLE_USER);
}

static MrStep *
add_writing (MrTargetPlan *self, const char *name, MrFlow *rows, GPtrArray *columns,
             GPtrArray *match)
{
  MrTable *table = add_table (self);
  MrStep *step = mr_planner_add_transfer (self->planner, name, rows, table);

  table->columns = columns;
  table->match = match;
  step->publishes = TRUE;
  return step;
}

static gboolean
is_missing (const MrTargetPlan *self)
{
  return self->facts != NULL && self->facts->table == NULL;
}

static void
add_creation (MrTargetPlan *self)
{
  MrStep *step;

  if (self->facts != NULL && !is_missing (self))
    return;
  step = mr_planner_add_sql (self->planner, _ ("Create the table"), self->target->place,
                             mr_planner_create_table (self->planner, add_table (self)));
  step->when = MR_WHEN_SET_UP;
  step->publishes = TRUE;
}

gboolean
mr_plain_target_stream (MrTargetPlan *self)
{
  const MrTarget *target = self->target;
  MrStep *step;

  /* Many products cannot give the rows of a query and take others at the same time. */
  if (self->planner->options->dry_run || !mr_module_mirrors (target->module) || self->mark != NULL
      || target->has_own || g_hash_table_size (self->options) > 0
      || target->result->place == target->place)
    return FALSE;
  add_creation (self);
  step = add_writing (self, _ ("Load all rows, and read them back"), target->result, self->columns,
                      NULL);
  step->kind = MR_STEP_FILL;
  step->counts = MR_COUNTS_INSERTED;
  return TRUE;
}

/* Puts the steps that fill the stand-in before step @first. */
static void
add_restoring (Publishing *self, guint first)
{
  MrPlanner *planner = self->planner;
  GPtrArray *steps = planner->plan->steps;
  const MrTable *stand_in = self->target->table;
  MrPlace *engine = self->target->engine;
  GPtrArray *mapped = list_mapped (self);
  guint start = steps->len;

  mr_planner_add_sql (planner, _ ("Prepare the stand-in"), engine,
                      mr_pool_printf (self->pool, "%s;\n%s",
                                      mr_planner_create_table (planner, self->before),
                                      mr_planner_create_table (planner, stand_in)))
      ->when = MR_WHEN_SET_UP;
  /* A table that is shared may be made by this load, and filled for another target first. */
  if (!is_missing (self->plan) || (self->target->scope != NULL && !planner->options->dry_run))
    {
      mr_planner_add_transfer (planner, _ ("Read the table as it is"),
                               read_table (self->plan, self->held), self->before);
      mr_planner_add_sql (
          planner, _ ("Fill the stand-in"), engine,
          mr_pool_printf (self->pool, "INSERT INTO %s\nSELECT %s, b.%s\n  FROM %s AS b",
                          stand_in->name,
                          mr_pool_join (self->pool, spell (self, mapped, FALSE), ", "),
                          engine->driver->syntax->row_id, self->before->name));
    }
  for (guint i = start; i < steps->len; i++)
    g_ptr_array_insert (steps, (int) first++, g_ptr_array_steal_index (steps, i));
}

/* Setting a key's columns to what they are already upsets some products, and their triggers. */
static GPtrArray *
list_updated (const Publishing *self)
{
  GPtrArray *columns = list_mapped (self);

  for (guint i = 0; self->target->module->built_in && i < self->plan->key->len; i++)
    {
      int index = mr_name_find (columns, mr_column_get_name,
                                mr_column_get_name (self->plan->key->pdata[i]));

      if (index >= 0)
        g_ptr_array_remove_index (columns, (guint) index);
    }
  return columns;
}

static void
add_updating (const Publishing *self, const char *pairs)
{
  MrPool *pool = self->pool;
  GPtrArray *columns = list_updated (self);

  if (columns->len == 0)
    return;
  add_writing (
      self->plan, _ ("Write the updates to the table"),
      select_rows (self, columns, self->match,
                   mr_pool_printf (pool, "%s\n  WHERE (%s) IS NOT (%s)", pairs,
                                   mr_pool_join (pool, spell (self, columns, TRUE), ", "),
                                   mr_pool_join (pool, spell (self, columns, FALSE), ", "))),
      columns, self->match);
}

static MrStep *
add_check (const Publishing *self, MrStepKind kind, const char *name, GPtrArray *columns,
           const char *from)
{
  MrStep *step =
      add_writing (self->plan, name, select_rows (self, columns, NULL, from), columns, NULL);

  step->kind = kind;
  step->except = read_table (self->plan, columns);
  return step;
}

static void
add_publishing (const Publishing *self)
{
  MrPool *pool = self->pool;
  const char *row_id = self->target->engine->driver->syntax->row_id;
  const char *stand_in = mr_pool_printf (pool, "%s AS t", self->target->table->name);
  const char *pairs = mr_pool_printf (pool, "%s CROSS JOIN %s AS b ON b.%s = t.%s", stand_in,
                                      self->before->name, row_id, self->number);
  GPtrArray *mapped = list_mapped (self);

  add_writing (self->plan, _ ("Write the deletes to the table"),
               select_rows (self, NULL, self->match,
                            mr_pool_printf (pool,
                                            "%s AS b\n  WHERE b.%s NOT IN (SELECT t.%s FROM %s"
                                            " WHERE t.%s IS NOT NULL)",
                                            self->before->name, row_id, self->number, stand_in,
                                            self->number)),
               mr_pool_list (pool), self->match);
  add_updating (self, pairs);
  if (!self->exact)
    add_check (self, MR_STEP_MEND, _ ("Put back rows that the database took for those"), self->held,
               pairs);
  add_writing (
      self->plan, _ ("Write the inserts to the table"),
      select_rows (self, mapped, NULL,
                   mr_pool_printf (pool, "%s\n  WHERE t.%s IS NULL", stand_in, self->number)),
      mapped, NULL);
  add_check (self, MR_STEP_CONFIRM, _ ("Read the table back"), mapped, stand_in);
}

void
mr_plain_target_publish (MrTargetPlan *plan, guint first)
{
  MrPlanner *planner = plan->planner;
  MrPool *pool = planner->pool;
  const GPtrArray *stand_in = plan->target->table->datastore->columns;
  Publishing self = { plan, planner, pool, plan->target, mr_pool_list (pool), mr_pool_list (pool) };

  for (guint i = 0; i < self.target->datastore->columns->len; i++)
    g_ptr_array_add (self.held, loosen (pool, self.target->datastore->columns->pdata[i]));
  choose_match (&self);
  self.before = mr_planner_add_work_table (planner, self.target->engine, "before",
                                           list_exprs (pool, self.held));
  self.number = quote (&self, stand_in->pdata[stand_in->len - 1]);
  mr_planner_note (
      planner, self.target->datastore->object.name,
      _ ("its module runs on a stand-in in embedded SQLite, as %s gets only plain SQL. "
         "The rows that then differ are written."),
      self.target->place->connection);
  add_creation (plan);
  add_restoring (&self, first);
  add_publishing (&self);
}
