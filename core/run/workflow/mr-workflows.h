/* Running, checking, explaining and generating workflows. */
#pragma once

#include "edit/mr-edit-workflow.h"
#include "run/mr-run.h"

/* Returns: (nullable): the workflow that `run` takes @name for. A mapping goes first. */
const MrWorkflow *mr_project_find_workflow (const MrProject *project, const char *name);
/* Sets *@out_workflow to the one in @names (nullable), or to NULL. It must be there alone. */
gboolean mr_workflow_among (const MrProject *project, const char *const *names,
                            const MrWorkflow **out_workflow, GError **error);

/* What mr_run() does for a workflow. The callbacks come from several threads, one at a time. They
 * hear of each mapping as usual, and last of the workflow, in a report with its steps. */
gboolean mr_workflow_run (const MrProject *project, const MrWorkflow *workflow,
                          const MrRunOptions *options, GCancellable *cancellable, GError **error);

/* Adds an MrProblem to @problems for each fault of @workflow or of one within it, with the step as
 * its component. Does no I/O. */
void mr_workflow_check (const MrProject *project, const MrWorkflow *workflow, const char *context,
                        GPtrArray *problems);
/* The same for the workflows among @names, or for all with NULL. Returns: (transfer container)
 * (nullable): @names, with the mappings that those run in their place. */
const char **mr_workflows_check_named (const MrProject *project, const char *const *names,
                                       const char *context, GPtrArray *problems);
/* Fails with the first of those. */
gboolean mr_workflow_require_sound (const MrProject *project, const MrWorkflow *workflow,
                                    const char *context, GError **error);

/* Returns: (transfer container): the mappings, connections or workflows that the steps of @workflow
 * name, and the steps of those within it. */
GPtrArray *mr_workflow_list_used (const MrProject *project, const MrWorkflow *workflow,
                                  MrObjectKind kind);

/* Returns: (transfer full): a line for people, such as "mapping sales". */
char *mr_workflow_step_describe (const MrWorkflowStep *self);
/* Returns: (transfer full) (nullable): the same for its condition, retries, time-out and so on. */
char *mr_workflow_step_describe_rules (const MrWorkflowStep *self);

/* Gives the workflow @name, which is made if need be, a step for each of the mappings and load
 * groups in @names (NULL: all), after those that fill its sources. Steps that it has already keep
 * their settings and places, and gain the links that they lack. */
gboolean mr_workflow_generate (MrEdit *edit, const char *name, const char *const *names,
                               GError **error);
