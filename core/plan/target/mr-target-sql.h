/* The SQL that finds and changes the rows of one target. In all of it the target is t, and a row of
 * the changes is c. Private to core/plan. */
#pragma once

#include "plan/target/mr-target.h"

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
} MrSqlColumn;

typedef struct
{
  MrPool *pool;
  const MrTargetPlan *plan;
  const MrSyntax *syntax;
  const MrTable *table;
  GPtrArray *columns; /* MrSqlColumn */
  GPtrArray *key;
  const char *changes;
  const char *count;  /* the name of the changes' signed count */
  const char *row_id; /* the columns of t that find one row */
  guint n_ids;
  gboolean by_key;   /* those are its key, and not hidden ones */
  gboolean by_terms; /* rows are searched by an index of their own, as the key's cannot serve */
  const char *owned; /* " AND …", or "" */
  const char *current;
} MrTargetSql;

#define MR_SQL_FIELD(name) G_STRUCT_OFFSET (MrSqlColumn, name)

const char *mr_target_sql_names (const MrTargetSql *self, const GPtrArray *columns,
                                 const char *prefix);
/* Whether the table may hold a key twice, because nothing has kept it from that so far. */
gboolean mr_target_sql_may_repeat_keys (const MrTargetSql *self);
/* Returns: a condition on t for the rows whose ids @query gives. */
const char *mr_target_sql_select_by_id (const MrTargetSql *self, const char *query);
/* Returns: a statement that deletes those rows. */
const char *mr_target_sql_delete_by_id (const MrTargetSql *self, const char *query);
/* Returns: one that makes @assignments in them. */
const char *mr_target_sql_update_by_id (const MrTargetSql *self, const char *assignments,
                                        const char *query);
/* Returns: what puts the table after the changes, so that they are read first. */
const char *mr_target_sql_join_after_changes (const MrTargetSql *self);
/* An UPDATE of t from c names these before SET… */
const char *mr_target_sql_list_updated (const MrTargetSql *self);
/* …and this after it. */
const char *mr_target_sql_update_from (const MrTargetSql *self);
/* Following changes, a target without a key is searched by an index on all its columns. */
gboolean mr_target_sql_is_indexed_bag (const MrTargetSql *self);
const char *mr_target_sql_key_match (const MrTargetSql *self, const char *restriction);
/* Returns: a query for the ids of the rows in @numbered, a FROM and WHERE, whose number
 * within @partition passes @test. */
const char *mr_target_sql_pick_numbered (const MrTargetSql *self, const char *numbered,
                                         const char *partition, const char *extra,
                                         const char *test);
/* Returns: a query for the ids of the rows that left. */
const char *mr_target_sql_select_deleted (const MrTargetSql *self);
/* Where the changes are touched rows: the same, and a condition for those that differ. */
const char *mr_target_sql_select_touched_gone (const MrTargetSql *self);
const char *mr_target_sql_touched_differs (const MrTargetSql *self);
const char *mr_target_sql_select_inserted (const MrTargetSql *self);
/* The result holds, of each key, as many rows as the target does plus the changes' counts. */
const char *mr_target_sql_select_doubled_changes (const MrTargetSql *self);
const char *mr_target_sql_key_values (const MrTargetSql *self);
/* Returns: (nullable): a query for a key that the table holds twice, if that can be. */
const char *mr_target_sql_select_doubled_rows (const MrTargetSql *self, const char *create_key);
/* Returns: (nullable): a statement that respells the keys of an adopted table as Millrace does. */
const char *mr_target_sql_respell_key (const MrTargetSql *self);
/* Returns: (nullable): statements that move the updated rows out of each other's way. */
const char *mr_target_sql_set_aside (const MrTargetSql *self, const char *updated);
/* Returns: a statement, perhaps empty, that makes the index by which rows are searched. */
const char *mr_target_sql_create_search_index (const MrTargetSql *self);
MrTargetSql mr_target_sql_new (const MrTargetPlan *self, MrPool *pool);
/* The same, but with places on disk for ids, where that spares a second search of the key. */
MrTargetSql mr_target_sql_by_place (const MrTargetSql *self);
