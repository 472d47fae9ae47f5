/* The planning of one target. Private to core/plan. */
#pragma once

#include "plan/mr-planner.h"
#include "plan/rel/mr-lower.h"

typedef struct
{
  MrPlanner *planner;
  const MrNode *node;
  MrTarget *target;
  const MrTargetFacts *facts; /* (nullable) */
  GHashTable *options;        /* of its module */

  GPtrArray *columns; /* MrColumn that the result fills */
  GPtrArray *names;   /* theirs */
  GPtrArray *key;     /* those of them that make the key */
  MrExpr *mark;       /* (nullable): what the last of them, the module's own, is in current rows */
  GPtrArray *own;   /* MrOwnColumn: the others of the module, which follow @columns in the table */
  GPtrArray *work;  /* the MrTable that its module declares */
  int time;         /* the index in @columns of the one that orders the rows of a key, or -1 */
  MrRel *result;    /* fitted to @columns */
  GPtrArray *reads; /* the MrRead of @result */

  /* These are over @stored, which reads @columns from the table. Each may be NULL, for all rows. */
  MrRel *stored;
  MrExpr *owned;    /* the rows that the mapping may change */
  MrExpr *current;  /* those of them that should equal the result */
  MrTable *changes; /* what the integrate module applies */
  MrExpr *period;   /* the rows of the days that are loaded */
  MrExpr *expired;  /* (nullable): those past the retention… */
  MrExpr *cutoff;   /* …which lie before this time */
  guint dated;      /* with either: the index of the column that they go by */

  MrFeed *feed;    /* (nullable): the source for whose replica it could stand in… */
  GArray *origins; /* …and the index there of each of @columns */

  const char *touched; /* (nullable): what its module takes for changes, if it does stand in */
  GPtrArray *links;    /* (nullable): each MrLink from or to it */

  MrCheck *check;
  MrRel *members, *unknown; /* (nullable): the two parts of @result, with an unknown member */
  MrRel *unjudged;          /* with @judged: @result, as if there were no rules */
  MrRel *judged; /* (nullable): the rows of @result and those that fail, as MrCheck describes */

  MrShelf *shelf; /* (nullable): its own, as its mapping is a plain copy */
  guint member;   /* the index of its mapping in the load */
} MrTargetPlan;

/* mr-target.c */

/* Adds a target to the plan, with no steps yet. */
MrTargetPlan *mr_target_plan_new (MrPlanner *planner, MrLowering *lowering, const MrNode *node,
                                  GError **error);
/* One that has only its columns, key and result, and is in no plan: no module has a say in it. */
MrTargetPlan *mr_target_plan_new_unstored (MrPlanner *planner, const MrNode *node, GError **error);
/* Returns: (nullable): a new column of @shape, which the module keeps itself. */
MrColumn *mr_target_plan_add_own (MrTargetPlan *self, MrDatastore *shape, const char *name,
                                  MrType type, GError **error);
/* Makes @rows, which have the mapped columns, its result. */
gboolean mr_target_plan_fit (MrTargetPlan *self, MrRel *rows, GError **error);
/* Returns: the current rows, read from the table or from its stand-in. */
MrRel *mr_target_plan_read (const MrTargetPlan *self);
/* The same among @rows, which reads @columns from the table. */
MrRel *mr_target_plan_pick_current (const MrTargetPlan *self, MrRel *rows);
/* Returns: those of @items, which start with one for each of @columns, that are for the key. */
GPtrArray *mr_target_plan_pick_key (const MrTargetPlan *self, const GPtrArray *items);
/* Whether the table's own key is the target's. */
gboolean mr_target_plan_is_enforced (const MrTargetPlan *self);

/* mr-plan-load.c */

/* Returns: an MrTargetPlan for each target of @mapping, with its result optimised. */
GPtrArray *mr_target_plans_new (MrPlanner *planner, const MrMapping *mapping, GError **error);

/* Adds the steps that load @targets, which are those of one mapping, in a batch. */
gboolean mr_target_plans_add_batch (MrPlanner *planner, const GPtrArray *targets, GError **error);
/* Whether it reads the table of one of @targets. */
gboolean mr_target_plan_reads_any (const MrTargetPlan *self, const GPtrArray *targets);
/* Makes the target one that is written, and the table for its changes. */
void mr_target_plan_open (MrTargetPlan *self);
/* An outline renders modules only to see whether they fail. */
gboolean mr_target_plan_skips_modules (const MrTargetPlan *self);
/* For a missing table: drops, of the steps from @start on, those of later loads, and the table that
 * only they use. */
void mr_target_plan_keep_first_load (const MrTargetPlan *self, guint start);
/* Adds the steps of the module that compares the result with the target, then the target's own. */
gboolean mr_target_plan_add_modules (MrTargetPlan *self, const char *query, GError **error);

/* mr-plan.c */

/* Frees what a plain copy was worked out in. Its steps must all be written. */
void mr_target_plan_shed (MrTargetPlan *self);

/* mr-plan-follow.c */

/* Adds the steps by which @targets (MrTargetPlan) follow the changes of their sources. */
gboolean mr_plan_follow (MrPlanner *planner, const GPtrArray *targets, GError **error);

/* mr-mirror.c */

/* Tells the feed of the target's one source, if the target could stand in for its replica. */
void mr_mirror_offer (MrTargetPlan *self);
/* Whether it does, once the source's capture is planned. */
gboolean mr_mirror_is_taken (const MrTargetPlan *self);
/* Adds the steps that then load it: from the source in a full sync, and else from touched rows. */
gboolean mr_mirror_add_steps (MrTargetPlan *self, GError **error);

/* mr-scope.c */

/* Returns: (nullable): the expression @text over @columns (MrExpr), which match the target's. */
MrExpr *mr_target_plan_bind (const MrTargetPlan *self, const char *text, const GPtrArray *columns,
                             MrKind wanted, GError **error);
/* Sets @owned, and makes the result fail on a row outside the scope. */
gboolean mr_scope_apply (MrTargetPlan *self, GError **error);
/* Adds steps that fail if the scope overlaps that of another mapping. */
gboolean mr_scope_add_guards (MrTargetPlan *self, GError **error);

/* mr-fragments.c */

/* Returns: (transfer floating): what the target's modules are rendered with. */
GVariant *mr_fragments_new (const MrTargetPlan *self, const MrFlow *stream, const char *query);
/* The same, where the changes are @touched: a subquery with one row for each key, as it is now. */
GVariant *mr_fragments_new_for_touched (const MrTargetPlan *self, const char *touched);
/* Returns: the error for a key that the result has twice, in which {row} stands for that key. */
const char *mr_fragments_explain_duplicate (const MrTargetPlan *self);
/* Returns: (nullable): @condition, over @stored, as SQL over the table as t. */
const char *mr_fragments_print_condition (const MrTargetPlan *self, MrExpr *condition);

/* Returns: a query for the current rows, each with a count of -1, that match a row of @keys, a
 * table with the columns of the key, or with all columns where there is no key. */
const char *mr_fragments_select_held (const MrTargetPlan *self, const MrTable *keys);

/* mr-file-target.c */

/* Steps before and after the modules', for a target that is a file. */
void mr_file_target_restore (MrTargetPlan *self);
/* For a file that is yet to be made. Returns: whether the result can go straight into it, and does.
 */
gboolean mr_file_target_stream (MrTargetPlan *self);
void mr_file_target_publish (MrTargetPlan *self, MrRel *result, MrFlow *stream);
