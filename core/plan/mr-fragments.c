/* The names and ready SQL that capture and integrate modules are rendered with. In all of it the
 * target is t, and a row of the changes is c. docs/modules.md lists each one. */
#include "plan/mr-state.h"

#include "base/mr-names.h"
#include "plan/mr-own-columns.h"
#include "plan/mr-sql-search.h"
#include "plan/mr-versions.h"

typedef struct
{
  const char *name;     /* quoted */
  const char *assigned; /* the same after SET, in an UPDATE of t from c */
  const char *read;     /* the value in t, in the working form */
  const char *stored;   /* the value in c, as the table stores it */
  const char *match;    /* whether t and c agree on it, in a way that an index of t can serve */
  const char *same;     /* the same, for any spelling in t */
  const char *term;     /* (nullable): what such an index holds */
  const MrColumn *column;
  GVariant *global; /* as modules see it; the lists that share it own it */
  gboolean plain;
  gboolean in_key;
  gboolean unique; /* under a unique index of the user's */
} Column;

typedef struct
{
  MrPool *pool;
  const MrTargetPlan *plan;
  const MrSyntax *syntax;
  const MrTable *table;
  GPtrArray *columns; /* Column */
  GPtrArray *key;
  const char *changes;
  const char *count;  /* the name of the changes' signed count */
  const char *row_id; /* the columns of t that find one row */
  guint n_ids;
  gboolean by_key;   /* those are its key, and not hidden ones */
  gboolean by_terms; /* rows are searched by an index of their own, as the key's cannot serve */
  const char *owned; /* " AND …", or "" */
  const char *current;
} Fragments;

#define FIELD(name) G_STRUCT_OFFSET (Column, name)

/* Returns: the string at @field of each of @columns, after @prefix, with @separator between. */
static const char *
list (const Fragments *self, const GPtrArray *columns, const char *prefix, glong field,
      const char *separator)
{
  GString *out = mr_pool_string (self->pool);

  for (guint i = 0; i < columns->len; i++)
    g_string_append_printf (out, "%s%s%s", i > 0 ? separator : "", prefix,
                            G_STRUCT_MEMBER (const char *, columns->pdata[i], field));
  return out->str;
}

static const char *
names (const Fragments *self, const GPtrArray *columns, const char *prefix)
{
  return list (self, columns, prefix, FIELD (name), ", ");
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
store (const Fragments *self, const MrColumn *column, const char *sql)
{
  if (self->table->role != MR_TABLE_USER)
    return sql;
  return mr_pool_text (self->pool,
                       self->syntax->store_column (self->table->datastore, column, sql));
}

static Column *
describe_column (const Fragments *self, guint index)
{
  MrPool *pool = self->pool;
  const MrTargetFacts *facts = self->plan->facts;
  Column *column = mr_pool_alloc (pool, sizeof *column);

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
has_own_key (const Fragments *self)
{
  const MrDatastore *table = self->plan->facts->table;
  g_auto (GStrv) key = mr_datastore_dup_key (table);

  for (guint i = 0; key[i] != NULL; i++)
    if (i >= self->key->len
        || !mr_name_equal (key[i], ((Column *) self->key->pdata[i])->column->name)
        || (self->plan->facts->rekeyed && !mr_datastore_find_column (table, key[i])->required))
      return FALSE;
  return g_strv_length (key) == self->key->len;
}

/* Whether the table may hold a key twice, because nothing has kept it from that so far. */
static gboolean
may_repeat_keys (const Fragments *self)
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
may_hold_old_null (const Fragments *self, const char *name)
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
may_be_null (const Fragments *self, const MrColumn *column)
{
  return !column->required || may_hold_old_null (self, column->name);
}

static void
describe_search (const Fragments *self, Column *column)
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
find_sure_key (const Fragments *self, guint *out_count)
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
      || (may_repeat_keys (self) && !facts->adopted))
    return NULL;
  *out_count = columns->len;
  return mr_pool_join (self->pool, columns, ", ");
}

/* Only a table that the user made may have parts. */
static gboolean
may_have_parts (const Fragments *self)
{
  return self->syntax->row_space != NULL && self->plan->facts != NULL && self->plan->facts->adopted;
}

static const char *
find_hidden_id (const Fragments *self)
{
  if (may_have_parts (self))
    return mr_pool_printf (self->pool, "t.%s, t.%s", self->syntax->row_space, self->syntax->row_id);
  return mr_pool_printf (self->pool, "t.%s", self->syntax->row_id);
}

