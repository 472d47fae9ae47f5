/* The parts of an incremental plan. Private to core/plan; its README explains the rules. */
#pragma once

#include "plan/target/mr-target.h"

/* A table that is kept between cycles. */
typedef struct
{
  MrTable *table;
  MrStep *indexing; /* gains a statement for each index that turns out to be needed */
  GHashTable *indexes;
  GPtrArray *indexed; /* the quoted names of the columns in any of them */
} MrState;

/* A relation that is kept up to date. */
typedef struct
{
  MrRel *now;       /* its rows after the cycle's changes, read from replicas and states */
  MrRel *delta;     /* (nullable): those changes, with a signed count after the same columns */
  GPtrArray *needs; /* MrTable: unless one of these has rows, there are no changes */
} MrKept;

/* What a lookup goes by: each of @keys must match the item of @values at its index. */
typedef struct
{
  GPtrArray *values;
  GPtrArray *keys;
  GPtrArray *operators; /* "=" or "is not distinct from"; NULL: whichever takes NULL for NULL */
} MrKeys;

/* mr-state.c */

void mr_planner_note (MrPlanner *self, const char *component, const char *format, ...)
    G_GNUC_PRINTF (3, 4);
MrExpr *mr_planner_new_count (MrPlanner *self);
const char *mr_planner_write (MrPlanner *self, MrRel *rel);
/* Returns: a work table in the engine, made at set-up and emptied after each cycle. */
MrTable *mr_planner_add_scratch (MrPlanner *self, const char *name, const GPtrArray *columns);
/* Adds a step that adds @rows to @table, if one of @needs has rows and so does one of @also. */
MrStep *mr_planner_fill (MrPlanner *self, const char *title, MrTable *table, MrRel *rows,
                         GPtrArray *needs, GPtrArray *also);
/* Returns: a node that reads the first columns of @table as @columns. */
MrRel *mr_planner_read_as (MrPlanner *self, const MrTable *table, const GPtrArray *columns);
/* Returns: @rows, read from a work table that they are put in once. *@needs becomes that table. */
MrRel *mr_planner_hold (MrPlanner *self, const char *title, MrRel *rows, GPtrArray **needs);
/* Returns: @delta with equal rows netted, and without those that cancel. */
MrRel *mr_delta_fold (MrRel *delta);
/* Returns: @columns of @rel, followed by @count under a new number. */
MrRel *mr_delta_new (MrRel *rel, const GPtrArray *columns, MrExpr *count);

/* Makes a table for @columns, unique in @key (may be NULL). A full sync creates it, and fills it
 * with @rows unless that is NULL. */
MrState *mr_state_new (MrPlanner *planner, const char *name, const GPtrArray *columns,
                       const GPtrArray *key, MrRel *rows);
/* Puts the indexes of a state that was made without rows after the steps so far. */
void mr_state_index_here (MrState *self, MrPlanner *planner);
MrRel *mr_state_read (MrState *self, MrPlanner *planner, const GPtrArray *columns);
/* Returns: @table, a node that reads a state, using an index on @columns and then @order. */
MrRel *mr_state_use_index (MrPlanner *planner, MrRel *table, const GPtrArray *columns,
                           const GArray *order);
/* Adds steps that delete the rows whose @keys, among @columns, match a row of
 * @touched, and then add @rows. */
MrStep *mr_state_replace (MrState *self, MrPlanner *planner, const GPtrArray *columns,
                          MrRel *touched, const MrKeys *keys, MrRel *rows, GPtrArray *needs);
/* Adds steps that apply the folded changes in @delta to a state that may hold a row many times. It
 * is searched by @first, then by its other @columns. */
void mr_state_apply (MrState *self, MrPlanner *planner, const GPtrArray *columns,
                     const GPtrArray *first, MrTable *delta);
/* Returns: (nullable): statements that apply the changes in @delta to a state whose first column is
 * its key, and that leave alone the indexes whose columns stay. Call it once all are known. */
const char *mr_state_write_upsert (const MrState *self, MrPlanner *planner, const MrTable *delta);

/* mr-probe.c */

MrKept mr_kept_filter (MrKept self, MrExpr *condition);
MrKept mr_kept_project (MrKept self, const GPtrArray *exprs, const GPtrArray *columns);
/* Adds a column for each of @exprs that is none, and puts it in that place of the list. */
MrKept mr_kept_extend (MrKept self, GPtrArray *exprs);
/* Returns: @self in a form in which rows are found quickly by @keys, which become columns. With
 * @one_table, that is one table; @strict says that no NULL is looked for. */
MrKept mr_kept_index (MrPlanner *planner, MrKept self, GPtrArray *keys, gboolean strict,
                      gboolean one_table);
MrExpr *mr_keys_condition (MrPool *pool, const MrKeys *keys);
/* Returns: each row of @driver beside each row of @now that it finds, in time that follows those.
 */
