/* What is known to hold for the rows of a node: its keys, and which columns stand in for others. */
#pragma once

#include "sql/mr-typing.h"

/* Where a column comes from, if it is not a copy of a slot. */
#define MR_ORIGIN_COMPUTED (-1)
#define MR_ORIGIN_CONSTANT (-2)

typedef struct _MrFacts MrFacts;

MrFacts *mr_facts_new (guint n_columns);
MrFacts *mr_facts_copy (const MrFacts *self);
void mr_facts_free (MrFacts *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrFacts, mr_facts_free)

/* Returns: the slot that @expr copies, one value to one value, or else an MR_ORIGIN. */
int mr_facts_get_origin (const MrExpr *expr);
/* Whether different values of @from stay different as values of @to. */
gboolean mr_facts_keeps_apart (MrType from, MrType to);

/* @key is an array of int. NULLs in it count as equal. */
void mr_facts_add_key (MrFacts *self, const GArray *key);
/* Adds the key that is made of the first @n_columns. */
void mr_facts_add_leading_key (MrFacts *self, guint n_columns);
/* Each row has become several, which differ in @column. */
void mr_facts_multiply (MrFacts *self, int column);
/* Only rows for which @condition is true are left. */
void mr_facts_assume (MrFacts *self, MrExpr *condition);

/* Returns: (transfer full): the facts of new columns, given an origin for each in @origins. */
MrFacts *mr_facts_project (const MrFacts *self, const GArray *origins);

typedef enum
{
  MR_PAD_NONE = 0,
  MR_PAD_LEFT = 1 << 0, /* the left columns are NULL for a right row without a match */
  MR_PAD_RIGHT = 1 << 1,
  MR_PAD_BOTH = MR_PAD_LEFT | MR_PAD_RIGHT,
} MrPadding;

/* Returns: (transfer full): the facts of a join whose sides have the columns in @scope.
 * @condition may be NULL. */
MrFacts *mr_facts_join (const MrFacts *left, const MrFacts *right, MrPadding padding,
                        MrExpr *condition, const GArray *scope);

/* Returns: (transfer full) (nullable): the preferred key, as an array of int. */
GArray *mr_facts_dup_key (const MrFacts *self);