/* Returns: a condition on t for the rows whose ids @query gives. */
static const char *
select_by_id (const Fragments *self, const char *query)
{
  if (self->by_key || may_have_parts (self))
    return mr_pool_printf (self->pool, "(%s) IN (\n%s)", self->row_id, query);
  return mr_sql_among (self->pool, self->syntax, self->row_id, query);
}

/* Returns: a statement that deletes those rows. */
static const char *
delete_by_id (const Fragments *self, const char *query)
{
  if (self->syntax->joins_to_change)
    return mr_pool_printf (self->pool, "DELETE t FROM %s",
                           mr_sql_join_found (self->pool, self->syntax, self->table->name,
                                              self->row_id, self->n_ids, query));
  return mr_pool_printf (self->pool, "DELETE FROM %s AS t WHERE %s", self->table->name,
                         select_by_id (self, query));
}

/* Returns: one that makes @assignments in them. */
static const char *
update_by_id (const Fragments *self, const char *assignments, const char *query)
{
  if (self->syntax->joins_to_change)
    return mr_pool_printf (self->pool, "UPDATE %s\nSET %s",
                           mr_sql_join_found (self->pool, self->syntax, self->table->name,
                                              self->row_id, self->n_ids, query),
                           assignments);
  return mr_pool_printf (self->pool, "UPDATE %s AS t SET %s\nWHERE %s", self->table->name,
                         assignments, select_by_id (self, query));
}

/* Returns: what puts the table after the changes, so that they are read first. */
static const char *
join_after_changes (const Fragments *self)
{
  return self->syntax->joins_to_change ? self->syntax->driven_join : "CROSS JOIN";
}

/* An UPDATE of t from c names these before SET… */
static const char *
list_updated (const Fragments *self)
{
  if (self->syntax->joins_to_change)
    return mr_pool_printf (self->pool, "%s AS c %s %s AS t", self->changes,
                           self->syntax->driven_join, self->table->name);
  return mr_pool_printf (self->pool, "%s AS t", self->table->name);
}

/* …and this after it. */
static const char *
update_from (const Fragments *self)
{
  return self->syntax->joins_to_change
             ? ""
             : mr_pool_printf (self->pool, "\nFROM %s AS c", self->changes);
}

static const char *
and_condition (const Fragments *self, MrExpr *condition)
{
  const char *sql = mr_fragments_print_condition (self->plan, condition);

  return sql != NULL ? mr_pool_printf (self->pool, " AND %s", sql) : "";
}

/* Following changes, a target without a key is searched by an index on all its columns. */
static gboolean
is_indexed_bag (const Fragments *self)
{
  return self->key->len == 0 && self->plan->planner->plan->engine != NULL && !self->by_key;
}

/* Returns: the columns by which rows are searched. */
static GPtrArray *
identity (const Fragments *self)
{
  return self->key->len > 0 ? self->key : self->columns;
}

static const char *
key_match (const Fragments *self, const char *restriction)
{
  return mr_pool_printf (self->pool, "%s%s",
                         list (self, identity (self), "", FIELD (match), " AND "), restriction);
}

/* Returns: a query for the ids of the rows in @numbered, a FROM and WHERE, whose number
 * within @partition passes @test. */
