#include "plan/target/mr-target-sql.h"

#include "base/mr-names.h"
#include "plan/sql/mr-sql-search.h"
#include "plan/target/mr-own-columns.h"
#include "plan/target/mr-versions.h"

/* Returns: the string at @field of each of @columns, after @prefix, with @separator between. */
static const char *
list (const MrTargetSql *self, const GPtrArray *columns, const char *prefix, glong field,
      const char *separator)
{
  GString *out = mr_pool_string (self->pool);

  for (guint i = 0; i < columns->len; i++)
    g_string_append_printf (out, "%s%s%s", i > 0 ? separator : "", prefix,
                            G_STRUCT_MEMBER (const char *, columns->pdata[i], field));
  return out->str;
}

const char *
mr_target_sql_names (const MrTargetSql *self, const GPtrArray *columns, const char *prefix)
{
  return list (self, columns, prefix, MR_SQL_FIELD (name), ", ");
}

static const char *
quote (MrPool *pool, const MrTargetPlan *plan, const char *name)
{
  return mr_pool_text (
      pool, mr_dialect_quote_name (plan->target->engine->driver->syntax->get_dialect (), name));
}

static const char *
read_column (MrPool *pool, const MrTargetPlan *plan, guint index, gboolean *out_plain)
{
  const MrTable *table = plan->target->table;
  const MrColumn *column = table->columns->pdata[index];
  const char *sql = mr_pool_printf (pool, "t.%s", quote (pool, plan, column->name));

  *out_plain = TRUE;
  if (table->role != MR_TABLE_USER)
    return sql;
  return mr_pool_text (
      pool, table->place->driver->syntax->read_column (table->datastore, column, sql, out_plain));
}

const char *
mr_fragments_print_condition (const MrTargetPlan *self, MrExpr *condition)
{
  MrPool *pool = self->planner->pool;
  GPtrArray *spellings = mr_pool_list (pool);
  gboolean plain;

  if (condition == NULL)
    return NULL;
  for (guint i = 0; i < self->columns->len; i++)
    g_ptr_array_add (spellings, (char *) read_column (pool, self, i, &plain));
  return mr_expr_to_sql (pool, condition, self->target->engine->driver->syntax,
                         self->stored->columns, spellings);
}

static const char *
store (const MrTargetSql *self, const MrColumn *column, const char *sql)
{
  if (self->table->role != MR_TABLE_USER)
    return sql;
  return mr_pool_text (self->pool,
                       self->syntax->store_column (self->table->datastore, column, sql));
}

static MrSqlColumn *
describe_column (const MrTargetSql *self, guint index)
{
  MrPool *pool = self->pool;
  const MrTargetFacts *facts = self->plan->facts;
  MrSqlColumn *column = mr_pool_alloc (pool, sizeof *column);

  column->column = self->table->columns->pdata[index];
  column->name = quote (pool, self->plan, column->column->name);
  column->assigned =
      self->syntax->joins_to_change ? mr_pool_printf (pool, "t.%s", column->name) : column->name;
  column->read = read_column (pool, self->plan, index, &column->plain);
  column->stored = store (self, column->column, mr_pool_printf (pool, "c.%s", column->name));
  column->in_key = g_ptr_array_find (self->plan->key, self->plan->columns->pdata[index], NULL);
  column->unique =
      facts != NULL && facts->unique_columns != NULL && !column->in_key
      && g_strv_contains ((const char *const *) facts->unique_columns, column->column->name);
  return column;
}

/* Whether the table that was found has the mapping's key, in a form that no two rows share. */
static gboolean
has_own_key (const MrTargetSql *self)
{
  const MrDatastore *table = self->plan->facts->table;
  g_auto (GStrv) key = mr_datastore_dup_key (table);

  for (guint i = 0; key[i] != NULL; i++)
    if (i >= self->key->len
        || !mr_name_equal (key[i], ((MrSqlColumn *) self->key->pdata[i])->column->name)
        || (self->plan->facts->rekeyed && !mr_datastore_find_column (table, key[i])->required))
      return FALSE;
  return g_strv_length (key) == self->key->len;
}

