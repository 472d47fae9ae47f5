/* Sequences. Each is a table in the target database that holds the last number given out, and so
 * commits with the rows that got it. No full sync touches it. */
#include "plan/target/mr-own-columns.h"

/* A table to each keeps the loads of a server out of each other's way. */
const char *
mr_own_name (MrPool *pool, const char *purpose, const char *name)
{
  g_autofree char *folded = g_utf8_strdown (name, -1);
  guint hash = g_str_hash (folded);

  return mr_pool_printf (pool, "mr_%s_%08x_%.24s", purpose, hash,
                         g_strcanon (folded, G_CSET_a_2_z G_CSET_DIGITS, '_'));
}

const char *
mr_counter_name (const MrTargetPlan *self, const char *purpose, const char *name)
{
  MrPool *pool = self->planner->pool;

  return mr_pool_text (pool, self->target->engine->driver->syntax->table_name (
                                 mr_own_name (pool, purpose, name), MR_TABLE_STATE));
}

MrStep *
mr_own_add_step (MrTargetPlan *self, const char *name, const char *sql)
{
  MrStep *step = mr_planner_add_sql (self->planner, name, self->target->engine, sql);

  step->module = self->target->module->name;
  return step;
}

void
mr_counter_add_set_up (MrTargetPlan *self, const char *purpose, const char *name)
{
  MrPool *pool = self->planner->pool;
  MrPlace *engine = self->target->engine;
  MrExpr *column = mr_pool_column (pool, "mr_last", mr_type_of (MR_KIND_INTEGER), FALSE);
  MrDatastore *shape =
      mr_planner_new_shape (self->planner, engine, mr_own_name (pool, purpose, name),
                            mr_pool_list_of (pool, column, NULL));
  const char *table = mr_counter_name (self, purpose, name);

  mr_own_add_step (
      self, mr_pool_printf (pool, _ ("Prepare the record “%s”"), purpose),
      mr_pool_printf (
          pool, "%s;\nINSERT INTO %s (mr_last) SELECT 0 WHERE NOT EXISTS (SELECT 1 FROM %s)",
          mr_pool_text (pool, engine->driver->syntax->create_table (shape, MR_TABLE_STATE)), table,
          table))
      ->when = MR_WHEN_SET_UP;
}

static const char *
get_shared_name (const MrTargetPlan *self, const MrOwnColumn *own)
{
  return mr_module_get_option (self->target->module, self->options, own->spec->sequence);
}

const char *
mr_sequence_get_name (const MrTargetPlan *self, const MrOwnColumn *own)
{
  const char *name = get_shared_name (self, own);

  return name != NULL ? name : mr_datastore_get_resource (self->node->datastore);
}

/* Returns: the columns of the key, or else all, each between @before and @after. */
static const char *
list_identity (const MrTargetPlan *self, const char *before, const char *after,
               const char *separator)
{
  MrPool *pool = self->planner->pool;
  const GPtrArray *columns = self->key->len > 0 ? self->key : self->columns;
  GPtrArray *list = mr_pool_list (pool);

  for (guint i = 0, index; i < columns->len; i++)
    if (g_ptr_array_find (self->columns, columns->pdata[i], &index))
      g_ptr_array_add (list, (char *) mr_pool_printf (pool, "%s%s%s", before,
                                                      mr_own_columns_quote (self, index), after));
  return mr_pool_join (pool, list, separator);
}

const char *
mr_sequence_next (const MrTargetPlan *self, const MrOwnColumn *own, const char *order)
{
  MrPool *pool = self->planner->pool;
  const char *last = mr_pool_printf (pool, "(SELECT max(mr_last) FROM %s)", own->sequence);
  const char *unknown;

  if (order == NULL)
    order = list_identity (self, "c.", "", ", ");
  if (mr_module_get_option (self->target->module, self->options, own->spec->unknown) == NULL)
    return mr_pool_printf (pool, "%s + row_number() OVER (ORDER BY %s)", last, order);
  unknown = mr_pool_printf (
      pool, "%s AND NOT EXISTS (SELECT 1 FROM %s AS t WHERE t.%s = " MR_UNKNOWN_NUMBER ")",
      list_identity (self, "c.", " IS NULL", " AND "), self->target->table->name,
      mr_own_columns_quote (self, own->index));
  return mr_pool_printf (pool,
                         "CASE WHEN %s THEN " MR_UNKNOWN_NUMBER
                         "\n  ELSE %s + row_number() OVER (ORDER BY %s, %s) END",
                         unknown, last, list_identity (self, "c.", " IS NULL", " AND "), order);
}

