/* What the files of a workflow's run share. */
#pragma once

#include "base/mr-names.h"
#include "run/mr-recorder.h"
#include "run/workflow/mr-workflows.h"

/* One run. Its members change only under @lock, under which the caller's callbacks are made too. */
typedef struct
{
  GMutex lock;
  GCond changed;
  const MrRunOptions *options;
  MrProject *project;
  MrRecorder recorder;
  MrReport *report;
  char *token;           /* the same in a run and in all that resume it */
  GHashTable *variables; /* the name of a variable -> its text, or NULL for NULL */
  GHashTable *settled;   /* the paths of the steps that are not to run again */
  GHashTable *busy;      /* the files and folders that steps are writing */
} MrWorkflowRun;

/* One try of one step. Its thread has it to itself until it has ended. */
typedef struct
{
  MrWorkflowRun *run;
  const MrWorkflowStep *step;
  const char *path;     /* its name, after those of the steps that it is within: outer/inner */
  const char *key;      /* a UUID that all tries share, also in a resumed run */
  gboolean exceptional; /* it is, follows or is within an exception step, and so may run again */
  GCancellable *cancellable;
  MrProject *project;
  MrRunOptions options; /* with its own copy of the variables */

  gboolean skipped;
  gint64 rows;
  const MrVariable *variable; /* (nullable): it is to be set to… */
  char *value;                /* …this, which may be NULL */
  GError *failure;
} MrStepTry;

/* mr-workflow-run.c. All need the lock. */

/* Returns: (transfer none): a new entry of the report, which is not saved yet. */
MrStepReport *mr_workflow_run_add (MrWorkflowRun *self, const char *path,
                                   const MrWorkflowStep *step);
/* Saves @entry with the variables as they are now, and tells the caller. */
void mr_workflow_run_note (MrWorkflowRun *self, MrStepReport *entry, MrStepOutcome outcome);

/* mr-workflow-course.c */

/* Runs the steps of @workflow, as the work of @outer or with NULL of the run itself. */
gboolean mr_workflow_follow (MrWorkflowRun *run, const MrWorkflow *workflow, const MrStepTry *outer,
                             GCancellable *cancellable, GError **error);

/* mr-workflow-attempt.c */

/* Needs the lock. Borrows all. */
MrStepTry *mr_step_try_new (MrWorkflowRun *run, const MrWorkflowStep *step, const char *path);
void mr_step_try_free (MrStepTry *self);
/* Blocks, and must not have the lock. */
void mr_step_try_make (MrStepTry *self);
/* Returns: (transfer full): the files and folders that @step writes, which take one writer. */
GPtrArray *mr_workflow_step_list_files (const MrWorkflowStep *step, const MrProject *project,
                                        const char *context);
/* Returns: (transfer container): the MrMapping that a step of a mapping or a group runs. */
GPtrArray *mr_workflow_step_list_mappings (const MrWorkflowStep *step, const MrProject *project,
                                           GError **error);
/* Returns: (transfer full) (nullable): the SELECT that evaluates its “when”, “value” or
 * “parameters”. */
char *mr_workflow_step_dup_query (const MrWorkflowStep *step, const char *property);

/* mr-workflow-sql.c */

/* Returns: (transfer full): the statements of an SQL step, as they are sent. */
char *mr_workflow_step_compile (const MrWorkflowStep *step, const MrProject *project,
                                const char *context, GError **error);
gboolean mr_step_try_run_sql (MrStepTry *self, GError **error);