static const char *
pick_numbered (const Fragments *self, const char *numbered, const char *partition,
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
join_whole_rows (const Fragments *self)
{
  MrPool *pool = self->pool;
  GPtrArray *columns = mr_pool_list (pool);
  GPtrArray *held = mr_pool_list (pool);
  GPtrArray *changed = mr_pool_list (pool);

  if (!self->syntax->hashes_only_joins)
    return mr_pool_printf (pool, "%s AS t CROSS JOIN %s AS c", self->table->name, self->changes);
  for (guint i = 0; i < self->columns->len; i++)
    {
      const Column *column = self->columns->pdata[i];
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

/* Returns: a query for the ids of the rows that left. */
static const char *
select_deleted (const Fragments *self)
{
  MrPool *pool = self->pool;

  if (is_indexed_bag (self))
    return mr_sql_pick_copies (pool, self->syntax, self->row_id, self->table->name, "",
                               self->changes, self->count, key_match (self, self->current));
  if (self->key->len == 0)
    return pick_numbered (self,
                          mr_pool_printf (pool, "%s\n    WHERE c.%s < 0 AND %s%s",
                                          join_whole_rows (self), self->count,
                                          list (self, self->columns, "", FIELD (same), " AND "),
                                          self->current),
                          names (self, self->columns, "c."),
                          mr_pool_printf (pool, ", -c.%s AS mr_gone", self->count), "<= mr_gone");
  return mr_pool_printf (pool,
                         "  SELECT %s\n"
                         "  FROM (SELECT %s FROM %s GROUP BY %s HAVING max(%s) < 0) AS c\n"
                         "  %s %s AS t\n  WHERE %s",
                         self->row_id, names (self, self->key, ""), self->changes,
                         names (self, self->key, ""), self->count, join_after_changes (self),
                         self->table->name, key_match (self, self->current));
}

static const char *
select_inserted (const Fragments *self)
{
  const char *stored =
      mr_pool_printf (self->pool, "%s%s", list (self, self->columns, "", FIELD (stored), ", "),
                      mr_own_columns_list (self->plan, MR_OWN_VALUES));
  const char *all = names (self, self->columns, "");

  if (self->key->len == 0)
    return mr_sql_repeat_copies (self->pool, stored, all, self->changes, self->count);
  return mr_pool_printf (self->pool,
                         "SELECT %s\nFROM %s AS c\nWHERE c.%s > 0\n"
                         "  AND NOT EXISTS (SELECT 1 FROM %s AS t WHERE %s)\nORDER BY %s",
                         stored, self->changes, self->count, self->table->name,
                         key_match (self, self->owned), names (self, self->key, "c."));
}

/* The result holds, of each key, as many rows as the target does plus the changes' counts. */
static const char *
select_doubled_changes (const Fragments *self)
{
  const char *key = names (self, self->key, "");

  return mr_pool_printf (
      self->pool,
      "SELECT %s\nFROM (SELECT %s, sum(%s) AS %s FROM %s GROUP BY %s) AS c\n"
      "WHERE c.%s > 0\n  AND c.%s + (SELECT count(*) FROM %s AS t WHERE %s) > 1\n"
      "LIMIT 1",
      key, key, self->count, self->count, self->changes, key, self->count, self->count,
      self->table->name, key_match (self, self->current));
}

static const char *
key_values (const Fragments *self)
{
  GPtrArray *values = mr_pool_list (self->pool);

  for (guint i = 0; i < self->key->len; i++)
    {
      const Column *column = self->key->pdata[i];

      g_ptr_array_add (values, column->plain
                                   ? (char *) column->read
                                   : (char *) mr_pool_printf (self->pool, "t.%s", column->name));
    }
  return mr_pool_join (self->pool, values, ", ");
}

/* Returns: (nullable): a query for a key that the table holds twice, if that can be. */
static const char *
select_doubled_rows (const Fragments *self, const char *create_key)
{
  gboolean indexed = mr_target_plan_is_enforced (self->plan) && self->by_key;
  const char *doubt = "1 = 1";

  if (create_key == NULL && indexed)
    return NULL;
  if (indexed && self->syntax->lacks_key != NULL)
    doubt = mr_pool_text (self->pool, self->syntax->lacks_key (self->table->datastore));
  return mr_pool_printf (
      self->pool, "SELECT %s FROM %s AS t WHERE %s%s\nGROUP BY %s HAVING count(*) > 1 LIMIT 1",
      names (self, self->key, "t."), self->table->name, doubt, self->owned, key_values (self));
}

/* Returns: (nullable): a statement that respells the keys of an adopted table as Millrace does. */
static const char *
respell_key (const Fragments *self)
{
  GPtrArray *sets = mr_pool_list (self->pool);
  GPtrArray *tests = mr_pool_list (self->pool);

  for (guint i = 0; i < identity (self)->len; i++)
    {
      const Column *column = identity (self)->pdata[i];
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

/* Returns: (nullable): statements that move the updated rows out of each other's way. */
static const char *
set_aside (const Fragments *self, const char *updated)
{
  GPtrArray *sets = mr_pool_list (self->pool);

  for (guint i = 0; i < self->columns->len; i++)
    {
      const Column *column = self->columns->pdata[i];

      if (column->unique)
        g_ptr_array_add (sets, (char *) mr_pool_printf (self->pool, "%s = %s", column->assigned,
                                                        self->syntax->unlike_any (column->column)));
    }
  if (sets->len == 0)
    return NULL;
  return mr_pool_text (self->pool,
                       self->syntax->without_checks (mr_pool_printf (
                           self->pool, "UPDATE %s SET %s%s\nWHERE %s", list_updated (self),
                           mr_pool_join (self->pool, sets, ", "), update_from (self), updated)));
}

static GVariant *
describe_for_module (const Column *column)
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
      Column *column = columns->pdata[i];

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
offer_key_query (const Fragments *self, const char *sql)
{
  MrPool *pool = self->plan->planner->pool;
  MrFlow *flow = mr_pool_alloc (pool, sizeof *flow);

  if (sql == NULL)
    return NULL;
  flow->place = self->table->place;
  flow->sql = mr_pool_text (pool, g_strdup (sql));
  flow->fields = mr_pool_keep (pool, mr_fields_new (), (GDestroyNotify) g_array_unref);
  for (guint i = 0; i < self->key->len; i++)
    {
      const MrColumn *column = ((Column *) self->key->pdata[i])->column;

      mr_fields_add (flow->fields, column->name, column->type);
    }
  g_ptr_array_add (self->plan->planner->flows, flow);
  return sql;
}

/* Returns: a statement, perhaps empty, that makes the index by which rows are searched. */
static const char *
create_search_index (const Fragments *self)
{
  GPtrArray *columns = mr_pool_list (self->pool);

  for (guint i = 0; i < identity (self)->len && columns->len < self->syntax->max_index_terms; i++)
    if (((Column *) identity (self)->pdata[i])->term != NULL)
      g_ptr_array_add (columns, identity (self)->pdata[i]);
  if (columns->len == 0)
    return "";
  return mr_pool_text (self->pool,
                       self->syntax->create_index (self->table->datastore, self->table->role,
                                                   list (self, columns, "", FIELD (term), ", ")));
}

static void
add_key_fragments (const Fragments *self, GVariantBuilder *builder)
{
  const MrTargetPlan *plan = self->plan;
  const MrDatastore *datastore = self->table->datastore;
  gboolean adopted = plan->facts != NULL && plan->facts->adopted;
  gboolean enforced = mr_target_plan_is_enforced (plan);
  const char *index = create_search_index (self);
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
                  offer_key_query (self, select_doubled_rows (self, create_key)));
  if (adopted)
    mr_globals_add (builder, "respell", respell_key (self));
  if (may_repeat_keys (self))
    {
      const char *repeats = pick_numbered (
          self,
          mr_pool_printf (self->pool, "%s AS t WHERE 1 = 1%s", self->table->name, self->owned),
          key_values (self), "", "> 1");

      mr_globals_add (builder, "repeated", select_by_id (self, repeats));
      mr_globals_add (builder, "delete_repeated", delete_by_id (self, repeats));
    }
}

static GVariant *
describe_target (const Fragments *self)
{
  const MrTargetPlan *plan = self->plan;
  GVariantBuilder builder = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE_VARDICT);

  mr_globals_add (&builder, "name", plan->target->datastore->object.name);
  mr_globals_add (&builder, "technology", self->table->place->driver->technology);
  mr_globals_add (&builder, "table", self->table->name);
  mr_globals_add (&builder, "create", mr_planner_create_table (plan->planner, self->table));
  mr_globals_add (&builder, "query", plan->target->rows->sql);
  mr_globals_add (&builder, "scope", mr_fragments_print_condition (plan, plan->owned));
  if (plan->mark != NULL)
    mr_globals_add (&builder, "mark",
                    ((Column *) self->columns->pdata[self->columns->len - 1])->name);
  mr_own_columns_describe (plan, &builder);
  mr_versions_describe_target (plan, &builder);
  mr_globals_add (&builder, "insert",
                  mr_pool_printf (self->pool, "INSERT INTO %s (%s%s)", self->table->name,
                                  names (self, self->columns, ""),
                                  mr_own_columns_list (plan, MR_OWN_NAMES)));
  mr_globals_add (&builder, "current", mr_fragments_print_condition (plan, plan->current));
  mr_globals_add_flag (&builder, "keyed", self->key->len > 0);
  add_columns (&builder, "columns", self->columns, -1);
  add_columns (&builder, "key", self->key, -1);
  add_columns (&builder, "values", self->columns, FALSE);
  if (self->key->len > 0)
    add_key_fragments (self, &builder);
  else if (is_indexed_bag (self))
    {
      mr_globals_add (&builder, "create_key", create_search_index (self));
      mr_globals_add (&builder, "create_index", "");
      if (plan->facts != NULL && plan->facts->adopted)
        mr_globals_add (&builder, "respell", respell_key (self));
    }
  return g_variant_builder_end (&builder);
}

/* Adds the ways to change the table, given @gone, a query for the ids of the rows that left. */
static void
add_writes (const Fragments *self, const char *gone, GVariantBuilder *builder)
{
  const Column *last = self->columns->pdata[self->columns->len - 1];

  mr_globals_add (builder, "deleted", select_by_id (self, gone));
  mr_globals_add (builder, "delete", delete_by_id (self, gone));
  if (self->plan->mark != NULL)
    mr_globals_add (
        builder, "flag",
        update_by_id (self, mr_pool_printf (self->pool, "%s = true", last->assigned), gone));
  mr_globals_add (builder, "update_deleted",
                  mr_pattern_new (self->pool, update_by_id (self, MR_PATTERN_ITEM, gone)));
  mr_globals_add (builder, "inserted", select_inserted (self));
  mr_globals_add (builder, "set_own", mr_own_columns_list (self->plan, MR_OWN_ASSIGNMENTS));
  mr_globals_add (builder, "update_tables", list_updated (self));
  mr_globals_add (builder, "update_from", update_from (self));
}

static GVariant *
describe_changes (const Fragments *self, const MrTable *changes)
{
  GVariantBuilder builder = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE_VARDICT);

  mr_globals_add (&builder, "table", changes->name);
  mr_globals_add (&builder, "create", mr_planner_create_table (self->plan->planner, changes));
  mr_globals_add (&builder, "count", self->count);
  add_writes (self, select_deleted (self), &builder);
  if (self->key->len > 0)
    {
      const char *updated = mr_pool_printf (self->pool, "c.%s > 0 AND %s", self->count,
                                            key_match (self, self->owned));

      mr_globals_add (&builder, "duplicates",
                      offer_key_query (self, select_doubled_changes (self)));
      mr_globals_add (&builder, "match", key_match (self, self->owned));
      mr_globals_add (&builder, "updated", updated);
      mr_globals_add (&builder, "set_aside", set_aside (self, updated));
    }
  return g_variant_builder_end (&builder);
}

/* A unique index holds the values of a key as they are, but need not find NULLs quickly. */
static gboolean
needs_search_terms (const Fragments *self)
{
  gboolean nullable = FALSE;

  for (guint i = 0; i < self->key->len; i++)
    nullable |= may_be_null (self, ((Column *) self->key->pdata[i])->column);
  return self->syntax->search_form != NULL
         && (nullable || !mr_target_plan_is_enforced (self->plan));
}

static GVariant *
describe_touched (const Fragments *self)
{
  MrPool *pool = self->pool;
  GVariantBuilder builder = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE_VARDICT);
  GPtrArray *same = mr_pool_list (pool);
  const char *match = key_match (self, "");
  const char *updated;

  for (guint i = 0; i < self->columns->len; i++)
    {
      const Column *column = self->columns->pdata[i];

      if (!column->in_key)
        g_ptr_array_add (same, (char *) mr_pool_printf (pool, "c.%s %s %s", column->name,
                                                        self->syntax->same_operator, column->read));
    }
  updated = mr_pool_printf (pool, "c.%s > 0 AND %s\n  AND NOT (%s)", self->count, match,
                            mr_pool_join (pool, same, " AND "));
  mr_globals_add_flag (&builder, "touched", TRUE);
  mr_globals_add (&builder, "table", self->changes);
  mr_globals_add (&builder, "count", self->count);
  add_writes (self,
              mr_pool_printf (pool, "  SELECT %s FROM %s AS c %s %s AS t\n  WHERE c.%s < 0 AND %s",
                              self->row_id, self->changes, join_after_changes (self),
                              self->table->name, self->count, match),
              &builder);
  mr_globals_add (&builder, "updated", updated);
  mr_globals_add (&builder, "set_aside", set_aside (self, updated));
  return g_variant_builder_end (&builder);
}

static Fragments
fragments_new (const MrTargetPlan *self, MrPool *pool)
{
  const MrTable *changes = self->changes;
  const MrColumn *count = changes->columns->pdata[changes->columns->len - 1];
  Fragments fragments = { pool,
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
  Fragments fragments = fragments_new (self, self->planner->pool);

  return mr_pool_printf (fragments.pool, "SELECT %s, -1\nFROM %s AS c %s %s AS t\nWHERE %s",
                         list (&fragments, fragments.columns, "", FIELD (read), ", "), keys->name,
                         join_after_changes (&fragments), fragments.table->name,
                         key_match (&fragments, fragments.current));
}

static GVariant *
describe_all (const MrTargetPlan *self, const MrFlow *stream, const char *query,
              const char *touched)
{
  g_autoptr (MrPool) pool = mr_pool_new ();
  Fragments fragments = fragments_new (self, pool);
  GVariantBuilder builder = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE_VARDICT);
  GVariantBuilder result = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE_VARDICT);

  mr_globals_add (&result, "stream", stream->sql);
  mr_globals_add (&result, "query", query);
  mr_globals_add (&builder, "mapping", self->target->mapping->object.name);
  mr_globals_add (
      &builder, "duplicate_key",
      mr_pool_printf (pool,
                      _ ("Two rows for “%s” have the key {row}. Mend the source, choose "
                         "another key, or pick the winner with “millrace set %s order …”."),
                      self->target->datastore->object.name, self->target->mapping->object.name));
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
