/* How a target's rows are checked, and where those that fail are kept. */
#pragma once

#include "plan/mr-plan.h"

/* The columns of a table of rejects. */
typedef enum
{
  MR_REJECT_ID,
  MR_REJECT_RULE,
  MR_REJECT_REASON,
  MR_REJECT_ORIGINAL,
  MR_REJECT_SOURCE,
  MR_REJECT_PART,
  MR_REJECT_LINE,
  MR_REJECT_COPIES,
  MR_REJECT_RUN,
  MR_REJECT_TIME,
  MR_REJECT_DISCARDED,
  MR_N_REJECT_COLUMNS,
} MrRejectColumn;

/* A *judged* row has the target's columns; then, for each of @guarded, the text of a value that did
 * not fit there, or NULL; and last the *verdict*. That is NULL for a row that passes, and otherwise
 * has the index of each test that it fails, with a space after each. */
struct _MrCheck
{
  MrTarget *target;
  GPtrArray *rules, *reasons; /* strings, by test */
  GPtrArray *names;           /* of the target's columns */
  GArray *guarded;            /* guint: indexes among those */
  GPtrArray *sources;         /* names of the datastores whose unreadable rows it takes */
  MrTable *table;             /* the rejects */
  const char *waiting;        /* a query that counts those that are not discarded */
};

/* Returns: (transfer full): the MrField of a table of rejects. */
GArray *mr_reject_fields_new (void);
/* Returns: (transfer full): a query for those of the rejects that meet @condition (SQL, or NULL).
 */
char *mr_reject_select (const MrCheck *check, const char *condition);

/* A plan that only reads: after its steps, streaming each target's @result meets its rejects. */
MrPlan *mr_plan_new_for_rejects (const MrProject *project, const MrMapping *mapping,
                                 const MrPlanOptions *options, GError **error);