MrRel *mr_probe (MrPlanner *planner, MrRel *driver, MrRel *now, const MrKeys *keys);
/* The same as a join of @kind, where @now is one table, under @condition, which uses @keys. */
MrRel *mr_probe_join (MrPlanner *planner, MrJoinKind kind, MrRel *driver, MrRel *now,
                      const GPtrArray *keys, MrExpr *condition);
/* The same for only the first @limit rows in @order. It may add columns to @self, and store it. */
MrRel *mr_probe_first (MrPlanner *planner, MrJoinKind kind, MrRel *driver, MrKept self,
                       const MrKeys *keys, const GArray *order, gint64 limit);

/* mr-delta.c, mr-delta-join.c and mr-delta-aggregate.c */

/* Adds the steps that keep @rel up to date. Its sources must have feeds. */
MrKept mr_keep (MrPlanner *planner, MrRel *rel);
/* Keeps @rel, over @input, by computing again each partition that a change touches. */
MrKept mr_keep_by_partition (MrPlanner *planner, MrRel *rel, MrKept input,
                             const GPtrArray *partition);
MrKept mr_keep_join (MrPlanner *planner, MrRel *rel);
MrKept mr_keep_aggregate (MrPlanner *planner, MrRel *rel, MrKept input);
/* The distinct values of @exprs, under new columns. */
MrKept mr_keep_distinct (MrPlanner *planner, MrKept input, const GPtrArray *exprs,
                         const char *name);

/* mr-feed-aids.c */

/* Whether the identity of @feed is one integer. */
gboolean mr_feed_is_numbered (const MrFeed *feed);
/* Returns: the working form of @column in a row s of the source. */
const char *mr_feed_read_column (MrPlanner *planner, const MrFeed *feed, const MrColumn *column);
/* Returns: the column of a replica that says which file of @datastore a row came from. */
MrColumn *mr_feed_new_part_column (MrPool *pool, const MrDatastore *datastore);
/* Adds `declared`, and `files` or `work`, to the @globals of the module that captures @feed.
 * @columns (MrExpr) are its replica's, and @rows reads them from the source. */
void mr_feed_add_aids (MrPlanner *planner, const MrFeed *feed, const GPtrArray *columns,
                       MrFlow *rows, gboolean renumbers, GVariantBuilder *globals);

/* mr-feed-ranges.c */

/* Returns: `ranges`, for a hashed feed. The rows in @touched (nullable) are left out of them. */
GVariant *mr_feed_describe_ranges (MrPlanner *planner, const MrFeed *feed, const MrTable *touched);

/* mr-feed-unseen.c */

/* Before capture: gives a feed to each table that cascades into another feed's, and gives both the
 * columns of that foreign key. */
gboolean mr_feeds_add_parents (MrPlanner *planner, GError **error);
/* After the capture of the sources outside the engine: adds the step that mr-unseen.h describes. */
void mr_feeds_find_unseen (MrPlanner *planner);

/* mr-feed.c */

/* Whether its module knows only of the changes that a journal or a log tells it of. */
gboolean mr_feed_is_told (MrPlanner *planner, const MrFeed *feed);
/* Returns: (nullable) */
const MrSourceFacts *mr_feed_get_facts (const MrFeed *feed);
void mr_feed_use_column (MrFeed *feed, const MrColumn *column);
/* Returns: the feed of the table of @parent, which is added if no mapping reads that. */
MrFeed *mr_feeds_get_parent (MrPlanner *planner, const MrFeed *child, const MrDatastore *parent);
/* Returns: the rows of its replica or mirror, under new columns. */
MrRel *mr_feed_read_held (MrPlanner *planner, const MrFeed *feed);
/* Adds the steps that update its replica, unless they are there. */
void mr_feed_apply (MrPlanner *planner, MrFeed *feed);

/* Sees that each source of @result has a feed, with the columns that are used there. */
void mr_feeds_add (MrPlanner *planner, const MrMapping *mapping, MrRel *result);
/* Returns: (nullable): the feed of @scan, if nothing else needs its replica. */
MrFeed *mr_feeds_find_unshared (MrPlanner *planner, const MrRel *scan);
/* Says that @rows, read from @target, are those that the replica of @feed would hold. */
void mr_feeds_offer_mirror (MrFeed *feed, const MrTargetPlan *target, MrRel *rows);
/* Adds the capture steps of those feeds that have none yet: of sources outside the engine, or else
 * of those that @result reads. */
gboolean mr_feeds_capture (MrPlanner *planner, MrRel *result, GError **error);
/* Completes the steps that update the replicas, once all their indexes are known. */
void mr_feeds_finish (MrPlanner *planner);
/* Returns: the replica behind a scan or a native query. */
MrKept mr_feeds_read (MrPlanner *planner, MrRel *source);