gboolean
mr_target_sql_may_repeat_keys (const MrTargetSql *self)
{
  const MrTargetFacts *facts = self->plan->facts;

  if (facts == NULL || facts->table == NULL)
    return FALSE;
  if (self->table->role != MR_TABLE_USER)
    return TRUE;
  if (facts->adopted)
    return !mr_target_plan_is_enforced (self->plan);
  /* Where DDL commits, a run that failed may have recorded a key that the table never got. */
  if (self->syntax->is_definition != NULL && self->plan->target->scope == NULL)
    return !has_own_key (self);
  return facts->rekeyed
         || (mr_object_get (facts->table, "key") == NULL && self->plan->target->scope == NULL);
}

/* Rows of an earlier design may hold NULL in a column that the present one always fills. */
static gboolean
may_hold_old_null (const MrTargetSql *self, const char *name)
{
  const MrTargetFacts *facts = self->plan->facts;
  const MrColumn *found;

  if (self->table->role != MR_TABLE_USER || facts == NULL || facts->table == NULL
      || mr_datastore_find_column (facts->table, self->syntax->row_id) != NULL)
    return FALSE;
  found = mr_datastore_find_column (facts->table, name);
  return found == NULL || !found->required;
}

static gboolean
may_be_null (const MrTargetSql *self, const MrColumn *column)
{
  return !column->required || may_hold_old_null (self, column->name);
}

static void
describe_search (const MrTargetSql *self, MrSqlColumn *column)
{
  MrPool *pool = self->pool;
  const MrSyntax *syntax = self->syntax;
  MrType type = column->column->type;
  gboolean nullable = may_be_null (self, column->column);
  const char *changed = mr_pool_printf (pool, "c.%s", column->name);
  const char *held = column->plain ? column->read : mr_pool_printf (pool, "t.%s", column->name);
  const char *probe = syntax->probe_column != NULL && self->table->role == MR_TABLE_USER
                          ? mr_pool_text (pool, syntax->probe_column (self->table->datastore,
                                                                      column->column, changed))
                          : changed;

  column->same = mr_sql_same (pool, syntax, changed, column->read, type, nullable);
  if (self->by_terms)
    {
      /* The way from another stored form may depend on settings, which no index may. */
      if (column->plain)
        column->term = mr_sql_search_term (pool, syntax, column->name, type, nullable);
      column->match = mr_sql_same (pool, syntax, column->read, changed, type, nullable);
      return;
    }
  column->term = column->name;
  column->match = mr_pool_printf (pool, "%s %s %s%s", held, nullable ? syntax->same_operator : "=",
                                  syntax->probe_prefix,
                                  column->plain ? probe : store (self, column->column, probe));
}

/* Returns: (nullable): the key's columns in t, if they surely find one row. */
static const char *
find_sure_key (const MrTargetSql *self, guint *out_count)
{
  const MrTargetFacts *facts = self->plan->facts;
  const MrDatastore *table =
      self->table->role == MR_TABLE_USER && facts != NULL && facts->adopted && facts->table != NULL
          ? facts->table
          : self->table->datastore;
  g_auto (GStrv) key = mr_datastore_dup_key (table);
  GPtrArray *columns = mr_pool_list (self->pool);

  for (guint i = 0; key[i] != NULL; i++)
    if (mr_datastore_find_column (table, key[i])->required && !may_hold_old_null (self, key[i]))
      g_ptr_array_add (columns, (char *) mr_pool_printf (self->pool, "t.%s",
                                                         quote (self->pool, self->plan, key[i])));
  /* Until a new key is loaded, rows may share it or lack it. */
  if (key[0] == NULL || columns->len < g_strv_length (key)
      || (mr_target_sql_may_repeat_keys (self) && !facts->adopted))
    return NULL;
  *out_count = columns->len;
  return mr_pool_join (self->pool, columns, ", ");
}

/* Only a table that the user made may have parts. */
static gboolean
may_have_parts (const MrTargetSql *self)
{
  return self->syntax->row_space != NULL && self->plan->facts != NULL && self->plan->facts->adopted;
}

