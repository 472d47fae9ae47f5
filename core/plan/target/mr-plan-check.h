/* How a target's rows are checked, and where those that fail are kept. */
#pragma once

#include "plan/mr-plan.h"
#include "sql/mr-quick-test.h"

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
  gboolean reads_files;       /* some of those are files, whose rows may be in the target already */
  const MrStep *holder;       /* (nullable): it takes the deletes out of the changes */
  MrTable *table;             /* the rejects */
  const char *waiting;        /* a query that counts those that are not discarded */
};

/* A test that no two rows share the values of some columns. */
typedef struct
{
  guint index;
  GArray *columns; /* guint, each at most once */
} MrUniqueTest;

/* How rows get their verdicts in passing. The flow's SQL is for the driver's annotate(), which only
 * the rows in doubt need go through. */
struct _MrScreening
{
  MrFlow *rows;
  const MrDatastore *stream; /* as which the SQL reads them */
  GPtrArray *failures;       /* MrQuickTest: those of the tests that are so plain */
  GArray *others;            /* (nullable): guint, the columns on which the other tests depend */
  GPtrArray *uniques; /* MrUniqueTest: the SQL takes them as passed, and the run counts instead */
  guint target;       /* its index */
};

/* Returns: (transfer full): the MrField of a table of rejects. */
GArray *mr_reject_fields_new (void);
/* Returns: (transfer full): a query for those of the rejects that meet @condition (SQL, or NULL).
 */
char *mr_reject_select (const MrCheck *check, const char *condition);

/* A plan that only reads: after its steps, streaming each target's @result meets its rejects. */
MrPlan *mr_plan_new_for_rejects (const MrProject *project, const MrMapping *mapping,
                                 const MrPlanOptions *options, GError **error);
