/* Control totals: aggregates over a target, which must equal those over another datastore. */
#pragma once

#include "run/mr-run.h"

#define MR_CONTROL_MAX_GROUPS 100000
#define MR_CONTROL_SHOWN_GROUPS 20

/* Whether both sides of @control type-check, and can be compared. Does no I/O. */
gboolean mr_control_check (const MrProject *project, const MrObject *control, GError **error);

typedef enum
{
  MR_VERDICT_EQUAL,
  MR_VERDICT_PENDING, /* totals differ, but changes that are on their way may explain that */
  MR_VERDICT_DIFFERENT,
} MrVerdict;

/* "equal", "pending", "different": untranslated. */
const char *mr_verdict_get_name (MrVerdict verdict);

typedef struct
{
  char *group; /* (nullable): its values, between commas */
  char *total; /* the aggregate, as typed */
  /* Each is (nullable), for NULL or for a group that this side lacks. */
  MrValue *target, *against;
  MrVerdict verdict;
} MrTotal;

typedef struct
{
  MrVerdict verdict;
  guint n_groups, n_different, n_pending;
  char *reason; /* (nullable): why any are pending */
  /* MrTotal. Without groups, all. With them, those of the first groups that are not equal. */
  GPtrArray *totals;
} MrReconciliation;

void mr_reconciliation_free (MrReconciliation *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrReconciliation, mr_reconciliation_free)

typedef struct
{
  gboolean load;   /* run the mappings behind both sides, where nothing else is running them */
  gint64 patience; /* microseconds that a side is given to catch up, each time */
} MrCatchUp;

/* Blocks. It writes nothing unless it is told to load, and the totals differ at first. */
MrReconciliation *mr_reconcile (const MrProject *project, const MrObject *control, MrCatchUp how,
                                const MrRunOptions *options, GCancellable *cancellable,
                                GError **error);