static const char *
find_hidden_id (const MrTargetSql *self)
{
  if (may_have_parts (self))
    return mr_pool_printf (self->pool, "t.%s, t.%s", self->syntax->row_space, self->syntax->row_id);
  return mr_pool_printf (self->pool, "t.%s", self->syntax->row_id);
}

MrTargetSql
mr_target_sql_by_place (const MrTargetSql *self)
{
  MrTargetSql placed = *self;

  if (self->by_key && self->syntax->among != NULL && !may_have_parts (self))
    {
      placed.by_key = FALSE;
      placed.row_id = find_hidden_id (self);
      placed.n_ids = 1;
    }
  return placed;
}

const char *
mr_target_sql_select_by_id (const MrTargetSql *self, const char *query)
{
  if (self->by_key || may_have_parts (self))
    return mr_pool_printf (self->pool, "(%s) IN (\n%s)", self->row_id, query);
  return mr_sql_among (self->pool, self->syntax, self->row_id, query);
}

const char *
mr_target_sql_delete_by_id (const MrTargetSql *self, const char *query)
{
  if (self->syntax->joins_to_change)
    return mr_pool_printf (self->pool, "DELETE t FROM %s",
                           mr_sql_join_found (self->pool, self->syntax, self->table->name,
                                              self->row_id, self->n_ids, query));
  return mr_pool_printf (self->pool, "DELETE FROM %s AS t WHERE %s", self->table->name,
                         mr_target_sql_select_by_id (self, query));
}

const char *
mr_target_sql_update_by_id (const MrTargetSql *self, const char *assignments, const char *query)
{
  if (self->syntax->joins_to_change)
    return mr_pool_printf (self->pool, "UPDATE %s\nSET %s",
                           mr_sql_join_found (self->pool, self->syntax, self->table->name,
                                              self->row_id, self->n_ids, query),
                           assignments);
  return mr_pool_printf (self->pool, "UPDATE %s AS t SET %s\nWHERE %s", self->table->name,
                         assignments, mr_target_sql_select_by_id (self, query));
}

const char *
mr_target_sql_join_after_changes (const MrTargetSql *self)
{
  return self->syntax->joins_to_change ? self->syntax->driven_join : "CROSS JOIN";
}

const char *
mr_target_sql_list_updated (const MrTargetSql *self)
{
  if (self->syntax->joins_to_change)
    return mr_pool_printf (self->pool, "%s AS c %s %s AS t", self->changes,
                           self->syntax->driven_join, self->table->name);
  return mr_pool_printf (self->pool, "%s AS t", self->table->name);
}

const char *
mr_target_sql_update_from (const MrTargetSql *self)
{
  return self->syntax->joins_to_change
             ? ""
             : mr_pool_printf (self->pool, "\nFROM %s AS c", self->changes);
}

static const char *
and_condition (const MrTargetSql *self, MrExpr *condition)
{
  const char *sql = mr_fragments_print_condition (self->plan, condition);

  return sql != NULL ? mr_pool_printf (self->pool, " AND %s", sql) : "";
}

gboolean
mr_target_sql_is_indexed_bag (const MrTargetSql *self)
{
  return self->key->len == 0 && self->plan->planner->plan->engine != NULL && !self->by_key;
}

/* Returns: the columns by which rows are searched. */
static GPtrArray *
identity (const MrTargetSql *self)
{
  return self->key->len > 0 ? self->key : self->columns;
}

const char *
mr_target_sql_key_match (const MrTargetSql *self, const char *restriction)
{
  return mr_pool_printf (self->pool, "%s%s",
                         list (self, identity (self), "", MR_SQL_FIELD (match), " AND "),
                         restriction);
}

const char *
mr_target_sql_pick_numbered (const MrTargetSql *self, const char *numbered, const char *partition,
                             const char *extra, const char *test)
{
  const char *named =
      self->by_key || may_have_parts (self)
          ? self->row_id
          : mr_pool_printf (self->pool, "%s AS %s", self->row_id, self->syntax->row_id);

  return mr_pool_printf (self->pool,
                         "  SELECT %s FROM (\n"
                         "    SELECT %s%s, row_number() OVER (PARTITION BY %s) AS mr_copy\n"
                         "    FROM %s) AS t\n  WHERE mr_copy %s",
                         self->row_id, named, extra, partition, numbered, test);
}

