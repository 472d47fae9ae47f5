/* What one run did for one mapping. */
#pragma once

#include "model/mr-mapping.h"

typedef struct
{
  gint64 read, inserted, updated, deleted;
  gint64 rejected; /* rows that failed a rule or could not be read; a full pass meets all again */
  gint64 captured; /* source rows that it took in, changed or not, and those that it found gone */
} MrCounts;

/* Where the captured rows went: captured + multiplied = applied + filtered + rejected. */
typedef struct
{
  gint64 applied;    /* inserted, updated or deleted */
  gint64 filtered;   /* needed no write: left out, unchanged, or folded into another row */
  gint64 multiplied; /* written or rejected beyond those, as when one row joins many */
} MrBalance;

MrBalance mr_counts_get_balance (const MrCounts *self);

typedef enum
{
  MR_STATUS_RUNNING,
  MR_STATUS_DONE,
  MR_STATUS_FAILED,
  MR_STATUS_STOPPED, /* cancelled, or its process died */
} MrStatus;

/* How one try of a workflow's step fared. */
typedef enum
{
  MR_OUTCOME_NONE, /* a step of a mapping */
  MR_OUTCOME_RUNNING,
  MR_OUTCOME_RETRIED,
  MR_OUTCOME_FAILED,
  MR_OUTCOME_STOPPED,
  MR_OUTCOME_UNREACHED,
  /* After these it is not run again when its workflow is resumed. */
  MR_OUTCOME_DONE,
  MR_OUTCOME_SKIPPED,
  MR_OUTCOME_IGNORED,  /* it failed, and the workflow was to continue */
  MR_OUTCOME_RESOLVED, /* it failed, and an exception step made up for that */
  MR_OUTCOME_KEPT,     /* from the run that was resumed */
} MrStepOutcome;

/* Untranslated. */
const char *mr_outcome_get_name (MrStepOutcome outcome);

static inline gboolean
mr_outcome_is_settled (MrStepOutcome outcome)
{
  return outcome >= MR_OUTCOME_DONE;
}

typedef struct
{
  char *name;
  char *place;
  char *sql;
  gint64 rows;
  gint64 duration; /* microseconds */
  char *error;     /* (nullable) */
  MrStepOutcome outcome;
  gint64 id; /* in the history, or 0 */
} MrStepReport;

/* It owns its strings, and so do its steps. */
typedef struct
{
  gint64 id; /* in the history, or 0 */
  char *mapping;
  char *context;
  MrStrategy strategy;
  MrStatus status;
  gint64 started;  /* microseconds since 1970 */
  gint64 duration; /* microseconds */
  MrCounts counts;
  gint64 lag;       /* the longest of its cycles', in microseconds; the history does not keep it */
  char *error;      /* (nullable) */
  GPtrArray *steps; /* MrStepReport */
  gboolean is_workflow; /* @mapping names one, and @strategy means nothing */
  char *memo;           /* (nullable): what it takes to resume that */
} MrReport;

/* Returns: (transfer full): a batch run in the default context, running since now. */
MrReport *mr_report_new (const char *mapping);
MrReport *mr_report_copy (const MrReport *self);
void mr_report_free (MrReport *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrReport, mr_report_free)

/* Returns: (transfer none): the new last step. The strings are copied; NULL becomes "". */
MrStepReport *mr_report_add_step (MrReport *self, const char *name, const char *place,
                                  const char *sql);

/* "running", "done", "failed", "stopped": untranslated. */
const char *mr_status_get_name (MrStatus status);
