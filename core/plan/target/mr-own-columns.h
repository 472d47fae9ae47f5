/* The columns that a target's module keeps itself. Private to core/plan. */
#pragma once

#include "plan/target/mr-target.h"

/* One that is no part of the result. */
typedef struct
{
  const MrModuleColumn *spec;
  guint index;          /* among the columns of the target's datastore, and of its table's */
  MrExpr *value;        /* (nullable): over the columns of @stored */
  gboolean is_key;      /* the table enforces it */
  const char *sequence; /* (nullable): the quoted name of the table that numbers it */
} MrOwnColumn;

/* mr-own-columns.c */

/* Adds them to @shape, whose other columns and key are complete. */
gboolean mr_own_columns_add (MrTargetPlan *self, MrDatastore *shape, GError **error);
/* Checks their values, once @stored is there. */
gboolean mr_own_columns_bind (MrTargetPlan *self, GError **error);
/* Whether new rows get values there, and so cannot be streamed into the table. */
gboolean mr_own_columns_are_filled (const MrTargetPlan *self);
/* Adds the unknown member to the result, if the options ask for it. */
gboolean mr_own_columns_add_unknown (MrTargetPlan *self, GError **error);

typedef enum
{
  MR_OWN_NAMES,
  MR_OWN_VALUES,      /* for a new row, from c */
  MR_OWN_ASSIGNMENTS, /* in an UPDATE of t from c */
} MrOwnList;

/* Returns: that for each column with a value, each after a comma. */
const char *mr_own_columns_list (const MrTargetPlan *self, MrOwnList what);
/* Adds `own` to the names of `target`. */
void mr_own_columns_describe (const MrTargetPlan *self, GVariantBuilder *builder);
/* Returns: the quoted name of the table's column @index. */
const char *mr_own_columns_quote (const MrTargetPlan *self, guint index);

/* Stands for the item in SQL that mr_pattern_new() makes a pattern for list() of. */
#define MR_PATTERN_ITEM "mr_pattern_item"
const char *mr_pattern_new (MrPool *pool, const char *sql);

/* mr-sequence.c */

#define MR_UNKNOWN_NUMBER "-1"

/* Adds a step in the target's engine, which is shown as its module's. */
MrStep *mr_own_add_step (MrTargetPlan *self, const char *name, const char *sql);
/* Returns: the name of a table of Millrace's own for @purpose and @name. */
const char *mr_own_name (MrPool *pool, const char *purpose, const char *name);
/* Returns: the quoted name of the state table for @purpose and @name, whose one row holds an
 * integer. A set-up step makes it. */
const char *mr_counter_name (const MrTargetPlan *self, const char *purpose, const char *name);
void mr_counter_add_set_up (MrTargetPlan *self, const char *purpose, const char *name);
/* Returns: the name of the sequence of @own. */
const char *mr_sequence_get_name (const MrTargetPlan *self, const MrOwnColumn *own);
/* Returns: the numbers of new rows c, in @order, which is SQL or NULL for that of the key. */
const char *mr_sequence_next (const MrTargetPlan *self, const MrOwnColumn *own, const char *order);
/* The steps before a module's own, and those after them. */
void mr_sequences_open (MrTargetPlan *self);
void mr_sequences_close (MrTargetPlan *self);