/* Returns: the FROM list by which all rows of t are looked up in c. Where only rows that are held
 * get an index for the while, and long values none, they are held with a hash of those. */
static const char *
join_whole_rows (const MrTargetSql *self)
{
  MrPool *pool = self->pool;
  GPtrArray *columns = mr_pool_list (pool);
  GPtrArray *held = mr_pool_list (pool);
  GPtrArray *changed = mr_pool_list (pool);

  if (!self->syntax->hashes_only_joins)
    return mr_pool_printf (pool, "%s AS t CROSS JOIN %s AS c", self->table->name, self->changes);
  for (guint i = 0; i < self->columns->len; i++)
    {
      const MrSqlColumn *column = self->columns->pdata[i];
      MrKind kind = column->column->type.kind;

      if (kind != MR_KIND_TEXT && kind != MR_KIND_BYTES && kind != MR_KIND_JSON)
        continue;
      g_ptr_array_add (columns, (gpointer) column->column);
      g_ptr_array_add (held, (char *) column->read);
      g_ptr_array_add (changed, (char *) column->name);
    }
  return mr_pool_printf (
      pool,
      "%s AS t JOIN (SELECT *, %s AS mr_hash FROM %s WHERE %s < 0%s) AS c\n    ON c.mr_hash = %s",
      self->table->name,
      columns->len > 0 ? mr_pool_text (pool, self->syntax->hash_row (columns, changed)) : "0",
      self->changes, self->count, self->syntax->materializer,
      columns->len > 0 ? mr_pool_text (pool, self->syntax->hash_row (columns, held)) : "0");
}

const char *
mr_target_sql_select_deleted (const MrTargetSql *self)
{
  MrPool *pool = self->pool;

  if (mr_target_sql_is_indexed_bag (self))
    return mr_sql_pick_copies (pool, self->syntax, self->row_id, self->table->name, "",
                               self->changes, self->count,
                               mr_target_sql_key_match (self, self->current));
  if (self->key->len == 0)
    return mr_target_sql_pick_numbered (
        self,
        mr_pool_printf (pool, "%s\n    WHERE c.%s < 0 AND %s%s", join_whole_rows (self),
                        self->count, list (self, self->columns, "", MR_SQL_FIELD (same), " AND "),
                        self->current),
        mr_target_sql_names (self, self->columns, "c."),
        mr_pool_printf (pool, ", -c.%s AS mr_gone", self->count), "<= mr_gone");
  return mr_pool_printf (pool,
                         "  SELECT %s\n"
                         "  FROM (SELECT %s FROM %s GROUP BY %s HAVING max(%s) < 0) AS c\n"
                         "  %s %s AS t\n  WHERE %s",
                         self->row_id, mr_target_sql_names (self, self->key, ""), self->changes,
                         mr_target_sql_names (self, self->key, ""), self->count,
                         mr_target_sql_join_after_changes (self), self->table->name,
                         mr_target_sql_key_match (self, self->current));
}

const char *
mr_target_sql_select_touched_gone (const MrTargetSql *self)
{
  return mr_pool_printf (self->pool, "  SELECT %s FROM %s AS c %s %s AS t\n  WHERE c.%s < 0 AND %s",
                         self->row_id, self->changes, mr_target_sql_join_after_changes (self),
                         self->table->name, self->count, mr_target_sql_key_match (self, ""));
}

const char *
mr_target_sql_touched_differs (const MrTargetSql *self)
{
  GPtrArray *same = mr_pool_list (self->pool);

  for (guint i = 0; i < self->columns->len; i++)
    {
      const MrSqlColumn *column = self->columns->pdata[i];

      if (!column->in_key)
        g_ptr_array_add (same, (char *) mr_pool_printf (self->pool, "c.%s %s %s", column->name,
                                                        self->syntax->same_operator, column->read));
    }
  return mr_pool_printf (self->pool, "c.%s > 0 AND %s\n  AND NOT (%s)", self->count,
                         mr_target_sql_key_match (self, ""),
                         mr_pool_join (self->pool, same, " AND "));
}