static const char *
catch_up (const MrTargetPlan *self, const MrOwnColumn *own)
{
  MrPool *pool = self->planner->pool;
  const char *highest =
      mr_pool_printf (pool, "(SELECT max(t.%s) FROM %s AS t)",
                      mr_own_columns_quote (self, own->index), self->target->table->name);

  return mr_pool_printf (pool, "UPDATE %s SET mr_last = %s\nWHERE mr_last < %s", own->sequence,
                         highest, highest);
}

/* Returns: the columns that find one row of the table. */
static GPtrArray *
list_row_ids (const MrTargetPlan *self)
{
  const MrSyntax *syntax = self->target->engine->driver->syntax;
  const MrDatastore *table = self->target->table->datastore;
  g_auto (GStrv) key = mr_datastore_dup_key (table);
  GPtrArray *ids = mr_pool_list (self->planner->pool);

  for (guint i = 0; key[i] != NULL; i++)
    {
      const MrColumn *column = mr_datastore_find_column (table, key[i]);

      if (column != NULL && column->required)
        g_ptr_array_add (ids,
                         (char *) mr_planner_quote (self->planner, self->target->engine, key[i]));
    }
  /* A table there that has a sure key may have no hidden id. */
  if (syntax->joins_to_change && ids->len > 0 && ids->len == g_strv_length (key))
    return ids;
  return mr_pool_list_of (self->planner->pool, (char *) syntax->row_id, syntax->row_space, NULL);
}

/* For rows from before the column was added. */
static const char *
number_old_rows (const MrTargetPlan *self, const MrOwnColumn *own)
{
  MrPool *pool = self->planner->pool;
  const char *table = self->target->table->name;
  const char *name = mr_own_columns_quote (self, own->index);
  GPtrArray *ids = list_row_ids (self);
  GString *selected = mr_pool_string (pool);
  GString *match = mr_pool_string (pool);
  const char *numbered;

  for (guint i = 0; i < ids->len; i++)
    {
      g_string_append_printf (selected, "c.%s AS mr_id_%u, ", (char *) ids->pdata[i], i);
      g_string_append_printf (match, "t.%s = c.mr_id_%u AND ", (char *) ids->pdata[i], i);
    }
  numbered =
      mr_pool_printf (pool, "(SELECT %s%s AS mr_number\n  FROM %s AS c WHERE c.%s IS NULL) AS c",
                      selected->str, mr_sequence_next (self, own, NULL), table, name);
  if (self->target->engine->driver->syntax->joins_to_change)
    return mr_pool_printf (
        pool, "UPDATE %s %s %s AS t\nSET t.%s = c.mr_number\nWHERE %st.%s IS NULL", numbered,
        self->target->engine->driver->syntax->driven_join, table, name, match->str, name);
  return mr_pool_printf (pool, "UPDATE %s AS t SET %s = c.mr_number\nFROM %s\nWHERE %st.%s IS NULL",
                         table, name, numbered, match->str, name);
}

static void
add_index (MrTargetPlan *self, const MrOwnColumn *own)
{
  const MrTable *table = self->target->table;
  const MrSyntax *syntax = table->place->driver->syntax;
  char *sql = NULL;

  if (!own->is_key || table->role != MR_TABLE_USER)
    sql = syntax->create_index (table->datastore, table->role,
                                mr_own_columns_quote (self, own->index));
  else if (self->facts == NULL || !self->facts->adopted)
    sql = syntax->create_key (table->datastore, table->role);
  if (sql != NULL)
    mr_own_add_step (self, _ ("Index the numbers"), mr_pool_text (self->planner->pool, sql))->pass =
        MR_PASS_FULL;
}

void
mr_sequences_open (MrTargetPlan *self)
{
  MrPool *pool = self->planner->pool;

  for (guint i = 0; i < self->own->len; i++)
    {
      const MrOwnColumn *own = self->own->pdata[i];

      if (own->sequence == NULL)
        continue;
      mr_counter_add_set_up (self, "sequence", mr_sequence_get_name (self, own));
      add_index (self, own);
      if (get_shared_name (self, own) != NULL || self->target->scope != NULL)
        mr_own_add_step (self, _ ("Lock the sequence"),
                         mr_pool_printf (pool, "UPDATE %s SET mr_last = mr_last", own->sequence));
      mr_own_add_step (self, _ ("Pass the numbers in use"), catch_up (self, own));
      if (!own->is_key)
        mr_own_add_step (
            self, _ ("Number the rows that have none"),
            mr_pool_printf (pool, "%s;\n%s", number_old_rows (self, own), catch_up (self, own)))
            ->pass = MR_PASS_FULL;
    }
}

void
mr_sequences_close (MrTargetPlan *self)
{
  for (guint i = 0; i < self->own->len; i++)
    if (((MrOwnColumn *) self->own->pdata[i])->sequence != NULL)
      mr_own_add_step (self, _ ("Advance the sequence"), catch_up (self, self->own->pdata[i]));
}