const char *
mr_target_sql_select_inserted (const MrTargetSql *self)
{
  const char *stored = mr_pool_printf (self->pool, "%s%s",
                                       list (self, self->columns, "", MR_SQL_FIELD (stored), ", "),
                                       mr_own_columns_list (self->plan, MR_OWN_VALUES));
  const char *all = mr_target_sql_names (self, self->columns, "");

  if (self->key->len == 0)
    return mr_sql_repeat_copies (self->pool, stored, all, self->changes, self->count);
  return mr_pool_printf (self->pool,
                         "SELECT %s\nFROM %s AS c\nWHERE c.%s > 0\n"
                         "  AND NOT EXISTS (SELECT 1 FROM %s AS t WHERE %s)\nORDER BY %s",
                         stored, self->changes, self->count, self->table->name,
                         mr_target_sql_key_match (self, self->owned),
                         mr_target_sql_names (self, self->key, "c."));
}

const char *
mr_target_sql_select_doubled_changes (const MrTargetSql *self)
{
  const char *key = mr_target_sql_names (self, self->key, "");

  return mr_pool_printf (
      self->pool,
      "SELECT %s\nFROM (SELECT %s, sum(%s) AS %s FROM %s GROUP BY %s) AS c\n"
      "WHERE c.%s > 0\n  AND c.%s + (SELECT count(*) FROM %s AS t WHERE %s) > 1\n"
      "LIMIT 1",
      key, key, self->count, self->count, self->changes, key, self->count, self->count,
      self->table->name, mr_target_sql_key_match (self, self->current));
}

const char *
mr_target_sql_key_values (const MrTargetSql *self)
{
  GPtrArray *values = mr_pool_list (self->pool);

  for (guint i = 0; i < self->key->len; i++)
    {
      const MrSqlColumn *column = self->key->pdata[i];

      g_ptr_array_add (values, column->plain
                                   ? (char *) column->read
                                   : (char *) mr_pool_printf (self->pool, "t.%s", column->name));
    }
  return mr_pool_join (self->pool, values, ", ");
}

const char *
mr_target_sql_select_doubled_rows (const MrTargetSql *self, const char *create_key)
{
  gboolean indexed = mr_target_plan_is_enforced (self->plan) && self->by_key;
  const char *doubt = "1 = 1";

  if (create_key == NULL && indexed)
    return NULL;
  if (indexed && self->syntax->lacks_key != NULL)
    doubt = mr_pool_text (self->pool, self->syntax->lacks_key (self->table->datastore));
  return mr_pool_printf (
      self->pool, "SELECT %s FROM %s AS t WHERE %s%s\nGROUP BY %s HAVING count(*) > 1 LIMIT 1",
      mr_target_sql_names (self, self->key, "t."), self->table->name, doubt, self->owned,
      mr_target_sql_key_values (self));
}

const char *
mr_target_sql_respell_key (const MrTargetSql *self)
{
  GPtrArray *sets = mr_pool_list (self->pool);
  GPtrArray *tests = mr_pool_list (self->pool);

  for (guint i = 0; i < identity (self)->len; i++)
    {
      const MrSqlColumn *column = identity (self)->pdata[i];
      const char *proper = store (self, column->column, column->read);

      if (column->plain)
        continue;
      g_ptr_array_add (sets, (char *) mr_pool_printf (self->pool, "%s = %s", column->name, proper));
      g_ptr_array_add (tests, (char *) mr_pool_printf (self->pool, "NOT (t.%s %s %s)", column->name,
                                                       self->syntax->same_operator, proper));
    }
  if (sets->len == 0)
    return NULL;
  return mr_pool_printf (self->pool, "UPDATE %s AS t SET %s\nWHERE (%s)%s", self->table->name,
                         mr_pool_join (self->pool, sets, ", "),
                         mr_pool_join (self->pool, tests, " OR "), self->owned);
}

const char *
mr_target_sql_set_aside (const MrTargetSql *self, const char *updated)
{
  GPtrArray *sets = mr_pool_list (self->pool);

  for (guint i = 0; i < self->columns->len; i++)
    {
      const MrSqlColumn *column = self->columns->pdata[i];

      if (column->unique)
        g_ptr_array_add (sets, (char *) mr_pool_printf (self->pool, "%s = %s", column->assigned,
                                                        self->syntax->unlike_any (column->column)));
    }
  if (sets->len == 0)
    return NULL;
  return mr_pool_text (
      self->pool,
      self->syntax->without_checks (mr_pool_printf (
          self->pool, "UPDATE %s SET %s%s\nWHERE %s", mr_target_sql_list_updated (self),
          mr_pool_join (self->pool, sets, ", "), mr_target_sql_update_from (self), updated)));
}

const char *
mr_target_sql_create_search_index (const MrTargetSql *self)
{
  GPtrArray *columns = mr_pool_list (self->pool);

  for (guint i = 0; i < identity (self)->len && columns->len < self->syntax->max_index_terms; i++)
    if (((MrSqlColumn *) identity (self)->pdata[i])->term != NULL)
      g_ptr_array_add (columns, identity (self)->pdata[i]);
  if (columns->len == 0)
    return "";
  return mr_pool_text (
      self->pool, self->syntax->create_index (self->table->datastore, self->table->role,
                                              list (self, columns, "", MR_SQL_FIELD (term), ", ")));
}

/* A unique index holds the values of a key as they are, but need not find NULLs quickly. */
static gboolean
needs_search_terms (const MrTargetSql *self)
{
  gboolean nullable = FALSE;

  for (guint i = 0; i < self->key->len; i++)
    nullable |= may_be_null (self, ((MrSqlColumn *) self->key->pdata[i])->column);
  return self->syntax->search_form != NULL
         && (nullable || !mr_target_plan_is_enforced (self->plan));
}

MrTargetSql
mr_target_sql_new (const MrTargetPlan *self, MrPool *pool)
{
  const MrTable *changes = self->changes;
  const MrColumn *count = changes->columns->pdata[changes->columns->len - 1];
  MrTargetSql fragments = { pool,
                            self,
                            self->target->engine->driver->syntax,
                            self->target->table,
                            mr_pool_list (pool),
                            mr_pool_list (pool),
                            changes->name,
                            quote (pool, self, count->name) };

  for (guint i = 0; i < self->columns->len; i++)
    g_ptr_array_add (fragments.columns, describe_column (&fragments, i));
  for (guint i = 0, index; i < self->key->len; i++)
    if (g_ptr_array_find (self->columns, self->key->pdata[i], &index))
      g_ptr_array_add (fragments.key, fragments.columns->pdata[index]);
  fragments.n_ids = 1;
  fragments.row_id = find_sure_key (&fragments, &fragments.n_ids);
  fragments.by_key = fragments.row_id != NULL;
  if (!fragments.by_key)
    fragments.row_id = find_hidden_id (&fragments);
  fragments.by_terms = needs_search_terms (&fragments);
  for (guint i = 0; i < fragments.columns->len; i++)
    describe_search (&fragments, fragments.columns->pdata[i]);
  fragments.owned = and_condition (&fragments, self->owned);
  fragments.current = and_condition (&fragments, self->current);
  return fragments;
}

const char *
mr_fragments_select_held (const MrTargetPlan *self, const MrTable *keys)
{
  MrTargetSql fragments = mr_target_sql_new (self, self->planner->pool);

  return mr_pool_printf (fragments.pool, "SELECT %s, -1\nFROM %s AS c %s %s AS t\nWHERE %s",
                         list (&fragments, fragments.columns, "", MR_SQL_FIELD (read), ", "),
                         keys->name, mr_target_sql_join_after_changes (&fragments),
                         fragments.table->name,
                         mr_target_sql_key_match (&fragments, fragments.current));
}
